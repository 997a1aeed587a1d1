/* Which storage a pointer or an integer address leads into. The origin of a variable or a tensor is the root whose
 * address flows into it anywhere in the function, and the function itself stands for several. */
#include "internal.h"

#include "tirx/private/operands.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

/* What a pointer or a tensor is made from, or NULL. */
static const tirx_node *made_from(const ptx_survey *survey, const tirx_node *pointer)
{
    if (tirx_is_op(pointer, TIRX_OP_MAP_SHARED))
        return tirx_as_call(pointer)->args.items[0];
    return pointer->kind == TIRX_VAR ? tirx_map_get(&survey->definitions, pointer) : tirx_pointer_source(pointer);
}

const tirx_node *ptx_root_of(const ptx_survey *survey, const tirx_node *pointer)
{
    for (const tirx_node *source = made_from(survey, pointer); source && !tirx_is_op(source, TIRX_OP_ALLOC_TENSOR);
         source = made_from(survey, pointer))
        pointer = source;
    return pointer->kind == TIRX_VAR ? pointer : NULL;
}

bool ptx_may_be_remote(const ptx_survey *survey, const tirx_node *pointer)
{
    while (pointer && !tirx_is_op(pointer, TIRX_OP_MAP_SHARED))
        pointer = made_from(survey, pointer);
    return pointer != NULL;
}

const char *ptx_space_of(const ptx_survey *survey, const tirx_node *pointer)
{
    const tirx_node *root = ptx_root_of(survey, pointer);
    const tirx_node *type = (root ? root : pointer)->type;
    const char *scope = tirx_as_tensor_type(type) ? tirx_as_tensor_type(type)->scope : tirx_as_ptr_type(type)->scope;
    return strcmp(scope, "shared.dyn") == 0 ? "shared" : scope;
}

typedef struct {
    const tirx_node *target, *value;
} flow;

typedef struct {
    ptx_survey *survey;
    TIRX_VEC(flow) flows;
    const tirx_node *found;
} search;

static const tirx_node *merge(const ptx_survey *survey, const tirx_node *a, const tirx_node *b)
{
    return !a || a == b ? b : b ? survey->function : a;
}

static const tirx_node *holder_of(const ptx_survey *survey, const tirx_node *tensor)
{
    const tirx_node *root = ptx_root_of(survey, tensor);
    return root ? root : tensor;
}

/* The integer that a pointer is made from, or NULL. */
static const tirx_node *integer_behind(const ptx_survey *survey, const tirx_node *pointer)
{
    while (made_from(survey, pointer))
        pointer = made_from(survey, pointer);
    return tirx_is_op(pointer, TIRX_OP_REINTERPRET) ? tirx_as_call(pointer)->args.items[0] : NULL;
}

static bool gather(const tirx_node *node, void *data)
{
    search *state = data;
    const ptx_survey *survey = state->survey;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_node *origin = NULL;
    if (tirx_dtype_of(node).code == TIRX_BOOL)
        return false;
    if (tirx_is_a(node, TIRX_POINTER_EXPR) && !ptx_root_of(survey, node) && integer_behind(survey, node))
        tirx_walk(integer_behind(survey, node), gather, state);
    else if (tirx_is_a(node, TIRX_POINTER_EXPR))
        origin = ptx_root_of(survey, node) ? ptx_root_of(survey, node) : survey->function;
    else if (node->kind == TIRX_VAR && tirx_as_prim_type(node->type) && tirx_map_get(&survey->definitions, node))
        tirx_walk(tirx_map_get(&survey->definitions, node), gather, state);
    else if (load || node->kind == TIRX_VAR)
        origin = tirx_map_get(&survey->origins, load ? holder_of(survey, load->source) : node);
    else
        return true;
    state->found = merge(survey, state->found, origin);
    return false;
}

static const tirx_node *origin_in(ptx_survey *survey, const tirx_node *value)
{
    search state = {.survey = survey};
    tirx_walk(value, gather, &state);
    return state.found;
}

/* The sources of an instruction flow into its destinations, but its address does not. */
static void note_instruction(search *state, const tirx_ptx *instruction)
{
    tirx_ptx_match match;
    if (!tirx_ptx_find(instruction, &match) || match.bytes || tirx_ptx_positions(&match) != match.count)
        return;
    size_t destinations = 0;
    for (size_t i = 0; i < match.count; i++)
        destinations += match.operands[i].use == TIRX_PTX_DESTINATION && !tirx_ptx_has(&instruction->sunk, i);
    for (size_t i = 0; i < destinations; i++) {
        const tirx_node *target = holder_of(state->survey, tirx_as_tensor_load(instruction->operands.items[i])->source);
        for (size_t k = destinations; k < instruction->operands.count && match.form->meaning != ptx_compare; k++)
            TIRX_PUSH(state->flows, (flow){target, instruction->operands.items[k]});
    }
}

static bool note_flows(const tirx_node *node, void *data)
{
    search *state = data;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    tirx_ptx instruction;
    if (bind && tirx_as_prim_type(bind->var->type))
        TIRX_PUSH(state->flows, (flow){bind->var, bind->value});
    if (store)
        TIRX_PUSH(state->flows, (flow){holder_of(state->survey, store->dest), store->value});
    if (tirx_ptx_of(node, &instruction))
        note_instruction(state, &instruction);
    if (tirx_is_op(node, TIRX_OP_ENCODE_TCGEN05_MATRIX) || tirx_is_op(node, TIRX_OP_ENCODE_WGMMA_MATRIX)) {
        const tirx_node *const *args = tirx_as_call(node)->args.items;
        TIRX_PUSH(state->flows, (flow){holder_of(state->survey, args[0]), args[1]});
    }
    return !node->type;
}

/* A flow against the order of the text takes a further round. One that is missed only costs the proof. */
static void find_origins(ptx_survey *survey)
{
    enum { MAX_ROUNDS = 16 };
    search state = {.survey = survey};
    tirx_walk(tirx_as_function(survey->function)->body, note_flows, &state);
    bool has_changed = true;
    for (int round = 0; has_changed && round < MAX_ROUNDS; round++) {
        has_changed = false;
        TIRX_EACH (i, state.flows) {
            const tirx_node *known = tirx_map_get(&survey->origins, state.flows.items[i].target);
            const tirx_node *merged = merge(survey, known, origin_in(survey, state.flows.items[i].value));
            has_changed |= merged != known;
            tirx_map_put(&survey->origins, state.flows.items[i].target, merged);
        }
    }
    free(state.flows.items);
    survey->origins_are_known = true;
}

const tirx_node *ptx_origin_of(ptx_survey *survey, const tirx_node *integer)
{
    if (!survey->origins_are_known)
        find_origins(survey);
    const tirx_node *origin = origin_in(survey, integer);
    return origin == survey->function ? NULL : origin;
}

bool ptx_has_no_origin(ptx_survey *survey, const tirx_node *integer)
{
    return !ptx_origin_of(survey, integer) && !origin_in(survey, integer);
}
