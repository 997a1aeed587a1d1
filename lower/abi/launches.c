/* What host code asks of the CUDA driver, as calls of the runtime: launches, tensor maps and device memory. */
#include "draft.h"
#include "emit.h"

#include "tirx/layout.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

#define WORD TIRX_DTYPE(INT, 64)

typedef struct {
    const tirx_node *module;
    const char *arch;
    abi_uses uses;
    tirx_map drives; /* The functions that need the frame. */
    const tirx_node *frame;
    abi_block *before; /* The statements that the one at hand needs first, or NULL where none can stand. */
    bool found, allocates;
} lowering;

static bool is_kernel(const tirx_function *function)
{
    return function && tirx_find_attr(function->attrs, LOWER_KERNEL);
}

static const tirx_node *refuse(tirx_builder *b, const tirx_node *at, const char *what)
{
    tirx_fail(b->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(at->loc ? at : b->loc), "%s", what);
    return NULL;
}

static bool allocates_for_device(const lowering *l, const tirx_node *node)
{
    const tirx_bind *bind = tirx_as_bind(node);
    return bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) && abi_uses_of(&l->uses, bind->var) & ABI_ON_DEVICE;
}

static bool find_driving(const tirx_node *node, void *data)
{
    lowering *l = data;
    const tirx_function *callee = tirx_callee_of(l->module, node);
    l->found |= is_kernel(callee) || (callee && tirx_map_get(&l->drives, callee)) || allocates_for_device(l, node) ||
                tirx_is_op(node, TIRX_OP_ENCODE_MAP) || tirx_is_op(node, TIRX_OP_ALLOCATE_MAP);
    return !l->found && !tirx_is_launch(node);
}

static bool drives(lowering *l, const tirx_node *code)
{
    l->found = false;
    if (code)
        tirx_walk(code, find_driving, l);
    return l->found;
}

static const tirx_node *as_word(tirx_builder *b, const tirx_node *value)
{
    if (value && tirx_as_tensor_type(value->type))
        value = abi_address(b, value);
    if (value && tirx_as_ptr_type(value->type))
        return abi_reinterpret(b, tirx_make_prim_type(b, WORD), value);
    return tirx_convert(b, WORD, value);
}

static void store_word(abi_block *block, const tirx_node *array, size_t index, const tirx_node *value)
{
    tirx_builder *b = block->builder;
    abi_emit(block, tirx_store(b, array, TIRX_LIST(tirx_make_index(b, index)), as_word(b, value)));
}

/* The driver takes the address of each argument. That of a tensor map is the argument itself. */
static const tirx_node *place_argument(abi_block *block, const tirx_node *param, const tirx_node *value)
{
    tirx_builder *b = block->builder;
    if (abi_is_tensor_map(param))
        return value;
    bool is_scalar = tirx_as_prim_type(param->type);
    const tirx_node *cell =
        abi_array(block, tirx_as_var(param)->name, is_scalar ? tirx_dtype_of(param) : WORD, 1, RT_FRAME_ALIGNMENT);
    abi_emit(block, tirx_store(b, cell, TIRX_LIST(tirx_make_index(b, 0)), is_scalar ? value : as_word(b, value)));
    return abi_address(b, cell);
}

/* Returns the set of the fields that are given. */
static int store_fields(abi_block *block, const tirx_node *array, const tirx_region *entry, const tirx_function *kernel,
                        const tirx_node *const *values)
{
#define NAME(FIELD, name) name,
    static const char *const names[] = {RT_LAUNCH_FIELDS(NAME)};
#undef NAME
    tirx_builder *b = block->builder;
    tirx_nodes listed = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.launch_fields"))->fields;
    int given = 0;
    TIRX_EACH (i, listed) {
        const char *name = tirx_as_string_imm(listed.items[i]) ? tirx_as_string_imm(listed.items[i])->value : "";
        const tirx_node *value = entry->args.items[i];
        size_t field = 0, position = abi_position(kernel->params, value);
        while (field < TIRX_COUNT(names) && strcmp(names[field], name) != 0)
            field++;
        if (field == TIRX_COUNT(names)) {
            tirx_fail(b->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(b->loc), "the launch option `%s` is not supported",
                      name);
            break;
        }
        store_word(block, array, field, position < kernel->params.count ? values[position] : value);
        given |= 1 << field;
    }
    return given;
}

