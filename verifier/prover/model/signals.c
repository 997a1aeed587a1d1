/* Operations on mbarriers and split named barriers, groups of copies, and fences, as events. */
#include "collectives.h"

#include "tirx/traverse.h"

#include <stdlib.h>

enum { MAX_COUNT = (1 << 20) - 1, BARRIER_IDS = 16 };

/* By whether it is a test, and whether the function outlasts a loop's trial. */
static const char result_names[2][2][16] = {{"token", "kept token"}, {"test", "kept test"}};

static bool is_named(sym_ref term, bool is_test, bool lasts)
{
    return term->kind == SYM_APP && term->func->name == result_names[is_test][lasts];
}

bool pv_is_lasting_result(sym_ref term)
{
    return is_named(term, false, true) || is_named(term, true, true);
}

static bool is_result(sym_ref term, pv_signal_kind kind)
{
    return is_named(term, kind == PV_TEST, false) || is_named(term, kind == PV_TEST, true);
}

const pv_signal *pv_source_of(sym_ref term, pv_signal_kind kind)
{
    return is_result(term, kind) ? term->func->owner : NULL;
}

pv_signal *pv_record_signal(pv_machine *m, const tirx_node *node, pv_signal signal)
{
    for (const pv_loop *loop = m->loop; loop; loop = loop->parent)
        if (loop->is_unordered)
            pv_give_up(m, node, "asynchronous work inside a parallel or vectorized loop is not modelled");
    m->actions++;
    m->waits += signal.kind == PV_WAIT || signal.kind == PV_TEST;
    /* One fence serves several arrivals after it, but comes too late for those before. */
    m->exposures += signal.kind != PV_ARRIVE;
    m->waited = (pv_recent){0};
    signal.place = pv_here(m, node);
    signal.count = signal.count ? signal.count : sym_const(m->ctx, 0);
    signal.bytes = signal.bytes ? signal.bytes : sym_const(m->ctx, 0);
    pv_signal *kept = tirx_arena_copy(m->arena, &signal, sizeof signal);
    if (!m->probing && !sym_is_false(m->state.guard))
        TIRX_ARENA_PUSH(m->arena, m->launch->signals, kept);
    return kept;
}

pv_signal pv_signal_on(pv_machine *m, pv_signal_kind kind, const tirx_node *mbarrier)
{
    pv_value pointer = pv_evaluate_pointer(m, mbarrier);
    pv_signal signal = {.kind = kind, .root = pointer.root, .offset = pv_use(m, mbarrier, pointer)};
    if (pointer.root && pointer.root->space != PV_SHARED)
        pv_give_up(m, mbarrier, "an mbarrier is modelled only in shared memory");
    return signal;
}

int pv_constant_argument(const tirx_call *call, size_t index)
{
    int64_t value = tirx_as_int_imm(call->args.items[index])->value;
    return value < 0 || value > MAX_COUNT ? MAX_COUNT : (int)value;
}

static sym_ref read_count(pv_machine *m, const tirx_call *call, size_t index, sym_int least)
{
    sym_ref count = pv_evaluate_index(m, call->args.items[index]);
    pv_forbid(m, TIRX_RULE_BARRIER_MISUSE, &call->base, sym_not(m->ctx, sym_between(m->ctx, least, count, MAX_COUNT)),
              "this count is within the range that an mbarrier takes");
    return count;
}

static bool is_next_to(const pv_machine *m, const pv_recent *earlier)
{
    return earlier->guard && earlier->loop == m->loop && earlier->exposures == m->exposures;
}

static pv_recent recent_here(const pv_machine *m, pv_signal *signal)
{
    return (pv_recent){.guard = m->state.guard, .loop = m->loop, .exposures = m->exposures, .signal = signal};
}

bool pv_is_after_fence(const pv_machine *m)
{
    return is_next_to(m, &m->fenced) && sym_is_true(pv_conjuncts_beyond(m->ctx, m->fenced.guard, m->state.guard));
}

