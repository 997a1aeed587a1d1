"""Validate the passes of tvm_tirx on seeded random kernels, and list each that is refuted.

Run it as `./dev hunt-reference`. docs/reference-passes.md lists what it has found.
"""

import argparse
import contextlib
import multiprocessing
import runpy
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from corpus_times import ROOT
from reference_passes import reason_of, target_of
from tvm_tirx import ir, target, tirx

sys.path[:0] = [str(ROOT / "python"), str(ROOT / "tests/passes")]

import tirx_verify  # noqa: E402
from random_kernels import Kernel, script_of  # noqa: E402

# They are not in the pipeline before the packed ABI, so each gets the module as it is before the host and device split.
FURTHER_PASSES = (
    "StorageRewrite",
    "RemoveNoOp",
    "HoistIf",
    "RenormalizeSplitPattern",
    "PointerValueTypeRewrite",
    "LowerIntrin",
)


def random_kernel(seed: int) -> str:
    """A script that defines `kernel`."""
    return script_of([Kernel(seed, "kernel", has_calls=False)])


@contextlib.contextmanager
def unless_refused() -> Iterator[None]:
    """A pass that gives up with an error makes no claim."""
    try:
        yield
    except tirx_verify.InputError:
        raise
    except Exception:
        pass


def run_passes(kernel: Any, further_passes: Sequence[str] = FURTHER_PASSES) -> None:
    bound = target.Target(target_of(kernel), host="llvm")
    with unless_refused():
        prepare = tirx.get_tir_pipeline("tirx", target=bound, prepare_only=True)[0]
        prepared = prepare(ir.IRModule.from_expr(kernel))
        further = [getattr(tirx.transform, name)() for name in further_passes]
        for each in [*further, tirx.compilation_pipeline.finalize_tir_pipeline()]:
            with unless_refused():
                each(prepared.clone())


def hunt(seed: int, folder: Path, arguments: argparse.Namespace) -> tirx_verify.PassReport:
    path = folder / f"seed_{seed}.py"
    path.write_text(random_kernel(seed), encoding="utf-8")
    validator = tirx_verify.PassValidator(
        on_refuted="ignore",
        on_unknown="ignore",
        fast_math=arguments.fast_math,
        timeout=arguments.timeout,
        save=folder / path.stem,
        command=arguments.bin / "tirx-equiv",
    )
    try:
        kernel = runpy.run_path(str(path))["kernel"]
    except Exception:  # Such as a constant division by zero.
        return validator.report
    with ir.transform.PassContext(instruments=[validator]):
        run_passes(kernel)
    return validator.report


def hunt_apart(seed: int, folder: Path, arguments: argparse.Namespace) -> tirx_verify.PassReport:
    """Some kernels crash the compiler."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            return pool.submit(hunt, seed, folder, arguments).result()
    except BrokenProcessPool:
        print(f"seed {seed}: tvm_tirx crashed", flush=True)
        return tirx_verify.PassReport([])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev hunt-reference", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=200, help="how many kernels (default: 200)")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/cli", help="the folder of the commands")
    parser.add_argument("--fast-math", action="store_true", help="accept what is right only over the reals")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for one comparison (default: 10)")
    parser.add_argument("--save", type=Path, help="keep the kernels, and the pairs that are not proved, in this folder")
    arguments = parser.parse_args()

    results: list[tirx_verify.PassResult] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.save or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(arguments.first, arguments.first + arguments.count):
            report = hunt_apart(seed, folder, arguments)
            for result in report.with_status("refuted", "unknown"):
                print(f"seed {seed}: {result.summary()}: {reason_of(result)}", flush=True)
            results += report
    print(f"\n{tirx_verify.PassReport(results).table()}")


if __name__ == "__main__":
    main()
