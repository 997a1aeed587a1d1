/* The entry points of the script printer. */
#include "printer.h"
#include "tirx/private/query.h"

#include <stdlib.h>

enum { USUAL_INDENT = 4, WIDEST_INDENT = 16 };

static tirx_status start(tirx_ctx *ctx, const tirx_print_options *options, printer *p)
{
    *p = (printer){.options = options ? *options : (tirx_print_options){0}};
    if (p->options.indent < 0 || p->options.indent > WIDEST_INDENT)
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "an indent is 1 to %d spaces", WIDEST_INDENT);
    if (!p->options.indent)
        p->options.indent = USUAL_INDENT;
    p->trial.ctx = &p->trial_ctx;
    p->sink.text = &p->body;
    for (size_t i = 0; i < p->options.mark_count; i++)
        if (p->options.marks[i].node)
            tirx_map_put(&p->marks, p->options.marks[i].node, p);
    return TIRX_OK;
}

static tirx_status finish(printer *p, tirx_text *out)
{
    pr_finish(p, out);
    free(p->line.data);
    free(p->body.data);
    free(p->top.data);
    free(p->prologue.data);
    free((void *)p->alias_order.items);
    pr_end_extent(p, IN_FUNCTION);
    pr_end_extent(p, IN_ITEM);
    tirx_map_free(&p->shared);
    tirx_map_free(&p->aliases);
    tirx_map_free(&p->marks);
    tirx_builder_free(&p->trial);
    tirx_ctx_clear(&p->trial_ctx);
    tirx_arena_free(&p->arena);
    return TIRX_OK;
}

static void print_imports(printer *p)
{
    tirx_text_printf(&p->body, "from __future__ import annotations\n\n%sfrom tvm_tirx.script import tirx as T\n",
                     p->options.standalone ? "" : "# ");
}

static bool takes_quad(const tirx_node *node)
{
    for (size_t i = 0; tirx_is_op(node, TIRX_OP_PTX) && i < tirx_as_call(node)->args.count; i++)
        if (rd_is_quad(tirx_dtype_of(tirx_as_call(node)->args.items[i])))
            return true;
    return false;
}

static void print_item(printer *p, const tirx_node *node, const char *name)
{
    tirx_text_append(&p->body, "\n", 1);
    size_t start = p->body.length;
    pr_survey(p, node);
    p->has_quads = tirx_any_node(node, takes_quad) && !tirx_any_node(node, rd_computes_quad);
    if (tirx_as_module(node))
        pr_module(p, tirx_as_module(node), name);
    else
        pr_function(p, tirx_as_function(node), name);
    tirx_text_append(&p->top, "\n", p->top.length > 0);
    pr_insert(p, start, &p->top);
    pr_end_extent(p, IN_ITEM);
    tirx_map_free(&p->aliases);
}

tirx_status tirx_print_items(tirx_ctx *ctx, const tirx_print_item *items, size_t count,
                             const tirx_print_options *options, tirx_text *out)
{
    for (size_t i = 0; i < count; i++)
        if (!tirx_as_function(items[i].node) && !tirx_as_module(items[i].node))
            return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "only a function or a module is printed by name");
    printer p;
    if (start(ctx, options, &p))
        return TIRX_ERR_USAGE;
    const char **names = TIRX_ARENA_NEW(&p.arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *own = tirx_as_function(items[i].node) ? tirx_as_function(items[i].node)->name : "Module";
        names[i] = pr_new_name(&p, items[i].name ? items[i].name : own, IN_SCRIPT);
    }
    print_imports(&p);
    for (size_t i = 0; i < count; i++)
        print_item(&p, items[i].node, names[i]);
    return finish(&p, out);
}

static void print_assignment(printer *p, const tirx_node *node)
{
    print_imports(p);
    tirx_text_append(&p->body, "\n", 1);
    p->sink.text = &p->top;
    p->dialect = AS_PYTHON;
    pr_text(p, pr_new_name(p, "node", IN_SCRIPT));
    pr_text(p, " = ");
    pr_value(p, node);
    pr_end_line(p, 0);
    pr_insert(p, p->body.length, &p->top);
}

tirx_status tirx_print_script(tirx_ctx *ctx, const tirx_node *node, const tirx_print_options *options, tirx_text *out)
{
    if (!node)
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "there is no node to print");
    if (tirx_as_function(node) || tirx_as_module(node))
        return tirx_print_items(ctx, &(tirx_print_item){NULL, node}, 1, options, out);
    printer p;
    if (start(ctx, options, &p))
        return TIRX_ERR_USAGE;
    pr_survey(&p, node);
    p.is_excerpt = !p.options.standalone;
    if (p.options.standalone) {
        print_assignment(&p, node);
    } else if (tirx_is_a(node, TIRX_ANY_STMT)) {
        pr_statement(&p, node);
    } else {
        pr_value(&p, node);
        pr_end_line(&p, 0);
    }
    return finish(&p, out);
}
