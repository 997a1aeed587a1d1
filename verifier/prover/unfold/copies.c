/* Asynchronous copies. Each is recorded at its issue, with the moment at which it is complete. */
#include "footprints.h"

#include "tirx/ptx.h"

enum { CHUNK = 16, LINE = 128, MAX_BYTES = 1 << 20, MAX_PENDING_GROUPS = 64 };

static const uf_storage *storage_of(const uf_unfolder *u, size_t operand)
{
    return u->at->operands.items[operand].slot->storage;
}

static bool is_global(const uf_unfolder *u, size_t operand)
{
    return storage_of(u, operand)->root->space == PV_GLOBAL;
}

static void forbid_where(uf_unfolder *u, tirx_rule rule, sym_ref guard, sym_ref fault, const char *claim)
{
    uf_forbid(u, rule, NULL, sym_and(u->ctx, guard, fault), claim);
}

static void check_range(uf_unfolder *u, pv_root *root, sym_ref guard, sym_ref start, sym_ref end)
{
    sym_ctx *ctx = u->ctx;
    sym_ref outside = sym_or(ctx, root->is_null, sym_lt(ctx, start, sym_const(ctx, 0)),
                             root->bytes ? sym_lt(ctx, root->bytes, end) : sym_bool(ctx, false));
    if (root->is_mapped)
        uf_refuse(u, "a copy from or to a tensor map itself is not modelled");
    else if (!sym_is_false(outside))
        forbid_where(u, TIRX_RULE_OUT_OF_BOUNDS, guard, outside, "this copy stays within the storage of its tensor");
}

/* `touch` has `bytes`, of which a copy may read fewer. */
static void touch_global(uf_unfolder *u, size_t operand, uf_seats seat, uf_touch *touch, sym_ref bytes)
{
    const uf_storage *storage = storage_of(u, operand);
    sym_ref start = uf_term(u, operand, seat);
    check_range(u, storage->root, touch->guard, start, sym_add(u->ctx, start, bytes));
    touch->is_inexact = !sym_is_const(bytes);
    if (storage->is_written || !storage->root->bytes)
        uf_touch_global(u, storage, NULL, touch, UF_SEAT(seat), &start, (int64_t[]){(int64_t)bytes->high});
}

/* Returns the block, or NULL after a failure. */
static uf_block *touch_shared(uf_unfolder *u, size_t operand, uf_seats seat, uf_touch *touch, int64_t bytes,
                              uf_found *found)
{
    uf_block *block = NULL;
    uf_memory *memory = uf_shared_at(u, operand, seat, bytes, &block, &touch->offset);
    if (!memory)
        return NULL;
    uf_visit_block(u, block, UF_SEAT(seat), touch->stamp,
                   block == u->warp->block ? TIRX_RULE_UNFINISHED_COPY : TIRX_RULE_OUT_OF_BOUNDS);
    uf_touch_range(u, memory, touch, UF_SEAT(seat), touch->offset, bytes, found);
    return block;
}

bool uf_copy_async(uf_unfolder *u)
{
    sym_ctx *ctx = u->ctx;
    int64_t size = uf_literal(u, 2);
    if (!is_global(u, 1) || (size != 4 && size != 8 && size != CHUNK))
        return uf_refuse(u, "`cp.async` copies 4, 8 or 16 bytes from global to shared memory");
    UF_EACH_SEAT (seat, uf_candidates(u)) {
        sym_ref guard = u->warp->guard->at[seat], read = uf_term(u, 3, seat);
        uf_stamp stamp = uf_now(u, UF_COPIES, UF_SEAT(seat));
        forbid_where(u, TIRX_RULE_ASSERTION, guard, sym_not(ctx, sym_between(ctx, 0, read, size)),
                     "this copy reads no more than it writes");
        sym_ref reads = sym_and(ctx, guard, pv_is_set(u->m, read));
        if (!sym_is_false(reads))
            touch_global(u, 1, seat, uf_touch_new(u, UF_READ, UF_PLAIN, stamp, reads),
                         sym_min(ctx, read, sym_const(ctx, size)));
        if (!touch_shared(u, 0, seat, uf_touch_new(u, UF_WRITE, UF_PLAIN, stamp, guard), size, NULL))
            return false;
    }
    return true;
}

