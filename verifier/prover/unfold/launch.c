/* Unfolding one launch: its cluster, the order in which the warps run, and each path in turn. */
#include "footprints.h"

#include "../model/registers.h"
#include "tirx/private/query.h"

#include <stdlib.h>

enum { FIRST_SHARED_ADDRESS = 1024, SHARED_ADDRESSES = 1 << 18, MAX_PATHS = 4096 };

static bool is_only_unfolded(const tirx_node *node)
{
    const tirx_op_info *op = tirx_op_of(node);
    return op && op->id >= TIRX_OP_MAP_SHARED && op->id <= TIRX_OP_TMEM_COMMIT && op->id != TIRX_OP_SET_REGISTERS;
}

bool uf_is_needed(const tirx_node *function)
{
    return tirx_any_node(function, is_only_unfolded);
}

static bool read_extents(const sym_ref *terms, int *extents, int most)
{
    sym_int product = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!sym_is_const(terms[axis]) || terms[axis]->constant < 1 || terms[axis]->constant > most)
            return false;
        product *= extents[axis] = (int)terms[axis]->constant;
    }
    return product <= most;
}

/* While formulas are evaluated, the machine's launch has the cluster's index as its only coordinates. */
static bool lay_out(uf_unfolder *u, const pv_launch *launch, pv_launch *of_clusters)
{
    sym_ctx *ctx = u->ctx;
    if (!read_extents(launch->block_dim, u->block_dim, TIRX_CUDA_MAX_BLOCK_THREADS) ||
        !read_extents(launch->cluster_dim, u->cluster_dim, TIRX_CUDA_MAX_CLUSTER_BLOCKS))
        return false;
    u->blocks = u->cluster_dim[0] * u->cluster_dim[1] * u->cluster_dim[2];
    u->warps = (u->block_dim[0] * u->block_dim[1] * u->block_dim[2] + WARP_SIZE - 1) / WARP_SIZE;
    u->launch = tirx_arena_copy(u->arena, launch, sizeof *launch);
    *of_clusters = *launch;
    pv_instance first = {0};
    for (int axis = 0; axis < 3; axis++) {
        sym_int last = launch->block[axis]->high / u->cluster_dim[axis];
        u->index[axis] = of_clusters->block[axis] = last ? sym_var(ctx, "cluster", 0, last) : sym_const(ctx, 0);
        u->clusters[axis] = sym_div_by(ctx, launch->grid_dim[axis], u->cluster_dim[axis]);
        u->launch->block[axis] = sym_scale(ctx, u->index[axis], u->cluster_dim[axis]);
        u->launch->thread[axis] = of_clusters->thread[axis] = sym_const(ctx, 0);
        pv_bind(&first, launch->block[axis], u->launch->block[axis]);
        pv_bind(&first, launch->thread[axis], sym_const(ctx, 0));
    }
    u->exists = pv_at(ctx, &first, launch->exists);
    return true;
}

/* The compiler decides where static allocations lie, and so where the dynamic one does if there are any. */
static void place_shared_memory(uf_unfolder *u)
{
    TIRX_EACH (i, u->program.storages) {
        pv_root *root = u->program.storages.items[i]->root;
        if (root->space != PV_SHARED)
            continue;
        if (u->program.shared_count == 1 && u->m->launch->dynamic_bytes && !u->m->launch->static_bytes) {
            root->shared_address = sym_const(u->ctx, FIRST_SHARED_ADDRESS);
            pv_state_assumption(u->m->model, "dynamic shared memory starts at the address %d", FIRST_SHARED_ADDRESS);
        } else {
            sym_int room = SHARED_ADDRESSES - root->bytes->constant;
            sym_ref units = sym_var(u->ctx, "shared address", 0, room > 0 ? room / root->alignment : 0);
            root->shared_address = sym_scale(u->ctx, units, root->alignment);
        }
    }
    if (u->blocks > 1 && u->program.shared_count)
        pv_state_assumption(u->m->model, "a shared address holds the rank of its block from bit 24 on");
}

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
            block->shared[storage->index] =
                (uf_memory){.name = tirx_arena_printf(u->arena, "`%s`", storage->root->name),
                            .space = PV_SHARED,
                            .size = (int64_t)storage->root->bytes->constant};
    }
    block->tensor_memory = (uf_memory){.name = "tensor memory",
                                       .space = PV_SHARED,
                                       .is_tensor_memory = true,
                                       .size = (int64_t)UF_TENSOR_LANES / UF_LANE_GROUP * UF_TENSOR_COLUMNS};
    uf_keep_clock(u, &block->at_exit);
    block->warps = TIRX_ARENA_NEW(arena, uf_warp, (size_t)u->warps);
    for (int number = 0; number < u->warps; number++)
        start_warp(u, block, number);
}

static void start_run(uf_unfolder *u)
{
    u->run = (uf_run){.path = u->exists};
    TIRX_PUSH(u->run.histories, (uf_history){.undefined = u->all->at[0]});
    u->run.blocks = TIRX_ARENA_NEW(&u->run.arena, uf_block, (size_t)u->blocks);
    for (int rank = 0; rank < u->blocks; rank++)
        start_block(u, rank);
}

