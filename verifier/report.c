/* Names and ownership of findings. */
#include "verifier/report.h"

#include "verifier/equiv.h"

#include <string.h>

const char *tirx_rule_name(tirx_rule rule)
{
#define NAME(ID, name) name,
    static const char *const names[] = {TIRX_ALL_RULES(NAME)};
    return names[rule];
}

const char *tirx_severity_name(tirx_severity severity)
{
    static const char *const names[] = {"error", "warning", "unknown"};
    return names[severity];
}

const char *tirx_verdict_name(tirx_verdict verdict)
{
    static const char *const names[] = {"unknown", "proved", "bug"};
    return names[verdict];
}

const char *tirx_relation_name(tirx_relation relation)
{
    static const char *const names[] = {"unknown", "equivalent", "equivalent-over-reals", "different"};
    return names[relation];
}

static const char *copy_text(tirx_arena *arena, const char *text)
{
    return text ? tirx_arena_strndup(arena, text, strlen(text)) : NULL;
}

static tirx_label copy_label(tirx_arena *arena, tirx_label label)
{
    return (tirx_label){tirx_span_copy(arena, label.span), copy_text(arena, label.message)};
}

tirx_finding *tirx_report_add(tirx_report *report, const tirx_finding *finding)
{
    tirx_arena *arena = &report->arena;
    tirx_finding copy = {.rule = finding->rule,
                         .severity = finding->severity,
                         .message = copy_text(arena, finding->message),
                         .primary = copy_label(arena, finding->primary),
                         .place = copy_text(arena, finding->place),
                         .safe_when = copy_text(arena, finding->safe_when),
                         .help = copy_text(arena, finding->help),
                         .has_witness = finding->has_witness,
                         .is_safe_only_then = finding->is_safe_only_then};
    TIRX_EACH (i, finding->related)
        TIRX_ARENA_PUSH(arena, copy.related, copy_label(arena, finding->related.items[i]));
    TIRX_EACH (i, finding->sizes) {
        tirx_size size = finding->sizes.items[i];
        TIRX_ARENA_PUSH(arena, copy.sizes, (tirx_size){copy_text(arena, size.name), size.value});
    }
    TIRX_EACH (i, finding->replay)
        TIRX_ARENA_PUSH(arena, copy.replay, copy_text(arena, finding->replay.items[i]));
    TIRX_ARENA_PUSH(arena, report->findings, copy);
    return &report->findings.items[report->findings.count - 1];
}

void tirx_report_free(tirx_report *report)
{
    tirx_arena_free(&report->arena);
    *report = (tirx_report){0};
}
