/* What an unfolding could not show. */
#include "unfolder.h"

enum { MAX_OPEN_QUESTIONS = 2000 };

static const pv_place *place_of(uf_unfolder *u, const tirx_node *node, const uf_instruction *at)
{
    node = node && node->loc ? node : !at ? u->launch->node : at->node && at->node->loc ? at->node : at->statement;
    pv_place place = {.node = node, .launch = u->launch, .guard = u->exists};
    return tirx_arena_copy(u->arena, &place, sizeof place);
}

pv_suspect uf_suspect_at(uf_unfolder *u, tirx_rule rule, const uf_instruction *at, sym_ref fault, const char *claim)
{
    return (pv_suspect){.rule = rule, .formula = fault, .place = place_of(u, NULL, at), .claim = claim};
}

static void stop_at(uf_unfolder *u, pv_suspect suspect)
{
    suspect.is_undecided = sym_solve(u->ctx, suspect.formula, SYM_QUICK, &suspect.model) != SYM_SAT;
    TIRX_ARENA_PUSH(u->arena, u->result->failures, suspect);
    u->has_failed = true;
}

/* The checker knows more, such as how long the storage behind a raw pointer can be, and tries harder. */
void uf_forbid(uf_unfolder *u, tirx_rule rule, const tirx_node *node, sym_ref fault, const char *claim)
{
    if (uf_is_replaying(u) || uf_has_stopped(u) || sym_is_false(fault) || uf_is_impossible_for_any_tile(u, fault) ||
        uf_is_impossible(u, fault))
        return;
    pv_suspect suspect = {.rule = rule, .formula = sym_and(u->ctx, u->run.path, fault), .claim = claim};
    void **is_asked = UF_REMEMBER(u, &u->result, suspect.formula);
    if (*is_asked)
        return;
    *is_asked = u;
    suspect.place = place_of(u, node, u->at);
    if (suspect.formula == u->run.path || u->result->questions.count >= MAX_OPEN_QUESTIONS)
        stop_at(u, suspect);
    else
        TIRX_ARENA_PUSH(u->arena, u->result->questions, suspect);
}

void uf_forbid_lanes(uf_unfolder *u, tirx_rule rule, const tirx_node *node, const uf_lanes *fault, const char *claim)
{
    if (fault && !uf_is_replaying(u))
        uf_forbid(u, rule, node, uf_anywhere(u, uf_and(u, u->warp->guard, fault)), claim);
}

bool uf_fail_where(uf_unfolder *u, tirx_rule rule, const uf_instruction *other, sym_ref fault, const char *claim)
{
    void **is_known = verifier_is_warning(rule) ? UF_REMEMBER(u, claim, u->at, other) : NULL;
    if (uf_has_stopped(u) || (is_known && *is_known) || uf_is_impossible(u, fault))
        return false;
    pv_suspect suspect = uf_suspect_at(u, rule, u->at, sym_and(u->ctx, u->run.path, fault), claim);
    suspect.other = other ? place_of(u, NULL, other) : NULL;
    if (is_known) {
        *is_known = u;
        TIRX_ARENA_PUSH(u->arena, u->result->questions, suspect);
    } else {
        stop_at(u, suspect);
    }
    return false;
}

bool uf_fail(uf_unfolder *u, tirx_rule rule, const uf_instruction *other, const char *claim)
{
    return uf_fail_where(u, rule, other, u->all->at[0], claim);
}

bool uf_refuse(uf_unfolder *u, const char *reason)
{
    if (!uf_has_stopped(u))
        pv_give_up(u->m, place_of(u, NULL, u->at)->node, "%s", reason);
    return false;
}

void uf_state_once(uf_unfolder *u, const char *assumption)
{
    void **is_stated = UF_REMEMBER(u, assumption, NULL);
    if (!*is_stated)
        pv_state_assumption(u->m->model, "%s", assumption);
    *is_stated = u;
}

void uf_assume(uf_unfolder *u, uf_ordering ordering)
{
    static const struct {
        const char *assumption, *claim;
    } texts[] = {
        [UF_BARRIERS_PUBLISH] = {PV_BARRIERS_PUBLISH, "a fence publishes the initialization of this mbarrier"},
        [UF_READS_PRECEDE] = {PV_READS_PRECEDE, "a proxy fence lies between this copy and the read before it"},
        [UF_BLOCK_SCOPE_SUFFICES] = {"an arrival or a wait with the scope of a block orders accesses across a cluster",
                                     "the scope here includes the other block"},
        [UF_COMPLETIONS_PASS] = {"`tcgen05` work that is known to be complete passes through ordinary barriers",
                                 "`tcgen05` fences lie on both sides of the barrier that this work passes"},
        [UF_CORES_KEEP_ORDER] = {"the `tcgen05.mma` and `cp` of one thread run in the order of their issue",
                                 "this is pipelined after the earlier work on its tensor memory"},
        [UF_USE_COMPLETES] = {"a `tcgen05.ld` is complete once one of its registers has been read, or all overwritten",
                              "a `tcgen05.wait::ld` follows this load"},
        [UF_WARP_COUNTS_TWICE] = {"a warp's `bar.arrive` and its `bar.sync` in one generation count as two arrivals",
                                  "no warp arrives twice in this generation"},
    };
    if (u->m->model->strict_ptx)
        uf_fail(u, ordering == UF_WARP_COUNTS_TWICE ? TIRX_RULE_BARRIER_MISUSE : TIRX_RULE_MISSING_FENCE, NULL,
                texts[ordering].claim);
    else
        uf_state_once(u, texts[ordering].assumption);
}

void uf_add_suspects(pv_checker *checker, const uf_result *result)
{
    TIRX_EACH (i, result->failures)
        TIRX_ARENA_PUSH(checker->arena, checker->suspects, result->failures.items[i]);
    TIRX_EACH (i, result->questions)
        pv_suspect_unless_refuted(checker, result->questions.items[i]);
}
