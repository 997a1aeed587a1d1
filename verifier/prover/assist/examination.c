/* The prover's checks, without the replays that make a verdict of them. */
#include "assist.h"

static void build_model(pv_case *subject, const tirx_node *function, pv_examination *examination)
{
    *examination = (pv_examination){.unfolding = {.may_generalize = true, .builder.ctx = &examination->ctx},
                                    .hints = {.run_launch = uf_unfold_launch, .data = &examination->unfolding},
                                    .checker.model = &examination->model};
    pv_model_build(&examination->model, function, subject->expanded.module, subject->options,
                   subject->is_unfolded ? &examination->hints : &subject->hints, NULL);
}

uint64_t pv_examine(pv_case *subject, const tirx_node *function, sym_effort effort, pv_reach reach,
                    pv_examination *examination)
{
    pv_checker *checker = &examination->checker;
    for (uint64_t work = 0;; pv_examination_free(examination)) {
        build_model(subject, function, examination);
        if (pv_is_whole(&examination->model)) {
            pv_checker_start(checker, &examination->model, effort);
            checker->stops_early = reach == PV_TO_FIRST_SUSPECT;
            checker->goes_on = reach == PV_TO_ALL_SUSPECTS;
            uf_add_suspects(checker, &examination->unfolding);
            pv_check_everything(checker);
        }
        work += sym_work(examination->model.ctx) + examination->unfolding.work;
        if (!checker->has_new_hints || subject->is_unfolded)
            return work;
    }
}

void pv_examination_free(pv_examination *examination)
{
    pv_checker_free(&examination->checker);
    sym_ctx_free(examination->model.ctx);
    tirx_builder_free(&examination->unfolding.builder);
    tirx_ctx_clear(&examination->ctx);
    tirx_map_free(&examination->hints.handed);
}

bool pv_is_whole(const pv_model *model)
{
    return !model->unsupported && !sym_exhausted(model->ctx);
}
