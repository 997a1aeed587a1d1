/* Shuffles and reductions. In lockstep, what another lane holds is this lane's term at that lane's coordinates. */
#include "reader.h"

#include <math.h>
#include <string.h>

static sym_ref own_lane(fl_reader *r)
{
    return sym_mod_by(r->ctx, r->launch->linear, WARP_SIZE);
}

/* A lane that does not take part gives an uninitialized value, of which safety disposes. */
static fl_value in_lane(fl_reader *r, fl_value value, sym_ref lane)
{
    sym_ctx *ctx = r->ctx;
    const pv_launch *launch = r->launch;
    sym_ref rest = sym_add(ctx, sym_scale(ctx, sym_div_by(ctx, launch->linear, WARP_SIZE), WARP_SIZE), lane);
    sym_ref from[3];
    sym_ref to[3];
    size_t count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (sym_is_const(launch->thread[axis]))
            continue;
        bool is_last = axis == 2 || (sym_is_const(launch->thread[2]) && (axis || sym_is_const(launch->thread[1])));
        from[count] = launch->thread[axis];
        to[count++] = is_last ? rest : sym_mod(ctx, rest, launch->block_dim[axis]);
        rest = sym_div(ctx, rest, launch->block_dim[axis]);
    }
    value.term = sym_substitute(ctx, value.term, (sym_binding){from, to, count});
    value.ideal = sym_substitute(ctx, value.ideal, (sym_binding){from, to, count});
    return value;
}

/* A term that depends on the lane is named even if it reads only inputs, so that a tree of shuffles stays small. */
static fl_value name_for_lanes(fl_reader *r, const tirx_node *node, fl_value value, tirx_dtype dtype)
{
    if (fl_definition_of(r->g, value.term) || !(fl_traits(r->g, value.term) & FL_HAS_DATA))
        return value;
    fl_symbol *step = fl_define(r, FL_STEP, node, dtype, fl_coordinates(r, dtype.lanes));
    step->body = fl_exact(r, value, dtype);
    bool is_index = !tirx_dtype_is_float(dtype) && fl_is_static(r->g, value.ideal) && value.ideal->kind == SYM_APP;
    return is_index ? value : fl_plain(fl_itself(r, step));
}

static sym_ref source_lane(fl_reader *r, tirx_op_id id, sym_ref operand, sym_int width)
{
    sym_ctx *ctx = r->ctx;
    sym_ref lane = own_lane(r);
    sym_ref first = sym_scale(ctx, sym_div_by(ctx, lane, width), width);
    operand = sym_mod_by(ctx, operand, WARP_SIZE);
    if (id == TIRX_OP_SHFL)
        return sym_add(ctx, first, sym_mod_by(ctx, operand, width));
    if (id == TIRX_OP_SHFL_UP) {
        sym_ref source = sym_sub(ctx, lane, operand);
        return sym_ite(ctx, sym_lt(ctx, source, first), lane, source);
    }
    sym_ref source = id == TIRX_OP_SHFL_DOWN ? sym_add(ctx, lane, operand) : sym_bitxor(ctx, lane, operand);
    return sym_ite(ctx, sym_lt(ctx, source, sym_offset(ctx, first, width)), source, lane);
}

/* A constant power of two up to 32, or 0. */
static sym_int width_of(fl_reader *r, const tirx_node *expr)
{
    sym_ref width = fl_evaluate_index(r, expr);
    bool is_valid = sym_is_const(width) && width->low >= 1 && width->low <= WARP_SIZE;
    return is_valid && !(width->low & (width->low - 1)) ? width->low : 0;
}

static fl_value butterfly(fl_reader *r, const tirx_node *node, const char *how, sym_int width, fl_value total)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    bool is_max = strcmp(how, "max") == 0;
    for (sym_int distance = width / 2; distance > 0; distance /= 2) {
        total = name_for_lanes(r, node, total, dtype);
        fl_value other = in_lane(r, total, source_lane(r, TIRX_OP_SHFL_XOR, sym_const(r->ctx, distance), WARP_SIZE));
        if (strcmp(how, "sum") == 0)
            total = fl_combine(r, TIRX_ADD, dtype, total, other);
        else if (tirx_dtype_is_float(dtype))
            total = fl_plain(fl_binary(r->g, is_max ? FL_FMAX : FL_FMIN, dtype, total.term, other.term));
        else
            total = fl_combine(r, is_max ? TIRX_MAX : TIRX_MIN, dtype, total, other);
    }
    return name_for_lanes(r, node, total, dtype);
}

