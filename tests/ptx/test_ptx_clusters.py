"""Addresses in a cluster, multicasts, 128-bit registers and work stealing."""

import json
import re

import pytest
from commands import as_json, run
from restating import meaning

HEAD = """from tvm_tirx.script import tirx as T

@T.function
def kernel(Out: T.Tensor((4, 2), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(2, 2), block=1, cluster=(2, 2)))
    S = T.alloc_shared((4,), T.uint32, align=16)
    rank = T.Cast("uint32", T.cuda.mov_sreg(32, "cluster_ctarank"))
    other = (rank + 1) % 4
    near: T.uint32 = 0
    far: T.uint64 = 0
    v: T.uint32 = 0
    S[1] = 10 * T.cuda.block_idx("y") + T.cuda.block_idx("x")
    T.cuda.cluster_sync()
"""
TAIL = """
    Out[rank, 0] = v
    Out[rank, 1] = near
    T.ptx.barrier.cluster.arrive()
    T.ptx.barrier.cluster.wait()
"""
MAP_NEAR = "T.ptx.mapa.shared__cluster.u32(near, T.cuda.cvta_generic_to_shared(S.data), other)"
MAP_FAR = "T.ptx.mapa.u64(far, S.ptr_to([1]), other)"
READ_NEAR = "T.ptx.ld.shared__cluster.b32(v, near + 4)"
NEXT = [1, 10, 11, 0]
READS = {
    "a shared address": ([MAP_NEAR, READ_NEAR], NEXT),
    "a generic address": ([MAP_FAR, "T.ptx.ld.b32(v, far)"], NEXT),
    "a generic address that is cut to a shared one": (
        [MAP_FAR, "T.ptx.ld.shared__cluster.b32(v, T.cuda.smem_addr_from_uint64(far))"],
        NEXT,
    ),
    "a view": (
        [
            MAP_FAR,
            'R = T.decl_tensor(T.reinterpret(far, ty=T.Ptr(T.uint32, "shared")), ty_args=[T.Tensor((1,), T.uint32, scope="shared")])',  # noqa: E501
            "v = R[0]",
        ],
        NEXT,
    ),
    "an address that is mapped twice": (
        [MAP_NEAR, "T.ptx.mapa.shared__cluster.u32(near, near, 2)", READ_NEAR],
        [10] * 4,
    ),
    "a generic one that is": ([MAP_FAR, "T.ptx.mapa.u64(far, far, T.uint32(3))", "T.ptx.ld.b32(v, far)"], [11] * 4),
    "a shared address made generic": (
        [MAP_NEAR, "T.ptx.cvta.shared__cluster.u64(far, T.Cast('uint64', near + 4))", "T.ptx.ld.b32(v, far)"],
        NEXT,
    ),
    "the even block of a pair": (["near = T.cuda.sm100_2sm_leader_smem_addr(S.data)", READ_NEAR], [0, 0, 10, 10]),
    "a rank that is never used": (
        [MAP_NEAR.replace("other", "rank * 9"), READ_NEAR[:-1] + ", pred=rank == 0, preserve_dst=True)"],
        [0] * 4,
    ),
    "the rank of an address": ([MAP_NEAR, "T.ptx.getctarank.shared__cluster.u32(v, near)"], [1, 2, 3, 0]),
}


def run_cluster(lines):
    source = HEAD + "\n".join(f"    {line}" for line in lines) + TAIL
    status, document = as_json(run, "-", "--print", "Out", input=source)
    return status, document["kernels"][0]


@pytest.mark.parametrize("name", READS)
def test_reading_another_block(name):
    status, result = run_cluster(READS[name][0])
    assert status == 0, result
    assert [row[0] for row in json.loads(result["values"][0].removeprefix("Out = "))] == READS[name][1]


@pytest.mark.parametrize(
    "lines",
    [
        [MAP_NEAR, READ_NEAR.replace("shared__cluster", "shared")],
        [MAP_FAR, "T.ptx.ld.shared.b32(v, T.reinterpret(far, ty=T.Ptr(T.uint32, 'shared')))"],
        [MAP_NEAR.replace("other", "4"), READ_NEAR],
    ],
)
def test_an_address_outside_the_window_that_is_named(lines):
    status, result = run_cluster(lines)
    assert status == 1 and {finding["rule"] for finding in result["findings"]} == {"out-of-bounds"}


