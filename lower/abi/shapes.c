/* The checks of tensors' shapes and layouts. Each extent, stride and offset is an equation. Symbols are solved from
 * them first, in whatever order that takes, and then every equation is checked. */
#include "draft.h"

#include "tirx/layout.h"

#include <inttypes.h>

enum { MAX_AFFINE_DEPTH = 64 };

typedef struct {
    size_t parameter, axis;
    rt_source source;
    const tirx_node *expr;
    bool is_used;
} equation;

/* A symbol is only perhaps found if its tensor may be None, or its factor may be 0. */
typedef enum { UNKNOWN, PERHAPS_FOUND, FOUND } knowledge;

typedef struct {
    abi_draft *draft;
    TIRX_VEC(equation) equations;
    knowledge *known; /* By slot. */
} solver;

static bool read_strides(abi_draft *draft, abi_parameter *p, const tirx_node *layout)
{
    const tirx_tile_layout *tile = tirx_as_tile_layout(layout);
    tirx_nodes shape = p->tensor->shape;
    if (!tile || tile->shard.count != shape.count)
        return false;
    const tirx_node **strides = TIRX_ARENA_NEW(draft->arena, const tirx_node *, shape.count);
    TIRX_EACH (axis, shape) {
        const tirx_layout_iter *digit = tirx_as_layout_iter(tile->shard.items[axis]);
        if (!tirx_same_amount(digit->extent, shape.items[axis]))
            return false;
        strides[axis] = digit->stride;
    }
    p->strides = (tirx_nodes){strides, shape.count};
    p->offset = tile->offset.count ? tirx_as_attr(tile->offset.items[0])->value : NULL;
    return true;
}

/* The layout may split or join axes and still be strided. */
static bool read_regrouped_strides(abi_draft *draft, abi_parameter *p)
{
    tirx_builder *b = draft->builder;
    size_t *starts = TIRX_ARENA_NEW(draft->arena, size_t, p->tensor->shape.count + 1);
    const tirx_node *plain = b->ctx->status ? NULL : tirx_layout_canonicalize(b, p->tensor->layout);
    const tirx_node *grouped = plain ? tirx_layout_group(b, plain, p->tensor->shape, starts) : NULL;
    if (plain && !grouped)
        tirx_ctx_clear(b->ctx);
    return grouped && read_strides(draft, p, grouped);
}

static bool is_row_major(tirx_builder *b, const tirx_node *layout, tirx_nodes shape)
{
    return tirx_as_tile_layout(layout) && tirx_layout_is_trivial(layout) &&
           tirx_same_amount(tirx_layout_size(b, layout, NULL), tirx_product(b, shape));
}

void abi_read_layout(abi_draft *draft, abi_parameter *p)
{
    const tirx_node *layout = p->tensor->layout;
    tirx_nodes shape = p->tensor->shape;
    if (layout && !tirx_layout_is_addressable(layout))
        abi_refuse(draft, p->var, "the layout of `%s` has thread axes or replicas, so no caller can pass it", p->name);
    else if (!layout || is_row_major(draft->builder, layout, shape))
        p->form = p->uses & ABI_RAW && shape.count == 1 && tirx_as_var(shape.items[0]) ? ABI_FLAT : ABI_COMPACT;
    else
        p->form = read_strides(draft, p, layout) || read_regrouped_strides(draft, p) ? ABI_STRIDED : ABI_ARRANGED;
}

/* Whether `expr`, which mentions `var`, is `a * var + b`. `is_scaled` is set if `a` may be 0. */
static bool is_affine(const tirx_node *expr, const tirx_node *var, bool *is_scaled, int depth)
{
    const tirx_binary *binary = tirx_as_binary(expr);
    if (expr == var || depth == MAX_AFFINE_DEPTH)
        return expr == var;
    if (tirx_as_cast(expr))
        return tirx_is_a(tirx_as_cast(expr)->value, TIRX_INT_EXPR) &&
               is_affine(tirx_as_cast(expr)->value, var, is_scaled, depth + 1);
    if (!binary)
        return false;
    bool left = tirx_mentions(binary->a, var), right = tirx_mentions(binary->b, var);
    bool scales = (expr->kind == TIRX_MUL && left != right) || (expr->kind == TIRX_LSHIFT && !right);
    if (!scales && expr->kind != TIRX_ADD && expr->kind != TIRX_SUB)
        return false;
    const tirx_int_imm *factor = tirx_as_int_imm(left ? binary->b : binary->a);
    *is_scaled |= scales ? !factor || !factor->value : left && right;
    return (!left || is_affine(binary->a, var, is_scaled, depth + 1)) &&
           (!right || is_affine(binary->b, var, is_scaled, depth + 1));
}

