/* PTX instructions as `asm` statements. Their operands are those that the instruction table gives. */
#include "emitter.h"

#include "tirx/ptx.h"

#include <inttypes.h>
#include <string.h>

/* What a register holds that C++ has no constraint for. It is copied into one that the statement declares. */
typedef enum { DIRECT, PREDICATE, BYTE, QUAD } passage;

typedef struct {
    const tirx_node *node;  /* NULL if it is sunk. */
    cuda_term term;         /* A source's value, or a destination's index. */
    const cuda_term *words; /* Of a source of 128 bits. */
    int64_t offset;         /* Of an address. */
    const char *text;       /* In the instruction. */
} operand;

typedef struct {
    cuda_emitter *emitter;
    tirx_ptx instruction;
    tirx_ptx_match match;
    operand *operands;
    size_t count;
    cuda_term predicate;
    int bound; /* Operands of the `asm` so far. */
    const char *outputs, *inputs;
    const char *before, *after; /* PTX around the instruction. */
    TIRX_VEC(const char *) stores;
} statement;

static const tirx_ptx_operand *kind_of(const statement *s, size_t position)
{
    return tirx_ptx_operand_at(&s->match, position);
}

static bool has(const statement *s, const char *modifier)
{
    return tirx_ptx_has_modifier(&s->match, modifier);
}

static bool is_mnemonic(const statement *s, const char *mnemonic)
{
    return strcmp(s->match.form->mnemonic, mnemonic) == 0;
}

cuda_term cuda_shared_address(cuda_emitter *e, cuda_term pointer)
{
    return pointer.pointee ? cuda_term_of(e, CUDA_WORD, CUDA_PRIMARY, "shared_address(%s)", pointer.text) : pointer;
}

/* The part of an operand that is evaluated. */
static const tirx_node *evaluated_part(statement *s, size_t position)
{
    operand *own = &s->operands[position];
    const tirx_tensor_load *element = tirx_as_tensor_load(own->node);
    if (kind_of(s, position)->use == TIRX_PTX_DESTINATION)
        return cuda_index_of(s->emitter, element->source, element->indices);
    const tirx_call *displaced = tirx_is_op(own->node, TIRX_OP_PTX_ADDR) ? tirx_as_call(own->node) : NULL;
    const tirx_int_imm *bytes = displaced ? tirx_as_int_imm(displaced->args.items[1]) : NULL;
    if (kind_of(s, position)->use != TIRX_PTX_ADDRESS || !bytes || bytes->value != (int32_t)bytes->value)
        return own->node;
    own->offset = bytes->value;
    return displaced->args.items[0];
}

static void evaluate_operands(statement *s)
{
    const tirx_node *nodes[TIRX_PTX_MAX_OPERANDS + 1];
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (tirx_ptx_has(&s->instruction.sunk, i))
            continue;
        s->operands[i].node = s->instruction.operands.items[count];
        if (!(nodes[count++] = evaluated_part(s, i)))
            return;
    }
    if (s->instruction.predicate)
        nodes[count++] = s->instruction.predicate;
    const cuda_value *values = cuda_evaluate_all(s->emitter, (tirx_nodes){nodes, count});
    if (s->instruction.predicate)
        s->predicate = values[count - 1].lanes[0];
    for (size_t i = 0, next = 0; i < s->count; i++) {
        if (!s->operands[i].node)
            continue;
        s->operands[i].words = values[next].lanes;
        s->operands[i].term = values[next].lanes[0];
        /* Where one result goes must not depend on another. */
        if (kind_of(s, i)->use == TIRX_PTX_DESTINATION && nodes[next]->effect != TIRX_PURE)
            s->operands[i].term = cuda_hold(s->emitter, s->operands[i].term, CUDA_FIXED);
        next++;
    }
}

static char constraint_of(cuda_term term)
{
    if (tirx_dtype_is_float(term.dtype))
        return term.dtype.bits == 32 ? 'f' : 'd';
    return term.pointee || term.dtype.bits == 64 ? 'l' : term.dtype.bits == 32 ? 'r' : 'h';
}

