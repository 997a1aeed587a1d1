/* Joins compiled code with the runtime, which this program holds as an archive, by running the system's tools. */
#include "codegen/codegen.h"
#include "tirx/private/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char runtime_archive[] =
#include "runtime/runtime_archive.h"
    ;

typedef enum { CODE, RUNTIME, PRODUCT, LOG, FILE_COUNT } file;
static const char *const file_names[FILE_COUNT] = {"code.o", "runtime.a", "product", "log"};

enum { MAX_LOG_SHOWN = 2000 };

typedef struct {
    tirx_ctx *ctx;
    tirx_arena arena;
    const char *folder, *paths[FILE_COUNT];
    pid_t keeper; /* Of the folder and the tools. */
} job;

static tirx_status fail_on(job *j, const char *action, const char *path)
{
    return tirx_fail(j->ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot %s `%s`: %s", action, path, strerror(errno));
}

static tirx_status write_file(job *j, file which, const char *bytes, size_t length)
{
    FILE *stream = fopen(j->paths[which], "wbe");
    bool done = stream && fwrite(bytes, 1, length, stream) == length;
    done = stream && fclose(stream) == 0 && done;
    return done ? TIRX_OK : fail_on(j, "write", j->paths[which]);
}

static bool read_file(const char *path, tirx_text *out)
{
    FILE *stream = fopen(path, "rbe");
    char chunk[1 << 14];
    for (size_t length; stream && (length = fread(chunk, 1, sizeof chunk, stream));)
        tirx_text_append(out, chunk, length);
    bool done = stream && !ferror(stream);
    return stream && fclose(stream) == 0 && done;
}

/* The tools keep their own temporary files in our folder too. */
static char **environment_of(job *j)
{
    TIRX_VEC(char *) variables = {0};
    TIRX_ARENA_PUSH(&j->arena, variables, tirx_arena_printf(&j->arena, "TMPDIR=%s", j->folder));
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) != 0)
            TIRX_ARENA_PUSH(&j->arena, variables, *variable);
    TIRX_ARENA_PUSH(&j->arena, variables, NULL);
    return variables.items;
}

static int spawn(job *j, char *const *argv, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, j->paths[LOG], O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setpgroup(&attributes, j->keeper);
    int error = posix_spawnp(child, argv[0], &actions, &attributes, argv, environment_of(j));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* The tool is `usual` unless the environment's `variable` has words, such as `ccache gcc`. `args` ends with NULL. */
static tirx_status run_tool(job *j, const char *variable, const char *usual, const char *const *args)
{
    TIRX_VEC(char *) argv = {0};
    char *words = tirx_arena_printf(&j->arena, "%s", getenv(variable) ? getenv(variable) : ""), *rest = NULL;
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        TIRX_ARENA_PUSH(&j->arena, argv, word);
    if (!argv.count)
        TIRX_ARENA_PUSH(&j->arena, argv, (char *)usual);
    do
        TIRX_ARENA_PUSH(&j->arena, argv, (char *)*args);
    while (*args++);
    pid_t child = 0;
    int status = 0, error = spawn(j, argv.items, &child);
    if (error)
        return tirx_fail(j->ctx, TIRX_ERR_IO, (tirx_span){0},
                         "cannot run `%s`, which linking needs: %s; install it, or name another in the variable %s",
                         argv.items[0], strerror(error), variable);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return fail_on(j, "wait for", argv.items[0]);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        return TIRX_OK;
    tirx_text log = {0};
    read_file(j->paths[LOG], &log);
    while (log.length && log.data[log.length - 1] == '\n')
        log.data[--log.length] = '\0';
    tirx_fail(j->ctx, TIRX_ERR_IO, (tirx_span){0}, "`%s` could not link the code%s%.*s", argv.items[0],
              log.length ? ": " : "", MAX_LOG_SHOWN, tirx_text_string(&log));
    free(log.data);
    return TIRX_ERR_IO;
}

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static tirx_status run_linker(job *j, codegen_link_form form)
{
    const char *code = j->paths[CODE], *runtime = j->paths[RUNTIME], *product = j->paths[PRODUCT];
    /* The symbols of libtvm_ffi stay undefined, and are those of the process that loads the library. */
    if (form == CODEGEN_SHARED)
        return run_tool(j, "CC", "cc",
                        ARGS("-shared", "-o", product, code, runtime, "-Wl,--gc-sections", "-Wl,-z,noexecstack",
                             "-Wl,--as-needed", "-lm", "-ldl", "-lpthread"));
    /* Hidden symbols become local, so that one program can link several such objects. */
    if (run_tool(j, "CC", "cc", ARGS("-r", "-nostdlib", "-o", product, code, runtime)))
        return j->ctx->status;
    return run_tool(j, "OBJCOPY", "objcopy", ARGS("--localize-hidden", product));
}

static void link_in_folder(job *j, const tirx_text *object, codegen_link_form form, tirx_text *out)
{
    for (int i = 0; i < FILE_COUNT; i++)
        j->paths[i] = tirx_arena_printf(&j->arena, "%s/%s", j->folder, file_names[i]);
    if (!write_file(j, CODE, object->data, object->length) &&
        !write_file(j, RUNTIME, runtime_archive, sizeof runtime_archive - 1) && !run_linker(j, form) &&
        !read_file(j->paths[PRODUCT], out))
        fail_on(j, "read the linker's output", j->paths[PRODUCT]);
}

/* The keeper is told the folder before that exists, so the name is one that nothing else can have. */
static bool start_keeper(job *j, const char *parent)
{
    uint64_t name[2];
    if (getrandom(name, sizeof name, 0) != sizeof name)
        return false;
    j->folder = tirx_arena_printf(&j->arena, "%s%s/tirx-%016" PRIx64 "%016" PRIx64, *parent == '/' ? "" : "./", parent,
                                  name[0], name[1]);
    j->keeper = tirx_keeper_start(j->folder);
    return j->keeper > 0;
}

tirx_status codegen_link(tirx_ctx *ctx, const tirx_text *object, codegen_link_form form, tirx_text *out)
{
    const char *parent = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    job j = {.ctx = ctx};
    if (!start_keeper(&j, parent)) {
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot start a process: %s", strerror(errno));
    } else {
        bool is_made = mkdir(j.folder, S_IRWXU) == 0;
        if (!is_made)
            fail_on(&j, "make a temporary folder in", parent);
        /* An interrupt ends the tools at once, and this program when the folder is gone. */
        tirx_hold_interrupts(j.keeper);
        if (is_made)
            link_in_folder(&j, object, form, out);
        tirx_keeper_stop(j.keeper);
        tirx_release_interrupts();
    }
    tirx_arena_free(&j.arena);
    return ctx->status;
}
