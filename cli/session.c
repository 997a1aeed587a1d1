/* Inputs are read in the parent, one at a time. A worker inherits the IR, so it is freed once the last has started. */
#include "session.h"

#include "folder.h"
#include "project/reading.h"
#include "project/triage.h"
#include "replay.h"
#include "tirx/private/calls.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const cli_options *options;
    const cli_checker *checker;
    cli_queue *queue;
    bool *assumption_used;
    size_t kernels, errors; /* So far. */
    bool only_file;         /* The command line names one file, so a misspelt option shows before any work. */
    /* After an error: an option that no function took may have been meant for one that was not read. */
    bool unused_options_excused;
    cli_project *project; /* NULL unless the command has one. */
    cli_file *file;       /* The one that is being added, if there is a project. */
    size_t dealt;         /* The kernels or files that have been given to some shard. */
    size_t skipped;       /* By .gitignore and excludes. */
    tirx_map told_faults;
    tirx_arena arena;
} session;

/* Shards take turns. */
static bool takes_next(session *s)
{
    return !s->project || s->dealt++ % s->project->shard.count == s->project->shard.index;
}

static bool shards_files(const session *s)
{
    return s->project && cli_shards_files(s->project);
}

static void settle(session *s)
{
    if (s->checker->settle)
        s->checker->settle(s->queue, s->checker->data);
}

/* One that every shard meets is told by the first. */
static void add_error(session *s, cli_source *source, tirx_ctx *error)
{
    settle(s);
    s->errors++;
    s->unused_options_excused = true;
    if (s->file)
        s->file->has_error = true;
    if (!s->project || s->project->shard.index == 0 || (s->file && shards_files(s)))
        cli_queue_add_error(s->queue, source, error);
    tirx_ctx_clear(error);
}

static void note_used_options(session *s, const cli_input *input, const tirx_script_entry *entry)
{
    if (!entry->function) {
        s->unused_options_excused = true;
        return;
    }
    bool *used = TIRX_ARENA_NEW(&s->arena, bool, input->options->assumptions.count);
    cli_note_assumptions(input, entry, used);
    TIRX_EACH (i, s->options->assumptions)
        s->assumption_used[i] |= used[i];
    if (s->checker->notice)
        s->checker->notice(entry, s->checker->data);
}

/* Returns whether there were any. */
static bool reject_unused_options(session *s)
{
    /* A hook gets the same options for whichever files have changed. */
    if (s->unused_options_excused || cli_given(s->options, "--allow-empty"))
        return false;
    size_t before = s->errors;
    tirx_ctx error = {0};
    TIRX_EACH (i, s->options->assumptions) {
        if (s->assumption_used[i])
            continue;
        cli_reject_assumption(&error, s->options->assumptions.items[i]);
        add_error(s, NULL, &error);
    }
    if (s->checker->find_unused_options)
        s->checker->find_unused_options(&error, s->checker->data);
    if (error.status != TIRX_OK)
        add_error(s, NULL, &error);
    return s->errors > before;
}

typedef struct {
    const cli_checker *checker;
    const tirx_script_entry *entry;
    cli_setup setup;
} kernel_task;

static void check_kernel(const void *data, cli_outcome *outcome)
{
    const kernel_task *task = data;
    if (task->setup.file)
        task->checker->configure(&task->setup, task->checker->data);
    /* The rest of a module would be restated, and hashed for the cache, once for each of its kernels. */
    tirx_script_entry entry = *task->entry;
    entry.module = tirx_module_for(entry.module, entry.function);
    task->checker->check(&entry, task->checker->data, outcome);
    tirx_release(entry.module);
    if (task->setup.options->html)
        outcome->to_draw = (tirx_program){task->entry->function, task->entry->module};
    cli_complete_replays(task->setup.options, task->entry, NULL, outcome);
}

/* `kernel` is NULL for the whole file. */
static cli_setup setup_of(session *s, const char *path, const char *kernel)
{
    if (!s->project || !s->file)
        return (cli_setup){.options = s->options};
    cli_setup setup = {.settings = cli_settings_for(&s->arena, s->file->config, s->file->path, kernel),
                       .file = s->file};
    cli_options options = cli_configured_options(&s->arena, s->options, &setup.settings, path);
    setup.options = tirx_arena_copy(&s->arena, &options, sizeof options);
    setup.may_suppress = s->project->suppresses;
    return setup;
}

static bool is_input_error(const tirx_script_entry *entry)
{
    return !entry->function && entry->status != TIRX_ERR_UNSUPPORTED;
}

static void expect_kernel(session *s, const cli_input *input, kernel_task *task)
{
    const tirx_script_entry *entry = task->entry;
    cli_setup *setup = &task->setup;
    if (!setup->file || is_input_error(entry))
        return;
    setup->may_suppress = cli_expect_kernel(s->project, setup->file, input->source, entry, &setup->settings);
    if (entry->function)
        cli_note_settings(s->project, &setup->settings, input, entry);
    setup->file->has_unread |= !entry->function;
}

