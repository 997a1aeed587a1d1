/* The state of the importer, and what its files offer each other.
 *
 * Something can fail in two ways. A malformed graph or a passed limit is recorded in the graph's `ctx`, and ends the
 * import. A node that is sound but that our IR cannot hold is recorded in `refusal`, and the nearest expression or
 * statement around it becomes an opaque call. In both cases the function that met it gives NULL. */
#ifndef TIRX_IMPORT_IMPORTER_H
#define TIRX_IMPORT_IMPORTER_H

#include "../script/built.h"
#include "../script/lowered.h"
#include "graph.h"
#include "tirx/import.h"
#include "tirx/private/name_map.h"

/* What has been made of one node of the graph. */
typedef struct {
    const tirx_node *node;
    const tirx_node *place;   /* The location that `node` was given. Elsewhere it is translated again. */
    const tirx_node *storage; /* Of an older view: what its `buffer_data` stands for. */
    size_t epoch;
    bool moves; /* Of an older view: its `elem_offset` reads memory, so it is added wherever an address is taken. */
    bool is_defined, is_withdrawn; /* Of a variable. A definition is withdrawn when its statement is refused. */
    bool is_searched;              /* For a location to borrow, which is then in `borrowed`. */
    const tirx_node *borrowed;
} slot;

/* A statement whose location is a line of the printed IR, which is not known until that is printed. */
typedef struct {
    const tirx_node *stmt, *place;
} unplaced;

/* A line of a preconditions file. */
typedef struct {
    const char *section;
    tirx_stated_condition condition;
} filed_condition;
typedef TIRX_VEC(filed_condition) filed_conditions;

typedef struct source_file source_file;

/* What lasts for a whole input. */
typedef struct {
    tirx_ctx *ctx;
    const char *path;
    const tirx_import_options *options;
    tirx_script *script;
    filed_conditions filed;
    TIRX_VEC(source_file *) sources;
    tirx_name_map names; /* Those of the entries, each with the last number that was added to it. */
    tirx_arena arena;
} import_job;

/* What the bridge says of a graph. */
typedef struct {
    const char *name; /* NULL to take the function's own. */
    int line;         /* Of the script's top-level statement that built it, or 0. */
    tirx_span built_at;
    TIRX_VEC(tirx_named_constant) constants;
} origin;

typedef struct {
    import_job *job;
    graph graph;
    bool is_older;
    slot *slots;
    tirx_map kinds; /* From the name of a type to its tirx_class. */
    tirx_ctx refusal;
    tirx_builder builder;
    tirx_stack stack;
    size_t epoch; /* Counts the variables that were defined again, each of which outdates what was translated. */
    size_t steps;

    /* Of the function at hand. */
    bool has_opaque;
    const tirx_node *function_place, *printed_file;
    TIRX_VEC(unplaced) unplaced;
    tirx_nodes function_attrs;
    struct older_launch *launch;
    bool takes_lambda; /* The operands of an element-wise tile operation are being translated. */
} importer;

static inline bool is_same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool im_is_broken(const importer *im)
{
    return im->graph.ctx->status != TIRX_OK;
}

static inline bool im_has_failed(const importer *im)
{
    return im_is_broken(im) || im->refusal.status != TIRX_OK;
}

static inline slot *im_slot(const importer *im, const graph_node *node)
{
    return &im->slots[node - im->graph.nodes.items];
}

/* Lists of nodes live in the graph's arena. */
#define IM_PUSH(im, list, ...) TIRX_ARENA_PUSH(&(im)->graph.arena, list, __VA_ARGS__)

static inline tirx_nodes im_nodes(tirx_pool list)
{
    return (tirx_nodes){list.items, list.count};
}

/* translate.c */

/* Counts one step against a limit that stops a small graph from unfolding into a huge program. */
bool im_step(importer *im);
/* Our kind for a node, or TIRX_ANY_NODE. */
tirx_class im_kind(importer *im, const graph_node *node);
/* Any node but a statement. */
const tirx_node *im_translate(importer *im, const graph_node *node);
/* The same for a field that must be there, and for each item of an Array, which may be NULL. */
const tirx_node *im_field(importer *im, const graph_node *node, const char *name);
tirx_nodes im_list(importer *im, const graph_node *array);
/* An Attr for each entry of a Map or a DictAttrs, which may be NULL. */
tirx_nodes im_attrs(importer *im, const graph_node *map);
/* The variable of a definition. If its type is refused it gets AnyType, and the refusal stands. */
const tirx_node *im_define(importer *im, const graph_node *var);
/* Appends what a statement becomes to `out`. */
void im_statement(importer *im, const graph_node *stmt, tirx_pool *out);
const tirx_node *im_body(importer *im, const graph_node *stmt);

