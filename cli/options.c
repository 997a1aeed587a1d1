/* Parses the command line. getopt would take the path `-::name` for an option, and print bad arguments raw. */
#include "options.h"

#include "escape.h"
#include "source.h"
#include "tirx/extension.h"
#include "tirx/python.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 120, DEFAULT_MEBIBYTES = 4096, MAX_JOBS = 256, HELP_COLUMN = 30 };

static const cli_option checking_options[] = {
    {"--format", "text|concise|json|sarif|github", "how to print results (default: text)"},
    {"--html", "FILE", "also write the results as one page, with pictures of races and overruns"},
    {"--summary", "FILE", "also append a summary in Markdown (with --format github: $GITHUB_STEP_SUMMARY)"},
    {"--jobs", "N", "kernels to check at once (default: one per processor)"},
    {"--timeout", "SECONDS", "time for one kernel, less any wait for a processor (default: 120; 0 is no limit)"},
    {"--max-memory", "SIZE", "memory for one kernel, such as 500M or 8G (default: 4G; 0 is no limit)"},
    {0},
};

static const cli_option project_options[] = {
    {"--allow-empty", NULL, "pass over named files and folders that hold no kernel, silently"},
    {"--force-exclude", NULL, "apply the configuration's excludes to named files too"},
    {"--config-file", "FILE", "the configuration (default: [tool.tirx] in the nearest pyproject.toml)"},
    {"--isolated", NULL, "read no configuration"},
    {"--baseline", "FILE", "suppress the findings that FILE lists"},
    {"--write-baseline", "FILE", "record the findings in FILE, and keep its entries for what was not checked"},
    {"--no-suppress", NULL, "also report what comments, the baseline and the configuration suppress"},
    {"--shard", "I/N", "check only part I of N, counted from 1"},
    {0},
};

static const cli_option shared_options[] = {
    {"--assume", "EXPR", "a precondition, for each function that has the names in it; repeatable"},
    {"--import", NULL, "run each script in Python, and take the IR that it builds"},
    {"--python", "EXE", "the Python for --import (default: python3)"},
    {"--entry", "EXPR", "with --import: take what EXPR gives in the script's namespace; repeatable"},
    {"--preconditions", "FILE", "with --import: a preconditions file (default: NAME.assume beside NAME.py)"},
    {"--load", "LIB", "load an extension, which runs its code; repeatable"},
    {"--color", "auto|always|never", "auto (the default) colors a terminal unless NO_COLOR is set"},
    {"--help", NULL, "print this help"},
    {"--version", NULL, "print the version"},
    {0},
};

static const struct {
    const char *brief, *name;
} short_options[] = {{"-j", "--jobs"}, {"-o", "--output"}, {"-h", "--help"}};

bool cli_usage_error(const cli_command *command, const char *format, ...)
{
    tirx_text message = {0}, visible = {0};
    va_list args;
    va_start(args, format);
    tirx_text_vprintf(&message, format, args);
    va_end(args);
    cli_append_visible(&visible, tirx_text_string(&message));
    fprintf(stderr, "%s: error: %s\nTry `%s --help`.\n", command->name, tirx_text_string(&visible), command->name);
    free(message.data);
    free(visible.data);
    return false;
}

static bool is_offered(const cli_command *command, const cli_option *option)
{
    return !command->lints ||
           cli_find_choice("--timeout|--max-memory|--import|--python|--entry|--preconditions", option->name) < 0;
}

