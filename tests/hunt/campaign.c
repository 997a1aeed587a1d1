/* Each job is a process that takes batches of seeds, and has a worker of the command line's kind judge them. So a crash
 * or a hang costs one case, and is known by its seed. */
#include "campaign.h"

#include "io.h"
#include "shrink.h"
#include "worker.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 100, SHRINKING_TRIALS = 600, MAX_SAVED = 40 };

/* What all processes share. `hashes` is a hash table, in which 0 is a free place. */
typedef struct {
    atomic_uint_fast64_t next_seed, counted, failures;
    size_t capacity;
    atomic_uint_fast64_t hashes[];
} progress;

typedef struct {
    const campaign *plan;
    progress *shared;
    const records *earlier; /* Sorted by seed. */
    uint64_t seeds[BATCH];
} batch;

static bool is_new(progress *shared, uint64_t hash)
{
    hash |= 1;
    for (size_t at = hash / 2 % shared->capacity;; at = (at + 1) % shared->capacity) {
        uint_fast64_t held = 0;
        if (atomic_compare_exchange_strong(&shared->hashes[at], &held, hash))
            return true;
        if (held == hash)
            return false;
    }
}

/* The outcome has the grounds as its report, and the line for the log as its one value. `shared` may be NULL. */
static void judge_case(const hunt_case *tried, progress *shared, double start, cli_outcome *outcome)
{
    tirx_ctx ctx = {0};
    subject kernel;
    judgement made = {.result = RESULT_REPEATED};
    uint64_t hash = subject_read(&ctx, tried->script, NULL, 0, &kernel) ? subject_hash(&kernel) : 0;
    if (ctx.status)
        made = judgement_of_failure(RESULT_UNREADABLE, &ctx);
    else if (!shared || is_new(shared, hash))
        made = judge(tried, &kernel);
    record fields = {tried->seed, hash, made.result, made.runs, processor_seconds() - start, made.proving_seconds};
    outcome->report = made.grounds;
    const char *line = format_record(&outcome->report.arena, fields, tried->origin, &outcome->report);
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->values, line);
    subject_free(&kernel);
    tirx_ctx_clear(&ctx);
}

/* For a worker that died, it adds the line that is missing. */
static record record_of(cli_outcome *outcome, uint64_t seed)
{
    record fields = {.seed = seed, .hash = 2 * seed};
    if (outcome->values.count && parse_record(outcome->values.items[0], &fields))
        return fields;
    const char *reason = outcome->report.findings.items[0].message;
    fields.result = strstr(reason, "ran out of time") || strstr(reason, "MiB") ? RESULT_OVER_LIMIT : RESULT_CRASH;
    const char *line = format_record(&outcome->report.arena, fields, "", &outcome->report);
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->values, line);
    return fields;
}

/* Shrinking. */

typedef struct {
    cli_limits limits;
    hunt_case tried;
    hunt_result result;
    cli_outcome outcome; /* Of the smallest script so far. */
} shrinking;

static void judge_alone(const void *tried, cli_outcome *outcome)
{
    judge_case(tried, NULL, processor_seconds(), outcome);
}

static hunt_result judge_in_worker(const hunt_case *tried, cli_limits limits, cli_outcome *outcome)
{
    cli_worker worker;
    *outcome = (cli_outcome){0};
    if (!cli_worker_start(&worker, judge_alone, tried, limits))
        cli_worker_not_started((tirx_span){0}, outcome);
    else
        while (!cli_worker_receive(&worker, (tirx_span){0}, outcome))
            continue;
    return record_of(outcome, tried->seed).result;
}

static const tirx_finding *grounds_of(const cli_outcome *outcome)
{
    return outcome->report.findings.count ? &outcome->report.findings.items[0] : NULL;
}

static bool has_same_result(named_script candidate, void *data)
{
    shrinking *state = data;
    hunt_case tried = state->tried;
    tried.script = candidate;
    cli_outcome outcome;
    bool is_same = judge_in_worker(&tried, state->limits, &outcome) == state->result &&
                   (!grounds_of(&outcome) || grounds_of(&outcome)->rule == grounds_of(&state->outcome)->rule);
    cli_outcome_free(is_same ? &state->outcome : &outcome);
    if (is_same)
        state->outcome = outcome;
    return is_same;
}

/* The script with the marks of corpus/README.md, under comments that say what became of it. */
static void write_as_test(const shrinking *state, named_script smallest, tirx_text *text)
{
    const tirx_finding *grounds = grounds_of(&state->outcome);
    tirx_text_printf(text, "# %s: seed %" PRIu64 ", %s\n", result_name(state->result), state->tried.seed,
                     state->tried.origin);
    if (grounds)
        tirx_text_printf(text, "# %s\n", grounds->message);
    if (grounds && grounds->has_witness) {
        tirx_text_printf(text, "# replay: ::%s", smallest.name);
        TIRX_EACH (i, grounds->replay)
            tirx_text_printf(text, strchr(grounds->replay.items[i], '[') ? " '%s'" : " %s", grounds->replay.items[i]);
        tirx_text_printf(text, "\n");
    }
    const char *rest = smallest.text;
    for (int line = 1; *rest; line++) {
        size_t length = strcspn(rest, "\n");
        tirx_text_append(text, rest, length);
        if (grounds && grounds->primary.span.line == line)
            tirx_text_printf(text, "  # %s: [%s]", tirx_severity_name(grounds->severity),
                             tirx_rule_name(grounds->rule));
        tirx_text_printf(text, "\n");
        rest += length + (rest[length] != 0);
    }
}