static const char *add_input(statement *s, char constraint, const char *text)
{
    cuda_emitter *e = s->emitter;
    s->inputs = cuda_append(e, s->inputs, cuda_format(e, "\"%c\"(%s)", constraint, text));
    return cuda_format(e, "%%%d", s->bound++);
}

static passage passage_of(const tirx_ptx_operand *kind)
{
    if (kind->type->holds == TIRX_PTX_PREDICATE)
        return PREDICATE;
    if (tirx_ptx_register(kind->type).lanes > 1)
        return QUAD;
    return kind->type->bits * kind->type->lanes == 8 && !kind->may_be_wider ? BYTE : DIRECT;
}

/* The C++ type in which a register is bound. */
static tirx_dtype register_type(const statement *s, size_t position)
{
    const tirx_ptx_operand *kind = kind_of(s, position);
    tirx_dtype own = tirx_dtype_of(s->operands[position].node), usual = tirx_ptx_register(kind->type);
    /* The registers of a vector are of one kind. */
    bool stays_float = own.bits >= 32 && own.bits == usual.bits;
    for (size_t i = 0; i < s->count; i++)
        if (kind_of(s, i)->group == kind->group && s->operands[i].node)
            stays_float &=
                kind->type->holds == TIRX_PTX_BITS && tirx_dtype_is_float(tirx_dtype_of(s->operands[i].node));
    if (stays_float || (tirx_dtype_is_float(usual) && own.bits == usual.bits))
        return TIRX_DTYPE(FLOAT, own.bits);
    return tirx_dtype_is_integer(own) && own.bits > 8 ? own : TIRX_DTYPE(UINT, own.bits > 8 ? own.bits : 16);
}

static const char *predicate_from(statement *s, cuda_term term, const char *name)
{
    cuda_emitter *e = s->emitter;
    term = cuda_convert(e, term.dtype.bits == 64 ? cuda_convert(e, term, CUDA_BOOL) : term,
                        term.dtype.bits == 32 ? term.dtype : CUDA_WORD);
    s->before =
        cuda_format(e, "%s.reg .pred %s; setp.ne.b32 %s, %s, 0; ", s->before, name, name, add_input(s, 'r', term.text));
    return name;
}

static bool keeps(const statement *s, size_t position)
{
    return kind_of(s, position)->is_read || (s->instruction.keep && s->instruction.predicate);
}

/* A register of 128 bits is passed as its four words. */
static const char *bind_quad(statement *s, size_t position)
{
    cuda_emitter *e = s->emitter;
    const operand *own = &s->operands[position];
    bool is_written = kind_of(s, position)->use == TIRX_PTX_DESTINATION;
    const char *name = cuda_format(e, "q%zu", position), *list = "";
    for (int i = 0; i < tirx_dtype_of(own->node).lanes; i++) {
        if (!is_written) {
            list = cuda_append(e, list, add_input(s, 'r', own->words[i].text));
            continue;
        }
        cuda_term word = cuda_element_lane(e, tirx_as_tensor_load(own->node)->source, own->term, i);
        s->outputs =
            cuda_append(e, s->outputs, cuda_format(e, "\"%cr\"(%s)", keeps(s, position) ? '+' : '=', word.text));
        list = cuda_append(e, list, cuda_format(e, "%%%d", s->bound++));
    }
    s->before = cuda_format(e, "%s.reg .b128 %s; ", s->before, name);
    if (is_written)
        s->after = cuda_format(e, "%s %smov.b128 {%s}, %s;", s->after, keeps(s, position) ? "@guard " : "", list, name);
    else
        s->before = cuda_format(e, "%smov.b128 %s, {%s}; ", s->before, name, list);
    return name;
}

