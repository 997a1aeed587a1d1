/* Loads, stores and atomics: finding each lane's bytes, checking them, and moving the data. */
#include "order.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_ALIGNMENT = 16 };

static int element_bytes(const instruction *at)
{
    return tirx_dtype_bytes(at->dtype) / at->access->index_lanes;
}

/* Elements narrower than a byte are packed, and have the address of the byte in which they start. */
static int64_t offset_of(tirx_dtype dtype, int64_t element, int64_t start)
{
    int bits = dtype.bits * dtype.lanes;
    if (bits % 8 == 0)
        return interp_multiply_add(element, bits / 8, start);
    return interp_multiply_add(interp_multiply_add(element, bits, 0) >> 3, 1, start);
}

/* Finds the bytes of one lane of the indices. `*bad_axis` becomes the first axis that it leaves, or -1. */
static lane_target resolve(machine *m, const thread *t, const instruction *at, int lane, int *bad_axis)
{
    const view *tensor = at->access->view;
    value pointer = t->regs[tensor ? tensor->pointer : at->a];
    lane_target target = {.place = {m->roots.items[pointer.root], (int64_t)pointer.bits}, .is_active = true};
    taint marks = pointer.taint;
    *bad_axis = -1;
    if (tensor) {
        int64_t flat = 0;
        taint any = 0;
        TIRX_EACH (axis, tensor->shape) {
            value index = t->regs[at->access->indices[axis] + (axis + 1 == tensor->shape.count ? lane : 0)];
            value extent = t->regs[tensor->shape.items[axis]];
            marks = index.taint ? interp_merge(marks, index.taint) : marks;
            any |= extent.taint;
            if (*bad_axis < 0 && ((int64_t)index.bits < 0 || (int64_t)index.bits >= (int64_t)extent.bits))
                *bad_axis = (int)axis;
            flat = interp_multiply_add(flat, (int64_t)extent.bits, (int64_t)index.bits);
        }
        if (any || tensor->has_layout)
            marks = interp_merge(marks, interp_taint_of_view(t->regs, tensor));
        target.element = interp_lay_out(t->regs, tensor, flat);
        target.place.offset = offset_of(tensor->dtype, target.element, target.place.offset);
    }
    if (marks && !interp_can_use(m, t, marks, USE_ADDRESS))
        target.failure = interp_aftermath(marks);
    return target;
}

static void report_flattening(machine *m, const thread *t, const instruction *at, int64_t element)
{
    draft *found = interp_draft(m, TIRX_RULE_INDEX_OVERFLOW, at, NULL);
    if (!found)
        return;
    found->message = "the indices are flattened in 32 bits, which overflows: make one of them an int64";
    found->primary = interp_now(m, t, "reaches element %" PRId64, element);
}

void interp_take_address(machine *m, thread *t, const instruction *at)
{
    int bad_axis = 0;
    lane_target target = resolve(m, t, at, 0, &bad_axis);
    if (at->access->narrow && !target.failure && bad_axis < 0 && target.element > INT32_MAX)
        report_flattening(m, t, at, target.element);
    t->regs[at->out] = (value){.bits = (uint64_t)target.place.offset,
                               .taint = target.failure,
                               .root = target.place.root ? target.place.root->id : 0};
}

/* A root may start at any multiple of its alignment, unless the program has seen where it does. */
static bool is_misaligned(const machine *m, place where, int needed)
{
    int64_t least = where.offset | where.root->storage->alignment;
    return (m->program->sees_addresses ? where.offset + where.root->start : least) & (needed - 1);
}

static void check_alignment(machine *m, const thread *t, int lane, place where, int bytes)
{
    int needed = bytes & -bytes;
    needed = needed < MAX_ALIGNMENT ? needed : MAX_ALIGNMENT;
    if (is_misaligned(m, where, needed))
        interp_report_alignment(m, t, lane, where, needed);
}

