"""Runs fuzz targets under libFuzzer, and prints what each did. `./dev fuzz` builds them and starts this."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from fuzz_seeds import CASES, ROOT, TARGETS, dictionary, seeds

# An input of a few kilobytes that needs more than this is a fault.
LIMITS = ["-timeout=60", "-rss_limit_mb=2560", "-malloc_limit_mb=1024"]
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=6", "UBSAN_OPTIONS": "print_stacktrace=1"}


def prepare(name: str, folder: Path) -> None:
    """What earlier runs have added to the corpus is kept."""
    made = seeds(name, Path(os.environ.get("TIRX_BUILD", ROOT / "build")))
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for seed in made | {path.read_bytes() for path in (CASES / name).glob("*")}:
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    (folder / "dictionary").write_text(dictionary(name, made), encoding="utf-8")


def describe(name: str, log: str) -> str:
    """The executions, and how much of the code under test some input has reached."""
    runs = re.findall(r"^#(\d+)\s", log, re.MULTILINE)
    functions = re.findall(r"COVERED_FUNC: hits: \d+ edges: (\d+)/(\d+) \S+ (\S+)", log)
    own = [row for row in functions if any(f"/{start}" in row[2] for start in TARGETS[name].sources)]
    reached, edges = (sum(int(row[column]) for row in own) for column in (0, 1))
    entered = sum(row[0] != "0" for row in own)
    executions = int(runs[-1]) if runs else 0
    return f"{executions:,} executions, {entered:,} of {len(own):,} functions, {reached:,} of {edges:,} edges"


def run(name: str, build: Path, seconds: int) -> bool:
    folder = build / "fuzz" / name
    prepare(name, folder)
    command = [build / f"tests/fuzz/fuzz-{name}", folder / "corpus", f"-dict={folder}/dictionary", *LIMITS]
    command += [f"-max_len={TARGETS[name].most_bytes}", f"-max_total_time={seconds}", f"-artifact_prefix={folder}/"]
    command += [
        "-entropic_scale_per_exec_time=1",
        "-entropic_feature_frequency_threshold=16",
        "-mutate_depth=3",
        "-print_coverage=1",
    ]
    print(f"{name}: fuzzing for {seconds} s, with its log in {folder / 'log'}", file=sys.stderr)
    start = time.monotonic()
    with (folder / "log").open("w") as output:
        fuzzer = subprocess.Popen(command, stdout=output, stderr=output, env={**SANITIZERS, **os.environ})
        _, status, usage = os.wait4(fuzzer.pid, 0)
    times = f"{time.monotonic() - start:.0f} s, of which {usage.ru_utime + usage.ru_stime:.0f} s on a CPU"
    log = (folder / "log").read_text(encoding="utf-8", errors="replace")
    kept = re.search(r"Test unit written to (\S+)$", log.rpartition("ERROR")[2], re.MULTILINE)
    outcome = "clean" if status == 0 else f"FAILED on {kept[1]}" if kept else "FAILED"
    print(f"{name}: {outcome}; {times}; {describe(name, log)}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", default="all", choices=[*TARGETS, "all"], help="default: each in turn")
    parser.add_argument("seconds", nargs="?", default=60, type=int, help="for each target (default: 60)")
    parser.add_argument("--build", type=Path, default=ROOT / "build-fuzz", help="the build with libFuzzer")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("a run takes at least one second")
    names = list(TARGETS) if options.target == "all" else [options.target]
    failures = [name for name in names if not run(name, options.build.resolve(), options.seconds)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
