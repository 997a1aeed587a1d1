/* A grid of `n // 128` blocks leaves out the last elements, unless the kernel shows that it has thought of them. */
#include "operands.h"
#include "sums.h"
#include "tirx/private/operands.h"

#include <string.h>

typedef struct {
    lint *l;
    const tirx_node *division; /* NULL if Python did it. */
    lint_sum size;
    int64_t covered; /* If Python did it, the quotient times the divisor, and that quotient. */
    int64_t quotient;
    bool is_handled, is_extent;
} search;

static bool involves_size(search *s, const tirx_node *expr)
{
    lint_sum sum = {0};
    lint_add_to_sum(s->l, &sum, expr, 1);
    TIRX_EACH (i, sum)
        TIRX_EACH (k, s->size)
            if (tirx_same_tree(sum.items[i].part, s->size.items[k].part))
                return true;
    return sum.is_lost;
}

/* Signs that the remainder is known to be 0, is not wanted, or is done by some block. */
static bool find_handling(const tirx_node *node, void *data)
{
    search *s = data;
    const tirx_binary *binary = tirx_as_binary(node);
    const tirx_for *loop = tirx_as_for(node);
    tirx_wide step = 0;
    bool divides = (node->kind >= TIRX_DIV && node->kind <= TIRX_FLOOR_MOD) || node->kind == TIRX_BITWISE_AND ||
                   node->kind == TIRX_RSHIFT;
    if (s->division && binary && node != s->division && (divides || node->kind == TIRX_EQ))
        s->is_handled |= involves_size(s, binary->a) || (!divides && involves_size(s, binary->b));
    if (loop && s->division)
        s->is_handled |= !tirx_as_int_imm(loop->begin) && involves_size(s, loop->end);
    if (loop && !s->division)
        s->is_handled |= tirx_int_value(loop->end, &step) && step == s->size.constant;
    if (tirx_as_int_imm(node) && !s->division)
        s->is_handled |= tirx_as_int_imm(node)->value == s->covered;
    s->is_handled |= tirx_is_op(node, TIRX_OP_GRID_DIM) || tirx_as_while(node);
    return !s->is_handled;
}

static void look_at_shape(search *s, tirx_nodes shape)
{
    int64_t elements = 1;
    TIRX_EACH (i, shape) {
        const tirx_int_imm *extent = tirx_as_int_imm(shape.items[i]);
        if (!extent || __builtin_mul_overflow(elements, extent->value, &elements))
            elements = 0;
        if (s->division) {
            s->is_handled |= shape.items[i] == s->division;
            tirx_walk(shape.items[i], find_handling, s);
        } else if (extent) {
            s->is_extent |= extent->value == s->size.constant || elements == s->size.constant;
            s->is_handled |= extent->value == s->quotient || extent->value == s->covered;
        }
    }
}

static void report_unless_handled(search *s, tirx_span span, const char *consequence)
{
    const tirx_function *function = tirx_as_function(s->l->entry->function);
    TIRX_EACH (i, function->params)
        if (tirx_as_tensor_type(function->params.items[i]->type))
            look_at_shape(s, tirx_as_tensor_type(function->params.items[i]->type)->shape);
    tirx_walk(&function->base, find_handling, s);
    if (s->is_handled || !s->is_extent)
        return;
    tirx_finding *finding = lint_report(s->l, span, "the size of the grid is rounded down");
    finding->primary.message = consequence;
    finding->help = "write `T.ceildiv` and guard the accesses, or assert that the division is exact";
}

/* Whether `a // b` is neither exact nor a way of rounding up. Its parts must be inputs as they are. */
static bool rounds_down(search *s, const tirx_binary *division)
{
    const tirx_int_imm *divisor = tirx_as_int_imm(lint_look_through(s->l, division->b));
    lint_add_to_sum(s->l, &s->size, division->a, 1);
    if (s->size.is_lost || s->size.count != 1 || s->size.constant || (divisor && divisor->value < 2))
        return false;
    const tirx_node *part = s->size.items[0].part;
    if (part->kind == TIRX_MUL)
        return divisor && tirx_as_var(tirx_as_binary(part)->a) && tirx_as_var(tirx_as_binary(part)->b) &&
               s->size.items[0].scale % divisor->value != 0;
    return tirx_as_var(part) && (!divisor || s->size.items[0].scale % divisor->value != 0);
}

