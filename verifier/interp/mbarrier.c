/* mbarriers: their generations and their lifetime. */
#include "order.h"

#include <inttypes.h>
#include <string.h>

/* Of arrivals, and of bytes. */
enum { MAX_COUNT = (1 << 20) - 1 };

/* NULL unless the place is in a live mbarrier. */
static mbarrier *live_at(const root *owner, const page_sync *sync, int64_t offset)
{
    mbarrier *barrier = sync->mbarriers[offset % PAGE_BYTES / MBARRIER_BYTES];
    return barrier && barrier->is_live && barrier->birth == owner->birth ? barrier : NULL;
}

void interp_check_overlap(machine *m, const thread *t, const root *owner, const page *part, int64_t offset)
{
    const mbarrier *barrier = live_at(owner, part->sync, offset);
    if (barrier)
        interp_relate(m,
                      interp_misuse(m, interp_event(m, t), "the live mbarrier `%s` is accessed as data", barrier->name),
                      barrier->init, NULL);
}

/* The bytes behind a pointer to an mbarrier. The root is NULL if there are none, and the thread is then stuck. */
static place locate(machine *m, thread *t, value pointer)
{
    const instruction *at = interp_code(m, t->position);
    place where = interp_place_of(m, pointer);
    if (!interp_can_follow(m, t, pointer.taint, USE_ADDRESS))
        return (place){0};
    bool is_outside = where.root && (where.offset < 0 || where.offset > where.root->size - MBARRIER_BYTES);
    if (!where.root || !interp_is_shared(where.root->storage)) {
        interp_cannot_vouch(m, at->node, "an mbarrier is modelled only in shared memory");
    } else if (is_outside || where.offset % MBARRIER_BYTES) {
        draft *found = interp_draft(m, is_outside ? TIRX_RULE_OUT_OF_BOUNDS : TIRX_RULE_MISALIGNED_ACCESS, at, NULL);
        if (found) {
            found->message = is_outside ? interp_overrun_text(m, NULL, "used as an mbarrier", where)
                                        : "an mbarrier must be aligned to 8 bytes";
            found->primary = interp_now(m, t, "uses %s", interp_place_text(m, t, where));
        }
    } else {
        return where;
    }
    t->state = THREAD_STUCK;
    return (place){0};
}

static bool sees(const thread *t, uint32_t actor, uint64_t time)
{
    return actor == t->actor || time < interp_clock_time(t->order->known.of[BY_THREAD], actor);
}

static bool is_published(const thread *t, const mbarrier *barrier)
{
    return barrier->init.time < interp_clock_time(t->order->known.of[PUBLISHED], barrier->init.actor);
}

/* False if it does to another block's mbarrier what only that block may, and the thread is then stuck. */
static bool check_home(machine *m, thread *t, const view *words, place where)
{
    tirx_op_id id = interp_code(m, t->position)->variant;
    bool waits = id == TIRX_OP_MBARRIER_WAIT || id == TIRX_OP_MBARRIER_TEST;
    if (where.root->home == t->block || !(waits || id == TIRX_OP_MBARRIER_INIT || id == TIRX_OP_MBARRIER_INVALIDATE))
        return true;
    draft *found = interp_misuse(m, interp_event(m, t), "a thread can %s only its own block's mbarriers, and not %s",
                                 waits                         ? "wait on"
                                 : id == TIRX_OP_MBARRIER_INIT ? "initialize"
                                                               : "invalidate",
                                 interp_mbarrier_text(m, t, words, where));
    if (found && waits)
        found->help = "give each block that waits an mbarrier of its own, and arrive on all of them";
    t->state = THREAD_STUCK;
    return false;
}

static void check_init_fence(machine *m, const thread *t, const mbarrier *barrier)
{
    const instruction *at = interp_code(m, t->position);
    if ((t->actor == barrier->init.actor && at->opcode != DO_COPY) ||
        (barrier->init_fence &&
         (t->actor == barrier->init.actor ||
          interp_has_reached(&t->order->known, (event){.actor = barrier->init.actor, .time = barrier->init_fence}))))
        return;
    draft *found = interp_draft(m, TIRX_RULE_MISSING_FENCE, interp_code(m, barrier->init.position), NULL);
    if (!found)
        return;
    found->message = tirx_arena_printf(&m->arena, "no fence publishes the initialization of `%s`", barrier->name);
    found->primary = interp_then(m, barrier->init.position, barrier->init.time);
    interp_relate(
        m, found, interp_event(m, t),
        "a strict reading of PTX needs `fence.mbarrier_init` or `fence.proxy.async` after it, in the same thread");
}

