/* What a kernel uses of the host's. Scalars and pointers become parameters. Views are made again inside, so that each
 * storage comes in through one pointer. Local tensors come in by value, element by element. */
#include "split.h"
#include "tirx/layout.h"
#include "tirx/private/operands.h"
#include "tirx/ptx.h"

#include <stdlib.h>
#include <string.h>

/* A kernel's parameters have 4 KiB in all. */
enum { MAX_COPIED_ELEMENTS = 256 };

typedef struct {
    const tirx_node *param, *arg;
    const tirx_node *source; /* The host's variable. */
} input;

typedef struct {
    tirx_builder *builder;
    const tirx_map *definitions;
    tirx_arena arena;
    tirx_stack stack;
    tirx_map known; /* The variables that the kernel defines, so far. */
    tirx_map *captured;
    tirx_map pointers; /* The parameter that holds the data of a tensor. */
    tirx_map copies;   /* The tensors and pointers that lead into a copy of a local tensor. */
    tirx_pool prelude;
    TIRX_VEC(input) inputs;
    bool may_alias;
} capture;

static const char *name_of(const tirx_node *var)
{
    return tirx_as_var(var)->name;
}

static const tirx_node *value_of(const capture *c, const tirx_node *var)
{
    const tirx_bind *bind = tirx_map_get(c->definitions, var);
    return bind ? bind->value : NULL;
}

static const tirx_node *add_input(capture *c, const tirx_node *source, const char *suffix, const tirx_node *arg)
{
    const char *name = tirx_arena_printf(&c->arena, "%s_%s", name_of(source), suffix ? suffix : "");
    const tirx_node *param = !suffix ? source : arg ? tirx_make_var(c->builder, name, arg->type) : NULL;
    TIRX_PUSH(c->inputs, (input){param, arg, source});
    if (param)
        tirx_map_put(&c->known, param, param);
    return param;
}

static bool is_made_again(const capture *c, const tirx_node *var)
{
    const tirx_node *value = value_of(c, var);
    return value && value->effect == TIRX_PURE &&
           (!tirx_is_a(var, TIRX_PRIM_VAR) || tirx_is_a(value, TIRX_ANY_CONSTANT));
}

static bool is_on_host_stack(const tirx_node *value)
{
    return tirx_is_op(value, TIRX_OP_ALLOCATE_MAP) ||
           (tirx_is_op(value, TIRX_OP_ALLOC_TENSOR) && strcmp(tirx_as_tensor_type(value->type)->scope, "global") != 0);
}

typedef struct {
    const capture *capture;
    tirx_node_map reached;
} trace;

static bool note_source(const tirx_node *node, void *data)
{
    trace *t = data;
    if (tirx_is_op(node, TIRX_OP_ADDRESS_OF))
        node = tirx_as_tensor_load(tirx_as_call(node)->args.items[0])->source;
    if (node->kind == TIRX_VAR && value_of(t->capture, node) && !tirx_is_a(node, TIRX_PRIM_VAR))
        tirx_node_map_put(&t->reached, value_of(t->capture, node), NULL);
    return node->kind != TIRX_TENSOR_LOAD;
}

/* A pointer that the host computes may lead anywhere that another does. */
static void check_computed(capture *c, const tirx_node *var)
{
    const tirx_node *value = value_of(c, var);
    if (!value || tirx_is_op(value, TIRX_OP_ALLOC_TENSOR) || tirx_is_op(value, TIRX_OP_ALLOCATE_MAP))
        return;
    c->may_alias = true;
    trace t = {.capture = c};
    tirx_node_map_put(&t.reached, value, NULL);
    TIRX_EACH (i, t.reached.entries) {
        if (is_on_host_stack(t.reached.entries.items[i].key))
            lower_refuse(c->builder, "`%s` leads into the host's own memory, which a kernel cannot reach",
                         name_of(var));
        tirx_walk(t.reached.entries.items[i].key, note_source, &t);
    }
    tirx_node_map_free(&t.reached);
}

