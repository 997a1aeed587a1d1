/* Uninitialized values. Every marker starts out as 0, and one whose definition can hold even so comes alive, until
 * none does. A definition speaks of earlier markers only, so by induction on time the others are never 1. */
#include "check.h"

#include <stdlib.h>

typedef TIRX_VEC(pv_marker *) markers;

static void need_markers_in(pv_checker *checker, sym_ref formula, markers *needed)
{
    sym_refs applications = {0};
    sym_collect(checker->ctx, formula, SYM_APP, &applications);
    TIRX_EACH (i, applications) {
        pv_marker *marker = pv_marker_of(applications.items[i]);
        if (marker && !marker->is_needed) {
            marker->is_needed = true;
            TIRX_PUSH(*needed, marker);
        }
    }
    free(applications.items);
}

/* A read that can reach no output, address or branch may be as uninitialized as it likes. */
static void find_needed(pv_checker *checker)
{
    const pv_model *model = checker->model;
    markers needed = {0};
    tirx_map roots = {0};
    TIRX_EACH (i, model->uses)
        need_markers_in(checker, model->uses.items[i].fault, &needed);
    TIRX_EACH (i, model->markers)
        if (model->markers.items[i]->read && model->markers.items[i]->read->result &&
            model->markers.items[i]->read->mode == PV_READ)
            need_markers_in(checker, model->markers.items[i]->application, &needed);
    TIRX_EACH (i, needed) {
        const pv_access *read = needed.items[i]->read;
        need_markers_in(checker, needed.items[i]->definition, &needed);
        if (!read || tirx_map_get(&roots, read->root))
            continue;
        tirx_map_put(&roots, read->root, read->root);
        TIRX_EACH (j, read->root->accesses)
            if (read->root->accesses.items[j]->undefined)
                need_markers_in(checker, read->root->accesses.items[j]->undefined, &needed);
    }
    tirx_map_free(&roots);
    free(needed.items);
}

/* An update spreads one bad byte over its element, which a narrower read could tell. */
static bool is_only_read_whole(const pv_access *store)
{
    return tirx_dtype_bytes(store->dtype) <= store->root->narrowest;
}

/* `formula` with 0 for the markers that are not alive, and for reads of what `store` overwrites if that is given. */
static sym_ref with_live_markers(sym_ctx *ctx, sym_ref formula, const pv_access *store)
{
    sym_refs applications = {0};
    sym_refs dead = {0};
    sym_refs zeros = {0};
    sym_collect(ctx, formula, SYM_APP, &applications);
    TIRX_EACH (i, applications) {
        const pv_marker *marker = pv_marker_of(applications.items[i]);
        const pv_access *read = marker && marker->application == applications.items[i] ? marker->read : NULL;
        bool is_in_place = store && read && read->root == store->root && read->offset == store->offset &&
                           read->allocated == store->allocated && sym_is_false(marker->unwritten) &&
                           tirx_dtype_bytes(read->dtype) == tirx_dtype_bytes(store->dtype) && is_only_read_whole(store);
        if (marker && (!marker->is_live || is_in_place)) {
            TIRX_PUSH(dead, applications.items[i]);
            TIRX_PUSH(zeros, sym_const(ctx, 0));
        }
    }
    formula = sym_substitute(ctx, formula, (sym_binding){dead.items, zeros.items, dead.count});
    free(applications.items);
    free(dead.items);
    free(zeros.items);
    return formula;
}

static pv_terms context_of(const pv_marker *marker)
{
    pv_terms context = {0};
    for (size_t i = 0; i < marker->application->func->key_count; i++)
        pv_add_term(&context, marker->application->args[i]);
    return context;
}

/* That the read finds an uninitialized value that was stored there. The first store to spoil those bytes did not get
 * its value from them, so an update in place is no cause. */
static sym_ref finds_spoiled(pv_checker *checker, const pv_marker *marker)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *read = marker->read;
    pv_terms context = context_of(marker);
    sym_ref spoiled = sym_bool(ctx, false);
    TIRX_EACH (i, *read->peers) {
        const pv_access *store = read->peers->items[i];
        /* Atomics need no barrier between them, so the lockstep order says nothing of theirs. */
        bool are_atomic = (read->mode == PV_ATOMIC || read->is_strong) && store->mode == PV_ATOMIC;
        bool is_unordered = (are_atomic || pv_is_handed(store, read)) && pv_may_overlap(store, read);
        if (!store->undefined || sym_is_false(store->undefined) || !(is_unordered || pv_may_precede(store, read)))
            continue;
        sym_ref is_bad = sym_and(ctx, store->place.guard, with_live_markers(ctx, store->undefined, store));
        if (sym_is_false(is_bad))
            continue;
        pv_instance writer = pv_some_writer(ctx, store, read, &context);
        /* The reader's lane is no measure of which lane of a stored vector was bad. */
        if (store->value_lane)
            pv_bind(&writer, store->value_lane,
                    pv_unknown(ctx, "lane", &context, &context, 0, store->value_lane->high));
        sym_ref is_earlier =
            is_unordered ? sym_bool(ctx, true) : pv_before(ctx, &store->place, &writer, &read->place, NULL);
        spoiled = sym_or(
            ctx, spoiled,
            sym_and(ctx, pv_holds(ctx, &writer, is_bad), pv_overlap(ctx, store, &writer, read, NULL), is_earlier));
    }
    return sym_and(ctx, read->place.guard, spoiled);
}

