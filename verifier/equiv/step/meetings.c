/* The trace. Both sides must come to the same events, loops and launches, in one order and on the same paths. */
#include "step.h"

#include <string.h>

static const char *const kind_names[] = {[ST_EVENT] = "operation", [ST_LOOP] = "loop", [ST_LAUNCH] = "launch"};

st_meeting *st_skip_idle(st_machine *m, size_t end, bool (*stops)(const st_meeting *, const void *), const void *data)
{
    while (m->position < end) {
        st_meeting *next = m->trace.items[m->position];
        if (!next->is_idle || (stops && stops(next, data)))
            return next;
        m->position = next->end;
    }
    return NULL;
}

static bool is_loop(const st_meeting *meeting, const void *data)
{
    (void)data;
    return meeting->kind == ST_LOOP;
}

st_meeting *st_meet(st_machine *m, st_meeting_kind kind, const tirx_node *node)
{
    if (m->side == EQ_BEFORE) {
        st_meeting *meeting = TIRX_ARENA_NEW(m->arena, st_meeting, 1);
        *meeting = (st_meeting){kind, node, m->guard, .end = m->trace.count + 1};
        TIRX_ARENA_PUSH(m->arena, m->trace, meeting);
        return meeting;
    }
    st_meeting *meeting = st_skip_idle(m, m->end, kind == ST_LOOP ? is_loop : NULL, NULL);
    if (!meeting || meeting->kind != kind) {
        m->hopes.pruning = true;
        st_fail(m, node, meeting ? meeting->node : NULL, "the other function has no such %s here", kind_names[kind]);
        return NULL;
    }
    if (meeting->guard != m->guard &&
        !(st_proves(m, m->guard, meeting->guard) && st_proves(m, meeting->guard, m->guard))) {
        m->hopes.pruning = true;
        st_fail(m, node, meeting->node, "could not prove that both functions reach this %s alike", kind_names[kind]);
        return NULL;
    }
    m->position++;
    if (kind != ST_EVENT) {
        meeting->outer_end = m->end;
        m->end = meeting->end;
    }
    return meeting;
}

void st_part(st_machine *m, st_meeting *meeting)
{
    if (m->side == EQ_BEFORE) {
        meeting->end = m->trace.count;
        return;
    }
    const st_meeting *left = st_skip_idle(m, meeting->end, NULL, NULL);
    if (left) {
        m->hopes.pruning |= !m->gap.reason;
        st_fail(m, NULL, left->node, "only the other function has this %s", kind_names[left->kind]);
    }
    m->end = meeting->outer_end;
}

/* A tensor is known by its type of element, its shape, and where it has a typical element. */
static void describe_view(st_machine *m, const pv_view *view, sym_refs *terms)
{
    sym_ctx *ctx = m->ctx;
    TIRX_ARENA_PUSH(m->arena, *terms,
                    sym_const(ctx, st_code((int)view->rank, view->dtype, view->dtype) * 65536 + view->dtype.lanes));
    for (size_t axis = 0; axis < view->rank; axis++) {
        if (!m->probes[axis])
            m->probes[axis] = sym_var(ctx, "index", 0, INT64_MAX);
        TIRX_ARENA_PUSH(m->arena, *terms, view->shape[axis]);
    }
    TIRX_ARENA_PUSH(m->arena, *terms, pv_offset_of(ctx, view, pv_element_of(ctx, view, m->probes, true)));
}

static void describe(st_machine *m, const st_operand *operand, st_meeting *event, st_roots *written)
{
    for (int lane = 0; !operand->value.pointer && lane < operand->dtype.lanes; lane++)
        TIRX_ARENA_PUSH(m->arena, event->operands, st_lane(operand->value, lane));
    for (int lane = 0; lane == 0 || lane < operand->dtype.lanes; lane++)
        TIRX_ARENA_PUSH(m->arena, event->taints, st_taint(operand->value, lane));
    for (const st_pointer *place = operand->value.pointer; place; place = place->otherwise) {
        TIRX_ARENA_PUSH(m->arena, event->roots, place->root);
        TIRX_ARENA_PUSH(m->arena, event->operands, st_flag(m, place->when));
        TIRX_ARENA_PUSH(m->arena, event->operands, place->offset);
        st_require_alive(m, event->node, place->root);
        st_note_escape(m, event->node, place->root);
        if (operand->is_written)
            st_add_root(m, written, place->root);
    }
    if (operand->value.view)
        describe_view(m, operand->value.view, &event->operands);
}

