/* Iterator maps and index maps by example: the forms of results, symbolic and huge extents, and what is refused. */
#include "fixture.h"
#include "tirx/json.h"
#include "tirx/target.h"
#include "tirx/tree.h"

#define VAR(name) const tirx_node *name = scalar(b, #name, "int32")
#define OVER(var, extent) \
    { \
        var, N(0), extent \
    }
#define DOMAIN(predicate, ...) \
    ((sym_iter_domain){(sym_iterator[]){__VA_ARGS__}, sizeof((sym_iterator[]){__VA_ARGS__}) / sizeof(sym_iterator), \
                       predicate})
#define UP_TO(extent) RANGE(N(0), extent)

static const char *joined(tirx_builder *b, const tirx_node *const *nodes, size_t count)
{
    tirx_text text = {0};
    for (size_t i = 0; i < count; i++)
        tirx_text_printf(&text, "%s%s", i ? ", " : "", show(b, nodes[i]));
    const tirx_node *kept = tirx_make_string(b, tirx_text_string(&text));
    free(text.data);
    return tirx_as_string_imm(kept)->value;
}

/* The extents of the indices, or all the errors. */
static const char *detected(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, sym_iter_level level)
{
    tirx_builder *b = sym_analyzer_builder(analyzer);
    sym_iter_map map;
    tirx_text text = {0};
    sym_detect_iter_map(analyzer, indices, domain, level, &map);
    TIRX_EACH (i, map.indices) {
        tirx_nodes args = tirx_as_iter_sum(map.indices.items[i])->args;
        tirx_text_printf(&text, "%s%s", i ? ", " : "",
                         args.count ? show(b, tirx_as_iter_split(args.items[0])->extent) : "1");
    }
    TIRX_EACH (i, map.errors)
        tirx_text_printf(&text, "%s%s", i ? "; " : "", map.errors.items[i]);
    const tirx_node *kept = tirx_make_string(b, tirx_text_string(&text));
    free(text.data);
    sym_iter_map_free(&map);
    assert_int_equal(b->ctx->status, TIRX_OK);
    return tirx_as_string_imm(kept)->value;
}

static const char *simplified(sym_analyzer *analyzer, const tirx_node *index, sym_iter_domain domain)
{
    const tirx_node *result;
    assert_true(sym_iter_map_simplify(analyzer, TIRX_LIST(index), domain, SYM_UNCHECKED, &result));
    assert_true(tirx_dtype_equal(tirx_dtype_of(result), tirx_dtype_of(index)));
    return show(sym_analyzer_builder(analyzer), result);
}

static void levels_mean_what_they_say(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    sym_iter_domain box = DOMAIN(NULL, OVER(i, N(4)), OVER(j, N(6))), row = DOMAIN(NULL, OVER(i, N(14)));
    const tirx_node *fused = ADD(MUL(i, N(6)), j);
    tirx_nodes digits = TIRX_LIST(DIV(fused, N(8)), DIV(MOD(fused, N(8)), N(4)), MOD(fused, N(4)));
    tirx_nodes tiled = TIRX_LIST(DIV(i, N(4)), MOD(i, N(4)));
    assert_string_equal(detected(*state, digits, box, SYM_BIJECTIVE), "3, 2, 4");
    assert_string_equal(detected(*state, TIRX_LIST(DIV(fused, N(6)), j), box, SYM_BIJECTIVE), "4, 6");
    assert_string_equal(detected(*state, TIRX_LIST(MOD(ADD(i, N(1)), N(4)), SUB(N(2), j)), box, SYM_BIJECTIVE), "4, 6");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(i, j)), box, SYM_SURJECTIVE), "9");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(i, j)), box, SYM_INJECTIVE),
                        "the indices are not seen to determine `i`; the indices are not seen to determine `j`");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(MUL(i, N(7)), j)), box, SYM_INJECTIVE), "27");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(MUL(i, N(7)), j)), box, SYM_SURJECTIVE),
                        "a sum of `i`, `j` may skip values");
    assert_string_equal(detected(*state, TIRX_LIST(i, MOD(i, N(2))), box, SYM_SURJECTIVE),
                        "two splits of `i` are not independent");
    assert_string_equal(detected(*state, tiled, row, SYM_INJECTIVE), "4, 4");
    assert_string_equal(detected(*state, tiled, row, SYM_SURJECTIVE),
                        "the splits of `i` are padded: some of their values may not occur");
    assert_string_equal(detected(*state, TIRX_LIST(MUL(i, j), i, DIV(i, ADD(j, N(1)))), box, SYM_UNCHECKED),
                        "index 0: iterators are multiplied with each other; index 2: a divisor uses an iterator");
}

