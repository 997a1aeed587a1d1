/* `wgmma`. A multiplication is like a bulk copy in a group, from its matrices to the registers of its accumulator. */
#include "collectives.h"
#include "copies.h"
#include "descriptors.h"

#define WORD TIRX_DTYPE(UINT, 32)

enum { WORD_BYTES = 4, CHUNK = 16, LINE = 128, ROWS = 64, WARP_ROWS = 16, A_REGISTERS = 4 };
enum { ADDS, MATRIX_B, MATRIX_A = MATRIX_B + 2 };

typedef struct {
    pv_transit transit;
    const tirx_call *call;
    pv_peer mate; /* Any thread of the warpgroup. */
} multiplication;

static pv_peer any_mate(pv_machine *m, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    sym_ref first = sym_scale(ctx, sym_div_by(ctx, m->launch->linear, WARPGROUP_SIZE), WARPGROUP_SIZE);
    pv_peer mate = pv_thread_numbered(m, sym_add(ctx, first, pv_some_number(m, NULL, 1, WARPGROUP_SIZE)));
    pv_forbid(m, TIRX_RULE_BARRIER_DIVERGENCE, node, sym_not(ctx, mate.is_active),
              "all 128 threads of the warpgroup run this");
    return mate;
}

static void require_agreement(const multiplication *op, sym_ref term)
{
    pv_machine *m = op->transit.m;
    pv_forbid(m, TIRX_RULE_BARRIER_DIVERGENCE, op->transit.node,
              sym_and(m->ctx, op->mate.is_active, sym_ne(m->ctx, term, pv_at(m->ctx, &op->mate.at, term))),
              "the threads of the warpgroup give the same descriptors, and agree on whether to add");
}

/* The fields of a descriptor other than its start. They are guessed from one instance, and have to hold for all. */
static uint64_t read_layout(pv_machine *m, const tirx_node *node, sym_ref descriptor)
{
    enum { START_BITS = 16 };
    sym_ctx *ctx = m->ctx;
    sym_ref fields = sym_div_by(ctx, descriptor, (sym_int)1 << START_BITS);
    const sym_model *model = NULL;
    sym_ref named = sym_eq(ctx, fields, sym_var(ctx, "fields", fields->low, fields->high));
    sym_int guess = fields->low;
    if (!sym_is_const(fields) && sym_solve(ctx, sym_and(ctx, m->state.guard, named), SYM_QUICK, &model) == SYM_SAT)
        guess = sym_evaluate(model, fields);
    pv_forbid(m, TIRX_RULE_UNSUPPORTED, node, sym_ne(ctx, fields, sym_const(ctx, guess)),
              "this matrix descriptor always has the same strides and swizzle");
    return (uint64_t)guess << START_BITS;
}

/* From the start of the matrix to chunk number `number`, before the swizzle. */
static sym_ref distance_to(sym_ctx *ctx, const pv_matrix *matrix, sym_ref number)
{
    sym_ref distance = sym_scale(ctx, sym_mod_by(ctx, number, matrix->bytes / CHUNK), CHUNK);
    number = sym_div_by(ctx, number, matrix->bytes / CHUNK);
    for (int i = 0; i < PV_MATRIX_LEVELS; i++) {
        sym_ref digit = sym_mod_by(ctx, number, matrix->levels[i].count);
        distance = sym_add(ctx, distance, sym_scale(ctx, digit, matrix->levels[i].stride));
        number = sym_div_by(ctx, number, matrix->levels[i].count);
    }
    return distance;
}

/* Where the 16 rows of the thread's warp start in A, of which `whole` has all 64. */
static sym_ref distance_to_own_rows(pv_machine *m, const pv_matrix *whole, bool is_transposed)
{
    sym_ctx *ctx = m->ctx;
    sym_ref warp = sym_mod_by(ctx, sym_div_by(ctx, m->launch->linear, WARP_SIZE), ROWS / WARP_ROWS);
    if (!is_transposed || !whole->swizzle)
        return sym_scale(ctx, warp, (sym_int)2 * whole->levels[1].stride);
    sym_ref bytes = sym_scale(ctx, warp, (sym_int)2 * WARP_ROWS);
    return sym_add(ctx, sym_mod_by(ctx, bytes, whole->bytes),
                   sym_scale(ctx, sym_div_by(ctx, bytes, whole->bytes), whole->levels[1].stride));
}

