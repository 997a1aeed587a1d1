/* What the parts of the compiler share. */
#ifndef INTERP_COMPILER_H
#define INTERP_COMPILER_H

#include "program.h"

#define POINTER_DTYPE ((tirx_dtype){TIRX_VOID, 0, 1})
#define INDEX_DTYPE TIRX_DTYPE(INT, 64)
#define NO_JUMP (-1)

typedef struct {
    reg reg;
    tirx_dtype dtype; /* POINTER_DTYPE for a pointer, and for what has no value. */
    storage *storage; /* What a pointer points into, if that is known. */
} operand;

typedef struct {
    operand value;
    view *view;       /* Of a tensor. */
    const char *text; /* Of a string. */
    int depth;        /* Of the loops around its definition. */
    int uses;
    bool varies; /* It depends on a thread index. */
} binding;

/* One expansion of a function. */
typedef struct frame {
    const tirx_function *function;
    const struct frame *caller;
    const call_site *call;
    tirx_map bindings;
    tirx_map in_memory; /* The tensors that cannot live in a register. */
    tirx_map fragments; /* The names and the stores that take what a `tcgen05.ld` gives, unless it is marked as used. */
    operand result;
    int returns;     /* Jumps that wait for their target, chained through it. */
    bool has_kernel; /* The launch under way began in this function, so `return` ends a thread. */
    const loop *outer_loop;
} frame;

typedef struct {
    int breaks, continues;
} loop_jumps;

typedef struct {
    program *program;
    const tirx_node *module;
    const tirx_input *input;
    frame *frame;
    loop *loop;
    loop_jumps *jumps;
    launch *launch;
    const tirx_node *last_statement; /* Of the kernel. */
    const tirx_node *discarded;      /* The expression of the latest Evaluate. */
    const view *words;               /* The innermost view of 8-byte elements in scope. */
    reg top;                         /* Registers are a stack, and those from here up are free. */
    int nesting;
    int pending_steps;
    int thread_uses; /* Counts the uses of anything that depends on a thread index. */
    int sync_count;
    bool writes_anything;
    bool widens; /* In a precondition, where integers do not wrap. */
    reg recent_constants[256];
} compiler;

/* emit.c. A position stays valid as the code grows; the pointer from interp_at does not. */
int interp_emit(compiler *c, const tirx_node *node, instruction fields);
instruction *interp_at(compiler *c, int position);
int interp_here(const compiler *c);
/* Points a chain of jumps at the next instruction. */
void interp_land(compiler *c, int chain);
operand interp_reserve(compiler *c, tirx_dtype dtype);
operand interp_constant(compiler *c, tirx_dtype dtype, uint64_t bits);
bool interp_is_constant(const compiler *c, reg number, int64_t *value);
void interp_move(compiler *c, const tirx_node *node, operand to, operand from);
/* Emits a stop, and returns a stand-in for the value of `node`. */
operand interp_refuse(compiler *c, const tirx_node *node, const char *format, ...) TIRX_PRINTF(3, 4);
/* Whether there is room to compile `node`. If so, the caller ends with `c->nesting--`. */
bool interp_descend(compiler *c, const tirx_node *node);
binding *interp_bind(compiler *c, const tirx_node *var, operand value);
tirx_dtype interp_dtype_of(const compiler *c, const tirx_node *expr);
/* NULL unless `expr` is a string, or a name for one. */
const char *interp_string_of(const compiler *c, const tirx_node *expr);
/* `target` is NULL if it is not known until run time. */
void interp_note_written(compiler *c, storage *target);
/* What is being compiled lets the loops around it wait for another thread. */
void interp_note_poll(compiler *c);

/* compile_expr.c. The result may be an existing register, which must not be written. */
operand interp_compile_expr(compiler *c, const tirx_node *expr);
operand interp_compile_as(compiler *c, const tirx_node *expr, tirx_dtype dtype);
operand interp_coerce(compiler *c, const tirx_node *node, operand value, tirx_dtype dtype);
void interp_compile_into(compiler *c, const tirx_node *expr, operand out);
void interp_emit_binary(compiler *c, const tirx_node *node, tirx_kind kind, operand out, operand a, operand b);

/* compile_op.c and compile_thread.c: calls of operators, and those of them that only a kernel can make. */
void interp_compile_op(compiler *c, const tirx_call *call, operand *out);
void interp_compile_thread_op(compiler *c, const tirx_call *call, operand out);
/* 0, 1 or 2 if `text`, which may be NULL, is `prefix` and then x, y or z. Otherwise -1. */
int interp_axis_after(const char *prefix, const char *text);
void interp_emit_index(compiler *c, const tirx_node *node, tirx_op_id id, int axis, operand out);
/* False if `name`, which may be NULL, is no operation's. */
bool interp_find_update(const char *name, atomic_update *update);

/* compile_launch.c */

void interp_compile_region(compiler *c, const tirx_region *region);

/* compile_pipeline.c */
void interp_compile_pipeline_op(compiler *c, const tirx_call *call, operand out);
void interp_compile_cluster_op(compiler *c, const tirx_call *call, operand *out);
/* Arguments of a call. The well-formedness check has seen that a constant is one. */
int64_t interp_constant_at(const tirx_call *call, size_t index);
reg interp_integer_at(compiler *c, const tirx_call *call, size_t index);
operand interp_pointer_at(compiler *c, const tirx_call *call, size_t index);
/* False if a wait cannot leave so many groups pending, which has then been refused. */
bool interp_allow_pending(compiler *c, const tirx_call *call, int64_t pending);

/* compile_cores.c: `tcgen05`, `wgmma` and register budgets. */
void interp_compile_core_op(compiler *c, const tirx_call *call, operand out);

/* compile_tensor.c */
void interp_find_memory_tensors(frame *function);
storage *interp_new_storage(compiler *c, storage_kind kind, const tirx_node *var, view *whole);
view *interp_declare_view(compiler *c, const tirx_node *var, operand pointer);
void interp_compile_allocation(compiler *c, const tirx_bind *bind);
view *interp_view_of(compiler *c, const tirx_node *tensor);
/* `fields` has the opcode, the dtype and the data operands. `mask` may be NULL. */
void interp_compile_access(compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                           const tirx_node *mask, instruction fields);
void interp_emit_pointer_access(compiler *c, const tirx_node *node, operand pointer, instruction fields);
void interp_compile_store(compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                          const tirx_node *mask, const tirx_node *value);

/* compile_stmt.c */
void interp_compile_body(compiler *c, const tirx_node *body);
void interp_compile_binding(compiler *c, const tirx_node *var, const tirx_node *value);
void interp_compile_check(compiler *c, const tirx_node *node, const tirx_node *condition, bool is_assumption);

/* compile_function.c */
void interp_compile_call(compiler *c, const tirx_call *call, operand out);

/* compile_leap.c */
void interp_collect_writes(compiler *c, int from, write_set *writes);
/* Called on entering the body of `c->loop`. Returns what interp_compile_leap needs, or NO_JUMP if it is not named. */
int interp_prepare_leap(compiler *c);
/* Called after the loop's last instruction. */
void interp_compile_leap(compiler *c, int entry, const tirx_node *body);

#endif
