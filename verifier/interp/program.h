/* A function compiled for the interpreter: flat register code, with every call expanded in place. A thread is then
 * only a position and its registers, so it can stop anywhere, and a position stands for a site and its call stack. */
#ifndef INTERP_PROGRAM_H
#define INTERP_PROGRAM_H

#include "tirx/op.h"
#include "verifier/interp.h"

/* A register holds one lane, and a vector takes consecutive ones. Constants have negative numbers. */
typedef int32_t reg;

/* The groups that a barrier can join, each within the next. */
typedef enum { LEVEL_WARP, LEVEL_WARPGROUP, LEVEL_BLOCK, LEVEL_CLUSTER, LEVEL_GRID, LEVEL_COUNT } group_level;

typedef enum {
    STORAGE_PARAMETER,
    STORAGE_HOST,
    STORAGE_SHARED,
    STORAGE_DYNAMIC_SHARED,
    STORAGE_PRIVATE,
    STORAGE_REGISTER, /* A mutable scalar that no pointer and no race can reach. */
} storage_kind;

/* A parameter or an allocation, as written. At run time it has one root for each block or thread that owns it. */
typedef struct storage {
    storage_kind kind;
    int index;                     /* Among those that have roots. */
    const struct storage *same_as; /* An earlier expansion of the same shared allocation, or NULL. */
    const tirx_node *var;
    const struct view *view;
    const struct loop *loop; /* The innermost loop around it. */
    tirx_dtype element;      /* For an untyped pointer, that of its first view. */
    int64_t alignment;
    bool written, has_fixed_size;
    bool raw, indexed; /* A parameter whose shape says nothing about its size; one that is accessed by its name. */
    bool is_observed;  /* Something uses what an atomic on it returns. */
    bool varies;       /* Something that depends on a thread index has been stored in it. */
    bool feeds_cores;  /* It holds registers of a `wgmma` or a `tcgen05.ld`. */
} storage;

typedef struct {
    reg extent, stride;
} layout_digit;

/* A tensor variable. */
typedef struct view {
    const char *name;
    tirx_dtype dtype;
    reg pointer;      /* For STORAGE_REGISTER, the value itself. */
    storage *storage; /* NULL if it is not known until run time. */
    TIRX_VEC(reg) shape;
    bool has_layout, has_thread_axes;
    bool is_pointee; /* It stands for an address that the author wrote, so an access is one through its pointer. */
    TIRX_VEC(layout_digit) digits, replicas;
    reg offset;
    const tirx_compose_layout *swizzle;
    const struct view *outer_words; /* For a view of 8-byte elements, the previous such view in scope. */
} view;

typedef struct {
    const view *view;       /* NULL for an access through a pointer. */
    const storage *storage; /* NULL if it is not known until run time. */
    const reg *indices;
    int index_lanes; /* Of the last index. */
    bool masked;
    bool narrow;         /* The compiler flattens its indices in 32 bits. */
    bool wide;           /* One CUDA instruction may move all lanes. */
    bool is_simple;      /* One element of a thread's own flat array, which can neither race nor be misaligned. */
    bool takes_fragment; /* It fills a register of the `tcgen05.ld` before it. */
    reg mask;
} access;

typedef enum {
    UPDATE_EXCH,
    UPDATE_MIN,
    UPDATE_MAX,
    UPDATE_AND,
    UPDATE_OR,
    UPDATE_XOR,
    UPDATE_INC,
    UPDATE_DEC,
    UPDATE_ADD,
} atomic_update;

enum { MAX_BOX_RANK = 5, MAX_COPY_BYTES = 1 << 20 };

/* An asynchronous copy. */
typedef struct {
    storage *to;       /* NULL if it is not known until run time. */
    const view *words; /* The innermost view that may name its mbarrier. */
    bool has_barrier, reduces;
    reg barrier, bytes_read;
    atomic_update update;
    tirx_dtype dtype; /* Of a box or a reduction. */
    /* For a box. */
    const view *tensor;
    reg starts[MAX_BOX_RANK];
    int64_t extents[MAX_BOX_RANK], swizzle;
    bool fills_with_nan, rounds_to_tf32;
} transfer;

typedef enum { KIND_F16, KIND_TF32, KIND_F8F6F4, KIND_I8, KIND_MXF8F6F4, KIND_MXF4, KIND_MXF4NVF4 } product_kind;

/* How the elements of a factor are stored. A `dtype` of TIRX_VOID is one whose values are not known. */
typedef struct {
    tirx_dtype dtype; /* 32 bits of float are a tf32. */
    int bits;         /* Of its container. */
    bool is_negated, is_transposed;
} factor_format;

/* A matrix in shared memory. For one in tensor memory or in registers, `start` is its address or its first pointer. */
typedef struct {
    reg start, descriptor;
    bool is_shared;
} matrix_operand;

