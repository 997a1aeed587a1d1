/* Building Preconditions. They are Python expressions with rules of their own: chains compare anything, `min` and
 * `max` take run-time values, and integers are mathematical, so no promotion may wrap one. */
#include "reader.h"

#include <stdlib.h>

static value build_fact(reader *r, const native_call *call)
{
    tirx_op_id id = call->native->data;
    value subject = call->args[0];
    const tirx_tensor_type *tensor = is_tensor(subject) ? tirx_as_tensor_type(subject.node->type) : NULL;
    bool is_pointer = subject.kind == V_EXPR && tirx_as_var(subject.node) && tirx_as_ptr_type(subject.node->type);
    if (id == TIRX_OP_PRE_TENSOR_MAP ? !is_pointer
                                     : !tensor || !tirx_dtype_is_integer(tensor->dtype) || tensor->dtype.lanes > 1)
        return rd_reject(r, "`%s` is about a parameter that is %s", call->native->name,
                         id == TIRX_OP_PRE_TENSOR_MAP ? "a pointer" : "a tensor of integers");
    if (id == TIRX_OP_PRE_SORTED && !tensor->shape.count)
        return rd_reject(r, "`sorted` is about a tensor with at least one axis");
    tirx_pool operands = {0};
    if (!rd_operands(r, rd_new_from(r, V_TUPLE, call->args, id == TIRX_OP_PRE_IN_RANGE ? 3 : 1), &operands))
        return FAILED;
    return expr_value(tirx_make_call(rd_builder(r), id, nodes_of(operands), NULL));
}

static bool add_integers(reader *r, tirx_pool *attrs, const char *name, value written, size_t fewest, size_t most)
{
    tirx_pool items = {0};
    if (!rd_operands(r, written, &items))
        return false;
    bool fits = items.count >= fewest && items.count <= most;
    TIRX_EACH (i, items)
        fits &= tirx_dtype_is_integer(tirx_dtype_of(items.items[i])) && tirx_dtype_of(items.items[i]).lanes == 1 &&
                !(tirx_as_int_imm(items.items[i]) && tirx_as_int_imm(items.items[i])->value <= 0);
    if (!fits)
        return give_up(
            rd_reject(r, "the `%s` of this tensor map takes %zu to %zu positive integers", name, fewest, most));
    TIRX_ARENA_PUSH(&r->arena, *attrs,
                    tirx_make_attr(rd_builder(r), name, tirx_make_tuple(rd_builder(r), nodes_of(items))));
    return true;
}

static bool add_mapped_tensor(reader *r, tirx_pool *attrs, value tensor, value map)
{
    bool is_pointer = tensor.kind == V_EXPR && tirx_as_var(tensor.node) && tirx_as_ptr_type(tensor.node->type);
    if ((!is_pointer && !is_tensor(tensor)) || tensor.node == map.node)
        return give_up(rd_reject(r, "the `tensor` of a tensor map is another parameter, a tensor or a pointer"));
    TIRX_ARENA_PUSH(&r->arena, *attrs, tirx_make_attr(rd_builder(r), "tensor", tensor.node));
    return true;
}