/* A bad pointer is reported by the access that follows. */
void interp_require_aligned(machine *m, const thread *t, const instruction *at)
{
    value pointer = t->regs[at->a];
    place where = {m->roots.items[pointer.root], (int64_t)pointer.bits};
    if (pointer.taint || !where.root || !is_misaligned(m, where, at->b))
        return;
    draft *found = interp_draft(m, TIRX_RULE_MISALIGNED_ACCESS, at, NULL);
    if (!found)
        return;
    const storage *source = where.root->storage;
    found->message = tirx_arena_printf(&m->arena, "this access of `%s` must be aligned to %d bytes",
                                       interp_name_of(source->var), at->b);
    found->primary = interp_now(m, t, "accesses byte %" PRId64 " of storage that is aligned to %" PRId64, where.offset,
                                source->alignment);
}

static lane_target find_target(machine *m, const thread *t, const instruction *at, int lane)
{
    if (at->access->masked) {
        value mask = t->regs[at->access->mask + lane];
        if (!interp_can_use(m, t, mask.taint, USE_LANE))
            return (lane_target){.place.root = m->roots.items[t->regs[at->access->view->pointer].root],
                                 .failure = interp_aftermath(mask.taint)};
        if (!mask.bits)
            return (lane_target){0};
    }
    int bad_axis = 0;
    lane_target target = resolve(m, t, at, lane, &bad_axis);
    place where = target.place;
    int size = element_bytes(at);
    if (target.failure)
        return target;
    /* Only a precondition indexes a raw tensor, whose first extent says nothing. */
    if (bad_axis == 0 && where.root && where.root->storage->raw && at->access->view == where.root->storage->view)
        bad_axis = -1;
    bool is_outside = bad_axis >= 0 || !where.root || where.root->is_null || where.offset < 0 ||
                      where.offset > where.root->size - size;
    if (m->tracer)
        interp_trace_access(m, t, lane, where, size, is_outside);
    if (is_outside) {
        interp_report_bounds(m, t, lane, where, bad_axis);
        target.failure = TAINT_UNKNOWN;
        return target;
    }
    if (at->access->narrow && target.element > INT32_MAX)
        report_flattening(m, t, at, target.element);
    check_alignment(m, t, lane, where, size);
    if (where.offset + size > where.root->reach)
        where.root->reach = where.offset + size;
    return target;
}

static bool are_consecutive(const machine *m, const instruction *at)
{
    const lane_target *targets = m->targets.items;
    for (int lane = 0; lane < at->access->index_lanes; lane++)
        if (targets[lane].failure || !targets[lane].is_active || targets[lane].element != targets[0].element + lane)
            return false;
    return true;
}

/* CUDA moves such a vector with one instruction, except that it splits a load whose index is not a multiple. */
static void check_wide_alignment(machine *m, const thread *t, const instruction *at)
{
    int bytes = tirx_dtype_bytes(at->dtype);
    const lane_target *first = m->targets.items;
    if (!(bytes & (bytes - 1)) && (at->opcode == DO_STORE || first->element % at->access->index_lanes == 0))
        check_alignment(m, t, 0, first->place, bytes);
}

static value load(machine *m, const thread *t, const instruction *at, place from)
{
    value loaded = interp_read(m, from, at->dtype.bits / 8, interp_iteration_of(t, from.root->storage));
    loaded.bits = at->dtype.code == TIRX_BOOL ? loaded.bits != 0 : interp_wrap(at->dtype, loaded.bits);
    if (loaded.taint & TAINT_UNINITIALIZED && !(loaded.taint & TAINT_ORIGIN))
        loaded.taint = from.root->missed_store ? TAINT_UNKNOWN : interp_new_origin(m, loaded.taint, t->position);
    return loaded;
}

static void store(machine *m, const thread *t, const instruction *at, place to, value data)
{
    if (data.taint & TAINT_UNINITIALIZED && to.root->storage->kind == STORAGE_PARAMETER) {
        interp_can_use(m, t, data.taint, USE_OUTPUT);
        data.taint = TAINT_UNKNOWN;
    }
    interp_write(m, to, at->dtype.bits / 8, interp_iteration_of(t, to.root->storage), data);
}

