/* Workers: what comes back over the pipe, and what happens when one dies. */
#include "worker.h"

#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum { MANY = 3000 }; /* Findings that together overfill a pipe. */

static const tirx_span kernel = {"k.py", 9, 5, 9, 11};

static cli_outcome run(cli_task *task, cli_limits limits)
{
    cli_worker worker;
    cli_outcome outcome;
    assert_true(cli_worker_start(&worker, task, NULL, limits));
    while (!cli_worker_receive(&worker, kernel, &outcome))
        continue;
    assert_int_equal(worker.pid, 0);
    return outcome;
}

static void assert_gives_up(cli_task *task, cli_limits limits, const char *reason)
{
    cli_outcome outcome = run(task, limits);
    assert_string_equal(cli_outcome_verdict(&outcome), "unknown");
    assert_int_equal(outcome.report.findings.count, 1);
    const tirx_finding *finding = outcome.report.findings.items;
    assert_int_equal(finding->severity, TIRX_SEVERITY_UNKNOWN);
    assert_int_equal(finding->primary.span.line, kernel.line);
    assert_string_equal(finding->message, reason);
    cli_outcome_free(&outcome);
}

static void find_one(const void *data, cli_outcome *outcome)
{
    (void)data;
    tirx_report_add(&outcome->report, &(tirx_finding){
                                          .rule = TIRX_RULE_DATA_RACE,
                                          .severity = TIRX_SEVERITY_WARNING,
                                          .message = "message",
                                          .primary = {{"a.py", 1, 2, 3, 4}, NULL},
                                          .related = {&(tirx_label){{"b.py", 5, 6, 7, 8}, "other"}, 1, 1},
                                          .place = "",
                                          .safe_when = "k <= 8",
                                          .help = "help",
                                          .sizes = {&(tirx_size){"n", INT64_MIN}, 1, 1},
                                          .replay = {(const char *[]){"--set", "n=1"}, 2, 2},
                                          .has_witness = true,
                                          .is_safe_only_then = true,
                                      });
    outcome->report.verdict = TIRX_BUG;
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->report.assumptions, "assumption");
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->values, "Y = [1]");
    tirx_fail(&outcome->error, TIRX_ERR_USAGE, kernel, "error");
}

static void find_many(const void *data, cli_outcome *outcome)
{
    for (int i = 0; i < MANY; i++)
        find_one(data, outcome);
}

static void every_field_comes_back(void **state)
{
    (void)state;
    cli_outcome outcome = run(find_many, (cli_limits){0});
    assert_int_equal(outcome.report.verdict, TIRX_BUG);
    assert_int_equal(outcome.report.findings.count, MANY);
    const tirx_finding *finding = &outcome.report.findings.items[MANY - 1];
    assert_int_equal(finding->rule, TIRX_RULE_DATA_RACE);
    assert_int_equal(finding->severity, TIRX_SEVERITY_WARNING);
    assert_string_equal(finding->message, "message");
    assert_null(finding->primary.message);
    tirx_span span = finding->related.items[0].span;
    assert_string_equal(span.file, "b.py");
    assert_true(span.line == 5 && span.column == 6 && span.end_line == 7 && span.end_column == 8);
    assert_string_equal(finding->related.items[0].message, "other");
    assert_string_equal(finding->place, "");
    assert_string_equal(finding->safe_when, "k <= 8");
    assert_string_equal(finding->help, "help");
    assert_true(finding->sizes.items[0].value == INT64_MIN && finding->has_witness && finding->is_safe_only_then);
    assert_string_equal(finding->replay.items[1], "n=1");
    assert_string_equal(outcome.report.assumptions.items[0], "assumption");
    assert_string_equal(outcome.values.items[0], "Y = [1]");
    assert_int_equal(outcome.error.status, TIRX_ERR_USAGE);
    assert_string_equal(outcome.error.message, "error");
    cli_outcome_free(&outcome);
}

static void a_partial_or_padded_answer_is_refused(void **state)
{
    (void)state;
    cli_outcome outcome = {0};
    tirx_text bytes = {0};
    find_one(NULL, &outcome);
    cli_outcome_encode(&outcome, &bytes);
    cli_outcome_free(&outcome);
    for (size_t size = 0; size <= bytes.length + 1; size++) {
        assert_int_equal(cli_outcome_decode(bytes.data, size, &outcome), size == bytes.length);
        assert_int_equal(outcome.report.verdict, size == bytes.length ? TIRX_BUG : TIRX_UNKNOWN);
        cli_outcome_free(&outcome);
    }
    free(bytes.data);
}

static void crash(const void *data, cli_outcome *outcome)
{
    (void)data;
    outcome->report.verdict = TIRX_PROVED;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    abort();
}

static void a_crash_is_unknown(void **state)
{
    (void)state;
    assert_gives_up(crash, (cli_limits){0}, "the check crashed (Aborted)");
}

static void leave(const void *data, cli_outcome *outcome)
{
    (void)data;
    outcome->report.verdict = TIRX_PROVED;
    _exit(0);
}

static void a_silent_exit_is_unknown(void **state)
{
    (void)state;
    assert_gives_up(leave, (cli_limits){0}, "the check ended without an answer (exit status 0)");
}

