/* Runs the rules that are on: one walk over each function's nodes, and one over its notes, serve them all. */
#include "engine.h"

#include <stdlib.h>

const void *lint_analysis(lint *l, const void *(*analyze)(lint *l, const tirx_function *function))
{
    lint_engine *e = l->engine;
    TIRX_EACH (i, e->memos)
        if (e->memos.items[i].analyze == analyze)
            return e->memos.items[i].result;
    const void *result = analyze(l, tirx_as_function(l->entry->function));
    TIRX_ARENA_PUSH(&l->arena, e->memos, (lint_memo){analyze, result});
    return result;
}

const tirx_node *lint_bound_value(lint *l, const tirx_node *var)
{
    return tirx_map_get(&l->engine->bound_values, var);
}

tirx_nodes lint_nodes(const lint *l)
{
    return (tirx_nodes){l->engine->nodes.items, l->engine->nodes.count};
}

#define ONE(ID, name) 1,
_Static_assert(sizeof(char[]){TIRX_LINT_RULES(ONE)} <= 64, "a set of rules must fit a word");

static void choose_rules(lint *l)
{
    lint_engine *e = l->engine;
    for (tirx_rule id = 0; id < TIRX_RULE_COUNT; id++) {
        const lint_rule *rule = lint_rule_of(id);
        if (!rule || !l->options->selection.is_on[id])
            continue;
        uint64_t bit = UINT64_C(1) << e->rules.count;
        TIRX_ARENA_PUSH(&l->arena, e->rules, id);
        for (uint64_t subjects = rule->subjects; subjects; subjects &= subjects - 1)
            e->by_subject[__builtin_ctzll(subjects)] |= bit;
        for (size_t i = 0; i < TIRX_COUNT(rule->kinds) && rule->kinds[i]; i++)
            e->by_kind[rule->kinds[i]] |= bit;
    }
}

/* Makes the rule at `position` the running one. */
static const lint_rule *enter(lint *l, size_t position)
{
    l->engine->rule = l->engine->rules.items[position];
    return lint_rule_of(l->engine->rule);
}

/* Adds `node` unless it is a leaf that no rule wants, or is shared and has been seen. */
static inline void plan(lint_engine *e, tirx_map *seen, const tirx_node *node)
{
    bool is_leaf = node->kind == TIRX_VAR || node->kind == TIRX_OP ||
                   (node->kind >= TIRX_INT_IMM && node->kind <= TIRX_STRING_IMM);
    if ((is_leaf && !e->by_kind[node->kind]) || (node->references > 1 && tirx_map_get(seen, node)))
        return;
    if (node->references > 1)
        tirx_map_put(seen, node, node);
    TIRX_PUSH(e->nodes, node);
}

/* Attributes are constants, and hold no code. */
static void plan_children(lint_engine *e, tirx_map *seen, const tirx_node *node)
{
    const tirx_binary *binary = tirx_as_binary(node);
    if (binary) {
        plan(e, seen, binary->a);
        plan(e, seen, binary->b);
        return;
    }
    for (const tirx_field *field = tirx_kind_info_of(node->kind)->fields; field->name; field++) {
        tirx_nodes children = field->holds == TIRX_ATTR ? (tirx_nodes){0} : tirx_field_nodes(node, field);
        TIRX_EACH (i, children)
            plan(e, seen, children.items[i]);
    }
}

/* Lists the nodes, parents first, and notes what each variable is bound to. */
static void survey(lint_engine *e, const tirx_function *function)
{
    tirx_map seen = {0};
    plan(e, &seen, function->body);
    TIRX_EACH (i, e->nodes) {
        const tirx_bind *bind = tirx_as_bind(e->nodes.items[i]);
        if (bind)
            tirx_map_put(&e->bound_values, bind->var, bind->value);
        plan_children(e, &seen, e->nodes.items[i]);
    }
    tirx_map_free(&seen);
}

