/* Tile operations that move data into and out of tensor memory. A layout there has the axes "TLane" and "TCol", of
 * which the second counts elements. */
#include "tile.h"

#include <string.h>

enum { CELL_BITS = 32, HALF_WARP = 16 };

ptx_value ptx_tile_column_address(tirx_builder *builder, ptx_value pointer)
{
    const tirx_ptr_type *type = tirx_as_ptr_type(pointer->type);
    if (!type || strcmp(type->scope, "tmem") != 0)
        return NULL;
    while (tirx_is_op(pointer, TIRX_OP_REINTERPRET))
        pointer = tirx_as_call(pointer)->args.items[0];
    return tirx_is_a(pointer, TIRX_INT_EXPR) ? ptx_as(&(ptx_step){.builder = builder}, PTX_UINT(32), pointer) : NULL;
}

atom ptx_tile_atom(const tile *t, ptx_value region, const axes *repeats, const int64_t *extents)
{
    tirx_builder *b = t->s->builder;
    atom made = {region, .repeats = *repeats};
    for (; *extents; extents++)
        made.issue.items[made.issue.count++] =
            (axis){tirx_make_var(b, "element", tirx_make_prim_type(b, PTX_INT(32))), *extents};
    ptx_tile_indices(t, region, repeats, made.issue, (ptx_value[MAX_AXES]){0});
    return made;
}

const tirx_tensor_type *ptx_tile_type_of(const atom *a)
{
    return tirx_as_tensor_type(tirx_as_tensor_region(a->region)->source->type);
}

ptx_value ptx_tile_place(const tile *t, const atom *a, const char *name, bool of_first)
{
    tirx_builder *b = t->s->builder;
    ptx_value indices[MAX_AXES];
    axes issue = a->issue;
    for (size_t i = 0; of_first && i < issue.count; i++)
        issue.items[i].index = tirx_make_index(b, 0);
    if (t->s->refusal || !ptx_tile_indices(t, a->region, &a->repeats, issue, indices))
        return NULL;
    const tirx_tensor_type *type = ptx_tile_type_of(a);
    return tirx_layout_apply(b, (const tirx_node *)tirx_layout_tile_of(tirx_layout_of(b, type)), name, type->shape,
                             (tirx_nodes){indices, type->shape.count});
}

void ptx_tile_require(const tile *t, const atom *a, ptx_value condition)
{
    const tirx_tile_checker *checker = t->rewrite->checker;
    if (checker && condition && !t->s->refusal && t->s->builder->ctx->status == TIRX_OK)
        checker->check_element(checker->data, &t->operation,
                               &(tirx_tile_element){TIRX_TILE_CONDITION, .region = tirx_as_tensor_region(a->region),
                                                    .indices = {&condition, 1}, .issue = a->issue.items,
                                                    .issue_rank = a->issue.count});
}

void ptx_tile_require_distance(const tile *t, const atom *a, const char *name, ptx_value distance)
{
    tirx_builder *b = t->s->builder;
    if (t->rewrite->checker)
        ptx_tile_require(t, a,
                         tirx_arith(b, TIRX_EQ, ptx_tile_place(t, a, name, false),
                                    tirx_arith(b, TIRX_ADD, ptx_tile_place(t, a, name, true), distance)));
}

void ptx_tile_require_copies(const tile *t, const atom *a, int copies, int stride)
{
    const tirx_tile_layout *layout = t->s->refusal ? NULL : tirx_layout_tile_of(ptx_tile_type_of(a)->layout);
    const tirx_layout_iter *only =
        layout && layout->replica.count == 1 ? tirx_as_layout_iter(layout->replica.items[0]) : NULL;
    bool fits = copies == 1 ? layout && !layout->replica.count
                            : only && strcmp(only->axis, "TLane") == 0 && tirx_amount_is(only->extent, copies) &&
                                  tirx_amount_is(only->stride, stride);
    if (!fits && !t->s->refusal)
        t->s->refusal = "unless each layout in tensor memory has just the replicas that the instruction makes or reads";
}

ptx_value ptx_tile_first_cell(const tile *t, const atom *a, ptx_value lane)
{
    ptx_value start =
        t->s->refusal ? NULL : tirx_map_get(&t->rewrite->columns, tirx_as_tensor_region(a->region)->source);
    if (!start) {
        t->s->refusal =
            t->s->refusal ? t->s->refusal : "unless its tensor memory is declared over an address, and never indexed";
        return NULL;
    }
    ptx_value bits = ptx_tile_by(t, TIRX_MUL, ptx_tile_place(t, a, "TCol", true), ptx_tile_type_of(a)->dtype.bits);
    return ptx_call(t->s, TIRX_OP_TMEM_ADDRESS,
                    TIRX_LIST(start, lane, ptx_tile_by(t, TIRX_FLOOR_DIV, bits, CELL_BITS)));
}

