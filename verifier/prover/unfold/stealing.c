/* Work stealing. An answer is a failure, or the index of some cluster. Each index is handed out once, which
 * footprints.c uses, and so a fixed grid bounds the number of successes. */
#include "unfolder.h"

enum { ANSWER_WORDS = 4, ANSWER_BYTES = 16 };

static const uf_ticket *ticket_numbered(uf_unfolder *u, size_t number)
{
    while (u->tickets.count <= number) {
        uf_ticket *ticket = TIRX_ARENA_NEW(u->arena, uf_ticket, 1);
        ticket->succeeds = uf_variable(u, 1);
        for (int axis = 0; axis < 3; axis++)
            ticket->index[axis] = sym_is_const(u->index[axis]) ? u->index[axis] : uf_variable(u, u->index[axis]->high);
        TIRX_ARENA_PUSH(u->arena, u->tickets, ticket);
    }
    return u->tickets.items[number];
}

static sym_ref next_answer(uf_unfolder *u)
{
    sym_ctx *ctx = u->ctx;
    uf_run *run = &u->run;
    if (!uf_decide(u, pv_is_set(u->m, run->last_success)))
        uf_fail(u, TIRX_RULE_ASSERTION, NULL, "no attempt to take over a cluster follows one that has failed");
    const uf_ticket *ticket = ticket_numbered(u, run->tickets++);
    sym_ref words[ANSWER_WORDS] = {[3] = ticket->succeeds}, succeeds = pv_is_set(u->m, ticket->succeeds);
    sym_ref is_in_grid = u->all->at[0];
    sym_int clusters = 1;
    for (int axis = 0; axis < 3; axis++) {
        is_in_grid = sym_and(ctx, is_in_grid, sym_lt(ctx, ticket->index[axis], u->clusters[axis]));
        words[axis] =
            sym_ite(ctx, succeeds, sym_scale(ctx, ticket->index[axis], u->cluster_dim[axis]), sym_const(ctx, 0));
        clusters *= u->index[axis]->high + 1;
    }
    run->last_success = ticket->succeeds;
    run->attempts = sym_offset(ctx, run->attempts, 1);
    uf_add_fact(u, is_in_grid);
    uf_add_fact(u, sym_implies(ctx, succeeds, sym_lt(ctx, run->attempts, sym_const(ctx, clusters))));
    return uf_assemble(u, words, ANSWER_BYTES / ANSWER_WORDS,
                       tirx_dtype_with_lanes(TIRX_DTYPE(UINT, 32), ANSWER_WORDS));
}

bool uf_cancel_cluster(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_block *own = NULL;
        int64_t offset = 0;
        if (!uf_shared_at(u, 0, seat, ANSWER_BYTES, &own, &offset))
            return false;
        sym_ref answer = next_answer(u);
        for (int rank = 0; rank < u->blocks && !uf_has_stopped(u); rank++) {
            uf_block *block = &u->run.blocks[rank];
            uf_barrier *barrier = block == own || uf_literal(u, 2) ? uf_mbarrier_at(u, block, 1, seat, true) : NULL;
            if (!barrier)
                continue;
            uf_touch *touch = uf_touch_new(u, UF_WRITE, UF_BULK, uf_end_of(barrier), u->all->at[0]);
            touch->term = answer;
            touch->dtype = tirx_dtype_with_lanes(TIRX_DTYPE(UINT, 32), ANSWER_WORDS);
            touch->offset = offset;
            uf_visit_block(u, block, UF_SEAT(seat), touch->stamp,
                           block == u->warp->block ? TIRX_RULE_UNFINISHED_COPY : TIRX_RULE_OUT_OF_BOUNDS);
            uf_touch_range(u, &block->shared[u->at->operands.items[0].slot->storage->index], touch, UF_SEAT(seat),
                           offset, ANSWER_BYTES, NULL);
            uf_deliver(u, barrier, seat, touch->guard, ANSWER_BYTES);
        }
    }
    return true;
}
