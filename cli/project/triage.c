/* A finding is known by its kernel, its rule and the text of its statement. Messages hold sizes and lines, which move.
 */
#include "triage.h"

#include "../escape.h"
#include "paths.h"
#include "sha256.h"
#include "tirx/private/calls.h"
#include "tirx/reflect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CODE = 160, FINGERPRINT_DIGITS = 32 };

static bool is_of_verifier(tirx_rule rule)
{
    return !lint_about_rule(rule);
}

/* The locations of serialized IR name a script that may have changed since, so they have none. */
static cli_outline *outline_at(cli_project *p, cli_source *source, const char *name)
{
    if (!name || source->is_json)
        return NULL;
    bool is_own = strcmp(name, source->name) == 0;
    return cli_file_outline(cli_project_file(p, is_own ? source->path : name), is_own ? source : NULL, name);
}

typedef struct {
    cli_project *project;
    cli_source *source;
    const char *last; /* The file that was looked at last. */
    bool found;
} comment_search;

static void search_file(comment_search *search, const char *name)
{
    if (!name || name == search->last)
        return;
    search->last = name;
    bool is_own = strcmp(name, search->source->name) == 0;
    const cli_outline *outline =
        is_own && !cli_may_have_ignores(search->source) ? NULL : outline_at(search->project, search->source, name);
    for (size_t i = 0; outline && i < outline->ignores.count; i++)
        search->found |= !outline->ignores.items[i].problem && is_of_verifier(outline->ignores.items[i].rule);
}

static bool search_node(const tirx_node *node, void *data)
{
    comment_search *search = data;
    const tirx_node *loc = node->loc;
    for (; tirx_as_call_site_loc(loc); loc = tirx_as_call_site_loc(loc)->caller)
        search_file(search, tirx_span_of(loc).file);
    search_file(search, tirx_span_of(loc).file);
    return !search->found;
}

/* Its code may come from any file that it imports. */
static bool may_have_comments(cli_project *p, cli_source *source, const tirx_script_entry *entry)
{
    comment_search search = {.project = p, .source = source};
    search_file(&search, source->name);
    const tirx_node *code = tirx_module_for(entry->module, entry->function);
    tirx_walk(code ? code : entry->function, search_node, &search);
    tirx_release(code);
    return search.found;
}

static const char *visible(tirx_arena *arena, const char *text)
{
    tirx_text out = {0};
    cli_append_visible(&out, text);
    return tirx_text_finish(&out, arena);
}

static cli_kernel *add_kernel(cli_project *p, cli_file *file, const char *name, int line, bool may_suppress)
{
    return cli_add_kernel(p, file,
                          (cli_kernel){.name = visible(&p->arena, name), .line = line, .may_suppress = may_suppress});
}

bool cli_expect_kernel(cli_project *p, cli_file *file, cli_source *source, const tirx_script_entry *entry,
                       const cli_settings *settings)
{
    cli_kernel *kernel = add_kernel(p, file, entry->name, entry->span.line, p->writes_baseline || !entry->function);
    for (tirx_rule rule = 0; rule < TIRX_RULE_COUNT; rule++)
        kernel->may_suppress |= settings->is_ignored[rule] && is_of_verifier(rule);
    kernel->may_suppress |=
        file->baseline && cli_baseline_has_kernel(file->baseline, file->path, kernel->name, p->options->command->name);
    kernel->may_suppress = p->suppresses && (kernel->may_suppress || may_have_comments(p, source, entry));
    return kernel->may_suppress;
}

typedef struct {
    TIRX_VEC(const cli_known *) all;
    tirx_name_map by_text;
} kind_list;

typedef struct {
    cli_project *project;
    cli_result *result;
    cli_file *file;
    const cli_kernel *kernel;
    cli_settings settings;
    kind_list found, left; /* All so far, and those that only a baseline could suppress. */
    tirx_arena *arena;     /* The report's. */
} triage;

static const char *statement_at(triage *t, tirx_span span)
{
    const cli_outline *outline = outline_at(t->project, t->result->source, span.file);
    tirx_text code = {0};
    return outline && cli_append_statement(&code, outline, span.line) ? tirx_text_finish(&code, t->arena) : NULL;
}

static const char *without_numbers(tirx_arena *arena, const char *message)
{
    tirx_text text = {0};
    for (const char *at = message; *at; at++)
        if (!isdigit((unsigned char)at[0]) || !isdigit((unsigned char)at[1]))
            tirx_text_append(&text, isdigit((unsigned char)*at) ? "#" : at, 1);
    return tirx_text_finish(&text, arena);
}