/* opaque.c */

/* An empty reason leaves the name of the stand-in to say it all. */
const tirx_node *im_refuse(importer *im, const char *format, ...) TIRX_PRINTF(2, 3);
/* Refuses `node` if it has a field that is not in `known`, a list with spaces. */
bool im_has_only(importer *im, const graph_node *node, const char *known);
/* An opaque call, which takes over the refusal as its reason. A NULL `type` is `void`. */
const tirx_node *im_opaque(importer *im, const char *name, tirx_nodes operands, const tirx_node *type);
/* Stand-ins for a node that is unknown or was refused. */
const tirx_node *im_opaque_expression(importer *im, const graph_node *expr);
void im_opaque_statement(importer *im, const graph_node *stmt, tirx_pool *out);

/* locations.c */

/* Each may be NULL. */
const tirx_node *im_own_place(importer *im, const graph_node *node);
const tirx_node *im_borrow_place(importer *im, const graph_node *node);
const tirx_node *im_place_at(importer *im, tirx_span span);
/* A location in the printed IR, for the statements that are then added to `unplaced`. */
const tirx_node *im_printed_place(importer *im);
/* Prints `function` as `name` and gives those locations their lines. The text lives in the script's arena. */
const char *im_print_unplaced(importer *im, const tirx_node *function, const char *name);

/* calls.c and ptx.c */

const tirx_node *im_call(importer *im, const graph_node *call);
/* Whether `stmt` is a call of `wait_until`. If so, appends its loop to `out`, or refuses it. */
bool im_wait_until(importer *im, const graph_node *stmt, tirx_pool *out);
/* `entry` is the operator's name after "tirx.ptx.". */
const tirx_node *im_ptx(importer *im, const char *entry, const graph_node *args);

/* lowered.c */

const tirx_node *im_target(importer *im, const graph_node *target);
bool im_is_device_scope(importer *im, const graph_node *stmt);
const tirx_node *im_device_scope(importer *im, const graph_node *stmt);
const tirx_node *im_kernel_call(importer *im, const graph_node *args, const graph_node *attrs);

/* older_statements.c, older_buffers.c and older_launch.c */

/* Whether `stmt` is of a kind that only the older dialect has, or means something else there. */
bool im_is_older_statement(const graph_node *stmt);
/* If it is refused, what it appended is to be thrown away. */
void im_older_statement(importer *im, const graph_node *stmt, tirx_pool *out);
const tirx_node *im_buffer_type(importer *im, const graph_node *type);
/* Refuses a parameter whose type says more than a TensorType can. */
void im_check_buffer_parameter(importer *im, const graph_node *var);
void im_bind_buffer(importer *im, const graph_node *stmt, tirx_pool *out);
const tirx_node *im_buffer_data(importer *im, const graph_node *buffer, const tirx_node *type);
const tirx_node *im_older_address(importer *im, const graph_node *operand, const tirx_node *type);
void im_device_entry(importer *im, const graph_node *stmt, tirx_pool *out);
void im_scope_ids(importer *im, const graph_node *stmt, tirx_pool *out);
/* Whether `key` is an attribute of the launch at hand, which then takes it. */
bool im_launch_attribute(importer *im, const char *key, const tirx_node *value);
/* Whether we know all that an attribute of an older function means. */
bool im_is_known_function_attribute(const tirx_attr *attr);

/* functions.c and entries.c */

/* Fills `entry`, whose name is set, but does not check the function. `name` is what the module calls it, or NULL. */
void im_function(importer *im, const graph_node *function, const char *name, const origin *from,
                 tirx_script_entry *entry);
/* Moves the refusal into `entry`. */
void im_fail_entry(importer *im, tirx_script_entry *entry);
/* Adds the function at the root of the graph, or those of the module there. */
void im_add_entries(importer *im, const origin *from);

/* sources.c and preconditions_file.c */

/* How reports spell `file`: as the command line did, or from the working folder if it lies there. */
const char *im_shown_path(import_job *job, const char *file);
/* Sets `tree` to the file of `place`, parsed, and `def` to the innermost `def` around it. Either may be NULL. Fails
 * only if the file may hold preconditions that cannot be read. */
tirx_status im_find_def(import_job *job, tirx_ctx *ctx, tirx_span place, const tirx_py_module **tree,
                        const tirx_py_stmt **def);
bool im_read_preconditions_file(import_job *job, const char *path);

#endif
