/* What a cluster has as a whole: its split barrier, and the work that it takes over. */
#include "order.h"

cluster_state *interp_cluster_of(machine *m, const thread *t)
{
    const block *first = interp_block_at(m, t, 0);
    if (!first->order->cluster)
        first->order->cluster = interp_hold(m, sizeof(cluster_state));
    cluster_state *state = first->order->cluster;
    if (state->birth != first->start) {
        interp_clear(m, &state->gathered);
        interp_clear(m, &state->released);
        *state = (cluster_state){.birth = first->start};
    }
    return state;
}

bool interp_waits_for_cluster(const machine *m, const thread *t)
{
    const instruction *at = interp_code(m, t->position);
    return t->state == THREAD_BLOCKED &&
           (at->opcode == DO_CLUSTER || (at->opcode == DO_BARRIER && at->variant == TIRX_OP_CLUSTER_SYNC));
}

static void arrive(machine *m, thread *t, bool releases)
{
    thread_order *order = t->order;
    if (order->cluster_arrival.time) {
        interp_relate(m, interp_misuse(m, interp_event(m, t), "a thread arrives twice at the cluster barrier"),
                      order->cluster_arrival, "a `barrier.cluster.wait` has to come between the two");
        t->state = THREAD_STUCK;
        return;
    }
    cluster_state *state = interp_cluster_of(m, t);
    (releases ? interp_release_to : interp_relax_to)(m, t, &state->gathered);
    order->cluster_arrival = interp_event(m, t);
    order->cluster_arrivals++;
    state->has_arrivals = true;
    interp_note_change(m);
}

static void pass(machine *m, thread *t, const cluster_state *state)
{
    interp_learn(m, t, &state->released, true);
    t->order->cluster_arrival.time = 0;
}

static void wait_for_others(machine *m, thread *t)
{
    const cluster_state *state = interp_cluster_of(m, t);
    if (!t->order->cluster_arrival.time) {
        draft *found =
            interp_misuse(m, interp_event(m, t), "a thread waits at the cluster barrier without having arrived");
        if (found)
            found->help = "each `barrier.cluster.wait` needs a `barrier.cluster.arrive` of the same thread before it";
        t->state = THREAD_STUCK;
        return;
    }
    interp_locate(m, t, &t->last_wait);
    if (state->generation == t->order->cluster_arrivals)
        pass(m, t, state);
    else
        t->state = THREAD_BLOCKED;
}

void interp_use_cluster_barrier(machine *m, thread *t, const instruction *at)
{
    if (interp_tick(m))
        interp_capture(m, t, "%s at the cluster barrier", at->variant == TIRX_OP_CLUSTER_WAIT ? "waits" : "arrives");
    if (at->variant != TIRX_OP_CLUSTER_WAIT)
        arrive(m, t, at->variant == TIRX_OP_CLUSTER_SYNC || at->flags & SYNC_RELEASES);
    if (at->variant != TIRX_OP_CLUSTER_ARRIVE && t->state == THREAD_RUNNING)
        wait_for_others(m, t);
}

static bool end_if_complete(machine *m, cluster_state *state, thread *const *threads, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (threads[i]->state != THREAD_EXITED && threads[i]->order->cluster_arrivals <= state->generation)
            return false;
    for (uint32_t i = 0; i < count; i++)
        if (threads[i]->order->cluster_arrivals <= state->generation)
            interp_reach_to(m, threads[i], &state->gathered);
    state->generation++;
    state->has_arrivals = false;
    interp_assign(m, &state->released, &state->gathered);
    for (uint32_t i = 0; i < count; i++) {
        if (!interp_waits_for_cluster(m, threads[i]))
            continue;
        pass(m, threads[i], state);
        threads[i]->state = THREAD_RUNNING;
        threads[i]->position++;
    }
    return true;
}

bool interp_release_clusters(machine *m)
{
    bool released = false;
    uint32_t count = m->kernel.block_threads * m->kernel.cluster_blocks;
    for (uint32_t first = 0; first < m->kernel.resident; first += count) {
        cluster_state *state = interp_cluster_of(m, m->threads.items[first]);
        released |= state->has_arrivals && end_if_complete(m, state, m->threads.items + first, count);
    }
    return released;
}

static bool check_hope(machine *m, thread *t)
{
    int64_t refusal = t->block->order->refusal;
    if (!refusal ||
        !interp_includes(m, &t->order->known, &(record){.by = BY_DELIVERY, .actor = (uint32_t)(refusal - 1)}))
        return true;
    const delivery *failed = &m->deliveries.items[refusal - 1];
    draft *found = interp_blame(m, TIRX_RULE_ASSERTION, interp_event(m, t),
                                "a block asks for work again after it has seen a request fail");
    interp_relate(m, found, (event){.position = failed->position, .time = failed->issued},
                  "leave the loop once `query_cancel.is_canceled` is false");
    t->state = THREAD_STUCK;
    return false;
}

bool interp_cancel_cluster(machine *m, thread *t, value answer[4])
{
    if (!check_hope(m, t))
        return false;
    cluster_state *state = interp_cluster_of(m, t);
    int64_t first[3] = {0};
    bool succeeds = state->stolen < interp_greed(m, interp_block_at(m, t, 0)) && interp_steal_cluster(m, first);
    state->stolen += succeeds;
    for (int axis = 0; axis < 3; axis++)
        answer[axis] = (value){.bits = (uint64_t)first[axis]};
    answer[3] = (value){.bits = succeeds};
    return true;
}
