/* A pair gets a worker of its own, beside others. A longer chain gets one for all its steps, which share a validator.
 */
#include "equiv_session.h"

#include "chains.h"
#include "comparing.h"
#include "folder.h"
#include "replay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const cli_options *options;
    const char *source; /* The path of `--source`, which heads each chain but is in no step. May be NULL. */
    cli_checker prover; /* It keeps track of the names that `--set` gives. */
    cli_comparer comparer;
    cli_queue *queue;
    bool *assumption_used;
    size_t pairs, errors; /* So far. */
    bool has_unread;      /* An option that no function took may have been meant for one that was not read. */
} session;

typedef struct {
    cli_link source, before, after;
    size_t position;
} step;

typedef struct {
    session *session;
    TIRX_VEC(step) steps;
} walk;

static void add_error(session *s, cli_source *source, tirx_ctx *error)
{
    s->errors++;
    s->has_unread = true;
    cli_queue_add_error(s->queue, source, error);
}

static void reject_path(session *s, const char *path, const char *problem, const char *detail)
{
    tirx_ctx error = {0};
    tirx_fail(&error, TIRX_ERR_USAGE, (tirx_span){.file = path}, "%s: %s", problem, detail);
    add_error(s, NULL, &error);
}

/* Returns whether there were any. */
static bool reject_unused_options(session *s)
{
    if (s->has_unread)
        return false;
    tirx_ctx error = {0};
    TIRX_EACH (i, s->options->assumptions)
        if (!s->assumption_used[i])
            tirx_fail(&error, TIRX_ERR_USAGE, (tirx_span){0}, "BEFORE does not have all the names in `--assume %s`",
                      s->options->assumptions.items[i]);
    s->prover.find_unused_options(&error, s->prover.data);
    if (error.status != TIRX_OK)
        add_error(s, NULL, &error);
    return s->has_unread;
}

static void note_used_options(session *s, const cli_chains *found)
{
    TIRX_EACH (i, found->chains) {
        cli_link first = found->chains.items[i].items[0];
        s->has_unread |= !first.entry->function;
        if (!first.entry->function)
            continue;
        cli_note_assumptions(first.input, first.entry, s->assumption_used);
        s->prover.notice(first.entry, s->prover.data);
    }
}

static bool is_readable(step at)
{
    return at.before.entry->function && at.after.entry->function;
}

static tirx_program program_of(cli_link link)
{
    return (tirx_program){link.entry->function, link.entry->module};
}

static void check_step(void *data, size_t index, cli_outcome *outcome)
{
    const walk *w = data;
    step at = w->steps.items[index];
    if (!is_readable(at)) {
        const tirx_script_entry *unread = at.before.entry->function ? at.after.entry : at.before.entry;
        cli_outcome_give_up(outcome, cli_error_span(unread), unread->message, NULL);
        return;
    }
    cli_comparison comparison = {program_of(at.source), program_of(at.before), program_of(at.after),
                                 at.after.entry->span};
    cli_compare(&w->session->comparer, &comparison, outcome);
    if (w->session->options->html)
        outcome->to_draw = comparison.after;
    cli_complete_replays(w->session->options, at.after.entry, at.before.entry, outcome);
}

static void check_only_step(const void *data, cli_outcome *outcome)
{
    walk w = *(const walk *)data;
    check_step(&w, 0, outcome);
}

/* Whether a step can have it, if only to be `unknown`. */
static bool is_valid(cli_link link)
{
    return link.entry && (link.entry->function || link.entry->status == TIRX_ERR_UNSUPPORTED);
}

static void list_steps(walk *w, cli_chain chain)
{
    cli_link source = {0};
    size_t first = w->session->source != NULL;
    TIRX_EACH (i, chain) {
        cli_link link = chain.items[i];
        if (link.entry && !is_valid(link) &&
            !(i && chain.items[i - 1].entry && cli_repeats_error(link.entry, chain.items[i - 1].entry))) {
            tirx_ctx error = {0};
            tirx_fail(&error, link.entry->status, cli_error_span(link.entry), "%s", link.entry->message);
            add_error(w->session, link.input->source, &error);
        }
        if (i > first && is_valid(chain.items[i - 1]) && is_valid(link))
            TIRX_PUSH(w->steps, (step){source, chain.items[i - 1], link, i - first});
        if (!source.entry && link.entry && link.entry->function)
            source = link;
    }
}

static cli_result result_of(const session *s, step at)
{
    cli_result result = cli_result_of(at.after.input->source, at.after.entry, s->options->python);
    result.before = tirx_alloc(1, sizeof *result.before);
    *result.before = cli_result_of(at.before.input->source, at.before.entry, s->options->python);
    result.step = at.position;
    return result;
}

