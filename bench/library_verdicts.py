"""Verify the kernels of the production library, and print a table of the verdicts.

Run it with a Python that has tirx-kernels 0.1.2.post1. A row's time and memory are those of the command on one
function, from its saved IR to its verdict and what it says beyond. Python's imports and tracing are not counted.
"""

import argparse
import collections
import contextlib
import dataclasses
import importlib.util
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import library_checks  # noqa: E402
import library_facts  # noqa: E402
import library_kernels  # noqa: E402
import library_saved  # noqa: E402
import tirx_verify  # noqa: E402
from library_racecheck import Racecheck  # noqa: E402
from library_saved import Saved  # noqa: E402

COLUMNS = ["Tier", "Kernel", "Configuration", "Verdict", "Seconds", "Megabytes", "Symbolic sizes", "Extents"]
COLUMNS += ["Clean runs", "Reason"]
COPIES = re.compile(r"T\.ptx\.cp\b|mbarrier")
CLUSTERS = re.compile(r"cluster")
GENERAL_TIERS = "ab"  # Their preconditions files are about all configurations.


@dataclasses.dataclass(frozen=True)
class Row:
    shown: str
    label: str
    verdict: str  # Also "error", for no verdict, and "crash".
    reason: str
    saved: Saved | None = None
    checked: library_checks.Checked | None = None


def symbolic_sizes(saved: Saved) -> str:
    """The integer parameters. Whatever the configuration fixed is no parameter."""
    launch = saved.launch
    names = [p.name for p in launch.function.params if type(p.ty).__name__ == "PrimType" and "int" in str(p.ty.dtype)]
    return ", ".join(name for name in names if name not in launch.sizes) or "-"


def extents_of(kernel: dict[str, Any]) -> str:
    about = [text for text in kernel["assumptions"] if "extent(" in text]
    kinds = {"inferred" if text.startswith("needs") else "stated" for text in about}
    return " and ".join(sorted(kinds, reverse=True)) or "-"


def clean_runs(kernel: dict[str, Any]) -> str:
    if "search" not in kernel:
        return "-"
    counts = collections.Counter[str]()
    for each in kernel["search"]["clean"]:
        counts["of the whole grid" if each["whole_grid"] else "of some blocks"] += each["runs"]
    return ", ".join(f"{runs} {kind}" for kind, runs in counts.items()) or f"none: {kernel['search']['limit']}"


def reason_of(kernel: dict[str, Any]) -> str:
    """Each distinct cause once, at its first place."""
    causes: dict[str, str] = {}
    for finding in kernel["findings"]:
        place = f"{Path(finding['location'].get('file', '')).name}:{finding['location'].get('line', 0)}"
        causes.setdefault(f"{finding['rule']}: {finding['message']}", place)
    suggested = kernel.get("suggested_preconditions")
    remedy = [f"proved with {' and '.join(suggested)}"] if suggested else []
    return "; ".join([*(f"{cause} ({place})" for cause, place in causes.items()), *remedy])


def cells_of(row: Row) -> list[str]:
    if not row.saved or not row.checked:
        return [row.shown, row.label, row.verdict, *"-----", row.reason]
    kernel = row.checked.kernel
    extents = "the caller's" if row.saved.is_launched else extents_of(kernel)
    cost = [f"{row.checked.seconds:.2f}", f"{row.checked.megabytes:.0f}"]
    return [
        row.shown,
        row.label,
        row.verdict,
        *cost,
        symbolic_sizes(row.saved),
        extents,
        clean_runs(kernel),
        row.reason,
    ]


def check(saved: Saved, stated: Path | None, must_hold: bool, options: argparse.Namespace) -> library_checks.Checked:
    arguments = [f"--set={name}={value}" for name, value in saved.launch.sizes.items()]
    passed_on = {"--timeout": options.timeout, "--search": options.search}
    arguments += [f"{name}={value}" for name, value in passed_on.items() if value is not None]
    arguments += ["--search-only"] if options.search_only else []
    if saved.is_launched:
        statement = library_facts.statement_for(saved.launch, stated, saved.constants)
        if statement.broken and must_hold:
            raise library_checks.NoVerdictError(f"the launch breaks `{statement.broken[0]}`")
        stated = library_checks.write_conditions(saved, statement.conditions, options.save)
    return library_checks.check(options.verifier, saved, stated, arguments)


def functions_of(
    name: str, configuration: int | str, label: str, options: argparse.Namespace
) -> tuple[list[Saved], str]:
    """And a remark. A kernel whose test does not run is taken as `get_kernel` builds it."""
    remark = ""
    if options.as_launched:
        try:
            return library_saved.obtain(options.save, name, configuration, label, True, options.reuse), remark
        except Exception as error:
            remark = f"not as launched: {error!r:.100}"
    return library_saved.obtain(options.save, name, configuration, label, False, options.reuse), remark


def is_wanted(functions: list[Saved], options: argparse.Namespace) -> bool:
    if not options.synchronous and not options.asynchronous:
        return True
    script = "".join(each.launch.function.script() for each in functions)
    return not CLUSTERS.search(script) and bool(COPIES.search(script)) == options.asynchronous


