/* Barriers, and the record that each collective leaves of who has to take part. */
#include "collectives.h"
#include "tirx/private/query.h"

#include <string.h>

static void record_barrier(pv_machine *m, const tirx_node *node, pv_barrier barrier)
{
    m->actions++;
    m->exposures += barrier.orders_memory;
    if (m->probing || sym_is_false(m->state.guard))
        return;
    barrier.place = pv_here(m, node);
    barrier.assumed = m->launch->assumed;
    TIRX_ARENA_PUSH(m->arena, m->model->barriers, barrier);
}

void pv_synchronize(pv_machine *m, const tirx_node *node, pv_group group, bool orders_memory, sym_ref operand)
{
    record_barrier(m, node, (pv_barrier){.group = group, .orders_memory = orders_memory, .operand = operand});
}

/* It is a plain barrier if a fixed group meets at each site. `threads` is 0 for the whole block. */
static void come_to_named_barrier(pv_machine *m, const tirx_node *node, sym_ref id, sym_int threads, bool waits)
{
    if (m->splits_named) {
        pv_split_barrier(m, node, id, (int)(threads ? threads : m->launch->size->low), waits);
        return;
    }
    record_barrier(m, node,
                   (pv_barrier){.group = threads ? PV_WARPGROUP : PV_BLOCK,
                                .threads = (int)threads,
                                .orders_memory = true,
                                .excuses_none = true,
                                .operand = id});
}

static void named_barrier(pv_machine *m, const tirx_call *call)
{
    sym_ref id = pv_evaluate_index(m, call->args.items[0]);
    sym_ref threads = pv_evaluate_index(m, call->args.items[1]);
    if (!sym_is_const(threads) || threads->low < 0 || threads->low > TIRX_CUDA_MAX_BLOCK_THREADS ||
        threads->low % WARP_SIZE)
        pv_give_up_here(m, call, "a barrier's count of threads must be a constant multiple of 32, up to 1024");
    else
        come_to_named_barrier(m, &call->base, id, threads == m->launch->size ? 0 : threads->low,
                              tirx_as_int_imm(call->args.items[2])->value);
}

void pv_require_warp(pv_machine *m, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    sym_ref end = sym_offset(ctx, sym_sub(ctx, m->launch->linear, pv_own_lane(m)), WARP_SIZE);
    pv_forbid(m, TIRX_RULE_BARRIER_DIVERGENCE, node, sym_lt(ctx, m->launch->size, end), "this warp has all 32 lanes");
    record_barrier(m, node, (pv_barrier){.group = PV_WARP, .excuses_none = true, .operand = sym_const(ctx, ALL_LANES)});
}

void pv_meet_warpgroup(pv_machine *m, const tirx_node *node)
{
    record_barrier(m, node, (pv_barrier){.group = PV_WARPGROUP, .threads = WARPGROUP_SIZE, .excuses_none = true});
}

pv_value pv_barrier_call(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    const tirx_node *node = &call->base;
    tirx_op_id id = tirx_op_of(node)->id;
    const tirx_string_imm *scope = id == TIRX_OP_STORAGE_SYNC ? tirx_as_string_imm(call->args.items[0]) : NULL;
    for (const pv_loop *loop = m->loop; loop; loop = loop->parent)
        if (loop->is_unordered)
            return pv_give_up(m, node, "a barrier inside a parallel or vectorized loop is not modelled");
    if (id == TIRX_OP_CTA_REDUCE)
        return pv_reduce_block(m, call, feeds);
    if (id == TIRX_OP_SYNCTHREADS_AND || id == TIRX_OP_SYNCTHREADS_OR)
        return pv_vote_block(m, call, id == TIRX_OP_SYNCTHREADS_AND, feeds);
    if (id == TIRX_OP_GRID_SYNC && !m->launch->is_cooperative)
        pv_forbid(m, TIRX_RULE_INVALID_LAUNCH, node, sym_bool(m->ctx, true), "the launch is cooperative");
    if (id == TIRX_OP_WARP_SYNC)
        pv_synchronize(m, node, PV_WARP, true, sym_const(m->ctx, ALL_LANES));
    else if (id == TIRX_OP_LANES_SYNC)
        pv_synchronize(m, node, PV_WARP, true, pv_read_mask(m, call->args.items[0]));
    else if (id == TIRX_OP_REQUIRE_WARP)
        pv_require_warp(m, node);
    else if (id == TIRX_OP_NAMED_BARRIER)
        named_barrier(m, call);
    else if (id == TIRX_OP_WARPGROUP_SYNC)
        come_to_named_barrier(m, node, pv_evaluate_index(m, call->args.items[0]), WARPGROUP_SIZE, true);
    else if (id == TIRX_OP_CLUSTER_SYNC || id == TIRX_OP_GRID_SYNC)
        pv_synchronize(m, node, id == TIRX_OP_GRID_SYNC ? PV_GRID : PV_CLUSTER, true, NULL);
    else if (id == TIRX_OP_CTA_SYNC || (scope && tirx_is_shared_scope(scope->value)))
        pv_synchronize(m, node, PV_BLOCK, true, NULL);
    else if (!scope || strcmp(scope->value, "warp") != 0)
        pv_give_up(m, node, "this barrier is not modelled");
    return pv_defined(m, sym_const(m->ctx, 0));
}
