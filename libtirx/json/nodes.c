/* Reading nodes. Each may refer only to those before it, which rules out cycles and lets it be checked at once. */
#include "../build/stated_types.h"
#include "internal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SET_FIELD(ctype, draft, field) (*(ctype *)((char *)(draft)->fields + (field)->offset))
#define NEEDS_EXTENSION "; if an extension defines it, pass that with `--load`"

typedef struct {
    js_document *document;
    json_object *object;
    uint32_t kind;
    tirx_node *fields;
    js_slot slot;
    int keys; /* Those of `object` that were taken. */
} draft;

const js_slot *js_slot_of(js_document *d, json_object *value, const char *key)
{
    tirx_wide index = 0;
    if (!json_object_is_type(value, json_type_int) || !js_read_integer(value, 0, INT64_MAX, &index))
        js_fail(d, TIRX_ERR_SYNTAX, "`%s` must hold the index of a node", key);
    else if (index >= d->slots.count)
        js_fail(d, TIRX_ERR_SYNTAX,
                "`%s` refers to node %lld, but %zu come before it; children come first, so there can be no cycle", key,
                (long long)index, d->slots.count);
    else
        return &d->slots.items[index];
    return NULL;
}

const js_slot *js_root(js_document *d)
{
    json_object *index = js_parse(d, d->root);
    const js_slot *root = js_slot_of(d, index, "root");
    json_object_put(index);
    return root;
}

/* NULL if it is absent or `null`. */
static json_object *take_value(draft *n, const char *key)
{
    json_object *value = NULL;
    n->keys += json_object_object_get_ex(n->object, key, &value);
    return value;
}

static bool read_child(draft *n, json_object *value, const char *key, const tirx_node **child)
{
    const js_slot *slot = js_slot_of(n->document, value, key);
    if (!slot)
        return false;
    *child = slot->node;
    n->slot.statements += slot->statements;
    if (!n->slot.unsupported)
        n->slot.unsupported = slot->unsupported;
    return true;
}

static bool read_optional(draft *n, const char *key, const tirx_node **child)
{
    json_object *value = take_value(n, key);
    return !value || read_child(n, value, key, child);
}

static bool reject_field(draft *n, const tirx_field *field, const char *wanted)
{
    return js_fail(n->document, TIRX_ERR_SYNTAX, "the `%s` of a `%s` must be %s", field->name,
                   tirx_class_name(n->kind).text, wanted);
}

static bool read_list(draft *n, const tirx_field *field, json_object *value, tirx_arena *arena)
{
    if (!json_object_is_type(value, json_type_array))
        return reject_field(n, field, "an array");
    size_t count = json_object_array_length(value);
    const tirx_node **items = TIRX_ARENA_NEW(arena, const tirx_node *, count);
    SET_FIELD(tirx_nodes, n, field) = (tirx_nodes){items, count};
    for (size_t i = 0; i < count; i++)
        if (!read_child(n, json_object_array_get_idx(value, i), field->name, &items[i]))
            return false;
    return true;
}

static bool read_integer(draft *n, const tirx_field *field, json_object *value)
{
    tirx_wide number = 0;
    if (n->kind == TIRX_SOURCE_LOC && !js_read_integer(value, 0, INT_MAX, &number))
        return reject_field(n, field, "an integer from 0 to 2^31 - 1");
    bool is_unsigned = js_is_unsigned(n->kind, n->fields);
    if (!js_read_integer(value, is_unsigned ? 0 : INT64_MIN, is_unsigned ? UINT64_MAX : INT64_MAX, &number))
        return reject_field(n, field, "an integer that fits its type, in quotes if it has more than 53 bits");
    SET_FIELD(int64_t, n, field) = (int64_t)(uint64_t)number;
    return true;
}

static bool read_text(draft *n, const tirx_field *field, json_object *value, tirx_arena *arena)
{
    const char *text = NULL;
    if (!js_read_string(value, arena, &text))
        return reject_field(n, field, "a string without a NUL");
    if (field->type == TIRX_FIELD_STRING) {
        SET_FIELD(const char *, n, field) = text;
        return true;
    }
    if (field->type == TIRX_FIELD_DTYPE)
        return tirx_dtype_parse(text, &SET_FIELD(tirx_dtype, n, field)) || reject_field(n, field, "a dtype");
    const tirx_op_info *op = SET_FIELD(const tirx_op_info *, n, field) = tirx_op_find(text);
    return op || js_fail(n->document, TIRX_ERR_TYPE, "no operator is called `%.200s`" NEEDS_EXTENSION, text);
}

