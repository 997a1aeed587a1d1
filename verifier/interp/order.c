/* Happens-before by vector clocks, for launches in which more than barriers of whole groups orders threads. */
#include "order.h"

#include "tirx/ptx.h"
#include "tirx/target.h"

bool interp_needs_clocks(const launch *kernel)
{
    return kernel->has_split_barriers || kernel->has_lane_barriers || kernel->has_copies ||
           (kernel->has_fences && kernel->observes_atomics);
}

void interp_join(machine *m, knowledge *known, const knowledge *other)
{
    for (int which = 0; which < CLOCKS; which++)
        if (other->of[which] && other->of[which] != known->of[which])
            interp_clock_join(&m->clocks, &known->of[which], other->of[which]);
}

void interp_assign(machine *m, knowledge *known, const knowledge *other)
{
    for (int which = 0; which < CLOCKS; which++)
        if (known->of[which] != other->of[which])
            interp_clock_assign(&m->clocks, &known->of[which], other->of[which]);
}

void interp_clear(machine *m, knowledge *known)
{
    interp_assign(m, known, &(knowledge){0});
}

void interp_start_block_order(machine *m, block *home)
{
    if (!home->order)
        home->order = interp_hold(m, sizeof(block_order));
    home->order->mbarriers = NULL;
    home->order->refusal = 0;
    interp_clear(m, &home->order->fenced);
    interp_clear(m, &home->order->seen);
}

void interp_start_order(machine *m, thread *t)
{
    if (!t->kept_order) {
        size_t ring = sizeof(uint64_t) * ((size_t)m->program->most_pending + 1);
        t->kept_order = interp_hold(m, sizeof(thread_order));
        t->kept_order->async.commits = interp_hold(m, ring);
        t->kept_order->bulk.commits = interp_hold(m, ring);
        t->kept_order->products.commits = interp_hold(m, ring);
    }
    thread_order *order = t->order = t->kept_order;
    knowledge *held[] = {&order->known,   &order->fenced,       &order->seen,     &order->marked,
                         &order->sampled, &order->before_cores, &order->inherited};
    for (size_t i = 0; i < TIRX_COUNT(held); i++)
        interp_clear(m, held[i]);
    *order = (thread_order){.async.commits = order->async.commits,
                            .bulk.commits = order->bulk.commits,
                            .products.commits = order->products.commits,
                            .visits = order->visits};
    for (int rank = 0; order->visits && rank < TIRX_CUDA_MAX_CLUSTER_BLOCKS; rank++)
        order->visits[rank] = (visit){0};
}

static void join_loosely(machine *m, knowledge *known, const knowledge *other)
{
    for (int which = LOOSE_FIRST; which < LOOSE_END; which++)
        if (other->of[which] && other->of[which] != known->of[which])
            interp_clock_join(&m->clocks, &known->of[which], other->of[which]);
}

void interp_reach_to(machine *m, const thread *t, knowledge *into)
{
    if (!m->kernel.at->launch->has_split_barriers)
        return;
    join_loosely(m, into, &t->order->known);
    if (m->kernel.at->launch->reaches_blocks)
        interp_clock_join(&m->clocks, &into->of[LANDED], t->order->known.of[BY_DELIVERY]);
    interp_clock_raise(&m->clocks, &into->of[REACHED], t->actor, m->time + 1);
}

void interp_release_to(machine *m, const thread *t, knowledge *into)
{
    interp_join(m, into, &t->order->known);
    interp_clock_raise(&m->clocks, &into->of[BY_THREAD], t->actor, m->time + 1);
    if (m->kernel.checks_scopes)
        interp_clock_raise(&m->clocks, &into->of[SCOPED], interp_scoped_index(t->actor, false), m->time + 1);
    interp_reach_to(m, t, into);
}

void interp_relax_to(machine *m, const thread *t, knowledge *into)
{
    interp_join(m, into, &t->order->fenced);
    interp_reach_to(m, t, into);
}

