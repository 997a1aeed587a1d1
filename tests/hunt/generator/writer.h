/* What the parts of the generator share. It writes a kernel from top to bottom, and knows at each line the range of
 * every integer, which threads agree on it, and how each buffer has been used since the last barrier. So any statement
 * can stand inside any other and the result is still safe, until a slip breaks one of these rules by a little. */
#ifndef HUNT_WRITER_H
#define HUNT_WRITER_H

#include "../../faults/dice.h"
#include "tirx/support.h"

enum { WARP = 32, MAX_BUFFERS = 3, MAX_LOOPS = 6, MAX_SLIPS = 2, OWNER_MAPS = 3, MAX_SIZE = 1 << 30 };

/* Which threads agree on a value, or on reaching a line. */
typedef enum { BY_BLOCK, BY_WARP, BY_THREAD } spread;

/* An int32 expression that needs no brackets, with `low <= value <= high`. */
typedef struct {
    const char *text;
    int64_t low, high;
    spread spread;
    char below;      /* 'm' or 'n' if `0 <= value < that size`, else 0. */
    bool is_mutable; /* A scalar, whose assignments keep all of the above. */
} number;

/* Ways to use a buffer. Between two barriers all uses must be of one way, and USE_ALONE must be the only use. */
enum { USE_READ = 1, USE_ATOMIC = 2, USE_ALONE = 4, USE_BY_LEADER = 8, USE_BY_OWNER = 16 /* Shifted by the map. */ };

/* Storage of one block, with `slots` int32 elements for each thread. */
typedef struct {
    const char *name, *row;         /* `row` is the index before the element's, with its comma. */
    const char *folded, *bytes;     /* Views in rows of 4 and as uint8, or NULL. */
    const char *owners[OWNER_MAPS]; /* Permutations of the threads. The first is `t`. */
    int slots;
    int limit; /* If not 0 it holds numbers below this, which may become indices. */
} buffer;

/* What has happened on some path since the last barrier. */
typedef struct {
    unsigned uses[MAX_BUFFERS];
    unsigned loops_begun; /* A bit for each depth. */
} recent;

typedef struct {
    recent at_start; /* The uses that can come before the first barrier of an iteration. */
    recent at_jumps;
    spread spread;
    bool allows_break, allows_continue;
} loop;

/* What ends with a block of statements. */
typedef struct {
    size_t numbers;
    spread control;
    unsigned filled; /* A bit for each buffer. */
    int indent, loops;
} scope;

typedef struct {
    tirx_arena *arena;
    uint64_t dice;
    size_t slip_sites, slips[MAX_SLIPS];
    int threads, names, budget, barrier_ids;
    const char *grid, *launch_options;
    int blocks;                /* 0 unless `grid` is a constant. */
    bool has_returned;         /* Some blocks may have. */
    const char *split_barrier; /* An mbarrier that all threads can meet at, or NULL. */
    const char *last_output;
    tirx_text parameters, preconditions, declarations, body;
    TIRX_VEC(number) numbers;
    buffer buffers[MAX_BUFFERS];
    size_t buffer_count;
    loop loops[MAX_LOOPS];
    recent recent;
    scope scope;
} writer;

/* writer.c */

int roll(writer *w, int count);
bool one_in(writer *w, int count);
#define PICK(w, ...) DICE_PICK(&(w)->dice, ((const int[]){__VA_ARGS__}))
#define PICK_TEXT(w, ...) DICE_PICK(&(w)->dice, ((const char *const[]){__VA_ARGS__}))
/* Whether to make a mistake here. A place of greater `weight` is chosen more often. */
bool slips(writer *w, int weight);
const char *spell(writer *w, const char *format, ...) TIRX_PRINTF(2, 3);
const char *new_name(writer *w, const char *stem);
void say(writer *w, const char *format, ...) TIRX_PRINTF(2, 3);
/* Says a line that a slip may leave out, or run only sometimes. */
void say_needed(writer *w, const char *line);
/* A line at the top of the launch. */
void declare(writer *w, const char *format, ...) TIRX_PRINTF(2, 3);
/* Both do nothing the second time. */
void add_parameter(writer *w, const char *name, const char *shape);
void add_precondition(writer *w, const char *condition);
/* Says the header of a block that threads enter as `control` says, and returns the scope for `leave`. */
scope enter(writer *w, spread control, const char *format, ...) TIRX_PRINTF(3, 4);
void leave(writer *w, scope outer);
/* The same for a loop, whose iterations `leave_loop` parts with a barrier if they conflict. */
typedef struct {
    scope scope;
    recent recent;
} loop_entry;
loop_entry enter_loop(writer *w, spread control, const char *header);
void leave_loop(writer *w, loop_entry entry);
void merge_recent(recent *into, const recent *other);
bool has_whole_warps(const writer *w);

/* numbers.c */

number constant(writer *w, int64_t value);
void remember(writer *w, number value);
/* Binds `value` to a new name, which is remembered and returned. */
number bind_name(writer *w, number value);
number any_number(writer *w, spread most, int depth);
/* `value` brought into [0, count), and mostly so that it can reach the end. */
number fit(writer *w, number value, int64_t count);
number any_index(writer *w, spread most, int64_t count);
/* A number below the size `m` or `n`. Its text is NULL if none is in scope. */
number any_position(writer *w, spread most, char size);
const char *any_condition(writer *w, spread most);
/* One that is false for some sizes, iterations or threads only. */
const char *usual_condition(writer *w, spread most);
const char *any_permutation(writer *w);

/* Statements. Each writes one and returns true, or returns false if it cannot stand here. */

/* generate.c */
void write_statements(writer *w, int most);

/* control.c */
loop_entry enter_any_for(writer *w, spread control);
bool write_branch(writer *w), write_for(writer *w), write_while(writer *w), write_jump(writer *w);
bool write_binding(writer *w), write_scalar(writer *w), write_assignment(writer *w), write_assertion(writer *w);

/* counting.c */
bool write_induction(writer *w), write_cursor(writer *w), write_queue(writer *w);

/* tensors.c */
bool write_input_load(writer *w), write_output_loop(writer *w), write_global_atomic(writer *w);
bool write_local_array(writer *w), write_pointer_load(writer *w);

/* buffers.c */
void declare_buffers(writer *w, size_t count);
bool uses_conflict(unsigned a, unsigned b);
bool write_fill(writer *w), write_store(writer *w), write_load(writer *w), write_atomic(writer *w);
bool write_tree(writer *w), write_warp_exchange(writer *w), write_ping_pong(writer *w), write_tile_loop(writer *w);

/* barriers.c */
void declare_split_barrier(writer *w);
bool write_barrier(writer *w), write_collective(writer *w), write_group_exchange(writer *w);
bool write_election(writer *w), write_grid_exchange(writer *w);

/* copies.c and rings.c */
bool write_staged_copies(writer *w), write_bulk_stores(writer *w), write_ring(writer *w);

#endif
