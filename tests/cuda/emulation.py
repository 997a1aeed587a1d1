"""Runs the generated CUDA text on the CPU, launched by the compiled library's own host code."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from libraries import Run, differences
from scripts import HANG_SECONDS, compile_script

HERE = Path(__file__).parent
# A misaligned access traps, and the optimizer may rely on the rules of aliasing.
OPTIONS = "-std=c++17 -O1 -fstrict-aliasing -ffp-contract=off -fsanitize=alignment -fsanitize-undefined-trap-on-error"
HALVES = {f"{name}.rn.f16 %0, %1, %2;": sign for name, sign in (("add", "+"), ("sub", "-"), ("mul", "*"))}
INTEGERS = ("s32", "u32", "s64", "u64")
PAIR = (
    "%0 = to_bfloat({0}(from_bfloat(%1), from_bfloat(%2))) | "
    "to_bfloat({0}(from_bfloat(%1 >> 16), from_bfloat(%2 >> 16))) << 16"
)
# What the instructions in the text's own helpers do.
INSTRUCTIONS = {
    **{text: f"%0 = cpu::to_half(from_half(%1) {sign} from_half(%2))" for text, sign in HALVES.items()},
    "fma.rn.f16 %0, %1, %2, %3;": "%0 = cpu::to_half(sum_to_odd(from_half(%1) * from_half(%2), from_half(%3)))",
    "fma.rn.bf16 %0, %1, %2, %3;": "%0 = to_bfloat(sum_to_odd(from_bfloat(%1) * from_bfloat(%2), from_bfloat(%3)))",
    "max.NaN.f32 %0, %1, %2;": "%0 = %1 != %1 || %2 != %2 ? NAN : fmax(%1, %2)",
    "min.NaN.f32 %0, %1, %2;": "%0 = %1 != %1 || %2 != %2 ? NAN : fmin(%1, %2)",
    "max.bf16x2 %0, %1, %2;": PAIR.format("fmaxf"),
    "min.bf16x2 %0, %1, %2;": PAIR.format("fminf"),
    **{f"cvt.rzi.{to}.f{bits} %0, %1;": "%0 = cpu::truncate<decltype(%0)>(%1)" for to in INTEGERS for bits in (32, 64)},
    "cvt.f32.f16 %0, %1;": "%0 = from_half(%1)",
    "cvt.rn.f16.f32 %0, %1;": "%0 = cpu::to_half(%1)",
    "cvt.rn.f16.f64 %0, %1;": "%0 = cpu::to_half(%1)",
    "cvt.rn.bf16.f32 %0, %1;": "%0 = to_bfloat(%1)",
    "cvt.rn.f16x2.f32 %0, %1, %2;": "%0 = (unsigned)cpu::to_half(%1) << 16 | cpu::to_half(%2)",
    "cvt.rn.bf16x2.f32 %0, %1, %2;": "%0 = to_bfloat(%1) << 16 | to_bfloat(%2)",
    "mov.b64 %0, {%1, %2};": "%0 = bits<unsigned>(%1) | 1ull * bits<unsigned>(%2) << 32",
    "mov.u32 %0, %%envreg1;": "%0 = (size_t)grid_workspace >> 32",
    "mov.u32 %0, %%envreg2;": "%0 = (size_t)grid_workspace",
    "atom.add.noftz.f16 %0, [%1], %2;": (
        "%0 = update(&%1->bits, [=](auto x) { return cpu::to_half(from_half(x) + from_half(%2)); })"
    ),
    "bar.sync %0, 128;": "cpu::wait(AT_NAMED, %0)",
    "exit;": "cpu::wait(DONE)",
}


def as_cpp(statement: re.Match) -> str:
    operands = re.findall(r'"[=+]?\w"\((.*?)\)(?=,| :|$)', statement["operands"])
    meaning = INSTRUCTIONS.get(statement["text"], "this instruction is not emulated")
    return "{ using namespace cpu; " + re.sub(r"%(\d)", lambda number: operands[int(number[1])], meaning) + "; }"


def for_cpu(text: str) -> str:
    """The only changes to the text: `asm`, and the array of dynamic shared memory."""
    text = re.sub(r'asm(?: volatile)?\("(?P<text>[^"]*)"(?P<operands>.*)\);', as_cpp, text)
    text = re.sub(r"extern __shared__ .*uint8_t (\w+)\[\];", r"uint8_t *const \1 = cpu::dynamic_shared;", text)
    kernels = re.findall(r'^extern "C" __global__ .* (\w+)\([^()]*\) \{$', text, re.M)
    return f'#include "{HERE}/cuda_on_cpu.h"\n{text}' + "".join(f"CPU_KERNEL({name})\n" for name in kernels)


def build(source: Path, library: Path) -> None:
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
    command = ["g++", *OPTIONS.split(), "-w", "-shared", "-fPIC", "-pthread", source, "-o", library]
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert done.returncode == 0, done.stderr[:4000]


@dataclass
class Call:
    symbols: tuple[str, ...]  # The function is the first of these that the library has.
    arguments: dict
    pitches: dict[str, int] = field(default_factory=dict)  # Of the matrices whose rows lie apart.


class Emulated:
    """A script, compiled."""

    def __init__(self, script: Path, folder: Path, *options: str):
        self.folder, self.errors = folder, ""
        build(HERE / "stand_ins.cpp", folder / "libcuda.so.1")
        source = folder / "kernels.cu"
        environment = {**os.environ, "TIRX_NVRTC": str(folder / "libcuda.so.1"), "TIRX_TEST_SOURCE": str(source)}
        done = compile_script(script, "-o", folder / "host.so", *options, env=environment)
        assert done.returncode == 0, done.stderr
        self.text = source.read_text(encoding="utf-8")
        source.with_suffix(".cpp").write_text(for_cpu(self.text), encoding="utf-8")
        build(source.with_suffix(".cpp"), folder / "kernels.cu.so")

    def call(self, calls: list[Call]) -> list[dict[str, np.ndarray] | str]:
        """The arrays after each call, or its error."""
        path = self.folder / "calls.pickle"
        path.write_bytes(pickle.dumps([(call.symbols, call.arguments, call.pitches) for call in calls]))
        done = subprocess.run(
            [sys.executable, HERE / "call_as_on_gpu.py", self.folder / "host.so", path],
            env={**os.environ, "LD_LIBRARY_PATH": str(self.folder)},
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
        self.output, self.errors = done.stdout, done.stderr
        return pickle.loads(path.read_bytes())


def mismatch(run: Run, outcome: dict[str, np.ndarray] | str) -> str | None:
    """How the outcome differs from the interpreter's, bit for bit."""
    if isinstance(outcome, str):
        return f"{run}: {outcome}"
    for name, expected in run.results.items():
        if len(wrong := differences(outcome[name], expected)):
            first = tuple(wrong[0].tolist())
            return f"{run}: {len(wrong)} differ; {name}{list(first)} is {outcome[name][first]}, not {expected[first]}"
    return None