/* A race has two ends, and which comes first depends on its witness. */
static const char *code_of(triage *t, const tirx_finding *finding)
{
    const char *code = statement_at(t, finding->primary.span);
    bool is_race = finding->rule == TIRX_RULE_DATA_RACE || finding->rule == TIRX_RULE_SAME_VALUE_RACE;
    const char *other = is_race && finding->related.count ? statement_at(t, finding->related.items[0].span) : NULL;
    int order = code && other ? strcmp(code, other) : 0;
    if (order)
        code = tirx_arena_printf(t->arena, "%s ~ %s", order < 0 ? code : other, order < 0 ? other : code);
    code = visible(t->arena, code ? code : without_numbers(t->arena, finding->message));
    int kept = MAX_CODE;
    if (strlen(code) <= MAX_CODE)
        return code;
    while ((code[kept] & 0xC0) == 0x80)
        kept--;
    return tirx_arena_printf(t->arena, "%.*s...%.16s", kept, code, cli_sha256(code, strlen(code)).hex);
}

/* Counts one more of its kind in `kinds`, and returns how many there now are. */
static size_t tally(triage *t, kind_list *kinds, cli_known known)
{
    tirx_key key = tirx_key_of(tirx_arena_printf(t->arena, "%s %s %s", known.rule, known.severity, known.code));
    cli_known *kind = tirx_name_map_get(&kinds->by_text, key);
    if (!kind) {
        kind = tirx_arena_copy(t->arena, &known, sizeof known);
        tirx_name_map_add(t->arena, &kinds->by_text, key, kind);
        TIRX_ARENA_PUSH(t->arena, kinds->all, kind);
    }
    return ++kind->count;
}

/* It stays the same when an unknown turns out to be a bug. */
static const char *fingerprint_of(triage *t, cli_known known)
{
    known.severity = "";
    size_t repeats = tally(t, &t->found, known) - 1;
    const cli_config *config = t->file->config;
    char *path = config ? cli_relative_path(config->folder, known.file) : cli_shown_path(known.file);
    const char *text =
        tirx_arena_printf(t->arena, "%s\n%s\n%s\n%s\n%zu", path, known.kernel, known.rule, known.code, repeats);
    free(path);
    return tirx_arena_strndup(t->arena, cli_sha256(text, strlen(text)).hex, FINGERPRINT_DIGITS);
}

/* The places at which a comment suppresses a finding: its kernel, itself and what is related. */
static size_t count_places(const tirx_finding *finding)
{
    return 2 + finding->related.count;
}

static tirx_span place_of(tirx_span kernel, const tirx_finding *finding, size_t i)
{
    return i == 0 ? kernel : i == 1 ? finding->primary.span : finding->related.items[i - 2].span;
}

bool cli_is_ignored(const cli_file *file, cli_outline *outline, const tirx_script_entry *kernel,
                    const tirx_finding *finding)
{
    tirx_arena arena = {0};
    bool found = cli_settings_for(&arena, file->config, file->path, kernel->name).is_ignored[finding->rule];
    tirx_arena_free(&arena);
    for (size_t i = 0; !found && i < count_places(finding); i++) {
        tirx_span span = place_of(kernel->span, finding, i);
        found = span.file && finding->primary.span.file && strcmp(span.file, finding->primary.span.file) == 0 &&
                cli_use_ignores(outline, finding->rule, span.line);
    }
    return found;
}

/* Every comment that covers it counts as used. */
static const cli_ignore *find_comment(triage *t, const tirx_finding *finding)
{
    const cli_ignore *found = NULL;
    cli_source *source = t->result->source;
    for (size_t i = 0; i < count_places(finding); i++) {
        tirx_span span = place_of(t->result->span, finding, i);
        /* An own file that has comments has its outline by now, and another is not worth parsing. */
        bool is_bare = span.file && strcmp(span.file, source->name) == 0 && !t->file->has_outline;
        cli_outline *outline = is_bare ? NULL : outline_at(t->project, source, span.file);
        const cli_ignore *ignore = outline ? cli_use_ignores(outline, finding->rule, span.line) : NULL;
        found = ignore ? ignore : found;
    }
    return found;
}

static bool is_suppressed(triage *t, cli_known known, cli_suppressed *item)
{
    const cli_ignore *comment = find_comment(t, &item->finding);
    const cli_baseline *baseline = t->file->baseline;
    item->by = comment                                      ? CLI_BY_COMMENT
               : t->settings.is_ignored[item->finding.rule] ? CLI_BY_CONFIGURATION
                                                            : CLI_BY_BASELINE;
    item->reason = comment && comment->reason ? tirx_arena_printf(t->arena, "%s", comment->reason) : NULL;
    if (item->by != CLI_BY_BASELINE)
        return true;
    if (!baseline)
        return false;
    size_t number = tally(t, &t->left, known);
    return t->project->writes_baseline || number <= cli_count_known(&baseline->entries, &known);
}

