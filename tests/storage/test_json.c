/* The JSON form: exact values, round trips of the corpus, and damaged documents. It runs in the root. */
#include "../faults/dice.h"
#include "../libtirx/fixture.h"
#include "tirx/json.h"
#include "tirx/print.h"
#include "tirx/tree.h"

#include <ctype.h>
#include <float.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>

static TIRX_OWNED char *read_file(const char *path)
{
    tirx_text text = {0};
    char chunk[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));)
        tirx_text_append(&text, chunk, size);
    fclose(file);
    return text.data;
}

static const tirx_node *round_trip(tirx_builder *b, const tirx_node *node, const char *spelling)
{
    char *text = tirx_json_save(b->ctx, node);
    if (!strstr(text, spelling))
        fail_msg("%s lacks %s", text, spelling);
    const tirx_node *loaded = tirx_keep(&b->pool, tirx_json_load(b->ctx, "x.json", text, strlen(text)));
    if (!loaded)
        fail_msg("%s", b->ctx->message);
    free(text);
    return loaded;
}

static void numbers_survive_exactly(void **state)
{
    tirx_builder *b = *state;
    static const struct {
        const char *type, *spelling;
        tirx_wide value;
    } integers[] = {{"uint64", ":\"18446744073709551615\"", UINT64_MAX},
                    {"int64", ":\"-9223372036854775808\"", INT64_MIN},
                    {"int64", ":\"9007199254740992\"", INT64_C(1) << 53},
                    {"int64", ":-9007199254740991}", 1 - (INT64_C(1) << 53)}};
    for (size_t i = 0; i < TIRX_COUNT(integers); i++) {
        tirx_wide value = 0;
        const tirx_node *node = tirx_make_int(b, dtype(integers[i].type), integers[i].value);
        assert_true(tirx_int_value(round_trip(b, node, integers[i].spelling), &value) && value == integers[i].value);
    }
    const struct {
        double value;
        const char *spelling;
    } floats[] = {{0.1, ":0.1}"},         {-0.0, ":-0.0}"},
                  {5e-324, ":5e-324}"},   {DBL_MAX, ":1.7976931348623157e+308}"},
                  {INFINITY, ":\"inf\""}, {-INFINITY, ":\"-inf\""},
                  {NAN, ":\"nan\""},      {-nan("5"), ":\"nan:fff8000000000005\""}};
    for (size_t i = 0; i < TIRX_COUNT(floats); i++) {
        const tirx_node *node = TIRX_MAKE(
            b, FLOAT_IMM, float_imm, .base.type = tirx_make_prim_type(b, dtype("float64")), .value = floats[i].value);
        assert_memory_equal(&tirx_as_float_imm(round_trip(b, node, floats[i].spelling))->value, &floats[i].value,
                            sizeof(double));
    }
}

static void strings_survive_exactly(void **state)
{
    tirx_builder *b = *state;
    static const char *const cases[][2] = {{"", ":\"\""},
                                           {"é\"\\/\n\x01😀'}]", ":\"é\\\"\\\\/\\n\\u0001😀'}]\""},
                                           {"a\xff", ":{\"hex\":\"61ff\"}"},
                                           {"\xed\xa0\x80", ":{\"hex\":\"eda080\"}"}};
    for (size_t i = 0; i < TIRX_COUNT(cases); i++)
        assert_string_equal(tirx_as_string_imm(round_trip(b, tirx_make_string(b, cases[i][0]), cases[i][1]))->value,
                            cases[i][0]);
}

static void keeps_sharing_and_identity_at_any_depth(void **state)
{
    enum { DOUBLINGS = 50000 };
    tirx_builder *b = *state;
    const tirx_node *sum = tirx_make_binary(b, TIRX_SUB, scalar(b, "x", "int32"), scalar(b, "x", "int32"));
    for (int i = 0; i < DOUBLINGS; i++)
        sum = tirx_make_binary(b, TIRX_ADD, sum, sum);
    const tirx_binary *loaded = tirx_as_binary(round_trip(b, sum, "\"root\":50003}"));
    assert_true(tirx_structural_equal(sum, &loaded->base, true));
    for (int i = 0; i < DOUBLINGS; i++, loaded = tirx_as_binary(loaded->a))
        assert_ptr_equal(loaded->a, loaded->b);
    assert_ptr_not_equal(loaded->a, loaded->b);
}

