/* From two programs to a relation. A proof needs one of two methods, and a difference needs a replay. */
#include "../expand.h"
#include "sameness.h"
#include "search/search.h"
#include "tirx/private/calls.h"
#include "tirx/private/query.h"

#include <stdlib.h>
#include <string.h>

/* Both programs are retained. `restated` is empty until it is needed. */
typedef struct {
    tirx_program written, restated;
} version;

struct tirx_validator {
    tirx_equiv_options options;
    version source;
    version latest;  /* The last AFTER, which in a pipeline is the next BEFORE. */
    pv_model inputs; /* Of the source. Its `ctx` is NULL until it is needed. */
    bool has_inputs; /* Some input is known to count. */
    eq_stepper *stepper;
};

static tirx_program retain(tirx_program program)
{
    return (tirx_program){tirx_retain(program.function), tirx_retain(program.module)};
}

/* The rest of a module would be restated once for each of its functions. */
static tirx_program retain_needed(tirx_program program)
{
    return (tirx_program){tirx_retain(program.function), tirx_module_for(program.module, program.function)};
}

static void release(version *held)
{
    tirx_release(held->written.function);
    tirx_release(held->written.module);
    tirx_release(held->restated.function);
    tirx_release(held->restated.module);
    *held = (version){0};
}

static void forget_source(tirx_validator *validator)
{
    eq_stepper_free(validator->stepper);
    if (validator->inputs.ctx)
        sym_ctx_free(validator->inputs.ctx);
    release(&validator->source);
    *validator = (tirx_validator){validator->options, .latest = validator->latest};
}

tirx_validator *tirx_validator_new(tirx_program source, const tirx_equiv_options *options)
{
    tirx_validator *validator = tirx_alloc(1, sizeof *validator);
    validator->source.written = retain_needed(source);
    validator->options = *options;
    return validator;
}

void tirx_validator_free(tirx_validator *validator)
{
    if (!validator)
        return;
    forget_source(validator);
    release(&validator->latest);
    free(validator);
}

/* Preparing. */

static tirx_status restate(tirx_ctx *ctx, const tirx_validator *validator, version *held)
{
    if (held->restated.function)
        return TIRX_OK;
    tirx_builder builder = {.ctx = ctx};
    tirx_program restated = held->written;
    if (eq_inherit_maps(&builder, validator->source.written.function, &restated) == TIRX_OK &&
        verifier_expand(&builder, &restated.function, &restated.module) == TIRX_OK)
        held->restated = retain(restated);
    tirx_builder_free(&builder);
    return held->restated.function ? TIRX_OK : ctx->status;
}

/* With what the validator has already restated of it. Names and locations show in reports, so only the very same
 * function will do. */
static version recall(const tirx_validator *validator, tirx_program program)
{
    const version *known[] = {&validator->source, &validator->latest};
    for (size_t i = 0; i < TIRX_COUNT(known); i++)
        if (known[i]->restated.function && known[i]->written.function == program.function &&
            eq_is_same_program(known[i]->written, program))
            return (version){retain_needed(program), retain(known[i]->restated)};
    return (version){.written = retain_needed(program)};
}

static bool may_lack_inputs(const tirx_validator *validator)
{
    const tirx_verify_options *inputs = &validator->options.inputs;
    return tirx_as_function(validator->source.written.function)->preconditions.count || inputs->fixed_count;
}

/* Anything is equivalent on inputs that do not exist. */
static tirx_status model_inputs(tirx_ctx *ctx, tirx_validator *validator)
{
    pv_model *inputs = &validator->inputs;
    const tirx_program *source = &validator->source.restated;
    if (restate(ctx, validator, &validator->source) != TIRX_OK)
        return ctx->status;
    /* The search evaluates shapes in it, and a huge one spoils it. */
    if (inputs->ctx && sym_exhausted(inputs->ctx)) {
        sym_ctx_free(inputs->ctx);
        inputs->ctx = NULL;
    }
    if (!inputs->ctx)
        pv_model_of_inputs(inputs, source->function, source->module, &validator->options.inputs);
    validator->has_inputs = validator->has_inputs || !may_lack_inputs(validator) ||
                            sym_solve(inputs->ctx, sym_bool(inputs->ctx, true), SYM_QUICK, NULL) != SYM_UNSAT;
    if (validator->has_inputs)
        return TIRX_OK;
    return tirx_fail(ctx, TIRX_ERR_USAGE, tirx_span_of(source->function),
                     "no input of `%s` meets its preconditions, its fixed sizes and the limit on elements",
                     tirx_as_function(source->function)->name);
}

/* A BEFORE that cannot be called as the source is starts a new series. */
static tirx_status match_before(tirx_ctx *ctx, tirx_validator *validator, tirx_program before, eq_arguments *arguments)
{
    tirx_ctx mismatch = {0};
    if (model_inputs(ctx, validator) != TIRX_OK)
        return ctx->status;
    tirx_status status = eq_match_signature(&mismatch, &validator->inputs, before.function, arguments);
    tirx_ctx_clear(&mismatch);
    if (status == TIRX_OK)
        return TIRX_OK;
    version source = recall(validator, before);
    forget_source(validator);
    validator->source = source;
    if (model_inputs(ctx, validator) != TIRX_OK)
        return ctx->status;
    return eq_match_signature(ctx, &validator->inputs, before.function, arguments);
}

