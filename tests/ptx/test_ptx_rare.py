"""Registers of 128 bits, rare conversions and stores, and helpers that are loops or nothing."""

import struct

import pytest
from block_runner import execute, kernel
from commands import as_json, run, verify


def bits(value):
    return struct.unpack("I", struct.pack("f", value))[0]


FLOATS = [f"f{i} = T.reinterpret(T.Cast('uint32', In[t, {i}]), ty=T.float32)" for i in range(2)]


def test_registers_of_128_bits():
    lines = ['q = T.alloc_local((2,), "uint128")', "S = T.alloc_shared((4,), T.uint32, align=16)"]
    lines += ["r = T.alloc_local((4,), T.uint32)", "T.ptx.mov.b128(q[0], In[t, 0], In[t, 1])"]
    lines += ["T.ptx.st.shared.b128(S.data, q[0])", "T.ptx.ld.acquire.cta.shared.b128(q[1], S.data)"]
    lines += ["T.ptx.mov.b128(r[0], r[1], r[2], r[3], q[1])", "T.ptx.mov.b128(q[0], r[3], r[2], S[1], S[0])"]
    lines += ["T.ptx.mov.b128(Out[0, t], Out[1, t], q[0])"]
    assert execute(lines, [[1 | 2 << 32, 3 | 4 << 32]], 2) == [[4 | 3 << 32], [2 | 1 << 32]]


def test_random_bits_decide_the_rounding():
    """One and a quarter of the last place of a half, and of a bfloat."""
    half, bfloat, infinite = bits(1) + 0x800, bits(-1) + 0x4000, bits(float("inf"))
    rows = [[half, half, 0x17FF_1800], [bfloat, bfloat, 0xC000_BFFF], [infinite, bits(1e6), 2**32 - 1]]
    lines = [*FLOATS, "d: T.uint32"]
    for k, kind in enumerate(("f16x2", "bf16x2", "satfinite.f16x2")):
        lines += [f"T.ptx.cvt.rs.{kind}.f32(d, f0, f1, T.Cast('uint32', In[t, 2]))", f"Out[{k}, t] = d"]
    halves, bfloats, finite = execute(lines, rows, 3)
    assert (halves[0], halves[2], bfloats[1], finite[2]) == (0x3C00_3C01, 0x7C00_7C00, 0xBF81_BF80, 0x7BFF_7BFF)


def test_fixed_point():
    rows = [[bits(1), bits(-0.5)], [bits(2.5 / 64 * 2), bits(100)], [bits(float("nan")), bits(0)]]
    lines = [*FLOATS, "h: T.uint16", "d: T.uint32"]
    lines += ["T.ptx['cvt.rn.satfinite.scaled::n2::ue8m0.s2f6x2.f32'](h, f0, f1, 0x807F)", "Out[0, t] = h"]
    lines += ["T.ptx['cvt.rn.scaled::n2::ue8m0.bf16x2.s2f6x2'](d, h, 0x807F)", "Out[1, t] = d"]
    packed, widened = execute(lines, rows, 2)
    assert packed == [0x20E0, 0x027F, 0x7F00] and widened[0] == 0x3F80_BF00


SHARED = "S = T.alloc_shared((8,), T.uint64, align=128)"
FAULTS = {
    "T.ptx.st_bulk.shared__cta(S.data, 56)": "uninitialized-read",
    "T.ptx.st_bulk.shared__cta(S.data, 64)": None,
    "T.ptx.st_bulk.shared__cta(S.data, 68)": "assertion",
    "T.ptx.st_bulk.shared__cta(S.data, 72)": "out-of-bounds",
    "T.ptx.tensormap_replace.tile.rank.shared__cta.b1024.b32(S.data, 1)": "out-of-bounds",
    "T.ptx.discard.global_.L2(In.ptr_to([0, 1]))": "misaligned-access",
    "S[7] = T.cuda.iket.range_start('a')\nT.cuda.iket.mark('b', In[t, 99])": "out-of-bounds",
}


@pytest.mark.parametrize("line", FAULTS)
def test_the_bytes_that_are_touched(line):
    status, document = as_json(run, "-", input=kernel([SHARED, line, "Out[0, t] = S[7]"], 1, 32, 1))
    rules = [finding["rule"] for finding in document["kernels"][0]["findings"]]
    assert (status, rules[:1]) == ((1, [FAULTS[line]]) if FAULTS[line] else (0, []))


def test_a_wait_for_a_value_acquires():
    lines = [
        "seen: T.uint64 = 0",
        "if t == 0:",
        "    Out[0, 0] = 5",
        "    T.ptx.st.release.gpu.global_.b64(In.data, 1)",
    ]
    lines += ["elif t == 32:", "    T.cuda.wait_until(seen, In.data, lambda v: v == 1, backoff_ns=20)"]
    lines += ["    Out[0, 32] = Out[0, 0] + seen"]
    assert execute(lines, [[0]] * 33, 1)[0][32] == 6


def test_a_proof_says_what_it_takes_activemask_for():
    lines = ["Out[0, t] = T.cuda.__shfl_xor_sync(T.cuda.__activemask(), In[t, 0], 1, 32)"]
    status, document = as_json(verify, "-", input=kernel(lines, 64, 1, 1))
    assert status == 0 and any("`activemask`" in line for line in document["kernels"][0]["assumptions"])
