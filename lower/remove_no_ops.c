/* The `remove-no-ops` pass. A statement is needed if it has an effect, or if one that is needed uses the variable that
 * it binds, reads the allocation that it stores to, or stands within it. The others go. */
#include "query.h"
#include "rebuild.h"

#include <stdlib.h>
#include <string.h>

typedef struct record {
    const tirx_node *stmt;
    struct record *parent;
    struct record *next_store; /* For an allocation, the first store to it, and for such a store, the next. */
    size_t end;                /* The place of the first record that is not within it. */
    bool is_needed;
} record;

typedef struct {
    tirx_arena arena;
    TIRX_VEC(record *) records; /* One for each occurrence of a statement, in the order of the text. */
    TIRX_VEC(record *) pending;
    tirx_map bindings; /* From a variable to the record of its Bind. */
    tirx_map seen;
    record *parent;
    record *most_aligned; /* Among the views of dynamic shared memory, which takes its alignment from them. */
    size_t place, needed;
} liveness;

static void need(liveness *l, record *r)
{
    if (!r || r->is_needed)
        return;
    r->is_needed = true;
    l->needed++;
    TIRX_PUSH(l->pending, r);
}

static bool changes_state(const tirx_node *node)
{
    return node->effect == TIRX_CHANGES_STATE;
}

static bool allocates(const record *r)
{
    return r && tirx_is_op(tirx_as_bind(r->stmt)->value, TIRX_OP_ALLOC_TENSOR);
}

/* An unsigned counter may step over its end and wrap. */
static bool surely_ends(const tirx_for *loop)
{
    tirx_wide step;
    return tirx_int_value(loop->step, &step) && (step == 1 || (step > 0 && tirx_dtype_of(loop->var).code == TIRX_INT));
}

static void note_dynamic_view(liveness *l, record *r)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tirx_as_bind(r->stmt)->var->type);
    if (!type || strcmp(type->scope, "shared.dyn") != 0)
        return;
    const tirx_bind *best = l->most_aligned ? tirx_as_bind(l->most_aligned->stmt) : NULL;
    if (!best || type->alignment > tirx_as_tensor_type(best->var->type)->alignment)
        l->most_aligned = r;
}

/* Whether the statement is needed for its own sake. If not, notes what would make it so. */
static bool has_effect(liveness *l, record *r)
{
    const tirx_bind *bind = tirx_as_bind(r->stmt);
    const tirx_tensor_store *store = tirx_as_tensor_store(r->stmt);
    const tirx_for *loop = tirx_as_for(r->stmt);
    record *allocation = store ? tirx_map_get(&l->bindings, store->dest) : NULL;
    switch (r->stmt->kind) {
    case TIRX_BIND:
        tirx_map_put(&l->bindings, bind->var, r);
        note_dynamic_view(l, r);
        return changes_state(allocates(r) ? bind->value->type : bind->value);
    case TIRX_TENSOR_STORE:
        if (!allocates(allocation) || changes_state(store->value) || tirx_any_changes_state(store->indices))
            return true;
        r->next_store = allocation->next_store;
        allocation->next_store = r;
        return false;
    case TIRX_EVALUATE:
        return changes_state(r->stmt);
    case TIRX_IF:
        return changes_state(tirx_as_if(r->stmt)->condition);
    case TIRX_FOR:
        return !surely_ends(loop) || changes_state(loop->begin) || changes_state(loop->end);
    default:
        return true;
    }
}

