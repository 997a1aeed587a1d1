"""Data that blocks hand to each other through global memory, and launches that start early."""

from tvm_tirx.script import tirx as T

n = T.dynamic("n")
tiles = T.dynamic("tiles")


@T.function
def message_to_the_next(Data: T.Tensor((n, 32), T.int32), Flags: T.Tensor((n,), T.int32), Y: T.Tensor((n, 32), T.int32)):
    # tirx: assume in_range(Flags, 0, 1)  # miss f: 0, 1 => 0, 2
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32))
    t = T.cuda.thread_idx("x")
    b = T.cuda.block_idx("x")
    Data[b, t] = t  # error a: [data-race]  # error b: [data-race]  # error c: [data-race]  # error d: [data-race]  # error f: [data-race]
    T.cuda.cta_sync()  # miss a: => pass
    if t == 0:
        T.ptx.st.release.gpu.global_.s32(Flags.ptr_to([b]), 1)  # miss b: release => relaxed  # miss e: , 1 => , 2
    if b > 0:
        if t == 0:
            seen: T.int32 = 0
            while seen != 1:
                T.ptx.ld.acquire.gpu.global_.s32(seen, Flags.ptr_to([b - 1]))  # miss c: acquire => relaxed  # error e: [deadlock]
        T.cuda.cta_sync()  # miss d: => pass
        Y[b, t] = Data[b - 1, 31 - t]


@T.function
def fences_beside_relaxed_accesses(Data: T.Tensor((2,), T.int32), Flag: T.Tensor((1,), T.int32), Y: T.Tensor((n,), T.int32)):
    # tirx: assume Flag[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=1))
    b = T.cuda.block_idx("x")
    if b == 0:  # miss d: 0 => n - 1
        Data[0] = 5  # error a: [data-race]  # unknown b: [data-race]  # error c: [data-race]
        T.ptx.fence.acq_rel.gpu()  # miss a: acq_rel => acquire  # miss b: gpu => cta
        T.ptx.st.relaxed.gpu.global_.s32(Flag.ptr_to([0]), 7)
        Data[1] = 5  # miss e: Data[1] = 5 => Data[0] = 6  # error e: [data-race]
    else:
        seen: T.int32 = 0
        while seen == 0:  # unknown d: [deadlock]
            T.ptx.ld.relaxed.gpu.global_.s32(seen, Flag.ptr_to([0]))
        T.cuda.thread_fence()  # miss c: => pass
        Y[b] = Data[0]


@T.function
def last_block_sums(X: T.Tensor((n, 32), T.int32), Count: T.Tensor((1,), T.int32), Y: T.Tensor((32,), T.int32)):
    # tirx: assume Count[0] == 0  # miss e: == 0 => == 1
    parts = T.alloc_tensor(ty_args=[T.Tensor((n, 32), T.int32)])
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32)):
        t = T.cuda.thread_idx("x")
        b = T.cuda.block_idx("x")
        is_last = T.alloc_shared((1,), T.int32)
        parts[b, t] = X[b, t]  # error a: [data-race]  # error c: [data-race]  # error d: [data-race]  # error e: [data-race]
        T.cuda.thread_fence()  # miss a: => pass
        T.cuda.cta_sync()
        if t == 0:
            is_last[0] = T.int32(T.cuda.atomic_add(Count.ptr_to([0]), 1) == n - 1)  # miss d: n - 1 => n - 2
        T.cuda.cta_sync()
        if is_last[0] != 0:
            T.cuda.thread_fence()  # miss c: => pass
            total: T.int32 = 0
            for i in range(n):
                total = total ^ parts[i, t]
            Y[t] = total
            if t == 0:
                Count[0] = 0


@T.function
def last_block_of_each_tile(Parts: T.Tensor((tiles, n), T.int32), Counts: T.Tensor((tiles,), T.uint32), Y: T.Tensor((tiles,), T.int32)):
    # tirx: assume in_range(Counts, 0, 1)
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(tiles, n), block=1))
    tile = T.cuda.block_idx("x")
    Parts[tile, T.cuda.block_idx("y")] = 1  # error a: [data-race]  # error b: [data-race]
    ticket: T.uint32
    T.ptx.atom.acq_rel.gpu.global_.inc.u32(ticket, Counts.ptr_to([tile]), T.uint32(n - 1))  # miss a: acq_rel => release  # miss b: [tile] => [0]
    if ticket == T.uint32(n - 1):
        total: T.int32 = 0
        for i in range(n):
            total = total ^ Parts[tile, i]
        Y[tile] = total


