/* What the formats for people print differently for the lint, which has findings but no verdicts. */
#include "printer.h"

void cli_count_lint(cli_printer *printer, const cli_result *result)
{
    const cli_outcome *outcome = &result->outcome;
    printer->count.bugs += cli_outcome_fails_lint(outcome);
    printer->count.unread += outcome->lint.unread != NULL;
    TIRX_EACH (i, outcome->report.findings) {
        const tirx_finding *finding = &outcome->report.findings.items[i];
        printer->count.lint_errors += finding->severity == TIRX_SEVERITY_ERROR;
        printer->count.fixable += cli_fix_of(result, finding) != NULL;
    }
}

void cli_put_unread(cli_printer *printer, const cli_result *result)
{
    if (!result->outcome.lint.unread || !result->outcome.lint.tells_unread)
        return;
    cli_put_location(printer, CLI_BOLD, result->span);
    cli_put(printer, CLI_PLAIN, ": note: only the syntax of `%s` is checked: %s", result->name,
            result->outcome.lint.unread);
    cli_newline(printer);
}
