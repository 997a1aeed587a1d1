/* One warp hands rows to the others through a ring of slots. */
#include "writer.h"

typedef enum { BY_MBARRIERS, BY_NAMED_BARRIERS, BY_COUNTERS } signalling;
typedef enum { BY_STORES, BY_ASYNC_COPIES, BY_BULK_COPIES } transport;

/* How one side learns that it may use a slot, and tells the other that it has. */
typedef struct {
    const char *gates; /* Those that this side signals. */
    int first_id;      /* The same for named barriers. */
    int threads;
    bool is_producer, has_one_signaller;
    const char *slot, *round, *use; /* Where it stands. Of the round only the parity is right. */
    bool has_cursor;
} side;

typedef struct {
    signalling signalling;
    transport transport;
    int stages;
    const char *source, *slots, *trips;
    side producer, consumer;
} ring;

static int signals_of(const ring *r, const side *s)
{
    if (s->is_producer && r->transport == BY_BULK_COPIES)
        return 1;
    return s->has_one_signaller ? s->threads / WARP : s->threads;
}

static void set_up_gates(writer *w, const ring *r, const side *s)
{
    if (r->signalling == BY_COUNTERS) {
        declare(w, "%s = T.alloc_shared((1,), T.int32)", s->gates);
        say(w, "if t == 0: %s[0] = %d", s->gates, slips(w, 1));
    } else if (r->signalling == BY_MBARRIERS) {
        declare(w, "%s = T.alloc_shared((%d,), T.uint64)", s->gates, r->stages);
        say(w, "if t < %d: T.ptx.mbarrier.init.shared.b64(%s.ptr_to([t]), T.uint32(%d))", r->stages - slips(w, 1),
            s->gates, signals_of(r, s) + (slips(w, 3) ? PICK(w, -1, 1) : 0));
    }
}

static void await_mbarrier(writer *w, const side *s, const side *other)
{
    const char *gate = spell(w, "%s.ptr_to([%s])", other->gates, s->slot);
    const char *parity = slips(w, 2) ? PICK_TEXT(w, "0", "1") : s->round;
    if (s->is_producer != slips(w, 2))
        parity = spell(w, "%s ^ 1", parity);
    if (!one_in(w, 4)) {
        say_needed(w, spell(w, "T.cuda.mbarrier_wait(%s, %s)", gate, parity));
        return;
    }
    const char *done = new_name(w, "done");
    say(w, "%s: T.uint32 = T.uint32(0)", done);
    say(w, "%s %s == 0: T.ptx.mbarrier.try_wait.parity%s.shared.b64(%s, %s, T.uint32(%s))",
        slips(w, 1) ? "if" : "while", done, slips(w, 2) ? ".relaxed.cta" : "", done, gate, parity);
}

static void await_counter(writer *w, const ring *r, const side *s, const side *other)
{
    const char *seen = new_name(w, "seen");
    const char *load = spell(w, "T.ptx.ld.%s.cta.shared.s32(%s, %s.ptr_to([0]))", slips(w, 2) ? "relaxed" : "acquire",
                             seen, other->gates);
    int lead = (s->is_producer ? 1 - r->stages : 1) + (slips(w, 3) ? PICK(w, -1, 1) : 0);
    say(w, "%s: T.int32 = 0", seen);
    say(w, "%s", load);
    say(w, "while %s < %s + %s: %s", seen, s->use, constant(w, lead).text, load);
}

static void await(writer *w, const ring *r, const side *s, const side *other)
{
    if (r->signalling == BY_MBARRIERS)
        await_mbarrier(w, s, other);
    else if (r->signalling == BY_COUNTERS)
        await_counter(w, r, s, other);
    else
        say_needed(w, spell(w, "T.ptx.bar.sync(T.uint32(%d), T.uint32(%d))", other->first_id,
                            w->threads - WARP * slips(w, 1)));
}

