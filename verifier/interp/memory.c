/* The bytes of every root, in pages that exist only once they are touched. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

static page **slot_of(page **table, size_t capacity, uint32_t id, int64_t index)
{
    size_t at = (size_t)interp_mix(((uint64_t)id << 40) + (uint64_t)index) & (capacity - 1);
    while (table[at] && (table[at]->root != id || table[at]->index != index))
        at = (at + 1) & (capacity - 1);
    return &table[at];
}

static void grow_table(machine *m)
{
    size_t capacity = m->page_capacity ? 2 * m->page_capacity : 64;
    page **table = tirx_alloc(capacity, sizeof(page *));
    for (size_t i = 0; i < m->page_capacity; i++)
        if (m->pages[i])
            *slot_of(table, capacity, m->pages[i]->root, m->pages[i]->index) = m->pages[i];
    free((void *)m->pages);
    m->pages = table;
    m->page_capacity = capacity;
}

/* A small root, such as a thread's accumulators, needs only part of a page's side tables. */
static size_t bytes_in(const root *owner, const page *part)
{
    bool keeps_size = owner->storage->has_fixed_size && !owner->storage->raw;
    int64_t rest = owner->size - part->index * PAGE_BYTES;
    return keeps_size && rest > 0 && rest < PAGE_BYTES ? (size_t)rest : PAGE_BYTES;
}

static void refresh(machine *m, const root *owner, page *stale)
{
    size_t count = bytes_in(owner, stale);
    stale->generation = owner->generation;
    if (!owner->blank)
        interp_fill_page(m, owner, stale);
    else if (!stale->taints)
        stale->taints = interp_hold(m, sizeof(taint) * count);
    for (size_t i = 0; stale->taints && i < count; i++)
        stale->taints[i] = owner->blank;
}

page *interp_page(machine *m, root *owner, int64_t offset)
{
    int64_t index = offset / PAGE_BYTES;
    page *found = owner->recent;
    if (!found || found->index != index) {
        if (2 * m->page_count >= m->page_capacity)
            grow_table(m);
        page **slot = slot_of(m->pages, m->page_capacity, owner->id, index);
        if (!*slot) {
            *slot = interp_hold(m, sizeof(page));
            (*slot)->root = owner->id;
            (*slot)->index = index;
            m->page_count++;
        }
        found = owner->recent = *slot;
    }
    if (found->generation != owner->generation)
        refresh(m, owner, found);
    return found;
}

static bool are_clean(const page *part, size_t within, size_t size)
{
    static const taint none[sizeof(uint64_t)];
    return within + size <= PAGE_BYTES && !part->instances &&
           (!part->taints || memcmp(part->taints + within, none, sizeof(taint) * size) == 0);
}

/* The usual case, of bytes in one page that have no marks. */
static bool read_clean(const page *part, size_t within, size_t size, uint64_t *bits)
{
    if (!are_clean(part, within, size))
        return false;
    for (size_t byte = size; byte-- > 0;)
        *bits = *bits << 8 | part->bytes[within + byte];
    return true;
}

value interp_read(machine *m, place from, int size, uint32_t iteration)
{
    value result = {0};
    taint good_bytes = 0;
    const page *part = interp_page(m, from.root, from.offset);
    if (read_clean(part, (size_t)from.offset % PAGE_BYTES, (size_t)size, &result.bits))
        return result;
    for (int byte = 0; byte < size; byte++) {
        size_t within = (size_t)(from.offset + byte) % PAGE_BYTES;
        if (byte && !within)
            part = interp_page(m, from.root, from.offset + byte);
        result.bits |= (uint64_t)part->bytes[within] << 8 * byte;
        taint marks = part->taints ? part->taints[within] : 0;
        if (part->instances && part->instances[within] != iteration)
            marks = from.root->blank;
        if (marks)
            result.taint = interp_merge(result.taint, marks);
        else
            good_bytes |= TAINT_GOOD_BYTE(byte);
    }
    result.taint |= result.taint ? good_bytes : 0;
    return result;
}

taint interp_trace_unwritten(machine *m, const thread *t, taint marks, bool missed_store, taint *unwritten)
{
    if (!(marks & TAINT_UNINITIALIZED) || marks & TAINT_ORIGIN)
        return marks;
    if (missed_store)
        return TAINT_UNKNOWN;
    if (!*unwritten)
        *unwritten = interp_new_origin(m, TAINT_UNINITIALIZED, t->position);
    return marks | *unwritten;
}

void interp_write(machine *m, place to, int size, uint32_t iteration, value data)
{
    page *part = NULL;
    bool changed = false;
    for (int byte = 0; byte < size; byte++) {
        size_t within = (size_t)(to.offset + byte) % PAGE_BYTES;
        if (!part || !within) {
            part = interp_page(m, to.root, to.offset + byte);
            part->is_written = true;
            if (data.taint && !part->taints)
                part->taints = interp_hold(m, sizeof(taint) * bytes_in(to.root, part));
            if (iteration && !part->instances)
                part->instances = interp_hold(m, sizeof(uint32_t) * PAGE_BYTES);
        }
        uint8_t bits = (uint8_t)(data.bits >> 8 * byte);
        changed |= part->bytes[within] != bits;
        part->bytes[within] = bits;
        if (part->taints)
            part->taints[within] = interp_taint_of_byte(data.taint, byte);
        if (part->instances)
            part->instances[within] = iteration;
    }
    m->changes += changed;
    m->memory_changed |= changed && to.root->storage->kind != STORAGE_PRIVATE;
}

void interp_note_declaration(thread *t, const storage *declared)
{
    uint64_t hash = 0;
    for (const loop *outer = declared->loop; outer && outer->on_device; outer = outer->parent)
        hash = interp_mix(hash + t->regs[outer->state + LOOP_ITERATION].bits + 1) | 1;
    t->declared_in[(declared->same_as ? declared->same_as : declared)->index] = (uint32_t)hash;
}

uint32_t interp_iteration_of(const thread *t, const storage *source)
{
    return interp_is_shared(source) ? t->declared_in[source->index] : 0;
}

void interp_forget(root *owner, taint unknown)
{
    if (!owner)
        return;
    owner->blank = unknown;
    owner->generation++;
}

void interp_forget_writes(machine *m, thread *t, const write_set *writes, taint unknown)
{
    TIRX_EACH (i, writes->storages) {
        const storage *written = writes->storages.items[i];
        value *held = &t->regs[written->view->pointer];
        if (written->kind != STORAGE_REGISTER)
            interp_forget(m->roots.items[held->root], unknown);
        for (int lane = 0; written->kind == STORAGE_REGISTER && lane < written->element.lanes; lane++)
            held[lane].taint = unknown;
    }
    for (size_t i = 0; writes->anything && i < m->program->storages.count; i++) {
        interp_forget(m->roots.items[m->host.roots[i]], unknown);
        if (t->block) {
            interp_forget(m->roots.items[t->roots[i]], unknown);
            interp_forget(m->roots.items[t->block->roots[i]], unknown);
        }
    }
}
