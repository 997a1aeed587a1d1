/* Counting the uses of variables. */
#include "uses.h"

#include "tirx/private/name_map.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    lint *l;
    lint_uses *found;
    const tirx_node *passed; /* The child of the node at hand that is counted otherwise. */
    bool is_input;
} counter;

static lint_use **slot_of(const lint_uses *uses, const tirx_node *var)
{
    size_t at = (size_t)(((uintptr_t)var >> 4) * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (uses->slot_count - 1);
    while (uses->slots[at] && uses->slots[at]->var != var)
        at = (at + 1) & (uses->slot_count - 1);
    return &uses->slots[at];
}

static lint_use *use_of(counter *c, const tirx_node *var)
{
    lint_uses *uses = c->found;
    if (2 * uses->all.count >= uses->slot_count) {
        uses->slot_count = uses->slot_count ? 4 * uses->slot_count : 128;
        uses->slots = TIRX_ARENA_NEW(&c->l->arena, lint_use *, uses->slot_count);
        TIRX_EACH (i, uses->all)
            *slot_of(uses, uses->all.items[i]->var) = uses->all.items[i];
    }
    lint_use **slot = slot_of(uses, var);
    if (!*slot) {
        *slot = tirx_arena_copy(&c->l->arena, &(lint_use){var, .is_input = c->is_input}, sizeof(lint_use));
        TIRX_ARENA_PUSH(&c->l->arena, uses->all, *slot);
    }
    return *slot;
}

static bool count_child(const tirx_node *child, void *data)
{
    counter *c = data;
    if (child == c->passed)
        c->passed = NULL;
    else if (child->kind == TIRX_VAR)
        use_of(c, child)->others++;
    return true;
}

static bool count_node(const tirx_node *node, void *data)
{
    counter *c = data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (node->kind == TIRX_VAR || node->kind == TIRX_INT_IMM)
        return false;
    if (node->kind == TIRX_CALL && tirx_as_tensor_type(node->type))
        tirx_walk(node->type, count_node, c);
    const tirx_tensor_load *addressed =
        tirx_is_op(node, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(tirx_as_call(node)->args.items[0]) : NULL;
    if (addressed)
        use_of(c, addressed->source)->others++;
    c->passed = NULL;
    if (load)
        use_of(c, c->passed = load->source)->loads++;
    else if (store && !use_of(c, c->passed = store->dest)->stores++)
        use_of(c, store->dest)->first_store = node;
    else if (tirx_as_bind(node))
        use_of(c, c->passed = tirx_as_bind(node)->var)->bind = tirx_as_bind(node);
    tirx_each_child(node, count_child, c);
    return true;
}

static const void *count(lint *l, const tirx_function *function)
{
    counter c = {l, TIRX_ARENA_NEW(&l->arena, lint_uses, 1), .is_input = true};
    tirx_pool scalars = {0};
    tirx_scalar_inputs(function, &scalars);
    TIRX_EACH (i, function->params)
        use_of(&c, function->params.items[i]);
    TIRX_EACH (i, scalars)
        use_of(&c, scalars.items[i]);
    free((void *)scalars.items);
    c.is_input = false;
    tirx_walk(function->body, count_node, &c);
    return c.found;
}

const lint_uses *lint_uses_of(lint *l)
{
    return lint_analysis(l, count);
}

const lint_use *lint_use_of(lint *l, const tirx_node *var)
{
    const lint_uses *uses = lint_uses_of(l);
    return uses->slot_count ? *slot_of(uses, var) : NULL;
}

bool lint_is_authored(const lint *l, const tirx_node *node)
{
    tirx_span span = tirx_span_of(node);
    return span.line && !(l->entry->printed_name && strcmp(span.file, l->entry->printed_name) == 0);
}

bool lint_is_input(lint *l, const tirx_node *var)
{
    const lint_use *use = lint_use_of(l, var);
    return use && use->is_input;
}

const tirx_node *lint_root_of(lint *l, const tirx_node *expr)
{
    enum { MAX_STEPS = 64 };
    for (int step = 0; expr && step < MAX_STEPS; step++) {
        const lint_use *use = expr->kind == TIRX_VAR ? lint_use_of(l, expr) : NULL;
        const tirx_op_info *op = tirx_op_of(expr);
        if (use && (use->is_input || (use->bind && tirx_is_op(use->bind->value, TIRX_OP_ALLOC_TENSOR))))
            return expr;
        if (use)
            expr = use->bind ? use->bind->value : NULL;
        else if (tirx_as_tensor_load(expr) && step)
            expr = tirx_as_tensor_load(expr)->source;
        else
            expr = op && op->role == TIRX_ROLE_POINTER && tirx_as_call(expr)->args.count
                       ? tirx_as_call(expr)->args.items[0]
                       : NULL;
    }
    return NULL;
}

typedef struct {
    size_t mentions;
    TIRX_VEC(tirx_span) assignments; /* The statements that assign it and nothing else, in source order. */
} spelling;

/* Of every name in the text of a `def`. */
typedef struct lint_spellings {
    tirx_arena *arena;
    tirx_name_map names;
} spellings;

static spelling *spelling_of(spellings *all, const char *name)
{
    tirx_key key = tirx_key_of(name);
    spelling *found = tirx_name_map_get(&all->names, key);
    if (!found)
        tirx_name_map_add(all->arena, &all->names, key, found = TIRX_ARENA_NEW(all->arena, spelling, 1));
    return found;
}

static bool count_mention(const tirx_py_expr *expr, void *all)
{
    if (expr->kind == TIRX_PY_NAME)
        spelling_of(all, expr->name)->mentions++;
    return true;
}

static bool note_assignment(const tirx_py_stmt *stmt, void *data)
{
    spellings *all = data;
    const tirx_py_expr *target = stmt->kind == TIRX_PY_ANN_ASSIGN ? stmt->ann_assign.target
                                 : stmt->kind == TIRX_PY_ASSIGN && stmt->assign.targets.count == 1
                                     ? stmt->assign.targets.items[0]
                                     : NULL;
    spelling *found = target && target->kind == TIRX_PY_NAME ? spelling_of(all, target->name) : NULL;
    if (found)
        TIRX_ARENA_PUSH(all->arena, found->assignments, stmt->span);
    return true;
}

static spellings *spellings_of(lint *l, const lint_def *def)
{
    if (!def->spellings) {
        spellings *all = tirx_arena_copy(&l->arena, &(spellings){.arena = &l->arena}, sizeof *all);
        tirx_py_walk_stmts(&(tirx_py_visitor){note_assignment, count_mention, all}, def->stmt->def->body);
        ((lint_def *)def)->spellings = all;
    }
    return def->spellings;
}

/* The builder folds constants and resolves compile-time branches, so the IR can lack a use that the text has. */
bool lint_is_excused(lint *l, const lint_use *use, size_t mentions)
{
    const char *name = tirx_as_var(use->var)->name;
    const tirx_node *declaration = use->bind ? &use->bind->base : use->var;
    tirx_span span = tirx_span_of(declaration);
    if (name[0] == '_' || !lint_is_authored(l, declaration))
        return true;
    if (!l->syntax)
        return false;
    const lint_def *def = span.file && strcmp(span.file, l->syntax->path) == 0 ? lint_def_at(l->syntax, span) : NULL;
    if (!def)
        return true;
    const spelling *found = tirx_name_map_get(&spellings_of(l, def)->names, tirx_key_of(name));
    if (found && found->mentions > mentions)
        return true;
    bool is_plain = !use->bind;
    for (size_t i = 0; found && !is_plain && i < found->assignments.count; i++)
        is_plain = lint_contains(found->assignments.items[i], span);
    return !is_plain;
}
