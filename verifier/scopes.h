/* Which allocations the proofs take for new storage. The interpreter decides that on its own. */
#ifndef VERIFIER_SCOPES_H
#define VERIFIER_SCOPES_H

#include <stdbool.h>
#include <string.h>

/* Local memory anywhere, and global memory on the host. Shared memory is the same bytes at each allocation. */
static inline bool verifier_allocates_anew(const char *scope, bool is_in_launch)
{
    return strcmp(scope, "local") == 0 || (!is_in_launch && strcmp(scope, "global") == 0);
}

#endif
