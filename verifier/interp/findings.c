/* Collecting findings, one per cause, and describing what a thread is doing. */
#include "../severity.h"
#include "machine.h"

#include <inttypes.h>
#include <string.h>

/* A hand-unrolled kernel could otherwise have a race for each of a million pairs of lines. */
enum { MAX_FINDINGS = 200 };

static bool same_line(const tirx_node *a, const tirx_node *b)
{
    if (a == b)
        return true;
    tirx_span left = tirx_span_of(a);
    tirx_span right = tirx_span_of(b);
    return left.file && right.file && left.line == right.line && strcmp(left.file, right.file) == 0;
}

bool interp_same_span(const tirx_node *a, const tirx_node *b)
{
    return a == b || (same_line(a, b) && tirx_span_of(a).column == tirx_span_of(b).column &&
                      tirx_span_of(a).end_column == tirx_span_of(b).end_column);
}

bool interp_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static bool is_race(tirx_rule rule)
{
    return rule == TIRX_RULE_DATA_RACE || rule == TIRX_RULE_SAME_VALUE_RACE;
}

static bool has_copy(const instruction *a, const instruction *b)
{
    return !interp_is_access(a) || !interp_is_access(b);
}

/* Races go by lines and storage, because `x[i] = x[i] + 1` has one cause however its read and write pair up. */
static bool has_cause(const draft *known, tirx_rule rule, const instruction *site, const instruction *other)
{
    if (!is_race(rule) || !is_race(known->rule))
        return known->rule == rule && interp_same_span(known->site->node, site->node);
    if (!has_copy(known->site, known->other_site) && !has_copy(site, other) &&
        known->site->access->storage != site->access->storage)
        return false;
    return (same_line(known->site->node, site->node) && same_line(known->other_site->node, other->node)) ||
           (same_line(known->site->node, other->node) && same_line(known->other_site->node, site->node));
}

/* Every thread may meet a race with every other, and looking for its cause among the drafts is slow. */
static bool repeats_a_race(machine *m, tirx_rule rule, const instruction *site, const instruction *other)
{
    uintptr_t pair =
        (uintptr_t)interp_position(m, site) * m->program->code.count + (uintptr_t)interp_position(m, other);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *key = (const void *)(2 * pair + 1 + (rule == TIRX_RULE_DATA_RACE));
    bool repeats = tirx_map_get(&m->drafted_races, key) != NULL;
    if (!repeats)
        tirx_map_put(&m->drafted_races, key, key);
    return repeats;
}

draft *interp_draft(machine *m, tirx_rule rule, const instruction *site, const instruction *other_site)
{
    if (interp_position(m, site) < m->program->body) {
        interp_stop(m, TIRX_RUN_REJECTED, site->node, "a shape or a precondition cannot be computed for this input: %s",
                    tirx_rule_name(rule));
        return NULL;
    }
    if (is_race(rule) && repeats_a_race(m, rule, site, other_site))
        return NULL;
    draft fresh = {.rule = rule, .site = site, .other_site = other_site};
    TIRX_EACH (i, m->drafts) {
        draft *known = &m->drafts.items[i];
        if (!has_cause(known, rule, site, other_site))
            continue;
        if (known->rule != TIRX_RULE_SAME_VALUE_RACE || rule != TIRX_RULE_DATA_RACE)
            return NULL;
        *known = fresh;
        return known;
    }
    bool is_warning = interp_severity_of(rule) == TIRX_SEVERITY_WARNING;
    if (m->drafts.count >= (is_warning ? MAX_FINDINGS / 2 : MAX_FINDINGS))
        return NULL;
    TIRX_PUSH(m->drafts, fresh);
    return &m->drafts.items[m->drafts.count - 1];
}

tirx_severity interp_severity_of(tirx_rule rule)
{
    return verifier_is_warning(rule) ? TIRX_SEVERITY_WARNING : TIRX_SEVERITY_ERROR;
}

bool interp_has_error(const machine *m)
{
    TIRX_EACH (i, m->drafts)
        if (interp_severity_of(m->drafts.items[i].rule) == TIRX_SEVERITY_ERROR)
            return true;
    return false;
}

