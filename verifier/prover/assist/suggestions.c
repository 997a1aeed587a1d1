/* Preconditions on tables of indices with which a function is proved. Each round adds a remedy for the first suspect
 * that is left. */
#include "assist.h"

#include "tirx/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROUNDS = 10,
    WORK_FOR_SUGGESTIONS = 8000000,
    STEPS_TO_FIND_AN_INPUT = 50000,
    WORK_FOR_A_REMEDY = 400000,
};

typedef TIRX_VEC(const char *) texts;

typedef struct {
    pv_case *subject;
    tirx_arena arena;
    tirx_map aliases;
    uint64_t work;
} suggester;

typedef enum { IS_PROVED, HAS_MORE_FACTS, IS_STUCK } round_end;

static const char *name_of(const suggester *s, const tirx_node *table)
{
    const char *alias = tirx_map_get(&s->aliases, table);
    return alias ? alias : tirx_as_var(table)->name;
}

/* A later round's lower bound is the higher. NULL if the table has none. */
static const pv_table_fact *last_of(const pv_table_facts *facts, const tirx_node *table, pv_fact_kind kind)
{
    for (size_t i = facts->count; i-- > 0;)
        if (facts->items[i].table == table && facts->items[i].kind == kind)
            return &facts->items[i];
    return NULL;
}

/* NULL if another fact states it too. The side of a range that nothing bounds is that of the type. */
static const char *words_of(suggester *s, const pv_table_facts *facts, const pv_table_fact *fact)
{
    const char *name = name_of(s, fact->table);
    if (fact->kind == PV_DISTINCT || fact->kind == PV_SORTED)
        return tirx_arena_printf(&s->arena, "%s(%s)", fact->kind == PV_SORTED ? "sorted" : "distinct", name);
    const pv_table_fact *low = last_of(facts, fact->table, PV_AT_LEAST);
    if (fact->kind == PV_AT_LEAST && (fact != low || last_of(facts, fact->table, PV_BELOW)))
        return NULL;
    tirx_dtype dtype = tirx_as_tensor_type(fact->table->type)->dtype;
    int bits = dtype.bits - (dtype.code == TIRX_INT);
    const char *power = tirx_arena_printf(&s->arena, "2**%d", bits < 62 ? bits : 62);
    const char *least = dtype.code == TIRX_INT ? tirx_arena_printf(&s->arena, "-%s", power) : "0";
    return tirx_arena_printf(&s->arena, "in_range(%s, %s, %s)", name, low ? low->bound : least,
                             fact->kind == PV_BELOW ? fact->bound : power);
}

static texts preconditions_of(suggester *s, const pv_table_facts *facts)
{
    texts all = {0};
    TIRX_EACH (i, *facts) {
        const char *words = words_of(s, facts, &facts->items[i]);
        for (size_t j = 0; words && j < all.count; j++)
            words = strcmp(all.items[j], words) ? words : NULL;
        if (words)
            TIRX_ARENA_PUSH(&s->arena, all, words);
    }
    return all;
}

/* Read as the user's own would be. NULL if they cannot be. */
static TIRX_OWNED const tirx_node *assuming(const tirx_node *function, texts preconditions)
{
    if (!preconditions.count)
        return tirx_retain(function);
    tirx_ctx ctx = {0};
    const tirx_node *result =
        tirx_script_assume(&ctx, function, &(tirx_script_options){preconditions.items, preconditions.count, NULL});
    tirx_ctx_clear(&ctx);
    return result;
}

static const pv_suspect *first_error(const pv_checker *checker)
{
    TIRX_EACH (i, checker->suspects)
        if (!verifier_is_warning(checker->suspects.items[i].rule))
            return &checker->suspects.items[i];
    return NULL;
}

