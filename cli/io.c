/* Reads and writes that survive signals, and descriptors that another process made non-blocking. */
#include "io.h"

#include "tirx/private/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool should_retry(int fd, short event)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
}

ssize_t cli_read_some(int fd, tirx_text *bytes)
{
    char chunk[1 << 16];
    ssize_t size;
    do
        size = read(fd, chunk, sizeof chunk);
    while (size < 0 && should_retry(fd, POLLIN));
    if (size > 0)
        tirx_text_append(bytes, chunk, (size_t)size);
    return size;
}

bool cli_write_all(int fd, const tirx_text *bytes)
{
    for (size_t done = 0; done < bytes->length;) {
        ssize_t size = write(fd, bytes->data + done, bytes->length - done);
        if (size >= 0)
            done += (size_t)size;
        else if (!should_retry(fd, POLLOUT))
            return false;
    }
    return true;
}

static bool write_and_close(int fd, const tirx_text *bytes)
{
    if (fd < 0)
        return false;
    int error = cli_write_all(fd, bytes) ? 0 : errno;
    if (close(fd) != 0 && !error)
        error = errno;
    errno = error;
    return !error;
}

/* A link cannot replace a file, so that takes a second name for an instant. */
static bool give_name(int fd, const char *folder, const char *path)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", fd);
    if (linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    tirx_text second = {0};
    tirx_text_printf(&second, "%s.tirx-%d", folder, (int)getpid());
    bool is_linked = errno == EEXIST && linkat(AT_FDCWD, own, AT_FDCWD, second.data, AT_SYMLINK_FOLLOW) == 0;
    bool is_named = is_linked && rename(second.data, path) == 0;
    if (is_linked && !is_named)
        unlink(second.data);
    free(second.data);
    return is_named;
}

/* A file that has no name while it is written goes with the process, even one that is killed. */
static bool write_unnamed(const char *folder, const char *path, mode_t mode, const tirx_text *bytes)
{
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    fchmod(fd, mode);
    bool done = cli_write_all(fd, bytes) && give_name(fd, folder, path);
    close(fd);
    return done;
}

static bool write_named(const char *folder, const char *path, mode_t mode, const tirx_text *bytes)
{
    tirx_text temporary = {0};
    tirx_text_printf(&temporary, "%s.tirx-XXXXXX", folder);
    int fd = mkostemp(temporary.data, O_CLOEXEC);
    if (fd >= 0)
        fchmod(fd, mode); /* Some file systems have no modes. */
    int error = write_and_close(fd, bytes) && rename(temporary.data, path) == 0 ? 0 : errno;
    if (error && fd >= 0)
        unlink(temporary.data);
    free(temporary.data);
    errno = error;
    return !error;
}

/* Not every file system has unnamed files. Any other failure of the first way recurs in the second. */
bool cli_put_file(const char *path, mode_t mode, const tirx_text *bytes)
{
    const char *slash = strrchr(path, '/');
    tirx_text folder = {0};
    tirx_text_printf(&folder, "%.*s/", slash ? (int)(slash - path) : 1, slash ? path : ".");
    signal(SIGXFSZ, SIG_IGN);
    tirx_hold_interrupts(0);
    int error =
        write_unnamed(folder.data, path, mode, bytes) || write_named(folder.data, path, mode, bytes) ? 0 : errno;
    tirx_release_interrupts();
    free(folder.data);
    errno = error;
    return !error;
}

bool cli_replace_file(const char *path, const tirx_text *bytes)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        return cli_put_file(path, DEFFILEMODE & ~mask, bytes);
    }
    if (!S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes);
    char *target = realpath(path, NULL);
    int error = target && cli_put_file(target, status.st_mode & ACCESSPERMS, bytes) ? 0 : errno;
    free(target);
    errno = error;
    return !error;
}

/* A write to a pipe may wait for ever, so there an interrupt cannot. */
bool cli_append_to_file(const char *path, const tirx_text *bytes)
{
    struct stat status;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return write_and_close(fd, bytes);
    signal(SIGXFSZ, SIG_IGN);
    tirx_hold_interrupts(0);
    bool done = write_and_close(fd, bytes);
    tirx_release_interrupts();
    return done;
}
