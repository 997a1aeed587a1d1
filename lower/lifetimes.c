/* When each allocation of a function is in use, and whether two can have the same bytes. */
#include "lifetimes.h"

#include "call_graph.h"
#include "rebuild.h"
#include "tirx/private/operands.h"
#include "tirx/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { REGISTER_FILE_BYTES = 1024 }; /* No thread keeps more than this in registers. */

struct lower_block {
    size_t first, last;
    bool repeats; /* A loop of the launch encloses it. */
    TIRX_VEC(size_t) barriers;
};

/* A loop around the statement at hand. */
typedef struct {
    size_t place;
    TIRX_VEC(lower_lifetime *) carried; /* What is allocated before it and used in it. */
} loop;

typedef struct {
    lower_lifetimes *found;
    tirx_map roots; /* From an allocation, or a view of one or a pointer into one, to its lifetime. */
    TIRX_VEC(loop) loops;
    size_t place, owner, launch; /* The last is the place of the launch, or 0 on the host. */
    const void *occurrence;      /* Stands for the statement at hand. */
    tirx_map seen;               /* From a shared expression to the occurrence in which it was last visited. */
} surveyor;

static int64_t bytes_of(const tirx_tensor_type *type)
{
    tirx_wide count;
    if (!lower_is_flat(type) || !tirx_int_value(type->shape.items[0], &count) || count > INT32_MAX ||
        type->dtype.bits % 8)
        return 0;
    return (int64_t)count * tirx_dtype_bytes(type->dtype);
}

bool lower_has_lifetime(const tirx_node *stmt)
{
    const tirx_bind *bind = tirx_as_bind(stmt);
    if (!bind || !tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR))
        return false;
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    if (strcmp(type->scope, "shared") == 0)
        return bytes_of(type) > 0;
    return (strcmp(type->scope, "local") == 0 || strcmp(type->scope, "global") == 0) &&
           bytes_of(type) > REGISTER_FILE_BYTES;
}

bool lower_is_owner(const tirx_node *stmt)
{
    const tirx_for *counted = tirx_as_for(stmt);
    return stmt->kind == TIRX_REGION ||
           (counted && (counted->kind == TIRX_FOR_PARALLEL || counted->kind == TIRX_FOR_VECTORIZED));
}

static void note_access(surveyor *s, const tirx_node *tensor)
{
    lower_lifetime *life = tirx_map_get(&s->roots, tensor);
    if (!life)
        return;
    life->escapes |= life->place < s->launch; /* A launch runs after the host has gone on. */
    life->first = life->first ? life->first : s->place;
    life->last = s->place;
    TIRX_EACH (i, s->loops) {
        loop *around = &s->loops.items[i];
        if (around->place < life->place)
            continue;
        life->first = around->place < life->first ? around->place : life->first;
        TIRX_ARENA_PUSH(&s->found->arena, around->carried, life);
        break;
    }
}

static bool may_end_thread(const tirx_node *node)
{
    tirx_ptx instruction;
    if (tirx_ptx_of(node, &instruction))
        return strncmp(instruction.opcode, "exit", strlen("exit")) == 0 ||
               strncmp(instruction.opcode, "ret", strlen("ret")) == 0;
    const tirx_op_info *op = tirx_op_of(node);
    return node->kind == TIRX_CALL &&
           (!op || op->role == TIRX_ROLE_JUMP || op->id == TIRX_OP_OPAQUE || op->id == TIRX_OP_OTHER);
}

static void visit_all(tirx_site *site, tirx_nodes nodes)
{
    TIRX_EACH (i, nodes)
        tirx_visit(site, nodes.items[i]);
}

/* Visits what `pointer` computes, and gives the allocation that it leads into, without taking that to escape. */
static lower_lifetime *follow_pointer(tirx_site *site, const tirx_node *pointer)
{
    const surveyor *s = site->data;
    while (tirx_pointer_source(pointer) && !tirx_is_op(pointer, TIRX_OP_REINTERPRET)) {
        tirx_nodes args = tirx_as_call(pointer)->args;
        const tirx_tensor_load *element = tirx_as_tensor_load(args.items[0]);
        tirx_visit(site, pointer->type);
        visit_all(site, element ? element->indices : (tirx_nodes){args.items + 1, args.count - 1});
        pointer = tirx_pointer_source(pointer);
    }
    if (pointer->kind != TIRX_VAR)
        tirx_visit(site, pointer);
    return tirx_map_get(&s->roots, pointer);
}

static tirx_step survey_expression(tirx_site *site, const tirx_node *node)
{
    surveyor *s = site->data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    if (node->references > 1 && node->kind != TIRX_VAR) {
        if (tirx_map_get(&s->seen, node) == s->occurrence)
            return TIRX_ADVANCE;
        tirx_map_put(&s->seen, node, s->occurrence);
    }
    if (may_end_thread(node))
        TIRX_ARENA_PUSH(&s->found->arena, s->found->jumps, (lower_jump){s->place, 0});
    if (load) {
        note_access(s, load->source);
        visit_all(site, load->indices);
    } else if (node->kind == TIRX_VAR || tirx_is_op(node, TIRX_OP_ADDRESS_OF)) {
        lower_lifetime *life = follow_pointer(site, node);
        if (life)
            life->escapes = true;
    } else {
        tirx_visit_children(site, node);
    }
    return TIRX_ADVANCE;
}

