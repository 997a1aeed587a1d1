/* Assumptions from the command line. */
#include "internal.h"

void js_fail_entry(tirx_script *script, tirx_script_entry *entry, tirx_status status, tirx_span span,
                   const char *message)
{
    *entry =
        (tirx_script_entry){.name = entry->name,
                            .span = entry->span,
                            .status = status,
                            .message = tirx_arena_printf(&script->arena, "%s", message),
                            .error_span = js_is_place(span) ? tirx_span_copy(&script->arena, span) : (tirx_span){0}};
}

typedef struct {
    tirx_script *script;
    const tirx_script_options *options;
    tirx_map holders;  /* What each lone function or module became. */
    tirx_map failures; /* For each function that could not take an assumption, an entry that says why. */
} assuming;

static const tirx_node *assume_in_function(assuming *a, const tirx_node *function)
{
    tirx_ctx fault = {0};
    const tirx_node *changed = tirx_keep(&a->script->pool, tirx_script_assume(&fault, function, a->options));
    if (!changed) {
        tirx_script_entry *failure = TIRX_ARENA_NEW(&a->script->arena, tirx_script_entry, 1);
        js_fail_entry(a->script, failure, fault.status, fault.span, fault.message);
        tirx_map_put(&a->failures, function, failure);
    }
    tirx_ctx_clear(&fault);
    return changed ? changed : function;
}

static const tirx_node *assume_in_module(assuming *a, tirx_module module)
{
    const tirx_node **changed = TIRX_ARENA_NEW(&a->script->arena, const tirx_node *, module.functions.count);
    TIRX_EACH (i, module.functions)
        changed[i] = assume_in_function(a, module.functions.items[i]);
    module.functions.items = changed;
    return tirx_keep(&a->script->pool, tirx_node_new(TIRX_MODULE, &module));
}

static void assume_in_entry(assuming *a, tirx_script_entry *entry)
{
    const tirx_node *holder = tirx_map_get(&a->holders, js_holder_of(entry));
    if (!holder) {
        holder = entry->module ? assume_in_module(a, *tirx_as_module(entry->module))
                               : assume_in_function(a, entry->function);
        tirx_map_put(&a->holders, js_holder_of(entry), holder);
    }
    const tirx_script_entry *failure = tirx_map_get(&a->failures, entry->function);
    if (failure) {
        js_fail_entry(a->script, entry, failure->status, failure->error_span, failure->message);
    } else if (entry->module) {
        entry->function = &tirx_find_function(holder, tirx_as_function(entry->function)->name)->base;
        entry->module = holder;
    } else {
        entry->function = holder;
    }
}

void js_assume(tirx_script *script, const tirx_script_options *options)
{
    assuming a = {.script = script, .options = options};
    for (size_t i = 0; options && options->assumption_count && i < script->entries.count; i++)
        if (script->entries.items[i].function)
            assume_in_entry(&a, &script->entries.items[i]);
    tirx_map_free(&a.holders);
    tirx_map_free(&a.failures);
}
