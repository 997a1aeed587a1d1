/* The state of the static reader, and what its files offer each other.
 *
 * The reader evaluates a module much as Python would. Code runs in one of two ways: as plain Python, or as script
 * code, the body of a `T.function` or an inline helper, whose statements add IR. Outside a kernel, whatever cannot be
 * evaluated becomes unknown together with all that it might change (doubt.c). Inside one, it fails that kernel.
 *
 * A function that fails records why in `ctx` and gives FAILED, NULL or false. */
#ifndef TIRX_SCRIPT_READER_H
#define TIRX_SCRIPT_READER_H

#include "built.h"
#include "tirx/notes.h"
#include "tirx/private/name_map.h"
#include "value.h"
#include "vocabulary.h"

#include <string.h>

enum { MAX_STEPS = 8000000, MAX_DEPTH = 800, BYTES_PER_TEXT_STEP = 16 };

typedef struct binding {
    const char *name;
    value value;
    const doubt *unstable;  /* Code that the reader cannot follow may rebind it at any time. */
    const doubt *watched;   /* Such code may read it at any time, so whatever it is given escapes. */
    struct binding *target; /* Of a `global` or `nonlocal` name. */
} binding;

typedef enum { SCOPE_PLAIN, SCOPE_MODULE, SCOPE_CLASS } scope_kind;

struct scope {
    scope_kind kind;
    scope *parent;
    const scope *locals;   /* The names that hide the parent's even while they are unbound. */
    const doubt *unstable; /* As for a binding, but for every name. */
    const doubt *wildcard; /* An unknown `import *` may have bound any name. */
    TIRX_VEC(binding *) bindings;
    tirx_name_map by_name;
};

/* A `# tirx: assume` comment, or an assumption from the command line. */
typedef struct {
    const tirx_py_stmt *owner; /* NULL for the command line. */
    const tirx_py_expr *condition;
    const char *text;
    tirx_span start; /* Where `text` begins. */
} assumption;
typedef TIRX_VEC(assumption) assumptions;

/* One source file. */
struct unit {
    const char *path, *name;
    const tirx_node *file; /* The path, as the StringImm that its locations share. */
    const tirx_py_module *tree;
    value module;
    bool defers_annotations;
    bool may_build_by_hand; /* False if its text shows that it has no `IRBuilder` or `from_source`. */
    scope *script_aliases;  /* The names that it imports from `tvm_tirx`, anywhere. */
    assumptions assumptions;
    const tirx_py_stmt *built_def; /* Set if the file is read only for the preconditions of this function. */
};

/* One running body. */
typedef struct {
    unit *unit;
    scope *scope;
    bool in_script;
    bool returns_value; /* In script code: `return` ends an inline expansion, and a branch is no scope. */
    const scope *cells;
    size_t nesting; /* Of the statement being run. */
    const tirx_node *call_site;
    const tirx_span *fixed_place; /* If set, the location of every new node. */
    value result;
} frame;

typedef enum { FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN, FLOW_FAILED } flow;

typedef enum { BLOCK_BODY, BLOCK_ELSE, BLOCK_FOR, BLOCK_WHILE, BLOCK_REGION, BLOCK_NODE } block_kind;

/* A compound statement whose body is being collected. */
typedef struct block {
    block_kind kind;
    const tirx_node *loc;
    const tirx_node *condition, *then_case;
    const tirx_node *begin, *end, *step;
    tirx_for_kind for_kind;
    const tirx_op_info *op;
    tirx_nodes like; /* A loop or a region defines one variable of the type of each. */
    uint32_t node_kind;
    const tirx_node *fields;            /* Of a statement of `node_kind`, but for its block. */
    tirx_pool vars, args, attrs, stmts; /* In the arena, like every list of nodes in the reader. */
} block;

