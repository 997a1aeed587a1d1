/* The lint as a checker of a session. It needs no worker processes, so it checks whole files in threads. */
#ifndef CLI_LINTING_H
#define CLI_LINTING_H

#include "lint/lint.h"
#include "session.h"
#include "tirx/private/name_map.h"

typedef struct {
    lint_options lint;
    bool is_strict;
    const cli_file *file;
    bool suppresses;
} cli_lint_settings;

/* One file, from the session to the queue. */
typedef struct {
    const cli_options *options;
    cli_lint_settings settings;
    char *path, *name; /* `name` is what `FILE::NAME` selects, or NULL. */
    bool is_named;     /* The user asked for this very file, and is told what could not be checked. */
    TIRX_VEC(cli_result) results;
    /* With `--fix` or `--diff`. */
    cli_source *source;
    size_t fixed; /* The findings that `new_bytes` no longer has. */
    tirx_text new_bytes;
} cli_lint_job;

/* Set all before `jobs`, and zero the rest. */
typedef struct {
    const cli_options *options;
    cli_lint_settings settings; /* A file gets those that hold when it is taken. */
    bool fixes, shows_diff;
    int text_fd; /* Gets the diff, or the fixed text of standard input. */
    TIRX_VEC(cli_lint_job) jobs;
    tirx_name_map reported;
    tirx_arena arena;
} cli_linting;

cli_checker cli_linter(cli_linting *linting);
void cli_linting_free(cli_linting *linting);

/* lint_job.c: fills `results`. Any thread with a large stack may call it. */
void cli_run_lint_job(cli_lint_job *job);
/* lint_fix.c: these two come before it, and only the first may run in any thread. */
void cli_find_fixes(cli_lint_job *job);
void cli_apply_fixes(cli_lint_job *job, const cli_linting *linting);

#endif
