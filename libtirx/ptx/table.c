/* The instruction table. tirx_ptx_form explains the columns, and docs/instruction-table.md is generated from it. */
#include "internal.h"

#define INTEGER "u16|u32|u64|s16|s32|s64"
#define ANY_INTEGER "u8|u16|u32|u64|s8|s16|s32|s64"
#define BITS "b16|b32|b64"
#define REGISTER BITS "|" INTEGER "|f32|f64"
#define ELEMENT "b8|u8|s8|" REGISTER
#define FLOAT "bf16|f16|f32|f64"
#define HALF "f16|f16x2|bf16|bf16x2"
#define NARROW "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"
#define ROUNDING "rn|rz|rm|rp"
#define ORDERED "eq|ne|lt|le|gt|ge"
#define UNORDERED "equ|neu|ltu|leu|gtu|geu|num|nan"
#define SCOPE "cta|cluster|gpu|sys"
#define SHARED "shared|shared::cta"
#define ANY_SHARED SHARED "|shared::cluster"
#define SPACE "[global|" ANY_SHARED "|local]"
#define EVICTION \
    "[L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate] " \
    "[L2::evict_first|L2::evict_last|L2::evict_normal] [L2::cache_hint]"
#define PREFETCH "[L2::64B|L2::128B|L2::256B]"
#define ATOM "[relaxed|acquire|release|acq_rel] [" SCOPE "] [global|" ANY_SHARED "] "
#define RED "[relaxed|release] [" SCOPE "] [global|" ANY_SHARED "] "
#define ON_INTEGERS "and|or|xor|add|inc|dec|min|max|exch [L2::cache_hint] b32|b64|u32|u64|s32|s64"
#define ON_FLOATS "add [noftz] [L2::cache_hint] [v2|v4|v8] f32|f64|" HALF
#define MATRICES "sync aligned m8n8 x1|x2|x4 [trans] [" SHARED "] b16"
#define POLICY \
    "fractional L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged " \
    "[L2::evict_first|L2::evict_unchanged] b64"
#define FP8 "e4m3|e5m2"
#define OWN_MBARRIER "[" SHARED "] b64"
#define ANY_MBARRIER "[" ANY_SHARED "] b64"
#define RELEASING "[release|relaxed] [cta|cluster] "
#define ACQUIRING "[acquire|relaxed] [cta|cluster] "
#define ASYNC "async ca|cg " SHARED " global [L2::cache_hint] " PREFETCH
#define RANK "1d|2d|3d|4d|5d"
#define INTO_SHARED "shared::cta|shared::cluster global"
#define REPORTING "mbarrier::complete_tx::bytes"
#define NARROW_MASK "multicast::cluster|multicast::cluster::16b"
#define WIDE_MASK "multicast::cluster::32b"
#define GROUP "cta_group::1|cta_group::2"
#define REPEATS "x1|x2|x4|x8|x16|x32|x64|x128"
#define CELLS "16x64b|16x128b|16x256b|32x32b"
#define KIND "kind::f16|kind::tf32|kind::f8f6f4|kind::i8"
#define COLLECTOR(name) \
    "collector::" name "::fill|collector::" name "::use|collector::" name "::lastuse|collector::" name "::discard"
#define COLLECTORS " [" COLLECTOR("a") "] [" COLLECTOR("b") "]"
#define STATIONARY \
    "mma ws cta_group::1 " KIND " [" COLLECTOR("b0") "|" COLLECTOR("b1") "|" COLLECTOR("b2") "|" COLLECTOR("b3") "]"
#define SCALED \
    "mma " GROUP " kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4 block_scale " \
    "[scale_vec::1X|scale_vec::2X|scale_vec::4X|block16|block32]" COLLECTORS
#define COMMIT "commit " GROUP " mbarrier::arrive::one [shared::cluster] "
#define EIGHTS(k) \
    "m64n40k" k "|m64n56k" k "|m64n72k" k "|m64n88k" k "|m64n104k" k "|m64n120k" k "|m64n136k" k "|m64n152k" k \
    "|m64n168k" k "|m64n184k" k "|m64n200k" k "|m64n216k" k "|m64n232k" k "|m64n248k" k
#define SIXTEENS(k) \
    "m64n8k" k "|m64n16k" k "|m64n24k" k "|m64n32k" k "|m64n48k" k "|m64n64k" k "|m64n80k" k "|m64n96k" k \
    "|m64n112k" k "|m64n128k" k "|m64n144k" k "|m64n160k" k "|m64n176k" k "|m64n192k" k "|m64n208k" k "|m64n224k" k
#define WIDEST(k) "|m64n240k" k "|m64n256k" k
#define SHAPES(k) SIXTEENS(k) WIDEST(k) "|" EIGHTS(k)
#define REDUCTION "add|min|max|inc|dec|and|or|xor"

// clang-format off
#define ROW(mnemonic, modifiers, operands, ...) {mnemonic, modifiers, operands, .meaning = __VA_ARGS__}
#define WGMMA(modifiers, accumulator, with_descriptor, with_registers) \
    ROW("wgmma", "mma_async sync aligned " modifiers, "@" accumulator "*n b64 b64 pred" with_descriptor, ptx_multiply_in_warpgroup, "Starts D = A * B, plus D if the predicate holds.", TIRX_PTX_COPY), \
    ROW("wgmma", "mma_async sync aligned " modifiers, "@" accumulator "*n b32*4 b64 pred" with_registers, ptx_multiply_in_warpgroup, "The same, with A in registers.", TIRX_PTX_COPY)
