/* It evaluates each condition for each thread. */
#include "thread_sets.h"

#include "tirx/private/operands.h"
#include "tirx/scope.h"

#include <string.h>

/* Bounds the work of one evaluation, whose operands may be shared. */
enum { MAX_STEPS = 256, WARP = 32, WARPGROUP = 128 };

typedef struct {
    int64_t extents[3]; /* 0 where it is no constant. */
    bool has_size;
    tirx_map values; /* What is bound to a variable, or the `launch_thread` that defines it. */
    int thread, steps;
} evaluation;

static const tirx_thread_tag *thread_tag(const tirx_node *node)
{
    if (!tirx_is_op(node, TIRX_OP_LAUNCH_THREAD))
        return NULL;
    const tirx_thread_tag *tag = tirx_find_thread_tag(tirx_as_string_imm(tirx_as_region(node)->args.items[0])->value);
    return tag && tag->unit == TIRX_SCOPE_THREAD ? tag : NULL;
}

static bool coordinate(const evaluation *e, int axis, tirx_wide *value)
{
    int64_t below = axis == 0 ? 1 : axis == 1 ? e->extents[0] : e->extents[0] * e->extents[1];
    *value = e->has_size ? e->thread / below % e->extents[axis] : 0;
    return e->has_size;
}

static bool evaluate(evaluation *e, const tirx_node *node, tirx_wide *value);

static bool evaluate_call(evaluation *e, const tirx_call *call, tirx_wide *value)
{
    static const struct {
        tirx_op_id id;
        int unit, count;
    } numbers[] = {{TIRX_OP_LINEAR_THREAD_ID, 1, LOWER_MAX_THREADS},
                   {TIRX_OP_THREAD_RANK, 1, LOWER_MAX_THREADS},
                   {TIRX_OP_LANE_ID, 1, WARP},
                   {TIRX_OP_THREAD_IN_WARPGROUP, 1, WARPGROUP},
                   {TIRX_OP_WARP_ID, WARP, LOWER_MAX_THREADS},
                   {TIRX_OP_WARP_IN_WARPGROUP, WARP, WARPGROUP / WARP},
                   {TIRX_OP_WARPGROUP_ID, WARPGROUP, LOWER_MAX_THREADS}};
    for (size_t i = 0; i < TIRX_COUNT(numbers); i++) {
        if (tirx_is_op(&call->base, numbers[i].id)) {
            *value = e->thread / numbers[i].unit % numbers[i].count;
            return true;
        }
    }
    if (tirx_is_op(&call->base, TIRX_OP_THREAD_IDX))
        return coordinate(e, tirx_as_string_imm(call->args.items[0])->value[0] - 'x', value);
    return tirx_is_op(&call->base, TIRX_OP_LIKELY) && evaluate(e, call->args.items[0], value);
}

/* Only on numbers that are not negative, where the kinds of division agree. */
static bool divide(tirx_kind kind, tirx_wide a, tirx_wide b, tirx_wide *value)
{
    bool is_shift = kind == TIRX_LSHIFT || kind == TIRX_RSHIFT;
    if (a < 0 || (is_shift ? b < 0 || b >= WARP : b <= 0))
        return false;
    b = is_shift ? (tirx_wide)1 << b : b;
    *value = kind == TIRX_LSHIFT ? a * b : kind == TIRX_MOD || kind == TIRX_FLOOR_MOD ? a % b : a / b;
    return true;
}

static bool combine(tirx_kind kind, tirx_wide a, tirx_wide b, tirx_wide *value)
{
    switch (kind) {
    case TIRX_ADD:
    case TIRX_SUB:
        *value = kind == TIRX_ADD ? a + b : a - b;
        return true;
    case TIRX_MUL:
        return !__builtin_mul_overflow(a, b, value);
    case TIRX_MIN:
    case TIRX_MAX:
        *value = (a < b) == (kind == TIRX_MIN) ? a : b;
        return true;
    case TIRX_AND:
    case TIRX_BITWISE_AND:
        *value = a & b;
        return true;
    case TIRX_OR:
    case TIRX_BITWISE_OR:
    case TIRX_BITWISE_XOR:
        *value = kind == TIRX_BITWISE_XOR ? a ^ b : a | b;
        return true;
    case TIRX_EQ:
    case TIRX_NE:
        *value = (a == b) == (kind == TIRX_EQ);
        return true;
    case TIRX_LT:
    case TIRX_GE:
        *value = (a < b) == (kind == TIRX_LT);
        return true;
    case TIRX_GT:
    case TIRX_LE:
        *value = (a > b) == (kind == TIRX_GT);
        return true;
    default:
        return divide(kind, a, b, value);
    }
}

