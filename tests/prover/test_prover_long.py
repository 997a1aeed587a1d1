"""Long kernels, in which the prover looks at few of the pairs of accesses. One fault anywhere must still show."""

import textwrap

import pytest
from commands import as_json, verify

STEPS = 80
HEADER = """from tvm_tirx.script import tirx as T
n = T.dynamic("n")
@T.function
def long(X: T.Tensor((n, 80, 64), T.float32), Y: T.Tensor((n, 80, 64), T.float32), F: T.Tensor((n, 2), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=64))
    b = T.cuda.block_idx("x")
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((64,), T.float32)
    unset = T.alloc_shared((64,), T.float32)
    links = T.alloc_shared((64,), T.int32)
    rows = T.alloc_shared((81, 64), T.float32)
    v: T.float32 = 0.0
    j: T.int32 = t
    for k in range({trips}):
{body}
    Y[b, 0, t] = v
"""
BLOCK, WARP = "T.cuda.cta_sync()", "T.cuda.warp_sync()"
EXCHANGE = f"s[t] = v\n{BLOCK}\nv = v + s[(t + {{i}} % 3 + 1) % 64]\n{BLOCK}\n"
WARP_EXCHANGE = f"s[t] = v\n{WARP}\nv = v + s[t ^ 1]\n{WARP}\n"
ROWS = f"rows[{{i}}, t] = v\n{BLOCK}\nv = v + rows[{{i}}, 63 - t]\n"
IN_PLACE = f"Y[b, 1, t] = v + X[b, {{i}}, t]\n{BLOCK}\nv = Y[b, 1, 63 - t]\n{BLOCK}\n"
LINKS = f"links[t] = j\n{BLOCK}\nj = links[(j + 1) % 64]\n{BLOCK}\nv = X[b, {{i}}, j]\n"
FLAG = "F[b, 0] = 1\n"

# A step, the trips of the loop around all steps, an edit of one step, and the rule that it breaks.
FAULTS = {
    "before the read": (EXCHANGE, "1", (f"v\n{BLOCK}", "v"), "data-race"),
    "after the read": (EXCHANGE, "n", (f"]\n{BLOCK}", "]"), "data-race"),
    "too small a barrier": (EXCHANGE, "n", (f"]\n{BLOCK}", f"]\n{WARP}"), "data-race"),
    "within a warp": (WARP_EXCHANGE, "n", (f"]\n{WARP}", "]"), "data-race"),
    "across warps": (WARP_EXCHANGE, "1", ("t ^ 1", "t ^ 32"), "data-race"),
    "in one row": (ROWS, "1", (f"{BLOCK}\n", ""), "data-race"),
    "an unwritten row": (ROWS, "1", ("v + rows[", "v + rows[80 + 0 * "), "uninitialized-read"),
    "one bad summand": (EXCHANGE, "1", ("v + s[", "v + unset["), "uninitialized-read"),
    "in global memory": (IN_PLACE, "n", (f"]\n{BLOCK}", "]"), "data-race"),
    "across blocks": (IN_PLACE, "1", ("v = Y[b,", "v = Y[b // 2,"), "data-race"),
    "one bad link": (LINKS, "1", ("links[t] = j", "links[t] = j + 1"), "out-of-bounds"),
    "one other value": (FLAG, "1", ("= 1", "= 2"), "data-race"),
}


def answer(steps, trips):
    source = HEADER.format(trips=trips, body=textwrap.indent("".join(steps), " " * 8))
    _, output = as_json(verify, "-", input=source)
    assert output["errors"] == []
    [report] = output["kernels"]
    return report["verdict"], {finding["rule"] for finding in report["findings"] if finding["severity"] == "error"}


@pytest.mark.parametrize("name", FAULTS)
def test_one_wrong_step_is_found_wherever_it_is(name):
    step, trips, (old, new), rule = FAULTS[name]
    steps = [step.format(i=i) for i in range(STEPS)]
    assert answer(steps, trips) == ("proved", set())
    for at in (0, STEPS // 2, STEPS - 1):
        assert old in steps[at]
        verdict, rules = answer([*steps[:at], steps[at].replace(old, new), *steps[at + 1 :]], trips)
        assert verdict == "bug" and rule in rules, at
