/* Extensions: shared libraries that add to the registries of operators, kinds, passes and global functions. */
#ifndef TIRX_EXTENSION_H
#define TIRX_EXTENSION_H

#include "tirx/pass.h"

TIRX_BEGIN_DECLS

/* Changes whenever a struct, or the value of an enumerator, in the public headers does. */
enum { TIRX_ABI_VERSION = 2 };

typedef struct {
    uint32_t abi_version;
    /* The extension's own view of the registry, by which a second copy of the library is noticed. */
    const tirx_kind_info *(*kind_info_of)(uint32_t kind);
    tirx_status (*start)(tirx_ctx *ctx);
} tirx_extension_entry;

/* Written once in an extension, at file scope and with a semicolon. `start` registers what the extension defines. */
#define TIRX_EXTENSION(start) \
    TIRX_BEGIN_DECLS \
    extern __attribute__((visibility("default"))) const tirx_extension_entry tirx_extension; \
    TIRX_END_DECLS \
    const tirx_extension_entry tirx_extension = {TIRX_ABI_VERSION, tirx_kind_info_of, start}

/* Loads the shared library at `path`, which is never searched for, and calls its `start`. That runs its code, so it
 * must be trusted. It stays loaded, and loading it again only repeats the first outcome. Call it at start-up only.
 * Fails with TIRX_ERR_IO if the file cannot be loaded, and with TIRX_ERR_USAGE if it is no extension, was built for
 * another ABI, or fails to register. */
tirx_status tirx_load_extension(tirx_ctx *ctx, const char *path);

/* A function of nodes that is found by name, so that its callers need not link with whoever defines it. */
typedef struct {
    const char *name;       /* Identifiers joined by dots. */
    const char *doc;        /* May be NULL. */
    int min_args, max_args; /* A `max_args` of -1 is no limit. */
    /* One for each of `max_args`, or if that is -1, for each of `min_args` and one more that repeats. May be NULL. */
    const tirx_op_param *params;
    /* The result is borrowed from the builder or from `args`. NULL is a failure. */
    const tirx_node *(*call)(tirx_builder *builder, tirx_nodes args);
} tirx_global_function;

/* `function` must outlive every use. Call it at start-up only. Fails with TIRX_ERR_USAGE if `function` is malformed,
 * the name is taken or the registry is full. */
tirx_status tirx_register_global(tirx_ctx *ctx, const tirx_global_function *function);
/* NULL if no global function has that name. */
const tirx_global_function *tirx_global_find(const char *name);
/* The global functions in order of registration. NULL past the last. */
const tirx_global_function *tirx_global_at(size_t index);
/* Fails with TIRX_ERR_USAGE if there is no such function, and with TIRX_ERR_TYPE if `args` miss its signature. */
const tirx_node *tirx_call_global(tirx_builder *builder, const char *name, tirx_nodes args);

TIRX_END_DECLS

#endif