static void predicates_shrink_extents(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    VAR(k);
    VAR(n);
    const tirx_node *fused = ADD(MUL(i, N(4)), j), *wider = ADD(MUL(k, N(14)), fused);
    const tirx_node *both = OP(AND, OP(GT, N(30), wider), OP(LT, fused, N(14)));
    assert_string_equal(
        detected(*state, TIRX_LIST(wider), DOMAIN(both, OVER(i, N(4)), OVER(j, N(4)), OVER(k, N(3))), SYM_BIJECTIVE),
        "30");
    sym_iter_domain guarded = DOMAIN(OP(LT, fused, n), OVER(i, tirx_ceildiv(b, n, N(4))), OVER(j, N(4)));
    assert_string_equal(detected(*state, TIRX_LIST(fused), guarded, SYM_BIJECTIVE), "n");
    assert_string_equal(simplified(*state, MOD(fused, n), guarded), "((i * 4) + j)");
    sym_iter_domain pinned = DOMAIN(OP(EQ, j, N(2)), OVER(i, N(4)), OVER(j, N(4)));
    assert_string_equal(detected(*state, TIRX_LIST(i), pinned, SYM_BIJECTIVE), "4");
    pinned.predicate = OP(NE, i, j);
    assert_string_equal(detected(*state, TIRX_LIST(i, j), pinned, SYM_INJECTIVE), "4, 4");
    assert_string_equal(detected(*state, TIRX_LIST(i, j), pinned, SYM_SURJECTIVE),
                        "the predicate: a part of it is no bound on an integer");
    pinned.predicate = OP(LT, i, j);
    assert_string_equal(detected(*state, TIRX_LIST(i), pinned, SYM_SURJECTIVE),
                        "two splits of `i` are not independent");
    pinned.predicate = OP(LT, fused, N(0));
    assert_string_equal(detected(*state, TIRX_LIST(i), pinned, SYM_SURJECTIVE),
                        "the predicate: no point of the domain satisfies it");
}

static void symbolic_extents(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    VAR(k);
    VAR(m);
    VAR(n);
    sym_iter_domain box = DOMAIN(NULL, OVER(i, m), OVER(j, n), OVER(k, N(4))), flat = DOMAIN(NULL, OVER(i, MUL(m, n)));
    const tirx_node *fused = ADD(MUL(ADD(MUL(i, n), j), N(4)), k);
    assert_string_equal(detected(*state, TIRX_LIST(fused), box, SYM_BIJECTIVE), "(m * (n * 4))");
    assert_string_equal(simplified(*state, DIV(fused, MUL(n, N(4))), box), "i");
    assert_string_equal(simplified(*state, MOD(DIV(fused, N(4)), n), box), "j");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(MUL(i, ADD(n, N(1))), j), k), box, SYM_INJECTIVE),
                        "(n + ((m - 1) * (n + 1))), 4");
    /* The product of two negative numbers is positive too. */
    tirx_nodes split = TIRX_LIST(DIV(i, n), MOD(i, n));
    assert_non_null(strstr(detected(*state, split, flat, SYM_BIJECTIVE), "a divisor is not known to be positive"));
    sym_analyzer_sync(*state, tirx_constrain_range(b, NULL, n, N(1), NULL));
    assert_string_equal(detected(*state, split, flat, SYM_BIJECTIVE), "m, n");
    assert_string_equal(simplified(*state, ADD(MUL(split.items[0], n), split.items[1]), flat), "i");
    assert_string_equal(detected(*state, TIRX_LIST(MUL(i, j)), DOMAIN(NULL, OVER(i, N(4))), SYM_INJECTIVE),
                        "the indices are not seen to determine `i`");
}