value interp_updated(atomic_update how, tirx_dtype dtype, value old, value operand)
{
    static const tirx_kind kinds[] = {
        [UPDATE_MIN] = TIRX_MIN,       [UPDATE_MAX] = TIRX_MAX,         [UPDATE_AND] = TIRX_BITWISE_AND,
        [UPDATE_OR] = TIRX_BITWISE_OR, [UPDATE_XOR] = TIRX_BITWISE_XOR, [UPDATE_ADD] = TIRX_ADD};
    if (how == UPDATE_EXCH)
        return operand;
    value result = {.taint = interp_merge(old.taint, operand.taint)};
    if (how == UPDATE_INC)
        result.bits = old.bits >= operand.bits ? 0 : old.bits + 1;
    else if (how == UPDATE_DEC)
        result.bits = old.bits == 0 || old.bits > operand.bits ? operand.bits : old.bits - 1;
    else
        interp_binary(kinds[how], dtype, old.bits, operand.bits, &result.bits);
    return result;
}

static value update(machine *m, const thread *t, const instruction *at, place where, int lane)
{
    value old = load(m, t, at, where);
    value data = t->regs[at->b + lane];
    if (at->variant != TIRX_OP_ATOMIC_CAS) {
        data = interp_updated(at->function, at->dtype, old, data);
    } else {
        value expected = t->regs[at->c + lane];
        taint comparison = interp_merge(old.taint, expected.taint);
        data = old.bits == expected.bits ? data : old;
        data.taint = comparison ? comparison : data.taint;
    }
    store(m, t, at, where, data);
    return old;
}

/* What a store writes, as races compare it: all NaNs are one value. */
static value stored_part(const thread *t, const instruction *at, int part)
{
    value stored = t->regs[at->b + part];
    if (tirx_dtype_is_float(at->dtype) && isnan(interp_decode(at->dtype, stored.bits)))
        stored.bits = interp_encode(at->dtype, NAN);
    return stored;
}

static record store_of(const thread *t, const instruction *at, uint64_t time, int part)
{
    value stored = stored_part(t, at, part);
    return (record){
        .time = time, .bits = stored.bits, .taint = stored.taint, .actor = t->actor, .position = t->position};
}

/* The lanes of one store are not ordered with each other. */
static void check_earlier_lanes(machine *m, const thread *t, const instruction *at, int lane)
{
    const lane_target *targets = m->targets.items;
    int width = at->dtype.lanes / at->access->index_lanes;
    for (int other = 0; other < lane; other++) {
        if (!targets[other].is_active || targets[other].failure || targets[other].element != targets[lane].element)
            continue;
        for (int part = 0; part < width; part++) {
            record earlier = store_of(t, at, targets[other].time, other * width + part);
            record now = store_of(t, at, m->time, lane * width + part);
            interp_report_race(m, t, targets[lane].place, &now, &earlier, true);
        }
    }
}

static void skip_lane(thread *t, const instruction *at, const lane_target *target, int first, int width)
{
    for (int part = 0; at->opcode != DO_STORE && part < width; part++)
        t->regs[at->out + first + part] = (value){.taint = target->failure};
    if (at->opcode == DO_LOAD || !target->failure)
        return;
    /* Going on is safe only if it is certain which root missed the store. */
    if (!at->access->storage || !target->place.root)
        t->state = THREAD_STUCK;
    else if (target->failure & TAINT_ORIGIN)
        interp_forget(target->place.root, target->failure);
    else
        target->place.root->missed_store = true;
}

