/* What the parts of the host back end share. docs/cpu.md describes the code that they make.
 *
 * An expression that cannot be translated records its error and gives a placeholder of its type, so no caller tests for
 * failure. The module is then dropped.
 *
 * Every function returns {failure, result}, where `failure` is null or points to a constant {kind, message}. Only the
 * exported entry raises it, which it does on the caller's thread. */
#ifndef CODEGEN_LLVM_EMITTER_H
#define CODEGEN_LLVM_EMITTER_H

#include "codegen/codegen.h"
#include "tirx/traverse.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#define HOST_BOOL TIRX_DTYPE(BOOL, 8)
#define HOST_INDEX TIRX_DTYPE(INT, 64)

typedef struct {
    LLVMValueRef *items;
    unsigned count;
} host_values;

#define HOST_VALUES(...) \
    ((host_values){(LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)})

typedef struct {
    LLVMBasicBlockRef next, done;
    size_t heap_count; /* Of the allocations that outlive an iteration. */
} host_loop;

/* One LLVM function under construction. */
typedef struct host_frame {
    struct host_frame *outer;
    LLVMValueRef function;
    LLVMBasicBlockRef entry, start, exit, resume;
    LLVMValueRef failure, result; /* Stack slots, which `exit` returns. */
    const tirx_node *result_type; /* NULL if there is no result. */
    LLVMMetadataRef subprogram, outer_location;
    const char *file;
    tirx_map known;               /* The values of variables, and of shared expressions that were computed. */
    tirx_pool trail;              /* The keys of `known`, so that a scope can take back its own. */
    TIRX_VEC(LLVMValueRef) slots; /* One for each heap allocation, null while that is not live. */
    TIRX_VEC(LLVMValueRef) heap;  /* Those of the open scopes. */
    int64_t stack_bytes;
    const host_loop *loop;
} host_frame;

typedef struct {
    LLVMValueRef function;
    unsigned index;
} host_parameter;

typedef struct {
    tirx_ctx *ctx;
    const tirx_node *module;
    const codegen_options *options;
    LLVMContextRef context;
    LLVMModuleRef output;
    LLVMBuilderRef builder;
    LLVMTypeRef pointer, nothing;
    tirx_arena arena;
    tirx_stack stack;
    host_frame *frame;

    tirx_map declared;                 /* From a Function to its LLVM function. */
    tirx_pool pending;                 /* Those functions, in order. */
    tirx_map addressing;               /* The expressions that feed an address or a branch. */
    tirx_map starts;                   /* From a vector of consecutive integers to the first. */
    tirx_map roots;                    /* Pointers to storage that no other root overlaps, unless neither is written. */
    TIRX_VEC(host_parameter) separate; /* Parameters of loop bodies that hold different roots. */
    bool makes_pointers;               /* From integers, which hides their roots. */
    uint64_t epoch;                    /* A load may be reused within one. */

    LLVMDIBuilderRef lines;
    LLVMMetadataRef unit;
} host_emitter;

/* instructions.c */

