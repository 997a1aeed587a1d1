/* Threads take the files in order, and the main thread deals with each once those before it are done. */
#include "linting.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cli_linting *linting;
    void (*task)(cli_lint_job *job);
    pthread_mutex_t lock;
    pthread_cond_t progress;
    size_t started, awaited;
    bool *is_done;
    TIRX_VEC(pthread_t) threads;
} crew;

/* The main thread is woken for this many files at once, since most take less time than waking it does. */
enum { BATCH = 64 };

static void *work(void *data)
{
    crew *c = data;
    pthread_mutex_lock(&c->lock);
    while (c->started < c->linting->jobs.count) {
        size_t position = c->started++;
        pthread_mutex_unlock(&c->lock);
        c->task(&c->linting->jobs.items[position]);
        pthread_mutex_lock(&c->lock);
        c->is_done[position] = true;
        if (position == c->awaited)
            pthread_cond_signal(&c->progress);
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

/* False if no thread could be started. */
static bool start(crew *c, cli_linting *linting, void (*task)(cli_lint_job *job))
{
    *c = (crew){linting, task, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                .is_done = tirx_alloc(linting->jobs.count, sizeof(bool))};
    pthread_t thread;
    while (c->threads.count < linting->options->jobs && c->threads.count < linting->jobs.count &&
           cli_start_thread(&thread, work, c))
        TIRX_PUSH(c->threads, thread);
    return c->threads.count > 0;
}

static void await_job(crew *c, size_t position)
{
    pthread_mutex_lock(&c->lock);
    c->awaited = position;
    while (!c->is_done[position])
        pthread_cond_wait(&c->progress, &c->lock);
    pthread_mutex_unlock(&c->lock);
}

static void join(crew *c)
{
    TIRX_EACH (i, c->threads)
        pthread_join(c->threads.items[i], NULL);
    free(c->threads.items);
    free(c->is_done);
}

/* A helper in a sibling file is seen through each script that calls it. */
static void drop_repeats(cli_linting *linting, const char *file, tirx_report *report)
{
    size_t kept = 0;
    TIRX_EACH (i, report->findings) {
        const tirx_finding *finding = &report->findings.items[i];
        tirx_span at = finding->primary.span;
        tirx_key key =
            tirx_key_of(tirx_arena_printf(&linting->arena, "%d %d %d %s", finding->rule, at.line, at.column, at.file));
        bool is_new = !tirx_name_map_get(&linting->reported, key);
        if (is_new)
            tirx_name_map_add(&linting->arena, &linting->reported, key, linting);
        if (is_new || strcmp(at.file, file) == 0)
            report->findings.items[kept++] = *finding;
    }
    report->findings.count = kept;
}

static void hand_over(cli_linting *linting, cli_lint_job *job, cli_queue *queue)
{
    TIRX_EACH (i, job->results) {
        cli_result *result = &job->results.items[i];
        /* A baseline knows a finding by its kernel, which must not depend on what else a run checks. */
        if (result->source && !result->source->is_json && !job->settings.file->baseline)
            drop_repeats(linting, result->source->name, &result->outcome.report);
        cli_queue_add(queue, *result, NULL, NULL);
    }
    cli_source_release(job->source);
    free(job->results.items);
    free(job->path);
    free(job->name);
}

static void refuse(const cli_lint_job *job, cli_queue *queue)
{
    tirx_ctx error = {0};
    tirx_fail(&error, TIRX_ERR_IO, (tirx_span){.file = job->path}, "the system refused to start a thread to read it");
    cli_queue_add_error(queue, NULL, &error);
}

/* No file is written while another, which may import it, is being read. */
static void fix_all(cli_linting *linting)
{
    crew c;
    start(&c, linting, cli_find_fixes);
    join(&c);
    TIRX_EACH (i, linting->jobs)
        cli_apply_fixes(&linting->jobs.items[i], linting);
}

static void settle(cli_queue *queue, void *data)
{
    cli_linting *linting = data;
    size_t count = linting->jobs.count;
    crew c;
    if (linting->fixes || linting->shows_diff)
        fix_all(linting);
    bool has_threads = start(&c, linting, cli_run_lint_job);
    for (size_t i = 0; i < count; i++) {
        if (has_threads && i % BATCH == 0)
            await_job(&c, (i + BATCH < count ? i + BATCH : count) - 1);
        if (has_threads)
            await_job(&c, i);
        else
            refuse(&linting->jobs.items[i], queue);
        hand_over(linting, &linting->jobs.items[i], queue);
    }
    join(&c);
    linting->jobs.count = 0;
}

static void take_file(const char *path, const char *name, bool is_named, void *data)
{
    cli_linting *linting = data;
    TIRX_PUSH(linting->jobs, (cli_lint_job){.options = linting->options,
                                            .settings = linting->settings,
                                            .path = tirx_strdup(path),
                                            .name = name ? tirx_strdup(name) : NULL,
                                            .is_named = is_named});
}

cli_checker cli_linter(cli_linting *linting)
{
    return (cli_checker){.take_file = take_file, .settle = settle, .data = linting};
}

void cli_linting_free(cli_linting *linting)
{
    free(linting->jobs.items);
    tirx_arena_free(&linting->arena);
}
