/* The context, and the table that makes equal terms one object. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

/* Traversals recurse, and memory is finite. */
enum { MAX_DEPTH = 4000, MAX_TERMS = 4000000 };

sym_ctx *sym_ctx_new(void)
{
    sym_ctx *ctx = tirx_alloc(1, sizeof *ctx);
    ctx->table_size = 1024;
    ctx->table = tirx_alloc(ctx->table_size, sizeof(sym_node *));
    return ctx;
}

void sym_ctx_free(sym_ctx *ctx)
{
    if (!ctx)
        return;
    sym_isl_free(ctx);
    sym_z3_free(ctx);
    free(ctx->facts.items);
    free(ctx->table);
    tirx_arena_free(&ctx->arena);
    free(ctx);
}

tirx_arena *sym_arena(sym_ctx *ctx)
{
    return &ctx->arena;
}

bool sym_exhausted(const sym_ctx *ctx)
{
    return ctx->exhausted;
}

int sym_compare_ids(const void *a, const void *b)
{
    uint32_t left = (*(const sym_ref *)a)->id;
    uint32_t right = (*(const sym_ref *)b)->id;
    return (left > right) - (left < right);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 29);
}

static uint64_t hash_of(const sym_term *shape)
{
    uint64_t hash = mix(mix(shape->kind + 1, (uint64_t)shape->constant), shape->func ? shape->func->id : 0);
    for (size_t i = 0; i < shape->count; i++)
        hash = mix(mix(hash, shape->args[i]->id), shape->coefficients ? (uint64_t)shape->coefficients[i] : 0);
    return hash;
}

static bool same_shape(const sym_term *a, const sym_term *b)
{
    if (a->kind != b->kind || a->count != b->count || a->constant != b->constant || a->func != b->func)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->args[i] != b->args[i] || (a->coefficients && a->coefficients[i] != b->coefficients[i]))
            return false;
    return true;
}

static sym_node **slot(sym_ctx *ctx, const sym_term *shape, uint64_t hash)
{
    size_t at = hash & (ctx->table_size - 1);
    while (ctx->table[at] && (ctx->table[at]->hash != hash || !same_shape(&ctx->table[at]->term, shape)))
        at = (at + 1) & (ctx->table_size - 1);
    return &ctx->table[at];
}

static void grow_table(sym_ctx *ctx)
{
    sym_node **old = ctx->table;
    size_t old_size = ctx->table_size;
    ctx->table_size *= 4;
    ctx->table = tirx_alloc(ctx->table_size, sizeof(sym_node *));
    for (size_t i = 0; i < old_size; i++)
        if (old[i])
            *slot(ctx, &old[i]->term, old[i]->hash) = old[i];
    free(old);
}

static sym_node *new_node(sym_ctx *ctx, const sym_term *shape)
{
    sym_node *node = TIRX_ARENA_NEW(&ctx->arena, sym_node, 1);
    node->term = *shape;
    node->self = &node->term;
    node->term.id = ctx->term_count++;
    node->term.depth = 0;
    node->term.low = sym_least(shape->low, SYM_INFINITY - 1);
    node->term.high = sym_greatest(shape->high, 1 - SYM_INFINITY);
    if (shape->count) {
        node->term.args = tirx_arena_copy(&ctx->arena, shape->args, shape->count * sizeof(sym_ref));
        if (shape->coefficients)
            node->term.coefficients = tirx_arena_copy(&ctx->arena, shape->coefficients, shape->count * sizeof(sym_int));
    }
    if (shape->kind == SYM_VAR || shape->kind == SYM_APP)
        node->leaves = UINT64_C(1) << (mix(1, node->term.id) % 64);
    if (shape->kind == SYM_VAR && ctx->variable_count < 32)
        node->first_variables = UINT32_C(1) << ctx->variable_count++;
    for (size_t i = 0; i < shape->count; i++) {
        node->first_variables |= i < sym_key_count(shape) ? sym_node_of(shape->args[i])->first_variables : 0;
        node->leaves |= sym_node_of(shape->args[i])->leaves;
        if (node->term.depth <= shape->args[i]->depth)
            node->term.depth = shape->args[i]->depth + 1;
    }
    return node;
}

static bool is_too_large(const sym_ctx *ctx, const sym_term *shape)
{
    for (size_t i = 0; i < shape->count; i++)
        if (shape->args[i]->depth >= MAX_DEPTH || ctx->term_count >= MAX_TERMS)
            return true;
    return false;
}

sym_ref sym_intern(sym_ctx *ctx, const sym_term *shape)
{
    if (is_too_large(ctx, shape)) {
        ctx->exhausted = true;
        return sym_is_formula(shape) ? sym_bool(ctx, false) : sym_const(ctx, 0);
    }
    if (!sym_is_formula(shape) && !sym_is_const(shape) && shape->low == shape->high &&
        sym_magnitude(shape->low) < SYM_INFINITY)
        return sym_const(ctx, shape->low);
    if (2 * (size_t)ctx->term_count >= ctx->table_size)
        grow_table(ctx);
    uint64_t hash = hash_of(shape);
    sym_node **entry = slot(ctx, shape, hash);
    if (!*entry) {
        *entry = new_node(ctx, shape);
        (*entry)->hash = hash;
    }
    return &(*entry)->term;
}

sym_ref sym_const(sym_ctx *ctx, sym_int value)
{
    sym_ref uncommon = NULL;
    sym_ref *known = value >= 0 && value < (sym_int)TIRX_COUNT(ctx->naturals) ? &ctx->naturals[value] : &uncommon;
    if (!*known)
        *known = sym_intern(ctx, &(sym_term){.kind = SYM_SUM, .constant = value, .low = value, .high = value});
    return *known;
}

sym_ref sym_var(sym_ctx *ctx, const char *name, sym_int low, sym_int high)
{
    return &new_node(ctx, &(sym_term){.kind = SYM_VAR, .name = name, .low = low, .high = high})->term;
}

sym_func *sym_func_new(sym_ctx *ctx, const char *name, size_t key_count, size_t arity, sym_int low, sym_int high)
{
    sym_func *func = TIRX_ARENA_NEW(&ctx->arena, sym_func, 1);
    *func = (sym_func){
        .name = name, .low = low, .high = high, .key_count = key_count, .arity = arity, .id = ++ctx->func_count};
    return func;
}

sym_ref sym_apply(sym_ctx *ctx, const sym_func *func, const sym_ref *args)
{
    return sym_intern(
        ctx,
        &(sym_term){
            .kind = SYM_APP, .func = func, .args = args, .count = func->arity, .low = func->low, .high = func->high});
}

sym_linear sym_summands(sym_ref term)
{
    static const sym_int one = 1;
    if (term->kind == SYM_SUM)
        return (sym_linear){term->constant, term->count, term->args, term->coefficients};
    return (sym_linear){0, 1, &sym_node_of(term)->self, &one};
}

sym_list sym_conjuncts(sym_ref formula)
{
    return formula->kind == SYM_AND ? (sym_list){formula->args, formula->count}
                                    : (sym_list){&sym_node_of(formula)->self, 1};
}

sym_list sym_factors(sym_ref term)
{
    return term->kind == SYM_MUL ? (sym_list){term->args, term->count} : (sym_list){&sym_node_of(term)->self, 1};
}
