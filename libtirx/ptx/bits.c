/* Logic, shifts, bit fields and moves. */
#include "internal.h"

#define WORD PTX_UINT(32)

static int bits_of(ptx_value value)
{
    return tirx_dtype_of(value).bits;
}

static ptx_value unsigned_source(ptx_step *s, size_t index)
{
    return ptx_as(s, PTX_UINT(bits_of(s->in[index])), s->in[index]);
}

static ptx_value masked_source(ptx_step *s, size_t index, int mask)
{
    return ptx_op_const(s, TIRX_BITWISE_AND, ptx_as(s, WORD, s->in[index]), mask);
}

/* A shift by any unsigned amount. Only a signed `value` that goes right keeps anything past its width. */
static ptx_value shift(ptx_step *s, tirx_kind kind, ptx_value value, ptx_value amount)
{
    tirx_dtype dtype = tirx_dtype_of(value);
    ptx_value shifted = ptx_op(s, kind, value, ptx_as(s, dtype, ptx_op_const(s, TIRX_MIN, amount, dtype.bits - 1)));
    if (dtype.code == TIRX_INT)
        return shifted;
    return ptx_select(s, ptx_op_const(s, TIRX_LT, amount, dtype.bits), shifted, ptx_const(s, dtype, 0));
}

static ptx_value low_bits(ptx_step *s, int bits, ptx_value count)
{
    return ptx_op_const(s, TIRX_SUB, shift(s, TIRX_LSHIFT, ptx_const(s, PTX_UINT(bits), 1), count), 1);
}

/* The lowest `count` bits of `value`, extended by their sign if it has one. */
static ptx_value keep_low(ptx_step *s, ptx_value value, ptx_value count)
{
    int bits = bits_of(value);
    if (tirx_dtype_of(value).code == TIRX_UINT)
        return ptx_op(s, TIRX_BITWISE_AND, value, low_bits(s, bits, count));
    ptx_value rest = ptx_name(s, ptx_op(s, TIRX_SUB, ptx_const(s, WORD, bits), ptx_op_const(s, TIRX_MIN, count, bits)));
    ptx_value raised = shift(s, TIRX_LSHIFT, ptx_as(s, PTX_UINT(bits), value), rest);
    return shift(s, TIRX_RSHIFT, ptx_as(s, PTX_INT(bits), raised), rest);
}

void ptx_logic(ptx_step *s)
{
    ptx_value a = ptx_typed(s, 0);
    bool is_bool = tirx_dtype_of(a).code == TIRX_BOOL;
    if (s->inputs == 1)
        s->out[0] = ptx_is(s, "not") ? ptx_not(s, a) : ptx_op_const(s, TIRX_EQ, a, 0);
    else if (ptx_is(s, "and"))
        s->out[0] = ptx_op(s, is_bool ? TIRX_AND : TIRX_BITWISE_AND, a, ptx_typed(s, 1));
    else if (ptx_is(s, "or"))
        s->out[0] = ptx_op(s, is_bool ? TIRX_OR : TIRX_BITWISE_OR, a, ptx_typed(s, 1));
    else
        s->out[0] = ptx_op(s, TIRX_BITWISE_XOR, a, ptx_typed(s, 1));
}

/* The table becomes an exclusive or of conjunctions, so that `a ^ b ^ c` and `a & b` come out as themselves. */
void ptx_lookup(ptx_step *s)
{
    static const int without[] = {0x55, 0x33, 0x0F};
    ptx_value table = masked_source(s, 3, 0xFF), result = ptx_const(s, WORD, 0);
    for (int i = 0; i < 3; i++) {
        ptx_value raised = ptx_op_const(s, TIRX_LSHIFT, ptx_op_const(s, TIRX_BITWISE_AND, table, without[i]), 1 << i);
        table = ptx_name(s, ptx_op(s, TIRX_BITWISE_XOR, table, raised));
    }
    for (int subset = 0; subset < 8; subset++) {
        ptx_value term = subset ? NULL : ptx_const(s, WORD, -1);
        for (size_t i = 0; i < 3; i++)
            if (subset & (4 >> i))
                term = term ? ptx_op(s, TIRX_BITWISE_AND, term, ptx_typed(s, i)) : ptx_typed(s, i);
        ptx_value is_used = ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, table, 1 << subset));
        result = ptx_op(s, TIRX_BITWISE_XOR, result, ptx_select(s, is_used, term, ptx_const(s, WORD, 0)));
    }
    s->out[0] = result;
}

void ptx_shift(ptx_step *s)
{
    s->out[0] = shift(s, ptx_is(s, "shl") ? TIRX_LSHIFT : TIRX_RSHIFT, ptx_typed(s, 0), unsigned_source(s, 1));
}

