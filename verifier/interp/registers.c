/* The registers that a `wgmma` or a `tcgen05.ld` holds while it is in flight. They are words of local memory. */
#include "cores.h"

/* What has last been done with one word of a thread's local memory. */
typedef struct register_use {
    event plain, product;
    uint64_t load; /* The time of the `tcgen05.ld` that `plain` filled it from, or 0. */
    int role;      /* In that product. */
} register_use;

static register_use *use_of(machine *m, place where)
{
    page *part = interp_page(m, where.root, where.offset);
    if (!part->registers)
        part->registers = interp_hold(m, sizeof(register_use) * (PAGE_BYTES / CELL_BYTES));
    register_use *use = &part->registers[where.offset % PAGE_BYTES / CELL_BYTES];
    if (use->plain.time < where.root->birth && use->product.time < where.root->birth)
        *use = (register_use){0};
    return use;
}

static bool is_in_flight(const thread *t, const register_use *use)
{
    return use->product.time && use->product.time >= t->order->products_done;
}

static void report_in_flight(machine *m, const thread *t, const root *owner, const register_use *use)
{
    draft *found =
        interp_draft(m, TIRX_RULE_DATA_RACE, interp_code(m, t->position), interp_code(m, use->product.position));
    if (!found)
        return;
    found->message = tirx_arena_printf(&m->arena, "`%s` is used while a `wgmma` may still be %s it",
                                       owner->storage->view->name, use->role ? "writing" : "reading");
    found->primary = interp_then(m, t->position, m->time);
    interp_relate(m, found, use->product,
                  "a wait is missing: commit the `wgmma`, and leave its group behind in a `wgmma.wait_group`");
}

static const void *key_of(uint64_t load, uint32_t lane)
{
    return (const void *)(uintptr_t)(load * WARP_SIZE + lane); /* NOLINT(performance-no-int-to-ptr) */
}

/* To overwrite a register counts too: that waits for the load, or else its value is not wanted. */
static void note_use(machine *m, const thread *t, uint64_t load)
{
    const void *key = key_of(load, (uint32_t)t->rank % WARP_SIZE);
    if (load < interp_clock_time(t->order->known.of[LOADED], interp_warp_actor(t)) || tirx_map_get(&m->first_uses, key))
        return;
    uint64_t *time = interp_hold(m, sizeof *time);
    *time = m->time;
    tirx_map_put(&m->first_uses, key, time);
}

bool interp_follows_use(const machine *m, const knowledge *known, event load)
{
    if (interp_code(m, load.position)->core->is_used)
        return interp_has_reached(known, load);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        const uint64_t *time = tirx_map_get(&m->first_uses, key_of(load.time, lane));
        if (time && interp_has_reached(known, (event){.actor = load.actor + lane, .time = *time}))
            return true;
    }
    return false;
}

void interp_touch_registers(machine *m, const thread *t, place where, int size)
{
    const instruction *at = interp_code(m, t->position);
    if (!t->order)
        return;
    int64_t end = where.offset + size;
    for (where.offset -= where.offset % CELL_BYTES; where.offset < end; where.offset += CELL_BYTES) {
        register_use *use = use_of(m, where);
        if (is_in_flight(t, use))
            report_in_flight(m, t, where.root, use);
        uint64_t load = at->opcode == DO_STORE && at->access->takes_fragment ? t->order->latest_load : 0;
        if (use->load && use->load != load)
            note_use(m, t, use->load);
        use->load = load;
        use->plain = interp_event(m, t);
    }
}

static void report_unfenced(machine *m, const thread *t, const root *owner, event other)
{
    draft *found =
        interp_blame(m, TIRX_RULE_MISSING_FENCE, interp_event(m, t), "this `wgmma` uses `%s`, with no `wgmma.fence` %s",
                     owner->storage->view->name, other.time ? "since its last access" : "before it");
    if (other.time)
        interp_relate(m, found, other, "a `wgmma.fence` has to come between the two");
}

place interp_take_register(core_work *work, thread *t, reg pointer, int role)
{
    machine *m = work->m;
    place where = interp_place_of(m, t->regs[pointer]);
    if (!interp_can_use(m, t, t->regs[pointer].taint, USE_ADDRESS))
        return (place){0};
    if (!where.root || where.offset < 0 || where.offset > where.root->size - CELL_BYTES) {
        interp_blame(m, TIRX_RULE_OUT_OF_BOUNDS, interp_event(m, t), "%s", interp_overrun_text(m, NULL, "used", where));
        return (place){0};
    }
    register_use *use = use_of(m, where);
    uint64_t fence = t->order->products_fence;
    bool continues = use->product.time && use->role == role;
    if (!continues && is_in_flight(t, use))
        report_in_flight(m, t, where.root, use);
    else if (!fence || use->plain.time > fence)
        report_unfenced(m, t, where.root, use->plain);
    else if (!continues && use->product.time > fence)
        report_unfenced(m, t, where.root, use->product);
    use->product = interp_event(m, t);
    use->role = role;
    return where;
}
