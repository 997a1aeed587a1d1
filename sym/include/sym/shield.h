/* Keeps a solver that hangs or crashes from taking down a program that runs passes. */
#ifndef SYM_SHIELD_H
#define SYM_SHIELD_H

#include "tirx/support.h"

TIRX_BEGIN_DECLS

/* Returns what `proves(question)` does, or false if that gives no answer. It may make the call in a forked process. */
typedef bool sym_shield(bool (*proves)(const void *question), const void *question, void *data);

/* From now on each question that an analyzer has for a solver goes through `call`. Call it at start-up. */
void sym_shield_solvers(sym_shield *call, void *data);

TIRX_END_DECLS

#endif
