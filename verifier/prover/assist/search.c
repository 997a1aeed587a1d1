/* Runs on small sizes, for a fault that the prover could neither rule out nor point at. */
#include "../../interp/trial.h"
#include "assist.h"
#include "verifier/input_options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS_FOR_ANY_FUNCTION = 300000,
    STEPS_PER_NODE = 1000,
    MOST_STEPS_UNASKED = 20000000,
    STEPS_TO_START = 2000,
    STEPS_PER_UNIT_OF_WORK = 10, /* What the solver may spend on sizes follows from the steps. */
    MAX_CELLS = 4096,
    NODES_OF_A_LARGE_FUNCTION = 5000,
    STEPS_FOR_A_GLANCE = 2000000,
};

/* Each size gets one of these in turn, since many faults need sizes that differ. */
static const int choices[][3] = {{1, 1, 1},    {2, 3, 5},      {5, 3, 2},        {0, 0, 0},        {33, 17, 9},
                                 {9, 65, 130}, {257, 129, 67}, {130, 1025, 520}, {4100, 1030, 260}};

/* The first makes racing stores differ. Zeros are the quickest to multiply. */
enum { ON_ZEROS = 2 };
static const struct {
    tirx_fill fill;
    uint64_t seed;
} variants[] = {{TIRX_FILL_ASCENDING, 0}, {TIRX_FILL_RANDOM, 1}, {TIRX_FILL_ZEROS, 2},
                {TIRX_FILL_ONES, 3},      {TIRX_FILL_RANDOM, 6}, {TIRX_FILL_NEGATIVE, 4}};

typedef struct {
    tirx_input input; /* With the blocks of its clean runs. */
    tirx_clean_runs clean;
    int64_t steps; /* Of its first clean run. */
} sample;

typedef struct {
    pv_case *subject;
    tirx_arena *arena; /* The report's. */
    pv_model model;
    sym_refs sizes;
    interp_subject *code;
    int launches;
    int64_t nodes, steps, steps_left;
    TIRX_VEC(sample) samples;
    tirx_report *found;
    bool has_input;
} search;

static bool count_node(const tirx_node *node, void *data)
{
    (void)node;
    ((search *)data)->nodes++;
    return true;
}

static bool count_launch(const tirx_node *node, void *data)
{
    ((search *)data)->launches += node->kind == TIRX_REGION;
    return node->kind != TIRX_REGION && !node->type;
}

static bool goes_on(const search *s)
{
    return s->steps_left > 0 && !s->found->findings.count;
}

/* A launch that fails on one input only puts that input outside the assumptions. */
static void take_error(search *s, interp_trial *trial)
{
    tirx_report seen = {0};
    interp_report_findings(trial, &seen);
    TIRX_EACH (i, seen.findings) {
        const tirx_finding *finding = &seen.findings.items[i];
        if (finding->severity == TIRX_SEVERITY_ERROR && finding->rule != TIRX_RULE_INVALID_LAUNCH &&
            !s->found->findings.count)
            tirx_report_add(s->found, finding);
    }
    tirx_report_free(&seen);
}

static void note_limit(search *s, const interp_trial *trial, tirx_run_end end)
{
    const char **limit = &s->subject->assistance->search_limit;
    tirx_label reason = interp_reason(trial);
    if (end == TIRX_RUN_OUT_OF_STEPS)
        *limit = tirx_arena_printf(s->arena, "the search has only %" PRId64 " steps", s->steps);
    else if (end == TIRX_RUN_UNSUPPORTED || (end == TIRX_RUN_REJECTED && !*limit && !s->samples.count))
        *limit = tirx_arena_printf(s->arena, "%s", reason.message);
}

static interp_summary run(search *s, tirx_input input, size_t variant, int64_t steps)
{
    input.fill = variants[variant].fill;
    input.seed = variants[variant].seed;
    input.max_steps = steps > 0 ? steps : 1;
    input.strict_ptx = s->model.strict_ptx;
    interp_trial *trial = interp_try(s->code, &input, (interp_setting){.seeks_error = true});
    interp_summary summary = interp_summary_of(trial);
    note_limit(s, trial, summary.end);
    if (summary.has_error)
        take_error(s, trial);
    interp_trial_free(trial);
    s->has_input |= summary.end != TIRX_RUN_REJECTED;
    s->steps_left -= STEPS_TO_START + summary.steps;
    return summary;
}

