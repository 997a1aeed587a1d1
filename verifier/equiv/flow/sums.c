/* From a term to its pieces, by rewriting one factor at a time. */
#include "sums.h"

#include <math.h>
#include <string.h>

enum { MAX_LOOKS = 64 };

typedef struct {
    fl_algebra *a;
    fl_graph *g;
    sym_ref given;
    const fl_symbol *before;
    fl_pieces pieces;
    /* The piece that is being rewritten, without the factor that is. */
    fl_piece rest;
    fl_factor factor;
} flattening;

static const tirx_dtype test_type = {0};

static fl_operator extreme_of(const fl_graph *g, fl_operator op)
{
    return g->arithmetic == FL_REAL && (op == FL_FMAX || op == FL_FMIN) ? op - FL_FMAX + FL_MAX : op;
}

/* A product counts only as the step of a recurrence, for elsewhere it is part of a sum. */
static fl_operator find_reduction(fl_graph *g, sym_ref term, tirx_dtype dtype, bool is_step, sym_refs *seen)
{
    term = fl_as_extreme(g, term);
    const fl_symbol *symbol = fl_symbol_of(g, term);
    fl_operator op = FL_OTHER;
    if (term->kind == SYM_ITE) {
        op = find_reduction(g, term->args[1], dtype, is_step, seen);
        return op ? op : find_reduction(g, term->args[2], dtype, is_step, seen);
    }
    if (!symbol)
        return tirx_dtype_is_integer(dtype) && fl_traits(g, term) & FL_HAS_DEFINITION ? FL_ADD : FL_OTHER;
    if (symbol->kind == FL_OPERATION && symbol->op == FL_CONVERT && g->arithmetic == FL_REAL &&
        fl_is_ieee(symbol->operands[0]))
        return find_reduction(g, term->args[0], dtype, is_step, seen);
    if (symbol->kind == FL_OPERATION && symbol->op == FL_MULTIPLY)
        return is_step ? FL_MULTIPLY : FL_OTHER;
    if (symbol->kind == FL_OPERATION && symbol->op == FL_FMA)
        return g->arithmetic == FL_REAL ? FL_ADD : FL_OTHER;
    if (symbol->kind == FL_OPERATION)
        return symbol->op == FL_ADD || (symbol->op >= FL_MAX && symbol->op <= FL_XOR) ? extreme_of(g, symbol->op)
                                                                                      : FL_OTHER;
    sym_ref itself = sym_apply(g->ctx, symbol->func, symbol->kind >= FL_STEP ? symbol->params.items : term->args);
    if (seen->count == MAX_LOOKS || fl_contains(*seen, itself))
        return FL_OTHER;
    fl_add_once(g, seen, itself);
    for (size_t i = 0; i < symbol->links.count && !op; i++)
        op = find_reduction(g, symbol->links.items[i].term, dtype, symbol->is_computed, seen);
    return op;
}

fl_operator fl_reduction_of(fl_graph *g, sym_ref term, tirx_dtype dtype)
{
    return find_reduction(g, term, dtype, false, &(sym_refs){0});
}

/* Whether the arithmetic lets constants and products be rearranged. */
static bool is_ring(const fl_algebra *a)
{
    return a->op == FL_ADD && (a->bits || a->g->arithmetic == FL_REAL);
}

static fl_piece begin_piece(flattening *f, fl_ratio times)
{
    fl_piece piece = fl_copy_piece(f->a, &f->rest, (sym_binding){0});
    piece.times = fl_multiply(f->a, piece.times, times);
    return piece;
}

/* Adds the piece with `term` in place of the factor, where `when` holds. */
static void emit_where(flattening *f, sym_ref when, sym_ref term, tirx_dtype dtype, sym_int times)
{
    fl_piece piece = begin_piece(f, (fl_ratio){times, 1});
    sym_ref given = sym_and(f->g->ctx, f->given, piece.domain);
    if (!sym_is_true(when) && fl_is_impossible(f->g, sym_and(f->g->ctx, given, when)))
        return;
    piece.domain = sym_and(f->g->ctx, piece.domain, fl_beyond(f->g, given, when));
    fl_add_factor(f->a, &piece, term, dtype);
    fl_add_piece(f->a, &f->pieces, piece);
}

