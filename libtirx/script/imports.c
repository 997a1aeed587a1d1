/* Source files and `import`. A module is built in, a sibling file that is evaluated like the script, or unknown. */
#include "reader.h"
#include "tirx/private/file.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Each part of a dotted name keeps a few texts for as long as the reader lasts. */
enum { BYTES_PER_STEP = 8, STEPS_PER_PART = 8 };

typedef struct {
    reader *r;
    unit *source;
} survey;

static bool note_import(const tirx_py_stmt *stmt, void *data)
{
    survey *s = data;
    for (size_t i = 0;
         (stmt->kind == TIRX_PY_IMPORT || stmt->kind == TIRX_PY_IMPORT_FROM) && i < stmt->import.names.count; i++) {
        const tirx_py_alias *alias = &stmt->import.names.items[i];
        const char *module = stmt->import.module ? stmt->import.module : alias->name;
        const char *name = alias->as_name ? alias->as_name : alias->name;
        s->source->defers_annotations |= same_text(module, "__future__") && same_text(alias->name, "annotations");
        if (strncmp(module, "tvm_tirx", strlen("tvm_tirx")) == 0)
            rd_declare(s->r, s->source->script_aliases, tirx_arena_strndup(&s->r->arena, name, strcspn(name, ".")));
    }
    return true;
}

/* A printer leaves its import in a comment, and whoever reads that text supplies the name. */
static void follow_commented_imports(reader *r, unit *source)
{
    static const char *const imports[][2] = {{"# from tvm_tirx.script import tirx as T", "T"},
                                             {"# from tvm_tirx.script import ir as I", "I"}};
    TIRX_EACH (i, source->tree->comments)
        for (size_t k = 0; k < TIRX_COUNT(imports); k++) {
            const tirx_py_comment *comment = &source->tree->comments.items[i];
            if (comment->span.column != 1 || !same_text(comment->text, imports[k][0]))
                continue;
            rd_bind(r, source->module.object->members, imports[k][1],
                    (value){.kind = V_NAMESPACE, .text = imports[k][1]});
            rd_declare(r, source->script_aliases, imports[k][1]);
        }
}

/* Outside ASCII, other bytes may stand for the same name. */
static bool may_spell(const char *bytes, size_t size, const char *name)
{
    return memmem(bytes, size, name, strlen(name)) || tirx_py_ascii_length(bytes, size) < size;
}

unit *rd_load(reader *r, const char *path, const char *name, const char *bytes, size_t size)
{
    const tirx_py_module *tree = tirx_py_parse_module(&r->ctx, &r->arena, path, bytes, size);
    if (!tree)
        return NULL;
    unit *source = TIRX_ARENA_NEW(&r->arena, unit, 1);
    *source = (unit){.path = path,
                     .name = name,
                     .file = tirx_make_string(&r->builder, path),
                     .tree = tree,
                     .may_build_by_hand = may_spell(bytes, size, "IRBuilder") || may_spell(bytes, size, "from_source"),
                     .module = rd_new(r, V_MODULE),
                     .script_aliases = rd_scope(r, SCOPE_PLAIN, NULL)};
    source->module.object->members = rd_scope(r, SCOPE_MODULE, NULL);
    rd_bind(r, source->module.object->members, "__name__", str_value(name[0] ? name : "script"));
    tirx_py_walk_stmts(&(visitor){note_import, NULL, &(survey){r, source}}, tree->body);
    follow_commented_imports(r, source);
    if (!rd_read_directives(r, source))
        return NULL;
    TIRX_ARENA_PUSH(&r->arena, r->units, source);
    return source;
}

flow rd_run_unit(reader *r, unit *source, tirx_py_stmts body)
{
    frame inner = {.unit = source, .scope = source->module.object->members}, *outer = r->frame;
    const tirx_span *at = r->at;
    flow ended = FLOW_NEXT;
    r->frame = &inner;
    for (size_t i = 0; ended != FLOW_FAILED && i < body.count; i++) {
        if (source == r->units.items[0])
            r->top = &body.items[i]->header;
        ended = rd_run(r, only_stmt(&body.items[i]));
    }
    r->frame = outer;
    r->at = at;
    return ended;
}

