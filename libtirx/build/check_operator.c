/* The rules that a call of each built-in operator must keep. */
#include "internal.h"

#include "tirx/ptx.h"

#include <string.h>

/* One letter for each operand, of which the last repeats:
 *   n any number      s a scalar number    i a scalar integer    c a scalar boolean or integer    b a boolean
 *   p a pointer       t a named tensor     l a load              " a string                       ? anything
 *   x an axis         r a reduction        m a memory scope      k an integer constant    , a tuple
 *   a a pointer or a shared address */
static const char *operand_kinds(const tirx_op_info *op)
{
    static const char *const kinds[TIRX_OP_COUNT] = {
        [TIRX_OP_IF_THEN_ELSE] = "b?",
        [TIRX_OP_LIKELY] = "n",
        [TIRX_OP_ARBITRARY] = "n",
        [TIRX_OP_DECL_TENSOR] = "p",
        [TIRX_OP_TENSOR_DATA_PTR] = "t",
        [TIRX_OP_ADDRESS_OF] = "l",
        [TIRX_OP_PTR_BYTE_OFFSET] = "pi",
        [TIRX_OP_HANDLE_ADD_BYTE_OFFSET] = "pi",
        [TIRX_OP_ISNULLPTR] = "p",
        [TIRX_OP_STORAGE_SYNC] = "m",
        [TIRX_OP_SYNCTHREADS_AND] = "c",
        [TIRX_OP_SYNCTHREADS_OR] = "c",
        [TIRX_OP_WARPGROUP_SYNC] = "i",
        [TIRX_OP_CTA_REDUCE] = "srip",
        [TIRX_OP_BALLOT] = "ic",
        [TIRX_OP_ANY] = "ic",
        [TIRX_OP_REDUCE_ADD] = "i",
        [TIRX_OP_REDUCE_MIN] = "i",
        [TIRX_OP_WARP_REDUCE] = "sri",
        [TIRX_OP_NANO_SLEEP] = "i",
        [TIRX_OP_PRINTF] = "\"?",
        [TIRX_OP_LAUNCH_THREAD] = "\"i",
        [TIRX_OP_PRE_EXTENT] = "?i",
        [TIRX_OP_PRE_IN_RANGE] = "ti",
        [TIRX_OP_PRE_DISTINCT] = "t",
        [TIRX_OP_PRE_SORTED] = "t",
        [TIRX_OP_PRE_TENSOR_MAP] = "p",
        [TIRX_OP_PTX_ADDR] = "?i",
        [TIRX_OP_SHARED_ADDRESS] = "p",
        [TIRX_OP_SPECIAL_REGISTER] = "k\"",
        [TIRX_OP_STORE_HALVES] = "p",
        [TIRX_OP_TILE_APPLY] = "\",",
        [TIRX_OP_TILE_EWISE] = "??,",
        [TIRX_OP_FLOAT_FUNCTION] = "ks",
        [TIRX_OP_REQUIRE_ALIGNED] = "pk",
        [TIRX_OP_LANES_SYNC] = "i",
        [TIRX_OP_NAMED_BARRIER] = "iik",
        [TIRX_OP_ATOMIC_UPDATE] = "p\"n",
        [TIRX_OP_ATOMIC_LOAD] = "p",
        [TIRX_OP_OPAQUE] = "\"?",
        [TIRX_OP_MBARRIER_INIT] = "pi",
        [TIRX_OP_MBARRIER_INVALIDATE] = "p",
        [TIRX_OP_MBARRIER_EXPECT] = "pi",
        [TIRX_OP_MBARRIER_ARRIVE] = "piik",
        [TIRX_OP_MBARRIER_WAIT] = "pik",
        [TIRX_OP_MBARRIER_TEST] = "pik",
        [TIRX_OP_COPIES_ARRIVE] = "pk",
        [TIRX_OP_COPY_ASYNC] = "ppki",
        [TIRX_OP_COPY_BULK] = "ppip",
        [TIRX_OP_LOAD_BOX] = "ptkpikikikikik",
        [TIRX_OP_STORE_BOX] = "ptkikikikikik",
        [TIRX_OP_COMMIT_COPIES] = "k",
        [TIRX_OP_WAIT_COPIES] = "k",
        [TIRX_OP_PROXY_FENCE] = "k",
        [TIRX_OP_ORDER_FENCE] = "k",
        [TIRX_OP_WAIT_FOR_PARITY] = "ac",
        [TIRX_OP_WAIT_FOR_PARITY_IN_CLUSTER] = "pc",
        [TIRX_OP_ENCODE_MAP] = "ppi",
        [TIRX_OP_MAP_SHARED] = "pi",
        [TIRX_OP_CLUSTER_ARRIVE] = "k",
        [TIRX_OP_MBARRIER_DELIVER] = "pi",
        [TIRX_OP_STORE_ASYNC] = "pnp",
        [TIRX_OP_CANCEL_CLUSTER] = "ppk",
        [TIRX_OP_SET_REGISTERS] = "k",
        [TIRX_OP_TMEM_ALLOCATE] = "pik",
        [TIRX_OP_TMEM_RELEASE] = "iik",
        [TIRX_OP_TMEM_RELINQUISH] = "k",
        [TIRX_OP_TMEM_LOAD] = "ik",
        [TIRX_OP_TMEM_STORE] = "ikkkn",
        [TIRX_OP_TMEM_WAIT] = "k",
        [TIRX_OP_TMEM_FENCE] = "k",
        [TIRX_OP_TMEM_COPY] = "ipik",
        [TIRX_OP_TMEM_MULTIPLY] = "iaipiicki",
        [TIRX_OP_TMEM_COMMIT] = "p",
        [TIRX_OP_ENCODE_TCGEN05_MATRIX] = "ppi",
        [TIRX_OP_ENCODE_WGMMA_MATRIX] = "ppi",
        [TIRX_OP_ENCODE_PRODUCT] = "p",
        [TIRX_OP_ENCODE_SCALED_PRODUCT] = "p",
        [TIRX_OP_CHOOSE_SCALES] = "pi",
        [TIRX_OP_PIN_REGISTER] = "s",
        [TIRX_OP_PROFILE_MARK] = "\"s",
        [TIRX_OP_PROFILE_START] = "\"s",
        [TIRX_OP_PROFILE_END] = "is",
        [TIRX_OP_PROFILE_PUSH] = "\"s",
        [TIRX_OP_PROFILE_NO_RANGE] = "\"",
        [TIRX_OP_WARPGROUP_MULTIPLY] = "cpip?p",
        [TIRX_OP_WARPGROUP_WAIT] = "k",
    };
    if (kinds[op->id])
        return kinds[op->id];
    if (op->id == TIRX_OP_OTHER)
        return "?";
    switch (op->role) {
    case TIRX_ROLE_MATH:
        return "n";
    case TIRX_ROLE_HELPER:
        return "s";
    case TIRX_ROLE_ACCESS:
        return "tn";
    case TIRX_ROLE_ATOMIC:
        return "pn";
    case TIRX_ROLE_INDEX:
        return "x";
    case TIRX_ROLE_COLLECTIVE:
        return "ini";
    case TIRX_ROLE_CHECK:
        return "c";
    default:
        return "?";
    }
}

