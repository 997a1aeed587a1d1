#include "generate.h"

#include "../../sym/analyzer/rules.h"
#include "../faults/dice.h"
#include "tirx/print.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define INT32 TIRX_DTYPE(INT, 32)
#define PICK(g, array) (array)[below(g, TIRX_COUNT(array))]

uint64_t seed_count(uint64_t usual)
{
    const char *scale = getenv("TIRX_TEST_SCALE");
    return usual * (scale ? strtoull(scale, NULL, 10) : 1);
}

unsigned below(generator *g, unsigned limit)
{
    return (unsigned)(dice_bits(&g->state) % limit);
}

/* Often at an end, near zero, or near a whole fraction of an end, where products begin to overflow. */
static tirx_wide integer_between(generator *g, tirx_wide low, tirx_wide high)
{
    static const int fractions[] = {1, 1, 1, 2, 2, 3, 4, 8};
    tirx_wide nudge = (int)below(g, 5) - 2, choice = low + dice_bits(&g->state) % (high - low + 1);
    unsigned way = below(g, 8);
    if (way < 3)
        choice = (below(g, 2) ? low : high) / PICK(g, fractions) + nudge;
    else if (way < 7)
        choice = way < 5 ? nudge : (int)below(g, 41) - 20;
    return choice < low || choice > high ? (below(g, 2)    ? low + dice_bits(&g->state) % (high - low + 1)
                                            : choice < low ? low
                                                           : high)
                                         : choice;
}

static double random_real(generator *g, tirx_dtype dtype)
{
    static const double reals[] = {0, -0.0, 1, -1, 1, 2, 0.5, 0.1, 3, 2049, 60000, 1e-7, INFINITY, -INFINITY, NAN};
    return dtype.bits >= 32 && !below(g, 8) ? 16777217 : PICK(g, reals);
}

static const tirx_node *random_constant(generator *g, tirx_dtype dtype)
{
    static const int common[] = {0, 1, 1, 2, 2, 3, 4, 4, 4, 6, 7, 8, 8, 12, 16, 32, -1, -2, -4};
    if (tirx_dtype_is_float(dtype))
        return tirx_make_float(&g->builder, dtype, random_real(g, dtype));
    tirx_wide choice = PICK(g, common);
    if (!below(g, 12) || !tirx_int_fits(dtype, choice))
        choice = integer_between(g, lowest_of(dtype), highest_of(dtype));
    return tirx_make_int(&g->builder, dtype, choice);
}

static const tirx_node *one_of(generator *g, const tirx_pool *nodes, tirx_dtype dtype)
{
    size_t start = nodes->count ? below(g, nodes->count) : 0;
    TIRX_EACH (i, *nodes)
        if (tirx_dtype_equal(tirx_dtype_of(nodes->items[(start + i) % nodes->count]), dtype))
            return nodes->items[(start + i) % nodes->count];
    return NULL;
}

static const tirx_node *random_leaf(generator *g, tirx_dtype dtype)
{
    tirx_dtype lane = tirx_dtype_with_lanes(dtype, 1);
    if (dtype.lanes > 1) {
        const tirx_node *start = random_expr(g, lane, (int)below(g, 2));
        if (!tirx_dtype_is_integer(dtype) || dtype.bits < 32 || below(g, 2))
            return tirx_make_broadcast(&g->builder, start, dtype.lanes);
        return tirx_make_ramp(&g->builder, start, below(g, 4) ? random_constant(g, lane) : random_leaf(g, lane),
                              dtype.lanes);
    }
    const tirx_node *var = below(g, 6) ? one_of(g, &g->variables, dtype) : NULL;
    return var ? var : random_constant(g, dtype);
}

static tirx_dtype random_type(generator *g, int lanes)
{
    return tirx_dtype_with_lanes(g->types[below(g, 3) ? 0 : 1 + below(g, 2)], lanes);
}

