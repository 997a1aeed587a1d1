"""The reader builds the calls that the reference compiler builds, and both read back what either prints."""

import itertools
import random
import re

import pytest
import reader
import reference
from commands import opt
from listed import ROWS
from tvm_tirx.backend.cuda.ptx import table
from tvm_tirx.backend.cuda.ptx.engine import instruction_forms

OPCODES_PER_ROW = 2
DTYPES = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)]
DTYPES += ["float16", "bfloat16", "float32", "float64"]
HEAD = (
    "from tvm_tirx.backend.cuda.lang import MBarrier, Pipeline, PipelineState, SMEMPool, TCGen05Bar, TMABar\n"
    "@T.function\ndef kernel(A: T.Tensor((64,), T.uint32), c: T.bool):\n"
    "    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))\n"
    "    S = T.alloc_shared((64,), T.uint32)\n"
    + "".join(f"    r_{dtype} = T.alloc_local((4,), T.{dtype})\n" for dtype in DTYPES)
    + '    r_uint128 = T.alloc_local((4,), "uint128")\n'
)


def check(tmp_path, lines):
    path = reader.write(tmp_path, HEAD + "".join(f"    {line}\n" for line in lines))
    original = reference.run(path)["kernel"]
    printed = opt(path)
    assert printed.returncode == 0, printed.stderr
    assert "T.Call" not in printed.stdout
    ours = reader.write(tmp_path, printed.stdout, "ours.py", header="")
    theirs = reader.write(tmp_path, original.script(), "theirs.py", header="")
    expected = reference.canonical(reference.Dumper().function(original))
    assert reference.difference(reference.build(ours)["kernel"], expected) is None
    for text in (path, ours, theirs):
        [entry] = reader.read(text)["entries"]
        assert entry["status"] == "ok", (text.name, entry["at"], entry["message"])
        assert reference.difference(reference.canonical(entry["function"]), expected) is None, text.name


def draw_opcode(draw, row):
    words = [draw.choice(slot.strip("[]").split("|")) for slot in row.slots if slot[0] != "[" or draw.random() < 0.3]
    return [row.mnemonic.replace(".", "_"), *words]


def draw_operands(draw, slot, count, modifiers):
    if slot.kind == "imm":
        return [str(draw.choice(slot.choices or [150]))] * count
    if slot.space == "tmem":
        return ["r_uint32[0]"]
    if slot.kind in ("addr", "ptr"):
        is_shared = any(word.startswith("shared") for word in modifiers.values())
        if slot.kind == "addr":
            is_shared = table.operand_space(slot, modifiers).startswith("shared")
        base = draw.choice(["S.data", "T.address_of(S[8])", "r_uint32[0]"] if is_shared else ["A.data", "r_uint64[0]"])
        if slot.kind == "ptr":
            return ["S.data" if is_shared else "A.data"]
        return [f"T.ptx.addr({base}, 16)" if slot.allow_imm_offset and draw.random() < 0.3 else base]
    if slot.rw == "r" and table.operand_type(slot, modifiers) == "pred":
        constant = "c" if slot.name == "ignore_src" else "True"  # The reference could take that for a size too.
        return [draw.choice(["c", constant, "T.ptx.pred(r_uint32[1])", "T.ptx.pred(0)", "T.ptx.pred(T.int32(1))"])]
    if "uint128" in table.operand_dtypes(slot, modifiers) and table.operand_type(slot, modifiers) == "b128":
        return ["r_uint128[1]"]
    dtype = draw.choice([dtype for dtype in table.operand_dtypes(slot, modifiers) if dtype in DTYPES])
    if slot.rw != "r":
        return [f"r_{dtype}[{i % 4}]" for i in range(count)]
    return [draw.choice([f"r_{dtype}[{i % 4}]", "1", f"T.{dtype}(1)"]) for i in range(count)]


def forms_of(words):
    """The reference's entries for an opcode, with their modifiers. The order of two types tells some apart."""
    try:
        return instruction_forms(".".join(words))
    except (KeyError, ValueError):
        pass
    if words[0] != "cvt":
        return ()
    entries = [entry for entry in table.TABLE.values() if entry.ptx_name == "cvt" and "s2f6x2" in entry.name]
    filled = [
        (entry, {slot.name: next((w for w in words if w in slot.choices), "") for slot in entry.slots})
        for entry in entries
    ]
    return [(entry, modifiers) for entry, modifiers in filled if list(filter(None, modifiers.values())) == words[1:]]


def uses_of(draw, row, skipped=None):
    """Calls of the row's opcodes that the reference compiler has, with operands drawn from its own table.

    Opcodes in which the pattern `skipped` is found are left out.
    """
    for _ in range(400):
        words = draw_opcode(draw, row)
        if (skipped and re.search(skipped, ".".join(words))) or not (forms := forms_of(words)):
            continue
        entry, modifiers = draw.choice(forms)
        layout = table.operand_layout(entry, modifiers)
        operands = [text for slot, _, count in layout if count for text in draw_operands(draw, slot, count, modifiers)]
        operands += draw.choice([[], [], ["pred=c"], ["pred=r_int32[0]", f"preserve_dst={entry.has_dst}"]])
        yield f"T.ptx[{'.'.join(words)!r}]({', '.join(operands)})"


