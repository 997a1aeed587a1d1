/* Growable text. */
#include "tirx/private/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static void reserve(tirx_text *text, size_t more)
{
    if (text->data && text->length + more < text->capacity)
        return;
    text->capacity = 2 * (text->length + more) + 32;
    text->data = realloc(text->data, text->capacity);
    if (!text->data)
        abort();
}

void tirx_text_append(tirx_text *text, const char *bytes, size_t length)
{
    reserve(text, length);
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void tirx_text_vprintf(tirx_text *text, const char *format, va_list args)
{
    char brief[256];
    va_list again;
    va_copy(again, args);
    int length = format ? vsnprintf(brief, sizeof brief, format, again) : -1;
    va_end(again);
    if (length >= (int)sizeof brief) {
        reserve(text, (size_t)length);
        text->length += (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, args);
    } else if (length >= 0) {
        tirx_text_append(text, brief, (size_t)length);
    }
}

void tirx_text_printf(tirx_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_text_vprintf(text, format, args);
    va_end(args);
}

void tirx_text_integer(tirx_text *text, bool is_negative, uint64_t magnitude)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (is_negative)
        *--first = '-';
    tirx_text_append(text, first, (size_t)(end - first));
}

void tirx_text_float(tirx_text *text, double real)
{
    char shortest[40];
    int digits = 0;
    if (!isfinite(real)) {
        tirx_text_printf(text, "%s%s", real < 0 ? "-" : "", isnan(real) ? "nan" : "inf");
        return;
    }
    do
        (void)snprintf(shortest, sizeof shortest, "%.*e", digits++, real);
    while (digits < DBL_DECIMAL_DIG && strtod(shortest, NULL) != real);
    int exponent = (int)strtol(strchr(shortest, 'e') + 1, NULL, 10), decimals = digits - 1 - exponent;
    if (exponent < -4 || exponent >= 16)
        tirx_text_printf(text, "%s", shortest);
    else
        tirx_text_printf(text, "%.*f", decimals > 0 ? decimals : 1, real);
}

const char *tirx_text_string(const tirx_text *text)
{
    return text->data ? text->data : "";
}

char *tirx_text_finish(tirx_text *text, tirx_arena *arena)
{
    char *copy = tirx_arena_strndup(arena, tirx_text_string(text), text->length);
    free(text->data);
    *text = (tirx_text){0};
    return copy;
}

size_t tirx_utf8_length(const char *text)
{
    const uint8_t *at = (const uint8_t *)text;
    utf8proc_int32_t code;
    for (utf8proc_ssize_t size; *at && (size = *at < 0x80 ? 1 : utf8proc_iterate(at, -1, &code)) > 0;)
        at += size;
    return (size_t)((const char *)at - text);
}