static void add_equations(solver *s, rt_source source)
{
    TIRX_EACH (i, s->draft->function->params) {
        const abi_parameter *p = &s->draft->parameters[i];
        if (p->form == ABI_NO_TENSOR || p->form == ABI_FLAT)
            continue;
        tirx_nodes exprs = source == RT_FROM_EXTENT   ? p->tensor->shape
                           : source == RT_FROM_OFFSET ? (tirx_nodes){&p->offset, p->offset != NULL}
                                                      : p->strides;
        TIRX_EACH (axis, exprs)
            if (!tirx_as_int_imm(exprs.items[axis]))
                TIRX_ARENA_PUSH(s->draft->arena, s->equations, (equation){i, axis, source, exprs.items[axis], false});
    }
}

/* The one symbol of `expr` that is least known, if that is less than found. */
static const tirx_node *target_of(const solver *s, const tirx_node *expr)
{
    const tirx_pool *symbols = &s->draft->contract->symbols;
    const tirx_node *target = NULL;
    knowledge least = FOUND;
    TIRX_EACH (slot, *symbols) {
        if (s->known[slot] == FOUND || !tirx_mentions(expr, symbols->items[slot]))
            continue;
        if (s->known[slot] == UNKNOWN && least == UNKNOWN)
            return NULL;
        if (s->known[slot] < least)
            target = symbols->items[slot];
        least = s->known[slot] < least ? s->known[slot] : least;
    }
    return target;
}

static bool solve(solver *s, equation *e)
{
    abi_draft *draft = s->draft;
    const tirx_node *target = e->is_used ? NULL : target_of(s, e->expr);
    bool is_doubtful = e->source == RT_FROM_STRIDE || draft->parameters[e->parameter].takes & RT_TAKES_NONE;
    const char *formula =
        target && is_affine(e->expr, target, &is_doubtful, 0) ? abi_formula(draft, TIRX_LIST(e->expr)) : NULL;
    if (!formula)
        return false;
    size_t slot = abi_slot(draft, target);
    abi_add_check(draft, "solve", "zzizss", slot, e->parameter, e->source, e->axis, e->expr == target ? "" : formula,
                  abi_text(draft, e->expr));
    s->known[slot] = is_doubtful ? PERHAPS_FOUND : FOUND;
    return e->is_used = true;
}

static void solve_all(solver *s)
{
    TIRX_EACH (i, s->equations)
        if (tirx_as_var(s->equations.items[i].expr))
            solve(s, &s->equations.items[i]);
    for (bool advances = true; advances;) {
        advances = false;
        TIRX_EACH (i, s->equations)
            advances |= solve(s, &s->equations.items[i]);
    }
}

/* A symbol that nothing gave a value to, such as that of a tensor that is None, is 0. */
static void settle(solver *s, size_t slot)
{
    abi_draft *draft = s->draft;
    const tirx_node *symbol = draft->contract->symbols.items[slot];
    if (s->known[slot] != FOUND)
        abi_add_check(draft, "settle", "z", slot);
    for (size_t i = 0; s->known[slot] == UNKNOWN && i < draft->function->params.count; i++) {
        const abi_parameter *p = &draft->parameters[i];
        if (p->form != ABI_FLAT && tirx_mentions(p->var->type, symbol))
            abi_refuse(draft, p->var,
                       "a call cannot find `%s` from its arguments: make it a parameter, or let an extent of some "
                       "tensor be `a * %s + b`",
                       tirx_as_var(symbol)->name, tirx_as_var(symbol)->name);
    }
}

static void find_symbols(abi_draft *draft)
{
    const tirx_pool *symbols = &draft->contract->symbols;
    solver s = {.draft = draft, .known = TIRX_ARENA_NEW(draft->arena, knowledge, symbols->count)};
    TIRX_EACH (slot, *symbols) {
        const tirx_node *symbol = symbols->items[slot];
        if (abi_position(draft->function->params, symbol) < draft->function->params.count)
            s.known[slot] = FOUND;
        else if (tirx_is_a(symbol, TIRX_INT_EXPR))
            abi_add_check(draft, "declare", "zsi", slot, tirx_as_var(symbol)->name,
                          rt_pack_dtype(tirx_dtype_of(symbol)));
        else
            abi_refuse(draft, symbol, "the shape symbol `%s` is no integer", tirx_as_var(symbol)->name);
    }
    for (int source = RT_FROM_EXTENT; source <= RT_FROM_IDLE_STRIDE; source++) {
        add_equations(&s, (rt_source)source);
        solve_all(&s);
    }
    TIRX_EACH (slot, *symbols)
        settle(&s, slot);
}

