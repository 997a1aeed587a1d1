/* The time that a process has had for its work: what it ran or slept, but not what it waited for a processor. So a
 * busy machine brings no limit closer, and a deadlock still reaches it. */
#ifndef CLI_STOPWATCH_H
#define CLI_STOPWATCH_H

#include <sys/types.h>

typedef struct {
    pid_t pid;
    double wall, cpu; /* At the last reading. */
    double seconds;
} cli_stopwatch;

/* The calling thread is left out, so it can watch its own process. */
cli_stopwatch cli_stopwatch_start(pid_t pid);
/* Call it several times a second, from the same thread. It allocates nothing, so no stuck thread can block it. */
double cli_stopwatch_read(cli_stopwatch *watch);

#endif
