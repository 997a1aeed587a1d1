/* `tcgen05.mma`: which lanes multiply what, and with which scales. */
#include "cores.h"

#include <math.h>
#include <string.h>

enum { QUARTER = WARP_SIZE, COLUMNS_PER_STEP = 4 /* Of one band. */ };

/* What one band of lanes holds. */
typedef struct {
    int lane;
    int row;          /* Of the block's A. */
    int first_column; /* Of the result, and so a row of B. */
} band_part;

static int band_count(const product *shape)
{
    return (shape->is_thin ? shape->rows : TMEM_LANES) / BAND;
}

static band_part part_of(const product *shape, uint32_t address, int band)
{
    if (shape->is_thin)
        return (band_part){band * QUARTER + (int)(address >> LANE_SHIFT), band * BAND, 0};
    int lane = band * BAND;
    return (band_part){lane, lane % shape->rows, lane / shape->rows * (shape->columns / shape->folds)};
}

static record reader_of(const core_work *work)
{
    return (record){.time = work->m->time, .by = BY_CORE, .actor = work->t->actor, .position = work->t->position};
}

/* Each lane multiplies the row of A that it holds itself, so here rows are lanes. */
static void read_left_from_tmem(core_work *work, const product *shape, const block *home)
{
    uint32_t address = (uint32_t)work->t->regs[work->at->core->left.start].bits;
    const tensor_memory *memory = interp_tmem_of(work->m, home);
    stored_rows *rows = &interp_bench_of(work->m)->stored;
    for (int band = 0; band < band_count(shape); band++) {
        tmem_region region = {part_of(shape, address, band).lane, BAND, (uint16_t)address,
                              shape->depth_bytes / CELL_BYTES};
        bool is_there = interp_touch_tmem(work, home, region, false);
        for (int i = 0; i < BAND; i++) {
            rows->row_taints[band * BAND + i] = 0;
            for (int word = 0; word < region.columns; word++)
                interp_store_word(rows, band * BAND + i, word,
                                  is_there ? interp_read_cell(work, memory, region.lane + i, region.column + word)
                                           : (value){.taint = TAINT_UNKNOWN});
        }
    }
}

static bool read_left(core_work *work, const product *shape, const block *home)
{
    const core_operands *how = work->at->core;
    factor_format format = shape->formats[0];
    int rows = how->left.is_shared ? shape->rows : band_count(shape) * BAND;
    matrix found;
    if (!how->left.is_shared) {
        read_left_from_tmem(work, shape, home);
        /* Only the ISA's figures say where in its byte a narrower element lies. */
        format.dtype = format.dtype.bits < format.bits ? (tirx_dtype){0} : format.dtype;
    } else if (interp_find_matrix(work, how->left, home, format, shape->depth_bytes, &found)) {
        interp_read_rows(work, &found, reader_of(work), 0, rows, 0);
    } else {
        return false;
    }
    interp_decode_factor(work->m, format, rows, shape->depth_bytes, &work->m->bench->left);
    return true;
}

/* Each block of a pair has half of B. */
static bool read_right(core_work *work, const product *shape, const block *const homes[2])
{
    int rows = shape->columns / (homes[1] ? 2 : 1);
    for (int half = 0; half < 2 && homes[half]; half++) {
        matrix found;
        if (!interp_find_matrix(work, work->at->core->right, homes[half], shape->formats[1], shape->depth_bytes,
                                &found))
            return false;
        interp_read_rows(work, &found, reader_of(work), 0, rows, half * rows);
    }
    interp_decode_factor(work->m, shape->formats[1], shape->columns, shape->depth_bytes, &work->m->bench->right);
    return true;
}

/* Scales `count` rows of a factor from `first` on into `scaled`, as the quarter that starts at `lane` sees them.
 * `first` is the `position`th row that it has scales for. */
