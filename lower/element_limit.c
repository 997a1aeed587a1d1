/* The limit on the elements of a tensor, as facts. */
#include "element_limit.h"

#include "query.h"
#include "sym/passes.h"

#define WIDE TIRX_DTYPE(INT, 64)

enum { LARGEST_EXTENT = 256 }; /* In nodes. */

/* What the ABI checks: no product of leading or trailing extents of a tensor of dynamic shape passes the limit. */
static const tirx_node *limit_elements(tirx_builder *builder, const tirx_node *facts, tirx_nodes shape, int64_t limit)
{
    bool is_dynamic = false;
    TIRX_EACH (i, shape) {
        if (!tirx_as_int_imm(shape.items[i]) && !lower_is_small(shape.items[i], LARGEST_EXTENT))
            return facts;
        is_dynamic |= !tirx_as_int_imm(shape.items[i]);
    }
    for (size_t first = 0; is_dynamic && first < shape.count; first++) {
        const tirx_node *product = tirx_make_int(builder, WIDE, 1);
        for (size_t last = first; last < shape.count; last++) {
            product = tirx_arith(builder, TIRX_MUL, product, tirx_convert(builder, WIDE, shape.items[last]));
            if (first == 0 || first == last || last + 1 == shape.count)
                facts = tirx_constrain_condition(
                    builder, facts, tirx_make_binary(builder, TIRX_LE, product, tirx_make_int(builder, WIDE, limit)),
                    true);
        }
    }
    return facts;
}

const tirx_node *lower_facts_with_limit(const tirx_pass_run *run, const tirx_function *function, lower_callers callers)
{
    int64_t limit = tirx_pass_config_int(run->context, LOWER_MAX_ELEMENTS, LOWER_DEFAULT_MAX_ELEMENTS);
    const tirx_node *facts = sym_constrain_function(run->builder, function);
    if (!callers.is_entry)
        return facts;
    TIRX_EACH (i, function->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(function->params.items[i]->type);
        facts = type ? limit_elements(run->builder, facts, type->shape, limit) : facts;
    }
    return facts;
}
