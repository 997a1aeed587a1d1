"""What `tcgen05` and the helpers that encode its descriptors are restated in."""

import itertools
import re

import pytest
from block_runner import execute
from restating import meaning
from tvm_tirx.backend.cuda.cpp import descriptors

REGISTERS = "r = T.alloc_local((128,), T.uint32)\n"
SIGNAL = "T.ptx.mbarrier.arrive.shared.b64(B.data)"


def listed(count, first=0):
    return ", ".join(f"r[{first + i}]" for i in range(count))


def load(count=2, first=0):
    return f'T.ptx["tcgen05.ld.sync.aligned.32x32b.x{count}.b32"]({listed(count, first)}, done)'


@pytest.mark.parametrize(
    ("shape", "count", "arguments"),
    [
        ("32x32b.x128", 128, "32, 32, 128"),
        ("16x64b.x2", 2, "16, 64, 2"),
        ("16x128b.x4", 8, "16, 128, 4"),
        ("16x256b.x32", 128, "16, 256, 32"),
    ],
)
def test_the_registers_of_each_shape(shape, count, arguments):
    lines = meaning(f'{REGISTERS}T.ptx["tcgen05.ld.sync.aligned.{shape}.b32"]({listed(count)}, done)')
    assert lines[1] == "require_warp()" and re.search(
        rf"tmem_load\(done\[0\], {arguments}, ty=.*uint32x{count}\b", lines[2]
    )
    assert lines[3:] == [f"r[{i}] = Shuffle([operand], [{i}])" for i in range(count)]
    lines = meaning(f'{REGISTERS}T.ptx["tcgen05.st.sync.aligned.{shape}.b32"](done, {listed(count)})')
    assert lines[2].startswith(f"tmem_store(done[0], {arguments}, Shuffle([{listed(count)}]")


USES = {
    "token = r[1]": True,
    "token = r[2]": False,
    f"{SIGNAL}\ntoken = r[1]": False,
    "T.ptx.tcgen05.wait__ld.sync.aligned()\ntoken = r[1]": False,
    "T.cuda.warp_sync()\ntoken = r[1]": False,
    "T.cuda.mbarrier_wait(B.data, 0)\ntoken = r[1]": True,
    f"{load(2, 2)}\ntoken = r[0]": True,
    f"{load()}\n{SIGNAL}\ntoken = r[0]": False,
    "r[1] = 0\ntoken = r[1]": False,
    "if k > 0:\n    r[1] = 0\ntoken = r[1]": True,
    "if k > 0:\n    token = r[1]": False,
    "if k > 0:\n    token = r[1]\nelse:\n    token = r[0]": True,
    f"if k > 0:\n    {SIGNAL}\ntoken = r[1]": False,
    "if k > 0:\n    return 0\ntoken = r[1]": False,
    "token = T.if_then_else(k > 0, r[0], T.uint32(0))": False,
    "T.ptx.mov.b32(done, r[0], pred=k > 0)": False,
    "T.ptx.mov.b32(r[0], r[0])": True,
    "for i in range(k):\n    token = r[0]": False,
    "for i in range(4):\n    token = r[i * -1 + 4]": True,
    f"for i in range(4):\n    token = r[i * -1 + 4]\n    {SIGNAL}": False,
}


@pytest.mark.parametrize("after", USES)
def test_a_first_use_completes_a_load(after):
    first = next(line for line in meaning(f"{REGISTERS}{load()}\n{after}") if "tmem_load" in line)
    assert ("is_used" in first) == USES[after]


ALLOCATED = [
    "S = T.alloc_shared((1,), T.uint32)",
    'T.ptx["tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"](S.data, 32)',
    "T.cuda.cta_sync()",
    "at = S[0]",
    "r = T.alloc_local((8,), T.uint32)",
    *(f"r[{i}] = T.Cast('uint32', In[t, {i}])" for i in range(4)),
]
STORE = ['T.ptx["tcgen05.st.sync.aligned.{}.b32"](at, {})', "T.ptx.tcgen05.wait__st.sync.aligned()"]
RELEASE = [
    "T.ptx.tcgen05.wait__ld.sync.aligned()",
    *(f"Out[{i}, t] = r[{4 + i}]" for i in range(3)),
    'T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](at, 32)',
]
ROWS = [[(t * 4 + i) * 0x9E3779B1 % 2**32 for i in range(4)] for t in range(32)]


def round_trip(stored, count, loaded, operands):
    store = [STORE[0].format(stored, listed(count)), STORE[1], "r[6] = 0"]
    return execute([*ALLOCATED, *store, f'T.ptx["tcgen05.ld.{loaded}"]({operands})', *RELEASE], ROWS, 3)


