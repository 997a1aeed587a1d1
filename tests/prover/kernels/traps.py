"""Faults that a slightly careless argument would prove away."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")


@T.function
def later_extent_bounds_nothing(A: T.Tensor((100,), T.int32), B: T.Tensor((4,), T.int32)):
    c: T.int32 = 0
    for i in range(100):
        B[c] = 1  # error: [out-of-bounds]
        c = c + (A[i] & 1) + 1
    later = T.alloc_local((c + 1,), T.int32)


@T.function
def atomic_sees_its_own_statement(B: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((1,), T.int32)
    v: T.int32[1]
    v[0] = 1  # miss a: => pass
    if t == 0:
        s[0] = 0
    T.cuda.cta_sync()
    B[t] = T.cuda.atomic_add(s.ptr_to([0]), v[0])  # error a: [uninitialized-read]


@T.function
def atomic_sees_a_later_statement(B: T.Tensor((64,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((1,), T.int32)
    v: T.int32[1]
    if t == 0:
        s[0] = 0
    T.cuda.cta_sync()
    B[t] = T.cuda.atomic_add(s.ptr_to([0]), 1)  # error: [uninitialized-read]
    T.cuda.atomic_add(s.ptr_to([0]), v[0])


@T.function
def step_is_read_again():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((1,), T.int32)
    if t == 0:
        s[0] = 1
    T.cuda.cta_sync()
    for i in T.serial(0, 4, step=s[0]):
        T.cuda.cta_sync()
    T.cuda.cta_sync()  # miss a: => pass
    if t == 0:
        s[0] = 2  # error a: [data-race]


@T.function
def loop_moves_its_own_end(X: T.Tensor((8,), T.int32)):
    end: T.int32 = 8
    for i in range(end):  # unknown: [unsupported]
        X[i] = 0
        end += 1


@T.function
def assumption_comes_too_late(q: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    T.assume(q >= 32)  # miss a: => pass
    if T.cuda.thread_idx("x") < q:
        T.cuda.cta_sync()  # error a: [barrier-divergence]
    T.cuda.cta_sync()
    T.assume(q >= 32)


@T.function
def second_launch_is_refused(B: T.Tensor((4,), T.int32)):
    for i in range(2):
        with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=512 + 512 * i)):  # miss a: 512 * i => 1024 * i  # error a: [invalid-launch]
            x = B[0]


@T.function
def unreached_shared_memory_counts(B: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))  # error a: [invalid-launch]
    used = T.alloc_shared((8192,), T.int32)
    if T.cuda.thread_idx("x") > 63:
        spare = T.alloc_shared((4096,), T.int32)  # miss a: 4096 => 4097


@T.function
def distance_of_a_lane_overflows(B: T.Tensor((4,), T.int32)):
    x = B[T.Ramp(-(1 << 30), 1 << 29, 3) // T.Broadcast(1 << 30, 3) + T.Broadcast(1, 3)]  # miss a: 1 << 29 => 1 << 30  # error a: [index-overflow]


@T.function
def nans_have_signs(X: T.Tensor((2,), T.float32), Y: T.Tensor((1,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    x = X[T.cuda.thread_idx("x")]
    if T.isnan(x):
        Y[0] = T.copysign(T.float32(1), x)  # unknown: [data-race]


@T.function
def nans_are_one_value(X: T.Tensor((2,), T.float32), Y: T.Tensor((1,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    x = X[T.cuda.thread_idx("x")]
    if T.isnan(x):
        Y[0] = x  # warning: [same-value-race]


@T.function
def warp_sum_overflows(A: T.Tensor((32,), T.int32), B: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    total = T.cuda.warp_sum((A[T.cuda.thread_idx("x")] & 1) + 1000000)  # miss a: 1000000 => 100000000  # error a: [index-overflow]
    if total == 32:
        x = B[0]


@T.function
def block_sum_overflows(A: T.Tensor((64,), T.int32), B: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    scratch = T.alloc_shared((2,), T.int32)
    total = T.cuda.cta_sum((A[T.cuda.thread_idx("x")] & 1) + 30000000, 2, scratch.ptr_to([0]))  # miss a: 30000000 => 40000000  # error a: [index-overflow]
    if total == 32:
        x = B[0]


@T.function
def bound_is_read_in_the_loop(A: T.Tensor((16,), T.int32)):
    S = T.alloc_local((64,), T.int32)
    S[0] = A[0] % 64
    x: T.int32 = A[1] % 64
    for i in range(100):
        if x >= 0 and x < 77:
            limit = S[0]
            if x < limit:
                x = x + (A[i % 16] & 1)
            w = A[T.max(x - limit, 0)]  # error: [out-of-bounds]


@T.function
def nans_have_payloads(X: T.Tensor((2,), T.float32), B: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    if T.isnan(X[0]) and T.isnan(X[1]):
        B[T.cuda.float_as_uint(X[0]) - T.cuda.float_as_uint(X[1])] = 0  # unknown: [out-of-bounds]


@T.ir_module
class OutlivesItsScope:
    @T.function(private=True)
    def scratch() -> T.Ptr(T.int32):
        s = T.alloc_shared((4,), T.int32)
        return s.ptr_to([0])

    @T.function
    def run(B: T.Tensor((4,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        p = OutlivesItsScope.scratch()  # unknown: [unsupported]
        w = T.decl_tensor(p, ty_args=[T.Tensor((4,), T.int32)])
        w[0] = 0
        a = w[0]
        for i in range(100):
            B[w[0] - a] = 1
            w[0] = 9


@T.function
def shuffle_in_an_arm(B: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    B[t] = T.Select(t < 16, T.cuda.__shfl_down_sync(T.uint32(0xFFFFFFFF), t, 16, 32), 0)  # unknown: [unsupported]
    T.cuda.cta_sync()


@T.function
def barrier_after_and(B: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    if t < 16 and T.cuda.syncthreads_or(B[0]) != 0:  # unknown: [unsupported]
        B[t + 1] = 1
    T.cuda.cta_sync()


@T.function
def shuffle_in_a_bound(B: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    for i in range(T.cuda.__shfl_xor_sync(T.uint32(0xFFFFFFFF), t, 1, 32)):  # unknown: [unsupported]
        B[t] = i
    T.cuda.cta_sync()


@T.function
def assumption_on_a_counter(B: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    for i in range(T.cuda.thread_idx("x") % 4):  # miss a: % 4 => % 8
        T.assume(i < 4)  # error a: [assertion]
        x = B[i]


@T.function
def spins_for_ever():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    s = T.alloc_shared((1,), T.int32)
    if T.cuda.thread_idx("x") == 0:
        s[0] = 0
    T.cuda.cta_sync()
    while T.cuda.atomic_add(s.ptr_to([0]), 0) == 0:  # error: [deadlock]
        T.evaluate(0)


@T.function
def precondition_shifts_far(B: T.Tensor((4,), T.int32), a: T.int32, u: T.int64):
    # tirx: assume 0 <= a <= 31 and u == 1 << a  # miss a: 31 => 40
    if u > 4000000000:
        B[4] = 0  # error a: [out-of-bounds]


@T.function
def maximum_of_two_zeros(X: T.Tensor((32,), T.float32), Y: T.Tensor((1,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    Y[0] = T.cuda.warp_max(T.copysign(T.float32(0), T.float32(t - 16)))  # warning: [same-value-race]


@T.function
def expected_value_overflows(B: T.Tensor((32,), T.int32), a: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    T.cuda.atomic_cas(B.ptr_to([0]), a + 1, 0)  # error: [index-overflow]
    if B[0] > 0:
        B[1] = 0


@T.function
def bytes_outnumber_elements(X: T.Tensor((m, n), T.float32)):
    assert m > 0 and n > 0 and n < 100000, "bad shape"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    V = T.decl_tensor(X.data, ty_args=[T.Tensor((m, n * 4), T.uint8)])
    V[T.int64(m - 1), n * 4 - 1] = T.uint8(0)  # miss a: T.int64(m - 1) => m - 1  # error a: [index-overflow]


@T.function
def update_spreads_a_bad_byte(B: T.Tensor((1,), T.uint8)):
    S = T.alloc_local((4,), T.int32)
    V = S.view("uint8")
    u: T.uint8
    S[0] = 0
    V[0] = u
    S[0] = S[0] * 257
    B[0] = V[1]  # error: [uninitialized-read]


@T.ir_module
class StaticSharedMemory:
    @T.function(private=True)
    def mirror(t: T.int32) -> T.int32:
        s = T.alloc_shared((32,), T.int32)
        T.cuda.cta_sync()  # miss a: => pass
        s[t] = t  # error a: [data-race]
        T.cuda.cta_sync()
        return s[31 - t]

    @T.function
    def run(B: T.Tensor((32,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
        t = T.cuda.thread_idx("x")
        B[t] = StaticSharedMemory.mirror(t) + StaticSharedMemory.mirror(t)


@T.function
def divides_by_an_exclusive_or(B: T.Tensor((1,), T.int32), a: T.int32, b: T.int32, c: T.int32, d: T.int32):
    # tirx: assume -9 <= a <= -1 and 0 <= b <= 1000 and -9 <= c <= -1 and 0 <= d <= 1000
    if d != 0 and (c ^ b) != 0 and ((d + 12) ^ (d + 12)) > (c ^ b) and ((d + 12) ^ (d + 12)) > a:
        if T.truncmod(c, c ^ b) >= -5:
            B[1] = 0  # error: [out-of-bounds]


@T.function
def assert_covers_only_what_follows(X: T.Tensor((n,), T.int32)):
    assert n <= 100, "too large"  # miss a: => assert n * 4 > 0, "empty"  # error a: [index-overflow]
    assert n <= 100, "too large"


@T.function
def lanes_choose_different_pointers(A: T.Tensor((32,), T.int32), B: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    p = T.if_then_else(t < 16, A.data, B.data)
    cells = T.decl_tensor(p, ty_args=[T.Tensor((32,), T.int32)])
    cells[t % 16] = t  # miss a: t % 16 => t % 8  # error a: [data-race]


@T.function
def tests_its_address_for_null(X: T.Tensor((4,), T.int32)):
    if T.reinterpret(X.data, ty="uint64") == T.uint64(0):
        X[0] = 1  # error: [out-of-bounds]


# A thread may be many iterations ahead of another, since the store in the loop resets no counter.
@T.function
def tickets_of_two_iterations_mix(Y: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((32,), T.int32)
    s[t] = 0
    T.cuda.cta_sync()
    for i in range(100):
        s[t] = 0  # miss a: => pass
        T.cuda.cta_sync()  # miss a: => pass
        ticket = T.cuda.atomic_add(s.ptr_to([0]), 1)
        if i == 0:
            x = Y[ticket]  # error a: [out-of-bounds]
        T.cuda.cta_sync()  # miss a: => if t > 0: s[t] = 0


@T.function
def leader_leaves_the_loop(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    wins: T.int32 = 0
    for i in range(100):
        if wins != 0 and wins != i:
            x = Y[1]
        wins += T.Cast("int32", T.cuda.elect_sync())  # unknown a: [unsupported]
        if i >= 1 and T.cuda.warp_id() == 0:  # miss a: warp_id() == 0 => lane_id() == 5
            T.gpu_thread_return()


@T.function
def other_arm_comes_first(Y: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    if t < 16:
        Y[t] = T.cuda.__shfl_sync(T.uint32(0xFFFF), t, 0, 32)
    else:
        Y[t] = T.cuda.__shfl_sync(T.uint32(0xFFFF0000), t, 16, 32)  # miss a: 0xFFFF0000 => 0xFFFFFFFF  # error a: [barrier-divergence]


@T.function
def overflow_is_copied(X: T.Tensor((4,), T.int32), a: T.int32):
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1)):
        X[0] = a // 2 + 1  # miss a: a // 2 => a  # error a: [index-overflow]
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1)):
        s = T.alloc_shared((4,), T.int32)
        T.ptx["cp.async.cg.shared.global"](s.data, X.data, 16)
        T.ptx.cp.async_.commit_group()
        T.ptx.cp.async_.wait_group(0)
        if s[0] > 0:
            T.cuda.nano_sleep(1)


@T.function
def address_is_flattened(X: T.Tensor((65536, 65536), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    T.cuda.atomic_add(X.ptr_to([32767, 0]), 1)  # miss a: 32767 => 32768  # error a: [index-overflow]


@T.function
def cluster_is_too_large(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(8, 8), block=1, cluster=(4, 4)))  # miss a: (4, 4) => (4, 8)  # error a: [invalid-launch]
    x = Y[0]


@T.function
def element_of_twelve_bytes(B: T.Tensor((64,), T.float16)):
    V = T.decl_tensor(B.ptr_to([2]), ty_args=[T.Tensor((1,), "float16x6")])  # miss a: [2] => [1]
    x = V[0]  # error a: [misaligned-access]


@T.function
def two_negative_extents(a: T.int32):
    # tirx: assume 1 <= a <= 4 and a != 0  # miss a: 1 <= a => -4 <= a
    L = T.alloc_local((a, a), T.int32)
    V = T.decl_tensor(L.data, ty_args=[T.Tensor((1,), T.int32)])
    V[0] = 1  # error a: [out-of-bounds]


@T.function
def byte_is_no_bool(B: T.Tensor((1,), T.uint8), Y: T.Tensor((2,), T.int32)):
    Y[T.Cast("int32", T.Cast("bool", B[0]))] = 0  # miss a: T.Cast("bool", B[0]) => T.reinterpret(B[0], ty="bool")  # unknown a: [unsupported]


@T.function
def other_addresses_are_no_test_for_null(X: T.Tensor((4,), T.int32)):
    if T.reinterpret(X.data, ty="uint64") <= T.uint64(64) or T.reinterpret(X.data, ty="uint64") != T.uint64(64):  # miss a: != T.uint64(64) => != T.uint64(0)
        X[0] = 1  # error a: [out-of-bounds]
