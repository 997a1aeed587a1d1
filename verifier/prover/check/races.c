/* Data races: between the threads of a block, between blocks, between unordered iterations, and between the lanes of
 * one vector store. */
#include "protocol.h"
#include "screening.h"

#include <stdlib.h>

enum { NEAR = 2, FAR = 12 };

typedef struct {
    pv_checker *checker;
    const pv_root *root;
    const char *claim;
    tirx_map twins;              /* The second instance's variable for each coordinate. */
    tirx_map entries;            /* For each list of peers, an array with one for each. */
    bool is_screening, may_race; /* While screening, a pair that is not shown to be safe only sets the second. */
    bool is_block_local;         /* No other block touches what the accesses that are being screened do. */
} search;

/* An instance of `b` that differs in `coordinates`, in its lane, and in its loops inside `outer`. */
static pv_instance second_instance(search *state, const pv_access *b, pv_terms coordinates, const pv_loop *outer)
{
    pv_instance instance = {0};
    pv_add_counters(&coordinates, b->place.loop, outer);
    pv_add_term(&coordinates, b->lane);
    pv_bind_twins(state->checker->ctx, &state->twins, &instance, &coordinates);
    return instance;
}

/* An access outside its shape is reported as that, so here both are taken to be inside. `differing` may be NULL. */
static sym_ref collide(sym_ctx *ctx, const pv_access *a, const pv_access *b, const pv_instance *at_b,
                       const pv_terms *differing)
{
    sym_ref overlap = pv_overlap(ctx, a, NULL, b, at_b);
    if (sym_is_false(overlap))
        return overlap;
    sym_ref differ = differing ? sym_not(ctx, pv_agree(ctx, differing, NULL, at_b)) : overlap;
    sym_ref second = pv_holds(ctx, at_b, sym_and(ctx, b->place.guard, b->in_bounds));
    return sym_and(ctx, a->place.guard, a->in_bounds, second, overlap, differ);
}

/* Whether `narrow` stores one integer that could be a field of those in `wide`. */
static bool may_be_field(const pv_access *narrow, const pv_access *wide)
{
    return narrow->dtype.lanes == 1 && tirx_dtype_is_integer(narrow->dtype) && tirx_dtype_is_integer(wide->dtype) &&
           narrow->dtype.bits <= wide->dtype.bits && !tirx_dtype_equal(narrow->dtype, wide->dtype);
}

/* Whether in `race` the narrow store always writes what the wide one has in those bytes. */
static bool repeats_a_field(pv_checker *checker, sym_ref race, const pv_access *narrow, const pv_instance *at_narrow,
                            const pv_access *wide, const pv_instance *at_wide)
{
    sym_ctx *ctx = checker->ctx;
    int bits = narrow->dtype.bits;
    sym_int range = (sym_int)1 << bits;
    sym_ref stored = sym_mod_by(ctx, pv_at(ctx, at_narrow, narrow->value), range);
    sym_ref distance = sym_sub(ctx, pv_at(ctx, at_narrow, narrow->offset), pv_at(ctx, at_wide, wide->offset));
    for (int first = 0; first < wide->dtype.bits * wide->dtype.lanes; first += bits) {
        pv_instance lane = at_wide ? *at_wide : (pv_instance){0};
        pv_bind(&lane, wide->value_lane, sym_const(ctx, first / wide->dtype.bits));
        sym_ref word = sym_div_by(ctx, pv_at(ctx, &lane, wide->value), (sym_int)1 << first % wide->dtype.bits);
        sym_ref is_here = sym_eq(ctx, distance, sym_const(ctx, first / 8));
        if (!pv_refute(checker, sym_and(ctx, race, is_here, sym_ne(ctx, stored, sym_mod_by(ctx, word, range)))))
            return false;
    }
    return pv_refute(checker, sym_and(ctx, race, sym_ne(ctx, sym_mod_by(ctx, distance, bits / 8), sym_const(ctx, 0))));
}

