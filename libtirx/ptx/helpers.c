/* The helpers of T.cuda, which are instructions under other names, and pointers that are made from integers. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

#define SINGLE TIRX_DTYPE(FLOAT, 32)
#define WORD PTX_UINT(32)

/* An argument as C converts it for the parameter. */
static ptx_value argument(ptx_step *s, tirx_nodes args, size_t index, tirx_dtype dtype)
{
    return ptx_name(s, tirx_convert(s->builder, dtype, args.items[index]));
}

static ptx_value on_pairs(ptx_step *s, tirx_nodes args, ptx_operation operation, const char *from, const char *to)
{
    const tirx_ptx_type *source = ptx_type_named(from, strlen(from)), *result = ptx_type_named(to, strlen(to));
    ptx_value words[2];
    TIRX_EACH (i, args)
        words[i] = argument(s, args, i, tirx_ptx_register(source));
    ptx_function function = {operation, .from = (ptx_format)source->format, .to = (ptx_format)result->format};
    return ptx_apply_to_fields(s, function, source, result->bits, (tirx_nodes){words, args.count});
}

static ptx_value pack(ptx_step *s, tirx_nodes floats, ptx_format format, unsigned flags)
{
    int bits = 32 / (int)floats.count;
    ptx_value fields[4];
    TIRX_EACH (i, floats)
        fields[i] = ptx_apply(s, (ptx_function){PTX_CVT, PTX_RN, flags, PTX_F32, format}, PTX_UINT(bits),
                              TIRX_LIST(tirx_convert(s->builder, SINGLE, floats.items[i])));
    return ptx_join(s, fields, (int)floats.count, bits);
}

/* The column is the lower half of the address, and the row the upper. Each wraps by itself. */
static ptx_value tensor_memory_address(ptx_step *s, tirx_nodes args)
{
    ptx_value address = argument(s, args, 0, WORD), halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = ptx_op(s, TIRX_ADD, ptx_as(s, PTX_INT(64), ptx_field(s, address, 16, i)),
                           ptx_as(s, PTX_INT(64), argument(s, args, (size_t)(2 - i), PTX_INT(32))));
    return ptx_join(s, halves, 2, 16);
}

static ptx_value read_clock(ptx_step *s, const char *name, const tirx_node *call)
{
    return tirx_make_arbitrary(s->builder, name, (tirx_nodes){0}, call->type);
}

/* The registers that no operator gives by itself. */
static ptx_value derived_register(ptx_step *s, const char *name, const tirx_node *call)
{
    enum { MOST_MULTIPROCESSORS = 1024 };
    static const char *const masks[] = {"lanemask_eq", "lanemask_lt", "lanemask_le", "lanemask_ge", "lanemask_gt"};
    if (strcmp(name, "cluster_ctarank") == 0)
        return ptx_own_rank(s);
    if (strcmp(name, "cluster_nctarank") == 0)
        return ptx_cluster_size(s);
    if (strcmp(name, "smid") == 0) /* A block can move, so each read may differ. */
        return ptx_op_const(s, TIRX_FLOOR_MOD, read_clock(s, name, call), MOST_MULTIPROCESSORS);
    for (size_t i = 0; i < TIRX_COUNT(masks); i++) {
        if (strcmp(name, masks[i]) != 0)
            continue;
        ptx_value own = ptx_op(s, TIRX_LSHIFT, ptx_const(s, WORD, 1), ptx_lane_id(s));
        ptx_value below = ptx_op_const(s, TIRX_SUB, own, 1), up_to = ptx_op(s, TIRX_ADD, below, own);
        return (ptx_value[]){own, below, up_to, ptx_not(s, below), ptx_not(s, up_to)}[i];
    }
    return NULL;
}

static ptx_value special_register(ptx_step *s, const tirx_node *call)
{
    static const struct {
        const char *name;
        tirx_op_id id;
    } registers[] = {{"tid", TIRX_OP_THREAD_IDX},
                     {"ntid", TIRX_OP_BLOCK_DIM},
                     {"ctaid", TIRX_OP_BLOCK_IDX},
                     {"nctaid", TIRX_OP_GRID_DIM},
                     {"laneid", TIRX_OP_LANE_ID},
                     {"clock", TIRX_OP_CLOCK},
                     {"clock64", TIRX_OP_CLOCK},
                     {"globaltimer", TIRX_OP_CLOCK},
                     {"clusterid", TIRX_OP_CLUSTER_ID},
                     {"cluster_ctaid", TIRX_OP_CLUSTER_CTA_ID},
                     {"cluster_nctaid", TIRX_OP_CLUSTER_DIM}};
    const char *name = tirx_as_string_imm(tirx_as_call(call)->args.items[1])->value;
    size_t length = strcspn(name, ".");
    const char *axis = name + length;
    bool has_axis = strlen(axis) == 2 && axis[1] >= 'x' && axis[1] <= 'z';
    for (size_t i = 0; i < TIRX_COUNT(registers); i++) {
        tirx_op_id id = registers[i].id;
        if (strlen(registers[i].name) != length || strncmp(registers[i].name, name, length) != 0 ||
            (tirx_op_builtin(id)->min_args ? !has_axis : *axis))
            continue;
        if (id == TIRX_OP_CLOCK)
            return read_clock(s, name, call);
        return ptx_call(s, id, has_axis ? TIRX_LIST(tirx_make_string(s->builder, axis + 1)) : (tirx_nodes){0});
    }
    return derived_register(s, name, call);
}

