/* Statements other than loops and launches, and the paths through them. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 600 };

fl_value *fl_cell_of(fl_reader *r, const tirx_node *name)
{
    for (size_t i = r->cells.count; i-- > 0;)
        if (r->cells.items[i].name == name)
            return &r->state.cells[i];
    return NULL;
}

void fl_add_cell(fl_reader *r, const tirx_node *name, tirx_dtype dtype)
{
    fl_value *cells = TIRX_ARENA_NEW(r->arena, fl_value, r->cells.count + 1);
    if (r->cells.count)
        memcpy(cells, r->state.cells, r->cells.count * sizeof *cells);
    cells[r->cells.count] = fl_plain(fl_undefined(r->g, dtype, (sym_refs){0}));
    TIRX_ARENA_PUSH(r->arena, r->cells, (fl_cell){name, dtype, r->launch});
    r->state.cells = cells;
    r->state.count = r->cells.count;
    r->g->steps += r->cells.count / 16;
}

void fl_bind(fl_reader *r, const tirx_node *var, fl_value value)
{
    tirx_map_put(&r->values, var, tirx_arena_copy(r->arena, &value, sizeof value));
}

bool fl_is_reached(const fl_state *state)
{
    return state->guard && !sym_is_false(state->guard);
}

fl_state fl_copy_state(fl_reader *r, const fl_state *state, sym_ref condition)
{
    fl_state copy = {sym_and(r->ctx, state->guard, condition), NULL, state->count};
    if (state->count)
        copy.cells = tirx_arena_copy(r->arena, state->cells, state->count * sizeof(fl_value));
    r->g->steps += state->count / 16;
    return copy;
}

/* `condition` holds on the paths of `a` and on none of `b`. */
static fl_state join_by(fl_reader *r, const tirx_node *node, sym_ref condition, fl_state a, fl_state b, sym_ref guard)
{
    fl_state outer = r->state;
    r->state = fl_copy_state(r, a.count < b.count ? &a : &b, sym_bool(r->ctx, true));
    r->state.guard = guard;
    for (size_t i = 0; i < r->state.count && i < r->cells.count; i++) {
        fl_value value = fl_choose(r, node, condition, a.cells[i], b.cells[i]);
        r->state.cells[i] =
            a.cells[i].term == b.cells[i].term ? value : fl_name(r, node, value, r->cells.items[i].dtype);
    }
    fl_state joined = r->state;
    r->state = outer;
    return joined;
}

fl_state fl_join_states(fl_reader *r, const tirx_node *node, fl_state a, fl_state b)
{
    if (!fl_is_reached(&a) || !fl_is_reached(&b))
        return fl_is_reached(&a) || !b.guard ? a : b;
    sym_ref common = pv_conjuncts_beyond(r->ctx, a.guard, pv_conjuncts_beyond(r->ctx, a.guard, b.guard));
    sym_ref own = pv_conjuncts_beyond(r->ctx, a.guard, common);
    sym_ref either = sym_or(r->ctx, own, pv_conjuncts_beyond(r->ctx, b.guard, common));
    return join_by(r, node, own, a, b, sym_and(r->ctx, common, either));
}

void fl_jump_to(fl_reader *r, const tirx_node *node, fl_jump jump)
{
    fl_state leaving = fl_copy_state(r, &r->state, sym_bool(r->ctx, true));
    leaving.count = jump == FL_EXIT ? 0 : jump == FL_RETURN ? r->frame->result + 1 : r->loop_cells;
    r->jumps[jump] = fl_join_states(r, node, leaving, r->jumps[jump]);
    r->state.guard = sym_bool(r->ctx, false);
}

static void execute_if(fl_reader *r, const tirx_if *branch)
{
    sym_ref condition = fl_evaluate_condition(r, branch->condition);
    fl_state before = r->state;
    fl_state after[2];
    bool jumps = false;
    for (int i = 0; i < 2; i++) {
        r->state = fl_copy_state(r, &before, i ? sym_not(r->ctx, condition) : condition);
        sym_ref guard = r->state.guard;
        fl_execute(r, i ? branch->else_case : branch->then_case);
        jumps |= r->state.guard != guard;
        after[i] = r->state;
    }
    if (jumps || !fl_is_reached(&after[0]) || !fl_is_reached(&after[1]))
        r->state = fl_join_states(r, &branch->base, after[0], after[1]);
    else
        r->state = join_by(r, &branch->base, condition, after[0], after[1], before.guard);
    r->state.guard = jumps ? r->state.guard : before.guard;
}

void fl_assume(fl_reader *r, sym_ref holds)
{
    /* What holds at every instance holds at the first, where it may be about the inputs alone. */
    sym_ref fact = sym_implies(r->ctx, r->state.guard, holds);
    sym_refs coordinates = fl_coordinates(r, 1);
    TIRX_EACH (i, coordinates)
        fact = fl_replace(r->g, fact, coordinates.items[i], sym_const(r->ctx, 0));
    if (!r->probing && !r->is_survey && !(fl_traits(r->g, fact) & (FL_HAS_STATE | FL_HAS_VARIABLE))) {
        sym_assume(r->ctx, fact);
        fl_add_once(r->g, &r->program->facts, fact);
    }
}

void fl_note_need(fl_reader *r, int lanes, fl_need need)
{
    if (r->side != EQ_BEFORE || r->probing || r->is_survey || sym_is_true(need.holds))
        return;
    need.coordinates = fl_coordinates(r, lanes);
    need.guard = r->state.guard;
    TIRX_ARENA_PUSH(r->arena, r->program->needs, need);
}

