"""Safe kernels of any length: each repeats one step, as an unrolled loop or a generator of scripts would."""

import textwrap
from dataclasses import dataclass

HEADER = """from tvm_tirx.script import tirx as T

n = T.dynamic("n")
"""
FUNCTION = """

@T.function
def {name}(
    X: T.Tensor((n, {steps}, 64), T.float32),
    K: T.Tensor((n, 64), T.int32),
    Y: T.Tensor((n, {steps}, 64), T.float32),
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=64))
    b = T.cuda.block_idx("x")
    t = T.cuda.thread_idx("x")
"""
SHARED = "s = T.alloc_shared((64,), T.float32)\nv: T.float32 = X[b, 0, t]\n"
BLOCK_BARRIER = "T.cuda.cta_sync()\n"
RESULT = "Y[b, 0, t] = v\n"


@dataclass(frozen=True)
class Shape:
    step: str  # With `{i}` for its number.
    before: str = "v: T.float32 = 0.0\n"
    after: str = RESULT
    loop: str = ""  # Around all steps.


EXCHANGE = f"s[t] = v\n{BLOCK_BARRIER}v = v + s[(t + {{i}}) % 64]\n{BLOCK_BARRIER}"
ROUNDS = {
    "exchange": Shape(EXCHANGE, SHARED),
    "exchange in a loop": Shape(EXCHANGE, SHARED, loop="for k in range(n):\n"),
    "guarded exchange": Shape(
        f"if t < 64 - {{i}} % 32:\n    s[t] = v\n{BLOCK_BARRIER}if t < 32:\n    v = v + s[31 - t]\n{BLOCK_BARRIER}",
        SHARED,
    ),
    "warp exchange": Shape(
        "s[t] = v\nT.cuda.warp_sync()\nv = v + s[t ^ ({i} % 32)]\nT.cuda.warp_sync()\n",
        SHARED,
    ),
    "two buffers": Shape(
        f"s[({{i}} + 1) % 2, t] = s[{{i}} % 2, (t + {{i}}) % 64] + X[b, {{i}}, t]\n{BLOCK_BARRIER}",
        f"s = T.alloc_shared((2, 64), T.float32)\ns[0, t] = 0.0\n{BLOCK_BARRIER}",
        "Y[b, 0, t] = s[0, t]\n",
    ),
    "global rows": Shape(f"Y[b, {{i}}, t] = v\n{BLOCK_BARRIER}v = Y[b, {{i}}, 63 - t]\n", after=""),
    "global in place": Shape(
        f"v = Y[b, 0, (t + {{i}}) % 64]\n{BLOCK_BARRIER}Y[b, 0, t] = v\n{BLOCK_BARRIER}", after=""
    ),
    "indices": Shape(
        f"s[t] = j\n{BLOCK_BARRIER}j = s[(j + {{i}}) % 64]\n{BLOCK_BARRIER}",
        "s = T.alloc_shared((64,), T.int32)\nj: T.int32 = t\n",
        "Y[b, 0, t] = X[b, 0, j]\n",
    ),
}
LINES = {
    "arithmetic": Shape("v = v * 0.5 + X[b, {i}, t]\n"),
    "stores": Shape("Y[b, {i}, t] = X[b, {i}, t] + v\n", after=""),
    "updates": Shape("Y[b, 0, t] = Y[b, 0, t] + X[b, {i}, t] + v\n", after=""),
    "branches": Shape("if K[b, t] > {i}:\n    v = v + X[b, {i}, t]\n"),
    "guarded stores": Shape("if b + {i} < n:\n    Y[b, {i}, t] = X[b + {i}, {i}, t] + v\n", after=""),
    "loops": Shape("for k{i} in range(b):\n    v = v + X[k{i}, {i}, t]\n"),
    "gathers": Shape("v = v + X[b, {i}, (K[b, t] % 64 + {i}) % 64]\n"),
    "shuffles": Shape("v = v + T.cuda.__shfl_xor_sync(0xFFFFFFFF, v, {i} % 32, 32)\n"),
    "local array": Shape(
        "r[{i}] = X[b, {i}, t]\nv = v + r[{i} // 2]\n", "r = T.alloc_local(({steps},), T.float32)\nv: T.float32 = 0.0\n"
    ),
}


def function_of(shape: Shape, steps: int, name: str = "long") -> str:
    body = "".join(shape.step.format(i=i) for i in range(steps))
    body = shape.loop + textwrap.indent(body, "    ") if shape.loop else body
    whole = shape.before.format(steps=steps) + body + shape.after
    return FUNCTION.format(name=name, steps=steps) + textwrap.indent(whole, "    ")
