#include "linear_tensors.h"

#include "call_graph.h"
#include "index_width.h"
#include "lower/passes.h"
#include "query.h"
#include "rebuild.h"
#include "tirx/layout.h"
#include "tirx/private/operands.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const tirx_node *linear;
    const tirx_node *lowest; /* The place at which that starts, or NULL for 0. */
    const tirx_node *whole;  /* What stands for it where it is used whole, or its pointer is. */
    const tirx_tensor_type *type;
} replacement;

typedef struct {
    const lower_placement *placement;
    tirx_builder *builder;
    sym_analyzer *analyzer;
    int64_t max_elements;
    tirx_arena arena;
    tirx_map indexed, addressed, used_whole; /* Sets of tensors. */
    tirx_map replacements;
    tirx_map limited; /* For a tensor that starts where a checked parameter does, the type of that. */
    bool has_work, has_effect_in_index;
} rewrite;

typedef enum { MOVES, MOVES_MASKED, TAKES_ADDRESS } access_kind;

static const tirx_node *first_argument(const tirx_node *call)
{
    return tirx_as_call(call)->args.items[0];
}

static bool is_selected(const rewrite *r, const tirx_node *expr)
{
    return tirx_as_tensor_type(expr->type) && r->placement->selects(tirx_as_tensor_type(expr->type));
}

/* The position of the first index of a masked access, and 0 for any other node. */
static size_t first_masked_index(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_MASKED_LOAD) ? 1 : tirx_is_op(node, TIRX_OP_MASKED_STORE) ? 2 : 0;
}

static tirx_step survey_access(tirx_site *site, tirx_map *uses, const tirx_node *tensor, tirx_nodes operands)
{
    rewrite *r = site->data;
    tirx_map_put(uses, tensor, tensor);
    r->has_effect_in_index |= tirx_any_changes_state(operands) && is_selected(r, tensor);
    TIRX_EACH (i, operands)
        tirx_visit(site, operands.items[i]);
    return TIRX_ADVANCE;
}

static tirx_step survey(tirx_site *site, const tirx_node *node)
{
    rewrite *r = site->data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (node->kind == TIRX_VAR) {
        if (site->def_kind == TIRX_USE && is_selected(r, node))
            tirx_map_put(&r->used_whole, node, node);
        return TIRX_ADVANCE;
    }
    if (load)
        return survey_access(site, &r->indexed, load->source, load->indices);
    if (store) {
        tirx_visit(site, store->value);
        return survey_access(site, &r->indexed, store->dest, store->indices);
    }
    if (first_masked_index(node))
        return survey_access(site, &r->indexed, first_argument(node),
                             (tirx_nodes){tirx_as_call(node)->args.items + 1, tirx_as_call(node)->args.count - 1});
    if (tirx_is_op(node, TIRX_OP_ADDRESS_OF)) {
        load = tirx_as_tensor_load(first_argument(node));
        return survey_access(site, &r->addressed, load->source, load->indices);
    }
    return tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR) ? TIRX_ADVANCE : tirx_visit_children(site, node);
}

/* Accesses. */

/* A Ramp stays one, since back ends look for it. */
static const tirx_node *convert_index(tirx_builder *b, tirx_dtype dtype, const tirx_node *index)
{
    const tirx_ramp *ramp = tirx_as_ramp(index);
    tirx_dtype own = tirx_dtype_of(index);
    if (ramp && (own.code == TIRX_INT || tirx_amount_is(ramp->stride, 1)))
        return tirx_make_ramp(b, tirx_convert(b, dtype, ramp->start), tirx_convert(b, dtype, ramp->stride), own.lanes);
    return tirx_convert(b, tirx_dtype_with_lanes(dtype, own.lanes), index);
}

/* A constant that is added last becomes part of the address in the back ends. Without one that is positive, the sum is
 * smaller, and so still fits. */
static const tirx_node *add_index(tirx_builder *b, const tirx_node *number, const tirx_node *index)
{
    const tirx_binary *sum = index && index->kind == TIRX_ADD ? tirx_as_binary(index) : NULL;
    tirx_wide constant = 0;
    if (!sum || !tirx_int_value(sum->b, &constant) || constant < 0)
        return tirx_arith(b, TIRX_ADD, number, index);
    return tirx_arith(b, TIRX_ADD, tirx_arith(b, TIRX_ADD, number, sum->a), sum->b);
}

