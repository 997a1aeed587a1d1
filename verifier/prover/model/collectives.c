/* Shuffles and reductions. */
#include "collectives.h"

#include <stdlib.h>
#include <string.h>

static const char exchange_name[] = "exchange";

/* The owner of a shuffle's result, or of a step of a butterfly. */
typedef struct {
    sym_ref application;
    sym_ref source;           /* What a shuffle by XOR with one bit read. */
    sym_int flipped;          /* That bit, or for a butterfly the bits of the lane that make no difference. */
    sym_ref value, has_value; /* What it equals, and where. */
} exchange;

sym_ref pv_own_lane(pv_machine *m)
{
    return sym_mod_by(m->ctx, m->launch->linear, WARP_SIZE);
}

pv_terms pv_shared_keys(pv_machine *m, pv_group group, sym_ref extra)
{
    pv_terms keys = pv_group_keys(m->ctx, m->launch, group);
    pv_add_counters(&keys, m->loop, NULL);
    pv_add_term(&keys, extra);
    return keys;
}

sym_ref pv_some_number(pv_machine *m, const pv_terms *keys, int lanes, sym_int count)
{
    pv_terms context = pv_context(m, lanes);
    return pv_unknown(m->ctx, "some", keys ? keys : &context, &context, 0, count - 1);
}

pv_peer pv_thread_numbered(pv_machine *m, sym_ref linear)
{
    pv_peer other = {0};
    pv_bind_thread(m->ctx, &other.at, m->launch, linear);
    other.is_active =
        sym_and(m->ctx, sym_lt(m->ctx, linear, m->launch->size), pv_holds(m->ctx, &other.at, m->state.guard));
    return other;
}

pv_peer pv_lane_numbered(pv_machine *m, sym_ref lane, sym_ref mask)
{
    sym_ctx *ctx = m->ctx;
    sym_ref first = sym_scale(ctx, sym_div_by(ctx, m->launch->linear, WARP_SIZE), WARP_SIZE);
    pv_peer other = pv_thread_numbered(m, sym_add(ctx, first, lane));
    other.is_active = sym_and(ctx, other.is_active, pv_has_lane(ctx, mask, lane));
    return other;
}

/* A marker keeps a chain of shuffles from doubling the formula at each step. */
static sym_ref undefined_from(pv_machine *m, const pv_peer *source, pv_value value, int lanes)
{
    sym_ctx *ctx = m->ctx;
    sym_ref undefined = sym_or(ctx, sym_not(ctx, source->is_active), pv_at(ctx, &source->at, value.undefined));
    return pv_name_undefined(m, undefined, lanes);
}

static sym_int read_width(pv_machine *m, const tirx_node *expr)
{
    sym_ref width = pv_evaluate_index(m, expr);
    if (sym_is_const(width) && width->low >= 1 && width->low <= WARP_SIZE && (width->low & (width->low - 1)) == 0)
        return width->low;
    pv_give_up(m, expr, "the width of a warp operation must be a constant power of two up to 32");
    return WARP_SIZE;
}

sym_ref pv_read_mask(pv_machine *m, const tirx_node *expr)
{
    return pv_wrap(m->ctx, pv_evaluate_index(m, expr), TIRX_DTYPE(UINT, 32));
}

static sym_ref segment_start(pv_machine *m, sym_int width)
{
    return sym_scale(m->ctx, sym_div_by(m->ctx, pv_own_lane(m), width), width);
}

/* Written bit by bit, a lane survives a chain of flips without growing. */
static sym_ref flip_lane(pv_machine *m, sym_ref flipped)
{
    sym_ctx *ctx = m->ctx;
    sym_ref lane = sym_const(ctx, 0);
    for (sym_int unit = 1; unit < WARP_SIZE; unit *= 2) {
        sym_ref bit = sym_mod_by(ctx, sym_div_by(ctx, m->launch->linear, unit), 2);
        lane = sym_add(ctx, lane,
                       sym_scale(ctx, flipped->constant & unit ? sym_sub(ctx, sym_const(ctx, 1), bit) : bit, unit));
    }
    return sym_is_const(flipped) ? lane : sym_bitxor(ctx, pv_own_lane(m), flipped);
}