@pytest.mark.parametrize("first", range(4))
def test_rows(first, tmp_path):
    draw, lines = random.Random(first), []
    for row in ROWS[first::4]:
        uses = list(itertools.islice(uses_of(draw, row), OPCODES_PER_ROW))
        assert uses, f"the reference has no instruction of {row}"
        lines += uses
    check(tmp_path, lines)


def test_spellings(tmp_path):
    lines = """
        T.ptx.ld.v2.nc.b32.global_.L1__no_allocate(r_float32[0], r_float32[1], T.address_of(A[2]))
        T.ptx.st.shared__cta.v2.b32(S.data, r_float32[0], 2)
        T.ptx.and_.b32(r_int32[0], r_int32[1], 0xFFFFFFFF)
        T.ptx.shfl_sync.bfly.b32(r_uint32[0], r_uint32[1], 1, 31, 0xFFFFFFFF, pred=True)
        T.ptx.fma.rn.f32(r_float32[0], r_float32[1], 2, 0.5)
        T.ptx.mov.b64(T.ptx.SINK, r_float32[0], r_uint64[0])
        T.ptx.mov.b64(r_uint16[0], T.ptx.SINK, T.ptx.SINK, r_uint16[1], r_uint64[0], pred=c, preserve_dst=True)
        T.ptx["bar"].sync(0)
        T.ptx.fence.proxy.async_.shared__cta()
        T.ptx.cp.async_.commit_group()
        T.ptx.activemask.b32(r_uint32[0])
        T.ptx.st_bulk.weak(A.data, r_uint64[0])
        r_uint32[0] = T.cuda.cvta_generic_to_shared(S.data) + T.cuda.smem_addr_from_uint64(T.cuda.clock64())
        r_uint64[0] = T.cuda.fadd2_rn(T.cuda.fmul2_rn(r_uint64[0], r_uint64[1]), T.cuda.bfloat1622float2(r_uint32[0]))
        r_uint32[0] = T.cuda.hmax2(T.cuda.hmin2(r_uint32[0], r_uint32[1]), T.cuda.float22bfloat162_rn(1.0, 2.0))
        r_uint32[0] = T.cuda.get_tmem_addr(T.cuda.float22bfloat162_rn_from_float2(r_uint64[0]), 1, col_offset=2)
        r_uint32[0] = T.cuda.fp8x4_e4m3_from_float4(r_float32[0], 1.0, 2.0, 3.0)
        r_int64[0] = T.cuda.mov_sreg(32, "laneid") + T.cuda.mov_sreg(64, "clock64")
        T.cuda.float22half2(r_float16.data, r_float32.data)
        T.cuda.tcgen05.encode_matrix_descriptor(r_uint64.data, S.data, ldo=1, sdo=64, swizzle=3)
        T.cuda.wgmma.encode_matrix_descriptor(T.address_of(r_uint64[1]), S.data, 1, r_int32[0], 2)
        T.cuda.tcgen05.encode_instr_descriptor(r_uint32.data, d_dtype="float32", a_dtype="tf32", b_dtype="tf32", M=64, N=8, K=8, trans_a=False, trans_b=True, neg_a=True)
        T.cuda.tcgen05_encode_instr_descriptor_block_scaled(r_uint32.data, d_dtype="float32", a_dtype="float8_e5m2", b_dtype="float8_e5m2", sfa_dtype="float8_e8m0fnu", sfb_dtype="float8_e8m0fnu", M=256, N=16, K=32, trans_a=False, trans_b=False, n_cta_groups=2)
        T.cuda.runtime_instr_desc(r_uint32.data, r_int32[0])
        T.cuda.wgmma.noop_barrier(r_float32[0])
        T.cuda.iket.mark("a", r_int32[0])
        T.cuda.iket.range_end(T.cuda.iket.range_start("b") + T.cuda.iket_sentinel_token("c"))
        T.cuda.iket.range_push("d")
        T.cuda.iket.range_pop()
        r_uint32[0] = T.cuda.__activemask() + T.gpu_warp_activemask() + T.cuda.sm100_2sm_leader_smem_addr(S.data)
    """  # noqa: E501
    check(tmp_path, [line.strip() for line in lines.strip().splitlines()])


