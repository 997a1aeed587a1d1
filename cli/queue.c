/* A ring of results that wait for their turn. Its size bounds both memory and how far workers can run ahead. */
#include "queue.h"

#include "io.h"
#include "printer.h"
#include "progress.h"
#include "reports/reports.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAPACITY = 512, QUIET_MILLISECONDS = 100 };

typedef struct {
    cli_result result;
    cli_worker worker;
    size_t batch; /* 0 if it is in none. */
} slot;

struct cli_queue {
    const cli_options *options;
    cli_sink sink;
    cli_limits limits;
    cli_printer printer;
    cli_reports reports;
    cli_progress progress;
    slot slots[CAPACITY];
    size_t printed, added;     /* The slots between these, modulo CAPACITY, are in use. */
    size_t running, done;      /* Workers. */
    size_t batch;              /* The one that is open, from 1. */
    TIRX_VEC(cli_worker) idle; /* They wait for more of it. */
    bool stopped;
};

cli_queue *cli_queue_new(const cli_options *options, cli_sink sink)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the workers' statuses would be lost. */
    cli_queue *queue = tirx_alloc(1, sizeof *queue);
    queue->options = options;
    queue->sink = sink;
    queue->limits = options->limits;
    queue->batch = 1;
    queue->printer =
        (cli_printer){.format = options->format, .color = options->color, .compares = options->command->compares};
    queue->printer.lints = options->command->lints;
    queue->printer.tool = options->command->name;
    queue->reports.options = options;
    queue->progress = cli_progress_new();
    return queue;
}

static slot *slot_at(cli_queue *queue, size_t position)
{
    return &queue->slots[position % CAPACITY];
}

/* A reader that has seen enough, such as `head`, deserves no complaint. */
static void stop(cli_queue *queue, int error)
{
    cli_progress_clear(&queue->progress);
    if (error != EPIPE)
        fprintf(stderr, "%s: error: cannot write the results: %s\n", queue->options->command->name, strerror(error));
    queue->stopped = true;
}

static void flush(cli_queue *queue)
{
    tirx_text *out = &queue->printer.out;
    if (!out->length)
        return;
    cli_progress_clear(&queue->progress);
    if (!cli_write_all(queue->sink.fd, out))
        stop(queue, errno);
    free(out->data);
    *out = (tirx_text){0};
}

static void print_ready(cli_queue *queue)
{
    while (!queue->stopped && queue->printed < queue->added && !slot_at(queue, queue->printed)->worker.pid) {
        cli_result *result = &slot_at(queue, queue->printed++)->result;
        if (queue->sink.prepare)
            queue->sink.prepare(result, queue->sink.data);
        cli_print_result(&queue->printer, result);
        cli_reports_add(&queue->reports, result);
        if (queue->sink.keep)
            queue->sink.keep(result, queue->sink.data);
        cli_result_free(result);
        flush(queue);
    }
}

static void release_worker(cli_queue *queue, slot *answered)
{
    queue->running--;
    queue->done++;
    if (answered->worker.pid && answered->batch == queue->batch)
        TIRX_PUSH(queue->idle, answered->worker);
    else
        cli_worker_kill(&answered->worker);
    answered->worker = (cli_worker){0};
}

/* Receives what the workers have sent, waiting for it up to `milliseconds`. Returns whether there was anything. */
static bool receive(cli_queue *queue, int milliseconds)
{
    /* The output is watched for errors only: if its reader has gone, there is no reason to go on. */
    struct pollfd watched[1 + CAPACITY] = {{.fd = queue->sink.fd}};
    slot *owners[1 + CAPACITY];
    nfds_t count = 1;
    for (size_t position = queue->printed; position < queue->added; position++) {
        owners[count] = slot_at(queue, position);
        if (owners[count]->worker.pid) {
            watched[count] = (struct pollfd){.fd = owners[count]->worker.fd, .events = POLLIN};
            count++;
        }
    }
    if (poll(watched, count, milliseconds) <= 0)
        return false;
    if (watched[0].revents)
        stop(queue, watched[0].revents & POLLNVAL ? EBADF : EPIPE);
    for (nfds_t i = 1; i < count; i++) {
        cli_result *result = &owners[i]->result;
        if (watched[i].revents && cli_worker_receive(&owners[i]->worker, result->span, &result->outcome))
            release_worker(queue, owners[i]);
    }
    print_ready(queue);
    return true;
}

