/* Building the Function of a `T.function`, a `T.jit` or a member of a `T.ir_module`. */
#include "reader.h"
#include "tirx/traverse.h"

/* One function, from its signature to its finished node. */
typedef struct {
    const tirx_py_stmt *stmt;
    const char *name;
    value options, constants;
    scope *home; /* What its body sees. In a module, its signature also sees the variables of the class. */
    frame frame;
    kernel kernel;
    tirx_pool params;
    const tirx_node *ret_type, *type;
} draft;

typedef struct {
    reader *r;
    scope *first; /* For each name, the position of the first parameter whose annotation reads it. */
    size_t position;
} mentions;

static bool note_mention(const tirx_py_expr *expr, void *data)
{
    mentions *found = data;
    found->r->steps++;
    if (expr->kind == TIRX_PY_NAME && !rd_binding(found->first, expr->name))
        rd_bind(found->r, found->first, expr->name, int_value(found->position));
    return true;
}

static const scope *find_mentions(reader *r, tirx_py_params params)
{
    mentions found = {r, rd_scope(r, SCOPE_PLAIN, NULL), 0};
    for (; found.position < params.count; found.position++)
        tirx_py_walk_expr(&(visitor){NULL, note_mention, &found}, params.items[found.position].annotation);
    return found.first;
}

static bool declare_symbols(reader *r, const tirx_py_def *def, const scope *mentioned)
{
    TIRX_EACH (i, def->type_params) {
        const tirx_py_param *symbol = &def->type_params.items[i];
        const tirx_py_expr *bound = symbol->annotation;
        tirx_dtype dtype = TIRX_DTYPE(INT, 32);
        r->at = &symbol->span;
        if (!r->frame->unit->defers_annotations && rd_binding(mentioned, symbol->name))
            return give_up(
                rd_reject(r, "a shape can name the header symbol `%s` only under `from __future__ import annotations`",
                          symbol->name));
        if (bound && !(bound->kind == TIRX_PY_NAME && same_text(bound->name, "int")) &&
            !rd_script_dtype(rd_script_word(r->frame->scope, bound), &dtype))
            return give_up(rd_reject(r, "the bound of a shape symbol is `int` or a dtype such as `T.int64`"));
        const tirx_node *var = tirx_make_var(rd_builder(r), symbol->name, tirx_make_prim_type(&r->builder, dtype));
        rd_bind(r, r->frame->scope, symbol->name, expr_value(var));
    }
    return true;
}

/* Gives the constants their values, and makes each scalar parameter that an earlier shape names. */
static bool declare_early(reader *r, const draft *d, const scope *mentioned)
{
    tirx_py_params params = d->stmt->def->params;
    scope *outer = r->frame->scope->parent;
    TIRX_EACH (i, params) {
        const tirx_py_param *param = &params.items[i];
        const char *word = rd_script_word(outer, param->annotation);
        bool is_new = rd_resolve(r->frame->scope, param->name).kind == V_ABSENT;
        tirx_dtype dtype;
        r->at = &param->span;
        if (!param->annotation || param->kind == TIRX_PY_VAR_POSITIONAL || param->kind == TIRX_PY_VAR_KEYWORD)
            return give_up(rd_reject(r, "the parameter `%s` needs a plain name and a type", param->name));
        const binding *mention = rd_binding(mentioned, param->name);
        if (is_new && !r->frame->unit->defers_annotations && mention)
            return give_up(rd_reject(r,
                                     "a type can name the parameter `%s` only under `from __future__ import "
                                     "annotations`",
                                     param->name));
        if (same_text(word, "constexpr")) {
            value given = is_given(d->constants) ? rd_dict_get(r, d->constants, str_value(param->name)) : ABSENT;
            if (given.kind == V_ABSENT && is_new)
                return give_up(
                    rd_reject(r, "the constant `%s` has no value; use `@T.jit` and `.specialize`", param->name));
            rd_bind(r, r->frame->scope, param->name, given.kind == V_ABSENT ? rd_resolve(outer, param->name) : given);
        } else if (is_new && rd_script_dtype(word, &dtype) && mention && mention->value.integer < i) {
            const tirx_node *var = tirx_make_var(rd_builder(r), param->name, tirx_make_prim_type(&r->builder, dtype));
            rd_bind(r, r->frame->scope, param->name, expr_value(var));
        }
    }
    return true;
}

