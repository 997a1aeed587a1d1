/* A kernel as text, and as the IR that the reader makes of it. Findings need locations, so every case is read. */
#ifndef HUNT_SUBJECT_H
#define HUNT_SUBJECT_H

#include "tirx/build.h"
#include "tirx/script.h"

typedef struct {
    const char *text; /* NULL if there is no such script. */
    const char *name; /* Of the kernel, as in `file.py::name`. */
} named_script;

typedef struct {
    const tirx_node *function, *module; /* The module is NULL unless the function is part of one. */
    tirx_script owner;
} subject;

/* False, with the reason in `ctx`, if the reader refuses the kernel or one of the `assumptions` does not apply to it.
 * Free the subject in either case. */
bool subject_read(tirx_ctx *ctx, named_script source, const char *const *assumptions, size_t count, subject *read);
void subject_free(subject *read);
uint64_t subject_hash(const subject *read);
/* A module that holds `function`, which is `module` unless that is NULL. */
const tirx_node *module_around(tirx_builder *builder, const tirx_node *function, const tirx_node *module);
/* The script of `module`, whose kernel is the namesake of `function`. */
named_script print_script(tirx_arena *arena, const tirx_node *module, const tirx_node *function);

#endif