/* The write of a copy to global memory, after its read has found so much. */
static uf_touch *write_out(uf_unfolder *u, uf_seats seat, const uf_storage *target, uf_found found, int element_bytes)
{
    sym_ref guard = u->warp->guard->at[seat];
    forbid_where(u, TIRX_RULE_UNINITIALIZED_READ, guard, found.undefined, "what is copied here has been initialized");
    if (found.may_have_overflowed && target->root->feeds)
        uf_forbid(u, TIRX_RULE_INDEX_OVERFLOW, NULL, guard, "no overflow went into what is copied here");
    uf_touch *touch = uf_touch_new(u, uf_attribute(u, "reduce") ? UF_ATOMIC : UF_WRITE, UF_BULK,
                                   uf_now(u, UF_BULK_WRITES, UF_SEAT(seat)), guard);
    touch->element_bytes = touch->mode == UF_ATOMIC ? element_bytes : 0;
    return touch;
}

static bool read_source(uf_unfolder *u, size_t operand, uf_seats seat, uf_stamp stamp, int64_t bytes, uf_found *found)
{
    *found = (uf_found){.undefined = u->none->at[0]};
    return touch_shared(u, operand, seat, uf_touch_new(u, UF_READ, UF_BULK, stamp, u->warp->guard->at[seat]), bytes,
                        found);
}

static bool store_bulk(uf_unfolder *u, uf_seats seat, int64_t bytes)
{
    const tirx_string_imm *name = tirx_as_string_imm(uf_attribute(u, "dtype"));
    tirx_dtype element = {0};
    uf_found found;
    if (!is_global(u, 0) || (uf_attribute(u, "reduce") && !(name && tirx_dtype_parse(name->value, &element))))
        return uf_refuse(u, "this kind of bulk copy is not modelled");
    if (!bytes)
        return true;
    if (!read_source(u, 1, seat, uf_now(u, UF_BULK_READS, UF_SEAT(seat)), bytes, &found))
        return false;
    touch_global(u, 0, seat, write_out(u, seat, storage_of(u, 0), found, tirx_dtype_bytes(element)),
                 sym_const(u->ctx, bytes));
    return true;
}

/* `touch` writes `bytes` at the first operand, and reports them. */
static bool deliver(uf_unfolder *u, uf_seats seat, uf_touch *touch, uf_barrier *barrier, int64_t bytes)
{
    const uf_block *block = touch_shared(u, 0, seat, touch, bytes, NULL);
    if (block && block->rank / 2 != barrier->block->rank / 2)
        return uf_refuse(u, "a copy that reports to a block outside the pair of its target is not modelled");
    if (block)
        uf_deliver(u, barrier, seat, touch->guard, bytes);
    return block;
}

static bool load_bulk(uf_unfolder *u, uf_seats seat, int64_t bytes)
{
    sym_ref guard = u->warp->guard->at[seat];
    uf_barrier *barrier = uf_mbarrier_at(u, NULL, 3, seat, true);
    uf_found found = {.undefined = u->none->at[0]};
    if (!barrier || uf_attribute(u, "reduce"))
        return uf_refuse(u, "this kind of bulk copy is not modelled");
    /* No generation waits for a copy of nothing. */
    if (!bytes && u->program.calls[TIRX_OP_MBARRIER_INVALIDATE])
        uf_fail_where(u, TIRX_RULE_BARRIER_MISUSE, NULL, guard, "this copy reports before its mbarrier is invalidated");
    if (!bytes) {
        uf_visit_block(u, barrier->block, UF_SEAT(seat), uf_end_of(barrier), TIRX_RULE_UNFINISHED_COPY);
        return true;
    }
    if (is_global(u, 1))
        touch_global(u, 1, seat, uf_touch_new(u, UF_READ, UF_BULK, uf_end_of(barrier), guard),
                     sym_const(u->ctx, bytes));
    else if (!read_source(u, 1, seat, uf_end_of(barrier), bytes, &found))
        return false;
    uf_touch *touch = uf_touch_new(u, UF_WRITE, UF_BULK, uf_end_of(barrier), guard);
    touch->undefined = found.undefined;
    touch->may_have_overflowed = found.may_have_overflowed;
    return deliver(u, seat, touch, barrier, bytes);
}

