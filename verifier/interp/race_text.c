/* Races and missing fences in words, with the kind of ordering that they lack. */
#include "order.h"

static const instruction *site_of(const machine *m, const moment *at)
{
    return interp_code(m, at->where.position);
}

const char *interp_work_name(const instruction *at)
{
    switch (at->variant) {
    case TIRX_OP_STORE_ASYNC:
        return "`st.async`";
    case TIRX_OP_CANCEL_CLUSTER:
        return "`try_cancel`";
    case TIRX_OP_TMEM_ALLOCATE:
        return "`tcgen05.alloc`";
    case TIRX_OP_TMEM_RELEASE:
        return "`tcgen05.dealloc`";
    case TIRX_OP_TMEM_LOAD:
        return "`tcgen05.ld`";
    case TIRX_OP_TMEM_STORE:
        return "`tcgen05.st`";
    case TIRX_OP_TMEM_COPY:
        return "`tcgen05.cp`";
    case TIRX_OP_TMEM_MULTIPLY:
        return "`tcgen05.mma`";
    case TIRX_OP_WARPGROUP_MULTIPLY:
        return "`wgmma`";
    default:
        return "copy";
    }
}

static bool is_plain_copy(const instruction *at)
{
    return at->opcode == DO_COPY && at->variant < TIRX_OP_OTHER;
}

/* NULL if its block has ended. */
static const thread *issuer_of(const machine *m, const record *past)
{
    bool is_resident = past->by != BY_DELIVERY && past->time >= m->kernel.residency_start;
    return is_resident ? interp_thread_of(m, past->actor) : NULL;
}

static const char *group_help(machine *m, const thread *t, const record *copy)
{
    const thread *issuer = issuer_of(m, copy);
    if (!issuer || issuer->block != t->block)
        return NULL;
    record source = *copy;
    source.by = BY_BULK_READ;
    if (interp_includes(m, &issuer->order->known, copy))
        return "a barrier is missing: the thread that started the copy has to pass one after its `wait_group`";
    if (copy->by == BY_BULK_WRITE && interp_includes(m, &issuer->order->known, &source))
        return "a full wait is missing: `wait_group.read` waits only until the copy has read its source";
    return tirx_arena_printf(
        &m->arena,
        "a wait is missing: the thread that starts the copy has to commit it and leave its group behind in a `%s`%s",
        copy->by == BY_ASYNC_COPY ? "cp.async.wait_group" : "cp.async.bulk.wait_group",
        issuer == t ? "" : ", and then pass a barrier with the other thread");
}

static const char *product_help(machine *m, const record *product)
{
    const thread *issuer = issuer_of(m, product);
    if (product->by == BY_CORE)
        return "a wait is missing: on an mbarrier to which a later `tcgen05.commit` of the issuing thread arrives";
    if (issuer && interp_includes(m, &issuer->order->known, product))
        return "a barrier is missing: each warp that reads it has to arrive after its `wgmma.wait_group`";
    return "a wait is missing: a `wgmma.wait_group` has to leave its group behind before the bytes are given up";
}

/* Help for an access that came first in this run, which may not be the order that the author meant. */
static const char *thread_help(machine *m, const thread *t, const record *now, const record *earlier)
{
    const thread *other = issuer_of(m, earlier);
    if (!other || other == t)
        return NULL;
    if (now->by == BY_DELIVERY)
        return tirx_arena_printf(
            &m->arena, "a barrier is missing before the %s, or a wait on `%s` before the other access",
            interp_work_name(interp_code(m, now->position)), m->deliveries.items[now->actor].barrier->name);
    if (now->by == BY_CORE || now->by == BY_WARPGROUP)
        return tirx_arena_printf(&m->arena,
                                 "a barrier is missing before the %s, or a wait for it before the other access",
                                 interp_work_name(interp_code(m, now->position)));
    if (now->by != BY_THREAD && now->by != BY_WARP && other->block == t->block)
        return "a barrier is missing before the copy, or a `wait_group` and a barrier before the other access";
    if (t->order && interp_has_reached(&t->order->known, (event){earlier->position, earlier->actor, earlier->time}))
        return "a fence or a barrier is missing: a relaxed operation or a shuffle comes in between, but orders no "
               "memory";
    if (other->block != t->block)
        return interp_are_neighbours(m, other->block, t->block)
                   ? "a cluster barrier is missing between the two accesses, or an arrival in the other block"
                   : NULL;
    return t->block->order->mbarriers
               ? "a barrier is missing: one thread has to arrive after its access, and the other to wait before its own"
               : "a barrier is missing between the two accesses";
}

