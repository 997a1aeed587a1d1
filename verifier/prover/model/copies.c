/* Asynchronous copies. Each is a read and a write whose `lane` numbers the pieces that it moves. */
#include "copies.h"

/* One end of a copy lies in shared memory, which is far smaller than MAX_BYTES. */
enum { CHUNK = 16, MAX_BYTES = 1 << 20 };

static pv_transit begin(pv_machine *m, const tirx_call *call, bool is_bulk, const tirx_node *mbarrier, sym_ref bytes)
{
    pv_transit t = {m, &call->base, TIRX_ARENA_NEW(m->arena, pv_copy, 1), PV_WRITE};
    t.copy->is_bulk = is_bulk;
    if (tirx_find_attr(call->attrs, "reduce"))
        t.writes_as = PV_ATOMIC;
    pv_signal issue = mbarrier ? pv_signal_on(m, PV_DELIVER, mbarrier) : (pv_signal){.kind = PV_ISSUE};
    issue.variant = mbarrier ? 0 : is_bulk ? TIRX_WAIT_BULK : TIRX_WAIT_ASYNC;
    issue.bytes = bytes;
    t.copy->issue = pv_record_signal(m, t.node, issue);
    return t;
}

void pv_touch(const pv_transit *t, pv_access access, sym_ref when, sym_ref is_used)
{
    pv_machine *m = t->m;
    sym_ref guard = m->state.guard;
    m->state.guard = sym_and(m->ctx, guard, when);
    if (!sym_is_false(m->state.guard)) {
        pv_terms context = pv_context(m, access.dtype.lanes);
        pv_add_term(&context, access.lane);
        access.copy = t->copy;
        access.in_bounds = sym_bool(m->ctx, true);
        sym_ref data =
            pv_unknown(m->ctx, "copied", &context, &context, pv_lowest(access.dtype), pv_highest(access.dtype));
        pv_value found = pv_perform(m, t->node, access, pv_defined(m, data));
        found.undefined = sym_and(m->ctx, found.undefined, is_used);
        pv_use(m, t->node, found);
    }
    if (!m->model->unsupported)
        m->state.guard = guard;
}

static tirx_dtype piece_of(int bytes)
{
    return bytes <= 4 ? TIRX_DTYPE(UINT, (uint8_t)(8 * bytes)) : tirx_dtype_with_lanes(TIRX_DTYPE(UINT, 32), bytes / 4);
}

void pv_touch_range(const pv_transit *t, pv_mode mode, pv_value pointer, tirx_dtype dtype, sym_ref bytes)
{
    pv_machine *m = t->m;
    int size = tirx_dtype_bytes(dtype);
    sym_ref lane = pv_lane(m, (int)((bytes->high < MAX_BYTES ? bytes->high : MAX_BYTES) / size));
    sym_ref distance = lane ? sym_scale(m->ctx, lane, size) : sym_const(m->ctx, 0);
    pv_access access = {.mode = mode, .root = pointer.root, .dtype = dtype, .lane = lane};
    access.offset = sym_add(m->ctx, pv_use(m, t->node, pointer), distance);
    pv_touch(t, access, sym_lt(m->ctx, distance, bytes), sym_bool(m->ctx, true));
}

/* The solver does best with all the bytes in one piece. */
static tirx_dtype largest_piece(sym_ref bytes)
{
    bool fits = sym_is_const(bytes) && bytes->low >= CHUNK && bytes->low % CHUNK == 0 && bytes->low / 4 <= INT16_MAX;
    return piece_of(fits ? (int)bytes->low : CHUNK);
}

static bool is_in(pv_value pointer, pv_space space)
{
    return pointer.root && pointer.root->space == space;
}