static void expect_same_span(tirx_span a, tirx_span b)
{
    assert_string_equal(a.file, b.file);
    assert_true(a.line == b.line && a.column == b.column && a.end_line == b.end_line && a.end_column == b.end_column);
}

/* The trees show what structural equality leaves out: names and whole locations. */
static void expect_same_nodes(const tirx_node *a, const tirx_node *b, size_t *call_sites)
{
    static const tirx_selector shown[] = {{TIRX_ANY_NODE, "loc"}, {TIRX_FUNCTION, "attrs"}, {0}};
    char *left = tirx_format_tree(a, &(tirx_tree_options){.fold = shown});
    char *right = tirx_format_tree(b, &(tirx_tree_options){.fold = shown});
    assert_true(a == b || tirx_structural_equal(a, b, false));
    assert_string_equal(left, right);
    assert_true(!a || strstr(left, "loc=SourceLoc(file="));
    *call_sites += strstr(left, "loc=CallSiteLoc(") != NULL;
    free(left);
    free(right);
}

static void every_corpus_kernel_comes_back_equal(void **state)
{
    tirx_ctx *ctx = ((tirx_builder *)*state)->ctx;
    glob_t paths;
    size_t functions = 0, call_sites = 0;
    assert_int_equal(glob("corpus/*.py", 0, NULL, &paths), 0);
    assert_int_equal(glob("corpus/*/*.py", GLOB_APPEND, NULL, &paths), 0);
    assert_int_equal(glob("tests/script/kernels/*.py", GLOB_APPEND, NULL, &paths), 0);
    for (char **path = paths.gl_pathv; *path; path++) {
        tirx_script script, loaded;
        char *source = read_file(*path);
        assert_int_equal(tirx_script_read(ctx, *path, source, strlen(source), NULL, &script), TIRX_OK);
        char *text = tirx_json_write(ctx, script.entries.items, script.entries.count);
        if (tirx_json_read(ctx, "x.json", text, strlen(text), NULL, &loaded))
            fail_msg("%s: %s", *path, ctx->message);
        assert_int_equal(loaded.entries.count, script.entries.count);
        TIRX_EACH (i, script.entries) {
            const tirx_script_entry *a = &script.entries.items[i], *b = &loaded.entries.items[i];
            assert_string_equal(a->name, b->name);
            assert_int_equal(a->is_helper, b->is_helper);
            expect_same_span(a->span, b->span);
            expect_same_nodes(a->function, b->function, &call_sites);
            expect_same_nodes(a->module, b->module, &call_sites);
            functions += a->function != NULL;
        }
        char *again = tirx_json_write(ctx, loaded.entries.items, loaded.entries.count);
        assert_string_equal(again, text);
        free(again);
        free(text);
        free(source);
        tirx_script_free(&script);
        tirx_script_free(&loaded);
    }
    assert_true(functions > paths.gl_pathc && call_sites > 0);
    globfree(&paths);
}

static void a_root_gives_entries_and_shared_statements_are_bounded(void **state)
{
    tirx_builder *b = *state;
    const tirx_node *flag = scalar(b, "flag", "bool"), *body = tirx_make_evaluate(b, flag);
    for (int doublings = 0; doublings <= 64; doublings++, body = tirx_make_if(b, flag, body, body)) {
        if (doublings != 8 && doublings != 64)
            continue;
        const tirx_node *function = tirx_make_function(b, "f", TIRX_LIST(flag), NULL, body, (tirx_nodes){0});
        char *text = tirx_json_save(b->ctx, tirx_make_module(b, TIRX_LIST(function)));
        tirx_script script;
        tirx_json_read(b->ctx, "x.json", text, strlen(text), NULL, &script);
        if (doublings == 64)
            expect_error(b, TIRX_ERR_LIMIT, "limit of 16777216 statements");
        else
            assert_true(script.entries.count == 1 && !script.entries.items[0].is_helper &&
                        tirx_structural_equal(script.entries.items[0].function, function, false));
        tirx_script_free(&script);
        free(text);
    }
}

static bool starts_number(const char *at)
{
    return isdigit((unsigned char)*at) && strchr(":,[", at[-1]);
}

