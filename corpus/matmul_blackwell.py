"""GEMM for Blackwell, C = alpha A @ B.T. One thread loads a ring of tiles, one multiplies them, and four warps read the sums."""

from tvm_tirx.script import tirx as T

M, N, K = 256, 16, 256
BM, BK = 128, 64
STAGES = 2
COLUMNS = 32
SHAPE = BM // 16 << 24 | N // 8 << 17 | 1 << 4  # Sums of float32, from float16.
TMA_LOAD = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
ALLOCATE = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"
RELEASE = "tcgen05.dealloc.cta_group::1.sync.aligned.b32"
MMA = "tcgen05.mma.cta_group::1.kind::f16"
COMMIT = "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64"
LOAD = "tcgen05.ld.sync.aligned.32x32b.x16.b32"


@T.inline
def init(full, empty, done):
    for s in T.unroll(STAGES):
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([s]), T.uint32(1))
        T.ptx.mbarrier.init.shared.b64(empty.ptr_to([s]), T.uint32(1))
    T.ptx.mbarrier.init.shared.b64(done.ptr_to([0]), T.uint32(1))
    T.ptx.fence.mbarrier_init.release.cluster()


@T.inline
def write_row(C, address, alpha):
    t = T.cuda.thread_idx("x")
    sums = T.alloc_local((N,), T.float32)
    T.ptx["tcgen05.fence::after_thread_sync"]()
    T.ptx[LOAD](*[sums[i] for i in range(N)], address + T.Cast("uint32", t // 32 * 32 << 16))
    T.ptx["tcgen05.wait::ld.sync.aligned"]()
    T.ptx["tcgen05.fence::before_thread_sync"]()
    for i in T.unroll(N):
        C[T.cuda.block_idx("x") * BM + t, i] = alpha * sums[i]


# sizes: alpha=2
@T.function
def matmul_blackwell(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((M, N), T.float32), alpha: T.float32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(M, K), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(N, K), box=(N, BK), swizzle=128)
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=M // BM, block=192))
    t = T.cuda.thread_idx("x")
    a_tiles = T.alloc_shared((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = T.alloc_shared((STAGES, N, BK), T.float16, align=1024)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    done = T.alloc_shared((1,), T.uint64)
    slot = T.alloc_shared((1,), T.uint32)
    if t == 128:
        init(full, empty, done)
    if t < 32:
        T.ptx[ALLOCATE](slot.ptr_to([0]), T.uint32(COLUMNS))
    T.cuda.cta_sync()
    address = slot[0]
    if t == 128:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32((BM + N) * BK * 2))
            row = T.cuda.block_idx("x") * BM
            T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, row, full.ptr_to([stage]))
            T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, 0, full.ptr_to([stage]))
    elif t == 160:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)
            a_desc: T.uint64
            b_desc: T.uint64
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.ptx["tcgen05.fence::after_thread_sync"]()
            for part in T.unroll(BK // 16):
                a, b = a_desc + T.uint64(2 * part), b_desc + T.uint64(2 * part)
                T.ptx[MMA](address, a, b, T.uint32(SHAPE), 0, 0, 0, 0, step + part > 0)
            T.ptx[COMMIT](empty.ptr_to([stage]))
        T.ptx[COMMIT](done.ptr_to([0]))
    elif t < 128:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
        write_row(C, address, alpha)
    T.cuda.cta_sync()
    if t < 32:
        T.ptx[RELEASE](address, T.uint32(COLUMNS))


# A plain arrival gives the stage up while the products that read it are in flight.
# sizes: alpha=2
@T.function
def matmul_blackwell_frees_at_issue(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((M, N), T.float32), alpha: T.float32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(M, K), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(N, K), box=(N, BK), swizzle=128)
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=M // BM, block=192))
    t = T.cuda.thread_idx("x")
    a_tiles = T.alloc_shared((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = T.alloc_shared((STAGES, N, BK), T.float16, align=1024)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    done = T.alloc_shared((1,), T.uint64)
    slot = T.alloc_shared((1,), T.uint32)
    if t == 128:
        init(full, empty, done)
    if t < 32:
        T.ptx[ALLOCATE](slot.ptr_to([0]), T.uint32(COLUMNS))
    T.cuda.cta_sync()
    address = slot[0]
    if t == 128:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32((BM + N) * BK * 2))
            row = T.cuda.block_idx("x") * BM
            T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, row, full.ptr_to([stage]))
            T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, 0, full.ptr_to([stage]))
    elif t == 160:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)
            a_desc: T.uint64
            b_desc: T.uint64
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.ptx["tcgen05.fence::after_thread_sync"]()
            for part in T.unroll(BK // 16):
                a, b = a_desc + T.uint64(2 * part), b_desc + T.uint64(2 * part)
                T.ptx[MMA](address, a, b, T.uint32(SHAPE), 0, 0, 0, 0, step + part > 0)  # error: [data-race]
            T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([stage]))
        T.ptx[COMMIT](done.ptr_to([0]))
    elif t < 128:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
        write_row(C, address, alpha)
    T.cuda.cta_sync()
    if t < 32:
        T.ptx[RELEASE](address, T.uint32(COLUMNS))


