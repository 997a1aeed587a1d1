/* The rules that are proved although others are not. A proof argues from the first fault of any kind, so in general
 * each rule rests on all. But a fault that can only spoil values which reach no address and no condition leaves every
 * thread on the path, and at the addresses, that the model gives it. */
#include "assist.h"

#include <string.h>

/* None of these depends on a value that feeds nothing, as those on races, fences and initialization do. */
static const tirx_rule independent[] = {
    TIRX_RULE_OUT_OF_BOUNDS,    TIRX_RULE_BARRIER_DIVERGENCE, TIRX_RULE_INDEX_OVERFLOW,
    TIRX_RULE_DIVISION_BY_ZERO, TIRX_RULE_MISALIGNED_ACCESS,  TIRX_RULE_ASSERTION,
    TIRX_RULE_INVALID_LAUNCH,   TIRX_RULE_DEADLOCK,           TIRX_RULE_BARRIER_MISUSE};

static bool may_be_confined(tirx_rule rule)
{
    return rule == TIRX_RULE_DATA_RACE || rule == TIRX_RULE_OUT_OF_BOUNDS || rule == TIRX_RULE_MISALIGNED_ACCESS;
}

/* Shared memory may hold an mbarrier, a copy reports to one, and an atomic may be a flag. */
static bool is_plain_data(const pv_access *access)
{
    const pv_launch *launch = access->place.launch;
    bool may_signal = access->mode == PV_ATOMIC || access->is_strong || access->copy;
    return access->root->feeds == PV_FEEDS_NOTHING && !may_signal &&
           (access->root->space != PV_SHARED || !launch->signals.count);
}

/* One suspect stands for all of its rule at its node, so this looks at every access there. */
static bool touches_only_data(const pv_model *model, const tirx_node *node, bool may_write)
{
    bool is_found = false;
    TIRX_EACH (i, model->roots)
        TIRX_EACH (j, model->roots.items[i]->accesses) {
            const pv_access *access = model->roots.items[i]->accesses.items[j];
            if (access->place.node == node && (!is_plain_data(access) || (access->mode != PV_READ && !may_write)))
                return false;
            is_found |= access->place.node == node;
        }
    return is_found;
}

/* A stray store can hit anything. */
static bool is_confined(const pv_model *model, const pv_suspect *suspect)
{
    bool is_race = suspect->rule == TIRX_RULE_DATA_RACE;
    return may_be_confined(suspect->rule) && !suspect->has_many_forms &&
           touches_only_data(model, suspect->place->node, is_race) &&
           (!is_race || (suspect->other && touches_only_data(model, suspect->other->node, true)));
}

/* Then its source feeds something too, whatever is known of that. */
static bool has_feeding_copy(const pv_model *model)
{
    TIRX_EACH (i, model->roots)
        TIRX_EACH (j, model->roots.items[i]->accesses) {
            const pv_access *access = model->roots.items[i]->accesses.items[j];
            if (access->copy && access->mode != PV_READ && access->root->feeds)
                return true;
        }
    return false;
}

/* Returns whether all other rules are proved. */
static bool find_open_rules(const pv_checker *checker, bool *is_open)
{
    const pv_model *model = checker->model;
    if (!pv_is_whole(model) || pv_is_done(checker) || pv_has_broken_protocol(checker) || has_feeding_copy(model))
        return false;
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *suspect = &checker->suspects.items[i];
        if (!verifier_is_warning(suspect->rule) && !is_confined(model, suspect))
            return false;
        is_open[suspect->rule] = true;
    }
    return true;
}

static void add_assumptions(tirx_report *report, const pv_model *model)
{
    tirx_arena *arena = &report->arena;
    TIRX_EACH (i, model->assumptions) {
        const char *text = model->assumptions.items[i], *condition = model->conditions.items[i];
        bool is_listed = false;
        TIRX_EACH (j, report->assumptions)
            is_listed |= strcmp(report->assumptions.items[j], text) == 0;
        if (is_listed)
            continue;
        TIRX_ARENA_PUSH(arena, report->assumptions, tirx_arena_printf(arena, "%s", text));
        TIRX_ARENA_PUSH(arena, report->conditions, condition ? tirx_arena_printf(arena, "%s", condition) : NULL);
    }
}

void pv_find_proved_rules(pv_case *subject)
{
    tirx_report *report = subject->report;
    bool is_open[TIRX_RULE_COUNT] = {0};
    TIRX_EACH (i, report->findings) {
        tirx_rule rule = report->findings.items[i].rule;
        if (!verifier_is_warning(rule) && !may_be_confined(rule))
            return;
        is_open[rule] = true;
    }
    /* Unfolding stops at its first failure. */
    if (subject->was_costly || subject->is_unfolded)
        return;
    pv_examination all;
    pv_examine(subject, subject->expanded.function, SYM_THOROUGH, PV_TO_ALL_SUSPECTS, &all);
    if (find_open_rules(&all.checker, is_open)) {
        add_assumptions(report, &all.model);
        for (size_t i = 0; i < TIRX_COUNT(independent); i++)
            if (!is_open[independent[i]])
                TIRX_ARENA_PUSH(&report->arena, subject->assistance->proved_rules, independent[i]);
    }
    pv_examination_free(&all);
}
