/* The elements of vectors, and the pieces of numbers. A vector is one term over the variable that numbers its elements.
 */
#include "unfolder.h"

sym_ref uf_piece_of(uf_unfolder *u, sym_ref term, tirx_dtype dtype, int offset, int bytes)
{
    sym_ctx *ctx = u->ctx;
    int size = tirx_dtype_bytes(tirx_dtype_with_lanes(dtype, 1));
    if (dtype.lanes > 1)
        term = pv_replace(ctx, term, pv_lane(u->m, dtype.lanes), sym_const(ctx, offset / size));
    return sym_mod_by(ctx, sym_div_by(ctx, term, (sym_int)1 << 8 * (offset % size)), (sym_int)1 << 8 * bytes);
}

sym_ref uf_assemble(uf_unfolder *u, const sym_ref *pieces, int bytes, tirx_dtype dtype)
{
    sym_ctx *ctx = u->ctx;
    int per_element = tirx_dtype_bytes(tirx_dtype_with_lanes(dtype, 1)) / bytes;
    sym_ref whole = NULL;
    for (int i = 0; i < dtype.lanes; i++) {
        sym_ref element = sym_const(ctx, 0);
        for (int j = 0; j < per_element; j++)
            element = sym_add(ctx, element, sym_scale(ctx, pieces[i * per_element + j], (sym_int)1 << 8 * bytes * j));
        element = pv_wrap(ctx, element, dtype);
        whole = i ? sym_ite(ctx, sym_eq(ctx, pv_lane(u->m, dtype.lanes), sym_const(ctx, i)), element, whole) : element;
    }
    return whole;
}

static sym_ref element_of(sym_ctx *ctx, sym_ref vector, sym_ref variable, sym_ref index)
{
    return pv_replace(ctx, vector, variable, index);
}

static sym_ref are_equal(sym_ctx *ctx, sym_ref a, sym_ref b, sym_ref unused)
{
    (void)unused;
    return sym_eq(ctx, a, b);
}

const uf_lanes *uf_differ(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b)
{
    return uf_not(u, uf_map(u, are_equal, a, b, NULL));
}

const uf_lanes *uf_equals(uf_unfolder *u, const uf_lanes *lanes, sym_int value)
{
    return uf_map(u, are_equal, lanes, uf_uniform(u, sym_const(u->ctx, value)), NULL);
}

static const uf_lanes *sound_in_each_lane(uf_unfolder *u)
{
    sym_ref masks[UF_SEATS] = {0};
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        uint32_t sound = 0;
        for (size_t i = 0; i < u->at->operands.count && i < 32; i++) {
            const uf_lanes *undefined = uf_operand_value(u, i).undefined;
            sound |= (uint32_t)(!undefined || (!uf_is_split(undefined) && undefined->no >> lane & 1)) << i;
        }
        masks[lane] = sym_const(u->ctx, sound);
    }
    return uf_lanes_of(u, masks);
}

uf_value uf_pack(uf_unfolder *u)
{
    const uf_lanes *variable = uf_uniform(u, pv_lane(u->m, u->at->result->dtype.lanes));
    uf_value vector = {.is_uniform = true}, terms = {.term = u->at->result->need ? u->zeros : NULL};
    uint32_t sound = 0;
    TIRX_EACH (i, u->at->operands) {
        uf_value element = uf_operand_value(u, i);
        uf_derive(u, &vector, element);
        sound |= i < 32 && !element.undefined ? (uint32_t)1 << i : 0;
        if (terms.term)
            terms = uf_choose(u, uf_equals(u, variable, (sym_int)i), (uf_value){.term = element.term}, terms);
    }
    vector.term = terms.term;
    vector.sound_elements = sound;
    vector.sound_in_lanes = vector.undefined ? sound_in_each_lane(u) : NULL;
    return vector;
}

uf_value uf_unpack(uf_unfolder *u)
{
    uf_value value = uf_operand_value(u, 0);
    sym_ref variable = pv_lane(u->m, u->at->operands.items[0].slot->dtype.lanes);
    if (value.term && variable)
        value.term = uf_map(u, element_of, value.term, uf_uniform(u, variable), uf_operand_value(u, 1).term);
    if (uf_is_sound(value.sound_elements, (int)uf_literal(u, 1)))
        value.undefined = NULL;
    value.sound_elements = 0;
    value.sound_in_lanes = NULL;
    return value;
}
