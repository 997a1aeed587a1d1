"""A read of the accumulator is moved above the wait for its multiplication."""

# expect: different

from tvm_tirx.script import tirx as T

WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"


@T.function
def before(C: T.Tensor((128, 4), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    b = T.alloc_shared((128,), T.float16, align=128)
    a = T.alloc_local((4,), T.uint32)
    d = T.alloc_local((4,), T.float32)
    b_desc: T.uint64
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(b_desc), b.ptr_to([0]), 8, 16, 0)
    b[t] = T.float16(1)
    for i in range(4):
        a[i] = T.uint32(0x3C003C00)
    T.ptx.fence.proxy.async_.shared__cta()
    T.cuda.cta_sync()
    T.ptx.wgmma.fence.sync.aligned()
    T.ptx[WGMMA](d[0], d[1], d[2], d[3], a[0], a[1], a[2], a[3], b_desc, False, 1, 1, 0)
    T.ptx.wgmma.commit_group.sync.aligned()
    T.ptx.wgmma.wait_group.sync.aligned(0)
    first: T.float32 = d[0]
    C[t, 0] = first


@T.function
def after(C: T.Tensor((128, 4), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    b = T.alloc_shared((128,), T.float16, align=128)
    a = T.alloc_local((4,), T.uint32)
    d = T.alloc_local((4,), T.float32)
    b_desc: T.uint64
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(b_desc), b.ptr_to([0]), 8, 16, 0)
    b[t] = T.float16(1)
    for i in range(4):
        a[i] = T.uint32(0x3C003C00)
    T.ptx.fence.proxy.async_.shared__cta()
    T.cuda.cta_sync()
    T.ptx.wgmma.fence.sync.aligned()
    T.ptx[WGMMA](d[0], d[1], d[2], d[3], a[0], a[1], a[2], a[3], b_desc, False, 1, 1, 0)
    T.ptx.wgmma.commit_group.sync.aligned()
    first: T.float32 = d[0]
    T.ptx.wgmma.wait_group.sync.aligned(0)
    C[t, 0] = first
