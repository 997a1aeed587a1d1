/* Which clusters of a launch run, in which order, and which ones others take over before they start. */
#include "machine.h"

static bool is_named(const cluster_queue *queue, uint64_t number)
{
    TIRX_EACH (i, queue->named)
        if (queue->named.items[i] == number)
            return true;
    return false;
}

static void name_cluster(machine *m, cluster_queue *queue, const int64_t index[3])
{
    uint64_t number = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (index[axis] < 0 || index[axis] >= m->kernel.values[LAUNCH_GRID + axis])
            return;
        number =
            number * (uint64_t)queue->extents[axis] + (uint64_t)(index[axis] / m->kernel.values[LAUNCH_CLUSTER + axis]);
    }
    if (!is_named(queue, number))
        TIRX_PUSH(queue->named, number);
}

void interp_choose_clusters(machine *m)
{
    const launch *kernel = m->kernel.at->launch;
    cluster_queue queue = {.total = 1};
    for (int axis = 0; axis < 3; axis++) {
        queue.extents[axis] = m->kernel.values[LAUNCH_GRID + axis] / m->kernel.values[LAUNCH_CLUSTER + axis];
        queue.total *= (uint64_t)queue.extents[axis];
    }
    TIRX_EACH (i, m->input->blocks)
        if (m->input->blocks.items[i].launch == kernel->number)
            name_cluster(m, &queue, m->input->blocks.items[i].index);
    bool needs_all = queue.named.count ? kernel->syncs_grid : kernel->can_reject;
    queue.is_partial =
        m->input->blocks.count && queue.named.count < queue.total && !needs_all && !m->refused[kernel->shortcut];
    queue.count = queue.is_partial ? queue.named.count : queue.total;
    m->kernel.queue = queue;
}

static uint64_t take_turn(const machine *m, uint64_t *taken, uint64_t count)
{
    uint64_t turn = (*taken)++;
    return m->schedule % 2 ? count - 1 - turn : turn;
}

static void find_corner(const machine *m, uint64_t number, int64_t first[3])
{
    for (int axis = 0; axis < 3; axis++)
        first[axis] =
            interp_coordinate(m->kernel.queue.extents, number, axis) * m->kernel.values[LAUNCH_CLUSTER + axis];
}

void interp_next_cluster(machine *m, int64_t first[3])
{
    cluster_queue *queue = &m->kernel.queue;
    uint64_t turn = take_turn(m, &queue->started, queue->count);
    find_corner(m, queue->is_partial ? queue->named.items[turn] : turn, first);
}

/* The clusters that the input names all start, and take their work from the rest. */
bool interp_steal_cluster(machine *m, int64_t first[3])
{
    cluster_queue *queue = &m->kernel.queue;
    if (!queue->is_partial && queue->started < queue->count) {
        interp_next_cluster(m, first);
        return true;
    }
    while (queue->is_partial && queue->passed < queue->total) {
        uint64_t number = take_turn(m, &queue->passed, queue->total);
        if (is_named(queue, number))
            continue;
        find_corner(m, number, first);
        queue->stolen++;
        return true;
    }
    return false;
}
