/* One walk over a function, for its definitions, its use of tensors and of barrier ids, and its spin loops. */
#include "internal.h"

#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>
#include <string.h>

/* One arm of an `if`, or the body of a loop that threads may run different numbers of times. */
typedef struct arm {
    const struct arm *outer;
} arm;

typedef struct {
    ptx_survey *survey;
    tirx_arena arena;
    const arm *here;
    const arm *deepest[PTX_BARRIERS]; /* Among the sites of each id so far. */
    tirx_wide block_size;             /* 0 unless it is a constant. */
    size_t jumps;                     /* Met so far. */
    bool is_counted[PTX_BARRIERS];
    bool may_exit;  /* A thread can leave while others go on. */
    bool sees_part; /* Of a launch, whose other barriers and exits may be in a caller or a callee. */
    int loop_depth, while_depth, region_depth;
    bool may_follow; /* A launch, or a call that may hold one, has been met. */
    bool in_tile_operation, has_launch, has_generic_atomics;
} walk;

static const arm *new_arm(walk *w, const arm *outer)
{
    return tirx_arena_copy(&w->arena, &(arm){outer}, sizeof(arm));
}

static bool lies_within(const arm *inner, const arm *outer)
{
    while (inner && inner != outer)
        inner = inner->outer;
    return inner == outer;
}

/* Warps may meet at one id from different sites, which takes two branches of which neither holds the other. */
static void note_site(walk *w, int id)
{
    if (lies_within(w->here, w->deepest[id]))
        w->deepest[id] = w->here;
    else if (!lies_within(w->deepest[id], w->here))
        w->survey->is_block_barrier[id] = false;
}

static void note_barrier(walk *w, const tirx_ptx *instruction, const tirx_ptx_match *match)
{
    size_t first = match->operands[0].use == TIRX_PTX_DESTINATION && !tirx_ptx_has(&instruction->sunk, 0);
    bool has_count = match->count == (match->form->meaning == ptx_barrier ? 2 : 4);
    tirx_wide id = 0, threads = 0;
    w->sees_part |= !w->region_depth;
    if (!tirx_int_value(instruction->operands.items[first], &id) || id < 0 || id >= PTX_BARRIERS) {
        memset(w->survey->is_block_barrier, 0, sizeof w->survey->is_block_barrier);
        return;
    }
    bool is_for_all = !has_count || (tirx_int_value(instruction->operands.items[first + 1], &threads) && threads &&
                                     threads == w->block_size && threads % PTX_WARP_SIZE == 0);
    w->survey->is_block_barrier[id] &= is_for_all && !tirx_ptx_has_modifier(match, "arrive");
    w->is_counted[id] |= has_count;
    const arm *outer = w->here;
    if (instruction->predicate)
        w->here = new_arm(w, outer);
    note_site(w, (int)id);
    w->here = outer;
}

static void note_instruction(walk *w, const tirx_ptx *instruction)
{
    tirx_ptx_match match;
    /* The loop may be in a caller. */
    if ((w->while_depth || !w->region_depth) && strncmp(instruction->opcode, "ld.", 3) == 0 &&
        strstr(instruction->opcode, ".volatile"))
        w->survey->spins = true;
    w->survey->maps_addresses |= strncmp(instruction->opcode, "mapa", 4) == 0;
    if (strncmp(instruction->opcode, "atom", 4) == 0 || strncmp(instruction->opcode, "red.", 4) == 0) {
        w->survey->has_remote_atomics |= strstr(instruction->opcode, ".shared::cluster") != NULL;
        w->has_generic_atomics |= !strstr(instruction->opcode, ".shared") && !strstr(instruction->opcode, ".global");
    }
    if (strncmp(instruction->opcode, "bar", 3) == 0 && tirx_ptx_find(instruction, &match) &&
        (match.form->meaning == ptx_barrier || match.form->meaning == ptx_barrier_vote))
        note_barrier(w, instruction, &match);
}

