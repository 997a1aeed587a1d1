/* Accesses, and their faults, in the author's names. */
#include "machine.h"

#include <inttypes.h>

static const char *verb_of(const instruction *at, bool passive)
{
    if (at->opcode == DO_ATOMIC && at->variant == TIRX_OP_ATOMIC_LOAD)
        return passive ? "read" : "atomically reads";
    if (at->opcode == DO_ATOMIC)
        return passive ? "updated" : "atomically updates";
    if (at->opcode == DO_STORE)
        return passive ? "written" : "writes";
    return passive ? "read" : "reads";
}

const char *interp_accessed_name(const instruction *at, const root *owner)
{
    if (at->access->view)
        return at->access->view->name;
    return owner ? owner->storage->view->name : "a null pointer";
}

static int64_t index_on(const thread *t, const instruction *at, size_t axis, int lane)
{
    bool is_last = axis + 1 == at->access->view->shape.count;
    return (int64_t)t->regs[at->access->indices[axis] + (is_last ? lane : 0)].bits;
}

/* A pointer has no indices, so they are worked out from its offset where the root's shape allows. */
static void print_element(tirx_text *text, const thread *t, const view *tensor, int64_t offset, bool is_pool)
{
    int size = tirx_dtype_bytes(tensor->dtype);
    int64_t stride = size;
    for (size_t axis = 1; axis < tensor->shape.count; axis++)
        stride = interp_multiply_add(stride, (int64_t)t->regs[tensor->shape.items[axis]].bits, 0);
    if (size <= 0 || stride <= 0 || stride == UNBOUNDED || tensor->has_layout || offset % size || is_pool ||
        (offset < 0 && tensor->shape.count > 1)) {
        tirx_text_printf(text, "byte %" PRId64 " of %s", offset, tensor->name);
        return;
    }
    tirx_text_printf(text, "%s[%" PRId64, tensor->name, offset / stride);
    for (size_t axis = 1; axis < tensor->shape.count; axis++) {
        int64_t rest = offset % stride;
        stride /= (int64_t)t->regs[tensor->shape.items[axis]].bits;
        tirx_text_printf(text, ", %" PRId64, rest / stride);
    }
    tirx_text_printf(text, "]");
}

const char *interp_abroad_text(machine *m, const thread *t, const block *home)
{
    return home && home != t->block ? tirx_arena_printf(&m->arena, " of %s", interp_block_text(m, home)) : "";
}

static void print_pointee(machine *m, tirx_text *text, const thread *t, place where)
{
    const storage *owner = where.root->storage;
    print_element(text, t, owner->view, where.offset, owner->kind == STORAGE_DYNAMIC_SHARED);
    tirx_text_printf(text, "%s", interp_abroad_text(m, t, where.root->home));
}

const char *interp_place_text(machine *m, const thread *t, place where)
{
    if (!where.root)
        return "a null pointer";
    tirx_text text = {0};
    print_pointee(m, &text, t, where);
    return tirx_text_finish(&text, &m->arena);
}

const char *interp_mbarrier_text(machine *m, const thread *t, const view *words, place where)
{
    for (; words && where.root; words = words->outer_words) {
        value start = t->regs[words->pointer];
        int64_t offset = where.offset - (int64_t)start.bits;
        const root *held = start.root < m->roots.count ? m->roots.items[start.root] : NULL;
        if (words->is_pointee || !held || held->storage != where.root->storage || offset < 0 ||
            offset >= interp_span_of(t->regs, words))
            continue;
        tirx_text text = {0};
        print_element(&text, t, words, offset, false);
        tirx_text_printf(&text, "%s", interp_abroad_text(m, t, where.root->home));
        return tirx_text_finish(&text, &m->arena);
    }
    return interp_place_text(m, t, where);
}

const char *interp_access_text(machine *m, const thread *t, int lane, place where)
{
    const instruction *at = interp_code(m, t->position);
    const view *tensor = at->access->view;
    tirx_text text = {0};
    tirx_text_printf(&text, "%s ", verb_of(at, false));
    if (tensor) {
        tirx_text_printf(&text, "%s[%s", tensor->name, tensor->shape.count ? "" : "()");
        TIRX_EACH (axis, tensor->shape)
            tirx_text_printf(&text, "%s%" PRId64, axis ? ", " : "", index_on(t, at, axis, lane));
        tirx_text_printf(&text, "]");
        /* The same indices of one view can be different bytes in each thread, and two views can be the same bytes. */
        if (where.root && tensor != where.root->storage->view) {
            tirx_text_printf(&text, " (");
            print_pointee(m, &text, t, where);
            tirx_text_printf(&text, ")");
        }
    } else if (where.root) {
        print_pointee(m, &text, t, where);
    } else {
        tirx_text_printf(&text, "through a null pointer");
    }
    if (at->access->index_lanes > 1)
        tirx_text_printf(&text, " in vector lane %d", lane);
    return tirx_text_finish(&text, &m->arena);
}