bool uf_copy_bulk(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_candidates(u)) {
        sym_int bytes = uf_number(u, 2, seat);
        if (bytes < 0 || bytes > MAX_BYTES || bytes % CHUNK)
            uf_fail_where(u, bytes % CHUNK ? TIRX_RULE_MISALIGNED_ACCESS : TIRX_RULE_OUT_OF_BOUNDS, NULL,
                          u->warp->guard->at[seat],
                          "the size of this copy is a multiple of 16 that fits in shared memory");
        else if (!(u->at->operands.count == 4 ? load_bulk : store_bulk)(u, seat, (int64_t)bytes))
            return false;
    }
    return true;
}

sym_ref uf_strides_of(sym_ctx *ctx, const pv_view *view, sym_ref *strides)
{
    sym_ref indices[MAX_RANK], zeros[MAX_RANK];
    for (size_t axis = 0; axis < view->rank; axis++)
        indices[axis] = sym_var(ctx, "index", 0, view->shape[axis]->high > 1 ? view->shape[axis]->high : 1);
    for (size_t axis = 0; axis < view->rank; axis++)
        zeros[axis] = sym_const(ctx, 0);
    sym_ref offset = pv_offset_of(ctx, view, pv_element_of(ctx, view, indices, true));
    sym_ref start = sym_substitute(ctx, offset, (sym_binding){indices, zeros, view->rank}), sum = start;
    for (size_t axis = 0; axis < view->rank; axis++) {
        strides[axis] = sym_cofactor(ctx, offset, indices[axis]);
        sum = sym_add(ctx, sum, sym_mul(ctx, strides[axis], indices[axis]));
    }
    return sum == offset ? start : NULL;
}

/* That two different elements of the view share a byte. */
static sym_ref overlaps_itself(sym_ctx *ctx, const pv_view *view, const sym_ref *strides)
{
    sym_ref distance = sym_const(ctx, 0), exists = sym_bool(ctx, true), differs = sym_bool(ctx, false);
    for (size_t axis = 0; view->has_layout && axis < view->rank; axis++) {
        sym_ref extent = view->shape[axis], step = sym_var(ctx, "step", -extent->high, extent->high);
        exists = sym_and(ctx, exists, sym_lt(ctx, step, extent), sym_lt(ctx, sym_scale(ctx, step, -1), extent));
        differs = sym_or(ctx, differs, sym_ne(ctx, step, sym_const(ctx, 0)));
        distance = sym_add(ctx, distance, sym_mul(ctx, step, strides[axis]));
    }
    return sym_and(ctx, exists, differs, sym_eq(ctx, distance, sym_const(ctx, 0)));
}

/* Once for each view: the whole of a map's tensor must lie in its storage, and boxes that differ must share nothing. */
static const pv_view *view_of_map(uf_unfolder *u)
{
    sym_ctx *ctx = u->ctx;
    const uf_slot *tensor = u->at->operands.items[1].slot;
    void **known = UF_REMEMBER(u, tensor->view, NULL);
    if (*known)
        return *known;
    pv_view *view = *known = tirx_arena_copy(u->arena, tensor->view, sizeof *tensor->view);
    sym_ref strides[MAX_RANK], start = NULL;
    if (tensor->is_constant && view->rank <= UF_MAX_AXES && view->dtype.lanes == 1 && view->dtype.bits % 8 == 0) {
        view->base = tensor->constant.term->at[0];
        start = uf_strides_of(ctx, view, strides);
    }
    if (!start || !is_global(u, 1)) {
        uf_refuse(u, "this kind of tensor copy is not modelled");
        return NULL;
    }
    sym_ref end = sym_offset(ctx, start, tirx_dtype_bytes(view->dtype));
    for (size_t axis = 0; axis < view->rank; axis++)
        end = sym_add(ctx, end, sym_mul(ctx, strides[axis], sym_offset(ctx, view->shape[axis], -1)));
    pv_root *root = view->root;
    sym_ref path = u->run.path;
    u->run.path = u->exists;
    if (!root->is_mapped)
        check_range(u, root, u->all->at[0], start, end);
    if (!root->is_mapped && !root->bytes)
        uf_add_need(u, root, u->at, u->exists, sym_offset(ctx, end, -1));
    if (tensor->storage->is_written)
        uf_forbid(u, TIRX_RULE_UNSUPPORTED, NULL, overlaps_itself(ctx, view, strides),
                  "the elements of this map's tensor are all apart");
    u->run.path = path;
    return view;
}

