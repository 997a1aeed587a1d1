/* Where the names of one `def` are bound and read, by its text alone. The reader cannot tell this, since it stops at
 * the first mistake, and never sees a function that is not built. */
#ifndef LINT_NAMES_H
#define LINT_NAMES_H

#include "rule.h"
#include "tirx/private/name_map.h"

/* The body of the `def`, of a loop, or of one branch of a run-time `if`. */
typedef struct lint_block {
    const struct lint_block *outer;
    const tirx_py_stmt *stmt;
    tirx_py_stmts body;
    tirx_span header, span;
} lint_block;

typedef struct lint_binding {
    const char *name;
    tirx_span span;            /* Of the name. */
    const tirx_py_stmt *stmt;  /* NULL for a parameter, or a `nonlocal` name. */
    const tirx_py_expr *value; /* What an assignment gives it, or adds to it. May be NULL. */
    const lint_block *block;
    bool is_assignment, is_declaration; /* The second makes it mutable throughout the `def`. */
    struct lint_binding *previous;      /* Of that name, in the text. */
    const struct lint_binding *hidden;  /* The one that it takes the place of, in its block or one around. */
    struct lint_name *entry;
} lint_binding;

typedef struct lint_name {
    lint_binding *last;
    bool is_mutable;
    TIRX_VEC(tirx_span) reads; /* In source order, once lint_first_read has been asked. */
    const char *dtype;         /* What lint_offer_declaration has found. */
} lint_name;

typedef struct lint_names {
    const lint_def *def;
    TIRX_VEC(lint_binding *) bindings;                   /* In source order. */
    TIRX_VEC(const tirx_py_stmt *) parallel_assignments; /* Those like `a, b = c, d`. */
    tirx_name_map entries;
    bool has_reads;
} lint_names;

/* They are found once for each `def`. */
lint_names *lint_names_of(lint *l, const lint_def *def);
/* NULL if the `def` does not bind it. */
lint_name *lint_find_name(const lint_names *names, const char *name);
/* The first read of the name of `binding` within `span` that, going by the blocks, would get `binding`. NULL if none.
 */
const tirx_span *lint_first_read(lint *l, lint_names *names, const lint_binding *binding, tirx_span span);

/* The outermost block around `binding` that is a loop, or else a branch, and is not around what it hides. */
const lint_block *lint_crossed_block(const lint_binding *binding, bool is_loop);
/* Whether its new value is computed from its old one. */
bool lint_is_update(const lint_binding *binding);
/* Whether `immutable-update` reports it. */
bool lint_is_lost_update(lint *l, lint_names *names, const lint_binding *binding);

/* declarations.c: gives the latest finding the advice to make the name mutable, and if its type is certain, the fix. */
void lint_offer_declaration(lint *l, lint_names *names, const lint_binding *binding, tirx_finding *finding);

#endif
