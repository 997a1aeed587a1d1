"""Break the production library's kernels, and print a table of what the verifier says to each fault.

A mutant differs from a kernel in one statement, or has one extent an element shorter than both what the caller
allocates and what the proof needs. Sizes and extents are those of the kernel's own test. Not every change is a fault,
so the interpreter runs each mutant that is no `bug`: an error in one that is proved would be a wrong proof.

Run it with a Python that has tirx-kernels 0.1.2.post1. It fails if a run shows an error that the verifier did not, or
if an original is not proved.
"""

import argparse
import collections
import dataclasses
import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import library_checks  # noqa: E402
import library_facts  # noqa: E402
import library_faults  # noqa: E402
import library_kernels  # noqa: E402
import library_saved  # noqa: E402
import library_verdicts  # noqa: E402
from harness_library import parts_of  # noqa: E402
from library_saved import Saved  # noqa: E402

NEED = re.compile(r"needs the precondition: extent\((\w+)\) >= (\d+)$")
KINDS = (*library_faults.FAULTS, "extent")
GROUPS = {
    "plain": ("barrier", "guard", "extent"),
    "pipeline": tuple(kind for kind in KINDS if kind not in ("guard", "extent")),
}
SCHEDULES = (0, 1, 2, 3, 6)
MAX_STEPS = 20_000_000  # For all the runs of one mutant.
# By the exit status of tirx-run, gravest first.
RUNS = {2: "NOT RUN", 1: "A FAULT IN A RUN", 3: "no fault before the runs ended", 0: "clean runs"}


@dataclasses.dataclass(frozen=True)
class Subject:
    saved: Saved
    stated: Path | None  # Its preconditions file.
    is_asynchronous: bool
    folder: Path  # For the files of its mutants.

    def with_extents(self, extents: dict[str, int]) -> "Subject":
        launch = dataclasses.replace(self.saved.launch, extents=extents)
        return dataclasses.replace(self, saved=dataclasses.replace(self.saved, launch=launch))

    def preconditions(self) -> Path:
        """A shortened extent breaks the file's own, which is then left out."""
        statement = library_facts.statement_for(self.saved.launch, self.stated, self.saved.constants)
        return library_checks.write_conditions(self.saved, statement.conditions, self.folder)


Mutants = Iterator[tuple[str, Subject]]


def subject_of(kernel: str, folder: Path, options: argparse.Namespace) -> Subject:
    name, position, configuration = parts_of(kernel)
    label = configuration or library_kernels.labels(name)[0]
    saved = library_saved.obtain(options.originals or folder, name, configuration or 0, label, True, True)[position]
    stated = library_kernels.preconditions_file(ROOT / "bench/library_preconditions", name, configuration)
    return Subject(saved, stated, bool(library_verdicts.COPIES.search(saved.launch.function.script())), folder)


def verify(subject: Subject, options: argparse.Namespace) -> dict[str, Any]:
    sizes = [f"--set={name}={value}" for name, value in subject.saved.launch.sizes.items() if name not in options.open]
    verifier = options.commands / "tirx-verify"
    return library_checks.check(verifier, subject.saved, subject.preconditions(), [*sizes, *options.limits]).kernel


def with_changed_statements(subject: Subject, kind: str, options: argparse.Namespace) -> Mutants:
    function = subject.saved.launch.function
    statements = library_faults.statements_in(function.body)
    found = [(old, *change) for old in statements for change in library_faults.FAULTS[kind](old)]
    dice = random.Random(f"{options.seed} {subject.saved.path.stem} {kind}")
    for index in sorted(dice.sample(range(len(found)), min(len(found), options.most))):
        old, words, new = found[index]
        mutant = function.with_body(library_faults.replaced(function.body, old, new))
        saved = subject.saved.with_function(
            mutant, subject.folder / f"{subject.saved.path.stem}-{kind}-{index + 1}.json"
        )
        which = f"{index + 1} of {len(found)}, {library_faults.place_of(old)}, {words}"
        yield which, dataclasses.replace(subject, saved=saved)
        if not options.save:
            saved.path.unlink()


def with_short_extents(subject: Subject, options: argparse.Namespace) -> Mutants:
    """A pointer that is never used needs nothing, and a tensor of constant shape has no extent to state."""
    extents = subject.saved.launch.extents
    for text in verify(subject.with_extents({}), options)["assumptions"]:
        if need := NEED.match(text):
            count = min(int(need[2]), extents[need[1]]) - 1
            yield f"{need[1]}: {count}", subject.with_extents({**extents, need[1]: count})


def run_arguments(subject: Subject, options: argparse.Namespace) -> list[list[str]]:
    """For each schedule, and each choice between the test's value and 0 for the open parameters."""
    choices = [
        [f"--set={name}={each}" for each in sorted({value, 0} if name in options.open else {value})]
        for name, value in subject.saved.launch.sizes.items()
    ]
    seeds = [f"--seed={seed}" for seed in (SCHEDULES if subject.is_asynchronous else (0,))]
    shared = [f"--preconditions={subject.preconditions()}"]
    shared += [f"--block={options.block}"] if options.block else []
    return [[*shared, *chosen] for chosen in itertools.product(seeds, *choices)]


