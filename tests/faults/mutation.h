/* Small random changes to a program, of the kinds that a faulty pass makes. */
#ifndef TESTS_MUTATION_H
#define TESTS_MUTATION_H

#include "mutator.h"
#include "tirx/build.h"

/* `module` with one change in the body of a function, which `*what` then names. It is well-formed, and may well mean
 * the same. NULL if no change was found. */
const tirx_node *mutate_module(tirx_builder *builder, const tirx_node *module, uint64_t seed, const char **what);
/* The same with a kind of change that `choose` draws. */
const tirx_node *mutate_module_by(tirx_builder *builder, const tirx_node *module, uint64_t seed,
                                  const mutation *(*choose)(uint64_t *dice), const char **what);
/* Changes node number `place` of those that `kind` suits. `*exists` says whether there are that many. */
const tirx_node *mutate_place(tirx_builder *builder, const tirx_node *module, const mutation *kind, size_t place,
                              bool *exists);

#endif
