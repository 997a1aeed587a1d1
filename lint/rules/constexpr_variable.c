/* `T.constexpr` hands a comparison to Python, which reads `==` on an IR variable as a test of identity. */
#include "../uses.h"
#include "operands.h"

#include <string.h>

static void check(lint *l, const tirx_note *note)
{
    const tirx_node *test = lint_node_of(note);
    const tirx_py_expr *callee = note->expr->call.func;
    if (!test || (test->kind != TIRX_EQ && test->kind != TIRX_NE) || callee->kind != TIRX_PY_ATTRIBUTE ||
        strcmp(callee->attribute.name, "constexpr") != 0 || !l->entry->function)
        return;
    const tirx_node *a = tirx_as_binary(test)->a, *b = tirx_as_binary(test)->b;
    const tirx_node *variable = tirx_as_int_imm(b) ? a : tirx_as_int_imm(a) ? b : NULL;
    const lint_def *home = lint_def_at(l->syntax, note->expr->span);
    /* A helper may be given a constant or a size, and ask which it is. */
    if (!variable || ((!home || home->is_shared) && lint_is_input(l, variable)))
        return;
    tirx_finding *finding =
        lint_report(l, note->expr->span, "this `T.constexpr` is always %s", test->kind == TIRX_EQ ? "false" : "true");
    finding->primary.message =
        tirx_as_var(variable) ? lint_text(l, "`%s` is an IR variable, not a Python int", tirx_as_var(variable)->name)
                              : "it compares an IR value, not a Python int";
    finding->help = "drop `T.constexpr` to decide it at run time, or define the constant outside the kernel";
}

const lint_rule lint_rule_CONSTEXPR_VARIABLE = {
    .about = {LINT_TRAPS, TIRX_SEVERITY_WARNING, .summary = "`T.constexpr` compares an IR variable",
              .why =
                  "Python decides a `T.constexpr`, and to Python an IR variable equals no number. A loop variable is "
                  "one, even in `T.unroll`, and so is `k` after `k = 4` in a kernel. The branch is dropped without a "
                  "word.",
              .bad = "@T.function\n"
                     "def first(Y: T.Tensor((4,), T.int32)):\n"
                     "    for i in T.unroll(4):\n"
                     "        Y[i] = 1 if T.constexpr(i == 0) else 0  # warning: [constexpr-variable]\n",
              .good = "@T.function\n"
                      "def first(Y: T.Tensor((4,), T.int32)):\n"
                      "    for i in T.unroll(4):\n"
                      "        Y[i] = 1 if i == 0 else 0\n"},
    .subjects = LINT_VALUES(CALL),
    .check_note = check,
};
