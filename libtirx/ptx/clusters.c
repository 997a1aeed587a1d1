/* Ranks and addresses in a cluster, its barrier, work stealing and register budgets. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

#define WORD PTX_UINT(32)
#define RANK PTX_INT(32)
#define WIDE PTX_INT(64)

enum { ANSWER_BYTES = 16, HAS_SUCCEEDED = 3, FEWEST_REGISTERS = 24, MOST_REGISTERS = 256, REGISTER_STEP = 8 };

static const char *const axes[] = {"x", "y", "z"};

static ptx_value along(ptx_step *s, tirx_op_id id, int axis)
{
    return ptx_call(s, id, TIRX_LIST(tirx_make_string(s->builder, axes[axis])));
}

static const tirx_node *launch_field(const ptx_step *s, const char *group, int axis)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s.%s", group, axes[axis]);
    return tirx_launch_field(s->survey->launch, name);
}

/* A launch that prefers other extents may get either. */
static ptx_value cluster_extent(ptx_step *s, int axis)
{
    tirx_wide extent = 1, preferred = 0;
    if (!s->survey->launch)
        return along(s, TIRX_OP_CLUSTER_DIM, axis);
    const tirx_node *usual = launch_field(s, "cluster", axis), *other = launch_field(s, "preferred_cluster", axis);
    if ((usual && !tirx_int_value(usual, &extent)) || extent < 1 || extent > PTX_MAX_CLUSTER ||
        (other && !(tirx_int_value(other, &preferred) && preferred == extent)))
        return along(s, TIRX_OP_CLUSTER_DIM, axis);
    return ptx_const(s, RANK, extent);
}

static bool is_one(ptx_value value)
{
    return tirx_as_int_imm(value) && tirx_as_int_imm(value)->value == 1;
}

ptx_value ptx_cluster_size(ptx_step *s)
{
    return ptx_op(s, TIRX_MUL, ptx_op(s, TIRX_MUL, cluster_extent(s, 0), cluster_extent(s, 1)), cluster_extent(s, 2));
}

ptx_value ptx_own_rank(ptx_step *s)
{
    ptx_value rank = ptx_const(s, RANK, 0);
    for (int axis = 2; axis >= 0; axis--) {
        ptx_value extent = cluster_extent(s, axis);
        if (!is_one(extent))
            rank = ptx_op(s, TIRX_ADD, ptx_op(s, TIRX_MUL, rank, extent), along(s, TIRX_OP_CLUSTER_CTA_ID, axis));
    }
    return rank;
}

static ptx_value rank_in(ptx_step *s, ptx_value shared_address)
{
    return ptx_as(s, RANK, ptx_op_const(s, TIRX_FLOOR_DIV, ptx_as(s, WORD, shared_address), PTX_BLOCK_WINDOW));
}

ptx_value ptx_rank_of(ptx_step *s, ptx_value pointer)
{
    bool is_own = !ptx_may_be_remote(s->survey, pointer) && ptx_root_of(s->survey, pointer) && !s->survey->is_callee;
    return is_own ? ptx_own_rank(s) : rank_in(s, ptx_address_of(s, pointer, true));
}

ptx_value ptx_in_block(ptx_step *s, ptx_value pointer, ptx_value rank)
{
    tirx_wide constant = 0;
    if (!pointer || (is_one(ptx_cluster_size(s)) && tirx_int_value(rank, &constant) && !constant))
        return pointer;
    return tirx_make_call(s->builder, TIRX_OP_MAP_SHARED, TIRX_LIST(pointer, rank), pointer->type);
}

void ptx_multicast(ptx_step *s, ptx_value mask, void (*issue)(ptx_step *s, int rank, const void *data),
                   const void *data)
{
    ptx_value size = ptx_cluster_size(s);
    tirx_wide blocks = PTX_MAX_CLUSTER;
    if (tirx_as_int_imm(size) && tirx_as_int_imm(size)->value < blocks)
        blocks = tirx_as_int_imm(size)->value;
    mask = ptx_name(s, ptx_as(s, WORD, mask));
    ptx_trap_unless(s, ptx_op_const(s, TIRX_EQ, ptx_op(s, TIRX_RSHIFT, mask, ptx_as(s, WORD, size)), 0));
    for (int rank = 0; rank < blocks; rank++) {
        ptx_value is_named =
            ptx_as(s, PTX_BOOL, ptx_op_const(s, TIRX_BITWISE_AND, ptx_op_const(s, TIRX_RSHIFT, mask, rank), 1));
        const tirx_int_imm *known = tirx_as_int_imm(is_named);
        size_t first = s->stmts.count;
        if (!known || known->value)
            issue(s, rank, data);
        if (!known)
            ptx_emit(s, tirx_make_if(s->builder, is_named, ptx_take_statements(s, first), NULL));
    }
}