/* Reporting. */

static void assume(tirx_report *report, const char *text)
{
    TIRX_EACH (i, report->assumptions)
        if (strcmp(report->assumptions.items[i], text) == 0)
            return;
    TIRX_ARENA_PUSH(&report->arena, report->assumptions, tirx_arena_printf(&report->arena, "%s", text));
}

static void accept_proof(const tirx_validator *validator, const eq_problem *problem, tirx_report *report)
{
    bool has_raw_pointer = false;
    report->verdict = TIRX_PROVED;
    assume(report, "BEFORE is safe on the input, ends, and overflows no signed integer");
    TIRX_EACH (i, validator->inputs.assumptions)
        assume(report, validator->inputs.assumptions.items[i]);
    TIRX_EACH (i, validator->inputs.roots)
        has_raw_pointer |= !validator->inputs.roots.items[i]->bytes;
    if (has_raw_pointer)
        assume(report, "a raw pointer has the extent that BEFORE needs");
    if (tirx_any_statement(tirx_as_function(problem->restated[EQ_AFTER].function)->body, tirx_is_launch))
        assume(report, "each grid fits the driver's limits");
    TIRX_EACH (i, problem->assumptions)
        assume(report, problem->assumptions.items[i]);
}

static tirx_label label_of(const eq_problem *problem, const eq_gap *gap, eq_side side)
{
    tirx_span span = tirx_span_of(gap->at[side]);
    return (tirx_label){span.file ? span : tirx_span_of(problem->written[side].function),
                        side == EQ_BEFORE ? "before" : "after"};
}

static bool is_same_place(tirx_span a, tirx_span b)
{
    return a.file && b.file && a.line == b.line && a.column == b.column && strcmp(a.file, b.file) == 0;
}

static void report_gap(const eq_problem *problem, const eq_gap *gap, const char *method, const char *help,
                       tirx_report *report)
{
    eq_side first = gap->at[EQ_BEFORE] && !gap->at[EQ_AFTER] ? EQ_BEFORE : EQ_AFTER;
    tirx_label other = label_of(problem, gap, first == EQ_AFTER ? EQ_BEFORE : EQ_AFTER);
    tirx_finding finding = {.rule = TIRX_RULE_UNPROVED_EQUIVALENCE,
                            .severity = TIRX_SEVERITY_UNKNOWN,
                            .message =
                                method ? tirx_arena_printf(&report->arena, "%s: %s", method, gap->reason) : gap->reason,
                            .primary = label_of(problem, gap, first),
                            .help = help};
    if (is_same_place(finding.primary.span, other.span))
        finding.primary.message = "before and after";
    else
        TIRX_ARENA_PUSH(&report->arena, finding.related, other);
    tirx_report_add(report, &finding);
}

/* Deciding. */

#define IN_STEP "in step"
#define BY_DATAFLOW "by dataflow"

/* Rounding can reach an address or a guard, so a proof over the reals says nothing of AFTER's safety. */
static void accept_over_reals(tirx_validator *validator, eq_problem *problem, eq_search *search,
                              tirx_comparison *comparison)
{
    const tirx_report *safety = eq_verify_after(search);
    if (safety->verdict == TIRX_PROVED) {
        accept_proof(validator, problem, &comparison->report);
        assume(&comparison->report,
               problem->options->fast_math
                   ? "floats are real numbers: nothing rounds, and there is no infinity or NaN"
                   : "BEFORE leaves the order of its atomic sums open, so any grouping of them will do");
        return;
    }
    if (eq_find_difference(search, EQ_SEARCH_FURTHER, comparison)) {
        comparison->relation = TIRX_DIFFERENT;
        comparison->method = NULL;
        return;
    }
    const tirx_finding *doubt = safety->findings.count ? &safety->findings.items[0] : NULL;
    tirx_report_add(
        &comparison->report,
        &(tirx_finding){.rule = TIRX_RULE_UNPROVED_EQUIVALENCE,
                        .severity = TIRX_SEVERITY_UNKNOWN,
                        .message = "the two are equivalent over the reals, but AFTER could not be proved safe",
                        .primary = {doubt ? doubt->primary.span : tirx_span_of(problem->written[EQ_AFTER].function),
                                    doubt ? doubt->message : NULL},
                        .help = "`tirx-verify` on AFTER says more; a precondition of BEFORE may settle it"});
}

static void report_rounding(const eq_problem *problem, const eq_search *search, tirx_report *report)
{
    eq_gap gap = {.reason = "the two are equivalent over the reals, but may differ by rounding, infinities or NaN"};
    report_gap(problem, &gap, NULL,
               tirx_arena_printf(&report->arena, "%s; `--fast-math` accepts this", eq_describe_search(search)), report);
}