static void signal_other(writer *w, const ring *r, const side *s)
{
    if (r->signalling == BY_NAMED_BARRIERS) {
        say_needed(w, spell(w, "T.ptx.bar.arrive(T.uint32(%d), T.uint32(%d))", s->first_id, w->threads));
        return;
    }
    scope outer = w->scope;
    outer.numbers = w->numbers.count;
    if (s->has_one_signaller) {
        say_needed(w, "T.cuda.warp_sync()");
        enter(w, BY_THREAD, "if %s:", PICK_TEXT(w, "t % 32 == 0", "t % 32 == 31", "T.cuda.elect_sync()"));
    }
    bool is_relaxed = slips(w, 2);
    if (r->signalling == BY_COUNTERS)
        say_needed(w, spell(w, "T.ptx.red.%s.cta.shared.add.s32(%s.ptr_to([0]), 1)", is_relaxed ? "relaxed" : "release",
                            s->gates));
    else
        say_needed(w, spell(w, "T.ptx.mbarrier.arrive%s.shared.b64(%s.ptr_to([%s]))", is_relaxed ? ".relaxed.cta" : "",
                            s->gates, s->slot));
    leave(w, outer);
}

static void produce(writer *w, const ring *r, const char *row)
{
    const side *s = &r->producer;
    const char *gate = spell(w, "%s.ptr_to([%s])", s->gates, s->slot);
    if (r->transport == BY_STORES) {
        say(w, "%s[%s, t %% %d] = %s[%s, t %% 32] + t", r->slots, s->slot, WARP - slips(w, 1), r->source, row);
        signal_other(w, r, s);
    } else if (r->transport == BY_ASYNC_COPIES) {
        say(w, "T.ptx[\"cp.async.ca.shared.global\"](%s.ptr_to([%s, t %% 32]), %s.ptr_to([%s, t %% 32]), 4)", r->slots,
            s->slot, r->source, row);
        say_needed(w, spell(w, "T.ptx.%s.shared.b64(%s)",
                            slips(w, 3) ? PICK_TEXT(w, "mbarrier.arrive", "cp.async_.mbarrier.arrive")
                                        : "cp.async_.mbarrier.arrive.noinc",
                            gate));
    } else {
        say_needed(w, spell(w, "T.ptx.mbarrier.arrive.expect_tx.shared.b64(%s, T.uint32(%d))", gate,
                            slips(w, 2) ? PICK(w, 64, 256) : 128));
        say_needed(w, spell(w,
                            "T.ptx[\"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes\"]"
                            "(%s.ptr_to([%s, 0]), %s.ptr_to([%s, 0]), T.uint32(128), %s)",
                            r->slots, s->slot, r->source, row, gate));
    }
}

static void consume(writer *w, const ring *r)
{
    const side *s = &r->consumer;
    bool releases_early = slips(w, 3);
    if (releases_early)
        signal_other(w, r, s);
    say(w, "acc += %s[%s, %s]", r->slots, s->slot, any_index(w, BY_THREAD, WARP).text);
    if (one_in(w, 4))
        write_statements(w, 2);
    if (!releases_early && r->signalling != BY_NAMED_BARRIERS)
        signal_other(w, r, s);
}

static void advance(writer *w, const ring *r, const side *s)
{
    say(w, "%s += 1", s->slot);
    scope outer = enter(w, BY_BLOCK, "if %s == %d:", s->slot, r->stages + slips(w, 1));
    say(w, "%s = 0", s->slot);
    say_needed(w, spell(w, "%s ^= 1", s->round));
    leave(w, outer);
}

