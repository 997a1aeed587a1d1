/* Happens-before, as vector clocks. Whatever acts is an agent with a time of its own. */
#ifndef PROVER_UNFOLD_CLOCKS_H
#define PROVER_UNFOLD_CLOCKS_H

#include "program.h"

struct uf_unfolder;

/* 0 is no agent. */
typedef uint32_t uf_agent;

/* A moment of the agents `first + seat`, for each of `seats`. */
typedef struct {
    uf_agent first;
    uint32_t time;
    uf_seats seats;
} uf_stamp;

/* What a clock says of the work before its times. */
typedef enum {
    UF_HAPPENED,  /* It is over. Every barrier and collective passes this plane and the next on. */
    UF_PUBLISHED, /* A `fence.mbarrier_init` has followed it. */
    UF_VISIBLE,   /* It has been released and acquired, like what the next two hold. */
    UF_FENCED_SHARED,
    UF_FENCED_GLOBAL,
    UF_RELEASABLE, /* A fence has followed it, so that a relaxed arrival releases it. It stays with the thread. */
    UF_ACQUIRABLE, /* A relaxed wait has seen it released, so that a fence acquires it. It stays too. */
    UF_PLANES
} uf_plane;

/* A zeroed one knows nothing. */
typedef struct {
    struct {
        uint32_t *items;
        size_t count;
    } planes[UF_PLANES];
} uf_clock;

/* Each seat has an agent for each of these, whose times are those of its warp. */
typedef enum {
    UF_THREAD,
    UF_COPIES, /* `cp.async` */
    UF_BULK_READS,
    UF_BULK_WRITES,
    UF_CORES,  /* `tcgen05.mma` and `cp` */
    UF_ISSUED, /* The same, once they are known to be ahead in the pipeline. */
    UF_STREAMS
} uf_stream;

/* The whole warp has one for each of these. */
typedef enum { UF_LOADS, UF_STORES, UF_AT_ONCE, UF_PRODUCTS, UF_WARP_AGENTS } uf_warp_agent;

typedef struct {
    uf_seats seats;
    uf_clock *clock;
} uf_peers;

/* What the seats of a warp know. Those that know the same of others share a clock. */
typedef struct {
    uint32_t time;
    uf_agent streams[UF_STREAMS], agents[UF_WARP_AGENTS];
    TIRX_VEC(uf_peers) peers;
    TIRX_VEC(uf_clock *) spare;
    uint32_t own[UF_STREAMS][UF_PLANES][UF_SEATS]; /* What each knows of its own agents. */
    TIRX_VEC(uint32_t) groups[2][UF_SEATS];        /* When it ended its pending groups of plain and of bulk copies. */
    bool has_met;                                  /* All clocks agree on what has happened. */
} uf_knowledge;

/* All of these concern seats of the current warp. */

uf_agent uf_agents_new(struct uf_unfolder *u, size_t count);
void uf_start_knowing(struct uf_unfolder *u, uf_agent started);
void uf_clock_free(uf_clock *clock);
/* Has it freed at the end of the path. */
void uf_keep_clock(struct uf_unfolder *u, uf_clock *clock);

uf_stamp uf_now(struct uf_unfolder *u, uf_stream stream, uf_seats seats);
uf_stamp uf_warp_now(struct uf_unfolder *u, uf_warp_agent agent);
/* Whether each of the seats knows it. */
bool uf_knows(struct uf_unfolder *u, uf_seats seats, uf_plane plane, uf_stamp stamp);
/* The least time of the agent that one of them knows. */
uint32_t uf_known_time(struct uf_unfolder *u, uf_seats seats, uf_agent agent);
bool uf_covers(const uf_clock *clock, uf_plane plane, uf_stamp stamp);
/* Adds it to what has happened, and with `is_visible` to what is visible. */
void uf_note(uf_clock *clock, uf_stamp stamp, bool is_visible);
void uf_join(struct uf_unfolder *u, uf_clock *clock, const uf_clock *other);

/* Passes on what they know, and ends the warp's current moment. */
void uf_release(struct uf_unfolder *u, uf_seats seats, uf_clock *to, bool orders_memory);
/* Passes on what has happened, and no more. */
void uf_pass_order(struct uf_unfolder *u, uf_seats seats, uf_clock *to);
/* The same into a clock in the run's arena, which is only to be read. */
uf_clock uf_order_so_far(struct uf_unfolder *u, uf_seats seats);
/* They signal other threads, which needs a `tcgen05` fence after a load or a store. */
void uf_end_moment(struct uf_unfolder *u, uf_seats seats);
void uf_acquire(struct uf_unfolder *u, uf_seats seats, const uf_clock *from, bool orders_memory);
/* They all come to know what any of them does. */
void uf_meet(struct uf_unfolder *u, uf_seats seats, bool orders_memory);
/* The whole warp comes to know it. */
void uf_learn(struct uf_unfolder *u, uf_stamp stamp);
/* A seat's own work up to `time` is complete. */
void uf_complete(struct uf_unfolder *u, uf_seats seat, uf_stream stream, uint32_t time);
/* Adds to the plane `to` what they have in the plane `from`. */
void uf_fence(struct uf_unfolder *u, uf_seats seats, uf_plane from, uf_plane to);

#endif