static void sort_findings(triage *t)
{
    cli_result *result = t->result;
    tirx_report *report = &result->outcome.report;
    const cli_options *options = t->project->options;
    bool identifies = t->file->baseline || options->format == CLI_JSON || options->format == CLI_SARIF;
    size_t kept = 0;
    TIRX_EACH (i, report->findings) {
        cli_suppressed item = {.finding = report->findings.items[i]};
        cli_known known = {.file = t->file->path,
                           .kernel = t->kernel->name,
                           .command = options->command->name,
                           .rule = tirx_rule_name(item.finding.rule),
                           .code = identifies ? code_of(t, &item.finding) : "",
                           .severity = tirx_severity_name(item.finding.severity),
                           .is_imported = options->python};
        item.fingerprint = identifies ? fingerprint_of(t, known) : NULL;
        if (t->kernel->may_suppress && is_suppressed(t, known, &item)) {
            TIRX_ARENA_PUSH(t->arena, result->suppressed, item);
        } else {
            report->findings.items[kept++] = item.finding;
            TIRX_ARENA_PUSH(t->arena, result->fingerprints, item.fingerprint);
        }
    }
    report->findings.count = kept;
}

static void record_found(const triage *t)
{
    cli_baseline *baseline = t->file->baseline;
    TIRX_EACH (i, t->left.all) {
        cli_known known = *t->left.all.items[i];
        known.code = tirx_arena_printf(&baseline->arena, "%s", known.code);
        TIRX_ARENA_PUSH(&baseline->arena, baseline->found, known);
    }
}

static bool has_severity(const tirx_report *report, tirx_severity severity)
{
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].severity == severity)
            return true;
    return false;
}

/* Beside a bug that is shown, unknowns are mostly its consequences. Beside one that is not, each may be a new bug. */
static void settle_verdict(cli_result *result)
{
    tirx_report *report = &result->outcome.report;
    if (has_severity(report, TIRX_SEVERITY_ERROR)) {
        size_t kept = 0;
        TIRX_EACH (i, report->findings) {
            result->fingerprints.items[kept] = result->fingerprints.items[i];
            report->findings.items[kept] = report->findings.items[i];
            kept += report->findings.items[kept].severity != TIRX_SEVERITY_UNKNOWN;
        }
        report->findings.count = result->fingerprints.count = kept;
    } else if (has_severity(report, TIRX_SEVERITY_UNKNOWN)) {
        TIRX_EACH (i, report->findings)
            if (report->verdict == TIRX_BUG && report->findings.items[i].severity == TIRX_SEVERITY_UNKNOWN)
                report->findings.items[i].help =
                    "this may follow from the suppressed bug, or be another; if it follows, suppress it too";
        report->verdict = TIRX_UNKNOWN;
    } else {
        TIRX_EACH (i, result->suppressed)
            result->is_excused |= result->suppressed.items[i].finding.severity != TIRX_SEVERITY_WARNING;
    }
}

static bool is_settled(const cli_kernel *kernel, const cli_outcome *outcome)
{
    TIRX_EACH (i, outcome->report.findings)
        if (outcome->report.findings.items[i].rule == TIRX_RULE_UNSUPPORTED)
            return false;
    return (kernel->may_suppress || outcome->report.verdict == TIRX_PROVED) && !outcome->lint.unread &&
           outcome->error.status == TIRX_OK;
}

void cli_triage(cli_project *p, cli_result *result)
{
    cli_outcome *outcome = &result->outcome;
    const char *path = result->source ? result->source->path : outcome->error.span.file;
    cli_file *file = path ? cli_project_file(p, path) : NULL;
    if (file && outcome->error.status != TIRX_OK)
        file->has_error = true;
    if (!file || !result->name)
        return;
    tirx_arena *arena = &outcome->report.arena;
    cli_kernel *kernel = outcome->lint.ran ? add_kernel(p, file, result->name, result->span.line, p->suppresses)
                                           : cli_find_kernel(file, visible(arena, result->name));
    kernel->is_settled = is_settled(kernel, outcome);
    kernel->has_bug = outcome->report.verdict == TIRX_BUG;
    if (!file->is_searched && cli_may_have_ignores(result->source))
        cli_file_outline(file, result->source, NULL);
    file->is_searched = true;
    if (!outcome->report.findings.count)
        return;
    triage t = {
        p, result, file, kernel, cli_settings_for(arena, file->config, file->path, result->name), .arena = arena};
    sort_findings(&t);
    record_found(&t);
    if (!outcome->lint.ran)
        settle_verdict(result);
}
