/* The `expose-offsets` pass: the constants within an index are added last, where the back ends fold them into the
 * address. Neighbouring accesses then also share the rest of their indices. */
#include "element_limit.h"
#include "query.h"
#include "rebuild.h"
#include "sym/analyzer.h"

enum { LARGEST_INDEX = 128, LARGEST_OFFSET = 1 << 24 };

typedef struct {
    sym_analyzer *analyzer;
    tirx_map offsets; /* From a bound variable to the constant within its value. */
    tirx_arena arena;
} exposer;

static bool is_index_type(const tirx_node *node)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    return dtype.code == TIRX_INT && dtype.bits >= 32 && dtype.lanes == 1;
}

/* The constant term of a sum. It is only a guess at what to take out. */
static tirx_wide offset_within(const exposer *state, const tirx_node *node)
{
    const tirx_binary *binary = tirx_as_binary(node);
    const int64_t *known = tirx_as_var(node) ? tirx_map_get(&state->offsets, node) : NULL;
    tirx_wide offset = known ? *known : 0, factor;
    if (!is_index_type(node))
        return 0;
    if (node->kind == TIRX_ADD || node->kind == TIRX_SUB)
        offset = offset_within(state, binary->a) + offset_within(state, binary->b) * (node->kind == TIRX_ADD ? 1 : -1);
    else if (node->kind == TIRX_MUL && tirx_int_value(binary->b, &factor))
        offset = offset_within(state, binary->a) * factor;
    else
        tirx_int_value(node, &offset);
    return offset < -LARGEST_OFFSET || offset > LARGEST_OFFSET ? 0 : offset;
}

static bool is_exposed(const exposer *state, const tirx_node *index)
{
    bool ends_with_constant =
        (index->kind == TIRX_ADD || index->kind == TIRX_SUB) && tirx_as_int_imm(tirx_as_binary(index)->b);
    return tirx_as_int_imm(index) || !offset_within(state, ends_with_constant ? tirx_as_binary(index)->a : index);
}

/* The index of an access lies between 0 and the extent, so it is far from overflowing unless the extent is. */
static const tirx_node *expose(tirx_site *site, const tirx_node *tensor, tirx_nodes indices)
{
    const exposer *state = site->data;
    tirx_builder *builder = site->builder;
    const tirx_node *index = indices.count == 1 ? indices.items[0] : NULL;
    if (!index || !is_index_type(index) || index->effect == TIRX_CHANGES_STATE ||
        !lower_is_small(index, LARGEST_INDEX) || is_exposed(state, index))
        return NULL;
    tirx_wide offset = offset_within(state, index);
    sym_analyzer_sync(state->analyzer, site->constraints);
    if (offset < 0 &&
        sym_const_bounds(state->analyzer, tirx_as_tensor_type(tensor->type)->shape.items[0]).high - offset > INT32_MAX)
        return NULL;
    const tirx_node *distance = tirx_make_int(builder, tirx_dtype_of(index), offset < 0 ? -offset : offset);
    const tirx_node *base =
        sym_simplify(state->analyzer, tirx_arith(builder, offset < 0 ? TIRX_ADD : TIRX_SUB, index, distance));
    if (!base || base == index || !lower_is_small(base, LARGEST_INDEX) || offset_within(state, base))
        return NULL;
    return tirx_arith(builder, offset < 0 ? TIRX_SUB : TIRX_ADD, base, distance);
}

static const tirx_node *expose_in_load(tirx_site *site, const tirx_node *original)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(tirx_mutate_children(site, original));
    const tirx_node *index = load ? expose(site, load->source, load->indices) : NULL;
    return index ? tirx_make_load(site->builder, load->source, TIRX_LIST(index)) : load ? &load->base : NULL;
}

static const tirx_node *expose_in_store(tirx_site *site, const tirx_node *original)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(tirx_mutate_children(site, original));
    const tirx_node *index = store ? expose(site, store->dest, store->indices) : NULL;
    return index ? tirx_store(site->builder, store->dest, TIRX_LIST(index), store->value) : store ? &store->base : NULL;
}

/* An element whose address is taken need not exist. */
static const tirx_node *pass_by_address(tirx_site *site, const tirx_node *call)
{
    return tirx_is_op(call, TIRX_OP_ADDRESS_OF) ? call : tirx_mutate_children(site, call);
}

static const tirx_node *note_binding(tirx_site *site, const tirx_node *original)
{
    exposer *state = site->data;
    const tirx_bind *bind = tirx_as_bind(original);
    bool is_sum =
        bind->value->effect == TIRX_PURE && is_index_type(bind->var) && lower_is_small(bind->value, LARGEST_INDEX);
    int64_t offset = is_sum ? (int64_t)offset_within(state, bind->value) : 0;
    if (offset)
        tirx_map_put(&state->offsets, bind->var, tirx_arena_copy(&state->arena, &offset, sizeof offset));
    return tirx_mutate_children(site, original);
}

/* What reads no memory holds no access. */
static const tirx_node *enter_expression(tirx_site *site, const tirx_node *expr)
{
    return expr->effect == TIRX_PURE ? expr : tirx_mutate_children(site, expr);
}

static const tirx_node *expose_in_function(const tirx_pass_run *run, const tirx_node *function, lower_callers callers)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_TENSOR_LOAD, expose_in_load},
                                                     {TIRX_TENSOR_STORE, expose_in_store},
                                                     {TIRX_CALL, pass_by_address},
                                                     {TIRX_BIND, note_binding},
                                                     {TIRX_ANY_EXPR, enter_expression},
                                                     {TIRX_ANY_TYPE, lower_keep},
                                                     {0}};
    exposer state = {.analyzer = sym_analyzer_new(run->builder)};
    tirx_traversal_options options = {&state, true, lower_facts_with_limit(run, tirx_as_function(function), callers),
                                      false};
    const tirx_node *body = tirx_structural_mutate(run->builder, tirx_as_function(function)->body,
                                                   &(tirx_mutator){callbacks, NULL, options});
    sym_analyzer_free(state.analyzer);
    tirx_map_free(&state.offsets);
    tirx_arena_free(&state.arena);
    return lower_with_body(run->builder, function, body);
}

static const tirx_node *expose_offsets(const tirx_pass_run *run, const tirx_node *module)
{
    return lower_each_function(run, module, expose_in_function);
}

const tirx_pass lower_pass_expose_offsets = {
    .name = "expose-offsets",
    .doc = "Add the constant part of each index last, where it becomes part of the address.",
    .opt_level = 2,
    .run_module = expose_offsets,
};
