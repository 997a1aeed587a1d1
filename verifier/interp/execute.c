/* Running one thread: control flow, checks and pointers. */
#include "order.h"

#include <inttypes.h>

/* Loop iterations in a turn. A long loop must not keep the other threads from the fault, or from ending its wait. */
enum { TURN = 1024 };

/* As an integer, a pointer has its root's number above these bits. Its root starts in the middle of them, plus the
 * alignment, so that it is aligned no more than it is declared to be. The low half of an address of shared memory is
 * the shared address. */
enum { ADDRESS_BITS = 44 };

static uint64_t start_of(const root *owner)
{
    if (!owner || owner->is_null)
        return 0;
    uint64_t within =
        interp_is_shared(owner->storage) ? interp_shared_address_of(owner) % (1 << RANK_SHIFT) : (uint64_t)owner->start;
    return ((uint64_t)owner->id << ADDRESS_BITS) + (UINT64_C(1) << (ADDRESS_BITS - 1)) + within;
}

static bool has_twins(const machine *m, const thread *t, const root *owner)
{
    return owner && t->block && interp_is_shared(owner->storage) && m->kernel.at->launch->reaches_blocks;
}

/* The blocks of a cluster are as far apart as they are in shared addresses. */
static uint64_t address_of(machine *m, const thread *t, value pointer)
{
    const root *owner = m->roots.items[pointer.root];
    if (!has_twins(m, t, owner))
        return start_of(owner) + pointer.bits;
    value first = interp_map_shared(m, t, (value){.root = pointer.root}, (value){0});
    return start_of(m->roots.items[first.root]) + ((uint64_t)owner->rank << RANK_SHIFT) + pointer.bits;
}

/* Such an address comes back as an offset from its own root, so those of different roots need not stay apart. All
 * fit the 18 bits of a matrix descriptor. */
uint64_t interp_shared_address_of(const root *owner)
{
    enum { SLOT_BYTES = 4096, SLOTS = 31 };
    if (!owner)
        return 0;
    uint64_t slot = owner->storage->kind == STORAGE_DYNAMIC_SHARED ? 0 : 1 + (uint64_t)(owner->storage->index % SLOTS);
    uint64_t shift = slot * SLOT_BYTES & -(2 * (uint64_t)owner->storage->alignment);
    return ((uint64_t)owner->rank << RANK_SHIFT) + shift + (uint64_t)owner->start;
}

static value pointer_at(machine *m, const thread *t, const instruction *at, value address)
{
    uint64_t id = address.bits >> ADDRESS_BITS;
    if (address.taint || !address.bits)
        return (value){.taint = interp_merge(address.taint, 0)};
    if (!id || id >= m->roots.count) {
        interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "this integer is not the address of any known storage");
        return (value){0};
    }
    value pointer = {.bits = address.bits - start_of(m->roots.items[id]), .root = (uint32_t)id};
    uint64_t rank = (pointer.bits + (1 << (RANK_SHIFT - 1))) >> RANK_SHIFT;
    if (!has_twins(m, t, m->roots.items[id]) || rank > MAX_RANK)
        return pointer;
    pointer.bits -= rank << RANK_SHIFT;
    return interp_map_shared(m, t, pointer, (value){.bits = rank});
}

static value compute_pointer(machine *m, const thread *t, const instruction *at)
{
    value a = t->regs[at->a];
    switch (at->opcode) {
    case DO_OFFSET: {
        value bytes = t->regs[at->b];
        a.bits = (uint64_t)interp_multiply_add((int64_t)bytes.bits, 1, (int64_t)a.bits);
        if (!interp_can_use(m, t, bytes.taint, USE_ADDRESS))
            a.taint = interp_merge(a.taint, interp_aftermath(bytes.taint));
        return a;
    }
    case DO_IS_NULL:
        return (value){.bits = address_of(m, t, a) == 0, .taint = a.taint};
    case DO_POINTER_TO_BITS:
        return (value){.bits = address_of(m, t, a), .taint = a.taint};
    case DO_SHARED_ADDRESS:
        return (value){.bits = (uint32_t)(interp_shared_address_of(m->roots.items[a.root]) + a.bits), .taint = a.taint};
    case DO_MAP_SHARED:
        return interp_map_shared(m, t, a, t->regs[at->b]);
    default:
        return pointer_at(m, t, at, a);
    }
}

bool interp_can_follow(machine *m, thread *t, taint marks, use_kind use)
{
    if (marks && !interp_can_use(m, t, marks, use))
        t->state = THREAD_STUCK;
    return !marks;
}

