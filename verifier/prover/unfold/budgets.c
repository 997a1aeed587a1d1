/* Register budgets. An increase waits until no warp can go on, and then all that wait must fit at once, so it does not
 * matter which of them a schedule serves first. */
#include "unfolder.h"

enum { WAITS = 1, IS_SERVED, WARPS_IN_A_GROUP = WARPGROUP_SIZE / WARP_SIZE };

static void set_count(uf_unfolder *u, uf_warp *w, int count)
{
    w->block->spare_registers += w->registers - count;
    w->registers = count;
    w->budgeted_by = u->program.code.items[w->next];
    TIRX_ARENA_PUSH(&u->run.arena, w->budgets, count);
}

bool uf_set_registers(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    uf_block *block = w->block;
    if (w->stage == IS_SERVED)
        return true;
    if (w->stage || !uf_actors(u) || !uf_require_warp(u))
        return !w->stage;
    int64_t count = uf_literal(u, 0);
    if (!w->budgets.count)
        pv_state_assumption(u->m->model, PV_STARTING_REGISTERS, (int)u->launch->size->constant, w->registers);
    if (count < 0 || count > UINT8_MAX + 1 || (uf_literal(u, 1) ? count < w->registers : count > w->registers))
        return uf_fail(u, TIRX_RULE_ASSERTION, NULL,
                       "this changes the count of registers in the direction that it says");
    if (count <= w->registers) {
        set_count(u, w, (int)count);
        return true;
    }
    TIRX_EACH (i, block->grants)
        if (!uf_knows(u, UF_ALL_LANES, UF_HAPPENED, block->grants.items[i]))
            return uf_fail(u, TIRX_RULE_DEADLOCK, NULL,
                           "this increase takes no registers that an earlier one waits for");
    w->awaited = (uf_stamp){0};
    w->stage = WAITS;
    return false;
}

static int wanted_by(const uf_unfolder *u, const uf_warp *w)
{
    const uf_instruction *at = w->has_ended ? NULL : u->program.code.items[w->next];
    bool waits = at && at->code == UF_CALL && at->op == TIRX_OP_SET_REGISTERS && w->stage == WAITS;
    return waits ? (int)tirx_as_int_imm(at->operands.items[0].node)->value : 0;
}

bool uf_grant_registers(uf_unfolder *u)
{
    bool has_served = false;
    for (int rank = 0; rank < u->blocks; rank++) {
        uf_block *block = &u->run.blocks[rank];
        int wanted = 0;
        for (int i = 0; i < u->warps; i++)
            wanted += wanted_by(u, &block->warps[i]) ? wanted_by(u, &block->warps[i]) - block->warps[i].registers : 0;
        for (int i = 0, fits = wanted <= block->spare_registers; fits && i < u->warps; i++) {
            uf_warp *w = &block->warps[i];
            if (!wanted_by(u, w))
                continue;
            set_count(u, w, wanted_by(u, w));
            w->stage = IS_SERVED;
            TIRX_ARENA_PUSH(&u->run.arena, block->grants, (uf_stamp){w->knows.streams[UF_THREAD], w->knows.time, 1});
            has_served = true;
        }
    }
    return has_served;
}

void uf_check_budgets(uf_unfolder *u, const uf_block *block)
{
    for (int i = 0; i < u->warps; i++) {
        const uf_warp *w = &block->warps[i], *first = &block->warps[i / WARPS_IN_A_GROUP * WARPS_IN_A_GROUP];
        bool agree = w->budgets.count == first->budgets.count;
        for (size_t j = 0; agree && j < w->budgets.count; j++)
            agree = w->budgets.items[j] == first->budgets.items[j];
        u->at = w->budgeted_by ? w->budgeted_by : first->budgeted_by;
        if (!agree)
            uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL,
                    "the warps of a warpgroup ask for the same counts of registers");
    }
}
