/* Finding the row of the table that an opcode and its operands belong to. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length;
} word;

/* Takes the text up to the next of `separators` off `*rest`, and the separator too. */
static word take(const char **rest, const char *separators)
{
    word taken = {*rest,
                  separators[1] ? strcspn(*rest, separators) : (size_t)(strchrnul(*rest, separators[0]) - *rest)};
    *rest += taken.length + ((*rest)[taken.length] != '\0');
    return taken;
}

/* What follows the mnemonic in `opcode`, or NULL if it starts with another. */
static const char *after_mnemonic(const char *opcode, const tirx_ptx_form *form)
{
    for (const char *wanted = form->mnemonic; *wanted; wanted++, opcode++)
        if (*opcode != *wanted && !(*wanted == '.' && *opcode == '_'))
            return NULL;
    return *opcode == '.' ? opcode + 1 : *opcode ? NULL : opcode;
}

/* Puts `token` into the first empty slot that lists it. */
static bool fill(tirx_ptx_match *match, word token)
{
    size_t slot = 0;
    for (const char *rest = match->form->modifiers; *rest && token.length;) {
        word choice = take(&rest, "[|] ");
        if (choice.length == token.length && !match->modifiers[slot][0] &&
            memcmp(choice.text, token.text, token.length) == 0) {
            memcpy(match->modifiers[slot], token.text, token.length);
            return true;
        }
        slot += choice.text[choice.length] == ' ';
    }
    return false;
}

/* Notes the types and the vector length. False if a slot that must be filled is not. */
static bool read_modifiers(tirx_ptx_match *match)
{
    size_t slot = 0, types = 0;
    match->vector = 1;
    for (const char *rest = match->form->modifiers; *rest; slot++) {
        const char *token = match->modifiers[slot];
        if (take(&rest, " ").text[0] != '[' && !token[0])
            return false;
        const tirx_ptx_type *type = ptx_type_named(token, strlen(token));
        if (type)
            match->types[types++] = type;
        if ((token[0] == 'v' || token[0] == 'x') && token[1] >= '1' && token[1] <= '8')
            match->vector = (int)strtol(token + 1, NULL, 10);
        if (token[0] >= '1' && token[0] <= '5' && token[1] == 'd')
            match->vector = token[0] - '0';
    }
    return true;
}

static void add_address(tirx_ptx_match *match, const char *spec, int group)
{
    const tirx_ptx_type *type = match->types[0];
    bool reads = spec[0] == 'r' || spec[0] == 'u', writes = spec[0] == 'w' || spec[0] == 'u';
    match->reads |= reads;
    match->writes |= writes;
    if ((reads || writes) && spec[1] != ']')
        match->bytes = (int)strtol(spec + 1, NULL, 10);
    else if ((reads || writes) && type)
        match->bytes = type->bits * type->lanes / 8 * match->vector;
    tirx_ptx_target target = spec[0] == 's'   ? TIRX_PTX_TO_SHARED
                             : spec[0] == 'g' ? TIRX_PTX_TO_GLOBAL
                             : spec[0] == 'm' ? TIRX_PTX_TO_MAP
                                              : TIRX_PTX_AS_NAMED;
    match->operands[match->count++] = (tirx_ptx_operand){TIRX_PTX_ADDRESS, .group = group, .target = target};
}

/* Each thread's share of what the shape covers: of 64 by N elements in a warpgroup for `m64nNkK`, and of so many lanes
 * and bits in a warp for each repeat of `32x32b` and its like. */
static int long_list_length(const tirx_ptx_match *match)
{
    for (size_t slot = 0; slot < TIRX_PTX_MAX_SLOTS; slot++) {
        const char *token = match->modifiers[slot];
        char *rest = NULL;
        long lanes = strtol(token, &rest, 10);
        if (match->types[0] && strncmp(token, "m64n", strlen("m64n")) == 0)
            return (int)strtol(token + strlen("m64n"), NULL, 10) / 2 * match->types[0]->bits / 32;
        if (lanes && *rest == 'x')
            return (int)((lanes * strtol(rest + 1, NULL, 10) / PTX_WARP_SIZE + 31) / 32) * match->vector;
    }
    return 1;
}

