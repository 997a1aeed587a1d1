/* Loops that the inputs decide. When a state comes to be like an earlier one, its terms and its path are made more
 * general, so that they also cover what would follow. A path ends at a state that a generalized one covers, since all
 * that can follow that one is explored. */
#include "states.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GENERALIZED = 400, HEADROOM = 4, LEAST_ROOM = 1 << 12 };

typedef struct {
    uf_part_kind kind;
    const uf_lanes *terms; /* NULL if it was dropped. */
} kept_part;

typedef struct uf_checkpoint {
    const uint32_t *outline;
    size_t length;
    TIRX_VEC(kept_part) parts;
    sym_refs facts;
    TIRX_VEC(const uf_ticket *) tickets; /* Those that its terms name, oldest first. */
    TIRX_VEC(uf_claim) claims;           /* Of those. */
    sym_refs variables;
    size_t unknowns;
    bool is_generalized;
} checkpoint;

static int seats_in(const uf_lanes *a, const uf_lanes *b)
{
    return a->is_uniform && b->is_uniform ? 1 : UF_SEATS - !(uf_is_split(a) && uf_is_split(b));
}

static bool names(const sym_refs *variables, sym_ref term)
{
    TIRX_EACH (i, *variables)
        if (variables->items[i] == term)
            return true;
    return false;
}

static void find_variables(uf_unfolder *u, checkpoint *c)
{
    sym_refs variables = {0};
    tirx_map seen = {0};
    TIRX_EACH (i, c->parts) {
        const uf_lanes *terms = c->parts.items[i].terms;
        if (!terms || tirx_map_get(&seen, terms))
            continue;
        tirx_map_put(&seen, terms, terms);
        for (int seat = 0; seat < seats_in(terms, terms); seat++)
            if (!sym_is_const(terms->at[seat]))
                uf_collect_variables(u, terms->at[seat], &variables);
    }
    c->variables = (sym_refs){0};
    TIRX_EACH (i, variables)
        TIRX_ARENA_PUSH(u->arena, c->variables, variables.items[i]);
    free(variables.items);
    tirx_map_free(&seen);
}

static void find_tickets(uf_unfolder *u, checkpoint *c)
{
    for (size_t i = 0; i < u->run.tickets; i++) {
        const uf_ticket *ticket = u->tickets.items[i];
        bool is_named = names(&c->variables, ticket->succeeds);
        for (int axis = 0; axis < 3; axis++)
            is_named |= names(&c->variables, ticket->index[axis]);
        if (is_named)
            TIRX_ARENA_PUSH(u->arena, c->tickets, ticket);
        for (size_t j = 0; is_named && j < u->run.claims.count; j++)
            if (u->run.claims.items[j].owner == ticket)
                TIRX_ARENA_PUSH(u->arena, c->claims, u->run.claims.items[j]);
    }
}

static const uf_lanes *settled_lanes(uf_unfolder *u, const uf_lanes *terms)
{
    if (terms->is_uniform && !terms->at[0]->count)
        return terms;
    void **known = UF_REMEMBER(u, &u->run.path, terms, u->run.path);
    sym_ref at[UF_SEATS] = {0};
    for (int seat = 0; !*known && seat < UF_SEATS && terms->at[seat]; seat++)
        at[seat] = seat && terms->at[seat] == terms->at[seat - 1] ? at[seat - 1] : uf_settled(u, terms->at[seat]);
    return *known = *known ? *known : (void *)uf_lanes_of(u, at);
}

static checkpoint *checkpoint_of(uf_unfolder *u, const uf_state *state)
{
    checkpoint *c = TIRX_ARENA_NEW(u->arena, checkpoint, 1);
    *c = (checkpoint){.outline = state->outline.items, .length = state->outline.count};
    c->parts.items = TIRX_ARENA_NEW(u->arena, kept_part, state->parts.count);
    c->parts.count = state->parts.count;
    TIRX_EACH (i, state->parts) {
        const uf_part *part = &state->parts.items[i];
        const uf_lanes *terms = part->lanes ? *part->lanes : uf_uniform(u, *part->term);
        c->parts.items[i] = (kept_part){part->kind, part->kind == UF_KEPT ? terms : settled_lanes(u, terms)};
    }
    TIRX_EACH (i, u->run.facts)
        TIRX_ARENA_PUSH(u->arena, c->facts, u->run.facts.items[i]);
    find_variables(u, c);
    find_tickets(u, c);
    return c;
}