/* Sets `var` if the annotation is a variable that was not made just for it. */
static const tirx_node *annotation_type(reader *r, const draft *d, const tirx_py_expr *annotation,
                                        const tirx_node **var)
{
    if (is_given(d->constants) && annotation->kind == TIRX_PY_BINARY && annotation->op == TIRX_PY_BIT_OR &&
        annotation->binary.right->kind == TIRX_PY_NONE)
        annotation = annotation->binary.left;
    value type = rd_eval(r, annotation);
    if (type.kind == V_OPTIONAL && is_given(d->constants))
        type = type.object->items.items[0];
    const char *maker = annotation->kind == TIRX_PY_CALL ? rd_script_word(r->frame->scope, annotation->call.func) : "";
    if (var && type.kind == V_EXPR && !tirx_as_var(type.node)) {
        rd_reject(r, "the annotation of a parameter is a type or a variable");
        return NULL;
    }
    if (var && type.kind == V_EXPR && (!maker[0] || same_text(maker, "meta_var")))
        *var = type.node;
    if (type.kind == V_EXPR)
        return type.node->type;
    if (type.kind == V_TYPE || type.kind == V_NATIVE)
        return rd_type(r, type);
    rd_expected(r, "an annotation", "a type such as `T.int32` or `T.Tensor(...)`, without quotes", type);
    return NULL;
}

static bool declare_parameter(reader *r, draft *d, const tirx_py_param *param)
{
    value early = rd_member(r->frame->scope, param->name);
    bool is_none = is_given(d->constants) && rd_dict_get(r, d->constants, str_value(param->name)).kind == V_NONE;
    const tirx_node *var = early.kind == V_EXPR ? early.node : NULL;
    if (!var) {
        const tirx_node *type = is_none ? TIRX_MAKE(rd_builder(r), NONE_TYPE, none_type, .base = {0})
                                        : annotation_type(r, d, param->annotation, &var);
        r->at = &param->span;
        var = type && !var ? tirx_make_var(rd_builder(r), param->name, type) : var;
    }
    if (!var)
        return false;
    TIRX_ARENA_PUSH(&r->arena, d->params, var);
    rd_bind(r, r->frame->scope, param->name, is_none ? NONE : expr_value(var));
    return true;
}

static bool declare_options(reader *r, draft *d)
{
    bool persistent = false;
    TIRX_EACH (i, d->options.object->keys) {
        const char *name = d->options.object->keys.items[i].text;
        bool truth = false;
        if (same_text(name, "name") && d->options.object->items.items[i].kind == V_STR)
            d->name = d->kernel.record->entry.name = d->options.object->items.items[i].text;
        else if (!rd_is_listed("private persistent check_well_formed", name))
            return give_up(rd_reject(r, "a function has no option `%s`", name));
        if (!rd_truth(r, d->options.object->items.items[i], &truth))
            return false;
        d->kernel.record->is_private |= truth && same_text(name, "private");
        persistent |= truth && same_text(name, "persistent");
    }
    const tirx_node *yes = rd_operand(r, bool_value(true));
    if (persistent)
        TIRX_ARENA_PUSH(&r->arena, d->kernel.attrs, tirx_make_attr(rd_builder(r), "tirx.persistent_kernel", yes));
    return true;
}

static bool build_signature(reader *r, draft *d)
{
    const tirx_py_def *def = d->stmt->def;
    if (r->patched && !rd_known(r, unknown_value(r->patched)))
        return false;
    const scope *mentioned = find_mentions(r, def->params);
    if (!rd_check_script(r, def->body) || !declare_options(r, d) || !declare_symbols(r, def, mentioned) ||
        !declare_early(r, d, mentioned))
        return false;
    tirx_pool types = {0};
    TIRX_EACH (i, def->params) {
        if (same_text(rd_script_word(r->frame->scope->parent, def->params.items[i].annotation), "constexpr"))
            continue;
        if (!declare_parameter(r, d, &def->params.items[i]))
            return false;
        TIRX_ARENA_PUSH(&r->arena, types, d->params.items[d->params.count - 1]->type);
    }
    d->ret_type = def->returns && def->returns->kind != TIRX_PY_NONE
                      ? annotation_type(r, d, def->returns, NULL)
                      : TIRX_MAKE(rd_builder(r), TUPLE_TYPE, tuple_type, .base = {0});
    d->type = TIRX_MAKE(rd_builder(r), FUNC_TYPE, func_type, .arg_types = nodes_of(types), .ret_type = d->ret_type);
    return d->type != NULL;
}

/* A body that is `...`, after any attributes, makes a declaration. */
static bool run_body(reader *r, tirx_py_stmts stmts, const tirx_node **body)
{
    const tirx_py_stmt *last = stmts.items[stmts.count - 1];
    bool declares = last->kind == TIRX_PY_EXPR && last->value->kind == TIRX_PY_ELLIPSIS;
    stmts.count -= declares;
    const tirx_node *built = rd_run(r, stmts) == FLOW_FAILED ? NULL : rd_close_body(r, 0);
    r->at = &last->span;
    if (built && declares && tirx_as_seq(built)->seq.count)
        rd_reject(r, "`...` is no statement; write `pass`");
    *body = declares ? NULL : built;
    return built && r->ctx.status == TIRX_OK;
}

