/* Collects the bindings of a `def` in one walk over its statements. Reads are looked for only on demand. */
#include "names.h"

#include <stdlib.h>
#include <string.h>

/* How many bindings of one name in blocks that have ended are passed, in search of the one that is in force. */
enum { MAX_LOOKBACK = 256 };

typedef struct {
    lint *l;
    lint_names *names;
    const lint_block *block;
} walker;

lint_name *lint_find_name(const lint_names *names, const char *name)
{
    return tirx_name_map_get(&names->entries, tirx_key_of(name));
}

static void add(walker *w, lint_binding binding)
{
    binding.block = w->block;
    lint_binding *copy = tirx_arena_copy(&w->l->arena, &binding, sizeof binding);
    TIRX_ARENA_PUSH(&w->l->arena, w->names->bindings, copy);
}

static bool declares(const lint_def *def, const tirx_py_expr *annotation, const tirx_py_expr *value)
{
    const char *maker = value && value->kind == TIRX_PY_CALL ? lint_word(def, value->call.func) : "";
    if (annotation && annotation->kind == TIRX_PY_SUBSCRIPT)
        annotation = annotation->subscript.value;
    return tirx_script_declares_storage(lint_word(def, annotation), maker);
}

static void add_target(walker *w, const tirx_py_expr *target, lint_binding binding)
{
    if (target && target->kind == TIRX_PY_NAME) {
        const tirx_py_stmt *stmt = binding.stmt;
        binding.name = target->name;
        binding.span = target->span;
        binding.is_declaration =
            binding.is_assignment && stmt->kind != TIRX_PY_AUG_ASSIGN &&
            declares(w->names->def, stmt->kind == TIRX_PY_ANN_ASSIGN ? stmt->ann_assign.annotation : NULL,
                     binding.value);
        add(w, binding);
    } else if (target && target->kind == TIRX_PY_STARRED) {
        binding.value = NULL;
        add_target(w, target->operand, binding);
    } else if (target && lint_is_sequence(target)) {
        const tirx_py_expr *whole = binding.value;
        bool is_paired = whole && lint_is_sequence(whole) && whole->elements.count == target->elements.count;
        TIRX_EACH (i, target->elements) {
            binding.value = is_paired ? whole->elements.items[i] : NULL;
            add_target(w, target->elements.items[i], binding);
        }
    }
}

static void add_assigned(walker *w, const tirx_py_stmt *stmt, const tirx_py_expr *target, const tirx_py_expr *value)
{
    add_target(w, target, (lint_binding){.stmt = stmt, .value = value, .is_assignment = true});
}

static void walk(walker *w, tirx_py_stmts body);

static walker enter(const walker *w, const tirx_py_stmt *stmt, tirx_span header, tirx_py_stmts body)
{
    lint_block *block = TIRX_ARENA_NEW(&w->l->arena, lint_block, 1);
    *block = (lint_block){w->block, stmt, body, header, header};
    if (body.count)
        block->span = lint_between(lint_start_of(body.items[0]->span), lint_end_of(body.items[body.count - 1]->span));
    return (walker){w->l, w->names, block};
}

static void walk_if(walker *w, const tirx_py_stmt *stmt)
{
    const tirx_span *header = NULL;
    for (size_t i = 0; i <= stmt->if_.branches.count; i++) {
        const tirx_py_branch *branch = i < stmt->if_.branches.count ? &stmt->if_.branches.items[i] : NULL;
        tirx_py_stmts body = branch ? branch->body : stmt->if_.orelse;
        header = branch && !lint_is_constexpr(w->names->def, branch->test) ? &branch->header : header;
        walker inner = header && body.count ? enter(w, stmt, *header, body) : *w;
        walk(&inner, body);
    }
}

static void walk_stmt(walker *w, const tirx_py_stmt *stmt)
{
    if (stmt->kind == TIRX_PY_ASSIGN) {
        TIRX_EACH (i, stmt->assign.targets)
            add_assigned(w, stmt, stmt->assign.targets.items[i], stmt->assign.value);
        if (lint_is_sequence(stmt->assign.targets.items[0]) && lint_is_sequence(stmt->assign.value))
            TIRX_ARENA_PUSH(&w->l->arena, w->names->parallel_assignments, stmt);
    } else if (stmt->kind == TIRX_PY_AUG_ASSIGN) {
        add_assigned(w, stmt, stmt->aug_assign.target, stmt->aug_assign.value);
    } else if (stmt->kind == TIRX_PY_ANN_ASSIGN) {
        add_assigned(w, stmt, stmt->ann_assign.target, stmt->ann_assign.value);
    } else if (stmt->kind == TIRX_PY_NONLOCAL) {
        TIRX_EACH (i, stmt->targets)
            add_target(w, stmt->targets.items[i], (lint_binding){0});
    } else if (stmt->kind == TIRX_PY_IF) {
        walk_if(w, stmt);
    } else if (stmt->kind == TIRX_PY_FOR || stmt->kind == TIRX_PY_WHILE) {
        tirx_py_stmts body = stmt->kind == TIRX_PY_FOR ? stmt->for_.body : stmt->while_.body;
        walker inner = enter(w, stmt, stmt->header, body);
        add_target(&inner, stmt->kind == TIRX_PY_FOR ? stmt->for_.target : NULL, (lint_binding){.stmt = stmt});
        walk(&inner, body);
    } else if (stmt->kind == TIRX_PY_WITH) {
        TIRX_EACH (i, stmt->with.items)
            add_target(w, stmt->with.items.items[i].target, (lint_binding){.stmt = stmt});
        walk(w, stmt->with.body);
    }
}

