/* The Python parser, on a file and on an expression. Every place that it names must lie in the text. */
#include "fuzz.h"
#include "tirx/python.h"

#include <stdlib.h>
#include <string.h>

/* The bytes of each line, which are no fewer than its characters. */
typedef TIRX_VEC(size_t) line_sizes;

static line_sizes measure(const char *text)
{
    line_sizes lines = {0};
    for (const char *at = text; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
        TIRX_PUSH(lines, strcspn(at, "\n"));
    return lines;
}

static void check_span(const line_sizes *lines, tirx_span span)
{
    FUZZ_REQUIRE(1 <= span.line && span.line <= span.end_line && (size_t)span.end_line <= lines->count);
    FUZZ_REQUIRE(1 <= span.column && (size_t)span.column <= lines->items[span.line - 1] + 1);
    FUZZ_REQUIRE(1 <= span.end_column && (size_t)span.end_column <= lines->items[span.end_line - 1] + 1);
    FUZZ_REQUIRE(span.line < span.end_line || span.column <= span.end_column);
}

static bool check_stmt(const tirx_py_stmt *stmt, void *lines)
{
    check_span(lines, stmt->span);
    return true;
}

static bool check_expr(const tirx_py_expr *expr, void *lines)
{
    check_span(lines, expr->span);
    return true;
}

static void check_refusal(tirx_ctx *ctx)
{
    fuzz_check_error(ctx);
    FUZZ_REQUIRE(ctx->status == TIRX_ERR_SYNTAX || ctx->status == TIRX_ERR_LIMIT);
    FUZZ_REQUIRE(ctx->span.line >= 1);
    tirx_ctx_clear(ctx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tirx_ctx ctx = {0};
    tirx_arena arena = {0};
    char *text = tirx_py_decode(&ctx, "fuzz.py", (const char *)data, size);
    if (!text) {
        check_refusal(&ctx);
        return 0;
    }
    line_sizes lines = measure(text);
    tirx_py_visitor visitor = {check_stmt, check_expr, &lines};
    const tirx_py_module *module = tirx_py_parse_module(&ctx, &arena, "fuzz.py", (const char *)data, size);
    if (module) {
        tirx_py_walk_stmts(&visitor, module->body);
        TIRX_EACH (i, module->comments)
            check_span(&lines, module->comments.items[i].span);
    } else {
        check_refusal(&ctx);
    }
    const tirx_py_expr *expr = tirx_py_parse_expr(&ctx, &arena, (tirx_span){"fuzz.py", 1, 1, 1, 1}, text);
    if (expr)
        tirx_py_walk_expr(&visitor, expr);
    else
        check_refusal(&ctx);
    FUZZ_REQUIRE(ctx.status == TIRX_OK);
    free(lines.items);
    free(text);
    tirx_arena_free(&arena);
    return 0;
}