const tirx_node *lower_row_major(const lower_access *access)
{
    tirx_builder *b = access->builder;
    const tirx_node *number = tirx_make_int(b, access->dtype, 0);
    TIRX_EACH (i, access->indices) {
        const tirx_node *index = access->indices.items[i];
        const tirx_ramp *ramp = tirx_as_ramp(index);
        number = tirx_arith(b, TIRX_MUL, number, tirx_convert(b, access->dtype, access->type->shape.items[i]));
        number = add_index(b, number, ramp ? ramp->start : index);
        if (ramp)
            number = tirx_make_ramp(b, number, ramp->stride, tirx_dtype_of(index).lanes);
    }
    return number;
}

const tirx_node *lower_lies_within(const lower_access *access, size_t first)
{
    tirx_builder *b = access->builder;
    const tirx_node *holds = tirx_make_int(b, TIRX_DTYPE(BOOL, 8), 1);
    for (size_t i = first; i < access->indices.count; i++) {
        const tirx_node *index = access->indices.items[i];
        const tirx_node *extent = tirx_convert(b, access->dtype, access->type->shape.items[i]);
        if (tirx_dtype_of(index).lanes > 1)
            return tirx_make_int(b, TIRX_DTYPE(BOOL, 8), 0);
        holds = tirx_arith(b, TIRX_AND, holds, tirx_arith(b, TIRX_LE, tirx_make_index(b, 0), index));
        holds = tirx_arith(b, TIRX_AND, holds, tirx_arith(b, TIRX_LT, index, extent));
    }
    return holds;
}

static void convert_indices(lower_access *access, tirx_dtype dtype, tirx_nodes indices, const tirx_node **converted)
{
    TIRX_EACH (i, indices)
        converted[i] = convert_index(access->builder, dtype, indices.items[i]);
    access->dtype = dtype;
    access->indices = (tirx_nodes){converted, indices.count};
}

static const tirx_node *place_of(rewrite *r, const tirx_node *tensor, tirx_nodes indices, access_kind kind)
{
    const tirx_tensor_type *type = ((const replacement *)tirx_map_get(&r->replacements, tensor))->type;
    lower_access access = {r->builder,
                           r->analyzer,
                           tirx_as_var(tensor)->name,
                           type,
                           .is_within = kind == MOVES,
                           .is_address = kind == TAKES_ADDRESS};
    const tirx_node **converted = TIRX_ARENA_NEW(&r->arena, const tirx_node *, indices.count + 1);
    bool is_narrow = !lower_is_written_wide(type, indices) &&
                     (lower_is_limited(r->analyzer, type, tirx_map_get(&r->limited, tensor), r->max_elements) ||
                      lower_has_few_elements(r->analyzer, type) || lower_is_on_chip(type));
    convert_indices(&access, TIRX_DTYPE(INT, is_narrow ? 32 : 64), indices, converted);
    if (r->builder->ctx->status)
        return NULL;
    /* Nothing limits the indices of an element that is not touched, short of a memory that is small anyway. */
    if (!access.is_within && is_narrow && !lower_is_on_chip(type) && strcmp(type->scope, "local") != 0) {
        lower_access written = access;
        written.indices = indices;
        access.is_within = sym_can_prove(r->analyzer, lower_lies_within(&written, 0), SYM_BY_BOUNDS);
        if (!access.is_within)
            convert_indices(&access, TIRX_DTYPE(INT, 64), indices, converted);
    }
    return r->builder->ctx->status ? NULL : r->placement->place(&access);
}

/* The one index that stands for `indices`. Those that change state are evaluated once each, in order. */
static const tirx_node *linear_index(tirx_site *site, const tirx_node *tensor, tirx_nodes indices, access_kind kind)
{
    rewrite *r = site->data;
    const tirx_node **values = TIRX_ARENA_NEW(&r->arena, const tirx_node *, 2 * indices.count + 1);
    const tirx_node **names = values + indices.count;
    bool is_named = tirx_any_changes_state(indices);
    TIRX_EACH (i, indices) {
        if (!(values[i] = tirx_mutate(site, indices.items[i])))
            return NULL;
        names[i] = is_named ? tirx_make_var(site->builder, "index", values[i]->type) : values[i];
    }
    sym_analyzer_sync(r->analyzer, site->constraints);
    const tirx_node *place = place_of(r, tensor, (tirx_nodes){names, indices.count}, kind);
    const tirx_node *lowest = ((const replacement *)tirx_map_get(&r->replacements, tensor))->lowest;
    if (lowest)
        place = tirx_arith(site->builder, TIRX_SUB, place, lowest);
    int lanes = indices.count ? tirx_dtype_of(indices.items[indices.count - 1]).lanes : 1;
    if (place && tirx_dtype_of(place).lanes != lanes)
        place = tirx_make_broadcast(site->builder, place, lanes);
    for (size_t i = indices.count; is_named && i--;)
        place = tirx_make_let(site->builder, names[i], values[i], place);
    return place;
}

