"""Options, exit statuses and their precedence."""

import re
import subprocess

import pytest
from commands import BIN, KERNELS, as_json, execute, run, verdicts, verify

COMMANDS = ["tirx-verify", "tirx-run", "tirx-equiv", "tirx-opt", "tirx-compile"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_lists_only_documented_options(command):
    done = execute(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"Examples:\n  {command} " in done.stdout
    manual = (KERNELS.parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    assert [option for option in re.findall(r"--[a-z-]+", done.stdout) if option not in manual] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_version(command):
    done = execute(command, "--version")
    assert done.returncode == 0
    assert re.fullmatch(rf"{command} \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "no input"),
        (["safe.py", "--frobnicate"], "unknown option `--frobnicate`"),
        (["safe.py", "--\x1b[2J"], "unknown option `--\\x1b[2J`"),
        (["safe.py", "--format"], "`--format` needs a value"),
        (["safe.py", "--format", "xml"], "text, concise, json, sarif or github, not `xml`"),
        (["safe.py", "--color=maybe"], "auto, always or never"),
        (["safe.py", "--assume", "n >"], "a Python expression, not `n >`"),
        (["safe.py", "-j0"], "positive integer"),
        (["safe.py", "--timeout", "nan"], "seconds"),
        (["safe.py", "--max-memory", "lots"], "500M"),
        (["safe.py", "--max-elements", "0"], "positive integer"),
        (["safe.py", "--max-elements", "2^63"], "below 2^63"),
        (["safe.py", "--set", "n"], "names and integers"),
        (["safe.py", "--set", "n=1.5"], "names and integers"),
        (["safe.py", "--set", "n=99999999999999999999"], "names and integers"),
        (["safe.py", "--set", "n=1", "--set", "n=2"], "`n` twice"),
    ],
)
def test_bad_usage(arguments, complaint):
    done = verify(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("paths", "status"),
    [
        ("safe.py", 0),
        ("warning.py", 0),
        ("unguarded.py", 1),
        ("absent.py", 2),
        ("unreadable.py", 3),
        ("safe.py unreadable.py", 3),
        ("unreadable.py absent.py safe.py", 2),
        ("absent.py unguarded.py", 1),
        ("unguarded.py unreadable.py", 1),
        ("unreadable.py absent.py unguarded.py safe.py", 1),
    ],
)
def test_exit_status(paths, status):
    assert verify(*paths.split()).returncode == status


def test_set_fixes_a_size_and_the_proof_says_so():
    status, document = as_json(verify, "unguarded.py", "--set", "n=2^6")
    assert (status, verdicts(document)) == (0, [("fill", "proved")])
    assert any("64" in text for text in document["kernels"][0]["assumptions"])


def test_assume_is_listed_with_the_proof():
    done = verify("unguarded.py", "--assume", "n % 32 == 0")
    assert done.returncode == 0
    assert "n % 32 == 0" in done.stdout


def test_an_option_needs_only_one_kernel_that_takes_it():
    assert verify("module.py", "safe.py", "--set", "n=3", "--assume", " n > 0 ").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["safe.py", "--set", "size=4"], "`size`"),
        (["safe.py", "--assume", "size > 0"], "size"),
        (["mixed.py::reverse", "--assume", "Table.shape[0] > 0"], "Table"),
        (["safe.py", "--assume", "n > 4", "--set", "n=2"], "preconditions"),
    ],
)
def test_an_option_that_fits_no_kernel_is_an_error(arguments, complaint):
    status, document = as_json(verify, *arguments)
    assert status == 2
    assert complaint in document["errors"][0]["message"]
    assert document["kernels"] == []


def test_with_several_paths_a_misspelt_option_is_reported_last():
    status, document = as_json(verify, "safe.py", "module.py", "--set", "size=4")
    assert (status, len(document["kernels"]), len(document["errors"])) == (2, 2, 1)


def test_max_elements_finds_an_overflow_on_huge_tensors():
    status, document = as_json(verify, "safe.py", "--max-elements", "2**40")
    assert status == 1
    assert document["kernels"][0]["findings"][0]["rule"] == "index-overflow"


@pytest.mark.parametrize("command", [verify, run])
def test_strict_ptx_reports_an_assumed_ordering(command):
    assert command("pipeline.py::unfenced_init").returncode == 0
    status, document = as_json(command, "--strict-ptx", "pipeline.py::unfenced_init")
    [finding] = document["kernels"][0]["findings"]
    assert (status, finding["rule"]) == (1, "missing-fence")
    assert finding["replay"]["command"].endswith(" --strict-ptx")


@pytest.mark.parametrize("command", [verify, run])
def test_an_unfinished_copy_is_only_a_warning(command):
    status, document = as_json(command, "pipeline.py::unawaited")
    [finding] = document["kernels"][0]["findings"]
    assert (status, finding["rule"], finding["severity"]) == (0, "unfinished-copy", "warning")


@pytest.mark.parametrize("format", ["text", "concise", "json"])
def test_a_clean_run_is_no_proof(format):
    done = run("safe.py", "--set", "n=5", "--format", format)
    assert done.returncode == 0
    assert "clean" in done.stdout
    assert "proved" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["warning.py"], 0, "warning[same-value-race]"),
        (["slow.py", "--set", "n=3", "--print", "Y"], 0, "Y = [0, 1, 2]"),
        (["idle.py", "--set", "n=3", "--print", "X"], 0, "X = [[0, 0], [0, 0], [0, 0]]"),
        (["unguarded.py", "--set", "n=1"], 1, "error[out-of-bounds]"),
        (["safe.py", "--set", "n=2", "--assume", "(n > 1) and n < 9"], 0, "clean"),
        (["unguarded.py", "--set", "n=2", "--assume", "n > 1 and n < 9"], 1, "--assume 'n > 1' --assume 'n < 9'"),
        (["safe.py"], 2, "`n`"),
        (["safe.py", "--set", "n=1,size=2"], 2, "`size`"),
        (["safe.py", "--set", "n=1", "--assume", "n > 1"], 2, "n > 1"),
        (["mixed.py", "--set", "n=1"], 2, "`reverse`, `shift`"),
        (["."], 2, "folder"),
        (["safe.py", "slow.py"], 2, "one kernel"),
        (["unreadable.py"], 3, "unknown[unsupported]"),
        (["slow.py", "--set", "n=1000", "--max-steps", "10"], 3, "unknown[unsupported]"),
    ],
)
def test_run_statuses(arguments, status, text):
    done = run(*arguments)
    assert done.returncode == status
    assert text in done.stdout + done.stderr


def test_run_loads_no_solver():
    libraries = subprocess.run(["ldd", BIN / "tirx-run"], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries
    assert not re.search(r"libz3|libisl", libraries)
