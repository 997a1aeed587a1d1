/* The shared memory of the other blocks of a cluster, which is storage only while they run. */
#include "order.h"
#include "tirx/target.h"

block *interp_block_at(const machine *m, const thread *t, uint32_t rank)
{
    return m->blocks.items[t->block->first_slot / m->kernel.block_threads - t->block->rank + rank];
}

bool interp_are_neighbours(const machine *m, const block *a, const block *b)
{
    uint32_t threads = m->kernel.block_threads;
    return a == b || (m->kernel.at->launch->reaches_blocks &&
                      a->first_slot - a->rank * threads == b->first_slot - b->rank * threads);
}

/* Kernels map an address for each lane and use only some, so a rank that is too high is no fault yet. */
static const root *absent_root(machine *m, const root *model, uint32_t rank)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *key = (const void *)((uintptr_t)model->storage->index * (MAX_RANK + 1) + rank);
    const root *known = tirx_map_get(&m->absent_roots, key);
    if (known)
        return known;
    root *made = interp_hold(m, sizeof(root));
    *made = (root){.storage = model->storage, .id = (uint32_t)m->roots.count, .start = model->start, .rank = rank};
    made->is_absent = true;
    TIRX_PUSH(m->roots, made);
    tirx_map_put(&m->absent_roots, key, made);
    return made;
}

value interp_map_shared(machine *m, const thread *t, value pointer, value rank)
{
    const root *owner = m->roots.items[pointer.root];
    if (pointer.taint || rank.taint)
        return (value){.root = pointer.root, .taint = interp_merge(pointer.taint, rank.taint)};
    if (!owner || !interp_is_shared(owner->storage)) {
        interp_cannot_vouch(m, interp_code(m, t->position)->node, "only shared memory has a place in other blocks");
        return (value){.taint = TAINT_UNKNOWN};
    }
    const root *own = m->roots.items[t->block->roots[owner->storage->index]];
    own = own ? own : owner;
    pointer.root = rank.bits < m->kernel.cluster_blocks
                       ? interp_root_in(m, interp_block_at(m, t, (uint32_t)rank.bits), own)->id
                       : absent_root(m, own, rank.bits < MAX_RANK ? (uint32_t)rank.bits : MAX_RANK)->id;
    return pointer;
}

static visit *visit_to(machine *m, const thread *t, const block *home)
{
    if (!t->order->visits)
        t->order->visits = interp_hold(m, sizeof(visit) * TIRX_CUDA_MAX_CLUSTER_BLOCKS);
    return &t->order->visits[home->rank];
}

static bool knows_started(const machine *m, const thread *t, const block *home)
{
    uint32_t bit = UINT32_C(1) << home->rank;
    for (uint32_t rank = 0; rank < m->kernel.block_threads && !(t->order->knows_started & bit); rank++)
        if (interp_clock_time(t->order->known.of[REACHED], m->kernel.first_actor + home->first_slot + rank))
            t->order->knows_started |= bit;
    return t->order->knows_started & bit;
}

void interp_visit(machine *m, const thread *t, const root *owner, agent by)
{
    if (by == BY_THREAD || by == BY_WARP)
        visit_to(m, t, owner->home)->access = interp_event(m, t);
    if (knows_started(m, t, owner->home))
        return;
    draft *found = interp_draft(m, TIRX_RULE_OUT_OF_BOUNDS, interp_code(m, t->position), NULL);
    if (!found)
        return;
    found->message = tirx_arena_printf(&m->arena, "`%s` of %s can be used before that block has started",
                                       owner->storage->view->name, interp_block_text(m, owner->home));
    found->primary = interp_then(m, t->position, m->time);
    found->help = "a cluster barrier has to come before the first use of another block's shared memory";
}

void interp_visit_mbarrier(machine *m, const thread *t, const mbarrier *barrier)
{
    visit *made = visit_to(m, t, barrier->home);
    *(interp_code(m, t->position)->variant == TIRX_OP_TMEM_COMMIT ? &made->commit : &made->arrival) =
        interp_event(m, t);
}

static void report_late(machine *m, const block *home, event late, bool is_access)
{
    draft *found = interp_draft(m, is_access ? TIRX_RULE_OUT_OF_BOUNDS : TIRX_RULE_UNFINISHED_COPY,
                                interp_code(m, late.position), NULL);
    if (!found)
        return;
    found->message = tirx_arena_printf(&m->arena, "%s can exit before this %s", interp_block_text(m, home),
                                       is_access ? "access to its shared memory" : "arrival reaches its mbarrier");
    found->primary = interp_then(m, late.position, late.time);
    found->help = is_access ? "that block has to stay until after the access: end the kernel with a cluster barrier"
                            : "some thread of that block has to wait for it, or for a later one, before the block ends";
}

void interp_check_visitors(machine *m, const block *home, const knowledge *known)
{
    group cluster = interp_group_of(m, m->threads.items[home->first_slot], LEVEL_CLUSTER);
    for (uint32_t i = 0; i < cluster.count; i++) {
        const thread *t = m->threads.items[cluster.first + i];
        if (!t->order->visits)
            continue;
        visit last = t->order->visits[home->rank];
        if (last.access.time && !interp_has_reached(known, last.access))
            report_late(m, home, last.access, true);
        if (last.arrival.time && !interp_has_reached(known, last.arrival))
            report_late(m, home, last.arrival, false);
        if (last.commit.time && last.commit.time >= interp_clock_time(known->of[BY_CORE], t->actor))
            report_late(m, home, last.commit, false);
    }
}
