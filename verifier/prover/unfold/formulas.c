/* Evaluating a formula for a warp. The symbolic machine does that once for each different seat, and the outcome is
 * remembered with its obligations. */
#include "unfolder.h"

#include <stdlib.h>
#include <string.h>

enum { WORK_OF_A_NODE = 12 };

typedef struct {
    pv_obligation first;
    sym_ref at[UF_SEATS];
    const uf_lanes *when;
} fault;

typedef struct {
    const uf_lanes *term, *undefined;
    TIRX_VEC(fault) faults;
    bool has_wrapped;
} outcome;

/* What is evaluated: the instruction's own formula, or an access of `dtype` through its only operand. */
typedef struct {
    const uf_instruction *at;
    const uf_operand *operands;
    size_t count;
    tirx_dtype dtype;
    sym_ref path; /* What may be assumed, or NULL for what holds on every path. */
} subject;

static uf_value value_of(const uf_unfolder *u, const uf_slot *slot)
{
    return slot->is_constant ? slot->constant : u->warp->values[slot->index];
}

static pv_value value_for(uf_unfolder *u, const uf_slot *slot, uf_seats seat)
{
    uf_value value = value_of(u, slot);
    return (pv_value){uf_at(u, value.term, seat), uf_at(u, value.undefined ? value.undefined : u->none, seat),
                      slot->storage ? slot->storage->root : NULL, slot->view};
}

/* The machine takes these values wherever it meets their nodes, none of which is ever itself a formula. */
static void define_operands(uf_unfolder *u, const subject *s, uf_seats seat)
{
    for (size_t i = 0; !s->dtype.bits && i < s->count; i++) {
        const uf_slot *slot = s->operands[i].slot;
        pv_value own = value_for(u, slot, seat);
        if (slot->view)
            slot->view->base = own.term;
        pv_define(u->m, s->operands[i].node, own);
    }
}

/* The machine takes a tensor's base to be initialized. */
static pv_value locate(uf_unfolder *u, const subject *s, uf_seats seat)
{
    pv_machine *m = u->m;
    const tirx_node *node = s->at->node;
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    pv_value first = value_for(u, s->operands[0].slot, seat);
    pv_use(m, node, first);
    if (s->dtype.bits) {
        pv_check_storage(
            m,
            &(pv_access){
                .root = first.root, .offset = first.term, .dtype = s->dtype, .in_bounds = sym_bool(u->ctx, true)},
            node);
        return first;
    }
    pv_access access = {0};
    if (!pv_locate(m, node, store ? store->dest : tirx_as_tensor_load(node)->source,
                   store ? store->indices : tirx_as_tensor_load(node)->indices, store ? PV_WRITE : PV_READ, &access))
        return first;
    sym_ref start = access.lane ? pv_replace(u->ctx, access.offset, access.lane, sym_const(u->ctx, 0)) : access.offset;
    if (access.lane &&
        access.offset != sym_add(u->ctx, start, sym_scale(u->ctx, access.lane, tirx_dtype_bytes(access.dtype))))
        pv_give_up(m, node, "a vector whose elements are not neighbours is not modelled in a kernel of this kind");
    return pv_defined(m, start);
}

static void add_fault(uf_unfolder *u, outcome *made, const pv_obligation *obligation, uf_seats seat)
{
    fault *known = NULL;
    TIRX_EACH (i, made->faults) {
        const pv_obligation *first = &made->faults.items[i].first;
        known = first->rule == obligation->rule && first->place.node == obligation->place.node ? &made->faults.items[i]
                                                                                               : known;
    }
    if (!known) {
        TIRX_ARENA_PUSH(u->arena, made->faults, (fault){.first = *obligation});
        known = &made->faults.items[made->faults.count - 1];
    }
    known->at[seat] = known->at[seat] ? sym_or(u->ctx, known->at[seat], obligation->fault) : obligation->fault;
}

/* Whether one element of a vector is uninitialized is not told apart from whether another is. */
static sym_ref in_any_element(uf_unfolder *u, sym_ref formula, int elements)
{
    sym_ref element = pv_lane(u->m, elements), any = sym_bool(u->ctx, false);
    if (!element || !sym_depends(u->ctx, formula, &element, 1))
        return formula;
    for (int i = 0; i < elements; i++)
        any = sym_or(u->ctx, any, pv_replace(u->ctx, formula, element, sym_const(u->ctx, i)));
    return any;
}

static pv_value evaluate_seat(uf_unfolder *u, const subject *s, uf_seats seat, outcome *made)
{
    pv_machine *m = u->m;
    pv_model *model = m->model;
    size_t obligations = model->obligations.count, uses = model->uses.count, steps = m->steps;
    const pv_path *path = m->path;
    m->path = &(pv_path){.stmt = s->at->statement};
    m->state.guard = s->path ? s->path : u->exists;
    m->wraps = 0;
    define_operands(u, s, seat);
    bool is_place = s->dtype.bits || s->at->code == UF_LOCATE;
    pv_value value = is_place ? locate(u, s, seat) : pv_evaluate(m, s->at->node, PV_FEEDS_CONDITION);
    for (size_t i = 0; !is_place && i < s->count; i++)
        if (s->operands[i].slot->view)
            value.undefined = sym_or(u->ctx, value.undefined, value_for(u, s->operands[i].slot, seat).undefined);
    if (!is_place)
        value.undefined = in_any_element(u, value.undefined, s->at->result->dtype.lanes);
    for (size_t i = obligations; i < model->obligations.count; i++)
        add_fault(u, made, &model->obligations.items[i], seat);
    for (size_t i = uses; i < model->uses.count; i++)
        add_fault(u, made, &model->uses.items[i], seat);
    model->obligations.count = obligations;
    model->uses.count = uses;
    u->work += (m->steps - steps) * WORK_OF_A_NODE;
    m->steps = steps;
    m->path = path;
    m->state.guard = model->unsupported ? m->state.guard : u->exists;
    made->has_wrapped |= m->wraps;
    return value;
}

