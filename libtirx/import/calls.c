/* Calls. An operator is found by its name, which in the older dialect may first have to change. */
#include "../script/vocabulary.h"
#include "importer.h"

#define PTX_PREFIX "tirx.ptx."

/* Prefixes of older names. */
static const struct {
    const char *theirs, *ours;
} renamed[] = {
    {"tirx.tvm_warp_", "tirx.gpu_warp_"},
    {"tirx.tvm_storage_sync", "tirx.gpu_storage_sync"},
    {"tirx.thread_return", "tirx.gpu_thread_return"},
    {"tirx.tvm_", "tirx."},
    {"tirx.", "prim."},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const tirx_op_info *find_operator(importer *im, const char *name)
{
    const tirx_op_info *op = tirx_op_find(name);
    for (size_t i = 0; !op && im->is_older && i < TIRX_COUNT(renamed); i++)
        if (starts_with(name, renamed[i].theirs))
            op = tirx_op_find(
                tirx_arena_printf(&im->graph.arena, "%s%s", renamed[i].ours, name + strlen(renamed[i].theirs)));
    /* Upstream has neither of these, so the same name would be a coincidence. */
    return op && (op->id == TIRX_OP_PTX || op->id == TIRX_OP_ARBITRARY) ? NULL : op;
}

/* How many of an older call's arguments mean something. */
static size_t older_argument_count(tirx_op_id id, size_t count)
{
    size_t kept = id == TIRX_OP_STORAGE_SYNC ? 1 : id == TIRX_OP_PTR_BYTE_OFFSET ? 2 : count;
    return kept < count ? kept : count;
}

static tirx_nodes arguments(importer *im, const tirx_op_info *op, const graph_node *args)
{
    size_t count = graph_count(&im->graph, args);
    tirx_pool made = {0};
    for (size_t i = 0; i < (im->is_older ? older_argument_count(op->id, count) : count); i++) {
        const tirx_node *arg = im_translate(im, graph_item(&im->graph, args, i));
        if (op->id == TIRX_OP_CTA_REDUCE && tirx_is_a(arg, TIRX_TENSOR_VAR))
            arg = tirx_make_call(&im->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(arg), NULL);
        IM_PUSH(im, made, arg);
    }
    return im_nodes(made);
}

/* Fills the operator and the arguments. */
static bool call_operator(importer *im, const char *name, const graph_node *args, tirx_call *made)
{
    const tirx_op_info *op = find_operator(im, name);
    if (!op)
        return im_refuse(im, "%s", "");
    made->op = TIRX_MAKE(&im->builder, OP, op, .info = op,
                         .base.type = TIRX_MAKE(&im->builder, MISSING_TYPE, missing_type, .base = {0}));
    made->args = arguments(im, op, args);
    return true;
}

/* The threads that share a tile operation. */
static const tirx_node *scope_attribute(importer *im, const graph_node *attrs)
{
    const graph_node *scope = im_has_only(im, attrs, "scope") ? graph_child(&im->graph, attrs, "scope") : NULL;
    if (!graph_is(scope, "tirx.ThreadScope"))
        return im_refuse(im, "its scope is no group of threads");
    return tirx_make_attr(&im->builder, "scope", tirx_make_string(&im->builder, graph_text(&im->graph, scope)));
}

/* Both dialects have the encoder of tensor maps as an operator, and as a packed function. */
static const tirx_node *typed_encoding(importer *im, const graph_node *args, const graph_node *attrs)
{
    const datum *dtype = graph_field(attrs, "descriptor_dtype");
    if (!im_has_only(im, attrs, "descriptor_dtype rank interleave swizzle l2_promotion oob_fill force_cu_dtype") ||
        !dtype || dtype->kind != DATUM_TEXT)
        return im_refuse(im, "it lacks its dtype");
    int64_t options[RD_ENCODING_OPTIONS];
    for (size_t i = 0; i < RD_ENCODING_OPTIONS; i++)
        options[i] = graph_integer(&im->graph, attrs, rd_encoding_options[i].name);
    tirx_nodes operands = im_list(im, args);
    return im_has_failed(im) ? NULL : rd_make_encoding(&im->builder, operands, dtype->text, options);
}

static const tirx_node *packed_encoding(importer *im, const graph_node *args)
{
    tirx_nodes operands = im_list(im, args);
    const tirx_node *call = im_has_failed(im) ? NULL : rd_unpack_encoding(&im->builder, operands);
    return call ? call : im_refuse(im, "%s", "");
}

/* The older dialect has the attributes as arguments, with two unused addresses after the types of the scales. */
static const tirx_node *instruction_descriptor(importer *im, tirx_op_id id, const graph_node *args,
                                               const graph_node *attrs)
{
    enum { AFTER_SCALES = 6 };
    const tirx_node *values[RD_DESCRIPTOR_FIELDS];
    tirx_nodes operands = im_list(im, args);
    size_t count = 0, next = 1;
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(id, field)); count++) {
        next += !attrs && id == TIRX_OP_ENCODE_SCALED_PRODUCT && next == AFTER_SCALES ? 2 : 0;
        if (!attrs)
            values[count] = next++ < operands.count ? operands.items[next - 1] : NULL;
        else if (field->holds == RD_NAME)
            values[count] = im_field(im, attrs, field->name);
        else
            values[count] = tirx_make_index(&im->builder, graph_integer(&im->graph, attrs, field->name));
    }
    bool fits = !im_has_failed(im) && next == operands.count && (!attrs || attrs->data.count == count);
    const tirx_node *call = fits ? rd_make_descriptor(&im->builder, id, operands.items[0], values) : NULL;
    return call ? call : im_refuse(im, "its types and its shape are not the usual constants");
}

