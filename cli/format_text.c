/* The formats for people: `text`, and `concise` with a line per finding. */
#include "printer.h"
#include "reports/details.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool has_circumstances(const tirx_finding *finding)
{
    return finding->sizes.count || finding->place || finding->safe_when;
}

void cli_put_circumstances(cli_printer *printer, const tirx_finding *finding)
{
    TIRX_EACH (i, finding->sizes) {
        tirx_size size = finding->sizes.items[i];
        cli_put(printer, CLI_PLAIN, "%s%s = %" PRId64, i ? ", " : "with ", size.name, size.value);
    }
    if (finding->place)
        cli_put(printer, CLI_PLAIN, "%s%s", finding->sizes.count ? ", " : "", finding->place);
    if (finding->safe_when)
        cli_put(printer, CLI_PLAIN, "%ssafe %swhen %s", finding->sizes.count || finding->place ? "; " : "",
                finding->is_safe_only_then ? "only " : "", finding->safe_when);
}

void cli_put_note(cli_printer *printer, int gutter, const char *title, const char *text)
{
    cli_put(printer, CLI_BLUE, "%*s = ", gutter, "");
    cli_put(printer, CLI_BOLD, "%s", title);
    cli_put(printer, CLI_PLAIN, ": %s", text);
    cli_newline(printer);
}

void cli_put_finding(cli_printer *printer, const cli_result *result, const tirx_finding *finding)
{
    cli_put_heading(printer, finding->severity, tirx_rule_name(finding->rule), finding->message);
    cli_newline(printer);
    int gutter = cli_put_snippets_of(printer, result->source, result->before ? result->before->source : NULL, finding);
    tirx_arena arena = {0};
    cli_details details = cli_details_of(result, finding, &arena);
    TIRX_EACH (i, details) {
        if (strcmp(details.items[i].title, "witness") != 0) {
            cli_put_note(printer, gutter, details.items[i].title, details.items[i].text);
            continue;
        }
        cli_put(printer, CLI_BLUE, "%*s = ", gutter, "");
        cli_put_circumstances(printer, finding);
        cli_newline(printer);
    }
    tirx_arena_free(&arena);
    cli_newline(printer);
}

/* 0 if it has not been spelled out. */
static size_t number_of(const cli_printer *printer, const char *assumption)
{
    TIRX_EACH (i, printer->assumptions)
        if (strcmp(printer->assumptions.items[i], assumption) == 0)
            return i + 1;
    return 0;
}

/* Prints " [1-3, 5]" for the assumptions of `report` that earlier proofs spelled out, and returns how many. */
static size_t put_known_assumptions(cli_printer *printer, const tirx_report *report)
{
    size_t last = printer->assumptions.count, count = 0;
    bool *used = tirx_alloc(last + 2, sizeof *used);
    TIRX_EACH (i, report->assumptions)
        used[number_of(printer, report->assumptions.items[i])] = true;
    used[0] = false;
    for (size_t number = 1; number <= last; number++) {
        if (used[number] && !used[number - 1])
            cli_put(printer, CLI_PLAIN, "%s%zu", count ? ", " : " [", number);
        else if (used[number] && !used[number + 1])
            cli_put(printer, CLI_PLAIN, "-%zu", number);
        count += used[number];
    }
    if (count)
        cli_put(printer, CLI_PLAIN, "]");
    free(used);
    return count;
}

/* Each assumption is spelled out once, under the first proof that makes it, and later proofs cite its number. */
static void put_assumptions(cli_printer *printer, const tirx_report *report)
{
    cli_put(printer, CLI_PLAIN, ", assuming");
    bool needs_and = put_known_assumptions(printer, report) > 0;
    TIRX_EACH (i, report->assumptions) {
        const char *assumption = report->assumptions.items[i];
        if (number_of(printer, assumption))
            continue;
        if (needs_and)
            cli_put(printer, CLI_PLAIN, " and");
        needs_and = false;
        TIRX_PUSH(printer->assumptions, tirx_strdup(assumption));
        cli_newline(printer);
        cli_put(printer, CLI_PLAIN, "    [%zu] %s", printer->assumptions.count, assumption);
    }
}