/* `race` is a collision that nothing orders. Two stores of the same bits make it a warning. */
static void judge(search *state, const pv_access *a, const pv_access *b, const pv_instance *at_b, sym_ref race)
{
    pv_checker *checker = state->checker;
    sym_ctx *ctx = checker->ctx;
    if (state->is_screening) {
        state->may_race = state->may_race || !pv_refute(checker, race);
        return;
    }
    pv_suspect suspect = {.rule = TIRX_RULE_DATA_RACE,
                          .formula = race,
                          .place = &a->place,
                          .other = &b->place,
                          .other_at = at_b,
                          .claim = state->claim};
    if (a->mode == PV_WRITE && b->mode == PV_WRITE && tirx_dtype_equal(a->dtype, b->dtype)) {
        if (pv_refute(checker, race))
            return;
        sym_ref same = sym_and(ctx, sym_eq(ctx, a->value, pv_at(ctx, at_b, b->value)),
                               sym_eq(ctx, a->offset, pv_at(ctx, at_b, b->offset)));
        suspect.formula = sym_and(ctx, race, sym_not(ctx, same));
        bool is_harmless = pv_computes_the_same(checker, race, a, b, at_b) || pv_refute(checker, suspect.formula);
        if (is_harmless)
            suspect.rule = TIRX_RULE_SAME_VALUE_RACE;
        /* Where values are too hard for the solver, the interpreter can still try the race with varied data. */
        suspect.may_agree = !is_harmless && checker->last_answer == SYM_UNKNOWN;
        if (is_harmless || suspect.may_agree)
            suspect.formula = race;
    } else if (a->mode == PV_WRITE && b->mode == PV_WRITE && !pv_refute(checker, race) &&
               (may_be_field(a, b) ? repeats_a_field(checker, race, a, NULL, b, at_b)
                                   : may_be_field(b, a) && repeats_a_field(checker, race, b, at_b, a, NULL))) {
        suspect.rule = TIRX_RULE_SAME_VALUE_RACE;
    }
    pv_suspect_unless_refuted(checker, suspect);
}

static bool is_bulk(const pv_access *access)
{
    return access->copy && access->copy->is_bulk;
}

/* The model took plain barriers to order the accesses to this root, and with them its contents. */
static void ask_for_handing(search *state, const pv_access *access)
{
    tirx_map *handed = &state->checker->model->hints->handed;
    if (tirx_map_get(handed, state->root->var)) {
        pv_suspect_unless_refuted(state->checker, (pv_suspect){.rule = TIRX_RULE_DATA_RACE,
                                                               .formula = access->place.guard,
                                                               .place = &access->place,
                                                               .claim = state->claim});
        return;
    }
    tirx_map_put(handed, state->root->var, state->root->var);
    state->checker->has_new_hints = true;
}

/* Whether the lockstep run has `a` before `b`, whichever their blocks and iterations. */
static bool is_earlier_in_text(const pv_access *a, const pv_access *b)
{
    return a->place.order < b->place.order &&
           pv_common_loop(a->place.loop, b->place.loop) == a->place.launch->host_loop;
}

/* `race` where no counter orders the two. Against the text, what loads find is not what the lockstep run says. */
static sym_ref past_counters(search *state, const pv_access *a, const pv_access *b, const pv_instance *at_b,
                             sym_ref race)
{
    pv_checker *checker = state->checker;
    sym_ctx *ctx = checker->ctx;
    if (state->is_screening || !pv_has_counters(checker, a->place.launch) || pv_refute(checker, race))
        return race;
    sym_ref forwards = pv_is_handed_on(checker, a, NULL, b, at_b);
    if (is_earlier_in_text(a, b))
        race = sym_and(ctx, race, sym_not(ctx, forwards));
    if (!state->root->is_param || pv_refute(checker, race))
        return race;
    sym_ref rest = sym_and(ctx, race, sym_not(ctx, forwards), sym_not(ctx, pv_is_handed_on(checker, b, at_b, a, NULL)));
    if (state->root->is_handed)
        return rest;
    if (checker->stops_early || !pv_refute(checker, rest))
        return race;
    ask_for_handing(state, a);
    return rest;
}

static void check_threads(search *state, const pv_access *a, const pv_access *b, bool across_blocks)
{
    pv_checker *checker = state->checker;
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = a->place.launch;
    pv_terms differing = {0};
    (across_blocks ? pv_add_blocks : pv_add_threads)(&differing, launch);
    if (differing.count == 0)
        return;
    pv_terms renamed = differing;
    pv_add_threads(&renamed, launch);
    pv_instance at_b = second_instance(state, b, renamed, launch->host_loop);
    sym_ref collision = collide(ctx, a, b, &at_b, &differing);
    if (sym_is_false(collision))
        return;
    if (a->copy || b->copy) {
        judge(state, a, b, &at_b, collision);
        return;
    }
    pv_group least = across_blocks ? PV_CLUSTER : PV_WARP;
    sym_ref near = pv_ordered(checker, &a->place, &b->place, &at_b, least, NEAR);
    if (!sym_is_false(near) && pv_refute(checker, sym_and(ctx, collision, sym_not(ctx, near))))
        return;
    sym_ref far = pv_ordered(checker, &a->place, &b->place, &at_b, least, FAR);
    sym_ref race = sym_and(ctx, collision, sym_not(ctx, far));
    if (across_blocks)
        race = past_counters(state, a, b, &at_b, race);
    if (across_blocks || state->is_screening || !pv_has_gates(launch) || pv_refute(checker, race))
        judge(state, a, b, &at_b, race);
    else if (!pv_protocol_of(checker, launch)->failure.claim)
        ask_for_handing(state, a);
}

