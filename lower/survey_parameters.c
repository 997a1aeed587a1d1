/* Records how an exported function uses its parameters, for pack-abi. It runs first, so that what a call accepts
 * follows from the program that was proved, and not from what the other passes leave of it. */
#include "abi/uses.h"

#include <stdlib.h>
#include <string.h>

static bool is_survey(const tirx_node *value, const tirx_function *function)
{
    const tirx_tuple *tuple = tirx_as_tuple(value);
    bool fits = tuple && tuple->fields.count == function->params.count + 1;
    for (size_t i = 0; fits && i < tuple->fields.count; i++)
        fits = tirx_as_int_imm(tuple->fields.items[i]) != NULL;
    return fits;
}

static const tirx_node *survey_afresh(tirx_builder *builder, const tirx_function *function, const tirx_node *module)
{
    abi_uses uses;
    tirx_pool found = {0};
    abi_find_uses(&uses, TIRX_LIST(&function->base), module);
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        unsigned own = tirx_as_prim_type(param->type) ? 0 : abi_uses_of(&uses, param);
        if (tirx_as_tensor_type(param->type) && !(own & ABI_INDEXED) && tirx_has_lonely_extent(function, param))
            own |= ABI_RAW;
        abi_check_one_side(builder->ctx, &uses, param);
        TIRX_ARENA_PUSH(&uses.arena, found, tirx_make_index(builder, own));
    }
    TIRX_ARENA_PUSH(&uses.arena, found, tirx_make_index(builder, uses.launches ? ABI_ON_DEVICE : 0));
    const tirx_node *survey = tirx_make_tuple(builder, lower_listed(found));
    abi_free_uses(&uses);
    return builder->ctx->status ? NULL : survey;
}

const tirx_node *abi_survey(tirx_builder *builder, const tirx_function *function, const tirx_node *module)
{
    const tirx_node *recorded = tirx_find_attr(function->attrs, ABI_USES);
    return is_survey(recorded, function) ? recorded : survey_afresh(builder, function, module);
}

/* A record that the input brings is not trusted, but replaced. */
static const tirx_node *survey_function(const tirx_pass_run *run, const tirx_node *node)
{
    tirx_builder *builder = run->builder;
    tirx_function function = *tirx_as_function(node);
    if (!tirx_find_attr(function.attrs, LOWER_SYMBOL))
        return node;
    builder->loc = node->loc;
    const tirx_node *stale = tirx_find_attr(function.attrs, ABI_USES);
    const tirx_node *survey = survey_afresh(builder, tirx_as_function(node), run->module);
    if (!survey || (stale && tirx_same_tree(stale, survey)))
        return survey ? node : NULL;
    tirx_pool attrs = {0};
    TIRX_EACH (i, function.attrs)
        if (strcmp(tirx_as_attr(function.attrs.items[i])->name, ABI_USES) != 0)
            TIRX_PUSH(attrs, function.attrs.items[i]);
    TIRX_PUSH(attrs, tirx_make_attr(builder, ABI_USES, survey));
    function.attrs = lower_listed(attrs);
    const tirx_node *result = tirx_remake(builder, node, &function);
    free((void *)attrs.items);
    return result;
}

const tirx_pass lower_pass_survey_parameters = {
    .name = "survey-parameters",
    .doc = "Record which parameters an exported function may write, test for null, or touch on the host.",
    .run_function = survey_function,
};
