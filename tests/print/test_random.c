/* Random IR reads back equal. Nodes are drawn by reflection and kept if their constructor takes them, so a new kind or
 * operator is covered as soon as it is registered. */
#include "../faults/dice.h"
#include "demo.h"
#include "round_trip.h"
#include "tirx/traverse.h"

#include <math.h>

enum { SEEDS = 12, DRAWS = 1200, TRIES = 40, MOST_ITEMS = 6, MOST_OPERANDS = 32 };

typedef struct {
    tirx_builder *b;
    uint64_t state;
    tirx_pool nodes; /* What a new node may hold. */
} generator;

static size_t below(generator *g, size_t limit)
{
    return dice_below(&g->state, limit);
}

#define PICK(g, array) (array)[below(g, TIRX_COUNT(array))]

static const char *any_text(generator *g)
{
    static const char *const texts[] = {"x",
                                        "x",
                                        "x_1",
                                        "e",
                                        "T",
                                        "Module",
                                        "f",
                                        "if",
                                        "None",
                                        "int",
                                        "range",
                                        "min",
                                        "float",
                                        "",
                                        "a b",
                                        "__p",
                                        "m",
                                        "laneid",
                                        "é",
                                        "ﬁ",
                                        "\xff",
                                        "\xed\xa0\x80",
                                        "\"\\\n#",
                                        "\1\2\3",
                                        "{%s}",
                                        "global_symbol",
                                        "tirx.persistent_kernel",
                                        "cuda.kernel_attrs",
                                        "shared",
                                        "local",
                                        "global",
                                        "sum",
                                        "llvm",
                                        "node"};
    return PICK(g, texts);
}

static tirx_dtype any_dtype(generator *g)
{
#define NAME(CODE, name, bits) name,
    static const char *const usual[] = {"int32", "int32", "int32", "bool", "bool", "int64", "uint32", "float32"};
    static const char *const rare[] = {"int4",    "int8",   "int16",      "uint4",     "uint8",
                                       "uint16",  "uint64", "float16",    "float64",   "int32x4",
                                       "int32x3", "boolx4", "bfloat16x2", "float32x4", TIRX_FIXED_FLOATS(NAME)};
    return dtype(below(g, 3) ? PICK(g, usual) : PICK(g, rare));
}

static int64_t any_integer(generator *g)
{
    static const int64_t values[] = {0,  0,  1,         1,         2,         3,         -1,
                                     -8, 40, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 1L << 40};
    return PICK(g, values);
}

static double any_real(generator *g)
{
    static const double values[] = {0, -0.0, 1, -1, 0.1, 1e16, 1e-7, 5e-324, 1e300, 65520, INFINITY, -INFINITY, NAN};
    return PICK(g, values);
}

static const tirx_op_info *any_op(generator *g)
{
    return tirx_op_at(below(g, TIRX_OP_COUNT - 1 + TIRX_COUNT(demo_ops)));
}

/* Of that class, and if it is found of the type of `like`, which may be NULL. Recent nodes are preferred. */
static const tirx_node *any_node(generator *g, tirx_class which, const tirx_node *like)
{
    const tirx_node *found = NULL;
    for (size_t i = 0, at = below(g, below(g, 2) ? g->nodes.count : 40); i < g->nodes.count; i++) {
        const tirx_node *node = g->nodes.items[g->nodes.count - 1 - (at + i) % g->nodes.count];
        if (!node || !tirx_is_a(node, which))
            continue;
        found = node;
        if (!like || node->type == like->type || i > 100)
            break;
    }
    /* So that no variable is defined twice, or used outside its block. */
    return tirx_is_a(found, TIRX_ANY_STMT) ? tirx_renew_definitions(g->b, found) : found;
}

static const tirx_node *new_variable(generator *g, const tirx_node *like)
{
    return tirx_make_var(g->b, any_text(g), like ? like->type : tirx_make_prim_type(g->b, any_dtype(g)));
}

typedef struct {
    _Alignas(max_align_t) char bytes[256];
    const tirx_node *lists[8][MOST_ITEMS];
} storage;

