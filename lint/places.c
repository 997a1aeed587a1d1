/* One walk over a function, which keeps track of what decides whether each statement is reached. */
#include "places.h"

#include "sums.h"
#include "tirx/private/operands.h"
#include "tirx/private/query.h"
#include "tirx/ptx.h"
#include "tirx/scope.h"
#include "uses.h"

#include <string.h>

enum { MAX_NESTING = 256 };

typedef struct {
    lint *l;
    lint_places *found;
    lint_launch *launch;
    const lint_context *context;
    size_t breaks, continues, exits; /* How many jumps of each kind have been met, in the loop or the launch at hand. */
    size_t checks;
    int nesting;
} surveyor;

static lint_context *enter(surveyor *s, lint_context context)
{
    context.outer = s->context;
    context.depth = (s->context ? s->context->depth : 0) + (context.loop != NULL);
    if (context.depth > LINT_MAX_LOOPS)
        context = (lint_context){s->context, .depth = LINT_MAX_LOOPS, .repeats = true};
    lint_context *kept = tirx_arena_copy(&s->l->arena, &context, sizeof context);
    s->context = kept;
    return kept;
}

static void add(surveyor *s, lint_place place)
{
    place.context = s->context;
    place.launch = s->launch;
    TIRX_ARENA_PUSH(&s->l->arena, s->found->places, place);
}

static bool survey_node(const tirx_node *node, void *data);

static void survey_expression(surveyor *s, const tirx_node *expr)
{
    if (!expr || expr->kind == TIRX_VAR || tirx_is_a(expr, TIRX_ANY_CONSTANT) || s->nesting == MAX_NESTING)
        return;
    s->nesting++;
    tirx_walk(expr, survey_node, s);
    s->nesting--;
}

static void survey_all(surveyor *s, tirx_nodes exprs)
{
    TIRX_EACH (i, exprs)
        survey_expression(s, exprs.items[i]);
}

static void survey_where(surveyor *s, const tirx_node *condition, bool holds, const tirx_node *expr)
{
    const lint_context *outer = s->context;
    enter(s, (lint_context){.condition = condition, .holds = holds});
    survey_expression(s, expr);
    s->context = outer;
}

