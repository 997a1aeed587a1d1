"""What one thread computes, and what lies around a launch."""

from tvm_tirx.script import tirx as T

n = T.dynamic("n")
FULL = 0xFFFFFFFF


@T.function
def step_is_positive(X: T.Tensor((32,), T.float32), step: T.int32):
    # tirx: assume 0 <= step <= 1
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    for i in T.serial(0, 4, step=step + 1):  # miss a: step + 1 => step  # error a: [endless-loop]
        if X[0] * 2 > 1:
            T.cuda.cta_sync()


@T.function
def step_of_a_loop_that_never_runs(X: T.Tensor((32,), T.float32), parts: T.int32):
    # tirx: assume 0 <= parts <= 4
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    for i in T.serial(0, parts, step=8 // (parts + 1)):  # miss a: (parts + 1) => parts  # error a: [division-by-zero]
        X[i] = 0


@T.function
def tickets_are_no_poll(Count: T.Tensor((2,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    while T.cuda.atomic_add(Count.ptr_to([0]), 1) < 100:  # miss a: 1) => 0)  # unknown a: [unsupported]  # unknown b: [unsupported]
        T.cuda.cta_sync()
        T.cuda.nano_sleep(1)  # miss b: => T.cuda.atomic_add(Count.ptr_to([0]), -1)


@T.function
def poll_is_passed_on(Flag: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    seen = T.alloc_shared((1,), T.int32)
    goes_on: T.int32 = 1
    while goes_on != 0:  # unknown a: [unsupported]
        if T.cuda.thread_idx("x") == 0:
            seen[0] = T.cuda.atomic_add(Flag.ptr_to([0]), 1)  # miss a: 1) => 0)
        T.cuda.cta_sync()
        goes_on = T.Select(seen[0] < 5, 1, 0)
        T.cuda.cta_sync()


@T.function
def second_launch_waits(X: T.Tensor((32,), T.int32), Y: T.Tensor((32,), T.int32), W: T.Tensor((32,), T.int32)):
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32)):
        T.ptx.griddepcontrol.launch_dependents()
        X[T.cuda.thread_idx("x")] = W[0]
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32, programmatic_stream_serialization=True)):
        t = T.cuda.thread_idx("x")
        weight: T.int32 = W[t]  # miss a: W[t] => X[t]  # unknown a: [unsupported]
        T.cuda.nano_sleep(1)  # miss b: => W[t] = 1  # unknown b: [unsupported]
        T.ptx.griddepcontrol.wait()
        Y[t] = X[t] ^ weight


@T.function
def host_reads_what_a_launch_wrote(At: T.Tensor((1,), T.int32), Other: T.Tensor((1,), T.int32), Y: T.Tensor((4,), T.int32)):
    # tirx: assume in_range(At, 0, 4)
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1)):
        Other[0] = 4  # miss a: Other => At
    Y[At[0]] = 1  # error a: [out-of-bounds]


