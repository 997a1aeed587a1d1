/* The checks of a function's preconditions. The host cannot read device memory without waiting for it, so what they
 * say of that is left to the caller. */
#include "draft.h"

static abi_parameter *subject_of(abi_draft *draft, const tirx_node *fact)
{
    size_t position = abi_position(draft->function->params, tirx_as_call(fact)->args.items[0]);
    return position < draft->function->params.count ? &draft->parameters[position] : NULL;
}

/* Each of these returns why it added no check, or NULL. */

static const char *const unknown_operation = "a call cannot compute it";

static const char *check_extent(abi_draft *draft, const tirx_precondition *stated)
{
    abi_parameter *p = subject_of(draft, stated->condition);
    const char *count = abi_formula(draft, TIRX_LIST(tirx_as_call(stated->condition)->args.items[1]));
    if (p)
        p->has_extent = true;
    if (!p || !count)
        return unknown_operation;
    abi_add_check(draft, "require_extent", "zss", (size_t)(p - draft->parameters), count, stated->text);
    return NULL;
}

static const char *check_contents(abi_draft *draft, const tirx_precondition *stated, tirx_op_id id)
{
    const abi_parameter *p = subject_of(draft, stated->condition);
    tirx_nodes args = tirx_as_call(stated->condition)->args;
    if (id == TIRX_OP_PRE_TENSOR_MAP)
        return "a tensor map is opaque";
    if (p && p->takes & RT_ON_DEVICE)
        return "it is about device memory";
    const char *bounds = abi_formula(draft, (tirx_nodes){args.items + 1, args.count - 1});
    if (!p || !abi_is_readable(p) || !tirx_dtype_is_integer(p->tensor->dtype) || !bounds)
        return unknown_operation;
    size_t position = (size_t)(p - draft->parameters);
    if (id == TIRX_OP_PRE_DISTINCT)
        return "checking it would take a sort";
    if (id == TIRX_OP_PRE_SORTED)
        abi_add_check(draft, "require_sorted", "zs", position, stated->text);
    else
        abi_add_check(draft, "require_in_range", "zss", position, bounds, stated->text);
    return NULL;
}

static const char *check_condition(abi_draft *draft, const tirx_precondition *stated)
{
    const char *formula = abi_formula(draft, TIRX_LIST(stated->condition));
    if (formula)
        abi_add_check(draft, "require", "ss", formula, stated->text);
    for (size_t i = 0; !formula && i < draft->function->params.count; i++)
        if (draft->parameters[i].takes & RT_ON_DEVICE && tirx_mentions(stated->condition, draft->parameters[i].var))
            return "it is about device memory";
    return formula ? NULL : unknown_operation;
}

/* Those on scalars come first, since they are the likeliest cause, and facts about contents need the extents. */
typedef enum { CONDITIONS, EXTENTS, CONTENTS } stage;

void abi_check_preconditions(abi_draft *draft)
{
    tirx_nodes preconditions = draft->function->preconditions;
    for (int now = CONDITIONS; now <= CONTENTS; now++) {
        TIRX_EACH (i, preconditions) {
            const tirx_precondition *stated = tirx_as_precondition(preconditions.items[i]);
            const tirx_op_info *op = tirx_op_of(stated->condition);
            stage own = !op || op->role != TIRX_ROLE_FACT ? CONDITIONS
                        : op->id == TIRX_OP_PRE_EXTENT    ? EXTENTS
                                                          : CONTENTS;
            if ((int)own != now)
                continue;
            const char *why = own == CONDITIONS ? check_condition(draft, stated)
                              : own == EXTENTS  ? check_extent(draft, stated)
                                                : check_contents(draft, stated, op->id);
            if (why)
                abi_say(draft, &draft->contract->unchecked, "`%s`: %s", stated->text, why);
            else
                abi_say(draft, &draft->contract->checked, "`%s`", stated->text);
        }
    }
}
