/* Source lines with carets under them. */
#include "printer.h"

#include "escape.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In cells. A longer line is cut to a window, which starts LEAD before the carets if they would be outside it. */
enum { TAB_STOP = 4, WINDOW = 160, LEAD = 40 };

typedef struct {
    tirx_label label;
    cli_style style;
    size_t file_rank; /* Files come in order of first mention. */
    size_t rank;
} mark;

typedef struct {
    cli_printer *printer;
    cli_source *known[2]; /* Either may be NULL. */
    int gutter;
    int line;      /* The last one printed from the current file, or 0. */
    int64_t shift; /* Where its window began. */
} page;

static bool is_line_end(char c)
{
    return c == '\n' || c == '\0';
}

static cli_glyph glyph_in_line(const char *text, int64_t cell)
{
    if (*text != '\t')
        return cli_glyph_at(text);
    cli_glyph tab = {.size = 1, .width = TAB_STOP - (int)(cell % TAB_STOP)};
    memset(tab.text, ' ', (size_t)tab.width);
    return tab;
}

/* The cells before the character at `column`, or those of the whole line if it is shorter. */
static int64_t cells_before(const char *line, int column)
{
    int64_t cell = 0;
    for (; column > 1 && !is_line_end(*line); column--) {
        cli_glyph glyph = glyph_in_line(line, cell);
        cell += glyph.width;
        line += glyph.size;
    }
    return cell;
}

static void put_gutter(const page *p)
{
    cli_put(p->printer, CLI_BLUE, "%*s |", p->gutter, "");
}

static void put_source_line(const page *p, const char *line)
{
    cli_put(p->printer, CLI_BLUE, "%*d |", p->gutter, p->line);
    tirx_text *out = &p->printer->out;
    if (!is_line_end(*line))
        tirx_text_printf(out, p->shift ? " ..." : " ");
    for (int64_t cell = 0; !is_line_end(*line);) {
        if (cell >= p->shift + WINDOW) {
            tirx_text_printf(out, "...");
            break;
        }
        cli_glyph glyph = glyph_in_line(line, cell);
        if (cell >= p->shift)
            tirx_text_printf(out, "%s", glyph.text);
        else if (cell + glyph.width > p->shift)
            tirx_text_printf(out, "%*s", (int)(cell + glyph.width - p->shift), "");
        cell += glyph.width;
        line += glyph.size;
    }
    cli_newline(p->printer);
}

/* A span over several lines is marked to the end of its first, and one without columns from its first word on. */
static void put_mark(page *p, const char *line, const mark *m)
{
    tirx_span span = m->label.span;
    if (!span.column) {
        span.column = (int)strspn(line, " \t") + 1;
        span.end_column = INT_MAX;
    }
    int64_t start = cells_before(line, span.column);
    int64_t end = cells_before(line, span.end_line > span.line ? INT_MAX : span.end_column);
    int64_t shift = start > WINDOW - LEAD && end > WINDOW ? start - LEAD : 0;
    if (span.line != p->line || shift != p->shift) {
        if (p->line && span.line > p->line + 1) {
            cli_put(p->printer, CLI_BLUE, "...");
            cli_newline(p->printer);
        }
        p->line = span.line;
        p->shift = shift;
        put_source_line(p, line);
    }
    char carets[WINDOW + 1] = "^";
    end = end < shift + WINDOW ? end : shift + WINDOW;
    if (end > start)
        memset(carets, '^', (size_t)(end - start));
    put_gutter(p);
    cli_put(p->printer, CLI_PLAIN, " %*s", (int)(start - shift) + (shift ? (int)strlen("...") : 0), "");
    cli_put(p->printer, m->style, "%s%s%s", carets, m->label.message ? " " : "",
            m->label.message ? m->label.message : "");
    cli_newline(p->printer);
}

/* For a label whose source cannot be shown. */
static void put_bare_mark(const page *p, const mark *m)
{
    if (!m->label.message)
        return;
    cli_put(p->printer, CLI_BLUE, "%*s = ", p->gutter, "");
    if (m->label.span.file) {
        cli_put_location(p->printer, CLI_PLAIN, m->label.span);
        cli_put(p->printer, CLI_PLAIN, ": ");
    }
    cli_put(p->printer, CLI_PLAIN, "%s", m->label.message);
    cli_newline(p->printer);
}

/* `marks` are all in one file. The heading names the one that was mentioned first. */
static void put_file(page *p, const mark *marks, size_t count)
{
    const mark *first = marks;
    while (first->rank != first->file_rank)
        first++;
    if (first->label.span.file) {
        cli_put(p->printer, CLI_BLUE, "%*s%s ", p->gutter, "", first->rank ? ":::" : "-->");
        cli_put_location(p->printer, CLI_PLAIN, first->label.span);
        cli_newline(p->printer);
    }
    cli_source *source = cli_find_source(p->known[0], p->known[1], first->label.span.file);
    p->line = 0;
    for (size_t i = 0; i < count; i++) {
        const char *line = source ? cli_source_line(source, marks[i].label.span.line) : NULL;
        if (line && !p->line) {
            put_gutter(p);
            cli_newline(p->printer);
        }
        if (line)
            put_mark(p, line, &marks[i]);
        else
            put_bare_mark(p, &marks[i]);
    }
    cli_source_release(source);
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int in_reading_order(const void *left, const void *right)
{
    const mark *a = left, *b = right;
    int order = compare((int64_t)a->file_rank, (int64_t)b->file_rank);
    order = order ? order : compare(a->label.span.line, b->label.span.line);
    order = order ? order : compare(a->label.span.column, b->label.span.column);
    return order ? order : compare((int64_t)a->rank, (int64_t)b->rank);
}

int cli_put_snippets(cli_printer *printer, cli_source *source, const tirx_finding *finding)
{
    return cli_put_snippets_of(printer, source, NULL, finding);
}

int cli_put_snippets_of(cli_printer *printer, cli_source *source, cli_source *other, const tirx_finding *finding)
{
    page p = {.printer = printer, .known = {source, other}, .gutter = 2};
    size_t count = 1 + finding->related.count;
    mark *marks = tirx_alloc(count, sizeof *marks);
    for (size_t i = 0; i < count; i++) {
        marks[i] = (mark){.label = i ? finding->related.items[i - 1] : finding->primary,
                          .style = i ? CLI_BLUE : cli_severity_style(finding->severity),
                          .rank = i};
        while (!cli_is_same_file(marks[marks[i].file_rank].label.span.file, marks[i].label.span.file))
            marks[i].file_rank++;
        int digits = snprintf(NULL, 0, "%d", marks[i].label.span.line);
        p.gutter = digits > p.gutter ? digits : p.gutter;
    }
    qsort(marks, count, sizeof *marks, in_reading_order);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && marks[end].file_rank == marks[start].file_rank)
            end++;
        put_file(&p, marks + start, end - start);
    }
    free(marks);
    return p.gutter;
}