static void report_gaps(const eq_problem *problem, const eq_search *search, const eq_gap *step, const eq_gap *flow,
                        tirx_report *report)
{
    bool has_two = step->reason && flow->reason && strcmp(step->reason, flow->reason) != 0;
    if (has_two)
        report_gap(problem, step, IN_STEP, NULL, report);
    report_gap(problem, flow->reason ? flow : step, has_two ? BY_DATAFLOW : NULL, eq_describe_search(search), report);
}

/* A wrong program mostly shows at once, and would cost the second method the most. */
static void decide_further(tirx_validator *validator, eq_problem *problem, eq_search *search, const eq_gap *step,
                           tirx_comparison *comparison)
{
    eq_gap flow = {0};
    bool differs = eq_find_difference(search, EQ_SEARCH_BRIEFLY, comparison);
    problem->assumptions.count = 0;
    tirx_relation relation =
        differs && !eq_may_be_rounding(search) ? TIRX_UNDECIDED : eq_prove_by_dataflow(problem, &flow);
    bool is_over_reals = relation == TIRX_EQUIVALENT_OVER_REALS;
    comparison->relation = relation;
    comparison->method = relation ? BY_DATAFLOW : NULL;
    if (!differs && relation == TIRX_EQUIVALENT) {
        accept_proof(validator, problem, &comparison->report);
    } else if (!differs && is_over_reals && (problem->options->fast_math || problem->is_order_open)) {
        accept_over_reals(validator, problem, search, comparison);
    } else if (differs || eq_find_difference(search, EQ_SEARCH_FURTHER, comparison)) {
        is_over_reals = is_over_reals && eq_may_be_rounding(search);
        comparison->relation = is_over_reals ? relation : TIRX_DIFFERENT;
        comparison->method = is_over_reals ? BY_DATAFLOW : NULL;
        if (is_over_reals)
            comparison->report.findings.items[0].help =
                "over the reals they are equivalent, which `--fast-math` accepts";
    } else if (is_over_reals) {
        report_rounding(problem, search, &comparison->report);
    } else {
        report_gaps(problem, search, step, &flow, &comparison->report);
    }
}

static void decide(tirx_validator *validator, eq_problem *problem, const eq_arguments *arguments,
                   tirx_comparison *comparison)
{
    eq_gap gap = {0};
    if (!validator->stepper)
        validator->stepper = eq_stepper_new(validator->source.restated, &validator->options.inputs);
    comparison->relation = eq_prove_in_step_through_floats(validator->stepper, problem, &gap);
    comparison->method = comparison->relation ? IN_STEP : NULL;
    if (comparison->relation == TIRX_EQUIVALENT) {
        accept_proof(validator, problem, &comparison->report);
        return;
    }
    eq_search *search = eq_search_new(problem, &validator->inputs, arguments);
    if (comparison->relation)
        accept_over_reals(validator, problem, search, comparison);
    else
        decide_further(validator, problem, search, &gap, comparison);
    eq_search_free(search);
}

static tirx_status compare(tirx_ctx *ctx, tirx_validator *validator, const tirx_program *written,
                           tirx_comparison *comparison)
{
    eq_arguments arguments[EQ_SIDES];
    if (match_before(ctx, validator, written[EQ_BEFORE], &arguments[EQ_BEFORE]) != TIRX_OK)
        return ctx->status;
    tirx_status status = eq_match_signature(ctx, &validator->inputs, written[EQ_AFTER].function, &arguments[EQ_AFTER]);
    comparison->relation = status == TIRX_ERR_USAGE ? TIRX_DIFFERENT : TIRX_UNDECIDED;
    version sides[EQ_SIDES] = {0};
    tirx_builder builder = {.ctx = ctx};
    eq_problem problem = {&builder, &validator->options, .source = validator->source.written};
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES && status == TIRX_OK; side++) {
        sides[side] = recall(validator, written[side]);
        status = restate(ctx, validator, &sides[side]);
        problem.written[side] = sides[side].written;
        problem.restated[side] = sides[side].restated;
    }
    if (status == TIRX_OK)
        decide(validator, &problem, arguments, comparison);
    tirx_arena_free(&problem.arena);
    tirx_builder_free(&builder);
    release(&sides[EQ_BEFORE]);
    release(&validator->latest);
    validator->latest = sides[EQ_AFTER];
    return status;
}

tirx_status tirx_validate(tirx_ctx *ctx, tirx_validator *validator, tirx_program before, tirx_program after,
                          tirx_comparison *comparison)
{
    if (eq_is_same_program(before, after)) {
        if (may_lack_inputs(validator) && model_inputs(ctx, validator) != TIRX_OK)
            return ctx->status;
        *comparison = (tirx_comparison){TIRX_EQUIVALENT, TIRX_METHOD_UNCHANGED, .report.verdict = TIRX_PROVED};
        return TIRX_OK;
    }
    return compare(ctx, validator, (const tirx_program[]){before, after}, comparison);
}
