/* Reporting the misuse of a barrier, and finding the waits that another schedule puts in another generation. */
#include "order.h"

#include <inttypes.h>

draft *interp_blame(machine *m, tirx_rule rule, event culprit, const char *format, ...)
{
    draft *found = interp_draft(m, rule, interp_code(m, culprit.position), NULL);
    if (!found)
        return NULL;
    va_list args;
    va_start(args, format);
    found->message = tirx_arena_vprintf(&m->arena, format, args);
    va_end(args);
    found->primary = interp_then(m, culprit.position, culprit.time);
    return found;
}

void interp_relate(machine *m, draft *found, event other, const char *help)
{
    if (!found)
        return;
    found->other = interp_then(m, other.position, other.time);
    found->help = help;
}

/* Whether another lane of the waiter's warp returned from the same wait, and was waited for. */
static bool lags_its_warp(const machine *m, const mbarrier *barrier, const thread *waiter)
{
    group warp = interp_group_of(m, waiter, LEVEL_WARP);
    for (uint32_t lane = 0; lane < warp.count; lane++) {
        event other = interp_user_of(barrier, m->threads.items[warp.first + lane])->wait;
        if (other.time && other.position == interp_user_of(barrier, waiter)->wait.position &&
            interp_has_reached(&barrier->gathered, other))
            return true;
    }
    return false;
}

/* Nothing that ended this generation had to wait for such a return, so in another schedule it all comes first. */
void interp_check_lapping(machine *m, mbarrier *barrier, event last)
{
    thread *const *threads = m->threads.items + barrier->home->first_slot;
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank++) {
        event wait = interp_user_of(barrier, threads[rank])->wait;
        if (!wait.time || interp_has_reached(&barrier->gathered, wait))
            continue;
        draft *found =
            interp_misuse(m, wait, "this wait can be lapped: generation %" PRId64 " of `%s` can end before it returns",
                          barrier->generation, barrier->name);
        interp_relate(m, found, last,
                      found && lags_its_warp(m, barrier, threads[rank])
                          ? "another lane of its warp goes on without it: put a `T.cuda.warp_sync()` after the wait, "
                            "or wait only in that lane"
                          : "an arrival of that generation has to come after the wait has returned, in every waiter");
    }
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank++)
        interp_user_of(barrier, threads[rank])->wait.time = 0;
}

static bool precedes(event past, const thread *t)
{
    return past.actor == t->actor || interp_has_reached(&t->order->known, past);
}

/* Holding back one arrival of the generation before the awaited one leaves the parity that the wait returns on,
 * unless a later arrival, which the waiter does depend on, can take its place. */
void interp_check_parity(machine *m, const thread *t, const mbarrier *barrier, int64_t awaited)
{
    if (interp_user_of(barrier, t)->generations_seen >= awaited)
        return;
    for (int64_t later = awaited; later <= barrier->generation; later++)
        TIRX_EACH (i, barrier->arrivals[later % KEPT_GENERATIONS])
            if (precedes(barrier->arrivals[later % KEPT_GENERATIONS].items[i], t))
                return;
    TIRX_EACH (i, barrier->arrivals[(awaited - 1) % KEPT_GENERATIONS]) {
        event arrival = barrier->arrivals[(awaited - 1) % KEPT_GENERATIONS].items[i];
        if (precedes(arrival, t))
            continue;
        draft *found = interp_misuse(
            m, interp_event(m, t),
            "this wait can be early or lapped: it can begin before or after generation %" PRId64 " of `%s` ends",
            awaited - 1, barrier->name);
        interp_relate(m, found, arrival,
                      "a parity tells only two generations apart, so a waiter must keep step with each");
        return;
    }
}
