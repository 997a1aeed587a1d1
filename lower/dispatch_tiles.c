/* Replaces tile operations by the instructions that tirx/tile.h says they mean. The verifier checks those as they are.
 * What is checked here is that they do what the operands say: that the group is the threads that come here, that each
 * register lies in the thread that uses it, and that the elements of one access are neighbours. */
#include "lower/passes.h"
#include "rebuild.h"
#include "sym/analyzer.h"
#include "thread_sets.h"
#include "tirx/layout.h"
#include "tirx/tile.h"

#include <stdlib.h>
#include <string.h>

enum { WARP = 32, SWIZZLE_UNIT_BITS = 128, SWIZZLE_ROW_BYTES = 128, SWIZZLE_DISTANCE = 3 };

typedef struct {
    tirx_builder *builder;
    sym_analyzer *analyzer; /* Made when it is first needed. */
    bool is_unreachable;    /* Of the operation at hand. */
} dispatch;

/* The group. */

typedef struct {
    int first, count;
} interval;

/* The smallest that holds `thread / unit % period` for each thread of the set. */
static interval hull(const lower_thread_set *set, int unit, int period)
{
    int low = period, high = -1;
    for (int thread = 0; thread < LOWER_MAX_THREADS; thread++) {
        int place = thread / unit % period;
        low = set->holds[thread] && place < low ? place : low;
        high = set->holds[thread] && place > high ? place : high;
    }
    return high < 0 ? (interval){0, 0} : (interval){low, high - low + 1};
}

/* Operands for `all` of the scope suit any of them, whose condition is then only a guard. A condition that is not
 * understood, such as an election, is trusted to leave one. */
static void match_group(dispatch *d, tirx_tile_group *group, interval present, int all, bool may_be_fewer,
                        const char *unit)
{
    group->first = present.count == group->axis.extent ? present.first : group->axis.extent == all ? 0 : -1;
    if (group->axis.extent && group->first < 0 && !(group->axis.extent == 1 && may_be_fewer) && !d->is_unreachable)
        lower_refuse(d->builder, "the operands of this tile operation have an axis for %lld %s%s, but %d come%s here",
                     (long long)group->axis.extent, unit, group->axis.extent == 1 ? "" : "s", present.count,
                     present.count == 1 ? "s" : "");
}

static void find_group(void *data, tirx_tile_operation *op)
{
    dispatch *d = data;
    lower_thread_set set;
    lower_find_threads(op->launch, op->constraints, &set);
    interval lanes = hull(&set, 1, WARP);
    interval warps = hull(&set, WARP, op->scope == TIRX_SCOPE_WARPGROUP ? 4 : LOWER_MAX_THREADS);
    d->is_unreachable = !lanes.count;
    if (op->scope == TIRX_SCOPE_CTA && !set.size)
        lower_refuse(d->builder, "a tile operation over a block needs a launch whose block is of a constant size");
    if (op->is_warp_wide && (op->scope == TIRX_SCOPE_THREAD || (lanes.count && lanes.count != WARP)))
        lower_refuse(d->builder, "this instruction needs a whole warp: a scope of at least \"warp\", and all 32 lanes");
    int all_warps = op->scope == TIRX_SCOPE_WARPGROUP ? 4 : (set.size + WARP - 1) / WARP;
    match_group(d, &op->warps, warps, all_warps, set.may_be_fewer || op->is_guarded, "warp");
    match_group(d, &op->lanes, lanes, set.size && set.size < WARP ? set.size : WARP, set.may_be_fewer || op->is_guarded,
                "lane");
}

/* The elements. */

static const tirx_node *by(dispatch *d, tirx_kind kind, const tirx_node *a, int64_t b)
{
    return tirx_arith(d->builder, kind, a, tirx_make_index(d->builder, b));
}

static const tirx_node *within(dispatch *d, const tirx_node *facts, tirx_tile_axis axis)
{
    if (!axis.extent || tirx_as_int_imm(axis.index))
        return facts;
    return tirx_constrain_range(d->builder, facts, axis.index, tirx_make_index(d->builder, 0),
                                tirx_make_index(d->builder, axis.extent));
}

static const tirx_node *lane_id(dispatch *d)
{
    return tirx_make_call(d->builder, TIRX_OP_LANE_ID, (tirx_nodes){0}, NULL);
}

