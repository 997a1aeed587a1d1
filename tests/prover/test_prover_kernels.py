"""Each kernel in kernels/, and each of its near misses, gets the answer that it is marked with."""

import pytest
from answers import without_answers
from commands import as_json, verify
from near_misses import all_cases


@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_answer(case):
    """Without the search, which would hide whether the prover knows where it stops."""
    _, output = as_json(verify, f"-::{case.kernel.name}", "--search=0", input=without_answers(case.source))
    assert output["errors"] == []
    [report] = output["kernels"]
    summary = [
        f"line {f['location']['line']}: {f['severity']}[{f['rule']}]: {f['message']}" for f in report["findings"]
    ]
    assert report["verdict"] == case.kernel.verdict, summary
    assert case.kernel.is_caught_by(report["findings"]) if case.kernel.marks else summary == [], summary
