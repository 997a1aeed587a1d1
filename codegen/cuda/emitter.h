/* What the parts of the CUDA back end share.
 *
 * An expression becomes one C++ expression for each lane. Whatever acts, such as an atomic or a shuffle, is written as
 * a statement of its own ahead of it, so that no order is left to the C++ compiler. After a failure every function
 * goes on with placeholders, and the text is dropped. */
#ifndef CODEGEN_CUDA_EMITTER_H
#define CODEGEN_CUDA_EMITTER_H

#include "codegen/codegen.h"
#include "tirx/build.h"
#include "tirx/private/name_map.h"

#define CUDA_BOOL TIRX_DTYPE(BOOL, 8)
#define CUDA_INT TIRX_DTYPE(INT, 32)
#define CUDA_LONG TIRX_DTYPE(INT, 64)
#define CUDA_WORD TIRX_DTYPE(UINT, 32)
#define CUDA_DOUBLE_WORD TIRX_DTYPE(UINT, 64)
#define CUDA_FLOAT TIRX_DTYPE(FLOAT, 32)
#define CUDA_DOUBLE TIRX_DTYPE(FLOAT, 64)
#define CUDA_VOID ((tirx_dtype){0})

enum { CUDA_WIDEST_ACCESS = 16 }; /* In bytes. */

/* Of C++, loosest first. */
typedef enum {
    CUDA_CONDITIONAL,
    CUDA_OR,
    CUDA_AND,
    CUDA_BITWISE_OR,
    CUDA_BITWISE_XOR,
    CUDA_BITWISE_AND,
    CUDA_COMPARISON,
    CUDA_SHIFT,
    CUDA_SUM,
    CUDA_PRODUCT,
    CUDA_PREFIX,
    CUDA_PRIMARY,
} cuda_precedence;

typedef enum {
    CUDA_COMPUTED,
    CUDA_VARIABLE, /* It costs nothing to repeat, but a store may change it. */
    CUDA_FIXED,    /* It costs nothing to repeat, and never changes. */
} cuda_stability;

/* A parameter's or an allocation's memory. */
typedef struct {
    tirx_dtype lane; /* The one type through which it is reached without `may_alias`. */
    bool is_local;
    bool may_be_written;
} cuda_storage;

/* A scalar or a pointer, whose C++ type is exactly that of `dtype`, or a pointer to `pointee`. */
typedef struct {
    const char *text;
    tirx_dtype dtype;
    cuda_precedence precedence;
    cuda_stability stability;
    int zeros;            /* So many of its lowest bits are known to be 0. */
    bool is_thread_index; /* It is threadIdx.x. */
    bool is_constant;
    int64_t constant;
    const char *pointee;
    cuda_storage *storage; /* That it points into, if that is known. */
    const char *variable;  /* That it points to, for a local tensor of one element. */
} cuda_term;

typedef struct {
    cuda_term *lanes;
    int count;
    bool is_linear; /* Each lane is `stride` more than the one before. */
    int64_t stride;
    const char *whole; /* A variable that holds just these lanes, or NULL. */
} cuda_value;

typedef struct {
    const char *text; /* NULL while it is only reserved. */
    int depth;
    const char *file;
    int line;
} cuda_line;

typedef struct cuda_name {
    const char *text;
    bool is_taken;
    unsigned suffix, next_suffix;
    struct cuda_name *stem;
    const struct cuda_helper *helper;
    bool is_used; /* Of a helper. */
} cuda_name;

typedef struct cuda_block {
    struct cuda_block *outer;
    size_t names;
    bool is_closed;
} cuda_block;

/* Of the function that is being written. */
typedef struct {
    const tirx_function *function;
    const tirx_region *entry; /* NULL in a device function. */
    size_t first_line;        /* Reserved for the declaration of the warp's number. */
    int64_t static_bytes;     /* Of shared memory. */
    bool has_dynamic_memory;
    size_t barriers;    /* Written so far. */
    bool orders_memory; /* It has a barrier, a fence or the like. */
    bool hides_writes;  /* Memory may change other than through its pointers. */
} cuda_frame;

typedef struct {
    tirx_ctx *ctx;
    const tirx_node *module;
    const codegen_options *options;
    tirx_arena arena;
    tirx_stack stack;

    TIRX_VEC(cuda_line) lines;
    int depth;
    cuda_block *block;
    tirx_span place; /* Of the statement at hand. */

    tirx_name_map names;
    TIRX_VEC(cuda_name *) taken;

    cuda_frame frame;
    cuda_frame callees;    /* What any device function may do. They are written before the kernels. */
    tirx_map bindings;     /* From variables to values. A tensor's is its pointer. */
    tirx_map device_names; /* From the functions that kernels call to their names. */
    TIRX_VEC(struct cuda_source) sources;

    const tirx_node *node;          /* The expression at hand. */
    const tirx_node *discarded;     /* An expression whose value nobody needs. */
    const tirx_node *bound, *name;  /* An expression, and the variable that is about to get its value. */
    TIRX_VEC(cuda_value *) pending; /* Operands that read memory, and whose operator is yet to be written. */
    tirx_map known;                 /* From expressions to what they gave, which holds for one epoch. */
    size_t epoch, steps;
    const char *undefined; /* The local variable that the last line declares. */
} cuda_emitter;

