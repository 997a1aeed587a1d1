/* For the test programs that take the path of a script. */
#ifndef TESTS_READ_SCRIPT_H
#define TESTS_READ_SCRIPT_H

#include "tirx/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NULL if the file is empty or cannot be read. */
static inline TIRX_OWNED char *read_text(tirx_ctx *ctx, const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot read %s", path);
        free(text);
        text = NULL;
    }
    if (file)
        (void)fclose(file);
    return text;
}

static inline void read_script(tirx_ctx *ctx, const char *path, tirx_script *script)
{
    char *text = read_text(ctx, path);
    if (text)
        tirx_script_read(ctx, path, text, strlen(text), NULL, script);
    free(text);
}

#endif
