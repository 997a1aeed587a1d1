"""What the blocks of a cluster do to each other."""

from tvm_tirx.script import tirx as T

ARRIVE = "mbarrier.arrive.release.cluster.shared::cluster.b64"
SEND = "st_async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32"
COPY = "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
MULTICAST = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
CANCEL = "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128"


@T.inline
def map_to(address, pointer, rank):
    T.ptx["mapa.shared::cluster.u32"](address, T.cuda.cvta_generic_to_shared(pointer), T.Cast("uint32", rank))


@T.inline
def meet(how):
    if how == 1:
        T.ptx["barrier.cluster.arrive.relaxed"]()
        T.ptx["barrier.cluster.wait"]()
    elif how == 2:
        T.ptx["barrier.cluster.arrive"]()
        T.ptx["barrier.cluster.wait"]()


@T.inline
def init(barrier, count):
    if T.cuda.thread_idx("x") == 0:
        T.ptx.mbarrier.init.shared.b64(barrier.ptr_to([0]), T.Cast("uint32", count))
        T.ptx.fence.mbarrier_init.release.cluster()
    meet(1)


@T.inline
def expect(barrier, size):
    T.ptx.mbarrier.arrive.expect_tx.shared.b64(barrier.ptr_to([0]), T.Cast("uint32", size))


# A relaxed barrier says that a block has started, or has yet to exit, but orders no memory.
# run --set first=1,second=2,step=1 -> finished
# prints Y = [11, 10, 13, 12]
# run --set first=1,second=2,step=1 --seed 1 -> finished
# run --set first=1,second=2,step=1 --block 3 -> finished
# run --set first=0,second=2,step=1 -> out-of-bounds
# says `inbox` of block 1 can be used before that block has started | thread 0 writes inbox[0] of block 1
# run --set first=1,second=1,step=1 -> data-race
# says thread 0 of block 1 writes inbox[0] of block 0 | thread 0 of block 0 reads inbox[0]
# says a relaxed operation or a shuffle comes in between
# run --set first=1,second=0,step=1 -> data-race out-of-bounds
# says a cluster barrier is missing between the two accesses
# says can exit before this access to its shared memory
# run --set first=1,second=2,step=2 -> out-of-bounds uninitialized-read
# says `inbox` is written in the block of rank 2, but the cluster has only 2
@T.function
def writes_to_its_peer(Y: T.Tensor((4,), T.uint32), first: T.int32, second: T.int32, step: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=1, cluster=2))
    b = T.cuda.block_idx("x")
    inbox = T.alloc_shared((1,), T.uint32)
    there: T.uint32 = 0
    map_to(there, inbox.ptr_to([0]), b % 2 ^ step)
    meet(first)
    T.ptx["st.shared::cluster.u32"](there, T.Cast("uint32", 10 + b))  # [out-of-bounds] [data-race]
    meet(second)
    Y[b] = inbox[0]  # [uninitialized-read]


# Each lane maps an address, and only those with a rank that exists use theirs. These addresses are generic.
# run --set stays=1 -> finished
# prints Y = [[7, 8, 9], [7, 8, 9], [7, 8, 9]]
# run --set stays=0 -> out-of-bounds
# says block 0 can exit before this access to its shared memory | thread 0 reads own[0] of block 0 | in block 1
# says end the kernel with a cluster barrier
@T.function
def reads_all_blocks(Y: T.Tensor((3, 3), T.uint32), stays: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=32, cluster=3))
    b = T.cuda.block_idx("x")
    t = T.cuda.thread_idx("x")
    own = T.alloc_shared((1,), T.uint32)
    there: T.uint64 = 0
    got: T.uint32 = 0
    if t == 0:
        own[0] = T.Cast("uint32", 7 + b)
    T.ptx["mapa.u64"](there, own.ptr_to([0]), T.Cast("uint32", t))
    T.cuda.cluster_sync()
    if t < 3:
        T.ptx["ld.u32"](got, T.reinterpret(there, ty=T.Ptr(T.void)))  # [out-of-bounds]
        Y[b, t] = got
    meet(stays)


