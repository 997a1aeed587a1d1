/* The simplex method with bounds, on a dense tableau of integers. Columns always have integer values within their
 * bounds, and pivots bring the rows within theirs. */
#include "linear.h"

#include <string.h>

enum { MAX_COLUMNS = 512, FIRST_WIDTH = 16 };

static sym_int add_product(lin_solver *s, sym_int total, sym_int a, int64_t b)
{
    sym_int product = 0;
    if (a == (int64_t)a)
        product = (sym_int)(int64_t)a * b;
    else
        s->has_failed |= __builtin_mul_overflow(a, b, &product);
    s->has_failed |= __builtin_add_overflow(total, product, &total) || total > SYM_INFINITY || total < -SYM_INFINITY;
    return s->has_failed ? 0 : total;
}

static bool is_bounded(const lin_quantity *quantity)
{
    return quantity->low.value > -SYM_INFINITY || quantity->high.value < SYM_INFINITY;
}

static void widen(lin_solver *s)
{
    lin_tableau *t = &s->tableau;
    t->width = t->width ? 2 * t->width : FIRST_WIDTH;
    s->has_failed |= t->width > MAX_COLUMNS;
    t->wide = TIRX_ARENA_NEW(&s->arena, sym_int, t->width);
    t->spare.count = 0;
    TIRX_EACH (i, t->rows) {
        int64_t *cells = TIRX_ARENA_NEW(&s->arena, int64_t, t->width);
        t->rows.items[i]->cells = memcpy(cells, t->rows.items[i]->cells, t->columns.count * sizeof *cells);
    }
}

static void add_column(lin_solver *s, lin_quantity *variable)
{
    lin_tableau *t = &s->tableau;
    if (t->columns.count == t->width)
        widen(s);
    variable->column = (int)t->columns.count;
    TIRX_ARENA_PUSH(&s->arena, t->columns, variable);
}

/* Makes `row` of the tableau's wide cells and `divisor`, without their common factor. */
static void store_row(lin_solver *s, lin_row *row, sym_int divisor)
{
    lin_tableau *t = &s->tableau;
    sym_int factor = divisor;
    for (size_t j = 0; factor > 1 && j < t->columns.count; j++)
        if (t->wide[j])
            factor = sym_gcd(t->wide[j], factor);
    row->divisor = lin_narrow(s, factor > 1 ? divisor / factor : divisor);
    row->total = 0;
    TIRX_EACH (j, t->columns) {
        row->cells[j] = 0;
        if (t->wide[j] == 0)
            continue;
        row->cells[j] = lin_narrow(s, factor > 1 ? t->wide[j] / factor : t->wide[j]);
        row->total = add_product(s, row->total, row->cells[j], t->columns.items[j]->value);
    }
    s->steps += 4 + (int64_t)t->columns.count / 4;
}

static lin_row *new_row(lin_solver *s, lin_quantity *quantity)
{
    lin_tableau *t = &s->tableau;
    lin_row *row = t->spare.count ? t->spare.items[--t->spare.count] : TIRX_ARENA_NEW(&s->arena, lin_row, 1);
    if (!row->cells)
        row->cells = TIRX_ARENA_NEW(&s->arena, int64_t, t->width);
    row->quantity = quantity;
    TIRX_ARENA_PUSH(&s->arena, t->rows, row);
    return quantity->row = row;
}

static void add_row(lin_solver *s, lin_quantity *quantity)
{
    lin_tableau *t = &s->tableau;
    int64_t divisor = 1;
    TIRX_EACH (i, quantity->sum) {
        lin_quantity *variable = s->variables.items[quantity->sum.items[i].variable];
        if (variable->row)
            divisor = lin_narrow(s, divisor / sym_gcd(divisor, variable->row->divisor) * variable->row->divisor);
        else if (variable->column < 0)
            add_column(s, variable);
    }
    memset(t->wide, 0, t->columns.count * sizeof *t->wide);
    TIRX_EACH (i, quantity->sum) {
        const lin_quantity *variable = s->variables.items[quantity->sum.items[i].variable];
        const lin_row *row = variable->row;
        sym_int times = (sym_int)quantity->sum.items[i].times * (row ? divisor / row->divisor : divisor);
        if (!row)
            t->wide[variable->column] = add_product(s, t->wide[variable->column], times, 1);
        for (size_t j = 0; row && j < t->columns.count; j++)
            if (row->cells[j])
                t->wide[j] = add_product(s, t->wide[j], times, row->cells[j]);
    }
    store_row(s, new_row(s, quantity), divisor);
}

