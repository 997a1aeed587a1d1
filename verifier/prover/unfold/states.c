/* Describing the state of a cluster. Whatever can make a difference to its future has to be in here. */
#include "states.h"

#include <stdlib.h>

typedef TIRX_VEC(int64_t) times;

/* The state is gone through twice: first for its stamps, and then to write it down. */
typedef struct {
    uf_unfolder *u;
    uf_state *state;
    bool is_writing;
    uf_agent *firsts;    /* For each agent, the one whose times it shares. */
    times *stamps;       /* By that. */
    uint32_t *histories; /* The number that each has in the outline, from 1. */
    uint32_t history_count;
    tirx_map touches; /* The same. */
} describer;

static void put(describer *d, uint64_t word)
{
    if (d->is_writing)
        TIRX_PUSH(d->state->outline, (uint32_t)word);
}

static void put_wide(describer *d, uint64_t word)
{
    put(d, word);
    put(d, word >> 32);
}

static void put_address(describer *d, const void *address)
{
    put_wide(d, (uintptr_t)address);
}

static void put_part(describer *d, uf_part part)
{
    bool exists = part.lanes ? *part.lanes != NULL : *part.term != NULL;
    put(d, exists);
    if (exists && d->is_writing)
        TIRX_PUSH(d->state->parts, part);
}

/* How many of the agent's stamps a time covers. */
static uint32_t covered(const describer *d, uf_agent agent, int64_t time)
{
    const times *stamps = &d->stamps[d->firsts[agent]];
    size_t low = 0, high = stamps->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        *(stamps->items[middle] <= time ? &low : &high) = middle + (stamps->items[middle] <= time);
    }
    return (uint32_t)low;
}

static void put_time(describer *d, uf_agent agent, int64_t time)
{
    put(d, d->is_writing ? covered(d, agent, time) : 0);
}

static void put_stamp(describer *d, uf_stamp stamp)
{
    if (!d->is_writing)
        TIRX_PUSH(d->stamps[d->firsts[stamp.first]], stamp.time);
    put(d, stamp.first);
    put_wide(d, stamp.seats);
    put_time(d, stamp.first, stamp.time);
}

/* As runs of agents that cover equally much. A plane that is shorter than another says 0 of the rest. */
static void put_clock(describer *d, const uf_clock *clock)
{
    for (uf_plane plane = 0; d->is_writing && plane < UF_PLANES; plane++) {
        uint32_t last = 0, last_time = 0;
        for (uf_agent agent = 1; agent <= d->u->run.agents; agent++) {
            uint32_t time = agent < clock->planes[plane].count ? clock->planes[plane].items[agent] : 0;
            bool is_same = d->firsts[agent] == d->firsts[agent - 1] && time == last_time;
            uint32_t count = is_same ? last : covered(d, agent, time);
            if (count != last)
                put_wide(d, (uint64_t)count << 32 | agent);
            last = count;
            last_time = time;
        }
        put(d, 0);
        d->u->work += d->u->run.agents / 8;
    }
}

static void put_value(describer *d, uf_value *value, tirx_dtype dtype, uf_need need)
{
    put(d, (uint64_t)(value->undefined && value->sound_in_lanes) << 2 | (uint64_t)value->is_uniform << 1 |
               value->may_have_overflowed);
    put(d, value->undefined ? value->sound_elements : 0);
    if (value->undefined && value->sound_in_lanes)
        put_address(d, value->sound_in_lanes);
    put_part(d, (uf_part){.kind = need == UF_STEERS ? UF_NUMBER : UF_DROPPED, .dtype = dtype, .lanes = &value->term});
    put_part(d, (uf_part){.kind = UF_DOUBT, .lanes = &value->undefined});
    put_part(d, (uf_part){.lanes = &value->rank});
}

typedef struct {
    TIRX_VEC(const uf_slot *) slots;
    TIRX_VEC(const uf_storage *) storages;
} living;

static bool is_alive(uf_life life, size_t position)
{
    return life.first < position && position <= life.last;
}

static const living *living_at(uf_unfolder *u, size_t position)
{
    void **known = UF_REMEMBER(u, &u->program.code, sym_const(u->ctx, position));
    if (*known)
        return *known;
    living *made = *known = TIRX_ARENA_NEW(u->arena, living, 1);
    for (size_t i = 0; i < position; i++) {
        const uf_instruction *at = u->program.code.items[i];
        if (at->result && at->result->life.first == i && is_alive(at->result->life, position))
            TIRX_ARENA_PUSH(u->arena, made->slots, at->result);
        if (at->code == UF_ALLOCATE && is_alive(at->operands.items[0].slot->storage->life, position))
            TIRX_ARENA_PUSH(u->arena, made->storages, at->operands.items[0].slot->storage);
    }
    return made;
}

