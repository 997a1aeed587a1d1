/* The prover as a checker of a session, and its options. */
#ifndef CLI_PROVING_H
#define CLI_PROVING_H

#include "project/cache.h"
#include "session.h"

extern const cli_option cli_proof_options[], cli_assist_options[];

/* Zero it, and afterwards free its arena. */
typedef struct {
    TIRX_VEC(tirx_size) fixed;
    bool *fixed_used;
    int64_t max_elements; /* 0 unless it is given. */
    bool strict_ptx;
    bool assists; /* It goes on after a verdict that is no proof. */
    bool only_searches, unfolds;
    int64_t search_steps;          /* As in tirx_assist_options. */
    cli_setup setup;               /* Of the kernel at hand. Zeros if the command has no project. */
    TIRX_VEC(tirx_size) all_fixed; /* With those of `setup`, if it has any. */
    cli_cache cache;               /* Off unless the command opens it. */
    tirx_arena arena;
} cli_proof_settings;

/* False once a usage error is printed. */
bool cli_read_proof_settings(const cli_options *options, cli_proof_settings *settings);
/* It borrows from `settings`. */
tirx_verify_options cli_verify_options(const cli_proof_settings *settings);
cli_checker cli_prover(cli_proof_settings *settings);

#endif