static void check(machine *m, thread *t, const instruction *at)
{
    value condition = t->regs[at->a];
    if (at->variant == CHECK_PRECONDITION && condition.taint & TAINT_OVERFLOW) {
        interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "the precondition `%s` needs more than 64 bits", at->text);
        return;
    }
    if (!interp_can_follow(m, t, condition.taint, USE_CONDITION) || condition.bits)
        return;
    const char *separator = *at->text ? ": " : "";
    if (at->variant == CHECK_PRECONDITION) {
        interp_stop(m, TIRX_RUN_REJECTED, at->node, "the input breaks the precondition `%s`", at->text);
    } else if (at->variant == CHECK_ASSUMPTION) {
        interp_stop(m, TIRX_RUN_REJECTED, at->node, "the input breaks this condition%s%s", separator, at->text);
    } else if (at->variant == CHECK_MODELLED) {
        interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "%s", at->text);
    } else {
        draft *found = interp_draft(m, TIRX_RULE_ASSERTION, at, NULL);
        bool is_assumed = tirx_is_op(at->node, TIRX_OP_ASSUME) || tirx_is_op(at->node, TIRX_OP_ASSUME_ALWAYS);
        if (found) {
            const char *what = is_assumed                                        ? "assumption"
                               : tirx_as_call(at->node) && !tirx_op_of(at->node) ? "call's precondition"
                                                                                 : "assertion";
            found->message = tirx_arena_printf(&m->arena, "this %s fails%s%s", what, separator, at->text);
            found->primary = interp_now(m, t, "finds the condition false");
        }
        t->state = THREAD_STUCK;
    }
}

static bool loop_goes_on(machine *m, thread *t, const instruction *at)
{
    value counter = t->regs[at->loop->counter];
    value end = t->regs[at->loop->end];
    return interp_can_follow(m, t, interp_merge(counter.taint, end.taint), USE_BOUND) &&
           interp_integer(at->dtype, counter.bits) < interp_integer(at->dtype, end.bits);
}

/* Whether only its counter can end the loop that the thread has just been through. */
static bool ends_by_counter(const machine *m, const thread *t, const loop *self)
{
    for (int position = self->head; position < t->position; position++) {
        const instruction *at = interp_code(m, position);
        if (at->opcode == DO_EXIT || at->opcode == DO_FINISH || at->opcode == DO_CHECK || at->opcode == DO_UNSUPPORTED)
            return false;
    }
    const tirx_for *counted = tirx_as_for(self->node);
    return !self->is_left_early && counted->end->effect == TIRX_PURE && counted->step->effect == TIRX_PURE;
}

static void report_standstill(machine *m, thread *t, const instruction *at)
{
    draft *found = interp_draft(m, TIRX_RULE_ENDLESS_LOOP, at, NULL);
    if (found) {
        found->message = "this loop never ends";
        found->primary = interp_now(m, t, "adds 0 to the counter");
    }
    t->state = THREAD_STUCK;
}

static void advance_counter(machine *m, thread *t, const instruction *at)
{
    value *counter = &t->regs[at->loop->counter];
    value step = t->regs[at->loop->step];
    if (!step.bits && !step.taint && ends_by_counter(m, t, at->loop))
        report_standstill(m, t, at);
    value next = {.taint = interp_merge(step.taint, 0)};
    if (interp_binary(TIRX_ADD, at->dtype, counter->bits, step.bits, &next.bits) == NUMBER_OVERFLOW && !next.taint) {
        if (interp_tick(m))
            interp_capture(m, t, "adds %" PRId64 " to the counter", (int64_t)step.bits);
        next.taint = interp_new_origin(m, TAINT_OVERFLOW, t->position);
    }
    *counter = next;
}

static void next_iteration(machine *m, thread *t, const instruction *at)
{
    const loop *self = at->loop;
    if (self->node->kind == TIRX_FOR)
        advance_counter(m, t, at);
    t->regs[self->state + LOOP_ITERATION].bits++;
    t->regs[self->state + LOOP_ITERATION_TIME].bits = m->time + 1;
    if (m->observer)
        interp_observe_iteration(m, t, self);
    t->turns = self->polls ? 0 : t->turns - 1;
    m->polled |= self->polls;
    m->while_yielded |= t->turns <= 0 && self->node->kind == TIRX_WHILE;
}

static void finish(machine *m, thread *t, const instruction *at)
{
    for (int lane = 0; lane < at->dtype.lanes; lane++)
        interp_can_use(m, t, t->regs[at->a + lane].taint, USE_OUTPUT);
    t->state = THREAD_EXITED;
}