/* The element whose address `operand` is, or NULL. */
static const tirx_tensor_load *addressed(surveyor *s, const tirx_node *operand)
{
    for (int step = 0; step < 4 && operand && !tirx_is_op(operand, TIRX_OP_ADDRESS_OF); step++)
        operand = tirx_is_op(operand, TIRX_OP_SHARED_ADDRESS) ? tirx_as_call(operand)->args.items[0]
                                                              : lint_bound_value(s->l, operand);
    return tirx_is_op(operand, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(tirx_as_call(operand)->args.items[0]) : NULL;
}

static void survey_instruction(surveyor *s, const tirx_node *node, const tirx_ptx *instruction)
{
    const char *opcode = instruction->opcode;
    bool moves = strncmp(opcode, "ld.", 3) == 0 || strncmp(opcode, "st.", 3) == 0;
    const lint_context *outer = s->context;
    s->exits += strncmp(opcode, "exit", 4) == 0 || strncmp(opcode, "ret", 3) == 0 || strncmp(opcode, "trap", 4) == 0;
    survey_expression(s, instruction->predicate);
    if (instruction->predicate)
        enter(s, (lint_context){.condition = instruction->predicate, .holds = true});
    tirx_ptx_match match = {0};
    const bool *is_on = s->l->options->selection.is_on;
    bool is_matched = (is_on[TIRX_RULE_BANK_CONFLICT] || is_on[TIRX_RULE_UNCOALESCED_ACCESS] ||
                       is_on[TIRX_RULE_DYNAMIC_REGISTER_INDEX]) &&
                      tirx_ptx_find(instruction, &match);
    for (size_t i = 0, position = 0; i < instruction->operands.count; i++, position++) {
        const tirx_node *operand = instruction->operands.items[i];
        while (tirx_ptx_has(&instruction->sunk, position))
            position++;
        tirx_ptx_use use = is_matched ? tirx_ptx_operand_at(&match, position)->use : TIRX_PTX_DESTINATION;
        const tirx_tensor_load *element = is_matched && moves && use == TIRX_PTX_ADDRESS ? addressed(s, operand) : NULL;
        if (element)
            add(s, (lint_place){LINT_ACCESS, node, .tensor = element->source, element->indices,
                                match.writes ? node : NULL, match.bytes});
        element = use == TIRX_PTX_DESTINATION ? tirx_as_tensor_load(operand) : NULL;
        if (element)
            add(s, (lint_place){LINT_ACCESS, operand, .tensor = element->source, element->indices, node, 0});
        survey_all(s, element ? element->indices : (tirx_nodes){&operand, 1});
    }
    s->context = outer;
}

static bool is_block_barrier(const tirx_call *call, tirx_op_id id)
{
    if (id != TIRX_OP_STORAGE_SYNC)
        return id == TIRX_OP_CTA_SYNC || id == TIRX_OP_SYNCTHREADS_AND || id == TIRX_OP_SYNCTHREADS_OR ||
               id == TIRX_OP_CTA_REDUCE || id == TIRX_OP_CLUSTER_SYNC || id == TIRX_OP_GRID_SYNC;
    const tirx_string_imm *scope = tirx_as_string_imm(call->args.items[0]);
    return scope && strcmp(scope->value, "warp") != 0;
}

static bool survey_node(const tirx_node *node, void *data)
{
    surveyor *s = data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_call *call = tirx_as_call(node);
    if (load)
        add(s, (lint_place){LINT_ACCESS, node, .tensor = load->source, load->indices, NULL, 0});
    if (!call)
        return true;
    const tirx_op_info *op = tirx_op_of(node);
    tirx_op_id id = op ? op->id : TIRX_OP_OTHER;
    tirx_ptx instruction;
    if (id == TIRX_OP_PTX && tirx_ptx_of(node, &instruction)) {
        survey_instruction(s, node, &instruction);
        return false;
    }
    s->exits += id == TIRX_OP_THREAD_RETURN || (s->launch && (id == TIRX_OP_OTHER || id == TIRX_OP_OPAQUE));
    if (id == TIRX_OP_THREAD_IDX || id == TIRX_OP_BLOCK_IDX || is_block_barrier(call, id))
        add(s, (lint_place){op->role == TIRX_ROLE_INDEX ? LINT_INDEX : LINT_BARRIER, .node = node});
    if (id == TIRX_OP_ADDRESS_OF && tirx_as_tensor_load(call->args.items[0])) {
        survey_all(s, tirx_as_tensor_load(call->args.items[0])->indices);
        return false;
    }
    if (id != TIRX_OP_IF_THEN_ELSE)
        return true;
    survey_expression(s, call->args.items[0]);
    survey_where(s, call->args.items[0], true, call->args.items[1]);
    survey_where(s, call->args.items[0], false, call->args.items[2]);
    return false;
}

static void survey_block(surveyor *s, const tirx_node *body);

static void survey_inside(surveyor *s, lint_context context, const tirx_node *body)
{
    const lint_context *outer = s->context;
    size_t breaks = s->breaks, continues = s->continues, exits = s->exits, checks = s->checks;
    lint_context *entered = enter(s, context);
    survey_block(s, body);
    s->context = outer;
    if (!context.repeats)
        return;
    entered->may_stop = s->breaks != breaks || s->exits != exits || s->checks != checks;
    s->breaks = breaks;
    s->continues = continues;
}

static void note_extent(surveyor *s, int level, int axis, const tirx_node *extent)
{
    tirx_wide threads;
    s->launch->extents[level][axis] = extent;
    if (level == 0)
        s->launch->block[axis] =
            tirx_int_value(lint_look_through(s->l, extent), &threads) && threads > 0 && threads <= INT32_MAX
                ? (int64_t)threads
                : 0;
}

static void survey_region(surveyor *s, const tirx_region *region)
{
    bool is_entry = tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY),
         is_tag = tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD);
    bool begins = !s->launch && (is_entry || is_tag);
    surveyor host = *s;
    survey_all(s, region->args);
    if (begins) {
        s->launch =
            tirx_arena_copy(&s->l->arena, &(lint_launch){&region->base, .block = {1, 1, 1}}, sizeof(lint_launch));
        TIRX_ARENA_PUSH(&s->l->arena, s->found->launches, s->launch);
    }
    for (int i = 0; is_entry && i < 6; i++)
        if (tirx_launch_field(region, tirx_extent_field(i < 3, i % 3)))
            note_extent(s, i / 3, i % 3, tirx_launch_field(region, tirx_extent_field(i < 3, i % 3)));
    const tirx_string_imm *name = is_tag ? tirx_as_string_imm(region->args.items[0]) : NULL;
    const tirx_thread_tag *tag = name ? tirx_find_thread_tag(name->value) : NULL;
    if (tag && (tag->unit == TIRX_SCOPE_THREAD || tag->within == TIRX_SCOPE_KERNEL) &&
        tag->unit != TIRX_SCOPE_CLUSTER) {
        note_extent(s, tag->unit != TIRX_SCOPE_THREAD, tag->dimension, region->args.items[1]);
        TIRX_ARENA_PUSH(&s->l->arena, s->found->tags, region);
    }
    if (is_entry || is_tag)
        survey_block(s, region->body);
    else
        survey_inside(s, (lint_context){.repeats = true}, region->body);
    if (begins) {
        s->launch->loses_threads = s->exits != host.exits;
        *s = host;
    }
}

