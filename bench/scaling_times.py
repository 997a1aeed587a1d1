"""Time tirx-verify on ten times the rounds, the lines and the files, and on far larger tensors and trip counts.

Run it as `./dev bench-scaling`. docs/performance.md describes the method.
"""

import argparse
import os
import sys
import tempfile
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpus_times import CORPUS, Cost, measure, parse_arguments, typical
from long_kernels import HEADER, LINES, ROUNDS, Shape, function_of

GROWTH = 10
TARGET = 12
FILES = 20
SIZES = (10, 10**6)
CALL = """
    @T.function(private=True)
    def half{i}(a: T.int32) -> T.int32:
        return a // 2

    @T.function
    def caller{i}(Y: T.Tensor((4,), T.int32)):
        for i in range(8):
            Y[M.half{i}(i)] = i
"""


@dataclass(frozen=True)
class Series:
    kind: str
    name: str
    prepare: Callable[[Path, int], list[str]]  # Fills a folder for an amount, and returns the arguments.
    amounts: tuple[int, int]
    statuses: frozenset[int] = frozenset({0})


def long_kernel(shape: Shape, folder: Path, steps: int) -> list[str]:
    (folder / "long.py").write_text(HEADER + function_of(shape, steps), encoding="utf-8")
    return [str(folder)]


def small_kernels(count: int) -> str:
    shapes = [*ROUNDS.values(), *LINES.values()]
    return "".join(function_of(shapes[i % len(shapes)], 4, f"kernel{i}") for i in range(count))


def many_kernels(folder: Path, count: int) -> list[str]:
    (folder / "many.py").write_text(HEADER + small_kernels(count), encoding="utf-8")
    return [str(folder)]


def large_module(folder: Path, count: int) -> list[str]:
    members = textwrap.indent(small_kernels(count), "    ") + "".join(CALL.format(i=i) for i in range(count))
    (folder / "module.py").write_text(f"{HEADER}@T.ir_module\nclass M:{members}", encoding="utf-8")
    return [str(folder)]


def corpus_copies(folder: Path, count: int) -> list[str]:
    scripts = [Path(path) for path in CORPUS if path.endswith(".py")][:FILES]
    for i in range(count):
        text = scripts[i % FILES].read_text(encoding="utf-8")
        (folder / f"copy{i}.py").write_text(f"{text}# {i}\n", encoding="utf-8")
    return [str(folder)]


def sized_kernel(shape: Shape, folder: Path, size: int) -> list[str]:
    (folder / "sized.py").write_text(HEADER + function_of(shape, 8), encoding="utf-8")
    return ["--set", f"n={size}", str(folder)]


def all_series(steps: int) -> list[Series]:
    lengths = (steps, GROWTH * steps)
    return [
        *(Series("rounds", name, partial(long_kernel, shape), lengths) for name, shape in ROUNDS.items()),
        *(Series("lines", name, partial(long_kernel, shape), lengths) for name, shape in LINES.items()),
        Series("lines", "kernels in a file", many_kernels, lengths),
        Series("lines", "kernels in a module", large_module, lengths),
        Series("files", "corpus", corpus_copies, (FILES, GROWTH * FILES), frozenset({1})),
        Series("sizes", "exchange in a loop", partial(sized_kernel, ROUNDS["exchange in a loop"]), SIZES),
        Series("sizes", "loops", partial(sized_kernel, LINES["loops"]), SIZES),
    ]


def compare(verifier: Path, series: Series, repeat: int) -> tuple[Cost, Cost]:
    """The two amounts take turns, so that a change in the machine's load falls on both."""
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        commands = [
            [str(verifier), *series.prepare(Path(folder), amount)]
            for folder, amount in zip((small, large), series.amounts, strict=True)
        ]
        runs = [
            [measure(command, set(series.statuses), dict(os.environ)) for command in commands] for _ in range(repeat)
        ]
    return typical([run[0] for run in runs]), typical([run[1] for run in runs])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-scaling", description=__doc__)
    parser.add_argument("--steps", type=int, default=50, help="rounds or lines of the shorter kernels (default: 50)")
    parser.add_argument(
        "--kind", action="append", choices=["rounds", "lines", "files", "sizes"], help="may be repeated"
    )
    arguments = parse_arguments(parser)

    print(f"{'':27}{'amounts':>16}{'ms':>16}{'ratio':>7}{'MB':>12}{'ratio':>7}")
    missed = []
    for series in all_series(arguments.steps):
        if arguments.kind and series.kind not in arguments.kind:
            continue
        small, large = compare(arguments.bin.resolve() / "tirx-verify", series, arguments.repeat)
        time, memory = large.processor_seconds / small.processor_seconds, large.megabytes / small.megabytes
        print(
            f"{series.kind:7}{series.name:20}{series.amounts[0]:8}{series.amounts[1]:8}"
            f"{small.processor_seconds * 1000:8.1f}{large.processor_seconds * 1000:8.1f}{time:7.1f}"
            f"{small.megabytes:6.0f}{large.megabytes:6.0f}{memory:7.1f}",
            flush=True,
        )
        missed += [series.name] if max(time, memory) > TARGET else []
    if missed:
        sys.exit(f"more than {TARGET} times the cost: {', '.join(missed)}")


if __name__ == "__main__":
    main()