static tirx_step visit_jump(tirx_site *site, const tirx_node *node)
{
    walk *w = site->data;
    w->jumps++;
    w->may_exit |= w->here && node->kind != TIRX_BREAK && node->kind != TIRX_CONTINUE;
    return node->kind == TIRX_RETURN ? tirx_visit_children(site, node) : TIRX_ADVANCE;
}

static tirx_step visit_call(tirx_site *site, const tirx_node *node)
{
    walk *w = site->data;
    const tirx_op_info *op = tirx_op_of(node);
    tirx_ptx instruction;
    if (op && (op->role == TIRX_ROLE_INSTRUCTION || op->role == TIRX_ROLE_HELPER))
        w->survey->has_work |= op->id != TIRX_OP_FLOAT_FUNCTION && op->id != TIRX_OP_SHARED_ADDRESS;
    if (tirx_ptx_of(node, &instruction))
        note_instruction(w, &instruction);
    w->survey->reads_active_lanes |= tirx_ptx_reads_active_lanes(node);
    w->sees_part |= !op && w->region_depth;
    w->may_follow |= !op;
    w->has_generic_atomics |= op && op->role == TIRX_ROLE_ATOMIC;
    if (tirx_is_op(node, TIRX_OP_THREAD_RETURN))
        visit_jump(site, node);
    if (tirx_is_op(node, TIRX_OP_CTA_SYNC))
        note_site(w, 0);
    if (tirx_is_op(node, TIRX_OP_WARPGROUP_SYNC)) {
        tirx_wide id = 0;
        bool is_known = tirx_int_value(tirx_as_call(node)->args.items[0], &id);
        for (int i = 0; i < PTX_BARRIERS; i++)
            w->survey->is_block_barrier[i] &= is_known && id != i;
    }
    bool outer = w->in_tile_operation;
    w->in_tile_operation = tirx_is_op(node, TIRX_OP_TILE_APPLY) || tirx_is_op(node, TIRX_OP_TILE_EWISE);
    if (!tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR))
        tirx_visit_children(site, node);
    w->in_tile_operation = outer;
    return TIRX_ADVANCE;
}

static tirx_step visit_tensor(tirx_site *site, const tirx_node *node)
{
    tirx_map_put(&((walk *)site->data)->survey->indexed, node, node);
    return TIRX_ADVANCE;
}

static tirx_step visit_tensor_region(tirx_site *site, const tirx_node *node)
{
    tirx_nodes ranges = tirx_as_tensor_region(node)->region;
    if (!((walk *)site->data)->in_tile_operation)
        return tirx_visit_children(site, node);
    TIRX_EACH (i, ranges)
        tirx_visit(site, ranges.items[i]);
    return TIRX_ADVANCE;
}

/* What follows an arm that may jump away is as good as its `else`. */
static tirx_step visit_if(tirx_site *site, const tirx_node *node)
{
    walk *w = site->data;
    const tirx_if *branch = tirx_as_if(node);
    const tirx_node *arms[] = {branch->then_case, branch->else_case};
    const arm *outer = w->here;
    size_t jumps = w->jumps;
    tirx_visit(site, branch->condition);
    for (size_t i = 0; i < 2 && arms[i]; i++) {
        w->here = new_arm(w, outer);
        tirx_visit(site, arms[i]);
    }
    w->here = w->jumps != jumps ? new_arm(w, outer) : outer;
    return TIRX_ADVANCE;
}

static tirx_step visit_loop(tirx_site *site, const tirx_node *node)
{
    walk *w = site->data;
    const tirx_for *counted = tirx_as_for(node);
    const arm *outer = w->here;
    size_t jumps = w->jumps;
    if (!counted || !tirx_as_int_imm(counted->begin) || !tirx_as_int_imm(counted->end) ||
        !tirx_as_int_imm(counted->step))
        w->here = new_arm(w, outer);
    w->while_depth += !counted;
    w->loop_depth++;
    tirx_visit_children(site, node);
    w->loop_depth--;
    w->while_depth -= !counted;
    w->here = w->jumps != jumps ? new_arm(w, outer) : outer;
    return TIRX_ADVANCE;
}

