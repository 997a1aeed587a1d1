/* A flow-insensitive backward slice. It may say that a value feeds more than it does, never less. */
#include "slice.h"

#include <stdlib.h>

typedef struct {
    const tirx_node *expr;
    pv_feeds feeds;
} demand;

typedef struct {
    const tirx_node *pointer, *origin;
} derivation;

typedef struct {
    pv_slice *slice;
    const tirx_function *function; /* Being scanned. */
    TIRX_VEC(const tirx_function *) functions;
    TIRX_VEC(demand) demands;
    TIRX_VEC(derivation) derivations;
    tirx_pool regions;         /* Bodies that run unordered. */
    tirx_pool converted, made; /* Pointers that are made into integers, and from them. */
    tirx_map addressed, satisfied[PV_FEEDS_ADDRESS + 1];
    pv_feeds current;
} builder;

pv_class *pv_class_of(pv_slice *slice, const tirx_node *name)
{
    pv_class *found = tirx_map_get(&slice->classes, name);
    if (!found)
        found = TIRX_ARENA_NEW(&slice->arena, pv_class, 1);
    while (found->merged_into)
        found = found->merged_into;
    tirx_map_put(&slice->classes, name, found);
    return found;
}

static bool names_storage(const tirx_node *expr)
{
    return tirx_as_tensor_type(expr->type) || tirx_as_ptr_type(expr->type);
}

static void derive(builder *build, const tirx_node *pointer, const tirx_node *origin)
{
    pv_slice *slice = build->slice;
    pv_class *kept = pv_class_of(slice, pointer);
    pv_class *other = pv_class_of(slice, origin);
    TIRX_PUSH(build->derivations, (derivation){pointer, origin});
    kept->escapes = true;
    if (kept == other)
        return;
    TIRX_EACH (i, other->sources)
        TIRX_ARENA_PUSH(&slice->arena, kept->sources, other->sources.items[i]);
    other->merged_into = kept;
}

static void require(builder *build, const tirx_node *expr, pv_feeds feeds)
{
    if (expr)
        TIRX_PUSH(build->demands, (demand){expr, feeds});
}

static void require_all(builder *build, tirx_nodes exprs, size_t first, pv_feeds feeds)
{
    for (size_t i = first; i < exprs.count; i++)
        require(build, exprs.items[i], feeds);
}

static void assign(builder *build, const tirx_node *name, const tirx_node *value)
{
    pv_slice *slice = build->slice;
    if (names_storage(value)) {
        if (!tirx_is_op(value, TIRX_OP_ALLOC_TENSOR))
            derive(build, name, value);
        return;
    }
    pv_class *target = pv_class_of(slice, name);
    TIRX_ARENA_PUSH(&slice->arena, target->sources, value);
}

static void scan_access(builder *build, const tirx_node *tensor, tirx_nodes indices, bool touches)
{
    require_all(build, indices, 0, PV_FEEDS_ADDRESS);
    pv_class *storage = pv_class_of(build->slice, tensor);
    TIRX_EACH (i, indices) {
        storage->escapes |= tirx_dtype_of(indices.items[i]).lanes > 1;
        storage->has_variable_index |= !tirx_as_int_imm(indices.items[i]);
    }
    if (touches)
        tirx_map_put(&build->slice->indexed, tensor, tensor);
}

static void scan_callee(builder *build, const tirx_call *call, const tirx_function *callee)
{
    for (size_t i = 0; i < call->args.count && i < callee->params.count; i++) {
        assign(build, callee->params.items[i], call->args.items[i]);
        /* Shape symbols are bound from the argument's own. */
        if (tirx_as_tensor_type(callee->params.items[i]->type)) {
            require(build, callee->params.items[i]->type, PV_FEEDS_ADDRESS);
            tirx_map_put(&build->slice->indexed, call->args.items[i], call);
        }
    }
    if (names_storage(&call->base))
        derive(build, &call->base, &callee->base);
    TIRX_EACH (i, build->functions)
        if (build->functions.items[i] == callee)
            return;
    TIRX_PUSH(build->functions, callee);
}

