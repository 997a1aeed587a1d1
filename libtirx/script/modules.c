/* Joining the functions of a `T.ir_module`. */
#include "lowered.h"
#include "reader.h"
#include "tirx/private/calls.h"

#include <stdlib.h>

typedef TIRX_VEC(record *) worklist;

static void resolve_calls(reader *r, record **records, size_t count)
{
    scope *positions = rd_scope(r, SCOPE_PLAIN, NULL);
    for (size_t i = 0; i < count; i++)
        rd_bind(r, positions, records[i]->entry.name, int_value(i));
    for (size_t i = 0; i < count; i++)
        TIRX_EACH (k, records[i]->callees) {
            value position = rd_member(positions, records[i]->callees.items[k]);
            if (position.kind == V_ABSENT)
                continue;
            TIRX_ARENA_PUSH(&r->arena, records[i]->called, records[position.integer]);
            TIRX_ARENA_PUSH(&r->arena, records[position.integer]->callers, records[i]);
        }
}

/* A function cannot be checked without its callees. */
static void spread_failures(record **records, size_t count)
{
    worklist broken = {0};
    for (size_t i = 0; i < count; i++)
        if (!records[i]->entry.function)
            TIRX_PUSH(broken, records[i]);
    TIRX_EACH (i, broken) {
        const record *callee = broken.items[i];
        TIRX_EACH (k, callee->callers) {
            record *caller = callee->callers.items[k];
            if (!caller->entry.function)
                continue;
            rd_set_failure(caller, callee->entry.status, callee->entry.error_span, callee->entry.message);
            TIRX_PUSH(broken, caller);
        }
    }
    free((void *)broken.items);
}

static const tirx_node *join(reader *r, record **records, size_t count, tirx_nodes attrs)
{
    tirx_pool functions = {0};
    for (size_t i = 0; i < count; i++)
        if (records[i]->entry.function)
            TIRX_ARENA_PUSH(&r->arena, functions, records[i]->entry.function);
    return TIRX_MAKE(rd_builder(r), MODULE, module, .functions = nodes_of(functions), .attrs = attrs);
}

/* Each function is checked against a module of its callees alone, in which they are quick to find. */
static void check_functions(reader *r, record **records, size_t count)
{
    tirx_pool *callees = TIRX_ARENA_NEW(&r->arena, tirx_pool, count + 1);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; records[i]->entry.function && k < records[i]->called.count; k++)
            TIRX_ARENA_PUSH(&r->arena, callees[i], records[i]->called.items[k]->entry.function);
    for (size_t i = 0; i < count; i++) {
        const tirx_node *module = TIRX_NEW(MODULE, module, .functions = nodes_of(callees[i]));
        if (records[i]->entry.function && tirx_check_function(&r->ctx, records[i]->entry.function, module) != TIRX_OK)
            rd_record_failure(r, records[i]);
        tirx_release(module);
    }
}

static void mark_helpers(reader *r, record **records, size_t count)
{
    tirx_script_entry *entries = TIRX_ARENA_NEW(&r->arena, tirx_script_entry, count + 1);
    tirx_pool unread_calls = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = records[i]->entry;
        entries[i].is_helper = true;
        TIRX_EACH (k, records[i]->called)
            if (!entries[i].function && records[i]->called.items[k]->entry.function)
                TIRX_ARENA_PUSH(&r->arena, unread_calls, records[i]->called.items[k]->entry.function);
    }
    tirx_confirm_helpers(entries, count, nodes_of(unread_calls));
    for (size_t i = 0; i < count; i++)
        records[i]->entry.is_helper = entries[i].is_helper;
}

typedef struct {
    reader *r;
    record *record;
} caller;

static bool note_callee(const tirx_node *node, void *data)
{
    caller *from = data;
    if (tirx_as_global_var(node))
        TIRX_ARENA_PUSH(&from->r->arena, from->record->callees, tirx_as_global_var(node)->name);
    return true;
}

/* Puts the kernels that were split off back into their hosts, and gives the number of functions that are left. */
static size_t restore_launches(reader *r, record **records, size_t count)
{
    const tirx_node **kernels = TIRX_ARENA_NEW(&r->arena, const tirx_node *, count + 1);
    bool *is_used = TIRX_ARENA_NEW(&r->arena, bool, count + 1), has_kernels = false;
    for (size_t i = 0; i < count; i++) {
        const tirx_function *function = tirx_as_function(records[i]->entry.function);
        kernels[i] = function && rd_is_split_kernel(function->attrs) ? &function->base : NULL;
        has_kernels |= kernels[i] != NULL;
    }
    for (size_t i = 0; has_kernels && i < count; i++) {
        record *host = records[i];
        if (!host->entry.function)
            continue;
        const tirx_node *restored =
            rd_restore_launches(rd_builder(r), host->entry.function, (tirx_nodes){kernels, count}, is_used);
        if (!restored) {
            rd_record_failure(r, host);
        } else if (restored != host->entry.function) {
            host->entry.function = restored;
            tirx_walk(restored, note_callee, &(caller){r, host});
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        records[i]->is_merged = is_used[i];
        if (!is_used[i])
            records[kept++] = records[i];
    }
    return kept;
}

const tirx_node *rd_link_module(reader *r, record **records, size_t count, tirx_nodes attrs)
{
    count = restore_launches(r, records, count);
    resolve_calls(r, records, count);
    spread_failures(records, count);
    if (!r->is_verbatim)
        check_functions(r, records, count);
    spread_failures(records, count);
    const tirx_node *module = join(r, records, count, attrs);
    for (size_t i = 0; i < count; i++) {
        records[i]->entry.module = module;
        if (!module)
            records[i]->entry.function = NULL;
    }
    mark_helpers(r, records, count);
    return module;
}
