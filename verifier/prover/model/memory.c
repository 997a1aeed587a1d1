/* Loads, stores and atomics: their obligations and their events. */
#include "machine.h"

enum { LONGEST_CHAIN = 64, MAX_ALIGNMENT = 16 };

static int alignment_of(int bytes)
{
    return bytes % MAX_ALIGNMENT ? bytes & -bytes : MAX_ALIGNMENT;
}

/* The compiler makes one wide instruction of a contiguous vector. It splits a load whose index is no multiple of the
 * length, but trusts the address that the view starts at. */
static void check_vector_alignment(pv_machine *m, const pv_access *access, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    int lanes = (int)access->lane->high + 1;
    sym_ref zero = sym_const(ctx, 0);
    sym_ref last = access->indices[access->view->rank - 1];
    sym_ref stride =
        sym_sub(ctx, pv_replace(ctx, last, access->lane, sym_const(ctx, 1)), pv_replace(ctx, last, access->lane, zero));
    sym_ref is_wide = sym_eq(ctx, stride, sym_const(ctx, 1));
    if (access->mode == PV_READ)
        is_wide =
            sym_and(ctx, is_wide,
                    sym_eq(ctx, sym_mod_by(ctx, pv_replace(ctx, access->element, access->lane, zero), lanes), zero));
    int bytes = lanes * tirx_dtype_bytes(access->dtype);
    int alignment = bytes & (bytes - 1) ? 1 : alignment_of(bytes);
    sym_ref start = pv_replace(ctx, access->offset, access->lane, zero);
    pv_forbid(m, TIRX_RULE_MISALIGNED_ACCESS, node,
              sym_and(ctx, is_wide, pv_is_misaligned(m, access->root, start, alignment)),
              "this vector is aligned to its size");
}

void pv_check_storage(pv_machine *m, const pv_access *access, const tirx_node *node)
{
    sym_ctx *ctx = m->ctx;
    const pv_root *root = access->root;
    int bytes = tirx_dtype_bytes(access->dtype);
    if (access->dtype.bits % 8) {
        pv_give_up(m, node, "elements narrower than a byte are not modelled in memory");
        return;
    }
    if (root->space == PV_PRIVATE && (access->mode == PV_ATOMIC || access->is_strong))
        pv_give_up(m, node, "`%s` is in local memory, on which CUDA has no atomics", root->name);
    if (root->is_mapped && access->copy)
        return;
    if (root->is_mapped)
        pv_give_up(m, node, "a load or store of a tensor map is not modelled");
    sym_ref outside = root->is_null;
    bool is_own_shape = access->view && access->view == root->view && !access->view->has_layout &&
                        root->bytes == pv_view_bytes(m->ctx, access->view);
    if (!is_own_shape)
        outside = sym_or(ctx, outside, sym_lt(ctx, access->offset, sym_const(ctx, 0)));
    if (!is_own_shape && root->bytes)
        outside = sym_or(ctx, outside, sym_lt(ctx, root->bytes, sym_offset(ctx, access->offset, bytes)));
    /* An empty tensor has no storage, whatever its layout spans or its negative extents multiply to. */
    if (root->view && (root->view->has_layout || !root->is_param) && access->view != root->view &&
        root->bytes == pv_view_bytes(m->ctx, root->view))
        for (size_t axis = 0; axis < root->view->rank; axis++)
            outside = sym_or(ctx, outside, sym_lt(ctx, root->view->shape[axis], sym_const(ctx, 1)));
    if (!m->probing && !sym_is_false(outside))
        pv_forbid(m, TIRX_RULE_OUT_OF_BOUNDS, node, sym_and(ctx, access->in_bounds, outside),
                  tirx_arena_printf(m->arena, "this access stays within the storage of `%s`", root->name));
    pv_forbid(m, TIRX_RULE_MISALIGNED_ACCESS, node,
              pv_is_misaligned(m, access->root, access->offset, alignment_of(bytes)),
              "this access is aligned to its size");
}

