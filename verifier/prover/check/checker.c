/* The order of the checks, and the one place where a question becomes a suspect. */
#include "check.h"

/* The first attempt stops at a few suspects, because one replay usually settles the verdict. Past its work, an attempt
 * only glances at what is left. */
static const struct {
    int per_site;
    size_t suspects;
    uint64_t work;
} limits[] = {[SYM_QUICK] = {1, 5, 5000000}, [SYM_THOROUGH] = {3, 40, 15000000}};

enum { SUSPECTS_WHEN_GOING_ON = 400 };

void pv_checker_start(pv_checker *checker, pv_model *model, sym_effort effort)
{
    *checker = (pv_checker){.model = model,
                            .effort = effort,
                            .ctx = model->ctx,
                            .arena = model->arena,
                            .given = sym_bool(model->ctx, true)};
    pv_find_peers(model);
    pv_find_invariants(checker, false);
    pv_find_protocols(checker);
    pv_resolve_markers(checker);
    if (pv_describe_contents(checker))
        pv_find_invariants(checker, true);
    pv_describe_tickets(checker);
    pv_find_counters(checker);
    pv_infer_extents(checker);
    checker->last_question = NULL;
}

void pv_checker_free(pv_checker *checker)
{
    tirx_map_free(&checker->refuted);
}

size_t pv_count_errors(const pv_checker *checker)
{
    size_t errors = 0;
    TIRX_EACH (i, checker->suspects)
        errors += !verifier_is_warning(checker->suspects.items[i].rule);
    return errors;
}

bool pv_is_done(const pv_checker *checker)
{
    size_t most = checker->goes_on ? SUSPECTS_WHEN_GOING_ON : limits[checker->effort].suspects;
    return checker->has_new_hints || pv_count_errors(checker) >= (checker->stops_early ? 1 : most);
}

/* The first attempt cannot end in a proof once it has a suspect, so from then on it looks for easy faults only. */
static sym_effort effort_now(const pv_checker *checker)
{
    bool is_spent = sym_work(checker->ctx) >= limits[checker->effort].work;
    return is_spent || (checker->effort == SYM_QUICK && pv_count_errors(checker)) ? SYM_GLANCE : checker->effort;
}

/* `model` is set unless the answer is SYM_UNSAT, and may then be partial or NULL. */
static sym_answer ask(pv_checker *checker, sym_ref formula, const sym_model **model)
{
    sym_ctx *ctx = checker->ctx;
    if (tirx_map_get(&checker->refuted, formula))
        return SYM_UNSAT;
    /* A check often asks again at once about what it could not refute. */
    sym_ref question = sym_and(ctx, formula, checker->given);
    if (question != checker->last_question) {
        checker->last_question = question;
        checker->last_answer = sym_solve(ctx, question, effort_now(checker), &checker->last_model);
        /* Many divisions of thread indices and short counters defeat the solvers, but have few values to try. */
        if (checker->last_answer == SYM_UNKNOWN && sym_is_false_everywhere(ctx, question))
            checker->last_answer = SYM_UNSAT;
        if (checker->last_answer == SYM_UNKNOWN)
            checker->last_model = sym_partial_model(ctx);
    }
    if (checker->last_answer == SYM_UNSAT && sym_is_true(checker->given))
        tirx_map_put(&checker->refuted, formula, formula);
    if (checker->last_answer != SYM_UNSAT && model)
        *model = checker->last_model;
    return checker->last_answer;
}

bool pv_refute(pv_checker *checker, sym_ref formula)
{
    return ask(checker, formula, NULL) == SYM_UNSAT;
}

bool pv_has_enough(const pv_checker *checker, tirx_rule rule, const pv_place *place, const pv_place *other)
{
    int at_this_site = 0;
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *known = &checker->suspects.items[i];
        at_this_site += known->rule == rule && known->place->node == place->node &&
                        (!known->other || !other || known->other->node == other->node);
    }
    return at_this_site >= limits[checker->effort].per_site || pv_is_done(checker) ||
           (verifier_is_warning(rule) && checker->stops_early);
}

void pv_suspect_unless_refuted(pv_checker *checker, pv_suspect suspect)
{
    /* One fault at two places is one cause, unless the first may be set aside. */
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *known = &checker->suspects.items[i];
        if (known->rule == suspect.rule && known->formula == suspect.formula &&
            (!checker->goes_on || (known->place == suspect.place && known->other == suspect.other)))
            return;
    }
    if (pv_has_enough(checker, suspect.rule, suspect.place, suspect.other) ||
        ask(checker, suspect.formula, &suspect.model) == SYM_UNSAT)
        return;
    suspect.is_undecided = checker->last_answer == SYM_UNKNOWN;
    if (suspect.other_at)
        suspect.other_at = tirx_arena_copy(checker->arena, suspect.other_at, sizeof *suspect.other_at);
    TIRX_ARENA_PUSH(checker->arena, checker->suspects, suspect);
}

static void check_obligations(pv_checker *checker, bool overflows)
{
    TIRX_EACH (i, checker->model->obligations) {
        const pv_obligation *next = &checker->model->obligations.items[i];
        if (overflows == (next->rule == TIRX_RULE_INDEX_OVERFLOW))
            pv_suspect_unless_refuted(
                checker,
                (pv_suspect){.rule = next->rule, .formula = next->fault, .place = &next->place, .claim = next->claim});
    }
}

/* Overflows come last, because their witnesses are the largest. */
void pv_check_everything(pv_checker *checker)
{
    check_obligations(checker, false);
    pv_check_barriers(checker);
    pv_check_budgets(checker);
    pv_check_protocols(checker);
    pv_check_spins(checker);
    pv_check_races(checker);
    pv_check_uses(checker);
    check_obligations(checker, true);
}
