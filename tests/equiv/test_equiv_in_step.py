"""The proof in step, on small edits beside their near misses, and on our own passes."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from comparing import share_symbols
from step_cases import CASES, Case

CLI = Path(os.environ["TIRX_BUILD"]) / "cli"
HANG_SECONDS = 1800


def edits(kind):
    return [f"{name}__{edit}" for name, case in CASES.items() for edit in getattr(case, kind)]


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("step")
    for name, case in CASES.items():
        for label, edit in (case.right | case.wrong | case.unsafe).items():
            (folder / f"{name}__{label}.py").write_text(case.script(edit))
    command = [CLI / "tirx-equiv", "--format", "json", "--pairs", folder]
    output = json.loads(subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS).stdout)
    assert output["errors"] == []
    return {Path(report["file"]).stem: report for report in output["kernels"]}


def messages(report):
    return [finding["message"] for finding in report["findings"]]


@pytest.mark.parametrize("name", edits("right"))
def test_right_edit_is_proved(reports, name):
    assert (reports[name]["verdict"], reports[name].get("method")) == ("equivalent", "in step"), messages(reports[name])


@pytest.mark.parametrize("name", edits("wrong"))
def test_wrong_edit_is_refuted(reports, name):
    report = reports[name]
    assert report["verdict"] in ("different", "equivalent-over-reals"), messages(report)
    assert any(finding["severity"] == "error" for finding in report["findings"])


@pytest.mark.parametrize("name", edits("unsafe"))
def test_unsafe_edit_is_not_proved(reports, name):
    assert reports[name]["verdict"] in ("different", "unknown")


def test_a_shared_precondition_is_about_the_symbols_of_its_own_side(tmp_path):
    script, stored = tmp_path / "pair.py", tmp_path / "pair.json"
    case = Case("X: Ints, Y: T.Tensor((m,), T.int32)", "\n    # tirx: assume m < n\n    X[0] = Y[0]")
    script.write_text(case.script(("X: Ints, Y: T.Tensor((m,), T.int32)", "X: T.Tensor((m,), T.int32), Y: Ints")))
    subprocess.run([CLI / "tirx-opt", script, "-o", stored], check=True, timeout=HANG_SECONDS)
    document = json.loads(stored.read_text())
    before, after = share_symbols(document["nodes"])
    after["preconditions"] = before["preconditions"]
    stored.write_text(json.dumps(document))
    command = [CLI / "tirx-equiv", "--format", "json", f"{stored}::before", f"{stored}::after"]
    output = json.loads(subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS).stdout)
    assert [report["verdict"] for report in output["kernels"]] == ["different"]


def test_early_return_is_not_taken_for_the_final_one_that_shares_its_node(tmp_path):
    body = """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    if t >= 32:
        return 0
    Y[t] = 1
    return 0"""
    script, stored = tmp_path / "pair.py", tmp_path / "pair.json"
    script.write_text(Case("Y: Block", body).script(("    if t >= 32:\n        return 0\n", "")))
    subprocess.run([CLI / "tirx-opt", script, "-o", stored], check=True, timeout=HANG_SECONDS)
    document = json.loads(stored.read_text())
    returns = [i for i, node in enumerate(document["nodes"]) if node["@kind"].endswith(".Return")]
    assert len(returns) == 3
    for node in document["nodes"]:
        if "seq" in node:
            node["seq"] = [returns[0] if i in returns else i for i in node["seq"]]
    stored.write_text(json.dumps(document))
    command = [CLI / "tirx-equiv", "--format", "json", f"{stored}::before", f"{stored}::after"]
    output = json.loads(subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS).stdout)
    assert [report["verdict"] for report in output["kernels"]] == ["different"]
