/* Shuffles, votes, reductions, elections and barriers. */
#include "internal.h"

#define WORD PTX_UINT(32)

/* The last source, which is the mask of the lanes that take part. */
static ptx_value member_mask(ptx_step *s)
{
    return ptx_as(s, WORD, s->in[s->inputs - 1]);
}

static bool has_all_lanes(ptx_step *s)
{
    tirx_wide mask = 0;
    return tirx_int_value(member_mask(s), &mask) && mask == UINT32_MAX;
}

ptx_value ptx_lane_id(ptx_step *s)
{
    return ptx_as(s, WORD, ptx_call(s, TIRX_OP_LANE_ID, (tirx_nodes){0}));
}

static ptx_value shuffle(ptx_step *s, tirx_op_id id, ptx_value mask, ptx_value value, ptx_value operand, int width)
{
    return ptx_name(s, ptx_call(s, id, TIRX_LIST(mask, value, operand, tirx_make_index(s->builder, width))));
}

ptx_value ptx_from_lane(ptx_step *s, ptx_value mask, ptx_value value, ptx_value source)
{
    return shuffle(s, TIRX_OP_SHFL, mask, value, source, PTX_WARP_SIZE);
}

/* The width for which CUDA's shuffle would pass this control word, or 0. */
static int width_of(ptx_step *s, ptx_value control)
{
    tirx_wide bits = 0;
    if (!tirx_int_value(control, &bits))
        return 0;
    int width = PTX_WARP_SIZE - (int)(bits >> 8 & 31);
    bool is_usual = (width & (width - 1)) == 0 && (bits & (width - 1)) == (ptx_has(s, "up") ? 0 : width - 1);
    return is_usual ? width : 0;
}

/* The lane that is read if `*is_valid`, for any control word. */
static ptx_value source_lane(ptx_step *s, ptx_value control, ptx_value *is_valid)
{
    const tirx_dtype dtype = PTX_INT(32);
    ptx_value lane = ptx_as(s, dtype, ptx_lane_id(s));
    ptx_value operand = ptx_as(s, dtype, ptx_op_const(s, TIRX_BITWISE_AND, ptx_as(s, WORD, s->in[1]), 31));
    ptx_value segment =
        ptx_as(s, dtype, ptx_op_const(s, TIRX_BITWISE_AND, ptx_op_const(s, TIRX_RSHIFT, control, 8), 31));
    ptx_value within = ptx_op_const(s, TIRX_BITWISE_XOR, segment, 31);
    ptx_value first = ptx_op(s, TIRX_BITWISE_AND, lane, segment);
    ptx_value limit = ptx_op(s, TIRX_ADD, first, ptx_op(s, TIRX_BITWISE_AND, ptx_as(s, dtype, control), within));
    static const tirx_kind steps[] = {TIRX_SUB, TIRX_ADD, TIRX_BITWISE_XOR};
    int mode = PTX_CHOICE(s, "up", "down", "bfly");
    ptx_value source = mode < 0 ? ptx_op(s, TIRX_ADD, first, ptx_op(s, TIRX_BITWISE_AND, operand, within))
                                : ptx_op(s, steps[mode], lane, operand);
    *is_valid = ptx_op(s, mode == 0 ? TIRX_GE : TIRX_LE, source, limit);
    return ptx_select(s, *is_valid, source, lane);
}

void ptx_shuffle(ptx_step *s)
{
    static const tirx_op_id modes[] = {TIRX_OP_SHFL, TIRX_OP_SHFL_UP, TIRX_OP_SHFL_DOWN, TIRX_OP_SHFL_XOR};
    ptx_value control = ptx_as(s, WORD, s->in[2]);
    int width = width_of(s, control);
    ptx_value source = !width || s->outputs == 2 ? source_lane(s, control, &s->out[1]) : NULL;
    s->out[0] = width ? shuffle(s, modes[PTX_CHOICE(s, "idx", "up", "down", "bfly")], member_mask(s), s->in[0],
                                ptx_as(s, WORD, s->in[1]), width)
                      : ptx_from_lane(s, member_mask(s), s->in[0], source);
}

static ptx_value collect(ptx_step *s, tirx_op_id id, ptx_value value)
{
    return ptx_name(s, ptx_call(s, id, TIRX_LIST(member_mask(s), value)));
}

static ptx_value in_any_lane(ptx_step *s, ptx_value predicate)
{
    return ptx_as(s, PTX_BOOL, collect(s, TIRX_OP_ANY, predicate));
}

