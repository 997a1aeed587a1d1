"""Block and warp barriers: reductions, scans, sorts and pipelines."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")


@T.function
def reduce_interleaved(X: T.Tensor((n,), T.float32), Y: T.Tensor((m,), T.float32)):
    assert m == (n + 127) // 128, "one for each block"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=128))
    t = T.cuda.thread_idx("x")
    i = T.cuda.block_idx("x") * 128 + t
    s = T.alloc_shared((128,), T.float32)
    s[t] = X[i] if i < n else T.float32(0)
    step: T.int32 = 1
    while step < T.cuda.block_dim("x"):
        T.cuda.cta_sync()  # miss a: => pass
        if t % (2 * step) == 0:  # miss b: (2 * step) => step
            s[t] += s[t + step]  # error a: [data-race]  # error b: [data-race|out-of-bounds]
        step <<= 1
    if t == 0:
        Y[T.cuda.block_idx("x")] = s[0]


@T.function
def reduce_with_any_block(X: T.Tensor((n,), T.float32), Y: T.Tensor((1,), T.float32), threads: T.int32):
    assert 1 <= threads <= 256, "bad block"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=threads))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((256,), T.float32)
    s[t] = T.float32(0)
    for i in range(t, n, threads):
        s[t] += X[i]
    T.cuda.cta_sync()
    half: T.int32 = T.cuda.block_dim("x") // 2
    while half > 0:
        if t < half:  # miss a: < => <=
            s[t] += s[t + half]  # error a: [data-race|uninitialized-read|out-of-bounds]
        T.cuda.cta_sync()
        half //= 2
    if t == 0:
        Y[0] = s[0]


@T.function
def reduce_in_dynamic_memory(X: T.Tensor((m, n), T.float32), Y: T.Tensor((m,), T.float32)):
    assert 1 <= n <= 4096, "the row does not fit"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_tensor(ty_args=[T.Tensor((n,), T.float32, scope="shared.dyn")])
    for i in range(t, n, 32):
        s[i] = X[T.cuda.block_idx("x"), i]
    live: T.int32 = n
    while live > 1:
        T.cuda.cta_sync()
        half = (live + 1) >> 1  # miss a: live + 1 => live
        for j in range(t, live - half, 32):
            s[j] += s[j + half]  # error a: [data-race]
        live = half
    if t == 0:
        Y[T.cuda.block_idx("x")] = s[0]


@T.function
def reduce_last_warp(X: T.Tensor((128,), T.float32), Y: T.Tensor((1,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((128,), T.float32)
    s[t] = X[t]
    T.cuda.cta_sync()
    if t < 64:
        s[t] += s[t + 64]
    T.cuda.cta_sync()
    if t < 32:
        for level in T.unroll(6):
            v = s[t] + s[t + (32 >> level)]
            T.cuda.warp_sync()  # miss a: => pass
            s[t] = v  # error a: [data-race]
            T.cuda.warp_sync()
    if t == 0:
        Y[0] = s[0]


@T.function
def reduce_levels_by_parameter(X: T.Tensor((256,), T.float32), levels: T.int32):
    assert 0 <= levels <= 8, "bad depth"  # miss a: 8 => 9
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    for level in range(levels):
        half = 1 << (levels - 1 - level)
        if t < half:
            X[t] += X[t + half]  # error a: [out-of-bounds]
        T.cuda.cta_sync()


@T.function
def scan_of_any_length(X: T.Tensor((n,), T.float32)):
    assert n <= 1024, "one block"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=n))
    t = T.cuda.thread_idx("x")
    reach: T.int32 = 1
    while reach < n:
        add: T.float32 = 0.0
        if t >= reach:
            add = X[t - reach]
        T.cuda.cta_sync()  # miss a: => pass
        X[t] += add  # error a: [data-race]
        T.cuda.cta_sync()
        reach *= 2


@T.function
def blelloch_padded(X: T.Tensor((m, 128), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=64))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x")
    s = T.alloc_shared((131,), T.int32)
    s[t + (t >> 5)] = X[row, t]
    s[t + 64 + ((t + 64) >> 5)] = X[row, t + 64]
    offset: T.int32 = 1
    d: T.int32 = 64
    while d > 0:
        T.cuda.cta_sync()
        if t < d:
            a = offset * (2 * t + 1) - 1
            b = offset * (2 * t + 2) - 1
            s[b + (b >> 5)] += s[a + (a >> 5)]
        offset *= 2
        d >>= 1
    if t == 0:
        s[130] = 0
    d = 1
    while d < 128:
        offset >>= 1
        T.cuda.cta_sync()
        if t < d:
            p = offset * (2 * t + 1) - 1
            q = offset * (2 * t + 2) - 1
            held = s[p + (p >> 5)]
            s[p + (p >> 5)] = s[q + (q >> 5)]  # error a: [data-race]
            s[q + (q >> 5)] += held  # error a: [data-race]
        d *= 2
    T.cuda.cta_sync()  # miss a: => pass
    X[row, t] = s[t + (t >> 5)]
    X[row, t + 64] = s[t + 64 + ((t + 64) >> 5)]


@T.function
def blelloch_of_any_power(X: T.Tensor((n,), T.int32)):
    assert 2 <= n <= 512 and n & (n - 1) == 0, "not a power of two"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=256))
    t = T.cuda.thread_idx("x")
    offset: T.int32 = 1
    d: T.int32 = n >> 1
    while d > 0:
        T.cuda.cta_sync()
        if t < d:  # miss a: < => <=
            X[offset * (2 * t + 2) - 1] += X[offset * (2 * t + 1) - 1]  # error a: [out-of-bounds]
        offset *= 2
        d >>= 1


@T.function
def bitonic_by_xor(X: T.Tensor((m, 64), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((64,), T.int32)
    s[t] = X[T.cuda.block_idx("x"), t]
    T.cuda.cta_sync()
    for stage in range(1, 7):
        for sub in range(stage):
            other = t ^ (1 << (stage - 1 - sub))
            if other > t:  # miss a: > => !=
                a = s[t]
                b = s[other]
                if (a > b) == (t & (1 << stage) == 0):
                    s[t] = b  # error a: [data-race]
                    s[other] = a  # error a: [data-race]
            T.cuda.cta_sync()
    X[T.cuda.block_idx("x"), t] = s[t]


@T.function
def bitonic_by_launches(X: T.Tensor((n,), T.int32)):
    assert n & (n - 1) == 0 and n <= 32, "not a power of two"  # miss a: n & (n - 1) == 0 => n > 0
    size: T.int32 = 2
    while size <= n:
        gap: T.int32 = size >> 1
        while gap > 0:
            with T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32)):
                i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
                other = i ^ gap
                if i < n and other > i:
                    a = X[i]
                    b = X[other]  # error a: [out-of-bounds]
                    if (a > b) == (i & size == 0):
                        X[i] = b
                        X[other] = a
            gap >>= 1
        size <<= 1


@T.function
def bitonic_step(X: T.Tensor((n,), T.int32), gap: T.int32):
    assert gap > 0, "bad gap"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    other = i ^ gap  # miss a: ^ => +
    if other > i and other < n:
        a = X[i]
        b = X[other]
        X[i] = T.min(a, b)  # error a: [data-race]
        X[other] = T.max(a, b)  # error a: [data-race]


@T.function
def fft_of_any_power(X: T.Tensor((n,), T.float32)):
    assert n & (n - 1) == 0 and n <= 4096, "not a power of two"  # miss a: n & (n - 1) == 0 => n > 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    half: T.int32 = 1
    while half < n:
        for j in range(T.cuda.thread_idx("x"), n // 2, 32):
            top = j // half * 2 * half + j % half
            a = X[top]
            b = X[top + half]  # error a: [out-of-bounds]
            X[top] = a + b
            X[top + half] = a - b
        T.cuda.cta_sync()
        half *= 2


@T.function
def fft_on_the_cpu(X: T.Tensor((n,), T.float32)):
    assert n & (n - 1) == 0 and n <= 1 << 24, "not a power of two"  # miss a: n & (n - 1) == 0 => n > 0
    size: T.int32 = 2
    while size <= n:
        for start in range(0, n, size):
            for j in T.vectorized(size // 2):
                a = X[start + j]
                b = X[start + j + size // 2]  # error a: [out-of-bounds]
                X[start + j] = a + b
                X[start + j + size // 2] = a - b
        size *= 2


@T.function
def three_stage_pipeline(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    ring = T.alloc_shared((3, 32), T.float32)
    for early in T.unroll(2):  # miss b: 2 => 1
        if early < n:
            ring[early, t] = X[early, t]
    total: T.float32 = 0.0
    fill: T.int32 = 2
    drain: T.int32 = 0
    for i in range(n):
        T.cuda.cta_sync()
        if i + 2 < n:
            ring[fill, t] = X[i + 2, t]
        total += ring[drain, 31 - t]  # error a: [data-race]  # error b: [uninitialized-read]
        fill = 0 if fill == 2 else fill + 1  # miss a: == 2 => >= 1
        drain = (drain + 1) % 3
    Y[t] = total


@T.function
def buffers_swap_by_offset(X: T.Tensor((32,), T.float32), steps: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((64,), T.float32)
    source: T.int32 = 0
    target: T.int32 = 32
    s[t] = X[t]
    for _ in range(steps):
        T.cuda.cta_sync()
        s[target + t] = s[source + (t + 1) % 32] + s[source + t]  # error a: [data-race]
        held = source
        source = target
        target = held  # miss a: held => source
    X[t] = s[source + t]


@T.function
def buffer_chosen_by_parity(X: T.Tensor((32,), T.float32), steps: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    even = T.alloc_shared((32,), T.float32)
    odd = T.alloc_shared((32,), T.float32)
    even[t] = X[t]
    for i in range(steps):
        T.cuda.cta_sync()
        if i & 1 == 0:
            odd[t] = even[31 - t]
        else:
            even[t] = odd[31 - t]  # miss a: odd => even  # error a: [data-race]
    X[t] = odd[t] if steps > 0 and steps % 2 == 1 else even[t]


@T.function
def wavefront(Score: T.Tensor((n, n), T.int32)):
    assert n <= 256, "one block"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=256))
    i = T.cuda.thread_idx("x") + 1
    for diagonal in range(2, 2 * n - 1):
        j = diagonal - i
        if i < n and 1 <= j < n:
            Score[i, j] = T.max(Score[i - 1, j], Score[i, j - 1]) + Score[i - 1, j - 1]  # error a: [data-race]
        T.cuda.cta_sync()  # miss a: => pass


@T.function
def elimination(A: T.Tensor((n, n), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=(4, 8)))
    for p in range(n):
        for r in range(p + 1 + T.cuda.linear_thread_id(), n, 32):
            A[r, p] /= A[p, p]  # error a: [data-race]
        T.cuda.cta_sync()  # miss a: => pass
        for i in range(p + 1 + T.cuda.thread_idx("y"), n, 8):
            for j in range(p + 1 + T.cuda.thread_idx("x"), n, 4):
                A[i, j] -= A[i, p] * A[p, j]
        T.cuda.cta_sync()


@T.function
def until_nothing_changes(X: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    changed = T.alloc_shared((1,), T.int32)
    while True:
        if t == 0:
            changed[0] = 0  # error a: [data-race]
        least = T.min(X[t], X[(t + 1) % 32])
        T.cuda.cta_sync()
        if least < X[t]:
            X[t] = least
            T.cuda.atomic_add(changed.ptr_to([0]), 1)
        T.cuda.cta_sync()
        again = changed[0]
        T.cuda.cta_sync()  # miss a: => pass
        if again == 0:
            break


@T.function
def until_a_vote_fails(X: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    again: T.int32 = 1
    while again != 0:
        old = X[t]
        least = T.min(old, X[(t + 1) % 32])
        T.cuda.cta_sync()  # error a: [barrier-divergence]
        X[t] = least
        voted = T.cuda.syncthreads_or(least < old)
        again = T.int32(voted)  # miss a: voted => least < old


@T.function
def count_is_broadcast(Counts: T.Tensor((m,), T.int32), X: T.Tensor((m, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=32))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x")
    count = T.shared_scalar(T.int32)
    if t == 0:
        count = Counts[row]  # error a: [data-race]
    T.cuda.cta_sync()  # miss a: => pass
    for _ in range(count):
        mirrored = X[row, 31 - t]
        T.cuda.cta_sync()
        X[row, t] = mirrored
        T.cuda.cta_sync()


@T.function
def barrier_in_both_arms(X: T.Tensor((m, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=m, block=32))
    t = T.cuda.thread_idx("x")
    row = T.cuda.block_idx("x")
    s = T.alloc_shared((32,), T.float32)
    if row % 2 == 0:  # miss a: row => t
        s[t] = X[row, t]
        T.cuda.cta_sync()  # error a: [barrier-divergence]
    else:
        s[31 - t] = X[row, t]
        T.cuda.cta_sync()  # error a: [barrier-divergence]
    X[row, t] = s[(t + 1) % 32]


@T.function
def barrier_unless_last(X: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((32,), T.float32)
    for i in range(n):
        s[t] = X[i, t]  # error a: [data-race]
        T.cuda.cta_sync()
        X[i, t] = s[31 - t]
        if i + 1 < n:  # miss a: 1 => 2
            T.cuda.cta_sync()


@T.function
def refill_every_fourth(X: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((32,), T.float32)
    for i in range(n):
        if i % 4 == 0:
            T.cuda.cta_sync()  # miss a: => pass
            s[t] = X[i, t]  # error a: [data-race]
            T.cuda.cta_sync()
        X[i, t] = s[31 - t]


@T.function
def warps_own_their_rows(X: T.Tensor((m, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=(32, 4)))
    lane = T.cuda.thread_idx("x")
    warp = T.cuda.thread_idx("y")
    s = T.alloc_shared((4, 32), T.float32)
    for row in range(T.cuda.block_idx("x") * 4 + warp, m, 8):
        s[warp, lane] = X[row, lane]  # error a: [data-race]
        T.cuda.warp_sync()
        X[row, lane] = s[warp, 31 - lane]  # miss a: s[warp => s[3 - warp
        T.cuda.warp_sync()


@T.function
def across_the_grid(X: T.Tensor((64,), T.float32), steps: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32, cooperative=True))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    for _ in range(steps):
        v = X[63 - i]
        T.cuda.grid_sync()  # miss a: grid => cta
        X[i] = v  # error a: [data-race]
        T.cuda.grid_sync()


@T.function
def leaves_early(X: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i - T.cuda.thread_idx("x") >= n:  # miss a: - T.cuda.thread_idx("x") => + 0
        return 0
    T.cuda.cta_sync()  # warning a: [exit-before-barrier]
    if i < n:
        X[i] = T.float32(0)


@T.function
def grid_barrier_has_the_id_0():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cooperative=True))
    if T.cuda.thread_idx("x") < 64:
        T.ptx.bar.sync(T.uint32(1), T.uint32(64))  # miss a: (1) => (0)
    T.cuda.grid_sync()  # unknown a: [barrier-misuse]