static void add_registers(tirx_ptx_match *match, const char *spec, int group)
{
    bool is_written = *spec == '=' || *spec == '@';
    tirx_ptx_operand operand = {is_written ? TIRX_PTX_DESTINATION : TIRX_PTX_SOURCE, .group = group,
                                .is_read = *spec == '@'};
    spec += is_written;
    word name = {spec, strcspn(spec, "+*? ")};
    if (*spec == 'D')
        operand.type = ptx_twice_as_wide(match->types[0]);
    else
        operand.type =
            *spec >= 'T' && *spec <= 'W' ? match->types[*spec - 'T'] : ptx_type_named(name.text, name.length);
    spec += name.length;
    operand.may_be_wider = *spec == '+';
    spec += operand.may_be_wider;
    int count = 1;
    if (*spec == '*' && spec[1] == 'n')
        operand.more = (uint16_t)(long_list_length(match) - 1);
    else if (*spec == '*')
        count = spec[1] == 'v' ? match->vector : spec[1] - '0';
    else if (*spec == '?')
        count = tirx_ptx_has_modifier(match, "L2::cache_hint");
    while (count--)
        match->operands[match->count++] = operand;
}

static void read_operands(tirx_ptx_match *match)
{
    int group = 0;
    for (const char *rest = match->form->operands; *rest; group++) {
        const char *spec = take(&rest, " ").text;
        if (*spec == '[' && spec[1] == 't')
            match->operands[match->count++] = (tirx_ptx_operand){TIRX_PTX_SOURCE, ptx_type_named("u32", strlen("u32")),
                                                                 .group = group, .target = TIRX_PTX_TO_TMEM};
        else if (*spec == '[')
            add_address(match, spec + 1, group);
        else if (*spec == '#' || *spec == '&')
            match->operands[match->count++] =
                (tirx_ptx_operand){*spec == '#' ? TIRX_PTX_IMMEDIATE : TIRX_PTX_POINTER, .group = group};
        else
            add_registers(match, spec, group);
    }
}

bool tirx_ptx_next_match(const char *opcode, tirx_ptx_match *match)
{
    for (const tirx_ptx_form *form = match->form ? match->form + 1 : ptx_forms; form->mnemonic; form++) {
        const char *rest = opcode[0] == form->mnemonic[0] ? after_mnemonic(opcode, form) : NULL;
        if (!rest)
            continue;
        *match = (tirx_ptx_match){.form = form};
        bool is_listed = true;
        while (*rest && is_listed)
            is_listed = fill(match, take(&rest, "."));
        if (!is_listed || !read_modifiers(match))
            continue;
        read_operands(match);
        if (tirx_ptx_positions(match) <= PTX_MAX_POSITIONS)
            return true;
    }
    return false;
}

size_t tirx_ptx_positions(const tirx_ptx_match *match)
{
    size_t count = match->count;
    for (size_t i = 0; i < match->count; i++)
        count += match->operands[i].more;
    return count;
}

const tirx_ptx_operand *tirx_ptx_operand_at(const tirx_ptx_match *match, size_t position)
{
    const tirx_ptx_operand *operand = match->operands;
    for (; position > operand->more; operand++)
        position -= operand->more + 1U;
    return operand;
}

