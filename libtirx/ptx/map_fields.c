/* What a tensor map holds: read from a precondition or from the call that encodes it, checked as the driver checks it,
 * and made a view. */
#include "internal.h"

#include "tirx/layout.h"

#include <string.h>

#define WIDE PTX_INT(64)

enum { MAX_BOX = 256, PADDED_ROW = 128, MAX_WIDENED_DEPTH = 16, LAST_PLAIN_SWIZZLE = 3 };

/* Outermost axis first. */
typedef struct {
    ptx_step *s;
    ptx_tensor_map *map;
    const char *name;
    bool is_stated; /* By a precondition. */
    tirx_dtype dtype;
    ptx_value data, shape[PTX_MAX_RANK];
    ptx_value bytes[PTX_MAX_RANK];   /* The strides of all axes but the last. */
    ptx_value strides[PTX_MAX_RANK]; /* The same in elements. All NULL if the tensor is known to be dense. */
    ptx_value box[PTX_MAX_RANK];
} fields;

static bool refuse(fields *f, const char *why)
{
    f->s->refusal = why;
    return false;
}

static bool reject(fields *f, const char *why)
{
    tirx_fail(f->s->builder->ctx, TIRX_ERR_USAGE, tirx_span_of(f->s->builder->loc),
              "the driver refuses the tensor map `%s` unless %s", f->name, why);
    return false;
}

static bool read_dtype(fields *f, const tirx_node *attr)
{
    const tirx_string_imm *name = tirx_as_string_imm(attr);
    if (!name || !tirx_dtype_parse(name->value, &f->dtype) || f->dtype.lanes != 1 || f->dtype.code == TIRX_BOOL ||
        (f->dtype.bits % 8 && f->dtype.bits != 4))
        return refuse(f, "its elements are no numbers of 4 bits or of whole bytes");
    f->map->has_nibbles = f->dtype.bits == 4;
    f->dtype = f->map->has_nibbles ? PTX_UINT(8) : f->dtype;
    return true;
}

/* The driver's own name for the type, which overrides the dtype. -1 is none. */
static bool read_forced_dtype(fields *f, const tirx_node *attr)
{
    enum { NONE = -1, TF32 = 11, TF32_FTZ = 12, PACKED_NIBBLES = 13, PADDED_NIBBLES = 14 };
    static const char *const names[] = {"uint8",   "uint16",  "uint32",  "int32",   "uint64",
                                        "int64",   "float16", "float32", "float64", "bfloat16",
                                        "float32", "float32", "float32", "uint8",   "uint8"};
    tirx_wide code = NONE;
    if (!tirx_int_value(attr, &code) || code < NONE || code > PADDED_NIBBLES)
        return refuse(f, "its elements have 6 bits, or its `force_cu_dtype` is no type of the driver's");
    code = code == NONE && f->map->has_nibbles ? PADDED_NIBBLES : code;
    f->map->has_nibbles = code >= PACKED_NIBBLES;
    f->map->is_padded = code == PADDED_NIBBLES;
    f->map->rounds_to_tf32 = code == TF32 || code == TF32_FTZ;
    return code == NONE || tirx_dtype_parse(names[code], &f->dtype);
}

static ptx_value scaled(fields *f, tirx_kind kind, ptx_value value, tirx_wide factor)
{
    return tirx_arith(f->s->builder, kind, tirx_convert(f->s->builder, WIDE, value), ptx_const(f->s, WIDE, factor));
}

/* The same number, computed in 64 bits. Nothing wraps in a precondition, nor in signed arithmetic that is safe. */
static ptx_value widened(fields *f, ptx_value value, int depth)
{
    const tirx_binary *binary = tirx_as_binary(value);
    bool is_exact = f->is_stated || (tirx_dtype_of(value).code == TIRX_INT && value->kind < TIRX_LSHIFT);
    if (!binary || !is_exact || depth == MAX_WIDENED_DEPTH)
        return depth ? tirx_convert(f->s->builder, WIDE, value) : value;
    return tirx_arith(f->s->builder, value->kind, widened(f, binary->a, depth + 1), widened(f, binary->b, depth + 1));
}

static bool read_sizes(fields *f, const tirx_node *attr, ptx_value *sizes)
{
    const tirx_tuple *tuple = tirx_as_tuple(attr);
    bool fits = tuple && tuple->fields.count == f->map->rank && f->map->rank >= 1 && f->map->rank <= PTX_MAX_RANK;
    for (size_t i = 0; fits && i < f->map->rank; i++) {
        fits = tirx_is_a(tuple->fields.items[i], TIRX_INT_EXPR);
        sizes[i] = fits ? widened(f, tuple->fields.items[i], 0) : NULL;
    }
    return fits || refuse(f, "its description is malformed");
}

