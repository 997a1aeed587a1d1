/* A worker watches its own limits, so they hold even while the parent reads a file or is blocked by a pager. */
#include "worker.h"

#include "io.h"
#include "reports/page.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

/* A worker that passes a limit exits with this plus its cli_guard_end, clear of the statuses that Z3 exits with. */
enum { GUARD_EXIT = 200 };

/* The worker is a fork, so it has these addresses too. */
typedef struct {
    cli_task *task;
    const void *data;
} request;

/* What precedes an encoded outcome. */
typedef struct {
    size_t size;
    bool goes_on; /* Otherwise the worker ends. */
} heading;

/* Either one task, or what is left of a series. */
typedef struct {
    request asked;
    cli_series series;
    cli_outcome outcome;
    bool may_stay;     /* For further requests. */
    bool is_from_main; /* Otherwise LeakSanitizer cannot see what the main thread holds. */
} assignment;

static void *work(void *data)
{
    assignment *job = data;
    if (job->asked.task)
        job->asked.task(job->asked.data, &job->outcome);
    else
        job->series.task(job->series.data, job->series.next++, &job->outcome);
    return NULL;
}

/* In a worker of their own, so that whatever drawing costs, it is never the verdict. */
static void add_pictures(cli_outcome *outcome, cli_limits limits)
{
    cli_outcome drawn = {0};
    if (!outcome->to_draw.function || !outcome->report.findings.count)
        return;
    cli_worker_run(cli_draw_pictures, outcome, limits, &drawn);
    tirx_arena *arena = &outcome->report.arena;
    TIRX_EACH (i, drawn.pictures)
        TIRX_ARENA_PUSH(arena, outcome->pictures,
                        (cli_picture){tirx_arena_printf(arena, "%s", drawn.pictures.items[i].key),
                                      tirx_arena_printf(arena, "%s", drawn.pictures.items[i].html)});
    cli_outcome_free(&drawn);
}

/* Frees the outcome. */
static void make_answer(cli_outcome *outcome, bool goes_on, tirx_text *answer)
{
    heading head;
    memset(&head, 0, sizeof head);
    answer->length = 0;
    tirx_text_append(answer, (const char *)&head, sizeof head);
    cli_outcome_encode(outcome, answer);
    head.size = answer->length - sizeof head;
    head.goes_on = goes_on;
    memcpy(answer->data, &head, sizeof head);
    cli_outcome_free(outcome);
}

static bool await_request(int fd, request *next)
{
    ssize_t size;
    do
        size = recv(fd, next, sizeof *next, MSG_WAITALL);
    while (size < 0 && errno == EINTR);
    return size == sizeof *next;
}

static _Noreturn void be_worker(pid_t parent, int fd, assignment job, cli_limits limits)
{
    /* The parent may have died before the request. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    /* Nothing that a solver prints may get into the results. */
    if (fd != STDOUT_FILENO)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    tirx_text answer = {0};
    for (bool goes_on = true; goes_on;) {
        cli_guard_end end = cli_guard(work, &job, limits);
        if (end != CLI_GUARD_RETURNED)
            _exit(GUARD_EXIT + (int)end);
        add_pictures(&job.outcome, limits);
        bool has_next = job.series.next < job.series.count;
        goes_on = has_next || (job.may_stay && cli_guard_is_as_new());
        make_answer(&job.outcome, goes_on, &answer);
#ifdef __SANITIZE_ADDRESS__
        if (!has_next && job.is_from_main && __lsan_do_recoverable_leak_check()) /* `_exit` would skip it. */
            _exit(EXIT_FAILURE);
#endif
        if (!cli_write_all(fd, &answer) || (goes_on && !has_next && !await_request(fd, &job.asked)))
            _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

static bool start(cli_worker *worker, assignment job, cli_limits limits)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    job.is_from_main = gettid() == getpid();
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        be_worker(parent, ends[1], job, limits);
    }
    int error = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        errno = error;
        return false;
    }
    *worker = (cli_worker){.pid = pid, .fd = ends[0], .limits = limits};
    return true;
}

bool cli_worker_start(cli_worker *worker, cli_task *task, const void *data, cli_limits limits)
{
    return start(worker, (assignment){.asked = {task, data}}, limits);
}

bool cli_worker_assign(cli_worker *worker, cli_task *task, const void *data, cli_limits limits)
{
    request next = {task, data};
    if (worker->pid && worker->limits.seconds == limits.seconds && worker->limits.mebibytes == limits.mebibytes &&
        send(worker->fd, &next, sizeof next, MSG_NOSIGNAL) == sizeof next)
        return true;
    cli_worker_kill(worker);
    return start(worker, (assignment){.asked = next, .may_stay = true}, limits);
}

