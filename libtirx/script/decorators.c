/* Running a `def` or a `class` with its decorators, which may make it a kernel or a module. */
#include "reader.h"

static bool is_native(value v, const char *name)
{
    return v.kind == V_NATIVE && same_text(v.native->name, name);
}

const char *rd_kernel_decorator(reader *r, const tirx_py_expr *decorator, value *options)
{
    const tirx_py_expr *callee = decorator->kind == TIRX_PY_CALL ? decorator->call.func : decorator;
    const char *word = rd_script_word(r->frame->scope, callee);
    if (!rd_is_listed("function jit", word))
        return NULL;
    arguments args = {0};
    *options = rd_new(r, V_DICT);
    if (callee != decorator && !rd_eval_arguments(r, &decorator->call.arguments, false, &args))
        *options = FAILED;
    else if (args.positional.count)
        *options = rd_reject(r, "`T.%s` takes its options by keyword", word);
    for (size_t i = 0; !failed(*options) && i < args.keywords.count; i++)
        if (!rd_dict_put(r, *options, str_value(args.keywords.items[i].name), args.keywords.items[i].value))
            *options = FAILED;
    return word;
}

static value decorate(reader *r, const tirx_py_stmt *stmt, const tirx_py_expr *decorator, value decorated)
{
    value options = ABSENT;
    const char *word = rd_kernel_decorator(r, decorator, &options);
    if (failed(options))
        return FAILED;
    if (word && (decorated.kind != V_FUNCTION || decorated.object->closure->def != stmt))
        return rd_expected(r, "what this decorates", "the `def` below it", decorated);
    if (word) {
        closure *code = decorated.object->closure;
        rd_capture(r, code, true);
        code->style = RUN_JIT;
        code->options = options;
        return same_text(word, "jit") ? decorated : rd_build_function(r, code, options, ABSENT);
    }
    value wrapper = rd_eval(r, decorator), result = rd_call_with(r, wrapper, &decorated, 1);
    const doubt *why = failed(result) ? rd_recover(r) : NULL;
    if (!why)
        return result;
    if (decorated.kind == V_FUNCTION)
        rd_site(r, stmt)->doubt = why;
    rd_escape(r, wrapper, why);
    rd_escape(r, decorated, why);
    return unknown_value(why);
}

bool rd_define(reader *r, const tirx_py_stmt *stmt)
{
    tirx_py_exprs decorators = stmt->def->decorators;
    const tirx_py_expr *inner = decorators.count ? decorators.items[decorators.count - 1] : NULL;
    bool in_script = r->frame->in_script;
    r->frame->in_script = false;
    value defined;
    if (stmt->kind == TIRX_PY_DEF) {
        defined = rd_make_function(r, stmt, NULL, stmt->def->params);
    } else if (inner && is_native(rd_eval(r, inner->kind == TIRX_PY_CALL ? inner->call.func : inner), "ir_module")) {
        defined = rd_build_module(r, stmt->def);
        decorators.count--;
    } else {
        defined = r->ctx.status == TIRX_OK ? rd_make_class(r, stmt) : FAILED;
    }
    while (decorators.count && !failed(defined))
        defined = decorate(r, stmt, decorators.items[--decorators.count], defined);
    r->frame->in_script = in_script;
    if (!failed(defined))
        rd_bind(r, r->frame->scope, stmt->def->name, defined);
    return !failed(defined);
}
