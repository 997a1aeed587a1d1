/* Names. No two variables of a function get the same, so none hides another or is taken for a mutable scalar. */
#include "printer.h"
#include "tirx/python.h"

#include <stdlib.h>

struct name_entry {
    unsigned taken[EXTENTS];  /* The era plus one. */
    unsigned counted, suffix; /* The last suffix that was tried, in the era `counted` of functions. */
};

/* `name` must live as long as the printer. */
static struct name_entry *entry_of(printer *p, const char *name)
{
    tirx_key key = tirx_key_of(name);
    struct name_entry *entry = tirx_name_map_get(&p->names.entries, key);
    if (!entry) {
        entry = TIRX_ARENA_NEW(&p->arena, struct name_entry, 1);
        tirx_name_map_add(&p->arena, &p->names.entries, key, entry);
    }
    return entry;
}

/* Inside a class, Python rewrites a name that starts with two underscores. */
static bool is_usable(const char *name)
{
    return tirx_py_is_name(name) && strncmp(name, "__", 2) != 0 && strcmp(name, "T") != 0 &&
           strcmp(name, "range") != 0 && strcmp(name, "int") != 0;
}

/* The runs of ASCII letters and digits in `hint`, joined by underscores. */
static const char *make_usable(printer *p, const char *hint)
{
    static const char kept[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    tirx_text name = {0};
    for (hint += strcspn(hint, kept); *hint; hint += strcspn(hint, kept)) {
        size_t length = strspn(hint, kept);
        if (name.length || (*hint >= '0' && *hint <= '9'))
            tirx_text_append(&name, name.length ? "_" : "v", 1);
        tirx_text_append(&name, hint, length);
        hint += length;
    }
    if (!is_usable(tirx_text_string(&name)))
        tirx_text_append(&name, name.length ? "_" : "v", 1);
    return tirx_text_finish(&name, &p->arena);
}

/* A variable or a member may hide a definition of the script, since a function names none but its module. */
static bool try_name(printer *p, const char *name, extent where)
{
    static const extent outermost_avoided[EXTENTS] = {IN_ITEM, IN_SCRIPT, IN_MODULE, IN_SCRIPT};
    struct name_entry *entry = entry_of(p, name);
    for (extent other = IN_FUNCTION; other <= outermost_avoided[where]; other++)
        if (entry->taken[other] == p->names.era[other] + 1)
            return false;
    if (p->module_name && strcmp(name, p->module_name) == 0)
        return false;
    entry->taken[where] = p->names.era[where] + 1;
    return true;
}

const char *pr_new_name(printer *p, const char *hint, extent where)
{
    const char *stem = is_usable(hint) ? hint : make_usable(p, hint), *name = stem;
    while (!try_name(p, name, where)) {
        struct name_entry *entry = entry_of(p, stem);
        if (entry->counted != p->names.era[IN_FUNCTION])
            entry->suffix = 0;
        entry->counted = p->names.era[IN_FUNCTION];
        name = tirx_arena_printf(&p->arena, strcmp(stem, "_") == 0 ? "%s%u" : "%s_%u", stem, ++entry->suffix);
    }
    return name;
}

void pr_end_extent(printer *p, extent where)
{
    p->names.era[where]++;
    tirx_map_free(&p->variables[where]);
}

const char *pr_name_of(const printer *p, const tirx_node *var)
{
    const char *name = tirx_map_get(&p->variables[IN_FUNCTION], var);
    return name ? name : tirx_map_get(&p->variables[IN_ITEM], var);
}

static const char *give_name(printer *p, const tirx_node *var, extent where)
{
    const char *name = pr_new_name(p, tirx_as_var(var)->name, where);
    tirx_map_put(&p->variables[where], var, name);
    return name;
}

const char *pr_define(printer *p, const tirx_node *var)
{
    return give_name(p, var, IN_FUNCTION);
}

const char *pr_declare(printer *p, const tirx_node *var)
{
    const char *name = pr_name_of(p, var);
    if (name || p->is_excerpt)
        return name ? name : pr_define(p, var);
    bool is_local = p->sink.text != &p->top;
    name = give_name(p, var, is_local ? IN_FUNCTION : IN_ITEM);
    size_t start = p->line.length;
    sink outer = p->sink;
    pr_text(p, name);
    if (tirx_as_prim_type(var->type)) {
        tirx_text_printf(&p->line, " = T.dynamic(\"%s\", dtype=\"%s\")", name,
                         tirx_dtype_name(tirx_dtype_of(var)).text);
        /* Its type needs nothing, so it goes where every branch can see it. */
        p->sink = is_local ? p->prologue_sink : outer;
    } else {
        tirx_text_printf(&p->line, " = T.Var(\"%s\", ", name);
        pr_value(p, var->type);
        pr_text(p, ")");
    }
    pr_end_line(p, start);
    p->sink = outer;
    return name;
}

bool pr_is_path(const char *name)
{
    char *parts = tirx_strdup(name), *rest = parts;
    bool is_path = true;
    for (const char *part; is_path && (part = strsep(&rest, "."));)
        is_path = tirx_py_is_name(part) && strncmp(part, "__", 2) != 0 && (part != parts || !rd_is_script_name(part));
    free(parts);
    return is_path;
}

bool pr_is_operator_path(const tirx_op_info *op)
{
    return pr_is_path(op->name) && !tirx_kind_info_of(tirx_find_class(op->name));
}
