/* What the engine keeps from the rules. */
#ifndef LINT_ENGINE_H
#define LINT_ENGINE_H

#include "rule.h"

/* A finding as its rule made it. */
typedef struct {
    tirx_finding finding;
    lint_fix fix;
    size_t order;
    const tirx_script_entry *entry; /* NULL if it comes from syntax. */
    const lint_def *def;            /* NULL unless it does. */
    const tirx_note *note;          /* NULL unless it comes from one. */
    tirx_span explains;
    bool depends_on_types;
} lint_draft;

typedef struct {
    const void *(*analyze)(lint *l, const tirx_function *function);
    const void *result;
} lint_memo;

typedef struct lint_engine {
    TIRX_VEC(tirx_rule) rules; /* Those that are on. */
    /* A bit for each of those that wants a kind of node, or a subject. */
    uint64_t by_kind[TIRX_BUILTIN_KINDS], by_subject[64];
    tirx_pool nodes; /* See lint_nodes. */
    /* What is running. */
    tirx_rule rule;
    const lint_def *def;
    const tirx_note *note;
    TIRX_VEC(lint_memo) memos;
    TIRX_VEC(lint_draft *) drafts;
    TIRX_VEC(const tirx_script_entry *) failures; /* Those that the reader refused. */
    tirx_map bound_values;
    tirx_map uses; /* See lint_use_of. */
    /* These are made on demand. */
    char *text;
    TIRX_VEC(const char *) lines;
    size_t fresh_names;
    bool has_new_names;
} lint_engine;

/* imports.c: whether a script beside the one at `path` may import it. */
bool lint_may_be_imported(const char *path);

/* findings.c: fills `result->kernels` from the drafts. */
void lint_collect(lint *l, lint_result *result);

#endif
