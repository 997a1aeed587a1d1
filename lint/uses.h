/* How each variable of a function is used, and which storage a tensor or a pointer leads into. */
#ifndef LINT_USES_H
#define LINT_USES_H

#include "rule.h"

typedef struct {
    const tirx_node *var;
    const tirx_bind *bind; /* NULL for an input, and for the variable of a loop or a region. */
    bool is_input;
    size_t loads, stores, others; /* The last are all other uses, such as that of a scalar, or taking an address. */
    const tirx_node *first_store;
} lint_use;

typedef struct {
    TIRX_VEC(lint_use *) all;
} lint_uses;

const lint_uses *lint_uses_of(lint *l);
/* NULL if the function does not have `var`. */
const lint_use *lint_use_of(lint *l, const tirx_node *var);
/* Whether `node` has a place in a script, which one that a builder added does not. */
bool lint_is_authored(const lint *l, const tirx_node *node);
/* Whether it is a parameter or a shape symbol. */
bool lint_is_input(lint *l, const tirx_node *var);
/* The parameter or the allocation behind a tensor or a pointer, or NULL if that cannot be told. */
const tirx_node *lint_root_of(lint *l, const tirx_node *expr);

/* excuses.c: whether the author may want `use` although this build of the function does not need it: its name starts
 * with `_`, is written more than `mentions` times in the body, or was not bound by a plain assignment. */
bool lint_is_excused(lint *l, const lint_use *use, size_t mentions);

#endif