static size_t position_of(const checkpoint *c, const uf_ticket *ticket)
{
    size_t position = 0;
    while (c->tickets.items[position] != ticket)
        position++;
    return position;
}

static bool are_alike(const checkpoint *a, const checkpoint *b)
{
    bool is_alike = a->length == b->length && a->tickets.count == b->tickets.count &&
                    a->claims.count == b->claims.count &&
                    memcmp(a->outline, b->outline, a->length * sizeof *a->outline) == 0;
    for (size_t i = 0; is_alike && i < a->claims.count; i++)
        is_alike = a->claims.items[i].footprint == b->claims.items[i].footprint &&
                   position_of(a, a->claims.items[i].owner) == position_of(b, b->claims.items[i].owner);
    return is_alike;
}

/* Matching. */

/* An answer stands for another answer and nothing else, since each is known to be handed out once. */
static uf_match guess_match(uf_unfolder *u, const checkpoint *pattern, const checkpoint *now)
{
    uf_match match = {0};
    for (size_t i = 0; i < pattern->tickets.count && i < now->tickets.count; i++) {
        uf_guess_match(u, &match, pattern->tickets.items[i]->succeeds, now->tickets.items[i]->succeeds);
        for (int axis = 0; axis < 3; axis++)
            uf_guess_match(u, &match, pattern->tickets.items[i]->index[axis], now->tickets.items[i]->index[axis]);
    }
    TIRX_EACH (i, pattern->parts) {
        const uf_lanes *wanted = pattern->parts.items[i].terms, *found = now->parts.items[i].terms;
        for (int seat = 0; wanted && seat < seats_in(wanted, found); seat++)
            if (!sym_is_const(wanted->at[seat]))
                uf_guess_match(u, &match, wanted->at[seat], found->at[seat]);
    }
    /* So that a variable which has found no value does not pass for the present one of that name. */
    TIRX_EACH (i, pattern->variables)
        uf_guess_match(u, &match, pattern->variables.items[i], sym_const(u->ctx, 0));
    return match;
}

static sym_ref instance_of(uf_unfolder *u, const uf_match *match, sym_ref pattern)
{
    return sym_is_const(pattern) ? pattern : sym_substitute(u->ctx, pattern, uf_binding_of(match));
}

static bool covers(uf_unfolder *u, const uf_match *match, kept_part pattern, const uf_lanes *terms)
{
    if (!pattern.terms || (pattern.kind == UF_DOUBT && pattern.terms == u->all))
        return true;
    bool is_equal = uf_is_split(pattern.terms) == uf_is_split(terms);
    for (int seat = 0; is_equal && seat < seats_in(pattern.terms, terms); seat++)
        is_equal = instance_of(u, match, pattern.terms->at[seat]) == terms->at[seat];
    return is_equal;
}

static bool follows(uf_unfolder *u, sym_ref fact)
{
    return uf_is_impossible(u, sym_not(u->ctx, fact));
}

typedef enum { DIFFERS, HAS_ITS_ROUNDS, LEAVES_ITS_RANGE, IS_COVERED } likeness;

static likeness compare(uf_unfolder *u, const checkpoint *pattern, const checkpoint *now, const uf_match *match)
{
    likeness result = IS_COVERED;
    for (size_t i = 0; result == IS_COVERED && i < pattern->parts.count; i++)
        if (!covers(u, match, pattern->parts.items[i], now->parts.items[i].terms))
            result = pattern->parts.items[i].kind == UF_ROUNDS ? DIFFERS : HAS_ITS_ROUNDS;
    for (size_t i = 0; result == IS_COVERED && i < pattern->facts.count; i++)
        result = follows(u, instance_of(u, match, pattern->facts.items[i])) ? result : HAS_ITS_ROUNDS;
    if (result == IS_COVERED && !follows(u, sym_within(u->ctx, uf_binding_of(match))))
        result = LEAVES_ITS_RANGE;
    return result;
}

