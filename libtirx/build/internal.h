/* Shared by the builders and the checks. */
#ifndef TIRX_BUILD_INTERNAL_H
#define TIRX_BUILD_INTERNAL_H

#include "tirx/build.h"

/* Records a TIRX_ERR_TYPE at the builder's location, and returns NULL. */
const tirx_node *tirx_build_fail(tirx_builder *builder, const char *format, ...) TIRX_PRINTF(2, 3);
/* Records a TIRX_ERR_TYPE at `node`. */
tirx_status tirx_reject(tirx_ctx *ctx, const tirx_node *node, const char *format, ...) TIRX_PRINTF(3, 4);

/* What a message calls the type of `expr`. */
tirx_dtype_text tirx_type_text(const tirx_node *expr);
/* What a message calls a binary kind. */
const char *tirx_binary_text(uint32_t kind);

/* The type that an access of `tensor` at `indices` moves, or `void` if `tensor` is none. */
tirx_dtype tirx_access_dtype(const tirx_node *tensor, tirx_nodes indices);
tirx_status tirx_check_access(tirx_ctx *ctx, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices);
/* What a message calls it. */
const char *tirx_op_short_name(const tirx_op_info *op);
tirx_nodes tirx_masked_indices(tirx_op_id id, tirx_nodes args);
/* Checks a Call or a RegionStmt of an operator. */
tirx_status tirx_check_operator(tirx_ctx *ctx, const tirx_node *node, tirx_nodes args);
/* tirx_check_node for a node that tirx_node_new made, which remembers a success. */
tirx_status tirx_check_once(tirx_ctx *ctx, const tirx_node *node);
/* The type of a call, or NULL. */
const tirx_node *tirx_infer_call_type(tirx_builder *builder, const tirx_op_info *op, tirx_nodes args);
const tirx_node *tirx_tuple_type_of(tirx_builder *builder, tirx_nodes values);
const tirx_node *tirx_signature(tirx_builder *builder, tirx_nodes params, const tirx_node *ret_type);
/* NULL if `tuple` has no such item. */
const tirx_node *tirx_item_type(const tirx_node *tuple, int64_t index);
/* `stmt` as a SeqStmt, or NULL if it is NULL. */
const tirx_node *tirx_as_body(tirx_builder *builder, const tirx_node *stmt);
/* A SeqStmt from a struct that may hold others. */
const tirx_node *tirx_flatten(tirx_builder *builder, const tirx_seq *seq);

static inline bool tirx_is_number(const tirx_node *expr)
{
    return tirx_dtype_of(expr).code != TIRX_VOID;
}

static inline bool tirx_is_scalar_integer(const tirx_node *expr)
{
    return tirx_dtype_is_integer(tirx_dtype_of(expr)) && tirx_dtype_of(expr).lanes == 1;
}

static inline bool tirx_is_comparison(uint32_t kind)
{
    return kind >= TIRX_EQ && kind <= TIRX_GE;
}

#endif
