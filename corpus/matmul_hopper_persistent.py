"""Persistent GEMM for Hopper. Its ring runs on from tile to tile, and one thread releases a stage for its warpgroup."""

from tvm_tirx.backend.cuda.lang import SMEMPool
from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
BM, BN, BK = 128, 16, 64
STAGES = 3
CONSUMERS = 2
BLOCKS = 2
SUMS = BN // 2
TMA_LOAD = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
WGMMA = f"wgmma.mma_async.sync.aligned.m64n{BN}k16.f32.f16.f16"


# sizes: m=70,n=40,k=72
@T.function
def matmul_hopper_persistent(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((m, n), T.float32), k: T.int32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(m, k), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(n, k), box=(BN, BK), swizzle=128)
    T.device_entry(
        launch=T.cuda.LaunchConfig(grid=BLOCKS, block=128 * (CONSUMERS + 1)),
        kernel_attrs=T.cuda.KernelAttributes(min_blocks_per_sm=1),
    )
    t = T.cuda.thread_idx("x")
    group = t // 128
    pool = SMEMPool()
    a_tiles = pool.alloc((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = pool.alloc((STAGES, BN, BK), T.float16, align=1024)
    full = pool.alloc((STAGES,), T.uint64, align=8)
    empty = pool.alloc((STAGES,), T.uint64, align=8)
    pool.commit()
    if t == 0:
        for s in T.unroll(STAGES):
            T.ptx.mbarrier.init.shared.b64(full.ptr_to([s]), T.uint32(1))
            T.ptx.mbarrier.init.shared.b64(empty.ptr_to([s]), T.uint32(CONSUMERS))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    across = T.ceildiv(n, BN)
    tiles = T.ceildiv(m, BM) * across
    steps = T.ceildiv(k, BK)
    stage: T.int32 = 0
    phase: T.int32 = 0
    if group == CONSUMERS:
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)
        if t == 128 * CONSUMERS:
            for tile in T.serial(T.cuda.block_idx("x"), tiles, step=BLOCKS):
                for step in range(steps):
                    T.cuda.mbarrier_wait(empty.ptr_to([stage]), phase ^ 1)
                    landed = full.ptr_to([stage])
                    T.ptx.mbarrier.arrive.expect_tx.shared.b64(landed, T.uint32((BM + BN) * BK * 2))
                    T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, tile // across * BM, landed)
                    T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, tile % across * BN, landed)
                    stage = stage + 1
                    if stage == STAGES:
                        stage = 0
                        phase = phase ^ 1
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(232)
        acc = T.alloc_local((SUMS,), T.float32)
        a_desc: T.uint64
        b_desc: T.uint64
        for tile in T.serial(T.cuda.block_idx("x"), tiles, step=BLOCKS):
            for step in range(steps):
                T.cuda.mbarrier_wait(full.ptr_to([stage]), phase)
                T.cuda.wgmma.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 64 * group, 0]), 1, 64, 3)
                T.cuda.wgmma.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
                T.ptx.wgmma.fence.sync.aligned()
                for part in T.unroll(BK // 16):
                    ahead = T.uint64(2 * part)
                    adds = step > 0 or part > 0
                    T.ptx[WGMMA](*[acc[i] for i in range(SUMS)], a_desc + ahead, b_desc + ahead, adds, 1, 1, 0, 0)
                T.ptx.wgmma.commit_group.sync.aligned()
                T.ptx.wgmma.wait_group.sync.aligned(1)
                if step > 0 and t % 128 == 0:
                    T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([(stage + STAGES - 1) % STAGES]))
                stage = stage + 1
                if stage == STAGES:
                    stage = 0
                    phase = phase ^ 1
            T.ptx.wgmma.wait_group.sync.aligned(0)
            if t % 128 == 0:
                T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([(stage + STAGES - 1) % STAGES]))
            for i in T.unroll(SUMS):
                row = tile // across * BM + t // 32 * 16 + t % 32 // 4 + i // 2 % 2 * 8
                col = tile % across * BN + i // 4 * 8 + t % 4 * 2 + i % 2
                if row < m and col < n:
                    C[row, col] = acc[i]