static void emit(flattening *f, sym_ref term, tirx_dtype dtype)
{
    emit_where(f, sym_bool(f->g->ctx, true), term, dtype, 1);
}

static void emit_final(flattening *f, sym_ref term)
{
    fl_piece piece = begin_piece(f, (fl_ratio){1, 1});
    TIRX_ARENA_PUSH(f->g->arena, piece.factors, (fl_factor){term, f->factor.dtype, true});
    fl_add_piece(f->a, &f->pieces, piece);
}

/* False if it is not finite, or too long. */
static bool ratio_of(double value, fl_ratio *ratio)
{
    *ratio = (fl_ratio){0, 1};
    while (value != floor(value) && ratio->below < (sym_int)1 << 40 && isfinite(value)) {
        value *= 2;
        ratio->below *= 2;
    }
    if (value != floor(value) || !(fabs(value) < 0x1p40))
        return false;
    ratio->above = (int64_t)value;
    return true;
}

/* `fmax` passes over a NaN, so for it infinity is an operand like any other. */
static bool is_identity(const flattening *f, sym_ref constant)
{
    static const double of_floats[] = {[FL_MULTIPLY] = 1, [FL_MAX] = -INFINITY, [FL_MIN] = INFINITY};
    const fl_algebra *a = f->a;
    if (tirx_dtype_is_float(f->factor.dtype))
        return a->op <= FL_MIN && fl_float_value(constant, f->factor.dtype) == of_floats[a->op];
    sym_int lowest = pv_lowest(a->dtype);
    sym_int highest = pv_highest(a->dtype);
    const sym_int of_integers[FL_XOR + 1] = {
        [FL_MULTIPLY] = 1, [FL_MAX] = lowest, [FL_MIN] = highest, [FL_AND] = lowest + highest};
    return constant->constant == of_integers[a->op];
}

static void rewrite_constant(flattening *f, sym_ref constant)
{
    fl_ratio ratio = {constant->constant, 1};
    bool is_test = f->factor.dtype.code == TIRX_VOID;
    if (is_test || (is_ring(f->a) && (f->a->bits || ratio_of(fl_float_value(constant, f->factor.dtype), &ratio))))
        fl_add_piece(f->a, &f->pieces, begin_piece(f, ratio));
    else if (!is_identity(f, constant))
        emit_final(f, constant);
}

/* Whether a condition says which instances there are, as a loop's bound does, rather than test data. */
static bool is_bound(fl_graph *g, sym_ref condition)
{
    sym_refs applications = fl_collect(g, condition, SYM_APP);
    bool is_bound = fl_is_static(g, condition);
    TIRX_EACH (i, applications)
        is_bound &= tirx_map_get(&g->bounding, applications.items[i]->func) != NULL ||
                    !(fl_traits(g, applications.items[i]) & (FL_HAS_VARIABLE | FL_HAS_INPUT));
    return is_bound;
}

static void emit_if(flattening *f, sym_ref test, sym_ref term, sym_int times)
{
    sym_ctx *ctx = f->g->ctx;
    fl_piece rest = f->rest;
    f->rest = fl_copy_piece(f->a, &rest, (sym_binding){0});
    TIRX_ARENA_PUSH(f->g->arena, f->rest.factors, (fl_factor){pv_number_of(ctx, test), test_type, true});
    emit_where(f, sym_bool(ctx, true), term, f->factor.dtype, times);
    f->rest = rest;
}

/* A choice by data is the second arm, and where the test holds, the difference between the arms. */
static void rewrite_choice(flattening *f, sym_ref condition, sym_ref yes, sym_ref no)
{
    sym_ctx *ctx = f->g->ctx;
    sym_ref bound = sym_bool(ctx, true);
    sym_list conjuncts = sym_conjuncts(condition);
    TIRX_EACH (i, conjuncts)
        if (is_bound(f->g, conjuncts.items[i]))
            bound = sym_and(ctx, bound, conjuncts.items[i]);
    if (!sym_is_true(bound)) {
        emit_where(f, bound, sym_ite(ctx, pv_conjuncts_beyond(ctx, condition, bound), yes, no), f->factor.dtype, 1);
        emit_where(f, sym_not(ctx, bound), no, f->factor.dtype, 1);
    } else if (f->a->counts) {
        emit_if(f, condition, yes, 1);
        emit_if(f, condition, no, -1);
        emit(f, no, f->factor.dtype);
    } else {
        emit_if(f, condition, yes, 1);
        emit_if(f, sym_not(ctx, condition), no, 1);
    }
}