static bool is_like_the_last(uf_unfolder *u, const subject *s, uf_seats seat)
{
    bool is_like = seat > 0;
    for (size_t i = 0; is_like && i < s->count; i++) {
        uf_value value = value_of(u, s->operands[i].slot);
        is_like = uf_at(u, value.term, seat) == uf_at(u, value.term, seat - 1) &&
                  uf_at(u, value.undefined, seat) == uf_at(u, value.undefined, seat - 1);
    }
    return is_like;
}

static const outcome *work_out(uf_unfolder *u, const subject *s, uf_seats seats)
{
    outcome *made = TIRX_ARENA_NEW(u->arena, outcome, 1);
    sym_ref terms[UF_SEATS] = {0}, undefined[UF_SEATS] = {0};
    pv_value value = {0};
    UF_EACH_SEAT (seat, seats) {
        if (is_like_the_last(u, s, seat))
            TIRX_EACH (i, made->faults)
                made->faults.items[i].at[seat] = made->faults.items[i].at[seat - 1];
        else
            value = evaluate_seat(u, s, seat, made);
        terms[seat] = value.term;
        undefined[seat] = value.undefined;
    }
    made->term = uf_lanes_of(u, terms);
    made->undefined = uf_lanes_of(u, undefined) == u->none ? NULL : uf_lanes_of(u, undefined);
    TIRX_EACH (i, made->faults) {
        fault *each = &made->faults.items[i];
        UF_EACH_SEAT (seat, seats)
            each->at[seat] = each->at[seat] ? each->at[seat] : u->none->at[0];
        each->when = uf_lanes_of(u, each->at);
    }
    return made;
}

static const outcome *outcome_of(uf_unfolder *u, const subject *s)
{
    const void *few[16],
        **key = 2 * s->count + 3 <= TIRX_COUNT(few) ? few : (const void **)tirx_alloc(2 * s->count + 3, sizeof *key);
    size_t count = 0;
    bool is_split = false;
    key[count++] = s->operands ? (const void *)s->operands : s->at;
    for (size_t i = 0; i < s->count; i++) {
        uf_value value = value_of(u, s->operands[i].slot);
        key[count++] = value.term;
        key[count++] = value.undefined;
        is_split |= uf_is_split(value.term) || uf_is_split(value.undefined);
    }
    key[count++] = is_split ? uf_elected_lane(u) : NULL;
    key[count++] = s->dtype.bits ? sym_const(u->ctx, tirx_dtype_bytes(s->dtype)) : s->path;
    void **known = uf_remember(u, key, count);
    if (key != few)
        free((void *)key);
    if (!*known)
        *known = (void *)work_out(u, s, is_split ? UF_ALL_SEATS : UF_ALL_LANES);
    return *known;
}

static subject subject_of(const uf_instruction *at)
{
    return (subject){.at = at, .operands = at->operands.items, .count = at->operands.count};
}

bool uf_fold(uf_unfolder *u, const uf_instruction *at, uf_value *value)
{
    subject s = subject_of(at);
    outcome made = {0};
    pv_value result = evaluate_seat(u, &s, 0, &made);
    *value = uf_known(u, result.term);
    return !made.faults.count;
}

static void forbid(uf_unfolder *u, const fault *each)
{
    uf_forbid_lanes(u, each->first.rule, each->first.place.node, each->when, each->first.claim);
}

uf_value uf_evaluate(uf_unfolder *u, const uf_instruction *at)
{
    uf_value result = {.is_uniform = true};
    bool is_known = at->code != UF_MIX;
    TIRX_EACH (i, at->operands) {
        uf_value operand = value_of(u, at->operands.items[i].slot);
        uf_derive(u, &result, operand);
        is_known &= operand.term != NULL;
        result.rank = at->result->storage && operand.rank ? operand.rank : result.rank;
    }
    if (!is_known) {
        result.may_have_overflowed |= at->can_overflow;
        return result;
    }
    subject s = subject_of(at);
    const outcome *made = outcome_of(u, &s);
    /* Wrapping is hard on the solvers, and the path may rule it out. */
    s.path = u->run.path;
    if (made->has_wrapped && at->result->need == UF_STEERS && made->term->is_uniform && s.path != u->exists)
        made = outcome_of(u, &s);
    result.term = made->term;
    result.undefined = made->undefined;
    TIRX_EACH (i, made->faults) {
        const fault *each = &made->faults.items[i];
        /* An overflow that steers nothing is no fault, unless the value comes to steer by way of memory or a float. */
        if (each->first.rule != TIRX_RULE_INDEX_OVERFLOW || at->result->need == UF_STEERS) {
            forbid(u, each);
        } else if (!uf_is_impossible(u, uf_anywhere(u, uf_and(u, u->warp->guard, each->when)))) {
            result.term = NULL;
            result.may_have_overflowed = true;
        }
    }
    return result;
}

void uf_check_pointer(uf_unfolder *u, size_t operand, tirx_dtype dtype)
{
    const outcome *made = outcome_of(u, &(subject){u->at, &u->at->operands.items[operand], 1, dtype, NULL});
    TIRX_EACH (i, made->faults)
        forbid(u, &made->faults.items[i]);
}