static void add_kernel(session *s, const cli_input *input, const kernel_task *task, bool is_in_batch)
{
    const tirx_script_entry *entry = task->entry;
    if (is_input_error(entry)) {
        tirx_ctx error = {0};
        tirx_fail(&error, entry->status, cli_error_span(entry), "%s", entry->message);
        add_error(s, input->source, &error);
        return;
    }
    s->kernels++;
    if (!shards_files(s) && !takes_next(s))
        return;
    cli_result result = cli_result_of(input->source, entry, s->options->python);
    if (!entry->function)
        cli_outcome_give_up(&result.outcome, cli_error_span(entry), entry->message, NULL);
    cli_queue_limit(s->queue, task->setup.options->limits);
    (is_in_batch ? cli_queue_add_to_batch : cli_queue_add)(s->queue, result, entry->function ? check_kernel : NULL,
                                                           task);
}

/* Assumptions enter as a file is read, so a kernel that has some of its own gets a reading of its own. */
static bool needs_own_reading(const cli_input *input, const kernel_task *task)
{
    return task->setup.options->assumptions.count != input->options->assumptions.count;
}

static void add_after_own_reading(session *s, const cli_input *input, kernel_task task)
{
    cli_input again;
    if (cli_input_read_again(&again, task.setup.options, input) &&
        again.script.entries.count != input->script.entries.count)
        tirx_fail(&again.ctx, TIRX_ERR_USAGE, task.entry->span, "`%s` cannot be read with its assumptions",
                  task.entry->name);
    if (again.ctx.status == TIRX_OK) {
        task.entry = &again.script.entries.items[task.entry - input->script.entries.items];
        expect_kernel(s, &again, &task);
        add_kernel(s, &again, &task, false);
    } else {
        add_error(s, again.source, &again.ctx);
    }
    cli_input_free(&again);
}

/* A fork costs in proportion to the file, so its kernels are one batch. */
static void add_kernels(session *s, const cli_input *input, const char *name)
{
    TIRX_VEC(kernel_task) tasks = {0};
    TIRX_EACH (i, input->script.entries) {
        const tirx_script_entry *entry = &input->script.entries.items[i];
        if (!cli_is_selected(entry, name) ||
            (tasks.count && cli_repeats_error(entry, tasks.items[tasks.count - 1].entry)))
            continue;
        kernel_task task = {s->checker, entry, setup_of(s, input->source->path, entry->name)};
        if (!needs_own_reading(input, &task))
            expect_kernel(s, input, &task);
        TIRX_PUSH(tasks, task);
    }
    TIRX_EACH (i, tasks)
        if (needs_own_reading(input, &tasks.items[i]))
            add_after_own_reading(s, input, tasks.items[i]);
        else
            add_kernel(s, input, &tasks.items[i], tasks.count > 1);
    cli_queue_end_batch(s->queue);
    free(tasks.items);
}

static void add_entries(session *s, cli_input *input, const char *name)
{
    const tirx_script *script = &input->script;
    size_t selected = 0;
    TIRX_EACH (i, script->entries)
        selected += cli_is_selected(&script->entries.items[i], name);
    if (!selected || (selected > 1 && s->checker->one_kernel)) {
        cli_reject_selection(input, name, selected);
        return;
    }
    TIRX_EACH (i, script->entries)
        if (cli_is_selected(&script->entries.items[i], name))
            note_used_options(s, input, &script->entries.items[i]);
    if (!s->only_file || !reject_unused_options(s))
        add_kernels(s, input, name);
}

static void read_file(session *s, const char *path, const char *name, bool may_be_empty)
{
    cli_setup setup = setup_of(s, path, NULL);
    if (s->file) {
        s->file->is_taken |= !name;
        s->file->has_other_entries = s->options->entries.count || (setup.settings.entries.count && !s->options->python);
    }
    if (s->checker->take_file) {
        s->unused_options_excused = true;
        s->checker->configure(&setup, s->checker->data);
        s->checker->take_file(path, name, name || !(may_be_empty || cli_given(s->options, "--allow-empty")),
                              s->checker->data);
        return;
    }
    cli_input input;
    bool is_read = cli_input_read(&input, setup.options, path);
    if (!name && cli_given(s->options, "--allow-empty") && cli_holds_no_kernel(&input))
        tirx_ctx_clear(&input.ctx);
    else if (is_read && (input.script.entries.count || !may_be_empty))
        add_entries(s, &input, name);
    if (input.ctx.status != TIRX_OK)
        add_error(s, input.source, &input.ctx);
    cli_input_free(&input);
}

static void add_fault(session *s, const tirx_ctx *fault)
{
    tirx_ctx error = {0};
    s->errors++;
    if (tirx_map_get(&s->told_faults, fault))
        return;
    tirx_map_put(&s->told_faults, fault, fault);
    tirx_fail(&error, fault->status, fault->span, "%s", fault->message);
    add_error(s, NULL, &error);
}

