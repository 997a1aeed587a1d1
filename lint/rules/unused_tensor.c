/* An allocation, a view or a tensor parameter that nothing uses. */
#include "places.h"
#include "tirx/private/query.h"
#include "uses.h"

#include <string.h>

typedef struct {
    lint *l;
    const tirx_function *function;
    const tirx_node *param;
    bool gives_a_size;
} search;

static bool find_own_size(const tirx_node *node, void *data)
{
    search *s = data;
    const lint_use *use = node->kind == TIRX_VAR ? lint_use_of(s->l, node) : NULL;
    bool is_elsewhere = false;
    for (size_t i = 0; use && i < s->function->params.count; i++)
        if (s->function->params.items[i] != s->param)
            is_elsewhere |= tirx_mentions(s->function->params.items[i]->type, node);
    s->gives_a_size |= use && use->others && !is_elsewhere;
    return true;
}

/* A parameter may be there for its shape alone, or for the signature that all instances of a factory share. */
static bool is_needless_parameter(lint *l, const tirx_function *function, const lint_use *use)
{
    search s = {l, function, use->var, false};
    if (!l->syntax || l->entry->is_helper || !lint_is_unshared(l, &function->base) ||
        !tirx_as_seq(function->body)->seq.count)
        return false;
    tirx_walk(use->var->type, find_own_size, &s);
    return !s.gives_a_size && !lint_is_excused(l, use, 0);
}

static void check(lint *l, const tirx_function *function)
{
    const lint_uses *uses = lint_uses_of(l);
    TIRX_EACH (i, uses->all) {
        const lint_use *use = uses->all.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(use->var->type);
        const char *name = tirx_as_var(use->var)->name;
        if (!type || use->loads || use->stores || use->others)
            continue;
        /* Dynamic shared memory takes its size and its alignment from what is declared in it. */
        if (use->bind && strcmp(type->scope, "shared.dyn") != 0 && !lint_is_excused(l, use, 1))
            lint_report(l, tirx_span_of(&use->bind->base), "`%s` is never used", name)->help =
                "remove it, or start its name with `_`";
        else if (use->is_input && is_needless_parameter(l, function, use))
            lint_report(l, tirx_span_of(use->var), "the parameter `%s` is never used", name)->help =
                "if the signature needs it, start its name with `_`";
    }
}

const lint_rule lint_rule_UNUSED_TENSOR = {
    .about = {LINT_DEAD, TIRX_SEVERITY_WARNING, .summary = "A tensor is never used",
              .why =
                  "An allocation, a view or a tensor parameter that nothing reads or writes is often one that another "
                  "name was written for by mistake. A name that starts with `_` is not reported, and neither is a "
                  "parameter whose shape gives a size that is needed.",
              .bad =
                  "@T.function\n"
                  "def add(A: T.Tensor((n,), T.float32), B: T.Tensor((n,), T.float32)):  # warning: [unused-tensor]\n"
                  "    for i in range(n):\n"
                  "        A[i] = A[i] + A[i]\n",
              .good = "@T.function\n"
                      "def add(A: T.Tensor((n,), T.float32), B: T.Tensor((n,), T.float32)):\n"
                      "    for i in range(n):\n"
                      "        A[i] = A[i] + B[i]\n"},
    .check_function = check,
};