/* A pointer or a view is in one class with those that it is made from, and its integer operands are addresses. */
static bool scan_pointer_operand(const tirx_node *operand, void *data)
{
    struct {
        builder *build;
        const tirx_node *pointer;
    } *scan = data;
    if (names_storage(operand)) {
        derive(scan->build, scan->pointer, operand);
    } else if (tirx_is_op(scan->pointer, TIRX_OP_ADDRESS_OF) && tirx_as_tensor_load(operand)) {
        derive(scan->build, scan->pointer, tirx_as_tensor_load(operand)->source);
        tirx_map_put(&scan->build->addressed, operand, operand);
    } else if (operand->type) {
        require(scan->build, operand, PV_FEEDS_ADDRESS);
    }
    return true;
}

/* Every number among the operands steers a pipeline, but what lies behind a pointer only goes where it is copied. */
static void scan_asynchronous(builder *build, tirx_op_id id, tirx_nodes args)
{
    build->slice->is_asynchronous |= id != TIRX_OP_ORDER_FENCE && id != TIRX_OP_PROXY_FENCE;
    build->slice->has_mbarriers |= id == TIRX_OP_MBARRIER_INIT;
    TIRX_EACH (i, args) {
        if (names_storage(args.items[i]))
            pv_class_of(build->slice, args.items[i])->escapes = true;
        else
            require(build, args.items[i], PV_FEEDS_ADDRESS);
    }
    if (pv_is_copy(id)) {
        pv_class *target = pv_class_of(build->slice, args.items[id == TIRX_OP_STORE_BOX]);
        TIRX_ARENA_PUSH(&build->slice->arena, target->sources, args.items[id != TIRX_OP_STORE_BOX]);
    }
}

static void scan_operator(builder *build, const tirx_node *call)
{
    const tirx_op_info *op = tirx_op_of(call);
    tirx_nodes args = tirx_as_call(call)->args;
    pv_slice *slice = build->slice;
    if (op->role == TIRX_ROLE_ACCESS) {
        size_t first = op->id == TIRX_OP_MASKED_STORE ? 2 : 1;
        scan_access(build, args.items[0], (tirx_nodes){args.items + first, args.count - first}, true);
        pv_class_of(slice, args.items[0])->escapes = true;
        if (first == 2)
            assign(build, args.items[0], args.items[1]);
    } else if (op->role == TIRX_ROLE_ATOMIC) {
        for (size_t i = 1; i < args.count; i++)
            assign(build, args.items[0], args.items[i]);
    } else if (op->id == TIRX_OP_ATOMIC_UPDATE) {
        assign(build, args.items[0], args.items[2]);
    } else if (op->id == TIRX_OP_CTA_REDUCE) {
        assign(build, args.items[3], args.items[0]);
        require(build, args.items[2], PV_FEEDS_ADDRESS);
    } else if (op->id == TIRX_OP_WARP_REDUCE) {
        require(build, args.items[2], PV_FEEDS_ADDRESS);
    } else if (op->role == TIRX_ROLE_COLLECTIVE && args.count) {
        require(build, args.items[0], PV_FEEDS_ADDRESS);
        require_all(build, args, 2, PV_FEEDS_ADDRESS);
    } else if (op->id == TIRX_OP_WARPGROUP_SYNC || op->id == TIRX_OP_NAMED_BARRIER || op->id == TIRX_OP_LANES_SYNC) {
        require_all(build, args, 0, PV_FEEDS_ADDRESS);
        slice->arrives_at_named |= op->id == TIRX_OP_NAMED_BARRIER && !tirx_as_int_imm(args.items[2])->value;
        slice->is_asynchronous |= slice->arrives_at_named;
    } else if (op->id == TIRX_OP_STORE_ASYNC) {
        assign(build, args.items[0], args.items[1]);
    } else if (op->id == TIRX_OP_TMEM_STORE) {
        require(build, args.items[0], PV_FEEDS_ADDRESS);
    } else if (pv_is_asynchronous(op->id) || (op->id > TIRX_OP_MAP_SHARED && op->id <= TIRX_OP_TMEM_COMMIT)) {
        scan_asynchronous(build, op->id, args);
    } else if (op->id == TIRX_OP_IF_THEN_ELSE || op->role == TIRX_ROLE_CHECK) {
        require(build, args.items[0], PV_FEEDS_CONDITION);
    } else if (op->id == TIRX_OP_REINTERPRET && names_storage(args.items[0]) != names_storage(call)) {
        if (names_storage(call))
            TIRX_PUSH(build->made, call);
        else
            TIRX_PUSH(build->converted, args.items[0]);
    } else if (op->id == TIRX_OP_ISNULLPTR) {
        tirx_map_put(&slice->tested, args.items[0], call);
    }
}

