/* The extents of a launch, and the coordinates of its threads. */
#include "model.h"
#include "tirx/target.h"

#include <string.h>

/* The expressions for the grid, the block and the cluster. NULL stands for 1. */
typedef struct {
    const tirx_node *extents[3][3];
} launch_shape;
enum { GRID, BLOCK, CLUSTER };

static int axis_named(const char *name)
{
    return name[0] >= 'x' && name[0] <= 'z' && !name[1] ? name[0] - 'x' : -1;
}

/* The level and axis of a `launch_thread` region. False for a tag that is not a block or thread index. */
static bool read_tag(const tirx_region *region, int *level, int *axis)
{
    const tirx_string_imm *tag = tirx_as_string_imm(region->args.items[0]);
    const char *dot = tag ? strchr(tag->value, '.') : NULL;
    if (!dot || (strncmp(tag->value, "blockIdx.", 9) != 0 && strncmp(tag->value, "threadIdx.", 10) != 0))
        return false;
    *level = tag->value[0] == 'b' ? GRID : BLOCK;
    *axis = axis_named(dot + 1);
    return *axis >= 0 && region->body_params.count == 1;
}

static bool gather_extents(const tirx_node *node, void *data)
{
    launch_shape *shape = data;
    int level = 0;
    int axis = 0;
    if (tirx_is_op(node, TIRX_OP_LAUNCH_THREAD) && read_tag(tirx_as_region(node), &level, &axis) &&
        !shape->extents[level][axis])
        shape->extents[level][axis] = tirx_as_region(node)->args.items[1];
    return !node->type;
}

static launch_shape shape_of(const tirx_region *region)
{
    static const char *const fields[3][3] = {
        {"grid.x", "grid.y", "grid.z"}, {"block.x", "block.y", "block.z"}, {"cluster.x", "cluster.y", "cluster.z"}};
    launch_shape shape = {0};
    if (tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD))
        tirx_walk(&region->base, gather_extents, &shape);
    for (int i = 0; tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY) && i < 9; i++)
        shape.extents[i / 3][i % 3] = tirx_launch_field(region, fields[i / 3][i % 3]);
    return shape;
}

bool pv_is_for_sm107(const tirx_node *function)
{
    const tirx_string_imm *arch =
        tirx_as_string_imm(tirx_find_attr(tirx_as_function(function)->attrs, "tirx.cuda_arch"));
    return arch && strncmp(arch->value, "sm_107", strlen("sm_107")) == 0;
}

int pv_most_shared(const tirx_node *function)
{
    enum { MAX_SHARED_OF_SM107 = 327 * 1024 };
    return pv_is_for_sm107(function) ? MAX_SHARED_OF_SM107 : MAX_SHARED;
}

const char *pv_read_launch(sym_ctx *ctx, const tirx_region *region, pv_reader reader, pv_launch *launch)
{
    const tirx_node *bytes = tirx_launch_field(region, "dynamic_smem_bytes");
    bytes = bytes ? bytes : tirx_find_attr(region->attrs, "cuda.smem_required");
    launch->node = &region->base;
    launch->dynamic_bytes = bytes ? reader.read(reader.data, bytes) : NULL;
    const tirx_int_imm *cooperative = tirx_as_int_imm(tirx_launch_field(region, "cooperative"));
    launch->is_cooperative = cooperative && cooperative->value;
    launch_shape shape = shape_of(region);
    sym_ref *dims[] = {launch->grid_dim, launch->block_dim, launch->cluster_dim};
    for (int i = 0; i < 9; i++) {
        const tirx_node *extent = shape.extents[i / 3][i % 3];
        dims[i / 3][i % 3] = extent ? reader.read(reader.data, extent) : sym_const(ctx, 1);
    }
    static const char *const preferred[] = {"preferred_cluster.x", "preferred_cluster.y", "preferred_cluster.z"};
    for (int axis = 0; axis < 3 && tirx_launch_field(region, preferred[0]); axis++) {
        const tirx_node *extent = tirx_launch_field(region, preferred[axis]);
        if ((extent ? reader.read(reader.data, extent) : sym_const(ctx, 1)) != launch->cluster_dim[axis])
            return "a `preferred_cluster` that differs from the cluster is not modelled";
    }
    return NULL;
}

static sym_ref coordinate(sym_ctx *ctx, pv_launch *launch, const char *name, sym_ref extent, sym_int limit)
{
    sym_int count = extent->high < limit ? extent->high : limit;
    sym_ref index = count > 1 ? sym_var(ctx, name, 0, count - 1) : sym_const(ctx, 0);
    launch->exists = sym_and(ctx, launch->exists, sym_lt(ctx, index, extent));
    return index;
}

