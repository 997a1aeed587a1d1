/* What the lanes of a warp do together. They meet, and except at a barrier that orders no memory. */
#include "unfolder.h"

#include "../model/operators.h"

static bool are_together(const uf_lanes *guard, uf_seats members)
{
    bool agree = !uf_is_split(guard);
    UF_EACH_SEAT (seat, members)
        agree &= guard->at[seat] == guard->at[__builtin_ctzll(members)];
    return agree;
}

/* Under a guard that is open the lanes are together too, but nothing is learnt from their meeting. */
static bool require_lanes(uf_unfolder *u, uf_seats members)
{
    if (!are_together(u->warp->guard, members) && !uf_is_split(u->warp->guard) && !uf_actors(u))
        return false;
    if (!are_together(u->warp->guard, members))
        return uf_fail_where(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, uf_anywhere(u, u->warp->guard),
                             "all the lanes that take part in this reach it together");
    if (u->warp->guard->yes & members && !u->at->may_be_skipped)
        uf_meet(u, uf_with_elected(members), false);
    return true;
}

bool uf_require_warp(uf_unfolder *u)
{
    return require_lanes(u, UF_ALL_LANES);
}

bool uf_whole_warp(uf_unfolder *u)
{
    uf_require_warp(u);
    return true;
}

bool uf_elect(uf_unfolder *u)
{
    sym_ref at[UF_SEATS];
    for (int seat = 0; seat < UF_SEATS; seat++)
        at[seat] = sym_const(u->ctx, seat == UF_ELECTED);
    uf_require_warp(u);
    uf_give(u, (uf_value){.term = uf_lanes_of(u, at)});
    return true;
}

/* Sets for each lane that is here those that it meets. Lanes that the block lacks are excused. */
static bool read_members(uf_unfolder *u, uf_seats members[WARP_SIZE])
{
    const uf_lanes *masks = uf_use(u, 0);
    if (uf_is_split(u->warp->guard) || uf_is_split(masks))
        return uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, "all the lanes that take part in this reach it together");
    if (!masks->is_uniform || !sym_is_const(masks->at[0]) || (masks->at[0]->constant & UF_ALL_LANES) != UF_ALL_LANES)
        uf_actors(u);
    uf_seats here = uf_candidates(u);
    UF_EACH_SEAT (lane, here)
        members[lane] = (uf_seats)uf_constant(u, masks->at[lane]) & u->warp->exists;
    for (uf_seats left = here, group = 0; left && !uf_has_stopped(u); left &= ~group) {
        group = members[__builtin_ctzll(left)];
        bool agree = group & left & -left;
        UF_EACH_SEAT (lane, group & here)
            agree &= members[lane] == group;
        if (!agree)
            return uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL,
                           "the lanes that meet here give one mask, and are in it");
        if (!require_lanes(u, group))
            return false;
    }
    return !uf_has_stopped(u);
}

bool uf_sync_lanes(uf_unfolder *u)
{
    uf_seats members[WARP_SIZE] = {0}, here = uf_actors(u);
    if (u->at->op == TIRX_OP_WARP_SYNC && here && require_lanes(u, u->warp->exists))
        uf_meet(u, uf_with_elected(here), true);
    if (u->at->op == TIRX_OP_LANES_SYNC && here && read_members(u, members))
        for (uf_seats left = here; left; left &= ~members[__builtin_ctzll(left)])
            uf_meet(u, uf_with_elected(members[__builtin_ctzll(left)]), true);
    return true;
}

/* A result that any lane's value may have gone into. */
static uf_value from_any_lane(uf_unfolder *u, uf_value value, bool is_uniform)
{
    uf_value result = {.is_uniform = is_uniform, .may_have_overflowed = value.may_have_overflowed};
    if (value.undefined) {
        result.undefined = uf_uniform(u, uf_anywhere(u, uf_and(u, u->warp->guard, value.undefined)));
        result.undefined = result.undefined == u->none ? NULL : result.undefined;
    }
    return result;
}

/* As `shfl.sync` in the PTX ISA: five bits of the operand count, and a lane with no valid source reads itself. */
static int source_of(tirx_op_id mode, int lane, sym_int operand, int width)
{
    int first = lane / width * width, amount = (int)(operand & (WARP_SIZE - 1));
    if (mode == TIRX_OP_SHFL)
        return first + amount % width;
    if (mode == TIRX_OP_SHFL_UP)
        return lane - amount >= first ? lane - amount : lane;
    int source = mode == TIRX_OP_SHFL_XOR ? lane ^ amount : lane + amount;
    return source < first + width ? source : lane;
}

static const uf_lanes *permuted(uf_unfolder *u, const uf_lanes *lanes, const int *sources, uf_seats missing)
{
    if (!lanes || (lanes->is_uniform && !missing))
        return lanes;
    sym_ref at[UF_SEATS] = {0};
    for (int lane = 0; lane < WARP_SIZE; lane++)
        at[lane] = missing >> lane & 1 ? u->all->at[0] : lanes->at[sources[lane]];
    return uf_lanes_of(u, at);
}