static value unknown_module(reader *r, const char *name, const char *reason)
{
    if (r->ctx.status == TIRX_ERR_LIMIT && r->steps > MAX_STEPS)
        return FAILED;
    tirx_ctx_clear(&r->ctx);
    rd_unsupported(r, "`%s` is imported, which %s", name, reason);
    return unknown_value(rd_take_failure(r));
}

static value load_sibling(reader *r, const char *path, const char *name, size_t size)
{
    if (size > TIRX_PY_MAX_BYTES || !rd_spend(r, size / BYTES_PER_STEP))
        return unknown_module(r, name, "cannot be read");
    tirx_text bytes = {0};
    bool is_whole = tirx_read_small_file(path, size, &bytes) && bytes.length == size;
    unit *source = is_whole ? rd_load(r, path, name, tirx_text_string(&bytes), size) : NULL;
    free(bytes.data);
    if (!source && r->ctx.status != TIRX_OK)
        return unknown_module(
            r, name, tirx_arena_printf(&r->arena, "has an error on its line %d: %s", r->ctx.span.line, r->ctx.message));
    if (!source)
        return unknown_module(r, name, "cannot be read");
    kernel *building = r->kernel;
    r->kernel = NULL;
    r->importing++;
    flow ended = rd_run_unit(r, source, source->tree->body);
    r->importing--;
    r->kernel = building;
    return ended == FLOW_FAILED ? FAILED : source->module;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat own;
    return stat(path, &own) == 0 && own.st_dev == other->st_dev && own.st_ino == other->st_ino;
}

