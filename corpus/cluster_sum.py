"""Each block of a cluster sums a part of a row, and sends its sum to all of them with `st.async`."""

from tvm_tirx.script import tirx as T

ROWS, BLOCKS = 3, 4
SEND = "st_async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32"


@T.inline
def map_to(address, pointer, rank):
    T.ptx["mapa.shared::cluster.u32"](address, T.cuda.cvta_generic_to_shared(pointer), T.Cast("uint32", rank))


# sizes: alpha=2
@T.function
def center_rows(
    X: T.Tensor((ROWS, 32 * BLOCKS), T.float32), Y: T.Tensor((ROWS, 32 * BLOCKS), T.float32), alpha: T.float32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(BLOCKS, ROWS), block=32, cluster=(BLOCKS, 1)))
    row = T.cuda.block_idx("y")
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((BLOCKS,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(4 * BLOCKS))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.ptx["barrier.cluster.arrive.relaxed"]()
    own = X[row, 32 * rank + t]
    part = T.cuda.warp_reduce(own, "sum", 32)
    T.ptx["barrier.cluster.wait"]()
    if t < BLOCKS:
        there: T.uint32
        told: T.uint32
        map_to(there, parts.ptr_to([rank]), t)
        map_to(told, full.ptr_to([0]), t)
        T.ptx[SEND](there, part, told)
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    total = parts[0] + parts[1] + parts[2] + parts[3]
    Y[row, 32 * rank + t] = alpha * (own - total / (32 * BLOCKS))


# Without the fence, a relaxed barrier does not publish the mbarrier.
# sizes: alpha=2
@T.function
def center_rows_unpublished(
    X: T.Tensor((ROWS, 32 * BLOCKS), T.float32), Y: T.Tensor((ROWS, 32 * BLOCKS), T.float32), alpha: T.float32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(BLOCKS, ROWS), block=32, cluster=(BLOCKS, 1)))
    row = T.cuda.block_idx("y")
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((BLOCKS,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))  # error: [barrier-misuse]
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(4 * BLOCKS))
    T.ptx["barrier.cluster.arrive.relaxed"]()
    own = X[row, 32 * rank + t]
    part = T.cuda.warp_reduce(own, "sum", 32)
    T.ptx["barrier.cluster.wait"]()
    if t < BLOCKS:
        there: T.uint32
        told: T.uint32
        map_to(there, parts.ptr_to([rank]), t)
        map_to(told, full.ptr_to([0]), t)
        T.ptx[SEND](there, part, told)
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    total = parts[0] + parts[1] + parts[2] + parts[3]
    Y[row, 32 * rank + t] = alpha * (own - total / (32 * BLOCKS))


# Lane 4 sends to a block that the cluster lacks.
# sizes: alpha=2
@T.function
def center_rows_to_one_more(
    X: T.Tensor((ROWS, 32 * BLOCKS), T.float32), Y: T.Tensor((ROWS, 32 * BLOCKS), T.float32), alpha: T.float32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(BLOCKS, ROWS), block=32, cluster=(BLOCKS, 1)))
    row = T.cuda.block_idx("y")
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((BLOCKS,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(4 * BLOCKS))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.ptx["barrier.cluster.arrive.relaxed"]()
    own = X[row, 32 * rank + t]
    part = T.cuda.warp_reduce(own, "sum", 32)
    T.ptx["barrier.cluster.wait"]()
    if t <= BLOCKS:
        there: T.uint32
        told: T.uint32
        map_to(there, parts.ptr_to([rank]), t)
        map_to(told, full.ptr_to([0]), t)
        T.ptx[SEND](there, part, told)  # error: [out-of-bounds]
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    total = parts[0] + parts[1] + parts[2] + parts[3]
    Y[row, 32 * rank + t] = alpha * (own - total / (32 * BLOCKS))


# Every block sends to the same place, the one with the receiver's own rank.
# sizes: alpha=2
@T.function
def center_rows_by_lane(
    X: T.Tensor((ROWS, 32 * BLOCKS), T.float32), Y: T.Tensor((ROWS, 32 * BLOCKS), T.float32), alpha: T.float32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(BLOCKS, ROWS), block=32, cluster=(BLOCKS, 1)))
    row = T.cuda.block_idx("y")
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((BLOCKS,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(4 * BLOCKS))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.ptx["barrier.cluster.arrive.relaxed"]()
    own = X[row, 32 * rank + t]
    part = T.cuda.warp_reduce(own, "sum", 32)
    T.ptx["barrier.cluster.wait"]()
    if t < BLOCKS:
        there: T.uint32
        told: T.uint32
        map_to(there, parts.ptr_to([t]), t)
        map_to(told, full.ptr_to([0]), t)
        T.ptx[SEND](there, part, told)  # error: [data-race]
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    total = parts[0] + parts[1] + parts[2] + parts[3]  # error: [uninitialized-read]
    Y[row, 32 * rank + t] = alpha * (own - total / (32 * BLOCKS))