@T.function
def bytes_on_both_sides_of_a_base(Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    if n >= 8 and n % 4 == 1:
        if T.cuda.thread_idx("x") == 0:
            Y[T.Ramp(n - 5, 1, 4)] = T.Broadcast(T.float32(1), 4)
        else:
            Y[n - 1] = 2  # miss a: n - 1 => n - 2  # error a: [data-race]


@T.function
def vector_straddles_a_base(Y: T.Tensor((64,), T.float32), at: T.int32):
    # tirx: assume 1 <= at <= 33 and at % 4 == 1
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    if T.cuda.thread_idx("x") == 0:
        Y[T.Ramp(at - 1, 1, 4)] = T.Broadcast(T.float32(1), 4)
    else:
        Y[at + 3] = 2  # miss a: at + 3 => at + 2  # error a: [data-race]


@T.function
def vector_straddles_two_cells(Y: T.Tensor((2,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    pairs = T.alloc_local((2,), "float32x2")
    singles = T.decl_tensor(pairs.data, ty_args=[T.Tensor((4,), T.float32, scope="local")])
    pairs[0] = T.Broadcast(T.float32(1), 2)
    Y[T.Ramp(0, 1, 2)] = singles[T.Ramp(0, 1, 2)]  # miss a: singles[T.Ramp(0 => singles[T.Ramp(1  # error a: [uninitialized-read]


@T.function
def sound_elements_differ(X: T.Tensor((2,), T.float32), Y: T.Tensor((1,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    junk = T.alloc_local((1,), T.float32)
    pair = T.alloc_local((1,), "float32x2")
    pair[0] = T.Shuffle([X[T.cuda.thread_idx("x") // 64], junk[0]], [0, 1])  # miss a: 64 => 32
    if T.cuda.thread_idx("x") % 32 == 0:
        Y[0] = T.Shuffle([pair[0]], [0])  # warning: [same-value-race]  # error a: [data-race]


@T.function
def unwritten_is_not_zero(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    slot = T.alloc_shared((1,), T.int32)
    own = T.alloc_local((1,), T.int32)
    if T.cuda.thread_idx("x") >= 0:  # miss a: >= 0 => >= 32
        own[0] = 0
    if T.cuda.thread_idx("x") % 32 == 0:
        slot[0] = own[0]  # warning: [same-value-race]  # error a: [data-race|uninitialized-read]
    T.cuda.cta_sync()
    if T.cuda.thread_idx("x") == 0:
        Y[0] = slot[0]


@T.function
def election_that_may_be_skipped(Y: T.Tensor((2,), T.int32), limit: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    if t // 32 < limit and T.cuda.elect_sync() != T.uint32(0):  # miss a: t // 32 => t  # unknown a: [barrier-divergence]
        Y[t // 32] = t  # miss b: t // 32] => 0]  # error b: [data-race]


@T.function
def atomic_sees_a_later_warp(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    total = T.alloc_shared((1,), T.int32)
    amount = T.alloc_local((1,), T.int32)
    amount[0] = 1  # miss a: => pass
    if t == 0:
        total[0] = 0
    T.cuda.cta_sync()
    if t == 0:
        Y[0] = T.cuda.atomic_add(total.ptr_to([0]), 1)
    if t == 32:
        T.cuda.atomic_add(total.ptr_to([0]), amount[0])  # error a: [uninitialized-read]


@T.function
def predicate_has_32_bits(Y: T.Tensor((1,), T.int32), wide: T.int64):
    # tirx: assume 1 <= wide <= 2
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    votes = T.cuda.ballot_sync(T.uint32(FULL), wide * T.int64(65536))  # miss a: 65536 => 4294967296
    assert votes != T.uint32(0), "some lane votes"  # error a: [assertion]


@T.ir_module
class Clamped:
    @T.function(private=True)
    def clamp(i: T.int32, size: T.int32) -> T.int32:
        if i < 0:
            return 0
        if i >= size:  # miss a: >= => >
            return size - 1
        if i >= 0:  # miss b: >= => >
            return i

    @T.function(private=True)
    def put(Row: T.Tensor((n,), T.float32), at: T.int32, value: T.float32):
        Row[at] = value  # error c: [data-race]

    @T.function
    def blur(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=1))
        i = T.cuda.block_idx("x")
        left = X[Clamped.clamp(i - 1, n)]  # unknown b: [uninitialized-read]
        Clamped.put(Y, i, left * i + X[Clamped.clamp(i + 1, n)])  # error a: [out-of-bounds]  # miss c: Y, i => Y, i // 2


@T.ir_module
class Exchange:
    @T.function(private=True)
    def mirror(p: T.Ptr(T.float32, "shared"), t: T.int32, v: T.float32) -> T.float32:
        s = T.decl_tensor(p, ty_args=[T.Tensor((64,), T.float32, scope="shared")])
        s[t] = v  # error a: [data-race]
        if t < 0:  # miss b: 0 => 1
            return v
        T.cuda.cta_sync()  # error b: [barrier-divergence]
        got = s[63 - t]
        T.cuda.cta_sync()  # miss a: => pass
        return got

    @T.function
    def twice(X: T.Tensor((n, 64), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
        t = T.cuda.thread_idx("x")
        s = T.alloc_shared((64,), T.float32)
        for row in range(n):
            X[row, t] = Exchange.mirror(s.data, t, Exchange.mirror(s.data, t, X[row, t]))


@T.ir_module
class Allocating:
    @T.function(private=True)
    def allocate(slot: T.Ptr(T.uint32, "shared")):
        T.ptx["tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"](slot, T.uint32(32))

    @T.function(private=True)
    def release(start: T.uint32):
        T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](start, T.uint32(32))

    @T.function
    def in_callees():
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
        slot = T.alloc_shared((1,), T.uint32)
        Allocating.allocate(slot.data)
        Allocating.release(slot[0])


@T.function
def race_explains_the_garbage(Y: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    slot = T.alloc_shared((1,), T.int32)
    if T.cuda.thread_idx("x") == 0:
        Y[0] = slot[0]  # error: [data-race]
    T.cuda.warp_sync()
    if T.cuda.thread_idx("x") == 32:
        slot[0] = 1


@T.function
def box_is_unfenced_and_unwritten(y_map: T.Ptr(T.TensorMap())):
    # tirx: assume tensor_map(y_map, dtype="float32", shape=(8, 8), box=(8, 8), swizzle=0)
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    tile = T.alloc_shared((8, 8), T.float32, align=128)
    tile[0, 0] = 1
    T.ptx["cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"](y_map, 0, 0, tile.data)  # error: [missing-fence|uninitialized-read]


@T.function
def copy_of_nothing_still_reports(X: T.Tensor((4,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    line = T.alloc_shared((4,), T.float32, align=128)
    full = T.alloc_shared((1,), T.uint64)
    T.ptx.mbarrier.init.shared.b64(full.data, T.uint32(1))
    T.ptx.fence.mbarrier_init.release.cluster()
    T.ptx["cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"](line.data, X.data, T.uint32(0), full.data)  # warning: [unfinished-copy]
