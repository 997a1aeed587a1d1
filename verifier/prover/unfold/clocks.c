/* Vector clocks, and what the seats of a warp know. */
#include "unfolder.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK = 16 }; /* Planes are whole chunks long, so that a join is vectorized. */

uf_agent uf_agents_new(uf_unfolder *u, size_t count)
{
    uf_agent first = u->run.agents + 1;
    u->run.agents += (uf_agent)count;
    return first;
}

static uint32_t *room(uf_clock *clock, uf_plane plane, size_t count)
{
    size_t had = clock->planes[plane].count;
    if (count > had) {
        count = (count + CHUNK - 1) / CHUNK * CHUNK;
        uint32_t *items = tirx_alloc(count, sizeof *items);
        if (had)
            memcpy(items, clock->planes[plane].items, had * sizeof *items);
        free(clock->planes[plane].items);
        clock->planes[plane].items = items;
        clock->planes[plane].count = count;
    }
    return clock->planes[plane].items;
}

static uint32_t time_of(const uf_clock *clock, uf_plane plane, size_t agent)
{
    return agent < clock->planes[plane].count ? clock->planes[plane].items[agent] : 0;
}

static void raise_time(uint32_t *time, uint32_t least)
{
    *time = *time < least ? least : *time;
}

static void join_chunk(uint32_t *restrict to, const uint32_t *restrict from)
{
    for (size_t i = 0; i < CHUNK; i++)
        to[i] = (int32_t)to[i] < (int32_t)from[i] ? from[i] : to[i];
}

static void join_plane(uf_unfolder *u, uf_clock *to, uf_plane plane, const uf_clock *from, uf_plane source)
{
    size_t count = from->planes[source].count;
    uint32_t *times = room(to, plane, count);
    for (size_t i = 0; i < count; i += CHUNK)
        join_chunk(times + i, from->planes[source].items + i);
    u->work += count / (2 * (size_t)CHUNK);
}

void uf_join(uf_unfolder *u, uf_clock *clock, const uf_clock *other)
{
    for (uf_plane plane = 0; plane < UF_PLANES; plane++)
        join_plane(u, clock, plane, other, plane);
}

void uf_clock_free(uf_clock *clock)
{
    for (uf_plane plane = 0; plane < UF_PLANES; plane++)
        free(clock->planes[plane].items);
    *clock = (uf_clock){0};
}

void uf_keep_clock(uf_unfolder *u, uf_clock *clock)
{
    TIRX_ARENA_PUSH(&u->run.arena, u->run.clocks, clock);
}

static uf_clock *clock_new(uf_unfolder *u)
{
    uf_knowledge *knows = &u->warp->knows;
    if (knows->spare.count)
        return knows->spare.items[--knows->spare.count];
    uf_clock *clock = TIRX_ARENA_NEW(&u->run.arena, uf_clock, 1);
    uf_keep_clock(u, clock);
    return clock;
}

static void note_in(uf_clock *clock, uf_plane plane, uf_stamp stamp)
{
    uint32_t *times = room(clock, plane, stamp.first + (size_t)(stamp.seats == 1 ? 1 : UF_SEATS)) + stamp.first;
    UF_EACH_SEAT (seat, stamp.seats)
        raise_time(&times[seat], stamp.time);
}

void uf_note(uf_clock *clock, uf_stamp stamp, bool is_visible)
{
    note_in(clock, UF_HAPPENED, stamp);
    if (is_visible)
        note_in(clock, UF_VISIBLE, stamp);
}

void uf_start_knowing(uf_unfolder *u, uf_agent started)
{
    uf_knowledge *knows = &u->warp->knows;
    knows->time = 1;
    knows->streams[UF_THREAD] = uf_agents_new(u, UF_SEATS);
    TIRX_ARENA_PUSH(&u->run.arena, knows->peers, (uf_peers){UF_ALL_SEATS, clock_new(u)});
    uf_note(knows->peers.items[0].clock, (uf_stamp){started, 1, 1}, false);
}

uf_stamp uf_now(uf_unfolder *u, uf_stream stream, uf_seats seats)
{
    uf_knowledge *knows = &u->warp->knows;
    if (!knows->streams[stream] && stream >= UF_CORES) {
        /* Side by side, so that a stamp of the one tells that of the other. */
        knows->streams[UF_CORES] = uf_agents_new(u, UF_SEATS);
        knows->streams[UF_ISSUED] = uf_agents_new(u, UF_SEATS);
    } else if (!knows->streams[stream]) {
        knows->streams[stream] = uf_agents_new(u, UF_SEATS);
    }
    return (uf_stamp){knows->streams[stream], knows->time, seats};
}

uf_stamp uf_warp_now(uf_unfolder *u, uf_warp_agent agent)
{
    uf_knowledge *knows = &u->warp->knows;
    if (!knows->agents[agent])
        knows->agents[agent] = uf_agents_new(u, 1);
    return (uf_stamp){knows->agents[agent], knows->time, 1};
}

