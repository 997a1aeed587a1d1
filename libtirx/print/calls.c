/* Calls: as a script function, by the operator's full name, or as `T.Call`. */
#include "printer.h"

tirx_builder *pr_trial(printer *p)
{
    enum { MOST_KEPT = 256 };
    if (p->trial_ctx.status != TIRX_OK)
        tirx_ctx_clear(&p->trial_ctx);
    if (p->trial.pool.count > MOST_KEPT)
        tirx_builder_free(&p->trial);
    return &p->trial;
}

static bool is_void(const tirx_node *type)
{
    const tirx_tuple_type *tuple = tirx_as_tuple_type(type);
    return tuple ? !tuple->fields.count : tirx_as_prim_type(type) && tirx_as_prim_type(type)->dtype.code == TIRX_VOID;
}

static bool has_usual_type(printer *p, const tirx_call *call)
{
    const tirx_node *usual = tirx_call_op(pr_trial(p), tirx_op_of(&call->base), call->args, NULL);
    return usual && tirx_same_tree(usual->type, call->base.type);
}

/* `type` may be NULL. */
static void print_arguments(printer *p, tirx_nodes args, const tirx_node *type)
{
    pr_text(p, "(");
    pr_values(p, args);
    if (type) {
        pr_comma(p, args.count);
        pr_text(p, "ty=");
        pr_value(p, type);
    }
    pr_text(p, ")");
}

/* The script function that the reference compiler has for the operator, if it makes this call. */
static bool print_script_function(printer *p, const tirx_call *call, bool is_usual)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    bool takes_type =
        op->id == TIRX_OP_REINTERPRET || op->id == TIRX_OP_PTR_BYTE_OFFSET || op->id == TIRX_OP_HANDLE_ADD_BYTE_OFFSET;
    bool takes_floats = op->id == TIRX_OP_SIN || op->id == TIRX_OP_COS || op->id == TIRX_OP_TAN;
    const char *space = op->id == TIRX_OP_ADDRESS_OF || op->id == TIRX_OP_ALLOCATE_MAP ? "T" : rd_namespace_of(op);
    if (!space || !(is_usual || takes_type) || (takes_floats && !tirx_dtype_is_float(tirx_dtype_of(&call->base))))
        return false;
    if (op->id == TIRX_OP_TENSOR_DATA_PTR) {
        pr_value(p, call->args.items[0]);
        pr_text(p, ".data");
        return true;
    }
    pr_text(p, space);
    pr_text(p, strrchr(op->name, '.'));
    print_arguments(p, call->args, is_usual ? NULL : call->base.type);
    return true;
}

static bool print_operator_call(printer *p, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    bool is_usual = has_usual_type(p, call);
    if (print_script_function(p, call, is_usual))
        return true;
    if (!pr_is_operator_path(op))
        return false;
    pr_text(p, "T.");
    pr_text(p, op->name);
    print_arguments(p, call->args, is_usual ? NULL : call->base.type);
    return true;
}

const tirx_function *pr_member(printer *p, const tirx_node *node)
{
    const tirx_global_var *global = tirx_as_global_var(node);
    const tirx_node_entry *found =
        global ? tirx_node_map_find(&p->member_by_name, tirx_make_string(pr_trial(p), global->name)) : NULL;
    return found ? tirx_as_function(found->value) : NULL;
}

void pr_member_name(printer *p, const tirx_function *member)
{
    tirx_text_printf(&p->line, "%s.%s", p->module_name, (const char *)tirx_map_get(&p->members, member));
}

static bool print_member_call(printer *p, const tirx_call *call)
{
    const tirx_function *member = pr_member(p, call->op);
    if (!member || !tirx_same_tree(member->ret_type, call->base.type))
        return false;
    pr_member_name(p, member);
    print_arguments(p, call->args, NULL);
    return true;
}

static void print_options(printer *p, const tirx_call *call, size_t written, const char *attrs_word)
{
    if (call->ty_args.count) {
        pr_comma(p, written++);
        pr_text(p, "ty_args=");
        pr_list(p, call->ty_args);
    }
    if (call->attrs.count) {
        pr_comma(p, written);
        pr_text(p, attrs_word);
        pr_attributes(p, call->attrs, NULL);
    }
}

bool pr_makes_tensor(const tirx_node *node)
{
    const tirx_call *call = tirx_as_call(node);
    return call &&
           (tirx_is_op(node, TIRX_OP_ALLOC_TENSOR) || (tirx_is_op(node, TIRX_OP_DECL_TENSOR) && !call->attrs.count)) &&
           call->ty_args.count == 1 && tirx_as_tensor_type(node->type) &&
           tirx_same_tree(call->ty_args.items[0], node->type);
}

