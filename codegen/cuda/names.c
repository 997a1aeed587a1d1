/* Names: the author's where C++ allows them, and never one that hides another. */
#include "emitter.h"

#include <string.h>

enum { LONGEST_NAME = 96 };

static const char reserved[] =
    /* C++ and its GNU dialect. */
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl "
    "concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default "
    "defined delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    /* What the text takes from CUDA. */
    "threadIdx blockIdx blockDim gridDim warpSize tirx warp_index atomicAdd atomicCAS clock64 max min printf "
    "acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f atanh atanhf ceil ceilf copysign "
    "copysignf cos cosf cosh coshf erf erff exp expf exp10 exp10f exp2 exp2f fabs fabsf floor floorf fma fmaf fmax "
    "fmaxf fmin fminf fmod fmodf hypot hypotf ldexp ldexpf log logf log10 log10f log1p log1pf log2 log2f nextafter "
    "nextafterf pow powf rint rintf rsqrt rsqrtf sin sinf sinh sinhf sqrt sqrtf tan tanf tanh tanhf trunc truncf "
    /* The macros of the headers that nvcc includes, where `may_be_macro` does not cover them. */
    "BUFSIZ CUDARTAPI EOF INFINITY MAXFLOAT NAN NFDBITS NULL NZERO SNAN SNANF SNANF32 SNANF32X SNANF64 SNANF64X "
    "SNANF128 SNANL WCONTINUED WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED L_ctermid L_cuserid L_tmpnam P_tmpdir errno "
    "i386 linux math_errhandling stderr stdin stdout unix";

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || c == '_' || is_capital(c) || is_digit(c);
}

size_t cuda_identifier_length(const char *text)
{
    size_t length = 0;
    while (!is_digit(*text) && is_word_character(text[length]))
        length++;
    return length;
}

cuda_name *cuda_find_name(cuda_emitter *e, const char *text, size_t length, bool adds)
{
    tirx_key key = tirx_key_within(text, length);
    cuda_name *name = tirx_name_map_get(&e->names, key);
    if (!name && adds) {
        key.text = tirx_arena_strndup(&e->arena, text, length);
        name = tirx_arena_copy(&e->arena, &(cuda_name){.text = key.text, .next_suffix = 2}, sizeof *name);
        tirx_name_map_add(&e->arena, &e->names, key, name);
    }
    return name;
}

void cuda_reserve_names(cuda_emitter *e)
{
    for (const char *word = reserved; *word; word += *word == ' ') {
        size_t length = cuda_identifier_length(word);
        cuda_find_name(e, word, length, true)->is_taken = true;
        word += length;
    }
}

/* Such as INT_MAX, M_PIf and cudaStreamDefault. None ends in an underscore. */
static bool may_be_macro(const char *name)
{
    bool has_small_letter = false;
    for (const char *at = name; *at; at++)
        has_small_letter |= *at >= 'a' && *at <= 'z';
    if (strncmp(name, "cuda", 4) == 0 || (strncmp(name, "M_", 2) == 0 && (is_capital(name[2]) || is_digit(name[2]))))
        return true;
    return !has_small_letter && strchr(name, '_');
}

/* A byte that is not ASCII becomes two hexadecimal digits. C++ keeps leading and double underscores for itself. */
static size_t spell(const char *wanted, char *name)
{
    size_t length = 0;
    for (const char *at = wanted; *at && length < LONGEST_NAME; at++) {
        unsigned char byte = (unsigned char)*at;
        if (!length && (byte > '~' || is_digit(*at)))
            name[length++] = 'v';
        if (byte > '~') {
            name[length++] = "0123456789abcdef"[byte >> 4];
            name[length++] = "0123456789abcdef"[byte & 15];
        } else if (is_word_character(*at) && byte != '_') {
            name[length++] = *at;
        } else if (length && name[length - 1] != '_') {
            name[length++] = '_';
        }
    }
    if (!length)
        name[length++] = 'v';
    name[length] = '\0';
    if (name[length - 1] != '_' && may_be_macro(name))
        name[length++] = '_';
    return length;
}

const char *cuda_take_name(cuda_emitter *e, const char *wanted)
{
    char spelled[LONGEST_NAME + 8] = "";
    size_t length = spell(wanted, spelled);
    cuda_name *stem = cuda_find_name(e, spelled, length, true), *name = stem;
    unsigned first_suffix = stem->next_suffix;
    while (name->is_taken) {
        const char *text =
            cuda_format(e, "%s%s%u", stem->text, spelled[length - 1] == '_' ? "" : "_", stem->next_suffix++);
        name = cuda_find_name(e, text, strlen(text), true);
    }
    name->is_taken = true;
    name->stem = stem;
    name->suffix = first_suffix;
    TIRX_PUSH(e->taken, name);
    return name->text;
}

const char *cuda_take_result_name(cuda_emitter *e, const char *otherwise)
{
    return cuda_take_name(e, e->node && e->node == e->bound ? tirx_as_var(e->name)->name : otherwise);
}

void cuda_release_names(cuda_emitter *e, size_t count)
{
    while (e->taken.count > count) {
        cuda_name *name = e->taken.items[--e->taken.count];
        name->is_taken = false;
        name->stem->next_suffix = name->suffix;
    }
}
