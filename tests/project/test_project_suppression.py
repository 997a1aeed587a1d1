"""Ignore comments and baselines."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from commands import BIN, execute, source
from projects import BACKWARDS, HEAD, INNER, LINT, OVERRUN, SAFE, STEPPED, VERIFY, Project, kernel, lines, rules, script

IGNORE = "  # tirx: ignore[out-of-bounds]"
WRITE, READ = "--write-baseline=known.json", "--baseline=known.json"
READER = "    Y[t] = tile[31 - t] * value"


def entries(project):
    return [(each["file"], each["kernel"], each["rule"]) for each in json.loads(project.read("known.json"))["findings"]]


def test_where_a_comment_counts(tmp_path):
    helper = HEAD + f"\n@T.inline\ndef copy(X, Y, i):\n    {OVERRUN}"
    counted = {
        "same_line": script(OVERRUN + IGNORE),
        "above": script(IGNORE.strip(), "", OVERRUN),
        "statement": script("Y[i] = (", "    X[i + 1]", ")" + IGNORE),
        "other_tool": script(OVERRUN + "  # noqa: E501 #tirx:ignore[ negative-step , out-of-bounds, ]"),
        "header": script(SAFE, OVERRUN, header=IGNORE),
        "decorator": script(OVERRUN).replace("@T.function", "@T.function" + IGNORE),
        "windows": "\ufeff" + script(OVERRUN + IGNORE + " é").replace("\n", "\r\n"),
        "in_helper": "from marked import copy\n" + script("copy(X, Y, i)"),
        "at_call": "from plain import copy\n" + script("copy(X, Y, i)" + IGNORE),
    }
    uncounted = {
        "string": script(f'"{IGNORE}"; {OVERRUN}'),
        "next_line": script(OVERRUN, SAFE + IGNORE),
        "loop": script(OVERRUN).replace("range(n):", "range(n):" + IGNORE),
        "other_rule": script(OVERRUN + "  # tirx: ignore[data-race]"),
        "bare": script(OVERRUN + "  # tirx: ignore"),
        "commented_out": script(f"# {OVERRUN}{IGNORE}", OVERRUN),
        "other_kernel": HEAD + kernel("g", OVERRUN, header=IGNORE) + kernel("f", OVERRUN),
    }
    project = Project(tmp_path, {f"{name}.py": text for name, text in (counted | uncounted).items()})
    project.write({"marked.py": helper + IGNORE, "plain.py": helper})
    report = project.check(VERIFY, ".")
    assert report.errors == []
    assert {each["verdict"] for each in report.kernels} == {"bug"}
    failing = {each["file"] for each in report.kernels if not each.get("excused")}
    assert failing == {f"./{name}.py" for name in uncounted}
    assert {each["location"]["file"] for each in report.warnings} == {
        "./next_line.py",
        "./loop.py",
        "./other_rule.py",
        "./bare.py",
    }
    assert project.check(VERIFY, ".", "--no-suppress").suppressed == []


@pytest.mark.parametrize("how", ["comment", "baseline"])
def test_a_suppressed_bug_is_never_a_proof(tmp_path, how):
    project = Project(tmp_path, {"a.py": script(OVERRUN + (IGNORE + " -- padded" if how == "comment" else ""))})
    assert project.run(VERIFY, "a.py", WRITE).returncode == 0
    for form in ("text", "concise", "json", "sarif", "github"):
        done = project.run(VERIFY, "a.py", READ, f"--format={form}", "--summary=summary.md", "--html=page.html")
        assert (done.returncode, "proved" in done.stdout, "suppress" in done.stdout) == (0, False, True)
    assert "proved" not in project.read("summary.md") + project.read("page.html").partition("<body>")[2]
    (found,) = project.check(VERIFY, "a.py", READ).suppressed
    assert (found["by"], found["reason"]) == (how, "padded" if how == "comment" else None)
    assert project.run("tirx-run", "a.py", "--set=n=1").returncode == 1


def test_suppressed_findings_hide_no_other(tmp_path):
    """The verifier would stop at four errors, and leave out an unknown beside them."""
    known = [f"Y[i] = X[i + {k}]{IGNORE}" for k in range(1, 13)]
    project = Project(tmp_path, {"a.py": script(*known)})
    report = project.check(VERIFY, "a.py")
    assert (report.status, len(report.suppressed), report.warnings) == (0, 12, [])
    project.write({"a.py": script(*known, "Y[i] = X[i + 1] * 2")})
    report = project.check(VERIFY, "a.py")
    assert (report.status, lines(report.findings)) == (1, [21])
    project.write({"a.py": script(known[0], "if T.exp(X[i]) < -1.0:", "    Y[n] = 0.0")})
    report = project.check(VERIFY, "a.py")
    assert (report.status, report.verdicts, lines(report.findings)) == (3, {"f": "unknown"}, [11])


def test_a_broken_protocol_leaves_the_rest_unchecked(tmp_path):
    project = Project(tmp_path, {"a.py": (Path(__file__).parents[2] / "corpus/cases/pipelines.py").read_bytes()})
    project.configure('ignore = ["deadlock", "barrier-misuse"]')
    report = project.check(VERIFY, "a.py::named_count_too_high")
    assert (report.status, rules(report.findings)) == (3, ["unsupported"])


def test_a_race_has_two_ends(tmp_path):
    text = source("mixed.py")
    project = Project(tmp_path, {"a.py": text.replace(READER, READER + "  # tirx: ignore[data-race]")})
    assert project.check(VERIFY, "a.py::mirror").status == 0
    project.write({"a.py": text})
    project.run(VERIFY, "a.py::mirror", WRITE)
    project.write({"a.py": text.replace(READER, READER + "\n    Y[t] += tile[(t + 1) % 32]")})
    report = project.check(VERIFY, "a.py::mirror", READ)
    assert (report.status, rules(report.findings), rules(report.suppressed)) == (1, ["data-race"], ["data-race"])


def test_unused_and_malformed_comments(tmp_path):
    comments = [
        "[out-of-bounds]",
        "[negative-step]",
        "[out-of-bound]",
        "[]",
        "[data-race",
        "[data-race, unused-ignore]",
    ]
    project = Project(
        tmp_path, {"a.py": script(*(f"{SAFE}  # tirx: ignore{each}" for each in comments)) + kernel("g", SAFE)}
    )

    def warned(*arguments):
        report = project.check(*arguments)
        assert report.status == 0
        return [(each["rule"], each["location"]["line"]) for each in report.warnings]

    malformed = [("malformed-ignore", line) for line in (11, 12, 13)]
    assert warned(VERIFY, "a.py") == [("unused-ignore", 9), *malformed]
    assert warned(LINT, "a.py") == [("unused-ignore", 10), *malformed]
    assert warned(LINT, "a.py", "--ignore=negative-step") == malformed
    assert warned(VERIFY, "a.py::g") == warned(VERIFY, "a.py", "--shard=2/2") == []
    assert warned(VERIFY, "a.py", "--shard=1/2") == warned(VERIFY, "a.py")
    done = project.run(LINT, "a.py", "--strict")
    assert (done.returncode, "did you mean `out-of-bounds`?" in done.stdout, "4 warnings" in done.stdout) == (
        1,
        True,
        True,
    )
    for form in ("concise", "sarif", "github"):
        assert "unused-ignore" in project.run(VERIFY, "a.py", f"--format={form}", "--html=page.html").stdout
    project.configure('ignore = ["unused-ignore", "malformed-ignore"]')
    assert warned(LINT, "a.py", "--strict") == []


def test_a_kernel_that_was_not_checked_says_so(tmp_path):
    text = "import sizes\n" + script("Y[i] = X[sizes.pick()]" + IGNORE, header="  # tirx: ignore[unsupported]")
    done = Project(tmp_path, {"a.py": text}).run(VERIFY, "a.py")
    assert (done.returncode, "unused-ignore" in done.stdout) == (0, False)
    assert done.stdout.startswith(
        "unknown: a.py::f (suppressed: 1 unsupported by comment; the rest of it is not checked)"
    )


def test_what_is_ignored_is_not_fixed(tmp_path):
    kept = script(STEPPED + "  # tirx: ignore[unroll-with-step]", INNER) + kernel("g", STEPPED, INNER)
    project = Project(tmp_path, {"a.py": kept + kernel("h", STEPPED, INNER)})
    project.configure('per-file-ignores = {"a.py::g" = ["unroll-with-step"]}')
    assert project.run(LINT, "a.py", "--fix", "--strict").returncode == 0
    assert project.read("a.py").startswith(kept)
    assert project.read("a.py").count("T.unroll") == 2


def test_a_baseline_survives_edits_elsewhere(tmp_path):
    project = Project(
        tmp_path / "here", {"k/a.py": script("Y[i] = T.max(X[i + 1], T.cast(0, 'float32'))", BACKWARDS, INNER)}
    )
    before = {command: project.check(command, ".", WRITE).suppressed for command in (VERIFY, LINT)}
    written = project.read("known.json")
    edited = [
        "Y[i] = 1.0",
        "Y[i] = T.max(",
        "    X[i+1],  # The next.",
        '    T.cast(0, "float32"),',
        ")",
        BACKWARDS,
        INNER,
    ]
    project.write({"k/a.py": "# New.\n\n" + HEAD + kernel("new", SAFE) + kernel("f", *edited)})
    project = Project(project.folder.rename(tmp_path / "there"))
    project.configure('baseline = "known.json"')
    for command, found in before.items():
        report = project.check(command, "a.py", cwd="k")
        assert (report.status, report.findings, report.warnings) == (0, [], [])
        assert [each["fingerprint"] for each in report.suppressed] == [each["fingerprint"] for each in found] != []
        assert project.run(command, project.folder, WRITE).returncode == 0
    assert project.read("known.json") == written
    assert len(written.splitlines()) == len(entries(project)) + 2


def test_repeats_are_counted(tmp_path):
    project = Project(tmp_path, {"a.py": script(OVERRUN, OVERRUN)})
    found = project.check(VERIFY, "a.py", WRITE).suppressed
    assert len({each["fingerprint"] for each in found}) == 2
    assert project.check(VERIFY, "a.py", "a.py", READ).status == 0
    project.write({"a.py": script(OVERRUN, OVERRUN, OVERRUN) + kernel("g", OVERRUN)})
    assert len(project.check(VERIFY, "a.py", READ).findings) == 2
    project.write({"a.py": script(OVERRUN)})
    report = project.check(VERIFY, "a.py", READ)
    assert (report.status, rules(report.warnings)) == (0, ["stale-baseline"])
    assert "(1 of 2)" in report.warnings[0]["message"]
    assert lines(report.warnings) == [2]


def test_only_what_a_run_covered_is_stale_or_dropped(tmp_path):
    faulty = (OVERRUN, BACKWARDS, INNER)
    names = ["broken.py", "deleted.py", "fixed.py", "renamed.py", "unread.py"]
    project = Project(tmp_path, dict.fromkeys(names, script(*faulty)) | {"other.py": script(SAFE)})
    for command in (VERIFY, LINT):
        project.run(command, ".", WRITE)
    everything = entries(project)
    (tmp_path / "deleted.py").unlink()
    project.write(
        {"broken.py": script("("), "fixed.py": script(SAFE) + kernel("g", SAFE), "renamed.py": script(SAFE, name="g")}
    )
    project.write({"unread.py": "import sizes\n" + script("Y[i] = X[sizes.pick()]  # tirx: ignore[unsupported]")})
    for arguments in [
        (VERIFY, "other.py", "fixed.py::g", "broken.py", "unread.py"),
        (LINT, "fixed.py", "--select=reference"),
    ]:
        assert project.check(*arguments, READ).warnings == []
        project.run(*arguments, WRITE)
        assert entries(project) == everything
    gone = [each for each in everything if each[0] in names[1:4]]
    stale = [each for command in (VERIFY, LINT) for each in project.check(command, ".", READ).warnings]
    sharded = [
        each for i in (1, 2) for c in (VERIFY, LINT) for each in project.check(c, ".", READ, f"--shard={i}/2").warnings
    ]
    assert len(stale) == len(gone)
    assert sorted(stale, key=str) == sorted(sharded, key=str)
    project.run(LINT, ".", WRITE)
    assert entries(project) == [each for each in everything if each not in gone or each[2] != "negative-step"]


def test_shards_and_commands_may_write_at_once(tmp_path):
    project = Project(tmp_path, {f"k{i}.py": script(OVERRUN, BACKWARDS, INNER) for i in range(4)})
    commands = [[BIN / command, ".", WRITE, f"--shard={i}/3"] for command in (VERIFY, LINT) for i in (1, 2, 3)]
    running = [subprocess.Popen(each, cwd=tmp_path, stdout=subprocess.DEVNULL) for each in commands]
    assert [each.wait() for each in running] == [0] * 6
    for command in (VERIFY, LINT):
        execute(command, ".", "--write-baseline=whole.json", cwd=tmp_path)
    assert project.read("known.json") == project.read("whole.json")


def test_a_helper_is_known_whichever_caller_is_linted(tmp_path):
    helper = HEAD + f"\n@T.inline\ndef copy(X, Y, i, step):\n    for j in T.serial(3, -1, step=step):\n    {INNER}\n"
    caller = "from helper import copy\n" + script("copy(X, Y, i, -1)")
    project = Project(tmp_path, {"a.py": caller, "b.py": caller, "helper.py": helper})
    assert project.check(LINT, "b.py").status == 1
    project.run(LINT, ".", WRITE)
    assert project.check(LINT, "b.py", READ).status == 0


def test_odd_names_and_serialized_kernels(tmp_path):
    names = ['a "b"\n%41.py', "é\\.py", os.fsdecode(b"\xff.py")]
    project = Project(tmp_path, dict.fromkeys(names, script(f"{OVERRUN} + {' + '.join(['X[i]'] * 50)}", name="größe")))
    project.run("tirx-opt", names[1], "-o", "saved.json")
    assert project.run(VERIFY, ".", "saved.json", WRITE).returncode == 0
    assert len(entries(project)) == 4
    report = project.check(VERIFY, ".", "saved.json", READ)
    assert (report.status, len(report.suppressed), report.warnings) == (0, 4, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "tirx-baseline", "version": 2}', "has version 2, and tirx"),
        ('{"format": "tirx-baseline", "version": 1, "findings": [7]}', "needs a string for `file`"),
        ('{"format": "tirx-baseline", "version": 1, "findings": [{"file": "' + "a/" * 100000 + '"}]}', "too long"),
        ('{"format": "tirx-baseline", "version": 1, "findings": [\n<<<<<<< HEAD\n', "merge conflict"),
        ('{"name": "precious"}', "this is no baseline"),
        ("[" * 10000, "not valid JSON"),
        ('{"format": "tirx-baseline", "version": 1, "findings": []}\0precious', "not valid JSON"),
        (
            '{"format": "tirx-baseline", "version": 1, "findings": [{"file": "a\\u0000b"}]}',
            "`file` of the baseline holds",
        ),
        ('{"format": "tirx-baseline", "version": 1, "findings": [{"file": "a%00b"}]}', "path of the baseline holds"),
    ],
    ids=["newer", "entry", "path", "conflict", "foreign", "deep", "after a NUL", "NUL in text", "NUL in path"],
)
def test_a_bad_baseline_is_neither_used_nor_overwritten(tmp_path, text, message):
    project = Project(tmp_path, {"a.py": script(SAFE), "known.json": text})
    for option in (READ, WRITE):
        report = project.check(LINT, "a.py", option)
        assert (report.status, report.kernels, project.read("known.json")) == (2, [], text)
        assert message in report.errors[0]["message"]


def test_a_baseline_that_is_absent_or_cannot_be_written(tmp_path):
    project = Project(tmp_path, {"a.py": script(SAFE)})
    assert "`--write-baseline FILE` makes one" in project.check(LINT, "a.py", READ).errors[0]["message"]
    assert "cannot write" in project.check(LINT, "a.py", "--write-baseline=absent/known.json").errors[0]["message"]
    assert project.run(LINT, "--write-baseline", "a.py", ".").returncode == 2
