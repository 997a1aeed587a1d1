/* The `narrow-indices` pass: int64 arithmetic whose operands and result are shown to fit int32 is done in that.
 *
 * Each operation is rewritten after its operands, to an int32 one within a cast to int64. Its user takes the cast off
 * again if it can be narrowed too, and so does an index. */
#include "element_limit.h"
#include "query.h"
#include "rebuild.h"
#include "sym/analyzer.h"

#define NARROW TIRX_DTYPE(INT, 32)
#define WIDE TIRX_DTYPE(INT, 64)

enum { LARGEST_QUESTION = 256 }; /* In nodes. It keeps the time linear on long sums. */

typedef struct {
    sym_analyzer *analyzer;
    tirx_map widened; /* From a variable that became an int32 to the cast of that. */
} narrower;

static bool is_wide(const tirx_node *node)
{
    return tirx_dtype_equal(tirx_dtype_of(node), WIDE);
}

static bool lies_within(tirx_site *site, const tirx_node *value, tirx_wide low, tirx_wide high)
{
    sym_analyzer *analyzer = ((narrower *)site->data)->analyzer;
    if (!value || value->effect == TIRX_CHANGES_STATE || !lower_is_small(value, LARGEST_QUESTION))
        return false;
    sym_analyzer_sync(analyzer, site->constraints);
    sym_bounds bounds = sym_const_bounds(analyzer, value);
    const tirx_node *least = tirx_make_int(site->builder, WIDE, low), *most = tirx_make_int(site->builder, WIDE, high);
    return (bounds.high <= high || !(sym_try_compare(analyzer, value, most, SYM_BY_BOUNDS) & SYM_MAY_BE_GREATER)) &&
           (bounds.low >= low || !(sym_try_compare(analyzer, value, least, SYM_BY_BOUNDS) & SYM_MAY_BE_LESS));
}

static bool fits(tirx_site *site, const tirx_node *value)
{
    return lies_within(site, value, INT32_MIN, INT32_MAX);
}

/* The int32 that `value` only widens, or NULL. */
static const tirx_node *unwidened(tirx_builder *builder, const tirx_node *value)
{
    const tirx_node *inner = is_wide(value) && tirx_as_cast(value) ? tirx_as_cast(value)->value : NULL;
    tirx_dtype dtype = tirx_dtype_of(inner);
    bool is_narrow = tirx_dtype_is_integer(dtype) && (dtype.bits < 32 || tirx_dtype_equal(dtype, NARROW));
    return is_narrow ? tirx_convert(builder, NARROW, inner) : NULL;
}

/* An int32 with the value of the rewritten `operand`, or NULL. */
static const tirx_node *narrowed(tirx_site *site, const tirx_node *operand)
{
    const tirx_node *inner = unwidened(site->builder, operand);
    const tirx_int_imm *literal = tirx_as_int_imm(operand);
    if (inner)
        return inner;
    bool does_fit = literal ? tirx_int_fits(NARROW, literal->value) : operand->kind == TIRX_VAR && fits(site, operand);
    return does_fit ? tirx_convert(site->builder, NARROW, operand) : NULL;
}

static bool stays_narrow(tirx_site *site, const tirx_binary *operation)
{
    switch (operation->base.kind) {
    case TIRX_ADD:
    case TIRX_SUB:
    case TIRX_MUL:
        return fits(site, &operation->base);
    case TIRX_DIV:
    case TIRX_MOD:
    case TIRX_FLOOR_DIV:
    case TIRX_FLOOR_MOD: /* The lowest number over -1 overflows. */
        return lies_within(site, operation->b, 0, INT32_MAX) || lies_within(site, operation->a, -INT32_MAX, INT32_MAX);
    case TIRX_LSHIFT:
        return lies_within(site, operation->b, 0, 31) && fits(site, &operation->base);
    case TIRX_RSHIFT:
        return lies_within(site, operation->b, 0, 31);
    default:
        return true;
    }
}

static const tirx_node *narrow_operation(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original);
    const tirx_binary *operation = tirx_as_binary(node);
    const tirx_node *a = node && is_wide(operation->a) ? narrowed(site, operation->a) : NULL;
    const tirx_node *b = a ? narrowed(site, operation->b) : NULL;
    if (!b || !stays_narrow(site, operation))
        return node;
    return tirx_convert(site->builder, tirx_dtype_of(node), tirx_make_binary(site->builder, node->kind, a, b));
}

static const tirx_node *narrow_choice(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original);
    const tirx_select *select = tirx_as_select(node);
    if (!is_wide(node) || (!select && !tirx_is_op(node, TIRX_OP_IF_THEN_ELSE)))
        return node;
    tirx_nodes parts =
        select ? TIRX_LIST(select->condition, select->true_value, select->false_value) : tirx_as_call(node)->args;
    const tirx_node *a = is_wide(parts.items[1]) ? narrowed(site, parts.items[1]) : NULL;
    const tirx_node *b = a && is_wide(parts.items[2]) ? narrowed(site, parts.items[2]) : NULL;
    if (!b)
        return node;
    return tirx_convert(site->builder, WIDE,
                        (select ? tirx_make_select : tirx_choose)(site->builder, parts.items[0], a, b));
}

static const tirx_node *narrow_cast(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original);
    const tirx_node *inner = node ? unwidened(site->builder, tirx_as_cast(node)->value) : NULL;
    return inner ? tirx_convert(site->builder, tirx_dtype_of(node), inner) : node;
}

