#include "tirx/private/cleanup.h"

#include "tirx/support.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP = SIGUSR1, OPEN_FOLDERS = 8, ATTEMPTS = 100 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

/* A child may still be writing, but it can add nothing to a folder that is gone. */
static void remove_folder(const char *folder)
{
    for (int i = 0; i < ATTEMPTS && access(folder, F_OK) == 0; i++)
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* It starts with every signal blocked. */
static _Noreturn void be_keeper(pid_t parent, const char *folder)
{
    if (setpgid(0, 0) != 0)
        _exit(EXIT_FAILURE);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    /* This also comes when only the thread that forked has ended. */
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGHUP);
    sigaddset(&awaited, STOP);
    for (siginfo_t got = {0}; getppid() == parent && !(got.si_signo == STOP && got.si_pid == parent);)
        sigwaitinfo(&awaited, &got);
    if (folder) {
        kill(0, SIGTERM);
        remove_folder(folder);
    }
    kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
}

pid_t tirx_keeper_start(const char *folder)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    pid_t parent = getpid(), keeper = fork();
    if (keeper == 0)
        be_keeper(parent, folder);
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (keeper > 0)
        setpgid(keeper, keeper); /* Whichever of the two runs first. */
    errno = error;
    return keeper;
}

void tirx_keeper_stop(pid_t keeper)
{
    kill(keeper, STOP);
    kill(keeper, SIGCONT);
    while (waitpid(keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
}

/* A handler, unlike a mask, holds for every thread. */
static const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static struct sigaction usual_actions[TIRX_COUNT(interrupts)];
static volatile sig_atomic_t held, keeper_to_tell;

static void hold(int number)
{
    int error = errno;
    held = number;
    if (keeper_to_tell)
        kill(keeper_to_tell, STOP);
    errno = error;
}

void tirx_hold_interrupts(pid_t keeper)
{
    struct sigaction later = {.sa_handler = hold, .sa_flags = SA_RESTART};
    held = 0;
    keeper_to_tell = keeper;
    for (size_t i = 0; i < TIRX_COUNT(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &usual_actions[i]) == 0 && usual_actions[i].sa_handler != SIG_IGN)
            sigaction(interrupts[i], &later, NULL);
}

void tirx_release_interrupts(void)
{
    int error = errno;
    for (size_t i = 0; i < TIRX_COUNT(interrupts); i++)
        sigaction(interrupts[i], &usual_actions[i], NULL);
    if (held)
        (void)raise(held);
    errno = error;
}
