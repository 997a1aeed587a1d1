/* Happens-before race detection.
 *
 * In most launches every barrier joins all the live threads of one group, and groups nest. So in place of a vector
 * clock, a thread has one time for each of its groups, before which its accesses are known to the whole group (sync.c).
 * The other launches keep clocks (order.c). Each granule keeps, for each site and thread, the few accesses that any
 * later one could race with. */
#include "order.h"

#include <stdlib.h>

#define NOT_RESIDENT UINT32_MAX

static uint64_t loop_time(const thread *t, const loop *active, int which)
{
    return t->regs[active->state + which].bits;
}

static const loop *innermost_unordered(const loop *inner)
{
    return inner ? inner->unordered : NULL;
}

/* Whether `time` lies in an earlier iteration of an unordered loop that `t` is in and that `source` is not. */
static bool is_in_other_iteration(const machine *m, const thread *t, const storage *source, uint64_t time, bool is_own)
{
    int allocated = interp_depth_of(source->loop);
    for (const loop *active = innermost_unordered(interp_code(m, t->position)->loop);
         active && active->depth > allocated; active = innermost_unordered(active->parent))
        if ((is_own || !active->on_device) && time >= loop_time(t, active, LOOP_START_TIME) &&
            time < loop_time(t, active, LOOP_ITERATION_TIME))
            return true;
    return false;
}

static bool is_resident(const machine *m, const thread *t, const record *past)
{
    return t->block && past->time >= m->kernel.residency_start;
}

/* Of a resident access other than a delivery. */
static const thread *thread_of(const machine *m, const record *past)
{
    return interp_thread_of(m, past->actor);
}

static group_level common_level(const machine *m, const thread *a, const thread *b)
{
    if (a->block != b->block) {
        uint32_t cluster_threads = m->kernel.block_threads * m->kernel.cluster_blocks;
        return a->slot / cluster_threads == b->slot / cluster_threads ? LEVEL_CLUSTER : LEVEL_GRID;
    }
    if (a->rank / WARP_SIZE == b->rank / WARP_SIZE)
        return LEVEL_WARP;
    return a->rank / WARPGROUP_SIZE == b->rank / WARPGROUP_SIZE ? LEVEL_WARPGROUP : LEVEL_BLOCK;
}

static bool happens_before(const machine *m, const thread *t, const root *owner, const record *past)
{
    if (past->time < owner->birth)
        return true;
    if (t->order && past->time >= m->kernel.start && (past->by != BY_THREAD || past->actor != t->actor))
        return interp_includes(m, &t->order->known, past);
    bool resident = is_resident(m, t, past);
    if (resident && past->actor != t->actor) {
        const thread *other = thread_of(m, past);
        return past->time < other->published[common_level(m, t, other)];
    }
    if (!resident && t->block && past->time >= m->kernel.start)
        return false;
    return !is_in_other_iteration(m, t, owner->storage, past->time, resident);
}

/* Accesses before this time happen before every access that is still to come. */
static uint64_t horizon_of(const machine *m, const thread *t, const root *owner)
{
    bool is_shared = t->block && owner->storage->kind != STORAGE_PRIVATE;
    uint64_t horizon = !is_shared ? m->time : m->kernel.beside_until ? m->kernel.beside_from : m->kernel.start;
    for (const loop *active = innermost_unordered(interp_code(m, t->position)->loop); active;
         active = innermost_unordered(active->parent))
        if (loop_time(t, active, LOOP_START_TIME) < horizon)
            horizon = loop_time(t, active, LOOP_START_TIME);
    return horizon > owner->birth ? horizon : owner->birth;
}

static uint32_t new_record(machine *m, record fields)
{
    uint32_t number = m->free_records;
    if (!number) {
        TIRX_PUSH(m->records, fields);
        return (uint32_t)m->records.count - 1;
    }
    m->free_records = m->records.items[number].next;
    m->records.items[number] = fields;
    return number;
}

/* By site and thread, and then latest first. */
static int by_source(const void *a, const void *b)
{
    const record *left = a;
    const record *right = b;
    if (left->position != right->position)
        return left->position < right->position ? -1 : 1;
    if (left->next != right->next)
        return left->next < right->next ? -1 : 1;
    return (left->time < right->time) - (left->time > right->time);
}