pv_value pv_perform(pv_machine *m, const tirx_node *node, pv_access access, pv_value stored)
{
    pv_root *root = access.root;
    int lanes = access.lane ? (int)access.lane->high + 1 : access.dtype.lanes;
    pv_check_storage(m, &access, node);
    pv_value found = pv_defined(m, sym_const(m->ctx, 0));
    pv_access *event = tirx_arena_copy(m->arena, &access, sizeof access);
    event->place = pv_here(m, node);
    event->allocated = root->allocated;
    event->may_be_skipped = m->passive > 0;
    event->value_lane = pv_lane(m, access.dtype.lanes);
    bool is_after_fence = pv_is_after_fence(m);
    m->exposures += root->space != PV_PRIVATE;
    event->is_release = m->releases_at == m->exposures;
    event->releases = is_after_fence || event->is_release;
    m->latest_access = event;
    if (access.copy && access.mode == PV_READ) {
        event->value = stored.term;
    } else if (access.is_strong || (access.mode == PV_READ && root->is_handed)) {
        found.term = event->value = pv_fresh(m, root->name, access.dtype, NULL);
        if (!access.is_strong && root->feeds && lanes == 1 && !tirx_dtype_is_float(access.dtype))
            event->result = found.term;
    } else if (access.mode == PV_READ) {
        pv_terms keys = {0};
        found.term = event->value = pv_contents_at(m, event, &keys);
        /* A long chain of loads through loaded indices starts afresh, or each question would hold all of it. */
        bool is_linked = access.offset->depth < LONGEST_CHAIN;
        if (!m->probing && !root->is_pristine && root->feeds && lanes == 1 && !tirx_dtype_is_float(access.dtype))
            found.term = event->result = pv_fresh(m, root->name, access.dtype, is_linked ? &keys : NULL);
        if (event->result && is_linked)
            pv_add_axiom(m->ctx, event->result, sym_eq(m->ctx, event->result, event->value));
    } else {
        if (access.mode == PV_ATOMIC)
            found.term = event->result = pv_fresh(m, root->name, access.dtype, NULL);
        m->actions += access.mode == PV_WRITE;
        event->value = stored.term;
        event->undefined = stored.undefined;
        if (root->is_param)
            pv_use(m, node, stored);
        pv_forget(m, root);
    }
    if (m->probing || sym_is_false(event->place.guard))
        return found;
    if (!root->accesses.count || tirx_dtype_bytes(event->dtype) < root->narrowest)
        root->narrowest = tirx_dtype_bytes(event->dtype);
    TIRX_ARENA_PUSH(m->arena, root->accesses, event);
    if (access.mode != PV_WRITE && !root->is_param) {
        pv_terms context = pv_context(m, lanes);
        pv_marker *marker = pv_marker_new(m, &context);
        marker->read = event;
        event->marker = marker;
        found.undefined = pv_is_set(m, marker->application);
    }
    return found;
}

static pv_access through_pointer(pv_machine *m, const tirx_node *node, pv_mode mode, pv_value pointer, tirx_dtype dtype)
{
    return (pv_access){.mode = mode,
                       .root = pointer.root,
                       .offset = pv_use(m, node, pointer),
                       .dtype = dtype,
                       .in_bounds = sym_bool(m->ctx, true)};
}

pv_value pv_access_pointer(pv_machine *m, const tirx_node *node, pv_mode mode, pv_value pointer, tirx_dtype dtype,
                           pv_value value)
{
    return pv_perform(m, node, through_pointer(m, node, mode, pointer, dtype), value);
}

pv_value pv_update(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype, sym_ref expected,
                   pv_value value)
{
    pv_access access = through_pointer(m, node, PV_ATOMIC, pointer, dtype);
    access.expected = expected;
    access.added = expected ? NULL : value.term;
    return pv_perform(m, node, access, value);
}

