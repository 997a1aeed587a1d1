/* Running a warp. Its guard has a formula for each seat, so a branch that does not synchronize needs no decision. */
#include "unfolder.h"

#include <stdlib.h>

uf_value uf_operand_value(const uf_unfolder *u, size_t operand)
{
    const uf_slot *slot = u->at->operands.items[operand].slot;
    return slot->is_constant ? slot->constant : u->warp->values[slot->index];
}

const uf_lanes *uf_use(uf_unfolder *u, size_t operand)
{
    uf_value value = uf_operand_value(u, operand);
    const tirx_node *node = u->at->operands.items[operand].node;
    uf_forbid_lanes(u, TIRX_RULE_UNINITIALIZED_READ, node, value.undefined, "the value used here has been initialized");
    if (value.may_have_overflowed)
        uf_forbid_lanes(u, TIRX_RULE_INDEX_OVERFLOW, node, u->all, "no overflow went into the value used here");
    if (!value.term)
        uf_refuse(u, "this operand is no integer");
    return value.term ? value.term : u->zeros;
}

sym_ref uf_term(uf_unfolder *u, size_t operand, uf_seats seat)
{
    const uf_lanes *lanes = uf_use(u, operand);
    if (seat != UF_ELECTED && uf_is_split(lanes))
        uf_refuse(u, "lanes that may not be the elected one use a value here that depends on the election");
    return uf_at(u, lanes, seat);
}

sym_int uf_number(uf_unfolder *u, size_t operand, uf_seats seat)
{
    return uf_constant(u, uf_term(u, operand, seat));
}

int64_t uf_literal(const uf_unfolder *u, size_t operand)
{
    return tirx_as_int_imm(u->at->operands.items[operand].node)->value;
}

const tirx_node *uf_attribute(const uf_unfolder *u, const char *name)
{
    return tirx_find_attr(tirx_as_call(u->at->node)->attrs, name);
}

void uf_give(uf_unfolder *u, uf_value value)
{
    const uf_slot *slot = u->at->result;
    if (tirx_dtype_is_float(slot->dtype) && !slot->storage)
        value.term = NULL;
    else if (!value.term && slot->need == UF_STEERS && slot->dtype.bits)
        value.term = uf_fresh(u, slot->dtype, value.is_uniform || uf_lone_seat(u) < UF_SEATS);
    if (value.term)
        value.is_uniform = value.term->is_uniform;
    u->warp->values[slot->index] = value;
}

uf_seats uf_lone_seat(const uf_unfolder *u)
{
    uf_seats here = ~u->warp->guard->no & uf_seats_of(u->warp->guard);
    return here && !(here & (here - 1)) ? (uf_seats)__builtin_ctzll(here) : UF_SEATS;
}

uf_seats uf_candidates(uf_unfolder *u)
{
    const uf_lanes *guard = u->warp->guard;
    if (uf_is_split(guard) && ~guard->no & UF_ALL_LANES)
        return uf_refuse(u, "work that is left to the lanes that were not elected is not modelled");
    return ~guard->no & (uf_is_split(guard) ? UF_SEAT(UF_ELECTED) : UF_ALL_LANES);
}

static bool holds_a_test(uf_unfolder *u, sym_ref formula)
{
    TIRX_EACH (i, u->warp->tests)
        if (sym_depends(u->ctx, formula, u->warp->tests.items[i].result->at, WARP_SIZE))
            return true;
    return false;
}

/* What depends on a test stays open if `spares_tests`. */
static const uf_lanes *decide_lanes(uf_unfolder *u, const uf_lanes *guard, bool spares_tests)
{
    uf_seats open = ~(guard->yes | guard->no) & uf_seats_of(guard);
    if (!open)
        return guard;
    uf_lanes decided = *guard;
    UF_EACH_SEAT (seat, open) {
        sym_ref tested = u->all->at[0];
        sym_list conjuncts = sym_conjuncts(guard->at[seat]);
        TIRX_EACH (i, conjuncts)
            if (holds_a_test(u, conjuncts.items[i]))
                tested = sym_and(u->ctx, tested, conjuncts.items[i]);
        if (!spares_tests && !sym_is_true(tested))
            uf_refuse(u, "the result of a test of an mbarrier decides more here than whether to wait for it");
        decided.at[seat] = uf_decide(u, pv_conjuncts_beyond(u->ctx, guard->at[seat], tested)) ? tested : u->none->at[0];
    }
    return uf_lanes_of(u, decided.at);
}