static void scale_rows(core_work *work, const product *shape, const block *home, int side, int lane, int position,
                       int count, const factor *plain, int first, factor *scaled)
{
    const tensor_memory *memory = interp_tmem_of(work->m, home);
    int base = (uint16_t)work->t->regs[work->at->core->scales[side]].bits;
    int run = plain->depth / shape->scale_count;
    scaled->depth = plain->depth;
    scaled->is_finite = plain->is_finite;
    memcpy(scaled->is_zero, plain->is_zero + first, sizeof(bool) * (size_t)count);
    memcpy(scaled->taints, plain->taints + first, sizeof(taint) * (size_t)count);
    for (int part = 0; part < shape->scale_count; part++) {
        int byte = shape->scale_ids[side] + part;
        bool is_there = false;
        for (int row = 0; row < count; row++) {
            int own_lane = lane + (position + row) % QUARTER;
            int column = base + interp_scale_column(shape, side, position + row, part);
            if (row % BAND == 0)
                is_there = interp_touch_tmem(work, home, (tmem_region){own_lane, BAND, column, 1}, false);
            value cell = is_there ? interp_read_cell(work, memory, own_lane, column) : (value){.taint = TAINT_UNKNOWN};
            taint marks = interp_merge(interp_taint_of_byte(cell.taint, byte % CELL_BYTES),
                                       shape->scale.bits ? 0 : TAINT_ARBITRARY);
            uint32_t bits = (uint8_t)(cell.bits >> 8 * (byte % CELL_BYTES));
            double scale = marks
                               ? 0
                               : interp_decode_narrow(work->m, shape->scale,
                                                      shape->scale.code == TIRX_FLOAT8_E4M3FN ? bits & INT8_MAX : bits);
            scaled->taints[row] = interp_merge(scaled->taints[row], marks);
            scaled->is_finite &= !isnan(scale);
            scaled->is_zero[row] &= !isnan(scale);
            for (int k = part * run; k < (part + 1) * run; k++)
                scaled->numbers[row * plain->depth + k] = plain->numbers[(first + row) * plain->depth + k] * scale;
        }
    }
}

/* The factors of one band, and the row of each at which it starts. */
typedef struct {
    left_band left;
    taint left_taints[BAND];
    const factor *right;
    int first_right;
} band_factors;

static void gather_band(core_work *work, const product *shape, const block *home, band_part part, int band,
                        band_factors *out)
{
    core_bench *bench = work->m->bench;
    const factor *left = &bench->left;
    int row = work->at->core->left.is_shared ? part.row : band * BAND;
    int quarter = part.lane - part.lane % QUARTER;
    if (shape->scale_count) {
        scale_rows(work, shape, home, 0, quarter, part.row, BAND, left, row, &bench->scaled[0]);
        left = &bench->scaled[0];
        row = 0;
    }
    interp_lay_out_band(left, row, &out->left);
    memcpy(out->left_taints, left->taints + row, sizeof out->left_taints);
    if (shape->scale_count && part.lane == quarter)
        scale_rows(work, shape, home, 1, quarter, 0, shape->columns / shape->folds, &bench->right, part.first_column,
                   &bench->scaled[1]);
    out->right = shape->scale_count ? &bench->scaled[1] : &bench->right;
    out->first_right = shape->scale_count ? 0 : part.first_column;
}

static void add_band(core_work *work, const product *shape, tensor_memory *memory, tmem_region region,
                     const band_factors *factors)
{
    bool adds = work->t->regs[work->at->c].bits;
    /* A narrow sum leaves the upper half of its cell open. */
    taint open = shape->sum.bits < 32 ? TAINT_ARBITRARY | TAINT_GOOD_BYTE(0) | TAINT_GOOD_BYTE(1) : 0;
    taint any_left = 0;
    for (int i = 0; i < BAND; i++)
        any_left |= factors->left_taints[i];
    for (int n = 0; n < region.columns; n++) {
        uint32_t *cells = &memory->cells[region.column + n][region.lane];
        taint *taints = &memory->taints[region.column + n][region.lane];
        taint of_right = factors->right->taints[factors->first_right + n], any = any_left | of_right | open;
        double sums[BAND];
        if (!adds) {
            memset(cells, 0, sizeof *cells * BAND);
            memset(taints, 0, sizeof *taints * BAND);
        }
        if (interp_multiply_band(&factors->left, factors->right, factors->first_right + n, sums))
            interp_accumulate(shape->sum, shape->saturates, cells, sums);
        for (int i = 0; i < BAND; i++)
            any |= taints[i];
        for (int i = 0; any && i < BAND; i++) {
            taint old = interp_read_cell(work, memory, region.lane + i, region.column + n).taint;
            old = open ? interp_merge(interp_taint_of_byte(old, 0), interp_taint_of_byte(old, 1)) : old;
            taints[i] = interp_merge(old, interp_merge(factors->left_taints[i], of_right));
            taints[i] = taints[i] ? taints[i] : open;
        }
    }
}

