/* Structural equality, hashing, and maps keyed by nodes. */
#include "../faults/dice.h"
#include "programs.h"

#include <math.h>

#define TWO_TENSORS "A: T.Tensor((n,), T.int32), B: T.Tensor((n,), T.int32)"

static void expect_equal(const tirx_node *a, const tirx_node *b, bool map_free_vars)
{
    assert_true(tirx_structural_equal(a, b, map_free_vars));
    assert_true(tirx_structural_equal(b, a, map_free_vars));
    assert_int_equal(tirx_structural_hash(a, map_free_vars), tirx_structural_hash(b, map_free_vars));
}

static void expect_difference(const tirx_node *a, const tirx_node *b, bool map_free_vars, const char *path)
{
    tirx_difference difference = {0};
    assert_false(tirx_structural_equal(b, a, map_free_vars));
    assert_true(tirx_first_difference(a, b, map_free_vars, &difference));
    assert_string_equal(difference.path, path);
    assert_int_not_equal(tirx_structural_hash(a, map_free_vars), tirx_structural_hash(b, map_free_vars));
    free(difference.path);
}

static void names_and_locations_do_not_count(void **state)
{
    expect_equal(read_function(*state, TWO_TENSORS, " for i in range(n):\n  B[i] = A[i]"),
                 read_function(*state, "X: T.Tensor((m,), T.int32), Y: T.Tensor((m,), T.int32)",
                               "\n\n for k in range(m):\n  Y[k]  =  X[k]"),
                 false);
}

static void the_first_difference_has_a_path(void **state)
{
    const tirx_node *copy = read_function(*state, TWO_TENSORS, " for i in range(n):\n  B[i] = A[i] + 1");
    static const char *const others[][3] = {
        {TWO_TENSORS, " for i in range(n):\n  B[i] = A[i] + 2", "<root>.body.seq[0].body.seq[0].value.b.value"},
        {TWO_TENSORS, " for i in range(n):\n  B[i] = 1 + A[i]", "<root>.body.seq[0].body.seq[0].value.a"},
        {TWO_TENSORS, " for i in range(n):\n  A[i] = B[i] + 1", "<root>.body.seq[0].body.seq[0].dest"},
        {TWO_TENSORS, " for i in T.parallel(n):\n  B[i] = A[i] + 1", "<root>.body.seq[0].kind"},
        {TWO_TENSORS, " for i in range(n):\n  B[i] = A[i] + 1\n B[0] = 0", "<root>.body.seq[1]"},
        {"A: T.Tensor((n,), T.int32), B: T.Tensor((m,), T.int32)", " for i in range(n):\n  B[i] = A[i] + 1",
         "<root>.params[1].ty.shape[0]"},
    };
    for (size_t i = 0; i < TIRX_COUNT(others); i++)
        expect_difference(copy, read_function(*state, others[i][0], others[i][1]), false, others[i][2]);
}

static void a_difference_names_the_innermost_nodes(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *x = scalar(b, "x", "int32"), *one = tirx_make_index(b, 1), *two = tirx_make_index(b, 2);
    tirx_difference difference = {0};
    assert_false(tirx_first_difference(x, x, false, &difference));
    assert_true(
        tirx_first_difference(tirx_arith(b, TIRX_ADD, x, one), tirx_arith(b, TIRX_ADD, x, two), false, &difference));
    assert_int_equal(tirx_as_int_imm(difference.a)->value, 1);
    assert_int_equal(tirx_as_int_imm(difference.b)->value, 2);
    free(difference.path);
}

static void free_variables_are_paired_only_on_request_and_one_to_one(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *x = scalar(b, "x", "int32"), *y = scalar(b, "y", "int32");
    expect_difference(x, y, false, "<root>");
    expect_equal(tirx_arith(b, TIRX_ADD, x, y), tirx_arith(b, TIRX_ADD, y, x), true);
    expect_difference(tirx_arith(b, TIRX_ADD, x, y), tirx_arith(b, TIRX_ADD, x, x), true, "<root>.b");
    expect_difference(x, scalar(b, "x", "int64"), true, "<root>.ty.dtype");
}

static void a_body_shared_under_other_definitions_differs(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *x = scalar(b, "x", "int32"), *y = scalar(b, "y", "int32"), *body = tirx_arith(b, TIRX_SUB, x, y);
    expect_difference(tirx_make_lambda(b, TIRX_LIST(x, y), body), tirx_make_lambda(b, TIRX_LIST(y, x), body), false,
                      "<root>.body.a");
    const tirx_node *one = tirx_make_index(b, 1);
    expect_equal(tirx_make_let(b, x, one, x), tirx_make_let(b, y, one, y), false);
    assert_false(tirx_same_tree(tirx_make_let(b, x, one, x), tirx_make_let(b, y, one, y)));
}