static tirx_dtype truth(int lanes)
{
    return tirx_dtype_with_lanes(TIRX_DTYPE(BOOL, 8), lanes);
}

static const tirx_node *make(generator *g, unsigned kind, const tirx_node *const *args)
{
    if (kind == TIRX_NOT || kind == TIRX_BITWISE_NOT)
        return tirx_make_unary(&g->builder, kind, args[0]);
    if (kind == TIRX_IF && tirx_dtype_of(args[0]).lanes == 1)
        return tirx_make_call(&g->builder, TIRX_OP_IF_THEN_ELSE, (tirx_nodes){args, 3}, NULL);
    return args[2] ? tirx_make_select(&g->builder, args[0], args[1], args[2])
                   : tirx_make_binary(&g->builder, kind, args[0], args[1]);
}

static const tirx_node *fill(generator *g, const pattern *p, tirx_dtype dtype, int depth, const tirx_node **holes)
{
    const tirx_node *args[3] = {0};
    if (p->kind == PATTERN_NUMBER || p->kind == PATTERN_TRUTH)
        return tirx_make_float(&g->builder, p->kind == PATTERN_TRUTH ? truth(dtype.lanes) : dtype, p->number);
    if (p->kind == PATTERN_HOLE && (!holes[p->which] || !below(g, 16)))
        holes[p->which] = p->which == HOLE_C || p->which == HOLE_D
                              ? random_constant(g, dtype)
                              : random_expr(g, p->which >= HOLE_P ? truth(dtype.lanes) : dtype, depth);
    for (int i = 0; i < 3 && p->args[i]; i++)
        args[i] = fill(g, p->args[i], dtype, depth, holes);
    return p->kind == PATTERN_HOLE ? holes[p->which] : make(g, p->kind, args);
}

/* The left side of a rule, which chance alone would seldom make. It need not have a type on which the rule fires. */
static const tirx_node *like_a_rule(generator *g, unsigned kind, tirx_dtype operands, int depth)
{
    const rule *rules = ana_rules_for(kind);
    unsigned count = 0, type_class = ana_type_class(operands);
    while (rules && rules[count].before)
        count++;
    const rule *r = count ? &rules[below(g, count)] : NULL;
    bool is_near = r && r->types & ON_INDEX && type_class == ON_NARROW;
    if (!r || !(r->types & type_class || is_near))
        return NULL;
    return fill(g, r->before, operands, depth, (const tirx_node *[HOLE_COUNT]){0});
}

