/* What is known from the text alone, before the model is built: which names may share storage, and which values can
 * reach an address or a condition. */
#ifndef PROVER_SLICE_H
#define PROVER_SLICE_H

#include "tirx/op.h"
#include "tirx/private/query.h"

/* An address includes a loop bound, a lane and a launch value. */
typedef enum { PV_FEEDS_NOTHING, PV_FEEDS_CONDITION, PV_FEEDS_ADDRESS } pv_feeds;

/* A scalar variable, a function's result, or all the tensors and pointers that may name one storage. */
typedef struct pv_class {
    struct pv_class *merged_into;
    TIRX_VEC(const tirx_node *) sources; /* The expressions assigned or stored to it. */
    pv_feeds feeds;
    bool escapes; /* It has a second name, or is touched by a vector index or by unordered work. */
    bool has_variable_index;
} pv_class;

/* What a statement may do, the functions that it calls included. */
typedef struct {
    tirx_map written; /* A set of classes. */
    bool breaks;      /* Out of the loop whose body this is. */
    bool leaves;      /* By a return, an unmodelled instruction, or on the host an assert or assumption that fails. */
} pv_effects;

typedef struct {
    const tirx_node *module;
    tirx_arena arena;
    tirx_map classes, effects, indexed;
    tirx_map tested; /* The names and expressions whose pointer may reach a test for null. */
    TIRX_VEC(pv_effects *) summaries;
    bool is_asynchronous, has_mbarriers, arrives_at_named; /* Anywhere in the function or its callees. */
} pv_slice;

static inline bool pv_is_of_warpgroup(tirx_op_id id)
{
    return id >= TIRX_OP_WARPGROUP_MULTIPLY && id <= TIRX_OP_WARPGROUP_WAIT;
}

static inline bool pv_is_asynchronous(tirx_op_id id)
{
    return (id >= TIRX_OP_MBARRIER_INIT && id <= TIRX_OP_ORDER_FENCE) || pv_is_of_warpgroup(id);
}

static inline bool pv_is_copy(tirx_op_id id)
{
    return id >= TIRX_OP_COPY_ASYNC && id <= TIRX_OP_STORE_BOX;
}

void pv_slice_build(pv_slice *slice, const tirx_node *function, const tirx_node *module);
void pv_slice_free(pv_slice *slice);
/* The class of a variable, or of a function's result. */
pv_class *pv_class_of(pv_slice *slice, const tirx_node *name);
const pv_effects *pv_effects_of(pv_slice *slice, const tirx_node *stmt);
bool pv_may_write(pv_slice *slice, const tirx_node *stmt, const tirx_node *var);
/* Whether `expr` loads something that `stmt` may write. */
bool pv_reads_written(pv_slice *slice, const tirx_node *expr, const tirx_node *stmt);
/* Whether `condition` names no tensor, pointer or function. */
bool pv_is_arithmetic(const tirx_node *condition);
/* Whether elements of the tensor `var` are loaded or stored by that name. */
bool pv_is_indexed(const pv_slice *slice, const tirx_node *var);

#endif
