/* The options of tirx-opt, and what they set. */
#include "opt_settings.h"

#include "lower/passes.h"
#include "source.h"

#include <limits.h>
#include <string.h>

static const cli_option pass_options[] = {
    {"--passes", "NAME,...", "run these passes in order, checking the IR after each"},
    {"--pipeline", NULL, "run every pass that tirx-compile does, after those of `--passes`"},
    {"--list-passes", NULL, "list the passes, with those of any `--load`"},
    {"--opt-level", "N", "the highest level of pass that a named sequence runs (default: 2)"},
    {"--disable", "NAME,...", "leave out these passes, also within sequences"},
    {"--config", "NAME=VALUE", "an integer or a string for the passes to read; repeatable"},
    {"--validate", NULL, "prove that each pass keeps the meaning, and print a line for each to standard error"},
    {"--save-failures", "FOLDER", "where to save the programs of a pass that is not proved (default: a temporary one)"},
    {"--timeout", "SECONDS", "time for the proof of one pass (default: 120; 0 is no limit)"},
    {"--max-memory", "SIZE", "memory for the proofs, such as 500M or 8G (default: 4G; 0 is no limit)"},
    {"--print-before-all", NULL, "print the IR to standard error before each pass"},
    {"--print-after-all", NULL, "print the IR to standard error after each pass"},
    {"--time-passes", NULL, "print the time of each pass to standard error"},
    {0},
};

static const cli_option output_options[] = {
    {"--emit", "script|tree|json", "the form to print (default: script, or json for `-o NAME.json`)"},
    {"--output", "FILE", "write to FILE, which a failure leaves as it was"},
    {"--expand", "FIELD,...", "in a tree, give these lines of their own; a FIELD is `name` or `Class.name`"},
    {"--fold", "FIELD,...", "in a tree, put these on the line of their node"},
    {"--hide", "FIELD,...", "in a tree, leave these out"},
    {"--max-depth", "N", "in a tree, cut off the nodes N edges below the root"},
    {"--show-defaults", NULL, "in a tree, also show fields that are empty or at their default"},
    {0},
};

const cli_command cli_opt_command = {
    .name = "tirx-opt",
    .operands = "FILE[::NAME]",
    .about = "Runs passes on TIRx functions, and prints them as a script, a tree or the JSON form.\n"
             "FILE is a script, the JSON form or `-` for standard input. Scripts are never run.\n",
    .epilogue = "Examples:\n"
                "  tirx-opt matmul.py::matmul --emit tree --max-depth 4 --expand Expr.ty\n"
                "  tirx-opt matmul.py --passes simplify --print-after-all\n"
                "  tirx-opt matmul.py --pipeline --validate -o lowered.py\n"
                "  tirx-opt matmul.py -o matmul.json && tirx-verify matmul.json\n"
                "  tirx-opt --load ./libmine.so --list-passes\n"
                "\n"
                "Exit status: 0 done, 1 a pass was refuted, 2 bad usage or input or a failed pass,\n"
                "3 some function could not be read or some pass could not be validated.\n",
    .tables = {output_options, pass_options},
    .without_path = "--list-passes",
};

typedef TIRX_VEC(const char *) words;

/* The comma-separated items of every `option`, followed by a NULL. */
static words split_all(const cli_options *options, const char *option, tirx_arena *arena)
{
    words found = {0};
    TIRX_EACH (i, options->own) {
        if (strcmp(options->own.items[i].name, option) != 0)
            continue;
        for (char *rest = tirx_arena_printf(arena, "%s", options->own.items[i].value); rest;) {
            char *word = strsep(&rest, ",");
            TIRX_ARENA_PUSH(arena, found, word + strspn(word, " "));
        }
    }
    TIRX_ARENA_PUSH(arena, found, NULL);
    found.count--;
    return found;
}

static bool read_count(const cli_options *options, const char *option, int least, int64_t *value)
{
    const cli_argument *given = cli_given(options, option);
    return !given || (cli_parse_integer(given->value, value) && *value >= least && *value <= INT_MAX) ||
           cli_usage_error(&cli_opt_command, "`%s` needs an integer from %d up, not `%s`", option, least, given->value);
}

static bool read_selectors(const cli_options *options, const char *option, tirx_arena *arena,
                           const tirx_selector **result)
{
    words fields = split_all(options, option, arena);
    tirx_selector *selectors = TIRX_ARENA_NEW(arena, tirx_selector, fields.count + 1);
    tirx_ctx ctx = {0};
    for (size_t i = 0; !ctx.status && i < fields.count; i++)
        tirx_parse_selector(&ctx, fields.items[i], &selectors[i]);
    bool done = !ctx.status || cli_usage_error(&cli_opt_command, "`%s`: %s", option, ctx.message);
    tirx_ctx_clear(&ctx);
    *result = selectors;
    return done;
}