void ptx_vote(ptx_step *s)
{
    ptx_value predicate = ptx_as(s, PTX_BOOL, s->in[0]);
    if (ptx_has(s, "ballot")) {
        s->out[0] = collect(s, TIRX_OP_BALLOT, predicate);
    } else if (ptx_has(s, "any")) {
        s->out[0] = in_any_lane(s, predicate);
    } else {
        ptx_value dissent = in_any_lane(s, ptx_not(s, predicate));
        s->out[0] = ptx_not(s, ptx_has(s, "all") ? dissent : ptx_op(s, TIRX_AND, dissent, in_any_lane(s, predicate)));
    }
}

/* The least or the greatest of unsigned words, as the modifiers say. */
static ptx_value extreme_word(ptx_step *s, ptx_value word)
{
    return ptx_has(s, "min") ? collect(s, TIRX_OP_REDUCE_MIN, word)
                             : ptx_not(s, collect(s, TIRX_OP_REDUCE_MIN, ptx_not(s, word)));
}

/* Floats become words that sort like them. A NaN becomes the word that loses, or with `.NaN` the one that wins, and
 * either of those turns back into a NaN. */
static ptx_value extreme_float(ptx_step *s)
{
    const tirx_wide sign = (tirx_wide)1 << 31, infinity = 0x7F800000;
    ptx_value bits = ptx_name(s, ptx_as(s, WORD, s->in[0]));
    ptx_value magnitude = ptx_op_const(s, TIRX_BITWISE_AND, bits, INT32_MAX);
    ptx_value key = ptx_op_const(s, TIRX_ADD, magnitude, sign);
    if (!ptx_has(s, "abs"))
        key = ptx_select(s, ptx_op_const(s, TIRX_GE, bits, sign), ptx_not(s, bits), key);
    ptx_value nan = ptx_const(s, WORD, ptx_has(s, "min") == ptx_has(s, "NaN") ? 0 : -1);
    key = ptx_name(s, extreme_word(s, ptx_select(s, ptx_op_const(s, TIRX_GT, magnitude, infinity), nan, key)));
    ptx_value number =
        ptx_select(s, ptx_op_const(s, TIRX_GE, key, sign), ptx_op_const(s, TIRX_SUB, key, sign), ptx_not(s, key));
    return ptx_select(s, ptx_op(s, TIRX_EQ, key, nan), ptx_const(s, WORD, INT32_MAX), number);
}

void ptx_reduce(ptx_step *s)
{
    tirx_wide flip = ptx_has(s, "s32") ? (tirx_wide)1 << 31 : 0;
    if (ptx_has(s, "f32"))
        s->out[0] = extreme_float(s);
    else if (ptx_has(s, "add"))
        s->out[0] = collect(s, TIRX_OP_REDUCE_ADD, ptx_as(s, WORD, s->in[0]));
    else
        s->out[0] = ptx_op_const(s, TIRX_ADD,
                                 extreme_word(s, ptx_op_const(s, TIRX_ADD, ptx_as(s, WORD, s->in[0]), flip)), flip);
}

/* Each sum counts the lanes that have a bit set, for one bit in each byte. */
void ptx_reduce_bits(ptx_step *s)
{
    enum { SPACING = 8, COUNTERS = 0x01010101, FULL = 0x7F };
    bool inverts = ptx_has(s, "and");
    ptx_value word = inverts ? ptx_not(s, ptx_typed(s, 0)) : ptx_typed(s, 0), result = ptx_const(s, WORD, 0);
    for (int first = 0; first < SPACING; first++) {
        ptx_value spread = ptx_op_const(s, TIRX_BITWISE_AND, ptx_op_const(s, TIRX_RSHIFT, word, first), COUNTERS);
        ptx_value counts = collect(s, TIRX_OP_REDUCE_ADD, spread);
        if (!ptx_has(s, "xor"))
            counts = ptx_op_const(s, TIRX_RSHIFT, ptx_op_const(s, TIRX_ADD, counts, (tirx_wide)COUNTERS * FULL),
                                  SPACING - 1);
        ptx_value bits = ptx_op_const(s, TIRX_BITWISE_AND, counts, COUNTERS);
        result = ptx_op(s, TIRX_BITWISE_OR, result, ptx_op_const(s, TIRX_LSHIFT, bits, first));
    }
    s->out[0] = inverts ? ptx_not(s, result) : result;
}

/* The lanes that agree with this one in each bit. */
void ptx_match(ptx_step *s)
{
    ptx_value value = ptx_name(s, ptx_typed(s, 0)), all = collect(s, TIRX_OP_BALLOT, ptx_const(s, PTX_BOOL, 1));
    ptx_value alike = all;
    for (int bit = 0; bit < s->match.types[0]->bits; bit++) {
        ptx_value is_set = ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, value, (tirx_wide)1 << bit));
        ptx_value set = collect(s, TIRX_OP_BALLOT, is_set);
        alike = ptx_name(s, ptx_op(s, TIRX_BITWISE_AND, alike, ptx_select(s, is_set, set, ptx_not(s, set))));
    }
    s->out[1] = ptx_op(s, TIRX_EQ, alike, all);
    s->out[0] = ptx_has(s, "any") ? alike : ptx_select(s, s->out[1], all, ptx_const(s, WORD, 0));
}

