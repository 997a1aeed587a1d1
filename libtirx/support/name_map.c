/* An open-addressing hash map keyed by text. */
#include "tirx/private/name_map.h"

static void grow(tirx_arena *arena, tirx_name_map *map)
{
    tirx_name_map larger = {.count = map->count, .capacity = map->capacity ? 4 * map->capacity : 8};
    larger.slots = TIRX_ARENA_NEW(arena, struct tirx_name_slot, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *tirx_name_slot_of(&larger, map->slots[i].key) = map->slots[i];
    *map = larger;
}

void tirx_name_map_add(tirx_arena *arena, tirx_name_map *map, tirx_key key, void *value)
{
    if (2 * map->count >= map->capacity)
        grow(arena, map);
    *tirx_name_slot_of(map, key) = (struct tirx_name_slot){key, value};
    map->count++;
}
