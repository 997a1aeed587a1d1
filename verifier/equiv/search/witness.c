/* What the safety prover adds: faults of AFTER at sizes that no run could reach in full, and the assurance that BEFORE
 * has none there. */
#include "../../interp/number.h"
#include "../../prover/unfold/unfold.h"
#include "internal.h"
#include "tirx/script.h"
#include "verifier/input_options.h"

#include <stdlib.h>
#include <string.h>

enum { MANY_ITERATIONS = 64 };

/* `function` with those of the preconditions that suit it. */
static const tirx_node *assuming(eq_search *s, const tirx_node *function, const char *const *conditions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tirx_ctx ignored = {0};
        const tirx_node *stricter =
            conditions[i] && *conditions[i]
                ? tirx_script_assume(&ignored, function, &(tirx_script_options){&conditions[i], 1, NULL})
                : NULL;
        function = stricter ? tirx_keep(&s->problem->builder->pool, stricter) : function;
        tirx_ctx_clear(&ignored);
    }
    return function;
}

static void verify(tirx_program program, const tirx_verify_options *options, tirx_report *report)
{
    tirx_ctx ignored = {0};
    if (tirx_verify(&ignored, program.function, program.module, options, report) != TIRX_OK)
        report->verdict = TIRX_UNKNOWN;
    tirx_ctx_clear(&ignored);
}

/* The options with each integer input of `role` fixed that has one value: under `scalars`, or with NULL under all. */
static tirx_verify_options fixing(eq_search *s, eq_role role, const int64_t *scalars)
{
    tirx_verify_options options = s->problem->options->inputs;
    TIRX_VEC(tirx_size) fixed = {0};
    const eq_arguments *arguments = &s->runners[role].arguments;
    TIRX_EACH (i, *arguments) {
        eq_argument argument = arguments->items[i];
        const char *name = tirx_as_var(argument.var)->name;
        size_t namesakes = 0;
        sym_int value = argument.term->constant;
        TIRX_EACH (k, *arguments)
            namesakes += strcmp(tirx_as_var(arguments->items[k].var)->name, name) == 0;
        if (namesakes == 1 && tirx_is_a(argument.var, TIRX_INT_EXPR) &&
            (scalars ? eq_evaluate(s, scalars, argument.term, &value) : sym_is_const(argument.term)))
            TIRX_ARENA_PUSH(s->arena, fixed, (tirx_size){name, (int64_t)value});
    }
    options.fixed = fixed.items;
    options.fixed_count = fixed.count;
    return options;
}

/* Then the words of a precondition mean the same for both. */
static bool has_same_names(const eq_search *s, const tirx_function *function)
{
    TIRX_EACH (i, function->params)
        if (strcmp(tirx_as_var(function->params.items[i])->name, tirx_as_var(s->source->params.items[i])->name) != 0)
            return false;
    TIRX_EACH (i, s->runners[RUN_AFTER].arguments) {
        eq_argument argument = s->runners[RUN_AFTER].arguments.items[i];
        if (argument.input < 0 || strcmp(tirx_as_var(argument.var)->name,
                                         tirx_as_var(s->inputs->inputs.items[argument.input].var)->name) != 0)
            return false;
    }
    return true;
}

const tirx_report *eq_verify_after(eq_search *s)
{
    if (s->has_verified_after)
        return &s->after_safety;
    s->has_verified_after = true;
    tirx_program after = s->problem->written[EQ_AFTER];
    tirx_nodes preconditions = tirx_as_function(s->problem->source.function)->preconditions;
    for (size_t i = 0; i < preconditions.count && has_same_names(s, tirx_as_function(after.function)); i++)
        after.function = assuming(s, after.function, &tirx_as_precondition(preconditions.items[i])->text, 1);
    tirx_verify_options options = fixing(s, RUN_AFTER, NULL);
    verify(after, &options, &s->after_safety);
    return &s->after_safety;
}

bool eq_is_proved_safe(eq_search *s, const int64_t *scalars)
{
    const tirx_program programs[] = {s->problem->written[EQ_BEFORE], s->problem->source};
    bool is_proved = true;
    for (size_t i = 0; is_proved && i < 1U + (programs[0].function != programs[1].function); i++) {
        tirx_report report = {0};
        tirx_verify_options options = fixing(s, i ? RUN_SOURCE : RUN_BEFORE, scalars);
        verify(programs[i], &options, &report);
        is_proved = report.verdict == TIRX_PROVED;
        tirx_report_free(&report);
    }
    return is_proved;
}

bool eq_prove_source(eq_search *s)
{
    eq_runner *proved = &s->runners[RUN_PROVED_SOURCE];
    if (s->has_verified_source)
        return proved->program.function;
    s->has_verified_source = true;
    tirx_report report = {0};
    verify(s->problem->source, &s->problem->options->inputs, &report);
    if (report.verdict == TIRX_PROVED) {
        proved->program = s->runners[RUN_SOURCE].program;
        proved->program.function =
            assuming(s, proved->program.function, report.conditions.items, report.conditions.count);
        proved->arguments = s->runners[RUN_SOURCE].arguments;
    }
    tirx_report_free(&report);
    return proved->program.function;
}

