/* Branches, loops, jumps and scalars. */
#include "writer.h"

#include <inttypes.h>

/* As often as not the least spread that can be, so that barriers and collectives may stand inside. */
static spread any_spread(writer *w)
{
    spread chosen = PICK(w, BY_BLOCK, BY_BLOCK, BY_BLOCK, BY_WARP, BY_THREAD, BY_THREAD);
    return chosen > w->scope.control ? chosen : w->scope.control;
}

/* What a bound or a condition may depend on, where only `meant` is safe. */
static spread allowed(writer *w, spread meant)
{
    return meant != BY_THREAD && slips(w, 2) ? meant + 1 + (meant == BY_BLOCK && one_in(w, 2)) : meant;
}

bool write_branch(writer *w)
{
    spread control = any_spread(w);
    recent before = w->recent;
    scope outer = enter(w, control, "if %s:", any_condition(w, allowed(w, control)));
    write_statements(w, 3);
    leave(w, outer);
    recent after = w->recent;
    /* Unless the block agrees, both arms run at once. */
    if (control == BY_BLOCK)
        w->recent = before;
    if (one_in(w, 3)) {
        enter(w, control, "else:");
        write_statements(w, 2);
        leave(w, outer);
    }
    merge_recent(&w->recent, &after);
    return true;
}

/* The range of a `for` over part of a size. */
static const char *range_below(writer *w, spread control, number *counter)
{
    char size = one_in(w, 3) ? 'm' : 'n';
    const char *end = slips(w, 1) ? spell(w, "%c + 1", size) : spell(w, "%c", size);
    *counter = (number){counter->text, 0, MAX_SIZE - 1, control, .below = size};
    number stop = any_position(w, control, size);
    if (stop.text && one_in(w, 2))
        return spell(w, "range(%s + 1)", stop.text);
    if (one_in(w, 2) && control == BY_BLOCK)
        return spell(w, "range(%s)", end);
    number start = any_index(w, allowed(w, control), 32);
    return spell(w, "T.serial(%s, %s, step=%d)", start.text, end, PICK(w, 1, 2, 3, 8, 32));
}

loop_entry enter_any_for(writer *w, spread control)
{
    number counter = {new_name(w, "i"), 0, PICK(w, 1, 2, 3, 4, 8), .spread = control};
    int form = roll(w, 5);
    const char *range = NULL;
    if (form == 0)
        range = spell(w, "%s(%" PRId64 ")", PICK_TEXT(w, "range", "T.unroll"), counter.high + 1 + slips(w, 1));
    else if (form == 1)
        range = spell(w, "range(%s)", any_index(w, allowed(w, control), counter.high + 2).text);
    else
        range = range_below(w, control, &counter);
    loop_entry entry = enter_loop(w, control, spell(w, "for %s in %s:", counter.text, range));
    remember(w, counter);
    w->loops[entry.scope.loops].allows_break = w->loops[entry.scope.loops].allows_continue = true;
    return entry;
}

bool write_for(writer *w)
{
    loop_entry entry = enter_any_for(w, any_spread(w));
    write_statements(w, 4);
    leave_loop(w, entry);
    return true;
}

/* A `while` loop: the first value of its scalar, the test that keeps it going, and its step. */
typedef struct {
    const char *start, *test, *step;
} recurrence;

static recurrence any_recurrence(writer *w, spread control, number *counter)
{
    int error = slips(w, 2);
    *counter = (number){counter->text, 1, PICK(w, 4, 8, 16), .spread = control};
    switch (roll(w, 5)) {
    case 0:
        return (recurrence){constant(w, counter->high).text, error ? "> 1" : "> 0", PICK_TEXT(w, "//= 2", ">>= 1")};
    case 1:
        return (recurrence){"1", spell(w, "<= %" PRId64, counter->high << error), PICK_TEXT(w, "*= 2", "<<= 1")};
    case 2:
        *counter = (number){counter->text, 0, MAX_SIZE - 1, control, .below = 'n'};
        return (recurrence){error ? "n" : "n - 1", ">= 0", PICK_TEXT(w, "-= 1", "-= 3", "-= 32")};
    default: {
        *counter = (number){counter->text, 0, MAX_SIZE - 1, control, .below = one_in(w, 3) ? 'm' : 'n'};
        const char *start = any_index(w, allowed(w, control), 8).text;
        const char *step = one_in(w, 3) ? any_index(w, control, 4).text : PICK_TEXT(w, "0", "1", "31");
        return (recurrence){start, spell(w, "%s %c", error ? "<=" : "<", counter->below), spell(w, "+= 1 + %s", step)};
    }
    }
}

