/* The layouts are the PTX ISA's "canonical layouts" and "data path layouts". The fields that only `sm_107a` has are
 * those that CUTLASS fills in. */
#include "descriptors.h"

#include "tirx/support.h"

#include <stdlib.h>
#include <string.h>

/* A core matrix is 8 rows of one chunk each. A row of an operand has DEPTH bytes along K, unless K is a longer one. */
enum { CHUNK = 16, CORE_ROWS = 8, CORE_BYTES = CHUNK * CORE_ROWS, DEPTH = 32, QUARTER = 32, LANES = 128, CELL = 4 };

static int field(uint64_t word, int first, int bits)
{
    return (int)(word >> first & ((1U << bits) - 1));
}

bool pv_has_modifier(const char *modifiers, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = strstr(modifiers, word); at; at = strstr(at + 1, word))
        if ((at == modifiers || at[-1] == '.') && (at[length] == '.' || !at[length]))
            return true;
    return false;
}

/* Matrices in shared memory. */

typedef struct {
    int rows;       /* Along M or N. */
    int depth;      /* The bytes of a row along K. */
    int transposed; /* The bytes of an element if M or N is contiguous, else 0. */
} extent;

static void repeat(pv_matrix *matrix, int level, int count, int stride)
{
    matrix->levels[level].count = count;
    matrix->levels[level].stride = stride;
}

static const char *lay_out(uint64_t descriptor, int swizzle, extent size, pv_matrix *matrix)
{
    int leading = field(descriptor, 16, 14) * CHUNK, stride = field(descriptor, 32, 14) * CHUNK;
    if (swizzle && field(descriptor, 49, 3))
        return "a matrix descriptor has a base offset";
    *matrix = (pv_matrix){.bytes = CORE_BYTES, .levels = {{1, 0}, {1, 0}, {1, 0}, {1, 0}}, .swizzle = swizzle};
    if (swizzle)
        repeat(matrix, 0, CORE_ROWS, swizzle);
    if (!size.transposed) {
        if (swizzle)
            matrix->bytes = size.depth;
        else
            repeat(matrix, 0, size.depth / CHUNK, leading);
        repeat(matrix, 1, size.rows / CORE_ROWS, stride);
        return swizzle && size.depth > swizzle ? "a matrix has longer rows than its swizzle" : NULL;
    }
    int bytes = size.rows * size.transposed, width = !swizzle ? CHUNK : bytes < swizzle ? bytes : swizzle;
    if (bytes % CHUNK || bytes % width)
        return "a transposed matrix ends within a repeat of its pattern";
    if (swizzle)
        matrix->bytes = width;
    repeat(matrix, 1, bytes / width, swizzle ? leading : stride);
    repeat(matrix, 2, size.depth / size.transposed / CORE_ROWS, swizzle ? stride : leading);
    return NULL;
}

int pv_read_warpgroup_shape(const char *modifiers, int *columns)
{
    enum { MAX_COLUMNS = 256 };
    char *rest = NULL;
    long n = strncmp(modifiers, "m64n", 4) == 0 ? strtol(modifiers + 4, &rest, 10) : 0;
    long k = n > 0 && *rest == 'k' ? strtol(rest + 1, NULL, 10) : 0;
    *columns = (int)n;
    return n <= MAX_COLUMNS && n % 8 == 0 && k > 0 && k <= MAX_COLUMNS ? (int)(k * 2 * MAX_COLUMNS + n) : 0;
}

const char *pv_decode_warpgroup_matrix(uint64_t descriptor, int rows, bool is_transposed, pv_matrix *matrix)
{
    static const int swizzles[] = {0, 128, 64, 32};
    return lay_out(descriptor, swizzles[field(descriptor, 62, 2)], (extent){rows, DEPTH, is_transposed ? 2 : 0},
                   matrix);
}