uf_seats uf_actors(uf_unfolder *u)
{
    u->warp->guard = decide_lanes(u, u->warp->guard, false);
    uf_seats actors = uf_candidates(u);
    return uf_has_stopped(u) ? 0 : actors;
}

uf_seats uf_waiters(uf_unfolder *u)
{
    u->warp->guard = decide_lanes(u, u->warp->guard, true);
    return uf_candidates(u);
}

/* A solver is asked only about a condition that is the same for the whole warp, or for the one lane that is here. */
static const uf_lanes *simplify_lanes(uf_unfolder *u, const uf_lanes *guard)
{
    uf_seats open = ~(guard->yes | guard->no) & uf_seats_of(guard);
    sym_ref formula = open ? guard->at[__builtin_ctzll(open)] : NULL;
    UF_EACH_SEAT (seat, open)
        formula = guard->at[seat] == formula ? formula : NULL;
    sym_ref simplified = formula ? uf_simplify(u, formula) : NULL;
    if (simplified == formula)
        return guard;
    uf_lanes made = *guard;
    UF_EACH_SEAT (seat, open)
        made.at[seat] = simplified;
    return uf_lanes_of(u, made.at);
}

/* A decision is put off until no warp can go on without one, so that the states in which it is made recur. */
static bool must_await_decision(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    const uf_lanes *taken = uf_and(u, w->guard, uf_is_set(u, uf_use(u, 0)));
    w->awaits_decision = false;
    UF_EACH_SEAT (seat, u->run.may_fork ? 0 : ~(taken->yes | taken->no) & uf_seats_of(taken)) {
        sym_ref formula = taken->at[seat];
        if (!w->awaits_decision && !(seat && formula == taken->at[seat - 1]) && !holds_a_test(u, formula))
            w->awaits_decision = uf_simplify(u, formula) == formula;
    }
    u->run.may_fork = false;
    return w->awaits_decision;
}

static bool is_decisive(const uf_unfolder *u)
{
    return u->at->is_decisive || (u->at->code == UF_WHILE && u->warp->frames[u->warp->depth - 1].decides);
}

const uf_lanes *uf_divide(uf_unfolder *u, const uf_lanes **others)
{
    const uf_lanes *guard = u->warp->guard, *holds = uf_is_set(u, uf_use(u, 0));
    const uf_lanes *taken = uf_and(u, guard, holds);
    const uf_lanes *settled = is_decisive(u) ? decide_lanes(u, taken, true) : simplify_lanes(u, taken);
    *others = uf_and(u, guard, uf_not(u, settled == taken ? holds : settled));
    return settled;
}

static uf_frame *push_frame(uf_unfolder *u, bool is_loop)
{
    uf_warp *w = u->warp;
    w->frames[w->depth] = (uf_frame){.outer = w->guard,
                                     .waiting = u->none,
                                     .left = u->none,
                                     .jumps = w->jumps,
                                     .exits = w->exits,
                                     .rounds = is_loop ? u->zeros->at[0] : NULL};
    return &w->frames[w->depth++];
}

/* The instructions that close a block, which run even if no lane is here. */
static void close_block(uf_unfolder *u, uf_frame *frame)
{
    uf_warp *w = u->warp;
    switch (u->at->code) {
    case UF_ELSE:
        frame->left = w->guard;
        w->guard = frame->waiting;
        break;
    case UF_END_IF:
        w->guard = w->jumps == frame->jumps ? frame->outer : uf_or(u, frame->left, w->guard);
        w->depth--;
        break;
    case UF_NEXT:
        uf_end_round(u, frame);
        break;
    default:
        w->guard = w->exits == frame->exits ? frame->outer : frame->left;
        w->jumps = frame->jumps + (w->exits != frame->exits);
        w->depth--;
    }
}

