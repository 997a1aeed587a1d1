/* Runs workers in parallel and prints their results in the order in which they were added. */
#ifndef CLI_QUEUE_H
#define CLI_QUEUE_H

#include "options.h"
#include "result.h"
#include "worker.h"

typedef struct cli_queue cli_queue;

/* Where results go. */
typedef struct {
    int fd;
    void (*keep)(cli_result *result, void *data); /* Gets each once it is printed, and may empty it. May be NULL. */
    void *data;
    void (*prepare)(cli_result *result, void *data); /* May change each before it is printed. May be NULL. */
} cli_sink;

/* Also sets the dispositions of the signals that it depends on. */
TIRX_OWNED cli_queue *cli_queue_new(const cli_options *options, cli_sink sink);
/* Takes over `result`. Unless `task` is NULL, a worker fills its outcome; `data` is not used after the call. */
void cli_queue_add(cli_queue *queue, cli_result result, cli_task *task, const void *data);
/* The same, but a worker may take several tasks of a batch in turn, which saves a fork for each. So the `data` of all
 * must be ready before the first is added, and stay as it is until the batch ends. */
void cli_queue_add_to_batch(cli_queue *queue, cli_result result, cli_task *task, const void *data);
void cli_queue_end_batch(cli_queue *queue);
/* Takes over an input error, and leaves `error` clear. `source` may be NULL. */
void cli_queue_add_error(cli_queue *queue, cli_source *source, tirx_ctx *error);
/* Replaces the limits of the options, for the workers that start from now on. */
void cli_queue_limit(cli_queue *queue, cli_limits limits);
/* Waits until all that was added is printed. */
void cli_queue_drain(cli_queue *queue);
/* True once the output has failed, after which nothing more is checked. */
bool cli_queue_stopped(const cli_queue *queue);
/* Prints what is left, frees the queue, and returns the exit status. */
int cli_queue_finish(cli_queue *queue);

#endif