/* What becomes of one function. */
typedef struct record {
    tirx_script_entry entry;
    const char *module_name;
    size_t order;
    const tirx_py_stmt *def;     /* NULL if no attempt was made to build it. */
    size_t first_note, end_note; /* Of its body. */
    bool is_private, is_named, is_hidden;
    bool is_merged; /* A kernel that now stands where its host launches it. */
    TIRX_VEC(const char *) callees;
    TIRX_VEC(struct record *) callers, called; /* Once its module is linked. */
} record;

/* The function being built. */
typedef struct {
    const tirx_py_def *def;
    record *record;
    TIRX_VEC(block) blocks;
    tirx_pool attrs;
} kernel;

/* What is known of one `def` in a file. */
typedef struct {
    bool was_built;
    assumptions assumptions;
    const doubt *doubt;          /* Code that the reader could not follow may build it. */
    const tirx_span *doubted_at; /* The top-level statement of the script that led there, if it was no import. */
} site;

struct reader {
    tirx_ctx ctx;
    tirx_arena arena;
    tirx_builder builder;
    const tirx_script_options *options;
    assumptions extra_assumptions;
    TIRX_VEC(unit *) units; /* The first is the script. */
    TIRX_VEC(record *) records;
    bool has_quads;   /* An integer type of 128 bits has been named. */
    bool is_verbatim; /* Nodes are wanted as they are written, even if no later layer could use them. */
    tirx_map sites, python_names, script_names, weights;
    TIRX_VEC(const tirx_py_stmt *) main_blocks; /* Each `if __name__ == "__main__":` that was passed over. */

    frame *frame;
    kernel *kernel;          /* NULL in host code. */
    tirx_pool *module_attrs; /* NULL outside the class of a module. */
    const tirx_span *at;     /* What is being evaluated. */
    const tirx_span *top;    /* The top-level statement of the script that this is part of. */
    const char *hint;        /* The name being assigned, which a new tensor takes. */
    values *sources;         /* See rd_note_source. */
    const doubt *patched;    /* Host code changed the script library itself. */
    bool has_text_hook;      /* Some class defines `__repr__` or `__str__`. */
    bool has_busy_hook;      /* One of those, or a property, may change something. */
    tirx_notes *notes;       /* NULL unless they are wanted. */
    size_t steps, depth, doubts, importing;
    const tirx_span *located_at;
    const tirx_node *located_call;
};

