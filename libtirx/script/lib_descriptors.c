/* The script functions that encode an instruction descriptor of `tcgen05`. The importer builds the same calls. */
#include "reader.h"

static const rd_descriptor_field fields[] = {
    {"d_dtype", RD_NAME, true, true},
    {"a_dtype", RD_NAME, true, true},
    {"b_dtype", RD_NAME, true, true},
    {"sfa_dtype", RD_NAME, false, true},
    {"sfb_dtype", RD_NAME, false, true},
    {"M", RD_COUNT, true, true},
    {"N", RD_COUNT, true, true},
    {"K", RD_COUNT, true, true},
    {"trans_a", RD_FLAG, true, true},
    {"trans_b", RD_FLAG, true, true},
    {"n_cta_groups", RD_COUNT, true, true},
    {"neg_a", RD_FLAG, true, true},
    {"neg_b", RD_FLAG, true, true},
    {"sat_d", RD_FLAG, true, false},
    {"is_sparse", RD_FLAG, true, true},
    {0},
};

const rd_descriptor_field *rd_next_descriptor_field(tirx_op_id id, const rd_descriptor_field *field)
{
    for (field = field ? field + 1 : fields; field->name; field++)
        if (id == TIRX_OP_ENCODE_PRODUCT ? field->is_of_plain : field->is_of_scaled)
            return field;
    return NULL;
}

const tirx_node *rd_make_descriptor(tirx_builder *builder, tirx_op_id id, const tirx_node *pointer,
                                    const tirx_node *const *settings)
{
    const tirx_node *attrs[RD_DESCRIPTOR_FIELDS];
    size_t count = 0;
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(id, field)); count++) {
        const tirx_node *given = settings[count];
        const tirx_int_imm *number = tirx_as_int_imm(given);
        if (field->holds == RD_NAME ? !tirx_as_string_imm(given) : !number)
            return NULL;
        if (number)
            given = field->holds == RD_FLAG ? tirx_make_int(builder, TIRX_DTYPE(BOOL, 8), number->value != 0)
                                            : tirx_make_index(builder, number->value);
        attrs[count] = tirx_make_attr(builder, field->name, given);
    }
    return TIRX_MAKE(builder, CALL, call, .base.type = tirx_make_prim_type(builder, (tirx_dtype){0}),
                     .op = tirx_make_op(builder, id), .args = TIRX_LIST(pointer), .attrs = {attrs, count});
}

static value encode(reader *r, const native_call *call)
{
    const tirx_node *settings[RD_DESCRIPTOR_FIELDS] = {0}, *pointer = rd_operand(r, call->args[0]);
    tirx_op_id id = call->native->data;
    size_t count = 0;
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(id, field)); count++) {
        value given = call->args[1 + count];
        settings[count] = rd_operand(r, is_given(given) ? given : int_value(field->holds == RD_COUNT));
    }
    const tirx_node *made = r->ctx.status == TIRX_OK ? rd_make_descriptor(rd_builder(r), id, pointer, settings) : NULL;
    if (!made && r->ctx.status == TIRX_OK)
        return rd_reject(r, "`%s` takes its types as strings, and constants for the rest", call->native->name);
    return rd_call_result(r, made);
}

#define SHAPE "M N K trans_a trans_b n_cta_groups? neg_a? neg_b?"

const native rd_descriptor_natives[] = {
    {"tcgen05_encode_instr_descriptor", encode, "desc * d_dtype a_dtype b_dtype " SHAPE " sat_d? is_sparse?",
     TIRX_OP_ENCODE_PRODUCT},
    {"tcgen05_encode_instr_descriptor_block_scaled", encode,
     "desc * d_dtype a_dtype b_dtype sfa_dtype sfb_dtype " SHAPE " is_sparse?", TIRX_OP_ENCODE_SCALED_PRODUCT},
    {0},
};
