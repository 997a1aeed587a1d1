/* mbarriers. Whatever counts in a generation must be known to follow the end of the one before, and a wait must be
 * known to return before the next one ends. Every schedule then has the same generations as this one. */
#include "unfolder.h"

#include "../model/operators.h"

enum { MAX_COUNT = (1 << 20) - 1 };

static bool misuse(uf_unfolder *u, const uf_instruction *other, const char *claim)
{
    return uf_fail(u, TIRX_RULE_BARRIER_MISUSE, other, claim);
}

static uf_barrier *find(const uf_block *block, const uf_storage *storage, int64_t offset)
{
    TIRX_EACH (i, block->mbarriers)
        if (block->mbarriers.items[i]->offset == offset && block->mbarriers.items[i]->storage == storage)
            return block->mbarriers.items[i];
    return NULL;
}

void uf_fence_initializations(uf_unfolder *u, uf_seats seats)
{
    uf_stamp now = uf_now(u, UF_THREAD, seats);
    TIRX_EACH (i, u->warp->block->mbarriers) {
        uf_barrier *barrier = u->warp->block->mbarriers.items[i];
        if (!barrier->fenced.first && barrier->initialized.first == now.first && barrier->initialized.seats & seats)
            barrier->fenced = (uf_stamp){now.first, now.time, barrier->initialized.seats};
    }
}

static void check_visible(uf_unfolder *u, const uf_barrier *barrier, uf_seats seats, bool is_by_copy)
{
    if (uf_knows(u, seats, UF_PUBLISHED, barrier->initialized))
        return;
    bool is_own =
        barrier->initialized.first == u->warp->knows.streams[UF_THREAD] && barrier->initialized.seats == seats;
    if (!uf_knows(u, seats, UF_VISIBLE, barrier->initialized))
        misuse(u, barrier->initialized_by, "the initialization of this mbarrier is visible here");
    else if ((is_by_copy || !is_own) && !(barrier->fenced.first && uf_knows(u, seats, UF_HAPPENED, barrier->fenced)))
        uf_assume(u, UF_BARRIERS_PUBLISH);
}

static void note_use(uf_unfolder *u, uf_barrier *barrier, uf_stamp stamp)
{
    size_t place = 0;
    if (!u->program.calls[TIRX_OP_MBARRIER_INVALIDATE])
        return;
    while (place < barrier->users.count && (barrier->users.items[place].stamp.first != stamp.first ||
                                            barrier->users.items[place].stamp.seats != stamp.seats))
        place++;
    if (place == barrier->users.count)
        TIRX_ARENA_PUSH(&u->run.arena, barrier->users, (uf_waiter){0});
    barrier->users.items[place] = (uf_waiter){u->at, stamp};
}

static uf_barrier *used_by(uf_unfolder *u, uf_block *block, size_t operand, uf_seats seats, bool is_by_copy)
{
    uf_block *named = NULL;
    int64_t offset = 0;
    if (!uf_shared_at(u, operand, (uf_seats)__builtin_ctzll(seats), UF_MBARRIER_BYTES, &named, &offset))
        return NULL;
    uf_barrier *barrier = find(block ? block : named, u->at->operands.items[operand].slot->storage, offset);
    if (!barrier) {
        misuse(u, NULL, "this mbarrier has been initialized");
        return NULL;
    }
    check_visible(u, barrier, seats, is_by_copy);
    note_use(u, barrier, uf_now(u, UF_THREAD, seats));
    return uf_has_stopped(u) ? NULL : barrier;
}

uf_barrier *uf_mbarrier_at(uf_unfolder *u, uf_block *block, size_t operand, uf_seats seat, bool is_by_copy)
{
    return used_by(u, block, operand, UF_SEAT(seat), is_by_copy);
}

/* The first of `seats`, and the others that have the same operands. */
static uf_seats alike(const uf_unfolder *u, uf_seats seats)
{
    uf_seats first = (uf_seats)__builtin_ctzll(seats), same = seats;
    TIRX_EACH (i, u->at->operands) {
        uf_value value = uf_operand_value(u, i);
        UF_EACH_SEAT (seat, value.is_uniform && !value.rank ? 0 : seats)
            if (value.term->at[seat] != value.term->at[first] ||
                (value.rank && value.rank->at[seat] != value.rank->at[first]))
                same &= ~UF_SEAT(seat);
    }
    return same;
}