static const tirx_node *facts_of(dispatch *d, const tirx_tile_operation *op)
{
    const tirx_node *facts = within(d, op->constraints, (tirx_tile_axis){lane_id(d), WARP});
    facts = within(d, within(d, facts, op->warps.axis), op->lanes.axis);
    for (size_t i = 0; i < op->repeat_count; i++)
        facts = within(d, facts, op->repeats[i]);
    return facts;
}

static bool can_prove(dispatch *d, const tirx_node *facts, const tirx_node *claim)
{
    d->analyzer = d->analyzer ? d->analyzer : sym_analyzer_new(d->builder);
    sym_analyzer_sync(d->analyzer, facts);
    return claim && sym_can_prove(d->analyzer, claim, SYM_BY_SOLVER);
}

static const tirx_tensor_type *type_of(const tirx_tile_element *element)
{
    return tirx_as_tensor_type(element->region->source->type);
}

static bool is_in_own_thread(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    tirx_builder *b = d->builder;
    const tirx_node *owner = tirx_tile_owner(b, type_of(element), element->indices);
    const tirx_node *warp = by(d, TIRX_FLOOR_DIV, owner, WARP), *claim = tirx_make_int(b, TIRX_DTYPE(BOOL, 8), 1);
    if (op->is_warp_wide || (op->lanes.axis.extent && op->lanes.first >= 0)) {
        const tirx_node *own = op->is_warp_wide ? lane_id(d) : by(d, TIRX_ADD, op->lanes.axis.index, op->lanes.first);
        claim = tirx_arith(b, TIRX_EQ, by(d, TIRX_FLOOR_MOD, owner, WARP), own);
    }
    if (op->warps.axis.extent && op->warps.first >= 0) {
        warp = op->scope == TIRX_SCOPE_WARPGROUP ? by(d, TIRX_FLOOR_MOD, warp, 4) : warp;
        claim = tirx_arith(b, TIRX_AND, claim,
                           tirx_arith(b, TIRX_EQ, warp, by(d, TIRX_ADD, op->warps.axis.index, op->warps.first)));
    }
    return can_prove(d, facts_of(d, op), claim);
}

/* Whether the elements that one thread holds have a register each. */
static bool has_own_registers(dispatch *d, const tirx_tensor_type *type)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(type->layout);
    if (!tile)
        return true;
    tirx_pool own = {0};
    TIRX_EACH (i, tile->shard)
        if (strcmp(tirx_as_layout_iter(tile->shard.items[i])->axis, "m") == 0)
            TIRX_PUSH(own, tile->shard.items[i]);
    const tirx_node *layout =
        own.count ? tirx_make_tile_layout(d->builder, lower_listed(own), (tirx_nodes){0}, (tirx_nodes){0}) : NULL;
    free((void *)own.items);
    return !layout || tirx_layout_is_injective(layout);
}

/* Whether the last `rank` axes of the issue lie in row-major order before any swizzle, and within `chunk` elements that
 * start at a multiple of that, unless it is 0. */
static bool is_dense(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element, size_t rank,
                     int chunk)
{
    tirx_builder *b = d->builder;
    const tirx_tensor_type *type = type_of(element);
    const tirx_node *layout = (const tirx_node *)tirx_layout_tile_of(tirx_layout_of(b, type)), *facts = facts_of(d, op);
    const tirx_node *distance = tirx_make_index(b, 0);
    size_t count = element->indices.count;
    tirx_pool moved = {0};
    TIRX_EACH (i, element->indices) {
        const tirx_node *index = element->indices.items[i];
        if (i + rank >= count) {
            tirx_tile_axis step = {tirx_make_var(b, "step", tirx_make_prim_type(b, TIRX_DTYPE(INT, 32))),
                                   element->issue[element->issue_rank - (count - i)].extent};
            facts = within(d, facts, step);
            distance = tirx_arith(b, TIRX_ADD, by(d, TIRX_MUL, distance, step.extent), step.index);
            index = tirx_arith(b, TIRX_ADD, index, step.index);
        }
        TIRX_PUSH(moved, index);
    }
    const tirx_node *first = tirx_layout_apply(b, layout, "m", type->shape, element->indices);
    const tirx_node *other = tirx_layout_apply(b, layout, "m", type->shape, lower_listed(moved));
    const tirx_node *claim = tirx_arith(b, TIRX_EQ, other, tirx_arith(b, TIRX_ADD, first, distance));
    if (chunk)
        claim =
            tirx_arith(b, TIRX_AND, claim,
                       by(d, TIRX_LT, tirx_arith(b, TIRX_ADD, by(d, TIRX_FLOOR_MOD, first, chunk), distance), chunk));
    free((void *)moved.items);
    return can_prove(d, facts, claim);
}

