/* Targets: what code is compiled for, and the limits of each CUDA architecture.
 *
 * A Target node has a registered kind, attributes that the kind declares, and perhaps a host target. Results are
 * borrowed from the builder, and NULL is a failure whose reason is in its `ctx`. */
#ifndef TIRX_TARGET_H
#define TIRX_TARGET_H

#include "tirx/build.h"

TIRX_BEGIN_DECLS

/* The value of each is, in order, an int64 IntImm, a bool IntImm, a StringImm, a Tuple of those, and a StringImm that
 * holds the text of a JSON object. */
typedef enum {
    TIRX_OPTION_INT,
    TIRX_OPTION_BOOL,
    TIRX_OPTION_STRING,
    TIRX_OPTION_STRINGS,
    TIRX_OPTION_OBJECT
} tirx_option_type;

typedef struct {
    const char *name;
    tirx_option_type type;
    const char *initial; /* The default as JSON, or NULL to leave the attribute out. */
} tirx_target_option;

typedef struct {
    const char *name;
    /* Ends with a zeroed one. Every kind also takes "tag", "keys", "device", "model" and "libs". */
    const tirx_target_option *options;
    bool can_host;
    /* Rules beyond the types of the attributes, failing with TIRX_ERR_USAGE. May be NULL. */
    tirx_status (*check)(tirx_ctx *ctx, const tirx_target *target);
} tirx_target_kind;

/* NULL if there is none. Those built in are "cuda", "llvm" and "c". */
const tirx_target_kind *tirx_find_target_kind(const char *name);
/* `kind` must outlive every target. Call it at start-up only. Fails with TIRX_ERR_USAGE if the name is taken, an option
 * is malformed or the registry is full. */
tirx_status tirx_register_target_kind(tirx_ctx *ctx, const tirx_target_kind *kind);

/* Reads a kind such as `cuda`, a tag such as `nvidia/nvidia-h100`, or a JSON object with a "kind" or a "tag", further
 * attributes, and a "host" in any of these forms. Defaults are filled in. Fails with TIRX_ERR_USAGE. */
const tirx_node *tirx_parse_target(tirx_builder *builder, const char *text);
/* `target` with one attribute set. `value` is the string itself for a string, and otherwise JSON. */
const tirx_node *tirx_target_with(tirx_builder *builder, const tirx_node *target, const char *name, const char *value);
/* `target` with that host, or with none if it is NULL. */
const tirx_node *tirx_target_with_host(tirx_builder *builder, const tirx_node *target, const tirx_node *host);
/* What constructors check of a Target. Fails with TIRX_ERR_USAGE. */
tirx_status tirx_check_target(tirx_ctx *ctx, const tirx_target *target);

/* JSON that reads back as an equal target. Equal targets have the same text. */
TIRX_OWNED char *tirx_target_text(const tirx_target *target);
/* An integer or boolean attribute, or `absent`. */
int64_t tirx_target_int(const tirx_target *target, const char *name, int64_t absent);
/* A string attribute, or NULL. */
const char *tirx_target_string(const tirx_target *target, const char *name);
bool tirx_target_has_key(const tirx_target *target, const char *key);

/* CUDA architectures. */

/* The limits that they all share. A block takes more shared memory than the static limit only by asking at launch. */
enum {
    TIRX_CUDA_MAX_BLOCK_THREADS = 1024,
    TIRX_CUDA_MAX_BLOCK_Z = 64,
    TIRX_CUDA_MAX_GRID_X = INT32_MAX,
    TIRX_CUDA_MAX_GRID_YZ = 65535,
    TIRX_CUDA_MAX_STATIC_SHARED_BYTES = 48 * 1024,
    TIRX_CUDA_MAX_BLOCK_REGISTERS = 64 * 1024,
    TIRX_CUDA_MAX_THREAD_REGISTERS = 255,
    TIRX_CUDA_MAX_CLUSTER_BLOCKS = 16, /* More than 8 only where the host allows it. */
};

typedef enum {
    TIRX_CUDA_CP_ASYNC = 1 << 0,
    TIRX_CUDA_LDMATRIX = 1 << 1,
    TIRX_CUDA_MBARRIER = 1 << 2,
    TIRX_CUDA_FP8 = 1 << 3, /* Conversions of e4m3 and e5m2. */
    TIRX_CUDA_CLUSTERS = 1 << 4,
    TIRX_CUDA_TMA = 1 << 5,
    TIRX_CUDA_STMATRIX = 1 << 6,
    TIRX_CUDA_ELECT = 1 << 7,
    TIRX_CUDA_SETMAXNREG = 1 << 8,
    TIRX_CUDA_WGMMA = 1 << 9,
    TIRX_CUDA_TCGEN05 = 1 << 10, /* With tensor memory. */
} tirx_cuda_feature;

typedef struct {
    const char *name;
    int capability;     /* 90 for sm_90 and sm_90a. */
    unsigned features;  /* Of tirx_cuda_feature. */
    int shared_bytes;   /* The most for one block, static and dynamic together. */
    int sm_threads;     /* Resident on one multiprocessor, */
    int sm_blocks;      /* like these. */
    int cluster_blocks; /* The largest portable cluster; 1 without clusters. */
} tirx_cuda_arch;

/* Oldest first, ending with a zeroed one. */
const tirx_cuda_arch *tirx_cuda_archs(void);
/* NULL if `name` is NULL or unknown. For a target, pass `tirx_target_string(target, "arch")`. */
const tirx_cuda_arch *tirx_find_cuda_arch(const char *name);

TIRX_END_DECLS

#endif
