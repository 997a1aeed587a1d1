#include "log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *result_name(hunt_result result)
{
#define HUNT_NAME(ID, name) name,
    static const char *const names[] = {HUNT_RESULTS(HUNT_NAME)};
#undef HUNT_NAME
    return names[result];
}

bool is_counted(hunt_result result)
{
    return result >= RESULT_PROVED;
}

bool is_failure(hunt_result result)
{
    return result >= RESULT_WRONG_PROOF;
}

const char *format_record(tirx_arena *arena, record fields, const char *origin, const tirx_report *grounds)
{
    const tirx_finding *first = grounds->findings.count ? &grounds->findings.items[0] : NULL;
    return tirx_arena_printf(arena, "%" PRIu64 "\t%s\t%" PRIx64 "\t%d\t%.4f\t%.4f\t%s\t%s\t%.*s\n", fields.seed,
                             result_name(fields.result), fields.hash, fields.runs, fields.seconds,
                             fields.proving_seconds, origin, first ? tirx_rule_name(first->rule) : "",
                             first ? (int)strcspn(first->message, "\n") : 0, first ? first->message : "");
}

bool parse_record(const char *line, record *fields)
{
    char *rest = NULL;
    *fields = (record){.seed = strtoull(line, &rest, 10)};
    if (*rest++ != '\t')
        return false;
    size_t length = strcspn(rest, "\t");
    while (fields->result < RESULT_COUNT &&
           (strlen(result_name(fields->result)) != length || strncmp(result_name(fields->result), rest, length) != 0))
        fields->result++;
    fields->hash = strtoull(rest + length, &rest, 16);
    fields->runs = (int)strtol(rest, &rest, 10);
    fields->seconds = strtod(rest, &rest);
    fields->proving_seconds = strtod(rest, &rest);
    return fields->result < RESULT_COUNT && *rest == '\t' && strchr(rest, '\n');
}

void read_log(const char *path, records *found)
{
    FILE *file = fopen(path, "r");
    char *line = NULL;
    size_t capacity = 0;
    for (record fields; file && getline(&line, &capacity, file) > 0;)
        if (parse_record(line, &fields))
            TIRX_PUSH(*found, fields);
    free(line);
    if (file)
        (void)fclose(file);
}

static void print_row(const char *name, const size_t counts[SOURCE_COUNT])
{
    printf("%-20s %10zu %10zu %10zu\n", name, counts[GENERATED], counts[MUTANT], counts[GENERATED] + counts[MUTANT]);
}

size_t print_counts(const records *all)
{
    size_t counts[RESULT_COUNT][SOURCE_COUNT] = {0}, counted[SOURCE_COUNT] = {0}, failures = 0, unknown = 0, runs = 0;
    double seconds = 0, proving_seconds = 0;
    TIRX_EACH (i, *all) {
        const record *each = &all->items[i];
        counts[each->result][source_of(each->seed)]++;
        counted[source_of(each->seed)] += is_counted(each->result);
        failures += is_failure(each->result);
        unknown += each->result >= RESULT_UNKNOWN_CLEAN && each->result <= RESULT_OVER_LIMIT;
        runs += (size_t)each->runs;
        seconds += each->seconds;
        proving_seconds += each->proving_seconds;
    }
    printf("%-20s %10s %10s %10s\n", "", "generated", "mutants", "all");
    for (hunt_result result = RESULT_PROVED; result < RESULT_COUNT; result++)
        print_row(result_name(result), counts[result]);
    print_row("counted", counted);
    for (hunt_result result = 0; result < RESULT_PROVED; result++)
        print_row(result_name(result), counts[result]);
    size_t total = counted[GENERATED] + counted[MUTANT];
    printf("%zu failures, %.2f%% unknown, %zu finished runs, %.0f s of processor time, %.0f s of it in the verifier\n",
           failures, total ? 100.0 * (double)unknown / (double)total : 0, runs, seconds, proving_seconds);
    return failures;
}
