/* Putting a question to the solvers. It starts from terms, whose operators it gives their exact meaning. */
#include "sym/solve.h"

#include "internal.h"
#include "sym/shield.h"

#include <stdlib.h>

enum { MAX_DEPTH = 64, MAX_TERMS = 2000, MAX_FACTS = 256, MAX_ROUNDS = 4 };

/* Kept between questions, because starting Z3 takes longer than most of them. */
struct solver {
    sym_ctx *ctx;
};

typedef struct {
    sym_analyzer *an;
    sym_ctx *ctx;
    tirx_map numbers;  /* Of the terms met so far. */
    tirx_map relevant; /* The variables and other unknowns among them. */
    int depth;
} translation;

static sym_ref number_of(translation *x, term *t);

static sym_ref truth_of(translation *x, term *t)
{
    return sym_ne(x->ctx, number_of(x, t), sym_const(x->ctx, 0));
}

static sym_ref from_truth(sym_ctx *ctx, sym_ref formula)
{
    return sym_ite(ctx, formula, sym_const(ctx, 1), sym_const(ctx, 0));
}

static sym_ref wrapped(sym_ctx *ctx, sym_ref exact, tirx_dtype dtype)
{
    interval type = range_of(dtype);
    if (interval_within((interval){exact->low, exact->high}, type))
        return exact;
    return sym_offset(ctx, sym_mod_by(ctx, sym_offset(ctx, exact, -type.low), type.high - type.low + 1), type.low);
}

static sym_ref truncated_quotient(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_ref zero = sym_const(ctx, 0);
    sym_ref floors = sym_or(ctx, sym_and(ctx, sym_le(ctx, zero, a), sym_lt(ctx, zero, b)),
                            sym_and(ctx, sym_le(ctx, a, zero), sym_lt(ctx, b, zero)));
    return sym_ite(ctx, floors, sym_div(ctx, a, b), sym_scale(ctx, sym_div(ctx, sym_scale(ctx, a, -1), b), -1));
}

/* Before any wrapping. NULL for a shift or a bit operation with no constant, which would need bit-vectors. */
static sym_ref arithmetic(sym_ctx *ctx, const term *t, sym_ref a, sym_ref b)
{
    static sym_ref (*const direct[TIRX_BUILTIN_KINDS])(sym_ctx *, sym_ref, sym_ref) = {
        [TIRX_ADD] = sym_add,
        [TIRX_SUB] = sym_sub,
        [TIRX_MUL] = sym_mul,
        [TIRX_DIV] = truncated_quotient,
        [TIRX_FLOOR_DIV] = sym_div,
        [TIRX_FLOOR_MOD] = sym_mod,
        [TIRX_MIN] = sym_min,
        [TIRX_MAX] = sym_max,
        [TIRX_BITWISE_AND] = sym_bitand,
        [TIRX_BITWISE_OR] = sym_bitor,
        [TIRX_BITWISE_XOR] = sym_bitxor,
    };
    if (t->is.kind >= TIRX_BITWISE_AND && !sym_is_const(a) && !sym_is_const(b))
        return NULL;
    if (direct[t->is.kind])
        return direct[t->is.kind](ctx, a, b);
    if (t->is.kind == TIRX_MOD)
        return sym_sub(ctx, a, sym_mul(ctx, truncated_quotient(ctx, a, b), b));
    if (!sym_is_const(b) || b->constant < 0 || b->constant >= t->is.dtype.bits)
        return NULL;
    wide power = (wide)1 << (int)b->constant;
    return t->is.kind == TIRX_LSHIFT ? sym_scale(ctx, a, power) : sym_div_by(ctx, a, power);
}

/* NULL unless `t` is a comparison of integers or a connective. */
static sym_ref formula_of(translation *x, const term *t)
{
    sym_ctx *ctx = x->ctx;
    term *const *args = t->is.args;
    unsigned kind = t->is.kind;
    if (kind == TIRX_NOT)
        return sym_not(ctx, truth_of(x, args[0]));
    if (kind == TIRX_AND || kind == TIRX_OR) {
        sym_ref a = truth_of(x, args[0]), b = truth_of(x, args[1]);
        return kind == TIRX_AND ? sym_and(ctx, a, b) : sym_or(ctx, a, b);
    }
    if (!is_comparison(kind) || !has_value(args[0]))
        return NULL;
    bool is_reversed = kind == TIRX_GT || kind == TIRX_GE;
    sym_ref a = number_of(x, args[is_reversed]), b = number_of(x, args[!is_reversed]);
    if (kind == TIRX_EQ || kind == TIRX_NE)
        return kind == TIRX_EQ ? sym_eq(ctx, a, b) : sym_ne(ctx, a, b);
    return kind == TIRX_LT || kind == TIRX_GT ? sym_lt(ctx, a, b) : sym_le(ctx, a, b);
}

