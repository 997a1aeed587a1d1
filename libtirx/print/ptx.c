/* Instructions, as `T.ptx["opcode"](...)`, and tile operations. */
#include "printer.h"

#include "tirx/scope.h"

static size_t position_count(const tirx_ptx *instruction)
{
    size_t count = 0;
    for (size_t given = 0; given < instruction->operands.count || tirx_ptx_has(&instruction->sunk, count); count++)
        given += !tirx_ptx_has(&instruction->sunk, count);
    return count;
}

/* The reader marks a bool by itself, and takes a string for a modifier. */
static bool has_plain_operands(const tirx_ptx *instruction, size_t count)
{
    const tirx_node *const *next = instruction->operands.items;
    for (size_t i = 0; i < TIRX_PTX_MAX_OPERANDS; i++) {
        bool is_sunk = tirx_ptx_has(&instruction->sunk, i), is_marked = tirx_ptx_has(&instruction->predicates, i);
        const tirx_node *operand = i < count && !is_sunk ? *next++ : NULL;
        if (!operand && (is_marked || (is_sunk && i >= count)))
            return false;
        if (operand && (is_marked ? !rd_is_ptx_predicate(operand)
                                  : tirx_dtype_of(operand).code == TIRX_BOOL || tirx_as_string_imm(operand)))
            return false;
    }
    return count <= TIRX_PTX_MAX_OPERANDS;
}

/* Whether the reader would take the same row. `match` is left without a form if the opcode has none. */
static bool finds_same_row(printer *p, const tirx_ptx *instruction, size_t count, tirx_ptx_match *match)
{
    bool is_listed = false;
    while (tirx_ptx_next_match(instruction->opcode, match)) {
        if (tirx_ptx_positions(match) == count && !rd_ptx_objection(&p->arena, match, instruction))
            return strcmp(rd_ptx_opcode(&p->arena, match), instruction->opcode) == 0;
        is_listed = true;
    }
    match->form = NULL;
    return !is_listed;
}

/* A bare int would take the operand's usual type. */
static void print_operand(printer *p, const tirx_node *node, const tirx_ptx_type *type, bool is_marked)
{
    bool needs_type = is_marked || (type && !tirx_dtype_equal(tirx_ptx_register(type), TIRX_DTYPE(INT, 32)));
    const char *wrapper = is_marked && tirx_dtype_of(node).code != TIRX_BOOL ? "T.ptx.pred(" : NULL;
    pr_text(p, wrapper ? wrapper : "");
    if (tirx_is_op(node, TIRX_OP_PTX_ADDR)) {
        pr_text(p, "T.ptx.addr(");
        pr_values(p, tirx_as_call(node)->args);
        pr_text(p, ")");
    } else if (needs_type && is_int32_constant(node)) {
        tirx_text_printf(&p->line, "T.int32(%d)", (int)tirx_as_int_imm(node)->value);
    } else {
        pr_value(p, node);
    }
    pr_text(p, wrapper ? ")" : "");
}

static void print_operands(printer *p, const tirx_ptx *instruction, size_t count, const tirx_ptx_match *match)
{
    const tirx_node *const *next = instruction->operands.items;
    for (size_t i = 0; i < count; i++) {
        pr_comma(p, i);
        if (tirx_ptx_has(&instruction->sunk, i))
            pr_text(p, "T.ptx.SINK");
        else
            print_operand(p, *next++, match->form ? tirx_ptx_operand_at(match, i)->type : NULL,
                          tirx_ptx_has(&instruction->predicates, i));
    }
    if (!instruction->predicate)
        return;
    pr_comma(p, count);
    pr_text(p, "pred=");
    print_operand(p, instruction->predicate, NULL, false);
    pr_text(p, instruction->keep ? ", preserve_dst=True" : "");
}

static void print_lambda(printer *p, const tirx_lambda *lambda)
{
    bool stayed_inline = p->stays_inline;
    pr_text(p, "T.Lambda([");
    TIRX_EACH (i, lambda->vars) {
        pr_comma(p, i);
        pr_value(p, lambda->vars.items[i]->type);
    }
    pr_text(p, "], lambda ");
    TIRX_EACH (i, lambda->vars) {
        pr_comma(p, i);
        pr_text(p, pr_define(p, lambda->vars.items[i]));
    }
    pr_text(p, ": ");
    p->stays_inline = true;
    pr_value(p, lambda->body);
    p->stays_inline = stayed_inline;
    pr_text(p, ")");
}

/* The reader would turn a tensor into a region, and take a nested tuple for something else. */
static bool are_tile_operands(tirx_nodes operands)
{
    TIRX_EACH (i, operands)
        if (!tirx_as_tensor_region(operands.items[i]) && !tirx_is_a(operands.items[i], TIRX_PRIM_EXPR) &&
            !tirx_is_a(operands.items[i], TIRX_POINTER_EXPR))
            return false;
    return true;
}

