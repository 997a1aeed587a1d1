/* The instructions that only touch registers. */
#include "machine.h"

#include "tirx/ptx.h"

#include <string.h>

typedef struct evaluation {
    bool is_set;
    uint32_t function;
    uint64_t args[3], result;
} evaluation;

static const char *symbol_of(tirx_kind kind)
{
    static const char *const symbols[TIRX_BUILTIN_KINDS] = {
        [TIRX_ADD] = "+",        [TIRX_SUB] = "-",       [TIRX_MUL] = "*",     [TIRX_DIV] = "/",     [TIRX_MOD] = "%",
        [TIRX_FLOOR_DIV] = "//", [TIRX_FLOOR_MOD] = "%", [TIRX_LSHIFT] = "<<", [TIRX_RSHIFT] = ">>",
    };
    return symbols[kind];
}

static const char *operation_text(machine *m, tirx_kind kind, tirx_dtype dtype, value a, value b)
{
    return tirx_arena_printf(&m->arena, "computes %s %s %s", interp_number_text(m, dtype, a.bits), symbol_of(kind),
                             interp_number_text(m, dtype, b.bits));
}

static void report_zero_divisor(machine *m, const thread *t, const instruction *at, value a, value b)
{
    draft *found = interp_draft(m, TIRX_RULE_DIVISION_BY_ZERO, at, NULL);
    if (!found)
        return;
    found->message = "an integer is divided by zero";
    found->primary = a.taint ? interp_now(m, t, "divides by 0")
                             : interp_now(m, t, "%s", operation_text(m, at->variant, at->from, a, b));
}

static value combine(machine *m, const thread *t, tirx_kind kind, tirx_dtype dtype, value a, value b)
{
    value result = {.taint = a.taint | b.taint ? interp_merge(a.taint, b.taint) : 0};
    number_status status = interp_binary(kind, dtype, a.bits, b.bits, &result.bits);
    m->has_overflowed |= status == NUMBER_OVERFLOW;
    if (b.taint & TAINT_UNINITIALIZED && kind >= TIRX_DIV && kind <= TIRX_FLOOR_MOD && !tirx_dtype_is_float(dtype)) {
        interp_can_use(m, t, b.taint, USE_DIVISOR);
        result.taint = TAINT_UNKNOWN;
    } else if (!a.taint && (kind == TIRX_AND || kind == TIRX_OR) && (a.bits != 0) == (kind == TIRX_OR)) {
        /* The left side settles it, whatever the right holds. */
        result.taint = b.taint & TAINT_OVERFLOW ? b.taint : 0;
    } else if (status == NUMBER_ZERO_DIVISOR && !b.taint) {
        report_zero_divisor(m, t, interp_code(m, t->position), a, b);
        result.taint = TAINT_UNKNOWN;
    } else if (status == NUMBER_OVERFLOW && !result.taint) {
        if (interp_tick(m))
            interp_capture(m, t, "%s", operation_text(m, kind, dtype, a, b));
        result.taint = interp_new_origin(m, TAINT_OVERFLOW, t->position);
    }
    return result;
}

/* Lane `lane` of the result, gathered by bytes, or else by bits, from the lanes of `source`. */
static value reinterpret_lane(const instruction *at, const value *source, int lane)
{
    if (at->from.bits == at->dtype.bits)
        return (value){.bits = interp_wrap(at->dtype, source[lane].bits), .taint = source[lane].taint};
    value result = {0};
    taint good_bytes = 0;
    int width = (at->from.bits | at->dtype.bits) % 8 ? 1 : 8;
    for (int bit = 0; bit < at->dtype.bits; bit += width) {
        int overall = lane * at->dtype.bits + bit;
        value part = source[overall / at->from.bits];
        int within = overall % at->from.bits;
        taint marks = interp_taint_of_byte(part.taint, within / 8);
        result.bits |= (part.bits >> within & ((1U << width) - 1)) << bit;
        result.taint = interp_merge(result.taint, marks);
        if (!marks && at->from.bits % 8 == 0)
            good_bytes |= TAINT_GOOD_BYTE(bit / 8);
    }
    result.bits = interp_wrap(at->dtype, result.bits);
    result.taint |= result.taint && at->dtype.bits % 8 == 0 ? good_bytes : 0;
    return result;
}

static value choose(value condition, value if_true, value if_false)
{
    value chosen = condition.bits ? if_true : if_false;
    /* Under an unknown condition, what is wrong with one arm may never be chosen. */
    if (condition.taint)
        chosen.taint = interp_merge(condition.taint, condition.taint & TAINT_UNKNOWN ? 0 : chosen.taint);
    return chosen;
}

