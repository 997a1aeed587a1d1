/* A script's statements by line, and its `# tirx: ignore[...]` comments. */
#ifndef CLI_PROJECT_OUTLINE_H
#define CLI_PROJECT_OUTLINE_H

#include "../source.h"
#include "verifier/report.h"

typedef struct {
    int first, last;
} cli_lines;

/* One rule of one comment, or what is wrong with a comment. */
typedef struct {
    tirx_span span;
    const char *problem; /* If not NULL, it suppresses nothing. */
    tirx_rule rule;
    const char *reason; /* May be NULL. */
    cli_lines covers;
    cli_lines def; /* The outermost function around it, or zeros. */
    bool is_used;
} cli_ignore;

/* A zeroed one is empty, as is that of anything that is not Python. */
typedef struct {
    struct cli_outline_line *lines; /* From 1. */
    int line_count;
    TIRX_VEC(cli_ignore) ignores;
    tirx_arena arena;
} cli_outline;

/* A quick test. False is certain. */
bool cli_may_have_ignores(cli_source *source);
/* It keeps nothing of `source`. Any thread may call it. */
cli_outline cli_outline_of(const cli_source *source);
void cli_outline_free(cli_outline *outline);

/* Marks each comment that covers line `number` for `rule` as used, and returns one of them or NULL. */
const cli_ignore *cli_use_ignores(cli_outline *outline, tirx_rule rule, int number);
/* Appends the statement on that line, or the header of a compound one, in a form that spacing, line breaks, quotes and
 * comments do not change. False if there is none. */
bool cli_append_statement(tirx_text *out, const cli_outline *outline, int number);

#endif