static void copy_async(pv_machine *m, const tirx_call *call)
{
    sym_ctx *ctx = m->ctx;
    pv_value to = pv_evaluate_pointer(m, call->args.items[0]);
    pv_value from = pv_evaluate_pointer(m, call->args.items[1]);
    int size = pv_constant_argument(call, 2);
    sym_ref read = pv_evaluate_index(m, call->args.items[3]);
    if (!is_in(to, PV_SHARED) || !is_in(from, PV_GLOBAL) || (size != 4 && size != 8 && size != CHUNK)) {
        pv_give_up(m, &call->base, "`cp.async` copies 4, 8 or 16 bytes from global to shared memory");
        return;
    }
    pv_transit t = begin(m, call, false, NULL, NULL);
    pv_forbid(m, TIRX_RULE_ASSERTION, t.node, sym_not(ctx, sym_between(ctx, 0, read, size)),
              "this copy reads no more than it writes");
    sym_ref is_partial = sym_and(ctx, m->state.guard, sym_between(ctx, 1, read, size - 1));
    bool is_all_or_nothing = sym_solve(ctx, is_partial, SYM_GLANCE, NULL) == SYM_UNSAT;
    if (is_all_or_nothing)
        read = sym_ite(ctx, pv_is_set(m, read), sym_const(ctx, size), sym_const(ctx, 0));
    pv_touch_range(&t, PV_READ, from, piece_of(is_all_or_nothing ? size : 1), sym_min(ctx, read, sym_const(ctx, size)));
    pv_touch_range(&t, PV_WRITE, to, piece_of(size), sym_const(ctx, size));
}

/* A reduction is atomic for each element. */
static bool read_piece(const tirx_call *call, sym_ref bytes, tirx_dtype *piece)
{
    const tirx_string_imm *name = tirx_as_string_imm(tirx_find_attr(call->attrs, "dtype"));
    *piece = largest_piece(bytes);
    return !tirx_find_attr(call->attrs, "reduce") ||
           (name && tirx_dtype_parse(name->value, piece) && piece->lanes == 1 && piece->bits >= 8);
}

static void copy_bulk(pv_machine *m, const tirx_call *call)
{
    sym_ctx *ctx = m->ctx;
    pv_value to = pv_evaluate_pointer(m, call->args.items[0]);
    pv_value from = pv_evaluate_pointer(m, call->args.items[1]);
    sym_ref bytes = pv_evaluate_index(m, call->args.items[2]);
    const tirx_node *mbarrier = call->args.count == 4 ? call->args.items[3] : NULL;
    tirx_dtype piece;
    if (!is_in(mbarrier ? to : from, PV_SHARED) || !is_in(mbarrier ? from : to, PV_GLOBAL) ||
        !read_piece(call, bytes, &piece)) {
        pv_give_up(m, &call->base, "this kind of bulk copy is not modelled");
        return;
    }
    pv_forbid(m, TIRX_RULE_MISALIGNED_ACCESS, &call->base, pv_is_set(m, sym_mod_by(ctx, bytes, CHUNK)),
              "the size of this copy is a multiple of 16");
    pv_forbid(m, TIRX_RULE_OUT_OF_BOUNDS, &call->base, sym_not(ctx, sym_between(ctx, 0, bytes, MAX_BYTES)),
              "this copy fits in shared memory");
    pv_transit t = begin(m, call, true, mbarrier, bytes);
    pv_touch_range(&t, PV_READ, from, largest_piece(bytes), bytes);
    pv_touch_range(&t, t.writes_as, to, piece, bytes);
}

/* The elements of a box, or 0 if the operands from `first` on are no box of `view`. */
static int count_box(const tirx_call *call, size_t first, const pv_view *view)
{
    if (!view || view->dtype.lanes != 1 || view->dtype.bits % 8 || call->args.count != first + 2 * view->rank)
        return 0;
    int64_t elements = 1;
    for (size_t axis = 0; axis < view->rank && elements <= MAX_BYTES; axis++)
        elements *= pv_constant_argument(call, first + 2 * axis + 1);
    int64_t bytes = elements * tirx_dtype_bytes(view->dtype);
    return elements > 1 && bytes <= MAX_BYTES && bytes % CHUNK == 0 ? (int)elements : 0;
}