/* Whether a sum in place of the factor may be taken apart. */
static bool may_split(flattening *f)
{
    bool is_alone = true;
    TIRX_EACH (i, f->rest.factors)
        is_alone &= f->rest.factors.items[i].dtype.code == TIRX_VOID;
    f->a->could_distribute |= !is_alone;
    return is_alone || f->a->distributes;
}

static bool rewrite_integer(flattening *f, sym_ref term)
{
    tirx_dtype dtype = f->factor.dtype;
    sym_ref always = sym_bool(f->g->ctx, true);
    if (!(fl_traits(f->g, term) & FL_HAS_DATA))
        return false;
    if (term->kind == SYM_MOD && sym_is_const(term->args[1]) && term->args[1]->constant > 0 &&
        term->args[1]->constant % ((sym_int)1 << f->a->bits) == 0) {
        emit(f, term->args[0], dtype);
    } else if (term->kind == SYM_SUM) {
        fl_add_piece(f->a, &f->pieces, begin_piece(f, (fl_ratio){term->constant, 1}));
        for (size_t i = 0; i < term->count; i++)
            emit_where(f, always, term->args[i], dtype, term->coefficients[i]);
    } else if (term->kind == SYM_MUL) {
        for (size_t i = 1; i < term->count; i++)
            fl_add_factor(f->a, &f->rest, term->args[i], dtype);
        emit(f, term->args[0], dtype);
    } else {
        return false;
    }
    return true;
}

/* Over the reals, the inverse of a product is the product of the inverses. */
static void add_inverse(flattening *f, sym_ref divisor, tirx_dtype dtype)
{
    fl_ratio ratio = {0, 1};
    if (sym_is_const(divisor) && ratio_of(fl_float_value(divisor, dtype), &ratio) && ratio.above) {
        f->rest.times = fl_multiply(f->a, f->rest.times, (fl_ratio){ratio.below, ratio.above});
    } else if (fl_applies(f->g, divisor, FL_MULTIPLY)) {
        add_inverse(f, divisor->args[0], dtype);
        add_inverse(f, divisor->args[1], dtype);
    } else {
        sym_ref inverse = fl_binary(f->g, FL_DIVIDE, dtype, fl_float(f->g, 1, dtype), divisor);
        TIRX_ARENA_PUSH(f->g->arena, f->rest.factors, (fl_factor){inverse, dtype, true});
    }
}

/* Takes out of the piece those instances in which padding makes the operation a constant. Gives false, for the rest. */
static bool split_identities(flattening *f, sym_ref term)
{
    sym_ctx *ctx = f->g->ctx;
    fl_cases identities = fl_identities(f->g, term);
    TIRX_EACH (i, identities) {
        fl_case identity = identities.items[i];
        sym_ref given = sym_and(ctx, f->given, f->rest.domain);
        if (!is_bound(f->g, identity.when) || fl_is_impossible(f->g, sym_and(ctx, given, identity.when)))
            continue;
        emit_where(f, identity.when, identity.term, f->factor.dtype, 1);
        f->rest.domain = sym_and(ctx, f->rest.domain, sym_not(ctx, fl_beyond(f->g, given, identity.when)));
    }
    return false;
}