/* Generalizing. */

/* Makes the part say nothing. False if it has to say something. */
static bool give_up_on(uf_unfolder *u, checkpoint *c, const uf_part *part, kept_part *kept)
{
    if (kept->kind == UF_DROPPED || kept->kind == UF_DOUBT)
        kept->terms = kept->kind == UF_DOUBT ? u->all : NULL;
    if (kept->kind != UF_NUMBER || part->dtype.lanes != 1)
        return kept->kind == UF_DROPPED || kept->kind == UF_DOUBT;
    sym_ref at[UF_SEATS] = {0};
    const sym_ref *old = kept->terms->at;
    size_t serial = u->run.touches + ++c->unknowns;
    for (int seat = 0; seat < UF_SEATS && old[seat]; seat++)
        at[seat] = seat && old[seat] == old[seat - 1] ? at[seat - 1] : uf_unknown(u, part->dtype, serial, seat);
    kept->terms = uf_lanes_of(u, at);
    return true;
}

static const uf_lanes *extrapolate_lanes(uf_unfolder *u, const uf_lanes *before, const uf_lanes *now, sym_ref steps)
{
    sym_ref at[UF_SEATS] = {0};
    if (before == now || uf_is_split(before) != uf_is_split(now))
        return before == now ? now : NULL;
    for (int seat = 0; seat < UF_SEATS && now->at[seat]; seat++)
        if (!(at[seat] = uf_extrapolate(u, before->at[seat], now->at[seat], steps)))
            return NULL;
    return uf_lanes_of(u, at);
}

/* How many more steps a counter has room for. */
static sym_int room_of(uf_unfolder *u, const uf_part *part, const uf_lanes *before, const uf_lanes *now)
{
    int seat = uf_is_split(before) && uf_is_split(now) ? UF_ELECTED : 0;
    sym_ref step = part->kind == UF_NUMBER ? sym_sub(u->ctx, now->at[seat], before->at[seat]) : NULL;
    if (!step || !sym_is_const(step) || step->constant <= 0)
        return SYM_INFINITY;
    sym_int steps = (pv_highest(part->dtype) - now->at[seat]->high) / step->constant;
    return steps < 0 || (steps <= HEADROOM && !sym_is_const(now->at[seat])) ? SYM_INFINITY : steps - HEADROOM;
}

/* Whether each loop has gone a fixed number of rounds, and none while one around it has. Sets how many such steps the
 * counters have room for, which keeps them from wrapping. */
static bool has_stepped(uf_unfolder *u, const uf_state *state, const checkpoint *before, const checkpoint *now,
                        sym_int *room)
{
    bool has_moved = false;
    *room = SYM_INFINITY;
    TIRX_EACH (i, now->parts) {
        const uf_lanes *old = before->parts.items[i].terms, *terms = now->parts.items[i].terms;
        uf_part_kind kind = now->parts.items[i].kind;
        if (old == terms || (kind != UF_ROUNDS && kind != UF_NUMBER))
            continue;
        int seat = uf_is_split(old) && uf_is_split(terms) ? UF_ELECTED : 0;
        sym_ref step = sym_sub(u->ctx, terms->at[seat], old->at[seat]);
        if (kind == UF_ROUNDS && (sym_is_const(step) ? step->constant < 0 : sym_is_const(old->at[0])))
            return false;
        has_moved |= kind == UF_ROUNDS && sym_is_const(step);
        sym_int own = room_of(u, &state->parts.items[i], old, terms);
        *room = own >= LEAST_ROOM && own < *room ? own : *room;
    }
    return has_moved;
}