/* What BEFORE's root allows the operation, AFTER's must. */
static bool stands_for(st_machine *m, st_root *before, st_root *after)
{
    if (!before->partner && !after->partner && !before->is_shared && !after->is_shared)
        st_pair(before, after);
    return after->partner == before && after->alignment % before->alignment == 0 &&
           st_proves(m, m->guard, sym_le(m->ctx, before->bytes, after->bytes)) &&
           (after->is_there == before->is_there || st_proves(m, m->guard, after->is_there));
}

static void match_operands(st_machine *m, const st_meeting *own, const st_meeting *event)
{
    if (strcmp(own->signature, event->signature) != 0 || own->operands.count != event->operands.count ||
        own->roots.count != event->roots.count || own->taints.count != event->taints.count) {
        m->hopes.pruning = true;
        st_fail(m, own->node, event->node, "the other function has another operation here");
        return;
    }
    bool agree = true;
    TIRX_EACH (i, own->roots)
        agree = agree && stands_for(m, event->roots.items[i], own->roots.items[i]);
    TIRX_EACH (i, own->operands)
        agree = agree && st_proves(m, m->guard, sym_eq(m->ctx, own->operands.items[i], event->operands.items[i]));
    TIRX_EACH (i, own->taints)
        agree = agree && st_proves(m, m->guard, st_is_no_worse(m, own->taints.items[i], event->taints.items[i]));
    if (!agree)
        st_fail(m, own->node, event->node, "could not prove that this has the same operands in both functions");
}

/* Other threads may change what is contended, and the operation itself reads the rest of its roots. */
static void synchronize(st_machine *m, const st_meeting *own, st_meeting *event, st_roots *changed)
{
    TIRX_EACH (i, m->contended)
        st_add_root(m, changed, m->contended.items[i]);
    TIRX_EACH (i, own->roots) {
        st_root *root = own->roots.items[i];
        root->contents.version->was_read |= m->side == EQ_BEFORE;
        if (m->side == EQ_BEFORE)
            TIRX_ARENA_PUSH(m->arena, event->final_cuts, (st_cut){root, root->contents, NULL});
        else if (!m->gap.reason && !root->contenders)
            st_agrees(m, root, &event->final_cuts.items[i], true);
    }
    st_cut_roots(m, changed, &event->cuts, true);
    TIRX_EACH (i, *changed)
        if (changed->items[i]->depth != m->depth)
            st_fail(m, own->node, NULL, "could not tell which loops change `%s`", changed->items[i]->name);
}

/* A shuffle may read a lane that is not there. Other results come of the operands, and of what those point to. */
static st_value receive(st_machine *m, const st_meeting *event, tirx_dtype dtype, bool orders_memory)
{
    bool is_defined = orders_memory;
    TIRX_EACH (i, event->taints)
        is_defined &= !event->taints.items[i];
    TIRX_EACH (i, event->roots)
        is_defined &= event->roots.items[i]->is_defined;
    st_value result;
    sym_ref *lanes = st_lanes(m, dtype.lanes, &result);
    for (int lane = 0; lane < dtype.lanes; lane++) {
        lanes[lane] = st_fresh(m, "received", dtype);
        st_add_taint(m, &result, dtype.lanes, lane, is_defined ? NULL : st_new_taint(m));
    }
    return result;
}

st_value st_event(st_machine *m, const tirx_node *node, const char *signature, const st_operand *operands, size_t count,
                  tirx_dtype result, bool orders_memory)
{
    st_meeting own = {.node = node, .signature = signature};
    st_roots changed = {0};
    for (size_t i = 0; i < count; i++)
        describe(m, &operands[i], &own, &changed);
    bool is_after = m->side == EQ_AFTER;
    st_meeting *event = st_is_over(m) ? NULL : st_meet(m, ST_EVENT, node);
    if (!event)
        return (st_value){.term = sym_const(m->ctx, 0)};
    m->events++;
    m->scopes++;
    if (is_after) {
        match_operands(m, &own, event);
    } else {
        event->signature = signature;
        event->operands = own.operands;
        event->roots = own.roots;
        event->taints = own.taints;
        event->result = receive(m, event, result, orders_memory);
    }
    if (orders_memory && !m->gap.reason)
        synchronize(m, &own, event, &changed);
    return m->gap.reason ? (st_value){.term = sym_const(m->ctx, 0)} : event->result;
}