static void walk(walker *w, tirx_py_stmts body)
{
    TIRX_EACH (i, body)
        walk_stmt(w, body.items[i]);
}

static bool is_around(const lint_block *outer, const lint_block *block)
{
    while (block && block != outer)
        block = block->outer;
    return block != NULL;
}

static void link_bindings(lint *l, lint_names *names)
{
    TIRX_EACH (i, names->bindings) {
        lint_binding *binding = names->bindings.items[i];
        tirx_key key = tirx_key_of(binding->name);
        binding->entry = tirx_name_map_get(&names->entries, key);
        if (!binding->entry) {
            binding->entry = TIRX_ARENA_NEW(&l->arena, lint_name, 1);
            tirx_name_map_add(&l->arena, &names->entries, key, binding->entry);
        }
        binding->previous = binding->entry->last;
        binding->entry->last = binding;
        binding->entry->is_mutable |= binding->is_declaration;
        const lint_binding *earlier = binding->previous;
        for (int n = 0; earlier && n < MAX_LOOKBACK && !is_around(earlier->block, binding->block); n++)
            earlier = earlier->previous;
        binding->hidden = earlier && is_around(earlier->block, binding->block) ? earlier : NULL;
    }
}

static lint_names *find_names(lint *l, const lint_def *def)
{
    lint_names *names = TIRX_ARENA_NEW(&l->arena, lint_names, 1);
    const tirx_py_def *code = def->stmt->def;
    names->def = def;
    walker w = enter(&(walker){l, names, NULL}, def->stmt, def->stmt->header, code->body);
    TIRX_EACH (i, code->params) {
        const tirx_py_param *param = &code->params.items[i];
        bool is_tensor = param->annotation && param->annotation->kind == TIRX_PY_CALL &&
                         strcmp(lint_word(def, param->annotation->call.func), "Tensor") == 0;
        add(&w, (lint_binding){.name = param->name, .span = param->span, .is_declaration = is_tensor});
    }
    walk(&w, code->body);
    link_bindings(l, names);
    return names;
}

lint_names *lint_names_of(lint *l, const lint_def *def)
{
    if (!def->names)
        ((lint_def *)def)->names = find_names(l, def);
    return def->names;
}

static bool note_read(const tirx_py_expr *expr, void *data)
{
    walker *w = data;
    lint_name *entry = expr->kind == TIRX_PY_NAME ? lint_find_name(w->names, expr->name) : NULL;
    if (entry)
        TIRX_ARENA_PUSH(&w->l->arena, entry->reads, expr->span);
    /* These have names of their own. */
    return expr->kind != TIRX_PY_LAMBDA && (expr->kind < TIRX_PY_LIST_COMP || expr->kind > TIRX_PY_GENERATOR);
}

static int by_start(const void *a, const void *b)
{
    return lint_is_before(*(const tirx_span *)a, *(const tirx_span *)b) ? -1 : 1;
}

static void find_reads(lint *l, lint_names *names)
{
    names->has_reads = true;
    lint_walk_body(names->def, &(tirx_py_visitor){NULL, note_read, &(walker){l, names, NULL}});
    TIRX_EACH (i, names->bindings) {
        lint_name *entry = names->bindings.items[i]->entry;
        if (entry->last == names->bindings.items[i] && entry->reads.count)
            qsort(entry->reads.items, entry->reads.count, sizeof(tirx_span), by_start);
    }
}

/* The binding in force at a mention of its name. NULL if the mention is a target that is not also read. */
static const lint_binding *binding_at(const lint_name *entry, tirx_span mention)
{
    const lint_binding *binding = entry->last;
    for (int n = 0; binding && n < MAX_LOOKBACK; n++, binding = binding->previous) {
        if (lint_contains(binding->span, mention) && binding->stmt && binding->stmt->kind != TIRX_PY_AUG_ASSIGN)
            return NULL;
        tirx_span from = lint_end_of(binding->stmt ? binding->stmt->header : binding->span);
        if (!lint_is_before(mention, from) && lint_contains(binding->block->span, mention))
            return binding;
    }
    return NULL;
}

const tirx_span *lint_first_read(lint *l, lint_names *names, const lint_binding *binding, tirx_span span)
{
    if (!names->has_reads)
        find_reads(l, names);
    const lint_name *entry = binding->entry;
    size_t low = 0;
    for (size_t high = entry->reads.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (lint_is_before(entry->reads.items[middle], span))
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < entry->reads.count && i < low + MAX_LOOKBACK; i++)
        if (lint_contains(span, entry->reads.items[i]) && binding_at(entry, entry->reads.items[i]) == binding)
            return &entry->reads.items[i];
    return NULL;
}

const lint_block *lint_crossed_block(const lint_binding *binding, bool is_loop)
{
    const lint_block *found = NULL, *home = binding->hidden ? binding->hidden->block : NULL;
    for (const lint_block *block = binding->block; block != home && block->outer; block = block->outer)
        if ((block->stmt->kind != TIRX_PY_IF) == is_loop)
            found = block;
    return found;
}

bool lint_is_update(const lint_binding *binding)
{
    return binding->is_assignment &&
           (binding->stmt->kind == TIRX_PY_AUG_ASSIGN || lint_find_mention(binding->value, NULL, binding->name));
}
