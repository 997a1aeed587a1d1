/* What the seed decides: which threads run next, how long copies take, and what the hardware hands out. */
#include "order.h"

enum {
    MAX_RANKED_THREADS = 2048,
    FAIR_ROUND = 64, /* One in so many gives every thread a turn, whoever is favoured. */
    MOST_GREED = 7,  /* The clusters that one takes over, unless it takes all. */
};

/* With split barriers or flags the first seeds are the extremes, and the later ones rank the warps at random: every
 * third anew after each arrival. */
enum { SEED_LOWEST_FIRST = 1, SEED_HIGHEST_FIRST = 2, PLAIN_SEEDS = 4 };

bool interp_ranks_warps(const machine *m)
{
    const launch *kernel = m->kernel.at->launch;
    return m->schedule && (kernel->has_split_barriers || (kernel->polls && m->kernel.keeps_clocks)) &&
           m->kernel.resident <= MAX_RANKED_THREADS;
}

bool interp_interleaves(const machine *m)
{
    return m->schedule > PLAIN_SEEDS && m->schedule % 3 == 0;
}

bool interp_lands_at_once(const machine *m)
{
    uint64_t seed = m->schedule;
    return seed <= PLAIN_SEEDS ? seed > SEED_HIGHEST_FIRST : seed % 2 && interp_mix(seed + m->time) % 2;
}

bool interp_overtakes(const machine *m)
{
    uint64_t seed = m->schedule;
    return seed <= PLAIN_SEEDS ? seed == SEED_HIGHEST_FIRST : interp_mix(seed - m->time) % 2;
}

uint64_t interp_greed(const machine *m, const block *first)
{
    static const uint64_t plain[PLAIN_SEEDS + 1] = {2, UINT64_MAX, 0, 1, MOST_GREED};
    return m->schedule <= PLAIN_SEEDS ? plain[m->schedule] : interp_mix(m->schedule + first->start) % (MOST_GREED + 1);
}

int interp_choose_room(const machine *m, int count)
{
    uint64_t seed = m->schedule;
    return seed <= SEED_LOWEST_FIRST ? (int)seed * (count - 1) : (int)(interp_mix(seed + m->time) % (uint64_t)count);
}

/* Returns whether the thread can take another turn. */
static bool give_turn(machine *m, thread *t)
{
    if (t->state == THREAD_RUNNING)
        interp_run(m, t);
    m->kernel.is_incomplete |= t->state == THREAD_STUCK;
    return t->state == THREAD_RUNNING;
}

static bool run_everyone(machine *m)
{
    uint32_t count = m->kernel.resident;
    uint64_t shuffle = m->schedule ? interp_mix(m->schedule + m->time) : 0;
    bool can_go_on = false;
    for (uint32_t turn = 0; turn < count && !m->stopped; turn++)
        can_go_on |= give_turn(m, m->threads.items[((shuffle >> 1) + (shuffle & 1 ? count - turn : turn)) % count]);
    return can_go_on || m->generation_ended;
}

/* A thread that can run and whose warp is ranked best, or NULL. */
static const thread *favourite(const machine *m)
{
    uint64_t seed = m->schedule;
    uint64_t salt = interp_mix(seed + (interp_interleaves(m) ? m->rounds << 32 : 0));
    const thread *best = NULL;
    uint64_t best_rank = 0;
    for (uint32_t slot = 0; slot < m->kernel.resident; slot++) {
        const thread *t = m->threads.items[slot];
        if (t->state != THREAD_RUNNING)
            continue;
        group warp = interp_group_of(m, t, LEVEL_WARP);
        uint64_t rank = seed > PLAIN_SEEDS ? interp_mix(salt + warp.first)
                        : seed % 2         ? warp.first
                                           : ~(uint64_t)warp.first;
        if (!best || rank < best_rank) {
            best = t;
            best_rank = rank;
        }
        slot = warp.first + warp.count - 1;
    }
    return best;
}

/* Lets one warp go on, so that over many rounds it gets as far ahead as it can. Returns false if it is only spinning.
 */
static bool run_favourite(machine *m, const thread *chosen)
{
    group warp = interp_group_of(m, chosen, LEVEL_WARP);
    for (uint32_t turn = 0; turn < warp.count && !m->stopped; turn++)
        give_turn(m, m->threads.items[warp.first + (m->schedule % 2 ? turn : warp.count - 1 - turn)]);
    return m->memory_changed || !m->while_yielded;
}

bool interp_run_round(machine *m)
{
    m->memory_changed = m->while_yielded = m->polled = m->generation_ended = false;
    bool favours = interp_ranks_warps(m) && !m->is_watching && ++m->rounds % FAIR_ROUND;
    const thread *chosen = favours ? favourite(m) : NULL;
    return (chosen && run_favourite(m, chosen)) || run_everyone(m);
}