static value build_tensor_map(reader *r, const native_call *call)
{
    enum { MAX_RANK = 5 };
    const value *args = call->args;
    value plain = build_fact(r, call);
    tirx_dtype dtype;
    int64_t swizzle = 0;
    tirx_pool attrs = {0};
    if (failed(plain) || !rd_dtype(r, args[1], &dtype) ||
        (is_given(args[5]) && !rd_int64(r, "`swizzle`", args[5], &swizzle)))
        return FAILED;
    if (dtype.lanes != 1 || (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128))
        return rd_reject(r, "a tensor map has a scalar dtype, and a `swizzle` of 0, 32, 64 or 128 bytes");
    size_t rank = is_sequence(args[2]) ? args[2].object->items.count : 1;
    tirx_builder *builder = rd_builder(r);
    TIRX_ARENA_PUSH(&r->arena, attrs,
                    tirx_make_attr(builder, "dtype", tirx_make_string(builder, tirx_dtype_name(dtype).text)));
    if (!add_integers(r, &attrs, "shape", args[2], 1, MAX_RANK) ||
        (is_given(args[3]) && !add_integers(r, &attrs, "strides", args[3], rank, rank)) ||
        !add_integers(r, &attrs, "box", args[4], rank, rank))
        return FAILED;
    TIRX_ARENA_PUSH(&r->arena, attrs, tirx_make_attr(builder, "swizzle", tirx_make_index(builder, swizzle)));
    if (is_given(args[6]) && !add_mapped_tensor(r, &attrs, args[6], args[0]))
        return FAILED;
    bool is_padded = false;
    if (is_given(args[7]) && !rd_truth(r, args[7], &is_padded))
        return FAILED;
    if (is_padded && dtype.bits != 4)
        return rd_reject(r, "only a tensor map of 4-bit elements can be `padded`");
    if (is_padded)
        TIRX_ARENA_PUSH(&r->arena, attrs, tirx_make_attr(builder, "padded", tirx_make_index(builder, 1)));
    tirx_call described = *tirx_as_call(plain.node);
    described.attrs = nodes_of(attrs);
    return expr_value(tirx_make(builder, TIRX_CALL, &described));
}

static const native facts[] = {
    {"in_range", build_fact, "tensor low high", TIRX_OP_PRE_IN_RANGE},
    {"distinct", build_fact, "tensor", TIRX_OP_PRE_DISTINCT},
    {"sorted", build_fact, "tensor", TIRX_OP_PRE_SORTED},
    {"tensor_map", build_tensor_map, "pointer * dtype shape strides? box swizzle? tensor? padded?",
     TIRX_OP_PRE_TENSOR_MAP},
    {0},
};

static const char *callee_name(const tirx_py_expr *expr)
{
    return expr->kind == TIRX_PY_CALL && expr->call.func->kind == TIRX_PY_NAME ? expr->call.func->name : "";
}

/* The generator in `all(... for ...)`, or NULL if `expr` is something else. */
static const tirx_py_expr *generator_of(const tirx_py_expr *expr)
{
    if (!same_text(callee_name(expr), "all") || expr->call.arguments.args.count != 1 ||
        expr->call.arguments.keywords.count)
        return NULL;
    const tirx_py_expr *only = expr->call.arguments.args.items[0];
    return only->kind == TIRX_PY_GENERATOR ? only : NULL;
}

/* An integer operand as an int64, unless it and `other` already meet in a type that holds them both. */
static value widen(reader *r, value v, value other)
{
    tirx_dtype own = v.kind == V_EXPR ? tirx_dtype_of(v.node) : (tirx_dtype){0};
    if (!tirx_dtype_is_integer(own) || own.lanes != 1)
        return v;
    tirx_dtype theirs = other.kind == V_EXPR ? tirx_dtype_of(other.node) : own;
    if (is_int(other))
        theirs = tirx_int_fits(own, other.integer) ? own : TIRX_DTYPE(INT, 64);
    bool meet = !tirx_dtype_is_integer(theirs) ||
                (own.code == theirs.code && (own.code == TIRX_INT || own.bits == theirs.bits));
    return meet ? v : expr_value(tirx_convert(rd_builder(r), TIRX_DTYPE(INT, 64), v.node));
}

static const tirx_node *operand_beside(reader *r, value v, value other)
{
    tirx_dtype theirs = other.kind == V_EXPR ? tirx_dtype_of(other.node) : (tirx_dtype){0};
    if (v.kind == V_INT && theirs.code == TIRX_UINT && tirx_int_fits(theirs, v.integer))
        return tirx_make_int(rd_builder(r), theirs, v.integer);
    return rd_operand(r, v);
}

static value combine(reader *r, tirx_kind kind, value a, value b)
{
    value x = widen(r, a, b), y = widen(r, b, a);
    const tirx_node *left = operand_beside(r, x, y), *right = operand_beside(r, y, x);
    if (kind == TIRX_DIV && !tirx_dtype_is_float(tirx_common_dtype(tirx_dtype_of(left), tirx_dtype_of(right))))
        return rd_reject(r, "integers are divided with `//`");
    return expr_value(tirx_arith(rd_builder(r), kind, left, right));
}

