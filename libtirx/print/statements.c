/* Statements. Each starts on an empty line buffer. */
#include "printer.h"

#include "tirx/private/query.h"

#include <stdlib.h>

/* Python reads 100 levels of indentation. What lies deeper is printed as a value, which aliases keep shallow. */
enum { DEEPEST_BLOCK = 96 };

static void end_statement(printer *p, const tirx_node *stmt, const char *ending)
{
    pr_close_mark(p, stmt);
    pr_text(p, ending);
    pr_end_line(p, 0);
}

void pr_body(printer *p, const tirx_node *seq)
{
    size_t aliases = p->alias_order.count;
    pr_statement(p, seq);
    pr_forget_aliases(p, aliases);
}

static void print_block(printer *p, const tirx_node *seq)
{
    p->sink.level++;
    pr_body(p, seq);
    p->sink.level--;
}

/* What is bound or returned may be a Python tuple. */
static void print_result(printer *p, const tirx_node *value)
{
    if (pr_is_plain_tuple(value))
        pr_tuple(p, tirx_as_tuple(value)->fields);
    else
        pr_value(p, value);
}

static bool print_bind(printer *p, const tirx_bind *bind)
{
    if (pr_name_of(p, bind->var))
        return false;
    pr_define(p, bind->var);
    pr_value(p, bind->var);
    if (pr_makes_tensor(bind->value)) {
        pr_text(p, " = ");
        pr_open_mark(p, bind->value);
        pr_tensor_call(p, tirx_as_call(bind->value));
        pr_close_mark(p, bind->value);
        return true;
    }
    pr_text(p, ": T.let[");
    pr_value(p, bind->var->type);
    pr_text(p, "] = ");
    print_result(p, bind->value);
    return true;
}

static bool print_evaluate(printer *p, const tirx_node *value)
{
    /* The reader drops the evaluation of a zero. */
    if (tirx_as_int_imm(value) && tirx_as_int_imm(value)->value == 0)
        return false;
    if (tirx_as_call(value) && !tirx_is_op(value, TIRX_OP_TENSOR_DATA_PTR)) {
        pr_open_mark(p, value);
        pr_call(p, tirx_as_call(value), true);
        pr_close_mark(p, value);
        return true;
    }
    pr_text(p, "T.evaluate(");
    pr_value(p, value);
    pr_text(p, ")");
    return true;
}

static bool print_assert(printer *p, const tirx_assert *check)
{
    TIRX_EACH (i, check->message_parts)
        if (!tirx_as_string_type(check->message_parts.items[i]->type))
            return false;
    pr_text(p, "assert ");
    pr_value(p, check->condition);
    pr_text(p, ", (");
    pr_string(p, check->error_kind);
    pr_text(p, ", ");
    pr_list(p, check->message_parts);
    pr_text(p, ")");
    return true;
}

static bool print_simple(printer *p, const tirx_node *stmt)
{
    const tirx_tensor_store *store = tirx_as_tensor_store(stmt);
    switch (stmt->kind) {
    case TIRX_BIND:
        return print_bind(p, tirx_as_bind(stmt));
    case TIRX_TENSOR_STORE:
        pr_element(p, store->dest, store->indices);
        pr_text(p, " = ");
        pr_value(p, store->value);
        return true;
    case TIRX_EVALUATE:
        return print_evaluate(p, tirx_as_evaluate(stmt)->value);
    case TIRX_RETURN:
        pr_text(p, "return ");
        print_result(p, tirx_as_return(stmt)->value);
        return true;
    case TIRX_ASSERT:
        return print_assert(p, tirx_as_assert(stmt));
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        pr_text(p, stmt->kind == TIRX_BREAK ? "break" : "continue");
        return true;
    default:
        return false;
    }
}

static const tirx_if *next_rung(const printer *p, const tirx_if *rung)
{
    const tirx_seq *rest = tirx_as_seq(rung->else_case);
    if (!rest || rest->seq.count != 1 || pr_is_heavy(p, rung->else_case) || pr_is_heavy(p, rest->seq.items[0]))
        return NULL;
    return tirx_as_if(rest->seq.items[0]);
}

/* All conditions come first, since no alias that one of them needs can stand between two branches. */
static void print_ladder(printer *p, const tirx_if *first)
{
    TIRX_VEC(const char *) conditions = {0};
    for (const tirx_if *rung = first; rung; rung = next_rung(p, rung)) {
        pr_value(p, rung->condition);
        const char *condition = pr_cut(p, 0);
        TIRX_PUSH(conditions, condition);
    }
    const tirx_if *rung = first;
    TIRX_EACH (i, conditions) {
        rung = i ? next_rung(p, rung) : first;
        pr_open_mark(p, &rung->base);
        pr_text(p, i ? "elif " : "if ");
        pr_text(p, conditions.items[i]);
        end_statement(p, &rung->base, ":");
        print_block(p, rung->then_case);
    }
    free((void *)conditions.items);
    if (rung->else_case) {
        pr_text(p, "else:");
        pr_end_line(p, 0);
        print_block(p, rung->else_case);
    }
}

static bool is_constant(const tirx_node *node, int64_t value)
{
    return tirx_as_int_imm(node) && tirx_as_int_imm(node)->value == value;
}

