/* Tensor memory: its allocations, and the loads and stores of warps. An allocation and a release each count as a write
 * of their columns, so the shadow sees that every access lies between the two. */
#include "unfolder.h"

enum { LEAST_COLUMNS = 32, ALL_COLUMNS = 512, ALL_QUARTERS = 15, ADDRESS_BYTES = 4 };

static bool misuse(uf_unfolder *u, const uf_instruction *other, const char *claim)
{
    return uf_fail(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, other, claim);
}

/* The live allocation that the address is in. Sets the address within it. */
static uf_allocation *allocation_at(uf_unfolder *u, uf_block *block, sym_ref address, sym_int *within)
{
    address = uf_settled(u, address);
    /* Only the first can have a start that is known. */
    for (size_t i = block->allocations.count; i-- > 0;) {
        uf_allocation *each = &block->allocations.items[i];
        if (!each->is_live ||
            (!sym_is_const(each->start) && !sym_depends(u->ctx, address, sym_summands(each->start).atoms, 1)))
            continue;
        *within = uf_constant(u, sym_sub(u->ctx, address, each->start));
        return each;
    }
    return NULL;
}

uint32_t uf_place_of_columns(uf_unfolder *u, uf_block *block, sym_ref address)
{
    sym_int within = 0;
    const uf_allocation *allocation = allocation_at(u, block, address, &within);
    if (!allocation || within < 0 || within % UF_LANE_UNIT >= allocation->columns ||
        within / UF_LANE_UNIT >= UF_TENSOR_LANES)
        return 0;
    return (uint32_t)(within / UF_LANE_UNIT / UF_LANE_GROUP * UF_TENSOR_COLUMNS + allocation->first +
                      within % UF_LANE_UNIT);
}

/* The shadow has a cell for each column of each group of lanes. */
static void touch_patch(uf_unfolder *u, uf_block *block, uf_touch *touch, uf_seats seats, unsigned quarters,
                        int first_lane, int lanes, int first, int columns, uf_found *found)
{
    for (int half = 0; half < 2 * UF_TENSOR_LANES / WARP_SIZE; half++)
        if (quarters >> half / 2 & 1 && half % 2 * UF_LANE_GROUP >= first_lane &&
            half % 2 * UF_LANE_GROUP < first_lane + lanes)
            uf_touch_range(u, &block->tensor_memory, touch, seats, (int64_t)half * UF_TENSOR_COLUMNS + first, columns,
                           found);
}

void uf_touch_columns(uf_unfolder *u, uf_block *block, uf_touch *touch, uf_seats seats, sym_ref address,
                      unsigned quarters, int lanes, int columns, uf_found *found)
{
    sym_int within = 0;
    const uf_allocation *allocation = allocation_at(u, block, address, &within);
    sym_int lane = within / UF_LANE_UNIT, column = within % UF_LANE_UNIT;
    if (!allocation || within < 0 || column + columns > allocation->columns)
        uf_fail_where(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, NULL, touch->guard, "these columns are allocated");
    else if (lane >= UF_TENSOR_LANES || lane % WARP_SIZE + lanes > WARP_SIZE ||
             (lane >= WARP_SIZE && quarters != 1U << (int)lane / WARP_SIZE))
        uf_fail_where(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, NULL, touch->guard, "these lanes are within reach here");
    else if (lane % UF_LANE_GROUP || lanes % UF_LANE_GROUP)
        uf_refuse(u, "tensor memory is modelled only in groups of 16 lanes");
    else
        touch_patch(u, block, touch, seats, quarters, (int)lane % WARP_SIZE, lanes, allocation->first + (int)column,
                    columns, found);
}

