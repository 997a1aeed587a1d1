"""Tile operations on tensor memory and across blocks move the elements that their operands name."""

import json
import re
import sys

import pytest
import reader
import reference
from commands import as_json, opt, run
from restating import meaning
from scripts import compile_script, need_nvrtc, text_of
from tiled_product import EXPECTED, product
from tvm_tirx import tirx

CASES = [
    (3, "k", "32x32b.x64"),
    (0, "k", "16x64b.x32"),
    (1, "k", "16x128b.x16"),
    (2, "mn", "16x256b.x8"),
    (0, "mn", "32x32b.x64"),
    (3, "tmem", "32x32b.x64"),
]


@pytest.mark.parametrize("case", CASES)
def test_products(case, tmp_path):
    path = reader.write(tmp_path, product(*case), header="")
    status, document = as_json(run, path, "--print", "D")
    assert status == 0, document
    assert json.loads(document["kernels"][0]["values"][0].removeprefix("D = ")) == EXPECTED
    assert "tcgen05.mma.cta_group::1.kind::f16 [%0]" in text_of(path, "--arch=sm_100a")


def test_the_reference_reads_and_builds_the_same(tmp_path):
    path = reader.write(tmp_path, product(3, "tmem", "16x256b.x8"), header="")
    printed = opt(path).stdout
    assert opt("--import", path, "--python", sys.executable).stdout == printed
    tirx.compile(
        reference.run(reader.write(tmp_path, printed, "ours.py", header=""))["product"],
        {"kind": "cuda", "arch": "sm_100a"},
    )
    need_nvrtc()
    assert "tcgen05.cp" in text_of(path, "--arch=sm_100a", emit="ptx")


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (
            '(1, 1, 128, 64), T.float32, scope="tmem", layout=layout((128, 64), (1 @ row, 1 @ column',
            '(1, 1, 128, 64), T.float32, scope="tmem", layout=layout((128, 64), (1 @ row, 2 @ column',
            "sums",
        ),  # noqa: E501
        ("(rows * width, 16, width, 1)", "(rows * width, 1, width, 4)", "left"),
        ('scope="shared", align=1024', 'scope="shared", align=512', "left"),
    ],
)
def test_a_layout_that_the_instruction_does_not_take(old, new, name, tmp_path):
    path = reader.write(tmp_path, product(3, "k", "32x32b.x64").replace(old, new), header="")
    done = compile_script(path, "--emit=cuda", "--arch=sm_100a")
    assert done.returncode == 2 and f"`{name}` is not seen to be laid out" in done.stderr, done.stderr


def test_scales_give_their_ids():
    lines = """
        row, column = T.meta_var((T.cuda.Axis.TLane, T.cuda.Axis.TCol))
        D = T.cuda.decl_tmem(done, ty_args=[T.Tensor((1, 1, 128, 32), T.float32, scope="tmem", layout=T.TileLayout(T.S[(128, 32) : (1 @ row, 1 @ column)]))])
        F = T.decl_tensor(S.data, ty_args=[T.Tensor((1, 2, 128, 32), "float8_e5m2", scope="shared", layout=T.TileLayout(T.S[(2, 128, 2, 16) : (4096, 16, 2048, 1)]))])
        C = T.cuda.decl_tmem(done + 32, ty_args=[T.Tensor((1, 2, 128, 1), "float8_e8m0fnu", scope="tmem", layout=T.TileLayout(T.S[(2, 4, 32) : (1 @ column, 4 @ column, 1 @ row)] + T.R[4 : 32 @ row]))])
        T.cuda.tile.apply("tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale.scale_vec::1X", D, F, F[:, :, 0:32, :], C, C[:, :, 0:32, :], instruction_shape=(128, 32, 32))
    """  # noqa: E501
    text = "\n".join(meaning(lines))
    descriptor = 1 << 7 | 1 << 10 | 4 << 17 | 1 << 23 | 8 << 24
    assert re.search(rf"{descriptor} \+ \(.*% 4\) << 29\) \+ \(.*% 4\) << 4\)", text) and "tmem_multiply" in text, text


ACROSS = """
@T.function
def swap(Out: T.Tensor((2, 2, 4), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    rank = T.cuda.cluster_cta_id("x")
    mine = T.alloc_shared((2, 4), T.int32, align=16)
    theirs = T.alloc_shared((2, 4), T.int32, align=16)
    full = T.alloc_shared((1,), T.uint64)
    for i, j in T.grid(2, 4):
        mine[i, j] = rank * 100 + i * 4 + j
    T.ptx.mbarrier.init.shared.b64(full.data, 1)
    T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.data, 32)
    T.ptx.fence.proxy.async_()
    T.cuda.cluster_sync()
    T.cuda.tile.apply("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes", theirs, mine, chunk_bytes=16, mbar=full.data, remote_cta_id=1 - rank)
    T.cuda.mbarrier_wait(full.data, 0)
    for i, j in T.grid(2, 4):
        Out[rank, i, j] = theirs[i, j]
    T.cuda.cluster_sync()
"""  # noqa: E501


def test_a_copy_into_another_block(tmp_path):
    path = reader.write(tmp_path, ACROSS)
    status, document = as_json(run, path, "--print", "Out")
    assert status == 0, document
    found = json.loads(document["kernels"][0]["values"][0].removeprefix("Out = "))
    assert found == [[[first + i * 4 + j for j in range(4)] for i in range(2)] for first in (100, 0)]
    need_nvrtc()
    assert "cp.async.bulk.shared::cluster.shared::cta" in text_of(path, "--arch=sm_90a", emit="ptx")


def test_a_gather_into_several_blocks():
    opcode = (
        "cp.async.bulk.tensor.2d.shared::cluster.global.tile::gather4.mbarrier::complete_tx::bytes.multicast::cluster"
    )
    keywords = "box=(1, 64), coords=(0, 0), gather4=(7, 5, 3, 1), mbar=B.data, cta_mask=3"
    line = f'T.cuda.tile.apply("{opcode}", S[0:4, :], X, {keywords})'
    found = re.findall(
        r"load_box.*map_shared\(B.data, (\d).*\), (\d), 1, 0, 64\)", "\n".join(meaning(line, launch="cluster=2"))
    )
    assert found == [(rank, row) for rank in "01" for row in "7531"]
