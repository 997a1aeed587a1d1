/* The work that one thread hands to the tensor cores of its block, or of both blocks of a pair. */
#include "unfolder.h"

#include <string.h>

enum { CHUNK = 16, WORDS = 4, GROUP_ROWS = 8, LINE = 128, ALL_QUARTERS = 15, START_BITS = 16, SCALE_ID_UNIT = 1 << 30 };
enum { FIRST_BIT_OF_N = 17, BITS_OF_N = 6, BITS_OF_A_PLACE = 13 };
enum {
    MULTIPLY_D,
    MULTIPLY_A,
    MULTIPLY_B = 3,
    MULTIPLY_INSTRUCTION = 5,
    MULTIPLY_ADDS,
    MULTIPLY_PAIR,
    MULTIPLY_SCALES
};
enum { COPY_TARGET, COPY_SOURCE, COPY_PAIR = 3 };

typedef struct {
    uf_unfolder *u;
    uf_seats seat;
    uf_origin origin;
    uf_block *block;
    uint32_t accumulator;
    uf_found found;            /* Of all operands, in both blocks. */
    uint32_t unsound_words[2]; /* Of some chunk that a copy has read, for each half of a quarter of the lanes. */
} work;

static uf_touch *touch_new(const work *w, uf_mode mode)
{
    return uf_touch_new(w->u, mode, w->origin, uf_now(w->u, UF_CORES, UF_SEAT(w->seat)), w->u->all->at[0]);
}

/* A matrix being read. Its addresses are those of the block's window, which its swizzle follows. */
typedef struct {
    uf_unfolder *u;
    const uf_reading *reading;
    uf_memory *memory;
    int64_t base, start, line_end, spill;
} matrix_walk;

static void read_run(const matrix_walk *walk, int64_t shift, int row_group)
{
    uf_unfolder *u = walk->u;
    const uf_reading *r = walk->reading;
    int64_t mask = r->matrix->swizzle ? r->matrix->swizzle / CHUNK - 1 : 0;
    for (int64_t at = walk->start; at < walk->start + r->matrix->bytes; at += CHUNK) {
        int64_t address = (r->matrix->spills && at >= walk->line_end ? at - walk->line_end + walk->spill : at) + shift;
        int64_t offset = (address ^ (address / LINE & mask) * CHUNK) - walk->base;
        if (offset < 0 || offset + CHUNK > walk->memory->size)
            uf_fail(u, TIRX_RULE_OUT_OF_BOUNDS, NULL, "this matrix stays within its shared memory");
        if (r->unsound_words)
            r->unsound_words[row_group * GROUP_ROWS / UF_LANE_GROUP % 2] |=
                uf_unsound_elements(u, walk->memory, offset, CHUNK / WORDS, WORDS);
        uf_touch_range(u, walk->memory, r->touch, r->seats, offset, CHUNK, r->found);
        u->work++;
    }
}

/* Unless the matrix is transposed, level 1 counts its groups of rows. */
static void read_level(const matrix_walk *walk, int level, int64_t shift, int row_group)
{
    const pv_matrix *matrix = walk->reading->matrix;
    if (level < 0)
        read_run(walk, shift, row_group);
    for (int i = 0; level >= 0 && i < matrix->levels[level].count; i++)
        read_level(walk, level - 1, shift + (int64_t)i * matrix->levels[level].stride, level == 1 ? i : row_group);
}

static uint64_t descriptor_at(uf_unfolder *u, size_t operand, uf_seats seat)
{
    sym_ref rest = sym_div_by(u->ctx, uf_term(u, operand, seat), (sym_int)1 << START_BITS);
    return (uint64_t)uf_constant(u, rest) << START_BITS;
}

