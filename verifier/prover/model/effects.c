/* What a statement may write, and how it may be left. */
#include "slice.h"
#include "tirx/private/query.h"

#include <stdlib.h>

/* No operand of a multiplication before this one is a register of its accumulator. */
enum { FIRST_REGISTER = 5 };

typedef struct {
    pv_slice *slice;
    pv_effects *effects;
    tirx_pool bodies; /* The statement, then the functions that it calls. */
    size_t current;
} summary;

static void note_write(summary *sum, const tirx_node *name)
{
    tirx_map_put(&sum->effects->written, pv_class_of(sum->slice, name), name);
}

static void note_call(summary *sum, const tirx_function *callee)
{
    TIRX_EACH (i, sum->bodies)
        if (sum->bodies.items[i] == callee->body)
            return;
    TIRX_PUSH(sum->bodies, callee->body);
}

static bool summarize(const tirx_node *node, void *data)
{
    summary *sum = data;
    const tirx_call *call = tirx_as_call(node);
    const tirx_op_info *op = call ? tirx_op_of(node) : NULL;
    const tirx_function *callee = tirx_callee_of(sum->slice->module, node);
    if (callee)
        note_call(sum, callee);
    if (node->kind == TIRX_TENSOR_STORE)
        note_write(sum, tirx_as_tensor_store(node)->dest);
    if (op && (op->role == TIRX_ROLE_ATOMIC || op->id == TIRX_OP_ATOMIC_UPDATE || op->id == TIRX_OP_MASKED_STORE ||
               op->id == TIRX_OP_CTA_REDUCE))
        note_write(sum, call->args.items[op->id == TIRX_OP_CTA_REDUCE ? 3 : 0]);
    if (op && pv_is_copy(op->id))
        note_write(sum, call->args.items[op->id == TIRX_OP_STORE_BOX]);
    for (size_t i = 0; op && op->id == TIRX_OP_WARPGROUP_MULTIPLY && i < call->args.count; i++)
        if (tirx_as_ptr_type(call->args.items[i]->type) && i >= FIRST_REGISTER)
            note_write(sum, call->args.items[i]);
    sum->effects->leaves |=
        (node->kind == TIRX_RETURN && sum->current == 0) || node->kind == TIRX_ASSERT ||
        (op && (op->role == TIRX_ROLE_JUMP || op->id == TIRX_OP_ASSUME || op->id == TIRX_OP_ASSUME_ALWAYS ||
                op->id == TIRX_OP_PTX || op->id == TIRX_OP_OPAQUE));
    return true;
}

static bool find_break(const tirx_node *node, void *found)
{
    *(bool *)found |= node->kind == TIRX_BREAK;
    return !node->type && node->kind != TIRX_FOR && node->kind != TIRX_WHILE;
}

const pv_effects *pv_effects_of(pv_slice *slice, const tirx_node *stmt)
{
    summary sum = {.slice = slice, .effects = tirx_map_get(&slice->effects, stmt)};
    if (sum.effects)
        return sum.effects;
    sum.effects = TIRX_ARENA_NEW(&slice->arena, pv_effects, 1);
    TIRX_ARENA_PUSH(&slice->arena, slice->summaries, sum.effects);
    tirx_map_put(&slice->effects, stmt, sum.effects);
    TIRX_PUSH(sum.bodies, stmt);
    for (; sum.current < sum.bodies.count; sum.current++)
        tirx_walk(sum.bodies.items[sum.current], summarize, &sum);
    free(sum.bodies.items);
    const tirx_node *body = tirx_as_for(stmt)     ? tirx_as_for(stmt)->body
                            : tirx_as_while(stmt) ? tirx_as_while(stmt)->body
                                                  : stmt;
    tirx_walk(body, find_break, &sum.effects->breaks);
    return sum.effects;
}

bool pv_may_write(pv_slice *slice, const tirx_node *stmt, const tirx_node *var)
{
    return tirx_map_get(&pv_effects_of(slice, stmt)->written, pv_class_of(slice, var)) != NULL;
}

typedef struct {
    pv_slice *slice;
    const tirx_node *stmt;
    bool found;
} read_search;

static bool find_written_read(const tirx_node *node, void *data)
{
    read_search *search = data;
    if (tirx_as_tensor_type(node->type) || tirx_as_ptr_type(node->type))
        search->found |= pv_may_write(search->slice, search->stmt, node);
    return !search->found;
}

bool pv_reads_written(pv_slice *slice, const tirx_node *expr, const tirx_node *stmt)
{
    read_search search = {slice, stmt, false};
    tirx_walk(expr, find_written_read, &search);
    return search.found;
}

static bool is_storage_or_callee(const tirx_node *node)
{
    return tirx_as_tensor_type(node->type) || tirx_as_ptr_type(node->type) || tirx_as_global_var(node);
}

bool pv_is_arithmetic(const tirx_node *condition)
{
    return !tirx_any_node(condition, is_storage_or_callee);
}
