/* Issuing asynchronous copies. The bytes move at once, which is one of the times at which they may; what makes a copy
 * asynchronous is that nothing is ordered after its accesses until its completion is known. */
#include "order.h"

#include <inttypes.h>

enum { WORD_BYTES = 8, CHUNK_BYTES = 16, SWIZZLE_ROW_BYTES = 128 };

typedef struct {
    machine *m;
    thread *t;
    const instruction *at;
    const transfer *how;
    place to, from;
    int64_t bytes;
    record reader, writer;
    taint unwritten; /* For what it finds uninitialized, once it has. */
} copy_run;

static bool loads_box(const copy_run *run)
{
    return run->at->variant == TIRX_OP_LOAD_BOX;
}

static const char *copy_text(const copy_run *run)
{
    tirx_text box = {0};
    const view *tensor = run->how->tensor;
    for (size_t axis = 0; tensor && axis < tensor->shape.count; axis++) {
        int64_t start = (int64_t)run->t->regs[run->how->starts[axis]].bits;
        tirx_text_printf(&box, "%s%s%" PRId64 ":%" PRId64 "%s", axis ? "" : tensor->name, axis ? ", " : "[", start,
                         interp_multiply_add(start, 1, run->how->extents[axis]),
                         axis + 1 == tensor->shape.count ? "]" : "");
    }
    tirx_arena *arena = &run->m->arena;
    const char *region = tirx_text_finish(&box, arena);
    const char *from = tensor && loads_box(run) ? region : interp_place_text(run->m, run->t, run->from);
    const char *to = tensor && !loads_box(run) ? region : interp_place_text(run->m, run->t, run->to);
    return tirx_arena_printf(arena, "starts to %s %" PRId64 " bytes from %s %s %s",
                             run->how->reduces ? "reduce" : "copy", run->bytes, from, run->how->reduces ? "into" : "to",
                             to);
}

static void report(const copy_run *run, tirx_rule rule, const char *message)
{
    draft *found = interp_draft(run->m, rule, run->at, NULL);
    if (!found)
        return;
    found->message = message;
    found->primary = interp_then(run->m, run->t->position, run->reader.time);
}

static bool is_within(place where, int64_t bytes)
{
    return where.root && !where.root->is_null && where.offset >= 0 && where.offset <= where.root->size - bytes;
}

static bool check_bounds(const copy_run *run, place where, int64_t bytes, bool writes)
{
    if (!bytes)
        return true;
    if (is_within(where, bytes)) {
        where.root->reach = where.offset + bytes > where.root->reach ? where.offset + bytes : where.root->reach;
        return true;
    }
    if (run->m->tracer)
        interp_trace_copy(run->m, run->t, where, bytes, writes, true);
    if (where.root && where.offset >= 0 && where.offset < where.root->size)
        where.offset = where.root->size;
    if (!interp_has_draft(run->m, TIRX_RULE_OUT_OF_BOUNDS, run->at))
        report(run, TIRX_RULE_OUT_OF_BOUNDS, interp_overrun_text(run->m, NULL, writes ? "written" : "read", where));
    if (run->to.root)
        run->to.root->missed_store = true;
    return false;
}

static value fetch(copy_run *run, place from, int size)
{
    value data = interp_read(run->m, from, size, interp_iteration_of(run->t, from.root->storage));
    if (data.taint)
        data.taint = interp_trace_unwritten(run->m, run->t, data.taint, from.root->missed_store, &run->unwritten);
    return data;
}

static void put(copy_run *run, place to, int size, value data)
{
    if (data.taint & TAINT_UNINITIALIZED && to.root->storage->kind == STORAGE_PARAMETER) {
        interp_can_use(run->m, run->t, data.taint, USE_OUTPUT);
        data.taint = TAINT_UNKNOWN;
    }
    interp_write(run->m, to, size, interp_iteration_of(run->t, to.root->storage), data);
}

static place after(place start, int64_t bytes)
{
    return (place){start.root, start.offset + bytes};
}

/* What a load makes of whole elements on their way. The ISA gives neither the bits of its NaN nor the way that a tie
 * is rounded. */
