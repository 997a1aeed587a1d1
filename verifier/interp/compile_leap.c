/* Deciding whether a loop can leap over the iterations that the input does not name, and compiling the leap.
 *
 * A leap needs to know how many iterations there are. It advances the scalars that move by a fixed step, and forgets
 * everything else that the body writes; leap.c gives up if something forgotten turns out to matter. */
#include "compiler.h"

static const storage *written_by(const instruction *at, bool *anything)
{
    bool accesses = at->opcode == DO_STORE || at->opcode == DO_ATOMIC;
    *anything |= at->opcode == DO_UNSUPPORTED || (accesses && !at->access->storage);
    if (at->opcode == DO_COPY) {
        *anything |= !at->transfer->to;
        return at->transfer->to;
    }
    if (accesses)
        return at->access->storage;
    return at->opcode == DO_WRITE_SCALAR ? at->storage : NULL;
}

void interp_collect_writes(compiler *c, int from, write_set *writes)
{
    tirx_map seen = {0};
    for (int position = from; position < interp_here(c); position++) {
        const instruction *at = interp_at(c, position);
        if (at->opcode == DO_ALLOCATE)
            tirx_map_put(&seen, at->storage, at);
        const storage *target = written_by(at, &writes->anything);
        if (target && !tirx_map_get(&seen, target)) {
            tirx_map_put(&seen, target, at);
            TIRX_ARENA_PUSH(&c->program->arena, writes->storages, target);
        }
    }
    tirx_map_free(&seen);
}

int interp_prepare_leap(compiler *c)
{
    loop *self = c->loop;
    TIRX_EACH (i, c->input->iterations)
        if (c->input->iterations.items[i].line == tirx_span_of(self->node).line)
            TIRX_ARENA_PUSH(&c->program->arena, self->named, c->input->iterations.items[i].iteration);
    if (!self->named.count)
        return NO_JUMP;
    return interp_emit(c, self->node, (instruction){.opcode = DO_JUMP, .target = interp_here(c) + 1});
}

/* How a value changes from one iteration to the next. */
typedef enum { CHANGE_NONE, CHANGE_LINEAR, CHANGE_OTHER } change;

enum { MAX_INSPECTED = 256 };

static change change_of(compiler *c, const tirx_node *expr, int *budget);

static change change_of_load(compiler *c, const tirx_tensor_load *load, int *budget)
{
    const binding *bound = tirx_map_get(&c->frame->bindings, load->source);
    const storage *source = bound && bound->view ? bound->view->storage : NULL;
    if (!source || bound->depth >= c->loop->depth)
        return CHANGE_OTHER;
    TIRX_EACH (i, c->loop->inductions)
        if (c->loop->inductions.items[i].scalar == source)
            return CHANGE_LINEAR;
    TIRX_EACH (i, c->loop->writes.storages)
        if (c->loop->writes.storages.items[i] == source)
            return CHANGE_OTHER;
    TIRX_EACH (i, load->indices)
        if (change_of(c, load->indices.items[i], budget) != CHANGE_NONE)
            return CHANGE_OTHER;
    return c->loop->writes.anything && source->kind != STORAGE_REGISTER ? CHANGE_OTHER : CHANGE_NONE;
}

static change change_of_binary(compiler *c, const tirx_node *expr, int *budget)
{
    change a = change_of(c, tirx_as_binary(expr)->a, budget);
    change b = change_of(c, tirx_as_binary(expr)->b, budget);
    change most = a > b ? a : b;
    bool is_linear = expr->kind == TIRX_ADD || expr->kind == TIRX_SUB || (expr->kind == TIRX_MUL && a != b);
    /* Unsigned arithmetic would wrap unnoticed. */
    return most == CHANGE_NONE || (is_linear && tirx_dtype_of(expr).code == TIRX_INT) ? most : CHANGE_OTHER;
}

