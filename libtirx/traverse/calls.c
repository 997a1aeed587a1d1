/* The call graph of a module. */
#include "tirx/private/calls.h"

#include "tirx/private/query.h"
#include "tirx/reflect.h"

#include <stdlib.h>

typedef struct {
    const tirx_node *module;
    tirx_node_map *reached;
    bool only_executed; /* A call in an attribute needs its function, but never runs it. */
} search;

/* Only what changes state can hold a call, so most expressions need no walk. */
static bool holds_no_call(const tirx_node *child, void *data)
{
    (void)data;
    return child->effect != TIRX_CHANGES_STATE;
}

static bool note_callee(const tirx_node *node, void *data)
{
    const search *s = data;
    if (s->only_executed && (node->kind == TIRX_ATTR || node->kind == TIRX_GENERIC_CONST))
        return false;
    const tirx_function *callee = tirx_callee_of(s->module, node);
    if (callee)
        tirx_node_map_put(s->reached, &callee->base, NULL);
    /* The shape of a view is computed where it is declared. */
    if (node->kind == TIRX_CALL && node->type && node->type->effect == TIRX_CHANGES_STATE)
        tirx_walk(node->type, note_callee, data);
    return !tirx_each_child(node, holds_no_call, NULL);
}

static void follow(search s, const tirx_node *root)
{
    size_t next = s.reached->entries.count;
    if (s.module)
        tirx_walk(root, note_callee, &s);
    for (; next < s.reached->entries.count; next++)
        tirx_walk(s.reached->entries.items[next].key, note_callee, &s);
}

void tirx_find_direct_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached)
{
    tirx_walk(root, note_callee, &(search){module, reached, false});
}

void tirx_find_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached)
{
    follow((search){module, reached, false}, root);
}

const tirx_node *tirx_module_for(const tirx_node *module, const tirx_node *function)
{
    if (tirx_find_function(module, tirx_as_function(function)->name) != tirx_as_function(function))
        return tirx_retain(module);
    tirx_node_map reached = {0};
    tirx_pool functions = {0};
    tirx_node_map_put(&reached, function, NULL);
    tirx_find_callees(module, function, &reached);
    TIRX_EACH (i, reached.entries)
        TIRX_PUSH(functions, reached.entries.items[i].key);
    tirx_module part = *tirx_as_module(module);
    part.base.loc = NULL; /* It would change with the functions that are left out. */
    part.functions = (tirx_nodes){functions.items, functions.count};
    const tirx_node *made = tirx_node_new(TIRX_MODULE, &part);
    free((void *)functions.items);
    tirx_node_map_free(&reached);
    return made;
}

/* Takes the mark off each helper that no chosen entry leads to. */
static void keep_reached(tirx_script_entry *entries, size_t count, tirx_nodes unread_calls, bool from_helpers_too)
{
    tirx_node_map reached = {0};
    TIRX_EACH (i, unread_calls)
        tirx_node_map_put(&reached, unread_calls.items[i], NULL);
    for (size_t i = 0; i < count; i++) {
        const tirx_function *function = tirx_as_function(entries[i].function);
        bool is_start = function && function->body &&
                        (from_helpers_too || !entries[i].is_helper || tirx_node_map_find(&reached, &function->base));
        if (is_start)
            follow((search){entries[i].module, &reached, true}, function->body);
    }
    for (size_t i = 0; i < count; i++)
        entries[i].is_helper = entries[i].is_helper && tirx_node_map_find(&reached, entries[i].function);
    tirx_node_map_free(&reached);
}

void tirx_confirm_helpers(tirx_script_entry *entries, size_t count, tirx_nodes unread_calls)
{
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        const tirx_function *function = tirx_as_function(entries[i].function);
        entries[i].is_helper &= function && entries[i].module && !tirx_find_attr(function->attrs, "global_symbol");
        has_any |= entries[i].is_helper;
    }
    if (!has_any)
        return;
    /* First go those that nothing calls, and then those that only call each other. */
    keep_reached(entries, count, unread_calls, true);
    keep_reached(entries, count, unread_calls, false);
}
