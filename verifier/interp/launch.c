/* Launches: their limits, which blocks run, and when they become resident. */
#include "order.h"
#include "tirx/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RESIDENT_THREADS = 1 << 18,
    MAX_SPINNING_THREADS = 1 << 15,
    IDLE_ROUNDS = 16, /* After so many without a change to memory, spinning threads may be waiting for another block. */
};

group interp_group_of(const machine *m, const thread *t, group_level level)
{
    uint32_t per_block = m->kernel.block_threads;
    if (level == LEVEL_GRID)
        return (group){0, m->kernel.resident};
    if (level >= LEVEL_BLOCK) {
        uint32_t size = level == LEVEL_BLOCK ? per_block : per_block * m->kernel.cluster_blocks;
        return (group){t->slot - t->slot % size, size};
    }
    uint32_t size = level == LEVEL_WARP ? WARP_SIZE : WARPGROUP_SIZE;
    uint32_t within = (uint32_t)t->rank % size;
    uint32_t rest = per_block - ((uint32_t)t->rank - within);
    return (group){t->slot - within, rest < size ? rest : size};
}

int64_t interp_index(const machine *m, const thread *t, tirx_op_id id, int axis)
{
    const int64_t *values = m->kernel.values;
    switch (id) {
    case TIRX_OP_THREAD_IDX:
        return interp_coordinate(values + LAUNCH_BLOCK, (uint64_t)t->rank, axis);
    case TIRX_OP_BLOCK_IDX:
        return t->block->index[axis];
    case TIRX_OP_BLOCK_DIM:
        return values[LAUNCH_BLOCK + axis];
    case TIRX_OP_GRID_DIM:
        return values[LAUNCH_GRID + axis];
    case TIRX_OP_CLUSTER_DIM:
        return values[LAUNCH_CLUSTER + axis];
    case TIRX_OP_CLUSTER_ID:
        return t->block->index[axis] / values[LAUNCH_CLUSTER + axis];
    case TIRX_OP_CLUSTER_CTA_ID:
        return t->block->index[axis] % values[LAUNCH_CLUSTER + axis];
    case TIRX_OP_LANE_ID:
        return t->rank % WARP_SIZE;
    case TIRX_OP_WARP_ID:
        return t->rank / WARP_SIZE;
    case TIRX_OP_WARPGROUP_ID:
        return t->rank / WARPGROUP_SIZE;
    case TIRX_OP_WARP_IN_WARPGROUP:
        return t->rank % WARPGROUP_SIZE / WARP_SIZE;
    case TIRX_OP_THREAD_IN_WARPGROUP:
        return t->rank % WARPGROUP_SIZE;
    default:
        return t->rank;
    }
}

void interp_report_launch(machine *m, const thread *t, const char *format, ...)
{
    draft *found = interp_draft(m, TIRX_RULE_INVALID_LAUNCH, m->kernel.at, NULL);
    m->stopped = true;
    if (!found)
        return;
    va_list args;
    va_start(args, format);
    found->message = tirx_arena_vprintf(&m->arena, format, args);
    va_end(args);
    found->primary = interp_now(m, &m->host, "this launch cannot succeed");
    found->other = t ? interp_now(m, t, "waits for the whole grid") : NULL;
}

void interp_check_shared_bytes(machine *m, int64_t dynamic_bytes)
{
    int64_t static_bytes = 0;
    const launch *kernel = m->kernel.at->launch;
    TIRX_EACH (i, kernel->static_shared)
        static_bytes =
            interp_multiply_add(interp_span_of(m->host.regs, kernel->static_shared.items[i]), 1, static_bytes);
    int64_t total = interp_multiply_add(dynamic_bytes, 1, static_bytes);
    int most = interp_most_shared_bytes(m);
    m->kernel.shared_bytes = total;
    if (static_bytes > TIRX_CUDA_MAX_STATIC_SHARED_BYTES)
        interp_report_launch(m, NULL, "a block has %" PRId64 " bytes of static shared memory, and the limit is %d",
                             static_bytes, TIRX_CUDA_MAX_STATIC_SHARED_BYTES);
    else if (dynamic_bytes < 0)
        interp_report_launch(m, NULL, "the launch asks for %" PRId64 " bytes of dynamic shared memory", dynamic_bytes);
    else if (total > most)
        interp_report_launch(m, NULL, "a block has %" PRId64 " bytes of shared memory, and the limit is %d", total,
                             most);
}

/* Returns whether the grid has any block to run. */
static bool check_grid(machine *m)
{
    const reg *sources = m->kernel.at->launch->values + LAUNCH_GRID;
    const int64_t *grid = m->kernel.values + LAUNCH_GRID;
    for (int axis = 0; axis < 3; axis++)
        if (grid[axis] <= 0 && sources[axis] >= 0)
            return false;
    for (int axis = 0; axis < 3 && !m->stopped; axis++) {
        int limit = axis ? TIRX_CUDA_MAX_GRID_YZ : INT32_MAX;
        if (grid[axis] > 0 && grid[axis] <= limit)
            continue;
        const char *reason =
            tirx_arena_printf(&m->arena, "the grid has %" PRId64 " blocks along %c, and must have 1 to %d", grid[axis],
                              'x' + axis, limit);
        m->kernel.exceeds_grid = true;
        if (sources[axis] < 0)
            interp_report_launch(m, NULL, "%s", reason);
        else
            interp_stop(m, TIRX_RUN_REJECTED, m->kernel.at->node, "%s", reason);
    }
    return !m->stopped;
}