static bool stores_the_same(const record *a, const record *b)
{
    return a->bits == b->bits && !a->taint == !b->taint;
}

/* Marks, in `room`, what to keep of the accesses of one site and thread. The latest is unordered with whatever any of
 * them is, except for later iterations of that thread's own unordered loops, where the earliest that is already
 * unordered stands for the rest. Each comes with one that stored something else, to tell an error from a warning. */
static void choose_survivors(const machine *m, const thread *t, const root *owner, record *run, size_t count)
{
    bool resident = run->next != NOT_RESIDENT && run->by != BY_DELIVERY;
    const thread *actor = resident ? thread_of(m, run) : t;
    record *earliest = NULL;
    bool has_different = false;
    run[0].room = 1;
    for (size_t i = 1; i < count && !has_different; i++)
        run[i].room = has_different = !stores_the_same(&run[i], &run[0]);
    for (size_t i = count; i-- > 0;) {
        if (!is_in_other_iteration(m, actor, owner->storage, run[i].time, resident))
            continue;
        if (earliest && stores_the_same(earliest, &run[i]))
            continue;
        run[i].room = 1;
        if (earliest)
            return;
        earliest = &run[i];
    }
}

/* Moves a list into `m->sorted_records`, without the accesses that nothing can race with any more. There `next` is
 * the actor, or NOT_RESIDENT. */
static void gather(machine *m, const thread *t, const root *owner, uint32_t list)
{
    uint64_t horizon = horizon_of(m, t, owner);
    bool barriers_suffice = interp_is_shared(owner->storage) && !m->kernel.at->launch->has_proxy_copies &&
                            !m->kernel.at->launch->reaches_blocks;
    m->sorted_records.count = 0;
    while (list) {
        record past = m->records.items[list];
        m->records.items[list].next = m->free_records;
        m->free_records = list;
        list = past.next;
        past.room = 0;
        past.next = is_resident(m, t, &past) ? past.actor : NOT_RESIDENT;
        if (barriers_suffice && past.next != NOT_RESIDENT && past.by == BY_THREAD &&
            past.time < thread_of(m, &past)->published[LEVEL_BLOCK])
            continue;
        if (past.time >= horizon)
            TIRX_PUSH(m->sorted_records, past);
    }
}

static uint32_t tidy(machine *m, const thread *t, const root *owner, uint32_t list)
{
    gather(m, t, owner, list);
    record *all = m->sorted_records.items;
    size_t count = m->sorted_records.count;
    if (count > 1)
        qsort(all, count, sizeof *all, by_source);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].position == all[first].position && all[end].next == all[first].next)
            end++;
        choose_survivors(m, t, owner, all + first, end - first);
    }
    size_t kept = 0;
    list = 0;
    for (size_t i = 0; i < count; i++) {
        if (!all[i].room)
            continue;
        kept++;
        all[i].next = list;
        all[i].room = kept < MAX_ROOM / 2 ? 2 * kept + 1 : MAX_ROOM;
        list = new_record(m, all[i]);
    }
    return list;
}

/* No two deliveries have the same actor, so each takes the place of one from its site that it comes after. What one
 * actor has the tensor cores read is complete in order, so the latest stands for all. */
static bool replace_work(machine *m, const thread *t, const root *owner, uint32_t list, const record *now)
{
    for (; list; list = m->records.items[list].next) {
        record *past = &m->records.items[list];
        if (now->by == BY_DELIVERY ? past->position != now->position || !happens_before(m, t, owner, past)
                                   : past->by != now->by || past->actor != now->actor)
            continue;
        record next = *now;
        next.room = past->room;
        next.next = past->next;
        *past = next;
        return true;
    }
    return false;
}