static tirx_step record_statement(tirx_site *site, const tirx_node *node)
{
    liveness *l = site->data;
    if (!tirx_is_a(node, TIRX_ANY_STMT))
        return TIRX_ADVANCE;
    if (node->kind == TIRX_SEQ)
        return tirx_visit_children(site, node);
    record *r = TIRX_ARENA_NEW(&l->arena, record, 1), *dynamic = l->most_aligned;
    *r = (record){.stmt = node, .parent = l->parent};
    TIRX_PUSH(l->records, r);
    if (has_effect(l, r))
        need(l, r);
    if (node->kind != TIRX_BIND && node->kind != TIRX_TENSOR_STORE && node->kind != TIRX_EVALUATE) {
        l->parent = r;
        tirx_visit_children(site, node);
        l->parent = r->parent;
    }
    if (tirx_is_op(node, TIRX_OP_DEVICE_ENTRY)) {
        need(l, l->most_aligned);
        l->most_aligned = dynamic;
    }
    r->end = l->records.count;
    return TIRX_ADVANCE;
}

static bool push_operand(const tirx_node *node, void *stack)
{
    if (node->kind != TIRX_SEQ && node->kind != TIRX_INT_IMM)
        TIRX_PUSH(*(tirx_pool *)stack, node);
    return true;
}

static void follow_operands(liveness *l, const tirx_node *stmt, tirx_pool *stack)
{
    tirx_each_child(stmt, push_operand, stack);
    while (stack->count) {
        const tirx_node *node = stack->items[--stack->count];
        if (node->kind == TIRX_VAR) {
            need(l, tirx_map_get(&l->bindings, node));
            continue;
        }
        if (node->references > 1 && tirx_map_get(&l->seen, node))
            continue;
        if (node->references > 1)
            tirx_map_put(&l->seen, node, node);
        tirx_each_child(node, push_operand, stack);
        if (tirx_as_tensor_type(node->type))
            TIRX_PUSH(*stack, node->type);
    }
}

static void spread_need(liveness *l)
{
    tirx_pool stack = {0};
    need(l, l->most_aligned);
    while (l->pending.count) {
        record *r = l->pending.items[--l->pending.count];
        need(l, r->parent);
        need(l, r->next_store);
        follow_operands(l, r->stmt, &stack);
    }
    free((void *)stack.items);
}

static const tirx_node *sweep(tirx_site *site, const tirx_node *node)
{
    liveness *l = site->data;
    if (!tirx_is_a(node, TIRX_ANY_STMT))
        return node;
    if (node->kind == TIRX_SEQ)
        return tirx_mutate_children(site, node);
    const record *r = l->records.items[l->place++];
    if (!r->is_needed) {
        l->place = r->end;
        return tirx_make_seq(site->builder, (tirx_nodes){0});
    }
    node = l->place < r->end ? tirx_mutate_children(site, node) : node;
    const tirx_if *branch = tirx_as_if(node);
    if (branch && branch->else_case && !tirx_as_seq(branch->else_case)->seq.count)
        return tirx_make_if(site->builder, branch->condition, branch->then_case, NULL);
    return node;
}

static const tirx_node *remove_no_ops(const tirx_pass_run *run, const tirx_node *function)
{
    static const tirx_visit_callback recording[] = {{TIRX_ANY_NODE, record_statement}, {0}};
    static const tirx_mutate_callback sweeping[] = {{TIRX_ANY_NODE, sweep}, {0}};
    const tirx_node *body = tirx_as_function(function)->body;
    liveness l = {0};
    tirx_traversal_options options = {.data = &l, .every_occurrence = true};
    tirx_structural_visit(body, &(tirx_visitor){recording, NULL, options});
    spread_need(&l);
    if (l.needed < l.records.count)
        body = tirx_structural_mutate(run->builder, body, &(tirx_mutator){sweeping, NULL, options});
    tirx_arena_free(&l.arena);
    free((void *)l.records.items);
    free((void *)l.pending.items);
    tirx_map_free(&l.bindings);
    tirx_map_free(&l.seen);
    return lower_with_body(run->builder, function, body);
}

const tirx_pass lower_pass_remove_no_ops = {
    .name = "remove-no-ops",
    .doc = "Remove unused bindings and allocations, stores that nothing reads, and empty loops and branches.",
    .opt_level = 1,
    .run_function = remove_no_ops,
};
