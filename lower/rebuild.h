/* Small steps of rebuilding that passes share. */
#ifndef LOWER_REBUILD_H
#define LOWER_REBUILD_H

#include "tirx/traverse.h"

static inline tirx_nodes lower_listed(tirx_pool nodes)
{
    return (tirx_nodes){nodes.items, nodes.count};
}

/* Fails with TIRX_ERR_UNSUPPORTED at the builder's location, and gives NULL. */
const tirx_node *lower_refuse(tirx_builder *builder, const char *format, ...) TIRX_PRINTF(2, 3);
/* The sequence of `stmts`, which are freed. */
const tirx_node *lower_take_seq(tirx_builder *builder, tirx_pool *stmts);
/* `module` with those `functions`, which are freed. It is `module` itself if they are its own. */
const tirx_node *lower_take_module(tirx_builder *builder, const tirx_node *module, tirx_pool *functions);
/* Pushes a Bind of `value` to a new variable, and returns that. */
const tirx_node *lower_bind_new(tirx_builder *builder, tirx_pool *stmts, const char *name, const tirx_node *value);
/* The function with another body, or itself if that is the same. NULL for a NULL body. */
const tirx_node *lower_with_body(tirx_builder *builder, const tirx_node *function, const tirx_node *body);
/* Each pushes the Bind of a new allocation, and returns its variable. A scalar is a local tensor of one element. */
const tirx_node *lower_new_allocation(tirx_builder *builder, tirx_pool *stmts, const char *name, const tirx_node *type);
const tirx_node *lower_new_scalar(tirx_builder *builder, tirx_pool *stmts, const char *name, tirx_dtype dtype);
/* A hook that leaves a node as it is, with all under it. */
const tirx_node *lower_keep(tirx_site *site, const tirx_node *node);
/* A `decl_tensor` of `type` over a pointer, or over the data of a tensor. */
const tirx_node *lower_view(tirx_builder *builder, const tirx_node *storage, const tirx_node *type);
/* Whether it has rank 1 and no layout. */
bool lower_is_flat(const tirx_tensor_type *type);
/* `type` with that one extent, and no layout. */
const tirx_node *lower_flat_type(tirx_builder *builder, const tirx_tensor_type *type, const tirx_node *extent);
/* The largest value of the type of `extent`. Through a view of that extent, only the root storage limits an access. */
const tirx_node *lower_unbounded(tirx_builder *builder, const tirx_node *extent);
/* Adds to a set the variables that `node` itself defines. */
void lower_note_definitions(const tirx_node *node, tirx_map *defined);
/* The same for all under `root`. */
void lower_find_definitions(const tirx_node *root, tirx_map *defined);

#endif
