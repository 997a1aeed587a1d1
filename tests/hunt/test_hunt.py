"""A slice of the hunt of docs/testing.md, and that it finds faults that are planted in the prover.

TIRX_TEST_SCALE=10 makes the slice ten times as long, and plants every fault.
"""

import os
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from commands import BIN, as_json, run, verify

CORPUS = Path(__file__).parents[2] / "corpus"
SCALE = int(os.environ.get("TIRX_TEST_SCALE", "1"))
SLICE = 150 * SCALE
HANG_SECONDS = 1800
QUICK_FAULTS = ("loop-races", "initialized", "instant-copies")
SLOW_FAULTS = (
    "warp-barriers",
    "small-sizes",
    "no-empty-tensors",
    "two-iterations",
    "no-overflow",
    "xor-as-or",
    "no-deadlock",
)


def hunt(folder, *options):
    command = [BIN.parent / "tests/hunt/hunt", "--corpus", CORPUS, "--out", folder, "--jobs", "1", *map(str, options)]
    return subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)


def results(folder):
    """The seed and the result of each line of the log."""
    lines = (folder / "log.tsv").read_text(encoding="utf-8").splitlines()
    return [(int(line.split("\t")[0]), line.split("\t")[1]) for line in lines]


def test_a_slice_has_no_wrong_verdict(tmp_path):
    done = hunt(tmp_path, "--cases", SLICE)
    saved = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.py")]
    assert (done.returncode, saved) == (0, []), done.stdout + done.stderr
    counts = Counter(result for _, result in results(tmp_path))
    # Otherwise the kernels have stopped testing anything.
    assert counts["proved"] >= 0.35 * SLICE and counts["bug"] >= 0.25 * SLICE, counts
    assert counts["proved"] + counts["bug"] >= 0.93 * SLICE, counts
    assert counts["unreadable"] <= 0.02 * SLICE, counts
    assert re.search(rf"^proved +\d+ +\d+ +{counts['proved']}$", done.stdout, re.MULTILINE), done.stdout


def test_a_slice_has_no_wrong_verdict_by_unfolding(tmp_path):
    done = hunt(tmp_path, "--unfold", "--cases", SLICE, "--timeout", 0.15)
    saved = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.py")]
    assert (done.returncode, saved) == (0, []), done.stdout + done.stderr
    counts = Counter(result for _, result in results(tmp_path))
    assert counts["proved"] >= 0.1 * SLICE and counts["bug"] >= 0.1 * SLICE, counts


def test_a_resumed_campaign_gives_what_one_run_does(tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    hunt(whole, "--cases", 8)
    hunt(parts, "--cases", 3)
    assert len(results(parts)) == 3
    hunt(parts, "--cases", 8)
    assert results(parts) == results(whole)
    assert [seed for seed, _ in results(whole)] == list(range(8))


def test_a_kernel_that_runs_out_of_time_costs_one_case(tmp_path):
    done = hunt(tmp_path, "--cases", 3, "--seed", 1, "--timeout", "1e-9")
    assert done.returncode == 0, done.stderr
    assert [seed for seed, _ in results(tmp_path)] == [1, 2, 3]
    assert "over-limit" in dict(results(tmp_path)).values()


def first_failure(folder, fault):
    done = hunt(folder, "--plant", fault, "--first-failure", "--cases", 5000)
    assert done.returncode == 1, done.stdout + done.stderr
    [saved] = folder.glob("*.py")
    return saved, re.search(r"^# replay: (.*)", saved.read_text(encoding="utf-8"), re.MULTILINE)[1]


def rules_found(command, *arguments):
    _, output = as_json(command, *arguments)
    return [finding["rule"] for finding in output["kernels"][0]["findings"]]


@pytest.mark.parametrize("fault", QUICK_FAULTS + SLOW_FAULTS * (SCALE > 1))
def test_a_planted_fault_gives_a_wrong_proof_that_is_saved_as_a_test(fault, tmp_path):
    saved, replay = first_failure(tmp_path, fault)
    kind, seed = saved.stem.rsplit("-", 1)
    assert kind in ("wrong-proof", "wrong-condition", "missed-warning")
    text = saved.read_text(encoding="utf-8")
    assert text.count("\n    ") < hunt(tmp_path, "--show", seed).stdout.count("\n    "), "it has not shrunk"
    name, *options = shlex.split(replay)
    marked = re.search(r"# (?:error|warning): \[(.*)\]", text)[1]
    assert marked in rules_found(run, f"{saved}{name}", *options)
    assert marked in rules_found(verify, f"{saved}{name}"), "the prover without the fault must find it"


def test_a_planted_fault_in_witnesses_gives_a_false_alarm(tmp_path):
    saved, replay = first_failure(tmp_path, "wrong-witness")
    name, *options = shlex.split(replay)
    assert saved.name.startswith("false-alarm-")
    assert run(f"{saved}{name}", *options).returncode != 1
