/* The proof in step. BEFORE is executed once, for a typical thread and iteration, and leaves a trace. AFTER is then
 * executed against that trace, with the same symbols. docs/validation.md has the argument.
 *
 * What BEFORE needs in order to be safe is a fact, and what AFTER needs is an obligation. A term is a mathematical
 * integer, and a float is its bits. No term holds an unknown function: what is not computed is a variable, which is the
 * same for the same operands. */
#ifndef EQUIV_STEP_H
#define EQUIV_STEP_H

#include "../../prover/model/model.h"
#include "../equiv.h"

enum { ST_MAX_OPERANDS = 4 };

/* Terms that BEFORE has used in some role, for AFTER to take in place of equal ones. */

typedef struct st_use {
    sym_ref guard, value; /* The second is what a write stores. */
    tirx_dtype dtype;
    const struct st_use *earlier;
} st_use;

typedef struct {
    sym_ref terms[ST_MAX_OPERANDS];
    size_t count, position;
    sym_ref result;     /* Of an operation. */
    sym_ref taint;      /* Of the contents at an address. */
    const st_use *uses; /* Of an address. */
    sym_int code;       /* Of an operation. */
} st_entry;

typedef struct {
    TIRX_VEC(st_entry *) entries;
    size_t cursor; /* After the one that AFTER took last. */
    const sym_func *keys;
} st_catalog;

/* Memory. */

/* The contents of a root at some moment, about which nothing is known but that both sides that hold it have them. */
typedef struct {
    st_catalog reads, writes; /* BEFORE's accesses while this was the latest. */
    st_catalog found;         /* The variables for its contents, by offset and size. */
    const pv_root *input;     /* If these are the contents of a parameter at the call. */
    size_t param;
    bool is_defined;   /* No byte is uninitialized, or comes of one that is. */
    bool is_unwritten; /* Every byte is. */
    bool was_read;     /* By BEFORE. */
} st_version;

typedef struct {
    sym_ref guard, offset, value, taint;
    sym_ref stem; /* `offset` without its constant. */
    sym_int displacement;
    tirx_dtype dtype;
    const tirx_node *node;
    struct st_summary *summary; /* Of the log up to here, for the place that was last asked about. */
} st_write;

/* A version, and the writes since, on whichever paths. */
typedef struct {
    st_version *version;
    TIRX_VEC(st_write) log;
} st_contents;

/* Where shared memory is declared, by the state of its contents. */
typedef struct {
    const st_version *version;
    size_t writes;
    int depth;
    sym_ref guard;
} st_declaration;

/* A parameter or an allocation of one side. */
typedef struct st_root {
    const char *name;
    const tirx_node *var;
    struct st_root *partner; /* On the other side. */
    st_contents contents;
    sym_ref bytes, is_null, is_there;
    sym_ref declared;     /* The bytes that a declaration of shared memory has asked for. */
    sym_ref addresses[2]; /* Generic and shared, once something has asked. */
    sym_int most_bytes;   /* A limit that `bytes` is known to keep. */
    uint64_t links;       /* A bit for each loop that may change it, the innermost lowest: it entered with its partner's
                             version. */
    int64_t alignment;
    int depth, birth_depth; /* Of the innermost loop or launch that may change it, and that it was allocated in. */
    int contenders;         /* How many of those are launches or unordered loops that stand within its lifetime. */
    bool is_visible;        /* The caller sees it. */
    bool is_defined;        /* Like all its versions. */
    bool is_shared, is_used;
    bool has_ended; /* The block that allocated it has been left. */
    TIRX_VEC(st_declaration) declarations;
    struct st_tenancy *tenancy; /* If it is a part of a pool, or a pool. */
} st_root;
typedef TIRX_VEC(st_root *) st_roots;

/* A pointer is a list of places. It is at the first whose `when` holds, and that of the last always does. */
typedef struct st_pointer {
    st_root *root;
    sym_ref offset, when;
    const struct st_pointer *otherwise;
} st_pointer;

/* A number, a vector, a pointer, or with `view` a tensor. */
typedef struct {
    sym_ref term;         /* Every lane, unless there are `lanes`. */
    const sym_ref *lanes; /* As many as its type has. */
    const st_pointer *pointer;
    const pv_view *view; /* Its base is 0. */
    const char *text;    /* Of a string. */
    bool is_whole;       /* The view is that with which the root was declared. */
    sym_ref taint;       /* When it means nothing, or NULL for never. Every lane's, unless there are `taints`. */
    sym_ref *taints;
} st_value;

