"""Flags in memory: release and acquire, and spins."""

from tvm_tirx.script import tirx as T


# run --set writer=0,releases=1,acquires=1 -> finished
# prints Y = [1, 7, 7]
# run --set writer=1,releases=1,acquires=1 -> finished
# run --set writer=0,releases=0,acquires=1 -> data-race
# run --set writer=1,releases=1,acquires=0 -> data-race
# says a fence is missing
# run --set writer=2,releases=1,acquires=1 -> deadlock
# says this spin never ends: no thread can still change `Y[0]`
# says thread 0 spins on Y[0]
# run --set writer=1,releases=1,acquires=1 --block 0 -> finished
@T.function
def between_blocks(Y: T.Tensor((3,), T.int32), writer: T.int32, releases: T.int32, acquires: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))
    seen: T.int32 = 0
    if T.cuda.block_idx("x") == writer:
        Y[1] = 7  # [data-race]
        if releases > 0:
            T.ptx.st.release.gpu.global_.s32(Y.ptr_to([0]), 1)
        else:
            T.ptx.st.relaxed.gpu.global_.s32(Y.ptr_to([0]), 1)
    else:
        while seen == 0:
            if acquires > 0:
                T.ptx.ld.acquire.gpu.global_.s32(seen, Y.ptr_to([0]))  # [deadlock]
            else:
                T.ptx.ld.relaxed.gpu.global_.s32(seen, Y.ptr_to([0]))
        Y[2] = Y[1]


# No other block can end a spin on shared memory, however many there are.
# run --set blocks=2,value=1,late=0 -> finished
# run --set blocks=2,value=1,late=1 -> data-race
# run --set blocks=3000,value=0,late=0 --block 7 -> deadlock
@T.function
def within_a_block(Y: T.Tensor((3000,), T.int32), blocks: T.int32, value: T.int32, late: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=2))
    cells = T.alloc_shared((2,), T.int32)
    seen: T.int32 = 0
    cells[T.cuda.thread_idx("x")] = 0
    T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 1:
        cells[1] = 7
        T.ptx.st.release.cta.shared.s32(cells.ptr_to([0]), value)
        if late > 0:
            cells[1] = 8  # [data-race]
    else:
        while seen == 0:
            T.ptx.ld.acquire.cta.shared.s32(seen, cells.ptr_to([0]))  # [deadlock]
        Y[T.cuda.block_idx("x")] = cells[1]


# A spin that gives up by itself is no deadlock.
# run -> finished
# prints Y = [0, 500]
@T.function
def patience(Y: T.Tensor((2,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tries: T.int32 = 0
    while T.cuda.atomic_add(Y.ptr_to([0]), 0) == 0 and tries < 500:
        tries += 1
    Y[1] = tries


# Every thread fences, but only one counts the block as done.
# run --set before=1,after=1 -> finished
# prints Y = [3, 2, 2]
# run --set before=1,after=1 --seed 1 -> finished
# run --set before=0,after=1 -> data-race
# run --set before=1,after=0 -> data-race
@T.function
def last_block(Parts: T.Tensor((3, 2), T.int32), Y: T.Tensor((3,), T.int32), before: T.int32, after: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=2))
    t = T.cuda.thread_idx("x")
    ticket = T.alloc_shared((1,), T.int32)
    Parts[T.cuda.block_idx("x"), t] = 1  # [data-race]
    if before > 0:
        T.cuda.thread_fence()
    T.cuda.cta_sync()
    if t == 0:
        ticket[0] = T.cuda.atomic_add(Y.ptr_to([0]), 1)
    T.cuda.cta_sync()
    if ticket[0] == 2:
        if after > 0:
            T.cuda.thread_fence()
        Y[1 + t] = Parts[0, t] + Parts[2, t]


# Lanes that draw tickets on their way to the exit wait for nobody, so the shuffle can do without them.
# run --set step=1 -> finished
# run --set step=0 -> barrier-divergence
@T.function
def tickets_are_no_spin(Y: T.Tensor((1,), T.int32), step: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    tries: T.int32 = 0
    if T.cuda.lane_id() == 0:
        x = T.cuda.__shfl_sync(T.uint32(3), tries, 0, 32)  # [barrier-divergence]
    else:
        while T.cuda.atomic_add(Y.ptr_to([0]), step) + tries < 10:
            tries += 1


# The slot is given back before it is read. That shows only if the writer polls before the next release.
# run --set early=1 --seed 1 -> data-race
# run --set early=0 --seed 1 -> finished
# run --set early=0 --seed 2 -> finished
@T.function
def slot_given_back_early(Y: T.Tensor((1,), T.int32), early: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=33))
    t = T.cuda.thread_idx("x")
    ring = T.alloc_shared((2,), T.int32)
    counts = T.alloc_shared((2,), T.int32)
    if t < 2:
        counts[t] = 0
    T.cuda.cta_sync()
    seen: T.int32 = -2
    for i in range(3):
        if t == 0:
            while seen < i - 1:
                T.ptx.ld.acquire.cta.shared.s32(seen, counts.ptr_to([1]))
            ring[i % 2] = i  # [data-race]
            T.ptx.red.release.cta.shared.add.s32(counts.ptr_to([0]), 1)
        if t == 32:
            while seen < i + 1:
                T.ptx.ld.acquire.cta.shared.s32(seen, counts.ptr_to([0]))
            if early > 0:
                T.ptx.red.release.cta.shared.add.s32(counts.ptr_to([1]), 1)
            Y[0] = ring[i % 2]
            if early <= 0:
                T.ptx.red.release.cta.shared.add.s32(counts.ptr_to([1]), 1)
