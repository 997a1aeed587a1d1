/* A second way to prove a launch. The warps of one cluster are run in one order, on symbolic inputs, data and cluster
 * index, and the order of their accesses is shown to be that of every schedule. docs/unfolding.md has the argument. */
#ifndef PROVER_UNFOLD_H
#define PROVER_UNFOLD_H

#include "../check/check.h"
#include "tirx/build.h"

/* What unfolding the launches of a function leaves to the checker. Its vectors live in the model's arena. */
typedef struct {
    TIRX_VEC(pv_suspect) questions; /* Each has to be refuted. */
    TIRX_VEC(pv_suspect) failures;  /* The unfolding stopped at these, so there is no proof whatever a solver says. */
    bool may_generalize, has_generalized;
    bool identifies, lacks_identities; /* Values, which shows that racing stores agree. Never with the above. */
    uint64_t max_work;                 /* For one launch, or 0 for the usual. */
    uint64_t work;                     /* Beside the solvers', in their units. */
    tirx_builder builder;              /* For nodes that its places may name. The caller sets it up and frees it. */
} uf_result;

/* Whether the function or a callee has an operator that only unfolding models. */
bool uf_is_needed(const tirx_node *function, const tirx_node *module);
/* attempts.c: pv_verify for an expanded function. */
tirx_status uf_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, bool wants_all, uint64_t *work, tirx_report *report);
/* For pv_hints, with a uf_result as `data`. */
void uf_unfold_launch(struct pv_machine *m, const tirx_region *region, void *data);
void uf_add_suspects(pv_checker *checker, const uf_result *result);
/* Runs the interpreter on the clusters that the suspect names, and adds the first error that it shows to `report`. */
void uf_replay(pv_checker *checker, const pv_suspect *suspect, int64_t *steps, tirx_report *report);

#endif