/* One lane in memory. */
typedef struct {
    sym_ref term, taint;
    bool is_old; /* It may be what the version held. */
} st_held;

/* The trace. */

/* The contents of one of BEFORE's roots where the sides meet, and the version that follows, if it gets a new one. */
typedef struct {
    st_root *root;
    st_contents contents;
    st_version *next;
} st_cut;
typedef TIRX_VEC(st_cut) st_cuts;

typedef enum { ST_EVENT, ST_LOOP, ST_LAUNCH } st_meeting_kind;

/* How a loop counts. For a `while`, all but `counter` are NULL. */
typedef struct {
    sym_ref begin, end, step, step_taint;
    sym_ref counter;          /* Numbers the iterations if `is_counted`, and otherwise is the loop's variable. */
    bool is_counted, is_free; /* With the second, nothing is known of the variable. */
    bool reads_end_again, reads_step_again;
    tirx_dtype dtype;
} st_counting;

/* A place where the sides must agree. */
typedef struct {
    st_meeting_kind kind;
    const tirx_node *node;
    sym_ref guard;
    st_cuts cuts, final_cuts;
    size_t end, outer_end; /* The first meeting that is not within this one, and the same for the one around it. */

    /* An event. */
    const char *signature;
    sym_refs operands, factors, taints;
    st_roots roots;
    st_value result;

    /* A loop. */
    st_counting counting;
    sym_ref goes_on, last_step; /* When an iteration reaches the next, and the step that it then takes. */
    bool is_unordered, is_idle; /* The second has no event, and changes nothing that the caller sees. */

    /* A launch. */
    const pv_launch *launch;
    st_roots shared;
    st_cut exited;
} st_meeting;

/* The machine. */

typedef struct st_frame {
    struct st_frame *caller;
    const tirx_function *function;
    bool is_launch;
    st_root *returned, *result; /* The second may be NULL. */
    st_value direct;            /* What `final_return` gives. */
    const tirx_node *final_return;
    bool has_ended; /* At `final_return`. */
    size_t returns;
    sym_ref guard; /* Like `events`, the machine's at its start. */
    size_t events;
    tirx_map values; /* Of variables. A launch uses those of its function. */
} st_frame;

typedef struct {
    sym_ref broken, continued;
} st_exits;

/* What is known from the text of one side. The maps are only hints. */
typedef struct {
    tirx_map allocations; /* By variable, and by st_key of the name. */
    tirx_map views;       /* What each other tensor or pointer is bound to. */
    tirx_map loops;       /* By st_loop_key. */
    tirx_map multiplied;  /* The tensors that a `wgmma` is given pointers into. This one is no hint. */
    bool has_long_shift;  /* An unsigned one that may be by too much. */
} st_survey;

/* Which loops of constant length are unrolled. An unmatched one has no namesake on the other side. */
typedef enum { ST_UNROLL_UNMATCHED, ST_UNROLL_NONE, ST_UNROLL_ALL } st_unrolling;

typedef struct {
    bool prunes; /* Ask the solver whether branches and loops run at all. */
    st_unrolling unrolls;
    sym_effort effort;
} st_strategy;

/* Which other strategies might do better. */
typedef struct {
    bool pruning, rolling, unrolling, effort;
} st_hopes;

/* What both sides are called with: a value, or the storage of `input`. */
typedef struct {
    st_value value;
    const pv_root *input;
    st_version *version;
    sym_ref bytes;
    sym_int most_bytes;
    st_root *roots[EQ_SIDES];
} st_argument;

