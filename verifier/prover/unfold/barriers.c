/* The barriers of a block and of the cluster, at which whole warps arrive. */
#include "unfolder.h"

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

/* The split barrier of the cluster does without any warp that has exited, and the others without one that has returned
 * early. */
static void end_if_complete(uf_unfolder *u, uf_barrier *barrier)
{
    if (!barrier->members.count)
        return;
    if (barrier->count) {
        if ((int64_t)barrier->members.count == barrier->count)
            uf_end_generation(u, barrier);
        return;
    }
    bool lacks_some = false;
    for (int i = 0; i < (barrier->block ? 1 : u->blocks) * u->warps; i++) {
        const uf_warp *w = &(barrier->block ? barrier->block : &u->run.blocks[i / u->warps])->warps[i % u->warps];
        if (is_member(barrier, w))
            continue;
        if (!w->has_ended || (barrier->site && !w->has_returned))
            return;
        lacks_some = true;
    }
    if (lacks_some && barrier->site) {
        const uf_instruction *at = u->at;
        u->at = barrier->site;
        uf_fail(u, TIRX_RULE_EXIT_BEFORE_BARRIER, NULL, "no thread returns before this barrier");
        u->at = at;
    }
    uf_end_generation(u, barrier);
}

void uf_leave_barriers(uf_unfolder *u)
{
    for (int id = 0; id < UF_NAMED_BARRIERS; id++)
        end_if_complete(u, &u->warp->block->named[id]);
    end_if_complete(u, u->run.cluster);
}

static bool is_at_same_instance(const uf_warp *a, const uf_warp *b)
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
    if (is_member(barrier, w) || uf_known_time(u, seats, barrier->agent) < barrier->ended)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "this arrival follows the end of the generation before it");
    if (first && (barrier->count != count || !barrier->site != !site))
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, barrier->site, "the warps that meet here give the same count");
    if (first && (takes_one_site(site) || takes_one_site(barrier->site)) &&
        (barrier->site != site || !is_at_same_instance(first, w) ||
         (site->op == TIRX_OP_WARPGROUP_SYNC && first->number / count != w->number / count)))
        return uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, barrier->site, "the threads that meet here are at one barrier");
    barrier->count = count;
    barrier->site = site;
    TIRX_ARENA_PUSH(&u->run.arena, barrier->members, w);
    uf_release(u, seats, &barrier->gathered, releases);
    w->awaited = uf_end_of(barrier);
    end_if_complete(u, barrier);
    return true;
}

/* No arrival is of the next generation unless it knows that this one has ended, but it need not wait for this warp. */
static bool depart(uf_unfolder *u, const uf_barrier *barrier, uint32_t awaited)
{
    if (barrier->ended < awaited)
        return false;
    if (barrier->ended > awaited)
        return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, NULL, "no later generation of this barrier ends during this wait");
    uf_acquire(u, uf_with_elected(u->warp->exists), &barrier->passed, true);
    return true;
}

static sym_int uniform_number(uf_unfolder *u, size_t operand)
{
    const uf_lanes *lanes = uf_use(u, operand);
    sym_int number = uf_number(u, operand, 0);
    UF_EACH_SEAT(lane, lanes->is_uniform ? 0 : u->warp->exists)
    if (uf_number(u, operand, lane) != number)
        uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, "the lanes of a warp give the same barrier id and count");
    return number;
}

bool uf_block_barrier(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    tirx_op_id op = u->at->op;
    if (!is_whole(u))
        return true;
    sym_int id = op == TIRX_OP_CTA_SYNC ? 0 : uniform_number(u, 0);
    sym_int threads = op == TIRX_OP_CTA_SYNC ? 0 : op == TIRX_OP_WARPGROUP_SYNC ? WARPGROUP_SIZE : uniform_number(u, 1);
    if (id < 0 || id >= UF_NAMED_BARRIERS || threads < 0 || threads > TIRX_CUDA_MAX_BLOCK_THREADS ||
        threads % WARP_SIZE)
        return uf_refuse(u, "a barrier needs an id from 0 to 15, and a count of threads that is a multiple of 32");
    uf_barrier *barrier = &w->block->named[id];
    barrier->block = w->block;
    if (!w->stage && (op != TIRX_OP_NAMED_BARRIER || uf_literal(u, 2)))
        uf_meet(u, uf_with_elected(w->exists), true);
    if (!w->stage && !arrive(u, barrier, (int64_t)threads / WARP_SIZE, u->at, true))
        return false;
    w->stage = 1;
    return (op == TIRX_OP_NAMED_BARRIER && !uf_literal(u, 2)) || depart(u, barrier, w->awaited.time);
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

bool uf_cluster_sync(uf_unfolder *u)
{
    if (!is_whole(u))
        return true;
    if (!u->warp->stage && !arrive_in_cluster(u, u->at, true))
        return false;
    u->warp->stage = 1;
    return wait_in_cluster(u);
}
