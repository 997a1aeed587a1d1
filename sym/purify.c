/* Pure forms of terms: divisions, choices and applications become variables, the first two with definitions. */
#include "internal.h"

#include <stdlib.h>

static sym_ref stand_in(sym_ctx *ctx, sym_ref term)
{
    sym_ref variable = sym_var(ctx, "_", term->low, term->high);
    sym_node_of(variable)->origin = term;
    sym_node_of(term)->pure = variable;
    return variable;
}

/* A quotient and a remainder share one definition, whichever is met first. */
static void define_division(sym_ctx *ctx, sym_ref term)
{
    sym_ref a = term->args[0];
    sym_ref b = term->args[1];
    sym_ref pure_a = sym_purify(ctx, a);
    sym_ref pure_b = sym_purify(ctx, b);
    sym_ref twin = term->kind == SYM_DIV ? sym_mod(ctx, a, b) : sym_div(ctx, a, b);
    bool is_twin =
        twin->kind == (term->kind == SYM_DIV ? SYM_MOD : SYM_DIV) && twin->args[0] == a && twin->args[1] == b;
    sym_ref own = stand_in(ctx, term);
    sym_ref other =
        is_twin && !sym_node_of(twin)->pure ? stand_in(ctx, twin) : sym_var(ctx, "_", twin->low, twin->high);
    sym_ref quotient = term->kind == SYM_DIV ? own : other;
    sym_ref rest = term->kind == SYM_DIV ? other : own;

    sym_ref zero = sym_const(ctx, 0);
    sym_ref no_divisor = sym_eq(ctx, pure_b, zero);
    sym_ref exact = sym_eq(ctx, pure_a, sym_add(ctx, sym_mul(ctx, quotient, pure_b), rest));
    sym_ref positive = sym_and(ctx, sym_le(ctx, zero, rest), sym_lt(ctx, rest, pure_b));
    sym_ref negative = sym_and(ctx, sym_lt(ctx, pure_b, rest), sym_le(ctx, rest, zero));
    sym_ref nothing = sym_and(ctx, no_divisor, sym_eq(ctx, quotient, zero), sym_eq(ctx, rest, zero));
    sym_ref definition = sym_or(ctx, sym_and(ctx, exact, sym_or(ctx, positive, negative)), nothing);
    sym_node_of(own)->definition = definition;
    sym_node_of(other)->definition = definition;
}

static void define_choice(sym_ctx *ctx, sym_ref term)
{
    sym_ref condition = sym_purify(ctx, term->args[0]);
    sym_ref a = sym_purify(ctx, term->args[1]);
    sym_ref b = sym_purify(ctx, term->args[2]);
    sym_ref variable = stand_in(ctx, term);
    sym_ref first = sym_and(ctx, condition, sym_eq(ctx, variable, a));
    sym_ref second = sym_and(ctx, sym_not(ctx, condition), sym_eq(ctx, variable, b));
    sym_node_of(variable)->definition = sym_or(ctx, first, second);
}

static bool is_pure_kind(sym_kind kind)
{
    return kind != SYM_DIV && kind != SYM_MOD && kind != SYM_ITE && kind != SYM_APP;
}

/* The operands of a pure BITAND are variables, so that rebuilding it cannot bring in a division. */
static void define_bitand(sym_ctx *ctx, sym_ref term)
{
    sym_ref operands[2];
    for (int i = 0; i < 2; i++) {
        sym_ref value = sym_purify(ctx, term->args[i]);
        operands[i] = value;
        if (value->kind != SYM_VAR) {
            operands[i] = sym_var(ctx, "_", term->args[i]->low, term->args[i]->high);
            sym_node_of(operands[i])->definition = sym_eq(ctx, operands[i], value);
        }
    }
    sym_term shape = *term;
    shape.args = operands;
    sym_ref pure = sym_intern(ctx, &shape);
    sym_node_of(term)->pure = sym_node_of(pure)->pure = pure;
}

sym_ref sym_purify(sym_ctx *ctx, sym_ref term)
{
    sym_node *node = sym_node_of(term);
    if (node->pure)
        return node->pure;
    if (term->count == 0 && term->kind != SYM_APP)
        return term;
    if (term->kind == SYM_BITAND) {
        define_bitand(ctx, term);
    } else if (is_pure_kind(term->kind)) {
        sym_ref *args = tirx_alloc(term->count, sizeof(sym_ref));
        for (size_t i = 0; i < term->count; i++)
            args[i] = sym_purify(ctx, term->args[i]);
        node->pure = sym_rebuild(ctx, term, args);
        free(args);
    } else if (term->kind == SYM_APP) {
        stand_in(ctx, term);
    } else if (term->kind == SYM_ITE) {
        define_choice(ctx, term);
    } else {
        define_division(ctx, term);
    }
    return node->pure;
}
