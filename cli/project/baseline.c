/* The file is JSON with a line for each entry, sorted, so that its diffs can be reviewed and merged. */
#include "baseline.h"

#include "../escape.h"
#include "../io.h"
#include "paths.h"
#include "tirx/private/file.h"
#include "tirx/private/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <json.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT "tirx-baseline"

enum { MAX_BYTES = 64 << 20 };

static int by_kernel(const void *first, const void *second)
{
    const cli_known *a = first, *b = second;
    int order = strcmp(a->file, b->file);
    order = order ? order : strcmp(a->kernel, b->kernel);
    return order ? order : strcmp(a->command, b->command);
}

int cli_compare_known(const cli_known *a, const cli_known *b)
{
    int order = by_kernel(a, b);
    order = order ? order : strcmp(a->rule, b->rule);
    order = order ? order : strcmp(a->code, b->code);
    return order ? order : strcmp(a->severity, b->severity);
}

static int by_all(const void *a, const void *b)
{
    return cli_compare_known(a, b);
}

void cli_sort_known(cli_known_list *list)
{
    if (!list->count)
        return;
    qsort(list->items, list->count, sizeof(cli_known), by_all);
    size_t last = 0;
    TIRX_EACH (i, *list) {
        bool is_new = cli_compare_known(&list->items[last], &list->items[i]) != 0;
        if (is_new || list->items[i].count > list->items[last].count)
            list->items[last += is_new] = list->items[i];
    }
    list->count = last + 1;
}

size_t cli_count_known(const cli_known_list *list, const cli_known *wanted)
{
    const cli_known *found = list->count ? bsearch(wanted, list->items, list->count, sizeof *wanted, by_all) : NULL;
    return found ? found->count : 0;
}

bool cli_baseline_has_kernel(const cli_baseline *b, const char *file, const char *kernel, const char *command)
{
    cli_known wanted = {.file = file, .kernel = kernel, .command = command};
    return b->entries.count && bsearch(&wanted, b->entries.items, b->entries.count, sizeof wanted, by_kernel);
}

/* A path may hold bytes that JSON cannot, so those and `%` are written as `%XX`. */
static void append_path(tirx_text *out, const char *path)
{
    while (*path) {
        cli_glyph glyph = cli_glyph_at(path);
        bool is_plain = *path != '%' && strlen(glyph.text) == glyph.size && memcmp(glyph.text, path, glyph.size) == 0;
        for (size_t i = 0; i < glyph.size; i++, path++)
            tirx_text_printf(out, is_plain ? "%c" : "%%%02X", (unsigned char)*path);
    }
}

static const char *read_path(cli_baseline *b, const char *folder, const char *text, tirx_span at)
{
    tirx_text path = {0};
    tirx_text_printf(&path, "%s/", folder);
    for (; *text; text++) {
        bool is_escape = *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        char c = (char)(is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text);
        tirx_text_append(&path, &c, 1);
        text += is_escape ? 2 : 0;
    }
    if (path.length - strlen(folder) > PATH_MAX)
        tirx_fail(&b->error, TIRX_ERR_LIMIT, at, "this path of the baseline is too long");
    else if (strlen(path.data) < path.length)
        tirx_fail(&b->error, TIRX_ERR_USAGE, at, "this path of the baseline holds a NUL");
    char *absolute = cli_absolute_path(b->error.status ? folder : path.data);
    const char *kept = tirx_arena_printf(&b->arena, "%s", absolute);
    free(absolute);
    free(path.data);
    return kept;
}

