"""Verify the kernels of the production library, and print a table of the verdicts.

Run it with a Python that has tirx-kernels 0.1.2.post1. A row's processor time and memory are those of the command
on one function, from its saved IR to its verdict and what it says beyond. Python's imports and tracing are not counted.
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
from collections.abc import Iterator, Sequence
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
from library_standing import is_decided, standing_of, standing_of_all  # noqa: E402

COLUMNS = ["Tier", "Kernel", "Configuration", "Verdict", "Seconds", "Megabytes", "Symbolic sizes", "Extents"]
COLUMNS += ["Clean runs", "Reason"]
COPIES = re.compile(r"T\.ptx\.cp\b|mbarrier")
CLUSTERS = re.compile(r"cluster")
TIMED_OUT = "ran out of time"
MOST_NAMES = 3
GENERAL_TIERS = "ab"  # Their preconditions files are about all configurations.


@dataclasses.dataclass(frozen=True)
class Row:
    shown: str
    label: str
    verdict: str  # As library_standing.py words it. Also "error", for no verdict, and "crash".
    reason: str
    saved: Saved | None = None
    checked: library_checks.Checked | None = None
    open_sizes: tuple[str, ...] = ()
    theirs: tuple[str, ...] = ()  # Racecheck's cells.


def open_sizes(saved: Saved, stated: Path | None) -> tuple[str, ...]:
    """The integer parameters that the preconditions do not pin. Whatever the configuration fixed is no parameter."""
    launch = saved.launch
    names = [p.name for p in launch.function.params if type(p.ty).__name__ == "PrimType" and "int" in str(p.ty.dtype)]
    pinned = library_facts.pinned_sizes(stated, launch)
    return tuple(name for name in names if name not in pinned)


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
        ", ".join(row.open_sizes) or "-",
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
        verdict = "crash" if has_crashed else standing_of(name, checked.kernel)
        reason = "; ".join(filter(None, [reason, remark]))
        yield Row(shown, label, verdict, reason, saved, checked, open_sizes(saved, stated))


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


def line_of(cells: list[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def print_row(cells: list[str]) -> None:
    print(line_of(cells), flush=True)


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
    parser.add_argument("--by-kernel", type=Path, metavar="FILE", help="write a table with one row a kernel there")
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


@dataclasses.dataclass(frozen=True)
class Whole:
    """A kernel's first configuration, with all its functions."""

    rows: list[Row]
    standing: str
    seconds: float
    megabytes: float


def whole_of(rows: list[Row]) -> Whole:
    own = [row for row in rows if row.label == rows[0].label]
    costs = [row.checked for row in own if row.checked]
    seconds, megabytes = sum(each.seconds for each in costs), max((each.megabytes for each in costs), default=0)
    return Whole(own, standing_of_all(row.verdict for row in own), seconds, megabytes)


def kernel_cells(whole: Whole) -> list[str]:
    """What is said beside the verdict is about the functions that have it."""
    telling = [row for row in whole.rows if row.verdict == whole.standing]
    findings = [each for row in telling if row.checked for each in row.checked.kernel["findings"]]
    grave = [each for each in findings if each["severity"] != "warning"][:1]
    about = dict.fromkeys("time limit" if TIMED_OUT in each["message"] else each["rule"] for each in grave or findings)
    sizes = list(dict.fromkeys(name for row in telling for name in row.open_sizes))
    shown = ", ".join(sizes) if len(sizes) <= MOST_NAMES else f"{len(sizes)} parameters"
    cost = [f"{whole.seconds:.1f}", f"{whole.megabytes:.0f}"]
    return [whole.standing, ", ".join(about), shown or "none", *cost, *telling[0].theirs]


def write_by_kernel(path: Path, wholes: dict[str, Whole], tiers: dict[str, str], their_columns: list[str]) -> None:
    columns = ["Tier", "Kernel", "Verdict", "Findings", "Open sizes", "Seconds", "Megabytes", *their_columns]
    lines = [line_of([tiers[name], f"`{name}`", *kernel_cells(whole)]) for name, whole in wholes.items()]
    path.write_text("\n".join([line_of(columns), "|---" * len(columns) + "|", *lines, ""]), encoding="utf-8")


def print_costs(title: str, costs: Sequence[Whole | library_checks.Checked]) -> None:
    if times := [each.seconds for each in costs]:
        memory = max(each.megabytes for each in costs)
        print(f"Of {title}: median {statistics.median(times):.2f} s, largest {max(times):.2f} s and {memory:.0f} MB.")


def print_summary(rows: dict[str, list[Row]], wholes: dict[str, Whole], tiers: dict[str, str]) -> None:
    every = [row for own in rows.values() for row in own]
    counts = collections.Counter(row.verdict for row in every)
    verdicts = "; ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    print(f"\n{len(rows)} kernels, {len(every)} functions: {verdicts}.")
    decided = {name: whole for name, whole in wholes.items() if is_decided(whole.standing)}
    present, settled = (collections.Counter(map(tiers.get, names)) for names in (wholes, decided))
    parts = ", ".join(f"{settled[tier]} of {count} in tier {tier}" for tier, count in present.items())
    print(f"Decided: {len(decided)} of {len(wholes)} kernels ({parts}).")
    print_costs("all functions", [row.checked for row in every if row.checked])
    print_costs("the decided kernels", list(decided.values()))


def main() -> int:
    tiers = library_kernels.read_tiers()
    options = parse_options(tiers)
    rows: dict[str, list[Row]] = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        options.save = options.save or Path(scratch)
        options.save.mkdir(parents=True, exist_ok=True)
        with Racecheck(options.harness, options.save, options.harness_timeout) as peer:
            print_row(COLUMNS + peer.columns)
            print("|---" * len(COLUMNS + peer.columns) + "|")
            for name, first in options.kernels:
                for row in rows_of(name, first, options):
                    theirs = peer.cells(name, row.label, row.saved)
                    print_row([tiers[name], *cells_of(row), *theirs])
                    rows[name].append(dataclasses.replace(row, saved=None, theirs=tuple(theirs)))  # The IR is large.
    wholes = {name: whole_of(own) for name, own in rows.items()}
    print_summary(rows, wholes, tiers)
    if options.by_kernel:
        write_by_kernel(options.by_kernel, wholes, tiers, peer.columns)
    return int(any(row.verdict in ("error", "crash") for own in rows.values() for row in own))


if __name__ == "__main__":
    sys.exit(main())