# The halves may stand anywhere, `cluster_sync` counts with them, and those that have exited are not waited for.
# run --set arrivals=1,waits=1,early=0 --fill ones -> finished
# prints Y = [5, 5]
# run --set arrivals=1,waits=1,early=0 --seed 2 -> finished
# run --set arrivals=1,waits=0,early=0 -> finished
# run --set arrivals=0,waits=0,early=0 -> finished
# run --set arrivals=2,waits=1,early=0 -> barrier-misuse
# says a thread arrives twice at the cluster barrier
# run --set arrivals=1,waits=2,early=0 -> barrier-misuse
# says without having arrived
# run --set arrivals=1,waits=1,early=1 -> data-race
@T.function
def splits_the_barrier(Y: T.Tensor((2,), T.int32), arrivals: T.int32, waits: T.int32, early: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    if T.cuda.block_idx("x") == 0:
        Y[0] = 5  # [data-race]
        T.cuda.cluster_sync()
    else:
        for _ in range(arrivals):
            T.ptx["barrier.cluster.arrive"]()  # [barrier-misuse]
        if early > 0:
            Y[1] = Y[0]
        for _ in range(waits):
            T.ptx["barrier.cluster.wait"]()  # [barrier-misuse]
            Y[1] = Y[0]


# run --set barrier=2,fences=0 -> finished
# run --set barrier=1,fences=1 -> finished
# run --set barrier=1,fences=1 --strict-ptx -> finished
# run --set barrier=1,fences=0 -> barrier-misuse
# says `full[0]` can be used before it is initialized | thread 0 of block 1 arrives on full[0] of block 0
# says with `fence.mbarrier_init` before it if it is relaxed
# run --set barrier=0,fences=1 -> barrier-misuse
@T.function
def publishes_an_mbarrier(barrier: T.int32, fences: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    full = T.alloc_shared((1,), T.uint64)
    there: T.uint32 = 0
    T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
    if fences > 0:
        T.ptx.fence.mbarrier_init.release.cluster()
    meet(barrier)
    if T.cuda.block_idx("x") == 0:
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    else:
        map_to(there, full.ptr_to([0]), 0)
        T.ptx[ARRIVE](there)  # [barrier-misuse]


# run --set count=32,wide=3,waits=1 --strict-ptx -> finished
# prints Y = [31]
# run --set count=32,wide=0,waits=1 -> finished
# run --set count=32,wide=1,waits=1 --strict-ptx -> missing-fence
# says two blocks use `Y`, and only an arrival or a wait with the scope `.cta` orders them
# run --set count=32,wide=2,waits=1 --strict-ptx -> missing-fence
# run --set count=32,wide=3,waits=0 -> unfinished-copy
# says block 0 can exit before this arrival reaches its mbarrier
# run --set count=33,wide=3,waits=1 -> deadlock
# says generation 0 of `full[0]` never ends: 1 of 33 arrivals
# says warp 0 of block 1 has arrived here
@T.function
def arrives_in_another_block(Y: T.Tensor((1,), T.int32), count: T.int32, wide: T.int32, waits: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    t = T.cuda.thread_idx("x")
    full = T.alloc_shared((1,), T.uint64)
    there: T.uint32 = 0
    init(full, count)
    if T.cuda.block_idx("x") == 1:
        map_to(there, full.ptr_to([0]), 0)
        if t == 0:
            Y[0] = 30
        if wide % 2 == 1:
            T.ptx[ARRIVE](there)  # [unfinished-copy]
        else:
            T.ptx["mbarrier.arrive.shared::cluster.b64"](there)
    elif t == 0 and waits > 0:
        if wide >= 2:
            T.cuda.mbarrier_wait_acquire_cluster(full.ptr_to([0]), 0)  # [deadlock]
        else:
            T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        Y[0] = 31  # [missing-fence]


# The wait that holds the other block up is taken for the cause.
# run -> deadlock
# says generation 0 of `full[0]` never ends
# says warp 0 of block 0 waits at the cluster barrier
@T.function
def waits_across_the_barrier():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cluster=2))
    full = T.alloc_shared((1,), T.uint64)
    there: T.uint32 = 0
    init(full, 32)
    if T.cuda.block_idx("x") == 1:
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)  # [deadlock]
    meet(2)
    map_to(there, full.ptr_to([0]), 1)
    T.ptx[ARRIVE](there)


# run -> barrier-misuse
# says a thread can wait on only its own block's mbarriers, and not full[0] of block 0
@T.function
def waits_in_another_block():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    full = T.alloc_shared((1,), T.uint64)
    there: T.uint64 = 0
    has_ended: T.uint32 = 0
    init(full, 1)
    T.ptx["mapa.u64"](there, full.ptr_to([0]), T.uint32(0))
    T.ptx["mbarrier.test_wait.parity.b64"](  # [barrier-misuse]
        has_ended, T.reinterpret(there, ty=T.Ptr(T.void)), T.uint32(1)
    )


