/* Explaining a deadlock: who waits for what, what the barrier still lacks, and where those who could give it are. */
#include "order.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_REMARKS = 8, MAX_RANGES = 4 };

/* One block that cannot go on, or a cluster if its blocks can wait for each other. */
typedef struct {
    machine *m;
    thread *const *threads;
    uint32_t count;
    uint64_t since;
    draft *found;
    const thread *first; /* Whose wait is taken for the cause. */
    uint64_t *keys;      /* By member. Threads of one block with the same key get one remark, and those with 0 none. */
} standstill;

static bool spins(const standstill *s, const thread *t)
{
    return t->state != THREAD_EXITED && t->poll.time > s->since;
}

static uint32_t member_of(const standstill *s, const thread *t)
{
    return t->slot - s->threads[0]->slot;
}

static const instruction *site_of(const standstill *s, const thread *t)
{
    return interp_code(s->m, spins(s, t) ? t->poll.position : t->position);
}

static const mbarrier *mbarrier_of(const standstill *s, const thread *t)
{
    if (site_of(s, t)->opcode != DO_MBARRIER)
        return NULL;
    return spins(s, t) ? t->order->tested : t->order->awaited;
}

static const named_barrier *named_of(const standstill *s, const thread *t)
{
    const instruction *at = site_of(s, t);
    bool is_named = t->state == THREAD_BLOCKED && at->opcode == DO_BARRIER && at->variant == TIRX_OP_NAMED_BARRIER;
    return is_named ? interp_named_barrier(t->block, t->regs[at->a].bits) : NULL;
}

static bool is_stalled(const standstill *s, const thread *t)
{
    return t->state == THREAD_BLOCKED && interp_is_joint(interp_code(s->m, t->position));
}

static bool are_whole_warps(const standstill *s, uint64_t key)
{
    for (uint32_t rank = 0; rank < s->count; rank++)
        if ((s->keys[rank] == key) != (s->keys[rank - rank % WARP_SIZE] == key))
            return false;
    return s->count >= WARP_SIZE;
}

/* Such as "warp 1" or "each of threads 1 to 31, 40". NULL for one thread, which has a name of its own. */
static const char *party_text(const standstill *s, uint64_t key)
{
    uint32_t unit = are_whole_warps(s, key) ? WARP_SIZE : 1;
    uint32_t members = 0;
    int ranges = 0;
    tirx_text list = {0};
    for (uint32_t first = 0, end = 0; first < s->count; first = end + unit) {
        for (end = first; end < s->count && s->keys[end] == key;)
            end += unit;
        members += (end - first) / unit;
        if (end == first || ++ranges > MAX_RANGES)
            continue;
        tirx_text_printf(&list, "%s%u", ranges > 1 ? ", " : "", first / unit);
        if (end - first > unit)
            tirx_text_printf(&list, " to %u", end / unit - 1);
    }
    tirx_arena *arena = &s->m->arena;
    const char *numbers = tirx_text_finish(&list, arena);
    if (members == 1)
        return unit == 1 ? NULL : tirx_arena_printf(arena, "warp %s", numbers);
    return tirx_arena_printf(arena, "each of %ss %s%s", unit == 1 ? "thread" : "warp", numbers,
                             ranges > MAX_RANGES ? " and more" : "");
}

/* Speaks for all that have the key of `t`, and takes them off the list. */
static moment *remark(const standstill *s, const thread *t, int position, const char *action)
{
    standstill own = {.m = s->m, .count = s->m->kernel.block_threads, .keys = s->keys + member_of(s, t) - t->rank};
    uint64_t key = own.keys[t->rank];
    const char *party = party_text(&own, key);
    moment *made = interp_now(s->m, t, "%s", action);
    made->thread = tirx_arena_printf(&s->m->arena, "%s%s", party ? party : made->thread,
                                     interp_abroad_text(s->m, s->first, t->block));
    made->where.position = position;
    for (uint32_t rank = 0; rank < own.count; rank++)
        own.keys[rank] = own.keys[rank] == key ? 0 : own.keys[rank];
    return made;
}

