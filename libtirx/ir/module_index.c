/* Finding a function by its name. If two have one name, it is the first. */
#include "module_index.h"

#include "tirx/private/name_map.h"

static size_t count_slots(const tirx_module *module)
{
    enum { MANY = 16 };
    size_t slots = module->functions.count < MANY ? 0 : MANY;
    while (slots && slots < 2 * module->functions.count)
        slots *= 2;
    return slots;
}

static tirx_name_map index_of(const tirx_module *module)
{
    return (tirx_name_map){(struct tirx_name_slot *)(module + 1), module->functions.count, count_slots(module)};
}

size_t tirx_index_size(const tirx_module *fields)
{
    return count_slots(fields) * sizeof(struct tirx_name_slot);
}

void tirx_fill_index(tirx_module *module)
{
    tirx_name_map index = index_of(module);
    for (size_t i = module->functions.count; i-- > 0;) {
        const tirx_function *function = tirx_as_function(module->functions.items[i]);
        if (!function)
            continue;
        tirx_key key = tirx_key_of(function->name);
        *tirx_name_slot_of(&index, key) = (struct tirx_name_slot){key, (void *)function};
    }
}

const tirx_function *tirx_find_function(const tirx_node *module, const char *name)
{
    const tirx_module *all = tirx_as_module(module);
    if (all && count_slots(all)) {
        tirx_name_map index = index_of(all);
        return tirx_name_map_get(&index, tirx_key_of(name));
    }
    for (size_t i = 0; all && i < all->functions.count; i++) {
        const tirx_function *function = tirx_as_function(all->functions.items[i]);
        if (function && strcmp(function->name, name) == 0)
            return function;
    }
    return NULL;
}
