/* Named barriers, which count warps from whichever sites. */
#include "order.h"
#include "tirx/target.h"

#include <inttypes.h>

named_barrier *interp_named_barrier(const block *home, uint64_t id)
{
    named_barrier *barrier = id < NAMED_BARRIERS ? home->order->named[id] : NULL;
    return barrier && barrier->birth == home->start ? barrier : NULL;
}

static named_barrier *claim(machine *m, const block *home, uint64_t id)
{
    if (!home->order->named[id])
        home->order->named[id] = interp_hold(m, sizeof(named_barrier));
    named_barrier *barrier = home->order->named[id];
    if (barrier->birth != home->start) {
        barrier->birth = home->start;
        barrier->current.warps = barrier->previous.warps = 0;
        barrier->current.repeats = barrier->previous.repeats = 0;
        interp_clear(m, &barrier->gathered);
    }
    return barrier;
}

int64_t interp_warps_needed(const machine *m, int64_t count)
{
    return ((count ? count : m->kernel.block_threads) + WARP_SIZE - 1) / WARP_SIZE;
}

static bool is_blocked_on(const machine *m, const thread *t, uint64_t id)
{
    const instruction *at = interp_code(m, t->position);
    return t->state == THREAD_BLOCKED && at->opcode == DO_BARRIER && at->variant == TIRX_OP_NAMED_BARRIER &&
           t->regs[at->a].bits == id;
}

static void end_generation(machine *m, named_barrier *barrier, uint64_t id, group members)
{
    for (uint32_t i = 0; i < members.count; i++) {
        thread *t = m->threads.items[members.first + i];
        if (is_blocked_on(m, t, id)) {
            interp_assign(m, &t->order->known, &barrier->gathered);
            interp_resume(m, t);
        }
    }
    interp_clear(m, &barrier->gathered);
    barrier->previous = barrier->current;
    barrier->current.warps = 0;
    barrier->current.repeats = 0;
}

static void report_twice(machine *m, event second, event first, uint64_t id)
{
    interp_relate(m, interp_misuse(m, second, "a warp can arrive twice in one generation of barrier %" PRIu64, id),
                  first, NULL);
}

bool interp_report_repeat(machine *m, const named_generation *generation, uint64_t id)
{
    if (generation->repeats)
        report_twice(m, generation->repeat, generation->first, id);
    return generation->repeats;
}

/* The ISA warns of it, but production kernels let a warp arrive and then wait, with a count that has room for both. */
static bool counts_twice(const machine *m, const thread *t, const named_generation *current)
{
    const instruction *at = interp_code(m, t->position);
    return !m->input->strict_ptx && at->flags & SYNC_WAITS && current->warps >> t->rank / WARP_SIZE & 1 &&
           (int64_t)t->regs[at->c].bits == current->count && current->count;
}

/* Whether a warp can share a generation with the warps of `others`. If not, it reports why. */
static bool can_join(machine *m, const thread *t, const named_generation *others)
{
    const instruction *at = interp_code(m, t->position);
    int64_t id = (int64_t)t->regs[at->a].bits;
    int64_t count = (int64_t)t->regs[at->c].bits;
    int warp = t->rank / WARP_SIZE;
    if (others->warps >> warp & 1)
        report_twice(m, interp_event(m, t), others->arrivals[warp], (uint64_t)id);
    else if (others->warps && interp_warps_needed(m, count) != interp_warps_needed(m, others->count))
        interp_relate(
            m, interp_misuse(m, interp_event(m, t), "warps can meet at barrier %" PRId64 " with different counts", id),
            others->arrivals[__builtin_ctz(others->warps)], NULL);
    else
        return true;
    return false;
}

/* An arrival that did not have to wait for the previous generation to end falls into it in another schedule. */
static void check_overtaking(machine *m, const thread *t, const named_generation *previous, const knowledge *reached)
{
    const instruction *at = interp_code(m, t->position);
    bool has_ended = true;
    for (int warp = 0; warp < WARP_SIZE; warp++)
        has_ended &= !(previous->warps >> warp & 1) || interp_has_reached(reached, previous->arrivals[warp]);
    if (has_ended || interp_warps_needed(m, previous->count) == 1 ||
        interp_warps_needed(m, (int64_t)t->regs[at->c].bits) == 1)
        return;
    if (!interp_report_repeat(m, previous, t->regs[at->a].bits) && can_join(m, t, previous))
        interp_cannot_vouch(m, at->node, "which warps meet at this named barrier depends on the schedule");
}

/* Whether the operands of the lanes make sense. If not, it reports why. */
static bool check_operands(machine *m, const thread *waiter, group warp)
{
    const instruction *at = interp_code(m, waiter->position);
    int64_t count = (int64_t)waiter->regs[at->c].bits;
    for (uint32_t lane = 0; lane < warp.count; lane++) {
        const thread *t = m->threads.items[warp.first + lane];
        if (t->state != THREAD_WAITING)
            continue;
        value own = t->regs[interp_code(m, t->position)->c];
        if (!interp_can_use(m, t, own.taint, USE_BARRIER))
            return false;
        if ((int64_t)own.bits != count) {
            interp_misuse(m, interp_event(m, waiter), "the lanes of a warp give this barrier different counts");
            return false;
        }
    }
    if (waiter->regs[at->a].bits >= NAMED_BARRIERS)
        interp_cannot_vouch(m, at->node, "a block has only 16 named barriers");
    else if (count < 0 || count > TIRX_CUDA_MAX_BLOCK_THREADS || count % WARP_SIZE)
        interp_misuse(m, interp_event(m, waiter), "a named barrier's count must be a multiple of 32 up to %d",
                      TIRX_CUDA_MAX_BLOCK_THREADS);
    else
        return true;
    return false;
}

