/* Plain data in strict JSON. What a JSON number or string cannot hold exactly is spelled another way. */
#include "internal.h"
#include "tirx/private/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Many readers of JSON keep numbers as doubles. */
#define LARGEST_NUMBER ((INT64_C(1) << 53) - 1)
#define PLAIN_NAN UINT64_C(0x7ff8000000000000)

static const char hex_digits[] = "0123456789abcdef";

void js_write_integer(tirx_text *out, tirx_wide value)
{
    bool is_quoted = value > LARGEST_NUMBER || value < -LARGEST_NUMBER;
    tirx_text_append(out, "\"", is_quoted);
    tirx_text_integer(out, value < 0, (uint64_t)(value < 0 ? -value : value));
    tirx_text_append(out, "\"", is_quoted);
}

/* NULL unless `value` is a string without a NUL. */
static const char *text_of(json_object *value)
{
    const char *text = json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
    return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

static bool parse_digits(const char *text, int base, uint64_t *value)
{
    errno = 0;
    *value = strtoull(text, NULL, base);
    return *text && !text[strspn(text, base == 10 ? "0123456789" : hex_digits)] && errno == 0;
}

bool js_read_integer(json_object *value, tirx_wide least, tirx_wide most, tirx_wide *result)
{
    const char *text = text_of(value);
    uint64_t magnitude = 0;
    if (json_object_is_type(value, json_type_int)) {
        /* json-c gives the extremes for any number that is beyond them. */
        *result = json_object_get_int64(value);
        if (*result == INT64_MIN || *result == INT64_MAX)
            return false;
    } else if (text && parse_digits(text + (*text == '-'), 10, &magnitude)) {
        *result = *text == '-' ? -(tirx_wide)magnitude : magnitude;
    } else {
        return false;
    }
    return *result >= least && *result <= most;
}

void js_write_float(tirx_text *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (isfinite(value))
        tirx_text_float(out, value);
    else if (isinf(value))
        tirx_text_printf(out, value < 0 ? "\"-inf\"" : "\"inf\"");
    else if (bits == PLAIN_NAN)
        tirx_text_printf(out, "\"nan\"");
    else
        tirx_text_printf(out, "\"nan:%016" PRIx64 "\"", bits);
}

bool js_read_float(json_object *value, double *result)
{
    const char *text = text_of(value);
    tirx_wide whole = 0;
    uint64_t bits = PLAIN_NAN;
    if (!text) {
        *result = json_object_get_double(value);
        return json_object_is_type(value, json_type_double) ? isfinite(*result)
                                                            : js_read_integer(value, INT64_MIN, INT64_MAX, &whole);
    }
    if (strcmp(text + (*text == '-'), "inf") == 0) {
        *result = *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (strcmp(text, "nan") != 0 && (strncmp(text, "nan:", 4) != 0 || !parse_digits(text + 4, 16, &bits)))
        return false;
    memcpy(result, &bits, sizeof bits);
    return isnan(*result);
}

void js_write_string(tirx_text *out, const char *value)
{
    if (value[tirx_utf8_length(value)]) {
        tirx_text_printf(out, "{\"hex\":\"");
        for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++)
            tirx_text_append(out, (char[]){hex_digits[*byte >> 4], hex_digits[*byte & 15]}, 2);
        tirx_text_printf(out, "\"}");
        return;
    }
    size_t length = 0;
    json_object *string = json_object_new_string(value);
    const char *quoted =
        string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &length) : NULL;
    if (!quoted)
        abort(); /* Out of memory. */
    tirx_text_append(out, quoted, length);
    json_object_put(string);
}

bool js_read_string(json_object *value, tirx_arena *arena, const char **result)
{
    if (!json_object_is_type(value, json_type_object))
        return (*result = text_of(value)) != NULL;
    const char *hex = text_of(json_object_object_get(value, "hex"));
    if (!hex || json_object_object_length(value) != 1 || strlen(hex) % 2 || hex[strspn(hex, hex_digits)])
        return false;
    size_t length = strlen(hex) / 2;
    char *bytes = tirx_arena_alloc(arena, length + 1);
    for (size_t i = 0; i < length; i++, hex += 2)
        bytes[i] = (char)((strchr(hex_digits, hex[0]) - hex_digits) << 4 | (strchr(hex_digits, hex[1]) - hex_digits));
    *result = bytes;
    return strlen(bytes) == length;
}