static void survey_statement(surveyor *s, const tirx_node *stmt)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(stmt);
    const tirx_bind *bind = tirx_as_bind(stmt);
    const tirx_if *branch = tirx_as_if(stmt);
    const tirx_for *loop = tirx_as_for(stmt);
    const tirx_while *repeated = tirx_as_while(stmt);
    s->breaks += stmt->kind == TIRX_BREAK;
    s->continues += stmt->kind == TIRX_CONTINUE;
    s->exits += stmt->kind == TIRX_RETURN;
    if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR))
        add(s, (lint_place){LINT_ALLOCATION, .node = stmt});
    if (store) {
        survey_expression(s, store->value);
        survey_all(s, store->indices);
        add(s, (lint_place){LINT_ACCESS, stmt, .tensor = store->dest, store->indices, store->value, 0});
    } else if (bind && s->launch && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) &&
               tirx_is_shared_scope(tirx_as_tensor_type(bind->value->type)->scope)) {
        TIRX_ARENA_PUSH(&s->l->arena, s->launch->shared, bind);
    } else if (branch) {
        survey_expression(s, branch->condition);
        survey_inside(s, (lint_context){.condition = branch->condition, .holds = true}, branch->then_case);
        if (branch->else_case)
            survey_inside(s, (lint_context){.condition = branch->condition}, branch->else_case);
    } else if (loop) {
        survey_all(s, TIRX_LIST(loop->begin, loop->end, loop->step));
        survey_inside(s, (lint_context){.loop = loop, .repeats = true}, loop->body);
    } else if (repeated) {
        survey_expression(s, repeated->condition);
        survey_inside(s, (lint_context){.condition = repeated->condition, .holds = true, .repeats = true},
                      repeated->body);
    } else if (tirx_as_region(stmt)) {
        survey_region(s, tirx_as_region(stmt));
    } else {
        survey_expression(s, bind ? bind->value : stmt);
    }
}

static bool is_only_a_jump(const tirx_node *body)
{
    tirx_nodes stmts = tirx_as_seq(body)->seq;
    const tirx_node *stmt = stmts.count == 1 ? stmts.items[0] : NULL;
    return stmt && (stmt->kind == TIRX_BREAK || stmt->kind == TIRX_CONTINUE || stmt->kind == TIRX_RETURN ||
                    (tirx_as_evaluate(stmt) && tirx_is_op(tirx_as_evaluate(stmt)->value, TIRX_OP_THREAD_RETURN)));
}

/* What must hold for the statement after `stmt` to be reached. */
static void go_past(surveyor *s, const tirx_node *stmt, bool may_jump)
{
    const tirx_if *branch = tirx_as_if(stmt);
    const tirx_node *call = tirx_as_evaluate(stmt) ? tirx_as_evaluate(stmt)->value : NULL;
    const tirx_node *checked = tirx_op_of(call) && tirx_op_of(call)->role == TIRX_ROLE_CHECK
                                   ? tirx_as_call(call)->args.items[0]
                               : tirx_as_assert(stmt) ? tirx_as_assert(stmt)->condition
                                                      : NULL;
    s->checks += checked != NULL;
    if (checked)
        enter(s, (lint_context){.condition = checked, .holds = true});
    else if (may_jump && branch && !branch->else_case && is_only_a_jump(branch->then_case))
        enter(s, (lint_context){.condition = branch->condition});
    else if (may_jump)
        enter(s, (lint_context){0});
}

static void survey_block(surveyor *s, const tirx_node *body)
{
    const lint_context *outer = s->context;
    tirx_nodes stmts = tirx_as_seq(body)->seq;
    if (s->nesting == MAX_NESTING) {
        s->exits++;
        return;
    }
    s->nesting++;
    TIRX_EACH (i, stmts) {
        size_t jumps = s->breaks + s->continues + s->exits;
        survey_statement(s, stmts.items[i]);
        go_past(s, stmts.items[i], s->breaks + s->continues + s->exits != jumps);
    }
    s->nesting--;
    s->context = outer;
}

static const void *survey(lint *l, const tirx_function *function)
{
    surveyor s = {l, .found = TIRX_ARENA_NEW(&l->arena, lint_places, 1)};
    survey_block(&s, function->body);
    return s.found;
}

const lint_places *lint_places_of(lint *l)
{
    return lint_analysis(l, survey);
}

bool lint_is_unshared(lint *l, const tirx_node *node)
{
    if (!lint_is_authored(l, node) || node->loc->kind == TIRX_CALL_SITE_LOC)
        return false;
    const lint_def *def = l->syntax ? lint_def_at(l->syntax, tirx_span_of(node)) : NULL;
    return !l->syntax || (def && !def->is_shared);
}

const lint_place *lint_only_store(lint *l, const tirx_node *tensor)
{
    const lint_use *use = lint_use_of(l, tensor);
    const lint_places *found = lint_places_of(l);
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    if (!use || use->others || use->stores != 1 || strcmp(type->scope, "local") != 0 ||
        lint_count_elements(l, type) != 1)
        return NULL;
    const lint_place *only = NULL;
    TIRX_EACH (i, found->places) {
        const lint_place *place = &found->places.items[i];
        if (place->tensor == tensor && place->stored && only)
            return NULL;
        only = place->tensor == tensor && place->stored ? place : only;
    }
    return only;
}

int64_t lint_count_elements(lint *l, const tirx_tensor_type *type)
{
    int64_t count = 1;
    TIRX_EACH (i, type->shape) {
        const tirx_int_imm *extent = tirx_as_int_imm(lint_look_through(l, type->shape.items[i]));
        if (!extent || extent->value < 0 || __builtin_mul_overflow(count, extent->value, &count))
            return -1;
    }
    return count;
}
