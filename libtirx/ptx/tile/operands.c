/* The group and the repeats of a tile operation, and the element of an operand at each. */
#include "tile.h"

#include <string.h>

tirx_nodes ptx_tile_ranges(ptx_value operand)
{
    return tirx_as_tensor_region(operand) ? tirx_as_tensor_region(operand)->region : (tirx_nodes){0};
}

int64_t ptx_tile_extent(ptx_value operand, size_t position)
{
    tirx_nodes ranges = ptx_tile_ranges(operand);
    const tirx_int_imm *extent =
        position < ranges.count ? tirx_as_int_imm(tirx_as_range(ranges.items[position])->extent) : NULL;
    return extent && extent->value > 0 && extent->value <= INT32_MAX ? extent->value : 0;
}

ptx_value ptx_tile_keyword(tile *t, const char *name)
{
    for (size_t i = 0; i < t->keywords.count && i < 64; i++) {
        const tirx_tuple *pair = tirx_as_tuple(t->keywords.items[i]);
        const tirx_string_imm *own = pair && pair->fields.count == 2 ? tirx_as_string_imm(pair->fields.items[0]) : NULL;
        if (own && strcmp(own->value, name) == 0) {
            t->taken |= UINT64_C(1) << i;
            return pair->fields.items[1];
        }
    }
    return NULL;
}

ptx_value ptx_tile_by(const tile *t, tirx_kind kind, ptx_value a, int64_t b)
{
    return tirx_arith(t->s->builder, kind, a, tirx_make_index(t->s->builder, b));
}

ptx_value tirx_tile_owner(tirx_builder *b, const tirx_tensor_type *type, tirx_nodes indices)
{
    ptx_value thread = tirx_make_index(b, 0);
    for (const tirx_axis *named = tirx_axes(); type->layout && named->name; named++) {
        if (!named->is_thread || named->within > TIRX_SCOPE_CTA)
            continue;
        ptx_value place = tirx_layout_apply(b, type->layout, named->name, type->shape, indices);
        ptx_value unit = tirx_make_index(b, tirx_thread_scope_size(named->unit, 0, 0, 0));
        thread = tirx_arith(b, TIRX_ADD, thread, tirx_arith(b, TIRX_MUL, place, unit));
    }
    return thread;
}

static ptx_value first_thread(const tile *t, const tirx_tensor_region *registers)
{
    ptx_value begins[MAX_AXES];
    TIRX_EACH (i, registers->region)
        begins[i] = tirx_as_range(registers->region.items[i])->begin;
    return tirx_tile_owner(t->s->builder, tirx_as_tensor_type(registers->source->type),
                           (tirx_nodes){begins, registers->region.count});
}

static void add_group_axis(tile *t, tirx_tile_group *group, tirx_op_id own, ptx_value first)
{
    tirx_builder *b = t->s->builder;
    first = t->rewrite->checker ? tirx_make_index(b, group->first) : first;
    group->axis.index = group->axis.extent == 1
                            ? tirx_make_index(b, 0)
                            : ptx_name(t->s, tirx_arith(b, TIRX_SUB, ptx_call(t->s, own, (tirx_nodes){0}), first));
    t->group.items[t->group.count++] = group->axis;
}

/* Conditions around the operation may leave only some threads in its group. The layout of its registers says which,
 * unless a checker does. */
static bool find_group(tile *t, ptx_value operand, bool is_warp_wide)
{
    tirx_tile_operation *op = &t->operation;
    const tirx_tile_checker *checker = t->rewrite->checker;
    bool has_warps = op->scope > TIRX_SCOPE_WARP, has_lanes = op->scope != TIRX_SCOPE_THREAD && !is_warp_wide;
    op->is_warp_wide = is_warp_wide;
    op->warps.axis.extent = has_warps ? ptx_tile_extent(operand, 0) : 0;
    op->lanes.axis.extent = has_lanes ? ptx_tile_extent(operand, has_warps) : 0;
    if (!tirx_as_tensor_region(operand) || ptx_tile_ranges(operand).count > MAX_AXES ||
        has_warps != (op->warps.axis.extent > 0) || has_lanes != (op->lanes.axis.extent > 0))
        return false;
    if (checker)
        checker->find_group(checker->data, op);
    ptx_value first = first_thread(t, tirx_as_tensor_region(operand));
    ptx_value warp = ptx_tile_by(t, TIRX_FLOOR_DIV, first, PTX_WARP_SIZE);
    if (op->scope == TIRX_SCOPE_CTA)
        add_group_axis(t, &op->warps, TIRX_OP_WARP_ID, warp);
    if (op->scope == TIRX_SCOPE_WARPGROUP)
        add_group_axis(t, &op->warps, TIRX_OP_WARP_IN_WARPGROUP, ptx_tile_by(t, TIRX_FLOOR_MOD, warp, 4));
    if (has_lanes)
        add_group_axis(t, &op->lanes, TIRX_OP_LANE_ID, ptx_tile_by(t, TIRX_FLOOR_MOD, first, PTX_WARP_SIZE));
    return t->s->builder->ctx->status == TIRX_OK;
}

axis ptx_tile_add_repeat(tile *t, int64_t extent)
{
    tirx_builder *b = t->s->builder;
    axis repeat = {tirx_make_var(b, "repeat", tirx_make_prim_type(b, PTX_INT(32))), extent};
    t->repeats.items[t->repeats.count++] = repeat;
    t->operation.repeats = t->repeats.items;
    t->operation.repeat_count = t->repeats.count;
    return repeat;
}

