/* Parameters are matched by position. A symbol in a type gets its value where it first stands alone, and every other
 * extent or stride must be proved to equal the source's. */
#include "signature.h"

#include "tirx/build.h"
#include "tirx/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An extent, a stride or an offset of both. */
typedef struct {
    size_t position;
    const tirx_node *given, *wanted;
} amount;

typedef struct {
    tirx_ctx *ctx;
    const pv_model *inputs;
    const tirx_function *source, *function;
    eq_arguments *arguments;
    TIRX_VEC(amount) amounts;
} matching;

static int input_number(const pv_model *inputs, const tirx_node *var)
{
    TIRX_EACH (i, inputs->inputs)
        if (inputs->inputs.items[i].var == var)
            return (int)i;
    return -1;
}

static const eq_argument *find_argument(const eq_arguments *arguments, const tirx_node *var)
{
    TIRX_EACH (i, *arguments)
        if (arguments->items[i].var == var)
            return &arguments->items[i];
    return NULL;
}

static sym_ref combine(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b)
{
    static sym_ref (*const operations[TIRX_BUILTIN_KINDS])(sym_ctx *, sym_ref, sym_ref) = {
        [TIRX_ADD] = sym_add, [TIRX_SUB] = sym_sub,       [TIRX_MUL] = sym_mul,       [TIRX_MIN] = sym_min,
        [TIRX_MAX] = sym_max, [TIRX_FLOOR_DIV] = sym_div, [TIRX_FLOOR_MOD] = sym_mod,
    };
    if (a && b && (kind == TIRX_DIV || kind == TIRX_MOD) && a->low >= 0 && b->low >= 0)
        kind = kind == TIRX_DIV ? TIRX_FLOOR_DIV : TIRX_FLOOR_MOD;
    if (a && b && (kind == TIRX_LSHIFT || kind == TIRX_RSHIFT) && sym_is_const(b) && b->constant >= 0 &&
        b->constant < 63)
        return (kind == TIRX_LSHIFT ? sym_scale : sym_div_by)(ctx, a, (sym_int)1 << b->constant);
    return a && b && operations[kind] ? operations[kind](ctx, a, b) : NULL;
}

/* Without `arguments` its variables are the source's own. */
static sym_ref read_in(const pv_model *inputs, const eq_arguments *arguments, const tirx_node *expr)
{
    tirx_wide constant = 0;
    const tirx_binary *binary = tirx_as_binary(expr);
    if (!tirx_is_a(expr, TIRX_INT_EXPR))
        return NULL;
    if (tirx_int_value(expr, &constant))
        return sym_const(inputs->ctx, constant);
    if (tirx_as_cast(expr)) {
        sym_ref value = read_in(inputs, arguments, tirx_as_cast(expr)->value);
        return value ? pv_wrap(inputs->ctx, value, tirx_dtype_of(expr)) : NULL;
    }
    if (binary) {
        sym_ref value = combine(inputs->ctx, expr->kind, read_in(inputs, arguments, binary->a),
                                read_in(inputs, arguments, binary->b));
        bool wraps = value && tirx_dtype_of(expr).code == TIRX_UINT;
        return wraps ? pv_wrap(inputs->ctx, value, tirx_dtype_of(expr)) : value;
    }
    if (arguments)
        return find_argument(arguments, expr) ? find_argument(arguments, expr)->term : NULL;
    return input_number(inputs, expr) >= 0 ? inputs->inputs.items[input_number(inputs, expr)].term : NULL;
}

sym_ref eq_read_amount(const pv_model *inputs, const tirx_node *expr)
{
    return read_in(inputs, NULL, expr);
}

static const char *script_of(const matching *m, const tirx_node *node)
{
    tirx_text text = {0};
    tirx_ctx ignored = {0};
    tirx_print_script(&ignored, node, NULL, &text);
    tirx_ctx_clear(&ignored);
    return tirx_text_finish(&text, m->inputs->arena);
}

static tirx_status refuse(const matching *m, size_t position, tirx_status status, const char *why)
{
    const tirx_node *given = m->source->params.items[position], *wanted = m->function->params.items[position];
    tirx_span span = tirx_span_of(wanted);
    return tirx_fail(m->ctx, status, span.file ? span : tirx_span_of(&m->function->base),
                     "%s: parameter %zu is `%s: %s` before and `%s: %s` after%s",
                     status == TIRX_ERR_USAGE ? "the two cannot be called with the same arguments"
                                              : "could not prove that the two take the same arguments",
                     position + 1, tirx_as_var(given)->name, script_of(m, given->type), tirx_as_var(wanted)->name,
                     script_of(m, wanted->type), why);
}

