/* Racing stores are harmless if they store the same, but floats have no terms. So an attempt may give each value an
 * identity, made of its instruction and the identities of its operands. Equal ones mean equal bits, lane by lane. */
#include "unfolder.h"

#include "tirx/private/query.h"

#include <stdlib.h>

enum { ALL_BITS = WARP_SIZE - 1, MAX_PARTS = 128 };

typedef struct uf_identity {
    unsigned symmetries;              /* Lanes that differ only in these bits have the same. */
    const struct uf_identity *source; /* If not NULL, a lane has what the lane with `flipped` flipped has of this. */
    unsigned flipped;
} identity;

/* Its parts are addresses, of which the first says what the others mean. */
typedef struct {
    const void *parts[MAX_PARTS];
    size_t count;
    unsigned symmetries;
} recipe;

static const identity *unique(uf_unfolder *u)
{
    return TIRX_ARENA_NEW(u->arena, identity, 1);
}

static void start(recipe *r, const void *kind)
{
    r->parts[0] = kind;
    r->count = 1;
    r->symmetries = ALL_BITS;
}

static void add_part(recipe *r, const void *part)
{
    r->parts[r->count < MAX_PARTS ? r->count : 0] = part;
    r->count++;
}

static void add(recipe *r, const identity *operand)
{
    add_part(r, operand);
    r->symmetries &= operand->symmetries;
}

static identity *made_by(uf_unfolder *u, const recipe *r)
{
    void **known = r->count <= MAX_PARTS ? uf_remember(u, r->parts, r->count) : &(void *){NULL};
    if (!*known)
        *known = tirx_arena_copy(u->arena, &(identity){.symmetries = r->symmetries}, sizeof(identity));
    return *known;
}

static const void *number(uf_unfolder *u, sym_int value)
{
    return sym_const(u->ctx, value);
}

/* Which lane is elected differs from warp to warp. */
static const identity *of_terms(uf_unfolder *u, const uf_lanes *terms, tirx_dtype dtype)
{
    static const char kind;
    recipe r;
    start(&r, &kind);
    add_part(&r, terms);
    add_part(&r, number(u, dtype.lanes << 8 | dtype.bits));
    r.symmetries = terms->is_uniform ? ALL_BITS : 0;
    return uf_is_split(terms) ? unique(u) : made_by(u, &r);
}

static const identity *of_value(uf_unfolder *u, uf_value value, tirx_dtype dtype)
{
    return value.term ? of_terms(u, value.term, dtype) : value.identity ? value.identity : unique(u);
}

static const identity *of_operand(uf_unfolder *u, size_t operand)
{
    static const char kind;
    const uf_slot *slot = u->at->operands.items[operand].slot;
    if (slot->storage)
        return unique(u);
    if (!slot->is_constant || slot->constant.term)
        return of_value(u, uf_operand_value(u, operand), slot->dtype);
    recipe r;
    start(&r, &kind);
    add_part(&r, slot);
    return made_by(u, &r);
}

static const identity *chosen(uf_unfolder *u, const uf_lanes *condition, const identity *a, const identity *b)
{
    static const char kind;
    if (condition == u->all || a == b)
        return a;
    recipe r;
    start(&r, &kind);
    add(&r, of_terms(u, condition, (tirx_dtype){0}));
    add(&r, a);
    add(&r, b);
    return made_by(u, &r);
}

/* Whether the expression is the operand's bits. */
static bool is_operand(const uf_instruction *at, const tirx_node *expr, size_t operand)
{
    while (expr != at->operands.items[operand].node && tirx_is_op(expr, TIRX_OP_REINTERPRET))
        expr = tirx_as_call(expr)->args.items[0];
    return expr == at->operands.items[operand].node;
}

/* A sum or a product with the neighbour's value is the same for both, which is how a butterfly reduces. */
static unsigned gained_symmetry(const uf_instruction *at, const identity *a, const identity *b)
{
    const tirx_binary *binary = tirx_as_binary(at->node);
    if ((at->node->kind != TIRX_ADD && at->node->kind != TIRX_MUL) || !is_operand(at, binary->a, 0) ||
        !is_operand(at, binary->b, 1))
        return 0;
    return b->source == a ? b->flipped : a->source == b ? a->flipped : 0;
}

