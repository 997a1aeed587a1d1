/* How a `for` loop counts, and whether two count alike. */
#include "step.h"
#include "tirx/private/query.h"

static st_value evaluate_bound(st_machine *m, const tirx_node *bound, tirx_dtype dtype)
{
    return st_convert(m, bound, st_evaluate_integer(m, bound), tirx_dtype_of(bound), dtype);
}

sym_ref st_use_bound(st_machine *m, const tirx_node *bound, tirx_dtype dtype)
{
    st_value value = evaluate_bound(m, bound, dtype);
    st_use_taint(m, bound, value.taint);
    return value.term;
}

/* A device reads the end and the step again in each iteration, unless they hold a call. That matters only if the loop
 * changes what they load. */
static st_value evaluate_limit(st_machine *m, const tirx_for *loop, const tirx_node *bound, bool *is_read_again)
{
    st_roots loaded = {0};
    bool is_read_once = !m->launch || bound->effect == TIRX_PURE || tirx_calls_beyond_indices(bound);
    m->scopes++;
    m->loaded = is_read_once ? NULL : &loaded;
    st_value value = evaluate_bound(m, bound, tirx_dtype_of(loop->var));
    m->loaded = NULL;
    st_effects effects = loaded.count ? st_effects_of(m, &loop->base) : (st_effects){0};
    TIRX_EACH (i, loaded)
        *is_read_again |= st_has_root(&effects.written, loaded.items[i]);
    return value;
}

/* The variable is free unless it surely rises without wrapping, towards an end that stays. */
st_counting st_read_counting(st_machine *m, const tirx_for *loop)
{
    sym_ctx *ctx = m->ctx;
    st_counting counting = {.dtype = tirx_dtype_of(loop->var)};
    counting.begin = st_use_bound(m, loop->begin, counting.dtype);
    st_value step = evaluate_limit(m, loop, loop->step, &counting.reads_step_again);
    counting.step = step.term;
    counting.step_taint = counting.reads_step_again ? NULL : step.taint;
    st_value end = evaluate_limit(m, loop, loop->end, &counting.reads_end_again);
    counting.end = end.term;
    st_use_taint(m, loop->end, end.taint);
    counting.is_free = counting.reads_end_again || counting.reads_step_again;
    sym_ref runs = sym_and(ctx, m->guard, sym_lt(ctx, counting.begin, counting.end));
    sym_ref rises = sym_lt(ctx, sym_const(ctx, 0), counting.step);
    sym_ref last = sym_offset(ctx, sym_add(ctx, counting.end, counting.step), -1);
    if (counting.dtype.code != TIRX_INT && counting.step != sym_const(ctx, 1))
        rises = sym_and(ctx, rises, sym_le(ctx, last, sym_const(ctx, st_highest(counting.dtype))));
    counting.is_free = counting.is_free || (sym_is_const(counting.step) && counting.step->constant < 1) ||
                       !st_holds(m, runs, rises, NULL);
    counting.is_counted = !counting.is_free && sym_is_const(counting.step);
    return counting;
}

sym_ref st_new_counter(st_machine *m, const tirx_for *loop, const st_counting *counting)
{
    const char *name = tirx_as_var(loop->var)->name;
    if (counting->is_free)
        return st_fresh(m, name, counting->dtype);
    sym_int low = counting->begin->low, high = counting->end->high - 1;
    low = low > st_lowest(counting->dtype) ? low : st_lowest(counting->dtype);
    high = high < st_highest(counting->dtype) ? high : st_highest(counting->dtype);
    if (!counting->is_counted)
        return sym_var(m->ctx, name, low, high > low ? high : low + 1);
    sym_int distance = sym_sub(m->ctx, counting->end, counting->begin)->high - 1;
    sym_int last = (distance < high - low ? distance : high - low) / counting->step->constant;
    return sym_var(m->ctx, name, 0, last > 0 ? last : 1);
}

sym_ref st_index_at(sym_ctx *ctx, const st_counting *counting, sym_ref counter)
{
    return counting->is_counted ? sym_add(ctx, counting->begin, sym_mul(ctx, counting->step, counter)) : counter;
}

bool st_count_alike(st_machine *m, st_counting *own, const st_counting *other)
{
    sym_ctx *ctx = m->ctx;
    if (!own->begin || !other->begin)
        return !own->begin && !other->begin;
    if (own->is_counted && other->is_counted) {
        sym_ref count = sym_var(ctx, "count", 0, (sym_int)1 << 64);
        sym_ref runs = sym_lt(ctx, st_index_at(ctx, own, count), own->end);
        sym_ref other_runs = sym_lt(ctx, st_index_at(ctx, other, count), other->end);
        return runs == other_runs ||
               st_proves(m, m->guard,
                         sym_and(ctx, sym_implies(ctx, runs, other_runs), sym_implies(ctx, other_runs, runs)));
    }
    bool wraps_alike = tirx_dtype_equal(own->dtype, other->dtype) ||
                       (own->dtype.code == TIRX_INT && other->dtype.code == TIRX_INT) ||
                       (!own->is_free && !other->is_free);
    if (!wraps_alike || other->is_counted || own->is_free != other->is_free ||
        !st_proves(m, m->guard,
                   sym_and(ctx, sym_eq(ctx, own->begin, other->begin), sym_eq(ctx, own->step, other->step),
                           sym_eq(ctx, own->end, other->end))))
        return false;
    own->begin = other->begin;
    own->end = other->end;
    own->step = other->step;
    own->is_counted = false;
    return true;
}

sym_int st_count_trips(st_machine *m, const st_counting *counting)
{
    sym_ctx *ctx = m->ctx;
    sym_ref distance = sym_sub(ctx, counting->end, counting->begin);
    if (counting->is_free)
        return -1;
    if (distance->high <= 0 ||
        (m->strategy.prunes && st_holds(m, m->guard, sym_le(ctx, distance, sym_const(ctx, 0)), NULL)))
        return 0;
    if (sym_is_const(distance) && sym_is_const(counting->step))
        return (distance->constant + counting->step->constant - 1) / counting->step->constant;
    sym_ref is_short = sym_le(ctx, distance, counting->step);
    return sym_is_true(is_short) || (m->strategy.prunes && st_holds(m, m->guard, is_short, NULL)) ? 1 : -1;
}