static bool print_for(printer *p, const tirx_for *loop)
{
    static const char *const kinds[] = {"T.serial(", "T.parallel(", "T.vectorized(", "T.unroll("};
    if (pr_name_of(p, loop->var) || (uint64_t)loop->kind >= TIRX_COUNT(kinds))
        return false;
    TIRX_EACH (i, loop->annotations)
        if (tirx_mentions(loop->annotations.items[i], loop->var))
            return false;
    bool is_range = loop->kind == TIRX_FOR_SERIAL && !loop->annotations.count && !is_constant(loop->step, 0);
    bool has_step = !is_constant(loop->step, 1);
    pr_define(p, loop->var);
    pr_text(p, "for ");
    pr_value(p, loop->var);
    pr_text(p, " in ");
    pr_text(p, is_range ? "range(" : kinds[loop->kind]);
    if (!is_range || has_step || !is_int32_constant(loop->begin) || !is_constant(loop->begin, 0)) {
        pr_value(p, loop->begin);
        pr_text(p, ", ");
    }
    pr_value(p, loop->end);
    if (loop->annotations.count) {
        pr_text(p, ", annotations=");
        pr_attributes(p, loop->annotations, NULL);
    }
    if (has_step) {
        pr_text(p, is_range ? ", " : ", step=");
        pr_value(p, loop->step);
    }
    pr_text(p, ")");
    return true;
}

/* Whether the operator itself gives the body these variables. */
static bool has_usual_params(printer *p, const tirx_region *region)
{
    const tirx_op_info *op = tirx_op_of(&region->base);
    const tirx_tuple *made = op->body_params ? tirx_as_tuple(op->body_params(pr_trial(p), region->args)) : NULL;
    tirx_nodes usual = made ? made->fields : (tirx_nodes){0};
    if (op->id == TIRX_OP_LAUNCH_THREAD)
        usual = (tirx_nodes){region->args.items + 1, 1};
    bool is_usual = usual.count == region->body_params.count;
    for (size_t i = 0; is_usual && i < usual.count; i++)
        is_usual = !pr_name_of(p, region->body_params.items[i]) &&
                   tirx_same_tree(usual.items[i]->type, region->body_params.items[i]->type);
    return is_usual;
}

static bool print_region(printer *p, const tirx_region *region)
{
    const tirx_op_info *op = tirx_op_of(&region->base);
    bool is_thread = op->id == TIRX_OP_LAUNCH_THREAD, is_word = is_thread || op->id == TIRX_OP_DEVICE_ENTRY;
    if (region->result_vars.count || (is_thread && region->attrs.count) || !(is_word || pr_is_operator_path(op)) ||
        !has_usual_params(p, region))
        return false;
    tirx_text_printf(&p->line, "with T.%s(", is_word ? strrchr(op->name, '.') + 1 : op->name);
    pr_values(p, region->args);
    if (region->attrs.count) {
        pr_comma(p, region->args.count);
        pr_text(p, "attrs=");
        pr_attributes(p, region->attrs, NULL);
    }
    pr_text(p, region->body_params.count ? ") as " : ")");
    TIRX_EACH (i, region->body_params)
        pr_define(p, region->body_params.items[i]);
    if (region->body_params.count > 1)
        pr_tuple(p, region->body_params);
    else
        pr_values(p, region->body_params);
    return true;
}

/* Writes the header of a statement that has a block, and gives that block. NULL if it has none. */
static const tirx_node *print_header(printer *p, const tirx_node *stmt)
{
    if (tirx_as_for(stmt) && print_for(p, tirx_as_for(stmt)))
        return tirx_as_for(stmt)->body;
    if (tirx_as_region(stmt) && print_region(p, tirx_as_region(stmt)))
        return tirx_as_region(stmt)->body;
    if (tirx_as_while(stmt)) {
        pr_text(p, "while ");
        pr_value(p, tirx_as_while(stmt)->condition);
        return tirx_as_while(stmt)->body;
    }
    const tirx_field *field = rd_block_field(tirx_kind_info_of(stmt->kind));
    const tirx_node *block = field ? TIRX_FIELD_OF(const tirx_node *, stmt, field) : NULL;
    if (!tirx_as_seq(block))
        return NULL;
    pr_text(p, "with ");
    pr_generic(p, stmt, field);
    return block;
}

void pr_statement(printer *p, const tirx_node *stmt)
{
    const tirx_seq *seq = tirx_as_seq(stmt);
    bool may_nest = p->sink.level < DEEPEST_BLOCK;
    if (pr_is_heavy(p, stmt) || (!may_nest && rd_block_field(tirx_kind_info_of(stmt->kind)))) {
        pr_value(p, stmt);
        pr_end_line(p, 0);
    } else if (seq && seq->seq.count) {
        TIRX_EACH (i, seq->seq)
            pr_statement(p, seq->seq.items[i]);
    } else if (seq) {
        pr_text(p, "pass");
        pr_end_line(p, 0);
    } else if (tirx_as_if(stmt)) {
        print_ladder(p, tirx_as_if(stmt));
    } else {
        pr_open_mark(p, stmt);
        bool is_simple = print_simple(p, stmt);
        const tirx_node *block = is_simple ? NULL : print_header(p, stmt);
        if (!is_simple && !block)
            pr_generic(p, stmt, NULL);
        end_statement(p, stmt, block ? ":" : "");
        if (block)
            print_block(p, block);
    }
}