/* The swizzle works on addresses, which offsets can stand for if the storage is aligned to its pattern. */
static sym_ref swizzled(pv_machine *m, const tirx_node *node, pv_value pointer, int swizzle)
{
    sym_ctx *ctx = m->ctx;
    int chunks = swizzle / CHUNK;
    if (!swizzle)
        return pointer.term;
    sym_ref base = sym_const(ctx, 0);
    if (pointer.root->alignment % (chunks * LINE))
        base =
            pv_shared_address(m, node, (pv_value){.term = base, .undefined = pointer.undefined, .root = pointer.root})
                .term;
    sym_ref address = sym_add(ctx, base, pointer.term);
    sym_ref column = sym_mod_by(ctx, sym_div_by(ctx, address, CHUNK), chunks);
    sym_ref line = sym_mod_by(ctx, sym_div_by(ctx, address, LINE), chunks);
    sym_ref row = sym_scale(ctx, sym_div_by(ctx, address, swizzle), swizzle);
    sym_ref moved = sym_mod_by(ctx, sym_bitxor(ctx, column, line), chunks);
    return sym_sub(ctx, sym_add(ctx, row, sym_scale(ctx, moved, CHUNK)), base);
}

static void read_matrix(const multiplication *op, size_t position, int rows, bool is_transposed)
{
    pv_machine *m = op->transit.m;
    sym_ctx *ctx = m->ctx;
    const tirx_node *node = op->transit.node;
    pv_value start = pv_evaluate_pointer(m, op->call->args.items[position]);
    sym_ref descriptor = pv_evaluate_index(m, op->call->args.items[position + 1]);
    if (start.root && start.root->space != PV_SHARED)
        pv_give_up(m, node, "a matrix of `wgmma` is modelled only in shared memory");
    if (!start.root || m->probing || sym_is_false(m->state.guard))
        return;
    require_agreement(op, pv_use(m, node, start));
    uint64_t layout = read_layout(m, node, descriptor);
    pv_matrix matrix;
    const char *refusal = pv_decode_warpgroup_matrix(layout, rows, is_transposed, &matrix);
    if (!refusal && position == MATRIX_A) {
        pv_state_assumption(m->model, "each warp of a `wgmma` reads only its own 16 rows of A");
        start.term = sym_add(ctx, start.term, distance_to_own_rows(m, &matrix, is_transposed));
        rows = WARP_ROWS;
        refusal = pv_decode_warpgroup_matrix(layout, rows, is_transposed, &matrix);
    }
    if (refusal) {
        pv_give_up(m, node, "this `wgmma` is not modelled, since %s", refusal);
        return;
    }
    pv_forbid(m, TIRX_RULE_MISALIGNED_ACCESS, node, pv_is_misaligned(m, start.root, start.term, CHUNK),
              "this matrix is aligned to 16 bytes");
    pv_access access = {.mode = PV_READ,
                        .root = start.root,
                        .dtype = tirx_dtype_with_lanes(WORD, CHUNK / WORD_BYTES),
                        .lane = pv_lane(m, 2 * rows)};
    start.term = sym_add(ctx, start.term, distance_to(ctx, &matrix, access.lane));
    access.offset = swizzled(m, node, start, matrix.swizzle);
    pv_touch(&op->transit, access, sym_bool(ctx, true), sym_bool(ctx, true));
}

