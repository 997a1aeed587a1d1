/* Loads, stores and atomics on shared and global memory. */
#include "unfolder.h"

uf_block *uf_block_of(uf_unfolder *u, size_t operand, uf_seats seat)
{
    const uf_lanes *ranks = uf_operand_value(u, operand).rank;
    if (seat != UF_ELECTED && uf_is_split(ranks))
        uf_refuse(u, "lanes that may not be the elected one use a value here that depends on the election");
    sym_int rank = ranks ? uf_constant(u, uf_at(u, ranks, seat)) : u->warp->block->rank;
    if (rank < 0 || rank >= u->blocks)
        uf_fail_where(u, TIRX_RULE_OUT_OF_BOUNDS, NULL, uf_at(u, u->warp->guard, seat),
                      "the cluster has a block of this rank");
    return uf_has_stopped(u) || rank < 0 || rank >= u->blocks ? NULL : &u->run.blocks[rank];
}

uf_memory *uf_shared_at(uf_unfolder *u, size_t operand, uf_seats seat, int64_t bytes, uf_block **block, int64_t *offset)
{
    const uf_storage *storage = u->at->operands.items[operand].slot->storage;
    if (storage->root->space != PV_SHARED) {
        uf_refuse(u, "this operand is modelled only in shared memory");
        return NULL;
    }
    sym_int start = uf_number(u, operand, seat);
    *block = uf_block_of(u, operand, seat);
    if (!*block)
        return NULL;
    uf_memory *memory = &(*block)->shared[storage->index];
    if (start < 0 || start + bytes > memory->size) {
        uf_fail_where(u, TIRX_RULE_OUT_OF_BOUNDS, NULL, uf_at(u, u->warp->guard, seat),
                      tirx_arena_printf(u->arena, "this stays within the storage of `%s`", memory->name));
        return NULL;
    }
    *offset = (int64_t)start;
    return memory;
}

void uf_visit_block(uf_unfolder *u, uf_block *block, uf_seats seats, uf_stamp stamp, tirx_rule rule)
{
    if (block != u->warp->block && !uf_knows(u, seats, UF_HAPPENED, (uf_stamp){block->started, 1, 1}))
        uf_fail(u, TIRX_RULE_OUT_OF_BOUNDS, NULL, "the other block has started by now");
    TIRX_EACH (i, block->visits) {
        uf_visit *known = &block->visits.items[i];
        if (known->stamp.first == stamp.first && known->stamp.seats == stamp.seats && known->rule == rule) {
            *known = (uf_visit){u->at, stamp, rule};
            return;
        }
    }
    TIRX_ARENA_PUSH(&u->run.arena, block->visits, (uf_visit){u->at, stamp, rule});
}

/* One instruction's access, while its seats are taken in turn. */
typedef struct {
    size_t operand;
    const uf_storage *storage;
    uf_mode mode;
    tirx_dtype dtype;
    const uf_value *stored;
    const uf_lanes *offsets, *ranks;
    bool wants_terms;
    sym_ref terms[UF_SEATS], undefined[UF_SEATS];
    uint32_t unsound_elements;
    bool may_have_overflowed;
} warp_access;

/* The seats that go with the first of `seats`, to the same place under the same guard. */
static uf_seats companions(uf_unfolder *u, const warp_access *a, uf_seats seats)
{
    uf_seats first = (uf_seats)__builtin_ctzll(seats), same = UF_SEAT(first);
    const uf_lanes *guard = u->warp->guard;
    UF_EACH_SEAT (seat, seats & ~same)
        if (a->offsets->at[seat] == a->offsets->at[first] && guard->at[seat] == guard->at[first] &&
            (!a->ranks || a->ranks->at[seat] == a->ranks->at[first]))
            same |= UF_SEAT(seat);
    return same;
}

static void describe_stored(uf_unfolder *u, const warp_access *a, uf_touch *touch, uf_seats seats)
{
    const uf_value *stored = a->stored;
    uf_seats first = (uf_seats)__builtin_ctzll(seats);
    bool may_be_elected = first != UF_ELECTED;
    bool has_term = stored->term && !(may_be_elected && uf_is_split(stored->term));
    touch->term = has_term && a->mode == UF_WRITE ? uf_at(u, stored->term, first) : NULL;
    touch->identity = uf_identity_of_store(u, 1, first);
    touch->dtype = a->dtype;
    touch->may_have_overflowed = stored->may_have_overflowed;
    bool agree = true;
    UF_EACH_SEAT (seat, seats | (uf_is_split(stored->undefined) ? UF_SEAT(UF_ELECTED) : 0)) {
        if (stored->undefined)
            touch->undefined = sym_or(u->ctx, touch->undefined, uf_at(u, stored->undefined, seat));
        agree &= seat == first || stored->is_uniform || (has_term && stored->term->at[seat] == touch->term);
    }
    if (a->mode != UF_WRITE || seats == UF_SEAT(first))
        return;
    static const char claim[] = "the lanes that store to one place here store the same";
    uf_fail_where(u, TIRX_RULE_DATA_RACE, u->at, agree ? sym_and(u->ctx, touch->guard, touch->undefined) : touch->guard,
                  claim);
    uf_fail_where(u, TIRX_RULE_SAME_VALUE_RACE, u->at, touch->guard, claim);
}

