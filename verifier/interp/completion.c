/* The completion of copies: groups, what copies in flight have to tell mbarriers, and those that nobody awaits. */
#include "order.h"

#include "tirx/ptx.h"

/* Beyond this many, copies complete although no thread needs them to. */
enum { MAX_IN_FLIGHT = 1 << 16 };

void interp_commit_group(const machine *m, copy_groups *groups)
{
    uint64_t ring = (uint64_t)m->program->most_pending + 1;
    groups->commits[groups->count++ % ring] = groups->latest.time ? groups->latest.time + 1 : 0;
}

uint64_t interp_time_of_groups(const machine *m, const copy_groups *groups, uint64_t pending)
{
    uint64_t ring = (uint64_t)m->program->most_pending + 1;
    return groups->count <= pending ? 0 : groups->commits[(groups->count - 1 - pending) % ring];
}

void interp_use_group(machine *m, thread *t, const instruction *at)
{
    copy_groups *groups = at->a == TIRX_WAIT_ASYNC ? &t->order->async : &t->order->bulk;
    if (at->variant == TIRX_OP_COMMIT_COPIES) {
        interp_commit_group(m, groups);
        return;
    }
    uint64_t done = interp_time_of_groups(m, groups, (uint64_t)at->b);
    vector_clock **of = t->order->known.of;
    interp_clock_raise(&m->clocks, &of[at->a == TIRX_WAIT_ASYNC ? BY_ASYNC_COPY : BY_BULK_READ], t->actor, done);
    if (at->a == TIRX_WAIT_BULK)
        interp_clock_raise(&m->clocks, &of[BY_BULK_WRITE], t->actor, done);
}

static landing *new_landing(machine *m, const thread *t, mbarrier *barrier)
{
    landing *made = m->landings.unused ? m->landings.unused : interp_hold(m, sizeof(landing));
    m->landings.unused = made->next;
    *made = (landing){.barrier = barrier, .issue = interp_event(m, t), .delivery = -1};
    barrier->in_flight++;
    return made;
}

static void retire(machine *m, landing *done)
{
    interp_clear(m, &done->carried);
    done->next = m->landings.unused;
    m->landings.unused = done;
}

static landing *take_first(machine *m)
{
    landing *first = m->landings.first;
    m->landings.first = first->next;
    m->landings.count--;
    return first;
}

static void land(machine *m, landing *done)
{
    interp_complete_on(m, done);
    retire(m, done);
}

static void send(machine *m, landing *sent, bool may_overtake)
{
    interp_note_change(m);
    if (!m->landings.first) {
        m->landings.first = m->landings.last = sent;
    } else if (may_overtake && interp_overtakes(m)) {
        sent->next = m->landings.first;
        m->landings.first = sent;
    } else {
        m->landings.last = m->landings.last->next = sent;
    }
    m->landings.count++;
}

uint32_t interp_send_bytes(machine *m, const thread *t, mbarrier *barrier, int64_t bytes, uint32_t ranks)
{
    landing *sent = new_landing(m, t, barrier);
    sent->bytes = bytes;
    sent->delivery = (int64_t)m->deliveries.count;
    interp_release_to(m, t, &sent->carried);
    TIRX_PUSH(m->deliveries, (delivery){barrier, t->block, ranks, t->position, m->time, 0});
    send(m, sent, true);
    return (uint32_t)sent->delivery;
}

/* It is no release: of the thread's own accesses, only those before its last copy come before the arrival. */
void interp_send_arrival(machine *m, const thread *t, mbarrier *barrier)
{
    landing *sent = new_landing(m, t, barrier);
    uint64_t latest = t->order->async.latest.time;
    interp_relax_to(m, t, &sent->carried);
    if (latest) {
        interp_join(m, &sent->carried, &t->order->known);
        interp_clock_raise(&m->clocks, &sent->carried.of[BY_THREAD], t->actor, latest);
        interp_clock_raise(&m->clocks, &sent->carried.of[BY_ASYNC_COPY], t->actor, latest + 1);
    }
    send(m, sent, true);
}

/* It waits for all that an earlier one does, so it cannot come before that. */
void interp_send_commit(machine *m, const thread *t, mbarrier *barrier)
{
    landing *sent = new_landing(m, t, barrier);
    interp_release_to(m, t, &sent->carried);
    interp_join(m, &sent->carried, &t->order->inherited);
    interp_clock_raise(&m->clocks, &sent->carried.of[BY_CORE], t->actor, m->time + 1);
    send(m, sent, false);
}

void interp_hasten_copies(machine *m)
{
    while (m->landings.first && (m->landings.count > MAX_IN_FLIGHT || interp_lands_at_once(m)))
        land(m, take_first(m));
}

bool interp_land_copies(machine *m)
{
    bool any = m->landings.first != NULL;
    m->generation_ended = false;
    while (m->landings.first && !m->generation_ended)
        land(m, take_first(m));
    return any;
}

void interp_drop_copies(machine *m)
{
    while (m->landings.first)
        retire(m, take_first(m));
}

static void check_finished(machine *m, const knowledge *all, const block *home, record copy, const char *help)
{
    if (!copy.time || interp_includes(m, all, &copy))
        return;
    draft *found = interp_draft(m, TIRX_RULE_UNFINISHED_COPY, interp_code(m, copy.position), NULL);
    if (!found)
        return;
    bool is_own = copy.by != BY_DELIVERY || m->deliveries.items[copy.actor].home == home;
    found->message = tirx_arena_printf(&m->arena, "%s can exit while this %s still uses its shared memory",
                                       is_own ? "the block" : interp_block_text(m, home),
                                       interp_work_name(interp_code(m, copy.position)));
    found->primary = interp_then(m, copy.position, copy.time);
    found->help = help;
}

static record record_of(event issue, agent by)
{
    return (record){.time = issue.time, .by = by, .actor = issue.actor, .position = issue.position};
}

static void report_block(machine *m, thread *const *threads)
{
    const block *home = threads[0]->block;
    knowledge all = {0};
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank++) {
        interp_join(m, &all, &threads[rank]->order->known);
        interp_join(m, &all, &threads[rank]->order->seen);
    }
    interp_clock_join(&m->clocks, &all.of[BY_DELIVERY], all.of[LANDED]);
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank++) {
        const thread_order *order = threads[rank]->order;
        check_finished(m, &all, home, record_of(order->async.latest, BY_ASYNC_COPY),
                       "end with `cp.async.wait_all` in the thread that starts it");
        check_finished(m, &all, home, record_of(order->bulk.latest, BY_BULK_READ),
                       "commit it, and end with `cp.async.bulk.wait_group.read` of 0 in the thread that starts it");
    }
    for (size_t i = m->deliveries.count; i-- > 0 && m->deliveries.items[i].issued >= m->kernel.residency_start;) {
        const delivery *sent = &m->deliveries.items[i];
        if (sent->ranks >> home->rank & 1 && interp_are_neighbours(m, sent->home, home))
            check_finished(m, &all, home, record_of((event){sent->position, (uint32_t)i, sent->issued}, BY_DELIVERY),
                           sent->barrier->home == home ? "some thread has to wait on its mbarrier before the block ends"
                                                       : "the block has to stay, as at a cluster barrier, until the "
                                                         "other has waited on the copy's mbarrier");
    }
    if (m->kernel.at->launch->reaches_blocks)
        interp_check_visitors(m, home, &all);
    interp_check_joint_work(m, home);
    interp_clear(m, &all);
}

void interp_report_unfinished(machine *m)
{
    for (uint32_t first = 0; first < m->kernel.resident; first += m->kernel.block_threads)
        report_block(m, m->threads.items + first);
}
