"""The ways of running a random kernel, each compared with what the interpreter makes of its source."""

import multiprocessing
import os
import random
import runpy
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from emulation import Call, Emulated, mismatch
from libraries import Run, awkward_values, compile_library, interpret
from lowering import Job, Lowered, run_jobs
from random_kernels import FAR, K, Kernel, N, script_of
from validation import EXIT_REFUTED, EXIT_UNKNOWN, validate

OPTIMIZATIONS = ["inline", "apply-layouts", "flatten", "simplify", "narrow-indices", "vectorize", "unroll"]
OPTIMIZATIONS += ["expand-reductions", "remove-no-ops", "expose-offsets", "reuse-storage", "lower-intrinsics"]
OPTIMIZATIONS += ["share-subexpressions", "legalize-floats"]
# The interpreter runs a vectorized loop in order, so even with these there is one right result.
DEPENDENCES = ("data-race", "same-value-race")
# Those of tvm_tirx that have known faults, and that it can do without.
THEIR_OPTIMIZATIONS = ["tirx.StmtSimplify", "tirx.CommonSubexprElim", "tirx.NarrowDataType", "tirx.UnrollLoop"]
HANG_SECONDS = 300


@dataclass(frozen=True)
class Outcome:
    status: str
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.status in ("differs", "fails")


AGREES = Outcome("agrees")
Outcomes = dict[Kernel, Outcome]


def scalars(rng: random.Random) -> dict[str, int]:
    far = rng.choice([FAR.low, -5, 3, 2**31, FAR.high - 1])
    return {"n": rng.randint(N.low, N.high), "k": rng.randint(K.low, K.high), "far": far}


class Batch:
    """Kernels that share each process. What one gets depends on its seed alone."""

    def __init__(self, kernels: list[Kernel], folder: Path) -> None:
        self.kernels, self.folder = kernels, Path(tempfile.mkdtemp(dir=folder))

    def write(self, kernels: list[Kernel]) -> Path:
        path = self.folder / f"{kernels[0].symbol}_{len(kernels)}.py"
        path.write_text(script_of(kernels), encoding="utf-8")
        return path

    @cached_property
    def runs(self) -> dict[Kernel, list[Run]]:
        """On small numbers, and on awkward ones."""
        runs = {}
        for kernel in self.kernels:
            rng, path = random.Random(kernel.seed), self.write([kernel])
            data = {name: awkward_values(name[2:], kernel.shape, rng) for name in kernel.tensors}
            runs[kernel] = [Run(path, kernel.name, scalars(rng)), Run(path, kernel.name, scalars(rng) | data)]
        interpret(run for pair in runs.values() for run in pair)
        return runs

    def is_safe(self, kernel: Kernel, allowed: tuple[str, ...] = DEPENDENCES) -> bool:
        return all(not run.stopped and run.rules <= set(allowed) for run in self.runs[kernel])


def source(batch: Batch) -> Outcomes:
    """The generator's own promise."""
    outcomes = {}
    for kernel, runs in batch.runs.items():
        if not batch.is_safe(kernel):
            outcomes[kernel] = Outcome("fails", "; ".join(f"{run}: {run.stopped or run.findings}" for run in runs))
        else:
            outcomes[kernel] = Outcome("safe" if batch.is_safe(kernel, ()) else "has dependent lanes")
    return outcomes


def compare_lowered(job: Job, lowered: Lowered) -> Outcome:
    if lowered.before.stopped or not lowered.before.rules <= set(DEPENDENCES):
        return Outcome("is not safe")
    # Where a dependence is left, its two stores may now be seen to agree, or no longer.
    lowered.before.findings += [f"{rule}:" for rule in DEPENDENCES if lowered.before.findings]
    try:
        lowered.check(allowed=DEPENDENCES)
    except AssertionError as failure:
        return Outcome("fails" if lowered.error else "differs", f"{job.passes} with {job.sizes}: {failure}")
    return AGREES


def interpret_after(batch: Batch, passes: Callable[[random.Random], str]) -> Outcomes:
    jobs = []
    for kernel in batch.kernels:
        rng = random.Random(kernel.seed)
        sizes = ",".join(f"{name}={value}" for name, value in scalars(rng).items())
        jobs.append(Job(batch.write([kernel]), passes(rng), kernel.name, sizes, options=("--seed", str(kernel.seed))))
    results = zip(batch.kernels, jobs, run_jobs(jobs), strict=True)
    return {kernel: compare_lowered(job, lowered[kernel.name]) for kernel, job, lowered in results}


def pipeline(batch: Batch) -> Outcomes:
    return interpret_after(batch, lambda rng: "..split-host-device")