sym_ref pv_lay_out(sym_ctx *ctx, pv_launch *launch)
{
    static const char *const names[2][3] = {{"block.x", "block.y", "block.z"}, {"thread.x", "thread.y", "thread.z"}};
    launch_shape shape = shape_of(tirx_as_region(launch->node));
    launch->exists = sym_bool(ctx, true);
    launch->size = sym_const(ctx, 1);
    launch->linear = sym_const(ctx, 0);
    sym_ref cluster =
        sym_mul(ctx, launch->cluster_dim[0], sym_mul(ctx, launch->cluster_dim[1], launch->cluster_dim[2]));
    sym_ref fits = sym_le(ctx, cluster, sym_const(ctx, TIRX_CUDA_MAX_CLUSTER_BLOCKS));
    for (int axis = 0; axis < 3; axis++) {
        sym_int grid_limit = axis ? TIRX_CUDA_MAX_GRID_YZ : INT32_MAX;
        sym_int block_limit = axis == 2 ? TIRX_CUDA_MAX_BLOCK_Z : TIRX_CUDA_MAX_BLOCK_THREADS;
        sym_ref grid = launch->grid_dim[axis];
        launch->block[axis] = coordinate(ctx, launch, names[GRID][axis], grid, grid_limit);
        launch->thread[axis] = coordinate(ctx, launch, names[BLOCK][axis], launch->block_dim[axis], block_limit);
        launch->linear = sym_add(ctx, launch->linear, sym_mul(ctx, launch->size, launch->thread[axis]));
        launch->size = sym_mul(ctx, launch->size, launch->block_dim[axis]);
        /* An empty grid runs nothing, unless it is written as a constant, which no compiler accepts. */
        sym_int least = tirx_as_int_imm(shape.extents[GRID][axis]) ? 1 : -SYM_INFINITY;
        fits = sym_and(ctx, fits, sym_between(ctx, least, grid, grid_limit),
                       sym_between(ctx, 1, launch->block_dim[axis], block_limit),
                       sym_le(ctx, sym_const(ctx, 1), launch->cluster_dim[axis]),
                       sym_eq(ctx, sym_mod(ctx, grid, launch->cluster_dim[axis]), sym_const(ctx, 0)));
    }
    return sym_and(ctx, fits, sym_le(ctx, launch->size, sym_const(ctx, TIRX_CUDA_MAX_BLOCK_THREADS)));
}

sym_ref pv_tagged_index(const pv_launch *launch, const tirx_region *region, sym_ref *extent)
{
    int level = 0;
    int axis = 0;
    if (!read_tag(region, &level, &axis))
        return NULL;
    *extent = (level == GRID ? launch->grid_dim : launch->block_dim)[axis];
    return (level == GRID ? launch->block : launch->thread)[axis];
}

sym_ref pv_index_in(sym_ctx *ctx, const pv_launch *launch, tirx_op_id id, const char *axis_name)
{
    int axis = axis_named(axis_name);
    if (axis < 0)
        return NULL;
    switch (id) {
    case TIRX_OP_THREAD_IDX:
        return launch->thread[axis];
    case TIRX_OP_BLOCK_IDX:
        return launch->block[axis];
    case TIRX_OP_BLOCK_DIM:
        return launch->block_dim[axis];
    case TIRX_OP_GRID_DIM:
        return launch->grid_dim[axis];
    case TIRX_OP_CLUSTER_DIM:
        return launch->cluster_dim[axis];
    case TIRX_OP_CLUSTER_ID:
        return sym_div(ctx, launch->block[axis], launch->cluster_dim[axis]);
    case TIRX_OP_CLUSTER_CTA_ID:
        return sym_mod(ctx, launch->block[axis], launch->cluster_dim[axis]);
    case TIRX_OP_LINEAR_THREAD_ID:
    case TIRX_OP_THREAD_RANK:
        return launch->linear;
    case TIRX_OP_LANE_ID:
        return sym_mod_by(ctx, launch->linear, WARP_SIZE);
    case TIRX_OP_WARP_ID:
        return sym_div_by(ctx, launch->linear, WARP_SIZE);
    case TIRX_OP_WARPGROUP_ID:
        return sym_div_by(ctx, launch->linear, WARPGROUP_SIZE);
    case TIRX_OP_WARP_IN_WARPGROUP:
        return sym_mod_by(ctx, sym_div_by(ctx, launch->linear, WARP_SIZE), WARPGROUP_SIZE / WARP_SIZE);
    case TIRX_OP_THREAD_IN_WARPGROUP:
        return sym_mod_by(ctx, launch->linear, WARPGROUP_SIZE);
    default:
        return NULL;
    }
}

const tirx_node *pv_final_return(const tirx_node *body)
{
    const tirx_seq *block = tirx_as_seq(body);
    const tirx_node *last = block && block->seq.count ? block->seq.items[block->seq.count - 1] : NULL;
    if (tirx_as_region(last))
        return pv_final_return(tirx_as_region(last)->body);
    if (tirx_as_evaluate(last))
        return tirx_is_op(tirx_as_evaluate(last)->value, TIRX_OP_THREAD_RETURN) ? tirx_as_evaluate(last)->value : NULL;
    return tirx_as_return(last) && tirx_as_int_imm(tirx_as_return(last)->value) ? last : NULL;
}
