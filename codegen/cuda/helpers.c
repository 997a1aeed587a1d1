/* The types and functions that the text defines for itself. Each is written out if its name occurs. */
#include "emitter.h"

#include <string.h>

typedef struct cuda_helper {
    const char *name, *text;
} cuda_helper;

#define INLINE "__device__ __forceinline__ "
#define TYPE(name, meaning) \
    { \
        name, "typedef " meaning " " name ";\n" \
    }
#define ANY(type) \
    { \
        "any_" type, "typedef " type " __attribute__((may_alias)) any_" type ";\n" \
    }
#define HALF(name) \
    { \
        name, "struct __attribute__((may_alias)) " name " { uint16_t bits; };\n" \
    }
/* A function that is one instruction, whose result is `r`. */
#define PTX(type, head, instruction, operands) \
    INLINE type " " head " {\n    " type " r;\n    asm(\"" instruction ";\" : " operands ");\n    return r;\n}\n"
#define ON_HALVES(name) \
    { \
        "half_" name, PTX("half", "half_" name "(half a, half b)", name ".rn.f16 %0, %1, %2", \
                          "\"=h\"(r.bits) : \"h\"(a.bits), \"h\"(b.bits)") \
    }
#define HALF_FMA(type, suffix) \
    PTX(type, "half_fma(" type " a, " type " b, " type " c)", "fma.rn." suffix " %0, %1, %2, %3", \
        "\"=h\"(r.bits) : \"h\"(a.bits), \"h\"(b.bits), \"h\"(c.bits)")
#define EXTREME(name) \
    { \
        name "_or_nan", PTX("float", name "_or_nan(float a, float b)", name ".NaN.f32 %0, %1, %2", \
                            "\"=f\"(r) : \"f\"(a), \"f\"(b)") INLINE \
            "double " name "_or_nan(double a, double b) { return a != a ? a : b != b ? b : f" name "(a, b); }\n" \
    }
/* The instruction saturates, where `__float2int_rz` and its like are undefined. Only from 32 bits to 32 does it give 0
 * for a NaN. */
#define TRUNCATE(name, type, from, suffix, operands, result) \
    INLINE type " to_" name "(" from " x) {\n    " type " r;\n    asm(\"cvt.rzi." suffix " %0, %1;\" : " operands \
                ");\n    return " result ";\n}\n"
#define TO_INTEGER(name, type, suffix, place, of_float) \
    { \
        "to_" name, TRUNCATE(name, type, "float", suffix ".f32", "\"=" place "\"(r) : \"f\"(x)", of_float) \
                        TRUNCATE(name, type, "double", suffix ".f64", "\"=" place "\"(r) : \"d\"(x)", UNLESS_NAN) \
    }
#define UNLESS_NAN "x != x ? 0 : r"
#define ROUND_TO_ODD(type, function) \
    INLINE "float round_to_odd(" type " x) {\n" \
           "    float r = " function "(x);\n" \
           "    return __uint_as_float(__float_as_uint(r) | ((" type ")r != x));\n" \
           "}\n"
#define ON_PAIRS(name) \
    { \
        "pair_" name, INLINE "uint64_t pair_" name "(uint64_t a, uint64_t b) {\n" \
                             "#if __CUDA_ARCH__ >= 1000\n" \
                             "    asm(\"" name ".rn.f32x2 %0, %0, %1;\" : \"+l\"(a) : \"l\"(b));\n" \
                             "    return a;\n" \
                             "#else\n" \
                             "    return make_pair(__f" name "_rn(pair_x(a), pair_x(b)), __f" name \
                             "_rn(pair_y(a), pair_y(b)));\n" \
                             "#endif\n" \
                             "}\n" \
    }
#define ON_BFLOATS(name) \
    { \
        "bfloat16x2_" name, PTX("uint32_t", "bfloat16x2_" name "(uint32_t a, uint32_t b)", name ".bf16x2 %0, %1, %2", \
                                "\"=r\"(r) : \"r\"(a), \"r\"(b)") \
    }
#define WAIT(instruction) \
    "    asm volatile(\"{ .reg .pred done; again: " instruction "; @!done bra again; }\"" \
    " : : \"r\"(mbarrier), \"r\"(parity) : \"memory\");\n"