/* Returns the status as waitpid gives it, which is a failure if it cannot be had. */
static int reap(cli_worker *worker)
{
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    close(worker->fd);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static void explain_death(int status, cli_limits limits, tirx_span kernel, cli_outcome *outcome)
{
    tirx_arena *arena = &outcome->report.arena;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    const char *message, *help = "this is a defect of the tool and says nothing about the kernel; please report it";
    if (code == GUARD_EXIT + CLI_GUARD_OUT_OF_TIME) {
        message = tirx_arena_printf(arena, "the check ran out of time after %g s", limits.seconds);
        help = "allow more with --timeout, or choose small sizes with --set";
    } else if (code == GUARD_EXIT + CLI_GUARD_OUT_OF_MEMORY) {
        message = tirx_arena_printf(arena, "the check needed more than %" PRId64 " MiB of memory", limits.mebibytes);
        help = "allow more with --max-memory, or choose small sizes with --set";
    } else if (code == GUARD_EXIT + CLI_GUARD_NO_STACK) {
        message = "the system refused to start a thread for the check";
        help = "raise the limits on processes and address space (see `ulimit -a`), or lower -j";
    } else if (code >= 0) {
        message = tirx_arena_printf(arena, "the check ended without an answer (exit status %d)", code);
    } else if (WTERMSIG(status) == SIGKILL) {
        message = "the check was killed";
        help = "if the system ran out of memory, lower -j";
    } else {
        message = tirx_arena_printf(arena, "the check crashed (%s)", strsignal(WTERMSIG(status)));
    }
    cli_outcome_give_up(outcome, kernel, message, help);
}

void cli_worker_not_started(tirx_span kernel, cli_outcome *outcome)
{
    const char *message =
        tirx_arena_printf(&outcome->report.arena, "cannot start a worker process: %s", strerror(errno));
    cli_outcome_give_up(outcome, kernel, message, NULL);
}

static void forget(cli_worker *worker)
{
    free(worker->received.data);
    *worker = (cli_worker){0};
}

/* That of the first answer in what was received, or zeros until that answer is whole. */
static heading heading_of(const tirx_text *received)
{
    heading head;
    if (received->length < sizeof head)
        return (heading){0};
    memcpy(&head, received->data, sizeof head);
    return head.size <= received->length - sizeof head ? head : (heading){0};
}

static bool take_answer(tirx_text *received, cli_outcome *outcome)
{
    size_t size = heading_of(received).size;
    if (!size || !cli_outcome_decode(received->data + sizeof(heading), size, outcome))
        return false;
    received->length -= sizeof(heading) + size;
    memmove(received->data, received->data + sizeof(heading) + size, received->length);
    return true;
}

bool cli_worker_receive(cli_worker *worker, tirx_span kernel, cli_outcome *outcome)
{
    bool is_open = cli_read_some(worker->fd, &worker->received) > 0;
    if (is_open && !heading_of(&worker->received).goes_on)
        return false;
    *outcome = (cli_outcome){0};
    if (is_open && take_answer(&worker->received, outcome))
        return true;
    if (is_open)
        kill(worker->pid, SIGKILL);
    int status = reap(worker);
    if (status != 0 || !take_answer(&worker->received, outcome))
        explain_death(status, worker->limits, kernel, outcome);
    forget(worker);
    return true;
}

void cli_worker_run(cli_task *task, const void *data, cli_limits limits, cli_outcome *outcome)
{
    cli_worker worker;
    if (!cli_worker_start(&worker, task, data, limits))
        cli_worker_not_started((tirx_span){0}, outcome);
    else
        while (!cli_worker_receive(&worker, (tirx_span){0}, outcome))
            continue;
}

void cli_worker_kill(cli_worker *worker)
{
    if (!worker->pid)
        return;
    kill(worker->pid, SIGKILL);
    reap(worker);
    forget(worker);
}

void cli_series_start(cli_series *series)
{
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the worker's status would be lost. */
    if (!series->worker.pid && series->next < series->count)
        start(&series->worker, (assignment){.series = *series}, series->limits);
}

void cli_series_next(cli_series *series, tirx_span kernel, cli_outcome *outcome)
{
    cli_worker *worker = &series->worker;
    cli_series_start(series);
    series->next++;
    if (!worker->pid) {
        cli_worker_not_started(kernel, outcome);
        return;
    }
    while (!take_answer(&worker->received, outcome))
        if (cli_read_some(worker->fd, &worker->received) <= 0) {
            explain_death(reap(worker), worker->limits, kernel, outcome);
            forget(worker);
            return;
        }
    if (series->next == series->count)
        cli_worker_kill(worker);
}