static bool is_constant(const tirx_node *node, tirx_wide wanted)
{
    tirx_wide value = 0;
    return tirx_int_value(node, &value) && value == wanted;
}

static ptx_value start_of(fields *f, ptx_value parameter)
{
    if (tirx_is_a(parameter, TIRX_TENSOR_VAR))
        return ptx_call(f->s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(parameter));
    return tirx_is_a(parameter, TIRX_POINTER_EXPR) ? parameter : NULL;
}

/* The stride in bytes that `axis` has in a dense tensor. */
static ptx_value dense_stride(fields *f, size_t axis)
{
    ptx_value bytes = ptx_const(f->s, WIDE, f->dtype.bits / 8);
    for (size_t i = f->map->rank; --i > axis;)
        bytes = tirx_arith(f->s->builder, TIRX_MUL, widened(f, f->shape[i], 1), bytes);
    return bytes;
}

static bool require(fields *f, ptx_value condition, const char *rule);

static bool halve(fields *f, ptx_value *count, const char *rule)
{
    ptx_value is_even = ptx_op_const(f->s, TIRX_EQ, ptx_op_const(f->s, TIRX_FLOOR_MOD, *count, 2), 0);
    *count = ptx_op_const(f->s, TIRX_FLOOR_DIV, *count, 2);
    return require(f, is_even, rule);
}

/* Counts elements of 4 bits in pairs. The strides of an encoded map are in bytes already. */
static bool pair_nibbles(fields *f)
{
    static const char rule[] = "it holds elements of 4 bits in pairs";
    size_t last = f->map->rank - 1;
    bool is_paired = !f->map->has_nibbles || (halve(f, &f->shape[last], rule) && halve(f, &f->box[last], rule));
    for (size_t i = 0; is_paired && f->map->has_nibbles && f->is_stated && f->strides[0] && i < last; i++)
        is_paired = halve(f, &f->strides[i], rule);
    return is_paired;
}

static bool read_description(fields *f, const tirx_call *fact)
{
    const tirx_node *shape = tirx_find_attr(fact->attrs, "shape"), *strides = tirx_find_attr(fact->attrs, "strides");
    const tirx_node *tensor = tirx_find_attr(fact->attrs, "tensor");
    tirx_wide swizzle = 0;
    f->map->rank = tirx_as_tuple(shape) ? tirx_as_tuple(shape)->fields.count : 0;
    f->data = start_of(f, tensor ? tensor : fact->args.items[0]);
    if (!read_dtype(f, tirx_find_attr(fact->attrs, "dtype")) || !read_sizes(f, shape, f->shape) ||
        !read_sizes(f, tirx_find_attr(fact->attrs, "box"), f->box) || (strides && !read_sizes(f, strides, f->strides)))
        return false;
    if (!f->data || !tirx_int_value(tirx_find_attr(fact->attrs, "swizzle"), &swizzle) ||
        (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128))
        return refuse(f, "its description is malformed");
    f->map->swizzle = (int)swizzle;
    f->map->is_padded = f->map->has_nibbles && tirx_find_attr(fact->attrs, "padded");
    if (!pair_nibbles(f))
        return false;
    for (size_t i = 0; i + 1 < f->map->rank; i++)
        f->bytes[i] = strides ? scaled(f, TIRX_MUL, f->strides[i], f->dtype.bits / 8) : dense_stride(f, i);
    return !strides || is_constant(f->strides[f->map->rank - 1], 1) || reject(f, "its last stride is 1");
}

static bool read_modes(fields *f, tirx_nodes attrs)
{
    tirx_wide swizzle = 0;
    if (!is_constant(tirx_find_attr(attrs, "interleave"), 0))
        return refuse(f, "it is interleaved");
    if (!tirx_int_value(tirx_find_attr(attrs, "swizzle"), &swizzle) || swizzle < 0 || swizzle > LAST_PLAIN_SWIZZLE)
        return refuse(f, "its swizzle is none of those of 32, 64 and 128 bytes");
    f->map->swizzle = swizzle ? 16 << swizzle : 0;
    if (!read_dtype(f, tirx_find_attr(attrs, "descriptor_dtype")) ||
        !read_forced_dtype(f, tirx_find_attr(attrs, "force_cu_dtype")))
        return false;
    f->map->fills_with_nan = !is_constant(tirx_find_attr(attrs, "oob_fill"), 0);
    return !f->map->fills_with_nan || tirx_dtype_is_float(f->dtype) || reject(f, "it fills only floats with NaN");
}

static ptx_value once(fields *f, ptx_value value)
{
    return value->effect == TIRX_PURE ? value : ptx_name(f->s, value);
}

