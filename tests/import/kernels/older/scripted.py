"""A comment names the rule that fires on its line. A kernel without one is proved."""

from tvm.script import tirx as T


@T.prim_func
def guarded(a: T.handle):
    n = T.int32()
    A = T.match_buffer(a, (n,), "float32")
    T.device_entry()
    b = T.cta_id([(n + 63) // 64])
    t = T.thread_id([64])
    if b * 64 + t < n:
        A[b * 64 + t] = T.exp(A[b * 64 + t])


@T.prim_func
def unguarded(a: T.handle):
    n = T.int32()
    A = T.match_buffer(a, (n,), "float32")
    T.device_entry()
    b = T.cta_id([(n + 63) // 64])
    t = T.thread_id([64])
    A[b * 64 + t] = 0  # out-of-bounds


@T.prim_func
def extent_is_a_distance(A: T.Buffer((10,), "int32")):
    for i in range(4, 10):
        A[i] = A[i - 4]


@T.prim_func
def extent_reaches_the_end(A: T.Buffer((9,), "int32")):
    for i in range(4, 10):
        A[i] = 0  # out-of-bounds


@T.prim_func
def step_and_jumps(A: T.Buffer((7,), "int32")):
    for i in T.serial(0, 8, step=2):
        A[i] = 0
    for i in range(100):
        if i < 3:
            continue
        if i >= 10:
            break
        A[i - 3] = 1


@T.prim_func
def assignment_is_mutable(A: T.Buffer((4,), "int32")):
    x = 0
    for _ in range(5):
        A[x] = 0  # out-of-bounds
        x += 1


@T.prim_func
def block_from_warps(A: T.Buffer((3, 32), "int32")):
    T.device_entry()
    T.cta_id([1])
    w = T.warp_id([3])
    lane = T.lane_id([32])
    A[w, lane] = T.tvm_warp_shuffle_xor(T.uint32(0xFFFFFFFF), lane, 1, 32, 32)


@T.prim_func
def block_from_warpgroups(A: T.Buffer((255,), "int32")):
    T.device_entry()
    T.cta_id([1])
    g = T.warpgroup_id([2])
    t = T.thread_id_in_wg([128])
    A[g * 128 + t] = 0  # out-of-bounds


@T.prim_func
def axes_in_order(A: T.Buffer((2, 3, 4, 8), "int32")):
    T.device_entry()
    bx, by = T.cta_id([2, 3])
    tx, ty = T.thread_id([4, 8])
    A[bx, by, tx, ty] = 0


@T.prim_func
def grid_from_clusters(A: T.Buffer((5, 32), "int32")):
    T.device_entry()
    c = T.cluster_id([3])
    r = T.cta_id_in_cluster([2])
    t = T.thread_id([32])
    A[c * 2 + r, t] = 0  # out-of-bounds


@T.prim_func
def offsets_of_views_do_not_add(A: T.Buffer((12,), "int32")):
    outer = T.decl_buffer((4,), "int32", data=A.data, elem_offset=8)
    inner = T.decl_buffer((8,), "int16", data=outer.data, elem_offset=16)
    inner[7] = T.int16(1)
    outer[3] = 1


@T.prim_func
def offset_counts_elements(A: T.Buffer((11,), "int32")):
    view = T.decl_buffer((4,), "int32", data=A.data, elem_offset=8)
    view[3] = 1  # out-of-bounds


@T.prim_func
def strides_without_a_layout(A: T.Buffer((15,), "int32")):
    view = T.decl_buffer((2, 8), "int32", data=A.data, strides=(1, 2), layout=None)
    view[0, 7] = 1
    view[1, 7] = 1  # out-of-bounds


@T.prim_func
def pooled_shared_memory(A: T.Buffer((32,), "int32")):
    T.device_entry()
    T.cta_id([1])
    t = T.thread_id([32])
    T.attr({"tirx.dyn_smem_bytes": 128})
    pool = T.alloc_buffer((0,), "uint8", scope="shared.dyn")
    S = T.decl_buffer((32,), "int32", data=pool.data, scope="shared.dyn")
    S[t] = A[t]
    T.tvm_storage_sync("shared")
    A[t] = S[31 - t]


@T.prim_func
def pool_too_small(A: T.Buffer((32,), "int32")):
    T.device_entry()
    T.cta_id([1])
    t = T.thread_id([32])
    T.attr({"tirx.dyn_smem_bytes": 124})
    pool = T.alloc_buffer((0,), "uint8", scope="shared.dyn")
    S = T.decl_buffer((32,), "int32", data=pool.data, scope="shared.dyn")
    S[t] = A[t]  # out-of-bounds


@T.prim_func
def address_in_a_moving_view(A: T.Buffer((4,), "int32")):
    T.device_entry()
    T.cta_id([1])
    T.thread_id([1])
    k = 0
    view = T.decl_buffer((1,), "int32", data=A.data, elem_offset=k)
    k = 3
    T.ptx.st.global_.s32(view.ptr_to([0]), k)
    k = 4
    T.ptx.st.global_.s32(view.ptr_to([0]), k)  # out-of-bounds


@T.prim_func
def wide_register(A: T.Buffer((8,), "uint32")):
    T.device_entry()
    T.cta_id([1])
    T.thread_id([1])
    wide = T.alloc_local((1,), "uint128")
    T.ptx.ld.global_.b128(wide[0], A.ptr_to([0]))
    T.ptx.st.global_.b128(A.ptr_to([4]), wide[0])
    T.ptx.st.global_.b128(A.ptr_to([8]), wide[0])  # out-of-bounds


@T.prim_func
def launched_by_thread(A: T.Buffer((7,), "int32")):
    t = T.launch_thread("threadIdx.x", 8)
    A[t] = 0  # out-of-bounds


# tirx: assume k < 4
@T.prim_func
def with_a_comment(A: T.Buffer((4,), "int32"), k: T.int32):
    assert k >= 0, "k is negative"
    A[k] = 0