static uint32_t own_time(const uf_knowledge *knows, uf_stream stream, uf_plane plane, uf_seats seat)
{
    bool is_plain = stream == UF_THREAD && (plane == UF_HAPPENED || plane == UF_VISIBLE);
    return is_plain ? knows->time : knows->own[stream][plane][seat];
}

static uf_seats uncovered(const uf_clock *clock, uf_plane plane, uf_stamp stamp)
{
    uf_seats missing = 0;
    UF_EACH_SEAT (seat, stamp.seats)
        if (time_of(clock, plane, stamp.first + seat) < stamp.time)
            missing |= UF_SEAT(seat);
    return missing;
}

bool uf_covers(const uf_clock *clock, uf_plane plane, uf_stamp stamp)
{
    return !uncovered(clock, plane, stamp);
}

static bool knows_of_itself(const uf_knowledge *knows, uf_seats seat, uf_plane plane, uf_stamp stamp)
{
    for (uf_stream stream = 0; stream < UF_STREAMS; stream++)
        if (knows->streams[stream] == stamp.first)
            return own_time(knows, stream, plane, seat) >= stamp.time;
    return false;
}

bool uf_knows(uf_unfolder *u, uf_seats seats, uf_plane plane, uf_stamp stamp)
{
    const uf_knowledge *knows = &u->warp->knows;
    TIRX_EACH (i, knows->peers) {
        uf_seats these = knows->peers.items[i].seats & seats;
        uf_seats missing = these ? uncovered(knows->peers.items[i].clock, plane, stamp) : 0;
        if (missing && (missing != these || these & (these - 1) ||
                        !knows_of_itself(knows, (uf_seats)__builtin_ctzll(these), plane, stamp)))
            return false;
    }
    return true;
}

uint32_t uf_known_time(uf_unfolder *u, uf_seats seats, uf_agent agent)
{
    uint32_t least = UINT32_MAX;
    TIRX_EACH (i, u->warp->knows.peers) {
        const uf_peers *peers = &u->warp->knows.peers.items[i];
        if (peers->seats & seats && time_of(peers->clock, UF_HAPPENED, agent) < least)
            least = time_of(peers->clock, UF_HAPPENED, agent);
    }
    return least;
}

/* Afterwards the seats share no clock with others. */
static void set_apart(uf_unfolder *u, uf_seats seats)
{
    uf_knowledge *knows = &u->warp->knows;
    for (size_t i = 0, count = knows->peers.count; i < count; i++) {
        uf_peers peers = knows->peers.items[i];
        if (!(peers.seats & seats) || !(peers.seats & ~seats))
            continue;
        uf_clock *copy = clock_new(u);
        uf_join(u, copy, peers.clock);
        knows->peers.items[i].seats &= ~seats;
        TIRX_ARENA_PUSH(&u->run.arena, knows->peers, (uf_peers){peers.seats & seats, copy});
    }
}

static void pass_own(const uf_knowledge *knows, uf_seats seats, uf_plane source, uf_clock *to, uf_plane plane)
{
    for (uf_stream stream = 0; stream < UF_STREAMS; stream++) {
        uf_agent first = knows->streams[stream];
        UF_EACH_SEAT (seat, first ? seats : 0) {
            uint32_t time = own_time(knows, stream, source, seat);
            if (time)
                raise_time(&room(to, plane, first + UF_SEATS)[first + seat], time);
        }
    }
}

static void pass(uf_unfolder *u, uf_seats seats, uf_plane source, uf_clock *to, uf_plane plane)
{
    const uf_knowledge *knows = &u->warp->knows;
    TIRX_EACH (i, knows->peers)
        if (knows->peers.items[i].seats & seats && knows->peers.items[i].clock != to)
            join_plane(u, to, plane, knows->peers.items[i].clock, source);
    pass_own(knows, seats, source, to, plane);
}

static uf_plane last_passed(bool orders_memory)
{
    return orders_memory ? UF_FENCED_GLOBAL : UF_PUBLISHED;
}

void uf_end_moment(uf_unfolder *u, uf_seats seats)
{
    u->warp->knows.time++;
    if (u->warp->lacks_fence_before & seats)
        uf_assume(u, UF_COMPLETIONS_PASS);
}

void uf_release(uf_unfolder *u, uf_seats seats, uf_clock *to, bool orders_memory)
{
    for (uf_plane plane = 0; plane <= last_passed(orders_memory); plane++)
        pass(u, seats, plane, to, plane);
    if (!orders_memory)
        pass(u, seats, UF_RELEASABLE, to, UF_VISIBLE);
    uf_end_moment(u, seats);
}

void uf_pass_order(uf_unfolder *u, uf_seats seats, uf_clock *to)
{
    pass(u, seats, UF_HAPPENED, to, UF_HAPPENED);
}

