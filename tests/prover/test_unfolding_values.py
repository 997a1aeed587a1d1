"""Values, loops and global memory in the proof by unfolding."""

from pathlib import Path

import pytest
from answers import KERNELS, without_answers
from commands import as_json, verify
from near_misses import Case, all_cases, cases_in

FOLDER = Path(__file__).parent / "kernels/unfolding"
CASES = [case for name in ("values.py", "rounds.py") for case in cases_in(FOLDER / name)]


def unfolded(case, *options):
    _, output = as_json(
        verify, f"-::{case.kernel.name}", "--unfold", "--search=0", *options, input=without_answers(case.source)
    )
    assert output["errors"] == []
    [report] = output["kernels"]
    return report


@pytest.mark.parametrize("case", CASES, ids=str)
def test_answer(case):
    report = unfolded(case)
    assert report["verdict"] == case.kernel.verdict, report["findings"]
    assert case.kernel.is_caught_by(report["findings"]) if case.kernel.marks else report["findings"] == []


@pytest.mark.parametrize("name, is_assumed", [("tickets_are_no_poll", True), ("persistent", False)])
def test_a_while_loop_that_is_not_followed_to_its_end_is_assumed_to_have_one(name, is_assumed):
    [case] = [case for case in CASES if case.kernel.name == name and not case.miss]
    assert ("every `while` loop ends" in unfolded(case)["assumptions"]) == is_assumed


def test_no_faulty_kernel_of_the_other_method_is_proved(tmp_path):
    """A wrong proof comes quickly if at all, so the kernels with long loops are cut short."""
    faulty = [case for case in all_cases() if case.miss or case.kernel.verdict == "bug"]
    faulty += [Case(kernel, kernel.path.read_text(encoding="utf-8"), None) for kernel in KERNELS]
    faulty = [case for case in faulty if case.kernel.verdict != "proved"]
    names = []
    for number, case in enumerate(faulty):
        (tmp_path / f"{number}.py").write_text(without_answers(case.source), encoding="utf-8")
        names.append(f"{number}.py::{case.kernel.name}")
    _, output = as_json(verify, *names, "--unfold", "--search=0", "--timeout=0.15", cwd=tmp_path)
    assert output["errors"] == []
    reports = dict(zip(map(str, faulty), output["kernels"], strict=True))
    assert [name for name, report in reports.items() if report["verdict"] == "proved"] == []
    messages = [finding["message"] for report in reports.values() for finding in report["findings"]]
    assert [message for message in messages if message.startswith("the check ") and "out of time" not in message] == []
    assert sum(report["verdict"] == "bug" for report in reports.values()) > len(reports) / 4


def test_an_operator_in_a_callee_chooses_unfolding():
    _, output = as_json(verify, f"{FOLDER / 'values.py'}::Allocating.in_callees")
    assert [report["verdict"] for report in output["kernels"]] == ["proved"]