static const char *decode_matrix(const pv_described *operation, uint64_t descriptor, extent size, pv_matrix *matrix)
{
    static const int swizzles[] = {0, 128, 64, 32};
    int mode = field(descriptor, 61, 3), swizzle = swizzles[mode / 2];
    bool spills = field(descriptor, 52, 1);
    if (mode == 1 || size.transposed == CELL)
        return "a matrix needs the swizzle that moves 32 bytes together";
    if (mode % 2 || field(descriptor, 46, 3) != 1 || field(descriptor, 53, 8) || field(descriptor, 31, 1) ||
        (!spills && field(descriptor, 30, 1)))
        return "a matrix descriptor has a field with a reserved value";
    if (spills && (!operation->follows_spills || swizzle != 128 || size.transposed))
        return "a matrix descriptor has an absolute leading offset";
    const char *refusal = lay_out(descriptor, swizzle, size, matrix);
    matrix->spills = spills;
    return refusal;
}

/* Instruction descriptors. */

typedef struct {
    const char *name;
    int element;       /* In bytes, or 0 if two share one. */
    uint32_t reserved; /* Bits of the instruction descriptor. */
    uint32_t doubles;  /* The bit that doubles K. */
    bool is_scaled;
} kind;

#define BIT(n) ((uint32_t)1 << (n))
#define PLAIN (BIT(6) | BIT(23) | BIT(30) | BIT(31))
#define SCALED (BIT(6) | BIT(25) | BIT(26))

static const kind kinds[] = {
    {"kind::f16", 2, PLAIN | BIT(29), 0, false},
    {"kind::tf32", 4, PLAIN | BIT(29), 0, false},
    {"kind::i8", 1, PLAIN | BIT(29), 0, false},
    {"kind::f8f6f4", 1, PLAIN, BIT(29), false},
    {"kind::mxf8f6f4", 1, SCALED | BIT(3), BIT(31), true},
    {"kind::mxf4", 0, SCALED | BIT(15) | BIT(16), BIT(3), true},
    {"kind::mxf4nvf4", 0, SCALED | BIT(15) | BIT(16), BIT(3), true},
};

typedef struct {
    const kind *kind;
    int m, n, depth;
    bool is_stationary;
} shape;

static bool is_offered(const shape *s, bool is_pair)
{
    if (s->is_stationary)
        return !is_pair && !s->kind->is_scaled && (s->m == 32 || s->m == 64 || s->m == 128) &&
               (s->n == 64 || s->n == 128 || s->n == 256);
    int blocks = is_pair ? 2 : 1;
    return (s->m == 64 * blocks || s->m == 128 * blocks) && s->n >= 8 && s->n <= 256 && s->n % (8 * blocks) == 0;
}

static const char *read_shape(const pv_described *operation, shape *s)
{
    uint32_t bits = operation->instruction;
    *s = (shape){.n = 8 * field(bits, 17, 6), .is_stationary = pv_has_modifier(operation->modifiers, "ws")};
    for (size_t i = 0; i < TIRX_COUNT(kinds); i++)
        s->kind = pv_has_modifier(operation->modifiers, kinds[i].name) ? &kinds[i] : s->kind;
    if (!s->kind)
        return "its kind is not known";
    if (bits & BIT(2))
        return "its instruction descriptor says that A is sparse";
    bool is_half_longer = !s->kind->element && bits & BIT(31);
    if (bits & s->kind->reserved || (is_half_longer && bits & s->kind->doubles))
        return "its instruction descriptor has a reserved bit or a shift of B";
    s->m = s->kind->is_scaled ? 128 * field(bits, 27, 2) : 16 * field(bits, 24, 5);
    s->depth = is_half_longer ? DEPTH * 3 / 2 : bits & s->kind->doubles ? 2 * DEPTH : DEPTH;
    return is_offered(s, operation->is_pair) ? NULL : "its instruction descriptor has a shape that the ISA lacks";
}

/* How many scales a row has, or 0 if the modifiers do not say. */
static int count_scales(const char *modifiers, const shape *s)
{
    int elements = s->kind->element ? s->depth : 2 * s->depth;
    if (pv_has_modifier(modifiers, "block16"))
        return elements / 16;
    if (pv_has_modifier(modifiers, "block32"))
        return elements / 32;
    static const char *const vectors[] = {"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"};
    for (size_t i = 0; i < TIRX_COUNT(vectors); i++)
        if (pv_has_modifier(modifiers, vectors[i]))
            return s->depth == DEPTH ? 1 << i : 0;
    return pv_has_modifier(modifiers, "kind::mxf4nvf4") ? 0 : elements / 32;
}

