/* Source lines in HTML, with labels under them. */
#include "html.h"

#include "../escape.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { TAB_STOP = 4, MAX_COLUMNS = 500, MAX_INDENT = 60, CONTEXT_LINES = 2, MAX_LINES = 2000 };

typedef struct {
    tirx_text *out;
    cli_source *source;
    TIRX_VEC(const cli_html_note *) notes; /* Those in this file. */
} listing;

/* NULL after the last. */
static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

static bool is_blank(const char *line)
{
    return strchr("\n", line[indent_of(line)]) != NULL;
}

/* A span over several lines is marked to the end of its first, and one without columns from its first word on. */
static bool covers(tirx_span span, const char *line, int column)
{
    if (span.column <= 0)
        return column > (int)indent_of(line);
    return column >= span.column && (span.end_line > span.line || column < span.end_column);
}

/* The innermost. */
static const cli_html_note *note_at(const listing *l, int number, const char *line, int column)
{
    const cli_html_note *found = NULL;
    TIRX_EACH (i, l->notes) {
        const cli_html_note *note = l->notes.items[i];
        if (note->label.span.line == number && covers(note->label.span, line, column) &&
            (!found || note->label.span.column > found->label.span.column))
            found = note;
    }
    return found;
}

static int width_at(const char *text, int cell)
{
    return *text == '\t' ? TAB_STOP - cell % TAB_STOP : cli_glyph_at(text).width;
}

static void put_code(const listing *l, int number, const char *line, bool has_notes)
{
    const cli_html_note *open = NULL;
    const char *at = line;
    for (int column = 1, cell = 0; *at && *at != '\n' && column <= MAX_COLUMNS; column++) {
        const cli_html_note *note = has_notes ? note_at(l, number, line, column) : NULL;
        if (open && note != open)
            cli_html(l->out, "</mark>");
        if (note && note != open)
            cli_html(l->out, "<mark class=\"%s\">", note->style);
        open = note;
        cli_glyph glyph = cli_glyph_at(at);
        if (*at == '\t')
            tirx_text_printf(l->out, "%*s", width_at(at, cell), "");
        else
            cli_html(l->out, "%s", glyph.text);
        cell += width_at(at, cell);
        at += glyph.size;
    }
    cli_html(l->out, open ? "</mark>%s" : "%s", *at && *at != '\n' ? "[...]" : "");
}

static void put_note(tirx_text *out, const cli_html_note *note)
{
    cli_html(out, "<span class=\"note %s\">", note->style);
    if (note->number)
        cli_html(out, "<b class=\"badge\">%d</b> ", note->number);
    if (note->link)
        cli_html(out, "<a href=\"#%s\">%p</a></span>", note->link, note->label.message);
    else
        cli_html(out, "%p</span>", note->label.message);
}

static bool is_marked(const listing *l, int number)
{
    TIRX_EACH (i, l->notes)
        if (l->notes.items[i]->label.span.line == number)
            return true;
    return false;
}

static void put_line(const listing *l, int number, const char *line)
{
    bool has_notes = is_marked(l, number);
    cli_html(l->out, has_notes ? "<tr class=\"hit\"><th>%d</th><td>" : "<tr><th>%d</th><td>", number);
    put_code(l, number, line, has_notes);
    cli_html(l->out, "</td></tr>\n");
    for (size_t i = 0; has_notes && i < l->notes.count; i++) {
        const cli_html_note *note = l->notes.items[i];
        if (note->label.span.line != number || !note->label.message)
            continue;
        int cell = 0, start = note->label.span.column > 0 ? note->label.span.column : (int)indent_of(line) + 1;
        for (const char *at = line; start-- > 1 && *at && *at != '\n' && cell < MAX_INDENT; at += cli_glyph_at(at).size)
            cell += width_at(at, cell);
        cli_html(l->out, "<tr class=\"hit\"><th></th><td class=\"said\" style=\"padding-left:%dch\">", cell);
        put_note(l->out, note);
        cli_html(l->out, "</td></tr>\n");
    }
}

static listing start(tirx_text *out, const cli_result *result, const char *file, const cli_html_note *notes,
                     size_t count)
{
    listing l = {out, cli_find_source(result->source, result->before ? result->before->source : NULL, file), {0}};
    for (size_t i = 0; i < count; i++)
        if (cli_is_same_file(notes[i].label.span.file, file))
            TIRX_PUSH(l.notes, &notes[i]);
    return l;
}