static value apply(reader *r, tirx_py_op op, value a, value b)
{
    if ((a.kind == V_EXPR || b.kind == V_EXPR) && rd_kind_of(op) != TIRX_BUILTIN_KINDS)
        return combine(r, rd_kind_of(op), a, b);
    return op >= TIRX_PY_EQ ? rd_compare(r, op, a, b) : rd_binary(r, op, a, b);
}

static value eval_term(reader *r, const tirx_py_expr *expr);

static value eval_chain(reader *r, const tirx_py_expr *expr)
{
    value left = eval_term(r, expr->compare.left), result = ABSENT;
    for (size_t i = 0; !failed(result) && i < expr->compare.rest.count; i++) {
        value right = failed(left) ? left : eval_term(r, expr->compare.rest.items[i].right);
        r->at = &expr->span;
        value link = apply(r, expr->compare.rest.items[i].op, left, right);
        result = i ? rd_logical(r, TIRX_AND, result, link) : link;
        left = right;
    }
    return result;
}

/* Joins `operands` with `and`, `or`, `min` or `max`. */
static value eval_joined(reader *r, const tirx_py_expr *expr, tirx_py_exprs operands, tirx_kind kind)
{
    value result = eval_term(r, operands.items[0]);
    for (size_t i = 1; !failed(result) && i < operands.count; i++) {
        value next = eval_term(r, operands.items[i]);
        r->at = &expr->span;
        result =
            kind == TIRX_AND || kind == TIRX_OR ? rd_logical(r, kind, result, next) : combine(r, kind, result, next);
    }
    return result;
}

static value eval_unary(reader *r, const tirx_py_expr *expr)
{
    value operand = eval_term(r, expr->operand);
    r->at = &expr->span;
    if (operand.kind == V_EXPR && expr->op == TIRX_PY_NOT)
        return expr_value(tirx_make_unary(rd_builder(r), TIRX_NOT, operand.node));
    return rd_unary(r, expr->op, widen(r, operand, int_value(-1)));
}

static value eval_conditional(reader *r, const tirx_py_expr *expr)
{
    value test = eval_term(r, expr->conditional.test);
    if (test.kind != V_EXPR)
        return failed(test) ? test : rd_eval(r, expr);
    value a = eval_term(r, expr->conditional.body), b = failed(a) ? a : eval_term(r, expr->conditional.orelse);
    if (failed(b))
        return b;
    r->at = &expr->span;
    value x = widen(r, a, b), y = widen(r, b, a);
    const tirx_node *chosen = operand_beside(r, x, y), *other = operand_beside(r, y, x);
    return expr_value(tirx_choose(rd_builder(r), test.node, chosen, other));
}

static value dispatch(reader *r, const tirx_py_expr *expr)
{
    const char *callee = callee_name(expr);
    if (expr->kind == TIRX_PY_COMPARE)
        return eval_chain(r, expr);
    if (expr->kind == TIRX_PY_BOOL_OP)
        return eval_joined(r, expr, expr->elements, rd_kind_of(expr->op));
    if (expr->kind == TIRX_PY_CONDITIONAL)
        return eval_conditional(r, expr);
    if (expr->kind == TIRX_PY_UNARY)
        return eval_unary(r, expr);
    if (rd_is_listed("min max", callee) && expr->call.arguments.args.count > 1 && !expr->call.arguments.keywords.count)
        return eval_joined(r, expr, expr->call.arguments.args, same_text(callee, "min") ? TIRX_MIN : TIRX_MAX);
    if (rd_find_native(facts, callee) || same_text(callee, "extent"))
        return rd_reject(r, "`%s` stands only as a whole condition, or joined to others by `and`",
                         same_text(callee, "extent") ? "extent(p) >= count" : callee);
    if (expr->kind != TIRX_PY_BINARY)
        return rd_eval(r, expr);
    value a = eval_term(r, expr->binary.left), b = failed(a) ? a : eval_term(r, expr->binary.right);
    r->at = &expr->span;
    return apply(r, expr->op, a, b);
}

