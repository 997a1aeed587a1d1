"""Verify the kernels of the production library, and print a table of the verdicts.

Run it with a Python that has tirx-kernels 0.1.2.post1. A row's time is that of the command on one function, from its
serialized IR to its verdict, and of serializing it. Python's imports and tracing are not counted.
"""

import argparse
import collections
import contextlib
import importlib.util
import random
import re
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import library_kernels  # noqa: E402
import library_launches  # noqa: E402
import tirx_verify  # noqa: E402
from library_launches import Launch  # noqa: E402
from tirx_verify._export import kernels_in  # noqa: E402
from tirx_verify._recording import functions_of  # noqa: E402

COLUMNS = ["Tier", "Kernel", "Configuration", "Verdict", "Seconds", "Symbolic sizes", "Extents", "Reason"]
COPIES = re.compile(r"T\.ptx\.cp\b|mbarrier")
CLUSTERS = re.compile(r"cluster")


@dataclass(frozen=True)
class Outcome:
    verdict: str  # Also "error", for no verdict, and "crash".
    seconds: float = 0
    sizes: str = "-"
    extents: str = "-"
    reason: str = ""


def symbolic_sizes(launch: Launch) -> str:
    """The integer parameters. Whatever the configuration fixed is no parameter."""
    names = [p.name for p in launch.function.params if type(p.ty).__name__ == "PrimType" and "int" in str(p.ty.dtype)]
    return ", ".join(name for name in names if name not in launch.sizes) or "-"


def extents_of(kernel: tirx_verify.KernelReport) -> str:
    about = [text for text in kernel.assumptions if "extent(" in text]
    kinds = {"inferred" if text.startswith("needs") else "stated" for text in about}
    return " and ".join(sorted(kinds, reverse=True)) or "-"


def reason_of(kernel: tirx_verify.KernelReport) -> str:
    """Each distinct cause once, at its first place."""
    causes: dict[str, str] = {}
    for finding in kernel.findings:
        place = f"{Path(finding.location.file).name}:{finding.location.line}"
        causes.setdefault(f"{finding.rule}: {finding.message}", place)
    return "; ".join(f"{cause} ({place})" for cause, place in causes.items())


def check(launch: Launch, stated: Path | None, title: str, options: argparse.Namespace) -> Outcome:
    start = time.perf_counter()
    try:
        report = tirx_verify.verify(
            launch.function,
            assume=launch.preconditions(),
            sizes=launch.sizes,
            max_elements=launch.max_elements(),
            preconditions=stated,
            timeout=options.timeout,
            save=options.save and options.save / f"{library_kernels.file_name(title)}.json",
            command=options.verifier,
        )
    except tirx_verify.InputError as error:
        return Outcome("error", reason=str(error))
    seconds = time.perf_counter() - start
    [kernel] = report.kernels
    reason = reason_of(kernel)
    verdict = "crash" if re.search("the check (crashed|was killed|ended without)", reason) else kernel.verdict
    extents = "the caller's" if launch.extents else extents_of(kernel)
    return Outcome(verdict, seconds, symbolic_sizes(launch), extents, reason)


def build(name: str, configuration: int | str, as_launched: bool) -> list[Launch]:
    with tirx_verify.recording(), contextlib.redirect_stdout(sys.stderr):
        if as_launched:
            return library_launches.launches_of(name, configuration)
        built = library_kernels.build(name, configuration)
    functions = [function for kernel in kernels_in(None, built) for function in functions_of(kernel.built)]
    if not functions:
        raise TypeError(f"a `{type(built).__name__}` holds no function")
    return [Launch(function, {}, {}) for function in functions]


def is_wanted(launches: list[Launch], options: argparse.Namespace) -> bool:
    if not options.synchronous and not options.asynchronous:
        return True
    script = "".join(each.function.script() for each in launches)
    return not CLUSTERS.search(script) and bool(COPIES.search(script)) == options.asynchronous


