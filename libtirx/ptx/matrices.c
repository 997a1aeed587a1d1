/* Matrices that are spread over a warp. Of an 8 by 8 matrix of 16-bit elements, lane `l` holds the word `l % 4` of the
 * row `l / 4`. A row in memory is accessed by the lane that gives its address. */
#include "internal.h"

#define WORD PTX_UINT(32)

enum { ROWS = 8, ROW_WORDS = 4 };

static ptx_value from_lane(ptx_step *s, ptx_value value, ptx_value row, int stride, int offset)
{
    ptx_value source = ptx_op_const(s, TIRX_ADD, ptx_op_const(s, TIRX_MUL, row, stride), offset);
    return ptx_from_lane(s, ptx_const(s, WORD, -1), value, source);
}

static ptx_value own_row(ptx_step *s)
{
    return ptx_op_const(s, TIRX_FLOOR_DIV, ptx_lane_id(s), ROW_WORDS);
}

static ptx_value own_word(ptx_step *s)
{
    return ptx_op_const(s, TIRX_FLOOR_MOD, ptx_lane_id(s), ROW_WORDS);
}

static ptx_value pick(ptx_step *s, ptx_value vector, ptx_value index)
{
    ptx_value picked = ptx_lane(s, vector, 0);
    for (int i = 1; i < tirx_dtype_of(vector).lanes; i++)
        picked = ptx_select(s, ptx_op_const(s, TIRX_EQ, index, i), ptx_lane(s, vector, i), picked);
    return picked;
}

/* The lane's word of the transpose: the column that is its row, from the two rows that are its columns. */
static ptx_value transposed(ptx_step *s, ptx_value word)
{
    ptx_value row = own_row(s), halves[2];
    ptx_value is_upper = ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_FLOOR_MOD, row, 2));
    ptx_value first = ptx_op(s, TIRX_ADD, ptx_op_const(s, TIRX_MUL, own_word(s), 2 * (tirx_wide)ROW_WORDS),
                             ptx_op_const(s, TIRX_FLOOR_DIV, row, 2));
    for (int i = 0; i < 2; i++) {
        ptx_value pair = from_lane(s, word, first, 1, i * ROW_WORDS);
        halves[i] = ptx_select(s, is_upper, ptx_field(s, pair, 16, 1), ptx_field(s, pair, 16, 0));
    }
    return ptx_join(s, halves, 2, 16);
}

void ptx_transpose(ptx_step *s)
{
    s->out[0] = transposed(s, ptx_as(s, WORD, s->in[0]));
}

/* Puts the statements since `first` under the condition that this lane gives the address of a row. */
static void only_if_addressing(ptx_step *s, size_t first)
{
    if (s->match.vector * ROWS == PTX_WARP_SIZE)
        return;
    const tirx_node *body = ptx_take_statements(s, first);
    ptx_value gives_row = ptx_op_const(s, TIRX_LT, ptx_lane_id(s), (tirx_wide)s->match.vector * ROWS);
    ptx_emit(s, tirx_make_if(s->builder, gives_row, body, NULL));
}

void ptx_load_matrices(ptx_step *s)
{
    tirx_dtype dtype = tirx_dtype_with_lanes(WORD, ROW_WORDS);
    ptx_value row = ptx_scalar(s, "row", dtype);
    size_t first = s->stmts.count;
    ptx_write(s, row, ptx_read(s, ptx_view(s, s->in[0], dtype)));
    only_if_addressing(s, first);
    for (int i = 0; i < s->match.vector; i++) {
        ptx_value word = pick(s, from_lane(s, ptx_read(s, row), own_row(s), 1, i * ROWS), own_word(s));
        s->out[i] = ptx_has(s, "trans") ? transposed(s, ptx_name(s, word)) : word;
    }
}

/* Of 16 by 8 bytes, lane `l` holds columns `2 * (l % 4)` and the next, first of row `l / 4` and then of the row 8
 * below. This is its word of the transpose. */
static ptx_value transposed_bytes(ptx_step *s, ptx_value word)
{
    ptx_value column = own_row(s), bytes[4];
    ptx_value first =
        ptx_op(s, TIRX_ADD,
               ptx_op_const(s, TIRX_MUL, ptx_op_const(s, TIRX_FLOOR_MOD, own_word(s), 2), 4 * (tirx_wide)ROW_WORDS),
               ptx_op_const(s, TIRX_FLOOR_DIV, column, 2));
    ptx_value place = ptx_op(s, TIRX_ADD, ptx_op_const(s, TIRX_MUL, ptx_op_const(s, TIRX_FLOOR_DIV, own_word(s), 2), 2),
                             ptx_op_const(s, TIRX_FLOOR_MOD, column, 2));
    for (int i = 0; i < 4; i++)
        bytes[i] =
            ptx_op(s, TIRX_RSHIFT, from_lane(s, word, first, 1, i * ROW_WORDS), ptx_op_const(s, TIRX_MUL, place, 8));
    return ptx_join(s, bytes, 4, 8);
}

