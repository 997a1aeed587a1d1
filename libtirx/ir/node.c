/* Making, walking and releasing nodes of any kind, by reflection. */
#include "internal.h"
#include "module_index.h"
#include "tirx/notes.h"

#include <stdlib.h>
#include <string.h>

_Thread_local tirx_arena *tirx_scratch;

tirx_arena *tirx_use_scratch(tirx_arena *arena)
{
    tirx_arena *previous = tirx_scratch;
    tirx_scratch = arena;
    return previous;
}

bool tirx_each_child(const tirx_node *node, bool (*visit)(const tirx_node *child, void *data), void *data)
{
    for (const tirx_field *field = tirx_info_of(node)->fields; field->name; field++) {
        tirx_nodes children = tirx_field_nodes(node, field);
        TIRX_EACH (i, children)
            if (!visit(children.items[i], data))
                return false;
    }
    return true;
}

static inline tirx_effect adopt(const tirx_node *child, tirx_effect effect)
{
    if (!child)
        return effect;
    ((tirx_node *)child)->references++;
    return child->effect > effect ? child->effect : effect;
}

/* Rounded up so that a list may follow. */
static size_t string_size(const char *text)
{
    return ((text ? strlen(text) : 0) / sizeof(void *) + 1) * sizeof(void *);
}

/* Retains what `node` refers to, and unless `tail` is NULL, moves its lists and strings there. */
static inline void adopt_fields(tirx_node *node, const tirx_kind_info *info, char *tail)
{
    tirx_effect effect = TIRX_PURE;
    adopt(node->loc, effect);
    adopt(node->type, effect);
    for (const tirx_field *field = info->fields; field->name; field++) {
        void *member = (char *)node + field->offset;
        if (field->type <= TIRX_FIELD_OPT_NODE) {
            effect = adopt(*(const tirx_node **)member, effect);
        } else if (field->type == TIRX_FIELD_NODES) {
            tirx_nodes *list = member;
            const tirx_node **copy = (const tirx_node **)tail;
            TIRX_EACH (i, *list) {
                effect = adopt(list->items[i], effect);
                if (copy)
                    copy[i] = list->items[i];
            }
            if (copy) {
                list->items = list->count ? copy : NULL;
                tail = (char *)(copy + list->count);
            }
        } else if (field->type == TIRX_FIELD_STRING && tail) {
            const char **text = member;
            size_t length = *text ? strlen(*text) : 0;
            *text = length ? memcpy(tail, *text, length) : tail;
            tail += (length / sizeof(void *) + 1) * sizeof(void *);
        }
    }
    node->effect = tirx_compute_effect(node, effect);
    node->is_checked = false;
}

/* With its lists and strings. 0 if a required child is NULL. */
static inline size_t size_of(const tirx_kind_info *info, const void *fields)
{
    size_t size = info->size;
    for (const tirx_field *field = info->fields; field->name; field++) {
        if (field->type == TIRX_FIELD_NODE) {
            if (!TIRX_FIELD_OF(const tirx_node *, fields, field))
                return 0;
        } else if (field->type == TIRX_FIELD_NODES) {
            tirx_nodes list = TIRX_FIELD_OF(tirx_nodes, fields, field);
            TIRX_EACH (i, list)
                if (!list.items[i])
                    return 0;
            size += list.count * sizeof(const tirx_node *);
        } else if (field->type == TIRX_FIELD_STRING) {
            size += string_size(TIRX_FIELD_OF(const char *, fields, field));
        }
    }
    return size;
}

bool tirx_has_children(const tirx_kind_info *info, const void *fields)
{
    return size_of(info, fields) != 0;
}

static inline tirx_node *new_node(tirx_arena *scratch, uint32_t kind, const void *fields)
{
    const tirx_kind_info *info =
        kind && kind < TIRX_BUILTIN_KINDS ? &tirx_builtin_kinds[kind] : tirx_kind_info_of(kind);
    size_t size = info ? size_of(info, fields) : 0;
    if (!size)
        return NULL;
    size_t index_size = kind == TIRX_MODULE ? tirx_index_size(fields) : 0;
    size += index_size;
    tirx_node *node = memcpy(scratch ? tirx_arena_alloc(scratch, size) : tirx_alloc(1, size), fields, info->size);
    node->references = 1;
    node->kind = kind;
    adopt_fields(node, info, (char *)node + info->size + index_size);
    if (index_size)
        tirx_fill_index((tirx_module *)node);
    return node;
}

const tirx_node *tirx_node_new(uint32_t kind, const void *fields)
{
    return new_node(tirx_scratch, kind, fields);
}

const tirx_node *tirx_node_in(tirx_pool *pool, uint32_t kind, const void *fields)
{
    tirx_arena *scratch = tirx_scratch;
    tirx_node *node = new_node(scratch, kind, fields);
    if (!node || !scratch)
        return tirx_keep(pool, node);
    node->references = 0;
    return node;
}