static const char *formula_of(abi_draft *draft, const abi_parameter *p, tirx_nodes exprs)
{
    const char *formula = abi_formula(draft, exprs);
    if (!formula)
        abi_refuse(draft, p->var, "a call cannot compute the shape and the layout of `%s`", p->name);
    return formula ? formula : "";
}

static bool is_dynamic(const abi_draft *draft, tirx_nodes exprs)
{
    TIRX_EACH (i, exprs)
        TIRX_EACH (slot, draft->contract->symbols)
            if (exprs.items[i] && tirx_mentions(exprs.items[i], draft->contract->symbols.items[slot]))
                return true;
    return false;
}

/* The storage that such a layout needs is reckoned from its first element on. */
static void check_forward_strides(abi_draft *draft, const abi_parameter *p)
{
    tirx_builder *b = draft->builder;
    tirx_nodes digits = tirx_layout_tile_of(p->tensor->layout)->shard;
    TIRX_EACH (i, digits) {
        const tirx_node *stride = tirx_as_layout_iter(digits.items[i])->stride;
        if (!is_dynamic(draft, TIRX_LIST(stride)))
            continue;
        const tirx_node *advances = tirx_make_binary(b, TIRX_GE, stride, tirx_make_int(b, tirx_dtype_of(stride), 0));
        abi_add_check(draft, "require", "ss", formula_of(draft, p, TIRX_LIST(advances)),
                      tirx_arena_printf(draft->arena, "%s >= 0", abi_text(draft, stride)));
    }
}

static bool check_layout(abi_draft *draft, size_t i)
{
    const abi_parameter *p = &draft->parameters[i];
    tirx_builder *b = draft->builder;
    if (p->form == ABI_FLAT || p->form == ABI_COMPACT) {
        abi_add_check(draft, "check_compact", "z", i);
        return false;
    }
    if (p->form == ABI_STRIDED)
        abi_add_check(draft, "check_strides", "zss", i, formula_of(draft, p, p->strides),
                      abi_tuple_text(draft, p->strides));
    if (p->offset)
        abi_add_check(draft, "check_offset", "zsi", i, formula_of(draft, p, TIRX_LIST(p->offset)),
                      (p->uses & ABI_ADDRESSED) != 0);
    if (p->form == ABI_ARRANGED) {
        check_forward_strides(draft, p);
        abi_add_check(draft, "check_storage", "zs", i,
                      formula_of(draft, p, TIRX_LIST(tirx_layout_storage(b, p->tensor->layout))));
    }
    const tirx_node *span = tirx_layout_span(b, p->tensor->layout, "m");
    if (!is_dynamic(draft, TIRX_LIST(span)))
        return false;
    abi_add_check(draft, "limit_span", "zs", i, formula_of(draft, p, TIRX_LIST(span)));
    return true;
}

void abi_check_shapes(abi_draft *draft)
{
    bool limits_elements = false, limits_span = false;
    find_symbols(draft);
    TIRX_EACH (i, draft->function->params) {
        const abi_parameter *p = &draft->parameters[i];
        if (p->form == ABI_NO_TENSOR)
            continue;
        bool is_limited = p->form != ABI_FLAT && is_dynamic(draft, p->tensor->shape);
        if (p->form != ABI_FLAT)
            abi_add_check(draft, "check_shape", "zssi", i, formula_of(draft, p, p->tensor->shape),
                          abi_tuple_text(draft, p->tensor->shape), is_limited);
        limits_elements |= is_limited;
        limits_span |= check_layout(draft, i);
    }
    if (limits_elements)
        abi_say(draft, &draft->contract->checked,
                "a tensor of dynamic shape has at most %" PRId64 " elements, an empty axis counting as one",
                draft->max_elements);
    if (limits_span)
        abi_say(draft, &draft->contract->checked, "a tensor with dynamic strides spans at most %" PRId64 " elements",
                draft->max_elements);
}