void ptx_store_matrices(ptx_step *s)
{
    ptx_value words[ROW_WORDS];
    for (int i = 0; i < s->match.vector; i++) {
        words[i] = ptx_as(s, WORD, s->in[i + 1]);
        if (ptx_has(s, "trans"))
            words[i] = ptx_has(s, "b8") ? transposed_bytes(s, words[i]) : transposed(s, words[i]);
    }
    ptx_value held = ptx_name(s, ptx_vector(s, words, s->match.vector));
    ptx_value row = ptx_op_const(s, TIRX_FLOOR_MOD, ptx_lane_id(s), ROWS);
    ptx_value matrix = ptx_op_const(s, TIRX_FLOOR_DIV, ptx_lane_id(s), ROWS);
    for (int i = 0; i < ROW_WORDS; i++)
        words[i] = pick(s, from_lane(s, held, row, ROW_WORDS, i), matrix);
    size_t first = s->stmts.count;
    ptx_write(s, ptx_view(s, s->in[0], tirx_dtype_with_lanes(WORD, ROW_WORDS)), ptx_vector(s, words, ROW_WORDS));
    only_if_addressing(s, first);
}

static ptx_value fragment(ptx_step *s, size_t first, int count)
{
    ptx_value words[ROW_WORDS];
    for (int i = 0; i < count; i++)
        words[i] = ptx_as(s, WORD, s->in[first + (size_t)i]);
    return ptx_name(s, ptx_vector(s, words, count));
}

static ptx_value accumulate(ptx_step *s, ptx_value a, ptx_value b, ptx_value sum)
{
    const tirx_ptx_type *const *types = s->match.types + 1;
    if (types[0]->holds != TIRX_PTX_FLOAT)
        return ptx_name(s, ptx_dot_product(s, a, b, sum, types));
    ptx_function dot = {PTX_DOT, .from = (ptx_format)types[0]->format, .to = (ptx_format)types[1]->format};
    return ptx_apply(s, dot, tirx_dtype_of(sum), TIRX_LIST(a, b, sum));
}

/* A lane's four sums lie in the rows `l / 4` and 8 below, and in the columns `2 * (l % 4)` and the next. A row of A and
 * a column of B are each spread over four lanes in the same way, and A's words alternate between its two rows. */
void ptx_multiply_matrices(ptx_step *s)
{
    const tirx_ptx_type *type = s->match.types[0];
    int depth = (int)(s->inputs - s->outputs) / 3, per_word = 32 / type->bits;
    ptx_value a = fragment(s, 0, 2 * depth), sums[4];
    ptx_value b = fragment(s, 2 * (size_t)depth, depth);
    for (int i = 0; i < 4; i++) {
        ptx_value word = s->in[3 * depth + i / per_word];
        sums[i] = type->holds == TIRX_PTX_FLOAT ? ptx_float_field(s, word, type, i % per_word) : ptx_as(s, WORD, word);
    }
    for (int part = 0; part < ROW_WORDS; part++) {
        ptx_value rows = from_lane(s, a, own_row(s), ROW_WORDS, part);
        for (int column = 0; column < 2; column++) {
            ptx_value words = from_lane(s, b, own_word(s), 2 * ROW_WORDS, column * ROW_WORDS + part);
            for (int i = 0; i < 2 * depth; i++)
                sums[i % 2 * 2 + column] =
                    accumulate(s, ptx_lane(s, rows, i), ptx_lane(s, words, i / 2), sums[i % 2 * 2 + column]);
        }
    }
    for (int i = 0; per_word == 2 && i < 4; i++)
        sums[i] = ptx_apply(s, (ptx_function){PTX_CVT, PTX_APPROX, .from = PTX_F32, .to = PTX_F16}, PTX_UINT(16),
                            TIRX_LIST(sums[i]));
    for (size_t i = 0; i < s->outputs; i++)
        s->out[i] = ptx_join(s, sums + i * (size_t)per_word, per_word, type->bits);
}
