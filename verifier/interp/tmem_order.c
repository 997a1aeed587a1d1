/* Whether an access to tensor memory lies within an allocation, and is ordered after the earlier ones. */
#include "cores.h"

typedef enum {
    ORDERED,
    UNORDERED,
    LACKS_FENCES, /* Work in flight has crossed threads without them. */
    /* What only a strict reading of PTX objects to. */
    ASSUMES_BARRIER,
    ASSUMES_ISSUE_ORDER,
    ASSUMES_USE,
} ordering;

const char *interp_region_text(machine *m, tmem_region region)
{
    const char *columns = region.columns == 1 ? tirx_arena_printf(&m->arena, "column %d", region.column)
                                              : tirx_arena_printf(&m->arena, "columns %d to %d", region.column,
                                                                  region.column + region.columns - 1);
    if (region.lanes == TMEM_LANES)
        return columns;
    return tirx_arena_printf(&m->arena, "lanes %d to %d of %s", region.lane, region.lane + region.lanes - 1, columns);
}

static bool is_core(const instruction *at)
{
    return at->opcode == DO_CORE;
}

/* Whether a `fence::after_thread_sync` of the thread, or of any lane for a warp's work, came after this was known. */
static bool has_fenced(const core_work *work, int which, uint32_t index, uint64_t time)
{
    for (uint32_t lane = 0; lane < (is_core(work->at) ? 1 : WARP_SIZE); lane++)
        if (time <
            interp_clock_time(work->m->threads.items[work->t->slot + lane]->order->before_cores.of[which], index))
            return true;
    return false;
}

static bool needs_fences(const core_work *work)
{
    return work->m->input->strict_ptx && work->at->variant != TIRX_OP_TMEM_RELEASE;
}

static ordering order_after_warp(const core_work *work, const instruction *earlier, event past)
{
    const knowledge *known = &work->t->order->known;
    if (past.time >=
        interp_clock_time(known->of[earlier->variant == TIRX_OP_TMEM_LOAD ? LOADED : STORED], past.actor)) {
        if (!interp_follows_use(work->m, known, past))
            return UNORDERED;
        return work->m->input->strict_ptx ? ASSUMES_USE : ORDERED;
    }
    bool is_fenced = !needs_fences(work) || past.actor == interp_warp_actor(work->t) ||
                     has_fenced(work, PASSED, interp_passed_index(past.actor, true), past.time);
    return is_fenced ? ORDERED : ASSUMES_BARRIER;
}

static ordering order_after_core(const core_work *work, const instruction *earlier, const tmem_use *use)
{
    thread_order *order = work->t->order;
    event past = use->issue;
    bool is_own = is_core(work->at) && past.actor == work->t->actor;
    if (past.time < interp_clock_time(order->known.of[BY_CORE], past.actor))
        return !needs_fences(work) || is_own || has_fenced(work, BY_CORE, past.actor, past.time) ? ORDERED
                                                                                                 : ASSUMES_BARRIER;
    bool is_piped = work->at->variant == TIRX_OP_TMEM_MULTIPLY &&
                    (earlier->variant == TIRX_OP_TMEM_COPY || use->accumulator == work->accumulator);
    if (is_own)
        return is_piped || !work->m->input->strict_ptx ? ORDERED : ASSUMES_ISSUE_ORDER;
    if (!is_piped || !interp_has_reached(&order->known, past))
        return UNORDERED;
    interp_clock_raise(&work->m->clocks, &order->inherited.of[BY_CORE], past.actor, past.time + 1);
    return has_fenced(work, PASSED, interp_passed_index(past.actor, false), past.time) ? ORDERED : LACKS_FENCES;
}

static ordering order_after(const core_work *work, const tmem_use *use)
{
    const instruction *earlier = interp_code(work->m, use->issue.position);
    return is_core(earlier) ? order_after_core(work, earlier, use) : order_after_warp(work, earlier, use->issue);
}

