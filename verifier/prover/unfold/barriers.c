/* The barriers of a block and of the cluster, at which whole warps arrive. */
#include "unfolder.h"

enum { GROUP_WARPS = WARPGROUP_SIZE / WARP_SIZE };
enum { WAITS = 1, MAY_LEAVE }; /* The stages of a barrier. */

void uf_end_generation(uf_unfolder *u, uf_barrier *barrier)
{
    barrier->ended++;
    uf_note(&barrier->gathered, (uf_stamp){barrier->agent, barrier->ended, 1}, true);
    uf_join(u, &barrier->passed, &barrier->gathered);
    barrier->pending = barrier->count;
    barrier->members.count = 0;
}

static bool is_member(const uf_barrier *barrier, const uf_warp *w)
{
    TIRX_EACH (i, barrier->members)
        if (barrier->members.items[i] == w)
            return true;
    return false;
}

/* Other warps may meet at a named barrier next, so its waiters learn what it has at once, and it keeps nothing. */
static void end_generation(uf_unfolder *u, uf_barrier *barrier)
{
    uf_warp *current = u->warp;
    uf_end_generation(u, barrier);
    if (!barrier->block)
        return;
    for (int i = 0; i < u->warps; i++) {
        uf_warp *w = u->warp = &barrier->block->warps[i];
        if (w->stage != WAITS || w->awaited.first != barrier->agent)
            continue;
        uf_acquire(u, uf_with_elected(w->exists), &barrier->passed, true);
        w->stage = MAY_LEAVE;
    }
    u->warp = current;
    uf_clock_free(&barrier->gathered);
    uf_clock_free(&barrier->passed);
}

/* Whether a warp that has returned met no other warps after it had parted from one that is at a barrier. */
static bool has_left_quietly(const uf_warp *gone, const uf_warp *member)
{
    return gone->synchronized_at == member->synchronized_at ||
           (!member->depth && gone->synchronized_at <= member->next);
}

/* The split barrier of the cluster does without any warp that has exited, and the others without one that has returned
 * early. */
static void end_if_complete(uf_unfolder *u, uf_barrier *barrier)
{
    if (!barrier->members.count)
        return;
    if (barrier->count) {
        if ((int64_t)barrier->members.count == barrier->count)
            end_generation(u, barrier);
        return;
    }
    bool lacks_some = false, have_diverged = false;
    for (int i = 0; i < (barrier->block ? 1 : u->blocks) * u->warps; i++) {
        const uf_warp *w = &(barrier->block ? barrier->block : &u->run.blocks[i / u->warps])->warps[i % u->warps];
        if (is_member(barrier, w))
            continue;
        if (!w->has_ended || (barrier->site && !w->has_returned))
            return;
        lacks_some = true;
        have_diverged |= !has_left_quietly(w, barrier->members.items[0]);
    }
    if (lacks_some && barrier->site) {
        const uf_instruction *at = u->at;
        u->at = barrier->site;
        uf_fail(u, have_diverged ? TIRX_RULE_BARRIER_DIVERGENCE : TIRX_RULE_EXIT_BEFORE_BARRIER, NULL,
                "no thread returns before this barrier");
        u->at = at;
    }
    end_generation(u, barrier);
}

void uf_leave_barriers(uf_unfolder *u)
{
    for (int id = 0; id < UF_NAMED_BARRIERS; id++)
        end_if_complete(u, &u->warp->block->named[id]);
    end_if_complete(u, u->run.cluster);
}

bool uf_is_at_same_instance(const uf_warp *a, const uf_warp *b)
{
    bool is_same = a->next == b->next;
    for (size_t i = 0; is_same && i < a->depth; i++)
        is_same = a->frames[i].rounds == b->frames[i].rounds;
    return is_same;
}

static bool takes_one_site(const uf_instruction *at)
{
    return at && at->op != TIRX_OP_NAMED_BARRIER;
}

/* Whether the whole warp is here. A failure if only a part is. */
static bool is_whole(uf_unfolder *u)
{
    uf_seats here = uf_actors(u);
    return here && (here == u->warp->exists ||
                    uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, "all lanes of a warp reach this barrier together"));
}

/* `count` is in warps, and 0 for all. `site` is NULL at the split barrier of the cluster. An arrival must follow the
 * end of the generation before, or another schedule would count it in that one. */