static sym_ref definition_of(pv_checker *checker, const pv_marker *marker, bool may_be_spoiled)
{
    sym_ctx *ctx = checker->ctx;
    if (!marker->read)
        return with_live_markers(ctx, marker->definition, NULL);
    return may_be_spoiled ? sym_or(ctx, marker->unwritten, finds_spoiled(checker, marker)) : marker->unwritten;
}

static void define(pv_checker *checker, const pv_marker *marker)
{
    sym_ctx *ctx = checker->ctx;
    ((sym_func *)marker->application->func)->axiom =
        sym_or(ctx, sym_eq(ctx, marker->application, sym_const(ctx, 0)), definition_of(checker, marker, true));
}

static bool may_store_uninitialized(const pv_model *model, sym_ctx *ctx)
{
    TIRX_EACH (i, model->roots) {
        const pv_root *root = model->roots.items[i];
        for (size_t j = 0; !root->is_param && j < root->accesses.count; j++)
            if (root->accesses.items[j]->undefined &&
                !sym_is_false(with_live_markers(ctx, root->accesses.items[j]->undefined, NULL)))
                return true;
    }
    return false;
}

/* A read of what an earlier one with the same guard found written needs no search of its own. */
static bool repeats_a_covered_read(const pv_access *read)
{
    const pv_marker *earlier = read->previous_alike ? read->previous_alike->marker : NULL;
    return earlier && earlier->unwritten && sym_is_false(earlier->unwritten);
}

/* Where many markers are alive, following them all back costs much and seldom finds one more that is not. */
static bool may_come_alive(pv_checker *checker, const pv_marker *marker, bool may_be_spoiled, size_t alive)
{
    enum { MANY = 24 };
    sym_ctx *ctx = checker->ctx;
    sym_ref definition = definition_of(checker, marker, may_be_spoiled);
    if (alive > MANY)
        definition = pv_with_confined_markers(ctx, definition);
    /* The axioms are not final, so no answer may be remembered. */
    return sym_solve(ctx, definition, checker->effort == SYM_QUICK ? SYM_GLANCE : SYM_QUICK, NULL) != SYM_UNSAT;
}

/* False if the work reaches `end` first. */
static bool resolve_within(pv_checker *checker, uint64_t end)
{
    sym_ctx *ctx = checker->ctx;
    const pv_model *model = checker->model;
    TIRX_EACH (i, model->markers) {
        pv_marker *marker = model->markers.items[i];
        if (sym_work(ctx) >= end)
            return false;
        pv_terms context = marker->is_needed ? context_of(marker) : (pv_terms){0};
        if (marker->is_needed && marker->read)
            marker->unwritten = repeats_a_covered_read(marker->read)
                                    ? sym_bool(ctx, false)
                                    : pv_find_unwritten(checker, marker->read, &context);
    }
    size_t alive = 0;
    for (bool changed = true; changed;) {
        changed = false;
        TIRX_EACH (i, model->markers)
            if (model->markers.items[i]->is_live)
                define(checker, model->markers.items[i]);
        bool may_be_spoiled = may_store_uninitialized(model, ctx);
        TIRX_EACH (i, model->markers) {
            pv_marker *marker = model->markers.items[i];
            if (sym_work(ctx) >= end)
                return false;
            if (!marker->is_needed || marker->is_live || !may_come_alive(checker, marker, may_be_spoiled, alive))
                continue;
            alive++;
            marker->is_live = changed = true;
            define(checker, marker);
        }
    }
    return true;
}

/* Half an induction proves nothing, so any marker may be 1. */
static void give_up(const pv_model *model)
{
    TIRX_EACH (i, model->markers) {
        pv_marker *marker = model->markers.items[i];
        if (!marker->is_needed)
            continue;
        marker->is_live = true;
        ((sym_func *)marker->application->func)->axiom = NULL;
        if (marker->read && !marker->unwritten)
            marker->unwritten = marker->read->place.guard;
    }
}

void pv_resolve_markers(pv_checker *checker)
{
    static const uint64_t budgets[] = {[SYM_QUICK] = 3000000, [SYM_THOROUGH] = 15000000};
    find_needed(checker);
    if (resolve_within(checker, sym_work(checker->ctx) + budgets[checker->effort]))
        pv_confine_markers(checker);
    else
        give_up(checker->model);
}

sym_ref pv_definition_of(pv_checker *checker, const pv_marker *marker)
{
    return definition_of(checker, marker, true);
}

void pv_check_uses(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->uses) {
        const pv_obligation *use = &checker->model->uses.items[i];
        sym_ref fault = with_live_markers(checker->ctx, use->fault, NULL);
        if (!pv_is_ruled_out_by_confinement(checker, fault))
            pv_suspect_unless_refuted(
                checker, (pv_suspect){.rule = use->rule, .formula = fault, .place = &use->place, .claim = use->claim});
    }
}
