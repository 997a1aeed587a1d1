/* One run of a command: from the paths on its command line to the kernels that it checks. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "input.h"
#include "project/project.h"
#include "queue.h"

/* What holds for the next kernel, or for a checker that takes files the next file. It lasts as long as the session. */
typedef struct {
    const cli_options *options; /* With the assumptions, entries and limits of `settings`. */
    cli_settings settings;
    cli_file *file;
    bool may_suppress; /* The check must then tell all that it finds. */
} cli_setup;

/* What a command does. Each function gets `data`. */
typedef struct {
    /* Runs in a worker, on an entry that has a function. */
    void (*check)(const tirx_script_entry *entry, const void *data, cli_outcome *outcome);
    /* If not NULL, these run in the parent. The first sees each entry that will be checked. The second may then fail
     * on an option that suited none of them; it is not called if some input could not be read. */
    void (*notice)(const tirx_script_entry *entry, void *data);
    void (*find_unused_options)(tirx_ctx *ctx, void *data);
    void *data;
    bool one_kernel; /* A path must select exactly one. */
    /* In place of all those functions, a checker may read files itself. It takes each, and when it is asked to settle,
     * adds the results of those that it has taken. `is_named` unless the file may pass in silence. */
    void (*take_file)(const char *path, const char *name, bool is_named, void *data);
    void (*settle)(cli_queue *queue, void *data);
    /* A command that has a project needs this. It runs just before `check` or `take_file`, in the same process. */
    void (*configure)(const cli_setup *setup, void *data);
} cli_checker;

/* Checks and prints everything that the paths in `options` select. Returns the exit status. */
int cli_run_session(const cli_options *options, const cli_checker *checker);
/* The same for what `name` selects of an input that has been read. */
int cli_check_input(cli_input *input, const char *name, const cli_checker *checker, cli_sink sink);

#endif
