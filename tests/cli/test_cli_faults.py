"""Solvers that fail and runs that are interrupted, with saboteur.c injecting each fault at the worst moment."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from commands import BIN, KERNELS, SECONDS, source, verdicts
from processes import ENDINGS, descendants, is_gone, started, wait_for

STRIDED = f"{KERNELS.parents[1]}/lower/kernels/tile_forms.py::strided_words"  # Only a solver could accept it.
SCALE = KERNELS.parents[1] / "equiv/kernels/scale.py"
PAIR = """from tvm_tirx.script import tirx as T
n = T.dynamic("n")
@T.function
def before(X: T.Tensor((n,), T.int32)):
    for i in range(n):
        X[i // 2 * 2 + i % 2] = 1
@T.function
def after(X: T.Tensor((n,), T.int32)):
    for i in range(n):
        X[i] = 1
"""
STEPPED = """from tvm_tirx.script import tirx as T
@T.function
def f(X: T.Tensor((8,), T.int32)):
    for i in T.unroll(0, 8, step=2):
        X[i] = 0
"""
# The limit that stops each fault of a solver, and what is said of it.
SOLVER_FAULTS = {
    "spin": (["--timeout=1"], "ran out of time after 1 s"),
    "deadlock": (["--timeout=1"], "ran out of time after 1 s"),
    "crash": ([], "crashed (Segmentation fault)"),
    "exit": ([], "ended without an answer (exit status 101)"),
    "hoard": (["--max-memory=300M"], "needed more than 300 MiB"),
}
each_ending = pytest.mark.parametrize("ending", ENDINGS, ids=lambda number: number.name)


class Sabotage:
    """A folder to run in, with its own TMPDIR."""

    def __init__(self, root: Path) -> None:
        self.folder, self.mark = root / "work", root / "mark"
        (self.folder / "tmp").mkdir(parents=True)
        for name, text in {
            "safe.py": source("safe.py"),
            "pair.py": PAIR,
            "stepped.py": STEPPED,
            "old": "old\n",
        }.items():
            (self.folder / name).write_text(text)

    def start(self, fault: str, *command, **variables):
        self.mark.unlink(missing_ok=True)
        environment = {
            **os.environ,
            "LD_PRELOAD": str(BIN.parent / "tests/cli/libsaboteur.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "SABOTAGE": fault,
            "SABOTAGE_MARK": str(self.mark),
            "TMPDIR": str(self.folder / "tmp"),
            **variables,
        }
        return started(*command, cwd=self.folder, env=environment, text=True)

    def run(self, fault: str, *command) -> tuple[int, str, str]:
        with self.start(fault, *command) as process:
            out, err = process.communicate(timeout=SECONDS)
        if fault:
            wait_for(lambda: is_gone(int(os.readlink(self.mark))))
        return process.returncode, out, err

    def files(self) -> dict[str, bytes]:
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in found}


@pytest.fixture
def here(tmp_path):
    return Sabotage(tmp_path)


def messages(document):
    return " ".join(finding["message"] for kernel in document["kernels"] for finding in kernel["findings"])


@pytest.mark.parametrize("fault", SOLVER_FAULTS)
def test_a_failing_solver_costs_one_kernel_and_is_not_cached(here, fault):
    limit, said = SOLVER_FAULTS[fault]
    command = ["tirx-verify", "--format=json", "--cache-dir=cache", "-j1", *limit, "safe.py", "pair.py"]
    status, out, _ = here.run(fault, *command)
    assert (status, [verdict for _, verdict in verdicts(json.loads(out))]) == (3, ["unknown", "proved", "proved"])
    assert said in messages(json.loads(out))
    assert here.run("", *command)[0] == 0


@pytest.mark.parametrize("fault", ["deadlock", "crash", "hoard"])
def test_a_failing_solver_costs_one_step_of_a_chain(here, fault):
    limit, said = SOLVER_FAULTS[fault]
    status, out, _ = here.run(fault, "tirx-equiv", "--format=json", *limit, *["pair.py::before", "pair.py::after"] * 2)
    assert (status, [verdict for _, verdict in verdicts(json.loads(out))]) == (
        3,
        ["unknown", "equivalent", "equivalent"],
    )
    assert said in messages(json.loads(out))


@pytest.mark.parametrize("fault", ["deadlock", "crash", "hoard"])
def test_a_failing_solver_costs_the_proof_of_one_pass(here, fault):
    limit, said = SOLVER_FAULTS[fault]
    status, out, err = here.run(fault, "tirx-opt", SCALE, "--pipeline", "--validate", *limit)
    assert status == 3 and "@T.function" in out
    assert err.count("could not be validated") == 1 and said in err and " proved, " in err


@pytest.mark.parametrize("fault", ["crash", "hoard"])
def test_a_failing_solver_and_the_compiler(here, fault):
    limit, said = SOLVER_FAULTS[fault]
    command = ["tirx-compile", "pair.py::before", "--emit=llvm", "-o", "out.ll", *limit]
    status, out, _ = here.run(fault, *command)
    assert status == 3 and said in out and "out.ll" not in here.files()
    status, _, err = here.run(fault, *command, "--no-verify")
    assert (status, err.count("could not be validated")) == (0, 1) and said in err
    assert b"define " in here.files()["out.ll"]


@pytest.mark.parametrize("fault", ["deadlock", "crash", "hoard"])
def test_a_pass_outlives_its_solver(here, fault):
    limit, said = SOLVER_FAULTS[fault]
    status, _, err = here.run(fault, "tirx-opt", STRIDED, "--pipeline", *limit)
    assert status == 2 and f"stays open: the check {said}" in err and "is not seen to have the elements" in err


STUCK = {
    "verify": ["tirx-verify", "safe.py"],
    "equiv": ["tirx-equiv", "pair.py::before", "pair.py::after", "pair.py::before"],
    "validate": ["tirx-opt", SCALE, "--pipeline", "--validate", "-o", "old"],
    "pass": ["tirx-opt", STRIDED, "--pipeline", "-o", "old"],
    "compile": ["tirx-compile", "pair.py::before", "--no-verify", "--emit=llvm", "-o", "old"],
}


def end_and_await_all(process: subprocess.Popen, ending: int) -> None:
    others = descendants(process.pid)
    assert others
    process.send_signal(ending)
    assert process.wait(SECONDS) == -ending
    wait_for(lambda: all(map(is_gone, others)))


@pytest.mark.parametrize("command", STUCK)
def test_an_interrupt_ends_a_stuck_solver(here, command):
    before = here.files()
    for ending in ENDINGS:
        with here.start("deadlock", *STUCK[command]) as process:
            wait_for(here.mark.is_symlink)
            end_and_await_all(process, ending)
        assert here.files() == before


@pytest.mark.parametrize("command", ["verify", "equiv"])
def test_a_closed_pipe_ends_a_stuck_solver(here, command):
    with here.start("deadlock", *STUCK[command][:3], "--timeout=0") as process:
        wait_for(here.mark.is_symlink)
        process.stdout.close()
        assert process.wait(SECONDS) == 2
        assert is_gone(int(os.readlink(here.mark)))


STUCK_CC = """#!/bin/sh
trap '' TERM
mkdir "$TMPDIR/mine" && echo half >"$TMPDIR/mine/part"
sleep 1000 &
ln -s $! "$SABOTAGE_MARK"
wait
"""


@each_ending
def test_an_interrupt_ends_the_linker_and_removes_its_files(here, tmp_path, ending):
    (tmp_path / "cc").write_text(STUCK_CC)
    (tmp_path / "cc").chmod(0o755)
    before = here.files()
    command = ["tirx-compile", "stepped.py", "--no-verify", "--no-validate", "-o", "k.so"]
    with here.start("", *command, CC=str(tmp_path / "cc")) as process:
        wait_for(here.mark.is_symlink)
        end_and_await_all(process, ending)
    assert here.files() == before and not list((here.folder / "tmp").iterdir())


WRITERS = {
    "output": ["tirx-opt", "safe.py", "-o", "old"],
    "new output": ["tirx-opt", "safe.py", "-o", "new"],
    "page": ["tirx-lint", "safe.py", "--html", "old"],
    "baseline": ["tirx-lint", "stepped.py", "--write-baseline", "known.json"],
    "fix": ["tirx-lint", "stepped.py", "--fix"],
    "cache": ["tirx-verify", "safe.py", "--cache-dir=cache"],
    "summary": ["tirx-lint", "safe.py", "--summary", "old"],
}


@pytest.mark.parametrize("disk", ["", "old-disk"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_is_whole_or_as_it_was(tmp_path, writer, disk):
    """Without unnamed files, or when appending, nothing can stand against SIGKILL, which is how a worker ends."""
    whole = Sabotage(tmp_path / "whole")
    before = whole.files()
    whole.run("", *WRITERS[writer])
    assert whole.files() != before
    for ending in ENDINGS:
        here = Sabotage(tmp_path / ending.name)
        assert here.run(f"{disk} signal={ending.value}", *WRITERS[writer])[0] == -ending
        is_killed = ending == signal.SIGKILL or writer == "cache"
        files = here.files()
        if is_killed and disk:
            files = {name: data for name, data in files.items() if ".tirx-" not in name}
        if is_killed and writer == "summary":
            assert whole.files()["old"].startswith(files["old"])
        else:
            assert files == (before if is_killed else whole.files())


@pytest.mark.parametrize("writer", ["output", "page", "baseline", "fix"])
def test_a_full_disk_leaves_the_file_as_it_was(here, writer):
    before = here.files()
    command, *arguments = WRITERS[writer]
    done = subprocess.run(
        [BIN / command, *arguments],
        cwd=here.folder,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        timeout=SECONDS,
    )
    assert done.returncode == 2 and b"File too large" in done.stdout + done.stderr
    assert here.files() == before
