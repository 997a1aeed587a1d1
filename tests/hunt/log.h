/* The record of a campaign: one line of tab-separated fields for each seed, in any order. */
#ifndef HUNT_LOG_H
#define HUNT_LOG_H

#include "judge.h"

typedef struct {
    uint64_t seed, hash;
    hunt_result result;
    int runs;
    double seconds, proving_seconds;
} record;

typedef TIRX_VEC(record) records;

const char *result_name(hunt_result result);
bool is_counted(hunt_result result);
bool is_failure(hunt_result result);

/* A line with its newline. `origin` and the first of the `grounds` are added for people. */
const char *format_record(tirx_arena *arena, record fields, const char *origin, const tirx_report *grounds);
bool parse_record(const char *line, record *fields);
/* Appends the whole lines of the log at `path`, if there is one. */
void read_log(const char *path, records *found);
/* Prints the counts by source and result. Returns how many are failures. */
size_t print_counts(const records *all);

#endif