/* Fills in the element of the tensor that `access->lane` stands for, and returns that it is inside. */
static sym_ref place_in_box(pv_machine *m, const tirx_call *call, size_t first, pv_access *access)
{
    sym_ctx *ctx = m->ctx;
    const pv_view *view = access->view;
    sym_ref *indices = TIRX_ARENA_NEW(m->arena, sym_ref, view->rank);
    sym_ref number = access->lane;
    sym_ref is_inside = sym_bool(ctx, true);
    for (size_t axis = view->rank; axis-- > 0;) {
        int extent = pv_constant_argument(call, first + 2 * axis + 1);
        sym_ref start = pv_evaluate_index(m, call->args.items[first + 2 * axis]);
        indices[axis] = sym_add(ctx, start, sym_mod_by(ctx, number, extent));
        number = sym_div_by(ctx, number, extent);
        is_inside = sym_and(ctx, is_inside, sym_le(ctx, sym_const(ctx, 0), indices[axis]),
                            sym_lt(ctx, indices[axis], view->shape[axis]));
    }
    access->indices = indices;
    access->element = pv_element_of(m->ctx, view, indices, true);
    access->offset = pv_offset_of(m->ctx, view, access->element);
    return is_inside;
}

/* A swizzle only moves chunks within a row of the box, so the bytes in shared memory are the same with and without. */
static void copy_box(pv_machine *m, const tirx_call *call, bool is_load)
{
    sym_ctx *ctx = m->ctx;
    size_t first = is_load ? 4 : 3;
    pv_value shared = pv_evaluate_pointer(m, call->args.items[0]);
    pv_value tensor = pv_evaluate(m, call->args.items[1], PV_FEEDS_NOTHING);
    int elements = count_box(call, first, tensor.view);
    int swizzle = pv_constant_argument(call, 2);
    int size = elements ? tirx_dtype_bytes(tensor.view->dtype) : 0;
    if (!elements || !is_in(shared, PV_SHARED) || !is_in(tensor, PV_GLOBAL) ||
        (swizzle && swizzle != size * pv_constant_argument(call, call->args.count - 1))) {
        pv_give_up(m, &call->base, "this kind of tensor copy is not modelled");
        return;
    }
    pv_access global = {
        .root = tensor.root, .view = tensor.view, .dtype = tensor.view->dtype, .lane = pv_lane(m, elements)};
    sym_ref is_inside = place_in_box(m, call, first, &global);
    sym_ref bytes = sym_const(ctx, (sym_int)elements * size);
    pv_transit t = begin(m, call, true, is_load ? call->args.items[3] : NULL, bytes);
    global.mode = is_load ? PV_READ : t.writes_as;
    if (is_load) {
        pv_touch(&t, global, is_inside, sym_bool(ctx, true));
        pv_touch_range(&t, PV_WRITE, shared, largest_piece(bytes), bytes);
        return;
    }
    sym_ref row = sym_scale(ctx, tensor.view->shape[tensor.view->rank - 1], size);
    if (sym_solve(ctx, sym_and(ctx, m->state.guard, pv_is_set(m, sym_mod_by(ctx, row, CHUNK))), SYM_GLANCE, NULL) !=
        SYM_UNSAT)
        pv_state_assumption(m->model, PV_STORES_STOP);
    pv_access source = {.mode = PV_READ, .root = shared.root, .dtype = global.dtype, .lane = global.lane};
    source.offset = sym_add(ctx, pv_use(m, t.node, shared), sym_scale(ctx, global.lane, size));
    pv_touch(&t, source, sym_bool(ctx, true), swizzle ? sym_bool(ctx, true) : is_inside);
    pv_touch(&t, global, is_inside, sym_bool(ctx, true));
}

void pv_copy_call(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    if (id == TIRX_OP_COPY_ASYNC)
        copy_async(m, call);
    else if (id == TIRX_OP_COPY_BULK)
        copy_bulk(m, call);
    else
        copy_box(m, call, id == TIRX_OP_LOAD_BOX);
}