bool interp_has_draft(const machine *m, tirx_rule rule, const instruction *site)
{
    TIRX_EACH (i, m->drafts)
        if (m->drafts.items[i].rule == rule && (!site || m->drafts.items[i].site == site))
            return true;
    return false;
}

const char *interp_number_text(machine *m, tirx_dtype dtype, uint64_t bits)
{
    tirx_text text = {0};
    interp_print_number(&text, dtype, bits);
    return tirx_text_finish(&text, &m->arena);
}

/* "block 3" or "block (3, 0)", with as many axes as the launch spells out. */
static const char *coordinates_text(machine *m, const thread *t, const char *noun, tirx_op_id index, int first_value)
{
    const reg *sources = m->kernel.at->launch->values + first_value;
    int axes = 3;
    while (axes > 1 && sources[axes - 1] < 0 && m->kernel.values[first_value + axes - 1] == 1)
        axes--;
    tirx_text text = {0};
    tirx_text_printf(&text, "%s %s", noun, axes > 1 ? "(" : "");
    for (int axis = 0; axis < axes; axis++)
        tirx_text_printf(&text, "%s%" PRId64, axis ? ", " : "", interp_index(m, t, index, axis));
    tirx_text_printf(&text, "%s", axes > 1 ? ")" : "");
    return tirx_text_finish(&text, &m->arena);
}

const char *interp_block_text(machine *m, const block *home)
{
    return coordinates_text(m, m->threads.items[home->first_slot], "block", TIRX_OP_BLOCK_IDX, LAUNCH_GRID);
}

/* Appends the counters of the `for` loops, or the iterations of the `while` loops, outermost first. */
static bool print_loops(tirx_text *text, const thread *t, const loop *inner, tirx_kind kind)
{
    if (!inner)
        return false;
    bool follows = print_loops(text, t, inner->parent, kind);
    if (inner->node->kind != kind)
        return follows;
    if (kind == TIRX_WHILE) {
        tirx_text_printf(text, "%s iteration %" PRIu64 " of the loop on line %d", follows ? " and" : " in",
                         t->regs[inner->state + LOOP_ITERATION].bits, tirx_span_of(inner->node).line);
        return true;
    }
    const tirx_node *var = tirx_as_for(inner->node)->var;
    if (t->regs[inner->counter].taint)
        return follows;
    tirx_text_printf(text, "%s %s = ", follows ? "," : " when", interp_name_of(var));
    interp_print_number(text, tirx_dtype_of(var), t->regs[inner->counter].bits);
    return true;
}

static void describe(machine *m, const thread *t, moment *out, const char *format, va_list args) TIRX_PRINTF(4, 0);
static void describe(machine *m, const thread *t, moment *out, const char *format, va_list args)
{
    tirx_text when = {0};
    print_loops(&when, t, interp_code(m, t->position)->loop, TIRX_WHILE);
    print_loops(&when, t, interp_code(m, t->position)->loop, TIRX_FOR);
    out->when = tirx_text_finish(&when, &m->arena);
    out->action = tirx_arena_vprintf(&m->arena, format, args);
    interp_locate(m, t, &out->where);
    if (t->block) {
        out->rank = t->rank;
        memcpy(out->block_index, t->block->index, sizeof out->block_index);
        out->thread = coordinates_text(m, t, "thread", TIRX_OP_THREAD_IDX, LAUNCH_BLOCK);
        out->block = coordinates_text(m, t, "block", TIRX_OP_BLOCK_IDX, LAUNCH_GRID);
    }
}

static moment *new_moment(machine *m, int position)
{
    moment *made = TIRX_ARENA_NEW(&m->arena, moment, 1);
    made->where = (instance){position, TIRX_ARENA_NEW(&m->arena, int64_t, (size_t)m->program->max_depth)};
    made->action = made->when = "";
    return made;
}

