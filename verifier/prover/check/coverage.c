/* Whether every byte that a read touches was written earlier. "Some store wrote it" has a quantifier that the solvers
 * handle badly, so the writer is guessed, and the solver checks that the guesses leave nothing out. */
#include "check.h"

#include <stdlib.h>

enum { MAX_STORES = 130 };

/* The bytes whose writer is sought: all that the read touches, or any one of them if some store is narrower. */
typedef struct {
    pv_checker *checker;
    const pv_access *read;
    sym_ref offset;
    int bytes;
} target;

static sym_ref covers(const target *sought, const pv_access *store, const pv_instance *at)
{
    sym_ctx *ctx = sought->checker->ctx;
    int bytes = tirx_dtype_bytes(store->dtype);
    sym_ref distance = sym_sub(ctx, sought->offset, pv_at(ctx, at, store->offset));
    /* Of two accesses with one size and whole elements between them, overlapping is covering. */
    if (sought->offset == sought->read->offset && bytes == sought->bytes &&
        sym_mod_by(ctx, distance, bytes) == sym_const(ctx, 0))
        return sym_and(ctx, pv_at(ctx, at, store->in_bounds), pv_overlap(ctx, store, at, sought->read, NULL));
    return sym_between(ctx, 0, distance, bytes - sought->bytes);
}

static sym_ref writes_first(const target *sought, const pv_access *store, const pv_instance *at)
{
    sym_ctx *ctx = sought->checker->ctx;
    sym_ref writes = sym_and(ctx, covers(sought, store, at), pv_holds(ctx, at, store->place.guard));
    sym_ref is_earlier = pv_before(ctx, &store->place, at, &sought->read->place, NULL);
    if (!pv_is_handed(store, sought->read) || sym_is_false(writes))
        return sym_and(ctx, writes, is_earlier);
    if (pv_happens_before(sought->checker, store, at, sought->read, writes))
        return writes;
    sym_ref in_order = sym_and(ctx, writes, is_earlier);
    bool is_enough = in_order != writes && pv_happens_before(sought->checker, store, at, sought->read, in_order);
    return is_enough ? in_order : sym_bool(ctx, false);
}

/* Replaces what isl cannot see through by its value at a first guess, so that a second guess can do better. This is
 * what finds the elected lane of a warp, once the warp is known. */
static sym_ref freeze_applications(sym_ctx *ctx, sym_ref formula, sym_binding guess)
{
    sym_refs applications = {0};
    sym_refs frozen = {0};
    sym_collect(ctx, formula, SYM_APP, &applications);
    TIRX_EACH (i, applications)
        TIRX_PUSH(frozen, sym_substitute(ctx, applications.items[i], guess));
    formula = sym_substitute(ctx, formula, (sym_binding){applications.items, frozen.items, applications.count});
    free(applications.items);
    free(frozen.items);
    return formula;
}

/* The conjuncts of `guard` that restrict the unknowns and nothing else, such as `lane == 0`. */
static sym_ref own_conjuncts(sym_ctx *ctx, sym_ref guard, const pv_terms *unknowns)
{
    sym_ref own = sym_bool(ctx, true);
    sym_list conjuncts = sym_conjuncts(guard);
    TIRX_EACH (i, conjuncts) {
        sym_refs variables = {0};
        sym_collect(ctx, conjuncts.items[i], SYM_VAR, &variables);
        bool is_own = true;
        TIRX_EACH (j, variables)
            is_own &= sym_depends(ctx, variables.items[j], unknowns->items, unknowns->count);
        free(variables.items);
        own = is_own ? sym_and(ctx, own, conjuncts.items[i]) : own;
    }
    return own;
}

/* A swizzle such as `column ^ row` undoes itself, so the column is the swizzle of what that has to be. */
static void solve_through_swizzle(sym_ctx *ctx, sym_ref wanted, const pv_terms *unknowns, sym_refs *guesses)
{
    sym_refs found = {0};
    sym_ref swizzle = NULL;
    sym_collect(ctx, wanted, SYM_MOD, &found);
    for (size_t i = 0, count = found.count; i < count && !swizzle; i++) {
        sym_collect(ctx, found.items[i], SYM_BITAND, &found);
        swizzle = found.count > count && sym_depends(ctx, found.items[count], unknowns->items, unknowns->count)
                      ? found.items[i]
                      : NULL;
        found.count = count;
    }
    for (size_t i = 0; swizzle && i < unknowns->count; i++) {
        sym_ref column = unknowns->items[i];
        if (!sym_depends(ctx, swizzle, &column, 1) ||
            sym_depends(ctx, pv_replace(ctx, wanted, swizzle, sym_const(ctx, 0)), &column, 1))
            continue;
        size_t at = guesses->count;
        sym_guess_solutions(ctx, pv_replace(ctx, wanted, swizzle, column), unknowns->items, unknowns->count, guesses);
        for (; at < guesses->count; at += unknowns->count)
            guesses->items[at + i] =
                sym_substitute(ctx, swizzle, (sym_binding){unknowns->items, guesses->items + at, unknowns->count});
    }
    free(found.items);
}

