/* One walk over an outcome both writes and reads it, so the two directions cannot drift apart. */
#include "outcome.h"

#include <limits.h>
#include <string.h>

void cli_outcome_give_up(cli_outcome *outcome, tirx_span span, const char *message, const char *help)
{
    tirx_report_add(&outcome->report, &(tirx_finding){.rule = TIRX_RULE_UNSUPPORTED,
                                                      .severity = TIRX_SEVERITY_UNKNOWN,
                                                      .message = message,
                                                      .primary.span = span,
                                                      .help = help});
}

void cli_outcome_fail(cli_outcome *outcome, const tirx_ctx *ctx, tirx_span kernel)
{
    tirx_span span = ctx->span.file ? ctx->span : kernel;
    if (ctx->status == TIRX_ERR_UNSUPPORTED)
        cli_outcome_give_up(outcome, span, ctx->message, NULL);
    else
        tirx_fail(&outcome->error, ctx->status, span, "%s", ctx->message);
}

bool cli_outcome_fails_lint(const cli_outcome *outcome)
{
    TIRX_EACH (i, outcome->report.findings)
        if (outcome->lint.is_strict || outcome->report.findings.items[i].severity == TIRX_SEVERITY_ERROR)
            return outcome->lint.ran;
    return false;
}

const char *cli_outcome_verdict(const cli_outcome *outcome)
{
    if (outcome->lint.ran)
        return outcome->report.findings.count ? "flagged" : outcome->lint.unread ? "skipped" : "clean";
    return outcome->clean ? "clean" : tirx_verdict_name(outcome->report.verdict);
}

void cli_outcome_free(cli_outcome *outcome)
{
    tirx_report_free(&outcome->report);
    tirx_ctx_clear(&outcome->error);
    *outcome = (cli_outcome){0};
}

/* Writing leaves every field as it was. After a failure, reading gives zeros. */
typedef struct {
    tirx_text *out; /* NULL when reading. */
    const char *in;
    size_t left;
    tirx_arena *arena;
    bool failed;
} wire;

static int64_t pass_integer(wire *w, int64_t value)
{
    if (w->out) {
        tirx_text_append(w->out, (const char *)&value, sizeof value);
        return value;
    }
    w->failed |= w->left < sizeof value;
    if (w->failed)
        return 0;
    memcpy(&value, w->in, sizeof value);
    w->in += sizeof value;
    w->left -= sizeof value;
    return value;
}

static int pass_at_most(wire *w, int64_t value, int64_t most)
{
    value = pass_integer(w, value);
    w->failed |= value < 0 || value > most;
    return w->failed ? 0 : (int)value;
}

/* Each item takes at least a byte, which keeps a damaged count from asking for a huge allocation. */
static size_t pass_count(wire *w, size_t count)
{
    return (size_t)pass_at_most(w, (int64_t)count, w->out || w->left > INT_MAX ? INT_MAX : (int64_t)w->left);
}

static void pass_string(wire *w, const char **text)
{
    size_t size = pass_count(w, *text ? strlen(*text) + 1 : 0);
    w->failed |= !w->out && size > w->left;
    if (w->failed || !size)
        return;
    if (w->out) {
        tirx_text_append(w->out, *text, size);
        return;
    }
    *text = tirx_arena_strndup(w->arena, w->in, size - 1);
    w->in += size;
    w->left -= size;
}

static void pass_required_string(wire *w, const char **text)
{
    pass_string(w, text);
    w->failed |= !*text;
}

#define PASS_VEC(w, vec, pass_item) \
    do { \
        (vec).count = pass_count(w, (vec).count); \
        if (!(w)->out) { \
            (vec).capacity = (vec).count; \
            (vec).items = tirx_arena_alloc((w)->arena, (vec).count * sizeof *(vec).items); \
        } \
        TIRX_EACH (item, vec) \
            pass_item(w, &(vec).items[item]); \
    } while (0)

static void pass_span(wire *w, tirx_span *span)
{
    pass_string(w, &span->file);
    span->line = (int)pass_integer(w, span->line);
    span->column = (int)pass_integer(w, span->column);
    span->end_line = (int)pass_integer(w, span->end_line);
    span->end_column = (int)pass_integer(w, span->end_column);
}