/* C++ that the script supplies. */
typedef struct cuda_source {
    const char *name, *text;
} cuda_source;

/* lines.c */

void cuda_refuse(cuda_emitter *e, const char *format, ...) TIRX_PRINTF(2, 3);
const char *cuda_format(cuda_emitter *e, const char *format, ...) TIRX_PRINTF(2, 3);
/* `list` and `item` with a comma between them, unless `list` is empty. */
const char *cuda_append(cuda_emitter *e, const char *list, const char *item);
/* As a C++ literal. */
const char *cuda_quote(cuda_emitter *e, const char *string);
void cuda_write(cuda_emitter *e, const char *format, ...) TIRX_PRINTF(2, 3);
/* A line that belongs to no line of the script, such as a brace. */
void cuda_write_plain(cuda_emitter *e, const char *text);
/* Gives the position of a line whose text is set later. */
size_t cuda_reserve_line(cuda_emitter *e);
/* Indent, and begin a scope of names; and undo that. */
void cuda_enter(cuda_emitter *e);
void cuda_leave(cuda_emitter *e);
void cuda_print_lines(cuda_emitter *e, tirx_text *out);

/* names.c */

void cuda_reserve_names(cuda_emitter *e);
/* NULL if it is absent and `adds` is false. */
cuda_name *cuda_find_name(cuda_emitter *e, const char *text, size_t length, bool adds);
/* The length of the ASCII identifier that `text` starts with. */
size_t cuda_identifier_length(const char *text);
/* A name like `wanted` that nothing in scope has. */
const char *cuda_take_name(cuda_emitter *e, const char *wanted);
/* The same for the value of the expression at hand, which may be about to get the author's name. */
const char *cuda_take_result_name(cuda_emitter *e, const char *otherwise);
/* Frees the names after the first `count`. */
void cuda_release_names(cuda_emitter *e, size_t count);

/* helpers.c */

void cuda_reserve_helpers(cuda_emitter *e);
/* Notes the helpers that `text` names. */
void cuda_use_helpers(cuda_emitter *e, const char *text);
void cuda_print_helpers(cuda_emitter *e, tirx_text *out);

/* terms.c */

static inline tirx_dtype cuda_lane_of(tirx_dtype dtype)
{
    return tirx_dtype_with_lanes(dtype, dtype.code != TIRX_VOID);
}

static inline bool cuda_is_half(tirx_dtype dtype)
{
    return tirx_dtype_is_float(dtype) && dtype.bits == 16;
}

/* The C++ type of a scalar or of a whole vector. */
const char *cuda_type(cuda_emitter *e, tirx_dtype dtype);
cuda_term cuda_term_of(cuda_emitter *e, tirx_dtype dtype, cuda_precedence precedence, const char *format, ...)
    TIRX_PRINTF(4, 5);
/* Its text, in parentheses if it binds less tightly than `least`. */
const char *cuda_within(cuda_emitter *e, cuda_term term, cuda_precedence least);
/* `value`, wrapped into an integer type. */
cuda_term cuda_integer(cuda_emitter *e, tirx_dtype dtype, int64_t value);
cuda_term cuda_real(cuda_emitter *e, tirx_dtype dtype, double value);
/* The declarator of a variable `name` that could hold `term`. */
const char *cuda_declarator(cuda_emitter *e, cuda_term term, const char *name);
/* Declares the variable `name` with the value of `term`. */
cuda_term cuda_define(cuda_emitter *e, cuda_term term, const char *name);
/* `term` as it is now, in a new variable unless it is at least that stable. */
cuda_term cuda_hold(cuda_emitter *e, cuda_term term, cuda_stability least);
void cuda_hold_lanes(cuda_emitter *e, cuda_value *value, cuda_stability least);
cuda_value cuda_new_value(cuda_emitter *e, int count);
cuda_value cuda_scalar(cuda_emitter *e, cuda_term term);
/* The lanes as one C++ value, and the reverse for one called `name`. */
const char *cuda_pack(cuda_emitter *e, cuda_value value);
cuda_value cuda_unpack(cuda_emitter *e, const char *name, tirx_dtype dtype);

/* casts.c */