typedef struct {
    sym_ctx *ctx;
    tirx_arena *arena;
    tirx_builder *builder;
    const pv_model *inputs;
    st_strategy strategy;
    const tirx_program *programs;
    const st_survey *surveys;

    /* Shared by the sides. */
    TIRX_VEC(st_meeting *) trace;
    struct st_facts *facts;
    tirx_map entries, operations, definitions, unwritten, general_forms, signs;
    st_catalog indices, conditions, stored, wrapped, operands, factors, taints;
    st_argument *arguments;
    st_root *outputs[2]; /* BEFORE's `refused`, and its result or NULL. */
    sym_ref probes[MAX_RANK], counts_shifts;

    /* Of the side that is running. */
    eq_side side;
    const tirx_node *statement;
    sym_ref guard;
    st_frame *frame;
    st_exits *exits;
    const pv_launch *launch;
    sym_ref static_bytes, dynamic_bytes; /* Of its shared memory. */
    st_roots *loaded;                    /* If not NULL, gets each root that is read. */
    st_roots allocated;                  /* In the blocks that are open, apart from shared memory. */
    st_roots contended;                  /* Those with contenders. */
    tirx_map shared;                     /* Of the launch, by variable. */
    tirx_map counts;                     /* Of allocations, by name. */
    tirx_map addressed;                  /* Roots, by the variable in their address. */
    tirx_map memo;
    st_root *refused; /* A flag: a host `assert` has failed. */
    bool has_begun;   /* It has done more than open with asserts. */
    struct st_pools *pools;
    size_t position, end; /* AFTER's in the trace, and where the loop or launch around that ends. */
    size_t events, steps;
    size_t jumps, departures; /* How often paths have left at all, and have left a frame. */
    size_t scopes;            /* It grows whenever an expression may have come to have another value. */
    size_t copies;            /* Of the current statement, through unrolling. */
    uint64_t work_limit;
    int depth;
    tirx_stack stack;

    eq_gap gap;
    sym_ref counterexample; /* The formula that could hold, if that is the gap. */
    st_hopes hopes;
} st_machine;

static inline sym_ref st_lane(st_value value, int lane)
{
    return value.lanes ? value.lanes[lane] : value.term;
}

static inline sym_ref st_taint(st_value value, int lane)
{
    return value.taints ? value.taints[lane] : value.taint;
}

static inline bool st_is_over(const st_machine *m)
{
    return m->gap.reason || sym_is_false(m->guard);
}

/* stepper.c */

/* Ends the attempt, unless it has ended. `node` is on the side that is running, and `other` may be NULL. The result is
 * a harmless value to go on with. */
st_value st_fail(st_machine *m, const tirx_node *node, const tirx_node *other, const char *format, ...)
    TIRX_PRINTF(4, 5);

/* parameters.c */

void st_make_arguments(st_machine *m);
/* Runs the side's function on them. */
void st_call_entry(st_machine *m);
void st_compare_results(st_machine *m);

/* facts.c */

/* BEFORE is safe only if `formula` holds here. One that its author stated bears on more questions. */
void st_learn(st_machine *m, sym_ref formula, bool is_stated);
/* In BEFORE a fact, and in AFTER an obligation. `claim` follows the name `subject`, which may be NULL. */
void st_require(st_machine *m, const tirx_node *node, sym_ref formula, const char *claim, const char *subject);
/* Whether `formula` is shown to hold wherever `guard` does: with no solver, with little effort, and with all. The last
 * notes a counterexample. */
bool st_is_evident(st_machine *m, sym_ref guard, sym_ref formula);
bool st_holds(st_machine *m, sym_ref guard, sym_ref formula, const sym_model **model);
bool st_proves(st_machine *m, sym_ref guard, sym_ref formula);
bool st_is_within(sym_ref guard, sym_ref wider);
void st_facts_free(struct st_facts *facts);

/* catalogs.c */

st_entry *st_find_entry(st_machine *m, st_catalog *catalog, const sym_ref *terms, size_t count);
st_entry *st_add_entry(st_machine *m, st_catalog *catalog, const sym_ref *terms, size_t count);
/* An entry whose terms equal these here, or NULL. If `commutes`, the first two may be swapped. */
st_entry *st_match_entry(st_machine *m, st_catalog *catalog, const sym_ref *terms, size_t count, bool commutes);
/* BEFORE lists `term`, and AFTER gets a listed one in its place if that is equal here. */
sym_ref st_adopt(st_machine *m, st_catalog *catalog, sym_ref term);
/* The result of the pure operation that `code` names, which lies from `low` to `high`. */
sym_ref st_operate(st_machine *m, sym_int code, const sym_ref *operands, size_t count, bool commutes, sym_int low,
                   sym_int high);
/* The operation whose result `term` is, or NULL. */
const st_entry *st_definition_of(st_machine *m, sym_ref term);
/* `what` is a tirx_kind, or a tirx_op_id or an st_operation above TIRX_MAX_KINDS. */
sym_int st_code(int what, tirx_dtype from, tirx_dtype to);
typedef enum { ST_OP = TIRX_MAX_KINDS, ST_NAME = 1024, ST_POWER, ST_OVERFLOWS, ST_TAINT } st_operation;