static void stop_lanes(machine *m, group warp)
{
    m->kernel.is_incomplete = true;
    for (uint32_t lane = 0; lane < warp.count; lane++)
        if (m->threads.items[warp.first + lane]->state == THREAD_WAITING)
            m->threads.items[warp.first + lane]->state = THREAD_STUCK;
}

static void count_lanes(machine *m, named_barrier *barrier, group warp)
{
    for (uint32_t lane = 0; lane < warp.count; lane++) {
        thread *t = m->threads.items[warp.first + lane];
        if (t->state != THREAD_WAITING)
            continue;
        interp_release_to(m, t, &barrier->gathered);
        t->state = interp_code(m, t->position)->flags & SYNC_WAITS ? THREAD_BLOCKED : THREAD_RUNNING;
        t->position += t->state == THREAD_RUNNING;
    }
}

void interp_arrive_named(machine *m, const thread *waiter, group warp)
{
    const instruction *at = interp_code(m, waiter->position);
    uint64_t id = waiter->regs[at->a].bits;
    int64_t count = (int64_t)waiter->regs[at->c].bits;
    if (interp_tick(m))
        interp_capture(m, waiter, "arrives with its warp at barrier %" PRIu64 " for %" PRId64 " threads", id,
                       count ? count : m->kernel.block_threads);
    named_barrier *barrier = check_operands(m, waiter, warp) ? claim(m, waiter->block, id) : NULL;
    bool repeats = barrier && counts_twice(m, waiter, &barrier->current);
    if (!barrier || (!repeats && !can_join(m, waiter, &barrier->current))) {
        stop_lanes(m, warp);
        return;
    }
    interp_share(m, warp, UINT32_MAX, false);
    check_overtaking(m, waiter, &barrier->previous, &waiter->order->known);
    named_generation *current = &barrier->current;
    if (repeats) {
        current->repeats++;
        current->first = current->arrivals[waiter->rank / WARP_SIZE];
        current->repeat = interp_event(m, waiter);
    }
    current->count = count;
    current->warps |= UINT32_C(1) << waiter->rank / WARP_SIZE;
    current->arrivals[waiter->rank / WARP_SIZE] = interp_event(m, waiter);
    /* Warps that wait cannot get ahead, so their positions say all that has changed. */
    if (!(at->flags & SYNC_WAITS))
        interp_note_change(m);
    count_lanes(m, barrier, warp);
    if (__builtin_popcount(current->warps) + current->repeats == interp_warps_needed(m, count))
        end_generation(m, barrier, id, interp_group_of(m, waiter, LEVEL_BLOCK));
}

/* As at any block barrier, those that have returned are not waited for. Where the count is spelled out, a warp that
 * has just run to its end leaves a deadlock. */
static bool release_without_exited(machine *m, named_barrier *barrier, uint64_t id, group members)
{
    const thread *waiter = NULL;
    for (uint32_t rank = 0; rank < members.count; rank++) {
        const thread *t = m->threads.items[members.first + rank];
        if (barrier->current.warps >> rank / WARP_SIZE & 1)
            waiter = waiter || !is_blocked_on(m, t, id) ? waiter : t;
        else if (t->state != THREAD_EXITED || (barrier->current.count && !interp_code(m, t->position)->variant))
            return false;
    }
    bool is_sound = true;
    for (uint32_t rank = 0; waiter && is_sound && rank < members.count; rank++) {
        const thread *t = m->threads.items[members.first + rank];
        if (t->state == THREAD_EXITED && !(barrier->current.warps >> rank / WARP_SIZE & 1)) {
            is_sound = interp_excuse(m, waiter, t);
            interp_reach_to(m, t, &barrier->gathered);
        }
    }
    for (uint32_t rank = 0; !is_sound && rank < members.count; rank++)
        if (is_blocked_on(m, m->threads.items[members.first + rank], id))
            m->threads.items[members.first + rank]->state = THREAD_STUCK;
    m->kernel.is_incomplete |= !is_sound;
    end_generation(m, barrier, id, members);
    return true;
}

bool interp_release_named(machine *m)
{
    bool released = false;
    for (uint32_t first = 0; first < m->kernel.resident; first += m->kernel.block_threads) {
        for (uint64_t id = 0; id < NAMED_BARRIERS; id++) {
            named_barrier *barrier = interp_named_barrier(m->threads.items[first]->block, id);
            if (barrier && barrier->current.warps &&
                interp_warps_needed(m, barrier->current.count) == interp_warps_needed(m, 0))
                released |= release_without_exited(m, barrier, id, (group){first, m->kernel.block_threads});
        }
    }
    return released;
}
