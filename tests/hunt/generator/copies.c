/* Asynchronous copies that are completed in groups. */
#include "writer.h"

typedef struct {
    const char *source, *slots, *trips;
    int stages, width; /* The elements that a thread copies. */
} staging;

/* Copies row `row`, if there is one, and commits a group either way. */
static void prefetch(writer *w, const staging *s, const char *row, const char *slot)
{
    scope outer = enter(w, BY_BLOCK, "if %s %s %s:", row, slips(w, 2) ? "<=" : "<", s->trips);
    const char *column = spell(w, "t * %d", s->width - (s->width > 1 && slips(w, 1)));
    say(w, "T.ptx[\"cp.async.ca.shared.global\"](%s.ptr_to([%s, %s]), %s.ptr_to([%s, %s]), %d)", s->slots, slot, column,
        s->source, row, column, 4 * s->width);
    bool skips_empty_groups = slips(w, 2);
    if (!skips_empty_groups)
        leave(w, outer);
    say_needed(w, "T.ptx.cp.async_.commit_group()");
    leave(w, outer);
}

static void consume(writer *w, const staging *s, const char *slot, bool reads_own)
{
    const char *column = reads_own ? spell(w, "t * %d + %s", s->width, any_index(w, BY_THREAD, s->width).text)
                                   : any_index(w, BY_THREAD, s->width * w->threads).text;
    say(w, "acc += %s[%s, %s]", s->slots, slot, column);
    if (one_in(w, 3))
        write_statements(w, 2);
}

static void write_steady_state(writer *w, const staging *s, const char *i)
{
    bool issues_first = one_in(w, 2), reads_own = one_in(w, 4), waits_late = slips(w, 2);
    int ahead = s->stages - 1;
    const char *next = spell(w, "%s + %d", i, ahead), *slot = spell(w, "%s %% %d", i, s->stages);
    const char *next_slot = spell(w, "(%s + %d) %% %d", i, ahead + slips(w, 2), s->stages);
    const char *wait = spell(w, "T.ptx.cp.async_.wait_group(%d)", ahead - !issues_first + slips(w, 3));
    if (issues_first)
        prefetch(w, s, next, next_slot);
    if (!waits_late)
        say_needed(w, wait);
    if (!reads_own || slips(w, 1))
        write_barrier(w);
    if (waits_late)
        say(w, "%s", wait);
    if (!issues_first)
        prefetch(w, s, next, next_slot);
    consume(w, s, slot, reads_own && !slips(w, 2));
    if (issues_first && !reads_own)
        write_barrier(w);
}

bool write_staged_copies(writer *w)
{
    if (w->scope.control != BY_BLOCK)
        return false;
    staging s = {.source = new_name(w, "Rows"), .slots = new_name(w, "stage")};
    s.trips = PICK_TEXT(w, "n", "m");
    s.stages = PICK(w, 2, 2, 3, 4);
    s.width = PICK(w, 1, 2, 4);
    add_parameter(w, s.source, spell(w, "%s, %d", s.trips, s.width * w->threads));
    declare(w, "%s = T.alloc_shared((%d, %d), T.int32)", s.slots, s.stages, s.width * w->threads);
    const char *first = new_name(w, "i"), *i = new_name(w, "i");
    scope outer = enter(w, BY_BLOCK, "for %s in T.unroll(%d):", first, s.stages - 1 - (s.stages > 2 && slips(w, 2)));
    prefetch(w, &s, first, first);
    leave(w, outer);
    loop_entry entry = enter_loop(w, BY_BLOCK, spell(w, "for %s in range(%s):", i, s.trips));
    remember(w, (number){i, 0, MAX_SIZE - 1, BY_BLOCK, .below = *s.trips});
    write_steady_state(w, &s, i);
    leave_loop(w, entry);
    if (w->scope.loops)
        write_barrier(w);
    return true;
}

/* The block fills a row, and one thread sends it out. */
bool write_bulk_stores(writer *w)
{
    if (w->scope.control != BY_BLOCK || w->scope.loops)
        return false;
    const char *output = new_name(w, "Y"), *slots = new_name(w, "stage"), *i = new_name(w, "i");
    int stages = PICK(w, 1, 2, 3);
    add_parameter(w, output, spell(w, "n, %d", w->threads));
    declare(w, "%s = T.alloc_shared((%d, %d), T.int32, align=128)", slots, stages, w->threads);
    const char *turn = new_name(w, "turn");
    say(w, "%s: T.int32 = 0", turn);
    loop_entry entry = enter_loop(w, BY_BLOCK, spell(w, "for %s in T.serial(b, n, step=%s):", i, w->grid));
    remember(w, (number){i, 0, MAX_SIZE - 1, BY_BLOCK, .below = 'n'});
    say(w, "if t == %d: T.ptx.cp.async_.bulk.wait_group.read(%d)", slips(w, 2), stages - 1 + slips(w, 3));
    write_barrier(w);
    say(w, "%s[%s, %s] = acc + t + %s", slots, turn, any_permutation(w), i);
    say_needed(w, "T.ptx.fence.proxy.async_.shared__cta()");
    write_barrier(w);
    scope outer = enter(w, BY_THREAD, "if t == 0:");
    say(w,
        "T.ptx[\"cp.async.bulk.global.shared::cta.bulk_group\"](%s.ptr_to([%s, 0]), %s.ptr_to([%s, 0]), T.uint32(%d))",
        output, i, slots, turn, 4 * w->threads + (slips(w, 2) ? PICK(w, 4, 16) : 0));
    say_needed(w, "T.ptx.cp.async_.bulk.commit_group()");
    leave(w, outer);
    say_needed(w, spell(w, "%1$s = (%1$s + 1) %% %2$d", turn, stages));
    leave_loop(w, entry);
    say_needed(w, "T.ptx.cp.async_.bulk.wait_group(0)");
    return true;
}