static void fill_field(generator *g, const tirx_field *field, void *place, const tirx_node **list,
                       const tirx_node *like)
{
    size_t count = field->type == TIRX_FIELD_NODES ? below(g, 4) : field->type == TIRX_FIELD_NODE || below(g, 2);
    for (size_t i = 0; field->type <= TIRX_FIELD_NODES && i < count; i++)
        list[i] = field->traits & (TIRX_DEFINES | TIRX_DEFINES_BY_PATTERN)
                      ? new_variable(g, like)
                      : any_node(g, field->holds, below(g, 5) ? like : NULL);
    if (field->type == TIRX_FIELD_NODES)
        *(tirx_nodes *)place = (tirx_nodes){list, count};
    else if (field->type < TIRX_FIELD_NODES)
        *(const tirx_node **)place = list[0];
    else if (field->type == TIRX_FIELD_I64)
        *(int64_t *)place = any_integer(g);
    else if (field->type == TIRX_FIELD_F64)
        *(double *)place = any_real(g);
    else if (field->type == TIRX_FIELD_STRING)
        *(const char **)place = any_text(g);
    else if (field->type == TIRX_FIELD_DTYPE)
        *(tirx_dtype *)place = any_dtype(g);
    else
        *(const tirx_op_info **)place = any_op(g);
}

static const tirx_node *draw_kind(generator *g, uint32_t kind)
{
    const tirx_kind_info *info = tirx_kind_info_of(kind);
    const tirx_node *like = any_node(g, below(g, 8) ? TIRX_PRIM_EXPR : TIRX_ANY_EXPR, NULL);
    storage fields = {0};
    for (size_t i = 0; info->fields[i].name; i++)
        fill_field(g, &info->fields[i], fields.bytes + info->fields[i].offset, fields.lists[i], like);
    if (info->category == TIRX_IS_EXPR)
        ((tirx_node *)fields.bytes)->type = below(g, 2) ? like->type : any_node(g, TIRX_ANY_TYPE, NULL);
    /* A function is no number. */
    if (kind == TIRX_FUNCTION)
        ((tirx_node *)fields.bytes)->type = TIRX_MAKE(g->b, FUNC_TYPE, func_type, .ret_type = like->type);
    return tirx_make(g->b, kind, fields.bytes);
}

static const tirx_node *draw_use_of(generator *g, const tirx_op_info *op)
{
    static const tirx_class classes[] = {TIRX_PRIM_EXPR,   TIRX_PRIM_EXPR,  TIRX_INT_EXPR,
                                         TIRX_INT_EXPR,    TIRX_STRING_IMM, TIRX_POINTER_EXPR,
                                         TIRX_TENSOR_LOAD, TIRX_TENSOR_VAR, TIRX_INT_IMM};
    const tirx_node *args[MOST_OPERANDS], *vars[] = {new_variable(g, NULL), new_variable(g, NULL)};
    size_t count = (size_t)op->min_args + below(g, op->max_args == op->min_args ? 1 : 3);
    assert_true(count <= MOST_OPERANDS);
    tirx_class which = TIRX_ANY_NODE;
    for (size_t i = 0; i < count; i++) {
        which = i && below(g, 2) ? which : PICK(g, classes); /* Operands come in runs of one class. */
        args[i] = any_node(g, which, NULL);
    }
    if (op->role != TIRX_ROLE_REGION)
        return tirx_call_op(g->b, op, (tirx_nodes){args, count}, below(g, 3) ? NULL : any_node(g, TIRX_ANY_TYPE, NULL));
    return TIRX_MAKE(g->b, REGION, region, .op = TIRX_MAKE(g->b, OP, op, .base.type = vars[0]->type, .info = op),
                     .args = {args, count}, .body_params = {vars, below(g, 2)}, .result_vars = {vars + 1, !below(g, 5)},
                     .body = any_node(g, TIRX_SEQ, NULL));
}

