/* The expressions that meanings are written in. Folding keeps an instruction with constant operands plain. */
#include "internal.h"

#include <string.h>

ptx_value ptx_const(ptx_step *s, tirx_dtype dtype, tirx_wide value)
{
    tirx_wide range = (tirx_wide)1 << dtype.bits;
    value &= range - 1;
    return tirx_make_int(s->builder, dtype, dtype.code == TIRX_INT && value >= range / 2 ? value - range : value);
}

static ptx_value reinterpret(ptx_step *s, tirx_dtype dtype, ptx_value value)
{
    if (tirx_is_op(value, TIRX_OP_REINTERPRET) &&
        tirx_dtype_equal(tirx_dtype_of(tirx_as_call(value)->args.items[0]), dtype))
        return tirx_as_call(value)->args.items[0];
    return tirx_make_call(s->builder, TIRX_OP_REINTERPRET, TIRX_LIST(value), tirx_make_prim_type(s->builder, dtype));
}

static ptx_value resize(ptx_step *s, tirx_dtype dtype, ptx_value integer)
{
    tirx_wide constant = 0;
    if (tirx_dtype_equal(tirx_dtype_of(integer), dtype))
        return integer;
    return tirx_int_value(integer, &constant) ? ptx_const(s, dtype, constant)
                                              : tirx_make_cast(s->builder, dtype, integer);
}

ptx_value ptx_as(ptx_step *s, tirx_dtype dtype, ptx_value value)
{
    tirx_dtype from = tirx_dtype_of(value);
    if (!value || tirx_dtype_equal(from, dtype))
        return value;
    if (dtype.code == TIRX_BOOL)
        return ptx_op_const(s, TIRX_NE, value, 0);
    if (tirx_dtype_is_float(from))
        value = reinterpret(s, PTX_UINT(from.bits), value);
    return tirx_dtype_is_float(dtype) ? reinterpret(s, dtype, resize(s, PTX_UINT(dtype.bits), value))
                                      : resize(s, dtype, value);
}

/* The builder folds every operator on int64, where the result fits. */
static ptx_value fold(ptx_step *s, tirx_kind kind, tirx_dtype dtype, tirx_wide a, tirx_wide b)
{
    bool divides = kind >= TIRX_DIV && kind <= TIRX_FLOOR_MOD;
    if (a > INT64_MAX || b > INT64_MAX || (divides && b == 0))
        return NULL;
    kind = kind == TIRX_AND ? TIRX_BITWISE_AND : kind == TIRX_OR ? TIRX_BITWISE_OR : kind;
    ptx_value exact = tirx_arith(s->builder, kind, ptx_const(s, PTX_INT(64), a), ptx_const(s, PTX_INT(64), b));
    if (!tirx_as_int_imm(exact))
        return NULL;
    return kind >= TIRX_EQ ? exact : resize(s, dtype, exact);
}

ptx_value ptx_op(ptx_step *s, tirx_kind kind, ptx_value a, ptx_value b)
{
    tirx_wide x = 1, y = 1;
    bool knows_a = tirx_int_value(a, &x), knows_b = tirx_int_value(b, &y);
    ptx_value folded = knows_a && knows_b ? fold(s, kind, tirx_dtype_of(a), x, y) : NULL;
    if (folded)
        return folded;
    bool commutes = kind == TIRX_ADD || kind == TIRX_BITWISE_OR || kind == TIRX_BITWISE_XOR;
    if (y == 0 && (commutes || kind == TIRX_SUB || kind == TIRX_LSHIFT || kind == TIRX_RSHIFT))
        return a;
    return x == 0 && commutes ? b : tirx_make_binary(s->builder, kind, a, b);
}

ptx_value ptx_op_const(ptx_step *s, tirx_kind kind, ptx_value a, tirx_wide b)
{
    return a ? ptx_op(s, kind, a, ptx_const(s, tirx_dtype_of(a), b)) : NULL;
}

ptx_value ptx_not(ptx_step *s, ptx_value a)
{
    tirx_wide constant = 0;
    bool is_bool = tirx_dtype_of(a).code == TIRX_BOOL;
    if (tirx_int_value(a, &constant))
        return ptx_const(s, tirx_dtype_of(a), is_bool ? !constant : ~constant);
    return tirx_make_unary(s->builder, is_bool ? TIRX_NOT : TIRX_BITWISE_NOT, a);
}

ptx_value ptx_select(ptx_step *s, ptx_value condition, ptx_value a, ptx_value b)
{
    if (tirx_as_int_imm(condition))
        return tirx_as_int_imm(condition)->value ? a : b;
    return tirx_make_select(s->builder, condition, a, b);
}

