/* What a script imports from the files around it, by a glance at its bytes, which is many times faster than parsing.
 * A glance may see too much, such as the word `import` in a string, and that only costs time or a fix. */
#include "engine.h"
#include "tirx/private/file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FILES = 256, MAX_NAMES = 1 << 16, MAX_STATEMENT = 4096 };

/* Gets `module` or `module.name`, with any leading dots. Returns true to stop. */
typedef bool import_visitor(const char *module, const char *name, void *data);

/* `names` is what follows `import`, and is changed. */
static bool visit_names(const char *module, char *names, import_visitor *visit, void *data)
{
    char *rest;
    bool is_alias = false;
    if (module[0] && visit(module, "", data))
        return true;
    for (char *name = strtok_r(names, " \t\r\n\\,()", &rest); name; name = strtok_r(NULL, " \t\r\n\\,()", &rest)) {
        if (!is_alias && strcmp(name, "as") != 0 && visit(module, name, data))
            return true;
        is_alias = strcmp(name, "as") == 0;
    }
    return false;
}

static bool each_import(const char *bytes, size_t size, import_visitor *visit, void *data)
{
    static const char word[] = "import";
    const char *end = bytes + size;
    for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), word, strlen(word)));) {
        const char *line = at;
        while (line > bytes && at - line < MAX_STATEMENT / 4 && !strchr("\n\r;:", line[-1]))
            line--;
        char before[MAX_STATEMENT], names[MAX_STATEMENT], module[MAX_STATEMENT];
        module[0] = '\0';
        snprintf(before, sizeof before, "%.*s", (int)(at - line), line);
        at += strlen(word);
        const char *start = before + strspn(before, " \t\xEF\xBB\xBF");
        if (at == end || !strchr(" \t(", *at) || (*start && sscanf(start, "from %1024s", module) != 1))
            continue;
        size_t length = 0;
        for (bool is_open = false; at + length < end && length + 1 < sizeof names; length++) {
            char next = names[length] = at[length];
            is_open |= next == '(' || next == '\\';
            if (next == ')' || (!is_open && strchr("\n\r;#", next)))
                break;
        }
        names[length] = '\0';
        if (visit_names(module, names, visit, data))
            return true;
    }
    return false;
}

static const char *folder_of(tirx_arena *arena, const char *path)
{
    return tirx_arena_strndup(arena, path, strrchr(path, '/') ? (size_t)(strrchr(path, '/') + 1 - path) : 0);
}

typedef struct {
    tirx_arena arena;
    const char *root, *folder; /* Where absolute and relative imports start. */
    TIRX_VEC(const char *) seen;
    size_t names;
} search;

/* Script code needs the library, whichever file imports it, unless it was printed with no import at all. */
static bool mentions_library(const char *bytes, size_t size)
{
    return memmem(bytes, size, "tvm_tirx", strlen("tvm_tirx")) ||
           memmem(bytes, size, "@T.function", strlen("@T.function"));
}

static bool follow_import(const char *module, const char *name, void *data);

static bool leads_to_library(search *s, const char *path, const char *bytes, size_t size)
{
    const char *folder = s->folder;
    s->folder = folder_of(&s->arena, path);
    bool found = mentions_library(bytes, size) || each_import(bytes, size, follow_import, s);
    s->folder = folder;
    return found;
}

static bool follow_file(search *s, const char *stem, const char *ending)
{
    const char *path = tirx_arena_printf(&s->arena, "%s%s", stem, ending);
    TIRX_EACH (i, s->seen)
        if (strcmp(s->seen.items[i], path) == 0)
            return false;
    TIRX_ARENA_PUSH(&s->arena, s->seen, path);
    tirx_text bytes = {0};
    bool found = s->seen.count > MAX_FILES || (tirx_read_small_file(path, TIRX_PY_MAX_BYTES, &bytes) &&
                                               leads_to_library(s, path, tirx_text_string(&bytes), bytes.length));
    free(bytes.data);
    return found;
}

static bool follow_import(const char *module, const char *name, void *data)
{
    search *s = data;
    size_t level = strspn(module, ".");
    const char *stem = level ? s->folder : s->root;
    for (size_t i = 1; i < level; i++)
        stem = tirx_arena_printf(&s->arena, "%s../", stem);
    char *dotted = tirx_arena_printf(&s->arena, "%s.%s", module, name), *rest;
    for (const char *part = strtok_r(dotted, ".", &rest); part; part = strtok_r(NULL, ".", &rest)) {
        stem = tirx_arena_printf(&s->arena, "%s%s", stem, part);
        if (++s->names > MAX_NAMES || follow_file(s, stem, ".py"))
            return true;
        stem = tirx_arena_printf(&s->arena, "%s/", stem);
        if (access(stem, F_OK) != 0)
            return false;
        if (follow_file(s, stem, "__init__.py"))
            return true;
    }
    return false;
}

bool lint_may_hold_kernel(const char *path, const char *bytes, size_t size)
{
    search s = {0};
    s.root = folder_of(&s.arena, path);
    bool found = leads_to_library(&s, path, bytes, size);
    tirx_arena_free(&s.arena);
    return found;
}

static bool names_module(const char *module, const char *name, void *wanted)
{
    const char *dotted = name[0] ? name : module;
    return strcmp(strrchr(dotted, '.') ? strrchr(dotted, '.') + 1 : dotted, wanted) == 0;
}

bool lint_may_be_imported(const char *path)
{
    tirx_arena arena = {0};
    const char *folder = folder_of(&arena, path), *name = path + strlen(folder);
    char *module = tirx_arena_strndup(&arena, name, strcspn(name, "."));
    /* Files anywhere import a package. */
    bool found = strcmp(module, "__init__") == 0;
    DIR *listing = opendir(folder[0] ? folder : ".");
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (!suffix || strcmp(suffix, ".py") != 0 || strcmp(entry->d_name, name) == 0)
            continue;
        tirx_text bytes = {0};
        const char *other = tirx_arena_printf(&arena, "%s%s", folder, entry->d_name);
        found = tirx_read_small_file(other, TIRX_PY_MAX_BYTES, &bytes) &&
                each_import(tirx_text_string(&bytes), bytes.length, names_module, module);
        free(bytes.data);
    }
    if (listing)
        closedir(listing);
    tirx_arena_free(&arena);
    return found;
}