void uf_read_matrix(uf_unfolder *u, uf_block *block, const uf_reading *reading)
{
    const pv_matrix *matrix = reading->matrix;
    uf_seats seat = (uf_seats)__builtin_ctzll(reading->seats);
    uf_block *named = NULL;
    int64_t offset = 0;
    if (!matrix->bytes || !uf_shared_at(u, reading->operand, seat, CHUNK, &named, &offset))
        return;
    const uf_storage *storage = u->at->operands.items[reading->operand].slot->storage;
    sym_ref base = storage->root->shared_address;
    /* Only the bits that the swizzle reads matter. */
    if (!sym_is_const(base) &&
        (matrix->spills || storage->root->alignment < (matrix->swizzle ? GROUP_ROWS * matrix->swizzle : CHUNK))) {
        uf_refuse(u,
                  "a matrix in shared memory that is not declared with the alignment of its swizzle is not modelled");
        return;
    }
    if (offset % CHUNK)
        uf_fail(u, TIRX_RULE_MISALIGNED_ACCESS, NULL, "this matrix is aligned to 16 bytes");
    matrix_walk walk = {.u = u, .reading = reading, .memory = &block->shared[storage->index]};
    walk.base = sym_is_const(base) ? (int64_t)base->constant : 0;
    walk.start = walk.base + offset + reading->skipped;
    walk.line_end = walk.start / LINE * LINE + LINE;
    walk.spill = (int64_t)(descriptor_at(u, reading->operand + 1, seat) >> START_BITS & INT16_MAX) * CHUNK;
    read_level(&walk, PV_MATRIX_LEVELS - 1, 0, 0);
}

static void read_matrix(work *w, size_t operand, const pv_matrix *matrix)
{
    uf_read_matrix(w->u, w->block,
                   &(uf_reading){.matrix = matrix,
                                 .operand = operand,
                                 .seats = UF_SEAT(w->seat),
                                 .touch = touch_new(w, UF_READ),
                                 .found = &w->found,
                                 .unsound_words = w->origin == UF_CORE_COPY ? w->unsound_words : NULL});
}

static void read_patch(work *w, sym_ref address, pv_patch patch, bool is_accumulator)
{
    uf_touch *touch = touch_new(w, UF_READ);
    touch->accumulator = is_accumulator ? w->accumulator : 0;
    int whole = patch.columns - patch.ends_short;
    if (whole)
        uf_touch_columns(w->u, w->block, touch, UF_SEAT(w->seat), address, ALL_QUARTERS, patch.lanes, whole, &w->found);
    if (patch.ends_short)
        uf_touch_columns(w->u, w->block, touch, UF_SEAT(w->seat), sym_offset(w->u->ctx, address, whole), ALL_QUARTERS,
                         UF_LANE_GROUP, 1, &w->found);
}

static void read_operands(work *w, const pv_operands *operands)
{
    uf_unfolder *u = w->u;
    if (w->origin == UF_CORE_COPY) {
        read_matrix(w, COPY_SOURCE, &operands->b);
        return;
    }
    read_matrix(w, MULTIPLY_A, &operands->a);
    read_matrix(w, MULTIPLY_B, &operands->b);
    if (operands->a_patch.columns)
        read_patch(w, uf_term(u, MULTIPLY_A, w->seat), operands->a_patch, false);
    for (size_t i = 0; MULTIPLY_SCALES + i < u->at->operands.count; i++)
        read_patch(w, sym_mod_by(u->ctx, uf_term(u, MULTIPLY_SCALES + i, w->seat), SCALE_ID_UNIT), operands->scales[i],
                   false);
    sym_ref adds = pv_is_set(u->m, uf_term(u, MULTIPLY_ADDS, w->seat));
    work of_sum = *w;
    of_sum.found = (uf_found){.undefined = u->none->at[0]};
    if (!sym_is_false(adds))
        read_patch(&of_sum, uf_term(u, MULTIPLY_D, w->seat), operands->d, true);
    w->found.undefined = sym_or(u->ctx, w->found.undefined, sym_and(u->ctx, adds, of_sum.found.undefined));
    w->found.may_have_overflowed |= of_sum.found.may_have_overflowed;
}

static const char *decode(uf_unfolder *u, uf_seats seat, bool is_pair, pv_operands *operands)
{
    const tirx_string_imm *modifiers = tirx_as_string_imm(uf_attribute(u, "modifiers"));
    pv_described described = {
        .modifiers = modifiers ? modifiers->value : "", .is_pair = is_pair, .follows_spills = true};
    if (u->at->op == TIRX_OP_TMEM_COPY) {
        described.b = descriptor_at(u, COPY_SOURCE + 1, seat);
        return pv_decode_copy(&described, operands);
    }
    described.has_a_in_tensor_memory = !u->at->operands.items[MULTIPLY_A].slot->storage;
    described.a = descriptor_at(u, MULTIPLY_A + 1, seat);
    described.b = descriptor_at(u, MULTIPLY_B + 1, seat);
    described.instruction = (uint32_t)uf_number(u, MULTIPLY_INSTRUCTION, seat);
    return pv_decode_multiply(&described, operands);
}

