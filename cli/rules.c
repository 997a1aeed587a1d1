/* The lint's rules describe themselves. The others are described here, and at length in docs/rules.md. */
#include "rules.h"

#define ERROR(ID, ...) [TIRX_RULE_##ID] = {NULL, __VA_ARGS__, TIRX_SEVERITY_ERROR, NULL}
#define WARNING(ID, ...) [TIRX_RULE_##ID] = {NULL, __VA_ARGS__, TIRX_SEVERITY_WARNING, NULL}
#define UNKNOWN(ID, ...) [TIRX_RULE_##ID] = {NULL, __VA_ARGS__, TIRX_SEVERITY_UNKNOWN, NULL}

static const cli_rule others[TIRX_RULE_COUNT] = {
    ERROR(OUT_OF_BOUNDS, "An access leaves its tensor",
          "An index leaves its axis, or an access leaves the bytes of the parameter or allocation behind it. Guard the "
          "access with an `if`, or state the sizes that it needs as a precondition."),
    ERROR(DATA_RACE, "Two unordered accesses overlap, and one writes",
          "Two accesses share a byte, one writes, they are not atomics of one size, and no barrier or wait orders "
          "them. Put a barrier between them, or give each thread elements of its own."),
    WARNING(SAME_VALUE_RACE, "Two unordered stores write the same value",
            "The result does not depend on their order, but the memory model makes no promise about it. Let one thread "
            "store."),
    ERROR(BARRIER_DIVERGENCE, "Some threads of a group miss its barrier",
          "Some threads reach a barrier or a warp collective, and others branch around it or run it another number of "
          "times. Let all of them reach it, and guard the accesses instead."),
    WARNING(EXIT_BEFORE_BARRIER, "Threads return while others go on to a barrier",
            "The hardware releases the barrier, but it orders nothing for the threads that left."),
    ERROR(UNINITIALIZED_READ, "A value that was never written is used",
          "A value that was never written reaches an output, an address or a branch. Initialize it on every path."),
    ERROR(INDEX_OVERFLOW, "Signed arithmetic on an index overflows",
          "Signed arithmetic that feeds an address, a condition or a launch leaves its type. Compute it in `T.int64`."),
    ERROR(DIVISION_BY_ZERO, "An integer is divided by zero",
          "The divisor of an integer division or remainder can be zero. Guard it, or state a precondition."),
    ERROR(MISALIGNED_ACCESS, "An access is not aligned to its size",
          "An access must be aligned to its size, up to 16 bytes. A vector of consecutive elements is one access."),
    ERROR(ASSERTION, "An assertion in device code can fail",
          "To make it a check of the arguments, move it above `T.device_entry`."),
    ERROR(INVALID_LAUNCH, "A launch can never succeed",
          "It has too many threads, too much shared memory, or a cluster that does not divide its grid."),
    UNKNOWN(UNSUPPORTED, "The kernel could not be checked",
            "It uses something that is not read or not modelled, or a limit on time or memory stopped the check."),
    ERROR(DEADLOCK, "A wait can never end",
          "A wait on an mbarrier or a named barrier, or a spin on memory, needs arrivals or bytes that never come."),
    ERROR(BARRIER_MISUSE, "A barrier is used against its protocol",
          "An mbarrier is used before its initialization is visible, or is overwritten while it is live. Or a barrier "
          "gets counts that do not fit, or can run two generations ahead of a waiter."),
    ERROR(MISSING_FENCE, "An asynchronous copy uses ordinary stores without a fence",
          "A bulk or tensor copy uses bytes that an ordinary store wrote, with no `fence.proxy.async` between the two. "
          "Each writer may fence before the barrier, or the thread that copies may fence after it."),
    WARNING(UNFINISHED_COPY, "A block can exit while a copy uses its shared memory",
            "That memory may by then belong to another block. Wait for the copy before the end."),
    ERROR(
        TENSOR_MEMORY_MISUSE, "Tensor memory is used outside an allocation, or never released",
        "Also a warp that reaches for another's lanes, and an allocation of an impossible size or without the permit."),
    ERROR(DIFFERENT_RESULT, "The two functions give different results",
          "On an input for which BEFORE is safe, AFTER leaves other bits in a parameter, or returns another value."),
    ERROR(REJECTED_INPUT, "AFTER refuses an input that BEFORE accepts",
          "A precondition or a host `assert` of AFTER is stronger than those of BEFORE."),
    UNKNOWN(UNPROVED_EQUIVALENCE, "The equivalence could not be proved",
            "A method of proof stopped at this place, and no input that was tried shows a difference."),
    ERROR(ENDLESS_LOOP, "A loop never ends",
          "It comes back to a state that it was in, with no memory changed and no other thread to wait for, or its "
          "step is 0."),
    WARNING(UNUSED_IGNORE, "An ignore comment suppresses nothing",
            "The finding that a `# tirx: ignore[...]` names is gone, so the comment could only hide a new one."),
    WARNING(MALFORMED_IGNORE, "An ignore comment names no rule, or an unknown one",
            "It suppresses nothing. Write it as `# tirx: ignore[rule, ...]`, and the reason after that."),
    WARNING(STALE_BASELINE, "The baseline has a finding that is gone",
            "Delete its line, or write the baseline again, so that the finding cannot come back unseen."),
    WARNING(UNUSED_SETTING, "No kernel takes a precondition or a size of the configuration",
            "A name in `assume`, `set` or `files` is misspelt, or the kernel that had it has changed."),
};

cli_rule cli_describe_rule(tirx_rule rule)
{
    const lint_about *about = lint_about_rule(rule);
    cli_rule described = about ? (cli_rule){NULL, about->summary, about->why, about->severity, about} : others[rule];
    described.name = tirx_rule_name(rule);
    described.summary = described.summary ? described.summary : described.name;
    described.why = described.why ? described.why : described.summary;
    return described;
}

void cli_explain_rule(tirx_rule rule, int level, tirx_text *out)
{
    cli_rule described = cli_describe_rule(rule);
    const lint_about *about = described.lint;
    tirx_text_printf(out, "%.*s %s\n\n%s.", level, "######", described.name, described.summary);
    if (about)
        tirx_text_printf(out, " %s of the group `%s`%s%s.",
                         about->severity == TIRX_SEVERITY_ERROR ? "An error" : "A warning",
                         lint_group_name(about->group), about->is_optional ? ", off by default" : "",
                         about->has_fix ? ", with a fix" : "");
    tirx_text_printf(out, "\n\n%s\n", described.why);
    if (about)
        tirx_text_printf(out, "\n```python\n%s```\n\nInstead:\n\n```python\n%s```\n", about->bad, about->good);
}