static bool read_count(uf_unfolder *u, size_t operand, uf_seats seats, int least, int64_t *count)
{
    sym_int number = uf_number(u, operand, (uf_seats)__builtin_ctzll(seats));
    *count = (int64_t)number;
    return !uf_has_stopped(u) && ((number >= least && number <= MAX_COUNT) ||
                                  misuse(u, NULL, "this count is within the range that an mbarrier takes"));
}

bool uf_initialize(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_barrier *barrier = TIRX_ARENA_NEW(&u->run.arena, uf_barrier, 1);
        uf_memory *memory = uf_shared_at(u, 0, seat, UF_MBARRIER_BYTES, &barrier->block, &barrier->offset);
        if (!memory || !read_count(u, 1, UF_SEAT(seat), 1, &barrier->count))
            return false;
        if (barrier->block != u->warp->block)
            return misuse(u, NULL, "this mbarrier is the block's own");
        barrier->storage = u->at->operands.items[0].slot->storage;
        barrier->agent = uf_agents_new(u, 1);
        barrier->pending = barrier->count;
        barrier->balance = sym_const(u->ctx, 0);
        barrier->initialized_by = u->at;
        barrier->initialized = uf_now(u, UF_THREAD, UF_SEAT(seat));
        uf_touch_range(u, memory, uf_touch_new(u, UF_WRITE, UF_MBARRIER, barrier->initialized, u->all->at[0]),
                       UF_SEAT(seat), barrier->offset, UF_MBARRIER_BYTES, NULL);
        uf_keep_clock(u, &barrier->gathered);
        uf_keep_clock(u, &barrier->passed);
        uf_keep_clock(u, &barrier->arrived);
        TIRX_ARENA_PUSH(&u->run.arena, barrier->block->mbarriers, barrier);
    }
    return true;
}

uf_stamp uf_end_of(const uf_barrier *barrier)
{
    return (uf_stamp){barrier->agent, barrier->ended + 1, 1};
}

static bool is_in_time(uf_unfolder *u, const uf_barrier *barrier, uf_seats seats)
{
    return uf_known_time(u, seats, barrier->agent) >= barrier->ended ||
           misuse(u, NULL, "this follows the end of the generation before the one that it counts in");
}

static void check_all_are_before(uf_unfolder *u, const uf_waiter *items, size_t count, const uf_clock *clock,
                                 const char *claim)
{
    const uf_instruction *at = u->at;
    for (size_t i = 0; i < count; i++) {
        u->at = items[i].at;
        if (!uf_covers(clock, UF_HAPPENED, items[i].stamp))
            misuse(u, at, claim);
    }
    u->at = at;
}

static void end_if_complete(uf_unfolder *u, uf_barrier *barrier)
{
    if (barrier->pending || !sym_is_const(barrier->balance) || barrier->balance->constant)
        return;
    check_all_are_before(u, barrier->waiters.items, barrier->waiters.count, &barrier->gathered,
                         "this wait returns before the next generation can end");
    check_all_are_before(u, barrier->expecters.items, barrier->expecters.count, &barrier->arrived,
                         "this comes before an arrival of its generation");
    barrier->waiters.count = barrier->expecters.count = 0;
    barrier->expected = 0;
    uf_end_generation(u, barrier);
}

/* A generation that has all its arrivals and never ends here may end in a schedule in which some bytes are late. */
static void check_open_generation(uf_unfolder *u, const uf_barrier *barrier)
{
    if (!barrier->pending)
        check_all_are_before(u, barrier->waiters.items, barrier->waiters.count, &(uf_clock){0},
                             "this wait returns before the next generation can end");
}

void uf_check_open_generations(uf_unfolder *u, const uf_block *block)
{
    TIRX_EACH (i, block->mbarriers)
        check_open_generation(u, block->mbarriers.items[i]);
}

static void remove_barrier(uf_block *block, const uf_barrier *barrier)
{
    size_t kept = 0;
    TIRX_EACH (i, block->mbarriers)
        if (block->mbarriers.items[i] != barrier)
            block->mbarriers.items[kept++] = block->mbarriers.items[i];
    block->mbarriers.count = kept;
}

