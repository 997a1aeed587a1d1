/* Scalars whose safe use rests on how many times something has happened. */
#include "writer.h"

#include <string.h>

typedef struct {
    const char *name, *dtype;
    int start, step;
} induction;

/* That the scalar has made `steps` steps, in its own type. */
static void assert_steps(writer *w, const induction *c, const char *steps)
{
    const char *expected = spell(w, "T.int64(%s) * %d + %d", steps, c->step, c->start);
    if (slips(w, 2))
        expected = spell(w, "%s + (0 if %s else 1)", expected, usual_condition(w, BY_THREAD));
    if (!slips(w, 1))
        expected = spell(w, "T.Cast(\"%s\", %s)", c->dtype, expected);
    say(w, "T.cuda.trap_when_assert_failed(T.int64(%s) == T.int64(%s))", c->name, expected);
}

static void advance(writer *w, const induction *c)
{
    const char *step = spell(w, "%1$s += T.%2$s(%3$d)", c->name, c->dtype, c->step);
    if (!one_in(w, 4)) {
        say_needed(w, step);
        return;
    }
    say(w, "if %s: %s", any_condition(w, BY_THREAD), step);
    say(w, "else: %1$s = T.%2$s(%3$d) + %1$s", c->name, c->dtype, c->step + slips(w, 2));
}

bool write_induction(writer *w)
{
    induction c = {.name = new_name(w, "c"), .dtype = PICK_TEXT(w, "int32", "int32", "int64", "uint8", "uint32")};
    c.start = PICK(w, 0, 0, 1, 5, 250);
    c.step = strcmp(c.dtype, "int32") == 0 ? 1 : PICK(w, 1, 2, 3, 64);
    const char *i = new_name(w, "i"), *size = PICK_TEXT(w, "n", "m");
    number first = one_in(w, 2) ? constant(w, 0) : bind_name(w, any_index(w, PICK(w, BY_BLOCK, BY_THREAD), 4));
    int stride = PICK(w, 1, 1, 2, 3);
    say(w, "%1$s: T.%2$s = T.%2$s(%3$d)", c.name, c.dtype, c.start);
    loop_entry entry =
        enter_loop(w, first.spread, spell(w, "for %s in T.serial(%s, %s, step=%d):", i, first.text, size, stride));
    remember(w, (number){i, 0, MAX_SIZE - 1, first.spread, .below = *size});
    if (slips(w, 3))
        say(w, "if not (%s): %s", usual_condition(w, first.spread), PICK_TEXT(w, "break", "continue"));
    if (one_in(w, 2))
        assert_steps(w, &c, spell(w, "(%s - %s) // %d", i, first.text, stride));
    advance(w, &c);
    if (one_in(w, 2))
        write_statements(w, 2);
    leave_loop(w, entry);
    const char *trips = spell(w, "(%s - %s + %d) // %d", size, first.text, stride - 1 - slips(w, 1), stride);
    assert_steps(w, &c, slips(w, 2) ? trips : spell(w, "T.max(%s, 0)", trips));
    return true;
}

/* A count of the iterations in which something held, which never passes the loop's own. */
bool write_cursor(writer *w)
{
    const char *cursor = new_name(w, "c"), *i = new_name(w, "i");
    bool counts_down = one_in(w, 3);
    say(w, "%s: T.int32 = %s", cursor, counts_down ? spell(w, "n - %d", !slips(w, 2)) : spell(w, "%d", slips(w, 2)));
    loop_entry entry = enter_loop(w, BY_BLOCK, spell(w, "for %s in range(n):", i));
    remember(w, (number){i, 0, MAX_SIZE - 1, BY_BLOCK, .below = 'n'});
    if (one_in(w, 2))
        write_statements(w, 2);
    scope outer = enter(w, BY_THREAD, "if %s:", any_condition(w, BY_THREAD));
    const char *step = spell(w, "%s %c= %d", cursor, counts_down ? '-' : '+', 1 + slips(w, 2));
    if (slips(w, 2))
        say(w, "%s", step);
    say(w, "acc += In[%s]", cursor);
    say(w, "%s", step);
    leave(w, outer);
    leave_loop(w, entry);
    return true;
}

/* Each thread takes at most one ticket, so a queue as long as the block has room. */
bool write_queue(writer *w)
{
    if (w->scope.control != BY_BLOCK)
        return false;
    const char *count = new_name(w, "count"), *queue = new_name(w, "Q"), *ticket = new_name(w, "ticket");
    declare(w, "%s = T.alloc_shared((1,), T.int32)", count);
    declare(w, "%s = T.alloc_shared((%d,), T.int32)", queue, w->threads - slips(w, 2));
    say(w, "if t == 0: %s[0] = %d", count, slips(w, 2));
    write_barrier(w);
    scope outer = enter(w, BY_THREAD, "if %s:", usual_condition(w, BY_THREAD));
    if (slips(w, 3))
        enter(w, BY_THREAD, "for %s in range(%s):", new_name(w, "i"), any_index(w, BY_THREAD, 3).text);
    say(w, "%s = T.cuda.atomic_add(%s.ptr_to([0]), %s)", ticket, count, slips(w, 2) ? PICK_TEXT(w, "2", "t & 1") : "1");
    say(w, "%s[%s] = acc + t", queue, ticket);
    say(w, "acc += %s[%s]", queue, ticket);
    leave(w, outer);
    if (w->scope.loops)
        write_barrier(w);
    return true;
}
