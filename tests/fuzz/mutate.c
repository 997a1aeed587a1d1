/* Edits of whole tokens and lines. All four formats are text, and libFuzzer's own edits of bytes seldom get past their
 * syntax. */
#include "fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t max_size, unsigned seed);

typedef enum { WORD, NUMBER, SIGN, GROUP, LINE, PIECE_KINDS, BLANK } piece_kind;

/* The entries of `-dict` that need no escape. */
static TIRX_VEC(fuzz_bytes) dictionary[PIECE_KINDS];

static size_t below(unsigned *seed, size_t limit)
{
    return limit ? (size_t)rand_r(seed) % limit : 0;
}

static piece_kind kind_of(char c)
{
    return isdigit((unsigned char)c)               ? NUMBER
           : isalpha((unsigned char)c) || c == '_' ? WORD
           : c && strchr("([{", c)                 ? GROUP
           : c && strchr("+-*/%<>&|^~!", c)        ? SIGN
                                                   : BLANK;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    static const char flag[] = "-dict=";
    for (int i = 1; i < *argc; i++) {
        FILE *file = strncmp((*argv)[i], flag, strlen(flag)) == 0 ? fopen((*argv)[i] + strlen(flag), "r") : NULL;
        for (char line[256]; file && fgets(line, sizeof line, file);) {
            size_t size = strcspn(line + 1, "\"\\");
            piece_kind kind = kind_of(line[1 + (line[1] == '-' && size > 1)]);
            if (line[1 + size] == '"' && kind != BLANK)
                TIRX_PUSH(dictionary[kind], (fuzz_bytes){strndup(line + 1, size), size});
        }
        FUZZ_REQUIRE(!file || fclose(file) == 0);
    }
    return 0;
}

static bool continues(piece_kind kind, char c)
{
    return kind == SIGN ? kind_of(c) == SIGN || c == '=' : kind_of(c) == WORD || kind_of(c) == NUMBER;
}

/* The piece of that kind which starts at `at`. It is empty if none does. A line is taken without its indentation. */
static fuzz_bytes piece_at(fuzz_bytes text, size_t at, piece_kind kind)
{
    const char *s = text.data;
    size_t end = at;
    if (kind == LINE && (!at || s[at - 1] == '\n')) {
        while (at < text.size && s[at] == ' ')
            at++;
        for (end = at; end < text.size && s[end] != '\n';)
            end++;
    } else if (kind == GROUP && kind_of(s[at]) == GROUP) {
        for (int depth = 0; end < text.size && (end == at || depth > 0); end++)
            depth += (kind_of(s[end]) == GROUP) - (s[end] && strchr(")]}", s[end]));
    } else if (kind == kind_of(s[at]) && (!at || !continues(kind, s[at - 1]))) {
        while (end < text.size && continues(kind, s[end]))
            end++;
    }
    return (fuzz_bytes){s + at, end - at};
}

static fuzz_bytes pick(unsigned *seed, fuzz_bytes text, piece_kind kind)
{
    size_t start = below(seed, text.size);
    for (size_t i = 0; i < text.size; i++) {
        fuzz_bytes piece = piece_at(text, (start + i) % text.size, kind);
        if (piece.size)
            return piece;
    }
    return (fuzz_bytes){text.data, 0};
}

/* An operand: a name with what follows it in brackets, or a number. */
static fuzz_bytes pick_operand(unsigned *seed, fuzz_bytes text)
{
    fuzz_bytes piece = pick(seed, text, below(seed, 3) ? WORD : NUMBER);
    for (size_t more = 1; more; piece.size += more) {
        size_t end = (size_t)(piece.data - text.data) + piece.size;
        more = end + 1 >= text.size    ? 0
               : text.data[end] == '.' ? 1 + piece_at(text, end + 1, WORD).size
                                       : piece_at(text, end, GROUP).size;
    }
    return piece;
}

static void append(tirx_text *out, fuzz_bytes bytes)
{
    tirx_text_append(out, bytes.data, bytes.size);
}

/* The rest of these return the piece of `text` that `out` is to replace. */

static fuzz_bytes add_line(unsigned *seed, fuzz_bytes text, fuzz_bytes donor, tirx_text *out)
{
    fuzz_bytes line = pick(seed, text, LINE);
    int indent = 0;
    while (line.data - indent > text.data && line.data[-indent - 1] == ' ')
        indent++;
    append(out, pick(seed, donor, LINE));
    bool opens = out->length && out->data[out->length - 1] == ':';
    tirx_text_printf(out, "\n%*s", opens ? indent + 4 : indent, "");
    return (fuzz_bytes){line.data, 0};
}

/* In a graph, the node next to the right one is the likeliest to be almost right. */
static fuzz_bytes nudge_number(unsigned *seed, fuzz_bytes text, tirx_text *out)
{
    fuzz_bytes number = pick(seed, text, NUMBER);
    unsigned value = 0;
    for (size_t i = 0; i < number.size; i++)
        value = value * 10 + (unsigned)(number.data[i] - '0');
    tirx_text_printf(out, "%lld", (long long)value + (long long)below(seed, 9) - 4);
    return number;
}

static fuzz_bytes edit(unsigned *seed, fuzz_bytes text, fuzz_bytes donor, tirx_text *out)
{
    piece_kind kind = (piece_kind)below(seed, PIECE_KINDS);
    switch (below(seed, 8)) {
    case 0:
        return add_line(seed, text, donor, out);
    case 1:
        return nudge_number(seed, text, out);
    case 2:
        append(out, pick_operand(seed, donor));
        return pick_operand(seed, text);
    case 3:
    case 4:
        kind = below(seed, 2) ? WORD : kind % LINE;
        if (dictionary[kind].count)
            append(out, dictionary[kind].items[below(seed, dictionary[kind].count)]);
        return kind == GROUP || !below(seed, 8) ? pick_operand(seed, text) : pick(seed, text, kind);
    default:
        append(out, pick(seed, donor, kind));
        return pick(seed, text, kind);
    }
}

/* Edits `data` in place, with material from `donor`. */
static size_t mutate(uint8_t *data, size_t size, size_t max_size, fuzz_bytes donor, unsigned seed)
{
    tirx_text added = {0};
    fuzz_bytes old = edit(&seed, (fuzz_bytes){(const char *)data, size}, donor, &added);
    size_t start = (size_t)((const uint8_t *)old.data - data), new_size = size - old.size + added.length;
    if (new_size <= max_size) {
        memmove(data + start + added.length, data + start + old.size, size - start - old.size);
        memcpy(data + start, tirx_text_string(&added), added.length);
    }
    free(added.data);
    return new_size <= max_size ? new_size : size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!below(&seed, 4))
        return LLVMFuzzerMutate(data, size, max_size);
    return mutate(data, size, max_size, (fuzz_bytes){(const char *)data, size}, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t max_size, unsigned seed)
{
    size_t size = first_size < max_size ? first_size : max_size;
    memcpy(out, first, size);
    return mutate(out, size, max_size, (fuzz_bytes){(const char *)second, second_size}, seed);
}