static void scan_statement(builder *build, const tirx_node *node)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    const tirx_for *loop = tirx_as_for(node);
    if (store) {
        scan_access(build, store->dest, store->indices, true);
        assign(build, store->dest, store->value);
    } else if (loop) {
        require_all(build, TIRX_LIST(loop->begin, loop->end, loop->step), 0, PV_FEEDS_ADDRESS);
        if (loop->kind == TIRX_FOR_PARALLEL || loop->kind == TIRX_FOR_VECTORIZED)
            TIRX_PUSH(build->regions, loop->body);
    } else if (node->kind == TIRX_BIND) {
        assign(build, tirx_as_bind(node)->var, tirx_as_bind(node)->value);
    } else if (node->kind == TIRX_RETURN) {
        assign(build, &build->function->base, tirx_as_return(node)->value);
    } else if (node->kind == TIRX_REGION) {
        require_all(build, tirx_as_region(node)->args, 0, PV_FEEDS_ADDRESS);
        TIRX_PUSH(build->regions, tirx_as_region(node)->body);
    } else if (node->kind == TIRX_IF) {
        require(build, tirx_as_if(node)->condition, PV_FEEDS_CONDITION);
    } else if (node->kind == TIRX_WHILE) {
        require(build, tirx_as_while(node)->condition, PV_FEEDS_ADDRESS);
    } else if (node->kind == TIRX_ASSERT) {
        require(build, tirx_as_assert(node)->condition, PV_FEEDS_CONDITION);
    }
}

static bool is_zero(const tirx_node *expr)
{
    return tirx_as_int_imm(expr) && tirx_as_int_imm(expr)->value == 0;
}

/* Comparing an address with 0 is a test for null. */
static void scan_equality(builder *build, const tirx_binary *test)
{
    const tirx_node *side = is_zero(test->a) ? test->b : is_zero(test->b) ? test->a : NULL;
    if (side && tirx_is_op(side, TIRX_OP_REINTERPRET) && names_storage(tirx_as_call(side)->args.items[0]))
        tirx_map_put(&build->slice->tested, tirx_as_call(side)->args.items[0], side);
}

static bool scan(const tirx_node *node, void *data)
{
    builder *build = data;
    const tirx_call *call = tirx_as_call(node);
    const tirx_function *callee = tirx_callee_of(build->slice->module, node);
    if (!node->type) {
        scan_statement(build, node);
        return true;
    }
    if (names_storage(node) && node->kind != TIRX_VAR && !callee) {
        struct {
            builder *build;
            const tirx_node *pointer;
        } operands = {build, node};
        tirx_each_child(node, scan_pointer_operand, &operands);
        require(build, node->type, PV_FEEDS_ADDRESS);
    }
    if (callee)
        scan_callee(build, call, callee);
    else if (call && tirx_op_of(node))
        scan_operator(build, node);
    else if (node->kind == TIRX_TENSOR_LOAD)
        scan_access(build, tirx_as_tensor_load(node)->source, tirx_as_tensor_load(node)->indices,
                    !tirx_map_get(&build->addressed, node));
    else if (node->kind == TIRX_EQ || node->kind == TIRX_NE)
        scan_equality(build, tirx_as_binary(node));
    else if (node->kind == TIRX_LET)
        assign(build, tirx_as_let(node)->var, tirx_as_let(node)->value);
    else if (node->kind >= TIRX_DIV && node->kind <= TIRX_FLOOR_MOD && !tirx_dtype_is_float(tirx_dtype_of(node)))
        require(build, tirx_as_binary(node)->b, PV_FEEDS_CONDITION);
    return true;
}

/* A test concerns what its pointer is made from, and not all else in the class: the fallback of a choice, or another
 * argument of the same callee. */
static void trace_null_tests(builder *build)
{
    tirx_map *tested = &build->slice->tested;
    for (size_t known = 0; known != tested->count;) {
        known = tested->count;
        for (size_t i = build->derivations.count; i-- > 0;)
            if (tirx_map_get(tested, build->derivations.items[i].pointer))
                tirx_map_put(tested, build->derivations.items[i].origin, build->derivations.items[i].pointer);
    }
}

static void require_class(builder *build, const tirx_node *name)
{
    pv_class *needed = pv_class_of(build->slice, name);
    if (needed->feeds >= build->current)
        return;
    needed->feeds = build->current;
    TIRX_EACH (i, needed->sources)
        require(build, needed->sources.items[i], build->current);
}

