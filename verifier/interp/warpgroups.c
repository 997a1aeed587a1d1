/* What the warps of a warpgroup have to agree on, and the registers that they give up and ask for. */
#include "cores.h"
#include "tirx/private/query.h"
#include "tirx/target.h"

enum {
    MAX_WARPS = TIRX_CUDA_MAX_BLOCK_THREADS / WARP_SIZE,
    GROUP_WARPS = WARPGROUP_SIZE / WARP_SIZE,
    REGISTER_FILE = 1 << 16,
    REGISTER_UNIT = 8,
    MOST_AT_START = 256,
};

typedef struct {
    uint64_t key;
    event first; /* Of the warp that came to it before the others. */
} step;

/* What some warps of a warpgroup have done, and the others have yet to. */
typedef struct {
    TIRX_VEC(step) steps;
    size_t taken[GROUP_WARPS];
    bool is_broken;
} itinerary;

typedef struct warp_table {
    uint64_t birth;
    int at_start, spare; /* Registers for each thread of one warp, like these. */
    int registers[MAX_WARPS];
    uint64_t stall_times[MAX_WARPS];
    itinerary itineraries[MAX_WARPS / GROUP_WARPS][ROUTINES];
} warp_table;

static int warp_count(const machine *m)
{
    return (int)(m->kernel.block_threads + WARP_SIZE - 1) / WARP_SIZE;
}

/* Each quarter of the register file serves every fourth warp. */
static int registers_at_start(const machine *m)
{
    const tirx_region *entry = tirx_as_region(m->kernel.at->node);
    int64_t blocks = tirx_kernel_attribute(entry, "min_blocks_per_sm");
    int64_t limit = tirx_kernel_attribute(entry, "max_registers_per_thread");
    int64_t asked = m->kernel.at->launch->most_registers;
    int64_t warps = warp_count(m) * (blocks > 1 && blocks <= REGISTER_FILE && limit <= 0 ? blocks : 1);
    int64_t share = REGISTER_FILE / WARPGROUP_SIZE / ((warps + GROUP_WARPS - 1) / GROUP_WARPS);
    share = limit > 0 && limit < share ? limit : share;
    share = asked && asked < share ? asked : share;
    return share < MOST_AT_START ? (int)share / REGISTER_UNIT * REGISTER_UNIT : MOST_AT_START;
}

static warp_table *table_of(machine *m, const block *home)
{
    if (!home->order->warps)
        home->order->warps = interp_hold(m, sizeof(warp_table));
    warp_table *table = home->order->warps;
    if (table->birth == home->start)
        return table;
    table->birth = home->start;
    table->at_start = registers_at_start(m);
    table->spare = 0;
    for (int warp = 0; warp < MAX_WARPS; warp++) {
        table->registers[warp] = table->at_start;
        for (routine which = 0; which < ROUTINES; which++) {
            itinerary *plan = &table->itineraries[warp / GROUP_WARPS][which];
            plan->steps.count = plan->taken[warp % GROUP_WARPS] = 0;
            plan->is_broken = false;
        }
    }
    return table;
}

uint64_t *interp_stall_time(machine *m, const thread *first)
{
    return &table_of(m, first->block)->stall_times[first->rank / WARP_SIZE];
}

/* The member of a warpgroup that has taken the fewest steps. */
static int last_member(const machine *m, const itinerary *plan, int warpgroup)
{
    int last = 0;
    for (int member = 1; member < GROUP_WARPS && warpgroup * GROUP_WARPS + member < warp_count(m); member++)
        last = plan->taken[member] < plan->taken[last] ? member : last;
    return last;
}

void interp_keep_step(machine *m, const thread *first, routine which, uint64_t key)
{
    itinerary *plan = &table_of(m, first->block)->itineraries[first->rank / WARPGROUP_SIZE][which];
    size_t *taken = &plan->taken[first->rank / WARP_SIZE % GROUP_WARPS];
    if (plan->is_broken)
        return;
    if (*taken == plan->steps.count)
        TIRX_ARENA_PUSH(&m->arena, plan->steps, (step){key, interp_event(m, first)});
    step expected = plan->steps.items[(*taken)++];
    plan->is_broken = expected.key != key;
    if (plan->is_broken)
        interp_relate(m,
                      interp_blame(m, TIRX_RULE_BARRIER_DIVERGENCE, interp_event(m, first),
                                   "the warps of a warpgroup %s",
                                   which == ROUTINE_REGISTERS ? "ask for different numbers of registers"
                                                              : "run different `wgmma` instructions"),
                      expected.first, NULL);
    if (plan->taken[last_member(m, plan, first->rank / WARPGROUP_SIZE)] < plan->steps.count)
        return;
    plan->steps.count = 0;
    for (int member = 0; member < GROUP_WARPS; member++)
        plan->taken[member] = 0;
}

