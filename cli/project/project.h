/* What one run knows of the repository that it checks: the configurations, the baselines, and each file. */
#ifndef CLI_PROJECT_PROJECT_H
#define CLI_PROJECT_PROJECT_H

#include "../options.h"
#include "baseline.h"
#include "config.h"
#include "outline.h"
#include "tirx/private/name_map.h"

typedef struct {
    const char *name;
    int line;
    bool may_suppress; /* Its check tells all that it finds, so that one finding can hide no other. */
    bool is_settled;   /* This run checked all of it, so a finding that it did not get is gone. */
    bool has_bug;      /* Then its warnings are not looked for. */
} cli_kernel;

typedef struct {
    const char *path;       /* Absolute. */
    cli_config *config;     /* May be NULL, and so may the next. */
    cli_baseline *baseline; /* That of its own kernels. */
    TIRX_VEC(cli_kernel) kernels;
    tirx_name_map positions;  /* In `kernels`, of the last that has each name. */
    lint_selection selection; /* The rules that the lint ran on it. */
    bool is_strict;
    bool is_taken;          /* The run has looked at all of it, and `kernels` has those of other shards too. */
    bool has_error;         /* So it may have kernels that are not listed. */
    bool has_unread;        /* A function of it has no IR. */
    bool has_other_entries; /* Those of its configuration were not the ones that were built. */
    /* Read when they are needed. */
    bool is_searched; /* For comments. If it may have any, it has its outline. */
    bool has_outline;
    cli_outline outline;
    cli_source *source; /* Kept if it has ignore comments. */
} cli_file;

/* Counted from 0. */
typedef struct {
    size_t index, count;
} cli_shard;

typedef struct {
    const cli_options *options;
    cli_shard shard;
    bool writes_baseline, suppresses;
    TIRX_VEC(cli_file *) files;
    TIRX_VEC(cli_config *) configs;
    TIRX_VEC(cli_baseline *) baselines;
    TIRX_VEC(const char *) walked; /* The folders on the command line, absolute. */
    tirx_map used_settings;        /* The values of `assume` and `set` that some kernel took. */
    /* Private. */
    tirx_name_map files_by_path, configs_by_folder, folders_by_spelling;
    tirx_arena arena;
} cli_project;

/* False once a usage error is printed. `project` must be freed in either case. */
bool cli_project_open(cli_project *project, const cli_options *options);
void cli_project_free(cli_project *project);

/* Whether shards take whole files, because reading one is the work or runs it. Otherwise each reads them all. */
bool cli_shards_files(const cli_project *project);

/* The one record of the file that `path` spells. Standard input counts as a file in the working folder. */
cli_file *cli_project_file(cli_project *project, const char *path);
/* NULL if there is no record of the absolute `path`. */
cli_file *cli_find_file(const cli_project *project, const char *path);
/* Why `file` cannot be checked, or NULL: its configuration or its baseline could not be read. */
const tirx_ctx *cli_file_fault(const cli_file *file);
/* If `source` is NULL, it reads the file that is spelt `path`. */
cli_outline *cli_file_outline(cli_file *file, cli_source *source, const char *path);
/* The result is valid until the next call for that file. `kernel.name` must last as long as the project. */
cli_kernel *cli_add_kernel(cli_project *project, cli_file *file, cli_kernel kernel);
/* NULL if it has no record of that kernel. */
cli_kernel *cli_find_kernel(const cli_file *file, const char *name);

/* For cli_walk. */
bool cli_project_skips(cli_project *project, const char *path, bool is_folder, bool is_gitignored);
/* Whether a path on the command line is to be passed over. */
bool cli_project_excludes(cli_project *project, const char *path, bool is_folder);
void cli_note_walk(cli_project *project, const char *spelling);
/* Whether the run walked the folder that holds the absolute `path`, or one above it. */
bool cli_has_walked(const cli_project *project, const char *path);

#endif
