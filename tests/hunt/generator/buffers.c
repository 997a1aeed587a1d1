/* Storage that the threads of a block share, and the barriers that its uses need. */
#include "writer.h"

static int size_of(const writer *w, const buffer *b)
{
    return b->slots * w->threads;
}

static void declare_storage(writer *w, buffer *b)
{
    int size = size_of(w, b), form = roll(w, 8);
    if (form == 0) {
        add_parameter(w, b->name, spell(w, "%s, %d", w->grid, size));
        b->row = slips(w, 1) ? "b // 2, " : "b, ";
        return;
    }
    const char *type = spell(w, "T.Tensor((%d,), T.int32, scope=\"shared\", align=4)", size);
    if (form <= 2) {
        /* Parts of one pool, which is as long as the last one needs. */
        int start = 0;
        for (const buffer *earlier = w->buffers; earlier < b; earlier++)
            start += size_of(w, earlier);
        declare(w, "%s = T.decl_tensor(pool.ptr_to([%d]), ty_args=[%s])", b->name,
                start + (slips(w, 3) ? PICK(w, -1, 1) : 0), type);
    } else {
        declare(w, "%s = T.alloc_shared((%d,), T.int32)", b->name, size);
    }
    if (one_in(w, 3))
        declare(w, "%s = %s.view(%d, 4)", b->folded = new_name(w, "F"), b->name, size / 4);
    if (one_in(w, 5))
        declare(w, "%s = %s.view(\"uint8\")", b->bytes = new_name(w, "U"), b->name);
}

void declare_buffers(writer *w, size_t count)
{
    int total = 0;
    for (w->buffer_count = 0; w->buffer_count < count; w->buffer_count++) {
        buffer *b = &w->buffers[w->buffer_count];
        *b = (buffer){.name = new_name(w, "S"), .row = "", .owners = {"t"}, .slots = PICK(w, 1, 1, 1, 2, 3)};
        b->limit = one_in(w, 5) ? PICK(w, 4, w->threads) : 0;
        total += size_of(w, b);
    }
    if (count)
        declare(w, "pool = T.alloc_shared((%d,), T.int32)", total);
    for (size_t i = 0; i < count; i++)
        declare_storage(w, &w->buffers[i]);
}

bool uses_conflict(unsigned a, unsigned b)
{
    unsigned both = a | b;
    return a && b && ((both & (both - 1)) || (both & USE_ALONE));
}

static unsigned bit_of(const writer *w, const buffer *b)
{
    return 1U << (b - w->buffers);
}

/* Makes way for a use, with a barrier if that is needed. False if none can stand here. */
static bool claim(writer *w, const buffer *b, unsigned use)
{
    size_t which = (size_t)(b - w->buffers);
    if (uses_conflict(w->recent.uses[which], use) && !write_barrier(w))
        return false;
    w->recent.uses[which] |= use;
    for (int depth = 0; depth < w->scope.loops; depth++)
        if (w->recent.loops_begun >> depth & 1)
            w->loops[depth].at_start.uses[which] |= use;
    return true;
}

static buffer *any_buffer(writer *w)
{
    return w->buffer_count ? &w->buffers[roll(w, (int)w->buffer_count)] : NULL;
}

static const char *indices(writer *w, const buffer *b, const char *index, const char **name)
{
    bool folds = b->folded && one_in(w, 2);
    *name = folds ? b->folded : b->name;
    return folds ? spell(w, "(%1$s) // 4, (%1$s) %% 4", index) : spell(w, "%s%s", b->row, index);
}

static const char *element(writer *w, const buffer *b, const char *index)
{
    const char *name = NULL, *at = indices(w, b, index, &name);
    return spell(w, "%s[%s]", name, at);
}

static const char *value_for(writer *w, const buffer *b)
{
    return b->limit ? any_index(w, BY_THREAD, b->limit).text : spell(w, "acc + t + %d", ++w->names);
}

/* A slot that belongs to this thread under one of the buffer's maps. */
static const char *own_slot(writer *w, buffer *b, int map, const char *slot)
{
    if (!b->owners[map])
        b->owners[map] = any_permutation(w);
    if (b->slots == 1)
        return b->owners[map];
    if (map == 1)
        return spell(w, "%s * %d + %s", b->owners[map], b->slots - slips(w, 1), slot);
    return spell(w, "%s * %d + %s", slot, w->threads - slips(w, 1), b->owners[map]);
}