/* The keywords of a tensor copy hold a name, or integers in lists up to `depth` deep. */
static bool is_tile_keyword(const tirx_node *value, int depth)
{
    const tirx_tuple *list = depth ? tirx_as_tuple(value) : NULL;
    for (size_t i = 0; list && i < list->fields.count; i++)
        if (!tirx_is_a(list->fields.items[i], TIRX_INT_EXPR) &&
            !(tirx_as_tuple(list->fields.items[i]) && is_tile_keyword(list->fields.items[i], depth - 1)))
            return false;
    return list || tirx_as_string_imm(value) || are_tile_operands((tirx_nodes){&value, 1});
}

static bool are_sorted_keywords(tirx_nodes pairs)
{
    const char *previous = "";
    TIRX_EACH (i, pairs) {
        tirx_nodes pair = tirx_as_tuple(pairs.items[i]) ? tirx_as_tuple(pairs.items[i])->fields : (tirx_nodes){0};
        const tirx_string_imm *name = pair.count == 2 ? tirx_as_string_imm(pair.items[0]) : NULL;
        if (!name || strcmp(previous, name->value) >= 0 || !is_tile_keyword(pair.items[1], 2))
            return false;
        previous = name->value;
    }
    return true;
}

static bool has_usual_arguments(printer *p, const tirx_node *const *args)
{
    tirx_ptx_match match = {0};
    tirx_nodes last = tirx_as_tuple(args[2])->fields;
    if (tirx_as_lambda(args[0]))
        return tirx_as_tensor_region(args[1]) && are_tile_operands(last) && pr_is_small(tirx_as_lambda(args[0])->body);
    const char *opcode = tirx_as_string_imm(args[0])->value;
    return tirx_ptx_next_match(opcode, &match) && strcmp(rd_ptx_opcode(&p->arena, &match), opcode) == 0 &&
           are_tile_operands(tirx_as_tuple(args[1])->fields) && are_sorted_keywords(last);
}

static void print_keyword(printer *p, const tirx_node *node)
{
    const tirx_tuple *list = tirx_as_tuple(node);
    if (!list) {
        pr_value(p, node);
        return;
    }
    pr_text(p, "(");
    TIRX_EACH (i, list->fields) {
        pr_comma(p, i);
        print_keyword(p, list->fields.items[i]);
    }
    pr_text(p, list->fields.count == 1 ? ",)" : ")");
}

static bool print_tile_operation(printer *p, const tirx_call *call)
{
    const tirx_node *const *args = call->args.items;
    const tirx_string_imm *name = tirx_as_string_imm(tirx_find_attr(call->attrs, "scope"));
    tirx_thread_scope scope = TIRX_SCOPE_THREAD;
    if (!name || strncmp(name->value, "cuda.", strlen("cuda.")) != 0 || !tirx_find_thread_scope(name->value, &scope) ||
        scope == TIRX_SCOPE_KERNEL || call->attrs.count != 1 || call->ty_args.count || !has_usual_arguments(p, args))
        return false;
    tirx_nodes last = tirx_as_tuple(args[2])->fields;
    if (tirx_as_lambda(args[0])) {
        pr_text(p, "T.cuda.tile.ewise(");
        print_lambda(p, tirx_as_lambda(args[0]));
        pr_text(p, ", ");
        pr_value(p, args[1]);
        pr_text(p, ", ");
        pr_tuple(p, last);
    } else {
        pr_text(p, "T.cuda.tile.apply(");
        pr_value(p, args[0]);
        pr_text(p, ", ");
        pr_tuple(p, tirx_as_tuple(args[1])->fields);
        pr_text(p, ", [");
        TIRX_EACH (i, last) {
            pr_comma(p, i);
            print_keyword(p, last.items[i]);
        }
        pr_text(p, "]");
    }
    tirx_text_printf(&p->line, ", scope=\"%s\")", tirx_thread_scope_name(scope));
    return true;
}

bool pr_instruction(printer *p, const tirx_node *node)
{
    if (tirx_is_op(node, TIRX_OP_TILE_APPLY) || tirx_is_op(node, TIRX_OP_TILE_EWISE))
        return print_tile_operation(p, tirx_as_call(node));
    tirx_ptx instruction;
    tirx_ptx_match match = {0};
    if (!tirx_ptx_of(node, &instruction))
        return false;
    const char *mnemonic = rd_ptx_mnemonic(instruction.opcode, '.');
    size_t count = position_count(&instruction);
    bool has_plain_predicate =
        instruction.predicate ? rd_is_ptx_predicate(instruction.predicate) && !is_int32_constant(instruction.predicate)
                              : !instruction.keep;
    if (!mnemonic || !has_plain_predicate || !has_plain_operands(&instruction, count) ||
        !finds_same_row(p, &instruction, count, &match) ||
        !tirx_same_tree(tirx_make_ptx(pr_trial(p), &instruction), node))
        return false;
    char *spelt = tirx_arena_printf(&p->arena, "%s", instruction.opcode);
    for (size_t i = 0; mnemonic[i]; i++)
        if (spelt[i] == '.')
            spelt[i] = '_';
    pr_text(p, "T.ptx[");
    pr_string(p, spelt);
    pr_text(p, "](");
    print_operands(p, &instruction, count, &match);
    pr_text(p, ")");
    return true;
}
