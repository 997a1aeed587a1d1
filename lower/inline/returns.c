/* Turning the `return`s of an inlined body into structured code. What follows a branch that always returns moves into
 * its other arm. Elsewhere a flag says that the function has returned, and guards the rest. */
#include "../call_graph.h"
#include "inline.h"

#include <stdlib.h>

typedef struct {
    const tirx_node *result;   /* A cell, or NULL if the value is dropped. */
    const tirx_node *returned; /* A cell, made when it is first needed. */
    tirx_pool prelude;
    bool in_loop;
    bool is_last; /* Once the innermost loop is left, nothing more runs. */
} removal;

bool inline_is_void(const tirx_node *type)
{
    return tirx_as_tuple_type(type) ? !tirx_as_tuple_type(type)->fields.count
                                    : tirx_as_prim_type(type) && tirx_as_prim_type(type)->dtype.code == TIRX_VOID;
}

const tirx_node *inline_new_cell(tirx_builder *b, tirx_pool *stmts, const char *name, tirx_dtype dtype)
{
    return tirx_make_load(b, lower_new_scalar(b, stmts, name, dtype), TIRX_LIST(tirx_make_index(b, 0)));
}

const tirx_node *inline_assign(tirx_builder *b, const tirx_node *cell, const tirx_node *value)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(cell);
    return load ? tirx_store(b, load->source, load->indices, inline_coerce(b, value, cell->type)) : NULL;
}

static bool count_return(const tirx_node *node, void *count)
{
    *(size_t *)count += node->kind == TIRX_RETURN;
    return !node->type && !tirx_is_launch(node);
}

static size_t returns_in(const tirx_node *stmt)
{
    size_t count = 0;
    tirx_walk(stmt, count_return, &count);
    return count;
}

static const tirx_node *last_of(const tirx_node *body)
{
    tirx_nodes stmts = body ? tirx_as_seq(body)->seq : (tirx_nodes){0};
    return stmts.count ? stmts.items[stmts.count - 1] : NULL;
}

static bool returns_only_at_end(const tirx_node *body)
{
    tirx_nodes stmts = tirx_as_seq(body)->seq;
    for (size_t i = 0; i + 1 < stmts.count; i++)
        if (returns_in(stmts.items[i]))
            return false;
    return tirx_as_return(last_of(body)) != NULL;
}

/* No `break` leaves a region, or a loop whose iterations are unordered. */
static bool find_trapped_return(const tirx_node *node, void *found)
{
    const tirx_for *loop = tirx_as_for(node);
    if (tirx_as_region(node) || (loop && (loop->kind == TIRX_FOR_PARALLEL || loop->kind == TIRX_FOR_VECTORIZED))) {
        *(bool *)found |= returns_in(node) > 0;
        return false;
    }
    return !node->type;
}

bool inline_can_remove_returns(const tirx_node *body, const tirx_node *type)
{
    bool is_trapped = false;
    tirx_walk(body, find_trapped_return, &is_trapped);
    /* Only a number fits in a cell. */
    return !is_trapped && (inline_is_void(type) || tirx_as_prim_type(type) || returns_only_at_end(body));
}

static const tirx_node *truth(tirx_builder *b, bool value)
{
    return tirx_make_int(b, TIRX_DTYPE(BOOL, 8), value);
}

static const tirx_node *flag(tirx_builder *b, removal *r)
{
    if (!r->returned) {
        r->returned = inline_new_cell(b, &r->prelude, "returned", TIRX_DTYPE(BOOL, 8));
        TIRX_PUSH(r->prelude, inline_assign(b, r->returned, truth(b, false)));
    }
    return r->returned;
}

static const tirx_node *replace_return(tirx_site *site, const tirx_node *node)
{
    removal *r = site->data;
    tirx_builder *b = site->builder;
    const tirx_node *value = tirx_as_return(node)->value;
    tirx_pool stmts = {0};
    TIRX_PUSH(stmts, r->result ? inline_assign(b, r->result, value) : tirx_make_evaluate(b, value));
    if (!r->is_last)
        TIRX_PUSH(stmts, inline_assign(b, flag(b, r), truth(b, true)));
    if (r->in_loop)
        TIRX_PUSH(stmts, TIRX_MAKE(b, BREAK, break, .base = {0}));
    return lower_take_seq(b, &stmts);
}

