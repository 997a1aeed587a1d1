/* Pointers, loads and stores. */
#include "emitter.h"

#include <string.h>

/* Memory may hold any byte where a bool is read. */
static tirx_dtype stored_as(tirx_dtype lane)
{
    return lane.code == TIRX_BOOL ? TIRX_DTYPE(UINT, 8) : lane;
}

const char *cuda_pointee(cuda_emitter *e, const cuda_storage *storage, tirx_dtype lane)
{
    if (lane.code == TIRX_VOID)
        return "void";
    const char *type = cuda_type(e, stored_as(lane));
    bool may_alias = lane.bits <= 8 || cuda_is_half(lane);
    return may_alias || (storage && tirx_dtype_equal(storage->lane, lane)) ? type : cuda_format(e, "any_%s", type);
}

const char *cuda_pointee_of(cuda_emitter *e, const cuda_storage *storage, const tirx_node *type)
{
    if (tirx_as_tensor_type(type))
        return cuda_pointee(e, storage, cuda_lane_of(tirx_as_tensor_type(type)->dtype));
    const tirx_prim_type *element = tirx_as_prim_type(tirx_as_ptr_type(type)->element_type);
    return element ? cuda_pointee(e, storage, cuda_lane_of(element->dtype)) : "void";
}

static cuda_term derived_from(cuda_term pointer, const char *pointee, cuda_term term)
{
    term.pointee = pointee;
    term.storage = pointer.storage;
    return term;
}

cuda_term cuda_cast_pointer(cuda_emitter *e, cuda_term pointer, const char *pointee)
{
    if (pointer.pointee && strcmp(pointer.pointee, pointee) == 0)
        return pointer;
    return derived_from(
        pointer, pointee,
        cuda_term_of(e, CUDA_VOID, CUDA_PREFIX, "(%s *)%s", pointee, cuda_within(e, pointer, CUDA_PREFIX)));
}

cuda_term cuda_escape(cuda_term pointer)
{
    if (pointer.storage)
        pointer.storage->may_be_written = true;
    return pointer;
}

static cuda_term advance(cuda_emitter *e, cuda_term pointer, cuda_term count)
{
    if (count.is_constant && !count.constant)
        return pointer;
    return derived_from(
        pointer, pointer.pointee,
        cuda_term_of(e, CUDA_VOID, CUDA_PREFIX, "&%s[%s]", cuda_within(e, pointer, CUDA_PRIMARY), count.text));
}

cuda_term cuda_add_bytes(cuda_emitter *e, cuda_term pointer, cuda_term bytes)
{
    return bytes.is_constant && !bytes.constant ? pointer : advance(e, cuda_cast_pointer(e, pointer, "uint8_t"), bytes);
}

static const tirx_tensor_type *type_of(const tirx_node *tensor)
{
    return tirx_as_tensor_type(tensor->type);
}

const tirx_node *cuda_index_of(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices)
{
    if (indices.count == 1 && !type_of(tensor)->layout)
        return indices.items[0];
    cuda_refuse(e, "this access has not been flattened");
    return NULL;
}

/* The place of an element's first lane, counted in lanes. */
static cuda_term first_lane(cuda_emitter *e, const tirx_node *tensor, cuda_term index)
{
    int lanes = type_of(tensor)->dtype.lanes;
    if (tirx_dtype_is_float(index.dtype))
        index = cuda_convert(e, index, CUDA_LONG);
    if (lanes == 1)
        return index;
    return index.is_constant
               ? cuda_integer(e, CUDA_LONG, (int64_t)((uint64_t)index.constant * (uint64_t)lanes))
               : cuda_binary(e, TIRX_MUL, cuda_convert(e, index, CUDA_LONG), cuda_integer(e, CUDA_LONG, lanes));
}

