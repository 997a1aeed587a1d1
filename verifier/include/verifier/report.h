/* What the prover and the interpreter say about a function. */
#ifndef VERIFIER_REPORT_H
#define VERIFIER_REPORT_H

#include "tirx/diag.h"
#include "verifier/lint_rules.h"

TIRX_BEGIN_DECLS

/* X(ID, name). `unsupported` is the rule of an `unknown` finding that concerns no other rule in particular. */
#define TIRX_RULES(X) \
    X(OUT_OF_BOUNDS, "out-of-bounds") \
    X(DATA_RACE, "data-race") \
    X(SAME_VALUE_RACE, "same-value-race") \
    X(BARRIER_DIVERGENCE, "barrier-divergence") \
    X(EXIT_BEFORE_BARRIER, "exit-before-barrier") \
    X(UNINITIALIZED_READ, "uninitialized-read") \
    X(INDEX_OVERFLOW, "index-overflow") \
    X(DIVISION_BY_ZERO, "division-by-zero") \
    X(MISALIGNED_ACCESS, "misaligned-access") \
    X(ASSERTION, "assertion") \
    X(INVALID_LAUNCH, "invalid-launch") \
    X(UNSUPPORTED, "unsupported") \
    X(DEADLOCK, "deadlock") \
    X(BARRIER_MISUSE, "barrier-misuse") \
    X(MISSING_FENCE, "missing-fence") \
    X(UNFINISHED_COPY, "unfinished-copy") \
    X(DIFFERENT_RESULT, "different-result") \
    X(REJECTED_INPUT, "rejected-input") \
    X(UNPROVED_EQUIVALENCE, "unproved-equivalence") \
    X(ENDLESS_LOOP, "endless-loop")

/* Numbered last, so that the others keep their values. A new rule of the verifier goes at the end. */
#define TIRX_LATER_RULES(X) X(TENSOR_MEMORY_MISUSE, "tensor-memory-misuse")
#define TIRX_ALL_RULES(X) TIRX_RULES(X) TIRX_PROJECT_RULES(X) TIRX_LINT_RULES(X) TIRX_LATER_RULES(X)

#define TIRX_ENUM(ID, name) TIRX_RULE_##ID,
typedef enum { TIRX_ALL_RULES(TIRX_ENUM) TIRX_RULE_COUNT } tirx_rule;
#undef TIRX_ENUM

typedef enum { TIRX_SEVERITY_ERROR, TIRX_SEVERITY_WARNING, TIRX_SEVERITY_UNKNOWN } tirx_severity;
typedef enum { TIRX_UNKNOWN, TIRX_PROVED, TIRX_BUG } tirx_verdict;

const char *tirx_rule_name(tirx_rule rule);
const char *tirx_severity_name(tirx_severity severity);
const char *tirx_verdict_name(tirx_verdict verdict);

typedef struct {
    tirx_span span;
    const char *message; /* Printed under the source, such as "thread (1, 0) writes a[0, 1] when step = 1". */
} tirx_label;

typedef struct {
    const char *name;
    int64_t value;
} tirx_size;

typedef struct {
    tirx_rule rule;
    tirx_severity severity;
    const char *message;
    tirx_label primary;           /* Its message may be NULL. */
    TIRX_VEC(tirx_label) related; /* The other end of a race, the use of a bad value, the calls that led here. */
    /* The rest may be NULL or empty. */
    const char *place;     /* Such as "in block (0, 0)". */
    const char *safe_when; /* Such as "k <= 8": the whole function is proved under this condition. */
    const char *help;
    TIRX_VEC(tirx_size) sizes;     /* The witness: shape symbols and integer parameters. */
    TIRX_VEC(const char *) replay; /* The arguments of `tirx-run FILE::NAME` that replay it, unquoted. */
    bool has_witness;
    bool is_safe_only_then; /* Every size that breaks `safe_when` has this fault on some input. */
} tirx_finding;

/* Everything in a report, file names included, lives in its arena. A zeroed report is empty and `unknown`. */
typedef struct {
    tirx_verdict verdict;
    TIRX_VEC(tirx_finding) findings;
    TIRX_VEC(const char *) assumptions;
    tirx_arena arena;
    /* For each assumption of tirx_verify, a precondition that states it. That is empty if the function's signature,
     * preconditions and asserts, the fixed sizes or the limit on elements do already, and NULL if none can. */
    TIRX_VEC(const char *) conditions;
} tirx_report;

/* Appends a deep copy of `finding` and returns it. The pointer is valid until the next one is added. */
tirx_finding *tirx_report_add(tirx_report *report, const tirx_finding *finding);
void tirx_report_free(tirx_report *report);

TIRX_END_DECLS

#endif
