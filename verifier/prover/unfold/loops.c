/* Loops. One that does not synchronize runs under a guard, for as long as some lane may still be in it. */
#include "unfolder.h"

enum { MAX_GUARDED_ROUNDS = 256 };
enum { BEGIN, END, STEP };

#define UNBOUNDED "the inputs decide how often this loop runs, with no small bound" UF_FIX_SIZES

static sym_ref stands_still(sym_ctx *ctx, sym_ref begin, sym_ref end, sym_ref step)
{
    return sym_and(ctx, sym_lt(ctx, begin, end), sym_le(ctx, step, sym_const(ctx, 0)));
}

static sym_ref goes_far(sym_ctx *ctx, sym_ref begin, sym_ref end, sym_ref step)
{
    return sym_lt(ctx, sym_add(ctx, begin, sym_scale(ctx, step, MAX_GUARDED_ROUNDS)), end);
}

static uf_seats open_seats(const uf_lanes *formula)
{
    return ~(formula->yes | formula->no) & uf_seats_of(formula);
}

static bool are_all_alike(const uf_lanes *formula)
{
    uf_seats possible = ~formula->no & uf_seats_of(formula);
    bool are_alike = true;
    UF_EACH_SEAT (seat, possible)
        are_alike &= formula->at[seat] == formula->at[__builtin_ctzll(possible)];
    return are_alike;
}

/* Rounds that are too many to be guarded are decided one by one, so that they can be generalized. */
void uf_enter_loop(uf_unfolder *u, uf_frame *loop)
{
    if (!u->at->operands.count)
        return;
    const uf_lanes *begin = uf_use(u, BEGIN), *end = uf_use(u, END), *step = uf_use(u, STEP);
    uf_forbid_lanes(u, TIRX_RULE_INDEX_OVERFLOW, NULL, uf_map(u, stands_still, begin, end, step),
                    "the step of this loop is positive");
    const uf_lanes *far = u->at->runs_its_course ? uf_map(u, goes_far, begin, end, step) : u->none;
    if (!open_seats(far))
        return;
    far = uf_and(u, u->warp->guard, far);
    loop->decides = !uf_is_impossible(u, uf_anywhere(u, far));
    if (loop->decides && !(u->result->may_generalize && are_all_alike(far)))
        uf_refuse(u, UNBOUNDED);
}

void uf_test_loop(uf_unfolder *u, uf_frame *loop)
{
    uf_warp *w = u->warp;
    const uf_lanes *leaving = NULL, *before = w->guard;
    w->guard = uf_divide(u, &leaving);
    loop->left = uf_or(u, loop->left, leaving);
    if (!open_seats(w->guard) || w->guard == loop->outer)
        return;
    if (uf_is_impossible(u, uf_anywhere(u, w->guard))) {
        loop->left = uf_or(u, loop->left, before);
        w->guard = u->none;
    } else if (++loop->guarded_rounds > MAX_GUARDED_ROUNDS) {
        uf_refuse(u, UNBOUNDED);
    }
}

/* A loop is not followed to its end once its rounds have been generalized. One that waits for other threads may not be
 * assumed to end, since what it waits for would then be taken to come. */
void uf_end_round(uf_unfolder *u, uf_frame *loop)
{
    uf_warp *w = u->warp;
    w->guard = uf_or(u, w->guard, loop->waiting);
    loop->waiting = u->none;
    loop->rounds = sym_offset(u->ctx, loop->rounds, 1);
    if (sym_is_const(loop->rounds) || u->at->node->kind != TIRX_WHILE)
        return;
    if (u->at->polls)
        uf_refuse(u, "a loop that may wait for an atomic to change is not modelled in a kernel of this kind");
    pv_state_assumption(u->m->model, "every `while` loop ends");
}

void uf_jump(uf_unfolder *u, bool breaks)
{
    uf_warp *w = u->warp;
    uf_frame *loop = &w->frames[w->depth - 1];
    while (!loop->rounds)
        loop--;
    const uf_lanes **gathered = breaks ? &loop->left : &loop->waiting;
    *gathered = uf_or(u, *gathered, w->guard);
    w->guard = u->none;
    w->jumps++;
}

static bool draws_a_ticket(const uf_instruction *at)
{
    if (at->code != UF_CALL || at->op != TIRX_OP_ATOMIC_ADD)
        return false;
    const uf_slot *amount = at->operands.items[1].slot;
    return amount->is_constant && amount->constant.term && amount->constant.term->at[0]->low > 0;
}

/* A load from shared memory that no atomic updates is checked for races like any other, and so waits for nothing. */
static bool is_atomic(const uf_instruction *at)
{
    if (at->code != UF_CALL || uf_operator_for(tirx_op_builtin(at->op))->run != uf_atomic)
        return false;
    const uf_storage *storage = at->operands.items[0].slot->storage;
    return storage->has_atomics || storage->root->space != PV_SHARED;
}

/* Whether the storage only counts up, as far as these instructions go. */
static bool only_counts(uf_instruction *const *code, size_t count, const uf_storage *storage)
{
    for (size_t i = 0; i < count; i++)
        if ((code[i]->code == UF_STORE || is_atomic(code[i])) && code[i]->operands.items[0].slot->storage == storage &&
            !draws_a_ticket(code[i]))
            return false;
    return true;
}

bool uf_may_poll(uf_instruction *const *code, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uf_slot *result = is_atomic(code[i]) ? code[i]->result : NULL;
        bool matters =
            result && (result->need || (tirx_dtype_is_float(result->dtype) && result->life.last > result->life.first));
        if (matters && !only_counts(code, count, code[i]->operands.items[0].slot->storage))
            return true;
    }
    return false;
}
