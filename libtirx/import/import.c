/* One input. The bridge writes lines of JSON: a header, then for each kernel a description and its graph. */
#include "importer.h"

#include <json.h>
#include <stdlib.h>

#define BUNDLE_START "{\"tirx_bridge\":"
enum { BUNDLE_VERSION = 1 };

static const struct {
    const char *module, *package, *version;
    bool is_older;
} compilers[] = {{"tvm_tirx", "apache-tvm-tirx", "0.1", false}, {"tvm", "apache-tvm", "0.27", true}};

static bool is_release_of(const char *version, const char *series)
{
    return strncmp(version, series, strlen(series)) == 0 &&
           (!version[strlen(series)] || version[strlen(series)] == '.');
}

static void refuse_compiler(import_job *job, tirx_span span, const char *problem)
{
    tirx_fail(job->ctx, TIRX_ERR_DIALECT, span, "%s; the compilers that are supported are `%s` %s and `%s` %s", problem,
              compilers[0].package, compilers[0].version, compilers[1].package, compilers[1].version);
}

static void translate_graph(importer *im, const origin *from)
{
    size_t row = 0;
    while (row < TIRX_COUNT(compilers) && !is_release_of(im->graph.version, compilers[row].version))
        row++;
    if (row == TIRX_COUNT(compilers)) {
        refuse_compiler(im->job, (tirx_span){.file = im->job->path},
                        tirx_arena_printf(&im->graph.arena, "this IR was built by version %s", im->graph.version));
        return;
    }
    im->is_older = compilers[row].is_older;
    im->slots = tirx_alloc(im->graph.nodes.count, sizeof(slot));
    im_add_entries(im, from);
}

static void read_graph(import_job *job, const char *bytes, size_t size, const origin *from)
{
    importer im = {.job = job, .graph = {.ctx = job->ctx, .path = job->path}};
    im.builder.ctx = &im.refusal;
    if (graph_parse(&im.graph, bytes, size))
        translate_graph(&im, from);
    free(im.slots);
    tirx_map_free(&im.kinds);
    tirx_builder_free(&im.builder);
    tirx_ctx_clear(&im.refusal);
    graph_free(&im.graph);
}

typedef struct {
    const char *at, *end;
} lines;

/* Returns the length of the line that `rest` started with. */
static size_t pass_line(lines *rest)
{
    const char *start = rest->at, *newline = memchr(start, '\n', (size_t)(rest->end - start));
    rest->at = newline ? newline + 1 : rest->end;
    return (size_t)(rest->at - start);
}

static TIRX_OWNED json_object *read_record(import_job *job, lines *rest)
{
    const char *line = rest->at;
    json_tokener *tokener = json_tokener_new();
    json_object *record = json_tokener_parse_ex(tokener, line, (int)pass_line(rest));
    json_tokener_free(tokener);
    if (!json_object_is_type(record, json_type_object))
        tirx_fail(job->ctx, TIRX_ERR_SYNTAX, (tirx_span){.file = job->path},
                  "the serialized IR is malformed: a line that should describe a kernel is no JSON object");
    return record;
}

static const char *text_in(json_object *record, const char *key)
{
    json_object *text = json_object_object_get(record, key);
    return json_object_is_type(text, json_type_string) ? json_object_get_string(text) : NULL;
}

static int position_in(json_object *record, const char *key)
{
    int position = json_object_get_int(json_object_object_get(record, key));
    return position > 0 ? position : 0;
}

static tirx_span span_in(json_object *record)
{
    if (!text_in(record, "file") || !*text_in(record, "file"))
        return (tirx_span){0};
    int line = position_in(record, "line");
    return (tirx_span){text_in(record, "file"), line, position_in(record, "column"), line,
                       position_in(record, "end_column")};
}