static void write_side(writer *w, ring *r, side *s, bool has_tiles)
{
    const char *i = s->use = new_name(w, "i");
    s->has_cursor = has_tiles || one_in(w, 2);
    s->slot = s->has_cursor ? new_name(w, "slot") : spell(w, "%s %% %d", i, r->stages);
    s->round = s->has_cursor ? new_name(w, "phase") : spell(w, "(%s // %d & 1)", i, r->stages);
    if (s->has_cursor) {
        say(w, "%s: T.int32 = 0", s->slot);
        say(w, "%s: T.int32 = 0", s->round);
    }
    loop_entry tiles = {0};
    if (has_tiles)
        tiles = enter_loop(w, BY_WARP, spell(w, "for %s in range(m):", new_name(w, "tile")));
    const char *trips = slips(w, 2) ? spell(w, PICK(w, 0, 1) ? "%s - 1" : "T.min(%s, 4)", r->trips) : r->trips;
    loop_entry entry = enter_loop(w, BY_WARP, spell(w, "for %s in range(%s):", i, trips));
    remember(w, (number){i, 0, MAX_SIZE - 1, BY_WARP, .below = 'n'});
    /* A named barrier lets no first wait through, so the consumers begin by giving the slot away. */
    if (!s->is_producer && r->signalling == BY_NAMED_BARRIERS)
        signal_other(w, r, s);
    await(w, r, s, s->is_producer ? &r->consumer : &r->producer);
    if (s->is_producer)
        produce(w, r, i);
    else
        consume(w, r);
    if (s->has_cursor)
        advance(w, r, s);
    leave_loop(w, entry);
    if (has_tiles)
        leave_loop(w, tiles);
}

static ring any_ring(writer *w)
{
    ring r = {.signalling = PICK(w, BY_MBARRIERS, BY_MBARRIERS, BY_MBARRIERS, BY_NAMED_BARRIERS, BY_COUNTERS)};
    r.source = new_name(w, "Rows");
    r.slots = new_name(w, "ring");
    r.trips = PICK_TEXT(w, "n", "n", "n", "n // 2", "T.min(n, 5)");
    if (r.signalling == BY_COUNTERS && w->threads != 2 * WARP)
        r.signalling = BY_MBARRIERS;
    r.transport = r.signalling == BY_MBARRIERS ? (transport)roll(w, 3) : BY_STORES;
    r.stages = r.signalling == BY_NAMED_BARRIERS ? 1 : PICK(w, 1, 2, 2, 3, 4);
    r.producer = (side){new_name(w, "full"), ++w->barrier_ids, WARP, .is_producer = true};
    r.consumer = (side){new_name(w, "empty"), ++w->barrier_ids, .threads = w->threads - WARP};
    r.producer.has_one_signaller = r.signalling == BY_COUNTERS || (r.transport == BY_STORES && one_in(w, 2));
    r.consumer.has_one_signaller = r.signalling == BY_COUNTERS || one_in(w, 2);
    return r;
}

bool write_ring(writer *w)
{
    if (w->scope.control != BY_BLOCK || w->scope.loops || !has_whole_warps(w) || w->threads == WARP)
        return false;
    ring r = any_ring(w);
    add_parameter(w, r.source, "n, 32");
    declare(w, "%s = T.alloc_shared((%d, 32), T.int32, align=128)", r.slots, r.stages);
    set_up_gates(w, &r, &r.producer);
    set_up_gates(w, &r, &r.consumer);
    if (r.signalling != BY_NAMED_BARRIERS)
        say_needed(w, "T.cuda.cta_sync()");
    bool has_tiles = r.signalling != BY_COUNTERS && one_in(w, 5);
    const char *is_producer = one_in(w, 2) ? "t < 32" : spell(w, "T.cuda.warp_id() == %d", w->threads / WARP - 1);
    scope outer = enter(w, BY_WARP, "if %s:", is_producer);
    if (r.transport == BY_BULK_COPIES)
        enter(w, BY_THREAD, "if %s:", PICK_TEXT(w, "t % 32 == 0", "T.cuda.elect_sync()"));
    write_side(w, &r, &r.producer, has_tiles);
    leave(w, outer);
    enter(w, BY_WARP, "else:");
    write_side(w, &r, &r.consumer, has_tiles);
    leave(w, outer);
    return true;
}
