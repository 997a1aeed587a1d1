/* The loaders of serialized IR: ours, and the importer of upstream's. The parts of an input are the document, the
 * `source.py` that its locations may name, and a preconditions file. */
#include "fuzz.h"
#include "tirx/import.h"
#include "tirx/json.h"

#include <string.h>

static bool mentions(fuzz_bytes text, const char *word)
{
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

static void load_node(fuzz_bytes text)
{
    tirx_ctx ctx = {0};
    const tirx_node *node = tirx_json_load(&ctx, "ir.json", text.data, text.size);
    if (node)
        fuzz_check_node(node, false);
    else
        fuzz_check_error(&ctx);
    tirx_release(node);
    tirx_ctx_clear(&ctx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_bytes rest = {(const char *)data, size}, text = fuzz_take_part(&rest);
    fuzz_put_file("source.py", fuzz_take_part(&rest));
    fuzz_put_file("source.assume", rest);
    tirx_import_options options = {.preconditions = rest.size ? "source.assume" : NULL};
    tirx_ctx ctx = {0};
    tirx_script script;
    bool is_upstream = mentions(text, "root_index") || mentions(text, "tirx_bridge");
    tirx_status status = is_upstream ? tirx_import_read(&ctx, "ir.json", text.data, text.size, &options, &script)
                                     : tirx_json_read(&ctx, "ir.json", text.data, text.size, NULL, &script);
    if (status == TIRX_OK)
        fuzz_check_script(&script);
    else
        fuzz_check_error(&ctx);
    if (status != TIRX_OK && mentions(text, "\"root\""))
        load_node(text);
    tirx_script_free(&script);
    tirx_ctx_clear(&ctx);
    return 0;
}