static const identity *computed(uf_unfolder *u)
{
    const uf_instruction *at = u->at;
    if (at->operands.count == 1 && is_operand(at, at->node, 0) && (at->code == UF_MIX || at->code == UF_FORMULA))
        return of_operand(u, 0);
    recipe r;
    start(&r, &at->code);
    add_part(&r, &at->code);
    TIRX_EACH (i, at->operands)
        add(&r, of_operand(u, i));
    if (at->operands.count == 2 && at->code == UF_MIX)
        r.symmetries |= gained_symmetry(at, r.parts[2], r.parts[3]);
    return tirx_is_op(at->node, TIRX_OP_SHARED_ADDRESS) ? NULL : made_by(u, &r);
}

static sym_int constant_operand(const uf_unfolder *u, size_t operand)
{
    const uf_lanes *terms = uf_operand_value(u, operand).term;
    return terms && terms->is_uniform && sym_is_const(terms->at[0]) ? terms->at[0]->constant : 0;
}

static const identity *exchanged(uf_unfolder *u)
{
    static const char kind;
    sym_int bit = constant_operand(u, 2);
    if (!u->warp->guard->is_uniform || u->warp->exists != UF_ALL_LANES || bit < 1 || bit > ALL_BITS ||
        bit & (bit - 1) || (constant_operand(u, 0) & UF_ALL_LANES) != UF_ALL_LANES ||
        constant_operand(u, 3) != WARP_SIZE)
        return NULL;
    recipe r;
    start(&r, &kind);
    add(&r, of_operand(u, 1));
    add_part(&r, number(u, bit));
    identity *made = made_by(u, &r);
    made->source = r.parts[1];
    made->flipped = (unsigned)bit;
    return made;
}

const void *uf_identity_of_store(uf_unfolder *u, size_t operand, uf_seats seat)
{
    static const char kind;
    if (!u->result->identifies || (u->at->code != UF_STORE && u->at->op != TIRX_OP_STORE_ASYNC))
        return NULL;
    const identity *stored = of_operand(u, operand);
    recipe r;
    start(&r, &kind);
    add_part(&r, stored);
    add_part(&r, number(u, seat % WARP_SIZE & ~stored->symmetries));
    return seat == UF_ELECTED && stored->symmetries != ALL_BITS ? NULL : made_by(u, &r);
}

static const identity *loaded_from_shared(uf_unfolder *u, const uf_storage *storage, const uf_lanes *offsets)
{
    static const char kind;
    recipe r;
    start(&r, &kind);
    add_part(&r, u->at);
    r.symmetries = 0;
    const uf_memory *memory = &u->warp->block->shared[storage->index];
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        int64_t offset = (int64_t)offsets->at[lane]->constant;
        bool is_here = !(u->warp->guard->no >> lane & 1) || uf_is_split(u->warp->guard);
        const uf_touch *writer =
            sym_is_const(offsets->at[lane]) ? uf_writer_of(u, memory, offset, uf_bytes_of(u->at->result)) : NULL;
        if (is_here && (!writer || !writer->identity || !sym_is_true(writer->guard)))
            return NULL;
        add_part(&r, is_here ? writer->identity : NULL);
        add_part(&r, is_here ? number(u, offset - writer->offset) : NULL);
    }
    return made_by(u, &r);
}

/* The cells of an access to local memory at a constant place, or NULL. */
static uf_value *cells_here(uf_unfolder *u, size_t *count)
{
    const uf_slot *place = u->at->operands.items[0].slot;
    const uf_storage *storage = place->storage;
    const uf_lanes *offsets = uf_operand_value(u, 0).term;
    sym_int first = constant_operand(u, 0) / storage->granule;
    *count = (size_t)(uf_bytes_of(place) / storage->granule);
    bool is_fixed = offsets && offsets->is_uniform && sym_is_const(offsets->at[0]) && first >= 0 &&
                    first + (sym_int)*count <= (sym_int)storage->cell_count && *count <= MAX_PARTS;
    return is_fixed ? u->warp->cells + storage->first_cell + first : NULL;
}

static const identity *of_cell(uf_unfolder *u, const uf_storage *storage, uf_value cell)
{
    return of_value(u, cell, storage->is_mixed ? TIRX_DTYPE(UINT, (uint8_t)(8 * storage->granule)) : storage->dtype);
}

