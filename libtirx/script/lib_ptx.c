/* `T.ptx`: instructions as chains of attributes or as strings, and the wrappers of their operands. */
#include "reader.h"

#include <stdlib.h>

/* A V_INSTRUCTION holds the words so far, joined by dots. These are no instructions. */
static const char sink[] = "SINK", predicate_word[] = "pred", address_word[] = "addr";

static value chain(reader *r, const char *start, const char *words)
{
    rd_charge_text(r, start);
    const char *text = *start ? rd_join(&r->arena, start, ".", words) : words;
    if (!rd_ptx_mnemonic(text, '_'))
        return rd_unsupported(r, "`T.ptx.%s` is not modelled", text);
    return (value){.kind = V_INSTRUCTION, .text = text};
}

value rd_ptx_attribute(reader *r, value owner, const char *name)
{
    if (!*owner.text && (same_text(name, sink) || same_text(name, predicate_word) || same_text(name, address_word)))
        return (value){.kind = V_INSTRUCTION, .text = name};
    if (name[0] == '_')
        return ABSENT;
    char *word = tirx_arena_strndup(&r->arena, name, strlen(name) - rd_is_listed("and_ or_ not_ async_ global_", name));
    for (char *pair = strstr(word, "__"); pair; pair = strstr(pair, "__"))
        pair[0] = pair[1] = ':';
    return chain(r, owner.text, word);
}

value rd_ptx_subscript(reader *r, value owner, value index)
{
    if (*owner.text)
        return rd_reject(r, "only `T.ptx` itself takes the text of an instruction");
    const char *text = rd_text(r, "an instruction", index, NULL);
    return text ? chain(r, "", text) : FAILED;
}

/* One use as it is written. */
typedef struct {
    const char *opcode;
    values operands;
    value predicate;
    bool keep;
} use;

static bool is_sink(value v)
{
    return v.kind == V_INSTRUCTION && same_text(v.text, sink);
}

static bool is_wrapped(value v, size_t count)
{
    return v.kind == V_PTX_OPERAND && v.object->items.count == count;
}

/* `flag` is `pred`, `keep`, or `s` or `p` and a position. */
static bool apply_flag(reader *r, use *written, const char *flag, bool sinks)
{
    values *operands = &written->operands;
    size_t position = strtoul(flag + 1, NULL, 10);
    bool has_position = flag[0] == (sinks ? 's' : 'p') && flag[1] >= '0' && flag[1] <= '9';
    if (!has_position)
        return true;
    if (position >= operands->count + sinks)
        return give_up(rd_reject(r, "a flag of `%s` names an operand that it does not have", written->opcode));
    if (sinks && !rd_push(r, operands, NONE))
        return false;
    if (sinks)
        memmove(operands->items + position + 1, operands->items + position,
                (operands->count - 1 - position) * sizeof(value));
    operands->items[position] =
        sinks ? (value){.kind = V_INSTRUCTION, .text = sink} : RD_NEW(r, V_PTX_OPERAND, operands->items[position]);
    return true;
}

/* The reference compiler prints the modifiers and then the flags as strings after the operands. */
static bool read_printed_form(reader *r, use *written)
{
    values *operands = &written->operands;
    size_t end = operands->count;
    while (operands->count && operands->items[operands->count - 1].kind == V_STR)
        operands->count--;
    if (operands->count == end)
        return true;
    tirx_text opcode = {0};
    tirx_text_printf(&opcode, "%s", written->opcode);
    for (size_t i = operands->count; i + 1 < end; i++)
        if (*operands->items[i].text && rd_spend(r, strlen(operands->items[i].text)))
            tirx_text_printf(&opcode, ".%s", operands->items[i].text);
    written->opcode = tirx_text_finish(&opcode, &r->arena);
    const char *flags = tirx_arena_printf(&r->arena, ",%s,", operands->items[end - 1].text);
    written->keep |= strstr(flags, ",keep,") != NULL;
    if (strstr(flags, ",pred,") && !is_given(written->predicate) && operands->count)
        written->predicate = operands->items[--operands->count];
    for (int sinks = 1; sinks >= 0; sinks--)
        for (const char *comma = flags; comma[1]; comma = strchr(comma + 1, ','))
            if (!rd_spend(r, operands->count) || !apply_flag(r, written, comma + 1, sinks))
                return false;
    return r->ctx.status == TIRX_OK;
}

