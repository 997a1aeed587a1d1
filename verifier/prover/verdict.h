/* What both methods of proof do with a report. */
#ifndef PROVER_VERDICT_H
#define PROVER_VERDICT_H

#include "check/check.h"

size_t pv_count_findings(const tirx_report *report, tirx_severity severity);
bool pv_is_reported(const tirx_report *report, const pv_suspect *suspect);
tirx_status pv_check_inputs_exist(tirx_ctx *ctx, pv_model *model);
/* Once the replays have added their errors. */
tirx_verdict pv_conclude(const pv_checker *checker, tirx_report *report);
/* Adds what pv_conclude leaves out, so that excusing its findings cannot make a proof. */
void pv_report_the_rest(const pv_checker *checker, bool has_stopped, tirx_report *report);
/* `condition` may be NULL. */
void pv_add_assumption(tirx_report *report, const char *text, const char *condition);
void pv_add_assumptions(tirx_report *report, const pv_model *model);

#endif
