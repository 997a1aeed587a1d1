/* What the fuzz targets share. Each defines the entry point, which libFuzzer or replay.c calls. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "tirx/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Prints the reason and aborts, which makes libFuzzer keep the input. */
_Noreturn void fuzz_fail(const char *format, ...) TIRX_PRINTF(1, 2);
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail("%s:%d: %s", __FILE__, __LINE__, #condition))

typedef struct {
    const char *data;
    size_t size;
} fuzz_bytes;

/* A target that reads several files takes them from one input, in which a line of `#----` parts them. Removes the
 * first part from `rest`, and returns it. */
fuzz_bytes fuzz_take_part(fuzz_bytes *rest);

/* An absolute path for `name` in a private folder, which becomes the working one and is removed at exit. */
const char *fuzz_path(const char *name);
/* Gives that file these contents, or removes it if there are none. */
void fuzz_put_file(const char *name, fuzz_bytes contents);

/* A refusal has a status, a message and a file. */
void fuzz_check_error(const tirx_ctx *ctx);

/* round_trips.c: each function is well-formed, and survives the JSON form and the printer. Any other entry says why it
 * has no function. */
void fuzz_check_script(const tirx_script *script);
void fuzz_check_node(const tirx_node *node, bool is_well_formed);

#endif