/* A count of bits, which `.wrap` takes modulo 32. */
static ptx_value count_source(ptx_step *s, size_t index)
{
    return ptx_has(s, "wrap") ? masked_source(s, index, 31) : ptx_op_const(s, TIRX_MIN, unsigned_source(s, index), 32);
}

void ptx_funnel(ptx_step *s)
{
    ptx_value count = count_source(s, 2);
    if (ptx_has(s, "l"))
        count = ptx_op(s, TIRX_SUB, ptx_const(s, WORD, 32), count);
    s->out[0] = ptx_as(s, WORD, ptx_op(s, TIRX_RSHIFT, ptx_join(s, s->in, 2, 32), ptx_as(s, PTX_UINT(64), count)));
}

static ptx_value count_bits(ptx_step *s, tirx_op_id id, ptx_value value)
{
    return ptx_as(s, WORD, ptx_call(s, id, TIRX_LIST(value)));
}

void ptx_count(ptx_step *s)
{
    s->out[0] = count_bits(s, ptx_is(s, "clz") ? TIRX_OP_CLZ : TIRX_OP_POPCOUNT, ptx_typed(s, 0));
}

void ptx_find_top(ptx_step *s)
{
    ptx_value a = ptx_typed(s, 0);
    int bits = bits_of(a);
    if (tirx_dtype_of(a).code == TIRX_INT)
        a = ptx_name(s, ptx_as(s, PTX_UINT(bits), ptx_select(s, ptx_op_const(s, TIRX_LT, a, 0), ptx_not(s, a), a)));
    ptx_value zeros = count_bits(s, TIRX_OP_CLZ, a);
    ptx_value found = ptx_has(s, "shiftamt") ? zeros : ptx_op(s, TIRX_SUB, ptx_const(s, WORD, bits - 1), zeros);
    s->out[0] = ptx_select(s, ptx_as(s, PTX_BOOL, a), found, ptx_const(s, WORD, -1));
}

static ptx_value reversed(ptx_step *s, ptx_value value)
{
    for (int width = 1; width < bits_of(value); width *= 2) {
        tirx_wide even = (tirx_wide)(UINT64_MAX / ((UINT64_C(1) << width) + 1));
        ptx_value raised = ptx_op_const(s, TIRX_LSHIFT, ptx_op_const(s, TIRX_BITWISE_AND, value, even), width);
        ptx_value lowered = ptx_op_const(s, TIRX_BITWISE_AND, ptx_op_const(s, TIRX_RSHIFT, value, width), even);
        value = ptx_name(s, ptx_op(s, TIRX_BITWISE_OR, raised, lowered));
    }
    return value;
}

void ptx_reverse(ptx_step *s)
{
    s->out[0] = reversed(s, ptx_typed(s, 0));
}

/* Bisects for the most low bits of `word` among which fewer than `n` are set. */
static ptx_value nth_set_bit(ptx_step *s, ptx_value word, ptx_value n)
{
    ptx_value position = ptx_const(s, WORD, 0);
    for (int step = 16; step; step /= 2) {
        ptx_value further = ptx_op_const(s, TIRX_ADD, position, step);
        ptx_value passed = count_bits(s, TIRX_OP_POPCOUNT, keep_low(s, word, further));
        position = ptx_name(s, ptx_select(s, ptx_op(s, TIRX_LT, passed, n), further, position));
    }
    return position;
}

/* A search downward is one upward in the mirror image, and an offset of 0 looks at the base alone. */
void ptx_find_nth(ptx_step *s)
{
    ptx_value mask = ptx_typed(s, 0), base = masked_source(s, 1, 31), offset = unsigned_source(s, 2);
    ptx_trap_unless(s, ptx_op_const(s, TIRX_LE, unsigned_source(s, 1), 31));
    ptx_value last = ptx_const(s, WORD, 31), goes_down = ptx_op_const(s, TIRX_GT, offset, INT32_MAX);
    ptx_value mirror = reversed(s, mask);
    ptx_value upward = ptx_select(s, ptx_as(s, PTX_BOOL, offset), ptx_op(s, TIRX_RSHIFT, mask, base),
                                  ptx_op_const(s, TIRX_BITWISE_AND, ptx_op(s, TIRX_RSHIFT, mask, base), 1));
    ptx_value word =
        ptx_name(s, ptx_select(s, goes_down, ptx_op(s, TIRX_RSHIFT, mirror, ptx_op(s, TIRX_SUB, last, base)), upward));
    ptx_value n = ptx_name(s, ptx_select(s, goes_down, ptx_op(s, TIRX_SUB, ptx_const(s, WORD, 0), offset),
                                         ptx_op_const(s, TIRX_MAX, offset, 1)));
    ptx_value distance = nth_set_bit(s, word, n);
    ptx_value found =
        ptx_select(s, goes_down, ptx_op(s, TIRX_SUB, base, distance), ptx_op(s, TIRX_ADD, base, distance));
    s->out[0] =
        ptx_select(s, ptx_op(s, TIRX_LE, n, count_bits(s, TIRX_OP_POPCOUNT, word)), found, ptx_const(s, WORD, -1));
}