static int64_t volume_of(const int64_t extents[3])
{
    if (extents[0] <= 0 || extents[1] <= 0 || extents[2] <= 0)
        return 0;
    return interp_multiply_add(interp_multiply_add(extents[0], extents[1], 0), extents[2], 0);
}

static bool check_launch(machine *m)
{
    kernel_run *run = &m->kernel;
    for (int which = 0; which < LAUNCH_VALUES; which++) {
        value given = m->host.regs[run->at->launch->values[which]];
        run->values[which] = (int64_t)given.bits;
        m->stopped |= !interp_can_use(m, &m->host, given.taint, USE_LAUNCH);
    }
    if (m->stopped || !check_grid(m))
        return false;
    const int64_t *shape = run->values + LAUNCH_BLOCK;
    int64_t threads = volume_of(shape);
    if (threads < 1 || threads > TIRX_CUDA_MAX_BLOCK_THREADS || shape[2] > TIRX_CUDA_MAX_BLOCK_Z)
        interp_report_launch(m, NULL,
                             "the block is (%" PRId64 ", %" PRId64 ", %" PRId64
                             "), and must have 1 to %d threads, at most %d of them along z",
                             shape[0], shape[1], shape[2], TIRX_CUDA_MAX_BLOCK_THREADS, TIRX_CUDA_MAX_BLOCK_Z);
    for (int axis = 0; axis < 3; axis++) {
        int64_t cluster = run->values[LAUNCH_CLUSTER + axis];
        if (cluster <= 0 || run->values[LAUNCH_GRID + axis] % cluster)
            interp_report_launch(m, NULL, "a cluster of %" PRId64 " does not divide the %" PRId64 " blocks along %c",
                                 cluster, run->values[LAUNCH_GRID + axis], 'x' + axis);
    }
    int64_t together = volume_of(run->values + LAUNCH_CLUSTER);
    if (together > TIRX_CUDA_MAX_CLUSTER_BLOCKS)
        interp_report_launch(m, NULL, "a cluster has %" PRId64 " blocks, and the limit is %d", together,
                             TIRX_CUDA_MAX_CLUSTER_BLOCKS);
    interp_check_shared_bytes(m, run->values[LAUNCH_DYNAMIC_BYTES]);
    if (run->at->launch->syncs_grid && run->values[LAUNCH_COOPERATIVE])
        together = volume_of(run->values + LAUNCH_GRID);
    if (interp_multiply_add(together, threads, 0) > MAX_RESIDENT_THREADS)
        interp_stop(m, TIRX_RUN_UNSUPPORTED, run->at->node, "more than %d threads would have to run at once",
                    MAX_RESIDENT_THREADS);
    run->block_threads = (uint32_t)threads;
    run->cluster_blocks = (uint32_t)volume_of(run->values + LAUNCH_CLUSTER);
    return !m->stopped;
}

static void start_thread(machine *m, block *home, int rank)
{
    uint32_t slot = m->kernel.resident++;
    if (slot == m->threads.count) {
        TIRX_PUSH(m->threads, interp_hold(m, sizeof(thread)));
        interp_init_thread(m, m->threads.items[slot]);
    }
    thread *t = m->threads.items[slot];
    memcpy(t->regs, m->host.regs, sizeof(value) * (size_t)m->kernel.at->launch->inherited);
    memset(t->published, 0, sizeof t->published);
    t->position = interp_position(m, m->kernel.at) + 1;
    t->state = THREAD_RUNNING;
    t->slot = slot;
    t->rank = rank;
    t->block = home;
    t->actor = m->kernel.first_actor + slot;
    t->last_sync.position = t->last_wide_sync.position = t->last_wait.position = -1;
    t->poll.time = 0;
    t->order = NULL;
    if (m->kernel.keeps_clocks)
        interp_start_order(m, t);
    m->steps_left--;
}

static void start_cluster(machine *m)
{
    int64_t corner[3];
    interp_next_cluster(m, corner);
    uint32_t first = m->kernel.resident / m->kernel.block_threads;
    for (uint32_t member = 0; member < m->kernel.cluster_blocks && !m->stopped; member++) {
        uint32_t slot = first + member;
        if (slot == m->blocks.count) {
            TIRX_PUSH(m->blocks, interp_hold(m, sizeof(block)));
            m->blocks.items[slot]->roots = interp_hold(m, sizeof(uint32_t) * m->program->storages.count);
        }
        block *home = m->blocks.items[slot];
        *home = (block){.rank = member,
                        .first_slot = m->kernel.resident,
                        .roots = home->roots,
                        .order = home->order,
                        .start = ++m->time};
        interp_start_block_order(m, home);
        for (int axis = 0; axis < 3; axis++)
            home->index[axis] = corner[axis] + interp_coordinate(m->kernel.values + LAUNCH_CLUSTER, member, axis);
        for (uint32_t rank = 0; rank < m->kernel.block_threads && !m->stopped; rank++)
            start_thread(m, home, (int)rank);
    }
}