static void assume_exact_rows(uf_unfolder *u, const pv_view *view)
{
    sym_ref row = sym_scale(u->ctx, view->shape[view->rank - 1], tirx_dtype_bytes(view->dtype));
    if (!uf_is_impossible(u, pv_is_set(u->m, sym_mod_by(u->ctx, row, CHUNK))))
        pv_state_assumption(u->m->model, PV_STORES_STOP);
}

/* That a box which is stored has something uninitialized within its tensor. Unless the bits of the address that a
 * swizzle reads are known, a chunk may lie anywhere in its row. */
static sym_ref undefined_within(uf_unfolder *u, uf_seats seat, const pv_view *view, const sym_ref *starts,
                                const int64_t *extents, int64_t bytes)
{
    sym_ctx *ctx = u->ctx;
    uf_block *block = NULL;
    int64_t offset = 0, size = tirx_dtype_bytes(view->dtype), swizzle = uf_literal(u, 2);
    const uf_memory *memory = uf_shared_at(u, 0, seat, bytes, &block, &offset);
    if (!memory)
        return u->all->at[0];
    const pv_root *root = storage_of(u, 0)->root;
    int64_t base = sym_is_const(root->shared_address) ? (int64_t)root->shared_address->constant : 0;
    bool is_placed = sym_is_const(root->shared_address) || root->alignment >= 8 * swizzle;
    int64_t row = size * extents[view->rank - 1], piece = is_placed && row % CHUNK == 0 ? CHUNK : row;
    int64_t mask = swizzle && is_placed ? swizzle / CHUNK - 1 : 0;
    sym_ref undefined = u->none->at[0];
    for (int64_t done = 0; done < bytes; done += piece) {
        int64_t address = base + offset + done, index = done / size;
        sym_ref matters = uf_undefined_in(u, memory, (address ^ (address / LINE & mask) * CHUNK) - base, piece);
        for (size_t axis = view->rank; !sym_is_false(matters) && axis-- > 0; index /= extents[axis]) {
            sym_ref first = sym_offset(ctx, starts[axis], index % extents[axis]);
            sym_ref least = sym_const(ctx, axis + 1 == view->rank ? -piece / size : -1);
            matters = sym_and(ctx, matters, sym_lt(ctx, least, first), sym_lt(ctx, first, view->shape[axis]));
            u->work += 16;
        }
        undefined = sym_or(ctx, undefined, matters);
    }
    return undefined;
}

/* A swizzle only moves chunks within a row of the box, so the bytes in shared memory are the same with and without. */
bool uf_copy_box(uf_unfolder *u)
{
    bool loads = u->at->op == TIRX_OP_LOAD_BOX;
    size_t first = loads ? 4 : 3;
    const pv_view *view = view_of_map(u);
    if (!view || !view->rank || u->at->operands.count != first + 2 * view->rank)
        return uf_refuse(u, "this kind of tensor copy is not modelled");
    int64_t extents[UF_MAX_AXES], size = tirx_dtype_bytes(view->dtype), bytes = size;
    for (size_t axis = 0; axis < view->rank; axis++) {
        extents[axis] = uf_literal(u, first + 2 * axis + 1);
        bytes =
            extents[axis] < 1 || extents[axis] > MAX_BYTES || bytes > MAX_BYTES ? MAX_BYTES + 1 : bytes * extents[axis];
    }
    if (bytes > MAX_BYTES || bytes % CHUNK || (uf_literal(u, 2) && uf_literal(u, 2) != size * extents[view->rank - 1]))
        return uf_refuse(u, "this kind of tensor copy is not modelled");
    const uf_storage *storage = storage_of(u, 1);
    UF_EACH_SEAT (seat, uf_candidates(u)) {
        sym_ref starts[UF_MAX_AXES], guard = u->warp->guard->at[seat];
        for (size_t axis = 0; axis < view->rank; axis++)
            starts[axis] = uf_term(u, first + 2 * axis, seat);
        if (uf_literal(u, 2) && uf_number(u, 0, seat) % uf_literal(u, 2))
            return uf_refuse(u, "a box that does not start at a multiple of its swizzle is not modelled");
        uf_barrier *barrier = loads ? uf_mbarrier_at(u, NULL, 3, seat, true) : NULL;
        uf_found found;
        if (loads ? !barrier : !read_source(u, 0, seat, uf_now(u, UF_BULK_READS, UF_SEAT(seat)), bytes, &found))
            return false;
        if (!loads && !sym_is_false(found.undefined))
            found.undefined = undefined_within(u, seat, view, starts, extents, bytes);
        if (storage->is_written)
            uf_touch_global(u, storage, view,
                            loads ? uf_touch_new(u, UF_READ, UF_BULK, uf_end_of(barrier), guard)
                                  : write_out(u, seat, storage, found, (int)size),
                            UF_SEAT(seat), starts, extents);
        if (!loads)
            assume_exact_rows(u, view);
        else if (!deliver(u, seat, uf_touch_new(u, UF_WRITE, UF_BULK, uf_end_of(barrier), guard), barrier, bytes))
            return false;
    }
    return true;
}

