/* Calling either side with the source's inputs, and comparing what the caller gets back. */
#include "step.h"

#include "tirx/equal.h"
#include "tirx/private/query.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER_ALIGNMENT = 16 };

static const pv_root *input_root(const st_machine *m, const tirx_node *param)
{
    TIRX_EACH (i, m->inputs->roots)
        if (m->inputs->roots.items[i]->var == param)
            return m->inputs->roots.items[i];
    return NULL;
}

/* The prover's term for a float is not its bits, so floats and vectors get variables of their own. */
static st_value input_scalar(st_machine *m, const tirx_node *var)
{
    tirx_dtype dtype = tirx_dtype_of(var);
    TIRX_EACH (i, m->inputs->inputs)
        if (m->inputs->inputs.items[i].var == var && dtype.lanes == 1 && !tirx_dtype_is_float(dtype))
            return (st_value){.term = m->inputs->inputs.items[i].term};
    st_value value;
    sym_ref *lanes = st_lanes(m, dtype.lanes, &value);
    for (int lane = 0; lane < dtype.lanes; lane++)
        lanes[lane] = st_fresh(m, tirx_as_var(var)->name, dtype);
    return value;
}

/* Behind a raw pointer lies some number of bytes, of which BEFORE's accesses tell. */
static st_argument make_argument(st_machine *m, const tirx_node *param, size_t position)
{
    const pv_root *input = input_root(m, param);
    if (!input)
        return (st_argument){.value = input_scalar(m, param)};
    sym_int most = (sym_int)m->inputs->max_elements * input->element_bytes;
    st_argument argument = {.input = input, .version = st_version_new(m, true), .bytes = input->bytes};
    if (!argument.bytes)
        argument.bytes = sym_var(m->ctx, "bytes", 0, most);
    /* A swizzle rounds the storage up, past the limit on elements. */
    argument.most_bytes = sym_is_const(argument.bytes) || input->view->swizzle.length ? argument.bytes->high : most;
    argument.version->input = input;
    argument.version->param = position;
    return argument;
}

void st_make_arguments(st_machine *m)
{
    tirx_nodes params = tirx_as_function(m->inputs->function)->params;
    m->arguments = TIRX_ARENA_NEW(m->arena, st_argument, params.count);
    TIRX_EACH (i, params)
        m->arguments[i] = make_argument(m, params.items[i], i);
}

static void bind_symbol(st_machine *m, const tirx_node *expr, sym_ref term)
{
    if (expr->kind == TIRX_VAR && term && !st_value_of(m, expr))
        st_define(m, expr, (st_value){.term = term});
}

/* A symbol has the value that the source has in its place. */
static void bind_symbols(st_machine *m, const tirx_tensor_type *type, const pv_view *given)
{
    for (size_t axis = 0; given->rank == type->shape.count && axis < given->rank; axis++)
        bind_symbol(m, type->shape.items[axis], given->shape[axis]);
    const tirx_tile_layout *tile = type->layout ? tirx_layout_tile_of(type->layout) : NULL;
    for (size_t i = 0; tile && tile->shard.count == given->digit_count && i < given->digit_count; i++) {
        bind_symbol(m, tirx_as_layout_iter(tile->shard.items[i])->extent, given->extents[i]);
        bind_symbol(m, tirx_as_layout_iter(tile->shard.items[i])->stride, given->strides[i]);
    }
    if (tile && tile->offset.count)
        bind_symbol(m, tirx_as_attr(tile->offset.items[0])->value, given->offset);
}

/* A symbol that stands only within a larger expression goes by its name. Comparing the views checks that guess. */
static void bind_other_symbols(st_machine *m, const tirx_function *function)
{
    tirx_pool symbols = {0};
    tirx_scalar_inputs(function, &symbols);
    TIRX_EACH (i, symbols)
        TIRX_EACH (j, m->inputs->inputs) {
            const pv_input *input = &m->inputs->inputs.items[j];
            if (tirx_is_a(input->var, TIRX_INT_EXPR) &&
                strcmp(tirx_as_var(input->var)->name, tirx_as_var(symbols.items[i])->name) == 0)
                bind_symbol(m, symbols.items[i], input->term);
        }
    free((void *)symbols.items);
}

