/* Whether the text of a `def` shows that a variable is wanted, though its IR does not. */
#include "uses.h"

#include "tirx/private/name_map.h"

#include <string.h>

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
