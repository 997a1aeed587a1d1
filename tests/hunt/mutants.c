/* The mutations of ../faults that bear on safety, and some more for barriers and pipelines. */
#include "mutants.h"

#include "../faults/mutation.h"

static bool is_step(const tirx_node *node)
{
    const tirx_op_info *op = tirx_as_evaluate(node) ? tirx_op_of(tirx_as_evaluate(node)->value) : NULL;
    return op && (op->role == TIRX_ROLE_BARRIER || op->role == TIRX_ROLE_INSTRUCTION);
}

static bool has_step_and_neighbour(const tirx_node *node)
{
    const tirx_seq *block = tirx_as_seq(node);
    for (size_t i = 0; block && block->seq.count >= 2 && i < block->seq.count; i++)
        if (is_step(block->seq.items[i]))
            return true;
    return false;
}

static const tirx_node *move_step(mutator *m, const tirx_node *node)
{
    tirx_pool stmts = copy_of(tirx_as_seq(node)->seq);
    size_t at = below(m, stmts.count), direction = below(m, 2) ? 1 : SIZE_MAX;
    while (!is_step(stmts.items[at]))
        at = (at + 1) % stmts.count;
    for (size_t left = 1 + below(m, 3); left > 0 && at + direction < stmts.count; left--, at += direction)
        exchange(&stmts, at, at + direction);
    const tirx_node *made = tirx_make_seq(m->b, (tirx_nodes){stmts.items, stmts.count});
    free((void *)stmts.items);
    return made;
}

/* A guard on a size or a counter makes a fault that only some inputs show. */
static const tirx_node *guard_step(mutator *m, const tirx_node *node)
{
    static const tirx_kind relations[] = {TIRX_NE, TIRX_NE, TIRX_LT, TIRX_GE, TIRX_EQ};
    const tirx_node *tested = m->vars.count ? m->vars.items[below(m, m->vars.count)] : NULL;
    if (!tested || !is_integer(tested))
        tested = tirx_make_call(m->b, below(m, 2) ? TIRX_OP_LANE_ID : TIRX_OP_WARP_ID, (tirx_nodes){0}, NULL);
    tirx_kind relation = DICE_PICK(&m->dice, relations);
    return tirx_make_if(m->b, with(m, relation, tested, (int)below(m, 6)), node, NULL);
}

static bool has_operands(const tirx_node *node)
{
    return is_step(node) && tirx_as_call(tirx_as_evaluate(node)->value)->args.count;
}

/* A parity, a count of arrivals, bytes or groups, or the id of a barrier. */
static const tirx_node *change_operand(mutator *m, const tirx_node *node)
{
    const tirx_node *value = tirx_as_evaluate(node)->value, *made = NULL;
    tirx_call call = *tirx_as_call(value);
    tirx_pool args = copy_of(call.args);
    const tirx_node **operand = &args.items[below(m, args.count)];
    if (is_integer(*operand)) {
        *operand = below(m, 3)
                       ? nudge(m, *operand)
                       : tirx_arith(m->b, TIRX_BITWISE_XOR, *operand, tirx_make_int(m->b, tirx_dtype_of(*operand), 1));
        call.args.items = args.items;
        made = *operand ? tirx_make_evaluate(m->b, tirx_remake(m->b, value, &call)) : NULL;
    }
    free((void *)args.items);
    return made;
}

static const mutation *choose(uint64_t *dice)
{
    static const mutation own[] = {
        {"moved-barrier", has_step_and_neighbour, move_step},
        {"guarded-barrier", is_step, guard_step},
        {"parity-or-count", has_operands, change_operand},
        {0},
    };
    static const char *const names[] = {
        "dropped-barrier",
        "dropped-barrier",
        "moved-barrier",
        "moved-barrier",
        "guarded-barrier",
        "guarded-barrier",
        "parity-or-count",
        "parity-or-count",
        "constant",
        "constant",
        "off-by-one",
        "off-by-one",
        "range",
        "range",
        "comparison",
        "rare-value",
        "variable",
        "operator",
        "condition",
        "integer-type",
        "call",
        "storage",
        "launch",
        "loop-kind",
        "guard",
        "dropped-statement",
        "jump",
        "moved-out",
        "repeated-statement",
        "moved-in",
        "swapped-statements",
    };
    const mutation *const tables[] = {own, statement_mutations, expression_mutations};
    const char *name = DICE_PICK(dice, names);
    for (size_t i = 0; i < TIRX_COUNT(tables); i++)
        for (const mutation *kind = tables[i]; kind->name; kind++)
            if (strcmp(kind->name, name) == 0)
                return kind;
    abort();
}

/* Replaces one instruction by a weaker or a similar one, if it finds any. */
static const char *respell(tirx_arena *arena, const char *text, uint64_t *dice)
{
    static const char *const pairs[][2] = {
        {"\"mbarrier.arrive.shared", "\"mbarrier.arrive.relaxed.cta.shared"},
        {"arrive.expect_tx.shared", "arrive.expect_tx.relaxed.cta.shared"},
        {"mbarrier.arrive.expect_tx.shared", "mbarrier.expect_tx.shared"},
        {"try_wait.parity.shared", "try_wait.parity.relaxed.cta.shared"},
        {"bulk.wait_group\"", "bulk.wait_group.read\""},
        {"bulk.wait_group.read", "wait_group"},
        {"bulk.commit_group", "commit_group"},
        {"async.commit_group", "async.bulk.commit_group"},
        {"async.wait_group", "async.bulk.wait_group"},
        {"proxy.async.shared::cta", "proxy.async.global"},
        {".noinc", ""},
        {"\"bar.sync", "\"bar.arrive"},
        {"\"bar.arrive", "\"bar.sync"},
        {".acquire.", ".relaxed."},
        {".release.cta", ".relaxed.cta"},
        {"(full[", "(empty["},
        {"(empty[", "(full["},
    };
    const char *found = NULL, *const *chosen = NULL;
    size_t seen = 0;
    for (size_t i = 0; i < TIRX_COUNT(pairs); i++)
        for (const char *at = strstr(text, pairs[i][0]); at; at = strstr(at + 1, pairs[i][0]))
            if (dice_below(dice, ++seen) == 0) {
                found = at;
                chosen = pairs[i];
            }
    return found ? tirx_arena_printf(arena, "%.*s%s%s", (int)(found - text), text, chosen[1], found + strlen(chosen[0]))
                 : NULL;
}

named_script mutate_kernel(tirx_arena *arena, const tirx_node *function, const tirx_node *module, uint64_t seed,
                           int count, tirx_text *changes)
{
    tirx_ctx ctx = {0};
    tirx_builder builder = {.ctx = &ctx};
    module = module_around(&builder, function, module);
    bool respells = dice_below(&seed, 8) == 0 && respell(arena, print_script(arena, module, function).text, &seed);
    for (int done = respells; done < count; done++) {
        const char *what = NULL;
        const tirx_node *mutant = mutate_module_by(&builder, module, dice_bits(&seed), choose, &what);
        if (mutant) {
            module = mutant;
            tirx_text_printf(changes, " %s", what);
        }
    }
    named_script made = print_script(arena, module, function);
    const char *respelled = respells ? respell(arena, made.text, &seed) : NULL;
    if (respelled) {
        made.text = respelled;
        tirx_text_printf(changes, " instruction");
    }
    tirx_builder_free(&builder);
    tirx_ctx_clear(&ctx);
    return made;
}
