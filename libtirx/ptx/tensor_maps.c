/* The rewrite that puts a view of its tensor in the place of each tensor map. A map is a parameter that a precondition
 * describes, or is allocated and encoded by statements of the function's own body. It may only be handed to
 * instructions that take a map, so nothing can change it. */
#include "internal.h"

#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ptx_tensor_map fields;
    const tirx_node *var;
    const tirx_call *source;     /* The precondition, or the call that encodes it. */
    const tirx_node *place;      /* The location of that, or of what is wrong. */
    const char *refusal;         /* Completes "`map` is not modelled: ". */
    const tirx_node *definition; /* The statements that bind the view. */
} known_map;

typedef struct {
    ptx_survey *survey;
    tirx_builder *builder;
    tirx_map by_name; /* From the variable of a map, and from each that is bound to its address. */
    TIRX_VEC(known_map *) all;
    const tirx_node *place; /* Of the statement that is being looked at. */
} finder;

static known_map *map_behind(const finder *f, const tirx_node *value)
{
    while (tirx_is_op(value, TIRX_OP_REINTERPRET))
        value = tirx_as_call(value)->args.items[0];
    return value ? tirx_map_get(&f->by_name, value) : NULL;
}

static void refuse(known_map *map, const tirx_node *place, const char *why)
{
    if (map->refusal)
        return;
    map->refusal = why;
    map->place = place;
}

static known_map *add_map(finder *f, const tirx_node *var, const tirx_node *place)
{
    known_map *map = tirx_arena_copy(&f->survey->arena, &(known_map){.var = var, .place = place}, sizeof *map);
    tirx_map_put(&f->by_name, var, map);
    TIRX_PUSH(f->all, map);
    return map;
}

/* One that is not in the table is refused by its own name later. */
static bool takes_map(const tirx_node *call)
{
    tirx_ptx instruction;
    if (!tirx_ptx_of(call, &instruction))
        return false;
    const char *opcode = instruction.opcode;
    if (strncmp(opcode, "cp.", strlen("cp.")) == 0)
        return strstr(opcode, ".tensor.") != NULL;
    return strncmp(opcode, "prefetch", strlen("prefetch")) == 0 || strncmp(opcode, "fence.", strlen("fence.")) == 0;
}

static tirx_step visit_variable(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    if (map_behind(f, node))
        refuse(map_behind(f, node), f->place, "a tensor map can only be handed to an instruction that takes one");
    return TIRX_ADVANCE;
}

static tirx_step visit_call(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    if (!takes_map(node))
        return tirx_visit_children(site, node);
    tirx_nodes operands = tirx_as_call(node)->args;
    TIRX_EACH (i, operands) {
        known_map *map = tirx_is_a(operands.items[i], TIRX_POINTER_EXPR) ? map_behind(f, operands.items[i]) : NULL;
        if (!map)
            tirx_visit(site, operands.items[i]);
        else if (!map->source)
            refuse(map, f->place, "the tensor map is used before it is encoded");
    }
    return TIRX_ADVANCE;
}

static tirx_step visit_statement(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_node *call = tirx_as_evaluate(node) ? tirx_as_evaluate(node)->value : NULL;
    f->place = node->loc ? node->loc : f->place;
    if (tirx_is_op(call, TIRX_OP_ENCODE_MAP) && map_behind(f, tirx_as_call(call)->args.items[0]))
        refuse(map_behind(f, tirx_as_call(call)->args.items[0]), f->place,
               "a tensor map must be encoded once, outside any branch, loop or launch");
    if (!bind || !map_behind(f, bind->value))
        return tirx_visit_children(site, node);
    tirx_map_put(&f->by_name, bind->var, map_behind(f, bind->value));
    return TIRX_ADVANCE;
}

/* The attribute "has_view" marks a description that an earlier rewrite has dealt with. */
static bool describes_map(const tirx_precondition *stated)
{
    const tirx_call *fact = tirx_as_call(stated->condition);
    return tirx_is_op(stated->condition, TIRX_OP_PRE_TENSOR_MAP) && tirx_as_var(fact->args.items[0]) &&
           !tirx_find_attr(fact->attrs, "has_view");
}

static void find_described(finder *f, const tirx_function *function)
{
    TIRX_EACH (i, function->preconditions) {
        const tirx_precondition *stated = tirx_as_precondition(function->preconditions.items[i]);
        const tirx_call *fact = tirx_as_call(stated->condition);
        if (!describes_map(stated))
            continue;
        known_map *map = map_behind(f, fact->args.items[0]);
        if (!map)
            add_map(f, fact->args.items[0], stated->base.loc)->source = fact;
        else if (!tirx_same_tree(&map->source->base, &fact->base))
            refuse(map, stated->base.loc, "two preconditions describe the tensor map differently");
    }
    TIRX_EACH (i, f->all) {
        known_map *map = f->all.items[i];
        if (f->survey->is_callee)
            refuse(map, map->place, "a tensor map cannot be described on a function that another calls");
        if (map_behind(f, tirx_find_attr(map->source->attrs, "tensor")))
            refuse(map, map->place, "its `tensor` is a tensor map");
    }
}

/* The map that `stmt` encodes, or NULL. */
static known_map *encoded_by(const finder *f, const tirx_node *stmt)
{
    const tirx_node *call = tirx_as_evaluate(stmt) ? tirx_as_evaluate(stmt)->value : NULL;
    return tirx_is_op(call, TIRX_OP_ENCODE_MAP) ? map_behind(f, tirx_as_call(call)->args.items[0]) : NULL;
}

