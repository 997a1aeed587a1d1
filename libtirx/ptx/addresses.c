/* From the address operand of an instruction to a tensor that can be read or written. */
#include "internal.h"

#include <string.h>

enum { WIDEST_ANYWHERE = 16 }; /* The bytes of an access that every state space takes. */

static ptx_value first_argument(ptx_value call)
{
    return tirx_as_call(call)->args.items[0];
}

ptx_value ptx_address_of(ptx_step *s, ptx_value pointer, bool is_shared)
{
    if (is_shared)
        return ptx_call(s, TIRX_OP_SHARED_ADDRESS, TIRX_LIST(pointer));
    return tirx_make_call(s->builder, TIRX_OP_REINTERPRET, TIRX_LIST(pointer),
                          tirx_make_prim_type(s->builder, PTX_UINT(64)));
}

static bool is_in_scope(const ptx_survey *survey, const tirx_node *root)
{
    TIRX_EACH (i, survey->shared)
        if (survey->shared.items[i] == root)
            return true;
    tirx_nodes params = tirx_as_function(survey->function)->params;
    TIRX_EACH (i, params)
        if (params.items[i] == root)
            return true;
    return false;
}

ptx_value ptx_start_of(ptx_step *s, const tirx_node *root)
{
    if (!root || !is_in_scope(s->survey, root))
        return NULL;
    return tirx_as_tensor_type(root->type) ? ptx_call(s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(root)) : root;
}

ptx_value ptx_displace(ptx_step *s, ptx_value pointer, ptx_value bytes)
{
    return tirx_make_call(s->builder, TIRX_OP_PTR_BYTE_OFFSET, TIRX_LIST(pointer, bytes),
                          pointer ? pointer->type : NULL);
}

static ptx_value distance_to(ptx_step *s, ptx_value address, ptx_value start, bool is_shared)
{
    tirx_dtype dtype = is_shared ? PTX_INT(64) : PTX_UINT(64);
    return ptx_as(
        s, PTX_INT(64),
        ptx_op(s, TIRX_SUB, ptx_as(s, dtype, address), ptx_as(s, dtype, ptx_address_of(s, start, is_shared))));
}

/* The pointer at `distance` from the block's own `start`, in the block whose start is the nearest. */
static ptx_value in_nearest_block(ptx_step *s, ptx_value start, ptx_value distance)
{
    ptx_value blocks =
        ptx_op_const(s, TIRX_FLOOR_DIV, ptx_op_const(s, TIRX_ADD, distance, PTX_BLOCK_WINDOW / 2), PTX_BLOCK_WINDOW);
    ptx_value within = ptx_op(s, TIRX_SUB, distance, ptx_op_const(s, TIRX_MUL, blocks, PTX_BLOCK_WINDOW));
    return ptx_in_block(s, ptx_displace(s, start, within),
                        ptx_op(s, TIRX_ADD, ptx_as(s, PTX_INT(64), ptx_own_rank(s)), blocks));
}

/* Whether `address` is masked so that it leads into the even block of its pair. */
static bool clears_rank_bit(ptx_value address)
{
    tirx_wide mask = 0;
    return address->kind == TIRX_BITWISE_AND && tirx_int_value(tirx_as_binary(address)->b, &mask) &&
           mask == UINT32_MAX - PTX_BLOCK_WINDOW;
}

/* The pointer is the start of the origin plus the distance from there, so a wrong guess cannot be proved in bounds.
 * Nor can the address of another block where the block's own window is named. */
ptx_value ptx_pointer_from(ptx_step *s, ptx_value address, bool is_shared)
{
    bool may_leave = is_shared ? s->reaches_cluster || clears_rank_bit(address) : s->survey->maps_addresses;
    if (tirx_is_op(address, is_shared ? TIRX_OP_SHARED_ADDRESS : TIRX_OP_REINTERPRET) &&
        tirx_is_a(first_argument(address), TIRX_POINTER_EXPR) &&
        (may_leave || !ptx_may_be_remote(s->survey, first_argument(address))))
        return first_argument(address);
    ptx_value start = ptx_start_of(s, ptx_origin_of(s->survey, address));
    if (!start)
        return NULL;
    ptx_value distance = distance_to(s, address, start, is_shared);
    if (!may_leave || !s->survey->has_cluster || strcmp(ptx_space_of(s->survey, start), "shared") != 0)
        return ptx_displace(s, start, distance);
    return ptx_changes_state(address) ? NULL : in_nearest_block(s, start, distance);
}

/* The state space that is named for an operand, or NULL for a generic address. */
static const char *named_space(const ptx_step *s, size_t position)
{
    if (tirx_ptx_is_in_shared_window(&s->match, position))
        return "shared";
    return ptx_has(s, "global") ? "global" : ptx_has(s, "local") ? "local" : NULL;
}

