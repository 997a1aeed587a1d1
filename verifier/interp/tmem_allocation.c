/* Allocating and releasing tensor memory. */
#include "cores.h"

#include <inttypes.h>
#include <string.h>

tensor_memory *interp_tmem_of(machine *m, const block *home)
{
    if (!home->order->tmem)
        home->order->tmem = interp_hold(m, sizeof(tensor_memory));
    tensor_memory *memory = home->order->tmem;
    if (memory->birth != home->start) {
        memset(memory, 0, offsetof(tensor_memory, cells));
        memory->birth = home->start;
    }
    return memory;
}

block *interp_find_peer(machine *m, const thread *t)
{
    uint32_t rank = t->block->rank ^ 1;
    if (rank < m->kernel.cluster_blocks)
        return interp_block_at(m, t, rank);
    draft *found =
        interp_tmem_misuse(m, interp_event(m, t), "`.cta_group::2` needs a pair of blocks, and this block has no peer");
    if (found)
        found->help = "launch it in clusters of an even number of blocks";
    return NULL;
}

static bool is_live(const allocation *held)
{
    return held->made.time && !held->released.time;
}

static const instruction *site_of(const machine *m, const thread *t)
{
    return interp_code(m, t->position);
}

static int64_t columns_of(const machine *m, const thread *first)
{
    return (int64_t)first->regs[site_of(m, first)->b].bits;
}

static int capacity_for(const machine *m, const thread *first)
{
    return site_of(m, first)->core->is_exclusive && m->program->is_for_sm107 ? MAX_COLUMNS : TMEM_COLUMNS;
}

bool interp_check_uniform(machine *m, const thread *first, reg operand, const char *noun)
{
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        const thread *t = m->threads.items[first->slot + lane];
        if (!interp_can_use(m, t, t->regs[operand].taint, USE_ADDRESS))
            return false;
        if (t->regs[operand].bits != first->regs[operand].bits) {
            interp_tmem_misuse(m, interp_event(m, first), "the lanes of a warp give this %s different %s",
                               interp_work_name(site_of(m, first)), noun);
            return false;
        }
    }
    return true;
}

static void report_without_permit(machine *m, event made, event relinquished)
{
    interp_relate(m,
                  interp_tmem_misuse(m, made, "tensor memory can be allocated after the block has given up its permit"),
                  relinquished, "`relinquish_alloc_permit` has to come after the block's last allocation");
}

static bool check_allocation(machine *m, const thread *first, const tensor_memory *memory)
{
    int64_t count = columns_of(m, first);
    event now = interp_event(m, first);
    if (count != capacity_for(m, first) && (count < COLUMN_UNIT || count > TMEM_COLUMNS || count & (count - 1))) {
        interp_tmem_misuse(
            m, now, "an allocation must have a power of two from 32 to 512 columns, and this has %" PRId64, count);
        return false;
    }
    if (memory->relinquished.time)
        report_without_permit(m, now, memory->relinquished);
    else if (memory->latest.made.time && count > memory->latest.count)
        interp_relate(m,
                      interp_tmem_misuse(m, now, "an allocation of %" PRId64 " columns follows one of only %d", count,
                                         memory->latest.count),
                      memory->latest.made, "make the larger allocation first");
    return true;
}

static bool check_release(machine *m, thread *first, const tensor_memory *memory)
{
    const instruction *at = site_of(m, first);
    uint64_t address = first->regs[at->a].bits;
    const allocation *held = address < MAX_COLUMNS ? &memory->units[address / COLUMN_UNIT] : NULL;
    if (held && is_live(held) && (uint64_t)held->first == address && held->count == columns_of(m, first) &&
        held->is_pair == at->core->is_pair) {
        interp_check_release(&(core_work){.m = m, .t = first, .at = at}, held);
        return true;
    }
    draft *found =
        interp_tmem_misuse(m, interp_event(m, first), "this releases what is no allocation of tensor memory");
    if (held && held->released.time)
        interp_relate(m, found, held->released, "it has been released already");
    else if (memory->latest.made.time)
        interp_relate(m, found, held && is_live(held) ? held->made : memory->latest.made,
                      "give the address that the allocation stored, with its number of columns and its `.cta_group`");
    return false;
}

