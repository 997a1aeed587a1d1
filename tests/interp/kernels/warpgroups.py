"""`wgmma`, and what else only the tensor-core kernels need of named barriers, waits and copies."""

from tvm_tirx.script import tirx as T

PRODUCT = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
HALVES = "wgmma.mma_async.sync.aligned.m64n16k16.f16.f16.f16"
LOAD_BOX = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"


@T.inline
def fill(tile, descriptor):
    """Row r is r % 4 all along."""
    t = T.cuda.thread_idx("x")
    for i in range(8):
        tile[t * 8 + i] = T.Cast("float16", t % 4)
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(descriptor[0]), tile.ptr_to([0]), 8, 16, 0)


@T.inline
def finish(pending):
    T.ptx.wgmma.commit_group.sync.aligned()  # [barrier-divergence]
    T.ptx.wgmma.wait_group.sync.aligned(pending)


# Thread 13 has rows 3 and 11 of columns 2 and 3, and adds the product twice.
# run --set proxy=1,fences=1,waits=1,clears=1,skips=-1,apart=0 -> finished
# prints Y = [192, 288, 192, 288]
# run --set proxy=0,fences=1,waits=1,clears=1,skips=-1,apart=0 -> missing-fence
# says this `wgmma` uses `tile` through the async proxy
# run --set proxy=1,fences=0,waits=1,clears=1,skips=-1,apart=0 -> missing-fence
# says this `wgmma` uses `sums`, with no `wgmma.fence` since its last access | thread 0 starts with its warp to multiply
# run --set proxy=1,fences=1,waits=0,clears=1,skips=-1,apart=0 -> data-race
# says `sums` is used while a `wgmma` may still be writing it | thread 13 reads sums[0]
# run --set proxy=1,fences=1,waits=1,clears=0,skips=-1,apart=0 -> uninitialized-read
# says this `wgmma` reads what was never written
# run --set proxy=1,fences=1,waits=1,clears=1,skips=2,apart=0 -> barrier-divergence
# says only some warps of the warpgroup reach this `wgmma` instruction
# run --set proxy=1,fences=1,waits=1,clears=1,skips=-1,apart=1 -> barrier-divergence
# says disagree about this `wgmma`'s descriptors
@T.function
def multiplies(
    Y: T.Tensor((4,), T.float32),
    proxy: T.int32,
    fences: T.int32,
    waits: T.int32,
    clears: T.int32,
    skips: T.int32,
    apart: T.int32,
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((1024,), T.float16)
    descriptor = T.alloc_local((1,), T.uint64)
    sums = T.alloc_local((4,), T.float32)
    fill(tile, descriptor)
    if proxy > 0:
        T.ptx["fence.proxy.async"]()
    T.cuda.cta_sync()
    T.ptx.wgmma.fence.sync.aligned()
    for i in range(4 * clears):
        sums[i] = 0
    if fences > 0:
        T.ptx.wgmma.fence.sync.aligned()
    right = descriptor[0] + T.Cast("uint64", t // 127 * apart * 16)
    for _ in range(2):
        T.ptx[PRODUCT](  # [missing-fence] [uninitialized-read] [barrier-divergence]
            sums[0], sums[1], sums[2], sums[3], descriptor[0], right, True, 1, 1, 0, 0
        )
    if waits == 0:
        finish(1)
    elif t // 32 != skips:
        finish(0)
    if t == 13:
        for i in range(4):
            Y[i] = sums[i]  # [data-race]


# A is in registers, with 1 in the first half of its depth and 2 in the second, and is negated. The sums are halves.
# run --set early=0 -> finished
# prints Y = [-48, -72, -48, -72, -48, -72, -48, -72]
# run --set early=1 -> data-race
# says `left` is used while a `wgmma` may still be reading it
@T.function
def multiplies_registers(Y: T.Tensor((8,), T.float16), early: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    tile = T.alloc_shared((1024,), T.float16)
    descriptor = T.alloc_local((1,), T.uint64)
    left = T.alloc_local((4,), T.uint32)
    sums = T.alloc_local((4,), T.uint32)
    fill(tile, descriptor)
    for i in range(4):
        left[i] = T.Select(i < 2, T.uint32(0x3C003C00), T.uint32(0x40004000))
    T.ptx["fence.proxy.async"]()
    T.cuda.cta_sync()
    T.ptx.wgmma.fence.sync.aligned()
    T.ptx[HALVES](*[sums[i] for i in range(4)], *[left[i] for i in range(4)], descriptor[0], False, -1, 1, 0)
    if early > 0:
        left[0] = T.uint32(0)  # [data-race]
    finish(0)
    if T.cuda.thread_idx("x") == 13:
        for i in range(8):
            Y[i] = T.reinterpret(T.Cast("uint16", sums[i // 2] >> T.Cast("uint32", i % 2 * 16)), ty=T.float16)


# One thread is assumed to speak for its warpgroup once it has waited.
# run --set waits=1,syncs=0 -> finished
# run --set waits=1,syncs=1 --strict-ptx -> finished
# run --set waits=1,syncs=0 --strict-ptx -> data-race
# run --set waits=0,syncs=1 -> data-race
# says `tile` is written while a `wgmma` may be reading it
# says a `wgmma.wait_group` has to leave its group behind
@T.function
def gives_a_tile_up(waits: T.int32, syncs: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    tile = T.alloc_shared((1024,), T.float16)
    descriptor = T.alloc_local((1,), T.uint64)
    sums = T.alloc_local((4,), T.float32)
    fill(tile, descriptor)
    T.ptx["fence.proxy.async"]()
    T.cuda.cta_sync()
    T.ptx.wgmma.fence.sync.aligned()
    T.ptx[PRODUCT](sums[0], sums[1], sums[2], sums[3], descriptor[0], descriptor[0], False, 1, 1, 0, 0)
    if waits > 0:
        finish(0)
    if syncs > 0:
        T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 0:
        tile[0] = T.float16(0)  # [data-race]


# A warp that arrives and then waits counts twice, which is fine only if the count has room for it.
# run --set count=96 -> finished
# run --set count=96 --seed 2 -> finished
# run --set count=96 --strict-ptx -> barrier-misuse
# run --set count=64 --seed 1 -> barrier-misuse
# says a warp can arrive twice in one generation of barrier 1
# run --set count=64 --seed 2 -> barrier-misuse
# run --set count=128 -> barrier-misuse
@T.function
def arrives_and_then_waits(count: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    if T.cuda.warp_id() == 0:
        T.ptx.bar.arrive(T.uint32(1), count)
    T.ptx.bar.sync(T.uint32(1), count)  # [barrier-misuse]


# run --set syncs=1 -> finished
# run --set syncs=0 -> barrier-misuse
# says another lane of its warp goes on without it
@T.function
def waits_in_idle_lanes(syncs: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    empty = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(empty.ptr_to([0]), T.uint32(1))
    T.cuda.cta_sync()
    T.cuda.mbarrier_wait(empty.ptr_to([0]), 1)  # [barrier-misuse]
    if syncs > 0:
        T.cuda.warp_sync()
    if t == 31:
        T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([0]))


# A box of tf32 is rounded, and neither a tie nor the NaN of its fill has known bits.
# run --data X[0]=1.0009 --data X[1]=1.0001 --data X[2]=1.00048828125 -> finished
# prints Y = [1.0009766, 1, ?, 0, ?, ?, ?, ?]
@T.function
def converts_a_box(X: T.Tensor((4,), T.float32), Y: T.Tensor((8,), T.float32)):
    box: T.let[T.Ptr(T.TensorMap)] = T.stack_alloca("tensormap", 1)
    T.cuda.tensormap_encode_tiled(
        box, X.data, 4, 8, 1, descriptor_dtype="float32", rank=1, oob_fill=1, force_cu_dtype=11
    )
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tile = T.alloc_shared((8,), T.float32, align=128)
    full = T.alloc_shared((1,), T.uint64)
    T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
    T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(32))
    T.ptx[LOAD_BOX](tile.ptr_to([0]), box, 0, full.ptr_to([0]))
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    for i in range(8):
        Y[i] = tile[i]


# A descriptor may be made from the address of an element that is narrower than a byte.
# run -> finished
# prints Y = [35]
@T.function
def addresses_nibbles(Y: T.Tensor((1,), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tile = T.alloc_shared((2, 64), T.float4_e2m1fn)
    Y[0] = T.cuda.cvta_generic_to_shared(tile.ptr_to([1, 6])) - T.cuda.cvta_generic_to_shared(tile.ptr_to([0, 0]))


# To be indexed by a precondition does not give a raw tensor a shape.
# run --data Table[1]=3 -> finished
# prints Y = [3]
# run -> rejected
# tirx: assume extent(Table) >= 2 and Table[1] == 3
@T.function
def knows_an_element(Table: T.Tensor((T.dynamic("length"),), T.int32), Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    got: T.int32 = 0
    T.ptx["ld.global.s32"](got, Table.ptr_to([1]))
    Y[0] = got