ptx_value ptx_call(ptx_step *s, tirx_op_id id, tirx_nodes args)
{
    return tirx_make_call(s->builder, id, args, NULL);
}

void ptx_emit(ptx_step *s, const tirx_node *stmt)
{
    TIRX_PUSH(s->stmts, stmt);
}

const tirx_node *ptx_take_statements(ptx_step *s, size_t first)
{
    size_t count = s->stmts.count - first;
    s->stmts.count = first;
    return tirx_make_seq(s->builder, (tirx_nodes){count ? s->stmts.items + first : NULL, count});
}

void ptx_run(ptx_step *s, tirx_op_id id, tirx_nodes args)
{
    ptx_emit(s, tirx_make_evaluate(s->builder, ptx_call(s, id, args)));
}

void ptx_run_with(ptx_step *s, tirx_op_id id, tirx_nodes args, tirx_nodes attrs)
{
    tirx_builder *b = s->builder;
    ptx_emit(s, tirx_make_evaluate(b, TIRX_MAKE(b, CALL, call, .base.type = tirx_make_prim_type(b, (tirx_dtype){0}),
                                                .op = tirx_make_op(b, id), .args = args, .attrs = attrs)));
}

const tirx_node *ptx_flag(ptx_step *s, const char *name)
{
    return tirx_make_attr(s->builder, name, ptx_const(s, PTX_BOOL, 1));
}

void ptx_trap_unless(ptx_step *s, ptx_value condition)
{
    if (!tirx_as_int_imm(condition) || !tirx_as_int_imm(condition)->value)
        ptx_run(s, TIRX_OP_TRAP_UNLESS, TIRX_LIST(condition));
}

ptx_value ptx_name(ptx_step *s, ptx_value value)
{
    if (!value || value->kind == TIRX_VAR || tirx_is_a(value, TIRX_ANY_CONSTANT))
        return value;
    ptx_value name = tirx_make_var(s->builder, "operand", value->type);
    ptx_emit(s, tirx_make_bind(s->builder, name, value));
    return name;
}

ptx_value ptx_field(ptx_step *s, ptx_value word, int bits, int index)
{
    int width = tirx_dtype_of(word).bits;
    if (bits == width)
        return word;
    ptx_value shifted = ptx_op_const(s, TIRX_RSHIFT, ptx_as(s, PTX_UINT(width), word), (tirx_wide)bits * index);
    ptx_value field = ptx_op_const(s, TIRX_BITWISE_AND, shifted, ((tirx_wide)1 << bits) - 1);
    return ptx_as(s, PTX_UINT(bits < 8 ? 8 : bits), field);
}

/* A sum of shifted fields is linear, which their `or` is not. */
ptx_value ptx_join(ptx_step *s, const ptx_value *fields, int count, int bits)
{
    if (count == 1)
        return fields[0];
    tirx_dtype dtype = PTX_UINT(count * bits);
    ptx_value word = ptx_const(s, dtype, 0);
    for (int i = 0; i < count; i++) {
        ptx_value field = ptx_as(s, dtype, ptx_as(s, PTX_UINT(bits < 8 ? 8 : bits), fields[i]));
        word = ptx_op(s, TIRX_ADD, word, ptx_op_const(s, TIRX_LSHIFT, field, (tirx_wide)bits * i));
    }
    return word;
}

ptx_value ptx_vector(ptx_step *s, const ptx_value *lanes, int count)
{
    ptx_value order[PTX_MAX_POSITIONS];
    for (int i = 0; i < count; i++)
        order[i] = tirx_make_index(s->builder, i);
    return count == 1
               ? lanes[0]
               : tirx_make_shuffle(s->builder, (tirx_nodes){lanes, (size_t)count}, (tirx_nodes){order, (size_t)count});
}

ptx_value ptx_lane(ptx_step *s, ptx_value vector, int index)
{
    if (tirx_dtype_of(vector).lanes == 1)
        return vector;
    return tirx_make_shuffle(s->builder, TIRX_LIST(vector), TIRX_LIST(tirx_make_index(s->builder, index)));
}

ptx_value ptx_typed(ptx_step *s, size_t index)
{
    const tirx_ptx_type *type = s->match.types[0];
    return ptx_as(s, type->holds == TIRX_PTX_PREDICATE ? PTX_BOOL : tirx_ptx_register(type), s->in[index]);
}

int ptx_choice(const ptx_step *s, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (ptx_has(s, choices[i]))
            return i;
    return -1;
}

bool ptx_is(const ptx_step *s, const char *mnemonic)
{
    return strcmp(s->match.form->mnemonic, mnemonic) == 0;
}
