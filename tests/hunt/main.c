/* The hunt for wrong verdicts, which docs/testing.md describes. */
#include "campaign.h"
#include "planted.h"
#include "save.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FOUND_FAILURES = 1, BAD_USAGE = 2, MAX_JOBS = 1024, MAX_CASES = 100000000 };

typedef enum { RUN, SHOW, SHRINK, HELP } action;

typedef struct {
    action action;
    const char *corpus_folder;
    campaign plan;
} settings;

static void print_help(void)
{
    printf("Usage: hunt [OPTION...]\n\n"
           "Verifies random kernels and mutants of the corpus, and sets each verdict beside the interpreter.\n\n"
           "  --out FOLDER       For the log and the shrunk failures. A log that is there is resumed. Default: hunt.\n"
           "  --cases N          End once the log has N distinct kernels. With 0 it only prints the counts. Default: "
           "1000.\n"
           "  --seed N           The first seed. Default: 0.\n"
           "  --jobs N           Default: 2.\n"
           "  --timeout SECONDS  For each kernel. Default: 60.\n"
           "  --corpus FOLDER    Default: corpus.\n"
           "  --unfold           Prove every kernel by unfolding.\n"
           "  --first-failure    End at the first failure.\n"
           "  --show SEED        Print the kernel of a seed.\n"
           "  --shrink SEED      Shrink it for as long as its result stays, and save it.\n"
           "  --plant FAULT      Give the prover one of these faults:\n\n");
    print_faults();
}

static bool take_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && *number >= least && *number <= most;
}

static bool apply(int option, const char *value, settings *chosen)
{
    campaign *plan = &chosen->plan;
    uint64_t number = 0;
    bool is_valid = true;
    switch (option) {
    case 'o':
        plan->folder = value;
        break;
    case 'c':
        return take_number(value, 0, MAX_CASES, &plan->cases);
    case 'j':
        is_valid = take_number(value, 1, MAX_JOBS, &number);
        plan->jobs = (int)number;
        break;
    case 't':
        plan->limits.seconds = strtod(value, NULL);
        return plan->limits.seconds > 0;
    case 'C':
        chosen->corpus_folder = value;
        break;
    case 'f':
        plan->stops_at_failure = true;
        break;
    case 'u':
        plan->unfolds = true;
        break;
    case 'p':
        return plant_fault(value);
    case 'h':
        chosen->action = HELP;
        break;
    default:
        chosen->action = option == 'w' ? SHOW : option == 'k' ? SHRINK : chosen->action;
        return take_number(value, 0, INT64_MAX, &plan->first_seed);
    }
    return is_valid;
}

static bool parse(int argc, char **argv, settings *chosen)
{
    static const struct option options[] = {
        {"out", required_argument, NULL, 'o'},
        {"cases", required_argument, NULL, 'c'},
        {"seed", required_argument, NULL, 's'},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, 't'},
        {"corpus", required_argument, NULL, 'C'},
        {"first-failure", no_argument, NULL, 'f'},
        {"show", required_argument, NULL, 'w'},
        {"shrink", required_argument, NULL, 'k'},
        {"plant", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {"unfold", no_argument, NULL, 'u'},
        {0},
    };
    for (int option = 0, which = 0; (option = getopt_long(argc, argv, "", options, &which)) != -1;) {
        if (option == '?')
            return false;
        if (!apply(option, optarg, chosen)) {
            fprintf(stderr, "hunt: --%s does not take `%s`; see --help\n", options[which].name, optarg);
            return false;
        }
    }
    if (optind < argc)
        fprintf(stderr, "hunt: `%s` is no option; see --help\n", argv[optind]);
    return optind == argc;
}

static int act(const settings *chosen, tirx_arena *arena)
{
    campaign plan = chosen->plan;
    if (chosen->action == SHOW) {
        hunt_case shown = planned_case(arena, &plan, plan.first_seed);
        printf("# %s\n%s", shown.origin, shown.script.text);
        return EXIT_SUCCESS;
    }
    if (mkdir(plan.folder, 0777) != 0 && errno != EEXIST) {
        perror(plan.folder);
        return BAD_USAGE;
    }
    if (chosen->action == SHRINK)
        return shrink_and_save(&plan, plan.first_seed) ? EXIT_SUCCESS : BAD_USAGE;
    plan.log_path = tirx_arena_printf(arena, "%s/log.tsv", plan.folder);
    bool is_whole = run_campaign(&plan);
    records all = {0};
    read_log(plan.log_path, &all);
    size_t failures = print_counts(&all);
    free(all.items);
    return failures ? FOUND_FAILURES : is_whole ? EXIT_SUCCESS : BAD_USAGE;
}

int main(int argc, char **argv)
{
    corpus originals = {0};
    settings chosen = {
        .corpus_folder = "corpus",
        .plan = {&originals, .folder = "hunt", .cases = 1000, .jobs = 2, .limits = {60, 4096}},
    };
    if (!parse(argc, argv, &chosen))
        return BAD_USAGE;
    if (chosen.action == HELP) {
        print_help();
        return EXIT_SUCCESS;
    }
    tirx_ctx ctx = {0};
    tirx_arena arena = {0};
    int status = corpus_read(&ctx, chosen.corpus_folder, &originals) ? act(&chosen, &arena) : BAD_USAGE;
    if (ctx.status)
        fprintf(stderr, "hunt: %s\n", ctx.message);
    tirx_arena_free(&arena);
    tirx_ctx_clear(&ctx);
    corpus_free(&originals);
    return status;
}
