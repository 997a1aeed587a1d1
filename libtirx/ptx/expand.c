/* The rewrite that restates the instructions of a function. */
#include "internal.h"

#include "tirx/tile.h"
#include "tirx/traverse.h"

#include <string.h>

static const tirx_node *rewrite_call(tirx_site *site, const tirx_node *node)
{
    ptx_survey *survey = site->data;
    node = tirx_mutate_children(site, node);
    return node ? ptx_restate_helper(site->builder, survey, node) : NULL;
}

static const tirx_node *restate_statement(tirx_site *site, const tirx_node *stmt, const tirx_node *call)
{
    switch (tirx_op_of(call) ? tirx_op_of(call)->id : TIRX_OP_OTHER) {
    case TIRX_OP_PTX:
        return ptx_restate(site->builder, site->data, call);
    case TIRX_OP_STORE_HALVES:
        return ptx_restate_store_halves(site->builder, site->data, tirx_as_call(call));
    case TIRX_OP_WAIT_FOR_PARITY:
    case TIRX_OP_WAIT_FOR_PARITY_IN_CLUSTER:
        return ptx_restate_wait(site->builder, site->data, tirx_as_call(call));
    case TIRX_OP_ENCODE_TCGEN05_MATRIX:
    case TIRX_OP_ENCODE_WGMMA_MATRIX:
    case TIRX_OP_ENCODE_PRODUCT:
    case TIRX_OP_ENCODE_SCALED_PRODUCT:
    case TIRX_OP_CHOOSE_SCALES:
        return ptx_restate_encoder(site->builder, site->data, tirx_as_call(call));
    case TIRX_OP_PIN_REGISTER:
    case TIRX_OP_PROFILE_MARK:
    case TIRX_OP_PROFILE_END:
    case TIRX_OP_PROFILE_PUSH:
    case TIRX_OP_PROFILE_POP:
        return ptx_restate_mark(site->builder, tirx_as_call(call));
    default:
        return stmt;
    }
}

static const tirx_node *rewrite_evaluate(tirx_site *site, const tirx_node *node)
{
    node = tirx_mutate_children(site, node);
    if (!node)
        return NULL;
    const tirx_node *call = tirx_as_evaluate(node)->value, *outer = site->builder->loc;
    site->builder->loc = call->loc ? call->loc : node->loc;
    node = restate_statement(site, node, call);
    site->builder->loc = outer;
    return node;
}

static const tirx_node *rewrite_bind(tirx_site *site, const tirx_node *node)
{
    ptx_survey *survey = site->data;
    const tirx_bind *bind = tirx_as_bind(node);
    if (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) && strcmp(ptx_space_of(survey, bind->var), "shared") == 0)
        TIRX_PUSH(survey->shared, bind->var);
    node = tirx_mutate_children(site, node);
    /* A pointer that was made from an integer now shows its root. */
    if (node && tirx_as_bind(node) != bind && !tirx_as_prim_type(bind->var->type))
        tirx_map_put(&survey->definitions, tirx_as_bind(node)->var, tirx_as_bind(node)->value);
    return node;
}

static const tirx_node *rewrite_block(tirx_site *site, const tirx_node *node)
{
    ptx_survey *survey = site->data;
    size_t outer = survey->shared.count;
    node = ptx_join_first_rounds(site->builder, survey, tirx_as_seq(node));
    node = node ? ptx_mark_used_loads(site->builder, tirx_as_seq(node)) : NULL;
    node = node ? tirx_mutate_children(site, node) : NULL;
    survey->shared.count = outer;
    return node;
}

static const tirx_node *rewrite_region(tirx_site *site, const tirx_node *node)
{
    ptx_survey *survey = site->data;
    const tirx_region *outer = survey->launch;
    if (tirx_is_op(node, TIRX_OP_DEVICE_ENTRY))
        survey->launch = tirx_as_region(node);
    node = tirx_mutate_children(site, node);
    survey->launch = outer;
    return node;
}

static const tirx_node *rewrite_while(tirx_site *site, const tirx_node *node)
{
    ptx_survey *survey = site->data;
    const tirx_node *round = ptx_last_round(site->builder, survey, tirx_as_while(node));
    if (!round)
        return tirx_mutate_children(site, node);
    survey->is_in_spin = true;
    round = tirx_mutate(site, round);
    survey->is_in_spin = false;
    return round;
}

/* A statement that stands in several places is restated at each, since that defines variables. */
static const tirx_node *expand(tirx_builder *builder, const tirx_node *function, bool is_callee)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_CALL, rewrite_call},
                                                     {TIRX_EVALUATE, rewrite_evaluate},
                                                     {TIRX_BIND, rewrite_bind},
                                                     {TIRX_SEQ, rewrite_block},
                                                     {TIRX_WHILE, rewrite_while},
                                                     {TIRX_REGION, rewrite_region},
                                                     {0}};
    if (!(function = tirx_expand_tiles(builder, function, NULL)))
        return NULL;
    ptx_survey survey;
    ptx_survey_function(&survey, function);
    survey.is_callee = is_callee;
    function = ptx_resolve_maps(builder, &survey);
    if (function && survey.reads_active_lanes)
        function = ptx_resolve_active_lanes(builder, function);
    if (function && survey.has_work)
        function = tirx_structural_mutate(
            builder, function, &(tirx_mutator){callbacks, .options = {.data = &survey, .every_occurrence = true}});
    ptx_survey_free(&survey);
    return function && survey.has_work ? ptx_split_pairs(builder, function) : function;
}

const tirx_node *tirx_ptx_expand(tirx_builder *builder, const tirx_node *function)
{
    return expand(builder, function, false);
}

const tirx_node *tirx_ptx_expand_callee(tirx_builder *builder, const tirx_node *function)
{
    return expand(builder, function, true);
}