static value convert(const copy_run *run, value data, bool is_outside)
{
    enum { DROPPED = 0x1FFF, HALF = 0x1000, EXPONENT = 0x7F800000 };
    if (is_outside && run->how->fills_with_nan)
        return (value){.taint = TAINT_ARBITRARY};
    if (!run->how->rounds_to_tf32 || data.taint || !(data.bits & DROPPED))
        return data;
    if ((data.bits & DROPPED) == HALF || (data.bits & EXPONENT) == EXPONENT)
        return (value){.taint = TAINT_ARBITRARY};
    return (value){.bits = (data.bits + HALF) & ~(uint64_t)DROPPED};
}

/* `from` has no root for zeros. */
static void move_piece(copy_run *run, place to, place from, int size)
{
    value data = {0};
    if (run->m->observer)
        interp_observe_copy(run->m, run->t, run->how, to, from, size);
    if (run->m->tracer) {
        interp_trace_copy(run->m, run->t, to, size, true, false);
        interp_trace_copy(run->m, run->t, from, size, false, false);
    }
    if (from.root) {
        interp_track_copy(run->m, run->t, run->reader, ACCESS_READ, from, size, data);
        data = fetch(run, from, size);
    }
    bool converts = run->how->rounds_to_tf32 || (run->how->fills_with_nan && !from.root);
    data = converts ? convert(run, data, !from.root) : data;
    interp_track_copy(run->m, run->t, run->writer, run->how->reduces ? ACCESS_ATOMIC : ACCESS_WRITE, to, size, data);
    if (run->how->reduces) {
        value old = fetch(run, to, size);
        old.bits = interp_wrap(run->how->dtype, old.bits);
        data.bits = interp_wrap(run->how->dtype, data.bits);
        put(run, to, size, interp_updated(run->how->update, run->how->dtype, old, data));
    } else if (!data.taint || converts) {
        put(run, to, size, data);
    } else { /* Each byte keeps its own marks. */
        for (int byte = 0; byte < size; byte++)
            put(run, after(to, byte), 1, fetch(run, after(from, byte), 1));
    }
}

/* A swizzle exchanges the 16-byte chunks of each 128-byte row of shared memory, by the low bits of the row's address.
 */
static place swizzled(const copy_run *run, place where)
{
    int64_t start = where.root->start;
    int64_t row = (start + where.offset) / SWIZZLE_ROW_BYTES % (run->how->swizzle / CHUNK_BYTES);
    return (place){where.root, ((start + where.offset) ^ (row * CHUNK_BYTES)) - start};
}

static int piece_size(const copy_run *run, place to, place from, int64_t left)
{
    if (run->how->reduces)
        return run->how->dtype.bits / 8;
    int64_t offsets = to.offset | from.offset | (run->how->rounds_to_tf32 ? WORD_BYTES / 2 : WORD_BYTES);
    int size = (int)(offsets & -offsets);
    while (size > left)
        size /= 2;
    return size;
}

static void move(copy_run *run, place to, place from, int64_t bytes)
{
    for (int size = 0; bytes > 0 && !run->m->stopped; bytes -= size, to.offset += size, from.offset += size) {
        size = piece_size(run, to, from, bytes);
        if (!run->how->swizzle) {
            move_piece(run, to, from, size);
        } else if (loads_box(run)) {
            if (check_bounds(run, swizzled(run, to), size, true))
                move_piece(run, swizzled(run, to), from, size);
        } else if (from.root && check_bounds(run, swizzled(run, from), size, false)) {
            move_piece(run, to, swizzled(run, from), size);
        }
    }
}

static void move_flat(copy_run *run)
{
    int64_t read = (int64_t)run->t->regs[run->how->bytes_read].bits;
    if (run->at->variant == TIRX_OP_COPY_BULK && run->bytes % CHUNK_BYTES) {
        report(run, TIRX_RULE_MISALIGNED_ACCESS, "the size of a bulk copy must be a multiple of 16 bytes");
        if (run->to.root)
            run->to.root->missed_store = true;
    } else if (read < 0 || read > run->bytes) {
        interp_cannot_vouch(run->m, run->at->node, "a copy that reads more bytes than it writes is undefined");
        run->t->state = THREAD_STUCK;
    } else if (check_bounds(run, run->to, run->bytes, true) && check_bounds(run, run->from, read, false)) {
        move(run, run->to, run->from, read);
        move(run, after(run->to, read), (place){0}, run->bytes - read);
    }
}