/* integers.c and floats.c */

sym_int st_lowest(tirx_dtype dtype);
sym_int st_highest(tirx_dtype dtype);
sym_ref st_flag(st_machine *m, sym_ref formula);
sym_ref st_is_set(st_machine *m, sym_ref term);
/* Any value of one lane of `dtype`. */
sym_ref st_fresh(st_machine *m, const char *name, tirx_dtype dtype);
/* The result of arithmetic in `dtype`, which wraps unless it is signed. */
sym_ref st_fit(st_machine *m, const tirx_node *node, sym_ref term, tirx_dtype dtype);
sym_ref st_binary(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b);
sym_ref st_cast(st_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to);
/* The same bits, as a lane of another type of that width. */
sym_ref st_retype(st_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to);

sym_ref st_float(st_machine *m, double value, tirx_dtype dtype);
sym_ref st_float_binary(st_machine *m, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b);
sym_ref st_float_cast(st_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to);
/* An operator of TIRX_ROLE_MATH on operands of the types `from`. */
sym_ref st_math(st_machine *m, tirx_op_id id, const sym_ref *operands, const tirx_dtype *from, size_t count,
                tirx_dtype to);

/* taints.c. Any taint may be NULL. */

sym_ref st_new_taint(st_machine *m);
sym_ref st_shift_taint(st_machine *m, sym_ref amount, tirx_dtype dtype);
sym_ref st_merge_taints(st_machine *m, sym_ref a, sym_ref b);
sym_ref st_choose_taint(st_machine *m, sym_ref condition, sym_ref a, sym_ref b);
/* Of the right operand of an `and` or an `or`, which may be uninitialized where the left settles the result. */
sym_ref st_unless_settled(st_machine *m, sym_ref is_settled, sym_ref taint);
/* That `after` holds only where `before` does. */
sym_ref st_is_no_worse(st_machine *m, sym_ref after, sym_ref before);
/* To one of the `lanes` of a value that st_lanes or st_derive has just made. */
void st_add_taint(st_machine *m, st_value *value, int lanes, int lane, sym_ref taint);
/* `result`, with the taints of what it was computed from lane by lane. */
st_value st_derive(st_machine *m, st_value result, int lanes, const st_value *operands, size_t count);
/* A value with that taint reaches an address or a branch. */
void st_use_taint(st_machine *m, const tirx_node *node, sym_ref taint);
/* It reaches a divisor or an output, where a shift by too much is no fault. */
void st_require_initialized(st_machine *m, const tirx_node *node, sym_ref taint);

/* memory.c */

st_version *st_version_new(st_machine *m, bool is_defined);
/* A root of uninitialized bytes. */
st_root *st_root_new(st_machine *m, const char *name, const tirx_node *var, sym_ref bytes, int64_t alignment);
/* One lane, with no questions about the address. */
st_held st_read(st_machine *m, const tirx_node *node, st_root *root, sym_ref offset, tirx_dtype dtype);
void st_write_lane(st_machine *m, const tirx_node *node, st_root *root, sym_ref offset, tirx_dtype dtype, sym_ref value,
                   sym_ref taint);
/* What `contents` hold where `guard` does. A bool is held as a byte. */
st_held st_look_up(st_machine *m, const st_contents *contents, sym_ref guard, sym_ref offset, tirx_dtype dtype);

/* cuts.c */

void st_pair(st_root *before, st_root *after);
/* Whether AFTER's `root` is shown to hold what BEFORE's did. If not and `must` is set, the attempt ends. */
bool st_agrees(st_machine *m, st_root *root, const st_cut *cut, bool must);
/* Gives `roots` new versions. BEFORE fills `cuts`, and AFTER takes the versions there where its roots agree. AFTER's
 * `roots` grow to hold the partners of all that BEFORE has cut. */
void st_cut_roots(st_machine *m, st_roots *roots, st_cuts *cuts, bool are_contended);
/* Starts and ends a loop or a launch that may change `roots`. `meeting` is NULL for a loop of AFTER's alone. */
void st_enter_scope(st_machine *m, st_roots *roots, st_meeting *meeting, bool is_concurrent);
void st_leave_scope(st_machine *m, st_roots *roots, st_meeting *meeting, bool is_concurrent);
bool st_has_root(const st_roots *roots, const st_root *root);
void st_add_root(st_machine *m, st_roots *roots, st_root *root);

