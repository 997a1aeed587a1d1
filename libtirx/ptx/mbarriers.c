/* The instructions and helpers that work on an mbarrier. Within one block their scopes make no difference. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

#define WORD PTX_UINT(32)

static ptx_value mbarrier(ptx_step *s)
{
    return ptx_aligned(s, s->in[0], PTX_MBARRIER_BYTES);
}

/* A call with the attribute "within_block" if its scope leaves out other blocks of a cluster. */
static ptx_value scoped_call(ptx_step *s, tirx_op_id id, tirx_nodes args, tirx_dtype result, bool spans_cluster)
{
    ptx_value call = tirx_make_call(s->builder, id, args, tirx_make_prim_type(s->builder, result));
    if (!call || spans_cluster || !s->survey->has_cluster)
        return call;
    return ptx_with_attr(s->builder, call, "within_block", ptx_const(s, PTX_BOOL, 1));
}

static void await(ptx_step *s, tirx_nodes args, bool spans_cluster)
{
    ptx_emit(
        s, tirx_make_evaluate(s->builder, scoped_call(s, TIRX_OP_MBARRIER_WAIT, args, (tirx_dtype){0}, spans_cluster)));
}

void ptx_initialize(ptx_step *s)
{
    ptx_run(s, TIRX_OP_MBARRIER_INIT, TIRX_LIST(mbarrier(s), ptx_as(s, WORD, s->in[1])));
}

void ptx_invalidate(ptx_step *s)
{
    ptx_run(s, TIRX_OP_MBARRIER_INVALIDATE, TIRX_LIST(mbarrier(s)));
}

void ptx_expect(ptx_step *s)
{
    ptx_run(s, TIRX_OP_MBARRIER_EXPECT, TIRX_LIST(mbarrier(s), ptx_as(s, WORD, s->in[1])));
}

void ptx_deliver(ptx_step *s)
{
    ptx_run(s, TIRX_OP_MBARRIER_DELIVER, TIRX_LIST(mbarrier(s), ptx_as(s, WORD, s->in[1])));
}

void ptx_arrive(ptx_step *s)
{
    ptx_value count = ptx_const(s, WORD, 1), bytes = ptx_const(s, WORD, 0);
    if (s->inputs == 2)
        *(ptx_has(s, "expect_tx") ? &bytes : &count) = ptx_as(s, WORD, s->in[1]);
    tirx_nodes args = TIRX_LIST(mbarrier(s), count, bytes, ptx_const(s, PTX_BOOL, !ptx_has(s, "relaxed")));
    ptx_value call = scoped_call(s, TIRX_OP_MBARRIER_ARRIVE, args, s->outputs ? PTX_UINT(64) : (tirx_dtype){0},
                                 ptx_has(s, "cluster"));
    if (s->outputs)
        s->out[0] = ptx_name(s, call);
    else
        ptx_emit(s, tirx_make_evaluate(s->builder, call));
}

/* Only the lowest bit counts, which no conversion between integers changes. */
static ptx_value parity_of(ptx_step *s, ptx_value phase)
{
    tirx_wide divisor = 0;
    if (phase->kind == TIRX_FLOOR_MOD && tirx_int_value(tirx_as_binary(phase)->b, &divisor) && divisor == 2)
        return phase;
    return ptx_op_const(s, TIRX_FLOOR_MOD, tirx_is_a(phase, TIRX_INT_EXPR) ? phase : ptx_as(s, WORD, phase), 2);
}

void ptx_test(ptx_step *s)
{
    bool by_parity = ptx_has(s, "parity");
    ptx_value phase = by_parity ? parity_of(s, s->in[1]) : ptx_as(s, PTX_UINT(64), s->in[1]);
    tirx_nodes args = TIRX_LIST(mbarrier(s), phase, ptx_const(s, PTX_BOOL, by_parity),
                                ptx_const(s, PTX_BOOL, !ptx_has(s, "relaxed")));
    if (s->survey->is_in_spin)
        await(s, args, ptx_has(s, "cluster"));
    s->out[0] = s->survey->is_in_spin
                    ? ptx_const(s, PTX_BOOL, 1)
                    : ptx_name(s, scoped_call(s, TIRX_OP_MBARRIER_TEST, args, PTX_BOOL, ptx_has(s, "cluster")));
}

void ptx_arrive_after_copies(ptx_step *s)
{
    ptx_run(s, TIRX_OP_COPIES_ARRIVE, TIRX_LIST(mbarrier(s), ptx_const(s, PTX_BOOL, ptx_has(s, "noinc"))));
}

const tirx_node *ptx_restate_wait(tirx_builder *builder, ptx_survey *survey, const tirx_call *call)
{
    if (tirx_find_attr(call->attrs, "reason"))
        return tirx_make_evaluate(builder, &call->base);
    ptx_step step = {.builder = builder, .survey = survey, .space = "shared"}, *s = &step;
    s->in[0] = ptx_resolve_address(s, call->args.items[0]);
    if (s->refusal)
        return ptx_refused(s, &call->base, strrchr(tirx_op_of(&call->base)->name, '.') + 1);
    ptx_value yes = ptx_const(s, PTX_BOOL, 1);
    await(s, TIRX_LIST(mbarrier(s), parity_of(s, call->args.items[1]), yes, yes),
          tirx_is_op(&call->base, TIRX_OP_WAIT_FOR_PARITY_IN_CLUSTER));
    const tirx_node *result = ptx_take_statements(s, 0);
    free((void *)step.stmts.items);
    return result;
}
