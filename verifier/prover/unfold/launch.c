/* Unfolding one launch: its cluster, the order in which the warps run, and each path in turn. */
#include "footprints.h"

#include "tirx/private/calls.h"
#include "tirx/private/query.h"

#include <stdlib.h>

enum { MAX_WORK = 30000000 };
enum { FIRST_SHARED_ADDRESS = 1024, SHARED_ADDRESSES = 1 << 18, MAX_SAVED = 100, HISTORIES_BEFORE_A_COPY = 200000 };

static bool is_only_unfolded(const tirx_node *node)
{
    const tirx_op_info *op = tirx_op_of(node);
    return op && op->id >= TIRX_OP_MAP_SHARED && op->id <= TIRX_OP_TMEM_COMMIT && op->id != TIRX_OP_SET_REGISTERS;
}

bool uf_is_needed(const tirx_node *function, const tirx_node *module)
{
    tirx_node_map callees = {0};
    tirx_find_callees(module, function, &callees);
    bool is_needed = tirx_any_node(function, is_only_unfolded);
    TIRX_EACH (i, callees.entries)
        is_needed |= tirx_any_node(callees.entries.items[i].key, is_only_unfolded);
    tirx_node_map_free(&callees);
    return is_needed;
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

static void check_exit(uf_unfolder *u, const uf_block *block)
{
    uf_check_released(u, block);
    uf_check_budgets(u, block);
    uf_check_open_generations(u, block);
    TIRX_EACH (i, block->visits) {
        const uf_visit *visit = &block->visits.items[i];
        u->at = visit->by;
        if (!uf_covers(&block->at_exit, UF_HAPPENED, visit->stamp))
            uf_fail(u, visit->rule, NULL, "the block whose memory this uses has not exited by then");
    }
}

static bool take_turn(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    bool has_stepped = uf_run_warp(u);
    w->has_ended = w->next == u->program.code.count;
    if (w->has_ended) {
        uf_pass_order(u, uf_with_elected(w->exists), &w->block->at_exit);
        uf_leave_barriers(u);
    }
    return has_stepped;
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
        has_stepped |= take_turn(u);
        *waiting = *waiting || w->has_ended ? *waiting : w;
    }
    return has_stepped;
}

static uf_warp *first_to_decide(const uf_unfolder *u)
{
    for (int i = 0; i < u->blocks * u->warps; i++)
        if (u->run.blocks[i / u->warps].warps[i % u->warps].awaits_decision)
            return &u->run.blocks[i / u->warps].warps[i % u->warps];
    return NULL;
}

static void replace_run(uf_unfolder *u, const uf_run *by)
{
    uf_run copy = uf_copy_run(u, by);
    uf_run_free(u, &u->run);
    u->run = copy;
}

/* Runs until the cluster has ended, which gives false, or until no warp can go on without a decision. */
static bool run_to_decision(uf_unfolder *u)
{
    u->warp = first_to_decide(u);
    u->run.may_fork = u->warp;
    if (u->warp)
        take_turn(u);
    for (uf_warp *waiting = NULL; !uf_has_stopped(u);) {
        if (u->run.histories.count > 2 * u->run.collected + HISTORIES_BEFORE_A_COPY)
            replace_run(u, &u->run);
        if (run_round(u, &waiting) || uf_has_stopped(u))
            continue;
        if (!waiting)
            break;
        u->warp = first_to_decide(u) ? first_to_decide(u) : waiting;
        u->at = u->program.code.items[u->warp->next];
        if (u->warp->awaits_decision)
            return true;
        if (!uf_grant_registers(u) && !uf_settle_balances(u))
            uf_fail(u, TIRX_RULE_DEADLOCK, NULL, "this wait ends");
    }
    for (int rank = 0; rank < u->blocks && !uf_has_stopped(u); rank++)
        check_exit(u, &u->run.blocks[rank]);
    return false;
}

/* The states from which paths may have to start again, oldest first. */
typedef TIRX_VEC(uf_run) saved_runs;

static bool has_sides_left(const uf_unfolder *u, size_t first)
{
    bool has_some = false;
    for (size_t i = first; i < u->choices.count; i++)
        has_some |= !u->choices.items[i];
    return has_some;
}

static void save(uf_unfolder *u, saved_runs *saved)
{
    if (saved->count && !has_sides_left(u, saved->items[saved->count - 1].forks))
        uf_run_free(u, &saved->items[--saved->count]);
    if (saved->count == MAX_SAVED)
        uf_refuse(u, UF_TOO_MANY_PATHS);
    TIRX_PUSH(*saved, uf_copy_run(u, &u->run));
}

static void run_paths(uf_unfolder *u)
{
    saved_runs saved = {0};
    place_shared_memory(u);
    uf_start_run(u);
    for (bool goes_on = true; goes_on;) {
        if (run_to_decision(u) && u->result->may_generalize)
            uf_pass_checkpoint(u);
        bool has_ended = uf_has_stopped(u) || !first_to_decide(u);
        if (!has_ended)
            save(u, &saved);
        u->run.is_over = false;
        goes_on = !uf_has_stopped(u) && (!has_ended || uf_next_path(u));
        while (saved.count && (!goes_on || (has_ended && saved.items[saved.count - 1].forks >= u->replayed)))
            uf_run_free(u, &saved.items[--saved.count]);
        if (goes_on && saved.count) {
            replace_run(u, &saved.items[saved.count - 1]);
        } else if (goes_on) {
            uf_run_free(u, &u->run);
            uf_start_run(u);
        }
    }
    uf_run_free(u, &u->run);
    free(saved.items);
    u->run = (uf_run){.path = u->exists};
    if (!u->m->model->unsupported)
        uf_check_footprints(u);
}

/* The model has none of the launch's stores, so the checker must not infer from its own what the host will load. */
static void forget_contents(pv_machine *m, pv_root *root)
{
    pv_forget(m, root);
    root->is_handed = true;
}

void uf_unfold_launch(pv_machine *m, const tirx_region *region, void *data)
{
    pv_launch *launch = m->launch, *of_clusters = TIRX_ARENA_NEW(m->arena, pv_launch, 1);
    uf_unfolder *u = TIRX_ARENA_NEW(m->arena, uf_unfolder, 1);
    *u = (uf_unfolder){.m = m, .ctx = m->ctx, .arena = m->arena, .result = data};
    u->max_work = (u->result->max_work ? u->result->max_work : MAX_WORK) * UF_WORK_OF_A_SOLVER_STEP;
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
            forget_contents(m, u->program.storages.items[i]->root);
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
