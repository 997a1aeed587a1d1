/* Dice, lines of text, and scopes. */
#include "writer.h"

#include <string.h>

int roll(writer *w, int count)
{
    return (int)dice_below(&w->dice, (size_t)count);
}

bool one_in(writer *w, int count)
{
    return roll(w, count) == 0;
}

bool slips(writer *w, int weight)
{
    size_t first = w->slip_sites;
    w->slip_sites += (size_t)weight;
    for (int i = 0; i < MAX_SLIPS; i++)
        if (first <= w->slips[i] && w->slips[i] < w->slip_sites)
            return true;
    return false;
}

const char *spell(writer *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = tirx_arena_vprintf(w->arena, format, args);
    va_end(args);
    return text;
}

const char *new_name(writer *w, const char *stem)
{
    return spell(w, "%s%d", stem, ++w->names);
}

static void add_line(tirx_text *text, int indent, const char *format, va_list args) TIRX_PRINTF(3, 0);
static void add_line(tirx_text *text, int indent, const char *format, va_list args)
{
    tirx_text_printf(text, "%*s", 4 * (indent + 1), "");
    tirx_text_vprintf(text, format, args);
    tirx_text_printf(text, "\n");
}

void say(writer *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(&w->body, w->scope.indent, format, args);
    va_end(args);
}

void say_needed(writer *w, const char *line)
{
    if (!slips(w, 4))
        say(w, "%s", line);
    else if (one_in(w, 2))
        say(w, "pass");
    else
        say(w, "if %s: %s", usual_condition(w, one_in(w, 4) ? BY_THREAD : w->scope.control), line);
}

void declare(writer *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(&w->declarations, 0, format, args);
    va_end(args);
}

static void add_once(tirx_text *text, const char *part)
{
    if (!strstr(tirx_text_string(text), part))
        tirx_text_printf(text, "%s", part);
}

void add_parameter(writer *w, const char *name, const char *shape)
{
    add_once(&w->parameters, spell(w, "    %s: T.Tensor((%s), T.int32),\n", name, shape));
}

void add_precondition(writer *w, const char *condition)
{
    add_once(&w->preconditions, spell(w, "    # tirx: assume %s\n", condition));
}

scope enter(writer *w, spread control, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(&w->body, w->scope.indent, format, args);
    va_end(args);
    scope outer = w->scope;
    outer.numbers = w->numbers.count;
    w->scope.indent++;
    w->scope.control = control > outer.control ? control : outer.control;
    return outer;
}

void leave(writer *w, scope outer)
{
    w->scope = outer;
    w->numbers.count = outer.numbers;
}

void merge_recent(recent *into, const recent *other)
{
    for (int i = 0; i < MAX_BUFFERS; i++)
        into->uses[i] |= other->uses[i];
    into->loops_begun |= other->loops_begun;
}

loop_entry enter_loop(writer *w, spread control, const char *header)
{
    loop_entry entry = {enter(w, control, "%s", header), w->recent};
    w->loops[w->scope.loops] = (loop){.spread = w->scope.control};
    w->recent.loops_begun |= 1U << w->scope.loops++;
    return entry;
}

void leave_loop(writer *w, loop_entry entry)
{
    const loop *ended = &w->loops[entry.scope.loops];
    bool conflicts = false;
    for (int i = 0; i < MAX_BUFFERS; i++)
        conflicts |= uses_conflict(w->recent.uses[i], ended->at_start.uses[i]);
    if (conflicts && !slips(w, 8))
        write_barrier(w);
    merge_recent(&w->recent, &ended->at_jumps);
    merge_recent(&w->recent, &entry.recent);
    w->recent.loops_begun &= ~(1U << entry.scope.loops);
    leave(w, entry.scope);
}

bool has_whole_warps(const writer *w)
{
    return w->threads % WARP == 0 && w->scope.control <= BY_WARP;
}
