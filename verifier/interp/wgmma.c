/* `wgmma`: its products and its groups. */
#include "cores.h"

#include <string.h>

enum { DEPTH_BYTES = 32, LEFT_REGISTERS = 4, WARPS = WARPGROUP_SIZE / WARP_SIZE };

static value read_register(core_work *work, place where, int size)
{
    value data = where.root ? interp_read(work->m, where, size, 0) : (value){.taint = TAINT_UNKNOWN};
    if (where.root && data.taint)
        data.taint = interp_trace_unwritten(work->m, work->t, data.taint, where.root->missed_store, &work->unwritten);
    return data;
}

static void gather_left(core_work *work)
{
    stored_rows *rows = &interp_bench_of(work->m)->stored;
    memset(rows->row_taints, 0, sizeof(taint) * BAND);
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        thread *t = work->m->threads.items[work->t->slot + (uint32_t)lane];
        for (int j = 0; j < LEFT_REGISTERS; j++) {
            place where = interp_take_register(work, t, work->at->core->left.start + j, 0);
            interp_store_word(rows, lane / 4 + 8 * (j % 2), 4 * (j / 2) + lane % 4,
                              read_register(work, where, CELL_BYTES));
        }
    }
}

/* A warp's access comes after whatever any of its lanes does. */
static bool read_factors(core_work *work, int warp)
{
    machine *m = work->m;
    const core_operands *how = work->at->core;
    thread *first = work->t;
    record reader = {.time = m->time, .by = BY_WARPGROUP, .actor = first->actor, .position = first->position};
    matrix left, right;
    if (!interp_find_matrix(work, how->right, first->block, how->formats[1], DEPTH_BYTES, &right) ||
        (how->left.is_shared &&
         !interp_find_matrix(work, how->left, first->block, how->formats[0], DEPTH_BYTES, &left)))
        return false;
    knowledge own = {0};
    interp_assign(m, &own, &first->order->known);
    for (uint32_t lane = 1; lane < WARP_SIZE; lane++)
        interp_join(m, &first->order->known, &m->threads.items[first->slot + lane]->order->known);
    interp_read_rows(work, &right, reader, 0, how->columns, 0);
    if (!warp)
        interp_decode_factor(m, how->formats[1], how->columns, DEPTH_BYTES, &m->bench->right);
    if (how->left.is_shared)
        interp_read_rows(work, &left, reader, warp * BAND, BAND, 0);
    else
        gather_left(work);
    interp_decode_factor(m, how->formats[0], BAND, DEPTH_BYTES, &m->bench->left);
    interp_assign(m, &first->order->known, &own);
    interp_clear(m, &own);
    return true;
}

/* Where one element of a warp's part of D lies. */
static place element_at(core_work *work, int row, int column)
{
    const core_operands *how = work->at->core;
    thread *t = work->m->threads.items[work->t->slot + (uint32_t)(row % 8 * 4 + column % 8 / 2)];
    int size = how->sum.bits / 8;
    int byte = (column / 8 * 4 + row / 8 * 2 + column % 2) * size;
    int role = 1 + how->columns * MAX_ROWS + byte / CELL_BYTES;
    place where = interp_take_register(work, t, work->at->a + byte / CELL_BYTES, role);
    where.offset += byte % CELL_BYTES;
    return where;
}

static void multiply_in_warp(core_work *work)
{
    machine *m = work->m;
    const core_operands *how = work->at->core;
    bool adds = work->t->regs[work->at->c].bits;
    left_band band;
    interp_lay_out_band(&m->bench->left, 0, &band);
    for (int column = 0; column < how->columns; column++) {
        place places[BAND];
        uint32_t elements[BAND];
        taint taints[BAND];
        double sums[BAND];
        for (int row = 0; row < BAND; row++) {
            places[row] = element_at(work, row, column);
            value old = adds ? read_register(work, places[row], how->sum.bits / 8) : (value){0};
            elements[row] = (uint32_t)old.bits;
            taints[row] =
                interp_merge(old.taint, interp_merge(m->bench->left.taints[row], m->bench->right.taints[column]));
        }
        if (interp_multiply_band(&band, &m->bench->right, column, sums))
            interp_accumulate(how->sum, how->saturates, elements, sums);
        for (int row = 0; row < BAND; row++)
            if (places[row].root)
                interp_write(m, places[row], how->sum.bits / 8, 0,
                             (value){.bits = elements[row], .taint = taints[row]});
    }
    m->steps_left -= (int64_t)how->columns * BAND;
}