static bool rewrite_operation(flattening *f, sym_ref term, const fl_symbol *operation)
{
    fl_graph *g = f->g;
    tirx_dtype dtype = operation->dtype;
    bool is_real = g->arithmetic == FL_REAL && fl_is_ieee(dtype);
    bool is_integer = !tirx_dtype_is_float(dtype);
    sym_ref simpler = fl_simplify(g, operation, term->args);
    if (simpler) {
        emit(f, simpler, f->factor.dtype);
    } else if (extreme_of(g, operation->op) == f->a->op && (!is_integer || tirx_dtype_equal(dtype, f->a->dtype)) &&
               may_split(f)) {
        emit(f, term->args[0], dtype);
        emit(f, term->args[1], dtype);
    } else if (operation->op == FL_CONVERT && is_real && fl_is_ieee(operation->operands[0])) {
        emit(f, term->args[0], operation->operands[0]);
    } else if (operation->op == FL_MULTIPLY && is_ring(f->a) && (is_real || dtype.bits >= f->a->bits)) {
        fl_add_factor(f->a, &f->rest, term->args[1], dtype);
        emit(f, term->args[0], dtype);
    } else if (operation->op == FL_DIVIDE && is_ring(f->a) && is_real) {
        add_inverse(f, fl_expand(f->a->c, sym_and(g->ctx, f->given, f->rest.domain), term->args[1]), dtype);
        emit(f, term->args[0], dtype);
    } else {
        return split_identities(f, term);
    }
    return true;
}

static void emit_total(flattening *f, sym_ref term, const fl_symbol *definition, const fl_pieces *total)
{
    fl_graph *g = f->g;
    TIRX_EACH (i, *total) {
        const fl_piece *own = &total->items[i];
        sym_refs from = {0};
        sym_refs to = {0};
        fl_piece piece = begin_piece(f, own->times);
        for (size_t j = 0; j < term->count + own->binders.count; j++) {
            sym_ref old = j < term->count ? definition->params.items[j] : own->binders.items[j - term->count];
            sym_ref new = j < term->count ? term->args[j] : sym_var(g->ctx, old->name, old->low, old->high);
            TIRX_ARENA_PUSH(g->arena, from, old);
            TIRX_ARENA_PUSH(g->arena, to, new);
            fl_add_once(g, &piece.binders, j < term->count ? NULL : new);
        }
        fl_piece instance = fl_copy_piece(f->a, own, (sym_binding){from.items, to.items, from.count});
        piece.domain = sym_and(g->ctx, piece.domain, instance.domain);
        TIRX_EACH (j, instance.factors)
            TIRX_ARENA_PUSH(g->arena, piece.factors, instance.factors.items[j]);
        if (!fl_is_impossible(g, sym_and(g->ctx, f->given, piece.domain)))
            fl_add_piece(f->a, &f->pieces, piece);
    }
}

static sym_ref context_of(const flattening *f)
{
    sym_ctx *ctx = f->g->ctx;
    sym_ref given = sym_and(ctx, f->given, f->rest.domain);
    TIRX_EACH (i, f->rest.factors)
        if (f->rest.factors.items[i].dtype.code == TIRX_VOID)
            given = sym_and(ctx, given, sym_ne(ctx, f->rest.factors.items[i].term, sym_const(ctx, 0)));
    return given;
}

bool fl_is_ordered(fl_algebra *a, const fl_symbol *store)
{
    return a->g->arithmetic == FL_OPEN_ORDER && a->op == FL_ADD && !a->bits && store->side == EQ_BEFORE &&
           store->kind == FL_STEP && store->root && store->root->atomic && !store->is_atomic &&
           fl_traits(a->g, store->body) & (FL_HAS_DEFINITION | FL_HAS_OPERATION);
}

static bool rewrite_definition(flattening *f, sym_ref term, const fl_symbol *definition)
{
    fl_graph *g = f->g;
    const fl_symbol *before = f->before;
    sym_ref given = context_of(f);
    f->a->is_shallow |= definition->is_computed && fl_is_in_order(f->a->c, definition);
    if (definition == before || !definition->is_linked || fl_is_ordered(f->a, definition) ||
        (definition->weight > FL_LIGHT && (f->a->is_shallow || !may_split(f))) ||
        (f->a->bits && definition->dtype.bits < f->a->bits && definition->is_computed) ||
        !fl_implies(g, given, fl_in_domain(g, term)))
        return false;
    if (before && before->root && definition->kind == FL_LOAD && definition->root == before->root &&
        definition->is_computed && fl_reads_old_value(f->a, given, term, before)) {
        emit_final(f, sym_apply(g->ctx, before->func, before->params.items));
        return true;
    }
    if (definition->is_recurrent && !definition->is_computed) {
        sym_ref copied = fl_expand(f->a->c, given, term);
        if (copied != term)
            emit(f, copied, definition->dtype);
        return copied != term;
    }
    bool accumulates = definition->kind == FL_END || definition->kind == FL_LOAD;
    const fl_pieces *total = accumulates && definition->weight > FL_LIGHT ? fl_total(f->a, definition) : NULL;
    if (total) {
        if (definition->side == EQ_BEFORE && definition->is_computed)
            TIRX_ARENA_PUSH(g->arena, f->a->summed, definition);
        emit_total(f, term, definition, total);
        return true;
    }
    if (definition->is_computed && (accumulates || definition->root))
        return false;
    if (fl_is_unordered(g, definition) && f->a->op != FL_ADD)
        return false;
    TIRX_EACH (i, definition->links) {
        fl_case link = definition->links.items[i];
        sym_ref when = fl_at(g, term, link.when);
        if (is_bound(g, when))
            emit_where(f, when, fl_at(g, term, link.term), definition->dtype, 1);
        else
            emit_if(f, when, fl_at(g, term, link.term), 1);
    }
    return true;
}

