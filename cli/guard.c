/* The calling thread is the watchdog. A resource limit would not do: AddressSanitizer and large stacks reserve far
 * more address space than they use, and a failed allocation inside a solver is not reliably reported. */
#include "guard.h"

#include "stopwatch.h"

#include <malloc.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_STACK = 512 << 20, SMALLEST_STACK = 8 << 20, TICK_NANOSECONDS = 10000000, SECOND = 1000000000 };

/* Untouched stack costs nothing, but `ulimit -v` may refuse it. */
bool cli_start_thread(pthread_t *thread, void *(*task)(void *), void *data)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool started = false;
    for (size_t size = LARGEST_STACK; !started && size >= SMALLEST_STACK; size /= 4)
        started =
            pthread_attr_setstacksize(&attributes, size) == 0 && pthread_create(thread, &attributes, task, data) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static bool ends_within_a_tick(pthread_t thread)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND;
    until.tv_nsec %= SECOND;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

static int64_t peak_kibibytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_maxrss : 0;
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Of the task at hand. */
static struct {
    cli_limits limits;
    double first_seconds;
    int64_t first_kibibytes;
    pid_t pid; /* That which the last was measured in. A worker of a worker starts afresh. */
} allowance;

static void allow(cli_limits limits)
{
    allowance.limits = limits;
    allowance.first_seconds = cpu_seconds();
    if (allowance.pid != getpid()) {
        allowance.pid = getpid();
        allowance.first_kibibytes = peak_kibibytes();
    }
}

/* What it has used in any case, whenever the watchdog happened to look. */
static cli_guard_end judge(void)
{
    cli_limits limits = allowance.limits;
    if (limits.mebibytes && (peak_kibibytes() - allowance.first_kibibytes) / 1024 >= limits.mebibytes)
        return CLI_GUARD_OUT_OF_MEMORY;
    bool is_late = limits.seconds > 0 && cpu_seconds() - allowance.first_seconds > limits.seconds;
    return is_late ? CLI_GUARD_OUT_OF_TIME : CLI_GUARD_RETURNED;
}

bool cli_guard_is_spent(void)
{
    return judge() != CLI_GUARD_RETURNED;
}

bool cli_guard_is_as_new(void)
{
    enum { MOST_MEBIBYTES = 64, SHARE = 64 };
    int64_t limit = allowance.limits.mebibytes, grown = peak_kibibytes() - allowance.first_kibibytes;
    return grown / 1024 < MOST_MEBIBYTES && (!limit || grown * SHARE / 1024 < limit);
}

void cli_return_free_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

cli_guard_end cli_guard(void *(*task)(void *), void *data, cli_limits limits)
{
#ifdef M_ARENA_MAX
    /* Only one thread works at a time, and a second arena would hide the first one's free memory from it. */
    mallopt(M_ARENA_MAX, 1);
#endif
    allow(limits);
    cli_stopwatch watch = cli_stopwatch_start(getpid());
    pthread_t thread;
    if (!cli_start_thread(&thread, task, data))
        return CLI_GUARD_NO_STACK;
    while (!ends_within_a_tick(thread)) {
        if (cli_guard_is_spent())
            return judge();
        if (limits.seconds > 0 && cli_stopwatch_read(&watch) > limits.seconds)
            return pthread_tryjoin_np(thread, NULL) == 0 ? judge() : CLI_GUARD_OUT_OF_TIME;
    }
    /* Or else a quick task would pass only on a machine with nothing else to do. */
    return judge();
}