static void add_remark(const standstill *s, const moment *made)
{
    if (s->found->more.count < MAX_REMARKS)
        TIRX_ARENA_PUSH(&s->m->arena, s->found->more, made);
}

static const char *wait_text(const standstill *s, const thread *t)
{
    tirx_arena *arena = &s->m->arena;
    const mbarrier *barrier = mbarrier_of(s, t);
    if (barrier)
        return tirx_arena_printf(arena, "%s for generation %" PRId64 " of %s", spins(s, t) ? "keeps testing" : "waits",
                                 barrier->generation, barrier->name);
    if (named_of(s, t))
        return tirx_arena_printf(arena, "waits at barrier %" PRIu64, t->regs[site_of(s, t)->a].bits);
    if (interp_waits_for_cluster(s->m, t))
        return "waits at the cluster barrier";
    if (is_stalled(s, t))
        return interp_stall_text(s->m, t);
    if (spins(s, t))
        return tirx_arena_printf(arena, "spins on %s", interp_place_text(s->m, t, t->poll.where));
    return t->state == THREAD_WAITING ? "waits here for the others" : "loops here";
}

static void remark_on_waits(const standstill *s, const thread *first)
{
    for (uint32_t rank = 0; rank < s->count; rank++) {
        const thread *t = s->threads[rank];
        uint64_t subject = mbarrier_of(s, t) ? mbarrier_of(s, t)->id
                           : named_of(s, t)  ? t->regs[site_of(s, t)->a].bits
                                             : 0;
        s->keys[rank] = t->state == THREAD_EXITED ? 0 : subject << 32 | (uint32_t)interp_position(s->m, site_of(s, t));
    }
    for (uint32_t i = 0; i <= s->count; i++) {
        const thread *t = i ? s->threads[(first->block->first_slot - s->threads[0]->slot + i - 1) % s->count] : first;
        if (!s->keys[member_of(s, t)])
            continue;
        moment *made = remark(s, t, interp_position(s->m, site_of(s, t)), wait_text(s, t));
        if (i)
            add_remark(s, made);
        else
            s->found->primary = made;
    }
}

/* Not 0, and the same for threads that are in the same place. */
static uint64_t fate_key(const standstill *s, const thread *t)
{
    return t->state == THREAD_EXITED ? 1 : 2 + (uint64_t)interp_position(s->m, site_of(s, t));
}

static const char *fate_text(const standstill *s, const thread *t)
{
    if (t->state == THREAD_EXITED)
        return "has exited";
    return tirx_arena_printf(&s->m->arena, "is blocked at line %d", tirx_span_of(site_of(s, t)->node).line);
}

static void remark_on_arrivals(const standstill *s, const mbarrier *barrier)
{
    tirx_arena *arena = &s->m->arena;
    for (uint32_t rank = 0; rank < s->count; rank++) {
        const mbarrier_user *user = &barrier->users[rank];
        uint64_t fate = user->generation == barrier->generation ? 0 : fate_key(s, s->threads[rank]);
        s->keys[rank] = user->arrival.time ? fate << 32 | (uint32_t)user->arrival.position : 0;
    }
    for (uint32_t rank = 0; rank < s->count; rank++) {
        const mbarrier_user *user = &barrier->users[rank];
        const thread *t = s->threads[rank];
        if (!s->keys[rank])
            continue;
        bool is_missing = user->generation != barrier->generation;
        const char *action = is_missing
                                 ? tirx_arena_printf(arena, "last arrived here in generation %" PRId64 ", and %s",
                                                     user->generation, fate_text(s, t))
                                 : "has arrived here";
        moment *made = remark(s, t, user->arrival.position, action);
        made->when = "";
        add_remark(s, made);
        if (is_missing && barrier->pending && !s->found->help)
            s->found->help = tirx_arena_printf(arena, "the arrival on line %d never comes: %s %s",
                                               tirx_span_of(interp_code(s->m, user->arrival.position)->node).line,
                                               made->thread, fate_text(s, t));
    }
}