/* A product with a constant is divided there, so that a stride stays as plain as its author wrote it. */
static ptx_value in_elements(fields *f, ptx_value bytes)
{
    tirx_wide size = f->dtype.bits / 8, factor = 0;
    bytes = widened(f, bytes, 1);
    const tirx_binary *product = bytes && bytes->kind == TIRX_MUL ? tirx_as_binary(bytes) : NULL;
    if (product && tirx_int_value(product->b, &factor) && factor % size == 0)
        return scaled(f, TIRX_MUL, product->a, factor / size);
    if (product && tirx_int_value(product->a, &factor) && factor % size == 0)
        return scaled(f, TIRX_MUL, product->b, factor / size);
    return scaled(f, TIRX_FLOOR_DIV, bytes, size);
}

/* The operands are the map, the data, and four lists that start with the innermost axis. */
static bool read_encoding(fields *f, const tirx_call *call)
{
    size_t rank = f->map->rank = call->args.count / 4;
    const tirx_node *const *shape = call->args.items + 2, *const *bytes = shape + rank, *const *box = bytes + rank - 1;
    if (!read_modes(f, call->attrs))
        return false;
    f->data = call->args.items[1];
    if (f->data->effect != TIRX_PURE)
        f->data = ptx_name_pointer(f->s, f->data);
    for (size_t i = 0; i < rank; i++) {
        size_t axis = rank - 1 - i;
        if (!is_constant(box[rank + i], 1))
            return refuse(f, "it has an element stride other than 1");
        f->shape[axis] = once(f, shape[i]);
        f->box[axis] = box[i];
        f->bytes[axis] = i ? once(f, bytes[i - 1]) : NULL;
        f->strides[axis] = i ? in_elements(f, f->bytes[axis]) : ptx_const(f->s, WIDE, 1);
    }
    return pair_nibbles(f);
}

static bool check_box(fields *f)
{
    tirx_wide extent = 0;
    for (size_t i = 0; i < f->map->rank; i++) {
        if (!tirx_int_value(f->box[i], &extent))
            return refuse(f, "its box is no constant");
        if (extent < 1 || extent > MAX_BOX >> (f->map->has_nibbles && i + 1 == f->map->rank))
            return reject(f, "each extent of its box is from 1 to 256");
        f->map->box[i] = (int)extent;
    }
    tirx_wide row = extent * f->dtype.bits / 8 * (f->map->is_padded ? 2 : 1);
    if (f->map->is_padded && row != PADDED_ROW)
        return reject(f, "the last axis of its box has 128 padded elements");
    if (f->map->is_padded && f->map->rank == PTX_MAX_RANK)
        return refuse(f, "it is padded and has five axes");
    if (row % PTX_BULK_ALIGNMENT)
        return reject(f, "the last axis of its box has a multiple of 16 bytes");
    if (f->map->swizzle && row > f->map->swizzle)
        return reject(f, "the last axis of its box has no more bytes than its swizzle");
    return !f->map->swizzle || row == f->map->swizzle ||
           refuse(f, "the last axis of its box has fewer bytes than its swizzle");
}

/* No kernel is launched with a map that the driver has refused. */
static bool require(fields *f, ptx_value condition, const char *rule)
{
    tirx_builder *b = f->s->builder;
    if (tirx_as_int_imm(condition))
        return tirx_as_int_imm(condition)->value || reject(f, rule);
    ptx_value parts[] = {tirx_make_string(b, TIRX_REFUSED_MAP), tirx_make_string(b, rule)};
    ptx_emit(f->s, TIRX_MAKE(b, ASSERT, assert, .condition = condition, .error_kind = "RuntimeError",
                             .message_parts = {parts, TIRX_COUNT(parts)}));
    return true;
}

/* A bound that the type implies is left out. */
static bool require_range(fields *f, ptx_value value, int least, tirx_wide most, const char *rule)
{
    tirx_builder *b = f->s->builder;
    return require(f, tirx_arith(b, TIRX_GE, value, tirx_make_index(b, least)), rule) &&
           (tirx_dtype_of(value).bits < 64 || require(f, ptx_op_const(f->s, TIRX_LE, value, most), rule));
}

static bool require_multiple(fields *f, ptx_value bytes, const char *rule)
{
    return require(f, ptx_op_const(f->s, TIRX_EQ, ptx_op_const(f->s, TIRX_FLOOR_MOD, bytes, PTX_BULK_ALIGNMENT), 0),
                   rule);
}