void pv_order_fence(pv_machine *m, bool acquires, bool releases)
{
    if (m->probing || m->passive)
        return;
    if (acquires && is_next_to(m, &m->waited) &&
        sym_is_true(pv_conjuncts_beyond(m->ctx, m->state.guard, m->waited.guard)))
        m->waited.signal->orders_memory = true;
    if (releases)
        m->fenced = recent_here(m, NULL);
}

void pv_note_fence(pv_machine *m, const tirx_call *call, unsigned kinds)
{
    bool counts = m->launch && !m->probing && !m->passive && !sym_is_false(m->state.guard) &&
                  !tirx_find_attr(call->attrs, "within_cluster");
    for (const pv_loop *loop = m->loop; loop; loop = loop->parent)
        counts &= !loop->is_unordered;
    if (!counts)
        return;
    pv_fence noted = {pv_here(m, &call->base), kinds};
    if (tirx_find_attr(call->attrs, "acq_rel"))
        noted.kinds &= ~(unsigned)PV_IS_IN_TOTAL_ORDER;
    TIRX_ARENA_PUSH(m->arena, m->launch->fences, tirx_arena_copy(m->arena, &noted, sizeof noted));
}

static void fence(pv_machine *m, const tirx_call *call)
{
    bool acquires = pv_constant_argument(call, 0), releases = pv_constant_argument(call, 1);
    pv_order_fence(m, acquires, releases);
    pv_note_fence(m, call, (acquires ? PV_ACQUIRES : 0) | (releases ? PV_RELEASES : 0));
}

typedef struct {
    const tirx_node *sought;
    size_t count;
} occurrences;

static tirx_step count_occurrence(tirx_site *site, const tirx_node *node)
{
    occurrences *found = site->data;
    found->count += node == found->sought;
    return tirx_visit_children(site, node);
}

static bool occurs_twice(const tirx_node *root, const tirx_node *call)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_CALL, count_occurrence}, {0}};
    occurrences found = {call, 0};
    tirx_structural_visit(root, &(tirx_visitor){callbacks, .options = {.data = &found, .every_occurrence = true}});
    return found.count > 1;
}

/* A loop may keep a result for its next iteration. That has a closed form if the function outlasts the loop's trial,
 * which it can where the coordinates tell all instances of the call apart. */
static sym_ref new_result(pv_machine *m, const tirx_node *call, bool is_test)
{
    pv_terms keys = pv_context(m, 1);
    bool lasts = m->loop && m->copies == 1 && m->frame->is_launch && !m->frame->caller->caller &&
                 !occurs_twice(m->launch->node, call);
    const sym_func *func = lasts ? tirx_map_get(&m->results, call) : NULL;
    if (func && func->arity == keys.count)
        return sym_apply(m->ctx, func, keys.items);
    sym_ref result =
        pv_unknown(m->ctx, result_names[is_test][lasts], &keys, &(pv_terms){0}, 0, is_test ? 1 : UINT64_MAX);
    if (lasts)
        tirx_map_put(&m->results, call, result->func);
    return result;
}

/* A token is opaque to the program. The checks follow it back to its arrival. */
static sym_ref record_with_result(pv_machine *m, const tirx_node *node, pv_signal signal)
{
    sym_ref result = signal.result = new_result(m, node, signal.kind == PV_TEST);
    const pv_signal *kept = pv_record_signal(m, node, signal);
    if (!m->probing)
        ((sym_func *)result->func)->owner = kept;
    return result;
}

static sym_ref arrive(pv_machine *m, const tirx_call *call)
{
    pv_signal arrival = pv_signal_on(m, PV_ARRIVE, call->args.items[0]);
    arrival.count = read_count(m, call, 1, 1);
    arrival.bytes = read_count(m, call, 2, 0);
    arrival.orders_memory = pv_constant_argument(call, 3) || pv_is_after_fence(m);
    return record_with_result(m, &call->base, arrival);
}