/* The earlier access of this run need not be the one that the author meant to come first. */
static const char *wait_help(const core_work *work, event past)
{
    machine *m = work->m;
    const instruction *earlier = interp_code(m, past.position);
    const knowledge *own = &interp_thread_of(m, past.actor)->order->known;
    if (is_core(earlier))
        return tirx_arena_printf(&m->arena,
                                 "a wait is missing: on an mbarrier to which a `tcgen05.commit` after the %s arrives",
                                 interp_work_name(earlier));
    bool loads = earlier->variant == TIRX_OP_TMEM_LOAD;
    bool has_waited = past.time < interp_clock_time(own->of[loads ? LOADED : STORED], past.actor);
    if (!interp_has_reached(&work->t->order->known, past) && (has_waited || earlier->core->is_used))
        return tirx_arena_printf(&m->arena,
                                 "a barrier is missing: the warp of the %s has to arrive after it is complete, and the "
                                 "other side to wait for that",
                                 interp_work_name(earlier));
    return tirx_arena_printf(&m->arena, "a wait is missing: `tcgen05.wait::%s` has to come after the %s%s",
                             loads ? "ld" : "st", interp_work_name(earlier),
                             past.actor == interp_warp_actor(work->t) ? ""
                                                                      : ", and before its warp arrives at a barrier");
}

static void report(const core_work *work, ordering why, event past, bool was_written, int column)
{
    static const char *const complaints[] = {
        [LACKS_FENCES] = "which another thread started and may be in flight",
        [ASSUMES_BARRIER] = "with only an ordinary barrier in between",
        [ASSUMES_ISSUE_ORDER] = "which may still be in flight",
        [ASSUMES_USE] = "which is never waited for",
    };
    static const char *const remedies[] = {
        [LACKS_FENCES] = "`tcgen05.fence::before_thread_sync` has to come before the barrier, and "
                         "`fence::after_thread_sync` after it",
        [ASSUMES_BARRIER] = "a strict reading of PTX needs `tcgen05.fence::after_thread_sync` after the barrier, and "
                            "`fence::before_thread_sync` before it unless a commit arrives",
        [ASSUMES_ISSUE_ORDER] = "a strict reading of PTX needs a `tcgen05.commit` and a wait between the two",
        [ASSUMES_USE] = "a strict reading of PTX needs `tcgen05.wait::ld`, even if the registers have been read",
    };
    machine *m = work->m;
    const instruction *earlier = interp_code(m, past.position);
    const char *now = interp_work_name(work->at), *then = interp_work_name(earlier);
    draft *found = interp_draft(m, why == UNORDERED ? TIRX_RULE_DATA_RACE : TIRX_RULE_MISSING_FENCE, work->at, earlier);
    if (!found)
        return;
    found->primary = interp_then(m, work->t->position, m->time);
    if (why == UNORDERED) {
        found->message = tirx_arena_printf(&m->arena, "this %s uses column %d of tensor memory while a %s may be %s it",
                                           now, column, then, was_written ? "writing" : "reading");
        interp_relate(m, found, past, wait_help(work, past));
        return;
    }
    found->message = tirx_arena_printf(&m->arena, "this %s uses column %d of tensor memory after a %s, %s", now, column,
                                       then, complaints[why]);
    interp_relate(m, found, past, remedies[why]);
}

static void check_use(core_work *work, const tmem_use *use, bool was_written, int column)
{
    uint64_t time = use->issue.time;
    if (!time || time == work->m->time || time == work->checked[was_written])
        return;
    work->checked[was_written] = time;
    ordering found = order_after(work, use);
    if (found == ORDERED)
        return;
    if (work->at->variant != TIRX_OP_TMEM_RELEASE) {
        report(work, found, use->issue, was_written, column);
    } else if (found == UNORDERED) {
        machine *m = work->m;
        const char *name = interp_work_name(interp_code(m, use->issue.position));
        interp_relate(m,
                      interp_tmem_misuse(m, interp_event(m, work->t),
                                         "tensor memory is released while a %s may still be using it", name),
                      use->issue, wait_help(work, use->issue));
    }
}