static bool fill(writer *w, buffer *b)
{
    int map = roll(w, OWNER_MAPS), form = roll(w, 6);
    if (w->scope.control != BY_BLOCK)
        return false;
    claim(w, b, form == 0 ? USE_BY_LEADER : form == 1 ? USE_BY_OWNER : USE_BY_OWNER << map);
    const char *i = new_name(w, "i"), *at = i;
    scope outer = w->scope;
    outer.numbers = w->numbers.count;
    if (slips(w, 2))
        enter(w, BY_THREAD, "if %s:", usual_condition(w, BY_THREAD));
    if (form == 0) {
        enter(w, BY_THREAD, "if t %s:", slips(w, 1) ? "< 2" : "== 0");
        enter(w, BY_THREAD, "for %s in range(%d):", i, size_of(w, b) - slips(w, 1));
    } else if (form == 1) {
        enter(w, BY_THREAD, "for %s in T.serial(t, %d, step=%d):", i, size_of(w, b) - slips(w, 1), w->threads);
    } else {
        if (b->slots > 1)
            enter(w, BY_BLOCK, "for %s in %s(%d):", i, PICK_TEXT(w, "range", "T.unroll"), b->slots);
        at = own_slot(w, b, map, i);
    }
    const char *value = value_for(w, b);
    say(w, "%s = %s", element(w, b, at), value);
    leave(w, outer);
    w->scope.filled |= bit_of(w, b);
    return true;
}

bool write_fill(writer *w)
{
    buffer *b = any_buffer(w);
    return b && fill(w, b);
}

static buffer *filled_buffer(writer *w)
{
    buffer *b = any_buffer(w);
    return b && (w->scope.filled & bit_of(w, b) || slips(w, 1) || fill(w, b)) ? b : NULL;
}

static const char *any_own_slot(writer *w, buffer *b, int map)
{
    return own_slot(w, b, map, b->slots > 1 ? any_index(w, BY_THREAD, b->slots).text : "0");
}

bool write_store(writer *w)
{
    buffer *b = any_buffer(w);
    int map = roll(w, OWNER_MAPS);
    bool by_leader = one_in(w, 4);
    if (!b || !claim(w, b, by_leader ? USE_BY_LEADER : USE_BY_OWNER << map))
        return false;
    const char *guard = !by_leader ? "" : slips(w, 2) ? "if t % 32 == 0: " : "if t == 0: ";
    const char *at = by_leader ? any_index(w, BY_THREAD, size_of(w, b)).text : any_own_slot(w, b, map);
    const char *value = value_for(w, b);
    if (b->bytes && !b->limit && one_in(w, 2))
        say(w, "%s%s[(%s) * 4 + %d] = T.Cast(\"uint8\", %s)", guard, b->bytes, at, 3 + slips(w, 2), value);
    else
        say(w, "%s%s = %s", guard, element(w, b, at), value);
    return true;
}

static bool load(writer *w, buffer *b)
{
    int map = roll(w, OWNER_MAPS);
    bool is_own = one_in(w, 4);
    if (!claim(w, b, is_own ? USE_BY_OWNER << map : USE_READ))
        return false;
    number at = is_own ? (number){any_own_slot(w, b, map), .spread = BY_THREAD}
                       : any_index(w, PICK(w, BY_BLOCK, BY_THREAD, BY_THREAD), size_of(w, b));
    const char *value = element(w, b, at.text);
    if (b->bytes && one_in(w, 2))
        value = spell(w, "T.int32(%s[(%s) * 4 + %d])", b->bytes, at.text, 3 + slips(w, 2));
    else if (b->limit)
        value = bind_name(w, (number){value, 0, b->limit - 1, .spread = at.spread}).text;
    say(w, "acc += %s", value);
    return true;
}

bool write_load(writer *w)
{
    buffer *b = filled_buffer(w);
    return b && load(w, b);
}

/* The commonest loop of all: each iteration fills a buffer and reads it, so only its end parts it from the next. */
bool write_tile_loop(writer *w)
{
    buffer *b = any_buffer(w);
    if (!b || w->scope.control != BY_BLOCK)
        return false;
    if (w->recent.uses[b - w->buffers])
        write_barrier(w);
    loop_entry entry = enter_any_for(w, BY_BLOCK);
    fill(w, b);
    if (one_in(w, 2))
        write_statements(w, 2);
    load(w, b);
    if (one_in(w, 3))
        write_statements(w, 1);
    leave_loop(w, entry);
    return true;
}

