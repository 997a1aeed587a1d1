/* What a module may do with the memory that each tensor or pointer names. It may say more than is done, never less. */
#ifndef LOWER_ABI_USES_H
#define LOWER_ABI_USES_H

#include "../call_graph.h"
#include "../rebuild.h"
#include "lower/passes.h"
#include "tirx/private/query.h"

/* An attribute of exported functions: a Tuple with the uses of each parameter, and then those of the function. */
#define ABI_USES "tirx.parameter_uses"

enum {
    ABI_WRITTEN = 1 << 0,
    ABI_ON_HOST = 1 << 1,
    ABI_ON_DEVICE = 1 << 2, /* Of a function: it launches a kernel. */
    ABI_TESTED_FOR_NULL = 1 << 3,
    ABI_AS_STREAM = 1 << 4,
    ABI_INDEXED = 1 << 5,   /* By its own name, */
    ABI_ADDRESSED = 1 << 6, /* like this. */
    ABI_RAW = 1 << 7,       /* A tensor that counts as a raw pointer. */
};

typedef struct {
    tirx_arena arena;
    tirx_map nodes;
    bool launches, names_stream;
} abi_uses;

/* Follows `roots`, which are functions of `module`, and all that they call. */
void abi_find_uses(abi_uses *uses, tirx_nodes roots, const tirx_node *module);
void abi_free_uses(abi_uses *uses);
unsigned abi_uses_of(const abi_uses *uses, const tirx_node *var);
bool abi_runs_on_device(const abi_uses *uses, const tirx_function *function);
/* Fails with TIRX_ERR_UNSUPPORTED if both the host and a kernel touch the memory of `var`. */
tirx_status abi_check_one_side(tirx_ctx *ctx, const abi_uses *uses, const tirx_node *var);

/* The value of ABI_USES for `function`: the one that it has, or else a new one. */
const tirx_node *abi_survey(tirx_builder *builder, const tirx_function *function, const tirx_node *module);

bool abi_is_tensor_map(const tirx_node *expr);

#endif
