/* The older dialect's buffers. Their types hold strides and an element offset, which ours keep in the layout and in the
 * pointer of a view. */
#include "importer.h"
#include "tirx/layout.h"

#define INT64 TIRX_DTYPE(INT, 64)

static bool is_equal(const tirx_node *a, const tirx_node *b)
{
    int64_t difference = 1;
    return a && b && tirx_constant_difference(a, b, &difference) && !difference;
}

/* The default layout is spelled out there, with an iterator for each axis or with one for them all. */
static bool is_row_major(importer *im, const tirx_node *layout, tirx_nodes shape)
{
    const tirx_tile_layout *tile = tirx_as_tile_layout(layout);
    if (!tile || tile->replica.count || tile->offset.count)
        return false;
    tirx_builder *builder = &im->builder;
    const tirx_node *stride = tirx_make_int(builder, INT64, 1), *elements = stride;
    for (size_t i = tile->shard.count; i-- > 0;) {
        const tirx_layout_iter *iter = tirx_as_layout_iter(tile->shard.items[i]);
        if (!is_same(iter->axis, "m") || !is_equal(tirx_convert(builder, INT64, iter->stride), stride))
            return false;
        stride = tirx_arith(builder, TIRX_MUL, stride, iter->extent);
    }
    for (size_t i = shape.count; i-- > 0;)
        elements = tirx_arith(builder, TIRX_MUL, elements, shape.items[i]);
    return is_equal(stride, elements);
}

/* Strides count only if there is no layout. */
static tirx_nodes strides_of(importer *im, const graph_node *type)
{
    const graph *g = &im->graph;
    return im_list(im, graph_optional(g, type, "layout") ? NULL : graph_optional(g, type, "strides"));
}

const tirx_node *im_buffer_type(importer *im, const graph_node *type)
{
    const graph *g = &im->graph;
    if (!im_has_only(im, type,
                     "span dtype storage_scope shape strides elem_offset data_alignment offset_factor layout "
                     "allocated_addr"))
        return NULL;
    if (graph_count(g, graph_optional(g, type, "allocated_addr")))
        return im_refuse(im, "its buffer has an `allocated_addr`");
    const tirx_prim_type *element = tirx_as_prim_type(im_field(im, type, "dtype"));
    tirx_nodes shape = im_list(im, graph_child(g, type, "shape")), strides = strides_of(im, type);
    const tirx_node *layout = graph_optional(g, type, "layout") ? im_field(im, type, "layout") : NULL;
    if (im_has_failed(im) || !element)
        return im_refuse(im, "the elements of its buffer are no numbers");
    const char *scope = graph_text(g, graph_child(g, type, "storage_scope"));
    if (strides.count)
        layout = tirx_strided_layout(&im->builder, shape, strides);
    return TIRX_MAKE(&im->builder, TENSOR_TYPE, tensor_type, .dtype = element->dtype, .shape = shape,
                     .scope = is_same(scope, "param") ? "global" : scope,
                     .alignment = graph_integer(g, type, "data_alignment"),
                     .layout = is_row_major(im, layout, shape) ? NULL : layout);
}

/* NULL if it is zero. */
static const tirx_node *element_offset(importer *im, const graph_node *var)
{
    const graph_node *type = graph_child(&im->graph, var, "ty");
    const tirx_node *offset = graph_field(type, "elem_offset") ? im_field(im, type, "elem_offset") : NULL;
    return tirx_as_int_imm(offset) && !tirx_as_int_imm(offset)->value ? NULL : offset;
}

void im_check_buffer_parameter(importer *im, const graph_node *var)
{
    if (element_offset(im, var))
        im_refuse(im, "it has an `elem_offset`");
}

/* `pointer` moved on by `elements` of `tensor`. */
static const tirx_node *advance(importer *im, const tirx_node *pointer, const tirx_node *elements,
                                const tirx_tensor_type *tensor)
{
    tirx_builder *builder = &im->builder;
    int bits = tensor->dtype.bits * tensor->dtype.lanes;
    tirx_wide count = 0;
    const tirx_node *bytes = NULL;
    if (tirx_int_value(elements, &count) && count * bits % 8 == 0)
        bytes = tirx_make_index(builder, count * bits / 8);
    else if (bits % 8 == 0)
        bytes =
            tirx_arith(builder, TIRX_MUL, tirx_convert(builder, INT64, elements), tirx_make_index(builder, bits / 8));
    else
        return im_refuse(im, "its offset may not be a whole number of bytes");
    return tirx_make_call(builder, TIRX_OP_PTR_BYTE_OFFSET, TIRX_LIST(pointer, bytes),
                          tirx_make_ptr_type(builder, tensor->dtype, tensor->scope));
}

