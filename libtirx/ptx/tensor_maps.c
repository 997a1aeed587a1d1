/* The rewrite that puts a view of its tensor in the place of each tensor map. A map is a parameter that a precondition
 * describes, or is allocated and encoded by statements of the function's own body. It may only be handed to
 * instructions that take a map, so nothing can change it. On the way, a register may choose among maps. It then holds
 * the number of a map in place of its address. */
#include "internal.h"

#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

#define ONLY_HANDED "a tensor map can only be handed to an instruction that takes one"

typedef struct {
    ptx_tensor_map fields;
    const tirx_node *var;
    const tirx_call *source;     /* The precondition, or the call that encodes it. */
    const tirx_node *place;      /* The location of that, or of what is wrong. */
    const char *refusal;         /* Completes "`map` is not modelled: ". */
    const tirx_node *definition; /* The statements that bind the view. */
} known_map;

typedef struct {
    const tirx_node *tensor, *place;
    TIRX_VEC(known_map *) maps;
} choice;

typedef struct {
    ptx_survey *survey;
    tirx_builder *builder;
    tirx_map by_name; /* From the variable of a map, and from each that is bound to its address. */
    TIRX_VEC(known_map *) all;
    TIRX_VEC(choice *) all_choices;
    tirx_map choices;       /* From a local tensor that is given addresses of maps to those maps, as a choice. */
    tirx_map mentioned;     /* The variables that are used in any other way than to hold or hand on a map. */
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

/* The condition and the two arms of a conditional value. False for any other. */
static bool is_conditional(const tirx_node *value, const tirx_node *parts[3])
{
    const tirx_select *select = tirx_as_select(value);
    if (!select && !tirx_is_op(value, TIRX_OP_IF_THEN_ELSE))
        return false;
    tirx_nodes found =
        select ? TIRX_LIST(select->condition, select->true_value, select->false_value) : tirx_as_call(value)->args;
    for (size_t i = 0; i < 3; i++)
        parts[i] = found.items[i];
    return true;
}

static bool chooses_map(const finder *f, const tirx_node *value, int depth)
{
    enum { MAX_DEPTH = 4 };
    const tirx_node *parts[3];
    if (depth == MAX_DEPTH || !is_conditional(value, parts))
        return map_behind(f, value) && map_behind(f, value)->source;
    return chooses_map(f, parts[1], depth + 1) && chooses_map(f, parts[2], depth + 1);
}

static size_t number_in(const choice *among, const known_map *map)
{
    size_t number = 0;
    while (number < among->maps.count && among->maps.items[number] != map)
        number++;
    return number;
}

static void visit_choice(tirx_site *site, choice *among, const tirx_node *value)
{
    finder *f = site->data;
    const tirx_node *parts[3];
    if (is_conditional(value, parts)) {
        tirx_visit(site, parts[0]);
        visit_choice(site, among, parts[1]);
        visit_choice(site, among, parts[2]);
    } else if (number_in(among, map_behind(f, value)) == among->maps.count) {
        TIRX_ARENA_PUSH(&f->survey->arena, among->maps, map_behind(f, value));
    }
}

/* False if `store` puts something else than a map into a register. */
static bool visit_store_of_map(tirx_site *site, const tirx_tensor_store *store)
{
    finder *f = site->data;
    if (!chooses_map(f, store->value, 0) || !ptx_is_register(tirx_make_load(f->builder, store->dest, store->indices)) ||
        !tirx_is_op(tirx_map_get(&f->survey->definitions, store->dest), TIRX_OP_ALLOC_TENSOR))
        return false;
    choice *among = tirx_map_get(&f->choices, store->dest);
    if (!among) {
        among = tirx_arena_copy(&f->survey->arena, &(choice){.tensor = store->dest, .place = f->place}, sizeof *among);
        tirx_map_put(&f->choices, store->dest, among);
        TIRX_PUSH(f->all_choices, among);
    }
    visit_choice(site, among, store->value);
    return true;
}

/* The register of a choice that `operand` is made from, or NULL. */
static const tirx_tensor_load *chooser_behind(const finder *f, const tirx_node *operand)
{
    const tirx_node *value = tirx_is_op(operand, TIRX_OP_REINTERPRET) && tirx_as_ptr_type(operand->type)
                                 ? tirx_as_call(operand)->args.items[0]
                                 : NULL;
    const tirx_tensor_load *load = ptx_is_register(value) ? tirx_as_tensor_load(value) : NULL;
    return load && tirx_map_get(&f->choices, load->source) ? load : NULL;
}

static tirx_step visit_variable(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    if (site->def_kind == TIRX_USE)
        tirx_map_put(&f->mentioned, node, node);
    if (map_behind(f, node))
        refuse(map_behind(f, node), f->place, ONLY_HANDED);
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
        if (!map && !chooser_behind(f, operands.items[i]))
            tirx_visit(site, operands.items[i]);
        else if (map && !map->source)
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
    if (tirx_as_tensor_store(node) && visit_store_of_map(site, tirx_as_tensor_store(node)))
        return TIRX_ADVANCE;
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
    TIRX_EACH (i, f->all_choices) {
        const choice *among = f->all_choices.items[i];
        for (size_t k = 0; k < among->maps.count && tirx_map_get(&f->mentioned, among->tensor); k++)
            refuse(among->maps.items[k], among->place, ONLY_HANDED);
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

static const tirx_node *numbered(finder *f, const choice *among, const tirx_node *value)
{
    const tirx_node *parts[3];
    if (is_conditional(value, parts))
        return tirx_choose(f->builder, parts[0], numbered(f, among, parts[1]), numbered(f, among, parts[2]));
    return tirx_make_index(f->builder, number_in(among, map_behind(f, value)));
}

static const tirx_node *rewrite_store(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    const choice *among = tirx_map_get(&f->choices, store->dest);
    if (!among || !chooses_map(f, store->value, 0))
        return node;
    return tirx_store(f->builder, store->dest, store->indices, numbered(f, among, store->value));
}

/* The instruction with views for its maps. `chosen` is the one that a register stands for. */
static const tirx_node *with_views(finder *f, tirx_call call, const known_map *chosen)
{
    tirx_pool operands = {0};
    TIRX_EACH (i, call.args) {
        const tirx_node *operand = call.args.items[i];
        const known_map *map = chooser_behind(f, operand) ? chosen : map_behind(f, operand);
        if (map && map->fields.view)
            operand = tirx_make_call(f->builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(map->fields.view), NULL);
        TIRX_PUSH(operands, operand);
    }
    call.args.items = operands.items;
    const tirx_node *stmt = tirx_make_evaluate(f->builder, tirx_make(f->builder, TIRX_CALL, &call));
    free((void *)operands.items);
    return stmt;
}

static const tirx_node *rewrite_evaluate(tirx_site *site, const tirx_node *node)
{
    finder *f = site->data;
    const known_map *map = encoded_by(f, node);
    if (map)
        return map->refusal ? tirx_make_seq(site->builder, (tirx_nodes){0}) : map->definition;
    if (!takes_map(tirx_as_evaluate(node)->value))
        return node;
    const tirx_call *call = tirx_as_call(tirx_as_evaluate(node)->value);
    const tirx_tensor_load *chooser = NULL;
    for (size_t i = 0; i < call->args.count && !chooser; i++)
        chooser = chooser_behind(f, call->args.items[i]);
    if (!chooser)
        return with_views(f, *call, NULL);
    const choice *among = tirx_map_get(&f->choices, chooser->source);
    node = NULL;
    for (size_t number = among->maps.count; number--;) {
        const tirx_node *is_chosen =
            tirx_arith(f->builder, TIRX_EQ, &chooser->base, tirx_make_index(f->builder, number));
        node = tirx_make_if(f->builder, is_chosen, with_views(f, *call, among->maps.items[number]), node);
    }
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
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_BIND, rewrite_bind}, {TIRX_EVALUATE, rewrite_evaluate}, {TIRX_TENSOR_STORE, rewrite_store}, {0}};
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
    tirx_map_free(&f.choices);
    tirx_map_free(&f.mentioned);
    free((void *)f.all_choices.items);
    free((void *)f.all.items);
    return result;
}
