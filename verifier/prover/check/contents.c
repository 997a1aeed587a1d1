/* Integers that pass through memory: a load gives what some earlier store put there. */
#include "check.h"

enum { MAX_SOURCES = 4 };

/* That the read finds the bits of `value`, if its type lets that be said. */
static sym_ref finds_bits(sym_ctx *ctx, const pv_access *read, sym_ref value, tirx_dtype dtype)
{
    if (tirx_dtype_equal(dtype, read->dtype))
        return sym_eq(ctx, read->result, value);
    bool is_alike = tirx_dtype_is_integer(dtype) && tirx_dtype_is_integer(read->dtype) && dtype.code != TIRX_BOOL &&
                    read->dtype.code != TIRX_BOOL && dtype.bits == read->dtype.bits && dtype.lanes == 1 &&
                    read->dtype.lanes == 1;
    return is_alike ? sym_eq(ctx, read->result, pv_wrap(ctx, value, read->dtype)) : sym_bool(ctx, true);
}

static sym_ref initial_value(sym_ctx *ctx, const pv_access *read)
{
    const pv_root *root = read->root;
    const pv_view *view = root->view;
    if (root->initial && read->view == view)
        return sym_eq(ctx, read->result, sym_apply(ctx, root->initial, read->indices));
    if (!root->initial || view->has_layout || view->swizzle.length)
        return sym_bool(ctx, true);
    sym_ref element = sym_div_by(ctx, read->offset, root->element_bytes);
    if (view->rank == 1)
        return finds_bits(ctx, read, sym_apply(ctx, root->initial, &element), view->dtype);
    if (!root->least || !root->bytes || !tirx_dtype_is_integer(view->dtype))
        return sym_bool(ctx, true);
    sym_ref value = pv_wrap(ctx, read->result, view->dtype);
    return sym_implies(ctx,
                       sym_and(ctx, sym_bool(ctx, view->dtype.bits == read->dtype.bits), pv_is_in_storage(ctx, read)),
                       sym_and(ctx, sym_le(ctx, root->least, value), sym_lt(ctx, value, root->limit)));
}

/* That the read finds what `store` left in the same bytes. */
static sym_ref finds_value(sym_ctx *ctx, const pv_access *store, const pv_instance *writer, const pv_access *read)
{
    if (store->mode == PV_WRITE)
        return finds_bits(ctx, read, pv_at(ctx, writer, store->value), store->dtype);
    if (!tirx_dtype_equal(store->dtype, read->dtype) || !store->added)
        return sym_bool(ctx, true);
    sym_ref sum = pv_at(ctx, writer, sym_add(ctx, store->result, store->added));
    return sym_implies(ctx, sym_between(ctx, pv_lowest(read->dtype), sum, pv_highest(read->dtype)),
                       sym_eq(ctx, read->result, sum));
}

/* The stores that certainly wrote the read's bytes earlier in this iteration, which no older value outlives. */
typedef struct {
    const pv_access *store;
    const pv_instance *at;
    sym_ref happens;
} overwrite;
typedef TIRX_VEC(overwrite) overwrites;

static void find_overwrites(pv_checker *checker, const pv_access *store, const pv_access *read, overwrites *found)
{
    sym_ctx *ctx = checker->ctx;
    if (store->mode != PV_WRITE || store->place.order > read->place.order ||
        !tirx_dtype_equal(store->dtype, read->dtype))
        return;
    pv_instances writers = pv_guess_writers(checker, store, read);
    TIRX_EACH (i, writers) {
        sym_ref happens = sym_and(ctx, pv_holds(ctx, writers.items[i], store->place.guard),
                                  sym_eq(ctx, pv_at(ctx, writers.items[i], store->offset), read->offset));
        TIRX_ARENA_PUSH(checker->arena, *found, (overwrite){store, writers.items[i], happens});
    }
}

static sym_ref comes_from(pv_checker *checker, const pv_access *store, const pv_access *read, const pv_terms *context,
                          const overwrites *later)
{
    sym_ctx *ctx = checker->ctx;
    pv_instance writer = pv_some_writer(ctx, store, read, context);
    sym_ref source = sym_and(ctx, pv_holds(ctx, &writer, store->place.guard),
                             pv_before(ctx, &store->place, &writer, &read->place, NULL));
    sym_ref distance = sym_sub(ctx, pv_at(ctx, &writer, store->offset), read->offset);
    int bytes = tirx_dtype_bytes(read->dtype);
    source = sym_and(ctx, source, sym_between(ctx, 1 - tirx_dtype_bytes(store->dtype), distance, bytes - 1));
    /* A store that is not aligned is a fault of its own, so one that overlaps coincides. */
    source =
        sym_and(ctx, source,
                sym_implies(ctx, sym_eq(ctx, distance, sym_const(ctx, 0)), finds_value(ctx, store, &writer, read)));
    TIRX_EACH (i, *later) {
        const overwrite *next = &later->items[i];
        source = sym_and(ctx, source,
                         sym_not(ctx, sym_and(ctx, next->happens,
                                              pv_before(ctx, &store->place, &writer, &next->store->place, next->at))));
    }
    return source;
}

sym_ref pv_describe_read(pv_checker *checker, const pv_access *read, const pv_terms *context)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *stores[MAX_SOURCES];
    size_t count = 0;
    TIRX_EACH (i, *read->peers) {
        if (!pv_may_precede(read->peers->items[i], read))
            continue;
        if (count == MAX_SOURCES)
            return sym_bool(ctx, false);
        stores[count++] = read->peers->items[i];
    }
    overwrites later = {0};
    for (size_t i = 0; i < count; i++)
        find_overwrites(checker, stores[i], read, &later);
    sym_ref is_overwritten = sym_bool(ctx, false);
    sym_ref is_renewed = is_overwritten;
    TIRX_EACH (i, later) {
        is_overwritten = sym_or(ctx, is_overwritten, later.items[i].happens);
        if (pv_common_loop(later.items[i].store->place.loop, read->place.loop) == read->place.loop)
            is_renewed = sym_or(ctx, is_renewed, later.items[i].happens);
    }
    sym_ref source = read->root->is_param ? sym_and(ctx, initial_value(ctx, read), sym_not(ctx, is_overwritten))
                                          : sym_bool(ctx, false);
    for (size_t i = 0; i < count; i++)
        source = sym_or(ctx, source, comes_from(checker, stores[i], read, context, &later));
    pv_add_axiom(ctx, read->result, sym_implies(ctx, sym_and(ctx, read->place.guard, read->in_bounds), source));
    return is_renewed;
}

bool pv_describe_contents(pv_checker *checker)
{
    bool found = false, has_counters = false;
    TIRX_EACH (i, checker->model->roots)
        has_counters |= pv_may_hand_on(checker->model->roots.items[i]);
    TIRX_EACH (i, checker->model->roots) {
        const pv_root *root = checker->model->roots.items[i];
        /* What one thread learns from a counter reaches the branches of the others through shared memory. */
        bool matters = root->feeds == PV_FEEDS_ADDRESS || (has_counters && root->space == PV_SHARED);
        for (size_t j = 0; matters && j < root->accesses.count; j++) {
            const pv_access *read = root->accesses.items[j];
            if (read->mode != PV_READ || !read->result || (read->marker && read->marker->is_live))
                continue;
            pv_terms context = pv_coordinates(&read->place);
            if (!root->is_handed)
                pv_describe_read(checker, read, &context);
            found = true;
        }
    }
    return found;
}
