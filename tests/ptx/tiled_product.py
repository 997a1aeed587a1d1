"""Writes a kernel that multiplies two matrices through tile operations on tensor memory."""

TEXT = """
from tvm_tirx.script import tirx as T

lane, warp = T.cuda.Axis.laneid, T.cuda.Axis.wid_in_wg
row, column = T.cuda.Axis.TLane, T.cuda.Axis.TCol

def layout(extents, strides):
    return T.TileLayout(T.S[extents:strides])

def shared(rows, swizzle, is_transposed):
    width = 8 << swizzle
    if is_transposed:
        tile = layout((rows // width, width, 64), (64 * width, 1, width))
    else:
        tile = layout((rows, 64 // width, width), (width, rows * width, 1))
    return T.ComposeLayout(3, swizzle, 3, tile) if swizzle else tile

def in_steps(rows, swizzle, is_transposed):
    width = 8 << swizzle
    if is_transposed:
        tile = layout((4, rows // width, width, 16), (16 * width, 64 * width, 1, width))
    elif swizzle:
        tile = layout((64 // width, width // 16, rows, 16), (rows * width, 16, width, 1))
    else:
        tile = layout((4, rows, 2, 8), (16 * rows, 8, 8 * rows, 1))
    return T.Tensor((1, 4, rows, 16), T.float16, scope="shared", align=1024, layout=T.ComposeLayout(3, swizzle, 3, tile) if swizzle else tile)

@T.function
def product(D: T.Tensor((128, 64), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    A = T.alloc_shared((128, 64), T.float16, align=1024, layout=shared(128, {swizzle}, {transposes}))
    B = T.alloc_shared((64, 64), T.float16, align=1024, layout=shared(64, {swizzle}, False))
    done = T.alloc_shared((1,), T.uint64)
    start = T.alloc_shared((1,), T.uint32)
    for k in range(64):
        A[t, k] = T.Cast("float16", (t * 3 + k * k) % 7)
        if t < 64:
            B[t, k] = T.Cast("float16", (t * k + k // 5) % 5)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(done.data, 1)
    if t < 32:
        T.ptx["tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"](start.data, 128)
    T.ptx.fence.proxy.async_()
    T.cuda.cta_sync()
    at = start[0]
    sums = T.cuda.decl_tmem(at, ty_args=[T.Tensor((1, 1, 128, 64), T.float32, scope="tmem", layout=layout((128, 64), (1 @ row, 1 @ column)))])
    left = T.decl_tensor(A.data, ty_args=[in_steps(128, {swizzle}, {transposes})])
    right = T.decl_tensor(B.data, ty_args=[in_steps(64, {swizzle}, False)])
    if t == 0:
{issue}
        T.ptx["tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64"](done.data)
    T.cuda.mbarrier_wait(done.data, 0)
    cells = T.cuda.decl_tmem(at, ty_args=[T.Tensor({cells}, T.float32, scope="tmem", layout=layout((128, 64), (1 @ row, 1 @ column)))])
    held = T.alloc_local({cells}, T.float32, layout=layout({registers}))
    T.cuda.tile.apply("tcgen05.ld.sync.aligned.{shape}.b32", held, cells, scope="warpgroup")
    T.ptx.tcgen05.wait__ld.sync.aligned()
    further = T.cuda.decl_tmem(at + 64, ty_args=[T.Tensor({cells}, T.float32, scope="tmem", layout=layout((128, 64), (1 @ row, 1 @ column)))])
    T.cuda.tile.apply("tcgen05.st.sync.aligned.{shape}.b32", further, held, scope="warpgroup")
    T.ptx.tcgen05.wait__st.sync.aligned()
    own = T.decl_tensor(held.data, ty_args=[T.Tensor((64,), T.float32, scope="local")])
    for i in T.unroll(64):
        D[{place}] = own[i]
    T.cuda.cta_sync()
    if t < 32:
        T.ptx["tcgen05.dealloc.cta_group::1.sync.aligned.b32"](at, 128)
"""  # noqa: E501

MULTIPLY = 'T.cuda.tile.apply("tcgen05.mma.cta_group::1.kind::f16", sums, {}, right, instruction_shape=(128, 64, 16){})'
THROUGH_COLUMNS = [
    'words = T.decl_tensor(A.data, ty_args=[T.Tensor((4, 128, 8), T.uint32, scope="shared", align=1024, layout=T.ComposeLayout(2, 3, 3, layout((4, 128, 8), (8, 32, 1))))])',  # noqa: E501
    'copy = T.cuda.decl_tmem(at + 64, ty_args=[T.Tensor((4, 128, 8), T.uint32, scope="tmem", layout=layout((4, 128, 8), (8 @ column, 1 @ row, 1 @ column)))])',  # noqa: E501
    'halves = T.cuda.decl_tmem(at + 64, ty_args=[T.Tensor((1, 4, 128, 16), T.float16, scope="tmem", layout=layout((4, 128, 16), (16 @ column, 1 @ row, 1 @ column)))])',  # noqa: E501
    'T.cuda.tile.apply("tcgen05.cp.cta_group::1.128x256b", copy, words)',
    MULTIPLY.format("halves", ""),
]
# The shape of the operands, the layout of the registers, and the element of D that register `i` holds.
SHAPES = {
    "32x32b.x64": ("(4, 32, 64)", "(4, 32, 64), (1 @ warp, 1 @ lane, 1)", "t, i"),
    "16x64b.x32": (
        "(4, 2, 16, 64)",
        "(4, 2, 2, 8, 32, 2), (1 @ warp, 32, 1 @ lane, 4 @ lane, 1, 2 @ lane)",
        "t // 32 * 32 + i // 32 * 16 + t % 2 * 8 + t % 32 // 4, i % 32 * 2 + t // 2 % 2",
    ),
    "16x128b.x16": (
        "(4, 2, 16, 64)",
        "(4, 2, 2, 8, 16, 4), (1 @ warp, 32, 1, 4 @ lane, 2, 1 @ lane)",
        "t // 32 * 32 + i // 32 * 16 + i % 2 * 8 + t % 32 // 4, i % 32 // 2 * 4 + t % 4",
    ),
    "16x256b.x8": (
        "(4, 2, 16, 64)",
        "(4, 2, 2, 8, 8, 4, 2), (1 @ warp, 32, 2, 4 @ lane, 4, 1 @ lane, 1)",
        "t // 32 * 32 + i // 32 * 16 + i // 2 % 2 * 8 + t % 32 // 4, i % 32 // 4 * 8 + t % 4 * 2 + i % 2",
    ),
}
EXPECTED = [
    [sum((i * 3 + k * k) % 7 * ((j * k + k // 5) % 5) for k in range(64)) for j in range(64)] for i in range(128)
]


def product(swizzle: int, left: str, shape: str) -> str:
    """`left` is "k" or "mn" for the order of A in shared memory, or "tmem"."""
    issue = THROUGH_COLUMNS if left == "tmem" else [MULTIPLY.format("left", f', a_major="{left}"')]
    cells, registers, place = SHAPES[shape]
    return TEXT.format(
        swizzle=swizzle,
        transposes=left == "mn",
        issue="\n".join(" " * 8 + line for line in issue),
        shape=shape,
        cells=cells,
        registers=registers,
        place=place,
    )
