#include "registers.h"

#include "tirx/private/query.h"
#include "tirx/target.h"

enum { GRANULE = 8, WARP = 32 };

int pv_starting_registers(const tirx_region *entry, int threads)
{
    int64_t limit = tirx_kernel_attribute(entry, "max_registers_per_thread");
    int64_t blocks = tirx_kernel_attribute(entry, "min_blocks_per_sm");
    int64_t count = TIRX_CUDA_MAX_BLOCK_REGISTERS / ((threads + WARP - 1) / WARP * WARP);
    if (limit > 0)
        count = limit < count ? limit : count;
    else if (blocks > 1)
        count /= blocks;
    return (int)(count < TIRX_CUDA_MAX_THREAD_REGISTERS ? count : TIRX_CUDA_MAX_THREAD_REGISTERS) / GRANULE * GRANULE;
}
