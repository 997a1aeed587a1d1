/* PTX instructions: their calls, the table that lists them, and their meaning. TIRX_OP_PTX stands for all of them. */
#ifndef TIRX_PTX_H
#define TIRX_PTX_H

#include "tirx/build.h"

TIRX_BEGIN_DECLS

enum { TIRX_PTX_MAX_OPERANDS = 256 };

/* A set of positions in the operand list as PTX writes it, that is, with the sunk operands counted. */
typedef struct {
    uint64_t words[TIRX_PTX_MAX_OPERANDS / 64];
} tirx_ptx_bits;

static inline bool tirx_ptx_has(const tirx_ptx_bits *bits, size_t position)
{
    return position < TIRX_PTX_MAX_OPERANDS && (bits->words[position / 64] >> (position % 64) & 1) != 0;
}

/* False if the position is too large. */
static inline bool tirx_ptx_mark(tirx_ptx_bits *bits, size_t position)
{
    if (position < TIRX_PTX_MAX_OPERANDS)
        bits->words[position / 64] |= (uint64_t)1 << (position % 64);
    return position < TIRX_PTX_MAX_OPERANDS;
}

/* One use of an instruction. A destination is a TensorLoad, which is written. An address is a pointer, a uint32 in the
 * shared window, or a TIRX_OP_PTX_ADDR of either. */
typedef struct {
    const char *opcode;         /* As PTX spells it, such as "ld.global.nc.L1::no_allocate.v4.b32". */
    tirx_nodes operands;        /* Without the sunk ones. */
    const tirx_node *predicate; /* The instruction is skipped if this is zero. May be NULL. */
    bool keep;                  /* A skipped instruction leaves its destinations as they were, not undefined. */
    tirx_ptx_bits predicates;   /* The operands that are read as predicate registers. */
    tirx_ptx_bits sunk;         /* The operands written `_`. */
} tirx_ptx;

/* A void Call. Any opcode is accepted, whether or not the instruction table lists it. */
const tirx_node *tirx_make_ptx(tirx_builder *builder, const tirx_ptx *instruction);
/* Whether `node` is a well-formed call of TIRX_OP_PTX. If so, fills `instruction` with parts borrowed from it. */
bool tirx_ptx_of(const tirx_node *node, tirx_ptx *instruction);

/* The instruction table. */

typedef enum { TIRX_PTX_BITS, TIRX_PTX_UNSIGNED, TIRX_PTX_SIGNED, TIRX_PTX_FLOAT, TIRX_PTX_PREDICATE } tirx_ptx_class;

/* A type such as `.s32` or `.f16x2`, whose register holds `lanes` fields of `bits`. */
typedef struct {
    const char *name;
    tirx_ptx_class holds;
    int bits, lanes;
    int format; /* Of a number, for tirx_ptx_evaluate. */
} tirx_ptx_type;

/* The dtype that a literal operand of that type gets. A register of 128 bits is a vector of four uint32. */
tirx_dtype tirx_ptx_register(const tirx_ptx_type *type);

typedef enum {
    TIRX_PTX_ALONE,     /* It concerns no other thread. */
    TIRX_PTX_ATOMIC,    /* A strong access, with the order and scope of its modifiers. */
    TIRX_PTX_FENCE,     /* It orders the thread's own accesses and waits for nobody. */
    TIRX_PTX_LANES,     /* The lanes of a mask meet, and no memory is ordered. */
    TIRX_PTX_WARP_WIDE, /* All 32 lanes meet, and no memory is ordered. */
    TIRX_PTX_BARRIER,   /* Threads meet, and their accesses are ordered. */
    TIRX_PTX_MBARRIER,  /* It works on an mbarrier, which lies in shared memory. */
    TIRX_PTX_COPY,      /* It starts, groups or awaits asynchronous copies. */
} tirx_ptx_sync;

struct ptx_step;

/* One row. Any instruction may be predicated. Its state space is a modifier, without which its address is generic. */
typedef struct {
    const char *mnemonic;
    /* Slots in the order in which they are spelled, such as "[rn|rz] [ftz] f32|f64". Those in brackets may be empty. */
    const char *modifiers;
    /* Such as "=T*v [r] b64?". A register is its type, where T, U, V and W stand for the types among the modifiers,
     * and D for T at twice the width. `=` marks a destination, and `+` allows a wider register. `*2` repeats, `*v` as
     * often as the vector modifier says, and `?` is there only with `.L2::cache_hint`. `#` is an immediate and `&` a
     * pointer. An address that is read, written, updated or not touched is `[r]`, `[w]`, `[u]` or `[]`. It must be
     * aligned to the bytes that move, which are T times the vector modifier, or a count that follows the letter. All
     * of these accesses go through the generic proxy. The addresses of an asynchronous copy are `[shared]`, `[global]`
     * and, for a tensor map, `[map]`. The rank of its tensor counts as the vector modifier. `[tmem]` is a uint32
     * address in tensor memory. `@` marks a destination that is read too. `*n` is a long list, as long as the shape
     * among the modifiers says. */
    const char *operands;
    void (*meaning)(struct ptx_step *step);
    const char *summary;
    tirx_ptx_sync sync;
} tirx_ptx_form;

