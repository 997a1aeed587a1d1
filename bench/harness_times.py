"""For corpus_times.py: times a tirx-harness process that runs Racecheck on one size of a new kernel."""

import json
import os
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from harness_dialect import Untranslatable
from harness_trials import WORKER, job_for

KERNELS = 5
TARGET_RATIO = 300

Kernel = tuple[Path, str]


def racecheck_seconds(python: str, folder: Path, kernel: Kernel, compiled: set[str]) -> float:
    """The kernel gets a new name, which the key of the harness's cache covers. `compiled` has the keys so far."""
    job = job_for(folder, *kernel, rename=f"kernel_{uuid.uuid4().hex}")
    line = json.dumps(job | {"checkers": ["racecheck"]})
    defaults = {name: value for name, value in os.environ.items() if not name.startswith("NUMSIM_GENERATED_")}
    start = time.perf_counter()
    done = subprocess.run([python, WORKER], input=line, stdout=subprocess.PIPE, text=True, env=defaults, check=True)
    seconds = time.perf_counter() - start
    answer = json.loads(done.stdout)
    if "refused" in answer or answer["racecheck"]["verdict"] == "incomplete":
        raise Untranslatable(answer.get("refused", "Racecheck did not run to its end"))
    if answer["racecheck"]["artifact"] in compiled:
        raise SystemExit("the harness took a renamed kernel from its cache")
    compiled.add(answer["racecheck"]["artifact"])
    return seconds


def ratios(python: str, folder: Path, kernels: list[Kernel], time_proof: Callable[[Kernel], float]) -> Iterator[float]:
    compiled: set[str] = set()
    for kernel in kernels:
        try:
            if not compiled:  # This builds the engine if need be, and fills the file cache.
                racecheck_seconds(python, folder, kernel, compiled)
            theirs = racecheck_seconds(python, folder, kernel, compiled)
        except Untranslatable as error:
            print(f"{'':30}{kernel[1]}, left out: {error}", flush=True)
            continue
        ours = time_proof(kernel)
        print(f"{ours * 1000:10.1f}{theirs * 1000:11.0f}{theirs / ours:7.0f}  {kernel[1]}", flush=True)
        yield theirs / ours


def compare(python: str, folder: Path, proved: list[Kernel], time_proof: Callable[[Kernel], float]) -> None:
    """`proved` is sorted by the time of the proof. Those nearest to its middle that the harness runs are taken."""
    middle = (len(proved) - 1) / 2
    nearest = [proved[rank] for rank in sorted(range(len(proved)), key=lambda rank: abs(rank - middle))]
    print(f"\n{'verify ms':>10}{'harness ms':>11}{'times':>7}  kernel")
    found = list(islice(ratios(python, folder, nearest, time_proof), KERNELS))
    if not found:
        raise SystemExit("the harness runs none of the proved kernels")
    ratio = statistics.median(found)
    verdict = "met" if ratio >= TARGET_RATIO else "MISSED"
    print(f"\nmedian: {ratio:.0f} times faster than tirx-harness (target {TARGET_RATIO}: {verdict})")
