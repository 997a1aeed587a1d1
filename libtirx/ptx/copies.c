/* Asynchronous copies, and the groups that complete them. */
#include "internal.h"

#define WORD PTX_UINT(32)

enum { LARGEST_COPY = 16, BOX_ALIGNMENT = 128 };

/* How many of the `size` bytes of a `cp.async` are read. */
static ptx_value bytes_read(ptx_step *s, tirx_wide size)
{
    ptx_value all = ptx_const(s, WORD, size);
    if (s->inputs - ptx_has(s, "L2::cache_hint") == 3)
        return all;
    if (s->match.operands[3].type->holds == TIRX_PTX_PREDICATE)
        return ptx_name(s, ptx_select(s, ptx_as(s, PTX_BOOL, s->in[3]), ptx_const(s, WORD, 0), all));
    ptx_value bytes = ptx_name(s, ptx_as(s, WORD, s->in[3]));
    ptx_trap_unless(s, ptx_op(s, TIRX_LE, bytes, all));
    return bytes;
}

void ptx_copy(ptx_step *s)
{
    tirx_wide size = 0, constant = 0;
    if (!tirx_int_value(s->in[2], &size) || (size != LARGEST_COPY && (ptx_has(s, "cg") || (size != 4 && size != 8)))) {
        s->refusal = ptx_has(s, "cg") ? "with a size other than the constant 16"
                                      : "with a size other than the constants 4, 8 and 16";
        return;
    }
    ptx_value to = ptx_aligned(s, s->in[0], (int)size), from = ptx_name_pointer(s, s->in[1]);
    ptx_value bytes = bytes_read(s, size);
    bool is_constant = tirx_int_value(bytes, &constant);
    size_t first = s->stmts.count;
    if (!is_constant || constant)
        ptx_aligned(s, from, (int)size);
    if (!is_constant)
        ptx_emit(s, tirx_make_if(s->builder, ptx_op_const(s, TIRX_NE, bytes, 0), ptx_take_statements(s, first), NULL));
    ptx_run(s, TIRX_OP_COPY_ASYNC, TIRX_LIST(to, from, tirx_make_index(s->builder, size), bytes));
}

void ptx_commit(ptx_step *s)
{
    ptx_run(s, TIRX_OP_COMMIT_COPIES, TIRX_LIST(ptx_const(s, PTX_BOOL, ptx_has(s, "bulk"))));
}

static void leave_pending(ptx_step *s, tirx_wide groups)
{
    tirx_copy_wait kind = ptx_has(s, "read")   ? TIRX_WAIT_BULK_READS
                          : ptx_has(s, "bulk") ? TIRX_WAIT_BULK
                                               : TIRX_WAIT_ASYNC;
    ptx_run(s, TIRX_OP_WAIT_COPIES, TIRX_LIST(tirx_make_index(s->builder, kind), tirx_make_index(s->builder, groups)));
}

void ptx_wait_for_groups(ptx_step *s)
{
    tirx_wide groups = 0;
    if (tirx_int_value(s->in[0], &groups) && groups >= 0 && groups <= INT32_MAX)
        leave_pending(s, groups);
    else
        s->refusal = "with a count that is negative or no constant";
}

void ptx_wait_for_all(ptx_step *s)
{
    ptx_commit(s);
    leave_pending(s, 0);
}

/* The attribute "reduce", or NULL for a plain copy. */
static const tirx_node *reduction(ptx_step *s)
{
    static const char *const names[] = {"add", "min", "max", "inc", "dec", "and", "or", "xor", NULL};
    int choice = ptx_choice(s, names);
    return choice < 0 ? NULL : tirx_make_attr(s->builder, "reduce", tirx_make_string(s->builder, names[choice]));
}

void ptx_copy_bulk(ptx_step *s)
{
    ptx_value args[4], attrs[2] = {reduction(s)};
    size_t count = 0;
    for (; count < 2; count++)
        args[count] = ptx_aligned(s, s->in[count], PTX_BULK_ALIGNMENT);
    args[count++] = ptx_as(s, WORD, s->in[2]);
    if (!ptx_has(s, "bulk_group"))
        args[count++] = ptx_aligned(s, s->in[3], PTX_MBARRIER_BYTES);
    if (attrs[0])
        attrs[1] = tirx_make_attr(s->builder, "dtype",
                                  tirx_make_string(s->builder, tirx_dtype_name(ptx_atomic_dtype(s)).text));
    ptx_run_with(s, TIRX_OP_COPY_BULK, (tirx_nodes){args, count}, (tirx_nodes){attrs, attrs[0] ? 2 : 0});
}