static bool extrapolate(uf_unfolder *u, const uf_state *state, const checkpoint *before, checkpoint *now)
{
    sym_int room = 0;
    if (!has_stepped(u, state, before, now, &room))
        return false;
    sym_ref steps = uf_variable(u, room);
    checkpoint made = *now;
    made.parts.items = tirx_arena_copy(u->arena, now->parts.items, now->parts.count * sizeof *now->parts.items);
    TIRX_EACH (i, made.parts) {
        kept_part *kept = &made.parts.items[i];
        const uf_lanes *old = before->parts.items[i].terms;
        bool wraps_soon = old != kept->terms && room_of(u, &state->parts.items[i], old, kept->terms) < LEAST_ROOM;
        const uf_lanes *terms = wraps_soon ? NULL : extrapolate_lanes(u, old, kept->terms, steps);
        if (terms || kept->kind == UF_ROUNDS)
            kept->terms = terms ? terms : kept->terms;
        else if (!give_up_on(u, &made, &state->parts.items[i], kept))
            return false;
    }
    size_t period = now->facts.count > before->facts.count ? now->facts.count - before->facts.count : 0;
    made.facts = (sym_refs){0};
    TIRX_EACH (i, now->facts) {
        sym_ref fact = now->facts.items[i];
        sym_ref moved = i >= period && i + period >= now->facts.count
                            ? uf_extrapolate(u, before->facts.items[i - period], fact, steps)
                            : NULL;
        TIRX_ARENA_PUSH(u->arena, made.facts, moved ? moved : fact);
    }
    *now = made;
    return true;
}

/* Keeps of a generalized state what has turned out to hold again. */
static bool weaken(uf_unfolder *u, const uf_state *state, const checkpoint *before, checkpoint *now,
                   const uf_match *match)
{
    checkpoint made = *now;
    made.parts.items = tirx_arena_copy(u->arena, now->parts.items, now->parts.count * sizeof *now->parts.items);
    bool is_weaker = false;
    TIRX_EACH (i, made.parts) {
        kept_part old = before->parts.items[i];
        bool was_given_up = !old.terms || (old.kind == UF_DOUBT && old.terms == u->all) ||
                            (old.kind == UF_NUMBER && old.terms->at[0]->kind == SYM_APP &&
                             uf_is_variable(old.terms->at[0]) && !uf_is_variable(made.parts.items[i].terms->at[0]));
        bool is_covered = covers(u, match, old, made.parts.items[i].terms);
        is_weaker |= !is_covered;
        if ((was_given_up || !is_covered) && !give_up_on(u, &made, &state->parts.items[i], &made.parts.items[i]))
            return false;
    }
    made.facts = (sym_refs){0};
    TIRX_EACH (i, before->facts) {
        sym_ref fact = instance_of(u, match, before->facts.items[i]);
        if (follows(u, fact))
            TIRX_ARENA_PUSH(u->arena, made.facts, fact);
    }
    *now = is_weaker || made.facts.count < before->facts.count ? made : *now;
    return is_weaker || made.facts.count < before->facts.count;
}

/* The elements of one unknown vector are related in ways that a match would not keep. */
static bool is_plain(const checkpoint *c)
{
    TIRX_EACH (i, c->variables) {
        sym_ref variable = c->variables.items[i];
        if (variable->kind == SYM_APP && !sym_is_const(variable->args[variable->count - 1]))
            return false;
    }
    return true;
}

static void keep_live_facts(uf_unfolder *u, checkpoint *c)
{
    find_variables(u, c);
    size_t kept = 0;
    TIRX_EACH (i, c->facts) {
        sym_refs variables = {0};
        uf_collect_variables(u, c->facts.items[i], &variables);
        bool is_live = true;
        TIRX_EACH (j, variables)
            is_live &= names(&c->variables, variables.items[j]);
        free(variables.items);
        c->facts.items[kept] = c->facts.items[i];
        kept += is_live;
    }
    c->facts.count = kept;
}

