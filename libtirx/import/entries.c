/* The functions of one graph: naming and checking them, and joining those of a module. */
#include "importer.h"
#include "tirx/private/calls.h"

typedef struct {
    tirx_script_entry *items;
    size_t count;
} entries;

static const char *public_name(importer *im, const graph_node *function)
{
    const graph *g = &im->graph;
    const graph_node *attrs = graph_optional(g, function, "attrs");
    const graph_node *map = graph_optional(g, attrs, im->is_older ? "__dict__" : "dict");
    for (size_t i = 0; i < graph_count(g, map); i += 2)
        if (is_same(graph_text(g, graph_item(g, map, i)), "global_symbol"))
            return graph_text(g, graph_item(g, map, i + 1));
    return NULL;
}

/* A name that is taken gets `#2`, `#3` and so on. */
static tirx_script_entry *add_entry(importer *im, const char *wanted)
{
    tirx_script *script = im->job->script;
    tirx_name_map *taken = &im->job->names;
    size_t *number = tirx_name_map_get(taken, tirx_key_of(wanted));
    const char *name = tirx_arena_strndup(&script->arena, wanted, strlen(wanted));
    while (number && tirx_name_map_get(taken, tirx_key_of(name)))
        name = tirx_arena_printf(&script->arena, "%s#%zu", wanted, ++*number);
    tirx_name_map_add(&im->job->arena, taken, tirx_key_of(name),
                      tirx_arena_copy(&im->job->arena, &(size_t){1}, sizeof(size_t)));
    TIRX_ARENA_PUSH(&script->arena, script->entries, (tirx_script_entry){.name = name, .span.file = im->job->path});
    return &script->entries.items[script->entries.count - 1];
}

static void add_member(importer *im, const graph_node *function, const char *name, const origin *from)
{
    tirx_script_entry *entry =
        add_entry(im, tirx_arena_printf(&im->graph.arena, "%s.%s", from->name ? from->name : "Module", name));
    if (function && im_kind(im, function) == TIRX_FUNCTION) {
        im_function(im, function, name, from, entry);
        return;
    }
    im->builder.loc = NULL;
    im_refuse(im, "`%s` is a `%s`, which is not modelled", name, function ? function->type : "None");
    im_fail_entry(im, entry);
}

static const tirx_node *join(importer *im, entries members)
{
    tirx_pool functions = {0};
    TIRX_EACH (i, members)
        if (members.items[i].function)
            IM_PUSH(im, functions, members.items[i].function);
    const tirx_node *module = tirx_make_module(&im->builder, im_nodes(functions));
    if (!module)
        graph_fail(&im->graph, im->graph.root, "is no module: %s", im->refusal.message);
    return module;
}

/* Takes out the functions that are ill-formed. Their callers then are too, and for the same reason. */
static const tirx_node *check_members(importer *im, entries members)
{
    const tirx_script_entry *cause = NULL;
    TIRX_EACH (i, members)
        cause = cause || members.items[i].function ? cause : &members.items[i];
    for (bool changed = true; changed;) {
        const tirx_node *module = join(im, members);
        changed = false;
        for (size_t i = 0; module && i < members.count; i++) {
            tirx_script_entry *entry = &members.items[i];
            if (!entry->function || tirx_check_function(&im->refusal, entry->function, module) == TIRX_OK)
                continue;
            if (cause && strstr(im->refusal.message, "is no function of this module")) {
                tirx_ctx_clear(&im->refusal);
                tirx_fail(&im->refusal, cause->status, cause->error_span, "%s", cause->message);
            }
            im_fail_entry(im, entry);
            cause = cause ? cause : entry;
            changed = true;
        }
        if (!changed)
            return module;
    }
    return NULL;
}

/* Puts the kernels that were split off back into their hosts, and gives the number of members that are left. */
static size_t restore_launches(importer *im, entries members)
{
    tirx_pool functions = {0};
    bool *is_used = TIRX_ARENA_NEW(&im->graph.arena, bool, members.count), has_kernels = false;
    TIRX_EACH (i, members) {
        const tirx_function *function = tirx_as_function(members.items[i].function);
        has_kernels |= function && rd_is_split_kernel(function->attrs);
        IM_PUSH(im, functions, members.items[i].function);
    }
    for (size_t i = 0; has_kernels && i < members.count; i++) {
        tirx_script_entry *host = &members.items[i];
        if (!host->function)
            continue;
        host->function = rd_restore_launches(&im->builder, host->function, im_nodes(functions), is_used);
        if (!host->function)
            im_fail_entry(im, host);
    }
    size_t kept = 0;
    TIRX_EACH (i, members)
        if (!is_used[i])
            members.items[kept++] = members.items[i];
    return kept;
}

static void add_module(importer *im, const origin *from)
{
    const graph *g = &im->graph;
    tirx_script *script = im->job->script;
    const graph_node *functions = graph_child(g, g->root, "functions");
    size_t first = script->entries.count;
    for (size_t i = 0; i < graph_count(g, functions) && !im_is_broken(im); i += 2)
        add_member(im, graph_item(g, functions, i + 1),
                   graph_text(g, graph_child(g, graph_item(g, functions, i), "name_hint")), from);
    if (im_is_broken(im) || script->entries.count == first)
        return;
    entries members = {script->entries.items + first, script->entries.count - first};
    members.count = restore_launches(im, members);
    script->entries.count = first + members.count;
    const tirx_node *module = tirx_keep(&script->pool, tirx_retain(check_members(im, members)));
    TIRX_EACH (i, members) {
        members.items[i].module = module;
        members.items[i].is_helper = true;
    }
    tirx_confirm_helpers(members.items, members.count, (tirx_nodes){0});
}

void im_add_entries(importer *im, const origin *from)
{
    const graph_node *root = im->graph.root;
    if (im_kind(im, root) == TIRX_MODULE) {
        add_module(im, from);
        return;
    }
    if (im_kind(im, root) != TIRX_FUNCTION) {
        graph_fail(&im->graph, root, "is the root, but is no TIRx function or module");
        return;
    }
    const char *name = public_name(im, root);
    tirx_script_entry *entry = add_entry(im, from->name ? from->name : name ? name : "main");
    im_function(im, root, name, from, entry);
    if (!im_is_broken(im) && entry->function && tirx_check_function(&im->refusal, entry->function, NULL) != TIRX_OK)
        im_fail_entry(im, entry);
    tirx_keep(&im->job->script->pool, tirx_retain(entry->function));
}
