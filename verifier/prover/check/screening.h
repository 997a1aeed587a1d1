/* Clears most accesses of a long kernel of races by a few of their pairs, so that only the rest are checked in full. */
#ifndef PROVER_SCREENING_H
#define PROVER_SCREENING_H

#include "check.h"

/* An access with what the pairs that it is in have in common. */
typedef struct {
    const pv_access *access;
    pv_fences fences;
    bool is_repeat;  /* An earlier access does the same in the same threads, so other blocks see nothing new in it. */
    bool is_suspect; /* Of the first of those that are alike: the screening has not cleared them. */
} pv_peer;

/* False only if the pair is shown to be safe. `is_block_local` if no other block touches what they do. */
typedef bool pv_race_test(const pv_peer *a, const pv_peer *b, bool is_block_local, void *data);

/* Sets `is_suspect` for the kinds of access that may race with some other. `entries` has one for each of `peers`. */
void pv_screen(pv_checker *checker, const pv_accesses *peers, pv_peer *entries, pv_race_test *may_race, void *data);

#endif
