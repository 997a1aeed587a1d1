/* Shared by the table, the meanings of its rows, and the rewrite that applies them. */
#ifndef TIRX_PTX_INTERNAL_H
#define TIRX_PTX_INTERNAL_H

#include "function.h"

#include "tirx/ptx.h"

#define PTX_BOOL TIRX_DTYPE(BOOL, 8)
#define PTX_UINT(bits) TIRX_DTYPE(UINT, (uint8_t)(bits))
#define PTX_INT(bits) TIRX_DTYPE(INT, (uint8_t)(bits))

enum { PTX_WARP_SIZE = 32, PTX_BARRIERS = 16, PTX_MBARRIER_BYTES = 8, PTX_BULK_ALIGNMENT = 16, PTX_MAX_RANK = 5 };

enum {
    PTX_MAX_POSITIONS = 144, /* The operands of a row with a long list. */
    PTX_PADDED_GROUP = 16,   /* So many elements of 4 bits are spread over as many bytes. */
    PTX_MAX_CLUSTER = 16,
    PTX_BLOCK_WINDOW = 1 << 24, /* From a shared address to the same place in the block of the next rank. */
};

typedef const tirx_node *ptx_value;

/* table.c. It ends with a zeroed row. */
extern const tirx_ptx_form ptx_forms[];

/* types.c. Both give NULL if there is none. */
const tirx_ptx_type *ptx_type_named(const char *name, size_t length);
const tirx_ptx_type *ptx_twice_as_wide(const tirx_ptx_type *type);

/* Whether it is `.b128`. */
static inline bool ptx_is_quad(const tirx_ptx_type *type)
{
    return type->holds == TIRX_PTX_BITS && type->lanes > 1;
}

/* match.c: why no row takes a use of `opcode`. */
void ptx_explain_mismatch(tirx_text *text, const char *opcode);

/* survey.c: what the meaning of one instruction needs to know of the whole function. */

typedef struct {
    const tirx_node *function;
    tirx_map definitions; /* Of the variables that name a tensor, a pointer, or an operand that was evaluated early. */
    /* The ids at which the whole block always meets at one site, as it does at a `cta_sync`. */
    bool is_block_barrier[PTX_BARRIERS];
    bool spins;       /* A `while` loop holds a volatile load. */
    bool has_cluster; /* A launch may have several blocks in a cluster. */
    bool reads_active_lanes;
    bool maps_addresses;       /* It has a `mapa`. */
    bool overlaps_launches;    /* A launch may start early, after another of the function. */
    bool has_remote_atomics;   /* An atomic may reach the shared memory of another block. */
    const tirx_region *launch; /* In which the rewrite stands, or NULL. */
    bool is_callee;            /* Its parameters may lead into any state space, whatever their types say. */
    bool has_work;             /* There is something to restate. */
    tirx_pool shared;          /* The shared allocations that are in scope where the rewrite stands. */
    tirx_map origins;          /* See origins.c. */
    bool origins_are_known;    /* They are worked out when they are first needed. */
    tirx_map indexed;          /* The tensors that are used other than in a tile operation or for their pointer. */
    tirx_map tensor_maps;      /* From the view that stands for a tensor map to its ptx_tensor_map. */
    bool is_in_spin;           /* The rewrite stands in the last round of a spin, whose test succeeds. */
    tirx_arena arena;
} ptx_survey;

void ptx_survey_function(ptx_survey *survey, const tirx_node *function);
void ptx_survey_free(ptx_survey *survey);
/* The threads in a block of a `device_entry`, or 0 unless that is a constant. */
int64_t ptx_block_size(const tirx_region *entry);

/* origins.c */

/* The parameter or allocation that a pointer or a tensor leads into, or NULL if its definition does not show it. */
const tirx_node *ptx_root_of(const ptx_survey *survey, const tirx_node *pointer);
/* The one parameter or allocation whose address an integer is computed from, or NULL. It is only a guess. */
const tirx_node *ptx_origin_of(ptx_survey *survey, const tirx_node *integer);
/* Whether nothing shows an integer to be computed from any address. */
bool ptx_has_no_origin(ptx_survey *survey, const tirx_node *integer);
/* Whether the definition of a pointer shows that it may lead into another block. */
bool ptx_may_be_remote(const ptx_survey *survey, const tirx_node *pointer);
/* "global", "shared" or "local". */
const char *ptx_space_of(const ptx_survey *survey, const tirx_node *pointer);