static bool generalize(uf_unfolder *u, const uf_state *state, checkpoint *now)
{
    bool has_changed = false;
    for (size_t i = u->checkpoints.count; !has_changed && !uf_has_stopped(u) && i-- > 0;) {
        const checkpoint *before = u->checkpoints.items[i];
        if (!are_alike(before, now))
            continue;
        uf_match match = before->is_generalized ? guess_match(u, before, now) : (uf_match){0};
        likeness found = before->is_generalized ? compare(u, before, now, &match) : DIFFERS;
        if (!before->is_generalized)
            has_changed = extrapolate(u, state, before, now);
        else if (found == HAS_ITS_ROUNDS)
            has_changed = weaken(u, state, before, now, &match);
        else if (found == LEAVES_ITS_RANGE)
            uf_refuse(u, "a counter of this loop may leave the range of its type" UF_FIX_SIZES);
        free(match.from.items);
        free(match.to.items);
    }
    return has_changed;
}

static bool is_covered(uf_unfolder *u, const checkpoint *now)
{
    bool is_found = false;
    for (size_t i = u->generalized.count; !is_found && i-- > 0;) {
        if (!are_alike(u->generalized.items[i], now))
            continue;
        uf_match match = guess_match(u, u->generalized.items[i], now);
        is_found = compare(u, u->generalized.items[i], now, &match) == IS_COVERED;
        free(match.from.items);
        free(match.to.items);
    }
    return is_found;
}

/* What the checkpoint does not record of the past is forgotten, so that only it speaks for what follows. */
static void install(uf_unfolder *u, const uf_state *state, const checkpoint *c)
{
    uf_run *run = &u->run;
    TIRX_EACH (i, state->parts) {
        const uf_lanes *terms = c->parts.items[i].terms;
        if (state->parts.items[i].lanes)
            *state->parts.items[i].lanes = terms;
        else
            *state->parts.items[i].term = terms ? terms->at[0] : NULL;
    }
    run->touches += c->unknowns;
    TIRX_EACH (i, state->touches)
        state->touches.items[i]->serial = ++run->touches;
    for (int i = 0; i < u->blocks * u->warps; i++)
        run->blocks[i / u->warps].warps[i % u->warps].promises.count = 0;
    tirx_map_free(&run->decided);
    run->tokens.count = 0;
    uf_forget_footprints(run);
    run->path = u->exists;
    run->facts.count = 0;
    TIRX_EACH (i, c->facts)
        uf_add_fact(u, c->facts.items[i]);
    run->epoch = c;
}

void uf_pass_checkpoint(uf_unfolder *u)
{
    uf_state state = {0};
    uf_describe_state(u, &state);
    checkpoint *c = checkpoint_of(u, &state);
    u->checkpoints.count = u->run.checkpoints++;
    u->run.is_over = is_covered(u, c);
    if (!u->run.is_over) {
        c->is_generalized = u->generalized.count < MAX_GENERALIZED && is_plain(c) && generalize(u, &state, c);
        c->outline = tirx_arena_copy(u->arena, c->outline, c->length * sizeof *c->outline);
        TIRX_ARENA_PUSH(u->arena, u->checkpoints, c);
        u->work += c->length;
    }
    if (c->is_generalized) {
        keep_live_facts(u, c);
        TIRX_ARENA_PUSH(u->arena, u->generalized, c);
        u->result->has_generalized = true;
        install(u, &state, c);
    }
    uf_state_free(&state);
}

void uf_collect_rounds(uf_unfolder *u, const checkpoint *epoch, sym_refs *variables)
{
    for (size_t i = 0; i < epoch->parts.count && epoch->parts.items[i].kind == UF_ROUNDS; i++)
        uf_collect_variables(u, epoch->parts.items[i].terms->at[0], variables);
}

/* A warp that is back at an instruction has gone round some loop. */
sym_ref uf_visits_differ(uf_unfolder *u, const checkpoint *epoch, sym_binding other)
{
    sym_ref differ = u->none->at[0];
    for (size_t i = 0; i < epoch->parts.count && epoch->parts.items[i].kind == UF_ROUNDS; i++) {
        sym_ref rounds = epoch->parts.items[i].terms->at[0];
        differ = sym_or(u->ctx, differ, sym_ne(u->ctx, rounds, sym_substitute(u->ctx, rounds, other)));
    }
    return differ;
}