static const tirx_node *address_from(reader *r, const tirx_ptx_match *match, size_t position, value v)
{
    const tirx_node *address = rd_operand(r, v);
    tirx_builder *builder = rd_builder(r);
    if (!address || !match->form)
        return address;
    if (tirx_ptx_is_in_shared_window(match, position))
        return tirx_as_ptr_type(address->type)
                   ? tirx_make_call(builder, TIRX_OP_SHARED_ADDRESS, TIRX_LIST(address), NULL)
                   : address;
    if (!tirx_dtype_equal(tirx_dtype_of(address), TIRX_DTYPE(UINT, 64)))
        return address;
    return tirx_make_call(builder, TIRX_OP_REINTERPRET, TIRX_LIST(address),
                          tirx_make_ptr_type(builder, (tirx_dtype){0}, "global"));
}

/* A literal takes the type of the rest of its vector, and failing that the usual one. */
static const tirx_node *literal_from(reader *r, const tirx_ptx_match *match, values operands, size_t position, value v)
{
    const tirx_ptx_operand *operand = tirx_ptx_operand_at(match, position);
    tirx_dtype dtype = tirx_ptx_register(operand->type);
    TIRX_EACH (i, operands)
        if (tirx_ptx_operand_at(match, i)->group == operand->group && operands.items[i].kind == V_EXPR &&
            tirx_dtype_of(operands.items[i].node).lanes == 1)
            dtype = tirx_dtype_of(operands.items[i].node);
    if (v.kind != V_FLOAT)
        return tirx_make_int(rd_builder(r), dtype, v.integer);
    if (dtype.code == TIRX_FLOAT)
        return tirx_make_float(rd_builder(r), dtype, v.real);
    rd_reject(r, "a float literal does not suit a `.%s` operand; give it a type, as in `T.float32(...)`",
              operand->type->name);
    return NULL;
}

/* `match` has no form if the instruction is not listed, and then an operand stays as it is written. */
static const tirx_node *operand_from(reader *r, const tirx_ptx_match *match, values operands, size_t position)
{
    value v = operands.items[position];
    const tirx_ptx_operand *operand = match->form ? tirx_ptx_operand_at(match, position) : NULL;
    if (is_wrapped(v, 2))
        return tirx_make_call(rd_builder(r), TIRX_OP_PTX_ADDR,
                              TIRX_LIST(address_from(r, match, position, v.object->items.items[0]),
                                        rd_expression(r, v.object->items.items[1])),
                              NULL);
    if (is_wrapped(v, 1) || v.kind == V_BOOL) {
        v = is_wrapped(v, 1) ? v.object->items.items[0] : v;
        if (is_int(v) && (!operand || !operand->type || operand->type->holds == TIRX_PTX_PREDICATE))
            return tirx_make_int(rd_builder(r), TIRX_DTYPE(UINT, 32), v.integer);
    }
    if (operand && operand->use == TIRX_PTX_ADDRESS)
        return address_from(r, match, position, v);
    if (operand && operand->use == TIRX_PTX_IMMEDIATE && rd_constant(v, &v.integer))
        return tirx_make_index(rd_builder(r), v.integer);
    return operand && operand->type && is_number(v) ? literal_from(r, match, operands, position, v) : rd_operand(r, v);
}

static bool is_marked(const tirx_ptx_match *match, size_t position, value v)
{
    const tirx_ptx_type *type = match->form ? tirx_ptx_operand_at(match, position)->type : NULL;
    if (v.kind == V_BOOL) /* A copy has a row that takes a count where another takes a predicate. */
        return !type || type->holds == TIRX_PTX_PREDICATE || match->form->sync == TIRX_PTX_COPY;
    return is_wrapped(v, 1) || (v.kind == V_EXPR && tirx_dtype_of(v.node).code == TIRX_BOOL);
}