void fl_require(fl_reader *r, const tirx_node *node, sym_ref holds, const char *claim)
{
    fl_note_need(r, 1, (fl_need){.holds = holds});
    if (r->side == EQ_BEFORE)
        fl_assume(r, holds);
    else if (!r->probing && !sym_is_true(holds))
        TIRX_ARENA_PUSH(r->arena, r->program->duties, (fl_duty){node, r->state.guard, holds, claim});
}

/* A host assert that does not open BEFORE ends the call where it fails, and both programs must then end alike. */
static void execute_host_assert(fl_reader *r, const tirx_node *node, sym_ref holds)
{
    if (r->side == EQ_BEFORE && !r->has_acted && !r->loop && !r->frame->caller && sym_is_true(r->state.guard) &&
        fl_is_static(r->g, holds)) {
        fl_require(r, node, holds, NULL);
        return;
    }
    if (!r->is_survey && fl_implies(r->g, r->state.guard, holds))
        return;
    fl_state passing = fl_copy_state(r, &r->state, holds);
    r->state.guard = sym_and(r->ctx, r->state.guard, sym_not(r->ctx, holds));
    fl_jump_to(r, node, FL_EXIT);
    r->state = passing;
}

/* An input on which BEFORE breaks a promise or a device assert does not count. Those of AFTER are to be proved. */
void fl_check(fl_reader *r, const tirx_node *node, const tirx_node *condition, bool is_promise)
{
    sym_ref holds = fl_evaluate_condition(r, condition);
    if (!is_promise && !r->launch)
        execute_host_assert(r, node, holds);
    else if (r->side == EQ_BEFORE || is_promise)
        fl_require(r, node, holds, NULL);
}

static void execute_store(fl_reader *r, const tirx_tensor_store *store)
{
    tirx_dtype dtype = tirx_dtype_of(store->value);
    fl_value value = fl_evaluate(r, store->value);
    for (size_t i = 0; i < store->indices.count && fl_cell_of(r, store->dest); i++)
        fl_evaluate(r, store->indices.items[i]);
    fl_value *cell = fl_cell_of(r, store->dest);
    if (cell) {
        const fl_cell *declared = &r->cells.items[cell - r->state.cells];
        if (declared->launch != r->launch || !tirx_dtype_equal(declared->dtype, dtype))
            fl_refuse(r, &store->base, "this store");
        *cell = fl_name(r, &store->base, value, dtype);
        return;
    }
    fl_target target = fl_element(r, &store->base, store->dest, store->indices);
    if (target.root && !tirx_dtype_equal(target.dtype, dtype))
        fl_refuse(r, &store->base, "this store");
    fl_store(r, &target, fl_exact(r, value, dtype), NULL);
}

static bool is_scalar(fl_reader *r, const tirx_node *var)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    bool is_one = strcmp(type->scope, "local") == 0 && !type->layout && !tirx_map_get(&r->aliased, var);
    TIRX_EACH (i, type->shape)
        is_one &= tirx_as_int_imm(type->shape.items[i]) && tirx_as_int_imm(type->shape.items[i])->value == 1;
    return is_one;
}

static void execute_bind(fl_reader *r, const tirx_bind *bind)
{
    if (!tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR))
        fl_bind(r, bind->var, fl_evaluate(r, bind->value));
    else if (is_scalar(r, bind->var))
        fl_add_cell(r, bind->var, tirx_as_tensor_type(bind->var->type)->dtype);
    else
        fl_bind(r, bind->var, fl_allocate(r, bind->var, &bind->base));
}

static void execute_block(fl_reader *r, tirx_nodes statements)
{
    size_t cells = r->cells.count;
    TIRX_EACH (i, statements)
        fl_execute(r, statements.items[i]);
    r->cells.count = cells;
    r->state.count = r->state.count < cells ? r->state.count : cells;
}

static void execute(fl_reader *r, const tirx_node *stmt)
{
    switch (stmt->kind) {
    case TIRX_SEQ:
        execute_block(r, tirx_as_seq(stmt)->seq);
        break;
    case TIRX_BIND:
        execute_bind(r, tirx_as_bind(stmt));
        break;
    case TIRX_TENSOR_STORE:
        execute_store(r, tirx_as_tensor_store(stmt));
        break;
    case TIRX_EVALUATE:
        r->discarded = tirx_as_evaluate(stmt)->value;
        fl_evaluate(r, r->discarded);
        r->discarded = NULL;
        break;
    case TIRX_RETURN:
        fl_execute_return(r, stmt);
        break;
    case TIRX_ASSERT:
        fl_check(r, stmt, tirx_as_assert(stmt)->condition, false);
        break;
    case TIRX_IF:
        execute_if(r, tirx_as_if(stmt));
        break;
    case TIRX_FOR:
    case TIRX_WHILE:
        fl_execute_loop(r, stmt);
        break;
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        fl_jump_to(r, stmt, stmt->kind == TIRX_BREAK ? FL_BREAK : FL_CONTINUE);
        break;
    case TIRX_REGION:
        fl_execute_region(r, tirx_as_region(stmt));
        break;
    default:
        fl_refuse(r, stmt, "this kind of statement");
    }
}

void fl_execute(fl_reader *r, const tirx_node *stmt)
{
    if (r->depth >= MAX_NESTING)
        fl_refuse(r, stmt, "code nested this deeply");
    if (!stmt || !fl_is_reached(&r->state) || !fl_may_go_on(r->g))
        return;
    if (r->unchecked.holds && !r->launch && !r->probing)
        TIRX_ARENA_PUSH(r->arena, r->program->duties, r->unchecked);
    r->unchecked.holds = r->launch || r->probing ? r->unchecked.holds : NULL;
    r->depth++;
    execute(r, stmt);
    r->depth--;
}
