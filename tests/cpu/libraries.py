"""Compiles kernels into libraries, calls them with NumPy arrays, and compares with the interpreter."""

import math
import os
import random
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tvm_ffi

KERNELS = Path(__file__).parent / "kernels"
BUILD = Path(os.environ.get("TIRX_BUILD", Path(__file__).parents[2] / "build")).resolve()
HANG_SECONDS = 900
PREAMBLE = 'from tvm_tirx.script import tirx as T\nn = T.dynamic("n")\n'


def run_compiler(*arguments) -> subprocess.CompletedProcess:
    # These tests are of the back end, and proving the passes on long random expressions takes most of a minute.
    command = [BUILD / "cli/tirx-compile", "--no-validate", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)


def compile_library(script, output: Path, *options: str) -> tvm_ffi.Module:
    done = run_compiler(script, "-o", output, *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return tvm_ffi.load_module(str(output))


def aligned(values, dtype=None) -> np.ndarray:
    """A copy at a multiple of 64 bytes, as a tensor parameter needs."""
    values = np.asarray(values, dtype)
    storage = np.empty(values.nbytes + 64, np.uint8)
    start = -storage.ctypes.data % 64
    copy = storage[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def awkward_values(dtype: str, shape: tuple[int, ...], rng: random.Random) -> np.ndarray:
    if dtype == "bool":
        pool = [False, True]
    elif "int" in dtype:
        info = np.iinfo(dtype)
        pool = [info.min, info.min + 1, info.max, info.max - 1, info.max // 2 + 1, 0, 1, 2, 7, max(info.min, -1)]
        pool += [rng.randint(info.min, info.max) >> rng.randrange(info.bits) for _ in range(20)]
    else:
        info = np.finfo(dtype)
        pool = [0, np.inf, np.nan, info.max, info.smallest_normal, info.smallest_subnormal, 0.5, 1, 2.5, 128, 256]
        pool += [2.0**bits for bits in (15, 31, 32, 63, 64) if 2.0**bits < float(info.max)]
        pool += [rng.random() * 2.0 ** rng.randint(-6, 8) for _ in range(20)]
        pool += [-value for value in pool]
    return np.array(rng.choices(pool, k=math.prod(shape)), dtype).reshape(shape)


@dataclass
class Run:
    """A call of a kernel, and what the interpreter makes of it."""

    script: Path
    kernel: str
    inputs: dict  # Sizes, scalars and arrays, by name. Tensors that are left out are random.
    arguments: dict = field(default_factory=dict)
    results: dict = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    stopped: str | None = None

    def __str__(self) -> str:
        return f"{self.kernel} with { ({k: v for k, v in self.inputs.items() if not isinstance(v, np.ndarray)}) }"

    @property
    def rules(self) -> set[str]:
        return {finding.split(":")[0] for finding in self.findings}

    def call(self, function) -> dict[str, np.ndarray]:
        arguments = {name: aligned(a) if isinstance(a, np.ndarray) else a for name, a in self.arguments.items()}
        function(*arguments.values())
        return {name: arguments[name] for name in self.results}

    def check(self, function) -> None:
        assert self.stopped is None and not self.findings, f"{self}: {self.stopped or self.findings}"
        for name, actual in self.call(function).items():
            wrong = differences(actual, self.results[name])
            assert not len(wrong), (
                f"{self}: {len(wrong)} elements of {name} differ; {name}{wrong[0].tolist()} is "
                f"{actual[tuple(wrong[0])]!r}, not {self.results[name][tuple(wrong[0])]!r}"
            )


def differences(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The indices at which the bits differ, with all NaNs as one value."""
    assert actual.shape == expected.shape and actual.dtype == expected.dtype
    bits = f"u{actual.itemsize}"
    return np.argwhere((actual.view(bits) != expected.view(bits)) & ((actual == actual) | (expected == expected)))


def parse(text: str, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    words = text.partition("=")[2].translate(str.maketrans("[],", "   ")).split()
    assert len(words) == math.prod(shape), text[:200]
    return np.array([(float if dtype.startswith("float") else int)(word) for word in words], dtype).reshape(shape)


def job_line(run: Run, files: Iterable[Path]) -> str:
    fields = [str(run.script), run.kernel]
    for (name, value), file in zip(run.inputs.items(), files, strict=False):
        if isinstance(value, np.ndarray):
            value.tofile(file)
        fields.append(f"{name}<{file}" if isinstance(value, np.ndarray) else f"{name}={value}")
    return "\t".join(fields) + "\n"


def interpret(runs: Iterable[Run]) -> list[Run]:
    """Completes the runs, in one process."""
    runs = list(runs)
    with tempfile.TemporaryDirectory() as folder:
        lines = [job_line(run, (Path(folder, f"{i}.{name}") for name in run.inputs)) for i, run in enumerate(runs)]
        command = [BUILD / "tests/cpu/interpret"]
        done = subprocess.run(command, input="".join(lines), capture_output=True, text=True, timeout=HANG_SECONDS)
    assert done.returncode == 0, done.stderr
    for run, output in zip(runs, ("\n" + done.stdout).split("\njob")[1:], strict=True):
        types = {}
        for key, name, *rest in (line.split("\t") for line in output.splitlines()[1:]):
            if key in ("tensor", "scalar"):
                types[name] = rest[0], tuple(map(int, rest[1:]))
                run.arguments[name] = run.inputs.get(name)
            elif key in ("before", "after"):
                (run.arguments if key == "before" else run.results)[name] = parse(rest[0], *types[name])
            elif key == "finding":
                run.findings.append(name)
            else:
                run.stopped = name
    return runs