static void put_values(cli_printer *printer, const cli_outcome *outcome)
{
    TIRX_EACH (i, outcome->values) {
        cli_put(printer, CLI_PLAIN, "%s", outcome->values.items[i]);
        cli_newline(printer);
    }
}

/* Prints such as " (suppressed: 1 data-race by comment)". */
static void put_suppressed(cli_printer *printer, const cli_result *result)
{
    size_t counts[TIRX_RULE_COUNT][CLI_BY_CONFIGURATION + 1] = {0};
    bool is_unchecked = false;
    TIRX_EACH (i, result->suppressed) {
        counts[result->suppressed.items[i].finding.rule][result->suppressed.items[i].by]++;
        is_unchecked |= result->suppressed.items[i].finding.rule == TIRX_RULE_UNSUPPORTED;
    }
    TIRX_EACH (i, result->suppressed) {
        const cli_suppressed *item = &result->suppressed.items[i];
        size_t *count = &counts[item->finding.rule][item->by];
        if (*count)
            cli_put(printer, CLI_PLAIN, "%s%zu %s by %s", i ? ", " : " (suppressed: ", *count,
                    tirx_rule_name(item->finding.rule), cli_suppressor_name(item->by));
        *count = 0;
    }
    if (result->suppressed.count)
        cli_put(printer, CLI_PLAIN, "%s)", is_unchecked ? "; the rest of it is not checked" : "");
}

static void put_verdict(cli_printer *printer, const cli_result *result)
{
    const cli_outcome *outcome = &result->outcome;
    const tirx_report *report = &outcome->report;
    bool passed = outcome->clean || report->verdict == TIRX_PROVED;
    cli_style style = passed ? CLI_GREEN : report->verdict == TIRX_BUG ? CLI_RED : CLI_MAGENTA;
    cli_put(printer, result->is_excused ? CLI_YELLOW : style, "%s", cli_result_verdict(result));
    cli_put(printer, CLI_PLAIN, ": ");
    if (result->before)
        cli_put(printer, CLI_PLAIN, "%s::%s -> ", result->before->source->name, result->before->name);
    cli_put(printer, CLI_PLAIN, "%s::%s", result->source->name, result->name);
    put_suppressed(printer, result);
    if (outcome->method)
        cli_put(printer, CLI_PLAIN, " (%s)", outcome->method);
    if (outcome->clean)
        cli_put(printer, CLI_PLAIN, ", on this one input");
    else if (report->verdict == TIRX_PROVED && report->assumptions.count)
        put_assumptions(printer, report);
    cli_newline(printer);
}

static void put_proved_rules(cli_printer *printer, const cli_outcome *outcome)
{
    const tirx_assistance *assistance = &outcome->assistance;
    cli_put(printer, CLI_BOLD, "note");
    cli_put(printer, CLI_PLAIN, ": whatever the findings above come to, these rules cannot fire");
    TIRX_EACH (i, assistance->proved_rules)
        cli_put(printer, CLI_PLAIN, "%s%s", i ? ", " : ": ", tirx_rule_name(assistance->proved_rules.items[i]));
    if (outcome->report.assumptions.count)
        put_assumptions(printer, &outcome->report);
    cli_newline(printer);
}

static void put_clean_runs(cli_printer *printer, const tirx_clean_runs *clean)
{
    cli_put(printer, CLI_PLAIN, "    ");
    TIRX_EACH (i, clean->sizes)
        cli_put(printer, CLI_PLAIN, "%s = %" PRId64 "%s", clean->sizes.items[i].name, clean->sizes.items[i].value,
                i + 1 < clean->sizes.count ? ", " : ": ");
    cli_put(printer, CLI_PLAIN, "%" PRId64 " run%s of %s", clean->runs, clean->runs == 1 ? "" : "s",
            clean->blocks.count ? "only" : "the whole grid");
    TIRX_EACH (i, clean->blocks) {
        const int64_t *index = clean->blocks.items[i].index;
        cli_put(printer, CLI_PLAIN, "%s block (%" PRId64 ", %" PRId64 ", %" PRId64 ")", i ? " and" : "", index[0],
                index[1], index[2]);
    }
    cli_newline(printer);
}