static bool build_body(reader *r, draft *d)
{
    const tirx_py_def *def = d->stmt->def;
    tirx_pool preconditions = {0};
    scope *signature = d->frame.scope;
    const tirx_node *loc = rd_location(r, &def->name_span);
    rd_open(r, (block){.kind = BLOCK_BODY, .loc = loc});
    if (!rd_build_preconditions(r, d->stmt, nodes_of(d->params), &preconditions))
        return false;
    const body_names *names = rd_script_names(r, d->home, def, false);
    d->frame.cells = names->cells;
    d->frame.scope = rd_body_scope(r, d->home, names);
    TIRX_EACH (i, signature->bindings)
        rd_bind(r, d->frame.scope, signature->bindings.items[i]->name, signature->bindings.items[i]->value);
    const tirx_node *body = NULL;
    if (!run_body(r, def->body, &body))
        return false;
    if (!d->kernel.record->is_private && !tirx_find_attr(nodes_of(d->kernel.attrs), "global_symbol"))
        TIRX_ARENA_PUSH(&r->arena, d->kernel.attrs,
                        tirx_make_attr(&r->builder, "global_symbol", tirx_make_string(&r->builder, def->name)));
    d->kernel.record->entry.function =
        TIRX_MAKE(&r->builder, FUNCTION, function, .base.loc = loc, .base.type = d->type, .name = d->name,
                  .params = nodes_of(d->params), .ret_type = d->ret_type, .preconditions = nodes_of(preconditions),
                  .body = body, .attrs = nodes_of(d->kernel.attrs));
    return d->kernel.record->entry.function != NULL;
}

/* Runs one stage unless an earlier one failed. A failure goes into the function's record, so false means that the
 * whole file is given up. */
static bool run_stage(reader *r, draft *d, bool (*stage)(reader *, draft *))
{
    if (d->kernel.record->entry.status != TIRX_OK)
        return true;
    frame *outer = r->frame;
    const tirx_span *at = r->at;
    const char *hint = r->hint;
    r->frame = &d->frame;
    r->kernel = &d->kernel;
    r->at = &d->stmt->def->name_span;
    r->hint = NULL;
    d->kernel.record->first_note = rd_note_count(r);
    bool done = stage(r, d) || rd_record_failure(r, d->kernel.record);
    d->kernel.record->end_note = rd_note_count(r);
    r->kernel = NULL;
    r->frame = outer;
    r->at = at;
    r->hint = hint;
    if (d->kernel.record->entry.status == TIRX_ERR_UNSUPPORTED) {
        /* The rest of its body would have run as Python, and might have changed a constant. */
        doubt *why = TIRX_ARENA_NEW(&r->arena, doubt, 1);
        *why = (doubt){TIRX_ERR_UNSUPPORTED, d->kernel.record->entry.error_span, d->kernel.record->entry.message, true};
        rd_doubt_kernel(r, d->home, d->stmt->def, why);
    }
    return done;
}

static draft start_draft(reader *r, const tirx_py_stmt *stmt, unit *source, scope *home, value options)
{
    rd_site(r, stmt)->was_built = true;
    record *made = rd_add_record(r, stmt->def->name, source == r->units.items[0] ? stmt->def->name_span : *r->top);
    made->def = stmt;
    return (draft){.stmt = stmt,
                   .name = stmt->def->name,
                   .options = options,
                   .home = home,
                   .kernel = {.def = stmt->def, .record = made},
                   .frame = {.unit = source, .scope = rd_scope(r, SCOPE_PLAIN, home), .in_script = true}};
}

static value kernel_value(reader *r, size_t first, value module)
{
    return RD_NEW(r, V_KERNEL, int_value(first), int_value(r->records.count), module);
}

static bool refuse_computed_quad(const tirx_node *node, void *ctx)
{
    if (rd_computes_quad(node))
        tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node), "integers of 128 bits can only be moved");
    return ((const tirx_ctx *)ctx)->status == TIRX_OK;
}

value rd_build_function(reader *r, const closure *code, value options, value constants)
{
    if (r->kernel)
        return rd_unsupported(r, "a function that is built inside another is not modelled");
    size_t first = r->records.count;
    draft d = start_draft(r, code->def, code->unit, code->scope, options);
    d.constants = constants;
    if (!run_stage(r, &d, build_signature) || !run_stage(r, &d, build_body))
        return FAILED;
    const tirx_node *function = d.kernel.record->entry.function;
    if (function && r->has_quads)
        tirx_walk(function, refuse_computed_quad, &r->ctx);
    if (function && (r->ctx.status || (!r->is_verbatim && tirx_check_function(&r->ctx, function, NULL) != TIRX_OK)))
        rd_record_failure(r, d.kernel.record);
    return kernel_value(r, first, NONE);
}

