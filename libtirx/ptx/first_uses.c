/* Which loads from tensor memory are complete without a wait: those of which a register is read for certain before the
 * thread next signals or writes tensor memory. The statements after a load are followed in the order in which
 * they run, through loops of constant length. What is not understood ends the search with no. */
#include "internal.h"

#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 4096, MAX_DEPTH = 16 };

typedef enum { GOES_ON, IS_USED, ENDS } outcome;

typedef struct {
    const tirx_node *var;
    int64_t value;
} counter;

typedef struct {
    tirx_nodes registers;
    counter counters[MAX_DEPTH];
    int loops, branches, depth, steps;
    bool is_certain; /* What is being looked at runs whenever the load has. */
    outcome found;
} search;

/* A sum of constants and of one expression that is the same wherever it stands. */
typedef struct {
    const tirx_node *base;
    int64_t offset;
} place;

static place place_of(const search *s, const tirx_node *index, int depth)
{
    const tirx_int_imm *constant = tirx_as_int_imm(index);
    if (constant && constant->value == (int32_t)constant->value)
        return (place){.offset = constant->value};
    for (int i = 0; i < s->loops; i++)
        if (s->counters[i].var == index)
            return (place){.offset = s->counters[i].value};
    if (depth < MAX_DEPTH && (index->kind == TIRX_ADD || index->kind == TIRX_MUL)) {
        place a = place_of(s, tirx_as_binary(index)->a, depth + 1),
              b = place_of(s, tirx_as_binary(index)->b, depth + 1);
        place both = {a.base ? a.base : b.base, index->kind == TIRX_ADD ? a.offset + b.offset : a.offset * b.offset};
        if ((index->kind == TIRX_ADD ? !a.base || !b.base : !both.base) && both.offset == (int32_t)both.offset)
            return both;
    }
    return (place){index, 0};
}

/* Whether an element is one of the registers for certain, or with `may` whether it can be. */
static bool is_register(const search *s, const tirx_node *tensor, tirx_nodes indices, bool may)
{
    TIRX_EACH (i, s->registers) {
        const tirx_tensor_load *own = tirx_as_tensor_load(s->registers.items[i]);
        bool is_same = own->source == tensor;
        for (size_t axis = 0; is_same && axis < indices.count; axis++) {
            place a = place_of(s, own->indices.items[axis], 0), b = place_of(s, indices.items[axis], 0);
            bool are_related =
                a.base && b.base ? a.base->effect == TIRX_PURE && tirx_same_tree(a.base, b.base) : a.base == b.base;
            is_same = are_related ? a.offset == b.offset : may;
        }
        if (is_same)
            return true;
    }
    return false;
}

static bool look_at_expression(const tirx_node *node, void *data)
{
    search *s = data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_op_info *op = tirx_op_of(node);
    if (s->found == GOES_ON && load && s->is_certain && is_register(s, load->source, load->indices, false))
        s->found = IS_USED;
    bool may_skip = node->kind == TIRX_AND || node->kind == TIRX_OR || tirx_is_op(node, TIRX_OP_IF_THEN_ELSE) ||
                    tirx_is_op(node, TIRX_OP_ADDRESS_OF);
    return s->found == GOES_ON && !may_skip && node->effect != TIRX_PURE && !(op && op->id == TIRX_OP_PIN_REGISTER);
}

static bool may_signal(const tirx_node *node)
{
    const tirx_op_info *op = tirx_op_of(node);
    if (!op || tirx_op_effect(op) != TIRX_CHANGES_STATE)
        return !op && node->kind == TIRX_CALL;
    bool is_helper = op->role == TIRX_ROLE_INSTRUCTION && op->id != TIRX_OP_PTX;
    return !is_helper && op->id != TIRX_OP_ALLOC_TENSOR && op->id != TIRX_OP_NANO_SLEEP &&
           op->role != TIRX_ROLE_COLLECTIVE && op->role != TIRX_ROLE_CHECK;
}

static void evaluate(search *s, const tirx_node *value)
{
    if (s->found == GOES_ON && value->effect == TIRX_CHANGES_STATE && tirx_any_node(value, may_signal))
        s->found = ENDS;
    tirx_walk(value, look_at_expression, s);
}

/* A register that is overwritten only on some paths still has to hold the loaded value. */
static void overwrite(search *s, const tirx_node *tensor, tirx_nodes indices)
{
    TIRX_EACH (i, indices)
        evaluate(s, indices.items[i]);
    if (s->found == GOES_ON && s->is_certain && !s->branches && is_register(s, tensor, indices, true))
        s->found = ENDS;
}

static bool is_quiet(const tirx_ptx_match *match)
{
    ptx_meaning *meaning = match->form->meaning;
    if (match->form->sync == TIRX_PTX_WARP_WIDE)
        return meaning == ptx_load_columns || strcmp(match->form->mnemonic, "tcgen05") != 0;
    return meaning == ptx_test || match->form->sync == TIRX_PTX_FENCE || match->form->sync == TIRX_PTX_LANES ||
           (match->form->sync == TIRX_PTX_ALONE && !tirx_ptx_has_modifier(match, "volatile"));
}