static inline bool same_text(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

/* state.c: failures, the budget and locations. */

value rd_fail(reader *r, tirx_status status, const char *format, ...) TIRX_PRINTF(3, 4);
/* Python or the reference front end would raise an exception here. */
#define rd_reject(r, ...) rd_fail(r, TIRX_ERR_TYPE, __VA_ARGS__)
#define rd_unsupported(r, ...) rd_fail(r, TIRX_ERR_UNSUPPORTED, __VA_ARGS__)
/* Rejects `v` as in "`what` must be `wanted`", unless it is unknown or a failure. */
value rd_expected(reader *r, const char *what, const char *wanted, value v);
/* Fails if `v` is a failure or unknown. */
bool rd_fail_unknown(reader *r, const doubt *why);
static inline bool rd_known(reader *r, value v)
{
    const doubt *why = v.kind == V_UNKNOWN ? v.doubt : is_object(v) ? v.object->doubt : NULL;
    return why ? rd_fail_unknown(r, why) : !failed(v);
}

bool rd_fail_steps(reader *r);
static inline bool rd_spend(reader *r, size_t steps)
{
    return (steps <= MAX_STEPS && (r->steps += steps) <= MAX_STEPS) || rd_fail_steps(r);
}

/* Counts the work of reading or copying a name or a string, which may be very long. */
static inline void rd_charge_text(reader *r, const char *text)
{
    r->steps += strlen(text) / BYTES_PER_TEXT_STEP;
}

/* Guards one level of recursion. If it succeeds, the caller ends with `r->depth--`. */
bool rd_fail_depth(reader *r);
static inline bool rd_enter(reader *r)
{
    if (r->depth >= MAX_DEPTH || !rd_spend(r, 1))
        return r->depth >= MAX_DEPTH && rd_fail_depth(r);
    r->depth++;
    return true;
}

/* The builder, located at what is being evaluated. */
tirx_builder *rd_builder(reader *r);
const tirx_node *rd_location(reader *r, const tirx_span *span);
/* Passes on the failure, if there is one, and frees the reader. */
tirx_status rd_finish(tirx_ctx *ctx, reader *r);

/* Three texts in a row. */
const char *rd_join(tirx_arena *arena, const char *a, const char *b, const char *c);

/* notes.c */

static inline size_t rd_note_count(const reader *r)
{
    return r->notes ? r->notes->log.count : 0;
}
void rd_add_note(reader *r, const tirx_py_expr *expr, value v, size_t first);
/* `expr` gave `v`, and `first` was the count of notes before it was evaluated. */
static inline void rd_note(reader *r, const tirx_py_expr *expr, value v, size_t first)
{
    if (r->notes && r->kernel)
        rd_add_note(r, expr, v, first);
}
void rd_note_update(reader *r, const tirx_py_stmt *stmt, value old, value operand, value result);
/* `place` is a tensor or a mutable scalar. `expr`, which gave `v`, may be NULL. */
void rd_note_store(reader *r, const tirx_py_expr *target, const tirx_py_expr *expr, value place, value v);

/* values.c */

const char *rd_describe(value v);
value rd_new(reader *r, value_kind kind);
value rd_new_from(reader *r, value_kind kind, const value *items, size_t count);
#define RD_NEW(r, kind, ...) \
    rd_new_from(r, kind, (value[]){__VA_ARGS__}, sizeof((value[]){__VA_ARGS__}) / sizeof(value))
bool rd_push(reader *r, values *list, value item);
bool rd_truth(reader *r, value v, bool *truth);
/* Negative, zero or positive as `a` is less than, equal to or greater than `b`, exactly. NaN if either is. */
double rd_compare_numbers(value a, value b);
bool rd_equal(reader *r, value a, value b, bool *equal);
/* Sets `index` to the position of `item` in `list`, or to its count. */
bool rd_find(reader *r, values list, value item, size_t *index);
/* Appends the items of an iterable to `list`. */
bool rd_iterate(reader *r, value iterable, values *list);
/* An iterator is a copy of what it would give, so it is good for one use, at once. */
const doubt *rd_stale_iterator(reader *r);
/* Tells the loop that is starting, if any, that its items are copied from `container`. */
void rd_note_source(reader *r, value container);
tirx_wide rd_range_length(value range);

/* dicts.c */

/* ABSENT if the key is missing. */
value rd_dict_get(reader *r, value dict, value key);
/* Adds to a dict, or to a set, which ignores `item`. */
bool rd_dict_put(reader *r, value dict, value key, value item);

/* scopes.c */

scope *rd_scope(reader *r, scope_kind kind, scope *parent);
binding *rd_binding(const scope *where, const char *name);
binding *rd_declare(reader *r, scope *where, const char *name);
/* The value in `where` itself, or ABSENT. */
value rd_member(const scope *where, const char *name);
void rd_bind(reader *r, scope *where, const char *name, value v);
/* The scope in which `name` is looked up from `where`, which is the module if no function binds it. */
scope *rd_home(scope *where, const char *name);
/* The value as seen from `where`, or ABSENT. Built-in names are left out. */
value rd_resolve(scope *where, const char *name);
value rd_lookup(reader *r, const char *name);
/* Binds `name` in `snapshot` to the value that it has in the parent, if it has one there and is not bound yet. Unless
 * `from_any`, that must come from the module. */
void rd_snapshot(reader *r, scope *snapshot, const char *name, bool from_any);
/* The scope of one run of a body. */
scope *rd_body_scope(reader *r, scope *parent, const body_names *names);

typedef tirx_py_visitor visitor;
static inline tirx_py_stmts only_stmt(const tirx_py_stmt *const *stmt)
{
    return (tirx_py_stmts){stmt, 1};
}

/* names.c */

const body_names *rd_python_names(reader *r, tirx_py_stmts body);
/* The same for script code, whose namespaces are looked up from `where`. `params` may declare cells. */
const body_names *rd_script_names(reader *r, scope *where, const tirx_py_def *def, bool returns_value);
/* The names that one branch of a run-time `if` binds, given the frame's cells. */
const scope *rd_branch_names(reader *r, tirx_py_stmts body);
void rd_target_names(reader *r, const tirx_py_expr *target, scope *names);
/* In `a, b = x, y`, the expression that is written for one target; otherwise NULL. */
const tirx_py_expr *rd_paired_part(const tirx_py_expr *target, const tirx_py_expr *assigned, size_t position);
/* `name` if `expr` is spelt `T.name`, as some syntax must be, and otherwise "". */
const char *rd_script_word(scope *where, const tirx_py_expr *expr);
/* `b` for `b` and for `a.b`, and otherwise "". */
const char *rd_last_name(const tirx_py_expr *expr);
/* `c` if `expr` is `T.constexpr(c)`, and otherwise NULL. */
const tirx_py_expr *rd_constexpr_operand(scope *where, const tirx_py_expr *expr);
/* Whether `target = value`, or `target: annotation = value`, declares a mutable name. */
bool rd_declares_cell(scope *where, const tirx_py_expr *annotation, const tirx_py_expr *assigned);

/* doubt.c */

/* Turns the recorded failure into a doubt and clears it. */
const doubt *rd_take_failure(reader *r);
/* The same if host code can go on past the failure, and otherwise NULL. */
const doubt *rd_recover(reader *r);
/* Code that the reader cannot follow gets `v`, or only what `v` contains. */
void rd_escape(reader *r, value v, const doubt *why);
void rd_escape_contents(reader *r, value v, const doubt *why);
/* A call that could not be evaluated may have done anything with its arguments. */
void rd_escape_call(reader *r, value callee, const arguments *args, const doubt *why);
/* Any part of this code may have run, in the current scope. */
void rd_doubt_stmts(reader *r, tirx_py_stmts body, const doubt *why);
void rd_doubt_expr(reader *r, const tirx_py_expr *expr, const doubt *why);
/* The same for the body of a kernel that is defined in `home`. */
void rd_doubt_kernel(reader *r, scope *home, const tirx_py_def *def, const doubt *why);
/* Whether the built-in function `name` neither changes nor keeps its arguments. */
bool rd_only_looks(const reader *r, const char *name);
/* Whether `expr` itself may lead to the variables of a module, or to the insides of a function. */
bool rd_is_back_door(const reader *r, const tirx_py_expr *expr);
site *rd_site(reader *r, const tirx_py_stmt *def);

/* expressions.c and comprehensions.c */

value rd_eval(reader *r, const tirx_py_expr *expr);
/* ABSENT for NULL. */
value rd_eval_optional(reader *r, const tirx_py_expr *expr);
/* As plain Python, even in script code. */
value rd_eval_python(reader *r, const tirx_py_expr *expr);
/* For a value that is used up at once, which therefore may be a generator. */
value rd_eval_iterable(reader *r, const tirx_py_expr *expr);
/* `v`, or for a mutable scalar a load of it at the current location. */
value rd_located(reader *r, value v);
value rd_eval_comprehension(reader *r, const tirx_py_expr *expr);
/* `take` gets the comprehension once for each element, with its targets bound. */
typedef struct {
    bool (*take)(reader *r, const tirx_py_expr *expr, void *data);
    void *data;
} rd_element_visitor;
bool rd_each_element(reader *r, const tirx_py_expr *expr, rd_element_visitor visit);

/* operators.c and ir_operators.c */

value rd_binary(reader *r, tirx_py_op op, value a, value b);
value rd_unary(reader *r, tirx_py_op op, value a);
value rd_compare(reader *r, tirx_py_op op, value a, value b);
/* The node kind of an operator, or TIRX_BUILTIN_KINDS. */
tirx_kind rd_kind_of(tirx_py_op op);
value rd_ir_binary(reader *r, tirx_kind kind, value a, value b);
value rd_ir_operator(reader *r, tirx_py_op op, value a, value b);
value rd_ir_unary(reader *r, tirx_py_op op, value a);
value rd_logical(reader *r, tirx_kind kind, value a, value b);
value rd_choose(reader *r, value condition, value a, value b);

/* convert.c: from Python values to what a constructor takes. `what` names the value in messages. */

/* An operand, in which an int is as wide as it needs to be. */
const tirx_node *rd_operand(reader *r, value v);
/* A value that is bound or returned, in which an int is an int32. */
const tirx_node *rd_expression(reader *r, value v);
/* A sequence of operands, or one operand. */
bool rd_operands(reader *r, value v, tirx_pool *list);
bool rd_attributes(reader *r, value dict, tirx_pool *attrs);
const tirx_node *rd_type(reader *r, value v);
bool rd_types(reader *r, values written, tirx_pool *types);
bool rd_dtype(reader *r, value v, tirx_dtype *dtype);
/* A Python int or an IntImm. */
bool rd_constant(value v, tirx_wide *constant);
bool rd_int64(reader *r, const char *what, value v, int64_t *integer);
/* A string, or `otherwise` if that is not NULL and `v` was left out. */
const char *rd_text(reader *r, const char *what, value v, const char *otherwise);
value rd_expr_tuple(reader *r, tirx_nodes nodes);

/* access.c and tensors.c */

value rd_attribute(reader *r, value owner, const char *name);
value rd_subscript(reader *r, value owner, value index);
bool rd_set_attribute(reader *r, value owner, const char *name, value v);
bool rd_set_item(reader *r, value owner, value index, value v);
value rd_ir_attribute(reader *r, value owner, const char *name);
value rd_ir_subscript(reader *r, value owner, value index);
bool rd_store(reader *r, value tensor, value index, value v);
bool rd_store_cell(reader *r, value cell, value v);
/* `a - b`, as a constant if it can be shown to be one. */
const tirx_node *rd_distance(reader *r, const tirx_node *a, const tirx_node *b);
const tirx_node *rd_data_pointer(reader *r, const tirx_node *tensor);
/* Binds the result of `alloc_tensor`, or of `decl_tensor` if there is a `pointer`, and gives the new variable. */
const tirx_node *rd_bind_tensor(reader *r, const tirx_node *type, const tirx_node *pointer, tirx_nodes attrs,
                                const char *name);
const tirx_node *rd_tensor_type(reader *r, value shape, value dtype, value space, value align, value layout);

/* calls.c */

value rd_eval_call(reader *r, const tirx_py_expr *expr);
bool rd_eval_arguments(reader *r, const tirx_py_arguments *written, bool used_at_once, arguments *args);
value rd_call(reader *r, value callee, const arguments *args);
value rd_call_with(reader *r, value callee, value *items, size_t count);
/* These remove an argument from `args`, or give ABSENT. */
value rd_take_positional(arguments *args);
value rd_take_keyword(arguments *args, const char *name);
/* Fails with `status` if arguments are left of a sort that `callee` takes no more of. */
bool rd_check_leftovers(reader *r, tirx_status status, const char *callee, const arguments *rest, bool more_positional,
                        bool more_keywords);
value rd_make_function(reader *r, const tirx_py_stmt *def, const tirx_py_expr *lambda, tirx_py_params params);
/* The method called `name` in a table that ends with a zeroed row, bound to `self`; or ABSENT. */
value rd_method(reader *r, value_kind kind, const native *table, value self, const char *name);
const native *rd_find_native(const native *table, const char *name);
/* Script code keeps the values that its globals have when it is decorated, and unless it is inline, its closure. */
void rd_capture(reader *r, closure *code, bool takes_closure);
value rd_inline(reader *r, const native_call *call);

/* statements.c and script_statements.c */

flow rd_run(reader *r, tirx_py_stmts body);
flow rd_run_script_stmt(reader *r, const tirx_py_stmt *stmt);
/* After `stmt` has failed: if host code can go on past it, doubts all that it might have done. An exception that is
 * certain ends the enclosing top-level statement, and an unknown jump ends whatever it might leave. */
flow rd_pass_over(reader *r, const tirx_py_stmt *stmt);
/* Python evaluates an annotation, which may be NULL, and that matters if it calls something. */
bool rd_run_annotation(reader *r, const tirx_py_expr *annotation);
bool rd_assign(reader *r, const tirx_py_expr *target, value v);
/* Splits `v` into one value for each of `targets`, of which one may be starred. */
bool rd_unpack(reader *r, tirx_py_exprs targets, value v, values *parts);
/* Evaluates the right side of an assignment to `target`, so that a tensor it makes takes that name. */
value rd_eval_for(reader *r, const tirx_py_expr *target, const tirx_py_expr *expr);
bool rd_define(reader *r, const tirx_py_stmt *stmt);
bool rd_script_assign(reader *r, const tirx_py_stmt *stmt);
/* Rejects the statements that script code cannot hold, even in a branch that is not built. */
bool rd_check_script(reader *r, tirx_py_stmts body);

/* blocks.c */

/* Fails outside the body of a kernel. */
bool rd_building(reader *r);
/* Drops the evaluation of a zero, as the reference does. */
bool rd_emit(reader *r, const tirx_node *stmt);
/* Adds any statement as it is, or those of a SeqStmt. */
bool rd_emit_node(reader *r, const tirx_node *stmt);
void rd_open(reader *r, block opened);
/* Ends the blocks above the first `count`, innermost first. A region without `with` thus ends with its parent. */
bool rd_close(reader *r, size_t count);
/* Ends those, and then block `count` itself, whose statements it gives as a SeqStmt. */
const tirx_node *rd_close_body(reader *r, size_t count);
value rd_blocks_value(reader *r, const block *blocks, size_t count);
/* Opens the loops or the region of a V_BLOCKS, and gives their variable or variables. */
value rd_open_blocks(reader *r, value blocks, const tirx_py_expr *target, const tirx_span *header);
/* A call as its script function returns it: a void one is added as a statement at once. */
value rd_call_result(reader *r, const tirx_node *call);

/* decorators.c, kernels.c, entries.c and modules.c */

/* If `decorator` is `T.function` or `T.jit`, with or without options, gives that name and sets `options`. */
const char *rd_kernel_decorator(reader *r, const tirx_py_expr *decorator, value *options);
value rd_build_function(reader *r, const closure *code, value options, value constants);
value rd_build_module(reader *r, const tirx_py_def *def);
value rd_specialize(reader *r, const native_call *call);
record *rd_add_record(reader *r, const char *name, tirx_span span);
void rd_set_failure(record *target, tirx_status status, tirx_span span, const char *message);
/* Moves the recorded failure into `target`, unless it ends the whole file. */
bool rd_record_failure(reader *r, record *target);
/* Names the kernels that were built since record `first` after the variable that now holds them. */
void rd_name_kernels(reader *r, const tirx_py_expr *target, value v, size_t first);
/* Checks the functions of one module and joins them in an IRModule. */
const tirx_node *rd_link_module(reader *r, record **records, size_t count, tirx_nodes attrs);
/* Whether a `def` of `source` looks like a kernel, even if it has not been run. */
bool rd_is_kernel_def(const unit *source, const tirx_py_def *def);
bool rd_misses_kernels(reader *r);
void rd_finish_entries(reader *r, tirx_script *script);

/* preconditions.c */

bool rd_read_directives(reader *r, unit *source);
/* Fails if one belongs to a `def` that turned out to be no kernel. */
bool rd_check_directives(reader *r, const unit *source);
bool rd_read_options(reader *r);
bool rd_build_preconditions(reader *r, const tirx_py_stmt *def, tirx_nodes params, tirx_pool *preconditions);

/* imports.c */

unit *rd_load(reader *r, const char *path, const char *name, const char *bytes, size_t size);
flow rd_run_unit(reader *r, unit *source, tirx_py_stmts body);
bool rd_import(reader *r, const tirx_py_stmt *stmt);

/* library.c, and the tables that it searches. */

bool rd_is_builtin_module(const char *name);
value rd_namespace_member(reader *r, const char *space, const char *name);
/* What `import *` takes from a built-in module, separated by spaces, or NULL if that is not known. */
const char *rd_namespace_exports(const char *space);
extern const native rd_math_natives[], rd_cuda_natives[], rd_tensor_map_natives[], rd_descriptor_natives[],
    rd_flag_natives[], rd_column_natives[], rd_type_natives[], rd_memory_natives[], rd_control_natives[],
    rd_launch_natives[], rd_layout_natives[], rd_view_methods[], rd_pool_natives[], rd_pipeline_natives[],
    rd_builtins[], rd_python_math[], rd_class_natives[], rd_generic_natives[], rd_target_natives[], rd_tile_natives[],
    rd_tile_argument_natives[];
value rd_call_type(reader *r, value type, const arguments *args);
value rd_range_loop(reader *r, const arguments *args);
/* None for an option that was left out, and ABSENT for a name that is no option. */
value rd_launch_attribute(value config, const char *name);
/* Gives a `device_entry` its operands and attributes. */
bool rd_pack_launch(reader *r, value launch, value kernel_attrs, block *region);

/* lib_generic.c */

/* `space.name` if that is or starts the name of an operator or a kind, and otherwise ABSENT. `space` may be NULL. */
value rd_registered(reader *r, const char *space, const char *name);
/* The keywords of `rest` are changed. */
value rd_call_registered(reader *r, const char *path, arguments rest);
/* An operand, a type, a layout or any other node. */
const tirx_node *rd_node(reader *r, value v);
const tirx_node *rd_op_node(reader *r, const tirx_op_info *op);
/* Refuses a Call whose attributes or type might give it a meaning that later layers do not know. */
bool rd_check_call(reader *r, const tirx_node *node);

/* lib_ptx.c. `owner` and `callee` are of kind V_INSTRUCTION. */

value rd_ptx_attribute(reader *r, value owner, const char *name);
value rd_ptx_subscript(reader *r, value owner, value index);
value rd_call_ptx(reader *r, value callee, const arguments *args);

/* layouts.c, views.c and pool.c */

/* `S` or `R`. */
value rd_layout_indexer(reader *r, bool replicates);
value rd_layout_subscript(reader *r, value indexer, value index);
value rd_layout_operator(reader *r, tirx_py_op op, value a, value b);
value rd_layout_attribute(value owner, const char *name);
const tirx_node *rd_row_major(reader *r, tirx_nodes shape);
const tirx_node *rd_mma_layout(reader *r, tirx_dtype dtype, value swizzle_mode, value shape);
value rd_sub_view(reader *r, const tirx_node *tensor, value index);
value rd_pool_attribute(reader *r, value pool, const char *name);

/* methods.c, format.c and classes.c */

/* Adds a dict or pairs, which may be ABSENT, and then the keywords. Gives `dict`. */
value rd_update_dict(reader *r, value dict, value source, const arguments *rest);
value rd_container_method(reader *r, value owner, const char *name);
/* `str(v)`, or `repr(v)`. */
const char *rd_to_text(reader *r, value v, bool quoted);
value rd_eval_fstring(reader *r, const tirx_py_expr *expr);
value rd_make_class(reader *r, const tirx_py_stmt *stmt);
value rd_instantiate(reader *r, value type, const arguments *args);
/* Whether a property of its class may stand between an instance and its attribute `name`. */
bool rd_may_intercept(value instance, const char *name);
/* ABSENT if there is no such attribute. */
value rd_class_attribute(reader *r, value owner, const char *name);

#endif