static bool is_one_of(const tirx_node *node, const char *a, const char *b, const char *c)
{
    const tirx_string_imm *text = tirx_as_string_imm(node);
    return text && (strcmp(text->value, a) == 0 || strcmp(text->value, b) == 0 || strcmp(text->value, c) == 0);
}

/* What `operand` should have been, or NULL if it is that. */
static const char *mismatch(char kind, const tirx_node *operand)
{
    tirx_dtype dtype = tirx_dtype_of(operand);
    switch (kind) {
    case 'n':
        return tirx_is_number(operand) ? NULL : "a number";
    case 's':
        return dtype.lanes == 1 ? NULL : "a scalar";
    case 'i':
        return tirx_is_scalar_integer(operand) ? NULL : "an integer";
    case ',':
        return tirx_as_tuple(operand) ? NULL : "a tuple";
    case 'k':
        return tirx_as_int_imm(operand) ? NULL : "an integer constant";
    case 'c':
        return dtype.lanes == 1 && !tirx_dtype_is_float(dtype) ? NULL : "a boolean or an integer";
    case 'b':
        return dtype.code == TIRX_BOOL ? NULL : "a boolean";
    case 'p':
        return tirx_as_ptr_type(operand->type) ? NULL : "a pointer, such as `A.data`";
    case 'a':
        return tirx_as_ptr_type(operand->type) || tirx_dtype_equal(dtype, TIRX_DTYPE(UINT, 32))
                   ? NULL
                   : "a pointer or a uint32 address";
    case 't':
        return tirx_as_var(operand) && tirx_as_tensor_type(operand->type) ? NULL : "a tensor";
    case 'l':
        return tirx_as_tensor_load(operand) ? NULL : "an element of a tensor";
    case '"':
        return tirx_as_string_imm(operand) ? NULL : "a string literal";
    case 'x':
        return is_one_of(operand, "x", "y", "z") ? NULL : "\"x\", \"y\" or \"z\"";
    case 'r':
        return is_one_of(operand, "sum", "max", "min") ? NULL : "\"sum\", \"max\" or \"min\"";
    case 'm':
        return is_one_of(operand, "shared", "shared.dyn", "warp") ? NULL : "\"shared\", \"shared.dyn\" or \"warp\"";
    default:
        return operand->type ? NULL : "an expression";
    }
}

