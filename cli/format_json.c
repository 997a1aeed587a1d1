/* The JSON format. Kernels are written as they come, one to a line, so the document is never held in memory. */
#include "printer.h"

#include "escape.h"
#include "json_text.h"

#include <stdlib.h>

#define OPENING "{\"version\": 1,\n \"kernels\": ["

/* Adds "message" and "location". What is not known of a location is left out. */
static json_object *describe(json_object *object, const char *message, tirx_span span)
{
    set_string(object, "message", message ? message : "");
    json_object *location = set_child(object, "location", json_object_new_object());
    if (span.file)
        set_string(location, "file", span.file);
    if (span.line > 0) {
        set_integer(location, "line", span.line);
        set_integer(location, "column", span.column);
        set_integer(location, "end_line", span.end_line);
        set_integer(location, "end_column", span.end_column);
    }
    return object;
}

json_object *cli_witness_json(const tirx_finding *finding)
{
    if (!finding->has_witness && !finding->sizes.count)
        return NULL;
    json_object *witness = json_object_new_object();
    json_object *sizes = set_child(witness, "sizes", json_object_new_object());
    TIRX_EACH (i, finding->sizes)
        set_integer(sizes, finding->sizes.items[i].name, finding->sizes.items[i].value);
    return witness;
}

json_object *cli_replay_json(const cli_result *result, const tirx_finding *finding)
{
    if (!cli_is_replayable(finding))
        return NULL;
    json_object *replay = json_object_new_object();
    tirx_text command = {0};
    cli_append_replay(&command, result, finding);
    set_string(replay, "command", tirx_text_string(&command));
    free(command.data);
    set_strings(replay, "arguments", finding->replay.items, finding->replay.count);
    if (!result->before)
        return replay;
    json_object *before = set_child(replay, "before", json_object_new_object());
    command = (tirx_text){0};
    cli_append_replay_before(&command, result);
    set_string(before, "command", tirx_text_string(&command));
    free(command.data);
    set_strings(before, "arguments", result->outcome.replay_before.items, result->outcome.replay_before.count);
    return replay;
}

static json_object *fix_json(const lint_fix *fix)
{
    json_object *object = json_object_new_object();
    json_object *edits = set_child(object, "edits", json_object_new_array());
    TIRX_EACH (i, fix->edits) {
        json_object *edit = describe(json_object_new_object(), NULL, fix->edits.items[i].span);
        json_object_object_del(edit, "message");
        set_string(edit, "text", fix->edits.items[i].text);
        json_object_array_add(edits, edit);
    }
    return object;
}

/* A finding that has no place of its own is put at its kernel, so that consumers can rely on a line. */
static json_object *finding_json(const cli_result *result, const tirx_finding *finding)
{
    json_object *object = json_object_new_object();
    set_string(object, "rule", tirx_rule_name(finding->rule));
    set_string(object, "severity", tirx_severity_name(finding->severity));
    describe(object, finding->message, finding->primary.span.line ? finding->primary.span : result->span);
    set_string(object, "label", finding->primary.message);
    json_object *related = set_child(object, "related", json_object_new_array());
    TIRX_EACH (i, finding->related) {
        tirx_label label = finding->related.items[i];
        tirx_span span = label.span.line ? label.span : result->span;
        json_object_array_add(related, describe(json_object_new_object(), label.message, span));
    }
    set_child(object, "witness", cli_witness_json(finding));
    set_string(object, "place", finding->place);
    set_string(object, "safe_when", finding->safe_when);
    set_child(object, "safe_only_then", json_object_new_boolean(finding->is_safe_only_then));
    set_string(object, "help", finding->help);
    set_child(object, "replay", cli_replay_json(result, finding));
    if (cli_fix_of(result, finding))
        set_child(object, "fix", fix_json(cli_fix_of(result, finding)));
    return object;
}

static json_object *add_finding(json_object *array, const cli_result *result, const tirx_finding *finding,
                                const char *fingerprint)
{
    json_object *object = finding_json(result, finding);
    if (fingerprint)
        set_string(object, "fingerprint", fingerprint);
    json_object_array_add(array, object);
    return object;
}

static void set_suppressed(json_object *object, const cli_result *result)
{
    set_child(object, "excused", json_object_new_boolean(result->is_excused));
    json_object *array = set_child(object, "suppressed", json_object_new_array());
    TIRX_EACH (i, result->suppressed) {
        const cli_suppressed *item = &result->suppressed.items[i];
        json_object *finding = add_finding(array, result, &item->finding, item->fingerprint);
        set_string(finding, "by", cli_suppressor_name(item->by));
        set_string(finding, "reason", item->reason);
    }
}

