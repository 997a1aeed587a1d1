/* The script functions that make types, symbols and storage. */
#include "reader.h"

static value typed_constant(reader *r, tirx_dtype dtype, value v)
{
    if (v.kind == V_STR)
        v = rd_call_with(r, rd_namespace_member(r, "builtins", "float"), &v, 1);
    if (is_int(v))
        return expr_value(tirx_make_int(rd_builder(r), dtype, v.integer));
    if (v.kind == V_FLOAT)
        return expr_value(tirx_make_float(rd_builder(r), dtype, v.real));
    return expr_value(tirx_convert(rd_builder(r), dtype, rd_operand(r, v)));
}

value rd_call_type(reader *r, value type, const arguments *args)
{
    if (!tirx_as_prim_type(type.node) || args->positional.count > 1 || args->keywords.count)
        return rd_reject(r, "only a dtype can be called, with one value");
    if (!args->positional.count)
        return expr_value(tirx_make_var(rd_builder(r), r->hint ? r->hint : "v", type.node));
    return typed_constant(r, tirx_as_prim_type(type.node)->dtype, args->positional.items[0]);
}

static value immediate(reader *r, const native_call *call)
{
    tirx_dtype dtype;
    if (!rd_dtype(r, call->args[0], &dtype))
        return FAILED;
    if (!is_number(call->args[1]) || dtype.lanes != 1 ||
        tirx_dtype_is_float(dtype) != (call->native->data == TIRX_FLOAT_IMM))
        return rd_reject(r, "`%s` takes a scalar dtype of its kind and a Python number", call->native->name);
    return typed_constant(r, dtype, call->args[1]);
}

static value symbol(reader *r, const native_call *call)
{
    const char *name = rd_text(r, "the name of a symbol", call->args[0], NULL);
    const tirx_node *type = rd_type(r, call->args[1].kind == V_ABSENT ? str_value("int32") : call->args[1]);
    return name && type ? expr_value(tirx_make_var(rd_builder(r), name, type)) : FAILED;
}

static value tensor_type(reader *r, const native_call *call)
{
    const value *args = call->args;
    return node_value(V_TYPE, rd_tensor_type(r, args[0], args[1], args[2], args[is_given(args[5]) ? 5 : 3], args[4]));
}

/* A type that has no fields. */
static value bare_type(reader *r, const native_call *call)
{
    return node_value(V_TYPE, tirx_make(rd_builder(r), (uint32_t)call->native->data, &(tirx_node){0}));
}

const char *rd_bare_type_word(uint32_t kind)
{
    for (const native *row = rd_type_natives; row->name; row++)
        if (row->call == bare_type && row->data == (int)kind)
            return row->name;
    return NULL;
}

static value tuple_type(reader *r, const native_call *call)
{
    tirx_pool fields = {0};
    if (!rd_types(r, call->rest.positional, &fields))
        return FAILED;
    return node_value(V_TYPE, TIRX_MAKE(rd_builder(r), TUPLE_TYPE, tuple_type, .fields = nodes_of(fields)));
}

static value function_type(reader *r, const native_call *call)
{
    values written = {0};
    tirx_pool params = {0};
    if (!rd_iterate(r, call->args[0], &written) || !rd_types(r, written, &params))
        return FAILED;
    const tirx_node *result = rd_type(r, call->args[1]);
    return node_value(
        V_TYPE, TIRX_MAKE(rd_builder(r), FUNC_TYPE, func_type, .arg_types = nodes_of(params), .ret_type = result));
}

/* `Ptr` gives a type. The older `handle` and `ptr` give a variable of that type. */
static value pointer(reader *r, const native_call *call)
{
    value element = is_given(call->args[0]) ? call->args[0] : str_value("void");
    if (element.kind == V_STR && rd_is_listed("TensorMap tensormap CUtensorMap cuTensorMap", element.text))
        element = rd_namespace_member(r, "T", "TensorMap");
    const tirx_node *pointee = rd_type(r, element);
    const char *space = rd_text(r, "a memory scope", call->args[1], "global");
    const tirx_node *type =
        pointee && space ? TIRX_MAKE(rd_builder(r), PTR_TYPE, ptr_type, .element_type = pointee, .scope = space) : NULL;
    if (!type || call->native->data == V_TYPE)
        return node_value(V_TYPE, type);
    return expr_value(tirx_make_var(rd_builder(r), r->hint ? r->hint : "v", type));
}

static value prim_type(reader *r, const native_call *call)
{
    return node_value(V_TYPE, rd_type(r, call->args[0]));
}

static value optional(reader *r, const native_call *call)
{
    return RD_NEW(r, V_OPTIONAL, call->args[0]);
}