/* meetings.c */

/* A new meeting for BEFORE. For AFTER the next one, whose guard it takes, or NULL if the attempt has ended. */
st_meeting *st_meet(st_machine *m, st_meeting_kind kind, const tirx_node *node);
/* Ends a loop or a launch. */
void st_part(st_machine *m, st_meeting *meeting);
/* Passes over the idle loops before `end`, until `stops` accepts one. Returns the meeting that is next, or NULL. */
st_meeting *st_skip_idle(st_machine *m, size_t end, bool (*stops)(const st_meeting *, const void *), const void *data);
/* An operand of an event. */
typedef struct {
    st_value value;
    tirx_dtype dtype;
    bool is_written; /* Of a pointer or a tensor. */
} st_operand;
/* Something that other threads can tell, and whose result is theirs to decide. */
st_value st_event(st_machine *m, const tirx_node *node, const char *signature, const st_operand *operands, size_t count,
                  tirx_dtype result, bool orders_memory);

/* pointers.c */

st_value st_pointer_to(st_machine *m, st_root *root, sym_ref offset);
st_value st_displace(st_machine *m, st_value pointer, sym_ref bytes);
const st_pointer *st_either_place(st_machine *m, sym_ref condition, const st_pointer *a, const st_pointer *b);
/* Narrows the guard to the paths on which the pointer is at `place`, and leaves in `*rest` those on which it is not. */
void st_enter_place(st_machine *m, const st_pointer *place, sym_ref *rest);
/* `pointer` seen as a tensor of that type. */
st_value st_view(st_machine *m, const tirx_node *node, st_value pointer, const tirx_tensor_type *type);
/* An empty tensor has no storage, whatever its layout spans. */
sym_ref st_has_storage(st_machine *m, const pv_view *view);
st_value st_allocate(st_machine *m, const tirx_bind *bind);
/* Ends the attempt if a pointer has outlived `root`. */
void st_require_alive(st_machine *m, const tirx_node *node, const st_root *root);
void st_require_aligned_in(st_machine *m, const tirx_node *node, st_root *root, sym_ref offset, int alignment);
void st_require_aligned(st_machine *m, const tirx_node *node, st_value pointer, int alignment);
sym_ref st_address(st_machine *m, const tirx_node *node, st_value pointer, bool in_shared_window);
st_value st_pointer_from(st_machine *m, const tirx_node *node, sym_ref address);

/* accesses.c */

/* `mask` may be NULL. A load has no `stored`. */
st_value st_access(st_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                   const tirx_node *mask, const tirx_node *stored);
/* The same through a pointer. */
st_value st_access_at(st_machine *m, const tirx_node *node, st_value pointer, tirx_dtype dtype, const st_value *stored);
st_value st_address_of(st_machine *m, const tirx_tensor_load *load);

/* pools.c */

/* Notes that AFTER's `root` is a part of `pool`, from its declaration on. */
void st_move_in(st_machine *m, const tirx_node *node, st_root *root, st_value place);
void st_note_use(st_machine *m, const tirx_node *node, st_root *root);
/* Its address goes where its uses cannot be followed. */
void st_note_escape(st_machine *m, const tirx_node *node, st_root *root);
void st_note_barrier(st_machine *m);
/* Some threads return early. */
void st_note_exit(st_machine *m);
void st_note_scope(st_machine *m, bool begins, bool is_launch, bool is_concurrent);
/* Ends the attempt unless the parts that share bytes are never in use together. */
void st_check_pools(st_machine *m);

/* shared.c */

/* The roots for those Binds, as a launch begins. */
st_roots st_make_shared(st_machine *m, const tirx_pool *binds, const pv_launch *launch);
void st_pair_shared(st_machine *m, const st_roots *before, const st_roots *after);
/* Gives one its size. */
void st_declare_shared(st_machine *m, const tirx_node *node, st_root *root, sym_ref bytes);
void st_require_shared_fits(st_machine *m, const tirx_node *node);

/* survey.c */

const void *st_key(const char *name, uint64_t salt);
const void *st_loop_key(const tirx_node *loop);
void st_survey_program(tirx_program program, st_survey *survey);
/* Whether AFTER declares as a view what BEFORE allocates. */
bool st_is_tenant(const st_machine *m, const tirx_bind *bind);

