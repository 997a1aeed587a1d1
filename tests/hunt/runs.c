#include "runs.h"

#include "../../verifier/interp/input_names.h"
#include "../faults/dice.h"
#include "endless.h"
#include "verifier/input_options.h"
#include "verifier/verify.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DRAWS = 80, ENOUGH_RUNS = 24, FEWEST_RUNS = 6, SCHEDULES = 12, DRAWS_PER_HUGE_ONE = 6, MAX_CELLS = 6 };
enum { ENOUGH_STEPS = 100000, STEPS_OF_A_RUN = 40000, STEPS_AT_GIVEN_SIZES = 300000, STEPS_OF_A_HUGE_RUN = 4000 };
enum { STEPS_OF_A_REPLAY = 30000000, STEPS_WITHOUT_SHORTCUTS = 100000 };

/* Whether the sizes are within the limit on elements. */
static bool is_within_limits(const tirx_function *function, const tirx_input *input)
{
    TIRX_EACH (i, function->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(function->params.items[i]->type);
        double elements = 1;
        bool is_dynamic = false;
        for (size_t axis = 0; type && axis < type->shape.count; axis++) {
            int64_t extent = interp_data_extent(function->params.items[i], axis, input);
            elements *= extent > 1 ? (double)extent : 1;
            is_dynamic |= !tirx_as_int_imm(type->shape.items[axis]);
        }
        if (is_dynamic && elements > TIRX_DEFAULT_MAX_ELEMENTS)
            return false;
    }
    return true;
}

/* A huge size is drawn only where `is_within_limits` can tell what it leads to. */
static bool has_plain_shapes(const tirx_function *function, const tirx_input *input)
{
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(param->type);
        if (type ? type->layout != NULL : !tirx_as_prim_type(param->type))
            return false;
        for (size_t axis = 0; type && axis < type->shape.count; axis++)
            if (interp_data_extent(param, axis, input) < 0)
                return false;
    }
    return true;
}

static bool is_parameter(const tirx_function *function, const tirx_node *var)
{
    TIRX_EACH (i, function->params)
        if (function->params.items[i] == var)
            return true;
    return false;
}

/* Mostly tiny, with at most one about the size of a warp or a block, or else near the limit. */
static int64_t draw_size(uint64_t *dice, bool is_large, bool is_huge)
{
    static const int tiny[] = {0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5};
    static const int large[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  8,   9,   12, 16,
                                17, 31, 32, 33, 34, 48, 64, 65, 97, 128, 129, 260};
    if (is_large && is_huge) {
        int64_t power = TIRX_DEFAULT_MAX_ELEMENTS >> (dice_below(dice, 2) ? 0 : dice_below(dice, 10));
        return power - (int64_t)dice_below(dice, 2);
    }
    return is_huge ? 1 : is_large ? DICE_PICK(dice, large) : DICE_PICK(dice, tiny);
}

/* `given` has the sizes that the kernel is known to accept. The first draw keeps them all, and later ones some. */
static void draw_scalars(const tirx_function *function, const tirx_input *given, int draw, uint64_t *dice,
                         tirx_input *input)
{
    bool is_huge = draw % DRAWS_PER_HUGE_ONE == DRAWS_PER_HUGE_ONE - 1;
    tirx_pool vars = {0};
    tirx_scalar_inputs(function, &vars);
    size_t large = dice_below(dice, vars.count), also_large = is_huge ? large : dice_below(dice, 4 * vars.count);
    TIRX_EACH (i, vars) {
        tirx_dtype dtype = tirx_dtype_of(vars.items[i]);
        int64_t value = draw_size(dice, i == large || i == also_large, is_huge);
        if (dtype.code == TIRX_INT && is_parameter(function, vars.items[i]) && dice_below(dice, 4) == 0)
            value = -value;
        if (is_huge && i == large && is_parameter(function, vars.items[i]) && dice_below(dice, 2))
            value = value < 0 ? INT32_MIN : INT32_MAX;
        TIRX_EACH (k, given->scalars)
            if (given->scalars.items[k].var == vars.items[i] && (draw == 0 || dice_below(dice, 4) == 0))
                value = given->scalars.items[k].value;
        if (tirx_dtype_is_integer(dtype))
            TIRX_PUSH(input->scalars, (tirx_input_scalar){vars.items[i], tirx_int_fits(dtype, value) ? value : 1});
        if (is_huge && i == large && value > 0)
            TIRX_PUSH(input->blocks, (tirx_input_block){.index = {(value - 1) >> dice_below(dice, 9)}});
    }
    if (is_huge)
        TIRX_PUSH(input->blocks, (tirx_input_block){0});
    free((void *)vars.items);
}

/* The patterns hold small numbers only, so some integers become ones at the edge of a size, a warp or their type. */
static void draw_cells(const tirx_function *function, uint64_t *dice, tirx_input *input)
{
    static const int64_t edges[] = {-1, 0, 2, 3, 4, 8, 15, 16, 31, 32, 33, 63, 64, 128, 255, INT32_MAX, INT32_MIN};
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        tirx_dtype dtype = interp_element_type(param);
        if (!tirx_dtype_is_integer(dtype) || dtype.lanes != 1 || dtype.bits < 8 || dice_below(dice, 3))
            continue;
        int bytes = tirx_dtype_bytes(dtype);
        for (size_t cell = 0, count = 1 + dice_below(dice, MAX_CELLS); cell < count; cell++) {
            int64_t value = DICE_PICK(dice, edges);
            if (input->scalars.count && dice_below(dice, 3) == 0)
                value = input->scalars.items[dice_below(dice, input->scalars.count)].value;
            int64_t offset = count == 1 ? TIRX_EVERY_ELEMENT : (int64_t)cell * bytes;
            TIRX_PUSH(input->cells, (tirx_input_cell){param, offset, bytes, (uint64_t)value});
        }
    }
}