/* One use of an instruction or a helper, being restated. */
typedef struct ptx_step {
    tirx_builder *builder;
    ptx_survey *survey;
    const tirx_node *call; /* Of an instruction. */
    tirx_ptx_match match;
    /* The operands that are read, in order, with an address as a pointer. Each may be used any number of times. */
    ptx_value in[PTX_MAX_POSITIONS];
    size_t inputs;
    /* What the meaning gives the destinations, in order. Each is converted as by ptx_as, and NULL writes nothing. */
    ptx_value out[PTX_MAX_POSITIONS];
    size_t outputs;
    tirx_dtype destination;  /* Of the first one that is not sunk. */
    const char *space;       /* The state space that is named for the address being resolved. NULL if it is generic. */
    bool reaches_cluster;    /* That address may lie in the shared memory of another block. */
    const char *tensor_name; /* What the author calls the memory at the address. */
    tirx_pool stmts;         /* They run before the destinations are written. */
    const char *refusal;     /* Completes "`opcode` is not modelled ...". */
    int depth;               /* Of the recursion into an address. */
} ptx_step;

typedef void ptx_meaning(ptx_step *s);

/* instruction.c: refuses the instruction only where `condition` holds. */
void ptx_refuse_if(ptx_step *s, ptx_value condition, const char *refusal);
/* The statements that mean the same as `call`, or an Evaluate of it with its reason. */
const tirx_node *ptx_restate(tirx_builder *builder, ptx_survey *survey, const tirx_node *call);
/* Whether `node` is an element of a thread's own tensor that is plainly within its shape. */
bool ptx_is_register(const tirx_node *node);
/* Whether evaluating `value` twice may differ from evaluating it once. */
bool ptx_changes_state(ptx_value value);
/* Whether evaluating `value` can by itself break a rule or change something. */
bool ptx_has_hazard(ptx_value value);
const tirx_node *ptx_with_attr(tirx_builder *builder, const tirx_node *call, const char *name, const tirx_node *value);
const tirx_node *ptx_with_reason(tirx_builder *builder, const tirx_node *call, const char *reason);
/* The same with the step's refusal, for a call that the author knows as `name`. */
const tirx_node *ptx_refused(const ptx_step *s, const tirx_node *call, const char *name);
/* helpers.c: the same for any other call, which is returned itself if it is no helper. */
const tirx_node *ptx_restate_helper(tirx_builder *builder, ptx_survey *survey, const tirx_node *call);
/* What is left of a call that only tells the compiler or a profiler something: the evaluation of its operands. */
const tirx_node *ptx_restate_mark(tirx_builder *builder, const tirx_call *call);
const tirx_node *ptx_restate_store_halves(tirx_builder *builder, ptx_survey *survey, const tirx_call *call);

/* pairs.c: `function`, already restated, with each register that holds two packed values as two. */
const tirx_node *ptx_split_pairs(tirx_builder *builder, const tirx_node *function);

/* terms.c: expressions, with constants folded. */

ptx_value ptx_const(ptx_step *s, tirx_dtype dtype, tirx_wide value); /* It wraps. */
/* The same bits as `dtype`: cut off, or extended by the sign of a signed `value`. A bool tests for nonzero. */
ptx_value ptx_as(ptx_step *s, tirx_dtype dtype, ptx_value value);
ptx_value ptx_op(ptx_step *s, tirx_kind kind, ptx_value a, ptx_value b);
ptx_value ptx_op_const(ptx_step *s, tirx_kind kind, ptx_value a, tirx_wide b);
ptx_value ptx_not(ptx_step *s, ptx_value a); /* Of a bool, or of each bit. */
ptx_value ptx_select(ptx_step *s, ptx_value condition, ptx_value a, ptx_value b);
ptx_value ptx_call(ptx_step *s, tirx_op_id id, tirx_nodes args);
/* Evaluates `value` here, once, unless that makes no difference. */
ptx_value ptx_name(ptx_step *s, ptx_value value);
void ptx_emit(ptx_step *s, const tirx_node *stmt);
/* Takes the statements from `first` on out of the step, as a sequence. */
const tirx_node *ptx_take_statements(ptx_step *s, size_t first);
void ptx_run(ptx_step *s, tirx_op_id id, tirx_nodes args);
void ptx_run_with(ptx_step *s, tirx_op_id id, tirx_nodes args, tirx_nodes attrs);
/* The attribute `name`, with the value true. */
const tirx_node *ptx_flag(ptx_step *s, const char *name);
/* For operands that the ISA forbids. */
void ptx_trap_unless(ptx_step *s, ptx_value condition);
/* Field `index` of those of `bits` that `word` holds, and the word that holds `fields`, lowest first. */
ptx_value ptx_field(ptx_step *s, ptx_value word, int bits, int index);
ptx_value ptx_join(ptx_step *s, const ptx_value *fields, int count, int bits);
ptx_value ptx_vector(ptx_step *s, const ptx_value *lanes, int count);
ptx_value ptx_lane(ptx_step *s, ptx_value vector, int index);
/* Source `index` as the register type of the first type among the modifiers. */
ptx_value ptx_typed(ptx_step *s, size_t index);