def rows_of(name: str, first: str, options: argparse.Namespace) -> Iterator[tuple[str, str, Outcome]]:
    """The first configuration or the one given, and then the sample, which does not depend on the other kernels."""
    with tirx_verify.recording(), contextlib.redirect_stdout(sys.stderr):  # Some modules trace as they are imported.
        labels = library_kernels.labels(name)
    labels[0] = first or labels[0]
    further = list(range(1, len(labels)))
    random.Random(f"{options.seed} {name}").shuffle(further)
    taken = 0
    for index in [0, *further]:
        if taken > options.sample:
            return
        try:
            launches = build(name, index or first or 0, options.as_launched)
        except Exception as error:
            taken += 1
            yield name, labels[index], Outcome("error", reason=f"not built: {error!r}")
            continue
        if index and not is_wanted(launches, options):
            continue
        taken += 1
        stated = library_kernels.preconditions_file(options.preconditions, name, labels[index])
        for position, launch in enumerate(launches):
            shown = f"{name}[{position}]" if len(launches) > 1 else name
            yield shown, labels[index], check(launch, stated, f"{shown}-{labels[index]}", options)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |", flush=True)


def parse_options(tiers: dict[str, str], description: str | None = __doc__) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "kernels",
        nargs="*",
        metavar="KERNEL[:CONFIGURATION]",
        help="names from library_tiers.txt (default: all), each with a LABEL, overrides KEY=VALUE,... or both",
    )
    parser.add_argument("--tier", default="abcde", metavar="LETTERS", help="only the kernels of these tiers")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="up to N further configurations of each")
    parser.add_argument("--seed", type=int, default=0, help="of that sample (default: 0)")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument(
        "--synchronous",
        action="store_true",
        help="sample only those without asynchronous copies, mbarriers or clusters",
    )
    kinds.add_argument(
        "--asynchronous",
        action="store_true",
        help="sample only those with asynchronous copies or mbarriers, and without clusters",
    )
    parser.add_argument(
        "--as-launched",
        action="store_true",
        help="take the extents and the sizes that the kernel's own test passes, where it runs without a GPU",
    )
    parser.add_argument(
        "--preconditions",
        type=Path,
        default=ROOT / "bench/library_preconditions",
        metavar="FOLDER",
        help="where to look for KERNEL-CONFIGURATION.assume or KERNEL.assume (default: bench/library_preconditions)",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for one function (default: the command's)")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep each function's IR there, for `--import`")
    parser.add_argument("--verifier", type=Path, default=ROOT / "build/cli/tirx-verify", metavar="COMMAND")
    options = parser.parse_args()
    chosen = [kernel.partition(":")[::2] for kernel in options.kernels or tiers]
    for name, _ in chosen:
        if name not in tiers:
            parser.error(f"the library has no kernel `{name}` that builds without a GPU")
    options.kernels = [(name, first) for name, first in chosen if tiers[name] in options.tier]
    if not options.kernels:
        parser.error("no kernel is chosen")
    if not importlib.util.find_spec("tirx_kernels"):
        parser.error(f"{sys.executable} does not have tirx-kernels")
    if not options.verifier.is_file():
        parser.error(f"{options.verifier} does not exist; run `./dev build`")
    return options


def main() -> int:
    tiers = library_kernels.read_tiers()
    options = parse_options(tiers)
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    outcomes = []
    for name, first in options.kernels:
        for shown, label, each in rows_of(name, first, options):
            outcomes.append(each)
            cells = [each.verdict, f"{each.seconds:.2f}", each.sizes, each.extents, each.reason]
            print_row([tiers[name], shown, label, *cells])
    counts = collections.Counter(each.verdict for each in outcomes)
    times = [each.seconds for each in outcomes if each.verdict != "error"] or [0.0]
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    print(f"\n{len(options.kernels)} kernels, {len(outcomes)} functions: {verdicts}.")
    print(f"Seconds: median {statistics.median(times):.2f}, largest {max(times):.2f}.")
    return 1 if counts["error"] or counts["crash"] else 0


if __name__ == "__main__":
    sys.exit(main())