const char *tirx_op_short_name(const tirx_op_info *op)
{
    const char *dot = strrchr(op->name, '.');
    return dot ? dot + 1 : op->name;
}

static tirx_status check_count(tirx_ctx *ctx, tirx_span span, const tirx_op_info *op, size_t count)
{
    if (count >= (size_t)op->min_args && (op->max_args < 0 || count <= (size_t)op->max_args))
        return TIRX_OK;
    return tirx_fail(ctx, TIRX_ERR_TYPE, span, "`%s` takes %s%d argument%s, not %zu", tirx_op_short_name(op),
                     op->max_args < 0 ? "at least " : "", op->min_args, op->min_args == 1 ? "" : "s", count);
}

tirx_status tirx_check_arguments(tirx_ctx *ctx, tirx_span span, const tirx_op_info *op, tirx_nodes args)
{
    if (check_count(ctx, span, op, args.count))
        return TIRX_ERR_TYPE;
    for (size_t i = 0; op->params && i < args.count; i++) {
        const tirx_op_param *param =
            &op->params[op->max_args < 0 && i > (size_t)op->min_args ? (size_t)op->min_args : i];
        if (!tirx_is_a(args.items[i], param->holds))
            return tirx_fail(ctx, TIRX_ERR_TYPE, span, "the argument `%s` of `%s` must be of class `%s`, not %s",
                             param->name, tirx_op_short_name(op), tirx_class_name(param->holds).text,
                             tirx_type_text(args.items[i]).text);
    }
    return TIRX_OK;
}

tirx_nodes tirx_masked_indices(tirx_op_id id, tirx_nodes args)
{
    size_t first = id == TIRX_OP_MASKED_STORE ? 2 : 1;
    return (tirx_nodes){args.items + first, args.count - first - 1};
}

static tirx_status check_masked(tirx_ctx *ctx, const tirx_node *node, tirx_op_id id, tirx_nodes args)
{
    tirx_nodes indices = tirx_masked_indices(id, args);
    tirx_status status = tirx_check_access(ctx, node, args.items[0], indices);
    if (status != TIRX_OK)
        return status;
    tirx_dtype moved = tirx_access_dtype(args.items[0], indices), mask = tirx_dtype_of(args.items[args.count - 1]);
    const tirx_node *value = id == TIRX_OP_MASKED_STORE ? args.items[1] : node;
    if (!tirx_dtype_equal(moved, tirx_dtype_of(value)))
        return tirx_reject(ctx, node, "this masked access moves %s, not %s", tirx_dtype_name(moved).text,
                           tirx_type_text(value).text);
    if (mask.code != TIRX_BOOL || mask.lanes != moved.lanes)
        return tirx_reject(ctx, node, "a mask needs one boolean for each of the %d lanes", moved.lanes);
    return TIRX_OK;
}

