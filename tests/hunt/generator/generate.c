/* The frame of a kernel, and the choice of each statement. */
#include "generate.h"

#include "writer.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_INDENT = 4 };

static const struct {
    bool (*write)(writer *w);
    int weight;
    int cost; /* Of the kernel's budget. All that cost more than 1 open a block. */
} statements[] = {
    {write_input_load, 8, 1}, {write_binding, 3, 1},       {write_scalar, 5, 1},         {write_assignment, 16, 1},
    {write_assertion, 2, 1},  {write_jump, 8, 1},          {write_global_atomic, 4, 1},  {write_fill, 3, 1},
    {write_store, 12, 1},     {write_load, 16, 1},         {write_atomic, 4, 1},         {write_barrier, 1, 1},
    {write_collective, 7, 1}, {write_warp_exchange, 3, 1}, {write_group_exchange, 3, 1}, {write_branch, 8, 2},
    {write_for, 12, 2},       {write_while, 6, 2},         {write_output_loop, 8, 2},    {write_local_array, 2, 2},
    {write_tree, 3, 3},       {write_ping_pong, 2, 3},     {write_staged_copies, 3, 5},  {write_bulk_stores, 1, 6},
    {write_ring, 10, 7},      {write_tile_loop, 12, 3},    {write_induction, 4, 2},      {write_cursor, 2, 2},
    {write_queue, 2, 2},      {write_election, 2, 2},      {write_grid_exchange, 6, 3},  {write_pointer_load, 2, 1},
};

static bool try_statement(writer *w)
{
    int total = 0;
    for (size_t i = 0; i < TIRX_COUNT(statements); i++)
        total += statements[i].weight;
    size_t which = 0;
    for (int left = roll(w, total); left >= statements[which].weight; which++)
        left -= statements[which].weight;
    int cost = statements[which].cost;
    if (cost > 1 && (w->budget < 2 || w->scope.indent >= MAX_INDENT))
        return false;
    w->budget -= cost;
    bool is_written = statements[which].write(w);
    w->budget += is_written ? 0 : cost;
    return is_written;
}

void write_statements(writer *w, int most)
{
    for (int left = 1 + roll(w, most); left > 0; left = w->budget > 0 ? left - 1 : 0)
        while (!try_statement(w))
            continue;
}

/* Returns the extents of the block. */
static const char *begin_launch(writer *w)
{
    w->threads = PICK(w, 4, 8, 8, 32, 32, 32, 48, 64, 64, 64, 64, 96, 128);
    w->barrier_ids = !slips(w, 1); /* 1 is for the whole block. */
    w->grid = PICK_TEXT(w, "1", "1", "1", "2", "3", "4", "m", spell(w, "T.ceildiv(n, %d)", w->threads));
    bool is_flat = !one_in(w, 8);
    declare(w, "b = T.cuda.block_idx(\"x\")");
    declare(w, "t = %sT.cuda.thread_idx(\"x\")", is_flat ? "" : "T.cuda.thread_idx(\"y\") * 4 + ");
    declare(w, "acc: T.int32 = 0");
    w->launch_options = "";
    w->blocks = (int)strtol(w->grid, NULL, 10);
    remember(w, (number){"k", -MAX_SIZE, MAX_SIZE, .spread = BY_BLOCK});
    if (one_in(w, 3)) {
        add_precondition(w, "-2 <= k <= 6");
        w->numbers.items[0] = (number){"k", -2, 6 - slips(w, 1), .spread = BY_BLOCK};
    }
    remember(w, (number){"m", 0, MAX_SIZE, .spread = BY_BLOCK});
    remember(w, (number){"b", 0, w->blocks ? w->blocks - 1 : MAX_SIZE / w->threads - 1, BY_BLOCK,
                         .below = strcmp(w->grid, "m") ? 0 : 'm'});
    remember(w, (number){"n", 0, MAX_SIZE, .spread = BY_BLOCK});
    if (w->threads > WARP)
        remember(w, (number){"(t // 32)", 0, (w->threads - 1) / WARP, .spread = BY_WARP});
    remember(w, (number){"t", 0, w->threads - 1, .spread = BY_THREAD});
    return is_flat ? spell(w, "%d", w->threads) : spell(w, "(4, %d)", w->threads / 4);
}

static const char *write_kernel(writer *w)
{
    const char *block = begin_launch(w);
    add_parameter(w, "In", "n,");
    add_parameter(w, "Mat", "m, n");
    add_parameter(w, "Out", spell(w, "%s, %d", w->grid, w->threads));
    declare_buffers(w, (size_t)PICK(w, 0, 1, 1, 1, 1, 2, 2, 3));
    if (w->buffer_count && one_in(w, 25))
        declare_split_barrier(w);
    for (w->budget = PICK(w, 3, 4, 5, 6, 7, 8, 10, 14); w->budget > 0;)
        write_statements(w, 1);
    say(w, "Out[b, t] = acc");
    const char *script = spell(w,
                               "from tvm_tirx.script import tirx as T\n\n"
                               "m = T.dynamic(\"m\")\nn = T.dynamic(\"n\")\n\n\n"
                               "@T.function\ndef kernel(\n%s    k: T.int32,\n):\n%s"
                               "    T.device_entry(launch=T.cuda.LaunchConfig(grid=%s, block=%s%s))\n%s%s",
                               w->parameters.data, tirx_text_string(&w->preconditions), w->grid, block,
                               w->launch_options, w->declarations.data, w->body.data);
    free(w->parameters.data);
    free(w->preconditions.data);
    free(w->declarations.data);
    free(w->body.data);
    return script;
}

/* The same dice write the same kernel up to its first slip, so a draft tells how many places there are for one. */
const char *generate_kernel(tirx_arena *arena, uint64_t seed, int slips)
{
    writer draft = {.arena = arena, .dice = seed, .slips = {SIZE_MAX, SIZE_MAX}}, final = draft;
    const char *script = write_kernel(&draft);
    for (int i = 0; i < slips && i < MAX_SLIPS; i++)
        final.slips[i] = dice_below(&draft.dice, draft.slip_sites);
    return slips ? write_kernel(&final) : script;
}
