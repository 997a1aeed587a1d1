/* What can still be said of a function that is not proved. */
#ifndef VERIFIER_ASSIST_H
#define VERIFIER_ASSIST_H

#include "verifier/verify.h"

TIRX_BEGIN_DECLS

typedef struct {
    bool wants_all;       /* As tirx_verify_all does. */
    bool only_searches;   /* No proof is tried, so the verdict is `bug` or `unknown`. */
    int64_t search_steps; /* The interpreter's, for all runs. 0 chooses by the function's size, and -1 is no search. */
    bool unfolds;         /* The proof is by unfolding, even if the function has nothing that needs it. */
} tirx_assist_options;

typedef struct {
    int64_t index[3];
} tirx_block_index;

/* Runs on one choice of sizes that ended without an error. They prove nothing. */
typedef struct {
    TIRX_VEC(tirx_size) sizes;         /* Those that the preconditions and fixed sizes leave open. */
    TIRX_VEC(tirx_block_index) blocks; /* If there are any, only these ran, with their clusters. */
    int64_t runs;                      /* Each has other data and another schedule. */
} tirx_clean_runs;

/* It lives in the arena of its report. */
typedef struct {
    /* With all of these the function is proved. */
    TIRX_VEC(const char *) preconditions;
    /* The rest is only for `unknown`. These cannot fire under the report's assumptions, even where its findings do. */
    TIRX_VEC(tirx_rule) proved_rules;
    bool has_searched;
    TIRX_VEC(tirx_clean_runs) clean;
    const char *search_limit; /* Why some run did not end, or NULL. */
} tirx_assistance;

/* tirx_verify, which then fills the zeroed `assistance` unless the function is proved. If the search meets a fault,
 * the verdict is `bug`. */
tirx_status tirx_verify_and_assist(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                                   const tirx_verify_options *options, tirx_assist_options assist, tirx_report *report,
                                   tirx_assistance *assistance);

TIRX_END_DECLS

#endif