@T.function
def split_k_takes_turns(X: T.Tensor((n, tiles, 32), T.float32), C: T.Tensor((tiles, 32), T.float32)):
    turns = T.alloc_tensor(ty_args=[T.Tensor((tiles,), T.int32)])
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=tiles, block=1)):
        turns[T.cuda.block_idx("x")] = 0  # miss e: 0 => 1
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=(tiles, n), block=32)):
        t = T.cuda.thread_idx("x")
        tile = T.cuda.block_idx("x")
        part = T.cuda.block_idx("y")
        if t == 0:
            seen: T.int32 = -1
            while seen != part:  # miss d: seen != part => seen < part - 1
                T.ptx.ld.acquire.gpu.global_.s32(seen, turns.ptr_to([tile]))  # error c: [deadlock]  # error e: [deadlock]
        T.cuda.cta_sync()  # miss a: => pass
        C[tile, t] = C[tile, t] + X[part, tile, t]  # error a: [data-race]  # error b: [data-race]  # error d: [data-race]
        T.cuda.cta_sync()  # miss b: => pass
        if t == 0:
            T.ptx.st.release.gpu.global_.s32(turns.ptr_to([tile]), part + 1)  # miss c: + 1 => + 2


@T.function
def turns_are_counted(Turn: T.Tensor((1,), T.int32), C: T.Tensor((1,), T.int32), blocks: T.int32):
    # tirx: assume Turn[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=1))
    seen: T.int32 = -1
    while seen < T.cuda.block_idx("x"):
        T.ptx.ld.acquire.gpu.global_.s32(seen, Turn.ptr_to([0]))
    C[0] = C[0] * 3 + 1  # error a: [data-race]
    T.ptx.red.release.gpu.global_.add.s32(Turn.ptr_to([0]), 1)  # miss a: , 1 => , 2


@T.function
def barrier_of_the_grid(Data: T.Tensor((n,), T.int32), Count: T.Tensor((1,), T.int32), Y: T.Tensor((n,), T.int32)):
    # tirx: assume Count[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=1, cooperative=True))  # miss a: True => False
    b = T.cuda.block_idx("x")
    Data[b] = b  # error b: [data-race]
    T.ptx.red.release.gpu.global_.add.s32(Count.ptr_to([0]), 1)
    seen: T.int32 = 0
    while seen < n:  # miss b: < n => < n - 1  # miss c: < n => <= n  # unknown a: [deadlock]
        T.ptx.ld.acquire.gpu.global_.s32(seen, Count.ptr_to([0]))  # error c: [deadlock]
    Y[b] = Data[n - 1 - b]


@T.function
def second_launch_waits(X: T.Tensor((n, 32), T.int32), Y: T.Tensor((n, 32), T.int32), W: T.Tensor((32,), T.int32), Z: T.Tensor((1,), T.int32)):
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32)):
        T.ptx.griddepcontrol.launch_dependents()
        X[T.cuda.block_idx("x"), T.cuda.thread_idx("x")] = W[0] ^ Z[0]  # error a: [data-race]  # error b: [data-race]
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32, programmatic_stream_serialization=True)):
        t = T.cuda.thread_idx("x")
        weight: T.int32 = W[t]  # miss a: W[t] => X[0, t]
        T.cuda.nano_sleep(1)  # miss c: => T.cuda.atomic_add(Z.ptr_to([0]), 1)  # unknown c: [data-race]
        if t == 0:  # miss b: 0 => 32
            T.ptx.griddepcontrol.wait()
        T.cuda.cta_sync()
        Y[T.cuda.block_idx("x"), t] = X[0, t] ^ weight


@T.function
def launch_follows_itself(X: T.Tensor((32,), T.int32), rounds: T.int32):
    for _ in range(rounds):
        with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32, programmatic_stream_serialization=True)):
            T.ptx.griddepcontrol.launch_dependents()
            T.ptx.griddepcontrol.wait()  # miss a: => pass
            X[T.cuda.thread_idx("x")] ^= 1  # error a: [data-race]


# In the lockstep run every block would read the index before any has changed it.
@T.function
def turns_run_against_the_text(Turn: T.Tensor((1,), T.int32), At: T.Tensor((1,), T.int32), Y: T.Tensor((4,), T.int32)):
    # tirx: assume Turn[0] == 0 and At[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=3, block=1))
    b = T.cuda.block_idx("x")
    seen: T.int32 = -1
    while seen != b:
        T.ptx.ld.acquire.gpu.global_.s32(seen, Turn.ptr_to([0]))
    Y[At[0] % 4] = b  # miss a: At[0] % 4 => At[0]  # error a: [out-of-bounds]
    At[0] = 4
    T.ptx.st.release.gpu.global_.s32(Turn.ptr_to([0]), b + 1)