static value eval_term(reader *r, const tirx_py_expr *expr)
{
    r->at = &expr->span;
    if (!rd_enter(r))
        return FAILED;
    value result = dispatch(r, expr);
    r->depth--;
    r->at = &expr->span;
    return result;
}

static value eval_extent(reader *r, const tirx_py_expr *expr)
{
    const tirx_py_arguments *args = &expr->compare.left->call.arguments;
    if (expr->compare.rest.count != 1 || expr->compare.rest.items[0].op != TIRX_PY_GE || args->args.count != 1 ||
        args->keywords.count)
        return rd_reject(r, "an extent is stated as `extent(p) >= count`");
    const tirx_node *subject = rd_operand(r, rd_eval(r, args->args.items[0]));
    if (!tirx_as_var(subject) || (!tirx_as_ptr_type(subject->type) && !tirx_as_tensor_type(subject->type)))
        return rd_reject(r, "`extent` is about a parameter that is a pointer or a tensor");
    const tirx_node *count = rd_operand(r, eval_term(r, expr->compare.rest.items[0].right));
    r->at = &expr->span;
    return expr_value(tirx_make_call(rd_builder(r), TIRX_OP_PRE_EXTENT, TIRX_LIST(subject, count), NULL));
}

static value eval_conjunct(reader *r, const tirx_py_expr *expr)
{
    const native *fact = rd_find_native(facts, callee_name(expr));
    r->at = &expr->span;
    if (expr->kind == TIRX_PY_COMPARE && same_text(callee_name(expr->compare.left), "extent"))
        return eval_extent(r, expr);
    if (!fact)
        return eval_term(r, expr);
    arguments args = {0};
    TIRX_EACH (i, expr->call.arguments.args)
        if (!rd_push(r, &args.positional, eval_term(r, expr->call.arguments.args.items[i])))
            return FAILED;
    tirx_py_arguments keywords = expr->call.arguments;
    keywords.args.count = 0;
    if (!rd_eval_arguments(r, &keywords, false, &args))
        return FAILED;
    r->at = &expr->span;
    return rd_call(r, (value){.kind = V_NATIVE, .native = fact}, &args);
}

static const char *skip_characters(const char *text, int count)
{
    for (; *text && count > 0; count--)
        while (((unsigned char)*++text & 0xC0) == 0x80)
            continue;
    return text;
}

static const char *words_of(reader *r, const assumption *stated, const tirx_py_expr *expr)
{
    if (expr->span.end_line != stated->start.line)
        return stated->text;
    const char *first = skip_characters(stated->text, expr->span.column - stated->start.column);
    return tirx_arena_strndup(&r->arena, first,
                              (size_t)(skip_characters(first, expr->span.end_column - expr->span.column) - first));
}

typedef struct {
    scope *names;
    tirx_map inputs; /* The parameters and the shape symbols. */
    const tirx_node *foreign;
    bool misses_name, uses_input;
    const tirx_py_expr *worded_as;  /* The outermost `all` around the condition at hand. */
    TIRX_VEC(const char *) targets; /* Of the generators in an assumption. */
} context;

/* Finds what no precondition may hold: another function's symbol, a thread index, or an operation with an effect. */
static bool find_foreign(const tirx_node *node, void *data)
{
    context *c = data;
    const tirx_op_info *op = tirx_op_of(node);
    bool is_pure = op && (op->role == TIRX_ROLE_MATH || op->role == TIRX_ROLE_VALUE || op->role == TIRX_ROLE_FACT ||
                          op->id == TIRX_OP_ISNULLPTR);
    if (node->kind == TIRX_VAR ? !tirx_map_get(&c->inputs, node) : node->kind == TIRX_CALL && !is_pure)
        c->foreign = node;
    return true;
}

static bool add_conjuncts(reader *r, context *c, const assumption *stated, const tirx_py_expr *expr,
                          tirx_pool *preconditions);

