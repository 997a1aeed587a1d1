/* Addresses, lane by lane. */
#include "requests.h"

#include "tirx/layout.h"
#include "tirx/target.h"

#include <string.h>

enum { MAX_BYTES = 16 };
#define LARGE (INT64_C(1) << 40)

bool lint_is_in(const lint_place *place, const char *scope)
{
    const tirx_tensor_type *type = place->kind == LINT_ACCESS ? tirx_as_tensor_type(place->tensor->type) : NULL;
    return type && place->launch && strncmp(type->scope, scope, strlen(scope)) == 0;
}

typedef struct {
    lint *l;
    lint_point at;
    int64_t padding;
    unsigned sources;
    bool is_known;
} locator;

static int64_t value_of(locator *c, const tirx_node *expr)
{
    lint_range range = lint_range_of(c->l, &c->at, tirx_as_ramp(expr) ? tirx_as_ramp(expr)->start : expr);
    c->sources |= range.sources;
    c->is_known &= lint_is_exact(range) && range.low > -LARGE && range.low < LARGE;
    return c->is_known ? range.low : 0;
}

static int64_t multiply_add(locator *c, int64_t a, int64_t b, int64_t addend)
{
    tirx_wide sum = (tirx_wide)a * b + addend;
    c->is_known &= sum > -LARGE && sum < LARGE;
    return c->is_known ? (int64_t)sum : 0;
}

static int64_t lay_out(locator *c, const tirx_node *layout, int64_t flat)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(layout);
    c->is_known &= tirx_layout_is_addressable(layout) && flat >= 0;
    int64_t element = c->is_known && tile->offset.count ? value_of(c, tirx_as_attr(tile->offset.items[0])->value) : 0;
    for (size_t i = tile->shard.count; c->is_known && i-- > 0;) {
        const tirx_layout_iter *digit = tirx_as_layout_iter(tile->shard.items[i]);
        int64_t extent = i ? value_of(c, digit->extent) : LARGE;
        element = multiply_add(c, extent > 0 ? flat % extent : 0, value_of(c, digit->stride), element);
        flat /= extent > 0 ? extent : 1;
    }
    tirx_swizzle swizzle = tirx_layout_swizzle(layout);
    c->is_known &= element >= 0;
    return c->is_known ? element ^ (element >> swizzle.source & ((INT64_C(1) << swizzle.length) - 1)) << swizzle.changed
                       : 0;
}

static int64_t offset_of(locator *c)
{
    const lint_place *place = c->at.place;
    const tirx_tensor_type *type = tirx_as_tensor_type(place->tensor->type);
    int64_t flat = 0;
    TIRX_EACH (i, place->indices) {
        int64_t extent = i ? value_of(c, type->shape.items[i]) + (i + 1 == place->indices.count ? c->padding : 0) : 0;
        flat = multiply_add(c, flat, extent, value_of(c, place->indices.items[i]));
    }
    return (type->layout ? lay_out(c, type->layout, flat) : flat) * tirx_dtype_bytes(type->dtype);
}

/* A vector index, or a vectorized loop over neighbours, makes one wider access. 0 for lanes that are no neighbours. */
static int width_of(locator *c)
{
    const lint_place *place = c->at.place;
    const tirx_node *last = place->indices.count ? place->indices.items[place->indices.count - 1] : NULL;
    int64_t bytes = tirx_dtype_bytes(tirx_as_tensor_type(place->tensor->type)->dtype),
            count = last ? tirx_dtype_of(last).lanes : 1;
    if (count > 1 && (!tirx_as_ramp(last) || value_of(c, tirx_as_ramp(last)->stride) != 1))
        return 0;
    const lint_context *loop = place->context;
    while (loop && !loop->loop)
        loop = loop->outer;
    if (!place->bytes && count == 1 && loop && loop->loop->kind == TIRX_FOR_VECTORIZED) {
        lint_range trips = lint_trips_of(c->l, &c->at, loop);
        int64_t first = offset_of(c);
        c->at.trips[loop->depth - 1] = 1;
        count = lint_is_exact(trips) && offset_of(c) == first + bytes ? trips.low & -trips.low : 1;
        c->at.trips[loop->depth - 1] = 0;
    }
    if (place->bytes)
        return place->bytes;
    return count < MAX_BYTES && count * bytes < MAX_BYTES ? (int)(count * bytes) : MAX_BYTES;
}

bool lint_find_request(lint *l, const lint_place *place, lint_variant variant, lint_request *request)
{
    locator c = {l, {place, .fixed_loops = LINT_LOOPS, .sample = LINT_SAMPLE_SIZE}, variant.padding, .is_known = true};
    int64_t threads = lint_block_size(place->launch);
    *request = (lint_request){0};
    for (const lint_context *context = place->context; variant.trip && context; context = context->outer) {
        lint_range trips = context->loop ? lint_trips_of(l, &c.at, context) : (lint_range){0};
        if (trips.is_bounded && trips.low > variant.trip && !context->may_stop &&
            context->loop->kind != TIRX_FOR_VECTORIZED)
            c.at.trips[context->depth - 1] = variant.trip;
    }
    for (int64_t rank = variant.warp * LINT_WARP;
         c.is_known && rank < threads && rank < TIRX_CUDA_MAX_BLOCK_THREADS && (rank % LINT_WARP || !request->lanes);
         rank++) {
        lint_choose_thread(&c.at, rank);
        lint_reach reach = lint_reaches(l, &c.at);
        if (reach.excluded_by)
            continue;
        /* Which lanes take part must be known, unless it is the same for all. */
        c.is_known &= !(reach.doubted & (LINT_THREAD | LINT_STATE));
        request->bytes = request->lanes ? request->bytes : width_of(&c);
        request->offsets[rank % LINT_WARP] = offset_of(&c);
        request->lanes |= 1U << rank % LINT_WARP;
        c.is_known &= request->offsets[rank % LINT_WARP] >= 0;
    }
    request->uses_sample = c.sources & LINT_INPUT;
    return c.is_known && request->lanes && request->bytes > 0 && request->bytes <= MAX_BYTES;
}

void lint_note_sample(lint *l, const lint_request *request, tirx_finding *finding)
{
    if (request->uses_sample)
        finding->place = lint_text(l, "if every size is %d", LINT_SAMPLE_SIZE);
}
