"""Loop forms: while loops over scalars, steps, break, continue and early return."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")


@T.function
def countdown(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
    i: T.int32 = n  # miss a: = n => = n + 1
    while i > 0:
        i -= 1
        Y[i] = X[n - 1 - i]  # error a: [out-of-bounds]


@T.function
def until_equal(X: T.Tensor((n,), T.float32)):
    i: T.int32 = 0
    while i != n:
        X[i] = T.float32(0)  # error a: [out-of-bounds]
        i += 1  # miss a: 1 => 2


@T.function
def forever_with_break(X: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=8, block=32))
    i: T.int32 = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    while True:
        if i >= n:  # miss a: >= => >
            break
        X[i] += T.float32(1)  # error a: [out-of-bounds]  # error b: [data-race]
        i += 256  # miss b: 256 => 128


@T.function
def flag_ends_the_loop(X: T.Tensor((n,), T.int32), At: T.Tensor((1,), T.int32)):
    i: T.int32 = 0
    done: T.bool = n == 0  # miss a: n == 0 => False
    while not done:
        if X[i] == 0:  # error a: [out-of-bounds]
            done = True
        else:
            i += 1
            done = i == n
    At[0] = i


@T.function
def two_ends_meet(X: T.Tensor((n,), T.float32)):
    lo: T.int32 = 0
    hi: T.int32 = n - 1  # miss a: n - 1 => n
    while lo < hi:
        held = X[lo]
        X[lo] = X[hi]  # error a: [out-of-bounds]
        X[hi] = held
        lo += 1
        hi -= 1


@T.function
def unrolled_by_four_with_a_tail(X: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=32))
    stride = T.cuda.grid_dim("x") * T.cuda.block_dim("x")
    i: T.int32 = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    while i + 3 * stride < n:  # miss a: 3 => 2
        for u in T.unroll(4):
            X[i + u * stride] *= T.float32(2)  # error a: [out-of-bounds]
        i += 4 * stride
    while i < n:
        X[i] *= T.float32(2)
        i += stride


@T.function
def unrolled_grid_stride(X: T.Tensor((n,), T.float32), blocks: T.int32):
    assert 1 <= blocks <= 4096, "bad grid"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=32))
    stride = T.cuda.grid_dim("x") * 32
    for base in T.serial(T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x"), n, step=4 * stride):  # miss a: 4 * stride => 4 * 32
        for u in T.unroll(4):
            if base + u * stride < n:
                X[base + u * stride] += T.float32(1)  # error a: [data-race]


@T.function
def grid_and_block_of_any_size(X: T.Tensor((n,), T.float32), blocks: T.int32, threads: T.int32):
    assert 1 <= blocks <= 65535 and 1 <= threads <= 1024, "bad launch"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=threads))
    first = T.cuda.block_idx("x") * T.cuda.block_dim("x") + T.cuda.thread_idx("x")  # miss a: block_dim => grid_dim
    for i in range(first, n, T.cuda.grid_dim("x") * T.cuda.block_dim("x")):
        X[i] += T.float32(1)  # error a: [data-race]


@T.function
def grid_stride_in_two_dimensions(X: T.Tensor((m, n), T.float32), gx: T.int32, gy: T.int32):
    assert 1 <= gx <= 1024 and 1 <= gy <= 1024, "bad grid"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(gx, gy), block=(8, 4)))
    y: T.int32 = T.cuda.block_idx("y") * 4 + T.cuda.thread_idx("y")
    while y < m:
        x: T.int32 = T.cuda.block_idx("x") * 8 + T.cuda.thread_idx("x")
        while x < n:
            X[y, x] += T.float32(1)  # error a: [data-race]
            x += gx * 8
        y += gy * 4  # miss a: gy => gx


@T.function
def chunk_per_thread(X: T.Tensor((n,), T.float32), blocks: T.int32):
    assert 1 <= blocks <= 1024, "bad grid"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=32))
    chunk = T.ceildiv(n, blocks * 32)
    start = (T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")) * chunk
    for i in range(start, T.min(start + chunk, n)):  # miss a: T.min(start + chunk, n) => start + chunk
        X[i] += T.float32(1)  # error a: [out-of-bounds]


@T.function
def balanced_split(X: T.Tensor((n,), T.float32), parts: T.int32):
    assert 1 <= parts <= 64, "bad count"
    for p in T.parallel(parts):
        start = p * (n // parts) + T.min(p, n % parts)
        count = n // parts + (1 if p < n % parts else 0)  # miss a: < => <=
        for i in range(start, start + count):
            X[i] += T.float32(1)  # error a: [out-of-bounds|data-race]


@T.function
def proportional_split(X: T.Tensor((n,), T.float32), parts: T.int32):
    assert 1 <= parts <= 64, "bad count"
    for p in T.parallel(parts):
        start = T.int32(T.int64(p) * n // parts)
        stop = T.int32(T.int64(p + 1) * n // parts)  # miss a: p + 1 => p + 2
        for i in range(start, stop):
            X[i] += T.float32(1)  # error a: [out-of-bounds|data-race]


@T.function
def remaining_shrinks(X: T.Tensor((n,), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((32,), T.float32)
    offset: T.int32 = 0
    remaining: T.int32 = n
    total: T.float32 = 0.0
    while remaining > 0:
        take = T.min(remaining, 32)
        if t < take:  # miss a: < => <=
            tile[t] = X[offset + t]  # error a: [out-of-bounds]
        T.cuda.cta_sync()
        for j in range(take):
            total += tile[j]  # error b: [data-race]
        T.cuda.cta_sync()  # miss b: => pass
        offset += take
        remaining -= take
    Y[t] = total


@T.function
def row_and_column_cursors(X: T.Tensor((m, n), T.float32), Y: T.Tensor((m * n,), T.float32)):
    row: T.int32 = 0
    col: T.int32 = 0
    for i in range(m * n):
        Y[i] = X[row, col]  # error a: [out-of-bounds]
        col += 1
        if col == n:  # miss a: == => >
            col = 0
            row += 1


@T.function
def running_offset(X: T.Tensor((m, n), T.float32), Y: T.Tensor((m * n,), T.float32)):
    at: T.int32 = 0  # miss a: = 0 => = 1
    for i in range(m):
        for j in range(n):
            Y[at] = X[i, j]  # error a: [out-of-bounds]
            at += 1


@T.function
def packed_triangle(X: T.Tensor((n, n), T.float32), Y: T.Tensor((m,), T.float32)):
    assert n <= 1024 and m == n * (n + 1) // 2, "Y must hold the triangle"
    for i in T.parallel(n):
        for j in range(i + 1):
            Y[i * (i + 1) // 2 + j] = X[i, j]  # miss a: (i + 1) => (i - 1)  # error a: [data-race]


@T.function
def packed_triangle_by_cursor(X: T.Tensor((n, n), T.float32), Y: T.Tensor((m,), T.float32)):
    assert n <= 1024 and m == n * (n + 1) // 2, "Y must hold the triangle"
    at: T.int32 = 0
    for i in range(n):
        for j in range(i + 1):  # miss a: i + 1 => n
            Y[at] = X[i, j]  # error a: [out-of-bounds]
            at += 1


@T.function
def skips_with_continue(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i >= n:
        return 0
    total: T.float32 = 0.0
    for d in range(-2, 3):
        if i + d < 0:  # miss a: < 0 => < -1
            continue
        if i + d >= n:
            break
        total += X[i + d]  # error a: [out-of-bounds]
    Y[i] = total


@T.function
def continue_passes_a_barrier(X: T.Tensor((n, 32), T.float32), Skip: T.Tensor((n, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    for row in range(n):
        if Skip[row, 0] != 0:  # miss a: row, 0 => row, t
            continue
        mirrored = X[row, 31 - t]
        T.cuda.cta_sync()  # error a: [barrier-divergence]
        X[row, t] = mirrored


@T.function
def first_match(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32)):
    found: T.int32 = -1
    for i in range(n):
        if X[i] == 7:
            found = i
            break
    if found >= 0:  # miss a: >= 0 => >= -1
        Y[found] = 1  # error a: [out-of-bounds]


@T.function
def insertion_sort(X: T.Tensor((n,), T.int32)):
    for i in range(1, n):
        key = X[i]
        j: T.int32 = i - 1
        while X[j] > key if j >= 0 else False:  # miss a: X[j] > key if j >= 0 else False => j >= 0 and X[j] > key  # error a: [out-of-bounds]
            X[j + 1] = X[j]
            j -= 1
        X[j + 1] = key


@T.function
def sift_down(Heap: T.Tensor((n,), T.int32)):
    assert n <= 1000000, "too large"
    at: T.int32 = 0
    while 2 * at + 1 < n:
        child: T.int32 = 2 * at + 1
        if child + 1 < n:  # miss a: < => <=
            if Heap[child + 1] > Heap[child]:  # error a: [out-of-bounds]
                child += 1
        if Heap[at] >= Heap[child]:
            break
        held = Heap[at]
        Heap[at] = Heap[child]
        Heap[child] = held
        at = child


@T.function
def partition(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32), pivot: T.int32):
    front: T.int32 = 0
    back: T.int32 = n - 1  # miss a: n - 1 => n
    for i in range(n):
        if X[i] < pivot:
            Y[front] = X[i]
            front += 1
        else:
            Y[back] = X[i]  # error a: [out-of-bounds]
            back -= 1


@T.function
def run_lengths(X: T.Tensor((n,), T.int32), Lengths: T.Tensor((n,), T.int32)):
    i: T.int32 = 0
    runs: T.int32 = 0
    while i < n:
        j: T.int32 = i + 1
        while j < n:  # miss a: < => <=
            if X[j] != X[i]:  # error a: [out-of-bounds]
                break
            j += 1
        Lengths[runs] = j - i
        runs += 1
        i = j


@T.function
def merge_passes(X: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.int32)):
    assert n <= 64, "too large"
    width: T.int32 = 1
    while width < n:
        for pair in T.parallel(T.ceildiv(n, 2 * width)):
            lo = pair * 2 * width
            mid = T.min(lo + width, n)
            hi = T.min(lo + 2 * width, n)  # miss a: T.min(lo + 2 * width, n) => lo + 2 * width
            a: T.int32 = lo
            b: T.int32 = mid
            for out in range(lo, hi):
                if (True if b >= hi else X[a] <= X[b]) if a < mid else False:  # error a: [out-of-bounds]
                    Y[out] = X[a]
                    a += 1
                else:
                    Y[out] = X[b]  # error a: [out-of-bounds]
                    b += 1
        for i in range(n):
            X[i] = Y[i]
        width *= 2


@T.function
def fenwick_add(Tree: T.Tensor((n,), T.int32), at: T.int32):
    assert 0 <= at < n, "outside"
    i: T.int32 = at + 1
    while i < n:  # miss a: < => <=
        Tree[i] += 1  # error a: [out-of-bounds]
        i += i & -i


@T.function
def ring_of_any_length(X: T.Tensor((n,), T.float32), Ring: T.Tensor((k,), T.float32)):
    assert k > 0, "empty ring"
    at: T.int32 = 0
    for i in range(n):
        Ring[at] = X[i]  # error a: [out-of-bounds]
        at = 0 if at + 1 == k else at + 1  # miss a: at + 1 == k => at == k


@T.function
def parallel_loop_skips(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
    for i in T.parallel(n):
        if i == 0:  # miss a: == 0 => < 0
            continue
        Y[i] = X[i - 1]  # error a: [out-of-bounds]


@T.function
def bound_in_a_scalar(X: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    size: T.int32 = n
    while size > 1:
        for i in range(size // 2):
            X[i] += X[size - 1 - i]  # miss a: size - 1 => size  # error a: [out-of-bounds]
        size = (size + 1) // 2


@T.function
def bound_beside_what_is_written(Counts: T.Tensor((2,), T.int32), X: T.Tensor((16,), T.int32)):
    for i in range(T.min(Counts[0], 16)):  # miss a: 16 => 17
        Counts[1] = X[i]  # error a: [out-of-bounds]


@T.function
def step_from_a_parameter(Y: T.Tensor((n,), T.int32), k: T.int32):
    for i in T.serial(0, n, step=k % 4 + 1):  # miss still: 4 + 1 => 4  # error still: [endless-loop]
        Y[i] = 0
