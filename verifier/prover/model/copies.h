/* The accesses of asynchronous work: what copies.c and warpgroups.c share. */
#ifndef PROVER_COPIES_H
#define PROVER_COPIES_H

#include "machine.h"

typedef struct {
    pv_machine *m;
    const tirx_node *node;
    pv_copy *copy;
    pv_mode writes_as;
} pv_transit;

/* Records `access` where `when` holds. What a read finds counts as used where `is_used` does. */
void pv_touch(const pv_transit *t, pv_access access, sym_ref when, sym_ref is_used);
/* The first `bytes` behind `pointer`, in pieces of `dtype`. */
void pv_touch_range(const pv_transit *t, pv_mode mode, pv_value pointer, tirx_dtype dtype, sym_ref bytes);
/* Any of the four operators of `wgmma`. */
void pv_warpgroup_call(pv_machine *m, const tirx_call *call, tirx_op_id id);

#endif
