/* Preconditions, as `# tirx: assume` comments. They are printed from their conditions, which a pass may have changed
 * since their words were written. */
#include "printer.h"

enum { MAX_MAP_RANK = 5 };

static bool is_integer_tensor(const tirx_node *var, size_t least_rank)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    return type && tirx_dtype_is_integer(type->dtype) && type->dtype.lanes == 1 && type->shape.count >= least_rank;
}

/* The number of positive integers in a Tuple of them, and 0 for anything else. */
static size_t count_sizes(const tirx_node *node)
{
    if (!node || !pr_is_plain_tuple(node))
        return 0;
    tirx_nodes sizes = tirx_as_tuple(node)->fields;
    TIRX_EACH (i, sizes)
        if (!tirx_is_a(sizes.items[i], TIRX_INT_EXPR) ||
            (tirx_as_int_imm(sizes.items[i]) && tirx_as_int_imm(sizes.items[i])->value <= 0))
            return 0;
    return sizes.count;
}

static bool is_tensor_map(const tirx_call *call)
{
    const tirx_string_imm *name = tirx_as_string_imm(tirx_find_attr(call->attrs, "dtype"));
    const tirx_node *strides = tirx_find_attr(call->attrs, "strides"),
                    *swizzle = tirx_find_attr(call->attrs, "swizzle");
    size_t rank = count_sizes(tirx_find_attr(call->attrs, "shape"));
    int64_t bytes = swizzle && is_int32_constant(swizzle) ? tirx_as_int_imm(swizzle)->value : -1;
    tirx_dtype dtype;
    const tirx_node *tensor = tirx_find_attr(call->attrs, "tensor");
    if (tensor && (tensor == call->args.items[0] || !tirx_as_var(tensor) ||
                   !(tirx_as_ptr_type(tensor->type) || tirx_as_tensor_type(tensor->type))))
        return false;
    const tirx_node *padded = tirx_find_attr(call->attrs, "padded");
    bool is_padded = padded && is_int32_constant(padded) && tirx_as_int_imm(padded)->value == 1;
    return call->attrs.count == 4U + (strides != NULL) + (tensor != NULL) + is_padded && name &&
           tirx_dtype_parse(name->value, &dtype) && dtype.lanes == 1 && (!is_padded || dtype.bits == 4) &&
           strcmp(tirx_dtype_name(dtype).text, name->value) == 0 && rank > 0 && rank <= MAX_MAP_RANK &&
           count_sizes(tirx_find_attr(call->attrs, "box")) == rank && (!strides || count_sizes(strides) == rank) &&
           (bytes == 0 || bytes == 32 || bytes == 64 || bytes == 128);
}

static bool is_stated_fact(const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!op || op->role != TIRX_ROLE_FACT || call->ty_args.count || !tirx_as_var(call->args.items[0]))
        return false;
    const tirx_node *subject = call->args.items[0];
    switch (op->id) {
    case TIRX_OP_PRE_TENSOR_MAP:
        return is_tensor_map(call);
    case TIRX_OP_PRE_EXTENT:
        return !call->attrs.count && (tirx_as_ptr_type(subject->type) || tirx_as_tensor_type(subject->type));
    case TIRX_OP_PRE_IN_RANGE:
    case TIRX_OP_PRE_DISTINCT:
    case TIRX_OP_PRE_SORTED:
        return !call->attrs.count && is_integer_tensor(subject, op->id == TIRX_OP_PRE_SORTED);
    default:
        return false;
    }
}

static void print_fact(printer *p, const tirx_call *call)
{
    bool is_extent = tirx_is_op(&call->base, TIRX_OP_PRE_EXTENT);
    pr_text(p, strrchr(tirx_op_of(&call->base)->name, '.') + 1);
    pr_text(p, "(");
    TIRX_EACH (i, call->args) {
        pr_text(p, !i ? "" : is_extent ? ") >= " : ", ");
        pr_operand(p, call->args.items[i], is_extent ? BINDS_BIT_OR : BINDS_OR);
    }
    TIRX_EACH (i, call->attrs) {
        const tirx_attr *attr = tirx_as_attr(call->attrs.items[i]);
        tirx_text_printf(&p->line, ", %s=", attr->name);
        if (tirx_as_tuple(attr->value))
            pr_tuple(p, tirx_as_tuple(attr->value)->fields);
        else
            pr_value(p, attr->value);
    }
    pr_text(p, is_extent ? "" : ")");
}

void pr_precondition(printer *p, const tirx_node *precondition)
{
    const tirx_node *condition = tirx_as_precondition(precondition)->condition;
    pr_text(p, "# tirx: assume ");
    pr_open_mark(p, precondition);
    if (tirx_as_call(condition) && is_stated_fact(tirx_as_call(condition)))
        print_fact(p, tirx_as_call(condition));
    else if (condition->kind == TIRX_AND) /* An `and` here would be read as two preconditions. */
        pr_value(p, condition);
    else
        pr_operand(p, condition, BINDS_OR);
    pr_close_mark(p, precondition);
}
