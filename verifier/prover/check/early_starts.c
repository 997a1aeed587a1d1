/* Programmatic dependent launch: until it has waited, a launch may run beside those before it. */
#include "counters.h"

bool pv_starts_early(const pv_launch *launch)
{
    const tirx_node *field = tirx_launch_field(tirx_as_region(launch->node), "programmatic_stream_serialization");
    return field && !(tirx_as_int_imm(field) && !tirx_as_int_imm(field)->value);
}

/* That neither the thread of `access`, nor another before a barrier, has waited. */
static sym_ref is_early(pv_checker *checker, const pv_access *access)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = access->place.launch;
    sym_ref early = access->place.guard;
    TIRX_EACH (i, launch->fences) {
        if (!(launch->fences.items[i]->kinds & PV_AWAITS_LAUNCHES))
            continue;
        pv_stops waits = pv_likely_runners(checker, &launch->fences.items[i]->place, &access->place);
        TIRX_EACH (j, waits)
            early = sym_and(
                ctx, early,
                sym_not(ctx, pv_leads_to(checker, waits.items[j], (pv_stop){&access->place, NULL}, &access->place)));
    }
    return early;
}

/* A place that stands for the whole launch, to be compared with others of its kind. */
static pv_place start_of(const pv_model *model, const pv_launch *launch)
{
    pv_place start = {.loop = launch->host_loop};
    while (model->launches.items[start.order] != launch)
        start.order++;
    start.launch = launch;
    return start;
}

/* That some launch between the two in the text, in the later one's iterations, starts only after all before it. */
static sym_ref are_parted(const pv_model *model, const pv_place *first, const pv_instance *at, const pv_place *second)
{
    sym_ctx *ctx = model->ctx;
    sym_ref parted = sym_bool(ctx, false);
    for (size_t i = 0; model->launches.items[i] != second->launch; i++) {
        const pv_launch *launch = model->launches.items[i];
        if (pv_starts_early(launch) || pv_common_loop(launch->host_loop, second->loop) != launch->host_loop)
            continue;
        pv_terms coordinates = {0};
        pv_instance origin = {0};
        pv_add_blocks(&coordinates, launch);
        pv_add_threads(&coordinates, launch);
        TIRX_EACH (j, coordinates)
            pv_bind(&origin, coordinates.items[j], sym_const(ctx, 0));
        pv_place start = start_of(model, launch);
        parted = sym_or(ctx, parted,
                        sym_and(ctx, pv_at(ctx, &origin, launch->exists), pv_before(ctx, first, at, &start, NULL)));
    }
    return parted;
}

static void check_pair(pv_checker *checker, const pv_access *first, const pv_access *second, sym_ref early)
{
    sym_ctx *ctx = checker->ctx;
    pv_terms coordinates = pv_coordinates(&first->place);
    pv_add_term(&coordinates, first->lane);
    pv_instance at = {0};
    pv_bind_fresh(ctx, &at, &coordinates);
    pv_place starts[] = {start_of(checker->model, first->place.launch), start_of(checker->model, second->place.launch)};
    sym_ref is_earlier = pv_before(ctx, &starts[0], &at, &starts[1], NULL);
    if (sym_is_false(is_earlier))
        return;
    sym_ref race = sym_and(ctx, early, second->in_bounds, is_earlier, pv_overlap(ctx, second, NULL, first, &at),
                           pv_holds(ctx, &at, sym_and(ctx, first->place.guard, first->in_bounds)),
                           sym_not(ctx, are_parted(checker->model, &starts[0], &at, &starts[1])));
    pv_suspect_unless_refuted(
        checker, (pv_suspect){.rule = TIRX_RULE_DATA_RACE,
                              .formula = race,
                              .place = &second->place,
                              .other = &first->place,
                              .other_at = &at,
                              .claim = "`griddepcontrol.wait` orders this after an earlier launch's access"});
}

void pv_check_early_starts(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->roots) {
        const pv_root *root = checker->model->roots.items[i];
        for (size_t j = 0; root->space == PV_GLOBAL && j < root->accesses.count; j++) {
            const pv_access *second = root->accesses.items[j];
            const pv_launch *launch = second->place.launch;
            if (!launch || !pv_starts_early(launch) ||
                (launch == checker->model->launches.items[0] && !launch->host_loop))
                continue;
            sym_ref early = is_early(checker, second);
            if (pv_refute(checker, early))
                continue;
            TIRX_EACH (k, *second->peers) {
                const pv_access *first = second->peers->items[k];
                if (first->place.launch && (first->mode != PV_READ || second->mode != PV_READ) && !pv_is_done(checker))
                    check_pair(checker, first, second, early);
            }
        }
    }
}
