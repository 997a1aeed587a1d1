/* What each byte has been through, and whether a new access is ordered after all of that. Bytes with the same past
 * share one history, so a large access is checked once for each history that it meets. */
#include "unfolder.h"

#include <stdlib.h>

enum { MAX_LOADED = 32 };
#define GLOBAL_CELLS (INT64_C(1) << 62) /* Their numbers wrap around, as those of a box with a negative start do. */

uf_touch *uf_touch_new(uf_unfolder *u, uf_mode mode, uf_origin origin, uf_stamp stamp, sym_ref guard)
{
    uf_touch *touch = TIRX_ARENA_NEW(&u->run.arena, uf_touch, 1);
    *touch = (uf_touch){.by = u->at,
                        .stamp = stamp,
                        .guard = guard,
                        .mode = mode,
                        .origin = origin,
                        .serial = ++u->run.touches,
                        .undefined = u->none->at[0]};
    u->work += 4;
    return touch;
}

static bool is_by_cores(const uf_touch *touch)
{
    return touch->origin == UF_CORE_COPY || touch->origin == UF_CORE_MULTIPLY;
}

static bool uses_async_proxy(const uf_touch *touch)
{
    return touch->origin == UF_BULK || is_by_cores(touch);
}

static bool are_atomic_together(const uf_touch *a, const uf_touch *b)
{
    return a->mode >= UF_ATOMIC && b->mode >= UF_ATOMIC && a->element_bytes == b->element_bytes &&
           a->origin == b->origin;
}

/* Whether the tensor core takes the two in order, although the first may not be complete. */
static bool are_pipelined(uf_unfolder *u, const uf_touch *earlier, const uf_touch *touch, uf_seats seats)
{
    if (!is_by_cores(earlier) || !is_by_cores(touch))
        return false;
    bool is_promised =
        touch->origin == UF_CORE_MULTIPLY &&
        (earlier->origin == UF_CORE_COPY || (touch->accumulator && earlier->accumulator == touch->accumulator));
    if (earlier->stamp.first != touch->stamp.first || earlier->stamp.seats != touch->stamp.seats) {
        uf_stamp issued = {earlier->stamp.first + UF_SEATS, earlier->stamp.time, earlier->stamp.seats};
        return is_promised && !(u->warp->lacks_fence_after & seats) && uf_knows(u, seats, UF_HAPPENED, issued);
    }
    if (!is_promised)
        uf_assume(u, UF_CORES_KEEP_ORDER);
    return true;
}

static bool store_alike(const uf_touch *a, const uf_touch *b)
{
    return a->mode == UF_WRITE && b->mode == UF_WRITE && a->offset == b->offset &&
           tirx_dtype_equal(a->dtype, b->dtype) && !a->is_inexact && !b->is_inexact;
}

static bool store_the_same(const uf_touch *a, const uf_touch *b)
{
    return store_alike(a, b) && ((a->term && a->term == b->term) || (a->identity && a->identity == b->identity));
}

static void fail_for_race(uf_unfolder *u, const uf_memory *memory, const uf_touch *earlier, sym_ref fault)
{
    uf_fail_where(u, TIRX_RULE_DATA_RACE, earlier->by, fault,
                  memory->is_tensor_memory
                      ? "these accesses to tensor memory are ordered"
                      : tirx_arena_printf(u->arena, "these accesses to `%s` are ordered", memory->name));
}

static void report_race(uf_unfolder *u, const uf_memory *memory, const uf_touch *earlier, const uf_touch *touch)
{
    sym_ref both = sym_and(u->ctx, earlier->guard, touch->guard);
    bool agree = store_the_same(earlier, touch);
    u->result->lacks_identities |= store_alike(earlier, touch) && !agree && touch->dtype.bits;
    if (agree)
        uf_fail_where(u, TIRX_RULE_DATA_RACE, earlier->by,
                      sym_and(u->ctx, both, sym_or(u->ctx, earlier->undefined, touch->undefined)),
                      "what these unordered stores write is initialized");
    if (agree)
        uf_fail_where(u, TIRX_RULE_SAME_VALUE_RACE, earlier->by, both, "these stores are ordered");
    else if (earlier->origin == UF_ALLOCATION || touch->origin == UF_ALLOCATION)
        uf_fail_where(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, earlier->by, both,
                      "each access to tensor memory is ordered between its allocation and its release");
    else
        fail_for_race(u, memory, earlier, both);
}