/* Either warp of a pair may stay until the other has come, but nothing is known to be ordered by that. */
static bool meet_in_pair(uf_unfolder *u, int step)
{
    uf_warp *w = u->warp;
    if (!uf_literal(u, 2))
        return !w->block->pair_steps.count || misuse(u, NULL, "all allocations have the same `.cta_group`");
    if (u->blocks % 2)
        return misuse(u, NULL, "this block is one of a pair");
    if (!w->stage) {
        w->stage = 1;
        w->awaited = (uf_stamp){.time = (uint32_t)w->block->pair_steps.count};
        TIRX_ARENA_PUSH(&u->run.arena, w->block->pair_steps, step);
        /* Two warps of a block could otherwise each be matched with the other's partner. */
        if (w->block->stepped.first && !uf_knows(u, UF_ALL_LANES, UF_HAPPENED, w->block->stepped))
            return misuse(u, NULL, "this follows the block's earlier allocations and releases");
        w->block->stepped = uf_now(u, UF_THREAD, 1);
        uf_meet(u, UF_ALL_SEATS, false);
    }
    const uf_block *peer = &u->run.blocks[w->block->rank ^ 1];
    return peer->pair_steps.count > w->awaited.time && (peer->pair_steps.items[w->awaited.time] == step ||
                                                        misuse(u, NULL, "the other block of the pair does the same"));
}

static sym_ref warp_term(uf_unfolder *u, size_t operand)
{
    const uf_lanes *lanes = uf_use(u, operand);
    if (!lanes->is_uniform)
        misuse(u, NULL, "all lanes of the warp give the same operand");
    return lanes->at[0];
}

static bool is_possible_size(const uf_unfolder *u, sym_int columns)
{
    if (columns == UF_TENSOR_COLUMNS)
        return uf_attribute(u, "exclusive") && pv_is_for_sm107(u->m->model->function);
    return columns >= LEAST_COLUMNS && columns <= ALL_COLUMNS && !(columns & (columns - 1));
}

static void mark_columns(uf_unfolder *u, uf_block *block, const uf_allocation *allocation, uf_stamp stamp)
{
    uf_touch *touch = uf_touch_new(u, UF_WRITE, UF_ALLOCATION, stamp, u->all->at[0]);
    touch->undefined = u->all->at[0];
    touch_patch(u, block, touch, UF_ALL_LANES, ALL_QUARTERS, 0, WARP_SIZE, allocation->first, allocation->columns,
                NULL);
}

/* The allocations of one block follow each other, and come before it gives up its permit. */
static bool is_next_in_line(uf_unfolder *u)
{
    const uf_block *block = u->warp->block;
    return !block->allocated.first || uf_knows(u, UF_ALL_LANES, UF_HAPPENED, block->allocated) ||
           misuse(u, block->allocated_by, "this follows the block's allocations so far");
}

static bool allocate_in(uf_unfolder *u, uf_block *block, uf_allocation made, uf_stamp stamp)
{
    if (block->has_relinquished)
        return misuse(u, NULL, "the block still has its permit to allocate");
    TIRX_EACH (i, block->allocations) {
        const uf_allocation *each = &block->allocations.items[i];
        if (each->columns < made.columns)
            return misuse(u, block->allocated_by, "no allocation is larger than one before it");
        if (each->is_live && each->first + each->columns > made.first)
            made.first = each->first + each->columns;
    }
    if (made.first && made.first + made.columns > ALL_COLUMNS)
        return uf_fail(u, TIRX_RULE_DEADLOCK, block->allocated_by, "the earlier allocations leave room for this one");
    TIRX_ARENA_PUSH(&u->run.arena, block->allocations, made);
    block->allocated = stamp;
    block->allocated_by = u->at;
    mark_columns(u, block, &made, stamp);
    return true;
}

static sym_ref start_of(uf_unfolder *u, int columns)
{
    pv_model *model = u->m->model;
    const pv_launch *launch = u->m->launch;
    bool has_more = pv_is_for_sm107(model->function);
    sym_int shared = launch->static_bytes + (launch->dynamic_bytes ? launch->dynamic_bytes->low : 0);
    int spare = (has_more ? UF_TENSOR_COLUMNS : ALL_COLUMNS) - columns;
    if (columns < ALL_COLUMNS && !u->warp->block->allocations.count && 2 * shared > pv_most_shared(model->function) &&
        !model->strict_ptx) {
        pv_state_assumption(model, "the first allocation of tensor memory starts at column 0 in a block that has its "
                                   "multiprocessor to itself");
        spare = 0;
    }
    sym_ref place = uf_unknown(u, TIRX_DTYPE(UINT, 8), ++u->run.touches, 0);
    return sym_scale(u->ctx, sym_mod_by(u->ctx, place, columns < ALL_COLUMNS ? spare / LEAST_COLUMNS + 1 : 1),
                     LEAST_COLUMNS);
}

