/* Whole reads and writes on file descriptors and files. */
#ifndef CLI_IO_H
#define CLI_IO_H

#include "tirx/support.h"

#include <sys/types.h>

/* Waits for bytes and appends them. Returns how many, 0 at the end, or -1 with `errno` set. */
ssize_t cli_read_some(int fd, tirx_text *bytes);
/* Returns false with `errno` set. */
bool cli_write_all(int fd, const tirx_text *bytes);
/* Gives a new file the name `path`, whatever had it, so that `path` is whole or as it was however the process ends.
 * Only one thread at a time may call it. Returns false with `errno` set. */
bool cli_put_file(const char *path, mode_t mode, const tirx_text *bytes);
/* The same, but it keeps the mode, follows a link, and writes directly to a device or a pipe. */
bool cli_replace_file(const char *path, const tirx_text *bytes);
/* Creates the file if need be. Returns false with `errno` set. */
bool cli_append_to_file(const char *path, const tirx_text *bytes);

#endif
