/* The `tcgen05` instructions. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

#define WORD PTX_UINT(32)
#define DESCRIPTOR PTX_UINT(64)

enum { CELL_BYTES = 4, HALF_WARP = 16 };

static ptx_value is_pair(ptx_step *s)
{
    return ptx_const(s, PTX_BOOL, ptx_has(s, "cta_group::2"));
}

static ptx_value word(ptx_step *s, size_t index)
{
    return ptx_as(s, WORD, s->in[index]);
}

static void run_on_columns(ptx_step *s, tirx_op_id id, ptx_value first)
{
    const tirx_node *exclusive = ptx_flag(s, "exclusive");
    ptx_run_with(s, id, TIRX_LIST(first, word(s, 1), is_pair(s)), (tirx_nodes){&exclusive, ptx_has(s, "exclusive")});
}

void ptx_allocate_columns(ptx_step *s)
{
    run_on_columns(s, TIRX_OP_TMEM_ALLOCATE, ptx_aligned(s, s->in[0], CELL_BYTES));
}

void ptx_release_columns(ptx_step *s)
{
    run_on_columns(s, TIRX_OP_TMEM_RELEASE, word(s, 0));
}

void ptx_relinquish(ptx_step *s)
{
    ptx_run(s, TIRX_OP_TMEM_RELINQUISH, TIRX_LIST(is_pair(s)));
}

/* What one load or store moves. */
typedef struct {
    ptx_value args[5];
    const tirx_node *attrs[2];
    size_t attr_count;
    int registers; /* Before any packing. */
    bool is_packed;
} transfer;

/* With 16 bits in each cell, a register takes two columns. That is known only of the shapes in which the registers of
 * a thread are neighbours. */
static bool read_shape(ptx_step *s, transfer *t, ptx_value address, ptx_value split)
{
    static const int bits[] = {32, 32, 64, 128, 256};
    int shape = PTX_CHOICE(s, "32x32b", "16x32bx2", "16x64b", "16x128b", "16x256b");
    tirx_wide offset = 0;
    t->is_packed = PTX_CHOICE(s, "pack::16b", "unpack::16b") >= 0;
    if (t->is_packed && (bits[shape] > 32 || s->match.vector > PTX_MAX_POSITIONS / 2))
        s->refusal = "with halves in this shape";
    if (ptx_has(s, "16x32bx2") && !(tirx_int_value(split, &offset) && offset >= 0 && offset <= UINT16_MAX))
        s->refusal = "with an offset that is negative or no constant";
    if (ptx_has(s, "16x32bx2"))
        t->attrs[t->attr_count++] = tirx_make_attr(s->builder, "split", tirx_make_index(s->builder, offset));
    int repeats = s->match.vector * (t->is_packed ? 2 : 1);
    t->registers = repeats * (bits[shape] > 64 ? bits[shape] / 64 : 1);
    t->args[0] = ptx_as(s, WORD, address);
    t->args[1] = tirx_make_index(s->builder, shape ? HALF_WARP : PTX_WARP_SIZE);
    t->args[2] = tirx_make_index(s->builder, bits[shape]);
    t->args[3] = tirx_make_index(s->builder, repeats);
    return !s->refusal;
}

/* The least or the greatest of the `count` results so far. */
static ptx_value extreme_of(ptx_step *s, int count)
{
    tirx_dtype dtype = tirx_ptx_register(s->match.types[0]);
    bool takes_least = ptx_has(s, "min");
    unsigned flags = (ptx_has(s, "abs") ? PTX_MAGNITUDES : 0) | (ptx_has(s, "NaN") ? PTX_KEEPS_NAN : 0);
    ptx_function function = {takes_least ? PTX_MIN : PTX_MAX, PTX_RN, flags, PTX_F32, PTX_F32};
    ptx_value found = ptx_as(s, dtype, s->out[0]);
    for (int i = count > 1; i < count; i++) {
        ptx_value next = ptx_as(s, dtype, s->out[i]);
        found = ptx_name(s, tirx_dtype_is_float(dtype) ? ptx_apply(s, function, dtype, TIRX_LIST(found, next))
                                                       : ptx_op(s, takes_least ? TIRX_MIN : TIRX_MAX, found, next));
    }
    return found;
}

void ptx_load_columns(ptx_step *s)
{
    transfer t = {0};
    tirx_builder *b = s->builder;
    if (!read_shape(s, &t, s->in[0], s->in[1]))
        return;
    if (tirx_find_attr(tirx_as_call(s->call)->attrs, "is_used"))
        t.attrs[t.attr_count++] = ptx_flag(s, "is_used");
    const tirx_node *type = tirx_make_prim_type(b, tirx_dtype_with_lanes(WORD, t.registers));
    ptx_value loaded = ptx_name(s, TIRX_MAKE(b, CALL, call, .base.type = type, .op = tirx_make_op(b, TIRX_OP_TMEM_LOAD),
                                             .args = {t.args, 4}, .attrs = {t.attrs, t.attr_count}));
    int count = (int)s->outputs - ptx_has(s, "red");
    for (int i = 0; i < count; i++)
        s->out[i] = t.is_packed
                        ? ptx_join(s, (ptx_value[]){ptx_lane(s, loaded, 2 * i), ptx_lane(s, loaded, 2 * i + 1)}, 2, 16)
                        : ptx_lane(s, loaded, i);
    if (ptx_has(s, "red"))
        s->out[count] = extreme_of(s, count);
}

