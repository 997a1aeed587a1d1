"""Tensor memory: its allocations, and the order of the work on it."""

from tvm_tirx.script import tirx as T

LOAD = "tcgen05.ld.sync.aligned.32x32b.x1.b32"
STORE = "tcgen05.st.sync.aligned.32x32b.x1.b32"
MULTIPLY = "tcgen05.mma.cta_group::1.kind::f16"
COPY = "tcgen05.cp.cta_group::1.128x256b"
COMMIT = "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64"
SHAPE = 8 << 24 | 1 << 17 | 1 << 4  # 128 by 8, with sums of float32.


@T.inline
def allocate(slot, count):
    T.ptx["tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"](  # [tensor-memory-misuse] [deadlock]
        slot, T.Cast("uint32", count)
    )


@T.inline
def release(address, count):
    T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](  # [tensor-memory-misuse]
        T.Cast("uint32", address), T.Cast("uint32", count)
    )


@T.inline
def wait_for(kind):
    T.ptx[f"tcgen05.wait::{kind}.sync.aligned"]()


@T.inline
def sync(fences):
    if fences % 2 == 1:
        T.ptx["tcgen05.fence::before_thread_sync"]()
    T.cuda.cta_sync()
    if fences >= 2:
        T.ptx["tcgen05.fence::after_thread_sync"]()


@T.inline
def set_up(slot, done):
    if T.cuda.warp_id() == 0:
        allocate(slot.ptr_to([0]), 512)
    if T.cuda.thread_idx("x") == 0:
        T.ptx.mbarrier.init.shared.b64(done.ptr_to([0]), T.uint32(1))
        T.ptx.fence.mbarrier_init.release.cluster()


@T.inline
def tear_down():
    T.cuda.cta_sync()
    if T.cuda.warp_id() == 0:
        release(0, 512)


@T.inline
def multiply(column, descriptor, shape, adds):
    T.ptx[MULTIPLY](  # [data-race] [missing-fence] [uninitialized-read] [out-of-bounds] [tensor-memory-misuse]
        T.Cast("uint32", column), descriptor, descriptor, T.Cast("uint32", shape), 0, 0, 0, 0, adds
    )


# run --set count=512,given=512,moved=0,second=0,permit=1 --seed 1 -> finished
# prints Y = [0]
# run --set count=64,given=64,moved=0,second=0,permit=1 -> finished
# prints Y = [0]
# run --set count=64,given=64,moved=0,second=0,permit=1 --seed 1 -> finished
# prints Y = [448]
# run --set count=256,given=256,moved=0,second=256,permit=1 --seed 5 -> finished
# run --set count=96,given=96,moved=0,second=0,permit=1 -> tensor-memory-misuse
# says a power of two from 32 to 512 columns, and this has 96
# run --set count=16,given=16,moved=0,second=0,permit=1 -> tensor-memory-misuse
# run --set count=64,given=0,moved=0,second=0,permit=1 -> tensor-memory-misuse
# says this tensor memory is never released | thread 0 allocates columns 0 to 63 with its warp, and stores the address to slots[0]
# run --set count=64,given=32,moved=0,second=0,permit=1 -> tensor-memory-misuse
# says this releases what is no allocation
# run --set count=64,given=64,moved=32,second=0,permit=1 -> tensor-memory-misuse
# run --set count=64,given=64,moved=0,second=128,permit=1 -> tensor-memory-misuse
# says an allocation of 128 columns follows one of only 64
# run --set count=64,given=64,moved=0,second=32,permit=0 -> tensor-memory-misuse
# says after the block has given up its permit
# run --set count=512,given=512,moved=0,second=32,permit=1 -> deadlock
# says the block's earlier ones leave no room for 32 columns | warp 0 waits to allocate tensor memory
@T.function
def allocates(
    Y: T.Tensor((1,), T.uint32), count: T.int32, given: T.int32, moved: T.uint32, second: T.int32, permit: T.int32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32))
    slots = T.alloc_shared((2,), T.uint32)
    allocate(slots.ptr_to([0]), count)
    if permit == 0:
        T.ptx["tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned"]()
    if second > 0:
        allocate(slots.ptr_to([1]), second)
        release(slots[1], second)
    if T.cuda.thread_idx("x") + T.cuda.block_idx("x") == 0:
        Y[0] = slots[0]
    if given > 0:
        release(slots[0] + moved, given)


