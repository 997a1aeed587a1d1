/* Instructions, registers and names, for the rest of the compiler. */
#include "compiler.h"
#include "number.h"

/* Shared subtrees and calls are expanded, so the code can be far larger than the IR. */
enum { MAX_INSTRUCTIONS = 1 << 20, MAX_NESTING = 1000 };

int interp_here(const compiler *c)
{
    return (int)c->program->code.count;
}

instruction *interp_at(compiler *c, int position)
{
    return &c->program->code.items[position];
}

int interp_emit(compiler *c, const tirx_node *node, instruction fields)
{
    fields.node = node;
    fields.loop = c->loop;
    fields.call = c->frame->call;
    fields.steps = (uint8_t)(c->pending_steps < UINT8_MAX ? c->pending_steps : UINT8_MAX);
    c->pending_steps = 0;
    c->sync_count += fields.opcode == DO_BARRIER || fields.opcode == DO_COLLECTIVE;
    TIRX_PUSH(c->program->code, fields);
    return interp_here(c) - 1;
}

void interp_land(compiler *c, int chain)
{
    while (chain != NO_JUMP) {
        instruction *jump = interp_at(c, chain);
        chain = jump->target;
        jump->target = interp_here(c);
    }
}

operand interp_reserve(compiler *c, tirx_dtype dtype)
{
    operand result = {.reg = c->top, .dtype = dtype};
    c->top += dtype.lanes;
    if (c->top > c->program->register_count)
        c->program->register_count = c->top;
    return result;
}

operand interp_constant(compiler *c, tirx_dtype dtype, uint64_t bits)
{
    /* Every thread gets a copy of the constants, so most repeats are worth sharing. */
    reg *recent = &c->recent_constants[interp_mix(bits) % TIRX_COUNT(c->recent_constants)];
    int64_t held = 0;
    if (!interp_is_constant(c, *recent, &held) || (uint64_t)held != bits) {
        TIRX_PUSH(c->program->constants, bits);
        *recent = -(reg)c->program->constants.count;
    }
    return (operand){.reg = *recent, .dtype = tirx_dtype_with_lanes(dtype, 1)};
}

bool interp_is_constant(const compiler *c, reg number, int64_t *value)
{
    if (number < 0)
        *value = (int64_t)c->program->constants.items[-1 - number];
    return number < 0;
}

void interp_move(compiler *c, const tirx_node *node, operand to, operand from)
{
    if (to.reg != from.reg)
        interp_emit(c, node, (instruction){.opcode = DO_MOVE, .dtype = to.dtype, .out = to.reg, .a = from.reg});
}

operand interp_refuse(compiler *c, const tirx_node *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = tirx_arena_vprintf(&c->program->arena, format, args);
    va_end(args);
    interp_emit(c, node, (instruction){.opcode = DO_UNSUPPORTED, .text = text});
    return interp_reserve(c, interp_dtype_of(c, node));
}

bool interp_descend(compiler *c, const tirx_node *node)
{
    if (c->nesting < MAX_NESTING && interp_here(c) < MAX_INSTRUCTIONS) {
        c->nesting++;
        return true;
    }
    const char *text =
        c->nesting < MAX_NESTING ? "the function is too large to interpret" : "this is nested too deeply to interpret";
    interp_emit(c, node, (instruction){.opcode = DO_UNSUPPORTED, .text = text});
    return false;
}

binding *interp_bind(compiler *c, const tirx_node *var, operand value)
{
    binding *bound = TIRX_ARENA_NEW(&c->program->arena, binding, 1);
    *bound = (binding){.value = value, .depth = interp_depth_of(c->loop)};
    tirx_map_put(&c->frame->bindings, var, bound);
    return bound;
}

tirx_dtype interp_dtype_of(const compiler *c, const tirx_node *expr)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    if (dtype.code == TIRX_VOID)
        return POINTER_DTYPE;
    if (c->widens && tirx_dtype_is_integer(dtype) && dtype.bits < 64)
        return tirx_dtype_with_lanes(INDEX_DTYPE, dtype.lanes);
    return dtype;
}

const char *interp_string_of(const compiler *c, const tirx_node *expr)
{
    if (tirx_as_string_imm(expr))
        return tirx_as_string_imm(expr)->value;
    const binding *bound = tirx_map_get(&c->frame->bindings, expr);
    return bound ? bound->text : NULL;
}

void interp_note_written(compiler *c, storage *target)
{
    if (target)
        target->written = true;
    else
        c->writes_anything = true;
}

void interp_note_poll(compiler *c)
{
    for (loop *outer = c->loop; outer; outer = outer->parent) {
        outer->polls = outer->node->kind == TIRX_WHILE;
        if (c->launch)
            c->launch->polls |= outer->polls;
    }
}
