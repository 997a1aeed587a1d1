/* Launching the kernels of `tirx_device_image`, which is loaded once for each device. */
#include "driver.h"
#include "tirx/target.h"

#include <inttypes.h>
#include <stdlib.h>

extern const char tirx_device_image[];

enum {
    PORTABLE_SHARED_BYTES = 48 * 1024,
    PORTABLE_CLUSTER_BLOCKS = 8,
};

typedef struct rt_kernel {
    struct rt_kernel *next;
    int32_t number;
    void *function;
    int static_bytes;
    _Atomic int64_t dynamic_bytes; /* The most that a launch may ask for so far. */
    atomic_bool allows_large_clusters;
} rt_kernel;

typedef struct {
    rt_frame *frame;
    const char *name, *arch;
    const int64_t *fields;
    int32_t given;
    rt_device *device;
} launch;

static bool has(const launch *l, rt_launch_field field)
{
    return (l->given >> field & 1) != 0;
}

static int64_t field_or(const launch *l, rt_launch_field field, int64_t absent)
{
    return has(l, field) ? l->fields[field] : absent;
}

static RT_COLD int32_t reject(const launch *l, const char *what, rt_launch_field first, const char *rule)
{
    const int64_t extents[] = {field_or(l, first, 1), field_or(l, first + 1, 1), field_or(l, first + 2, 1)};
    return rt_fail(l->frame, "ValueError", "cannot launch `%s`: its %s is %s, and must %s", l->name, what,
                   rt_spell_tuple(extents, 3).text, rule);
}

static int32_t check_limits(const launch *l)
{
    const int64_t *grid = l->fields + RT_LAUNCH_GRID, *block = l->fields + RT_LAUNCH_BLOCK;
    int64_t threads = 1, shared = field_or(l, RT_LAUNCH_SHARED_BYTES, 0);
    if (grid[0] > INT32_MAX || grid[1] > TIRX_CUDA_MAX_GRID_YZ || grid[2] > TIRX_CUDA_MAX_GRID_YZ)
        return reject(l, "grid", RT_LAUNCH_GRID, "be at most (2147483647, 65535, 65535)");
    for (int axis = 0; axis < 3; axis++) {
        int64_t cluster = field_or(l, RT_LAUNCH_CLUSTER + axis, 1);
        int64_t preferred = field_or(l, RT_LAUNCH_PREFERRED_CLUSTER + axis, cluster);
        threads *= block[axis] >= 1 && block[axis] <= TIRX_CUDA_MAX_BLOCK_THREADS ? block[axis] : 0;
        if (cluster != 1 && (cluster < 1 || grid[axis] % cluster))
            return rt_fail(l->frame, "ValueError",
                           "cannot launch `%s`: a cluster of %" PRId64 " does not divide its %" PRId64
                           " blocks along %c",
                           l->name, cluster, grid[axis], 'x' + axis);
        if (preferred != cluster && (preferred < 1 || preferred > INT32_MAX || preferred % cluster))
            return reject(l, "preferred cluster", RT_LAUNCH_PREFERRED_CLUSTER, "be a multiple of its cluster");
    }
    if (threads < 1 || threads > TIRX_CUDA_MAX_BLOCK_THREADS || block[2] > TIRX_CUDA_MAX_BLOCK_Z)
        return reject(l, "block", RT_LAUNCH_BLOCK, "have 1 to 1024 threads, at most 64 of them along z");
    if (shared < 0 || shared > INT32_MAX)
        return rt_fail(l->frame, "ValueError", "cannot launch `%s` with %" PRId64 " bytes of dynamic shared memory",
                       l->name, shared);
    return 0;
}

static int32_t load_image(const launch *l)
{
    rt_device *device = l->device;
    void *module = NULL;
    int result = rt_driver.load_module(&module, tirx_device_image), major = 0, minor = 0;
    bool is_foreign = result == RT_CUDA_ERROR_NO_BINARY_FOR_GPU || result == RT_CUDA_ERROR_INVALID_IMAGE ||
                      result == RT_CUDA_ERROR_INVALID_SOURCE;
    if (is_foreign &&
        !rt_driver.device_attribute(&major, RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device->handle) &&
        !rt_driver.device_attribute(&minor, RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device->handle)) {
        bool has_own_features = major >= 9;
        if (strtol(l->arch + sizeof "sm_" - 1, NULL, 10) == major * 10 + minor)
            return rt_check(l->frame, result, "load the kernels for %s, which may need a newer driver", l->arch);
        return rt_check(l->frame, result, "load kernels compiled for %s on cuda:%d, which needs `--arch sm_%d%d%s`",
                        l->arch, device->ordinal, major, minor, has_own_features ? "a" : "");
    }
    device->module = result ? NULL : module;
    return rt_check(l->frame, result, "load the kernels on cuda:%d", device->ordinal);
}

