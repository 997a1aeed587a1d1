"""Inline PTX: every row of the instruction table is spelled as the reference compiler does it, and ptxas agrees."""

import itertools
import random
import re

import pytest
import reader
import reference
from listed import ROWS
from scripts import compile_script, need_nvrtc, run_nvcc, text_of, write_kernel
from test_ptx_spelling import HEAD, uses_of
from tvm_tirx import tirx

USES_PER_ROW = 3
AFTER_CUDA_13_0 = (
    r"cvt.*(e2m|e3m2).*f16x2$|cvt.*\.e.m.x2\.bf16x2|cvt.*bf16x2\.e.m|noftz.*f32|cp\..*(weak|relaxed|gpu|sys|evict_last)"
    r"|s2f6x2|st_async.*b128|cluster::\d\db|exclusive|collector::b::"
)
# With these, either compiler moves a value into or out of a register that C++ has no type for.
BRIDGES = re.compile(r"(setp\.ne|selp|mov)\.[bus]\d+ |cvt\.[us]\d+\.[us]\d+ |\.reg")


def write_rows(folder, rows, skipped=None, is_wanted=None):
    draw, lines = random.Random(0), []
    for row in rows:
        lines += itertools.islice(filter(is_wanted, uses_of(draw, row, skipped)), USES_PER_ROW)
    return reader.write(folder, HEAD + "".join(f"    {line}\n" for line in lines))


def shapes_in(text: str) -> set[str]:
    """Each instruction, with R for every register."""
    shapes = set()
    for statement in ";".join(re.findall(r'asm(?: volatile)?\("([^"]*)"', text)).split(";"):
        statement = re.sub(r"^(\\n|\\t|[\s{}])*(@\S+ )?", "", statement)
        opcode, _, operands = statement.partition(" ")
        if statement and not BRIDGES.match(statement):
            shapes.add(opcode + " " + re.sub(r"%\w+|\b[a-z]\w*", "R", operands).replace(" ", ""))
    return shapes


def test_rows_are_spelled_as_the_reference_does(tmp_path):
    script = write_rows(tmp_path, ROWS, is_wanted=lambda use: ", True" not in use)  # The reference may misread that.
    compiled = tirx.compile(reference.run(script)["kernel"], {"kind": "cuda", "arch": "sm_100a"})
    text = text_of(script, "--fast-math")
    theirs, ours = shapes_in(compiled.mod.imports[0].inspect_source()), shapes_in(text.partition("__global__")[2])
    assert len(ours) > len(ROWS) and sorted(ours - theirs) == sorted(theirs - ours) == []


@pytest.mark.parametrize(
    ("arch", "mnemonics", "other_group"),
    [("sm_103a", "(?!wgmma)", 2), ("sm_103a", "tcgen05|cp", 1), ("sm_90a", "wgmma", 0)],
)
def test_ptxas_accepts_the_rows(arch, mnemonics, other_group, tmp_path):
    rows = [row for row in ROWS if re.match(mnemonics, row.mnemonic)]
    text = text_of(write_rows(tmp_path, rows, f"{AFTER_CUDA_13_0}|kind::i8|setmaxnreg.dec|cta_group::{other_group}"))
    (tmp_path / "rows.cu").write_text(text.replace("    asm(", "    asm volatile("))  # Or most would be dropped.
    done = run_nvcc(tmp_path / "rows.cu", "-cubin", f"-arch={arch}", "-Xptxas=-O0", "-o", tmp_path / "rows.cubin")
    assert done.returncode == 0, done.stderr


