/* Which of the verifier's rules leave a proof standing. */
#ifndef VERIFIER_SEVERITY_H
#define VERIFIER_SEVERITY_H

#include "verifier/report.h"

static inline bool verifier_is_warning(tirx_rule rule)
{
    return rule == TIRX_RULE_SAME_VALUE_RACE || rule == TIRX_RULE_EXIT_BEFORE_BARRIER ||
           rule == TIRX_RULE_UNFINISHED_COPY;
}

#endif
