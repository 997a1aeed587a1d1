/* Conversions of values, and of bits. */
#include "emitter.h"

static cuda_term apply(cuda_emitter *e, const char *function, cuda_term term, tirx_dtype dtype)
{
    return cuda_term_of(e, dtype, CUDA_PRIMARY, "%s(%s)", function, term.text);
}

static cuda_term cast(cuda_emitter *e, cuda_term term, tirx_dtype dtype)
{
    return cuda_term_of(e, dtype, CUDA_PREFIX, "(%s)%s", cuda_type(e, dtype), cuda_within(e, term, CUDA_PREFIX));
}

static bool is_only_moved(tirx_dtype dtype)
{
    return tirx_dtype_is_float(dtype) && dtype.bits < 16;
}

/* An integer of less than a byte lies in one, extended. */
static cuda_term wrap(cuda_emitter *e, cuda_term integer, tirx_dtype dtype)
{
    cuda_term low = cuda_binary(e, TIRX_BITWISE_AND, cuda_convert(e, integer, CUDA_INT),
                                cuda_integer(e, CUDA_INT, (1 << dtype.bits) - 1));
    cuda_term sign = cuda_integer(e, CUDA_INT, 1 << (dtype.bits - 1));
    return dtype.code == TIRX_INT ? cuda_binary(e, TIRX_SUB, cuda_binary(e, TIRX_BITWISE_XOR, low, sign), sign) : low;
}

/* It saturates, and a NaN gives 0. C++ leaves both undefined. */
static cuda_term truncate(cuda_emitter *e, cuda_term real, tirx_dtype dtype)
{
    bool is_signed = dtype.code == TIRX_INT;
    if (dtype.bits < 32) {
        int highest = (1 << (dtype.bits - is_signed)) - 1;
        cuda_term word = truncate(e, real, CUDA_INT);
        return cuda_term_of(e, dtype, CUDA_PREFIX, "(%s)min(max(%s, %d), %d)", cuda_type(e, dtype), word.text,
                            is_signed ? -highest - 1 : 0, highest);
    }
    return apply(e, cuda_format(e, "to_%s", tirx_dtype_name(dtype).text), real, dtype);
}

/* Each goes through a type that holds it exactly, or else overflows the result anyway. */
static cuda_term to_half(cuda_emitter *e, cuda_term term, tirx_dtype dtype)
{
    bool is_bfloat = dtype.code == TIRX_BFLOAT, is_integer = !tirx_dtype_is_float(term.dtype);
    if (is_integer && (!is_bfloat || term.dtype.bits < 64))
        term = cast(e, term, is_bfloat && term.dtype.bits == 32 ? CUDA_DOUBLE : CUDA_FLOAT);
    if (is_bfloat && term.dtype.bits == 64)
        term = apply(e, "round_to_odd", term, CUDA_FLOAT);
    return apply(e, is_bfloat ? "to_bfloat16" : "to_half", term, dtype);
}

cuda_term cuda_convert(cuda_emitter *e, cuda_term term, tirx_dtype dtype)
{
    tirx_dtype from = term.dtype;
    if (tirx_dtype_equal(from, dtype))
        return term;
    if (from.code == TIRX_VOID || dtype.code == TIRX_VOID || is_only_moved(from) || is_only_moved(dtype)) {
        cuda_refuse(e, "CUDA code cannot convert %s to %s", term.pointee ? "a pointer" : tirx_dtype_name(from).text,
                    tirx_dtype_name(dtype).text);
        return (cuda_term){.text = "", .dtype = dtype};
    }
    if (cuda_is_half(from))
        return cuda_convert(e, apply(e, "to_float", term, CUDA_FLOAT), dtype);
    if (term.is_constant && !tirx_dtype_is_float(dtype))
        return cuda_integer(e, dtype, term.constant);
    if (dtype.code == TIRX_BOOL)
        return cuda_term_of(e, dtype, CUDA_COMPARISON, "%s != 0", cuda_within(e, term, CUDA_SUM));
    if (cuda_is_half(dtype))
        return to_half(e, term, dtype);
    if (tirx_dtype_is_float(from) && !tirx_dtype_is_float(dtype))
        return truncate(e, term, dtype);
    cuda_term result = cast(e, dtype.bits < 8 ? wrap(e, term, dtype) : term, dtype);
    result.zeros = tirx_dtype_is_integer(dtype) ? term.zeros : 0;
    return result;
}

