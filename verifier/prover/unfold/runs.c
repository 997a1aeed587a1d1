/* Making, copying and freeing the state of a path. */
#include "unfolder.h"

#include "../model/registers.h"

#include <stdlib.h>
#include <string.h>

static void start_warp(uf_unfolder *u, uf_block *block, int number)
{
    tirx_arena *arena = &u->run.arena;
    int threads = u->block_dim[0] * u->block_dim[1] * u->block_dim[2], lanes = threads - number * WARP_SIZE;
    uf_warp *w = u->warp = &block->warps[number];
    *w = (uf_warp){.block = block, .number = number, .exists = lanes < WARP_SIZE ? UF_SEAT(lanes) - 1 : UF_ALL_LANES};
    sym_ref exists[UF_SEATS] = {0};
    for (int lane = 0; lane < WARP_SIZE; lane++)
        exists[lane] = sym_bool(u->ctx, lane < lanes);
    w->guard = uf_lanes_of(u, exists);
    w->frames = TIRX_ARENA_NEW(arena, uf_frame, u->program.depth);
    w->values = TIRX_ARENA_NEW(arena, uf_value, u->program.values);
    w->cells = TIRX_ARENA_NEW(arena, uf_value, u->program.cells);
    w->registers = pv_starting_registers(tirx_as_region(u->launch->node), threads);
    uf_start_knowing(u, block->started);
    u->work += (u->program.values + u->program.cells) / 4;
}

static void start_block(uf_unfolder *u, int rank)
{
    tirx_arena *arena = &u->run.arena;
    uf_block *block = &u->run.blocks[rank];
    *block = (uf_block){.rank = rank, .launch = *u->launch, .started = uf_agents_new(u, 1)};
    for (int axis = 0, rest = rank; axis < 3; rest /= u->cluster_dim[axis++])
        block->launch.block[axis] = sym_offset(u->ctx, u->launch->block[axis], rest % u->cluster_dim[axis]);
    block->shared = TIRX_ARENA_NEW(arena, uf_memory, u->program.shared_count);
    TIRX_EACH (i, u->program.storages) {
        const uf_storage *storage = u->program.storages.items[i];
        if (storage->root->space == PV_SHARED)
            block->shared[storage->index] = (uf_memory){
                .name = storage->root->name, .space = PV_SHARED, .size = (int64_t)storage->root->bytes->constant};
    }
    block->tensor_memory = (uf_memory){.space = PV_SHARED,
                                       .is_tensor_memory = true,
                                       .size = (int64_t)UF_TENSOR_LANES / UF_LANE_GROUP * UF_TENSOR_COLUMNS};
    uf_keep_clock(u, &block->at_exit);
    block->warps = TIRX_ARENA_NEW(arena, uf_warp, (size_t)u->warps);
    for (int number = 0; number < u->warps; number++)
        start_warp(u, block, number);
}

void uf_start_run(uf_unfolder *u)
{
    u->run = (uf_run){.path = u->exists, .attempts = sym_const(u->ctx, 0), .last_success = sym_const(u->ctx, 1)};
    TIRX_PUSH(u->run.histories, (uf_history){.undefined = u->all->at[0]});
    u->run.cluster = TIRX_ARENA_NEW(&u->run.arena, uf_barrier, 1);
    u->run.blocks = TIRX_ARENA_NEW(&u->run.arena, uf_block, (size_t)u->blocks);
    for (int rank = 0; rank < u->blocks; rank++)
        start_block(u, rank);
}

void uf_run_free(const uf_unfolder *u, uf_run *run)
{
    for (int rank = 0; rank < u->blocks; rank++) {
        for (size_t i = 0; i < u->program.shared_count; i++)
            uf_memory_free(&run->blocks[rank].shared[i]);
        uf_memory_free(&run->blocks[rank].tensor_memory);
    }
    uf_forget_footprints(run);
    TIRX_EACH (i, run->clocks)
        uf_clock_free(run->clocks.items[i]);
    free(run->histories.items);
    tirx_map_free(&run->decided);
    tirx_arena_free(&run->arena);
}