static change change_of(compiler *c, const tirx_node *expr, int *budget)
{
    if (--*budget < 0)
        return CHANGE_OTHER;
    if (expr->kind == TIRX_INT_IMM || expr->kind == TIRX_FLOAT_IMM)
        return CHANGE_NONE;
    if (expr->kind == TIRX_VAR) {
        const binding *bound = tirx_map_get(&c->frame->bindings, expr);
        return bound && bound->depth < c->loop->depth ? CHANGE_NONE : CHANGE_OTHER;
    }
    if (tirx_as_tensor_load(expr))
        return change_of_load(c, tirx_as_tensor_load(expr), budget);
    if (tirx_as_binary(expr))
        return change_of_binary(c, expr, budget);
    if (tirx_as_cast(expr)) {
        const tirx_node *inner = tirx_as_cast(expr)->value;
        change within = change_of(c, inner, budget);
        bool widens = tirx_dtype_of(expr).code == TIRX_INT && tirx_dtype_of(expr).bits > tirx_dtype_of(inner).bits;
        return within == CHANGE_NONE || widens ? within : CHANGE_OTHER;
    }
    return tirx_op_of(expr) && tirx_op_of(expr)->role == TIRX_ROLE_INDEX ? CHANGE_NONE : CHANGE_OTHER;
}

static bool is_invariant(compiler *c, const tirx_node *expr)
{
    int budget = MAX_INSPECTED;
    return change_of(c, expr, &budget) == CHANGE_NONE;
}

/* Whether the iterations in which `condition` holds are consecutive. */
static bool holds_in_one_stretch(compiler *c, const tirx_node *condition, int *budget)
{
    const tirx_binary *both = tirx_as_binary(condition);
    if (--*budget < 0)
        return false;
    if (condition->kind == TIRX_AND)
        return holds_in_one_stretch(c, both->a, budget) && holds_in_one_stretch(c, both->b, budget);
    if (condition->kind >= TIRX_LT && condition->kind <= TIRX_GE)
        return change_of(c, both->a, budget) != CHANGE_OTHER && change_of(c, both->b, budget) != CHANGE_OTHER;
    return is_invariant(c, condition);
}

static bool reads_scalar(const tirx_node *expr, const tirx_node *scalar)
{
    return tirx_as_tensor_load(expr) && tirx_as_tensor_load(expr)->source == scalar;
}

/* The `e` of `s = s + e`, `s = e + s` or `s = s - e`, or NULL. */
static const tirx_node *step_of(const tirx_tensor_store *store)
{
    const tirx_node *value = store->value;
    tirx_dtype dtype = tirx_dtype_of(value);
    if ((value->kind != TIRX_ADD && value->kind != TIRX_SUB) || !tirx_dtype_is_integer(dtype) || dtype.lanes != 1)
        return NULL;
    const tirx_binary *sum = tirx_as_binary(value);
    if (reads_scalar(sum->a, store->dest))
        return sum->b;
    return value->kind == TIRX_ADD && reads_scalar(sum->b, store->dest) ? sum->a : NULL;
}

/* The position of the loop's only write to `scalar`, or NO_JUMP. */
static int only_write(compiler *c, const storage *scalar)
{
    int found = NO_JUMP;
    for (int position = c->loop->head; position < interp_here(c); position++) {
        if (interp_at(c, position)->opcode != DO_WRITE_SCALAR || interp_at(c, position)->storage != scalar)
            continue;
        if (found != NO_JUMP)
            return NO_JUMP;
        found = position;
    }
    return found;
}

static void compile_inductions(compiler *c, tirx_nodes statements)
{
    for (size_t i = 0; i < statements.count && !c->loop->has_continue; i++) {
        const tirx_tensor_store *store = tirx_as_tensor_store(statements.items[i]);
        const tirx_node *step = store ? step_of(store) : NULL;
        const view *scalar = step ? interp_view_of(c, store->dest) : NULL;
        if (!scalar || !scalar->storage || interp_depth_of(scalar->storage->loop) >= c->loop->depth)
            continue;
        int write = only_write(c, scalar->storage);
        if (write == NO_JUMP || !is_invariant(c, step))
            continue;
        induction found = {.scalar = scalar->storage, .subtracts = store->value->kind == TIRX_SUB, .update = write - 1};
        found.step = interp_compile_as(c, step, scalar->dtype).reg;
        TIRX_ARENA_PUSH(&c->program->arena, c->loop->inductions, found);
    }
}