static json_object *function_json(const cli_result *result)
{
    json_object *object = json_object_new_object();
    set_string(object, "file", result->origin ? result->origin : result->source->name);
    if (result->origin)
        set_string(object, "input", result->source->name);
    set_string(object, "name", result->name);
    set_integer(object, "line", result->span.line);
    return object;
}

/* For a program that shows it to a person. */
static void set_text(json_object *object, const cli_result *result)
{
    cli_printer printer = {.compares = true};
    cli_print_text(&printer, result);
    set_string(object, "text", tirx_text_string(&printer.out));
    cli_printer_free(&printer);
}

static json_object *clean_runs_json(const tirx_clean_runs *clean)
{
    json_object *object = json_object_new_object();
    json_object *sizes = set_child(object, "sizes", json_object_new_object());
    TIRX_EACH (i, clean->sizes)
        set_integer(sizes, clean->sizes.items[i].name, clean->sizes.items[i].value);
    set_integer(object, "runs", clean->runs);
    set_child(object, "whole_grid", json_object_new_boolean(!clean->blocks.count));
    json_object *blocks = set_child(object, "blocks", json_object_new_array());
    TIRX_EACH (i, clean->blocks) {
        json_object *index = json_object_new_array();
        for (int axis = 0; axis < 3; axis++)
            json_object_array_add(index, json_object_new_int64(clean->blocks.items[i].index[axis]));
        json_object_array_add(blocks, index);
    }
    return object;
}

static void set_assistance(json_object *object, const tirx_assistance *assistance)
{
    if (assistance->preconditions.count)
        set_strings(object, "suggested_preconditions", assistance->preconditions.items,
                    assistance->preconditions.count);
    json_object *rules =
        assistance->proved_rules.count ? set_child(object, "proved_rules", json_object_new_array()) : NULL;
    TIRX_EACH (i, assistance->proved_rules)
        json_object_array_add(rules, json_object_new_string(tirx_rule_name(assistance->proved_rules.items[i])));
    if (!assistance->has_searched)
        return;
    json_object *search = set_child(object, "search", json_object_new_object());
    json_object *clean = set_child(search, "clean", json_object_new_array());
    TIRX_EACH (i, assistance->clean)
        json_object_array_add(clean, clean_runs_json(&assistance->clean.items[i]));
    set_string(search, "limit", assistance->search_limit);
}

static json_object *kernel_json(const cli_result *result)
{
    const cli_outcome *outcome = &result->outcome;
    json_object *object = function_json(result);
    set_string(object, "verdict", cli_result_verdict(result));
    if (outcome->lint.unread)
        set_string(object, "unread", outcome->lint.unread);
    if (result->before) {
        set_child(object, "before", function_json(result->before));
        set_integer(object, "step", (int64_t)result->step);
        set_child(object, "accepted", json_object_new_boolean(outcome->report.verdict == TIRX_PROVED));
        set_string(object, "method", outcome->method);
        set_text(object, result);
    }
    set_strings(object, "assumptions", outcome->report.assumptions.items, outcome->report.assumptions.count);
    json_object *findings = set_child(object, "findings", json_object_new_array());
    TIRX_EACH (i, outcome->report.findings)
        add_finding(findings, result, &outcome->report.findings.items[i], cli_fingerprint(result, i));
    set_assistance(object, &outcome->assistance);
    if (result->suppressed.count)
        set_suppressed(object, result);
    if (outcome->values.count)
        set_strings(object, "values", outcome->values.items, outcome->values.count);
    return object;
}

void cli_append_json_item(tirx_text *out, const char *before, TIRX_OWNED json_object *item)
{
    tirx_text_printf(out, "%s\n  ", before);
    cli_append_json(out,
                    json_object_to_json_string_ext(item, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(item);
}

void cli_print_json(cli_printer *printer, const cli_result *result)
{
    if (cli_result_has_verdict(result))
        cli_append_json_item(&printer->out, printer->count.kernels ? "," : OPENING, kernel_json(result));
    for (size_t i = 0; !result->name && i < result->outcome.report.findings.count; i++)
        cli_append_json_item(&printer->json_warnings, printer->json_warnings.length ? "," : "",
                             finding_json(result, &result->outcome.report.findings.items[i]));
    const tirx_ctx *error = &result->outcome.error;
    if (error->status != TIRX_OK)
        cli_append_json_item(&printer->json_errors, printer->count.errors ? "," : "",
                             describe(json_object_new_object(), error->message, error->span));
}

void cli_print_json_end(cli_printer *printer)
{
    tirx_text_printf(&printer->out, "%s],\n \"errors\": [%s]", printer->count.kernels ? "" : OPENING,
                     tirx_text_string(&printer->json_errors));
    if (printer->json_warnings.length)
        tirx_text_printf(&printer->out, ",\n \"warnings\": [%s]", printer->json_warnings.data);
    tirx_text_printf(&printer->out, "}\n");
}
