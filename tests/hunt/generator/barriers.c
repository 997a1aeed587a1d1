/* Barriers of a block and of a group of warps, and warp collectives. */
#include "writer.h"

#define ALL_LANES "T.uint32(0xFFFFFFFF)"

enum { LAST_BARRIER_ID = 15 };

void declare_split_barrier(writer *w)
{
    w->split_barrier = "meeting.ptr_to([0])";
    declare(w, "meeting = T.alloc_shared((1,), T.uint64)");
    declare(w, "if t == 0: T.ptx.mbarrier.init.shared.b64(%s, T.uint32(%d))", w->split_barrier,
            w->threads + (slips(w, 2) ? PICK(w, -1, 1) : 0));
    declare(w, "T.cuda.cta_sync()");
    declare(w, "parity: T.int32 = %d", slips(w, 1));
}

bool write_barrier(writer *w)
{
    if (w->scope.control != BY_BLOCK)
        return false;
    w->recent = (recent){0};
    int form = roll(w, 12);
    if (w->split_barrier && form < 8) {
        say_needed(w, spell(w, "T.ptx.mbarrier.arrive.shared.b64(%s)", w->split_barrier));
        say_needed(w, spell(w, "T.cuda.mbarrier_wait(%s, parity)", w->split_barrier));
        say_needed(w, "parity ^= 1");
    } else if (has_whole_warps(w) && (slips(w, 1) || (w->threads == WARP && form == 0))) {
        say_needed(w, "T.cuda.warp_sync()");
    } else if (has_whole_warps(w) && form == 1) {
        say_needed(w, spell(w, "T.ptx.bar.sync(T.uint32(1), T.uint32(%d))", w->threads + WARP * slips(w, 1)));
    } else if (form == 2) {
        const char *vote = PICK_TEXT(w, "or", "and");
        const char *call = spell(w, "T.cuda.syncthreads_%s(%s)", vote, any_condition(w, BY_THREAD));
        bind_name(w, (number){spell(w, "T.int32(%s != 0)", call), 0, 1, .spread = BY_BLOCK});
    } else {
        say_needed(w, "T.cuda.cta_sync()");
    }
    return true;
}

static number shuffled(writer *w, const char *mask)
{
    number value = any_number(w, BY_THREAD, 1);
    int width = PICK(w, 32, 32, 32, 16, 8);
    const char *kind = PICK_TEXT(w, "", "", "_up", "_down", "_xor");
    number lane = *kind || one_in(w, 2) ? constant(w, PICK(w, 1, 2, 4, 7)) : any_index(w, BY_THREAD, WARP);
    bool is_broadcast = !*kind && lane.spread <= BY_WARP && (width == WARP || slips(w, 2));
    value.text = spell(w, "T.cuda.__shfl%s_sync(%s, %s, %s, %d)", kind, mask, value.text, lane.text, width);
    value.spread = is_broadcast || value.spread <= BY_WARP ? BY_WARP : BY_THREAD;
    return value;
}

static number voted(writer *w, const char *mask)
{
    const char *condition = any_condition(w, BY_THREAD);
    const char *ballot = spell(w, "T.cuda.ballot_sync(%s, %s)", mask, condition);
    switch (roll(w, 3)) {
    case 0:
        return (number){spell(w, "T.int32(T.cuda.any_sync(%s, %s) != 0)", mask, condition), 0, 1, .spread = BY_WARP};
    case 1:
        return (number){spell(w, "T.int32(T.popcount(%s))", ballot), 0, WARP - slips(w, 2), .spread = BY_WARP};
    default:
        return (number){spell(w, "T.int32(T.popcount(%s & ~(%s << T.uint32(t %% 32))))", ballot, ALL_LANES), 0,
                        WARP - 1, .spread = BY_THREAD};
    }
}

static void shuffle_among_some(writer *w)
{
    int lanes = PICK(w, 4, 8, 16);
    scope outer = enter(w, BY_THREAD, "if t %% 32 < %d:", lanes + (slips(w, 3) ? PICK(w, -1, 1) : 0));
    say(w, "acc += T.cuda.__shfl_xor_sync(T.uint32(%d), acc, %d, 32)", (1 << lanes) - 1, lanes / 2 << slips(w, 2));
    leave(w, outer);
}

