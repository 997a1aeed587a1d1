/* Votes and elections, and the counts of bits that turn a ballot into lanes and ranks. */
#include "collectives.h"

#include <stdlib.h>

static const char ballot_name[] = "ballot";

/* The owner of a ballot. The solvers never see its bits, only which lanes voted. */
typedef struct {
    sym_ref application;
    sym_ref lane;      /* A variable from 0 to 32. */
    sym_ref has_voted; /* That `lane`, if it is below 32, is set. */
    sym_ref rank;      /* How many lanes below `lane` are set. */
    sym_ref ends[2];   /* The lowest and the highest that are, if any is. */
} ballot;

static const ballot *ballot_of(sym_ref term)
{
    const ballot *votes = term->kind == SYM_APP && term->func->name == ballot_name ? term->func->owner : NULL;
    return votes && votes->application == term ? votes : NULL;
}

static sym_ref has_voted(sym_ctx *ctx, const ballot *votes, sym_ref lane)
{
    return sym_and(ctx, sym_between(ctx, 0, lane, WARP_SIZE - 1), pv_replace(ctx, votes->has_voted, votes->lane, lane));
}

sym_ref pv_ballot_has_lane(sym_ctx *ctx, sym_ref mask, sym_ref lane)
{
    return ballot_of(mask) ? has_voted(ctx, ballot_of(mask), lane) : NULL;
}

static void define_rank(pv_machine *m, ballot *votes, const pv_terms *shared)
{
    sym_ctx *ctx = m->ctx;
    pv_terms keys = *shared;
    pv_terms context = pv_context(m, 1);
    pv_add_term(&keys, votes->lane);
    pv_add_term(&context, votes->lane);
    sym_ref rank = votes->rank = pv_unknown(ctx, "rank", &keys, &context, 0, WARP_SIZE);
    sym_ref top = pv_unknown(ctx, "top", &keys, &context, 0, WARP_SIZE - 1);
    sym_ref has_top = sym_and(ctx, sym_le(ctx, sym_offset(ctx, rank, -1), top), sym_lt(ctx, top, votes->lane),
                              has_voted(ctx, votes, top));
    sym_ref previous = pv_flag(m, has_voted(ctx, votes, sym_offset(ctx, votes->lane, -1)));
    pv_add_axiom(ctx, rank,
                 sym_implies(ctx, m->state.guard,
                             sym_and(ctx, sym_le(ctx, previous, rank), sym_implies(ctx, pv_is_set(m, rank), has_top))));

    pv_instance second = pv_second_application(ctx, rank);
    sym_ref lanes = sym_sub(ctx, pv_at(ctx, &second, votes->lane), votes->lane);
    sym_ref gained = sym_sub(ctx, pv_at(ctx, &second, rank), rank);
    sym_ref applies = sym_and(ctx, m->state.guard, pv_at(ctx, &second, m->state.guard),
                              pv_agree(ctx, shared, NULL, &second), sym_lt(ctx, sym_const(ctx, 0), lanes));
    sym_ref counts = sym_and(ctx, sym_le(ctx, pv_flag(m, has_voted(ctx, votes, votes->lane)), gained),
                             sym_le(ctx, pv_at(ctx, &second, previous), gained), sym_le(ctx, gained, lanes));
    ((sym_func *)rank->func)->pair_axiom = sym_implies(ctx, applies, counts);
}