static const char *shape_text(machine *m, const thread *t, const view *tensor)
{
    tirx_text text = {0};
    TIRX_EACH (axis, tensor->shape)
        tirx_text_printf(&text, "%s%" PRId64, axis ? ", " : "(", (int64_t)t->regs[tensor->shape.items[axis]].bits);
    tirx_text_printf(&text, "%s)", tensor->shape.count == 1 ? "," : "");
    return tirx_text_finish(&text, &m->arena);
}

const char *interp_overrun_text(machine *m, const char *subject, const char *verb, place where)
{
    if (!where.root)
        return tirx_arena_printf(&m->arena, "memory is %s through a null pointer", verb);
    if (!subject)
        subject = tirx_arena_printf(&m->arena, "`%s`", where.root->storage->view->name);
    if (where.root->is_null)
        return tirx_arena_printf(&m->arena, "%s is %s although it is null", subject, verb);
    if (where.root->is_absent)
        return tirx_arena_printf(&m->arena, "%s is %s in the block of rank %u%s, but the cluster has only %u", subject,
                                 verb, where.root->rank, where.root->rank == MAX_RANK ? " or more" : "",
                                 m->kernel.cluster_blocks);
    if (where.offset < 0 || where.root->size == UNBOUNDED)
        return tirx_arena_printf(&m->arena, "%s is %s at byte %" PRId64 ", outside its storage", subject, verb,
                                 where.offset);
    return tirx_arena_printf(&m->arena,
                             "%s is %s at byte %" PRId64 ", past the end of its %" PRId64 " bytes of storage", subject,
                             verb, where.offset, where.root->size);
}

static const char *bounds_message(machine *m, const thread *t, int lane, place where, int axis)
{
    const instruction *at = interp_code(m, t->position);
    const view *tensor = at->access->view;
    const char *name = interp_accessed_name(at, where.root);
    const char *verb = verb_of(at, true);
    if (axis >= 0) {
        const char *side = index_on(t, at, (size_t)axis, lane) < 0 ? "before the start" : "past the end";
        const char *shape = shape_text(m, t, tensor);
        if (tensor->shape.count == 1)
            return tirx_arena_printf(&m->arena, "`%s` is %s %s of its shape %s", name, verb, side, shape);
        return tirx_arena_printf(&m->arena, "`%s` is %s %s of axis %d of its shape %s", name, verb, side, axis, shape);
    }
    const char *subject = NULL;
    if (where.root && tensor && tensor != where.root->storage->view)
        subject = tirx_arena_printf(&m->arena, "`%s`, a view of `%s`,", name, where.root->storage->view->name);
    return interp_overrun_text(m, subject, verb, where);
}

void interp_report_bounds(machine *m, const thread *t, int lane, place where, int axis)
{
    draft *found = interp_draft(m, TIRX_RULE_OUT_OF_BOUNDS, interp_code(m, t->position), NULL);
    if (!found)
        return;
    found->message = bounds_message(m, t, lane, where, axis);
    found->primary = interp_now(m, t, "%s", interp_access_text(m, t, lane, where));
}

void interp_report_alignment(machine *m, const thread *t, int lane, place where, int needed)
{
    const instruction *at = interp_code(m, t->position);
    draft *found = interp_draft(m, TIRX_RULE_MISALIGNED_ACCESS, at, NULL);
    if (!found)
        return;
    const storage *owner = where.root->storage;
    const char *reason =
        where.offset % needed
            ? tirx_arena_printf(&m->arena, "starts at byte %" PRId64 " of `%s`", where.offset, owner->view->name)
            : tirx_arena_printf(&m->arena, "`%s` is aligned to only %" PRId64, owner->view->name, owner->alignment);
    found->message = tirx_arena_printf(&m->arena, "this access to `%s` must be aligned to %d bytes, but %s",
                                       interp_accessed_name(at, where.root), needed, reason);
    found->primary = interp_now(m, t, "%s", interp_access_text(m, t, lane, where));
}