/* A cell has four scales of one row, and a column those of 32 rows, repeated in each quarter. The next four scales come
 * after the columns of a multiple of 128 rows. */
static pv_patch scales_of(int rows, int first, int count)
{
    int earlier_groups = (first + count - 1) / CELL;
    int group = (rows + LANES - 1) / LANES * (LANES / QUARTER);
    return (pv_patch){QUARTER, earlier_groups * group + (rows + QUARTER - 1) / QUARTER,
                      (rows - 1) % QUARTER < QUARTER / 2};
}

static const char *decode_scales(const pv_described *operation, const shape *s, pv_patch scales[2])
{
    int count = count_scales(operation->modifiers, s);
    int firsts[2] = {field(operation->instruction, 29, 2), field(operation->instruction, 4, 2)};
    if (!count)
        return "its modifiers do not say how many scales a row has";
    if (operation->is_pair && s->m != 2 * LANES)
        return "a pair scales blocks with M = 128";
    int alignment = count % 4 == 0 ? 4 : count % 2 == 0 ? 2 : 1;
    if (firsts[0] % alignment || firsts[1] % alignment)
        return "its instruction descriptor selects misaligned scales";
    scales[0] = scales_of(LANES, firsts[0], count);
    scales[1] = scales_of(s->n, firsts[1], count);
    return NULL;
}

const char *pv_decode_multiply(const pv_described *operation, pv_operands *operands)
{
    *operands = (pv_operands){0};
    shape s;
    const char *refusal = read_shape(operation, &s);
    if (refusal)
        return refusal;
    int blocks = operation->is_pair ? 2 : 1, rows = s.m / blocks;
    /* Fewer rows than lanes either leave half of each quarter alone, or fold the columns into the other lanes. */
    bool is_halved = rows < LANES && !operation->is_pair && !s.is_stationary;
    operands->d = is_halved ? (pv_patch){.lanes = QUARTER / 2, .columns = s.n}
                            : (pv_patch){.lanes = QUARTER, .columns = s.n * rows / LANES};
    extent a = {rows, s.depth, field(operation->instruction, 15, 1) * s.kind->element};
    extent b = {s.n / blocks, s.depth, field(operation->instruction, 16, 1) * s.kind->element};
    if (!operation->has_a_in_tensor_memory)
        refusal = decode_matrix(operation, operation->a, a, &operands->a);
    else if (a.transposed || a.depth != DEPTH)
        refusal = "A is in tensor memory, and is transposed or has a longer K";
    else
        operands->a_patch = (pv_patch){.lanes = operands->d.lanes, .columns = DEPTH / CELL};
    if (!refusal && s.kind->is_scaled)
        refusal = decode_scales(operation, &s, operands->scales);
    return refusal ? refusal : decode_matrix(operation, operation->b, b, &operands->b);
}

/* A copy of fewer rows than lanes repeats them, so each fills all lanes. Decompression keeps the size. */
const char *pv_decode_copy(const pv_described *operation, pv_operands *operands)
{
    static const struct {
        const char *name;
        extent size;
    } shapes[] = {
        {"128x256b", {128, 32, 0}}, {"128x128b", {128, 16, 0}}, {"64x128b", {64, 16, 0}}, {"32x128b", {32, 16, 0}}};
    *operands = (pv_operands){0};
    for (size_t i = 0; i < TIRX_COUNT(shapes); i++) {
        if (!pv_has_modifier(operation->modifiers, shapes[i].name))
            continue;
        operands->d = (pv_patch){.lanes = QUARTER, .columns = shapes[i].size.depth / CELL};
        return decode_matrix(operation, operation->b, shapes[i].size, &operands->b);
    }
    return "the lanes that this shape fills are not known";
}
