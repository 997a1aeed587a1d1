"""The benchmark of the library runs, with both sides on the same programs."""

import re
import runpy
import subprocess
import sys

from answers import ROOT
from commands import BIN, SECONDS


def test_a_row_for_each_operation():
    command = [
        sys.executable,
        ROOT / "bench/library_times.py",
        "--build",
        BIN.parent,
        "--seconds",
        "0",
        "--stages",
        "1",
    ]
    done = subprocess.run([*command, ROOT / "corpus/softmax.py"], capture_output=True, text=True, timeout=SECONDS)
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^(\w+)(?: +[\d.]+)+  \d+: (?:met|MISSED)$", done.stdout, re.M)
    assert rows == ["read", "print", "walk", "hash", "simplify"] * 4


def test_only_a_real_bug_or_a_whole_proof_decides_a_kernel(tmp_path):
    bench = runpy.run_path(str(ROOT / "bench/library_standing.py"))
    readings = tmp_path / "readings.txt"
    readings.write_text("# a note\nk real data-race 7 9\nk input out-of-bounds 8\nslim narrow\n")

    def standing(name, verdict, rule=None, line=None):
        findings = [{"severity": "error", "rule": rule, "location": {"line": line}}] if rule else []
        return bench["standing_of"](name, {"verdict": verdict, "findings": findings}, readings)

    real, proved = standing("k", "bug", "data-race", 9), standing("k", "proved")
    others = [
        standing("k", "bug", "data-race", 8),
        standing("k", "bug", "out-of-bounds", 8),
        standing("slim", "proved"),
        standing("slim", "unknown"),
    ]
    assert (real, proved, standing("slim", "bug", "data-race", 9)) == ("bug", "proved", others[0])
    assert len(set(others)) == len(others) and not any(map(bench["is_decided"], others))
    for other in others:
        assert bench["standing_of_all"]([proved, other]) == other
        assert bench["standing_of_all"]([other, real]) == real