/* No file is checked under a configuration or a baseline other than the one that was meant. */
static void add_file(session *s, const char *path, const char *name, bool may_be_empty)
{
    cli_file *file = s->project ? cli_project_file(s->project, path) : NULL;
    if (file && cli_file_fault(file)) {
        add_fault(s, cli_file_fault(file));
    } else if (!shards_files(s) || takes_next(s)) {
        s->file = file;
        read_file(s, path, name, may_be_empty);
        s->file = NULL;
    }
}

static void reject_path(session *s, const char *path, const char *problem, const char *detail)
{
    tirx_ctx error = {0};
    tirx_fail(&error, TIRX_ERR_USAGE, (tirx_span){.file = path}, "%s: %s", problem, detail);
    add_error(s, NULL, &error);
}

static bool add_found_script(const char *path, int error, void *data)
{
    session *s = data;
    if (error)
        reject_path(s, path, "cannot look for scripts here", strerror(error));
    else
        add_file(s, path, NULL, true);
    return !cli_queue_stopped(s->queue);
}

static bool skips(const char *path, bool is_folder, bool is_gitignored, void *data)
{
    session *s = data;
    bool is_skipped = s->project ? cli_project_skips(s->project, path, is_folder, is_gitignored) : is_gitignored;
    s->skipped += is_skipped;
    return is_skipped;
}

static void add_folder(session *s, const char *path, const char *name)
{
    if (name || s->checker->one_kernel) {
        reject_path(s, path, "this is a folder", "name a kernel as `file.py::name`");
        return;
    }
    size_t before = s->kernels + s->errors, skipped = s->skipped;
    if (s->project)
        cli_note_walk(s->project, path);
    cli_walk_folder(path, &(cli_walk){add_found_script, skips, s});
    bool sees_all = !shards_files(s) || s->project->shard.count == 1;
    if (s->kernels + s->errors == before && sees_all && !s->checker->take_file &&
        !cli_given(s->options, "--allow-empty"))
        reject_path(s, path, "this folder holds no kernel",
                    s->skipped > skipped
                        ? "no `*.py` under it defines a `@T.function`, unless .gitignore or `exclude` hides it"
                        : "no `*.py` under it defines a `@T.function`");
}

static void add_path(session *s, const char *argument)
{
    const char *name;
    char *path = cli_split_path(argument, &name);
    bool is_folder = cli_is_folder(path);
    s->only_file = !is_folder && s->options->paths.count == 1;
    if (s->project && cli_project_excludes(s->project, path, is_folder))
        s->unused_options_excused = true;
    else if (is_folder)
        add_folder(s, path, name);
    else
        add_file(s, path, name, false);
    free(path);
}

static session start(const cli_options *options, const cli_checker *checker, cli_sink sink)
{
    return (session){.options = options,
                     .checker = checker,
                     .queue = cli_queue_new(options, sink),
                     .assumption_used = tirx_alloc(options->assumptions.count, sizeof(bool))};
}

static int finish(session *s)
{
    settle(s);
    reject_unused_options(s);
    cli_queue_drain(s->queue);
    if (s->project && !cli_queue_stopped(s->queue))
        cli_add_leftovers(s->project, s->queue);
    free(s->assumption_used);
    tirx_map_free(&s->told_faults);
    tirx_arena_free(&s->arena);
    return cli_queue_finish(s->queue);
}

static void triage(cli_result *result, void *project)
{
    cli_triage(project, result);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Shards must agree on their turns, though `find` gives each runner its files in another order. */
static int run(const cli_options *options, const cli_checker *checker, cli_project *project)
{
    session s =
        start(options, checker, (cli_sink){.fd = STDOUT_FILENO, .data = project, .prepare = project ? triage : NULL});
    const char **paths =
        tirx_arena_copy(&s.arena, (const void *)options->paths.items, options->paths.count * sizeof *paths);
    s.project = project;
    if (project && project->shard.count > 1) {
        qsort((void *)paths, options->paths.count, sizeof *paths, by_text);
        s.unused_options_excused = shards_files(&s);
    }
    for (size_t i = 0; i < options->paths.count && !cli_queue_stopped(s.queue); i++)
        add_path(&s, paths[i]);
    return finish(&s);
}

int cli_run_session(const cli_options *options, const cli_checker *checker)
{
    if (!options->command->has_project)
        return run(options, checker, NULL);
    cli_project project;
    int code = cli_project_open(&project, options) ? run(options, checker, &project) : CLI_EXIT_INPUT;
    cli_project_free(&project);
    return code;
}

int cli_check_input(cli_input *input, const char *name, const cli_checker *checker, cli_sink sink)
{
    session s = start(input->options, checker, sink);
    s.only_file = true;
    if (input->ctx.status == TIRX_OK)
        add_entries(&s, input, name);
    if (input->ctx.status != TIRX_OK)
        add_error(&s, input->source, &input->ctx);
    return finish(&s);
}
