"""What the prover does not model, or cannot decide, is never proved."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")


@T.function
def barrier_in_a_parallel_loop():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    for i in T.parallel(4):
        T.cuda.cta_sync()  # unknown: [unsupported]


@T.function
def critical_section(Lock: T.Tensor((1,), T.int32), Total: T.Tensor((1,), T.int32)):
    # tirx: assume Lock[0] == 0
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))
    while T.cuda.atomic_cas(Lock.ptr_to([0]), 0, 1) != 0:
        T.cuda.nano_sleep(10)
    T.cuda.thread_fence()
    Total[0] += 1  # unknown: [data-race]
    T.cuda.thread_fence()
    T.cuda.atomic_add(Lock.ptr_to([0]), -1)


@T.function
def index_rests_on_float_arithmetic(X: T.Tensor((8,), T.float32), Y: T.Tensor((2,), T.float32)):
    for i in range(8):
        if X[i] > T.float32(-1) and X[i] < T.float32(1):
            Y[T.int32(T.sin(X[i]) + T.float32(1))] = T.float32(0)  # unknown: [out-of-bounds]


@T.function
def a_bug_outranks_what_is_unknown(X: T.Tensor((8,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    X[8] = T.float32(0)  # error: [out-of-bounds]
    for i in T.parallel(4):
        T.cuda.cta_sync()


# A uint64 compares with a signed number by value, so this precondition allows the upper half of its range.
# tirx: assume u > low and low >= 0
@T.function
def precondition_on_a_large_unsigned(Y: T.Tensor((1,), T.int32), u: T.uint64, low: T.int32):
    if u >= T.uint64(9223372036854775808):
        Y[1] = 0  # unknown: [out-of-bounds]


@T.function
def atomic_on_local_memory():
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    count = T.alloc_shared((2,), T.int32)  # miss a: alloc_shared => alloc_local
    count[0] = 0
    T.cuda.atomic_add(count.data, 1)  # unknown a: [unsupported]