/* Registers that follow each other in memory are one access. They are read where `reads` holds. */
static void touch_registers(const multiplication *op, tirx_nodes pointers, sym_ref reads, int shape)
{
    pv_machine *m = op->transit.m;
    sym_ctx *ctx = m->ctx;
    pv_transit t = op->transit;
    t.copy = tirx_arena_copy(m->arena, t.copy, sizeof *t.copy);
    t.copy->shape = shape;
    pv_value *registers = TIRX_ARENA_NEW(m->arena, pv_value, pointers.count);
    TIRX_EACH (i, pointers) {
        registers[i] = pv_evaluate_pointer(m, pointers.items[i]);
        if (registers[i].root && registers[i].root->space != PV_PRIVATE)
            pv_give_up(m, t.node, "the registers of `wgmma` are modelled only in local memory");
    }
    for (size_t first = 0, end = 1; first < pointers.count && !sym_is_false(m->state.guard); first = end++) {
        while (end < pointers.count && registers[end].root == registers[first].root &&
               registers[end].undefined == registers[first].undefined &&
               registers[end].term == sym_offset(ctx, registers[end - 1].term, WORD_BYTES))
            end++;
        sym_ref bytes = sym_const(ctx, (sym_int)(end - first) * WORD_BYTES);
        pv_touch_range(&t, PV_READ, registers[first], WORD, sym_ite(ctx, reads, bytes, sym_const(ctx, 0)));
        if (shape)
            pv_touch_range(&t, PV_WRITE, registers[first], WORD, bytes);
    }
}

static void multiply(pv_machine *m, const tirx_call *call, pv_peer mate)
{
    sym_ctx *ctx = m->ctx;
    const tirx_node *node = &call->base;
    const tirx_string_imm *modifiers = tirx_as_string_imm(tirx_find_attr(call->attrs, "modifiers"));
    int columns = 0, shape = modifiers ? pv_read_warpgroup_shape(modifiers->value, &columns) : 0;
    bool has_registers = shape && pv_has_modifier(modifiers->value, "registers");
    size_t first = MATRIX_A + (has_registers ? A_REGISTERS : 2);
    if (!shape || call->args.count <= first ||
        (!has_registers && !tirx_dtype_is_integer(tirx_dtype_of(call->args.items[first - 1])))) {
        pv_give_up(m, node, "this kind of `wgmma` is not modelled");
        return;
    }
    sym_ref adds = pv_evaluate_condition(m, call->args.items[ADDS]);
    pv_meet_warpgroup(m, node);
    pv_copy *copy = TIRX_ARENA_NEW(m->arena, pv_copy, 1);
    *copy = (pv_copy){.issue = pv_record_signal(m, node, (pv_signal){.kind = PV_ISSUE, .variant = PV_MULTIPLICATIONS}),
                      .is_bulk = true};
    multiplication op = {{m, node, copy, PV_WRITE}, call, mate};
    require_agreement(&op, pv_flag(m, adds));
    read_matrix(&op, MATRIX_B, columns, pv_has_modifier(modifiers->value, "transpose_b"));
    if (has_registers)
        touch_registers(&op, (tirx_nodes){call->args.items + MATRIX_A, A_REGISTERS}, sym_bool(ctx, true), 0);
    else
        read_matrix(&op, MATRIX_A, ROWS, pv_has_modifier(modifiers->value, "transpose_a"));
    touch_registers(&op, (tirx_nodes){call->args.items + first, call->args.count - first}, adds, shape);
}

void pv_warpgroup_call(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    const tirx_node *node = &call->base;
    pv_peer mate = any_mate(m, node);
    if (id == TIRX_OP_WARPGROUP_MULTIPLY) {
        multiply(m, call, mate);
        return;
    }
    pv_require_warp(m, node);
    pv_signal signal = {.kind = id == TIRX_OP_WARPGROUP_FENCE    ? PV_REGISTER_FENCE
                                : id == TIRX_OP_WARPGROUP_COMMIT ? PV_COMMIT
                                                                 : PV_RETIRE,
                        .variant = PV_MULTIPLICATIONS};
    signal.left_pending = id == TIRX_OP_WARPGROUP_WAIT ? pv_constant_argument(call, 0) : 0;
    pv_record_signal(m, node, signal);
}