static bool operand_fits(const tirx_ptx_operand *operand, const tirx_node *node, bool is_predicate)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    switch (operand->use) {
    case TIRX_PTX_IMMEDIATE:
        return tirx_is_a(node, TIRX_INT_EXPR);
    case TIRX_PTX_POINTER:
        return tirx_is_a(node, TIRX_POINTER_EXPR);
    case TIRX_PTX_ADDRESS:
        return tirx_is_a(node, TIRX_POINTER_EXPR) || (dtype.code == TIRX_UINT && dtype.lanes == 1 && dtype.bits >= 32);
    default:
        if (operand->use == TIRX_PTX_DESTINATION && !tirx_as_tensor_load(node))
            return false;
        if (dtype.lanes != 1 || ptx_is_quad(operand->type))
            return tirx_dtype_equal(dtype, tirx_ptx_register(operand->type));
        if (operand->type->holds == TIRX_PTX_PREDICATE)
            return !tirx_dtype_is_float(dtype);
        int bits = operand->type->bits * operand->type->lanes;
        return !is_predicate && dtype.code != TIRX_BOOL &&
               (dtype.bits == bits || (operand->may_be_wider && dtype.bits > bits));
    }
}

bool tirx_ptx_fits(const tirx_ptx_match *match, const tirx_ptx *instruction)
{
    size_t given = 0;
    for (size_t i = 0, count = tirx_ptx_positions(match); i < count; i++) {
        const tirx_ptx_operand *operand = tirx_ptx_operand_at(match, i);
        if (tirx_ptx_has(&instruction->sunk, i)) {
            if (operand->more || operand->use != TIRX_PTX_DESTINATION || match->bytes)
                return false;
        } else if (given == instruction->operands.count || !operand_fits(operand, instruction->operands.items[given++],
                                                                         tirx_ptx_has(&instruction->predicates, i))) {
            return false;
        }
    }
    tirx_dtype guard = tirx_dtype_of(instruction->predicate);
    return given == instruction->operands.count &&
           (!instruction->predicate || (guard.lanes == 1 && !tirx_dtype_is_float(guard)));
}

bool tirx_ptx_find(const tirx_ptx *instruction, tirx_ptx_match *match)
{
    match->form = NULL;
    while (tirx_ptx_next_match(instruction->opcode, match))
        if (tirx_ptx_fits(match, instruction))
            return true;
    return false;
}

bool tirx_ptx_has_modifier(const tirx_ptx_match *match, const char *modifier)
{
    for (size_t slot = 0; slot < TIRX_PTX_MAX_SLOTS; slot++)
        if (match->modifiers[slot][0] == modifier[0] && strcmp(match->modifiers[slot], modifier) == 0)
            return true;
    return false;
}

bool tirx_ptx_is_in_shared_window(const tirx_ptx_match *match, size_t position)
{
    tirx_ptx_target target = tirx_ptx_operand_at(match, position)->target;
    if (target != TIRX_PTX_AS_NAMED)
        return target == TIRX_PTX_TO_SHARED;
    return tirx_ptx_has_modifier(match, "shared") || tirx_ptx_has_modifier(match, "shared::cta") ||
           tirx_ptx_has_modifier(match, "shared::cluster");
}

static bool any_row_lists(const char *opcode, word token)
{
    for (const tirx_ptx_form *form = ptx_forms; form->mnemonic; form++)
        if (after_mnemonic(opcode, form) && fill(&(tirx_ptx_match){.form = form}, token))
            return true;
    return false;
}

void ptx_explain_mismatch(tirx_text *text, const char *opcode)
{
    const char *rest = NULL;
    for (const tirx_ptx_form *form = ptx_forms; form->mnemonic && !rest; form++)
        rest = after_mnemonic(opcode, form);
    if (!rest) {
        tirx_text_printf(text, "the instruction `%s` is not modelled", opcode);
        return;
    }
    while (*rest) {
        word token = take(&rest, ".");
        if (!any_row_lists(opcode, token)) {
            tirx_text_printf(text, "the modifier `.%.*s` of `%s` is not modelled", (int)token.length, token.text,
                             opcode);
            return;
        }
    }
    tirx_text_printf(text, "`%s` is not modelled with %s", opcode,
                     tirx_ptx_next_match(opcode, &(tirx_ptx_match){0}) ? "these operands"
                                                                       : "this combination of modifiers");
}
