/* From nodes of the graph to ours. Most kinds have our name and our fields, and are copied by reflection. */
#include "../build/stated_types.h"
#include "../script/vocabulary.h"
#include "importer.h"

#include <errno.h>
#include <stdlib.h>

enum { STEPS_PER_NODE = 16, SPARE_STEPS = 1 << 20, MAX_STEPS = 1 << 24 };

static const struct {
    const char *type;
    tirx_kind kind;
} older_kinds[] = {
    {"ir.PointerType", TIRX_PTR_TYPE},
    {"tirx.PrimFunc", TIRX_FUNCTION},
    {"tirx.BufferType", TIRX_TENSOR_TYPE},
    {"tirx.BufferStore", TIRX_TENSOR_STORE},
    {"tirx.SeqStmt", TIRX_SEQ},
    {"tirx.Bind", TIRX_BIND},
    {"tirx.Evaluate", TIRX_EVALUATE},
    {"tirx.Return", TIRX_RETURN},
    {"tirx.AssertStmt", TIRX_ASSERT},
    {"tirx.IfThenElse", TIRX_IF},
    {"tirx.While", TIRX_WHILE},
    {"tirx.Break", TIRX_BREAK},
    {"tirx.Continue", TIRX_CONTINUE},
};

/* Their names for our fields. With a NULL `ours`, a field that follows from the others. */
static const struct {
    tirx_kind kind;
    const char *ours, *theirs;
} field_names[] = {
    {TIRX_PTR_TYPE, "scope", "storage_scope"},
    {TIRX_TENSOR_TYPE, "alignment", "data_alignment"},
    {TIRX_TENSOR_STORE, "dest", "buffer"},
    {TIRX_GLOBAL_VAR, "name", "name_hint"},
    {TIRX_RAMP, "start", "base"},
    {TIRX_RANGE, "begin", "min"},
    {TIRX_RAMP, NULL, "lanes"},
    {TIRX_BROADCAST, NULL, "lanes"},
    {TIRX_COMPOSE_LAYOUT, NULL, "inner_mask"},
    {TIRX_COMPOSE_LAYOUT, NULL, "outer_mask"},
};

bool im_step(importer *im)
{
    size_t limit = SPARE_STEPS + STEPS_PER_NODE * im->graph.nodes.count;
    limit = limit < MAX_STEPS ? limit : MAX_STEPS;
    if (++im->steps > limit)
        tirx_fail(im->graph.ctx, TIRX_ERR_LIMIT, (tirx_span){.file = im->graph.path},
                  "the shared parts of the serialized IR unfold past the limit of %zu nodes", limit);
    return !im_is_broken(im);
}

tirx_class im_kind(importer *im, const graph_node *node)
{
    const tirx_class *known = tirx_map_get(&im->kinds, node->type);
    if (known)
        return *known;
    tirx_class kind = tirx_find_class(node->type);
    for (size_t i = 0; im->is_older && i < TIRX_COUNT(older_kinds); i++)
        if (graph_is(node, older_kinds[i].type))
            kind = older_kinds[i].kind;
    if (kind >= TIRX_BUILTIN_KINDS)
        kind = TIRX_ANY_NODE;
    tirx_map_put(&im->kinds, node->type, tirx_arena_copy(&im->graph.arena, &kind, sizeof kind));
    return kind;
}

/* Where our field is in `node`. */
static const char *their_name(const graph_node *node, tirx_class kind, const char *ours)
{
    for (size_t i = 0; i < TIRX_COUNT(field_names); i++)
        if (field_names[i].kind == kind && field_names[i].ours && is_same(field_names[i].ours, ours) &&
            !graph_field(node, ours))
            return field_names[i].theirs;
    return ours;
}

static bool is_known_field(tirx_class kind, const char *name)
{
    for (const tirx_field *field = tirx_kind_info_of(kind)->fields; field->name; field++)
        if (is_same(field->name, name))
            return true;
    for (size_t i = 0; i < TIRX_COUNT(field_names); i++)
        if (field_names[i].kind == kind && is_same(field_names[i].theirs, name))
            return true;
    return is_same(name, "loc") || is_same(name, "span") || is_same(name, "ty");
}

