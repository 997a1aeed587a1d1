/* Invariants of the scalars that have no closed form, and of the integers kept in scratch memory. All candidates are
 * assumed at once, and one that an initial value or a step can break is dropped, until none can (Houdini). Each check
 * speaks of earlier values only, so what survives holds by induction on time. */
#include "check.h"

#include <stdlib.h>

/* A family that is still being weakened after this much work is given up. */
enum { WORK_PER_FAMILY = 600000, MAX_CURSORS = 4 };

/* The candidates, with `values` in their slots, hold wherever `guard` does. */
typedef struct {
    sym_ref guard;
    sym_binding values;
    sym_ref application, base_axiom; /* Where this is assumed and not checked. */
    bool is_recursive; /* The base axiom leads back through earlier iterations, which one step has no use for. */
} site;

typedef struct {
    sym_refs candidates;
    TIRX_VEC(site) checked, assumed;
    uint64_t work;
    bool is_hasty; /* Its candidates follow in one step or not at all, so a partial model is enough to drop them. */
} family;

typedef struct {
    pv_checker *checker;
    sym_ctx *ctx;
    tirx_arena *arena;
    TIRX_VEC(family) families;
    uint64_t hard_work;
} houdini;

static void add_loop(houdini *search, const pv_recurrence *loop)
{
    sym_ctx *ctx = search->ctx;
    size_t count = loop->carried.count + 1;
    sym_ref *slots = TIRX_ARENA_NEW(search->arena, sym_ref, 3 * count);
    sym_ref *initial = slots + count;
    sym_ref *next = initial + count;
    family group = {.candidates = pv_propose_invariants(search->checker->model, loop, search->checker->effort)};
    if (loop->reach)
        TIRX_ARENA_PUSH(search->arena, group.assumed,
                        (site){loop->reached, {0}, loop->reach, loop->reach->func->axiom, true});
    TIRX_EACH (i, loop->carried) {
        slots[i] = loop->carried.items[i].head;
        initial[i] = loop->carried.items[i].initial;
        next[i] = loop->carried.items[i].next;

        TIRX_ARENA_PUSH(search->arena, group.assumed,
                        (site){loop->reached, {0}, slots[i], slots[i]->func->axiom, false});
    }
    slots[count - 1] = loop->count;
    initial[count - 1] = sym_const(ctx, 0);
    next[count - 1] = sym_offset(ctx, loop->loop->counter, 1);
    TIRX_ARENA_PUSH(search->arena, group.checked, (site){.guard = loop->entered, .values = {slots, initial, count}});
    TIRX_ARENA_PUSH(search->arena, group.checked, (site){.guard = loop->continues, .values = {slots, next, count}});
    TIRX_ARENA_PUSH(search->arena, search->families, group);
}

/* `root` is NULL for a value in a register. */
static void propose_range(houdini *search, family *group, const pv_root *root, sym_ref slot)
{
    sym_ctx *ctx = search->ctx;
    /* A parameter starts with what its precondition says, so nothing else can hold of all of it. */
    if (root && root->is_param) {
        TIRX_ARENA_PUSH(search->arena, group->candidates, sym_le(ctx, root->least, slot));
        TIRX_ARENA_PUSH(search->arena, group->candidates, sym_lt(ctx, slot, root->limit));
        return;
    }
    pv_terms extents = pv_likely_bounds(search->checker->model);
    for (int least = -1; least <= 0; least++)
        TIRX_ARENA_PUSH(search->arena, group->candidates, sym_le(ctx, sym_const(ctx, least), slot));
    TIRX_EACH (i, extents) {
        TIRX_ARENA_PUSH(search->arena, group->candidates, sym_lt(ctx, slot, extents.items[i]));
        TIRX_ARENA_PUSH(search->arena, group->candidates, sym_le(ctx, slot, extents.items[i]));
    }
}