/* Says where the threads that still have a key are, as those who might have arrived. */
static const char *absent_text(const standstill *s, const char *lead)
{
    tirx_text text = {0};
    tirx_text_printf(&text, "%s", lead);
    for (uint32_t rank = 0, parties = 0; rank < s->count && parties < MAX_RANGES; rank++) {
        const thread *t = s->threads[rank];
        if (s->keys[rank])
            tirx_text_printf(&text, "%s %s %s", parties++ ? ";" : ":", remark(s, t, t->position, "")->thread,
                             fate_text(s, t));
    }
    return tirx_text_finish(&text, &s->m->arena);
}

static const char *bytes_text(tirx_arena *arena, const mbarrier *barrier)
{
    int64_t pending = barrier->expected - barrier->delivered;
    if (pending < 0)
        return tirx_arena_printf(arena, "are pending, and %" PRId64 " bytes too many have come", -pending);
    if (!barrier->expected)
        return "and no bytes are pending";
    return tirx_arena_printf(arena, "and %" PRId64 " of %" PRId64 " bytes are pending", pending, barrier->expected);
}

static void explain_mbarrier(const standstill *s, const mbarrier *barrier)
{
    tirx_arena *arena = &s->m->arena;
    s->found->message = tirx_arena_printf(
        arena, "generation %" PRId64 " of `%s` never ends: %" PRId64 " of %" PRId64 " arrivals %s", barrier->generation,
        barrier->name, barrier->pending, barrier->count, bytes_text(arena, barrier));
    remark_on_arrivals(s, barrier);
    add_remark(s, interp_then(s->m, barrier->init.position, barrier->init.time));
    if (!barrier->pending)
        s->found->help = tirx_arena_printf(arena, "it expects %" PRId64 " bytes, and its copies deliver %" PRId64,
                                           barrier->expected, barrier->delivered);
    if (s->found->help)
        return;
    for (uint32_t rank = 0; rank < s->count; rank++)
        s->keys[rank] = barrier->users[rank].arrival.time ? 0 : fate_key(s, s->threads[rank]);
    s->found->help = absent_text(s, "the count is too high, or an arrival never comes");
}

static void explain_named(const standstill *s, const thread *waiter, const named_generation *current)
{
    int64_t needed = interp_warps_needed(s->m, current->count) * WARP_SIZE;
    s->found->message = tirx_arena_printf(
        &s->m->arena, "barrier %" PRIu64 " is never complete: %" PRId64 " of %" PRId64 " threads are pending",
        waiter->regs[site_of(s, waiter)->a].bits,
        needed - (int64_t)(__builtin_popcount(current->warps) + current->repeats) * WARP_SIZE, needed);
    for (uint32_t rank = 0; rank < s->count; rank++)
        s->keys[rank] =
            s->threads[rank]->block != waiter->block || current->warps >> s->threads[rank]->rank / WARP_SIZE & 1
                ? 0
                : fate_key(s, s->threads[rank]);
    s->found->help = absent_text(s, "the count is too high, or an arrival never comes");
}

static void explain_cluster(const standstill *s, const thread *waiter)
{
    uint32_t pending = 0;
    for (uint32_t member = 0; member < s->count; member++) {
        const thread *t = s->threads[member];
        bool is_missing = t->state != THREAD_EXITED && t->order->cluster_arrivals < waiter->order->cluster_arrivals;
        s->keys[member] = is_missing ? fate_key(s, t) : 0;
        pending += is_missing;
    }
    s->found->message = tirx_arena_printf(
        &s->m->arena, "the cluster barrier is never complete: %u of %u threads are pending", pending, s->count);
    s->found->help = absent_text(s, "every thread that has not exited has to arrive");
}

/* How likely it is that this wait is the cause, and not held up by another. 0 if it is no wait of its own. */
static int blame_of(const standstill *s, const thread *t)
{
    const mbarrier *barrier = mbarrier_of(s, t);
    if (t->state != THREAD_BLOCKED && !spins(s, t))
        return 0;
    if (interp_waits_for_cluster(s->m, t))
        return 1;
    if (is_stalled(s, t))
        return site_of(s, t)->variant == TIRX_OP_TMEM_RELEASE ? 2 : 7;
    if (!barrier)
        return 4;
    if (!barrier->pending)
        return 8;
    if (barrier->pending < barrier->count)
        return 5;
    for (uint32_t rank = 0; rank < s->count; rank++)
        if (barrier->users[rank].arrival.time)
            return s->threads[rank]->state == THREAD_EXITED ? 6 : 3;
    return 4;
}