static void add_chain(session *s, cli_chain chain)
{
    walk w = {.session = s};
    list_steps(&w, chain);
    s->pairs += w.steps.count;
    cli_series series = {.task = check_step, .data = &w, .count = w.steps.count, .limits = s->options->limits};
    for (size_t i = 0; i < w.steps.count && !cli_queue_stopped(s->queue); i++) {
        cli_result result = result_of(s, w.steps.items[i]);
        if (w.steps.count > 1)
            cli_series_next(&series, result.span, &result.outcome);
        cli_queue_add(s->queue, result, w.steps.count > 1 ? NULL : check_only_step, &w);
    }
    cli_worker_kill(&series.worker);
    free(w.steps.items);
}

/* If these are all, a misspelt option shows before any work. */
static void add_chains(session *s, cli_chains *found, bool are_all)
{
    note_used_options(s, found);
    if (!are_all || !reject_unused_options(s))
        TIRX_EACH (i, found->chains)
            add_chain(s, found->chains.items[i]);
    cli_chains_free(found);
}

/* A file that several paths name is read once, as standard input must be. */
static void add_chain_of_paths(session *s)
{
    size_t extra = s->source != NULL, count = extra + s->options->paths.count;
    cli_input *inputs = tirx_alloc(count, sizeof *inputs);
    cli_selection *selections = tirx_alloc(count, sizeof *selections);
    char **paths = tirx_alloc(count, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        paths[i] = cli_split_path(i < extra ? s->source : s->options->paths.items[i - extra], &selections[i].name);
        size_t first = 0;
        while (strcmp(paths[first], paths[i]) != 0)
            first++;
        selections[i].input = &inputs[first];
        if (first == i && cli_is_folder(paths[i]))
            tirx_fail(&inputs[i].ctx, TIRX_ERR_USAGE, (tirx_span){.file = paths[i]},
                      "this is a folder: `--pairs` compares `before` with `after` in each of its scripts");
        else if (first == i)
            cli_input_read(&inputs[i], s->options, paths[i]);
    }
    cli_chains found = {0};
    cli_find_chains(selections, count, &found);
    for (size_t i = 0; i < count; i++)
        if (inputs[i].ctx.status != TIRX_OK)
            add_error(s, inputs[i].source, &inputs[i].ctx);
    add_chains(s, &found, true);
    for (size_t i = 0; i < count; i++) {
        cli_input_free(&inputs[i]);
        free(paths[i]);
    }
    free((void *)paths);
    free(selections);
    free(inputs);
}

static void add_pairs(session *s, const char *path, bool is_named)
{
    cli_input input;
    cli_chains found = {0};
    cli_input_read(&input, s->options, path);
    cli_find_pairs(&input, &found);
    if (is_named && !found.chains.count && !input.ctx.status)
        tirx_fail(&input.ctx, TIRX_ERR_USAGE, (tirx_span){.file = input.source->name},
                  "this file has no `before` and `after`: name the two sides, as in `%s::f %s::g`", path, path);
    if (input.ctx.status != TIRX_OK)
        add_error(s, input.source, &input.ctx);
    add_chains(s, &found, is_named && s->options->paths.count == 1);
    cli_input_free(&input);
}

static bool add_found_script(const char *path, int error, void *data)
{
    session *s = data;
    if (error)
        reject_path(s, path, "cannot look for scripts here", strerror(error));
    else
        add_pairs(s, path, false);
    return !cli_queue_stopped(s->queue);
}

static void add_path_of_pairs(session *s, const char *argument)
{
    const char *name;
    char *path = cli_split_path(argument, &name);
    size_t before = s->pairs + s->errors;
    if (name)
        reject_path(s, path, "this path names one side only", "give BEFORE and AFTER, or a file that has both");
    else if (!cli_is_folder(path))
        add_pairs(s, path, true);
    else
        cli_each_script(path, add_found_script, s);
    if (s->pairs + s->errors == before)
        reject_path(s, path, "this folder holds no pair", "no `*.py` under it defines `before` and `after`");
    free(path);
}

int cli_run_comparisons(const cli_options *options, cli_proof_settings *settings, bool has_pairs)
{
    const cli_argument *source = cli_given(options, "--source");
    session s = {.options = options,
                 .source = source ? source->value : NULL,
                 .prover = cli_prover(settings),
                 .comparer.options = {cli_verify_options(settings), cli_given(options, "--fast-math")},
                 .queue = cli_queue_new(options, (cli_sink){.fd = STDOUT_FILENO}),
                 .assumption_used = tirx_alloc(options->assumptions.count, sizeof(bool))};
    for (size_t i = 0; has_pairs && i < options->paths.count && !cli_queue_stopped(s.queue); i++)
        add_path_of_pairs(&s, options->paths.items[i]);
    if (!has_pairs)
        add_chain_of_paths(&s);
    reject_unused_options(&s);
    free(s.assumption_used);
    return cli_queue_finish(s.queue);
}
