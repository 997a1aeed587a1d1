#include "proving.h"

#include "verifier/verify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const cli_option cli_proof_options[] = {
    {"--set", "NAME=VALUE,...", "fix shape symbols or integer parameters; the proof then says so"},
    {"--max-elements", "N", "elements of a tensor of dynamic shape, at most (default: 2^30)"},
    {"--strict-ptx", NULL, "report the orderings that are otherwise assumed without their fences"},
    {0},
};

const cli_option cli_assist_options[] = {
    {"--search", "STEPS", "steps for trying small sizes on a kernel that is unknown (default: by its size; 0 is none)"},
    {"--unfold", NULL, "prove by unfolding, which is otherwise kept for clusters and tensor memory"},
    {"--search-only", NULL, "try no proof, and go straight to that search"},
    {0},
};

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

static bool is_fixed(const cli_proof_settings *s, const char *name)
{
    TIRX_EACH (i, s->fixed)
        if (strcmp(s->fixed.items[i].name, name) == 0)
            return true;
    return false;
}

static bool add_fixed(const cli_command *command, cli_proof_settings *s, const char *list)
{
    for (char *rest = tirx_arena_strndup(&s->arena, list, strlen(list)); rest;) {
        char *value = strsep(&rest, ",");
        tirx_size size = {.name = trim(strsep(&value, "="))};
        if (!*size.name || !value || !cli_parse_integer(trim(value), &size.value))
            return cli_usage_error(command, "`--set` needs names and integers, as in `m=4,n=128`, not `%s`", list);
        if (is_fixed(s, size.name))
            return cli_usage_error(command, "`--set` gives `%s` twice", size.name);
        TIRX_ARENA_PUSH(&s->arena, s->fixed, size);
    }
    return true;
}

bool cli_read_proof_settings(const cli_options *options, cli_proof_settings *s)
{
    const cli_command *command = options->command;
    TIRX_EACH (i, options->own) {
        cli_argument argument = options->own.items[i];
        if (strcmp(argument.name, "--set") == 0) {
            if (!add_fixed(command, s, argument.value))
                return false;
        } else if (strcmp(argument.name, "--strict-ptx") == 0) {
            s->strict_ptx = true;
        } else if (strcmp(argument.name, "--unfold") == 0) {
            s->unfolds = true;
        } else if (strcmp(argument.name, "--search-only") == 0) {
            s->only_searches = true;
        } else if (strcmp(argument.name, "--search") == 0) {
            if (!cli_parse_integer(argument.value, &s->search_steps) || s->search_steps < 0)
                return cli_usage_error(command, "`--search` needs a number of steps from 0 and below 2^63, not `%s`",
                                       argument.value);
            s->search_steps = s->search_steps ? s->search_steps : -1;
        } else if (strcmp(argument.name, "--max-elements") == 0 &&
                   (!cli_parse_integer(argument.value, &s->max_elements) || s->max_elements < 1)) {
            return cli_usage_error(command, "`--max-elements` needs a positive integer below 2^63, not `%s`",
                                   argument.value);
        }
    }
    s->fixed_used = TIRX_ARENA_NEW(&s->arena, bool, s->fixed.count + 1);
    return true;
}

static void notice(const tirx_script_entry *entry, void *data)
{
    cli_proof_settings *s = data;
    tirx_pool inputs = {0};
    tirx_scalar_inputs(tirx_as_function(entry->function), &inputs);
    TIRX_EACH (i, inputs) {
        if (tirx_dtype_is_float(tirx_dtype_of(inputs.items[i])))
            continue;
        TIRX_EACH (j, s->fixed)
            s->fixed_used[j] |= strcmp(tirx_as_var(inputs.items[i])->name, s->fixed.items[j].name) == 0;
    }
    free(inputs.items);
}