# Without the last barrier, warp 0 releases the columns while the others still read them.
# sizes: alpha=2
@T.function
def matmul_blackwell_releases_early(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((M, N), T.float32), alpha: T.float32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(M, K), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(N, K), box=(N, BK), swizzle=128)
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=M // BM, block=192))
    t = T.cuda.thread_idx("x")
    a_tiles = T.alloc_shared((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = T.alloc_shared((STAGES, N, BK), T.float16, align=1024)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    done = T.alloc_shared((1,), T.uint64)
    slot = T.alloc_shared((1,), T.uint32)
    if t == 128:
        init(full, empty, done)
    if t < 32:
        T.ptx[ALLOCATE](slot.ptr_to([0]), T.uint32(COLUMNS))
    T.cuda.cta_sync()
    address = slot[0]
    if t == 128:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32((BM + N) * BK * 2))
            row = T.cuda.block_idx("x") * BM
            T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, row, full.ptr_to([stage]))
            T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, 0, full.ptr_to([stage]))
    elif t == 160:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)
            a_desc: T.uint64
            b_desc: T.uint64
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.ptx["tcgen05.fence::after_thread_sync"]()
            for part in T.unroll(BK // 16):
                a, b = a_desc + T.uint64(2 * part), b_desc + T.uint64(2 * part)
                T.ptx[MMA](address, a, b, T.uint32(SHAPE), 0, 0, 0, 0, step + part > 0)
            T.ptx[COMMIT](empty.ptr_to([stage]))
        T.ptx[COMMIT](done.ptr_to([0]))
    elif t < 128:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
        write_row(C, address, alpha)
    if t < 32:
        T.ptx[RELEASE](address, T.uint32(COLUMNS))  # error: [tensor-memory-misuse]


# The first product adds to columns that nothing has written.
# sizes: alpha=2
@T.function
def matmul_blackwell_always_adds(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((M, N), T.float32), alpha: T.float32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(M, K), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(N, K), box=(N, BK), swizzle=128)
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=M // BM, block=192))
    t = T.cuda.thread_idx("x")
    a_tiles = T.alloc_shared((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = T.alloc_shared((STAGES, N, BK), T.float16, align=1024)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    done = T.alloc_shared((1,), T.uint64)
    slot = T.alloc_shared((1,), T.uint32)
    if t == 128:
        init(full, empty, done)
    if t < 32:
        T.ptx[ALLOCATE](slot.ptr_to([0]), T.uint32(COLUMNS))
    T.cuda.cta_sync()
    address = slot[0]
    if t == 128:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32((BM + N) * BK * 2))
            row = T.cuda.block_idx("x") * BM
            T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, row, full.ptr_to([stage]))
            T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, 0, full.ptr_to([stage]))
    elif t == 160:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)
            a_desc: T.uint64
            b_desc: T.uint64
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.ptx["tcgen05.fence::after_thread_sync"]()
            for part in T.unroll(BK // 16):
                a, b = a_desc + T.uint64(2 * part), b_desc + T.uint64(2 * part)
                T.ptx[MMA](address, a, b, T.uint32(SHAPE), 0, 0, 0, 0, True)  # error: [uninitialized-read]
            T.ptx[COMMIT](empty.ptr_to([stage]))
        T.ptx[COMMIT](done.ptr_to([0]))
    elif t < 128:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
        write_row(C, address, alpha)
    T.cuda.cta_sync()
    if t < 32:
        T.ptx[RELEASE](address, T.uint32(COLUMNS))


# An allocation of 32 columns may start anywhere.
# sizes: alpha=2
@T.function
def matmul_blackwell_takes_column_zero(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((M, N), T.float32), alpha: T.float32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(M, K), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(N, K), box=(N, BK), swizzle=128)
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=M // BM, block=192))
    t = T.cuda.thread_idx("x")
    a_tiles = T.alloc_shared((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = T.alloc_shared((STAGES, N, BK), T.float16, align=1024)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    done = T.alloc_shared((1,), T.uint64)
    slot = T.alloc_shared((1,), T.uint32)
    if t == 128:
        init(full, empty, done)
    if t < 32:
        T.ptx[ALLOCATE](slot.ptr_to([0]), T.uint32(COLUMNS))
    T.cuda.cta_sync()
    address = T.uint32(0)
    if t == 128:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32((BM + N) * BK * 2))
            row = T.cuda.block_idx("x") * BM
            T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, row, full.ptr_to([stage]))
            T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, 0, full.ptr_to([stage]))
    elif t == 160:
        for step in range(K // BK):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)
            a_desc: T.uint64
            b_desc: T.uint64
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.cuda.tcgen05.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
            T.ptx["tcgen05.fence::after_thread_sync"]()
            for part in T.unroll(BK // 16):
                a, b = a_desc + T.uint64(2 * part), b_desc + T.uint64(2 * part)
                T.ptx[MMA](address, a, b, T.uint32(SHAPE), 0, 0, 0, 0, step + part > 0)  # error: [tensor-memory-misuse]
            T.ptx[COMMIT](empty.ptr_to([stage]))
        T.ptx[COMMIT](done.ptr_to([0]))
    elif t < 128:
        T.cuda.mbarrier_wait(done.ptr_to([0]), 0)
        write_row(C, address, alpha)
    T.cuda.cta_sync()
    if t < 32:
        T.ptx[RELEASE](address, T.uint32(COLUMNS))  # error: [tensor-memory-misuse]
