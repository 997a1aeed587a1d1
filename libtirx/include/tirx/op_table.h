/* The built-in operators, declared once: X(ID, name in the IR, fewest arguments, most arguments, role).
 * Names and argument orders are the reference compiler's, except for the `tirx.pre` family. */
#ifndef TIRX_OP_TABLE_H
#define TIRX_OP_TABLE_H

// clang-format off
#define TIRX_OPS(X) \
    X(ACOS, "prim.acos", 1, 1, MATH) X(ACOSH, "prim.acosh", 1, 1, MATH) X(ASIN, "prim.asin", 1, 1, MATH) \
    X(ASINH, "prim.asinh", 1, 1, MATH) X(ATAN, "prim.atan", 1, 1, MATH) X(ATAN2, "prim.atan2", 2, 2, MATH) \
    X(ATANH, "prim.atanh", 1, 1, MATH) X(CEIL, "prim.ceil", 1, 1, MATH) X(CLZ, "prim.clz", 1, 1, MATH) \
    X(COPYSIGN, "prim.copysign", 2, 2, MATH) X(COS, "prim.cos", 1, 1, MATH) X(COSH, "prim.cosh", 1, 1, MATH) \
    X(ERF, "prim.erf", 1, 1, MATH) X(EXP, "prim.exp", 1, 1, MATH) X(EXP10, "prim.exp10", 1, 1, MATH) \
    X(EXP2, "prim.exp2", 1, 1, MATH) X(FABS, "prim.fabs", 1, 1, MATH) X(FLOOR, "prim.floor", 1, 1, MATH) \
    X(FMA, "prim.fma", 3, 3, MATH) X(FMOD, "prim.fmod", 2, 2, MATH) X(HYPOT, "prim.hypot", 2, 2, MATH) \
    X(ISNAN, "prim.isnan", 1, 1, MATH) X(LDEXP, "prim.ldexp", 2, 2, MATH) X(LOG, "prim.log", 1, 1, MATH) \
    X(LOG10, "prim.log10", 1, 1, MATH) X(LOG1P, "prim.log1p", 1, 1, MATH) X(LOG2, "prim.log2", 1, 1, MATH) \
    X(NEARBYINT, "prim.nearbyint", 1, 1, MATH) X(NEXTAFTER, "prim.nextafter", 2, 2, MATH) \
    X(POPCOUNT, "prim.popcount", 1, 1, MATH) X(POW, "prim.pow", 2, 2, MATH) X(ROUND, "prim.round", 1, 1, MATH) \
    X(RSQRT, "prim.rsqrt", 1, 1, MATH) X(SIGMOID, "prim.sigmoid", 1, 1, MATH) X(SIN, "prim.sin", 1, 1, MATH) \
    X(SINH, "prim.sinh", 1, 1, MATH) X(SQRT, "prim.sqrt", 1, 1, MATH) X(TAN, "prim.tan", 1, 1, MATH) \
    X(TANH, "prim.tanh", 1, 1, MATH) X(TRUNC, "prim.trunc", 1, 1, MATH) \
    X(FDIVIDEF, "tirx.cuda.fdividef", 2, 2, MATH) X(FFS, "tirx.cuda.ffs_u32", 1, 1, MATH) \
    X(HALF2FLOAT, "tirx.cuda.half2float", 1, 1, MATH) X(BFLOAT2FLOAT, "tirx.cuda.bfloat162float", 1, 1, MATH) \
    X(FLOAT_AS_UINT, "tirx.cuda.float_as_uint", 1, 1, MATH) X(UINT_AS_FLOAT, "tirx.cuda.uint_as_float", 1, 1, MATH) \
    X(MAKE_FLOAT2, "tirx.cuda.make_float2", 2, 2, MATH) X(FLOAT2_X, "tirx.cuda.float2_x", 1, 1, MATH) \
    X(FLOAT2_Y, "tirx.cuda.float2_y", 1, 1, MATH) \
    \
    X(IF_THEN_ELSE, "prim.if_then_else", 3, 3, VALUE) /* (condition, a, b): only the chosen arm is evaluated */ \
    X(LIKELY, "prim.likely", 1, 1, VALUE) \
    X(ARBITRARY, "tirx.arbitrary", 0, -1, VALUE) /* some number of the call's type, computed from the arguments */ \
    X(REINTERPRET, "tirx.reinterpret", 1, 1, VALUE) /* the same bits, as the type of the call */ \
    \
    X(ALLOC_TENSOR, "tirx.alloc_tensor", 0, 0, POINTER) /* new storage of the call's TensorType */ \
    X(DECL_TENSOR, "tirx.decl_tensor", 1, 1, POINTER) /* (pointer): a view of the call's TensorType */ \
    X(TENSOR_DATA_PTR, "tirx.tensor_data_ptr", 1, 1, POINTER) /* (tensor), before its layout is applied */ \
    X(ADDRESS_OF, "tirx.address_of", 1, 1, POINTER) /* (TensorLoad), which is not read */ \
    X(PTR_BYTE_OFFSET, "tirx.ptr_byte_offset", 2, 2, POINTER) /* (pointer, bytes) */ \
    X(HANDLE_ADD_BYTE_OFFSET, "tirx.handle_add_byte_offset", 2, 2, POINTER) \
    X(ISNULLPTR, "tirx.isnullptr", 1, 1, POINTER) \
    \
    X(MASKED_LOAD, "tirx.masked_load", 3, -1, ACCESS) /* (tensor, indices..., mask) */ \
    X(MASKED_STORE, "tirx.masked_store", 4, -1, ACCESS) /* (tensor, value, indices..., mask) */ \
    X(ATOMIC_ADD, "tirx.cuda.atomic_add", 2, 2, ATOMIC) /* (pointer, value), as wide as the value */ \
    X(ATOMIC_CAS, "tirx.cuda.atomic_cas", 3, 3, ATOMIC) /* (pointer, expected, value) */ \
    \
    X(THREAD_IDX, "tirx.cuda.thread_idx", 1, 1, INDEX) /* ("x", "y" or "z"), like the next six */ \
    X(BLOCK_IDX, "tirx.cuda.block_idx", 1, 1, INDEX) X(BLOCK_DIM, "tirx.cuda.block_dim", 1, 1, INDEX) \
    X(GRID_DIM, "tirx.cuda.grid_dim", 1, 1, INDEX) X(CLUSTER_ID, "tirx.cuda.cluster_id", 1, 1, INDEX) \
    X(CLUSTER_CTA_ID, "tirx.cuda.cluster_cta_id", 1, 1, INDEX) X(CLUSTER_DIM, "tirx.cuda.cluster_dim", 1, 1, INDEX) \
    X(LINEAR_THREAD_ID, "tirx.cuda.linear_thread_id", 0, 0, INDEX) \
    X(THREAD_RANK, "tirx.cuda.thread_rank", 0, 0, INDEX) X(LANE_ID, "tirx.cuda.lane_id", 0, 0, INDEX) \
    X(WARP_ID, "tirx.cuda.warp_id", 0, 0, INDEX) X(WARPGROUP_ID, "tirx.cuda.warpgroup_id", 0, 0, INDEX) \
    X(WARP_IN_WARPGROUP, "tirx.cuda.warp_in_warpgroup", 0, 0, INDEX) \
    X(THREAD_IN_WARPGROUP, "tirx.cuda.thread_in_warpgroup", 0, 0, INDEX) \
    \
    X(CTA_SYNC, "tirx.cuda.cta_sync", 0, 0, BARRIER) \
    X(STORAGE_SYNC, "tirx.gpu_storage_sync", 1, 1, BARRIER) /* ("shared" or "shared.dyn"); "warp" does nothing */ \
    X(SYNCTHREADS_AND, "tirx.cuda.syncthreads_and", 1, 1, BARRIER) \
    X(SYNCTHREADS_OR, "tirx.cuda.syncthreads_or", 1, 1, BARRIER) \
    X(WARP_SYNC, "tirx.cuda.warp_sync", 0, 0, BARRIER) \
    X(WARPGROUP_SYNC, "tirx.cuda.warpgroup_sync", 1, 1, BARRIER) /* (barrier id) */ \
    X(CLUSTER_SYNC, "tirx.cuda.cluster_sync", 0, 0, BARRIER) X(GRID_SYNC, "tirx.cuda.grid_sync", 0, 0, BARRIER) \
    X(CTA_REDUCE, "tirx.cuda.cta_reduce", 4, 4, BARRIER) /* (value, "sum", "max" or "min", warps, scratch) */ \
    \
    X(SHFL, "tirx.cuda.__shfl_sync", 4, 4, COLLECTIVE) /* (mask, value, lane, width), like the next three */ \
    X(SHFL_UP, "tirx.cuda.__shfl_up_sync", 4, 4, COLLECTIVE) \
    X(SHFL_DOWN, "tirx.cuda.__shfl_down_sync", 4, 4, COLLECTIVE) \
    X(SHFL_XOR, "tirx.cuda.__shfl_xor_sync", 4, 4, COLLECTIVE) \
    X(WARP_SHUFFLE, "tirx.gpu_warp_shuffle", 5, 5, COLLECTIVE) /* the same four, then the warp size */ \
    X(WARP_SHUFFLE_UP, "tirx.gpu_warp_shuffle_up", 5, 5, COLLECTIVE) \
    X(WARP_SHUFFLE_DOWN, "tirx.gpu_warp_shuffle_down", 5, 5, COLLECTIVE) \
    X(WARP_SHUFFLE_XOR, "tirx.gpu_warp_shuffle_xor", 5, 5, COLLECTIVE) \
    X(BALLOT, "tirx.cuda.ballot_sync", 2, 2, COLLECTIVE) /* (mask, predicate) */ \
    X(ANY, "tirx.cuda.any_sync", 2, 2, COLLECTIVE) \
    X(REDUCE_ADD, "tirx.cuda.reduce_add_sync_u32", 2, 2, COLLECTIVE) /* (mask, value) */ \
    X(REDUCE_MIN, "tirx.cuda.reduce_min_sync_u32", 2, 2, COLLECTIVE) \
    X(ELECT, "tirx.cuda.elect_sync", 0, 0, COLLECTIVE) \
    X(WARP_REDUCE, "tirx.cuda.warp_reduce", 3, 3, COLLECTIVE) /* (value, "sum", "max" or "min", width) */ \
    \
    X(ASSUME, "prim.assume", 1, 1, CHECK) X(ASSUME_ALWAYS, "tirx.assume_always", 1, 1, CHECK) \
    X(TRAP_UNLESS, "tirx.cuda.trap_when_assert_failed", 1, 1, CHECK) \
    X(THREAD_RETURN, "tirx.gpu_thread_return", 0, 0, JUMP) \
    X(THREAD_FENCE, "tirx.cuda.thread_fence", 0, 0, INERT) X(NANO_SLEEP, "tirx.cuda.nano_sleep", 1, 1, INERT) \
    X(PRINTF, "tirx.cuda.printf", 1, -1, INERT) \
    \
    X(OPAQUE, "tirx.opaque", 1, -1, OPAQUE) /* (name, operands...): what the importer does not know */ \
    X(PTX, "tirx.ptx", 0, -1, INSTRUCTION) /* see tirx/ptx.h */ \
    /* Both have the attribute "scope", such as "cuda.warp". An operand is a TensorRegion or a scalar. */ \
    X(TILE_APPLY, "tirx.cuda.tile.apply", 3, 3, INSTRUCTION) /* (opcode, Tuple of operands, Tuple of (name, value)) */ \
    X(TILE_EWISE, "tirx.cuda.tile.ewise", 3, 3, INSTRUCTION) /* (LambdaExpr, destination, Tuple of operands) */ \
    X(PTX_ADDR, "tirx.ptx.addr", 2, 2, HELPER) /* (address, bytes), as an operand of an instruction */ \
    X(FADD2, "tirx.cuda.fadd2_rn", 2, 2, HELPER) X(FMUL2, "tirx.cuda.fmul2_rn", 2, 2, HELPER) \
    X(HMAX2, "tirx.cuda.hmax2", 2, 2, HELPER) X(HMIN2, "tirx.cuda.hmin2", 2, 2, HELPER) /* on pairs of bfloat16 */ \
    X(PACK_BFLOATS, "tirx.cuda.float22bfloat162_rn", 2, 2, HELPER) \
    X(NARROW_FLOAT2, "tirx.cuda.float22bfloat162_rn_from_float2", 1, 1, HELPER) \
    X(WIDEN_BFLOATS, "tirx.cuda.bfloat1622float2", 1, 1, HELPER) \
    X(PACK_FLOAT8S, "tirx.cuda.fp8x4_e4m3_from_float4", 4, 4, HELPER) \
    X(TMEM_ADDRESS, "tirx.cuda.get_tmem_addr", 3, 3, HELPER) /* (address, rows, columns) */ \
    X(NARROW_ADDRESS, "tirx.cuda.smem_addr_from_uint64", 1, 1, HELPER) \
    X(SPECIAL_REGISTER, "tirx.cuda.mov_sreg", 2, 2, INSTRUCTION) /* (32 or 64, name) */ \
    X(CLOCK, "tirx.cuda.clock64", 0, 0, INSTRUCTION) \
    X(STORE_HALVES, "tirx.cuda.float22half2", 2, 2, INSTRUCTION) /* (pointer to two halves, pointer to two floats) */ \
    \
    /* What instructions are restated in, where the operators above do not suffice. */ \
    /* (pointer into shared memory): the uint32 at which its allocation starts, plus its offset, plus 2^24 times the \
     * rank of its block in the cluster. That start is the same for all threads, a multiple of the allocation's \
     * alignment, and with the allocation's size below 2^24. */ \
    X(SHARED_ADDRESS, "tirx.cuda.cvta_generic_to_shared", 1, 1, HELPER) \
    /* (constant, scalars...): the function that the constant names, of the operands' bits. It gives the bits of the \
     * call's type, and does not depend on which NaN an operand of a float type is. See tirx_ptx_evaluate. */ \
    X(FLOAT_FUNCTION, "tirx.float_function", 2, 4, HELPER) \
    /* (pointer, constant): `misaligned-access` unless the address is a multiple of the constant, a power of two. \
     * An attribute "space" names the state space outside which the address is not modelled. */ \
    X(REQUIRE_ALIGNED, "tirx.require_aligned", 2, 2, OPAQUE) \
    /* `barrier-divergence` unless all 32 lanes of the warp exist and are here together. It orders no memory. */ \
    X(REQUIRE_WARP, "tirx.require_warp", 0, 0, OPAQUE) \
    X(LANES_SYNC, "tirx.lanes_sync", 1, 1, OPAQUE) /* (mask): `warp_sync` among those lanes */ \
    /* (id, threads, waits): arrives at one of the block's 16 barriers, and if the constant `waits` is true stays until \
     * that many threads, or for 0 all, have arrived, at whichever sites. Each warp counts as 32 threads. */ \
    X(NAMED_BARRIER, "tirx.named_barrier", 3, 3, OPAQUE) \
    /* (pointer, "exch", "min", "max", "and", "or", "xor", "inc" or "dec", value): like `atomic_add`, as PTX's `atom`. */ \
    X(ATOMIC_UPDATE, "tirx.atomic_update", 3, 3, OPAQUE) \
    /* (pointer): reads the call's type, and races only with writes that are not atomic. */ \
    X(ATOMIC_LOAD, "tirx.atomic_load", 1, 1, OPAQUE) \
    \
    /* The arguments are launch values, named in order by the attribute "cuda.launch_fields", a Tuple of strings. */ \
    X(DEVICE_ENTRY, "tirx.device_entry", 0, -1, REGION) \
    X(LAUNCH_THREAD, "tirx.launch_thread", 2, 2, REGION) /* (tag, extent), with one body variable */ \
    \
    /* Whole preconditions about a parameter. `extent` counts elements, or bytes for an untyped handle. */ \
    X(PRE_EXTENT, "tirx.pre.extent", 2, 2, FACT) /* (pointer, count): at least `count` lie behind it */ \
    X(PRE_IN_RANGE, "tirx.pre.in_range", 3, 3, FACT) /* (tensor, low, high): low <= every element < high */ \
    X(PRE_DISTINCT, "tirx.pre.distinct", 1, 1, FACT) /* (tensor): no two elements are equal */ \
    X(PRE_SORTED, "tirx.pre.sorted", 1, 1, FACT) /* (tensor): never decreases along its last axis */ \
    X(PRE_TENSOR_MAP, "tirx.pre.tensor_map", 1, 1, FACT) /* (pointer), described by the call's attributes */ \
    \
    /* What asynchronous instructions are restated in. docs/pipelines.md gives their meaning. An mbarrier is named by a \
     * pointer to 8 bytes of the block's shared memory, and alignment is stated apart, by `require_aligned`. */ \
    X(MBARRIER_INIT, "tirx.mbarrier_init", 2, 2, OPAQUE) /* (mbarrier, arrivals in each phase) */ \
    X(MBARRIER_INVALIDATE, "tirx.mbarrier_invalidate", 1, 1, OPAQUE) \
    X(MBARRIER_EXPECT, "tirx.mbarrier_expect", 2, 2, OPAQUE) /* (mbarrier, bytes) */ \
    /* (mbarrier, count, bytes, constant): expects the bytes, then arrives, and if the constant is true releases. As a \
     * uint64 it gives a token for the phase. In a launch with clusters, it and the next two have the attribute \
     * "within_block" if their scope is `.cta`. */ \
    X(MBARRIER_ARRIVE, "tirx.mbarrier_arrive", 4, 4, OPAQUE) \
    /* (mbarrier, phase, constant, constant): stays until the phase has ended. That is a parity if the first constant is \
     * true, and else a token. It acquires if the second is true. The test gives a bool instead of staying. */ \
    X(MBARRIER_WAIT, "tirx.mbarrier_wait", 4, 4, OPAQUE) X(MBARRIER_TEST, "tirx.mbarrier_test", 4, 4, OPAQUE) \
    /* (mbarrier, constant): arrives once the thread's `copy_async`s so far are done. If the constant is true, that is \
     * one of the phase's arrivals, and otherwise the phase waits for it on top of them. */ \
    X(COPIES_ARRIVE, "tirx.copies_arrive", 2, 2, OPAQUE) \
    /* (shared pointer, global pointer, constant, bytes): writes as many bytes as the constant says, of which it reads \
     * the first `bytes` and zeroes the rest. */ \
    X(COPY_ASYNC, "tirx.copy_async", 4, 4, OPAQUE) \
    /* The next three use the async proxy. One that has an mbarrier reports its bytes there, and the others join a bulk \
     * group. Those may have the attribute "reduce", with a name that `atomic_update` takes or "add". */ \
    /* (to, from, bytes, [mbarrier]): `misaligned-access` unless 16 divides `bytes`. A reduction has the attribute "dtype". */ \
    X(COPY_BULK, "tirx.copy_bulk", 3, 4, OPAQUE) \
    /* (shared pointer, tensor, constant swizzle in bytes, mbarrier, then for each axis of the tensor a start and a \
     * constant extent): the box is dense in shared memory, and zero where it leaves the tensor. */ \
    X(LOAD_BOX, "tirx.load_box", 6, 14, OPAQUE) \
    X(STORE_BOX, "tirx.store_box", 5, 13, OPAQUE) /* the same with no mbarrier; what leaves the tensor is dropped */ \
    X(COMMIT_COPIES, "tirx.commit_copies", 1, 1, OPAQUE) /* (constant): ends a group, a bulk one if it is true */ \
    /* (constant, constant): stays until at most the second many groups are pending. The first is a tirx_copy_wait. */ \
    X(WAIT_COPIES, "tirx.wait_copies", 2, 2, OPAQUE) \
    X(PROXY_FENCE, "tirx.proxy_fence", 1, 1, OPAQUE) /* (constant): a set of tirx_fenced_space */ \
    X(INIT_FENCE, "tirx.init_fence", 0, 0, OPAQUE) /* publishes the thread's `mbarrier_init`s */ \
    /* (constant, constant): a fence that acquires if the first is true, and releases if the second is. `thread_fence` \
     * does both, unless it has the attribute "of_access": "acquire" marks the access before it, and "release" that after. */ \
    X(ORDER_FENCE, "tirx.order_fence", 2, 2, OPAQUE) \
    \
    /* (pointer or uint32 shared address, parity): a loop around `mbarrier.try_wait.parity`. */ \
    X(WAIT_FOR_PARITY, "tirx.cuda.mbarrier_wait", 2, 2, INSTRUCTION) \
    X(WAIT_FOR_PARITY_IN_CLUSTER, "tirx.cuda.mbarrier_wait_acquire_cluster", 2, 2, INSTRUCTION) \
    X(ALLOCATE_MAP, "tirx.stack_alloca", 2, 2, INSTRUCTION) /* ("tensormap", 1): a pointer to a new tensor map */ \
    /* (map, data, extents, strides in bytes but the first, box, element strides), each list innermost first. It has the \
     * attributes "descriptor_dtype", "rank", "interleave", "swizzle", "l2_promotion", "oob_fill" and "force_cu_dtype". */ \
    X(ENCODE_MAP, "tirx.cuda.tensormap_encode_tiled", 5, 21, INSTRUCTION) \
    \
    /* (symbol, scalars and pointers...): calls a C function of the runtime that compiled code links. */ \
    X(CALL_RUNTIME, "tirx.call_runtime", 1, -1, OPAQUE) \
    /* How reductions combine floats. Unlike Max and Min, they pass over a NaN. -0 is below +0. */ \
    X(FMAX, "tirx.fmax", 2, 2, MATH) X(FMIN, "tirx.fmin", 2, 2, MATH)