static void check_function(lint *l, const tirx_function *function)
{
    lint_engine *e = l->engine;
    TIRX_EACH (i, e->nodes) {
        const tirx_node *node = e->nodes.items[i];
        for (uint64_t rules = node->kind < TIRX_BUILTIN_KINDS ? e->by_kind[node->kind] : 0; rules; rules &= rules - 1)
            enter(l, (size_t)__builtin_ctzll(rules))->check_node(l, node);
    }
    TIRX_EACH (i, l->engine->rules) {
        const lint_rule *rule = enter(l, i);
        if (rule->check_function)
            rule->check_function(l, function);
    }
}

static void check_notes(lint *l, tirx_entry_notes part)
{
    lint_engine *e = l->engine;
    for (size_t at = part.first; at < part.end; at++) {
        const tirx_note *note = &l->notes->log.items[at];
        if (note->kind == TIRX_NOTE_PART)
            continue;
        int subject = note->kind == TIRX_NOTE_VALUE
                          ? (int)note->expr->kind
                          : __builtin_ctzll(note->kind == TIRX_NOTE_UPDATE ? LINT_UPDATES : LINT_STORES);
        for (uint64_t rules = e->by_subject[subject]; rules; rules &= rules - 1)
            enter(l, (size_t)__builtin_ctzll(rules))->check_note(l, e->note = note);
    }
    e->note = NULL;
}

static void check_syntax(lint *l)
{
    TIRX_EACH (k, l->syntax->defs) {
        l->engine->def = &l->syntax->defs.items[k];
        TIRX_EACH (i, l->engine->rules) {
            const lint_rule *rule = enter(l, i);
            if (rule->check_def)
                rule->check_def(l, l->engine->def);
        }
    }
    l->engine->def = NULL;
}

static void check(const lint_options *options, const tirx_notes *notes, lint_syntax *syntax, lint_result *result)
{
    lint_engine engine = {0};
    lint l = {.options = options, .notes = notes, .syntax = syntax, .engine = &engine};
    choose_rules(&l);
    TIRX_EACH (i, result->script.entries) {
        const tirx_script_entry *entry = &result->script.entries.items[i];
        if (entry->status != TIRX_OK && entry->status != TIRX_ERR_UNSUPPORTED)
            TIRX_ARENA_PUSH(&l.arena, engine.failures, entry);
    }
    if (syntax)
        check_syntax(&l);
    TIRX_EACH (i, result->script.entries) {
        l.entry = &result->script.entries.items[i];
        const tirx_function *function = tirx_as_function(l.entry->function);
        engine.memos.count = engine.nodes.count = 0;
        if (function && function->body)
            survey(&engine, function);
        if (notes)
            check_notes(&l, notes->entries.items[i]);
        if (function && function->body)
            check_function(&l, function);
        tirx_map_free(&engine.bound_values);
        tirx_map_free(&engine.uses);
    }
    lint_collect(&l, result);
    free((void *)engine.nodes.items);
    free(engine.text);
    tirx_arena_free(&l.arena);
}

tirx_status lint_source(tirx_ctx *ctx, const char *path, const char *bytes, size_t size, const lint_options *options,
                        lint_result *result)
{
    tirx_notes notes = {0};
    *result = (lint_result){0};
    tirx_arena *outer = tirx_use_scratch(&result->nodes);
    tirx_status status = tirx_script_read_noting(ctx, path, bytes, size, &options->script, &result->script, &notes);
    if (notes.tree && status != TIRX_ERR_DIALECT) {
        lint_syntax syntax = {.path = path, .bytes = bytes, .size = size, .tree = notes.tree};
        lint_find_defs(&syntax, &notes.arena);
        lint_mark_runs(&syntax, &notes, &result->script);
        result->has_script_code = syntax.defs.count;
        check(options, &notes, &syntax, result);
    }
    tirx_notes_free(&notes);
    tirx_pool_drain(&result->script.pool);
    tirx_use_scratch(outer);
    return status;
}

void lint_ir(const lint_options *options, lint_result *result)
{
    check(options, NULL, NULL, result);
}

void lint_result_free(lint_result *result)
{
    TIRX_EACH (i, result->kernels)
        tirx_report_free(&result->kernels.items[i].report);
    free(result->kernels.items);
    tirx_script_free(&result->script);
    tirx_arena_free(&result->nodes);
    *result = (lint_result){0};
}
