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

/* One operation, or the four of a gather or a scatter. Those with an mbarrier have their target first. */
typedef struct {
    tirx_op_id id;
    ptx_value args[4 + 2 * PTX_MAX_RANK];
    size_t count;
    tirx_nodes attrs;
    const ptx_value *rows; /* Of a gather or a scatter, and otherwise NULL. */
    int row_bytes;
    int64_t gaps; /* The bytes of a padded box that the hardware does not report, as the operator does. */
} bulk_copy;

enum { MBARRIER = 3, GATHERED_ROWS = 4 }; /* The first is its position among the arguments. */

static void issue(ptx_step *s, bulk_copy copy)
{
    ptx_value first = copy.args[0];
    if (copy.gaps)
        ptx_run(s, TIRX_OP_MBARRIER_EXPECT, TIRX_LIST(copy.args[MBARRIER], ptx_const(s, WORD, copy.gaps)));
    for (int i = 0; i < (copy.rows ? GATHERED_ROWS : 1); i++) {
        if (copy.rows) {
            copy.args[0] =
                i ? ptx_displace(s, first, tirx_make_index(s->builder, (tirx_wide)i * copy.row_bytes)) : first;
            copy.args[copy.count - 4] = ptx_as(s, PTX_INT(32), copy.rows[i]);
        }
        ptx_run_with(s, copy.id, (tirx_nodes){copy.args, copy.count}, copy.attrs);
    }
}

/* The copy of a pair reports to the block of its target's pair that has the parity of the mbarrier named. */
static void issue_into_block(ptx_step *s, int rank, const void *data)
{
    bulk_copy copy = *(const bulk_copy *)data;
    ptx_value target = tirx_make_index(s->builder, rank), reporter = target;
    if (ptx_has(s, "cta_group::2"))
        reporter = ptx_op_const(s, TIRX_ADD, ptx_op_const(s, TIRX_FLOOR_MOD, ptx_rank_of(s, copy.args[MBARRIER]), 2),
                                rank - rank % 2);
    copy.args[0] = ptx_in_block(s, copy.args[0], target);
    copy.args[MBARRIER] = ptx_in_block(s, copy.args[MBARRIER], reporter);
    issue(s, copy);
}

/* `after` are the sources from the mbarrier on. It lies in the block of the target, or for a pair in either of its two.
 */
static void issue_reporting(ptx_step *s, bulk_copy copy, const ptx_value *after)
{
    copy.args[MBARRIER] = ptx_aligned(s, after[0], PTX_MBARRIER_BYTES);
    if (PTX_CHOICE(s, "multicast::cluster", "multicast::cluster::16b", "multicast::cluster::32b") >= 0) {
        ptx_multicast(s, after[1], issue_into_block, &copy);
        return;
    }
    if (ptx_may_be_remote(s->survey, copy.args[0]) || ptx_may_be_remote(s->survey, copy.args[MBARRIER])) {
        int blocks = ptx_has(s, "cta_group::2") ? 2 : 1;
        ptx_trap_unless(s, ptx_op(s, TIRX_EQ, ptx_op_const(s, TIRX_FLOOR_DIV, ptx_rank_of(s, copy.args[0]), blocks),
                                  ptx_op_const(s, TIRX_FLOOR_DIV, ptx_rank_of(s, copy.args[MBARRIER]), blocks)));
    }
    issue(s, copy);
}