static void pass_label(wire *w, tirx_label *label)
{
    pass_span(w, &label->span);
    pass_string(w, &label->message);
}

static void pass_size(wire *w, tirx_size *size)
{
    pass_required_string(w, &size->name);
    size->value = pass_integer(w, size->value);
}

static void pass_finding(wire *w, tirx_finding *finding)
{
    finding->rule = (tirx_rule)pass_at_most(w, finding->rule, TIRX_RULE_COUNT - 1);
    finding->severity = (tirx_severity)pass_at_most(w, finding->severity, TIRX_SEVERITY_UNKNOWN);
    pass_required_string(w, &finding->message);
    pass_label(w, &finding->primary);
    PASS_VEC(w, finding->related, pass_label);
    pass_string(w, &finding->place);
    pass_string(w, &finding->safe_when);
    pass_string(w, &finding->help);
    PASS_VEC(w, finding->sizes, pass_size);
    PASS_VEC(w, finding->replay, pass_required_string);
    finding->has_witness = pass_at_most(w, finding->has_witness, true);
    finding->is_safe_only_then = pass_at_most(w, finding->is_safe_only_then, true);
}

static void pass_picture(wire *w, cli_picture *picture)
{
    pass_required_string(w, &picture->key);
    pass_required_string(w, &picture->html);
}

static void pass_rule(wire *w, tirx_rule *rule)
{
    *rule = (tirx_rule)pass_at_most(w, *rule, TIRX_RULE_COUNT - 1);
}

static void pass_block(wire *w, tirx_block_index *block)
{
    for (int axis = 0; axis < 3; axis++)
        block->index[axis] = pass_integer(w, block->index[axis]);
}

static void pass_clean_runs(wire *w, tirx_clean_runs *clean)
{
    PASS_VEC(w, clean->sizes, pass_size);
    PASS_VEC(w, clean->blocks, pass_block);
    clean->runs = pass_integer(w, clean->runs);
}

static void pass_assistance(wire *w, tirx_assistance *assistance)
{
    PASS_VEC(w, assistance->preconditions, pass_required_string);
    PASS_VEC(w, assistance->proved_rules, pass_rule);
    assistance->has_searched = pass_at_most(w, assistance->has_searched, true);
    PASS_VEC(w, assistance->clean, pass_clean_runs);
    pass_string(w, &assistance->search_limit);
}

static void pass_outcome(wire *w, cli_outcome *outcome)
{
    w->arena = &outcome->report.arena;
    outcome->report.verdict = (tirx_verdict)pass_at_most(w, outcome->report.verdict, TIRX_BUG);
    PASS_VEC(w, outcome->report.findings, pass_finding);
    PASS_VEC(w, outcome->report.assumptions, pass_required_string);
    PASS_VEC(w, outcome->report.conditions, pass_string);
    pass_assistance(w, &outcome->assistance);
    outcome->clean = pass_at_most(w, outcome->clean, true);
    PASS_VEC(w, outcome->values, pass_required_string);
    outcome->relation = (tirx_relation)pass_at_most(w, outcome->relation, TIRX_DIFFERENT);
    pass_string(w, &outcome->method);
    PASS_VEC(w, outcome->replay_before, pass_required_string);
    PASS_VEC(w, outcome->pictures, pass_picture);

    w->arena = &outcome->error.arena;
    outcome->error.status = (tirx_status)pass_at_most(w, outcome->error.status, INT_MAX);
    if (outcome->error.status != TIRX_OK) {
        pass_required_string(w, &outcome->error.message);
        pass_span(w, &outcome->error.span);
    }
}

void cli_outcome_encode(const cli_outcome *outcome, tirx_text *bytes)
{
    cli_outcome copy = *outcome;
    pass_outcome(&(wire){.out = bytes}, &copy);
}

bool cli_outcome_decode(const char *bytes, size_t size, cli_outcome *outcome)
{
    wire w = {.in = bytes, .left = size};
    *outcome = (cli_outcome){0};
    pass_outcome(&w, outcome);
    if (!w.failed && !w.left)
        return true;
    cli_outcome_free(outcome);
    return false;
}