/* What an instruction of the tensor cores has beyond its `a`, `b` and `c`. */
typedef struct {
    bool is_pair, is_exclusive, is_used, is_stationary, has_scales, saturates;
    int lanes, bits, repeats; /* The shape of a load, a store or a copy. */
    int split;                /* The columns from the lower half of a warp to the upper, for 16 lanes of 32 bits. */
    bool pairs_neighbours;    /* A copy of 64 rows gives warps 0 and 1 the same, and not 0 and 2. */
    int packed_bits;          /* Of the elements that a copy widens, or 0. */
    matrix_operand left, right;
    /* For `tcgen05.mma`. */
    product_kind kind;
    reg scales[2];
    int scale_count, scale_block; /* The one that is not given is 0. */
    /* For `wgmma`, whose spelling says what an instruction descriptor would. */
    int columns;
    tirx_dtype sum;
    factor_format formats[2];
} core_operands;

/* A scalar that each iteration advances by the same amount. */
typedef struct {
    const storage *scalar;
    reg step;
    bool subtracts;
    int update; /* The position of the addition. */
} induction;

/* What a stretch of code can write to, outside its own allocations. */
typedef struct {
    TIRX_VEC(const storage *) storages;
    bool anything;
} write_set;

/* The registers of a loop, from `state` on. */
enum { LOOP_ITERATION, LOOP_START_TIME, LOOP_ITERATION_TIME, LOOP_STATE_SIZE };

typedef struct loop {
    const tirx_node *node;
    struct loop *parent;
    const struct loop *unordered; /* The innermost parallel or vectorized loop, counting this one. */
    int depth;                    /* 1 for an outermost loop. */
    bool on_device, is_left_early, has_continue;
    bool polls; /* A `while` loop that uses the result of an atomic or a test, and so may wait for another thread. */
    reg state, counter, end, step, condition;
    int head, test; /* The code in between computes `condition`. */
    /* For a loop that the input names. */
    int shortcut;
    bool communicates; /* It has an atomic or a warp collective. */
    bool has_named_barrier;
    TIRX_VEC(int64_t) named;
    TIRX_VEC(induction) inductions;
    write_set writes;
} loop;

typedef struct call_site {
    const tirx_node *node;
    const char *callee;
    const struct call_site *parent;
} call_site;

enum {
    LAUNCH_GRID = 0,
    LAUNCH_BLOCK = 3,
    LAUNCH_CLUSTER = 6,
    LAUNCH_DYNAMIC_BYTES = 9,
    LAUNCH_COOPERATIVE,
    LAUNCH_STARTS_EARLY,
    LAUNCH_VALUES,
};

typedef struct {
    int number, shortcut;
    reg values[LAUNCH_VALUES];
    bool given[LAUNCH_VALUES];
    reg inherited;                        /* The host's registers below this one pass to every thread. */
    TIRX_VEC(const view *) static_shared; /* Those whose size is a constant. */
    bool syncs_grid, has_dynamic_shared, can_reject;
    bool has_split_barriers; /* mbarriers or named barriers. */
    bool has_named_arrivals; /* That do not wait. */
    bool polls;              /* A `while` loop of it may wait for another thread. */
    bool has_lane_barriers, has_copies, has_proxy_copies, has_fences, observes_atomics;
    bool reaches_blocks; /* Its blocks do more to others of their cluster than meet them at one site. */
    bool has_cluster_arrivals, has_async_stores;
    int most_registers; /* That a `setmaxnreg.inc` asks for, or 0. */
    write_set writes;
} launch;

/* Operands are `a`, `b` and `c`, and the result is `out`, of `dtype`. */
typedef enum {
    DO_MOVE,
    DO_BINARY, /* `variant` is the tirx_kind, and `from` the type of the operands. */
    DO_CAST,
    DO_REINTERPRET,
    DO_SELECT,
    DO_RAMP,
    DO_BROADCAST,
    DO_PICK,           /* Lane `b` of the `c` that start at `a`. */
    DO_MATH,           /* `variant` is the tirx_op_id. */
    DO_FLOAT_FUNCTION, /* `function` of `a`, `b` and `c`. */
    DO_ARBITRARY,      /* Computed from `a` and the `c` lanes that start at `b`. */
    DO_READ_SCALAR,
    DO_WRITE_SCALAR,

    DO_PARAMETER,
    DO_FACT, /* `variant` is the tirx_op_id. */
    DO_ALLOCATE,
    DO_ADDRESS,
    DO_OFFSET,
    DO_IS_NULL,
    DO_POINTER_TO_BITS,
    DO_SHARED_ADDRESS,
    DO_BITS_TO_POINTER,
    DO_MAP_SHARED, /* The pointer `a`, to the rank `b`. */
    DO_LOAD,
    DO_STORE,           /* Of `b`. An access without a view goes through the pointer `a`. */
    DO_ATOMIC,          /* `variant` is the tirx_op_id; `c` is the expected value, and `function` an atomic_update. */
    DO_REQUIRE_ALIGNED, /* The pointer `a`, to the number `b`. */

    DO_JUMP,
    DO_JUMP_UNLESS,
    DO_LOOP_ENTER,
    DO_LOOP_TEST,
    DO_LOOP_NEXT,
    DO_JUMP_IF_NAMED,
    DO_LEAP,
    DO_CHECK, /* `variant` is a check_kind. */
    DO_FINISH,
    DO_UNSUPPORTED,

    DO_LAUNCH, /* The kernel follows, up to `target`. */
    DO_INDEX,  /* `variant` is the tirx_op_id, and `a` the axis itself. */
    /* The next two with a `variant` after TIRX_OP_OTHER are joint, and have a `core`. There `a` is an address or the
     * first pointer to what is written, `b` a number or the data, and `c` says whether a product adds. */
    DO_BARRIER,    /* `variant` is the tirx_op_id, or LEAP_BARRIER; `b` is the group_level itself, `c` a count. */
    DO_COLLECTIVE, /* `variant` is the tirx_op_id; the operands are value, lane and width, with `mask`. */
    DO_FENCE,      /* `variant` is the tirx_op_id, as in the next three. A proxy fence's `flags` are its spaces. */
    DO_MBARRIER,   /* On the pointer `a`, with the count or the phase `b`, and the bytes `c`. */
    DO_COPY,       /* Of `c` bytes or a box, to the pointer `a` from `b`. */
    DO_COPY_GROUP, /* `a` is the tirx_copy_wait itself, and `b` the number of groups that may stay pending. */
    DO_CLUSTER,    /* One half of the cluster barrier. `variant` is the tirx_op_id, as in the next. */
    DO_CORE,       /* At the address `a` in tensor memory. A product has the descriptor `b`, and adds if `c`. */
    DO_EXIT,       /* `variant` says whether it is an early return. */
} opcode;

