/* `wgmma`. The four warps of a warpgroup stay for each other at each of its instructions, and the last to come does the
 * work of all. Only a multiplication passes any order on. */
#include "unfolder.h"

#include <string.h>

enum { WAITS = 1, IS_DONE };
enum { WARPS = WARPGROUP_SIZE / WARP_SIZE, ROWS = 64, WARP_ROWS = ROWS / WARPS, MAX_GROUPS = 64 };
enum { WORD_BYTES = 4, A_REGISTERS = 4, START_BITS = 16 };
enum { ADDS, MATRIX_B, MATRIX_A = MATRIX_B + 2 };

static bool is_in_flight(uf_unfolder *u, const uf_register *held)
{
    uf_stamp product = {u->warp->knows.agents[UF_PRODUCTS], held->time, 1};
    return held->time && !uf_knows(u, UF_ALL_LANES, UF_HAPPENED, product);
}

void uf_touch_registers(uf_unfolder *u, size_t first, size_t end)
{
    for (uf_register *held = u->warp->held; held && first < end; first++) {
        if (is_in_flight(u, &held[first]))
            uf_fail_where(u, TIRX_RULE_DATA_RACE, NULL, uf_anywhere(u, u->warp->guard),
                          "no `wgmma` is still using this register");
        held[first].is_fenced = false;
    }
}

/* The cells of the register that an operand points to. It holds them in `role` from now on. */
static uf_value *take_register(uf_unfolder *u, size_t operand, uint32_t role, size_t *count)
{
    const uf_storage *storage = u->at->operands.items[operand].slot->storage;
    const uf_lanes *offsets = uf_use(u, operand);
    sym_int offset = offsets->is_uniform ? uf_constant(u, offsets->at[0]) : -1;
    if (!storage || storage->root->space != PV_PRIVATE || offset < 0 || offset % WORD_BYTES ||
        offset + WORD_BYTES > storage->root->bytes->constant) {
        *count = uf_refuse(u, "the registers of `wgmma` are modelled only as fixed words of local memory");
        return NULL;
    }
    size_t first = storage->first_cell + (size_t)offset / (size_t)storage->granule;
    *count = (size_t)(WORD_BYTES / storage->granule);
    for (uf_register *held = u->warp->held + first; held < u->warp->held + first + *count; held++) {
        bool continues = held->time && held->role == role;
        if (!continues && is_in_flight(u, held))
            uf_fail(u, TIRX_RULE_DATA_RACE, NULL, "no `wgmma` of another shape is still using these registers");
        else if (!held->is_fenced || (!continues && held->is_taken))
            uf_fail(u, TIRX_RULE_MISSING_FENCE, NULL, "a `wgmma.fence` follows the last access to these registers");
        *held = (uf_register){uf_warp_now(u, UF_PRODUCTS).time, role, .is_fenced = true, .is_taken = true};
    }
    u->work += 8;
    return u->warp->cells + first;
}

/* Where the rows of the current warp start in A, of which `whole` has all. */
static int64_t distance_to_own_rows(const uf_unfolder *u, const pv_matrix *whole, bool is_transposed)
{
    int64_t warp = u->warp->number % WARPS, bytes = warp * 2 * WARP_ROWS;
    if (!is_transposed || !whole->swizzle)
        return 2 * warp * whole->levels[1].stride;
    return bytes % whole->bytes + bytes / whole->bytes * whole->levels[1].stride;
}

static void read_matrix(uf_unfolder *u, size_t operand, int rows, bool is_transposed, uf_found *found)
{
    sym_ref fields = sym_div_by(u->ctx, uf_term(u, operand + 1, 0), (sym_int)1 << START_BITS);
    uint64_t layout = (uint64_t)uf_constant(u, fields) << START_BITS;
    pv_matrix matrix;
    uf_reading r = {.matrix = &matrix, .operand = operand, .seats = UF_ALL_LANES, .found = found};
    const char *refusal = pv_decode_warpgroup_matrix(layout, rows, is_transposed, &matrix);
    if (!refusal && operand == MATRIX_A) {
        uf_state_once(u, "each warp of a `wgmma` reads only its own 16 rows of A");
        r.skipped = distance_to_own_rows(u, &matrix, is_transposed);
        refusal = pv_decode_warpgroup_matrix(layout, WARP_ROWS, is_transposed, &matrix);
    }
    if (refusal) {
        uf_refuse(u, refusal);
        return;
    }
    r.touch = uf_touch_new(u, UF_READ, UF_BULK, uf_warp_now(u, UF_PRODUCTS), u->all->at[0]);
    uf_read_matrix(u, u->warp->block, &r);
}

/* Each lane's part of D may come from any lane's part of A. */
static void read_registers(uf_unfolder *u, uf_found *found)
{
    for (size_t operand = MATRIX_A, count = 0; operand < MATRIX_A + A_REGISTERS; operand++) {
        const uf_value *cells = take_register(u, operand, 0, &count);
        for (size_t i = 0; i < count; i++) {
            found->undefined = sym_or(u->ctx, found->undefined, uf_anywhere(u, cells[i].undefined));
            found->may_have_overflowed |= cells[i].may_have_overflowed;
        }
    }
}

static void write_registers(uf_unfolder *u, size_t first, uint32_t shape, uf_found found)
{
    const uf_lanes *adds = uf_is_set(u, uf_use(u, ADDS));
    for (size_t operand = first, count = 0; operand < u->at->operands.count; operand++) {
        uf_value *cells = take_register(u, operand, shape << 8 | (uint32_t)(operand - first), &count);
        for (size_t i = 0; i < count; i++) {
            const uf_lanes *kept = cells[i].undefined ? uf_and(u, adds, cells[i].undefined) : NULL;
            const uf_lanes *undefined = uf_or(u, kept, uf_uniform(u, found.undefined));
            cells[i] = (uf_value){.undefined = undefined == u->none ? NULL : undefined,
                                  .may_have_overflowed =
                                      found.may_have_overflowed || (adds != u->none && cells[i].may_have_overflowed)};
        }
    }
}

