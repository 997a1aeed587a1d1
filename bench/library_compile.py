"""Compile the proved kernels of the production library to cubins, and print a table of the outcomes.

It takes the options of library_verdicts.py, and uses the `tirx-compile` beside the verifier. Each function that is
proved goes from its saved IR to a cubin twice: through NVRTC, and as text through nvcc, if that is on the PATH.
"""

import collections
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import library_kernels
from library_verdicts import parse_options, print_row, rows_of

ARCH = "sm_100a"
COLUMNS = ["Kernel", "Configuration", "NVRTC", "Seconds", "nvcc", "Registers", "Spilled bytes", "Reason"]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def first_error(done: subprocess.CompletedProcess[str]) -> str:
    return next((line for line in done.stderr.splitlines() if "error" in line), f"exit status {done.returncode}")


def compile_saved(compiler: Path, saved: Path, scratch: Path) -> list[str]:
    """The cells from the third on."""
    command = [compiler, "--import", saved, "--no-verify", "--no-validate", f"--arch={ARCH}", "-o"]
    start = time.perf_counter()
    done = run(*command, scratch / "kernel.cubin")
    seconds = f"{time.perf_counter() - start:.2f}"
    if done.returncode:
        return ["failed", seconds, "-", "-", "-", first_error(done)]
    if not shutil.which("nvcc"):
        return ["compiled", seconds, "-", "-", "-", ""]
    run(*command, scratch / "kernel.cu").check_returncode()
    done = run("nvcc", "-cubin", f"-arch={ARCH}", "-Xptxas=-v", scratch / "kernel.cu", "-o", scratch / "kernel.cubin")
    if done.returncode:
        return ["compiled", seconds, "failed", "-", "-", first_error(done)]
    registers, spills = (re.findall(pattern, done.stderr) for pattern in (r"Used (\d+) reg", r"(\d+) bytes spill st"))
    return ["compiled", seconds, "compiled", ", ".join(registers), ", ".join(spills), ""]


def main() -> int:
    options = parse_options(library_kernels.read_tiers(), __doc__)
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        options.save = options.save or Path(scratch)
        options.save.mkdir(parents=True, exist_ok=True)
        for name, first in options.kernels:
            for row in rows_of(name, first, options):
                if row.verdict != "proved" or not row.saved:
                    counts["not proved"] += 1
                    continue
                cells = compile_saved(options.verifier.with_name("tirx-compile"), row.saved.path, Path(scratch))
                counts["failed" if "failed" in cells else "compiled"] += 1
                print_row([row.shown, row.label, *cells])
    print(f"\n{counts['compiled']} compiled, {counts['failed']} failed, {counts['not proved']} not proved.")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
