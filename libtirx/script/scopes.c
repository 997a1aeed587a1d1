/* Names and their values. */
#include "reader.h"

enum { STEPS_PER_BINDING = 3 };

scope *rd_scope(reader *r, scope_kind kind, scope *parent)
{
    scope *made = TIRX_ARENA_NEW(&r->arena, scope, 1);
    *made = (scope){.kind = kind, .parent = parent};
    r->steps += STEPS_PER_BINDING;
    return made;
}

static inline binding *find(const scope *where, tirx_key key)
{
    binding *found = where ? tirx_name_map_get(&where->by_name, key) : NULL;
    return found && found->target ? found->target : found;
}

binding *rd_binding(const scope *where, const char *name)
{
    return find(where, tirx_key_of(name));
}

binding *rd_declare(reader *r, scope *where, const char *name)
{
    tirx_key key = tirx_key_of(name);
    binding *found = find(where, key);
    rd_charge_text(r, name);
    if (found)
        return found;
    found = TIRX_ARENA_NEW(&r->arena, binding, 1);
    found->name = name;
    tirx_name_map_add(&r->arena, &where->by_name, key, found);
    TIRX_ARENA_PUSH(&r->arena, where->bindings, found);
    r->steps += STEPS_PER_BINDING;
    return found;
}

static inline value value_of(const scope *where, const binding *found)
{
    if (where && where->unstable)
        return unknown_value(where->unstable);
    if (found && found->unstable)
        return unknown_value(found->unstable);
    if (found && found->value.kind != V_ABSENT)
        return settled(found->value);
    return where && where->wildcard ? unknown_value(where->wildcard) : ABSENT;
}

value rd_member(const scope *where, const char *name)
{
    return value_of(where, rd_binding(where, name));
}

void rd_bind(reader *r, scope *where, const char *name, value v)
{
    binding *bound = rd_declare(r, where, name);
    bound->value = v;
    if (v.kind == V_ITERATOR)
        rd_escape(r, v, rd_stale_iterator(r));
    const doubt *exposed = where->unstable ? where->unstable : bound->unstable;
    if (exposed || bound->watched)
        rd_escape(r, v, exposed ? exposed : bound->watched);
}

/* Moves `*where` to the home of `name`, and gives its binding there, if it has one. */
static inline const binding *look_up(scope **where, const char *name)
{
    tirx_key key = tirx_key_of(name);
    for (; (*where)->parent; *where = (*where)->parent) {
        const binding *found = find(*where, key);
        if (found || find((*where)->locals, key))
            return found;
    }
    return find(*where, key);
}

scope *rd_home(scope *where, const char *name)
{
    look_up(&where, name);
    return where;
}

value rd_resolve(scope *where, const char *name)
{
    const binding *found = look_up(&where, name);
    return value_of(where, found);
}

void rd_snapshot(reader *r, scope *snapshot, const char *name, bool from_any)
{
    scope *home = snapshot;
    const binding *found = look_up(&home, name);
    if (home == snapshot || (!found && !home->unstable && !home->wildcard))
        return;
    value now = value_of(home, found);
    if (now.kind != V_ABSENT && (from_any || home->kind == SCOPE_MODULE))
        rd_bind(r, snapshot, name, now);
}

value rd_lookup(reader *r, const char *name)
{
    scope *home = r->frame->scope;
    const binding *bound = look_up(&home, name);
    value found = value_of(home, bound);
    rd_charge_text(r, name);
    if (found.kind != V_ABSENT)
        return found;
    if (home->kind == SCOPE_PLAIN)
        return rd_reject(r, "`%s` is read before it is assigned%s", name,
                         r->frame->in_script ? " (a branch that assigns a name has one of its own; for a value that "
                                               "changes, declare it with a type, as in `x: T.int32 = 0`)"
                                             : "");
    return rd_namespace_member(r, "builtins", name);
}

static void link_names(reader *r, scope *inner, const scope *names, bool global)
{
    TIRX_EACH (i, names->bindings) {
        const char *name = names->bindings.items[i]->name;
        scope *home = rd_home(inner->parent, name);
        while (global && home->parent)
            home = home->parent;
        binding *target = rd_declare(r, home, name);
        if (!rd_binding(inner, name))
            rd_declare(r, inner, name)->target = target;
    }
}

scope *rd_body_scope(reader *r, scope *parent, const body_names *names)
{
    scope *inner = rd_scope(r, SCOPE_PLAIN, parent);
    inner->locals = names->locals;
    if (!names->cells) {
        link_names(r, inner, names->globals, true);
        link_names(r, inner, names->nonlocals, false);
        return inner;
    }
    /* Script code drops `nonlocal`: the name starts with the outer value, and assigning to it changes nothing there. */
    TIRX_EACH (i, names->nonlocals->bindings) {
        const char *name = names->nonlocals->bindings.items[i]->name;
        rd_bind(r, inner, name, rd_resolve(parent, name));
    }
    return inner;
}