moment *interp_now(machine *m, const thread *t, const char *format, ...)
{
    moment *now = new_moment(m, t->position);
    va_list args;
    va_start(args, format);
    describe(m, t, now, format, args);
    va_end(args);
    return now;
}

const moment *interp_then(machine *m, int position, uint64_t time)
{
    moment *then = new_moment(m, position);
    then->time = time;
    TIRX_PUSH(m->past, then);
    return then;
}

void interp_capture(machine *m, const thread *t, const char *format, ...)
{
    for (; *m->wanted && (*m->wanted)->time == m->time; m->wanted++) {
        int position = (*m->wanted)->where.position;
        va_list args;
        va_start(args, format);
        describe(m, t, *m->wanted, format, args);
        va_end(args);
        /* A leap speaks for an instruction that it did not run. */
        (*m->wanted)->where.position = position;
    }
    m->stopped |= !*m->wanted;
}

static const char *uninitialized_message(machine *m, const instruction *read, const char *use)
{
    if (read->opcode == DO_CORE || interp_is_joint(read))
        return tirx_arena_printf(&m->arena, "this %s reads what was never written, and the result reaches %s",
                                 interp_work_name(read), use);
    if (read->opcode == DO_COLLECTIVE)
        return tirx_arena_printf(&m->arena, "a value from a lane that takes no part reaches %s", use);
    if (read->opcode == DO_COPY)
        return tirx_arena_printf(&m->arena, "memory is copied before it is written, and the value reaches %s", use);
    const view *tensor = read->opcode == DO_READ_SCALAR ? read->storage->view : read->access->view;
    if (!tensor && read->access->storage)
        tensor = read->access->storage->view;
    if (!tensor)
        return tirx_arena_printf(&m->arena, "memory is read before it is written, and the value reaches %s", use);
    return tirx_arena_printf(&m->arena, "`%s` is read before it is written, and the value reaches %s", tensor->name,
                             use);
}

static const char *overflow_message(machine *m, const instruction *source, const char *use)
{
    tirx_dtype_text type = tirx_dtype_name(tirx_dtype_with_lanes(source->dtype, 1));
    if (source->opcode == DO_LOOP_NEXT)
        return tirx_arena_printf(&m->arena, "the counter of this loop overflows %s", type.text);
    bool shifts = source->opcode == DO_BINARY && (source->variant == TIRX_LSHIFT || source->variant == TIRX_RSHIFT);
    return tirx_arena_printf(&m->arena, "this %s %s, and the result reaches %s",
                             shifts ? "shift is out of range for" : "arithmetic overflows", type.text, use);
}

bool interp_can_use(machine *m, const thread *t, taint marks, use_kind use)
{
    static const char *const uses[] = {"an address", "a condition", "a loop's bounds", "a mask or a lane number",
                                       "the launch", "a divisor",   "an output",       "a barrier"};
    bool is_uninitialized = marks & TAINT_UNINITIALIZED;
    if (!marks || (use == USE_OUTPUT && !is_uninitialized))
        return true;
    if (!is_uninitialized && !(marks & TAINT_OVERFLOW)) {
        if (interp_is_arbitrary(marks))
            interp_cannot_vouch(m, interp_code(m, t->position)->node,
                                "this depends on a value that an operator does not describe");
        interp_doubt(m, marks);
        return false;
    }
    origin from = m->origins.items[marks & TAINT_ORIGIN];
    const instruction *source = interp_code(m, from.position);
    draft *found =
        interp_draft(m, is_uninitialized ? TIRX_RULE_UNINITIALIZED_READ : TIRX_RULE_INDEX_OVERFLOW, source, NULL);
    if (!found)
        return false;
    found->message = (is_uninitialized ? uninitialized_message : overflow_message)(m, source, uses[use]);
    found->primary = interp_then(m, from.position, from.time);
    const char *output = interp_code(m, t->position)->opcode == DO_FINISH ? "returns" : "writes";
    if (source->opcode != DO_LOOP_NEXT && !(source->opcode == DO_COPY && from.time == m->time))
        found->other = interp_now(m, t, "%s it here", use == USE_OUTPUT ? output : "uses");
    return false;
}