static const char *ask_for_description(ptx_step *s, ptx_value operand)
{
    static const char *const extents[] = {"D0,", "D0, D1", "D0, D1, D2", "D0, D1, D2, D3", "D0, D1, D2, D3, D4"};
    static const char *const boxes[] = {"B0,", "B0, B1", "B0, B1, B2", "B0, B1, B2, B3", "B0, B1, B2, B3, B4"};
    const tirx_node *root = tirx_is_a(operand, TIRX_POINTER_EXPR) ? ptx_root_of(s->survey, operand) : NULL;
    if (!root || !tirx_as_ptr_type(root->type) || tirx_map_get(&s->survey->definitions, root))
        return "with a tensor map that is neither a pointer parameter nor encoded in the host part";
    return tirx_arena_printf(&s->survey->arena,
                             "until a precondition describes its tensor map: state `tensor_map(%s, dtype=..., "
                             "shape=(%s), box=(%s))`, outermost axis first, and any `strides`, `swizzle` and `tensor`",
                             tirx_as_var(root)->name, extents[s->match.vector - 1], boxes[s->match.vector - 1]);
}

/* NULL after a refusal. */
static const ptx_tensor_map *tensor_map(ptx_step *s, ptx_value operand)
{
    const ptx_tensor_map *map = tirx_is_op(operand, TIRX_OP_TENSOR_DATA_PTR)
                                    ? tirx_map_get(&s->survey->tensor_maps, tirx_as_call(operand)->args.items[0])
                                    : NULL;
    if (!map)
        s->refusal = ask_for_description(s, operand);
    else if (map->rank != (size_t)s->match.vector)
        s->refusal = tirx_arena_printf(&s->survey->arena, "with a tensor map of rank %zu", map->rank);
    return s->refusal ? NULL : map;
}

/* A box starts at a multiple of 16 bytes, which only its last coordinate can spoil. */
static void require_aligned_start(ptx_step *s, ptx_value data, ptx_value column)
{
    int size = tirx_as_prim_type(tirx_as_ptr_type(data->type)->element_type)->dtype.bits / 8;
    ptx_value bytes = ptx_op_const(s, TIRX_MUL, ptx_as(s, PTX_INT(64), column), size);
    if (!tirx_as_int_imm(bytes) || tirx_as_int_imm(bytes)->value % PTX_BULK_ALIGNMENT)
        ptx_aligned(s, tirx_make_call(s->builder, TIRX_OP_PTR_BYTE_OFFSET, TIRX_LIST(data, bytes), data->type),
                    PTX_BULK_ALIGNMENT);
}

/* It touches nothing, but has the limits of a copy. */
void ptx_prefetch_bulk(ptx_step *s)
{
    ptx_aligned(s, s->in[0], PTX_BULK_ALIGNMENT);
    ptx_value rest = ptx_op_const(s, TIRX_FLOOR_MOD, ptx_as(s, WORD, s->in[1]), PTX_BULK_ALIGNMENT);
    ptx_trap_unless(s, ptx_op_const(s, TIRX_EQ, rest, 0));
}

/* The assembler cannot check this, since the type is in the map. */
static bool can_reduce(const ptx_step *s, tirx_dtype dtype)
{
    bool is_integer = tirx_dtype_is_integer(dtype) && dtype.bits >= 32;
    bool is_half = tirx_dtype_is_float(dtype) && dtype.bits == 16;
    if (ptx_has(s, "add"))
        return is_half || dtype.bits == 32 || tirx_dtype_equal(dtype, PTX_UINT(64));
    if (PTX_CHOICE(s, "min", "max") >= 0)
        return is_half || is_integer;
    return PTX_CHOICE(s, "inc", "dec") >= 0 ? tirx_dtype_equal(dtype, WORD) : is_integer;
}

/* A load has the operands (shared, map, coordinates, mbarrier), and a store (map, coordinates, shared). */
void ptx_copy_box(ptx_step *s)
{
    bool loads = !ptx_has(s, "bulk_group");
    const ptx_tensor_map *map = tensor_map(s, s->in[loads]);
    if (!map)
        return;
    const tirx_node *reduces = reduction(s);
    if (reduces && !can_reduce(s, tirx_as_tensor_type(map->view->type)->dtype)) {
        s->refusal = "on a tensor map of this type, for which the ISA has no such reduction";
        return;
    }
    const ptx_value *coordinates = s->in + loads + 1, *after = coordinates + map->rank;
    ptx_value args[4 + 2 * PTX_MAX_RANK] = {ptx_aligned(s, loads ? s->in[0] : *after, BOX_ALIGNMENT), map->view,
                                            tirx_make_index(s->builder, map->swizzle)};
    size_t count = 3;
    if (loads)
        args[count++] = ptx_aligned(s, *after, PTX_MBARRIER_BYTES);
    for (size_t axis = 0; axis < map->rank; axis++) {
        ptx_value start = ptx_as(s, PTX_INT(32), coordinates[map->rank - 1 - axis]);
        if (!loads) /* Only a load may start before the tensor. */
            ptx_trap_unless(s, ptx_op_const(s, TIRX_GE, start, 0));
        args[count++] = start;
        args[count++] = tirx_make_index(s->builder, map->box[axis]);
    }
    require_aligned_start(s, s->in[loads], args[count - 2]);
    ptx_run_with(s, loads ? TIRX_OP_LOAD_BOX : TIRX_OP_STORE_BOX, (tirx_nodes){args, count},
                 (tirx_nodes){&reduces, reduces != NULL});
}