static const char *fault_of_registers(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    if (strcmp(type_of(element)->scope, "local") != 0)
        return "must be in registers";
    if (element->use == TIRX_TILE_DESTINATION && !has_own_registers(d, type_of(element)))
        return "is written, but its layout puts several elements in one register";
    return is_in_own_thread(d, op, element) ? NULL : "is not seen to have each element in the thread that uses it";
}

static const char *fault_of_run(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    tirx_swizzle swizzle = tirx_layout_swizzle(type_of(element)->layout);
    int chunk = swizzle.length ? 1 << (swizzle.changed < swizzle.source ? swizzle.changed : swizzle.source) : 0;
    if (!type_of(element)->layout || is_dense(d, op, element, 1, chunk))
        return NULL;
    return "is not seen to have the elements of each access side by side";
}

/* The hardware swizzles addresses, and a layout offsets from the start of its tensor. */
static const char *fault_of_box(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    const tirx_tensor_type *type = type_of(element);
    tirx_swizzle swizzle = tirx_layout_swizzle(type->layout);
    if (swizzle.length != element->swizzle ||
        (swizzle.length && (element->bits << swizzle.changed != SWIZZLE_UNIT_BITS ||
                            swizzle.source != swizzle.changed + SWIZZLE_DISTANCE)))
        return "must have the swizzle that `swizzle` names in its layout";
    if (swizzle.length && type->alignment % (SWIZZLE_ROW_BYTES << swizzle.length))
        return "must be aligned to the 8 rows after which its swizzle repeats";
    return is_dense(d, op, element, element->issue_rank, 0) ? NULL : "is not seen to hold each box densely, row by row";
}

static const char *fault_of_condition(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    const tirx_node *facts = facts_of(d, op);
    for (size_t i = 0; i < element->issue_rank; i++)
        facts = within(d, facts, element->issue[i]);
    return can_prove(d, facts, element->indices.items[0]) ? NULL
                                                          : "is not seen to be laid out as the instruction takes it";
}

static bool leaves_shape(const tirx_tile_element *element)
{
    TIRX_EACH (i, element->region->region) {
        const tirx_range *range = tirx_as_range(element->region->region.items[i]);
        tirx_wide begin = 0, extent = 0, size = 0;
        if (tirx_int_value(range->begin, &begin) && tirx_int_value(range->extent, &extent) &&
            (begin < 0 || (tirx_int_value(type_of(element)->shape.items[i], &size) && begin + extent > size)))
            return true;
    }
    return false;
}

static const char *fault_of(dispatch *d, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    const tirx_tensor_type *type = type_of(element);
    if (leaves_shape(element))
        return "is smaller than the region that is taken of it";
    if (element->use == TIRX_TILE_CONDITION)
        return fault_of_condition(d, op, element);
    if (element->use < TIRX_TILE_RUN)
        return fault_of_registers(d, op, element);
    if (element->bits && element->bits != type->dtype.bits * type->dtype.lanes)
        return "has elements of another width than the instruction's; view it in another dtype";
    return element->use == TIRX_TILE_BOX ? fault_of_box(d, op, element) : fault_of_run(d, op, element);
}

static void check_element(void *data, const tirx_tile_operation *op, const tirx_tile_element *element)
{
    dispatch *d = data;
    const char *fault = d->is_unreachable ? NULL : fault_of(d, op, element);
    if (fault)
        lower_refuse(d->builder, "in this tile operation, `%s` %s", tirx_as_var(element->region->source)->name, fault);
}

static const tirx_node *dispatch_tiles(const tirx_pass_run *run, const tirx_node *function)
{
    dispatch d = {.builder = run->builder};
    function = tirx_expand_tiles(run->builder, function, &(tirx_tile_checker){find_group, check_element, &d});
    if (d.analyzer)
        sym_analyzer_free(d.analyzer);
    return function;
}

const tirx_pass lower_pass_dispatch_tiles = {"dispatch-tiles", "Replaces tile operations by single instructions.",
                                             .run_function = dispatch_tiles};