const tirx_node *tirx_location_in(tirx_pool *pool, const tirx_node *file, const tirx_span *span)
{
    tirx_arena *scratch = tirx_scratch;
    tirx_source_loc *loc = scratch ? TIRX_ARENA_NEW(scratch, tirx_source_loc, 1) : tirx_alloc(1, sizeof *loc);
    *loc = (tirx_source_loc){{.references = 1, .kind = TIRX_SOURCE_LOC, .is_checked = true},
                             tirx_retain(file),
                             span->line,
                             span->column,
                             span->end_line,
                             span->end_column};
    return scratch ? &loc->base : tirx_keep(pool, &loc->base);
}

static bool release_child(const tirx_node *child, void *data)
{
    (void)data;
    tirx_release(child);
    return true;
}

bool tirx_overwrite(const tirx_node *node, const void *fields)
{
    const tirx_kind_info *info = tirx_kind_info_of(node->kind);
    if (tirx_scratch)
        return false;
    for (const tirx_field *field = info->fields; field->name; field++) {
        size_t size = field->type == TIRX_FIELD_NODES ? sizeof(tirx_nodes) : sizeof(const char *);
        if ((field->type == TIRX_FIELD_NODES || field->type == TIRX_FIELD_STRING) &&
            memcmp(&TIRX_FIELD_OF(char, node, field), &TIRX_FIELD_OF(char, fields, field), size) != 0)
            return false;
    }
    tirx_node *old = memcpy(tirx_alloc(1, info->size), node, info->size);
    tirx_node *changed = memmove((tirx_node *)node, fields, info->size);
    changed->references = 1;
    adopt_fields(changed, info, NULL);
    tirx_each_child(old, release_child, NULL);
    tirx_release(old->loc);
    tirx_release(old->type);
    free(old);
    return true;
}

const tirx_node *tirx_retain(const tirx_node *node)
{
    if (node)
        ((tirx_node *)node)->references++;
    return node;
}

static bool drop(const tirx_node *node, void *dead)
{
    if (node && --((tirx_node *)node)->references == 0)
        TIRX_PUSH(*(tirx_pool *)dead, node);
    return true;
}

void tirx_release(const tirx_node *node)
{
    if (!node || tirx_scratch)
        return;
    tirx_pool dead = {0};
    drop(node, &dead);
    while (dead.count) {
        node = dead.items[--dead.count];
        drop(node->loc, &dead);
        drop(node->type, &dead);
        tirx_each_child(node, drop, &dead);
        free((void *)node);
    }
    free(dead.items);
}

const tirx_node *tirx_keep(tirx_pool *pool, const tirx_node *owned)
{
    if (owned)
        TIRX_PUSH(*pool, owned);
    return owned;
}

void tirx_pool_drain(tirx_pool *pool)
{
    while (pool->count && !tirx_scratch)
        tirx_release(pool->items[--pool->count]);
    free(pool->items);
    *pool = (tirx_pool){0};
}

/* Most walks are over one small expression, and stay within the arrays here. */
typedef struct {
    const tirx_node **stack, *few[64];
    size_t depth, room;
    const tirx_node *first_seen[8];
    size_t seen_count;
    tirx_map seen;
} walk;

static void make_room(walk *w, size_t more)
{
    w->room = 2 * (w->depth + more);
    const tirx_node **larger = tirx_alloc(w->room, sizeof *larger);
    memcpy((void *)larger, (const void *)w->stack, w->depth * sizeof *larger);
    if (w->stack != w->few)
        free((void *)w->stack);
    w->stack = larger;
}

/* The last goes first, so that they come off the stack in order. */
static void push_children(walk *w, const tirx_node *node)
{
    const tirx_field *first = tirx_info_of(node)->fields, *field = first;
    while (field->name)
        field++;
    while (field != first) {
        tirx_nodes children = tirx_field_nodes(node, --field);
        if (w->depth + children.count > w->room)
            make_room(w, children.count);
        while (children.count)
            w->stack[w->depth++] = children.items[--children.count];
    }
}

static bool is_new(walk *w, const tirx_node *node)
{
    for (size_t i = 0; i < w->seen_count; i++)
        if (w->first_seen[i] == node)
            return false;
    if (w->seen_count < TIRX_COUNT(w->first_seen)) {
        w->first_seen[w->seen_count++] = node;
        return true;
    }
    size_t before = w->seen.count;
    tirx_map_put(&w->seen, node, node);
    return w->seen.count > before;
}

void tirx_walk(const tirx_node *root, bool (*visit)(const tirx_node *node, void *data), void *data)
{
    walk w;
    w.stack = w.few;
    w.stack[0] = root;
    w.depth = 1;
    w.room = TIRX_COUNT(w.few);
    w.seen_count = 0;
    w.seen = (tirx_map){0};
    while (w.depth) {
        const tirx_node *node = w.stack[--w.depth];
        /* A node that only its parent holds is reached only once. */
        if ((node->references <= 1 || is_new(&w, node)) && visit(node, data) && node->kind != TIRX_VAR &&
            node->kind != TIRX_INT_IMM)
            push_children(&w, node);
    }
    if (w.stack != w.few)
        free((void *)w.stack);
    if (w.seen.count)
        tirx_map_free(&w.seen);
}