/* NULL for a call that stays. */
static ptx_value meaning_of(ptx_step *s, const tirx_node *call)
{
    tirx_nodes args = tirx_as_call(call)->args;
    tirx_op_id id = tirx_op_of(call)->id;
    switch (id) {
    case TIRX_OP_FADD2:
    case TIRX_OP_FMUL2:
        return on_pairs(s, args, id == TIRX_OP_FADD2 ? PTX_ADD : PTX_MUL, "f32x2", "f32x2");
    case TIRX_OP_HMAX2:
    case TIRX_OP_HMIN2:
        return on_pairs(s, args, id == TIRX_OP_HMAX2 ? PTX_MAX : PTX_MIN, "bf16x2", "bf16x2");
    case TIRX_OP_NARROW_FLOAT2:
        return on_pairs(s, args, PTX_CVT, "f32x2", "bf16x2");
    case TIRX_OP_WIDEN_BFLOATS:
        return on_pairs(s, args, PTX_CVT, "bf16x2", "f32x2");
    case TIRX_OP_PACK_BFLOATS:
        return pack(s, args, PTX_BF16, 0);
    case TIRX_OP_PACK_FLOAT8S:
        return pack(s, args, PTX_E4M3, PTX_SATFINITE);
    case TIRX_OP_TMEM_ADDRESS:
        return tensor_memory_address(s, args);
    case TIRX_OP_NARROW_ADDRESS:
        return ptx_as(s, WORD, argument(s, args, 0, PTX_UINT(64)));
    case TIRX_OP_SPECIAL_REGISTER:
        return special_register(s, call);
    case TIRX_OP_CLOCK:
        return read_clock(s, "clock64", call);
    case TIRX_OP_PROFILE_START:
    case TIRX_OP_PROFILE_NO_RANGE:
        if (args.count > 1)
            ptx_name(s, args.items[1]);
        return ptx_const(s, WORD, 0);
    default:
        return NULL;
    }
}

static const tirx_node *restate_pointer(tirx_builder *builder, ptx_survey *survey, const tirx_node *call)
{
    ptx_value integer = tirx_as_call(call)->args.items[0];
    ptx_value pointer = tirx_is_a(integer, TIRX_INT_EXPR)
                            ? ptx_pointer_from(&(ptx_step){.builder = builder, .survey = survey}, integer, false)
                            : NULL;
    return pointer ? tirx_make_call(builder, TIRX_OP_REINTERPRET, TIRX_LIST(pointer), call->type) : call;
}

const tirx_node *ptx_restate_helper(tirx_builder *builder, ptx_survey *survey, const tirx_node *call)
{
    const tirx_op_info *op = tirx_op_of(call);
    if (op && op->id == TIRX_OP_REINTERPRET && tirx_as_ptr_type(call->type))
        return restate_pointer(builder, survey, call);
    if (!op || (op->role != TIRX_ROLE_HELPER && op->role != TIRX_ROLE_INSTRUCTION) || tirx_dtype_of(call).lanes != 1)
        return call;
    ptx_step step = {.builder = builder, .survey = survey};
    ptx_value result = meaning_of(&step, call);
    result = result ? tirx_convert(builder, tirx_dtype_of(call), result) : call;
    for (size_t i = step.stmts.count; i--;) {
        const tirx_bind *bind = tirx_as_bind(step.stmts.items[i]);
        result = bind ? tirx_make_let(builder, bind->var, bind->value, result) : NULL;
    }
    free((void *)step.stmts.items);
    return result;
}

const tirx_node *ptx_restate_mark(tirx_builder *builder, const tirx_call *call)
{
    ptx_step step = {.builder = builder};
    TIRX_EACH (i, call->args)
        if (ptx_has_hazard(call->args.items[i]))
            ptx_name(&step, call->args.items[i]);
    const tirx_node *result = ptx_take_statements(&step, 0);
    free((void *)step.stmts.items);
    return result;
}

const tirx_node *ptx_restate_store_halves(tirx_builder *builder, ptx_survey *survey, const tirx_call *call)
{
    ptx_step step = {.builder = builder, .survey = survey}, *s = &step;
    ptx_value source = ptx_resolve_address(s, call->args.items[1]);
    ptx_value pair = source ? ptx_name(s, ptx_read(s, ptx_view(s, source, tirx_dtype_with_lanes(SINGLE, 2)))) : NULL;
    ptx_value target = ptx_resolve_address(s, call->args.items[0]);
    if (pair && target)
        ptx_write(s, ptx_view(s, target, WORD),
                  pack(s, TIRX_LIST(ptx_lane(s, pair, 0), ptx_lane(s, pair, 1)), PTX_F16, 0));
    const tirx_node *result = s->refusal ? tirx_make_evaluate(builder, &call->base) : ptx_take_statements(s, 0);
    free((void *)step.stmts.items);
    return result;
}
