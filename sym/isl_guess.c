/* Solving for unknowns in terms of everything else, by parametric integer programming. What is not affine in the
 * unknowns is left out, which is why the results are only guesses. */
#include "internal.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <stdlib.h>

enum { MAX_OPERATIONS = 60000, MAX_PIECES = 8, MAX_COLUMNS = 40 };
/* A search that runs out of operations has taken half a second, and the next ones are mostly like it. */
enum { WORK_PER_GUESS = 500, WORK_PER_FAILURE = 300000, OPERATIONS_AFTER_A_FAILURE = 10000 };

typedef struct {
    sym_ctx *ctx;
    sym_list unknowns;
    sym_refs inputs, outputs; /* The outputs are the unknowns, then the quotients and remainders that they occur in. */
    sym_refs comparisons;
    sym_refs *guesses;
    int pieces;
} system_of;

/* The context's isl, with errors cleared and a fresh allowance of `operations`. Past that, calls return NULL. */
static isl_ctx *begin(sym_ctx *ctx, unsigned long operations)
{
    if (!ctx->isl) {
        ctx->isl = isl_ctx_alloc();
        if (!ctx->isl)
            return NULL;
        isl_options_set_on_error(ctx->isl, ISL_ON_ERROR_CONTINUE);
    }
    isl_ctx_reset_error(ctx->isl);
    isl_ctx_reset_operations(ctx->isl);
    isl_ctx_set_max_operations(ctx->isl, operations);
    return ctx->isl;
}

void sym_isl_free(sym_ctx *ctx)
{
    if (ctx->isl)
        isl_ctx_free(ctx->isl);
    ctx->isl = NULL;
}

/* Takes and gives the matrix. */
static isl_mat *set_element(isl_mat *matrix, size_t row, size_t column, sym_int value)
{
    if (!matrix || value == (int)value)
        return isl_mat_set_element_si(matrix, (int)row, (int)column, (int)value);
    uint64_t chunks[] = {(uint64_t)sym_magnitude(value), (uint64_t)(sym_magnitude(value) >> 64)};
    isl_val *magnitude = isl_val_int_from_chunks(isl_mat_get_ctx(matrix), 2, sizeof chunks[0], chunks);
    return isl_mat_set_element_val(matrix, (int)row, (int)column, value < 0 ? isl_val_neg(magnitude) : magnitude);
}

static isl_mat *zeros(isl_ctx *isl, size_t rows, size_t columns)
{
    return isl_mat_add_zero_rows(isl_mat_alloc(isl, 0, (unsigned)columns), (unsigned)rows);
}

/* Takes `value`. False if it is NULL, no integer, or too large. */
static bool take_integer(isl_val *value, sym_int *result)
{
    uint64_t chunks[2] = {0, 0};
    bool fits = isl_val_is_int(value) == isl_bool_true && isl_val_n_abs_num_chunks(value, sizeof chunks[0]) <= 2 &&
                isl_val_get_abs_num_chunks(value, sizeof chunks[0], chunks) == isl_stat_ok && chunks[1] >> 56 == 0;
    if (fits)
        *result = ((sym_int)chunks[1] << 64 | chunks[0]) * (isl_val_is_neg(value) == isl_bool_true ? -1 : 1);
    isl_val_free(value);
    return fits;
}

static size_t position(const sym_refs *list, sym_ref item)
{
    size_t at = 0;
    while (at < list->count && list->items[at] != item)
        at++;
    return at;
}

static bool involves_unknowns(const system_of *system, sym_ref term)
{
    return sym_depends(system->ctx, term, system->unknowns.items, system->unknowns.count);
}

static bool is_affine(const system_of *system, sym_ref term)
{
    sym_linear linear = sym_summands(term);
    TIRX_EACH (i, linear) {
        sym_ref atom = linear.atoms[i];
        bool is_division = (atom->kind == SYM_DIV || atom->kind == SYM_MOD) && sym_is_const(atom->args[1]);
        if (atom->kind != SYM_VAR && involves_unknowns(system, atom) &&
            !(is_division && is_affine(system, atom->args[0])))
            return false;
    }
    return true;
}