static bool read_field(draft *n, const tirx_field *field, tirx_arena *arena)
{
    json_object *value = take_value(n, field->name);
    if (!value)
        return field->type == TIRX_FIELD_OPT_NODE || field->type == TIRX_FIELD_NODES || reject_field(n, field, "given");
    switch (field->type) {
    case TIRX_FIELD_NODE:
    case TIRX_FIELD_OPT_NODE:
        return read_child(n, value, field->name, &SET_FIELD(const tirx_node *, n, field));
    case TIRX_FIELD_NODES:
        return read_list(n, field, value, arena);
    case TIRX_FIELD_I64:
        return (n->kind == TIRX_INT_IMM && n->slot.unsupported) || read_integer(n, field, value);
    case TIRX_FIELD_F64:
        return js_read_float(value, &SET_FIELD(double, n, field)) ||
               reject_field(n, field, "a finite number, \"inf\", \"-inf\" or \"nan\"");
    default:
        return read_text(n, field, value, arena);
    }
}

/* To pass over a field that is not understood might change what the program means. */
static bool reject_unknown_field(draft *n, const tirx_kind_info *info)
{
    json_object_object_del(n->object, JS_KIND);
    json_object_object_del(n->object, JS_TYPE);
    json_object_object_del(n->object, JS_LOC);
    for (const tirx_field *field = info->fields; field->name; field++)
        json_object_object_del(n->object, field->name);
    struct json_object_iterator first = json_object_iter_begin(n->object);
    return js_fail(n->document, TIRX_ERR_SYNTAX, "a `%s` has no field `%.200s`", tirx_class_name(n->kind).text,
                   json_object_iter_peek_name(&first));
}

static bool make_node(draft *n)
{
    tirx_ctx fault = {0};
    const tirx_node *node = tirx_node_new(n->kind, n->fields);
    if (tirx_check_node(&fault, node) == TIRX_OK && !tirx_has_its_own_type(node))
        tirx_fail(&fault, TIRX_ERR_TYPE, (tirx_span){0}, "this `%s` cannot have that type",
                  tirx_class_name(n->kind).text);
    if (fault.status == TIRX_OK)
        n->slot.node = tirx_retain(node);
    else if (fault.status == TIRX_ERR_UNSUPPORTED)
        n->slot.unsupported = tirx_arena_printf(&n->document->arena, "%s", fault.message);
    else
        js_fail(n->document, fault.status, "%s", fault.message);
    tirx_release(node);
    tirx_ctx_clear(&fault);
    return n->slot.node || n->slot.unsupported;
}

static bool read_fields(draft *n, const tirx_kind_info *info, tirx_arena *arena)
{
    if (!read_optional(n, JS_TYPE, &n->fields->type) || !read_optional(n, JS_LOC, &n->fields->loc))
        return false;
    for (const tirx_field *field = info->fields; field->name; field++)
        if (!read_field(n, field, arena))
            return false;
    return n->keys == json_object_object_length(n->object) || reject_unknown_field(n, info);
}

static bool read_node(js_document *d, json_object *object, void *data)
{
    (void)data;
    draft n = {.document = d, .object = object};
    const char *name = NULL;
    if (!js_read_string(take_value(&n, JS_KIND), &d->arena, &name))
        return js_fail(d, TIRX_ERR_SYNTAX, "a node needs a `" JS_KIND "`, which is a string");
    n.kind = tirx_find_class(name);
    const tirx_kind_info *info = tirx_kind_info_of(n.kind);
    if (!info)
        return js_fail(d, TIRX_ERR_TYPE, "no node kind is called `%.200s`" NEEDS_EXTENSION, name);
    tirx_arena arena = {0};
    n.fields = tirx_alloc(1, info->size);
    n.slot.statements = info->category == TIRX_IS_STMT;
    bool done = read_fields(&n, info, &arena) && (n.slot.unsupported || make_node(&n));
    if (n.slot.statements > JS_MAX_STATEMENTS)
        n.slot.statements = JS_MAX_STATEMENTS + 1;
    if (done)
        TIRX_PUSH(d->slots, n.slot);
    free(n.fields);
    tirx_arena_free(&arena);
    return done;
}

bool js_read_nodes(js_document *d)
{
    return js_each_object(d, d->nodes, "node", read_node, NULL);
}

const tirx_node *tirx_json_load(tirx_ctx *ctx, const char *path, const char *bytes, size_t size)
{
    js_document d = {.ctx = ctx, .path = path, .bytes = bytes, .size = size};
    const js_slot *root = NULL;
    if (js_open(&d) && (d.root || js_fail(&d, TIRX_ERR_USAGE, "the document holds `entries`, and no `root`")) &&
        js_read_nodes(&d))
        root = js_root(&d);
    if (root && root->unsupported)
        js_fail(&d, TIRX_ERR_UNSUPPORTED, "%s", root->unsupported);
    const tirx_node *node = root ? tirx_retain(root->node) : NULL;
    js_close(&d);
    return node;
}