static bool rewrite(flattening *f)
{
    sym_ref term = fl_as_extreme(f->g, f->factor.term);
    const fl_symbol *symbol = fl_symbol_of(f->g, term);
    if (sym_is_const(term))
        rewrite_constant(f, term);
    else if (f->factor.dtype.code == TIRX_VOID)
        return false;
    else if (term->kind == SYM_ITE)
        rewrite_choice(f, term->args[0], term->args[1], term->args[2]);
    else if (symbol && symbol->kind >= FL_OPERATION)
        return (symbol->kind == FL_OPERATION ? rewrite_operation : rewrite_definition)(f, term, symbol);
    else
        return f->a->bits && rewrite_integer(f, term);
    return true;
}

/* Constants have to be out before a sum can be seen to stand alone, and the branches of a tree have to reach the same
 * level before they can be merged. The highest goes first. */
static size_t urgency_of(const fl_graph *g, const fl_factor *factor)
{
    const fl_symbol *definition = fl_definition_of(g, factor->term);
    if (factor->is_final)
        return 0;
    if (definition)
        return definition->weight > FL_LIGHT ? 1 + definition->place.order : SIZE_MAX - 1;
    return fl_applies(g, factor->term, FL_ADD) ? SIZE_MAX - 2 : SIZE_MAX;
}

static bool pick(const flattening *f, size_t *piece, size_t *factor)
{
    size_t most = 0;
    TIRX_EACH (i, f->pieces)
        TIRX_EACH (j, f->pieces.items[i].factors) {
            size_t urgency = urgency_of(f->g, &f->pieces.items[i].factors.items[j]);
            *piece = urgency > most ? i : *piece;
            *factor = urgency > most ? j : *factor;
            most = urgency > most ? urgency : most;
        }
    return most > 0;
}

fl_pieces fl_flatten(fl_algebra *a, sym_ref given, sym_ref term, tirx_dtype dtype, const fl_symbol *before)
{
    flattening f = {.a = a, .g = a->g, .given = given, .before = before};
    fl_add_piece(a, &f.pieces, fl_piece_of(a, term, dtype));
    size_t at = 0;
    size_t index = 0;
    while (!a->is_too_large && fl_may_go_on(a->g) && pick(&f, &at, &index)) {
        fl_piece piece = f.pieces.items[at];
        f.pieces.items[at] = f.pieces.items[--f.pieces.count];
        const fl_symbol *definition = fl_definition_of(a->g, piece.factors.items[index].term);
        for (size_t i = f.pieces.count; definition && definition->weight > 1 && i-- > 0;)
            if (fl_merge_pieces(a, given, &piece, &f.pieces.items[i], index))
                f.pieces.items[i] = f.pieces.items[--f.pieces.count];
        f.factor = piece.factors.items[index];
        f.rest = fl_copy_piece(a, &piece, (sym_binding){0});
        memmove(f.rest.factors.items + index, f.rest.factors.items + index + 1,
                (--f.rest.factors.count - index) * sizeof(fl_factor));
        if (!rewrite(&f))
            emit_final(&f, f.factor.term);
    }
    a->is_too_large |= a->g->gap.reason != NULL;
    return f.pieces;
}
