/* `wgmma`. Its registers are given by address, since the instruction works on them after it has been issued. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

#define DESCRIPTOR PTX_UINT(64)

enum { A_REGISTERS = 4, BEFORE_A = 3 };

static ptx_value address_of_register(ptx_step *s, ptx_value element)
{
    if (tirx_is_op(element, TIRX_OP_REINTERPRET))
        element = tirx_as_call(element)->args.items[0];
    ptx_value pointer = tirx_as_tensor_load(element) ? ptx_call(s, TIRX_OP_ADDRESS_OF, TIRX_LIST(element)) : NULL;
    if (!pointer || strcmp(ptx_space_of(s->survey, pointer), "local") != 0)
        s->refusal = "with a register of A or D that is no element of a local tensor";
    return pointer;
}

/* The immediates are the signs of A and B, then whether each matrix in shared memory is transposed. */
static void add_immediates(ptx_step *s, size_t first, bool has_registers, tirx_text *modifiers)
{
    static const char *const names[] = {"negate_a", "negate_b", "transpose_a", "transpose_b"};
    for (size_t i = 0; first + i < s->inputs; i++) {
        bool is_sign = i < 2;
        tirx_wide value = 0;
        if (!tirx_int_value(s->in[first + i], &value) || (value != 1 && value != (is_sign ? -1 : 0)))
            s->refusal = "unless each sign is the constant 1 or -1, and each transposition 0 or 1";
        if (value == (is_sign ? -1 : 1))
            tirx_text_printf(modifiers, ".%s", names[i + (!is_sign && has_registers)]);
    }
}

static const tirx_node *describe(ptx_step *s, size_t first_immediate, bool has_registers)
{
    enum { SHAPE = 3 };
    tirx_text text = {0};
    tirx_text_printf(&text, "%s", s->match.modifiers[SHAPE]);
    for (size_t slot = SHAPE + 1, types = 0; types < 3; slot++) {
        const char *token = s->match.modifiers[slot];
        if (!*token || strcmp(token, "satfinite") == 0)
            continue;
        tirx_text_printf(&text, ".%s", token);
        types++;
    }
    tirx_text_printf(&text, "%s", ptx_has(s, "satfinite") ? ".satfinite" : "");
    add_immediates(s, first_immediate, has_registers, &text);
    tirx_text_printf(&text, "%s", has_registers ? ".registers" : "");
    const tirx_node *attr = tirx_make_attr(s->builder, "modifiers", tirx_make_string(s->builder, text.data));
    free(text.data);
    return attr;
}

void ptx_multiply_in_warpgroup(ptx_step *s)
{
    const ptx_value *a = s->in + s->outputs;
    bool has_registers = tirx_dtype_of(*a).bits == 32;
    const ptx_value *rest = a + (has_registers ? A_REGISTERS : 1);
    ptx_value b = ptx_as(s, DESCRIPTOR, rest[0]);
    ptx_value args[PTX_MAX_POSITIONS] = {ptx_as(s, PTX_BOOL, rest[1]), ptx_matrix_start(s, b), b};
    size_t count = BEFORE_A;
    for (size_t i = 0; has_registers && i < A_REGISTERS; i++)
        args[count++] = address_of_register(s, a[i]);
    if (!has_registers) {
        args[count + 1] = ptx_as(s, DESCRIPTOR, *a);
        args[count] = ptx_matrix_start(s, args[count + 1]);
        count += 2;
    }
    for (size_t i = 0; i < s->outputs; i++)
        args[count++] = address_of_register(s, s->in[i]);
    const tirx_node *modifiers = describe(s, (size_t)(rest + 2 - s->in), has_registers);
    if (!s->refusal)
        ptx_run_with(s, TIRX_OP_WARPGROUP_MULTIPLY, (tirx_nodes){args, count}, TIRX_LIST(modifiers));
}

void ptx_order_products(ptx_step *s)
{
    tirx_wide pending = 0;
    if (!s->inputs)
        ptx_run(s, ptx_has(s, "fence") ? TIRX_OP_WARPGROUP_FENCE : TIRX_OP_WARPGROUP_COMMIT, (tirx_nodes){0});
    else if (tirx_int_value(s->in[0], &pending) && pending >= 0 && pending <= UINT8_MAX)
        ptx_run(s, TIRX_OP_WARPGROUP_WAIT, TIRX_LIST(tirx_make_index(s->builder, (int64_t)pending)));
    else
        s->refusal = "unless its count is a constant from 0 to 255";
}
