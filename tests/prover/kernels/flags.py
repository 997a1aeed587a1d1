"""Flags and counters in shared memory, with release and acquire."""

from tvm_tirx.script import tirx as T

n = T.dynamic("n")


@T.function
def one_flag(X: T.Tensor((32,), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((32,), T.float32)
    flag = T.alloc_shared((1,), T.int32)
    if T.cuda.thread_idx("x") == 0:
        flag[0] = 0  # miss set: = 0 => = 7
    T.cuda.cta_sync()
    seen: T.int32 = 0
    if T.cuda.warp_id() == 0:
        s[lane] = X[lane]
        T.cuda.warp_sync()  # miss alone: => pass
        if lane == 0:
            T.ptx.st.release.cta.shared.s32(flag.ptr_to([0]), 7)  # miss relaxed: release => relaxed  # miss other: 7 => 6
    else:
        while seen != 7:  # error other: [deadlock]
            T.ptx.ld.acquire.cta.shared.s32(seen, flag.ptr_to([0]))  # miss blind: acquire => relaxed  # error other: [deadlock]
        Y[lane] = s[31 - lane]  # error set: [data-race|uninitialized-read]  # error alone: [data-race]  # error relaxed: [data-race]  # error blind: [data-race]


@T.function
def counters_make_a_ring(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((3, 32), T.float32)
    counts = T.alloc_shared((2,), T.int32)
    if T.cuda.thread_idx("x") < 2:
        counts[lane] = 0
    T.cuda.cta_sync()
    seen: T.int32 = 0
    if T.cuda.warp_id() == 0:
        for i in range(n):
            T.ptx.ld.acquire.cta.shared.s32(seen, counts.ptr_to([1]))
            while seen < i - 2:  # miss ahead: 2 => 3
                T.ptx.ld.acquire.cta.shared.s32(seen, counts.ptr_to([1]))
            s[i % 3, lane] = X[i, lane]
            T.cuda.warp_sync()
            if lane == 0:
                T.ptx.st.release.cta.shared.s32(counts.ptr_to([0]), i + 1)
    else:
        for j in range(n):
            while True:
                T.ptx.ld.relaxed.cta.shared.s32(seen, counts.ptr_to([0]))  # error stuck: [deadlock]
                if seen > j:  # miss stuck: j => j + 1
                    break
                T.cuda.nano_sleep(20)
            T.ptx.fence.acq_rel.cta()  # miss unfenced: => pass
            Y[j, lane] = s[j % 3, 31 - lane]  # error ahead: [data-race]  # error unfenced: [data-race]
            T.cuda.warp_sync()
            if T.cuda.elect_sync():
                T.ptx.red.release.cta.shared.add.s32(counts.ptr_to([1]), 1)


@T.function
def every_thread_counts_in(X: T.Tensor((n, 64), T.float32), Y: T.Tensor((n, 64), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((2, 64), T.float32)
    count = T.alloc_shared((1,), T.int32)
    if t == 0:
        count[0] = 0
    T.cuda.cta_sync()
    for i in range(n):
        s[i % 2, t] = X[i, t]
        T.ptx.red.release.cta.shared.add.s32(count.ptr_to([0]), 1)
        seen: T.int32 = 0
        while seen < 64 * (i + 1):  # miss a: 64 * (i + 1) => 64 * i + 63
            T.ptx.ld.acquire.cta.shared.s32(seen, count.ptr_to([0]))
        Y[i, t] = s[i % 2, 63 - t]  # error a: [data-race|uninitialized-read]


# On a GPU only the threads that pass the left side count themselves in.
@T.function
def count_in_a_skipped_operand(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    count = T.alloc_shared((1,), T.int32)
    if t == 0:
        count[0] = 0
    T.cuda.cta_sync()
    if T.cuda.atomic_add(count.data, 1) >= 0 and t == 0:  # miss a: if => if t == 0 and  # unknown a: [deadlock]
        Y[0] = 1
    seen: T.int32 = 0
    while seen < 32:
        T.ptx.ld.acquire.cta.shared.s32(seen, count.data)
