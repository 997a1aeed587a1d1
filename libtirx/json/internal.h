/* Shared by the writer and the reader of the JSON form. */
#ifndef TIRX_JSON_INTERNAL_H
#define TIRX_JSON_INTERNAL_H

#include "tirx/build.h"
#include "tirx/json.h"

#include <json.h>

#define JS_FORMAT "tirx-ir"
/* No field's name has an `@`. */
#define JS_KIND "@kind"
#define JS_TYPE "@ty"
#define JS_LOC "@loc"

/* values.c: plain data, both ways. A reading function returns false if `value` is not of that form. */

void js_write_integer(tirx_text *out, tirx_wide value);
void js_write_float(tirx_text *out, double value);
void js_write_string(tirx_text *out, const char *value);
bool js_read_integer(json_object *value, tirx_wide least, tirx_wide most, tirx_wide *result);
bool js_read_float(json_object *value, double *result);
/* The result is borrowed from `value` or made in `arena`. */
bool js_read_string(json_object *value, tirx_arena *arena, const char **result);

/* The one integer field whose bits mean an unsigned number. */
static inline bool js_is_unsigned(uint32_t kind, const tirx_node *node)
{
    return kind == TIRX_INT_IMM && tirx_dtype_of(node).code == TIRX_UINT;
}

/* document.c: the outline of a document. A function that fails records why in `ctx`, and gives false or NULL. */

typedef struct {
    const tirx_node *node;   /* Owned. NULL if it is valid but beyond this tool. */
    const char *unsupported; /* Then why. */
    size_t statements;       /* Under it, counting each occurrence, up to JS_MAX_STATEMENTS + 1. */
} js_slot;

enum { JS_MAX_STATEMENTS = 1 << 24 };

typedef struct {
    tirx_ctx *ctx;
    const char *path, *bytes;
    size_t size;
    size_t at;                          /* Where the part being read starts. Errors point there. */
    size_t nodes, entries, root;        /* Where each starts, or 0 if it is absent. */
    char subject[sizeof "entry " + 20]; /* What errors call that part. */
    json_tokener *tokener;
    TIRX_VEC(js_slot) slots;
    tirx_arena arena;
} js_document;

/* Set `ctx`, `path`, `bytes` and `size`, and zero the rest. Checks the format and the version, and finds the parts. */
bool js_open(js_document *d);
void js_close(js_document *d);
bool js_fail(js_document *d, tirx_status status, const char *format, ...) TIRX_PRINTF(3, 4);
/* The value that starts at `start`. JSON's `null` is NULL too. */
TIRX_OWNED json_object *js_parse(js_document *d, size_t start);
/* Calls `read` on each object of the array at `start`, which errors call a `noun`. */
bool js_each_object(js_document *d, size_t start, const char *noun, bool (*read)(js_document *, json_object *, void *),
                    void *data);

/* nodes.c */

bool js_read_nodes(js_document *d);
/* The slot whose index `value` is. `key` names the value in errors. */
const js_slot *js_slot_of(js_document *d, json_object *value, const char *key);
const js_slot *js_root(js_document *d);

/* assumptions.c: what is done to the entries once they are read. */

/* Replaces the entry's function by a reason, which is copied. */
void js_fail_entry(tirx_script *script, tirx_script_entry *entry, tirx_status status, tirx_span span,
                   const char *message);
/* `options` may be NULL. */
void js_assume(tirx_script *script, const tirx_script_options *options);

static inline const tirx_node *js_holder_of(const tirx_script_entry *entry)
{
    return entry->module ? entry->module : entry->function;
}

static inline tirx_nodes js_functions_of(const tirx_node *const *holder)
{
    return tirx_as_module(*holder) ? tirx_as_module(*holder)->functions : (tirx_nodes){holder, 1};
}

/* A stored span may have an empty name for its file. */
static inline bool js_is_place(tirx_span span)
{
    return span.file && *span.file;
}

#endif