/* The first warp of a pair to go on makes the allocation of both blocks, so whoever knows of either warp knows of it.
 */
static bool allocate(uf_unfolder *u, int columns)
{
    uf_block *block = u->warp->block, *peer = uf_literal(u, 2) ? &u->run.blocks[block->rank ^ 1] : NULL;
    if (block->allocations.count > block->allocations_seen++)
        return true;
    uf_allocation made = {.start = start_of(u, columns), .columns = columns, .is_live = true, .is_for_pair = peer};
    uf_stamp stamp = {uf_agents_new(u, 1), 1, 1};
    return allocate_in(u, block, made, stamp) && (!peer || allocate_in(u, peer, made, stamp));
}

bool uf_allocate_columns(uf_unfolder *u)
{
    if (!uf_actors(u))
        return true;
    sym_int columns = uf_constant(u, warp_term(u, 1));
    if (!is_possible_size(u, columns))
        return misuse(u, NULL, "the size of this allocation is a power of two from 32 to 512");
    if ((!u->warp->stage && !is_next_in_line(u)) || !meet_in_pair(u, (int)columns))
        return false;
    uf_block *block = NULL;
    uf_touch *result = uf_touch_new(u, UF_WRITE, UF_PLAIN, uf_warp_now(u, UF_AT_ONCE), u->all->at[0]);
    warp_term(u, 0);
    uf_memory *memory = uf_shared_at(u, 0, 0, ADDRESS_BYTES, &block, &result->offset);
    if (!memory || block != u->warp->block || !allocate(u, (int)columns))
        return uf_refuse(u, "an allocation of tensor memory for another block is not modelled");
    result->term = block->allocations.items[block->allocations.count - 1].start;
    result->dtype = TIRX_DTYPE(UINT, 32);
    result->needs_no_release = true;
    uf_touch_range(u, memory, result, UF_ALL_LANES, result->offset, ADDRESS_BYTES, NULL);
    uf_learn(u, result->stamp);
    uf_learn(u, block->allocated);
    return true;
}

bool uf_release_columns(uf_unfolder *u)
{
    if (!uf_actors(u))
        return true;
    sym_int within = 0;
    uf_allocation *allocation = allocation_at(u, u->warp->block, warp_term(u, 0), &within);
    if (!allocation || within || uf_constant(u, warp_term(u, 1)) != allocation->columns ||
        allocation->is_for_pair != (bool)uf_literal(u, 2))
        return misuse(u, NULL, "this releases exactly one allocation");
    if (!meet_in_pair(u, -allocation->columns))
        return false;
    uf_stamp stamp = uf_warp_now(u, UF_AT_ONCE);
    mark_columns(u, u->warp->block, allocation, stamp);
    allocation->is_live = false;
    uf_learn(u, stamp);
    return true;
}

bool uf_relinquish(uf_unfolder *u)
{
    if (uf_actors(u) && is_next_in_line(u))
        u->warp->block->has_relinquished = true;
    return true;
}

void uf_check_released(uf_unfolder *u, const uf_block *block)
{
    u->at = block->allocated_by;
    TIRX_EACH (i, block->allocations)
        if (block->allocations.items[i].is_live)
            misuse(u, NULL, "this allocation is released");
}

/* With 32 lanes each thread has its own, and with 16 it may have any. With a `split`, the second half of the warp has
 * the same lanes so many columns further on. */