/* Returns whether to go to the instruction's target. */
static bool control(machine *m, thread *t, const instruction *at)
{
    switch (at->opcode) {
    case DO_JUMP_UNLESS:
        return interp_can_follow(m, t, t->regs[at->a].taint, USE_CONDITION) && !t->regs[at->a].bits;
    case DO_LOOP_ENTER:
        t->regs[at->loop->state + LOOP_ITERATION] = (value){.root = BOOKKEEPING};
        t->regs[at->loop->state + LOOP_START_TIME] = (value){.bits = m->time + 1, .root = BOOKKEEPING};
        t->regs[at->loop->state + LOOP_ITERATION_TIME] = (value){.bits = m->time + 1, .root = BOOKKEEPING};
        return false;
    case DO_LOOP_TEST:
        return !loop_goes_on(m, t, at);
    case DO_LOOP_NEXT:
        next_iteration(m, t, at);
        return true;
    case DO_JUMP_IF_NAMED:
        return interp_runs_iteration(m, t, at->loop);
    case DO_LEAP:
        interp_leap(m, t, at);
        return true;
    case DO_LAUNCH:
        interp_launch(m, at);
        return true;
    default:
        return true;
    }
}

/* Returns whether to go to the instruction's target. */
static bool act(machine *m, thread *t, const instruction *at)
{
    switch (at->opcode) {
    case DO_PARAMETER:
        interp_set_up_parameter(m, at);
        break;
    case DO_FACT:
        interp_add_fact(m, at);
        break;
    case DO_ALLOCATE:
        interp_allocate(m, t, at);
        break;
    case DO_ADDRESS:
        interp_take_address(m, t, at);
        break;
    case DO_OFFSET:
    case DO_IS_NULL:
    case DO_POINTER_TO_BITS:
    case DO_SHARED_ADDRESS:
    case DO_BITS_TO_POINTER:
    case DO_MAP_SHARED:
        t->regs[at->out] = compute_pointer(m, t, at);
        break;
    case DO_LOAD:
    case DO_STORE:
    case DO_ATOMIC:
        interp_access(m, t, at);
        break;
    case DO_REQUIRE_ALIGNED:
        interp_require_aligned(m, t, at);
        break;
    case DO_FENCE:
        interp_fence(m, t, at);
        break;
    case DO_MBARRIER:
    case DO_COPY:
        (at->opcode == DO_COPY ? interp_copy : interp_use_mbarrier)(m, t, at);
        /* A thread must not be woken within its own step. */
        if (t->state == THREAD_RUNNING)
            interp_hasten_copies(m);
        break;
    case DO_COPY_GROUP:
        interp_use_group(m, t, at);
        break;
    case DO_CLUSTER:
        interp_use_cluster_barrier(m, t, at);
        break;
    case DO_CORE:
        (at->variant == TIRX_OP_TMEM_COPY ? interp_copy_to_tmem : interp_multiply)(m, t, at);
        break;
    case DO_CHECK:
        check(m, t, at);
        break;
    case DO_FINISH:
        finish(m, t, at);
        break;
    case DO_UNSUPPORTED:
        /* Any thread may be slow, so what the others do meanwhile can really happen. */
        if (t == &m->host)
            interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "%s", at->text);
        interp_cannot_vouch(m, tirx_span_of(at->node).file ? at->node : &m->program->function->base, at->text);
        t->state = THREAD_STUCK;
        break;
    case DO_INDEX:
        t->regs[at->out] = (value){.bits = (uint64_t)interp_index(m, t, at->variant, at->a)};
        break;
    case DO_BARRIER:
    case DO_COLLECTIVE:
        if (at->variant == TIRX_OP_CLUSTER_SYNC && m->kernel.at->launch->has_cluster_arrivals)
            interp_use_cluster_barrier(m, t, at);
        else
            interp_arrive(m, t, at);
        break;
    case DO_EXIT:
        t->state = THREAD_EXITED;
        break;
    default:
        return control(m, t, at);
    }
    return false;
}

void interp_step(machine *m, thread *t)
{
    const instruction *at = interp_code(m, t->position);
    if (at->opcode <= DO_WRITE_SCALAR) {
        interp_compute(m, t, at);
        t->position++;
        return;
    }
    bool jumps = act(m, t, at);
    if (t->state == THREAD_RUNNING)
        t->position = jumps ? at->target : t->position + 1;
}

void interp_run(machine *m, thread *t)
{
    t->turns = TURN;
    while (t->state == THREAD_RUNNING && t->turns > 0 && !m->stopped) {
        const instruction *at = interp_code(m, t->position);
        m->steps_left -= at->steps;
        if (m->steps_left < 0)
            interp_stop(m, TIRX_RUN_OUT_OF_STEPS, at->node, "stopped here after %" PRId64 " steps",
                        m->input->max_steps);
        else
            interp_step(m, t);
    }
}

void interp_run_host(machine *m)
{
    while (m->host.state == THREAD_RUNNING && !m->stopped)
        interp_run(m, &m->host);
}