static bool read_replay(const tirx_node *function, const tirx_finding *finding, tirx_input *input)
{
    tirx_ctx ctx = {0};
    for (size_t i = 0; !ctx.status && i + 1 < finding->replay.count; i += 2)
        tirx_input_apply(&ctx, function, finding->replay.items[i], finding->replay.items[i + 1], input);
    bool is_read = !ctx.status;
    tirx_ctx_clear(&ctx);
    return is_read;
}

static size_t position_of(const tirx_function *function, const tirx_node *param)
{
    size_t position = 0;
    while (function->params.items[position] != param)
        position++;
    return position;
}

static eq_case case_of(eq_search *s, const tirx_function *after, const tirx_input *input)
{
    int64_t *scalars = eq_make_sizes(s, SIZE_MAX, 0, 0);
    eq_case result = {scalars, .fill = input->fill, .seed = input->seed};
    TIRX_EACH (i, s->runners[RUN_AFTER].arguments) {
        eq_argument argument = s->runners[RUN_AFTER].arguments.items[i];
        TIRX_EACH (k, input->scalars)
            if (input->scalars.items[k].var == argument.var && argument.input >= 0)
                scalars[argument.input] = input->scalars.items[k].value;
    }
    TIRX_EACH (i, input->cells) {
        tirx_input_cell cell = input->cells.items[i];
        TIRX_ARENA_PUSH(s->arena, result.cells,
                        (eq_cell){position_of(after, cell.param), cell.offset, cell.bytes, cell.bits});
    }
    TIRX_EACH (i, input->null_params)
        if (position_of(after, input->null_params.items[i]) < 64)
            result.nulls |= UINT64_C(1) << position_of(after, input->null_params.items[i]);
    return result;
}

typedef struct {
    eq_search *search;
    const int64_t *scalars;
    eq_focus *focus;
} sampling;

/* A proof says nothing of overflow in pure data, which is most likely in the last iterations. */
static bool name_last_iterations(const tirx_node *node, void *data)
{
    const sampling *sample = data;
    eq_search *s = sample->search;
    int line = node->kind == TIRX_FOR || node->kind == TIRX_WHILE ? tirx_span_of(node).line : 0;
    sym_int end = 0;
    if (line && tirx_as_for(node) &&
        eq_evaluate(s, sample->scalars, eq_read_amount(s->inputs, tirx_as_for(node)->end), &end) &&
        end <= MANY_ITERATIONS)
        return true;
    for (size_t i = 0; line && i < eq_scalar_count(s); i++)
        if (eq_is_size(s, i) && sample->scalars[i] > MANY_ITERATIONS)
            TIRX_ARENA_PUSH(s->arena, sample->focus->iterations, (tirx_input_iteration){line, sample->scalars[i] - 1});
    return true;
}

static const eq_focus *focus_of(eq_search *s, const tirx_input *input, const int64_t *scalars)
{
    eq_focus *focus = TIRX_ARENA_NEW(s->arena, eq_focus, EQ_SIDES);
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES; side++)
        TIRX_EACH (i, input->blocks)
            TIRX_ARENA_PUSH(s->arena, focus[side].blocks, input->blocks.items[i]);
    TIRX_EACH (i, input->iterations)
        TIRX_ARENA_PUSH(s->arena, focus[EQ_AFTER].iterations, input->iterations.items[i]);
    tirx_walk(s->runners[RUN_BEFORE].program.function, name_last_iterations,
              &(sampling){s, scalars, &focus[EQ_BEFORE]});
    return focus;
}

static bool try_witness(eq_search *s, const tirx_finding *finding)
{
    const tirx_node *after = s->problem->written[EQ_AFTER].function;
    tirx_input input = {0};
    if (read_replay(after, finding, &input)) {
        eq_case whole = case_of(s, tirx_as_function(after), &input);
        s->found = eq_judge(s, whole);
        whole.focus = focus_of(s, &input, whole.scalars);
        if (s->found.result == EQ_UNCLEAR)
            s->found = eq_judge(s, whole);
    }
    tirx_input_free(&input);
    return eq_is_difference(s->found.result);
}

/* Unfolding costs as much as a run of a whole cluster, and lowering hides the bounds that keep it from costing more. */
bool eq_try_witnesses(eq_search *s)
{
    tirx_program after = s->problem->restated[EQ_AFTER];
    if (!s->has_verified_after && uf_is_needed(after.function, after.module))
        return false;
    const tirx_report *report = eq_verify_after(s);
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].severity == TIRX_SEVERITY_ERROR && try_witness(s, &report->findings.items[i]))
            return true;
    return false;
}
