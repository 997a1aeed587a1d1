/* Local memory, as the cells of a warp. */
#include "unfolder.h"

enum { MAX_PIECES = 256 };

static uf_storage *storage_here(const uf_unfolder *u)
{
    return u->at->operands.items[0].slot->storage;
}

/* The term of an uninitialized cell is never used, since whatever is computed from it is uninitialized too. */
void uf_allocate_local(uf_unfolder *u)
{
    const uf_storage *storage = storage_here(u);
    uf_value *cells = u->warp->cells + storage->first_cell;
    bool has_term = storage->is_mixed || !tirx_dtype_is_float(storage->dtype);
    uf_value unwritten = {.term = has_term ? u->zeros : NULL, .undefined = u->all, .is_uniform = true};
    cells[-1] = (uf_value){.term = u->warp->guard};
    for (size_t i = 0; i < storage->cell_count; i++)
        cells[i] = unwritten;
    uf_fill_cells(u, NULL, storage->first_cell, storage->first_cell + storage->cell_count);
    u->work += storage->cell_count / 4;
}

static const uf_lanes *narrowed(uf_unfolder *u, const uf_lanes *lanes, uf_seats seat)
{
    if (!lanes || (lanes->is_uniform && !lanes->at[0]->count))
        return lanes;
    bool can_narrow = lanes->is_uniform || (seat < UF_SEATS && (seat == UF_ELECTED || !uf_is_split(lanes)));
    return can_narrow ? uf_uniform(u, uf_settled(u, uf_at(u, lanes, lanes->is_uniform ? 0 : seat))) : lanes;
}

/* Where one seat is alone, what the others hold does not matter, and would only have to be computed with. */
static uf_value for_those_here(uf_unfolder *u, uf_value value)
{
    uf_seats seat = uf_lone_seat(u);
    value.term = narrowed(u, value.term, seat);
    value.undefined = narrowed(u, value.undefined, seat);
    value.undefined = value.undefined == u->none ? NULL : value.undefined;
    return value;
}

static bool is_whole_number(tirx_dtype dtype)
{
    return tirx_dtype_is_integer(dtype) && tirx_dtype_bytes(dtype) <= MAX_PIECES;
}

static const uf_lanes *assembled(uf_unfolder *u, const uf_value *cells, int count, int bytes, tirx_dtype dtype)
{
    const void *key[MAX_PIECES + 1] = {u->at};
    for (int i = 0; i < count; i++) {
        if (!cells[i].term || uf_is_split(cells[i].term))
            return NULL;
        key[i + 1] = cells[i].term;
    }
    void **known = uf_remember(u, key, (size_t)count + 1);
    sym_ref at[UF_SEATS] = {0}, pieces[MAX_PIECES];
    for (int lane = 0; !*known && lane < WARP_SIZE; lane++) {
        for (int i = 0; i < count; i++)
            pieces[i] = cells[i].term->at[lane];
        at[lane] = uf_assemble(u, pieces, bytes, dtype);
    }
    return *known = *known ? *known : (void *)uf_lanes_of(u, at);
}

static uf_value read_cells(uf_unfolder *u, const uf_storage *storage, size_t first, tirx_dtype dtype)
{
    const uf_value *cells = u->warp->cells + storage->first_cell + first;
    if (!storage->is_mixed)
        return for_those_here(u, cells[0]);
    uf_value value = {.is_uniform = true}, pieces[MAX_PIECES];
    int count = tirx_dtype_bytes(dtype) / storage->granule;
    for (int i = 0; i < count; i++)
        uf_derive(u, &value, pieces[i % MAX_PIECES] = for_those_here(u, cells[i]));
    if (storage->need && is_whole_number(dtype))
        value.term = assembled(u, pieces, count, storage->granule, dtype);
    return value;
}

static const uf_lanes *piece_of(uf_unfolder *u, const uf_lanes *term, tirx_dtype dtype, int offset, int bytes)
{
    void **known = UF_REMEMBER(u, u->at, term, sym_const(u->ctx, offset));
    sym_ref at[UF_SEATS] = {0};
    for (int seat = 0; !*known && seat < UF_SEATS && term->at[seat]; seat++)
        at[seat] = uf_piece_of(u, term->at[seat], dtype, offset, bytes);
    return *known = *known ? *known : (void *)uf_lanes_of(u, at);
}