/* False if it depends on more than the thread's number, or wraps. */
static bool evaluate(evaluation *e, const tirx_node *node, tirx_wide *value)
{
    const tirx_binary *binary = tirx_as_binary(node);
    const tirx_node *bound = node->kind == TIRX_VAR ? tirx_map_get(&e->values, node) : NULL;
    tirx_wide a = 0, b = 0;
    bool is_known = false;
    if (++e->steps > MAX_STEPS || tirx_dtype_is_float(tirx_dtype_of(node)))
        return false;
    if (bound) {
        is_known = thread_tag(bound) ? coordinate(e, thread_tag(bound)->dimension, value) : evaluate(e, bound, value);
    } else if (binary) {
        is_known = evaluate(e, binary->a, &a) && evaluate(e, binary->b, &b) && combine(node->kind, a, b, value);
    } else if (tirx_as_not(node)) {
        is_known = evaluate(e, tirx_as_not(node)->a, &a);
        *value = !a;
    } else if (tirx_as_cast(node)) {
        is_known = evaluate(e, tirx_as_cast(node)->value, value);
    } else {
        is_known = tirx_as_call(node) ? evaluate_call(e, tirx_as_call(node), value) : tirx_int_value(node, value);
    }
    return is_known && tirx_int_fits(tirx_dtype_of(node), *value);
}

static int64_t constant_extent(evaluation *e, const tirx_node *extent)
{
    tirx_wide value = 0;
    e->steps = 0;
    return evaluate(e, extent, &value) && value > 0 && value <= LOWER_MAX_THREADS ? (int64_t)value : 0;
}

static bool note_thread_binding(const tirx_node *node, void *data)
{
    evaluation *e = data;
    if (thread_tag(node)) {
        e->extents[thread_tag(node)->dimension] = constant_extent(e, tirx_as_region(node)->args.items[1]);
        tirx_map_put(&e->values, tirx_as_region(node)->body_params.items[0], node);
    }
    return !node->type;
}

static int block_size(evaluation *e, const tirx_region *launch)
{
    bool is_entry = launch && tirx_is_op(&launch->base, TIRX_OP_DEVICE_ENTRY);
    for (int i = 0; i < 3; i++)
        e->extents[i] =
            is_entry ? constant_extent(e, tirx_launch_field(launch, tirx_extent_field(true, i))) : launch != NULL;
    if (launch && !is_entry)
        tirx_walk(&launch->base, note_thread_binding, e);
    int64_t size = e->extents[0] * e->extents[1] * e->extents[2];
    e->has_size = size > 0 && size <= LOWER_MAX_THREADS;
    return e->has_size ? (int)size : LOWER_MAX_THREADS;
}

void lower_find_threads(const tirx_region *launch, const tirx_node *constraints, lower_thread_set *set)
{
    evaluation e = {0};
    for (const tirx_constraint *fact = tirx_as_constraint(constraints); fact; fact = tirx_as_constraint(fact->outer))
        if (fact->form == TIRX_EQUALS)
            tirx_map_put(&e.values, fact->subject, fact->value);
    int size = block_size(&e, launch);
    *set = (lower_thread_set){.size = e.has_size ? size : 0};
    memset(set->holds, true, (size_t)size);
    for (const tirx_constraint *fact = tirx_as_constraint(constraints); fact; fact = tirx_as_constraint(fact->outer)) {
        bool is_known = fact->form == TIRX_HOLDS || fact->form == TIRX_FAILS;
        for (e.thread = 0; is_known && e.thread < size; e.thread++) {
            tirx_wide value = 0;
            e.steps = 0;
            if (!set->holds[e.thread])
                continue;
            is_known = evaluate(&e, fact->subject, &value);
            set->may_be_fewer |= !is_known;
            set->holds[e.thread] = !is_known || (value != 0) == (fact->form == TIRX_HOLDS);
        }
    }
    tirx_map_free(&e.values);
}
