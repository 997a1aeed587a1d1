/* What the files on the tensor cores share: tensor memory, matrices and their products. */
#ifndef INTERP_CORES_H
#define INTERP_CORES_H

#include "order.h"

enum {
    TMEM_LANES = 128,
    TMEM_COLUMNS = 512,
    MAX_COLUMNS = 576, /* Of an exclusive allocation on sm_107a. */
    COLUMN_UNIT = 32,  /* Of allocations. */
    BAND = 16,         /* Lanes, and rows of a product. No access takes only some of a band. */
    CELL_BYTES = 4,
    CHUNK_BYTES = 16, /* A swizzle keeps so many together. */
    LANE_SHIFT = 16,  /* Within an address. */
    MAX_ROWS = 256,   /* Of a factor. The rows of B are the columns of the product. */
    MAX_DEPTH_BYTES = 64,
    MAX_DEPTH = 256,
};

/* Tensor memory. */

typedef struct {
    event issue;
    uint64_t accumulator; /* Of a product: its address and its shape. */
} tmem_use;

/* Of one band of one column. A write takes the place of all before it, which it follows or has been reported with. */
typedef struct {
    tmem_use write;
    TIRX_VEC(tmem_use) reads; /* The latest of each warp and each issuing thread. */
} tmem_history;

typedef struct {
    event made, made_by_peer;
    event released; /* It is live if it was made and not this. */
    int first, count;
    bool is_pair;
} allocation;

typedef struct tensor_memory {
    uint64_t birth;
    allocation units[MAX_COLUMNS / COLUMN_UNIT]; /* The latest that each was part of. */
    allocation latest;
    event relinquished;
    bool missed_store;
    uint32_t cells[MAX_COLUMNS][TMEM_LANES];
    taint taints[MAX_COLUMNS][TMEM_LANES];
    tmem_history histories[MAX_COLUMNS][TMEM_LANES / BAND];
} tensor_memory;

typedef struct {
    int lane, lanes, column, columns;
} tmem_region;

/* One instruction, while it is carried out. For a warp's, `t` is the first lane. */
typedef struct {
    machine *m;
    thread *t;
    const instruction *at;
    uint64_t accumulator;
    taint unwritten;     /* For what it finds uninitialized, once it has. */
    uint64_t checked[2]; /* The times of the latest write and read that it has been compared with. */
} core_work;

/* Matrices. */

/* Where a descriptor puts the rows of a matrix, each `depth_bytes` long. */
typedef struct {
    place start;
    int64_t leading, stride;
    int64_t spill; /* Where rows go on that leave their 128 bytes, if `spills`. */
    int swizzle;   /* In bytes, or 0. */
    int base;      /* The line of 128 bytes at which its pattern starts. */
    bool has_wide_atoms, spills;
    factor_format format;
    int depth_bytes;
} matrix;

/* A product, as each of its blocks sees it. */
typedef struct {
    int rows, columns;
    int depth_bytes;
    int folds;    /* With fewer than 128 rows, the parts of the result's columns that lie side by side in lanes. */
    bool is_thin; /* 64 rows that take one band of each quarter. */
    factor_format formats[2];
    tirx_dtype sum, scale;
    bool saturates;
    int scale_ids[2], scale_count;
} product;

/* A factor as it is stored, in rows along the axis that is summed over. */
typedef struct {
    uint8_t bytes[MAX_ROWS][MAX_DEPTH_BYTES];
    taint taints[MAX_ROWS][MAX_DEPTH_BYTES]; /* Only of the rows that have some. */
    taint row_taints[MAX_ROWS];
} stored_rows;

/* A factor as numbers. */
typedef struct {
    int depth;
    double numbers[MAX_ROWS * MAX_DEPTH]; /* Each row has `depth`. */
    taint taints[MAX_ROWS];
    bool is_finite;
    bool is_zero[MAX_ROWS]; /* It may be false of a row that is. */
} factor;

typedef struct core_bench {
    stored_rows stored;
    factor left, right, scaled[2];
    float *decoded[TIRX_FLOAT4_E2M1FN + 1]; /* Every value of a narrow float, by its code. */
} core_bench;

/* One band of A, laid out to be multiplied by many rows of B. */
typedef struct {
    double numbers[MAX_DEPTH][BAND];
    bool is_finite, is_zero;
} left_band;

#define interp_tmem_misuse(m, ...) interp_blame(m, TIRX_RULE_TENSOR_MEMORY_MISUSE, __VA_ARGS__)

/* joint.c: lets a blocked warp go on. */
void interp_end_stall(machine *m, const thread *first);