static const tirx_node *build_as(reader *r, const tirx_ptx_match *match, const use *written, const tirx_node *predicate)
{
    tirx_ptx instruction = {match->form ? rd_ptx_opcode(&r->arena, match) : written->opcode, .predicate = predicate,
                            .keep = written->keep};
    tirx_pool nodes = {0};
    TIRX_EACH (i, written->operands) {
        if (is_sink(written->operands.items[i])) {
            tirx_ptx_mark(&instruction.sunk, i);
            continue;
        }
        const tirx_node *node = operand_from(r, match, written->operands, i);
        if (!node)
            return NULL;
        TIRX_ARENA_PUSH(&r->arena, nodes, node);
        if (is_marked(match, i, written->operands.items[i]))
            tirx_ptx_mark(&instruction.predicates, i);
    }
    instruction.operands = nodes_of(nodes);
    const char *objection = match->form ? rd_ptx_objection(&r->arena, match, &instruction) : NULL;
    if (objection)
        rd_reject(r, "%s", objection);
    return objection ? NULL : tirx_make_ptx(rd_builder(r), &instruction);
}

/* Rows may share an opcode and differ in their operands. If none takes these, the last one says why. */
static const tirx_node *build(reader *r, const use *written, const tirx_node *predicate)
{
    tirx_ptx_match match = {0};
    size_t expected = SIZE_MAX;
    while (tirx_ptx_next_match(written->opcode, &match)) {
        expected = expected == SIZE_MAX ? tirx_ptx_positions(&match) : expected;
        if (tirx_ptx_positions(&match) != written->operands.count)
            continue;
        tirx_ctx_clear(&r->ctx);
        const tirx_node *call = build_as(r, &match, written, predicate);
        if (call || r->ctx.status != TIRX_ERR_TYPE)
            return call;
    }
    if (expected == SIZE_MAX)
        return build_as(r, &(tirx_ptx_match){0}, written, predicate);
    rd_reject(r, "`%s` takes %zu operand%s, not %zu", written->opcode, expected, expected == 1 ? "" : "s",
              written->operands.count);
    return NULL;
}

static value call_instruction(reader *r, const native_call *call)
{
    const char *spelt = call->args[0].text, *mnemonic = rd_ptx_mnemonic(spelt, '_');
    if (!mnemonic)
        return rd_reject(r, "`T.ptx%s%s` is no instruction", *spelt ? "." : "", spelt);
    use written = {rd_join(&r->arena, mnemonic, "", spelt + strlen(mnemonic)), call->rest.positional, call->args[1],
                   false};
    if ((is_given(call->args[2]) && !rd_truth(r, call->args[2], &written.keep)) || !read_printed_form(r, &written))
        return FAILED;
    if (written.operands.count > TIRX_PTX_MAX_OPERANDS)
        return rd_unsupported(r, "an instruction with more than %d operands is not modelled", TIRX_PTX_MAX_OPERANDS);
    const tirx_node *predicate = is_given(written.predicate) ? rd_operand(r, written.predicate) : NULL;
    if (is_given(written.predicate) && (written.predicate.kind == V_INT || !rd_is_ptx_predicate(predicate)))
        return rd_reject(r, "`pred=` takes a bool, or an IR value of type uint32 or int32");
    if (written.keep && !predicate)
        return rd_reject(r, "`preserve_dst=True` needs `pred=`");
    return rd_call_result(r, build(r, &written, predicate));
}

static value wrap_operand(reader *r, const native_call *call)
{
    return rd_new_from(r, V_PTX_OPERAND, call->args + 1, (size_t)call->native->data);
}

value rd_call_ptx(reader *r, value callee, const arguments *args)
{
    static const native natives[] = {
        {predicate_word, wrap_operand, "#self value", 1},
        {address_word, wrap_operand, "#self base byte_offset", 2},
        {"ptx", call_instruction, "#self *operands pred? preserve_dst?", 0},
        {0},
    };
    bool wraps = same_text(callee.text, predicate_word) || same_text(callee.text, address_word);
    return rd_call(r, rd_method(r, V_NATIVE, natives, callee, wraps ? callee.text : "ptx"), args);
}
