/* Bringing each form of launch into one. */
#include "../call_graph.h"
#include "split.h"
#include "tirx/layout.h"
#include "tirx/private/operands.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tirx_builder *builder;
    sym_analyzer *analyzer;
    const tirx_region *region;
    const tirx_node *extents[2][3]; /* NULL until something gives them. */
    tirx_map inner, values;         /* The variables that the launch defines, and what is bound to them. */
    tirx_pool dynamic;              /* The Binds that allocate `shared.dyn`. */
    bool knows_inner, is_foreign;
} launch;

static bool note_bind(const tirx_node *node, void *data)
{
    launch *l = data;
    const tirx_bind *bind = tirx_as_bind(node);
    if (bind)
        tirx_map_put(&l->values, bind->var, bind->value);
    if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) &&
        tirx_find_memory_scope(tirx_as_tensor_type(bind->var->type)->scope)->is_dynamic)
        TIRX_PUSH(l->dynamic, node);
    return !node->type;
}

static const tirx_node *variable_on_host(tirx_site *site, const tirx_node *var)
{
    launch *l = site->data;
    const tirx_node *value = tirx_map_get(&l->values, var);
    if (value && value->effect == TIRX_PURE && tirx_is_a(var, TIRX_PRIM_VAR))
        return tirx_mutate(site, value);
    l->is_foreign |= tirx_map_get(&l->inner, var) != NULL;
    return var;
}

static const tirx_node *call_on_host(tirx_site *site, const tirx_node *node)
{
    launch *l = site->data;
    if (tirx_is_op(node, TIRX_OP_BLOCK_DIM) || tirx_is_op(node, TIRX_OP_GRID_DIM)) {
        int axis = tirx_as_string_imm(tirx_as_call(node)->args.items[0])->value[0] - 'x';
        const tirx_node *extent = l->extents[tirx_is_op(node, TIRX_OP_BLOCK_DIM)][axis];
        if (extent && extent->effect == TIRX_PURE)
            return tirx_convert(site->builder, tirx_dtype_of(node), extent);
    }
    l->is_foreign |= tirx_op_of(node) && tirx_op_of(node)->role == TIRX_ROLE_INDEX;
    return tirx_mutate_children(site, node);
}

/* `value`, which stands within the launch, as the host computes it beforehand. */
static const tirx_node *on_host(launch *l, const tirx_node *value, const char *what)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_VAR, variable_on_host}, {TIRX_CALL, call_on_host}, {0}};
    if (!l->knows_inner && !tirx_as_int_imm(value)) {
        lower_find_definitions(&l->region->base, &l->inner);
        l->knows_inner = true;
    }
    value = tirx_structural_mutate(l->builder, value, &(tirx_mutator){callbacks, .options.data = l});
    if (value && (l->is_foreign || value->effect == TIRX_CHANGES_STATE))
        return lower_refuse(l->builder, "%s must be known before the launch, but this is computed within it", what);
    return value;
}

static const tirx_node *bind_thread(tirx_site *site, const tirx_node *node)
{
    launch *l = site->data;
    tirx_builder *b = site->builder;
    const tirx_region *region = tirx_as_region(node);
    if (!tirx_is_op(node, TIRX_OP_LAUNCH_THREAD))
        return tirx_mutate_children(site, node);
    const char *name = tirx_as_string_imm(region->args.items[0])->value;
    const tirx_thread_tag *tag = tirx_find_thread_tag(name);
    if (!tag || tag->within == TIRX_SCOPE_CLUSTER)
        return lower_refuse(b, "the tag \"%s\" cannot be compiled; those that can are blockIdx and threadIdx", name);
    bool is_thread = tag->unit == TIRX_SCOPE_THREAD;
    const tirx_node **extent = &l->extents[is_thread][tag->dimension];
    const tirx_node *own = on_host(l, region->args.items[1], "the extent of a `launch_thread`");
    if (own && *extent && !tirx_same_tree(own, *extent) &&
        !sym_can_prove_equal(l->analyzer, own, *extent, SYM_BY_BOUNDS))
        return lower_refuse(b, "this extent of \"%s\" is not seen to be the one that the launch has", name);
    *extent = *extent ? *extent : own;
    const tirx_node *var = region->body_params.items[0];
    const tirx_node *index = tirx_make_call(b, is_thread ? TIRX_OP_THREAD_IDX : TIRX_OP_BLOCK_IDX,
                                            TIRX_LIST(tirx_make_string(b, strchr(name, '.') + 1)), NULL);
    const tirx_node *bind = tirx_make_bind(b, var, tirx_convert(b, tirx_dtype_of(var), index));
    const tirx_node *body = own ? tirx_mutate(site, region->body) : NULL;
    return body ? tirx_make_seq(b, TIRX_LIST(bind, body)) : NULL;
}

/* A `return` within a launch ends the thread, and its value goes nowhere. */
static const tirx_node *end_thread(tirx_site *site, const tirx_node *node)
{
    tirx_builder *b = site->builder;
    const tirx_node *end = tirx_make_evaluate(b, tirx_make_call(b, TIRX_OP_THREAD_RETURN, (tirx_nodes){0}, NULL));
    return tirx_make_seq(b, TIRX_LIST(tirx_make_evaluate(b, tirx_as_return(node)->value), end));
}