typedef struct {
    context *context;
    const assumption *stated;
    tirx_pool *preconditions;
} destination;

static bool add_instance(reader *r, const tirx_py_expr *generator, void *data)
{
    const destination *to = data;
    return add_conjuncts(r, to->context, to->stated, generator->comprehension.element, to->preconditions);
}

static bool add_instances(reader *r, destination to, const tirx_py_expr *all)
{
    const tirx_py_expr *outer = to.context->worded_as;
    to.context->worded_as = outer ? outer : all;
    bool done = rd_each_element(r, generator_of(all), (rd_element_visitor){add_instance, &to});
    to.context->worded_as = outer;
    return done;
}

static bool add_conjuncts(reader *r, context *c, const assumption *stated, const tirx_py_expr *expr,
                          tirx_pool *preconditions)
{
    if (generator_of(expr))
        return add_instances(r, (destination){c, stated, preconditions}, expr);
    if (expr->kind == TIRX_PY_BOOL_OP && expr->op == TIRX_PY_AND) {
        TIRX_EACH (i, expr->elements)
            if (!add_conjuncts(r, c, stated, expr->elements.items[i], preconditions))
                return false;
        return true;
    }
    const tirx_node *condition = rd_operand(r, eval_conjunct(r, expr));
    if (!condition)
        return false;
    tirx_walk(condition, find_foreign, c);
    if (tirx_as_var(c->foreign))
        return give_up(
            rd_reject(r, "`%s` is no parameter or shape symbol of this function", tirx_as_var(c->foreign)->name));
    if (c->foreign || r->kernel->blocks.items[0].stmts.count)
        return give_up(rd_reject(r, "a precondition speaks only of parameters, shape symbols and constants"));
    const char *words = words_of(r, stated, c->worded_as ? c->worded_as : expr);
    const tirx_node *built =
        TIRX_MAKE(rd_builder(r), PRECONDITION, precondition, .condition = condition, .text = words);
    TIRX_ARENA_PUSH(&r->arena, *preconditions, built);
    return built != NULL;
}

static bool add_assumption(reader *r, context *c, const assumption *stated, tirx_pool *preconditions)
{
    /* What comes from the command line has no place in the file, so it takes that of the function's name. */
    r->frame->fixed_place = stated->owner ? NULL : &r->kernel->def->name_span;
    bool done = add_conjuncts(r, c, stated, stated->condition, preconditions);
    r->frame->fixed_place = NULL;
    if (done || r->ctx.status == TIRX_ERR_LIMIT)
        return done;
    const doubt *why = rd_take_failure(r);
    tirx_fail(&r->ctx, why->status == TIRX_ERR_UNSUPPORTED ? why->status : TIRX_ERR_USAGE,
              stated->owner ? why->span : r->kernel->def->name_span, "in the precondition `%s`: %s",
              words_of(r, stated, stated->condition), why->message);
    return false;
}

static bool note_target(const tirx_py_expr *expr, void *data)
{
    context *c = data;
    if (expr->kind == TIRX_PY_NAME)
        TIRX_PUSH(c->targets, expr->name);
    return true;
}

static bool check_name(const tirx_py_expr *expr, void *data)
{
    context *c = data;
    for (size_t i = 0; expr->kind == TIRX_PY_GENERATOR && i < expr->comprehension.clauses.count; i++)
        tirx_py_walk_expr(&(visitor){NULL, note_target, c}, expr->comprehension.clauses.items[i].target);
    if (expr->kind != TIRX_PY_NAME)
        return true;
    TIRX_EACH (i, c->targets)
        if (same_text(c->targets.items[i], expr->name))
            return true;
    value v = rd_resolve(c->names, expr->name);
    bool is_input = v.kind == V_EXPR && tirx_map_get(&c->inputs, v.node);
    c->uses_input |= is_input || rd_home(c->names, expr->name) == c->names;
    if (v.kind == V_ABSENT)
        c->misses_name |= !rd_find_native(facts, expr->name) && !rd_find_native(rd_builtins, expr->name) &&
                          !same_text(expr->name, "extent");
    else
        c->misses_name |= v.kind == V_EXPR && tirx_as_var(v.node) && !is_input;
    return true;
}

