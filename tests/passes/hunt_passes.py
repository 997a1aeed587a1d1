"""Run seeded random kernels through the passes, the validator and the back ends, and compare with the interpreter.

Run it as `./dev hunt-passes`. docs/lowering.md describes the judges.
"""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("cli", "corpus", "cpu", "cuda", "faults", "lower")]

from judges import JUDGES, Batch, Outcome, ask  # noqa: E402
from random_kernels import Kernel, script_of  # noqa: E402
from shrinking import shrink  # noqa: E402

BATCH = 50


def hunt(seeds: Iterable[int], judges: list[str]) -> Iterator[tuple[str, Kernel, Outcome]]:
    for some in itertools.batched(seeds, BATCH):
        with tempfile.TemporaryDirectory() as folder:
            batch = Batch([Kernel(seed) for seed in some], Path(folder))
            for judge in judges:
                yield from ((judge, kernel, outcome) for kernel, outcome in ask(judge, batch).items())


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev hunt-passes", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=200, help="how many kernels (default: 200)")
    parser.add_argument("--judges", nargs="+", choices=JUDGES, default=list(JUDGES), help="(default: all)")
    parser.add_argument("--save", type=Path, help="shrink each kernel that shows a fault, and keep it in this folder")
    parser.add_argument("--verbose", action="store_true", help="also list what is undecided or refused")
    arguments = parser.parse_args()

    counts: dict[str, Counter[str]] = {judge: Counter() for judge in arguments.judges}
    faults = 0
    for judge, kernel, outcome in hunt(range(arguments.first, arguments.first + arguments.count), arguments.judges):
        counts[judge][outcome.status] += 1
        faults += outcome.is_fault
        if outcome.is_fault or (arguments.verbose and outcome.detail):
            print(f"seed {kernel.seed}: {judge}: {outcome.status}: {outcome.detail[:400]}", flush=True)
        if outcome.is_fault and arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            text = script_of([shrink(judge, kernel, outcome)])
            (arguments.save / f"{judge}_{kernel.seed}.py").write_text(text, encoding="utf-8")
    for judge, statuses in counts.items():
        print(f"{judge:10} {', '.join(f'{count} {status}' for status, count in statuses.most_common())}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