void ptx_extract(ptx_step *s)
{
    s->out[0] =
        keep_low(s, shift(s, TIRX_RSHIFT, ptx_typed(s, 0), masked_source(s, 1, 0xFF)), masked_source(s, 2, 0xFF));
}

void ptx_insert(ptx_step *s)
{
    ptx_value position = masked_source(s, 2, 0xFF), length = masked_source(s, 3, 0xFF);
    ptx_value hole = shift(s, TIRX_LSHIFT, low_bits(s, bits_of(s->in[0]), length), position);
    ptx_value field = shift(s, TIRX_LSHIFT, keep_low(s, ptx_typed(s, 0), length), position);
    s->out[0] = ptx_op(s, TIRX_ADD, ptx_op(s, TIRX_BITWISE_AND, ptx_typed(s, 1), ptx_not(s, hole)), field);
}

void ptx_extend(ptx_step *s)
{
    s->out[0] = keep_low(s, ptx_typed(s, 0), count_source(s, 1));
}

void ptx_mask(ptx_step *s)
{
    s->out[0] = shift(s, TIRX_LSHIFT, low_bits(s, 32, count_source(s, 1)), count_source(s, 0));
}

/* Each mode has four selectors of the generic form, of which the lowest two bits of the operand pick one. */
static ptx_value selector_of(ptx_step *s)
{
    static const uint64_t selectors[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                         0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
    int mode = PTX_CHOICE(s, "f4e", "b4e", "rc8", "ecl", "ecr", "rc16");
    if (mode < 0)
        return ptx_typed(s, 2);
    ptx_value distance = ptx_as(s, PTX_UINT(64), ptx_op_const(s, TIRX_MUL, masked_source(s, 2, 3), 16));
    return ptx_name(s, ptx_as(s, WORD, ptx_op(s, TIRX_RSHIFT, ptx_const(s, PTX_UINT(64), selectors[mode]), distance)));
}

void ptx_permute(ptx_step *s)
{
    ptx_value selector = selector_of(s), bytes[4];
    for (int i = 0; i < 4; i++) {
        ptx_value digit = ptx_op_const(s, TIRX_RSHIFT, selector, (tirx_wide)4 * i);
        ptx_value is_upper = ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, digit, 4));
        ptx_value distance = ptx_op_const(s, TIRX_MUL, ptx_op_const(s, TIRX_BITWISE_AND, digit, 3), 8);
        ptx_value word = ptx_select(s, is_upper, ptx_typed(s, 1), ptx_typed(s, 0));
        ptx_value byte = ptx_field(s, ptx_op(s, TIRX_RSHIFT, word, distance), 8, 0);
        ptx_value sign = ptx_op_const(s, TIRX_MUL, ptx_op_const(s, TIRX_RSHIFT, byte, 7), 0xFF);
        bytes[i] = ptx_select(s, ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, digit, 8)), sign, byte);
    }
    s->out[0] = ptx_join(s, bytes, 4, 8);
}

/* Packs or unpacks the four words of a `.b128`. */
static void move_quad(ptx_step *s)
{
    ptx_value words[4];
    int each = 4 / (int)(s->inputs * s->outputs);
    for (int i = 0; i < 4; i++)
        words[i] =
            s->inputs == 1 ? ptx_lane(s, s->in[0], i) : ptx_as(s, WORD, ptx_field(s, s->in[i / each], 32, i % each));
    for (size_t i = 0; i < s->outputs; i++)
        s->out[i] = s->outputs == 1 ? ptx_vector(s, words, 4) : ptx_join(s, words + i * (size_t)each, each, 32);
}

void ptx_move(ptx_step *s)
{
    int bits = s->match.types[0]->bits;
    if (ptx_is_quad(s->match.types[0])) {
        move_quad(s);
        return;
    }
    if (s->match.types[0]->holds == TIRX_PTX_PREDICATE) {
        s->out[0] = ptx_typed(s, 0);
        return;
    }
    ptx_value whole = ptx_join(s, s->in, (int)s->inputs, bits / (int)s->inputs);
    for (size_t i = 0; i < s->outputs; i++)
        s->out[i] = ptx_field(s, whole, bits / (int)s->outputs, (int)i);
}