typedef struct {
    st_roots written; /* Those that exist now. */
    tirx_pool shared; /* The Binds of shared memory, in the arena. */
    bool has_events, synchronizes;
} st_effects;
/* A guess at what running `stmt` here does. The machine checks each write against it. */
st_effects st_effects_of(st_machine *m, const tirx_node *stmt);
/* Whether `call` writes through that argument. */
bool st_writes_argument(const tirx_call *call, size_t index);
bool st_is_event(const tirx_op_info *op);
bool st_orders_memory(const tirx_op_info *op);

/* expressions.c, calls.c and collectives.c */

bool st_step(st_machine *m, const tirx_node *node);
void st_define(st_machine *m, const tirx_node *var, st_value value);
const st_value *st_value_of(const st_machine *m, const tirx_node *var);
st_value st_evaluate(st_machine *m, const tirx_node *expr);
/* Casts, and broadcasts a scalar. */
st_value st_convert(st_machine *m, const tirx_node *node, st_value value, tirx_dtype from, tirx_dtype to);
st_value st_evaluate_as(st_machine *m, const tirx_node *expr, tirx_dtype dtype);
st_value st_evaluate_pointer(st_machine *m, const tirx_node *expr);
st_value st_evaluate_integer(st_machine *m, const tirx_node *expr);
/* These two are uses. */
sym_ref st_evaluate_index(st_machine *m, const tirx_node *expr);
sym_ref st_evaluate_condition(st_machine *m, const tirx_node *expr);
/* st_binary on each lane. */
st_value st_combine(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, st_value a, st_value b);
/* Where to put the lanes of a new `value`. */
sym_ref *st_lanes(st_machine *m, int count, st_value *value);
st_value st_choose(st_machine *m, sym_ref condition, st_value a, st_value b, int lanes);
st_value st_call(st_machine *m, const tirx_call *call);
st_value st_call_event(st_machine *m, const tirx_call *call, const tirx_op_info *op);

/* counting.c */

sym_ref st_use_bound(st_machine *m, const tirx_node *bound, tirx_dtype dtype);
st_counting st_read_counting(st_machine *m, const tirx_for *loop);
/* How many iterations a loop has at most, if that is known and it never wraps, and otherwise -1. */
sym_int st_count_trips(st_machine *m, const st_counting *counting);
sym_ref st_new_counter(st_machine *m, const tirx_for *loop, const st_counting *counting);
sym_ref st_index_at(sym_ctx *ctx, const st_counting *counting, sym_ref counter);
/* Whether iteration number k of one loop runs exactly when that of the other does, if both come to it. `own` is then
 * fit for the other's counter. */
bool st_count_alike(st_machine *m, st_counting *own, const st_counting *other);

/* statements.c, functions.c, loops.c and launches.c */

void st_execute(st_machine *m, const tirx_node *stmt);
/* Runs side 0 where `condition` holds and side 1 elsewhere. */
void st_branch(st_machine *m, sym_ref condition, void (*run)(st_machine *m, int side, void *data), void *data);
void st_open_frame(st_machine *m, st_frame *frame, const tirx_node *body);
/* The paths that are here leave `frame`. */
void st_leave(st_machine *m, const tirx_node *node, st_frame *frame);
void st_return(st_machine *m, const tirx_return *statement);
/* `guard`, without the paths that have left a frame whose flag is among `roots`, or if that is NULL any frame that
 * outlasts a call. */
sym_ref st_still_here(st_machine *m, sym_ref guard, const st_roots *roots);
st_frame *st_launch_frame(const st_machine *m);
/* A root that holds false. */
st_root *st_flag_new(st_machine *m, const char *name);
void st_raise_flag(st_machine *m, const tirx_node *node, st_root *flag);
/* A condition that BEFORE may rely on, and AFTER must meet. */
void st_check(st_machine *m, const tirx_node *node, const tirx_node *condition);
/* Evaluates a precondition, in which nothing wraps. NULL if it is not about scalars alone. */
sym_ref st_precondition(st_machine *m, const tirx_node *precondition);
st_value st_call_function(st_machine *m, const tirx_call *call);
void st_execute_loop(st_machine *m, const tirx_node *stmt);
void st_execute_region(st_machine *m, const tirx_region *region);

#endif
