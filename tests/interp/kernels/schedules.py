"""Faults that running the warps in turn, each as far as it can go, does not show by itself."""

from tvm_tirx.script import tirx as T

LOAD = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
LOAD_BOX = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
STORE_BOX = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
DELIVER = "mbarrier.complete_tx.relaxed.cta.shared::cta.b64"
SEND = "st_async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32"
COMMIT = "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64"


@T.inline
def init(barrier, count):
    if T.cuda.thread_idx("x") == 0:
        T.ptx.mbarrier.init.shared.b64(barrier.ptr_to([0]), T.Cast("uint32", count))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()


@T.inline
def expect(barrier, size):
    T.ptx.mbarrier.arrive.expect_tx.shared.b64(barrier.ptr_to([0]), T.Cast("uint32", size))


@T.inline
def allocate(slot):
    if T.cuda.warp_id() == 0:
        T.ptx["tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"](slot.ptr_to([0]), T.uint32(512))


@T.inline
def release():
    T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](T.uint32(0), T.uint32(512))  # [tensor-memory-misuse]


# The read follows only one of two stores that agree.
# run --set syncs=1 -> same-value-race
# run --set syncs=0 -> same-value-race data-race
@T.function
def reads_after_equal_stores(Y: T.Tensor((2,), T.int32), syncs: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    cell = T.alloc_shared((1,), T.int32)
    if t % 32 == 0:
        cell[0] = 1  # [same-value-race] [data-race]
    if syncs > 0:
        T.cuda.cta_sync()
    if t == 32:
        Y[cell[0]] = 1  # [data-race]


# Two stores agree, but the second does not follow what came before the first: a load, a store of another value, or of
# the same.
# run --set before=0 -> same-value-race
# run --set before=1 -> same-value-race data-race
# run --set before=2 -> same-value-race data-race
# run --set before=3 -> same-value-race same-value-race
@T.function
def agrees_with_the_last_store(Y: T.Tensor((4,), T.int32), before: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    cell = T.alloc_shared((1,), T.int32)
    if t == 0:
        cell[0] = 0
    T.cuda.cta_sync()
    if t == 0 and before == 1:
        Y[cell[0]] = 1  # [data-race]
    if t == 0 and before > 1:
        cell[0] = before  # [same-value-race] [data-race]
    if t % 32 == 0:
        cell[0] = 3  # [same-value-race] [data-race]


# The same in global memory.
# run --set reads=0 -> same-value-race
# run --set reads=1 -> same-value-race data-race
@T.function
def agrees_in_global_memory(Y: T.Tensor((2,), T.int32), reads: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    if t == 0 and reads > 0:
        Y[1] = Y[0]  # [data-race]
    if t % 32 == 0:
        Y[0] = 3  # [same-value-race] [data-race]


# A named barrier passes nothing on from one generation to the next.
# run --set releases=1 -> finished
# run --set releases=0 -> data-race
@T.function
def reuses_a_named_barrier(Y: T.Tensor((1,), T.int32), releases: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    turn = T.alloc_shared((1,), T.uint64)
    init(turn, 1)
    if t == 0:
        Y[0] = 1  # [data-race]
    if t >= 64:
        T.cuda.mbarrier_wait(turn.ptr_to([0]), 0)
    T.ptx.bar.sync(T.uint32(1), T.uint32(64))
    if t == 32 and releases > 0:
        T.ptx.mbarrier.arrive.shared.b64(turn.ptr_to([0]))
    elif t == 32:
        T.ptx.mbarrier.arrive.relaxed.cta.shared.b64(turn.ptr_to([0]))
    if t == 64:
        Y[0] = 2  # [data-race]


# Warp 1 ends a generation with warp 0, and the next with warp 2, before warp 0 has gone on.
# run -> finished
@T.function
def meets_two_warps_in_turn(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=96))
    warp = T.cuda.warp_id()
    if T.cuda.thread_idx("x") == 0:
        Y[0] = 1
    if warp < 2:
        T.ptx.bar.sync(T.uint32(1), T.uint32(64))
    if warp > 0:
        T.ptx.bar.sync(T.uint32(2), T.uint32(64))
        T.ptx.bar.sync(T.uint32(1), T.uint32(64))
    if T.cuda.thread_idx("x") == 64:
        Y[0] = 2


# run --set meets=0 -> exit-before-barrier
# run --set meets=1 -> barrier-divergence
@T.function
def meets_elsewhere_and_returns(meets: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=96))
    if T.cuda.warp_id() > 0:
        if meets > 0:
            T.ptx.bar.sync(T.uint32(1), T.uint32(64))
        T.gpu_thread_return()  # [exit-before-barrier] [barrier-divergence]
    else:
        T.cuda.cta_sync()  # [exit-before-barrier] [barrier-divergence]


# One of the two copies is enough to end the generation, if the other is late.
# run --set count=2 -> unfinished-copy
# run --set count=1 -> barrier-misuse unfinished-copy
@T.function
def delivers_too_much(X: T.Tensor((8,), T.int32), count: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((8,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    init(full, count)
    if t == 0:
        for i in range(2):
            T.ptx[LOAD](tile.ptr_to([4 * i]), X.ptr_to([4 * i]), T.uint32(16), full.ptr_to([0]))  # [unfinished-copy]
        expect(full, 16)
    if t == 32:
        T.cuda.mbarrier_wait(full.ptr_to([0]), 1)  # [barrier-misuse]


# run --set size=500000 -> finished
# run --set size=600000 -> barrier-misuse
@T.function
def expects_too_much(size: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    full = T.alloc_shared((1,), T.uint64)
    init(full, 2)
    for _ in range(2):
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), size)  # [barrier-misuse]
    for _ in range(2):
        T.ptx[DELIVER](full.ptr_to([0]), size)
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)


# run --set slot=0 -> unfinished-copy
# run --set slot=1 -> barrier-misuse
@T.function
def copies_nothing(X: T.Tensor((4,), T.int32), slot: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tile = T.alloc_shared((4,), T.int32)
    full = T.alloc_shared((2,), T.uint64)
    init(full, 1)
    T.ptx[LOAD](  # [barrier-misuse] [unfinished-copy]
        tile.ptr_to([0]), X.ptr_to([0]), T.Cast("uint32", slot // 2), full.ptr_to([slot])
    )


# Only the fence of the thread that initializes publishes.
# run --set fencer=0 --strict-ptx -> finished
# run --set fencer=32 --strict-ptx -> missing-fence
@T.function
def fences_an_initialization(fencer: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    full = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))  # [missing-fence]
    T.cuda.cta_sync()
    if t == fencer:
        T.ptx["fence.proxy.async"]()
    T.cuda.cta_sync()
    if t == 32:
        T.ptx.mbarrier.arrive.shared.b64(full.ptr_to([0]))


# run --set wide=1 --strict-ptx -> finished
# run --set wide=0 --strict-ptx -> missing-fence
@T.function
def awaits_bytes_from_abroad(Y: T.Tensor((1,), T.uint32), wide: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    cell = T.alloc_shared((1,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    slot: T.uint32 = 0
    there: T.uint32 = 0
    init(full, 1)
    T.cuda.cluster_sync()
    if T.cuda.block_idx("x") == 1:
        T.ptx["mapa.shared::cluster.u32"](slot, T.cuda.cvta_generic_to_shared(cell.ptr_to([0])), T.uint32(0))
        T.ptx["mapa.shared::cluster.u32"](there, T.cuda.cvta_generic_to_shared(full.ptr_to([0])), T.uint32(0))
        T.ptx[SEND](slot, T.uint32(9), there)  # [missing-fence]
    else:
        expect(full, 4)
        if wide > 0:
            T.cuda.mbarrier_wait_acquire_cluster(full.ptr_to([0]), 0)
        else:
            T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        Y[0] = cell[0]  # [missing-fence]


# One of the two deliveries always happens, but only the second follows the wait.
# run --set early=1 --fill ones -> finished
# run --set early=0 --fill ones -> tensor-memory-misuse
@T.function
def delivers_before_or_after(X: T.Tensor((1,), T.int32), early: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    allocate(slot)
    init(full, 1)
    if t < 32:
        T.ptx["tcgen05.st.sync.aligned.32x32b.x1.b32"](T.uint32(0), T.uint32(1))  # [tensor-memory-misuse]
        if early > 0:
            T.ptx["tcgen05.wait::st.sync.aligned"]()
        if t == 0 and X[0] > 0:
            T.ptx[DELIVER](full.ptr_to([0]), T.uint32(4))
        T.ptx["tcgen05.wait::st.sync.aligned"]()
        if t == 0 and X[0] <= 0:
            T.ptx[DELIVER](full.ptr_to([0]), T.uint32(4))
    else:
        if t == 32:
            expect(full, 4)
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        release()


# A box that starts before its tensor meets one that does not. What lies outside need not be initialized.
# run --set column=4,written=4 -> finished
# run --set column=0,written=8 -> data-race
# run --set column=4,written=3 -> uninitialized-read
# tirx: assume tensor_map(p, dtype="int32", shape=(1, 8), box=(1, 8), tensor=Y)
@T.function
def moves_clipped_boxes(p: T.handle, Y: T.Tensor((1, 8), T.int32), column: T.int32, written: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tile = T.alloc_shared((40,), T.int32, align=128)
    full = T.alloc_shared((1,), T.uint64)
    init(full, 1)
    for i in range(written):
        tile[i] = i
    T.ptx.fence.proxy.async_.shared__cta()
    expect(full, 32)
    T.ptx[LOAD_BOX](tile.ptr_to([32]), p, -4, 0, full.ptr_to([0]))  # [data-race]
    T.ptx[STORE_BOX](p, column, 0, tile.ptr_to([0]))  # [uninitialized-read] [data-race]
    T.ptx.cp.async_.bulk.commit_group()
    T.ptx.cp.async_.bulk.wait_group(0)
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)


# Two products are pipelined only if they have one accumulator, and a fence on each side of the barrier.
# run --set column=0,second=32,fences=1 -> finished
# run --set column=4,second=32,fences=1 -> data-race
# run --set column=0,second=1,fences=1 -> finished
# run --set column=0,second=1,fences=0 -> missing-fence
@T.function
def hands_an_accumulator_over(column: T.uint32, second: T.int32, fences: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    tile = T.alloc_shared((2048,), T.float16)
    descriptor: T.uint64 = 0
    T.cuda.tcgen05_encode_matrix_descriptor(T.address_of(descriptor), tile.ptr_to([0]), 8, 16, 0)
    allocate(slot)
    init(done, 2)
    T.ptx["tcgen05.fence::after_thread_sync"]()
    for turn in range(2):
        if t == turn * second:
            T.ptx["tcgen05.mma.cta_group::1.kind::f16"](  # [data-race] [missing-fence]
                column * T.Cast("uint32", turn), descriptor, descriptor, T.uint32(0x8020010), 0, 0, 0, 0, False
            )
            T.ptx[COMMIT](done.ptr_to([0]))
        T.ptx["tcgen05.fence::before_thread_sync"]()
        if second < 32:
            T.cuda.warp_sync()
        else:
            T.cuda.cta_sync()
        if fences > 0:
            T.ptx["tcgen05.fence::after_thread_sync"]()
    T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    if t < 32:
        release()


# Only the first word of the first 16 rows is initialized, which a vector takes along with the rest.
# run --set lane=15,column=0 -> finished
# run --set lane=16,column=0 -> uninitialized-read
# run --set lane=15,column=1 -> uninitialized-read
@T.function
def copies_part_of_a_matrix(Y: T.Tensor((1,), T.uint32), lane: T.int32, column: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    tile = T.alloc_shared((128,), T.uint32)
    words = T.alloc_local((4,), T.uint32)
    descriptor: T.uint64 = 0
    got: T.uint32 = 0
    T.cuda.tcgen05_encode_matrix_descriptor(T.address_of(descriptor), tile.ptr_to([0]), 0, 8, 0)
    allocate(slot)
    if t < 16:
        words[0] = T.uint32(7)
    T.ptx["st.shared.v4.u32"](tile.ptr_to([4 * t]), words[0], words[1], words[2], words[3])  # [uninitialized-read]
    T.ptx["fence.proxy.async"]()
    init(done, 1)
    if t == 0:
        T.ptx["tcgen05.cp.cta_group::1.32x128b.warpx4"](T.uint32(0), descriptor)
        T.ptx[COMMIT](done.ptr_to([0]))
    T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    T.ptx["tcgen05.ld.sync.aligned.32x32b.x1.b32"](got, column)
    T.ptx["tcgen05.wait::ld.sync.aligned"]()
    if t == lane:
        Y[0] = got
    release()


# To read or to overwrite a register completes the load that filled it, and no other.
# run --set read=-1,stored=0 -> finished
# run --set read=-1,stored=1 -> data-race
# run --set read=0,stored=0 -> finished
# run --set read=1,stored=0 -> data-race
# run --set read=0,stored=1 -> data-race
@T.function
def uses_one_of_two_loads(Y: T.Tensor((32,), T.uint32), read: T.int32, stored: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    slot = T.alloc_shared((1,), T.uint32)
    got = T.alloc_local((2,), T.uint32)
    allocate(slot)
    T.ptx["tcgen05.st.sync.aligned.32x32b.x2.b32"](T.uint32(0), T.uint32(1), T.uint32(2))
    T.ptx["tcgen05.wait::st.sync.aligned"]()
    for i in range(2):
        T.ptx["tcgen05.ld.sync.aligned.32x32b.x1.b32"](got[i], T.Cast("uint32", i))  # [data-race]
    T.cuda.cta_sync()
    if read < 0:
        got[0] = T.uint32(0)
    else:
        Y[T.cuda.thread_idx("x")] = got[read]
    T.ptx["tcgen05.st.sync.aligned.32x32b.x1.b32"](stored, T.uint32(3))  # [data-race]
    T.ptx["tcgen05.wait::st.sync.aligned"]()
    T.ptx["tcgen05.wait::ld.sync.aligned"]()
    release()


# The blocks of a pair release the same, and as a pair.
# run --set swaps=0,alone=0 -> finished
# run --set swaps=1,alone=0 -> deadlock
# run --set swaps=0,alone=1 -> tensor-memory-misuse
@T.function
def releases_in_a_pair(swaps: T.int32, alone: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    slots = T.alloc_shared((2,), T.uint32)
    for i in range(2):
        T.ptx["tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32"](slots.ptr_to([i]), T.Cast("uint32", 64 >> i))
    for i in range(2):
        which = i ^ swaps * T.cuda.block_idx("x")
        if alone > 0:
            T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](  # [tensor-memory-misuse]
                slots[which], T.Cast("uint32", 64 >> which)
            )
        else:
            T.ptx["tcgen05.dealloc.cta_group::2.sync.aligned.b32"](  # [deadlock]
                slots[which], T.Cast("uint32", 64 >> which)
            )


# Warpgroup 2 gives up enough for one increase each of the others. A second one of warpgroup 0 can take the share of
# warpgroup 1, which was to give it back.
# run --set again=0 -> finished
# run --set again=1 --seed 1 -> deadlock
@T.function
def increases_twice(again: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    group = T.cuda.warpgroup_id()
    if group == 2:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](104)
    else:
        T.ptx["setmaxnreg.inc.sync.aligned.u32"](200)  # [deadlock]
    if group == 0 and again > 0:
        T.ptx["setmaxnreg.inc.sync.aligned.u32"](232)  # [deadlock]
    if group == 1:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](168)
    T.cuda.cta_sync()


# To ask for the count that it has is a step of the warpgroup too.
# run --set warps=4 -> finished
# run --set warps=3 -> barrier-divergence
@T.function
def keeps_its_registers(warps: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    if T.cuda.warp_id() < warps:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](168)  # [barrier-divergence]