static void find_maps(finder *f, const tirx_function *function)
{
    static const tirx_visit_callback callbacks[] = {
        {TIRX_VAR, visit_variable}, {TIRX_CALL, visit_call}, {TIRX_ANY_STMT, visit_statement}, {0}};
    const tirx_visitor visitor = {callbacks, .options.data = f};
    tirx_nodes body = tirx_as_seq(function->body)->seq;
    find_described(f, function);
    TIRX_EACH (i, body) {
        const tirx_bind *bind = tirx_as_bind(body.items[i]);
        known_map *map = encoded_by(f, body.items[i]);
        if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOCATE_MAP)) {
            add_map(f, bind->var, bind->base.loc);
        } else if (map && !map->source) {
            map->source = tirx_as_call(tirx_as_evaluate(body.items[i])->value);
            f->place = body.items[i]->loc;
            map->place = map->refusal ? map->place : f->place;
            for (size_t k = 1; k < map->source->args.count; k++)
                tirx_structural_visit(map->source->args.items[k], &visitor);
        } else if (f->all.count) {
            tirx_structural_visit(body.items[i], &visitor);
        }
    }
}

static void define_view(finder *f, known_map *map)
{
    ptx_step step = {.builder = f->builder, .survey = f->survey};
    const tirx_node *outer = f->builder->loc;
    f->builder->loc = map->place;
    if (map->source && !map->refusal)
        ptx_bind_map(&step, tirx_as_var(map->var)->name, map->source, &map->fields);
    refuse(map, map->place, step.refusal);
    if (map->fields.view)
        tirx_map_put(&f->survey->tensor_maps, map->fields.view, &map->fields);
    map->definition = ptx_take_statements(&step, 0);
    f->builder->loc = outer;
    free((void *)step.stmts.items);
}

/* What says that the map is not modelled, and why. */
static const tirx_node *stand_in(finder *f, const known_map *map, const tirx_node *type)
{
    const tirx_node *outer = f->builder->loc;
    f->builder->loc = map->place;
    const tirx_node *call =
        tirx_make_opaque(f->builder, tirx_as_var(map->var)->name, map->refusal, (tirx_nodes){0}, type);
    const tirx_node *stmt = type ? tirx_make_bind(f->builder, map->var, call) : tirx_make_evaluate(f->builder, call);
    f->builder->loc = outer;
    return stmt;
}

static const tirx_node *rewrite_bind(tirx_site *site, const tirx_node *node)
{
    const tirx_node *var = tirx_as_bind(node)->var;
    const known_map *map = map_behind(site->data, var);
    if (map && map->refusal)
        return map->var == var ? stand_in(site->data, map, var->type) : node;
    return map ? tirx_make_seq(site->builder, (tirx_nodes){0}) : node;
}

static const tirx_node *rewrite_evaluate(tirx_site *site, const tirx_node *node)
{
    const known_map *map = encoded_by(site->data, node);
    if (map)
        return map->refusal ? tirx_make_seq(site->builder, (tirx_nodes){0}) : map->definition;
    if (!takes_map(tirx_as_evaluate(node)->value))
        return node;
    tirx_call call = *tirx_as_call(tirx_as_evaluate(node)->value);
    tirx_pool operands = {0};
    TIRX_EACH (i, call.args) {
        const tirx_node *operand = call.args.items[i];
        map = map_behind(site->data, operand);
        if (map && map->fields.view)
            operand = tirx_make_call(site->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(map->fields.view), NULL);
        TIRX_PUSH(operands, operand);
    }
    call.args.items = operands.items;
    node = tirx_make_evaluate(site->builder, tirx_make(site->builder, TIRX_CALL, &call));
    free((void *)operands.items);
    return node;
}

static const tirx_node *marked(tirx_builder *builder, const tirx_node *precondition)
{
    tirx_precondition stated = *tirx_as_precondition(precondition);
    if (!describes_map(&stated))
        return precondition;
    stated.condition = ptx_with_attr(builder, stated.condition, "has_view", tirx_make_int(builder, PTX_BOOL, 1));
    return tirx_make(builder, TIRX_PRECONDITION, &stated);
}

static const tirx_node *replace_maps(finder *f, const tirx_function *function)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_BIND, rewrite_bind}, {TIRX_EVALUATE, rewrite_evaluate}, {0}};
    tirx_pool stmts = {0}, preconditions = {0};
    TIRX_EACH (i, f->all) {
        known_map *map = f->all.items[i];
        define_view(f, map);
        if (map->source && tirx_is_op(&map->source->base, TIRX_OP_PRE_TENSOR_MAP))
            TIRX_PUSH(stmts, map->refusal ? stand_in(f, map, NULL) : map->definition);
    }
    tirx_function made = *function;
    if (f->builder->ctx->status == TIRX_OK)
        TIRX_PUSH(stmts,
                  tirx_structural_mutate(f->builder, function->body, &(tirx_mutator){callbacks, .options.data = f}));
    made.body = tirx_make_seq(f->builder, (tirx_nodes){stmts.items, stmts.count});
    TIRX_EACH (i, function->preconditions)
        TIRX_PUSH(preconditions, marked(f->builder, function->preconditions.items[i]));
    made.preconditions.items = preconditions.items;
    const tirx_node *result = f->builder->ctx->status == TIRX_OK ? tirx_make(f->builder, TIRX_FUNCTION, &made) : NULL;
    free((void *)stmts.items);
    free((void *)preconditions.items);
    return result;
}

const tirx_node *ptx_resolve_maps(tirx_builder *builder, ptx_survey *survey)
{
    const tirx_function *function = tirx_as_function(survey->function);
    finder f = {.survey = survey, .builder = builder};
    if (function && function->body)
        find_maps(&f, function);
    const tirx_node *result = f.all.count ? replace_maps(&f, function) : survey->function;
    tirx_map_free(&f.by_name);
    free((void *)f.all.items);
    return result;
}