void interp_learn(machine *m, thread *t, const knowledge *from, bool acquires)
{
    interp_join(m, acquires ? &t->order->known : &t->order->seen, from);
    if (!acquires)
        join_loosely(m, &t->order->known, from);
}

bool interp_includes(const machine *m, const knowledge *known, const record *past)
{
    if (past->by != BY_DELIVERY)
        return past->time < interp_clock_time(known->of[past->by], past->actor);
    const delivery *sent = &m->deliveries.items[past->actor];
    return sent->landed && sent->landed < interp_clock_time(known->of[BY_DELIVERY], sent->barrier->id);
}

bool interp_has_reached(const knowledge *known, event past)
{
    return past.time < interp_clock_time(known->of[REACHED], past.actor);
}

bool interp_is_fenced(const machine *m, const thread *t, const root *owner, const record *past)
{
    if (past->by == BY_DELIVERY) {
        const delivery *sent = &m->deliveries.items[past->actor];
        return sent->landed < interp_clock_time(t->order->known.of[FENCED_DELIVERY], sent->barrier->id);
    }
    int which = interp_is_shared(owner->storage) ? FENCED_SHARED : FENCED_GLOBAL;
    which = past->by == BY_ASYNC_COPY ? FENCED_ASYNC_COPY : which;
    return past->time < interp_clock_time(t->order->known.of[which], past->actor);
}

void interp_share(machine *m, group members, uint32_t lanes, bool orders)
{
    if (!m->kernel.keeps_clocks || (!orders && !m->kernel.at->launch->has_split_barriers))
        return;
    knowledge all = {0};
    for (uint32_t i = 0; i < members.count; i++) {
        const thread *t = m->threads.items[members.first + i];
        if (lanes >> i % WARP_SIZE & 1)
            (orders && t->state == THREAD_WAITING ? interp_release_to : interp_reach_to)(m, t, &all);
    }
    for (uint32_t i = 0; i < members.count; i++) {
        thread *t = m->threads.items[members.first + i];
        if (t->state != THREAD_WAITING || !(lanes >> i % WARP_SIZE & 1))
            continue;
        for (int which = orders ? 0 : LOOSE_FIRST; which < (orders ? CLOCKS : LOOSE_END); which++)
            if (t->order->known.of[which] != all.of[which])
                interp_clock_assign(&m->clocks, &t->order->known.of[which], all.of[which]);
    }
    interp_clear(m, &all);
}

void interp_tell_lanes(machine *m, group warp, int which, uint32_t actor, uint64_t time)
{
    vector_clock **first = &m->threads.items[warp.first]->order->known.of[which];
    vector_clock *before = NULL;
    interp_clock_assign(&m->clocks, &before, *first);
    interp_clock_raise(&m->clocks, first, actor, time);
    for (uint32_t lane = 1; lane < warp.count; lane++) {
        vector_clock **own = &m->threads.items[warp.first + lane]->order->known.of[which];
        if (*own == before)
            interp_clock_assign(&m->clocks, own, *first);
        else
            interp_clock_raise(&m->clocks, own, actor, time);
    }
    interp_clock_assign(&m->clocks, &before, NULL);
}

static void fence_space(machine *m, const thread *t, int which)
{
    vector_clock **of = t->order->known.of;
    interp_clock_join(&m->clocks, &of[which], of[BY_THREAD]);
    interp_clock_raise(&m->clocks, &of[which], t->actor, m->time + 1);
    if (which == FENCED_SHARED)
        interp_clock_join(&m->clocks, &of[FENCED_ASYNC_COPY], of[BY_ASYNC_COPY]);
    if (which == FENCED_SHARED && m->kernel.at->launch->has_async_stores)
        interp_clock_join(&m->clocks, &of[FENCED_DELIVERY], of[BY_DELIVERY]);
}