static void find_unused_options(tirx_ctx *ctx, void *data)
{
    const cli_proof_settings *s = data;
    TIRX_EACH (i, s->fixed)
        if (!s->fixed_used[i])
            tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0},
                      "`--set` names `%s`, but no kernel has such a shape symbol or integer parameter",
                      s->fixed.items[i].name);
}

tirx_verify_options cli_verify_options(const cli_proof_settings *s)
{
    const cli_settings *configured = &s->setup.settings;
    return (tirx_verify_options){.fixed = configured->sizes.count ? s->all_fixed.items : s->fixed.items,
                                 .fixed_count = configured->sizes.count ? s->all_fixed.count : s->fixed.count,
                                 .max_elements = s->max_elements ? s->max_elements : configured->max_elements,
                                 .strict_ptx = s->strict_ptx || configured->strict_ptx};
}

static void configure(const cli_setup *setup, void *data)
{
    cli_proof_settings *s = data;
    s->setup = *setup;
    s->all_fixed.count = 0;
    TIRX_EACH (i, s->fixed)
        TIRX_ARENA_PUSH(&s->arena, s->all_fixed, s->fixed.items[i]);
    TIRX_EACH (i, setup->settings.sizes) {
        const cli_toml *size = setup->settings.sizes.items[i];
        if (!is_fixed(s, size->key.data))
            TIRX_ARENA_PUSH(&s->arena, s->all_fixed, (tirx_size){size->key.data, size->integer});
    }
}

static void prove(const tirx_script_entry *entry, const cli_proof_settings *s, cli_outcome *outcome)
{
    tirx_verify_options options = cli_verify_options(s);
    tirx_ctx ctx = {0};
    tirx_assist_options assist = {s->setup.may_suppress, s->only_searches, s->search_steps, s->unfolds};
    tirx_status status = s->assists ? tirx_verify_and_assist(&ctx, entry->function, entry->module, &options, assist,
                                                             &outcome->report, &outcome->assistance)
                                    : (assist.wants_all ? tirx_verify_all : tirx_verify)(
                                          &ctx, entry->function, entry->module, &options, &outcome->report);
    if (status != TIRX_OK) {
        if (outcome->report.verdict == TIRX_PROVED)
            outcome->report.verdict = TIRX_UNKNOWN;
        cli_outcome_fail(outcome, &ctx, entry->span);
    }
    tirx_ctx_clear(&ctx);
}

static cli_cache_keys keys_of(const tirx_script_entry *entry, const cli_proof_settings *s)
{
    tirx_text text = {0};
    tirx_verify_options options = cli_verify_options(s);
    cli_limits limits = s->setup.options->limits;
    tirx_text_printf(&text, "%s %a %" PRId64 " %" PRId64 " %d %d", s->cache.build.hex, limits.seconds, limits.mebibytes,
                     options.max_elements, options.strict_ptx, s->setup.may_suppress);
    tirx_text_printf(&text, " %d %d %d %" PRId64, s->assists, s->unfolds, s->only_searches, s->search_steps);
    for (size_t i = 0; i < options.fixed_count; i++)
        tirx_text_printf(&text, ",%s=%" PRId64, options.fixed[i].name, options.fixed[i].value);
    cli_cache_keys keys = cli_keys_of(entry, text.data);
    free(text.data);
    return keys;
}

/* A worker that passes a limit or crashes never gets as far as the store. */
static void check(const tirx_script_entry *entry, const void *data, cli_outcome *outcome)
{
    const cli_proof_settings *s = data;
    cli_cache_keys keys = s->cache.folder ? keys_of(entry, s) : (cli_cache_keys){0};
    if (s->cache.folder && cli_cache_find(&s->cache, &keys, outcome))
        return;
    prove(entry, s, outcome);
    if (s->cache.folder && !cli_guard_is_spent())
        cli_cache_store(&s->cache, &keys, outcome);
}

cli_checker cli_prover(cli_proof_settings *settings)
{
    return (cli_checker){.check = check,
                         .notice = notice,
                         .find_unused_options = find_unused_options,
                         .data = settings,
                         .configure = configure};
}
