/* Compiling launches. */
#include "compiler.h"

#include <string.h>

typedef struct {
    compiler *compiler;
    launch *launch;
} launch_search;

/* The launch value that a `launch_thread` region gives, or -1. */
static int value_of_tag(const compiler *c, const tirx_region *region)
{
    const char *tag = region->args.count == 2 ? interp_string_of(c, region->args.items[0]) : NULL;
    if (region->body_params.count != 1)
        return -1;
    if (interp_axis_after("blockIdx.", tag) >= 0)
        return LAUNCH_GRID + interp_axis_after("blockIdx.", tag);
    return interp_axis_after("threadIdx.", tag) >= 0 ? LAUNCH_BLOCK + interp_axis_after("threadIdx.", tag) : -1;
}

static void give_value(launch_search *search, int which, const tirx_node *value)
{
    if (which < 0 || !value || search->launch->given[which])
        return;
    search->launch->given[which] = true;
    search->launch->values[which] = interp_compile_as(search->compiler, value, INDEX_DTYPE).reg;
}

static bool give_tagged_extent(const tirx_node *node, void *data)
{
    launch_search *search = data;
    const tirx_region *region = tirx_as_region(node);
    int which = tirx_is_op(node, TIRX_OP_LAUNCH_THREAD) && region ? value_of_tag(search->compiler, region) : -1;
    if (which >= 0)
        give_value(search, which, region->args.items[1]);
    return tirx_kind_info_of(node->kind)->category == TIRX_IS_STMT;
}

static launch *compile_launch_values(compiler *c, const tirx_region *region)
{
    static const char *const fields[LAUNCH_VALUES] = {"grid.x",      "grid.y",
                                                      "grid.z",      "block.x",
                                                      "block.y",     "block.z",
                                                      "cluster.x",   "cluster.y",
                                                      "cluster.z",   "dynamic_smem_bytes",
                                                      "cooperative", "programmatic_stream_serialization"};
    launch_search search = {c, TIRX_ARENA_NEW(&c->program->arena, launch, 1)};
    for (int which = 0; which < LAUNCH_VALUES; which++)
        search.launch->values[which] = interp_constant(c, INDEX_DTYPE, which < LAUNCH_DYNAMIC_BYTES).reg;
    if (tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD)) {
        tirx_walk(&region->base, give_tagged_extent, &search);
        return search.launch;
    }
    for (int which = 0; which < LAUNCH_VALUES; which++)
        give_value(&search, which, tirx_launch_field(region, fields[which]));
    give_value(&search, LAUNCH_DYNAMIC_BYTES, tirx_find_attr(region->attrs, "cuda.smem_required"));
    return search.launch;
}

static void compile_thread_binding(compiler *c, const tirx_region *region)
{
    const tirx_node *node = &region->base;
    int which = value_of_tag(c, region);
    if (which < 0) {
        interp_refuse(c, node, "only the tags blockIdx and threadIdx are modelled");
        return;
    }
    operand agrees = interp_reserve(c, TIRX_DTYPE(BOOL, 8));
    interp_emit_binary(c, node, TIRX_EQ, agrees, interp_compile_as(c, region->args.items[1], INDEX_DTYPE),
                       (operand){.reg = c->launch->values[which]});
    interp_emit(c, node,
                (instruction){.opcode = DO_CHECK,
                              .variant = CHECK_MODELLED,
                              .a = agrees.reg,
                              .text = "one launch gives this tag two different extents"});
    const tirx_node *var = region->body_params.items[0];
    operand index = interp_reserve(c, interp_dtype_of(c, var));
    interp_emit_index(c, node, which < LAUNCH_BLOCK ? TIRX_OP_BLOCK_IDX : TIRX_OP_THREAD_IDX, which % 3, index);
    interp_bind(c, var, index)->varies = true;
    interp_compile_body(c, region->body);
}

static const tirx_node *last_statement_of(const tirx_node *node)
{
    for (;;) {
        const tirx_seq *seq = tirx_as_seq(node);
        if (seq && seq->seq.count)
            node = seq->seq.items[seq->seq.count - 1];
        else if (tirx_as_region(node))
            node = tirx_as_region(node)->body;
        else
            return node;
    }
}

static void compile_launch(compiler *c, const tirx_region *region)
{
    const tirx_node *node = &region->base;
    launch *kernel = compile_launch_values(c, region);
    kernel->number = c->program->launch_count++;
    kernel->shortcut = c->program->shortcut_count++;
    kernel->inherited = c->top;
    int start = interp_emit(c, node, (instruction){.opcode = DO_LAUNCH, .target = NO_JUMP, .launch = kernel});
    loop_jumps *host_jumps = c->jumps;
    c->jumps = NULL;
    c->launch = kernel;
    c->frame->has_kernel = true;
    c->last_statement = last_statement_of(node);
    if (tirx_is_op(node, TIRX_OP_LAUNCH_THREAD))
        compile_thread_binding(c, region);
    else
        interp_compile_body(c, region->body);
    interp_emit(c, node, (instruction){.opcode = DO_EXIT});
    c->frame->has_kernel = false;
    c->launch = NULL;
    c->jumps = host_jumps;
    interp_collect_writes(c, start, &kernel->writes);
    interp_land(c, start);
}

void interp_compile_region(compiler *c, const tirx_region *region)
{
    const tirx_node *node = &region->base;
    bool binds_thread = tirx_is_op(node, TIRX_OP_LAUNCH_THREAD);
    if (!binds_thread && !tirx_is_op(node, TIRX_OP_DEVICE_ENTRY))
        interp_refuse(c, node, "the region `%s` is not modelled", tirx_op_of(node) ? tirx_op_of(node)->name : "?");
    else if (!c->launch)
        compile_launch(c, region);
    else if (binds_thread)
        compile_thread_binding(c, region);
    else
        interp_refuse(c, node, "a launch within a launch is not modelled");
}