static void check_proxies(uf_unfolder *u, const uf_memory *memory, const uf_touch *earlier, const uf_touch *touch,
                          uf_seats seats)
{
    uf_plane fenced = memory->space == PV_SHARED ? UF_FENCED_SHARED : UF_FENCED_GLOBAL;
    if (!uses_async_proxy(touch) || uses_async_proxy(earlier) || uf_knows(u, seats, fenced, earlier->stamp))
        return;
    if (earlier->mode == UF_READ || earlier->mode == UF_STRONG_READ)
        uf_assume(u, UF_READS_PRECEDE);
    else
        uf_fail_where(u, TIRX_RULE_MISSING_FENCE, earlier->by, sym_and(u->ctx, earlier->guard, touch->guard),
                      "a proxy fence lies between this and the write before it");
}

static bool is_by_own_warp(const uf_warp *w, const uf_touch *touch)
{
    bool is_own = false;
    for (uf_warp_agent agent = 0; agent < UF_WARP_AGENTS; agent++)
        is_own |= touch->stamp.first == w->knows.agents[agent];
    return is_own;
}

static uf_plane plane_for(const uf_memory *memory, const uf_touch *earlier)
{
    return memory->is_tensor_memory || earlier->needs_no_release ? UF_HAPPENED : UF_VISIBLE;
}

/* False if the two are not ordered, which may be no fault or only a warning. */
static bool check_order(uf_unfolder *u, const uf_memory *memory, const uf_touch *earlier, const uf_touch *touch,
                        uf_seats seats)
{
    u->work += 2;
    if (are_atomic_together(earlier, touch))
        return false;
    if (earlier->origin == UF_MBARRIER && touch->origin != UF_INVALIDATION) {
        uf_fail_where(u, TIRX_RULE_BARRIER_MISUSE, earlier->by, touch->guard, "this touches no live mbarrier");
    } else if (!uf_knows(u, seats, plane_for(memory, earlier), earlier->stamp)) {
        if (are_pipelined(u, earlier, touch, seats))
            return true;
        report_race(u, memory, earlier, touch);
        return false;
    } else if (!memory->is_tensor_memory) {
        check_proxies(u, memory, earlier, touch, seats);
    } else if (earlier->origin != UF_ALLOCATION && touch->origin != UF_ALLOCATION &&
               u->warp->lacks_fence_after & seats && !is_by_own_warp(u->warp, earlier)) {
        uf_assume(u, UF_COMPLETIONS_PASS);
    }
    return true;
}

static void check_replaced(uf_unfolder *u, const uf_memory *memory, const uf_replaced *replaced, const uf_touch *touch,
                           uf_seats seats)
{
    for (int i = 0; i < 2; i++)
        for (const uf_touches *list = i ? replaced->reads : replaced->writes; list; list = list->rest) {
            const uf_touch *earlier = list->touch;
            u->work += 2;
            if (replaced->epoch != u->run.epoch)
                fail_for_race(u, memory, earlier, touch->guard);
            else if (!uf_knows(u, seats, plane_for(memory, earlier), earlier->stamp))
                fail_for_race(u, memory, earlier, sym_and(u->ctx, earlier->guard, touch->guard));
        }
}

/* Whatever is ordered after the second is ordered after the first. */
static bool supersedes(const uf_touch *touch, const uf_touch *earlier)
{
    return touch->mode != UF_WRITE && touch->mode == earlier->mode && touch->stamp.first == earlier->stamp.first &&
           !(earlier->stamp.seats & ~touch->stamp.seats) && touch->element_bytes == earlier->element_bytes &&
           (touch->origin == earlier->origin) && (sym_is_true(touch->guard) || touch->guard == earlier->guard);
}

static uf_touches *prepend(uf_unfolder *u, uf_touch *touch, const uf_touches *rest)
{
    return tirx_arena_copy(&u->run.arena, &(uf_touches){touch, rest}, sizeof(uf_touches));
}

static const uf_touches *with_touch(uf_unfolder *u, const uf_touches *list, uf_touch *touch)
{
    const uf_touches *dropped = list;
    for (; dropped && !supersedes(touch, dropped->touch); dropped = dropped->rest)
        u->work++;
    if (!dropped)
        return prepend(u, touch, list);
    uf_touches *first = prepend(u, touch, NULL), *last = first;
    for (; list != dropped; list = list->rest)
        last = (uf_touches *)(last->rest = prepend(u, list->touch, NULL));
    last->rest = dropped->rest;
    return first;
}

