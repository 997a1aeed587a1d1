/* What can be read from the text: names that the sides have in common, and what a statement may change. */
#include "step.h"
#include "tirx/private/operands.h"
#include "tirx/private/query.h"

#include <string.h>

const void *st_key(const char *name, uint64_t salt)
{
    uint64_t hash = (salt + 1) * UINT64_C(0x9E3779B97F4A7C15);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001B3);
    return (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): only a key
}

const void *st_loop_key(const tirx_node *loop)
{
    const tirx_for *counted = tirx_as_for(loop);
    if (!counted)
        return st_key("", 0);
    const tirx_int_imm *lanes = counted->kind == TIRX_FOR_VECTORIZED ? tirx_as_int_imm(counted->end) : NULL;
    return st_key(tirx_as_var(counted->var)->name, (uint64_t)counted->kind + (lanes ? 4 * (uint64_t)lanes->value : 0));
}

static bool may_shift_too_far(const tirx_node *node)
{
    if ((node->kind != TIRX_LSHIFT && node->kind != TIRX_RSHIFT) || tirx_dtype_of(node).code != TIRX_UINT)
        return false;
    tirx_wide amount = 0;
    return !tirx_int_value(tirx_as_binary(node)->b, &amount) || amount < 0 || amount >= tirx_dtype_of(node).bits;
}

static void note_multiplied(st_survey *survey, const tirx_node *pointer)
{
    while (pointer) {
        tirx_map_put(&survey->multiplied, pointer, pointer);
        pointer = tirx_as_var(pointer) ? tirx_map_get(&survey->views, pointer) : tirx_pointer_source(pointer);
    }
}

static bool survey_node(const tirx_node *node, void *data)
{
    st_survey *survey = data;
    survey->has_long_shift |= may_shift_too_far(node);
    const tirx_bind *bind = tirx_as_bind(node);
    if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR)) {
        tirx_map_put(&survey->allocations, st_key(tirx_as_var(bind->var)->name, 0), node);
        tirx_map_put(&survey->allocations, bind->var, node);
    } else if (bind && !tirx_as_prim_type(bind->var->type)) {
        tirx_map_put(&survey->views, bind->var, bind->value);
    }
    for (size_t i = 0; tirx_is_op(node, TIRX_OP_WARPGROUP_MULTIPLY) && i < tirx_as_call(node)->args.count; i++)
        note_multiplied(survey, tirx_as_call(node)->args.items[i]);
    if (node->kind == TIRX_FOR)
        tirx_map_put(&survey->loops, st_loop_key(node), node);
    return true;
}

void st_survey_program(tirx_program program, st_survey *survey)
{
    tirx_walk(program.function, survey_node, survey);
    tirx_nodes functions = program.module ? tirx_as_module(program.module)->functions : (tirx_nodes){0};
    TIRX_EACH (i, functions)
        if (functions.items[i] != program.function)
            tirx_walk(functions.items[i], survey_node, survey);
}

static bool allocates(const st_machine *m, eq_side side, const tirx_node *var)
{
    const tirx_map *allocations = &m->surveys[side].allocations;
    return tirx_map_get(allocations, var) || tirx_map_get(allocations, st_key(tirx_as_var(var)->name, 0));
}

/* It must be a view of an allocation that BEFORE lacks. */
bool st_is_tenant(const st_machine *m, const tirx_bind *bind)
{
    if (m->side == EQ_BEFORE || !tirx_is_op(bind->value, TIRX_OP_DECL_TENSOR) || !allocates(m, EQ_BEFORE, bind->var))
        return false;
    const tirx_node *pointer = bind->value;
    while (tirx_as_call(pointer) && tirx_as_call(pointer)->args.count)
        pointer = tirx_as_call(pointer)->args.items[0];
    if (!tirx_as_var(pointer) || !tirx_map_get(&m->surveys[EQ_AFTER].allocations, pointer))
        return false;
    bool has_kept_variable = tirx_map_get(&m->surveys[EQ_BEFORE].allocations, bind->var) != NULL;
    return has_kept_variable ? !tirx_map_get(&m->surveys[EQ_BEFORE].allocations, pointer)
                             : !allocates(m, EQ_BEFORE, pointer) && !allocates(m, EQ_AFTER, bind->var);
}

bool st_is_event(const tirx_op_info *op)
{
    return op->role == TIRX_ROLE_COLLECTIVE || op->id == TIRX_OP_REQUIRE_WARP || op->id == TIRX_OP_ARBITRARY ||
           st_orders_memory(op);
}

bool st_orders_memory(const tirx_op_info *op)
{
    return op->role == TIRX_ROLE_BARRIER || op->role == TIRX_ROLE_ATOMIC || op->id == TIRX_OP_THREAD_FENCE ||
           (op->id >= TIRX_OP_LANES_SYNC && op->id <= TIRX_OP_ATOMIC_LOAD) || pv_is_asynchronous(op->id) ||
           op->id == TIRX_OP_SET_REGISTERS || op->id == TIRX_OP_AWAIT_LAUNCHES;
}

bool st_writes_argument(const tirx_call *call, size_t index)
{
    tirx_op_id id = tirx_op_of(&call->base)->id;
    if (id == TIRX_OP_STORE_BOX)
        return index != 0;
    return pv_is_copy(id) ? index != 1 : id != TIRX_OP_ATOMIC_LOAD;
}

