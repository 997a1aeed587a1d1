/* Marks the cells of a picture with the accesses that a trace recorded. */
#include "frame.h"

#include <stdlib.h>
#include <string.h>

static size_t cell_count(const frame *f)
{
    return f->picture->rows.indices.count * f->picture->columns.indices.count;
}

static bool overlaps(const frame *f, size_t cell, int64_t offset, int64_t bytes)
{
    return offset < f->offsets[cell] + f->cell_bytes && f->offsets[cell] < offset + bytes;
}

/* An index past the end of a row may name bytes of the next, so an overrun of a view goes by indices. */
static bool covers(const frame *f, const trace_end *end, const touch *made, size_t cell)
{
    const interp_picture *p = f->picture;
    if (p->is_race || !f->viewer)
        return !(p->is_race && made->is_outside) && overlaps(f, cell, made->offset, made->bytes);
    size_t columns = p->columns.indices.count;
    return interp_is_in_view(f, end, made) &&
           made->indices[f->column_axis] == p->columns.indices.items[cell % columns] &&
           (!p->has_rows || made->indices[f->row_axis] == p->rows.indices.items[cell / columns]) &&
           interp_is_in_plane(f, made);
}

/* "i = 3, j = 0" for " when i = 3, j = 0". */
static const char *iteration_name(const char *when)
{
    static const char *const openings[] = {" when ", " in "};
    for (size_t i = 0; i < TIRX_COUNT(openings); i++)
        if (strncmp(when, openings[i], strlen(openings[i])) == 0)
            return when + strlen(openings[i]);
    return when;
}

static interp_actor *actor_of(const frame *f, interp_band *band, const trace_end *end, const touch *made)
{
    const char *name = band->is_by_iteration ? iteration_name(made->when) : end->threads[made->rank];
    int64_t order = band->is_by_iteration ? made->time : made->rank;
    for (size_t i = band->actors.count; i-- > 0;)
        if (band->is_by_iteration ? strcmp(band->actors.items[i].name, name) == 0
                                  : band->actors.items[i].order == order)
            return &band->actors.items[i];
    TIRX_ARENA_PUSH(f->arena, band->actors,
                    (interp_actor){.name = tirx_arena_printf(f->arena, "%s", name),
                                   .marks = TIRX_ARENA_NEW(f->arena, uint8_t, cell_count(f)),
                                   .order = order});
    return &band->actors.items[band->actors.count - 1];
}

static void mark_all(const frame *f, interp_band *band, const trace_end *end, const touches *list, interp_mark mark)
{
    TIRX_EACH (i, *list) {
        const touch *made = &list->items[i];
        if (!interp_belongs(end, made))
            continue;
        interp_actor *actor = mark == INTERP_TOUCHED ? actor_of(f, band, end, made) : NULL;
        if (actor) {
            actor->is_touching = true;
            actor->is_outside |= made->is_outside;
        }
        for (size_t cell = 0; cell < cell_count(f); cell++) {
            if (!covers(f, end, made, cell))
                continue;
            actor = actor ? actor : actor_of(f, band, end, made);
            actor->marks[cell] = actor->marks[cell] > mark ? actor->marks[cell] : (uint8_t)mark;
        }
    }
}

static void mark_rest(const frame *f, interp_band *band, const trace_end *end)
{
    TIRX_EACH (i, end->others) {
        const touch *made = &end->others.items[i];
        for (size_t cell = 0; made->rank == end->fault.rank && interp_belongs(end, made) && cell < cell_count(f);
             cell++)
            band->in_any_iteration[cell] |= covers(f, end, made, cell);
    }
}

static void mark_end(const frame *f, interp_band *band, const trace_end *end)
{
    mark_all(f, band, end, band->is_by_iteration ? &end->own : &end->now, INTERP_TOUCHED);
    if (band->is_by_iteration)
        mark_rest(f, band, end);
    else
        mark_all(f, band, end, &end->others, INTERP_OTHER_ITERATION);
    band->lacks_iterations |= end->has_too_many;
    interp_actor *faulty = actor_of(f, band, end, &end->fault);
    faulty->is_second = end != f->seen->ends && !faulty->is_faulty;
    faulty->is_faulty = true;
    faulty->marks[f->picture->fault] = INTERP_FAULTY;
}

static interp_band start_band(const frame *f, const trace_end *end)
{
    const moment *at = end->described;
    const instruction *site = interp_code(f->m, at->where.position);
    interp_band band = {.span = tirx_span_copy(f->arena, tirx_span_of(site->node)),
                        .verb = end->fault.verb,
                        .is_copy = !interp_is_access(site),
                        .is_by_iteration = interp_goes_by_iteration(f, end),
                        .in_any_iteration = TIRX_ARENA_NEW(f->arena, bool, cell_count(f))};
    if (end->tensor && strcmp(end->tensor->name, f->picture->name) != 0)
        band.through = tirx_arena_printf(f->arena, "%s", end->tensor->name);
    for (const loop *outer = site->loop; outer; outer = outer->parent)
        band.lacks_iterations |= outer->named.count && !f->m->refused[outer->shortcut];
    tirx_text scope = {0};
    if (at->block && band.is_by_iteration)
        tirx_text_printf(&scope, "in %s of %s", at->thread, at->block);
    else if (at->block)
        tirx_text_printf(&scope, "in %s%s", at->block, at->when);
    else if (!band.is_by_iteration && *at->when)
        tirx_text_printf(&scope, "%s", at->when + 1);
    band.scope = tirx_text_finish(&scope, f->arena);
    return band;
}

static int in_order(const void *a, const void *b)
{
    int64_t left = ((const interp_actor *)a)->order, right = ((const interp_actor *)b)->order;
    return (left > right) - (left < right);
}

void interp_compose(machine *m, const tracer *seen, tirx_arena *arena, interp_picture *picture)
{
    frame f = {.m = m, .seen = seen, .picture = picture, .arena = arena};
    interp_choose_frame(&f);
    for (size_t i = 0; i < seen->end_count; i++) {
        const trace_end *end = &seen->ends[i];
        interp_band band = start_band(&f, end);
        bool joins_first = i && end->at->where.position == seen->ends[0].at->where.position &&
                           band.verb == picture->bands[0].verb && strcmp(band.scope, picture->bands[0].scope) == 0;
        if (!joins_first)
            picture->bands[picture->band_count++] = band;
        interp_band *filled = &picture->bands[picture->band_count - 1];
        mark_end(&f, filled, end);
        qsort(filled->actors.items, filled->actors.count, sizeof(interp_actor), in_order);
    }
    picture->races = TIRX_ARENA_NEW(arena, bool, cell_count(&f));
    TIRX_EACH (i, seen->races)
        for (size_t cell = 0; cell < cell_count(&f); cell++)
            picture->races[cell] |= overlaps(&f, cell, seen->races.items[i], 1);
}
