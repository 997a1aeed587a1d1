"""What bench/ hands to tirx-harness is the kernel that we verified, and no disagreement is counted as agreement."""

import importlib

import pytest
from commands import BIN
from importing import OLDER_PYTHON, ROOT, by_name, needs_older, report, write

# A view, a swizzle, two axes of threads, a strided parameter, a raw pointer, and an mbarrier.
FILES = ["column_stats_pooled", "transpose_swizzled", "swiglu_strided", "bias_add_pitched", "dot_producer_tail"]
CLEAN = {"verdict": "clean", "findings": {}}


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module


def first_error(kernel):
    return next((finding for finding in kernel["findings"] if finding["severity"] == "error"), {})


@needs_older
def test_a_translation_keeps_the_verdict_and_the_rule(bench, tmp_path):
    originals = bench("harness_verdicts").verdicts_of(BIN, [f"{ROOT}/corpus/{name}.py" for name in FILES])
    for kernel in originals:
        witness = first_error(kernel).get("replay", {}).get("arguments")
        job = bench("harness_trials").job_for(BIN, ROOT / kernel["file"], kernel["name"], witness, kernel["name"])
        scalars = [f"{each['name']} == {each['value']}" for each in job["arguments"] if each["shape"] is None]
        stated = "".join(f"    # tirx: assume {each}\n" for each in scalars)
        write(tmp_path, f"{kernel['name']}.py", job["source"].replace("):\n", f"):\n{stated}", 1))
    translations = by_name(report(".", python=OLDER_PYTHON, cwd=tmp_path)[1])
    assert {kernel["verdict"] for kernel in originals} == {"proved", "bug"}
    for kernel in originals:
        translation = translations[kernel["name"]]
        assert translation["verdict"] == kernel["verdict"], translation
        assert first_error(translation).get("rule") == first_error(kernel).get("rule"), translation


@pytest.mark.parametrize(
    ("ours", "rules", "kind", "outcome"),
    [
        ("proved", [], None, "neither finds a fault"),
        ("proved", [], "error oob", "ONLY THEY FIND A FAULT"),
        ("proved", [], "error data_race read_write missing_proxy_bridge", "ONLY THEY FIND A FAULT"),
        ("proved", [], "incomplete analysis_incomplete", "refused"),
        ("bug", ["data-race"], "error engine_error", "refused"),
        ("bug", ["data-race"], "error data_race", "both find a fault"),
        ("bug", ["data-race"], "error data_race read_write missing_proxy_bridge", "ONLY WE FIND A FAULT"),
        ("bug", ["data-race"], "review uninitialized_read", "ONLY WE FIND A FAULT"),
        ("bug", ["uninitialized-read"], "review uninitialized_read", "both find a fault"),
    ],
)
def test_outcomes(bench, ours, rules, kind, outcome):
    racecheck = {"findings": {kind: ""} if kind else {}}
    row = {"ours": ours, "rules": rules, "assumptions": [], "racecheck": racecheck, "synccheck": CLEAN}
    assert bench("harness_verdicts").outcome_of(row) == outcome