static void types_are_respected(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    const tirx_node *big = N(1 << 30), *wide = tirx_convert(b, dtype("int64"), i), *far = scalar(b, "far", "int64");
    sym_iter_domain box = DOMAIN(NULL, OVER(i, big), OVER(j, big), OVER(far, N((tirx_wide)1 << 40)));
    const tirx_node *fused = ADD(MUL(wide, big), j);
    assert_string_equal(simplified(*state, MOD(fused, big), box), "int64(j)");
    assert_string_equal(detected(*state, TIRX_LIST(fused, far), box, SYM_BIJECTIVE),
                        "1152921504606846976, 1099511627776");
    assert_string_equal(detected(*state, TIRX_LIST(ADD(MUL(fused, N((tirx_wide)1 << 40)), far)), box, SYM_BIJECTIVE),
                        "an extent, stride or offset does not fit in 64 bits");
    assert_string_equal(detected(*state, TIRX_LIST(tirx_convert(b, dtype("int32"), far)), box, SYM_UNCHECKED),
                        "index 0: a cast may drop bits");
    assert_string_equal(detected(*state, TIRX_LIST(OP(LSHIFT, i, N(2))), box, SYM_UNCHECKED),
                        "index 0: a left shift may drop bits");
    assert_string_equal(detected(*state, TIRX_LIST(tirx_convert(b, dtype("uint32"), i)), box, SYM_UNCHECKED),
                        "index 0: it is no int32 or int64");
    assert_string_equal(detected(*state, TIRX_LIST(OP(DIV, SUB(i, N(1)), N(2))), box, SYM_UNCHECKED),
                        "index 0: a truncating division may have a negative operand");

    /* Multiplied out in int32, these overflow although the index does not. */
    const tirx_node *result, *index = MUL(SUB(i, N(3)), N(1 << 29));
    assert_true(sym_iter_map_simplify(*state, TIRX_LIST(index), DOMAIN(NULL, OVER(i, N(7))), SYM_UNCHECKED, &result));
    assert_int_equal(evaluate(result, &(valuation){{i}, {6}, 1}), 3 << 29);
    sym_iter_map map;
    assert_true(sym_detect_iter_map(*state, TIRX_LIST(index), DOMAIN(NULL, OVER(i, N(7))), SYM_BIJECTIVE, &map));
    assert_true(sym_inverse_iter_map(*state, &map, DOMAIN(NULL, OVER(i, N(7))), TIRX_LIST(j), &result));
    sym_iter_map_free(&map);
    assert_int_equal(evaluate(result, &(valuation){{j}, {3 << 29}, 1}), 6);
    assert_true(sym_iter_map_simplify(*state, TIRX_LIST(MUL(SUB(i, big), N(8))), DOMAIN(NULL, {i, big, N(4)}),
                                      SYM_UNCHECKED, &result));
    assert_int_equal(evaluate(result, &(valuation){{i}, {(1 << 30) + 3}, 1}), 24);
}

static void bad_domains_and_vast_indices(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    assert_string_equal(detected(*state, TIRX_LIST(i), DOMAIN(NULL, OVER(i, N(0))), SYM_UNCHECKED),
                        "the range of `i` is empty");
    assert_string_equal(
        detected(*state, TIRX_LIST(i), DOMAIN(NULL, OVER(i, N(4)), OVER(j, i), OVER(i, N(4)), OVER(N(1), j)), 0),
        "the range of `j` depends on an iterator; `i` is in the domain twice; "
        "iterator 3 is no int32 or int64 variable with such bounds");
    sym_iter_domain box = DOMAIN(NULL, OVER(i, N(1000)), OVER(j, N(1000)));
    const tirx_node *chain = i, *shared = i, *nested = i;
    for (int k = 0; k < 20000; k++)
        chain = k % 2 ? SUB(chain, j) : ADD(chain, j);
    assert_string_equal(simplified(*state, chain, box), "i");
    for (int k = 0; k < 500; k++) {
        shared = SUB(ADD(shared, shared), shared);
        nested = MOD(ADD(MUL(nested, N(3)), j), N(1009));
    }
    assert_string_equal(simplified(*state, shared, box), "i");
    assert_string_equal(detected(*state, TIRX_LIST(nested), box, SYM_UNCHECKED),
                        "index 0: more than 128 sums are fused");
    assert_ptr_equal(tirx_as_iter_sum(sym_normalize_to_iter_sum(*state, nested, box))->offset, nested);
    const tirx_node *mark = TIRX_MAKE(b, ITER_MARK, iter_mark, .source = i, .extent = N(4));
    for (int k = 0; k < 20000; k++) {
        const tirx_node *split =
            TIRX_MAKE(b, ITER_SPLIT, iter_split, .source = mark, .lower_factor = N(1), .extent = N(4), .scale = N(1));
        mark = TIRX_MAKE(b, ITER_MARK, iter_mark, .extent = N(4),
                         .source = TIRX_MAKE(b, ITER_SUM, iter_sum, .args = TIRX_LIST(split), .offset = N(0)));
    }
    assert_null(sym_iter_to_expr(*state, mark));
    assert_null(TIRX_MAKE(b, ITER_MARK, iter_mark, .source = mark, .extent = N(4)));
    expect_error(b, TIRX_ERR_TYPE, "an IterMark marks");
}