static void fence_cores(machine *m, const thread *t, bool is_after)
{
    vector_clock **of = t->order->known.of;
    if (is_after) {
        interp_clock_assign(&m->clocks, &t->order->before_cores.of[BY_CORE], of[BY_CORE]);
        interp_clock_assign(&m->clocks, &t->order->before_cores.of[PASSED], of[PASSED]);
        return;
    }
    if (t->order->has_core_work)
        interp_clock_raise(&m->clocks, &of[PASSED], interp_passed_index(t->actor, false), m->time + 1);
    if (m->input->strict_ptx)
        interp_clock_raise(&m->clocks, &of[PASSED], interp_passed_index(interp_warp_actor(t), true), m->time + 1);
}

/* Full fences are in one total order, so two of them synchronize even if barriers lead from one to an atomic in another
 * thread, and from an atomic to the other. Those paths are not followed: any thread of the block may make the atomic.
 */
static void fence_fully(machine *m, const thread *t)
{
    interp_join(m, &t->order->known, &t->block->order->seen);
    if (m->kernel.at->launch->observes_atomics)
        interp_release_to(m, t, &t->block->order->fenced);
}

/* A fence that marks an access does not say on which side that lies, so it serves both. */
static void fence_order(machine *m, const thread *t, uint32_t flags)
{
    thread_order *order = t->order;
    if (flags & SYNC_ACQUIRES)
        interp_join(m, &order->known, &order->seen);
    if (flags & SYNC_ACQUIRES && flags & SYNC_RELEASES)
        fence_fully(m, t);
    if (flags & SYNC_RELEASES)
        interp_release_to(m, t, &order->fenced);
    if (flags & SYNC_OF_ACCESS) {
        interp_join(m, &order->known, &order->sampled);
        interp_release_to(m, t, &order->marked);
    }
}

void interp_fence(machine *m, thread *t, const instruction *at)
{
    if (at->variant == TIRX_OP_AWAIT_LAUNCHES)
        t->block->has_awaited = true;
    if (!t->order || at->variant == TIRX_OP_AWAIT_LAUNCHES)
        return;
    if (at->variant == TIRX_OP_TMEM_FENCE) {
        fence_cores(m, t, at->flags & SYNC_ACQUIRES);
        return;
    }
    if (at->variant != TIRX_OP_PROXY_FENCE && at->variant != TIRX_OP_INIT_FENCE) {
        fence_order(m, t, at->flags);
        return;
    }
    if (at->flags & TIRX_FENCE_SHARED)
        fence_space(m, t, FENCED_SHARED);
    if (at->flags & TIRX_FENCE_GLOBAL)
        fence_space(m, t, FENCED_GLOBAL);
    if (at->variant == TIRX_OP_INIT_FENCE)
        fence_space(m, t, PUBLISHED);
    interp_fence_inits(m, t);
}

page_sync *interp_sync_of(machine *m, place where)
{
    page *part = interp_page(m, where.root, where.offset);
    if (!part->sync)
        part->sync = interp_hold(m, sizeof(page_sync));
    return part->sync;
}

static flag *flag_at(machine *m, place where)
{
    flag **word = &interp_sync_of(m, where)->flags[where.offset % PAGE_BYTES / FLAG_BYTES];
    if (!*word)
        *word = interp_hold(m, sizeof(flag));
    if ((*word)->birth != where.root->birth)
        interp_clear(m, &(*word)->released);
    (*word)->birth = where.root->birth;
    return *word;
}

/* Every atomic write continues the release sequences before it. A strong store would end them, but to order too much
 * can only hide a race. */
void interp_pass_flag(machine *m, thread *t, place where, bool writes)
{
    thread_order *order = t->order;
    if (where.root->storage->is_observed || m->program->observes_anything) {
        knowledge *released = &flag_at(m, where)->released;
        interp_assign(m, &order->sampled, released);
        interp_learn(m, t, released, false);
        interp_join(m, &t->block->order->seen, released);
        if (writes) {
            interp_join(m, released, &t->block->order->fenced);
            interp_join(m, released, &order->marked);
            interp_relax_to(m, t, released);
        }
    }
    interp_clear(m, &order->marked);
}