/* One that another needs comes before it. */
// clang-format off
static const cuda_helper helpers[] = {
    TYPE("int8_t", "signed char"), TYPE("int16_t", "short"), TYPE("int32_t", "int"), TYPE("int64_t", "long long"),
    TYPE("uint8_t", "unsigned char"), TYPE("uint16_t", "unsigned short"), TYPE("uint32_t", "unsigned"),
    TYPE("uint64_t", "unsigned long long"),
    ANY("int16_t"), ANY("int"), ANY("int64_t"), ANY("uint16_t"), ANY("uint32_t"), ANY("uint64_t"), ANY("float"),
    ANY("double"),
    HALF("half"), HALF("bfloat16"),
    {"tensor_map", "struct alignas(64) tensor_map { uint64_t words[16]; };\n"},
    {"vec",
     "template <class T, int n, int bytes = sizeof(T) * n>\n"
     "struct __attribute__((aligned(bytes % 16 ? bytes & -bytes : 16), may_alias)) vec { T lane[n]; };\n"},

    {"floor_div",
     "template <class T, class U> " INLINE "auto floor_div(T a, U b) { return a / b - ((a % b != 0) & ((a ^ b) < 0)); }\n"},
    {"floor_mod",
     "template <class T, class U> " INLINE "auto floor_mod(T a, U b) { return a % b + ((a % b != 0) & ((a ^ b) < 0) ? b : 0); }\n"},
    {"infinity", INLINE "float infinity() { return __uint_as_float(0x7f800000u); }\n"},
    {"not_a_number", INLINE "float not_a_number() { return __uint_as_float(0x7fc00000u); }\n"},
    {"is_nan", "template <class T> " INLINE "bool is_nan(T x) { return x != x; }\n"},
    {"sigmoid",
     INLINE "float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }\n"
     INLINE "double sigmoid(double x) { return 1.0 / (1.0 + exp(-x)); }\n"},
    EXTREME("min"), EXTREME("max"),
    TO_INTEGER("int32", "int", "s32", "r", "r"), TO_INTEGER("uint32", "uint32_t", "u32", "r", "r"),
    TO_INTEGER("int64", "int64_t", "s64", "l", UNLESS_NAN), TO_INTEGER("uint64", "uint64_t", "u64", "l", UNLESS_NAN),

    {"to_float",
     PTX("float", "to_float(half x)", "cvt.f32.f16 %0, %1", "\"=f\"(r) : \"h\"(x.bits)")
     INLINE "float to_float(bfloat16 x) { return __uint_as_float((uint32_t)x.bits << 16); }\n"},
    {"to_half",
     PTX("half", "to_half(float x)", "cvt.rn.f16.f32 %0, %1", "\"=h\"(r.bits) : \"f\"(x)")
     PTX("half", "to_half(double x)", "cvt.rn.f16.f64 %0, %1", "\"=h\"(r.bits) : \"d\"(x)")},
    {"to_bfloat16", PTX("bfloat16", "to_bfloat16(float x)", "cvt.rn.bf16.f32 %0, %1", "\"=h\"(r.bits) : \"f\"(x)")},
    {"round_to_odd",
     "// A float that rounds to a narrower type as `x` does.\n"
     ROUND_TO_ODD("double", "__double2float_rz") ROUND_TO_ODD("int64_t", "__ll2float_rz")
     ROUND_TO_ODD("uint64_t", "__ull2float_rz")},
    ON_HALVES("add"), ON_HALVES("sub"), ON_HALVES("mul"),
    {"half_fma", HALF_FMA("half", "f16") HALF_FMA("bfloat16", "bf16")},
    {"half_next_after",
     "template <class T> " INLINE "T half_next_after(T from, T to) {\n"
     "    float x = to_float(from), y = to_float(to);\n"
     "    if (!(x < y || x > y))\n"
     "        return x != x ? from : to;\n"
     "    return T{(uint16_t)(x == 0 ? (y < 0 ? 0x8001 : 1) : (x < y) == (x > 0) ? from.bits + 1 : from.bits - 1)};\n"
     "}\n"},

    {"make_pair",
     PTX("uint64_t", "make_pair(float x, float y)", "mov.b64 %0, {%1, %2}", "\"=l\"(r) : \"f\"(x), \"f\"(y)")},
    {"pair_x", INLINE "float pair_x(uint64_t pair) { return __uint_as_float((uint32_t)pair); }\n"},
    {"pair_y", INLINE "float pair_y(uint64_t pair) { return __uint_as_float((uint32_t)(pair >> 32)); }\n"},
    ON_PAIRS("add"), ON_PAIRS("mul"), ON_BFLOATS("max"), ON_BFLOATS("min"),
    {"make_bfloat16x2",
     PTX("uint32_t", "make_bfloat16x2(float x, float y)", "cvt.rn.bf16x2.f32 %0, %1, %2", "\"=r\"(r) : \"f\"(y), \"f\"(x)")},
    {"pair_to_bfloat16x2",
     INLINE "uint32_t pair_to_bfloat16x2(uint64_t pair) { return make_bfloat16x2(pair_x(pair), pair_y(pair)); }\n"},
    {"bfloat16x2_to_pair",
     INLINE "uint64_t bfloat16x2_to_pair(uint32_t x) { return make_pair(__uint_as_float(x << 16), __uint_as_float(x & 0xffff0000u)); }\n"},
    {"make_e4m3x2",
     PTX("uint16_t", "make_e4m3x2(float x, float y)", "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2", "\"=h\"(r) : \"f\"(y), \"f\"(x)")},
    {"make_e4m3x4",
     INLINE "uint32_t make_e4m3x4(float x, float y, float z, float w) { return make_e4m3x2(x, y) | (uint32_t)make_e4m3x2(z, w) << 16; }\n"},
    {"store_as_halves",
     INLINE "void store_as_halves(void *to, const void *from) {\n"
     "    const vec<float, 2> pair = *(const vec<float, 2> *)from;\n"
     "    uint32_t r;\n"
     "    asm(\"cvt.rn.f16x2.f32 %0, %1, %2;\" : \"=r\"(r) : \"f\"(pair.lane[1]), \"f\"(pair.lane[0]));\n"
     "    *(any_uint32_t *)to = r;\n"
     "}\n"},
    {"tensor_memory_address",
     INLINE "uint32_t tensor_memory_address(uint32_t start, int rows, int columns) {\n"
     "    return ((start >> 16) + rows) << 16 | ((start + columns) & 0xffffu);\n"
     "}\n"},
    {"matrix_descriptor",
     INLINE "uint64_t matrix_descriptor(uint32_t start, int leading, int stride, int swizzle) {\n"
     "    const uint64_t layout = swizzle >= 1 && swizzle <= 3 ? 8 - 2 * swizzle : 0;\n"
     "    return (start >> 4 & 0x3fff) | (leading & 0x3fff) << 16 | (uint64_t)(stride & 0x3fff) << 32 | layout << 61;\n"
     "}\n"},
    {"encode_wgmma_matrix",
     INLINE "void encode_wgmma_matrix(void *to, uint32_t start, int leading, int stride, int swizzle) {\n"
     "    *(any_uint64_t *)to = matrix_descriptor(start, leading, stride, swizzle);\n"
     "}\n"},
    {"encode_tcgen05_matrix",
     INLINE "void encode_tcgen05_matrix(void *to, uint32_t start, int leading, int stride, int swizzle) {\n"
     "    *(any_uint64_t *)to = matrix_descriptor(start, leading, stride, swizzle) | 1ull << 46 | (uint64_t)(swizzle == 4) << 61;\n"
     "}\n"},
    {"choose_scales",
     INLINE "void choose_scales(void *descriptor, uint32_t id) {\n"
     "    *(any_uint32_t *)descriptor = (*(any_uint32_t *)descriptor & ~0x60000030u) | id << 29 | id << 4;\n"
     "}\n"},
    {"shared_address",
     INLINE "uint32_t shared_address(const void *pointer) { return (uint32_t)__cvta_generic_to_shared(pointer); }\n"},

    {"narrow_atomic_cas",
     "template <class T> " INLINE "T narrow_atomic_cas(T *at, T expected, T value) {\n"
     "    const uint32_t byte = (uint64_t)at % 4, shift = 8 * byte, mask = (uint32_t)(T)~0u << shift;\n"
     "    uint32_t *word = (uint32_t *)((uint8_t *)at - byte), others = 0;\n"
     "    while (true) {\n"
     "        const uint32_t old = atomicCAS(word, others | (uint32_t)expected << shift, others | (uint32_t)value << shift);\n"
     "        if ((old & ~mask) == others || (T)(old >> shift) != expected)\n"
     "            return (T)(old >> shift);\n"
     "        others = old & ~mask;\n"
     "    }\n"
     "}\n"},
    {"narrow_atomic_add",
     "template <class T> " INLINE "T narrow_atomic_add(T *at, T value) {\n"
     "    T expected, old = 0;\n"
     "    do {\n"
     "        expected = old;\n"
     "        old = narrow_atomic_cas(at, expected, (T)(expected + value));\n"
     "    } while (old != expected);\n"
     "    return old;\n"
     "}\n"},
    {"half_atomic_add",
     INLINE "half half_atomic_add(half *at, half value) {\n"
     "    half old;\n"
     "    asm volatile(\"atom.add.noftz.f16 %0, [%1], %2;\" : \"=h\"(old.bits) : \"l\"(at), \"h\"(value.bits) : \"memory\");\n"
     "    return old;\n"
     "}\n"
     INLINE "bfloat16 half_atomic_add(bfloat16 *at, bfloat16 value) {\n"
     "    bfloat16 old = {0};\n"
     "#if __CUDA_ARCH__ >= 900\n"
     "    asm volatile(\"atom.add.noftz.bf16 %0, [%1], %2;\" : \"=h\"(old.bits) : \"l\"(at), \"h\"(value.bits) : \"memory\");\n"
     "#else\n"
     "    uint16_t expected;\n"
     "    do {\n"
     "        expected = old.bits;\n"
     "        old.bits = atomicCAS(&at->bits, expected, to_bfloat16(to_float(old) + to_float(value)).bits);\n"
     "    } while (old.bits != expected);\n"
     "#endif\n"
     "    return old;\n"
     "}\n"},

    {"exit_thread", INLINE "void exit_thread() { asm volatile(\"exit;\" : : : \"memory\"); }\n"},
    {"elect_one",
     INLINE "uint32_t elect_one() {\n"
     "#if __CUDA_ARCH__ >= 900\n"
     "    uint32_t r;\n"
     "    asm volatile(\"{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }\" : \"=r\"(r));\n"
     "    return r;\n"
     "#else\n"
     "    const uint32_t lane = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;\n"
     "    return lane == __reduce_min_sync(0xffffffffu, lane);\n"
     "#endif\n"
     "}\n"},
    {"warpgroup_sync",
     INLINE "void warpgroup_sync(int id) { asm volatile(\"bar.sync %0, 128;\" : : \"r\"(id) : \"memory\"); }\n"},
    {"cluster_sync",
     INLINE "void cluster_sync() {\n"
     "#if __CUDA_ARCH__ >= 900\n"
     "    asm volatile(\"barrier.cluster.arrive; barrier.cluster.wait;\" : : : \"memory\");\n"
     "#else\n"
     "    __syncthreads(); // Each block is a cluster.\n"
     "#endif\n"
     "}\n"},
    {"grid_sync",
     "// For a cooperative launch, the driver leaves the address of two words in two special registers. What the blocks add\n"
     "// to the second comes to 2^31, so its top bit changes when the last of them arrives.\n"
     INLINE "void grid_sync() {\n"
     "    __syncthreads();\n"
     "    if (!(threadIdx.x | threadIdx.y | threadIdx.z)) {\n"
     "        uint32_t high, low;\n"
     "        asm(\"mov.u32 %0, %%envreg1;\" : \"=r\"(high));\n"
     "        asm(\"mov.u32 %0, %%envreg2;\" : \"=r\"(low));\n"
     "        if (!(high | low))\n"
     "            __trap();\n"
     "        uint32_t *count = (uint32_t *)((uint64_t)high << 32 | low) + 1;\n"
     "        const uint32_t others = gridDim.x * gridDim.y * gridDim.z - 1;\n"
     "        __threadfence();\n"
     "        const uint32_t before = atomicAdd(count, blockIdx.x | blockIdx.y | blockIdx.z ? 1u : 0x80000000u - others);\n"
     "        while (!((atomicAdd(count, 0u) ^ before) >> 31))\n"
     "            __nanosleep(20);\n"
     "        __threadfence();\n"
     "    }\n"
     "    __syncthreads();\n"
     "}\n"},
    {"mbarrier_wait",
     INLINE "void mbarrier_wait(uint32_t mbarrier, uint32_t parity) {\n"
     "#if __CUDA_ARCH__ >= 900\n"
     WAIT("mbarrier.try_wait.parity.shared.b64 done, [%0], %1, 10000000")
     "#else\n"
     WAIT("mbarrier.test_wait.parity.shared.b64 done, [%0], %1")
     "#endif\n"
     "}\n"},
    {"mbarrier_wait_in_cluster",
     INLINE "void mbarrier_wait_in_cluster(uint32_t mbarrier, uint32_t parity) {\n"
     WAIT("mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%0], %1, 10000000")
     "}\n"},
};
// clang-format on

static cuda_name *name_of(cuda_emitter *e, const cuda_helper *helper)
{
    return cuda_find_name(e, helper->name, strlen(helper->name), true);
}

void cuda_reserve_helpers(cuda_emitter *e)
{
    for (size_t i = 0; i < TIRX_COUNT(helpers); i++) {
        cuda_name *name = name_of(e, &helpers[i]);
        name->is_taken = true;
        name->helper = &helpers[i];
    }
}

void cuda_use_helpers(cuda_emitter *e, const char *text)
{
    while (*text) {
        size_t length = cuda_identifier_length(text);
        cuda_name *name = length > 2 ? cuda_find_name(e, text, length, false) : NULL;
        if (name && name->helper && !name->is_used) {
            name->is_used = true;
            cuda_use_helpers(e, name->helper->text);
        }
        text += length ? length : 1;
    }
}

void cuda_print_helpers(cuda_emitter *e, tirx_text *out)
{
    size_t start = out->length;
    for (size_t i = 0; i < TIRX_COUNT(helpers); i++)
        if (name_of(e, &helpers[i])->is_used)
            tirx_text_append(out, helpers[i].text, strlen(helpers[i].text));
    if (out->length > start)
        tirx_text_append(out, "\n", 1);
}