static uint32_t sound_elements_of(const uf_value *value, uf_seats seats)
{
    uint32_t sound = value->sound_in_lanes ? UINT32_MAX : 0;
    UF_EACH_SEAT (lane, !sound ? 0 : seats >> UF_ELECTED ? UF_ALL_LANES : seats)
        sound &= (uint32_t)value->sound_in_lanes->at[lane]->constant;
    return sound | value->sound_elements;
}

/* Kernels move vectors of which only some elements mean anything. */
static void touch_elements(uf_unfolder *u, warp_access *a, uf_memory *memory, uf_touch *touch, uf_seats seats,
                           uf_found *found)
{
    int bytes = tirx_dtype_bytes(a->dtype), size = bytes / a->dtype.lanes;
    if (a->mode != UF_WRITE)
        a->unsound_elements |= uf_unsound_elements(u, memory, touch->offset, size, a->dtype.lanes);
    uint32_t sound_elements = a->mode == UF_WRITE ? sound_elements_of(a->stored, seats) : 0;
    if (!sound_elements || sym_is_false(touch->undefined)) {
        uf_touch_range(u, memory, touch, seats, touch->offset, bytes, found);
        return;
    }
    uf_touch *sound = tirx_arena_copy(&u->run.arena, touch, sizeof *touch);
    sound->serial = ++u->run.touches;
    sound->undefined = u->none->at[0];
    for (int i = 0; i < a->dtype.lanes; i++)
        uf_touch_range(u, memory, uf_is_sound(sound_elements, i) ? sound : touch, seats,
                       touch->offset + (int64_t)i * size, size, NULL);
}

static void access_shared(uf_unfolder *u, warp_access *a, uf_touch *touch, uf_seats seats)
{
    uf_seats first = (uf_seats)__builtin_ctzll(seats);
    uf_block *block = uf_block_of(u, a->operand, first);
    if (!block)
        return;
    uf_memory *memory = &block->shared[a->storage->index];
    sym_ref offset = uf_settled(u, uf_at(u, a->offsets, first));
    sym_int low = offset->low < 0 ? 0 : offset->low, high = offset->high > memory->size ? memory->size : offset->high;
    uf_found found = {.undefined = u->none->at[0]};
    touch->is_inexact = !sym_is_const(offset);
    touch->term = touch->is_inexact ? NULL : touch->term;
    touch->offset = (int64_t)(low < high ? low : high < 0 ? 0 : high);
    if (block != u->warp->block)
        uf_visit_block(u, block, seats, touch->stamp, TIRX_RULE_OUT_OF_BOUNDS);
    sym_ref term = a->wants_terms && !touch->is_inexact
                       ? uf_contents(u, memory, touch->offset, a->dtype, u->at->result->need == UF_STEERS)
                       : NULL;
    if (low <= high && touch->is_inexact)
        uf_touch_range(u, memory, touch, seats, touch->offset, (int64_t)(high - low) + tirx_dtype_bytes(a->dtype),
                       &found);
    else if (low <= high)
        touch_elements(u, a, memory, touch, seats, &found);
    a->unsound_elements |= touch->is_inexact ? UINT32_MAX : 0;
    a->may_have_overflowed |= found.may_have_overflowed;
    a->wants_terms &= term != NULL;
    UF_EACH_SEAT (seat, seats) {
        a->terms[seat] = term;
        a->undefined[seat] = found.undefined;
    }
}

/* Seats that are not here get what the first that is here has. */
static const uf_lanes *gathered(uf_unfolder *u, sym_ref *at)
{
    sym_ref first = NULL;
    for (int seat = 0; seat < UF_SEATS && !first; seat++)
        first = at[seat];
    if (!first)
        return NULL;
    for (int lane = 0; lane < WARP_SIZE; lane++)
        at[lane] = at[lane] ? at[lane] : first;
    return uf_lanes_of(u, at);
}

static const uf_lanes *contents_at_call(uf_unfolder *u, const warp_access *a)
{
    void **known = UF_REMEMBER(u, u->at, a->offsets);
    sym_ref at[UF_SEATS] = {0};
    for (int seat = 0; !*known && seat < UF_SEATS && a->offsets->at[seat]; seat++) {
        pv_access access = {.root = a->storage->root, .offset = a->offsets->at[seat], .dtype = a->dtype};
        bool is_new = !seat || access.offset != a->offsets->at[seat - 1];
        at[seat] = is_new ? pv_contents_at(u->m, &access, &(pv_terms){0}) : at[seat - 1];
        u->work += is_new ? 32 : 0;
    }
    return *known = *known ? *known : (void *)uf_lanes_of(u, at);
}

