/* Comments come from the parser, so text in a string is never taken for one. */
#include "outline.h"

#include "lint/lint.h"
#include "suggest.h"
#include "tirx/python.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct cli_outline_line {
    const char *text;
    size_t length;       /* Without its comment. */
    cli_lines statement; /* Zeros if it is in none. */
    cli_lines opens;     /* Of a decorator or a header, the whole function or class. */
    cli_lines def;       /* The outermost function around it. */
    int next;            /* The first line from here on that is in a statement, or 0. */
} line;

static bool mentions_ignores(const cli_source *source)
{
    const char *text = tirx_text_string(&source->bytes), *end = text + source->bytes.length;
    for (const char *at = text; !source->is_json && (at = memmem(at, (size_t)(end - at), "ignore", 6)); at++) {
        const char *before = at;
        while (before > text && strchr(" \t:", before[-1]))
            before--;
        if (before - text >= 4 && memcmp(before - 4, "tirx", 4) == 0)
            return true;
    }
    return false;
}

bool cli_may_have_ignores(cli_source *source)
{
    if (!source->is_searched)
        source->may_have_ignores = mentions_ignores(source);
    source->is_searched = true;
    return source->may_have_ignores;
}

static void split_lines(cli_outline *o, const char *text)
{
    TIRX_VEC(line) lines = {0};
    TIRX_ARENA_PUSH(&o->arena, lines, (line){0});
    for (const char *at = text; at; at = strchr(at, '\n'), at = at ? at + 1 : NULL)
        TIRX_ARENA_PUSH(&o->arena, lines, (line){.text = at, .length = strcspn(at, "\n")});
    o->lines = lines.items;
    o->line_count = (int)lines.count - 1;
}

/* Statements that share a line count as one. */
static void add_statement(cli_outline *o, tirx_span span)
{
    cli_lines first = o->lines[span.line].statement, last = o->lines[span.end_line].statement;
    cli_lines all = {first.first ? first.first : span.line, last.last ? last.last : span.end_line};
    for (int i = span.line; i <= span.end_line; i++)
        o->lines[i].statement = all;
    o->lines[all.first].statement = all;
}

static void add_def(cli_outline *o, const tirx_py_stmt *stmt)
{
    tirx_py_exprs decorators = stmt->def->decorators;
    cli_lines all = {decorators.count ? decorators.items[0]->span.line : stmt->span.line, stmt->span.end_line};
    TIRX_EACH (i, decorators)
        add_statement(o, decorators.items[i]->span);
    for (int i = all.first; i <= stmt->header.end_line; i++)
        o->lines[i].opens = all;
    for (int i = all.first; stmt->kind == TIRX_PY_DEF && i <= all.last && !o->lines[i].def.first; i++)
        o->lines[i].def = all;
}

static bool visit_statement(const tirx_py_stmt *stmt, void *data)
{
    cli_outline *o = data;
    add_statement(o, stmt->header);
    for (size_t i = 1; stmt->kind == TIRX_PY_IF && i < stmt->if_.branches.count; i++)
        add_statement(o, stmt->if_.branches.items[i].header);
    if (stmt->kind == TIRX_PY_DEF || stmt->kind == TIRX_PY_CLASS)
        add_def(o, stmt);
    return true;
}

static bool skip_expression(const tirx_py_expr *expr, void *data)
{
    (void)expr;
    (void)data;
    return false;
}

static cli_lines statement_on(const cli_outline *o, int number)
{
    return o->lines[o->lines[number].statement.first].statement;
}

/* The text after `word` and any blanks, or NULL if `text` does not start with it. */
static const char *after(const char *text, const char *word)
{
    if (!text || strncmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, " \t");
}

/* After code it may follow another tool's comment. On a line of its own, that would be code that is commented out. */
static const char *find_directive(const tirx_py_comment *comment)
{
    for (const char *at = comment->text; at; at = comment->own_line ? NULL : strchr(at + 1, '#')) {
        const char *rest = after(after(after(after(at, "#"), "tirx"), ":"), "ignore");
        if (rest)
            return rest;
    }
    return NULL;
}

static const char *reason_in(cli_outline *o, const char *rest)
{
    rest += strspn(rest, " \t-:#");
    size_t length = strlen(rest);
    while (length && isspace((unsigned char)rest[length - 1]))
        length--;
    return length ? tirx_arena_strndup(&o->arena, rest, length) : NULL;
}