/* An atomic may be what a thread waits with, and what orders it after another. */
static void note_atomic(machine *m, thread *t, const instruction *at, place where)
{
    /* A loop that draws tickets, or retries a swap, gets somewhere without the others. */
    bool is_in_vain = t->poll.time && t->poll.position == t->position && t->poll.changes == m->changes;
    if (at->loop && at->loop->polls && (at->variant == TIRX_OP_ATOMIC_LOAD || is_in_vain))
        interp_locate(m, t, &t->last_wait);
    t->poll.changes = m->changes;
    t->poll.position = t->position;
    t->poll.time = m->time;
    t->poll.where = where;
    if (!interp_is_shared(where.root->storage))
        m->global_poll = m->time;
    if (!t->order)
        return;
    bool writes = at->variant != TIRX_OP_ATOMIC_LOAD;
    interp_pass_flag(m, t, where, writes);
    /* A favoured warp that polls is to see each value of the flag, not only the last. */
    if (writes && m->kernel.at->launch->polls && interp_ranks_warps(m))
        t->turns = 0;
}

static void perform_lane(machine *m, thread *t, const instruction *at, int lane)
{
    lane_target *target = &m->targets.items[lane];
    int width = at->dtype.lanes / at->access->index_lanes;
    int size = at->dtype.bits / 8;
    if (!target->is_active || target->failure) {
        skip_lane(t, at, target, lane * width, width);
        return;
    }
    if (interp_tick(m))
        interp_capture(m, t, "%s", interp_access_text(m, t, lane, target->place));
    target->time = m->time;
    place where = target->place;
    for (int part = lane * width; part < (lane + 1) * width; part++, where.offset += size) {
        if (m->observer)
            interp_observe_access(m, t, at, where, part);
        if (at->opcode == DO_LOAD) {
            interp_track(m, t, ACCESS_READ, where, size, (value){0});
            t->regs[at->out + part] = load(m, t, at, where);
        } else if (at->opcode == DO_STORE) {
            interp_track(m, t, ACCESS_WRITE, where, size, stored_part(t, at, part));
            store(m, t, at, where, t->regs[at->b + part]);
        } else if (at->variant == TIRX_OP_ATOMIC_LOAD) {
            interp_track(m, t, ACCESS_ATOMIC_READ, where, size, (value){0});
            t->regs[at->out + part] = load(m, t, at, where);
        } else {
            interp_track(m, t, ACCESS_ATOMIC, where, size, (value){0});
            t->regs[at->out + part] = update(m, t, at, where, part);
        }
    }
    if (at->opcode == DO_ATOMIC)
        note_atomic(m, t, at, target->place);
}

/* Most accesses are of this kind. False if there is anything to report or to note, and nothing is then done. */
static bool access_simply(machine *m, thread *t, const instruction *at)
{
    const view *tensor = at->access->view;
    value pointer = t->regs[tensor->pointer], index = t->regs[at->access->indices[0]];
    int size = at->dtype.bits / 8;
    place where = {m->roots.items[pointer.root], (int64_t)(index.bits * (uint64_t)size)};
    if (m->observer || m->tracer || pointer.taint || index.taint || index.bits > INT32_MAX ||
        where.offset >= where.root->size || (m->wanted && *m->wanted && (*m->wanted)->time == m->time + 1))
        return false;
    m->time++;
    if (where.root->storage->feeds_cores)
        interp_touch_registers(m, t, where, size);
    if (at->opcode == DO_LOAD)
        t->regs[at->out] = load(m, t, at, where);
    else
        interp_write(m, where, size, 0, t->regs[at->b]);
    return true;
}

void interp_access(machine *m, thread *t, const instruction *at)
{
    if (at->access->is_simple && access_simply(m, t, at))
        return;
    int lanes = at->access->index_lanes;
    while (m->targets.count < (size_t)lanes)
        TIRX_PUSH(m->targets, (lane_target){0});
    for (int lane = 0; lane < lanes; lane++)
        m->targets.items[lane] = find_target(m, t, at, lane);
    bool is_consecutive = lanes > 1 && are_consecutive(m, at);
    if (is_consecutive && at->access->wide)
        check_wide_alignment(m, t, at);
    for (int lane = 0; lane < lanes; lane++) {
        perform_lane(m, t, at, lane);
        if (lane && !is_consecutive && at->opcode == DO_STORE && m->targets.items[lane].time)
            check_earlier_lanes(m, t, at, lane);
    }
}