mbarrier *interp_find_mbarrier(machine *m, thread *t, value pointer, const view *words)
{
    place where = locate(m, t, pointer);
    if (!where.root || !check_home(m, t, words, where))
        return NULL;
    mbarrier *barrier = live_at(where.root, interp_sync_of(m, where), where.offset);
    const char *remedy =
        where.root->home == t->block
            ? NULL
            : "a cluster barrier has to come between the initialization and another block's first use, with "
              "`fence.mbarrier_init` before it if it is relaxed";
    event now = interp_event(m, t);
    if (!barrier) {
        draft *found =
            interp_misuse(m, now, "`%s` is used while it is not initialized", interp_mbarrier_text(m, t, words, where));
        if (found)
            found->help = remedy;
        t->state = THREAD_STUCK;
        return NULL;
    }
    if (!sees(t, barrier->init.actor, barrier->init.time) && !is_published(t, barrier))
        interp_relate(m, interp_misuse(m, now, "`%s` can be used before it is initialized", barrier->name),
                      barrier->init,
                      remedy ? remedy : "a barrier is missing between the initialization and the first use");
    else if (m->input->strict_ptx)
        check_init_fence(m, t, barrier);
    interp_user_of(barrier, t)->use = now;
    if (barrier->home != t->block && interp_code(m, t->position)->opcode == DO_MBARRIER)
        interp_visit_mbarrier(m, t, barrier);
    return barrier;
}

void interp_fence_inits(machine *m, thread *t)
{
    if (!t->order->has_unfenced_init)
        return;
    t->order->has_unfenced_init = false;
    m->time++;
    for (mbarrier *barrier = t->block->order->mbarriers; barrier; barrier = barrier->next)
        if (barrier->init.actor == t->actor && !barrier->init_fence)
            barrier->init_fence = m->time;
}

/* The object for an mbarrier at this place, which each block and each initialization takes over. */
static mbarrier *claim(machine *m, const thread *t, const instruction *at, place where)
{
    mbarrier **held = &interp_sync_of(m, where)->mbarriers[where.offset % PAGE_BYTES / MBARRIER_BYTES];
    if (!*held) {
        *held = interp_hold(m, sizeof(mbarrier));
        (*held)->id = m->mbarrier_count++;
    }
    mbarrier *barrier = *held;
    if (barrier->init.position != t->position)
        barrier->name = interp_mbarrier_text(m, t, at->words, where);
    barrier->members = interp_group_of(m, t, m->kernel.at->launch->reaches_blocks ? LEVEL_CLUSTER : LEVEL_BLOCK);
    if (barrier->user_count < barrier->members.count) {
        barrier->user_count = barrier->members.count;
        barrier->users = interp_hold(m, sizeof(mbarrier_user) * barrier->user_count);
    }
    if (barrier->birth != where.root->birth) {
        barrier->birth = where.root->birth;
        barrier->home = t->block;
        barrier->next = t->block->order->mbarriers;
        t->block->order->mbarriers = barrier;
    }
    memset(barrier->users, 0, sizeof(mbarrier_user) * barrier->user_count);
    interp_clear(m, &barrier->gathered);
    interp_clear(m, &barrier->released);
    interp_clock_assign(&m->clocks, &barrier->near, NULL);
    interp_clock_assign(&m->clocks, &barrier->near_released, NULL);
    return barrier;
}

static bool check_count(machine *m, thread *t, int64_t count)
{
    if (count >= 1 && count <= MAX_COUNT)
        return true;
    interp_misuse(m, interp_event(m, t), "an mbarrier's count must be 1 to %d, and this is %" PRId64, MAX_COUNT, count);
    t->state = THREAD_STUCK;
    return false;
}

