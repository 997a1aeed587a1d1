/* Shared by the parts that restate tile operations. The axes of an operand are those of the group of threads, then
 * those of the repeats, then those of one issue. That each register lies in the thread that uses it, and that the
 * elements of one access are neighbours, is a checker's to see. */
#ifndef TIRX_PTX_TILE_H
#define TIRX_PTX_TILE_H

#include "../internal.h"
#include "tirx/layout.h"
#include "tirx/tile.h"

enum { MAX_AXES = 12 };

typedef tirx_tile_axis axis;

typedef struct {
    axis items[MAX_AXES];
    size_t count;
} axes;

#define AXES(...) ((axes){{__VA_ARGS__}, sizeof((axis[]){__VA_ARGS__}) / sizeof(axis)})
#define MISSHAPEN "with operands whose shapes are not its group, repeats and one issue"

/* The rewrite of one function. */
typedef struct {
    ptx_survey survey;
    const tirx_tile_checker *checker;
    tirx_map registers; /* From a tensor that is laid out over threads to the flat one that stands for it. */
    tirx_map columns;   /* From a tensor or a pointer in tensor memory to the variable that holds its address. */
    int guards;         /* The conditions around the rewrite that are not pure. */
    const tirx_node *declaration; /* The value of the Bind at hand, if it is a tensor. */
    tirx_pool amounts;            /* The Binds of what its type reads. */
    /* Of the launch in which it stands. */
    const tirx_region *launch;
    tirx_map inner;     /* From each variable that the launch defines to its value, or else to itself. */
    tirx_node_map maps; /* From what a tensor map is encoded with to its variable. */
    tirx_pool encodings;
} tile_rewrite;

/* One operation. */
typedef struct {
    ptx_step *s;
    tile_rewrite *rewrite;
    tirx_tile_operation operation;
    axes group, repeats;
    tirx_nodes keywords; /* Tuples of a name and a value. */
    uint64_t taken;      /* A bit for each of those that has been read. */
} tile;

/* operands.c */

ptx_value ptx_tile_by(const tile *t, tirx_kind kind, ptx_value a, int64_t b);
tirx_nodes ptx_tile_ranges(ptx_value operand);
/* 0 unless there is such an axis and it has a constant extent. */
int64_t ptx_tile_extent(ptx_value operand, size_t position);
/* The value of a keyword, or NULL. */
ptx_value ptx_tile_keyword(tile *t, const char *name);
axis ptx_tile_add_repeat(tile *t, int64_t extent);
/* Finds the group and the repeats in an operand, which is one of registers if the operation has any. */
bool ptx_tile_start(tile *t, ptx_value operand, size_t issue_rank, bool is_warp_wide);
/* The same for a copy between memories. */
bool ptx_tile_start_copy(tile *t, ptx_value operand, size_t issue_rank);
/* The indices of an operand at the group, the repeats and the issue. False after a refusal. */
bool ptx_tile_indices(const tile *t, ptx_value operand, const axes *repeats, axes issue, ptx_value *indices);
/* A load of a register, or an address, as `how.use` says. Any other operand stands for itself everywhere. */
ptx_value ptx_tile_element(const tile *t, ptx_value operand, const axes *repeats, axes issue, tirx_tile_element how);
/* Emits `body` within the loops of the repeats. */
void ptx_tile_repeat(const tile *t, const tirx_node *body);
void ptx_tile_issue(const tile *t, tirx_ptx instruction, tirx_nodes operands);

/* patterns.c */
void ptx_tile_apply(tile *t, tirx_nodes given);
void ptx_tile_map_elements(tile *t, tirx_nodes given);

/* columns.c and products.c: operations on tensor memory. */

/* An operand of `tcgen05`, whose last axes are one issue. */
typedef struct {
    ptx_value region;
    axes repeats;
    axes issue; /* With a variable for each index. */
} atom;

/* The uint32 address that a pointer into tensor memory stands for, or NULL. */
ptx_value ptx_tile_column_address(tirx_builder *builder, ptx_value pointer);
/* `extents` ends with 0. */
atom ptx_tile_atom(const tile *t, ptx_value region, const axes *repeats, const int64_t *extents);
const tirx_tensor_type *ptx_tile_type_of(const atom *a);
/* Where on an axis of the layout the element at the issue's variables lies, or its first. Before any swizzle. */
ptx_value ptx_tile_place(const tile *t, const atom *a, const char *name, bool of_first);
/* Has the compiler see that each element lies `distance` after the first on that axis. */
void ptx_tile_require_distance(const tile *t, const atom *a, const char *name, ptx_value distance);
void ptx_tile_require(const tile *t, const atom *a, ptx_value condition);
/* Refuses unless the layout has so many copies, so many lanes apart. */
void ptx_tile_require_copies(const tile *t, const atom *a, int copies, int stride);
/* The address of the first element, at `lane` of its tensor. NULL after a refusal. */
ptx_value ptx_tile_first_cell(const tile *t, const atom *a, ptx_value lane);
/* The descriptor of a matrix in shared memory. */
ptx_value ptx_tile_describe(const tile *t, const atom *a, bool is_transposed, bool is_copied);
void ptx_tile_move_columns(tile *t, tirx_ptx instruction, tirx_nodes args);
void ptx_tile_copy_to_columns(tile *t, tirx_ptx instruction, tirx_nodes args);
void ptx_tile_multiply(tile *t, tirx_ptx instruction, tirx_nodes args);

/* boxes.c. `args` ends with the cache policy, if there is one. */
void ptx_tile_copy_boxes(tile *t, tirx_ptx instruction, tirx_nodes args);

#endif