static json_object *member(json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_is_type(object, json_type_object) ? json_object_object_get(object, key) : NULL;
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_of(cli_baseline *b, json_object *item, const char *key, tirx_span at)
{
    json_object *value = member(item, key, json_type_string);
    if (!value)
        tirx_fail(&b->error, TIRX_ERR_USAGE, at, "each finding of the baseline needs a string for `%s`", key);
    else if (strlen(json_object_get_string(value)) < (size_t)json_object_get_string_len(value))
        tirx_fail(&b->error, TIRX_ERR_USAGE, at, "this `%s` of the baseline holds a NUL", key);
    return b->error.status ? "" : tirx_arena_printf(&b->arena, "%s", json_object_get_string(value));
}

static void read_entry(cli_baseline *b, const char *folder, json_object *item, tirx_span at)
{
    cli_known entry = {.file = read_path(b, folder, text_of(b, item, "file", at), at), .span = at};
    entry.kernel = text_of(b, item, "kernel", at);
    entry.command = text_of(b, item, "command", at);
    entry.rule = text_of(b, item, "rule", at);
    entry.code = text_of(b, item, "code", at);
    entry.severity = text_of(b, item, "severity", at);
    entry.is_imported = json_object_get_boolean(member(item, "imported", json_type_boolean));
    int count = json_object_get_int(member(item, "count", json_type_int));
    if (count < 1)
        tirx_fail(&b->error, TIRX_ERR_USAGE, at, "each finding of the baseline needs a positive `count`");
    entry.count = (size_t)count;
    TIRX_ARENA_PUSH(&b->arena, b->entries, entry);
}

/* json-c keeps no places. An entry is on the line of its key "file", which no string can hold unescaped. */
static void read_entries(cli_baseline *b, json_object *findings, const char *text)
{
    static const char key[] = "\"file\":";
    char *folder = cli_folder_of(b->path);
    tirx_span at = {b->name, 1, 1, 1, 1};
    for (size_t i = 0; !b->error.status && i < json_object_array_length(findings); i++) {
        for (text += *text != '\0'; *text && strncmp(text, key, strlen(key)) != 0; text++)
            at.end_line = at.line += *text == '\n';
        read_entry(b, folder, json_object_array_get_idx(findings, i), at);
    }
    free(folder);
    cli_sort_known(&b->entries);
}

static void read_document(cli_baseline *b, json_object *root, const char *text)
{
    tirx_span file = {.file = b->name};
    json_object *format = member(root, "format", json_type_string), *version = member(root, "version", json_type_int);
    json_object *findings = member(root, "findings", json_type_array);
    int64_t number = json_object_get_int64(version);
    if (!format || strcmp(json_object_get_string(format), FORMAT) != 0 || !version)
        tirx_fail(&b->error, TIRX_ERR_USAGE, file,
                  "this is no baseline: it lacks `\"format\": \"" FORMAT "\"` or a version");
    else if (number != CLI_BASELINE_VERSION)
        tirx_fail(&b->error, TIRX_ERR_USAGE, file,
                  "this baseline has version %" PRId64 ", and tirx " TIRX_VERSION " reads version %d%s", number,
                  CLI_BASELINE_VERSION, number > CLI_BASELINE_VERSION ? ": upgrade tirx" : "");
    else if (!findings)
        tirx_fail(&b->error, TIRX_ERR_USAGE, file, "the baseline needs a list of `findings`");
    else
        read_entries(b, findings, text);
}

static void parse(cli_baseline *b, const tirx_text *bytes)
{
    json_tokener *tokener = json_tokener_new();
    size_t mark = strncmp(bytes->data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const char *text = bytes->data + mark;
    /* json-c takes any bytes, which a rewrite would then alter or lose. */
    size_t sound = tirx_utf8_length(text);
    json_object *root = json_tokener_parse_ex(tokener, text, (int)sound + !text[sound]);
    size_t end = json_tokener_get_parse_end(tokener);
    if (root && end >= sound && mark + sound == bytes->length) {
        read_document(b, root, text);
    } else {
        tirx_span at = {b->name, 1, 1, 1, 1};
        for (size_t i = 0; i < end && text[i]; i++)
            at.end_line = at.line += text[i] == '\n';
        tirx_fail(&b->error, TIRX_ERR_SYNTAX, at, "the baseline is not valid JSON in UTF-8%s",
                  strstr(text, "\n<<<<<<<") ? ": it has a merge conflict" : "");
    }
    json_object_put(root);
    json_tokener_free(tokener);
}

static void load(cli_baseline *b, bool may_be_new)
{
    tirx_text bytes = {0};
    tirx_span file = {.file = b->name};
    int error = tirx_read_regular_file(b->path, MAX_BYTES, &bytes) ? 0 : errno;
    b->entries.count = 0;
    if (error && !(error == ENOENT && may_be_new))
        tirx_fail(&b->error, TIRX_ERR_IO, file, "cannot read the baseline: %s%s",
                  error == EINVAL ? "it is no regular file" : strerror(error),
                  error == ENOENT ? "; `--write-baseline FILE` makes one" : "");
    else if (bytes.length > MAX_BYTES)
        tirx_fail(&b->error, TIRX_ERR_LIMIT, file, "the baseline is larger than the limit of %d MiB", MAX_BYTES >> 20);
    else if (bytes.length)
        parse(b, &bytes);
    free(bytes.data);
}

cli_baseline *cli_baseline_read(const char *path, bool may_be_new)
{
    cli_baseline *b = tirx_alloc(1, sizeof *b);
    char *name = cli_shown_path(path);
    b->path = tirx_arena_printf(&b->arena, "%s", path);
    b->name = tirx_arena_printf(&b->arena, "%s", name);
    free(name);
    load(b, may_be_new);
    return b;
}

void cli_baseline_free(cli_baseline *baseline)
{
    tirx_ctx_clear(&baseline->error);
    tirx_arena_free(&baseline->arena);
    free(baseline);
}

static void append_member(tirx_text *out, const char *key, const char *value)
{
    json_object *string = json_object_new_string(value);
    tirx_text_printf(out, "\"%s\": ", key);
    cli_append_json(out, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    tirx_text_printf(out, ", ");
    json_object_put(string);
}

static void append_entry(tirx_text *out, const cli_known *entry)
{
    tirx_text file = {0};
    append_path(&file, entry->file);
    tirx_text_printf(out, "\n  {");
    append_member(out, "file", tirx_text_string(&file));
    append_member(out, "kernel", entry->kernel);
    append_member(out, "command", entry->command);
    append_member(out, "rule", entry->rule);
    append_member(out, "code", entry->code);
    append_member(out, "severity", entry->severity);
    tirx_text_printf(out, "%s\"count\": %zu}", entry->is_imported ? "\"imported\": true, " : "", entry->count);
    free(file.data);
}

/* It is sorted by relative paths, whose order does not depend on where the project is. */
static int64_t save(cli_baseline *b, const char *folder, cli_known_list all)
{
    TIRX_EACH (i, all) {
        char *relative = cli_relative_path(folder, all.items[i].file);
        all.items[i].file = tirx_arena_printf(&b->arena, "%s", relative);
        free(relative);
    }
    cli_sort_known(&all);
    tirx_text out = {0};
    int64_t total = 0;
    tirx_text_printf(&out, "{\"format\": \"" FORMAT "\", \"version\": %d, \"findings\": [", CLI_BASELINE_VERSION);
    TIRX_EACH (i, all) {
        tirx_text_printf(&out, "%s", i ? "," : "");
        append_entry(&out, &all.items[i]);
        total += (int64_t)all.items[i].count;
    }
    tirx_text_printf(&out, "\n]}\n");
    if (!cli_replace_file(b->path, &out))
        tirx_fail(&b->error, TIRX_ERR_IO, (tirx_span){.file = b->name}, "cannot write the baseline: %s",
                  strerror(errno));
    free(out.data);
    return b->error.status ? -1 : total;
}

/* The lock is on the folder, because the file is replaced. */
int64_t cli_baseline_write(cli_baseline *b, bool (*is_covered)(const cli_known *entry, void *data), void *data)
{
    char *folder = cli_folder_of(b->path);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    load(b, true);
    cli_known_list all = {0};
    TIRX_EACH (i, b->entries)
        if (!is_covered(&b->entries.items[i], data))
            TIRX_ARENA_PUSH(&b->arena, all, b->entries.items[i]);
    TIRX_EACH (i, b->found)
        TIRX_ARENA_PUSH(&b->arena, all, b->found.items[i]);
    int64_t total = b->error.status ? -1 : save(b, folder, all);
    if (lock >= 0)
        close(lock);
    free(folder);
    return total;
}