static bool check_agreement(machine *m, const instruction *at, group members)
{
    const core_operands *how = at->core;
    const thread *first = m->threads.items[members.first];
    const reg operands[] = {at->c, how->right.descriptor, how->left.is_shared ? how->left.descriptor : at->c};
    for (uint32_t member = 0; member < members.count; member++) {
        const thread *t = m->threads.items[members.first + member];
        for (size_t i = 0; i < TIRX_COUNT(operands); i++) {
            if (!interp_can_use(m, t, t->regs[operands[i]].taint, i ? USE_ADDRESS : USE_CONDITION))
                return false;
            if (t->regs[operands[i]].bits == first->regs[operands[i]].bits)
                continue;
            draft *found = interp_draft(m, TIRX_RULE_BARRIER_DIVERGENCE, at, NULL);
            if (found) {
                found->message = tirx_arena_printf(&m->arena, "the threads of the warpgroup disagree about %s",
                                                   i ? "this `wgmma`'s descriptors" : "whether this `wgmma` adds");
                found->primary = interp_now(m, first, "gives one");
                found->other = interp_now(m, t, "gives another");
            }
            return false;
        }
    }
    return true;
}

static void capture(machine *m, const thread *t, const core_operands *how)
{
    const char *left = interp_place_text(m, t, interp_place_of(m, t->regs[how->left.start]));
    interp_capture(m, t, "starts with its warp to multiply the matrices at %s and %s", left,
                   interp_place_text(m, t, interp_place_of(m, t->regs[how->right.start])));
}

bool interp_multiply_jointly(machine *m, const instruction *at, group members)
{
    if (!check_agreement(m, at, members))
        return false;
    for (int warp = 0; warp < WARPS; warp++) {
        core_work work = {.m = m, .t = m->threads.items[members.first + (uint32_t)warp * WARP_SIZE], .at = at};
        if (interp_tick(m))
            capture(m, work.t, at->core);
        interp_keep_step(m, work.t, ROUTINE_PRODUCTS, (uint64_t)work.t->position);
        if (!read_factors(&work, warp))
            return false;
        multiply_in_warp(&work);
    }
    for (uint32_t member = 0; member < members.count; member++) {
        thread *t = m->threads.items[members.first + member];
        t->order->products.latest = interp_event(m, t);
    }
    uint32_t together = m->input->strict_ptx ? WARP_SIZE : WARPGROUP_SIZE;
    for (uint32_t first = 0; first < members.count; first += together)
        interp_share(m, (group){members.first + first, together}, UINT32_MAX, false);
    return true;
}

void interp_order_products(machine *m, const instruction *at, group warp)
{
    const thread *first = m->threads.items[warp.first];
    if (interp_tick(m))
        interp_capture(m, first, "comes here with its warp");
    interp_keep_step(m, first, ROUTINE_PRODUCTS, (uint64_t)first->position);
    bool waits = at->variant == TIRX_OP_WARPGROUP_WAIT;
    uint64_t done = waits ? interp_time_of_groups(m, &first->order->products, (uint64_t)at->b) : 0;
    for (uint32_t lane = 0; lane < warp.count; lane++) {
        thread_order *order = m->threads.items[warp.first + lane]->order;
        if (at->variant == TIRX_OP_WARPGROUP_FENCE)
            order->products_fence = m->time;
        else if (at->variant == TIRX_OP_WARPGROUP_COMMIT)
            interp_commit_group(m, &order->products);
        else if (done > order->products_done)
            order->products_done = done;
    }
    uint32_t leader = first->actor - (uint32_t)first->rank % WARPGROUP_SIZE;
    for (uint32_t actor = leader; waits && actor < leader + WARPGROUP_SIZE; actor += WARP_SIZE)
        if (actor == first->actor || !m->input->strict_ptx)
            interp_tell_lanes(m, warp, BY_WARPGROUP, actor, done);
}