/* The rank in an address of either window, which is an integer or a pointer. NULL after a refusal. */
static ptx_value rank_behind(ptx_step *s, ptx_value address)
{
    if (!tirx_is_a(address, TIRX_POINTER_EXPR) && ptx_has(s, "shared::cluster"))
        return rank_in(s, address);
    ptx_value pointer = tirx_is_a(address, TIRX_POINTER_EXPR) ? address : ptx_pointer_from(s, address, false);
    if (pointer && strcmp(ptx_space_of(s->survey, pointer), "shared") == 0)
        return ptx_rank_of(s, pointer);
    s->refusal = "with an address that is not computed from that of exactly one shared tensor";
    return NULL;
}

/* It is only arithmetic, so a rank that the cluster lacks does no harm until the address is used. */
void ptx_map_address(ptx_step *s)
{
    ptx_value address = s->in[0];
    if (tirx_is_a(address, TIRX_POINTER_EXPR))
        address = ptx_name_pointer(s, address);
    ptx_value old = rank_behind(s, address);
    if (!old)
        return;
    if (tirx_is_a(address, TIRX_POINTER_EXPR))
        address = ptx_address_of(s, address, false);
    ptx_value blocks = ptx_op(s, TIRX_SUB, ptx_as(s, WIDE, ptx_as(s, WORD, s->in[1])), ptx_as(s, WIDE, old));
    tirx_dtype dtype = tirx_dtype_of(address).bits == 32 ? WIDE : PTX_UINT(64);
    s->out[0] = ptx_op(s, TIRX_ADD, ptx_as(s, dtype, address),
                       ptx_as(s, dtype, ptx_op_const(s, TIRX_MUL, blocks, PTX_BLOCK_WINDOW)));
}

void ptx_rank_of_address(ptx_step *s)
{
    s->out[0] = rank_behind(s, s->in[0]);
}

void ptx_cluster_barrier(ptx_step *s)
{
    int64_t threads = s->survey->launch ? ptx_block_size(s->survey->launch) : 0;
    if (ptx_has(s, "aligned") && threads && threads % PTX_WARP_SIZE == 0)
        ptx_run(s, TIRX_OP_REQUIRE_WARP, (tirx_nodes){0});
    if (ptx_has(s, "arrive"))
        ptx_run(s, TIRX_OP_CLUSTER_ARRIVE, TIRX_LIST(ptx_const(s, PTX_BOOL, !ptx_has(s, "relaxed"))));
    else
        ptx_run(s, TIRX_OP_CLUSTER_WAIT, (tirx_nodes){0});
}

void ptx_store_async(ptx_step *s)
{
    ptx_value lanes[4];
    for (int i = 0; i < s->match.vector; i++)
        lanes[i] = ptx_as(s, tirx_dtype_of(s->in[1]), s->in[1 + i]);
    ptx_value target = ptx_aligned(s, s->in[0], s->match.bytes);
    ptx_value mbarrier = ptx_aligned(s, s->in[s->inputs - 1], PTX_MBARRIER_BYTES);
    ptx_trap_unless(s, ptx_op_const(s, TIRX_GT, ptx_cluster_size(s), 1));
    ptx_trap_unless(s, ptx_op(s, TIRX_EQ, ptx_rank_of(s, target), ptx_rank_of(s, mbarrier)));
    ptx_run(s, TIRX_OP_STORE_ASYNC, TIRX_LIST(target, ptx_vector(s, lanes, s->match.vector), mbarrier));
}

void ptx_cancel(ptx_step *s)
{
    ptx_value answer = ptx_aligned(s, s->in[0], ANSWER_BYTES), mbarrier = ptx_aligned(s, s->in[1], PTX_MBARRIER_BYTES);
    ptx_run(s, TIRX_OP_CANCEL_CLUSTER,
            TIRX_LIST(answer, mbarrier, ptx_const(s, PTX_BOOL, ptx_has(s, "multicast::cluster::all"))));
}

/* The ISA leaves it undefined to ask a failure for its block. */
void ptx_read_answer(ptx_step *s)
{
    ptx_value answer = s->in[s->inputs - 1], has_succeeded = ptx_as(s, PTX_BOOL, ptx_lane(s, answer, HAS_SUCCEEDED));
    int axis = PTX_CHOICE(s, "get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z");
    if (ptx_has(s, "is_canceled")) {
        s->out[0] = has_succeeded;
        return;
    }
    ptx_trap_unless(s, has_succeeded);
    for (int i = 0; i < (int)s->outputs; i++)
        s->out[i] = i == HAS_SUCCEEDED ? tirx_make_arbitrary(s->builder, "query_cancel", (tirx_nodes){0},
                                                             tirx_make_prim_type(s->builder, WORD))
                                       : ptx_lane(s, answer, axis < 0 ? i : axis);
}

void ptx_set_registers(ptx_step *s)
{
    tirx_wide count = 0;
    if (tirx_int_value(s->in[0], &count) && count >= FEWEST_REGISTERS && count <= MOST_REGISTERS &&
        count % REGISTER_STEP == 0)
        ptx_run(s, TIRX_OP_SET_REGISTERS,
                TIRX_LIST(tirx_make_index(s->builder, count), ptx_const(s, PTX_BOOL, ptx_has(s, "inc"))));
    else
        s->refusal = "with a count other than a constant multiple of 8 from 24 to 256";
}
