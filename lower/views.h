/* Which storage a tensor or a pointer leads into, and how its address is aligned. */
#ifndef LOWER_VIEWS_H
#define LOWER_VIEWS_H

#include "sym/analyzer.h"

typedef struct {
    const tirx_node *root; /* The variable of a parameter or an allocation. NULL if it could be any. */
    int64_t alignment;     /* A power of two that divides the address, in bytes. */
} lower_origin;

/* A zeroed one is empty. */
typedef struct {
    tirx_map origins;
    tirx_arena arena;
} lower_views;

/* Only for a function that only the ABI calls: the parameters of another may overlap. */
void lower_note_parameters(lower_views *views, const tirx_function *function);
/* To be called on each Bind, in order. The analyzer has the facts that hold there. */
void lower_note_binding(lower_views *views, sym_analyzer *analyzer, const tirx_bind *bind);
lower_origin lower_origin_of(const lower_views *views, const tirx_node *var);
void lower_views_free(lower_views *views);

/* The largest power of two, up to 2^30, that is shown to divide an integer. */
int64_t lower_power_dividing(sym_analyzer *analyzer, const tirx_node *amount);

#endif