cuda_term cuda_address(cuda_emitter *e, const tirx_node *tensor, cuda_term index)
{
    int bits = type_of(tensor)->dtype.bits;
    cuda_term offset = first_lane(e, tensor, index);
    if (bits < 8) {
        offset = cuda_binary(e, TIRX_MUL, cuda_convert(e, offset, CUDA_LONG), cuda_integer(e, CUDA_LONG, bits));
        offset = cuda_binary(e, TIRX_FLOOR_DIV, offset, cuda_integer(e, CUDA_LONG, 8));
    }
    return advance(e, cuda_evaluate(e, tensor).lanes[0], offset);
}

cuda_term cuda_address_of(cuda_emitter *e, const tirx_node *element)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(element);
    const tirx_node *index = cuda_index_of(e, load->source, load->indices);
    return index ? cuda_address(e, load->source, cuda_evaluate(e, index).lanes[0]) : (cuda_term){.text = ""};
}

static cuda_term lane_at(cuda_emitter *e, const tirx_node *tensor, cuda_term offset)
{
    tirx_dtype lane = cuda_lane_of(type_of(tensor)->dtype);
    cuda_term pointer = cuda_evaluate(e, tensor).lanes[0];
    bool is_variable = pointer.variable && offset.is_constant && !offset.constant;
    if (lane.bits < 8 && !(is_variable && type_of(tensor)->dtype.lanes == 1))
        cuda_refuse(e, "elements of %s are narrower than a byte: read and write them through a view of bytes",
                    tirx_dtype_name(lane).text);
    return (cuda_term){.text = is_variable
                                   ? pointer.variable
                                   : cuda_format(e, "%s[%s]", cuda_within(e, pointer, CUDA_PRIMARY), offset.text),
                       .dtype = stored_as(lane),
                       .precedence = CUDA_PRIMARY,
                       .stability = is_variable ? CUDA_VARIABLE : CUDA_COMPUTED};
}

cuda_term cuda_element(cuda_emitter *e, const tirx_node *tensor, cuda_term index)
{
    return lane_at(e, tensor, first_lane(e, tensor, index));
}

cuda_term cuda_element_lane(cuda_emitter *e, const tirx_node *tensor, cuda_term index, int lane)
{
    cuda_term first = first_lane(e, tensor, index);
    return lane_at(e, tensor, cuda_binary(e, TIRX_ADD, first, cuda_integer(e, first.dtype, lane)));
}

/* Lane `lane` of all that an access moves. */
static cuda_term moved_lane(cuda_emitter *e, const tirx_node *tensor, cuda_value index, int lane)
{
    int lanes = type_of(tensor)->dtype.lanes > 1 ? type_of(tensor)->dtype.lanes : 1;
    return cuda_element_lane(e, tensor, index.lanes[lane / lanes], lane % lanes);
}

/* The type in which an access moves as a whole, or `void` if it goes lane by lane. The rule `misaligned-access` says
 * when it is aligned. Lanes of less than a word move in words, since PTX has no long vectors of them. */
static tirx_dtype wide_type(cuda_emitter *e, const tirx_node *tensor, cuda_value index, bool stores)
{
    tirx_dtype element = type_of(tensor)->dtype;
    const cuda_storage *storage = cuda_evaluate(e, tensor).lanes[0].storage;
    int lanes = element.lanes * index.count, bytes = lanes * element.bits / 8;
    bool is_dense = index.count == 1 || (index.is_linear && index.stride == 1 &&
                                         (stores || index.lanes[0].zeros >= __builtin_ctz((unsigned)index.count)));
    bool is_in_registers = storage && storage->is_local && element.bits >= 8;
    if (lanes == 1 || !is_dense || element.bits * element.lanes % 8 || (bytes & (bytes - 1)) || is_in_registers)
        return CUDA_VOID;
    if (element.bits >= 32)
        return tirx_dtype_with_lanes(element, lanes);
    return bytes < 4 ? TIRX_DTYPE(UINT, (uint8_t)(8 * bytes)) : tirx_dtype_with_lanes(CUDA_WORD, bytes / 4);
}

static const char *wide_place(cuda_emitter *e, const tirx_node *tensor, cuda_value index, tirx_dtype wide)
{
    const char *type = wide.lanes > 1 ? cuda_type(e, wide) : cuda_pointee(e, NULL, wide);
    return cuda_format(e, "*%s", cuda_cast_pointer(e, cuda_address(e, tensor, index.lanes[0]), type).text);
}

