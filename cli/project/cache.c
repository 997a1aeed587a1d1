/* An entry is `verdicts/XX/KEY`, and holds a digest of its key and outcome, and then the outcome. It appears whole.
 * Each of the 256 buckets keeps those that were used last, so nothing ever sweeps the whole cache. */
#include "cache.h"

#include "../io.h"
#include "paths.h"
#include "tirx/private/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUCKET_DIGITS = 2, BUCKET_ENTRIES = 64, MAX_ENTRY_BYTES = 64 << 10 };

const cli_option cli_cache_options[] = {
    {"--no-cache", NULL, "neither read nor write the cache of verdicts"},
    {"--cache-dir", "FOLDER", "where that is (default: $TIRX_CACHE_DIR, or tirx in the user's cache)"},
    {0},
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A relative default would lie in the repository that is being checked. */
static TIRX_OWNED char *choose_folder(const cli_options *options)
{
    const cli_argument *given = cli_given(options, "--cache-dir");
    const char *off = variable("TIRX_NO_CACHE"), *shared = variable("XDG_CACHE_HOME"), *home = variable("HOME");
    const char *named = given && *given->value ? given->value : variable("TIRX_CACHE_DIR");
    if (cli_given(options, "--no-cache") || (!given && off && strcmp(off, "0") != 0))
        return NULL;
    if (named)
        return cli_join_path(named, "verdicts");
    if (shared && *shared == '/')
        return cli_join_path(shared, "tirx/verdicts");
    return home && *home == '/' ? cli_join_path(home, ".cache/tirx/verdicts") : NULL;
}

cli_cache cli_cache_open(const cli_options *options)
{
    cli_cache cache = {.folder = choose_folder(options)};
    tirx_text build = {0};
    if (cache.folder && !cli_describe_build(options->extensions.items, options->extensions.count, &build))
        cli_cache_close(&cache);
    cache.build = cli_sha256(tirx_text_string(&build), build.length);
    free(build.data);
    return cache;
}

void cli_cache_close(cli_cache *cache)
{
    free(cache->folder);
    cache->folder = NULL;
}

/* The file starts with its key in the place of this digest, when the digest is taken. */
static cli_digest seal(tirx_text *entry, const cli_digest *key)
{
    memcpy(entry->data, key->hex, CLI_DIGEST_DIGITS);
    return cli_sha256(entry->data, entry->length);
}

static bool find(const cli_cache *cache, const cli_digest *key, cli_outcome *outcome)
{
    tirx_text path = {0}, entry = {0};
    tirx_text_printf(&path, "%s/%.*s/%s", cache->folder, BUCKET_DIGITS, key->hex, key->hex);
    struct stat status;
    bool found = lstat(path.data, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                 tirx_read_regular_file(path.data, MAX_ENTRY_BYTES, &entry) && entry.length > CLI_DIGEST_DIGITS;
    if (found) {
        cli_digest stated = {0};
        memcpy(stated.hex, entry.data, CLI_DIGEST_DIGITS);
        found = strcmp(stated.hex, seal(&entry, key).hex) == 0 &&
                cli_outcome_decode(entry.data + CLI_DIGEST_DIGITS, entry.length - CLI_DIGEST_DIGITS, outcome);
    }
    if (found)
        utimensat(AT_FDCWD, path.data, NULL, 0);
    free(path.data);
    free(entry.data);
    return found;
}

bool cli_cache_find(const cli_cache *cache, const cli_cache_keys *keys, cli_outcome *outcome)
{
    return find(cache, &keys->anywhere, outcome) || find(cache, &keys->in_place, outcome);
}

static bool make_folders(const char *path)
{
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !strchr(path + 1, '/'))
        return false;
    char *above = cli_folder_of(path);
    bool done = make_folders(above) && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
    free(above);
    return done;
}

/* A temporary file that a killed run left ages out like an entry. */
static int is_ours(const struct dirent *entry)
{
    return strspn(entry->d_name, "0123456789abcdef") == CLI_DIGEST_DIGITS || strncmp(entry->d_name, ".tirx-", 6) == 0;
}

typedef struct {
    const char *path;
    struct timespec used;
} aged;

static int newest_first(const void *first, const void *second)
{
    struct timespec a = ((const aged *)first)->used, b = ((const aged *)second)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec ? 1 : -1) : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void make_room(tirx_arena *arena, const char *bucket)
{
    struct dirent **names;
    int count = scandir(bucket, &names, is_ours, NULL);
    if (count < 0)
        return;
    TIRX_VEC(aged) entries = {0};
    for (int i = 0; i < count; i++) {
        const char *path = tirx_arena_printf(arena, "%s/%s", bucket, names[i]->d_name);
        struct stat status;
        if (count >= BUCKET_ENTRIES && lstat(path, &status) == 0)
            TIRX_ARENA_PUSH(arena, entries, (aged){path, status.st_mtim});
        free(names[i]);
    }
    free(names);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(aged), newest_first);
    for (size_t i = BUCKET_ENTRIES - 1; i < entries.count; i++)
        unlink(entries.items[i].path);
}

/* A link that stands in the entry's place is not followed. */
static void write_entry(const cli_cache *cache, const cli_digest *key, const tirx_text *entry)
{
    tirx_arena arena = {0};
    const char *bucket = tirx_arena_printf(&arena, "%s/%.*s", cache->folder, BUCKET_DIGITS, key->hex);
    const char *path = tirx_arena_printf(&arena, "%s/%s", bucket, key->hex);
    make_room(&arena, bucket);
    if (make_folders(bucket))
        cli_put_file(path, S_IRUSR | S_IWUSR, entry);
    tirx_arena_free(&arena);
}

/* An assumption can name the line of an `assert`. */
static bool names_a_place(const tirx_report *report)
{
    TIRX_EACH (i, report->assumptions)
        if (strstr(report->assumptions.items[i], "line "))
            return true;
    return report->findings.count > 0;
}

/* Under `ulimit -v` a solver that gets no memory gives up, and that looks like any other `unknown`. */
static bool may_lack_memory(void)
{
    struct rlimit space, data;
    return getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 || space.rlim_cur != RLIM_INFINITY ||
           data.rlim_cur != RLIM_INFINITY;
}

void cli_cache_store(const cli_cache *cache, const cli_cache_keys *keys, const cli_outcome *outcome)
{
    if (outcome->error.status != TIRX_OK || may_lack_memory())
        return;
    const cli_digest *key = names_a_place(&outcome->report) ? &keys->in_place : &keys->anywhere;
    tirx_text entry = {0};
    tirx_text_append(&entry, key->hex, CLI_DIGEST_DIGITS);
    cli_outcome_encode(outcome, &entry);
    cli_digest digest = seal(&entry, key);
    memcpy(entry.data, digest.hex, CLI_DIGEST_DIGITS);
    if (entry.length <= MAX_ENTRY_BYTES)
        write_entry(cache, key, &entry);
    free(entry.data);
}