/* As `shfl.sync` in the PTX ISA: five bits of the operand count, and a lane with no valid source reads itself. */
static sym_ref source_lane(pv_machine *m, tirx_op_id mode, sym_ref operand, sym_int width)
{
    sym_ctx *ctx = m->ctx;
    sym_ref lane = pv_own_lane(m);
    sym_ref first = segment_start(m, width);
    if (mode == TIRX_OP_SHFL)
        return sym_add(ctx, first, sym_mod_by(ctx, operand, width));
    pv_prefer_const(m, operand);
    operand = sym_mod_by(ctx, operand, WARP_SIZE);
    if (mode == TIRX_OP_SHFL_UP)
        return sym_mod_by(
            ctx, sym_ite(ctx, sym_le(ctx, sym_add(ctx, first, operand), lane), sym_sub(ctx, lane, operand), lane),
            WARP_SIZE);
    sym_ref source = mode == TIRX_OP_SHFL_XOR ? flip_lane(m, operand) : sym_add(ctx, lane, operand);
    if (mode == TIRX_OP_SHFL_XOR && operand->high < width)
        return source;
    return sym_mod_by(ctx, sym_ite(ctx, sym_lt(ctx, source, sym_offset(ctx, first, width)), source, lane), WARP_SIZE);
}

/* `like` is the term that it equals in some lane, and so lends its interval. */
static sym_ref new_exchange(pv_machine *m, tirx_dtype dtype, sym_ref key, sym_ref like, exchange details)
{
    pv_terms keys = pv_shared_keys(m, PV_WARP, key);
    pv_terms context = pv_context(m, dtype.lanes);
    pv_add_term(&keys, pv_lane(m, dtype.lanes));
    sym_int low = like->low > pv_lowest(dtype) && like->low <= pv_highest(dtype) ? like->low : pv_lowest(dtype);
    sym_int high = like->high < pv_highest(dtype) && like->high >= low ? like->high : pv_highest(dtype);
    details.application = pv_unknown(m->ctx, exchange_name, &keys, &context, low, high);
    if (details.application->func)
        ((sym_func *)details.application->func)->owner = tirx_arena_copy(m->arena, &details, sizeof details);
    return details.application;
}

static const exchange *exchange_of(sym_ref term)
{
    const exchange *details = term->kind == SYM_APP && term->func->name == exchange_name ? term->func->owner : NULL;
    return details && details->application == term ? details : NULL;
}

sym_ref pv_exchanged(sym_ctx *ctx, sym_ref term, sym_ref *unless)
{
    const exchange *details = term->kind == SYM_APP && term->func->name == exchange_name ? term->func->owner : NULL;
    if (!details)
        return NULL;
    pv_instance at = {0};
    for (size_t i = term->func->key_count; i < term->count; i++)
        pv_bind(&at, term->func->params[i], term->args[i]);
    *unless = sym_not(ctx, pv_holds(ctx, &at, details->has_value));
    return pv_at(ctx, &at, details->value);
}

/* The shuffle by which `received` is what `own` is in another lane: its result, or one field of a packed result. */
static const exchange *shuffle_between(sym_ctx *ctx, sym_ref received, sym_ref own)
{
    sym_ref word = received;
    while ((word->kind == SYM_MOD || word->kind == SYM_DIV) && sym_is_const(word->args[1]))
        word = word->args[0];
    const exchange *shuffle = exchange_of(word);
    return shuffle && shuffle->source && pv_replace(ctx, received, word, shuffle->source) == own ? shuffle : NULL;
}

sym_ref pv_butterfly(pv_machine *m, sym_ref a, sym_ref b, sym_ref result, tirx_dtype dtype)
{
    sym_ctx *ctx = m->ctx;
    for (int side = 0; m->launch && side < 2; side++) {
        sym_ref own = side ? b : a;
        const exchange *shuffle = shuffle_between(ctx, side ? a : b, own);
        if (!shuffle)
            continue;
        const exchange *earlier = exchange_of(own);
        sym_int ignored = shuffle->flipped | (earlier && !earlier->source ? earlier->flipped : 0);
        sym_ref kept = sym_bitand(ctx, pv_own_lane(m), sym_const(ctx, (WARP_SIZE - 1) & ~ignored));
        sym_ref same = new_exchange(
            m, dtype, kept, result,
            (exchange){.flipped = ignored,
                       .value = result,
                       .has_value = sym_and(ctx, m->state.guard,
                                            sym_between(ctx, pv_lowest(dtype), result, pv_highest(dtype)))});
        /* To equal an opaque result says nothing, and drags its operands into each question. */
        if (!tirx_dtype_is_float(dtype) && result->kind != SYM_APP) {
            sym_ref fits = sym_between(ctx, pv_lowest(dtype), result, pv_highest(dtype));
            pv_add_axiom(ctx, same, sym_implies(ctx, sym_and(ctx, m->state.guard, fits), sym_eq(ctx, same, result)));
        }
        return same;
    }
    return result;
}