/* The integer type that holds the bits of one lane. */
static tirx_dtype bits_of(tirx_dtype dtype)
{
    return TIRX_DTYPE(UINT, dtype.bits);
}

cuda_term cuda_with_bits(cuda_emitter *e, cuda_term term, tirx_dtype dtype)
{
    tirx_dtype from = term.dtype;
    if (tirx_dtype_equal(from, dtype))
        return term;
    if (term.pointee)
        term = cast(e, cuda_escape(term), CUDA_DOUBLE_WORD);
    else if (is_only_moved(from))
        term.dtype = bits_of(from);
    else if (cuda_is_half(from))
        term = cuda_term_of(e, bits_of(from), CUDA_PRIMARY, "%s.bits", cuda_within(e, term, CUDA_PRIMARY));
    else if (tirx_dtype_is_float(from))
        term = from.bits == 32 ? apply(e, "__float_as_uint", term, CUDA_WORD)
                               : cast(e, apply(e, "__double_as_longlong", term, CUDA_LONG), CUDA_DOUBLE_WORD);
    if (!tirx_dtype_is_float(dtype))
        return cuda_convert(e, term, dtype);
    term = cuda_convert(e, term, dtype.bits == 64 ? CUDA_LONG : bits_of(dtype));
    if (is_only_moved(dtype))
        return (cuda_term){.text = term.text, .dtype = dtype, .precedence = term.precedence};
    if (cuda_is_half(dtype))
        return cuda_term_of(e, dtype, CUDA_PRIMARY, "%s{%s}", cuda_type(e, dtype), term.text);
    return apply(e, dtype.bits == 32 ? "__uint_as_float" : "__longlong_as_double", term, dtype);
}

/* The bits of `lanes` from `first` on, in the lowest of an integer. Those above `count` may be anything. */
static cuda_term gather_bits(cuda_emitter *e, const cuda_term *lanes, int width, int first, int count)
{
    tirx_dtype work = width > 32 || count > 32 ? CUDA_DOUBLE_WORD : CUDA_WORD;
    cuda_term all = {0};
    for (int lane = first / width; lane * width < first + count; lane++) {
        cuda_term part = cuda_convert(e, cuda_with_bits(e, lanes[lane], bits_of(lanes[lane].dtype)), work);
        int shift = lane * width - first;
        if (shift)
            part = cuda_binary(e, shift > 0 ? TIRX_LSHIFT : TIRX_RSHIFT, part,
                               cuda_integer(e, CUDA_INT, shift > 0 ? shift : -shift));
        all = all.text ? cuda_binary(e, TIRX_BITWISE_OR, all, part) : part;
    }
    return all;
}

cuda_value cuda_reinterpret(cuda_emitter *e, cuda_value value, tirx_dtype dtype)
{
    if (value.lanes[0].pointee)
        value = cuda_scalar(e, cuda_with_bits(e, value.lanes[0], CUDA_DOUBLE_WORD));
    if (tirx_dtype_equal(value.lanes[0].dtype, cuda_lane_of(dtype)))
        return value;
    int width = value.lanes[0].dtype.bits;
    cuda_value result = cuda_new_value(e, dtype.lanes);
    if (width > dtype.bits)
        cuda_hold_lanes(e, &value, CUDA_VARIABLE);
    for (int i = 0; i < result.count; i++) {
        cuda_term bits =
            width == dtype.bits ? value.lanes[i] : gather_bits(e, value.lanes, width, i * dtype.bits, dtype.bits);
        if (dtype.code == TIRX_BOOL)
            bits = cuda_with_bits(e, bits, bits_of(dtype));
        result.lanes[i] = cuda_with_bits(e, bits, cuda_lane_of(dtype));
    }
    return result;
}
