/* Compiling expressions. A result is reserved before its operands, so that it overlaps none of them. */
#include "compiler.h"
#include "number.h"

#include <stdlib.h>

/* Whether every lane of `from` has the same bits in `to`. */
static bool keeps_bits(tirx_dtype from, tirx_dtype to)
{
    if (from.code == to.code && from.bits == to.bits)
        return true;
    return !tirx_dtype_is_float(from) && tirx_dtype_is_integer(to) && to.bits == 64;
}

operand interp_coerce(compiler *c, const tirx_node *node, operand value, tirx_dtype dtype)
{
    tirx_dtype from = value.dtype;
    if ((from.code == TIRX_VOID) != (dtype.code == TIRX_VOID) || (from.lanes != dtype.lanes && from.lanes != 1)) {
        interp_refuse(c, node, "cannot use a value of type %s as %s", tirx_dtype_name(from).text,
                      tirx_dtype_name(dtype).text);
        return interp_reserve(c, dtype);
    }
    if (!keeps_bits(from, dtype)) {
        operand cast = interp_reserve(c, tirx_dtype_with_lanes(dtype, from.lanes));
        interp_emit(
            c, node,
            (instruction){.opcode = DO_CAST, .dtype = cast.dtype, .from = from, .out = cast.reg, .a = value.reg});
        value = cast;
    }
    if (from.lanes != dtype.lanes) {
        operand all = interp_reserve(c, dtype);
        interp_emit(c, node, (instruction){.opcode = DO_BROADCAST, .dtype = dtype, .out = all.reg, .a = value.reg});
        value = all;
    }
    value.dtype = dtype;
    return value;
}

operand interp_compile_as(compiler *c, const tirx_node *expr, tirx_dtype dtype)
{
    return interp_coerce(c, expr, interp_compile_expr(c, expr), dtype);
}

void interp_compile_into(compiler *c, const tirx_node *expr, operand out)
{
    reg mark = c->top;
    interp_move(c, expr, out, interp_compile_as(c, expr, out.dtype));
    c->top = mark;
}

void interp_emit_binary(compiler *c, const tirx_node *node, tirx_kind kind, operand out, operand a, operand b)
{
    interp_emit(c, node,
                (instruction){.opcode = DO_BINARY,
                              .variant = (uint16_t)kind,
                              .dtype = out.dtype,
                              .from = a.dtype,
                              .out = out.reg,
                              .a = a.reg,
                              .b = b.reg});
}

/* The operand that continues a left-nested chain, or NULL. */
static const tirx_node *chain_operand(const tirx_node *node)
{
    if (tirx_as_binary(node))
        return tirx_as_binary(node)->a;
    return tirx_as_cast(node) ? tirx_as_cast(node)->value : NULL;
}

static operand compile_link(compiler *c, const tirx_node *link, operand left, operand out)
{
    out.dtype = tirx_dtype_with_lanes(interp_dtype_of(c, link), out.dtype.lanes);
    if (left.dtype.code == TIRX_VOID || out.dtype.code == TIRX_VOID) {
        interp_refuse(c, link, "arithmetic on a pointer is not modelled");
        return out;
    }
    left = interp_coerce(c, link, left, tirx_dtype_with_lanes(left.dtype, out.dtype.lanes));
    const tirx_binary *binary = tirx_as_binary(link);
    if (binary)
        interp_emit_binary(c, link, link->kind, out, left, interp_compile_as(c, binary->b, left.dtype));
    else
        interp_emit(
            c, link,
            (instruction){.opcode = DO_CAST, .dtype = out.dtype, .from = left.dtype, .out = out.reg, .a = left.reg});
    return out;
}

/* A chain such as a + b + c can be far longer than the stack is deep, so it accumulates in a loop. */
static void compile_chain(compiler *c, const tirx_node *expr, operand out)
{
    tirx_pool links = {0};
    for (; chain_operand(expr); expr = chain_operand(expr))
        TIRX_PUSH(links, expr);
    reg mark = c->top;
    operand left = interp_compile_expr(c, expr);
    while (links.count && interp_descend(c, links.items[links.count - 1])) {
        left = compile_link(c, links.items[--links.count], left, out);
        c->top = mark;
        c->nesting--;
    }
    free((void *)links.items);
}

static void compile_complement(compiler *c, const tirx_node *expr, const tirx_node *of, operand out)
{
    operand value = interp_compile_as(c, of, out.dtype);
    uint64_t ones = out.dtype.code == TIRX_BOOL ? 1 : interp_wrap(out.dtype, UINT64_MAX);
    operand mask = interp_coerce(c, expr, interp_constant(c, out.dtype, ones), out.dtype);
    interp_emit_binary(c, expr, TIRX_BITWISE_XOR, out, value, mask);
}

static void compile_select(compiler *c, const tirx_select *select, operand out)
{
    instruction fields = {.opcode = DO_SELECT, .dtype = out.dtype, .out = out.reg};
    fields.a = interp_compile_as(c, select->condition, tirx_dtype_with_lanes(TIRX_DTYPE(BOOL, 8), out.dtype.lanes)).reg;
    fields.b = interp_compile_as(c, select->true_value, out.dtype).reg;
    fields.c = interp_compile_as(c, select->false_value, out.dtype).reg;
    interp_emit(c, &select->base, fields);
}

