#include "save.h"

#include "io.h"
#include "shrink.h"
#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHRINKING_TRIALS = 600, SLOWDOWN = 4 };
#define LEAST_SECONDS 0.05

typedef struct {
    cli_limits limits;
    hunt_case tried;
    hunt_result result;
    cli_outcome outcome; /* Of the smallest script so far. */
} shrinking;

static const tirx_finding *grounds_of(const cli_outcome *outcome)
{
    return outcome->report.findings.count ? &outcome->report.findings.items[0] : NULL;
}

static bool has_same_result(named_script candidate, void *data)
{
    shrinking *state = data;
    hunt_case tried = state->tried;
    tried.script = candidate;
    cli_outcome outcome;
    bool is_same = judge_in_worker(&tried, state->limits, &outcome) == state->result &&
                   (!grounds_of(&outcome) || grounds_of(&outcome)->rule == grounds_of(&state->outcome)->rule);
    cli_outcome_free(is_same ? &state->outcome : &outcome);
    if (is_same)
        state->outcome = outcome;
    return is_same;
}

/* The script with the marks of corpus/README.md, under comments that say what became of it. */
static void write_as_test(const shrinking *state, named_script smallest, tirx_text *text)
{
    const tirx_finding *grounds = grounds_of(&state->outcome);
    tirx_text_printf(text, "# %s: seed %" PRIu64 ", %s\n", result_name(state->result), state->tried.seed,
                     state->tried.origin);
    if (grounds)
        tirx_text_printf(text, "# %s\n", grounds->message);
    if (grounds && grounds->has_witness) {
        tirx_text_printf(text, "# replay: ::%s", smallest.name);
        TIRX_EACH (i, grounds->replay)
            tirx_text_printf(text, strchr(grounds->replay.items[i], '[') ? " '%s'" : " %s", grounds->replay.items[i]);
        tirx_text_printf(text, "\n");
    }
    const char *rest = smallest.text;
    for (int line = 1; *rest; line++) {
        size_t length = strcspn(rest, "\n");
        tirx_text_append(text, rest, length);
        if (grounds && grounds->primary.span.line == line)
            tirx_text_printf(text, "  # %s: [%s]", tirx_severity_name(grounds->severity),
                             tirx_rule_name(grounds->rule));
        tirx_text_printf(text, "\n");
        rest += length + (rest[length] != 0);
    }
}

bool shrink_and_save(const campaign *plan, uint64_t seed)
{
    tirx_arena arena = {0};
    shrinking state = {.limits = plan->limits, .tried = planned_case(&arena, plan, seed)};
    state.result = judge_in_worker(&state.tried, plan->limits, &state.outcome);
    /* A candidate that takes far longer has become something else. */
    double seconds = record_of(&state.outcome, seed).seconds;
    if (seconds > 0 && SLOWDOWN * seconds + LEAST_SECONDS < state.limits.seconds)
        state.limits.seconds = SLOWDOWN * seconds + LEAST_SECONDS;
    named_script smallest = shrink_script(&arena, state.tried.script, SHRINKING_TRIALS, has_same_result, &state);
    tirx_text text = {0};
    write_as_test(&state, smallest, &text);
    const char *path = tirx_arena_printf(&arena, "%s/%s-%" PRIu64 ".py", plan->folder, result_name(state.result), seed);
    bool is_saved = cli_replace_file(path, &text);
    if (is_saved)
        fprintf(stderr, "hunt: saved %s\n", path);
    else
        perror(path);
    free(text.data);
    cli_outcome_free(&state.outcome);
    tirx_arena_free(&arena);
    return is_saved;
}