bool uf_invalidate(uf_unfolder *u)
{
    uf_block *block = u->warp->block;
    UF_EACH_SEAT (seat, uf_actors(u)) {
        const uf_barrier *barrier = uf_mbarrier_at(u, NULL, 0, seat, false);
        if (!barrier || barrier->block != block)
            return misuse(u, NULL, "this mbarrier is the block's own");
        TIRX_EACH (i, barrier->users)
            if (!uf_knows(u, UF_SEAT(seat), UF_HAPPENED, barrier->users.items[i].stamp))
                return misuse(u, barrier->users.items[i].at, "every use of this mbarrier is over here");
        check_open_generation(u, barrier);
        uf_touch *touch =
            uf_touch_new(u, UF_WRITE, UF_INVALIDATION, uf_now(u, UF_THREAD, UF_SEAT(seat)), u->all->at[0]);
        touch->undefined = u->all->at[0];
        uf_touch_range(u, &block->shared[barrier->storage->index], touch, UF_SEAT(seat), barrier->offset,
                       UF_MBARRIER_BYTES, NULL);
        remove_barrier(block, barrier);
    }
    return true;
}

static void visit(uf_unfolder *u, uf_barrier *barrier, uf_seats seats, uf_stamp stamp)
{
    if (barrier->block == u->warp->block)
        return;
    uf_visit_block(u, barrier->block, seats, stamp, TIRX_RULE_UNFINISHED_COPY);
    barrier->has_remote_release = true;
}

/* In some schedule no byte is delivered before all are expected. */
static bool expect_bytes(uf_unfolder *u, uf_barrier *barrier, int64_t bytes)
{
    barrier->expected += bytes;
    barrier->balance = sym_offset(u->ctx, barrier->balance, bytes);
    return barrier->expected <= MAX_COUNT || misuse(u, NULL, "this generation expects fewer than 2^20 bytes");
}

/* Without an arrival after it, the generation could end before it. */
static void hold_open(uf_unfolder *u, uf_barrier *barrier, uf_seats seats)
{
    TIRX_ARENA_PUSH(&u->run.arena, barrier->expecters, (uf_waiter){u->at, uf_now(u, UF_THREAD, seats)});
}

bool uf_expect(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_actors(u)) {
        uf_barrier *barrier = uf_mbarrier_at(u, NULL, 0, seat, false);
        int64_t bytes = 0;
        if (!barrier || !read_count(u, 1, UF_SEAT(seat), 0, &bytes) || !is_in_time(u, barrier, UF_SEAT(seat)) ||
            !expect_bytes(u, barrier, bytes))
            return false;
        hold_open(u, barrier, UF_SEAT(seat));
        visit(u, barrier, UF_SEAT(seat), uf_now(u, UF_THREAD, UF_SEAT(seat)));
    }
    u->warp->knows.time++;
    return true;
}

static bool count_arrivals(uf_unfolder *u, uf_barrier *barrier, uf_seats seats, int64_t count, bool releases)
{
    if (count > barrier->pending)
        return misuse(u, NULL, "the generation takes this arrival");
    barrier->pending -= count;
    if (barrier->expecters.count)
        uf_release(u, seats, &barrier->arrived, false);
    uf_release(u, seats, &barrier->gathered, releases);
    return true;
}

/* A token is opaque to the program, and leads back to its generation. */
static sym_ref token_for(uf_unfolder *u, uf_barrier *barrier)
{
    sym_ref token = uf_unknown(u, TIRX_DTYPE(UINT, 64), ++u->run.touches, 0);
    TIRX_ARENA_PUSH(&u->run.arena, u->run.tokens, (uf_token){token, uf_end_of(barrier)});
    return token;
}

bool uf_arrive(uf_unfolder *u)
{
    sym_ref tokens[UF_SEATS] = {0};
    uf_seats here = uf_actors(u);
    for (uf_seats left = here, seats = 0; left; left &= ~seats) {
        seats = alike(u, left);
        uf_barrier *barrier = used_by(u, NULL, 0, seats, false);
        int64_t count = 0, bytes = 0, lanes = __builtin_popcountll(seats);
        if (!barrier || !read_count(u, 1, seats, 1, &count) || !read_count(u, 2, seats, 0, &bytes) ||
            !is_in_time(u, barrier, seats) || !expect_bytes(u, barrier, bytes * lanes))
            return false;
        bool is_remote = barrier->block != u->warp->block, releases = uf_literal(u, 3);
        if (is_remote && releases && uf_attribute(u, "within_block"))
            uf_assume(u, UF_BLOCK_SCOPE_SUFFICES);
        sym_ref token = u->at->result->need ? token_for(u, barrier) : NULL;
        UF_EACH_SEAT (seat, left == here ? UF_ALL_LANES : seats)
            tokens[seat] = token;
        visit(u, barrier, seats, uf_now(u, UF_THREAD, seats));
        if (count_arrivals(u, barrier, uf_with_elected(seats), count * lanes, releases))
            end_if_complete(u, barrier);
    }
    uf_give(u, (uf_value){.term = tokens[0] ? uf_lanes_of(u, tokens) : NULL});
    return true;
}

