/* What checking one function gave, and its encoding on the pipe from a worker. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include "lint/lint.h"
#include "verifier/assist.h"
#include "verifier/equiv.h"

/* What the lint adds to a report, in whose arena it lives. It never goes through a pipe. */
typedef struct {
    bool ran; /* If so the outcome is `clean`, whatever its findings, and they alone decide whether it fails. */
    bool is_strict;
    const char *unread; /* Why only its syntax was checked, or NULL. */
    bool tells_unread;
    lint_fixes fixes;
    size_t fixed; /* How many findings `--fix` removed from a file. A result that has nothing else says so. */
} cli_lint_outcome;

/* The HTML of the picture for the finding that `key` identifies. */
typedef struct {
    const char *key, *html;
} cli_picture;

/* A zeroed one is `unknown`. */
typedef struct {
    tirx_report report;
    tirx_assistance assistance;
    tirx_ctx error;                /* A fault of the input, for exit status 2. */
    bool clean;                    /* One run ended without a fault, which proves nothing. */
    TIRX_VEC(const char *) values; /* Lines that show what a run computed, in the report's arena. */
    /* Of a comparison, as in a tirx_comparison. */
    tirx_relation relation;
    const char *method;
    TIRX_VEC(const char *) replay_before;
    TIRX_VEC(cli_picture) pictures;
    tirx_program to_draw; /* A task sets it to have its worker add the pictures. It does not go through the pipe. */
    cli_lint_outcome lint;
} cli_outcome;

/* Adds an `unknown` finding of the rule `unsupported`. `help` may be NULL. */
void cli_outcome_give_up(cli_outcome *outcome, tirx_span span, const char *message, const char *help);
/* Records the failure in `ctx`, at `kernel` if it has no place: as `unknown` if it is TIRX_ERR_UNSUPPORTED, and
 * otherwise as an input error. */
void cli_outcome_fail(cli_outcome *outcome, const tirx_ctx *ctx, tirx_span kernel);
/* Whether it has an error of the lint, or with `--strict` any finding. */
bool cli_outcome_fails_lint(const cli_outcome *outcome);
/* "proved", "bug", "unknown" or "clean"; of the lint, "flagged", "clean" or "skipped". */
const char *cli_outcome_verdict(const cli_outcome *outcome);
void cli_outcome_free(cli_outcome *outcome);

void cli_outcome_encode(const cli_outcome *outcome, tirx_text *bytes);
/* Returns false, and leaves `outcome` zeroed, unless the bytes are exactly one encoded outcome. */
bool cli_outcome_decode(const char *bytes, size_t size, cli_outcome *outcome);

#endif
