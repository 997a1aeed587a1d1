"""Random expressions over every type give the interpreter's bits. TIRX_EXPRESSION_SEEDS=100 tries more of them."""

import os
import random

import numpy as np
import pytest
from libraries import PREAMBLE, Run, awkward_values, compile_library, differences, interpret
from random_expressions import BINARY, FLOATS, INTEGERS, NARROW, STORED, UNARY, Expressions, unbounded

ROWS, COLUMNS = 3, 44


def awkward_inputs(rng: random.Random) -> dict[str, np.ndarray]:
    return {f"In_{dtype}": awkward_values(dtype, (ROWS, COLUMNS), rng) for dtype in STORED}


class Writer(Expressions):
    """Expressions of the elements in column `i` of the inputs."""

    def __init__(self, rng: random.Random, lanes: int):
        super().__init__(rng, STORED + FLOATS + NARROW, lanes)
        self.index = "i" if lanes == 1 else f"T.Ramp(i * {lanes}, 1, {lanes})"

    def leaf(self, dtype):
        if dtype in NARROW:
            return self.cast(dtype, self.leaf(self.pick(STORED)))
        return unbounded(f"In_{dtype}[{self.rng.randrange(ROWS)}, {self.index}]", dtype)


def write_kernel(name: str, expressions: dict[str, list[str]], lanes: int) -> str:
    params = [f'In_{dtype}: T.Tensor(({ROWS}, {COLUMNS}), "{dtype}")' for dtype in STORED]
    params += [f'Out_{dtype}: T.Tensor(({len(row)}, {COLUMNS}), "{dtype}")' for dtype, row in expressions.items()]
    lines = ["@T.function", f"def {name}({', '.join(params)}):"]
    index = Writer(random.Random(), lanes).index
    for dtype, row in expressions.items():
        for k, expression in enumerate(row):
            lines += [f"    for i in range({COLUMNS // lanes}):", f"        Out_{dtype}[{k}, {index}] = {expression}"]
    return "\n".join(lines) + "\n"


def check_expressions(kernels: dict[int, dict[str, list[str]]], rng: random.Random, folder, *options):
    """`kernels` has the expressions of each type, by the number of lanes."""
    script = folder / "expressions.py"
    script.write_text(PREAMBLE + "".join(write_kernel(f"lanes_{n}", kernels[n], n) for n in kernels))
    library = compile_library(script, folder / "expressions.so", "--no-verify", *options)
    inputs = awkward_inputs(rng)
    for lanes, run in zip(kernels, interpret(Run(script, f"lanes_{n}", inputs) for n in kernels), strict=True):
        assert run.stopped is None and not run.findings, run.stopped or run.findings
        actual = run.call(library[run.kernel])
        for dtype, row in kernels[lanes].items():
            found, expected = actual[f"Out_{dtype}"], run.results[f"Out_{dtype}"]
            for k, i in differences(found, expected):
                operands = {name: column[:, i].tolist() for name, column in inputs.items() if f"{name}[" in row[k]}
                pytest.fail(f"{row[k]} gives {found[k, i]!r}, not {expected[k, i]!r}, for {operands}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TIRX_EXPRESSION_SEEDS", 2))))
def test_random_expressions(seed, tmp_path):
    rng = random.Random(seed)
    kernels = {}
    for lanes, count in ((1, 4), (4, 2)):
        writer = Writer(rng, lanes)
        kernels[lanes] = {
            dtype: [writer.any(dtype, rng.randint(1, 3)).text for _ in range(count * (1 + (dtype in FLOATS)))]
            for dtype in STORED
        }
    # The oldest processors lack instructions for halves, for rounding and for fused multiplication.
    is_x86 = os.uname().machine == "x86_64"
    check_expressions(kernels, rng, tmp_path, *["--cpu", "x86-64"] * (is_x86 and seed % 2))


def test_every_cast_and_function(tmp_path):
    rng = random.Random(0)
    expressions = {to: [f'T.cast(In_{source}[0, i], "{to}")' for source in STORED] for to in STORED}
    for dtype in FLOATS:
        x, y, z = (f"In_{dtype}[{row}, i]" for row in range(3))
        expressions[dtype] += [f"T.{name}({x})" for name in UNARY]
        expressions[dtype] += [f"T.{name}({x}, {y})" for name in BINARY]
        expressions[dtype] += [f"T.fma({x}, {y}, {z})", f"T.ldexp({x}, In_int8[0, i])", f"T.ldexp({x}, {y})"]
        expressions[dtype] += [f"T.tirx.{name}({x}, {y})" for name in ("fmin", "fmax")]
        expressions[dtype] += [f"T.{dtype}(T.{name}(T.float64({x}), T.float64({y})))" for name in ("min", "max")]
        expressions["float32"] += [f"T.max(T.float32({x}), T.float32({y}))"]
        expressions["bool"] += [f"T.isnan({x})", f"{x} != {x}", f"not ({x} < {y})"]
    expressions["int32"] += [f"T.clz(In_{dtype}[0, i])" for dtype in INTEGERS]
    check_expressions({1: expressions}, rng, tmp_path)


def test_extremes_of_widened_halves_keep_a_nan_that_meets_a_zero(tmp_path):
    x, y = (f"T.float32(In_float16[{row}, i])" for row in range(2))
    script = tmp_path / "extremes.py"
    script.write_text(PREAMBLE + write_kernel("kernel", {"float32": [f"T.max({x}, {y})", f"T.min({y}, {x})"]}, 1))
    halves = np.array([np.resize(row, COLUMNS) for row in ([0.0, -0.0], [np.nan], [1])], "float16")
    [run] = interpret([Run(script, "kernel", {"In_float16": halves})])
    assert np.isnan(run.results["Out_float32"]).all()
    run.check(compile_library(script, tmp_path / "extremes.so", "--no-verify")["kernel"])