pv_value pv_replace_atomically(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype,
                               bool is_exchange, pv_value value)
{
    pv_access access = through_pointer(m, node, PV_ATOMIC, pointer, dtype);
    access.is_exchange = is_exchange;
    return pv_perform(m, node, access, value);
}

pv_value pv_load_atomically(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype)
{
    pv_access access = through_pointer(m, node, PV_READ, pointer, dtype);
    access.is_strong = true;
    pv_value found = pv_perform(m, node, access, pointer);
    pv_note_poll(m, pointer, dtype, found.term);
    return found;
}

/* Fills in the view and the indices. False if the model has stopped, or no path comes here. */
static bool resolve(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                    pv_access *access)
{
    const pv_view *view = pv_evaluate(m, tensor, PV_FEEDS_NOTHING).view;
    if (!view || view->rank != indices.count) {
        pv_give_up(m, node, "this is not an access to a tensor of known storage");
        return false;
    }
    sym_ref *terms = TIRX_ARENA_NEW(m->arena, sym_ref, indices.count);
    *access = (pv_access){.root = view->root, .view = view, .dtype = view->dtype, .indices = terms};
    TIRX_EACH (i, indices) {
        terms[i] = pv_evaluate_index(m, indices.items[i]);
        if (i + 1 == indices.count)
            access->lane = pv_lane(m, tirx_dtype_of(indices.items[i]).lanes);
    }
    if (access->lane && view->dtype.lanes > 1)
        pv_give_up(m, node, "a vector index into a tensor of vectors is not modelled");
    return !sym_is_false(m->state.guard);
}

static sym_ref is_within_shape(sym_ctx *ctx, const pv_access *access)
{
    sym_ref is_within = sym_bool(ctx, true);
    for (size_t axis = 0; axis < access->view->rank; axis++)
        is_within = sym_and(ctx, is_within, sym_le(ctx, sym_const(ctx, 0), access->indices[axis]),
                            sym_lt(ctx, access->indices[axis], access->view->shape[axis]));
    return is_within;
}

/* The compiler flattens indices in their own type, which only a view of more than 2^31 elements can overflow. */
static void check_flattening(pv_machine *m, const tirx_node *node, tirx_nodes indices, const pv_access *access)
{
    const pv_view *view = access->view;
    const sym_int limit = (sym_int)INT32_MAX + 1;
    bool is_limited =
        view->root->is_param && !(view->root->bytes && sym_is_const(view->root->bytes)) &&
        (sym_int)m->model->max_elements * view->root->element_bytes <= limit * tirx_dtype_bytes(view->dtype);
    bool is_narrow = view->rank > 1 && !is_limited && view->span->high > limit;
    TIRX_EACH (i, indices)
        is_narrow &= tirx_dtype_of(indices.items[i]).bits <= 32;
    if (is_narrow)
        pv_forbid(m, TIRX_RULE_INDEX_OVERFLOW, node,
                  sym_and(m->ctx, is_within_shape(m->ctx, access),
                          sym_lt(m->ctx, sym_const(m->ctx, INT32_MAX), access->element)),
                  "the flattened index fits in 32 bits");
}

static void check_axes(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                       pv_access *access)
{
    sym_ctx *ctx = m->ctx;
    access->in_bounds = is_within_shape(ctx, access);
    if (!m->probing && !sym_is_true(access->in_bounds))
        pv_forbid(m, TIRX_RULE_OUT_OF_BOUNDS, node, sym_not(ctx, access->in_bounds),
                  tirx_arena_printf(m->arena, "`%s` is indexed within its shape", tirx_as_var(tensor)->name));
    access->element = pv_element_of(m->ctx, access->view, access->indices, true);
    access->offset = pv_offset_of(m->ctx, access->view, access->element);
    check_flattening(m, node, indices, access);
}