/* One load or store. */
typedef struct {
    int bits; /* Of a row, for each repeat of the shape. */
    bool is_split, is_packed;
    int64_t rows, columns, registers;
} shape;

static shape shape_of(const tile *t)
{
    static const int bits[] = {32, 32, 64, 128, 256};
    int choice = PTX_CHOICE(t->s, "32x32b", "16x32bx2", "16x64b", "16x128b", "16x256b"), repeats = t->s->match.vector;
    return (shape){bits[choice],
                   choice == 1,
                   PTX_CHOICE(t->s, "pack::16b", "unpack::16b") >= 0,
                   choice ? HALF_WARP : PTX_WARP_SIZE,
                   (int64_t)bits[choice] / CELL_BITS * repeats,
                   (int64_t)(bits[choice] > 64 ? bits[choice] / 64 : 1) * repeats};
}

static ptx_value digit(const tile *t, int divisor, int base, int worth, int64_t plus)
{
    ptx_value lane = ptx_call(t->s, TIRX_OP_LANE_ID, (tirx_nodes){0});
    ptx_value own = ptx_tile_by(t, TIRX_FLOOR_MOD, ptx_tile_by(t, TIRX_FLOOR_DIV, lane, divisor), base);
    return ptx_tile_by(t, TIRX_ADD, ptx_tile_by(t, TIRX_MUL, own, worth), plus);
}

/* The cell that register `i` of this lane holds. */
static axes cell_of(const tile *t, shape of, int64_t i)
{
    ptx_value column = tirx_make_index(t->s->builder, i);
    if (of.is_split)
        return AXES({digit(t, HALF_WARP, 2, 1, 0), 2}, {digit(t, 1, HALF_WARP, 1, 0), of.rows}, {column, of.columns});
    if (of.bits == 32)
        return AXES({digit(t, 1, PTX_WARP_SIZE, 1, 0), of.rows}, {column, of.columns});
    if (of.bits == 64)
        return AXES({tirx_arith(t->s->builder, TIRX_ADD, digit(t, 4, 8, 1, 0), digit(t, 1, 2, 8, 0)), of.rows},
                    {digit(t, 2, 2, 1, 2 * i), of.columns});
    int width = of.bits / 128; /* The neighbours that a lane holds. */
    return AXES({digit(t, 4, 8, 1, i / width % 2 * 8), of.rows},
                {digit(t, 1, 4, width, i % width + i / width / 2 * 4 * width), of.columns});
}

/* Checks one region of tensor memory, which starts `offset` columns after `first`. */
static void require_cells(const tile *t, shape of, const atom *cells, const atom *first, int64_t offset)
{
    tirx_builder *b = t->s->builder;
    const tirx_tile_group *warps = &t->operation.warps;
    int each = of.is_packed ? 2 : 1;
    if (!t->s->refusal && ptx_tile_type_of(cells)->dtype.bits * each != CELL_BITS)
        t->s->refusal = "with elements in tensor memory of another width than the instruction's";
    ptx_value column = cells->issue.items[1].index, lane = ptx_tile_place(t, first, "TLane", true);
    if (of.is_packed)
        column = ptx_tile_by(
            t, TIRX_MUL, tirx_arith(b, TIRX_ADD, ptx_tile_by(t, TIRX_MUL, column, 2), cells->issue.items[2].index), 2);
    ptx_tile_require_distance(t, cells, "TLane", cells->issue.items[0].index);
    ptx_tile_require_distance(t, cells, "TCol", column);
    ptx_value warp = warps->axis.extent && warps->first >= 0 ? ptx_tile_by(t, TIRX_ADD, warps->axis.index, warps->first)
                                                             : ptx_call(t->s, TIRX_OP_WARP_ID, (tirx_nodes){0});
    ptx_value start = ptx_tile_place(t, first, "TCol", true);
    const ptx_value sides[][2] = {
        {ptx_tile_by(t, TIRX_FLOOR_DIV, lane, PTX_WARP_SIZE), ptx_tile_by(t, TIRX_FLOOR_MOD, warp, 4)},
        {ptx_tile_by(t, TIRX_FLOOR_MOD, lane, of.rows), tirx_make_index(b, 0)},
        {ptx_tile_by(t, TIRX_FLOOR_MOD, start, each), tirx_make_index(b, 0)},
        {ptx_tile_place(t, cells, "TLane", true), lane},
        {ptx_tile_place(t, cells, "TCol", true), ptx_tile_by(t, TIRX_ADD, start, offset * each)}};
    for (size_t i = 0; i < TIRX_COUNT(sides); i++)
        ptx_tile_require(t, cells, tirx_arith(b, TIRX_EQ, sides[i][0], sides[i][1]));
}