static void remember(machine *m, const thread *t, const root *owner, uint32_t *list, record now)
{
    if (now.by >= BY_DELIVERY && now.by <= BY_CORE && replace_work(m, t, owner, *list, &now))
        return;
    record *first = &m->records.items[*list];
    if (*list && first->position == now.position && first->actor == now.actor && stores_the_same(first, &now) &&
        (!t->block || first->time >= m->kernel.residency_start) && happens_before(m, t, owner, first)) {
        first->time = now.time;
        return;
    }
    if (*list && !first->room)
        *list = tidy(m, t, owner, *list);
    now.next = *list;
    now.room = *list ? m->records.items[*list].room - 1U : 3;
    *list = new_record(m, now);
}

static uint64_t bytes_of(uint64_t bits, int first, int count)
{
    return interp_wrap(TIRX_DTYPE(UINT, (uint8_t)(8 * count)), bits >> 8 * first);
}

/* A copy of a list for `count` of its granule's bytes, from `first` on. */
static uint32_t copy_part(machine *m, uint32_t list, int first, int count)
{
    uint32_t copy = 0;
    for (; list; list = m->records.items[list].next) {
        record past = m->records.items[list];
        past.bits = bytes_of(past.bits, first, count);
        past.next = copy;
        copy = new_record(m, past);
    }
    return copy;
}

static void split_granules(machine *m, page *part, int granule)
{
    history *finer = interp_hold(m, sizeof(history) * (size_t)(PAGE_BYTES / granule));
    for (int start = 0; part->histories && start < PAGE_BYTES; start += granule)
        for (int kind = 0; kind < ACCESS_KINDS; kind++)
            finer[start / granule].lists[kind] =
                copy_part(m, part->histories[start / part->granule].lists[kind], start % part->granule, granule);
    part->histories = finer;
    part->granule = granule;
}

static bool conflict(access_kind writer, access_kind other)
{
    return writer == ACCESS_WRITE || (writer == ACCESS_ATOMIC && other == ACCESS_READ);
}

/* `past` happens before the current event. */
static void check_scope(machine *m, const thread *t, const root *owner, const record *now, const record *past)
{
    if (!is_resident(m, t, past) || past->time < owner->birth || (past->by != BY_THREAD && past->by != BY_DELIVERY))
        return;
    const delivery *sent = past->by == BY_DELIVERY ? &m->deliveries.items[past->actor] : NULL;
    uint32_t index = interp_scoped_index(sent ? sent->barrier->id : past->actor, sent);
    if ((sent ? sent->home : thread_of(m, past)->block) != t->block &&
        (sent ? sent->landed : past->time) >= interp_clock_time(t->order->known.of[SCOPED], index))
        interp_report_scope(m, owner, now, past);
}

/* What an earlier launch only read is left alone, since that launch may hold this one back until it has. */
static bool may_be_unfinished(const machine *m, const thread *t, const root *owner, const record *write)
{
    return t->block && !t->block->has_awaited && write->time >= m->kernel.beside_from &&
           write->time < m->kernel.beside_until && write->time >= owner->birth;
}

/* An update precedes whatever follows a later one that gave its result, with no fence. `list` has those of the word. */
static bool has_seen(const machine *m, const thread *t, const root *owner, uint32_t list, const record *update)
{
    for (; owner->storage->is_observed && update->by == BY_THREAD && list; list = m->records.items[list].next) {
        const record *later = &m->records.items[list];
        if (later->by == BY_THREAD && later->time > update->time && happens_before(m, t, owner, later))
            return true;
    }
    return false;
}

static void check_list(machine *m, const thread *t, place where, const record *now, uint32_t list, bool both_store,
                       access_kind kind)
{
    const record *reported = NULL;
    for (uint32_t all = list; list; list = m->records.items[list].next) {
        const record *past = &m->records.items[list];
        bool repeats = reported && reported->position == past->position && reported->bits == past->bits &&
                       reported->taint == past->taint;
        if (repeats)
            continue;
        bool is_ordered =
            happens_before(m, t, where.root, past) || (kind == ACCESS_ATOMIC && has_seen(m, t, where.root, all, past));
        if (!is_ordered ||
            ((kind == ACCESS_WRITE || kind == ACCESS_ATOMIC) && may_be_unfinished(m, t, where.root, past))) {
            interp_report_race(m, t, where, now, past, both_store);
            reported = past;
        } else if (t->order && m->kernel.checks_scopes) {
            check_scope(m, t, where.root, now, past);
        }
    }
}