static bool is_loop(const tirx_node *stmt)
{
    return stmt->kind == TIRX_FOR || stmt->kind == TIRX_WHILE;
}

static const tirx_node *rewrite_within(tirx_site *site, const tirx_node *stmt, bool is_followed)
{
    removal *r = site->data;
    bool in_loop = r->in_loop, is_last = r->is_last;
    r->is_last &= in_loop ? !is_loop(stmt) : !is_followed;
    r->in_loop |= is_loop(stmt);
    stmt = tirx_mutate(site, stmt);
    r->in_loop = in_loop;
    r->is_last = is_last;
    return stmt;
}

/* `branch` with `rest` in the arm that does not end in a `return`, or NULL if neither does. */
static const tirx_node *absorb(tirx_builder *b, const tirx_if *branch, const tirx_node *rest)
{
    tirx_if joined = *branch;
    if (tirx_as_return(last_of(branch->then_case)))
        joined.else_case = branch->else_case ? tirx_make_seq(b, TIRX_LIST(branch->else_case, rest)) : rest;
    else if (tirx_as_return(last_of(branch->else_case)))
        joined.then_case = tirx_make_seq(b, TIRX_LIST(branch->then_case, rest));
    else
        return NULL;
    return tirx_remake(b, &branch->base, &joined);
}

static const tirx_node *rewrite_block(tirx_site *site, const tirx_node *node)
{
    removal *r = site->data;
    tirx_builder *b = site->builder;
    tirx_nodes block = tirx_as_seq(node)->seq;
    tirx_pool stmts = {0};
    TIRX_EACH (i, block) {
        const tirx_node *stmt = block.items[i];
        if (!returns_in(stmt)) {
            TIRX_PUSH(stmts, stmt);
            continue;
        }
        b->loc = stmt->loc ? stmt->loc : b->loc;
        bool is_followed = !r->in_loop && stmt->kind != TIRX_RETURN && i + 1 < block.count;
        const tirx_node *rest =
            is_followed ? tirx_make_seq(b, (tirx_nodes){block.items + i + 1, block.count - i - 1}) : NULL;
        const tirx_node *joined = rest && tirx_as_if(stmt) ? absorb(b, tirx_as_if(stmt), rest) : NULL;
        TIRX_PUSH(stmts, joined ? rewrite_within(site, joined, false) : rewrite_within(site, stmt, is_followed));
        if (r->in_loop && is_loop(stmt))
            TIRX_PUSH(stmts, tirx_make_if(b, flag(b, r), TIRX_MAKE(b, BREAK, break, .base = {0}), NULL));
        if (rest && !joined)
            TIRX_PUSH(stmts, tirx_make_if(b, tirx_make_unary(b, TIRX_NOT, flag(b, r)), tirx_mutate(site, rest), NULL));
        if (rest || stmt->kind == TIRX_RETURN)
            break;
    }
    return lower_take_seq(b, &stmts);
}

const tirx_node *inline_remove_returns(tirx_builder *b, const tirx_node *body, const char *name, const tirx_node *type,
                                       const tirx_node **result)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_SEQ, rewrite_block}, {TIRX_RETURN, replace_return}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    removal r = {.is_last = true};
    tirx_nodes stmts = tirx_as_seq(body)->seq;
    if (!inline_is_void(type) && returns_only_at_end(body)) {
        const tirx_node *outer = b->loc;
        TIRX_PUSH(r.prelude, tirx_make_seq(b, (tirx_nodes){stmts.items, stmts.count - 1}));
        b->loc = last_of(body)->loc;
        *result = lower_bind_new(b, &r.prelude, name, inline_coerce(b, tirx_as_return(last_of(body))->value, type));
        b->loc = outer;
        return lower_take_seq(b, &r.prelude);
    }
    if (!inline_is_void(type))
        *result = r.result = inline_new_cell(b, &r.prelude, name, tirx_as_prim_type(type)->dtype);
    body = tirx_structural_mutate(b, body, &(tirx_mutator){callbacks, .options = {&r, .every_occurrence = true}});
    TIRX_PUSH(r.prelude, body);
    return lower_take_seq(b, &r.prelude);
}