static const tirx_node *random_operator(generator *g, tirx_dtype dtype, int depth)
{
    static const unsigned on_integers[] = {
        TIRX_ADD,       TIRX_ADD,         TIRX_ADD,        TIRX_ADD,         TIRX_ADD,        TIRX_SUB,
        TIRX_SUB,       TIRX_MUL,         TIRX_MUL,        TIRX_MUL,         TIRX_MUL,        TIRX_FLOOR_DIV,
        TIRX_FLOOR_DIV, TIRX_FLOOR_DIV,   TIRX_DIV,        TIRX_MOD,         TIRX_FLOOR_MOD,  TIRX_FLOOR_MOD,
        TIRX_FLOOR_MOD, TIRX_MIN,         TIRX_MAX,        TIRX_IF,          TIRX_SELECT,     TIRX_LSHIFT,
        TIRX_RSHIFT,    TIRX_BITWISE_AND, TIRX_BITWISE_OR, TIRX_BITWISE_XOR, TIRX_BITWISE_NOT};
    static const unsigned on_floats[] = {TIRX_ADD, TIRX_SUB, TIRX_MUL,    TIRX_DIV,
                                         TIRX_MIN, TIRX_MAX, TIRX_SELECT, TIRX_IF};
    static const unsigned on_booleans[] = {TIRX_EQ,  TIRX_NE,          TIRX_LT,         TIRX_LT,         TIRX_LT,
                                           TIRX_LE,  TIRX_LE,          TIRX_GT,         TIRX_GE,         TIRX_AND,
                                           TIRX_AND, TIRX_OR,          TIRX_OR,         TIRX_NOT,        TIRX_SELECT,
                                           TIRX_IF,  TIRX_BITWISE_AND, TIRX_BITWISE_OR, TIRX_BITWISE_XOR};
    unsigned kind = dtype.code == TIRX_BOOL      ? PICK(g, on_booleans)
                    : tirx_dtype_is_float(dtype) ? PICK(g, on_floats)
                                                 : PICK(g, on_integers);
    bool compares = kind >= TIRX_EQ && kind <= TIRX_GE, is_choice = kind == TIRX_IF || kind == TIRX_SELECT;
    bool may_hold_comparisons = compares || kind == TIRX_AND || kind == TIRX_OR || kind == TIRX_NOT;
    tirx_dtype other = below(g, 8) ? random_type(g, dtype.lanes) : dtype, operands = compares ? other : dtype;
    const tirx_node *args[3] = {0};
    if (!below(g, 5) &&
        (args[0] = like_a_rule(g, kind, may_hold_comparisons && below(g, 2) ? other : operands, depth / 2)))
        return args[0];
    bool likes_constant =
        (kind >= TIRX_MUL && kind <= TIRX_FLOOR_MOD) || (kind >= TIRX_LSHIFT && kind <= TIRX_BITWISE_AND);
    args[0] = random_expr(g, is_choice ? truth(below(g, 2) ? dtype.lanes : 1) : operands, depth);
    args[1] = below(g, 5) < (likes_constant ? 4 : 1) ? random_constant(g, operands)
                                                     : random_expr(g, operands, (int)below(g, depth + 1));
    args[2] = is_choice ? random_expr(g, dtype, depth) : NULL;
    return make(g, kind, args);
}

/* Part of a number, as when an index is split: the same number is soon split again. */
static const tirx_node *random_digits(generator *g, tirx_dtype dtype, int depth)
{
    static const int radixes[] = {2, 2, 3, 4};
    tirx_builder *b = &g->builder;
    const tirx_node *whole = random_expr(g, dtype, depth / 2), *sum = NULL;
    for (int weight = 1, count = 2 + (int)below(g, 2); count-- > 0;) {
        int radix = PICK(g, radixes);
        const tirx_node *digit = tirx_make_binary(b, TIRX_FLOOR_DIV, whole, tirx_make_int(b, dtype, weight));
        if (count || below(g, 2))
            digit = tirx_make_binary(b, TIRX_FLOOR_MOD, digit, tirx_make_int(b, dtype, radix));
        digit = tirx_make_binary(b, TIRX_MUL, digit, tirx_make_int(b, dtype, below(g, 8) ? weight : radix));
        sum = sum ? tirx_make_binary(b, TIRX_ADD, digit, sum) : digit;
        weight *= below(g, 8) ? radix : 2;
    }
    return sum;
}

static const tirx_node *random_access(generator *g, int depth)
{
    tirx_builder *b = &g->builder;
    const tirx_node *index = below(g, 3) ? tirx_make_index(b, below(g, 2)) : random_expr(g, INT32, depth / 2);
    if (!tirx_as_int_imm(index) && below(g, 4))
        index = tirx_make_binary(b, TIRX_FLOOR_MOD, index, tirx_make_index(b, CELLS));
    const tirx_node *load = tirx_make_load(b, g->tensor, TIRX_LIST(index));
    if (below(g, 4))
        return load;
    const tirx_node *address = tirx_make_call(b, TIRX_OP_ADDRESS_OF, TIRX_LIST(load), NULL);
    return tirx_make_call(b, TIRX_OP_ATOMIC_ADD, TIRX_LIST(address, random_expr(g, INT32, 0)), NULL);
}