static size_t number_of(const lowering *l, const tirx_function *kernel)
{
    return abi_position(tirx_as_module(l->module)->functions, &kernel->base);
}

static const tirx_node *lower_launch(tirx_site *site, const tirx_call *call, const tirx_function *kernel)
{
    lowering *l = site->data;
    tirx_builder *b = site->builder;
    const tirx_int_imm *host_only = tirx_as_int_imm(tirx_find_attr(kernel->attrs, LOWER_KERNEL));
    tirx_nodes body = kernel->body ? tirx_as_seq(kernel->body)->seq : (tirx_nodes){0};
    if (!host_only || (uint64_t)host_only->value > call->args.count || call->args.count != kernel->params.count ||
        body.count != 1 || !tirx_is_op(body.items[0], TIRX_OP_DEVICE_ENTRY))
        return refuse(b, &call->base, "the function called here is marked as a kernel, but is not one launch");
    abi_block *block = l->before;
    size_t first = (size_t)host_only->value;
    const tirx_node **values = TIRX_ARENA_NEW(&l->uses.arena, const tirx_node *, call->args.count);
    TIRX_EACH (i, call->args) {
        const tirx_node *value = tirx_mutate(site, call->args.items[i]);
        if (!value)
            return NULL;
        values[i] = value->effect == TIRX_PURE ? value : abi_bind(block, "value", value);
    }
    const tirx_node *fields = abi_array(block, "launch", WORD, RT_LAUNCH_FIELD_COUNT, RT_FRAME_ALIGNMENT);
    const tirx_node *places = abi_array(block, "arguments", WORD, call->args.count - first, RT_FRAME_ALIGNMENT);
    int given = store_fields(block, fields, tirx_as_region(body.items[0]), kernel, values);
    for (size_t i = first; i < call->args.count; i++)
        store_word(block, places, i - first, place_argument(block, kernel->params.items[i], values[i]));
    abi_emit_checked(block, "tirx_rt_launch",
                     TIRX_LIST(l->frame, tirx_make_string(b, kernel->name), tirx_make_index(b, number_of(l, kernel)),
                               tirx_make_string(b, l->arch), abi_address(b, fields), tirx_make_index(b, given),
                               abi_address(b, places)));
    return tirx_make_index(b, 0);
}

static const tirx_node *lower_encoding(lowering *l, tirx_builder *b, const tirx_call *call)
{
#define NAME(MODE, name) name,
    static const char *const modes[] = {RT_MAP_MODES(NAME)};
#undef NAME
    const tirx_string_imm *name = tirx_as_string_imm(tirx_find_attr(call->attrs, "descriptor_dtype"));
    tirx_dtype dtype;
    if (!name || !tirx_dtype_parse(name->value, &dtype))
        return refuse(b, &call->base, "this tensor map has no `descriptor_dtype`");
    const tirx_node *map = call->args.items[0];
    const tirx_node *words =
        abi_array(l->before, "encoding", WORD, RT_MAP_MODE_COUNT + call->args.count - 2, RT_FRAME_ALIGNMENT);
    for (size_t i = 0; i < RT_MAP_MODE_COUNT; i++) {
        const tirx_node *mode = tirx_find_attr(call->attrs, modes[i]);
        store_word(l->before, words, i, mode ? mode : tirx_make_index(b, i == RT_MAP_FORCED_DTYPE ? -1 : 0));
    }
    for (size_t i = 2; i < call->args.count; i++)
        store_word(l->before, words, RT_MAP_MODE_COUNT + i - 2, call->args.items[i]);
    abi_emit_checked(l->before, "tirx_rt_encode_map",
                     TIRX_LIST(l->frame, tirx_make_string(b, tirx_as_var(map) ? tirx_as_var(map)->name : "map"), map,
                               call->args.items[1], tirx_make_index(b, rt_pack_dtype(dtype)), abi_address(b, words)));
    return tirx_make_index(b, 0);
}