#define SETP(comparisons, types, summary) \
    ROW("setp", comparisons " " types, "=pred T T", ptx_compare, summary), \
    ROW("setp", comparisons " " types, "=pred =pred T T", ptx_compare, "The same, and its opposite."), \
    ROW("setp", comparisons " and|or|xor " types, "=pred T T pred", ptx_compare, "The first, combined with a predicate."), \
    ROW("setp", comparisons " and|or|xor " types, "=pred =pred T T pred", ptx_compare, "Both, combined with a predicate.")
#define BARRIERS(mnemonic, aligned) \
    ROW(mnemonic, "[cta] sync" aligned, "u32", ptx_barrier, "Waits for the whole block.", TIRX_PTX_BARRIER), \
    ROW(mnemonic, "[cta] sync|arrive" aligned, "u32 u32", ptx_barrier, "A named barrier of so many threads.", TIRX_PTX_BARRIER), \
    ROW(mnemonic, "[cta] red and|or" aligned " pred", "=pred u32 pred", ptx_barrier_vote, "A vote of the block.", TIRX_PTX_BARRIER), \
    ROW(mnemonic, "[cta] red and|or" aligned " pred", "=pred u32 u32 pred", ptx_barrier_vote, "The same, with the block's size.", TIRX_PTX_BARRIER), \
    ROW(mnemonic, "[cta] red popc" aligned " u32", "=T u32 pred", ptx_barrier_vote, "Counts the threads whose predicate holds.", TIRX_PTX_BARRIER), \
    ROW(mnemonic, "[cta] red popc" aligned " u32", "=T u32 u32 pred", ptx_barrier_vote, "The same, with the block's size.", TIRX_PTX_BARRIER)
#define MMA(shape, types, operands) \
    ROW("mma", "sync aligned " shape " row col " types, operands, ptx_multiply_matrices, "A * B + C.", TIRX_PTX_WARP_WIDE)
#define PRODUCTS(modifiers, rest, summary) \
    ROW("tcgen05", modifiers, "[tmem] u64 u64 u32 " rest, ptx_multiply_into_columns, summary, TIRX_PTX_COPY), \
    ROW("tcgen05", modifiers, "[tmem] [tmem] u64 u32 " rest, ptx_multiply_into_columns, "The same, with A in tensor memory.", TIRX_PTX_COPY)
#define MULTICASTS(before, after, operands, meaning) \
    ROW("cp", before " " REPORTING " " NARROW_MASK after " [L2::cache_hint]", operands " [shared] u16 b64?", meaning, "The same, into each block of a mask.", TIRX_PTX_COPY), \
    ROW("cp", before " " REPORTING " " WIDE_MASK after " [L2::cache_hint]", operands " [shared] u32 b64?", meaning, "The same.", TIRX_PTX_COPY)