/* tmem_allocation.c */
tensor_memory *interp_tmem_of(machine *m, const block *home);
/* The other block of the thread's pair. If there is none it reports that, and gives NULL. */
block *interp_find_peer(machine *m, const thread *t);
/* Whether an operand of a warp's current event can be followed, and is the same in all lanes. */
bool interp_check_uniform(machine *m, const thread *first, reg operand, const char *noun);
/* Checks a warp's `alloc`, `dealloc` or `relinquish_alloc_permit` as it comes to it. False if it cannot go on. */
bool interp_ask_for_columns(machine *m, thread *first);
/* Carries out what it asked for, with its peer. False if it has to stay. */
bool interp_grant_columns(machine *m, thread *first);
void interp_explain_columns(machine *m, const thread *first, draft *found);
void interp_check_released(machine *m, const block *home);

/* tmem_order.c */
/* Checks and remembers an access. False if those cells are not allocated. */
bool interp_touch_tmem(core_work *work, const block *home, tmem_region region, bool writes);
/* The current event releases these columns. */
void interp_check_release(core_work *work, const allocation *held);
/* Such as "lanes 0 to 31 of columns 8 to 15". */
const char *interp_region_text(machine *m, tmem_region region);

/* tmem_access.c */
/* A load or a store. False if the warp cannot go on. */
bool interp_move_fragments(machine *m, thread *first, const instruction *at);
/* Whether a matrix at this address starts at lane 0 or `other`. If not, the thread is stuck. */
bool interp_check_first_lane(core_work *work, uint32_t address, uint32_t other);
/* A cell, with an origin if it was never written. */
value interp_read_cell(core_work *work, const tensor_memory *memory, int lane, int column);

/* descriptors.c. The first two return why it is not modelled, or NULL. `found` comes with its format and its depth. */
const char *interp_decode_matrix(uint64_t descriptor, bool is_wgmma, matrix *found);
const char *interp_decode_product(const core_operands *how, uint32_t descriptor, bool is_for_sm107, product *out);
/* Of byte `along` of a row, which has to start a chunk. */
place interp_find_chunk(const matrix *from, int row, int along);
/* Of one scale of a row of A, which is side 0, or of B, from the address of the scales on. */
int interp_scale_column(const product *shape, int side, int row, int part);

/* matrix.c */
core_bench *interp_bench_of(machine *m);
/* False if the descriptor is not modelled, and the thread is then stuck. `home` is the block whose matrix it is. */
bool interp_find_matrix(core_work *work, matrix_operand operand, const block *home, factor_format format,
                        int depth_bytes, matrix *found);
/* Reads `count` rows from `first` on as `reader`, into the bench's stored rows from `into` on. */
void interp_read_rows(core_work *work, const matrix *from, record reader, int first, int count, int into);
void interp_store_word(stored_rows *rows, int row, int word, value data);
value interp_stored_word(const stored_rows *rows, int row, int word);
/* Says that the run cannot follow this instruction, and stops the thread. Returns false. */
bool interp_refuse_work(core_work *work, const char *reason);

/* product.c */
/* Turns the first `rows` of the bench's stored rows into numbers. */
void interp_decode_factor(machine *m, factor_format format, int rows, int depth_bytes, factor *out);
double interp_decode_narrow(machine *m, tirx_dtype dtype, uint32_t bits);
void interp_lay_out_band(const factor *left, int first_row, left_band *band);
/* The products of a band with one row of B. False if all are 0, and `sums` is then not set. */
bool interp_multiply_band(const left_band *band, const factor *right, int row, double sums[BAND]);
/* Adds to elements of the result, of type `dtype`. */
void interp_accumulate(tirx_dtype dtype, bool saturates, uint32_t elements[BAND], const double sums[BAND]);

/* warpgroups.c */
typedef enum { ROUTINE_REGISTERS, ROUTINE_PRODUCTS, ROUTINES } routine;

/* The warp's current event is one that all of its warpgroup must have, in the same order and with the same `key`. */
void interp_keep_step(machine *m, const thread *first, routine which, uint64_t key);
void interp_check_steps(machine *m, const block *home);
/* The time at which the warp came to the instruction at which it stays. */
uint64_t *interp_stall_time(machine *m, const thread *first);
/* As for columns. */
bool interp_ask_for_registers(machine *m, const thread *first);
bool interp_grant_registers(machine *m, const thread *first);
void interp_explain_registers(machine *m, const thread *first, draft *found);

/* registers.c */
/* Takes a register of `t` for the `wgmma` that is the current event. Its `role` is 0 in A, and in D the same only for
 * the same position in the same shape. The root is NULL if there is none to take. */
place interp_take_register(core_work *work, thread *t, reg pointer, int role);
/* Whether `known` has some lane's use of a register of this `tcgen05.ld` behind it. */
bool interp_follows_use(const machine *m, const knowledge *known, event load);

/* wgmma.c */
/* False if the warpgroup cannot go on. */
bool interp_multiply_jointly(machine *m, const instruction *at, group members);
/* A fence, a commit or a wait. */
void interp_order_products(machine *m, const instruction *at, group warp);

#endif