static bool check_tensor(fields *f)
{
    static const char strides[] = "each of its strides but the last is a multiple of 16 bytes below 2^40";
    for (size_t i = 0; i < f->map->rank; i++) {
        if (!require_range(f, f->shape[i], 1, (tirx_wide)1 << 32, "each of its extents is from 1 to 2^32"))
            return false;
        if (i + 1 == f->map->rank)
            break;
        if ((f->strides[i] && !require_range(f, f->bytes[i], 0, ((tirx_wide)1 << 40) - 1, strides)) ||
            !require_multiple(f, f->bytes[i], strides))
            return false;
    }
    return true;
}

/* A parameter is aligned as it declares, and a pointer to 16 bytes. */
static bool check_start(fields *f)
{
    ptx_value start = tirx_is_op(f->data, TIRX_OP_TENSOR_DATA_PTR) ? tirx_as_call(f->data)->args.items[0] : f->data;
    const tirx_tensor_type *tensor = tirx_as_tensor_type(start->type);
    if (start == ptx_root_of(f->s->survey, start) && (!tensor || tensor->alignment % PTX_BULK_ALIGNMENT == 0))
        return true;
    ptx_value address = tirx_make_call(f->s->builder, TIRX_OP_REINTERPRET, TIRX_LIST(f->data),
                                       tirx_make_prim_type(f->s->builder, PTX_UINT(64)));
    return require_multiple(f, address, "its tensor starts at a multiple of 16 bytes");
}

static bool is_dense(fields *f)
{
    bool all = true;
    for (size_t i = 0; f->strides[0] && i + 1 < f->map->rank; i++) {
        int64_t difference = 1;
        ptx_value written = scaled(f, TIRX_MUL, f->strides[i], f->dtype.bits / 8);
        all &= tirx_constant_difference(written, dense_stride(f, i), &difference) && !difference;
    }
    return all;
}

/* The last axis becomes two: the groups, and the bytes of one. A box that is twice as long on the second has its gaps
 * where it leaves the tensor. */
static bool split_into_groups(fields *f)
{
    enum { GROUP_BYTES = PTX_PADDED_GROUP / 2 };
    size_t last = f->map->rank - 1;
    ptx_value rest = ptx_op_const(f->s, TIRX_FLOOR_MOD, f->shape[last], PADDED_ROW / 2);
    if (!require(f, ptx_op_const(f->s, TIRX_EQ, rest, 0), "its last axis has a multiple of 128 padded elements"))
        return false;
    f->shape[last] = ptx_op_const(f->s, TIRX_FLOOR_DIV, f->shape[last], GROUP_BYTES);
    f->shape[last + 1] = tirx_make_index(f->s->builder, GROUP_BYTES);
    f->strides[last + 1] = f->strides[last];
    f->strides[last] = f->strides[last] ? ptx_const(f->s, WIDE, GROUP_BYTES) : NULL;
    f->map->box[last] /= GROUP_BYTES;
    f->map->box[last + 1] = PTX_PADDED_GROUP;
    return true;
}

/* The view has the name of what it is a view of, since that is the memory that reports speak of. */
static void bind_view(fields *f)
{
    tirx_builder *b = f->s->builder;
    tirx_nodes shape = {f->shape, f->map->rank + f->map->is_padded};
    bool needs_layout = !is_dense(f);
    if (f->map->is_padded && !split_into_groups(f))
        return;
    const tirx_node *layout =
        !needs_layout ? NULL : tirx_strided_layout(b, shape, (tirx_nodes){f->strides, shape.count});
    const tirx_node *type = TIRX_MAKE(b, TENSOR_TYPE, tensor_type, .dtype = f->dtype, .shape = shape, .scope = "global",
                                      .alignment = 1, .layout = layout);
    const tirx_node *root = ptx_root_of(f->s->survey, f->data);
    f->map->view = type ? tirx_make_var(b, root ? tirx_as_var(root)->name : f->name, type) : NULL;
    ptx_emit(f->s, tirx_make_bind(b, f->map->view, tirx_make_call(b, TIRX_OP_DECL_TENSOR, TIRX_LIST(f->data), type)));
}

void ptx_bind_map(ptx_step *s, const char *name, const tirx_call *source, ptx_tensor_map *map)
{
    fields f = {.s = s, .map = map, .name = name, .is_stated = tirx_is_op(&source->base, TIRX_OP_PRE_TENSOR_MAP)};
    bool is_read = f.is_stated ? read_description(&f, source) : read_encoding(&f, source);
    if (!is_read || s->builder->ctx->status != TIRX_OK || !check_box(&f) || !check_tensor(&f) || !check_start(&f))
        return;
    if (strcmp(ptx_space_of(s->survey, f.data), "global") == 0)
        bind_view(&f);
    else
        refuse(&f, "its tensor is not in global memory");
}
