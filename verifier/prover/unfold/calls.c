/* The operators that an unfolding models, and those of them that concern one thread. */
#include "unfolder.h"

#include "tirx/ptx.h"

#include <string.h>

static bool do_nothing(uf_unfolder *u)
{
    (void)u;
    return true;
}

static bool give_index(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    const tirx_string_imm *axis = u->at->operands.count ? tirx_as_string_imm(u->at->operands.items[0].node) : NULL;
    void **known =
        UF_REMEMBER(u, tirx_op_builtin(u->at->op), axis, sym_const(u->ctx, w->block->rank * u->warps + w->number));
    sym_ref at[UF_SEATS] = {0};
    for (int lane = 0; !*known && lane < WARP_SIZE; lane++) {
        pv_launch own = w->block->launch;
        int rest = w->number * WARP_SIZE + lane;
        own.linear = sym_const(u->ctx, rest);
        for (int i = 0; i < 3; rest /= u->block_dim[i++])
            own.thread[i] = sym_const(u->ctx, rest % u->block_dim[i]);
        at[lane] = pv_index_in(u->ctx, &own, u->at->op, axis ? axis->value : "x");
        if (!at[lane])
            return uf_refuse(u, "the axis must be \"x\", \"y\" or \"z\"");
    }
    *known = *known ? *known : (void *)uf_lanes_of(u, at);
    uf_give(u, (uf_value){.term = *known});
    return true;
}

static bool give_anything(uf_unfolder *u)
{
    uf_value value = {0};
    TIRX_EACH (i, u->at->operands)
        uf_derive(u, &value, uf_operand_value(u, i));
    uf_give(u, value);
    return true;
}

static sym_ref in_window(sym_ctx *ctx, sym_ref offset, sym_ref rank, sym_ref start)
{
    return sym_add(ctx, sym_add(ctx, start, offset), sym_scale(ctx, rank, UF_BLOCK_STRIDE));
}

static sym_ref wrapped(sym_ctx *ctx, sym_ref term, sym_ref least, sym_ref modulus)
{
    if (term->low >= least->constant && term->high < least->constant + modulus->constant)
        return term;
    return sym_add(ctx, sym_mod(ctx, sym_sub(ctx, term, least), modulus), least);
}

/* The low half of a generic address of shared memory is its shared address. */
static sym_ref shared_window(uf_unfolder *u)
{
    enum { HIGH_BITS = 28 };
    void **known = UF_REMEMBER(u, &u->program.shared_count, NULL);
    if (!*known)
        *known = (void *)sym_scale(u->ctx, sym_var(u->ctx, "window", 1, 1 << HIGH_BITS), (sym_int)1 << 32);
    return *known;
}

/* A pointer as an integer, in the shared window or in the generic one. */
static bool give_address(uf_unfolder *u)
{
    sym_ctx *ctx = u->ctx;
    pv_root *root = u->at->operands.items[0].slot->storage->root;
    tirx_dtype dtype = u->at->result->dtype;
    bool is_generic = u->at->op == TIRX_OP_REINTERPRET;
    if (is_generic ? !tirx_dtype_is_integer(dtype) || dtype.bits != 64 || root->space == PV_PRIVATE
                   : root->space != PV_SHARED)
        return uf_refuse(u, "this address is not modelled as an integer of this type");
    uf_value value = uf_operand_value(u, 0);
    const uf_lanes *rank = root->space != PV_SHARED ? u->zeros
                           : value.rank             ? value.rank
                                                    : uf_uniform(u, sym_const(ctx, u->warp->block->rank));
    sym_ref start = root->space != PV_SHARED ? pv_root_address(u->m, root)
                    : is_generic             ? sym_add(ctx, shared_window(u), root->shared_address)
                                             : root->shared_address;
    value.term = uf_map(u, wrapped, uf_map(u, in_window, value.term, rank, uf_uniform(u, start)),
                        uf_uniform(u, sym_const(ctx, pv_lowest(dtype))),
                        uf_uniform(u, sym_const(ctx, (sym_int)1 << dtype.bits)));
    value.rank = NULL;
    uf_give(u, value);
    return true;
}

static bool map_shared(uf_unfolder *u)
{
    if (u->at->result->storage->root->space != PV_SHARED)
        return uf_refuse(u, "this is not a pointer into shared memory");
    uf_value pointer = uf_operand_value(u, 0), rank = uf_operand_value(u, 1);
    uf_derive(u, &pointer, rank);
    pointer.rank = rank.term;
    uf_give(u, pointer);
    return true;
}

static bool check(uf_unfolder *u)
{
    uf_forbid_lanes(u, TIRX_RULE_ASSERTION, NULL, uf_not(u, uf_is_set(u, uf_use(u, 0))), "this condition always holds");
    return true;
}

