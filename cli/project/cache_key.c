/* The IR is described by reflection, so names, preconditions, sharing and an extension's kinds all count. */
#include "cache_key.h"

#include "paths.h"
#include "tirx/op.h"
#include "tirx/private/file.h"
#include "tirx/reflect.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct {
    bool has_locations;
    tirx_text out;
    tirx_pool nodes;  /* In order of discovery. They are borrowed. */
    tirx_map numbers; /* From 1. */
    tirx_arena arena;
} description;

/* Seven bits to a byte, since most are small and the digest takes the time. */
static void put_number(description *d, uint64_t number)
{
    do {
        tirx_text_append(&d->out, &(char){(char)((number & 0x7F) | (number > 0x7F ? 0x80 : 0))}, 1);
        number >>= 7;
    } while (number);
}

static void put_text(description *d, const char *text)
{
    put_number(d, text != NULL);
    if (text)
        tirx_text_append(&d->out, text, strlen(text) + 1);
}

static void put_reference(description *d, const tirx_node *node)
{
    const size_t *number = node ? tirx_map_get(&d->numbers, node) : &(size_t){0};
    if (!number) {
        TIRX_PUSH(d->nodes, node);
        number = tirx_arena_copy(&d->arena, &d->nodes.count, sizeof d->nodes.count);
        tirx_map_put(&d->numbers, node, number);
    }
    put_number(d, *number);
}

static void put_field(description *d, const tirx_node *node, const tirx_field *field)
{
    tirx_nodes children = tirx_field_nodes(node, field);
    switch (field->type) {
    case TIRX_FIELD_NODE:
    case TIRX_FIELD_OPT_NODE:
    case TIRX_FIELD_NODES:
        put_number(d, children.count);
        TIRX_EACH (i, children)
            put_reference(d, children.items[i]);
        break;
    case TIRX_FIELD_I64:
        put_number(d, TIRX_FIELD_OF(uint64_t, node, field));
        break;
    case TIRX_FIELD_F64:
        tirx_text_append(&d->out, (const char *)node + field->offset, sizeof(double));
        break;
    case TIRX_FIELD_STRING:
        put_text(d, TIRX_FIELD_OF(const char *, node, field));
        break;
    case TIRX_FIELD_DTYPE:
        put_text(d, tirx_dtype_name(TIRX_FIELD_OF(tirx_dtype, node, field)).text);
        break;
    case TIRX_FIELD_OPERATOR:
        put_text(d, TIRX_FIELD_OF(const tirx_op_info *, node, field)->name);
        break;
    }
}

static cli_digest digest_of(const tirx_script_entry *entry, const char *settings, bool has_locations)
{
    description d = {.has_locations = has_locations};
    put_text(&d, settings);
    put_number(&d, has_locations);
    if (has_locations) {
        tirx_span at = entry->span;
        put_text(&d, at.file);
        tirx_text_printf(&d.out, "%d:%d:%d:%d;", at.line, at.column, at.end_line, at.end_column);
    }
    put_reference(&d, entry->function);
    put_reference(&d, entry->module);
    TIRX_EACH (i, d.nodes) {
        const tirx_node *node = d.nodes.items[i];
        put_number(&d, node->kind);
        put_reference(&d, node->type);
        put_reference(&d, has_locations ? node->loc : NULL);
        for (const tirx_field *field = tirx_kind_info_of(node->kind)->fields; field->name; field++)
            put_field(&d, node, field);
    }
    cli_digest digest = cli_sha256(d.out.data, d.out.length);
    free(d.out.data);
    free((void *)d.nodes.items);
    tirx_map_free(&d.numbers);
    tirx_arena_free(&d.arena);
    return digest;
}

cli_cache_keys cli_keys_of(const tirx_script_entry *entry, const char *settings)
{
    return (cli_cache_keys){digest_of(entry, settings, false), digest_of(entry, settings, true)};
}

static bool describe_file(const char *path, tirx_text *out)
{
    tirx_text bytes = {0};
    bool is_read = tirx_read_regular_file(path, SIZE_MAX, &bytes);
    tirx_text_printf(out, "%s\n", cli_sha256(tirx_text_string(&bytes), bytes.length).hex);
    free(bytes.data);
    return is_read;
}

static size_t rounded_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static bool describe_build_id(const char *notes, size_t size, size_t alignment, tirx_text *out)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = rounded_up(name + note.n_namesz, alignment);
        at = rounded_up(value + note.n_descsz, alignment);
        if (value + note.n_descsz <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + name, "GNU", sizeof "GNU") == 0) {
            tirx_text_printf(out, "%s\n", cli_sha256(notes + value, note.n_descsz).hex);
            return true;
        }
    }
    return false;
}

/* The linker's hash of an object spares us from reading it. The kernel's own object decides no verdict. */
static int describe_object(struct dl_phdr_info *object, size_t size, void *out)
{
    (void)size;
    if (object->dlpi_addr && object->dlpi_addr == getauxval(AT_SYSINFO_EHDR))
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
        const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE &&
            describe_build_id(start, segment->p_filesz, segment->p_align == 8 ? 8 : 4, out))
            return 0;
    }
    return !describe_file(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", out);
}

bool cli_describe_build(const char *const *extensions, size_t count, tirx_text *out)
{
    tirx_text_printf(out, "%s\n", TIRX_VERSION);
    bool is_known = dl_iterate_phdr(describe_object, out) == 0;
    for (size_t i = 0; is_known && i < count; i++)
        is_known = describe_file(extensions[i], out);
    return is_known;
}