static bool is_block_barrier(const compiler *c, const instruction *named)
{
    int64_t count = 0;
    if (!(named->flags & SYNC_WAITS) || !interp_is_constant(c, named->c, &count))
        return false;
    for (int axis = 0; axis < 3 && count; axis++) {
        int64_t extent = 0;
        if (!interp_is_constant(c, c->launch->values[LAUNCH_BLOCK + axis], &extent) || extent <= 0 || count % extent)
            return false;
        count /= extent;
    }
    return count == 0 || count == 1;
}

/* The level of a barrier that can stand for this instruction, -1 if it needs none, or LEVEL_COUNT if none can. */
static int stand_in_for(const compiler *c, const instruction *at)
{
    if (interp_is_joint(at))
        return LEVEL_COUNT;
    switch (at->opcode) {
    case DO_CLUSTER:
    case DO_CORE:
    case DO_FENCE:
    case DO_MBARRIER:
    case DO_COPY:
    case DO_COPY_GROUP:
        return LEVEL_COUNT;
    case DO_COLLECTIVE:
        return at->variant == TIRX_OP_LANES_SYNC ? LEVEL_WARP : -1;
    case DO_BARRIER:
        if (at->variant == TIRX_OP_NAMED_BARRIER)
            return is_block_barrier(c, at) ? LEVEL_BLOCK : LEVEL_COUNT;
        return at->b;
    default:
        return -1;
    }
}

/* Whether every iteration goes on to the next, and only barriers of whole groups order it.
 * `*widest` becomes the level of the widest barrier, or stays -1. */
static bool runs_to_its_end(compiler *c, int *widest)
{
    loop *self = c->loop;
    for (int position = self->head; position < interp_here(c); position++) {
        const instruction *at = interp_at(c, position);
        if (at->opcode == DO_UNSUPPORTED || at->opcode == DO_FINISH || (at->opcode == DO_EXIT && self->on_device) ||
            (at->opcode == DO_CHECK && at->variant == CHECK_ASSUMPTION))
            return false;
        if (self->on_device && stand_in_for(c, at) > *widest)
            *widest = stand_in_for(c, at);
        self->has_named_barrier |= at->opcode == DO_BARRIER && at->variant == TIRX_OP_NAMED_BARRIER;
        self->communicates |= at->opcode == DO_ATOMIC || at->opcode == DO_COLLECTIVE;
    }
    return !self->is_left_early && *widest < LEVEL_COUNT;
}

static bool has_countable_iterations(compiler *c)
{
    const loop *self = c->loop;
    const tirx_for *counted = tirx_as_for(self->node);
    int budget = MAX_INSPECTED;
    if (!counted)
        return holds_in_one_stretch(c, tirx_as_while(self->node)->condition, &budget);
    bool reads_end_once = self->head == self->test;
    return (reads_end_once || is_invariant(c, counted->end)) && (!self->on_device || is_invariant(c, counted->step));
}

void interp_compile_leap(compiler *c, int entry, const tirx_node *body)
{
    loop *self = c->loop;
    int next = interp_here(c) - 1;
    int widest = -1;
    if (!tirx_as_seq(body) || !runs_to_its_end(c, &widest))
        return;
    interp_collect_writes(c, self->head, &self->writes);
    int start = interp_emit(c, self->node, (instruction){.opcode = DO_JUMP_IF_NAMED, .target = entry + 1});
    if (widest >= 0) {
        reg none = interp_constant(c, INDEX_DTYPE, 0).reg;
        interp_emit(c, self->node,
                    (instruction){.opcode = DO_BARRIER, .variant = LEAP_BARRIER, .a = none, .b = widest});
    }
    compile_inductions(c, tirx_as_seq(body)->seq);
    interp_emit(c, self->node, (instruction){.opcode = DO_LEAP, .target = next});
    if (has_countable_iterations(c)) {
        self->shortcut = c->program->shortcut_count++;
        interp_at(c, entry)->target = start;
    }
}
