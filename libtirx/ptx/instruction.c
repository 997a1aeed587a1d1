/* What all instructions have in common: operands that are evaluated once, a predicate, and destinations. */
#include "internal.h"

#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ADDRESS_DEPTH = 16 };

bool ptx_is_register(const tirx_node *node)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_type *type = load ? tirx_as_tensor_type(load->source->type) : NULL;
    if (!type || strcmp(type->scope, "local") != 0)
        return false;
    TIRX_EACH (i, load->indices) {
        const tirx_int_imm *index = tirx_as_int_imm(load->indices.items[i]);
        const tirx_int_imm *extent = tirx_as_int_imm(type->shape.items[i]);
        if (!index || !extent || index->value < 0 || index->value >= extent->value)
            return false;
    }
    return true;
}

/* Without its operands. `map_shared` only computes a pointer. */
static bool is_change(const tirx_node *node)
{
    const tirx_op_info *op = tirx_op_of(node);
    if (node->effect != TIRX_CHANGES_STATE)
        return false;
    if (op)
        return op->id != TIRX_OP_MAP_SHARED && tirx_op_effect(op) == TIRX_CHANGES_STATE;
    return node->kind == TIRX_CALL || node->kind == TIRX_OPAQUE_EXPR || node->kind >= TIRX_BUILTIN_KINDS;
}

bool ptx_changes_state(ptx_value value)
{
    return value->effect == TIRX_CHANGES_STATE && tirx_any_node(value, is_change);
}

static bool find_hazard(const tirx_node *node, void *found)
{
    bool divides = node->kind >= TIRX_DIV && node->kind <= TIRX_FLOOR_MOD;
    const tirx_int_imm *divisor = divides ? tirx_as_int_imm(tirx_as_binary(node)->b) : NULL;
    *(bool *)found |= is_change(node) || tirx_is_op(node, TIRX_OP_MASKED_LOAD) || tirx_is_op(node, TIRX_OP_OTHER) ||
                      (node->kind == TIRX_TENSOR_LOAD && !ptx_is_register(node)) ||
                      (divides && !(divisor && divisor->value));
    return !*(bool *)found && node->kind != TIRX_TENSOR_LOAD && node->kind != TIRX_VAR;
}

bool ptx_has_hazard(ptx_value value)
{
    bool found = false;
    tirx_walk(value, find_hazard, &found);
    return found;
}

static ptx_value with_indices(ptx_step *s, ptx_value element, ptx_value (*change)(ptx_step *s, ptx_value index))
{
    tirx_tensor_load load = *tirx_as_tensor_load(element);
    tirx_pool indices = {0};
    bool has_changed = false;
    TIRX_EACH (i, load.indices) {
        ptx_value index = change(s, load.indices.items[i]);
        TIRX_PUSH(indices, index);
        has_changed |= index != load.indices.items[i];
    }
    load.indices.items = indices.items;
    element = has_changed ? tirx_make(s->builder, TIRX_TENSOR_LOAD, &load) : element;
    free((void *)indices.items);
    return element;
}

/* A name for `operand` through which the origin of an address still shows. */
static ptx_value define(ptx_step *s, ptx_value operand)
{
    ptx_value name = ptx_name(s, operand);
    if (name && name != operand)
        tirx_map_put(&s->survey->definitions, name, operand);
    return name;
}

/* The operands are evaluated even if the instruction is then skipped, so what can break a rule by itself is evaluated
 * ahead of the predicate. The rest waits, since an address that is never used may be garbage. */
static ptx_value evaluate_hazards(ptx_step *s, ptx_value operand)
{
    const tirx_call *call = tirx_as_call(operand);
    const tirx_op_info *op = tirx_op_of(operand);
    if (!ptx_has_hazard(operand))
        return operand;
    bool is_address =
        op && (op->role == TIRX_ROLE_POINTER || op->id == TIRX_OP_SHARED_ADDRESS || op->id == TIRX_OP_MAP_SHARED ||
               op->id == TIRX_OP_PTX_ADDR || op->id == TIRX_OP_REINTERPRET);
    if (!is_address || s->depth == MAX_ADDRESS_DEPTH)
        return define(s, operand);
    ptx_value args[2];
    s->depth++;
    TIRX_EACH (i, call->args)
        args[i] = op->id == TIRX_OP_ADDRESS_OF ? with_indices(s, call->args.items[i], evaluate_hazards)
                                               : evaluate_hazards(s, call->args.items[i]);
    s->depth--;
    tirx_call rebuilt = *call;
    rebuilt.args.items = args;
    return tirx_make(s->builder, TIRX_CALL, &rebuilt);
}