static void name_block(const search *s, tirx_input *input, const int64_t index[3])
{
    for (int launch = 0; launch < s->launches; launch++)
        TIRX_PUSH(input->blocks, (tirx_input_block){launch, {index[0], index[1], index[2]}});
}

static double clusters_in(const interp_summary *summary)
{
    double count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= summary->cluster[axis] > 0 ? (double)summary->grid[axis] / (double)summary->cluster[axis] : 0;
    return count;
}

/* Whether a run on the input's blocks, which may be more than before, is clean too. */
static bool widen(search *s, sample *tried)
{
    interp_summary summary = run(s, tried->input, 0, s->steps_left / 2);
    tried->steps = summary.is_clean ? summary.steps : tried->steps;
    return summary.is_clean;
}

/* The first block tells what the grid would take. If that is too much, the last joins it, which has the ragged edges.
 */
static void run_first(search *s, sample *tried)
{
    tirx_input *input = &tried->input;
    name_block(s, input, (int64_t[3]){0});
    interp_summary first = run(s, *input, 0, s->steps_left);
    if (!first.is_clean)
        return;
    tried->steps = first.steps;
    tried->clean.runs = 1;
    double clusters = clusters_in(&first);
    size_t named = input->blocks.count;
    input->blocks.count = 0;
    if ((clusters <= 1 && s->launches <= 1) ||
        (clusters * (double)first.steps < (double)s->steps_left / 3 && widen(s, tried)))
        return;
    input->blocks.count = named;
    if (clusters <= 1 || s->launches > 1 || !goes_on(s) || 2 * first.steps > s->steps_left / 2)
        return;
    name_block(s, input, (int64_t[]){first.grid[0] - 1, first.grid[1] - 1, first.grid[2] - 1});
    if (!widen(s, tried))
        input->blocks.count = named;
}

/* A model says nothing of floats, so they are left to the fill, unless a precondition may bound them. */
static tirx_input input_of(const search *s, const sym_model *model)
{
    tirx_input input = pv_whole_input_of(&s->model, model, MAX_CELLS);
    tirx_nodes preconditions = tirx_as_function(s->model.function)->preconditions;
    size_t kept = 0;
    TIRX_EACH (i, input.scalars) {
        const tirx_node *var = input.scalars.items[i].var;
        bool is_needed = !tirx_dtype_is_float(tirx_dtype_of(var));
        TIRX_EACH (j, preconditions)
            is_needed = is_needed || tirx_mentions(preconditions.items[j], var);
        if (is_needed)
            input.scalars.items[kept++] = input.scalars.items[i];
    }
    input.scalars.count = kept;
    input.null_params.count = 0;
    return input;
}

static bool is_new(const search *s, const sym_model *model)
{
    TIRX_EACH (i, s->samples) {
        bool is_same = true;
        TIRX_EACH (j, s->sizes)
            is_same &= s->samples.items[i].clean.sizes.items[j].value == sym_evaluate(model, s->sizes.items[j]);
        if (is_same)
            return false;
    }
    return true;
}

static const sym_model *model_near(search *s, const int choice[3])
{
    sym_int *wanted = TIRX_ARENA_NEW(s->model.arena, sym_int, s->sizes.count + 1);
    TIRX_EACH (i, s->sizes)
        wanted[i] = choice[i % 3];
    sym_ref formula = s->model.accepted;
    return pv_pin_sizes(s->model.ctx, &formula, &s->sizes, wanted);
}

static void try_sizes(search *s, const int choice[3])
{
    const sym_model *model = model_near(s, choice);
    if (!model || !is_new(s, model))
        return;
    sample tried = {.input = input_of(s, model)};
    TIRX_EACH (i, s->sizes) {
        const char *name = tirx_arena_printf(s->arena, "%s", s->sizes.items[i]->name);
        TIRX_ARENA_PUSH(s->arena, tried.clean.sizes,
                        (tirx_size){name, (int64_t)sym_evaluate(model, s->sizes.items[i])});
    }
    run_first(s, &tried);
    TIRX_PUSH(s->samples, tried);
}

