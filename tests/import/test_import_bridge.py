"""Running the user's file: what is taken from it, what can go wrong, and the Python process."""

import functools
import json
import os
import shlex
import sys

import pytest
from commands import execute, verdicts, verify
from importing import ENVIRONMENT, KERNELS, by_name, imported, line_of, report, write
from processes import ENDINGS, descendants, is_gone, started, wait_for

FILL = "package/shapes/fill.py"
ENTRIES = ["make(64)", "make(64, False)", "head.specialize(COUNT=5)", "(make(b) for b in (32, 96))", "wrapped"]


@functools.cache
def with_entries():
    code, document = report(FILL, *(word for entry in ENTRIES for word in ("--entry", entry)), "--assume", "n < 1000")
    assert (code, document["errors"]) == (1, [])
    return by_name(document)


def test_a_file_in_a_package_gives_what_its_variables_hold_and_its_prints_go_aside():
    done = imported("tirx-verify", "--format", "json", FILL)
    document = json.loads(done.stdout)
    assert verdicts(document) == [("small", "proved"), ("family[wide][0]", "proved"), ("wrapped", "proved")]
    assert (document["kernels"][0]["file"], document["kernels"][0]["line"]) == (FILL, line_of(FILL, "small = make"))
    assert "from print" in done.stderr and "from a library" in done.stderr


def test_entries_name_their_kernels():
    assert list(with_entries()) == [*ENTRIES[:3], f"{ENTRIES[3]}[0]", f"{ENTRIES[3]}[1]", "wrapped"]
    assert [name for name, kernel in with_entries().items() if kernel["verdict"] != "proved"] == ["make(64, False)"]


def test_preconditions_see_the_constants_of_each_build():
    assert any("rows >= COUNT" in text for text in with_entries()["head.specialize(COUNT=5)"]["assumptions"])
    assert any("n < 1000" in text for text in with_entries()["wrapped"]["assumptions"])
    assert with_entries()["make(64, False)"]["findings"][0]["witness"]["sizes"] == {"n": 2}


def test_the_replay_command_works():
    command, *arguments = shlex.split(with_entries()["make(64, False)"]["findings"][0]["replay"]["command"])
    done = execute(command, *arguments, cwd=KERNELS, env=ENVIRONMENT)
    assert done.returncode == 1 and "Y[i] = 0" in done.stdout


def test_a_saved_kernel_needs_no_python_and_keeps_its_lines(tmp_path):
    saved = tmp_path / "fill.json"
    assert imported("tirx-opt", FILL, "--entry", "make(64, False)", "--emit", "json", "-o", saved).returncode == 0
    done = verify(saved, cwd=KERNELS)
    assert done.returncode == 1 and f"{FILL}:{line_of(FILL, 'Y[i] = 0  # stores')}:" in done.stdout


KERNEL = """from tvm_tirx.script import tirx as T
from {sibling} import SIZE, theirs
@T.function
def f(A: T.Tensor((4,), T.int32)):
    A[SIZE] = 0
"""
SIBLING = """from tvm_tirx.script import tirx as T
SIZE = {size}
@T.function
def theirs():
    T.evaluate(0)
"""


def test_files_of_one_run_keep_their_own_siblings_and_outlive_each_others_failures(tmp_path):
    for folder, size, sibling in (("a", 3, "sizes"), ("b", 4, "sizes"), ("c", 3, ".sizes")):
        write(tmp_path, f"{folder}/copy.py" if folder == "c" else f"{folder}/k.py", KERNEL.format(sibling=sibling))
        write(tmp_path, f"{folder}/sizes.py", SIBLING.format(size=size))
    write(tmp_path, "dies.py", "import os\nos._exit(7)\n")
    write(tmp_path, "moves.py", "import os\nos.chdir('/')\nraise KeyError(1)\n")
    code, document = report("dies.py", "moves.py", "a/k.py", "b/k.py", "c/copy.py", cwd=tmp_path)
    assert (code, verdicts(document)) == (1, [("f", "proved"), ("f", "bug"), ("f", "proved")])
    assert "exited with status 7" in document["errors"][0]["message"] and len(document["errors"]) == 2