# A block that has its multiprocessor to itself is assumed to get column 0.
# run --set size=120000 --seed 1 -> finished
# run --set size=120000 --seed 1 --strict-ptx -> tensor-memory-misuse
# run --set size=100000 -> finished
# run --set size=100000 --seed 1 -> tensor-memory-misuse
# says column 0 of the tensor memory is used while it is not allocated
# says add the address that it stored
@T.function
def takes_column_zero(size: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    pool = T.alloc_shared((size // 4,), T.uint32, scope="shared.dyn")
    allocate(pool.ptr_to([0]), 256)
    T.ptx[STORE](T.uint32(0), T.uint32(1))  # [tensor-memory-misuse]
    wait_for("st")
    release(pool[0], 256)


# run --set first=1,last=1,lane=32,column=511,stored=1 -> finished
# run --set first=1,last=1,lane=0,column=511,stored=1 -> finished
# run --set first=0,last=1,lane=32,column=0,stored=1 --seed 1 -> tensor-memory-misuse
# says tensor memory can be used before it is allocated
# run --set first=1,last=0,lane=32,column=0,stored=1 --seed 2 -> tensor-memory-misuse
# says tensor memory is released while a `tcgen05.st` may still be using it
# run --set first=1,last=0,lane=32,column=0,stored=1 --seed 1 -> tensor-memory-misuse
# says is used after its release
# run --set first=1,last=1,lane=32,column=0,stored=0 -> tensor-memory-misuse
# says a wait is missing: `tcgen05.wait::st` has to come after the `tcgen05.st`, and before its warp arrives
# run --set first=1,last=1,lane=64,column=0,stored=1 -> tensor-memory-misuse
# says warp 1 uses lanes 64 to 95 of tensor memory, but has only 32 to 63
# run --set first=1,last=1,lane=32,column=512,stored=1 -> tensor-memory-misuse
# run --set first=1,last=1,lane=-1,column=0,stored=1 -> tensor-memory-misuse
# says the lanes of a warp give this `tcgen05.st` different addresses
@T.function
def stays_within(first: T.int32, last: T.int32, lane: T.int32, column: T.int32, stored: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    if t < 32:
        allocate(slot.ptr_to([0]), 512)
    if first > 0:
        T.ptx["barrier.cluster.arrive.relaxed"]()
        T.ptx["barrier.cluster.wait"]()
    if t >= 32:
        T.ptx[STORE](  # [tensor-memory-misuse]
            T.Cast("uint32", T.Select(lane < 0, t, lane) * 65536 + column), T.uint32(1)
        )
        if stored > 0:
            wait_for("st")
    if last > 0 or first == 0:
        T.cuda.cta_sync()
    if t < 32:
        release(0, 512)


# Warps 0 and 4 have the same lanes.
# run --set waits=1,syncs=1,fences=0,column=0 -> finished
# prints Y = [31]
# run --set waits=1,syncs=1,fences=3,column=0 --strict-ptx -> finished
# run --set waits=1,syncs=1,fences=1,column=0 --strict-ptx -> missing-fence
# says with only an ordinary barrier in between
# run --set waits=1,syncs=1,fences=2,column=0 --strict-ptx -> missing-fence
# run --set waits=0,syncs=1,fences=3,column=0 -> data-race
# says this `tcgen05.ld` uses column 0 of tensor memory while a `tcgen05.st` may be writing it
# says thread 128 starts with its warp to load lanes 0 to 31 of column 0 | thread 0 starts with its warp to store to
# run --set waits=1,syncs=0,fences=0,column=0 --seed 1 -> data-race
# says a barrier is missing: the warp of the `tcgen05.st` has to arrive
# run --set waits=1,syncs=1,fences=0,column=1 -> uninitialized-read
# says this `tcgen05.ld` reads what was never written, and the result reaches an output
@T.function
def hands_cells_over(Y: T.Tensor((1,), T.uint32), waits: T.int32, syncs: T.int32, fences: T.int32, column: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=160))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    got: T.uint32 = 0
    set_up(slot, done)
    T.cuda.cta_sync()
    if t < 32:
        T.ptx[STORE](T.uint32(0), T.Cast("uint32", t))
        if waits > 0:
            wait_for("st")
    if syncs > 0:
        sync(fences)
    if t >= 128:
        T.ptx[LOAD](got, column)  # [data-race] [missing-fence] [uninitialized-read]
        wait_for("ld")
        if t == 159:
            Y[0] = got
    wait_for("st")
    tear_down()


# Whether the registers are read is seen as it happens, also where the text leaves it open.
# run --set how=0 --strict-ptx -> finished
# run --set how=1 -> finished
# run --set how=1 --strict-ptx -> missing-fence
# says needs `tcgen05.wait::ld`, even if the registers have been read
# run --set how=2 -> finished
# run --set how=2 --strict-ptx -> missing-fence
# run --set how=3 -> data-race
# says while a `tcgen05.ld` may be reading it
@T.function
def uses_a_load(Y: T.Tensor((32,), T.uint32), how: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    got: T.uint32 = 0
    allocate(slot.ptr_to([0]), 512)
    T.ptx[STORE](T.uint32(0), T.uint32(1))
    wait_for("st")
    if how == 1:
        T.ptx[LOAD](got, T.uint32(0))
        Y[t] = got
    else:
        T.ptx[LOAD](got, T.uint32(0))
        if how == 0:
            wait_for("ld")
        elif how == 2:
            Y[t] = got
    T.ptx[STORE](T.uint32(0), T.uint32(2))  # [data-race] [missing-fence]
    wait_for("st")
    wait_for("ld")
    Y[t] = got
    release(0, 512)


# run --set rows=128,fences=1,syncs=1,waits=1,early=0,adds=0,start=0 -> finished
# prints Y = [16]
# run --set rows=128,fences=1,syncs=1,waits=1,early=0,adds=0,start=0 --seed 3 -> finished
# run --set rows=128,fences=0,syncs=1,waits=1,early=0,adds=0,start=0 -> missing-fence
# says this `tcgen05.mma` uses `tile` through the async proxy, with no proxy fence since it was written
# run --set rows=128,fences=1,syncs=0,waits=1,early=0,adds=0,start=0 -> data-race
# says `tile` is written while a `tcgen05.mma` may be reading it
# run --set rows=128,fences=1,syncs=1,waits=1,early=1,adds=0,start=0 -> data-race
# says thread 0 starts to multiply the matrices at tile[0] and tile[0] into columns 0 to 7
# says a later `tcgen05.commit` of the issuing thread
# run --set rows=128,fences=1,syncs=1,waits=0,early=0,adds=0,start=0 -> data-race
# says this `tcgen05.ld` uses column 0 of tensor memory while a `tcgen05.mma` may be writing it
# run --set rows=127,fences=1,syncs=1,waits=1,early=0,adds=0,start=0 -> uninitialized-read
# says this `tcgen05.mma` reads what was never written
# run --set rows=128,fences=1,syncs=1,waits=1,early=0,adds=1,start=0 -> uninitialized-read
# run --set rows=128,fences=1,syncs=1,waits=1,early=0,adds=0,start=8 -> out-of-bounds
# says `tile` is read at byte 4096, past the end of its 4096 bytes of storage
@T.function
def feeds_a_product(
    Y: T.Tensor((1,), T.float32),
    rows: T.int32,
    fences: T.int32,
    syncs: T.int32,
    waits: T.int32,
    early: T.int32,
    adds: T.int32,
    start: T.int32,
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    tile = T.alloc_shared((2048,), T.float16)
    descriptor: T.uint64 = 0
    got: T.float32 = 0
    set_up(slot, done)
    T.cuda.cta_sync()
    if t < rows:
        for k in range(16):
            tile[t // 8 * 128 + k // 8 * 64 + t % 8 * 8 + k % 8] = T.float16(1)  # [data-race]
    if fences > 0:
        T.ptx["fence.proxy.async"]()
    if syncs > 0:
        T.cuda.cta_sync()
    if t == 0:
        T.cuda.tcgen05_encode_matrix_descriptor(T.address_of(descriptor), tile.ptr_to([start]), 8, 16, 0)
        multiply(0, descriptor, SHAPE, adds > 0)
        T.ptx[COMMIT](done.ptr_to([0]))
        if early > 0:
            tile[0] = T.float16(2)  # [data-race]
    T.cuda.cta_sync()
    if waits > 0:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    T.ptx[LOAD](got, T.uint32(0))  # [data-race]
    wait_for("ld")
    if t == 127:
        Y[0] = got
    T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    tear_down()


# The first piece of work is a copy or a product into column 0, and the second a product, of thread `second`.
# run --set copies=0,column=0,second=0,fences=0 --strict-ptx -> finished
# run --set copies=1,column=4,second=0,fences=0 --strict-ptx -> finished
# run --set copies=0,column=4,second=0,fences=0 -> finished
# run --set copies=0,column=4,second=0,fences=0 --strict-ptx -> missing-fence
# says needs a `tcgen05.commit` and a wait between the two
# run --set copies=0,column=0,second=32,fences=3 --strict-ptx -> finished
# run --set copies=1,column=0,second=32,fences=3 -> finished
# run --set copies=0,column=0,second=32,fences=1 -> missing-fence
# says which another thread started and may be in flight
# run --set copies=0,column=0,second=32,fences=2 -> missing-fence
# run --set copies=0,column=4,second=32,fences=3 -> data-race tensor-memory-misuse
# run --set copies=0,column=65536,second=0,fences=0 -> tensor-memory-misuse
# says must start at lane 0, and one starts at 1
@T.function
def chains_work(copies: T.int32, column: T.int32, second: T.int32, fences: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    tile = T.alloc_shared((2048,), T.float16)
    descriptor: T.uint64 = 0
    set_up(slot, done)
    T.cuda.tcgen05_encode_matrix_descriptor(T.address_of(descriptor), tile.ptr_to([0]), 8, 16, 0)
    T.cuda.cta_sync()
    if t == 0:
        if copies > 0:
            T.ptx[COPY](T.uint32(0), descriptor)
        else:
            multiply(0, descriptor, SHAPE, False)
    sync(fences)
    if t == second:
        multiply(column, descriptor, SHAPE, True)
        T.ptx[COMMIT](done.ptr_to([0]))
    T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    tear_down()


# run --set shape=134348816 -> finished
# run --set shape=134348820 -> unsupported
# says a sparse product is not modelled
# run --set shape=117571600 -> unsupported
# says has no valid shape
# run --set shape=134349072 -> unsupported
# says names a type that its kind lacks
@T.function
def describes_a_product(shape: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    tile = T.alloc_shared((2048,), T.float16)
    descriptor: T.uint64 = 0
    set_up(slot, done)
    T.cuda.tcgen05_encode_matrix_descriptor(T.address_of(descriptor), tile.ptr_to([0]), 8, 16, 0)
    T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 0:
        multiply(0, descriptor, shape, False)
        T.ptx[COMMIT](done.ptr_to([0]))
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    tear_down()


# Either warp of a pair may stay until the other comes.
# run --set blocks=2,late=0 --seed 1 -> finished
# prints Y = [480, 480]
# run --set blocks=2,late=1 -> deadlock
# says this `tcgen05.dealloc` never ends: no warp of block 0 comes to one of 32 columns
# says warp 0 of block 0 waits at the cluster barrier
# run --set blocks=1,late=0 -> tensor-memory-misuse
# says this block has no peer
@T.function
def allocates_for_a_pair(Y: T.Tensor((2,), T.uint32), blocks: T.int32, late: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=blocks))
    b = T.cuda.block_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    T.ptx["tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32"](  # [tensor-memory-misuse]
        slot.ptr_to([0]), T.uint32(32)
    )
    if T.cuda.thread_idx("x") == 0:
        Y[b] = slot[0]
    for step in range(2):
        if step == late * b:
            T.ptx["barrier.cluster.arrive"]()
            T.ptx["barrier.cluster.wait"]()
        else:
            T.ptx["tcgen05.dealloc.cta_group::2.sync.aligned.b32"](slot[0], T.uint32(32))  # [deadlock]


# A cell holds 100 times its lane plus its column, and thread 6 loads the upper 16 lanes in each shape.
# run -> finished
# prints Y = [1701, 1703, 1702, 2502, 1704, 1705, 2504, 2505, 2200, 2205]
@T.function
def loads_fragments(Y: T.Tensor((10,), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    got = T.alloc_local((9,), T.uint32)
    allocate(slot.ptr_to([0]), 512)
    for column in range(8):
        T.ptx[STORE](T.Cast("uint32", column), T.Cast("uint32", 100 * t + column))
    wait_for("st")
    upper = T.uint32(16 << 16)
    T.ptx["tcgen05.ld.sync.aligned.16x64b.x2.b32"](got[0], got[1], upper)
    T.ptx["tcgen05.ld.sync.aligned.16x128b.x1.b32"](got[2], got[3], upper)
    T.ptx["tcgen05.ld.sync.aligned.16x256b.x1.b32"](got[4], got[5], got[6], got[7], upper)
    T.ptx["tcgen05.ld.sync.aligned.16x32bx2.x1.b32"](got[8], upper, 5)
    wait_for("ld")
    if t == 6:
        for i in range(9):
            Y[i] = got[i]
    if t == 22:
        Y[9] = got[8]
    release(0, 512)