static void add_rule(cli_outline *o, cli_ignore ignore, const char *name)
{
    if (!lint_find_rule(name, &ignore.rule)) {
        const char *guess = cli_guess_rule(name, false);
        ignore.problem = guess ? tirx_arena_printf(&o->arena, "no rule is called `%s`; did you mean `%s`?", name, guess)
                               : tirx_arena_printf(&o->arena, "no rule is called `%s`", name);
    }
    TIRX_ARENA_PUSH(&o->arena, o->ignores, ignore);
}

static void add_comment(cli_outline *o, const tirx_py_comment *comment, const char *rest)
{
    int own = comment->span.line, target = comment->own_line ? o->lines[own].next : own;
    cli_ignore ignore = {.span = comment->span, .def = o->lines[target].def};
    ignore.covers = o->lines[target].opens.first ? o->lines[target].opens : statement_on(o, target);
    const char *end = *rest == '[' ? strchr(rest, ']') : NULL;
    size_t before = o->ignores.count;
    if (end) {
        ignore.reason = reason_in(o, end + 1);
        char *names = tirx_arena_strndup(&o->arena, rest + 1, (size_t)(end - rest - 1)), *others;
        for (char *name = strtok_r(names, ", \t", &others); name; name = strtok_r(NULL, ", \t", &others))
            add_rule(o, ignore, name);
    }
    ignore.problem = "this comment must name its rules in brackets, as in `# tirx: ignore[data-race]`";
    if (o->ignores.count == before)
        TIRX_ARENA_PUSH(&o->arena, o->ignores, ignore);
}

static void read_tree(cli_outline *o, const tirx_py_module *tree)
{
    tirx_py_walk_stmts(&(tirx_py_visitor){visit_statement, skip_expression, o}, tree->body);
    for (int i = o->line_count, next = 0; i > 0; i--)
        o->lines[i].next = next = o->lines[i].statement.first ? i : next;
    TIRX_EACH (i, tree->comments) {
        const tirx_py_comment *comment = &tree->comments.items[i];
        o->lines[comment->span.line].length -= strlen(comment->text);
        if (find_directive(comment))
            add_comment(o, comment, find_directive(comment));
    }
}

cli_outline cli_outline_of(const cli_source *source)
{
    cli_outline o = {0};
    tirx_ctx ctx = {0};
    tirx_arena syntax = {0};
    const char *name = tirx_arena_printf(&o.arena, "%s", source->name), *bytes = tirx_text_string(&source->bytes);
    const tirx_py_module *tree =
        source->is_json ? NULL : tirx_py_parse_module(&ctx, &syntax, name, bytes, source->bytes.length);
    char *text = tree ? tirx_py_decode(&ctx, name, bytes, source->bytes.length) : NULL;
    if (text) {
        split_lines(&o, tirx_arena_strndup(&o.arena, text, strlen(text)));
        read_tree(&o, tree);
    }
    free(text);
    tirx_arena_free(&syntax);
    tirx_ctx_clear(&ctx);
    return o;
}

void cli_outline_free(cli_outline *outline)
{
    tirx_arena_free(&outline->arena);
    *outline = (cli_outline){0};
}

const cli_ignore *cli_use_ignores(cli_outline *outline, tirx_rule rule, int number)
{
    const cli_ignore *found = NULL;
    TIRX_EACH (i, outline->ignores) {
        cli_ignore *ignore = &outline->ignores.items[i];
        if (!ignore->problem && ignore->rule == rule && number > 0 && ignore->covers.first <= number &&
            number <= ignore->covers.last) {
            ignore->is_used = true;
            found = ignore;
        }
    }
    return found;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

bool cli_append_statement(tirx_text *out, const cli_outline *outline, int number)
{
    cli_lines lines = number > 0 && number <= outline->line_count ? statement_on(outline, number) : (cli_lines){0};
    char last = '\0';
    for (int i = lines.first; i && i <= lines.last; i++) {
        const line *next = &outline->lines[i];
        bool is_apart = true;
        for (size_t k = 0; k < next->length; k++) {
            char c = (char)(next->text[k] == '\'' ? '"' : next->text[k]);
            if (isspace((unsigned char)c) || c == '\\') {
                is_apart = true;
                continue;
            }
            out->length -= last == ',' && strchr(")]}", c);
            if (is_apart && is_in_word(last) && is_in_word(c))
                tirx_text_append(out, " ", 1);
            tirx_text_append(out, &c, 1);
            last = c;
            is_apart = false;
        }
    }
    return last != '\0';
}