static void read_kernel(import_job *job, lines *rest)
{
    json_object *record = read_record(job, rest), *constants = json_object_object_get(record, "constants");
    tirx_span top = span_in(json_object_object_get(record, "top_level"));
    origin from = {.name = text_in(record, "name"),
                   .line = top.file && im_shown_path(job, top.file) == job->path ? top.line : 0,
                   .built_at = span_in(json_object_object_get(record, "built_at"))};
    struct lh_entry *constant =
        json_object_is_type(constants, json_type_object) ? lh_table_head(json_object_get_object(constants)) : NULL;
    for (; constant; constant = lh_entry_next(constant))
        if (text_in(constants, lh_entry_k(constant)))
            TIRX_PUSH(from.constants,
                      (tirx_named_constant){lh_entry_k(constant), text_in(constants, lh_entry_k(constant))});
    const char *graph_line = rest->at;
    if (job->ctx->status == TIRX_OK)
        read_graph(job, graph_line, pass_line(rest), &from);
    free(from.constants.items);
    json_object_put(record);
}

/* If the script failed or gave nothing, the compiler may be why. */
static void blame_compiler(import_job *job, json_object *header, tirx_span span)
{
    const char *missing = text_in(json_object_object_get(header, "error"), "missing");
    const char *python = text_in(header, "python") ? text_in(header, "python") : "Python";
    for (size_t i = 0; i < TIRX_COUNT(compilers); i++) {
        const char *version = text_in(json_object_object_get(header, "compilers"), compilers[i].module);
        if (missing && is_same(missing, compilers[i].module))
            tirx_fail(job->ctx, TIRX_ERR_DIALECT, span,
                      "`%s` cannot import `%s`: install `%s` %s there, or name another Python with `--python`", python,
                      missing, compilers[i].package, compilers[i].version);
        if (version && is_release_of(version, compilers[i].version))
            return;
        if (version)
            refuse_compiler(job, span,
                            tirx_arena_printf(&job->arena, "`%s` has `%s` %s", python, compilers[i].module, version));
    }
}

static void read_bundle(import_job *job, lines rest)
{
    json_object *header = read_record(job, &rest), *error = json_object_object_get(header, "error");
    tirx_span span = span_in(error);
    span.file = span.file ? im_shown_path(job, span.file) : job->path;
    if (position_in(header, "tirx_bridge") != BUNDLE_VERSION)
        tirx_fail(job->ctx, TIRX_ERR_USAGE, span, "this was written by another version of `tirx_verify`");
    if (error || rest.at == rest.end)
        blame_compiler(job, header, span);
    if (error)
        tirx_fail(job->ctx, TIRX_ERR_TYPE, span, "%s", text_in(error, "message") ? text_in(error, "message") : "");
    while (job->ctx->status == TIRX_OK && rest.at < rest.end)
        read_kernel(job, &rest);
    json_object_put(header);
}

static void read_input(import_job *job, const char *bytes, size_t size)
{
    if (size > TIRX_IMPORT_MAX_BYTES) {
        tirx_fail(job->ctx, TIRX_ERR_LIMIT, (tirx_span){.file = job->path},
                  "the serialized IR is larger than the limit of %d MiB", TIRX_IMPORT_MAX_BYTES >> 20);
        return;
    }
    if (job->options->preconditions && !im_read_preconditions_file(job, job->options->preconditions))
        return;
    if (size >= strlen(BUNDLE_START) && memcmp(bytes, BUNDLE_START, strlen(BUNDLE_START)) == 0)
        read_bundle(job, (lines){bytes, bytes + size});
    else
        read_graph(job, bytes, size, &(origin){0});
}

tirx_status tirx_import_read(tirx_ctx *ctx, const char *path, const char *bytes, size_t size,
                             const tirx_import_options *options, tirx_script *script)
{
    tirx_ctx own = {0};
    *script = (tirx_script){0};
    import_job job = {.ctx = &own,
                      .path = tirx_arena_strndup(&script->arena, path, strlen(path)),
                      .options = options ? options : &(tirx_import_options){.preconditions = NULL},
                      .script = script};
    read_input(&job, bytes, size);
    tirx_status status = own.status;
    if (status != TIRX_OK) {
        tirx_fail(ctx, status, own.span, "%s", own.message);
        tirx_script_free(script);
    }
    tirx_ctx_clear(&own);
    tirx_arena_free(&job.arena);
    return status;
}
