/* Whatever a reader accepts, the writers must be able to hand back to it. */
#include "fuzz.h"
#include "tirx/build.h"
#include "tirx/equal.h"
#include "tirx/json.h"
#include "tirx/print.h"

#include <stdlib.h>
#include <string.h>

/* Consumes `read`. */
static void require_same(const tirx_node *node, const tirx_node *read, const tirx_ctx *ctx, const char *text)
{
    tirx_difference difference;
    if (!read && ctx->status != TIRX_ERR_LIMIT)
        fuzz_fail("%s\nthis does not read back: %d:%d: %s", text, ctx->span.line, ctx->span.column, ctx->message);
    if (read && tirx_first_difference(node, read, true, &difference))
        fuzz_fail("%s\nthis reads back with another %s", text, difference.path);
    tirx_release(read);
}

static void check_json(const tirx_node *node)
{
    tirx_ctx ctx = {0};
    char *text = tirx_json_save(&ctx, node);
    FUZZ_REQUIRE(text);
    require_same(node, tirx_json_load(&ctx, "saved.json", text, strlen(text)), &ctx, text);
    free(text);
    tirx_ctx_clear(&ctx);
}

/* Python's scopes cannot say everything about a variable that is used outside its own. */
static void check_printer(const tirx_node *node, bool is_well_formed)
{
    tirx_ctx ctx = {0};
    tirx_text text = {0};
    FUZZ_REQUIRE(tirx_print_script(&ctx, node, &(tirx_print_options){.standalone = true}, &text) == TIRX_OK);
    const tirx_node *read = tirx_script_read_node(&ctx, "printed.py", text.data, text.length);
    if (is_well_formed)
        require_same(node, read, &ctx, text.data);
    else
        tirx_release(read);
    free(text.data);
    tirx_ctx_clear(&ctx);
}

void fuzz_check_node(const tirx_node *node, bool is_well_formed)
{
    check_json(node);
    check_printer(node, is_well_formed);
}

void fuzz_check_script(const tirx_script *script)
{
    const tirx_node *checked = NULL;
    TIRX_EACH (i, script->entries) {
        const tirx_script_entry *entry = &script->entries.items[i];
        FUZZ_REQUIRE(entry->name && !entry->function == (entry->status != TIRX_OK));
        if (!entry->function) {
            tirx_span span = entry->error_span.file ? entry->error_span : entry->span;
            fuzz_check_error(&(tirx_ctx){.status = entry->status, .message = entry->message, .span = span});
            continue;
        }
        tirx_ctx ctx = {0};
        if (tirx_check_function(&ctx, entry->function, entry->module) != TIRX_OK)
            fuzz_fail("`%s` is ill-formed: %s", entry->name, ctx.message);
        const tirx_node *whole = entry->module ? entry->module : entry->function;
        if (whole != checked)
            fuzz_check_node(whole, true);
        checked = whole;
    }
}
