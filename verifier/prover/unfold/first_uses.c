/* Loads from tensor memory that are complete without a wait, because the whole warp has read one of their registers
 * or overwritten them all. Their stamps are of one agent, so one counts only once all before it do. */
#include "unfolder.h"

#include <string.h>

enum { MAX_LOADS = 16 };

/* Beyond the limit, the last one stands for several, and nothing but a wait completes it. */
void uf_start_load(uf_unfolder *u, uint32_t time)
{
    uf_warp *w = u->warp;
    bool is_full = w->loads.count == MAX_LOADS;
    w->loads.count -= is_full;
    uf_pending_load load = {.time = time, .by = is_full || w->guard != u->all ? NULL : u->at};
    load.missing = u->at->result->dtype.lanes;
    if (!u->m->model->strict_ptx)
        TIRX_ARENA_PUSH(&u->run.arena, w->loads, load);
    w->knows.time++;
}

static void complete_used_loads(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    while (w->loads.count && w->loads.items[0].is_used) {
        uf_assume(u, UF_USE_COMPLETES);
        uf_learn(u, (uf_stamp){w->knows.agents[UF_LOADS], w->loads.items[0].time, 1});
        memmove(w->loads.items, w->loads.items + 1, --w->loads.count * sizeof *w->loads.items);
    }
}

/* Registers are followed for as long as they are filled, and then overwritten, in the order of their cells. */
static void overwrite(uf_unfolder *u, uf_pending_load *load, size_t first, size_t end)
{
    if (u->at->code == UF_STORE && first <= load->first) {
        load->first = end < load->end ? end : load->end;
        load->is_used |= load->first == load->end && !load->missing;
    } else {
        *load = (uf_pending_load){.time = load->time, .is_used = load->is_used};
    }
}

/* A register that is overwritten only on some paths still has to hold the loaded value. */
void uf_fill_cells(uf_unfolder *u, const uf_instruction *by, size_t first, size_t end)
{
    uf_warp *w = u->warp;
    TIRX_EACH (i, w->loads) {
        uf_pending_load *load = &w->loads.items[i];
        if (load->first < load->end && first < load->end && load->first < end)
            overwrite(u, load, first, end);
        if (by && load->by == by && i + 1 == w->loads.count && load->missing && (!load->end || load->end == first)) {
            load->first = load->end ? load->first : first;
            load->end = end;
            load->missing--;
        }
    }
    complete_used_loads(u);
}

void uf_use_cells(uf_unfolder *u, size_t first, size_t end)
{
    TIRX_EACH (i, u->warp->loads) {
        uf_pending_load *load = &u->warp->loads.items[i];
        load->is_used |= load->first < load->end && first < load->end && load->first < end;
    }
    complete_used_loads(u);
}