/* `operand` in a form that is cheap to repeat, and that nothing is lost by dropping. */
static ptx_value repeatable(ptx_step *s, ptx_value operand)
{
    ptx_value core = operand;
    if (tirx_as_cast(core) || tirx_is_op(core, TIRX_OP_REINTERPRET))
        core = tirx_as_cast(core) ? tirx_as_cast(core)->value : tirx_as_call(core)->args.items[0];
    return ptx_is_register(core) ? operand : define(s, operand);
}

typedef struct {
    ptx_value sources[PTX_MAX_POSITIONS];      /* By position. */
    ptx_value destinations[PTX_MAX_POSITIONS]; /* In order, and NULL where one is sunk. */
} operand_list;

static void sort_operands(ptx_step *s, const tirx_ptx *instruction, operand_list *list)
{
    const tirx_node *const *next = instruction->operands.items;
    bool may_be_unused = instruction->predicate || !s->match.bytes;
    for (size_t i = 0, count = tirx_ptx_positions(&s->match); i < count; i++) {
        ptx_value operand = tirx_ptx_has(&instruction->sunk, i) ? NULL : *next++;
        tirx_ptx_use use = tirx_ptx_operand_at(&s->match, i)->use;
        if (use == TIRX_PTX_DESTINATION) {
            list->sources[i] = list->destinations[s->outputs++] = operand ? with_indices(s, operand, ptx_name) : NULL;
            s->destination = s->destination.bits ? s->destination : tirx_dtype_of(operand);
        } else if (use == TIRX_PTX_ADDRESS ? may_be_unused || s->match.form->sync == TIRX_PTX_WARP_WIDE
                                           : instruction->predicate != NULL) {
            list->sources[i] = evaluate_hazards(s, operand);
        } else {
            list->sources[i] = operand;
        }
    }
}

/* The registers of A, which `wgmma` reads after it has been issued. */
static bool is_read_later(const ptx_step *s, const tirx_ptx_operand *operand)
{
    return s->match.form->meaning == ptx_multiply_in_warpgroup && operand->group == 1 && operand->type->bits == 32;
}

static void read_sources(ptx_step *s, const operand_list *list)
{
    for (size_t i = 0, count = tirx_ptx_positions(&s->match); i < count; i++) {
        const tirx_ptx_operand *operand = tirx_ptx_operand_at(&s->match, i);
        tirx_ptx_use use = operand->use;
        if (use == TIRX_PTX_ADDRESS && (s->match.bytes || operand->target != TIRX_PTX_AS_NAMED))
            s->in[s->inputs++] = ptx_resolve_operand(s, list->sources[i], i);
        else if (use == TIRX_PTX_POINTER || operand->is_read || is_read_later(s, operand))
            s->in[s->inputs++] = list->sources[i];
        else if (use != TIRX_PTX_DESTINATION && use != TIRX_PTX_ADDRESS)
            s->in[s->inputs++] = repeatable(s, list->sources[i]);
    }
}

static void store(ptx_step *s, ptx_value destination, ptx_value value)
{
    const tirx_tensor_load *element = tirx_as_tensor_load(destination);
    ptx_emit(s,
             tirx_store(s->builder, element->source, element->indices, ptx_as(s, tirx_dtype_of(destination), value)));
}

/* A source may be one of the destinations, so all that is read is read before the first is written. */
static void write_results(ptx_step *s, const operand_list *list)
{
    for (size_t i = 1; i < s->outputs; i++)
        if (list->destinations[i] && s->out[i] && s->out[i]->effect != TIRX_PURE)
            s->out[i] = ptx_name(s, s->out[i]);
    for (size_t i = 0; i < s->outputs; i++)
        if (list->destinations[i] && s->out[i])
            store(s, list->destinations[i], s->out[i]);
}

static void write_garbage(ptx_step *s, const operand_list *list)
{
    for (size_t i = 0; i < s->outputs; i++) {
        const tirx_tensor_load *element = tirx_as_tensor_load(list->destinations[i]);
        if (element)
            store(s, &element->base,
                  ptx_read(s, ptx_scalar(s, tirx_as_var(element->source)->name, tirx_dtype_of(&element->base))));
    }
}