static bool read_tree(const cli_options *options, cli_opt_settings *s)
{
    static const char *const names[] = {"--expand", "--fold", "--hide", "--max-depth", "--show-defaults"};
    for (size_t i = 0; s->form != CLI_EMIT_TREE && i < TIRX_COUNT(names); i++)
        if (cli_given(options, names[i]))
            return cli_usage_error(&cli_opt_command, "`%s` goes with `--emit tree`", names[i]);
    int64_t depth = 0;
    bool done = read_count(options, "--max-depth", 1, &depth) &&
                read_selectors(options, "--expand", &s->arena, &s->tree.expand) &&
                read_selectors(options, "--fold", &s->arena, &s->tree.fold) &&
                read_selectors(options, "--hide", &s->arena, &s->tree.hide);
    s->tree.max_depth = (size_t)depth;
    s->tree.show_defaults = cli_given(options, "--show-defaults");
    return done;
}

static bool read_output(const cli_options *options, cli_opt_settings *s)
{
    const cli_argument *output = cli_given(options, "--output"), *emit = cli_given(options, "--emit");
    s->output = output && strcmp(output->value, "-") != 0 ? output->value : NULL;
    int usual = s->output && cli_has_suffix(s->output, ".json") ? CLI_EMIT_JSON : CLI_EMIT_SCRIPT;
    int form = emit ? cli_find_choice(output_options[0].value, emit->value) : usual;
    if (form < 0)
        return cli_usage_error(&cli_opt_command, "`--emit` needs script, tree or json, not `%s`", emit->value);
    s->form = (cli_emit)form;
    return true;
}

static bool read_config(const cli_options *options, cli_opt_settings *s)
{
    tirx_ctx ctx = {0};
    tirx_builder builder = {.ctx = &ctx};
    bool done = true;
    for (size_t i = 0; done && i < options->own.count; i++) {
        if (strcmp(options->own.items[i].name, "--config") != 0)
            continue;
        char *text = tirx_arena_printf(&s->arena, "%s", options->own.items[i].value), *name = strsep(&text, "=");
        int64_t number = 0;
        if (!text || !*name) {
            done =
                cli_usage_error(&cli_opt_command, "`--config` needs NAME=VALUE, not `%s`", options->own.items[i].value);
        } else if (tirx_find_attr(s->context.config, name)) {
            done = cli_usage_error(&cli_opt_command, "`--config` gives `%s` twice", name);
        } else {
            const tirx_node *value =
                cli_parse_integer(text, &number) ? tirx_make_index(&builder, number) : tirx_make_string(&builder, text);
            tirx_keep(&s->pool, tirx_retain(tirx_make_attr(&builder, name, value)));
            s->context.config = (tirx_nodes){s->pool.items, s->pool.count};
        }
    }
    tirx_builder_free(&builder);
    return done;
}

static bool are_passes(words names)
{
    TIRX_EACH (i, names)
        if (!tirx_pass_find(names.items[i]))
            return cli_usage_error(&cli_opt_command, "no pass is called `%s`; `--list-passes` shows them",
                                   names.items[i]);
    return true;
}

static bool read_passes(const cli_options *options, cli_opt_settings *s)
{
    words named = split_all(options, "--passes", &s->arena), disabled = split_all(options, "--disable", &s->arena);
    int64_t level = TIRX_DEFAULT_OPT_LEVEL;
    if (!are_passes(named) || !are_passes(disabled) || !read_count(options, "--opt-level", 0, &level))
        return false;
    const tirx_pass **sequence = TIRX_ARENA_NEW(&s->arena, const tirx_pass *, named.count + 2);
    TIRX_EACH (i, named)
        sequence[i] = tirx_pass_find(named.items[i]);
    sequence[named.count] = cli_given(options, "--pipeline") ? &lower_pipeline : NULL;
    s->pipeline = (tirx_pass){"passes", .sequence = sequence};
    s->context = (tirx_pass_context){(int)level, named.items, disabled.items, .checks_each_pass = true};
    return read_config(options, s);
}

bool cli_read_opt_settings(const cli_options *options, cli_opt_settings *s)
{
    *s = (cli_opt_settings){.lists_passes = cli_given(options, "--list-passes"),
                            .prints_before = cli_given(options, "--print-before-all"),
                            .prints_after = cli_given(options, "--print-after-all"),
                            .times_passes = cli_given(options, "--time-passes")};
    s->validates = cli_given(options, "--validate");
    if (!s->validates && cli_given(options, "--save-failures"))
        return cli_usage_error(&cli_opt_command, "`--save-failures` goes with `--validate`");
    if (options->paths.count > 1)
        return cli_usage_error(&cli_opt_command, "one file is read at a time, but `%s` is a second path",
                               options->paths.items[1]);
    return read_output(options, s) && read_tree(options, s) && read_passes(options, s);
}

void cli_opt_settings_free(cli_opt_settings *settings)
{
    tirx_pool_drain(&settings->pool);
    tirx_arena_free(&settings->arena);
}
