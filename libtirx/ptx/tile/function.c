/* The rewrite that restates the tile operations of a function. */
#include "tile.h"
#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

static const char *unknown_keyword(const tile *t)
{
    TIRX_EACH (i, t->keywords) {
        const tirx_tuple *pair = tirx_as_tuple(t->keywords.items[i]);
        const tirx_string_imm *name = pair && pair->fields.count ? tirx_as_string_imm(pair->fields.items[0]) : NULL;
        if (i >= 64 || !(t->taken >> i & 1))
            return tirx_arena_printf(&t->s->survey->arena, "with the keyword `%s`", name ? name->value : "");
    }
    return NULL;
}

static const tirx_node *refuse(const tile *t, const tirx_call *call)
{
    tirx_builder *b = t->s->builder;
    const tirx_string_imm *name = tirx_as_string_imm(call->args.items[0]);
    const char *opcode = name ? name->value : "ewise";
    if (t->rewrite->checker) {
        tirx_fail(b->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(b->loc), "the tile operation `%s` cannot be compiled %s",
                  opcode, t->s->refusal);
        return NULL;
    }
    return ptx_with_reason(
        b, tirx_make_ptx(b, &(tirx_ptx){.opcode = opcode}),
        tirx_arena_printf(&t->s->survey->arena, "the tile operation `%s` is not modelled %s", opcode, t->s->refusal));
}

static const tirx_node *restate(tirx_site *site, const tirx_call *call)
{
    tile_rewrite *r = site->data;
    const tirx_string_imm *scope = tirx_as_string_imm(tirx_find_attr(call->attrs, "scope"));
    ptx_step step = {.builder = site->builder, .survey = &r->survey};
    tile t = {&step, r, .operation = {r->launch, site->constraints, .is_guarded = r->guards > 0}};
    if (!scope || !tirx_find_thread_scope(scope->value, &t.operation.scope) || t.operation.scope > TIRX_SCOPE_CTA)
        step.refusal = "with a scope that is wider than a block";
    else if (tirx_is_op(&call->base, TIRX_OP_TILE_APPLY))
        ptx_tile_apply(&t, call->args);
    else
        ptx_tile_map_elements(&t, call->args);
    step.refusal = step.refusal ? step.refusal : unknown_keyword(&t);
    const tirx_node *result = site->builder->ctx->status ? NULL
                              : step.refusal             ? refuse(&t, call)
                                                         : ptx_take_statements(&step, 0);
    free((void *)step.stmts.items);
    return result;
}

static bool is_tile_operation(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_TILE_APPLY) || tirx_is_op(node, TIRX_OP_TILE_EWISE);
}

static const tirx_node *rewrite_evaluate(tirx_site *site, const tirx_node *node)
{
    node = tirx_mutate_children(site, node);
    const tirx_node *call = node ? tirx_as_evaluate(node)->value : NULL;
    if (!call || !is_tile_operation(call))
        return node;
    site->builder->loc = call->loc ? call->loc : node->loc;
    return restate(site, tirx_as_call(call));
}

static const tirx_node *with_type(tirx_builder *builder, const tirx_node *node, const tirx_node *type)
{
    tirx_call call = *tirx_as_call(node);
    call.base.type = type;
    call.ty_args = (tirx_nodes){&type, call.ty_args.count > 0};
    return type ? tirx_make(builder, TIRX_CALL, &call) : NULL;
}

static ptx_value pointer_to_columns(tirx_builder *builder, ptx_value address, const tirx_node *type)
{
    return tirx_make_call(builder, TIRX_OP_REINTERPRET, TIRX_LIST(tirx_convert(builder, PTX_UINT(64), address)), type);
}

static const tirx_node *rewrite_call(tirx_site *site, const tirx_node *node)
{
    tile_rewrite *r = site->data;
    const tirx_node *flat = tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR)
                                ? tirx_map_get(&r->registers, tirx_as_call(node)->args.items[0])
                                : NULL;
    if (flat)
        return tirx_make_call(site->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(flat), node->type);
    ptx_value columns =
        tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR) ? tirx_map_get(&r->columns, tirx_as_call(node)->args.items[0]) : NULL;
    if (columns)
        return pointer_to_columns(site->builder, columns, node->type);
    bool settles = node == r->declaration && node->type->effect != TIRX_PURE;
    node = tirx_mutate_children(site, node);
    if (tirx_is_op(node, TIRX_OP_REINTERPRET) && tirx_is_a(node, TIRX_INT_EXPR) &&
        (columns = ptx_tile_column_address(site->builder, tirx_as_call(node)->args.items[0])))
        return tirx_convert(site->builder, tirx_dtype_of(node), columns);
    return node && settles ? with_type(site->builder, node, tirx_settle_type(site->builder, &r->amounts, node->type))
                           : node;
}

static bool is_spread_over_threads(const tirx_bind *bind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    return (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) || tirx_is_op(bind->value, TIRX_OP_DECL_TENSOR)) &&
           type->layout && !tirx_layout_is_addressable(type->layout) && strcmp(type->scope, "local") == 0;
}

/* A tensor that is laid out over threads, and is never indexed, becomes one thread's share of it. */
static const tirx_node *flatten_registers(tirx_builder *builder, tile_rewrite *r, const tirx_bind *bind)
{
    tirx_tensor_type flat = *tirx_as_tensor_type(bind->var->type);
    ptx_value elements = tirx_layout_storage(builder, flat.layout);
    flat.shape = (tirx_nodes){&elements, 1};
    flat.layout = NULL;
    ptx_value var = tirx_make_var(builder, tirx_as_var(bind->var)->name, tirx_make(builder, TIRX_TENSOR_TYPE, &flat));
    if (!var)
        return NULL;
    tirx_map_put(&r->registers, bind->var, var);
    return tirx_make_bind(builder, var, with_type(builder, bind->value, var->type));
}