static bool is_same_view(st_machine *m, const pv_view *view, const pv_view *given)
{
    sym_ctx *ctx = m->ctx;
    if (view->rank != given->rank || view->digit_count != given->digit_count)
        return false;
    sym_ref same = sym_eq(ctx, view->offset, given->offset);
    for (size_t axis = 0; axis < view->rank; axis++)
        same = sym_and(ctx, same, sym_eq(ctx, view->shape[axis], given->shape[axis]));
    for (size_t i = 0; i < view->digit_count; i++)
        same = sym_and(ctx, same, sym_eq(ctx, view->extents[i], given->extents[i]),
                       sym_eq(ctx, view->strides[i], given->strides[i]));
    return st_proves(m, m->guard, same);
}

static void bind_storage(st_machine *m, const tirx_node *param, st_argument *argument)
{
    sym_ctx *ctx = m->ctx;
    const pv_root *input = argument->input;
    st_root *root = st_root_new(m, tirx_as_var(param)->name, param, argument->bytes, input->alignment);
    root->contents.version = argument->version;
    root->most_bytes = argument->most_bytes;
    root->is_null = input->is_null;
    root->is_visible = true;
    root->is_defined = true;
    root->is_there = sym_not(ctx, root->is_null);
    if (input->view->has_layout && input->bytes == pv_view_bytes(ctx, input->view))
        root->is_there = sym_and(ctx, root->is_there, st_has_storage(m, input->view));
    argument->roots[m->side] = root;
    if (m->side == EQ_AFTER)
        st_pair(argument->roots[EQ_BEFORE], root);
    st_value value = st_pointer_to(m, root, sym_const(ctx, 0));
    const tirx_tensor_type *type = tirx_as_tensor_type(param->type);
    if (type) {
        const tirx_function *function = m->frame->function;
        m->frame->function = NULL;
        value = st_view(m, param, value, type);
        m->frame->function = function;
        value.is_whole = value.view && pv_view_bytes(ctx, value.view) == root->bytes;
    }
    if ((type ? type->alignment : POINTER_ALIGNMENT) > input->alignment ||
        (value.view && input->view->shape[0] && !is_same_view(m, value.view, input->view)))
        st_fail(m, param, NULL, "could not prove that `%s` takes every tensor that the source does", root->name);
    st_define(m, param, value);
}

/* `function` with no body, and that one precondition. */
static const tirx_node *stating(tirx_builder *builder, const tirx_function *function, const tirx_node *precondition)
{
    tirx_function alone = {function->base, function->name, function->params, function->ret_type,
                           .preconditions = TIRX_LIST(precondition)};
    return tirx_keep(&builder->pool, tirx_node_new(TIRX_FUNCTION, &alone));
}

/* Whether `var` gets its value from the same place among the arguments of both. */
static bool is_bound_alike(const tirx_function *own, const tirx_function *other, const tirx_node *var)
{
    bool has_same_types = true;
    TIRX_EACH (i, own->params) {
        const tirx_node *param = own->params.items[i], *theirs = other->params.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(param->type), *like = tirx_as_tensor_type(theirs->type);
        if (param == var)
            return theirs == var;
        for (size_t axis = 0; type && like && axis < type->shape.count && axis < like->shape.count; axis++)
            if (type->shape.items[axis] == var && like->shape.items[axis] == var)
                return true;
        has_same_types &= !tirx_mentions(param->type, var) || tirx_same_tree(param->type, theirs->type);
    }
    return has_same_types;
}

typedef struct {
    const tirx_function *own, *other;
    bool holds;
} likeness;

static bool check_binding(const tirx_node *node, void *data)
{
    likeness *l = data;
    l->holds = l->holds && (node->kind != TIRX_VAR || is_bound_alike(l->own, l->other, node));
    return l->holds;
}

static bool means_the_same(const tirx_function *own, const tirx_function *other, const tirx_node *precondition)
{
    likeness l = {own, other, true};
    tirx_walk(precondition, check_binding, &l);
    return l.holds;
}

