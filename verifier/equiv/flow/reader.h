/* Reading one program into the graph, in one pass for a typical thread and iteration. */
#ifndef FLOW_READER_H
#define FLOW_READER_H

#include "graph.h"
#include "tirx/private/query.h"

/* A number, a pointer or a tensor. A vector is one term over the lane variable of its length. */
typedef struct {
    sym_ref term;  /* An integer is this once it is wrapped to its type. A pointer is an offset in bytes. */
    sym_ref ideal; /* The same if no signed arithmetic overflowed, as safety shows of addresses and conditions. */
    fl_root *root;
    const pv_view *view;
} fl_value;

/* A scalar variable that has no second name, or the result of a function. It is followed value by value. */
typedef struct {
    const tirx_node *name;
    tirx_dtype dtype;
    const pv_launch *launch;
} fl_cell;

/* The paths that are at one point. A zeroed one has none. */
typedef struct {
    sym_ref guard;
    fl_value *cells;
    size_t count;
} fl_state;

/* FL_EXIT ends a thread, or on the host the whole call. */
typedef enum { FL_BREAK, FL_RETURN, FL_EXIT, FL_CONTINUE, FL_JUMPS } fl_jump;

typedef struct fl_frame {
    const struct fl_frame *caller;
    const tirx_function *function;
    const pv_launch *launch; /* At the call. */
    size_t result;           /* Its cell. */
} fl_frame;

typedef struct {
    fl_graph *g;
    sym_ctx *ctx;
    tirx_arena *arena;
    eq_side side;
    fl_program *program;
    bool is_survey, is_precondition;
    bool is_testing; /* The condition of a `while`, not every evaluation of which is recorded. */
    bool has_acted;  /* By a store or a launch. */
    int probing;     /* A loop is being tried out, and nothing is recorded. */
    tirx_map values, aliased, shared;
    TIRX_VEC(fl_cell) cells;
    sym_refs lanes;
    sym_refs fitting; /* Facts about BEFORE's arithmetic in the open loops. */

    fl_state state, jumps[FL_JUMPS];
    sym_ref nest; /* The part of the guard that loops and launches give. */
    const fl_loop *loop, *host_loop;
    const pv_launch *launch;
    fl_duty unchecked; /* What the safety proof takes for granted in any statement after the latest launch. */
    const fl_frame *frame;
    const tirx_node *discarded; /* The expression whose value the current statement drops. */
    size_t loop_cells;          /* How many cells there were at the innermost loop. */
    size_t order;
    int depth;
} fl_reader;

/* read_values.c */

/* Stops the proof, and gives a harmless value to go on with. */
fl_value fl_refuse(fl_reader *r, const tirx_node *node, const char *what);
fl_value fl_plain(sym_ref term);
/* NULL for a scalar. */
sym_ref fl_lane(fl_reader *r, int lanes);
/* The coordinates of the place being read, for a value with that many lanes. */
sym_refs fl_coordinates(fl_reader *r, int lanes);
/* The domain of a definition that is made here: the guard, without what depends on data other than loop bounds. */
sym_ref fl_domain(fl_reader *r);
fl_symbol *fl_define(fl_reader *r, fl_kind kind, const tirx_node *node, tirx_dtype dtype, sym_refs params);
sym_ref fl_itself(fl_reader *r, const fl_symbol *definition);
/* The same value as a definition of its own, if it is computed from others. */
fl_value fl_name(fl_reader *r, const tirx_node *node, fl_value value, tirx_dtype dtype);
fl_value fl_evaluate(fl_reader *r, const tirx_node *expr);
sym_ref fl_evaluate_index(fl_reader *r, const tirx_node *expr);
sym_ref fl_evaluate_condition(fl_reader *r, const tirx_node *expr);
pv_reader fl_index_reader(fl_reader *r);

/* read_arithmetic.c */