static void all_nans_are_one_value_and_zeros_are_two(void **state)
{
    tirx_dtype single = dtype("float32");
    expect_equal(tirx_make_float(*state, single, NAN), tirx_make_float(*state, single, -NAN), false);
    expect_difference(tirx_make_float(*state, single, 0.0), tirx_make_float(*state, single, -0.0), false,
                      "<root>.value");
}

static void the_functions_of_a_module_go_by_name(void **state)
{
#define MODULE "@T.ir_module\nclass M:\n"
#define MEMBER(name, size) " @T.function\n def " name "(A: T.Tensor((" size ",), T.int32)):\n  A[0] = " size "\n"
    const tirx_node *module = read_program(*state, MODULE MEMBER("f", "n") MEMBER("g", "n"));
    expect_equal(module, read_program(*state, MODULE MEMBER("g", "m") MEMBER("f", "n")), false);
    expect_difference(module, read_program(*state, MODULE MEMBER("f", "n") MEMBER("h", "n")), false,
                      "<root>.functions[\"g\"]");
}

static void sharing_and_depth_cost_nothing_extra(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *x = scalar(b, "x", "int32"), *y = scalar(b, "y", "int32");
    expect_equal(doubled(b, x, 200), doubled(b, y, 200), true);
    assert_true(tirx_same_tree(doubled(b, x, 200), doubled(b, x, 200)));
    expect_equal(long_chain(b, x), long_chain(b, x), false);
    assert_false(tirx_structural_equal(long_chain(b, x), long_chain(b, y), false));

    /* Two copies of each level, crossed, against one. */
    const tirx_node *left = x, *right = x;
    for (int level = 0; level < 200; level++) {
        const tirx_node *crossed = tirx_make_binary(b, TIRX_ADD, right, left);
        left = tirx_make_binary(b, TIRX_ADD, left, right);
        right = crossed;
    }
    expect_equal(doubled(b, x, 200), left, false);
}

static void a_map_keys_by_identity_or_by_structure(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *x = scalar(b, "x", "int32"), *first = doubled(b, x, 1), *second = doubled(b, x, 1);
    for (tirx_keying keying = TIRX_BY_IDENTITY; keying <= TIRX_BY_STRUCTURE; keying++) {
        tirx_node_map map = {.keying = keying};
        assert_true(tirx_node_map_put(&map, first, x));
        assert_int_equal(tirx_node_map_put(&map, second, NULL), keying == TIRX_BY_IDENTITY);
        assert_ptr_equal(tirx_node_map_find(&map, first)->value, keying == TIRX_BY_IDENTITY ? x : NULL);
        assert_null(tirx_node_map_find(&map, doubled(b, scalar(b, "x", "int32"), 1)));
        tirx_node_map_free(&map);
    }
}

static void a_map_agrees_with_an_array(void **state)
{
    enum { KEYS = 97 };
    bool is_present[KEYS] = {false};
    tirx_node_map set = {.keying = TIRX_BY_STRUCTURE};
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        size_t key = dice_below(&seed, KEYS);
        const tirx_node *node = tirx_make_index(*state, key);
        assert_int_equal(tirx_node_map_find(&set, node) != NULL, is_present[key]);
        bool adds = dice_below(&seed, 2);
        assert_int_equal(adds ? !tirx_node_map_put(&set, node, NULL) : tirx_node_map_remove(&set, node),
                         is_present[key]);
        is_present[key] = adds;
    }
    tirx_node_map_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUILDER_TEST(names_and_locations_do_not_count),
        BUILDER_TEST(the_first_difference_has_a_path),
        BUILDER_TEST(a_difference_names_the_innermost_nodes),
        BUILDER_TEST(free_variables_are_paired_only_on_request_and_one_to_one),
        BUILDER_TEST(a_body_shared_under_other_definitions_differs),
        BUILDER_TEST(all_nans_are_one_value_and_zeros_are_two),
        BUILDER_TEST(the_functions_of_a_module_go_by_name),
        BUILDER_TEST(sharing_and_depth_cost_nothing_extra),
        BUILDER_TEST(a_map_keys_by_identity_or_by_structure),
        BUILDER_TEST(a_map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