static void initialize(machine *m, thread *t, const instruction *at)
{
    int64_t count = (int64_t)t->regs[at->b].bits;
    place where = locate(m, t, t->regs[at->a]);
    if (!where.root || !check_home(m, t, at->words, where) || !check_count(m, t, count))
        return;
    mbarrier *barrier = live_at(where.root, interp_sync_of(m, where), where.offset);
    if (barrier) {
        interp_relate(m,
                      interp_misuse(m, interp_event(m, t), "`%s` is initialized again while it is live", barrier->name),
                      barrier->init, "one thread initializes an mbarrier, once; `mbarrier.inval` ends its life");
        return;
    }
    interp_track(m, t, ACCESS_WRITE, where, MBARRIER_BYTES, (value){0});
    barrier = claim(m, t, at, where);
    barrier->is_live = true;
    barrier->init = interp_event(m, t);
    barrier->count = barrier->pending = count;
    barrier->generation = barrier->expected = barrier->delivered = 0;
    barrier->init_fence = 0;
    barrier->in_flight = 0;
    barrier->arrivals[0].count = 0;
    t->order->has_unfenced_init = true;
}

static void invalidate(machine *m, thread *t, mbarrier *barrier, value pointer)
{
    for (uint32_t member = 0; member < barrier->members.count; member++) {
        event use = barrier->users[member].use;
        if (use.time && use.actor != t->actor && !interp_has_reached(&t->order->known, use))
            interp_relate(
                m, interp_misuse(m, interp_event(m, t), "`%s` is invalidated while it may be in use", barrier->name),
                use, "a barrier is missing between the last use and the invalidation");
    }
    if (barrier->in_flight) {
        interp_misuse(m, interp_event(m, t), "`%s` is invalidated while a copy may still report to it", barrier->name);
        t->state = THREAD_STUCK;
        return;
    }
    barrier->is_live = false;
    interp_track(m, t, ACCESS_WRITE, interp_place_of(m, pointer), MBARRIER_BYTES, (value){0});
}

static void pass_wait(machine *m, thread *t, mbarrier *barrier)
{
    const instruction *at = interp_code(m, t->position);
    mbarrier_user *user = interp_user_of(barrier, t);
    knowledge released = barrier->released;
    if (m->kernel.checks_scopes && at->flags & SYNC_WITHIN_BLOCK) {
        interp_clock_join(&m->clocks, &t->order->seen.of[SCOPED], released.of[SCOPED]);
        released.of[SCOPED] = barrier->near_released;
    }
    interp_learn(m, t, &released, at->flags & SYNC_ACQUIRES);
    user->generations_seen = barrier->generation;
    if (at->variant == TIRX_OP_MBARRIER_TEST)
        return;
    if (interp_tick(m) && barrier->generation)
        interp_capture(m, t, "waits for generation %" PRId64 " of %s", barrier->generation - 1, barrier->name);
    else if (interp_is_wanted(m))
        interp_capture(m, t, "waits on the new %s, to return at once,", barrier->name);
    user->use = user->wait = interp_event(m, t);
}

static void end_if_complete(machine *m, mbarrier *barrier, event last)
{
    interp_note_change(m);
    if (barrier->pending || barrier->expected != barrier->delivered)
        return;
    interp_check_lapping(m, barrier, last);
    barrier->generation++;
    barrier->arrivals[barrier->generation % KEPT_GENERATIONS].count = 0;
    barrier->pending = barrier->count;
    barrier->expected = barrier->delivered = 0;
    interp_assign(m, &barrier->released, &barrier->gathered);
    interp_clock_assign(&m->clocks, &barrier->near_released, barrier->near);
    m->generation_ended = true;
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank++) {
        thread *t = m->threads.items[barrier->home->first_slot + rank];
        if (t->state != THREAD_BLOCKED || t->order->awaited != barrier ||
            interp_code(m, t->position)->opcode != DO_MBARRIER)
            continue;
        pass_wait(m, t, barrier);
        t->state = THREAD_RUNNING;
        t->position++;
    }
}

