/* Prints results one at a time, in any format, and counts them. */
#ifndef CLI_PRINTER_H
#define CLI_PRINTER_H

#include "options.h"
#include "result.h"

/* Set the fields before `out`, and zero the rest. */
typedef struct {
    cli_format format;
    bool color;
    bool compares;    /* The results are of pairs. */
    bool lints;       /* The results are the lint's. */
    const char *tool; /* The name of the command. */
    tirx_text out;    /* The caller takes the text from here. */
    struct {
        size_t kernels, proved, clean, bugs, unknown, warnings, errors;
        size_t excused, suppressed;                 /* Kernels, which count nowhere else, and findings. */
        size_t lint_errors, unread, fixable, fixed; /* For the lint, `bugs` counts the kernels that fail. */
    } count;                                        /* Of the results before the one being printed. */
    TIRX_VEC(char *) assumptions;                   /* Those that the text has spelled out, by their number less one. */
    tirx_text json_errors, json_warnings;           /* They follow the last kernel. */
    TIRX_VEC(tirx_rule) rules;                      /* Those that SARIF results have named, by their index. */
} cli_printer;

void cli_print_result(cli_printer *printer, const cli_result *result);
/* Ends the output. */
void cli_print_end(cli_printer *printer);
int cli_exit_code(const cli_printer *printer);
void cli_printer_free(cli_printer *printer);

/* For the formats. */

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_RED, CLI_YELLOW, CLI_MAGENTA, CLI_GREEN, CLI_BLUE } cli_style;

cli_style cli_severity_style(tirx_severity severity);
/* Prints text for people. Control characters in it are escaped, newlines too. */
void cli_put(cli_printer *printer, cli_style style, const char *format, ...) TIRX_PRINTF(3, 4);
void cli_newline(cli_printer *printer);
/* Prints as much of `file:line:column` as is known. */
void cli_put_location(cli_printer *printer, cli_style style, tirx_span span);
/* Prints `error[rule]: message`. `rule` may be NULL. */
void cli_put_heading(cli_printer *printer, tirx_severity severity, const char *rule, const char *message);
/* Prints the source under a finding's labels, and returns the width of the gutter. `source` may be NULL. */
int cli_put_snippets(cli_printer *printer, cli_source *source, const tirx_finding *finding);
/* The same for labels in either of two sources. */
int cli_put_snippets_of(cli_printer *printer, cli_source *source, cli_source *other, const tirx_finding *finding);
/* Prints a line such as `= help: text`. */
void cli_put_note(cli_printer *printer, int gutter, const char *title, const char *text);
/* Prints "with m = 1, n = 9, in block (0, 0); safe only when n <= 8". */
void cli_put_circumstances(cli_printer *printer, const tirx_finding *finding);
/* Prints a finding as the text format does. A result with no name has no replay. */
void cli_put_finding(cli_printer *printer, const cli_result *result, const tirx_finding *finding);

void cli_print_text(cli_printer *printer, const cli_result *result);
void cli_print_concise(cli_printer *printer, const cli_result *result);
void cli_print_summary(cli_printer *printer);
void cli_count_lint(cli_printer *printer, const cli_result *result);
void cli_put_unread(cli_printer *printer, const cli_result *result);
void cli_print_json(cli_printer *printer, const cli_result *result);
void cli_print_json_end(cli_printer *printer);
void cli_print_sarif(cli_printer *printer, const cli_result *result);
void cli_print_sarif_end(cli_printer *printer);
void cli_print_github(cli_printer *printer, const cli_result *result);

#endif