static void add_amount(matching *m, size_t position, const tirx_node *given, const tirx_node *wanted)
{
    TIRX_PUSH(m->amounts, (amount){position, given, wanted});
}

static bool match_iters(matching *m, size_t position, tirx_nodes given, tirx_nodes wanted)
{
    for (size_t i = 0; given.count == wanted.count && i < given.count; i++) {
        const tirx_layout_iter *a = tirx_as_layout_iter(given.items[i]), *b = tirx_as_layout_iter(wanted.items[i]);
        if (strcmp(a->axis, b->axis) != 0)
            return false;
        add_amount(m, position, a->extent, b->extent);
        add_amount(m, position, a->stride, b->stride);
    }
    return given.count == wanted.count;
}

static bool match_layouts(matching *m, size_t position, const tirx_node *given, const tirx_node *wanted)
{
    const tirx_compose_layout *outer = tirx_as_compose_layout(given), *other = tirx_as_compose_layout(wanted);
    if (outer && other)
        return outer->per_element == other->per_element && outer->swizzle_len == other->swizzle_len &&
               outer->atom_len == other->atom_len && outer->swizzle_inner == other->swizzle_inner &&
               match_layouts(m, position, outer->tile_layout, other->tile_layout);
    const tirx_tile_layout *a = tirx_as_tile_layout(given), *b = tirx_as_tile_layout(wanted);
    if (!a || !b)
        return given == wanted || (given && wanted && tirx_same_tree(given, wanted));
    for (size_t i = 0; a->offset.count == b->offset.count && i < a->offset.count; i++) {
        const tirx_attr *offset = tirx_as_attr(a->offset.items[i]);
        if (!tirx_find_attr(b->offset, offset->name))
            return false;
        add_amount(m, position, offset->value, tirx_find_attr(b->offset, offset->name));
    }
    return a->offset.count == b->offset.count && match_iters(m, position, a->shard, b->shard) &&
           match_iters(m, position, a->replica, b->replica);
}

static void give(matching *m, const tirx_node *var, const tirx_node *given)
{
    int input = input_number(m->inputs, given);
    sym_ref term = input >= 0 ? m->inputs->inputs.items[input].term : eq_read_amount(m->inputs, given);
    if (term && var->kind == TIRX_VAR && !find_argument(m->arguments, var))
        TIRX_ARENA_PUSH(m->inputs->arena, *m->arguments, (eq_argument){var, term, input});
}

static tirx_status match_parameter(matching *m, size_t position)
{
    const tirx_node *given = m->source->params.items[position], *wanted = m->function->params.items[position];
    const tirx_tensor_type *a = tirx_as_tensor_type(given->type), *b = tirx_as_tensor_type(wanted->type);
    if (tirx_as_prim_type(wanted->type))
        give(m, wanted, given);
    if ((!a || !b) && tirx_same_tree(given->type, wanted->type))
        return TIRX_OK;
    /* Any pointer can be passed as another, but extents and preconditions count its elements. */
    if (tirx_as_ptr_type(given->type) && tirx_as_ptr_type(wanted->type))
        return refuse(m, position, TIRX_ERR_UNSUPPORTED, "");
    if (!a || !b)
        return refuse(m, position, TIRX_ERR_USAGE, "");
    if (!tirx_dtype_equal(a->dtype, b->dtype) || a->shape.count != b->shape.count || strcmp(a->scope, b->scope) != 0)
        return refuse(m, position, TIRX_ERR_USAGE, "");
    if (b->alignment > a->alignment)
        return refuse(m, position, TIRX_ERR_USAGE, ", which needs more alignment");
    TIRX_EACH (axis, a->shape)
        add_amount(m, position, a->shape.items[axis], b->shape.items[axis]);
    return match_layouts(m, position, a->layout, b->layout) ? TIRX_OK : refuse(m, position, TIRX_ERR_UNSUPPORTED, "");
}

/* For the symbols that never stand alone, such as that of `(2 * n,)`. */
static void bind_within(matching *m, const tirx_node *given, const tirx_node *wanted)
{
    give(m, wanted, given);
    if (given->kind == wanted->kind && tirx_as_cast(given))
        bind_within(m, tirx_as_cast(given)->value, tirx_as_cast(wanted)->value);
    if (given->kind == wanted->kind && tirx_as_binary(given)) {
        bind_within(m, tirx_as_binary(given)->a, tirx_as_binary(wanted)->a);
        bind_within(m, tirx_as_binary(given)->b, tirx_as_binary(wanted)->b);
    }
}

static size_t position_in(const tirx_function *function, const tirx_node *var)
{
    size_t position = 0;
    while (position < function->params.count && function->params.items[position] != var)
        position++;
    return position;
}

typedef struct {
    const matching *matching;
    bool is_found;
} rebinding;