void ptx_elect(ptx_step *s)
{
    if (!has_all_lanes(s))
        s->refusal = "with a mask other than the constant 0xffffffff";
    s->out[1] = ptx_as(s, PTX_BOOL, ptx_name(s, ptx_call(s, TIRX_OP_ELECT, (tirx_nodes){0})));
    s->out[0] = collect(s, TIRX_OP_REDUCE_ADD, ptx_select(s, s->out[1], ptx_lane_id(s), ptx_const(s, WORD, 0)));
}

void ptx_warp_barrier(ptx_step *s)
{
    if (has_all_lanes(s))
        ptx_run(s, TIRX_OP_WARP_SYNC, (tirx_nodes){0});
    else
        ptx_run(s, TIRX_OP_LANES_SYNC, TIRX_LIST(member_mask(s)));
}

static bool is_block_barrier(const ptx_step *s)
{
    tirx_wide id = 0;
    return tirx_int_value(s->in[0], &id) && id >= 0 && id < PTX_BARRIERS && s->survey->is_block_barrier[id];
}

void ptx_barrier(ptx_step *s)
{
    ptx_value threads = s->inputs == 2 ? ptx_as(s, WORD, s->in[1]) : ptx_const(s, WORD, 0);
    if (ptx_has(s, "arrive")) /* Only to a wait does a count of 0 mean the whole block. */
        ptx_trap_unless(s, ptx_op_const(s, TIRX_NE, threads, 0));
    if (is_block_barrier(s))
        ptx_run(s, TIRX_OP_CTA_SYNC, (tirx_nodes){0});
    else
        ptx_run(s, TIRX_OP_NAMED_BARRIER,
                TIRX_LIST(ptx_as(s, WORD, s->in[0]), threads, ptx_const(s, PTX_BOOL, ptx_has(s, "sync"))));
}

/* Each warp counts its own lanes, and tells the block one bit of that at a time. */
static ptx_value count_in_block(ptx_step *s, ptx_value predicate)
{
    enum { BITS = 6 };
    int64_t threads = s->survey->launch ? ptx_block_size(s->survey->launch) : 0;
    if (!threads || threads > (int64_t)PTX_WARP_SIZE * PTX_WARP_SIZE) {
        s->refusal = "in a block whose size is no constant";
        return NULL;
    }
    ptx_value votes = ptx_call(s, TIRX_OP_BALLOT, TIRX_LIST(ptx_const(s, WORD, -1), predicate));
    ptx_value own = ptx_name(s, ptx_call(s, TIRX_OP_POPCOUNT, TIRX_LIST(votes))), sum = ptx_const(s, WORD, 0);
    for (int warp = 0; warp < (threads + PTX_WARP_SIZE - 1) / PTX_WARP_SIZE; warp++) {
        ptx_value tells = ptx_op_const(s, TIRX_EQ, ptx_call(s, TIRX_OP_WARP_ID, (tirx_nodes){0}), warp);
        for (int bit = 0; bit < BITS; bit++) {
            ptx_value has_bit =
                ptx_op(s, TIRX_AND, tells, ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, own, 1 << bit)));
            ptx_value told = ptx_as(s, PTX_BOOL, ptx_name(s, ptx_call(s, TIRX_OP_SYNCTHREADS_OR, TIRX_LIST(has_bit))));
            sum = ptx_name(
                s, ptx_op(s, TIRX_ADD, sum, ptx_select(s, told, ptx_const(s, WORD, 1 << bit), ptx_const(s, WORD, 0))));
        }
    }
    return sum;
}

void ptx_barrier_vote(ptx_step *s)
{
    if (!is_block_barrier(s))
        s->refusal = "on a barrier that the whole block does not always reach at one site";
    if (ptx_has(s, "popc")) {
        s->out[0] = s->refusal ? NULL : count_in_block(s, ptx_as(s, PTX_BOOL, s->in[s->inputs - 1]));
        return;
    }
    tirx_op_id id = ptx_has(s, "and") ? TIRX_OP_SYNCTHREADS_AND : TIRX_OP_SYNCTHREADS_OR;
    s->out[0] = ptx_as(s, PTX_BOOL, ptx_name(s, ptx_call(s, id, TIRX_LIST(ptx_as(s, PTX_BOOL, s->in[s->inputs - 1])))));
}
