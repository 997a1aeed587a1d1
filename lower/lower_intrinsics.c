/* The `lower-intrinsics` pass: division that rounds down, and the thread indices that follow from `thread_idx`. */
#include "query.h"
#include "rebuild.h"
#include "sym/analyzer.h"
#include "sym/passes.h"
#include "tirx/private/operands.h"

/* The sizes of operands, as trees: to ask the analyzer about, and to write more than once. */
enum { LARGEST_QUESTION = 512, LARGEST_REPEATED = 48 };

typedef struct {
    sym_analyzer *analyzer;
    const tirx_region *entry; /* The enclosing `device_entry`, or NULL. */
} lowerer;

static const tirx_node *constant_like(tirx_site *site, const tirx_node *operand, tirx_wide value)
{
    return tirx_make_int(site->builder, tirx_dtype_of(operand), value);
}

static bool is_nonnegative(tirx_site *site, const tirx_node *value)
{
    sym_analyzer *analyzer = ((lowerer *)site->data)->analyzer;
    tirx_wide constant;
    if (tirx_int_value(value, &constant))
        return constant >= 0;
    if (!lower_is_small(value, LARGEST_QUESTION))
        return false;
    sym_analyzer_sync(analyzer, site->constraints);
    return sym_const_bounds(analyzer, value).low >= 0 ||
           !(sym_try_compare(analyzer, value, constant_like(site, value, 0), SYM_BY_BOUNDS) & SYM_MAY_BE_LESS);
}

static bool may_repeat(const tirx_node *operand)
{
    return operand->effect != TIRX_CHANGES_STATE && lower_is_small(operand, LARGEST_REPEATED);
}

/* Truncating gives a quotient one too large where a remainder is left whose sign is not the divisor's. The
 * corrections move towards the true results, so they cannot overflow. */
static const tirx_node *correct_truncation(tirx_site *site, const tirx_binary *division, bool is_divisor_positive)
{
    tirx_builder *builder = site->builder;
    const tirx_node *a = division->a, *b = division->b, *zero = constant_like(site, a, 0);
    const tirx_node *remainder = tirx_make_binary(builder, TIRX_MOD, a, b), *is_off;
    if (is_divisor_positive)
        is_off = tirx_make_binary(builder, TIRX_LT, remainder, zero);
    else
        is_off = tirx_make_binary(
            builder, TIRX_AND, tirx_make_binary(builder, TIRX_NE, remainder, zero),
            tirx_make_binary(builder, TIRX_LT, tirx_make_binary(builder, TIRX_BITWISE_XOR, a, b), zero));
    if (division->base.kind == TIRX_FLOOR_MOD)
        return tirx_make_binary(builder, TIRX_ADD, remainder, tirx_make_select(builder, is_off, b, zero));
    return tirx_make_binary(builder, TIRX_SUB, tirx_make_binary(builder, TIRX_DIV, a, b),
                            tirx_make_cast(builder, tirx_dtype_of(a), is_off));
}

static const tirx_node *lower_division(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original);
    if (!node || !tirx_dtype_is_integer(tirx_dtype_of(node)))
        return node;
    const tirx_node *a = tirx_as_binary(node)->a, *b = tirx_as_binary(node)->b;
    bool is_quotient = node->kind == TIRX_FLOOR_DIV;
    tirx_wide divisor = 0;
    tirx_int_value(tirx_as_broadcast(b) ? tirx_as_broadcast(b)->value : b, &divisor);
    /* In two's complement a shift rounds down, whatever the sign. */
    if (divisor > 0 && (divisor & (divisor - 1)) == 0)
        return tirx_make_binary(site->builder, is_quotient ? TIRX_RSHIFT : TIRX_BITWISE_AND, a,
                                constant_like(site, a, is_quotient ? __builtin_ctzll((uint64_t)divisor) : divisor - 1));
    bool is_unsigned = tirx_dtype_of(node).code == TIRX_UINT;
    bool is_divisor_positive = is_unsigned || is_nonnegative(site, b);
    if (is_unsigned || (is_divisor_positive && is_nonnegative(site, a)))
        return tirx_make_binary(site->builder, is_quotient ? TIRX_DIV : TIRX_MOD, a, b);
    return may_repeat(a) && may_repeat(b) ? correct_truncation(site, tirx_as_binary(node), is_divisor_positive) : node;
}

static const tirx_node *along(tirx_builder *builder, tirx_op_id id, int axis)
{
    return tirx_make_call(builder, id, TIRX_LIST(tirx_make_string(builder, (char[]){(char)axis, '\0'})), NULL);
}

/* `id` is TIRX_OP_BLOCK_DIM or TIRX_OP_GRID_DIM. NULL unless the launch gives a constant. */
static const tirx_node *constant_extent(tirx_site *site, tirx_op_id id, int axis)
{
    const tirx_region *entry = ((lowerer *)site->data)->entry;
    tirx_wide extent;
    if (!tirx_int_value(tirx_launch_field(entry, tirx_extent_field(id == TIRX_OP_BLOCK_DIM, axis - 'x')), &extent))
        return NULL;
    return extent > 0 && extent <= INT32_MAX ? tirx_make_index(site->builder, extent) : NULL;
}

