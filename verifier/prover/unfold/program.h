/* A launch as flat code for a warp. Whatever touches memory or other threads is an instruction of its own, and what
 * lies between those is a formula, which the symbolic machine evaluates. */
#ifndef PROVER_UNFOLD_PROGRAM_H
#define PROVER_UNFOLD_PROGRAM_H

#include "../model/machine.h"
#include "tirx/build.h"

/* A warp has a seat for each lane, and one more for whichever lane it elects. */
enum { UF_ELECTED = WARP_SIZE, UF_SEATS };
typedef uint64_t uf_seats;
#define UF_SEAT(seat) ((uf_seats)1 << (seat))
#define UF_ALL_LANES (UF_SEAT(WARP_SIZE) - 1)
#define UF_ALL_SEATS (UF_SEAT(UF_SEATS) - 1)
#define UF_EACH_SEAT(seat, seats) \
    for (uf_seats seat##_left = (seats), seat = 0; \
         seat##_left && (seat = (uf_seats)__builtin_ctzll(seat##_left), true); seat##_left &= seat##_left - 1)

/* A term or a formula for each seat. Equal ones are one object. Unless the election matters to them, the last is NULL.
 * If it does, a lane has what it would if it were not elected. */
typedef struct {
    sym_ref at[UF_SEATS];
    uf_seats yes, no; /* Where a formula is plainly true, and plainly false. */
    bool is_uniform;
} uf_lanes;

typedef struct {
    const uf_lanes *term;      /* NULL if nothing is known, as of every float. A pointer's is its offset in bytes. */
    const uf_lanes *undefined; /* NULL if it is initialized. */
    const uf_lanes *rank;      /* Of the block that a pointer leads into, or NULL for the thread's own. */
    const struct uf_identity *identity; /* Only in an attempt that identifies values. */
    uint32_t sound_elements;            /* Those of a short vector that are initialized, whatever `undefined` says. */
    const uf_lanes *sound_in_lanes;     /* The same for each lane apart, as constants, or NULL. */
    bool is_uniform;                    /* All lanes have the same, even if there is no term. */
    bool may_have_overflowed;
} uf_value;

/* A value is carried if it can reach shared memory as an integer. One that steers always has a term. */
typedef enum { UF_IDLE, UF_CARRIED, UF_STEERS } uf_need;

/* The instructions at which something may still be read: those after `first`, up to `last`. */
typedef struct {
    size_t first, last;
} uf_life;

typedef struct uf_storage {
    pv_root *root;
    bool is_written, has_atomics;
    size_t index; /* Of shared memory, among that of a block. */

    /* Local memory is kept in cells of `granule` bytes. They hold unsigned pieces if it is used as several types. */
    const struct uf_storage *outer; /* The allocation before it that is still in scope. */
    uf_life life;
    uf_need need;
    tirx_dtype dtype;
    bool is_mixed;
    int granule;
    size_t first_cell, cell_count; /* The cell before the first holds the guard at the allocation. */
} uf_storage;

typedef struct {
    size_t index; /* In the warp's values, which are a stack. */
    tirx_dtype dtype;
    uf_life life;
    uf_need need;
    uf_storage *storage; /* Of a pointer or a tensor. */
    pv_view *view;       /* Its base is set before each use. */
    bool is_constant;
    uf_value constant;
    const struct uf_instruction *loaded_by; /* The `tcgen05.ld` that it holds registers of, if any. */
} uf_slot;

typedef struct {
    const tirx_node *node;
    uf_slot *slot;
} uf_operand;

typedef enum {
    UF_FORMULA, /* Integers and pointers only. */
    UF_LOCATE,  /* The same for the offset of a load or a store, with its obligations. */
    UF_MIX,     /* A result of which nothing is known. */
    UF_CHOOSE,  /* (condition, a, b) */
    UF_PACK,    /* A vector of its operands. */
    UF_UNPACK,  /* (vector, constant) */
    UF_ASSIGN,  /* The result is the operand, in all lanes. */
    UF_MERGE,   /* The same in those that are here. */
    UF_ALLOCATE,
    UF_LOAD,  /* (place) */
    UF_STORE, /* (place, value) */
    UF_CALL,
    UF_UNMODELLED, /* A call, which matters only if some lane can come to it. */
    UF_IF,
    UF_ELSE,
    UF_END_IF,
    UF_LOOP,  /* (begin, end, step), if it has a counter */
    UF_WHILE, /* (condition) */
    UF_NEXT,  /* Where `continue` leads. */
    UF_REPEAT,
    UF_END_LOOP,
    UF_BREAK,
    UF_CONTINUE,
    UF_EXIT,
} uf_opcode;

typedef struct uf_instruction {
    uf_opcode code;
    tirx_op_id op; /* Of a call. */
    const tirx_node *node;
    const tirx_node *statement; /* The innermost that has a location. */
    uf_slot *result;
    TIRX_VEC(uf_operand) operands;
    size_t target; /* Where a jump leads. For any other, where to go on if no lane is here. */
    size_t loop_end;
    bool is_decisive; /* What it encloses is no work for a lane that only may be there. */
    bool can_overflow;
    bool runs_its_course; /* A loop that nothing but its counter ends, and that is not decisive. */
    bool polls;           /* At UF_NEXT. */
    bool may_be_skipped;  /* By the whole warp. */
} uf_instruction;

typedef struct {
    TIRX_VEC(uf_instruction *) code;
    TIRX_VEC(uf_storage *) storages;
    size_t values, cells, shared_count, depth;
    bool calls[TIRX_OP_COUNT]; /* Whether it has the operator. */
} uf_program;

static inline int uf_bytes_of(const uf_slot *slot)
{
    return tirx_dtype_bytes(slot->dtype);
}

/* The state of compile.c, operands.c and functions.c. */
typedef struct {
    struct uf_unfolder *u;
    pv_machine *m;
    uf_program *program;
    tirx_builder *builder;
    tirx_map slots;    /* By variable. */
    tirx_map storages; /* By root. */
    tirx_map owners;   /* The function of each variable, once there has been a call. */
    const tirx_node *statement;
    const uf_storage *locals;
    const struct uf_callee *callee; /* NULL in the launch's own statements. */
    size_t live_values, depth, loops;
    size_t decisions; /* How many instructions there have been that make those around them decisive. */
    int passive;      /* Within an operand that CUDA may skip or repeat. */
    int skippable;    /* Within one that it skips for the whole warp or not at all. */
    bool breaks;      /* Out of the innermost loop, so far. */
    bool is_early;    /* An earlier launch may still be running here. */
} uf_compiler;

/* compile.c */

/* The model is left unsupported if the launch has something that is not modelled. */
void uf_compile(struct uf_unfolder *u, const tirx_region *region);
uf_instruction *uf_instruction_new(uf_compiler *c, uf_opcode code, const tirx_node *node);
void uf_emit(uf_compiler *c, uf_instruction *instruction);
uf_slot *uf_slot_new(uf_compiler *c, tirx_dtype dtype);
uf_storage *uf_storage_of(uf_compiler *c, pv_root *root);
typedef void uf_arm_compiler(uf_compiler *c, int side, const void *data);
void uf_compile_branch(uf_compiler *c, const tirx_node *node, const tirx_node *condition, uf_arm_compiler *compile_arm,
                       const void *data);
/* A block that UF_BREAK leaves. */
void uf_compile_once(uf_compiler *c, const tirx_node *node, const tirx_node *block);

/* functions.c */

uf_slot *uf_compile_call(uf_compiler *c, const tirx_call *call);
void uf_compile_return(uf_compiler *c, const tirx_return *statement);
/* Whether a loop of the current function is around. */
bool uf_is_in_own_loop(const uf_compiler *c);

/* operands.c */

/* Leaves the model unsupported at `node`, or at the statement if that is NULL. */
uf_slot *uf_refuse_operand(uf_compiler *c, const tirx_node *node, const char *reason);
/* `term` is NULL for a float. */
uf_slot *uf_constant_slot(uf_compiler *c, tirx_dtype dtype, sym_ref term);
/* A slot of the type of `expr`, which uf_merge sets in the lanes that come to it. `undefined` may be NULL. */
uf_slot *uf_start_merging(uf_compiler *c, const tirx_node *expr, const uf_lanes *undefined);
void uf_merge(uf_compiler *c, uf_slot *result, const tirx_node *expr);
uf_slot *uf_compile_view(uf_compiler *c, const tirx_node *node, uf_slot *pointer, const tirx_tensor_type *type);
uf_slot *uf_compile_value(uf_compiler *c, const tirx_node *expr);
uf_slot *uf_compile_passive(uf_compiler *c, const tirx_node *expr);
uf_slot *uf_compile_condition(uf_compiler *c, const tirx_node *expr);
/* `node` is the load or the store. */
uf_slot *uf_compile_place(uf_compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices);
void uf_add_operand(uf_compiler *c, uf_instruction *instruction, const tirx_node *node, uf_slot *slot);

/* needs.c: sets the need and the life of each slot, and lays out local memory. */
void uf_finish_program(struct uf_unfolder *u);

#endif