static pv_value exchange_value(pv_machine *m, const tirx_call *call, tirx_op_id mode, sym_ref mask, pv_value value,
                               tirx_dtype dtype, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    const tirx_node *const *args = call->args.items;
    sym_ref operand = pv_evaluate_index(m, args[2]);
    sym_ref lane = source_lane(m, mode, operand, read_width(m, args[3]));
    if (value.root || (call->args.count == 5 && pv_evaluate_index(m, args[4]) != sym_const(ctx, WARP_SIZE)))
        return pv_give_up(m, &call->base, "only shuffles of numbers in warps of 32 lanes are modelled");
    pv_synchronize(m, &call->base, PV_WARP, false, mask);

    pv_peer source = pv_lane_numbered(m, lane, mask);
    pv_value result = {.term = pv_at(ctx, &source.at, value.term),
                       .undefined = undefined_from(m, &source, value, dtype.lanes)};
    sym_refs applications = {0};
    sym_collect(ctx, value.term, SYM_APP, &applications);
    free(applications.items);
    if (applications.count == 0 && value.term->depth < 4)
        return result;
    sym_int bit = operand->constant;
    bool is_flip = mode == TIRX_OP_SHFL_XOR && sym_is_const(operand) && bit > 0 && (bit & (bit - 1)) == 0 &&
                   lane == flip_lane(m, operand);
    sym_ref received = new_exchange(m, dtype, lane, value.term,
                                    (exchange){.source = is_flip ? value.term : NULL,
                                               .flipped = bit,
                                               .value = result.term,
                                               .has_value = sym_and(ctx, m->state.guard, source.is_active)});
    if (feeds && !tirx_dtype_is_float(dtype))
        pv_add_axiom(
            ctx, received,
            sym_implies(ctx, sym_and(ctx, m->state.guard, source.is_active), sym_eq(ctx, received, result.term)));
    if (feeds == PV_FEEDS_ADDRESS && tirx_dtype_is_integer(dtype) && !m->probing && received->func)
        TIRX_ARENA_PUSH(
            m->arena, m->model->transfers,
            (pv_transfer){m->state.guard, value.term, sym_and(ctx, m->state.guard, source.is_active), received});
    result.term = received;
    return result;
}

static pv_value shuffle(pv_machine *m, const tirx_call *call, tirx_op_id mode, pv_feeds feeds)
{
    const tirx_node *const *args = call->args.items;
    tirx_dtype dtype = tirx_dtype_of(args[1]);
    sym_ref mask = pv_read_mask(m, args[0]);
    pv_value value = pv_evaluate(m, args[1], feeds);
    /* The bits of a float travel as that float, so that a butterfly over them is seen as one. */
    const tirx_dtype single = TIRX_DTYPE(FLOAT, 32);
    sym_ref key = tirx_dtype_equal(dtype, TIRX_DTYPE(UINT, 32)) && !sym_is_const(value.term)
                      ? pv_float_behind(m, value.term, single)
                      : NULL;
    if (!key)
        return exchange_value(m, call, mode, mask, value, dtype, feeds);
    value.term = key;
    value = exchange_value(m, call, mode, mask, value, single, feeds);
    value.term = pv_float_bits(m, value.term, single, dtype);
    return value;
}

static const char *operation_of(const tirx_call *call)
{
    const tirx_string_imm *name = tirx_as_string_imm(call->args.items[1]);
    return name && (strcmp(name->value, "max") == 0 || strcmp(name->value, "min") == 0) ? name->value : "sum";
}

/* A signed sum that matters has to fit, and does if it would with `count` of any one of its terms. */
static void check_sum(pv_machine *m, const tirx_call *call, pv_value value, sym_ref count, pv_feeds feeds)
{
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    if (dtype.code == TIRX_INT && feeds && strcmp(operation_of(call), "sum") == 0)
        pv_fit(m, &call->base, sym_mul(m->ctx, value.term, count), dtype, feeds);
}

