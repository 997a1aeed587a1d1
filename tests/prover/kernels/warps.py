"""Shuffles, votes and atomics."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")

ALL = 0xFFFFFFFF


@T.function
def block_sum_by_shuffles(X: T.Tensor((n,), T.float32), Y: T.Tensor((1,), T.float32), warps: T.int32):
    assert 1 <= warps <= 32, "bad block"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=warps * 32))
    t = T.cuda.thread_idx("x")
    parts = T.alloc_shared((32,), T.float32)
    v: T.float32 = 0.0
    for i in range(t, n, warps * 32):
        v += X[i]
    offset: T.int32 = 16
    while offset > 0:
        v += T.cuda.__shfl_down_sync(T.uint32(ALL), v, offset, 32)
        offset //= 2
    if t & 31 == 0:
        parts[t >> 5] = v
    T.cuda.cta_sync()
    if t < 32:
        v = parts[t] if t < warps else T.float32(0)  # miss a: < => <=  # error a: [uninitialized-read]
        for level in T.unroll(5):
            v += T.cuda.__shfl_down_sync(T.uint32(ALL), v, 16 >> level, 32)
        if t == 0:
            Y[0] = v


@T.function
def half_warps_take_rows(X: T.Tensor((m, 16), T.float32), Y: T.Tensor((m,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(m, 4), block=64))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x") * 4 + t // 16
    if row >= m:
        return 0
    v: T.float32 = X[row, t % 16]
    mask = T.uint32(0xFFFF) << T.uint32(t & 16)  # miss a: t & 16 => 0
    for level in T.unroll(4):
        v += T.cuda.__shfl_xor_sync(mask, v, 1 << level, 16)  # error a: [barrier-divergence]
    if t % 16 == 0:
        Y[row] = v


@T.function
def mask_from_a_ballot(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    mask = T.cuda.ballot_sync(T.uint32(ALL), i < n)  # miss a: < => <=
    if i < n:
        Y[i] = T.cuda.__shfl_sync(mask, X[i], 0, 32)  # error a: [barrier-divergence]
    T.cuda.cta_sync()


@T.function
def argmax_by_shuffles(X: T.Tensor((m, n), T.float32)):
    assert n >= 1, "empty rows"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=32))
    row = T.cuda.block_idx("x")
    best: T.float32 = X[row, 0]
    at: T.int32 = 0  # miss a: = 0 => = -1
    for j in range(T.cuda.lane_id(), n, 32):
        if X[row, j] > best:
            best = X[row, j]
            at = j
    for level in T.unroll(5):
        rival = T.cuda.__shfl_down_sync(T.uint32(ALL), best, 16 >> level, 32)
        where = T.cuda.__shfl_down_sync(T.uint32(ALL), at, 16 >> level, 32)
        if rival > best:
            best = rival
            at = where
    T.cuda.warp_sync()
    if T.cuda.lane_id() == 0:
        X[row, at] = T.float32(0)  # error a: [out-of-bounds]


@T.function
def indices_pass_by_shuffle(At: T.Tensor((n,), T.int32), X: T.Tensor((m, 32), T.float32), Y: T.Tensor((32,), T.float32)):
    # tirx: assume in_range(At, 0, m)
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    lane = T.cuda.lane_id()
    total: T.float32 = 0.0
    for base in range(0, n, 32):
        mine = At[base + lane] if base + lane < n else -1
        for j in range(T.min(32, n - base)):  # miss a: T.min(32, n - base) => 32
            total += X[T.cuda.__shfl_sync(T.uint32(ALL), mine, j, 32), lane]  # error a: [out-of-bounds]
    Y[lane] = total


@T.function
def compact_a_warp(X: T.Tensor((m, 32), T.int32), Y: T.Tensor((m, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=32))
    row = T.cuda.block_idx("x")
    lane = T.cuda.lane_id()
    keep = X[row, lane] > 0
    votes = T.cuda.ballot_sync(T.uint32(ALL), keep)
    rank = T.popcount(votes & ((T.uint32(1) << T.uint32(lane)) - T.uint32(1)))
    if keep:  # miss a: keep => lane >= 0
        Y[row, rank] = lane  # error a: [data-race]


@T.function
def first_lane_that_votes(X: T.Tensor((n,), T.int32), Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    lane = T.cuda.lane_id()
    for base in range(0, n, 32):
        votes = T.cuda.ballot_sync(T.uint32(ALL), X[base + lane] > 0 if base + lane < n else False)
        if votes != T.uint32(0):
            if lane == 0:
                Y[0] = X[base + T.int32(T.cuda.ffs_u32(votes)) - 1]  # miss a: - 1 => - 0  # error a: [out-of-bounds]
            break


@T.function
def one_lane_is_elected(Y: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    if T.cuda.elect_sync() != T.uint32(0):
        Y[T.cuda.warp_id()] += 1  # miss a: T.cuda.warp_id() => 0  # error a: [data-race]


@T.function
def block_reductions_share_scratch(X: T.Tensor((64,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    scratch = T.alloc_shared((2,), T.float32)
    top = T.cuda.cta_max(X[t], 2, scratch.ptr_to([0]))
    T.cuda.cta_sync()  # miss a: => pass
    X[t] = T.cuda.cta_sum(X[t] - top, 2, scratch.ptr_to([0]))  # error a: [data-race]


@T.function
def append_by_ticket(X: T.Tensor((n,), T.int32), Y: T.Tensor((m,), T.int32), Count: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=8, block=32))
    for i in range(T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x"), n, 256):
        if X[i] > 0:
            slot = T.cuda.atomic_add(Count.ptr_to([0]), 1)
            if 0 <= slot < m:  # miss a: < m => <= m
                Y[slot] = i  # error a: [out-of-bounds]


@T.function
def append_from_zero(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32), Count: T.Tensor((1,), T.int32)):
    # tirx: assume Count[0] == 0  # miss a: == 0 => <= 1
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i < n:
        if X[i] > 0:
            Y[T.cuda.atomic_add(Count.ptr_to([0]), 1)] = i  # error a: [out-of-bounds]


@T.function
def append_after_clearing(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32), Count: T.Tensor((1,), T.int32)):
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1)):
        Count[0] = 0  # miss a: = 0 => = 1
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32)):
        i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
        if i < n:
            if X[i] > 0:
                Y[T.cuda.atomic_add(Count.ptr_to([0]), 1)] = i  # error a: [out-of-bounds]


@T.function
def queue_in_shared_memory(X: T.Tensor((m, 64), T.int32), Y: T.Tensor((m, 64), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=64))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x")
    queue = T.alloc_shared((64,), T.int32)
    count = T.alloc_shared((1,), T.int32)
    if t == 0:
        count[0] = 0
    T.cuda.cta_sync()
    if X[row, t] > 0:
        queue[T.cuda.atomic_add(count.ptr_to([0]), 1)] = X[row, t]
    T.cuda.cta_sync()
    if t < count[0]:  # miss a: < => <=
        Y[row, t] = queue[t]  # unknown: [uninitialized-read]  # error a: [uninitialized-read]


@T.function
def blocks_take_work(X: T.Tensor((m, 32), T.float32), Next: T.Tensor((1,), T.int32)):
    # tirx: assume Next[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=32))
    t = T.cuda.thread_idx("x")
    job = T.alloc_shared((1,), T.int32)
    while True:
        if t == 0:
            job[0] = T.cuda.atomic_add(Next.ptr_to([0]), 1)  # error a: [data-race]
        T.cuda.cta_sync()
        row = job[0]
        T.cuda.cta_sync()  # miss a: => pass
        if row >= m:
            break
        X[row, t] += T.float32(1)


@T.function
def maximum_by_cas(X: T.Tensor((n,), T.int32), Top: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i < n:
        seen: T.int32 = T.cuda.atomic_add(Top.ptr_to([0]), 0)  # miss a: T.cuda.atomic_add(Top.ptr_to([0]), 0) => Top[0]  # error a: [data-race]
        while seen < X[i]:
            old = T.cuda.atomic_cas(Top.ptr_to([0]), seen, X[i])
            if old == seen:
                break
            seen = old


@T.function
def winner_of_a_cas_writes(At: T.Tensor((n,), T.int32), Seen: T.Tensor((m,), T.int32), Parent: T.Tensor((m,), T.int32)):
    # tirx: assume in_range(At, 0, m)
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i < n:
        if T.cuda.atomic_cas(Seen.ptr_to([At[i]]), 0, 1) == 0:  # miss a: 0, 1) => 0, 0)
            Parent[At[i]] = i  # error a: [data-race]


@T.function
def histogram_per_warp(X: T.Tensor((n,), T.uint32), Bins: T.Tensor((k,), T.int32)):
    assert 1 <= k <= 512, "bad bins"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=64))
    t = T.cuda.thread_idx("x")
    local = T.alloc_shared((1024,), T.int32)
    for b in range(t, 2 * k, 64):  # miss a: 2 * k => k
        local[b] = 0
    T.cuda.cta_sync()
    for i in range(T.cuda.block_idx("x") * 64 + t, n, 256):
        T.cuda.atomic_add(local.ptr_to([t // 32 * k + T.int32(X[i] % T.uint32(k))]), 1)
    T.cuda.cta_sync()
    for c in range(t, k, 64):
        T.cuda.atomic_add(Bins.ptr_to([c]), local[c] + local[k + c])  # error a: [uninitialized-read]


@T.function
def compact_by_scan(X: T.Tensor((64,), T.int32), Y: T.Tensor((64,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((64,), T.int32)
    s[t] = 1 if X[t] > 0 else 0
    for level in T.unroll(6):
        T.cuda.cta_sync()
        add = s[t - (1 << level)] if t >= (1 << level) else 0
        T.cuda.cta_sync()
        s[t] += add
    if X[t] > 0:
        Y[s[t] - 1] = t  # unknown: [data-race]  # miss a: - 1 => - 2  # error a: [out-of-bounds]


@T.function
def compact_by_counting(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i < n:
        before: T.int32 = 0
        for j in range(i):
            if X[j] > 0:  # miss a: > 0 => > 1
                before += 1
        if X[i] > 0:
            Y[before] = i  # error a: [data-race]


# A block takes three rows, and its last threads start on the next block's first row.
@T.function
def spare_threads_repeat_a_row(X: T.Tensor((12, 132), T.float32), Y: T.Tensor((12, 132), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=416))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x") * 3 + t // 132
    if row < 12:
        top: T.float32 = X[row, t % 132]
        top = T.max(top, T.cuda.__shfl_xor_sync(T.uint32(0xFFFFFFFF), top, 1, 32))
        top = T.max(top, T.cuda.__shfl_xor_sync(T.uint32(0xFFFFFFFF), top, 2, 32))  # miss wide: 2, 32 => 4, 32
        Y[row, t % 132] = T.reinterpret(top, ty="uint32") >> 23  # warning: [same-value-race]  # error wide: [data-race|uninitialized-read]


@T.function
def a_warp_finishes_by_itself(Y: T.Tensor((64,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    if t < 32:  # miss split: 32 => 16
        T.cuda.cta_sync()  # warning: [exit-before-barrier]  # error split: [barrier-divergence]  # error wide: [barrier-divergence]
    Y[t] = T.cuda.warp_sum(t)
    if t >= 32:
        T.cuda.warp_sync()  # miss wide: warp_sync => cta_sync
        T.gpu_thread_return()