static void put_values(describer *d, uf_warp *w)
{
    const living *live = living_at(d->u, w->next);
    TIRX_EACH (i, live->slots) {
        const uf_slot *slot = live->slots.items[i];
        put_value(d, &w->values[slot->index], slot->storage ? TIRX_DTYPE(INT, 64) : slot->dtype, slot->need);
    }
    TIRX_EACH (i, live->storages) {
        const uf_storage *storage = live->storages.items[i];
        tirx_dtype piece = TIRX_DTYPE(UINT, (uint8_t)(8 * storage->granule));
        put_part(d, (uf_part){.lanes = &w->cells[storage->first_cell - 1].term});
        for (size_t j = 0; j < storage->cell_count; j++)
            put_value(d, &w->cells[storage->first_cell + j], storage->is_mixed ? piece : storage->dtype, storage->need);
        d->u->work += storage->cell_count;
    }
}

static void put_knowledge(describer *d, const uf_knowledge *knows)
{
    for (uf_warp_agent agent = 0; agent < UF_WARP_AGENTS; agent++)
        put(d, knows->agents[agent]);
    put(d, knows->peers.count << 1 | knows->has_met);
    TIRX_EACH (i, knows->peers) {
        put_wide(d, knows->peers.items[i].seats);
        put_clock(d, knows->peers.items[i].clock);
    }
    for (uf_stream stream = 0; stream < UF_STREAMS; stream++) {
        put(d, knows->streams[stream]);
        for (int i = 0; knows->streams[stream] && i < UF_PLANES * UF_SEATS; i++)
            put_time(d, knows->streams[stream], knows->own[stream][i / UF_SEATS][i % UF_SEATS]);
    }
    for (int i = 0; i < 2 * UF_SEATS; i++) {
        put(d, knows->groups[i % 2][i / 2].count);
        TIRX_EACH (j, knows->groups[i % 2][i / 2])
            put_time(d, knows->streams[UF_THREAD], knows->groups[i % 2][i / 2].items[j]);
    }
}

static void put_products(describer *d, const uf_warp *w)
{
    uf_agent agent = w->knows.agents[UF_PRODUCTS];
    put(d, w->products.count << 1 | (w->held != NULL));
    TIRX_EACH (i, w->products)
        put_time(d, agent, w->products.items[i]);
    for (size_t i = 0; w->held && i < d->u->program.cells; i++) {
        put_stamp(d, (uf_stamp){w->held[i].time ? agent : 0, w->held[i].time, 1});
        put(d, (uint64_t)w->held[i].role << 2 | (uint64_t)w->held[i].is_fenced << 1 | w->held[i].is_taken);
    }
}

static void put_loads(describer *d, const uf_warp *w)
{
    put(d, w->loads.count);
    TIRX_EACH (i, w->loads) {
        const uf_pending_load *load = &w->loads.items[i];
        put_stamp(d, (uf_stamp){w->knows.agents[UF_LOADS], load->time, 1});
        put_address(d, load->by);
        put(d, load->first);
        put(d, (uint64_t)load->missing);
        put(d, load->end << 1 | load->is_used);
    }
}

static void put_warp(describer *d, uf_warp *w)
{
    put(d, w->next);
    put(d, w->budgets.count);
    TIRX_EACH (i, w->budgets)
        put(d, (uint64_t)w->budgets.items[i]);
    put(d, w->synchronized_at << 1 | w->has_returned);
    if (w->has_ended)
        return;
    put(d, (uint64_t)w->stage);
    put_stamp(d, w->stage ? w->awaited : (uf_stamp){0});
    put(d, w->stage && !w->awaited.first ? w->awaited.time : 0);
    put_stamp(d, (uf_stamp){w->cluster_generation ? d->u->run.cluster->agent : 0, w->cluster_generation, 1});
    put_part(d, (uf_part){.lanes = &w->guard});
    for (size_t i = 0; i < w->depth; i++) {
        uf_frame *frame = &w->frames[i];
        put(d, (uint64_t)(frame->jumps == w->jumps) << 1 | (frame->exits == w->exits));
        put_part(d, (uf_part){.lanes = &frame->outer});
        put_part(d, (uf_part){.lanes = &frame->waiting});
        put_part(d, (uf_part){.lanes = &frame->left});
    }
    put_values(d, w);
    put_knowledge(d, &w->knows);
    put_products(d, w);
    put_loads(d, w);
    put(d, w->tests.count);
    TIRX_EACH (i, w->tests) {
        put_stamp(d, w->tests.items[i].end);
        put(d, (uint64_t)w->tests.items[i].is_within_block << 1 | w->tests.items[i].acquires);
        put_part(d, (uf_part){.lanes = &w->tests.items[i].result});
    }
    for (int i = 0; i < 2; i++)
        put_part(d, (uf_part){.kind = UF_DOUBT, .term = &w->unfinished[i]});
    put_wide(d, w->lacks_fence_before);
    put_wide(d, w->lacks_fence_after);
}