/* One issue is (row, column). The two halves of a split one have a region of tensor memory each. */
void ptx_tile_move_columns(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    bool loads = t->s->match.form->meaning == ptx_load_columns;
    shape of = shape_of(t);
    ptx_value split = of.is_split ? ptx_tile_keyword(t, "imm_half_splitoff") : NULL;
    tirx_wide offset = 0;
    if (args.count != 2U + of.is_split || ptx_has(t->s, "red") ||
        (of.is_split && !(tirx_int_value(split, &offset) && offset >= 0 && offset <= UINT16_MAX))) {
        t->s->refusal = MISSHAPEN;
        return;
    }
    ptx_value registers = args.items[loads ? 0 : args.count - 1], operands[PTX_MAX_POSITIONS];
    if (!ptx_tile_start(t, registers, 2U + of.is_split, true))
        return;
    atom cells[2];
    for (size_t i = 0; i <= of.is_split; i++) {
        cells[i] = ptx_tile_atom(t, args.items[loads + i], &t->repeats,
                                 (int64_t[]){of.rows, of.columns, of.is_packed ? 2 : 0, 0});
        require_cells(t, of, &cells[i], &cells[0], i ? (int64_t)offset : 0);
    }
    size_t places = 1U + of.is_split, first = loads ? (size_t)of.registers : 0;
    operands[first] = ptx_tile_first_cell(
        t, &cells[0], ptx_tile_by(t, TIRX_FLOOR_MOD, ptx_tile_place(t, &cells[0], "TLane", true), PTX_WARP_SIZE));
    operands[first + 1] = split;
    for (int64_t i = 0; i < of.registers && !t->s->refusal; i++)
        operands[(loads ? 0 : places) + (size_t)i] =
            ptx_tile_element(t, registers, &t->repeats, cell_of(t, of, i),
                             (tirx_tile_element){.use = loads ? TIRX_TILE_DESTINATION : TIRX_TILE_SOURCE});
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, (size_t)of.registers + places});
}

/* One issue is (row, word). The replicas of the target are those that the instruction makes. */
void ptx_tile_copy_to_columns(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    static const int rows[] = {128, 4, 128, 64, 32}, words[] = {8, 8, 4, 4, 4};
    int choice = PTX_CHOICE(t->s, "128x256b", "4x256b", "128x128b", "64x128b", "32x128b");
    int spread = PTX_CHOICE(t->s, "warpx2::02_13", "warpx2::01_23", "warpx4");
    if (args.count != 2)
        t->s->refusal = MISSHAPEN;
    if (args.count != 2 || !ptx_tile_start_copy(t, args.items[0], 2))
        return;
    const int64_t extents[] = {rows[choice], words[choice], 0};
    atom to = ptx_tile_atom(t, args.items[0], &t->repeats, extents),
         from = ptx_tile_atom(t, args.items[1], &t->repeats, extents);
    if (!t->s->refusal &&
        (ptx_tile_type_of(&to)->dtype.bits != CELL_BITS || ptx_tile_type_of(&from)->dtype.bits != CELL_BITS))
        t->s->refusal = "with elements of other than 32 bits; view them in another dtype";
    ptx_value lane = to.issue.items[0].index;
    if (rows[choice] == 4)
        lane = ptx_tile_by(t, TIRX_MUL, lane, PTX_WARP_SIZE);
    if (spread == 1)
        lane = tirx_arith(t->s->builder, TIRX_ADD, lane,
                          ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, lane, PTX_WARP_SIZE), PTX_WARP_SIZE));
    ptx_tile_require_copies(t, &to, spread < 0 ? 1 : spread == 2 ? 4 : 2, spread ? PTX_WARP_SIZE : 2 * PTX_WARP_SIZE);
    ptx_tile_require_distance(t, &to, "TLane", lane);
    ptx_tile_require_distance(t, &to, "TCol", to.issue.items[1].index);
    ptx_value target = ptx_tile_first_cell(t, &to, ptx_tile_place(t, &to, "TLane", true));
    ptx_tile_issue(t, instruction, TIRX_LIST(target, ptx_tile_describe(t, &from, false, true)));
}
