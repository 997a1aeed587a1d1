/* Leaving no process and no temporary file behind, however a program ends. */
#ifndef TIRX_PRIVATE_CLEANUP_H
#define TIRX_PRIVATE_CLEANUP_H

#include <sys/types.h>

/* Starts a process that leads a new process group, for the caller's children to join. Once it is stopped or the caller
 * has ended, even by SIGKILL, it removes `folder` and kills the group. `folder` may be NULL, and need not exist yet.
 * Returns its id, which is also the group's, or -1 with `errno` set. */
pid_t tirx_keeper_start(const char *folder);
/* Returns when it has done both. */
void tirx_keeper_stop(pid_t keeper);

/* Between these two, the signals that ask a program to end take effect only at the second, in whichever thread they
 * arrive. Unless `keeper` is 0, they set it to work at once. Only one thread at a time may hold them. */
void tirx_hold_interrupts(pid_t keeper);
void tirx_release_interrupts(void);

#endif