static bool is_quad(const datum *dtype)
{
    return dtype && dtype->kind == DATUM_TEXT && rd_is_listed("uint128 int128", dtype->text);
}

static bool computes_quad(importer *im, const graph_node *node, tirx_class kind)
{
    const datum *type = graph_field(node, "ty");
    if (!type || kind == TIRX_TENSOR_LOAD)
        return false;
    const graph_node *described = type->kind == DATUM_INT ? graph_optional(&im->graph, node, "ty") : NULL;
    return is_quad(described ? graph_field(described, "dtype") : type);
}

static tirx_dtype dtype_field(importer *im, const graph_node *node, const char *name)
{
    const datum *field = graph_field(node, name);
    if (field && field->kind == DATUM_INT) {
        node = graph_child(&im->graph, node, name);
        field = graph_field(node, "dtype");
    }
    tirx_dtype dtype = {0};
    if (!field || field->kind != DATUM_TEXT)
        graph_fail(&im->graph, node, "lacks its dtype");
    else if (is_quad(field))
        dtype = RD_QUAD;
    else if (field->text[0] && !tirx_dtype_parse(field->text, &dtype))
        im_refuse(im, "the dtype `%s` is not known", field->text);
    return dtype;
}

static double real_field(importer *im, const graph_node *node, const char *name)
{
    const datum *field = graph_field(node, name);
    return field && field->kind == DATUM_REAL ? field->real : (double)graph_integer(&im->graph, node, name);
}

static const tirx_node *child_for(importer *im, const graph_node *child, const tirx_field *field)
{
    if (!child)
        return NULL;
    if (field->traits & TIRX_DEFINES)
        return im_define(im, child);
    return field->holds == TIRX_SEQ ? im_body(im, child) : im_translate(im, child);
}

static tirx_nodes children_for(importer *im, const graph_node *list, const tirx_field *field)
{
    if (field->holds == TIRX_ATTR)
        return im_attrs(im, list);
    tirx_pool items = {0};
    for (size_t i = 0; i < graph_count(&im->graph, list); i++)
        IM_PUSH(im, items, child_for(im, graph_item(&im->graph, list, i), field));
    return im_nodes(items);
}

static const tirx_op_info *operator_of(importer *im, const graph_node *node)
{
    const tirx_op_info *op = tirx_op_find(graph_text(&im->graph, node));
    if (!op)
        im_refuse(im, "%s", "");
    return op;
}

static void fill_field(importer *im, const graph_node *node, const char *name, const tirx_field *field, void *to)
{
    const graph *g = &im->graph;
    switch (field->type) {
    case TIRX_FIELD_NODE:
        *(const tirx_node **)to = child_for(im, graph_child(g, node, name), field);
        break;
    case TIRX_FIELD_OPT_NODE:
        *(const tirx_node **)to = child_for(im, graph_optional(g, node, name), field);
        break;
    case TIRX_FIELD_NODES:
        *(tirx_nodes *)to = children_for(im, graph_optional(g, node, name), field);
        break;
    case TIRX_FIELD_I64:
        *(int64_t *)to = graph_integer(g, node, name);
        break;
    case TIRX_FIELD_F64:
        *(double *)to = real_field(im, node, name);
        break;
    case TIRX_FIELD_STRING:
        *(const char **)to = graph_text(g, graph_child(g, node, name));
        /* The bytes of a parameter are reached through a generic pointer. */
        if (im->is_older && is_same(field->name, "scope") && is_same(*(const char **)to, "param"))
            *(const char **)to = "global";
        break;
    case TIRX_FIELD_DTYPE:
        *(tirx_dtype *)to = dtype_field(im, node, name);
        break;
    case TIRX_FIELD_OPERATOR:
        *(const tirx_op_info **)to = operator_of(im, node);
        break;
    }
}