uf_clock uf_order_so_far(uf_unfolder *u, uf_seats seats)
{
    uf_clock clock = {0};
    uf_pass_order(u, seats, &clock);
    uint32_t *times = clock.planes[UF_HAPPENED].items;
    clock.planes[UF_HAPPENED].items =
        tirx_arena_copy(&u->run.arena, times, clock.planes[UF_HAPPENED].count * sizeof *times);
    free(times);
    return clock;
}

void uf_acquire(uf_unfolder *u, uf_seats seats, const uf_clock *from, bool orders_memory)
{
    uf_knowledge *knows = &u->warp->knows;
    set_apart(u, seats);
    TIRX_EACH (i, knows->peers) {
        uf_peers peers = knows->peers.items[i];
        for (uf_plane plane = 0; peers.seats & seats && plane <= last_passed(orders_memory); plane++)
            join_plane(u, peers.clock, plane, from, plane);
        if (peers.seats & seats && !orders_memory)
            join_plane(u, peers.clock, UF_ACQUIRABLE, from, UF_VISIBLE);
    }
    knows->has_met &= seats == UF_ALL_SEATS;
    u->warp->lacks_fence_after |= seats;
    u->warp->promises.count = 0;
}

/* They agree on all that is passed on. A plane that stays with a thread is dropped, which only loses order. */
static void share_one_clock(uf_unfolder *u, uf_seats seats, uf_clock *clock)
{
    uf_knowledge *knows = &u->warp->knows;
    size_t kept = 0;
    TIRX_EACH (i, knows->peers) {
        uf_peers peers = knows->peers.items[i];
        if (!(peers.seats & seats) || peers.clock == clock) {
            knows->peers.items[kept++] = (uf_peers){peers.clock == clock ? seats : peers.seats, peers.clock};
            continue;
        }
        for (uf_plane plane = UF_RELEASABLE; plane < UF_PLANES; plane++) {
            free(clock->planes[plane].items);
            clock->planes[plane].items = NULL;
            clock->planes[plane].count = 0;
        }
        uf_clock_free(peers.clock);
        TIRX_ARENA_PUSH(&u->run.arena, knows->spare, peers.clock);
    }
    knows->peers.count = kept;
}

void uf_meet(uf_unfolder *u, uf_seats seats, bool orders_memory)
{
    uf_knowledge *knows = &u->warp->knows;
    set_apart(u, seats);
    bool knows_alike = knows->has_met && !orders_memory, tells_news = !knows->has_met;
    uf_clock *first = NULL;
    TIRX_EACH (i, knows->peers) {
        uf_peers peers = knows->peers.items[i];
        if (!(peers.seats & seats) || (first && orders_memory))
            continue;
        for (uf_plane plane = 0; plane <= last_passed(orders_memory); plane++) {
            if (knows_alike)
                pass_own(knows, seats, plane, peers.clock, plane);
            else if (first)
                join_plane(u, peers.clock, plane, first, plane);
            else
                pass(u, seats, plane, peers.clock, plane);
        }
        first = first ? first : peers.clock;
    }
    if (orders_memory && first)
        share_one_clock(u, seats, first);
    if (!knows_alike)
        u->warp->promises.count = 0;
    if (tells_news)
        u->warp->lacks_fence_after |= seats;
    knows->has_met = seats == UF_ALL_SEATS;
    knows->time++;
    u->work += UF_STREAMS;
}

void uf_learn(uf_unfolder *u, uf_stamp stamp)
{
    TIRX_EACH (i, u->warp->knows.peers)
        uf_note(u->warp->knows.peers.items[i].clock, stamp, true);
    u->warp->knows.time++;
}

void uf_complete(uf_unfolder *u, uf_seats seat, uf_stream stream, uint32_t time)
{
    raise_time(&u->warp->knows.own[stream][UF_HAPPENED][seat], time);
    raise_time(&u->warp->knows.own[stream][UF_VISIBLE][seat], time);
}

void uf_fence(uf_unfolder *u, uf_seats seats, uf_plane from, uf_plane to)
{
    uf_knowledge *knows = &u->warp->knows;
    if (to == UF_FENCED_SHARED || to == UF_FENCED_GLOBAL)
        uf_fence_initializations(u, seats);
    /* Only its own initializations are published by a thread's fence. */
    if (to != UF_PUBLISHED)
        set_apart(u, seats);
    TIRX_EACH (i, knows->peers)
        if (knows->peers.items[i].seats & seats && to != UF_PUBLISHED)
            join_plane(u, knows->peers.items[i].clock, to, knows->peers.items[i].clock, from);
    for (uf_stream stream = 0; stream < UF_STREAMS; stream++)
        UF_EACH_SEAT (seat, knows->streams[stream] ? seats : 0)
            raise_time(&knows->own[stream][to][seat], own_time(knows, stream, from, seat));
    knows->time++;
}
