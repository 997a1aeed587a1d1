/* Passes and printers work on modules and functions, and files hold entries. This goes between the two. */
#include "program.h"

#include "escape.h"
#include "tirx/json.h"
#include "tirx/print.h"
#include "tirx/private/query.h"

#include <stdlib.h>
#include <string.h>

/* NULL for the module of a document that gave it no name. */
static const char *module_name(tirx_arena *arena, const tirx_script_entry *entry)
{
    const char *dot = entry->module ? strrchr(entry->name, '.') : entry->name + strlen(entry->name);
    return dot ? tirx_arena_strndup(arena, entry->name, (size_t)(dot - entry->name)) : NULL;
}

static void add_new_functions(tirx_script *result, const tirx_script_entry *entry, const tirx_node *before,
                              const tirx_node *after)
{
    const char *prefix = module_name(&result->arena, entry);
    TIRX_EACH (i, tirx_as_module(after)->functions) {
        const tirx_function *function = tirx_as_function(tirx_as_module(after)->functions.items[i]);
        if (!function->body || tirx_find_function(before, function->name))
            continue;
        /* Whoever reads the entry finds out if it is no helper. */
        tirx_script_entry added = {
            .span = tirx_span_of(&function->base), .function = &function->base, .module = after, .is_helper = true};
        added.name = prefix ? tirx_arena_printf(&result->arena, "%s.%s", prefix, function->name) : function->name;
        TIRX_ARENA_PUSH(&result->arena, result->entries, added);
    }
}

tirx_status cli_transform(tirx_ctx *ctx, tirx_script *program, const tirx_pass *pass, const tirx_pass_context *context)
{
    tirx_builder builder = {.ctx = ctx};
    tirx_map results = {0};
    const tirx_script given = *program;
    memset(&program->entries, 0, sizeof program->entries);
    for (size_t i = 0; !ctx->status && i < given.entries.count; i++) {
        tirx_script_entry entry = given.entries.items[i];
        if (!entry.function) {
            TIRX_ARENA_PUSH(&program->arena, program->entries, entry);
            continue;
        }
        const tirx_node *before = entry.module ? entry.module : tirx_make_module(&builder, TIRX_LIST(entry.function));
        const tirx_node *after = tirx_map_get(&results, before);
        if (!after) {
            after = tirx_keep(&program->pool, tirx_retain(tirx_run_pass(&builder, pass, before, context)));
            if (!after)
                break;
            tirx_map_put(&results, before, after);
            add_new_functions(program, &entry, before, after);
        }
        entry.function = (const tirx_node *)tirx_find_function(after, tirx_as_function(entry.function)->name);
        entry.module = entry.module || tirx_as_module(after)->functions.count > 1 ? after : NULL;
        if (entry.function)
            TIRX_ARENA_PUSH(&program->arena, program->entries, entry);
    }
    tirx_map_free(&results);
    tirx_builder_free(&builder);
    return ctx->status;
}

static bool names_a_function(const tirx_node *node)
{
    return node->kind == TIRX_GLOBAL_VAR;
}

static void emit_trees(const tirx_print_item *items, size_t count, const tirx_tree_options *options, tirx_text *out)
{
    for (size_t i = 0; i < count; i++) {
        if (count > 1) {
            tirx_text_printf(out, i ? "\n# " : "# ");
            cli_append_visible(out, items[i].name ? items[i].name : "Module");
            tirx_text_printf(out, "\n");
        }
        char *tree = tirx_format_tree(items[i].node, options);
        tirx_text_append(out, tree, strlen(tree));
        tirx_text_printf(out, "\n");
        free(tree);
    }
}

static void emit_json(tirx_ctx *ctx, const tirx_script *program, tirx_text *out)
{
    char *document = tirx_json_write(ctx, program->entries.items, program->entries.count), *rest = document;
    while (rest && *rest) {
        cli_append_json(out, strsep(&rest, "\n"));
        tirx_text_append(out, "\n", 1);
    }
    free(document);
}

tirx_status cli_emit_program(tirx_ctx *ctx, const tirx_script *program, cli_emit form, const tirx_tree_options *tree,
                             bool is_one_function, tirx_text *out)
{
    TIRX_VEC(tirx_print_item) items = {0};
    tirx_arena arena = {0};
    tirx_map seen = {0};
    TIRX_EACH (i, program->entries) {
        const tirx_script_entry *entry = &program->entries.items[i];
        if (!entry->function || (entry->module && tirx_map_get(&seen, entry->module)))
            continue;
        if (!entry->module) {
            TIRX_ARENA_PUSH(&arena, items, (tirx_print_item){entry->name, entry->function});
        } else if (is_one_function && program->entries.count == 1 &&
                   (form == CLI_EMIT_TREE || !tirx_any_node(entry->function, names_a_function))) {
            TIRX_ARENA_PUSH(&arena, items, (tirx_print_item){NULL, entry->function});
        } else {
            const char *name = module_name(&arena, entry);
            TIRX_ARENA_PUSH(&arena, items, (tirx_print_item){name, entry->module});
            tirx_map_put(&seen, entry->module, entry);
        }
    }
    if (form == CLI_EMIT_JSON)
        emit_json(ctx, program, out);
    else if (form == CLI_EMIT_TREE)
        emit_trees(items.items, items.count, tree, out);
    else if (items.count)
        tirx_print_items(ctx, items.items, items.count, &(tirx_print_options){.standalone = true}, out);
    tirx_map_free(&seen);
    tirx_arena_free(&arena);
    return ctx->status;
}