/* 0 if it is refused. */
static int read_width(uf_unfolder *u, size_t operand)
{
    const uf_lanes *widths = uf_use(u, operand);
    sym_int value = widths->is_uniform && sym_is_const(widths->at[0]) ? widths->at[0]->constant : 0;
    if (value >= 1 && value <= WARP_SIZE && !(value & (value - 1)))
        return (int)value;
    uf_refuse(u, "the width of a warp operation must be a constant power of two up to 32");
    return 0;
}

bool uf_shuffle(uf_unfolder *u)
{
    tirx_op_id mode = u->at->op >= TIRX_OP_WARP_SHUFFLE ? u->at->op - TIRX_OP_WARP_SHUFFLE + TIRX_OP_SHFL : u->at->op;
    uf_seats members[WARP_SIZE] = {0}, missing = 0;
    int width = read_width(u, 3), sources[WARP_SIZE] = {0};
    if (u->at->operands.count > 4 && uf_use(u, 4) != uf_uniform(u, sym_const(u->ctx, WARP_SIZE)))
        uf_refuse(u, "only shuffles in warps of 32 lanes are modelled");
    if (!width || !read_members(u, members))
        return true;
    uf_value value = uf_operand_value(u, 1);
    const uf_lanes *operands = uf_use(u, 2);
    uf_seats here = uf_candidates(u);
    bool is_exact = !uf_is_split(operands) && !uf_is_split(value.term) && !uf_is_split(value.undefined);
    bool has_one_source = true, has_all = true;
    UF_EACH_SEAT (lane, here) {
        is_exact &= sym_is_const(operands->at[lane]);
        has_all &= members[lane] == UF_ALL_LANES;
        sources[lane] = source_of(mode, (int)lane, operands->at[lane]->constant, width);
        has_one_source &= sources[lane] == sources[__builtin_ctzll(here)];
        missing |= members[lane] >> sources[lane] & 1 ? 0 : UF_SEAT(lane);
    }
    uf_value result = value;
    if (is_exact) {
        result.term = permuted(u, value.term, sources, 0);
        result.undefined = permuted(u, missing && !value.undefined ? u->none : value.undefined, sources, missing);
        result.sound_elements = missing ? 0 : value.sound_elements;
        result.is_uniform |= has_one_source && has_all;
    } else {
        bool is_broadcast = mode == TIRX_OP_SHFL && width == WARP_SIZE && operands->is_uniform;
        result = value.is_uniform && !value.undefined ? value : from_any_lane(u, value, has_all && is_broadcast);
        result.undefined = has_all ? result.undefined : u->all;
        result.sound_elements = 0;
    }
    result.sound_in_lanes = NULL;
    uf_give(u, result);
    return true;
}

static sym_ref combine(uf_unfolder *u, const uf_lanes *values, uf_seats members)
{
    sym_ctx *ctx = u->ctx;
    tirx_op_id op = u->at->op;
    /* A predicate is passed in 32 bits too. */
    bool wraps = op == TIRX_OP_REDUCE_ADD || op == TIRX_OP_REDUCE_MIN || u->at->operands.items[1].slot->dtype.bits > 32;
    sym_ref total =
        op == TIRX_OP_ANY ? sym_bool(ctx, false) : sym_const(ctx, op == TIRX_OP_REDUCE_MIN ? UINT32_MAX : 0);
    UF_EACH_SEAT (lane, members) {
        sym_ref own = values->at[lane];
        if (wraps)
            own = pv_wrap(ctx, own, TIRX_DTYPE(UINT, 32));
        if (op == TIRX_OP_ANY)
            total = sym_or(ctx, total, pv_truth_of(ctx, own));
        else if (op == TIRX_OP_BALLOT)
            total = sym_add(ctx, total, sym_scale(ctx, pv_number_of(ctx, pv_truth_of(ctx, own)), (sym_int)1 << lane));
        else
            total = (op == TIRX_OP_REDUCE_ADD ? sym_add : sym_min)(ctx, total, own);
    }
    u->work += (uint64_t)16 * WARP_SIZE;
    return pv_wrap(ctx, op == TIRX_OP_ANY ? pv_number_of(ctx, total) : total, u->at->result->dtype);
}

bool uf_vote(uf_unfolder *u)
{
    uf_seats members[WARP_SIZE] = {0};
    if (!read_members(u, members))
        return true;
    uf_value value = uf_operand_value(u, 1);
    uf_seats here = uf_candidates(u), first = here ? (uf_seats)__builtin_ctzll(here) : 0;
    uf_value result = from_any_lane(u, value, members[first] == UF_ALL_LANES);
    if (value.term && !uf_is_split(value.term) && u->at->result->need && here) {
        sym_ref at[UF_SEATS] = {0};
        for (int lane = 0; lane < WARP_SIZE; lane++)
            at[lane] =
                lane && members[lane] == members[lane - 1] ? at[lane - 1] : combine(u, value.term, members[lane]);
        result.term = uf_lanes_of(u, at);
    }
    uf_give(u, result);
    return true;
}

bool uf_reduce_warp(uf_unfolder *u)
{
    if (!read_width(u, 2) || !uf_require_warp(u))
        return true;
    uf_value result = from_any_lane(u, uf_operand_value(u, 0), false);
    result.may_have_overflowed |= u->at->result->dtype.code == TIRX_INT;
    uf_give(u, result);
    return true;
}