def test_a_file_is_untouched_by_those_before_it(tmp_path):
    write(tmp_path, "sizes.py", "import os\nfrom once import *\n" + SIBLING.format(size="int(os.getenv('SIZE', 3))"))
    write(tmp_path, "once.py", "import sys\nassert not hasattr(sys, 'spoilt')\n")
    write(tmp_path, "k.py", KERNEL.format(sibling="sizes"))
    write(tmp_path, "sets.py", "import os, sizes\nsizes.SIZE = 4\nos.environ['SIZE'] = '5'\nfrom k import f\n")
    write(tmp_path, "spoils.py", "import sys\nsys.spoilt = True\nprint(hash('text'))\n")
    done = imported(
        "tirx-verify",
        "--format=json",
        "--allow-empty",
        "sets.py",
        "k.py",
        "spoils.py",
        "k.py",
        "spoils.py",
        cwd=tmp_path,
    )
    assert (done.returncode, verdicts(json.loads(done.stdout))) == (0, [("f", "proved")] * 2)
    first, second = done.stderr.split()  # From two processes.
    assert first == second


FAILURES = {
    "exception": ("def f():\n    return 1 // 0\nf()\n", [], 2, "ZeroDivisionError: integer division"),
    "exit": ("import sys\nsys.exit(0)\n", [], 2, "SystemExit: 0"),
    "syntax": ("x = 1\ndef (:\n", [], 2, "SyntaxError"),
    "in a library": ("import json\n\njson.loads('')\n", [], 3, "JSONDecodeError"),
    "reads input": ("input()\n", [], 1, "EOFError"),
    "signal": ("import os\nos.kill(os.getpid(), 9)\n", [], None, "ended by a signal"),
    "endless": ("import time\ntime.sleep(600)\n", ["--timeout", "0.5"], None, "`--timeout` of 0.5 s"),
    "our channel": ("import os\nos.write(3, b'x')\n", [], None, "file descriptor 3"),
    "no kernel": ("x = 1\n", [], None, "`--entry"),
    "entry raises": (
        "def f():\n    raise ValueError('no')\n",
        ["--entry", "f()"],
        2,
        "in `--entry f()`: ValueError: no",
    ),
    "entry unknown": ("", ["--entry", "g"], None, "NameError"),
    "entry not called": ("def f(): pass\n", ["--entry", "f"], None, "holds no TIRx function; call it"),
    "no compiler": ("\nimport tvm\n", [], 2, "cannot import `tvm`: install `apache-tvm` 0.27"),
}


@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_gives_its_place_and_cause(tmp_path, case):
    source, arguments, line, words = FAILURES[case]
    code, document = report(write(tmp_path, "k.py", source), *arguments, cwd=tmp_path)
    [error] = document["errors"]
    assert (code, error["location"]["file"], error["location"].get("line")) == (2, "k.py", line)
    assert words in error["message"]


def test_a_compiler_of_another_version_is_blamed(tmp_path):
    write(tmp_path, "tvm/__init__.py", "__version__ = '0.19.0'\n")
    code, document = report(write(tmp_path, "k.py", "from tvm import tirx\n"), cwd=tmp_path)
    assert code == 2 and "has `tvm` 0.19.0; the compilers that are supported" in document["errors"][0]["message"]


def test_usage_errors():
    assert "cannot run `no-such-python`" in imported("tirx-verify", FILL, python="no-such-python").stdout
    assert "only from a file" in imported("tirx-verify", "-", input="x = 1").stdout
    for option in ("--entry", "--python", "--preconditions"):
        done = verify("safe.py", option, "x")
        assert done.returncode == 2 and f"`{option}` needs `--import`" in done.stderr


SPAWNS = """import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"])
print(os.getpid(), child.pid, flush=True)
time.sleep(1000)
"""


@pytest.mark.parametrize("stop", ENDINGS)
def test_no_process_outlives_the_command(tmp_path, stop):
    with started(
        "tirx-verify", "--import", "--python", sys.executable, write(tmp_path, "k.py", SPAWNS), cwd=tmp_path
    ) as process:
        pids = [int(word) for word in process.stderr.readline().split()]
        family = descendants(process.pid)
        assert len(pids) == 2 and set(pids) <= set(family)
        os.kill(process.pid, stop)
    wait_for(lambda: all(map(is_gone, family)))
