/* Kernels often compute on garbage in the threads that have no row, and store nothing there. Following that garbage
 * through every shuffle is beyond the solver. So each marker is taken to be 1 only where some store was skipped, and
 * those claims are dropped until the rest follow from the definitions in one step, which is an induction on time. */
#include "check.h"

#include <stdlib.h>

enum { MAX_CONDITIONS = 6 };

sym_ref pv_with_confined_markers(sym_ctx *ctx, sym_ref formula)
{
    sym_refs applications = {0};
    sym_refs from = {0};
    sym_refs to = {0};
    sym_collect(ctx, formula, SYM_APP, &applications);
    TIRX_EACH (i, applications) {
        sym_ref use = applications.items[i];
        const pv_marker *marker = pv_marker_of(use);
        if (!marker)
            continue;
        sym_binding place = {marker->application->args, use->args, use->func->key_count};
        sym_ref may_be_set =
            sym_or(ctx, sym_not(ctx, sym_within(ctx, place)),
                   marker->only_if ? sym_substitute(ctx, marker->only_if, place) : sym_bool(ctx, true));
        TIRX_PUSH(from, use);
        TIRX_PUSH(to, sym_ite(ctx, may_be_set, sym_const(ctx, 1), sym_const(ctx, 0)));
    }
    formula = sym_substitute(ctx, formula, (sym_binding){from.items, to.items, from.count});
    free(applications.items);
    free(from.items);
    free(to.items);
    return formula;
}

/* Whether `condition` has no variables but inputs and the marker's coordinates. */
static bool can_state(const pv_model *model, const pv_marker *marker, sym_ref condition)
{
    sym_refs variables = {0};
    sym_collect(model->ctx, condition, SYM_VAR, &variables);
    bool can = true;
    TIRX_EACH (i, variables)
        can &= pv_is_input(model, variables.items[i]) ||
               sym_depends(model->ctx, marker->application, &variables.items[i], 1);
    free(variables.items);
    return can;
}

/* The ways in which a store is skipped, where the read that finds its bytes unwritten is not. */
static void propose(pv_checker *checker, const pv_marker *marker, pv_terms *conditions)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *read = marker->read;
    TIRX_EACH (i, read->root->accesses) {
        const pv_access *store = read->root->accesses.items[i];
        if (store->mode != PV_WRITE || !pv_may_precede(store, read))
            continue;
        sym_list extra = sym_conjuncts(pv_conjuncts_beyond(ctx, store->place.guard, read->place.guard));
        for (size_t j = 0; j < extra.count && conditions->count < MAX_CONDITIONS; j++)
            if (can_state(checker->model, marker, extra.items[j]) &&
                pv_refute(checker, sym_and(ctx, marker->unwritten, extra.items[j])))
                pv_add_term(conditions, sym_not(ctx, extra.items[j]));
    }
}

/* Returns whether it dropped a claim. */
static bool weaken(pv_checker *checker, pv_marker *marker, sym_ref definition)
{
    sym_ctx *ctx = checker->ctx;
    sym_ref cause = pv_with_confined_markers(ctx, definition);
    sym_list claims = sym_conjuncts(marker->only_if);
    sym_ref kept = sym_bool(ctx, true);
    TIRX_EACH (i, claims)
        if (pv_refute(checker, sym_and(ctx, cause, sym_not(ctx, claims.items[i]))))
            kept = sym_and(ctx, kept, claims.items[i]);
    bool has_dropped = kept != marker->only_if;
    marker->only_if = sym_is_true(kept) ? NULL : kept;
    return has_dropped;
}

void pv_confine_markers(pv_checker *checker)
{
    const pv_model *model = checker->model;
    pv_terms conditions = {0};
    TIRX_EACH (i, model->markers) {
        const pv_marker *marker = model->markers.items[i];
        if (marker->is_live && marker->read && !sym_is_false(marker->unwritten))
            propose(checker, marker, &conditions);
    }
    sym_ref *definitions = TIRX_ARENA_NEW(checker->arena, sym_ref, model->markers.count);
    TIRX_EACH (i, model->markers) {
        pv_marker *marker = model->markers.items[i];
        for (size_t j = 0; marker->is_live && j < conditions.count; j++)
            if (can_state(model, marker, conditions.items[j]))
                marker->only_if =
                    sym_and(checker->ctx, conditions.items[j], marker->only_if ? marker->only_if : conditions.items[j]);
        definitions[i] = marker->only_if ? pv_definition_of(checker, marker) : NULL;
    }
    for (bool has_dropped = conditions.count; has_dropped;) {
        has_dropped = false;
        TIRX_EACH (i, model->markers)
            if (model->markers.items[i]->only_if)
                has_dropped |= weaken(checker, model->markers.items[i], definitions[i]);
    }
    TIRX_EACH (i, model->markers)
        checker->has_confined |= model->markers.items[i]->only_if != NULL;
}

/* Markers that are not confined, as where some elements of an array are garbage too, keep their definitions. */
bool pv_is_ruled_out_by_confinement(pv_checker *checker, sym_ref fault)
{
    sym_ctx *ctx = checker->ctx;
    const pv_model *model = checker->model;
    if (!checker->has_confined || pv_refute(checker, pv_with_confined_markers(ctx, fault)))
        return checker->has_confined;
    sym_ref *axioms = tirx_alloc(model->markers.count, sizeof(sym_ref));
    TIRX_EACH (i, model->markers) {
        const pv_marker *marker = model->markers.items[i];
        sym_func *func = (sym_func *)marker->application->func;
        axioms[i] = func->axiom;
        if (marker->only_if)
            func->axiom = sym_or(ctx, sym_eq(ctx, marker->application, sym_const(ctx, 0)), marker->only_if);
    }
    bool is_ruled_out = pv_refute(checker, fault);
    TIRX_EACH (i, model->markers)
        ((sym_func *)model->markers.items[i]->application->func)->axiom = axioms[i];
    free(axioms);
    checker->last_question = NULL;
    return is_ruled_out;
}
