/* Turning a machine's drafts into findings. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

static int by_time(const void *a, const void *b)
{
    uint64_t left = (*(moment *const *)a)->time;
    uint64_t right = (*(moment *const *)b)->time;
    return (left > right) - (left < right);
}

/* Runs again, in `again`, as far as the last moment that a finding refers to. Its arena then holds their text. */
static void revisit(machine *m, machine *again)
{
    interp_machine_init_like(again, m, INT64_MAX);
    if (!m->past.count)
        return;
    qsort((void *)m->past.items, m->past.count, sizeof(moment *), by_time);
    TIRX_PUSH(m->past, NULL);
    again->wanted = m->past.items;
    interp_run_host(again);
}

static const instruction *site_of(const machine *m, const moment *at)
{
    return interp_code(m, at->where.position);
}

/* A read that races with the write that it was meant to see has that race as its cause. */
static bool follows_from_race(const machine *m, const draft *read)
{
    for (size_t i = 0; read->rule == TIRX_RULE_UNINITIALIZED_READ && i < m->drafts.count; i++) {
        const draft *race = &m->drafts.items[i];
        if (race->rule == TIRX_RULE_DATA_RACE && (interp_same_span(race->site->node, read->site->node) ||
                                                  interp_same_span(race->other_site->node, read->site->node)))
            return true;
    }
    return false;
}

bool interp_may_withdraw(const machine *m)
{
    TIRX_EACH (i, m->drafts)
        if (m->drafts.items[i].rule == TIRX_RULE_UNINITIALIZED_READ && !follows_from_race(m, &m->drafts.items[i]))
            return true;
    return false;
}

tirx_label interp_label_of(machine *m, const moment *at, bool names_block)
{
    tirx_text text = {0};
    if (at->thread)
        tirx_text_printf(&text, "%s%s%s ", at->thread, names_block ? " of " : "", names_block ? at->block : "");
    size_t length = strlen(at->action);
    /* An action that ends in a clause closes it with a comma, which needs something to follow. */
    tirx_text_append(&text, at->action, length - (length && !*at->when && at->action[length - 1] == ','));
    tirx_text_printf(&text, "%s", at->when);
    tirx_span span = tirx_span_of(site_of(m, at)->node);
    return (tirx_label){span.file ? span : tirx_span_of(&m->program->function->base),
                        tirx_text_finish(&text, &m->arena)};
}

static void add_once(machine *m, tirx_finding *finding, tirx_span span, const char *message)
{
    TIRX_EACH (i, finding->related) {
        tirx_label known = finding->related.items[i];
        if (known.span.line == span.line && known.span.column == span.column && strcmp(known.message, message) == 0)
            return;
    }
    if (span.file)
        TIRX_ARENA_PUSH(&m->arena, finding->related, (tirx_label){span, message});
}

/* Innermost first. A chain may nest through either field. */
static void add_expansions(machine *m, tirx_finding *finding, const tirx_node *loc)
{
    for (const tirx_call_site_loc *link = tirx_as_call_site_loc(loc); link;
         link = tirx_as_call_site_loc(link->caller)) {
        add_expansions(m, finding, link->callee);
        add_once(m, finding, tirx_span_of(link->caller), "expanded from here");
    }
}

static void add_callers(machine *m, tirx_finding *finding, const instruction *at)
{
    add_expansions(m, finding, at->node->loc);
    for (const call_site *call = at->call; call; call = call->parent) {
        /* What stands for an operator's footprint is written nowhere but at its call. */
        if (call->node->loc != at->node->loc)
            add_once(m, finding, tirx_span_of(call->node),
                     tirx_arena_printf(&m->arena, "`%s` is called here", call->callee));
        add_expansions(m, finding, call->node->loc);
    }
}

static void publish_draft(machine *m, draft *found, tirx_finding finding, tirx_report *report)
{
    if (found->subject)
        interp_word_race(m, found);
    const moment *primary = found->primary;
    const moment *other = found->other;
    bool names_blocks = other && interp_differ(primary->block, other->block);
    const char *home = primary->block || !other ? primary->block : other->block;
    finding.rule = found->rule;
    finding.severity = interp_severity_of(found->rule);
    finding.message = found->message;
    finding.help = found->help;
    finding.primary = interp_label_of(m, primary, names_blocks);
    if (other)
        TIRX_ARENA_PUSH(&m->arena, finding.related, interp_label_of(m, other, names_blocks));
    TIRX_EACH (i, found->more)
        TIRX_ARENA_PUSH(&m->arena, finding.related, interp_label_of(m, found->more.items[i], false));
    add_callers(m, &finding, site_of(m, primary));
    if (other)
        add_callers(m, &finding, site_of(m, other));
    if (home && !names_blocks)
        finding.place = tirx_arena_printf(&m->arena, "in %s", home);
    tirx_report_add(report, &finding);
    found->published = report->findings.count;
}

void interp_publish(machine *m, tirx_report *report)
{
    if (!m->drafts.count)
        return;
    machine again;
    revisit(m, &again);
    tirx_finding witness = {.has_witness = true};
    TIRX_EACH (i, m->program->scalars) {
        scalar_input scalar = m->program->scalars.items[i];
        if (!scalar.is_idle && tirx_dtype_is_integer(tirx_dtype_of(scalar.var)))
            TIRX_ARENA_PUSH(&m->arena, witness.sizes,
                            (tirx_size){interp_name_of(scalar.var), (int64_t)m->host.regs[scalar.reg].bits});
    }
    interp_replay_arguments(m, &witness);
    TIRX_EACH (i, m->drafts)
        if (!follows_from_race(m, &m->drafts.items[i]))
            publish_draft(m, &m->drafts.items[i], witness, report);
    interp_machine_free(&again);
}
