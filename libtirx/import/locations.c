/* Locations: a node's own, one borrowed from a child, or else a line of the printed IR. */
#include "importer.h"
#include "tirx/print.h"

#include <stdlib.h>

enum { MAX_CALLERS = 64, MAX_BORROW_DEPTH = 64, MAX_POSITION = 1 << 30 };

#define NOTE "  # @"

static const tirx_node *file_named(importer *im, const graph_node *name)
{
    if (!name)
        return NULL;
    slot *made = im_slot(im, name);
    if (!made->is_searched) {
        made->borrowed = tirx_make_string(&im->builder, im_shown_path(im->job, graph_text(&im->graph, name)));
        made->is_searched = true;
    }
    return tirx_as_string_imm(made->borrowed) ? made->borrowed : NULL;
}

static int64_t position(importer *im, const graph_node *place, const char *name)
{
    int64_t value = graph_integer(&im->graph, place, name);
    return value < 0 || value > MAX_POSITION ? 0 : value;
}

static const tirx_node *source_place(importer *im, const graph_node *place, const char *line, const char *column)
{
    const tirx_node *file = file_named(im, graph_optional(&im->graph, place, "source_name"));
    if (!tirx_as_string_imm(file) || !*tirx_as_string_imm(file)->value || !position(im, place, line))
        return NULL;
    return TIRX_MAKE(&im->builder, SOURCE_LOC, source_loc, .file = file, .line = position(im, place, line),
                     .column = position(im, place, column), .end_line = position(im, place, "end_line"),
                     .end_column = position(im, place, "end_column"));
}

static const tirx_node *called_from(importer *im, const tirx_node *callee, const tirx_node *caller)
{
    if (!callee || !caller)
        return callee ? callee : caller;
    return TIRX_MAKE(&im->builder, CALL_SITE_LOC, call_site_loc, .callee = callee, .caller = caller);
}

static const tirx_node *translate_place(importer *im, const graph_node *place, int depth)
{
    const graph *g = &im->graph;
    if (!place || depth > MAX_CALLERS)
        return NULL;
    slot *made = im_slot(im, place);
    if (made->is_searched)
        return tirx_is_a(made->borrowed, TIRX_ANY_LOCATION) ? made->borrowed : NULL;
    const tirx_node *loc = NULL;
    if (graph_is(place, "ir.SourceLoc")) {
        loc = source_place(im, place, "start_line", "start_column");
    } else if (graph_is(place, "ir.Span")) {
        loc = source_place(im, place, "line", "column");
    } else if (graph_is(place, "ir.CallSiteLoc")) {
        loc = translate_place(im, graph_optional(g, place, "callee"), depth + 1);
        loc = called_from(im, loc, translate_place(im, graph_optional(g, place, "caller"), depth + 1));
    } else if (graph_is(place, "ir.SequentialSpan")) { /* The outermost caller comes first. */
        const graph_node *spans = graph_child(g, place, "spans");
        for (size_t i = 0; i < graph_count(g, spans); i++)
            loc = called_from(im, translate_place(im, graph_item(g, spans, i), depth + 1), loc);
    }
    made->is_searched = true;
    return made->borrowed = loc;
}

static const tirx_node *written_place(importer *im, const graph_node *node)
{
    return translate_place(im, graph_optional(&im->graph, node, im->is_older ? "span" : "loc"), 0);
}

/* A mutable scalar is one load, made where the scalar is declared and shared by all that read it. */
const tirx_node *im_own_place(importer *im, const graph_node *node)
{
    const tirx_node *place = written_place(im, node);
    if (!place || !graph_is(node, "ir.TensorLoad"))
        return place;
    tirx_span own = tirx_span_of(place);
    tirx_span declared = tirx_span_of(written_place(im, graph_child(&im->graph, node, "source")));
    return declared.line == own.line && is_same(declared.file, own.file) ? NULL : place;
}

static const tirx_node *borrow(importer *im, const graph_node *node, int depth)
{
    /* In the order in which they are written. A variable that is only used is located where it was defined. */
    static const char *const fields[] = {"var", "loop_var", "def",     "def_ids",   "condition", "begin", "min",
                                         "end", "extent",   "indices", "value",     "data",      "args",  "a",
                                         "b",   "seq",      "body",    "then_case", "else_case"};
    enum { DEFINING_FIELDS = 4 };
    const graph *g = &im->graph;
    const tirx_node *found = im_own_place(im, node);
    if (found || !node || depth > MAX_BORROW_DEPTH || graph_is(node, "ir.FloatImm") || node->data.kind < DATUM_LIST)
        return found;
    slot *made = im_slot(im, node);
    if (made->is_searched)
        return made->borrowed;
    bool is_list = node->data.kind == DATUM_LIST;
    for (size_t i = 0; !found && i < (is_list ? node->data.count : TIRX_COUNT(fields)); i++) {
        const datum *index = is_list ? &node->data.items[i] : graph_field(node, fields[i]);
        const graph_node *child = index && index->kind == DATUM_INT ? graph_follow(g, node, index) : NULL;
        if (!graph_is(child, "ir.Var") || (!is_list && i < DEFINING_FIELDS))
            found = borrow(im, child, depth + 1);
    }
    made->is_searched = true;
    return made->borrowed = found;
}