static bool is_also_stated(st_machine *m, const tirx_function *other, const tirx_node *precondition)
{
    const tirx_node *own = stating(m->builder, m->frame->function, precondition);
    TIRX_EACH (i, other->preconditions)
        if ((other->preconditions.items[i] == precondition &&
             means_the_same(m->frame->function, other, precondition)) ||
            tirx_structural_equal(stating(m->builder, other, other->preconditions.items[i]), own, false))
            return true;
    return false;
}

/* A call that breaks one of BEFORE's preconditions does not count. AFTER's must follow. */
static void check_preconditions(st_machine *m, const tirx_function *function)
{
    const tirx_function *before = tirx_as_function(m->programs[EQ_BEFORE].function);
    TIRX_EACH (i, function->preconditions) {
        const tirx_node *stated = function->preconditions.items[i];
        bool is_shared = m->side == EQ_AFTER && is_also_stated(m, before, stated);
        sym_ref holds = is_shared ? NULL : st_precondition(m, stated);
        if (holds)
            st_learn(m, holds, true);
        if (m->side == EQ_AFTER && !is_shared &&
            !(holds ? st_proves(m, m->guard, holds) : is_also_stated(m, tirx_as_function(m->inputs->function), stated)))
            st_fail(m, stated, NULL, "could not prove the precondition `%s`", tirx_as_precondition(stated)->text);
    }
}

void st_call_entry(st_machine *m)
{
    const tirx_function *function = tirx_as_function(m->programs[m->side].function);
    tirx_nodes given = tirx_as_function(m->inputs->function)->params;
    st_frame frame = {.function = function};
    m->guard = sym_bool(m->ctx, true);
    m->statement = &function->base;
    if (!function->body || function->params.count != given.count) {
        st_fail(m, &function->base, NULL, "`%s` has no body, or other parameters than the source", function->name);
        return;
    }
    st_open_frame(m, &frame, function->body);
    m->refused = st_flag_new(m, "a failed assert");
    TIRX_EACH (i, given) {
        const tirx_node *param = function->params.items[i];
        const st_argument *argument = &m->arguments[i];
        if (!tirx_dtype_equal(tirx_dtype_of(param), tirx_dtype_of(given.items[i])) ||
            (!argument->input && !tirx_as_prim_type(param->type)))
            st_fail(m, param, NULL, "a parameter of this type is not modelled");
        else if (!argument->input)
            st_define(m, param, argument->value);
    }
    for (size_t i = 0; !m->gap.reason && i < given.count; i++)
        if (m->arguments[i].input && tirx_as_tensor_type(function->params.items[i]->type))
            bind_symbols(m, tirx_as_tensor_type(function->params.items[i]->type), m->arguments[i].input->view);
    bind_other_symbols(m, function);
    for (size_t i = 0; !m->gap.reason && i < given.count; i++)
        if (m->arguments[i].input)
            bind_storage(m, function->params.items[i], &m->arguments[i]);
    check_preconditions(m, function);
    st_root *outputs[] = {m->refused, frame.result};
    for (size_t i = 0; i < TIRX_COUNT(outputs); i++) {
        if (m->side == EQ_BEFORE)
            m->outputs[i] = outputs[i];
        else if (!outputs[i] != !m->outputs[i] || (outputs[i] && outputs[i]->bytes != m->outputs[i]->bytes))
            st_fail(m, &function->base, NULL, "the functions return different types");
        else if (outputs[i])
            st_pair(m->outputs[i], outputs[i]);
    }
    st_execute(m, function->body);
    m->frame = NULL;
    tirx_map_free(&frame.values);
}

static void compare_root(st_machine *m, st_root *before)
{
    if (before && !m->gap.reason)
        st_agrees(m, before->partner, &(st_cut){before, before->contents, NULL}, true);
}

void st_compare_results(st_machine *m)
{
    TIRX_EACH (i, tirx_as_function(m->inputs->function)->params)
        compare_root(m, m->arguments[i].roots[EQ_BEFORE]);
    for (size_t i = 0; i < TIRX_COUNT(m->outputs); i++)
        compare_root(m, m->outputs[i]);
}
