/* The order of results, whichever worker ends first. */
#include "queue.h"

#include "io.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    FILE *file;
    int saved_stdout;
    cli_source *source;
    cli_options options;
    cli_queue *queue;
} capture;

static void begin(capture *c, size_t jobs)
{
    static const cli_command command = {.name = "test"};
    tirx_ctx ctx = {0};
    fflush(stdout);
    *c = (capture){.file = tmpfile(),
                   .saved_stdout = dup(STDOUT_FILENO),
                   .source = cli_source_load(&ctx, "/dev/null"),
                   .options = {.command = &command, .format = CLI_CONCISE, .jobs = jobs}};
    assert_true(c->file && c->source);
    dup2(fileno(c->file), STDOUT_FILENO);
    c->queue = cli_queue_new(&c->options, (cli_sink){.fd = STDOUT_FILENO});
}

static void end(capture *c, int expected_code, const char *expected_text)
{
    int code = cli_queue_finish(c->queue);
    dup2(c->saved_stdout, STDOUT_FILENO);
    close(c->saved_stdout);
    tirx_text text = {0};
    lseek(fileno(c->file), 0, SEEK_SET);
    while (cli_read_some(fileno(c->file), &text) > 0)
        continue;
    fclose(c->file);
    cli_source_release(c->source);
    assert_string_equal(tirx_text_string(&text), expected_text);
    assert_int_equal(code, expected_code);
    free(text.data);
}

static void add(capture *c, const char *name, cli_task *task, const void *data)
{
    cli_queue_add(c->queue, (cli_result){.source = cli_source_retain(c->source), .name = tirx_strdup(name)}, task,
                  data);
}

static void await_byte(const void *data, cli_outcome *outcome)
{
    char byte;
    if (read(*(const int *)data, &byte, 1) == 1)
        cli_outcome_give_up(outcome, (tirx_span){0}, "waited", NULL);
}

static void send_byte(const void *data, cli_outcome *outcome)
{
    if (write(*(const int *)data, "", 1) == 1)
        cli_outcome_give_up(outcome, (tirx_span){0}, "sent", NULL);
}

static void die(const void *data, cli_outcome *outcome)
{
    (void)data, (void)outcome;
    raise(SIGKILL);
}

/* The first kernel can end only after the second has ended and the third has started. */
static void a_slow_kernel_keeps_its_place_and_holds_nobody_up(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    capture c;
    begin(&c, 2);
    add(&c, "first", await_byte, &ends[0]);
    add(&c, "second", die, NULL);
    add(&c, "third", send_byte, &ends[1]);
    end(&c, CLI_EXIT_UNKNOWN,
        "unknown[unsupported]: waited (in `first`)\n"
        "unknown[unsupported]: the check was killed (in `second`)\n"
        "unknown[unsupported]: sent (in `third`)\n"
        "3 kernels: 3 unknown\n");
    close(ends[0]);
    close(ends[1]);
}

static void prove_slowly(const void *data, cli_outcome *outcome)
{
    (void)data;
    usleep(200000);
    outcome->report.verdict = TIRX_PROVED;
}

static void more_results_than_the_queue_holds_stay_in_order(void **state)
{
    (void)state;
    capture c;
    tirx_text expected = {0};
    begin(&c, 2);
    add(&c, "slow", prove_slowly, NULL);
    for (int i = 0; i < 2000; i++) {
        tirx_ctx error = {0};
        tirx_fail(&error, TIRX_ERR_IO, (tirx_span){0}, "%d", i);
        cli_queue_add_error(c.queue, NULL, &error);
        tirx_text_printf(&expected, "error: %d\n", i);
    }
    tirx_text_printf(&expected, "1 kernel: 1 proved, 2000 input errors (--format text lists what the proofs assume)\n");
    end(&c, CLI_EXIT_INPUT, expected.data);
    free(expected.data);
}

typedef enum { ANSWERS, DIES, HANGS, SLEEPS, TAKES_MEMORY, HOARDS } conduct;

/* It says how many tasks its process has had. */
static void count_tasks(const void *data, cli_outcome *outcome)
{
    static int count;
    conduct what = *(const conduct *)data;
    if (what == DIES)
        raise(SIGKILL);
    if (what == HANGS)
        pause();
    if (what == SLEEPS)
        usleep(200000);
    size_t size = (size_t)(what == HOARDS ? 120 : 60) << 20;
    if (what >= TAKES_MEMORY &&
        mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        abort();
    cli_outcome_give_up(outcome, (tirx_span){0}, tirx_arena_printf(&outcome->report.arena, "%d", ++count), NULL);
}

typedef struct {
    conduct what;
    cli_limits limits;
    const char *said;
    bool ends_batch;
} turn;

static void assert_batch(const turn *turns, size_t count)
{
    capture c;
    tirx_text expected = {0};
    begin(&c, 1);
    for (size_t i = 0; i < count; i++) {
        cli_result result = {.source = cli_source_retain(c.source), .name = tirx_strdup("k")};
        cli_queue_limit(c.queue, turns[i].limits);
        cli_queue_add_to_batch(c.queue, result, count_tasks, &turns[i].what);
        if (turns[i].ends_batch)
            cli_queue_end_batch(c.queue);
        tirx_text_printf(&expected, "unknown[unsupported]: %s (in `k`)\n", turns[i].said);
    }
    tirx_text_printf(&expected, "%zu kernels: %zu unknown\n", count, count);
    end(&c, CLI_EXIT_UNKNOWN, expected.data);
    free(expected.data);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_batch_shares_a_worker_and_outlives_its_death(void **state)
{
    (void)state;
    static const turn turns[] = {
        {ANSWERS, .said = "1"},
        {ANSWERS, .said = "2"},
        {DIES, .said = "the check was killed"},
        {ANSWERS, .said = "1"},
        {ANSWERS, .said = "2", .ends_batch = true},
        {ANSWERS, .said = "1"},
    };
    assert_batch(turns, TIRX_COUNT(turns));
}

static void each_task_of_a_batch_has_its_own_time(void **state)
{
    (void)state;
    static const turn turns[] = {
        {SLEEPS, {.seconds = 0.5}, .said = "1"},
        {SLEEPS, {.seconds = 0.5}, .said = "2"},
        {SLEEPS, {.seconds = 0.5}, .said = "3"},
        {HANGS, {.seconds = 0.05}, .said = "the check ran out of time after 0.05 s"},
        {ANSWERS, {.seconds = 0.5}, .said = "1"},
    };
    assert_batch(turns, TIRX_COUNT(turns));
}

static void each_task_of_a_batch_has_its_own_memory(void **state)
{
    (void)state;
    static const turn turns[] = {
        {TAKES_MEMORY, {.mebibytes = 100}, .said = "1"},
        {TAKES_MEMORY, {.mebibytes = 100}, .said = "1"},
        {HOARDS, {.mebibytes = 100}, .said = "the check needed more than 100 MiB of memory"},
        {ANSWERS, {.mebibytes = 100}, .said = "1"},
    };
    assert_batch(turns, TIRX_COUNT(turns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_kernel_keeps_its_place_and_holds_nobody_up),
        cmocka_unit_test(more_results_than_the_queue_holds_stay_in_order),
        cmocka_unit_test(a_batch_shares_a_worker_and_outlives_its_death),
        cmocka_unit_test(each_task_of_a_batch_has_its_own_time),
        cmocka_unit_test(each_task_of_a_batch_has_its_own_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