/* A tensor or pointer operand is there to be read, so what was stored in it is needed. */
static bool require_operand(const tirx_node *operand, void *data)
{
    builder *build = data;
    if (names_storage(operand))
        require_class(build, operand);
    else
        require(build, operand, build->current);
    return true;
}

/* What lies behind such an operand does not matter, and its indices are addresses anyway. */
static bool takes_only_an_address(const tirx_node *expr)
{
    return tirx_is_op(expr, TIRX_OP_ISNULLPTR) || tirx_is_op(expr, TIRX_OP_SHARED_ADDRESS) ||
           (tirx_op_of(expr) && pv_is_asynchronous(tirx_op_of(expr)->id)) ||
           (tirx_is_op(expr, TIRX_OP_REINTERPRET) && !names_storage(expr) &&
            names_storage(tirx_as_call(expr)->args.items[0]));
}

static void propagate(builder *build)
{
    while (build->demands.count) {
        demand next = build->demands.items[--build->demands.count];
        if (tirx_map_get(&build->satisfied[next.feeds], next.expr) || takes_only_an_address(next.expr))
            continue;
        tirx_map_put(&build->satisfied[next.feeds], next.expr, next.expr);
        const tirx_function *callee = tirx_callee_of(build->slice->module, next.expr);
        build->current = next.feeds;
        /* A condition decides between values, but is not itself the address. */
        if (next.expr->kind >= TIRX_EQ && next.expr->kind <= TIRX_GE &&
            tirx_dtype_is_float(tirx_dtype_of(tirx_as_binary(next.expr)->a)))
            build->current = PV_FEEDS_CONDITION;
        if (next.expr->kind == TIRX_VAR || callee || names_storage(next.expr))
            require_class(build, callee ? &callee->base : next.expr);
        else
            tirx_each_child(next.expr, require_operand, build);
    }
}

typedef struct {
    pv_slice *slice;
    tirx_map inside;
} region_scan;

/* Storage from outside that is written by unordered work must be checked for races, which takes real accesses. */
static bool find_outer_stores(const tirx_node *node, void *data)
{
    region_scan *region = data;
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (node->kind == TIRX_BIND)
        tirx_map_put(&region->inside, tirx_as_bind(node)->var, node);
    if (store && !tirx_map_get(&region->inside, store->dest))
        pv_class_of(region->slice, store->dest)->escapes = true;
    return !node->type;
}

void pv_slice_build(pv_slice *slice, const tirx_node *function, const tirx_node *module)
{
    *slice = (pv_slice){.module = module};
    builder build = {.slice = slice};
    TIRX_PUSH(build.functions, tirx_as_function(function));
    TIRX_EACH (i, build.functions) {
        build.function = build.functions.items[i];
        tirx_walk(build.function->body, scan, &build);
        for (size_t j = 0; i > 0 && j < build.function->preconditions.count; j++)
            require(&build, build.function->preconditions.items[j], PV_FEEDS_CONDITION);
    }
    /* An integer may carry any pointer that was made into one. */
    for (size_t i = 0; build.made.count && i < build.converted.count; i++)
        derive(&build, build.made.items[0], build.converted.items[i]);
    TIRX_EACH (i, build.made)
        derive(&build, build.made.items[i], build.made.items[0]);
    trace_null_tests(&build);
    propagate(&build);
    TIRX_EACH (i, build.regions) {
        region_scan region = {.slice = slice};
        tirx_walk(build.regions.items[i], find_outer_stores, &region);
        tirx_map_free(&region.inside);
    }
    free(build.functions.items);
    free(build.demands.items);
    free(build.regions.items);
    free(build.converted.items);
    free(build.made.items);
    free(build.derivations.items);
    tirx_map_free(&build.addressed);
    for (size_t i = 0; i < TIRX_COUNT(build.satisfied); i++)
        tirx_map_free(&build.satisfied[i]);
}

void pv_slice_free(pv_slice *slice)
{
    TIRX_EACH (i, slice->summaries)
        tirx_map_free(&slice->summaries.items[i]->written);
    tirx_map_free(&slice->classes);
    tirx_map_free(&slice->effects);
    tirx_map_free(&slice->indexed);
    tirx_map_free(&slice->tested);
    tirx_arena_free(&slice->arena);
}

bool pv_is_indexed(const pv_slice *slice, const tirx_node *var)
{
    return tirx_map_get(&slice->indexed, var) != NULL;
}
