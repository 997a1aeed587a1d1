/* The command line: the options that all commands share, help, and usage errors. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "guard.h"
#include "python.h"
#include "verifier/input_options.h"

enum { CLI_EXIT_OK, CLI_EXIT_BUG, CLI_EXIT_INPUT, CLI_EXIT_UNKNOWN };

typedef tirx_input_option cli_option;

typedef struct {
    const char *name;
    const char *operands;         /* Such as "PATH...". */
    const char *about, *epilogue; /* The help before and after the options. */
    const cli_option *tables[3];  /* Its own options. A table may be NULL. */
    bool checks_kernels;          /* It has workers, and reports to standard output. */
    const char *without_path;     /* One of its own options that needs no path, or NULL. */
    bool compares;                /* What it checks are pairs. */
    bool has_project;             /* It is run over a repository, and follows the configuration there. */
    bool lints;                   /* It has findings but no verdicts, and runs neither workers nor Python. */
    const char *also_without_path;
} cli_command;

typedef enum { CLI_TEXT, CLI_CONCISE, CLI_JSON, CLI_SARIF, CLI_GITHUB } cli_format;

typedef struct {
    const char *name, *value; /* `value` is NULL if the option takes none. */
} cli_argument;

/* The strings are those of `argv`. */
typedef struct {
    const cli_command *command;
    cli_format format;
    const char *summary, *html; /* Files to write, or NULL. */
    bool color;
    size_t jobs;
    cli_limits limits;
    bool has_timeout; /* It was given. */
    TIRX_VEC(const char *) assumptions;
    TIRX_VEC(const char *) extensions;
    cli_python *python;                         /* NULL without `--import`. */
    const char *python_program, *preconditions; /* NULL unless they are given. */
    TIRX_VEC(const char *) entries;
    TIRX_VEC(const char *) paths;
    TIRX_VEC(cli_argument) own; /* The options from the command's tables, in order. */
} cli_options;

/* Also loads the extensions.
 * Returns false if the command should exit with `*exit_code`, once help, the version or a usage error is printed.
 * `options` must be freed in either case. */
bool cli_parse_options(const cli_command *command, int argc, char **argv, cli_options *options, int *exit_code);
void cli_options_free(cli_options *options);

/* The last use of one of the command's own options, or NULL. */
const cli_argument *cli_given(const cli_options *options, const char *name);

/* Prints to standard error and returns false. */
bool cli_usage_error(const cli_command *command, const char *format, ...) TIRX_PRINTF(2, 3);

/* The position of `value` among `choices`, such as "a|b|c", or -1. */
int cli_find_choice(const char *choices, const char *value);
/* Reads a decimal integer, or a power such as `2^31` or `2**31`, with an optional sign. */
bool cli_parse_integer(const char *text, int64_t *value);

#endif