static const char *help_for(machine *m, const thread *t, const record *now, const record *earlier)
{
    if (t->block && earlier->time >= m->kernel.beside_from && earlier->time < m->kernel.beside_until)
        return "a `griddepcontrol.wait` is missing: this launch may start while the one before it still runs";
    if (!t->block || earlier->time < m->kernel.start)
        return NULL;
    if (t->order && interp_includes(m, &t->order->seen, earlier))
        return "a fence is missing: the relaxed operation that comes in between acquires nothing without one";
    if (earlier->by == BY_THREAD || earlier->by == BY_WARP)
        return thread_help(m, t, now, earlier);
    if (earlier->by == BY_CORE || earlier->by == BY_WARPGROUP)
        return product_help(m, earlier);
    if (earlier->by != BY_DELIVERY)
        return group_help(m, t, earlier);
    const delivery *sent = &m->deliveries.items[earlier->actor];
    if (sent->issued < m->kernel.residency_start || !interp_are_neighbours(m, sent->home, t->block))
        return NULL;
    return tirx_arena_printf(&m->arena,
                             "a wait is missing: on `%s`%s, for the generation in which the copy's bytes count",
                             sent->barrier->name, interp_abroad_text(m, t, sent->barrier->home));
}

void interp_report_race(machine *m, const thread *t, place where, const record *now, const record *earlier,
                        bool both_store)
{
    const instruction *at = interp_code(m, now->position);
    const instruction *other = interp_code(m, earlier->position);
    bool is_of_mbarrier = at->opcode == DO_MBARRIER || other->opcode == DO_MBARRIER;
    tirx_rule rule = is_of_mbarrier ? TIRX_RULE_BARRIER_MISUSE : TIRX_RULE_DATA_RACE;
    if (both_store && !is_of_mbarrier) {
        taint marks = interp_merge(now->taint, earlier->taint);
        if (marks & TAINT_UNKNOWN && !interp_is_arbitrary(marks)) {
            interp_doubt(m, marks);
            return;
        }
        if (!(marks & (TAINT_UNINITIALIZED | TAINT_UNKNOWN)) && now->bits == earlier->bits)
            rule = TIRX_RULE_SAME_VALUE_RACE;
    }
    if (m->tracer)
        interp_trace_race(m, t, rule, where, now->position, earlier->position);
    draft *found = interp_draft(m, rule, at, other);
    if (!found)
        return;
    found->clash = where;
    found->primary = interp_then(m, now->position, now->time);
    found->other = interp_then(m, earlier->position, earlier->time);
    found->both_store = both_store;
    if (rule != TIRX_RULE_SAME_VALUE_RACE)
        found->help = help_for(m, t, now, earlier);
    if (is_of_mbarrier)
        found->message = "the bytes of an mbarrier can be accessed while it is live";
    else if (t->block && earlier->time < m->kernel.beside_until && earlier->time >= m->kernel.beside_from)
        found->message = tirx_arena_printf(&m->arena, "`%s` is used while the launch before may still be writing it",
                                           where.root->storage->view->name);
    else
        found->subject = where.root->storage->view->name;
}

void interp_report_scope(machine *m, const root *owner, const record *now, const record *earlier)
{
    draft *found =
        interp_draft(m, TIRX_RULE_MISSING_FENCE, interp_code(m, now->position), interp_code(m, earlier->position));
    if (!found)
        return;
    found->message = tirx_arena_printf(
        &m->arena, "two blocks use `%s`, and only an arrival or a wait with the scope `.cta` orders them",
        owner->storage->view->name);
    found->primary = interp_then(m, now->position, now->time);
    found->other = interp_then(m, earlier->position, earlier->time);
    found->help = "a strict reading of PTX needs `.release.cluster` on the arrival and `.acquire.cluster` on the wait";
}

void interp_report_proxy(machine *m, const root *owner, const record *now, const record *earlier, bool was_read)
{
    const instruction *other = interp_code(m, earlier->position);
    draft *found = other->opcode == DO_MBARRIER
                       ? NULL
                       : interp_draft(m, TIRX_RULE_MISSING_FENCE, interp_code(m, now->position), other);
    if (!found)
        return;
    found->message =
        tirx_arena_printf(&m->arena, "this %s %s `%s` through the async proxy, with no proxy fence since it was %s",
                          interp_work_name(interp_code(m, now->position)), was_read ? "overwrites" : "uses",
                          owner->storage->view->name, was_read ? "read" : "written");
    found->primary = interp_then(m, now->position, now->time);
    found->other = interp_then(m, earlier->position, earlier->time);
    found->help = tirx_arena_printf(
        &m->arena, "%sa `fence.proxy.async%s` has to come between the two, in either thread",
        was_read ? "in a strict reading of PTX, " : "", interp_is_shared(owner->storage) ? ".shared::cta" : ".global");
}