def test_an_atomic_of_one_block_is_none_for_the_others():
    status, result = run_cluster(
        [MAP_NEAR, "T.ptx.red.shared__cluster.add.u32(near, 1)", "T.ptx.red.cta.shared.add.u32(S.data, 1)"]
    )
    assert status == 3 and "which its scope leaves out" in result["findings"][0]["message"]


def plainly(device, cluster):
    lines = [line for line in meaning(device, launch=f"cluster={cluster}") if "require_aligned" not in line]
    return [re.sub(r', ty=Ptr\(\w+, "shared"\)', "", line) for line in lines]


COMMIT = 'T.ptx["tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"](B.data, {})'


def test_a_multicast_is_one_operation_for_each_block():
    assert plainly(COMMIT.format(2), 2) == ["tmem_commit(map_shared(B.data, 1))"]
    assert plainly(COMMIT.format(1), 1) == ["tmem_commit(B.data)"]
    assert plainly(COMMIT.format(5), 2)[0] == "trap_when_assert_failed(False)"
    assert plainly(COMMIT.format("T.Cast('uint16', done)"), 2)[1:] == [
        "trap_when_assert_failed(operand >> 2 == 0)",
        "if operand & 1 != 0:",
        "    tmem_commit(map_shared(B.data, 0))",
        "if operand >> 1 & 1 != 0:",
        "    tmem_commit(map_shared(B.data, 1))",
    ]


def test_a_pair_reports_to_the_parity_of_its_mbarrier():
    opcode = (
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.cta_group::2"
    )
    host = '# tirx: assume tensor_map(p, dtype="float32", shape=(64,), box=(64,))'
    load = meaning(f'T.ptx["{opcode}"](S.data, p, 0, B.data, 8)', host=host, launch="cluster=4")[-1]
    assert re.findall(r"map_shared\((\w+).data, (.*?), ty", load) == [("S", "3"), ("B", 'cluster_cta_id("x") % 2 + 2')]


def test_the_scope_of_an_arrival_is_kept():
    arrival = "T.ptx.mbarrier.arrive.release.{}.shared.b64(B.data)"
    assert "within_block" in plainly(arrival.format("cta"), 2)[0]
    assert "within_block" not in plainly(arrival.format("cluster"), 2)[0] + plainly(arrival.format("cta"), 1)[0]


STEALING = """from tvm_tirx.script import tirx as T

@T.function
def kernel(Out: T.Tensor((5,), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=5, block=1))
    answer = T.alloc_shared((4,), T.uint32, align=16)
    B = T.alloc_shared((1,), T.uint64)
    whole = T.alloc_local((1,), "uint128")
    tile: T.uint32 = T.Cast("uint32", T.cuda.block_idx("x"))
    more: T.uint32 = 1
    phase: T.int32 = 0
    T.ptx.mbarrier.init.shared.b64(B.data, 1)
    while more != 0:
        Out[tile] = tile * tile
        T.ptx.fence.proxy.async_()
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(B.data, 16)
        T.ptx["clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"](answer.data, B.data)
        T.cuda.mbarrier_wait(B.data, phase)
        phase = phase ^ 1
        T.ptx.ld.shared.b128(whole[0], answer.data)
        T.ptx.clusterlaunchcontrol.query_cancel.is_canceled.pred.b128(more, whole[0])
        T.ptx["clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128"](tile, whole[0], pred=more)
"""  # noqa: E501


def test_work_stealing():
    status, document = as_json(run, "-", "--print", "Out", input=STEALING)
    assert status == 0 and document["kernels"][0]["values"] == ["Out = [0, 1, 4, 9, 16]"]
    status, document = as_json(run, "-", input=STEALING.replace(", pred=more", ""))
    assert status == 1 and document["kernels"][0]["findings"][0]["rule"] == "assertion"