/* Fails at `node`, and returns the placeholder for it. */
LLVMValueRef host_refuse(host_emitter *e, const tirx_node *node, const char *format, ...) TIRX_PRINTF(3, 4);
LLVMBasicBlockRef host_new_block(host_emitter *e, const char *name);
/* Ends the current block with a jump, and goes on in `next`. A NULL `next` is a block that nothing reaches. */
void host_jump(host_emitter *e, LLVMBasicBlockRef target, LLVMBasicBlockRef next);
/* Goes on if `condition` holds, and otherwise jumps. */
LLVMValueRef host_jump_unless(host_emitter *e, LLVMValueRef condition, LLVMBasicBlockRef target);
/* In the entry block, so that loops do not grow the stack. `initial` may be NULL. */
LLVMValueRef host_stack_slot(host_emitter *e, LLVMTypeRef type, LLVMValueRef initial, const char *name);
LLVMValueRef host_call(host_emitter *e, LLVMValueRef function, host_values args);
/* Calls a C function, whose signature is that of the call. */
LLVMValueRef host_call_symbol(host_emitter *e, const char *name, LLVMTypeRef result, host_values args);
/* `overloads` are values of the types that complete the intrinsic's name. */
LLVMValueRef host_declare_intrinsic(host_emitter *e, const char *name, host_values overloads);
LLVMValueRef host_intrinsic(host_emitter *e, const char *name, host_values overloads, host_values args);
LLVMAttributeRef host_attribute(host_emitter *e, const char *name, uint64_t value);
/* A pointer to a private copy of `contents`. */
LLVMValueRef host_constant_data(host_emitter *e, LLVMValueRef contents);
LLVMValueRef host_string(host_emitter *e, const char *text);
LLVMValueRef host_splat(host_emitter *e, LLVMValueRef scalar, int lanes);
/* Of a scalar, both give the only lane there is. */
LLVMValueRef host_lane(host_emitter *e, LLVMValueRef value, int lane);
LLVMValueRef host_with_lane(host_emitter *e, LLVMValueRef value, int lane, LLVMValueRef scalar);

/* types.c */

/* A bool is an i1, and a float that LLVM does not compute with is the integer of its bits. */
LLVMTypeRef host_dtype(host_emitter *e, tirx_dtype dtype);
/* A tensor is its data pointer, and whatever has no value is the empty struct. */
LLVMTypeRef host_type(host_emitter *e, const tirx_node *type);
/* Both fill every lane. */
LLVMValueRef host_integer(host_emitter *e, tirx_dtype dtype, uint64_t bits);
LLVMValueRef host_real(host_emitter *e, tirx_dtype dtype, double number);
/* Both let a NaN pass. */
LLVMValueRef host_at_least(host_emitter *e, tirx_dtype dtype, LLVMValueRef value, double bound);
LLVMValueRef host_at_most(host_emitter *e, tirx_dtype dtype, LLVMValueRef value, double bound);
/* False, with an error at `node`, for a float that only `legalize-floats` can compute with. */
bool host_computes(host_emitter *e, const tirx_node *node, tirx_dtype dtype);
LLVMValueRef host_cast(host_emitter *e, const tirx_node *node, LLVMValueRef value, tirx_dtype from, tirx_dtype to);
/* A bool as the byte that holds it, and back. Other values pass through. */
LLVMValueRef host_to_bytes(host_emitter *e, LLVMValueRef value, tirx_dtype dtype);
LLVMValueRef host_from_bytes(host_emitter *e, LLVMValueRef value, tirx_dtype dtype);
LLVMValueRef host_reinterpret(host_emitter *e, LLVMValueRef value, tirx_dtype from, tirx_dtype to);

/* arithmetic.c and math.c */