typedef struct {
    st_machine *m;
    st_effects effects;
    tirx_map arguments; /* For each parameter of a callee, a tirx_pool of what was passed. */
    tirx_map seen, followed;
    int calls, launches;
} scan;

static void mark_written(scan *s, const tirx_node *expr);

static void mark_variable(scan *s, const tirx_node *node)
{
    if (node->kind != TIRX_VAR || tirx_as_prim_type(node->type) || tirx_map_get(&s->followed, node))
        return;
    tirx_map_put(&s->followed, node, node);
    const st_value *value = st_value_of(s->m, node);
    /* An earlier copy of an unrolled loop may have left it at an allocation that has ended. */
    for (const st_pointer *place = value ? value->pointer : NULL; place; place = place->otherwise)
        if (place->root->birth_depth <= s->m->depth)
            st_add_root(s->m, &s->effects.written, place->root);
    st_add_root(s->m, &s->effects.written, tirx_map_get(&s->m->shared, node));
    const tirx_node *definition = tirx_map_get(&s->m->surveys[s->m->side].views, node);
    if (definition && !value && !tirx_map_get(&s->m->shared, node))
        mark_written(s, definition);
    const tirx_pool *passed = tirx_map_get(&s->arguments, node);
    for (size_t i = 0; passed && i < passed->count; i++)
        mark_written(s, passed->items[i]);
}

/* The storage that a pointer or a tensor may lead into. A load within it leads nowhere, unless its address is taken. */
static bool mark_storage(const tirx_node *node, void *data)
{
    scan *s = data;
    const tirx_tensor_load *element =
        tirx_is_op(node, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(tirx_as_call(node)->args.items[0]) : NULL;
    mark_variable(s, element ? element->source : node);
    return !tirx_as_tensor_load(node);
}

static void mark_written(scan *s, const tirx_node *expr)
{
    tirx_walk(expr, mark_storage, s);
}

static void mark_frame(scan *s, const st_frame *frame)
{
    if (!frame)
        return;
    st_add_root(s->m, &s->effects.written, frame->returned);
    st_add_root(s->m, &s->effects.written, frame->result);
}

static bool scan_node(const tirx_node *node, void *data);

static void scan_callee(scan *s, const tirx_call *call)
{
    enum { MAX_CALLS = 64 };
    const tirx_function *callee = tirx_callee_of(s->m->programs[s->m->side].module, &call->base);
    for (size_t i = 0; callee && i < callee->params.count && i < call->args.count; i++) {
        const tirx_node *param = callee->params.items[i];
        tirx_pool *passed = tirx_map_get(&s->arguments, param);
        if (!passed)
            tirx_map_put(&s->arguments, param, passed = TIRX_ARENA_NEW(s->m->arena, tirx_pool, 1));
        TIRX_ARENA_PUSH(s->m->arena, *passed, call->args.items[i]);
        if (tirx_map_get(&s->followed, param))
            mark_written(s, call->args.items[i]);
    }
    if (!callee || !callee->body || tirx_map_get(&s->seen, callee) || s->calls == MAX_CALLS)
        return;
    tirx_map_put(&s->seen, callee, callee);
    s->calls++;
    tirx_walk(callee->body, scan_node, s);
    s->calls--;
}

static void scan_call(scan *s, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!op) {
        scan_callee(s, call);
    } else if (op->id == TIRX_OP_MASKED_STORE) {
        mark_written(s, call->args.items[0]);
    } else if (op->role == TIRX_ROLE_JUMP) {
        mark_frame(s, st_launch_frame(s->m));
    } else if (st_is_event(op)) {
        s->effects.has_events = true;
        s->effects.synchronizes |= st_orders_memory(op);
        TIRX_EACH (i, call->args)
            if (!tirx_is_a(call->args.items[i], TIRX_PRIM_EXPR) && st_writes_argument(call, i))
                mark_written(s, call->args.items[i]);
    }
}

static bool is_shared(const st_machine *m, const tirx_bind *bind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    return type && tirx_is_shared_scope(type->scope) &&
           (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) || st_is_tenant(m, bind));
}

static bool scan_node(const tirx_node *node, void *data)
{
    scan *s = data;
    st_machine *m = s->m;
    if (node->effect == TIRX_PURE && node->type)
        return false;
    if (tirx_as_tensor_store(node))
        mark_written(s, tirx_as_tensor_store(node)->dest);
    if (tirx_as_call(node))
        scan_call(s, tirx_as_call(node));
    if (tirx_as_bind(node) && is_shared(m, tirx_as_bind(node)))
        TIRX_ARENA_PUSH(m->arena, s->effects.shared, node);
    if (node->kind == TIRX_RETURN && !s->calls && !s->launches)
        mark_frame(s, m->frame);
    if (node->kind == TIRX_ASSERT && !m->launch && !s->launches)
        st_add_root(m, &s->effects.written, m->refused);
    if (node->kind != TIRX_REGION || m->launch || s->launches)
        return true;
    s->effects.has_events = true;
    s->launches++;
    tirx_walk(tirx_as_region(node)->body, scan_node, s);
    s->launches--;
    return false;
}

st_effects st_effects_of(st_machine *m, const tirx_node *stmt)
{
    scan s = {.m = m};
    tirx_walk(stmt, scan_node, &s);
    for (size_t i = 0; s.effects.synchronizes && i < m->contended.count; i++)
        st_add_root(m, &s.effects.written, m->contended.items[i]);
    tirx_map_free(&s.arguments);
    tirx_map_free(&s.seen);
    tirx_map_free(&s.followed);
    return s.effects;
}