/* The rank of the thread in its block, or with a `period` some number that leaves the same remainder by that. */
static const tirx_node *thread_rank(tirx_site *site, int64_t period)
{
    tirx_builder *builder = site->builder;
    const tirx_node *rank = tirx_make_index(builder, 0), *stride = tirx_make_index(builder, 1);
    for (int axis = 'x'; axis <= 'z'; axis++) {
        const tirx_node *extent = constant_extent(site, TIRX_OP_BLOCK_DIM, axis);
        if (period && tirx_as_int_imm(stride) && tirx_as_int_imm(stride)->value % period == 0)
            break;
        if (extent && tirx_as_int_imm(extent)->value == 1)
            continue;
        rank = tirx_arith(builder, TIRX_ADD,
                          tirx_arith(builder, TIRX_MUL, along(builder, TIRX_OP_THREAD_IDX, axis), stride), rank);
        stride = tirx_arith(builder, TIRX_MUL, stride, extent ? extent : along(builder, TIRX_OP_BLOCK_DIM, axis));
    }
    return rank;
}

static bool has_at_most(tirx_site *site, int64_t threads)
{
    for (int axis = 'x'; axis <= 'z'; axis++) {
        const tirx_node *extent = constant_extent(site, TIRX_OP_BLOCK_DIM, axis);
        threads = extent ? threads / tirx_as_int_imm(extent)->value : 0;
    }
    return threads > 0;
}

/* rank % period >> shift, where a period of 0 is none. */
static const tirx_node *part_of_rank(tirx_site *site, int64_t period, int shift)
{
    tirx_builder *builder = site->builder;
    const tirx_node *rank = thread_rank(site, period);
    if (period && !has_at_most(site, period))
        rank = tirx_arith(builder, TIRX_BITWISE_AND, rank, tirx_make_index(builder, period - 1));
    return tirx_arith(builder, TIRX_RSHIFT, rank, tirx_make_index(builder, shift));
}

static const tirx_node *lower_index(tirx_site *site, const tirx_call *call, tirx_op_id id)
{
    switch (id) {
    case TIRX_OP_BLOCK_DIM:
    case TIRX_OP_GRID_DIM:
        return constant_extent(site, id, tirx_as_string_imm(call->args.items[0])->value[0]);
    case TIRX_OP_LINEAR_THREAD_ID:
    case TIRX_OP_THREAD_RANK:
        return part_of_rank(site, 0, 0);
    case TIRX_OP_LANE_ID:
        return part_of_rank(site, 32, 0);
    case TIRX_OP_WARP_ID:
        return part_of_rank(site, 0, 5);
    case TIRX_OP_THREAD_IN_WARPGROUP:
        return part_of_rank(site, 128, 0);
    case TIRX_OP_WARP_IN_WARPGROUP:
        return part_of_rank(site, 128, 5);
    case TIRX_OP_WARPGROUP_ID:
        return part_of_rank(site, 0, 7);
    default:
        return NULL;
    }
}

static const tirx_node *lower_call(tirx_site *site, const tirx_node *node)
{
    const tirx_op_info *op = tirx_op_of(node);
    /* Elsewhere the block's shape is not at hand, and the back end may come to know it. */
    if (!op || op->role != TIRX_ROLE_INDEX || !((lowerer *)site->data)->entry)
        return tirx_mutate_children(site, node);
    const tirx_node *index = lower_index(site, tirx_as_call(node), op->id);
    return index ? tirx_convert(site->builder, tirx_dtype_of(node), index) : node;
}

/* The traversal knows where a counter starts only if its step is a literal. That of a grid-stride loop is not. */
static const tirx_node *enter_loop(tirx_site *site, const tirx_node *node)
{
    const tirx_for *loop = tirx_as_for(node);
    if (!tirx_as_int_imm(loop->step) && loop->step->effect == TIRX_PURE && tirx_dtype_of(loop->var).code == TIRX_INT &&
        is_nonnegative(site, loop->step))
        site->constraints = tirx_constrain_range(site->builder, site->constraints, loop->var, loop->begin, NULL);
    return tirx_mutate_children(site, node);
}

static const tirx_node *lower_under(tirx_builder *builder, const tirx_node *root, lowerer state,
                                    const tirx_node *facts);

/* A launch has a traversal of its own, so that a node that two of them share is lowered for each. */
static const tirx_node *enter_region(tirx_site *site, const tirx_node *node)
{
    const lowerer *state = site->data;
    if (!tirx_is_op(node, TIRX_OP_DEVICE_ENTRY) || state->entry)
        return tirx_mutate_children(site, node);
    return lower_under(site->builder, node, (lowerer){state->analyzer, tirx_as_region(node)}, site->constraints);
}

static const tirx_node *lower_under(tirx_builder *builder, const tirx_node *root, lowerer state, const tirx_node *facts)
{
    static const tirx_mutate_hook hooks[TIRX_MAX_KINDS] = {
        [TIRX_FLOOR_DIV] = lower_division, [TIRX_FLOOR_MOD] = lower_division, [TIRX_CALL] = lower_call,
        [TIRX_FOR] = enter_loop,           [TIRX_REGION] = enter_region,      [TIRX_TENSOR_TYPE] = lower_keep,
    };
    return tirx_structural_mutate(builder, root, &(tirx_mutator){NULL, hooks, {&state, true, facts, false}});
}

static const tirx_node *lower_function(const tirx_pass_run *run, const tirx_node *function)
{
    lowerer state = {.analyzer = sym_analyzer_new(run->builder)};
    const tirx_node *facts = sym_constrain_function(run->builder, tirx_as_function(function));
    const tirx_node *body = lower_under(run->builder, tirx_as_function(function)->body, state, facts);
    sym_analyzer_free(state.analyzer);
    return lower_with_body(run->builder, function, body);
}

const tirx_pass lower_pass_lower_intrinsics = {
    .name = "lower-intrinsics",
    .doc = "Turn floor division into shifts or truncating division, and derived thread indices into `thread_idx`.",
    .run_function = lower_function,
};