value rd_specialize(reader *r, const native_call *call)
{
    value function = call->args[0], constants = rd_new(r, V_DICT);
    closure *code = function.object->closure;
    tirx_py_params params = code->def->def->params;
    size_t used = 0;
    TIRX_EACH (i, params) {
        bool is_constant = same_text(rd_script_word(code->scope, params.items[i].annotation), "constexpr");
        value v = is_constant ? function.object->items.items[i] : ABSENT;
        TIRX_EACH (k, call->rest.keywords) {
            const keyword *given = &call->rest.keywords.items[k];
            if (same_text(given->name, params.items[i].name) && (is_constant || given->value.kind == V_NONE)) {
                v = given->value;
                used++;
            }
        }
        if (is_constant && (v.kind == V_ABSENT || v.kind == V_LIST || v.kind == V_DICT))
            return rd_reject(r, "`specialize` needs a hashable value for the constant `%s`", params.items[i].name);
        if (v.kind != V_ABSENT && !rd_dict_put(r, constants, str_value(params.items[i].name), v))
            return FAILED;
    }
    if (used < call->rest.keywords.count)
        return rd_reject(r, "`specialize` takes only the `T.constexpr` parameters, and None for an optional one");
    return rd_build_function(r, code, code->options, constants);
}

static bool declare_members(reader *r, const tirx_py_def *def, scope *members, draft *drafts, size_t *count)
{
    TIRX_EACH (i, def->body) {
        const tirx_py_stmt *member = def->body.items[i];
        value options = ABSENT;
        bool is_kernel =
            member->kind == TIRX_PY_DEF && member->def->decorators.count &&
            rd_kernel_decorator(r, member->def->decorators.items[member->def->decorators.count - 1], &options);
        if (failed(options) || (!is_kernel && rd_run(r, only_stmt(&def->body.items[i])) == FLOW_FAILED))
            return false;
        if (!is_kernel)
            continue;
        r->at = &member->def->name_span;
        if (rd_member(members, member->def->name).kind == V_GLOBAL)
            return give_up(rd_reject(r, "the module has two functions called `%s`", member->def->name));
        draft *d = &drafts[(*count)++];
        *d = start_draft(r, member, r->frame->unit, r->frame->scope, options);
        d->home = members;
        d->kernel.record->module_name = def->name;
        if (!run_stage(r, d, build_signature))
            return false;
        /* A function whose signature failed still gets a name, so that its callers report that failure. */
        const tirx_node *type = d->type ? d->type
                                        : TIRX_MAKE(rd_builder(r), FUNC_TYPE, func_type,
                                                    .ret_type = tirx_make_prim_type(&r->builder, (tirx_dtype){0}));
        rd_bind(
            r, members, member->def->name,
            node_value(V_GLOBAL, TIRX_MAKE(rd_builder(r), GLOBAL_VAR, global_var, .base.type = type, .name = d->name)));
    }
    return true;
}

value rd_build_module(reader *r, const tirx_py_def *def)
{
    if (r->kernel)
        return rd_unsupported(r, "a module that is built inside a function is not modelled");
    scope *outer = r->frame->scope;
    value module = rd_new(r, V_MODULE);
    scope *members = module.object->members = rd_scope(r, SCOPE_PLAIN, outer);
    rd_bind(r, members, def->name, module);
    draft *drafts = TIRX_ARENA_NEW(&r->arena, draft, def->body.count);
    size_t count = 0, first = r->records.count;
    r->frame->scope = rd_scope(r, SCOPE_PLAIN, members);
    tirx_pool attrs = {0}, *outer_attrs = r->module_attrs;
    r->module_attrs = &attrs;
    bool done = rd_spend(r, 8 * def->body.count) && declare_members(r, def, members, drafts, &count);
    r->module_attrs = outer_attrs;
    r->frame->scope = outer;
    for (size_t i = 0; done && i < count; i++)
        done = run_stage(r, &drafts[i], build_body);
    if (!done)
        return FAILED;
    record **built = TIRX_ARENA_NEW(&r->arena, record *, count + 1);
    for (size_t i = 0; i < count; i++)
        built[i] = drafts[i].kernel.record;
    return kernel_value(r, first, node_value(V_NODE, rd_link_module(r, built, count, nodes_of(attrs))));
}