/* What chance would rarely make. */
static const char rarities[] =
    "    # tirx: assume tensor_map(p, dtype=T.f16, shape=(n,), strides=(1,), box=(8,), swizzle=32)\n"
    "    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=32))\n"
    "    S = T.alloc_shared((), 'float32')\n"
    "    T.masked_store(A, T.masked_load(A, 0, True), 1, n > 1)\n"
    "    S[()] = T.cuda.cta_sum(S[()], 1, A.data) + T.cuda.warp_max(T.cuda.thread_idx('x'))\n"
    "    S[()] = T.cuda.block_idx('y') + T.cuda.block_dim('z') + T.cuda.grid_dim('x')\n"
    "    T.gpu_storage_sync('shared')\n"
    "    T.func_attr({'target': T.target({'kind': 'cuda', 'arch': 'sm_90'}, 'llvm')})\n"
    "    r: T.let = A[n : n + 2]\n"
    "    t: T.let = (T.Shuffle([T.Ramp(n, 1, 4)], [0, 1]), T.Broadcast(t0, 4))\n"
    "    T.cuda.tile.apply('ld.global.f32', A[0:1], A, pred=n > 1)\n"
    "    T.cuda.tile.ewise(T.Lambda([T.float32], lambda x: x + x), A[0:2], 1.0, scope='warp')\n"
    "    T.ptx.ld.global_.f32(S[()], T.ptx.addr(A.data, 4), pred=n > 1)\n"
    "    T.tirx.load_box(p, A, 0, p, n, 8)\n"
    "    T.tirx.store_box(p, A, 32, n, 8)\n"
    "    m = T.stack_alloca('tensormap', 1)\n"
    "    T.cuda.tensormap_encode_tiled(m, A.data, n, 8, 1, descriptor_dtype='int32', rank=1, swizzle=1)\n"
    "    T.evaluate(t[1])\n";

static bool add_node(const tirx_node *node, void *data)
{
    generator *g = data;
    TIRX_PUSH(g->nodes, node);
    if (node->type && node->type->kind != TIRX_PRIM_TYPE)
        TIRX_PUSH(g->nodes, node->type);
    return true;
}

/* A use of `op`, or if that is NULL a node of `kind`. NULL if no try gave a valid one. */
static const tirx_node *draw(generator *g, uint32_t kind, const tirx_op_info *op, int tries)
{
    const tirx_node *node = NULL;
    while (!node && tries--) {
        node = op ? draw_use_of(g, op) : draw_kind(g, kind);
        tirx_ctx_clear(g->b->ctx);
    }
    return node;
}

static const tirx_node *draw_any(generator *g)
{
    size_t choice = below(g, 10);
    if (choice < 3)
        return draw(g, TIRX_ADD + below(g, TIRX_OR - TIRX_ADD + 1), NULL, TRIES);
    if (choice > 3)
        return draw(g, 1 + below(g, RECORD), choice >= 8 ? any_op(g) : NULL, TRIES);
    const tirx_node *leaf = below(g, 2) ? tirx_make_int(g->b, any_dtype(g), any_integer(g)) : new_variable(g, NULL);
    tirx_ctx_clear(g->b->ctx);
    return leaf;
}

/* As a precondition it may hold only what is pure, and variables that are parameters. */
static bool find_parameters(const tirx_node *node, void *data)
{
    tirx_pool *params = data;
    bool is_operand = tirx_is_a(node, TIRX_PRIM_EXPR) && node->kind != TIRX_CALL && node->kind != TIRX_LET &&
                      node->kind < TIRX_BUILTIN_KINDS;
    if (!is_operand || node->kind == TIRX_VAR)
        TIRX_PUSH(*params, node);
    return is_operand;
}

static void test_as_precondition(generator *g, const tirx_node *condition)
{
    tirx_pool params = {0};
    tirx_walk(condition, find_parameters, &params);
    tirx_function fields = *tirx_as_function(function_of(g->b, (tirx_nodes){0}, tirx_make_evaluate(g->b, condition)));
    fields.params = (tirx_nodes){params.items, params.count};
    fields.preconditions = TIRX_LIST(TIRX_MAKE(g->b, PRECONDITION, precondition, .condition = condition, .text = ""));
    const tirx_node *function = tirx_make(g->b, TIRX_FUNCTION, &fields);
    tirx_ctx_clear(g->b->ctx);
    if (function)
        assert_round_trip(function);
    free((void *)params.items);
}

typedef struct {
    tirx_map before;
    tirx_pool params;
} capture;

static bool note_node(const tirx_node *node, void *data)
{
    tirx_map_put(&((capture *)data)->before, node, node);
    return true;
}