def test_the_classes_for_pipelines(tmp_path):
    lines = """
        T.cuda.mbarrier_wait_acquire_cluster(S.data, r_int32[0])
        pool = SMEMPool()
        plain = MBarrier(pool, 2, phase_offset=1, leader=c)
        loaded = TMABar(pool, depth=3)
        ring = Pipeline(pool, 4, full="tma", empty="mbar", init_empty=32, empty_phase_offset=1)
        other = Pipeline(pool, 1, full="mbar", empty="mbar", init_full=r_int32[0], leader=c)
        products = Pipeline(pool, 2, full="tma", empty="tcgen05")
        done = TCGen05Bar(pool, 1)
        pool.commit()
        state = PipelineState(ring.stages, phase=1)
        single = PipelineState(1)
        single.init(r_int32[1])
        plain.init(32)
        loaded.init(1)
        plain.wait(0, 1)
        plain.arrive(1)
        plain.arrive(state.stage, pred=c, count=r_int32[2])
        loaded.arrive(2, pred=c)
        ring.empty.wait(state.stage, state.phase)
        ring.full.arrive(state.stage, tx_count=128)
        ring.full.wait(stage=state.stage, phase=state.phase)
        T.ptx.mbarrier.inval.shared.b64(other.full.ptr_to([0]))
        r_uint64[0] = loaded.buf[loaded.depth - 1]
        state.advance()
        single.advance()
        state.phase = single.phase
        state.stage += 1
        plain.arrive(0, remote=1)
        plain.arrive(1, remote=r_int32[0], pred=c, count=2)
        loaded.arrive(0, tx_count=64, remote=0, pred=c)
        leader = loaded.remote_view(r_int32[1])
        leader.arrive(1, tx_count=32)
        leader.arrive(2)
        products.empty.arrive(state.stage, cta_group=2, cta_mask=3)
        done.arrive(0, cta_mask=2, pred=c)
        done.arrive(0, cta_mask=r_int32[0])
    """
    check(tmp_path, [line.strip() for line in lines.strip().splitlines()])


def test_integers_of_128_bits_only_move(tmp_path):
    line = "r_uint128[0] = r_uint128[1] + r_uint128[2]"
    [entry] = reader.read(reader.write(tmp_path, f"{HEAD}    {line}\n"))["entries"]
    assert entry["status"] == "unsupported" and "can only be moved" in entry["message"]


MISTAKES = [
    ("T.ptx.add.s32(r_int32[0], 1)", "`add.s32` takes 3 operands, not 2"),
    ("T.ptx.add.s32(r_int32[0] + 1, 1, 2)", "operand 1 of `add.s32` must be a mutable scalar"),
    ("T.ptx.add.s32(r_int32[0], r_uint32[0], 2)", "operand 2 of `add.s32` must be of a type that holds `.s32`"),
    ("T.ptx.add.u32(r_uint32[0], r_uint32[0], -1)", "does not fit"),
    ("T.ptx.add.s32(r_int32[0], T.ptx.SINK, 2)", "not sunk"),
    ("T.ptx.add.s32(r_int32[0], T.ptx.pred(1), 2)", "no predicate"),
    ("T.ptx.add.u32(r_uint32[0], T.ptx.addr(r_uint32[0], 4), 2)", "no address"),
    ("T.ptx.mov.b32(r_uint32[0], 1.5)", "float literal"),
    ("T.ptx.selp.b32(r_uint32[0], 1, 2, r_uint32[1])", "T.ptx.pred"),
    ("T.ptx.ld.global_.b32(r_uint32[0], S.data)", "outside shared memory"),
    ("T.ptx.ld.global_.b32(r_uint32[0], r_uint32[1])", "a pointer or a uint64"),
    ("T.ptx.ld.shared.b32(r_uint32[0], r_uint64[1])", "a pointer or a uint32"),
    ("T.ptx.st.global_.v2.b32(A.data, r_uint32[0], r_float32[0])", "the rest of its vector"),
    ("T.ptx.mov.b32(r_uint32[0], 1, pred=1)", "`pred=` takes"),
    ("T.ptx.mov.b32(r_uint32[0], 1, preserve_dst=True)", "needs `pred=`"),
    ("T.ptx.st.global_.b32(A.data, 1, pred=c, preserve_dst=True)", "with a destination"),
    ("T.ptx.mov(r_uint32[0], 1, 'b32', 'p7')", "does not have"),
    ("T.ptx.mov(r_uint32[0], 1, guard=c)", "guard"),
    ("TMABar(SMEMPool(), 1).remote_view(0).wait(0, 0)", "cannot be waited on"),
    ("T.ptx['tcgen05.ld.sync.aligned.16x256b.x8.b32'](r_uint32[0], r_uint32[1])", "takes 33 operands, not 2"),
    ("T.ptx()", "no instruction"),
]


@pytest.mark.parametrize(("line", "words"), MISTAKES)
def test_mistakes(line, words, tmp_path):
    path = reader.write(tmp_path, f"{HEAD}    {line}\n")
    [entry] = reader.read(path)["entries"]
    assert entry["status"] == "type" and words in entry["message"], entry["message"]
    assert entry["at"][1] == reader.line_of(path, line)
    with pytest.raises(Exception):  # noqa: B017 - The reference raises errors of several types.
        reference.run(path)