/* The `flags` of an instruction that synchronizes. */
enum {
    SYNC_ACQUIRES = 1,
    SYNC_RELEASES = 2,
    SYNC_OF_ACCESS = 4, /* A fence that only gives the order of the atomic beside it. */
    SYNC_BY_PARITY = 8,
    SYNC_COUNTS = 16, /* An arrival of copies is one of those that the generation takes. */
    SYNC_WAITS = 32,
    SYNC_WITHIN_BLOCK = 64, /* Its scope is `.cta`. */
    SYNC_MULTICASTS = 128,
};

typedef enum { CHECK_PRECONDITION, CHECK_ASSUMPTION, CHECK_ASSERTION, CHECK_MODELLED } check_kind;

/* Stands for the barriers in the iterations that a leap leaves out. */
#define LEAP_BARRIER TIRX_OP_OTHER

typedef struct {
    uint8_t opcode;
    uint8_t steps; /* How many statements begin here. */
    uint16_t variant;
    tirx_dtype dtype, from;
    reg out, a, b, c;
    union {
        int32_t target;
        reg mask;
        uint32_t function, flags;
    };
    union {
        const access *access;
        const storage *storage;
        const launch *launch;
        const transfer *transfer;
        const core_operands *core;
        const view *words; /* The innermost view that may name an mbarrier. */
        const char *text;
    };
    const tirx_node *node;
    const loop *loop;
    const call_site *call;
} instruction;

/* A branch whose first arm synchronizes: the arms are [first, second) and [second, end). */
typedef struct {
    int first, second, end;
} fork_arms;

typedef struct {
    const tirx_node *var;
    reg reg;
    bool is_needed; /* A shape symbol that the input must give. */
    bool is_idle;   /* One that says nothing, since its tensor counts as a raw pointer. */
} scalar_input;

typedef struct {
    const tirx_function *function;
    TIRX_VEC(instruction) code;
    TIRX_VEC(uint64_t) constants; /* Register -1 comes first. */
    TIRX_VEC(storage *) storages;
    TIRX_VEC(scalar_input) scalars;
    TIRX_VEC(fork_arms) forks;
    int register_count, max_depth, launch_count, shortcut_count;
    int most_pending; /* The groups of copies that any wait leaves pending. */
    int body;         /* The code before it sets up the parameters and checks the preconditions. */
    tirx_arena arena;
    bool sees_addresses;    /* It turns a pointer into an integer. */
    bool observes_anything; /* As `is_observed`, of storage that is not known until run time. */
    bool has_matrices;      /* Their descriptors hold only low shared addresses. */
    bool is_for_sm107;      /* That has more shared and tensor memory, and deeper products. */
} program;

/* Never fails: what is not modelled becomes an instruction that stops the run if it is reached. Of `input`, only the
 * named iterations matter. */
void interp_compile(program *out, const tirx_function *function, const tirx_node *module, const tirx_input *input);
void interp_program_free(program *code);

static inline const char *interp_name_of(const tirx_node *var)
{
    return tirx_as_var(var)->name;
}

/* Whether it is done once for all the lanes of a warp, or the threads of a warpgroup, that meet at it. */
static inline bool interp_is_joint(const instruction *at)
{
    return (at->opcode == DO_COLLECTIVE || at->opcode == DO_BARRIER) && at->variant > TIRX_OP_OTHER;
}

/* Whether a thread itself loads, stores or updates memory with it. */
static inline bool interp_is_access(const instruction *at)
{
    return at->opcode == DO_LOAD || at->opcode == DO_STORE || at->opcode == DO_ATOMIC;
}

static inline int interp_depth_of(const loop *innermost)
{
    return innermost ? innermost->depth : 0;
}

#endif