static value ramp_lane(machine *m, const thread *t, const instruction *at, int lane)
{
    value index = {.bits = interp_convert(TIRX_DTYPE(INT, 64), at->dtype, (uint64_t)lane)};
    value distance = combine(m, t, TIRX_MUL, at->dtype, t->regs[at->b], index);
    return combine(m, t, TIRX_ADD, at->dtype, t->regs[at->a], distance);
}

/* Rounding in every mode is slow, and the inputs of most runs have few different values. */
static uint64_t evaluate(machine *m, uint32_t function, const uint64_t args[3])
{
    enum { KEPT = 1 << 10 };
    if (!m->evaluations)
        m->evaluations = interp_hold(m, sizeof(evaluation) * KEPT);
    evaluation *kept = &m->evaluations[interp_mix(function + args[0] * 3 + (args[1] << 32) + args[2] * 0x10001) % KEPT];
    if (!kept->is_set || kept->function != function || memcmp(kept->args, args, sizeof kept->args) != 0)
        *kept = (evaluation){true, function, {args[0], args[1], args[2]}, tirx_ptx_evaluate(function, args)};
    return kept->result;
}

static value apply_math(machine *m, const thread *t, const instruction *at, int lane)
{
    value a = t->regs[at->a + lane];
    value b = t->regs[at->b + lane];
    value c = t->regs[at->c + lane];
    const uint64_t args[] = {a.bits, b.bits, c.bits};
    return (value){.bits = at->opcode == DO_MATH ? interp_math(at->variant, at->from, at->dtype, args)
                                                 : interp_wrap(at->dtype, evaluate(m, at->function, args)),
                   .taint = interp_merge(interp_merge(a.taint, b.taint), c.taint)};
}

static value arbitrary(const thread *t, const instruction *at)
{
    taint marks = interp_merge(TAINT_ARBITRARY, t->regs[at->a].taint);
    for (reg lane = 0; lane < at->c; lane++)
        marks = interp_merge(marks, t->regs[at->b + lane].taint);
    return (value){.taint = marks};
}

static value read_scalar(machine *m, const thread *t, const instruction *at, int lane)
{
    value held = t->regs[at->a + lane];
    if (held.taint == TAINT_UNWRITTEN) {
        if (interp_tick(m))
            interp_capture(m, t, "reads %s", at->storage->view->name);
        held.taint = interp_new_origin(m, TAINT_UNINITIALIZED, t->position);
    }
    return held;
}

static value pick(machine *m, const thread *t, const instruction *at)
{
    value index = t->regs[at->b];
    if (!interp_can_use(m, t, index.taint, USE_LANE))
        return (value){.taint = interp_aftermath(index.taint)};
    if (index.bits < (uint64_t)at->c)
        return t->regs[at->a + (reg)index.bits];
    interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "this shuffle picks a lane that its vectors do not have");
    return (value){0};
}

static value compute_lane(machine *m, const thread *t, const instruction *at, int lane)
{
    const value *a = &t->regs[at->a];
    switch (at->opcode) {
    case DO_BINARY:
        return combine(m, t, at->variant, at->from, a[lane], t->regs[at->b + lane]);
    case DO_CAST:
        return (value){.bits = interp_convert(at->from, at->dtype, a[lane].bits),
                       .taint = interp_merge(a[lane].taint, 0)};
    case DO_REINTERPRET:
        return reinterpret_lane(at, a, lane);
    case DO_SELECT:
        return choose(a[lane], t->regs[at->b + lane], t->regs[at->c + lane]);
    case DO_RAMP:
        return ramp_lane(m, t, at, lane);
    case DO_BROADCAST:
        return *a;
    case DO_PICK:
        return pick(m, t, at);
    case DO_MATH:
    case DO_FLOAT_FUNCTION:
        return apply_math(m, t, at, lane);
    case DO_ARBITRARY:
        return arbitrary(t, at);
    case DO_READ_SCALAR:
        return read_scalar(m, t, at, lane);
    default:
        return a[lane];
    }
}

void interp_compute(machine *m, thread *t, const instruction *at)
{
    for (int lane = 0; lane < at->dtype.lanes; lane++) {
        value result = compute_lane(m, t, at, lane);
        if (m->observer &&
            (tirx_dtype_is_float(at->from) || tirx_dtype_is_float(at->dtype) || at->opcode == DO_FLOAT_FUNCTION))
            interp_observe_result(m, t, at, lane, result);
        t->regs[at->out + lane] = result;
    }
}