static void swap_ends(draft *race)
{
    const moment *other = race->other;
    race->other = race->primary;
    race->primary = other;
}

/* Plain writes come first, then atomics, and otherwise the later in the text. */
static bool leads(const machine *m, const moment *a, const moment *b)
{
    const instruction *left = site_of(m, a);
    const instruction *right = site_of(m, b);
    if (left->opcode != right->opcode)
        return left->opcode == DO_STORE || right->opcode == DO_LOAD;
    tirx_span here = tirx_span_of(left->node);
    tirx_span there = tirx_span_of(right->node);
    return here.line != there.line ? here.line > there.line : here.column >= there.column;
}

static const char *rival_of(const machine *m, const moment *write, const moment *other)
{
    if (interp_differ(write->block, other->block))
        return "block";
    if (interp_differ(write->thread, other->thread))
        return "thread";
    return interp_compare_instances(m, &write->where, &other->where) ? "iteration" : "vector lane";
}

static void word_copy_race(machine *m, draft *race)
{
    if (!interp_is_access(site_of(m, race->primary)) && interp_is_access(site_of(m, race->other)))
        swap_ends(race);
    const instruction *at = site_of(m, race->primary);
    const instruction *other = site_of(m, race->other);
    const char *work = interp_work_name(other);
    tirx_arena *arena = &m->arena;
    const char *name = race->subject;
    if (race->rule == TIRX_RULE_SAME_VALUE_RACE)
        race->message = tirx_arena_printf(arena, "a %s and another write put the same value in `%s`", work, name);
    else if (!interp_is_access(at) && !(is_plain_copy(at) && is_plain_copy(other)))
        race->message =
            tirx_arena_printf(arena, "a %s and a %s in flight use the same bytes of `%s`, and %s", interp_work_name(at),
                              work, name, race->both_store ? "both write" : "one writes");
    else if (!interp_is_access(at))
        race->message = tirx_arena_printf(arena, "two copies in flight use the same bytes of `%s`, and %s", name,
                                          race->both_store ? "both write" : "one writes");
    else if (at->opcode == DO_LOAD)
        race->message = tirx_arena_printf(arena, "`%s` is read while a %s may be writing it", name, work);
    else
        race->message = tirx_arena_printf(arena, "`%s` is %s while a %s may be %s it", name,
                                          at->opcode == DO_STORE ? "written" : "accessed atomically", work,
                                          race->both_store         ? "writing"
                                          : at->opcode == DO_STORE ? "reading"
                                                                   : "using");
}

void interp_word_race(machine *m, draft *race)
{
    if (!interp_is_access(race->site) || !interp_is_access(race->other_site)) {
        word_copy_race(m, race);
        return;
    }
    if (!leads(m, race->primary, race->other))
        swap_ends(race);
    const instruction *write = site_of(m, race->primary);
    const instruction *other = site_of(m, race->other);
    const char *rival = rival_of(m, race->primary, race->other);
    const view *through = write->access->view;
    const char *name = through && through == other->access->view ? through->name : race->subject;
    tirx_arena *arena = &m->arena;
    if (race->rule == TIRX_RULE_SAME_VALUE_RACE)
        race->message = tirx_arena_printf(arena, "two %ss write the same value to the same place in `%s`", rival, name);
    else if (other->opcode == DO_STORE)
        race->message =
            tirx_arena_printf(arena, "two %ss write different values to the same place in `%s`", rival, name);
    else if (write->opcode == DO_ATOMIC || (other->opcode == DO_ATOMIC && other->variant != TIRX_OP_ATOMIC_LOAD))
        race->message = tirx_arena_printf(arena, "`%s` is %s plainly while another %s may be updating it atomically",
                                          name, write->opcode == DO_ATOMIC ? "read" : "written", rival);
    else if (interp_compare_instances(m, &race->other->where, &race->primary->where) < 0)
        race->message =
            tirx_arena_printf(arena, "`%s` is overwritten while another %s may still be reading it", name, rival);
    else
        race->message =
            tirx_arena_printf(arena, "`%s` is written while another %s may already be reading it", name, rival);
}