/* Script gives a loop no location, and one borrowed from its body would be that of another statement. */
static const tirx_node *loop_header(importer *im, const graph_node *loop, const tirx_node *inside)
{
    const graph *g = &im->graph;
    const char *variable = graph_text(g, graph_child(g, graph_child(g, loop, "var"), "name"));
    for (const tirx_node *level = inside; level;) {
        const tirx_node *caller = tirx_as_call_site_loc(level) ? tirx_as_call_site_loc(level)->caller : NULL;
        tirx_span span = tirx_span_of(level);
        const tirx_py_module *tree = NULL;
        const tirx_py_stmt *def = NULL;
        tirx_ctx ignored = {0};
        im_find_def(im->job, &ignored, span, &tree, &def);
        tirx_ctx_clear(&ignored);
        const tirx_py_stmt *written = def ? rd_loop_around(def, span.line, variable) : NULL;
        if (written)
            return called_from(im, im_place_at(im, written->header), caller);
        level = caller;
    }
    return inside;
}

const tirx_node *im_borrow_place(importer *im, const graph_node *node)
{
    const tirx_node *place = borrow(im, node, 0);
    return graph_is(node, "ir.For") && !im_own_place(im, node) ? loop_header(im, node, place) : place;
}

const tirx_node *im_place_at(importer *im, tirx_span span)
{
    return TIRX_MAKE(&im->builder, SOURCE_LOC, source_loc, .file = tirx_make_string(&im->builder, span.file),
                     .line = span.line, .column = span.column, .end_line = span.end_line,
                     .end_column = span.end_column);
}

const tirx_node *im_printed_place(importer *im)
{
    return TIRX_MAKE(&im->builder, SOURCE_LOC, source_loc, .file = im->printed_file);
}

/* Nobody else has seen the location yet, so it may still change. */
static void settle(const tirx_node *place, int64_t number, const char *line, size_t length)
{
    tirx_source_loc *loc = (tirx_source_loc *)place;
    loc->line = loc->end_line = number;
    loc->column = 1 + (int64_t)strspn(line, " ");
    loc->end_column = 1;
    for (size_t i = 0; i < length; i++)
        loc->end_column += ((unsigned char)line[i] & 0xC0) != 0x80;
}

/* Settles the locations that the note of one line lists, and returns the length of the line without that note. */
static size_t settle_line(const importer *im, int64_t number, const char *line)
{
    size_t length = strcspn(line, "\n"), code = length;
    while (code && strchr("0123456789@; ", line[code - 1]))
        code--;
    if (code < strlen("  #") || strncmp(line + code - strlen("  #"), NOTE, strlen(NOTE)) != 0)
        return length;
    for (size_t i = code; i < length; i++) {
        size_t index = line[i] == '@' ? strtoul(line + i + 1, NULL, 10) : SIZE_MAX;
        if (index < im->unplaced.count)
            settle(im->unplaced.items[index].place, number, line, code - strlen("  #"));
    }
    return code - strlen("  #");
}

/* The printer is asked to end the line of each statement with a note that holds its number. */
const char *im_print_unplaced(importer *im, const tirx_node *function, const char *name)
{
    tirx_arena *arena = &im->graph.arena;
    tirx_print_mark *marks = TIRX_ARENA_NEW(arena, tirx_print_mark, im->unplaced.count);
    TIRX_EACH (i, im->unplaced)
        marks[i] = (tirx_print_mark){im->unplaced.items[i].stmt, .note = tirx_arena_printf(arena, "@%zu", i)};
    tirx_print_options options = {.standalone = true, .marks = marks, .mark_count = im->unplaced.count};
    tirx_text noted = {0}, plain = {0};
    tirx_print_items(im->graph.ctx, &(tirx_print_item){name, function}, 1, &options, &noted);
    int64_t number = 1;
    for (const char *line = tirx_text_string(&noted); *line; number++) {
        tirx_text_append(&plain, line, settle_line(im, number, line));
        tirx_text_append(&plain, "\n", 1);
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    free(noted.data);
    return tirx_text_finish(&plain, &im->job->script->arena);
}