/* With `more`, it adds a remedy there for what stands in the way. */
static round_end try_facts(suggester *s, const pv_table_facts *facts, pv_table_facts *more)
{
    const tirx_node *function = assuming(s->subject->expanded.function, preconditions_of(s, facts));
    round_end end = IS_STUCK;
    bool may_be_hard = function != NULL;
    for (sym_effort effort = SYM_QUICK; may_be_hard && effort <= SYM_THOROUGH && s->work < WORK_FOR_SUGGESTIONS;
         effort++) {
        pv_examination first;
        s->work += pv_examine(s->subject, function, effort, PV_TO_FIRST_SUSPECT, &first);
        const pv_suspect *suspect = first_error(&first.checker);
        uint64_t start = sym_work(first.model.ctx);
        if (pv_is_whole(&first.model) && !suspect)
            end = IS_PROVED;
        else if (pv_is_whole(&first.model) && more &&
                 pv_find_remedy(&first.model, suspect, start + WORK_FOR_A_REMEDY, more, &s->arena))
            end = HAS_MORE_FACTS;
        may_be_hard = end == IS_STUCK && suspect && (suspect->is_undecided || (more && facts->count));
        s->work += sym_work(first.model.ctx) - start;
        pv_examination_free(&first);
    }
    tirx_release(function);
    return end;
}

static bool gather(suggester *s, pv_table_facts *facts)
{
    round_end end = HAS_MORE_FACTS;
    for (int round = 0; round < MAX_ROUNDS && end == HAS_MORE_FACTS; round++) {
        pv_table_facts known = *facts;
        end = try_facts(s, &known, facts);
    }
    return end == IS_PROVED && facts->count;
}

/* An early remedy may have become needless. Half of a range is kept, since it costs no words. */
static void prune(suggester *s, pv_table_facts *facts)
{
    for (size_t i = 0; i + 1 < facts->count && s->work < WORK_FOR_SUGGESTIONS; i++) {
        pv_table_facts fewer = {0};
        TIRX_EACH (j, *facts)
            if (j != i)
                TIRX_ARENA_PUSH(&s->arena, fewer, facts->items[j]);
        if (preconditions_of(s, &fewer).count < preconditions_of(s, facts).count &&
            try_facts(s, &fewer, NULL) == IS_PROVED) {
            *facts = fewer;
            i--;
        }
    }
}

/* The solver does not count, so it would let more elements be distinct than their range has values. */
static bool can_be_met(const pv_case *subject, texts preconditions)
{
    tirx_report scratch = {0}, found = {0};
    tirx_assistance unused = {0};
    pv_case trial = {.expanded = {assuming(subject->expanded.function, preconditions), subject->expanded.module},
                     .options = subject->options,
                     .report = &scratch,
                     .assistance = &unused};
    bool has_input = trial.expanded.function && pv_search_sizes(&trial, STEPS_TO_FIND_AN_INPUT, &found);
    tirx_release(trial.expanded.function);
    tirx_map_free(&trial.hints.handed);
    tirx_report_free(&scratch);
    tirx_report_free(&found);
    return has_input;
}

static bool is_proved_with(const pv_case *subject, texts preconditions)
{
    const tirx_node *function = assuming(subject->written.function, preconditions);
    tirx_ctx ctx = {0};
    tirx_report report = {0};
    bool is_proved = function &&
                     pv_verify(&ctx, function, subject->written.module, subject->options,
                               subject->is_unfolded ? PV_UNFOLD : 0, &(uint64_t){0}, &report) == TIRX_OK &&
                     report.verdict == TIRX_PROVED;
    tirx_report_free(&report);
    tirx_ctx_clear(&ctx);
    tirx_release(function);
    return is_proved;
}

static bool may_rest_on_a_table(const pv_case *subject)
{
    pv_model model;
    pv_model_of_inputs(&model, subject->expanded.function, subject->expanded.module, subject->options);
    bool has_table = false;
    TIRX_EACH (i, model.roots)
        has_table |= pv_is_table(model.roots.items[i]);
    sym_ctx_free(model.ctx);
    return has_table;
}

void pv_suggest_preconditions(pv_case *subject)
{
    if (subject->was_costly || !may_rest_on_a_table(subject))
        return;
    suggester s = {.subject = subject};
    tirx_script_alias_inputs(tirx_as_function(subject->written.function)->params, &s.arena, &s.aliases);
    pv_table_facts facts = {0};
    if (gather(&s, &facts)) {
        prune(&s, &facts);
        texts found = preconditions_of(&s, &facts);
        tirx_arena *arena = &subject->report->arena;
        bool is_sound = can_be_met(subject, found) && is_proved_with(subject, found);
        for (size_t i = 0; is_sound && i < found.count; i++)
            TIRX_ARENA_PUSH(arena, subject->assistance->preconditions, tirx_arena_printf(arena, "%s", found.items[i]));
    }
    tirx_map_free(&s.aliases);
    tirx_arena_free(&s.arena);
}