const tirx_node *new_variable(generator *g, tirx_dtype dtype)
{
    char name[16];
    snprintf(name, sizeof name, "v%zu", g->variables.count);
    TIRX_PUSH(g->variables, tirx_make_var(&g->builder, name, tirx_make_prim_type(&g->builder, dtype)));
    return g->variables.items[g->variables.count - 1];
}

static const tirx_node *random_let(generator *g, tirx_dtype dtype, int depth)
{
    const tirx_node *bound = random_expr(g, g->types[0], depth / 2), *var = new_variable(g, g->types[0]);
    size_t recent = g->recent.count;
    const tirx_node *body = random_expr(g, dtype, depth);
    g->variables.count--;
    g->recent.count = recent;
    return tirx_make_let(&g->builder, var, bound, body);
}

const tirx_node *random_expr(generator *g, tirx_dtype dtype, int depth)
{
    unsigned way = below(g, 64);
    const tirx_node *expr = way < 8 && depth > 0 ? one_of(g, &g->recent, dtype) : NULL;
    if (expr || depth == 0)
        return expr ? expr : random_leaf(g, dtype);
    if (way < 12) {
        tirx_dtype from = below(g, 8) ? tirx_dtype_with_lanes(PICK(g, g->types), dtype.lanes) : truth(dtype.lanes);
        expr = tirx_make_cast(&g->builder, dtype,
                              below(g, 4) ? random_expr(g, from, depth - 1) : random_constant(g, from));
    } else if (way < 15 && tirx_dtype_is_integer(dtype) && dtype.bits > 4) {
        expr = random_digits(g, dtype, depth);
    } else if (way == 15 && g->has_lets) {
        return random_let(g, dtype, depth - 1);
    } else if (way < 28 && g->has_effects && tirx_dtype_equal(dtype, INT32)) {
        expr = random_access(g, depth);
    } else {
        expr = random_operator(g, dtype, depth - 1);
    }
    if (!expr)
        fail_msg("seed %llu: %s", (unsigned long long)g->seed, g->ctx.message);
    if (depth <= 3)
        TIRX_PUSH(g->recent, expr);
    return expr;
}

const tirx_node *random_condition(generator *g, int depth)
{
    return random_expr(g, truth(1), depth);
}

static void add_input(generator *g, tirx_dtype dtype)
{
    static const int ends[][2] = {{0, 1},  {0, 3},  {0, 3},   {0, 7},    {1, 6},
                                  {0, 31}, {-4, 3}, {-7, -1}, {0, 1000}, {-100, 100}};
    const tirx_node *var = new_variable(g, dtype);
    TIRX_PUSH(g->inputs, var);
    if (tirx_dtype_is_float(dtype)) {
        for (int i = 0; i < WORLDS; i++)
            set_variable(&g->worlds[i], var, (number){.real = round_to(dtype, random_real(g, dtype))});
        return;
    }
    tirx_wide low = lowest_of(dtype), high = highest_of(dtype);
    const int *small = PICK(g, ends);
    unsigned way = dtype.code == TIRX_BOOL ? 0 : below(g, 12);
    if (way >= 6 && small[0] >= low && small[1] < high) {
        low = small[0];
        high = small[1];
    } else if (way >= 3) {
        low = way == 3 ? 0 : way == 4 ? high - 5 : low;
        high = way == 5 ? low + 5 : high;
    }
    if (way >= 3)
        g->constraints =
            tirx_constrain_range(&g->builder, g->constraints, var, tirx_make_int(&g->builder, dtype, low),
                                 high < highest_of(dtype) ? tirx_make_int(&g->builder, dtype, high + 1) : NULL);
    for (int i = 0; i < WORLDS; i++)
        set_variable(&g->worlds[i], var, (number){.integer = integer_between(g, low, high)});
}