static bool fence(uf_unfolder *u)
{
    tirx_op_id op = u->at->op;
    uf_seats seats = uf_with_elected(uf_actors(u));
    if (op == TIRX_OP_PROXY_FENCE && uf_literal(u, 0) & TIRX_FENCE_SHARED)
        uf_fence(u, seats, UF_VISIBLE, UF_FENCED_SHARED);
    if (op == TIRX_OP_PROXY_FENCE && uf_literal(u, 0) & TIRX_FENCE_GLOBAL)
        uf_fence(u, seats, UF_VISIBLE, UF_FENCED_GLOBAL);
    if (op == TIRX_OP_INIT_FENCE)
        uf_fence(u, seats, UF_VISIBLE, UF_PUBLISHED);
    if (op == TIRX_OP_ORDER_FENCE && uf_literal(u, 0))
        uf_fence(u, seats, UF_ACQUIRABLE, UF_VISIBLE);
    if (op == TIRX_OP_ORDER_FENCE && uf_literal(u, 1))
        uf_fence(u, seats, UF_VISIBLE, UF_RELEASABLE);
    return true;
}

/* Leaving it out for a lane that only may be here loses order, and needs no decision. */
static bool thread_fence(uf_unfolder *u)
{
    const uf_lanes *guard = u->warp->guard;
    uf_seats seats = uf_is_split(guard) ? guard->yes & UF_SEAT(UF_ELECTED) : guard->yes;
    if (seats && !uf_attribute(u, "of_access")) {
        uf_fence(u, seats, UF_ACQUIRABLE, UF_VISIBLE);
        uf_fence(u, seats, UF_VISIBLE, UF_RELEASABLE);
    }
    return true;
}

static bool sync_storage(uf_unfolder *u)
{
    const tirx_string_imm *scope = tirx_as_string_imm(u->at->operands.items[0].node);
    if (scope && tirx_is_shared_scope(scope->value))
        return uf_block_barrier(u);
    return (scope && strcmp(scope->value, "warp") == 0) ||
           uf_refuse(u, "only a storage barrier on shared memory is modelled");
}

