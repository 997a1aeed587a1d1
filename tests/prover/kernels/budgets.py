"""`setmaxnreg`. A block of 384 threads starts with 168 registers for each."""

from tvm_tirx.script import tirx as T


@T.function
def producer_gives(Y: T.Tensor((384,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    t = T.cuda.thread_idx("x")
    T.cuda.cta_sync()
    if t < 128:  # miss d: 128 => 160
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)  # miss a: 40 => 48  # miss b: 40 => 176  # error b: [assertion]  # error d: [barrier-divergence]
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(232)  # error a: [deadlock]  # error d: [barrier-divergence]
    T.cuda.cta_sync()
    Y[t] = t


# No thread starts with more than the largest increase.
@T.function
def asks_for_little(Y: T.Tensor((384,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    t = T.cuda.thread_idx("x")
    if t < 128:
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)
    elif t < 256:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(160)  # miss a: 160 => 232
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(160)  # error a: [assertion]
    T.cuda.cta_sync()
    Y[t] = t


# Ten warps count as twelve, so they too start with 168.
@T.function
def fills_no_warpgroup(Y: T.Tensor((320,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=320))
    t = T.cuda.thread_idx("x")
    if t >= 256:
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(200)  # miss a: 200 => 208  # error a: [deadlock]
    T.cuda.cta_sync()
    Y[t] = t


@T.function
def warps_ask_at_their_own_sites(Y: T.Tensor((384,), T.int32), n: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    t = T.cuda.thread_idx("x")
    if t < 256:
        if n > 3:  # miss b: 3 => 2
            T.ptx.setmaxnreg.inc.sync.aligned.u32(240)  # error b: [deadlock]
    elif n > 3:
        if t < 288:
            T.ptx.setmaxnreg.dec.sync.aligned.u32(24)  # error a: [barrier-divergence]
        else:
            T.ptx.setmaxnreg.dec.sync.aligned.u32(24)  # miss a: 24 => 32  # error a: [barrier-divergence]
    T.cuda.cta_sync()
    Y[t] = t


@T.function
def decrease_waits_for_the_increase(Y: T.Tensor((384,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    t = T.cuda.thread_idx("x")
    gate = T.alloc_shared((1,), T.uint64)
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(gate.ptr_to([0]), T.uint32(256))
    T.cuda.cta_sync()
    if t >= 128:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(232)  # error a: [deadlock]  # error b: [deadlock]
        T.ptx.mbarrier.arrive.shared.b64(gate.ptr_to([0]))
    Y[t] = 0  # miss a: => T.cuda.cta_sync()
    if t < 128:
        Y[t] = 1  # miss b: => T.cuda.mbarrier_wait(gate.ptr_to([0]), 0)
        T.ptx.setmaxnreg.dec.sync.aligned.u32(40)
        T.cuda.mbarrier_wait(gate.ptr_to([0]), 0)


# The near miss ends if the third warpgroup comes first. If the second does, it leaves nothing for the third.
@T.function
def increases_compete(Y: T.Tensor((384,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=384))
    t = T.cuda.thread_idx("x")
    if t < 128:
        T.ptx.setmaxnreg.dec.sync.aligned.u32(104)
    elif t < 256:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(200)  # miss a: 200 => 232  # error a: [deadlock]
    else:
        T.ptx.setmaxnreg.inc.sync.aligned.u32(200)  # error a: [deadlock]
        T.cuda.warpgroup_sync(1)
        T.ptx.setmaxnreg.dec.sync.aligned.u32(168)
    T.cuda.cta_sync()
    Y[t] = t