# run --set size=16,waits=1 --fill ascending -> finished
# prints Y = [6]
# run --set size=16,waits=1 --seed 3 -> finished
# run --set size=16,waits=0 -> data-race unfinished-copy
# says `parts` is read while a `st.async` may be writing it
# says can exit while this `st.async` still uses its shared memory
# run --set size=20,waits=1 -> deadlock
# says it expects 20 bytes, and its copies deliver 16
@T.function
def gathers_by_stores(X: T.Tensor((4,), T.uint32), Y: T.Tensor((1,), T.uint32), size: T.int32, waits: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=1, cluster=4))
    b = T.cuda.block_idx("x")
    parts = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    slot: T.uint32 = 0
    there: T.uint32 = 0
    init(full, 1)
    map_to(slot, parts.ptr_to([b]), 0)
    map_to(there, full.ptr_to([0]), 0)
    T.ptx[SEND](slot, X[b], there)  # [unfinished-copy]
    if b == 0:
        expect(full, size)
        if waits > 0:
            T.cuda.mbarrier_wait(full.ptr_to([0]), 0)  # [deadlock]
        Y[0] = 0
        for i in range(4):
            Y[0] = Y[0] + parts[i]  # [data-race]


# `st.async` goes through the generic proxy, and `complete_tx` orders nothing.
# run --set stores=1,fences=1 -> finished
# prints Y = [9, 9, 9, 9]
# run --set stores=1,fences=0 -> missing-fence
# run --set stores=0,fences=1 -> data-race
@T.function
def passes_a_store_on(Y: T.Tensor((4,), T.uint32), stores: T.int32, fences: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=4, cluster=2))
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    slot: T.uint32 = 0
    there: T.uint32 = 0
    init(full, 1)
    map_to(slot, parts.ptr_to([t]), 0)
    map_to(there, full.ptr_to([0]), 0)
    if T.cuda.block_idx("x") == 1:
        if stores > 0:
            T.ptx[SEND](slot, T.uint32(9), there)
        else:
            T.ptx["st.shared::cluster.u32"](slot, T.uint32(9))  # [data-race]
            T.ptx["mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64"](there, T.uint32(4))
    elif t == 0:
        expect(full, 16)
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        if fences > 0:
            T.ptx["fence.proxy.async"]()
        T.ptx["cp.async.bulk.global.shared::cta.bulk_group"](  # [missing-fence]
            Y.ptr_to([0]), parts.ptr_to([0]), T.uint32(16)
        )
        T.ptx.cp.async_.bulk.commit_group()
        T.ptx.cp.async_.bulk.wait_group(0)