def test_halves_take_a_column_each():
    found = round_trip("32x32b.x4", 4, "sync.aligned.32x32b.x2.pack::16b.b32", "r[4], r[5], at")
    assert found[:2] == [[row[i] % 2**16 + row[i + 1] % 2**16 * 2**16 for row in ROWS] for i in (0, 2)]
    found = round_trip("32x32b.x1.unpack::16b", 1, "sync.aligned.32x32b.x2.b32", "r[4], r[5], at")
    assert [[word % 2**16 for word in words] for words in found[:2]] == [
        [row[0] >> by & 0xFFFF for row in ROWS] for by in (0, 16)
    ]


def test_a_load_that_reduces():
    found = round_trip("32x32b.x4", 4, "red.sync.aligned.32x32b.x2.min.u32", "r[4], r[5], r[6], at + 1")
    assert found == [[row[1] for row in ROWS], [row[2] for row in ROWS], [min(row[1:3]) for row in ROWS]]


def test_masks_of_lanes_are_refused_only_where_they_are_set():
    product = 'T.ptx["tcgen05.mma.cta_group::1.kind::f16"](done, done, token, done, 0, {}, 0, 0, True)'
    encoded = "T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(token), S.data, 1, 64, 3)\n"
    assert re.search(r"tmem_multiply.*ptr_byte_offset\(S.data", meaning(encoded + product.format(0))[-1])
    assert "mask of lanes" in meaning(encoded + product.format(1))[-1]
    guard, refusal, issue = meaning(encoded + product.format("done"))[-3:]
    assert "done[0] != 0" in guard and "mask of lanes" in refusal and "tmem_multiply" in issue


def test_matrix_descriptors():
    lines = ["S = T.alloc_shared((512,), T.uint32, align=1024)", "d: T.uint64"]
    for k in range(9):
        kind, swizzle = ("tcgen05", k) if k < 5 else ("wgmma", k - 5)
        lines += [f"T.cuda.{kind}.encode_matrix_descriptor(T.address_of(d), S.ptr_to([256]), In[t, 0], 65, {swizzle})"]
        lines += [f"Out[{k}, t] = d - T.Cast('uint64', T.cuda.cvta_generic_to_shared(S.data) // 16 % 16384)"]
    expected = [descriptors.encode_smem_descriptor_base_uint64(0x4123, 65, swizzle) + 64 for swizzle in range(5)]
    expected += [layout << 62 | 65 << 32 | 0x123 << 16 | 64 for layout in (0, 3, 2, 1)]
    assert [words[0] for words in execute(lines, [[0x4123]], 9)] == expected


def test_instruction_descriptors():
    plain = [
        ("float32", "bfloat16", "float16", 16),
        ("float32", "tf32", "tf32", 8),
        ("int32", "int8", "uint8", 32),
        ("float16", "float8_e5m2", "float8_e4m3fn", 32),
    ]
    scaled = [
        ("float6_e3m2fn", "float4_e2m1fn", "float8_e8m0fnu", 32),
        ("float4_e2m1fn", "float4_e2m1fn", "float8_e4m3fn", 96),
    ]
    calls, expected = [], []
    for (d, a, b, k), flip in itertools.product(plain, (False, True)):
        rest = {"M": 256 if flip else 64, "N": 96, "K": k, "trans_a": flip, "trans_b": not flip}
        rest |= {"d_dtype": d, "a_dtype": a, "b_dtype": b, "sat_d" if d == "int32" else "neg_b": flip}
        calls.append(("", rest | {"n_cta_groups": 1 + flip}))
        expected.append(descriptors.encode_instr_descriptor_dense_uint32(**rest, cta_group=1 + flip))
    for a, b, scale, k in scaled:
        rest = {"M": 128, "N": 40, "K": k, "trans_a": False, "trans_b": False, "neg_a": True}
        rest |= {"d_dtype": "float32", "a_dtype": a, "b_dtype": b}
        calls.append(("_block_scaled", rest | {"sfa_dtype": scale, "sfb_dtype": scale}))
        expected.append(descriptors.encode_instr_descriptor_block_scaled_uint32(**rest, sf_dtype=scale))
    lines = ["d: T.uint32"]
    for k, (suffix, given) in enumerate(calls):
        keywords = ", ".join(f"{name}={value!r}" for name, value in given.items())
        lines += [f"T.cuda.tcgen05.encode_instr_descriptor{suffix}(T.address_of(d), {keywords})", f"Out[{k}, t] = d"]
    lines += ["T.cuda.runtime_instr_desc(T.address_of(d), 3)", "T.cuda.runtime_instr_desc(T.address_of(d), 2)"]
    found = execute([*lines, f"Out[{len(calls)}, t] = d"], [[0]], len(calls) + 1)
    assert [words[0] for words in found] == [*expected, expected[-1] | 2 << 29 | 2 << 4]