static value memory_scope(reader *r, const native_call *call)
{
    const char *name = rd_text(r, "a memory scope", call->args[0], NULL);
    return name ? (value){.kind = V_ENUM, .text = name} : FAILED;
}

const native rd_type_natives[] = {
    {"Tensor", tensor_type, "shape dtype scope? align? layout? * data_alignment?", 0},
    {"dynamic", symbol, "name dtype?", 0},
    {"Var", symbol, "name ty", 0},
    {"Ptr", pointer, "element_type scope?", V_TYPE},
    {"handle", pointer, "dtype? storage_scope?", V_EXPR},
    {"ptr", pointer, "dtype storage_scope?", V_EXPR},
    {"PrimType", prim_type, "dtype", 0},
    {"Tuple", tuple_type, "*fields", 0},
    {"Func", function_type, "arg_types ret_type", 0},
    {"FuncType", function_type, "arg_types ret_type", 0},
    {"TensorMap", bare_type, "", TIRX_TENSOR_MAP_TYPE},
    {"String", bare_type, "", TIRX_STRING_TYPE},
    {"StringType", bare_type, "", TIRX_STRING_TYPE},
    {"NoneType", bare_type, "", TIRX_NONE_TYPE},
    {"Any", bare_type, "", TIRX_ANY_VALUE_TYPE},
    {"TensorRegionType", bare_type, "", TIRX_TENSOR_REGION_TYPE},
    {"Missing", bare_type, "", TIRX_MISSING_TYPE},
    {"MissingType", bare_type, "", TIRX_MISSING_TYPE},
    {"Opaque", bare_type, "", TIRX_OPAQUE_TYPE},
    {"Optional", optional, "annotation", 0},
    {"MemoryScope", memory_scope, "name", 0},
    {"IntImm", immediate, "ty value", TIRX_INT_IMM},
    {"FloatImm", immediate, "ty value", TIRX_FLOAT_IMM},
    {0},
};

static const tirx_node *allocate(reader *r, const tirx_node *type, value annotations)
{
    tirx_pool attrs = {0};
    return type && rd_attributes(r, annotations, &attrs) ? rd_bind_tensor(r, type, NULL, nodes_of(attrs), r->hint)
                                                         : NULL;
}

static value alloc_scoped(reader *r, const native_call *call)
{
    const value *args = call->args;
    if (is_given(args[2]))
        return rd_unsupported(r, "`data=` is not modelled; use `T.decl_tensor`");
    value space = is_given(args[3]) ? args[3] : str_value(call->native->data ? "shared" : "local");
    return node_value(V_EMITTED, allocate(r, rd_tensor_type(r, args[0], args[1], space, args[4], args[5]), args[6]));
}

static const tirx_node *type_argument(reader *r, value ty_args)
{
    const value *first = is_sequence(ty_args) && ty_args.object->items.count == 1 ? ty_args.object->items.items : NULL;
    if (first && first->kind == V_TYPE && tirx_as_tensor_type(first->node))
        return first->node;
    if (!first || rd_known(r, *first))
        rd_reject(r, "`ty_args` must be a list of one `T.Tensor(...)`");
    return NULL;
}

static value alloc_tensor(reader *r, const native_call *call)
{
    if (is_given(call->args[0]))
        return rd_unsupported(r, "an allocation at a given address is not modelled");
    value annotations = call->args[is_given(call->args[2]) ? 2 : 3];
    return node_value(V_EMITTED, allocate(r, type_argument(r, call->args[1]), annotations));
}

static value decl_tensor(reader *r, const native_call *call)
{
    const tirx_node *data = rd_operand(r, call->args[0]), *type = data ? type_argument(r, call->args[1]) : NULL;
    if (!type)
        return FAILED;
    return expr_value(TIRX_MAKE(rd_builder(r), CALL, call, .base.type = type, .args = TIRX_LIST(data),
                                .op = tirx_make_op(&r->builder, TIRX_OP_DECL_TENSOR), .ty_args = TIRX_LIST(type)));
}

const tirx_node *rd_make_columns(tirx_builder *builder, const tirx_node *address, const tirx_node *type)
{
    const tirx_tensor_type *tensor = tirx_as_tensor_type(type);
    if (!tensor || !same_text(tensor->scope, "tmem") || !tirx_is_a(address, TIRX_INT_EXPR) ||
        tirx_dtype_of(address).bits != 32)
        return NULL;
    const tirx_node *pointer =
        tirx_make_call(builder, TIRX_OP_REINTERPRET, TIRX_LIST(tirx_make_cast(builder, TIRX_DTYPE(UINT, 64), address)),
                       tirx_make_ptr_type(builder, tensor->dtype, tensor->scope));
    return TIRX_MAKE(builder, CALL, call, .base.type = type, .args = TIRX_LIST(pointer),
                     .op = tirx_make_op(builder, TIRX_OP_DECL_TENSOR), .ty_args = TIRX_LIST(type));
}