static place element_at(const copy_run *run, int64_t flat)
{
    place start = loads_box(run) ? run->from : run->to;
    int64_t element = interp_lay_out(run->t->regs, run->how->tensor, flat);
    return (place){start.root, interp_multiply_add(element, tirx_dtype_bytes(run->how->tensor->dtype), start.offset)};
}

/* Moves `count` elements of the tensor from the row-major position `flat` on, as far as possible at a time. */
static void move_elements(copy_run *run, place shared, int64_t flat, int64_t count)
{
    int64_t size = tirx_dtype_bytes(run->how->tensor->dtype);
    for (int64_t length = 0; count > 0; count -= length, flat += length, shared.offset += length * size) {
        place global = element_at(run, flat);
        length = run->how->tensor->has_layout ? 1 : count;
        while (length < count && element_at(run, flat + length).offset == global.offset + length * size)
            length++;
        if (check_bounds(run, global, length * size, !loads_box(run)))
            move(run, loads_box(run) ? shared : global, loads_box(run) ? global : shared, length * size);
    }
}

static int64_t clamp(int64_t number, int64_t low, int64_t high)
{
    return number < low ? low : number > high ? high : number;
}

/* Moves the `bytes` of the box that lie under one index of the axes before `axis`, whose position is `flat`. */
static void move_box(copy_run *run, size_t axis, place shared, int64_t bytes, int64_t flat)
{
    const view *tensor = run->how->tensor;
    int64_t extent = run->how->extents[axis];
    int64_t stride = bytes / extent;
    int64_t size = clamp((int64_t)run->t->regs[tensor->shape.items[axis]].bits, 0, UNBOUNDED);
    int64_t start = clamp((int64_t)run->t->regs[run->how->starts[axis]].bits, -extent, size);
    int64_t first = clamp(-start, 0, extent);
    int64_t end = clamp(size - start, first, extent);
    flat = interp_multiply_add(flat, size, start);
    if (loads_box(run)) {
        move(run, shared, (place){0}, first * stride);
        move(run, after(shared, end * stride), (place){0}, (extent - end) * stride);
    }
    if (axis + 1 == tensor->shape.count)
        move_elements(run, after(shared, first * stride), flat + first, end - first);
    for (int64_t index = first; axis + 1 < tensor->shape.count && index < end; index++)
        move_box(run, axis + 1, after(shared, index * stride), stride, flat + index);
}

/* Sets the size of the copy, and returns the marks of everything that decides which bytes it touches. */
static taint measure(copy_run *run)
{
    const value *regs = run->t->regs;
    const view *tensor = run->how->tensor;
    taint marks = interp_merge(regs[run->at->a].taint, regs[run->at->b].taint);
    if (!tensor) {
        value read = regs[run->how->bytes_read];
        run->bytes = (int64_t)regs[run->at->c].bits;
        marks = read.bits ? marks : regs[run->at->a].taint;
        return interp_merge(marks, interp_merge(regs[run->at->c].taint, read.taint));
    }
    run->bytes = tirx_dtype_bytes(tensor->dtype);
    TIRX_EACH (axis, tensor->shape) {
        run->bytes *= run->how->extents[axis];
        marks = interp_merge(marks, regs[run->how->starts[axis]].taint);
    }
    return interp_merge(marks, interp_taint_of_view(regs, tensor));
}

static uint32_t rank_bit(place where)
{
    return where.root && where.root->home ? UINT32_C(1) << where.root->rank : 0;
}

