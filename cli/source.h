/* The bytes of an input, kept until its results are printed: a pipe cannot be read twice, and a file can change. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "tirx/script.h"

typedef struct cli_source {
    char *path; /* As a command line spells it. */
    char *name; /* As locations spell it. */
    tirx_text bytes;
    char *decoded;                      /* Made when a line is first asked for. */
    TIRX_VEC(const char *) lines;       /* Where each starts in that. */
    bool is_json;                       /* The JSON form of the IR, and no script. */
    bool is_searched, may_have_ignores; /* The second is known once the first is set. */
    size_t references;
    struct cli_source *attached; /* A list of texts that are in no file, and that its locations may name. */
} cli_source;

/* `path` may be "-". Returns NULL with the reason in `ctx`. It stops reading just past the limit on its size,
 * which leaves the refusal to the reader. */
TIRX_OWNED cli_source *cli_source_load(tirx_ctx *ctx, const char *path);
/* Both accept NULL. */
TIRX_OWNED cli_source *cli_source_retain(cli_source *source);
void cli_source_release(cli_source *source);

/* Attaches the printed scripts that the locations of imported entries name. */
void cli_source_attach(cli_source *source, const tirx_script *script);
/* The source of `file`, if it may be quoted: either of the two, which may be NULL, or else read anew. */
TIRX_OWNED cli_source *cli_find_source(cli_source *source, cli_source *other, const char *file);
/* Of the files of two locations, either of which may be NULL. */
bool cli_is_same_file(const char *a, const char *b);

/* The decoded text from the start of `line`, which ends at a newline or NUL. NULL if there is no such line. */
const char *cli_source_line(cli_source *source, int line);

/* `suffix` is such as ".py". */
bool cli_has_suffix(const char *path, const char *suffix);

#endif