static tirx_step visit_bind(tirx_site *site, const tirx_node *node)
{
    const tirx_bind *bind = tirx_as_bind(node);
    if (!tirx_as_prim_type(bind->var->type))
        tirx_map_put(&((walk *)site->data)->survey->definitions, bind->var, bind->value);
    return tirx_visit(site, bind->value);
}

static bool has_cluster(const tirx_region *entry)
{
    tirx_nodes names = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.launch_fields"))->fields;
    TIRX_EACH (i, names) {
        const tirx_string_imm *name = tirx_as_string_imm(names.items[i]);
        tirx_wide extent = 0;
        if (name && strstr(name->value, "cluster.") && !(tirx_int_value(entry->args.items[i], &extent) && extent == 1))
            return true;
    }
    return false;
}

int64_t ptx_block_size(const tirx_region *entry)
{
    static const char *const axes[] = {"block.x", "block.y", "block.z"};
    int64_t size = 1;
    for (size_t i = 0; i < TIRX_COUNT(axes); i++) {
        const tirx_int_imm *extent = tirx_as_int_imm(tirx_launch_field(entry, axes[i]));
        size *= extent && extent->value > 0 && extent->value <= INT16_MAX ? extent->value : 0;
    }
    return size;
}

static tirx_step visit_region(tirx_site *site, const tirx_node *node)
{
    walk *w = site->data;
    tirx_wide outer = w->block_size;
    if (tirx_is_op(node, TIRX_OP_DEVICE_ENTRY)) {
        w->block_size = ptx_block_size(tirx_as_region(node));
        w->has_launch = true;
        w->survey->has_cluster |= has_cluster(tirx_as_region(node));
    }
    if (!w->region_depth) {
        w->survey->overlaps_launches |= (w->may_follow || w->loop_depth) &&
                                        tirx_launch_field(tirx_as_region(node), "programmatic_stream_serialization");
        w->may_follow = true;
    }
    w->region_depth++;
    tirx_visit_children(site, node);
    w->region_depth--;
    w->block_size = outer;
    return TIRX_ADVANCE;
}

void ptx_survey_function(ptx_survey *survey, const tirx_node *function)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_CALL, visit_call},
                                                    {TIRX_IF, visit_if},
                                                    {TIRX_WHILE, visit_loop},
                                                    {TIRX_FOR, visit_loop},
                                                    {TIRX_RETURN, visit_jump},
                                                    {TIRX_BREAK, visit_jump},
                                                    {TIRX_CONTINUE, visit_jump},
                                                    {TIRX_BIND, visit_bind},
                                                    {TIRX_REGION, visit_region},
                                                    {TIRX_TENSOR_VAR, visit_tensor},
                                                    {TIRX_TENSOR_REGION, visit_tensor_region},
                                                    {0}};
    *survey = (ptx_survey){.function = function};
    for (int i = 0; i < PTX_BARRIERS; i++)
        survey->is_block_barrier[i] = true;
    walk w = {.survey = survey};
    tirx_structural_visit(function, &(tirx_visitor){callbacks, .options.data = &w});
    survey->has_cluster |= !w.has_launch;
    survey->has_remote_atomics |= survey->maps_addresses && w.has_generic_atomics;
    /* The hardware excuses a thread that has exited only from a barrier that states no count. */
    for (int i = 0; i < PTX_BARRIERS; i++)
        survey->is_block_barrier[i] &= w.sees_part ? i == 0 && !w.is_counted[i] : !(w.is_counted[i] && w.may_exit);
    tirx_arena_free(&w.arena);
}

void ptx_survey_free(ptx_survey *survey)
{
    tirx_map_free(&survey->definitions);
    tirx_map_free(&survey->origins);
    tirx_map_free(&survey->indexed);
    tirx_map_free(&survey->tensor_maps);
    tirx_arena_free(&survey->arena);
    free((void *)survey->shared.items);
}
