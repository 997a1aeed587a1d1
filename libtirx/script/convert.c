/* From Python values to the nodes and plain data that constructors take. */
#include "reader.h"

#include <stdlib.h>

const tirx_node *rd_operand(reader *r, value v)
{
    if (!rd_known(r, v))
        return NULL;
    switch (v.kind) {
    case V_GLOBAL:
        if (r->kernel && r->kernel->record)
            TIRX_ARENA_PUSH(&r->arena, r->kernel->record->callees, tirx_as_global_var(v.node)->name);
        return v.node;
    case V_EXPR:
    case V_EMITTED:
        return v.node;
    case V_BOOL:
        return tirx_make_int(rd_builder(r), TIRX_DTYPE(BOOL, 8), v.integer);
    case V_INT:
        return tirx_make_index(rd_builder(r), v.integer);
    case V_FLOAT:
        return tirx_make_float(rd_builder(r), TIRX_DTYPE(FLOAT, 32), v.real);
    case V_STR:
        return rd_spend(r, strlen(v.text) / 16) ? tirx_make_string(rd_builder(r), v.text) : NULL;
    default:
        rd_reject(r, "%s is no IR value", rd_describe(v));
        return NULL;
    }
}

/* Converts each item with `convert`, and gives them as a Tuple. */
static const tirx_node *tuple_of(reader *r, value sequence, const tirx_node *(*convert)(reader *, value))
{
    tirx_pool fields = {0};
    if (!rd_known(r, sequence) || !rd_enter(r))
        return NULL;
    for (size_t i = 0; r->ctx.status == TIRX_OK && i < sequence.object->items.count; i++) {
        const tirx_node *field = convert(r, sequence.object->items.items[i]);
        if (field && !field->type)
            rd_unsupported(r, "a list of types, layouts or statements is not modelled");
        TIRX_ARENA_PUSH(&r->arena, fields, field);
    }
    r->depth--;
    return r->ctx.status == TIRX_OK ? tirx_make_tuple(rd_builder(r), nodes_of(fields)) : NULL;
}

const tirx_node *rd_expression(reader *r, value v)
{
    if (v.kind == V_INT)
        return tirx_make_int(rd_builder(r), TIRX_DTYPE(INT, 32), v.integer);
    return is_sequence(v) ? tuple_of(r, v, rd_expression) : rd_operand(r, v);
}

bool rd_operands(reader *r, value v, tirx_pool *list)
{
    if (!rd_known(r, v))
        return false;
    values items = is_sequence(v) ? v.object->items : (values){&v, 1, 1};
    TIRX_EACH (i, items) {
        const tirx_node *operand = rd_operand(r, items.items[i]);
        if (!operand)
            return false;
        TIRX_ARENA_PUSH(&r->arena, *list, operand);
    }
    return rd_spend(r, items.count);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const value *)a)->object->items.items[0].text, ((const value *)b)->object->items.items[0].text);
}

/* A nested dict is a Tuple of pairs, each a Tuple of a name and a value. They are sorted, since order means nothing. */
static const tirx_node *attribute_value(reader *r, value v)
{
    if (!rd_known(r, v))
        return NULL;
    if (v.kind == V_DICT) {
        value pairs = rd_new(r, V_TUPLE);
        bool has_names = v.object->keys.count > 1;
        TIRX_EACH (i, v.object->keys) {
            has_names &= v.object->keys.items[i].kind == V_STR;
            if (!rd_push(r, &pairs.object->items,
                         RD_NEW(r, V_TUPLE, v.object->keys.items[i], v.object->items.items[i])))
                return NULL;
        }
        if (has_names)
            qsort(pairs.object->items.items, pairs.object->items.count, sizeof(value), by_key);
        v = pairs;
    }
    if (v.kind == V_FLOAT)
        return tirx_make_float(rd_builder(r), TIRX_DTYPE(FLOAT, 64), v.real);
    if (is_sequence(v))
        return tuple_of(r, v, attribute_value);
    if (is_int(v) || v.kind == V_STR || (v.kind >= V_EXPR && v.kind <= V_NODE))
        return rd_node(r, v);
    rd_unsupported(r, "%s is not modelled as the value of an attribute", rd_describe(v));
    return NULL;
}