/* The file's word on a type is not taken. One that can only be of one kind is worked out again. */
static const tirx_node *with_its_own_type(importer *im, const tirx_node *made)
{
    tirx_builder *builder = &im->builder;
    if (!made || tirx_has_its_own_type(made))
        return made;
    if (tirx_as_tuple(made))
        return tirx_make_tuple(builder, tirx_as_tuple(made)->fields);
    if (tirx_as_string_imm(made))
        return tirx_make_string(builder, tirx_as_string_imm(made)->value);
    if (!tirx_as_tensor_region(made))
        return im_refuse(im, "it cannot have that type");
    tirx_tensor_region region = *tirx_as_tensor_region(made);
    region.base = (tirx_node){.type = TIRX_MAKE(builder, TENSOR_REGION_TYPE, tensor_region_type, .base = {0})};
    return tirx_make(builder, TIRX_TENSOR_REGION, &region);
}

static const tirx_node *reflect(importer *im, const graph_node *node, tirx_class kind)
{
    const tirx_kind_info *info = tirx_kind_info_of(kind);
    for (size_t i = 0; node->data.kind == DATUM_RECORD && i < node->data.count; i++)
        if (!is_known_field(kind, node->data.items[i].name))
            return im_refuse(im, "its field `%s` is not known", node->data.items[i].name);
    tirx_node *made = tirx_alloc(1, info->size);
    if (kind == TIRX_OP)
        made->type = TIRX_MAKE(&im->builder, MISSING_TYPE, missing_type, .base = {0});
    else if (info->category == TIRX_IS_EXPR)
        made->type = im_field(im, node, "ty");
    for (const tirx_field *field = info->fields; field->name && !im_has_failed(im); field++)
        fill_field(im, node, their_name(node, kind, field->name), field, (char *)made + field->offset);
    const tirx_node *result = im_has_failed(im) ? NULL : tirx_make(&im->builder, kind, made);
    free(made);
    return with_its_own_type(im, result);
}

static bool parse_integer(const datum *number, tirx_wide *value)
{
    if (number->kind != DATUM_TEXT) {
        *value = number->integer;
        return number->kind == DATUM_INT || number->kind == DATUM_BOOL;
    }
    char *end = NULL;
    errno = 0;
    *value = number->text[0] == '-' ? (tirx_wide)strtoll(number->text, &end, 10) : strtoull(number->text, &end, 10);
    return !errno && end != number->text && !*end;
}

static const tirx_node *integer(importer *im, const graph_node *node)
{
    const graph_node *number = graph_child(&im->graph, node, "value");
    tirx_dtype dtype = dtype_field(im, node, "ty");
    tirx_wide value = 0;
    if (!number || !parse_integer(&number->data, &value))
        return im_refuse(im, "its value is no integer of at most 64 bits");
    return im_has_failed(im) ? NULL : tirx_make_int(&im->builder, dtype, value);
}

static const tirx_node *variable(importer *im, const graph_node *node)
{
    slot *made = im_slot(im, node);
    if (made->node)
        return made->node;
    const char *name = graph_text(&im->graph, graph_child(&im->graph, node, "name"));
    const tirx_node *type = im_field(im, node, "ty"), *place = im_own_place(im, node);
    if (!tirx_is_a(type, TIRX_ANY_TYPE)) {
        im_refuse(im, "the type of `%s` is not known", name);
        type = TIRX_MAKE(&im->builder, ANY_VALUE_TYPE, any_type, .base = {0});
    }
    return made->node =
               TIRX_MAKE(&im->builder, VAR, var, .base.type = type, .base.loc = place, .name = name[0] ? name : "v");
}

const tirx_node *im_define(importer *im, const graph_node *var)
{
    if (!graph_is(var, "ir.Var")) {
        graph_fail(&im->graph, var, "stands in place of a variable");
        return NULL;
    }
    slot *made = im_slot(im, var);
    if (made->is_defined) {
        *made = (slot){0};
        im->epoch++;
    }
    made->is_defined = true;
    return variable(im, var);
}

