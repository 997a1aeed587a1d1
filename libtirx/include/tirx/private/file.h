/* Reading files that nobody named, such as a sibling module. A repository can hold links to pipes and devices, which
 * would never end, so only regular files are read. */
#ifndef TIRX_PRIVATE_FILE_H
#define TIRX_PRIVATE_FILE_H

#include "tirx/support.h"

/* Both append to `bytes`, and return false with `errno` set. */

/* It stops just past `limit`, which leaves the refusal to the caller. */
bool tirx_read_regular_file(const char *path, size_t limit, tirx_text *bytes);
/* One that is larger than `limit` fails with EFBIG. */
bool tirx_read_small_file(const char *path, size_t limit, tirx_text *bytes);

#endif