static uf_value choose(uf_unfolder *u)
{
    uf_value condition = uf_operand_value(u, 0), a = uf_operand_value(u, 1), b = uf_operand_value(u, 2);
    uf_value chosen = {.is_uniform = true};
    if (condition.term) {
        chosen = uf_choose(u, uf_is_set(u, condition.term), a, b);
    } else {
        uf_derive(u, &chosen, a);
        uf_derive(u, &chosen, b);
    }
    uf_derive(u, &chosen, condition);
    return chosen;
}

static void access_memory(uf_unfolder *u, bool stores)
{
    const uf_slot *place = u->at->operands.items[0].slot;
    bool is_local = place->storage->root->space == PV_PRIVATE;
    uf_value stored = uf_operand_value(u, stores);
    if (!stores)
        uf_give(u, is_local ? uf_load_local(u) : uf_access(u, 0, UF_READ, place->dtype, NULL));
    else if (is_local)
        uf_store_local(u);
    else
        uf_access(u, 0, UF_WRITE, place->dtype, &stored);
}

static void leave(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    w->has_returned = uf_actors(u) == w->exists;
    w->guard = u->none;
    w->jumps++;
    w->exits++;
}

/* False if the warp has to wait. */
static bool step(uf_unfolder *u)
{
    const uf_instruction *at = u->at;
    uf_warp *w = u->warp;
    uf_frame *frame = NULL;
    if (is_decisive(u) && must_await_decision(u))
        return false;
    switch (at->code) {
    case UF_FORMULA:
    case UF_LOCATE:
    case UF_MIX:
        uf_give(u, uf_evaluate(u, at));
        break;
    case UF_CHOOSE:
        uf_give(u, choose(u));
        break;
    case UF_PACK:
    case UF_UNPACK:
        uf_give(u, at->code == UF_PACK ? uf_pack(u) : uf_unpack(u));
        break;
    case UF_ASSIGN:
        uf_give(u, uf_operand_value(u, 0));
        break;
    case UF_MERGE:
        uf_give(u, uf_choose(u, w->guard, uf_operand_value(u, 0), w->values[at->result->index]));
        break;
    case UF_ALLOCATE:
        uf_allocate_local(u);
        break;
    case UF_LOAD:
    case UF_STORE:
        access_memory(u, at->code == UF_STORE);
        break;
    case UF_CALL:
        return uf_operator_for(tirx_op_builtin(at->op))->run(u);
    case UF_UNMODELLED:
        if (!uf_is_impossible(u, uf_anywhere(u, w->guard)))
            uf_refuse(u, tirx_unmodelled_text(at->node).text);
        break;
    case UF_IF:
        frame = push_frame(u, false);
        w->guard = uf_divide(u, &frame->waiting);
        break;
    case UF_LOOP:
        uf_enter_loop(u, push_frame(u, true));
        break;
    case UF_WHILE:
        uf_test_loop(u, &w->frames[w->depth - 1]);
        w->next = w->guard == u->none ? at->target - 1 : w->next;
        break;
    case UF_REPEAT:
        w->next = at->target - 1;
        break;
    case UF_BREAK:
    case UF_CONTINUE:
        uf_jump(u, at->code == UF_BREAK);
        break;
    case UF_EXIT:
        leave(u);
        break;
    default:
        close_block(u, &w->frames[w->depth - 1]);
    }
    return true;
}

static bool closes_a_block(const uf_instruction *at)
{
    return at->code == UF_ELSE || at->code == UF_END_IF || at->code == UF_NEXT || at->code == UF_END_LOOP;
}

bool uf_run_warp(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    bool has_stepped = false;
    while (w->next < u->program.code.count && !uf_has_stopped(u)) {
        const uf_instruction *at = u->at = u->program.code.items[w->next];
        int stage = w->stage;
        if (++u->work > u->max_work)
            return uf_refuse(u, "following this kernel takes too long" UF_FIX_SIZES);
        if (w->guard == u->none && !closes_a_block(at)) {
            w->next = at->code == UF_REPEAT ? w->next + 1 : at->target;
        } else if (u->result->identifies ? uf_step_and_identify(u, step) : step(u)) {
            w->next++;
            w->stage = 0;
        } else {
            return has_stepped || w->stage != stage;
        }
        has_stepped = true;
    }
    return true;
}
