"""A slice of `./dev hunt-passes`, and a fault planted for it to find."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import hunt_passes
import judges
import pytest
from random_kernels import Kernel, script_of


@pytest.mark.parametrize(
    ("judge", "count", "status", "least"),
    [
        ("source", 40, "safe", 30),
        ("pipeline", 40, "agrees", 40),
        ("shuffled", 40, "agrees", 40),
        ("validator", 10, "proved", 8),
        ("cpu", 16, "agrees", 10),
        ("cuda", 16, "agrees", 2),
        ("reference", 8, "agrees", 2),
    ],
)
def test_slice(judge, count, status, least):
    found = [(kernel.seed, outcome) for _, kernel, outcome in hunt_passes.hunt(range(count), [judge])]
    assert [(seed, outcome) for seed, outcome in found if outcome.is_fault] == []
    assert Counter(outcome.status for _, outcome in found)[status] >= least


def test_a_kernel_depends_on_its_seed_alone():
    script = "from random_kernels import *; print(script_of(map(Kernel, range(20))), end='')"
    command, folder = [sys.executable, "-c", script], Path(__file__).parent
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": "1"}, capture_output=True, text=True, check=True
    )
    assert done.stdout == script_of(map(Kernel, range(20)))


def test_a_wrong_back_end_is_found_and_its_kernel_shrunk(monkeypatch, tmp_path, capsys):
    def miscompile(script, *arguments):
        wrong = script.with_name("wrong.py")
        wrong.write_text(script.read_text().replace("S[j, 2] = j", "S[j, 2] = j + 1"))
        return compile_library(wrong, *arguments)

    compile_library = judges.compile_library
    seed = min(range(30), key=lambda seed: len(Kernel(seed).text))
    monkeypatch.setattr(judges, "compile_library", miscompile)
    monkeypatch.setattr(sys, "argv", ["hunt", f"--first={seed}", "--count=1", "--judges=cpu", f"--save={tmp_path}"])
    assert hunt_passes.main() == 1
    assert f"seed {seed}: cpu: differs" in capsys.readouterr().out
    body = (tmp_path / f"cpu_{seed}.py").read_text().partition("T.int64):\n")[2]
    statements = [line.strip() for line in body.splitlines() if not line.strip().startswith(("pass", "#"))]
    assert statements == ["for j in range(n):", "S[j, 2] = j"]