static const tirx_node *pointer_to(capture *c, const tirx_node *tensor)
{
    if (!tirx_map_get(&c->pointers, tensor)) {
        const tirx_node *data = tirx_make_call(c->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(tensor), NULL);
        check_computed(c, tensor);
        tirx_map_put(&c->pointers, tensor, add_input(c, tensor, "ptr", data));
    }
    return tirx_map_get(&c->pointers, tensor);
}

static void capture_uses(capture *c, const tirx_node *root);

static void copy_local(capture *c, const tirx_node *tensor)
{
    tirx_builder *b = c->builder;
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    tirx_wide count = 0;
    if (strcmp(type->scope, "local") != 0) {
        lower_refuse(b, "`%s` is in %s memory, so it must be allocated within the launch", name_of(tensor),
                     type->scope);
        return;
    }
    if (type->layout || !tirx_int_value(tirx_product(b, type->shape), &count) || count > MAX_COPIED_ELEMENTS ||
        type->dtype.lanes > 1) {
        lower_refuse(b, "`%s` is local to the host, and a kernel can be given at most %d scalars of such a tensor",
                     name_of(tensor), MAX_COPIED_ELEMENTS);
        return;
    }
    tirx_map_put(&c->copies, tensor, tensor);
    TIRX_PUSH(c->prelude, tirx_map_get(c->definitions, tensor));
    const tirx_node **at = TIRX_ARENA_NEW(&c->arena, const tirx_node *, type->shape.count + 1);
    for (int i = 0; i < count; i++) {
        tirx_wide rest = i, extent = 1;
        for (size_t axis = type->shape.count; axis-- && tirx_int_value(type->shape.items[axis], &extent);
             rest /= extent)
            at[axis] = tirx_make_index(b, rest % extent);
        tirx_nodes indices = {at, type->shape.count};
        const char *suffix = count == 1 ? "value" : tirx_arena_printf(&c->arena, "%d", i);
        const tirx_node *param = add_input(c, tensor, suffix, tirx_make_load(b, tensor, indices));
        TIRX_PUSH(c->prelude, tirx_store(b, tensor, indices, param));
    }
}

static void capture_tensor(capture *c, const tirx_node *tensor)
{
    if (is_on_host_stack(value_of(c, tensor))) {
        copy_local(c, tensor);
        return;
    }
    if (!lower_is_flat(tirx_as_tensor_type(tensor->type))) {
        if (tensor->type->effect != TIRX_PURE)
            lower_refuse(c->builder, "the shape of `%s` reads memory, so it must be flattened first", name_of(tensor));
        capture_uses(c, tensor->type);
    }
    const tirx_node *view = lower_view(c->builder, pointer_to(c, tensor), tensor->type);
    TIRX_PUSH(c->prelude, tirx_make_bind(c->builder, tensor, view));
}

static const tirx_node *shuffle(tirx_builder *b, tirx_nodes vectors, int first, int count)
{
    tirx_pool indices = {0};
    for (int i = 0; i < count; i++)
        TIRX_PUSH(indices, tirx_make_index(b, first + i));
    const tirx_node *picked = tirx_make_shuffle(b, vectors, lower_listed(indices));
    free((void *)indices.items);
    return picked;
}

static void capture_lanes(capture *c, const tirx_node *vector)
{
    int lanes = tirx_dtype_of(vector).lanes;
    const tirx_node **params = TIRX_ARENA_NEW(&c->arena, const tirx_node *, lanes);
    for (int i = 0; i < lanes; i++)
        params[i] =
            add_input(c, vector, tirx_arena_printf(&c->arena, "%d", i), shuffle(c->builder, TIRX_LIST(vector), i, 1));
    TIRX_PUSH(c->prelude,
              tirx_make_bind(c->builder, vector, shuffle(c->builder, (tirx_nodes){params, lanes}, 0, lanes)));
}