static bool leaves_some_out(const cluster_queue *queue)
{
    return queue->count + queue->stolen < queue->total;
}

/* Brings in whoever the spinning threads may be waiting for, and begins to watch whether they get anywhere. Returns
 * false if what they wait for can never come because of a fault or a shortcut. */
static bool relieve_spinners(machine *m, spin_watch *watch)
{
    const cluster_queue *queue = &m->kernel.queue;
    bool looks_abroad = !m->polled || m->global_poll > watch->time;
    if (queue->started == queue->count && leaves_some_out(queue) && m->polled && looks_abroad) {
        interp_doubt(m, interp_taint_of_shortcut(m->kernel.at->launch->shortcut));
        m->kernel.is_incomplete = true;
    }
    if (m->kernel.is_incomplete)
        return false;
    if (looks_abroad && queue->started < queue->count && m->kernel.resident < MAX_SPINNING_THREADS)
        start_cluster(m);
    if (m->polled)
        interp_watch(m, watch);
    return true;
}

/* No resident thread can go on. */
static void conclude(machine *m)
{
    bool have_exited = true;
    for (uint32_t slot = 0; slot < m->kernel.resident; slot++)
        have_exited &= m->threads.items[slot]->state == THREAD_EXITED;
    if (have_exited && (m->kernel.at->launch->has_copies || m->kernel.at->launch->has_split_barriers))
        interp_report_unfinished(m);
    else if (!have_exited && !interp_report_divergence(m))
        interp_report_deadlock(m, m->time);
}

static bool has_found_enough(const machine *m)
{
    return m->setting && m->setting->seeks_error && interp_has_error(m) && !interp_may_withdraw(m);
}

/* Copies take as long as they can: they complete when no thread gets anywhere without them, or one keeps asking. */
static void run_residents(machine *m)
{
    spin_watch watch = {.time = m->time};
    m->is_watching = false;
    for (unsigned idle = 0, polls = 0; !m->stopped;) {
        bool can_go_on = interp_run_round(m);
        m->stopped |= has_found_enough(m);
        if (m->stopped)
            return;
        can_go_on |= interp_release(m);
        bool is_patient = m->memory_changed && !(m->polled && ++polls % IDLE_ROUNDS == 0);
        if (!can_go_on || ((m->while_yielded || m->polled) && !is_patient))
            can_go_on |= interp_land_copies(m);
        if (!can_go_on) {
            conclude(m);
            return;
        }
        bool is_alone =
            m->global_poll <= watch.time || m->kernel.queue.started + m->kernel.queue.stolen == m->kernel.queue.total;
        if (is_alone && interp_has_cycled(m, &watch)) {
            interp_report_deadlock(m, watch.time);
            return;
        }
        m->is_watching &= !m->memory_changed;
        idle = m->memory_changed ? 0 : idle + m->while_yielded;
        if (idle < IDLE_ROUNDS)
            continue;
        idle = 0;
        if (!relieve_spinners(m, &watch))
            return;
    }
}

/* The slots go to new threads. */
static void end_residency(machine *m)
{
    interp_drop_copies(m);
    if (m->kernel.keeps_clocks)
        m->kernel.first_actor += m->kernel.resident;
    if (m->kernel.first_actor > INT32_MAX)
        interp_stop(m, TIRX_RUN_UNSUPPORTED, m->kernel.at->node, "this launch has too many threads to follow");
    m->kernel.resident = m->kernel.stalled = 0;
}

void interp_launch(machine *m, const instruction *at)
{
    uint64_t previous_start = m->kernel.start, previous_end = m->kernel.end;
    m->kernel = (kernel_run){.at = at, .start = m->time + 1, .keeps_clocks = interp_needs_clocks(at->launch)};
    m->deliveries.count = 0;
    if (!check_launch(m))
        return;
    if (m->kernel.values[LAUNCH_STARTS_EARLY]) {
        m->kernel.beside_from = previous_start;
        m->kernel.beside_until = previous_end;
    }
    m->kernel.checks_scopes = m->input->strict_ptx && at->launch->reaches_blocks && m->kernel.cluster_blocks > 1;
    interp_choose_clusters(m);
    const cluster_queue *queue = &m->kernel.queue;
    bool all_at_once = at->launch->syncs_grid && m->kernel.values[LAUNCH_COOPERATIVE];
    while (queue->started < queue->count && !m->stopped) {
        m->kernel.residency_start = m->time + 1;
        do
            start_cluster(m);
        while (all_at_once && queue->started < queue->count && !m->stopped);
        run_residents(m);
        end_residency(m);
    }
    m->kernel.end = m->time + 1;
    if (leaves_some_out(queue))
        interp_forget_writes(m, &m->host, &at->launch->writes, interp_taint_of_shortcut(at->launch->shortcut));
    if (m->kernel.is_incomplete)
        m->host.state = THREAD_STUCK;
    free(queue->named.items);
}