# The block whose memory is the source has to stay too.
# run --set fences=1,stays=1 -> finished
# prints Y = [10, 11, 12, 13]
# run --set fences=0,stays=1 -> missing-fence
# run --set fences=1,stays=0 -> unfinished-copy
# says the block has to stay, as at a cluster barrier
@T.function
def copies_between_blocks(Y: T.Tensor((4,), T.int32), fences: T.int32, stays: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    tile = T.alloc_shared((4,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    slot: T.uint32 = 0
    there: T.uint32 = 0
    init(full, 1)
    if T.cuda.block_idx("x") == 1:
        for i in range(4):
            tile[i] = 10 + i
        if fences > 0:
            T.ptx["fence.proxy.async"]()
        map_to(slot, tile.ptr_to([0]), 0)
        map_to(there, full.ptr_to([0]), 0)
        T.ptx[COPY](slot, tile.ptr_to([0]), T.uint32(16), there)  # [missing-fence] [unfinished-copy]
    else:
        expect(full, 16)
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        for i in range(4):
            Y[i] = tile[i]
    meet(stays)


# A stage may be filled again only once every block has given it up.
# run --set frees=2,mask=3 --fill ascending -> finished
# prints Y = [[3, 3], [7, 7]]
# run --set frees=1,mask=3 --fill ascending -> data-race data-race
# says `tile` is read while a copy may be writing it
# run --set frees=2,mask=1 -> deadlock
# says 16 of 16 bytes are pending
@T.function
def multicasts(X: T.Tensor((2, 4), T.int32), Y: T.Tensor((2, 2), T.int32), frees: T.int32, mask: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cluster=2))
    b = T.cuda.block_idx("x")
    tile = T.alloc_shared((4,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    init(full, 1)
    for i in range(2):
        expect(full, 16)
        if b == 0:
            T.ptx[MULTICAST](  # [data-race]
                tile.ptr_to([0]), X.ptr_to([i, 0]), T.uint32(16), full.ptr_to([0]), T.Cast("uint16", mask)
            )
        T.cuda.mbarrier_wait(full.ptr_to([0]), i)  # [deadlock]
        Y[i, b] = tile[3]  # [data-race]
        meet(frees)


# Each index is handed out once, and the seed decides to whom. `Y` says which block did each piece of work.
# run --set again=0,syncs=2,extra=0 -> finished
# prints Y = [0, 1, 0, 1, 0, 1, 6, 7, 6, 7]
# run --set again=0,syncs=2,extra=0 --seed 1 -> finished
# prints Y = [8, 9, 8, 9, 8, 9, 8, 9, 8, 9]
# run --set again=0,syncs=2,extra=0 --seed 2 -> finished
# prints Y = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
# run --set again=0,syncs=2,extra=0 --seed 1 --block 4 -> finished
# prints Y = [4, 5, 4, 5, 4, 5, 4, 5, 4, 5]
# run --set again=0,syncs=2,extra=0 --seed 1 --block 4 --block 6 -> finished
# prints Y = [6, 7, 6, 7, 4, 5, 6, 7, 6, 7]
# run --set again=0,syncs=2,extra=1 --seed 2 --block 0 -> finished
# run --set again=0,syncs=2,extra=1 --seed 1 --block 0 -> out-of-bounds
# run --set again=1,syncs=2,extra=0 -> assertion
# says a block asks for work again after it has seen a request fail
# run --set again=0,syncs=1,extra=0 -> data-race data-race
# says `answer` is read while a `try_cancel` may be writing it
@T.function
def steals_work(Y: T.Tensor((10,), T.int32), again: T.int32, syncs: T.int32, extra: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=10, block=1, cluster=2))
    b = T.cuda.block_idx("x")
    answer = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    handle = T.alloc_local((1,), "uint128")
    first: T.uint32 = T.Cast("uint32", b // 2 * 2)
    has_work: T.uint32 = 1
    phase: T.int32 = 0
    init(full, 1)
    while has_work != 0 or again > 0:
        if has_work != 0:
            Y[T.Cast("int32", first) + b % 2 + extra] = b  # [out-of-bounds]
        expect(full, 16)
        if b % 2 == 0:
            T.ptx[CANCEL](answer.ptr_to([0]), full.ptr_to([0]))  # [assertion] [data-race]
        T.cuda.mbarrier_wait(full.ptr_to([0]), phase)
        phase = phase ^ 1
        T.ptx["ld.shared.b128"](handle[0], answer.ptr_to([0]))  # [data-race]
        T.ptx["clusterlaunchcontrol.query_cancel.is_canceled.pred.b128"](has_work, handle[0])
        T.ptx["clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128"](first, handle[0], pred=has_work)
        meet(syncs)


# Each of 384 threads starts with 168 registers, and 24 + 2 * 240 is all that there are.
# run --set small=24,stays=1,skips=-1 -> finished
# run --set small=24,stays=1,skips=-1 --seed 2 -> finished
# run --set small=32,stays=1,skips=-1 -> deadlock
# says this `setmaxnreg.inc` never ends: a warp needs 2304 more registers, and the block has 1280 to spare
# says each thread starts with 168, so the counts of the 12 warps must add up to at most 2016
# run --set small=32,stays=0,skips=-1 -> finished
# run --set small=176,stays=1,skips=-1 -> assertion
# says this `setmaxnreg.dec` raises the number of registers
# run --set small=24,stays=0,skips=3 -> barrier-divergence
# says only some warps of the warpgroup ask for this number of registers
# says warp 3 has to as well
# run --set small=-1,stays=0,skips=-1 -> barrier-divergence
# says the warps of a warpgroup ask for different numbers of registers
@T.function
def shares_registers(small: T.int32, stays: T.int32, skips: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=384))
    warp = T.cuda.warp_id()
    if warp >= 4:
        T.ptx["setmaxnreg.inc.sync.aligned.u32"](240)  # [deadlock]
    elif small == 176:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](176)  # [assertion]
    elif small == 32 or small < 0 and warp == 2:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](32)  # [barrier-divergence]
    elif warp == 1:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](24)
    elif warp != skips:
        T.ptx["setmaxnreg.dec.sync.aligned.u32"](24)  # [barrier-divergence]
    if stays > 0:
        T.cuda.cta_sync()


# What `ptxas` gives: 10 warps count as 12, and no thread starts with more than the largest increase.
# run --set threads=256 -> finished
# run --set threads=128 -> finished
# run --set threads=320 -> deadlock
# says each thread starts with 168
@T.function
def starts_with_registers(threads: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=threads))
    T.ptx["setmaxnreg.inc.sync.aligned.u32"](200)  # [deadlock]


# run -> finished
@T.function
def starts_with_all_registers():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128), kernel_attrs=T.cuda.KernelAttributes(min_blocks_per_sm=2))
    T.ptx["setmaxnreg.inc.sync.aligned.u32"](256)


# run -> finished
@T.function
def copies_a_tensor_map(source: T.Ptr(T.TensorMap)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    words = T.alloc_local((4,), T.uint64)
    T.ptx["ld.global.v4.b64"](words[0], words[1], words[2], words[3], T.reinterpret(source, ty=T.uint64))