void ptx_store_columns(ptx_step *s)
{
    transfer t = {0};
    ptx_value cells[PTX_MAX_POSITIONS];
    if (!read_shape(s, &t, s->in[0], s->in[1]))
        return;
    const ptx_value *registers = s->in + 1 + ptx_has(s, "16x32bx2");
    for (int i = 0; i < t.registers; i++)
        cells[i] = ptx_as(s, WORD, t.is_packed ? ptx_field(s, registers[i / 2], 16, i % 2) : registers[i]);
    t.args[4] = ptx_vector(s, cells, t.registers);
    ptx_run_with(s, TIRX_OP_TMEM_STORE, (tirx_nodes){t.args, 5}, (tirx_nodes){t.attrs, t.attr_count});
}

void ptx_wait_for_columns(ptx_step *s)
{
    ptx_run(s, TIRX_OP_TMEM_WAIT, TIRX_LIST(ptx_const(s, PTX_BOOL, ptx_has(s, "wait::st"))));
}

void ptx_fence_columns(ptx_step *s)
{
    ptx_run(s, TIRX_OP_TMEM_FENCE, TIRX_LIST(ptx_const(s, PTX_BOOL, ptx_has(s, "fence::after_thread_sync"))));
}

/* Runs the operator with the modifiers that say what moves. A collector only keeps an operand at hand, which is read
 * again here. */
static void run_with_modifiers(ptx_step *s, tirx_op_id id, tirx_nodes args)
{
    tirx_text text = {0};
    for (size_t slot = 1; slot < TIRX_PTX_MAX_SLOTS; slot++) {
        const char *token = s->match.modifiers[slot];
        if (*token && !strstr(token, "cta_group::") && !strstr(token, "collector::"))
            tirx_text_printf(&text, "%s%s", text.length ? "." : "", token);
    }
    ptx_run_with(s, id, args,
                 TIRX_LIST(tirx_make_attr(s->builder, "modifiers", tirx_make_string(s->builder, text.data))));
    free(text.data);
}

void ptx_copy_to_columns(ptx_step *s)
{
    ptx_value descriptor = ptx_as(s, DESCRIPTOR, s->in[1]), start = ptx_matrix_start(s, descriptor);
    if (start)
        run_with_modifiers(s, TIRX_OP_TMEM_COPY, TIRX_LIST(word(s, 0), start, descriptor, is_pair(s)));
}

/* After D, A, B and the instruction descriptor come scales or masks, and whether it adds to D. */
void ptx_multiply_into_columns(ptx_step *s)
{
    enum { REST = 4 };
    bool is_scaled = ptx_has(s, "block_scale"), has_a_in_columns = s->match.operands[1].target == TIRX_PTX_TO_TMEM;
    size_t adds = ptx_has(s, "ws") ? REST : s->inputs - 1;
    ptx_value is_masked = ptx_const(s, PTX_BOOL, 0);
    for (size_t i = REST; i < s->inputs && !is_scaled; i++)
        if (i != adds)
            is_masked = ptx_op(s, TIRX_OR, is_masked, ptx_as(s, PTX_BOOL, s->in[i]));
    ptx_refuse_if(s, is_masked, "with a mask of lanes or columns other than 0");
    ptx_value a = has_a_in_columns ? ptx_const(s, DESCRIPTOR, 0) : ptx_as(s, DESCRIPTOR, s->in[1]);
    ptx_value b = ptx_as(s, DESCRIPTOR, s->in[2]);
    ptx_value args[10] = {word(s, 0), has_a_in_columns ? word(s, 1) : ptx_matrix_start(s, a), a};
    size_t count = 3;
    args[count++] = ptx_matrix_start(s, b);
    args[count++] = b;
    args[count++] = word(s, 3);
    args[count++] = ptx_as(s, PTX_BOOL, s->in[adds]);
    args[count++] = is_pair(s);
    for (size_t i = REST; is_scaled && i < adds; i++)
        args[count++] = word(s, i);
    if (!s->refusal)
        run_with_modifiers(s, TIRX_OP_TMEM_MULTIPLY, (tirx_nodes){args, count});
}

static void commit_in_block(ptx_step *s, int rank, const void *mbarrier)
{
    ptx_run(s, TIRX_OP_TMEM_COMMIT, TIRX_LIST(ptx_in_block(s, mbarrier, tirx_make_index(s->builder, rank))));
}

void ptx_commit_products(ptx_step *s)
{
    ptx_value mbarrier = ptx_aligned(s, s->in[0], PTX_MBARRIER_BYTES);
    if (s->inputs == 2)
        ptx_multicast(s, s->in[1], commit_in_block, mbarrier);
    else
        ptx_run(s, TIRX_OP_TMEM_COMMIT, TIRX_LIST(mbarrier));
}