generator *open_generator(uint64_t seed, bool only_int32)
{
    static const char *const names[] = {"int32",   "int32",   "int32",   "int64",   "int64", "int16",
                                        "int8",    "int4",    "uint32",  "uint64",  "uint8", "uint16",
                                        "float32", "float64", "float16", "bfloat16"};
    generator *g = tirx_alloc(1, sizeof *g);
    g->seed = g->state = seed;
    g->state = dice_bits(&g->state);
    g->builder.ctx = &g->ctx;
    g->analyzer = sym_analyzer_new(&g->builder);
    for (size_t i = 0; i < TIRX_COUNT(g->types); i++)
        assert_true(tirx_dtype_parse(only_int32 || (i == 0 && !below(g, 3)) ? "int32" : PICK(g, names), &g->types[i]));
    const tirx_node *extent = tirx_make_index(&g->builder, CELLS);
    g->tensor = tirx_make_var(&g->builder, "A", tirx_make_tensor_type(&g->builder, INT32, TIRX_LIST(extent), "global"));
    for (int i = 0; i < (only_int32 ? 3 : 6); i++)
        add_input(g, i < 3 ? g->types[0] : i < 5 ? g->types[i - 2] : truth(1));
    for (int i = 0; i < WORLDS * CELLS; i++)
        g->worlds[i / CELLS].cells[i % CELLS] = (int)below(g, 12) - 3;
    sym_analyzer_sync(g->analyzer, g->constraints);
    return g;
}

void close_generator(generator *g)
{
    assert_int_equal(g->ctx.status, TIRX_OK);
    sym_analyzer_free(g->analyzer);
    tirx_builder_free(&g->builder);
    free(g->inputs.items);
    free(g->variables.items);
    free(g->recent.items);
    free(g);
}

/* Whichever of a condition and its opposite holds in more of the worlds is taken as the fact. */
void add_random_fact(generator *g)
{
    bool binds = !below(g, 3);
    const tirx_node *expr = binds ? random_expr(g, random_type(g, 1), 2) : random_condition(g, 1 + (int)below(g, 3));
    const tirx_node *var = binds ? new_variable(g, tirx_dtype_of(expr)) : NULL;
    number results[WORLDS];
    int balance = 0;
    for (int i = 0; i < WORLDS; i++) {
        results[i] = evaluate(&g->worlds[i], expr).lanes[0];
        balance += g->worlds[i].is_undefined ? 0 : results[i].integer ? 1 : -2;
    }
    bool holds = balance > -WORLDS;
    for (int i = 0; i < WORLDS; i++) {
        if (binds)
            set_variable(&g->worlds[i], var, results[i]);
        else
            g->worlds[i].is_undefined |= results[i].integer != holds;
    }
    g->constraints = binds ? tirx_constrain_value(&g->builder, g->constraints, var, expr)
                           : tirx_constrain_condition(&g->builder, g->constraints, expr, holds);
    sym_analyzer_sync(g->analyzer, g->constraints);
}

static void show(tirx_text *text, const char *label, const tirx_node *node)
{
    if (!node)
        return;
    tirx_text_printf(text, "%s", label);
    tirx_print_script(&(tirx_ctx){0}, node, NULL, text);
}

void report(const generator *g, const char *what, const world *w, tirx_nodes nodes)
{
    tirx_text text = {0};
    for (const tirx_constraint *c = tirx_as_constraint(g->constraints); c; c = tirx_as_constraint(c->outer)) {
        show(&text, c->form == TIRX_FAILS ? "\ngiven not " : "\ngiven ", c->subject);
        show(&text, " from ", c->begin);
        show(&text, " below ", c->end);
        show(&text, " = ", c->value);
    }
    TIRX_EACH (i, nodes)
        show(&text, "\n", nodes.items[i]);
    TIRX_EACH (i, *w)
        tirx_text_printf(&text, "\n%s: %s = %.20Lg", tirx_as_var(w->variables[i])->name,
                         tirx_dtype_name(tirx_dtype_of(w->variables[i])).text,
                         (long double)w->values[i].integer + w->values[i].real);
    fprintf(stderr, "%s\n", text.data);
    fail_msg("seed %llu: %s", (unsigned long long)g->seed, what);
}