static void relinquish(machine *m, const thread *first, tensor_memory *memory)
{
    if (interp_tick(m))
        interp_capture(m, first, "gives up the permit with its warp");
    memory->relinquished = interp_event(m, first);
    if (memory->latest.made.time && !interp_has_reached(&first->order->known, memory->latest.made))
        report_without_permit(m, memory->latest.made, memory->relinquished);
}

bool interp_ask_for_columns(machine *m, thread *first)
{
    const instruction *at = site_of(m, first);
    tensor_memory *memory = interp_tmem_of(m, first->block);
    if (at->variant == TIRX_OP_TMEM_RELINQUISH) {
        relinquish(m, first, memory);
        return true;
    }
    bool allocates = at->variant == TIRX_OP_TMEM_ALLOCATE;
    if (interp_tick(m) && allocates)
        interp_capture(m, first, "asks with its warp for %" PRId64 " columns", columns_of(m, first));
    else if (interp_is_wanted(m))
        interp_capture(m, first, "releases with its warp %" PRId64 " columns at the address %" PRIu64,
                       columns_of(m, first), first->regs[at->a].bits);
    if (!interp_check_uniform(m, first, at->a, "addresses") ||
        !interp_check_uniform(m, first, at->b, "numbers of columns") ||
        (at->core->is_pair && !interp_find_peer(m, first)))
        return false;
    return allocates ? check_allocation(m, first, memory) : check_release(m, first, memory);
}

/* The first lane of a warp of the peer that stays at the same kind of instruction, or NULL. */
static thread *find_partner(machine *m, const thread *first)
{
    const block *peer = interp_block_at(m, first, first->block->rank ^ 1);
    for (uint32_t rank = 0; rank < m->kernel.block_threads; rank += WARP_SIZE) {
        thread *other = m->threads.items[peer->first_slot + rank];
        const instruction *at = site_of(m, other);
        if (other->state == THREAD_BLOCKED && interp_is_joint(at) && at->variant == site_of(m, first)->variant &&
            at->core->is_pair && columns_of(m, other) == columns_of(m, first))
            return other;
    }
    return NULL;
}

static bool is_free(machine *m, const thread *t, int first, int count)
{
    for (int column = first; t && column < first + count; column += COLUMN_UNIT)
        if (is_live(&interp_tmem_of(m, t->block)->units[column / COLUMN_UNIT]))
            return false;
    return true;
}

/* Its first column, or -1. Sizes never grow, so at multiples of its own size no allocation spoils the room of another.
 */
static int find_room(machine *m, const thread *first, const thread *partner)
{
    int count = (int)columns_of(m, first);
    int rooms[TMEM_COLUMNS / COLUMN_UNIT];
    int found = 0;
    bool is_alone = m->kernel.shared_bytes > interp_most_shared_bytes(m) / 2 && !m->input->strict_ptx;
    if (is_alone && !interp_tmem_of(m, first->block)->latest.made.time && is_free(m, partner, 0, count))
        return 0;
    for (int column = 0; column == 0 || column + count <= TMEM_COLUMNS; column += count)
        if (is_free(m, first, column, count) && is_free(m, partner, column, count))
            rooms[found++] = column;
    return found ? rooms[interp_choose_room(m, found)] : -1;
}

static void store_address(machine *m, const thread *first, int column)
{
    place slot = interp_place_of(m, first->regs[site_of(m, first)->a]);
    value address = {.bits = (uint64_t)column};
    if (slot.root && !interp_is_shared(slot.root->storage)) {
        interp_cannot_vouch(m, site_of(m, first)->node, "the address of an allocation can only go to shared memory");
    } else if (slot.root && slot.offset >= 0 && slot.offset <= slot.root->size - CELL_BYTES) {
        record writer = {.time = m->time, .by = BY_WARP, .actor = first->actor, .position = first->position};
        interp_track_copy(m, first, writer, ACCESS_WRITE, slot, CELL_BYTES, address);
        interp_write(m, slot, CELL_BYTES, interp_iteration_of(first, slot.root->storage), address);
    } else {
        interp_blame(m, TIRX_RULE_OUT_OF_BOUNDS, interp_event(m, first), "%s",
                     interp_overrun_text(m, NULL, "written", slot));
    }
}

