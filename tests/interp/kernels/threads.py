"""Barriers, collectives and launches."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
ALL = 0xFFFFFFFF


# run --set limit=64 -> finished
# run --set limit=0 -> finished
# run --set limit=63 -> barrier-divergence
# says only some threads of the block reach this barrier | thread 0 waits here | thread 63 skips it and runs to the end
@T.function
def barrier_in_a_branch(limit: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    if T.cuda.thread_idx("x") < limit:
        T.cuda.cta_sync()  # [barrier-divergence]
    return 0


# The same barrier, the same number of times, but in different iterations.
# run --set lag=0 -> finished
# run --set lag=1 -> barrier-divergence
# says thread 0 waits here when i = 0 | thread 1 skips it and waits here when i = 1
@T.function
def barrier_in_other_iterations(lag: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    for i in range(2):
        if i == lag * T.cuda.thread_idx("x"):
            T.cuda.cta_sync()  # [barrier-divergence]


# run --set first=48,syncs=0 -> exit-before-barrier
# run --set first=48,syncs=1 -> barrier-divergence
# run --set first=32,syncs=1 -> exit-before-barrier
@T.function
def returns_early(first: T.int32, syncs: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    if T.cuda.thread_idx("x") >= first:
        if syncs > 0 and T.cuda.lane_id() >= 16:
            T.ptx.bar.warp.sync(T.uint32(0xFFFF0000))
        return 0  # [exit-before-barrier]
    else:
        T.cuda.cta_sync()  # [barrier-divergence]


# The same, with the barrier after the branch.
# run --set syncs=1 -> exit-before-barrier
@T.function
def returns_after_its_own_barrier(syncs: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    T.cuda.warp_sync()
    if T.cuda.warp_id() == 1:
        T.gpu_thread_return()  # [exit-before-barrier]
    T.cuda.cta_sync()


# run -> finished
# prints Y = [[2, 2, 2, 2, 6, 6, 6, 6], [0, 0, 1, 2, 4, 4, 5, 6], [1, 2, 3, 3, 5, 6, 7, 7], [3, 2, 1, 0, 7, 6, 5, 4]]
@T.function
def shuffles(Y: T.Tensor((4, 8), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=8))
    t = T.cuda.thread_idx("x")
    Y[0, t] = T.cuda.__shfl_sync(T.uint32(ALL), t, 2, 4)
    Y[1, t] = T.cuda.__shfl_up_sync(T.uint32(ALL), t, 1, 4)
    Y[2, t] = T.gpu_warp_shuffle_down(T.uint32(ALL), t, 1, 4, 32)
    Y[3, t] = T.cuda.__shfl_xor_sync(T.uint32(ALL), t, 3, 32)


# run -> finished
# prints Y = [7, 1, 496, 5, 0, 1, 31, 31]
# run --seed 31 -> finished
# prints Y = [7, 1, 496, 5, 0, 1, 31, 0]
@T.function
def votes(Y: T.Tensor((8,), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    low = T.cuda.ballot_sync(T.uint32(ALL), t < 3)
    some = T.cuda.any_sync(T.uint32(ALL), t == 9)
    total = T.cuda.reduce_add_sync_u32(T.uint32(ALL), T.uint32(t))
    least = T.cuda.reduce_min_sync_u32(T.uint32(ALL), T.uint32(t + 5))
    every = T.cuda.syncthreads_and(t < 31)
    either = T.cuda.syncthreads_or(t == 31)
    most = T.cuda.warp_max(t)
    if T.cuda.elect_sync() != T.uint32(0):
        Y[0] = low
        Y[1] = some
        Y[2] = total
        Y[3] = least
        Y[4] = every
        Y[5] = either
        Y[6] = most
        Y[7] = t


# run --set lanes=16,mask=0xffff,distance=1 -> finished
# run --set lanes=16,mask=0xffffffff,distance=1 -> finished
# run --set lanes=16,mask=0xffffffff,distance=16 -> uninitialized-read
# says thread 0 reads from lane 16, which has exited |
# run --set lanes=17,mask=0xffff,distance=1 -> barrier-divergence
# says whose mask leaves it out
@T.function
def partial_warp(Y: T.Tensor((32,), T.int32), lanes: T.int32, mask: T.uint32, distance: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    if t < lanes:
        Y[t] = T.cuda.__shfl_xor_sync(mask, t, distance, 32)  # [uninitialized-read] [barrier-divergence]


# run --set low=0xffff,high=0xffff0000 -> finished
# run --set low=0xffffffff,high=0xffff0000 -> barrier-divergence
@T.function
def two_halves(Y: T.Tensor((32,), T.int32), low: T.uint32, high: T.uint32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    t = T.cuda.thread_idx("x")
    Y[t] = T.cuda.__shfl_xor_sync(low if t < 16 else high, t, 1, 32)  # [barrier-divergence]


# run --set barrier=1 --fill ones -> finished
# prints Y = [64, 63]
# run --set barrier=0 -> data-race
@T.function
def block_reductions(X: T.Tensor((64,), T.float32), Y: T.Tensor((2,), T.float32), barrier: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    scratch = T.alloc_shared((2,), T.float32)
    total = T.cuda.cta_sum(X[t], 2, scratch.ptr_to([0]))
    if barrier > 0:
        T.cuda.cta_sync()
    most = T.cuda.cta_max(T.float32(t), 2, scratch.ptr_to([0]))  # [data-race]
    if t == 5:
        Y[0] = total
        Y[1] = most


# run --set x=2,y=1,threads=1,cluster=2,bytes=232448 -> finished
# run --set x=0,y=1,threads=1,cluster=1,bytes=0 -> finished
# prints Y = [0]
# run --set x=1,y=65536,threads=1,cluster=1,bytes=0 -> rejected
# run --set x=1,y=1,threads=1025,cluster=1,bytes=0 -> invalid-launch
# run --set x=3,y=1,threads=1,cluster=2,bytes=0 -> invalid-launch
# run --set x=1,y=1,threads=1,cluster=1,bytes=232449 -> invalid-launch
@T.function
def limits(Y: T.Tensor((1,), T.int32), x: T.int32, y: T.int32, threads: T.int32, cluster: T.int32, bytes: T.int32):
    config = T.cuda.LaunchConfig(grid=(x, y), block=threads, cluster=cluster, dynamic_smem_bytes=bytes)
    T.device_entry(launch=config)  # [invalid-launch]
    T.cuda.atomic_add(Y.ptr_to([0]), 1)


# run -> invalid-launch
# says 49156 bytes of static shared memory
@T.function
def too_much_static_memory():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))  # [invalid-launch]
    first = T.alloc_shared((12288,), T.float32)
    second = T.alloc_shared((1,), T.float32)
    first[0] = T.float32(0)
    second[0] = T.float32(0)


# run -> invalid-launch
@T.function
def not_cooperative():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))  # [invalid-launch]
    T.cuda.grid_sync()


# run -> unsupported
@T.function
def warpgroups_share_an_id():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=256))
    T.cuda.warpgroup_sync(1)


# run --set n=2 -> finished
# prints Y = [[2, 1, 0], [12, 11, 10]]
@T.function
def nested_regions(Y: T.Tensor((n, 3), T.int32)):
    b = T.launch_thread("blockIdx.x", n)
    line = T.alloc_shared((3,), T.int32)
    t = T.launch_thread("threadIdx.x", 3)
    line[t] = 10 * b + t
    T.gpu_storage_sync("shared")
    Y[b, t] = line[2 - t]


# run -> finished
# prints Y = [1, 2, 3, 145, 17, 4, 1, 0, 17, 1, 1, 2, 3]
@T.function
def indices(Y: T.Tensor((13,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(4, 1), block=(8, 8, 3), cluster=2))
    if T.cuda.block_idx("x") == 3 and T.cuda.thread_rank() == 145:
        Y[0] = T.cuda.thread_idx("x")
        Y[1] = T.cuda.thread_idx("y")
        Y[2] = T.cuda.thread_idx("z") + T.cuda.grid_dim("y")
        Y[3] = T.cuda.linear_thread_id()
        Y[4] = T.cuda.lane_id()
        Y[5] = T.cuda.warp_id()
        Y[6] = T.cuda.warpgroup_id()
        Y[7] = T.cuda.warp_in_warpgroup()
        Y[8] = T.cuda.thread_in_warpgroup()
        Y[9] = T.cuda.cluster_id("x")
        Y[10] = T.cuda.cluster_cta_id("x")
        Y[11] = T.cuda.cluster_dim("x")
        Y[12] = T.cuda.block_dim("z")
