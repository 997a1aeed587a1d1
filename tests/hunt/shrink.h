/* Makes a kernel smaller for as long as it keeps some property. */
#ifndef HUNT_SHRINK_H
#define HUNT_SHRINK_H

#include "subject.h"

/* The smallest script found of which `still_holds` is true, or `source` itself. That is asked only of candidates that
 * are well-formed, and at most `trials` times. */
named_script shrink_script(tirx_arena *arena, named_script source, int trials,
                           bool (*still_holds)(named_script candidate, void *data), void *data);

#endif
