/* Barriers and collectives: who must arrive, and what a barrier orders. */
#include "order.h"

#include <inttypes.h>

void interp_locate(const machine *m, const thread *t, instance *where)
{
    where->position = t->position;
    for (const loop *outer = interp_code(m, t->position)->loop; outer; outer = outer->parent)
        where->iterations[outer->depth - 1] = (int64_t)t->regs[outer->state + LOOP_ITERATION].bits;
}

static int compare_iterations(const machine *m, const instance *a, const instance *b)
{
    const loop *left = interp_code(m, a->position)->loop;
    const loop *right = interp_code(m, b->position)->loop;
    while (left && right && left != right) {
        if (left->depth >= right->depth)
            left = left->parent;
        else
            right = right->parent;
    }
    for (int depth = 0; left && right && depth < left->depth; depth++)
        if (a->iterations[depth] != b->iterations[depth])
            return a->iterations[depth] < b->iterations[depth] ? -1 : 1;
    return 0;
}

int interp_compare_instances(const machine *m, const instance *a, const instance *b)
{
    int order = compare_iterations(m, a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static const instruction *site_of(const machine *m, const thread *t)
{
    return interp_code(m, t->position);
}

static group_level level_of(const instruction *at)
{
    return at->opcode == DO_BARRIER ? (group_level)at->b : LEVEL_WARP;
}

static bool is_leap(const instruction *at)
{
    return at->opcode == DO_BARRIER && at->variant == LEAP_BARRIER;
}

/* The lanes of a warp meet at it, from whichever sites, before named.c counts them. */
static bool is_named(const instruction *at)
{
    return at->opcode == DO_BARRIER && at->variant == TIRX_OP_NAMED_BARRIER;
}

static bool is_for_one_warp(const instruction *at)
{
    return level_of(at) == LEVEL_WARP && !is_named(at);
}

/* The operand that all who meet must agree on: a lane mask, or a barrier's id. */
static value key_of(const machine *m, const thread *t)
{
    const instruction *at = site_of(m, t);
    if (at->opcode == DO_COLLECTIVE)
        return t->regs[at->mask];
    return at->variant == TIRX_OP_WARPGROUP_SYNC || is_named(at) ? t->regs[at->a] : (value){.bits = UINT32_MAX};
}

static bool waits_with(const machine *m, const thread *waiter, const thread *other)
{
    if (other->state != THREAD_WAITING || key_of(m, waiter).bits != key_of(m, other).bits)
        return false;
    const instruction *here = site_of(m, waiter), *there = site_of(m, other);
    if (is_named(here) && is_named(there))
        return true;
    return here == there && !compare_iterations(m, &waiter->waiting, &other->waiting);
}

static bool is_awaited(const machine *m, const thread *waiter, const thread *other)
{
    return site_of(m, waiter)->opcode != DO_COLLECTIVE || key_of(m, waiter).bits >> other->rank % WARP_SIZE & 1;
}

static const char *waiting_text(machine *m, const thread *t, bool with_key)
{
    uint64_t key = key_of(m, t).bits;
    if (!with_key)
        return "waits here";
    if (site_of(m, t)->opcode == DO_COLLECTIVE)
        return tirx_arena_printf(&m->arena, "waits here with the mask 0x%08" PRIx64, key);
    return tirx_arena_printf(&m->arena, "waits here with the id %" PRId64, (int64_t)key);
}

static draft *draft_divergence(machine *m, const thread *waiter, bool with_key)
{
    static const char *const members[LEVEL_COUNT] = {"lanes of the warp", "threads of the warpgroup",
                                                     "threads of the block", "threads of the cluster",
                                                     "threads of the grid"};
    const instruction *at = site_of(m, waiter);
    draft *found = interp_draft(m, TIRX_RULE_BARRIER_DIVERGENCE, at, NULL);
    if (!found)
        return NULL;
    const char *who = members[waiter->state == THREAD_BLOCKED ? LEVEL_BLOCK : level_of(at)];
    const char *what = at->opcode != DO_BARRIER ? "warp operation" : interp_is_joint(at) ? "`wgmma`" : "barrier";
    found->message = with_key ? tirx_arena_printf(&m->arena, "the %s disagree about this %s's %s", who, what,
                                                  at->opcode == DO_BARRIER ? "id" : "mask")
                              : tirx_arena_printf(&m->arena, "only some %s reach this %s", who, what);
    found->primary = interp_now(m, waiter, "%s", waiting_text(m, waiter, with_key));
    return found;
}

void interp_arrive(machine *m, thread *t, const instruction *at)
{
    t->state = THREAD_STUCK;
    if (!interp_can_use(m, t, key_of(m, t).taint, USE_LANE))
        return;
    if (!is_awaited(m, t, t)) {
        draft *found = draft_divergence(m, t, true);
        if (found)
            found->message = "a lane takes part in a warp operation whose mask leaves it out";
        return;
    }
    if (level_of(at) == LEVEL_GRID && !m->kernel.values[LAUNCH_COOPERATIVE]) {
        if (is_leap(at))
            interp_doubt(m, interp_taint_of_shortcut(at->loop->shortcut));
        else
            interp_report_launch(m, t, "a barrier across the grid needs a launch with `cooperative=True`");
        return;
    }
    t->state = THREAD_WAITING;
    interp_locate(m, t, &t->waiting);
}

/* Whether a thread that has exited came to `last` after it parted from the waiter. */
static bool synchronized_since(const machine *m, const thread *waiter, const instance *last)
{
    if (last->position < 0)
        return false;
    if (interp_compare_instances(m, last, &waiter->waiting) >= 0)
        return true;
    TIRX_EACH (i, m->program->forks) {
        fork_arms arms = m->program->forks.items[i];
        if (last->position >= arms.first && last->position < arms.second && waiter->position >= arms.second &&
            waiter->position < arms.end)
            return !compare_iterations(m, last, &waiter->waiting);
    }
    return false;
}

static bool has_live_member(const machine *m, group members)
{
    for (uint32_t i = 0; i < members.count; i++)
        if (m->threads.items[members.first + i]->state != THREAD_EXITED)
            return true;
    return false;
}

bool interp_excuse(machine *m, const thread *waiter, const thread *gone)
{
    const instruction *at = site_of(m, waiter);
    if (is_leap(at))
        return true;
    bool returned = site_of(m, gone)->variant;
    bool is_of_warp = is_for_one_warp(at);
    /* What a warp did by itself before all of it left has held nobody up. */
    const instance *last =
        has_live_member(m, interp_group_of(m, gone, LEVEL_WARP)) ? &gone->last_sync : &gone->last_wide_sync;
    bool synchronized =
        synchronized_since(m, waiter, last) || (is_of_warp && synchronized_since(m, waiter, &gone->last_wait));
    if (synchronized || at->variant == TIRX_OP_REQUIRE_WARP || interp_is_joint(at) || (!returned && !is_of_warp)) {
        draft *found = draft_divergence(m, waiter, false);
        if (found && returned)
            found->other =
                interp_now(m, gone, "skips it%s and returns here", synchronized ? ", synchronizes elsewhere" : "");
        else if (found)
            found->other = interp_now(m, gone, "skips it and runs to the end of this kernel");
        return false;
    }
    draft *found = is_of_warp ? NULL : interp_draft(m, TIRX_RULE_EXIT_BEFORE_BARRIER, site_of(m, gone), NULL);
    if (found) {
        found->message =
            "some threads return while others go on to a barrier, which orders nothing for those that left";
        found->primary = interp_now(m, gone, "returns");
        found->other = interp_now(m, waiter, "waits here");
    }
    return true;
}

/* What a thread did before it exited is passed on only as far as a live thread already knew of it. */
static void pass_on_from_exited(machine *m, group all, group_level level)
{
    for (group_level inner = 0; inner < level; inner++) {
        for (uint32_t slot = all.first; slot < all.first + all.count;) {
            group part = interp_group_of(m, m->threads.items[slot], inner);
            bool is_known = has_live_member(m, part);
            for (; slot < part.first + part.count; slot++) {
                uint64_t *published = m->threads.items[slot]->published;
                if (is_known && published[inner + 1] < published[inner])
                    published[inner + 1] = published[inner];
            }
        }
    }
}

/* The hardware counts arrivals on an id without asking which warpgroup they come from. The run goes on as if each
 * kept to itself, which can happen, but it cannot vouch for the other schedules. */
static void note_named_barrier(machine *m, const thread *waiter, group members)
{
    uint64_t id = key_of(m, waiter).bits;
    int warpgroup = waiter->rank / WARPGROUP_SIZE + 1;
    int *user = &waiter->block->barrier_users[id % NAMED_BARRIERS];
    if (id >= NAMED_BARRIERS || members.count < WARPGROUP_SIZE || (*user && *user != warpgroup))
        interp_cannot_vouch(
            m, site_of(m, waiter)->node,
            "a warpgroup barrier is modelled only for 128 threads with an id below 16 that no others use");
    *user = warpgroup;
}

static value vote(const machine *m, const instruction *at, group members)
{
    bool needs_all = at->variant == TIRX_OP_SYNCTHREADS_AND;
    value result = {.bits = needs_all};
    for (uint32_t i = 0; i < members.count; i++) {
        const thread *t = m->threads.items[members.first + i];
        if (t->state != THREAD_WAITING)
            continue;
        result.bits = needs_all ? result.bits && t->regs[at->a].bits : result.bits || t->regs[at->a].bits;
        result.taint = interp_merge(result.taint, t->regs[at->a].taint);
    }
    return result;
}

static void pass_barrier(machine *m, const thread *waiter, group members, bool some_exited)
{
    const instruction *at = site_of(m, waiter);
    group_level level = level_of(at);
    bool votes = at->variant == TIRX_OP_SYNCTHREADS_AND || at->variant == TIRX_OP_SYNCTHREADS_OR;
    value result = votes ? vote(m, at, members) : (value){0};
    if (at->variant == TIRX_OP_WARPGROUP_SYNC)
        note_named_barrier(m, waiter, members);
    interp_share(m, members, UINT32_MAX, true);
    if (some_exited)
        pass_on_from_exited(m, members, level);
    for (uint32_t i = 0; i < members.count; i++) {
        thread *t = m->threads.items[members.first + i];
        for (int id = 0; level >= LEVEL_BLOCK && t->rank == 0 && id < NAMED_BARRIERS; id++)
            t->block->barrier_users[id] = 0;
        if (t->state != THREAD_WAITING)
            continue;
        for (group_level inner = 0; inner <= level; inner++)
            t->published[inner] = m->time + 1;
        if (votes)
            t->regs[at->out] = result;
    }
}

void interp_resume(const machine *m, thread *t)
{
    if (!is_leap(site_of(m, t))) {
        instance spare = t->last_sync;
        t->last_sync = t->waiting;
        t->waiting = spare;
        if (!is_for_one_warp(site_of(m, t)))
            interp_locate(m, t, &t->last_wide_sync);
    }
    t->state = THREAD_RUNNING;
    t->position++;
}

static bool have_all_arrived(const machine *m, const thread *waiter, group members)
{
    for (uint32_t i = 0; i < members.count; i++) {
        const thread *t = m->threads.items[members.first + i];
        if (t->state != THREAD_EXITED && is_awaited(m, waiter, t) && !waits_with(m, waiter, t))
            return false;
    }
    return true;
}

static void pass_lanes(machine *m, const thread *waiter, group warp, uint32_t lanes)
{
    if (m->kernel.keeps_clocks)
        interp_share(m, warp, lanes, true);
    else
        pass_barrier(m, waiter, warp, false);
}

/* Whether the warp or the warpgroup has all its threads. If not, it reports that. */
static bool require_whole(machine *m, const thread *waiter, group members)
{
    bool is_warp = level_of(site_of(m, waiter)) == LEVEL_WARP;
    bool is_whole = members.count == (is_warp ? WARP_SIZE : WARPGROUP_SIZE);
    draft *found = is_whole ? NULL : draft_divergence(m, waiter, false);
    if (found)
        found->message =
            tirx_arena_printf(&m->arena, "this instruction needs %s has %u",
                              is_warp ? "32 lanes, but the warp" : "128 threads, but the warpgroup", members.count);
    return is_whole;
}

static void meet(machine *m, const thread *waiter, group members)
{
    const instruction *at = site_of(m, waiter);
    uint32_t lanes = at->opcode == DO_COLLECTIVE ? (uint32_t)key_of(m, waiter).bits : UINT32_MAX;
    uint32_t active = 0;
    bool some_exited = false;
    bool is_sound = true;
    for (uint32_t i = 0; i < members.count && is_sound; i++) {
        const thread *t = m->threads.items[members.first + i];
        bool is_missed = t->state == THREAD_EXITED && is_awaited(m, waiter, t);
        is_sound = !is_missed || interp_excuse(m, waiter, t);
        some_exited |= is_missed;
        active |= t->state == THREAD_WAITING ? UINT32_C(1) << i % WARP_SIZE : 0;
    }
    if (is_sound && is_named(at)) {
        interp_arrive_named(m, waiter, members);
        return;
    }
    is_sound = is_sound && (!interp_is_joint(at) || require_whole(m, waiter, members));
    if (is_sound && at->opcode == DO_COLLECTIVE)
        interp_share(m, members, lanes, false);
    if (is_sound && interp_is_joint(at))
        interp_act_jointly(m, at, members);
    else if (is_sound && at->opcode == DO_BARRIER)
        pass_barrier(m, waiter, members, some_exited);
    else if (is_sound && at->variant == TIRX_OP_LANES_SYNC)
        pass_lanes(m, waiter, members, lanes);
    else if (is_sound && at->variant == TIRX_OP_REQUIRE_WARP)
        require_whole(m, waiter, members);
    else if (is_sound)
        interp_exchange(m, at, members, active & lanes);
    m->kernel.is_incomplete |= !is_sound;
    for (uint32_t i = 0; i < members.count; i++) {
        thread *t = m->threads.items[members.first + i];
        if (t->state != THREAD_WAITING || !(lanes >> i % WARP_SIZE & 1))
            continue;
        if (is_sound)
            interp_resume(m, t);
        else
            t->state = THREAD_STUCK;
    }
}

bool interp_release(machine *m)
{
    bool released = false;
    uint32_t examined[LEVEL_COUNT] = {0};
    const thread *held = NULL; /* The latest whose group is not complete. */
    for (uint32_t slot = 0; slot < m->kernel.resident && !m->stopped; slot++) {
        const thread *waiter = m->threads.items[slot];
        if (waiter->state != THREAD_WAITING || slot < examined[level_of(site_of(m, waiter))])
            continue;
        const instruction *at = site_of(m, waiter);
        group members = interp_group_of(m, waiter, level_of(at));
        /* Only with masks can one part of a group go on while another waits. */
        if (at->opcode == DO_BARRIER && level_of(at) != LEVEL_WARP)
            examined[level_of(at)] = members.first + members.count;
        if (held && held->slot >= members.first && waits_with(m, waiter, held))
            continue;
        held = have_all_arrived(m, waiter, members) ? NULL : waiter;
        if (!held) {
            meet(m, waiter, members);
            released = true;
        }
    }
    released |= m->kernel.stalled && interp_release_stalled(m);
    released |= m->kernel.at->launch->has_cluster_arrivals && interp_release_clusters(m);
    return (m->kernel.at->launch->has_split_barriers && interp_release_named(m)) || released;
}

/* A thread that waits at a later instance has gone around the waiter's for good. */
static bool explain_wait(machine *m, const thread *waiter)
{
    const instruction *at = site_of(m, waiter);
    group members = interp_group_of(m, waiter, level_of(at));
    bool is_explained = false;
    for (uint32_t i = 0; i < members.count; i++) {
        const thread *other = m->threads.items[members.first + i];
        if (other->state != THREAD_WAITING || !is_awaited(m, waiter, other) || waits_with(m, waiter, other))
            continue;
        const instruction *leap = is_leap(at) ? at : site_of(m, other);
        int order = interp_compare_instances(m, &waiter->waiting, &other->waiting);
        if (is_leap(leap)) {
            interp_doubt(m, interp_taint_of_shortcut(leap->loop->shortcut));
            is_explained = true;
        } else if (order <= 0) {
            draft *found = draft_divergence(m, waiter, order == 0);
            if (found)
                found->other =
                    interp_now(m, other, "%s%s", order ? "skips it and " : "", waiting_text(m, other, !order));
            return true;
        }
    }
    return is_explained;
}

bool interp_report_divergence(machine *m)
{
    bool is_explained = false;
    for (uint32_t first = 0; first < m->kernel.resident; first += m->kernel.block_threads) {
        const thread *earliest = NULL;
        for (uint32_t slot = first; slot < first + m->kernel.block_threads; slot++) {
            const thread *t = m->threads.items[slot];
            if (t->state == THREAD_WAITING &&
                (!earliest || interp_compare_instances(m, &t->waiting, &earliest->waiting) < 0))
                earliest = t;
        }
        if (earliest) {
            m->kernel.is_incomplete = true;
            is_explained |= explain_wait(m, earliest);
        }
    }
    return is_explained;
}