static bool is_in_columns(const tirx_bind *bind)
{
    const tirx_tensor_type *tensor = tirx_as_tensor_type(bind->var->type);
    const tirx_ptr_type *pointer = tirx_as_ptr_type(bind->var->type);
    return (tensor || pointer) && strcmp(tensor ? tensor->scope : pointer->scope, "tmem") == 0;
}

/* A view of tensor memory that is never indexed, or a pointer there, becomes its address. */
static const tirx_node *keep_address(tirx_builder *builder, tile_rewrite *r, const tirx_bind *bind)
{
    bool is_view = tirx_is_op(bind->value, TIRX_OP_DECL_TENSOR);
    ptx_value address =
        ptx_tile_column_address(builder, is_view ? tirx_as_call(bind->value)->args.items[0] : bind->value);
    if (!address)
        return &bind->base;
    ptx_value var = tirx_make_var(builder, tirx_as_var(bind->var)->name, address->type);
    tirx_map_put(&r->columns, bind->var, var);
    return tirx_make_bind(builder, var, address);
}

/* The place of an element is computed where it is used, so what a layout reads is bound first. */
static const tirx_node *rewrite_bind(tirx_site *site, const tirx_node *node)
{
    tile_rewrite *r = site->data;
    const tirx_bind *bind = tirx_as_bind(node);
    bool is_indexed = tirx_map_get(&r->survey.indexed, bind->var) != NULL;
    r->declaration = tirx_as_tensor_type(bind->var->type) ? bind->value : NULL;
    r->amounts.count = 0;
    bind = tirx_as_bind(tirx_mutate_children(site, node));
    r->declaration = NULL;
    if (!bind)
        return NULL;
    for (size_t i = 0; r->launch && i <= r->amounts.count; i++) {
        const tirx_bind *inner = i < r->amounts.count ? tirx_as_bind(r->amounts.items[i]) : bind;
        tirx_map_put(&r->inner, inner->var, inner->value);
    }
    node = !is_indexed && is_spread_over_threads(bind) ? flatten_registers(site->builder, r, bind) : &bind->base;
    if (!is_indexed && is_in_columns(bind))
        node = keep_address(site->builder, r, bind);
    if (!node || !r->amounts.count)
        return node;
    TIRX_PUSH(r->amounts, node);
    return tirx_make_seq(site->builder, (tirx_nodes){r->amounts.items, r->amounts.count});
}

static const tirx_node *rewrite_if(tirx_site *site, const tirx_node *node)
{
    tile_rewrite *r = site->data;
    int guards = tirx_as_if(node)->condition->effect != TIRX_PURE;
    r->guards += guards;
    node = tirx_mutate_children(site, node);
    r->guards -= guards;
    return node;
}

static const tirx_node *rewrite_variable(tirx_site *site, const tirx_node *var)
{
    tile_rewrite *r = site->data;
    if (r->launch && site->def_kind != TIRX_USE)
        tirx_map_put(&r->inner, var, var);
    ptx_value columns =
        site->def_kind == TIRX_USE && tirx_as_ptr_type(var->type) ? tirx_map_get(&r->columns, var) : NULL;
    return columns ? pointer_to_columns(site->builder, columns, var->type) : var;
}

static const tirx_node *rewrite_region(tirx_site *site, const tirx_node *node)
{
    tile_rewrite *r = site->data;
    if (r->launch || !tirx_is_launch(node))
        return tirx_mutate_children(site, node);
    r->launch = tirx_as_region(node);
    node = tirx_mutate_children(site, node);
    if (node && r->encodings.count) {
        TIRX_PUSH(r->encodings, node);
        node = tirx_make_seq(site->builder, (tirx_nodes){r->encodings.items, r->encodings.count});
    }
    r->launch = NULL;
    r->encodings.count = 0;
    tirx_map_free(&r->inner);
    tirx_node_map_free(&r->maps);
    r->maps.keying = TIRX_BY_STRUCTURE;
    return node;
}

static bool find_work(const tirx_node *node, void *found)
{
    *(bool *)found |=
        (tirx_as_evaluate(node) && is_tile_operation(tirx_as_evaluate(node)->value)) ||
        (tirx_as_bind(node) && (is_spread_over_threads(tirx_as_bind(node)) || is_in_columns(tirx_as_bind(node))));
    return !*(bool *)found && (!node->type || node->kind == TIRX_FUNCTION);
}

/* A statement that stands in several places is restated at each, since that defines variables. */
const tirx_node *tirx_expand_tiles(tirx_builder *builder, const tirx_node *function, const tirx_tile_checker *checker)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_EVALUATE, rewrite_evaluate},
                                                     {TIRX_CALL, rewrite_call},
                                                     {TIRX_BIND, rewrite_bind},
                                                     {TIRX_IF, rewrite_if},
                                                     {TIRX_VAR, rewrite_variable},
                                                     {TIRX_REGION, rewrite_region},
                                                     {0}};
    bool has_work = false;
    tirx_walk(function, find_work, &has_work);
    if (!has_work)
        return function;
    tile_rewrite r = {.checker = checker, .maps.keying = TIRX_BY_STRUCTURE};
    ptx_survey_function(&r.survey, function);
    function = tirx_structural_mutate(
        builder, function, &(tirx_mutator){callbacks, .options = {&r, checker != NULL, .every_occurrence = true}});
    ptx_survey_free(&r.survey);
    tirx_map_free(&r.registers);
    tirx_map_free(&r.columns);
    free((void *)r.amounts.items);
    free((void *)r.encodings.items);
    return function;
}