void interp_check_steps(machine *m, const block *home)
{
    const warp_table *table = home->order->warps;
    for (int warpgroup = 0; table && table->birth == home->start && warpgroup < MAX_WARPS / GROUP_WARPS; warpgroup++) {
        for (routine which = 0; which < ROUTINES; which++) {
            const itinerary *plan = &table->itineraries[warpgroup][which];
            if (plan->is_broken || !plan->steps.count)
                continue;
            int last = last_member(m, plan, warpgroup);
            draft *found = interp_blame(m, TIRX_RULE_BARRIER_DIVERGENCE, plan->steps.items[plan->taken[last]].first,
                                        "only some warps of the warpgroup %s",
                                        which == ROUTINE_REGISTERS ? "ask for this number of registers"
                                                                   : "reach this `wgmma` instruction");
            if (found)
                found->help = tirx_arena_printf(&m->arena, "warp %d has to as well", warpgroup * GROUP_WARPS + last);
        }
    }
}

bool interp_ask_for_registers(machine *m, const thread *first)
{
    const instruction *at = interp_code(m, first->position);
    const warp_table *table = table_of(m, first->block);
    int held = table->registers[first->rank / WARP_SIZE];
    bool increases = at->c;
    if (interp_tick(m))
        interp_capture(m, first, "asks with its warp for %d registers a thread, and has %d,", at->b, held);
    interp_keep_step(m, first, ROUTINE_REGISTERS, (uint64_t)at->b);
    if (increases ? at->b >= held : at->b <= held)
        return true;
    draft *found =
        interp_blame(m, TIRX_RULE_ASSERTION, interp_event(m, first), "this `setmaxnreg.%s the number of registers",
                     increases ? "inc` lowers" : "dec` raises");
    if (found)
        found->help = tirx_arena_printf(&m->arena, "each thread starts with %d", table->at_start);
    return false;
}

static bool has_exited(const machine *m, const block *home, int warp)
{
    group lanes = interp_group_of(m, m->threads.items[home->first_slot + (uint32_t)warp * WARP_SIZE], LEVEL_WARP);
    for (uint32_t lane = 0; lane < lanes.count; lane++)
        if (m->threads.items[lanes.first + lane]->state != THREAD_EXITED)
            return false;
    return true;
}

/* The ISA does not say whether a warp that exits leaves its registers to the pool, so no deadlock rests on that. */
bool interp_grant_registers(machine *m, const thread *first)
{
    warp_table *table = table_of(m, first->block);
    int *held = &table->registers[first->rank / WARP_SIZE];
    int more = interp_code(m, first->position)->b - *held;
    for (int warp = 0; warp < warp_count(m) && more > table->spare; warp++) {
        if (!has_exited(m, first->block, warp))
            continue;
        table->spare += table->registers[warp];
        table->registers[warp] = 0;
    }
    if (more > table->spare)
        return false;
    table->spare -= more;
    *held += more;
    interp_end_stall(m, first);
    return true;
}

void interp_explain_registers(machine *m, const thread *first, draft *found)
{
    const warp_table *table = table_of(m, first->block);
    int more = interp_code(m, first->position)->b - table->registers[first->rank / WARP_SIZE];
    found->message = tirx_arena_printf(
        &m->arena, "this `setmaxnreg.inc` never ends: a warp needs %d more registers, and the block has %d to spare",
        more * WARP_SIZE, table->spare * WARP_SIZE);
    found->help = tirx_arena_printf(
        &m->arena,
        "each thread starts with %d, so the counts of the %d warps must add up to at most %d, and those "
        "that shrink must not wait for those that grow",
        table->at_start, warp_count(m), table->at_start * warp_count(m));
}
