"""Each block scales a row, and then takes over the rows of blocks that have not started."""

from tvm_tirx.script import tirx as T

ROWS = 12
CANCEL = "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"


@T.inline
def read_answer(answer, has_work, row):
    handle = T.alloc_local((1,), "uint128")
    T.ptx["ld.shared.b128"](handle[0], answer.ptr_to([0]))
    T.ptx["clusterlaunchcontrol.query_cancel.is_canceled.pred.b128"](has_work[0], handle[0])
    T.ptx["clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128"](row[0], handle[0], pred=has_work[0])


# sizes: alpha=2
@T.function
def scale_stolen_rows(X: T.Tensor((ROWS, 64), T.float32), Y: T.Tensor((ROWS, 64), T.float32), alpha: T.float32):
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=ROWS, block=64))
    t = T.cuda.thread_idx("x")
    answer = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    has_work = T.alloc_local((1,), T.uint32)
    row = T.alloc_local((1,), T.uint32)
    phase: T.int32 = 0
    has_work[0] = T.uint32(1)
    row[0] = T.Cast("uint32", T.cuda.block_idx("x"))
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    while has_work[0] != 0:
        if t == 0:
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(16))
            T.ptx[CANCEL](answer.ptr_to([0]), full.ptr_to([0]))
        Y[row[0], t] = alpha * X[row[0], t]
        T.cuda.mbarrier_wait(full.ptr_to([0]), phase)
        phase = phase ^ 1
        read_answer(answer, has_work, row)
        T.ptx["fence.proxy.async.shared::cta"]()
        T.cuda.cta_sync()


# Without the barrier, the next answer can overwrite this one before all have read it.
# sizes: alpha=2
@T.function
def scale_stolen_rows_asks_too_soon(
    X: T.Tensor((ROWS, 64), T.float32), Y: T.Tensor((ROWS, 64), T.float32), alpha: T.float32
):
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=ROWS, block=64))
    t = T.cuda.thread_idx("x")
    answer = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    has_work = T.alloc_local((1,), T.uint32)
    row = T.alloc_local((1,), T.uint32)
    phase: T.int32 = 0
    has_work[0] = T.uint32(1)
    row[0] = T.Cast("uint32", T.cuda.block_idx("x"))
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    while has_work[0] != 0:
        if t == 0:
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(16))
            T.ptx[CANCEL](answer.ptr_to([0]), full.ptr_to([0]))  # error: [data-race|barrier-misuse]
        Y[row[0], t] = alpha * X[row[0], t]
        T.cuda.mbarrier_wait(full.ptr_to([0]), phase)
        phase = phase ^ 1
        read_answer(answer, has_work, row)
        T.ptx["fence.proxy.async.shared::cta"]()


# With a parity that never changes, the second wait returns at once.
# sizes: alpha=2
@T.function
def scale_stolen_rows_in_one_phase(
    X: T.Tensor((ROWS, 64), T.float32), Y: T.Tensor((ROWS, 64), T.float32), alpha: T.float32
):
    T.func_attr({"tirx.cuda_arch": "sm_100a"})
    T.device_entry(launch=T.cuda.LaunchConfig(grid=ROWS, block=64))
    t = T.cuda.thread_idx("x")
    answer = T.alloc_shared((4,), T.uint32)
    full = T.alloc_shared((1,), T.uint64)
    has_work = T.alloc_local((1,), T.uint32)
    row = T.alloc_local((1,), T.uint32)
    phase: T.int32 = 0
    has_work[0] = T.uint32(1)
    row[0] = T.Cast("uint32", T.cuda.block_idx("x"))
    if t == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.fence.mbarrier_init.release.cluster()
    T.cuda.cta_sync()
    while has_work[0] != 0:
        if t == 0:
            T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(16))
            T.ptx[CANCEL](answer.ptr_to([0]), full.ptr_to([0]))  # error: [data-race|barrier-misuse]
        Y[row[0], t] = alpha * X[row[0], t]
        T.cuda.mbarrier_wait(full.ptr_to([0]), phase)  # error: [barrier-misuse|deadlock]
        read_answer(answer, has_work, row)
        T.ptx["fence.proxy.async.shared::cta"]()
        T.cuda.cta_sync()
