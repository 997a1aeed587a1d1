#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fuzz_fail(const char *format, ...)
{
    tirx_text text = {0};
    va_list args;
    va_start(args, format);
    tirx_text_vprintf(&text, format, args);
    va_end(args);
    (void)fprintf(stderr, "fuzz: %s\n", tirx_text_string(&text));
    abort();
}

fuzz_bytes fuzz_take_part(fuzz_bytes *rest)
{
    static const char mark[] = "\n#----\n";
    const char *found = memmem(rest->data, rest->size, mark, strlen(mark));
    fuzz_bytes part = {rest->data, found ? (size_t)(found - rest->data) + 1 : rest->size};
    size_t taken = found ? part.size + strlen(mark) - 1 : part.size;
    *rest = (fuzz_bytes){rest->data + taken, rest->size - taken};
    return part;
}

typedef struct {
    const char *name, *path;
    bool exists;
} scratch_file;

static struct {
    tirx_arena arena;
    char *folder;
    TIRX_VEC(scratch_file) files;
} scratch;

static void remove_scratch(void)
{
    TIRX_EACH (i, scratch.files)
        unlink(scratch.files.items[i].path);
    rmdir(scratch.folder);
}

static scratch_file *find_file(const char *name)
{
    if (!scratch.folder) {
        scratch.folder = tirx_arena_printf(&scratch.arena, "%s/tirx-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        FUZZ_REQUIRE(mkdtemp(scratch.folder) && chdir(scratch.folder) == 0 && atexit(remove_scratch) == 0);
    }
    TIRX_EACH (i, scratch.files)
        if (strcmp(scratch.files.items[i].name, name) == 0)
            return &scratch.files.items[i];
    const char *path = tirx_arena_printf(&scratch.arena, "%s/%s", scratch.folder, name);
    TIRX_ARENA_PUSH(&scratch.arena, scratch.files, (scratch_file){name, path, false});
    return &scratch.files.items[scratch.files.count - 1];
}

const char *fuzz_path(const char *name)
{
    return find_file(name)->path;
}

void fuzz_put_file(const char *name, fuzz_bytes contents)
{
    scratch_file *file = find_file(name);
    FUZZ_REQUIRE(!file->exists || unlink(file->path) == 0);
    file->exists = contents.size > 0;
    if (!file->exists)
        return;
    FILE *stream = fopen(file->path, "wb");
    FUZZ_REQUIRE(stream && fwrite(contents.data, contents.size, 1, stream) == 1 && fclose(stream) == 0);
}

void fuzz_check_error(const tirx_ctx *ctx)
{
    FUZZ_REQUIRE(ctx->status != TIRX_OK);
    FUZZ_REQUIRE(ctx->message);
    if (!ctx->span.file || !strlen(ctx->span.file) || ctx->span.line < 0 || ctx->span.column < 0)
        fuzz_fail("this error has no place: %s", ctx->message);
}