static event request_of(machine *m, const thread *first)
{
    return first ? (event){first->position, first->actor, *interp_stall_time(m, first)} : (event){0};
}

static void allocate(machine *m, const thread *first, const thread *partner, int column)
{
    tensor_memory *memory = interp_tmem_of(m, first->block);
    allocation made = {.made_by_peer = request_of(m, partner), .first = column, .count = (int)columns_of(m, first)};
    if (interp_tick(m))
        interp_capture(m, first, "allocates columns %d to %d with its warp, and stores the address to %s", column,
                       column + made.count - 1,
                       interp_place_text(m, first, interp_place_of(m, first->regs[site_of(m, first)->a])));
    made.made = interp_event(m, first);
    made.is_pair = partner != NULL;
    memory->latest = made;
    for (; column < made.first + made.count; column++) {
        memory->units[column / COLUMN_UNIT] = made;
        for (int lane = 0; lane < TMEM_LANES; lane++)
            memory->taints[column][lane] = TAINT_UNWRITTEN;
        for (int band = 0; band < TMEM_LANES / BAND; band++)
            memory->histories[column][band].write.issue.time = memory->histories[column][band].reads.count = 0;
    }
    store_address(m, first, made.first);
}

static void release(machine *m, const thread *first)
{
    tensor_memory *memory = interp_tmem_of(m, first->block);
    int start = (int)first->regs[site_of(m, first)->a].bits;
    for (int column = start; column < start + columns_of(m, first); column += COLUMN_UNIT)
        memory->units[column / COLUMN_UNIT].released = request_of(m, first);
}

/* Either warp of a pair may stay until the other comes, so here both do. Neither learns anything from that. */
bool interp_grant_columns(machine *m, thread *first)
{
    const instruction *at = site_of(m, first);
    const thread *warps[2] = {first, at->core->is_pair ? find_partner(m, first) : NULL};
    bool allocates = at->variant == TIRX_OP_TMEM_ALLOCATE;
    int column = allocates ? find_room(m, first, warps[1]) : 0;
    if ((at->core->is_pair && !warps[1]) || column < 0)
        return false;
    for (int i = 0; i < 2 && warps[i]; i++) {
        if (allocates)
            allocate(m, warps[i], warps[1 - i], column);
        else
            release(m, warps[i]);
    }
    for (int i = 0; i < 2 && warps[i]; i++)
        interp_end_stall(m, warps[i]);
    return true;
}

void interp_explain_columns(machine *m, const thread *first, draft *found)
{
    const instruction *at = site_of(m, first);
    if (at->core->is_pair && !find_partner(m, first)) {
        found->message = tirx_arena_printf(
            &m->arena, "this %s never ends: no warp of %s comes to one of %" PRId64 " columns", interp_work_name(at),
            interp_block_text(m, interp_block_at(m, first, first->block->rank ^ 1)), columns_of(m, first));
        found->help =
            "with `.cta_group::2` one warp of each block has to, and neither may wait for the other to get past it";
        return;
    }
    found->message = tirx_arena_printf(
        &m->arena, "this allocation never ends: the block's earlier ones leave no room for %" PRId64 " columns",
        columns_of(m, first));
    interp_relate(m, found, interp_tmem_of(m, first->block)->latest.made,
                  "release one first, or ask for fewer columns");
}

void interp_check_released(machine *m, const block *home)
{
    const tensor_memory *memory = home->order->tmem;
    for (size_t unit = 0; memory && memory->birth == home->start && unit < TIRX_COUNT(memory->units); unit++) {
        const allocation *held = &memory->units[unit];
        draft *found = is_live(held) ? interp_tmem_misuse(m, held->made, "this tensor memory is never released") : NULL;
        if (found)
            found->help = "one warp has to run `tcgen05.dealloc` on it before the block ends";
    }
}
