/* Types, layouts and targets. */
#include "printer.h"
#include "tirx/scope.h"
#include "tirx/target.h"

#include <stdlib.h>

static void print_dtype(printer *p, tirx_dtype dtype)
{
    tirx_dtype_text name = tirx_dtype_name(dtype);
    bool is_word = rd_script_dtype(name.text, &dtype);
    pr_text(p, is_word ? "T." : "T.PrimType(\"");
    pr_text(p, name.text);
    pr_text(p, is_word ? "" : "\")");
}

static void print_scope(printer *p, const char *before, const char *scope)
{
    if (strcmp(scope, "global") == 0)
        return;
    pr_text(p, before);
    pr_string(p, scope);
}

static void print_tensor_type(printer *p, const tirx_tensor_type *type)
{
    pr_text(p, "T.Tensor(");
    pr_tuple(p, type->shape);
    pr_text(p, ", ");
    if (p->has_quads && rd_is_quad(type->dtype) && strcmp(type->scope, "local") == 0)
        pr_string(p, "uint128");
    else
        print_dtype(p, type->dtype);
    print_scope(p, ", scope=", type->scope);
    if (type->alignment != TIRX_DEFAULT_ALIGNMENT) {
        pr_text(p, ", data_alignment=");
        pr_integer(p, type->alignment);
    }
    if (type->layout) {
        pr_text(p, ", layout=");
        pr_value(p, type->layout);
    }
    pr_text(p, ")");
}

static bool print_iter(printer *p, const tirx_layout_iter *iter)
{
    if (!tirx_find_axis(iter->axis))
        return false;
    pr_text(p, "T.Iter(");
    pr_values(p, TIRX_LIST(iter->extent, iter->stride));
    pr_text(p, ", ");
    pr_string(p, iter->axis);
    pr_text(p, ")");
    return true;
}

static bool print_tile_layout(printer *p, const tirx_tile_layout *layout)
{
    TIRX_EACH (i, layout->offset)
        if (!tirx_find_axis(tirx_as_attr(layout->offset.items[i])->name))
            return false;
    pr_text(p, "T.TileLayout.from_iters(shard=");
    pr_list(p, layout->shard);
    pr_text(p, ", replica=");
    pr_list(p, layout->replica);
    if (layout->offset.count) {
        pr_text(p, ", offset=");
        pr_attributes(p, layout->offset, NULL);
    }
    pr_text(p, ")");
    return true;
}

static bool print_compose_layout(printer *p, const tirx_compose_layout *layout)
{
    if (layout->swizzle_inner != 0 && layout->swizzle_inner != 1)
        return false;
    tirx_text_printf(&p->line, "T.ComposeLayout(%lld, %lld, %lld, ", (long long)layout->per_element,
                     (long long)layout->swizzle_len, (long long)layout->atom_len);
    pr_value(p, layout->tile_layout);
    pr_text(p, layout->swizzle_inner ? ")" : ", swizzle_inner=False)");
    return true;
}

/* JSON of printable ASCII, with no escape, is a Python dict but for two capital letters. */
static bool print_target(printer *p, const tirx_target *target)
{
    char *text = tirx_target_text(target);
    bool is_plain = tirx_same_tree(tirx_parse_target(pr_trial(p), text), &target->base), is_quoted = false;
    for (char *at = text; *at; at++) {
        is_plain &= *at >= ' ' && *at <= '~' && *at != '\\' && (is_quoted || *at != 'n');
        is_quoted ^= *at == '"';
        if (!is_quoted && (*at == 't' || *at == 'f'))
            *at = *at == 't' ? 'T' : 'F';
    }
    if (is_plain)
        tirx_text_printf(&p->line, "T.target(%s)", text);
    free(text);
    return is_plain;
}

static bool print_compound_type(printer *p, const tirx_node *node)
{
    if (tirx_as_ptr_type(node)) {
        pr_text(p, "T.Ptr(");
        pr_value(p, tirx_as_ptr_type(node)->element_type);
        print_scope(p, ", ", tirx_as_ptr_type(node)->scope);
    } else if (tirx_as_tuple_type(node)) {
        pr_text(p, "T.Tuple(");
        pr_values(p, tirx_as_tuple_type(node)->fields);
    } else if (tirx_as_func_type(node)) {
        pr_text(p, "T.Func(");
        pr_list(p, tirx_as_func_type(node)->arg_types);
        pr_text(p, ", ");
        pr_value(p, tirx_as_func_type(node)->ret_type);
    } else if (rd_bare_type_word(node->kind)) {
        tirx_text_printf(&p->line, "T.%s(", rd_bare_type_word(node->kind));
    } else {
        return false;
    }
    pr_text(p, ")");
    return true;
}

bool pr_description(printer *p, const tirx_node *node)
{
    switch (node->kind) {
    case TIRX_PRIM_TYPE:
        print_dtype(p, tirx_as_prim_type(node)->dtype);
        return true;
    case TIRX_TENSOR_TYPE:
        print_tensor_type(p, tirx_as_tensor_type(node));
        return true;
    case TIRX_LAYOUT_ITER:
        return print_iter(p, tirx_as_layout_iter(node));
    case TIRX_TILE_LAYOUT:
        return print_tile_layout(p, tirx_as_tile_layout(node));
    case TIRX_COMPOSE_LAYOUT:
        return print_compose_layout(p, tirx_as_compose_layout(node));
    case TIRX_TARGET:
        return print_target(p, tirx_as_target(node));
    default:
        return print_compound_type(p, node);
    }
}