const tirx_ptx_form ptx_forms[] = {
    ROW("add", INTEGER, "=T T T", ptx_add, "Wraps."),
    ROW("add", "sat s32", "=T T T", ptx_add, "Saturates."),
    ROW("sub", INTEGER, "=T T T", ptx_add, "Wraps."),
    ROW("sub", "sat s32", "=T T T", ptx_add, "Saturates."),
    ROW("mul", "hi|lo " INTEGER, "=T T T", ptx_multiply, "One half of the product."),
    ROW("mul", "wide u16|s16|u32|s32", "=D T T", ptx_multiply, "The whole product."),
    ROW("mad", "hi|lo " INTEGER, "=T T T T", ptx_multiply, "One half of the product, plus the last."),
    ROW("mad", "hi sat s32", "=T T T T", ptx_multiply, "The same, saturating."),
    ROW("mad", "wide u16|s16|u32|s32", "=D T T D", ptx_multiply, "The whole product, plus the last."),
    ROW("div", INTEGER, "=T T T", ptx_divide, "Toward zero. A divisor of 0 is `division-by-zero`."),
    ROW("rem", INTEGER, "=T T T", ptx_divide, "What `div` leaves."),
    ROW("abs", "s16|s32|s64", "=T T", ptx_negate, "Wraps."),
    ROW("neg", "s16|s32|s64", "=T T", ptx_negate, "Wraps."),
    ROW("min", INTEGER, "=T T T", ptx_extreme, "The lesser."),
    ROW("min", "relu s32", "=T T T", ptx_extreme, "The lesser, and at least 0."),
    ROW("max", INTEGER, "=T T T", ptx_extreme, "The greater."),
    ROW("max", "relu s32", "=T T T", ptx_extreme, "The greater, and at least 0."),
    ROW("sad", INTEGER, "=T T T T", ptx_difference, "The distance between two, plus the last."),
    ROW("dp4a", "u32 u32", "=T T U T", ptx_dot_bytes, "The dot product of four bytes, plus the last."),
    ROW("dp4a", "u32|s32 u32|s32", "=s32 T U s32", ptx_dot_bytes, "The same, if either has a sign."),

    ROW("and", "pred|" BITS, "=T T T", ptx_logic, "Bit by bit."),
    ROW("or", "pred|" BITS, "=T T T", ptx_logic, "Bit by bit."),
    ROW("xor", "pred|" BITS, "=T T T", ptx_logic, "Bit by bit."),
    ROW("not", "pred|" BITS, "=T T", ptx_logic, "Bit by bit."),
    ROW("cnot", BITS, "=T T", ptx_logic, "1 for 0, and otherwise 0."),
    ROW("lop3", "b32", "=T T T T #", ptx_lookup, "Any function of three bits, by its truth table."),
    ROW("shl", BITS, "=T T u32", ptx_shift, "By any amount."),
    ROW("shr", BITS "|" INTEGER, "=T T u32", ptx_shift, "By any amount."),
    ROW("shf", "l|r clamp|wrap b32", "=T T T u32", ptx_funnel, "Shifts two words as one."),
    ROW("popc", "b32|b64", "=u32 T", ptx_count, "Counts the ones."),
    ROW("clz", "b32|b64", "=u32 T", ptx_count, "Counts the leading zeros."),
    ROW("bfind", "[shiftamt] u32|u64|s32|s64", "=u32 T", ptx_find_top, "Finds the highest bit that is not the sign."),
    ROW("fns", "b32", "=T T b32 s32", ptx_find_nth, "Finds the n-th one from a position. One above 31 is an `assertion`."),
    ROW("brev", "b32|b64", "=T T", ptx_reverse, "Reverses the bits."),
    ROW("bfe", "u32|u64|s32|s64", "=T T u32 u32", ptx_extract, "Extracts a field."),
    ROW("bfi", "b32|b64", "=T T T u32 u32", ptx_insert, "Inserts a field."),
    ROW("szext", "clamp|wrap u32|s32", "=T T u32", ptx_extend, "Extends the lowest bits."),
    ROW("bmsk", "clamp|wrap b32", "=T T T", ptx_mask, "A run of ones."),
    ROW("prmt", "b32 [f4e|b4e|rc8|ecl|ecr|rc16]", "=T T T T", ptx_permute, "Picks four of eight bytes."),
    ROW("mov", "pred|" REGISTER, "=T T", ptx_move, "Copies."),
    ROW("mov", "b32", "=T b16*2", ptx_move, "Packs, lowest first."),
    ROW("mov", "b64", "=T b32*2", ptx_move, "Packs."),
    ROW("mov", "b64", "=T b16*4", ptx_move, "Packs."),
    ROW("mov", "b128", "=T b64*2", ptx_move, "Packs."),
    ROW("mov", "b128", "=T b32*4", ptx_move, "Packs."),
    ROW("mov", "b32", "=b16*2 T", ptx_move, "Unpacks, lowest first."),
    ROW("mov", "b64", "=b32*2 T", ptx_move, "Unpacks."),
    ROW("mov", "b64", "=b16*4 T", ptx_move, "Unpacks."),
    ROW("mov", "b128", "=b64*2 T", ptx_move, "Unpacks."),
    ROW("mov", "b128", "=b32*4 T", ptx_move, "Unpacks."),

    SETP(ORDERED, BITS "|" INTEGER, "Compares integers."),
    SETP("lo|ls|hi|hs", "u16|u32|u64", "Compares unsigned integers."),
    SETP(ORDERED "|" UNORDERED, "[ftz] " FLOAT, "Compares floats."),
    ROW("setp", ORDERED "|" UNORDERED " [ftz] f16x2|bf16x2", "=pred =pred T T", ptx_compare, "Compares each half."),
    ROW("selp", REGISTER, "=T T T pred", ptx_choose, "Passes on one of two."),

    ROW("add", "[" ROUNDING "] [ftz] [sat] f32|f32x2|" HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("add", "[" ROUNDING "] [sat] f32 f16|bf16", "=T U T", ptx_arithmetic, "Exact."),
    ROW("add", "[" ROUNDING "] f64", "=T T T", ptx_arithmetic, "Exact."),
    ROW("sub", "[" ROUNDING "] [ftz] [sat] f32|f32x2|" HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("sub", "[" ROUNDING "] [sat] f32 f16|bf16", "=T U T", ptx_arithmetic, "Exact."),
    ROW("sub", "[" ROUNDING "] f64", "=T T T", ptx_arithmetic, "Exact."),
    ROW("mul", "[" ROUNDING "] [ftz] [sat] f32|f32x2|" HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("mul", "[rn] f64", "=T T T", ptx_arithmetic, "Exact."),
    ROW("fma", ROUNDING " [ftz] [sat] [relu] f32|f32x2|" HALF, "=T T T T", ptx_arithmetic, "Exact."),
    ROW("fma", ROUNDING " [sat] f32 f16|bf16", "=T U U T", ptx_arithmetic, "Exact."),
    ROW("fma", "rn f64", "=T T T T", ptx_arithmetic, "Exact."),
    ROW("mad", ROUNDING " [ftz] [sat] f32", "=T T T T", ptx_arithmetic, "As `fma`."),
    ROW("mad", "rn f64", "=T T T T", ptx_arithmetic, "As `fma`."),
    ROW("div", "approx|full|" ROUNDING " [ftz] f32", "=T T T", ptx_arithmetic, "Exact with a rounding mode."),
    ROW("div", "rn f64", "=T T T", ptx_arithmetic, "Exact."),
    ROW("rcp", "approx|" ROUNDING " [ftz] f32", "=T T", ptx_arithmetic, "Exact with a rounding mode."),
    ROW("rcp", "approx|rn [ftz] f64", "=T T", ptx_arithmetic, "Exact with a rounding mode."),
    ROW("sqrt", "approx|" ROUNDING " [ftz] f32", "=T T", ptx_arithmetic, "Exact with a rounding mode."),
    ROW("sqrt", "rn f64", "=T T", ptx_arithmetic, "Exact."),
    ROW("abs", "[ftz] f32|f64|" HALF, "=T T", ptx_arithmetic, "Exact."),
    ROW("neg", "[ftz] f32|f64|" HALF, "=T T", ptx_arithmetic, "Exact."),
    ROW("copysign", "f32|f64", "=T T T", ptx_copy_sign, "The second, with the sign of the first."),
    ROW("min", "[ftz] [NaN] f32|f64|" HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("min", "[ftz] [NaN] xorsign abs " HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("min", "[ftz] [NaN] [abs] f32", "=T T T T", ptx_arithmetic, "Exact."),
    ROW("max", "[ftz] [NaN] f32|f64|" HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("max", "[ftz] [NaN] xorsign abs " HALF, "=T T T", ptx_arithmetic, "Exact."),
    ROW("max", "[ftz] [NaN] [abs] f32", "=T T T T", ptx_arithmetic, "Exact."),
    ROW("rsqrt", "approx [ftz] f32|f64", "=T T", ptx_arithmetic, "Approximate."),
    ROW("ex2", "approx [ftz] f32|" HALF, "=T T", ptx_arithmetic, "Approximate."),
    ROW("lg2", "approx [ftz] f32", "=T T", ptx_arithmetic, "Approximate."),
    ROW("sin", "approx [ftz] f32", "=T T", ptx_arithmetic, "Approximate."),
    ROW("cos", "approx [ftz] f32", "=T T", ptx_arithmetic, "Approximate."),
    ROW("tanh", "approx f32|" HALF, "=T T", ptx_arithmetic, "Approximate."),

    ROW("cvt", "[sat] " ANY_INTEGER " " ANY_INTEGER, "=T+ U+", ptx_resize, "Wraps or saturates."),
    ROW("cvt", "rni|rzi|rmi|rpi [ftz] [sat] " ANY_INTEGER " " FLOAT, "=T+ U+", ptx_truncate, "Rounds and saturates."),
    ROW("cvt", ROUNDING " [ftz] [sat] " FLOAT " " ANY_INTEGER, "=T+ U+", ptx_convert, "Exact."),
    ROW("cvt", "[rni|rzi|rmi|rpi|" ROUNDING "] [relu] [satfinite] [ftz] [sat] " FLOAT " " FLOAT, "=T+ U+", ptx_convert, "Exact."),
    ROW("cvt", "rna|rn|rz [satfinite] [relu] tf32 f32", "=T U", ptx_convert, "Exact."),
    ROW("cvt", "rn|rz [relu] [satfinite] f16x2|bf16x2 f32", "=T U U", ptx_convert, "Exact. The first is the upper half."),
    ROW("cvt", "rn satfinite [relu] " NARROW " f32", "=T U U", ptx_convert, "Exact. The first is the upper half."),
    ROW("cvt", "rn satfinite [relu] " NARROW " f16x2|bf16x2", "=T U", ptx_convert, "Exact."),
    ROW("cvt", "rz|rp [satfinite] ue8m0x2 f32", "=T U U", ptx_convert, "Exact. The first is the upper half."),
    ROW("cvt", "rz|rp [satfinite] ue8m0x2 bf16x2", "=T U", ptx_convert, "Exact."),
    ROW("cvt", "rn [relu] [satfinite] f16x2|bf16x2 " NARROW "|ue8m0x2", "=T U", ptx_convert, "Exact."),
    ROW("cvt", "rs [relu] [satfinite] f16x2|bf16x2 f32", "=T U U b32", ptx_convert_at_random, "Rounds by the random bits of the last. Approximate for a subnormal result."),
    ROW("cvt", "rn satfinite [relu] s2f6x2 f32", "=T U U", ptx_to_fixed_point, "To 64ths, within 127 of them."),
    ROW("cvt", "rn satfinite [relu] scaled::n2::ue8m0 s2f6x2 f32", "=T U U ue8m0x2", ptx_to_fixed_point, "The same, of each over its scale."),
    ROW("cvt", "rn satfinite [relu] s2f6x2 bf16x2", "=T U", ptx_to_fixed_point, "To 64ths."),
    ROW("cvt", "rn satfinite [relu] scaled::n2::ue8m0 s2f6x2 bf16x2", "=T U ue8m0x2", ptx_to_fixed_point, "The same, of each over its scale."),
    ROW("cvt", "rn [satfinite] [relu] bf16x2 s2f6x2", "=T U", ptx_from_fixed_point, "Exact."),
    ROW("cvt", "rn [satfinite] [relu] scaled::n2::ue8m0 bf16x2 s2f6x2", "=T U ue8m0x2", ptx_from_fixed_point, "The same, times the scales."),

    ROW("cvta", "to global|" ANY_SHARED " u64", "=T &", ptx_convert_address, "The address of a pointer in its space."),
    ROW("cvta", "global|" ANY_SHARED " u64", "=T T", ptx_convert_address, "The generic address."),
    ROW("mapa", "[shared::cluster] u64", "=T & u32", ptx_map_address, "The generic address of the same place in the block of a rank."),
    ROW("mapa", "u64", "=T T u32", ptx_map_address, "The same."),
    ROW("mapa", "shared::cluster u32|u64", "=T T u32", ptx_map_address, "The same, for a shared address."),
    ROW("getctarank", "[shared::cluster] u32|u64", "=u32 T", ptx_rank_of_address, "The rank of the block that an address leads into."),
    ROW("ld", "[weak|volatile] " SPACE " [ca|cg|cs|lu|cv] [nc] " EVICTION " " PREFETCH " [v2|v4|v8] " ELEMENT, "=T+*v [r] b64?", ptx_load, "One access."),
    ROW("ld", "[weak|volatile] " SPACE " [ca|cg|cs|lu|cv] [nc] " EVICTION " " PREFETCH " b128", "=T [r] b64?", ptx_load, "One access."),
    ROW("ld", "relaxed|acquire " SCOPE " [global|" ANY_SHARED "] " EVICTION " " PREFETCH " " ELEMENT "|b128", "=T+ [r] b64?", ptx_load, "An atomic read.", TIRX_PTX_ATOMIC),
    ROW("st", "[weak|volatile] " SPACE " [wb|cg|cs|wt] " EVICTION " [v2|v4|v8] " ELEMENT, "[w] T+*v b64?", ptx_store, "One access."),
    ROW("st", "[weak|volatile] " SPACE " [wb|cg|cs|wt] " EVICTION " b128", "[w] T b64?", ptx_store, "One access."),
    ROW("st", "relaxed|release " SCOPE " [global|" ANY_SHARED "] " EVICTION " " ELEMENT "|b128", "[w] T+ b64?", ptx_store, "An atomic write.", TIRX_PTX_ATOMIC),
    ROW("st.async", "[weak] [shared::cluster] " REPORTING " [v2|v4] b32|b64|u32|u64|s32|s64|f32|f64", "[w] T*v []", ptx_store_async, "Stores, and reports its bytes to an mbarrier.", TIRX_PTX_MBARRIER),
    ROW("st.async", "[weak] [shared::cluster] " REPORTING " b128", "[w] T []", ptx_store_async, "The same.", TIRX_PTX_MBARRIER),
    ROW("st.bulk", "[weak] [shared::cta]", "[w8] b64", ptx_zero, "Zeroes so many bytes, a multiple of 8."),
    ROW("st.bulk", "[weak] [shared::cta]", "[w8] b32", ptx_zero, "The same."),
    ROW("discard", "[global] L2", "[w128]", ptx_scramble, "Writes some values over 128 bytes."),
    ROW("tensormap.replace", "tile global_address [global|shared::cta] b1024 b64", "[u128] T", ptx_scramble, "Changes the 128 bytes of a tensor map in some way."),
    ROW("tensormap.replace", "tile rank [global|shared::cta] b1024 b32", "[u128] T", ptx_scramble, "The same."),
    ROW("tensormap.replace", "tile global_stride [global|shared::cta] b1024 b64", "[u128] # T", ptx_scramble, "The same."),
    ROW("tensormap.replace", "tile box_dim|global_dim|element_stride [global|shared::cta] b1024 b32", "[u128] # T", ptx_scramble, "The same."),
    ROW("tensormap.replace", "tile elemtype|interleave_layout|swizzle_mode|fill_mode [global|shared::cta] b1024 b32", "[u128] #", ptx_scramble, "The same."),
    ROW("atom", ATOM ON_INTEGERS, "=T [u] T b64?", ptx_atomic, "Gives the old value.", TIRX_PTX_ATOMIC),
    ROW("atom", ATOM ON_FLOATS, "=T*v [u] T*v b64?", ptx_atomic, "Gives the old value.", TIRX_PTX_ATOMIC),
    ROW("atom", ATOM "cas " BITS, "=T [u] T T", ptx_atomic, "Gives the old value.", TIRX_PTX_ATOMIC),
    ROW("atom", ATOM ON_INTEGERS, "[u] T b64?", ptx_atomic, "Drops the old value.", TIRX_PTX_ATOMIC),
    ROW("atom", ATOM ON_FLOATS, "[u] T*v b64?", ptx_atomic, "Drops the old value.", TIRX_PTX_ATOMIC),
    ROW("atom", ATOM "cas " BITS, "[u] T T", ptx_atomic, "Drops the old value.", TIRX_PTX_ATOMIC),
    ROW("red", RED ON_INTEGERS, "[u] T b64?", ptx_atomic, "As `atom`.", TIRX_PTX_ATOMIC),
    ROW("red", RED ON_FLOATS, "[u] T*v b64?", ptx_atomic, "As `atom`.", TIRX_PTX_ATOMIC),
    ROW("fence", "[sc|acq_rel|acquire|release] " SCOPE, "", ptx_fence, "Acquires, releases, or does both.", TIRX_PTX_FENCE),
    ROW("fence", "proxy async [global|shared::cta|shared::cluster]", "", ptx_proxy_fence, "A proxy fence for that space, or for both.", TIRX_PTX_FENCE),
    ROW("fence", "mbarrier_init release cluster", "", ptx_init_fence, "Publishes the thread's `mbarrier.init`s.", TIRX_PTX_FENCE),
    ROW("fence", "proxy tensormap::generic release " SCOPE, "", ptx_nothing, "Nothing, since no copy is modelled whose tensor map changes.", TIRX_PTX_FENCE),
    ROW("fence", "proxy tensormap::generic acquire " SCOPE, "[]", ptx_nothing, "The same.", TIRX_PTX_FENCE),
    ROW("prefetch", "[global|local] L1|L2", "[]", ptx_nothing, "A hint, which may have any address."),
    ROW("prefetch", "[global] L2::evict_last|L2::evict_normal", "[]", ptx_nothing, "A hint."),
    ROW("prefetch", "[const|param] tensormap", "[]", ptx_nothing, "A hint."),
    ROW("prefetchu", "L1", "[]", ptx_nothing, "A hint."),
    ROW("createpolicy", POLICY, "=T", ptx_anything, "Some number."),
    ROW("createpolicy", POLICY, "=T f32", ptx_anything, "Some number."),
    ROW("griddepcontrol", "launch_dependents", "", ptx_nothing, "Nothing, since a proof lets the next launch start at any time."),
    ROW("griddepcontrol", "wait", "", ptx_await_launches, "Stays until the earlier launches have ended."),

    ROW("shfl.sync", "up|down|bfly|idx b32", "=T T u32 u32 u32", ptx_shuffle, "Reads another lane.", TIRX_PTX_LANES),
    ROW("shfl.sync", "up|down|bfly|idx b32", "=T =pred T u32 u32 u32", ptx_shuffle, "The same, and whether that lane was in range.", TIRX_PTX_LANES),
    ROW("vote.sync", "all|any|uni pred", "=T T u32", ptx_vote, "A vote.", TIRX_PTX_LANES),
    ROW("vote.sync", "ballot b32", "=T pred u32", ptx_vote, "A bit for each lane.", TIRX_PTX_LANES),
    ROW("redux.sync", "add|min|max u32|s32", "=T T u32", ptx_reduce, "A reduction.", TIRX_PTX_LANES),
    ROW("redux.sync", "min|max [abs] [NaN] f32", "=T T u32", ptx_reduce, "A reduction.", TIRX_PTX_LANES),
    ROW("redux.sync", "and|or|xor b32", "=T T u32", ptx_reduce_bits, "A reduction.", TIRX_PTX_LANES),
    ROW("match", "any|all sync b32|b64", "=b32 T u32", ptx_match, "The lanes that hold the same value. With `all`, none unless all do.", TIRX_PTX_LANES),
    ROW("match", "all sync b32|b64", "=b32 =pred T u32", ptx_match, "The same, and whether all do.", TIRX_PTX_LANES),
    ROW("activemask", "b32", "=T", ptx_active_lanes, "The lanes that have taken the same branches.", TIRX_PTX_LANES),
    ROW("elect.sync", "", "=b32 =pred u32", ptx_elect, "Picks some lane of a full mask.", TIRX_PTX_LANES),
    ROW("bar", "warp sync", "u32", ptx_warp_barrier, "Waits for the lanes of a mask.", TIRX_PTX_BARRIER),
    BARRIERS("bar", ""),
    BARRIERS("barrier", " [aligned]"),
    ROW("barrier", "cluster arrive [release|relaxed] [aligned]", "", ptx_cluster_barrier, "Arrives at the cluster's barrier.", TIRX_PTX_BARRIER),
    ROW("barrier", "cluster wait [acquire] [aligned]", "", ptx_cluster_barrier, "Waits for the whole cluster.", TIRX_PTX_BARRIER),
    ROW("setmaxnreg", "inc|dec sync aligned u32", "#", ptx_set_registers, "Gives each thread so many registers.", TIRX_PTX_WARP_WIDE),
    ROW("clusterlaunchcontrol", "try_cancel async [shared::cta] " REPORTING " [multicast::cluster::all] b128", "[w] []", ptx_cancel, "Tries to take over a cluster, and reports the answer to an mbarrier.", TIRX_PTX_MBARRIER),
    ROW("clusterlaunchcontrol", "query_cancel is_canceled pred b128", "=T U", ptx_read_answer, "Whether that succeeded."),
    ROW("clusterlaunchcontrol", "query_cancel get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z b32 b128", "@T U", ptx_read_answer, "The cluster's first block. Asking a failure is an `assertion`."),
    ROW("clusterlaunchcontrol", "query_cancel get_first_ctaid v4 b32 b128", "@T*v U", ptx_read_answer, "The same, on all axes."),

    ROW("mbarrier", "init " OWN_MBARRIER, "[w] u32", ptx_initialize, "With so many arrivals in each generation.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "inval " OWN_MBARRIER, "[w]", ptx_invalidate, "Frees its bytes.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "expect_tx [relaxed] [cta|cluster] " ANY_MBARRIER, "[u] u32", ptx_expect, "Expects so many bytes.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "complete_tx [relaxed] [cta|cluster] " ANY_MBARRIER, "[u] u32", ptx_deliver, "Delivers so many bytes.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive " RELEASING OWN_MBARRIER, "=T [u]", ptx_arrive, "Arrives, and gives a token.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive " RELEASING OWN_MBARRIER, "=T [u] u32", ptx_arrive, "The same, so many times.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive expect_tx " RELEASING OWN_MBARRIER, "=T [u] u32", ptx_arrive, "Expects so many bytes, arrives, and gives a token.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive " RELEASING ANY_MBARRIER, "[u]", ptx_arrive, "Arrives.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive " RELEASING ANY_MBARRIER, "[u] u32", ptx_arrive, "The same, so many times.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "arrive expect_tx " RELEASING ANY_MBARRIER, "[u] u32", ptx_arrive, "Expects so many bytes, and arrives.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "test_wait|try_wait " ACQUIRING OWN_MBARRIER, "=pred [r] T", ptx_test, "Whether the token's generation has ended.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "try_wait " ACQUIRING OWN_MBARRIER, "=pred [r] T u32", ptx_test, "The same, with a hint.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "test_wait|try_wait parity " ACQUIRING OWN_MBARRIER, "=pred [r] u32", ptx_test, "Whether the generation of that parity has ended.", TIRX_PTX_MBARRIER),
    ROW("mbarrier", "try_wait parity " ACQUIRING OWN_MBARRIER, "=pred [r] u32 u32", ptx_test, "The same, with a hint.", TIRX_PTX_MBARRIER),
    ROW("cp", "async mbarrier arrive [noinc] " OWN_MBARRIER, "[u]", ptx_arrive_after_copies, "Arrives once the thread's `cp.async`s are done.", TIRX_PTX_MBARRIER),

    ROW("cp", ASYNC, "[shared] [global] # b64?", ptx_copy, "Copies 4, 8 or 16 bytes.", TIRX_PTX_COPY),
    ROW("cp", ASYNC, "[shared] [global] # u32 b64?", ptx_copy, "Reads only so many of them, and writes zeros for the rest.", TIRX_PTX_COPY),
    ROW("cp", ASYNC, "[shared] [global] # pred b64?", ptx_copy, "Reads none of them if the predicate holds.", TIRX_PTX_COPY),
    ROW("cp", "async [bulk] commit_group", "", ptx_commit, "Ends a group.", TIRX_PTX_COPY),
    ROW("cp", "async wait_group", "#", ptx_wait_for_groups, "Leaves at most so many groups pending.", TIRX_PTX_COPY),
    ROW("cp", "async wait_all", "", ptx_wait_for_all, "Ends a group, and leaves none pending.", TIRX_PTX_COPY),
    ROW("cp", "async bulk wait_group [read]", "#", ptx_wait_for_groups, "Leaves at most so many bulk groups pending.", TIRX_PTX_COPY),
    ROW("cp", "async bulk [weak] " INTO_SHARED " " REPORTING " [L2::cache_hint]", "[shared] [global] u32 [shared] b64?", ptx_copy_bulk, "Loads so many bytes, and reports them to an mbarrier.", TIRX_PTX_COPY),
    MULTICASTS("async bulk [weak] shared::cluster global", "", "[shared] [global] u32", ptx_copy_bulk),
    ROW("cp", "async bulk [weak] shared::cluster shared::cta " REPORTING, "[shared] [shared] u32 [shared]", ptx_copy_bulk, "The same, from the block's shared memory into that of any.", TIRX_PTX_COPY),
    ROW("cp", "async bulk [weak] global shared::cta bulk_group [L2::cache_hint]", "[global] [shared] u32 b64?", ptx_copy_bulk, "Stores so many bytes.", TIRX_PTX_COPY),
    ROW("cp", "reduce async bulk [relaxed] [gpu|sys] global shared::cta bulk_group [L2::cache_hint] " REDUCTION " [noftz] f16|bf16|b32|u32|s32|b64|u64|s64|f32|f64", "[global] [shared] u32 b64?", ptx_copy_bulk, "The same, as an atomic for each element.", TIRX_PTX_COPY),
    ROW("cp", "async bulk tensor " RANK " " INTO_SHARED " [tile] " REPORTING " [" GROUP "] [L2::cache_hint]", "[shared] [map] s32*v [shared] b64?", ptx_copy_box, "Loads a box, and reports its bytes to an mbarrier.", TIRX_PTX_COPY),
    MULTICASTS("async bulk tensor " RANK " shared::cluster global [tile]", " [" GROUP "]", "[shared] [map] s32*v", ptx_copy_box),
    ROW("cp", "async bulk tensor 2d " INTO_SHARED " tile::gather4 " REPORTING " [" GROUP "] [L2::cache_hint]", "[shared] [map] s32*5 [shared] b64?", ptx_copy_box, "Loads four rows from one column on.", TIRX_PTX_COPY),
    MULTICASTS("async bulk tensor 2d shared::cluster global tile::gather4", " [" GROUP "]", "[shared] [map] s32*5", ptx_copy_box),
    ROW("cp", "async bulk tensor 2d global shared::cta tile::scatter4 bulk_group [L2::cache_hint]", "[map] s32*5 [shared] b64?", ptx_copy_box, "Stores four rows.", TIRX_PTX_COPY),
    ROW("cp", "async bulk tensor " RANK " global shared::cta [tile] bulk_group [L2::cache_hint]", "[map] s32*v [shared] b64?", ptx_copy_box, "Stores a box.", TIRX_PTX_COPY),
    ROW("cp", "reduce async bulk tensor " RANK " global shared::cta " REDUCTION " [tile] bulk_group [L2::cache_hint]", "[map] s32*v [shared] b64?", ptx_copy_box, "The same, as an atomic for each element.", TIRX_PTX_COPY),
    ROW("cp", "async bulk prefetch L2 global [L2::cache_hint]", "[global] u32 b64?", ptx_prefetch_bulk, "A hint, of a multiple of 16 aligned bytes."),
    ROW("cp", "async bulk prefetch L2 global L2::evict_last", "[global] u32", ptx_prefetch_bulk, "The same."),
    ROW("cp", "async bulk prefetch tensor " RANK " L2 global [tile] [L2::cache_hint]", "[] s32*v b64?", ptx_nothing, "A hint."),
    ROW("cp", "async bulk prefetch tensor " RANK " L2 global [tile] L2::evict_last", "[] s32*v", ptx_nothing, "A hint."),
    ROW("cp", "async bulk prefetch tensor 2d L2 global tile::gather4 [L2::cache_hint]", "[] s32*5 b64?", ptx_nothing, "A hint."),

    ROW("tcgen05", "alloc [exclusive] " GROUP " sync aligned [shared::cta] b32", "[w] u32", ptx_allocate_columns, "Allocates so many columns, and stores their address.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "dealloc [exclusive] " GROUP " sync aligned b32", "u32 u32", ptx_release_columns, "Releases them.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "relinquish_alloc_permit " GROUP " sync aligned", "", ptx_relinquish, "Ends the block's allocating.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "ld sync aligned " CELLS " " REPEATS " [pack::16b] b32", "=T*n [tmem]", ptx_load_columns, "Starts a load into registers.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "ld sync aligned 16x32bx2 " REPEATS " [pack::16b] b32", "=T*n [tmem] #", ptx_load_columns, "The same, so many columns further on for the upper half of the warp.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "ld red sync aligned 32x32b " REPEATS " min|max [abs] [NaN] u32|s32|f32", "=T*n =T [tmem]", ptx_load_columns, "A load, and the extreme of each thread's registers.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "ld red sync aligned 16x32bx2 " REPEATS " min|max [abs] [NaN] u32|s32|f32", "=T*n =T [tmem] #", ptx_load_columns, "The same, in two halves.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "st sync aligned " CELLS " " REPEATS " [unpack::16b] b32", "[tmem] T*n", ptx_store_columns, "Starts a store from registers.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "st sync aligned 16x32bx2 " REPEATS " [unpack::16b] b32", "[tmem] # T*n", ptx_store_columns, "The same, in two halves.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "wait::ld|wait::st sync aligned", "", ptx_wait_for_columns, "Completes the warp's loads, or its stores.", TIRX_PTX_WARP_WIDE),
    ROW("tcgen05", "fence::before_thread_sync|fence::after_thread_sync", "", ptx_fence_columns, "Orders `tcgen05` work with a barrier.", TIRX_PTX_FENCE),
    ROW("tcgen05", "cp " GROUP " 128x256b|4x256b|128x128b|64x128b|32x128b [warpx2::02_13|warpx2::01_23|warpx4] [b8x16] [b6x16_p32|b4x16_p64]", "[tmem] b64", ptx_copy_to_columns, "Starts a copy from shared memory.", TIRX_PTX_COPY),
    PRODUCTS("mma cta_group::1 " KIND COLLECTORS, "u32*4 pred", "Starts D = A * B, plus D if the predicate holds."),
    PRODUCTS("mma cta_group::2 " KIND COLLECTORS, "u32*8 pred", "That, in a pair of blocks."),
    PRODUCTS(SCALED, "[tmem] [tmem] pred", "That, with scales for A and B."),
    PRODUCTS(STATIONARY, "pred u64", "That, with B stationary."),
    ROW("tcgen05", COMMIT "b64", "[u]", ptx_commit_products, "Arrives once the thread's products and copies are done.", TIRX_PTX_MBARRIER),
    ROW("tcgen05", COMMIT NARROW_MASK " b64", "[u] u16", ptx_commit_products, "The same, in each block of a mask.", TIRX_PTX_MBARRIER),
    ROW("tcgen05", COMMIT WIDE_MASK " b64", "[u] u32", ptx_commit_products, "The same.", TIRX_PTX_MBARRIER),

    ROW("ldmatrix", MATRICES, "=b32*v [r16]", ptx_load_matrices, "Eight lanes for each matrix read a row each.", TIRX_PTX_WARP_WIDE),
    ROW("stmatrix", MATRICES, "[w16] b32*v", ptx_store_matrices, "Eight lanes for each matrix write a row each.", TIRX_PTX_WARP_WIDE),
    ROW("stmatrix", "sync aligned m16n8 x1|x2|x4 trans [" SHARED "] b8", "[w16] b32*v", ptx_store_matrices, "The same, for bytes.", TIRX_PTX_WARP_WIDE),
    ROW("movmatrix", "sync aligned m8n8 trans b16", "=b32 b32", ptx_transpose, "Transposes.", TIRX_PTX_WARP_WIDE),
    MMA("m16n8k8", "f32 f16|bf16 f16|bf16 f32", "=T*4 b32*2 b32 T*4"),
    MMA("m16n8k16", "f32 f16|bf16 f16|bf16 f32", "=T*4 b32*4 b32*2 T*4"),
    MMA("m16n8k4", "f32 tf32 tf32 f32", "=T*4 b32*2 b32 T*4"),
    MMA("m16n8k8", "f32 tf32 tf32 f32", "=T*4 b32*4 b32*2 T*4"),
    MMA("m16n8k16", "f32 " FP8 " " FP8 " f32", "=T*4 b32*2 b32 T*4"),
    MMA("m16n8k32", "f32 " FP8 " " FP8 " f32", "=T*4 b32*4 b32*2 T*4"),
    MMA("m16n8k8", "f16 f16 f16 f16", "=b32*2 b32*2 b32 b32*2"),
    MMA("m16n8k16", "f16 f16 f16 f16", "=b32*2 b32*4 b32*2 b32*2"),
    MMA("m16n8k16", "s32 u8|s8 u8|s8 s32", "=b32*4 b32*2 b32 b32*4"),
    MMA("m16n8k32", "s32 u8|s8 u8|s8 s32", "=b32*4 b32*4 b32*2 b32*4"),

    WGMMA(SHAPES("16") " f32 f16 f16", "f32", " # # # #", " # # #"),
    WGMMA(SHAPES("16") " f16 f16 f16", "b32", " # # # #", " # # #"),
    WGMMA(SHAPES("16") " f32 bf16 bf16", "f32", " # # # #", " # # #"),
    WGMMA(SHAPES("8") " f32 tf32 tf32", "f32", " # #", " # #"),
    WGMMA(SHAPES("32") " f32 " FP8 " " FP8, "f32", " # #", " # #"),
    WGMMA(SHAPES("32") " f16 " FP8 " " FP8, "b32", " # #", " # #"),
    WGMMA(SIXTEENS("32") " [satfinite] s32 u8|s8 u8|s8", "b32", "", ""),
    WGMMA(SIXTEENS("256") WIDEST("256") " s32 b1 b1 and popc", "b32", "", ""),
    ROW("wgmma", "fence|commit_group sync aligned", "", ptx_order_products, "Orders earlier accesses to registers, or ends a group.", TIRX_PTX_COPY),
    ROW("wgmma", "wait_group sync aligned", "#", ptx_order_products, "Stays until at most so many groups are pending.", TIRX_PTX_COPY),
    {0},
};
// clang-format on

const tirx_ptx_form *tirx_ptx_form_at(size_t index)
{
    return index + 1 < TIRX_COUNT(ptx_forms) ? &ptx_forms[index] : NULL;
}
