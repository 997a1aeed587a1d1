#include "subject.h"

#include "tirx/print.h"

#include <stdlib.h>
#include <string.h>

bool subject_read(tirx_ctx *ctx, named_script source, const char *const *assumptions, size_t count, subject *read)
{
    *read = (subject){0};
    bool *used = tirx_alloc(count + 1, sizeof *used);
    tirx_script_read(ctx, "kernel.py", source.text, strlen(source.text),
                     &(tirx_script_options){assumptions, count, used}, &read->owner);
    TIRX_EACH (i, read->owner.entries) {
        const tirx_script_entry *entry = &read->owner.entries.items[i];
        if (strcmp(entry->name, source.name) != 0)
            continue;
        read->function = entry->function;
        read->module = entry->module;
        if (!entry->function)
            tirx_fail(ctx, entry->status, entry->error_span, "%s", entry->message);
    }
    if (!read->function)
        tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "no kernel is called `%s`", source.name);
    for (size_t i = 0; i < count; i++)
        if (!used[i])
            tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "`%s` is not about this kernel", assumptions[i]);
    free(used);
    return !ctx->status;
}

void subject_free(subject *read)
{
    tirx_script_free(&read->owner);
}

uint64_t subject_hash(const subject *read)
{
    return tirx_structural_hash(read->function, true) +
           (read->module ? 3 * tirx_structural_hash(read->module, true) : 0);
}

const tirx_node *module_around(tirx_builder *builder, const tirx_node *function, const tirx_node *module)
{
    return module ? module : tirx_make_module(builder, TIRX_LIST(function));
}

named_script print_script(tirx_arena *arena, const tirx_node *module, const tirx_node *function)
{
    tirx_nodes functions = tirx_as_module(module)->functions;
    bool is_alone = functions.count == 1;
    tirx_print_item item = {is_alone ? "kernel" : "Module", is_alone ? functions.items[0] : module};
    tirx_ctx ctx = {0};
    tirx_text text = {0};
    tirx_print_items(&ctx, &item, 1, &(tirx_print_options){.standalone = true}, &text);
    tirx_ctx_clear(&ctx);
    return (named_script){tirx_text_finish(&text, arena),
                          is_alone ? "kernel"
                                   : tirx_arena_printf(arena, "Module.%s", tirx_as_function(function)->name)};
}
