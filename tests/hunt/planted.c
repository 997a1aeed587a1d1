/* The linker sends the prover's calls of a few of its own functions here, so the product needs no hook. */
#include "planted.h"

#include "../../verifier/prover/check/check.h"

#include <stdio.h>
#include <string.h>

#define FAULTS(X) \
    X(LOOP_RACES, "loop-races", "A barrier between two accesses also parts them from the next iteration's.") \
    X(WARP_BARRIERS, "warp-barriers", "A warp's barrier orders its whole block.") \
    X(SMALL_SIZES, "small-sizes", "Only sizes up to 4 are considered.") \
    X(NO_EMPTY_TENSORS, "no-empty-tensors", "No size is 0.") \
    X(TWO_ITERATIONS, "two-iterations", "Bounds are checked in the first two iterations of each loop.") \
    X(NO_OVERFLOW, "no-overflow", "Nothing overflows.") \
    X(INITIALIZED, "initialized", "All memory starts initialized.") \
    X(XOR_AS_OR, "xor-as-or", "`^` is read as `|`.") \
    X(INSTANT_COPIES, "instant-copies", "A `cp.async` is complete once it is issued.") \
    X(NO_DEADLOCK, "no-deadlock", "Nothing is suspected of a deadlock.") \
    X(WRONG_WITNESS, "wrong-witness", "The first size of a printed replay is 0.")

#define FAULT_ENUM(ID, name, help) ID,
#define FAULT_ROW(ID, name, help) [ID] = {name, help},
typedef enum { NO_FAULT, FAULTS(FAULT_ENUM) FAULT_COUNT } fault;
static const struct {
    const char *name, *help;
} faults[] = {FAULTS(FAULT_ROW)};

static fault planted;

bool plant_fault(const char *name)
{
    for (fault each = NO_FAULT + 1; each < FAULT_COUNT; each++)
        if (strcmp(faults[each].name, name) == 0)
            planted = each;
    return planted != NO_FAULT;
}

void print_faults(void)
{
    for (fault each = NO_FAULT + 1; each < FAULT_COUNT; each++)
        printf("  %-18s %s\n", faults[each].name, faults[each].help);
}

static void narrow_sizes(pv_model *model, int64_t low, int64_t high)
{
    TIRX_EACH (i, model->inputs)
        if (model->inputs.items[i].term->low == 0)
            sym_assume(model->ctx, sym_between(model->ctx, low, model->inputs.items[i].term, high));
}

static void narrow_obligation(sym_ctx *ctx, pv_obligation *claim)
{
    if (planted == NO_OVERFLOW && claim->rule == TIRX_RULE_INDEX_OVERFLOW)
        claim->fault = sym_bool(ctx, false);
    if (planted == TWO_ITERATIONS && claim->rule == TIRX_RULE_OUT_OF_BOUNDS)
        for (const pv_loop *loop = claim->place.loop; loop; loop = loop->parent)
            claim->fault = sym_and(ctx, claim->fault, sym_between(ctx, 0, loop->counter, 1));
}

static void finish_copies(pv_root *root)
{
    TIRX_EACH (i, root->accesses)
        if (root->accesses.items[i]->copy && !pv_has_gates(root->accesses.items[i]->place.launch))
            root->accesses.items[i]->copy = NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names.
__typeof__(pv_model_build) __real_pv_model_build, __wrap_pv_model_build;
__typeof__(pv_is_fenced) __real_pv_is_fenced, __wrap_pv_is_fenced;
__typeof__(pv_replay) __real_pv_replay, __wrap_pv_replay;
__typeof__(pv_suspect_unless_refuted) __real_pv_suspect_unless_refuted, __wrap_pv_suspect_unless_refuted;
__typeof__(sym_bitxor) __real_sym_bitxor, __wrap_sym_bitxor;

void __wrap_pv_model_build(pv_model *model, const tirx_node *function, const tirx_node *module,
                           const tirx_verify_options *options, pv_hints *hints, const pv_trial_barrier *trial)
{
    __real_pv_model_build(model, function, module, options, hints, trial);
    if (planted == SMALL_SIZES)
        narrow_sizes(model, 0, 4);
    if (planted == NO_EMPTY_TENSORS)
        narrow_sizes(model, 1, INT64_MAX);
    if (planted == INITIALIZED)
        model->uses.count = 0;
    TIRX_EACH (i, model->obligations)
        narrow_obligation(model->ctx, &model->obligations.items[i]);
    for (size_t i = 0; planted == INSTANT_COPIES && i < model->roots.count; i++)
        finish_copies(model->roots.items[i]);
    for (size_t i = 0; planted == WARP_BARRIERS && i < model->barriers.count; i++) {
        pv_barrier *barrier = &model->barriers.items[i];
        if (barrier->group == PV_WARP && barrier->orders_memory) {
            barrier->group = PV_BLOCK;
            barrier->operand = NULL;
        }
    }
}

bool __wrap_pv_is_fenced(const pv_place *a, pv_fences around_a, const pv_place *b, pv_fences around_b)
{
    return (planted == LOOP_RACES && around_a.next && around_a.next->place.order < b->order) ||
           __real_pv_is_fenced(a, around_a, b, around_b);
}

const sym_model *__wrap_pv_replay(pv_checker *checker, pv_suspect *suspect, pv_replay_budget *budget,
                                  tirx_report *report)
{
    const sym_model *witness = __real_pv_replay(checker, suspect, budget, report);
    for (size_t i = 0; planted == WRONG_WITNESS && i < report->findings.count; i++) {
        const tirx_finding *finding = &report->findings.items[i];
        if (finding->replay.count < 2 || strcmp(finding->replay.items[0], "--set") != 0)
            continue;
        const char *sizes = finding->replay.items[1];
        finding->replay.items[1] =
            tirx_arena_printf(&report->arena, "%.*s=0%s", (int)strcspn(sizes, "="), sizes, sizes + strcspn(sizes, ","));
    }
    return witness;
}

void __wrap_pv_suspect_unless_refuted(pv_checker *checker, pv_suspect suspect)
{
    if (planted != NO_DEADLOCK || suspect.rule != TIRX_RULE_DEADLOCK)
        __real_pv_suspect_unless_refuted(checker, suspect);
}

sym_ref __wrap_sym_bitxor(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return planted == XOR_AS_OR ? sym_bitor(ctx, a, b) : __real_sym_bitxor(ctx, a, b);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