static void put_waiters(describer *d, const uf_waiter *items, size_t count)
{
    put(d, count);
    for (size_t i = 0; i < count; i++)
        put_stamp(d, items[i].stamp);
}

/* A warp that knows of fewer generations than all but the last can do nothing right, however many fewer. */
static void put_barrier(describer *d, uf_barrier *barrier)
{
    put(d, barrier->agent);
    if (!barrier->agent)
        return;
    for (int step = -1; !d->is_writing && step <= 1; step++)
        TIRX_PUSH(d->stamps[barrier->agent], (int64_t)barrier->ended + step);
    put_time(d, barrier->agent, barrier->ended);
    put(d, (uint64_t)barrier->offset << 2 | (uint64_t)barrier->has_remote_release << 1 |
               (barrier->storage && barrier->ended % 2));
    put_address(d, barrier->storage);
    put(d, (uint64_t)barrier->count);
    put(d, (uint64_t)barrier->pending);
    put_clock(d, &barrier->gathered);
    put_clock(d, &barrier->passed);
    put_clock(d, &barrier->arrived);
    put_stamp(d, barrier->initialized);
    put_stamp(d, barrier->fenced);
    put(d, (uint64_t)barrier->expected);
    put_part(d, (uf_part){.term = &barrier->balance});
    put_waiters(d, barrier->waiters.items, barrier->waiters.count);
    put_waiters(d, barrier->expecters.items, barrier->expecters.count);
    put_waiters(d, barrier->users.items, barrier->users.count);
    put(d, barrier->members.count);
    TIRX_EACH (i, barrier->members)
        put(d, (uint64_t)barrier->members.items[i]->block->rank << 8 | (uint64_t)barrier->members.items[i]->number);
    put_address(d, barrier->members.count ? barrier->site : NULL);
}

static void put_touch(describer *d, uf_touch *touch)
{
    const size_t *number = tirx_map_get(&d->touches, touch);
    put(d, number ? *number : 0);
    if (number)
        return;
    size_t next = d->touches.count + 1;
    tirx_map_put(&d->touches, touch, tirx_arena_copy(&d->u->run.arena, &next, sizeof next));
    put_stamp(d, touch->stamp);
    put(d, (uint64_t)touch->element_bytes << 12 | touch->mode << 8 | touch->origin << 4 |
               (unsigned)touch->is_inexact << 2 | touch->needs_no_release);
    put(d, touch->accumulator);
    put_part(d, (uf_part){.kind = UF_DOUBT, .term = &touch->guard});
    put_part(d, (uf_part){.kind = UF_DROPPED, .term = &touch->term});
    if (touch->mode == UF_WRITE)
        put_part(d, (uf_part){.kind = UF_DOUBT, .term = &touch->undefined});
    if (touch->term) {
        put_wide(d, (uint64_t)touch->offset);
        put(d, (uint64_t)touch->dtype.lanes << 16 | (uint64_t)touch->dtype.bits << 8 | touch->dtype.code);
    }
    if (d->is_writing)
        TIRX_PUSH(d->state->touches, touch);
    d->u->work += 8;
}

static void put_history(describer *d, uint32_t number)
{
    put(d, d->histories[number]);
    if (d->histories[number])
        return;
    d->histories[number] = ++d->history_count;
    uf_history *history = &d->u->run.histories.items[number];
    put(d, (uint64_t)(history->replaced != NULL) << 1 | history->may_have_overflowed);
    put_part(d, (uf_part){.kind = UF_DOUBT, .term = &history->undefined});
    for (int i = 0; i < 2; i++) {
        for (const uf_touches *list = i ? history->reads : history->writes; list; list = list->rest)
            put_touch(d, list->touch);
        put(d, UINT32_MAX);
    }
}

static void put_memory(describer *d, const uf_memory *memory)
{
    for (int64_t i = 0; memory->cells && i < memory->size; i++) {
        if (i && memory->cells[i] == memory->cells[i - 1])
            continue;
        put(d, (uint64_t)i);
        put_history(d, memory->cells[i]);
    }
    put(d, UINT32_MAX);
    d->u->work += (uint64_t)memory->size / 32;
}

