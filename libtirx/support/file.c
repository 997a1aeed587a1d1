/* Reading regular files. */
#include "tirx/private/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_until(int fd, size_t limit, tirx_text *bytes)
{
    char block[1 << 14];
    while (bytes->length <= limit) {
        ssize_t size = read(fd, block, sizeof block);
        if (size == 0 || (size < 0 && errno != EINTR))
            return size == 0;
        if (size > 0)
            tirx_text_append(bytes, block, (size_t)size);
    }
    return true;
}

static bool read_file(const char *path, size_t limit, bool must_fit, tirx_text *bytes)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || (must_fit && (size_t)status.st_size > limit)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return false;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* Some files under /proc claim to be empty, and then block. */
    bool is_read = status.st_size == 0 || read_until(fd, limit, bytes);
    int error = errno;
    close(fd);
    errno = error;
    return is_read;
}

bool tirx_read_regular_file(const char *path, size_t limit, tirx_text *bytes)
{
    return read_file(path, limit, false, bytes);
}

bool tirx_read_small_file(const char *path, size_t limit, tirx_text *bytes)
{
    return read_file(path, limit, true, bytes);
}
