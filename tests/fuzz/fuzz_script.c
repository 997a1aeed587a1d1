/* The static reader. The parts of an input are a script, the module `sibling` beside it, and an `--assume`. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_bytes rest = {(const char *)data, size}, text = fuzz_take_part(&rest);
    fuzz_put_file("sibling.py", fuzz_take_part(&rest));
    char *assumption = strndup(rest.data, rest.size);
    tirx_script_options options = {.assumptions = (const char *[]){assumption}, .assumption_count = rest.size > 0};
    tirx_ctx ctx = {0};
    tirx_script script;
    if (tirx_script_read(&ctx, fuzz_path("script.py"), text.data, text.size, &options, &script) == TIRX_OK)
        fuzz_check_script(&script);
    else if (ctx.status != TIRX_ERR_USAGE) /* The command line is no place. */
        fuzz_check_error(&ctx);
    tirx_script_free(&script);
    tirx_ctx_clear(&ctx);
    free(assumption);
    return 0;
}
