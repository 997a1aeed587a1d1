"""`wgmma`: its matrices in shared memory, its registers, and who speaks for a warpgroup."""

from tvm_tirx.script import tirx as T

k = T.dynamic("k")
STAGES = 2
TMA_LOAD = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
WIDER = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16"


@T.inline
def describe(descriptor, pointer, leading, stride, swizzle):
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(descriptor), pointer, leading, stride, swizzle)


@T.function
def ring(a_map: T.Ptr(T.TensorMap), b_map: T.Ptr(T.TensorMap), C: T.Tensor((128, 4), T.float32), steps: T.int32):
    # tirx: assume tensor_map(a_map, dtype="float16", shape=(64, 16 * steps), box=(64, 16), swizzle=32)
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(8, 16 * steps), box=(8, 16), swizzle=32) and steps <= 1 << 20
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=160))
    t = T.cuda.thread_idx("x")
    a = T.alloc_shared((STAGES, 64, 16), T.float16, align=256)
    b = T.alloc_shared((STAGES, 8, 16), T.float16, align=256)
    full = T.alloc_shared((STAGES,), T.uint64)
    empty = T.alloc_shared((STAGES,), T.uint64)
    if t == 0:
        for s in T.unroll(STAGES):
            T.ptx.mbarrier.init.shared.b64(full.ptr_to([s]), T.uint32(1))
            T.ptx.mbarrier.init.shared.b64(empty.ptr_to([s]), T.uint32(4))
    T.cuda.cta_sync()
    if t == 128:
        for step in range(steps):
            stage = step % STAGES
            T.cuda.mbarrier_wait(empty.ptr_to([stage]), (step // STAGES & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([stage]), T.uint32(72 * 32))
            T.ptx[TMA_LOAD](a.ptr_to([stage, 0, 0]), a_map, step * 16, 0, full.ptr_to([stage]))  # error a: [data-race]
            T.ptx[TMA_LOAD](b.ptr_to([stage, 0, 0]), b_map, step * 16, 0, full.ptr_to([stage]))
    if t < 128:  # miss h: 128 => 96
        d = T.alloc_local((4,), T.float32)
        a_desc: T.uint64
        b_desc: T.uint64
        for step in range(steps):
            stage = step % STAGES
            T.cuda.mbarrier_wait(full.ptr_to([stage]), step // STAGES & 1)  # miss g: => pass
            describe(a_desc, a.ptr_to([stage, 0, 0]), 1, 16, 1)  # miss i: 16 => 32
            describe(b_desc, b.ptr_to([stage, 0, 0]), 1, 16, 1)
            T.ptx.wgmma.fence.sync.aligned()  # miss b: => pass
            T.ptx[WGMMA](d[0], d[1], d[2], d[3], a_desc, b_desc, step > 0, 1, 1, 0, 0)  # miss f: > => >=  # error b: [missing-fence]  # error c: [data-race]  # error d: [data-race]  # error e: [data-race]  # error f: [uninitialized-read]  # error g: [data-race|uninitialized-read]  # error h: [barrier-divergence]  # error i: [out-of-bounds|data-race|uninitialized-read]
            T.ptx.wgmma.commit_group.sync.aligned()  # miss c: => pass
            T.ptx.wgmma.wait_group.sync.aligned(1)  # miss d: 1 => 2
            if step > 0 and t % 32 == 0:  # miss a: step > 0 and t => t
                T.ptx.mbarrier.arrive.shared.b64(empty.ptr_to([(step - 1) % STAGES]))  # miss a: (step - 1) => step
        T.ptx.wgmma.wait_group.sync.aligned(0)  # miss e: 0 => 1
        for i in range(4):
            C[t, i] = d[i]  # error f: [uninitialized-read]


@T.function
def one_thread_releases(b_map: T.Ptr(T.TensorMap), C: T.Tensor((128, 4), T.float32), steps: T.int32):
    # tirx: assume tensor_map(b_map, dtype="float16", shape=(8, 16 * steps), box=(8, 16), swizzle=32) and steps <= 1 << 20
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=160))
    t = T.cuda.thread_idx("x")
    b = T.alloc_shared((8, 16), T.float16, align=256)
    gates = T.alloc_shared((2,), T.uint64)
    if t < 2:
        T.ptx.mbarrier.init.shared.b64(gates.ptr_to([t]), T.uint32(1))
    T.cuda.cta_sync()
    if t == 128:
        for step in range(steps):
            T.cuda.mbarrier_wait(gates.ptr_to([1]), (step & 1) ^ 1)
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(gates.ptr_to([0]), T.uint32(256))
            T.ptx[TMA_LOAD](b.ptr_to([0, 0]), b_map, step * 16, 0, gates.ptr_to([0]))  # error a: [data-race]
    if t < 128:
        d = T.alloc_local((4,), T.float32)
        a = T.alloc_local((4,), T.uint32)
        b_desc: T.uint64
        describe(b_desc, b.ptr_to([0, 0]), 1, 16, 1)
        for step in range(steps):
            for i in range(4):
                a[i] = T.uint32(step)
            T.cuda.mbarrier_wait(gates.ptr_to([0]), step & 1)
            T.ptx.wgmma.fence.sync.aligned()
            T.ptx[WGMMA](d[0], d[1], d[2], d[3], a[0], a[1], a[2], a[3], b_desc, step > 0, 1, 1, 0)
            T.ptx.wgmma.commit_group.sync.aligned()
            if t == 128:  # miss a: 128 => 0
                T.ptx.mbarrier.arrive.shared.b64(gates.ptr_to([1]))
            T.ptx.wgmma.wait_group.sync.aligned(0)
            if t == 0:  # miss a: 0 => 128
                T.ptx.mbarrier.arrive.shared.b64(gates.ptr_to([1]))
        for i in range(4):
            C[t, i] = d[i]


@T.function
def stores_feed_it(A: T.Tensor((k, 64, 16), T.float16), C: T.Tensor((128, 4), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    a = T.alloc_shared((8, 2, 8, 8), T.float16, align=128)
    b = T.alloc_shared((128,), T.float16, align=128)
    d = T.alloc_local((4,), T.float32)
    a_desc: T.uint64
    b_desc: T.uint64
    describe(a_desc, a.ptr_to([0, 0, 0, 0]), 8, 16, 0)
    describe(b_desc, b.ptr_to([t // 128 * 8]), 8, 16, 0)  # miss e: 128 => 64
    b[t] = T.float16(1)
    for i in range(4):
        d[i] = 0.0
    T.cuda.cta_sync()
    for step in range(k):
        for j in range(8):
            a[t // 16, t // 8 % 2, t % 8, j] = A[step, t // 2, j]  # miss b: t // 16 => 7 - t // 16
        T.ptx.fence.proxy.async_.shared__cta()  # miss a: => pass
        T.cuda.warp_sync()
        T.ptx.wgmma.fence.sync.aligned()
        T.ptx[WGMMA](d[0], d[1], d[2], d[3], a_desc, b_desc, True, 1, -1, 0, 0)  # error a: [missing-fence]  # error b: [data-race|uninitialized-read]  # error c: [data-race]  # error e: [barrier-divergence|out-of-bounds]
        T.ptx.wgmma.commit_group.sync.aligned()
        T.ptx.wgmma.wait_group.sync.aligned(0)  # miss c: 0 => 1
    for i in range(4):
        C[t, i] = d[i]


@T.function
def registers_change_hands(C: T.Tensor((128, 8), T.float32), rounds: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    b = T.alloc_shared((16, 16), T.float16, align=256)
    d = T.alloc_local((12,), T.float32)
    a = T.alloc_local((8,), T.float16)
    words = a.view("uint32")
    b_desc: T.uint64
    describe(b_desc, b.ptr_to([0, 0]), 1, 16, 1)
    for j in range(2):
        b[t // 8, t % 8 * 2 + j] = T.float16(1)  # miss f: t // 8 => t // 16 * 2
    for i in range(12):
        d[i] = 0.0
    T.ptx.fence.proxy.async_.shared__cta()
    T.cuda.cta_sync()
    for _ in range(rounds):
        for i in range(8):
            a[i] = T.float16(d[i])
        T.ptx.wgmma.fence.sync.aligned()
        T.ptx[WGMMA](d[8], d[9], d[10], d[11], words[0], words[1], words[2], words[3], b_desc, True, 1, 1, 0)
        C[t, 0] = d[0]  # miss a: d[0] => d[8]  # miss b: d[0] => T.float32(a[7])  # error a: [data-race]  # error b: [data-race]
        T.ptx.wgmma.fence.sync.aligned()  # miss c: => pass
        T.ptx[WIDER](*[d[i] for i in range(8)], *[words[i] for i in range(4)], b_desc, True, 1, 1, 1)  # miss d: d[i] => d[i + 4]  # error c: [missing-fence]  # error d: [data-race]  # error e: [data-race]
        T.ptx.wgmma.commit_group.sync.aligned()
        T.ptx.wgmma.wait_group.sync.aligned(0)  # miss e: 0 => 1
    for i in range(8):
        C[t, i] = d[i + 4]  # error f: [uninitialized-read]