bool write_collective(writer *w)
{
    if (!has_whole_warps(w) && !slips(w, 1))
        return false;
    const char *mask = slips(w, 1) ? "T.uint32(0x7FFFFFFF)" : ALL_LANES;
    int form = roll(w, 8);
    if (form == 0)
        shuffle_among_some(w);
    else if (form == 1)
        say(w, "acc = T.cuda.warp_sum(acc)");
    else
        say(w, "acc += %s", bind_name(w, form < 6 ? shuffled(w, mask) : voted(w, mask)).text);
    return true;
}

/* Groups of one or two warps, each of which has a named barrier and a part of a buffer to itself. */
bool write_group_exchange(writer *w)
{
    int size = w->threads > 2 * WARP && w->threads % (2 * WARP) == 0 ? 2 * WARP : WARP, groups = w->threads / size;
    if (w->scope.control != BY_BLOCK || !has_whole_warps(w) || groups < 2 || w->barrier_ids + groups > LAST_BARRIER_ID)
        return false;
    const char *cells = new_name(w, "G");
    const char *meet =
        spell(w, "T.ptx.bar.sync(T.uint32(%d + t // %d), T.uint32(%d))", w->barrier_ids + 1, size << slips(w, 2), size);
    w->barrier_ids += groups;
    declare(w, "%s = T.alloc_shared((%d,), T.int32)", cells, w->threads);
    say(w, "%s[t] = acc + t", cells);
    say_needed(w, meet);
    int reach = size << slips(w, 3);
    say(w, "acc += %s[t // %d * %d + %s]", cells, reach, reach, any_index(w, BY_THREAD, reach).text);
    if (w->scope.loops)
        say_needed(w, meet);
    return true;
}

/* Any lane may be the elected one, and no other. */
bool write_election(writer *w)
{
    if (!has_whole_warps(w))
        return false;
    const char *cells = new_name(w, "E");
    declare(w, "%s = T.alloc_shared((%d,), T.int32)", cells, w->threads / WARP);
    scope outer = enter(w, BY_THREAD, "if T.cuda.elect_sync()%s:", slips(w, 1) ? " == 0" : "");
    const char *guard = slips(w, 2) ? spell(w, "if t %% 32 != %d: ", PICK(w, 0, 1, 31)) : "";
    say(w, "%s%s[t // %d] = acc + t", guard, cells, WARP << slips(w, 2));
    leave(w, outer);
    say_needed(w, "T.cuda.warp_sync()");
    say(w, "acc += %s[t // 32]", cells);
    if (w->scope.loops)
        say_needed(w, "T.cuda.warp_sync()");
    return true;
}

/* Blocks read what others of their cluster, or of the grid, have written. */
bool write_grid_exchange(writer *w)
{
    if (w->blocks < 2 || w->scope.indent > 0 || w->has_returned || *w->launch_options)
        return false;
    bool by_clusters = w->blocks % 2 == 0 && one_in(w, 2), repeats = one_in(w, 2);
    const char *cells = new_name(w, "Y"), *meet = by_clusters ? "T.cuda.cluster_sync()" : "T.cuda.grid_sync()";
    w->launch_options = by_clusters ? ", cluster=2" : ", cooperative=True";
    add_parameter(w, cells, spell(w, "%d, %d", w->blocks, w->threads));
    loop_entry entry = enter_loop(w, BY_BLOCK, spell(w, "for %s in range(%s):", new_name(w, "i"), repeats ? "m" : "1"));
    say(w, "%s[b, %s] = acc + t", cells, any_permutation(w));
    say_needed(w, slips(w, 2) ? "T.cuda.cta_sync()" : meet);
    const char *other = by_clusters && !slips(w, 2) ? "b ^ 1" : any_index(w, BY_THREAD, w->blocks).text;
    say(w, "acc += %s[%s, %s]", cells, other, any_index(w, BY_THREAD, w->threads).text);
    if (repeats)
        say_needed(w, meet);
    leave_loop(w, entry);
    return true;
}
