/* Many runs of one function, each of which can be compared with a run of another. */
#ifndef INTERP_TRIAL_H
#define INTERP_TRIAL_H

#include "verifier/interp.h"

/* A function that has been through verifier_expand, compiled. Both must outlive it. */
typedef struct interp_subject interp_subject;

TIRX_OWNED interp_subject *interp_subject_new(const tirx_node *function, const tirx_node *module);
void interp_subject_free(interp_subject *subject);
/* How many variants beside 0 are worth running, since they may end otherwise. */
uint64_t interp_variant_count(const interp_subject *subject);
/* Whether it has an atomic addition of floats. */
bool interp_sums_atomically(const interp_subject *subject);

#define INTERP_RESULT SIZE_MAX

/* An element of the parameter at a position, by its first byte; or a lane of INTERP_RESULT, the return value. */
typedef struct {
    size_t param;
    int64_t offset;
    tirx_dtype dtype;
} interp_spot;

/* The pointers may be NULL. */
typedef struct {
    const int64_t *extents;     /* By position, the bytes behind a raw pointer, or -1. */
    const interp_spot *watched; /* For interp_last_write. */
    uint64_t variant;           /* Another schedule, elected lane and choice of addresses, for the same data. */
    bool seeks_error;           /* The run ends soon after its first error, and cannot be compared with another. */
} interp_setting;

typedef struct {
    tirx_run_end end;
    int64_t steps, atomic_sums;  /* The second counts atomic additions of floats. */
    int64_t most_allocated;      /* The elements of the largest tensor of dynamic shape that it allocated. */
    int64_t grid[3], cluster[3]; /* Of the last launch that it got to, in blocks. Zeros if there was none. */
    bool is_clean;               /* It reached its end with no error. */
    bool has_error;              /* Of some rule. */
    bool has_overflowed;         /* Some signed arithmetic did, perhaps in pure data. */
    bool exceeds_grid;           /* It was rejected by the driver's limits, which proofs assume to be met. */
    bool is_open;                /* Its results may depend on the order of atomics, or on the bits of a NaN. */
    bool has_open_sums;          /* Short of that, the order of atomic float sums may change their last digits. */
    bool is_endless;             /* It was stopped in a loop whose state repeats, which is also an error. */
    bool has_rounded;            /* Its floats are not those of real arithmetic, */
    bool may_be_far_off;         /* and need not even be near them. */
} interp_summary;

typedef struct interp_trial interp_trial;

/* Runs the subject. What `input` and `setting` point to must outlive the trial. */
TIRX_OWNED interp_trial *interp_try(const interp_subject *subject, const tirx_input *input, interp_setting setting);
void interp_trial_free(interp_trial *trial);
interp_summary interp_summary_of(const interp_trial *trial);

/* A tensor or pointer parameter, as a run found it. */
typedef struct {
    tirx_dtype dtype; /* Of a lane. `void` if this is a scalar, or the run did not get to it. */
    int64_t bytes;    /* -1 if nothing bounds it. */
    int64_t reach;    /* The end of the furthest access. */
    bool is_raw, has_facts;
} interp_parameter;

interp_parameter interp_parameter_of(const interp_trial *trial, size_t position);
uint64_t interp_initial_bits(const interp_trial *trial, interp_spot spot);
/* False if the run does not know the final value. */
bool interp_final_bits(interp_trial *trial, interp_spot spot, uint64_t *bits);

/* Calls `visit` on the return value, and then in order on each element that either run may have written, while it
 * returns true. The types are those of `a`. */
void interp_each_output(interp_trial *a, interp_trial *b, bool (*visit)(void *data, interp_spot spot), void *data);

/* Text, which lives as long as the trial. */

/* Adds what tirx_interpret would have. */
void interp_report_findings(interp_trial *trial, tirx_report *report);
/* Why a run did not finish. */
tirx_label interp_reason(const interp_trial *trial);
/* The write that left its value in the watched spot. Its span is empty if there was none. */
tirx_label interp_last_write(interp_trial *trial);
/* Such as "Y[2, 0]". */
const char *interp_spot_text(interp_trial *trial, interp_spot spot);
/* Such as "X = [0, 1, 2, ...]", with at most `limit` elements. The final values are lost. */
const char *interp_initial_text(interp_trial *trial, size_t position, int64_t limit);
/* Sets the `replay` of `finding`. */
void interp_describe_input(interp_trial *trial, tirx_finding *finding);

#endif