static void check_extent(lint *l, const tirx_node *extent)
{
    const tirx_node *node = extent ? lint_look_through(l, extent) : NULL;
    search s = {.l = l, .division = node, .is_extent = true};
    if (node && (node->kind == TIRX_FLOOR_DIV || node->kind == TIRX_DIV) && rounds_down(&s, tirx_as_binary(node)))
        report_unless_handled(&s, tirx_span_of(node), "no block is launched for the remainder");
}

static void check_node(lint *l, const tirx_node *node)
{
    const tirx_region *region = tirx_as_region(node);
    for (int i = 0; tirx_is_op(node, TIRX_OP_DEVICE_ENTRY) && i < 3; i++)
        check_extent(l, tirx_launch_field(region, tirx_extent_field(false, i)));
    const tirx_string_imm *axis =
        tirx_is_op(node, TIRX_OP_LAUNCH_THREAD) ? tirx_as_string_imm(region->args.items[0]) : NULL;
    if (axis && strncmp(axis->value, "blockIdx", strlen("blockIdx")) == 0)
        check_extent(l, region->args.items[1]);
}

static void check_constant(lint *l, const tirx_note *note)
{
    lint_operation found;
    if (!note || note->expr->kind != TIRX_PY_BINARY || note->expr->op != TIRX_PY_FLOOR_DIV ||
        !lint_find_operation(note, &found) || note->value.kind != TIRX_NOTED_INT ||
        found.a->value.kind != TIRX_NOTED_INT || found.b->value.kind != TIRX_NOTED_INT)
        return;
    int64_t size = found.a->value.integer, divisor = found.b->value.integer;
    if (size <= 0 || divisor <= 0 || size % divisor == 0)
        return;
    search s = {.l = l, .size.constant = size, .covered = size - size % divisor, .quotient = size / divisor};
    report_unless_handled(
        &s, found.span,
        lint_text(l, "no block is launched for the last %" PRId64 " of %" PRId64, size % divisor, size));
}

/* Python has done the division of two constants before the IR sees it. */
static void check_note(lint *l, const tirx_note *note)
{
    const tirx_py_expr *grid =
        note->expr->call.arguments.keywords.count ? lint_argument(note->expr, SIZE_MAX, "grid") : NULL;
    const tirx_note *given = grid && l->entry->function ? tirx_note_on(note, grid) : NULL;
    if (!given || strcmp(lint_callee(note), "LaunchConfig") != 0)
        return;
    check_constant(l, given);
    for (size_t i = 0; (grid->kind == TIRX_PY_TUPLE || grid->kind == TIRX_PY_LIST) && i < grid->elements.count; i++)
        check_constant(l, tirx_note_on(given, grid->elements.items[i]));
}

const lint_rule lint_rule_TRUNCATED_GRID = {
    .about =
        {LINT_TRAPS, TIRX_SEVERITY_WARNING, .summary = "The size of a grid is rounded down",
         .why = "With `grid=n // 128`, no block does the last `n % 128` elements, and for a small `n` the launch "
                "fails. That is safe, so the verifier has no objection. Round up and guard the accesses, or state "
                "that 128 divides `n` by an `assert` or a precondition. A kernel that strides over its grid, or "
                "that divides the size elsewhere too, is not reported.",
         .bad =
             "@T.function\n"
             "def clear(Y: T.Tensor((n,), T.float32)):\n"
             "    T.device_entry(launch=T.cuda.LaunchConfig(grid=n // 128, block=128))  # warning: [truncated-grid]\n"
             "    Y[T.cuda.block_idx(\"x\") * 128 + T.cuda.thread_idx(\"x\")] = 0.0\n",
         .good = "@T.function\n"
                 "def clear(Y: T.Tensor((n,), T.float32)):\n"
                 "    T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 128), block=128))\n"
                 "    i = T.cuda.block_idx(\"x\") * 128 + T.cuda.thread_idx(\"x\")\n"
                 "    if i < n:\n"
                 "        Y[i] = 0.0\n"},
    .kinds = {TIRX_REGION},
    .check_node = check_node,
    .subjects = LINT_VALUES(CALL),
    .check_note = check_note,
};
