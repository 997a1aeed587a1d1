/* The kernel that a seed stands for: a generated one, or a mutant of the corpus. */
#ifndef HUNT_CASES_H
#define HUNT_CASES_H

#include "subject.h"

typedef enum { GENERATED, MUTANT, SOURCE_COUNT } case_source;

typedef struct {
    const tirx_node *function, *module;
    const char *title, *sizes;
} original;

/* The kernels that have no `# error:` mark, by folder. */
typedef struct {
    TIRX_VEC(original) kernels, pairs;
    TIRX_VEC(tirx_script) scripts;
    tirx_arena arena;
} corpus;

/* False, with the reason in `ctx`, if a file cannot be read or there are no kernels. */
bool corpus_read(tirx_ctx *ctx, const char *folder, corpus *originals);
void corpus_free(corpus *originals);

typedef struct {
    uint64_t seed;
    named_script script;
    const char *sizes;  /* As for `--set`: values that the kernel is known to accept. May be empty. */
    const char *origin; /* How it was made, in words. */
    bool unfolds;       /* It is verified as with `--unfold`. */
} hunt_case;

case_source source_of(uint64_t seed);
hunt_case make_case(tirx_arena *arena, const corpus *originals, uint64_t seed);
/* The same case, to be verified as with `--unfold`. Most get small bounds on their sizes. */
hunt_case for_unfolding(tirx_arena *arena, hunt_case made);

#endif