const uf_operator *uf_operator_for(const tirx_op_info *op)
{
    static const uf_operator index = {.run = give_index};
    static const uf_operator known[TIRX_OP_COUNT] = {
        [TIRX_OP_ARBITRARY] = {.run = give_anything, .data = ~0U},
        [TIRX_OP_REINTERPRET] = {.run = give_address},
        [TIRX_OP_SHARED_ADDRESS] = {.run = give_address},
        [TIRX_OP_MAP_SHARED] = {.run = map_shared},
        [TIRX_OP_TRAP_UNLESS] = {.run = check},
        [TIRX_OP_THREAD_FENCE] = {.run = thread_fence},
        [TIRX_OP_AWAIT_LAUNCHES] = {.run = do_nothing},
        [TIRX_OP_NANO_SLEEP] = {.run = do_nothing, .data = ~0U},
        [TIRX_OP_PRINTF] = {.run = do_nothing, .data = ~0U},
        [TIRX_OP_ATOMIC_ADD] = {.run = uf_atomic, .data = ~1U, .written = 1},
        [TIRX_OP_ATOMIC_CAS] = {.run = uf_atomic, .data = ~1U, .written = 1},
        [TIRX_OP_ATOMIC_UPDATE] = {.run = uf_atomic, .data = ~1U, .written = 1},
        [TIRX_OP_ATOMIC_LOAD] = {.run = uf_atomic},

        [TIRX_OP_REQUIRE_WARP] = {.run = uf_whole_warp},
        [TIRX_OP_ELECT] = {.run = uf_elect},
        [TIRX_OP_SHFL] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_SHFL_UP] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_SHFL_DOWN] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_SHFL_XOR] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_WARP_SHUFFLE] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_WARP_SHUFFLE_UP] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_WARP_SHUFFLE_DOWN] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_WARP_SHUFFLE_XOR] = {.run = uf_shuffle, .data = 2},
        [TIRX_OP_BALLOT] = {.run = uf_vote, .data = 2},
        [TIRX_OP_ANY] = {.run = uf_vote, .data = 2},
        [TIRX_OP_REDUCE_ADD] = {.run = uf_vote, .data = 2},
        [TIRX_OP_REDUCE_MIN] = {.run = uf_vote, .data = 2},
        [TIRX_OP_WARP_REDUCE] = {.run = uf_reduce_warp, .data = 3},
        [TIRX_OP_WARP_SYNC] = {.run = uf_sync_lanes, .is_decisive = true},
        [TIRX_OP_LANES_SYNC] = {.run = uf_sync_lanes, .is_decisive = true},

        [TIRX_OP_CTA_SYNC] = {.run = uf_block_barrier, .is_decisive = true},
        [TIRX_OP_STORAGE_SYNC] = {.run = sync_storage, .is_decisive = true},
        [TIRX_OP_WARPGROUP_SYNC] = {.run = uf_block_barrier, .is_decisive = true},
        [TIRX_OP_NAMED_BARRIER] = {.run = uf_block_barrier, .is_decisive = true},
        [TIRX_OP_CLUSTER_SYNC] = {.run = uf_cluster_sync, .is_decisive = true},
        [TIRX_OP_CLUSTER_ARRIVE] = {.run = uf_cluster_arrive, .is_decisive = true},
        [TIRX_OP_CLUSTER_WAIT] = {.run = uf_cluster_wait, .is_decisive = true},
        [TIRX_OP_PROXY_FENCE] = {.run = fence, .is_decisive = true},
        [TIRX_OP_INIT_FENCE] = {.run = fence, .is_decisive = true},
        [TIRX_OP_ORDER_FENCE] = {.run = fence, .is_decisive = true},

        [TIRX_OP_MBARRIER_INIT] = {.run = uf_initialize, .is_decisive = true},
        [TIRX_OP_MBARRIER_INVALIDATE] = {.run = uf_invalidate, .is_decisive = true},
        [TIRX_OP_MBARRIER_EXPECT] = {.run = uf_expect, .is_decisive = true},
        [TIRX_OP_MBARRIER_ARRIVE] = {.run = uf_arrive, .is_decisive = true},
        [TIRX_OP_MBARRIER_WAIT] = {.run = uf_wait, .is_decisive = true},
        [TIRX_OP_MBARRIER_TEST] = {.run = uf_test_barrier, .is_decisive = true},
        [TIRX_OP_MBARRIER_DELIVER] = {.run = uf_deliver_bytes},
        [TIRX_OP_COPIES_ARRIVE] = {.run = uf_arrive_after_copies, .is_decisive = true},
        [TIRX_OP_COPY_ASYNC] = {.run = uf_copy_async},
        [TIRX_OP_COPY_BULK] = {.run = uf_copy_bulk, .written = 1},
        [TIRX_OP_LOAD_BOX] = {.run = uf_copy_box},
        [TIRX_OP_STORE_BOX] = {.run = uf_copy_box, .written = 2},
        [TIRX_OP_STORE_ASYNC] = {.run = uf_store_async, .data = 2, .is_decisive = true},
        [TIRX_OP_COMMIT_COPIES] = {.run = uf_commit_copies, .is_decisive = true},
        [TIRX_OP_WAIT_COPIES] = {.run = uf_wait_for_copies, .is_decisive = true},
        [TIRX_OP_CANCEL_CLUSTER] = {.run = uf_cancel_cluster, .is_decisive = true},
        [TIRX_OP_SET_REGISTERS] = {.run = uf_set_registers, .is_decisive = true},

        [TIRX_OP_TMEM_ALLOCATE] = {.run = uf_allocate_columns, .is_decisive = true},
        [TIRX_OP_TMEM_RELEASE] = {.run = uf_release_columns, .is_decisive = true},
        [TIRX_OP_TMEM_RELINQUISH] = {.run = uf_relinquish, .is_decisive = true},
        [TIRX_OP_TMEM_LOAD] = {.run = uf_move_registers},
        [TIRX_OP_TMEM_STORE] = {.run = uf_move_registers, .data = 16},
        [TIRX_OP_TMEM_WAIT] = {.run = uf_wait_for_moves},
        [TIRX_OP_TMEM_FENCE] = {.run = uf_tensor_fence},
        [TIRX_OP_TMEM_COPY] = {.run = uf_use_cores, .is_decisive = true},
        [TIRX_OP_TMEM_MULTIPLY] = {.run = uf_use_cores, .is_decisive = true},
        [TIRX_OP_TMEM_COMMIT] = {.run = uf_commit_cores, .is_decisive = true},

        [TIRX_OP_WARPGROUP_MULTIPLY] = {.run = uf_use_warpgroup, .is_decisive = true},
        [TIRX_OP_WARPGROUP_FENCE] = {.run = uf_use_warpgroup, .is_decisive = true},
        [TIRX_OP_WARPGROUP_COMMIT] = {.run = uf_use_warpgroup, .is_decisive = true},
        [TIRX_OP_WARPGROUP_WAIT] = {.run = uf_use_warpgroup, .is_decisive = true},
    };
    return op->role == TIRX_ROLE_INDEX ? &index : known[op->id].run ? &known[op->id] : NULL;
}