static bool arrive(uf_unfolder *u, uf_barrier *barrier, int64_t count, const uf_instruction *site, bool releases)
{
    uf_warp *w = u->warp;
    uf_seats seats = uf_with_elected(w->exists);
    if (!barrier->agent) {
        barrier->agent = uf_agents_new(u, 1);
        uf_keep_clock(u, &barrier->gathered);
        uf_keep_clock(u, &barrier->passed);
    }
    const uf_warp *first = barrier->members.count ? barrier->members.items[0] : NULL;
    bool repeats = is_member(barrier, w);
    if (repeats && count && w->stage == WAITS)
        uf_assume(u, UF_WARP_COUNTS_TWICE);
    else if (repeats)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "no warp arrives twice in this generation");
    if (uf_known_time(u, seats, barrier->agent) < barrier->ended)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "this arrival follows the end of the generation before it");
    if (first && (barrier->count != count || !barrier->site != !site))
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, barrier->site, "the warps that meet here give the same count");
    if (first && site && (takes_one_site(site) || takes_one_site(barrier->site)) &&
        (barrier->site != site || !uf_is_at_same_instance(first, w) ||
         (site->op == TIRX_OP_WARPGROUP_SYNC && first->number / GROUP_WARPS != w->number / GROUP_WARPS)))
        return uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, barrier->site, "the threads that meet here are at one barrier");
    barrier->count = count;
    barrier->site = site;
    TIRX_ARENA_PUSH(&u->run.arena, barrier->members, w);
    uf_release(u, seats, &barrier->gathered, releases);
    w->awaited = uf_end_of(barrier);
    end_if_complete(u, barrier);
    return true;
}

static sym_int uniform_number(uf_unfolder *u, size_t operand)
{
    const uf_lanes *lanes = uf_use(u, operand);
    sym_int number = uf_number(u, operand, 0);
    UF_EACH_SEAT (lane, lanes->is_uniform ? 0 : u->warp->exists)
        if (uf_number(u, operand, lane) != number)
            uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, "the lanes of a warp give the same barrier id and count");
    return number;
}

bool uf_block_barrier(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    tirx_op_id op = u->at->op;
    if (w->stage == MAY_LEAVE)
        w->synchronized_at = w->next + 1;
    if (w->stage)
        return w->stage == MAY_LEAVE;
    if (!is_whole(u))
        return true;
    bool is_for_all = op == TIRX_OP_CTA_SYNC || op == TIRX_OP_STORAGE_SYNC;
    sym_int id = is_for_all ? 0 : uniform_number(u, 0);
    sym_int threads = is_for_all ? 0 : op == TIRX_OP_WARPGROUP_SYNC ? WARPGROUP_SIZE : uniform_number(u, 1);
    if (id < 0 || id >= UF_NAMED_BARRIERS || threads < 0 || threads > TIRX_CUDA_MAX_BLOCK_THREADS ||
        threads % WARP_SIZE)
        return uf_refuse(u, "a barrier needs an id from 0 to 15, and a count of threads that is a multiple of 32");
    uf_barrier *barrier = &w->block->named[id];
    barrier->block = w->block;
    bool waits = op != TIRX_OP_NAMED_BARRIER || uf_literal(u, 2);
    uf_meet(u, uf_with_elected(w->exists), waits);
    w->stage = waits ? WAITS : 0;
    return arrive(u, barrier, (int64_t)threads / WARP_SIZE, u->at, true) && !waits;
}

static bool arrive_in_cluster(uf_unfolder *u, const uf_instruction *site, bool releases)
{
    uf_warp *w = u->warp;
    if (w->cluster_generation)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "a wait lies between each two arrivals of a thread");
    bool has_arrived = arrive(u, u->run.cluster, 0, site, releases);
    w->cluster_generation = w->awaited.time;
    return has_arrived;
}

static bool wait_in_cluster(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    if (!w->cluster_generation)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "an arrival of the thread comes before this wait");
    if (u->run.cluster->ended < w->cluster_generation)
        return false;
    uf_acquire(u, uf_with_elected(w->exists), &u->run.cluster->passed, true);
    w->cluster_generation = 0;
    return true;
}

bool uf_cluster_arrive(uf_unfolder *u)
{
    return !is_whole(u) || arrive_in_cluster(u, NULL, uf_literal(u, 0));
}

bool uf_cluster_wait(uf_unfolder *u)
{
    return !is_whole(u) || wait_in_cluster(u);
}

/* In a launch that has the halves too, `cluster_sync` is just both. */
static bool has_split_barrier(const uf_unfolder *u)
{
    return u->program.calls[TIRX_OP_CLUSTER_ARRIVE] || u->program.calls[TIRX_OP_CLUSTER_WAIT];
}

bool uf_cluster_sync(uf_unfolder *u)
{
    if (!is_whole(u))
        return true;
    if (!u->warp->stage && !arrive_in_cluster(u, has_split_barrier(u) ? NULL : u->at, true))
        return false;
    u->warp->stage = WAITS;
    if (!wait_in_cluster(u))
        return false;
    u->warp->synchronized_at = u->warp->next + 1;
    return true;
}