OPERANDS = """
    S = T.alloc_shared((64,), T.uint32)
    r = T.alloc_local((4,), T.uint32)
    f = T.alloc_local((4,), T.float32)
    b = T.alloc_local((4,), T.uint8)
    h = T.alloc_local((4,), T.float16)
"""
STATEMENTS = {
    "T.ptx.mul.f32(f[0], f[1], r[0] * 1.5)": 'asm("mul.rn.f32 %0, %1, %2;" : "=f"(f[0]) : "f"(f[1]), "f"(__fmul_rn(',
    "T.ptx.ld.global_.v2.b32(f[0], f[1], T.ptx.addr(A.data, -8))": (
        'asm volatile("ld.global.v2.b32 {%0, %1}, [%2+-8];" : "=f"(f[0]), "=f"(f[1]) : "l"(A_ptr) : "memory");'
    ),
    "T.ptx.lop3.b32(r[0], f[0], r[1], h[0].astype(T.int32), 150)": (
        '150;" : "=r"(r[0]) : "f"(f[0]), "r"(r[1]), "r"(to_int32(to_float(h[0]))));'
    ),
    "T.ptx.ld.local.b8(b[0], r.data)": (
        '"=h"(result) : "l"(__cvta_generic_to_local(r)) : "memory"); b[0] = (uint8_t)result;'
    ),
    "T.ptx.mov.b32(T.ptx.SINK, h[0], r[0])": 'asm("mov.b32 {_, %0}, %1;" : "=h"(h[0].bits) : "r"(r[0]));',
    "T.ptx.setp.lt.u32(r[0], r[1], r[2], pred=k > 0, preserve_dst=True)": (
        '@guard setp.lt.u32 p0, %1, %2; @guard selp.b32 %0, 1, 0, p0; }" : "+r"(r[0]) : "r"(r[1]), "r"(r[2]), '
        '"r"((uint32_t)(0 < k)));'
    ),
    "T.ptx.ld.global_.v2.u32(r[3], r[r[3] & 1], A.data)": (
        'const uint32_t tmp = r[3] & 1u; asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(r[3]), "=r"(r[tmp])'
    ),
    "T.ptx.shfl_sync.bfly.b32(r[0], r[1], 1, 31, 0xFFFFFFFF)": '"r"(1u), "r"(31u), "r"(0xffffffffu));',
    "T.ptx.cp.async_.wait_group(2)": 'asm volatile("cp.async.wait_group 2;" : : : "memory");',
    "T.cuda.wgmma.encode_matrix_descriptor(A.data, S.data, 1, k, 3)": "(A_ptr, shared_address(S), 1, k, 3);",
    "T.cuda.tcgen05.encode_matrix_descriptor(A.data, S.data, 1, k, 4)": "encode_tcgen05_matrix(A_ptr,",
    'T.cuda.tcgen05.encode_instr_descriptor(r.data, d_dtype="float32", a_dtype="float16", b_dtype="float16", M=128, N=128, K=16, trans_a=False, trans_b=False)': "*(any_uint32_t *)r = 0x8200010u;",  # noqa: E501
    "T.cuda.runtime_instr_desc(r.data, T.cuda.__activemask() + T.cuda.iket.range_start('a'))": "choose_scales(r,",
    "T.cuda.wgmma.noop_barrier(f[2])": 'asm volatile("" : "+f"(f[2]) : : "memory");',
    'r[0] = T.cuda.mov_sreg(32, "smid")': 'asm volatile("mov.u32 %0, %%smid;" : "=r"(smid));',
    "r[1] = T.cuda.fp8x4_e4m3_from_float4(f[0], f[1], f[2], f[3]) + T.cuda.clock64()": "make_e4m3x4(f[0], f[1],",
    "T.cuda.mbarrier_wait_acquire_cluster(S.data, k)": "mbarrier_wait_in_cluster(shared_address(S), (uint32_t)k);",
}


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    body = OPERANDS + "".join(f"    {line}\n" for line in [*STATEMENTS, "A[0] = r[0] + r[1]"])
    return write_kernel(tmp_path_factory.mktemp("operands"), "A: T.Tensor((4,), T.uint32), k: T.int32", body)


def test_operands(script):
    text = " ".join(re.sub(r"#line.*", "", text_of(script)).split())
    assert [line for line, part in STATEMENTS.items() if part not in text] == []


def test_operands_compile(script):
    need_nvrtc()
    assert "ld.local.b8" in text_of(script, "--arch=sm_90", emit="ptx")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "T.ptx.mul24.lo.u32(r[0], r[1], r[2])",
            "`mul24.lo.u32` cannot be compiled, since the instruction table does not",
        ),
        ("T.ptx.lop3.b32(r[0], r[1], r[2], r[3], k)", "operand 5 of `lop3.b32` must be a constant"),
        ('r[0] = T.cuda.mov_sreg(32, "tid.x; trap")', "the name of a special register"),
    ],
)
def test_what_cannot_be_spelled(line, message, tmp_path):
    done = compile_script(write_kernel(tmp_path, "k: T.int32", f"{OPERANDS}    {line}"), "--emit=cuda")
    assert done.returncode == 2 and message in done.stderr and "kernel.py:11:" in done.stderr, done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "T.ptx.stmatrix.sync.aligned.m8n8.x1.shared.b16(S.data, r[0])",
        "T.cuda.mbarrier_wait_acquire_cluster(S.data, 0)",  # Its instruction lies in a helper.
    ],
)
def test_an_instruction_that_the_gpu_lacks(line, tmp_path):
    need_nvrtc()
    script = write_kernel(tmp_path, "", f"{OPERANDS}    T.cuda.cta_sync()\n    {line}", file="é k.py")
    done = compile_script(script.name, "--emit=ptx", "--arch=sm_80", cwd=tmp_path)
    first, place, *rest = done.stderr.splitlines()
    assert done.returncode == 2 and "for sm_80" in first and "requires .target sm_90" in first and "--arch" in first
    assert place.strip() == "--> é k.py:12" and len(rest) < 5
