/* A block barrier that one thread may reach while another surely does not. */
#include "places.h"
#include "tirx/target.h"

static bool depends_on_thread(lint *l, lint_point *at, const lint_context *context)
{
    lint_range range = context->loop        ? lint_trips_of(l, at, context)
                       : context->condition ? lint_range_of(l, at, context->condition)
                                            : (lint_range){0};
    return range.sources & LINT_THREAD && range.is_bounded && !lint_is_exact(range);
}

static tirx_finding *report(lint *l, const lint_place *place, const lint_context *cause)
{
    tirx_finding *finding =
        lint_report(l, tirx_span_of(place->node), "only some threads of the block reach this barrier");
    finding->help = cause->loop ? "give all threads the same number of iterations, and guard the work inside the loop"
                                : "move the barrier out of the branch, and guard only the work";
    return finding;
}

/* The first iterations stand for all. A condition that cannot be told must have no loop in common with the cause. */
static bool check_first_iterations(lint *l, const lint_place *place, int64_t threads)
{
    lint_point passing = {place, .fixed_loops = LINT_LOOPS}, missing = passing, at = passing;
    lint_reach in = {0}, out = {0};
    for (int64_t rank = 0; rank < threads && !(passing.has_thread && missing.has_thread); rank++) {
        lint_choose_thread(&at, rank);
        lint_reach reach = lint_reaches(l, &at);
        if (reach.excluded_by && !missing.has_thread) {
            missing = at;
            out = reach;
        } else if (!reach.excluded_by && !passing.has_thread) {
            passing = at;
            in = reach;
        }
    }
    unsigned tied = out.excluded_sources & (LINT_LOOPS | LINT_BLOCK);
    if (!out.excluded_by || !passing.has_thread || (tied && in.doubted & (tied | LINT_STATE)) ||
        (!in.is_sure && !lint_is_unshared(l, place->node)))
        return false;
    const lint_context *cause = out.excluded_by;
    report(l, place, cause)->primary.message = lint_text(l, "%s waits here", lint_thread_text(l, &passing));
    lint_relate(l, tirx_span_of(cause->loop ? &cause->loop->base : cause->condition), "%s goes around it",
                lint_thread_text(l, &missing));
    return true;
}

/* The barrier stands directly in the loop, so it is met once in each iteration. */
static void check_trips(lint *l, const lint_place *place, int64_t threads)
{
    const lint_context *loop = place->context;
    lint_point first = {place, .fixed_loops = LINT_LOOPS}, other = first;
    lint_choose_thread(&first, 0);
    lint_range trips = lint_trips_of(l, &first, loop);
    for (int64_t rank = 1; rank < threads && lint_is_exact(trips) && lint_reaches(l, &first).is_sure; rank++) {
        lint_choose_thread(&other, rank);
        lint_range others = lint_trips_of(l, &other, loop);
        if (!lint_is_exact(others) || others.low == trips.low)
            continue;
        report(l, place, loop);
        lint_relate(l, tirx_span_of(&loop->loop->base), "%s has %" PRId64 " iterations, and %s has %" PRId64,
                    lint_thread_text(l, &first), trips.low, lint_thread_text(l, &other), others.low);
        return;
    }
}

static void check_barrier(lint *l, const lint_place *place)
{
    int64_t threads = lint_block_size(place->launch);
    lint_point all = {.place = place, .fixed_loops = LINT_LOOPS};
    const lint_context *context = place->context;
    if (!threads || threads > TIRX_CUDA_MAX_BLOCK_THREADS || place->launch->loses_threads)
        return;
    while (context && !depends_on_thread(l, &all, context))
        context = context->outer;
    if (context && !check_first_iterations(l, place, threads) && place->context->loop && !place->context->may_stop)
        check_trips(l, place, threads);
}

static void check(lint *l, const tirx_function *function)
{
    (void)function;
    const lint_places *found = lint_places_of(l);
    TIRX_EACH (i, found->places)
        if (found->places.items[i].kind == LINT_BARRIER)
            check_barrier(l, &found->places.items[i]);
}

const lint_rule lint_rule_DIVERGENT_BARRIER = {
    .about = {LINT_FAULTS, TIRX_SEVERITY_ERROR, .summary = "Some threads of a block branch around its barrier",
              .why =
                  "All threads of a block must meet at the same `cta_sync`, or the kernel may hang or race. Here the "
                  "thread index alone sends some of them around it. A condition such as `i < n` does that only for "
                  "some sizes, which `tirx-verify` finds, and so it does for launches in which threads return early.",
              .bad = "@T.function\n"
                     "def mirror(X: T.Tensor((32,), T.float32)):\n"
                     "    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))\n"
                     "    t = T.cuda.thread_idx(\"x\")\n"
                     "    if t < 32:\n"
                     "        x = X[31 - t]\n"
                     "        T.cuda.cta_sync()  # error: [divergent-barrier]\n"
                     "        X[t] = x\n",
              .good = "@T.function\n"
                      "def mirror(X: T.Tensor((32,), T.float32)):\n"
                      "    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))\n"
                      "    t = T.cuda.thread_idx(\"x\")\n"
                      "    x = X[31 - t] if t < 32 else T.float32(0)\n"
                      "    T.cuda.cta_sync()\n"
                      "    if t < 32:\n"
                      "        X[t] = x\n"},
    .check_function = check,
};