static void compile_ramp(compiler *c, const tirx_ramp *ramp, operand out)
{
    tirx_dtype lane = tirx_dtype_with_lanes(out.dtype, 1);
    instruction fields = {.opcode = DO_RAMP, .dtype = out.dtype, .out = out.reg};
    fields.a = interp_compile_as(c, ramp->start, lane).reg;
    fields.b = interp_compile_as(c, ramp->stride, lane).reg;
    interp_emit(c, &ramp->base, fields);
}

static void compile_shuffle(compiler *c, const tirx_shuffle *shuffle, operand out)
{
    instruction pick = {.opcode = DO_PICK, .dtype = tirx_dtype_with_lanes(out.dtype, 1), .a = c->top};
    TIRX_EACH (i, shuffle->vectors) {
        const tirx_node *part = shuffle->vectors.items[i];
        if (shuffle->vectors.count == 1)
            pick.a = interp_compile_expr(c, part).reg;
        else
            interp_compile_into(c, part, interp_reserve(c, interp_dtype_of(c, part)));
        pick.c += interp_dtype_of(c, part).lanes;
    }
    for (size_t i = 0; i < shuffle->indices.count && i < out.dtype.lanes; i++) {
        pick.out = out.reg + (reg)i;
        pick.b = interp_compile_as(c, shuffle->indices.items[i], INDEX_DTYPE).reg;
        interp_emit(c, &shuffle->base, pick);
    }
}

static void compile_compound(compiler *c, const tirx_node *expr, operand *out)
{
    switch (expr->kind) {
    case TIRX_CALL:
        if (tirx_op_of(expr))
            interp_compile_op(c, tirx_as_call(expr), out);
        else
            interp_compile_call(c, tirx_as_call(expr), *out);
        break;
    case TIRX_TENSOR_LOAD:
        interp_compile_access(c, expr, tirx_as_tensor_load(expr)->source, tirx_as_tensor_load(expr)->indices, NULL,
                              (instruction){.opcode = DO_LOAD, .dtype = out->dtype, .out = out->reg});
        break;
    case TIRX_NOT:
        compile_complement(c, expr, tirx_as_not(expr)->a, *out);
        break;
    case TIRX_BITWISE_NOT:
        compile_complement(c, expr, tirx_as_bitwise_not(expr)->a, *out);
        break;
    case TIRX_SELECT:
        compile_select(c, tirx_as_select(expr), *out);
        break;
    case TIRX_LET:
        interp_compile_binding(c, tirx_as_let(expr)->var, tirx_as_let(expr)->value);
        interp_compile_into(c, tirx_as_let(expr)->body, *out);
        break;
    case TIRX_RAMP:
        compile_ramp(c, tirx_as_ramp(expr), *out);
        break;
    case TIRX_BROADCAST:
        interp_compile_into(c, tirx_as_broadcast(expr)->value, *out);
        break;
    case TIRX_SHUFFLE:
        compile_shuffle(c, tirx_as_shuffle(expr), *out);
        break;
    case TIRX_TUPLE:
        TIRX_EACH (i, tirx_as_tuple(expr)->fields)
            interp_compile_expr(c, tirx_as_tuple(expr)->fields.items[i]);
        break;
    case TIRX_TENSOR_REGION: /* Only names elements, for an operator that is not modelled. */
    case TIRX_STRING_IMM:
        break;
    default:
        if (chain_operand(expr))
            compile_chain(c, expr, *out);
        else
            interp_refuse(c, expr, "a %s is not modelled here", tirx_kind_info_of(expr->kind)->name);
    }
}

static operand compile_var(compiler *c, const tirx_node *var)
{
    binding *bound = tirx_map_get(&c->frame->bindings, var);
    if (!bound)
        return interp_refuse(c, var, "the value of `%s` is not known here", interp_name_of(var));
    bound->uses++;
    c->thread_uses += bound->varies;
    operand value = bound->value;
    if (c->widens && tirx_dtype_is_integer(value.dtype))
        value.dtype = interp_dtype_of(c, var);
    return value;
}

operand interp_compile_expr(compiler *c, const tirx_node *expr)
{
    tirx_dtype dtype = interp_dtype_of(c, expr);
    if (expr->kind == TIRX_VAR)
        return compile_var(c, expr);
    if (expr->kind == TIRX_INT_IMM)
        return interp_constant(c, dtype, interp_wrap(dtype, (uint64_t)tirx_as_int_imm(expr)->value));
    if (expr->kind == TIRX_FLOAT_IMM && tirx_dtype_is_float(dtype))
        return interp_constant(c, dtype, interp_encode(dtype, tirx_as_float_imm(expr)->value));
    operand out = interp_reserve(c, dtype);
    reg mark = c->top;
    if (interp_descend(c, expr)) {
        compile_compound(c, expr, &out);
        c->nesting--;
    }
    c->top = mark;
    return out;
}