static int bit_width(const tirx_node *expr)
{
    return tirx_as_ptr_type(expr->type) ? 64 : tirx_dtype_of(expr).bits * tirx_dtype_of(expr).lanes;
}

/* Whether each of `operands` has the lanes of the result, so that the call works lane by lane. */
static tirx_status check_lanes(tirx_ctx *ctx, const tirx_node *node, tirx_nodes operands)
{
    TIRX_EACH (i, operands)
        if (!operands.items[i]->type || operands.items[i]->type->kind != node->type->kind ||
            tirx_dtype_of(operands.items[i]).lanes != tirx_dtype_of(node).lanes)
            return tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node),
                             "a `%s` that makes %s from %s is not modelled", tirx_op_short_name(tirx_op_of(node)),
                             tirx_type_text(node).text, tirx_type_text(operands.items[i]).text);
    return TIRX_OK;
}

static tirx_status check_launch(tirx_ctx *ctx, const tirx_region *entry)
{
    static const char *const required[] = {"grid.x", "grid.y", "grid.z", "block.x", "block.y", "block.z"};
    const tirx_tuple *names = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.launch_fields"));
    if (!names || names->fields.count != entry->args.count || entry->body_params.count)
        return tirx_reject(ctx, &entry->base, "a `device_entry` must name each of its launch values");
    for (size_t i = 0; i < TIRX_COUNT(required); i++)
        if (!tirx_is_scalar_integer(tirx_launch_field(entry, required[i])))
            return tirx_reject(ctx, &entry->base, "the launch value `%s` must be an integer", required[i]);
    return TIRX_OK;
}

static tirx_status check_tensor_map(tirx_ctx *ctx, const tirx_node *node, tirx_op_id id, tirx_nodes args)
{
    tirx_wide count = 0;
    if (id == TIRX_OP_ENCODE_MAP) {
        if (tirx_int_value(tirx_find_attr(tirx_as_call(node)->attrs, "rank"), &count) &&
            4 * count + 1 == (tirx_wide)args.count)
            return TIRX_OK;
        return tirx_reject(ctx, node, "`tensormap_encode_tiled` takes 4 * rank + 1 operands");
    }
    const tirx_string_imm *kind = tirx_as_string_imm(args.items[0]);
    if (!kind || strcmp(kind->value, "tensormap") != 0 || !tirx_int_value(args.items[1], &count) || count != 1)
        return tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node),
                         "`stack_alloca` is modelled only for one \"tensormap\"");
    return tirx_as_ptr_type(node->type) ? TIRX_OK : tirx_reject(ctx, node, "`stack_alloca` gives a pointer");
}

