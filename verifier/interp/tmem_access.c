/* Moving data between tensor memory and registers, and into it from shared memory. As with copies, it moves at once. */
#include "cores.h"

value interp_read_cell(core_work *work, const tensor_memory *memory, int lane, int column)
{
    taint marks = memory->taints[column][lane];
    if (marks)
        marks = interp_trace_unwritten(work->m, work->t, marks, memory->missed_store, &work->unwritten);
    return (value){.bits = memory->cells[column][lane], .taint = marks};
}

static void write_cell(tensor_memory *memory, int lane, int column, value data)
{
    memory->cells[column][lane] = (uint32_t)data.bits;
    memory->taints[column][lane] = data.taint;
}

typedef struct {
    int lane, column;
} cell;

/* Where one register of one thread of the warp lies, from the address on. */
static cell cell_of(const core_operands *shape, int member, int index)
{
    int row = member / 4;
    switch (shape->bits) {
    case 32:
        return (cell){member % shape->lanes, index + member / shape->lanes * shape->split};
    case 64:
        return (cell){row + 8 * (member % 2), 2 * index + member / 2 % 2};
    case 128:
        return (cell){row + 8 * (index % 2), 4 * (index / 2) + member % 4};
    default:
        return (cell){row + 8 * (index / 2 % 2), 8 * (index / 4) + 2 * (member % 4) + index % 2};
    }
}

/* Moves the region to the warp's own lanes, if it names those from 0. */
static bool check_lanes(machine *m, const thread *first, tmem_region *region)
{
    int own = first->rank % WARPGROUP_SIZE;
    int named = region->lane;
    region->lane += named < WARP_SIZE ? own : 0;
    if (region->lane >= own && region->lane + region->lanes <= own + WARP_SIZE)
        return true;
    draft *found = interp_tmem_misuse(
        m, interp_event(m, first), "warp %d uses lanes %d to %d of tensor memory, but has only %d to %d",
        first->rank / WARP_SIZE, named, named + region->lanes - 1, own, own + WARP_SIZE - 1);
    if (found)
        found->help = "warp `w` has the 32 lanes from `32 * (w % 4)` on, which go in the upper half of the address";
    return false;
}

static bool touch_fragments(core_work *work, tmem_region region, bool stores)
{
    const core_operands *shape = work->at->core;
    if (!interp_touch_tmem(work, work->t->block, region, stores))
        return false;
    region.column += shape->split;
    return !shape->split || interp_touch_tmem(work, work->t->block, region, stores);
}

bool interp_move_fragments(machine *m, thread *first, const instruction *at)
{
    core_work work = {.m = m, .t = first, .at = at};
    const core_operands *shape = at->core;
    bool stores = at->variant == TIRX_OP_TMEM_STORE;
    uint32_t address = (uint32_t)first->regs[at->a].bits;
    tmem_region region = {(int)(address >> LANE_SHIFT), shape->lanes, (uint16_t)address,
                          shape->repeats * shape->bits / 32};
    if (interp_tick(m)) {
        tmem_region own = region;
        own.lane += own.lane < WARP_SIZE ? first->rank % WARPGROUP_SIZE : 0;
        interp_capture(m, first, "starts with its warp to %s %s", stores ? "store to" : "load",
                       interp_region_text(m, own));
    }
    if (!interp_check_uniform(m, first, at->a, "addresses") || !check_lanes(m, first, &region))
        return false;
    if (region.lane % BAND)
        return interp_refuse_work(&work, "a load or a store is modelled only from a lane that is a multiple of 16");
    bool is_there = touch_fragments(&work, region, stores);
    tensor_memory *memory = interp_tmem_of(m, first->block);
    for (int member = 0; member < WARP_SIZE; member++) {
        thread *t = m->threads.items[first->slot + (uint32_t)member];
        value *regs = t->regs;
        t->order->latest_load = stores ? t->order->latest_load : m->time;
        for (int index = 0; index < at->dtype.lanes; index++) {
            cell own = cell_of(shape, member, index);
            if (stores && is_there)
                write_cell(memory, region.lane + own.lane, region.column + own.column, regs[at->b + index]);
            else if (!stores)
                regs[at->out + index] =
                    is_there ? interp_read_cell(&work, memory, region.lane + own.lane, region.column + own.column)
                             : (value){.taint = TAINT_UNKNOWN};
        }
    }
    m->steps_left -= at->dtype.lanes;
    m->changes += stores;
    return true;
}

/* The row of a copy's source that goes to this lane. */
static int source_row(const core_operands *shape, int lane)
{
    return shape->pairs_neighbours ? lane / (2 * WARP_SIZE) * WARP_SIZE + lane % WARP_SIZE : lane % shape->lanes;
}

static bool copy_in_block(core_work *work, const block *home, tmem_region region)
{
    const core_operands *shape = work->at->core;
    const thread *t = work->t;
    factor_format format = {.dtype = {TIRX_UINT, shape->packed_bits ? (uint8_t)shape->packed_bits : 8, 1}, .bits = 8};
    matrix source;
    if (!interp_find_matrix(work, shape->left, home, format, shape->bits / 8, &source))
        return false;
    record reader = {.time = work->m->time, .by = BY_CORE, .actor = t->actor, .position = t->position};
    interp_read_rows(work, &source, reader, 0, shape->lanes, 0);
    if (!interp_touch_tmem(work, home, region, true))
        return true;
    tensor_memory *memory = interp_tmem_of(work->m, home);
    const stored_rows *rows = &interp_bench_of(work->m)->stored;
    for (int lane = 0; lane < TMEM_LANES; lane++) {
        int row = source_row(shape, lane);
        for (int word = 0; word < region.columns; word++)
            write_cell(memory, lane, region.column + word,
                       shape->packed_bits ? (value){.taint = interp_merge(rows->row_taints[row], TAINT_ARBITRARY)}
                                          : interp_stored_word(rows, row, word));
    }
    return true;
}

void interp_copy_to_tmem(machine *m, thread *t, const instruction *at)
{
    core_work work = {.m = m, .t = t, .at = at};
    const core_operands *shape = at->core;
    value address = t->regs[at->a];
    tmem_region region = {0, TMEM_LANES, (uint16_t)address.bits, shape->bits / 32};
    if (!interp_can_follow(m, t, address.taint, USE_ADDRESS))
        return;
    if (interp_tick(m))
        interp_capture(m, t, "starts to copy %d rows from %s to %s", shape->lanes,
                       interp_place_text(m, t, interp_place_of(m, t->regs[shape->left.start])),
                       interp_region_text(m, region));
    const block *peer = shape->is_pair ? interp_find_peer(m, t) : NULL;
    t->order->has_core_work = true;
    if (shape->is_pair && !peer)
        t->state = THREAD_STUCK;
    else if (interp_check_first_lane(&work, (uint32_t)address.bits, 0) && copy_in_block(&work, t->block, region) &&
             peer)
        copy_in_block(&work, peer, region);
}

bool interp_check_first_lane(core_work *work, uint32_t address, uint32_t other)
{
    uint32_t lane = address >> LANE_SHIFT;
    if (lane == 0 || lane == other)
        return true;
    interp_tmem_misuse(work->m, interp_event(work->m, work->t),
                       "the matrices of this %s must start at lane 0%s, and one starts at %u",
                       interp_work_name(work->at), other ? " or 16" : "", lane);
    work->t->state = THREAD_STUCK;
    return false;
}