static void capture_variable(capture *c, const tirx_node *var)
{
    tirx_map_put(&c->known, var, var);
    tirx_map_put(c->captured, var, var);
    if (is_made_again(c, var)) {
        capture_uses(c, value_of(c, var));
        TIRX_PUSH(c->prelude, tirx_map_get(c->definitions, var));
    } else if (tirx_as_tensor_type(var->type)) {
        capture_tensor(c, var);
    } else if (tirx_dtype_of(var).lanes > 1) {
        capture_lanes(c, var);
    } else if (tirx_as_ptr_type(var->type)) {
        /* A tensor map is a second way to its tensor. */
        c->may_alias |= tirx_as_tensor_map_type(tirx_as_ptr_type(var->type)->element_type) != NULL;
        check_computed(c, var);
        add_input(c, var, NULL, var);
    } else if (tirx_dtype_of(var).lanes == 1) {
        add_input(c, var, NULL, var);
    } else {
        lower_refuse(c->builder, "`%s` is neither a number, a pointer nor a tensor, so a kernel cannot be given it",
                     name_of(var));
    }
}

/* The host's tensor whose data `node` is, if a parameter can stand for that. */
static const tirx_node *root_addressed_by(const capture *c, const tirx_node *node)
{
    const tirx_node *tensor = tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR) ? tirx_as_call(node)->args.items[0] : NULL;
    if (!tensor || tirx_map_get(&c->pointers, tensor))
        return tensor;
    return tirx_map_get(&c->known, tensor) || is_made_again(c, tensor) || is_on_host_stack(value_of(c, tensor))
               ? NULL
               : tensor;
}

static bool is_flat_view(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_DECL_TENSOR) && lower_is_flat(tirx_as_tensor_type(node->type));
}

static bool note_use(const tirx_node *node, void *data)
{
    capture *c = data;
    lower_note_definitions(node, &c->known);
    if (root_addressed_by(c, node)) {
        pointer_to(c, root_addressed_by(c, node));
        return false;
    }
    if (node->kind == TIRX_VAR && !tirx_map_get(&c->known, node))
        capture_variable(c, node);
    /* The extent of a flat view places no element, so it is no use. */
    if (is_flat_view(node))
        capture_uses(c, tirx_as_call(node)->args.items[0]);
    else if (tirx_as_call(node) && tirx_as_tensor_type(node->type))
        capture_uses(c, node->type);
    return !c->builder->ctx->status && !is_flat_view(node);
}

typedef struct {
    capture *capture;
    const tirx_node *root;
} deep_capture;

static void capture_deep(void *data)
{
    capture_uses(((deep_capture *)data)->capture, ((deep_capture *)data)->root);
}

static void capture_uses(capture *c, const tirx_node *root)
{
    if (tirx_stack_is_low(&c->stack)) {
        tirx_stack_extend(&c->stack, capture_deep, &(deep_capture){c, root});
        return;
    }
    tirx_walk(root, note_use, c);
}

static bool is_copy(const capture *c, const tirx_node *node)
{
    return tirx_map_get(&c->copies, tirx_without_views(node)) != NULL;
}

/* Any element may be a destination of an instruction that is not in the table. */
static bool may_write_operand(const tirx_ptx *instruction, size_t index)
{
    tirx_ptx_match match;
    if (!tirx_as_tensor_load(instruction->operands.items[index]))
        return false;
    size_t position = 0;
    for (; tirx_ptx_has(&instruction->sunk, position) || index--; position++)
        ;
    return !tirx_ptx_find(instruction, &match) || tirx_ptx_operand_at(&match, position)->use == TIRX_PTX_DESTINATION;
}

static bool may_write_copy(const capture *c, const tirx_node *node)
{
    tirx_ptx instruction;
    if (tirx_is_op(node, TIRX_OP_ADDRESS_OF))
        return is_copy(c, tirx_as_tensor_load(tirx_as_call(node)->args.items[0])->source);
    if (!tirx_ptx_of(node, &instruction))
        return false;
    TIRX_EACH (i, instruction.operands) {
        const tirx_tensor_load *load = tirx_as_tensor_load(instruction.operands.items[i]);
        if (load && is_copy(c, load->source) && may_write_operand(&instruction, i))
            return true;
    }
    return false;
}

static bool is_no_copy(const tirx_node *child, void *data)
{
    return !is_copy(data, child);
}

