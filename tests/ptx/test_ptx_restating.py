"""The manual lists the table, what the table lacks is named, and what all instructions share is kept."""

from pathlib import Path

import pytest
from block_runner import kernel
from commands import as_json, run, verify
from listed import TEXT


def test_the_manual_is_current():
    manual = (Path(__file__).parents[2] / "docs/instruction-table.md").read_text(encoding="utf-8")
    assert manual.partition("prints the rest of this page.\n\n")[2] == TEXT


UNKNOWN = [
    ("T.ptx.mul24.lo.u32(d, d, d)", "the instruction `mul24.lo.u32` is not modelled"),
    ("T.ptx.ld.mmio.relaxed.sys.b32(d, In.data)", "the modifier `.mmio` of `ld.mmio.relaxed.sys.b32` is not"),
    ("while d < 3:\n    d = d + T.cuda.__activemask()", "in a loop that lanes may leave at different times"),
    ("T.ptx.mul.rz.f64(f, f, f)", "`mul.rz.f64` is not modelled with this combination of modifiers"),
    ("T.ptx.ld.global_.v4.b64(w, T.ptx.SINK, w, w, In.data)", "`ld.global.v4.b64` is not modelled with these operands"),
    ("T.ptx.ld.shared.b32(d, d)", "an integer address that is not computed from the address of exactly one tensor"),
    ("T.ptx.ld.global_.b32(d, w)", "an integer address that is not computed from the address of exactly one tensor"),
    ("T.ptx.ld.shared.b32(d, In.data)", "`ld.shared.b32` is not modelled with an address in another state space"),
    ("while d == 0:\n    T.ptx.ld.volatile.global_.b32(d, In.data)", "spins on a volatile load"),
    ("T.ptx.bar.red.or_.pred(d, 1, 32, True)", "a barrier that the whole block does not always reach"),
]


@pytest.mark.parametrize("command", [verify, run])
@pytest.mark.parametrize(("line", "words"), UNKNOWN)
def test_what_is_not_modelled_is_named(command, line, words):
    source = kernel(["d: T.uint32 = 0", "w: T.uint64 = In[0, 0]", "f: T.float64 = 0", line], 64, 4, 1)
    status, document = as_json(command, "-", input=source)
    [finding] = document["kernels"][0]["findings"]
    assert status == 3 and words in finding["message"]
    assert finding["location"]["line"] == source.count("\n")


CLEAN = {
    "an address that is loaded under a predicate keeps its tensor": [
        "S = T.alloc_shared((64,), 'uint32')",
        "R = T.alloc_shared((64,), 'uint32')",
        "base = T.cuda.cvta_generic_to_shared(R.data)",
        "T.ptx.st.shared.b32(base + T.Cast('uint32', In[t, 0] + 4 * t), 1, pred=t < 64)",
        "Out[0, t] = R[t]",
    ],
    "warps meet from two branches": ["if t < 32:", "    T.ptx.bar.sync(0)", "else:", "    T.ptx.bar.sync(0)"],
    "warps meet before some return": ["if t < 32:", "    T.ptx.bar.sync(0)", "    return 0", "T.ptx.bar.sync(0)"],
    "two destinations are swapped": [
        "r = T.alloc_local((2,), 'uint16')",
        "r[0] = 1",
        "r[1] = 0",
        "T.ptx.mov.b32(r[0], r[1], T.Cast('uint32', r[0]) * 65536 + r[1])",
        "assert r[0] == 0 and r[1] == 1",
    ],
    "an operand is evaluated once": [
        "d: T.uint64",
        "T.ptx.mul.hi.u64(d, T.cuda.atomic_add(T.address_of(In[t, 0]), T.uint64(1)), 3, pred=t < 5)",
        "assert In[t, 0] == 1",
    ],
}


@pytest.mark.parametrize("name", CLEAN)
def test_runs_that_are_clean(name):
    status, document = as_json(run, "-", input=kernel(CLEAN[name], 64, 1, 1))
    assert status == 0, document