static pv_signal read_wait(pv_machine *m, const tirx_call *call, pv_signal_kind kind)
{
    pv_signal wait = pv_signal_on(m, kind, call->args.items[0]);
    wait.phase = pv_evaluate_index(m, call->args.items[1]);
    wait.by_token = !pv_constant_argument(call, 2);
    wait.orders_memory = pv_constant_argument(call, 3);
    return wait;
}

/* A test may fail for no reason, so a loop that depends on one is a spin that might not end. */
static sym_ref test(pv_machine *m, const tirx_call *call)
{
    m->polls += m->loop != NULL;
    pv_signal signal = read_wait(m, call, PV_TEST);
    return record_with_result(m, &call->base, signal);
}

static bool holds_a_test(sym_ctx *ctx, sym_ref formula)
{
    sym_refs applications = {0};
    sym_collect(ctx, formula, SYM_APP, &applications);
    bool found = false;
    TIRX_EACH (i, applications)
        found |= is_result(applications.items[i], PV_TEST);
    free(applications.items);
    return found;
}

/* A wait that is skipped when a test has succeeded counts as run by all. The checks see that the test was for the same.
 */
void pv_record_wait(pv_machine *m, const tirx_node *node, pv_signal wait)
{
    sym_ctx *ctx = m->ctx;
    pv_signal *kept = pv_record_signal(m, node, wait);
    m->waited = recent_here(m, kept);
    sym_ref outer = m->loop ? m->loop->entered : m->launch->exists;
    sym_list conditions = sym_conjuncts(pv_conjuncts_beyond(ctx, m->state.guard, outer));
    sym_ref has_failed = sym_bool(ctx, true);
    TIRX_EACH (i, conditions)
        if (holds_a_test(ctx, conditions.items[i]))
            has_failed = sym_and(ctx, has_failed, conditions.items[i]);
    if (sym_is_true(has_failed) || wait.passes)
        return;
    kept->unless = sym_not(ctx, has_failed);
    kept->place.guard = pv_conjuncts_beyond(ctx, m->state.guard, has_failed);
    m->waited = (pv_recent){0};
}

void pv_split_barrier(pv_machine *m, const tirx_node *node, sym_ref id, int threads, bool waits)
{
    sym_ctx *ctx = m->ctx;
    pv_require_warp(m, node);
    pv_peer first = pv_lane_numbered(m, sym_const(ctx, 0), sym_const(ctx, ALL_LANES));
    pv_forbid(m, TIRX_RULE_BARRIER_DIVERGENCE, node, sym_ne(ctx, id, pv_at(ctx, &first.at, id)),
              "the lanes of a warp give the same barrier id");
    pv_forbid(m, TIRX_RULE_UNSUPPORTED, node, sym_not(ctx, sym_between(ctx, 0, id, BARRIER_IDS - 1)),
              "the id of this barrier is between 0 and 15");
    pv_signal signal = {
        .kind = PV_ARRIVE, .offset = id, .count = sym_const(ctx, 1), .orders_memory = true, .variant = threads};
    signal.phase = record_with_result(m, node, signal);
    signal.kind = PV_WAIT;
    signal.count = NULL;
    signal.by_token = true;
    if (waits)
        pv_record_signal(m, node, signal);
}

static pv_signal read_setup(pv_machine *m, const tirx_call *call, pv_signal_kind kind)
{
    enum { MBARRIER_BYTES = 8 };
    sym_ctx *ctx = m->ctx;
    pv_signal signal = pv_signal_on(m, kind, call->args.items[0]);
    if (signal.root && signal.root->space == PV_SHARED)
        pv_forbid(m, TIRX_RULE_OUT_OF_BOUNDS, &call->base,
                  sym_or(ctx, sym_lt(ctx, signal.offset, sym_const(ctx, 0)),
                         sym_lt(ctx, signal.root->bytes, sym_offset(ctx, signal.offset, MBARRIER_BYTES))),
                  "this mbarrier lies within its storage");
    signal.count = kind == PV_INIT ? read_count(m, call, 1, 1) : NULL;
    return signal;
}

