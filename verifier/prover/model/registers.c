#include "registers.h"

#include "tirx/private/query.h"
#include "tirx/target.h"
#include "tirx/traverse.h"

enum { GRANULE = 8, WARP = 32, QUARTERS = 4 };

static bool note_increase(const tirx_node *node, void *data)
{
    int64_t *largest = data;
    const tirx_node *const *args = tirx_is_op(node, TIRX_OP_SET_REGISTERS) ? tirx_as_call(node)->args.items : NULL;
    if (args && tirx_as_int_imm(args[1])->value && tirx_as_int_imm(args[0])->value > *largest)
        *largest = tirx_as_int_imm(args[0])->value;
    return !node->type;
}

int pv_starting_registers(const tirx_region *entry, int threads)
{
    int64_t limit = tirx_kernel_attribute(entry, "max_registers_per_thread");
    int64_t blocks = tirx_kernel_attribute(entry, "min_blocks_per_sm");
    int64_t warps = (threads + WARP - 1) / WARP, largest = 0;
    if (limit <= 0 && blocks > 1)
        warps *= blocks < TIRX_CUDA_MAX_BLOCK_REGISTERS ? blocks : TIRX_CUDA_MAX_BLOCK_REGISTERS;
    int64_t count = TIRX_CUDA_MAX_BLOCK_REGISTERS / WARP / ((warps + QUARTERS - 1) / QUARTERS * QUARTERS);
    tirx_walk(entry->body, note_increase, &largest);
    const int64_t bounds[] = {limit, largest, TIRX_CUDA_MAX_THREAD_REGISTERS + 1};
    for (size_t i = 0; i < TIRX_COUNT(bounds); i++)
        count = bounds[i] > 0 && bounds[i] < count ? bounds[i] : count;
    return (int)count / GRANULE * GRANULE;
}