/* Decides who will know of its completion. Returns false if the thread is stuck. */
static bool enlist(copy_run *run, value reported_to)
{
    machine *m = run->m;
    thread *t = run->t;
    run->reader = (record){.time = m->time, .by = BY_ASYNC_COPY, .actor = t->actor, .position = t->position};
    if (run->how->has_barrier) {
        mbarrier *barrier = interp_find_mbarrier(m, t, reported_to, run->how->words);
        if (!barrier)
            return false;
        uint32_t ranks = rank_bit(run->to) | rank_bit(run->from) | UINT32_C(1) << barrier->home->rank;
        run->reader.by = BY_DELIVERY;
        run->reader.actor = interp_send_bytes(m, t, barrier, clamp(run->bytes, 0, UINT32_MAX), ranks);
    } else if (run->at->variant == TIRX_OP_COPY_ASYNC) {
        t->order->async.latest = interp_event(m, t);
    } else {
        run->reader.by = BY_BULK_READ;
        t->order->bulk.latest = interp_event(m, t);
    }
    run->writer = run->reader;
    run->writer.by = run->reader.by == BY_BULK_READ ? BY_BULK_WRITE : run->reader.by;
    return true;
}

/* The current event sends values from registers. */
static void send_values(copy_run *run, value reported_to, const value *values, int size)
{
    if (!enlist(run, reported_to) || !check_bounds(run, run->to, run->bytes, true))
        return;
    for (int64_t done = 0; done < run->bytes; done += size, values++) {
        if (run->m->tracer)
            interp_trace_copy(run->m, run->t, after(run->to, done), size, true, false);
        interp_track_copy(run->m, run->t, run->writer, ACCESS_WRITE, after(run->to, done), size, *values);
        put(run, after(run->to, done), size, *values);
    }
}

static void store_async(copy_run *run)
{
    const value *regs = run->t->regs;
    run->bytes = tirx_dtype_bytes(run->at->dtype);
    if (interp_tick(run->m))
        interp_capture(run->m, run->t, "starts to store %" PRId64 " bytes to %s", run->bytes,
                       interp_place_text(run->m, run->t, run->to));
    send_values(run, regs[run->how->barrier], &regs[run->at->b], run->at->dtype.bits / 8);
}

static void ask_for_work(copy_run *run)
{
    machine *m = run->m;
    thread *t = run->t;
    value answer[4];
    run->bytes = CHUNK_BYTES;
    if (interp_tick(m))
        interp_capture(m, t, "asks for work, to be named in %s,", interp_place_text(m, t, run->to));
    if (!interp_cancel_cluster(m, t, answer))
        return;
    for (uint32_t rank = 0; rank < m->kernel.cluster_blocks && t->state == THREAD_RUNNING; rank++) {
        if (rank != t->block->rank && !(run->at->flags & SYNC_MULTICASTS))
            continue;
        block_order *target = interp_block_at(m, t, rank)->order;
        run->to = interp_place_of(m, interp_map_shared(m, t, t->regs[run->at->a], (value){.bits = rank}));
        send_values(run, interp_map_shared(m, t, t->regs[run->how->barrier], (value){.bits = rank}), answer, 4);
        if (!answer[3].bits && !target->refusal && run->writer.by == BY_DELIVERY)
            target->refusal = (int64_t)run->writer.actor + 1;
    }
}

void interp_copy(machine *m, thread *t, const instruction *at)
{
    copy_run run = {.m = m, .t = t, .at = at, .how = at->transfer};
    run.to = interp_place_of(m, t->regs[at->a]);
    if (at->variant == TIRX_OP_STORE_ASYNC || at->variant == TIRX_OP_CANCEL_CLUSTER) {
        if (interp_can_follow(m, t, t->regs[at->a].taint, USE_ADDRESS))
            (at->variant == TIRX_OP_STORE_ASYNC ? store_async : ask_for_work)(&run);
        return;
    }
    run.from = interp_place_of(m, t->regs[at->b]);
    if (!interp_can_follow(m, t, measure(&run), USE_ADDRESS))
        return;
    if (interp_tick(m))
        interp_capture(m, t, "%s", copy_text(&run));
    if (!enlist(&run, t->regs[run.how->barrier]))
        return;
    m->steps_left -= clamp(run.bytes, 0, MAX_COPY_BYTES) / CHUNK_BYTES;
    place shared = loads_box(&run) ? run.to : run.from;
    if (!run.how->tensor)
        move_flat(&run);
    else if (check_bounds(&run, shared, run.bytes, loads_box(&run)))
        move_box(&run, 0, shared, run.bytes, 0);
}
