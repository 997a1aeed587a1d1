/* The tables of thread scopes, layout axes, thread tags and memory scopes. */
#include "tirx/scope.h"

#include "tirx/private/query.h"

#include <string.h>

#define ROW(SCOPE, name, threads) {name, threads},
static const struct {
    const char *name;
    int threads;
} thread_scopes[] = {TIRX_THREAD_SCOPES(ROW)};

#define THREAD_AXIS(name, UNIT, WITHIN, OP, dimension) \
    { \
        name, true, TIRX_SCOPE_##UNIT, TIRX_SCOPE_##WITHIN, TIRX_OP_##OP, dimension \
    }
static const tirx_axis axes[] = {
    {.name = "m"},
    {.name = "TLane"},
    {.name = "TCol"},
    THREAD_AXIS("bx", CTA, KERNEL, BLOCK_IDX, "x"),
    THREAD_AXIS("by", CTA, KERNEL, BLOCK_IDX, "y"),
    THREAD_AXIS("bz", CTA, KERNEL, BLOCK_IDX, "z"),
    THREAD_AXIS("cbx", CTA, CLUSTER, CLUSTER_CTA_ID, "x"),
    THREAD_AXIS("cby", CTA, CLUSTER, CLUSTER_CTA_ID, "y"),
    THREAD_AXIS("cbz", CTA, CLUSTER, CLUSTER_CTA_ID, "z"),
    THREAD_AXIS("wgid", WARPGROUP, CTA, WARPGROUP_ID, NULL),
    THREAD_AXIS("warpid", WARP, CTA, WARP_ID, NULL),
    THREAD_AXIS("tx", THREAD, CTA, LINEAR_THREAD_ID, NULL),
    THREAD_AXIS("wid_in_wg", WARP, WARPGROUP, WARP_IN_WARPGROUP, NULL),
    THREAD_AXIS("tid_in_wg", THREAD, WARPGROUP, THREAD_IN_WARPGROUP, NULL),
    THREAD_AXIS("laneid", THREAD, WARP, LANE_ID, NULL),
    {0},
};

// clang-format off
#define TAGS(prefix, UNIT, WITHIN) \
    {prefix ".x", TIRX_SCOPE_##UNIT, TIRX_SCOPE_##WITHIN, 0}, \
    {prefix ".y", TIRX_SCOPE_##UNIT, TIRX_SCOPE_##WITHIN, 1}, \
    {prefix ".z", TIRX_SCOPE_##UNIT, TIRX_SCOPE_##WITHIN, 2}
// clang-format on
static const tirx_thread_tag thread_tags[] = {
    TAGS("threadIdx", THREAD, CTA),
    TAGS("clusterCtaIdx", CTA, CLUSTER),
    TAGS("blockIdx", CTA, KERNEL),
};

static const tirx_memory_scope memory_scopes[] = {
    {"global", TIRX_SCOPE_KERNEL, "global", false}, {"shared", TIRX_SCOPE_CTA, "shared", false},
    {"shared.dyn", TIRX_SCOPE_CTA, "shared", true}, {"local", TIRX_SCOPE_THREAD, "local", false},
    {"tmem", TIRX_SCOPE_CTA, NULL, false},
};

const char *tirx_thread_scope_name(tirx_thread_scope scope)
{
    return (size_t)scope < TIRX_COUNT(thread_scopes) ? thread_scopes[scope].name : NULL;
}

bool tirx_find_thread_scope(const char *name, tirx_thread_scope *scope)
{
    static const char backend[] = "cuda.";
    if (strncmp(name, backend, strlen(backend)) == 0)
        name += strlen(backend);
    for (size_t i = 0; i < TIRX_COUNT(thread_scopes); i++)
        if (strcmp(name, thread_scopes[i].name) == 0) {
            *scope = (tirx_thread_scope)i;
            return true;
        }
    return false;
}

int64_t tirx_thread_scope_size(tirx_thread_scope scope, int64_t block, int64_t cluster, int64_t grid)
{
    if (!tirx_thread_scope_name(scope))
        return 0;
    if (thread_scopes[scope].threads)
        return thread_scopes[scope].threads;
    int64_t blocks = scope == TIRX_SCOPE_KERNEL ? grid : scope == TIRX_SCOPE_CLUSTER ? cluster : 1, threads = 0;
    return block < 1 || blocks < 1 || __builtin_mul_overflow(block, blocks, &threads) ? 0 : threads;
}

const tirx_axis *tirx_axes(void)
{
    return axes;
}

const tirx_axis *tirx_find_axis(const char *name)
{
    for (const tirx_axis *axis = axes; axis->name; axis++)
        if (strcmp(name, axis->name) == 0)
            return axis;
    return NULL;
}

const tirx_node *tirx_axis_index(tirx_builder *builder, const char *name)
{
    const tirx_axis *axis = tirx_find_axis(name);
    if (!axis || !axis->is_thread) {
        tirx_fail(builder->ctx, TIRX_ERR_USAGE, tirx_span_of(builder->loc), "`%s` is no thread axis", name);
        return NULL;
    }
    const tirx_node *dimension = axis->dimension ? tirx_make_string(builder, axis->dimension) : NULL;
    return tirx_make_call(builder, axis->op, (tirx_nodes){&dimension, dimension != NULL}, NULL);
}

const tirx_thread_tag *tirx_find_thread_tag(const char *name)
{
    for (size_t i = 0; i < TIRX_COUNT(thread_tags); i++)
        if (strcmp(name, thread_tags[i].name) == 0)
            return &thread_tags[i];
    return NULL;
}

const tirx_memory_scope *tirx_find_memory_scope(const char *name)
{
    for (size_t i = 0; i < TIRX_COUNT(memory_scopes); i++)
        if (strcmp(name, memory_scopes[i].name) == 0)
            return &memory_scopes[i];
    return NULL;
}

bool tirx_is_shared_scope(const char *name)
{
    const tirx_memory_scope *scope = tirx_find_memory_scope(name);
    return scope && scope->shared_by == TIRX_SCOPE_CTA && scope->state_space;
}
