/* Loaded with LD_PRELOAD, it makes a solver or a write go wrong, as the variable SABOTAGE says. It strikes once in a
 * run: the process that creates the link SABOTAGE_MARK, to its id, is the victim. */
#include "sym/solve.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, MOST_MEBIBYTES = 1024, Z3_OUT_OF_MEMORY = 101 };

static pid_t command;

__attribute__((constructor)) static void start(void)
{
    command = getpid();
    unsetenv("LD_PRELOAD");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

static bool plans(const char *fault)
{
    const char *plan = getenv("SABOTAGE");
    return plan && strstr(plan, fault);
}

static bool strikes(const char *fault)
{
    const char *mark = getenv("SABOTAGE_MARK");
    char id[16];
    snprintf(id, sizeof id, "%d", (int)getpid());
    return plans(fault) && mark && symlink(id, mark) == 0;
}

static void hoard(void)
{
    for (int i = 0; i < MOST_MEBIBYTES; i++)
        if (mmap(NULL, MEBIBYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
            MAP_FAILED)
            abort();
}

static _Noreturn void sleep_for_ever(void)
{
    for (;;)
        pause();
}

sym_answer sym_solve(sym_ctx *ctx, sym_ref formula, sym_effort effort, const sym_model **model)
{
    for (volatile bool spins = strikes("spin"); spins;)
        continue;
    if (strikes("deadlock"))
        sleep_for_ever();
    if (strikes("crash")) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (strikes("exit"))
        _exit(Z3_OUT_OF_MEMORY);
    if (strikes("hoard")) {
        hoard();
        sleep_for_ever();
    }
    __typeof__(sym_solve) *solve = (__typeof__(sym_solve) *)dlsym(RTLD_NEXT, "sym_solve");
    return solve(ctx, formula, effort, model);
}

/* With `signal=N`, the command gets that signal when half of a file has been written. */
ssize_t write(int fd, const void *buf, size_t n)
{
    struct stat status;
    bool is_victim =
        fd > STDERR_FILENO && n > 1 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && strikes("signal=");
    ssize_t written = syscall(SYS_write, fd, buf, is_victim ? n / 2 : n);
    const char *plan = getenv("SABOTAGE");
    if (is_victim && plan)
        kill(command, (int)strtol(strrchr(plan, '=') + 1, NULL, 10));
    if (is_victim && getpid() != command)
        sleep_for_ever();
    return written;
}

/* With `old-disk`, the file system has no unnamed files. Meson's _FILE_OFFSET_BITS makes this `open64`. */
int open(const char *file, int oflag, ...)
{
    bool is_unnamed = (oflag & O_TMPFILE) == O_TMPFILE;
    va_list args;
    va_start(args, oflag);
    mode_t mode = is_unnamed || (oflag & O_CREAT) ? va_arg(args, mode_t) : 0;
    va_end(args);
    if (!is_unnamed || !plans("old-disk"))
        return openat(AT_FDCWD, file, oflag, mode);
    errno = EOPNOTSUPP;
    return -1;
}