/* The assembler cannot check this of a generic address. */
static bool needs_global_memory(const ptx_step *s)
{
    bool is_atomic = s->match.form->meaning == ptx_atomic;
    if (ptx_is(s, "discard"))
        return true;
    if (!is_atomic && s->match.form->meaning != ptx_load && s->match.form->meaning != ptx_store)
        return false;
    return s->match.bytes > WIDEST_ANYWHERE || (is_atomic && s->match.vector > 1) ||
           PTX_CHOICE(s, "nc", "L2::cache_hint", "L2::64B", "L2::128B", "L2::256B") >= 0;
}

/* Even with a generic address, matrices and mbarriers lie in shared memory and atomics work on no local memory. */
static bool may_address(const ptx_step *s, const char *space)
{
    if (s->match.form && needs_global_memory(s) && strcmp(space, "global") != 0)
        return false;
    if (s->space)
        return strcmp(s->space, space) == 0;
    if (!s->match.form) /* A helper of `T.cuda`. */
        return true;
    if (s->match.form->sync == TIRX_PTX_WARP_WIDE || s->match.form->sync == TIRX_PTX_MBARRIER || ptx_is(s, "st.bulk"))
        return strcmp(space, "shared") == 0;
    return s->match.form->sync != TIRX_PTX_ATOMIC || strcmp(space, "local") != 0;
}

static ptx_value in_named_space(ptx_step *s, ptx_value pointer)
{
    if (!pointer)
        s->refusal = "with an integer address that is not computed from the address of exactly one tensor";
    else if (!may_address(s, ptx_space_of(s->survey, pointer)))
        s->refusal = "with an address in another state space";
    return pointer;
}

static const char *name_behind(const ptx_step *s, ptx_value pointer)
{
    if (tirx_is_op(pointer, TIRX_OP_ADDRESS_OF))
        return tirx_as_var(tirx_as_tensor_load(first_argument(pointer))->source)->name;
    const tirx_node *root = ptx_root_of(s->survey, pointer);
    return root ? tirx_as_var(root)->name : "memory";
}

/* Whether only a type tells the pointer's state space, as for a parameter of a callee or a choice between two. */
static bool has_open_space(const ptx_survey *survey, ptx_value pointer)
{
    const tirx_node *root = ptx_root_of(survey, pointer);
    const tirx_node *definition = root ? tirx_map_get(&survey->definitions, root) : NULL;
    return !root || (definition ? !tirx_is_op(definition, TIRX_OP_ALLOC_TENSOR) : survey->is_callee);
}

/* Leaves it to the verifier, which knows the storage, to see that the space is the one that was relied on. */
static ptx_value require_space(ptx_step *s, ptx_value pointer)
{
    const char *space = ptx_space_of(s->survey, pointer);
    bool is_generic = !s->space && strcmp(space, "global") == 0 && !(s->match.form && needs_global_memory(s));
    if (is_generic || !has_open_space(s->survey, pointer))
        return pointer;
    pointer = ptx_name_pointer(s, pointer);
    ptx_run_with(s, TIRX_OP_REQUIRE_ALIGNED, TIRX_LIST(pointer, tirx_make_index(s->builder, 1)),
                 TIRX_LIST(tirx_make_attr(s->builder, "space", tirx_make_string(s->builder, space))));
    return pointer;
}

ptx_value ptx_resolve_address(ptx_step *s, ptx_value address)
{
    bool is_shared = s->space && strcmp(s->space, "shared") == 0;
    if (is_shared && !s->reaches_cluster && ptx_may_be_remote(s->survey, address))
        address = ptx_address_of(s, address, true);
    if (!tirx_is_a(address, TIRX_POINTER_EXPR)) {
        if (is_shared != (tirx_dtype_of(address).bits == 32)) {
            s->refusal = "with an address of this width";
            return NULL;
        }
        address = ptx_pointer_from(s, address, is_shared);
    } else if (tirx_is_op(address, TIRX_OP_REINTERPRET) && !tirx_is_a(first_argument(address), TIRX_POINTER_EXPR)) {
        address = NULL;
    }
    if (!in_named_space(s, address))
        return NULL;
    s->tensor_name = name_behind(s, address);
    return require_space(s, address);
}

