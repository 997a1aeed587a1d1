/* Each job is a process that takes batches of seeds, and has a worker of the command line's kind judge them. So a crash
 * or a hang costs one case, and is known by its seed. */
#include "campaign.h"

#include "io.h"
#include "save.h"
#include "trial.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH = 100, MAX_SAVED = 40 };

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

static bool is_new(void *data, uint64_t hash)
{
    progress *shared = data;
    hash |= 1;
    for (size_t at = hash / 2 % shared->capacity;; at = (at + 1) % shared->capacity) {
        uint_fast64_t held = 0;
        if (atomic_compare_exchange_strong(&shared->hashes[at], &held, hash))
            return true;
        if (held == hash)
            return false;
    }
}

hunt_case planned_case(tirx_arena *arena, const campaign *plan, uint64_t seed)
{
    hunt_case made = make_case(arena, plan->originals, seed);
    return plan->unfolds ? for_unfolding(arena, made) : made;
}

static void judge_seed(void *data, size_t index, cli_outcome *outcome)
{
    const batch *taken = data;
    tirx_arena arena = {0};
    double start = processor_seconds();
    hunt_case tried = planned_case(&arena, taken->plan, taken->seeds[index]);
    judge_case(&tried, is_new, taken->shared, start, outcome);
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