static const char *bind_source(statement *s, size_t position)
{
    cuda_emitter *e = s->emitter;
    passage how = passage_of(kind_of(s, position));
    if (how == PREDICATE)
        return predicate_from(s, s->operands[position].term, cuda_format(e, "p%zu", position));
    if (how == QUAD)
        return bind_quad(s, position);
    cuda_term term = cuda_with_bits(e, s->operands[position].term, register_type(s, position));
    if (is_mnemonic(s, "st.bulk")) /* ptxas 13.0 fails on a size of 32 bits beside a generic address. */
        term = cuda_convert(e, cuda_with_bits(e, term, TIRX_DTYPE(UINT, term.dtype.bits)), CUDA_DOUBLE_WORD);
    const char *bound = add_input(s, constraint_of(term), term.text);
    if (how == DIRECT)
        return bound;
    s->before = cuda_format(e, "%s.reg .b8 b%zu; cvt.u8.u16 b%zu, %s; ", s->before, position, position, bound);
    return cuda_format(e, "b%zu", position);
}

static const char *bind_destination(statement *s, size_t position)
{
    cuda_emitter *e = s->emitter;
    const tirx_node *tensor = tirx_as_tensor_load(s->operands[position].node)->source;
    cuda_escape(cuda_evaluate(e, tensor).lanes[0]);
    if (passage_of(kind_of(s, position)) == QUAD)
        return bind_quad(s, position);
    cuda_term element = cuda_element(e, tensor, s->operands[position].term);
    tirx_dtype dtype = register_type(s, position);
    cuda_term place = cuda_with_bits(e, element, dtype);
    bool is_kept = keeps(s, position);
    if (!tirx_dtype_equal(element.dtype, dtype) && !cuda_is_half(element.dtype)) {
        const char *name = cuda_take_name(e, "result");
        cuda_write(e, "%s%s%s;", cuda_declarator(e, place, name), is_kept ? " = " : "", is_kept ? place.text : "");
        place = cuda_unpack(e, name, dtype).lanes[0];
        TIRX_ARENA_PUSH(&e->arena, s->stores,
                        cuda_format(e, "%s = %s;", element.text, cuda_with_bits(e, place, element.dtype).text));
    }
    s->outputs = cuda_append(e, s->outputs,
                             cuda_format(e, "\"%c%c\"(%s)", is_kept ? '+' : '=', constraint_of(place), place.text));
    const char *bound = cuda_format(e, "%%%d", s->bound++), *guard = is_kept ? "@guard " : "";
    passage how = passage_of(kind_of(s, position));
    if (how == DIRECT)
        return bound;
    const char *name = cuda_format(e, "%c%zu", how == PREDICATE ? 'p' : 'b', position);
    s->before = cuda_format(e, "%s.reg .%s %s; ", s->before, how == PREDICATE ? "pred" : "b8", name);
    s->after = how == PREDICATE
                   ? cuda_format(e, "%s %sselp.b%d %s, 1, 0, %s;", s->after, guard, dtype.bits, bound, name)
                   : cuda_format(e, "%s %scvt.u16.u8 %s, %s;", s->after, guard, bound, name);
    return name;
}

static bool only_reads(const statement *s, size_t position)
{
    /* The target of a copy comes first. */
    return s->match.form->sync == TIRX_PTX_COPY ? position > 0 : !s->match.writes;
}

static const char *bind_address(statement *s, size_t position)
{
    cuda_emitter *e = s->emitter;
    const operand *own = &s->operands[position];
    cuda_term address = only_reads(s, position) ? own->term : cuda_escape(own->term);
    const char *space = has(s, "local")   ? "local"
                        : has(s, "const") ? "constant"
                        : has(s, "param") ? "grid_constant"
                                          : NULL;
    if (tirx_ptx_is_in_shared_window(&s->match, position))
        address = cuda_shared_address(e, address);
    else if (space && address.pointee)
        address = cuda_term_of(e, CUDA_DOUBLE_WORD, CUDA_PRIMARY, "__cvta_generic_to_%s(%s)", space, address.text);
    else if (!space && !address.pointee && address.dtype.bits != 64)
        cuda_refuse(e, "`%s` needs a pointer or 64 bits here: 32 bits are an address in shared memory",
                    s->instruction.opcode);
    const char *bound = add_input(s, constraint_of(address), address.text);
    return own->offset ? cuda_format(e, "%s+%" PRId64, bound, own->offset) : bound;
}