/* A variable that both functions have, but with other values. */
static bool find_rebound(const tirx_node *node, void *data)
{
    rebinding *search = data;
    const matching *m = search->matching;
    const eq_argument *argument = find_argument(m->arguments, node);
    int input = argument ? input_number(m->inputs, node) : -1;
    if (argument)
        search->is_found |= input < 0 || argument->term != m->inputs->inputs.items[input].term;
    else if (node->kind == TIRX_VAR)
        search->is_found |= position_in(m->source, node) != position_in(m->function, node);
    return !search->is_found;
}

static bool is_same_amount(const matching *m, const tirx_node *given, const tirx_node *wanted)
{
    rebinding search = {m, !tirx_same_tree(given, wanted)};
    tirx_walk(wanted, find_rebound, &search);
    return !search.is_found;
}

/* Whether the two can differ. */
static sym_answer compare_amounts(const matching *m, const tirx_node *given, const tirx_node *wanted)
{
    if (is_same_amount(m, given, wanted))
        return SYM_UNSAT;
    sym_ctx *ctx = m->inputs->ctx;
    sym_ref a = eq_read_amount(m->inputs, given), b = read_in(m->inputs, m->arguments, wanted);
    if (a && b) {
        tirx_dtype dtype = tirx_dtype_of(wanted);
        bool is_narrowed = wanted->kind == TIRX_VAR && !tirx_dtype_equal(dtype, tirx_dtype_of(given));
        sym_ref fits = is_narrowed ? sym_between(ctx, pv_lowest(dtype), a, pv_highest(dtype)) : sym_bool(ctx, true);
        sym_ref differ = sym_not(ctx, sym_and(ctx, sym_eq(ctx, a, b), fits));
        if (sym_exhausted(ctx))
            return SYM_UNKNOWN;
        return sym_is_false(differ) ? SYM_UNSAT : sym_solve(ctx, differ, SYM_QUICK, NULL);
    }
    const tirx_binary *left = tirx_as_binary(given), *right = tirx_as_binary(wanted);
    bool are_alike =
        left && given->kind == wanted->kind && tirx_dtype_equal(tirx_dtype_of(given), tirx_dtype_of(wanted)) &&
        compare_amounts(m, left->a, right->a) == SYM_UNSAT && compare_amounts(m, left->b, right->b) == SYM_UNSAT;
    return are_alike ? SYM_UNSAT : SYM_UNKNOWN;
}

static tirx_status match_amounts(matching *m)
{
    TIRX_EACH (i, m->amounts)
        give(m, m->amounts.items[i].wanted, m->amounts.items[i].given);
    TIRX_EACH (i, m->amounts)
        bind_within(m, m->amounts.items[i].given, m->amounts.items[i].wanted);
    TIRX_EACH (i, m->amounts) {
        amount pair = m->amounts.items[i];
        sym_answer answer = compare_amounts(m, pair.given, pair.wanted);
        bool is_fixed = tirx_as_int_imm(pair.wanted) && pair.given->kind == TIRX_VAR;
        const char *advice =
            is_fixed ? tirx_arena_printf(m->inputs->arena, "; `--set %s=%" PRId64 "` compares them at that size",
                                         tirx_as_var(pair.given)->name, tirx_as_int_imm(pair.wanted)->value)
                     : "";
        if (answer != SYM_UNSAT)
            return refuse(m, pair.position, answer == SYM_SAT ? TIRX_ERR_USAGE : TIRX_ERR_UNSUPPORTED, advice);
    }
    return TIRX_OK;
}

tirx_status eq_match_signature(tirx_ctx *ctx, const pv_model *inputs, const tirx_node *function,
                               eq_arguments *arguments)
{
    matching m = {ctx, inputs, (const tirx_function *)inputs->function, (const tirx_function *)function,
                  .arguments = arguments};
    const char *problem = "the two cannot be called with the same arguments";
    *arguments = (eq_arguments){0};
    if (m.source->params.count != m.function->params.count)
        return tirx_fail(ctx, TIRX_ERR_USAGE, tirx_span_of(function),
                         "%s: there are %zu parameters before and %zu after", problem, m.source->params.count,
                         m.function->params.count);
    if (!tirx_same_tree(m.source->ret_type, m.function->ret_type))
        return tirx_fail(ctx, TIRX_ERR_USAGE, tirx_span_of(function),
                         "the two return different types: `%s` before and `%s` after",
                         script_of(&m, m.source->ret_type), script_of(&m, m.function->ret_type));
    tirx_status status = TIRX_OK;
    for (size_t i = 0; status == TIRX_OK && i < m.source->params.count; i++)
        status = match_parameter(&m, i);
    status = status ? status : match_amounts(&m);
    free(m.amounts.items);
    return status;
}
