/* Loads inputs and finds their lines. */
#include "source.h"

#include "io.h"
#include "tirx/json.h"
#include "tirx/python.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_has_suffix(const char *path, const char *suffix)
{
    const char *last = strrchr(path, '.');
    return last && strcmp(last, suffix) == 0;
}

/* By its name, or else by how it starts, since no useful script opens with a dict. */
static bool is_json(const cli_source *source)
{
    const char *text = tirx_text_string(&source->bytes);
    return cli_has_suffix(source->path, ".json") ||
           (!cli_has_suffix(source->path, ".py") && text[strspn(text, " \t\r\n")] == '{');
}

cli_source *cli_source_load(tirx_ctx *ctx, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    cli_source *source = tirx_alloc(1, sizeof *source);
    *source =
        (cli_source){.path = tirx_strdup(path), .name = tirx_strdup(is_stdin ? "<stdin>" : path), .references = 1};
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : 1;
    while (size > 0 && source->bytes.length <= TIRX_PY_MAX_BYTES)
        size = cli_read_some(fd, &source->bytes);
    source->is_json = is_json(source);
    while (size > 0 && source->is_json && source->bytes.length <= TIRX_JSON_MAX_BYTES)
        size = cli_read_some(fd, &source->bytes);
    if (size < 0) {
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){.file = source->name}, "cannot read the file: %s", strerror(errno));
        cli_source_release(source);
        source = NULL;
    }
    if (fd >= 0 && !is_stdin)
        close(fd);
    return source;
}

cli_source *cli_source_retain(cli_source *source)
{
    if (source)
        source->references++;
    return source;
}

void cli_source_release(cli_source *source)
{
    while (source && !--source->references) {
        cli_source *next = source->attached;
        free(source->path);
        free(source->name);
        free(source->bytes.data);
        free(source->decoded);
        free((void *)source->lines.items);
        free(source);
        source = next;
    }
}

void cli_source_attach(cli_source *source, const char *name, const char *text)
{
    cli_source *added = tirx_alloc(1, sizeof *added);
    *added = (cli_source){
        .name = tirx_strdup(name), .decoded = tirx_strdup(text), .references = 1, .attached = source->attached};
    source->attached = added;
}

const char *cli_source_line(cli_source *source, int line)
{
    if (!source->decoded) {
        tirx_ctx ctx = {0};
        source->decoded = tirx_py_decode(&ctx, source->name, tirx_text_string(&source->bytes), source->bytes.length);
        tirx_ctx_clear(&ctx);
    }
    if (source->decoded && !source->lines.count) {
        TIRX_PUSH(source->lines, source->decoded);
        for (const char *end = source->decoded; (end = strchr(end, '\n')); end++)
            TIRX_PUSH(source->lines, end + 1);
    }
    return line > 0 && (size_t)line <= source->lines.count ? source->lines.items[line - 1] : NULL;
}