/* A Map, as a Tuple of pairs. */
static const tirx_node *pairs(importer *im, const graph_node *map)
{
    tirx_nodes flat = im_list(im, map);
    tirx_pool all = {0};
    for (size_t i = 0; i + 1 < flat.count; i += 2)
        IM_PUSH(im, all, tirx_make_tuple(&im->builder, (tirx_nodes){flat.items + i, 2}));
    return tirx_make_tuple(&im->builder, im_nodes(all));
}

/* The values of attributes are plain data, which becomes constants and Tuples. */
static const tirx_node *plain_data(importer *im, const graph_node *node)
{
    tirx_builder *builder = &im->builder;
    switch (node->data.kind) {
    case DATUM_BOOL:
        return tirx_make_int(builder, TIRX_DTYPE(BOOL, 8), node->data.integer);
    case DATUM_INT:
        return tirx_make_index(builder, node->data.integer);
    case DATUM_REAL:
        return tirx_make_float(builder, TIRX_DTYPE(FLOAT, 64), node->data.real);
    case DATUM_TEXT:
        return tirx_make_string(builder, node->data.text);
    case DATUM_LIST:
        return graph_is(node, "ffi.Map") ? pairs(im, node) : tirx_make_tuple(builder, im_list(im, node));
    default:
        return graph_field(node, "ty") ? NULL : im_refuse(im, "a `%s` is not known", node->type);
    }
}

static const tirx_node *build(importer *im, const graph_node *node, tirx_class kind)
{
    if (computes_quad(im, node, kind))
        return im_refuse(im, "integers of 128 bits can only be moved");
    switch (kind) {
    case TIRX_ANY_NODE:
        return plain_data(im, node);
    case TIRX_INT_IMM:
        return integer(im, node);
    case TIRX_CALL:
        return im_call(im, node);
    case TIRX_PRIM_TYPE:
        return tirx_make_prim_type(&im->builder, dtype_field(im, node, "dtype"));
    case TIRX_TARGET:
        return im_target(im, node);
    case TIRX_LAMBDA:
        return im->takes_lambda ? reflect(im, node, kind) : NULL;
    case TIRX_FUNCTION:
    case TIRX_OPAQUE_EXPR:
        return NULL;
    default:
        if (graph_is(node, "tirx.BufferType"))
            return im_buffer_type(im, node);
        if (tirx_kind_info_of(kind)->category == TIRX_IS_STMT || tirx_kind_info_of(kind)->category == TIRX_IS_LOCATION)
            return im_refuse(im, "a `%s` stands in place of a value", node->type);
        return reflect(im, node, kind);
    }
}

typedef struct {
    importer *im;
    const graph_node *node;
    const tirx_node *result;
    tirx_pool *out; /* Set for a statement. */
} deferred;

static void run_deferred(void *data)
{
    deferred *call = data;
    if (call->out)
        im_statement(call->im, call->node, call->out);
    else
        call->result = im_translate(call->im, call->node);
}

/* An expression without a location takes that of what it stands in, so one that is shared may be translated again. */
static const tirx_node *translate_in_place(importer *im, const graph_node *node, tirx_class kind)
{
    slot *made = im_slot(im, node);
    const tirx_node *outer = im->builder.loc, *own = im_own_place(im, node), *place = own ? own : outer;
    if (made->node && made->epoch == im->epoch && (made->place == place || kind == TIRX_PRIM_TYPE))
        return made->node;
    im->builder.loc = place;
    const tirx_node *result = build(im, node, kind);
    if (im_has_failed(im))
        result = NULL;
    if (!result && !im_is_broken(im) && graph_field(node, "ty"))
        result = im_opaque_expression(im, node);
    im->builder.loc = outer;
    made->node = result;
    made->place = place;
    made->epoch = im->epoch;
    return result;
}