static void write_cells(uf_unfolder *u, const uf_storage *storage, size_t first, const uf_lanes *where)
{
    uf_value *cells = u->warp->cells + storage->first_cell;
    uf_value stored = uf_operand_value(u, 1);
    tirx_dtype dtype = u->at->operands.items[0].slot->dtype;
    bool has_pieces = stored.term && storage->need && is_whole_number(dtype);
    for (int i = 0; i < tirx_dtype_bytes(dtype) / storage->granule; i++) {
        uf_value piece = stored, *cell = &cells[first + (size_t)i];
        if (storage->is_mixed) {
            piece.term = has_pieces ? piece_of(u, stored.term, dtype, i * storage->granule, storage->granule) : NULL;
            piece.sound_elements = 0;
            piece.sound_in_lanes = NULL;
            if (uf_is_sound(stored.sound_elements, i * storage->granule * dtype.lanes / tirx_dtype_bytes(dtype)))
                piece.undefined = NULL;
        }
        if (where != cells[-1].term && cell->term && cell->term->is_uniform)
            cell->term = narrowed(u, cell->term, 0);
        *cell = where == cells[-1].term ? piece : uf_choose(u, where, piece, *cell);
    }
}

/* The cells at which an access may start. One that leaves its storage has an obligation that says so. */
typedef struct {
    const uf_lanes *offset;
    size_t first, end;
} span;

static void tell_tensor_cores(uf_unfolder *u, span s, bool is_exact)
{
    const uf_slot *place = u->at->operands.items[0].slot;
    size_t first = place->storage->first_cell + s.first;
    size_t end = place->storage->first_cell + s.end - 1 + (size_t)(uf_bytes_of(place) / place->storage->granule);
    uf_touch_registers(u, first, end);
    if (!is_exact || u->warp->guard != u->all)
        return;
    if (u->at->code == UF_STORE)
        uf_fill_cells(u, u->at->operands.items[1].slot->loaded_by, first, end);
    else
        uf_use_cells(u, first, end);
}

static span span_here(uf_unfolder *u)
{
    const uf_slot *place = u->at->operands.items[0].slot;
    const uf_storage *storage = place->storage;
    span s = {.offset = place->is_constant ? place->constant.term : uf_use(u, 0)};
    if (!s.offset->is_uniform)
        s.offset = for_those_here(u, (uf_value){.term = s.offset}).term;
    sym_int low = SYM_INFINITY, high = -SYM_INFINITY;
    for (int seat = 0; seat < (s.offset->is_uniform ? 1 : UF_SEATS) && s.offset->at[seat]; seat++) {
        low = s.offset->at[seat]->low < low ? s.offset->at[seat]->low : low;
        high = s.offset->at[seat]->high > high ? s.offset->at[seat]->high : high;
    }
    sym_int last = (sym_int)storage->cell_count * storage->granule - uf_bytes_of(place);
    low = low < 0 ? 0 : low;
    high = high > last ? last : high;
    if (low <= high) {
        s.first = (size_t)low / (size_t)storage->granule;
        s.end = (size_t)high / (size_t)storage->granule + 1;
        tell_tensor_cores(u, s, low == high && s.offset->is_uniform && sym_is_const(s.offset->at[0]));
    }
    return s;
}

static const uf_lanes *starts_at(uf_unfolder *u, span s, size_t cell)
{
    sym_int offset = (sym_int)cell * storage_here(u)->granule;
    if (s.offset->is_uniform && sym_is_const(s.offset->at[0]) && s.offset->at[0]->constant == offset)
        return u->all;
    /* Alignment does not always put a vector at the start of a cell. */
    if (storage_here(u)->granule > 16 || storage_here(u)->granule & (storage_here(u)->granule - 1))
        uf_refuse(u, "a computed index into local memory of such vectors is not modelled in a kernel of this kind");
    return uf_equals(u, s.offset, offset);
}

uf_value uf_load_local(uf_unfolder *u)
{
    span s = span_here(u);
    uf_value found = {0};
    for (size_t cell = s.first; cell < s.end; cell++) {
        const uf_lanes *is_this = starts_at(u, s, cell);
        uf_value value = read_cells(u, storage_here(u), cell, u->at->result->dtype);
        found = cell == s.first ? value : uf_choose(u, is_this, value, found);
    }
    return found;
}

void uf_store_local(uf_unfolder *u)
{
    span s = span_here(u);
    for (size_t cell = s.first; cell < s.end; cell++)
        write_cells(u, storage_here(u), cell, uf_and(u, u->warp->guard, starts_at(u, s, cell)));
}
