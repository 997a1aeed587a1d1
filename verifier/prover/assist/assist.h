/* What is done after a verdict that is no proof. Only rules.c is trusted: the search replays what it finds, and a
 * suggestion is proved like any other precondition. */
#ifndef PROVER_ASSIST_H
#define PROVER_ASSIST_H

#include "../check/check.h"
#include "../unfold/unfold.h"
#include "verifier/assist.h"
#include "verifier/equiv.h"

typedef struct {
    tirx_program written, expanded;
    const tirx_verify_options *options;
    pv_hints hints;
    bool is_unfolded;
    bool was_costly; /* The verdict took so much that no model of the function is built again. */
    tirx_report *report;
    tirx_assistance *assistance;
} pv_case;

/* A model with its checks done. The checker points into it, so it stays where it is. */
typedef struct {
    pv_model model;
    pv_checker checker;
    uf_result unfolding;
    pv_hints hints; /* For unfolding, like `ctx`. */
    tirx_ctx ctx;
} pv_examination;

typedef enum { PV_TO_FIRST_SUSPECT, PV_TO_ALL_SUSPECTS } pv_reach;

/* examination.c */

/* `function` is the expanded one, perhaps with more preconditions. A model that is not whole gets no checks.
 * Returns the work that it took. */
uint64_t pv_examine(pv_case *subject, const tirx_node *function, sym_effort effort, pv_reach reach,
                    pv_examination *examination);
void pv_examination_free(pv_examination *examination);
bool pv_is_whole(const pv_model *model);

/* sizes.c */

/* The integer inputs that are not fixed, other than the extents that say nothing of their raw pointers. */
sym_refs pv_open_sizes(const pv_model *model);
/* Adds to `formula` a value for each size in turn: its `wanted` one, or else the nearest above that is possible, or
 * else any. Returns a model of the result, or NULL. */
const sym_model *pv_pin_sizes(sym_ctx *ctx, sym_ref *formula, const sym_refs *sizes, const sym_int *wanted);

/* remedies.c */

typedef enum { PV_AT_LEAST, PV_BELOW, PV_DISTINCT, PV_SORTED } pv_fact_kind;

/* About all elements of an integer parameter. */
typedef struct {
    pv_fact_kind kind;
    const tirx_node *table;
    const char *bound; /* As a precondition writes it. */
} pv_table_fact;

typedef TIRX_VEC(pv_table_fact) pv_table_facts;

/* Whether the elements of this root are integers from the caller that reach an address or a condition. */
bool pv_is_table(const pv_root *root);
/* Adds facts that seem to rule the suspect out and leave its place reachable. It stops looking once the solver's work
 * reaches `work_end`, and returns whether it found any. */
bool pv_find_remedy(const pv_model *model, const pv_suspect *suspect, uint64_t work_end, pv_table_facts *facts,
                    tirx_arena *arena);

/* One file each. */

void pv_suggest_preconditions(pv_case *subject);
void pv_find_proved_rules(pv_case *subject);
/* Adds the first error of a run to `found`. Returns whether the interpreter found any input to meet the preconditions.
 */
bool pv_search_sizes(pv_case *subject, int64_t steps, tirx_report *found);
/* The same with one short run on the smallest sizes, and only if the function is large and has open sizes. */
void pv_glance(pv_case *subject, tirx_report *found);

#endif