/* The compiler passes a preserved destination in and out, so it is read and written even if the instruction is skipped.
 */
static void write_back(ptx_step *s, const operand_list *list)
{
    for (size_t i = 0; i < s->outputs; i++)
        if (list->destinations[i] && !ptx_is_register(list->destinations[i]))
            store(s, list->destinations[i], list->destinations[i]);
}

static bool has_failed(const ptx_step *s)
{
    return s->refusal || s->builder->ctx->status != TIRX_OK;
}

static const tirx_node *restate(ptx_step *s, const tirx_ptx *instruction)
{
    operand_list list = {0};
    sort_operands(s, instruction, &list);
    size_t first = s->stmts.count;
    read_sources(s, &list);
    if (has_failed(s))
        return NULL;
    if (s->match.form->sync == TIRX_PTX_WARP_WIDE)
        ptx_run(s, TIRX_OP_REQUIRE_WARP, (tirx_nodes){0});
    s->match.form->meaning(s);
    if (has_failed(s))
        return NULL;
    write_results(s, &list);
    if (instruction->predicate) {
        const tirx_node *performed = ptx_take_statements(s, first);
        if (instruction->keep || s->match.operands[0].is_read)
            write_back(s, &list);
        else
            write_garbage(s, &list);
        const tirx_node *skipped = s->stmts.count > first ? ptx_take_statements(s, first) : NULL;
        ptx_emit(s, tirx_make_if(s->builder, ptx_as(s, PTX_BOOL, instruction->predicate), performed, skipped));
    }
    return ptx_take_statements(s, 0);
}

const tirx_node *ptx_with_attr(tirx_builder *builder, const tirx_node *call, const char *name, const tirx_node *value)
{
    tirx_call marked = *tirx_as_call(call);
    tirx_pool attrs = {0};
    TIRX_EACH (i, marked.attrs)
        TIRX_PUSH(attrs, marked.attrs.items[i]);
    TIRX_PUSH(attrs, tirx_make_attr(builder, name, value));
    marked.attrs = (tirx_nodes){attrs.items, attrs.count};
    const tirx_node *result = tirx_make(builder, TIRX_CALL, &marked);
    free((void *)attrs.items);
    return result;
}

const tirx_node *ptx_with_reason(tirx_builder *builder, const tirx_node *call, const char *reason)
{
    return tirx_make_evaluate(builder, ptx_with_attr(builder, call, "reason", tirx_make_string(builder, reason)));
}

const tirx_node *ptx_refused(const ptx_step *s, const tirx_node *call, const char *name)
{
    tirx_text reason = {0};
    tirx_text_printf(&reason, "`%s` is not modelled %s", name, s->refusal);
    const tirx_node *result = ptx_with_reason(s->builder, call, reason.data);
    free(reason.data);
    return result;
}

void ptx_refuse_if(ptx_step *s, ptx_value condition, const char *refusal)
{
    tirx_ptx instruction;
    if (tirx_as_int_imm(condition)) {
        s->refusal = tirx_as_int_imm(condition)->value ? refusal : s->refusal;
        return;
    }
    tirx_ptx_of(s->call, &instruction);
    const char *reason = tirx_arena_printf(&s->survey->arena, "`%s` is not modelled %s", instruction.opcode, refusal);
    const tirx_node *bare = tirx_make_ptx(s->builder, &(tirx_ptx){.opcode = instruction.opcode});
    if (bare)
        ptx_emit(s, tirx_make_if(s->builder, condition, ptx_with_reason(s->builder, bare, reason), NULL));
}

const tirx_node *ptx_restate(tirx_builder *builder, ptx_survey *survey, const tirx_node *call)
{
    ptx_step step = {.builder = builder, .survey = survey, .call = call};
    tirx_ptx instruction;
    tirx_text reason = {0};
    const tirx_node *result = NULL;
    if (!tirx_ptx_of(call, &instruction) || tirx_find_attr(tirx_as_call(call)->attrs, "reason"))
        return tirx_make_evaluate(builder, call);
    if (tirx_ptx_find(&instruction, &step.match))
        result = restate(&step, &instruction);
    else
        ptx_explain_mismatch(&reason, instruction.opcode);
    if (step.refusal)
        result = ptx_refused(&step, call, instruction.opcode);
    if (reason.length)
        result = ptx_with_reason(builder, call, reason.data);
    free(reason.data);
    free((void *)step.stmts.items);
    return result;
}