static ptx_value displaced_pointer(ptx_step *s, ptx_value address)
{
    const tirx_call *displaced = tirx_is_op(address, TIRX_OP_PTX_ADDR) ? tirx_as_call(address) : NULL;
    if (!displaced)
        return ptx_resolve_address(s, address);
    ptx_value base = displaced->args.items[0], bytes = displaced->args.items[1];
    /* An integer address wraps before it is looked up. */
    if (!tirx_is_a(base, TIRX_POINTER_EXPR) && !tirx_is_op(base, TIRX_OP_SHARED_ADDRESS)) {
        tirx_dtype dtype = tirx_dtype_of(base), wide = dtype.bits == 64 ? dtype : PTX_INT(64);
        return ptx_resolve_address(
            s, ptx_as(s, dtype, ptx_op(s, TIRX_ADD, ptx_as(s, wide, base), ptx_as(s, wide, bytes))));
    }
    base = ptx_resolve_address(s, base);
    return base ? ptx_displace(s, base, bytes) : NULL;
}

/* The source of a copy lies in the block's own window. A copy of a pair may report to the other block. */
static bool names_cluster(const ptx_step *s, size_t position)
{
    if (s->match.form->sync != TIRX_PTX_COPY)
        return ptx_has(s, "shared::cluster");
    return position != 1 && (ptx_has(s, "shared::cluster") || (position && ptx_has(s, "cta_group::2")));
}

ptx_value ptx_resolve_operand(ptx_step *s, ptx_value address, size_t position)
{
    if (tirx_ptx_operand_at(&s->match, position)->target == TIRX_PTX_TO_MAP)
        return address;
    s->space = named_space(s, position);
    s->reaches_cluster = names_cluster(s, position);
    return displaced_pointer(s, address);
}

ptx_value ptx_name_pointer(ptx_step *s, ptx_value pointer)
{
    if (!pointer || pointer->kind == TIRX_VAR)
        return pointer;
    ptx_value name = tirx_make_var(s->builder, name_behind(s, pointer), pointer->type);
    ptx_emit(s, tirx_make_bind(s->builder, name, pointer));
    tirx_map_put(&s->survey->definitions, name, pointer);
    return name;
}

static ptx_value bind_tensor(ptx_step *s, const char *name, const tirx_node *call)
{
    ptx_value tensor = call ? tirx_make_var(s->builder, name, call->type) : NULL;
    ptx_emit(s, tirx_make_bind(s->builder, tensor, call));
    return tensor;
}

/* The attribute tells reports that the author wrote a pointer, and no view. */
ptx_value ptx_view(ptx_step *s, ptx_value pointer, tirx_dtype dtype)
{
    tirx_builder *b = s->builder;
    const tirx_node *type =
        TIRX_MAKE(b, TENSOR_TYPE, tensor_type, .dtype = dtype, .shape = TIRX_LIST(tirx_make_index(b, 1)),
                  .scope = tirx_as_ptr_type(pointer->type)->scope, .alignment = 1);
    return bind_tensor(s, s->tensor_name,
                       TIRX_MAKE(b, CALL, call, .base.type = type, .op = tirx_make_op(b, TIRX_OP_DECL_TENSOR),
                                 .args = TIRX_LIST(pointer),
                                 .attrs = TIRX_LIST(tirx_make_attr(b, "pointee", ptx_const(s, PTX_BOOL, 1)))));
}

ptx_value ptx_scalar(ptx_step *s, const char *name, tirx_dtype dtype)
{
    const tirx_node *type =
        tirx_make_tensor_type(s->builder, dtype, TIRX_LIST(tirx_make_index(s->builder, 1)), "local");
    return bind_tensor(s, name, tirx_make_call(s->builder, TIRX_OP_ALLOC_TENSOR, (tirx_nodes){0}, type));
}

ptx_value ptx_read(ptx_step *s, ptx_value view)
{
    return view ? tirx_make_load(s->builder, view, TIRX_LIST(tirx_make_index(s->builder, 0))) : NULL;
}

void ptx_write(ptx_step *s, ptx_value view, ptx_value value)
{
    ptx_emit(s, view ? tirx_store(s->builder, view, TIRX_LIST(tirx_make_index(s->builder, 0)), value) : NULL);
}

/* A global address is its own generic one. */
void ptx_convert_address(ptx_step *s)
{
    bool is_shared = !ptx_has(s, "global");
    s->space = is_shared ? "shared" : "global";
    s->reaches_cluster = ptx_has(s, "shared::cluster");
    if (ptx_has(s, "to")) {
        s->out[0] = ptx_address_of(s, in_named_space(s, s->in[0]), is_shared);
    } else if (is_shared) {
        ptx_value pointer = in_named_space(s, ptx_pointer_from(s, ptx_as(s, PTX_UINT(32), s->in[0]), true));
        s->out[0] = ptx_address_of(s, pointer, false);
    } else {
        s->out[0] = s->in[0];
    }
}