# Stages are released one round late, so the last one of each tile is left over, and the ring stops when it comes round.
# sizes: m=1,n=40,k=136
@T.function
def matmul_hopper_persistent_keeps_a_stage(
    a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((m, n), T.float32), k: T.int32
):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(m, k), box=(BM, BK), swizzle=128)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(n, k), box=(BN, BK), swizzle=128)
    T.device_entry(
        launch=T.cuda.LaunchConfig(grid=BLOCKS, block=128 * (CONSUMERS + 1)),
        kernel_attrs=T.cuda.KernelAttributes(min_blocks_per_sm=1),
    )
    t = T.cuda.thread_idx("x")
    group = t // 128
    pool = SMEMPool()
    a_tiles = pool.alloc((STAGES, BM, BK), T.float16, align=1024)
    b_tiles = pool.alloc((STAGES, BN, BK), T.float16, align=1024)
    full = pool.alloc((STAGES,), T.uint64, align=8)
    empty = pool.alloc((STAGES,), T.uint64, align=8)
    pool.commit()
    if t == 0:
        for s in T.unroll(STAGES):
            T.ptx.mbarrier.init.shared.b64(full.ptr_to([s]), T.uint32(1))
            T.ptx.mbarrier.init.shared.b64(empty.ptr_to([s]), T.uint32(CONSUMERS))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    across = T.ceildiv(n, BN)
    tiles = T.ceildiv(m, BM) * across
    steps = T.ceildiv(k, BK)
    stage: T.int32 = 0
    phase: T.int32 = 0
    if group == CONSUMERS:
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)
        if t == 128 * CONSUMERS:
            for tile in T.serial(T.cuda.block_idx("x"), tiles, step=BLOCKS):
                for step in range(steps):
                    T.cuda.mbarrier_wait(empty.ptr_to([stage]), phase ^ 1)  # error: [deadlock]
                    landed = full.ptr_to([stage])
                    T.ptx.mbarrier.arrive.expect_tx.shared.b64(landed, T.uint32((BM + BN) * BK * 2))
                    T.ptx[TMA_LOAD](a_tiles.ptr_to([stage, 0, 0]), a_map, step * BK, tile // across * BM, landed)
                    T.ptx[TMA_LOAD](b_tiles.ptr_to([stage, 0, 0]), b_map, step * BK, tile % across * BN, landed)
                    stage = stage + 1
                    if stage == STAGES:
                        stage = 0
                        phase = phase ^ 1
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(232)
        acc = T.alloc_local((SUMS,), T.float32)
        a_desc: T.uint64
        b_desc: T.uint64
        for tile in T.serial(T.cuda.block_idx("x"), tiles, step=BLOCKS):
            for step in range(steps):
                T.cuda.mbarrier_wait(full.ptr_to([stage]), phase)  # error: [deadlock]
                T.cuda.wgmma.encode_matrix_descriptor(T.address_of(a_desc), a_tiles.ptr_to([stage, 64 * group, 0]), 1, 64, 3)
                T.cuda.wgmma.encode_matrix_descriptor(T.address_of(b_desc), b_tiles.ptr_to([stage, 0, 0]), 1, 64, 3)
                T.ptx.wgmma.fence.sync.aligned()
                for part in T.unroll(BK // 16):
                    ahead = T.uint64(2 * part)
                    adds = step > 0 or part > 0
                    T.ptx[WGMMA](*[acc[i] for i in range(SUMS)], a_desc + ahead, b_desc + ahead, adds, 1, 1, 0, 0)
                T.ptx.wgmma.commit_group.sync.aligned()
                T.ptx.wgmma.wait_group.sync.aligned(1)
                if step > 0 and t % 128 == 0:
                    T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([(stage + STAGES - 1) % STAGES]))
                stage = stage + 1
                if stage == STAGES:
                    stage = 0
                    phase = phase ^ 1
            T.ptx.wgmma.wait_group.sync.aligned(0)
            for i in T.unroll(SUMS):
                row = tile // across * BM + t // 32 * 16 + t % 32 // 4 + i // 2 % 2 * 8
                col = tile % across * BN + i // 4 * 8 + t % 4 * 2 + i % 2
                if row < m and col < n:
                    C[row, col] = acc[i]
