/* The types that modifiers and operands name. */
#include "internal.h"

#include <string.h>

#define INTEGERS(bits) \
    {"b" #bits, TIRX_PTX_BITS, bits, 1, PTX_U64}, {"u" #bits, TIRX_PTX_UNSIGNED, bits, 1, PTX_U64}, \
    { \
        "s" #bits, TIRX_PTX_SIGNED, bits, 1, PTX_S64 \
    }
#define FLOATS(name, bits, FORMAT) \
    {name, TIRX_PTX_FLOAT, bits, 1, PTX_##FORMAT}, \
    { \
        name "x2", TIRX_PTX_FLOAT, bits, 2, PTX_##FORMAT \
    }

static const tirx_ptx_type types[] = {
    FLOATS("f32", 32, F32),
    INTEGERS(32),
    INTEGERS(16),
    INTEGERS(64),
    INTEGERS(8),
    FLOATS("f16", 16, F16),
    FLOATS("bf16", 16, BF16),
    FLOATS("e4m3", 8, E4M3),
    FLOATS("e5m2", 8, E5M2),
    FLOATS("e2m3", 8, E2M3),
    FLOATS("e3m2", 8, E3M2),
    FLOATS("e2m1", 4, E2M1),
    FLOATS("ue8m0", 8, UE8M0),
    {"tf32", TIRX_PTX_FLOAT, 32, 1, PTX_TF32},
    {"f64", TIRX_PTX_FLOAT, 64, 1, PTX_F64},
    {"s2f6x2", TIRX_PTX_UNSIGNED, 8, 2, PTX_U64},
    {"b128", TIRX_PTX_BITS, 32, 4, PTX_U64},
    {"pred", TIRX_PTX_PREDICATE, 32, 1, PTX_U64},
};

const tirx_ptx_type *ptx_type_named(const char *name, size_t length)
{
    for (size_t i = 0; length && i < TIRX_COUNT(types); i++)
        if (types[i].name[0] == name[0] && strncmp(types[i].name, name, length) == 0 && !types[i].name[length])
            return &types[i];
    return NULL;
}

const tirx_ptx_type *ptx_twice_as_wide(const tirx_ptx_type *type)
{
    for (size_t i = 0; i < TIRX_COUNT(types); i++)
        if (types[i].holds == type->holds && types[i].bits == 2 * type->bits)
            return &types[i];
    return NULL;
}

tirx_dtype tirx_ptx_register(const tirx_ptx_type *type)
{
    uint8_t bits = (uint8_t)(type->bits * type->lanes);
    if (ptx_is_quad(type))
        return tirx_dtype_with_lanes(PTX_UINT(32), type->lanes);
    if (type->lanes == 1 && (type->format == PTX_F32 || type->format == PTX_F64))
        return TIRX_DTYPE(FLOAT, bits);
    return type->holds == TIRX_PTX_SIGNED ? TIRX_DTYPE(INT, bits) : TIRX_DTYPE(UINT, bits);
}
