/* What a repository says. The parts of an input are its pyproject.toml, its .gitignore, its baseline, and a path to ask
 * about. */
#include "fuzz.h"
#include "project/baseline.h"
#include "project/config.h"

static void read_config(tirx_arena *arena, fuzz_bytes text, const char *asked)
{
    fuzz_put_file("tirx.toml", text);
    cli_config *config = cli_config_read(fuzz_path("tirx.toml"), true);
    const char *path = tirx_arena_printf(arena, "%s/%s", config->folder, asked);
    if (config->error.status)
        fuzz_check_error(&config->error);
    cli_covers_path(&config->excludes, asked, false);
    cli_settings_for(arena, config, path, NULL);
    cli_settings_for(arena, config, path, "Module.kernel");
    cli_config_free(config);
}

static void read_gitignore(tirx_arena *arena, fuzz_bytes text, const char *asked)
{
    cli_patterns patterns = {0};
    cli_add_pattern_lines(arena, &patterns, tirx_arena_strndup(arena, text.data, text.size), text.size);
    for (int is_folder = 0; is_folder < 2; is_folder++)
        FUZZ_REQUIRE(cli_match_path(&patterns, asked, is_folder) != CLI_MATCHED ||
                     cli_covers_path(&patterns, asked, is_folder));
}

static bool covers_nothing(const cli_known *entry, void *data)
{
    (void)entry;
    (void)data;
    return false;
}

/* A run that checks nothing must write back what it read. */
static void read_baseline(fuzz_bytes text)
{
    const char *path = fuzz_path("baseline.json");
    fuzz_put_file("baseline.json", text);
    cli_baseline *first = cli_baseline_read(path, false);
    if (first->error.status) {
        fuzz_check_error(&first->error);
    } else {
        FUZZ_REQUIRE(cli_baseline_write(first, covers_nothing, NULL) >= 0);
        cli_baseline *second = cli_baseline_read(path, false);
        FUZZ_REQUIRE(!second->error.status && second->entries.count == first->entries.count);
        TIRX_EACH (i, first->entries)
            FUZZ_REQUIRE(cli_count_known(&second->entries, &first->entries.items[i]) == first->entries.items[i].count);
        cli_baseline_free(second);
    }
    cli_baseline_free(first);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_bytes rest = {(const char *)data, size}, config = fuzz_take_part(&rest), gitignore = fuzz_take_part(&rest);
    fuzz_bytes baseline = fuzz_take_part(&rest);
    tirx_arena arena = {0};
    const char *asked = rest.size ? tirx_arena_strndup(&arena, rest.data, rest.size) : "kernels/old/norm.py";
    if (config.size > 1)
        read_config(&arena, config, asked);
    read_gitignore(&arena, gitignore, asked);
    if (baseline.size > 1)
        read_baseline(baseline);
    tirx_arena_free(&arena);
    return 0;
}