bool uf_store_async(uf_unfolder *u)
{
    uf_value stored = uf_operand_value(u, 1);
    tirx_dtype dtype = u->at->operands.items[1].slot->dtype;
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_barrier *barrier = uf_mbarrier_at(u, NULL, 2, seat, true);
        if (!barrier)
            return false;
        if (seat != UF_ELECTED && (uf_is_split(stored.term) || uf_is_split(stored.undefined)))
            return uf_refuse(u,
                             "lanes that may not be the elected one store a value here that depends on the election");
        uf_touch *touch = uf_touch_new(u, UF_WRITE, UF_PLAIN, uf_end_of(barrier), u->all->at[0]);
        touch->term = uf_at(u, stored.term, seat);
        touch->undefined = uf_at(u, stored.undefined ? stored.undefined : u->none, seat);
        touch->identity = uf_identity_of_store(u, 1, seat);
        touch->dtype = dtype;
        touch->may_have_overflowed = stored.may_have_overflowed;
        if (!deliver(u, seat, touch, barrier, tirx_dtype_bytes(dtype)))
            return false;
    }
    return true;
}

/* Dropping the oldest group leaves its copies to the next. */
static void drop_groups(uint32_t *times, size_t *count, size_t dropped)
{
    for (size_t i = dropped; i < *count; i++)
        times[i - dropped] = times[i];
    *count -= dropped;
}

bool uf_commit_copies(uf_unfolder *u)
{
    uf_knowledge *knows = &u->warp->knows;
    bool is_bulk = uf_literal(u, 0);
    UF_EACH_SEAT (seat, uf_with_elected(uf_actors(u))) {
        if (knows->groups[is_bulk][seat].count == MAX_PENDING_GROUPS)
            drop_groups(knows->groups[is_bulk][seat].items, &knows->groups[is_bulk][seat].count, 1);
        TIRX_ARENA_PUSH(&u->run.arena, knows->groups[is_bulk][seat], knows->time);
    }
    knows->time++;
    return true;
}

bool uf_wait_for_copies(uf_unfolder *u)
{
    uf_knowledge *knows = &u->warp->knows;
    int64_t kind = uf_literal(u, 0), left = uf_literal(u, 1);
    if (kind < 0 || kind > TIRX_WAIT_BULK_READS || left < 0)
        return uf_refuse(u, "this wait for copies is not modelled");
    UF_EACH_SEAT (seat, uf_with_elected(uf_actors(u))) {
        uint32_t *times = knows->groups[kind != TIRX_WAIT_ASYNC][seat].items;
        size_t *count = &knows->groups[kind != TIRX_WAIT_ASYNC][seat].count;
        if (*count <= (size_t)left)
            continue;
        size_t last = *count - (size_t)left - 1;
        uf_complete(u, seat, kind == TIRX_WAIT_ASYNC ? UF_COPIES : UF_BULK_READS, times[last]);
        if (kind == TIRX_WAIT_BULK)
            uf_complete(u, seat, UF_BULK_WRITES, times[last]);
        drop_groups(times, count, last + (kind != TIRX_WAIT_BULK_READS));
    }
    return true;
}

bool uf_arrive_after_copies(uf_unfolder *u)
{
    bool counts = uf_literal(u, 1);
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_barrier *barrier = uf_mbarrier_at(u, NULL, 0, seat, false);
        if (!barrier)
            return false;
        if (!counts)
            pv_state_assumption(u->m->model, PV_PENDING_COUNT_FITS);
        uf_arrive_after(u, barrier, seat, UF_COPIES, counts);
    }
    return true;
}