const tirx_node *im_translate(importer *im, const graph_node *node)
{
    if (!node)
        return im_refuse(im, "it holds None in place of a value");
    if (im_has_failed(im) || !im_step(im))
        return NULL;
    if (tirx_stack_is_low(&im->stack)) {
        deferred call = {.im = im, .node = node};
        tirx_stack_extend(&im->stack, run_deferred, &call);
        return call.result;
    }
    tirx_class kind = im_kind(im, node);
    if (im_slot(im, node)->moves)
        return im_refuse(im, "the `elem_offset` of its buffer reads memory, and more than an address is taken");
    return kind == TIRX_VAR ? variable(im, node) : translate_in_place(im, node, kind);
}

const tirx_node *im_field(importer *im, const graph_node *node, const char *name)
{
    return im_translate(im, graph_child(&im->graph, node, name));
}

tirx_nodes im_list(importer *im, const graph_node *array)
{
    return children_for(im, array, &(tirx_field){0});
}

tirx_nodes im_attrs(importer *im, const graph_node *map)
{
    const graph *g = &im->graph;
    if (graph_is(map, "ir.DictAttrs"))
        map = graph_optional(g, map, im->is_older ? "__dict__" : "dict");
    tirx_pool attrs = {0};
    for (size_t i = 0; !im_has_failed(im) && i < graph_count(g, map); i += 2) {
        const char *name = graph_text(g, graph_item(g, map, i));
        const graph_node *held = graph_item(g, map, i + 1);
        const tirx_node *value = held ? im_translate(im, held) : NULL;
        if (held && !value && !im_is_broken(im))
            value = im_opaque(im, name, (tirx_nodes){0}, NULL);
        if (value)
            IM_PUSH(im, attrs, tirx_make_attr(&im->builder, name, value));
    }
    return im_nodes(attrs);
}

static void build_statement(importer *im, const graph_node *stmt, tirx_class kind, tirx_pool *out)
{
    size_t before = out->count;
    const tirx_kind_info *info = tirx_kind_info_of(kind);
    bool is_wait = im_wait_until(im, stmt, out), is_older = !is_wait && im->is_older && im_is_older_statement(stmt);
    const tirx_node *made = NULL;
    if (!is_wait && !is_older && info && info->category == TIRX_IS_STMT)
        made = im_is_device_scope(im, stmt) ? im_device_scope(im, stmt) : reflect(im, stmt, kind);
    if (is_older)
        im_older_statement(im, stmt, out);
    else if (made)
        IM_PUSH(im, *out, made);
    if (!im_is_broken(im) && (im_has_failed(im) || (!is_wait && !is_older && !made))) {
        out->count = before;
        im_opaque_statement(im, stmt, out);
    }
}

void im_statement(importer *im, const graph_node *stmt, tirx_pool *out)
{
    if (!stmt)
        graph_fail(&im->graph, NULL, "None stands in place of a statement");
    if (!stmt || im_has_failed(im) || !im_step(im))
        return;
    if (tirx_stack_is_low(&im->stack)) {
        tirx_stack_extend(&im->stack, run_deferred, &(deferred){.im = im, .node = stmt, .out = out});
        return;
    }
    tirx_class kind = im_kind(im, stmt);
    if (kind == TIRX_SEQ) {
        const graph_node *seq = graph_child(&im->graph, stmt, "seq");
        for (size_t i = 0; i < graph_count(&im->graph, seq); i++)
            im_statement(im, graph_item(&im->graph, seq, i), out);
        return;
    }
    const tirx_node *outer = im->builder.loc, *place = im_borrow_place(im, stmt);
    const tirx_node *printed = place ? NULL : im_printed_place(im);
    size_t first = out->count;
    im->builder.loc = place ? place : printed;
    build_statement(im, stmt, kind, out);
    im->builder.loc = outer;
    if (printed && first < out->count && !im_is_broken(im))
        IM_PUSH(im, im->unplaced, (unplaced){out->items[first], printed});
}

const tirx_node *im_body(importer *im, const graph_node *stmt)
{
    tirx_pool stmts = {0};
    im_statement(im, stmt, &stmts);
    return im_has_failed(im) ? NULL : TIRX_MAKE(&im->builder, SEQ, seq, .seq = im_nodes(stmts));
}
