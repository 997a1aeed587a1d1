#include "stopwatch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double seconds_of(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double cpu_seconds(pid_t pid)
{
    clockid_t clock;
    if (pid == getpid())
        return seconds_of(CLOCK_PROCESS_CPUTIME_ID) - seconds_of(CLOCK_THREAD_CPUTIME_ID);
    return clock_getcpuclockid(pid, &clock) == 0 ? seconds_of(clock) : 0;
}

/* The state follows the thread's name, which is in parentheses. */
static bool is_runnable(int threads, long thread)
{
    char path[32], line[64] = {0};
    snprintf(path, sizeof path, "%ld/stat", thread);
    int fd = openat(threads, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

/* Without /proc it is false, and the watch counts wall-clock time. */
static bool wants_a_processor(pid_t pid)
{
    char path[32];
    alignas(struct dirent64) char entries[4096];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    int threads = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (threads < 0)
        return false;
    bool found = false;
    for (ssize_t size; !found && (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; !found && at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            long thread = strtol(((struct dirent64 *)(entries + at))->d_name, NULL, 10);
            found = thread && thread != gettid() && is_runnable(threads, thread);
        }
    }
    close(threads);
    return found;
}

cli_stopwatch cli_stopwatch_start(pid_t pid)
{
    return (cli_stopwatch){pid, seconds_of(CLOCK_MONOTONIC), cpu_seconds(pid), 0};
}

double cli_stopwatch_read(cli_stopwatch *watch)
{
    cli_stopwatch now = cli_stopwatch_start(watch->pid);
    double passed = now.wall - watch->wall, ran = now.cpu - watch->cpu;
    /* A gap of over a second means that the job was suspended. */
    passed = passed < 1 ? passed : 1;
    if (ran < passed && wants_a_processor(watch->pid))
        passed = ran > 0 ? ran : 0;
    now.seconds = watch->seconds + passed;
    *watch = now;
    return now.seconds;
}