cuda_value cuda_load(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask)
{
    const tirx_node *only = cuda_index_of(e, tensor, indices);
    if (!only)
        return (cuda_value){0};
    cuda_value *operands = cuda_evaluate_all(e, mask ? TIRX_LIST(only, mask) : TIRX_LIST(only));
    tirx_dtype element = type_of(tensor)->dtype, lane = cuda_lane_of(element);
    tirx_dtype wide = mask ? CUDA_VOID : wide_type(e, tensor, operands[0], false);
    cuda_value result = cuda_new_value(e, element.lanes * operands[0].count);
    if (wide.code != TIRX_VOID) {
        const char *name = cuda_take_result_name(e, "loaded");
        cuda_write(e, "const %s %s = %s;", cuda_type(e, wide), name, wide_place(e, tensor, operands[0], wide));
        return cuda_reinterpret(e, cuda_unpack(e, name, wide), tirx_dtype_with_lanes(lane, result.count));
    }
    if (element.lanes > 1)
        cuda_hold_lanes(e, &operands[0], CUDA_VARIABLE);
    for (int i = 0; i < result.count; i++) {
        result.lanes[i] = cuda_with_bits(e, moved_lane(e, tensor, operands[0], i), lane);
        if (mask)
            result.lanes[i] = cuda_choose(e, operands[1].lanes[i], result.lanes[i],
                                          cuda_with_bits(e, cuda_integer(e, CUDA_INT, 0), lane));
    }
    return result;
}

/* Joins a variable's first value to its declaration, and shortens `x = x + y`. */
static void assign(cuda_emitter *e, cuda_term target, cuda_term value, const tirx_node *node)
{
    size_t length = strlen(target.text);
    const tirx_binary *update = tirx_as_binary(node);
    if (e->undefined && target.text == e->undefined) {
        const char *declaration = e->lines.items[--e->lines.count].text;
        cuda_write(e, "%.*s = %s;", (int)strlen(declaration) - 1, declaration, value.text);
    } else if (update && update->a->kind == TIRX_TENSOR_LOAD && value.precedence == CUDA_SUM &&
               strncmp(value.text, target.text, length) == 0 && value.text[length] == ' ' &&
               (node->kind == TIRX_ADD || node->kind == TIRX_SUB)) {
        cuda_write(e, "%s %c=%s;", target.text, value.text[length + 1], value.text + length + 2);
    } else {
        cuda_write(e, "%s = %s;", target.text, value.text);
    }
}

void cuda_store(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask,
                const tirx_node *value)
{
    const tirx_node *only = cuda_index_of(e, tensor, indices);
    if (!only)
        return;
    tirx_nodes nodes = mask ? TIRX_LIST(value, only, mask) : TIRX_LIST(value, only);
    cuda_value *operands = cuda_evaluate_all(e, nodes);
    cuda_escape(cuda_evaluate(e, tensor).lanes[0]);
    cuda_before_write(e);
    tirx_dtype wide = mask ? CUDA_VOID : wide_type(e, tensor, operands[1], true);
    if (wide.code != TIRX_VOID) {
        const char *whole = cuda_pack(e, cuda_reinterpret(e, operands[0], wide));
        cuda_write(e, "%s = %s;", wide_place(e, tensor, operands[1], wide), whole);
        return;
    }
    TIRX_EACH (i, nodes) /* No lane may see the store of another. */
        if (operands[0].count > 1 && nodes.items[i]->effect != TIRX_PURE)
            cuda_hold_lanes(e, &operands[i], CUDA_FIXED);
    for (int i = 0; i < operands[0].count; i++) {
        cuda_term target = moved_lane(e, tensor, operands[1], i), lane = operands[0].lanes[i];
        if (mask)
            cuda_write(e, "if (%s) %s = %s;", operands[2].lanes[i].text, target.text, lane.text);
        else
            assign(e, target, lane, value);
    }
}
