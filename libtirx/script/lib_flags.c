/* `T.cuda.wait_until`, as the loop that it stands for. Its condition is evaluated in each round, which no argument of a
 * call would be. The importer builds the same statements. */
#include "reader.h"

#include <stdio.h>

const tirx_node *rd_make_wait(tirx_builder *builder, tirx_nodes args)
{
    enum { TARGET, POINTER, CONDITION, SCOPE, SPACE, TYPE, SLEEP, COUNT };
    if (args.count != COUNT)
        return NULL;
    const tirx_node *const *given = args.items;
    const tirx_string_imm *among = tirx_as_string_imm(given[SCOPE]), *space = tirx_as_string_imm(given[SPACE]);
    tirx_dtype dtype = tirx_dtype_of(given[TARGET]);
    if (!tirx_as_tensor_load(given[TARGET]) || dtype.lanes != 1 || !tirx_as_ptr_type(given[POINTER]->type) || !among ||
        !rd_is_listed("cta cluster gpu sys", among->value) || !space || !same_text(space->value, "global"))
        return NULL;
    char opcode[64];
    (void)snprintf(opcode, sizeof opcode, "ld.acquire.%s.global.b%d", among->value, dtype.bits);
    const tirx_node *load =
        tirx_make_evaluate(builder, tirx_make_ptx(builder, &(tirx_ptx){opcode, .operands = {given, 2}}));
    const tirx_node *round = load;
    if (!tirx_as_int_imm(given[SLEEP]) || tirx_as_int_imm(given[SLEEP])->value) {
        const tirx_node *sleep = tirx_make_call(builder, TIRX_OP_NANO_SLEEP, TIRX_LIST(given[SLEEP]), NULL);
        round = tirx_make_seq(builder, TIRX_LIST(tirx_make_evaluate(builder, sleep), load));
    }
    const tirx_node *holds = tirx_convert(builder, TIRX_DTYPE(BOOL, 8), given[CONDITION]);
    const tirx_node *loop = TIRX_MAKE(builder, WHILE, while, .condition = tirx_make_unary(builder, TIRX_NOT, holds),
                                      .body = tirx_make_seq(builder, TIRX_LIST(round)));
    return tirx_make_seq(builder, TIRX_LIST(load, loop));
}

static value wait_until(reader *r, const native_call *call)
{
    const value *args = call->args;
    const value usual[] = {str_value("gpu"), str_value("global"), str_value(""), int_value(0)};
    const tirx_node *given[3 + TIRX_COUNT(usual)];
    tirx_builder *b = rd_builder(r);
    given[0] =
        is_tensor(args[0]) ? tirx_make_load(b, args[0].node, TIRX_LIST(tirx_make_index(b, 0))) : rd_operand(r, args[0]);
    given[1] = rd_operand(r, args[1]);
    if (!given[0] || !given[1])
        return FAILED;
    value target = expr_value(given[0]);
    given[2] = rd_operand(r, args[2].kind == V_FUNCTION ? rd_call_with(r, args[2], &target, 1) : args[2]);
    for (size_t i = 0; i < TIRX_COUNT(usual); i++)
        given[3 + i] = rd_operand(r, is_given(args[3 + i]) ? args[3 + i] : usual[i]);
    const tirx_node *stmts = r->ctx.status ? NULL : rd_make_wait(rd_builder(r), (tirx_nodes){given, TIRX_COUNT(given)});
    if (!stmts)
        return r->ctx.status
                   ? FAILED
                   : rd_reject(r, "`wait_until` takes a mutable scalar, a pointer into global memory and a scope");
    TIRX_EACH (i, tirx_as_seq(stmts)->seq)
        if (!rd_emit(r, tirx_as_seq(stmts)->seq.items[i]))
            return FAILED;
    return NONE;
}

const native rd_flag_natives[] = {
    {"wait_until", wait_until, "dst ptr predicate scope? space? ptx_type? backoff_ns?", 0},
    {0},
};