/* A butterfly over `width` lanes, which leaves the same bits in all of them. An integer sum wraps. */
static pv_value reduce_lanes(pv_machine *m, const tirx_node *node, pv_value value, const char *operation, sym_int width)
{
    sym_ctx *ctx = m->ctx;
    tirx_dtype dtype = tirx_dtype_of(node);
    sym_ref mask = sym_const(ctx, ALL_LANES);
    if (width == 1)
        return value;
    pv_synchronize(m, node, PV_WARP, false, mask);
    sym_ref first = segment_start(m, width);
    pv_peer any = pv_lane_numbered(m, sym_add(ctx, first, pv_some_number(m, NULL, dtype.lanes, width)), mask);
    pv_terms keys = pv_shared_keys(m, PV_WARP, first);
    pv_value result = {.term = pv_fresh(m, operation, dtype, &keys),
                       .undefined = undefined_from(m, &any, value, dtype.lanes)};
    if (!tirx_dtype_is_integer(dtype) || dtype.lanes > 1)
        return result;
    sym_ref axiom = sym_bool(ctx, true);
    if (strcmp(operation, "sum") != 0) {
        pv_peer winner = pv_lane_numbered(m, sym_add(ctx, first, pv_some_number(m, &keys, 1, width)), mask);
        sym_ref bounds =
            strcmp(operation, "max") == 0 ? sym_le(ctx, value.term, result.term) : sym_le(ctx, result.term, value.term);
        axiom =
            sym_and(ctx, bounds,
                    sym_implies(ctx, winner.is_active, sym_eq(ctx, result.term, pv_at(ctx, &winner.at, value.term))));
    } else if (value.term->low >= pv_lowest(dtype) / width && value.term->high <= pv_highest(dtype) / width) {
        /* With a lane missing the sum is garbage, and then its value does not matter. */
        axiom = sym_between(ctx, value.term->low * width, result.term, value.term->high * width);
    }
    pv_add_axiom(ctx, result.term, sym_implies(ctx, m->state.guard, axiom));
    return result;
}

pv_value pv_collective_call(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    tirx_op_id id = tirx_op_of(&call->base)->id;
    if (id >= TIRX_OP_SHFL && id <= TIRX_OP_WARP_SHUFFLE_XOR)
        return shuffle(m, call, TIRX_OP_SHFL + (id - TIRX_OP_SHFL) % 4, feeds);
    if (id == TIRX_OP_ELECT)
        return pv_elect(m, &call->base);
    if (id != TIRX_OP_WARP_REDUCE)
        return pv_vote(m, call, id, feeds);
    pv_value value = pv_evaluate(m, call->args.items[0], feeds);
    sym_int width = read_width(m, call->args.items[2]);
    check_sum(m, call, value, sym_const(m->ctx, width), feeds);
    return reduce_lanes(m, &call->base, value, operation_of(call), width);
}

static pv_value access_scratch(pv_machine *m, const tirx_call *call, pv_mode mode, sym_ref when, pv_value scratch,
                               sym_ref index, pv_value value)
{
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    sym_ref guard = m->state.guard;
    m->state.guard = sym_and(m->ctx, guard, when);
    scratch.term = sym_add(m->ctx, scratch.term, sym_scale(m->ctx, index, tirx_dtype_bytes(dtype)));
    value = pv_access_pointer(m, &call->base, mode, scratch, dtype, value);
    m->state.guard = m->model->unsupported ? m->state.guard : guard;
    return value;
}

pv_value pv_reduce_block(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    const tirx_node *node = &call->base;
    pv_feeds stored = pv_class_of(&m->slice, call->args.items[3])->feeds;
    pv_value value = pv_evaluate(m, call->args.items[0], stored > feeds ? stored : feeds);
    sym_ref warps = pv_evaluate_index(m, call->args.items[2]);
    pv_value scratch = pv_evaluate(m, call->args.items[3], PV_FEEDS_ADDRESS);
    if (!scratch.root)
        return pv_give_up(m, node, "the scratch is not a pointer into a parameter or an allocation");
    check_sum(m, call, value, sym_max(ctx, sym_scale(ctx, warps, WARP_SIZE), m->launch->size),
              stored > feeds ? stored : feeds);
    sym_ref zero = sym_const(ctx, 0);
    sym_ref warp = sym_div_by(ctx, m->launch->linear, WARP_SIZE);
    sym_ref is_leader = sym_eq(ctx, pv_own_lane(m), zero);
    access_scratch(m, call, PV_WRITE, is_leader, scratch, warp,
                   reduce_lanes(m, node, value, operation_of(call), WARP_SIZE));
    pv_synchronize(m, node, PV_BLOCK, true, NULL);

    sym_ref guard = m->state.guard;
    sym_ref has_part = sym_lt(ctx, pv_own_lane(m), warps);
    m->state.guard = sym_and(ctx, guard, sym_eq(ctx, warp, zero));
    pv_value part = access_scratch(m, call, PV_READ, has_part, scratch, pv_own_lane(m), value);
    part = pv_choose(m, node, has_part, part, pv_defined(m, pv_fresh(m, "identity", tirx_dtype_of(node), NULL)));
    access_scratch(m, call, PV_WRITE, is_leader, scratch, zero,
                   reduce_lanes(m, node, part, operation_of(call), WARP_SIZE));
    m->state.guard = m->model->unsupported ? m->state.guard : guard;
    pv_synchronize(m, node, PV_BLOCK, true, NULL);
    return access_scratch(m, call, PV_READ, sym_bool(ctx, true), scratch, zero, value);
}