/* Stores `value` to an element of `scratch` where `when` holds, or if it is NULL loads that. */
static sym_ref use_scratch(fl_reader *r, const tirx_node *node, fl_value scratch, sym_ref index, sym_ref when,
                           const fl_value *value)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    sym_ref guard = r->state.guard;
    scratch.ideal = sym_add(r->ctx, scratch.ideal, sym_scale(r->ctx, index, tirx_dtype_bytes(dtype)));
    fl_target target = fl_pointee(r, node, scratch, dtype);
    r->state.guard = sym_and(r->ctx, guard, when);
    if (value)
        fl_store(r, &target, fl_exact(r, *value, dtype), NULL);
    sym_ref loaded = value ? NULL : fl_load(r, &target);
    r->state.guard = guard;
    return loaded;
}

/* Each warp leaves its result in scratch; the first warp reduces those into scratch[0], which every thread reads. */
static fl_value reduce_block(fl_reader *r, const tirx_call *call, const char *how, sym_int warps, fl_value total)
{
    sym_ctx *ctx = r->ctx;
    const tirx_node *node = &call->base;
    tirx_dtype dtype = tirx_dtype_of(node);
    fl_value scratch = fl_evaluate(r, call->args.items[3]);
    sym_ref zero = sym_const(ctx, 0);
    sym_ref lane = own_lane(r);
    sym_ref warp = sym_div_by(ctx, r->launch->linear, WARP_SIZE);
    total = butterfly(r, node, how, WARP_SIZE, total);
    use_scratch(r, node, scratch, warp, sym_eq(ctx, lane, zero), &total);

    bool is_max = strcmp(how, "max") == 0;
    sym_ref identity = strcmp(how, "sum") == 0      ? zero
                       : tirx_dtype_is_float(dtype) ? fl_float(r->g, is_max ? -INFINITY : INFINITY, dtype)
                                                    : sym_const(ctx, is_max ? pv_lowest(dtype) : pv_highest(dtype));
    sym_ref guard = r->state.guard;
    sym_ref has_part = sym_lt(ctx, lane, sym_const(ctx, warps));
    r->state.guard = sym_and(ctx, guard, sym_eq(ctx, warp, zero));
    total = fl_plain(sym_ite(ctx, has_part, use_scratch(r, node, scratch, lane, has_part, NULL), identity));
    total = butterfly(r, node, how, WARP_SIZE, total);
    use_scratch(r, node, scratch, zero, sym_eq(ctx, lane, zero), &total);
    r->state.guard = guard;
    return fl_plain(use_scratch(r, node, scratch, zero, sym_bool(ctx, true), NULL));
}

static fl_value reduce(fl_reader *r, const tirx_call *call, tirx_op_id id)
{
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    const tirx_string_imm *how = tirx_as_string_imm(call->args.items[1]);
    sym_int count = width_of(r, call->args.items[2]);
    bool is_known =
        how && (strcmp(how->value, "sum") == 0 || strcmp(how->value, "max") == 0 || strcmp(how->value, "min") == 0);
    if (!is_known || !count || !(fl_is_ieee(dtype) || tirx_dtype_is_integer(dtype)))
        return fl_refuse(r, &call->base, "this reduction");
    fl_value value = fl_convert(r, fl_evaluate(r, call->args.items[0]), tirx_dtype_of(call->args.items[0]), dtype);
    return id == TIRX_OP_WARP_REDUCE ? butterfly(r, &call->base, how->value, count, value)
                                     : reduce_block(r, call, how->value, count, value);
}

fl_value fl_exchange(fl_reader *r, const tirx_call *call, tirx_op_id id)
{
    const tirx_node *const *args = call->args.items;
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    if (id >= TIRX_OP_WARP_SHUFFLE && id <= TIRX_OP_WARP_SHUFFLE_XOR)
        id = id - TIRX_OP_WARP_SHUFFLE + TIRX_OP_SHFL;
    if (call->args.count > 2 && tirx_any_changes_state((tirx_nodes){args + 2, call->args.count - 2}))
        return fl_refuse(r, &call->base, "a warp operation whose lanes have effects");
    if (r->launch && (id == TIRX_OP_WARP_REDUCE || id == TIRX_OP_CTA_REDUCE))
        return reduce(r, call, id);
    sym_int width = r->launch && id >= TIRX_OP_SHFL && id <= TIRX_OP_SHFL_XOR ? width_of(r, args[3]) : 0;
    if (!width || !tirx_dtype_equal(dtype, tirx_dtype_of(args[1])) || dtype.code == TIRX_VOID)
        return fl_refuse(r, &call->base, "this warp operation");
    fl_evaluate(r, args[0]);
    if (call->args.count > 4)
        fl_evaluate(r, args[4]);
    fl_value value = name_for_lanes(r, &call->base, fl_evaluate(r, args[1]), dtype);
    return in_lane(r, value, source_lane(r, id, fl_evaluate_index(r, args[2]), width));
}
