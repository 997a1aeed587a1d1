"""The benchmark runs, and charges Python for one kernel only."""

import re
import runpy
import subprocess
import sys

from commands import BIN, KERNELS, SECONDS

SCRIPT = KERNELS.parents[2] / "bench/corpus_times.py"


def test_python_defines_only_the_kernel_that_is_timed(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPT.parent)
    bench = runpy.run_path(str(SCRIPT))
    kernels = [bench["Kernel"](KERNELS / "mixed.py", name, "") for name in ("reverse", "shift", "mirror", "gather")]
    assert re.findall(r"^def (\w+)", bench["source_of_one"](kernels[1], kernels), re.M) == ["shift"]


def test_a_row_and_a_summary():
    command = [sys.executable, SCRIPT, "--bin", BIN, "--repeat", "1", "safe.py"]
    text = subprocess.run(command, cwd=KERNELS, capture_output=True, text=True, timeout=SECONDS, check=True).stdout
    assert re.search(r"^( +[\d.]+){5}  proved  safe.py::double$", text, re.M)
    assert re.search(r"^median ratio: [\d.]+ \(target 0.02: (met|MISSED)\)$", text, re.M)
    assert re.search(r"^largest ratio: [\d.]+, .* \(target 1: (met|MISSED)\)$", text, re.M)