static void solve_for_writer(const target *sought, sym_ref wanted, sym_ref guard, const pv_terms *unknowns,
                             bool is_thorough, sym_refs *guesses)
{
    sym_ctx *ctx = sought->checker->ctx;
    if (!is_thorough) {
        sym_guess_solutions(ctx, sym_and(ctx, wanted, own_conjuncts(ctx, guard, unknowns)), unknowns->items,
                            unknowns->count, guesses);
        return;
    }
    solve_through_swizzle(ctx, wanted, unknowns, guesses);
    wanted = sym_and(ctx, wanted, guard);
    sym_guess_solutions(ctx, wanted, unknowns->items, unknowns->count, guesses);
    sym_ref frozen =
        guesses->count
            ? freeze_applications(ctx, wanted, (sym_binding){unknowns->items, guesses->items, unknowns->count})
            : wanted;
    if (frozen != wanted)
        sym_guess_solutions(ctx, frozen, unknowns->items, unknowns->count, guesses);
    sym_ref affine = pv_without_strides(ctx, wanted, unknowns);
    if (affine != wanted)
        sym_guess_solutions(ctx, affine, unknowns->items, unknowns->count, guesses);
}

/* Guesses writers in an earlier iteration of `earlier_in`, or if that is NULL in the reader's own iterations. */
static pv_instances guess_writers(const target *sought, const pv_access *store, const pv_loop *earlier_in,
                                  bool is_thorough)
{
    sym_ctx *ctx = sought->checker->ctx;
    pv_terms all = pv_writer_coordinates(store, sought->read);
    pv_terms fixed = {0};
    pv_add_counters(
        &fixed, earlier_in ? earlier_in->parent : pv_common_loop(store->place.loop, sought->read->place.loop), NULL);
    pv_terms free_coordinates = {0};
    TIRX_EACH (i, all)
        if (!sym_depends(ctx, all.items[i], fixed.items, fixed.count))
            pv_add_term(&free_coordinates, all.items[i]);
    pv_instance unknown = {0};
    pv_bind_fresh(ctx, &unknown, &free_coordinates);
    pv_access unchecked = *store;
    unchecked.in_bounds = is_thorough ? store->in_bounds : sym_bool(ctx, true);
    sym_ref wanted = covers(sought, &unchecked, &unknown);
    if (earlier_in)
        wanted = sym_and(ctx, wanted, sym_lt(ctx, pv_at(ctx, &unknown, earlier_in->counter), earlier_in->counter));

    sym_refs guesses = {0};
    if (unknown.to.count)
        solve_for_writer(sought, wanted, pv_at(ctx, &unknown, store->place.guard), &unknown.to, is_thorough, &guesses);
    pv_instances found = {0};
    for (size_t at = 0; unknown.to.count ? at < guesses.count : found.count == 0; at += unknown.to.count) {
        TIRX_EACH (i, unknown.to)
            unknown.to.items[i] = guesses.items[at + i];
        TIRX_ARENA_PUSH(sought->checker->arena, found,
                        tirx_arena_copy(sought->checker->arena, &unknown, sizeof unknown));
    }
    free(guesses.items);
    return found;
}

pv_instances pv_guess_writers(pv_checker *checker, const pv_access *store, const pv_access *read)
{
    return guess_writers(&(target){checker, read, read->offset, tirx_dtype_bytes(read->dtype)}, store, NULL, false);
}

static sym_ref written_by(const target *sought, const pv_access *store, const pv_loop *earlier_in, bool is_thorough)
{
    sym_ctx *ctx = sought->checker->ctx;
    sym_ref written = sym_bool(ctx, false);
    pv_instances writers = guess_writers(sought, store, earlier_in, is_thorough);
    TIRX_EACH (i, writers)
        written = sym_or(ctx, written, writes_first(sought, store, writers.items[i]));
    return written;
}

/* The instance of `store` in the iterations of the reader's own loops at the same depths. */
static pv_instance in_like_iterations(const target *sought, const pv_access *store)
{
    sym_ctx *ctx = sought->checker->ctx;
    pv_instance same = {0};
    for (const pv_loop *loop = store->place.loop; loop; loop = loop->parent) {
        const pv_loop *own = sought->read->place.loop;
        while (own && own->depth > loop->depth)
            own = own->parent;
        pv_bind(&same, loop->counter, own && own->depth == loop->depth ? own->counter : sym_const(ctx, 0));
    }
    return same;
}

