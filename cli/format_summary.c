/* The line of counts that ends the formats for people. */
#include "printer.h"

typedef struct {
    size_t count;
    cli_style style;
    const char *one, *many;
} part;

/* Prints those that count anything, and returns how many they are. */
static size_t put_parts(cli_printer *printer, const part *parts, size_t count)
{
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i].count)
            continue;
        cli_put(printer, CLI_PLAIN, "%s", shown++ ? ", " : ": ");
        cli_put(printer, parts[i].style, "%zu %s", parts[i].count, parts[i].count == 1 ? parts[i].one : parts[i].many);
    }
    return shown;
}

static void put_findings(cli_printer *printer)
{
    const part parts[] = {
        {printer->count.lint_errors, CLI_RED, "error", "errors"},
        {printer->count.warnings, CLI_YELLOW, "warning", "warnings"},
        {printer->count.errors, CLI_RED, "input error", "input errors"},
        {printer->count.fixed, CLI_GREEN, "fixed", "fixed"},
    };
    size_t kernels = printer->count.kernels;
    cli_put(printer, CLI_BOLD, "%zu kernel%s", kernels, kernels == 1 ? "" : "s");
    if (printer->count.unread)
        cli_put(printer, CLI_PLAIN, " (%zu by syntax only)", printer->count.unread);
    if (!put_parts(printer, parts, TIRX_COUNT(parts))) {
        cli_put(printer, CLI_PLAIN, ": ");
        cli_put(printer, CLI_GREEN, "no findings");
    }
    if (printer->count.suppressed)
        cli_put(printer, CLI_PLAIN, " (%zu suppressed)", printer->count.suppressed);
    if (printer->count.fixable)
        cli_put(printer, CLI_PLAIN, " (--fix removes %zu)", printer->count.fixable);
}

static void put_verdicts(cli_printer *printer)
{
    const part parts[] = {
        {printer->count.proved, CLI_GREEN, "proved", "proved"},
        {printer->count.clean, CLI_GREEN, "clean", "clean"},
        {printer->compares ? 0 : printer->count.bugs, CLI_RED, "with a bug", "with bugs"},
        {printer->compares ? printer->count.bugs : 0, CLI_RED, "different", "different"},
        {printer->count.unknown, CLI_MAGENTA, "unknown", "unknown"},
        {printer->count.excused, CLI_YELLOW, "excused", "excused"},
        {printer->count.suppressed, CLI_YELLOW, "finding suppressed", "findings suppressed"},
        {printer->count.warnings, CLI_YELLOW, "warning", "warnings"},
        {printer->count.errors, CLI_RED, "input error", "input errors"},
    };
    if (printer->count.kernels)
        cli_put(printer, CLI_BOLD, "%zu %s%s", printer->count.kernels, printer->compares ? "pair" : "kernel",
                printer->count.kernels == 1 ? "" : "s");
    else
        cli_put(printer, CLI_BOLD, "nothing checked");
    put_parts(printer, parts, TIRX_COUNT(parts));
    if (printer->format == CLI_CONCISE && printer->count.proved)
        cli_put(printer, CLI_PLAIN, " (--format text lists what the proofs assume)");
}

void cli_print_summary(cli_printer *printer)
{
    (printer->lints ? put_findings : put_verdicts)(printer);
    cli_newline(printer);
}
