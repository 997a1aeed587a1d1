/* The registry of operators. */
#ifndef TIRX_OP_H
#define TIRX_OP_H

#include "tirx/op_table.h"
#include "tirx/reflect.h"

TIRX_BEGIN_DECLS

#define TIRX_ENUM(ID, ...) TIRX_OP_##ID,
/* TIRX_OP_OTHER stands for every operator that an extension registered. */
typedef enum { TIRX_OPS(TIRX_ENUM) TIRX_OP_OTHER, TIRX_LATER_OPS(TIRX_ENUM) TIRX_OP_COUNT } tirx_op_id;
#undef TIRX_ENUM

typedef enum {
    TIRX_ROLE_OPAQUE,      /* Nothing is known, so no kernel that calls it can be proved. */
    TIRX_ROLE_MATH,        /* A total, pure function of its arguments, lane by lane. */
    TIRX_ROLE_VALUE,       /* Passes on one of its arguments. */
    TIRX_ROLE_POINTER,     /* Makes or inspects an address without touching memory. */
    TIRX_ROLE_ACCESS,      /* Reads or writes a tensor. */
    TIRX_ROLE_ATOMIC,      /* Updates memory atomically at device scope, with relaxed order. */
    TIRX_ROLE_INDEX,       /* A coordinate of the thread, or an extent of the launch. */
    TIRX_ROLE_BARRIER,     /* Waits for a group of threads and orders their accesses. */
    TIRX_ROLE_COLLECTIVE,  /* Exchanges registers within a warp and orders no memory. */
    TIRX_ROLE_CHECK,       /* States a condition. */
    TIRX_ROLE_JUMP,        /* Ends the thread. */
    TIRX_ROLE_INERT,       /* Evaluates its arguments, and does nothing else that a rule concerns. */
    TIRX_ROLE_INSTRUCTION, /* Means what the instruction table says. See tirx/ptx.h. */
    TIRX_ROLE_HELPER,      /* The same, for a pure function of its arguments. */
    TIRX_ROLE_REGION,      /* Heads a RegionStmt. */
    TIRX_ROLE_FACT,        /* Stands only in a Precondition. */
} tirx_op_role;

struct tirx_builder;

typedef struct {
    const char *name;
    tirx_class holds;
} tirx_op_param;

/* `count` elements, `stride` elements apart, of the type that `pointer` points to. A NULL `stride` is 1. */
typedef struct {
    const tirx_node *pointer, *count, *stride;
    bool reads, writes;
} tirx_footprint;

enum { TIRX_MAX_FOOTPRINTS = 8 };

typedef struct tirx_op_info {
    tirx_op_id id;
    const char *name;
    int min_args, max_args; /* A `max_args` of -1 is no limit. */
    tirx_op_role role;      /* It gives the effect: see tirx_op_effect. */

    /* The rest is for extensions, and each may be NULL. Hooks get arguments that meet the signature, and return nodes
     * that are borrowed from the builder. */

    const char *doc;
    /* One for each of `max_args`, or if that is -1, for each of `min_args` and one more that repeats. */
    const tirx_op_param *params;
    /* Further rules for a Call or a RegionStmt, failing with TIRX_ERR_TYPE. */
    tirx_status (*check)(tirx_ctx *ctx, const tirx_node *node);
    /* The type of a call. Without it that is `void`, or for TIRX_ROLE_MATH the type of the first argument. */
    const tirx_node *(*infer_type)(struct tirx_builder *builder, tirx_nodes args);
    /* An expression that means the same as the call, and may stand in its place. */
    const tirx_node *(*expand)(struct tirx_builder *builder, tirx_nodes args);
    /* For TIRX_ROLE_ACCESS: fills `touched` and returns how many it filled. It promises that a call reads all that is
     * marked so, then writes all that is marked so, touches nothing else and waits for no thread. */
    size_t (*footprint)(struct tirx_builder *builder, tirx_nodes args, tirx_footprint *touched);
    /* For TIRX_ROLE_REGION: a Tuple of new variables for the body. Without it the body has none. */
    const tirx_node *(*body_params)(struct tirx_builder *builder, tirx_nodes args);
    /* For TIRX_ROLE_REGION: `outer` with the facts that hold in the body added. */
    const tirx_node *(*constrain)(struct tirx_builder *builder, const tirx_node *outer, const tirx_region *region);
    /* For TIRX_ROLE_REGION: a statement that means the same as `region`. */
    const tirx_node *(*expand_region)(struct tirx_builder *builder, const tirx_region *region);
    /* A call of TIRX_ROLE_ACCESS writes nothing. */
    bool only_reads;
} tirx_op_info;

/* `id` must be built in. */
const tirx_op_info *tirx_op_builtin(tirx_op_id id);
/* NULL if no operator has that name. */
const tirx_op_info *tirx_op_find(const char *name);
/* The operators in order of registration, built-in ones first. NULL past the last. */
const tirx_op_info *tirx_op_at(size_t index);
/* Adds an operator, whose `id` must be TIRX_OP_OTHER, whose name is identifiers joined by dots, and whose role is
 * OPAQUE, MATH, ACCESS or REGION. `info` must outlive every node. Call it at start-up only. Fails with TIRX_ERR_USAGE
 * if `info` is malformed, the name is taken or the registry is full. */
tirx_status tirx_register_op(tirx_ctx *ctx, const tirx_op_info *info);
/* What a call does beyond evaluating its arguments. */
tirx_effect tirx_op_effect(const tirx_op_info *info);

/* The operator of a Call or a RegionStmt. NULL for a call of a function, and for any other node. */
const tirx_op_info *tirx_op_of(const tirx_node *node);
/* Whether `node` is a Call or a RegionStmt of that operator. */
bool tirx_is_op(const tirx_node *node, tirx_op_id id);
/* Returned by value, so that `tirx_unmodelled_text(call).text` can be an argument of a call. */
typedef struct {
    char text[320];
} tirx_op_text;
/* Says that the operator of a Call is not modelled. TIRX_OP_OPAQUE goes by the name that it holds, and an
 * instruction that tirx_ptx_expand left gives its own reason. */
tirx_op_text tirx_unmodelled_text(const tirx_node *call);
/* The launch value of a `device_entry` called `field`, such as "grid.x", or NULL. */
const tirx_node *tirx_launch_field(const tirx_region *entry, const char *field);

TIRX_END_DECLS

#endif