static pv_signal read_request(pv_machine *m, const tirx_call *call)
{
    if (m->loop != m->launch->host_loop || !sym_is_const(m->launch->size) || m->launch->size->low < 1 ||
        m->launch->size->low > TIRX_CUDA_MAX_BLOCK_THREADS)
        pv_give_up(m, &call->base, "`setmaxnreg` is modelled only outside loops, in a block of a constant size");
    pv_require_warp(m, &call->base);
    return (pv_signal){.kind = pv_constant_argument(call, 1) ? PV_TAKE_REGISTERS : PV_GIVE_REGISTERS,
                       .count = sym_const(m->ctx, pv_constant_argument(call, 0))};
}

/* The operations that give nothing and need no more than an event. */
static pv_signal read_signal(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    pv_signal signal;
    switch (id) {
    case TIRX_OP_MBARRIER_INIT:
        return read_setup(m, call, PV_INIT);
    case TIRX_OP_MBARRIER_INVALIDATE:
        return read_setup(m, call, PV_INVALIDATE);
    case TIRX_OP_MBARRIER_EXPECT:
        signal = pv_signal_on(m, PV_EXPECT, call->args.items[0]);
        signal.bytes = read_count(m, call, 1, 0);
        return signal;
    case TIRX_OP_COPIES_ARRIVE:
        signal = pv_signal_on(m, pv_constant_argument(call, 1) ? PV_ARRIVE : PV_EXPECT, call->args.items[0]);
        signal.count = sym_const(m->ctx, signal.kind == PV_ARRIVE);
        signal.follows_copies = true;
        if (signal.kind == PV_EXPECT)
            pv_state_assumption(m->model, PV_PENDING_COUNT_FITS);
        return signal;
    case TIRX_OP_COMMIT_COPIES:
        return (pv_signal){.kind = PV_COMMIT,
                           .variant = pv_constant_argument(call, 0) ? TIRX_WAIT_BULK : TIRX_WAIT_ASYNC};
    case TIRX_OP_WAIT_COPIES:
        if (pv_constant_argument(call, 0) > TIRX_WAIT_BULK_READS || pv_constant_argument(call, 1) == MAX_COUNT)
            pv_give_up(m, &call->base, "this wait for copies is not modelled");
        return (pv_signal){
            .kind = PV_RETIRE, .variant = pv_constant_argument(call, 0), .left_pending = pv_constant_argument(call, 1)};
    case TIRX_OP_PROXY_FENCE:
        return (pv_signal){.kind = PV_PROXY_FENCE, .variant = (int)(tirx_as_int_imm(call->args.items[0])->value & 3)};
    case TIRX_OP_SET_REGISTERS:
        return read_request(m, call);
    default:
        return (pv_signal){.kind = PV_INIT_FENCE};
    }
}

pv_value pv_signal_call(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    sym_ref result = sym_const(m->ctx, 0);
    if (id == TIRX_OP_MBARRIER_ARRIVE)
        result = arrive(m, call);
    else if (id == TIRX_OP_MBARRIER_TEST)
        result = test(m, call);
    else if (id == TIRX_OP_MBARRIER_WAIT)
        pv_record_wait(m, &call->base, read_wait(m, call, PV_WAIT));
    else if (id == TIRX_OP_ORDER_FENCE)
        fence(m, call);
    else if (id == TIRX_OP_AWAIT_LAUNCHES)
        pv_note_fence(m, call, PV_AWAITS_LAUNCHES);
    else
        pv_record_signal(m, &call->base, read_signal(m, call, id));
    return pv_defined(m, result);
}