/* The address from which `T.cuda.decl_tmem` would make this view, or NULL. */
static const tirx_node *column_address(printer *p, const tirx_call *call)
{
    const tirx_node *pointer = call->args.items[0];
    const tirx_cast *wide =
        tirx_is_op(pointer, TIRX_OP_REINTERPRET) ? tirx_as_cast(tirx_as_call(pointer)->args.items[0]) : NULL;
    const tirx_node *usual = wide ? rd_make_columns(pr_trial(p), wide->value, call->base.type) : NULL;
    return usual && tirx_same_tree(usual, &call->base) ? wide->value : NULL;
}

void pr_tensor_call(printer *p, const tirx_call *call)
{
    const tirx_node *address = call->args.count ? column_address(p, call) : NULL;
    pr_text(p, address ? "T.cuda.decl_tmem(" : call->args.count ? "T.decl_tensor(" : "T.alloc_tensor(");
    pr_values(p, address ? TIRX_LIST(address) : call->args);
    print_options(p, call, call->args.count, "annotations=");
    pr_text(p, ")");
}

static bool print_encoding(printer *p, const tirx_call *call)
{
    const tirx_string_imm *name = tirx_as_string_imm(tirx_find_attr(call->attrs, "descriptor_dtype"));
    int64_t options[RD_ENCODING_OPTIONS];
    tirx_dtype dtype;
    for (size_t i = 0; i < RD_ENCODING_OPTIONS; i++) {
        const tirx_int_imm *option = tirx_as_int_imm(tirx_find_attr(call->attrs, rd_encoding_options[i].name));
        options[i] = option ? option->value : 0;
    }
    if (!name || !tirx_dtype_parse(name->value, &dtype) ||
        !tirx_same_tree(rd_make_encoding(pr_trial(p), call->args, tirx_dtype_name(dtype).text, options), &call->base))
        return false;
    pr_text(p, "T.cuda.tensormap_encode_tiled(");
    pr_values(p, call->args);
    pr_text(p, ", descriptor_dtype=");
    pr_string(p, name->value);
    for (size_t i = 0; i < RD_ENCODING_OPTIONS; i++)
        if (options[i] != rd_encoding_options[i].usual)
            tirx_text_printf(&p->line, ", %s=%lld", rd_encoding_options[i].name, (long long)options[i]);
    pr_text(p, ")");
    return true;
}

static bool print_descriptor(printer *p, const tirx_call *call, const tirx_op_info *op)
{
    const tirx_node *values[RD_DESCRIPTOR_FIELDS];
    size_t count = 0;
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(op->id, field));)
        values[count++] = tirx_find_attr(call->attrs, field->name);
    const tirx_node *usual = rd_make_descriptor(pr_trial(p), op->id, call->args.items[0], values);
    if (!usual || !tirx_same_tree(usual, &call->base))
        return false;
    tirx_text_printf(&p->line, "T.cuda%s(", strrchr(op->name, '.'));
    pr_values(p, call->args);
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(op->id, field));) {
        const tirx_node *given = tirx_find_attr(call->attrs, field->name);
        tirx_text_printf(&p->line, ", %s=", field->name);
        if (field->holds == RD_FLAG)
            pr_text(p, tirx_as_int_imm(given)->value ? "True" : "False");
        else
            pr_value(p, given);
    }
    pr_text(p, ")");
    return true;
}

void pr_call(printer *p, const tirx_call *call, bool is_statement)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (call->args.count && pr_makes_tensor(&call->base)) {
        pr_tensor_call(p, call);
        return;
    }
    if (is_statement && pr_instruction(p, &call->base))
        return;
    if (tirx_is_op(&call->base, TIRX_OP_ENCODE_MAP) && print_encoding(p, call))
        return;
    if (is_statement && op && (op->id == TIRX_OP_ENCODE_PRODUCT || op->id == TIRX_OP_ENCODE_SCALED_PRODUCT) &&
        print_descriptor(p, call, op))
        return;
    bool is_plain = !call->attrs.count && !call->ty_args.count && (is_statement || !is_void(call->base.type));
    if (is_plain && (op ? print_operator_call(p, call) : print_member_call(p, call)))
        return;
    pr_text(p, "T.Call(");
    if (op)
        pr_string(p, op->name);
    else
        pr_value(p, call->op);
    pr_text(p, ", ");
    pr_list(p, call->args);
    print_options(p, call, 2, "attrs=");
    pr_text(p, ", ty=");
    pr_value(p, call->base.type);
    pr_text(p, ")");
}