static const tirx_node *linear_of(const tirx_site *site, const tirx_node *tensor)
{
    const replacement *found = tirx_map_get(&((const rewrite *)site->data)->replacements, tensor);
    return found ? found->linear : NULL;
}

static bool is_shifted(const tirx_site *site, const tirx_node *tensor)
{
    const replacement *found = tirx_map_get(&((const rewrite *)site->data)->replacements, tensor);
    return found && found->lowest;
}

static const tirx_node *rewrite_element(tirx_site *site, const tirx_tensor_load *load, access_kind kind)
{
    const tirx_node *index = linear_index(site, load->source, load->indices, kind);
    tirx_tensor_load linear = {load->base, linear_of(site, load->source), {&index, 1}};
    return index ? tirx_remake(site->builder, &load->base, &linear) : NULL;
}

static const tirx_node *rewrite_load(tirx_site *site, const tirx_node *node)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    return linear_of(site, load->source) ? rewrite_element(site, load, MOVES) : tirx_mutate_children(site, node);
}

static const tirx_node *rewrite_store(tirx_site *site, const tirx_node *node)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (!linear_of(site, store->dest))
        return tirx_mutate_children(site, node);
    const tirx_node *index = linear_index(site, store->dest, store->indices, MOVES);
    tirx_tensor_store linear = {*node, linear_of(site, store->dest), {&index, 1}, tirx_mutate(site, store->value)};
    return index && linear.value ? tirx_remake(site->builder, node, &linear) : NULL;
}

static const tirx_node *rewrite_call(tirx_site *site, const tirx_node *node)
{
    tirx_call call = *tirx_as_call(node);
    const tirx_tensor_load *load =
        tirx_is_op(node, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(first_argument(node)) : NULL;
    size_t first = first_masked_index(node), count = 1;
    const tirx_node *args[4] = {0};
    if (load && linear_of(site, load->source))
        args[0] = rewrite_element(site, load, TAKES_ADDRESS);
    else if (first || (tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR) && !is_shifted(site, first_argument(node))))
        args[0] = linear_of(site, first_argument(node));
    if (!args[0])
        return site->builder->ctx->status ? NULL : tirx_mutate_children(site, node);
    if (first == 2)
        args[count++] = tirx_mutate(site, call.args.items[1]);
    if (first) {
        tirx_nodes indices = {call.args.items + first, call.args.count - first - 1};
        args[count++] = linear_index(site, first_argument(node), indices, MOVES_MASKED);
        args[count++] = tirx_mutate(site, call.args.items[call.args.count - 1]);
    }
    call.args = (tirx_nodes){args, count};
    return site->builder->ctx->status ? NULL : tirx_remake(site->builder, node, &call);
}

static const tirx_node *rewrite_whole(tirx_site *site, const tirx_node *var)
{
    const replacement *found = tirx_map_get(&((const rewrite *)site->data)->replacements, var);
    return found && found->whole ? found->whole : var;
}

/* Definitions. */

static replacement *replace(rewrite *r, const tirx_node *var, const tirx_tensor_type *type)
{
    replacement *made = TIRX_ARENA_NEW(&r->arena, replacement, 1);
    made->type = type;
    tirx_map_put(&r->replacements, var, made);
    return made;
}

static const tirx_node *linear_type(rewrite *r, const tirx_node *var, const tirx_tensor_type *type, bool is_parameter)
{
    bool is_checked = tirx_map_get(&r->limited, var) == type && !type->layout && r->max_elements <= INT32_MAX;
    bool is_narrow =
        !lower_is_written_wide(type, (tirx_nodes){0}) && (is_checked || lower_has_few_elements(r->analyzer, type));
    const tirx_node *count = r->placement->count(r->builder, type, TIRX_DTYPE(INT, is_narrow ? 32 : 64));
    count = sym_simplify(r->analyzer, count);
    /* A symbol that occurs only in the shape of a parameter which is not indexed says nothing, and must stay so. */
    if (is_parameter && !tirx_as_int_imm(count) && !tirx_map_get(&r->indexed, var))
        count = lower_unbounded(r->builder, count);
    return lower_flat_type(r->builder, type, count);
}