static sym_ref new_ballot(pv_machine *m, const pv_terms *keys, sym_ref mask, sym_ref predicate)
{
    sym_ctx *ctx = m->ctx;
    pv_terms context = pv_context(m, 1);
    ballot *votes = TIRX_ARENA_NEW(m->arena, ballot, 1);
    votes->application = pv_unknown(ctx, ballot_name, keys, &context, 0, ALL_LANES);
    ((sym_func *)votes->application->func)->owner = votes;
    votes->lane = sym_var(ctx, "lane", 0, WARP_SIZE);
    pv_peer voter = pv_lane_numbered(m, votes->lane, mask);
    votes->has_voted = sym_and(ctx, voter.is_active, pv_at(ctx, &voter.at, predicate));
    define_rank(m, votes, keys);
    for (int i = 0; i < 2; i++) {
        sym_ref end = votes->ends[i] = pv_some_number(m, keys, 1, WARP_SIZE);
        sym_ref is_outermost = i ? sym_le(ctx, pv_own_lane(m), end) : sym_le(ctx, end, pv_own_lane(m));
        pv_add_axiom(ctx, end,
                     sym_implies(ctx, sym_and(ctx, m->state.guard, pv_is_set(m, votes->application)),
                                 sym_and(ctx, has_voted(ctx, votes, end), sym_implies(ctx, predicate, is_outermost))));
    }
    return votes->application;
}

/* Whether `operand` is, in each lane, the bits of the ballot below that lane plus `shift`. */
static bool keeps_lower_lanes(pv_machine *m, sym_ref operand, const ballot *votes, int shift)
{
    sym_ctx *ctx = m->ctx;
    sym_ref bits = sym_var(ctx, "bits", 0, ALL_LANES);
    sym_ref first = sym_scale(ctx, sym_var(ctx, "warp", 0, m->launch->linear->high / WARP_SIZE), WARP_SIZE);
    if (m->launch->linear->high < WARP_SIZE)
        first = sym_const(ctx, 0);
    operand = pv_replace(ctx, operand, votes->application, bits);
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        pv_instance at = {0};
        pv_bind_thread(ctx, &at, m->launch, sym_offset(ctx, first, lane));
        if (pv_at(ctx, &at, operand) != sym_mod_by(ctx, bits, (sym_int)1 << (lane + shift)))
            return false;
    }
    return true;
}

sym_ref pv_count_votes(pv_machine *m, tirx_op_id id, sym_ref operand)
{
    sym_ctx *ctx = m->ctx;
    sym_refs applications = {0};
    sym_collect(ctx, operand, SYM_APP, &applications);
    const ballot *votes = applications.count ? ballot_of(applications.items[applications.count - 1]) : NULL;
    free(applications.items);
    if (votes && operand == votes->application) {
        if (id == TIRX_OP_POPCOUNT)
            return pv_replace(ctx, votes->rank, votes->lane, sym_const(ctx, WARP_SIZE));
        if (id == TIRX_OP_FFS)
            return sym_ite(ctx, pv_is_set(m, operand), sym_offset(ctx, votes->ends[0], 1), sym_const(ctx, 0));
        return sym_ite(ctx, pv_is_set(m, operand), sym_sub(ctx, sym_const(ctx, WARP_SIZE - 1), votes->ends[1]),
                       sym_const(ctx, WARP_SIZE));
    }
    for (int shift = 0; votes && id == TIRX_OP_POPCOUNT && shift <= 1; shift++)
        if (keeps_lower_lanes(m, operand, votes, shift))
            return pv_replace(ctx, votes->rank, votes->lane, sym_offset(ctx, pv_own_lane(m), shift));
    return NULL;
}

/* The result is not zero exactly when `predicate` holds in some thread of the group, such as `witness`. */
static void define_vote(pv_machine *m, sym_ref result, sym_ref predicate, const pv_peer *witness)
{
    sym_ctx *ctx = m->ctx;
    sym_ref is_set = pv_is_set(m, result);
    sym_ref has_witness = sym_and(ctx, witness->is_active, pv_at(ctx, &witness->at, predicate));
    pv_add_axiom(ctx, result,
                 sym_implies(ctx, m->state.guard,
                             sym_and(ctx, sym_implies(ctx, predicate, is_set), sym_implies(ctx, is_set, has_witness))));
}

static sym_ref read_predicate(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    /* The predicate is passed as an `int`. */
    sym_ref term = pv_use(m, expr, pv_evaluate(m, expr, feeds));
    return pv_is_set(m, pv_cast(m, term, tirx_dtype_of(expr), TIRX_DTYPE(INT, 32), feeds));
}