static void put_tensor_memory(describer *d, uf_block *block)
{
    put_memory(d, &block->tensor_memory);
    put(d, block->allocations.count);
    TIRX_EACH (i, block->allocations) {
        uf_allocation *each = &block->allocations.items[i];
        put(d, (uint64_t)each->first << 16 | (uint64_t)each->columns << 2 | (uint64_t)each->is_for_pair << 1 |
                   each->is_live);
        put_part(d, (uf_part){.term = &each->start});
    }
    put_stamp(d, block->allocated);
    put_stamp(d, block->stepped);
    put(d, block->allocations_seen << 1 | block->has_relinquished);
    put(d, block->pair_steps.count);
    TIRX_EACH (i, block->pair_steps)
        put(d, (uint64_t)block->pair_steps.items[i]);
}

static void put_block(describer *d, uf_block *block)
{
    for (int i = 0; i < d->u->warps; i++)
        put_warp(d, &block->warps[i]);
    for (size_t i = 0; i < d->u->program.shared_count; i++)
        put_memory(d, &block->shared[i]);
    for (int id = 0; id < UF_NAMED_BARRIERS; id++)
        put_barrier(d, &block->named[id]);
    put(d, block->mbarriers.count);
    TIRX_EACH (i, block->mbarriers)
        put_barrier(d, block->mbarriers.items[i]);
    put_stamp(d, (uf_stamp){block->started, 1, 1});
    put_clock(d, &block->at_exit);
    put(d, block->visits.count);
    TIRX_EACH (i, block->visits) {
        put_stamp(d, block->visits.items[i].stamp);
        put(d, block->visits.items[i].rule);
    }
    put(d, block->grants.count);
    TIRX_EACH (i, block->grants)
        put_stamp(d, block->grants.items[i]);
    put_tensor_memory(d, block);
}

/* The rounds come first, so that a match takes its variables from them. */
static void put_run(describer *d)
{
    uf_run *run = &d->u->run;
    d->histories = tirx_alloc(run->histories.count, sizeof *d->histories);
    d->history_count = 0;
    put(d, run->agents);
    for (int i = 0; i < d->u->blocks * d->u->warps; i++) {
        uf_warp *w = &run->blocks[i / d->u->warps].warps[i % d->u->warps];
        put(d, w->depth);
        for (size_t j = 0; j < w->depth; j++)
            put_part(d, (uf_part){.kind = UF_ROUNDS, .term = &w->frames[j].rounds});
    }
    put_part(d, (uf_part){.term = &run->attempts});
    put_part(d, (uf_part){.term = &run->last_success});
    for (int rank = 0; rank < d->u->blocks; rank++)
        put_block(d, &run->blocks[rank]);
    put_barrier(d, run->cluster);
    free(d->histories);
    tirx_map_free(&d->touches);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void sort_uniquely(times *stamps)
{
    size_t kept = 0;
    if (stamps->count)
        qsort(stamps->items, stamps->count, sizeof *stamps->items, compare_times);
    TIRX_EACH (i, *stamps)
        if (!kept || stamps->items[i] != stamps->items[kept - 1])
            stamps->items[kept++] = stamps->items[i];
    stamps->count = kept;
}

/* All streams of a warp run on its time. */
static void group_agents(describer *d)
{
    uf_unfolder *u = d->u;
    for (uf_agent agent = 0; agent <= u->run.agents; agent++)
        d->firsts[agent] = agent;
    for (int i = 0; i < u->blocks * u->warps; i++) {
        const uf_knowledge *knows = &u->run.blocks[i / u->warps].warps[i % u->warps].knows;
        for (int j = 0; j < UF_STREAMS * UF_SEATS; j++)
            if (knows->streams[j / UF_SEATS])
                d->firsts[knows->streams[j / UF_SEATS] + (uf_agent)(j % UF_SEATS)] = knows->streams[UF_THREAD];
    }
}

void uf_describe_state(uf_unfolder *u, uf_state *state)
{
    size_t agents = (size_t)u->run.agents + 1;
    describer d = {.u = u, .state = state};
    d.firsts = tirx_alloc(agents, sizeof *d.firsts);
    d.stamps = tirx_alloc(agents, sizeof *d.stamps);
    group_agents(&d);
    put_run(&d);
    for (size_t i = 0; i < agents; i++)
        sort_uniquely(&d.stamps[i]);
    d.is_writing = true;
    put_run(&d);
    for (size_t i = 0; i < agents; i++)
        free(d.stamps[i].items);
    free(d.stamps);
    free(d.firsts);
}

void uf_state_free(uf_state *state)
{
    free(state->outline.items);
    free(state->parts.items);
    free((void *)state->touches.items);
}