/* Needs a running worker. The oldest result is then one that is being worked on, since all before it are printed. */
static void await_workers(cli_queue *queue)
{
    bool is_slow = !receive(queue, QUIET_MILLISECONDS);
    if ((is_slow || queue->progress.shown || queue->done) && !queue->stopped && queue->running)
        cli_progress_show(&queue->progress, queue->done, &slot_at(queue, queue->printed)->result);
    if (is_slow)
        receive(queue, -1);
}

static void start_worker(cli_queue *queue, slot *next, cli_task *task, const void *data)
{
    while (!queue->stopped) {
        if (queue->running < queue->options->jobs) {
            if (next->batch && queue->idle.count)
                next->worker = queue->idle.items[--queue->idle.count];
            if ((next->batch ? cli_worker_assign : cli_worker_start)(&next->worker, task, data, queue->limits)) {
                queue->running++;
                return;
            }
            /* Otherwise the end of another worker may free the process or descriptor that is lacking. */
            if (!queue->running) {
                cli_worker_not_started(next->result.span, &next->result.outcome);
                return;
            }
        }
        await_workers(queue);
    }
}

static void add(cli_queue *queue, cli_result result, cli_task *task, const void *data, size_t batch)
{
    while (!queue->stopped && queue->added - queue->printed == CAPACITY)
        await_workers(queue);
    if (queue->stopped) {
        cli_result_free(&result);
        return;
    }
    slot *next = slot_at(queue, queue->added);
    *next = (slot){.result = result, .batch = batch};
    if (task)
        start_worker(queue, next, task, data);
    queue->added++;
    print_ready(queue);
}

void cli_queue_add(cli_queue *queue, cli_result result, cli_task *task, const void *data)
{
    add(queue, result, task, data, 0);
}

void cli_queue_add_to_batch(cli_queue *queue, cli_result result, cli_task *task, const void *data)
{
    add(queue, result, task, data, queue->batch);
}

void cli_queue_end_batch(cli_queue *queue)
{
    queue->batch++;
    while (queue->idle.count)
        cli_worker_kill(&queue->idle.items[--queue->idle.count]);
}

void cli_queue_add_error(cli_queue *queue, cli_source *source, tirx_ctx *error)
{
    cli_result result = {.source = cli_source_retain(source), .outcome.error = *error};
    *error = (tirx_ctx){0};
    cli_queue_add(queue, result, NULL, NULL);
}

bool cli_queue_stopped(const cli_queue *queue)
{
    return queue->stopped;
}

void cli_queue_limit(cli_queue *queue, cli_limits limits)
{
    queue->limits = limits;
}

void cli_queue_drain(cli_queue *queue)
{
    while (!queue->stopped && queue->running)
        await_workers(queue);
}

int cli_queue_finish(cli_queue *queue)
{
    cli_queue_end_batch(queue);
    cli_queue_drain(queue);
    bool is_for_people = queue->options->format == CLI_TEXT || queue->options->format == CLI_CONCISE;
    if (!queue->stopped && (queue->added || !is_for_people || !cli_given(queue->options, "--allow-empty"))) {
        cli_print_end(&queue->printer);
        flush(queue);
        queue->stopped |= !cli_reports_write(&queue->reports, &queue->printer);
    }
    for (; queue->printed < queue->added; queue->printed++) {
        cli_worker_kill(&slot_at(queue, queue->printed)->worker);
        cli_result_free(&slot_at(queue, queue->printed)->result);
    }
    int code = cli_exit_code(&queue->printer);
    if (queue->stopped && code != CLI_EXIT_BUG)
        code = CLI_EXIT_INPUT;
    cli_reports_free(&queue->reports);
    cli_printer_free(&queue->printer);
    free(queue->idle.items);
    free(queue);
    return code;
}
