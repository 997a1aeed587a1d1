/* Finding the counters of each launch: who observes them, what they start from, and how many updates a word can get. */
#include "counters.h"

bool pv_may_update(const pv_access *update, sym_ref offset, tirx_dtype dtype)
{
    return update->mode != PV_READ && pv_may_overlap(update, &(pv_access){.offset = offset, .dtype = dtype});
}

static bool is_plain_integer(const pv_access *access, tirx_dtype dtype)
{
    bool is_in_order = !access->copy && !access->lane && !access->may_be_skipped;
    for (const pv_loop *loop = access->place.loop; loop; loop = loop->parent)
        is_in_order &= !loop->is_unordered;
    return is_in_order && tirx_dtype_is_integer(access->dtype) && access->dtype.lanes == 1 &&
           access->dtype.bits == dtype.bits;
}

/* False if something else changes the words, other than a plain store further down. */
static bool is_only_update(pv_counter *counter)
{
    const pv_access *update = counter->update;
    const pv_launch *launch = update->place.launch;
    TIRX_EACH (i, update->root->accesses) {
        const pv_access *other = update->root->accesses.items[i];
        if (other == update || other->place.launch != launch || !pv_may_update(other, update->offset, update->dtype))
            continue;
        if (other->mode != PV_WRITE || other->copy || other->place.order < update->place.order ||
            pv_common_loop(other->place.loop, update->place.loop) != launch->host_loop)
            return false;
        counter->is_reset = true;
    }
    return true;
}

static void add_observer(pv_checker *checker, pv_counter *counter, pv_observer observer, tirx_dtype dtype)
{
    const pv_access *update = counter->update;
    if (dtype.bits != update->dtype.bits || !pv_may_update(update, observer.offset, dtype))
        return;
    observer.value = pv_wrap(checker->ctx, observer.value, update->dtype);
    TIRX_ARENA_PUSH(checker->arena, counter->observers, observer);
}

/* A spin gives some value that passes. That there is one is shown apart, without this unknown. */
static pv_observer observer_of_spin(sym_ctx *ctx, const pv_signal *spin)
{
    pv_terms context = pv_coordinates(&spin->place);
    sym_ref value = pv_unknown(ctx, "seen", &context, &context, spin->phase->low, spin->phase->high);
    pv_add_axiom(ctx, value, sym_implies(ctx, spin->place.guard, pv_replace(ctx, spin->passes, spin->phase, value)));
    return (pv_observer){spin->place, spin->offset, value, spin->orders_memory, false};
}

static void find_observers(pv_checker *checker, pv_counter *counter)
{
    const pv_access *update = counter->update;
    const pv_launch *launch = update->place.launch;
    if (update->root->feeds)
        add_observer(checker, counter,
                     (pv_observer){update->place, update->offset, update->result, update->acquires, true},
                     update->dtype);
    if (counter->is_reset)
        return;
    TIRX_EACH (i, update->root->accesses) {
        const pv_access *load = update->root->accesses.items[i];
        if (load->is_strong && load->place.launch == launch && is_plain_integer(load, update->dtype))
            add_observer(checker, counter, (pv_observer){load->place, load->offset, load->value, load->acquires, false},
                         load->dtype);
    }
    TIRX_EACH (i, launch->spins)
        if (launch->spins.items[i]->root == update->root)
            add_observer(checker, counter, observer_of_spin(checker->ctx, launch->spins.items[i]),
                         launch->spins.items[i]->flag_type);
}

/* What a load at the head of the launch would find. Nothing is known of storage that may never have been written. */
static sym_ref find_start(pv_checker *checker, const pv_access *update)
{
    const pv_launch *launch = update->place.launch;
    pv_terms context = pv_coordinates(&update->place), keys = {0};
    pv_add_counters(&keys, launch->host_loop, NULL);
    pv_add_term(&keys, update->offset);
    pv_access before = *update;
    before.mode = PV_READ;
    before.place.loop = launch->host_loop;
    before.result =
        pv_unknown(checker->ctx, "start", &keys, &context, pv_lowest(update->dtype), pv_highest(update->dtype));
    if (!update->root->is_handed &&
        (update->root->is_param || sym_is_false(pv_find_unwritten(checker, &before, &context))))
        pv_describe_read(checker, &before, &context);
    return before.result;
}

static pv_terms coordinates_within_launch(const pv_access *update)
{
    pv_terms coordinates = {0};
    pv_add_blocks(&coordinates, update->place.launch);
    pv_add_threads(&coordinates, update->place.launch);
    pv_add_counters(&coordinates, update->place.loop, update->place.launch->host_loop);
    return coordinates;
}

pv_instance pv_other_update(sym_ctx *ctx, const pv_counter *counter)
{
    pv_terms coordinates = coordinates_within_launch(counter->update);
    pv_instance other = {0};
    pv_bind_fresh(ctx, &other, &coordinates);
    return other;
}