/* The `data` of a view, in a variable unless it always has one value. */
static const tirx_node *storage_of(importer *im, const graph_node *stmt, const tirx_node *view, tirx_pool *out)
{
    const tirx_node *data = im_field(im, stmt, "data");
    if (!data || data->effect == TIRX_PURE)
        return data;
    const char *name = tirx_arena_printf(&im->graph.arena, "%s_data", tirx_as_var(view)->name);
    const tirx_node *var = tirx_make_var(&im->builder, name, data->type);
    IM_PUSH(im, *out, tirx_make_bind(&im->builder, var, data));
    return var;
}

void im_bind_buffer(importer *im, const graph_node *stmt, tirx_pool *out)
{
    const graph *g = &im->graph;
    tirx_builder *builder = &im->builder;
    const graph_node *buffer = graph_child(g, stmt, "buffer");
    const tirx_node *var = im_define(im, buffer), *offset = element_offset(im, buffer), *pointer = NULL;
    const tirx_tensor_type *type = var ? tirx_as_tensor_type(var->type) : NULL;
    bool is_view = graph_is(stmt, "tirx.DeclBuffer");
    const graph_node *annotations = graph_optional(g, stmt, "annotations");
    if (graph_count(g, annotations))
        im_refuse(im, "its annotation `%s` is not known", graph_text(g, graph_item(g, annotations, 0)));
    if (offset && (!is_view || offset->effect == TIRX_CHANGES_STATE))
        im_refuse(im, is_view ? "its `elem_offset` has effects" : "it has an `elem_offset`");
    if (!im_has_only(im, stmt, "span buffer data annotations") || !type) {
        im_refuse(im, "its variable is no buffer");
        return;
    }
    if (is_view)
        pointer = im_slot(im, buffer)->storage = storage_of(im, stmt, var, out);
    /* There the offset is computed at each access, and here once if that is the same. */
    im_slot(im, buffer)->moves = offset && offset->effect != TIRX_PURE;
    if (offset && !im_slot(im, buffer)->moves)
        pointer = advance(im, pointer, offset, type);
    const tirx_node *call = TIRX_MAKE(builder, CALL, call, .base.type = var->type, .ty_args = TIRX_LIST(var->type),
                                      .op = tirx_make_op(builder, is_view ? TIRX_OP_DECL_TENSOR : TIRX_OP_ALLOC_TENSOR),
                                      .args = {&pointer, is_view});
    IM_PUSH(im, *out, tirx_make_bind(builder, var, call));
}

static bool moves(const importer *im, const graph_node *buffer)
{
    return buffer && im_slot(im, buffer)->moves;
}

/* For a view this leaves out its element offset, so the offsets of nested views do not add up. */
const tirx_node *im_buffer_data(importer *im, const graph_node *buffer, const tirx_node *type)
{
    const tirx_node *tensor = moves(im, buffer) ? im_slot(im, buffer)->node : im_translate(im, buffer);
    const tirx_node *storage = tensor ? im_slot(im, buffer)->storage : NULL;
    if (!storage || !type)
        return tirx_make_call(&im->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(tensor), type);
    if (tirx_same_tree(storage->type, type))
        return storage;
    return tirx_make_call(&im->builder, TIRX_OP_REINTERPRET, TIRX_LIST(storage), type);
}

/* The indices of an address may leave their axes. Our layouts would carry that into the next axis, as strides do not.
 */
static const tirx_node *strided_address(importer *im, const tirx_tensor_load *load, tirx_nodes strides)
{
    tirx_builder *builder = &im->builder;
    const tirx_node *elements = tirx_make_int(builder, INT64, 0);
    for (size_t i = 0; i < strides.count && i < load->indices.count; i++) {
        const tirx_node *index = tirx_convert(builder, INT64, load->indices.items[i]);
        elements = tirx_arith(builder, TIRX_ADD, elements, tirx_arith(builder, TIRX_MUL, index, strides.items[i]));
    }
    const tirx_node *start = tirx_make_call(builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(load->source), NULL);
    return advance(im, start, elements, tirx_as_tensor_type(load->source->type));
}

const tirx_node *im_older_address(importer *im, const graph_node *operand, const tirx_node *type)
{
    const graph *g = &im->graph;
    const graph_node *buffer = graph_is(operand, "ir.TensorLoad") ? graph_child(g, operand, "source") : NULL;
    const tirx_node *element = NULL;
    if (moves(im, buffer)) {
        tirx_nodes indices = im_list(im, graph_child(g, operand, "indices"));
        element = im_has_failed(im) ? NULL : tirx_make_load(&im->builder, im_slot(im, buffer)->node, indices);
    } else {
        element = im_translate(im, operand);
    }
    const tirx_tensor_load *load = buffer ? tirx_as_tensor_load(element) : NULL;
    tirx_nodes strides = load ? strides_of(im, graph_child(g, buffer, "ty")) : (tirx_nodes){0};
    const tirx_node *address = strides.count
                                   ? strided_address(im, load, strides)
                                   : tirx_make_call(&im->builder, TIRX_OP_ADDRESS_OF, TIRX_LIST(element), type);
    if (!load || !moves(im, buffer))
        return address;
    return advance(im, address, element_offset(im, buffer), tirx_as_tensor_type(load->source->type));
}
