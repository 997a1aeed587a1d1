/* Writing marks, splits and sums as ordinary expressions. */
#include "internal.h"

typedef struct {
    iter_session *session;
    tirx_map marks; /* The expression of each. */
    size_t depth;
} writer;

static const tirx_node *express(writer *w, const tirx_node *node);

static const tirx_node *express_mark(writer *w, const tirx_iter_mark *mark)
{
    const tirx_node *value = tirx_map_get(&w->marks, mark);
    if (value || !tirx_as_iter_sum(mark->source))
        return value ? value : mark->source;
    if (w->depth > ITER_MAX_MARKS) {
        iter_fail(w->session, "marks are nested more than %d deep", ITER_MAX_MARKS);
        return NULL;
    }
    w->depth++;
    value = express(w, mark->source);
    w->depth--;
    tirx_map_put(&w->marks, mark, value);
    return value;
}

static const tirx_node *express_digit(writer *w, const tirx_iter_split *split)
{
    tirx_builder *builder = w->session->builder;
    const tirx_node *value = tirx_arith(builder, TIRX_FLOOR_DIV, express_mark(w, mark_of(split)), split->lower_factor);
    return !value || iter_is_top(w->session, split) ? value : tirx_arith(builder, TIRX_FLOOR_MOD, value, split->extent);
}

/* Whether the constants alone could take a partial sum out of int32, though the whole may fit. */
static bool needs_int64(tirx_nodes terms, const tirx_node *offset)
{
    tirx_wide value = 0;
    tirx_int_value(offset, &value);
    tirx_wide reach[2] = {value > 0 ? value : 0, value < 0 ? -value : 0};
    for (size_t i = 0; i < terms.count && reach[0] <= INT32_MAX && reach[1] <= INT32_MAX; i++) {
        const tirx_iter_split *term = tirx_as_iter_split(terms.items[i]);
        tirx_wide scale = 0, extent = 1;
        tirx_int_value(term->scale, &scale);
        tirx_int_value(term->extent, &extent);
        if (scale > INT32_MAX || scale < -INT32_MAX)
            return true;
        reach[scale < 0] += (scale < 0 ? -scale : scale) * (extent - 1);
    }
    return reach[0] > INT32_MAX || reach[1] > INT32_MAX;
}

/* `sum`, which is NULL while it is empty, plus `value * scale`. A negative constant is subtracted. */
static const tirx_node *add(iter_session *s, const tirx_node *sum, const tirx_node *value, const tirx_node *scale)
{
    tirx_wide constant = 0;
    bool subtracts = sum && tirx_int_value(scale, &constant) && constant < 0 && constant > INT64_MIN;
    value = tirx_amount(s->builder, TIRX_MUL, value, subtracts ? iter_number(s, -constant) : scale);
    return sum ? tirx_amount(s->builder, subtracts ? TIRX_SUB : TIRX_ADD, sum, value) : value;
}

static const tirx_node *express_terms(writer *w, tirx_nodes terms, const tirx_node *offset)
{
    iter_session *s = w->session;
    bool is_wide = needs_int64(terms, offset);
    const tirx_node *sum = NULL;
    TIRX_EACH (i, terms) {
        const tirx_iter_split *term = tirx_as_iter_split(terms.items[i]);
        const tirx_node *digit = express_digit(w, term);
        if (!(sum = add(s, sum, is_wide ? tirx_convert(s->builder, TIRX_DTYPE(INT, 64), digit) : digit, term->scale)))
            return NULL;
    }
    return add(s, sum, s->one, offset);
}

static const tirx_node *express(writer *w, const tirx_node *node)
{
    const tirx_iter_sum *sum = tirx_as_iter_sum(node);
    if (sum)
        return express_terms(w, sum->args, sum->offset);
    if (tirx_as_iter_split(node))
        return express_terms(w, (tirx_nodes){&node, 1}, w->session->zero);
    return tirx_as_iter_mark(node) ? express_mark(w, tirx_as_iter_mark(node)) : NULL;
}

const tirx_node *iter_express(iter_session *s, const tirx_node *node)
{
    writer w = {.session = s};
    const tirx_node *value = express(&w, node);
    tirx_map_free(&w.marks);
    return value;
}

const tirx_node *sym_iter_to_expr(sym_analyzer *analyzer, const tirx_node *node)
{
    iter_session s;
    iter_open(&s, analyzer, (sym_iter_domain){0}, (tirx_nodes){0});
    const tirx_node *value = iter_express(&s, node);
    return iter_close(&s, NULL) ? value : NULL;
}
