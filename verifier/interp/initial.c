/* What a parameter holds at the start: a function of the position, so that nothing need be laid out in advance. */
#include "facts.h"

#include <math.h>
#include <stdlib.h>

tirx_dtype interp_element_of(const storage *parameter)
{
    tirx_dtype dtype = tirx_dtype_with_lanes(parameter->element, 1);
    if (dtype.code == TIRX_VOID)
        return TIRX_DTYPE(INT, 32);
    return dtype.bits % 8 ? TIRX_DTYPE(UINT, 8) : dtype;
}

static int64_t fill_number(const tirx_input *input, uint64_t salt, int64_t position)
{
    switch (input->fill) {
    case TIRX_FILL_ONES:
        return 1;
    case TIRX_FILL_NEGATIVE:
        return -1;
    case TIRX_FILL_ASCENDING:
        return position;
    case TIRX_FILL_DESCENDING:
        return -position;
    case TIRX_FILL_RANDOM:
        return (int64_t)(interp_mix(interp_mix(interp_mix(input->seed + 1) + salt) + (uint64_t)position) % 17) - 8;
    default:
        return 0;
    }
}

uint64_t interp_fill_value(const tirx_input *input, tirx_dtype dtype, uint64_t salt, int64_t position)
{
    int64_t number = fill_number(input, salt, position);
    if (input->fill == TIRX_FILL_RANDOM && tirx_dtype_is_float(dtype))
        return interp_encode(dtype, (double)number / 4);
    if (input->fill == TIRX_FILL_RANDOM && dtype.code != TIRX_INT)
        return (uint64_t)(dtype.code == TIRX_BOOL ? number & 1 : llabs(number));
    return interp_convert(TIRX_DTYPE(INT, 64), dtype, (uint64_t)number);
}

/* How many given elements lie before `position`. */
static size_t given_before(const struct facts *known, int64_t position)
{
    size_t low = 0;
    for (size_t high = known->given.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (known->given.items[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where `count` consecutive numbers can start: at 0 if they fit there. */
static wide_int first_of_run(const struct facts *known)
{
    return clamp(0, known->first, known->after - known->count);
}

static real distinct_number(const struct facts *known, bool descends, int64_t position)
{
    int64_t rank = position - (int64_t)given_before(known, position);
    int64_t free_count = known->count - (int64_t)known->given.count;
    wide_int start = first_of_run(known);
    wide_int number = start + (descends && rank < free_count ? free_count - 1 - rank : rank);
    TIRX_EACH (i, known->given)
        number += known->taken[i] >= (real)start && known->taken[i] <= (real)number &&
                  known->taken[i] == floorl(known->taken[i]);
    return (real)clamp(number, known->first, known->after - 1);
}

/* `number` must never decrease along a row. It is bent to pass through the given elements. */
static real sorted_number(const struct facts *known, real number, int64_t position)
{
    size_t next = given_before(known, position);
    const given_element *before = next ? &known->given.items[next - 1] : NULL;
    const given_element *after = next < known->given.count ? &known->given.items[next] : NULL;
    real slope = known->is_distinct ? 1 : 0;
    if (before && before->position / known->row == position / known->row)
        number = fmaxl(number, before->number + slope * (real)(position - before->position));
    if (after && after->position / known->row == position / known->row)
        number = fminl(number, after->number - slope * (real)(after->position - position));
    return number;
}

static const tirx_input_cell *own_fill(const machine *m, const root *parameter)
{
    TIRX_EACH (i, m->input->cells)
        if (m->input->cells.items[i].param == parameter->storage->var &&
            m->input->cells.items[i].offset == TIRX_EVERY_ELEMENT)
            return &m->input->cells.items[i];
    return NULL;
}

static real conforming_number(const machine *m, const root *parameter, int64_t position)
{
    const struct facts *known = parameter->facts;
    bool varies = m->input->fill >= TIRX_FILL_ASCENDING;
    wide_int number = fill_number(m->input, (uint64_t)parameter->storage->index, position);
    const tirx_input_cell *every = own_fill(m, parameter);
    tirx_dtype dtype = interp_element_of(parameter->storage);
    if (every && !tirx_dtype_is_float(dtype))
        number = interp_integer(dtype, interp_wrap(dtype, every->bits));
    wide_int width = known->after - known->first;
    if (known->is_distinct && !known->is_sorted)
        return distinct_number(known, m->input->fill == TIRX_FILL_DESCENDING, position);
    if (known->is_distinct)
        number = first_of_run(known) + position;
    else if (known->is_sorted && varies)
        number = position % known->row;
    else if (varies && width > 0)
        number = known->first + ((number - known->first) % width + width) % width;
    real chosen = width > 0 ? (real)clamp(number, known->first, known->after - 1) : (known->low + known->high) / 2;
    return known->is_sorted ? sorted_number(known, chosen, position) : chosen;
}

static uint64_t initial_bits(const machine *m, const root *parameter, tirx_dtype dtype, int64_t position)
{
    const struct facts *known = parameter->facts;
    const tirx_input_cell *every = own_fill(m, parameter);
    if (!known || !known->count)
        return every ? every->bits : interp_fill_value(m->input, dtype, (uint64_t)parameter->storage->index, position);
    size_t next = given_before(known, position);
    bool is_given = next < known->given.count && known->given.items[next].position == position;
    real number = is_given ? known->given.items[next].number : conforming_number(m, parameter, position);
    return tirx_dtype_is_float(dtype) ? interp_encode(dtype, (double)number) : (uint64_t)(wide_int)number;
}

void interp_overlay_cells(const machine *m, const root *parameter, int64_t start, int count, uint8_t *bytes)
{
    TIRX_EACH (i, m->input->cells) {
        const tirx_input_cell *cell = &m->input->cells.items[i];
        if (cell->param != parameter->storage->var || cell->offset < 0 || cell->offset >= start + count ||
            cell->offset < start - 8)
            continue;
        for (int byte = 0; byte < cell->bytes && byte < 8; byte++)
            if (cell->offset + byte >= start && cell->offset + byte < start + count)
                bytes[cell->offset + byte - start] = (uint8_t)(cell->bits >> 8 * byte);
    }
}

void interp_fill_page(const machine *m, const root *parameter, page *blank)
{
    tirx_dtype dtype = interp_element_of(parameter->storage);
    int size = tirx_dtype_bytes(dtype);
    int64_t start = blank->index * PAGE_BYTES;
    bool is_uniform = !parameter->facts && m->input->fill < TIRX_FILL_ASCENDING;
    uint64_t bits = 0;
    for (int at = 0; at < PAGE_BYTES && start + at < parameter->size; at += size) {
        if (!is_uniform || at == 0)
            bits = initial_bits(m, parameter, dtype, (start + at) / size);
        for (int byte = 0; byte < size && at + byte < PAGE_BYTES; byte++)
            blank->bytes[at + byte] = (uint8_t)(bits >> 8 * byte);
    }
    interp_overlay_cells(m, parameter, start, PAGE_BYTES, blank->bytes);
}
