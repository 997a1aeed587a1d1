/* Reading entries, and checking their functions as a whole. */
#include "internal.h"
#include "tirx/private/calls.h"

#include <limits.h>

typedef struct {
    js_document document;
    tirx_script *script;
    tirx_map doubts; /* For each lone function or module that was checked, the failure that its entries take. */
    tirx_node_map names;
    size_t statements;
} reader;

static bool check_function(reader *r, tirx_script_entry *doubt, const tirx_node *function, const tirx_node *module)
{
    js_document *d = &r->document;
    const char *name = tirx_as_function(function)->name;
    tirx_ctx fault = {0};
    if (module && !tirx_as_function(function)->body)
        return true;
    if (tirx_check_function(&fault, function, module) == TIRX_ERR_UNSUPPORTED)
        js_fail_entry(r->script, doubt, fault.status, fault.span, fault.message);
    else if (fault.status && js_is_place(fault.span))
        js_fail(d, fault.status, "in `%s`, at %s:%d:%d: %s", name, fault.span.file, fault.span.line, fault.span.column,
                fault.message);
    else if (fault.status)
        js_fail(d, fault.status, "in `%s`: %s", name, fault.message);
    tirx_ctx_clear(&fault);
    return !d->ctx->status;
}

/* Checks a lone function or a module once, however many entries have it. */
static const tirx_script_entry *check_holder(reader *r, const js_slot *holder)
{
    tirx_script_entry *doubt = tirx_map_get(&r->doubts, holder->node);
    if (doubt)
        return doubt;
    doubt = TIRX_ARENA_NEW(&r->document.arena, tirx_script_entry, 1);
    tirx_map_put(&r->doubts, holder->node, doubt);
    /* A statement that is shared is checked wherever it occurs, so a small file could ask for endless work. */
    r->statements += holder->statements;
    if (r->statements > JS_MAX_STATEMENTS) {
        js_fail(&r->document, TIRX_ERR_LIMIT, "the functions pass the limit of %d statements, counting each occurrence",
                JS_MAX_STATEMENTS);
        return NULL;
    }
    tirx_nodes functions = js_functions_of(&holder->node);
    TIRX_EACH (i, functions)
        if (!check_function(r, doubt, functions.items[i], tirx_as_module(holder->node) ? holder->node : NULL))
            return NULL;
    return doubt;
}

/* `holder` is the slot of the entry's module, or else of its function. */
static bool check_entry(reader *r, tirx_script_entry *entry, const js_slot *holder)
{
    const tirx_function *function = tirx_as_function(entry->function);
    if (entry->module && tirx_find_function(entry->module, function->name) != function)
        return js_fail(&r->document, TIRX_ERR_ILL_FORMED, "its `function` is not one of its `module`");
    const tirx_script_entry *doubt = check_holder(r, holder);
    if (doubt && doubt->status)
        js_fail_entry(r->script, entry, doubt->status, doubt->error_span, doubt->message);
    else if (doubt && !function->body)
        js_fail_entry(r->script, entry, TIRX_ERR_UNSUPPORTED, entry->span,
                      "this function is declared, but has no body");
    return doubt != NULL;
}

static bool add_entry(reader *r, tirx_script_entry entry)
{
    const tirx_node *name = TIRX_NEW(STRING_IMM, string_imm, .value = entry.name);
    bool is_new = tirx_node_map_put(&r->names, name, NULL);
    tirx_release(name);
    if (!is_new)
        return js_fail(&r->document, TIRX_ERR_ILL_FORMED, "an earlier entry is called `%s` too", entry.name);
    entry.name = tirx_arena_printf(&r->script->arena, "%s", entry.name);
    if (!js_is_place(entry.span))
        entry.span = tirx_span_of(entry.function);
    entry.span =
        tirx_span_copy(&r->script->arena, js_is_place(entry.span) ? entry.span : (tirx_span){.file = r->document.path});
    tirx_keep(&r->script->pool, tirx_retain(js_holder_of(&entry)));
    TIRX_ARENA_PUSH(&r->script->arena, r->script->entries, entry);
    return true;
}

static bool read_span(js_document *d, json_object *object, const char *key, tirx_span *span)
{
    json_object *value = json_object_object_get(object, key);
    int *numbers[] = {&span->line, &span->column, &span->end_line, &span->end_column};
    bool is_sound = json_object_is_type(value, json_type_array) &&
                    json_object_array_length(value) == 1 + TIRX_COUNT(numbers) &&
                    js_read_string(json_object_array_get_idx(value, 0), &d->arena, &span->file);
    for (size_t i = 0; is_sound && i < TIRX_COUNT(numbers); i++) {
        tirx_wide number = 0;
        is_sound = js_read_integer(json_object_array_get_idx(value, i + 1), 0, INT_MAX, &number);
        *numbers[i] = (int)number;
    }
    return !value || is_sound || js_fail(d, TIRX_ERR_SYNTAX, "`%s` must be a file, two lines and two columns", key);
}