/* A collision within a block, unless the one thread has itself waited for the other's multiplication. */
static sym_ref collide_in_block(pv_protocol *p, const pv_access *a, const pv_access *b, const pv_instance *at_b,
                                int together)
{
    sym_ctx *ctx = p->ctx;
    sym_ref collision = pv_with_laps(ctx, collide(ctx, a, b, at_b, NULL));
    if (p->failure.claim || sym_is_false(collision))
        return collision;
    return sym_and(ctx, collision, sym_not(ctx, pv_is_awaited_by_mate(p, a, NULL, b, at_b, together)),
                   sym_not(ctx, pv_is_awaited_by_mate(p, b, at_b, a, NULL, together)));
}

/* Within a block, where copies or gates may be what orders the two. */
static void check_handing(search *state, pv_protocol *p, const pv_access *a, const pv_access *b)
{
    pv_terms threads = {0};
    pv_add_threads(&threads, p->launch);
    pv_instance at_b = second_instance(state, b, threads, p->launch->host_loop);
    sym_ref collision = collide_in_block(p, a, b, &at_b, p->together);
    if (p->failure.claim || pv_refute(state->checker, collision))
        return;
    if (p->gates.count && !state->root->is_handed) {
        ask_for_handing(state, a);
        return;
    }
    int together = p->together;
    sym_ref race = pv_are_concurrent(p, a, b, &at_b, collision);
    sym_ref joint = sym_is_false(race) || state->checker->model->strict_ptx
                        ? collision
                        : collide_in_block(p, a, b, &at_b, WARPGROUP_SIZE);
    if (joint != collision && sym_is_false(pv_are_concurrent(p, a, b, &at_b, joint))) {
        pv_assume_joint_warps(state->checker->model);
        together = WARPGROUP_SIZE;
    } else {
        judge(state, a, b, &at_b, race);
    }
    if (is_bulk(a) == is_bulk(b))
        return;
    const pv_access *copy = is_bulk(a) ? a : b;
    const pv_access *plain = is_bulk(a) ? b : a;
    pv_instance at = second_instance(state, plain, threads, p->launch->host_loop);
    pv_check_proxies(p, copy, plain, &at, collide_in_block(p, copy, plain, &at, together));
}

static void check_iterations(search *state, const pv_access *a, const pv_access *b)
{
    /* Shared memory is the same bytes in every iteration, even if it is declared inside. */
    const pv_loop *outer = a->allocated && state->root->space != PV_SHARED ? a->allocated->loop : NULL;
    for (const pv_loop *loop = pv_common_loop(a->place.loop, b->place.loop); loop && loop != outer;
         loop = loop->parent) {
        if (!loop->is_unordered)
            continue;
        pv_terms differing = {0};
        pv_add_term(&differing, loop->counter);
        pv_instance at_b = second_instance(state, b, differing, loop->parent);
        judge(state, a, b, &at_b, collide(state->checker->ctx, a, b, &at_b, &differing));
    }
}

static void check_lanes(search *state, const pv_access *store)
{
    pv_terms differing = {0};
    pv_add_term(&differing, store->lane);
    pv_instance at_b = second_instance(state, store, differing, store->place.loop);
    judge(state, store, store, &at_b, collide(state->checker->ctx, store, store, &at_b, &differing));
}

static bool is_chosen(const pv_checker *checker, const pv_access *a, const pv_access *b)
{
    const tirx_node *const *ends = checker->race_between;
    return !ends[0] || (a->place.node == ends[0] && b->place.node == ends[1]) ||
           (a->place.node == ends[1] && b->place.node == ends[0]);
}

/* Atomics are so only against those of their own size and proxy. */
static bool may_conflict(const pv_access *a, const pv_access *b)
{
    if (a->mode == PV_READ && b->mode == PV_READ)
        return false;
    return !(a->mode == PV_ATOMIC || a->is_strong) || !(b->mode == PV_ATOMIC || b->is_strong) ||
           a->dtype.bits != b->dtype.bits || is_bulk(a) != is_bulk(b);
}

/* Only a multiplication works on a thread's own storage behind its back. */
static void check_own_storage(search *state, const pv_access *a, const pv_access *b)
{
    pv_protocol *p = pv_protocol_of(state->checker, a->place.launch);
    if (!p || p->failure.claim || !pv_may_overlap(a, b) || !is_chosen(state->checker, a, b))
        return;
    for (int turn = 0; turn < 2; turn++) {
        const pv_access *earlier = turn ? b : a;
        pv_instance at = second_instance(state, earlier, (pv_terms){0}, a->allocated->loop);
        pv_check_registers(p, earlier, &at, turn ? a : b);
    }
}