void uf_arrive_after(uf_unfolder *u, uf_barrier *barrier, uf_seats seat, uf_stream stream, bool counts)
{
    uf_seats seats = UF_SEAT(seat);
    if (!is_in_time(u, barrier, seats))
        return;
    uf_stamp work = uf_now(u, stream, seats);
    uf_note(&barrier->gathered, work, true);
    note_use(u, barrier, uf_end_of(barrier));
    visit(u, barrier, seats, work);
    if (counts)
        count_arrivals(u, barrier, seats, 1, stream == UF_CORES);
    else
        hold_open(u, barrier, seats);
    u->warp->knows.time++;
    end_if_complete(u, barrier);
}

/* What a thread knew is passed on only once one of its deliveries certainly happens. */
static void promise(uf_unfolder *u, uf_barrier *barrier, uf_seats seat, sym_ref guard)
{
    uf_warp *w = u->warp;
    uf_promise *known = NULL;
    TIRX_EACH (i, w->promises)
        if (w->promises.items[i].end.first == barrier->agent && w->promises.items[i].end.time == barrier->ended + 1 &&
            w->promises.items[i].end.seats == UF_SEAT(seat))
            known = &w->promises.items[i];
    if (!known) {
        uf_stamp end = {barrier->agent, barrier->ended + 1, UF_SEAT(seat)};
        TIRX_ARENA_PUSH(&u->run.arena, w->promises,
                        (uf_promise){end, u->none->at[0], uf_order_so_far(u, UF_SEAT(seat))});
        known = &w->promises.items[w->promises.count - 1];
    }
    known->when = sym_or(u->ctx, known->when, guard);
    if (sym_is_true(known->when) || uf_is_impossible(u, sym_not(u->ctx, known->when)))
        uf_join(u, &barrier->gathered, &known->knew);
}

/* The two arms of a branch cancel, since a guard and its negation are counted by one flag. */
static sym_ref bytes_where(sym_ctx *ctx, sym_ref guard, int64_t bytes)
{
    sym_ref negation = sym_not(ctx, guard);
    sym_ref flag = sym_is_true(guard) || guard->id < negation->id
                       ? pv_number_of(ctx, guard)
                       : sym_sub(ctx, sym_const(ctx, 1), pv_number_of(ctx, negation));
    return sym_scale(ctx, flag, bytes);
}

void uf_deliver(uf_unfolder *u, uf_barrier *barrier, uf_seats seat, sym_ref guard, int64_t bytes)
{
    if (!bytes || !is_in_time(u, barrier, UF_SEAT(seat)))
        return;
    visit(u, barrier, UF_SEAT(seat), uf_end_of(barrier));
    note_use(u, barrier, uf_end_of(barrier));
    barrier->balance = sym_sub(u->ctx, barrier->balance, bytes_where(u->ctx, guard, bytes));
    if (sym_is_true(guard))
        uf_pass_order(u, UF_SEAT(seat), &barrier->gathered);
    else
        promise(u, barrier, seat, guard);
    uf_end_moment(u, UF_SEAT(seat));
    end_if_complete(u, barrier);
}

bool uf_deliver_bytes(uf_unfolder *u)
{
    UF_EACH_SEAT (seat, uf_candidates(u)) {
        uf_barrier *barrier = uf_mbarrier_at(u, NULL, 0, seat, false);
        int64_t bytes = 0;
        if (!barrier || !read_count(u, 1, UF_SEAT(seat), 0, &bytes))
            return false;
        uf_deliver(u, barrier, seat, u->warp->guard->at[seat], bytes);
    }
    return true;
}

bool uf_settle_balances(uf_unfolder *u)
{
    for (int rank = 0; rank < u->blocks; rank++)
        TIRX_EACH (i, u->run.blocks[rank].mbarriers) {
            uf_barrier *barrier = u->run.blocks[rank].mbarriers.items[i];
            if (barrier->pending || sym_is_const(barrier->balance))
                continue;
            barrier->balance = sym_const(u->ctx, uf_constant(u, barrier->balance));
            end_if_complete(u, barrier);
            return true;
        }
    return false;
}

