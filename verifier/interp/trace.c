/* Runs are deterministic, so the moments of a finding come again in a second one. */
#include "trace.h"
#include "tirx/target.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TOUCHES = 1 << 17, FAR = 17, FIRST_TOUCHES = 256 };

static bool is_in_block(const thread *t, const moment *at)
{
    return !t->block || memcmp(t->block->index, at->block_index, sizeof at->block_index) == 0;
}

/* How many iterations the thread is from `at`. That is FAR unless it is a few, of one loop. */
static int distance_from(const machine *m, const thread *t, const moment *at)
{
    instance *here = &m->tracer->here;
    interp_locate(m, t, here);
    int distance = 0;
    for (int depth = 0; depth < interp_depth_of(interp_code(m, t->position)->loop); depth++) {
        int64_t apart = llabs(here->iterations[depth] - at->where.iterations[depth]);
        if (apart)
            distance = distance || apart > FAR ? FAR : (int)apart;
    }
    return distance;
}

static bool continues(const touch *last, const touch *next)
{
    return !next->indices && last->rank == next->rank && last->root == next->root && last->verb == next->verb &&
           last->is_outside == next->is_outside && last->offset + last->bytes == next->offset &&
           !interp_differ(last->when, next->when);
}

/* A copy comes in pieces, whose reads and writes alternate. */
static void add(machine *m, touches *list, touch next)
{
    for (size_t back = 1; list->items && back <= 2 && back <= list->count; back++) {
        if (continues(&list->items[list->count - back], &next)) {
            list->items[list->count - back].bytes += next.bytes;
            return;
        }
    }
    TIRX_ARENA_PUSH(&m->arena, *list, next);
}

static bool is_the_fault(const tracer *state, const touch *made)
{
    place clash = state->finding->clash;
    if (!clash.root)
        return made->is_outside;
    return !made->is_outside && made->root == clash.root->id && made->offset <= clash.offset &&
           clash.offset < made->offset + made->bytes;
}

static void note_fault(machine *m, const thread *t, trace_end *end, touch made)
{
    size_t constants = m->program->constants.count, count = constants + (size_t)m->program->register_count;
    end->regs = (const value *)tirx_arena_copy(&m->arena, t->regs - constants, count * sizeof(value)) + constants;
    end->fault = made;
    end->storage = *m->roots.items[made.root];
    end->described = interp_now(m, t, "%s", "");
}

static const int64_t *indices_of(machine *m, const thread *t, int lane)
{
    const access *how = interp_code(m, t->position)->access;
    size_t rank = how->view->shape.count;
    int64_t *indices = TIRX_ARENA_NEW(&m->arena, int64_t, rank);
    for (size_t axis = 0; axis < rank; axis++)
        indices[axis] = (int64_t)t->regs[how->indices[axis] + (axis + 1 == rank ? lane : 0)].bits;
    return indices;
}

static void record_touch(machine *m, const thread *t, trace_end *end, touch made, int lane)
{
    int distance = distance_from(m, t, end->at);
    bool is_own = t->rank == end->at->rank && (distance < FAR || end->own.count < FIRST_TOUCHES);
    if (distance && !is_own && end->has_too_many)
        return;
    if (end->tensor) {
        made.indices = indices_of(m, t, lane);
        for (size_t axis = 0; axis < end->tensor->shape.count; axis++)
            if (made.indices[axis] <= -UNBOUNDED || made.indices[axis] >= UNBOUNDED)
                return;
        made.base = (int64_t)t->regs[end->tensor->pointer].bits;
    }
    if (!end->threads[t->rank])
        end->threads[t->rank] = t->block ? interp_now(m, t, "%s", "")->thread : "the host";
    if (!distance || !end->has_too_many)
        add(m, distance ? &end->others : &end->now, made);
    end->has_too_many |= end->others.count > MAX_TOUCHES;
    if (!is_own)
        return;
    const touch *last = end->own.count ? &end->own.items[end->own.count - 1] : NULL;
    bool is_same_copy = last && !interp_is_access(interp_code(m, t->position)) && last->time == -m->steps_left &&
                        last->iterations == distance;
    made.when = is_same_copy ? last->when : interp_now(m, t, "%s", "")->when;
    made.time = -m->steps_left;
    made.iterations = distance;
    add(m, &end->own, made);
    if (!distance && !end->regs && is_the_fault(m->tracer, &made))
        note_fault(m, t, end, made);
}

