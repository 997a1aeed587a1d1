/* A file of preconditions for kernels whose source cannot be edited: a version, then sections named after kernels. */
#include "importer.h"
#include "tirx/private/file.h"

#include <errno.h>
#include <stdlib.h>

#define VERSION_LINE "version 1"

static const char *after(const char *text, const char *words)
{
    if (strncmp(text, words, strlen(words)) != 0)
        return text;
    return text + strlen(words) + strspn(text + strlen(words), " \t");
}

/* A line may be pasted as a proof lists it, or as a script holds it. */
static const char *condition_in(const char *line)
{
    const char *text = line + strspn(line, " \t");
    if (text[0] == '[' && text[1 + strspn(text + 1, "0123456789")] == ']' && strstr(text, "precondition:"))
        text = after(text + strcspn(text, "]"), "]");
    return after(after(text, "needs the precondition:"), "# tirx: assume ");
}

static char *next_line(char **rest)
{
    char *line = strsep(rest, "\n");
    for (size_t length = strlen(line); length && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    return line;
}

static void read_lines(import_job *job, const char *path, char *rest)
{
    const char *section = NULL;
    bool has_version = false;
    for (int number = 1; rest && job->ctx->status == TIRX_OK; number++) {
        const char *line = next_line(&rest), *text = condition_in(line);
        size_t length = strlen(text);
        tirx_span span = {path, number, 1 + (int)(text - line), number, 1 + (int)strlen(line)};
        if (!length || text[0] == '#')
            continue;
        if (!has_version && !is_same(text, VERSION_LINE))
            tirx_fail(job->ctx, TIRX_ERR_USAGE, span, "a preconditions file starts with `" VERSION_LINE "`%s",
                      after(text, "version") == text ? "" : ", the only version that is known");
        else if (!has_version)
            has_version = true;
        else if (text[0] == '[' && text[length - 1] == ']')
            section = tirx_arena_strndup(&job->arena, text + 1, length - 2);
        else if (!section)
            tirx_fail(job->ctx, TIRX_ERR_USAGE, span, "this precondition belongs to no kernel; put `[name]` above it");
        else if (tirx_py_parse_expr(job->ctx, &job->arena, span, text))
            TIRX_ARENA_PUSH(&job->arena, job->filed, (filed_condition){section, {text, span}});
    }
}

bool im_read_preconditions_file(import_job *job, const char *path)
{
    tirx_text bytes = {0};
    char *text = NULL;
    if (tirx_read_small_file(path, TIRX_PY_MAX_BYTES, &bytes))
        text = tirx_py_decode(job->ctx, path, tirx_text_string(&bytes), bytes.length);
    else
        tirx_fail(job->ctx, TIRX_ERR_IO, (tirx_span){.file = path}, "cannot read the preconditions file: %s",
                  strerror(errno));
    if (text)
        read_lines(job, path, tirx_arena_strndup(&job->arena, text, strlen(text)));
    free(text);
    free(bytes.data);
    return job->ctx->status == TIRX_OK;
}