/* The module at `stem`, a path without its ending, or ABSENT. A bare folder is a package with nothing in it. */
static value find_module(reader *r, const char *stem, const char *name)
{
    static const char *const endings[] = {"/__init__.py", ".py", "/"};
    for (size_t i = 0; i < TIRX_COUNT(endings); i++) {
        const char *path = tirx_arena_printf(&r->arena, "%s%s", stem, endings[i]);
        struct stat info;
        if (!rd_spend(r, 16 + 8 * r->units.count))
            return FAILED;
        if (stat(path, &info) != 0 || !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
            continue;
        TIRX_EACH (k, r->units)
            if (is_same_file(r->units.items[k]->path, &info))
                return r->units.items[k]->module;
        if (S_ISREG(info.st_mode))
            return load_sibling(r, path, name, (size_t)info.st_size);
        unit *empty = rd_load(r, path, name, "", 0);
        return empty ? empty->module : FAILED;
    }
    return ABSENT;
}

/* The folder, with its slash, in which an import with `level` leading dots starts. */
static const char *start_folder(reader *r, int level)
{
    const char *path = level ? r->frame->unit->path : r->units.items[0]->path, *slash = strrchr(path, '/');
    tirx_text folder = {0};
    tirx_text_append(&folder, path, slash ? (size_t)(slash - path) + 1 : 0);
    for (int i = 1; i < level && i < TIRX_PY_MAX_NESTING; i++)
        tirx_text_append(&folder, "../", strlen("../"));
    return tirx_text_finish(&folder, &r->arena);
}

/* Imports each package on the way to `dotted`. Gives the last module and sets `first` to the first. */
static value import_dotted(reader *r, const char *dotted, int level, value *first)
{
    const char *stem = start_folder(r, level);
    value module = ABSENT;
    for (const char *rest = dotted; *rest && !failed(module) && module.kind != V_UNKNOWN; rest += *rest == '.') {
        const char *part = tirx_arena_strndup(&r->arena, rest, strcspn(rest, "."));
        value parent = module;
        rest += strlen(part);
        stem = rd_join(&r->arena, stem, parent.kind == V_ABSENT ? "" : "/", part);
        if (!rd_spend(r, STEPS_PER_PART + strlen(stem) / BYTES_PER_STEP))
            return FAILED;
        if (parent.kind == V_NAMESPACE)
            module = rd_namespace_member(r, parent.text, part);
        else if (parent.kind == V_ABSENT && !level && rd_is_builtin_module(part))
            module = (value){.kind = V_NAMESPACE, .text = part};
        else if (parent.kind == V_ABSENT || parent.kind == V_MODULE)
            module = find_module(r, stem, tirx_arena_strndup(&r->arena, dotted, (size_t)(rest - dotted)));
        else
            module = ABSENT;
        if (module.kind == V_ABSENT || (failed(module) && parent.kind == V_NAMESPACE))
            module = unknown_module(r, dotted, "is neither a sibling file nor a module that the reader knows");
        if (parent.kind == V_MODULE && !failed(module))
            rd_bind(r, parent.object->members, part, module);
        if (parent.kind == V_ABSENT)
            *first = module;
    }
    return module;
}

static void doubt_all_names(reader *r, scope *where, const doubt *why)
{
    TIRX_EACH (i, where->bindings)
        rd_escape(r, where->bindings.items[i]->value, why);
    where->wildcard = why;
    TIRX_EACH (i, where->bindings)
        if (!same_text(where->bindings.items[i]->name, "__name__"))
            where->bindings.items[i]->value = unknown_value(why);
}

static bool import_all(reader *r, value module)
{
    values names = {0};
    const char *exported = module.kind == V_NAMESPACE ? rd_namespace_exports(module.text) : NULL;
    for (const char *word = exported; word && *word; word += strspn(word, " ")) {
        const char *name = tirx_arena_strndup(&r->arena, word, strcspn(word, " "));
        value member = rd_namespace_member(r, module.text, name);
        r->steps += STEPS_PER_PART;
        rd_bind(r, r->frame->scope, name, failed(member) ? unknown_value(rd_take_failure(r)) : member);
        word += strlen(name);
    }
    if (exported)
        return true;
    const scope *members = module.kind == V_MODULE ? module.object->members : NULL;
    value listed = rd_member(members, "__all__");
    if (!members || listed.kind == V_UNKNOWN) {
        rd_unsupported(r, "`import *` may bind any name");
        const doubt *why = rd_take_failure(r);
        rd_escape(r, module, why);
        doubt_all_names(r, r->frame->scope, why);
        return true;
    }
    if (listed.kind != V_ABSENT && !rd_iterate(r, listed, &names))
        return false;
    for (size_t i = 0; listed.kind == V_ABSENT && i < members->bindings.count; i++)
        if (members->bindings.items[i]->name[0] != '_' &&
            !rd_push(r, &names, str_value(members->bindings.items[i]->name)))
            return false;
    TIRX_EACH (i, names)
        if (names.items[i].kind == V_STR && rd_member(members, names.items[i].text).kind != V_ABSENT)
            rd_bind(r, r->frame->scope, names.items[i].text, rd_member(members, names.items[i].text));
    return true;
}

static value import_member(reader *r, const tirx_py_stmt *stmt, value module, const char *name)
{
    value first;
    if (module.kind == V_UNKNOWN)
        return module;
    if (module.kind == V_MODULE && rd_member(module.object->members, name).kind != V_ABSENT)
        return rd_member(module.object->members, name);
    const char *dotted = stmt->import.module ? rd_join(&r->arena, stmt->import.module, ".", name) : name;
    rd_charge_text(r, dotted);
    return import_dotted(r, dotted, stmt->import.level, &first);
}

bool rd_import(reader *r, const tirx_py_stmt *stmt)
{
    value first = ABSENT;
    value from = stmt->import.module ? import_dotted(r, stmt->import.module, stmt->import.level, &first) : ABSENT;
    for (size_t i = 0; !failed(from) && i < stmt->import.names.count; i++) {
        const tirx_py_alias *alias = &stmt->import.names.items[i];
        if (same_text(alias->name, "*"))
            return import_all(r, from);
        value imported = stmt->kind == TIRX_PY_IMPORT ? import_dotted(r, alias->name, 0, &first)
                                                      : import_member(r, stmt, from, alias->name);
        if (failed(imported))
            return false;
        const char *root = tirx_arena_strndup(&r->arena, alias->name, strcspn(alias->name, "."));
        rd_bind(r, r->frame->scope, alias->as_name ? alias->as_name : root,
                stmt->kind == TIRX_PY_IMPORT && !alias->as_name ? first : imported);
    }
    return !failed(from);
}