static bool take_arrivals(machine *m, mbarrier *barrier, event arrival, int64_t count)
{
    if (count > barrier->pending) {
        interp_relate(m,
                      interp_misuse(m, arrival,
                                    "generation %" PRId64 " of `%s` can get more arrivals than the %" PRId64
                                    " it takes",
                                    barrier->generation, barrier->name, barrier->count),
                      barrier->init, NULL);
        return false;
    }
    const instruction *at = interp_code(m, arrival.position);
    if (at->variant == TIRX_OP_MBARRIER_ARRIVE || at->flags & SYNC_COUNTS)
        TIRX_ARENA_PUSH(&m->arena, barrier->arrivals[barrier->generation % KEPT_GENERATIONS], arrival);
    barrier->pending -= count;
    mbarrier_user *user = interp_user_of(barrier, interp_thread_of(m, arrival.actor));
    user->arrival = arrival;
    user->generation = barrier->generation;
    return true;
}

static bool expect(machine *m, thread *t, mbarrier *barrier, int64_t bytes)
{
    if (bytes >= 0 && bytes <= MAX_COUNT && barrier->expected + bytes - barrier->delivered <= MAX_COUNT) {
        barrier->expected += bytes;
        return true;
    }
    interp_misuse(m, interp_event(m, t), "`%s` can expect 0 to %d bytes at a time", barrier->name, MAX_COUNT);
    t->state = THREAD_STUCK;
    return false;
}

static void gather(machine *m, mbarrier *barrier, const thread *giver, const knowledge *given)
{
    interp_join(m, &barrier->gathered, given);
    if (giver->block == barrier->home)
        interp_clock_join(&m->clocks, &barrier->near, given->of[SCOPED]);
}

static void release(machine *m, const thread *t, const instruction *at, mbarrier *barrier)
{
    knowledge given = {0};
    (at->flags & SYNC_RELEASES ? interp_release_to
                               : interp_relax_to)(m, t, m->kernel.checks_scopes ? &given : &barrier->gathered);
    if (!m->kernel.checks_scopes)
        return;
    if (t->block != barrier->home && at->flags & SYNC_WITHIN_BLOCK)
        interp_clock_assign(&m->clocks, &given.of[SCOPED], t->order->fenced.of[SCOPED]);
    gather(m, barrier, t, &given);
    interp_clear(m, &given);
}

/* The bytes of a generation may come before it expects them. */
static void deliver(machine *m, thread *t, mbarrier *barrier, int64_t bytes)
{
    if (bytes < 0 || bytes > MAX_COUNT) {
        interp_misuse(m, interp_event(m, t), "`%s` can be given 0 to %d bytes at a time", barrier->name, MAX_COUNT);
        t->state = THREAD_STUCK;
        return;
    }
    barrier->delivered += bytes;
    interp_reach_to(m, t, &barrier->gathered);
    end_if_complete(m, barrier, interp_event(m, t));
}

static void arrive(machine *m, thread *t, const instruction *at, mbarrier *barrier)
{
    int64_t count = (int64_t)t->regs[at->b].bits;
    int64_t generation = barrier->generation;
    if (!check_count(m, t, count) || !expect(m, t, barrier, (int64_t)t->regs[at->c].bits))
        return;
    if (!take_arrivals(m, barrier, interp_event(m, t), count)) {
        t->state = THREAD_STUCK;
        return;
    }
    t->regs[at->out] = (value){.bits = (uint64_t)generation};
    release(m, t, at, barrier);
    end_if_complete(m, barrier, interp_event(m, t));
    if (barrier->generation != generation || interp_interleaves(m))
        t->turns = 0;
}

void interp_complete_on(machine *m, landing *done)
{
    mbarrier *barrier = done->barrier;
    barrier->in_flight--;
    if (done->delivery >= 0) {
        barrier->delivered += done->bytes;
        m->deliveries.items[done->delivery].landed = ++m->time;
        interp_clock_raise(&m->clocks, &barrier->gathered.of[BY_DELIVERY], barrier->id, m->time + 1);
        if (m->kernel.checks_scopes)
            interp_clock_raise(&m->clocks, &done->carried.of[SCOPED], interp_scoped_index(barrier->id, true),
                               m->time + 1);
    } else if (!take_arrivals(m, barrier, done->issue, 1)) {
        return;
    }
    gather(m, barrier, interp_thread_of(m, done->issue.actor), &done->carried);
    end_if_complete(m, barrier, done->issue);
}

