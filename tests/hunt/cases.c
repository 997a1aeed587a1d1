#include "cases.h"

#include "../faults/dice.h"
#include "../script/read_script.h"
#include "generator/generate.h"
#include "mutants.h"
#include "tirx/reflect.h"
#include "verifier/input_options.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS_PER_MUTANT = 5 };

typedef struct {
    TIRX_VEC(char *) lines;
    bool is_marked;
} marks;

static bool find_mark(const tirx_node *node, void *data)
{
    marks *file = data;
    size_t line = (size_t)tirx_span_of(node).line;
    file->is_marked |= line >= 1 && line <= file->lines.count && strstr(file->lines.items[line - 1], "# error:");
    return !file->is_marked;
}

/* The `# sizes:` comment in the paragraph that ends at `line`. */
static const char *sizes_above(const marks *file, size_t line)
{
    static const char mark[] = "# sizes: ";
    while (line-- > 0 && *file->lines.items[line]) {
        const char *found = strstr(file->lines.items[line], mark);
        if (found)
            return found + strlen(mark);
    }
    return "";
}

static void read_originals(tirx_ctx *ctx, const char *path, bool is_pair, corpus *originals)
{
    tirx_script read = {0};
    char *text = read_text(ctx, path);
    marks file = {0};
    if (text)
        tirx_script_read(ctx, path, text, strlen(text), NULL, &read);
    for (char *rest = text; rest;)
        TIRX_PUSH(file.lines, strsep(&rest, "\n"));
    TIRX_EACH (i, read.entries) {
        const tirx_script_entry *entry = &read.entries.items[i];
        if (!entry->function || entry->is_helper)
            continue;
        file.is_marked = false;
        tirx_walk(entry->module ? entry->module : entry->function, find_mark, &file);
        original kernel = {entry->function, entry->module,
                           tirx_arena_printf(&originals->arena, "%s::%s", strrchr(path, '/') + 1, entry->name),
                           tirx_arena_printf(&originals->arena, "%s", sizes_above(&file, (size_t)entry->span.line))};
        if (is_pair)
            TIRX_ARENA_PUSH(&originals->arena, originals->pairs, kernel);
        else if (!file.is_marked)
            TIRX_ARENA_PUSH(&originals->arena, originals->kernels, kernel);
    }
    TIRX_ARENA_PUSH(&originals->arena, originals->scripts, read);
    free((void *)file.lines.items);
    free(text);
}

bool corpus_read(tirx_ctx *ctx, const char *folder, corpus *originals)
{
    static const char *const parts[] = {"", "/cases", "/equiv"};
    *originals = (corpus){0};
    for (size_t part = 0; part < TIRX_COUNT(parts); part++) {
        glob_t found = {0};
        glob(tirx_arena_printf(&originals->arena, "%s%s/*.py", folder, parts[part]), 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc && !ctx->status; i++)
            read_originals(ctx, found.gl_pathv[i], strcmp(parts[part], "/equiv") == 0, originals);
        globfree(&found);
    }
    if (!originals->kernels.count || !originals->pairs.count)
        tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "%s is not the corpus", folder);
    return !ctx->status;
}

void corpus_free(corpus *originals)
{
    TIRX_EACH (i, originals->scripts)
        tirx_script_free(&originals->scripts.items[i]);
    tirx_arena_free(&originals->arena);
}

case_source source_of(uint64_t seed)
{
    return seed % SEEDS_PER_MUTANT == 0 ? MUTANT : GENERATED;
}

static named_script make_mutant(tirx_arena *arena, const corpus *originals, uint64_t dice, const char **sizes,
                                tirx_text *origin)
{
    const original *kernel = dice_below(&dice, 2)
                                 ? &originals->kernels.items[dice_below(&dice, originals->kernels.count)]
                                 : &originals->pairs.items[dice_below(&dice, originals->pairs.count)];
    int changes = 1 + (dice_below(&dice, 3) == 0);
    *sizes = kernel->sizes;
    tirx_text_printf(origin, "%s:", kernel->title);
    return mutate_kernel(arena, kernel->function, kernel->module, dice, changes, origin);
}

/* Some get a mutation in place of a slip, which makes mistakes that the generator has no place for. */
static named_script make_generated(tirx_arena *arena, uint64_t dice, tirx_text *origin)
{
    enum { MUTATED = -1 };
    static const int kinds[] = {0, 0, 1, 1, 1, 1, 2, 2, MUTATED, MUTATED};
    int slips = DICE_PICK(&dice, kinds);
    named_script made = {generate_kernel(arena, dice_bits(&dice), slips == MUTATED ? 0 : slips), "kernel"};
    if (slips != MUTATED) {
        tirx_text_printf(origin, "slips: %d", slips);
        return made;
    }
    tirx_ctx ctx = {0};
    subject read;
    tirx_text_printf(origin, "generated:");
    if (subject_read(&ctx, made, NULL, 0, &read))
        made = mutate_kernel(arena, read.function, read.module, dice, 1, origin);
    subject_free(&read);
    tirx_ctx_clear(&ctx);
    return made;
}

hunt_case make_case(tirx_arena *arena, const corpus *originals, uint64_t seed)
{
    hunt_case made = {.seed = seed, .sizes = ""};
    tirx_text origin = {0};
    uint64_t dice = dice_bits(&seed);
    made.script = source_of(made.seed) == MUTANT ? make_mutant(arena, originals, dice, &made.sizes, &origin)
                                                 : make_generated(arena, dice, &origin);
    made.origin = tirx_text_finish(&origin, arena);
    return made;
}

/* Unfolding follows most loops round by round, so it decides few kernels whose sizes have no bounds. */
hunt_case for_unfolding(tirx_arena *arena, hunt_case made)
{
    enum { SEEDS_PER_UNBOUNDED = 7, SMALL = 4, LARGE = 34 };
    tirx_ctx ctx = {0};
    tirx_pool inputs = {0};
    TIRX_VEC(const char *) bounds = {0};
    subject read = {0}, bounded = {0};
    made.unfolds = true;
    if (made.seed % SEEDS_PER_UNBOUNDED && subject_read(&ctx, made.script, NULL, 0, &read))
        tirx_scalar_inputs(tirx_as_function(read.function), &inputs);
    TIRX_EACH (i, inputs) {
        int most = made.seed / SEEDS_PER_UNBOUNDED % inputs.count == i ? LARGE : SMALL;
        tirx_dtype dtype = tirx_dtype_of(inputs.items[i]);
        if (dtype.code == TIRX_INT)
            TIRX_ARENA_PUSH(
                arena, bounds,
                tirx_arena_printf(arena, "%d <= %s <= %d", -SMALL, tirx_as_var(inputs.items[i])->name, most));
    }
    if (bounds.count && subject_read(&ctx, made.script, bounds.items, bounds.count, &bounded)) {
        tirx_builder builder = {.ctx = &ctx};
        made.script = print_script(arena, module_around(&builder, bounded.function, bounded.module), bounded.function);
        tirx_builder_free(&builder);
    }
    free((void *)inputs.items);
    subject_free(&bounded);
    subject_free(&read);
    tirx_ctx_clear(&ctx);
    return made;
}