static void check_history(core_work *work, const tmem_history *past, bool writes, int column)
{
    check_use(work, &past->write, true, column);
    for (size_t i = 0; writes && i < past->reads.count; i++)
        check_use(work, &past->reads.items[i], false, column);
}

/* A later read is complete no earlier. A load that is not waited for may be, if its registers are used first. */
static bool stands_for(const core_work *work, const tmem_use *past)
{
    const instruction *earlier = interp_code(work->m, past->issue.position);
    return past->issue.actor == work->t->actor && earlier->opcode == work->at->opcode &&
           (is_core(earlier) || order_after(work, past) != UNORDERED);
}

static void remember(core_work *work, tmem_history *past, bool writes)
{
    tmem_use now = {interp_event(work->m, work->t), work->accumulator};
    if (writes) {
        past->write = now;
        past->reads.count = 0;
        return;
    }
    TIRX_EACH (i, past->reads) {
        if (stands_for(work, &past->reads.items[i])) {
            past->reads.items[i] = now;
            return;
        }
    }
    TIRX_ARENA_PUSH(&work->m->arena, past->reads, now);
}

static void report_unallocated(core_work *work, const block *home, const allocation *former, int column)
{
    machine *m = work->m;
    const allocation *latest = &interp_tmem_of(m, home)->latest;
    draft *found = interp_tmem_misuse(m, interp_event(m, work->t), "column %d of the tensor memory%s is used %s",
                                      column, interp_abroad_text(m, work->t, home),
                                      former ? "after its release" : "while it is not allocated");
    if (former)
        interp_relate(m, found, former->released, "the release has to wait until every access is complete");
    else if (latest->made.time)
        interp_relate(m, found, latest->made,
                      latest->count < TMEM_COLUMNS && column < latest->first
                          ? "only an allocation of all columns is sure to start at 0: add the address that it stored"
                          : NULL);
    else if (found)
        found->help = "a `tcgen05.alloc` and a barrier have to come first";
}

static bool check_allocated(core_work *work, const block *home, tmem_region region)
{
    machine *m = work->m;
    const knowledge *known = &work->t->order->known;
    const tensor_memory *memory = interp_tmem_of(m, home);
    for (int column = region.column; column < region.column + region.columns;
         column += COLUMN_UNIT - column % COLUMN_UNIT) {
        const allocation *held = column < MAX_COLUMNS ? &memory->units[column / COLUMN_UNIT] : NULL;
        if (!held || !held->made.time || held->released.time) {
            report_unallocated(work, home, held && held->made.time ? held : NULL, column);
            return false;
        }
        if (!interp_has_reached(known, held->made) && !(held->is_pair && interp_has_reached(known, held->made_by_peer)))
            interp_relate(
                m, interp_tmem_misuse(m, interp_event(m, work->t), "tensor memory can be used before it is allocated"),
                held->made, "a barrier is missing between the allocation and the first use");
    }
    return true;
}

bool interp_touch_tmem(core_work *work, const block *home, tmem_region region, bool writes)
{
    tensor_memory *memory = interp_tmem_of(work->m, home);
    if (!check_allocated(work, home, region)) {
        memory->missed_store |= writes;
        return false;
    }
    for (int column = region.column; column < region.column + region.columns; column++) {
        for (int band = region.lane / BAND; band < (region.lane + region.lanes) / BAND; band++) {
            check_history(work, &memory->histories[column][band], writes, column);
            remember(work, &memory->histories[column][band], writes);
        }
    }
    return true;
}

void interp_check_release(core_work *work, const allocation *held)
{
    const tensor_memory *memory = interp_tmem_of(work->m, work->t->block);
    check_allocated(work, work->t->block, (tmem_region){0, TMEM_LANES, held->first, held->count});
    for (int column = held->first; column < held->first + held->count; column++)
        for (int band = 0; band < TMEM_LANES / BAND; band++)
            check_history(work, &memory->histories[column][band], true, column);
}