cuda_term cuda_convert(cuda_emitter *e, cuda_term term, tirx_dtype dtype);
/* The same bits in another type, cut or extended like an integer's if the widths differ. */
cuda_term cuda_with_bits(cuda_emitter *e, cuda_term term, tirx_dtype dtype);
/* The bits of all lanes as `dtype`, which is as wide. */
cuda_value cuda_reinterpret(cuda_emitter *e, cuda_value value, tirx_dtype dtype);

/* arithmetic.c */

cuda_term cuda_binary(cuda_emitter *e, tirx_kind kind, cuda_term a, cuda_term b);
cuda_term cuda_not(cuda_emitter *e, cuda_term term);
cuda_term cuda_choose(cuda_emitter *e, cuda_term condition, cuda_term a, cuda_term b);
/* One lane of an operator of TIRX_ROLE_MATH that works on any width. */
cuda_term cuda_math(cuda_emitter *e, const tirx_op_info *op, const cuda_term *args, tirx_dtype dtype);

/* expressions.c */

cuda_value cuda_evaluate(cuda_emitter *e, const tirx_node *node);
/* A scalar, converted. */
cuda_term cuda_evaluate_as(cuda_emitter *e, const tirx_node *node, tirx_dtype dtype);
/* The values of `nodes`, as if each were computed before the next. */
cuda_value *cuda_evaluate_all(cuda_emitter *e, tirx_nodes nodes);
/* Keeps the operands that have been evaluated from seeing a write that comes next. */
void cuda_before_write(cuda_emitter *e);
/* Writes `call`, which acts, as a statement, and gives its result. */
cuda_term cuda_perform(cuda_emitter *e, cuda_term call);
void cuda_bind(cuda_emitter *e, const tirx_node *var, const tirx_node *value);
void cuda_set_binding(cuda_emitter *e, const tirx_node *var, cuda_value value);

/* choices.c */

/* The lazy conditional. */
cuda_value cuda_if_then_else(cuda_emitter *e, const tirx_call *call);

/* memory.c */

/* The C++ type through which lanes of that type are reached in `storage`, which may be NULL. */
const char *cuda_pointee(cuda_emitter *e, const cuda_storage *storage, tirx_dtype lane);
/* The same for a variable of PtrType or TensorType. */
const char *cuda_pointee_of(cuda_emitter *e, const cuda_storage *storage, const tirx_node *type);
cuda_term cuda_cast_pointer(cuda_emitter *e, cuda_term pointer, const char *pointee);
/* Notes that anything may be done with `pointer`, which may also be a number. */
cuda_term cuda_escape(cuda_term pointer);
cuda_term cuda_add_bytes(cuda_emitter *e, cuda_term pointer, cuda_term bytes);
cuda_term cuda_address_of(cuda_emitter *e, const tirx_node *element);
/* The address of an element, with an index that has been evaluated. */
cuda_term cuda_address(cuda_emitter *e, const tirx_node *tensor, cuda_term index);
/* What a scalar index names, as an lvalue. */
cuda_term cuda_element(cuda_emitter *e, const tirx_node *tensor, cuda_term index);
cuda_term cuda_element_lane(cuda_emitter *e, const tirx_node *tensor, cuda_term index, int lane);
/* The one index of an access. */
const tirx_node *cuda_index_of(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices);
/* `mask` may be NULL in both. */
cuda_value cuda_load(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask);
void cuda_store(cuda_emitter *e, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask,
                const tirx_node *value);

/* allocations.c */

void cuda_allocate(cuda_emitter *e, const tirx_node *tensor);

/* operators.c */

cuda_value cuda_call(cuda_emitter *e, const tirx_call *call);

/* threads.c */

cuda_term cuda_thread_index(cuda_emitter *e, tirx_op_id id, tirx_nodes args);
/* threadIdx.x >> `shift` in a form that ptxas knows to be the same throughout a warp. It has no text if it is not. */
cuda_term cuda_uniform_index(cuda_emitter *e, int64_t shift);
/* The product of a launch's three extents called `field`, or 0 unless they are positive constants. */
int64_t cuda_constant_volume(const tirx_region *entry, const char *field);
cuda_value cuda_shuffle(cuda_emitter *e, const tirx_call *call, const char *function);
cuda_value cuda_atomic(cuda_emitter *e, const tirx_call *call);

/* foreign.c */

/* A call of TIRX_OP_OPAQUE. */
cuda_value cuda_foreign_call(cuda_emitter *e, const tirx_call *call);

/* instructions.c */

void cuda_instruction(cuda_emitter *e, const tirx_node *call);
/* A pointer as a 32-bit address in the shared window. An integer is one already. */
cuda_term cuda_shared_address(cuda_emitter *e, cuda_term pointer);

/* statements.c */

void cuda_statements(cuda_emitter *e, const tirx_node *body);

#endif
