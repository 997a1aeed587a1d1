"""No mutant is proved that the interpreter, or the validator's own search, shows to differ.

TIRX_TEST_SCALE=100 tries 100 times as many. The first round leaves the lowered kernels to the proof in step.
"""

import os
import random

import pytest
from answers import KERNELS
from mutants import Job, run_trials
from pairs import PAIRS
from random_kernels import Kernel, script_of

ROUNDS = range(int(os.environ.get("TIRX_TEST_SCALE", "1")))
RIGHT = [pair for pair in PAIRS if pair.is_right]
PROVED = [kernel for kernel in KERNELS if kernel.verdict == "proved"]


def seeds(number, count):
    return range(1 + number * count, 1 + (number + 1) * count)


def check(jobs, folder):
    trials = run_trials(jobs, folder)
    assert [trial for trial in trials if trial.saved] == []
    # Otherwise the mutants are too tame, or the validator too timid, for that to mean anything.
    assert sum(trial.differs for trial in trials) >= len(trials) / 4
    assert any(trial.relation == "equivalent" for trial in trials)


@pytest.mark.parametrize("number", ROUNDS)
def test_mutants_of_pairs(number, tmp_path):
    check([Job(pair.path, seeds(number, 4)) for pair in random.Random(number).sample(RIGHT, 20)], tmp_path)


@pytest.mark.parametrize("number", ROUNDS)
def test_mutants_of_lowered_corpus_kernels(number, tmp_path):
    kernels = random.Random(number).sample(PROVED, 6)
    check(
        [Job(kernel.path, seeds(number, 2), kernel.name, kernel.sizes or "", number > 0) for kernel in kernels],
        tmp_path,
    )


@pytest.mark.parametrize("number", ROUNDS)
def test_mutants_of_lowered_random_kernels(number, tmp_path):
    path = tmp_path / "kernels.py"
    kernels = [Kernel(seed) for seed in seeds(number, 3)]
    path.write_text(script_of(kernels))
    check(
        [Job(path, seeds(number, 1), kernel.name, "n=7,k=3,far=5", number > 0) for kernel in kernels],
        tmp_path,
    )
