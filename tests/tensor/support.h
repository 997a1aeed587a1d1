/* Seeded choices, short ways to write integer expressions, and an evaluator and a printer that share no code with the
 * library. */
#ifndef TESTS_TENSOR_SUPPORT_H
#define TESTS_TENSOR_SUPPORT_H

#include "../faults/dice.h"
#include "../libtirx/fixture.h"

#include <inttypes.h>
#include <stdio.h>

/* These use the builder `b` of the enclosing function. */
#define N(value) tirx_make_index(b, value)
#define OP(KIND, x, y) tirx_arith(b, TIRX_##KIND, x, y)
#define ADD(x, y) OP(ADD, x, y)
#define SUB(x, y) OP(SUB, x, y)
#define MUL(x, y) OP(MUL, x, y)
#define DIV(x, y) OP(FLOOR_DIV, x, y)
#define MOD(x, y) OP(FLOOR_MOD, x, y)
#define RANGE(from, count) TIRX_MAKE(b, RANGE, range, .begin = (from), .extent = (count))

enum { MAX_VALUES = 16 };

/* From `low` to `high`, both included. */
static inline int pick(uint64_t *seed, int low, int high)
{
    return low + (int)dice_below(seed, (size_t)(high - low) + 1);
}

static inline void shuffle(uint64_t *seed, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)pick(seed, 0, (int)i);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

/* Steps `point` through the box of `extents`, last axis fastest. False after the last. */
static inline bool next_point(int64_t *point, const int64_t *extents, size_t rank)
{
    while (rank-- > 0) {
        if (++point[rank] < extents[rank])
            return true;
        point[rank] = 0;
    }
    return false;
}

typedef struct {
    const tirx_node *vars[MAX_VALUES];
    int64_t values[MAX_VALUES];
    size_t count;
} valuation;

static inline void assign(valuation *at, const tirx_node *var, int64_t value)
{
    size_t i = 0;
    while (i < at->count && at->vars[i] != var)
        i++;
    assert_true(i < MAX_VALUES);
    at->count += i == at->count;
    at->vars[i] = var;
    at->values[i] = value;
}

static inline tirx_wide divide(uint32_t kind, tirx_wide x, tirx_wide y)
{
    assert_true(y != 0);
    tirx_wide quotient = y ? x / y : 0;
    if ((kind == TIRX_FLOOR_DIV || kind == TIRX_FLOOR_MOD) && quotient * y != x && (x < 0) != (y < 0))
        quotient--;
    return kind == TIRX_FLOOR_DIV || kind == TIRX_DIV ? quotient : x - quotient * y;
}

static inline int shift_of(tirx_wide amount)
{
    assert_true(amount >= 0 && amount < 64);
    return (int)(amount & 63);
}

/* X(KIND, value, Python) */
#define OPERATORS(X) \
    X(ADD, x + y, "+") \
    X(SUB, x - y, "-") \
    X(MUL, (x)*y, "*") \
    X(FLOOR_DIV, divide(kind, x, y), "//") \
    X(FLOOR_MOD, divide(kind, x, y), "%") \
    X(DIV, divide(kind, x, y), "") \
    X(MOD, divide(kind, x, y), "") \
    X(MIN, x < y ? x : y, "") \
    X(MAX, x > y ? x : y, "") \
    X(LSHIFT, (x) * ((tirx_wide)1 << shift_of(y)), "<<") \
    X(RSHIFT, x >> shift_of(y), ">>") \
    X(BITWISE_AND, (x)&y, "&") \
    X(BITWISE_XOR, x ^ y, "^") \
    X(EQ, x == y, "==") \
    X(NE, x != y, "!=") \
    X(LT, x < y, "<") \
    X(LE, x <= y, "<=") \
    X(GT, x > y, ">") \
    X(GE, x >= y, ">=") \
    X(AND, (x) && y, "&") \
    X(OR, x || y, "|")

static inline tirx_wide operate(uint32_t kind, tirx_wide x, tirx_wide y)
{
#define CASE(KIND, value, text) \
    case TIRX_##KIND: \
        return value;
    switch (kind) {
        OPERATORS(CASE)
    default:
        fail_msg("cannot evaluate %s", tirx_class_name(kind).text);
        return 0;
    }
#undef CASE
}

/* Fails the test on an overflow or a division by zero. */
static inline int64_t evaluate(const tirx_node *node, const valuation *at)
{
    tirx_wide value = 0;
    const tirx_select *select = tirx_as_select(node);
    assert_non_null(node);
    for (size_t i = 0; at && i < at->count; i++)
        if (at->vars[i] == node)
            return at->values[i];
    if (tirx_as_binary(node))
        value = operate(node->kind, evaluate(tirx_as_binary(node)->a, at), evaluate(tirx_as_binary(node)->b, at));
    else if (tirx_as_cast(node))
        value = evaluate(tirx_as_cast(node)->value, at);
    else if (tirx_as_not(node))
        value = !evaluate(tirx_as_not(node)->a, at);
    else if (select)
        value = evaluate(evaluate(select->condition, at) ? select->true_value : select->false_value, at);
    else
        assert_true(tirx_int_value(node, &value));
    assert_true(tirx_int_fits(tirx_dtype_of(node), value));
    return (int64_t)value;
}

/* As Python, with every operation in parentheses. */
static inline void write_expr(tirx_text *text, const tirx_node *node)
{
#define SIGN(KIND, value, sign) [TIRX_##KIND] = sign,
    static const char *const signs[TIRX_BUILTIN_KINDS] = {OPERATORS(SIGN)};
#undef SIGN
    const tirx_binary *binary = tirx_as_binary(node);
    if (binary) {
        bool is_infix = signs[node->kind] && *signs[node->kind];
        tirx_text_printf(text, "%s(", is_infix ? "" : tirx_kind_info_of(node->kind)->name);
        write_expr(text, binary->a);
        tirx_text_printf(text, is_infix ? " %s " : ",%s ", is_infix ? signs[node->kind] : "");
        write_expr(text, binary->b);
        tirx_text_printf(text, ")");
    } else if (tirx_as_cast(node) || tirx_as_not(node)) {
        tirx_text_printf(text, "%s(", tirx_as_not(node) ? "Not" : tirx_dtype_name(tirx_dtype_of(node)).text);
        write_expr(text, tirx_as_not(node) ? tirx_as_not(node)->a : tirx_as_cast(node)->value);
        tirx_text_printf(text, ")");
    } else if (tirx_as_int_imm(node)) {
        tirx_text_printf(text, "%" PRId64, tirx_as_int_imm(node)->value);
    } else {
        tirx_text_printf(text, "%s", tirx_as_var(node) ? tirx_as_var(node)->name : "?");
    }
}

/* The text lives as long as the builder. */
static inline const char *show(tirx_builder *b, const tirx_node *node)
{
    tirx_text text = {0};
    write_expr(&text, node);
    const tirx_node *kept = tirx_make_string(b, text.data);
    free(text.data);
    return tirx_as_string_imm(kept)->value;
}

#endif