/* To store the same again hides nothing more. */
static const uf_replaced *replaced_by(uf_unfolder *u, const uf_history *before, const uf_touch *touch)
{
    if (!touch->term && !touch->identity)
        return NULL;
    bool repeats = !before->reads;
    for (const uf_touches *list = before->writes; repeats && list; list = list->rest)
        repeats = store_the_same(list->touch, touch) && sym_is_false(list->touch->undefined);
    uf_replaced replaced = {before->writes, before->reads, u->run.epoch};
    return repeats ? before->replaced : tirx_arena_copy(&u->run.arena, &replaced, sizeof replaced);
}

/* A write stands for what it certainly replaces and follows. */
static uf_history after_write(uf_unfolder *u, uf_history before, uf_touch *touch, bool follows_writes)
{
    sym_ctx *ctx = u->ctx;
    if (touch->mode == UF_WRITE && sym_is_true(touch->guard) && !touch->is_inexact && follows_writes)
        return (uf_history){.writes = prepend(u, touch, NULL),
                            .replaced = replaced_by(u, &before, touch),
                            .undefined = touch->undefined,
                            .may_have_overflowed = touch->may_have_overflowed};
    if (touch->mode == UF_WRITE && !touch->is_inexact)
        before.undefined = sym_and(ctx, before.undefined, sym_not(ctx, touch->guard));
    before.undefined = sym_or(ctx, before.undefined, sym_and(ctx, touch->guard, touch->undefined));
    before.writes = with_touch(u, before.writes, touch);
    before.may_have_overflowed |= touch->may_have_overflowed;
    return before;
}

/* Global memory starts out initialized. */
static uint32_t successor(uf_unfolder *u, const uf_memory *memory, uint32_t number, uf_touch *touch, uf_seats seats,
                          uf_found *found)
{
    uf_history history = u->run.histories.items[number];
    if (history.last_serial == touch->serial)
        return history.successor;
    if (found && memory->space != PV_GLOBAL && !sym_is_false(history.undefined))
        found->undefined = sym_or(u->ctx, found->undefined, history.undefined);
    if (found)
        found->may_have_overflowed |= history.may_have_overflowed;
    bool writes = touch->mode == UF_WRITE || touch->mode == UF_ATOMIC, follows_writes = true;
    for (const uf_touches *earlier = history.writes; earlier; earlier = earlier->rest) {
        bool follows = check_order(u, memory, earlier->touch, touch, seats);
        if (!follows && !earlier->rest && history.replaced)
            check_replaced(u, memory, history.replaced, touch, seats);
        follows_writes &= follows;
    }
    for (const uf_touches *earlier = writes ? history.reads : NULL; earlier; earlier = earlier->rest)
        check_order(u, memory, earlier->touch, touch, seats);
    if (writes)
        history = after_write(u, history, touch, follows_writes);
    else
        history.reads = with_touch(u, history.reads, touch);
    history.last_serial = u->run.histories.items[number].last_serial = touch->serial;
    history.successor = u->run.histories.items[number].successor = (uint32_t)u->run.histories.count;
    TIRX_PUSH(u->run.histories, history);
    u->work += 4;
    return history.successor;
}

/* The cells from `start` on, of which `*count` are in one piece. */
static uint32_t *cells_at(uf_unfolder *u, uf_memory *memory, int64_t start, int64_t *count)
{
    if (memory->space != PV_GLOBAL) {
        if (!memory->cells)
            memory->cells = tirx_alloc((size_t)memory->size, sizeof(uint32_t));
        return memory->cells + start;
    }
    int64_t within = start & (UF_PAGE - 1);
    sym_ref number = sym_const(u->ctx, (start - within) & (GLOBAL_CELLS - 1));
    uint32_t *page = tirx_map_get(&memory->pages, number);
    if (!page) {
        page = TIRX_ARENA_NEW(&u->run.arena, uint32_t, UF_PAGE);
        tirx_map_put(&memory->pages, number, page);
        TIRX_PUSH(memory->page_starts, number);
        u->work += UF_PAGE / 8;
    }
    *count = *count < UF_PAGE - within ? *count : UF_PAGE - within;
    return page + within;
}