static void finish(listing *l)
{
    cli_source_release(l->source);
    free((void *)l->notes.items);
}

static void open_table(const listing *l, tirx_span span)
{
    tirx_arena arena = {0};
    cli_html(l->out, "<div class=\"source\"><p class=\"path\">%s</p>\n<table>\n", cli_location_text(span, &arena));
    tirx_arena_free(&arena);
}

/* Lines between two notes that are near each other are what orders them, or fails to. */
static bool is_near_note(const listing *l, int number)
{
    int64_t above = INT_MAX, below = INT_MAX;
    TIRX_EACH (i, l->notes) {
        int64_t apart = (int64_t)l->notes.items[i]->label.span.line - number;
        below = apart >= 0 && apart < below ? apart : below;
        above = apart <= 0 && -apart < above ? -apart : above;
    }
    return above <= CONTEXT_LINES || below <= CONTEXT_LINES || above + below <= INT64_C(5) * CONTEXT_LINES;
}

static void put_excerpt(const listing *l)
{
    if (!l->notes.count)
        return;
    open_table(l, l->notes.items[0]->label.span);
    int number = 1, last = 0;
    for (const char *line = l->source ? cli_source_line(l->source, 1) : NULL; line; line = next_line(line), number++) {
        if (!is_near_note(l, number) || (is_blank(line) && !is_marked(l, number)))
            continue;
        if (last && number > last + 1 && !is_near_note(l, number - 1))
            cli_html(l->out, "<tr><th>&#8942;</th><td></td></tr>\n");
        put_line(l, number, line);
        last = number;
    }
    TIRX_EACH (i, l->notes) {
        const cli_html_note *note = l->notes.items[i];
        if (!note->label.message || (note->label.span.line > 0 && note->label.span.line < number))
            continue;
        cli_html(l->out, note->label.span.line > 0 ? "<tr><th>%d</th><td>" : "<tr><th></th><td>",
                 note->label.span.line);
        put_note(l->out, note);
        cli_html(l->out, "</td></tr>\n");
    }
    cli_html(l->out, "</table></div>\n");
}

void cli_html_excerpts(tirx_text *out, const cli_result *result, const cli_html_note *notes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (!cli_is_same_file(notes[first].label.span.file, notes[i].label.span.file))
            first++;
        if (first < i || (!notes[i].label.span.file && !notes[i].label.message))
            continue;
        listing l = start(out, result, notes[i].label.span.file, notes, count);
        put_excerpt(&l);
        finish(&l);
    }
}

static bool toggles_string(const char *line)
{
    bool toggles = false;
    for (; *line && *line != '\n'; line++)
        toggles ^= strncmp(line, "\"\"\"", 3) == 0 || strncmp(line, "'''", 3) == 0;
    return toggles;
}

/* How many lines belong to the definition that starts at `line`, by their indentation. */
static int length_of_definition(const char *line)
{
    size_t indent = indent_of(line);
    int length = 1, seen = 1;
    bool is_in_string = false, is_past_decorators = line[indent] != '@';
    for (line = next_line(line); line && seen < MAX_LINES; line = next_line(line)) {
        char first = line[indent_of(line)];
        bool is_inside = is_in_string || indent_of(line) > indent || first == ')' || !is_past_decorators;
        if (!is_inside && !is_blank(line) && first != '#')
            break;
        is_past_decorators |= strncmp(line + indent_of(line), "def ", 4) == 0;
        is_in_string ^= toggles_string(line);
        seen++;
        length = is_inside && !is_blank(line) ? seen : length;
    }
    return length;
}

int cli_html_function(tirx_text *out, const cli_result *result, tirx_span kernel, const cli_html_note *notes,
                      size_t count)
{
    listing l = start(out, result, kernel.file, notes, count);
    const char *line = l.source ? cli_source_line(l.source, kernel.line) : NULL;
    int length = line ? length_of_definition(line) : 0;
    if (length) {
        open_table(&l, (tirx_span){.file = kernel.file, .line = kernel.line});
        for (int i = 0; i < length; i++, line = next_line(line))
            put_line(&l, kernel.line + i, line);
        cli_html(out, length < MAX_LINES ? "</table></div>\n" : "<tr><th>&#8942;</th><td></td></tr></table></div>\n");
    }
    finish(&l);
    return length;
}