static void print_table(const cli_command *command, const cli_option *option)
{
    for (; option && option->name; option++) {
        if (!is_offered(command, option))
            continue;
        int width = printf("  ");
        for (size_t i = 0; i < TIRX_COUNT(short_options); i++)
            if (strcmp(short_options[i].name, option->name) == 0)
                width += printf("%s, ", short_options[i].brief);
        width += printf("%s %s", option->name, option->value ? option->value : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

static void print_help(const cli_command *command)
{
    printf("Usage: %s [OPTION]... %s\n\n%s\nOptions:\n", command->name, command->operands, command->about);
    for (size_t i = 0; i < TIRX_COUNT(command->tables); i++)
        print_table(command, command->tables[i]);
    print_table(command, command->checks_kernels ? checking_options : NULL);
    print_table(command, command->has_project ? project_options : NULL);
    print_table(command, shared_options);
    printf("\n%s", command->epilogue);
}

static bool parse_digits(const char **text, int64_t *value)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *value = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

bool cli_parse_integer(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    int64_t base, exponent = 1;
    if (!parse_digits(&text, &base))
        return false;
    size_t power = *text == '^' ? 1 : strncmp(text, "**", 2) == 0 ? 2 : 0;
    text += power;
    if ((power && !parse_digits(&text, &exponent)) || *text || exponent > 63)
        return false;
    for (*value = negative ? -1 : 1; exponent > 0; exponent--)
        if (__builtin_mul_overflow(*value, base, value))
            return false;
    return true;
}

static bool parse_seconds(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    return end != text && !*end && *seconds >= 0;
}

/* A bare number counts mebibytes. */
static bool parse_mebibytes(const char *text, int64_t *mebibytes)
{
    if (!parse_digits(&text, mebibytes))
        return false;
    if (!*text)
        return true;
    int unit = toupper((unsigned char)*text++);
    if (*text && strcasecmp(text, "B") != 0 && strcasecmp(text, "iB") != 0)
        return false;
    return unit == 'M' || (unit == 'G' && !__builtin_mul_overflow(*mebibytes, 1024, mebibytes));
}

/* Left to the reader, one slip would be reported for every file. */
static bool is_expression(const char *text)
{
    tirx_ctx ctx = {0};
    tirx_arena arena = {0};
    bool parsed = tirx_py_parse_expr(&ctx, &arena, (tirx_span){"--assume", 1, 1, 1, 1}, text + strspn(text, " \t"));
    tirx_arena_free(&arena);
    tirx_ctx_clear(&ctx);
    return parsed;
}

static bool terminal_wants_color(const cli_command *command)
{
    const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");
    return !(no_color && *no_color) && !(term && strcmp(term, "dumb") == 0) &&
           isatty(command->checks_kernels ? STDOUT_FILENO : STDERR_FILENO);
}

static size_t processor_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (size_t)(count < MAX_JOBS ? count : MAX_JOBS);
}

int cli_find_choice(const char *choices, const char *value)
{
    for (int position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(value) && memcmp(choices, value, length) == 0)
            return position;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

/* Whoever forgets the value would lose the input that follows. */
static bool is_report_path(const char *value)
{
    return *value != '-' && !strstr(value, ".py::") && !cli_has_suffix(value, ".py") && !cli_has_suffix(value, ".json");
}

/* Returns what the option needs if `value` is not that, and otherwise NULL. */
static const char *apply(cli_options *options, const cli_option *option, const char *value)
{
    const char *name = option->name;
    if (strcmp(name, "--assume") == 0) {
        if (!is_expression(value))
            return "a Python expression";
        TIRX_PUSH(options->assumptions, value);
    } else if (strcmp(name, "--entry") == 0) {
        if (!is_expression(value))
            return "a Python expression";
        TIRX_PUSH(options->entries, value);
    } else if (strcmp(name, "--python") == 0) {
        options->python_program = value;
    } else if (strcmp(name, "--preconditions") == 0) {
        options->preconditions = value;
    } else if (strcmp(name, "--load") == 0) {
        TIRX_PUSH(options->extensions, value);
    } else if (strcmp(name, "--format") == 0) {
        int choice = cli_find_choice(option->value, value);
        if (choice < 0)
            return "text, concise, json, sarif or github";
        options->format = (cli_format)choice;
    } else if (strcmp(name, "--html") == 0) {
        options->html = value;
        return *value && is_report_path(value) ? NULL : "a file to write, such as report.html";
    } else if (strcmp(name, "--summary") == 0) {
        options->summary = value;
        return is_report_path(value) ? NULL : "a file to append to, such as summary.md";
    } else if (strcmp(name, "--color") == 0) {
        int choice = cli_find_choice(option->value, value);
        if (choice < 0)
            return "auto, always or never";
        options->color = choice == 0 ? terminal_wants_color(options->command) : choice == 1;
    } else if (strcmp(name, "--jobs") == 0) {
        int64_t jobs;
        if (!cli_parse_integer(value, &jobs) || jobs < 1)
            return "a positive integer";
        options->jobs = (size_t)(jobs < MAX_JOBS ? jobs : MAX_JOBS);
    } else if (strcmp(name, "--timeout") == 0) {
        options->has_timeout = true;
        return parse_seconds(value, &options->limits.seconds) ? NULL : "a number of seconds";
    } else if (strcmp(name, "--max-memory") == 0) {
        return parse_mebibytes(value, &options->limits.mebibytes) ? NULL : "a size such as 500M or 8G";
    } else {
        TIRX_PUSH(options->own, (cli_argument){name, value});
    }
    return NULL;
}

static const cli_option *find_in_table(const cli_option *option, const char *name, size_t length)
{
    for (; option && option->name; option++)
        if (strlen(option->name) == length && memcmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

static const cli_option *find_by_name(const cli_command *command, const char *name, size_t length)
{
    const cli_option *option = find_in_table(shared_options, name, length);
    if (!option && command->checks_kernels)
        option = find_in_table(checking_options, name, length);
    if (!option && command->has_project)
        option = find_in_table(project_options, name, length);
    for (size_t i = 0; !option && i < TIRX_COUNT(command->tables); i++)
        option = find_in_table(command->tables[i], name, length);
    return option;
}

/* Also finds the value in `--name=value` and `-jvalue`. */
static const cli_option *find_option(const cli_command *command, const char *word, const char **value)
{
    for (size_t i = 0; i < TIRX_COUNT(short_options); i++) {
        if (strncmp(word, short_options[i].brief, 2) == 0) {
            *value = word[2] ? word + 2 : NULL;
            return find_by_name(command, short_options[i].name, strlen(short_options[i].name));
        }
    }
    size_t length = strcspn(word, "=");
    *value = word[length] ? word + length + 1 : NULL;
    return find_by_name(command, word, length);
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && strncmp(word, "-::", 3) != 0;
}

static int print_information(const cli_command *command, const cli_option *option)
{
    if (strcmp(option->name, "--help") == 0)
        print_help(command);
    else
        printf("%s %s\n", command->name, TIRX_VERSION);
    return fflush(stdout) == 0 ? CLI_EXIT_OK : CLI_EXIT_INPUT;
}

static bool load_extensions(const cli_options *options)
{
    tirx_ctx ctx = {0};
    for (size_t i = 0; !ctx.status && i < options->extensions.count; i++)
        if (tirx_load_extension(&ctx, options->extensions.items[i]))
            cli_usage_error(options->command, "`--load %s`: %s", options->extensions.items[i], ctx.message);
    bool loaded = !ctx.status;
    tirx_ctx_clear(&ctx);
    return loaded;
}

const cli_argument *cli_given(const cli_options *options, const char *name)
{
    for (size_t i = options->own.count; i-- > 0;)
        if (strcmp(options->own.items[i].name, name) == 0)
            return &options->own.items[i];
    return NULL;
}

static bool has_input(const cli_options *options)
{
    const cli_command *command = options->command;
    return options->paths.count > 0 || (command->without_path && cli_given(options, command->without_path)) ||
           (command->also_without_path && cli_given(options, command->also_without_path)) ||
           cli_usage_error(command, "no input: expected %s", command->operands);
}

static void set_flag(cli_options *options, const cli_option *option)
{
    if (strcmp(option->name, "--import") != 0)
        TIRX_PUSH(options->own, (cli_argument){option->name, NULL});
    else if (!options->python)
        options->python = tirx_alloc(1, sizeof(cli_python));
}

static bool prepare_import(const cli_options *options)
{
    const char *given = options->entries.count    ? "--entry"
                        : options->python_program ? "--python"
                        : options->preconditions  ? "--preconditions"
                                                  : NULL;
    if (options->python)
        options->python->program = options->python_program ? options->python_program : "python3";
    return options->python || !given || cli_usage_error(options->command, "`%s` needs `--import`", given);
}

bool cli_parse_options(const cli_command *command, int argc, char **argv, cli_options *options, int *exit_code)
{
    *options = (cli_options){.command = command,
                             .color = terminal_wants_color(command),
                             .jobs = processor_count(),
                             .limits = {DEFAULT_SECONDS, DEFAULT_MEBIBYTES}};
    *exit_code = CLI_EXIT_INPUT;
    bool only_paths = false;
    for (int i = 1; i < argc; i++) {
        if (only_paths || !is_option(argv[i])) {
            TIRX_PUSH(options->paths, argv[i]);
            continue;
        }
        only_paths = strcmp(argv[i], "--") == 0;
        if (only_paths)
            continue;
        const char *value;
        const cli_option *option = find_option(command, argv[i], &value);
        if (!option || (value && !option->value))
            return cli_usage_error(command, "unknown option `%s`", argv[i]);
        if (!is_offered(command, option))
            return cli_usage_error(command, "there is no `%s` here: the lint runs nothing, and reads saved IR as it is",
                                   option->name);
        if (strcmp(option->name, "--help") == 0 || strcmp(option->name, "--version") == 0) {
            *exit_code = print_information(command, option);
            return false;
        }
        if (!option->value) {
            set_flag(options, option);
            continue;
        }
        if (!value && ++i == argc)
            return cli_usage_error(command, "`%s` needs a value: %s", option->name, option->value);
        value = value ? value : argv[i];
        const char *needed = apply(options, option, value);
        if (needed)
            return cli_usage_error(command, "`%s` needs %s, not `%s`", option->name, needed, value);
    }
    return has_input(options) && prepare_import(options) && load_extensions(options);
}

void cli_options_free(cli_options *options)
{
    free(options->assumptions.items);
    if (options->python)
        cli_python_stop(options->python);
    free(options->python);
    free(options->entries.items);
    free(options->extensions.items);
    free(options->paths.items);
    free(options->own.items);
    *options = (cli_options){0};
}
