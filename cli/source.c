/* Loads inputs and finds their lines. */
#include "source.h"

#include "io.h"
#include "tirx/json.h"
#include "tirx/python.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

void cli_source_attach(cli_source *source, const tirx_script *script)
{
    TIRX_EACH (i, script->entries) {
        const tirx_script_entry *entry = &script->entries.items[i];
        if (!entry->printed)
            continue;
        cli_source *added = tirx_alloc(1, sizeof *added);
        *added = (cli_source){.name = tirx_strdup(entry->printed_name),
                              .decoded = tirx_strdup(entry->printed),
                              .references = 1,
                              .attached = source->attached};
        source->attached = added;
    }
}

/* The JSON form may name any file, so only scripts are quoted for it. */
static bool may_quote(const cli_source *known, const char *file)
{
    if (!known || !known->is_json)
        return true;
    char *target = realpath(file, NULL);
    bool is_script = target && cli_has_suffix(target, ".py");
    free(target);
    return is_script;
}

static cli_source *find_in(cli_source *known, const char *file)
{
    /* In the JSON form, `<stdin>` may as well be the script that it was made from. */
    if (known && strcmp(known->name, file) == 0 && !(known->is_json && strcmp(known->path, "-") == 0))
        return known;
    for (cli_source *text = known ? known->attached : NULL; text; text = text->attached)
        if (strcmp(text->name, file) == 0)
            return text;
    return NULL;
}

/* A location may name something that is no file, such as an option. */
cli_source *cli_find_source(cli_source *source, cli_source *other, const char *file)
{
    cli_source *known[] = {source, other};
    for (size_t i = 0; file && i < TIRX_COUNT(known); i++)
        if (find_in(known[i], file))
            return cli_source_retain(find_in(known[i], file));
    struct stat status;
    if (!file || strcmp(file, "-") == 0 || stat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        !may_quote(known[0], file) || !may_quote(known[1], file))
        return NULL;
    tirx_ctx ignored = {0};
    cli_source *loaded = cli_source_load(&ignored, file);
    tirx_ctx_clear(&ignored);
    return loaded;
}

bool cli_is_same_file(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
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