def rows_of_configuration(
    name: str, label: str, is_first: bool, built: tuple[list[Saved], str], options: argparse.Namespace
) -> Iterator[Row]:
    functions, remark = built
    stated = library_kernels.preconditions_file(options.preconditions, name, label)
    must_hold = is_first or library_kernels.read_tiers()[name] in GENERAL_TIERS or bool(stated and stated.stem != name)
    if stated and not must_hold and not functions[0].is_launched:
        stated, remark = None, f"{remark}; " * bool(remark) + "without the first configuration's preconditions"
    for position, saved in enumerate(functions):
        shown = library_saved.shown_name(name, position, len(functions))
        try:
            checked = check(saved, stated, must_hold, options)
        except library_checks.NoVerdictError as error:
            yield Row(shown, label, "error", str(error))
            continue
        reason = reason_of(checked.kernel)
        has_crashed = re.search("the check (crashed|was killed|ended without)", reason)
        verdict = "crash" if has_crashed else checked.kernel["verdict"]
        yield Row(shown, label, verdict, "; ".join(filter(None, [reason, remark])), saved, checked)


def rows_of(name: str, first: str, options: argparse.Namespace) -> Iterator[Row]:
    """The first configuration or the one given, the largest if it is asked for, and then the sample, which does not
    depend on the other kernels."""
    with tirx_verify.recording(), contextlib.redirect_stdout(sys.stderr):  # Some modules trace as they are imported.
        labels = library_kernels.labels(name)
    is_first = first in ("", labels[0])
    labels[0] = first or labels[0]
    always = sorted({0, library_kernels.largest(name) if options.largest else 0})
    further = list(range(1, len(labels)))
    random.Random(f"{options.seed} {name}").shuffle(further)
    left = len(always) + options.sample
    for index in [*always, *(each for each in further if each not in always)]:
        if not left:
            return
        try:
            built = functions_of(name, index or first or 0, labels[index], options)
        except Exception as error:
            left -= 1
            yield Row(name, labels[index], "error", f"not built: {error!r}")
            continue
        if index in always or is_wanted(built[0], options):
            left -= 1
            yield from rows_of_configuration(name, labels[index], is_first and not index, built, options)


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
    parser.add_argument("--largest", action="store_true", help="also the configuration with the largest settings")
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
        help="take the extents, sizes and tensor maps that the kernel's own test passes, where it runs without a GPU",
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
    parser.add_argument("--reuse", action="store_true", help="trace nothing that the folder of --save has already")
    parser.add_argument("--search", metavar="STEPS", help="for runs on what stays unknown (default: the command's)")
    parser.add_argument("--search-only", action="store_true", help="try no proof, and only those runs")
    parser.add_argument("--harness", metavar="PYTHON", help="one with tirx-harness, for Racecheck's verdict and time")
    parser.add_argument("--harness-timeout", type=float, default=300, metavar="SECONDS", help="(default: 300)")
    parser.add_argument("--verifier", type=Path, default=ROOT / "build/cli/tirx-verify", metavar="COMMAND")
    options = parser.parse_args()
    chosen = [kernel.partition(":")[::2] for kernel in options.kernels or tiers]
    for name, _ in chosen:
        if name not in tiers:
            parser.error(f"the library has no kernel `{name}` that builds without a GPU")
    options.kernels = [(name, first) for name, first in chosen if tiers[name] in options.tier]
    if options.reuse and not options.save:
        parser.error("--reuse needs --save")
    if not options.kernels:
        parser.error("no kernel is chosen")
    if not importlib.util.find_spec("tirx_kernels"):
        parser.error(f"{sys.executable} does not have tirx-kernels")
    if not options.verifier.is_file():
        parser.error(f"{options.verifier} does not exist; run `./dev build`")
    return options


def print_decided(rows: dict[str, list[Row]], tiers: dict[str, str]) -> None:
    """A kernel is decided if each function of its first configuration is proved or has a bug."""
    by_tier: dict[str, list[bool]] = collections.defaultdict(list)
    for name, own in rows.items():
        by_tier[tiers[name]].append(all(row.verdict in ("proved", "bug") for row in own if row.label == own[0].label))
    parts = ", ".join(f"{sum(each)} of {len(each)} in tier {tier}" for tier, each in sorted(by_tier.items()))
    print(f"Decided: {sum(map(sum, by_tier.values()))} of {len(rows)} kernels ({parts}).")


def print_summary(rows: dict[str, list[Row]], tiers: dict[str, str]) -> None:
    every = [row for own in rows.values() for row in own]
    counts = collections.Counter(row.verdict for row in every)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    print(f"\n{len(rows)} kernels, {len(every)} functions: {verdicts}.")
    print_decided(rows, tiers)
    groups = {"all": every, "the decided": [row for row in every if row.verdict in ("proved", "bug")]}
    for title, group in groups.items():
        if costs := [row.checked for row in group if row.checked]:
            times = [each.seconds for each in costs]
            memory = max(each.megabytes for each in costs)
            print(
                f"Of {title}: median {statistics.median(times):.2f} s, largest {max(times):.2f} s and {memory:.0f} MB."
            )


def main() -> int:
    tiers = library_kernels.read_tiers()
    options = parse_options(tiers)
    columns = COLUMNS + (["Racecheck", "Its seconds"] if options.harness else [])
    print_row(columns)
    print("|---" * len(columns) + "|")
    rows: dict[str, list[Row]] = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        options.save = options.save or Path(scratch)
        options.save.mkdir(parents=True, exist_ok=True)
        peer = options.harness and stack.enter_context(
            Racecheck(options.harness, options.save, options.harness_timeout)
        )
        for name, first in options.kernels:
            for row in rows_of(name, first, options):
                theirs = peer.cells(name, row.label, row.saved) if peer else []
                print_row([tiers[name], *cells_of(row), *theirs])
                rows[name].append(dataclasses.replace(row, saved=None))  # The IR is large.
    print_summary(rows, tiers)
    return int(any(row.verdict in ("error", "crash") for own in rows.values() for row in own))


if __name__ == "__main__":
    sys.exit(main())
