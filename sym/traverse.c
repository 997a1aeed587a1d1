/* Substitution and search. Each visits a shared term once. */
#include "internal.h"

#include <stdlib.h>

sym_ref sym_rebuild(sym_ctx *ctx, sym_ref term, const sym_ref *args)
{
    switch (term->kind) {
    case SYM_SUM: {
        sym_sum sum = {.constant = term->constant};
        for (size_t i = 0; i < term->count; i++)
            sym_sum_add(ctx, &sum, args[i], term->coefficients[i]);
        return sym_sum_finish(ctx, &sum);
    }
    case SYM_MUL: {
        sym_ref product = args[0];
        for (size_t i = 1; i < term->count; i++)
            product = sym_mul(ctx, product, args[i]);
        return product;
    }
    case SYM_DIV:
        return sym_div(ctx, args[0], args[1]);
    case SYM_MOD:
        return sym_mod(ctx, args[0], args[1]);
    case SYM_ITE:
        return sym_ite(ctx, args[0], args[1], args[2]);
    case SYM_BITAND:
        return sym_bitand(ctx, args[0], args[1]);
    case SYM_APP:
        return sym_apply(ctx, term->func, args);
    case SYM_GE:
        return sym_le(ctx, sym_const(ctx, 0), args[0]);
    case SYM_EQ:
        return sym_eq(ctx, args[0], sym_const(ctx, 0));
    case SYM_NE:
        return sym_ne(ctx, args[0], sym_const(ctx, 0));
    case SYM_AND:
        return sym_all(ctx, args, term->count);
    case SYM_OR:
        return sym_any(ctx, args, term->count);
    case SYM_VAR:
        break;
    }
    return term;
}

static sym_ref remember(sym_ctx *ctx, sym_ref term, sym_ref result)
{
    sym_node_of(term)->stamp = ctx->stamp;
    sym_node_of(term)->memo = result;
    return result;
}

static bool was_visited(const sym_ctx *ctx, sym_ref term)
{
    return sym_node_of(term)->stamp == ctx->stamp;
}

/* Quick tests of whether a term can contain one of some others. It is made after its parts, so its id is larger. */
typedef struct {
    uint64_t leaves;
    uint32_t oldest;
} filter;

static void include(filter *sought, sym_ref term)
{
    sought->leaves |= sym_node_of(term)->leaves;
    sought->oldest = term->id < sought->oldest ? term->id : sought->oldest;
}

static bool may_contain(sym_ref term, filter sought)
{
    return term->id > sought.oldest && (sym_node_of(term)->leaves & sought.leaves);
}

static sym_ref substitute(sym_ctx *ctx, sym_ref term, filter sought)
{
    if (was_visited(ctx, term))
        return sym_node_of(term)->memo;
    if (!may_contain(term, sought) || term->count == 0)
        return term;
    sym_ref *args = tirx_alloc(term->count, sizeof(sym_ref));
    bool changed = false;
    for (size_t i = 0; i < term->count; i++) {
        args[i] = substitute(ctx, term->args[i], sought);
        changed |= args[i] != term->args[i];
    }
    sym_ref result = changed ? sym_rebuild(ctx, term, args) : term;
    free(args);
    return remember(ctx, term, result);
}

sym_ref sym_substitute(sym_ctx *ctx, sym_ref term, sym_binding binding)
{
    ctx->stamp++;
    filter sought = {.oldest = UINT32_MAX};
    TIRX_EACH (i, binding) {
        include(&sought, binding.from[i]);
        remember(ctx, binding.from[i], binding.to[i]);
    }
    return substitute(ctx, term, sought);
}

sym_ref sym_within(sym_ctx *ctx, sym_binding binding)
{
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (i, binding) {
        sym_ref from = binding.from[i];
        if (binding.to[i]->low < from->low || binding.to[i]->high > from->high)
            all = sym_and(ctx, all, sym_between(ctx, from->low, binding.to[i], from->high));
    }
    return all;
}

static bool reaches_marked(sym_ctx *ctx, sym_ref term, filter sought)
{
    if (was_visited(ctx, term))
        return sym_node_of(term)->memo != NULL;
    if (!may_contain(term, sought))
        return false;
    for (size_t i = 0; i < sym_key_count(term); i++)
        if (reaches_marked(ctx, term->args[i], sought))
            return true;
    remember(ctx, term, NULL);
    return false;
}

bool sym_depends(sym_ctx *ctx, sym_ref term, const sym_ref *atoms, size_t count)
{
    ctx->stamp++;
    filter sought = {.oldest = UINT32_MAX};
    for (size_t i = 0; i < count; i++) {
        if (sym_is_const(atoms[i]))
            continue;
        if (atoms[i]->kind == SYM_VAR && (sym_node_of(atoms[i])->first_variables & sym_node_of(term)->first_variables))
            return true;
        include(&sought, atoms[i]);
        remember(ctx, atoms[i], atoms[i]);
    }
    return reaches_marked(ctx, term, sought);
}

static void collect(sym_ctx *ctx, sym_ref term, sym_kind kind, sym_refs *found)
{
    if (was_visited(ctx, term))
        return;
    remember(ctx, term, NULL);
    for (size_t i = 0; i < sym_key_count(term); i++)
        collect(ctx, term->args[i], kind, found);
    if (term->kind == kind)
        TIRX_PUSH(*found, term);
}

void sym_collect(sym_ctx *ctx, sym_ref term, sym_kind kind, sym_refs *found)
{
    ctx->stamp++;
    collect(ctx, term, kind, found);
}