/* An instruction reads its sources before it does anything else. */
static void follow_instruction(search *s, const tirx_ptx *instruction)
{
    tirx_ptx_match match;
    bool is_listed = tirx_ptx_find(instruction, &match), was_certain = s->is_certain;
    s->is_certain &= !instruction->predicate;
    for (int writes = 0; is_listed && writes < 2; writes++) {
        for (size_t i = 0, position = 0; i < instruction->operands.count; i++, position++) {
            while (tirx_ptx_has(&instruction->sunk, position))
                position++;
            const tirx_node *operand = instruction->operands.items[i];
            bool is_written = tirx_ptx_operand_at(&match, position)->use == TIRX_PTX_DESTINATION;
            if (!is_written && !writes)
                evaluate(s, operand);
            else if (is_written && writes)
                overwrite(s, tirx_as_tensor_load(operand)->source, tirx_as_tensor_load(operand)->indices);
        }
    }
    s->is_certain = was_certain;
    if (instruction->predicate)
        evaluate(s, instruction->predicate);
    if (s->found == GOES_ON && !(is_listed && is_quiet(&match)))
        s->found = ENDS;
}

static void follow(search *s, tirx_nodes stmts);

static void follow_perhaps(search *s, const tirx_node *body)
{
    bool was_certain = s->is_certain;
    s->is_certain = false;
    follow(s, tirx_as_seq(body)->seq);
    s->is_certain = was_certain;
}

static void follow_loop(search *s, const tirx_for *loop)
{
    place begin = place_of(s, loop->begin, 0), end = place_of(s, loop->end, 0), step = place_of(s, loop->step, 0);
    if (begin.base || end.base || step.base || step.offset < 1) {
        follow_perhaps(s, loop->body);
        return;
    }
    counter *own = &s->counters[s->loops++];
    for (*own = (counter){loop->var, begin.offset}; own->value < end.offset && s->found == GOES_ON;
         own->value += step.offset)
        follow(s, tirx_as_seq(loop->body)->seq);
    s->loops--;
}

/* A use counts if both arms have one. */
static void follow_branch(search *s, const tirx_if *branch)
{
    evaluate(s, branch->condition);
    if (s->found != GOES_ON)
        return;
    s->branches++;
    follow(s, tirx_as_seq(branch->then_case)->seq);
    outcome first = s->found;
    s->found = GOES_ON;
    if (branch->else_case)
        follow(s, tirx_as_seq(branch->else_case)->seq);
    s->branches--;
    s->found = first == ENDS || s->found == ENDS ? ENDS : first == s->found ? first : GOES_ON;
}

static void follow_statement(search *s, const tirx_node *stmt)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(stmt);
    tirx_ptx instruction;
    if (tirx_as_evaluate(stmt) && tirx_ptx_of(tirx_as_evaluate(stmt)->value, &instruction)) {
        follow_instruction(s, &instruction);
    } else if (tirx_as_evaluate(stmt) || tirx_as_bind(stmt)) {
        evaluate(s, tirx_as_bind(stmt) ? tirx_as_bind(stmt)->value : tirx_as_evaluate(stmt)->value);
    } else if (store) {
        evaluate(s, store->value);
        overwrite(s, store->dest, store->indices);
    } else if (tirx_as_if(stmt)) {
        follow_branch(s, tirx_as_if(stmt));
    } else if (tirx_as_while(stmt)) {
        evaluate(s, tirx_as_while(stmt)->condition);
        follow_perhaps(s, tirx_as_while(stmt)->body);
    } else if (tirx_as_for(stmt)) {
        follow_loop(s, tirx_as_for(stmt));
    } else {
        s->found = ENDS;
    }
}

static void follow(search *s, tirx_nodes stmts)
{
    if (++s->depth == MAX_DEPTH || ++s->steps > MAX_STEPS)
        s->found = ENDS;
    for (size_t i = 0; i < stmts.count && s->found == GOES_ON; i++)
        if (++s->steps > MAX_STEPS)
            s->found = ENDS;
        else
            follow_statement(s, stmts.items[i]);
    s->depth--;
}

/* The destinations of `stmt` if it is a load from tensor memory that has no mark yet. */
static tirx_nodes registers_of(const tirx_node *stmt)
{
    const tirx_node *call = tirx_as_evaluate(stmt) ? tirx_as_evaluate(stmt)->value : NULL;
    tirx_ptx load;
    tirx_ptx_match match;
    if (!tirx_ptx_of(call, &load) || strncmp(load.opcode, "tcgen05.ld", strlen("tcgen05.ld")) != 0 ||
        !tirx_ptx_find(&load, &match) || tirx_find_attr(tirx_as_call(call)->attrs, "is_used") ||
        tirx_find_attr(tirx_as_call(call)->attrs, "reason"))
        return (tirx_nodes){0};
    return (tirx_nodes){load.operands.items, load.operands.count - 1 - tirx_ptx_has_modifier(&match, "16x32bx2")};
}

const tirx_node *ptx_mark_used_loads(tirx_builder *builder, const tirx_seq *block)
{
    tirx_pool stmts = {0};
    bool has_changed = false;
    TIRX_EACH (i, block->seq) {
        const tirx_node *stmt = block->seq.items[i];
        search s = {registers_of(stmt), .is_certain = true};
        if (s.registers.count)
            follow(&s, (tirx_nodes){block->seq.items + i + 1, block->seq.count - i - 1});
        if (s.found == IS_USED) {
            const tirx_node *call = tirx_as_evaluate(stmt)->value;
            call = ptx_with_attr(builder, call, "is_used", tirx_make_int(builder, PTX_BOOL, 1));
            stmt = TIRX_MAKE(builder, EVALUATE, evaluate, .base.loc = stmt->loc, .value = call);
            has_changed = true;
        }
        TIRX_PUSH(stmts, stmt);
    }
    const tirx_node *result =
        has_changed ? tirx_make_seq(builder, (tirx_nodes){stmts.items, stmts.count}) : &block->base;
    free((void *)stmts.items);
    return result;
}