static void add_comparison(system_of *system, sym_ref comparison)
{
    sym_ctx *ctx = system->ctx;
    if ((comparison->kind != SYM_GE && comparison->kind != SYM_EQ) || !involves_unknowns(system, comparison) ||
        !is_affine(system, comparison->args[0]))
        return;
    TIRX_PUSH(system->comparisons, comparison);
    sym_linear linear = sym_summands(comparison->args[0]);
    TIRX_EACH (i, linear) {
        sym_ref atom = linear.atoms[i];
        sym_refs *side = involves_unknowns(system, atom) ? &system->outputs : &system->inputs;
        if (position(side, atom) < side->count)
            continue;
        TIRX_PUSH(*side, atom);
        if (side == &system->outputs) {
            sym_ref multiple = sym_mul(ctx, sym_div(ctx, atom->args[0], atom->args[1]), atom->args[1]);
            sym_ref rest = sym_mod(ctx, atom->args[0], atom->args[1]);
            add_comparison(system, sym_eq(ctx, atom->args[0], sym_add(ctx, multiple, rest)));
        }
    }
}

/* Whether `quotient` is `x // d` for an `x % d` that is in `linear` too, with a factor `d` times smaller. */
static bool has_its_remainder(sym_ctx *ctx, sym_linear linear, sym_ref quotient, sym_int factor)
{
    if (quotient->kind != SYM_DIV || !sym_is_const(quotient->args[1]))
        return false;
    sym_ref remainder = sym_mod(ctx, quotient->args[0], quotient->args[1]);
    TIRX_EACH (i, linear)
        if (linear.atoms[i] == remainder)
            return sym_bound_mul(linear.coefficients[i], quotient->args[1]->constant) == factor;
    return false;
}

/* A view that folds an axis takes an index apart, and its strides put it together again. isl is slow to see that. */
static sym_ref with_digits_joined(sym_ctx *ctx, sym_ref comparison)
{
    sym_linear linear = comparison->kind == SYM_EQ ? sym_summands(comparison->args[0]) : (sym_linear){0};
    TIRX_EACH (i, linear) {
        sym_ref quotient = linear.atoms[i];
        if (!has_its_remainder(ctx, linear, quotient, linear.coefficients[i]))
            continue;
        sym_ref whole = quotient->args[0];
        sym_ref divisor = quotient->args[1];
        sym_ref digits = sym_add(ctx, sym_mul(ctx, quotient, divisor), sym_mod(ctx, whole, divisor));
        sym_ref excess = sym_scale(ctx, sym_sub(ctx, digits, whole), linear.coefficients[i] / divisor->constant);
        return with_digits_joined(ctx, sym_eq(ctx, comparison->args[0], excess));
    }
    return comparison;
}

static size_t column_of(const system_of *system, sym_ref atom)
{
    size_t at = position(&system->inputs, atom);
    return 1 + (at < system->inputs.count ? at : at + position(&system->outputs, atom));
}

static isl_basic_map *build_map(const system_of *system, isl_ctx *isl)
{
    size_t columns = system->inputs.count + system->outputs.count;
    size_t count = system->comparisons.count;
    isl_mat *matrices[] = {zeros(isl, count + 2 * columns, columns + 1), zeros(isl, count, columns + 1)};
    TIRX_EACH (i, system->comparisons) {
        int which = system->comparisons.items[i]->kind == SYM_EQ;
        sym_linear linear = sym_summands(system->comparisons.items[i]->args[0]);
        matrices[which] = set_element(matrices[which], i, 0, linear.constant);
        TIRX_EACH (j, linear)
            matrices[which] =
                set_element(matrices[which], i, column_of(system, linear.atoms[j]), linear.coefficients[j]);
    }
    for (size_t i = 0; i < columns; i++) {
        sym_ref atom =
            i < system->inputs.count ? system->inputs.items[i] : system->outputs.items[i - system->inputs.count];
        size_t row = count + 2 * i;
        matrices[0] = set_element(set_element(matrices[0], row, i + 1, 1), row, 0, -atom->low);
        matrices[0] = set_element(set_element(matrices[0], row + 1, i + 1, -1), row + 1, 0, atom->high);
    }
    isl_space *space = isl_space_alloc(isl, 0, (unsigned)system->inputs.count, (unsigned)system->outputs.count);
    return isl_basic_map_from_constraint_matrices(space, matrices[1], matrices[0], isl_dim_cst, isl_dim_in, isl_dim_out,
                                                  isl_dim_param, isl_dim_div);
}

