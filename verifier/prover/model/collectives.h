/* The threads that take part in a collective: what barriers.c, collectives.c and votes.c share. */
#ifndef PROVER_COLLECTIVES_H
#define PROVER_COLLECTIVES_H

#include "machine.h"

#define ALL_LANES ((sym_int)UINT32_MAX)

/* Another thread of the block, and whether it is here too. */
typedef struct {
    pv_instance at;
    sym_ref is_active;
} pv_peer;

sym_ref pv_own_lane(pv_machine *m);
pv_peer pv_thread_numbered(pv_machine *m, sym_ref linear);
pv_peer pv_lane_numbered(pv_machine *m, sym_ref lane, sym_ref mask);
/* What the threads of a group agree on in one iteration, and `extra`, which may be NULL. */
pv_terms pv_shared_keys(pv_machine *m, pv_group group, sym_ref extra);
/* An unknown number below `count`. With NULL for `keys`, each thread has its own. */
sym_ref pv_some_number(pv_machine *m, const pv_terms *keys, int lanes, sym_int count);
sym_ref pv_read_mask(pv_machine *m, const tirx_node *expr);
/* The meeting of a multiplication, which orders no memory. */
void pv_meet_warpgroup(pv_machine *m, const tirx_node *node);

pv_value pv_vote(pv_machine *m, const tirx_call *call, tirx_op_id id, pv_feeds feeds);
pv_value pv_vote_block(pv_machine *m, const tirx_call *call, bool needs_all, pv_feeds feeds);
pv_value pv_elect(pv_machine *m, const tirx_node *node);
/* Each warp leaves its result in the scratch, the first warp combines those into element 0, and all read that. */
pv_value pv_reduce_block(pv_machine *m, const tirx_call *call, pv_feeds feeds);

#endif