/* Moves a quantity that has no row. */
static void move(lin_solver *s, lin_quantity *quantity, sym_int value)
{
    lin_tableau *t = &s->tableau;
    sym_int change = lin_narrow(s, value) - (sym_int)quantity->value;
    quantity->value = lin_narrow(s, value);
    t->point++;
    for (size_t i = 0; quantity->column >= 0 && i < t->rows.count; i++) {
        lin_row *row = t->rows.items[i];
        if (row->cells[quantity->column])
            row->total = add_product(s, row->total, change, row->cells[quantity->column]);
    }
    s->steps += (int64_t)t->rows.count / 4;
}

void lin_apply_bound(lin_solver *s, lin_assignment *assignment)
{
    lin_quantity *quantity = lin_state_of(s, assignment->literal)->quantity;
    if (!quantity)
        return;
    bool is_upper = lin_is_negative(assignment->literal);
    lin_bound *end = is_upper ? &quantity->high : &quantity->low;
    sym_int value = lin_least(s, assignment->literal) - is_upper;
    assignment->replaced = *end;
    if (is_upper ? value >= end->value : value <= end->value)
        return;
    *end = (lin_bound){value, assignment->literal};
    if (quantity->row)
        return;
    if (quantity->column < 0 && quantity->sum.count > 1)
        add_row(s, quantity);
    else if (is_upper ? quantity->value > value : quantity->value < value)
        move(s, quantity, value);
}

void lin_undo_bound(lin_solver *s, const lin_assignment *assignment)
{
    lin_quantity *quantity = lin_state_of(s, assignment->literal)->quantity;
    if (quantity)
        *(lin_is_negative(assignment->literal) ? &quantity->high : &quantity->low) = assignment->replaced;
}

/* Puts `defining`, the row of what was in `column`, in the place of that in `row`. */
static void substitute(lin_solver *s, lin_row *row, const lin_row *defining, size_t column)
{
    lin_tableau *t = &s->tableau;
    int64_t common = defining->divisor == 1 ? 1 : (int64_t)sym_gcd(row->cells[column], defining->divisor);
    int64_t own = defining->divisor / common;
    int64_t other = row->cells[column] / common;
    row->cells[column] = 0;
    TIRX_EACH (j, t->columns)
        t->wide[j] = (sym_int)own * row->cells[j] + (sym_int)other * defining->cells[j];
    store_row(s, row, (sym_int)own * row->divisor);
}

/* The quantity of `row` takes the place of that of `column`, and the value `value`. */
static void pivot(lin_solver *s, lin_row *row, size_t column, sym_int value)
{
    lin_tableau *t = &s->tableau;
    lin_quantity *leaving = row->quantity;
    lin_quantity *entering = t->columns.items[column];
    int64_t sign = row->cells[column] < 0 ? -1 : 1;
    int64_t divisor = sign * row->cells[column];
    TIRX_EACH (j, t->columns)
        t->wide[j] = j == column ? sign * row->divisor : -sign * row->cells[j];
    leaving->row = NULL;
    leaving->column = (int)column;
    leaving->value = lin_narrow(s, value);
    entering->row = row;
    entering->column = -1;
    row->quantity = entering;
    t->columns.items[column] = leaving;
    t->point++;
    store_row(s, row, divisor);
    size_t kept = 0;
    TIRX_EACH (i, t->rows) {
        lin_row *other = t->rows.items[i];
        /* A sum whose bounds were taken back is not worth keeping up. */
        if (other->quantity->sum.count > 1 && !is_bounded(other->quantity)) {
            other->quantity->row = NULL;
            TIRX_ARENA_PUSH(&s->arena, t->spare, other);
            continue;
        }
        t->rows.items[kept++] = other;
        if (other != row && other->cells[column])
            substitute(s, other, row, column);
    }
    t->rows.count = kept;
}