def shuffled(batch: Batch) -> Outcomes:
    return interpret_after(batch, lambda rng: ",".join(rng.sample(OPTIMIZATIONS, len(OPTIMIZATIONS))))


def validator(batch: Batch) -> Outcomes:
    result = validate(batch.write(batch.kernels), batch.folder, "--pipeline")
    if result.exit_status == EXIT_REFUTED and len(batch.kernels) == 1:
        return {batch.kernels[0]: Outcome("differs", result.text[result.text.index("refuted") :])}
    # A proof that crashes is reported as unknown.
    assert result.exit_status in (0, EXIT_UNKNOWN) and "crashed" not in result.text, result.text
    outcomes = {}
    for kernel in batch.kernels:
        steps = [step for step in result.steps if step.function.rpartition(".")[2] == kernel.symbol]
        assert steps, result.text
        undecided = [step.name for step in steps if step.status == "unknown"]
        outcomes[kernel] = Outcome("has an undecided pass", ", ".join(undecided)) if undecided else Outcome("proved")
    return outcomes


def apart(work: Callable[[], Outcome]) -> Outcome:
    """In a process of its own, since wrong code may crash or never end."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            signal.alarm(HANG_SECONDS)
            sender.send(work())
        except Exception as error:
            sender.send(Outcome("fails", f"{type(error).__name__}: {error}"))
        finally:
            os._exit(0)
    sender.close()
    try:
        outcome: Outcome | None = receiver.recv()
    except EOFError:
        outcome = None
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return outcome or Outcome("differs", f"the process ended with status {status}")


def compare_results(runs: list[Run], results: list[Any]) -> Outcome:
    found = next(filter(None, map(mismatch, runs, results)), None)
    return Outcome("differs", found) if found else AGREES


def cpu(batch: Batch) -> Outcomes:
    kernels = [kernel for kernel in batch.kernels if not kernel.on_device and batch.is_safe(kernel)]
    if not kernels:
        return {}
    library = compile_library(batch.write(kernels), batch.folder / "kernels.so", "--no-verify")

    def call(kernel: Kernel) -> Outcome:
        runs = batch.runs[kernel]
        return apart(lambda: compare_results(runs, [run.call(library[kernel.symbol]) for run in runs]))

    return {kernel: call(kernel) for kernel in kernels}


def cuda(batch: Batch) -> Outcomes:
    """The text, in the emulation. It computes `sigmoid` in several rounded steps."""
    kernels = [k for k in batch.kernels if k.on_device and batch.is_safe(k) and "sigmoid" not in k.text]
    if not kernels:
        return {}
    calls = [Call((kernel.symbol,), run.arguments) for kernel in kernels for run in batch.runs[kernel]]
    results = iter(Emulated(batch.write(kernels), batch.folder).call(calls))
    return {k: compare_results(batch.runs[k], [next(results) for _ in batch.runs[k]]) for k in kernels}


def run_theirs(kernel: Kernel, runs: list[Run], disabled: list[str]) -> Outcome:
    import tvm_tirx

    try:
        defined = runpy.run_path(str(runs[0].script))[kernel.name]
        with tvm_tirx.ir.transform.PassContext(disabled_pass=disabled):
            function = tvm_tirx.tirx.compile(defined, "llvm")[kernel.symbol]
    except Exception as error:
        return Outcome("is refused", str(error).strip().partition("\n")[0])
    return compare_results(runs, [run.call(function) for run in runs])


def reference(batch: Batch) -> Outcomes:
    """Where tvm_tirx differs only with its optimizations, the fault is theirs."""
    import tvm_tirx.script  # noqa: F401  Once, for all the children.

    def judge(kernel: Kernel) -> Outcome:
        outcome = apart(lambda: run_theirs(kernel, batch.runs[kernel], []))
        if not outcome.is_fault:
            return outcome
        plain = apart(lambda: run_theirs(kernel, batch.runs[kernel], THEIR_OPTIMIZATIONS))
        return Outcome("agrees without its optimizations", outcome.detail) if plain == AGREES else plain

    return {kernel: judge(kernel) for kernel in batch.kernels if kernel.is_portable and batch.is_safe(kernel, ())}


JUDGES = {judge.__name__: judge for judge in (source, pipeline, shuffled, validator, cpu, cuda, reference)}


def ask(name: str, batch: Batch) -> Outcomes:
    """A failure of a whole process is traced to its kernels."""
    try:
        return JUDGES[name](batch)
    except (AssertionError, subprocess.TimeoutExpired) as failure:
        if len(batch.kernels) == 1:
            return {batch.kernels[0]: Outcome("fails", str(failure))}
        half = len(batch.kernels) // 2
        first, second = (Batch(part, batch.folder) for part in (batch.kernels[:half], batch.kernels[half:]))
        return ask(name, first) | ask(name, second)