typedef struct {
    uf_unfolder *u;
    const uf_run *from;
    uf_run *to;
    uint32_t *histories; /* The new number of each, or 0. */
    tirx_map touches;
} copier;

static void *copy_of(const copier *c, const void *items, size_t count, size_t size)
{
    c->u->work += count * size / 128;
    return count ? tirx_arena_copy(&c->to->arena, items, count * size) : NULL;
}

#define COPY_ITEMS(c, vec) \
    ((vec).items = (__typeof__((vec).items))copy_of(c, (const void *)(vec).items, (vec).capacity = (vec).count, \
                                                    sizeof(__typeof__(*(vec).items))))

static void copy_clock(const copier *c, uf_clock *clock)
{
    uf_clock old = *clock;
    *clock = (uf_clock){0};
    uf_join(c->u, clock, &old);
    TIRX_ARENA_PUSH(&c->to->arena, c->to->clocks, clock);
}

static const uf_touches *copy_touches(copier *c, const uf_touches *list)
{
    uf_touches first = {0};
    for (uf_touches *last = &first; list; list = list->rest) {
        uf_touch *touch = tirx_map_get(&c->touches, list->touch);
        if (!touch)
            tirx_map_put(&c->touches, list->touch, touch = copy_of(c, list->touch, 1, sizeof *touch));
        last->rest = copy_of(c, &(uf_touches){touch, NULL}, 1, sizeof first);
        last = (uf_touches *)last->rest;
        c->u->work += 4;
    }
    return first.rest;
}

static const uf_replaced *copy_replaced(copier *c, const uf_replaced *from)
{
    if (!from)
        return NULL;
    uf_replaced replaced = {copy_touches(c, from->writes), copy_touches(c, from->reads), from->epoch};
    return copy_of(c, &replaced, 1, sizeof replaced);
}

static void copy_cells(copier *c, const uint32_t *from, uint32_t *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (from[i] && !c->histories[from[i]]) {
            uf_history history = c->from->histories.items[from[i]];
            history.writes = copy_touches(c, history.writes);
            history.reads = copy_touches(c, history.reads);
            history.replaced = copy_replaced(c, history.replaced);
            history.last_serial = 0;
            c->histories[from[i]] = (uint32_t)c->to->histories.count;
            TIRX_PUSH(c->to->histories, history);
        }
        to[i] = c->histories[from[i]];
    }
    c->u->work += (uint64_t)count / 16;
}

static void copy_memory(copier *c, uf_memory *memory)
{
    uf_memory old = *memory;
    memory->pages = (tirx_map){0};
    memory->page_starts = (sym_refs){0};
    if (old.cells)
        copy_cells(c, old.cells, memory->cells = tirx_alloc((size_t)old.size, sizeof(uint32_t)), old.size);
    TIRX_EACH (i, old.page_starts) {
        uint32_t *page = TIRX_ARENA_NEW(&c->to->arena, uint32_t, UF_PAGE);
        copy_cells(c, tirx_map_get(&old.pages, old.page_starts.items[i]), page, UF_PAGE);
        tirx_map_put(&memory->pages, old.page_starts.items[i], page);
        TIRX_PUSH(memory->page_starts, old.page_starts.items[i]);
    }
}

static void copy_warp(const copier *c, uf_warp *w)
{
    const uf_program *program = &c->u->program;
    uf_knowledge *knows = &w->knows;
    w->block = &c->to->blocks[w->block->rank];
    w->frames = copy_of(c, w->frames, program->depth, sizeof *w->frames);
    w->values = copy_of(c, w->values, w->has_ended ? 0 : program->values, sizeof *w->values);
    w->cells = copy_of(c, w->cells, w->has_ended ? 0 : program->cells, sizeof *w->cells);
    w->held = copy_of(c, w->held, w->held && !w->has_ended ? program->cells + 1 : 0, sizeof *w->held);
    COPY_ITEMS(c, w->products);
    COPY_ITEMS(c, w->loads);
    COPY_ITEMS(c, w->tests);
    memset(&w->promises, 0, sizeof w->promises); /* Which only loses order. */
    COPY_ITEMS(c, w->budgets);
    COPY_ITEMS(c, knows->peers);
    TIRX_EACH (i, knows->peers)
        copy_clock(c, knows->peers.items[i].clock = copy_of(c, knows->peers.items[i].clock, 1, sizeof(uf_clock)));
    knows->spare.count = 0;
    COPY_ITEMS(c, knows->spare);
    for (int i = 0; i < 2 * UF_SEATS; i++)
        COPY_ITEMS(c, knows->groups[i % 2][i / 2]);
}