static void multiply_in_block(core_work *work, const product *shape, const block *home)
{
    uint32_t address = (uint32_t)work->t->regs[work->at->a].bits;
    band_factors factors;
    for (int band = 0; band < band_count(shape); band++) {
        band_part part = part_of(shape, address, band);
        tmem_region region = {part.lane, BAND, (uint16_t)address, shape->columns / shape->folds};
        gather_band(work, shape, home, part, band, &factors);
        if (interp_touch_tmem(work, home, region, true))
            add_band(work, shape, interp_tmem_of(work->m, home), region, &factors);
        work->m->steps_left -= region.columns / COLUMNS_PER_STEP;
    }
}

static void capture(machine *m, const thread *t, const instruction *at, const product *shape)
{
    const core_operands *how = at->core;
    value left = t->regs[how->left.start];
    tmem_region sums = {0, TMEM_LANES, (uint16_t)t->regs[at->a].bits, shape->columns / shape->folds};
    tmem_region held = {0, TMEM_LANES, (uint16_t)left.bits, shape->depth_bytes / CELL_BYTES};
    interp_capture(m, t, "starts to multiply the matrices at %s and %s into %s",
                   how->left.is_shared ? interp_place_text(m, t, interp_place_of(m, left))
                                       : interp_region_text(m, held),
                   interp_place_text(m, t, interp_place_of(m, t->regs[how->right.start])), interp_region_text(m, sums));
}

static bool can_follow(machine *m, thread *t, const instruction *at)
{
    const core_operands *how = at->core;
    taint marks =
        interp_merge(t->regs[at->a].taint, interp_merge(t->regs[at->b].taint, t->regs[how->left.start].taint));
    for (int side = 0; how->has_scales && side < 2; side++)
        marks = interp_merge(marks, t->regs[how->scales[side]].taint);
    return interp_can_follow(m, t, marks, USE_ADDRESS) && interp_can_follow(m, t, t->regs[at->c].taint, USE_CONDITION);
}

void interp_multiply(machine *m, thread *t, const instruction *at)
{
    core_work work = {.m = m, .t = t, .at = at};
    const core_operands *how = at->core;
    product shape;
    if (!can_follow(m, t, at))
        return;
    const char *refusal = interp_decode_product(how, (uint32_t)t->regs[at->b].bits, m->program->is_for_sm107, &shape);
    if (refusal) {
        interp_refuse_work(&work, refusal);
        return;
    }
    if (interp_tick(m))
        capture(m, t, at, &shape);
    uint32_t address = (uint32_t)t->regs[at->a].bits, other_lane = shape.is_thin ? BAND : 0;
    const block *homes[2] = {t->block};
    if (how->is_pair) {
        homes[t->block->rank % 2] = t->block;
        homes[1 - t->block->rank % 2] = interp_find_peer(m, t);
        t->state = homes[0] && homes[1] ? t->state : THREAD_STUCK;
    }
    if (t->state == THREAD_STUCK || !interp_check_first_lane(&work, address, other_lane) ||
        (!how->left.is_shared &&
         !interp_check_first_lane(&work, (uint32_t)t->regs[how->left.start].bits, other_lane)) ||
        !read_right(&work, &shape, homes))
        return;
    t->order->has_core_work = true;
    work.accumulator = (uint64_t)address << 32 | (uint32_t)shape.rows << 16 | (uint32_t)shape.columns;
    for (int half = 0; half < 2 && homes[half] && read_left(&work, &shape, homes[half]); half++)
        multiply_in_block(&work, &shape, homes[half]);
}