void ptx_copy_bulk(ptx_step *s)
{
    bool reports = !ptx_has(s, "bulk_group");
    const tirx_node *attrs[2] = {reduction(s)};
    bulk_copy copy = {TIRX_OP_COPY_BULK, .count = 3 + reports, .attrs = {attrs, attrs[0] ? 2 : 0}};
    for (size_t i = 0; i < 2; i++)
        copy.args[i] = ptx_aligned(s, s->in[i], PTX_BULK_ALIGNMENT);
    copy.args[2] = ptx_as(s, WORD, s->in[2]);
    if (attrs[0])
        attrs[1] = tirx_make_attr(s->builder, "dtype",
                                  tirx_make_string(s->builder, tirx_dtype_name(ptx_atomic_dtype(s)).text));
    if (reports)
        issue_reporting(s, copy, s->in + 3);
    else
        issue(s, copy);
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

static bool takes_rows(const ptx_step *s)
{
    return PTX_CHOICE(s, "tile::gather4", "tile::scatter4") >= 0;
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
    else if (map->is_padded && (takes_rows(s) || ptx_has(s, "bulk_group")))
        s->refusal = "with a padded tensor map";
    else if (takes_rows(s) && map->box[0] != 1)
        s->refusal = "with a tensor map whose box has several rows";
    return s->refusal ? NULL : map;
}

/* A box starts at a multiple of 16 bytes, which only its last coordinate can spoil. */
static void require_aligned_start(ptx_step *s, ptx_value data, ptx_value column)
{
    int size = tirx_as_prim_type(tirx_as_ptr_type(data->type)->element_type)->dtype.bits / 8;
    ptx_value bytes = ptx_op_const(s, TIRX_MUL, ptx_as(s, PTX_INT(64), column), size);
    if (!tirx_as_int_imm(bytes) || tirx_as_int_imm(bytes)->value % PTX_BULK_ALIGNMENT)
        ptx_aligned(s, ptx_displace(s, data, bytes), PTX_BULK_ALIGNMENT);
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

/* Appends a start and an extent for each axis. The coordinates start with the innermost one. */
static void add_axes(ptx_step *s, bulk_copy *copy, const ptx_tensor_map *map, const ptx_value *coordinates)
{
    for (size_t axis = 0; axis < map->rank; axis++) {
        ptx_value start = ptx_as(s, PTX_INT(32), coordinates[map->rank - 1 - axis]);
        if (map->has_nibbles && axis + 1 == map->rank) {
            int unit = map->is_padded ? PTX_PADDED_GROUP : 2, step = map->is_padded ? unit * map->box[axis] : unit;
            ptx_trap_unless(s, ptx_op_const(s, TIRX_EQ, ptx_op_const(s, TIRX_FLOOR_MOD, start, step), 0));
            start = ptx_op_const(s, TIRX_FLOOR_DIV, start, unit);
        }
        copy->args[copy->count++] = start;
        copy->args[copy->count++] = tirx_make_index(s->builder, map->box[axis]);
    }
    if (!map->is_padded)
        return;
    copy->args[copy->count++] = tirx_make_index(s->builder, 0);
    copy->args[copy->count++] = tirx_make_index(s->builder, PTX_PADDED_GROUP);
    copy->gaps = PTX_PADDED_GROUP / 2;
    for (size_t axis = 0; axis < map->rank; axis++)
        copy->gaps *= map->box[axis];
}

/* A load has the operands (shared, map, coordinates, mbarrier), and a store (map, coordinates, shared). */
void ptx_copy_box(ptx_step *s)
{
    bool loads = !ptx_has(s, "bulk_group");
    const ptx_tensor_map *map = tensor_map(s, s->in[loads]);
    if (!map)
        return;
    const tirx_node *attrs[2] = {reduction(s)};
    tirx_dtype dtype = tirx_as_tensor_type(map->view->type)->dtype;
    if (attrs[0] && (map->rounds_to_tf32 || !can_reduce(s, dtype))) {
        s->refusal = "on a tensor map of this type, for which the ISA has no such reduction";
        return;
    }
    size_t given = takes_rows(s) ? 1 + GATHERED_ROWS : map->rank;
    const ptx_value *coordinates = s->in + loads + 1, *after = coordinates + given;
    bulk_copy copy = {loads ? TIRX_OP_LOAD_BOX : TIRX_OP_STORE_BOX,
                      {ptx_aligned(s, loads ? s->in[0] : *after, BOX_ALIGNMENT), map->view,
                       tirx_make_index(s->builder, map->swizzle)},
                      .count = 3 + loads,
                      .attrs = {attrs, attrs[0] != NULL},
                      .rows = takes_rows(s) ? coordinates + 1 : NULL,
                      .row_bytes = map->box[map->rank - 1] * dtype.bits / 8};
    if (loads && map->fills_with_nan)
        attrs[copy.attrs.count++] = ptx_flag(s, "fills_with_nan");
    if (loads && map->rounds_to_tf32)
        attrs[copy.attrs.count++] = ptx_flag(s, "rounds_to_tf32");
    for (size_t i = given; !loads && i--;) /* Only a load may start before the tensor. */
        ptx_trap_unless(s, ptx_op_const(s, TIRX_GE, ptx_as(s, PTX_INT(32), coordinates[i]), 0));
    add_axes(s, &copy, map, coordinates);
    require_aligned_start(s, s->in[loads], copy.args[copy.count - 2]);
    if (loads)
        issue_reporting(s, copy, after);
    else
        issue(s, copy);
}
