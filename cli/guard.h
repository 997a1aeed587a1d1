/* Runs a function on a large stack, under limits of time and memory. */
#ifndef CLI_GUARD_H
#define CLI_GUARD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* 0 is no limit. Time is that of a cli_stopwatch. Memory is how far the resident size of the process has risen above
 * what it was at its first call, since what a worker inherits depends on the files before its own. */
typedef struct {
    double seconds;
    int64_t mebibytes;
} cli_limits;

typedef enum { CLI_GUARD_RETURNED, CLI_GUARD_OUT_OF_TIME, CLI_GUARD_OUT_OF_MEMORY, CLI_GUARD_NO_STACK } cli_guard_end;

/* Calls `task(data)` on a thread of its own, since deep IR is evaluated recursively, and waits for it.
 * If it passes a limit it is still running, and the process can only `_exit`. */
cli_guard_end cli_guard(void *(*task)(void *), void *data, cli_limits limits);
/* For the task: whether it has passed a limit, so that its result will be dropped. */
bool cli_guard_is_spent(void);
/* After a task: whether the process has grown so little that the next would have next to all of its limit. */
bool cli_guard_is_as_new(void);
/* Gives the heap's free pages back to the system, where the C library can. */
void cli_return_free_memory(void);
/* Starts a thread that has such a stack. */
bool cli_start_thread(pthread_t *thread, void *(*task)(void *), void *data);

#endif
