"""Unfolding against what the interpreter, the other method of proof and a search of all schedules say of a protocol."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import pytest
from answers import without_answers
from commands import as_json, verify
from near_misses import all_cases
from test_interp_protocols import PROTOCOLS, generate, has_fault, script

RUNS = Path(__file__).parents[1] / "interp/kernels"
RUN_FILES = ("clusters", "copies", "mbarriers", "products", "schedules", "tensor_memory", "warpgroups")
CASE_FILES = ("copies", "gates", "pipeline_traps", "warpgroups")
HARMLESS = {"finished", "unfinished-copy", "same-value-race", "exit-before-barrier"}
INCONCLUSIVE = {"rejected", "unsupported", "out-of-steps"}
CRASH = re.compile("the check (crashed|was killed|ended without)")

# The cases that may be `unknown`, by name and options.
UNDECIDED = {
    # Which generation an arrival counts in is not told by a wait before it.
    "arrivals_in_either_order",
    "skipped_generation --set skips=0",
    # A test of an mbarrier decides more than whether to wait.
    "busy_waiter",
    "testing_loop --set arrives=0",
    "testing_loop --set arrives=1",
    "trusts_one_test",
    # Threads that have exited are counted on.
    "lane_waits --set skips=2,arrives=1",
    "shares_registers --set small=32,stays=0,skips=-1",
    "some_never_come --set returning=32,skipping=64",
    # A fence or a scope is asked for even where no access rests on it.
    "hands_cells_over --set waits=1,syncs=1,fences=3,column=0 --strict-ptx",
    "publishes_an_mbarrier --set barrier=1,fences=1 --strict-ptx",
    # Tensor memory is followed by whole cells.
    "scaled --set scale=1",
    # Not modelled, or outside the inputs that a proof covers.
    "clipped_load --set row=2147483647,column=-2147483648",
    "copies_a_tensor_map",
    "handoff --set n=1,count=48,returns=1",
    "singles --set transposed=3",
    "steals_work --set again=1,syncs=2,extra=0",
}


def unfolded(target: str, *options: str, source: str = "") -> str:
    _, output = as_json(verify, target, "--unfold", "--search=0", *options, input=source)
    if not output["kernels"]:
        return "unreadable"
    [report] = output["kernels"]
    return "crash" if any(CRASH.search(finding["message"]) for finding in report["findings"]) else report["verdict"]


def outcomes_in(path: Path) -> Iterator[tuple[str, str, set[str]]]:
    """Each kernel and choice of its inputs, with what all the runs of that end in."""
    outcomes: defaultdict[str, set[str]] = defaultdict(set)
    for line in path.read_text(encoding="utf-8").splitlines():
        if run := re.match(r"# run(.*) -> (.*)", line):
            outcomes[" ".join(re.findall(r"--set \S+|--strict-ptx", run[1]))] |= set(run[2].split())
        elif definition := re.match(r"def (\w+)", line):
            yield from ((definition[1], options, words) for options, words in outcomes.items())
            outcomes.clear()


@pytest.mark.parametrize("stem", RUN_FILES)
def test_it_agrees_with_the_runs_of_the_interpreter(stem: str) -> None:
    path = RUNS / f"{stem}.py"
    cases = [case for case in outcomes_in(path) if not case[2] & INCONCLUSIVE]
    wrong = {}
    for name, options, words in cases:
        title = f"{name} {options}".strip()
        verdict = unfolded(f"{path}::{name}", *options.split())
        is_excused = title in UNDECIDED and verdict in ("unknown", "unreadable")
        if verdict != ("bug" if words - HARMLESS else "proved") and not is_excused:
            wrong[title] = verdict
    assert cases
    assert wrong == {}


@pytest.mark.parametrize("stem", CASE_FILES)
def test_no_near_miss_is_proved(stem: str) -> None:
    cases = [case for case in all_cases() if case.kernel.path.stem == stem and case.kernel.verdict == "bug"]
    verdicts = {
        str(case): unfolded(f"-::{case.kernel.name}", "--timeout=2", source=without_answers(case.source))
        for case in cases
    }
    assert {title: verdict for title, verdict in verdicts.items() if verdict not in ("bug", "unknown")} == {}
    assert 2 * list(verdicts.values()).count("bug") > len(cases), verdicts


def test_a_random_protocol_is_never_proved_with_a_fault_nor_blamed_without_one() -> None:
    counts: Counter[tuple[bool, str]] = Counter()
    for number in range(PROTOCOLS):
        protocol = generate(random.Random(number))
        is_faulty, verdict = has_fault(*protocol), unfolded("-", source=script(*protocol))
        counts[is_faulty, verdict] += 1
        assert verdict in ("unknown", "bug" if is_faulty else "proved"), script(*protocol)
    assert min(counts[False, "proved"], counts[True, "bug"]) >= PROTOCOLS // 10, counts