# Only the total order of `fence.sc` carries a release from one thread's fence to another's update.
@T.function
def fence_and_update_in_two_threads(Data: T.Tensor((1,), T.int32), Flag: T.Tensor((1,), T.int32), Y: T.Tensor((2,), T.int32)):
    # tirx: assume Flag[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=2))
    t = T.cuda.thread_idx("x")
    if T.cuda.block_idx("x") == 0:
        if t == 1:
            Data[0] = 1  # unknown a: [data-race]  # error b: [data-race]
            T.ptx.fence.sc.gpu()  # miss a: sc => acq_rel
        T.cuda.cta_sync()
        if t == 0:
            T.ptx.st.relaxed.gpu.global_.s32(Flag.ptr_to([0]), 1)
    else:
        seen: T.int32
        T.ptx.ld.relaxed.gpu.global_.s32(seen, Flag.ptr_to([0]))
        T.ptx.fence.sc.gpu()
        if seen != 0:  # miss b: != => ==
            Y[t] = Data[0]


@T.function
def launch_between_ends_the_first(X: T.Tensor((1,), T.int32), Y: T.Tensor((2,), T.int32)):
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1)):
        X[0] = 1  # unknown a: [data-race]
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1, programmatic_stream_serialization=False)):  # miss a: False => True
        T.ptx.griddepcontrol.launch_dependents()
        Y[0] = 1
    with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1, programmatic_stream_serialization=True)):
        Y[1] = X[0]


@T.function
def scan_looks_back(Data: T.Tensor((n,), T.int32), Flags: T.Tensor((n,), T.int32)):
    # tirx: assume in_range(Flags, 0, 1)
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=1))
    b = T.cuda.block_idx("x")
    if b > 0:
        seen: T.int32
        T.ptx.ld.acquire.gpu.global_.s32(seen, Flags.ptr_to([b - 1]))  # miss a: acquire => relaxed
        while seen == 0:
            T.cuda.nano_sleep(20)
            T.ptx.ld.acquire.gpu.global_.s32(seen, Flags.ptr_to([b - 1]))
        Data[b] = Data[b] ^ Data[b - 1]  # error a: [data-race]
    T.ptx.st.release.gpu.global_.s32(Flags.ptr_to([b]), 1)


# What follows a spin takes it to have ended, which must not go into the proof that it does.
@T.function
def rung_follows_from_the_spin(Turn: T.Tensor((1,), T.int32), blocks: T.int32):
    # tirx: assume Turn[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=blocks, block=1))
    b = T.cuda.block_idx("x")
    seen: T.int32 = -1
    while seen != b or seen % 2 != b % 2:  # miss a: b % 2 => (b + 1) % 2
        T.ptx.ld.acquire.gpu.global_.s32(seen, Turn.ptr_to([0]))  # error a: [deadlock]
    T.ptx.st.release.gpu.global_.s32(Turn.ptr_to([0]), seen + 1)


@T.function
def no_value_may_pass(Turn: T.Tensor((1,), T.int32), limit: T.int32):
    # tirx: assume Turn[0] == 0 and limit == 0  # miss a: limit == 0 => limit <= 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    seen: T.int32 = -1
    while seen < 0 or seen > limit:  # unknown a: [deadlock]
        T.ptx.ld.acquire.gpu.global_.s32(seen, Turn.ptr_to([0]))
    T.ptx.st.release.gpu.global_.s32(Turn.ptr_to([0]), seen + 1)


# A barrier of the grid rules out the order of the blocks for every spin, and the first of them never runs.
@T.function
def first_spin_never_runs(Flags: T.Tensor((2,), T.int32), low: T.int32, high: T.int32):
    # tirx: assume in_range(Flags, 0, 1) and low <= high
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1, cooperative=True))
    if low > high:
        seen: T.int32 = 0
        while seen != 1:
            T.ptx.ld.acquire.gpu.global_.s32(seen, Flags.ptr_to([0]))
    T.cuda.grid_sync()
    if T.cuda.block_idx("x") == 0:
        T.ptx.st.release.gpu.global_.s32(Flags.ptr_to([1]), 1)  # miss a: => pass
    again: T.int32 = 0
    while again != 1:
        T.ptx.ld.acquire.gpu.global_.s32(again, Flags.ptr_to([1]))  # error a: [deadlock]


# CUDA skips the right operand of `and`, and with it the acquire.
@T.ir_module
class SpinInAnOperand:
    @T.function(private=True)
    def wait(Flag: T.Tensor((1,), T.int32)) -> T.int32:
        seen: T.int32 = 0
        while seen == 0:
            T.ptx.ld.acquire.gpu.global_.s32(seen, Flag.ptr_to([0]))
        return seen

    @T.function
    def receive(Data: T.Tensor((1,), T.int32), Flag: T.Tensor((1,), T.int32), Y: T.Tensor((2,), T.int32), k: T.int32):
        # tirx: assume Flag[0] == 0
        T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))
        if T.cuda.block_idx("x") == 0:
            Data[0] = 5
            T.ptx.st.release.gpu.global_.s32(Flag.ptr_to([0]), 1)
        else:
            Y[0] = T.int32(SpinInAnOperand.wait(Flag) != 0)  # miss a: T.int32( => T.int32(k > 0 and (  # miss a: != 0) => != 0))  # unknown a: [unsupported]
            Y[1] = Data[0]
