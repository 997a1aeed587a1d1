/* The bytes of a small buffer that stores write, found by evaluating them for every thread and iteration. This is
 * exact for any index arithmetic, swizzles above all, as long as it depends on nothing else. */
#include "check.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_POINTS = 1 << 17, MAX_BYTES = 1 << 18, MAX_RUNS = 130 };

/* Stores that share the parts of their guard and address that do not depend on the writer. */
typedef struct {
    sym_ref condition, base;
    bool *written;
} footprint;
typedef TIRX_VEC(footprint) footprints;

/* Both arms of `if inside: x = load else: x = 0` together write unconditionally. */
static sym_ref joint_guard(sym_ctx *ctx, const pv_access *store, const pv_access *read)
{
    sym_ref guard = store->place.guard;
    for (size_t i = pv_is_handed(store, read) ? 0 : store->root->accesses.count; i-- > 0;) {
        const pv_access *other = store->root->accesses.items[i];
        if (other->mode == PV_WRITE && other->allocated == store->allocated && other->place.order < read->place.order &&
            other->offset == store->offset && other->place.loop == store->place.loop &&
            other->place.launch == store->place.launch && other->lane == store->lane &&
            tirx_dtype_bytes(other->dtype) == tirx_dtype_bytes(store->dtype))
            guard = sym_or(ctx, guard, other->place.guard);
    }
    return guard;
}

static void mark_points(sym_program *program, const pv_terms *unknowns, int bytes, bool *written)
{
    sym_int point[TIRX_COUNT(unknowns->items)] = {0};
    for (size_t carry = 0; carry <= unknowns->count;) {
        sym_int results[2];
        sym_run(program, point, results);
        if (results[0] && results[1] >= 0 && results[1] + bytes <= MAX_BYTES)
            memset(written + results[1], true, (size_t)bytes);
        for (carry = 0; carry < unknowns->count && point[carry]++ == unknowns->items[carry]->high; carry++)
            point[carry] = 0;
        carry += carry == unknowns->count;
    }
}

/* Whether all the instances of `store` that `unknowns` number come before the read, as its place in the text says. */
static bool comes_first(pv_checker *checker, const pv_access *store, const pv_access *read, const pv_terms *unknowns)
{
    if (!pv_is_handed(store, read))
        return true;
    pv_instance any = {0};
    pv_bind_fresh(checker->ctx, &any, unknowns);
    return pv_happens_before(checker, store, &any, read, pv_overlap(checker->ctx, store, &any, read, NULL));
}

static void add_store(pv_checker *checker, footprints *all, const pv_access *store, const pv_access *read)
{
    sym_ctx *ctx = checker->ctx;
    pv_terms unknowns = {0};
    pv_add_counters(&unknowns, store->place.loop, pv_common_loop(store->place.loop, read->place.loop));
    pv_add_term(&unknowns, store->lane);
    if (store->root->space == PV_SHARED)
        pv_add_threads(&unknowns, store->place.launch);
    sym_int points = 1;
    for (size_t i = 0; i < unknowns.count && points <= MAX_POINTS; i++)
        points *= unknowns.items[i]->high < MAX_POINTS ? unknowns.items[i]->high + 1 : MAX_POINTS + 1;

    footprint own = {sym_bool(ctx, true), sym_const(ctx, 0), NULL};
    sym_ref varying[] = {sym_bool(ctx, true), store->offset};
    sym_list conjuncts = sym_conjuncts(joint_guard(ctx, store, read));
    TIRX_EACH (i, conjuncts) {
        sym_ref *side =
            sym_depends(ctx, conjuncts.items[i], unknowns.items, unknowns.count) ? &varying[0] : &own.condition;
        *side = sym_and(ctx, *side, conjuncts.items[i]);
    }
    sym_linear linear = sym_summands(store->offset);
    TIRX_EACH (i, linear)
        if (!sym_depends(ctx, linear.atoms[i], unknowns.items, unknowns.count))
            own.base = sym_add(ctx, own.base, sym_scale(ctx, linear.atoms[i], linear.coefficients[i]));
    varying[1] = sym_sub(ctx, varying[1], own.base);
    sym_program *program = points <= MAX_POINTS ? sym_compile(ctx, unknowns.items, unknowns.count, varying, 2) : NULL;
    if (!program || !comes_first(checker, store, read, &unknowns))
        return;
    TIRX_EACH (i, *all)
        if (all->items[i].condition == own.condition && all->items[i].base == own.base)
            own.written = all->items[i].written;
    if (!own.written) {
        own.written = tirx_alloc(MAX_BYTES + 1, sizeof(bool));
        TIRX_PUSH(*all, own);
    }
    mark_points(program, &unknowns, tirx_dtype_bytes(store->dtype), own.written);
}

sym_ref pv_enumerate_written(pv_checker *checker, const pv_access *read, sym_ref offset, int bytes)
{
    sym_ctx *ctx = checker->ctx;
    footprints all = {0};
    for (size_t i = 0; read->root->space != PV_GLOBAL && i < read->peers->count && all.count < MAX_RUNS; i++) {
        const pv_access *store = read->peers->items[i];
        if (store->mode == PV_WRITE && store->place.order < read->place.order && pv_may_precede(store, read))
            add_store(checker, &all, store, read);
    }
    sym_refs runs = {0};
    TIRX_EACH (i, all) {
        const bool *written = all.items[i].written;
        sym_ref relative = sym_sub(ctx, offset, all.items[i].base);
        for (const bool *start = written;
             runs.count < MAX_RUNS && (start = memchr(start, true, (size_t)(written + MAX_BYTES - start)));) {
            const bool *end = memchr(start, false, (size_t)(written + MAX_BYTES + 1 - start));
            TIRX_PUSH(runs, sym_and(ctx, all.items[i].condition,
                                    sym_between(ctx, start - written, relative, end - written - bytes)));
            start = end;
        }
        free(all.items[i].written);
    }
    sym_ref result = sym_any(ctx, runs.items, runs.count);
    free(runs.items);
    free(all.items);
    return result;
}