static void sums_and_subspaces(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(x);
    VAR(y);
    VAR(z);
    VAR(c);
    sym_iter_domain box = DOMAIN(NULL, OVER(z, N(5)), OVER(y, N(4)), OVER(x, N(3)));
    const tirx_node *sum = sym_normalize_to_iter_sum(*state, ADD(ADD(x, MUL(y, z)), ADD(MUL(y, N(3)), MUL(z, c))), box);
    assert_string_equal(show(b, sym_iter_to_expr(*state, sum)), "((((z * c) + (y * 3)) + x) + (y * z))");

    sym_subspace_division division;
    tirx_nodes indices = TIRX_LIST(ADD(ADD(ADD(MUL(z, N(12)), MUL(y, N(3))), x), c));
    box.predicate = OP(LT, ADD(MUL(z, N(4)), y), N(18));
    assert_true(sym_subspace_divide(*state, indices, box, TIRX_LIST(x), SYM_BIJECTIVE, &division));
    sym_divided_index index = division.indices.items[0];
    tirx_nodes parts = TIRX_LIST(sym_iter_to_expr(*state, index.outer), tirx_as_iter_mark(index.outer)->extent,
                                 sym_iter_to_expr(*state, index.inner), tirx_as_iter_mark(index.inner)->extent,
                                 index.offset, division.outer_predicate, division.inner_predicate);
    assert_string_equal(joined(b, parts.items, parts.count), "((z * 4) + y), 18, x, 3, c, (((z * 4) + y) < 18), 1");
    sym_subspace_division_free(&division);
    assert_false(sym_subspace_divide(*state, indices, box, TIRX_LIST(y, x), SYM_BIJECTIVE, &division));
    assert_string_equal(division.errors.items[0], "the predicate ties an inner iterator to an outer one");
    sym_subspace_division_free(&division);
}

static const char *image_of(tirx_builder *b, const tirx_node *map)
{
    assert_non_null(map);
    return joined(b, tirx_as_index_map(map)->final_indices.items, tirx_as_index_map(map)->final_indices.count);
}

static void index_maps_apply_and_compose(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    VAR(n);
    const tirx_node *tile = sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(DIV(i, N(4)), MOD(i, N(4)))), *results[2];
    const tirx_node *flatten = sym_make_index_map(b, TIRX_LIST(i, j), TIRX_LIST(ADD(MUL(i, N(4)), j)));
    const tirx_node *swizzle = sym_make_index_map(b, TIRX_LIST(i, j), TIRX_LIST(i, OP(BITWISE_XOR, j, MOD(i, N(8)))));
    const tirx_node *same = sym_make_index_map(b, TIRX_LIST(j), TIRX_LIST(j));
    assert_true(sym_map_indices(*state, tile, TIRX_LIST(N(-3)), results));
    assert_string_equal(joined(b, results, 2), "-1, 1");
    assert_true(sym_map_shape(*state, tile, TIRX_LIST(N(2)), results));
    assert_string_equal(joined(b, results, 2), "1, 4");
    assert_true(sym_map_shape(*state, tile, TIRX_LIST(n), results));
    assert_string_equal(joined(b, results, 2), "(((n - 1) // 4) + 1), 4");
    assert_true(sym_map_shape(*state, swizzle, TIRX_LIST(n, N(8)), results));
    assert_string_equal(joined(b, results, 2), "n, 8");
    assert_true(sym_index_maps_equal(*state, sym_compose_index_maps(*state, tile, flatten), same));
    assert_false(sym_index_maps_equal(*state, sym_compose_index_maps(*state, flatten, tile),
                                      sym_make_index_map(b, TIRX_LIST(i, j), TIRX_LIST(i, j))));
    assert_true(tirx_structural_equal(same, sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(i)), false));

    assert_null(sym_compose_index_maps(*state, tile, tile));
    expect_error(b, TIRX_ERR_TYPE, "takes 1 indices, not 2");
    assert_false(
        sym_map_shape(*state, sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(SUB(i, N(1)))), TIRX_LIST(n), results));
    expect_error(b, TIRX_ERR_UNSUPPORTED, "may be negative");
    assert_false(sym_map_shape(*state, swizzle, TIRX_LIST(N(8), n), results));
    expect_error(b, TIRX_ERR_UNSUPPORTED, "no bound is known");
    assert_false(sym_map_shape(*state, tile, TIRX_LIST(N(0)), results));
    expect_error(b, TIRX_ERR_UNSUPPORTED, "the range of `i` is empty");
    assert_null(sym_make_index_map(b, TIRX_LIST(i, i), TIRX_LIST(i)));
    expect_error(b, TIRX_ERR_TYPE, "twice");
}