/* A count that wrapped would allocate too little. The largest one fails to allocate instead. */
static const tirx_node *saturated(rewrite *r, const tirx_tensor_type *type, const tirx_node *flat)
{
    const tirx_dtype real = TIRX_DTYPE(FLOAT, 64), wide = TIRX_DTYPE(INT, 64);
    const double limit = 0x1p62;
    tirx_builder *b = r->builder;
    const tirx_node *size = tirx_make_float(b, real, 1);
    double most = 1;
    TIRX_EACH (i, type->shape) {
        most *= (double)sym_const_bounds(r->analyzer, type->shape.items[i]).high;
        size = tirx_arith(b, TIRX_MUL, size, tirx_convert(b, real, type->shape.items[i]));
    }
    if (!flat || most <= limit || type->shape.count < 2 || lower_is_on_chip(type))
        return flat;
    const tirx_node *fits = tirx_arith(b, TIRX_LT, size, tirx_make_float(b, real, limit));
    const tirx_node *count = tirx_convert(b, wide, tirx_as_tensor_type(flat)->shape.items[0]);
    return lower_flat_type(b, type, tirx_choose(b, fits, count, tirx_make_int(b, wide, INT64_MAX)));
}

static bool is_accessed(const rewrite *r, const tirx_node *var)
{
    return tirx_map_get(&r->indexed, var) || tirx_map_get(&r->addressed, var);
}

static void note_limit(rewrite *r, const tirx_bind *bind)
{
    const tirx_node *from = tirx_without_views(bind->value);
    if (tirx_map_get(&r->limited, from))
        tirx_map_put(&r->limited, bind->var, tirx_map_get(&r->limited, from));
}

/* No index is negative, so a view that reaches below its pointer starts that much earlier. */
static const tirx_node *shifted_view(tirx_builder *b, const tirx_node *view, const tirx_node *lowest)
{
    tirx_tensor_type type = *tirx_as_tensor_type(view->type);
    int size = tirx_dtype_bytes(type.dtype);
    const tirx_node *data = tirx_make_call(b, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(view), NULL);
    const tirx_node *bytes = tirx_amount(b, TIRX_MUL, lowest, tirx_make_index(b, size));
    type.alignment = (size & -size) < type.alignment ? size & -size : type.alignment;
    return lower_view(b, tirx_make_call(b, TIRX_OP_PTR_BYTE_OFFSET, TIRX_LIST(data, bytes), data->type),
                      lower_flat_type(b, &type, tirx_make_index(b, INT64_MAX)));
}

static const tirx_node *rewrite_bind(tirx_site *site, const tirx_node *node)
{
    rewrite *r = site->data;
    tirx_builder *b = site->builder;
    const tirx_bind *bind = tirx_as_bind(node);
    note_limit(r, bind);
    if (!is_selected(r, bind->var))
        return tirx_mutate_children(site, node);
    const char *name = tirx_as_var(bind->var)->name;
    const tirx_node *value = tirx_mutate(site, bind->value);
    tirx_pool stmts = {0};
    /* A shape is computed where it is declared, whatever is stored afterwards. */
    const tirx_tensor_type *type = tirx_as_tensor_type(tirx_settle_type(b, &stmts, value ? value->type : NULL));
    if (!value || !type)
        return lower_take_seq(b, &stmts);
    sym_analyzer_sync(r->analyzer, site->constraints);
    bool allocates = tirx_is_op(value, TIRX_OP_ALLOC_TENSOR);
    const tirx_node *flat = linear_type(r, bind->var, type, false);
    flat = allocates ? saturated(r, type, flat) : flat;
    if (flat && (allocates || tirx_is_op(value, TIRX_OP_DECL_TENSOR))) {
        tirx_call call = *tirx_as_call(value);
        call.base.type = flat;
        call.ty_args = (tirx_nodes){&flat, call.ty_args.count ? 1 : 0};
        value = tirx_make(b, TIRX_CALL, &call);
    } else {
        value = lower_view(b, value->kind == TIRX_VAR ? value : lower_bind_new(b, &stmts, name, value), flat);
    }
    replacement *made = replace(r, bind->var, type);
    made->linear = lower_bind_new(b, &stmts, name, value);
    made->lowest =
        !allocates && r->placement->lowest && type->dtype.bits % 8 == 0 ? r->placement->lowest(b, type) : NULL;
    made->whole = made->linear;
    if (tirx_map_get(&r->used_whole, bind->var))
        made->whole = lower_bind_new(b, &stmts, name, lower_view(b, made->linear, &type->base));
    if (made->lowest && made->linear)
        made->linear = lower_bind_new(b, &stmts, name, shifted_view(b, made->linear, made->lowest));
    return lower_take_seq(b, &stmts);
}

