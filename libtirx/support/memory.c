/* Heap helpers, arenas and growable arrays. */
#include "tirx/support.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For the fuzzers, ASan also watches the ends of what an arena hands out. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 1 << 15 };

struct tirx_arena_block {
    struct tirx_arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *tirx_alloc(size_t count, size_t size)
{
    enum { SMALL = 1024 };
    /* glibc's calloc passes by the cache of small blocks, and a compiler turns malloc and memset into that. */
    bool is_small = count <= SMALL && size <= SMALL && count * size <= SMALL && count && size;
    void *memory = is_small ? malloc(count * size) : calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        abort();
    if (is_small)
        explicit_bzero(memory, count * size);
    return memory;
}

char *tirx_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(tirx_alloc(size, 1), text, size);
}

static __attribute__((noinline)) struct tirx_arena_block *add_block(tirx_arena *arena, size_t size)
{
    struct tirx_arena_block *block = arena->head;
    size_t room = !block ? FIRST_BLOCK : block->size < LARGEST_BLOCK ? 2 * block->size : LARGEST_BLOCK;
    room = room < size ? size : room;
    block = tirx_alloc(1, sizeof *block + room);
    block->next = arena->head;
    block->size = room;
    ASAN_POISON_MEMORY_REGION(block->bytes, room);
    return arena->head = block;
}

void *tirx_arena_alloc(tirx_arena *arena, size_t size)
{
    size_t taken = (size + RED_ZONE + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct tirx_arena_block *block = arena->head;
    if (!block || block->size - block->used < taken)
        block = add_block(arena, taken);
    void *memory = block->bytes + block->used;
    block->used += taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *tirx_arena_copy(tirx_arena *arena, const void *data, size_t size)
{
    void *copy = tirx_arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *tirx_arena_strndup(tirx_arena *arena, const char *text, size_t length)
{
    char *copy = tirx_arena_alloc(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *tirx_arena_vprintf(tirx_arena *arena, const char *format, va_list args)
{
    tirx_text text = {0};
    if (format && strcmp(format, "%s") == 0) {
        const char *whole = va_arg(args, const char *);
        whole = whole ? whole : "(null)";
        return tirx_arena_strndup(arena, whole, strlen(whole));
    }
    tirx_text_vprintf(&text, format, args);
    return tirx_text_finish(&text, arena);
}

char *tirx_arena_printf(tirx_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = tirx_arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void tirx_arena_free(tirx_arena *arena)
{
    while (arena->head) {
        struct tirx_arena_block *next = arena->head->next;
        free(arena->head);
        arena->head = next;
    }
}

void *tirx_vec_grow(tirx_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count >= 4 ? 2 * count : size >= 32 ? 4 : 8;
    void *larger = arena ? tirx_arena_alloc(arena, *capacity * size) : reallocarray(items, *capacity, size);
    if (!larger)
        abort();
    if (arena && items)
        memcpy(larger, items, count * size);
    return larger;
}