/* NULL past the last. */
const tirx_ptx_form *tirx_ptx_form_at(size_t index);

typedef enum {
    TIRX_PTX_SOURCE,
    TIRX_PTX_DESTINATION,
    TIRX_PTX_IMMEDIATE,
    TIRX_PTX_POINTER,
    TIRX_PTX_ADDRESS,
} tirx_ptx_use;

/* Where an address leads. */
typedef enum {
    TIRX_PTX_AS_NAMED,
    TIRX_PTX_TO_SHARED,
    TIRX_PTX_TO_GLOBAL,
    TIRX_PTX_TO_MAP,
    TIRX_PTX_TO_TMEM, /* Of a source. */
} tirx_ptx_target;

typedef struct {
    tirx_ptx_use use;
    const tirx_ptx_type *type; /* Of a source or a destination. */
    bool may_be_wider;
    int group; /* The operands of one vector have the same. */
    tirx_ptx_target target;
    uint16_t more; /* A long list is one entry, which stands for so many positions after its first. */
    bool is_read;  /* Of a destination. A skipped instruction leaves it as it was. */
} tirx_ptx_operand;

enum { TIRX_PTX_MAX_SLOTS = 12, TIRX_PTX_MAX_TOKEN = 32, TIRX_PTX_MAX_LISTED = 24 };

/* A row with an opcode's modifiers filled in. */
typedef struct {
    const tirx_ptx_form *form;
    char modifiers[TIRX_PTX_MAX_SLOTS][TIRX_PTX_MAX_TOKEN]; /* By slot, and empty where that is. */
    const tirx_ptx_type *types[4];
    int vector; /* 1 without such a modifier. */
    tirx_ptx_operand operands[TIRX_PTX_MAX_LISTED];
    size_t count;
    bool reads, writes;
    int bytes; /* Moved at the address, and its alignment. */
} tirx_ptx_match;

/* Finds the next row after `match->form`, or the first if that is NULL, that takes the modifiers of `opcode`, which may
 * come in any order. */
bool tirx_ptx_next_match(const char *opcode, tirx_ptx_match *match);
/* The operands that the row takes, which are more than `match->count` if it has a long list, and the one at a position
 * below that. */
size_t tirx_ptx_positions(const tirx_ptx_match *match);
const tirx_ptx_operand *tirx_ptx_operand_at(const tirx_ptx_match *match, size_t position);
/* Whether the operands are those of the row. */
bool tirx_ptx_fits(const tirx_ptx_match *match, const tirx_ptx *instruction);
/* Finds the row that takes both the opcode and the operands. */
bool tirx_ptx_find(const tirx_ptx *instruction, tirx_ptx_match *match);
bool tirx_ptx_has_modifier(const tirx_ptx_match *match, const char *modifier);
/* Whether the operand at `position` is an address in the shared window, as opposed to a generic or a global one. */
bool tirx_ptx_is_in_shared_window(const tirx_ptx_match *match, size_t position);

/* Meaning. */

/* The first part of the message of each assert that states a rule of the driver's for a tensor map. */
#define TIRX_REFUSED_MAP "a tensor map is refused unless "

/* Constants that TIRX_OP_WAIT_COPIES and TIRX_OP_PROXY_FENCE take. */
typedef enum { TIRX_WAIT_ASYNC, TIRX_WAIT_BULK, TIRX_WAIT_BULK_READS } tirx_copy_wait;
typedef enum { TIRX_FENCE_SHARED = 1, TIRX_FENCE_GLOBAL = 2 } tirx_fenced_space;

/* `function` with its listed instructions and the helpers of T.cuda restated in other built-in operators. An
 * instruction that cannot be stays, with a sentence that says why in its attribute "reason". The result is borrowed
 * from the builder, or is `function` itself if it has nothing to restate. Fails with TIRX_ERR_USAGE for a tensor map
 * that the driver would always refuse. */
const tirx_node *tirx_ptx_expand(tirx_builder *builder, const tirx_node *function);
/* The same for a function that is checked through its callers. Nothing holds them to its preconditions on tensor maps,
 * so those describe nothing. */
const tirx_node *tirx_ptx_expand_callee(tirx_builder *builder, const tirx_node *function);

/* What TIRX_OP_FLOAT_FUNCTION gives for the bits of its operands. Those that the function does not take are ignored. */
uint64_t tirx_ptx_evaluate(uint32_t function, const uint64_t operands[3]);
/* Whether the first two operands may be swapped. */
bool tirx_ptx_commutes(uint32_t function);

TIRX_END_DECLS

#endif
