/* From a rational point to an integer one. Any sum is at most k or at least k + 1, so a split needs no proof. Splitting
 * on a variable alone can go on for as long as its range is wide: `b = c - t / 128` has a fraction for every `b`. So
 * the split is on `b - c`, the variable less the whole multiples of the columns in its row. */
#include "linear.h"

#include <stdlib.h>

enum { NARROW_RANGE = 2 };

static sym_int range_of(const lin_quantity *quantity)
{
    return quantity->high.value - quantity->low.value;
}

/* The row of the variable with a fraction whose range is narrowest, or NULL. */
static const lin_row *find_fraction(lin_solver *s)
{
    const lin_row *best = NULL;
    TIRX_EACH (i, s->tableau.rows) {
        const lin_row *row = s->tableau.rows.items[i];
        if (row->quantity->sum.count == 1 && row->divisor > 1 && row->total % row->divisor != 0 &&
            (!best || range_of(row->quantity) < range_of(best->quantity)))
            best = row;
    }
    return best;
}

static int64_t nearest_quotient(int64_t a, int64_t divisor)
{
    int64_t rest = a % divisor;
    return a / divisor + (rest > divisor / 2) - (rest < -(divisor / 2));
}

/* Fills `factors`, one for each variable, and returns the whole part of that sum's value. */
static sym_int remove_whole_multiples(lin_solver *s, const lin_row *row, int64_t *factors)
{
    sym_int whole = sym_floor_div(row->total, row->divisor);
    factors[row->quantity->sum.items[0].variable] = 1;
    for (size_t j = 0; range_of(row->quantity) > NARROW_RANGE && j < s->tableau.columns.count; j++) {
        const lin_quantity *column = s->tableau.columns.items[j];
        sym_int times = range_of(column) ? nearest_quotient(row->cells[j], row->divisor) : 0;
        for (size_t i = 0; times && i < column->sum.count; i++) {
            int64_t *factor = &factors[column->sum.items[i].variable];
            *factor = lin_narrow(s, *factor - times * column->sum.items[i].times);
        }
        whole = lin_narrow(s, whole - times * column->value);
    }
    return whole;
}

bool lin_find_split(lin_solver *s, lin_literal *split)
{
    const lin_row *row = find_fraction(s);
    if (!row)
        return false;
    int64_t *factors = tirx_alloc(s->variables.count, sizeof *factors);
    lin_summand *items = tirx_alloc(s->variables.count, sizeof *items);
    sym_int whole = remove_whole_multiples(s, row, factors);
    size_t count = 0;
    sym_int common = 0;
    TIRX_EACH (i, s->variables) {
        if (factors[i]) {
            items[count++] = (lin_summand){(uint32_t)i, factors[i]};
            common = sym_gcd(common, factors[i]);
        }
    }
    s->steps += 16 + (int64_t)s->variables.count;
    s->has_failed |= count == 0;
    if (!s->has_failed) {
        for (size_t i = count; i-- > 0;)
            items[i].times /= (int64_t)(items[0].times < 0 ? -common : common);
        /* The value is strictly between `whole` and the next integer. */
        whole = sym_floor_div(factors[items[0].variable] < 0 ? -whole - 1 : whole, common);
        lin_literal above = lin_at_least(s, lin_quantity_of(s, (lin_sum){items, count}), whole + 1);
        *split = whole < 0 ? above : lin_not(above);
    }
    free(factors);
    free(items);
    return true;
}