static const tirx_node *pass_frame(lowering *l, tirx_builder *b, const tirx_node *node)
{
    tirx_call call = *tirx_as_call(node);
    const tirx_node **args = TIRX_ARENA_NEW(&l->uses.arena, const tirx_node *, call.args.count + 1);
    TIRX_EACH (i, call.args)
        args[i] = call.args.items[i];
    args[call.args.count] = l->frame;
    call.args = (tirx_nodes){args, call.args.count + 1};
    return tirx_make(b, TIRX_CALL, &call);
}

static bool becomes_statements(const lowering *l, const tirx_node *node)
{
    return is_kernel(tirx_callee_of(l->module, node)) || tirx_is_op(node, TIRX_OP_ENCODE_MAP) ||
           tirx_is_op(node, TIRX_OP_ALLOCATE_MAP);
}

static const tirx_node *lower_call(tirx_site *site, const tirx_node *node)
{
    lowering *l = site->data;
    const tirx_function *callee = tirx_callee_of(l->module, node);
    if (becomes_statements(l, node))
        return refuse(site->builder, node, "this must be a statement of its own, or be given a name");
    node = tirx_mutate_children(site, node);
    return node && callee && tirx_map_get(&l->drives, callee) ? pass_frame(l, site->builder, node) : node;
}

static const tirx_node *lower_value(tirx_site *site, const tirx_node *value)
{
    lowering *l = site->data;
    tirx_builder *b = site->builder;
    if (tirx_is_op(value, TIRX_OP_ALLOCATE_MAP)) {
        const tirx_node *bytes =
            abi_array(l->before, "map_bytes", TIRX_DTYPE(UINT, 8), RT_TENSOR_MAP_BYTES, RT_TENSOR_MAP_ALIGNMENT);
        return abi_reinterpret(b, value->type, abi_address(b, bytes));
    }
    if (!tirx_is_op(value, TIRX_OP_ENCODE_MAP))
        return lower_launch(site, tirx_as_call(value), tirx_callee_of(l->module, value));
    value = tirx_mutate_children(site, value);
    return value ? lower_encoding(l, b, tirx_as_call(value)) : NULL;
}

/* The cell's address tells the runtime when this allocation is made again, and the earlier one can go. */
static const tirx_node *allocate_on_device(lowering *l, tirx_builder *b, const tirx_bind *bind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    if (abi_check_one_side(b->ctx, &l->uses, bind->var))
        return NULL;
    if (strcmp(type->scope, "global") != 0)
        return refuse(b, &bind->base, "a kernel cannot reach this memory of the host: allocate it in scope \"global\"");
    l->allocates = true;
    const tirx_node *cell = abi_array(l->before, "allocation", WORD, 1, RT_FRAME_ALIGNMENT);
    const tirx_node *elements =
        type->layout ? as_word(b, tirx_layout_storage(b, type->layout)) : tirx_make_int(b, WORD, 1);
    for (size_t i = 0; !type->layout && i < type->shape.count; i++)
        elements = tirx_arith(b, TIRX_MUL, elements, as_word(b, type->shape.items[i]));
    abi_emit_checked(l->before, "tirx_rt_allocate",
                     TIRX_LIST(l->frame, tirx_make_string(b, tirx_as_var(bind->var)->name), abi_address(b, cell),
                               elements, tirx_make_index(b, tirx_dtype_bytes(type->dtype)),
                               tirx_make_int(b, WORD, type->alignment), tirx_make_index(b, !l->uses.names_stream)));
    const tirx_node *address = abi_reinterpret(b, tirx_make_ptr_type(b, type->dtype, "global"),
                                               tirx_make_load(b, cell, TIRX_LIST(tirx_make_index(b, 0))));
    return lower_view(b, address, &type->base);
}

static const tirx_node *lower_statement(tirx_site *site, const tirx_node *node)
{
    lowering *l = site->data;
    tirx_builder *b = site->builder;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_node *value = bind ? bind->value : tirx_as_evaluate(node)->value;
    if (!allocates_for_device(l, node) && !becomes_statements(l, value))
        return tirx_mutate_children(site, node);
    abi_block block = {.builder = b};
    l->before = &block;
    value = allocates_for_device(l, node) ? allocate_on_device(l, b, bind) : lower_value(site, value);
    l->before = NULL;
    if (bind)
        abi_emit(&block, tirx_make_bind(b, bind->var, value));
    return abi_finish(&block);
}