static void try_variant(search *s, size_t variant)
{
    for (size_t i = 0; i < s->samples.count && goes_on(s); i++) {
        sample *tried = &s->samples.items[i];
        if (tried->clean.runs && tried->steps < s->steps_left)
            tried->clean.runs += run(s, tried->input, variant, s->steps_left).is_clean;
    }
}

/* Sizes come first, but the smallest get all their variants before the larger ones can use up the steps. */
static void try_everything(search *s)
{
    enum { SMALL_CHOICES = 3 };
    uint64_t work_end = sym_work(s->model.ctx) + (uint64_t)(s->steps / STEPS_PER_UNIT_OF_WORK);
    size_t count = s->sizes.count ? TIRX_COUNT(choices) : 1, varied = 0;
    for (size_t i = 0; i < count && goes_on(s) && (!i || sym_work(s->model.ctx) < work_end); i++) {
        try_sizes(s, choices[i]);
        if (i + 1 == SMALL_CHOICES)
            try_variant(s, ++varied);
    }
    for (size_t variant = varied + 1; variant < TIRX_COUNT(variants); variant++)
        try_variant(s, variant);
}

static void publish(search *s)
{
    tirx_assistance *assistance = s->subject->assistance;
    assistance->has_searched = true;
    TIRX_EACH (i, s->samples) {
        sample *tried = &s->samples.items[i];
        TIRX_EACH (j, tried->input.blocks) {
            tirx_input_block block = tried->input.blocks.items[j];
            if (block.launch == 0)
                TIRX_ARENA_PUSH(s->arena, tried->clean.blocks,
                                (tirx_block_index){{block.index[0], block.index[1], block.index[2]}});
        }
        if (tried->clean.runs)
            TIRX_ARENA_PUSH(s->arena, assistance->clean, tried->clean);
        tirx_input_free(&tried->input);
    }
    if (!s->samples.count)
        assistance->search_limit = "no sizes were found that meet the preconditions";
}

static search start(pv_case *subject, tirx_report *found)
{
    search s = {.subject = subject, .arena = &subject->report->arena, .found = found};
    tirx_walk(subject->expanded.function, count_node, &s);
    tirx_walk(tirx_as_function(subject->expanded.function)->body, count_launch, &s);
    return s;
}

void pv_glance(pv_case *subject, tirx_report *found)
{
    const tirx_node *function = subject->expanded.function, *module = subject->expanded.module;
    search s = start(subject, found);
    if (s.nodes < NODES_OF_A_LARGE_FUNCTION)
        return;
    pv_model_of_inputs(&s.model, function, module, subject->options);
    s.sizes = pv_open_sizes(&s.model);
    const sym_model *model = s.sizes.count ? model_near(&s, choices[0]) : NULL;
    if (model) {
        s.code = interp_subject_new(function, module);
        tirx_input input = input_of(&s, model);
        name_block(&s, &input, (int64_t[3]){0});
        run(&s, input, ON_ZEROS, STEPS_FOR_A_GLANCE);
        tirx_input_free(&input);
        interp_subject_free(s.code);
    }
    *subject->assistance = (tirx_assistance){0};
    sym_ctx_free(s.model.ctx);
}

bool pv_search_sizes(pv_case *subject, int64_t steps, tirx_report *found)
{
    const tirx_node *function = subject->expanded.function, *module = subject->expanded.module;
    search s = start(subject, found);
    int64_t usual = STEPS_FOR_ANY_FUNCTION + STEPS_PER_NODE * s.nodes;
    s.steps = s.steps_left = steps ? steps : usual < MOST_STEPS_UNASKED ? usual : MOST_STEPS_UNASKED;
    /* Only the whole model knows the function's asserts. */
    if (subject->was_costly)
        pv_model_of_inputs(&s.model, function, module, subject->options);
    else
        pv_model_build(&s.model, function, module, subject->options, &subject->hints, NULL);
    s.sizes = pv_open_sizes(&s.model);
    s.code = interp_subject_new(function, module);
    try_everything(&s);
    publish(&s);
    interp_subject_free(s.code);
    sym_ctx_free(s.model.ctx);
    free(s.samples.items);
    return s.has_input;
}