static void put_search(cli_printer *printer, const tirx_assistance *assistance)
{
    cli_put(printer, CLI_BOLD, "note");
    if (assistance->clean.count)
        cli_put(printer, CLI_PLAIN, ": these runs showed no error, which says nothing of other inputs or schedules:");
    else
        cli_put(printer, CLI_PLAIN, ": no run on small sizes reached its end%s%s", assistance->search_limit ? ": " : "",
                assistance->search_limit ? assistance->search_limit : "");
    cli_newline(printer);
    TIRX_EACH (i, assistance->clean)
        put_clean_runs(printer, &assistance->clean.items[i]);
}

/* What is said of a kernel whose findings are all set aside is of no interest. */
static void put_assistance(cli_printer *printer, const cli_result *result)
{
    const tirx_assistance *assistance = &result->outcome.assistance;
    if (result->is_excused || (!assistance->proved_rules.count && !assistance->has_searched))
        return;
    if (assistance->proved_rules.count)
        put_proved_rules(printer, &result->outcome);
    if (assistance->has_searched)
        put_search(printer, assistance);
    cli_newline(printer);
}

static void put_kernel(cli_printer *printer, const cli_result *result)
{
    const cli_outcome *outcome = &result->outcome;
    const tirx_report *report = &outcome->report;
    if (outcome->lint.ran)
        cli_put_unread(printer, result);
    else
        put_verdict(printer, result);
    TIRX_EACH (i, report->findings)
        cli_put_finding(printer, result, &report->findings.items[i]);
    put_assistance(printer, result);
    put_values(printer, outcome);
}

void cli_print_text(cli_printer *printer, const cli_result *result)
{
    if (cli_result_has_verdict(result))
        put_kernel(printer, result);
    for (size_t i = 0; !result->name && i < result->outcome.report.findings.count; i++)
        cli_put_finding(printer, result, &result->outcome.report.findings.items[i]);
    const tirx_ctx *error = &result->outcome.error;
    if (error->status == TIRX_OK)
        return;
    cli_put_heading(printer, TIRX_SEVERITY_ERROR, NULL, error->message);
    cli_newline(printer);
    cli_put_snippets(printer, result->source, &(tirx_finding){.primary.span = error->span});
    cli_newline(printer);
}

static void put_prefix(cli_printer *printer, tirx_span span)
{
    if (!span.file)
        return;
    cli_put_location(printer, CLI_BOLD, span);
    cli_put(printer, CLI_PLAIN, ": ");
}

void cli_print_concise(cli_printer *printer, const cli_result *result)
{
    const cli_outcome *outcome = &result->outcome;
    TIRX_EACH (i, outcome->report.findings) {
        const tirx_finding *finding = &outcome->report.findings.items[i];
        put_prefix(printer, finding->primary.span.file ? finding->primary.span : result->span);
        cli_put_heading(printer, finding->severity, tirx_rule_name(finding->rule), finding->message);
        if (result->name) {
            cli_put(printer, CLI_PLAIN, " (in `%s`%s", result->name, has_circumstances(finding) ? ", " : "");
            cli_put_circumstances(printer, finding);
            cli_put(printer, CLI_PLAIN, ")");
        }
        cli_newline(printer);
    }
    put_values(printer, outcome);
    cli_put_unread(printer, result);
    if (outcome->error.status != TIRX_OK) {
        put_prefix(printer, outcome->error.span);
        cli_put_heading(printer, TIRX_SEVERITY_ERROR, NULL, outcome->error.message);
        cli_newline(printer);
    }
}