/* Bytes outside the memory have an obligation that says so. */
void uf_touch_range(uf_unfolder *u, uf_memory *memory, uf_touch *touch, uf_seats seats, int64_t start, int64_t bytes,
                    uf_found *found)
{
    int64_t end = start + bytes;
    if (memory->space != PV_GLOBAL) {
        start = start < 0 ? 0 : start;
        end = end > memory->size ? memory->size : end;
    }
    for (int64_t count = end - start; start < end; start += count, count = end - start) {
        uint32_t *cells = cells_at(u, memory, start, &count);
        for (int64_t i = 0; i < count;) {
            uint32_t before = cells[i], after = successor(u, memory, before, touch, seats, found);
            for (; i < count && cells[i] == before; i++)
                cells[i] = after;
        }
        u->work += (uint64_t)count / 32;
    }
}

uint32_t uf_unsound_elements(const uf_unfolder *u, const uf_memory *memory, int64_t offset, int size, int count)
{
    if (!memory->cells || offset < 0 || offset + (int64_t)size * count > memory->size || count > 32)
        return UINT32_MAX;
    uint32_t unsound = 0;
    for (int i = 0; i < size * count; i++)
        if (!sym_is_false(u->run.histories.items[memory->cells[offset + i]].undefined))
            unsound |= (uint32_t)1 << i / size;
    return unsound;
}

sym_ref uf_undefined_in(uf_unfolder *u, const uf_memory *memory, int64_t offset, int64_t bytes)
{
    sym_ref undefined = sym_bool(u->ctx, !memory->cells);
    for (int64_t i = offset; memory->cells && i < offset + bytes; i++)
        if (i == offset || memory->cells[i] != memory->cells[i - 1])
            undefined = sym_or(u->ctx, undefined, u->run.histories.items[memory->cells[i]].undefined);
    return undefined;
}

/* A write whose value a byte has if it is initialized, or NULL. */
static const uf_touch *writer_of(const uf_unfolder *u, const uf_memory *memory, int64_t offset)
{
    bool is_inside = memory->cells && offset >= 0 && offset < memory->size;
    const uf_touches *writes = is_inside ? u->run.histories.items[memory->cells[offset]].writes : NULL;
    const uf_touch *writer =
        writes && writes->touch->mode == UF_WRITE && !writes->touch->is_inexact ? writes->touch : NULL;
    for (; writer && writes->rest; writes = writes->rest)
        writer = store_the_same(writer, writes->rest->touch) ? writer : NULL;
    return writer;
}

const uf_touch *uf_writer_of(const uf_unfolder *u, const uf_memory *memory, int64_t offset, int bytes)
{
    const uf_touch *writer = writer_of(u, memory, offset);
    for (int i = 1; i < bytes; i++)
        writer = writer_of(u, memory, offset + i) == writer ? writer : NULL;
    return writer;
}

/* Those who read one write agree on what they find, since the check of races has ordered them after it. A write under a
 * guard that fails leaves the bytes uninitialized, so their value is of no use then. */
static sym_ref piece_at(uf_unfolder *u, const uf_memory *memory, int64_t offset, int bytes, bool must)
{
    const uf_touch *writer = uf_writer_of(u, memory, offset, bytes);
    int size = writer && writer->term ? tirx_dtype_bytes(tirx_dtype_with_lanes(writer->dtype, 1)) : 0;
    if (size && (offset - writer->offset) % size + bytes <= size)
        return uf_piece_of(u, writer->term, writer->dtype, (int)(offset - writer->offset), bytes);
    return writer && must && !size ? uf_unknown(u, TIRX_DTYPE(UINT, (uint8_t)(8 * bytes)), writer->serial, offset)
                                   : NULL;
}

sym_ref uf_contents(uf_unfolder *u, const uf_memory *memory, int64_t offset, tirx_dtype dtype, bool must)
{
    int size = tirx_dtype_bytes(tirx_dtype_with_lanes(dtype, 1));
    sym_ref pieces[MAX_LOADED];
    for (int bytes = size; bytes && tirx_dtype_is_integer(dtype); bytes /= 2) {
        int count = tirx_dtype_bytes(dtype) / bytes, known = 0;
        while (known < count && count <= MAX_LOADED &&
               (pieces[known] = piece_at(u, memory, offset + (int64_t)known * bytes, bytes, must)))
            known++;
        if (known == count)
            return uf_assemble(u, pieces, bytes, dtype);
    }
    return NULL;
}

void uf_memory_free(uf_memory *memory)
{
    free(memory->cells);
    tirx_map_free(&memory->pages);
    free((void *)memory->page_starts.items);
}