static value decl_tmem(reader *r, const native_call *call)
{
    const tirx_node *address = rd_operand(r, call->args[0]), *type = address ? type_argument(r, call->args[1]) : NULL;
    const tirx_node *made = type ? rd_make_columns(rd_builder(r), address, type) : NULL;
    if (type && !made)
        return rd_reject(r, "`decl_tmem` takes an address of 32 bits, and a tensor type of the scope \"tmem\"");
    return expr_value(made);
}

const native rd_column_natives[] = {{"decl_tmem", decl_tmem, "address * ty_args", 0}, {0}};

static value scalar_in(reader *r, const tirx_node *tensor)
{
    tirx_builder *builder = rd_builder(r);
    return tensor ? node_value(V_EMITTED, tirx_make_load(builder, tensor, TIRX_LIST(tirx_make_index(builder, 0))))
                  : FAILED;
}

static value new_scalar(reader *r, value dtype, value space, value annotations)
{
    return scalar_in(r, allocate(r, rd_tensor_type(r, int_value(1), dtype, space, ABSENT, ABSENT), annotations));
}

static value alloc_scalar(reader *r, const native_call *call)
{
    return new_scalar(r, call->args[0], call->args[1], call->args[2]);
}

static value shared_scalar(reader *r, const native_call *call)
{
    return new_scalar(r, call->args[0], str_value("shared"), call->args[1]);
}

static value local_scalar(reader *r, const native_call *call)
{
    value cell = new_scalar(r, call->args[0], str_value("local"), call->args[3]);
    return failed(cell) || (is_given(call->args[1]) && !rd_store_cell(r, expr_value(cell.node), call->args[1])) ? FAILED
                                                                                                                : cell;
}

static value decl_scalar(reader *r, const native_call *call)
{
    const tirx_node *data = rd_operand(r, call->args[1]);
    const tirx_node *type = rd_tensor_type(r, int_value(1), call->args[0], call->args[2], ABSENT, call->args[3]);
    return scalar_in(r, rd_bind_tensor(r, type, data, (tirx_nodes){0}, r->hint));
}

static value assign(reader *r, const native_call *call)
{
    return rd_store_cell(r, call->args[0], call->args[1]) ? NONE : FAILED;
}

static value address_of(reader *r, const native_call *call)
{
    const tirx_node *target = rd_operand(r, call->args[0]);
    if (is_tensor(call->args[0])) {
        tirx_pool origin = {0};
        TIRX_EACH (i, tirx_as_tensor_type(target->type)->shape)
            TIRX_ARENA_PUSH(&r->arena, origin, tirx_make_index(rd_builder(r), 0));
        target = tirx_make_load(rd_builder(r), target, nodes_of(origin));
    }
    const tirx_ptr_type *pointer = tirx_as_var(target) ? tirx_as_ptr_type(target->type) : NULL;
    /* The variable stands for a tensor map that is passed by value, and here it is that map's address already. */
    if (pointer && tirx_as_tensor_map_type(pointer->element_type))
        return expr_value(tirx_make_call(rd_builder(r), TIRX_OP_REINTERPRET, TIRX_LIST(target),
                                         tirx_make_prim_type(rd_builder(r), TIRX_DTYPE(UINT, 64))));
    if (tirx_as_var(target))
        return rd_unsupported(r, "the address of a variable is not modelled");
    return expr_value(tirx_make_call(rd_builder(r), TIRX_OP_ADDRESS_OF, TIRX_LIST(target), NULL));
}

#define ALLOC_SCOPED "shape dtype? data? * scope? align? layout? annotations?"

const native rd_memory_natives[] = {
    {"alloc_shared", alloc_scoped, ALLOC_SCOPED, true},
    {"smem", alloc_scoped, ALLOC_SCOPED, true},
    {"alloc_local", alloc_scoped, ALLOC_SCOPED, false},
    {"alloc_tensor", alloc_tensor, "placement? * ty_args attrs? annotations?", 0},
    {"decl_tensor", decl_tensor, "data * ty_args", 0},
    {"alloc_scalar", alloc_scalar, "dtype? scope? * annotations?", 0},
    {"shared_scalar", shared_scalar, "dtype? * annotations?", 0},
    {"local_scalar", local_scalar, "dtype? init? * name? annotations?", 0},
    {"decl_scalar", decl_scalar, "dtype data scope layout?", 0},
    {"assign", assign, "dst value", 0},
    {"address_of", address_of, "obj", 0},
    {0},
};