static rt_kernel *find_kernel(rt_device *device, int32_t number)
{
    rt_kernel *kernel = atomic_load_explicit(&device->kernels[number % RT_KERNEL_BUCKETS], memory_order_acquire);
    while (kernel && kernel->number != number)
        kernel = kernel->next;
    return kernel;
}

static rt_kernel *add_kernel(const launch *l, int32_t number)
{
    void *function = NULL;
    int bytes = 0;
    if ((!l->device->module && load_image(l)) ||
        rt_check(l->frame, rt_driver.get_function(&function, l->device->module, l->name), "find `%s`", l->name) ||
        rt_check(l->frame, rt_driver.function_attribute(&bytes, RT_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function),
                 "load `%s`", l->name))
        return NULL;
    rt_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel) {
        rt_fail(l->frame, "MemoryError", "out of memory");
        return NULL;
    }
    rt_kernel *_Atomic *bucket = &l->device->kernels[number % RT_KERNEL_BUCKETS];
    *kernel = (rt_kernel){atomic_load(bucket),
                          number,
                          function,
                          bytes,
                          bytes < PORTABLE_SHARED_BYTES ? PORTABLE_SHARED_BYTES - bytes : 0,
                          false};
    atomic_store(bucket, kernel);
    return kernel;
}

/* The limit only rises, so that no thread lowers it under another's launch. */
static int32_t allow_shared_bytes(const launch *l, rt_kernel *kernel, int bytes)
{
    int most = 0;
    if (bytes <= atomic_load(&kernel->dynamic_bytes))
        return 0;
    int result =
        rt_driver.device_attribute(&most, RT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, l->device->handle);
    if (!result && bytes > most - kernel->static_bytes)
        return rt_fail(
            l->frame, "ValueError",
            "cannot launch `%s`: it needs %d bytes of static and %d of dynamic shared memory, but a block on "
            "cuda:%d can have %d in all",
            l->name, kernel->static_bytes, bytes, l->device->ordinal, most);
    if (!result)
        result = rt_driver.set_function_attribute(kernel->function, RT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                  bytes);
    if (!result)
        atomic_store(&kernel->dynamic_bytes, bytes);
    return rt_check(l->frame, result, "give `%s` %d bytes of dynamic shared memory", l->name, bytes);
}