/* The reader itself. This needs no affine index. */
static sym_ref written_by_reader(const target *sought, const pv_access *store)
{
    sym_ctx *ctx = sought->checker->ctx;
    pv_instance same = in_like_iterations(sought, store);
    pv_bind(&same, store->lane, sought->read->lane ? sought->read->lane : sym_const(ctx, 0));
    return store->place.launch == sought->read->place.launch ? writes_first(sought, store, &same)
                                                             : sym_bool(ctx, false);
}

/* Roles that hand data on mostly run like loops, so the writer may be some thread in the reader's iterations. */
static sym_ref written_by_partner(const target *sought, const pv_access *store)
{
    sym_ctx *ctx = sought->checker->ctx;
    pv_instance partner = in_like_iterations(sought, store);
    pv_terms unknowns = {0};
    pv_add_threads(&unknowns, store->place.launch);
    pv_add_term(&unknowns, store->lane);
    pv_instance unknown = {0};
    pv_bind_fresh(ctx, &unknown, &unknowns);
    TIRX_EACH (i, unknowns)
        pv_bind(&partner, unknowns.items[i], unknown.to.items[i]);
    sym_refs guesses = {0};
    sym_ref wanted = sym_and(ctx, covers(sought, store, &partner), sought->read->in_bounds);
    if (unknowns.count)
        solve_for_writer(sought, wanted, pv_at(ctx, &partner, store->place.guard), &unknown.to, true, &guesses);
    sym_ref written = sym_bool(ctx, false);
    for (size_t at = 0; at < guesses.count; at += unknowns.count) {
        TIRX_EACH (i, unknowns)
            pv_bind(&partner, unknowns.items[i], guesses.items[at + i]);
        written = sym_or(ctx, written, writes_first(sought, store, &partner));
    }
    free(guesses.items);
    return written;
}

/* A cursor that has gone from below an element to above it did so in some iteration, which may have stored it. */
static sym_ref written_in_passing(const target *sought, const pv_access *store, const pv_recurrence *loop,
                                  const pv_carried *cursor, sym_ref seen)
{
    sym_ctx *ctx = sought->checker->ctx;
    sym_ref counter = loop->loop->counter;
    sym_ref count = seen->args[seen->count - 1];
    if (seen != pv_replace(ctx, cursor->head, loop->count, count))
        return sym_bool(ctx, false);
    sym_ref element = sym_div_by(ctx, sought->offset, tirx_dtype_bytes(store->dtype));
    pv_terms context = pv_coordinates(&sought->read->place);
    pv_add_term(&context, sought->read->lane);
    sym_ref when = pv_unknown(ctx, "when", &context, &context, -1, counter->high);
    pv_instance then = {0};
    pv_instance now = {0};
    pv_bind(&then, counter, when);
    pv_bind(&now, loop->count, count);
    sym_ref has_passed = sym_and(ctx, pv_holds(ctx, &now, loop->reached), sym_le(ctx, cursor->initial, element),
                                 sym_lt(ctx, element, seen));
    sym_ref passes = sym_and(ctx, sym_lt(ctx, when, count), pv_holds(ctx, &then, loop->continues),
                             sym_le(ctx, pv_replace(ctx, cursor->head, loop->count, when), element),
                             sym_lt(ctx, element, pv_at(ctx, &then, cursor->next)));
    pv_add_axiom(ctx, when, sym_implies(ctx, has_passed, passes));
    return writes_first(sought, store, &then);
}

/* For a thread's own list or stack, which it reads below the cursor that filled it. */
static sym_ref written_by_cursor(const target *sought, const pv_access *store)
{
    sym_ctx *ctx = sought->checker->ctx;
    const pv_model *model = sought->checker->model;
    const pv_access *read = sought->read;
    sym_ref written = sym_bool(ctx, false);
    if (store->lane || sought->offset != read->offset || store->place.launch != read->place.launch)
        return written;
    sym_refs seen = {0};
    sym_collect(ctx, sym_and(ctx, read->place.guard, read->in_bounds), SYM_APP, &seen);
    TIRX_EACH (i, model->recurrences) {
        const pv_recurrence *loop = &model->recurrences.items[i];
        bool is_around = loop->loop == store->place.loop &&
                         pv_common_loop(loop->loop->parent, read->place.loop) == loop->loop->parent;
        for (size_t j = 0; is_around && j < loop->carried.count; j++)
            TIRX_EACH (k, seen)
                if (seen.items[k]->func == loop->carried.items[j].head->func)
                    written = sym_or(ctx, written,
                                     written_in_passing(sought, store, loop, &loop->carried.items[j], seen.items[k]));
    }
    free(seen.items);
    return written;
}