static inline bool ptx_has(const ptx_step *s, const char *modifier)
{
    return tirx_ptx_has_modifier(&s->match, modifier);
}

/* The position in `choices`, which ends with NULL, of the first that is among the modifiers, or -1. */
int ptx_choice(const ptx_step *s, const char *const *choices);
#define PTX_CHOICE(s, ...) ptx_choice(s, (const char *const[]){__VA_ARGS__, NULL})
bool ptx_is(const ptx_step *s, const char *mnemonic);

/* addresses.c */

/* The shared or the generic address of a pointer. */
ptx_value ptx_address_of(ptx_step *s, ptx_value pointer, bool is_shared);
/* The pointer to the start of a parameter or an allocation, or NULL if that is NULL or out of scope. */
ptx_value ptx_start_of(ptx_step *s, const tirx_node *root);
ptx_value ptx_displace(ptx_step *s, ptx_value pointer, ptx_value bytes);
/* The pointer that an integer address stands for, or NULL if its origin is not known. */
ptx_value ptx_pointer_from(ptx_step *s, ptx_value address, bool is_shared);
/* The pointer for an address operand that has no TIRX_OP_PTX_ADDR around it. Sets `refusal` if there is none. */
ptx_value ptx_resolve_address(ptx_step *s, ptx_value address);
/* The same for the operand at `position` of the instruction, which may have one. */
ptx_value ptx_resolve_operand(ptx_step *s, ptx_value address, size_t position);
/* Evaluates `pointer` here, once, under the name of the tensor that the author took it from. */
ptx_value ptx_name_pointer(ptx_step *s, ptx_value pointer);
/* Binds a tensor of one `dtype` at `pointer`. */
ptx_value ptx_view(ptx_step *s, ptx_value pointer, tirx_dtype dtype);
ptx_value ptx_read(ptx_step *s, ptx_value view);
void ptx_write(ptx_step *s, ptx_value view, ptx_value value);
/* Binds a local scalar that has not been written. */
ptx_value ptx_scalar(ptx_step *s, const char *name, tirx_dtype dtype);
ptx_meaning ptx_convert_address;

/* integers.c */
ptx_meaning ptx_add, ptx_multiply, ptx_divide, ptx_negate, ptx_extreme, ptx_difference, ptx_dot_bytes, ptx_resize;
ptx_value ptx_dot_product(ptx_step *s, ptx_value a, ptx_value b, ptx_value sum, const tirx_ptx_type *const types[2]);

/* bits.c */
ptx_meaning ptx_logic, ptx_lookup, ptx_shift, ptx_funnel, ptx_count, ptx_find_top, ptx_find_nth, ptx_reverse,
    ptx_extract, ptx_insert, ptx_extend, ptx_mask, ptx_permute, ptx_move;

/* compare.c */
ptx_meaning ptx_compare, ptx_choose;

/* floats.c */
ptx_meaning ptx_arithmetic, ptx_copy_sign, ptx_convert, ptx_convert_at_random, ptx_to_fixed_point, ptx_from_fixed_point,
    ptx_truncate;
ptx_value ptx_apply(ptx_step *s, ptx_function function, tirx_dtype result, tirx_nodes operands);
/* Applies `function` to each field of `type` in the operands, and packs the results in fields of `bits`. */
ptx_value ptx_apply_to_fields(ptx_step *s, ptx_function function, const tirx_ptx_type *type, int bits,
                              tirx_nodes operands);
/* Field `index` of a register of `type`, as a float32 or float64 of the same value. */
ptx_value ptx_float_field(ptx_step *s, ptx_value word, const tirx_ptx_type *type, int index);

/* memory.c */
ptx_meaning ptx_load, ptx_store, ptx_atomic, ptx_fence, ptx_proxy_fence, ptx_init_fence, ptx_await_launches,
    ptx_nothing, ptx_zero, ptx_scramble, ptx_anything;
tirx_dtype ptx_atomic_dtype(const ptx_step *s);
/* `pointer`, evaluated once and checked to be a multiple of `bytes`. */
ptx_value ptx_aligned(ptx_step *s, ptx_value pointer, int bytes);

/* mbarriers.c */
ptx_meaning ptx_initialize, ptx_invalidate, ptx_expect, ptx_deliver, ptx_arrive, ptx_test, ptx_arrive_after_copies;
/* The statements that mean the same as a call of `T.cuda.mbarrier_wait`, or an Evaluate of it with its reason. */
const tirx_node *ptx_restate_wait(tirx_builder *builder, ptx_survey *survey, const tirx_call *call);