static void trace(machine *m, const thread *t, place where, touch made, int lane)
{
    if (!where.root || where.root->is_null || where.root->is_absent || llabs(where.offset) >= UNBOUNDED ||
        made.bytes >= UNBOUNDED)
        return;
    made.root = where.root->id;
    made.offset = where.offset;
    made.rank = t->rank;
    for (size_t i = 0; i < m->tracer->end_count; i++) {
        trace_end *end = &m->tracer->ends[i];
        if (t->position == end->at->where.position && is_in_block(t, end->at))
            record_touch(m, t, end, made, lane);
    }
}

void interp_trace_access(machine *m, const thread *t, int lane, place where, int bytes, bool is_outside)
{
    const instruction *at = interp_code(m, t->position);
    interp_verb verb = at->opcode == DO_STORE                                          ? INTERP_WRITES
                       : at->opcode == DO_ATOMIC && at->variant != TIRX_OP_ATOMIC_LOAD ? INTERP_UPDATES
                                                                                       : INTERP_READS;
    trace(m, t, where, (touch){.verb = verb, .bytes = bytes, .is_outside = is_outside}, lane);
}

void interp_trace_copy(machine *m, const thread *t, place where, int64_t bytes, bool writes, bool is_outside)
{
    const instruction *at = interp_code(m, t->position);
    bool reduces = at->opcode == DO_COPY && at->transfer->reduces;
    interp_verb verb = !writes ? INTERP_READS : reduces ? INTERP_UPDATES : INTERP_WRITES;
    trace(m, t, where, (touch){.verb = verb, .bytes = bytes, .is_outside = is_outside}, 0);
}

bool interp_traces_races(const machine *m)
{
    return m->steps_left >= m->tracer->overtime;
}

void interp_trace_race(machine *m, const thread *t, tirx_rule rule, place where, int position, int other_position)
{
    tracer *state = m->tracer;
    const draft *finding = state->finding;
    if (rule != finding->rule || where.root->id != finding->clash.root->id || state->races.count >= MAX_TOUCHES)
        return;
    for (size_t i = 0; i < 2; i++) {
        const moment *at = state->ends[i].at;
        if (position == at->where.position && other_position == state->ends[1 - i].at->where.position &&
            is_in_block(t, at)) {
            TIRX_ARENA_PUSH(&m->arena, state->races, where.offset);
            return;
        }
    }
}

static trace_end start_end(machine *m, const moment *at)
{
    const instruction *site = interp_code(m, at->where.position);
    const view *tensor = interp_is_access(site) ? site->access->view : NULL;
    return (trace_end){.at = at,
                       .tensor = tensor && !tensor->is_pointee && tensor->shape.count ? tensor : NULL,
                       .threads = TIRX_ARENA_NEW(&m->arena, const char *, TIRX_CUDA_MAX_BLOCK_THREADS)};
}

bool interp_trace(machine *m, const draft *finding, int64_t overtime, tracer *out)
{
    *out = (tracer){.finding = finding,
                    .overtime = overtime,
                    .here.iterations = TIRX_ARENA_NEW(&m->arena, int64_t, (size_t)m->program->max_depth)};
    out->ends[out->end_count++] = start_end(m, finding->primary);
    if (finding->clash.root)
        out->ends[out->end_count++] = start_end(m, finding->other);
    m->tracer = out;
    interp_run_host(m);
    m->tracer = NULL;
    bool has_met_all = true;
    for (size_t i = 0; i < out->end_count; i++) {
        has_met_all &= out->ends[i].regs != NULL;
        if (out->ends[i].has_too_many)
            out->ends[i].others.count = 0;
    }
    return has_met_all;
}