bool ptx_tile_start(tile *t, ptx_value operand, size_t issue_rank, bool is_warp_wide)
{
    if (!find_group(t, operand, is_warp_wide)) {
        t->s->refusal = MISSHAPEN;
        return false;
    }
    for (size_t i = t->group.count; i + issue_rank < ptx_tile_ranges(operand).count; i++)
        ptx_tile_add_repeat(t, ptx_tile_extent(operand, i));
    return true;
}

/* With no registers to say which threads take part, that is certain only for all of them, and for one. */
bool ptx_tile_start_copy(tile *t, ptx_value operand, size_t issue_rank)
{
    const tirx_tile_operation *op = &t->operation;
    int64_t block = tirx_is_op((const tirx_node *)op->launch, TIRX_OP_DEVICE_ENTRY) ? ptx_block_size(op->launch) : 0;
    int64_t warps = op->scope == TIRX_SCOPE_CTA ? (block + PTX_WARP_SIZE - 1) / PTX_WARP_SIZE : 4;
    if (!ptx_tile_start(t, operand, issue_rank, false))
        return false;
    if (!t->rewrite->checker && ((op->warps.axis.extent > 1 && op->warps.axis.extent != warps) ||
                                 (op->lanes.axis.extent > 1 && op->lanes.axis.extent != PTX_WARP_SIZE)))
        t->s->refusal = "in only some of the warps or lanes of its scope";
    return !t->s->refusal;
}

static ptx_value load_at(const tile *t, const tirx_node *tensor, tirx_nodes indices)
{
    tirx_builder *b = t->s->builder;
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    ptx_value flat = tirx_map_get(&t->rewrite->registers, tensor);
    if (!flat)
        return tirx_make_load(b, tensor, indices);
    return tirx_make_load(b, flat, TIRX_LIST(tirx_layout_apply(b, type->layout, "m", type->shape, indices)));
}

/* A tensor copy applies the swizzle itself, so it takes the address from before that. */
static ptx_value address_of(const tile *t, const tirx_tile_element *element)
{
    tirx_builder *b = t->s->builder;
    const tirx_node *tensor = element->region->source;
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    if (element->use != TIRX_TILE_BOX || !tirx_layout_swizzle(type->layout).length)
        return ptx_call(t->s, TIRX_OP_ADDRESS_OF, TIRX_LIST(load_at(t, tensor, element->indices)));
    ptx_value place =
        tirx_layout_apply(b, &tirx_layout_tile_of(type->layout)->base, "m", type->shape, element->indices);
    ptx_value data = ptx_call(t->s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(tensor));
    return tirx_make_call(b, TIRX_OP_PTR_BYTE_OFFSET,
                          TIRX_LIST(data, ptx_tile_by(t, TIRX_MUL, place, tirx_dtype_bytes(type->dtype))), data->type);
}

bool ptx_tile_indices(const tile *t, ptx_value operand, const axes *repeats, axes issue, ptx_value *indices)
{
    const axes *parts[] = {&t->group, repeats, &issue};
    tirx_nodes ranges = ptx_tile_ranges(operand);
    size_t count = 0;
    bool fits = tirx_as_tensor_region(operand) && ranges.count == t->group.count + repeats->count + issue.count &&
                ranges.count <= MAX_AXES;
    for (size_t part = 0; part < TIRX_COUNT(parts); part++) {
        for (size_t i = 0; fits && i < parts[part]->count; i++, count++) {
            axis along = parts[part]->items[i];
            indices[count] =
                tirx_arith(t->s->builder, TIRX_ADD, tirx_as_range(ranges.items[count])->begin, along.index);
            fits = indices[count] && along.extent && ptx_tile_extent(operand, count) == along.extent;
        }
    }
    if (!fits)
        t->s->refusal = MISSHAPEN;
    return fits;
}

ptx_value ptx_tile_element(const tile *t, ptx_value operand, const axes *repeats, axes issue, tirx_tile_element how)
{
    const tirx_tile_checker *checker = t->rewrite->checker;
    ptx_value indices[MAX_AXES];
    if (!tirx_as_tensor_region(operand) && how.use == TIRX_TILE_SOURCE)
        return operand;
    if (!ptx_tile_indices(t, operand, repeats, issue, indices))
        return NULL;
    how.region = tirx_as_tensor_region(operand);
    how.indices = (tirx_nodes){indices, ptx_tile_ranges(operand).count};
    how.issue = issue.items;
    how.issue_rank = issue.count;
    if (checker && t->s->builder->ctx->status == TIRX_OK)
        checker->check_element(checker->data, &t->operation, &how);
    return how.use >= TIRX_TILE_RUN ? address_of(t, &how) : load_at(t, how.region->source, how.indices);
}

void ptx_tile_repeat(const tile *t, const tirx_node *body)
{
    tirx_builder *b = t->s->builder;
    for (size_t i = t->repeats.count; i--;)
        body = TIRX_MAKE(b, FOR, for, .var = t->repeats.items[i].index, .begin = tirx_make_index(b, 0),
                         .end = tirx_make_index(b, t->repeats.items[i].extent), .step = tirx_make_index(b, 1),
                         .kind = t->rewrite->checker ? TIRX_FOR_UNROLLED : TIRX_FOR_SERIAL,
                         .body = tirx_make_seq(b, TIRX_LIST(body)));
    ptx_emit(t->s, body);
}

void ptx_tile_issue(const tile *t, tirx_ptx instruction, tirx_nodes operands)
{
    instruction.operands = operands;
    if (t->s->refusal || t->s->builder->ctx->status)
        return;
    /* Without a checker, the instruction is refused in its own words later. */
    if (t->rewrite->checker && !tirx_ptx_find(&instruction, &(tirx_ptx_match){0}))
        t->s->refusal = "with operands of types that the instruction does not take";
    else
        ptx_tile_repeat(t, tirx_make_evaluate(t->s->builder, tirx_make_ptx(t->s->builder, &instruction)));
}