/* `cta_sync` and `warpgroup_sync` use the hardware's named barriers, but are not counted with the others here. */
static bool may_share_an_id(const standstill *s, const thread *t)
{
    const instruction *at = site_of(s, t);
    if (t->state != THREAD_WAITING || at->opcode != DO_BARRIER ||
        (at->variant != TIRX_OP_WARPGROUP_SYNC && at->b != LEVEL_BLOCK))
        return false;
    const named_barrier *barrier = interp_named_barrier(t->block, at->b == LEVEL_BLOCK ? 0 : t->regs[at->a].bits);
    return barrier && barrier->current.warps;
}

static void report_block(standstill *s)
{
    const thread *first = NULL;
    int most = 0;
    for (uint32_t rank = 0; rank < s->count; rank++) {
        const thread *t = s->threads[rank];
        if (may_share_an_id(s, t)) {
            interp_cannot_vouch(s->m, site_of(s, t)->node, "a named barrier that shares this one's id is not modelled");
            return;
        }
        int blame = blame_of(s, t);
        first = blame > most ? t : first;
        most = blame > most ? blame : most;
    }
    s->found = first ? interp_draft(s->m, TIRX_RULE_DEADLOCK, site_of(s, first), NULL) : NULL;
    if (!s->found)
        return;
    s->keys = tirx_alloc(s->count, sizeof *s->keys);
    s->first = first;
    remark_on_waits(s, first);
    if (mbarrier_of(s, first))
        explain_mbarrier(s, mbarrier_of(s, first));
    else if (named_of(s, first))
        explain_named(s, first, &named_of(s, first)->current);
    else if (interp_waits_for_cluster(s->m, first))
        explain_cluster(s, first);
    else if (is_stalled(s, first))
        interp_explain_stall(s->m, first, s->found);
    else
        s->found->message = tirx_arena_printf(&s->m->arena, "this spin never ends: no thread can still change `%s`",
                                              interp_place_text(s->m, first, first->poll.where));
    free(s->keys);
}

/* Whether something that has been reported, or that the run does not know, may be what holds the threads up. */
static bool has_other_cause(machine *m)
{
    for (uint32_t slot = 0; slot < m->kernel.resident; slot++) {
        const thread *t = m->threads.items[slot];
        const instruction *at = interp_code(m, t->position);
        bool leaps = t->state == THREAD_WAITING && at->opcode == DO_BARRIER && at->variant == LEAP_BARRIER;
        if (leaps)
            interp_doubt(m, interp_taint_of_shortcut(at->loop->shortcut));
        if (leaps || t->state == THREAD_STUCK)
            return true;
        for (uint64_t id = 0; t->rank == 0 && id < NAMED_BARRIERS; id++) {
            const named_barrier *barrier = interp_named_barrier(t->block, id);
            if (barrier && !interp_report_repeat(m, &barrier->current, id))
                interp_report_repeat(m, &barrier->previous, id);
        }
    }
    return interp_has_draft(m, TIRX_RULE_BARRIER_MISUSE, NULL);
}

void interp_report_deadlock(machine *m, uint64_t since)
{
    size_t known = m->drafts.count;
    m->kernel.is_incomplete = true;
    if (has_other_cause(m))
        return;
    uint32_t count = m->kernel.block_threads * (m->kernel.at->launch->reaches_blocks ? m->kernel.cluster_blocks : 1);
    for (uint32_t first = 0; first < m->kernel.resident && m->drafts.count == known; first += count)
        report_block(&(standstill){.m = m, .threads = m->threads.items + first, .count = count, .since = since});
    if (!interp_has_error(m))
        interp_cannot_vouch(m, m->kernel.at->node, "some threads of this launch never end");
}