typedef enum { BY_READER, BY_PARTNER, IN_THIS_ITERATION, THOROUGHLY, IN_EARLIER_ITERATIONS, BY_CURSOR, STAGES } stage;

static sym_ref written_at_stage(const target *sought, const pv_access *store, stage now)
{
    sym_ctx *ctx = sought->checker->ctx;
    const pv_access *read = sought->read;
    if (now == BY_CURSOR)
        return written_by_cursor(sought, store);
    if (now == BY_PARTNER)
        return pv_is_handed(store, read) ? written_by_partner(sought, store) : sym_bool(ctx, false);
    if (now != IN_EARLIER_ITERATIONS) {
        if (store->place.order > read->place.order && !pv_is_handed(store, read))
            return sym_bool(ctx, false);
        return now == BY_READER ? written_by_reader(sought, store) : written_by(sought, store, NULL, now == THOROUGHLY);
    }
    sym_ref written = sym_bool(ctx, false);
    const pv_loop *outer = read->allocated->loop;
    for (const pv_loop *loop = pv_common_loop(store->place.loop, read->place.loop); loop && loop != outer;
         loop = loop->parent)
        written = sym_or(ctx, written, written_by(sought, store, loop, false), written_by(sought, store, loop, true));
    return written;
}

static bool may_cover(const pv_access *store, const pv_access *read)
{
    return store->mode == PV_WRITE && pv_may_precede(store, read);
}

/* The first store is the usual answer, so the solver is asked after one, two, four and so on. */
static sym_ref narrow_by_stage(const target *sought, sym_ref unwritten, stage now)
{
    sym_ctx *ctx = sought->checker->ctx;
    const pv_accesses *peers = sought->read->peers;
    sym_ref asked = unwritten;
    size_t tried = 0;
    for (size_t i = 0; i <= peers->count && tried <= MAX_STORES; i++) {
        bool is_last = i == peers->count || tried == MAX_STORES;
        if (!is_last && !may_cover(peers->items[i], sought->read))
            continue;
        if (!is_last)
            unwritten = sym_and(ctx, unwritten, sym_not(ctx, written_at_stage(sought, peers->items[i], now)));
        tried++;
        bool is_time = now != BY_READER && unwritten != asked && (is_last || (tried & (tried - 1)) == 0);
        if (sym_is_false(unwritten) || (is_time && pv_refute(sought->checker, unwritten)))
            return sym_bool(ctx, false);
        asked = is_time ? unwritten : asked;
    }
    return unwritten;
}

/* Each time that shared memory is declared again it starts afresh, in the same bytes. Roles need not be at the same
 * one. */
static bool may_be_redeclared(const pv_access *read)
{
    bool may = false;
    for (size_t i = 0; read->root->is_handed && i < read->root->accesses.count; i++) {
        const pv_access *store = read->root->accesses.items[i];
        may |= read->root->space == PV_SHARED && pv_is_handed(store, read) &&
               (store->allocated != read->allocated || read->allocated->loop != read->place.launch->host_loop);
    }
    return may;
}

sym_ref pv_find_unwritten(pv_checker *checker, const pv_access *read, const pv_terms *context)
{
    sym_ctx *ctx = checker->ctx;
    if (may_be_redeclared(read))
        return read->place.guard;
    target sought = {checker, read, read->offset, tirx_dtype_bytes(read->dtype)};
    for (size_t i = 0; read->root->narrowest < sought.bytes && i < read->peers->count; i++) {
        const pv_access *store = read->peers->items[i];
        if (may_cover(store, read) && tirx_dtype_bytes(store->dtype) < sought.bytes) {
            sought.offset = sym_add(ctx, read->offset, pv_unknown(ctx, "byte", context, context, 0, sought.bytes - 1));
            sought.bytes = 1;
        }
    }
    /* A read outside its shape is reported as that. */
    sym_ref runs = sym_and(ctx, read->place.guard, read->in_bounds);
    sym_ref by_reader = narrow_by_stage(&sought, runs, BY_READER);
    if (sym_is_false(by_reader) || (read->root->is_handed && sym_is_false(narrow_by_stage(&sought, runs, BY_PARTNER))))
        return sym_bool(ctx, false);
    sym_ref unwritten = narrow_by_stage(&sought, runs, IN_THIS_ITERATION);
    if (sym_is_false(unwritten))
        return unwritten;
    unwritten = sym_and(ctx, unwritten, by_reader,
                        sym_not(ctx, pv_enumerate_written(checker, read, sought.offset, sought.bytes)));
    if (pv_refute(checker, unwritten))
        return sym_bool(ctx, false);
    for (stage now = THOROUGHLY; now < STAGES && !sym_is_false(unwritten); now++)
        unwritten = narrow_by_stage(&sought, unwritten, now);
    return unwritten;
}