bool shrink_and_save(const campaign *plan, uint64_t seed)
{
    tirx_arena arena = {0};
    shrinking state = {.limits = plan->limits, .tried = make_case(&arena, plan->originals, seed)};
    state.result = judge_in_worker(&state.tried, plan->limits, &state.outcome);
    named_script smallest = shrink_script(&arena, state.tried.script, SHRINKING_TRIALS, has_same_result, &state);
    tirx_text text = {0};
    write_as_test(&state, smallest, &text);
    const char *path = tirx_arena_printf(&arena, "%s/%s-%" PRIu64 ".py", plan->folder, result_name(state.result), seed);
    bool is_saved = cli_replace_file(path, &text);
    if (is_saved)
        fprintf(stderr, "hunt: saved %s\n", path);
    else
        perror(path);
    free(text.data);
    cli_outcome_free(&state.outcome);
    tirx_arena_free(&arena);
    return is_saved;
}

/* The campaign. */

static void judge_seed(void *data, size_t index, cli_outcome *outcome)
{
    const batch *taken = data;
    tirx_arena arena = {0};
    double start = processor_seconds();
    hunt_case tried = make_case(&arena, taken->plan->originals, taken->seeds[index]);
    judge_case(&tried, taken->shared, start, outcome);
    tirx_arena_free(&arena);
}

static int by_seed(const void *a, const void *b)
{
    uint64_t first = ((const record *)a)->seed, second = ((const record *)b)->seed;
    return (first > second) - (first < second);
}

static bool is_over(const batch *taken)
{
    return taken->shared->counted >= taken->plan->cases || (taken->plan->stops_at_failure && taken->shared->failures);
}

static void take_seeds(batch *taken)
{
    for (size_t count = 0; count < BATCH;) {
        record wanted = {.seed = taken->shared->next_seed++};
        if (!taken->earlier->count ||
            !bsearch(&wanted, taken->earlier->items, taken->earlier->count, sizeof wanted, by_seed))
            taken->seeds[count++] = wanted.seed;
    }
}

static bool run_batch(batch *taken)
{
    const campaign *plan = taken->plan;
    cli_series series = {judge_seed, taken, BATCH, .limits = plan->limits};
    bool goes_on = true;
    for (size_t i = 0; i < BATCH && goes_on && !is_over(taken); i++) {
        cli_outcome outcome = {0};
        cli_series_next(&series, (tirx_span){0}, &outcome);
        record fields = record_of(&outcome, taken->seeds[i]);
        tirx_text line = {0};
        tirx_text_printf(&line, "%s", outcome.values.items[0]);
        goes_on = cli_append_to_file(plan->log_path, &line);
        if (!goes_on)
            perror(plan->log_path);
        taken->shared->counted += is_counted(fields.result);
        if (goes_on && is_failure(fields.result) && taken->shared->failures++ < MAX_SAVED)
            goes_on = shrink_and_save(plan, fields.seed);
        free(line.data);
        cli_outcome_free(&outcome);
    }
    cli_worker_kill(&series.worker);
    return goes_on;
}

static _Noreturn void be_job(batch taken)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (!is_over(&taken)) {
        take_seeds(&taken);
        if (!run_batch(&taken))
            _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

static bool run_jobs(batch taken)
{
    bool is_whole = true;
    for (int job = 0; job < taken.plan->jobs && is_whole; job++) {
        pid_t pid = fork();
        if (pid == 0)
            be_job(taken);
        is_whole = pid > 0;
    }
    for (int status = 0; wait(&status) > 0;)
        is_whole &= status == 0;
    if (!is_whole)
        fprintf(stderr, "hunt: a job ended early\n");
    return is_whole;
}

bool run_campaign(const campaign *plan)
{
    records earlier = {0};
    read_log(plan->log_path, &earlier);
    if (earlier.count)
        qsort(earlier.items, earlier.count, sizeof *earlier.items, by_seed);
    size_t capacity = 4 * (earlier.count + plan->cases + (size_t)plan->jobs * BATCH);
    size_t bytes = sizeof(progress) + capacity * sizeof(atomic_uint_fast64_t);
    progress *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool is_whole = shared != MAP_FAILED;
    if (is_whole) {
        shared->capacity = capacity;
        shared->next_seed = plan->first_seed;
        TIRX_EACH (i, earlier)
            shared->counted += is_counted(earlier.items[i].result) && is_new(shared, earlier.items[i].hash);
        is_whole = run_jobs((batch){plan, shared, .earlier = &earlier});
        munmap(shared, bytes);
    } else {
        perror("hunt");
    }
    free(earlier.items);
    return is_whole;
}