static void index_maps_invert(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    VAR(j);
    VAR(m);
    VAR(n);
    const tirx_node *tile = sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(DIV(i, N(4)), MOD(i, N(4)))), *padding;
    assert_string_equal(image_of(b, sym_invert_index_map(*state, tile, TIRX_LIST(UP_TO(N(16))))),
                        "((axis0 * 4) + axis1)");
    assert_non_null(sym_invert_index_map(*state, tile, TIRX_LIST(UP_TO(MUL(n, N(4))))));
    assert_null(sym_invert_index_map(*state, tile, TIRX_LIST(UP_TO(N(14)))));
    expect_error(b, TIRX_ERR_UNSUPPORTED, "with padding");
    assert_non_null(sym_invert_padded_index_map(*state, tile, TIRX_LIST(UP_TO(N(14))), &padding));
    assert_string_equal(show(b, padding), "(14 <= ((axis0 * 4) + axis1))");
    assert_non_null(sym_invert_padded_index_map(*state, tile, TIRX_LIST(UP_TO(n)), &padding));
    assert_string_equal(show(b, padding), "(n <= ((axis0 * 4) + axis1))");

    const tirx_node *flatten = sym_make_index_map(b, TIRX_LIST(i, j), TIRX_LIST(ADD(MUL(i, n), j)));
    assert_string_equal(image_of(b, sym_invert_index_map(*state, flatten, TIRX_LIST(UP_TO(m), UP_TO(n)))),
                        "(axis0 // n), (axis0 % n)");
    const tirx_node *spread = sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(MUL(i, N(2))));
    assert_string_equal(image_of(b, sym_invert_padded_index_map(*state, spread, TIRX_LIST(UP_TO(N(4))), &padding)),
                        "(axis0 // 2)");
    assert_string_equal(show(b, padding), "(((axis0 // 2) * 2) != axis0)");
    const tirx_node *diagonal = sym_make_index_map(b, TIRX_LIST(i, j), TIRX_LIST(ADD(i, j)));
    assert_null(sym_invert_padded_index_map(*state, diagonal, TIRX_LIST(UP_TO(m), UP_TO(n)), &padding));
    expect_error(b, TIRX_ERR_UNSUPPORTED, "not seen to be injective");
}

static void the_nodes_are_stored_and_shown(void **state)
{
    tirx_builder *b = sym_analyzer_builder(*state);
    VAR(i);
    const tirx_node *index = MOD(ADD(i, N(1)), N(4));
    tirx_nodes nodes = TIRX_LIST(sym_normalize_to_iter_sum(*state, index, DOMAIN(NULL, OVER(i, N(9)))),
                                 sym_make_index_map(b, TIRX_LIST(i), TIRX_LIST(index)),
                                 tirx_parse_target(b, "{'tag': 'nvidia/nvidia-h100', 'host': 'llvm'}"));
    const char *const words[] = {"IterMark", "IndexMap", "sm_90a"};
    TIRX_EACH (k, nodes) {
        char *json = tirx_json_save(b->ctx, nodes.items[k]);
        const tirx_node *loaded = tirx_keep(&b->pool, tirx_json_load(b->ctx, "saved", json, strlen(json)));
        assert_true(loaded && tirx_structural_equal(loaded, nodes.items[k], true));
        char *tree = tirx_format_tree(loaded, &(tirx_tree_options){0});
        assert_non_null(strstr(tree, words[k]));
        free(tree);
        free(json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ANALYZER_TEST(levels_mean_what_they_say),
        ANALYZER_TEST(predicates_shrink_extents),
        ANALYZER_TEST(symbolic_extents),
        ANALYZER_TEST(types_are_respected),
        ANALYZER_TEST(bad_domains_and_vast_indices),
        ANALYZER_TEST(sums_and_subspaces),
        ANALYZER_TEST(index_maps_apply_and_compose),
        ANALYZER_TEST(index_maps_invert),
        ANALYZER_TEST(the_nodes_are_stored_and_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