/* copies.c */
ptx_meaning ptx_copy, ptx_commit, ptx_wait_for_groups, ptx_wait_for_all, ptx_copy_bulk, ptx_prefetch_bulk, ptx_copy_box;

/* clusters.c */
ptx_meaning ptx_map_address, ptx_rank_of_address, ptx_cluster_barrier, ptx_store_async, ptx_cancel, ptx_read_answer,
    ptx_set_registers;
/* As int32: the blocks in a cluster, and the rank of the thread's own. */
ptx_value ptx_cluster_size(ptx_step *s);
ptx_value ptx_own_rank(ptx_step *s);
/* The int32 rank of the block that a pointer into shared memory leads into. */
ptx_value ptx_rank_of(ptx_step *s, ptx_value pointer);
/* The same place as `pointer` in the block of that rank. */
ptx_value ptx_in_block(ptx_step *s, ptx_value pointer, ptx_value rank);
/* Has `issue` add its statements once for each block of `mask`, under the condition that the mask holds it. */
void ptx_multicast(ptx_step *s, ptx_value mask, void (*issue)(ptx_step *s, int rank, const void *data),
                   const void *data);

/* tensor_memory.c */
ptx_meaning ptx_allocate_columns, ptx_release_columns, ptx_relinquish, ptx_load_columns, ptx_store_columns,
    ptx_wait_for_columns, ptx_fence_columns, ptx_copy_to_columns, ptx_multiply_into_columns, ptx_commit_products;

/* active_lanes.c */
const tirx_node *ptx_resolve_active_lanes(tirx_builder *builder, const tirx_node *function);
ptx_meaning ptx_active_lanes; /* For one that that rewrite has left. */

/* warpgroups.c */
ptx_meaning ptx_multiply_in_warpgroup, ptx_order_products;

/* first_uses.c: `block` with the attribute "is_used" on each `tcgen05.ld` that the first use of a register completes.
 */
const tirx_node *ptx_mark_used_loads(tirx_builder *builder, const tirx_seq *block);

/* descriptors.c */
/* The pointer to the start of the matrix that a uint64 descriptor names. NULL after a refusal. */
ptx_value ptx_matrix_start(ptx_step *s, ptx_value descriptor);
/* The statements that mean the same as a call of a helper that writes a descriptor, or an Evaluate with its reason. */
const tirx_node *ptx_restate_encoder(tirx_builder *builder, ptx_survey *survey, const tirx_call *call);

/* spins.c */
/* The last round of `loop`, up to its test, if it only waits for an mbarrier. Otherwise NULL. */
const tirx_node *ptx_last_round(tirx_builder *builder, ptx_survey *survey, const tirx_while *loop);
/* `block` with each test that the following loop repeats taken to fail, which leaves all the waiting to the loop. */
const tirx_node *ptx_join_first_rounds(tirx_builder *builder, ptx_survey *survey, const tirx_seq *block);

typedef struct {
    ptx_value view;
    size_t rank;
    int box[PTX_MAX_RANK]; /* Outermost first, like the axes of the view. */
    int swizzle;           /* In bytes. */
    bool has_nibbles;      /* Its elements have 4 bits. The view and the box count pairs of them, as bytes. */
    bool is_padded; /* Shared memory has a gap after each 16 of them. The view and the box have one more axis for those.
                     */
    bool fills_with_nan, rounds_to_tf32;
} ptx_tensor_map;

/* tensor_maps.c: the surveyed function, in which instructions get the data of a view in place of a tensor map. */
const tirx_node *ptx_resolve_maps(tirx_builder *builder, ptx_survey *survey);
/* map_fields.c: binds the view for a call of TIRX_OP_PRE_TENSOR_MAP or TIRX_OP_ENCODE_MAP. There is none after a
 * refusal, or a failure because the driver would not take the map. */
void ptx_bind_map(ptx_step *s, const char *name, const tirx_call *source, ptx_tensor_map *map);

/* warp.c */
ptx_meaning ptx_shuffle, ptx_vote, ptx_reduce, ptx_reduce_bits, ptx_match, ptx_elect, ptx_warp_barrier, ptx_barrier,
    ptx_barrier_vote;
ptx_value ptx_lane_id(ptx_step *s);
/* `value` as lane `source` of the warp has it. */
ptx_value ptx_from_lane(ptx_step *s, ptx_value mask, ptx_value value, ptx_value source);

/* matrices.c */
ptx_meaning ptx_load_matrices, ptx_store_matrices, ptx_transpose, ptx_multiply_matrices;

#endif
