/* Numbers, strings and the dicts of attributes. All are printed in ASCII. */
#include "printer.h"
#include "tirx/private/text.h"

#include <inttypes.h>
#include <math.h>
#include <utf8proc.h>

static void escape(printer *p, unsigned c)
{
    static const char named[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *found = c < 0x80 ? strchr(named, (int)c) : NULL;
    if (found)
        tirx_text_printf(&p->line, "\\%c", letters[found - named]);
    else if (c < 0x100)
        tirx_text_printf(&p->line, "\\x%02x", c);
    else
        tirx_text_printf(&p->line, c < 0x10000 ? "\\u%04x" : "\\U%08x", c);
}

void pr_string(printer *p, const char *text)
{
    /* No Python string holds bytes that are not UTF-8, so each of those is written as a character. */
    bool is_text = !text[tirx_utf8_length(text)];
    pr_text(p, is_text ? "\"" : "T.latin1(\"");
    while (*text) {
        size_t run = 0;
        while (text[run] >= ' ' && text[run] <= '~' && text[run] != '"' && text[run] != '\\')
            run++;
        tirx_text_append(&p->line, text, run);
        text += run;
        utf8proc_int32_t c = (unsigned char)*text;
        if (!c)
            break;
        text += is_text ? utf8proc_iterate((const uint8_t *)text, -1, &c) : 1;
        escape(p, (unsigned)c);
    }
    pr_text(p, is_text ? "\"" : "\")");
}

void pr_integer(printer *p, int64_t value)
{
    tirx_text_integer(&p->line, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static const char *non_finite_name(double value)
{
    if (isnan(value))
        return "\"nan\"";
    return value < 0 ? "\"-inf\"" : "\"inf\"";
}

void pr_real(printer *p, double value)
{
    if (isfinite(value))
        tirx_text_float(&p->line, value);
    else
        pr_text(p, non_finite_name(value));
}

static void print_number(printer *p, const tirx_node *node)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    const tirx_float_imm *real = tirx_as_float_imm(node);
    if (real)
        pr_real(p, real->value);
    else if (dtype.code == TIRX_BOOL)
        pr_text(p, tirx_as_int_imm(node)->value ? "True" : "False");
    else if (dtype.code == TIRX_UINT)
        tirx_text_printf(&p->line, "%" PRIu64, (uint64_t)tirx_as_int_imm(node)->value);
    else
        pr_integer(p, tirx_as_int_imm(node)->value);
}

bool pr_constant(printer *p, const tirx_node *node)
{
    if (node->kind != TIRX_INT_IMM && node->kind != TIRX_FLOAT_IMM)
        return false;
    if (is_int32_constant(node)) {
        pr_integer(p, tirx_as_int_imm(node)->value);
        return true;
    }
    tirx_dtype dtype = tirx_dtype_of(node);
    const tirx_float_imm *real = tirx_as_float_imm(node);
    if (dtype.lanes != 1 || (real && isfinite(real->value) && fabs(real->value) > tirx_float_max(dtype)))
        return false;
    tirx_dtype_text name = tirx_dtype_name(dtype);
    bool is_word = rd_script_dtype(name.text, &dtype);
    pr_text(p, is_word ? "T." : "T.IntImm(\"");
    pr_text(p, name.text);
    pr_text(p, is_word ? "(" : "\", ");
    print_number(p, node);
    pr_text(p, ")");
    return true;
}

bool pr_is_plain_tuple(const tirx_node *node)
{
    const tirx_tuple *tuple = tirx_as_tuple(node);
    const tirx_tuple_type *type = tuple ? tirx_as_tuple_type(node->type) : NULL;
    if (!type || type->fields.count != tuple->fields.count)
        return false;
    TIRX_EACH (i, tuple->fields)
        if (!tirx_same_tree(type->fields.items[i], tuple->fields.items[i]->type))
            return false;
    return true;
}

/* The reader makes a dict a Tuple of pairs, in the order of their keys. */
static bool is_dict(tirx_nodes pairs)
{
    const char *previous = NULL;
    TIRX_EACH (i, pairs) {
        const tirx_tuple *pair = pr_is_plain_tuple(pairs.items[i]) ? tirx_as_tuple(pairs.items[i]) : NULL;
        const tirx_string_imm *key = pair && pair->fields.count == 2 ? tirx_as_string_imm(pair->fields.items[0]) : NULL;
        if (!key || (previous && strcmp(previous, key->value) >= 0))
            return false;
        previous = key->value;
    }
    return true;
}

/* Whether the Python number alone, as the value of an attribute, gets the type of `node`. */
static bool is_bare_number(const tirx_node *node)
{
    if (tirx_as_float_imm(node))
        return has_dtype(node, TIRX_DTYPE(FLOAT, 64)) && isfinite(tirx_as_float_imm(node)->value);
    const tirx_int_imm *integer = tirx_as_int_imm(node);
    return integer && (has_dtype(node, TIRX_DTYPE(BOOL, 8)) ||
                       (has_dtype(node, TIRX_DTYPE(INT, 64)) && !tirx_int_fits(TIRX_DTYPE(INT, 32), integer->value)));
}

static void print_data(printer *p, const tirx_node *node, bool prefers_dict)
{
    if (is_bare_number(node)) {
        print_number(p, node);
        return;
    }
    if (!pr_is_plain_tuple(node)) {
        pr_value(p, node);
        return;
    }
    tirx_nodes items = tirx_as_tuple(node)->fields;
    bool has_keys = items.count ? is_dict(items) : prefers_dict;
    pr_text(p, has_keys ? "{" : "[");
    p->depth++;
    TIRX_EACH (i, items) {
        const tirx_node *const *pair = has_keys ? tirx_as_tuple(items.items[i])->fields.items : NULL;
        pr_comma(p, i);
        if (pair) {
            pr_value(p, pair[0]);
            pr_text(p, ": ");
        }
        print_data(p, pair ? pair[1] : items.items[i], false);
    }
    p->depth--;
    pr_text(p, has_keys ? "}" : "]");
}

void pr_attributes(printer *p, tirx_nodes attrs, const tirx_map *omitted)
{
    size_t printed = 0;
    pr_text(p, "{");
    TIRX_EACH (i, attrs) {
        const tirx_attr *attr = tirx_as_attr(attrs.items[i]);
        if (omitted && tirx_map_get(omitted, attr))
            continue;
        pr_comma(p, printed++);
        pr_string(p, attr->name);
        pr_text(p, ": ");
        if (attr->value->kind != TIRX_TUPLE || pr_is_small(attr->value))
            print_data(p, attr->value, strcmp(attr->name, "cuda.kernel_attrs") == 0);
        else
            pr_value(p, attr->value);
    }
    pr_text(p, "}");
}
