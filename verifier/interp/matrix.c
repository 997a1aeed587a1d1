/* Reading matrices from shared memory. */
#include "cores.h"

#include <string.h>

enum { WORD_BYTES = 8 };

core_bench *interp_bench_of(machine *m)
{
    if (!m->bench)
        m->bench = interp_hold(m, sizeof(core_bench));
    return m->bench;
}

bool interp_refuse_work(core_work *work, const char *reason)
{
    interp_cannot_vouch(work->m, work->at->node, reason);
    work->t->state = THREAD_STUCK;
    return false;
}

bool interp_find_matrix(core_work *work, matrix_operand operand, const block *home, factor_format format,
                        int depth_bytes, matrix *found)
{
    machine *m = work->m;
    thread *t = work->t;
    value start = t->regs[operand.start], descriptor = t->regs[operand.descriptor];
    if (!interp_can_follow(m, t, interp_merge(start.taint, descriptor.taint), USE_ADDRESS))
        return false;
    if (home != t->block)
        start = interp_map_shared(m, t, start, (value){.bits = home->rank});
    *found = (matrix){.start = interp_place_of(m, start), .format = format, .depth_bytes = depth_bytes};
    const root *owner = found->start.root;
    const char *refusal =
        owner && owner->home == home
            ? interp_decode_matrix(descriptor.bits, work->at->variant == TIRX_OP_WARPGROUP_MULTIPLY, found)
            : "a matrix is modelled only in the block's own shared memory";
    if (refusal)
        return interp_refuse_work(work, refusal);
    int64_t window = (int64_t)CHUNK_BYTES << (m->program->is_for_sm107 ? 15 : 14);
    found->spill =
        ((int64_t)(uint16_t)(descriptor.bits >> 16) * CHUNK_BYTES - (int64_t)interp_shared_address_of(owner)) &
        (window - 1);
    return true;
}

static void mark(stored_rows *rows, int row, int byte, taint marks)
{
    if (!rows->row_taints[row])
        memset(rows->taints[row], 0, sizeof rows->taints[row]);
    rows->taints[row][byte] = marks;
    rows->row_taints[row] = interp_merge(rows->row_taints[row], marks);
}

void interp_store_word(stored_rows *rows, int row, int word, value data)
{
    for (int byte = 0; byte < CELL_BYTES; byte++) {
        rows->bytes[row][word * CELL_BYTES + byte] = (uint8_t)(data.bits >> 8 * byte);
        if (interp_taint_of_byte(data.taint, byte))
            mark(rows, row, word * CELL_BYTES + byte, interp_taint_of_byte(data.taint, byte));
    }
}

value interp_stored_word(const stored_rows *rows, int row, int word)
{
    value data = {0};
    taint good_bytes = 0;
    for (int byte = 0; byte < CELL_BYTES; byte++) {
        taint marks = rows->row_taints[row] ? rows->taints[row][word * CELL_BYTES + byte] : 0;
        data.bits |= (uint64_t)rows->bytes[row][word * CELL_BYTES + byte] << 8 * byte;
        data.taint = interp_merge(data.taint, marks);
        good_bytes |= marks ? 0 : TAINT_GOOD_BYTE(byte);
    }
    data.taint |= data.taint ? good_bytes : 0;
    return data;
}

static bool is_within(core_work *work, place where, int size)
{
    machine *m = work->m;
    bool is_inside = where.offset >= 0 && where.offset <= where.root->size - size;
    if (m->tracer)
        interp_trace_copy(m, work->t, where, size, false, !is_inside);
    if (!is_inside && !interp_has_draft(m, TIRX_RULE_OUT_OF_BOUNDS, work->at))
        interp_blame(m, TIRX_RULE_OUT_OF_BOUNDS, interp_event(m, work->t), "%s",
                     interp_overrun_text(m, NULL, "read", where));
    return is_inside;
}

/* Reads the 16 bytes at `where`, or those of them that are not padding. They go along a row from `along` on, or for a
 * transposed matrix down the rows from `row` on. */
static void read_chunk(core_work *work, const matrix *from, record reader, place where, int row, int along)
{
    machine *m = work->m;
    stored_rows *rows = &m->bench->stored;
    const factor_format *format = &from->format;
    int used = format->dtype.bits && format->dtype.bits < format->bits ? 2 * format->dtype.bits : CHUNK_BYTES;
    int element = format->is_transposed ? format->bits / 8 : CHUNK_BYTES;
    bool is_there = is_within(work, where, used);
    for (int done = 0; done < used; done += WORD_BYTES, where.offset += WORD_BYTES) {
        int size = used - done < WORD_BYTES ? used - done : WORD_BYTES;
        value data = {.taint = TAINT_UNKNOWN};
        if (is_there) {
            interp_track_copy(m, work->t, reader, ACCESS_READ, where, size, (value){0});
            data = interp_read(m, where, size, interp_iteration_of(work->t, where.root->storage));
        }
        if (data.taint)
            data.taint = interp_trace_unwritten(m, work->t, data.taint, where.root->missed_store, &work->unwritten);
        for (int byte = 0; byte < size; byte++) {
            int to_row = row + (format->is_transposed ? (done + byte) / element : 0);
            int to_byte = along + ((done + byte) & (element - 1));
            rows->bytes[to_row][to_byte] = (uint8_t)(data.bits >> 8 * byte);
            if (data.taint && interp_taint_of_byte(data.taint, byte))
                mark(rows, to_row, to_byte, interp_taint_of_byte(data.taint, byte));
        }
    }
}

void interp_read_rows(core_work *work, const matrix *from, record reader, int first, int count, int into)
{
    stored_rows *rows = &interp_bench_of(work->m)->stored;
    int size = from->format.bits / 8;
    memset(rows->row_taints + into, 0, sizeof(taint) * (size_t)count);
    work->m->steps_left -= count * from->depth_bytes / CHUNK_BYTES;
    for (int row = 0; row < count; row += from->format.is_transposed ? CHUNK_BYTES / size : 1)
        for (int along = 0; along < from->depth_bytes; along += from->format.is_transposed ? size : CHUNK_BYTES)
            read_chunk(work, from, reader, interp_find_chunk(from, first + row, along), into + row, along);
}
