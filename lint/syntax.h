/* The script code of a file, as far as its text tells. */
#ifndef LINT_SYNTAX_H
#define LINT_SYNTAX_H

#include "tirx/notes.h"

typedef enum { LINT_KERNEL, LINT_INLINE, LINT_MACRO } lint_def_style;

typedef struct {
    const tirx_py_stmt *stmt;
    lint_def_style style;
    const char *alias;        /* What its decorator calls the script library, such as "T". */
    bool is_shared;           /* It may run more than once: it is a helper, a `T.jit`, or inside a factory. */
    bool has_run;             /* The reader has been through it, so that its notes and IR say more than its text. */
    struct lint_names *names; /* See names.h. */
    struct lint_spellings *spellings; /* See uses.c. */
} lint_def;

typedef struct {
    const char *path, *bytes;
    size_t size;
    const tirx_py_module *tree;
    TIRX_VEC(lint_def) defs; /* In source order, so that each comes before those inside it. */
    bool has_trial;          /* It has been read again, to find the types of the names that might be declared. */
} lint_syntax;

/* Fills `defs`. */
void lint_find_defs(lint_syntax *syntax, tirx_arena *arena);
void lint_mark_runs(lint_syntax *syntax, const tirx_notes *notes, const tirx_script *script);
/* The innermost one around `span`, or NULL. */
const lint_def *lint_def_at(const lint_syntax *syntax, tirx_span span);

/* `name` if `expr`, which may be NULL, is spelt `T.name`, and otherwise "". */
const char *lint_word(const lint_def *def, const tirx_py_expr *expr);
/* The argument of `call` at `position` or called `keyword`, which may be NULL. NULL if the text does not show one. */
const tirx_py_expr *lint_argument(const tirx_py_expr *call, size_t position, const char *keyword);

/* Whether `expr` is `T.constexpr(...)`. */
bool lint_is_constexpr(const lint_def *def, const tirx_py_expr *expr);
/* A tuple or a list. */
bool lint_is_sequence(const tirx_py_expr *expr);
/* Whether `expr`, which may be NULL, is an integer literal with or without a sign. */
bool lint_is_literal(const tirx_py_expr *expr, int64_t *value);
/* Whether two small expressions are written alike. False only means that they could not be seen to be. */
bool lint_is_same_syntax(const tirx_py_expr *a, const tirx_py_expr *b);
/* Whether `within`, which may be NULL, holds a copy of `part`, or if that is NULL, reads `name`. */
bool lint_find_mention(const tirx_py_expr *within, const tirx_py_expr *part, const char *name);
/* Walks the body of `def`, but no `def` inside it. */
void lint_walk_body(const lint_def *def, const tirx_py_visitor *visitor);

/* Whether `a` starts before `b` does. */
bool lint_is_before(tirx_span a, tirx_span b);
/* From the end of `a` to the start of `b`. */
tirx_span lint_between(tirx_span a, tirx_span b);
bool lint_contains(tirx_span outer, tirx_span inner);
/* The empty spans at the two ends. */
tirx_span lint_start_of(tirx_span span);
tirx_span lint_end_of(tirx_span span);

#endif