static bool read_failure(reader *r, json_object *object, tirx_script_entry *entry)
{
    js_document *d = &r->document;
    json_object *error = json_object_object_get(object, "error");
    const char *message = NULL;
    tirx_span span = {0};
    if (!js_read_string(error ? error : json_object_object_get(object, "unsupported"), &d->arena, &message))
        return js_fail(d, TIRX_ERR_SYNTAX, "an entry needs a `function`, or a reason in `error` or `unsupported`");
    if (!read_span(d, object, "error_span", &span))
        return false;
    js_fail_entry(r->script, entry, error ? TIRX_ERR_TYPE : TIRX_ERR_UNSUPPORTED, span, message);
    return true;
}

static const js_slot *slot_of_kind(js_document *d, json_object *object, const char *key, tirx_kind kind)
{
    const js_slot *slot = js_slot_of(d, json_object_object_get(object, key), key);
    if (!slot || !slot->node || slot->node->kind == kind)
        return slot;
    js_fail(d, TIRX_ERR_TYPE, "`%s` must be a `%s`, not a `%s`", key, tirx_class_name(kind).text,
            tirx_class_name(slot->node->kind).text);
    return NULL;
}

static bool read_function(reader *r, json_object *object, tirx_script_entry *entry)
{
    js_document *d = &r->document;
    bool has_module = json_object_object_get(object, "module");
    const js_slot *function = slot_of_kind(d, object, "function", TIRX_FUNCTION);
    const js_slot *holder = function && has_module ? slot_of_kind(d, object, "module", TIRX_MODULE) : function;
    if (!holder)
        return false;
    const char *unsupported = function->unsupported ? function->unsupported : holder->unsupported;
    if (unsupported) {
        js_fail_entry(r->script, entry, TIRX_ERR_UNSUPPORTED, entry->span, unsupported);
        return true;
    }
    json_object *helper = json_object_object_get(object, "helper");
    if (helper && !json_object_is_type(helper, json_type_boolean))
        return js_fail(d, TIRX_ERR_SYNTAX, "`helper` must be true or false");
    entry->function = function->node;
    entry->module = has_module ? holder->node : NULL;
    entry->is_helper = json_object_get_boolean(helper);
    return check_entry(r, entry, holder);
}

static bool read_entry(js_document *d, json_object *object, void *data)
{
    tirx_script_entry entry = {0};
    if (!js_read_string(json_object_object_get(object, "name"), &d->arena, &entry.name) || !entry.name[0])
        return js_fail(d, TIRX_ERR_SYNTAX, "an entry needs a `name`");
    return read_span(d, object, "span", &entry.span) &&
           (json_object_object_get(object, "function") ? read_function : read_failure)(data, object, &entry) &&
           add_entry(data, entry);
}

static bool read_root(reader *r)
{
    js_document *d = &r->document;
    const js_slot *root = js_root(d);
    if (!root || root->unsupported)
        return root && js_fail(d, TIRX_ERR_UNSUPPORTED, "%s", root->unsupported);
    const tirx_node *module = tirx_as_module(root->node) ? root->node : NULL;
    if (!module && !tirx_as_function(root->node))
        return js_fail(d, TIRX_ERR_TYPE, "the `root` is a `%s`, and no function or module",
                       tirx_class_name(root->node->kind).text);
    tirx_nodes functions = js_functions_of(&root->node);
    TIRX_EACH (i, functions) {
        const tirx_function *function = tirx_as_function(functions.items[i]);
        tirx_script_entry entry = {function->name, .function = &function->base, .module = module, .is_helper = true};
        if (!check_entry(r, &entry, root) || !add_entry(r, entry))
            return false;
    }
    return true;
}

tirx_status tirx_json_read(tirx_ctx *ctx, const char *path, const char *bytes, size_t size,
                           const tirx_script_options *options, tirx_script *script)
{
    reader r = {{.ctx = ctx, .path = path, .bytes = bytes, .size = size}, script, .names.keying = TIRX_BY_STRUCTURE};
    js_document *d = &r.document;
    *script = (tirx_script){0};
    if (js_open(d) && js_read_nodes(d) &&
        (d->root ? read_root(&r) : js_each_object(d, d->entries, "entry", read_entry, &r))) {
        js_assume(script, options);
        tirx_confirm_helpers(script->entries.items, script->entries.count, (tirx_nodes){0});
    } else {
        tirx_script_free(script);
    }
    tirx_map_free(&r.doubts);
    tirx_node_map_free(&r.names);
    js_close(d);
    return ctx->status;
}