static void check_pair(search *state, const pv_peer *first, const pv_peer *second)
{
    const pv_access *a = first->access;
    const pv_access *b = second->access;
    if (state->root->space == PV_PRIVATE && (a->copy || b->copy))
        check_own_storage(state, a, b);
    if (!may_conflict(a, b) || !pv_may_overlap(a, b) || !is_chosen(state->checker, a, b) ||
        (!state->is_screening && pv_has_enough(state->checker, TIRX_RULE_DATA_RACE, &a->place, &b->place)))
        return;
    if (a->place.launch && a->place.launch == b->place.launch && state->root->space != PV_PRIVATE) {
        pv_protocol *p = pv_protocol_of(state->checker, a->place.launch);
        bool is_ordered = !a->copy && !b->copy && pv_is_fenced(&a->place, first->fences, &b->place, second->fences);
        if (!is_ordered && p && (a->copy || b->copy || state->root->is_handed))
            check_handing(state, p, a, b);
        else if (!is_ordered)
            check_threads(state, a, b, false);
        bool is_settled = state->is_screening ? state->is_block_local : first->is_repeat || second->is_repeat;
        if (state->root->space == PV_GLOBAL && !is_settled)
            check_threads(state, a, b, true);
    }
    check_iterations(state, a, b);
    if (a == b && a->lane && (!a->copy || (a->view && a->view->has_layout)))
        check_lanes(state, a);
}

static bool spans_blocks(const pv_model *model, const pv_launch *launch)
{
    for (size_t i = launch->first_barrier; i < launch->barrier_end; i++)
        if (model->barriers.items[i].group > PV_BLOCK)
            return true;
    return false;
}

/* Stores count as the same only if there is no question of which values they store. */
static bool is_repeat(const pv_checker *checker, const pv_access *access)
{
    const pv_access *earlier = access->previous_alike;
    return earlier && access->place.launch && !checker->race_between[0] && !checker->goes_on &&
           (access->mode != PV_WRITE || earlier->value == access->value) &&
           !spans_blocks(checker->model, access->place.launch) && !pv_has_counters(checker, access->place.launch);
}

static pv_peer *entries_of(search *state, const pv_accesses *peers)
{
    pv_peer *entries = tirx_map_get(&state->entries, peers);
    if (entries)
        return entries;
    entries = TIRX_ARENA_NEW(state->checker->arena, pv_peer, peers->count);
    TIRX_EACH (i, *peers)
        entries[i] =
            (pv_peer){.access = peers->items[i],
                      .fences = pv_find_fences(state->checker->model, &peers->items[i]->place),
                      .is_repeat = state->root->space == PV_GLOBAL && is_repeat(state->checker, peers->items[i])};
    tirx_map_put(&state->entries, peers, entries);
    return entries;
}

static bool may_race(const pv_peer *a, const pv_peer *b, bool is_block_local, void *data)
{
    search *state = data;
    state->is_screening = true;
    state->is_block_local = is_block_local;
    state->may_race = false;
    check_pair(state, a, b);
    state->is_screening = false;
    return state->may_race;
}

static bool is_suspect(const pv_peer *entries, size_t position)
{
    return entries[entries[position].access->first_alike->position].is_suspect;
}

static void check_root(search *state)
{
    const pv_root *root = state->root;
    bool is_written = false;
    TIRX_EACH (i, root->accesses)
        is_written |=
            root->accesses.items[i]->mode != PV_READ || (root->space == PV_PRIVATE && root->accesses.items[i]->copy);
    if (!is_written)
        return;
    state->claim =
        tirx_arena_printf(state->checker->arena, "these accesses to `%s` are ordered or never overlap", root->name);
    for (size_t j = 0; j < root->accesses.count && !pv_is_done(state->checker); j++) {
        const pv_access *access = root->accesses.items[j];
        pv_peer *entries = entries_of(state, access->peers);
        if (access->position == 0)
            pv_screen(state->checker, access->peers, entries, may_race, state);
        for (size_t i = is_suspect(entries, access->position) ? access->position + 1 : 0; i-- > 0;)
            if (is_suspect(entries, i) && !pv_is_done(state->checker))
                check_pair(state, &entries[i], &entries[access->position]);
    }
}

void pv_check_races(pv_checker *checker)
{
    search state = {.checker = checker};

    TIRX_EACH (i, checker->model->roots) {
        state.root = checker->model->roots.items[i];
        check_root(&state);
    }
    pv_check_early_starts(checker);
    tirx_map_free(&state.twins);
    tirx_map_free(&state.entries);
}
