/* Launches. That a grid fits the driver's limits is assumed of both programs, and AFTER has to meet the other limits.
 */
#include "reader.h"
#include "tirx/private/calls.h"
#include "tirx/target.h"

#include <string.h>

#define FITS "this launch is within the limits of the hardware"

typedef struct {
    fl_reader *r;
    sym_int bytes;
} shared_count;

static bool add_static_bytes(const tirx_node *node, void *data)
{
    shared_count *count = data;
    fl_reader *r = count->r;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_tensor_type *type =
        bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) ? tirx_as_tensor_type(bind->var->type) : NULL;
    pv_view view;
    if (!type || strcmp(type->scope, "shared") != 0)
        return true;
    if (pv_read_tensor_type(r->ctx, type, fl_index_reader(r), &view) || !sym_is_const(pv_view_bytes(r->ctx, &view)))
        return fl_refuse(r, node, "this allocation").root;
    count->bytes += pv_view_bytes(r->ctx, &view)->constant;
    return true;
}

/* Static shared memory takes room whether or not a thread reaches its declaration. */
static sym_int count_static_bytes(fl_reader *r, const tirx_region *region)
{
    shared_count count = {.r = r};
    tirx_walk(region->body, add_static_bytes, &count);
    tirx_node_map callees = {0};
    tirx_find_callees(r->g->code[r->side].module, region->body, &callees);
    TIRX_EACH (i, callees.entries)
        tirx_walk(callees.entries.items[i].key, add_static_bytes, &count);
    tirx_node_map_free(&callees);
    return count.bytes;
}

void fl_require_shared(fl_reader *r, const tirx_node *node, sym_ref bytes)
{
    sym_int taken = r->launch->static_bytes;
    fl_require(r, node,
               sym_and(r->ctx, sym_bool(r->ctx, taken <= MAX_STATIC_SHARED),
                       sym_between(r->ctx, 0, bytes, MAX_SHARED - taken)),
               FITS);
}

/* An empty grid runs nothing, whatever its blocks are like. */
static void require_limits(fl_reader *r, const pv_launch *launch, sym_ref fits)
{
    sym_ctx *ctx = r->ctx;
    sym_ref has_blocks = sym_bool(ctx, true);
    sym_ref is_accepted = has_blocks;
    for (int axis = 0; axis < 3; axis++) {
        sym_ref extent = launch->grid_dim[axis];
        has_blocks = sym_and(ctx, has_blocks, sym_lt(ctx, sym_const(ctx, 0), extent));
        is_accepted =
            sym_and(ctx, is_accepted, sym_le(ctx, extent, sym_const(ctx, axis ? TIRX_CUDA_MAX_GRID_YZ : INT32_MAX)));
    }
    fl_assume(r, is_accepted);
    fl_require(r, launch->node, sym_implies(ctx, sym_and(ctx, has_blocks, is_accepted), fits), FITS);
}

static void execute_launch(fl_reader *r, const tirx_region *region)
{
    pv_launch *launch = TIRX_ARENA_NEW(r->arena, pv_launch, 1);
    if (pv_read_launch(r->ctx, region, fl_index_reader(r), launch)) {
        fl_refuse(r, &region->base, "this launch");
        return;
    }
    sym_ref fits = pv_lay_out(r->ctx, launch);
    launch->static_bytes = count_static_bytes(r, region);
    require_limits(r, launch, fits);
    if (!r->is_survey && !r->probing && !fl_is_static(r->g, launch->exists))
        fl_refuse(r, &region->base, "a launch whose size is computed from data");
    fl_note_atoms(r, launch->exists);
    fl_reader host = *r;
    r->launch = launch;
    r->host_loop = r->loop;
    r->nest = sym_and(r->ctx, r->nest, launch->exists);
    r->state = fl_copy_state(r, &host.state, launch->exists);
    r->loop_cells = 0;
    r->has_acted = true;
    r->jumps[FL_EXIT] = (fl_state){0};
    fl_require_shared(r, &region->base, launch->dynamic_bytes ? launch->dynamic_bytes : sym_const(r->ctx, 0));
    fl_execute(r, &region->base);
    if (r->jumps[FL_BREAK].guard != host.jumps[FL_BREAK].guard ||
        r->jumps[FL_CONTINUE].guard != host.jumps[FL_CONTINUE].guard)
        fl_refuse(r, &region->base, "a jump out of a launch");
    tirx_map_free(&r->shared);
    r->launch = NULL;
    r->nest = host.nest;
    r->state = host.state;
    r->loop_cells = host.loop_cells;
    r->fitting.count = host.fitting.count;
    r->jumps[FL_EXIT] = host.jumps[FL_EXIT];
    if (r->side == EQ_AFTER && !r->probing)
        r->unchecked = (fl_duty){&region->base, r->state.guard, fits, FITS};
}

void fl_execute_region(fl_reader *r, const tirx_region *region)
{
    bool is_entry = tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY);
    bool is_tag = tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD);
    if (!r->launch && (is_entry || is_tag)) {
        execute_launch(r, region);
        return;
    }
    sym_ref extent = NULL;
    sym_ref index = is_tag ? pv_tagged_index(r->launch, region, &extent) : NULL;
    if (index && (extent == fl_evaluate_index(r, region->args.items[1]) || r->is_survey))
        fl_bind(r, region->body_params.items[0], fl_plain(index));
    else if (!is_entry || r->launch->node != &region->base)
        fl_refuse(r, &region->base, "this region");
    fl_execute(r, region->body);
}