static void hang(const void *data, cli_outcome *outcome)
{
    (void)data, (void)outcome;
    for (;;)
        pause();
}

static void a_hang_is_unknown(void **state)
{
    (void)state;
    assert_gives_up(hang, (cli_limits){.seconds = 0.05}, "the check ran out of time after 0.05 s");
}

static void spin_until(struct timespec end)
{
    for (struct timespec now = {0}; now.tv_sec < end.tv_sec || (now.tv_sec == end.tv_sec && now.tv_nsec < end.tv_nsec);)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

/* For a second it gets a seventieth of a processor, and another process the rest. */
static void starve(const void *data, cli_outcome *outcome)
{
    (void)data;
    cpu_set_t one = {0};
    struct timespec end;
    CPU_SET(sched_getcpu(), &one);
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec++;
    pid_t rival = sched_setaffinity(0, sizeof one, &one) == 0 ? fork() : -1;
    if (rival)
        setpriority(PRIO_PROCESS, (id_t)gettid(), 19);
    spin_until(end);
    if (!rival)
        _exit(0);
    outcome->clean = rival > 0 && waitpid(rival, NULL, 0) == rival;
}

static void waiting_for_a_processor_costs_no_time(void **state)
{
    (void)state;
    cli_outcome outcome = run(starve, (cli_limits){.seconds = 0.8});
    assert_true(outcome.clean);
    cli_outcome_free(&outcome);
}

static void take_two_mebibytes(const void *data, cli_outcome *outcome)
{
    (void)data;
    enum { SIZE = 2 << 20 };
    outcome->clean = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED;
}

static void a_quick_task_keeps_to_its_memory_too(void **state)
{
    (void)state;
    assert_gives_up(take_two_mebibytes, (cli_limits){.mebibytes = 1}, "the check needed more than 1 MiB of memory");
}

static void hoard(const void *data, cli_outcome *outcome)
{
    enum { MEBIBYTE = 1 << 20 };
    for (int i = 0; i < 1024; i++)
        memset(tirx_arena_alloc(&outcome->report.arena, MEBIBYTE), 1, MEBIBYTE);
    hang(data, outcome);
}

static void using_too_much_memory_is_unknown(void **state)
{
    (void)state;
    assert_gives_up(hoard, (cli_limits){.seconds = 20, .mebibytes = 150},
                    "the check needed more than 150 MiB of memory");
}

static int descend(int depth)
{
    volatile char frame[1024];
    frame[0] = 1;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static void recurse(const void *data, cli_outcome *outcome)
{
    (void)data;
    enum { DEPTH = 40000 };
    outcome->clean = descend(DEPTH) == DEPTH;
}

static void the_stack_is_far_larger_than_usual(void **state)
{
    (void)state;
    cli_outcome outcome = run(recurse, (cli_limits){0});
    assert_true(outcome.clean);
    cli_outcome_free(&outcome);
}

/* The method tells how many checks its process has made. */
static void count_or_die(void *data, size_t index, cli_outcome *outcome)
{
    static const char *const counts[] = {"0", "1", "2", "3"};
    size_t *made = data;
    if (index == 2)
        _exit(7);
    outcome->method = counts[(*made)++];
}

static void a_series_shares_its_state_and_outlives_a_death(void **state)
{
    (void)state;
    static const char *const expected[] = {"0", "1", NULL, "0", "1"};
    size_t made = 0;
    cli_series series = {.task = count_or_die, .data = &made, .count = TIRX_COUNT(expected)};
    for (size_t i = 0; i < TIRX_COUNT(expected); i++) {
        cli_outcome outcome = {0};
        cli_series_next(&series, kernel, &outcome);
        assert_int_equal(outcome.report.findings.count, !expected[i]);
        assert_string_equal(outcome.method ? outcome.method : "none", expected[i] ? expected[i] : "none");
        cli_outcome_free(&outcome);
    }
    assert_int_equal(series.worker.pid, 0);
}

static void ask_for_a_fatal_picture(const void *data, cli_outcome *outcome)
{
    find_one(data, outcome);
    outcome->report.findings.items[0].replay.count = 0;
    outcome->to_draw.function = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL);
}

static void a_failure_to_draw_leaves_the_verdict(void **state)
{
    (void)state;
    cli_outcome outcome = run(ask_for_a_fatal_picture, (cli_limits){0});
    assert_int_equal(outcome.report.verdict, TIRX_BUG);
    assert_int_equal(outcome.report.findings.count, 1);
    assert_int_equal(outcome.pictures.count, 0);
    cli_outcome_free(&outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back),
        cmocka_unit_test(a_partial_or_padded_answer_is_refused),
        cmocka_unit_test(a_crash_is_unknown),
        cmocka_unit_test(a_silent_exit_is_unknown),
        cmocka_unit_test(a_hang_is_unknown),
        cmocka_unit_test(waiting_for_a_processor_costs_no_time),
        cmocka_unit_test(a_quick_task_keeps_to_its_memory_too),
        cmocka_unit_test(a_failure_to_draw_leaves_the_verdict),
        cmocka_unit_test(using_too_much_memory_is_unknown),
        cmocka_unit_test(the_stack_is_far_larger_than_usual),
        cmocka_unit_test(a_series_shares_its_state_and_outlives_a_death),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