static pv_value access_cells(pv_machine *m, const tirx_node *node, const pv_access *access, pv_value stored)
{
    pv_value *cells = m->state.cells + access->root->first_cell;
    pv_value found = cells[0];
    size_t count = access->root->cell_count;
    if (count > 1)
        pv_prefer_const(m, access->element);
    /* A sum of many loads would otherwise carry a marker for each into all that follows. */
    if (access->mode == PV_WRITE && !access->lane && stored.undefined->count + stored.undefined->depth > LONGEST_CHAIN)
        stored.undefined = pv_name_undefined(m, stored.undefined, access->dtype.lanes);
    for (size_t i = 0; i < count; i++) {
        sym_ref is_this =
            count == 1 ? sym_bool(m->ctx, true) : sym_eq(m->ctx, access->element, sym_const(m->ctx, (sym_int)i));
        if (access->mode == PV_WRITE)
            cells[i] = pv_choose(m, node, is_this, stored, cells[i]);
        else
            found = pv_choose(m, node, is_this, cells[i], found);
    }
    return found;
}

static pv_value access_tensor(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                              const tirx_node *mask, const pv_value *stored)
{
    sym_ctx *ctx = m->ctx;
    pv_value zero = pv_defined(m, sym_const(ctx, 0));
    sym_ref is_enabled = sym_bool(ctx, true);
    if (mask)
        is_enabled = pv_is_set(m, pv_use(m, mask, pv_evaluate(m, mask, PV_FEEDS_ADDRESS)));
    pv_access access;
    if (!resolve(m, node, tensor, indices, &access))
        return zero;
    if (mask && tirx_dtype_of(mask).lanes != 1 && pv_lane(m, tirx_dtype_of(mask).lanes) != access.lane)
        return pv_give_up(m, node, "a mask must have as many lanes as the index");
    access.mode = stored ? PV_WRITE : PV_READ;
    sym_ref guard = m->state.guard;
    m->state.guard = sym_and(ctx, guard, is_enabled);
    check_axes(m, node, tensor, indices, &access);
    if (access.lane && m->launch && !mask)
        check_vector_alignment(m, &access, node);
    pv_value found = (access.root->cell_count ? access_cells(m, node, &access, stored ? *stored : zero)
                                              : pv_perform(m, node, access, stored ? *stored : zero));
    if (!m->model->unsupported)
        m->state.guard = guard;
    return pv_choose(m, node, is_enabled, found, zero);
}

bool pv_locate(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices, pv_mode mode,
               pv_access *access)
{
    if (!resolve(m, node, tensor, indices, access))
        return false;
    access->mode = mode;
    check_axes(m, node, tensor, indices, access);
    if (access->lane)
        check_vector_alignment(m, access, node);
    pv_check_storage(m, access, node);
    return true;
}

pv_value pv_load(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                 const tirx_node *mask)
{
    return access_tensor(m, node, tensor, indices, mask, NULL);
}

void pv_store(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask,
              const tirx_node *value)
{
    pv_value stored = pv_evaluate(m, value, pv_class_of(&m->slice, tensor)->feeds);
    if (stored.root)
        pv_give_up(m, node, "storing a pointer is not modelled");
    else
        access_tensor(m, node, tensor, indices, mask, &stored);
}

pv_value pv_address_of(pv_machine *m, const tirx_tensor_load *load)
{
    pv_access access;
    if (!resolve(m, &load->base, load->source, load->indices, &access))
        return pv_defined(m, sym_const(m->ctx, 0));
    access.element = pv_element_of(m->ctx, access.view, access.indices, false);
    check_flattening(m, &load->base, load->indices, &access);
    sym_ref offset = pv_offset_of(m->ctx, access.view, access.element);
    pv_value pointer =
        pv_defined(m, access.lane ? pv_replace(m->ctx, offset, access.lane, sym_const(m->ctx, 0)) : offset);
    pointer.root = access.root;
    return pointer;
}