static tirx_status check_result(tirx_ctx *ctx, const tirx_node *node, const tirx_op_info *op, tirx_nodes args)
{
    const tirx_region *region = tirx_as_region(node);
    switch (op->id) {
    case TIRX_OP_MASKED_LOAD:
    case TIRX_OP_MASKED_STORE:
        return check_masked(ctx, node, op->id, args);
    case TIRX_OP_IF_THEN_ELSE:
        if (tirx_dtype_of(args.items[0]).lanes != 1)
            return tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node),
                             "a lazy conditional on a vector of booleans is not modelled; use `T.Select`");
        return check_lanes(ctx, node, (tirx_nodes){args.items + 1, 2});
    case TIRX_OP_REINTERPRET:
        if (bit_width(node) && bit_width(node) == bit_width(args.items[0]))
            return TIRX_OK;
        return tirx_reject(ctx, node, "`reinterpret` needs types of one width, not %s and %s",
                           tirx_type_text(args.items[0]).text, tirx_type_text(node).text);
    case TIRX_OP_ALLOC_TENSOR:
    case TIRX_OP_DECL_TENSOR:
        return tirx_as_tensor_type(node->type) ? TIRX_OK
                                               : tirx_reject(ctx, node, "`%s` gives a tensor", tirx_op_short_name(op));
    case TIRX_OP_TENSOR_DATA_PTR:
    case TIRX_OP_ADDRESS_OF:
    case TIRX_OP_PTR_BYTE_OFFSET:
    case TIRX_OP_HANDLE_ADD_BYTE_OFFSET:
    case TIRX_OP_MAP_SHARED:
        return tirx_as_ptr_type(node->type) ? TIRX_OK
                                            : tirx_reject(ctx, node, "`%s` gives a pointer", tirx_op_short_name(op));
    case TIRX_OP_ARBITRARY:
    case TIRX_OP_ATOMIC_LOAD:
    case TIRX_OP_TMEM_LOAD:
        return tirx_is_number(node) ? TIRX_OK : tirx_reject(ctx, node, "`%s` gives a number", tirx_op_short_name(op));
    case TIRX_OP_FLOAT_FUNCTION:
        return tirx_dtype_of(node).lanes == 1 ? TIRX_OK : tirx_reject(ctx, node, "`float_function` gives a scalar");
    case TIRX_OP_TILE_EWISE:
        if (tirx_as_lambda(args.items[0]) &&
            tirx_as_lambda(args.items[0])->vars.count == tirx_as_tuple(args.items[2])->fields.count)
            return TIRX_OK;
        return tirx_reject(ctx, node, "`ewise` needs a function with one parameter for each input");
    case TIRX_OP_PTX:
        return tirx_ptx_of(node, &(tirx_ptx){0}) ? TIRX_OK : tirx_reject(ctx, node, "a PTX call needs its opcode");
    case TIRX_OP_ALLOCATE_MAP:
    case TIRX_OP_ENCODE_MAP:
        return check_tensor_map(ctx, node, op->id, args);
    case TIRX_OP_DEVICE_ENTRY:
        return check_launch(ctx, region);
    case TIRX_OP_LAUNCH_THREAD:
        if (region->body_params.count == 1 && tirx_is_scalar_integer(region->body_params.items[0]))
            return TIRX_OK;
        return tirx_reject(ctx, node, "`launch_thread` defines one integer variable");
    default:
        return op->role == TIRX_ROLE_MATH && op->id != TIRX_OP_OTHER ? check_lanes(ctx, node, args) : TIRX_OK;
    }
}

tirx_status tirx_check_operator(tirx_ctx *ctx, const tirx_node *node, tirx_nodes args)
{
    const tirx_op_info *op = tirx_op_of(node);
    if ((op->role == TIRX_ROLE_REGION) != (node->kind == TIRX_REGION))
        return tirx_reject(ctx, node, "`%s` %s a region", tirx_op_short_name(op),
                           node->kind == TIRX_REGION ? "cannot head" : "must head");
    if (tirx_check_arguments(ctx, tirx_span_of(node), op, args))
        return TIRX_ERR_TYPE;
    const char *kind = operand_kinds(op);
    TIRX_EACH (i, args) {
        const char *wanted = mismatch(*kind, args.items[i]);
        bool is_float_condition = *kind == 'c' && tirx_dtype_of(args.items[i]).lanes == 1;
        if (wanted)
            return tirx_fail(ctx, is_float_condition ? TIRX_ERR_UNSUPPORTED : TIRX_ERR_TYPE, tirx_span_of(node),
                             "argument %zu of `%s` must be %s", i + 1, tirx_op_short_name(op), wanted);
        kind += kind[1] != '\0';
    }
    if (tirx_as_missing_type(node->type))
        return TIRX_OK;
    return op->check ? op->check(ctx, node) : check_result(ctx, node, op, args);
}
