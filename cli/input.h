/* One input of a command: a script or the JSON form, read into entries. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "options.h"
#include "source.h"
#include "tirx/script.h"

typedef struct {
    const cli_options *options;
    cli_source *source; /* NULL if the file could not be read. */
    tirx_ctx ctx;       /* A fault of the whole input. */
    tirx_text imported; /* What Python answered. */
    tirx_script script;
    bool *assumption_taken; /* By some function of the file, though perhaps not one that is selected. */
} cli_input;

/* The path in `path::name`, for `free`. `*selected` is the name, within that string, or NULL. A path that exists is
 * taken whole, even if it contains `::`. */
TIRX_OWNED char *cli_split_path(const char *argument, const char **selected);

/* False with the reason in `input->ctx`. `input` must be freed in either case. */
bool cli_input_read(cli_input *input, const cli_options *options, const char *path);
/* The same for an input that was read, under other assumptions. It runs nothing. */
bool cli_input_read_again(cli_input *input, const cli_options *options, const cli_input *first);
void cli_input_free(cli_input *input);

/* Whether an input that was read, or failed to be, has nothing to check. A fault of the whole file does not count if
 * the text shows that it defines no kernel, or only ones in the older dialect. */
bool cli_holds_no_kernel(const cli_input *input);

/* `name` is NULL for the whole file. The name of a module is that of all its functions. */
bool cli_is_named(const tirx_script_entry *entry, const char *name);
/* A helper is checked and compiled through its callers, unless it is named itself. */
bool cli_is_selected(const tirx_script_entry *entry, const char *name);
/* Records that `name` selects nothing, or too much. */
void cli_reject_selection(cli_input *input, const char *name, size_t selected);

/* Where to report an entry that has no function. */
tirx_span cli_error_span(const tirx_script_entry *entry);
/* One fault, such as a bad constant or `--assume`, can be why several functions in a row were not read. */
bool cli_repeats_error(const tirx_script_entry *entry, const tirx_script_entry *previous);

/* Whether `function` has a shape symbol or a scalar parameter of that name. */
bool cli_has_scalar_input(const tirx_node *function, const char *name);

/* The reader splits `--assume 'a and b'` into two preconditions, each in its own words. */
bool cli_is_part_of(const tirx_node *precondition, const char *assumption);
bool cli_is_from_options(const cli_options *options, const tirx_node *precondition);
/* Sets `used[i]` for each assumption that the entry's function took. */
void cli_note_assumptions(const cli_input *input, const tirx_script_entry *entry, bool *used);
/* Records that no selected function took `assumption`. */
void cli_reject_assumption(tirx_ctx *ctx, const char *assumption);

#endif