static void check_stored(uf_unfolder *u, const warp_access *a)
{
    uf_forbid_lanes(u, TIRX_RULE_UNINITIALIZED_READ, NULL, a->stored->undefined,
                    "the value used here has been initialized");
    if (a->stored->may_have_overflowed && a->storage->root->feeds)
        uf_forbid_lanes(u, TIRX_RULE_INDEX_OVERFLOW, NULL, u->all, "no overflow went into the value stored here");
}

uf_value uf_access(uf_unfolder *u, size_t operand, uf_mode mode, tirx_dtype dtype, const uf_value *stored)
{
    warp_access a = {.operand = operand, .mode = mode, .dtype = dtype, .stored = stored, .offsets = uf_use(u, operand)};
    a.storage = u->at->operands.items[operand].slot->storage;
    a.ranks = uf_operand_value(u, operand).rank;
    const pv_root *root = a.storage->root;
    bool is_global = root->space == PV_GLOBAL;
    a.wants_terms = mode == UF_READ && u->at->result->need && tirx_dtype_is_integer(dtype);
    uf_value loaded = {.is_uniform = mode == UF_READ && a.offsets->is_uniform && (!a.ranks || a.ranks->is_uniform)};
    if (is_global && !a.storage->is_written && a.wants_terms)
        loaded.term = contents_at_call(u, &a);
    if (is_global && !a.storage->is_written && root->bytes)
        return loaded;
    /* In another schedule, what an atomic stores reaches the atomics that have come before it in this one. */
    if (stored && (is_global || mode == UF_ATOMIC))
        check_stored(u, &a);
    uf_seats here = uf_candidates(u);
    if (here & UF_ALL_LANES && (uf_is_split(a.offsets) || uf_is_split(a.ranks)))
        uf_refuse(u, "lanes that may not be the elected one use an address here that depends on the election");
    for (uf_seats left = here, seats = 0; left && !uf_has_stopped(u); left &= ~seats) {
        seats = companions(u, &a, left);
        uf_seats first = (uf_seats)__builtin_ctzll(seats);
        uf_touch *touch = uf_touch_new(u, mode, UF_PLAIN, uf_now(u, UF_THREAD, seats), u->warp->guard->at[first]);
        touch->element_bytes = mode >= UF_ATOMIC ? tirx_dtype_bytes(tirx_dtype_with_lanes(dtype, 1)) : 0;
        if (stored)
            describe_stored(u, &a, touch, seats);
        if (is_global)
            uf_touch_global(u, a.storage, NULL, touch, seats, (sym_ref[]){uf_at(u, a.offsets, first)},
                            (int64_t[]){tirx_dtype_bytes(dtype)});
        else
            access_shared(u, &a, touch, seats);
    }
    if (is_global || !here || mode == UF_WRITE || uf_has_stopped(u))
        return loaded;
    loaded.term = a.wants_terms ? gathered(u, a.terms) : NULL;
    loaded.undefined = gathered(u, a.undefined);
    loaded.undefined = loaded.undefined == u->none ? NULL : loaded.undefined;
    loaded.sound_elements = ~a.unsound_elements;
    loaded.may_have_overflowed = a.may_have_overflowed;
    return loaded;
}

/* It orders nothing. Its result may be anything, unless it is a load from memory that no atomic updates. */
bool uf_atomic(uf_unfolder *u)
{
    const uf_instruction *at = u->at;
    bool is_load = at->op == TIRX_OP_ATOMIC_LOAD;
    tirx_dtype dtype = is_load ? at->result->dtype : at->operands.items[at->operands.count - 1].slot->dtype;
    const tirx_prim_type *element = tirx_as_prim_type(tirx_as_ptr_type(at->operands.items[0].node->type)->element_type);
    if (element && element->dtype.code != TIRX_VOID && tirx_dtype_bytes(element->dtype) != tirx_dtype_bytes(dtype))
        return uf_refuse(u, "an atomic whose operand is not as wide as the element is not modelled");
    if (at->operands.items[0].slot->storage->root->space == PV_PRIVATE)
        return uf_refuse(u, "CUDA has no atomics on local memory");
    uf_value stored = {0};
    for (size_t i = 1; i < at->operands.count; i++)
        uf_derive(u, &stored, uf_operand_value(u, i));
    uf_check_pointer(u, 0, dtype);
    uf_mode mode = !is_load ? UF_ATOMIC : at->operands.items[0].slot->storage->has_atomics ? UF_STRONG_READ : UF_READ;
    uf_give(u, uf_access(u, 0, mode, dtype, is_load ? NULL : &stored));
    return true;
}