bool write_atomic(writer *w)
{
    buffer *b = filled_buffer(w);
    if (!b || b->limit || !claim(w, b, USE_ATOMIC))
        return false;
    const char *name = NULL, *at = indices(w, b, any_index(w, BY_THREAD, size_of(w, b)).text, &name);
    if (one_in(w, 4))
        say(w, "acc += T.cuda.atomic_cas(%s.ptr_to([%s]), 0, t)", name, at);
    else
        say(w, "%sT.cuda.atomic_add(%s.ptr_to([%s]), 1)", PICK_TEXT(w, "", "acc += "), name, at);
    return true;
}

static void write_tree_step(writer *w, buffer *b, const char *stride)
{
    int error = slips(w, 3), form = roll(w, 3);
    const char *guards[] = {
        spell(w, "t %s %s", error ? "<=" : "<", stride),
        spell(w, "t %% (%d * %s) == 0 and t + %s < %d", 2 - error, stride, stride, w->threads),
        spell(w, "t ^ %1$s %2$s t and t ^ %1$s < %3$d", stride, error ? "!=" : ">", w->threads),
    };
    claim(w, b, USE_ALONE);
    const char *own = element(w, b, "t"), *other = element(w, b, spell(w, "t %c %s", form == 2 ? '^' : '+', stride));
    say(w, "if %1$s: %2$s = T.max(%2$s, %3$s)", guards[form], own, other);
}

bool write_tree(writer *w)
{
    buffer *b = w->scope.control == BY_BLOCK ? filled_buffer(w) : NULL;
    if (!b)
        return false;
    int levels = 1;
    while (levels < 5 && 2 << levels <= w->threads)
        levels++;
    const char *s = new_name(w, "s"), *stride = s;
    bool is_while = one_in(w, 2);
    if (is_while)
        say(w, "%s: T.int32 = %d", s, 1 << (levels - 1));
    else
        stride = one_in(w, 2) ? spell(w, "(1 << %s)", s) : spell(w, "(%d >> %s)", 1 << (levels - 1), s);
    loop_entry entry =
        enter_loop(w, BY_BLOCK, is_while ? spell(w, "while %s > 0:", s) : spell(w, "for %s in range(%d):", s, levels));
    write_tree_step(w, b, stride);
    if (is_while)
        say(w, "%s //= 2", s);
    leave_loop(w, entry);
    return true;
}

/* To the other warps, this is like each thread using its own slot. */
bool write_warp_exchange(writer *w)
{
    buffer *b = any_buffer(w);
    if (!b || !has_whole_warps(w) || !claim(w, b, USE_BY_OWNER))
        return false;
    const char *value = value_for(w, b);
    say(w, "%s = %s", element(w, b, "t"), value);
    say_needed(w, "T.cuda.warp_sync()");
    const char *other =
        slips(w, 3) ? any_permutation(w) : spell(w, "t // 32 * 32 + %s", any_index(w, BY_THREAD, WARP).text);
    say(w, "acc += %s", element(w, b, other));
    say_needed(w, "T.cuda.warp_sync()");
    return true;
}

/* Rows that take turns need one barrier in each iteration. */
bool write_ping_pong(writer *w)
{
    if (w->scope.control != BY_BLOCK)
        return false;
    const char *rows = new_name(w, "P"), *i = new_name(w, "i"), *side = new_name(w, "side");
    bool is_counted = one_in(w, 2);
    declare(w, "%s = T.alloc_shared((2, %d), T.int32)", rows, w->threads);
    if (!is_counted)
        say(w, "%s: T.int32 = 0", side);
    loop_entry entry = enter_loop(w, BY_BLOCK, spell(w, "for %s in range(n):", i));
    remember(w, (number){i, 0, MAX_SIZE - 1, BY_BLOCK, .below = 'n'});
    if (is_counted)
        say(w, "%s = %s %s", side, i, slips(w, 3) ? PICK_TEXT(w, "% 3 % 2", "// 2 % 2") : PICK_TEXT(w, "% 2", "& 1"));
    say(w, "%s[%s, %s] = acc + t + %s", rows, side, any_permutation(w), i);
    write_barrier(w);
    if (one_in(w, 2))
        write_statements(w, 2);
    say(w, "acc += %s[%s, %s]", rows, side, any_index(w, BY_THREAD, w->threads).text);
    if (!is_counted)
        say_needed(w, one_in(w, 2) ? spell(w, "%s ^= 1", side) : spell(w, "%1$s = 1 - %1$s", side));
    leave_loop(w, entry);
    if (w->scope.loops)
        write_barrier(w);
    return true;
}