static bool has_name(const tirx_pool *vars, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (same_text(tirx_as_var(vars->items[i])->name, name))
            return true;
    return false;
}

void tirx_script_alias_inputs(tirx_nodes params, tirx_arena *arena, tirx_map *aliases)
{
    tirx_pool inputs = {0};
    TIRX_EACH (i, params)
        TIRX_PUSH(inputs, params.items[i]);
    tirx_scalar_inputs(&(tirx_function){.params = params}, &inputs);
    size_t number = 1;
    TIRX_EACH (i, inputs) {
        const char *name = tirx_as_var(inputs.items[i])->name, *alias;
        bool is_name = tirx_py_is_name(name);
        if (is_name && !has_name(&inputs, i, name))
            continue;
        do
            alias = tirx_arena_printf(arena, "%s_%zu", is_name ? name : "input", ++number);
        while (has_name(&inputs, inputs.count, alias));
        tirx_map_put(aliases, inputs.items[i], alias);
    }
    free((void *)inputs.items);
}

static void bind_aliases(reader *r, context *c, const tirx_map *aliases, tirx_nodes inputs)
{
    TIRX_EACH (i, inputs)
        if (tirx_map_get(aliases, inputs.items[i]))
            rd_bind(r, c->names, tirx_map_get(aliases, inputs.items[i]), expr_value(inputs.items[i]));
}

/* A shape symbol goes by the name that it was given as well as by any variable that holds it. Parameters hide both. */
static void bind_inputs(reader *r, context *c, tirx_nodes params)
{
    tirx_pool symbols = {0};
    tirx_scalar_inputs(&(tirx_function){.params = params}, &symbols);
    scope *signature = r->frame->scope;
    c->names = rd_scope(r, SCOPE_PLAIN, signature->parent);
    for (size_t i = symbols.count; i-- > 0;) {
        rd_bind(r, c->names, tirx_as_var(symbols.items[i])->name, expr_value(symbols.items[i]));
        tirx_map_put(&c->inputs, symbols.items[i], c);
    }
    TIRX_EACH (i, signature->bindings)
        rd_bind(r, c->names, signature->bindings.items[i]->name, signature->bindings.items[i]->value);
    TIRX_EACH (i, params)
        tirx_map_put(&c->inputs, params.items[i], c);
    tirx_map aliases = {0};
    tirx_script_alias_inputs(params, &r->arena, &aliases);
    bind_aliases(r, c, &aliases, params);
    bind_aliases(r, c, &aliases, nodes_of(symbols));
    tirx_map_free(&aliases);
    free(symbols.items);
}

bool rd_build_preconditions(reader *r, const tirx_py_stmt *def, tirx_nodes params, tirx_pool *preconditions)
{
    assumptions stated = def ? rd_site(r, def)->assumptions : (assumptions){0};
    if (!stated.count && !r->extra_assumptions.count)
        return true;
    context c = {0};
    frame *own = r->frame, plain = {.unit = own->unit};
    bind_inputs(r, &c, params);
    plain.scope = c.names;
    r->frame = &plain;
    bool done = true;
    for (size_t i = 0; done && i < stated.count; i++)
        done = add_assumption(r, &c, &stated.items[i], preconditions);
    for (size_t i = 0; done && !r->importing && i < r->extra_assumptions.count; i++) {
        c.misses_name = c.uses_input = false;
        c.targets.count = 0;
        tirx_py_walk_expr(&(visitor){NULL, check_name, &c}, r->extra_assumptions.items[i].condition);
        if (c.misses_name || !c.uses_input)
            continue;
        if (r->options->assumption_used)
            r->options->assumption_used[i] = true;
        done = add_assumption(r, &c, &r->extra_assumptions.items[i], preconditions);
    }
    r->frame = own;
    tirx_map_free(&c.inputs);
    free((void *)c.targets.items);
    return done;
}