/* A copy that unpacks nothing takes each word of a chunk to a column of its own. */
static void write_result(const work *w, uf_block *block, pv_patch patch)
{
    uf_unfolder *u = w->u;
    const tirx_string_imm *modifiers = tirx_as_string_imm(uf_attribute(u, "modifiers"));
    bool by_parts =
        w->origin == UF_CORE_COPY && !sym_is_false(w->found.undefined) && !strstr(modifiers->value, "b8x16");
    for (int part = 0; part < (by_parts ? 2 * patch.columns : 1); part++) {
        uf_touch *result = touch_new(w, UF_WRITE);
        result->accumulator = w->accumulator;
        if (!by_parts || w->unsound_words[part % 2] >> part / 2 % WORDS & 1)
            result->undefined = w->found.undefined;
        result->may_have_overflowed = w->found.may_have_overflowed;
        sym_ref address =
            sym_offset(u->ctx, uf_term(u, 0, w->seat), part % 2 * UF_LANE_GROUP * UF_LANE_UNIT + part / 2);
        uf_touch_columns(u, block, result, UF_SEAT(w->seat), address, ALL_QUARTERS,
                         by_parts ? UF_LANE_GROUP : patch.lanes, by_parts ? 1 : patch.columns, NULL);
    }
}

/* A number that two products share if they have the same accumulator, shape and `.cta_group`. */
static uint32_t name_accumulator(uf_unfolder *u, uf_seats seat, bool is_pair, pv_patch patch)
{
    uint32_t n = (uint32_t)uf_number(u, MULTIPLY_INSTRUCTION, seat) >> FIRST_BIT_OF_N & ((1 << BITS_OF_N) - 1);
    uint32_t shape = (uint32_t)patch.columns << BITS_OF_N | n;
    shape = shape << 2 | (uint32_t)(patch.lanes == WARP_SIZE) << 1 | is_pair;
    return shape << BITS_OF_A_PLACE | uf_place_of_columns(u, u->warp->block, uf_term(u, MULTIPLY_D, seat));
}

static void run_cores(uf_unfolder *u, uf_seats seat, bool is_pair, const pv_operands *operands)
{
    work w = {.u = u, .seat = seat, .found.undefined = u->none->at[0]};
    w.origin = u->at->op == TIRX_OP_TMEM_COPY ? UF_CORE_COPY : UF_CORE_MULTIPLY;
    w.accumulator = w.origin == UF_CORE_MULTIPLY ? name_accumulator(u, seat, is_pair, operands->d) : 0;
    int own = u->warp->block->rank;
    for (int side = 0; side <= is_pair; side++) {
        w.block = &u->run.blocks[own ^ side];
        uf_visit_block(u, w.block, UF_SEAT(seat), uf_now(u, UF_CORES, UF_SEAT(seat)),
                       side ? TIRX_RULE_OUT_OF_BOUNDS : TIRX_RULE_UNFINISHED_COPY);
        read_operands(&w, operands);
    }
    for (int side = 0; side <= is_pair; side++)
        write_result(&w, &u->run.blocks[own ^ side], operands->d);
}

bool uf_use_cores(uf_unfolder *u)
{
    bool is_pair = uf_literal(u, u->at->op == TIRX_OP_TMEM_COPY ? COPY_PAIR : MULTIPLY_PAIR);
    UF_EACH_SEAT (seat, uf_actors(u)) {
        pv_operands operands = {0};
        const char *refusal = decode(u, seat, is_pair, &operands);
        if (refusal)
            return uf_refuse(u, refusal);
        if (is_pair && u->blocks % 2)
            return uf_fail(u, TIRX_RULE_TENSOR_MEMORY_MISUSE, NULL, "this block is one of a pair");
        run_cores(u, seat, is_pair, &operands);
    }
    return true;
}

bool uf_commit_cores(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_barrier *barrier = uf_mbarrier_at(u, NULL, 0, seat, false);
        if (!barrier)
            return false;
        u->warp->lacks_fence_before &= ~UF_SEAT(seat);
        uf_arrive_after(u, barrier, seat, UF_CORES, true);
    }
    return true;
}