static bool is_async_store(const machine *m, const record *made)
{
    return made->by == BY_DELIVERY && interp_code(m, made->position)->variant == TIRX_OP_STORE_ASYNC;
}

/* What a copy through the async proxy is ordered after needs a fence as well, unless that proxy made it too. */
static void check_proxy(machine *m, const thread *t, const root *owner, const record *now, uint32_t list, bool was_read)
{
    if (was_read && !m->input->strict_ptx)
        return;
    for (; list; list = m->records.items[list].next) {
        const record *past = &m->records.items[list];
        bool is_generic = past->by == BY_THREAD || (past->by == BY_ASYNC_COPY && !was_read) || is_async_store(m, past);
        if (is_generic && past->time >= m->kernel.start && past->time >= owner->birth &&
            !interp_is_fenced(m, t, owner, past) && happens_before(m, t, owner, past))
            interp_report_proxy(m, owner, now, past, was_read);
    }
}

/* Atomics do not race, but their order can show in the result. */
static void check_contention(machine *m, const thread *t, const root *owner, uint32_t list)
{
    for (; list && interp_asks_for_contention(m, owner); list = m->records.items[list].next)
        if (!happens_before(m, t, owner, &m->records.items[list]))
            interp_observe_contention(m, owner);
}

static void check_history(machine *m, const thread *t, place where, const record *now, access_kind kind,
                          const history *past)
{
    const root *owner = where.root;
    if (m->observer && kind >= ACCESS_ATOMIC)
        check_contention(m, t, owner, past->lists[ACCESS_ATOMIC]);
    if (m->observer && kind == ACCESS_ATOMIC)
        check_contention(m, t, owner, past->lists[ACCESS_ATOMIC_READ]);
    for (access_kind other = 0; other < ACCESS_KINDS; other++) {
        if (!past->lists[other] || !(conflict(kind, other) || conflict(other, kind)))
            continue;
        check_list(m, t, where, now, past->lists[other], kind == ACCESS_WRITE && other == ACCESS_WRITE, other);
        if (now->by > BY_ASYNC_COPY && now->by != BY_WARP && !is_async_store(m, now))
            check_proxy(m, t, owner, now, past->lists[other], other == ACCESS_READ || other == ACCESS_ATOMIC_READ);
    }
}

static bool can_race(const machine *m, const thread *t, const storage *source)
{
    const loop *unordered = innermost_unordered(interp_code(m, t->position)->loop);
    return source->written && ((t->block && source->kind != STORAGE_PRIVATE) ||
                               (unordered && unordered->depth > interp_depth_of(source->loop)));
}

void interp_track_copy(machine *m, const thread *t, record source, access_kind kind, place where, int size, value data)
{
    if (where.root->home && where.root->home != t->block)
        interp_visit(m, t, where.root, source.by);
    if (!can_race(m, t, where.root->storage) || (m->tracer && !interp_traces_races(m)))
        return;
    int64_t sizes = where.offset | size;
    int granule = (int)(sizes & -sizes);
    for (int done = 0; done < size;) {
        page *part = interp_page(m, where.root, where.offset + done);
        if (part->sync)
            interp_check_overlap(m, t, where.root, part, where.offset + done);
        if (!part->histories || part->granule > granule)
            split_granules(m, part, granule);
        history *past = &part->histories[(where.offset + done) % PAGE_BYTES / part->granule];
        source.bits = bytes_of(data.bits, done, part->granule);
        source.taint = data.taint;
        check_history(m, t, (place){where.root, where.offset + done}, &source, kind, past);
        remember(m, t, where.root, &past->lists[kind], source);
        done += part->granule;
    }
}

void interp_track(machine *m, const thread *t, access_kind kind, place where, int size, value data)
{
    if (where.root->storage->feeds_cores)
        interp_touch_registers(m, t, where, size);
    interp_track_copy(m, t, (record){.time = m->time, .actor = t->actor, .position = t->position}, kind, where, size,
                      data);
}
