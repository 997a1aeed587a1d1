/* The rewrite that puts a value in the place of `activemask`: the lanes that have taken the same branches. Each branch
 * around it narrows the mask by a vote among the lanes that come to the branch. */
#include "internal.h"

#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <string.h>

#define WORD PTX_UINT(32)
#define NOT_FOLLOWED \
    "in a callee, in a loop that lanes may leave at different times, or under a predicate or a lazy condition"

typedef struct {
    ptx_value mask;      /* NULL where the lanes are not followed. */
    bool may_lack_lanes; /* Some may have exited, or never have existed. */
} lanes;

bool tirx_ptx_reads_active_lanes(const tirx_node *node)
{
    if (!tirx_is_op(node, TIRX_OP_PTX))
        return tirx_is_op(node, TIRX_OP_ACTIVE_MASK) || tirx_is_op(node, TIRX_OP_WARP_ACTIVE_MASK);
    const tirx_string_imm *opcode = tirx_as_string_imm(tirx_find_attr(tirx_as_call(node)->attrs, "opcode"));
    return opcode && strcmp(opcode->value, "activemask.b32") == 0;
}

static bool leaves_round(const tirx_node *node)
{
    return node->kind == TIRX_BREAK || node->kind == TIRX_CONTINUE;
}

static bool exits(const tirx_node *node)
{
    return node->kind == TIRX_RETURN || tirx_is_op(node, TIRX_OP_THREAD_RETURN) ||
           (node->kind == TIRX_CALL && !tirx_op_of(node));
}

static const tirx_node *with_mask(tirx_site *site, ptx_value mask, const tirx_node *node, bool takes_children)
{
    lanes *l = site->data;
    ptx_value outer = l->mask;
    l->mask = mask;
    node = takes_children ? tirx_mutate_children(site, node) : tirx_mutate(site, node);
    l->mask = outer;
    return node;
}

static ptx_value vote(tirx_builder *b, ptx_value mask, ptx_value condition)
{
    return tirx_make_call(b, TIRX_OP_BALLOT, TIRX_LIST(mask, condition), NULL);
}

static const tirx_node *rewrite_call(tirx_site *site, const tirx_node *node)
{
    const lanes *l = site->data;
    tirx_builder *b = site->builder;
    tirx_ptx instruction = {0};
    if (!tirx_ptx_reads_active_lanes(node))
        return with_mask(site, tirx_is_op(node, TIRX_OP_IF_THEN_ELSE) ? NULL : l->mask, node, true);
    if (tirx_ptx_of(node, &instruction) && (instruction.predicate || instruction.operands.count != 1))
        return node;
    if (!l->mask)
        return instruction.opcode || tirx_find_attr(tirx_as_call(node)->attrs, "reason")
                   ? node
                   : ptx_with_attr(b, node, "reason",
                                   tirx_make_string(b, "`activemask` is not modelled " NOT_FOLLOWED));
    /* A vote leaves out the lanes that have exited. */
    ptx_value mask = l->may_lack_lanes ? vote(b, l->mask, tirx_make_int(b, PTX_BOOL, 1)) : l->mask;
    if (!instruction.opcode)
        return tirx_convert(b, tirx_dtype_of(node), mask);
    return tirx_make_ptx(b, &(tirx_ptx){"mov.b32", .operands = TIRX_LIST(instruction.operands.items[0], mask)});
}

static const tirx_node *rewrite_if(tirx_site *site, const tirx_node *node)
{
    const lanes *l = site->data;
    const tirx_if *branch = tirx_as_if(node);
    if (!l->mask || !tirx_any_node(node, tirx_ptx_reads_active_lanes))
        return tirx_mutate_children(site, node);
    tirx_builder *b = site->builder;
    const tirx_node *arms[] = {branch->then_case, branch->else_case}, *stmts[4];
    ptx_value condition = tirx_make_var(b, "condition", branch->condition->type);
    size_t count = 0;
    stmts[count++] = tirx_make_bind(b, condition, tirx_mutate(site, branch->condition));
    for (size_t i = 0; i < 2; i++) {
        if (!arms[i] || !tirx_any_node(arms[i], tirx_ptx_reads_active_lanes))
            continue;
        ptx_value mask = tirx_make_var(b, "active", tirx_make_prim_type(b, WORD));
        stmts[count++] =
            tirx_make_bind(b, mask, vote(b, l->mask, i ? tirx_make_unary(b, TIRX_NOT, condition) : condition));
        arms[i] = with_mask(site, mask, arms[i], false);
    }
    stmts[count++] = tirx_make_if(b, condition, arms[0], arms[1]);
    return tirx_make_seq(b, (tirx_nodes){stmts, count});
}

static const tirx_node *rewrite_for(tirx_site *site, const tirx_node *node)
{
    const tirx_for *loop = tirx_as_for(node);
    bool is_alike = tirx_as_int_imm(loop->begin) && tirx_as_int_imm(loop->end) && tirx_as_int_imm(loop->step) &&
                    !tirx_any_node(loop->body, leaves_round);
    return with_mask(site, is_alike ? ((const lanes *)site->data)->mask : NULL, node, true);
}

static const tirx_node *rewrite_unfollowed(tirx_site *site, const tirx_node *node)
{
    return with_mask(site, NULL, node, true);
}

static const tirx_node *rewrite_region(tirx_site *site, const tirx_node *node)
{
    lanes *l = site->data;
    if (!tirx_is_op(node, TIRX_OP_DEVICE_ENTRY))
        return tirx_mutate_children(site, node);
    int64_t threads = ptx_block_size(tirx_as_region(node));
    l->may_lack_lanes = !threads || threads % PTX_WARP_SIZE || tirx_any_node(node, exits);
    return with_mask(site, tirx_make_int(site->builder, WORD, UINT32_MAX), node, true);
}

const tirx_node *ptx_resolve_active_lanes(tirx_builder *builder, const tirx_node *function)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_CALL, rewrite_call},      {TIRX_IF, rewrite_if},
                                                     {TIRX_FOR, rewrite_for},        {TIRX_WHILE, rewrite_unfollowed},
                                                     {TIRX_AND, rewrite_unfollowed}, {TIRX_OR, rewrite_unfollowed},
                                                     {TIRX_REGION, rewrite_region},  {0}};
    lanes l = {0};
    return tirx_structural_mutate(builder, function,
                                  &(tirx_mutator){callbacks, .options = {.data = &l, .every_occurrence = true}});
}

void ptx_active_lanes(ptx_step *s)
{
    s->refusal = NOT_FOLLOWED;
}