static const tirx_node *rewrite_body(rewrite *r, const tirx_function *function, bool is_entry)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_TENSOR_LOAD, rewrite_load}, {TIRX_TENSOR_STORE, rewrite_store}, {TIRX_CALL, rewrite_call},
        {TIRX_BIND, rewrite_bind},        {TIRX_TENSOR_VAR, rewrite_whole},   {0}};
    tirx_builder *b = r->builder;
    tirx_pool stmts = {0};
    const tirx_node *facts = tirx_constrain_params(b, NULL, function);
    sym_analyzer_sync(r->analyzer, facts);
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(param->type);
        if (is_entry && type && !lower_has_constant_shape(type))
            tirx_map_put(&r->limited, param, type);
        if (!is_selected(r, param) || !is_accessed(r, param))
            continue;
        b->loc = param->loc ? param->loc : function->base.loc;
        const tirx_node *view = lower_view(b, param, linear_type(r, param, type, true));
        replace(r, param, type)->linear = lower_bind_new(b, &stmts, tirx_as_var(param)->name, view);
    }
    b->loc = function->base.loc;
    /* A Let cannot be shared between scopes. */
    tirx_mutator mutator = {callbacks, .options = {r, true, facts, .every_occurrence = r->has_effect_in_index}};
    const tirx_node *body = b->ctx->status ? NULL : tirx_structural_mutate(b, function->body, &mutator);
    if (!stmts.count)
        return body;
    TIRX_PUSH(stmts, body);
    return lower_take_seq(b, &stmts);
}

static bool find_selected(const tirx_node *node, void *data)
{
    rewrite *r = data;
    r->has_work |= tirx_as_bind(node) && is_selected(r, tirx_as_bind(node)->var);
    return !r->has_work && !node->type;
}

static const tirx_node *rewrite_function(rewrite r, const tirx_node *node, bool is_entry)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_TENSOR_STORE, survey}, {TIRX_ANY_EXPR, survey}, {0}};
    tirx_function function = *tirx_as_function(node);
    TIRX_EACH (i, function.params)
        r.has_work |= is_selected(&r, function.params.items[i]);
    if (function.body && !r.has_work)
        tirx_walk(function.body, find_selected, &r);
    if (function.body && r.has_work) {
        tirx_structural_visit(function.body, &(tirx_visitor){callbacks, .options.data = &r});
        r.analyzer = sym_analyzer_new(r.builder);
        function.body = rewrite_body(&r, &function, is_entry);
        node = lower_with_body(r.builder, node, function.body);
        sym_analyzer_free(r.analyzer);
    }
    tirx_map *maps[] = {&r.indexed, &r.addressed, &r.used_whole, &r.replacements, &r.limited};
    for (size_t i = 0; i < TIRX_COUNT(maps); i++)
        tirx_map_free(maps[i]);
    tirx_arena_free(&r.arena);
    return node;
}

const tirx_node *lower_make_linear(const tirx_pass_run *run, const tirx_node *module, const lower_placement *placement)
{
    rewrite blank = {placement, run->builder,
                     .max_elements =
                         tirx_pass_config_int(run->context, LOWER_MAX_ELEMENTS, LOWER_DEFAULT_MAX_ELEMENTS)};
    tirx_nodes members = tirx_as_module(module)->functions;
    tirx_node_map called = {0};
    tirx_pool functions = {0};
    tirx_find_callees(module, module, &called);
    for (size_t i = 0; i < members.count && !run->builder->ctx->status; i++)
        TIRX_PUSH(functions, rewrite_function(blank, members.items[i], !tirx_node_map_find(&called, members.items[i])));
    tirx_node_map_free(&called);
    return lower_take_module(run->builder, module, &functions);
}