/* Two loads from global memory that race with nothing find the same unless something was stored between them. */
static const identity *loaded(uf_unfolder *u)
{
    const uf_storage *storage = u->at->operands.items[0].slot->storage;
    uf_value place = uf_operand_value(u, 0);
    size_t count = 0;
    const uf_value *cells = storage->root->space == PV_PRIVATE ? cells_here(u, &count) : NULL;
    if (!place.term || uf_is_split(place.term) || place.rank || (storage->root->space == PV_PRIVATE && !cells))
        return NULL;
    if (storage->root->space == PV_SHARED)
        return loaded_from_shared(u, storage, place.term);
    if (cells && !storage->is_mixed)
        return of_cell(u, storage, cells[0]);
    recipe r;
    start(&r, &u->at->code);
    add_part(&r, &u->at->code);
    for (size_t i = 0; cells && i < count; i++)
        add(&r, of_cell(u, storage, cells[i]));
    if (!cells) {
        add(&r, of_terms(u, place.term, (tirx_dtype){0}));
        add_part(&r, *UF_REMEMBER(u, &storage->is_written, NULL));
    }
    return made_by(u, &r);
}

void uf_note_global_store(uf_unfolder *u, const uf_storage *storage)
{
    if (u->result->identifies)
        *UF_REMEMBER(u, &storage->is_written, NULL) = tirx_arena_alloc(u->arena, 1);
}

static const identity *of_result(uf_unfolder *u)
{
    const uf_instruction *at = u->at;
    switch (at->code) {
    case UF_FORMULA:
    case UF_MIX:
    case UF_CHOOSE:
    case UF_PACK:
    case UF_UNPACK:
        return computed(u);
    case UF_ASSIGN:
        return of_operand(u, 0);
    case UF_MERGE:
        return chosen(u, u->warp->guard, of_operand(u, 0),
                      of_value(u, u->warp->values[at->result->index], at->result->dtype));
    case UF_LOAD:
        return loaded(u);
    default:
        return at->code == UF_CALL && at->op == TIRX_OP_SHFL_XOR ? exchanged(u) : NULL;
    }
}

static bool store_in_cells(uf_unfolder *u, uf_handler *step)
{
    static const char kind;
    const uf_storage *storage = u->at->operands.items[0].slot->storage;
    const identity *made[MAX_PARTS], *stored = of_operand(u, 1);
    size_t count = 0;
    uf_value *cells = cells_here(u, &count), *all = u->warp->cells + storage->first_cell;
    const uf_lanes *where = u->warp->guard == all[-1].term ? u->all : u->warp->guard;
    for (size_t i = 0; cells && i < count; i++) {
        recipe r;
        start(&r, &kind);
        add(&r, stored);
        add_part(&r, number(u, (sym_int)i << 16 | storage->granule));
        made[i] = storage->is_mixed ? made_by(u, &r) : stored;
        made[i] = where == u->all ? made[i] : chosen(u, where, made[i], of_cell(u, storage, cells[i]));
    }
    bool has_stepped = step(u);
    for (size_t i = 0; i < (cells ? count : storage->cell_count); i++)
        (cells ? cells : all)[i].identity = cells ? made[i] : NULL;
    return has_stepped;
}

/* Stores of what is uninitialized never agree, so this shows only in what has been chosen in its place. */
static bool allocate_cells(uf_unfolder *u, uf_handler *step)
{
    static const identity unwritten = {.symmetries = ALL_BITS};
    const uf_storage *storage = u->at->operands.items[0].slot->storage;
    bool has_stepped = step(u);
    for (size_t i = 0; i < storage->cell_count; i++)
        u->warp->cells[storage->first_cell + i].identity = &unwritten;
    return has_stepped;
}

bool uf_step_and_identify(uf_unfolder *u, uf_handler *step)
{
    const uf_instruction *at = u->at;
    if (at->code == UF_STORE && at->operands.items[0].slot->storage->root->space == PV_PRIVATE)
        return store_in_cells(u, step);
    if (at->code == UF_ALLOCATE)
        return allocate_cells(u, step);
    if (!at->result || !at->result->dtype.bits || at->result->storage)
        return step(u);
    bool has_term = at->result->need == UF_STEERS && !tirx_dtype_is_float(at->result->dtype);
    const identity *made = has_term ? NULL : of_result(u);
    bool has_stepped = step(u);
    u->warp->values[at->result->index].identity = made || has_term ? made : unique(u);
    return has_stepped;
}