bool write_while(writer *w)
{
    spread control = any_spread(w);
    number counter = {.text = new_name(w, "j")};
    recurrence steps = any_recurrence(w, control, &counter);
    bool tests_inside = one_in(w, 4), steps_early = slips(w, 1);
    say(w, "%s: T.int32 = %s", counter.text, steps.start);
    const char *test = spell(w, "%s %s", counter.text, steps.test);
    loop_entry entry = enter_loop(w, control, spell(w, "while %s:", tests_inside ? "True" : test));
    if (tests_inside)
        say(w, "if not %s: break", test);
    if (steps_early)
        say(w, "%s %s", counter.text, steps.step);
    remember(w, counter);
    w->loops[entry.scope.loops].allows_break = true;
    write_statements(w, 4);
    if (!steps_early)
        say(w, "%s %s", counter.text, steps.step);
    leave_loop(w, entry);
    return true;
}

static bool write_return(writer *w)
{
    if (w->scope.indent > 0 && !slips(w, 1))
        return false;
    w->has_returned = true;
    spread control = any_spread(w);
    say(w, "if not (%s): return 0", usual_condition(w, allowed(w, control)));
    w->scope.control = control;
    return true;
}

bool write_jump(writer *w)
{
    if (!w->scope.loops || one_in(w, 8))
        return one_in(w, 3) && write_return(w);
    loop *around = &w->loops[w->scope.loops - 1];
    if (!around->allows_break || w->scope.control > around->spread)
        return false;
    bool continues = around->allows_continue && one_in(w, 2);
    if (continues && w->buffer_count)
        write_barrier(w);
    say(w, "if %s: %s", any_condition(w, allowed(w, around->spread)), continues ? "continue" : "break");
    merge_recent(&around->at_jumps, &w->recent);
    return true;
}

bool write_binding(writer *w)
{
    bind_name(w, any_number(w, any_spread(w), 2));
    return true;
}

bool write_scalar(writer *w)
{
    number scalar = {new_name(w, "c"), 0, PICK(w, 1, 2, 3, 7, w->threads - 1), .is_mutable = true};
    scalar.spread = any_spread(w);
    const char *start = one_in(w, 2) ? "0" : any_index(w, scalar.spread, scalar.high + 1).text;
    if (slips(w, 1)) {
        say(w, "%s: T.int32", scalar.text);
        say(w, "if %s: %s = %s", usual_condition(w, scalar.spread), scalar.text, start);
    } else {
        say(w, "%s: T.int32 = %s", scalar.text, start);
    }
    remember(w, scalar);
    return true;
}

static void assign(writer *w, number scalar)
{
    int error = slips(w, 2);
    int64_t count = scalar.high + 1;
    switch (roll(w, 6)) {
    case 0:
        say(w, "%s += 1", scalar.text);
        say(w, "if %1$s %2$s %3$" PRId64 ": %1$s = 0", scalar.text, PICK_TEXT(w, "==", ">="), count + error);
        break;
    case 1:
        say(w, "%1$s = (%1$s + %2$d) %% %3$" PRId64, scalar.text, PICK(w, 1, 1, 3), count + error);
        break;
    case 2:
        say(w, "%1$s = %2$" PRId64 " - %1$s", scalar.text, scalar.high + error);
        break;
    case 3:
        say(w, "if %1$s > %2$d: %1$s -= 1", scalar.text, -error);
        break;
    default:
        say(w, "%s = %s", scalar.text, any_index(w, error ? BY_THREAD : scalar.spread, count).text);
    }
}

bool write_assignment(writer *w)
{
    for (size_t i = w->numbers.count; i-- > 0;) {
        number scalar = w->numbers.items[i];
        if (scalar.is_mutable && (scalar.spread >= w->scope.control || slips(w, 1)) && !one_in(w, 4)) {
            assign(w, scalar);
            return true;
        }
    }
    return false;
}

bool write_assertion(writer *w)
{
    number value = any_number(w, BY_THREAD, 1);
    if (value.high >= INT32_MAX || value.low <= INT32_MIN)
        return false;
    int error = slips(w, 2);
    const char *claim = one_in(w, 2) ? spell(w, "%s <= %" PRId64, value.text, value.high - error)
                                     : spell(w, "%s >= %" PRId64, value.text, value.low + error);
    say(w, "T.cuda.trap_when_assert_failed(%s)", claim);
    return true;
}
