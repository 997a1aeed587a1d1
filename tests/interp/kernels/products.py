"""What `tcgen05.mma` computes. Each kernel lays its factors out as the ISA says, and counts the sums that are right."""

from tvm_tirx.script import tirx as T

STRIDE = 1024  # From one group of 8 rows to the next.


def place(row, k, size, width, transposed):
    """The element at which a matrix with atoms of `width` bytes has this one, before the swizzle."""
    along = k * size
    across = row * size
    depth = T.Select(transposed > 0, 4 if size == 4 else 8, 8)
    if_plain = row // 8 * STRIDE + row % 8 * width + along // width * 128 + along % width
    next_across = T.Select(width == 16, STRIDE, 4096)
    next_depth = T.Select(width == 16, 128, STRIDE)
    if_transposed = across // width * next_across + across % width + k // depth * next_depth + k % depth * width
    return T.Select(transposed > 0, if_transposed, if_plain)


@T.inline
def put(tile, row, k, size, width, transposed, value):
    byte: T.int32 = place(row, k, size, width, transposed)
    unit: T.int32 = T.Select(transposed * size == 4, 32, 16)
    tile[(byte ^ byte // 128 % (width // unit) * unit) // size] = value


@T.inline
def describe(descriptor, tile, size, width, transposed):
    mode = T.Select(width == 16, 0, T.Select(width == 32, 6, T.Select(width == 64, 4, 2)))
    leading = T.Select(width == 16, 128, 4096)
    high = STRIDE // 16 | 1 << 14 | T.Cast("uint64", T.Select(transposed * size == 4, 1, mode)) << 29
    start = T.cuda.cvta_generic_to_shared(tile.ptr_to([0])) >> 4 & 0x3FFF
    descriptor[0] = high << 32 | T.Cast("uint64", leading // 16 << 16) | T.Cast("uint64", start)


@T.inline
def set_up(slot, done, blocks):
    if T.cuda.warp_id() == 0:
        T.ptx[f"tcgen05.alloc.cta_group::{blocks}.sync.aligned.shared::cta.b32"](slot.ptr_to([0]), T.uint32(512))
    if T.cuda.thread_idx("x") == 0:
        T.ptx.mbarrier.init.shared.b64(done.ptr_to([0]), T.uint32(1))
    T.ptx["fence.proxy.async"]()
    T.cuda.cluster_sync()


@T.inline
def commit(done, blocks):
    T.ptx[f"tcgen05.commit.cta_group::{blocks}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"](
        done.ptr_to([0]), T.uint16(2**blocks - 1)
    )


@T.inline
def collect(sums, done, blocks):
    T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
    T.ptx["tcgen05.ld.sync.aligned.32x32b.x16.b32"](*[sums[i] for i in range(16)], T.uint32(0))
    T.ptx["tcgen05.wait::ld.sync.aligned"]()
    T.cuda.cluster_sync()
    if T.cuda.warp_id() == 0:
        T.ptx[f"tcgen05.dealloc.cta_group::{blocks}.sync.aligned.b32"](T.uint32(0), T.uint32(512))


@T.inline
def count(Right, sums, A, B, row, first, depth, sign):
    for j in range(0, 16, 5):
        total: T.float32 = 0
        for k in range(depth):
            total = total + T.Cast("float32", A[row, k]) * T.Cast("float32", B[first + j, k])
        if T.Cast("float32", sums[j]) == total * sign:
            T.cuda.atomic_add(Right.ptr_to([0]), 1)


def spelling(kind, ws, blocks):
    return f"tcgen05.mma{'.ws' if ws else ''}.cta_group::{blocks}.kind::{kind}"


def last_operands(ws, blocks):
    """No masks, and nothing to add to."""
    return [False, T.uint64(0)] if ws else [0] * 4 * blocks + [False]


@T.inline
def multiply(A, B, Right, dtype, size, sum_dtype, kind, ws, types, blocks, rows, columns, folds, width, transposed):
    """Each block has `rows` of A, and the sums lie in `folds` parts side by side."""
    t = T.cuda.thread_idx("x")
    b = T.cuda.block_idx("x")
    left = T.alloc_shared((32768 // size,), dtype, align=1024)
    right = T.alloc_shared((8192 // size,), dtype, align=1024)
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    of_left = T.alloc_local((1,), T.uint64)
    of_right = T.alloc_local((1,), T.uint64)
    sums = T.alloc_local((16,), sum_dtype)
    for k in range(32 // size):
        if t < rows:
            put(left, t, k, size, width, transposed % 2, A[b * rows + t, k])
        if t < columns // blocks:
            put(right, t, k, size, width, transposed // 2, B[b * columns // blocks + t, k])
    if t == 0 and b == 0:
        Right[0] = 0
    set_up(slot, done, blocks)
    if t == 0 and b == 0:
        describe(of_left, left, size, width, transposed % 2)
        describe(of_right, right, size, width, transposed // 2)
        shape = T.Cast("uint32", rows * blocks // 16 << 24 | columns // 8 << 17 | transposed << 15 | types)
        T.ptx[spelling(kind, ws, blocks)](T.uint32(0), of_left[0], of_right[0], shape, *last_operands(ws, blocks))
        commit(done, blocks)
    collect(sums, done, blocks)
    is_thin = rows * folds < 128
    if not is_thin or t % 32 < 16:
        row = b * rows + T.Select(is_thin, t // 32 * 16 + t % 32, t % rows)
        first = T.Select(is_thin, 0, t // rows * (columns // folds))
        count(Right, sums, A, B, row, first, 32 // size, 1 - 2 * (types >> 13 & 1))


# run --set rows=128,width=16,transposed=0 --fill random -> finished
# prints Right = [512]
# run --set rows=128,width=32,transposed=1 --fill random -> finished
# prints Right = [512]
# run --set rows=128,width=64,transposed=2 --fill random -> finished
# prints Right = [512]
# run --set rows=128,width=128,transposed=1 --fill random -> finished
# prints Right = [512]
# run --set rows=64,width=16,transposed=3 --fill random -> finished
# prints Right = [256]
@T.function
def halves(
    A: T.Tensor((128, 16), T.float16),
    B: T.Tensor((16, 16), T.float16),
    Right: T.Tensor((1,), T.int32),
    rows: T.int32,
    width: T.int32,
    transposed: T.int32,
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    multiply(A, B, Right, "float16", 2, "float32", "f16", False, 1 << 4, 1, rows, 16, 1, width, transposed)


# These also negate A.
# run --set rows=128 --fill random -> finished
# prints Right = [1024]
# run --set rows=64 --fill random -> finished
# prints Right = [1024]
@T.function
def pair(
    A: T.Tensor((256, 16), T.bfloat16), B: T.Tensor((32, 16), T.bfloat16), Right: T.Tensor((1,), T.int32), rows: T.int32
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=128, cluster=2))
    multiply(A, B, Right, "bfloat16", 2, "float32", "f16", False, 1 << 13 | 0x490, 2, rows, 32, 128 // rows, 128, 0)


# run --set rows=64 --fill random -> finished
# prints Right = [512]
# run --set rows=32 --fill random -> finished
# prints Right = [512]
@T.function
def stationary(
    A: T.Tensor((64, 32), T.float8_e5m2),
    B: T.Tensor((64, 32), T.float8_e5m2),
    Right: T.Tensor((1,), T.int32),
    rows: T.int32,
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    multiply(A, B, Right, "float8_e5m2", 1, "float32", "f8f6f4", True, 0x490, 1, rows, 64, 128 // rows, 32, 0)


# run --set transposed=0 --fill random -> finished
# prints Right = [512]
# run --set transposed=3 --fill random -> finished
# prints Right = [512]
@T.function
def singles(
    A: T.Tensor((128, 8), T.float32),
    B: T.Tensor((16, 8), T.float32),
    Right: T.Tensor((1,), T.int32),
    transposed: T.int32,
):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    multiply(A, B, Right, "float32", 4, "float32", "tf32", False, 0x910, 1, 128, 16, 1, 128, transposed)


# run --fill random -> finished
# prints Right = [512]
@T.function
def integers(A: T.Tensor((128, 32), T.int8), B: T.Tensor((16, 32), T.int8), Right: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    multiply(A, B, Right, "int8", 1, "int32", "i8", False, 0x4A0, 1, 128, 16, 1, 64, 1)


# A goes through tensor memory.
# run --fill random -> finished
# prints Right = [512]
@T.function
def copied_left(A: T.Tensor((128, 16), T.float16), B: T.Tensor((16, 16), T.float16), Right: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    t = T.cuda.thread_idx("x")
    left = T.alloc_shared((8192,), T.float16, align=1024)
    right = T.alloc_shared((1024,), T.float16, align=1024)
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    of_left = T.alloc_local((1,), T.uint64)
    of_right = T.alloc_local((1,), T.uint64)
    sums = T.alloc_local((16,), T.float32)
    for k in range(16):
        put(left, t, k, 2, 64, 0, A[t, k])
        if t < 16:
            put(right, t, k, 2, 64, 0, B[t, k])
    if t == 0:
        Right[0] = 0
    set_up(slot, done, 1)
    if t == 0:
        describe(of_left, left, 2, 64, 0)
        describe(of_right, right, 2, 64, 0)
        T.ptx["tcgen05.cp.cta_group::1.128x256b"](T.uint32(40), of_left[0])
        shape = T.uint32(8 << 24 | 2 << 17 | 1 << 4)
        T.ptx["tcgen05.mma.cta_group::1.kind::f16"](T.uint32(0), T.uint32(40), of_right[0], shape, 0, 0, 0, 0, False)
        commit(done, 1)
    collect(sums, done, 1)
    count(Right, sums, A, B, t, 0, 16, 1)


def code_of(row, k):
    """One of the e2m1 numbers 0, 0.5, 1, 1.5 and 2, whose codes are twice their values."""
    return (row * 3 + k * k) % 5


def exponent_of(row, part):
    return (row + 2 * part) % 3


# Each byte has two elements, and the two scales of a row are bytes 2 and 3 of its cell. Type 2 is one that is not known.
# run --set scale=1 -> finished
# prints Right = [512]
# run --set scale=2 -> unsupported
# says depends on a value that an operator does not describe
@T.function
def scaled(Right: T.Tensor((1,), T.int32), scale: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128, cluster=1))
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((16384,), T.uint8, align=1024)
    scales = T.alloc_shared((4096,), T.uint8, align=1024)
    slot = T.alloc_shared((1,), T.uint32)
    done = T.alloc_shared((1,), T.uint64)
    of_tile = T.alloc_local((1,), T.uint64)
    of_scales = T.alloc_local((1,), T.uint64)
    sums = T.alloc_local((16,), T.float32)
    for k in range(32):
        put(tile, t, k, 1, 32, 0, T.Cast("uint8", code_of(t, 2 * k) + 16 * code_of(t, 2 * k + 1)))
    for part in range(2):
        put(scales, t % 32, t // 32 * 4 + 2 + part, 1, 16, 0, T.Cast("uint8", 127 + exponent_of(t, part)))
    if t == 0:
        Right[0] = 0
    set_up(slot, done, 1)
    if t == 0:
        describe(of_tile, tile, 1, 32, 0)
        describe(of_scales, scales, 1, 16, 0)
        T.ptx["tcgen05.cp.cta_group::1.32x128b.warpx4"](T.uint32(40), of_scales[0])
        shape = T.Cast("uint32", 2 << 29 | 1 << 27 | scale << 23 | 2 << 17 | 0x480 | 2 << 4)
        T.ptx["tcgen05.mma.cta_group::1.kind::mxf4.block_scale.scale_vec::2X"](
            T.uint32(0), of_tile[0], of_tile[0], shape, T.uint32(40), T.uint32(40), False
        )
        commit(done, 1)
    collect(sums, done, 1)
    for j in range(0, 16, 5):
        total: T.int32 = 0
        for k in range(64):
            total = total + (code_of(t, k) * code_of(j, k) << exponent_of(t, k // 32) + exponent_of(j, k // 32))
        if sums[j] * 4 == T.Cast("float32", total):
            T.cuda.atomic_add(Right.ptr_to([0]), 1)
