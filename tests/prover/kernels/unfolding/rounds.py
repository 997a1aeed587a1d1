"""Loops that the inputs decide, with faults that no early round shows."""

from tvm_tirx.script import tirx as T

n = T.dynamic("n")
CANCEL = "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"


@T.function
def persistent(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=32))
    t = T.cuda.thread_idx("x")
    line = T.alloc_shared((32,), T.float32)
    for tile in T.serial(T.cuda.block_idx("x"), n, step=3):  # miss a: =3 => =2  # miss b: n, => n + 1,
        line[t] = X[tile, t]  # error b: [out-of-bounds]  # error d: [data-race]
        T.cuda.cta_sync()
        Y[tile, t] = line[31 - t] + T.cuda.block_idx("x")  # error a: [data-race]  # miss c: Y[tile => Y[tile % 100  # error c: [data-race]
        if tile != -1:  # miss d: -1 => 50
            T.cuda.cta_sync()


@T.function
def tiles_of_a_matrix(Y: T.Tensor((n, 4, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=32))
    t = T.cuda.thread_idx("x")
    for tile in T.serial(T.cuda.block_idx("x"), 4 * n, step=3):  # miss a: 4 * n => 4 * n + T.Select(n > 30, 1, 0)
        T.cuda.cta_sync()
        Y[tile % n, tile // n, t] = tile  # error a: [out-of-bounds]  # miss b: tile // n => tile // n % 2  # error b: [data-race]


@T.function
def two_visits_of_one_block(Y: T.Tensor((n, 2), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    for row in range(n):
        if t == 0:
            Y[row, 0] = 1  # error a: [data-race]
        if t == 32 and row >= 40:
            Y[row - 40, 1] = 2  # miss a: 40, 1 => 40, 0
        T.cuda.warp_sync()


@T.function
def lanes_meet_in_a_later_visit(Y: T.Tensor((n, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    for row in range(n):
        Y[row, t] = t  # miss a: row, t => T.Select(row < 20, row, 20), (t + row) % 32  # error a: [data-race]


@T.function
def counter_wraps(Y: T.Tensor((n,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    for i in range(n):
        T.cuda.cta_sync()
        count = T.Cast("uint8", i + 1)
        Y[i] = 7 // (T.Cast("int32", count) + 1)  # miss a:  + 1) => )  # error a: [division-by-zero]


@T.function
def narrow_counter_wraps(Y: T.Tensor((n,), T.int32)):
    # tirx: assume n <= 20
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    count: T.uint8 = T.uint8(16)
    for i in range(n):
        T.cuda.cta_sync()
        Y[i] = 7 // (T.Cast("int32", count) + 1)  # miss a:  + 1) => )  # error a: [division-by-zero]
        count = count + T.uint8(16)


@T.function
def counter_overflows(Y: T.Tensor((n,), T.int32)):
    # tirx: assume n <= 20
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    total: T.int32 = 0
    for i in range(n):
        T.cuda.cta_sync()
        total = total + 100000000  # miss a: 100000000 => 120000000  # error a: [index-overflow]
        if total > 0:
            Y[i] = 1


@T.function
def pattern_breaks_late(Y: T.Tensor((n,), T.int32)):
    # tirx: assume n <= 20
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    at: T.int32 = 0
    for i in range(n):
        T.cuda.cta_sync()
        Y[at] = 1  # error a: [out-of-bounds]
        at = at + T.Select(i == -1, 2, 1)  # miss a: -1 => 15


@T.function
def value_is_lost_late(Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    held = T.alloc_local((2,), T.float32)
    held[0] = 1
    for i in range(n):
        T.cuda.cta_sync()
        Y[i] = held[0]
        if i == -1:  # miss a: -1 => 30
            held[0] = held[1]  # error a: [uninitialized-read]


@T.function
def elements_drift_apart(Y: T.Tensor((1, n), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    pair = T.alloc_local((1,), "int32x2")
    pair[0] = T.Broadcast(0, 2)
    for i in range(n):
        T.cuda.cta_sync()
        Y[T.Shuffle([pair[0]], [1]) - T.Shuffle([pair[0]], [0]), i] = 1  # error a: [out-of-bounds]
        pair[0] = T.Ramp(i, T.Select(i == -1, 1, 0), 2)  # miss a: -1 => 30


@T.function
def stage_and_phase(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=64))
    t = T.cuda.thread_idx("x")
    ring = T.alloc_shared((2, 32), T.float32)
    full = T.alloc_shared((2,), T.uint64)
    empty = T.alloc_shared((2,), T.uint64)
    if t == 0:
        for s in range(2):
            T.ptx.mbarrier.init.shared.b64(full.ptr_to([s]), T.uint32(32))
            T.ptx.mbarrier.init.shared.b64(empty.ptr_to([s]), T.uint32(32))
    T.cuda.cta_sync()
    count: T.int32 = 0
    if t < 32:
        for tile in T.serial(T.cuda.block_idx("x"), n, step=2):
            T.cuda.mbarrier_wait(empty.ptr_to([count % 2]), count // 2 % 2 ^ 1)  # error b: [deadlock]
            ring[count % 2, t] = X[tile, t]
            T.ptx.mbarrier.arrive.shared.b64(full.ptr_to([count % 2]))
            count = count + 1
    else:
        for tile in T.serial(T.cuda.block_idx("x"), n, step=2):  # miss b: n, => T.Select(n > 60, n - 8, n),
            T.cuda.mbarrier_wait(full.ptr_to([count % 2]), count // 2 % 2)
            Y[tile, t - 32] = ring[count % 2, t - 32]  # error a: [data-race]
            T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([count % 2]))
            count = count + 1  # miss a: count + 1 => (count + 1) % 30


@T.function
def stolen_tiles(Y: T.Tensor((n, 32), T.float32), Last: T.Tensor((n, 32), T.float32)):
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32))
    t = T.cuda.thread_idx("x")
    answer = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    has_work = T.alloc_local((1,), T.uint32)
    row = T.alloc_local((1,), T.uint32)
    handle = T.alloc_local((1,), "uint128")
    phase: T.int32 = 0
    has_work[0] = T.uint32(1)
    row[0] = T.Cast("uint32", T.cuda.block_idx("x"))
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    while has_work[0] != 0:
        if t == 0:
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(16))
            T.ptx[CANCEL](answer.ptr_to([0]), full.ptr_to([0]))
        Y[row[0], t] = T.Cast("float32", row[0])  # miss a: Y[row[0] => Y[row[0] // T.uint32(2)  # error a: [data-race]  # error b: [data-race]  # error c: [data-race]
        T.cuda.nano_sleep(1)  # miss b: => Last[t % 1, t] = Y[T.min(row[0] + T.uint32(1), T.Cast("uint32", n - 1)), t]  # miss c: => Y[row[0], 31 - t] = -1
        T.cuda.mbarrier_wait(full.ptr_to([0]), phase)
        phase = phase ^ 1
        T.ptx["ld.shared.b128"](handle[0], answer.ptr_to([0]))
        T.ptx["clusterlaunchcontrol.query_cancel.is_canceled.pred.b128"](has_work[0], handle[0])
        T.ptx["clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128"](row[0], handle[0], pred=has_work[0])
        T.ptx["fence.proxy.async.shared::cta"]()
        T.cuda.cta_sync()
