/* Instructions that a warp or a warpgroup carries out as one, and the warps that have to stay at one. */
#include "cores.h"

static void set_state(machine *m, group members, thread_state state)
{
    for (uint32_t i = 0; i < members.count; i++)
        m->threads.items[members.first + i]->state = state;
    m->kernel.is_incomplete |= state == THREAD_STUCK;
}

static void wait_for_fragments(machine *m, const instruction *at, group warp)
{
    interp_tell_lanes(m, warp, at->b ? STORED : LOADED, m->threads.items[warp.first]->actor, m->time + 1);
}

/* The state in which it leaves the threads: WAITING if they go on. */
static thread_state act(machine *m, const instruction *at, group members)
{
    thread *first = m->threads.items[members.first];
    switch (at->variant) {
    case TIRX_OP_SET_REGISTERS:
        return interp_ask_for_registers(m, first) ? THREAD_BLOCKED : THREAD_STUCK;
    case TIRX_OP_TMEM_ALLOCATE:
    case TIRX_OP_TMEM_RELEASE:
        return interp_ask_for_columns(m, first) ? THREAD_BLOCKED : THREAD_STUCK;
    case TIRX_OP_TMEM_RELINQUISH:
        return interp_ask_for_columns(m, first) ? THREAD_WAITING : THREAD_STUCK;
    case TIRX_OP_TMEM_LOAD:
    case TIRX_OP_TMEM_STORE:
        return interp_move_fragments(m, first, at) ? THREAD_WAITING : THREAD_STUCK;
    case TIRX_OP_TMEM_WAIT:
        wait_for_fragments(m, at, members);
        return THREAD_WAITING;
    case TIRX_OP_WARPGROUP_MULTIPLY:
        return interp_multiply_jointly(m, at, members) ? THREAD_WAITING : THREAD_STUCK;
    default:
        interp_order_products(m, at, members);
        return THREAD_WAITING;
    }
}

void interp_act_jointly(machine *m, const instruction *at, group members)
{
    thread_state state = act(m, at, members);
    set_state(m, members, state);
    const thread *first = m->threads.items[members.first];
    /* Whichever lane signals next speaks for the warp. */
    if (at->opcode == DO_COLLECTIVE)
        interp_tell_lanes(m, members, REACHED, first->actor, m->time + 1);
    if (state == THREAD_BLOCKED) {
        *interp_stall_time(m, first) = m->time;
        m->kernel.stalled++;
    }
}

static bool is_stalled(const machine *m, const thread *t)
{
    return t->state == THREAD_BLOCKED && interp_is_joint(interp_code(m, t->position));
}

void interp_end_stall(machine *m, const thread *first)
{
    group warp = interp_group_of(m, first, LEVEL_WARP);
    interp_tell_lanes(m, warp, REACHED, first->actor, m->time + 1);
    for (uint32_t lane = 0; lane < warp.count; lane++)
        interp_resume(m, m->threads.items[warp.first + lane]);
    m->kernel.stalled--;
    interp_note_change(m);
}

bool interp_release_stalled(machine *m)
{
    bool released = false;
    for (uint32_t slot = 0; slot < m->kernel.resident;) {
        thread *first = m->threads.items[slot];
        slot += interp_group_of(m, first, LEVEL_WARP).count;
        if (!is_stalled(m, first))
            continue;
        bool wants_registers = interp_code(m, first->position)->variant == TIRX_OP_SET_REGISTERS;
        released |= wants_registers ? interp_grant_registers(m, first) : interp_grant_columns(m, first);
    }
    return released;
}

const char *interp_stall_text(machine *m, const thread *t)
{
    const instruction *at = interp_code(m, t->position);
    if (at->variant == TIRX_OP_SET_REGISTERS)
        return tirx_arena_printf(&m->arena, "waits for %d registers a thread", at->b);
    return at->variant == TIRX_OP_TMEM_ALLOCATE ? "waits to allocate tensor memory" : "waits to release tensor memory";
}

void interp_explain_stall(machine *m, const thread *t, draft *found)
{
    const thread *first = interp_thread_of(m, interp_warp_actor(t));
    if (interp_code(m, t->position)->variant == TIRX_OP_SET_REGISTERS)
        interp_explain_registers(m, first, found);
    else
        interp_explain_columns(m, first, found);
}

void interp_check_joint_work(machine *m, const block *home)
{
    interp_check_released(m, home);
    interp_check_steps(m, home);
}
