"""Clusters whose blocks store the same, and footprints that depend on a size."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
SEND = "st_async.weak.shared::cluster.mbarrier::complete_tx::bytes.f32"
ALL = 0xFFFFFFFF


@T.inline
def map_to(address, pointer, rank):
    T.ptx["mapa.shared::cluster.u32"](address, T.cuda.cvta_generic_to_shared(pointer), T.Cast("uint32", rank))


@T.inline
def meet():
    T.ptx["barrier.cluster.arrive"]()
    T.ptx["barrier.cluster.wait"]()


# Lane 0 sends the block's part to one block, and lane 1 to the other.
@T.function
def both_blocks_store_the_sum(X: T.Tensor((2, 32), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((2,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(8))
    meet()
    part: T.float32 = X[rank, t]
    other: T.float32 = T.cuda.__shfl_xor_sync(T.uint32(ALL), part, 1, 32)  # miss far: , 1, => , 2,
    part = part + other  # miss minus: + => -
    if t < 2:
        there: T.uint32
        told: T.uint32
        map_to(there, parts.ptr_to([rank]), t)
        map_to(told, full.ptr_to([0]), t)
        T.ptx[SEND](there, part, told)
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    total: T.float32 = parts[0] + parts[1]  # miss own: parts[0] => parts[rank]
    if rank == 2:  # miss branch: 2 => 1
        total = total * total
    scale: T.float32 = X[0, t]  # miss row: X[0 => X[rank  # miss lane: , t] => , t ^ rank]
    Y[t] = scale * total  # warning: [same-value-race]  # error far: [data-race]  # error minus: [data-race]  # error own: [data-race]  # error branch: [data-race]  # error row: [data-race]  # error lane: [data-race]


@T.function
def both_blocks_copy_what_they_stored(X: T.Tensor((64,), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    X[32 * rank + t] = X[32 * rank + t] * 2.0  # error unfenced: [data-race]
    T.ptx.fence.acq_rel.cluster()  # miss unfenced: => pass
    T.ptx["barrier.cluster.arrive.relaxed"]()
    T.ptx["barrier.cluster.wait"]()
    value: T.float32 = 0.0
    for turn in range(2):
        if turn == rank:
            value = X[t] + X[32 + t]
        meet()
        if rank == 2:  # miss between: rank == 2 => rank == 0 and turn == 0
            X[t] = X[t] + 1.0
        meet()
    Y[t] = value  # warning: [same-value-race]  # error between: [data-race]


@T.function
def later_store_follows_one_of_two(Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    meet()
    Y[t] = 1.0  # warning: [same-value-race]  # error first: [data-race]  # error second: [data-race]
    if rank == 2:  # miss first: 2 => 0  # miss second: 2 => 1
        Y[t] = 2.0


# The tiles go down a band of up to 4 rows before they go across.
@T.function
def tiles_in_bands(Y: T.Tensor((n, 3, 32), T.float32)):
    # tirx: assume n <= 100000
    T.device_entry(launch=T.cuda.LaunchConfig(grid=5, block=32))
    t = T.cuda.thread_idx("x")
    tile: T.int32 = T.cuda.block_idx("x")
    rows = T.Cast("int32", n)
    while tile < 3 * rows:  # miss beyond: < => <=
        meet()
        band = tile // 12
        height = T.min(4, rows - 4 * band)  # miss tall: T.min(4, rows - 4 * band) => 4  # miss late: 4, => 4 + band // 9,
        Y[4 * band + tile % 12 % height, tile % 12 // height, t] = T.Cast("float32", T.cuda.block_idx("x"))  # error beyond: [out-of-bounds|division-by-zero]  # error tall: [out-of-bounds]  # error late: [data-race]  # error step: [data-race]
        tile = tile + 5  # miss step: 5 => 4


@T.function
def rows_of_any_length(Y: T.Tensor((m, n), T.float32), steps: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(T.ceildiv(n, 4), T.ceildiv(m, 64)), block=64))
    t = T.cuda.thread_idx("x")
    row = 64 * T.cuda.block_idx("y") + t  # miss rows: 64 * => 63 *
    first = 4 * T.cuda.block_idx("x")
    for step in range(steps):
        meet()
    for i in T.unroll(4):  # miss columns: 4 => 5
        if row < m and first + i < n:  # miss edge: i < n => i <= n
            Y[row, first + i] = T.Cast("float32", t + i)  # error rows: [data-race]  # error columns: [data-race]  # error edge: [out-of-bounds]


@T.function
def storage_barrier(Y: T.Tensor((64,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    cells = T.alloc_shared((64,), T.int32)
    meet()
    cells[t] = t
    T.gpu_storage_sync("shared")  # miss warp: shared => warp
    Y[t] = cells[63 - t]  # error warp: [data-race]


# Kernels read the answers to work stealing with such loads.
@T.function
def loop_with_a_strong_load(Y: T.Tensor((32,), T.int32), rounds: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    cell = T.alloc_shared((1,), T.int32)
    if t == 0:
        cell[0] = 0  # miss far: = 0 => = 1
    done: T.int32 = 0
    while done < rounds:
        meet()
        seen: T.int32
        T.ptx.ld.acquire.cta.shared.s32(seen, cell.ptr_to([0]))
        if seen != 0:
            Y[32 + t] = done  # error far: [out-of-bounds]
        done = done + 1