static uf_value touch_lanes(uf_unfolder *u, uf_touch *touch, int lanes, int columns, const tirx_int_imm *split)
{
    uf_value value = {0};
    sym_ref address = warp_term(u, 0), undefined[UF_SEATS] = {0};
    for (int first = 0; first < (split ? WARP_SIZE : lanes); first += UF_LANE_GROUP) {
        uf_found found = {.undefined = u->none->at[0]};
        uf_touch *part = tirx_arena_copy(&u->run.arena, touch, sizeof *touch);
        part->serial = ++u->run.touches;
        sym_int distance = !split ? (sym_int)first * UF_LANE_UNIT : first ? split->value : 0;
        uf_touch_columns(u, u->warp->block, part, UF_ALL_LANES, sym_offset(u->ctx, address, distance),
                         1U << u->warp->number % 4, UF_LANE_GROUP, columns, &found);
        for (int lane = first; lane < WARP_SIZE; lane++)
            undefined[lane] = found.undefined;
        value.may_have_overflowed |= found.may_have_overflowed;
    }
    if (lanes == WARP_SIZE && uf_constant(u, sym_mod_by(u->ctx, sym_div_by(u->ctx, address, UF_LANE_UNIT), WARP_SIZE)))
        uf_fail_where(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, NULL, touch->guard, "these lanes are within reach here");
    value.undefined = uf_lanes_of(u, undefined) == u->none ? NULL : uf_lanes_of(u, undefined);
    return value;
}

bool uf_move_registers(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    bool stores = u->at->op == TIRX_OP_TMEM_STORE, is_used = uf_attribute(u, "is_used");
    int64_t lanes = uf_literal(u, 1), bits = uf_literal(u, 2), repeats = uf_literal(u, 3);
    const tirx_int_imm *split = tirx_as_int_imm(uf_attribute(u, "split"));
    bool is_known = split ? lanes == UF_LANE_GROUP && bits == 32 : lanes == (bits == 32 ? WARP_SIZE : UF_LANE_GROUP);
    if (!w->guard->is_uniform || !is_known || bits < 32 || bits > 256 || repeats < 1 || repeats > 256)
        return uf_refuse(u, "this access to tensor memory is not modelled");
    sym_ref guard = w->guard->at[0];
    uf_stamp stamp = uf_warp_now(u, stores ? UF_STORES : is_used ? UF_AT_ONCE : UF_LOADS);
    uf_touch *touch = uf_touch_new(u, stores ? UF_WRITE : UF_READ, UF_PLAIN, stamp, guard);
    if (stores) {
        touch->undefined = uf_anywhere(u, uf_operand_value(u, 4).undefined);
        touch->may_have_overflowed = uf_operand_value(u, 4).may_have_overflowed;
    }
    uf_value loaded = touch_lanes(u, touch, (int)lanes, (int)(bits / 32 * repeats), split);
    w->lacks_fence_before = UF_ALL_SEATS;
    if (is_used) {
        uf_assume(u, UF_USE_COMPLETES);
        uf_learn(u, stamp);
    } else {
        w->unfinished[stores] = w->unfinished[stores] ? sym_or(u->ctx, w->unfinished[stores], guard) : guard;
    }
    if (!stores && !is_used)
        uf_start_load(u, stamp.time);
    uf_give(u, loaded);
    return true;
}

/* Under a guard that is open it completes the work that there is only under that guard. */
bool uf_wait_for_moves(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    bool stores = uf_literal(u, 0);
    if (!w->unfinished[stores])
        return true;
    sym_ref is_missed = sym_and(u->ctx, w->unfinished[stores], sym_not(u->ctx, w->guard->at[0]));
    if (w->guard->is_uniform && (uf_is_impossible(u, is_missed) || uf_actors(u))) {
        uf_learn(u, uf_warp_now(u, stores ? UF_STORES : UF_LOADS));
        w->unfinished[stores] = NULL;
        w->loads.count = stores ? w->loads.count : 0;
    }
    return true;
}

/* One under an open guard is taken to be missing. */
bool uf_tensor_fence(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    uf_seats seats = w->guard->yes & (uf_is_split(w->guard) ? UF_SEAT(UF_ELECTED) : UF_ALL_SEATS);
    if (uf_literal(u, 0)) {
        w->lacks_fence_after &= ~seats;
        return true;
    }
    w->lacks_fence_before &= ~seats;
    UF_EACH_SEAT (seat, w->knows.streams[UF_CORES] ? seats : 0)
        uf_complete(u, seat, UF_ISSUED, w->knows.time);
    w->knows.has_met &= !w->knows.streams[UF_CORES];
    w->knows.time++;
    return true;
}