/* A variable that renewing left alone is free. A scalar may stay so, or become a shape symbol. */
static bool capture_free(const tirx_node *node, void *data)
{
    capture *c = data;
    if (node->kind == TIRX_VAR && tirx_map_get(&c->before, node) &&
        (!tirx_is_a(node, TIRX_PRIM_VAR) || c->params.count % 2))
        TIRX_PUSH(c->params, node);
    return true;
}

static void test_in_function(generator *g, const tirx_node *stmt)
{
    capture c = {0};
    const tirx_node *attr = any_node(g, TIRX_ATTR, NULL), *body = tirx_renew_definitions(g->b, stmt);
    tirx_walk(stmt, note_node, &c);
    if (body)
        tirx_walk(body, capture_free, &c);
    const tirx_node *function =
        tirx_make_function(g->b, any_text(g), (tirx_nodes){c.params.items, c.params.count},
                           any_node(g, TIRX_ANY_TYPE, NULL), body, (tirx_nodes){&attr, below(g, 2)});
    tirx_ctx_clear(g->b->ctx);
    if (function)
        assert_round_trip(below(g, 4) ? function
                                      : TIRX_MAKE(g->b, MODULE, module, .functions = TIRX_LIST(function),
                                                  .attrs = {&attr, below(g, 2)}));
    tirx_map_free(&c.before);
    free((void *)c.params.items);
}

/* Functions have rules of their own, which chance would not keep. */
static bool is_root(const tirx_node *node)
{
    return node->kind != TIRX_FUNCTION && node->kind != TIRX_MODULE;
}

static void test_node(generator *g, const tirx_node *node)
{
    assert_round_trip(is_root(node) ? node : tirx_make_attr(g->b, "holder", node));
    const tirx_node *stmt = tirx_is_a(node, TIRX_ANY_STMT) ? node : NULL;
    if (node->type && !tirx_as_tensor_region(node))
        stmt = below(g, 2) ? tirx_make_evaluate(g->b, node) : tirx_make_bind(g->b, new_variable(g, node), node);
    if (!stmt)
        return;
    test_in_function(g, stmt);
    if (tirx_dtype_equal(tirx_dtype_of(node), dtype("bool")))
        test_as_precondition(g, node);
}

/* Returns how many of the nodes were not drawn, but written out. */
static size_t grow(generator *g, int one_tested_in)
{
    tirx_walk(read_function(g->b, "A: T.Tensor((n,), 'int32'), p: T.handle, t0: T.int8", rarities), add_node, g);
    size_t written = g->nodes.count;
    for (int i = 0; i < DRAWS; i++) {
        const tirx_node *node = draw_any(g);
        if (node)
            TIRX_PUSH(g->nodes, node);
        if (node && below(g, (size_t)one_tested_in) == 0)
            test_node(g, node);
    }
    return written;
}

static void random_nodes_read_back_equal(void **state)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        generator g = {.b = *state, .state = seed};
        grow(&g, 5);
        free((void *)g.nodes.items);
        tirx_builder_free(g.b);
    }
}

static void every_kind_and_operator_reads_back_equal(void **state)
{
    generator g = {.b = *state, .state = SEEDS};
    tirx_map tested = {0};
    for (size_t i = grow(&g, DRAWS); i--;) {
        test_node(&g, g.nodes.items[i]);
        tirx_map_put(&tested, tirx_kind_info_of(g.nodes.items[i]->kind), &g);
        if (tirx_op_of(g.nodes.items[i]))
            tirx_map_put(&tested, tirx_op_of(g.nodes.items[i]), &g);
    }
    for (uint32_t i = 0; i < RECORD || tirx_op_at(i - RECORD); i++) {
        const tirx_kind_info *kind = tirx_kind_info_of(i + 1);
        const tirx_op_info *op = kind ? NULL : tirx_op_at(i - RECORD);
        if (tirx_map_get(&tested, op ? (const void *)op : kind))
            continue;
        const tirx_node *node = draw(&g, i + 1, op, 1000 * TRIES);
        if (node)
            test_node(&g, node);
        else
            fail_msg("no %s was drawn: add one to `rarities`", op ? op->name : kind->name);
    }
    tirx_map_free(&tested);
    free((void *)g.nodes.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUILDER_TEST(random_nodes_read_back_equal),
        BUILDER_TEST(every_kind_and_operator_reads_back_equal),
    };
    return cmocka_run_group_tests(tests, register_demo, NULL);
}
