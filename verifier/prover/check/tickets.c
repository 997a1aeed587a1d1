/* What atomics give when one statement is the only update of its addresses: increments count up from what was there,
 * each with a result of its own, and a compare-and-swap has one winner. All of it holds in any order of the threads. */
#include "check.h"

enum { MAX_STEP = 1 << 20 };

/* A counter that stops at a limit stays below this. */
#define DRAINED ((sym_int)3 << 29)

/* The instances of an atomic between one plain store to its root and the next. */
typedef struct {
    pv_checker *checker;
    sym_ctx *ctx;
    const pv_access *update;
    const pv_loop *epoch; /* Each of its iterations has a set of its own. */
    pv_terms rivals;      /* The coordinates in which they differ. */
    pv_terms scope;       /* What they agree on. */
} contest;

/* False if another atomic of the launch shares the root. */
static bool find_contest(contest *group)
{
    const pv_access *update = group->update;
    const pv_launch *launch = update->place.launch;
    group->epoch = launch->host_loop;
    TIRX_EACH (i, update->root->accesses) {
        const pv_access *other = update->root->accesses.items[i];
        if (other == update || other->mode == PV_READ || other->place.launch != launch ||
            !pv_may_overlap(other, update))
            continue;
        if (other->mode != PV_WRITE)
            return false;
        const pv_loop *common = pv_common_loop(other->place.loop, update->place.loop);
        if (common && (!group->epoch || common->depth > group->epoch->depth))
            group->epoch = common;
    }
    pv_add_blocks(update->root->space == PV_GLOBAL ? &group->rivals : &group->scope, launch);
    pv_add_threads(&group->rivals, launch);
    pv_add_counters(&group->rivals, update->place.loop, group->epoch);
    pv_add_counters(&group->scope, group->epoch, NULL);
    pv_add_counters(&group->scope, update->allocated ? update->allocated->loop : NULL, NULL);
    pv_add_term(&group->scope, update->offset);
    return true;
}

/* The value before all of them, or NULL if those of another iteration might come in between. */
static sym_ref find_start(const contest *group)
{
    sym_ctx *ctx = group->ctx;
    const pv_access *update = group->update;
    pv_terms context = pv_coordinates(&update->place);
    pv_access before = *update;
    before.mode = PV_READ;
    before.place.loop = group->epoch;
    before.result = pv_unknown(ctx, "start", &context, &context, pv_lowest(update->dtype), pv_highest(update->dtype));
    bool is_written = !update->marker || (update->marker->is_needed && !update->marker->is_live);
    sym_ref is_reset = is_written ? pv_describe_read(group->checker, &before, &context) : sym_bool(ctx, false);
    bool is_alone = group->epoch == update->place.launch->host_loop ||
                    pv_refute(group->checker, sym_and(ctx, update->place.guard, sym_not(ctx, is_reset)));
    return is_alone ? before.result : NULL;
}

/* The number of values of `terms`, by their intervals. */
static sym_int count_values(const pv_terms *terms)
{
    const sym_int most = (sym_int)1 << 40;
    sym_int count = 1;
    for (size_t i = 0; i < terms->count && count < most; i++)
        count *= terms->items[i]->high < most ? terms->items[i]->high + 1 : most;
    return count < most ? count : SYM_INFINITY;
}

/* How many instances there are at most if `numbers`, which are not negative, tell them apart. NULL if they do not. */
static sym_ref count_by_numbers(const contest *group, const pv_terms *numbers)
{
    sym_ctx *ctx = group->ctx;
    sym_ref guard = group->update->place.guard;
    pv_instance other = {0};
    pv_instance origin = {0};
    pv_bind_fresh(ctx, &other, &group->rivals);
    TIRX_EACH (i, group->rivals)
        pv_bind(&origin, group->rivals.items[i], sym_const(ctx, 0));
    sym_ref count = sym_const(ctx, 1);
    sym_ref fails = sym_and(ctx, pv_holds(ctx, &other, guard), pv_agree(ctx, numbers, NULL, &other),
                            sym_not(ctx, pv_agree(ctx, &group->rivals, NULL, &other)));
    TIRX_EACH (i, *numbers) {
        sym_ref most = pv_at(ctx, &origin, numbers->items[i]);
        fails = sym_or(ctx, fails, sym_lt(ctx, most, numbers->items[i]));
        count = sym_mul(ctx, count, sym_offset(ctx, most, 1));
    }
    return pv_refute(group->checker, sym_and(ctx, guard, fails)) ? count : NULL;
}

/* A guard such as `i < n`, or `row < m and col < n`, usually numbers the instances. NULL if not. */
static sym_ref count_by_guard(const contest *group)
{
    enum { MAX_NUMBERS = 6 };
    pv_terms found = {0};
    sym_list conjuncts = sym_conjuncts(group->update->place.guard);
    for (size_t i = conjuncts.count; i-- > 0 && found.count < MAX_NUMBERS;)
        if (conjuncts.items[i]->kind == SYM_GE &&
            sym_depends(group->ctx, conjuncts.items[i], group->rivals.items, group->rivals.count))
            pv_add_term(&found, conjuncts.items[i]->args[0]);
    /* One lane may act for its warp. */
    sym_ref warp = sym_div_by(group->ctx, group->update->place.launch->linear, WARP_SIZE);
    pv_add_term(&found, sym_sub(group->ctx, sym_const(group->ctx, warp->high), warp));
    for (size_t gap = 0; gap < found.count; gap++) {
        for (size_t i = 0; i + gap < found.count; i++) {
            pv_terms numbers = {0};
            pv_add_term(&numbers, found.items[i]);
            pv_add_term(&numbers, found.items[i + gap]);
            sym_ref count = count_by_numbers(group, &numbers);
            if (count)
                return count;
        }
    }
    return NULL;
}