LLVMValueRef host_binary(host_emitter *e, const tirx_node *node, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef host_math(host_emitter *e, const tirx_call *call, tirx_op_id id);
/* Lets LLVM rewrite `value` as a real, if that was asked for. */
LLVMValueRef host_relax(host_emitter *e, LLVMValueRef value);

/* inline_math.c. The argument is a float or a half, widened to `dtype`. The result is to be rounded to its type. */

LLVMValueRef host_exponential(host_emitter *e, tirx_dtype dtype, LLVMValueRef x);
LLVMValueRef host_logarithm(host_emitter *e, tirx_dtype dtype, LLVMValueRef x);
LLVMValueRef host_hyperbolic_tangent(host_emitter *e, tirx_dtype dtype, LLVMValueRef x);
/* Of one double, whose magnitude is below this. */
#define HOST_SINE_LIMIT 0x1p20
LLVMValueRef host_sine(host_emitter *e, LLVMValueRef x, bool is_cosine);

/* addressing.c */

/* Adds to `addressing`. */
void host_find_addressing(host_emitter *e, const tirx_node *body);

/* expressions.c and operators.c */

LLVMValueRef host_expression(host_emitter *e, const tirx_node *expr);
/* Casts and broadcasts as needed. */
LLVMValueRef host_expression_as(host_emitter *e, const tirx_node *expr, tirx_dtype dtype);
/* The same for a type of any kind. */
LLVMValueRef host_expression_of_type(host_emitter *e, const tirx_node *expr, const tirx_node *type);
void host_bind(host_emitter *e, const tirx_node *var, LLVMValueRef value);
/* NULL if `var` is not in scope. */
LLVMValueRef host_value_of(const host_emitter *e, const tirx_node *var);
/* Forgets what became known since the trail had `mark` entries. */
void host_forget(host_emitter *e, size_t mark);
LLVMValueRef host_operator(host_emitter *e, const tirx_call *call);

/* accesses.c, allocations.c and atomics.c. A `mask` may be NULL. */

LLVMValueRef host_address(host_emitter *e, const tirx_tensor_load *element);
LLVMValueRef host_load(host_emitter *e, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                       const tirx_node *mask);
void host_store(host_emitter *e, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                const tirx_node *mask, const tirx_node *value);
LLVMValueRef host_allocate(host_emitter *e, const tirx_node *call, const char *name);
/* Frees the heap allocations of the open scopes, but for the first `kept`. */
void host_release(host_emitter *e, size_t kept);
LLVMValueRef host_atomic(host_emitter *e, const tirx_call *call, tirx_op_id id);

/* statements.c and parallel.c */

void host_body(host_emitter *e, const tirx_node *body);
/* Runs the iterations `first` to `last`, counted from 0 and without the last, of a loop with that begin and step. */
void host_iterations(host_emitter *e, const tirx_for *loop, host_values begin_and_step, LLVMValueRef first,
                     LLVMValueRef last);
bool host_can_run_on_threads(host_emitter *e, const tirx_for *loop);
void host_run_on_threads(host_emitter *e, const tirx_for *loop, host_values begin_and_step, LLVMValueRef count);

/* functions.c */

/* An internal function. `name` is only for people. */
LLVMValueRef host_new_function(host_emitter *e, const char *name, LLVMTypeRef result, LLVMTypeRef *params,
                               size_t count);
/* What a function returns whose result is of `type`, which may be NULL. */
LLVMTypeRef host_outcome_type(host_emitter *e, const tirx_node *type);
/* Starts the body of `function`, which comes from `node`. Leaving goes back to the function that was under way. */
void host_enter(host_emitter *e, host_frame *frame, LLVMValueRef function, const tirx_node *node,
                const tirx_node *result_type);
void host_leave(host_emitter *e);
/* Leaves the function with an error unless `condition` holds. */
void host_require(host_emitter *e, LLVMValueRef condition, const char *kind, const char *message);
/* Leaves the function with `failure` unless that is null. */
void host_pass_on(host_emitter *e, LLVMValueRef failure);
LLVMValueRef host_call_function(host_emitter *e, const tirx_call *call);
/* The packed functions and all that they call. */
void host_functions(host_emitter *e);

/* lines.c */

void host_open_lines(host_emitter *e);
void host_close_lines(host_emitter *e);
void host_describe_function(host_emitter *e, const tirx_node *node);
/* The instructions that follow come from `node`. */
void host_locate(host_emitter *e, const tirx_node *node);

/* machine.c */

/* NULL if it fails. */
LLVMTargetMachineRef host_new_machine(tirx_ctx *ctx, const char *cpu);
/* Optimizes `module`, and appends it to `out`. */
tirx_status host_finish(tirx_ctx *ctx, LLVMTargetMachineRef machine, LLVMModuleRef module, codegen_host_form form,
                        tirx_text *out);
/* Works around a fault of LLVM, once it has optimized. */
void host_widen_extremes(LLVMModuleRef module);

#endif