static const char *bind_input(statement *s, size_t position)
{
    cuda_term term = s->operands[position].term;
    switch (kind_of(s, position)->use) {
    case TIRX_PTX_IMMEDIATE:
        if (!term.is_constant)
            cuda_refuse(s->emitter, "operand %zu of `%s` must be a constant once loops are unrolled", position + 1,
                        s->instruction.opcode);
        return cuda_format(s->emitter, "%" PRId64, term.constant);
    case TIRX_PTX_POINTER:
        return add_input(s, 'l', cuda_escape(term).text);
    case TIRX_PTX_ADDRESS:
        return bind_address(s, position);
    default:
        return bind_source(s, position);
    }
}

static void print_opcode(const statement *s, tirx_text *text)
{
    const tirx_ptx_type *type = s->match.types[0];
    tirx_text_printf(text, "%s%s", s->instruction.predicate ? "@guard " : "", s->match.form->mnemonic);
    /* Without a rounding mode, ptxas may fuse these. The mode is their first slot. */
    bool may_fuse = (is_mnemonic(s, "add") || is_mnemonic(s, "sub") || is_mnemonic(s, "mul")) &&
                    type->holds == TIRX_PTX_FLOAT && !s->match.modifiers[0][0];
    if (may_fuse && !s->emitter->options->fast_math)
        tirx_text_printf(text, ".rn");
    /* A pointer is a generic address, whichever window the author named. */
    bool maps_pointer = is_mnemonic(s, "mapa") && kind_of(s, 1)->use == TIRX_PTX_POINTER;
    for (size_t slot = maps_pointer; slot < TIRX_PTX_MAX_SLOTS; slot++)
        if (s->match.modifiers[slot][0])
            tirx_text_printf(text, ".%s", s->match.modifiers[slot]);
}

/* Whether the row writes the group as a list, which has braces even if it is of one register. */
static bool is_list(const statement *s, int group)
{
    const char *spec = s->match.form->operands;
    for (; group; group--)
        spec = strchr(spec, ' ') + 1;
    spec += strcspn(spec, "* ");
    bool is_of_matrices = is_mnemonic(s, "ldmatrix") || is_mnemonic(s, "stmatrix");
    return is_mnemonic(s, "mma") ||
           (*spec == '*' && (spec[1] != 'v' || s->match.vector > 1 || is_of_matrices || has(s, "tensor")));
}

/* Prints the operands of the group that starts at `first`, and returns the position after them. */
static size_t print_group(const statement *s, size_t first, tirx_text *text)
{
    size_t end = first;
    while (end < s->count && kind_of(s, end)->group == kind_of(s, first)->group)
        end++;
    bool is_address = kind_of(s, first)->use == TIRX_PTX_ADDRESS || kind_of(s, first)->target == TIRX_PTX_TO_TMEM;
    bool is_vector = is_list(s, kind_of(s, first)->group);
    tirx_text_printf(text, "%s", is_address ? "[" : is_vector ? "{" : "");
    for (size_t i = first; i < end; i++)
        tirx_text_printf(text, "%s%s", i > first ? ", " : "", s->operands[i].text);
    /* A tensor map shares its brackets with the coordinates that follow. */
    if (is_address && has(s, "tensor") && end < s->count && kind_of(s, end)->type &&
        kind_of(s, end)->type->holds == TIRX_PTX_SIGNED) {
        tirx_text_printf(text, ", ");
        end = print_group(s, end, text);
    }
    tirx_text_printf(text, "%s", is_address ? "]" : is_vector ? "}" : "");
    return end;
}