static tirx_run_end run(const subject *kernel, const tirx_input *input, tirx_report *report)
{
    tirx_ctx ctx = {0};
    tirx_run_end end = tirx_interpret(&ctx, kernel->function, kernel->module, input, report);
    tirx_ctx_clear(&ctx);
    return end;
}

const tirx_finding *finding_of(const tirx_report *report, tirx_rule rule)
{
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].rule == rule)
            return &report->findings.items[i];
    return NULL;
}

const tirx_finding *error_in(const evidence *found)
{
    size_t count = found->findings.findings.count;
    const tirx_finding *last = count ? &found->findings.findings.items[count - 1] : NULL;
    return last && last->severity == TIRX_SEVERITY_ERROR ? last : NULL;
}

static bool breaks_an_assumption(const subject *kernel, const tirx_report *report)
{
    const tirx_finding *deadlock = finding_of(report, TIRX_RULE_DEADLOCK);
    return finding_of(report, TIRX_RULE_INVALID_LAUNCH) || (deadlock && is_merely_endless(kernel, deadlock));
}

static void try_input(const subject *kernel, const tirx_input *input, evidence *found)
{
    tirx_report report = {0};
    tirx_run_end end = run(kernel, input, &report);
    if (end != TIRX_RUN_REJECTED && !breaks_an_assumption(kernel, &report)) {
        found->accepted++;
        found->finished += end == TIRX_RUN_FINISHED;
        TIRX_EACH (i, report.findings)
            if (!error_in(found) && !finding_of(&found->findings, report.findings.items[i].rule))
                tirx_report_add(&found->findings, &report.findings.items[i]);
    }
    tirx_report_free(&report);
}

evidence search_for_faults(const subject *kernel, const char *sizes, uint64_t seed)
{
    const tirx_function *function = tirx_as_function(kernel->function);
    evidence found = {0};
    tirx_ctx ctx = {0};
    tirx_input given = {0};
    if (*sizes)
        tirx_input_apply(&ctx, kernel->function, "--set", sizes, &given);
    int64_t steps = 0;
    for (int draw = 0; draw < MAX_DRAWS && found.accepted < ENOUGH_RUNS && !error_in(&found) &&
                       (steps < ENOUGH_STEPS || found.accepted < FEWEST_RUNS);
         draw++) {
        int64_t left = 0;
        tirx_input input = {.steps_left = &left};
        draw_scalars(function, &given, draw, &seed, &input);
        input.fill = dice_below(&seed, 2) ? TIRX_FILL_RANDOM : (tirx_fill)dice_below(&seed, TIRX_FILL_COUNT);
        input.seed = (uint64_t)found.accepted < SCHEDULES ? (uint64_t)found.accepted : dice_below(&seed, 1000);
        if (draw % 2)
            draw_cells(function, &seed, &input);
        left = input.max_steps = input.blocks.count    ? STEPS_OF_A_HUGE_RUN
                                 : draw == 0 && *sizes ? STEPS_AT_GIVEN_SIZES
                                                       : STEPS_OF_A_RUN;
        if (is_within_limits(function, &input) && (!input.blocks.count || has_plain_shapes(function, &input)))
            try_input(kernel, &input, &found);
        steps += input.max_steps - left;
        tirx_input_free(&input);
    }
    tirx_input_free(&given);
    tirx_ctx_clear(&ctx);
    return found;
}

static bool parse_replay(const subject *kernel, const tirx_finding *finding, tirx_input *input)
{
    tirx_ctx ctx = {0};
    for (size_t i = 0; i + 1 < finding->replay.count; i += 2)
        tirx_input_apply(&ctx, kernel->function, finding->replay.items[i], finding->replay.items[i + 1], input);
    bool is_parsed = !ctx.status && finding->replay.count % 2 == 0;
    tirx_ctx_clear(&ctx);
    return is_parsed;
}

static bool shows_an_error(const tirx_report *report)
{
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].severity == TIRX_SEVERITY_ERROR)
            return true;
    return false;
}

/* A witness may leave out blocks and iterations. Where the whole run is short enough, it must have a fault too. */
static bool is_clean_in_full(const subject *kernel, tirx_input input)
{
    if (!input.blocks.count && !input.iterations.count)
        return false;
    input.blocks.count = input.iterations.count = 0;
    input.max_steps = STEPS_WITHOUT_SHORTCUTS;
    tirx_report report = {0};
    bool is_clean = run(kernel, &input, &report) == TIRX_RUN_FINISHED && !shows_an_error(&report);
    tirx_report_free(&report);
    return is_clean;
}

const char *doubt_about(const subject *kernel, const tirx_finding *finding)
{
    tirx_input input = {.max_steps = STEPS_OF_A_REPLAY};
    tirx_report report = {0};
    const char *doubt = NULL;
    if (!finding->has_witness || !parse_replay(kernel, finding, &input))
        doubt = "it has no replay that can be read";
    else if (!is_within_limits(tirx_as_function(kernel->function), &input))
        doubt = "its sizes are beyond the limit on elements";
    else if (run(kernel, &input, &report) == TIRX_RUN_REJECTED && !shows_an_error(&report))
        doubt = "its input is rejected";
    else if (!finding_of(&report, finding->rule))
        doubt = "its replay does not show it";
    else if (is_clean_in_full(kernel, input))
        doubt = "the run is clean without its shortcuts";
    tirx_report_free(&report);
    tirx_input_free(&input);
    return doubt;
}
