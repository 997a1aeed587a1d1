"""Arithmetic, overflow, uninitialized values and checks."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")


# run --set a=-7,b=2 -> finished
# prints Y = [-4, 1, -3, -1, -4, -28, 6, -7]
# run --set a=7,b=0 -> division-by-zero division-by-zero division-by-zero division-by-zero
# says an integer is divided by zero | computes 7 // 0
@T.function
def integers(Y: T.Tensor((8,), T.int32), a: T.int32, b: T.int32):
    Y[0] = a // b  # [division-by-zero]
    Y[1] = a % b  # [division-by-zero]
    Y[2] = T.truncdiv(a, b)  # [division-by-zero]
    Y[3] = T.truncmod(a, b)  # [division-by-zero]
    Y[4] = a >> 1
    Y[5] = a << b
    Y[6] = ~a
    Y[7] = T.min(a, b)


# run --set x=3e9 -> finished
# prints Y = [2147483647, 255, 1]
# run --set x=-2.75 -> finished
# prints Y = [-2, 0, 1]
# run --set x=nan -> finished
# prints Y = [0, 0, 1]
@T.function
def float_to_integer(Y: T.Tensor((3,), T.int32), x: T.float32):
    Y[0] = T.cast(x, "int32")
    Y[1] = T.cast(x, "uint8")
    Y[2] = T.cast(x, "bool")


# run --set h=2048,s=16777216 -> finished
# prints Y = [2048, 16777216, 2052]
@T.function
def each_operation_rounds(Y: T.Tensor((3,), T.float64), h: T.float16, s: T.float32):
    Y[0] = (h + T.float16(1)) + T.float16(1)
    Y[1] = (s + T.float32(1)) + T.float32(1)
    Y[2] = h + T.float16(3)


# run --set x=1.5,bits=40 -> finished
# prints Y = [1069547520, 2, 26, 4, 1077936128]
@T.function
def bit_patterns(Y: T.Tensor((5,), T.uint32), x: T.float32, bits: T.uint32):
    Y[0] = T.cuda.float_as_uint(x)
    Y[1] = T.popcount(bits)
    Y[2] = T.clz(bits)
    Y[3] = T.cuda.ffs_u32(bits)
    Y[4] = T.reinterpret(T.cuda.float2_y(T.cuda.make_float2(x, x + x)), ty="uint32")


# run --fill ascending -> finished
# prints Y = [3, 0, 12, 1]
@T.function
def vector_lanes(X: T.Tensor((4,), T.int32), Y: T.Tensor((4,), T.int32)):
    lanes = X[T.Ramp(0, 1, 4)]
    Y[T.Ramp(0, 1, 4)] = T.Shuffle([lanes, lanes + T.Broadcast(10, 4)], [3, 0, 6, 1])


# run -> finished
# prints Y = [0, 1, 0, 3, 0, 0, 6, 0]
@T.function
def jumps(Y: T.Tensor((8,), T.int32)):
    for i in range(8):
        if i == 2:
            continue
        elif i == 4:
            break
        Y[i] = i
    k: T.int32 = 0
    while True:
        k += 3
        if k > 4:
            break
    Y[k] = k


# run --set a=46340 -> finished
# run --set a=46341 -> index-overflow
# says overflows int32, and the result reaches an address | computes 46341 * 46341 | uses it here
@T.function
def overflow_through_memory(Y: T.Tensor((8,), T.int32), a: T.int32):
    Y[1] = a * a  # [index-overflow]
    Y[Y[1] & 7] = 1


# Overflow that only reaches data is no fault, and unsigned arithmetic wraps.
# run --set a=46341,u=4294967295 -> finished
# prints Y = [-2147479015, 1]
@T.function
def harmless_overflow(Y: T.Tensor((2,), T.int32), a: T.int32, u: T.uint32):
    Y[0] = a * a
    Y[u + T.uint32(2)] = 1


# run --set a=-2147483647,b=-1,by=31 -> finished
# run --set a=-2147483648,b=-1,by=31 -> index-overflow
# run --set a=1,b=1,by=32 -> index-overflow
# says this shift is out of range for int32, and the result reaches a condition
@T.function
def overflow_in_a_condition(Y: T.Tensor((1,), T.int32), a: T.int32, b: T.int32, by: T.int32):
    if a // b > (a >> by):  # [index-overflow]
        Y[0] = 1


# run --set start=2147483640,end=2147483644 -> finished
# run --set start=2147483640,end=2147483645 -> index-overflow
# says the counter of this loop overflows int32 | adds 4 to the counter when i = 2147483644
@T.function
def counter_overflows(Y: T.Tensor((1,), T.int32), start: T.int32, end: T.int32):
    for i in T.serial(start, end, step=4):  # [index-overflow]
        Y[0] = i


# run --set filled=4,take=1 -> finished
# run --set filled=3,take=0 -> finished
# run --set filled=3,take=1 -> uninitialized-read
# says `cells` is read before it is written, and the value reaches an output | reads cells[3] when j = 3 | writes it
@T.function
def uninitialized_sum(Y: T.Tensor((1,), T.float32), filled: T.int32, take: T.int32):
    cells = T.alloc_local((4,), T.float32)
    for i in range(filled):
        cells[i] = T.float32(1)
    total: T.float32 = 0.0
    for j in range(4):
        total += cells[j]  # [uninitialized-read]
    Y[0] = T.Select(take > 0, total, T.float32(0))


# run --set use=0 -> finished
# run --set use=1 -> uninitialized-read
# says reaches an address
# run --set use=2 -> uninitialized-read
# says reaches a condition
# run --set use=3 -> uninitialized-read
# says reaches a divisor
# run --set use=4 -> uninitialized-read
@T.function
def uninitialized_scalar(Y: T.Tensor((1,), T.int32), use: T.int32) -> T.int32:
    cell = T.alloc_local((1,), T.int32)
    x = cell[0] + 1  # [uninitialized-read]
    if use == 1:
        Y[x] = 0
    elif use == 2:
        if x > 0:
            Y[0] = 0
    elif use == 3:
        unused = 8 // x
    elif use == 4:
        return x
    return 0


# run --set half=0 -> finished
# run --set half=1 -> uninitialized-read
@T.function
def copy_of_a_half_written_word(Y: T.Tensor((1,), T.int16), half: T.int32):
    words = T.alloc_local((2,), T.int32)
    halves = T.decl_tensor(words.data, ty_args=[T.Tensor((4,), T.int16, scope="local")])
    halves[0] = T.int16(5)
    words[1] = words[0]  # [uninitialized-read]
    Y[0] = halves[2 + half]


# run --set n=1 -> finished
# run --set n=2 -> uninitialized-read
# says reads line[1] when i = 1
@T.function
def allocated_in_a_loop(Y: T.Tensor((n, 2), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
    t = T.cuda.thread_idx("x")
    for i in range(n):
        line = T.alloc_shared((2,), T.int32)
        if i == 0:
            line[t] = t
        T.cuda.cta_sync()
        Y[i, t] = line[1 - t]  # [uninitialized-read]


# run --set writers=2 -> finished
# run --set writers=1 -> uninitialized-read
# says in block 1
@T.function
def each_block_starts_afresh(Y: T.Tensor((2,), T.int32), writers: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))
    b = T.cuda.block_idx("x")
    line = T.alloc_shared((2,), T.int32)
    if b < writers:
        line[0] = 1
    Y[b] = line[0]  # [uninitialized-read]


# run --set host=1,whole=1,each=4,trap=4 -> finished
# run --set host=0,whole=1,each=4,trap=4 -> rejected
# says needs a positive value
# run --set host=1,whole=0,each=4,trap=4 -> rejected
# run --set host=1,whole=1,each=3,trap=4 -> assertion
# says this assumption fails | thread 3 finds the condition false
# run --set host=1,whole=1,each=4,trap=3 -> assertion
@T.function
def checks(host: T.int32, whole: T.int32, each: T.int32, trap: T.int32):
    assert host > 0, "needs a positive value"
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=4))
    t = T.cuda.thread_idx("x")
    T.assume(whole > 0)
    T.assume(t < each)  # [assertion]
    T.cuda.trap_when_assert_failed(t < trap)  # [assertion]


# run --set a=65536,b=65536 -> finished
# run --set a=65536,b=-1 -> rejected
# says a * b > 0
# tirx: assume a * b > 0
@T.function
def preconditions_do_not_wrap(Y: T.Tensor((1,), T.int32), a: T.int32, b: T.int32):
    Y[0] = a


# run --set n=2 --data At[1]=2147483647 -> finished
# run --set n=2 --data At[1]=-1 -> rejected
# run --set n=0 -> rejected
# says cannot be computed for this input
# tirx: assume At[n - 1] + 1 > At[0]
@T.function
def precondition_on_elements(At: T.Tensor((n,), T.int32)):
    unused = At[0]


# run --set n=6 -> finished
# prints At = [2, 2, 2, 2, 2, 2]
# run --set n=6 --fill ascending -> finished
# prints At = [3, 4, 2, 3, 4, 2]
# run --set n=6 --data At[1]=5 -> rejected
# tirx: assume in_range(At, 2, 5)
@T.function
def ranged(At: T.Tensor((n,), T.int32)):
    unused = At[0]


# run --set n=6 --data At[1]=-3 --data At[3]=7 -> finished
# prints At = [-3, -3, 0, 7, 7, 7]
# run --set n=6 --data At[1]=3 --data At[3]=2 -> rejected
# tirx: assume sorted(At)
@T.function
def ordered(At: T.Tensor((n,), T.int32)):
    unused = At[0]


# run --set m=4,n=4 --data At[3]=1 -> finished
# prints At = [0, 2, 3, 1]
# run --set m=1073741824,n=1073741824 --data At[1073741823]=0 -> finished
# run --set m=4,n=4 --data At[3]=1 --data At[0]=1 -> rejected
# run --set m=3,n=4 -> rejected
# tirx: assume distinct(At)
# tirx: assume in_range(At, 0, m)
@T.function
def permutation(At: T.Tensor((n,), T.int32), Y: T.Tensor((m,), T.int32)):
    for i in T.parallel(4):
        Y[At[n - 1 - i]] = i


# run --set n=5 --data At[1]=-4 --data At[3]=9 -> finished
# prints At = [-5, -4, 2, 9, 10]
# run --set n=5 --data At[1]=1 --data At[3]=2 -> rejected
# tirx: assume distinct(At)
# tirx: assume sorted(At)
@T.function
def strictly_rising(At: T.Tensor((n,), T.int32)):
    unused = At[0]


# run --max-steps 100 -> out-of-bounds out-of-steps
# says --max-steps 100
@T.function
def never_ends(Y: T.Tensor((1,), T.int32)):
    Y[1] = 0  # [out-of-bounds]
    while Y[0] == 0:
        Y[0] = 0


# run --set x=1.5,h=0.25,b=3,k=2 -> finished
# prints Y = [6, 0.75, 0.25, 3, 1.5, 9]
@T.function
def rarer_operators(Y: T.Tensor((6,), T.float32), x: T.float32, h: T.float16, b: T.bfloat16, k: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    T.assume_always(k > 0)
    T.cuda.printf("%d\n", k)
    Y[0] = T.ldexp(x, k)
    Y[1] = T.cuda.fdividef(x, T.float32(2))
    Y[2] = T.cuda.half2float(h)
    Y[3] = T.cuda.bfloat162float(b)
    Y[4] = T.cuda.float2_x(T.cuda.make_float2(x, x + x))
    if T.likely(k == 2):
        Y[5] = T.cuda.uint_as_float(T.uint32(0x41100000) + T.uint32(k - 2))


# A size that says nothing is left out of a replay, so it must not come from the fill.
# run --fill negative -> finished
@T.function
def idle_size(X: T.Tensor((m,), T.int32), Y: T.Tensor((1,), T.int32)):
    first = T.decl_tensor(X.data, ty_args=[T.Tensor((1,), T.int32)])
    Y[0] = first[0]


# run --set n=3,k=0 -> endless-loop
# says this loop never ends | adds 0 to the counter
# run --set n=0,k=0 -> finished
@T.function
def step_of_zero(Y: T.Tensor((n,), T.int32), k: T.int32):
    for i in T.serial(0, n, step=k):  # [endless-loop]
        Y[i] = 0


# run --set n=3,k=0 -> finished
# prints Y = [2, 0, 0]
@T.function
def step_of_zero_with_a_way_out(Y: T.Tensor((n,), T.int32), k: T.int32):
    for i in T.serial(0, n, step=k):
        Y[i] += 1
        if Y[i] == 2:
            break