/* A variable stands for a tensor map that is passed by value there, and here it is that map's address. */
static const tirx_node *address(importer *im, const graph_node *operand, const tirx_node *type)
{
    if (im->is_older && graph_is(operand, "ir.TensorLoad"))
        return im_older_address(im, operand, type);
    const tirx_node *element = im_translate(im, operand);
    const tirx_ptr_type *pointer = tirx_as_var(element) ? tirx_as_ptr_type(element->type) : NULL;
    if (pointer && tirx_as_tensor_map_type(pointer->element_type))
        return tirx_make_call(&im->builder, TIRX_OP_REINTERPRET, TIRX_LIST(element), type);
    return im->is_older ? im_older_address(im, operand, type)
                        : tirx_make_call(&im->builder, TIRX_OP_ADDRESS_OF, TIRX_LIST(element), type);
}

/* `T.atomic_add` means what `T.cuda.atomic_add` does, but has a type only if its author gave one. */
static const tirx_node *atomic_sum(importer *im, const graph_node *args, const tirx_node *type)
{
    tirx_nodes operands = im_list(im, args);
    if (im_has_failed(im))
        return NULL;
    return tirx_make_call(&im->builder, TIRX_OP_ATOMIC_ADD, operands, tirx_as_prim_type(type) ? type : NULL);
}

bool im_wait_until(importer *im, const graph_node *stmt, tirx_pool *out)
{
    const graph *g = &im->graph;
    const graph_node *call = im_kind(im, stmt) == TIRX_EVALUATE ? graph_optional(g, stmt, "value") : NULL;
    const graph_node *op = graph_is(call, "ir.Call") ? graph_optional(g, call, "op") : NULL;
    if (!graph_is(op, "ir.Op") || !is_same(graph_text(g, op), "tirx.cuda.wait_until"))
        return false;
    tirx_nodes args = im_list(im, graph_child(g, call, "args"));
    const tirx_seq *stmts = im_has_failed(im) ? NULL : tirx_as_seq(rd_make_wait(&im->builder, args));
    if (!stmts)
        im_refuse(im, "it is a `wait_until` with unusual arguments");
    for (size_t i = 0; stmts && i < stmts->seq.count; i++)
        IM_PUSH(im, *out, stmts->seq.items[i]);
    return true;
}

const tirx_node *im_call(importer *im, const graph_node *call)
{
    const graph *g = &im->graph;
    const graph_node *op = graph_child(g, call, "op"), *args = graph_child(g, call, "args");
    const graph_node *attrs = graph_optional(g, call, "attrs");
    const char *name = graph_is(op, "ir.Op") ? graph_text(g, op) : NULL;
    if (!im_has_only(im, call, "loc span ty op args attrs ty_args"))
        return NULL;
    if (name && attrs && rd_is_listed("tirx.tensormap_encode_tiled tirx.cuda.tensormap_encode_tiled", name))
        return typed_encoding(im, args, attrs);
    if (name && !attrs && rd_is_listed("tirx.tvm_call_packed tirx.call_packed", name))
        return packed_encoding(im, args);
    if (name && is_same(name, "tirx.call_ffi_kernel") && graph_is(attrs, "tirx.CallFFIKernelAttr"))
        return im_kernel_call(im, args, attrs);
    for (tirx_op_id id = TIRX_OP_ENCODE_PRODUCT; name && id <= TIRX_OP_ENCODE_SCALED_PRODUCT; id++)
        if (is_same(name, tirx_op_builtin(id)->name))
            return instruction_descriptor(im, id, args, attrs);
    bool is_instruction = name && starts_with(name, PTX_PREFIX) && !is_same(name, PTX_PREFIX "addr");
    bool has_scope = graph_is(attrs, "tirx.tensor.ScopeAttrs");
    if (attrs && (is_instruction || !(has_scope || graph_is(attrs, "ir.DictAttrs"))))
        return im_refuse(im, "its attributes are a `%s`", attrs->type);
    if (is_instruction)
        return im_ptx(im, name + strlen(PTX_PREFIX), args);
    tirx_call made = {.base.type = im_field(im, call, "ty")};
    if (im->is_older && name && is_same(name, "tirx.buffer_data"))
        return im_buffer_data(im, graph_item(g, args, 0), made.base.type);
    if (name && is_same(name, "tirx.address_of") && graph_count(g, args) == 1)
        return address(im, graph_item(g, args, 0), made.base.type);
    if (name && is_same(name, "tirx.cuda.decl_tmem") && graph_count(g, args) == 1) {
        const tirx_node *view = rd_make_columns(&im->builder, im_translate(im, graph_item(g, args, 0)), made.base.type);
        return view ? view : im_refuse(im, "%s", "");
    }
    if (name && is_same(name, "tirx.atomic_add") && !attrs)
        return atomic_sum(im, args, made.base.type);
    if (!name) {
        made.op = graph_is(op, "ir.GlobalVar") ? im_translate(im, op) : im_refuse(im, "it calls a value");
        made.args = im_list(im, args);
    } else {
        im->takes_lambda = is_same(name, tirx_op_builtin(TIRX_OP_TILE_EWISE)->name);
        bool is_known = call_operator(im, name, args, &made);
        im->takes_lambda = false;
        if (!is_known)
            return NULL;
    }
    const tirx_node *scope = has_scope ? scope_attribute(im, attrs) : NULL;
    made.attrs = has_scope ? (tirx_nodes){&scope, 1} : im_attrs(im, attrs);
    made.ty_args = im_list(im, graph_optional(g, call, "ty_args"));
    return im_has_failed(im) ? NULL : tirx_make(&im->builder, TIRX_CALL, &made);
}