/* NULL for a term that is taken as an unknown. */
static sym_ref meaning_of(translation *x, const term *t)
{
    sym_ctx *ctx = x->ctx;
    term *const *args = t->is.args;
    tirx_dtype dtype = t->is.dtype;
    unsigned kind = t->is.kind;
    if (t->prototype || !t->is.count || !has_value(args[0]) || kind == TIRX_RAMP)
        return NULL;
    sym_ref formula = formula_of(x, t);
    if (formula)
        return from_truth(ctx, formula);
    if (kind == TIRX_SELECT || kind == TERM_IF) {
        sym_ref condition = truth_of(x, args[0]), chosen = number_of(x, args[1]);
        return sym_ite(ctx, condition, chosen, number_of(x, args[2]));
    }
    if (dtype.code == TIRX_BOOL)
        return kind == TIRX_CAST || kind == TIRX_BROADCAST ? from_truth(ctx, truth_of(x, args[0])) : NULL;
    sym_ref a = number_of(x, args[0]);
    if (kind == TIRX_BITWISE_NOT)
        return wrapped(ctx, sym_offset(ctx, sym_scale(ctx, a, -1), -1), dtype);
    if (!is_binary(kind))
        return kind == TIRX_CAST ? wrapped(ctx, a, dtype) : a;
    sym_ref exact = arithmetic(ctx, t, a, number_of(x, args[1]));
    return exact && (kind == TIRX_LSHIFT || !is_index_type(dtype)) ? wrapped(ctx, exact, dtype) : exact;
}

static sym_ref number_of(translation *x, term *t)
{
    wide constant;
    sym_ref number = tirx_map_get(&x->numbers, t);
    if (number || ana_integer_of(t, &constant))
        return number ? number : sym_const(x->ctx, constant);
    if (x->depth < MAX_DEPTH && x->numbers.count < MAX_TERMS) {
        x->depth++;
        number = meaning_of(x, t);
        x->depth--;
    }
    if (!number) {
        interval bounds = interval_narrow(range_of(t->is.dtype), ana_term_bounds(x->an, t));
        number = sym_var(x->ctx, "unknown", bounds.low, bounds.high);
        tirx_map_put(&x->relevant, t, t);
    }
    tirx_map_put(&x->numbers, t, number);
    return number;
}

static bool is_relevant(const translation *x, const term *t, int *fuel)
{
    if (tirx_map_get(&x->relevant, t))
        return true;
    for (size_t i = 0; i < t->is.count && --*fuel > 0; i++)
        if (is_relevant(x, t->is.args[i], fuel))
            return true;
    return false;
}

/* Adds the newest facts that share an unknown with the question, or with a fact that does. */
static void add_facts(translation *x, const sym_analyzer *an, sym_refs *parts)
{
    bool is_added[MAX_FACTS] = {0};
    size_t count = an->facts.count < MAX_FACTS ? an->facts.count : MAX_FACTS;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            fact known = an->facts.items[an->facts.count - 1 - i];
            if (is_added[i] || !is_relevant(x, known.condition, &(int){256}))
                continue;
            sym_ref formula = truth_of(x, known.condition);
            TIRX_PUSH(*parts, known.holds ? formula : sym_not(x->ctx, formula));
            is_added[i] = true;
        }
    }
}

void ana_solver_free(struct solver *solver)
{
    if (solver)
        sym_ctx_free(solver->ctx);
    free(solver);
}

static struct {
    sym_shield *call;
    void *data;
} shield;

void sym_shield_solvers(sym_shield *call, void *data)
{
    shield.call = call;
    shield.data = data;
}

typedef struct {
    sym_ctx *ctx;
    sym_ref denial;
} inquiry;

static bool refutes(const void *data)
{
    const inquiry *asked = data;
    return sym_solve(asked->ctx, asked->denial, SYM_QUICK, NULL) == SYM_UNSAT;
}

bool ana_solver_proves(sym_analyzer *an, term *condition)
{
    if (!an->solver) {
        an->solver = tirx_alloc(1, sizeof *an->solver);
        an->solver->ctx = sym_ctx_new();
    }
    translation x = {.an = an, .ctx = an->solver->ctx};
    sym_refs parts = {0};
    sym_ref denial = sym_not(x.ctx, truth_of(&x, condition));
    TIRX_PUSH(parts, denial);
    add_facts(&x, an, &parts);
    inquiry asked = {x.ctx, sym_all(x.ctx, parts.items, parts.count)};
    bool is_proved = shield.call ? shield.call(refutes, &asked, shield.data) : refutes(&asked);
    if (sym_exhausted(x.ctx)) {
        ana_solver_free(an->solver);
        an->solver = NULL;
    }
    free(parts.items);
    tirx_map_free(&x.numbers);
    tirx_map_free(&x.relevant);
    return is_proved;
}