/* These are numbered after TIRX_OP_OTHER, whose value compiled extensions hold. A new operator goes at the end. */
#define TIRX_LATER_OPS(X) \
    /* What the instructions of clusters are restated in. docs/clusters.md gives their meaning. */ \
    /* (pointer into shared memory, rank): the same place in that block of the cluster. It may be read, written, updated, \
     * copied to and arrived at. */ \
    X(MAP_SHARED, "tirx.map_shared", 2, 2, OPAQUE) \
    X(CLUSTER_ARRIVE, "tirx.cluster_arrive", 1, 1, OPAQUE) /* (constant): it releases if that is true */ \
    X(CLUSTER_WAIT, "tirx.cluster_wait", 0, 0, OPAQUE) /* for all threads that have not exited; it acquires */ \
    X(MBARRIER_DELIVER, "tirx.mbarrier_deliver", 2, 2, OPAQUE) /* (mbarrier, bytes), which orders no memory */ \
    /* (pointer, value, mbarrier): a store through the generic proxy, whose bytes are delivered to the mbarrier. */ \
    X(STORE_ASYNC, "tirx.store_async", 3, 3, OPAQUE) \
    /* (pointer, mbarrier, constant): tries to take over a cluster that has not started. It delivers four uint32 through \
     * the async proxy, to each block of the cluster if the constant is true: the x, y and z of that cluster's first \
     * block and 1, or four zeros if it failed. */ \
    X(CANCEL_CLUSTER, "tirx.cancel_cluster", 3, 3, OPAQUE) \
    /* (constant, constant): gives each thread of the warp so many registers. That is an increase, which stays until \
     * the block has them to spare, if the second is true. */ \
    X(SET_REGISTERS, "tirx.set_registers", 2, 2, OPAQUE) \
    \
    /* What `tcgen05` is restated in. docs/tensor-cores.md gives the meaning. An address is a uint32, with the lane in its \
     * upper half and the column in its lower. `pair` is a constant that is true for `.cta_group::2`. The first six are \
     * the work of a whole warp, which `require_warp` states apart. */ \
    X(TMEM_ALLOCATE, "tirx.tmem_allocate", 3, 3, OPAQUE) /* (pointer that gets the address, columns, pair) */ \
    X(TMEM_RELEASE, "tirx.tmem_release", 3, 3, OPAQUE) /* (address, columns, pair) */ \
    X(TMEM_RELINQUISH, "tirx.tmem_relinquish", 1, 1, OPAQUE) /* (pair) */ \
    /* (address, then constants for the lanes, the bits and the repeats of its shape): each thread's registers, as one \
     * vector of uint32. With the attribute "is_used", one of them is read before the thread next signals. */ \
    X(TMEM_LOAD, "tirx.tmem_load", 4, 4, OPAQUE) \
    X(TMEM_STORE, "tirx.tmem_store", 5, 5, OPAQUE) /* the same, then that vector */ \
    X(TMEM_WAIT, "tirx.tmem_wait", 1, 1, OPAQUE) /* (constant): for the warp's stores if it is true, else its loads */ \
    X(TMEM_FENCE, "tirx.tmem_fence", 1, 1, OPAQUE) /* (constant): `after_thread_sync` if it is true, else `before` */ \
    /* A matrix in shared memory is a pointer to its start, then its uint64 descriptor, whose own start is ignored. */ \
    /* (address, pointer, descriptor, pair), with the attribute "modifiers", such as "32x128b.warpx4". */ \
    X(TMEM_COPY, "tirx.tmem_copy", 4, 4, OPAQUE) \
    /* (address of D, pointer to A or its address, descriptor of A or 0, pointer to B, descriptor of B, instruction \
     * descriptor, whether it adds to D, pair, [addresses of the scales of A and B]). Its attribute "modifiers" has \
     * those of `ws`, `kind::`, `block_scale` and the size of a scale vector, joined by dots. */ \
    X(TMEM_MULTIPLY, "tirx.tmem_multiply", 8, 10, OPAQUE) \
    /* (mbarrier): one releasing arrival, once the thread's `tmem_copy`s and `tmem_multiply`s so far are done. */ \
    X(TMEM_COMMIT, "tirx.tmem_commit", 1, 1, OPAQUE) \
    \
    /* Helpers of T.cuda that write a descriptor through their first argument. */ \
    /* (pointer, start of the matrix, leading and stride offsets in units of 16 bytes, swizzle from 0 on) */ \
    X(ENCODE_TCGEN05_MATRIX, "tirx.cuda.tcgen05_encode_matrix_descriptor", 5, 5, INSTRUCTION) \
    X(ENCODE_WGMMA_MATRIX, "tirx.cuda.wgmma_encode_matrix_descriptor", 5, 5, INSTRUCTION) \
    /* (pointer), with the types and the shape as attributes. */ \
    X(ENCODE_PRODUCT, "tirx.cuda.tcgen05_encode_instr_descriptor", 1, 1, INSTRUCTION) \
    X(ENCODE_SCALED_PRODUCT, "tirx.cuda.tcgen05_encode_instr_descriptor_block_scaled", 1, 1, INSTRUCTION) \
    X(CHOOSE_SCALES, "tirx.cuda.runtime_instr_desc", 2, 2, INSTRUCTION) /* (pointer, id of both scales) */ \
    X(PIN_REGISTER, "tirx.cuda.wgmma_noop_barrier", 1, 1, INSTRUCTION) /* (register), which no code moves across */ \
    X(ACTIVE_MASK, "tirx.cuda.__activemask", 0, 0, INSTRUCTION) \
    X(WARP_ACTIVE_MASK, "tirx.gpu_warp_activemask", 0, 0, INSTRUCTION) \
    /* Marks for a profiler: (name or token, [payload]). Profiling is off, so they do nothing, and a token is 0. */ \
    X(PROFILE_MARK, "tirx.cuda.iket_mark", 1, 2, INSTRUCTION) \
    X(PROFILE_START, "tirx.cuda.iket_range_start", 1, 2, INSTRUCTION) \
    X(PROFILE_END, "tirx.cuda.iket_range_end", 1, 2, INSTRUCTION) \
    X(PROFILE_PUSH, "tirx.cuda.iket_range_push", 1, 2, INSTRUCTION) \
    X(PROFILE_POP, "tirx.cuda.iket_range_pop", 0, 0, INSTRUCTION) \
    X(PROFILE_NO_RANGE, "tirx.cuda.iket_sentinel_token", 1, 1, INSTRUCTION) \
    \
    /* What `wgmma` is restated in. docs/tensor-cores.md gives the meaning. All four are the work of a whole warpgroup. */ \
    /* (whether it adds to D, pointer to B, descriptor of B, pointer to A, descriptor of A, a pointer to each 32-bit \
     * register of D). Its attribute "modifiers" is like "m64n128k16.f32.bf16.bf16", followed by any of `.satfinite`, \
     * `.negate_a`, `.negate_b`, `.transpose_a`, `.transpose_b` and `.registers`. With the last, pointers to the four \
     * registers of A stand in place of its pointer and descriptor. Registers lie in local memory. */ \
    X(WARPGROUP_MULTIPLY, "tirx.warpgroup_multiply", 7, 135, OPAQUE) \
    X(WARPGROUP_FENCE, "tirx.warpgroup_fence", 0, 0, OPAQUE) X(WARPGROUP_COMMIT, "tirx.warpgroup_commit", 0, 0, OPAQUE) \
    X(WARPGROUP_WAIT, "tirx.warpgroup_wait", 1, 1, OPAQUE) /* (constant): until at most so many groups are pending */ \
    /* `griddepcontrol.wait` in a function that has several launches: stays until the earlier ones have ended. */ \
    X(AWAIT_LAUNCHES, "tirx.await_launches", 0, 0, OPAQUE)
// clang-format on

#endif