/* The blocks and their warps are in their new places by now. */
static void copy_barrier(const copier *c, uf_barrier *barrier)
{
    barrier->block = barrier->block ? &c->to->blocks[barrier->block->rank] : NULL;
    if (!barrier->agent)
        return;
    copy_clock(c, &barrier->gathered);
    copy_clock(c, &barrier->passed);
    copy_clock(c, &barrier->arrived);
    COPY_ITEMS(c, barrier->waiters);
    COPY_ITEMS(c, barrier->expecters);
    COPY_ITEMS(c, barrier->users);
    COPY_ITEMS(c, barrier->members);
    TIRX_EACH (i, barrier->members) {
        const uf_warp *old = barrier->members.items[i];
        barrier->members.items[i] = &c->to->blocks[old->block->rank].warps[old->number];
    }
}

static void copy_block(copier *c, uf_block *block)
{
    for (int i = 0; i < c->u->warps; i++)
        copy_warp(c, &block->warps[i]);
    block->shared = copy_of(c, block->shared, c->u->program.shared_count, sizeof *block->shared);
    for (size_t i = 0; i < c->u->program.shared_count; i++)
        copy_memory(c, &block->shared[i]);
    copy_memory(c, &block->tensor_memory);
    for (int id = 0; id < UF_NAMED_BARRIERS; id++)
        copy_barrier(c, &block->named[id]);
    COPY_ITEMS(c, block->mbarriers);
    TIRX_EACH (i, block->mbarriers)
        copy_barrier(c, block->mbarriers.items[i] = copy_of(c, block->mbarriers.items[i], 1, sizeof(uf_barrier)));
    copy_clock(c, &block->at_exit);
    COPY_ITEMS(c, block->visits);
    COPY_ITEMS(c, block->allocations);
    COPY_ITEMS(c, block->pair_steps);
    COPY_ITEMS(c, block->grants);
}

/* What the solver has derived from the path is not kept, so that two copies go on alike. */
uf_run uf_copy_run(uf_unfolder *u, const uf_run *from)
{
    uf_run to = *from;
    copier c = {.u = u, .from = from, .to = &to, .histories = tirx_alloc(from->histories.count, sizeof(uint32_t))};
    to.arena = (tirx_arena){0};
    to.decided = to.shadowed = (tirx_map){0};
    memset(&to.clocks, 0, sizeof to.clocks);
    memset(&to.histories, 0, sizeof to.histories);
    TIRX_PUSH(to.histories, (uf_history){.undefined = u->all->at[0]});
    to.blocks = copy_of(&c, to.blocks, (size_t)u->blocks, sizeof *to.blocks);
    for (int rank = 0; rank < u->blocks; rank++)
        to.blocks[rank].warps = copy_of(&c, to.blocks[rank].warps, (size_t)u->warps, sizeof(uf_warp));
    for (int rank = 0; rank < u->blocks; rank++)
        copy_block(&c, &to.blocks[rank]);
    copy_barrier(&c, to.cluster = copy_of(&c, to.cluster, 1, sizeof *to.cluster));
    COPY_ITEMS(&c, to.facts);
    COPY_ITEMS(&c, to.claims);
    COPY_ITEMS(&c, to.tokens);
    COPY_ITEMS(&c, to.shadows);
    TIRX_EACH (i, to.shadows) {
        uf_shadow *shadow = &to.shadows.items[i];
        copy_memory(&c, shadow->memory = copy_of(&c, shadow->memory, 1, sizeof *shadow->memory));
        tirx_map_put(&to.shadowed, shadow->site, shadow->memory);
    }
    TIRX_EACH (i, to.facts)
        uf_note_fact(u, &to, to.facts.items[i]);
    to.collected = to.histories.count;
    free(c.histories);
    tirx_map_free(&c.touches);
    return to;
}
