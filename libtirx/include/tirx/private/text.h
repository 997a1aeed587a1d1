/* What the readers and writers of text share. */
#ifndef TIRX_PRIVATE_TEXT_H
#define TIRX_PRIVATE_TEXT_H

#include "tirx/support.h"

/* How many of the first bytes are UTF-8. All are if a NUL follows them. */
size_t tirx_utf8_length(const char *text);
/* In decimal, and faster than tirx_text_printf. */
void tirx_text_integer(tirx_text *text, bool is_negative, uint64_t magnitude);

#endif