/* The floor of `aff`, which it takes. NULL on failure. */
static sym_ref term_of(const system_of *system, isl_aff *aff)
{
    sym_ctx *ctx = system->ctx;
    isl_val *scale = isl_aff_get_denominator_val(aff);
    aff = isl_aff_scale_val(aff, isl_val_copy(scale));
    sym_int denominator = 1;
    sym_sum sum = {0};
    bool ok = take_integer(scale, &denominator) && take_integer(isl_aff_get_constant_val(aff), &sum.constant);
    int inputs = (int)system->inputs.count;
    for (int i = 0; ok && i < inputs + isl_aff_dim(aff, isl_dim_div); i++) {
        sym_int coefficient = 0;
        ok = take_integer(
            isl_aff_get_coefficient_val(aff, i < inputs ? isl_dim_in : isl_dim_div, i < inputs ? i : i - inputs),
            &coefficient);
        if (coefficient == 0)
            continue;
        sym_ref atom = i < inputs ? system->inputs.items[i] : term_of(system, isl_aff_get_div(aff, i - inputs));
        ok = atom != NULL;
        if (ok)
            sym_sum_add(ctx, &sum, atom, coefficient);
    }
    isl_aff_free(aff);
    sym_ref numerator = sym_sum_finish(ctx, &sum);
    return ok ? sym_div_by(ctx, numerator, denominator) : NULL;
}

static isl_stat add_piece(isl_set *domain, isl_multi_aff *solution, void *data)
{
    system_of *system = data;
    size_t before = system->guesses->count;
    TIRX_EACH (i, system->unknowns) {
        sym_ref value = term_of(system, isl_multi_aff_get_at(solution, (int)i));
        if (!value) {
            system->guesses->count = before;
            break;
        }
        TIRX_PUSH(*system->guesses, value);
    }
    isl_set_free(domain);
    isl_multi_aff_free(solution);
    return ++system->pieces < MAX_PIECES ? isl_stat_ok : isl_stat_error;
}

void sym_guess_solutions(sym_ctx *ctx, sym_ref formula, const sym_ref *unknowns, size_t count, sym_refs *guesses)
{
    system_of system = {.ctx = ctx, .unknowns = {unknowns, count}, .guesses = guesses};
    for (size_t i = 0; i < count; i++)
        TIRX_PUSH(system.outputs, unknowns[i]);
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts)
        add_comparison(&system, with_digits_joined(ctx, conjuncts.items[i]));
    isl_ctx *isl = NULL;
    if (!sym_is_false(formula) && system.inputs.count + system.outputs.count <= MAX_COLUMNS)
        isl = begin(ctx, ctx->has_isl_failed ? OPERATIONS_AFTER_A_FAILURE : MAX_OPERATIONS);
    if (isl) {
        isl_pw_multi_aff *least = isl_basic_map_lexmin_pw_multi_aff(build_map(&system, isl));
        ctx->work += least || ctx->has_isl_failed ? WORK_PER_GUESS : WORK_PER_FAILURE;
        ctx->has_isl_failed |= !least;
        isl_pw_multi_aff_foreach_piece(least, add_piece, &system);
        isl_pw_multi_aff_free(least);
    }
    free(system.inputs.items);
    free(system.outputs.items);
    free(system.comparisons.items);
}
