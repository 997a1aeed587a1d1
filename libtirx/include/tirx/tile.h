/* Tile operations, restated as loops over single instructions. docs/instructions.md describes their operands. */
#ifndef TIRX_TILE_H
#define TIRX_TILE_H

#include "tirx/scope.h"

TIRX_BEGIN_DECLS

typedef struct {
    const tirx_node *index;
    int64_t extent;
} tirx_tile_axis;

/* The warps, or the lanes, that take part in an operation. */
typedef struct {
    tirx_tile_axis axis; /* Its extent is 0 if the operands have no such axis. */
    int first;           /* Within the scope. Negative if there is one, but it is not known which. */
} tirx_tile_group;

/* One operation, and where it stands. */
typedef struct {
    const tirx_region *launch;    /* The outermost, or NULL. */
    const tirx_node *constraints; /* See tirx/constraints.h. */
    bool is_guarded;              /* Some condition around it is not TIRX_PURE, and so is not among those. */
    tirx_thread_scope scope;
    bool is_warp_wide;
    tirx_tile_group warps, lanes;
    const tirx_tile_axis *repeats;
    size_t repeat_count;
} tirx_tile_operation;

typedef enum {
    TIRX_TILE_SOURCE,      /* A register. */
    TIRX_TILE_DESTINATION, /* A register. */
    TIRX_TILE_RUN,         /* The first of some elements in memory, along the last axis. */
    TIRX_TILE_BOX,         /* The first element of a box that a tensor copy moves. */
    /* No element, but what the layout of an operand of `tcgen05` must meet: its one index is a condition, which has to
     * hold for all values of the variables that index the issue. */
    TIRX_TILE_CONDITION,
} tirx_tile_use;

/* One element that a thread hands to an instruction. */
typedef struct {
    tirx_tile_use use;
    int bits;    /* That the elements must have, or 0 for any. */
    int swizzle; /* Of a box: 0 for none, and 1, 2 or 3 for 32, 64 or 128 bytes. */
    const tirx_tensor_region *region;
    tirx_nodes indices;
    const tirx_tile_axis *issue; /* The last axes of the region. */
    size_t issue_rank;
} tirx_tile_element;

/* What a compiler adds. A hook that objects fails, with its reason in the builder's `ctx`. */
typedef struct {
    /* Sets `first` of both groups, whose extents are known by then. */
    void (*find_group)(void *data, tirx_tile_operation *operation);
    void (*check_element)(void *data, const tirx_tile_operation *operation, const tirx_tile_element *element);
    void *data;
} tirx_tile_checker;

/* The number, within its block, of the thread that holds the element at `indices`. */
const tirx_node *tirx_tile_owner(tirx_builder *builder, const tirx_tensor_type *type, tirx_nodes indices);

/* `function` with instructions in place of its tile operations, the tensor maps that those need encoded before their
 * launches, and each thread's own share in place of a local tensor that is laid out over threads. The result is
 * borrowed from the builder, or is `function` itself.
 *
 * With a `checker` the loops are marked for unrolling, and an operation that cannot be restated is a failure. Without
 * one it becomes an instruction whose attribute "reason" says why. */
const tirx_node *tirx_expand_tiles(tirx_builder *builder, const tirx_node *function, const tirx_tile_checker *checker);

TIRX_END_DECLS

#endif
