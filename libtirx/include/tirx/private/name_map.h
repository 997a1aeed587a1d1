/* A hash map keyed by text. It lives in an arena, and borrows its keys. */
#ifndef TIRX_PRIVATE_NAME_MAP_H
#define TIRX_PRIVATE_NAME_MAP_H

#include "tirx/support.h"

#include <string.h>

/* Made once, it serves for any number of lookups. The text need not end after `length` bytes. */
typedef struct {
    const char *text;
    uint32_t length, hash;
} tirx_key;

/* A zeroed one is empty. */
typedef struct {
    struct tirx_name_slot {
        tirx_key key;
        void *value;
    } * slots;
    size_t count, capacity; /* The second is a power of 2. */
} tirx_name_map;

/* That of the first `limit` bytes of `text`, or of all if it ends before. */
static inline tirx_key tirx_key_within(const char *text, size_t limit)
{
    tirx_key key = {text, 0, 2166136261U}; /* FNV-1a */
    for (; key.length < limit && text[key.length]; key.length++)
        key.hash = (key.hash ^ (unsigned char)text[key.length]) * 16777619U;
    return key;
}

static inline tirx_key tirx_key_of(const char *text)
{
    return tirx_key_within(text, SIZE_MAX);
}

/* Where `key` is or would go, in a map that has slots. */
static inline struct tirx_name_slot *tirx_name_slot_of(const tirx_name_map *map, tirx_key key)
{
    for (size_t at = key.hash;; at++) {
        struct tirx_name_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->value || (slot->key.hash == key.hash && slot->key.length == key.length &&
                             memcmp(slot->key.text, key.text, key.length) == 0))
            return slot;
    }
}

/* NULL if `key` is absent. */
static inline void *tirx_name_map_get(const tirx_name_map *map, tirx_key key)
{
    return map->count ? tirx_name_slot_of(map, key)->value : NULL;
}

/* `key` must be absent, and `value` not NULL. */
void tirx_name_map_add(tirx_arena *arena, tirx_name_map *map, tirx_key key, void *value);

#endif
