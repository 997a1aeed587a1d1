"""Time tirx-verify on each kernel, next to the time that Python takes to import tvm_tirx and define it.

Run it as `./dev bench`. docs/performance.md describes the method.
"""

import argparse
import ast
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness_times

ROOT = Path(__file__).resolve().parents[1]
CORPUS = [*map(str, sorted((ROOT / "corpus").glob("*.py"))), str(ROOT / "corpus/cases")]  # Its kernels, not its pairs.
os.environ["TIRX_NO_CACHE"] = "1"  # For each benchmark that imports this, even if `dev` did not start it.
TARGET_RATIO = 0.02
TARGET_WORST_RATIO = 1
TARGET_MEGABYTES = 200


@dataclass(frozen=True)
class Kernel:
    path: Path
    name: str
    verdict: str

    def __str__(self) -> str:
        return f"{os.path.relpath(self.path)}::{self.name}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Row:
    kernel: Kernel
    verifier: Cost
    python: Cost

    @property
    def ratio(self) -> float:
        return self.verifier.seconds / self.python.seconds


def list_kernels(verifier: Path, paths: list[str], options: Sequence[str] = ()) -> list[Kernel]:
    done = subprocess.run([verifier, "--format", "json", *options, "--", *paths], stdout=subprocess.PIPE, check=False)
    report = json.loads(done.stdout)
    for error in report["errors"]:
        print(f"{error['location'].get('file')}: {error['message']}", file=sys.stderr)
    if report["errors"]:
        raise SystemExit(2)
    return [Kernel(Path(k["file"]).resolve(), k["name"], k["verdict"]) for k in report["kernels"]]


def defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def source_of_one(kernel: Kernel, neighbours: list[Kernel]) -> str:
    """The kernel's file without the other kernels, so that Python is not charged for defining them."""
    tree = ast.parse(kernel.path.read_bytes())
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    others = {other.name.partition(".")[0] for other in neighbours} - {kernel.name.partition(".")[0]}
    # A module refers to itself by name, which is no reason to keep it.
    modules = {statement.name for statement in tree.body if isinstance(statement, ast.ClassDef)}
    dropped = others - (used - modules)
    tree.body = [statement for statement in tree.body if defined_name(statement) not in dropped]
    return ast.unparse(tree)


def measure(command: list[str], statuses: set[int], environment: dict[str, str]) -> Cost:
    """The times of a whole process with its children, and the peak resident size of the largest among them."""
    discard_output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    pid = os.posix_spawn(command[0], command, environment, file_actions=discard_output)
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"`{' '.join(command)}` ended with status {os.waitstatus_to_exitcode(status)}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def typical(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.processor_seconds for cost in costs),
        max(cost.megabytes for cost in costs),
    )


def compare(verifier: Path, kernel: Kernel, script: Path, repeat: int) -> Row:
    """The two sides take turns, so that a change in the machine's load falls on both."""
    environment = {**os.environ, "PYTHONPATH": str(kernel.path.parent)}
    ours, theirs = [], []
    for _ in range(repeat):
        ours.append(measure([str(verifier), f"{kernel.path}::{kernel.name}"], {0, 1, 3}, environment))
        theirs.append(measure([sys.executable, str(script)], {0}, environment))
    return Row(kernel, typical(ours), typical(theirs))


def print_row(row: Row) -> None:
    sides = "".join(f"{cost.seconds * 1000:10.0f}{cost.megabytes:6.0f}" for cost in (row.verifier, row.python))
    print(f"{sides}{row.ratio:8.3f}  {row.kernel.verdict:8}{row.kernel}", flush=True)


def print_summary(rows: list[Row]) -> None:
    def against(value: float, target: float) -> str:
        return f"target {target}: {'met' if value <= target else 'MISSED'}"

    ratio = statistics.median(row.ratio for row in rows)
    slowest = max(rows, key=lambda row: row.verifier.seconds)
    largest = max(rows, key=lambda row: row.verifier.megabytes)
    print(f"\n{'':9}{'kernels':>8}{'verify ms':>11}{'python ms':>11}{'ratio':>8}  (medians)")
    for verdict in ("proved", "bug", "unknown", "all"):
        if group := [row for row in rows if verdict in (row.kernel.verdict, "all")]:
            ours = typical([row.verifier for row in group]).seconds * 1000
            theirs = typical([row.python for row in group]).seconds * 1000
            middle = statistics.median(row.ratio for row in group)
            print(f"{verdict:9}{len(group):8}{ours:11.1f}{theirs:11.0f}{middle:8.4f}")
    peak = largest.verifier.megabytes
    print(f"\nmedian ratio: {ratio:.4f} ({against(ratio, TARGET_RATIO)})")
    print(f"most memory: {peak:.0f} MB, {largest.kernel} ({against(peak, TARGET_MEGABYTES)})")
    print(f"slowest: {slowest.verifier.seconds * 1000:.0f} ms, {slowest.kernel}")
    worst = max(rows, key=lambda row: row.ratio)
    print(f"largest ratio: {worst.ratio:.3f}, {worst.kernel} ({against(worst.ratio, TARGET_WORST_RATIO)})")


def compare_with_harness(python: str, verifier: Path, rows: list[Row], repeat: int) -> None:
    def time_proof(kernel: harness_times.Kernel) -> float:
        command = [str(verifier), f"{kernel[0]}::{kernel[1]}"]
        return typical([measure(command, {0}, dict(os.environ)) for _ in range(repeat)]).seconds

    ranked = [row.kernel for row in sorted(rows, key=lambda row: row.verifier.seconds)]
    proved = [(kernel.path, kernel.name) for kernel in ranked if kernel.verdict == "proved"]
    harness_times.compare(python, verifier.parent, proved, time_proof)


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options that the verifier's benchmarks share."""
    parser.add_argument("--repeat", type=int, default=3, help="runs of each command that is timed (default: 3)")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/cli", help="the folder that holds tirx-verify")
    arguments = parser.parse_args()
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    return arguments


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("paths", nargs="*", default=CORPUS, help="files or folders (default: corpus)")
    parser.add_argument("--harness", metavar="PYTHON", help="also time Racecheck, in a Python that has tirx-harness")
    arguments = parse_arguments(parser)

    verifier = arguments.bin.resolve() / "tirx-verify"
    # These two runs also fill the file cache, and Python's cache of bytecode.
    kernels = list_kernels(verifier, arguments.paths)
    subprocess.run([sys.executable, "-c", "from tvm_tirx.script import tirx"], check=True)

    print(f"{'verify ms':>10}{'MB':>6}{'python ms':>10}{'MB':>6}{'ratio':>8}  {'verdict':8}kernel")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "one_kernel.py")
        for kernel in kernels:
            neighbours = [other for other in kernels if other.path == kernel.path]
            script.write_text(source_of_one(kernel, neighbours), encoding="utf-8")
            rows.append(compare(verifier, kernel, script, arguments.repeat))
            print_row(rows[-1])
    print_summary(rows)
    if arguments.harness:
        compare_with_harness(arguments.harness, verifier, rows, arguments.repeat)


if __name__ == "__main__":
    main()