/* The types of several indices, or of one into a layout, also say in which type the place is computed. */
static const tirx_node *narrow_index(tirx_builder *builder, const tirx_node *tensor, tirx_nodes indices)
{
    bool is_flat = indices.count == 1 && !tirx_as_tensor_type(tensor->type)->layout;
    return is_flat ? unwidened(builder, indices.items[0]) : NULL;
}

static const tirx_node *narrow_access(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original), *index;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (load && (index = narrow_index(site->builder, load->source, load->indices)))
        return tirx_make_load(site->builder, load->source, TIRX_LIST(index));
    if (store && (index = narrow_index(site->builder, store->dest, store->indices)))
        return tirx_store(site->builder, store->dest, TIRX_LIST(index), store->value);
    return node;
}

static const tirx_node *narrow_variable(tirx_site *site, const tirx_node *var)
{
    const tirx_node *narrow =
        TIRX_MAKE(site->builder, VAR, var, .base.loc = var->loc,
                  .base.type = tirx_make_prim_type(site->builder, NARROW), .name = tirx_as_var(var)->name);
    tirx_map_put(&((narrower *)site->data)->widened, var, tirx_make_cast(site->builder, WIDE, narrow));
    return narrow;
}

static const tirx_node *use_variable(tirx_site *site, const tirx_node *var)
{
    const tirx_node *widened = tirx_map_get(&((narrower *)site->data)->widened, var);
    return widened ? widened : var;
}

static const tirx_node *narrow_binding(tirx_site *site, const tirx_node *original)
{
    const tirx_bind *bind = tirx_as_bind(tirx_mutate_children(site, original));
    const tirx_node *value = bind ? unwidened(site->builder, bind->value) : NULL;
    if (!value)
        return bind ? &bind->base : NULL;
    return tirx_make_bind(site->builder, narrow_variable(site, bind->var), value);
}

/* The counter stays below the end, until the last step takes it beyond. */
static const tirx_node *narrow_loop(tirx_site *site, const tirx_node *node)
{
    tirx_builder *builder = site->builder;
    tirx_for loop = *tirx_as_for(node);
    if (!is_wide(loop.var) || loop.end->effect != TIRX_PURE || loop.step->effect != TIRX_PURE)
        return tirx_mutate_children(site, node);
    loop.begin = tirx_mutate(site, loop.begin);
    loop.end = tirx_mutate(site, loop.end);
    loop.step = tirx_mutate(site, loop.step);
    if (builder->ctx->status)
        return NULL;
    const tirx_node *begin = narrowed(site, loop.begin), *end = narrowed(site, loop.end),
                    *step = narrowed(site, loop.step);
    if (begin && end && step && lies_within(site, loop.step, 0, INT32_MAX) &&
        lies_within(site, tirx_make_binary(builder, TIRX_ADD, loop.end, loop.step), INT32_MIN,
                    (tirx_wide)INT32_MAX + 1)) {
        loop.var = narrow_variable(site, loop.var);
        loop.begin = begin;
        loop.end = end;
        loop.step = step;
        site->constraints = tirx_constrain_range(builder, site->constraints, loop.var, begin, end);
    } else {
        site->constraints = tirx_constrain_child(builder, site->constraints, &loop.base, &loop.body);
    }
    loop.body = tirx_mutate(site, loop.body);
    return tirx_remake(builder, node, &loop);
}

static bool computes_wide(const tirx_node *node)
{
    return (tirx_as_binary(node) && is_wide(tirx_as_binary(node)->a)) ||
           (tirx_as_for(node) && is_wide(tirx_as_for(node)->var));
}

static const tirx_node *narrow_function(const tirx_pass_run *run, const tirx_node *function, lower_callers callers)
{
#define OPERATION(KIND, name) [TIRX_##KIND] = narrow_operation,
    static const tirx_mutate_hook hooks[TIRX_MAX_KINDS] = {
        [TIRX_SELECT] = narrow_choice,       [TIRX_CALL] = narrow_choice,
        [TIRX_CAST] = narrow_cast,           [TIRX_TENSOR_LOAD] = narrow_access,
        [TIRX_TENSOR_STORE] = narrow_access, [TIRX_VAR] = use_variable,
        [TIRX_BIND] = narrow_binding,        [TIRX_FOR] = narrow_loop,
        TIRX_BINARY_NODES(OPERATION)};
    const tirx_node *body = tirx_as_function(function)->body;
    if (!tirx_any_node(body, computes_wide))
        return function;
    narrower state = {.analyzer = sym_analyzer_new(run->builder)};
    tirx_traversal_options options = {&state, true, lower_facts_with_limit(run, tirx_as_function(function), callers),
                                      false};
    body = tirx_structural_mutate(run->builder, body, &(tirx_mutator){NULL, hooks, options});
    sym_analyzer_free(state.analyzer);
    tirx_map_free(&state.widened);
    return lower_with_body(run->builder, function, body);
}

static const tirx_node *narrow_indices(const tirx_pass_run *run, const tirx_node *module)
{
    return lower_each_function(run, module, narrow_function);
}

const tirx_pass lower_pass_narrow_indices = {
    .name = "narrow-indices",
    .doc = "Compute in int32 the int64 operations, bindings and loop counters that are proved to fit.",
    .opt_level = 1,
    .run_module = narrow_indices,
};
