/* The oracle: sets the verifier's answer beside what the interpreter shows. */
#ifndef HUNT_JUDGE_H
#define HUNT_JUDGE_H

#include "cases.h"
#include "verifier/report.h"

/* X(ID, name in the log). Those from WRONG_PROOF on are failures, and those before PROVED are not counted. */
#define HUNT_RESULTS(X) \
    X(UNREADABLE, "unreadable")         /* The reader refuses it. */ \
    X(REPEATED, "repeated")             /* Another seed gave the same kernel. */ \
    X(NO_INPUT, "no-input")             /* The verifier says that no input meets its preconditions. */ \
    X(PROVED, "proved")                 /* No run had a fault. */ \
    X(PROVED_UNRUN, "proved-unrun")     /* Nor did any come to its end. */ \
    X(BUG, "bug")                       /* Each error was replayed. */ \
    X(UNKNOWN_CLEAN, "unknown-clean")   /* No run had a fault. */ \
    X(UNKNOWN_FAULTY, "unknown-faulty") /* One did. */ \
    X(OVER_LIMIT, "over-limit")         /* Of time or memory, which is `unknown` to a user. */ \
    X(WRONG_PROOF, "wrong-proof") \
    X(WRONG_CONDITION, "wrong-condition")           /* A run has a fault although "safe only when" holds. */ \
    X(UNREADABLE_CONDITION, "unreadable-condition") /* One that the report prints cannot be assumed. */ \
    X(MISSED_WARNING, "missed-warning")             /* A proof lacks a warning that a run gives. */ \
    X(FALSE_ALARM, "false-alarm") /* A replay fails, or some input exists although none is said to. */ \
    X(CRASH, "crash")

#define HUNT_ENUM(ID, name) RESULT_##ID,
typedef enum { HUNT_RESULTS(HUNT_ENUM) RESULT_COUNT } hunt_result;
#undef HUNT_ENUM

typedef struct {
    hunt_result result;
    int runs;               /* Those that came to their end. */
    double proving_seconds; /* Of processor time. */
    tirx_report grounds;    /* The finding that the result rests on, if there is one. */
} judgement;

/* `kernel` is what the reader makes of the case. Call it in a process that may die. */
judgement judge(const hunt_case *tried, const subject *kernel);
/* A judgement whose grounds are the failure in `ctx`. */
judgement judgement_of_failure(hunt_result result, const tirx_ctx *ctx);
double processor_seconds(void);

#endif