static const char *instruction_text(const statement *s)
{
    tirx_text text = {0};
    bool drops_result = (is_mnemonic(s, "atom") || (is_mnemonic(s, "mbarrier") && has(s, "arrive"))) &&
                        kind_of(s, 0)->use != TIRX_PTX_DESTINATION;
    print_opcode(s, &text);
    tirx_text_printf(&text, "%s", drops_result ? " _," : "");
    for (size_t i = 0; i < s->count;) {
        bool is_paired = kind_of(s, i)->use == TIRX_PTX_DESTINATION && !is_mnemonic(s, "tcgen05");
        tirx_text_printf(&text, "%s", !i ? " " : is_paired ? "|" : ", ");
        i = print_group(s, i, &text);
    }
    bool states_size = (has(s, "tensormap::generic") && has(s, "acquire")) || is_mnemonic(s, "discard");
    tirx_text_printf(&text, "%s;", states_size ? ", 128" : is_mnemonic(s, "st.bulk") ? ", 0" : "");
    return tirx_text_finish(&text, &s->emitter->arena);
}

static void write_statement(statement *s)
{
    cuda_emitter *e = s->emitter;
    tirx_ptx_sync sync = s->match.form->sync;
    bool awaits_launch = is_mnemonic(s, "griddepcontrol");
    bool orders = awaits_launch || is_mnemonic(s, "tcgen05") ||
                  (sync != TIRX_PTX_ALONE && sync != TIRX_PTX_LANES && sync != TIRX_PTX_WARP_WIDE);
    bool clobbers = orders || s->match.reads || s->match.writes;
    bool is_volatile = clobbers || sync != TIRX_PTX_ALONE || !*s->outputs;
    e->frame.orders_memory |= orders || has(s, "volatile");
    e->frame.barriers += sync == TIRX_PTX_BARRIER || sync == TIRX_PTX_MBARRIER;
    e->frame.hides_writes |= awaits_launch || (s->match.count && s->match.operands[0].target == TIRX_PTX_TO_MAP);
    const char *text = instruction_text(s), *lists = clobbers ? " : \"memory\"" : "";
    if (*s->before)
        text = cuda_format(e, "{ %s%s%s }", s->before, text, s->after);
    if (*lists || *s->inputs)
        lists = cuda_format(e, " :%s%s%s", *s->inputs ? " " : "", s->inputs, lists);
    if (*lists || *s->outputs)
        lists = cuda_format(e, " :%s%s%s", *s->outputs ? " " : "", s->outputs, lists);
    cuda_write(e, "asm%s(\"%s\"%s);", is_volatile ? " volatile" : "", text, lists);
    TIRX_EACH (i, s->stores)
        cuda_write(e, "%s", s->stores.items[i]);
}

void cuda_instruction(cuda_emitter *e, const tirx_node *call)
{
    statement own = {.emitter = e, .outputs = "", .inputs = "", .before = "", .after = ""}, *s = &own;
    tirx_ptx_of(call, &s->instruction);
    if (!tirx_ptx_find(&s->instruction, &s->match)) {
        bool is_listed = tirx_ptx_next_match(s->instruction.opcode, &(tirx_ptx_match){0});
        cuda_refuse(e, "`%s` cannot be compiled, since the instruction table does not list it%s", s->instruction.opcode,
                    is_listed ? " with these operands" : "");
        return;
    }
    s->count = tirx_ptx_positions(&s->match);
    s->operands = TIRX_ARENA_NEW(&e->arena, operand, s->count + 1);
    evaluate_operands(s);
    if (e->ctx->status)
        return;
    cuda_before_write(e);
    for (size_t i = 0; i < s->count; i++)
        if (kind_of(s, i)->use == TIRX_PTX_DESTINATION)
            s->operands[i].text = s->operands[i].node ? bind_destination(s, i) : "_";
    for (size_t i = 0; i < s->count; i++)
        if (kind_of(s, i)->use != TIRX_PTX_DESTINATION)
            s->operands[i].text = bind_input(s, i);
    if (s->instruction.predicate)
        predicate_from(s, s->predicate, "guard");
    write_statement(s);
}