static void add_memory(houdini *search, const pv_root *root)
{
    sym_ctx *ctx = search->ctx;
    bool starts_in_range = root->least && root->bytes && !root->view->has_layout && !root->view->swizzle.length;
    if ((root->is_param && !starts_in_range) || root->feeds != PV_FEEDS_ADDRESS || !root->accesses.count)
        return;
    /* The stores of an unfolded launch are not among the accesses. */
    if (root->is_handed && search->checker->model->hints->run_launch)
        return;
    tirx_dtype dtype = root->is_param ? root->view->dtype : root->accesses.items[0]->dtype;
    sym_ref *slot = TIRX_ARENA_NEW(search->arena, sym_ref, 1);
    *slot = sym_var(ctx, root->name, -SYM_INFINITY, SYM_INFINITY);
    family group = {.is_hasty = true};
    TIRX_EACH (i, root->accesses) {
        const pv_access *access = root->accesses.items[i];
        bool is_whole = sym_mod_by(ctx, access->offset, tirx_dtype_bytes(dtype)) == sym_const(ctx, 0);
        if (access->mode == PV_ATOMIC || !tirx_dtype_equal(access->dtype, dtype) || !tirx_dtype_is_integer(dtype) ||
            dtype.lanes > 1 || !is_whole)
            return;
        sym_ref is_inside = sym_and(ctx, access->in_bounds, pv_is_in_storage(ctx, access));
        if (access->mode == PV_WRITE)
            TIRX_ARENA_PUSH(search->arena, group.checked,
                            (site){.guard = access->place.guard, .values = {slot, &access->value, 1}});
        else if (access->result && !(access->marker && access->marker->is_live))
            TIRX_ARENA_PUSH(search->arena, group.assumed,
                            (site){sym_and(ctx, access->place.guard, is_inside),
                                   {slot, &access->result, 1},
                                   access->result,
                                   access->result->func->axiom,
                                   false});
    }
    propose_range(search, &group, root, *slot);
    if (group.assumed.count)
        TIRX_ARENA_PUSH(search->arena, search->families, group);
}

/* A range that holds in every lane survives a shuffle, which spares the solver from following a chain of them. */
static void add_transfer(houdini *search, const pv_transfer *transfer)
{
    sym_ref *slot = TIRX_ARENA_NEW(search->arena, sym_ref, 1);
    *slot = sym_var(search->ctx, "shuffled", -SYM_INFINITY, SYM_INFINITY);
    family group = {.is_hasty = true};
    TIRX_ARENA_PUSH(search->arena, group.checked,
                    (site){.guard = transfer->guard, .values = {slot, &transfer->sent, 1}});
    TIRX_ARENA_PUSH(search->arena, group.assumed,
                    (site){transfer->arrives,
                           {slot, &transfer->received, 1},
                           transfer->received,
                           transfer->received->func->axiom,
                           false});
    propose_range(search, &group, NULL, *slot);
    TIRX_ARENA_PUSH(search->arena, search->families, group);
}

static void assume_candidates(houdini *search, const family *group, bool is_final)
{
    sym_ctx *ctx = search->ctx;
    sym_ref all = sym_all(ctx, group->candidates.items, group->candidates.count);
    TIRX_EACH (i, group->assumed) {
        const site *use = &group->assumed.items[i];
        ((sym_func *)use->application->func)->axiom = use->is_recursive && !is_final ? NULL : use->base_axiom;
        pv_add_axiom(ctx, use->application, sym_implies(ctx, use->guard, sym_substitute(ctx, all, use->values)));
    }
}

/* Asks a quick question, and if that fails a thorough one while the work for those lasts. A partial model is a sign of
 * a long chain of axioms, to which more effort only adds. */
static sym_answer ask(houdini *search, sym_ref failure, bool may_try_hard, const sym_model **model)
{
    sym_answer answer = sym_solve(search->ctx, failure, SYM_QUICK, model);
    if (answer == SYM_UNKNOWN && may_try_hard && !sym_partial_model(search->ctx) &&
        search->hard_work < WORK_PER_FAMILY) {
        uint64_t start = sym_work(search->ctx);
        answer = sym_solve(search->ctx, failure, SYM_THOROUGH, model);
        search->hard_work += sym_work(search->ctx) - start;
    }
    return answer;
}

static bool is_linear(sym_ctx *ctx, sym_ref formula)
{
    sym_refs products = {0};
    sym_collect(ctx, formula, SYM_MUL, &products);
    sym_collect(ctx, formula, SYM_BITAND, &products);
    free(products.items);
    return products.count == 0;
}

