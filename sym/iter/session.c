/* One question about a domain: its iterators, what may be assumed, and the errors met. */
#include "internal.h"

bool iter_fail(iter_session *s, const char *format, ...)
{
    tirx_text text = {0};
    va_list args;
    va_start(args, format);
    if (s->subject)
        tirx_text_printf(&text, "%s: ", s->subject);
    tirx_text_vprintf(&text, format, args);
    va_end(args);
    TIRX_PUSH(s->errors, tirx_as_string_imm(tirx_make_string(s->builder, text.data))->value);
    free(text.data);
    return false;
}

bool iter_failed(const iter_session *s)
{
    return s->errors.count || s->ctx.status != TIRX_OK;
}

bool iter_is_index_type(tirx_dtype dtype)
{
    return dtype.code == TIRX_INT && dtype.bits >= 32 && dtype.lanes == 1;
}

typedef struct {
    sym_iter_domain domain;
    const tirx_node *found;
} search;

static bool look_for_iterator(const tirx_node *node, void *data)
{
    search *wanted = data;
    for (size_t i = 0; node->kind == TIRX_VAR && !wanted->found && i < wanted->domain.count; i++)
        if (wanted->domain.iterators[i].var == node)
            wanted->found = node;
    return !wanted->found;
}

static const tirx_node *find_among(sym_iter_domain domain, const tirx_node *node)
{
    search wanted = {domain, NULL};
    tirx_walk(node, look_for_iterator, &wanted);
    return wanted.found;
}

const tirx_node *iter_find_iterator(const iter_session *s, const tirx_node *node)
{
    return find_among(s->domain, node);
}

static bool look_for_int64(const tirx_node *node, void *data)
{
    tirx_dtype *dtype = data;
    if (tirx_dtype_equal(tirx_dtype_of(node), TIRX_DTYPE(INT, 64)))
        *dtype = TIRX_DTYPE(INT, 64);
    return dtype->bits < 64;
}

static void scan(iter_session *s, tirx_nodes nodes)
{
    TIRX_EACH (i, nodes)
        if (nodes.items[i])
            tirx_walk(nodes.items[i], look_for_int64, &s->dtype);
}

void iter_assume_positive(iter_session *s, const tirx_node *amount)
{
    if (!tirx_as_int_imm(amount))
        sym_analyzer_sync(s->analyzer,
                          tirx_constrain_condition(s->builder, sym_analyzer_constraints(s->analyzer),
                                                   tirx_arith(s->builder, TIRX_LT, s->zero, amount), true));
}

static bool check_iterator(iter_session *s, size_t position)
{
    sym_iterator iterator = s->domain.iterators[position];
    if (!tirx_as_var(iterator.var) || !iter_is_index_type(tirx_dtype_of(iterator.var)) ||
        !iter_is_index_type(tirx_dtype_of(iterator.begin)) || !iter_is_index_type(tirx_dtype_of(iterator.extent)))
        return iter_fail(s, "iterator %zu is no int32 or int64 variable with such bounds", position);
    const char *name = tirx_as_var(iterator.var)->name;
    if (find_among((sym_iter_domain){s->domain.iterators, position, NULL}, iterator.var))
        return iter_fail(s, "`%s` is in the domain twice", name);
    if (iter_find_iterator(s, iterator.begin) || iter_find_iterator(s, iterator.extent))
        return iter_fail(s, "the range of `%s` depends on an iterator", name);
    return true;
}

static void add_iterator(iter_session *s, sym_iterator iterator)
{
    iter_sum start, extent;
    tirx_wide count = 1;
    if (!iter_parse(s, iterator.begin, &start) || !iter_parse(s, iterator.extent, &extent))
        return;
    if (tirx_int_value(extent.offset, &count) && count < 1) {
        iter_fail(s, "the range of `%s` is empty", tirx_as_var(iterator.var)->name);
        return;
    }
    iter_assume_positive(s, iterator.extent);
    if (!tirx_same_tree(extent.offset, iterator.extent))
        iter_assume_positive(s, extent.offset);
    const tirx_node *source =
        tirx_arith(s->builder, TIRX_SUB, tirx_convert(s->builder, s->dtype, iterator.var), start.offset);
    const tirx_node *mark = TIRX_MAKE(s->builder, ITER_MARK, iter_mark, .source = source, .extent = extent.offset);
    iter_add_term(s, &start, iter_whole(s, mark, s->one));
    tirx_node_map_put(&s->starts, iterator.var, iter_pack(s, &start));
}

void iter_open(iter_session *s, sym_analyzer *analyzer, sym_iter_domain domain, tirx_nodes scanned)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    *s = (iter_session){.analyzer = analyzer,
                        .builder = builder,
                        .callers_ctx = builder->ctx,
                        .callers_constraints = tirx_retain(sym_analyzer_constraints(analyzer)),
                        .domain = domain,
                        .dtype = TIRX_DTYPE(INT, 32)};
    builder->ctx = &s->ctx;
    scan(s, scanned);
    scan(s, TIRX_LIST(domain.predicate));
    for (size_t i = 0; i < domain.count; i++)
        scan(s, TIRX_LIST(domain.iterators[i].var, domain.iterators[i].begin, domain.iterators[i].extent));
    s->zero = tirx_make_int(builder, s->dtype, 0);
    s->one = tirx_make_int(builder, s->dtype, 1);
    for (size_t i = 0; i < domain.count; i++)
        if (check_iterator(s, i) && !iter_failed(s))
            add_iterator(s, domain.iterators[i]);
}

bool iter_close(iter_session *s, sym_errors *errors)
{
    bool succeeded = !iter_failed(s);
    s->subject = NULL;
    if (s->ctx.status != TIRX_OK) {
        /* The other errors may come from the amount that stood in for the one that could not be made. */
        s->errors.count = 0;
        iter_fail(s, "%s", s->ctx.message);
    }
    for (size_t i = 0; errors && i < s->errors.count; i++)
        TIRX_PUSH(*errors, s->errors.items[i]);
    sym_analyzer_sync(s->analyzer, s->callers_constraints);
    tirx_keep(&s->builder->pool, s->callers_constraints);
    s->builder->ctx = s->callers_ctx;
    tirx_ctx_clear(&s->ctx);
    tirx_node_map_free(&s->starts);
    tirx_node_map_free(&s->parsed);
    free((void *)s->marks.items);
    free((void *)s->limits.items);
    free((void *)s->errors.items);
    return succeeded;
}

const tirx_node *iter_constrain(tirx_builder *builder, const tirx_node *constraints, sym_iter_domain domain)
{
    for (size_t i = 0; i < domain.count; i++) {
        sym_iterator iterator = domain.iterators[i];
        constraints = tirx_constrain_range(builder, constraints, iterator.var, iterator.begin,
                                           tirx_amount(builder, TIRX_ADD, iterator.begin, iterator.extent));
    }
    return constraints;
}