static int32_t allow_large_clusters(const launch *l, rt_kernel *kernel)
{
    int result =
        rt_driver.set_function_attribute(kernel->function, RT_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    atomic_store(&kernel->allows_large_clusters, !result);
    return rt_check(l->frame, result, "give `%s` clusters of more than %d blocks", l->name, PORTABLE_CLUSTER_BLOCKS);
}

static bool is_large(const launch *l, rt_launch_field cluster)
{
    return (rt_wide)field_or(l, cluster, 1) * field_or(l, cluster + 1, 1) * field_or(l, cluster + 2, 1) >
           PORTABLE_CLUSTER_BLOCKS;
}

/* A launch that names a mode for its clusters or its shared memory needs no attribute of the kernel's. */
static rt_kernel *prepare(const launch *l, int32_t number)
{
    int64_t bytes = field_or(l, RT_LAUNCH_SHARED_MODE, 0) ? 0 : field_or(l, RT_LAUNCH_SHARED_BYTES, 0);
    bool has_large_clusters = !field_or(l, RT_LAUNCH_CLUSTER_MODE, 0) &&
                              (is_large(l, RT_LAUNCH_CLUSTER) || is_large(l, RT_LAUNCH_PREFERRED_CLUSTER));
    rt_kernel *kernel = find_kernel(l->device, number);
    if (kernel && bytes <= atomic_load(&kernel->dynamic_bytes) &&
        (!has_large_clusters || atomic_load(&kernel->allows_large_clusters)))
        return kernel;
    pthread_mutex_lock(&l->device->lock);
    kernel = find_kernel(l->device, number);
    kernel = kernel ? kernel : add_kernel(l, number);
    if (kernel &&
        (allow_shared_bytes(l, kernel, (int)bytes) || (has_large_clusters && allow_large_clusters(l, kernel))))
        kernel = NULL;
    pthread_mutex_unlock(&l->device->lock);
    return kernel;
}

/* One that is left out when it is 0, its default, does not trouble a driver that is older than it. */
static const struct {
    rt_launch_field field;
    int id, count;
    bool is_flag, keeps_zero;
} attribute_table[] = {
    {RT_LAUNCH_CLUSTER, RT_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 3, false, false},
    {RT_LAUNCH_PREFERRED_CLUSTER, RT_CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION, 3, false, false},
    {RT_LAUNCH_COOPERATIVE, RT_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1, true, false},
    {RT_LAUNCH_SERIALIZATION, RT_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1, true, false},
    {RT_LAUNCH_CLUSTER_POLICY, RT_CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 1, false, false},
    {RT_LAUNCH_PRIORITY, RT_CU_LAUNCH_ATTRIBUTE_PRIORITY, 1, false, true},
    {RT_LAUNCH_SYNC_DOMAIN, RT_CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 1, false, true},
    {RT_LAUNCH_CARVEOUT, RT_CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 1, false, true},
    {RT_LAUNCH_NVLINK_SCHEDULING, RT_CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 1, true, false},
    {RT_LAUNCH_CLUSTER_MODE, RT_CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE, 1, false, false},
    {RT_LAUNCH_SHARED_MODE, RT_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE, 1, false, false},
};

static int32_t clamp(int64_t value)
{
    return value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : (int32_t)value;
}

/* A GPU from before clusters refuses even those of one block, which mean nothing there. */
static bool has_idle_cluster(const launch *l)
{
    return field_or(l, RT_LAUNCH_CLUSTER, 1) == 1 && field_or(l, RT_LAUNCH_CLUSTER_Y, 1) == 1 &&
           field_or(l, RT_LAUNCH_CLUSTER_Z, 1) == 1 && strtol(l->arch + sizeof "sm_" - 1, NULL, 10) < 90;
}

static unsigned fill_attributes(const launch *l, rt_launch_attribute *attributes)
{
    unsigned count = 0;
    for (size_t row = 0; row < TIRX_COUNT(attribute_table); row++) {
        rt_launch_field field = attribute_table[row].field;
        if (!has(l, field) || (!l->fields[field] && !attribute_table[row].keeps_zero) ||
            (field == RT_LAUNCH_CLUSTER && has_idle_cluster(l)))
            continue;
        attributes[count] = (rt_launch_attribute){attribute_table[row].id, {.padding = {0}}};
        for (int i = 0; i < attribute_table[row].count; i++)
            attributes[count].value.words[i] = attribute_table[row].is_flag ? 1 : clamp(field_or(l, field + i, 1));
        count++;
    }
    return count;
}

static int32_t start(const launch *l, const rt_kernel *kernel, void **arguments)
{
    rt_launch_attribute attributes[TIRX_COUNT(attribute_table)];
    rt_launch_config config = {.shared_bytes = (unsigned)field_or(l, RT_LAUNCH_SHARED_BYTES, 0),
                               .attribute_count = fill_attributes(l, attributes)};
    config.attributes = config.attribute_count ? attributes : NULL;
    for (int axis = 0; axis < 3; axis++) {
        config.grid[axis] = (unsigned)l->fields[RT_LAUNCH_GRID + axis];
        config.block[axis] = (unsigned)l->fields[RT_LAUNCH_BLOCK + axis];
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    config.stream = has(l, RT_LAUNCH_STREAM) ? (void *)l->fields[RT_LAUNCH_STREAM] : rt_callers_stream(l->device);
    int result = rt_driver.launch(&config, kernel->function, arguments, NULL);
    if (!result)
        return 0;
    return rt_check(l->frame, result, "launch `%s` with grid %s, block %s and %u bytes of dynamic shared memory",
                    l->name, rt_spell_tuple(l->fields + RT_LAUNCH_GRID, 3).text,
                    rt_spell_tuple(l->fields + RT_LAUNCH_BLOCK, 3).text, config.shared_bytes);
}

int32_t tirx_rt_launch(rt_frame *frame, const char *name, int32_t number, const char *arch, const int64_t *fields,
                       int32_t given, void **arguments)
{
    launch l = {frame, name, arch, fields, given, NULL};
    rt_visit visit;
    if (fields[RT_LAUNCH_GRID] <= 0 || fields[RT_LAUNCH_GRID_Y] <= 0 || fields[RT_LAUNCH_GRID_Z] <= 0)
        return 0;
    if (check_limits(&l) || rt_enter(frame, &visit))
        return -1;
    l.device = visit.device;
    const rt_kernel *kernel = prepare(&l, number);
    int32_t status = kernel ? start(&l, kernel, arguments) : -1;
    return rt_check(frame, rt_leave(visit), "restore the caller's context") ? -1 : status;
}