sym_ref fl_float_literal(fl_reader *r, double value, tirx_dtype dtype);
sym_ref fl_exact(fl_reader *r, fl_value value, tirx_dtype dtype);
sym_ref fl_ideal(fl_reader *r, fl_value value, tirx_dtype dtype);
fl_value fl_choose(fl_reader *r, const tirx_node *node, sym_ref condition, fl_value a, fl_value b);
fl_value fl_convert(fl_reader *r, fl_value value, tirx_dtype from, tirx_dtype to);
fl_value fl_combine(fl_reader *r, tirx_kind kind, tirx_dtype dtype, fl_value a, fl_value b);

/* read_storage.c */

void fl_declare_params(fl_reader *r);
fl_value fl_view(fl_reader *r, const tirx_node *node, const tirx_node *type, fl_value pointer);
fl_value fl_allocate(fl_reader *r, const tirx_node *var, const tirx_node *node);
int fl_unit_of(const fl_root *root);
bool fl_has_plain_layout(const pv_view *view);
void fl_note_width(fl_storage *storage, tirx_dtype dtype);

/* read_memory.c */

/* Scalars of `dtype` at `bytes` from the start of `root`. That is over the lane variable if `dtype` is a vector. */
typedef struct {
    const tirx_node *node;
    fl_root *root;
    tirx_dtype dtype;
    sym_ref bytes;
    const pv_view *view; /* NULL through a pointer. */
    const sym_ref *indices;
} fl_target;

/* Its root is NULL if the proof has stopped. */
fl_target fl_element(fl_reader *r, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices);
fl_target fl_pointee(fl_reader *r, const tirx_node *node, fl_value pointer, tirx_dtype dtype);
sym_ref fl_load(fl_reader *r, const fl_target *from);
/* With `atomic`, the new value is that operation on the old one and `value`. */
void fl_store(fl_reader *r, const fl_target *to, sym_ref value, const fl_symbol *atomic);
void fl_note_atoms(fl_reader *r, sym_ref term);

/* read_calls.c and read_warps.c */

fl_value fl_call(fl_reader *r, const tirx_call *call);
fl_value fl_exchange(fl_reader *r, const tirx_call *call, tirx_op_id id);

/* read_launches.c */

void fl_execute_region(fl_reader *r, const tirx_region *region);
/* That the launch has room for so much dynamic shared memory. */
void fl_require_shared(fl_reader *r, const tirx_node *node, sym_ref bytes);

/* read_statements.c, read_functions.c and read_loops.c */

/* The cell for `name`, or NULL. */
fl_value *fl_cell_of(fl_reader *r, const tirx_node *name);
void fl_add_cell(fl_reader *r, const tirx_node *name, tirx_dtype dtype);
void fl_bind(fl_reader *r, const tirx_node *var, fl_value value);
bool fl_is_reached(const fl_state *state);
fl_state fl_copy_state(fl_reader *r, const fl_state *state, sym_ref condition);
/* The union of disjoint paths. */
fl_state fl_join_states(fl_reader *r, const tirx_node *node, fl_state a, fl_state b);
void fl_jump_to(fl_reader *r, const tirx_node *node, fl_jump jump);
/* Only inputs for which this holds here count. */
void fl_assume(fl_reader *r, sym_ref holds);
/* BEFORE may assume it, and AFTER has to prove it. `claim` is as in an fl_duty. */
void fl_require(fl_reader *r, const tirx_node *node, sym_ref holds, const char *claim);
/* Notes a condition of BEFORE's safety, for a value with that many lanes. */
void fl_note_need(fl_reader *r, int lanes, fl_need need);
void fl_check(fl_reader *r, const tirx_node *node, const tirx_node *condition, bool is_promise);
fl_value fl_call_function(fl_reader *r, const tirx_call *call, const tirx_function *callee);
void fl_execute(fl_reader *r, const tirx_node *stmt);
void fl_execute_return(fl_reader *r, const tirx_node *stmt);
void fl_execute_loop(fl_reader *r, const tirx_node *stmt);

#endif