/* A token is the number of its generation. */
static bool has_ended(machine *m, thread *t, const instruction *at, const mbarrier *barrier)
{
    int64_t phase = (int64_t)t->regs[at->b].bits;
    if (at->flags & SYNC_BY_PARITY)
        return (phase ^ barrier->generation) & 1;
    if (phase < 0 || phase > barrier->generation) {
        interp_cannot_vouch(m, at->node, "this token does not come from an arrival on this mbarrier");
        t->state = THREAD_STUCK;
    } else if (phase < barrier->generation - 1) {
        interp_misuse(m, interp_event(m, t),
                      "this wait is lapped: its token is of generation %" PRId64 ", and `%s` is in %" PRId64, phase,
                      barrier->name, barrier->generation);
    }
    return phase < barrier->generation;
}

static void wait_or_test(machine *m, thread *t, const instruction *at, mbarrier *barrier)
{
    bool tests = at->variant == TIRX_OP_MBARRIER_TEST;
    bool returns = has_ended(m, t, at, barrier);
    if (t->state == THREAD_STUCK)
        return;
    if (!tests && at->flags & SYNC_BY_PARITY)
        interp_check_parity(m, t, barrier, barrier->generation - returns);
    interp_locate(m, t, &t->last_wait);
    t->order->awaited = barrier;
    if (tests)
        t->regs[at->out] = (value){.bits = returns};
    if (returns) {
        pass_wait(m, t, barrier);
    } else if (tests) {
        t->poll.position = t->position;
        t->poll.time = m->time;
        t->order->tested = barrier;
        m->polled = true;
        t->turns = 0;
    } else {
        t->state = THREAD_BLOCKED;
    }
}

static void capture(machine *m, const thread *t, const instruction *at)
{
    static const char *const verbs[] = {"initializes", "invalidates", "expects bytes on",        "arrives on",
                                        "waits on",    "tests",       "has its copies arrive on"};
    const char *verb = at->variant == TIRX_OP_TMEM_COMMIT        ? "has its `tcgen05` work arrive on"
                       : at->variant == TIRX_OP_MBARRIER_DELIVER ? "delivers bytes to"
                                                                 : verbs[at->variant - TIRX_OP_MBARRIER_INIT];
    interp_capture(m, t, "%s %s", verb, interp_mbarrier_text(m, t, at->words, interp_place_of(m, t->regs[at->a])));
}

void interp_use_mbarrier(machine *m, thread *t, const instruction *at)
{
    if (!interp_can_follow(m, t, interp_merge(t->regs[at->b].taint, t->regs[at->c].taint), USE_BARRIER))
        return;
    if (interp_tick(m))
        capture(m, t, at);
    if (at->variant == TIRX_OP_MBARRIER_INIT) {
        initialize(m, t, at);
        return;
    }
    mbarrier *barrier = interp_find_mbarrier(m, t, t->regs[at->a], at->words);
    if (!barrier)
        return;
    switch (at->variant) {
    case TIRX_OP_MBARRIER_INVALIDATE:
        invalidate(m, t, barrier, t->regs[at->a]);
        break;
    case TIRX_OP_MBARRIER_EXPECT:
        interp_reach_to(m, t, &barrier->gathered);
        if (expect(m, t, barrier, (int64_t)t->regs[at->c].bits))
            end_if_complete(m, barrier, interp_event(m, t));
        break;
    case TIRX_OP_MBARRIER_ARRIVE:
        arrive(m, t, at, barrier);
        break;
    case TIRX_OP_COPIES_ARRIVE:
        barrier->pending += !(at->flags & SYNC_COUNTS);
        interp_send_arrival(m, t, barrier);
        break;
    case TIRX_OP_MBARRIER_DELIVER:
        deliver(m, t, barrier, (int64_t)t->regs[at->c].bits);
        break;
    case TIRX_OP_TMEM_COMMIT:
        interp_send_commit(m, t, barrier);
        break;
    default:
        wait_or_test(m, t, at, barrier);
    }
}