bool rd_attributes(reader *r, value dict, tirx_pool *attrs)
{
    if (!is_given(dict))
        return true;
    if (settled(dict).kind != V_DICT)
        return give_up(rd_expected(r, "attributes", "a dict", dict));
    size_t earlier = attrs->count;
    TIRX_EACH (i, dict.object->keys) {
        const char *name = rd_text(r, "the name of an attribute", dict.object->keys.items[i], NULL);
        r->steps += earlier / 16;
        if (name && tirx_find_attr((tirx_nodes){attrs->items, earlier}, name))
            return give_up(rd_reject(r, "the attribute `%s` is given twice", name));
        const tirx_node *item = name ? attribute_value(r, dict.object->items.items[i]) : NULL;
        if (!item)
            return false;
        TIRX_ARENA_PUSH(&r->arena, *attrs, tirx_make_attr(rd_builder(r), name, item));
    }
    return true;
}

/* A function that computes with one is refused at its end. */
static const tirx_node *quad_type(reader *r)
{
    r->has_quads = true;
    return tirx_make_prim_type(&r->builder, RD_QUAD);
}

const tirx_node *rd_type(reader *r, value v)
{
    tirx_dtype dtype = {0};
    if (v.kind == V_TYPE)
        return v.node;
    if (v.kind == V_NATIVE && rd_is_listed("handle TensorMap", v.native->name)) {
        value made = rd_call_with(r, v, NULL, 0);
        return made.kind == V_EXPR ? made.node->type : made.node;
    }
    if (v.kind != V_STR)
        rd_expected(r, "a type", "one such as `T.float32` or \"float32\"", v);
    else if (same_text(v.text, "handle"))
        return tirx_make_ptr_type(rd_builder(r), dtype, "global");
    else if (!v.text[0] || tirx_dtype_parse(v.text, &dtype))
        return tirx_make_prim_type(&r->builder, dtype);
    else if (rd_is_listed("int128 uint128", v.text))
        return quad_type(r);
    else if (rd_is_listed("int float uint int1 uint1 int2 uint2", v.text) || strstr(v.text, "vscale"))
        rd_unsupported(r, "the dtype \"%s\" is not modelled", v.text);
    else
        rd_reject(r, "\"%s\" is no dtype", v.text);
    return NULL;
}

bool rd_types(reader *r, values written, tirx_pool *types)
{
    TIRX_EACH (i, written) {
        const tirx_node *type = rd_type(r, written.items[i]);
        if (!type)
            return false;
        TIRX_ARENA_PUSH(&r->arena, *types, type);
    }
    return true;
}

bool rd_dtype(reader *r, value v, tirx_dtype *dtype)
{
    const tirx_node *type = rd_type(r, v);
    if (!tirx_as_prim_type(type))
        return type && give_up(rd_reject(r, "this takes a dtype such as `T.float32`"));
    *dtype = tirx_as_prim_type(type)->dtype;
    return true;
}

bool rd_constant(value v, tirx_wide *constant)
{
    if (is_int(v))
        *constant = v.integer;
    return is_int(v) || (v.kind == V_EXPR && tirx_int_value(v.node, constant));
}

bool rd_int64(reader *r, const char *what, value v, int64_t *integer)
{
    tirx_wide constant = 0;
    if (!rd_constant(v, &constant))
        return give_up(rd_expected(r, what, "a constant integer", v));
    if (!tirx_int_fits(TIRX_DTYPE(INT, 64), constant))
        return give_up(rd_unsupported(r, "%s is beyond 64 bits, which is not evaluated", what));
    *integer = (int64_t)constant;
    return true;
}

const char *rd_text(reader *r, const char *what, value v, const char *otherwise)
{
    if (v.kind == V_STR || v.kind == V_ENUM) {
        rd_charge_text(r, v.text);
        return v.text;
    }
    if (v.kind == V_ABSENT && otherwise)
        return otherwise;
    rd_expected(r, what, "a string", v);
    return NULL;
}

value rd_expr_tuple(reader *r, tirx_nodes nodes)
{
    value tuple = rd_new(r, V_TUPLE);
    TIRX_EACH (i, nodes)
        if (!rd_push(r, &tuple.object->items, expr_value(nodes.items[i])))
            return FAILED;
    return tuple;
}