static const tirx_node *allocated_bytes(launch *l, const tirx_bind *allocation)
{
    tirx_builder *b = l->builder;
    const tirx_tensor_type *type = tirx_as_tensor_type(allocation->var->type);
    const tirx_node *elements = type->layout ? tirx_layout_storage(b, type->layout) : tirx_product(b, type->shape);
    if (!tirx_as_int_imm(elements))
        elements = tirx_convert(b, TIRX_DTYPE(INT, 64), elements);
    int bits = type->dtype.bits * type->dtype.lanes;
    const tirx_node *bytes = tirx_amount(b, TIRX_MUL, elements, tirx_make_index(b, bits % 8 ? bits : bits / 8));
    return on_host(l, bits % 8 ? tirx_ceildiv(b, bytes, tirx_make_index(b, 8)) : bytes, "the size of `shared.dyn`");
}

/* The launch value that is to be added, or NULL. */
static const tirx_node *missing_bytes(launch *l, const tirx_node *module, const tirx_region *region)
{
    tirx_builder *b = l->builder;
    tirx_node_map callees = {0};
    tirx_find_callees(module, region->body, &callees);
    TIRX_EACH (i, callees.entries) {
        const tirx_function *callee = tirx_as_function(callees.entries.items[i].key);
        tirx_pool inputs = {0};
        tirx_scalar_inputs(callee, &inputs);
        TIRX_EACH (k, inputs)
            tirx_map_put(&l->inner, inputs.items[k], callee);
        free((void *)inputs.items);
        lower_find_definitions(&callee->base, &l->inner);
        if (callee->body)
            tirx_walk(callee->body, note_bind, l);
    }
    tirx_node_map_free(&callees);
    const tirx_node *required = tirx_find_attr(region->attrs, "cuda.smem_required");
    const tirx_node *given =
        tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY) ? tirx_launch_field(region, "dynamic_smem_bytes") : NULL;
    tirx_wide have = 0, need = 0;
    if (tirx_int_value(given, &have) && tirx_int_value(required, &need) && have < need)
        return lower_refuse(b, "`dynamic_smem_bytes` is %lld, but the kernel's pool needs %lld", (long long)have,
                            (long long)need);
    if (l->dynamic.count)
        b->loc = l->dynamic.items[l->dynamic.count - 1]->loc;
    if (l->dynamic.count > 1)
        return lower_refuse(b, "a launch can have only one `shared.dyn` allocation; make the others views of it");
    if (given || required || !l->dynamic.count)
        return given ? NULL : required;
    return allocated_bytes(l, tirx_as_bind(l->dynamic.items[0]));
}

static const tirx_node *make_entry(launch *l, const tirx_region *region, const tirx_node *body, const tirx_node *bytes)
{
    tirx_builder *b = l->builder;
    tirx_pool names = {0}, values = {0}, attrs = {0};
    bool is_entry = tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY);
    const tirx_tuple *fields = tirx_as_tuple(tirx_find_attr(region->attrs, "cuda.launch_fields"));
    for (size_t i = 0; i < (is_entry ? region->args.count : 6); i++) {
        const tirx_node *value = is_entry ? region->args.items[i] : l->extents[i / 3][i % 3];
        TIRX_PUSH(names,
                  is_entry ? fields->fields.items[i] : tirx_make_string(b, tirx_extent_field(i >= 3, (int)(i % 3))));
        TIRX_PUSH(values, value ? value : tirx_make_index(b, 1));
    }
    if (bytes) {
        TIRX_PUSH(names, tirx_make_string(b, "dynamic_smem_bytes"));
        TIRX_PUSH(values, bytes);
    }
    TIRX_PUSH(attrs, tirx_make_attr(b, "cuda.launch_fields", tirx_make_tuple(b, lower_listed(names))));
    TIRX_EACH (i, region->attrs) {
        const char *name = tirx_as_attr(region->attrs.items[i])->name;
        if (strcmp(name, "cuda.launch_fields") != 0 && strcmp(name, "cuda.smem_required") != 0)
            TIRX_PUSH(attrs, region->attrs.items[i]);
    }
    const tirx_node *entry = TIRX_MAKE(b, REGION, region, .op = tirx_make_op(b, TIRX_OP_DEVICE_ENTRY),
                                       .attrs = lower_listed(attrs), .args = lower_listed(values), .body = body);
    free((void *)names.items);
    free((void *)values.items);
    free((void *)attrs.items);
    return entry;
}

const tirx_node *split_normalize_launch(sym_analyzer *analyzer, const tirx_node *module, const tirx_region *region)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_REGION, bind_thread}, {TIRX_RETURN, end_thread}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    launch l = {sym_analyzer_builder(analyzer), analyzer, .region = region};
    const tirx_node *loc = l.builder->loc;
    bool is_entry = tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY);
    for (size_t i = 0; is_entry && i < 6; i++)
        l.extents[i / 3][i % 3] = tirx_launch_field(region, tirx_extent_field(i >= 3, (int)(i % 3)));
    tirx_walk(region->body, note_bind, &l);
    const tirx_node *body = tirx_structural_mutate(l.builder, is_entry ? region->body : &region->base,
                                                   &(tirx_mutator){callbacks, .options.data = &l});
    const tirx_node *bytes = body ? missing_bytes(&l, module, region) : NULL;
    l.builder->loc = loc;
    const tirx_node *entry = l.builder->ctx->status ? NULL : make_entry(&l, region, body, bytes);
    tirx_map_free(&l.inner);
    tirx_map_free(&l.values);
    free((void *)l.dynamic.items);
    return entry;
}
