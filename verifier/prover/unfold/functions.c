/* Calls of functions. The callee is compiled in place, as a loop of one round that a `return` breaks out of. */
#include "unfolder.h"

#include "tirx/reflect.h"
#include "verifier/input_options.h"

#include <stdlib.h>

typedef struct uf_callee {
    const struct uf_callee *caller;
    const tirx_function *function;
    uf_slot *result; /* NULL if it returns nothing. */
    size_t loops;    /* Those around the call. */
} callee;

typedef struct {
    uf_compiler *c;
    const tirx_function *function;
    tirx_map symbols; /* Of its shapes. */
    bool shares;
} naming;

static bool claim_name(const tirx_node *node, void *data)
{
    naming *n = data;
    if (node->kind != TIRX_VAR || tirx_map_get(&n->symbols, node))
        return true;
    const tirx_function *owner = tirx_map_get(&n->c->owners, node);
    n->shares |= owner && owner != n->function;
    tirx_map_put(&n->c->owners, node, n->function);
    return true;
}

/* A name has one slot, so functions may have only the symbols of their shapes in common. */
static bool shares_names(uf_compiler *c, const tirx_function *function)
{
    if (tirx_map_get(&c->owners, function))
        return false;
    tirx_map_put(&c->owners, function, function);
    naming n = {.c = c, .function = function};
    tirx_pool scalars = {0};
    tirx_scalar_inputs(function, &scalars);
    TIRX_EACH (i, scalars)
        tirx_map_put(&n.symbols, scalars.items[i], function);
    TIRX_EACH (i, function->params)
        tirx_map_put(&n.symbols, function->params.items[i], NULL);
    tirx_walk(&function->base, claim_name, &n);
    free((void *)scalars.items);
    tirx_map_free(&n.symbols);
    return n.shares;
}

static const char *refusal_of(uf_compiler *c, const tirx_call *call, const tirx_function *function)
{
    if (!function || !function->body || function->params.count != call->args.count)
        return "the function called here is not known";
    for (const callee *outer = c->callee; outer; outer = outer->caller)
        if (outer->function == function)
            return "recursion is not modelled in a kernel of this kind";
    if (shares_names(c, c->m->frame->function) || shares_names(c, function))
        return "a callee with the variables of another function is not modelled in a kernel of this kind";
    TIRX_EACH (i, function->preconditions)
        if (pv_is_arithmetic(tirx_as_precondition(function->preconditions.items[i])->condition))
            return "a callee's precondition on scalars is not modelled in a kernel of this kind";
    if (tirx_as_ptr_type(call->base.type) || tirx_as_tensor_type(call->base.type))
        return "a callee that returns a pointer is not modelled in a kernel of this kind";
    return c->passive ? "CUDA may skip or repeat this operand, and it calls a function: bind it first" : NULL;
}

/* A symbol that another function has too must mean the same in both. */
static bool may_mean(const uf_compiler *c, const tirx_node *symbol, sym_ref extent)
{
    const pv_value *of_host = tirx_map_get(&c->m->values, symbol);
    const uf_slot *slot = tirx_map_get(&c->slots, symbol);
    return (!of_host || of_host->term == extent) &&
           (!slot || (slot->is_constant && slot->constant.term->at[0] == extent));
}

static void bind_shape_symbols(uf_compiler *c, const tirx_tensor_type *type, const pv_view *given, tirx_map *bound)
{
    for (size_t axis = 0; given && given->rank == type->shape.count && axis < given->rank; axis++) {
        const tirx_node *symbol = type->shape.items[axis];
        if (symbol->kind != TIRX_VAR || tirx_map_get(bound, symbol) || !may_mean(c, symbol, given->shape[axis]))
            continue;
        tirx_map_put(bound, symbol, symbol);
        tirx_map_put(&c->slots, symbol, uf_constant_slot(c, tirx_dtype_of(symbol), given->shape[axis]));
    }
}

static bool bind_arguments(uf_compiler *c, const tirx_call *call, const tirx_function *function, uf_slot **arguments)
{
    tirx_map bound = {0};
    tirx_pool scalars = {0};
    bool fits = true;
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        const tirx_prim_type *scalar = tirx_as_prim_type(param->type);
        fits &= scalar ? !arguments[i]->storage && tirx_dtype_equal(scalar->dtype, arguments[i]->dtype)
                       : arguments[i]->storage != NULL;
        tirx_map_put(&bound, param, param);
        tirx_map_put(&c->slots, param, arguments[i]);
    }
    TIRX_EACH (i, function->params)
        if (tirx_as_tensor_type(function->params.items[i]->type))
            bind_shape_symbols(c, tirx_as_tensor_type(function->params.items[i]->type), arguments[i]->view, &bound);
    tirx_scalar_inputs(function, &scalars);
    TIRX_EACH (i, scalars)
        fits &= tirx_map_get(&bound, scalars.items[i]) != NULL;
    for (size_t i = 0; fits && i < function->params.count; i++) {
        const tirx_tensor_type *type = tirx_as_tensor_type(function->params.items[i]->type);
        if (type)
            tirx_map_put(&c->slots, function->params.items[i], uf_compile_view(c, &call->base, arguments[i], type));
    }
    free((void *)scalars.items);
    tirx_map_free(&bound);
    return fits;
}

uf_slot *uf_compile_call(uf_compiler *c, const tirx_call *call)
{
    const tirx_function *function = tirx_callee_of(c->m->model->module, &call->base);
    const char *refusal = refusal_of(c, call, function);
    if (refusal)
        return uf_refuse_operand(c, &call->base, refusal);
    uf_slot **arguments = TIRX_ARENA_NEW(c->m->arena, uf_slot *, call->args.count);
    TIRX_EACH (i, call->args)
        arguments[i] = uf_compile_value(c, call->args.items[i]);
    if (c->m->model->unsupported || !bind_arguments(c, call, function, arguments))
        return uf_refuse_operand(c, &call->base, "these arguments are not modelled in a kernel of this kind");
    /* A lane that falls off the end returns nothing in particular. */
    uf_slot *result = uf_start_merging(c, &call->base, c->u->all);
    const callee *caller = c->callee;
    c->callee = &(callee){caller, function, result->dtype.bits ? result : NULL, c->loops};
    uf_compile_once(c, &call->base, function->body);
    c->callee = caller;
    return result;
}

bool uf_is_in_own_loop(const uf_compiler *c)
{
    return c->loops > (c->callee ? c->callee->loops : 0);
}

void uf_compile_return(uf_compiler *c, const tirx_return *statement)
{
    uf_slot *result = c->callee->result;
    if (uf_is_in_own_loop(c))
        uf_refuse_operand(c, NULL, "a `return` from a callee's loop is not modelled in a kernel of this kind");
    else if (result && !tirx_dtype_equal(result->dtype, tirx_dtype_of(statement->value)))
        uf_refuse_operand(c, NULL, "this value does not have the type that its function returns");
    else if (result)
        uf_merge(c, result, statement->value);
    else if (statement->value)
        uf_compile_value(c, statement->value);
    uf_emit(c, uf_instruction_new(c, UF_BREAK, &statement->base));
}