static void end_run(uf_unfolder *u)
{
    uf_run *run = &u->run;
    for (int rank = 0; rank < u->blocks; rank++) {
        for (size_t i = 0; i < u->program.shared_count; i++)
            uf_memory_free(&run->blocks[rank].shared[i]);
        uf_memory_free(&run->blocks[rank].tensor_memory);
    }
    uf_forget_footprints(u);
    TIRX_EACH (i, run->clocks)
        uf_clock_free(run->clocks.items[i]);
    free(run->histories.items);
    tirx_map_free(&run->decided);
    tirx_map_free(&run->tokens);
    tirx_arena_free(&run->arena);
    *run = (uf_run){0};
}

static void check_exit(uf_unfolder *u, const uf_block *block)
{
    uf_check_released(u, block);
    uf_check_budgets(u, block);
    TIRX_EACH (i, block->visits) {
        const uf_visit *visit = &block->visits.items[i];
        u->at = visit->by;
        if (!uf_covers(&block->at_exit, UF_HAPPENED, visit->stamp))
            uf_fail(u, visit->rule, NULL, "the block whose memory this uses has not exited by then");
    }
}

/* Gives each warp a turn. Sets the first that has to wait, or NULL. */
static bool run_round(uf_unfolder *u, uf_warp **waiting)
{
    bool has_stepped = false;
    *waiting = NULL;
    for (int i = 0; i < u->blocks * u->warps && !uf_has_stopped(u); i++) {
        uf_warp *w = u->warp = &u->run.blocks[i / u->warps].warps[i % u->warps];
        if (w->has_ended)
            continue;
        has_stepped |= uf_run_warp(u);
        w->has_ended = w->next == u->program.code.count;
        *waiting = *waiting || w->has_ended ? *waiting : w;
        if (w->has_ended) {
            uf_pass_order(u, uf_with_elected(w->exists), &w->block->at_exit);
            uf_leave_barriers(u);
        }
    }
    return has_stepped;
}

static void run_path(uf_unfolder *u)
{
    uf_warp *waiting = NULL;
    while (!uf_has_stopped(u)) {
        if (run_round(u, &waiting) || uf_has_stopped(u))
            continue;
        if (!waiting)
            break;
        u->warp = waiting;
        u->at = u->program.code.items[waiting->next];
        if (!uf_grant_registers(u) && !uf_settle_balances(u))
            uf_fail(u, TIRX_RULE_DEADLOCK, NULL, "this wait ends");
    }
    for (int rank = 0; rank < u->blocks && !uf_has_stopped(u); rank++)
        check_exit(u, &u->run.blocks[rank]);
}

static void run_paths(uf_unfolder *u)
{
    place_shared_memory(u);
    size_t paths = 0;
    do {
        start_run(u);
        if (++paths > MAX_PATHS)
            uf_refuse(u, "the inputs decide too many branches for this kernel's synchronization to be followed: fix "
                         "its sizes with `--set`, or bound them with `# tirx: assume`");
        run_path(u);
        end_run(u);
    } while (!uf_has_stopped(u) && uf_next_path(u));
    if (!uf_has_stopped(u))
        uf_check_footprints(u);
}

void uf_unfold_launch(pv_machine *m, const tirx_region *region, void *data)
{
    pv_launch *launch = m->launch, *of_clusters = TIRX_ARENA_NEW(m->arena, pv_launch, 1);
    uf_unfolder *u = TIRX_ARENA_NEW(m->arena, uf_unfolder, 1);
    *u = (uf_unfolder){.m = m, .ctx = m->ctx, .arena = m->arena, .result = data};
    if (m->loop || m->probing || !lay_out(u, launch, of_clusters)) {
        pv_give_up(m, &region->base,
                   "a kernel of this kind is modelled only outside loops, with blocks and clusters of a constant size");
        return;
    }
    m->launch = of_clusters;
    m->state.guard = u->exists;
    u->all = uf_uniform(u, sym_bool(u->ctx, true));
    u->none = uf_uniform(u, sym_bool(u->ctx, false));
    u->zeros = uf_uniform(u, sym_const(u->ctx, 0));
    size_t live_roots = m->live_roots.count;
    uf_compile(u, region);
    if (!uf_has_stopped(u) && !sym_is_false(u->exists))
        run_paths(u);
    TIRX_EACH (i, u->program.storages)
        if (u->program.storages.items[i]->is_written && u->program.storages.items[i]->root->space == PV_GLOBAL)
            pv_forget(m, u->program.storages.items[i]->root);
    TIRX_EACH (i, u->footprints)
        free(u->footprints.items[i]->pieces.items);
    u->result->work += u->work / UF_WORK_OF_A_SOLVER_STEP;
    free((void *)u->memo.entries);
    tirx_map_free(&u->answers);
    m->live_roots.count = live_roots;
    launch->static_bytes = of_clusters->static_bytes;
    launch->dynamic_bytes = of_clusters->dynamic_bytes;
    m->launch = launch;
}