static const char *modifiers_of(const uf_unfolder *u)
{
    const tirx_string_imm *modifiers = tirx_as_string_imm(uf_attribute(u, "modifiers"));
    return modifiers ? modifiers->value : "";
}

static void multiply(uf_unfolder *u)
{
    const char *modifiers = modifiers_of(u);
    bool has_registers = pv_has_modifier(modifiers, "registers");
    size_t first = MATRIX_A + (has_registers ? A_REGISTERS : 2);
    int columns = 0, shape = pv_read_warpgroup_shape(modifiers, &columns);
    if (!shape || u->at->operands.count <= first) {
        uf_refuse(u, "this kind of `wgmma` is not modelled");
        return;
    }
    uf_found found = {.undefined = u->none->at[0]};
    read_matrix(u, MATRIX_B, columns, pv_has_modifier(modifiers, "transpose_b"), &found);
    if (has_registers)
        read_registers(u, &found);
    else
        read_matrix(u, MATRIX_A, ROWS, pv_has_modifier(modifiers, "transpose_a"), &found);
    write_registers(u, first, (uint32_t)shape, found);
}

static void check_agreement(uf_unfolder *u, uf_warp *group)
{
    size_t shared = pv_has_modifier(modifiers_of(u), "registers") ? MATRIX_A : MATRIX_A + 2;
    for (size_t operand = 0; operand < shared && operand < u->at->operands.count; operand++) {
        u->warp = group;
        const uf_lanes *first = uf_uniform(u, uf_term(u, operand, 0));
        for (u->warp = group; u->warp < group + WARPS; u->warp++)
            uf_forbid_lanes(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, uf_differ(u, uf_use(u, operand), first),
                            "the threads of the warpgroup give the same descriptors, and agree on whether to add");
    }
}

static void multiply_together(uf_unfolder *u, uf_warp *group)
{
    uf_clock order = {0};
    check_agreement(u, group);
    for (u->warp = group; u->warp < group + WARPS && !uf_has_stopped(u); u->warp++) {
        multiply(u);
        uf_pass_order(u, UF_ALL_SEATS, &order);
        u->warp->knows.time++;
    }
    for (u->warp = group; u->warp < group + WARPS && !u->m->model->strict_ptx; u->warp++)
        uf_acquire(u, UF_ALL_SEATS, &order, false);
    uf_clock_free(&order);
}

/* Dropping the oldest group leaves its products to the next. */
static void drop_groups(uf_warp *w, size_t dropped)
{
    w->products.count -= dropped;
    memmove(w->products.items, w->products.items + dropped, w->products.count * sizeof *w->products.items);
}

static void commit(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    if (w->products.count == MAX_GROUPS)
        drop_groups(w, 1);
    TIRX_ARENA_PUSH(&u->run.arena, w->products, uf_warp_now(u, UF_PRODUCTS).time);
    w->knows.time++;
}

static void wait_for_products(uf_unfolder *u, uf_warp *group)
{
    uf_warp *w = u->warp;
    size_t left = (size_t)uf_literal(u, 0);
    if (w->products.count <= left)
        return;
    uf_stamp done = {w->knows.agents[UF_PRODUCTS], w->products.items[w->products.count - left - 1], 1};
    drop_groups(w, w->products.count - left);
    for (u->warp = group; u->warp < group + WARPS; u->warp++)
        if (u->warp == w || !u->m->model->strict_ptx)
            uf_learn(u, done);
}

static void fence(uf_unfolder *u)
{
    for (size_t i = 0; i < u->program.cells; i++) {
        u->warp->held[i].is_fenced = true;
        u->warp->held[i].is_taken = false;
    }
    u->work += u->program.cells / 8;
}

static void run_together(uf_unfolder *u, uf_warp *group)
{
    tirx_op_id op = u->at->op;
    if (!u->m->model->strict_ptx)
        uf_state_once(u, PV_WARPGROUP_RUNS_AS_ONE);
    if (op == TIRX_OP_WARPGROUP_MULTIPLY)
        multiply_together(u, group);
    for (int i = 0; i < WARPS; i++) {
        u->warp = &group[i];
        u->warp->stage = IS_DONE;
        if (op == TIRX_OP_WARPGROUP_FENCE)
            fence(u);
        else if (op == TIRX_OP_WARPGROUP_COMMIT)
            commit(u);
        else if (op == TIRX_OP_WARPGROUP_WAIT)
            wait_for_products(u, group);
    }
}

bool uf_use_warpgroup(uf_unfolder *u)
{
    uf_warp *w = u->warp, *group = w - w->number % WARPS;
    if (w->stage)
        return w->stage == IS_DONE;
    if (!uf_actors(u) || !uf_require_warp(u))
        return true;
    if (group->number + WARPS > u->warps || group[WARPS - 1].exists != UF_ALL_LANES)
        return uf_fail(u, TIRX_RULE_BARRIER_DIVERGENCE, NULL, "all 128 threads of the warpgroup run this");
    w->held = w->held ? w->held : TIRX_ARENA_NEW(&u->run.arena, uf_register, u->program.cells + 1);
    w->awaited = (uf_stamp){0};
    w->stage = WAITS;
    for (int i = 0; i < WARPS; i++)
        if (group[i].stage != WAITS || !uf_is_at_same_instance(&group[i], w))
            return false;
    run_together(u, group);
    u->warp = w;
    return true;
}