/* 1 if the row's quantity has to rise, -1 if it has to fall, and otherwise 0. */
static int violation(const lin_row *row)
{
    sym_int whole = row->divisor == 1 ? row->total : sym_floor_div(row->total, row->divisor);
    if (whole < row->quantity->low.value)
        return 1;
    sym_int high = row->quantity->high.value;
    return whole > high || (whole == high && whole * row->divisor != row->total) ? -1 : 0;
}

static const lin_bound *end_towards(const lin_quantity *quantity, bool upwards)
{
    return upwards ? &quantity->high : &quantity->low;
}

/* A column that can move the row in `direction`, or -1. Small cells keep the point an integer. With `in_order` it is
 * the first such quantity, which is slower but cannot cycle. */
static int choose_column(const lin_solver *s, const lin_row *row, int direction, bool in_order)
{
    const lin_tableau *t = &s->tableau;
    int best = -1;
    sym_int least = 0;
    TIRX_EACH (j, t->columns) {
        const lin_quantity *quantity = t->columns.items[j];
        if (!row->cells[j] || quantity->value == end_towards(quantity, (row->cells[j] > 0) == (direction > 0))->value)
            continue;
        sym_int rank = in_order ? quantity->number : sym_magnitude(row->cells[j]);
        if (best < 0 || rank < least) {
            best = (int)j;
            least = rank;
        }
    }
    return best;
}

static void blame(lin_solver *s, const lin_bound *bound, int64_t weight)
{
    TIRX_ARENA_PUSH(&s->arena, s->literals, lin_not(bound->literal));
    TIRX_ARENA_PUSH(&s->arena, s->weights, weight < 0 ? -weight : weight);
}

/* Every column of the row is as far as it can go in `direction`. */
static lin_clause *explain(lin_solver *s, const lin_row *row, int direction)
{
    const lin_tableau *t = &s->tableau;
    s->literals.count = s->weights.count = 0;
    blame(s, end_towards(row->quantity, direction < 0), row->divisor);
    TIRX_EACH (j, t->columns)
        if (row->cells[j])
            blame(s, end_towards(t->columns.items[j], (row->cells[j] > 0) == (direction > 0)), row->cells[j]);
    return lin_combine(&s->proof, s->literals.items, s->weights.items, s->literals.count);
}

lin_clause *lin_find_point(lin_solver *s)
{
    const lin_tableau *t = &s->tableau;
    for (size_t pivots = 0; !s->has_failed && s->steps < s->last_step; pivots++) {
        lin_row *row = NULL;
        TIRX_EACH (i, t->rows)
            if ((!row || t->rows.items[i]->quantity->number < row->quantity->number) && violation(t->rows.items[i]))
                row = t->rows.items[i];
        s->steps += (int64_t)t->rows.count / 2;
        if (!row)
            break;
        int direction = violation(row);
        int column = choose_column(s, row, direction, pivots > t->rows.count);
        if (column < 0)
            return explain(s, row, direction);
        pivot(s, row, (size_t)column, end_towards(row->quantity, direction < 0)->value);
    }
    return NULL;
}

void lin_evaluate(lin_solver *s, lin_quantity *quantity)
{
    if (quantity->point == s->tableau.point + 1)
        return;
    const lin_row *row = quantity->row;
    quantity->point = s->tableau.point + 1;
    quantity->whole = quantity->fraction = 0;
    if (row && row->divisor == 1) {
        quantity->whole = row->total;
    } else if (row) {
        quantity->whole = sym_floor_div(row->total, row->divisor);
        quantity->fraction = (row->total - quantity->whole * row->divisor) * LIN_ONE / row->divisor;
    } else if (quantity->column >= 0 || quantity->sum.count == 1) {
        quantity->whole = quantity->value;
    } else {
        TIRX_EACH (i, quantity->sum) {
            lin_quantity *variable = s->variables.items[quantity->sum.items[i].variable];
            lin_evaluate(s, variable);
            quantity->whole = add_product(s, quantity->whole, variable->whole, quantity->sum.items[i].times);
            quantity->fraction += variable->fraction * quantity->sum.items[i].times;
        }
        s->steps += (int64_t)quantity->sum.count;
    }
}