def interpret(subject: Subject, options: argparse.Namespace) -> tuple[str, set[str]]:
    """The gravest end of a run, and the rules that fired in any."""
    runs = run_arguments(subject, options)
    command = [options.commands / "tirx-run", "--import", subject.saved.path, "--format=json", "--fill=ones"]
    statuses, rules = set(), set()
    for arguments in runs:
        done = subprocess.run(
            [*command, f"--max-steps={options.max_steps // len(runs)}", *arguments], capture_output=True, check=False
        )
        if done.returncode not in (0, 1, 3):
            return RUNS[2], {(done.stdout + done.stderr).decode()}
        statuses.add(done.returncode)
        [report] = json.loads(done.stdout)["kernels"]
        rules |= {each["rule"] for each in report["findings"] if each["severity"] != "unknown"}
    return next(words for status, words in RUNS.items() if status in statuses), rules


def judge(subject: Subject, options: argparse.Namespace) -> tuple[str, str]:
    """The outcome, and the rules that fired."""
    report = verify(subject, options)
    rules = {each["rule"] for each in report["findings"]}
    if report["verdict"] == "bug":
        return "bug", ", ".join(sorted(rules))
    ending, seen = interpret(subject, options)
    verdict = "warning" if report["verdict"] == "proved" and rules else report["verdict"]
    return f"{verdict}, {ending}", ", ".join([*sorted(rules), *(f"{rule} in a run" for rule in sorted(seen - rules))])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "kernels",
        nargs="*",
        metavar="KERNEL[:CONFIGURATION]",
        help="NAME[2] is a third function (default: all of tier a)",
    )
    parser.add_argument(
        "--faults",
        action="append",
        choices=[*GROUPS, *KINDS],
        help="a kind of fault, or a group of kinds; repeatable (default: plain, which is barrier, guard and extent)",
    )
    parser.add_argument("--most", type=int, default=4, metavar="N", help="of each kind in a kernel (default: 4)")
    parser.add_argument("--seed", type=int, default=0, help="of that choice (default: 0)")
    parser.add_argument(
        "--open", action="append", default=[], metavar="NAME", help="leave this integer parameter symbolic; repeatable"
    )
    parser.add_argument("--block", metavar="X,Y,Z", help="the only block that the interpreter runs")
    parser.add_argument("--max-steps", type=int, default=MAX_STEPS, metavar="N", help="for all runs of one mutant")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep each mutant's IR there, for `--import`")
    parser.add_argument(
        "--originals", type=Path, metavar="FOLDER", help="as library_verdicts.py --as-launched --save fills it"
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for one verdict (default: the command's)")
    parser.add_argument("--commands", type=Path, default=ROOT / "build/cli", metavar="FOLDER")
    options = parser.parse_args()
    options.kernels = options.kernels or [name for name, tier in library_kernels.read_tiers().items() if tier == "a"]
    options.faults = [kind for chosen in options.faults or ["plain"] for kind in GROUPS.get(chosen, [chosen])]
    options.limits = [] if options.timeout is None else [f"--timeout={options.timeout}"]
    return options


def rows_of(subject: Subject, options: argparse.Namespace) -> Iterator[list[str]]:
    for kind in options.faults:
        is_extent = kind == "extent"
        mutants = with_short_extents(subject, options) if is_extent else with_changed_statements(subject, kind, options)
        for which, mutant in mutants:
            yield [kind, which, *judge(mutant, options)]


def main() -> int:
    options = parse_options()
    for folder in filter(None, (options.save, options.originals)):
        folder.mkdir(parents=True, exist_ok=True)
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    unproved = []
    print("| Kernel | Fault | Which | Outcome | Rules |\n|---|---|---|---|---|")
    for kernel in options.kernels:
        with tempfile.TemporaryDirectory() as scratch:
            subject = subject_of(kernel, options.save or Path(scratch), options)
            if verify(subject, options)["verdict"] != "proved":
                print(f"{kernel} is not proved as it stands", file=sys.stderr)
                unproved.append(kernel)
                continue
            for kind, which, outcome, rules in rows_of(subject, options):
                counts[kind, outcome] += 1
                library_verdicts.print_row([kernel, kind, which, outcome, rules])
    totals = collections.Counter(("all", outcome) for _, outcome in counts.elements())
    lines = (
        f"{kind}: {count} {outcome}" for each in (counts, totals) for (kind, outcome), count in sorted(each.items())
    )
    print("", *lines, sep="\n")
    return int(bool(unproved) or any(outcome.endswith((RUNS[1], RUNS[2])) for _, outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
