/* Which values steer, and where local memory lies. Nothing is computed of a value that only ends up in a float. */
#include "unfolder.h"

#include <stdlib.h>

static bool raise_need(uf_need *need, uf_need least)
{
    bool changes = *need < least;
    *need = changes ? least : *need;
    return changes;
}

static bool need_operands(const uf_instruction *at, unsigned which, uf_need least)
{
    bool changes = false;
    TIRX_EACH (i, at->operands) {
        uf_slot *slot = at->operands.items[i].slot;
        if ((i >= 8 * sizeof which || which >> i & 1) && !tirx_dtype_is_float(slot->dtype))
            changes |= raise_need(&slot->need, least);
    }
    return changes;
}

static uf_need need_of_stored(const uf_storage *storage)
{
    return storage->root->space == PV_PRIVATE  ? storage->need
           : storage->root->space == PV_SHARED ? UF_CARRIED
                                               : UF_IDLE;
}

/* Passes the need of its result on to its operands. */
static bool propagate(const uf_instruction *at)
{
    uf_need need = at->result ? at->result->need : UF_IDLE;
    unsigned data = at->code == UF_CALL ? uf_operator_for(tirx_op_builtin(at->op))->data : 0;
    switch (at->code) {
    case UF_MIX:
    case UF_ALLOCATE:
        return false;
    case UF_LOAD:
        return raise_need(&at->operands.items[0].slot->storage->need, need);
    case UF_STORE:
        return need_operands(at, 2, need_of_stored(at->operands.items[0].slot->storage));
    case UF_CALL:
        if (at->op == TIRX_OP_STORE_ASYNC)
            need = UF_CARRIED;
        else if (tirx_op_builtin(at->op)->role != TIRX_ROLE_COLLECTIVE)
            need = UF_IDLE;
        return need_operands(at, ~data, UF_STEERS) + need_operands(at, data, need);
    default:
        return need_operands(at, ~0U, at->result && !at->result->storage ? need : UF_STEERS);
    }
}

static void note_type(uf_storage *storage, tirx_dtype dtype)
{
    int bytes = tirx_dtype_bytes(tirx_dtype_with_lanes(dtype, 1));
    storage->is_mixed |= storage->granule && !tirx_dtype_equal(storage->dtype, dtype);
    storage->granule = !storage->granule || bytes < storage->granule ? bytes : storage->granule;
    storage->dtype = dtype;
}

/* An access is aligned to its element at most, so a vector of several elements may straddle two cells. */
static void note_use(const uf_operand *place)
{
    uf_storage *storage = place->slot->storage;
    storage->is_mixed |= !tirx_dtype_equal(tirx_as_tensor_type(place->node->type)->dtype, place->slot->dtype);
    note_type(storage, place->slot->dtype);
}

/* Only a vector of the allocation's own type fills one cell. */
static void lay_out(uf_program *program, uf_storage *storage)
{
    storage->is_mixed |= storage->dtype.lanes > 1 && !tirx_dtype_equal(storage->dtype, storage->root->view->dtype);
    if (storage->granule && !storage->is_mixed)
        storage->granule = tirx_dtype_bytes(storage->dtype);
    storage->first_cell = 1 + (storage->outer ? storage->outer->first_cell + storage->outer->cell_count : 0);
    storage->cell_count = storage->granule ? (size_t)(storage->root->bytes->constant / storage->granule) : 0;
    if (storage->first_cell + storage->cell_count > program->cells)
        program->cells = storage->first_cell + storage->cell_count;
}

typedef TIRX_VEC(size_t) positions;

/* What a loop reads and did not make, it reads again in its next round. */
static void extend(const uf_program *program, const positions *loops, uf_life *life, size_t use)
{
    for (size_t i = loops->count; i-- > 0 && loops->items[i] > life->first;)
        use = program->code.items[loops->items[i]]->loop_end;
    life->last = use > life->last ? use : life->last;
}

/* The local memory that an operand of `wgmma` points into, or NULL. */
static uf_storage *register_at(const uf_instruction *at, size_t operand)
{
    uf_storage *storage = at->operands.items[operand].slot->storage;
    bool multiplies = at->code == UF_CALL && at->op == TIRX_OP_WARPGROUP_MULTIPLY;
    return multiplies && storage && storage->root->space == PV_PRIVATE ? storage : NULL;
}

static void note_registers(const uf_instruction *at)
{
    TIRX_EACH (i, at->operands) {
        uf_storage *storage = register_at(at, i);
        tirx_dtype word = TIRX_DTYPE(UINT, 32);
        if (storage)
            note_type(storage, tirx_dtype_bytes(storage->root->view->dtype) == 4 ? storage->root->view->dtype : word);
    }
}

static void note_load(const uf_instruction *at)
{
    bool converts = at->operands.count == 1 && tirx_is_op(at->node, TIRX_OP_REINTERPRET);
    if (at->code == UF_CALL && at->op == TIRX_OP_TMEM_LOAD)
        at->result->loaded_by = at;
    else if (at->code == UF_UNPACK || (converts && (at->code == UF_MIX || at->code == UF_FORMULA)))
        at->result->loaded_by = at->operands.items[0].slot->loaded_by;
}

static void find_lives(const uf_program *program)
{
    positions loops = {0};
    TIRX_EACH (i, program->code) {
        const uf_instruction *at = program->code.items[i];
        TIRX_EACH (j, at->operands)
            extend(program, &loops, &at->operands.items[j].slot->life, i);
        if (at->code == UF_LOOP)
            TIRX_PUSH(loops, i);
        loops.count -= at->code == UF_END_LOOP;
        TIRX_EACH (j, at->operands)
            if (register_at(at, j))
                extend(program, &loops, &register_at(at, j)->life, i);
        if (at->code == UF_ALLOCATE)
            at->operands.items[0].slot->storage->life.first = i;
        if (at->code == UF_LOAD)
            extend(program, &loops, &at->operands.items[0].slot->storage->life, i);
        if (at->result && !at->result->life.last)
            at->result->life = (uf_life){i, i};
        else if (at->result)
            extend(program, &loops, &at->result->life, i);
    }
    free(loops.items);
}

static void find_polls(const uf_program *program)
{
    uf_instruction **code = program->code.items;
    TIRX_EACH (i, program->code)
        if (code[i]->code == UF_LOOP && code[i]->node->kind == TIRX_WHILE) {
            size_t next = code[i]->loop_end - 2;
            code[next]->polls = uf_may_poll(code + i, next - i);
        }
}

void uf_finish_program(uf_unfolder *u)
{
    uf_program *program = &u->program;
    for (bool changes = true; changes;) {
        changes = false;
        for (size_t i = program->code.count; i-- > 0;)
            changes |= propagate(program->code.items[i]);
    }
    find_lives(program);
    find_polls(program);
    TIRX_EACH (i, program->code) {
        const uf_instruction *at = program->code.items[i];
        if (at->code == UF_LOAD || at->code == UF_STORE)
            note_use(&at->operands.items[0]);
        note_registers(at);
        note_load(at);
        program->calls[at->op] |= at->code == UF_CALL;
    }
    TIRX_EACH (i, program->storages)
        if (program->storages.items[i]->root->space == PV_PRIVATE)
            lay_out(program, program->storages.items[i]);
}