/* The stream and the raised error belong to the caller's thread. */
static const tirx_node *lower_loop(tirx_site *site, const tirx_node *node)
{
    bool must_be_serial = tirx_as_for(node)->kind == TIRX_FOR_PARALLEL && drives(site->data, node);
    node = tirx_mutate_children(site, node);
    if (!node || !must_be_serial)
        return node;
    tirx_for loop = *tirx_as_for(node);
    loop.kind = TIRX_FOR_SERIAL;
    return tirx_remake(site->builder, node, &loop);
}

static const tirx_node *lower_region(tirx_site *site, const tirx_node *node)
{
    return tirx_is_launch(node) ? node : tirx_mutate_children(site, node);
}

static const tirx_node *lower_function(lowering *l, tirx_builder *b, const tirx_node *node)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_CALL, lower_call}, {TIRX_BIND, lower_statement}, {TIRX_EVALUATE, lower_statement},
        {TIRX_FOR, lower_loop},  {TIRX_REGION, lower_region},  {0},
    };
    tirx_function function = *tirx_as_function(node);
    if (!tirx_map_get(&l->drives, node))
        return node;
    b->loc = node->loc;
    l->frame = tirx_make_var(b, "frame", abi_handle_type(b));
    tirx_pool params = {0};
    TIRX_EACH (i, function.params)
        TIRX_ARENA_PUSH(&l->uses.arena, params, function.params.items[i]);
    TIRX_ARENA_PUSH(&l->uses.arena, params, l->frame);
    function.params = lower_listed(params);
    function.body = tirx_structural_mutate(b, function.body, &(tirx_mutator){callbacks, .options.data = l});
    return function.body ? tirx_remake(b, node, &function) : NULL;
}

static bool find_allocation(const tirx_node *node, void *found)
{
    *(bool *)found |= tirx_is_op(node, TIRX_OP_ALLOC_TENSOR);
    return !tirx_is_launch(node);
}

/* The uses are needed only to place the host's allocations, and most modules have none. */
static void survey(lowering *l, tirx_nodes functions)
{
    tirx_pool roots = {0};
    bool allocates = false, has_kernels = false;
    TIRX_EACH (i, functions) {
        const tirx_function *function = tirx_as_function(functions.items[i]);
        has_kernels |= is_kernel(function);
        if (tirx_find_attr(function->attrs, LOWER_SYMBOL))
            TIRX_PUSH(roots, &function->base);
        tirx_walk(&function->base, find_allocation, &allocates);
    }
    if (allocates && has_kernels)
        abi_find_uses(&l->uses, lower_listed(roots), l->module);
    free((void *)roots.items);
    for (bool grows = true; grows;) {
        grows = false;
        TIRX_EACH (i, functions) {
            const tirx_function *function = tirx_as_function(functions.items[i]);
            if (tirx_map_get(&l->drives, function) || abi_runs_on_device(&l->uses, function) ||
                !drives(l, function->body))
                continue;
            tirx_map_put(&l->drives, function, function);
            grows = true;
        }
    }
}

const tirx_node *abi_call_driver(const tirx_pass_run *run, const tirx_node *module, bool *allocates)
{
    const tirx_string_imm *arch = tirx_as_string_imm(tirx_find_attr(run->context->config, LOWER_ARCH));
    lowering l = {.module = module, .arch = arch ? arch->value : LOWER_DEFAULT_ARCH};
    tirx_builder *b = run->builder;
    tirx_nodes given = tirx_as_module(module)->functions;
    tirx_pool functions = {0};
    survey(&l, given);
    for (size_t i = 0; !b->ctx->status && i < given.count; i++)
        TIRX_PUSH(functions, lower_function(&l, b, given.items[i]));
    const tirx_node *result = lower_take_module(b, module, &functions);
    *allocates = l.allocates;
    tirx_map_free(&l.drives);
    abi_free_uses(&l.uses);
    return result;
}