pv_value pv_vote(pv_machine *m, const tirx_call *call, tirx_op_id id, pv_feeds feeds)
{
    sym_ref mask = pv_read_mask(m, call->args.items[0]);
    sym_ref predicate = read_predicate(m, call->args.items[1], feeds);
    pv_synchronize(m, &call->base, PV_WARP, false, mask);
    pv_terms keys = pv_shared_keys(m, PV_WARP, mask);
    sym_ref result = id == TIRX_OP_BALLOT && feeds ? new_ballot(m, &keys, mask, predicate)
                                                   : pv_some_number(m, &keys, 1, id == TIRX_OP_ANY ? 2 : ALL_LANES + 1);
    pv_peer witness = pv_lane_numbered(m, pv_some_number(m, &keys, 1, WARP_SIZE), mask);
    if (id == TIRX_OP_ANY || id == TIRX_OP_BALLOT)
        define_vote(m, result, predicate, &witness);
    return pv_defined(m, result);
}

/* Whether every lane of the warp is here. A trial does not see the lanes that have left in earlier iterations, so what
 * it took for granted is still to be shown. */
static bool is_whole_warp(pv_machine *m, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    pv_peer other = pv_lane_numbered(m, sym_var(ctx, "lane", 0, WARP_SIZE - 1), sym_const(ctx, ALL_LANES));
    sym_ref is_missing = sym_not(ctx, other.is_active);
    if (sym_solve(ctx, sym_and(ctx, m->state.guard, is_missing), SYM_QUICK, NULL) == SYM_UNSAT)
        return true;
    if (m->needs_whole_warps)
        pv_forbid(m, TIRX_RULE_UNSUPPORTED, node, is_missing,
                  "the whole warp takes part in this election in every iteration");
    return false;
}

/* The PTX ISA promises the same lane for the same mask every time. */
static sym_ref usual_leader(pv_machine *m)
{
    if (!m->launch->elected) {
        pv_terms keys = pv_group_keys(m->ctx, m->launch, PV_WARP);
        pv_add_counters(&keys, m->launch->host_loop, NULL);
        m->launch->elected = pv_unknown(m->ctx, "elected", &keys, &(pv_terms){0}, 0, WARP_SIZE - 1);
    }
    return m->launch->elected;
}

pv_value pv_elect(pv_machine *m, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    sym_ref mask = sym_const(ctx, ALL_LANES);
    pv_synchronize(m, node, PV_WARP, false, mask);
    if (is_whole_warp(m, node))
        return pv_defined(m, pv_flag(m, sym_eq(ctx, pv_own_lane(m), usual_leader(m))));
    pv_terms keys = pv_shared_keys(m, PV_WARP, NULL);
    sym_ref elected = pv_some_number(m, &keys, 1, WARP_SIZE);
    pv_add_axiom(ctx, elected, sym_implies(ctx, m->state.guard, pv_lane_numbered(m, elected, mask).is_active));
    return pv_defined(m, pv_flag(m, sym_eq(ctx, pv_own_lane(m), elected)));
}

pv_value pv_vote_block(pv_machine *m, const tirx_call *call, bool needs_all, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    sym_ref predicate = read_predicate(m, call->args.items[0], feeds);
    pv_synchronize(m, &call->base, PV_BLOCK, true, NULL);
    pv_terms keys = pv_shared_keys(m, PV_BLOCK, NULL);
    sym_ref result = pv_some_number(m, &keys, 1, 2);
    pv_peer witness = pv_thread_numbered(m, pv_some_number(m, &keys, 1, m->launch->linear->high + 1));
    define_vote(m, result, needs_all ? sym_not(ctx, predicate) : predicate, &witness);
    return pv_defined(m, needs_all ? sym_sub(ctx, sym_const(ctx, 1), result) : result);
}
