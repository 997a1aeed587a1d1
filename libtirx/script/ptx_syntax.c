/* Which uses of instructions can be written as `T.ptx[...](...)`. The reader and the printer both go by this. */
#include "reader.h"
#include "tirx/private/query.h"

#include <limits.h>
#include <pthread.h>

/* The mnemonics that the reference compiler has besides those of the table. */
static const char *const other_mnemonics[] = {
    "applypriority", "clmad",
    "cvt.pack",      "dp2a",
    "fabric",        "isspacep",
    "mad24",         "mul24",
    "multimem.cp",   "multimem.ld_reduce",
    "multimem.red",  "multimem.red.async",
    "multimem.st",   "multimem.st.async",
    "red.async",     "set",
    "slct",          "spcompress",
    "spdecompress",  "tensormap.cp_fenceproxy",
    "testp",         "wgmma",
};

static const char *longer_if_it_starts(const char *best, const char *mnemonic, const char *text, char dot)
{
    size_t length = 0;
    while (mnemonic[length] && text[length] == (mnemonic[length] == '.' ? dot : mnemonic[length]))
        length++;
    bool starts = !mnemonic[length] && (!text[length] || text[length] == '.');
    return starts && (!best || length > strlen(best)) ? mnemonic : best;
}

/* The distinct mnemonics by their first letter, made once and then only read. */
static TIRX_VEC(const char *) mnemonics[UCHAR_MAX + 1];

static void add_mnemonic(const char *mnemonic)
{
    unsigned char first = (unsigned char)mnemonic[0];
    TIRX_EACH (i, mnemonics[first])
        if (same_text(mnemonics[first].items[i], mnemonic))
            return;
    TIRX_PUSH(mnemonics[first], mnemonic);
}

static void index_mnemonics(void)
{
    for (size_t i = 0; tirx_ptx_form_at(i); i++)
        add_mnemonic(tirx_ptx_form_at(i)->mnemonic);
    for (size_t i = 0; i < TIRX_COUNT(other_mnemonics); i++)
        add_mnemonic(other_mnemonics[i]);
}

const char *rd_ptx_mnemonic(const char *text, char dot)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_mnemonics);
    const char *best = NULL;
    TIRX_EACH (i, mnemonics[(unsigned char)text[0]])
        best = longer_if_it_starts(best, mnemonics[(unsigned char)text[0]].items[i], text, dot);
    return best;
}

const char *rd_ptx_opcode(tirx_arena *arena, const tirx_ptx_match *match)
{
    const char *opcode = match->form->mnemonic;
    for (size_t slot = 0; slot < TIRX_PTX_MAX_SLOTS; slot++)
        if (match->modifiers[slot][0])
            opcode = rd_join(arena, opcode, ".", match->modifiers[slot]);
    return opcode;
}

bool rd_is_ptx_predicate(const tirx_node *node)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    return dtype.lanes == 1 && (dtype.code == TIRX_BOOL || (tirx_dtype_is_integer(dtype) && dtype.bits == 32));
}

static const char *address_should_be(const tirx_ptx_match *match, size_t position, const tirx_node *address)
{
    if (tirx_is_op(address, TIRX_OP_PTX_ADDR))
        address = tirx_as_call(address)->args.items[0];
    const tirx_ptr_type *pointer = tirx_as_ptr_type(address->type);
    if (tirx_ptx_is_in_shared_window(match, position))
        return tirx_dtype_equal(tirx_dtype_of(address), TIRX_DTYPE(UINT, 32)) ? NULL : "a pointer or a uint32 address";
    if (!pointer)
        return "a pointer or a uint64 address";
    return tirx_is_shared_scope(pointer->scope) ? "outside shared memory, or `.shared` be named" : NULL;
}

static bool holds_type(const tirx_ptx_operand *operand, tirx_dtype dtype)
{
    tirx_dtype usual = tirx_ptx_register(operand->type);
    if (usual.lanes != 1)
        return tirx_dtype_equal(dtype, usual);
    if (dtype.lanes != 1 || dtype.code == TIRX_BOOL || dtype.bits < usual.bits ||
        (dtype.bits > usual.bits && !operand->may_be_wider))
        return false;
    return operand->type->holds == TIRX_PTX_BITS || tirx_dtype_equal(dtype, usual) || operand->may_be_wider;
}

static const char *register_should_be(tirx_arena *arena, const tirx_ptx_operand *operand, const tirx_node *node,
                                      bool is_marked)
{
    if (operand->use == TIRX_PTX_DESTINATION && !tirx_as_tensor_load(node))
        return "a mutable scalar or an element of a tensor, since it is written";
    if (operand->use == TIRX_PTX_SOURCE && operand->type->holds == TIRX_PTX_PREDICATE)
        return is_marked && rd_is_ptx_predicate(node) ? NULL : "a bool, or a 32-bit integer in `T.ptx.pred(...)`";
    if (holds_type(operand, tirx_dtype_of(node)))
        return NULL;
    return tirx_arena_printf(arena, "of a type that holds `.%s`, such as %s", operand->type->name,
                             tirx_dtype_name(tirx_ptx_register(operand->type)).text);
}

static const char *should_be(tirx_arena *arena, const tirx_ptx_match *match, size_t position, const tirx_node *node,
                             bool is_marked)
{
    const tirx_ptx_operand *operand = tirx_ptx_operand_at(match, position);
    bool is_register = operand->use == TIRX_PTX_SOURCE || operand->use == TIRX_PTX_DESTINATION;
    if (!node)
        return operand->use == TIRX_PTX_DESTINATION || (is_register && match->bytes) ? NULL : "given, not sunk";
    if (is_marked && (operand->use != TIRX_PTX_SOURCE || operand->type->holds != TIRX_PTX_PREDICATE))
        return "no predicate";
    if (operand->use == TIRX_PTX_ADDRESS)
        return address_should_be(match, position, node);
    if (tirx_is_op(node, TIRX_OP_PTX_ADDR))
        return "no address";
    if (is_register)
        return register_should_be(arena, operand, node, is_marked);
    if (operand->use == TIRX_PTX_POINTER)
        return tirx_is_a(node, TIRX_POINTER_EXPR) ? NULL : "a pointer";
    return tirx_is_a(node, TIRX_INT_EXPR) ? NULL : "an integer";
}

const char *rd_ptx_objection(tirx_arena *arena, const tirx_ptx_match *match, const tirx_ptx *instruction)
{
    const tirx_node *const *next = instruction->operands.items, *previous = NULL;
    for (size_t i = 0; i < tirx_ptx_positions(match); i++) {
        const tirx_node *node = tirx_ptx_has(&instruction->sunk, i) ? NULL : *next++;
        const char *wanted = should_be(arena, match, i, node, tirx_ptx_has(&instruction->predicates, i));
        if (i && tirx_ptx_operand_at(match, i)->group != tirx_ptx_operand_at(match, i - 1)->group)
            previous = NULL;
        if (!wanted && node && previous && !tirx_same_tree(previous->type, node->type))
            wanted = "of the same type as the rest of its vector";
        if (wanted)
            return tirx_arena_printf(arena, "operand %zu of `%s` must be %s", i + 1, instruction->opcode, wanted);
        previous = node ? node : previous;
    }
    if (instruction->keep && (!match->count || match->operands[0].use != TIRX_PTX_DESTINATION))
        return "`preserve_dst=True` needs an instruction with a destination";
    return NULL;
}