/* Whether each thread takes tickets in one loop, and no more once it has drawn a large one. */
static bool stops_at_a_limit(const contest *group)
{
    sym_ctx *ctx = group->ctx;
    const pv_access *add = group->update;
    const pv_loop *loop = add->place.loop;
    pv_terms threads = {0};
    TIRX_EACH (i, group->rivals)
        if (!loop || group->rivals.items[i] != loop->counter)
            pv_add_term(&threads, group->rivals.items[i]);
    sym_int room = (pv_highest(add->dtype) - DRAINED) / add->added->high;
    if (loop == group->epoch || loop->parent != group->epoch || count_values(&threads) >= room)
        return false;
    pv_instance next = {0};
    pv_bind(&next, loop->counter, sym_offset(ctx, loop->counter, 1));
    sym_ref was_small = sym_and(ctx, add->place.guard, sym_lt(ctx, add->result, sym_const(ctx, DRAINED)));
    return !sym_depends(ctx, add->offset, &loop->counter, 1) &&
           pv_refute(group->checker, sym_and(ctx, pv_holds(ctx, &next, add->place.guard), sym_not(ctx, was_small)));
}

/* That the application and `second` are two instances of one contest. */
static sym_ref are_rivals(const contest *group, const pv_instance *second)
{
    sym_ctx *ctx = group->ctx;
    sym_ref guard = group->update->place.guard;
    return sym_and(ctx, guard, pv_at(ctx, second, guard), pv_agree(ctx, &group->scope, NULL, second),
                   sym_not(ctx, pv_agree(ctx, &group->rivals, NULL, second)));
}

static void describe_increment(const contest *group, sym_ref start)
{
    sym_ctx *ctx = group->ctx;
    const pv_access *add = group->update;
    sym_int values = count_values(&group->rivals);
    sym_ref counts[] = {values < SYM_INFINITY ? sym_const(ctx, values) : NULL, count_by_guard(group)};
    sym_ref rises = sym_le(ctx, start, add->result);
    sym_ref after = sym_add(ctx, add->result, add->added);
    sym_ref range = sym_bool(ctx, true);
    sym_ref never_laps = sym_bool(ctx, false);
    for (size_t i = 0; i < TIRX_COUNT(counts); i++) {
        if (!counts[i])
            continue;
        sym_ref total = sym_scale(ctx, counts[i], add->added->high);
        sym_ref end = sym_add(ctx, start, total);
        sym_ref fits = sym_le(ctx, end, sym_const(ctx, pv_highest(add->dtype)));
        range = sym_and(ctx, range, sym_implies(ctx, fits, sym_and(ctx, rises, sym_le(ctx, after, end))));
        never_laps = sym_or(ctx, never_laps, sym_lt(ctx, total, sym_const(ctx, (sym_int)1 << add->dtype.bits)));
    }
    if (!counts[0] && !counts[1] && stops_at_a_limit(group)) {
        never_laps = sym_le(ctx, start, sym_const(ctx, DRAINED));
        range = sym_implies(ctx, never_laps, rises);
    }
    pv_add_axiom(ctx, add->result, sym_implies(ctx, add->place.guard, range));
    /* Each takes the numbers from its result up to the next one's. */
    pv_instance second = pv_second_application(ctx, add->result);
    sym_ref other = pv_at(ctx, &second, add->result);
    sym_ref is_within = sym_and(ctx, sym_le(ctx, add->result, other), sym_lt(ctx, other, after),
                                sym_lt(ctx, other, pv_at(ctx, &second, after)));
    ((sym_func *)add->result->func)->pair_axiom =
        sym_not(ctx, sym_and(ctx, are_rivals(group, &second), never_laps, is_within));
}

/* Once a swap has replaced the one value that all expect, it never comes back. */
static void describe_swap(const contest *group)
{
    sym_ctx *ctx = group->ctx;
    const pv_access *swap = group->update;
    if (sym_depends(ctx, swap->expected, group->rivals.items, group->rivals.count) ||
        !pv_refute(group->checker, sym_and(ctx, swap->place.guard, sym_eq(ctx, swap->value, swap->expected))))
        return;
    pv_instance second = pv_second_application(ctx, swap->result);
    sym_ref wins = sym_eq(ctx, swap->result, swap->expected);
    ((sym_func *)swap->result->func)->pair_axiom =
        sym_not(ctx, sym_and(ctx, are_rivals(group, &second), wins, pv_at(ctx, &second, wins)));
}

void pv_describe_tickets(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->roots) {
        const pv_root *root = checker->model->roots.items[i];
        for (size_t j = 0; root->feeds && !root->is_handed && j < root->accesses.count; j++) {
            const pv_access *update = root->accesses.items[j];
            contest group = {.checker = checker, .ctx = checker->ctx, .update = update};
            bool counts =
                update->added && update->added->low >= 0 && update->added->high > 0 && update->added->high <= MAX_STEP;
            if (!(counts || update->expected) || !update->place.launch || !tirx_dtype_is_integer(update->dtype) ||
                update->dtype.lanes > 1 || !find_contest(&group))
                continue;
            sym_ref start = find_start(&group);
            if (start && counts)
                describe_increment(&group, start);
            else if (start)
                describe_swap(&group);
        }
    }
}
