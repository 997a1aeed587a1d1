"""mbarriers and split named barriers: counts, phases, tokens, orders and lifetimes."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")


@T.inline
def set_up(barriers, slots, count):
    if T.cuda.thread_idx("x") == 0:
        for s in T.unroll(slots):
            T.ptx.mbarrier.init.shared.b64(barriers.ptr_to([s]), T.uint32(count))


@T.inline
def arrive(barriers, slot):
    T.ptx.mbarrier.arrive.shared.b64(barriers.ptr_to([slot]))


@T.function
def by_token(X: T.Tensor((n, 64), T.float32), Y: T.Tensor((n, 64), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((2, 64), T.float32)
    bar = T.alloc_shared((1,), T.uint64)
    set_up(bar, 1, 64)  # miss count: 64 => 65
    T.cuda.cta_sync()  # miss unseen: => pass
    token: T.uint64 = T.uint64(0)
    for i in range(n):
        s[i % 2, t] = X[i, t]  # miss one: i % 2 => 0
        T.ptx.mbarrier.arrive.shared.b64(token, bar.ptr_to([0]))  # error unseen: [barrier-misuse]
        done: T.uint32 = T.uint32(0)
        while done == 0:
            T.ptx.mbarrier.try_wait.shared.b64(done, bar.ptr_to([0]), token)  # error count: [deadlock]
        Y[i, t] = s[i % 2, 63 - t]  # miss one: i % 2 => 0  # error one: [data-race]


@T.function
def relaxed_with_fences(X: T.Tensor((32,), T.float32), Y: T.Tensor((32,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((32,), T.float32)
    bar = T.alloc_shared((1,), T.uint64)
    set_up(bar, 1, 32)
    T.cuda.cta_sync()
    done: T.uint32 = T.uint32(0)
    if T.cuda.warp_id() == 0:
        s[lane] = X[lane]
        T.ptx.fence.acq_rel.cta()  # miss release: => pass
        T.ptx.mbarrier.arrive.relaxed.cta.shared.b64(bar.ptr_to([0]))
    else:
        while done == 0:
            T.ptx.mbarrier.try_wait.parity.relaxed.cta.shared.b64(done, bar.ptr_to([0]), 0)
        T.ptx.fence.acq_rel.cta()  # miss acquire: => pass
        Y[lane] = s[31 - lane]  # error release: [data-race]  # error acquire: [data-race]


@T.function
def one_lane_waits_for_its_warp(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((32,), T.float32)
    full = T.alloc_shared((1,), T.uint64)
    empty = T.alloc_shared((1,), T.uint64)
    set_up(full, 1, 1)
    set_up(empty, 1, 1)
    T.cuda.cta_sync()
    for i in range(n):
        if T.cuda.warp_id() == 1:
            if lane == 3:
                T.cuda.mbarrier_wait(full.ptr_to([0]), i % 2)
            T.cuda.warp_sync()  # miss told: => pass
            Y[i, lane] = s[31 - lane]  # error told: [data-race|uninitialized-read]  # error done: [data-race]
            T.cuda.warp_sync()  # miss done: => pass
            if T.cuda.elect_sync():
                arrive(empty, 0)
        else:
            if T.cuda.elect_sync():
                T.cuda.mbarrier_wait(empty.ptr_to([0]), (i + 1) % 2)
            T.cuda.warp_sync()
            s[lane] = X[i, lane]
            T.cuda.warp_sync()
            if lane == 0:
                arrive(full, 0)


@T.function
def shuffle_holds_up_the_arrival(Y: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    lane = T.cuda.lane_id()
    bar = T.alloc_shared((1,), T.uint64)
    set_up(bar, 1, 1)
    T.cuda.cta_sync()
    if lane == 1:  # miss a: 1 => 99
        arrive(bar, 0)
    if lane == 0:
        T.cuda.mbarrier_wait(bar.ptr_to([0]), 0)  # error a: [deadlock]
    Y[lane] = T.cuda.warp_sum(lane)
    if lane == 99:  # miss a: 99 => 1
        arrive(bar, 0)


@T.function
def waits_twice_for_one_generation(W: T.Tensor((32,), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((32,), T.float32)
    bar = T.alloc_shared((1,), T.uint64)
    set_up(bar, 1, 32)
    T.cuda.cta_sync()
    if T.cuda.warp_id() == 0:
        s[lane] = W[lane]
        arrive(bar, 0)
    else:
        for i in range(n):
            T.cuda.mbarrier_wait(bar.ptr_to([0]), 0)  # miss a: ), 0) => ), i % 2)  # error a: [deadlock]
            Y[i, lane] = s[31 - lane]


@T.function
def arrives_twice_in_a_generation(X: T.Tensor((n, 64), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((2, 64), T.float32)
    full = T.alloc_shared((2,), T.uint64)
    empty = T.alloc_shared((2,), T.uint64)
    set_up(full, 2, 64)  # miss a: 64 => 32
    set_up(empty, 2, 32)
    T.cuda.cta_sync()
    if T.cuda.warp_id() == 0:
        for i in range(n):
            T.cuda.mbarrier_wait(empty.ptr_to([i % 2]), (i // 2 + 1) % 2)
            for half in T.unroll(2):
                s[i % 2, half * 32 + lane] = X[i, half * 32 + lane]
                arrive(full, i % 2)
    else:
        for j in range(n):
            T.cuda.mbarrier_wait(full.ptr_to([j % 2]), j // 2 % 2)  # error a: [barrier-misuse|deadlock]
            Y[j, lane] = s[j % 2, lane] + s[j % 2, 63 - lane]  # error a: [data-race|uninitialized-read]
            arrive(empty, j % 2)


@T.function
def a_ring_for_each_pair_of_warps(X: T.Tensor((n, 2, 32), T.float32), Y: T.Tensor((n, 2, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    lane = T.cuda.lane_id()
    pair = T.cuda.warp_id() // 2
    s = T.alloc_shared((3, 2, 32), T.float32)
    full = T.alloc_shared((6,), T.uint64)
    empty = T.alloc_shared((6,), T.uint64)
    if T.cuda.thread_idx("x") < 6:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([lane]), T.uint32(32))
        T.ptx.mbarrier.init.shared.b64(empty.ptr_to([lane]), T.uint32(32))
    T.cuda.cta_sync()
    for i in range(n):
        if T.cuda.warp_id() % 2 == 0:
            T.cuda.mbarrier_wait(empty.ptr_to([i % 3 * 2 + pair]), (i // 3 + 1) % 2)
            s[i % 3, pair, lane] = X[i, pair, lane]
            arrive(full, i % 3 * 2 + pair)
        else:
            T.cuda.mbarrier_wait(full.ptr_to([i % 3 * 2 + pair]), i // 3 % 2)
            Y[i, pair, lane] = s[i % 3, pair, 31 - lane]  # miss a: 3, pair => 3, 1 - pair  # error a: [data-race|uninitialized-read]
            arrive(empty, i % 3 * 2 + pair)


@T.function
def a_phase_bit_for_each_slot(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((3, 32), T.float32)
    full = T.alloc_shared((3,), T.uint64)
    empty = T.alloc_shared((3,), T.uint64)
    set_up(full, 3, 32)
    set_up(empty, 3, 32)
    T.cuda.cta_sync()
    if T.cuda.warp_id() == 1:
        phases: T.int32 = 0
        for j in range(n):
            T.cuda.mbarrier_wait(full.ptr_to([j % 3]), (phases >> (j % 3)) & 1)  # error a: [barrier-misuse]
            phases ^= 1 << (j % 3)  # miss a: (j % 3) => (j % 2)
            Y[j, lane] = s[j % 3, 31 - lane]  # error a: [data-race]
            arrive(empty, j % 3)
    else:
        for i in range(n):
            if i >= 3:
                T.cuda.mbarrier_wait(empty.ptr_to([i % 3]), (i // 3 - 1) % 2)
            s[i % 3, lane] = X[i, lane]
            arrive(full, i % 3)


@T.function
def unrolled_by_the_ring(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((4, 32), T.float32)
    full = T.alloc_shared((4,), T.uint64)
    empty = T.alloc_shared((4,), T.uint64)
    set_up(full, 4, 32)
    set_up(empty, 4, 32)
    T.cuda.cta_sync()
    if T.cuda.warp_id() == 0:
        for i in range(n):  # miss a: range(n) => range(n // 4 * 4)
            T.cuda.mbarrier_wait(empty.ptr_to([i & 3]), ((i >> 2) & 1) ^ 1)
            s[i & 3, lane] = X[i, lane]
            arrive(full, i & 3)
    else:
        for lap in range(T.ceildiv(n, 4)):
            for slot in T.unroll(4):
                if lap * 4 + slot < n:
                    T.cuda.mbarrier_wait(full.ptr_to([slot]), lap & 1)  # error a: [deadlock]
                    Y[lap * 4 + slot, lane] = s[slot, 31 - lane]
                    arrive(empty, slot)


@T.function
def nested_while_loops(X: T.Tensor((m, n, 32), T.float32), Y: T.Tensor((m, n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((2, 32), T.float32)
    full = T.alloc_shared((2,), T.uint64)
    empty = T.alloc_shared((2,), T.uint64)
    set_up(full, 2, 32)
    set_up(empty, 2, 32)
    T.cuda.cta_sync()
    tile: T.int32 = T.cuda.block_idx("x")
    uses: T.uint32 = T.uint32(0)
    while tile < m:
        step: T.int32 = 0
        while step < n:
            slot = T.Cast("int32", uses % 2)
            if T.cuda.warp_id() == 0:
                T.cuda.mbarrier_wait(empty.ptr_to([slot]), (uses // 2 + 1) % 2)  # error a: [deadlock|barrier-misuse]
                s[slot, lane] = X[tile, step, lane]
                arrive(full, slot)
            else:
                T.cuda.mbarrier_wait(full.ptr_to([slot]), uses // 2 % 2)  # error a: [barrier-misuse]
                Y[tile, step, lane] = s[slot, 31 - lane]  # error a: [data-race]
                arrive(empty, slot)
            uses += 1
            step += 1
        tile += 3  # miss a: tile += 3 => tile += 3; uses = T.uint32(0)


@T.function
def leaves_the_loop_on_a_sentinel(Stop: T.Tensor((n,), T.int32), Y: T.Tensor((n, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((32,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    empty = T.alloc_shared((1,), T.uint64)
    set_up(full, 1, 32)
    set_up(empty, 1, 32)
    T.cuda.cta_sync()
    for i in range(n):
        if Stop[i] != 0:  # miss a: != 0 => != 0 and T.cuda.warp_id() == 0
            break
        if T.cuda.warp_id() == 0:
            T.cuda.mbarrier_wait(empty.ptr_to([0]), (i + 1) % 2)
            s[lane] = i
            arrive(full, 0)
        else:
            T.cuda.mbarrier_wait(full.ptr_to([0]), i % 2)  # error a: [deadlock]
            Y[i, lane] = s[31 - lane]
            arrive(empty, 0)


@T.function
def initialized_once(Y: T.Tensor((n, 32), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    lane = T.cuda.lane_id()
    bar = T.alloc_shared((2,), T.uint64)
    for i in range(n):
        if lane == 0 and i == 0:  # miss again: i == 0 => i < 2
            T.ptx.mbarrier.init.shared.b64(bar.ptr_to([0]), T.uint32(32))  # error again: [barrier-misuse]
        T.cuda.warp_sync()
        T.ptx.mbarrier.arrive.shared.b64(bar.ptr_to([0]))  # miss never: [0] => [1]  # error never: [barrier-misuse]
        T.cuda.mbarrier_wait(bar.ptr_to([0]), i % 2)
        Y[i, lane] = i
        T.cuda.warp_sync()
    if lane == 0:
        bar[1] = T.uint64(0)  # miss touched: [1] => [0]  # error touched: [barrier-misuse]


@T.function
def meet_from_two_sites(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=96))
    lane = T.cuda.lane_id()
    s = T.alloc_shared((2, 32), T.float32)
    if T.cuda.warp_id() == 0:
        for i in range(n):
            s[i % 2, lane] = X[i, lane]
            T.ptx.bar.sync(T.uint32(3), T.uint32(64))
    elif T.cuda.warp_id() == 2:
        for j in range(n):  # miss short: (n) => (n + 1)
            T.ptx.bar.sync(T.uint32(3), T.uint32(64))  # error short: [deadlock]
            if j < n:
                Y[j, lane] = s[j % 2, 31 - lane]  # miss stale: j % 2 => (j + 1) % 2  # error stale: [data-race|uninitialized-read]


@T.function
def an_index_is_handed_over(Order: T.Tensor((n,), T.int32), X: T.Tensor((64,), T.float32), Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    slot = T.alloc_shared((1,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    empty = T.alloc_shared((1,), T.uint64)
    set_up(full, 1, 1)
    set_up(empty, 1, 1)
    T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 32:
        for j in range(n):
            T.cuda.mbarrier_wait(full.ptr_to([0]), j % 2)
            Y[j] = X[slot[0]]  # error a: [out-of-bounds]
            arrive(empty, 0)
    if T.cuda.thread_idx("x") == 0:
        for i in range(n):
            T.cuda.mbarrier_wait(empty.ptr_to([0]), (i + 1) % 2)
            slot[0] = Order[i] & 63  # miss a: 63 => 127
            arrive(full, 0)


@T.function
def later_loads_differ(Y: T.Tensor((2,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    slot = T.alloc_shared((1,), T.int32)
    full = T.alloc_shared((1,), T.uint64)
    empty = T.alloc_shared((1,), T.uint64)
    set_up(full, 1, 1)
    set_up(empty, 1, 1)
    if T.cuda.thread_idx("x") == 0:
        slot[0] = 0
    T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 32:
        before = slot[0]
        arrive(empty, 0)
        T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
        Y[slot[0] - before] = 1  # error: [out-of-bounds]
    if T.cuda.thread_idx("x") == 0:
        T.cuda.mbarrier_wait(empty.ptr_to([0]), 0)
        slot[0] = 5
        arrive(full, 0)


# Some lanes meet before the first arrival and after the last wait. In between, lane 0 would wait for lane 1 at the
# shuffle while that waits for lane 0's arrival.
@T.function
def some_lanes_meet_beside_a_gate(Y: T.Tensor((32,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    bar = T.alloc_shared((1,), T.uint64)
    set_up(bar, 1, 1)
    T.cuda.cta_sync()
    if t == 1:
        pass  # miss between: => T.cuda.mbarrier_wait(bar.ptr_to([0]), 0)  # error between: [deadlock|barrier-divergence]
    if t < 2:
        Y[t] = T.cuda.__shfl_xor_sync(T.uint32(3), t, 1, 32)  # error between: [deadlock|barrier-divergence]
    if t == 0:
        arrive(bar, 0)
    if t > 1:
        T.cuda.mbarrier_wait(bar.ptr_to([0]), 0)
    if t >= 30:
        Y[t] = T.cuda.__shfl_xor_sync(T.uint32(3 << 30), t, 1, 32)


# The race is there whether or not the loop ends, which a proof would assume.
@T.function
def race_in_an_endless_loop(Y: T.Tensor((64,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    s = T.alloc_shared((1,), T.int32)
    bar = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(bar.data, T.uint32(64))
    left: T.int32 = 16
    while left > 0:
        if t == 0:
            s[0] = 1  # error a: [data-race]
        T.cuda.cta_sync()
        Y[t] = s[0]
        T.cuda.cta_sync()  # miss a: => pass
