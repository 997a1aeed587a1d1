/* Moves each launch into a function of its own, which the host calls with the values that the kernel uses. */
#include "call_graph.h"
#include "lower/passes.h"
#include "rebuild.h"
#include "split/split.h"
#include "tirx/private/name_map.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    tirx_builder *builder;
    const tirx_node *module;
    tirx_pool functions; /* Of the result. */
    tirx_name_map kernel_names;
    tirx_arena arena;
    /* Of the function at hand. */
    const tirx_function *host;
    bool is_called;
    int next_number;
    sym_analyzer *analyzer;
    tirx_map definitions;
} splitter;

/* CUDA takes only ASCII identifiers. */
static const char *kernel_name(splitter *s)
{
    const char *host = s->host->name;
    char *base = tirx_arena_printf(&s->arena, "%s%s_kernel", isdigit((unsigned char)*host) ? "_" : "", host);
    for (char *c = base; *c; c++)
        if ((unsigned char)*c > 127 || !isalnum((unsigned char)*c))
            *c = '_';
    for (;;) {
        int number = s->next_number++;
        const char *name = number ? tirx_arena_printf(&s->arena, "%s_%d", base, number) : base;
        if (tirx_find_function(s->module, name) || tirx_name_map_get(&s->kernel_names, tirx_key_of(name)))
            continue;
        tirx_name_map_add(&s->arena, &s->kernel_names, tirx_key_of(name), s);
        return name;
    }
}

/* Makes a parameter of each launch value that is no constant. */
static tirx_nodes pass_launch_values(splitter *s, const tirx_region *entry, split_signature *signature)
{
    tirx_nodes fields = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.launch_fields"))->fields;
    const tirx_node **values = TIRX_ARENA_NEW(&s->arena, const tirx_node *, fields.count);
    TIRX_EACH (i, fields) {
        const tirx_node *value = entry->args.items[i];
        sym_bounds bounds = sym_const_bounds(s->analyzer, value);
        /* An empty grid runs nothing, unless it is written as a constant. */
        if (value->effect == TIRX_PURE && bounds.low == bounds.high && bounds.low > 0)
            value = tirx_make_int(s->builder, tirx_dtype_of(value), bounds.low);
        values[i] = value;
        if (tirx_is_a(value, TIRX_ANY_CONSTANT))
            continue;
        const tirx_string_imm *field = tirx_as_string_imm(fields.items[i]);
        char *name = tirx_arena_printf(&s->arena, "%s", field ? field->value : "launch_value");
        for (char *dot = strchr(name, '.'); dot; dot = strchr(dot, '.'))
            *dot = '_';
        values[i] = tirx_make_var(s->builder, name, value->type);
        TIRX_PUSH(signature->params, values[i]);
        TIRX_PUSH(signature->args, value);
    }
    return (tirx_nodes){values, fields.count};
}

typedef struct {
    tirx_nodes params;
    bool holds;
} coverage;

static bool check_coverage(const tirx_node *node, void *data)
{
    coverage *c = data;
    bool is_scalar_parameter = false;
    for (size_t i = 0; node->kind == TIRX_VAR && i < c->params.count; i++)
        is_scalar_parameter |= c->params.items[i] == node && tirx_is_a(node, TIRX_PRIM_VAR);
    c->holds &= node->kind != TIRX_VAR || is_scalar_parameter;
    return c->holds;
}

/* What the host knows of the kernel's scalars, for the passes that follow. */
static tirx_nodes inherit_facts(splitter *s, const split_signature *signature, size_t first)
{
    tirx_builder *b = s->builder;
    tirx_pool facts = {0};
    for (size_t i = first; i < signature->params.count; i++) {
        const tirx_node *param = signature->params.items[i], *arg = signature->args.items[i];
        if (tirx_dtype_of(param).code != TIRX_INT || arg != param || sym_const_bounds(s->analyzer, arg).low < 0)
            continue;
        const tirx_node *zero = tirx_make_int(b, tirx_dtype_of(param), 0);
        const tirx_node *fact =
            TIRX_MAKE(b, PRECONDITION, precondition, .condition = tirx_make_binary(b, TIRX_GE, param, zero),
                      .text = tirx_arena_printf(&s->arena, "%s >= 0", tirx_as_var(param)->name));
        TIRX_ARENA_PUSH(&s->arena, facts, fact);
    }
    TIRX_EACH (i, s->host->preconditions) {
        coverage c = {lower_listed(signature->params), true};
        tirx_walk(s->host->preconditions.items[i], check_coverage, &c);
        if (c.holds)
            TIRX_ARENA_PUSH(&s->arena, facts, s->host->preconditions.items[i]);
    }
    return lower_listed(facts);
}