/* The host would not see a change to a copy, so it may only be viewed and read. */
static bool check_copies(const tirx_node *node, void *data)
{
    capture *c = data;
    const tirx_bind *bind = tirx_as_bind(node);
    if (bind && is_copy(c, bind->value))
        tirx_map_put(&c->copies, bind->var, bind->var);
    if (bind && is_copy(c, bind->var))
        return false;
    if (node->kind == TIRX_TENSOR_LOAD || (tirx_each_child(node, is_no_copy, c) && !may_write_copy(c, node)))
        return true;
    c->builder->loc = node->loc ? node->loc : c->builder->loc;
    lower_refuse(c->builder, "a kernel can only read a tensor that is local to the host, and cannot take its address; "
                             "allocate it within the launch");
    return false;
}

static bool find_unknown(const tirx_node *node, void *data)
{
    trace *t = data;
    if (node->kind == TIRX_VAR && !tirx_map_get(&t->capture->known, node))
        tirx_node_map_put(&t->reached, node, NULL);
    return true;
}

static bool is_computable(const capture *c, const tirx_node *extent)
{
    trace t = {.capture = c};
    tirx_walk(extent, find_unknown, &t);
    bool is_known = !t.reached.entries.count && extent->effect == TIRX_PURE;
    tirx_node_map_free(&t.reached);
    return is_known;
}

static const tirx_node *use_parameters(tirx_site *site, const tirx_node *node)
{
    const capture *c = site->data;
    tirx_builder *b = site->builder;
    const tirx_node *pointer = tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR)
                                   ? tirx_map_get(&c->pointers, tirx_as_call(node)->args.items[0])
                                   : NULL;
    if (pointer)
        return tirx_same_tree(pointer->type, node->type)
                   ? pointer
                   : tirx_make_call(b, TIRX_OP_REINTERPRET, TIRX_LIST(pointer), node->type);
    const tirx_tensor_type *type = tirx_as_tensor_type(node->type);
    if (!is_flat_view(node) || is_computable(c, type->shape.items[0]))
        return tirx_mutate_children(site, node);
    return lower_view(b, tirx_mutate(site, tirx_as_call(node)->args.items[0]),
                      lower_flat_type(b, type, lower_unbounded(b, type->shape.items[0])));
}

/* In the order of the host's own parameters, and then of first use. */
static void list_inputs(const capture *c, const tirx_function *host, split_signature *signature)
{
    tirx_map listed = {0};
    for (size_t k = 0; k <= host->params.count; k++) {
        TIRX_EACH (i, c->inputs) {
            const input *next = &c->inputs.items[i];
            if (tirx_map_get(&listed, next) || (k < host->params.count && next->source != host->params.items[k]))
                continue;
            tirx_map_put(&listed, next, next);
            TIRX_PUSH(signature->params, next->param);
            TIRX_PUSH(signature->args, next->arg);
        }
    }
    tirx_map_free(&listed);
    signature->may_alias |= c->may_alias;
}

const tirx_node *split_capture(tirx_builder *builder, const tirx_function *host, const tirx_map *definitions,
                               const tirx_node *body, split_signature *signature)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_CALL, use_parameters}, {0}};
    capture c = {builder, definitions, .captured = &signature->captured};
    capture_uses(&c, body);
    for (size_t i = 0; c.copies.count && !builder->ctx->status && i < c.prelude.count; i++)
        if (tirx_as_bind(c.prelude.items[i]))
            tirx_walk(c.prelude.items[i], check_copies, &c);
    if (c.copies.count)
        tirx_walk(body, check_copies, &c);
    TIRX_PUSH(c.prelude, body);
    body = lower_take_seq(builder, &c.prelude);
    body = tirx_structural_mutate(builder, body, &(tirx_mutator){callbacks, .options.data = &c});
    list_inputs(&c, host, signature);
    tirx_map_free(&c.known);
    tirx_map_free(&c.pointers);
    tirx_map_free(&c.copies);
    tirx_arena_free(&c.arena);
    free(c.inputs.items);
    return body;
}