static void survey_binding(tirx_site *site, const tirx_bind *bind)
{
    surveyor *s = site->data;
    lower_lifetime *life = NULL;
    if (lower_has_lifetime(&bind->base)) {
        const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
        life = TIRX_ARENA_NEW(&s->found->arena, lower_lifetime, 1);
        *life = (lower_lifetime){bind, bytes_of(type), strcmp(type->scope, "shared") == 0, .place = s->place,
                                 .owner = s->owner};
        /* A function that a kernel calls has the same shared memory at each call. */
        life->escapes = life->is_shared && !s->launch;
        TIRX_ARENA_PUSH(&s->found->arena, s->found->allocations, life);
    } else {
        life = follow_pointer(site, bind->value);
    }
    if (life)
        tirx_map_put(&s->roots, bind->var, life);
}

static void survey_loop(tirx_site *site, const tirx_node *node)
{
    surveyor *s = site->data;
    TIRX_PUSH(s->loops, (loop){.place = s->place});
    tirx_visit_children(site, node);
    const loop *ended = &s->loops.items[--s->loops.count];
    TIRX_EACH (i, ended->carried)
        ended->carried.items[i]->last = s->place;
}

static bool is_block_barrier(const tirx_node *stmt)
{
    const tirx_node *call = tirx_as_evaluate(stmt) ? tirx_as_evaluate(stmt)->value : NULL;
    return tirx_is_op(call, TIRX_OP_CTA_SYNC) ||
           (tirx_is_op(call, TIRX_OP_STORAGE_SYNC) &&
            strcmp(tirx_as_string_imm(tirx_as_call(call)->args.items[0])->value, "warp") != 0);
}

static tirx_step survey_sequence(tirx_site *site, const tirx_node *node)
{
    surveyor *s = site->data;
    bool repeats = s->loops.count && s->loops.items[s->loops.count - 1].place > s->launch;
    lower_block block = {.first = s->place + 1, .repeats = repeats};
    TIRX_EACH (i, tirx_as_seq(node)->seq) {
        tirx_visit(site, tirx_as_seq(node)->seq.items[i]);
        if (is_block_barrier(tirx_as_seq(node)->seq.items[i]))
            TIRX_ARENA_PUSH(&s->found->arena, block.barriers, s->place);
    }
    block.last = s->place;
    if (block.barriers.count)
        TIRX_ARENA_PUSH(&s->found->arena, s->found->blocks, tirx_arena_copy(&s->found->arena, &block, sizeof block));
    return TIRX_ADVANCE;
}

static tirx_step survey_statement(tirx_site *site, const tirx_node *node)
{
    surveyor *s = site->data;
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    size_t owner = s->owner, launch = s->launch;
    s->place++;
    s->occurrence = tirx_arena_alloc(&s->found->arena, 1);
    s->owner = lower_is_owner(node) ? s->place : owner;
    s->launch = tirx_is_launch(node) && !launch ? s->place : launch;
    if (node->kind == TIRX_BREAK || node->kind == TIRX_CONTINUE || node->kind == TIRX_RETURN) {
        size_t target = node->kind == TIRX_RETURN ? 0 : s->loops.items[s->loops.count - 1].place;
        TIRX_ARENA_PUSH(&s->found->arena, s->found->jumps, (lower_jump){s->place, target});
    }
    if (store) {
        note_access(s, store->dest);
        visit_all(site, store->indices);
        tirx_visit(site, store->value);
    } else if (node->kind == TIRX_BIND) {
        survey_binding(site, tirx_as_bind(node));
    } else if (node->kind == TIRX_FOR || node->kind == TIRX_WHILE) {
        survey_loop(site, node);
    } else {
        tirx_visit_children(site, node);
    }
    s->owner = owner;
    s->launch = launch;
    return TIRX_ADVANCE;
}

void lower_find_lifetimes(const tirx_node *body, lower_lifetimes *found)
{
    static const tirx_visit_callback callbacks[] = {
        {TIRX_ANY_EXPR, survey_expression}, {TIRX_SEQ, survey_sequence}, {TIRX_ANY_STMT, survey_statement}, {0}};
    surveyor s = {.found = found};
    tirx_structural_visit(body, &(tirx_visitor){callbacks, .options = {.data = &s, .every_occurrence = true}});
    tirx_map_free(&s.roots);
    tirx_map_free(&s.seen);
    free(s.loops.items);
}

/* Whether a statement from `first` to `last` may leave the block. */
static bool may_leave(const lower_lifetimes *found, const lower_block *block, size_t first, size_t last)
{
    TIRX_EACH (i, found->jumps) {
        lower_jump jump = found->jumps.items[i];
        if (first <= jump.place && jump.place <= last && jump.target < block->first)
            return true;
    }
    return false;
}

/* A barrier orders nothing for a thread that has left. Where the block repeats, another must stand on the way back. */
static bool separates(const lower_lifetimes *found, const lower_block *block, const lower_lifetime *early,
                      const lower_lifetime *late)
{
    size_t between = 0;
    if (early->first < block->first || late->last > block->last)
        return false;
    for (size_t i = 0; !between && i < block->barriers.count; i++)
        between = block->barriers.items[i] > early->last ? block->barriers.items[i] : 0;
    if (!between || between >= late->first)
        return false;
    if (!block->repeats)
        return !may_leave(found, block, early->first, between);
    return (block->barriers.items[0] < early->first || block->barriers.items[block->barriers.count - 1] > late->last) &&
           !may_leave(found, block, block->first, block->last);
}

bool lower_are_apart(const lower_lifetimes *found, const lower_lifetime *a, const lower_lifetime *b)
{
    const lower_lifetime *early = a->first < b->first ? a : b, *late = early == a ? b : a;
    if (a->escapes || b->escapes || a->owner != b->owner || early->last >= late->first)
        return false;
    TIRX_EACH (i, found->blocks)
        if (a->is_shared && separates(found, found->blocks.items[i], early, late))
            return true;
    return !a->is_shared;
}
