/* Which pairs of accesses stand for all the others. */
#include "screening.h"

typedef struct {
    pv_peer *entries;
    pv_race_test *may_race;
    void *data;
    bool is_block_local; /* Of the launch at hand. */
} screening;

static bool is_in_unordered_loop(const pv_access *access)
{
    const pv_loop *loop = access->place.loop;
    while (loop && !loop->is_unordered)
        loop = loop->parent;
    return loop != NULL;
}

static void screen_pair(const screening *state, const pv_access *a, const pv_access *b)
{
    bool *suspects[] = {&state->entries[a->first_alike->position].is_suspect,
                        &state->entries[b->first_alike->position].is_suspect};
    if (*suspects[0] && *suspects[1])
        return;
    if (state->may_race(&state->entries[a->position], &state->entries[b->position], state->is_block_local, state->data))
        *suspects[0] = *suspects[1] = true;
}

/* A thread runs accesses that are alike in their order. So `a` comes before `b` if the last of its kind before `b`
 * comes before the next of `b`'s kind. And `b` comes before the `a` of a later iteration if the last of its kind comes
 * before the first of `a`'s. Only those pairs are tried, back to a barrier that parts `b` from all before it. */
static void screen_access(const screening *state, const pv_access *b)
{
    bool is_unordered = is_in_unordered_loop(b);
    bool is_local = b->root->space != PV_GLOBAL || state->is_block_local;
    size_t floor = is_local && !is_unordered ? pv_fenced_below(&b->place, state->entries[b->position].fences) : 0;
    bool wraps = b->place.loop && !b->next_alike;
    size_t since = b->previous_alike ? b->previous_alike->position : 0;
    for (size_t i = b->position + 1; i-- > (wraps ? 0 : since);) {
        const pv_access *a = state->entries[i].access;
        bool is_apart = !b->place.launch || a->place.launch != b->place.launch || b->root->space == PV_PRIVATE;
        if (a->place.order < floor || (a != b && is_apart && !is_unordered))
            return;
        bool is_last = !a->next_alike || a->next_alike->position >= b->position;
        if ((is_last && i >= since) || (wraps && !a->previous_alike))
            screen_pair(state, a, b);
    }
}

/* The peers from `first` on that are of its launch. */
static pv_accesses launch_mates(const pv_access *first)
{
    pv_accesses mates = {.items = first->peers->items + first->position};
    while (first->position + mates.count < first->peers->count &&
           mates.items[mates.count]->place.launch == first->place.launch)
        mates.count++;
    return mates;
}

/* Copies and gates give orders other than those of the lockstep run, and a few pairs are as soon checked in full. */
static bool can_screen(const pv_checker *checker, const pv_accesses *peers)
{
    enum { MANY = 8 };
    bool can = !peers->items[0]->root->is_handed && !checker->race_between[0];
    bool is_long = peers->count >= MANY;
    TIRX_EACH (i, *peers) {
        can &= !peers->items[i]->copy;
        is_long |= peers->items[i]->previous_alike != NULL;
    }
    return can && is_long;
}

void pv_screen(pv_checker *checker, const pv_accesses *peers, pv_peer *entries, pv_race_test *may_race, void *data)
{
    screening state = {.entries = entries, .may_race = may_race, .data = data};
    bool screens = can_screen(checker, peers);
    TIRX_EACH (i, *peers) {
        const pv_access *access = peers->items[i];
        if (!screens) {
            entries[i].is_suspect = true;
            continue;
        }
        if (i == 0 || access->place.launch != peers->items[i - 1]->place.launch) {
            pv_accesses mates = launch_mates(access);
            state.is_block_local =
                access->place.launch && access->root->space == PV_GLOBAL && pv_stay_in_their_blocks(checker, &mates);
        }
        screen_access(&state, access);
    }
}