/* So that no variable is defined by two functions. */
static const tirx_node *renew_captured(tirx_site *site, const tirx_node *var)
{
    bool is_due = site->def_kind != TIRX_USE && tirx_map_get(site->data, var);
    return is_due ? tirx_make_var(site->builder, tirx_as_var(var)->name, var->type) : var;
}

static const tirx_node *make_kernel(splitter *s, tirx_region entry, split_signature *signature)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_VAR, renew_captured}, {0}};
    tirx_builder *b = s->builder;
    entry.args = pass_launch_values(s, &entry, signature);
    size_t count = signature->params.count;
    if (!(entry.body = split_capture(b, s->host, &s->definitions, entry.body, signature)))
        return NULL;
    const tirx_node *attrs[] = {tirx_make_attr(b, LOWER_KERNEL, tirx_make_index(b, count)),
                                tirx_make_attr(b, LOWER_NOALIAS, tirx_make_index(b, 1))};
    const tirx_node *kernel =
        tirx_make_function(b, kernel_name(s), lower_listed(signature->params), NULL, tirx_make(b, TIRX_REGION, &entry),
                           (tirx_nodes){attrs, signature->may_alias ? 1 : 2});
    if (!kernel)
        return NULL;
    tirx_function stated = *tirx_as_function(kernel);
    stated.preconditions = inherit_facts(s, signature, count);
    return tirx_structural_map(b, tirx_make(b, TIRX_FUNCTION, &stated), TIRX_POST_ORDER,
                               &(tirx_mutator){callbacks, .options.data = &signature->captured});
}

static const tirx_node *split_launch(tirx_site *site, const tirx_node *node)
{
    splitter *s = site->data;
    tirx_builder *b = site->builder;
    if (!tirx_is_launch(node))
        return tirx_mutate_children(site, node);
    sym_analyzer_sync(s->analyzer, site->constraints);
    const tirx_region *entry = tirx_as_region(split_normalize_launch(s->analyzer, s->module, tirx_as_region(node)));
    split_signature signature = {.may_alias = s->is_called};
    const tirx_node *kernel = entry ? make_kernel(s, *entry, &signature) : NULL, *call = NULL;
    if (kernel) {
        TIRX_PUSH(s->functions, kernel);
        const tirx_node *name =
            TIRX_MAKE(b, GLOBAL_VAR, global_var, .base.type = kernel->type, .name = tirx_as_function(kernel)->name);
        call = TIRX_MAKE(b, CALL, call, .base.type = tirx_as_function(kernel)->ret_type, .op = name,
                         .args = lower_listed(signature.args));
    }
    tirx_map_free(&signature.captured);
    free((void *)signature.params.items);
    free((void *)signature.args.items);
    return call ? tirx_make_evaluate(b, call) : NULL;
}

static const tirx_node *note_bind(tirx_site *site, const tirx_node *node)
{
    tirx_map_put(&((splitter *)site->data)->definitions, tirx_as_bind(node)->var, node);
    return node;
}

static const tirx_node *split_function(splitter *s, const tirx_node *node)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_REGION, split_launch}, {TIRX_BIND, note_bind}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    tirx_function function = *tirx_as_function(node);
    s->host = tirx_as_function(node);
    s->next_number = 0;
    s->analyzer = sym_analyzer_new(s->builder);
    s->builder->loc = node->loc;
    tirx_mutator mutator = {callbacks, .options = {s, true, tirx_constrain_params(s->builder, NULL, s->host)}};
    function.body = tirx_structural_mutate(s->builder, function.body, &mutator);
    sym_analyzer_free(s->analyzer);
    tirx_map_free(&s->definitions);
    return function.body == s->host->body ? node : function.body ? tirx_remake(s->builder, node, &function) : NULL;
}

static const tirx_node *split_host_device(const tirx_pass_run *run, const tirx_node *module)
{
    splitter s = {run->builder, .module = module};
    tirx_nodes members = tirx_as_module(module)->functions;
    tirx_node_map called = {0}, on_device = {0};
    tirx_find_callees(module, module, &called);
    lower_find_device_functions(module, &on_device);
    for (size_t i = 0; i < members.count && !run->builder->ctx->status; i++) {
        const tirx_node *member = members.items[i];
        const tirx_function *function = tirx_as_function(member);
        s.is_called = tirx_node_map_find(&called, member) != NULL;
        if (function->body && !tirx_find_attr(function->attrs, LOWER_KERNEL) && !tirx_node_map_find(&on_device, member))
            member = split_function(&s, member);
        TIRX_PUSH(s.functions, member);
    }
    tirx_node_map_free(&called);
    tirx_node_map_free(&on_device);
    tirx_arena_free(&s.arena);
    return lower_take_module(run->builder, module, &s.functions);
}

const tirx_pass lower_pass_split_host_device = {"split-host-device", "Moves each launch into a kernel function.",
                                                .run_module = split_host_device};