/* Drops the candidates that `at` is seen to break, and returns whether there were any. */
static bool weaken(houdini *search, family *group, const site *at)
{
    sym_ctx *ctx = search->ctx;
    size_t count = group->candidates.count;
    uint64_t start = sym_work(ctx);
    sym_effort effort = search->checker->effort;
    if (group->work > (effort == SYM_QUICK ? 1 : 3) * (uint64_t)WORK_PER_FAMILY) {
        group->candidates.count = 0;
        return count > 0;
    }
    sym_ref *failures = tirx_alloc(count, sizeof(sym_ref));
    for (size_t i = 0; i < count; i++)
        failures[i] = sym_not(ctx, sym_substitute(ctx, group->candidates.items[i], at->values));
    const sym_model *model = NULL;
    sym_ref any = sym_and(ctx, at->guard, sym_any(ctx, failures, count));
    sym_answer answer =
        group->is_hasty ? sym_solve(ctx, any, SYM_GLANCE, &model) : ask(search, any, is_linear(ctx, any), &model);
    if (answer == SYM_UNKNOWN && group->is_hasty)
        model = sym_partial_model(ctx);
    /* A model convicts many at once. Without one, or if it convicts none, each is asked about alone. */
    for (int alone = !model; answer != SYM_UNSAT && alone <= 1 && group->candidates.count == count; alone++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (alone ? ask(search, sym_and(ctx, at->guard, failures[i]), effort == SYM_THOROUGH, NULL) == SYM_UNSAT
                      : !sym_evaluate(model, failures[i]))
                group->candidates.items[kept++] = group->candidates.items[i];
        group->candidates.count = kept;
    }
    free(failures);
    group->work += sym_work(ctx) - start;
    return group->candidates.count < count;
}

static bool places_a_store(const pv_model *model, const sym_func *func)
{
    sym_refs applications = {0};
    TIRX_EACH (i, model->roots)
        TIRX_EACH (j, model->roots.items[i]->accesses)
            if (model->roots.items[i]->accesses.items[j]->mode == PV_WRITE)
                sym_collect(model->ctx, model->roots.items[i]->accesses.items[j]->offset, SYM_APP, &applications);
    bool found = false;
    TIRX_EACH (i, applications)
        found |= applications.items[i]->func == func;
    free(applications.items);
    return found;
}

/* A cursor that never turns back is, in any later iteration, at least as far as an earlier one took it. */
static void describe_order(houdini *search, const pv_recurrence *loop, const pv_carried *cell)
{
    sym_ctx *ctx = search->ctx;
    sym_func *func = (sym_func *)cell->head->func;
    sym_ref counter = loop->loop->counter;
    sym_ref earlier = pv_replace(ctx, cell->head, loop->count, counter);
    for (int sign = 1; sign >= -1 && !func->pair_axiom; sign -= 2) {
        sym_ref zero = sym_const(ctx, 0);
        sym_ref advances = sym_le(ctx, zero, sym_scale(ctx, sym_sub(ctx, cell->next, earlier), sign));
        if (sym_solve(ctx, sym_and(ctx, loop->continues, sym_not(ctx, advances)), SYM_QUICK, NULL) != SYM_UNSAT)
            continue;
        /* All of this is about the second application's thread. The first only says which iteration is of interest. */
        sym_ref stays_ahead = sym_le(ctx, zero, sym_scale(ctx, sym_sub(ctx, cell->head, cell->next), sign));
        sym_ref order = sym_implies(ctx, sym_and(ctx, loop->reached, sym_lt(ctx, counter, loop->count)),
                                    sym_and(ctx, advances, stays_ahead));
        pv_instance second = pv_second_application(ctx, cell->head);
        pv_bind(&second, counter, loop->count);
        func->pair_axiom =
            sym_implies(ctx, sym_le(ctx, loop->count, sym_const(ctx, counter->high)), pv_at(ctx, &second, order));
    }
}

static void describe_cursors(houdini *search)
{
    const pv_model *model = search->checker->model;
    TIRX_EACH (i, model->recurrences) {
        const pv_recurrence *loop = &model->recurrences.items[i];
        for (size_t j = 0; loop->carried.count <= MAX_CURSORS && j < loop->carried.count; j++)
            if (places_a_store(model, loop->carried.items[j].head->func))
                describe_order(search, loop, &loop->carried.items[j]);
    }
}

void pv_find_invariants(pv_checker *checker, bool with_memory)
{
    const pv_model *model = checker->model;
    houdini search = {.checker = checker, .ctx = checker->ctx, .arena = checker->arena};
    TIRX_EACH (i, model->recurrences)
        add_loop(&search, &model->recurrences.items[i]);
    TIRX_EACH (i, model->transfers)
        add_transfer(&search, &model->transfers.items[i]);
    for (size_t i = 0; with_memory && i < model->roots.count; i++)
        add_memory(&search, model->roots.items[i]);
    TIRX_EACH (i, search.families)
        assume_candidates(&search, &search.families.items[i], false);
    for (bool changed = true; changed;) {
        changed = false;
        TIRX_EACH (i, search.families) {
            family *group = &search.families.items[i];
            TIRX_EACH (j, group->checked) {
                while (weaken(&search, group, &group->checked.items[j])) {
                    assume_candidates(&search, group, false);
                    changed = true;
                }
            }
        }
    }
    describe_cursors(&search);
    TIRX_EACH (i, search.families)
        assume_candidates(&search, &search.families.items[i], true);
}
