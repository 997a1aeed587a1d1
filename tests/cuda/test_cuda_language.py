"""The text for each construct of the language gives the interpreter's bits on the CPU, and NVRTC and nvcc accept it.

TIRX_EXPRESSION_SEEDS=100 tries more random expressions.
"""

import ast
import os
import random

import numpy as np
import pytest
from answers import definitions
from emulation import Call, Emulated, mismatch
from libraries import Run, differences, interpret
from scripts import KERNELS, PREAMBLE, has_nvrtc, need_nvrtc, run_nvcc, text_of, write_kernel
from test_cpu_expressions import STORED, Writer, awkward_inputs
from test_cpu_expressions import write_kernel as write_expressions

SCRIPT = KERNELS / "language.py"
NAMES = [name for name, *_ in definitions(ast.parse(SCRIPT.read_text(encoding="utf-8")))]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    emulated = Emulated(SCRIPT, tmp_path_factory.mktemp("language"))
    runs = interpret(Run(SCRIPT, name, {"n": n, "k": 3, "threadIdx": 4}) for name in NAMES for n in (0, 1, 37))
    calls = [Call((run.kernel.rpartition(".")[2],), run.arguments) for run in runs]
    return list(zip(runs, emulated.call(calls), strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_text_matches_the_interpreter(name, outcomes):
    for run, outcome in (pair for pair in outcomes if pair[0].kernel == name):
        assert run.stopped is None and not run.findings, run.stopped or run.findings
        assert mismatch(run, outcome) is None


@pytest.mark.parametrize("options", [["--arch=sm_80"], ["--arch=sm_100a", "--fast-math"]], ids=" ".join)
def test_nvrtc_accepts_the_text(options):
    need_nvrtc()
    assert text_of(SCRIPT, *options, emit="ptx").count(".entry") == len(NAMES)


def test_nvcc_accepts_the_text(tmp_path):
    (tmp_path / "language.cu").write_text(text_of(SCRIPT), encoding="utf-8")
    done = run_nvcc(tmp_path / "language.cu", "-cubin", "-arch=sm_90", "-o", tmp_path / "language.cubin")
    assert done.returncode == 0, done.stderr


def test_assertions_traps_and_printing(tmp_path):
    body = """
        t = T.cuda.thread_idx("x")
        assert t != k, 'thread "k" must not exist??!'
        T.cuda.trap_when_assert_failed(t != k - 10)
        T.cuda.printf('%d\\t%.2f %s "é" %%\\n', t, T.float16(t) / T.float16(4), "\\\\")
    """
    emulated = Emulated(write_kernel(tmp_path, "k: T.int32", body, "grid=1, block=2", file='a "b".py'), tmp_path)
    assert emulated.call([Call(("kernel",), {"k": 5})]) == [{}]
    assert emulated.output == '0\t0.00 \\ "é" %\n1\t0.25 \\ "é" %\n'
    failed, trapped = emulated.call([Call(("kernel",), {"k": k}) for k in (0, 10)])
    assert "710" in failed and "719" in trapped
    assert emulated.errors.endswith('a "b".py:7: kernel_kernel: Assertion `thread "k" must not exist??!` failed.\n')
    assert emulated.output == ""


def random_expressions(writer: Writer, dtype: str, count: int) -> list[str]:
    """`sigmoid` is left out, since the text computes it in several rounded steps."""
    drawn = (writer.any(dtype, writer.rng.randint(1, 3)).text for _ in range(10 * count))
    return [expression for expression in drawn if "sigmoid" not in expression][:count]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIRX_EXPRESSION_SEEDS", 1))))
def test_random_expressions(seed, tmp_path):
    draw = random.Random(seed)
    rows = {n: {dtype: random_expressions(Writer(draw, n), dtype, 8 // n) for dtype in STORED} for n in (1, 4)}
    launch = "):\n    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))\n"
    script = tmp_path / "expressions.py"
    script.write_text(
        PREAMBLE + "".join(write_expressions(f"x{n}", rows[n], n).replace("):\n", launch, 1) for n in rows)
    )
    inputs = awkward_inputs(draw)
    runs = interpret(Run(script, f"x{n}", inputs) for n in rows)
    outcomes = Emulated(script, tmp_path).call([Call((run.kernel,), run.arguments) for run in runs])
    for n, run, outcome in zip(rows, runs, outcomes, strict=True):
        assert run.stopped is None and not run.findings and not isinstance(outcome, str), (run, outcome)
        for dtype, row in rows[n].items():
            found, expected = outcome[f"Out_{dtype}"], run.results[f"Out_{dtype}"]
            for k, i in differences(found, expected):
                operands = {name: column[:, i].tolist() for name, column in inputs.items() if f"{name}[" in row[k]}
                pytest.fail(f"{row[k]} gives {found[k, i]!r}, not {expected[k, i]!r}, for {operands}")
    assert not has_nvrtc() or text_of(script, emit="ptx").count(".entry") == len(rows)


def test_every_cast(tmp_path):
    """Also through bfloat16, with integers at which rounding twice would show."""
    draw, types = random.Random(0), [*STORED, "bfloat16"]
    inputs = awkward_inputs(draw)
    for dtype in ("int32", "uint32", "int64", "uint64", "float64"):
        power = 24 if "32" in dtype else 54 - 4 * (dtype == "float64")
        inputs[f"In_{dtype}"][0, :3] = [2**power + 2 ** (power - 8) + nudge for nudge in (-1, 0, 1)]
    for dtype in ("float16", "float32", "float64"):
        inputs[f"In_{dtype}"][:, -3:] = [np.nan, np.inf, -np.inf]
    values = {dtype: f"In_{dtype}[0, i]" for dtype in STORED} | {"bfloat16": 'T.Cast("bfloat16", In_float32[1, i])'}
    rows = {dtype: [f'T.Cast("{dtype}", {values[source]})' for source in types] for dtype in STORED}
    rows["float32"] += [f'T.Cast("float32", T.Cast("bfloat16", {values[source]}))' for source in types]
    launch = "):\n    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))\n"
    script = tmp_path / "casts.py"
    script.write_text(PREAMBLE + write_expressions("casts", rows, 1).replace("):\n", launch, 1))
    [run] = interpret([Run(script, "casts", inputs)])
    assert run.stopped is None
    assert mismatch(run, *Emulated(script, tmp_path).call([Call(("casts",), run.arguments)])) is None