/* How many generations must have ended for the seats to pass. By parity, it is the least that they can find. */
static uint32_t awaited_by(uf_unfolder *u, const uf_barrier *barrier, uf_seats seats)
{
    uf_seats first = (uf_seats)__builtin_ctzll(seats);
    if (barrier->block != u->warp->block)
        return misuse(u, NULL, "this mbarrier is the block's own");
    if (uf_literal(u, 2)) {
        uint32_t known = uf_known_time(u, seats, barrier->agent);
        return known + ((known & 1) == (uf_constant(u, uf_term(u, 1, first)) & 1));
    }
    sym_ref token = uf_settled(u, uf_term(u, 1, first));
    for (size_t i = u->run.tokens.count; i-- > 0;)
        if (u->run.tokens.items[i].term == token && u->run.tokens.items[i].end.first == barrier->agent)
            return u->run.tokens.items[i].end.time;
    return uf_refuse(u, "this token is not known to come from an arrival on the same mbarrier");
}

bool uf_test_barrier(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    uf_seats here = uf_actors(u);
    bool is_alone = uf_lone_seat(u) < UF_SEATS;
    uf_test test = {.result = uf_fresh(u, TIRX_DTYPE(BOOL, 8), is_alone), .acquires = uf_literal(u, 3)};
    test.is_within_block = uf_attribute(u, "within_block");
    for (uf_seats left = here, seats = 0; left; left &= ~seats) {
        seats = alike(u, left);
        const uf_barrier *barrier = used_by(u, NULL, 0, seats, false);
        if (!barrier)
            return false;
        test.end = (uf_stamp){barrier->agent, awaited_by(u, barrier, seats), seats};
        size_t place = 0;
        while (place < w->tests.count &&
               (w->tests.items[place].end.first != barrier->agent || w->tests.items[place].end.seats != seats))
            place++;
        if (place == w->tests.count)
            TIRX_ARENA_PUSH(&u->run.arena, w->tests, test);
        w->tests.items[place] = test;
    }
    uf_give(u, (uf_value){.term = test.result});
    return true;
}

/* A seat that skips the wait only if a test for the same generation has succeeded is as good as at the wait. */
static bool is_excused_by_test(uf_unfolder *u, uf_seats seat, uf_stamp end, uf_test *weakest)
{
    TIRX_EACH (i, u->warp->tests) {
        const uf_test *test = &u->warp->tests.items[i];
        if (test->end.first != end.first || test->end.time != end.time || !(test->end.seats >> seat & 1) ||
            u->warp->guard->at[seat] != sym_not(u->ctx, pv_truth_of(u->ctx, uf_at(u, test->result, seat))))
            continue;
        weakest->acquires &= test->acquires;
        weakest->is_within_block |= test->is_within_block;
        return true;
    }
    return uf_refuse(u, "a test that is not for the same generation decides whether to wait here");
}

/* The first round sees that all may pass, and the second lets them. */
static bool wait_once(uf_unfolder *u, uf_seats here, bool passes)
{
    for (uf_seats left = here, seats = 0; left && !uf_has_stopped(u); left &= ~seats) {
        seats = alike(u, left);
        uf_barrier *barrier = used_by(u, NULL, 0, seats, false);
        uint32_t awaited = barrier ? awaited_by(u, barrier, seats) : 0;
        if (uf_has_stopped(u) || barrier->ended < awaited)
            return false;
        if (barrier->ended > awaited)
            return misuse(u, NULL, "this wait returns before the next generation can end");
        if (!passes)
            continue;
        uf_test weakest = {.acquires = uf_literal(u, 3), .is_within_block = uf_attribute(u, "within_block")};
        UF_EACH_SEAT (seat, seats & ~u->warp->guard->yes)
            is_excused_by_test(u, seat, (uf_stamp){barrier->agent, awaited, 1}, &weakest);
        if (weakest.acquires && weakest.is_within_block && barrier->has_remote_release)
            uf_assume(u, UF_BLOCK_SCOPE_SUFFICES);
        uf_acquire(u, uf_with_elected(seats), &barrier->passed, weakest.acquires);
        TIRX_ARENA_PUSH(&u->run.arena, barrier->waiters, (uf_waiter){u->at, uf_now(u, UF_THREAD, seats)});
    }
    return true;
}

bool uf_wait(uf_unfolder *u)
{
    uf_seats here = uf_waiters(u);
    return wait_once(u, here, false) && wait_once(u, here, true);
}
