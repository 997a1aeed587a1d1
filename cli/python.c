/* Requests and answers go through a socket of their own, so nothing that the user's file prints can mix with them. A
 * request is a line of JSON, and an answer is a line with a length and then that many bytes. */
#include "python.h"

#include "bridge_sources.h"
#include "io.h"
#include "stopwatch.h"
#include "tirx/import.h"
#include "tirx/private/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <json.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL = 3, FIRST_SPARE_FD = 10, POLL_MILLISECONDS = 200, MAX_LENGTH_DIGITS = 18, EXIT_NOT_RUN = 127 };

/* Output goes to our standard error. If the program cannot be run, `errno` is written to `failure`. */
static void become_python(const char *program, pid_t parent, pid_t keeper, int channel, int failure)
{
    setpgid(0, keeper);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    setenv("PYTHONHASHSEED", "0", false); /* A kernel may be built by a loop over a set of strings. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* Outside the foreground group, printing could stop it. */
    channel = fcntl(channel, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    failure = fcntl(failure, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        dup2(nothing, STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
    dup2(channel, CHANNEL);
    execlp(program, program, "-c", BRIDGE_START, (char *)NULL);
    int error = errno;
    _exit(write(failure, &error, sizeof error) < 0 ? EXIT_FAILURE : EXIT_NOT_RUN);
}

/* Returns 0 or an `errno`. */
static int start_in_group(cli_python *python)
{
    int ends[2], failure[2], error = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        ends[0] = ends[1] = -1;
    pid_t parent = getpid(), child = ends[0] < 0 ? -1 : fork();
    if (child == 0)
        become_python(python->program, parent, python->keeper, ends[1], failure[1]);
    error = child < 0 ? errno : 0;
    close(ends[1]);
    close(failure[1]);
    while (read(failure[0], &error, sizeof error) < 0 && errno == EINTR)
        continue;
    close(failure[0]);
    if (child < 0) {
        close(ends[0]);
        return error;
    }
    python->pid = child;
    python->fd = ends[0];
    return error;
}

static int start(cli_python *python)
{
    signal(SIGCHLD, SIG_DFL);
    python->keeper = tirx_keeper_start(NULL);
    int error = python->keeper < 0 ? errno : start_in_group(python);
    if (!python->pid && python->keeper > 0)
        tirx_keeper_stop(python->keeper);
    return error;
}

/* Returns Python's wait status. */
static int stop(cli_python *python)
{
    int status = 0;
    kill(python->pid, SIGKILL);
    tirx_keeper_stop(python->keeper);
    while (waitpid(python->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(python->fd);
    *python = (cli_python){.program = python->program};
    return status;
}

void cli_python_stop(cli_python *python)
{
    if (python->pid)
        stop(python);
}

/* If Python has gone, waiting for the answer shows that. */
static void send_line(const cli_python *python, TIRX_OWNED json_object *message)
{
    tirx_text line = {0};
    tirx_text_printf(&line, "%s\n", json_object_to_json_string_ext(message, JSON_C_TO_STRING_PLAIN));
    for (size_t done = 0; done < line.length;) {
        ssize_t sent = send(python->fd, line.data + done, line.length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            break;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    free(line.data);
    json_object_put(message);
}

/* Each module comes after those that it imports. */
static void send_bridge(const cli_python *python)
{
    json_object *modules = json_object_new_object();
    json_object_object_add(modules, "_recording", json_object_new_string(BRIDGE_RECORDING));
    json_object_object_add(modules, "_export", json_object_new_string(BRIDGE_EXPORT));
    json_object_object_add(modules, "_serve", json_object_new_string(BRIDGE_SERVE));
    send_line(python, modules);
}

static void send_request(const cli_python *python, const cli_python_request *request, bool may_quit)
{
    json_object *message = json_object_new_object(), *entries = json_object_new_array();
    for (size_t i = 0; i < request->entry_count; i++)
        json_object_array_add(entries, json_object_new_string(request->entries[i]));
    json_object_object_add(message, "path", json_object_new_string(request->path));
    json_object_object_add(message, "entries", entries);
    json_object_object_add(message, "may_quit", json_object_new_boolean(may_quit));
    send_line(python, message);
}

static bool has_exited(const cli_python *python)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)python->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

typedef enum { INCOMPLETE, ANSWERED, ENDED, OUT_OF_TIME, TOO_LARGE, GARBLED } exchange;

/* Once the answer is whole, takes its length off its front. */
static exchange unwrap(tirx_text *received)
{
    const char *text = tirx_text_string(received);
    size_t digits = strspn(text, "0123456789"), length = strtoull(text, NULL, 10);
    if (digits == received->length && digits <= MAX_LENGTH_DIGITS)
        return INCOMPLETE;
    if (!digits || text[digits] != '\n')
        return GARBLED;
    if (length > TIRX_IMPORT_MAX_BYTES)
        return TOO_LARGE;
    if (received->length - digits - 1 != length)
        return received->length - digits - 1 < length ? INCOMPLETE : GARBLED;
    memmove(received->data, text + digits + 1, length + 1);
    received->length = length;
    return ANSWERED;
}

/* A child of the user's file may hold the socket open after Python has ended, and Python may close it and go on. */
static exchange receive(const cli_python *python, double seconds, tirx_text *answer)
{
    cli_stopwatch watch = cli_stopwatch_start(python->pid);
    struct pollfd channel = {.fd = python->fd, .events = POLLIN};
    exchange state = INCOMPLETE;
    while (state == INCOMPLETE) {
        if (seconds && cli_stopwatch_read(&watch) > seconds)
            return OUT_OF_TIME;
        if (poll(&channel, 1, POLL_MILLISECONDS) <= 0)
            state = has_exited(python) ? ENDED : INCOMPLETE;
        else if (cli_read_some(python->fd, answer) > 0)
            state = unwrap(answer);
        else
            channel.fd = -1;
    }
    return state;
}

static tirx_status explain(tirx_ctx *ctx, cli_python *python, const cli_python_request *request, exchange end)
{
    tirx_span file = {.file = request->path};
    const char *program = python->program;
    int status = stop(python);
    if (end == OUT_OF_TIME)
        return tirx_fail(ctx, TIRX_ERR_LIMIT, file, "importing the file took longer than the `--timeout` of %g s",
                         request->seconds);
    if (end == TOO_LARGE)
        return tirx_fail(ctx, TIRX_ERR_LIMIT, file, "the serialized IR is larger than the limit of %d MiB",
                         TIRX_IMPORT_MAX_BYTES >> 20);
    if (end == GARBLED)
        return tirx_fail(ctx, TIRX_ERR_IO, file, "something in `%s` wrote to file descriptor %d, which carries the IR",
                         program, CHANNEL);
    if (WIFSIGNALED(status))
        return tirx_fail(ctx, TIRX_ERR_IO, file, "`%s` was ended by a signal before it gave any IR: %s", program,
                         strsignal(WTERMSIG(status)));
    return tirx_fail(ctx, TIRX_ERR_IO, file, "`%s` exited with status %d before it gave any IR", program,
                     WEXITSTATUS(status));
}

tirx_status cli_python_import(tirx_ctx *ctx, cli_python *python, const cli_python_request *request, tirx_text *answer)
{
    bool is_used = python->pid;
    if (!is_used) {
        int error = start(python);
        if (error) {
            cli_python_stop(python);
            return tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){.file = request->path},
                             "cannot run `%s`: %s; name a Python with `--python`", python->program, strerror(error));
        }
        send_bridge(python);
    }
    send_request(python, request, is_used);
    exchange end = receive(python, request->seconds, answer);
    if (is_used && (end == ENDED || end == GARBLED)) {
        stop(python);
        answer->length = 0;
        return cli_python_import(ctx, python, request, answer);
    }
    return end == ANSWERED ? TIRX_OK : explain(ctx, python, request, end);
}