static bool starts_string(const char *at)
{
    return at[-1] == '"' && at[-2] == ':';
}

/* Mostly a number or a name is changed, which leaves the syntax sound and so reaches the checks. */
static char *mutate(const char *text, uint64_t *seed)
{
    size_t size = strlen(text), how = dice_below(seed, 8), span = 0;
    const char *at = text + 2 + dice_below(seed, size - 2);
    tirx_text out = {0};
    while (*at && how < 7 && !(how < 4 ? starts_number(at) : starts_string(at)))
        at++;
    tirx_text_append(&out, text, (size_t)(at - text));
    if (how < 4) {
        size_t old = strtoul(at, NULL, 10);
        span = strspn(at, "0123456789");
        tirx_text_printf(&out, "%zu",
                         how < 2 ? dice_below(seed, old + 2) : old - dice_below(seed, old < 8 ? old + 1 : 8));
    } else if (how < 7) {
        static const char *const dtypes[] = {"void", "bool", "int4", "uint64", "float16x4", "int32x256", "bfloat16"};
        span = strcspn(at, "\"");
        if (at - text > 8 && strncmp(at - 8, "dtype", 5) == 0)
            tirx_text_printf(&out, "%s", dtypes[dice_below(seed, TIRX_COUNT(dtypes))]);
        else if (at - text > 7 && strncmp(at - 7, "info", 4) == 0)
            tirx_text_printf(&out, "%s", tirx_op_at(dice_below(seed, TIRX_OP_COUNT - 1))->name);
        else
            tirx_text_printf(&out, "%s", tirx_class_name(1 + dice_below(seed, TIRX_BUILTIN_KINDS)).text);
    } else {
        span = dice_below(seed, 16) ? strnlen(at, dice_below(seed, 12)) : strlen(at);
        tirx_text_append(&out, &"{}[]\",:-e\\n\xff"[dice_below(seed, 12)], dice_below(seed, 2));
    }
    tirx_text_printf(&out, "%s", at + span);
    return out.data;
}

static void use(tirx_builder *b, const tirx_node *function)
{
    tirx_builder scratch = {.ctx = b->ctx};
    tirx_text script = {0};
    assert_int_equal(tirx_print_script(b->ctx, function, NULL, &script), TIRX_OK);
    free(script.data);
    free(tirx_format_tree(function, NULL));
    const tirx_node *loaded = round_trip(&scratch, function, "root");
    assert_int_equal(tirx_structural_hash(loaded, true), tirx_structural_hash(function, true));
    tirx_builder_free(&scratch);
}

/* TIRX_MUTANTS asks for more of them. */
static void a_damaged_document_is_refused_or_usable(void **state)
{
    tirx_builder *b = *state;
    char *sample = read_file("tests/storage/data/version1.json");
    size_t count = getenv("TIRX_MUTANTS") ? strtoul(getenv("TIRX_MUTANTS"), NULL, 10) : 2000, accepted = 0;
    uint64_t seed = 1;
    for (size_t round = 0; round < count; round++) {
        char *text = mutate(sample, &seed);
        /* The bytes end without a NUL, so that reading past them shows. */
        size_t size = strlen(text);
        char *bytes = memcpy(tirx_alloc(size, 1), text, size);
        tirx_script script;
        if (tirx_json_read(b->ctx, "x.json", bytes, size, NULL, &script) == TIRX_OK)
            accepted++;
        else
            assert_true(b->ctx->message[0] && b->ctx->span.line > 0 && !script.entries.count);
        TIRX_EACH (i, script.entries)
            if (script.entries.items[i].function)
                use(b, script.entries.items[i].function);
        tirx_ctx_clear(b->ctx);
        tirx_script_free(&script);
        free(bytes);
        free(text);
    }
    assert_in_range(accepted, count / 10, count - count / 10);
    free(sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUILDER_TEST(numbers_survive_exactly),
        BUILDER_TEST(strings_survive_exactly),
        BUILDER_TEST(keeps_sharing_and_identity_at_any_depth),
        BUILDER_TEST(every_corpus_kernel_comes_back_equal),
        BUILDER_TEST(a_root_gives_entries_and_shared_statements_are_bounded),
        BUILDER_TEST(a_damaged_document_is_refused_or_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