sym_ref pv_are_rival_updates(sym_ctx *ctx, const pv_counter *counter, const pv_instance *other)
{
    const pv_access *update = counter->update;
    pv_terms coordinates = coordinates_within_launch(update), hosts = {0};
    pv_add_counters(&hosts, update->place.launch->host_loop, NULL);
    return sym_and(ctx, update->place.guard, pv_holds(ctx, other, update->place.guard),
                   pv_agree(ctx, &hosts, NULL, other), sym_eq(ctx, update->offset, pv_at(ctx, other, update->offset)),
                   sym_not(ctx, pv_agree(ctx, &coordinates, NULL, other)));
}

/* Tries the sets of the block's three coordinates and the thread's number, the smallest first. */
static void count_updates(pv_checker *checker, pv_counter *counter)
{
    static const int sets[] = {0, 1, 2, 4, 3, 5, 6, 7, 8, 9, 10, 12, 11, 13, 14, 15};
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = counter->update->place.launch;
    const sym_ref numbers[] = {launch->block[0], launch->block[1], launch->block[2], launch->linear};
    const sym_ref extents[] = {launch->grid_dim[0], launch->grid_dim[1], launch->grid_dim[2], launch->size};
    pv_instance other = pv_other_update(ctx, counter);
    sym_ref rivals = pv_are_rival_updates(ctx, counter, &other);
    for (size_t i = 0; i < TIRX_COUNT(sets) && !counter->most; i++) {
        sym_ref most = sym_const(ctx, 1);
        counter->numbers.count = 0;
        for (size_t j = 0; j < TIRX_COUNT(numbers); j++) {
            pv_add_term(&counter->numbers, sets[i] >> j & 1 ? numbers[j] : NULL);
            most = sets[i] >> j & 1 ? sym_mul(ctx, most, extents[j]) : most;
        }
        if (pv_refute(checker, sym_and(ctx, rivals, pv_agree(ctx, &counter->numbers, NULL, &other))))
            counter->most = most;
    }
}

sym_ref pv_full_count(sym_ctx *ctx, const pv_counter *counter, sym_ref *fits)
{
    const pv_access *update = counter->update;
    pv_terms coordinates = coordinates_within_launch(update);
    bool wraps = update->wraps_after && !sym_depends(ctx, update->wraps_after, coordinates.items, coordinates.count);
    if (!counter->most || !(wraps || (update->added && sym_is_const(update->added) && update->added->low > 0)))
        return NULL;
    sym_ref full = sym_add(ctx, counter->start, wraps ? counter->most : sym_mul(ctx, counter->most, update->added));
    *fits = wraps ? sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), counter->start),
                            sym_le(ctx, full, sym_offset(ctx, update->wraps_after, 1)))
                  : sym_le(ctx, full, sym_const(ctx, pv_highest(update->dtype)));
    return full;
}

/* `atom.inc` hands out tickets like an addition, as long as only the last of them wraps. */
static void describe_wrapping_tickets(sym_ctx *ctx, const pv_counter *counter)
{
    const pv_access *update = counter->update;
    sym_ref fits = NULL;
    if (!update->wraps_after || counter->is_reset || !pv_full_count(ctx, counter, &fits))
        return;
    pv_instance second = pv_second_application(ctx, update->result);
    ((sym_func *)update->result->func)->pair_axiom =
        sym_not(ctx, sym_and(ctx, pv_are_rival_updates(ctx, counter, &second), fits,
                             sym_eq(ctx, update->result, pv_at(ctx, &second, update->result))));
}

/* Only a launch that releases anything at the scope of the device can hand data on, and a spin has to end anyway. */
static bool may_matter(const pv_access *update)
{
    const pv_launch *launch = update->place.launch;
    return update->mode == PV_ATOMIC && launch && is_plain_integer(update, update->dtype) &&
           (update->is_release || launch->fences.count || launch->spins.count || update->wraps_after);
}

bool pv_may_hand_on(const pv_root *root)
{
    for (size_t i = 0; root->space == PV_GLOBAL && root->feeds && i < root->accesses.count; i++)
        if (may_matter(root->accesses.items[i]))
            return true;
    return false;
}

void pv_find_counters(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->roots) {
        const pv_root *root = checker->model->roots.items[i];
        for (size_t j = 0; pv_may_hand_on(root) && j < root->accesses.count; j++) {
            pv_counter counter = {.update = root->accesses.items[j]};
            if (!may_matter(counter.update) || !is_only_update(&counter) || (counter.is_reset && root->is_handed))
                continue;
            find_observers(checker, &counter);
            counter.start = find_start(checker, counter.update);
            count_updates(checker, &counter);
            describe_wrapping_tickets(checker->ctx, &counter);
            TIRX_ARENA_PUSH(checker->arena, checker->counters,
                            tirx_arena_copy(checker->arena, &counter, sizeof counter));
        }
    }
}

bool pv_has_counters(const pv_checker *checker, const pv_launch *launch)
{
    TIRX_EACH (i, checker->counters)
        if (checker->counters.items[i]->update->place.launch == launch)
            return true;
    return false;
}
