/* Comprehensions, and generators that are used up at once. */
#include "reader.h"

static bool add_element(reader *r, const tirx_py_expr *expr, void *data)
{
    value result = *(const value *)data;
    value key = rd_eval_optional(r, expr->comprehension.key);
    value element = failed(key) ? key : rd_eval(r, expr->comprehension.element);
    if (result.kind == V_DICT)
        return rd_dict_put(r, result, key, element);
    return result.kind == V_SET ? rd_dict_put(r, result, element, NONE) : rd_push(r, &result.object->items, element);
}

static bool run_clause(reader *r, const tirx_py_expr *expr, size_t position, value iterable, rd_element_visitor visit);

static bool run_item(reader *r, const tirx_py_expr *expr, size_t position, value item, rd_element_visitor visit)
{
    const tirx_py_clause *clause = &expr->comprehension.clauses.items[position];
    bool passes = true;
    if (!rd_assign(r, clause->target, item))
        return false;
    for (size_t i = 0; passes && i < clause->conditions.count; i++)
        if (!rd_truth(r, rd_eval(r, clause->conditions.items[i]), &passes))
            return false;
    if (!passes)
        return true;
    if (position + 1 == expr->comprehension.clauses.count)
        return visit.take(r, expr, visit.data);
    return run_clause(r, expr, position + 1, rd_eval_iterable(r, clause[1].iter), visit);
}

static bool run_clause(reader *r, const tirx_py_expr *expr, size_t position, value iterable, rd_element_visitor visit)
{
    values items = {0};
    if (expr->comprehension.clauses.items[position].is_async)
        return give_up(rd_unsupported(r, "`async for` is not evaluated"));
    if (!rd_iterate(r, iterable, &items) || !rd_enter(r))
        return false;
    bool done = true;
    for (size_t i = 0; done && i < items.count; i++)
        done = run_item(r, expr, position, items.items[i], visit);
    r->depth--;
    return done;
}

bool rd_each_element(reader *r, const tirx_py_expr *expr, rd_element_visitor visit)
{
    value iterable = rd_eval_iterable(r, expr->comprehension.clauses.items[0].iter);
    scope *outer = r->frame->scope;
    r->frame->scope = rd_scope(r, SCOPE_PLAIN, outer->kind == SCOPE_CLASS ? outer->parent : outer);
    bool done = run_clause(r, expr, 0, iterable, visit);
    r->frame->scope = outer;
    return done;
}

value rd_eval_comprehension(reader *r, const tirx_py_expr *expr)
{
    static const value_kind kinds[] = {V_LIST, V_SET, V_DICT, V_ITERATOR};
    value result = rd_new(r, kinds[expr->kind - TIRX_PY_LIST_COMP]);
    return rd_each_element(r, expr, (rd_element_visitor){add_element, &result}) ? result : FAILED;
}
