/* What each kind of parameter accepts, and the order of a call's checks. */
#include "../query.h"
#include "draft.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void abi_add_check(abi_draft *draft, const char *name, const char *kinds, ...)
{
    tirx_builder *b = draft->builder;
    size_t count = strlen(kinds);
    const tirx_node **args = TIRX_ARENA_NEW(draft->arena, const tirx_node *, count);
    va_list list;
    va_start(list, kinds);
    for (size_t i = 0; i < count; i++) {
        if (kinds[i] == 's')
            args[i] = tirx_make_string(b, va_arg(list, const char *));
        else
            args[i] = tirx_make_int(b, TIRX_DTYPE(INT, 32),
                                    kinds[i] == 'z' ? (tirx_wide)va_arg(list, size_t) : va_arg(list, int));
    }
    va_end(list);
    lower_check check = {tirx_arena_printf(draft->arena, "tirx_rt_%s", name), {args, count}};
    TIRX_ARENA_PUSH(draft->arena, draft->contract->checks, check);
}

void abi_say(abi_draft *draft, lower_sentences *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *sentence = tirx_arena_vprintf(draft->arena, format, args);
    va_end(args);
    TIRX_ARENA_PUSH(draft->arena, *list, sentence);
}

void abi_refuse(abi_draft *draft, const tirx_node *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_vfail(draft->builder->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(at->loc ? at : &draft->function->base), format,
               args);
    va_end(args);
}

size_t abi_position(tirx_nodes vars, const tirx_node *var)
{
    size_t position = 0;
    while (position < vars.count && vars.items[position] != var)
        position++;
    return position;
}

static bool is_plain_scalar(const tirx_node *type)
{
    const tirx_prim_type *prim = tirx_as_prim_type(type);
    return prim && prim->dtype.lanes == 1 && prim->dtype.code != TIRX_VOID && prim->dtype.bits <= 64 &&
           (!tirx_dtype_is_float(prim->dtype) || prim->dtype.bits >= 16);
}

static unsigned what_it_takes(const abi_draft *draft, const abi_parameter *p)
{
    bool is_pointer = !p->tensor, is_stream = p->uses & ABI_AS_STREAM;
    bool on_device = draft->contract->launches && !(p->uses & ABI_ON_HOST) && !abi_is_tensor_map(p->var);
    /* A kernel gets a copy of a tensor map, and what it writes is the tensor behind that. */
    bool is_written = p->uses & ABI_WRITTEN && !abi_is_tensor_map(p->var);
    return (on_device ? RT_ON_DEVICE : 0) | (is_written ? RT_IS_WRITTEN : 0) |
           (p->uses & ABI_TESTED_FOR_NULL || is_stream ? RT_TAKES_NONE : 0) |
           (is_pointer || p->form == ABI_FLAT ? RT_TAKES_ADDRESS : 0) |
           (is_pointer || p->uses & ABI_RAW ? RT_IS_RAW : 0);
}

static void describe_tensor(abi_draft *draft, const abi_parameter *p, tirx_dtype dtype, tirx_text *out)
{
    tirx_text_printf(out, "a %s%s tensor", p->form == ABI_FLAT || p->form == ABI_COMPACT ? "contiguous " : "",
                     p->takes & RT_ON_DEVICE ? "CUDA" : "CPU");
    if (dtype.code != TIRX_VOID)
        tirx_text_printf(out, " of %s", tirx_dtype_name(dtype).text);
    if (p->takes & RT_TAKES_ADDRESS)
        tirx_text_printf(out, " and any shape, or an address");
    else
        tirx_text_printf(out, " and shape %s", abi_tuple_text(draft, p->tensor->shape));
    if (p->form == ABI_STRIDED)
        tirx_text_printf(out, ", with strides %s", abi_tuple_text(draft, p->strides));
    if (p->offset)
        tirx_text_printf(out, ", %s elements into storage that is", abi_text(draft, p->offset));
    else
        tirx_text_printf(out, p->form == ABI_ARRANGED ? ", whose storage has the declared layout," : ",");
}

static void take_memory(abi_draft *draft, size_t i)
{
    abi_parameter *p = &draft->parameters[i];
    const tirx_ptr_type *pointer = tirx_as_ptr_type(p->var->type);
    const tirx_prim_type *element = pointer ? tirx_as_prim_type(pointer->element_type) : NULL;
    tirx_dtype dtype = p->tensor ? p->tensor->dtype : element ? element->dtype : (tirx_dtype){0};
    bool is_only_stream = pointer && (p->uses & ~(unsigned)ABI_TESTED_FOR_NULL) == ABI_AS_STREAM;
    int64_t alignment = p->tensor ? p->tensor->alignment : is_only_stream ? 1 : LOWER_POINTER_ALIGNMENT;
    if (p->tensor)
        abi_read_layout(draft, p);
    if (alignment > INT32_MAX || alignment & (alignment - 1))
        abi_refuse(draft, p->var, "no caller can align `%s` to %" PRId64 " bytes", p->name, alignment);
    p->takes = what_it_takes(draft, p);
    int rank = p->tensor && p->form != ABI_FLAT ? (int)p->tensor->shape.count : RT_ANY_RANK;
    abi_add_check(draft, "take_memory", "zsiiii", i, p->name, rt_pack_dtype(dtype), rank, (int)alignment,
                  (int)p->takes);
    tirx_text words = {0};
    if (is_only_stream) {
        tirx_text_printf(&words, "a CUDA stream");
    } else if (abi_is_tensor_map(p->var)) {
        abi_add_check(draft, "check_tensor_map", "z", i);
        tirx_text_printf(&words, "the address of a tensor map in the CPU's memory, or a CPU tensor that holds one,");
    } else {
        describe_tensor(draft, p, dtype, &words);
    }
    if (!is_only_stream)
        tirx_text_printf(&words, " aligned to %" PRId64 " bytes", alignment);
    abi_say(draft, &draft->contract->arguments, "%s: %s%s%s", p->name, words.data,
            p->takes & RT_TAKES_NONE ? ", or None" : "", p->takes & RT_IS_WRITTEN ? "; it may be written" : "");
    free(words.data);
    p->has_extent = is_only_stream || abi_is_tensor_map(p->var);
}

static void take_argument(abi_draft *draft, size_t i)
{
    const abi_parameter *p = &draft->parameters[i];
    const tirx_node *type = p->var->type;
    tirx_dtype dtype = tirx_dtype_of(p->var);
    if (p->tensor || tirx_as_ptr_type(type)) {
        take_memory(draft, i);
    } else if (tirx_as_none_type(type)) {
        abi_add_check(draft, "take_none", "zs", i, p->name);
        abi_say(draft, &draft->contract->arguments, "%s: None", p->name);
    } else if (is_plain_scalar(type)) {
        abi_add_check(draft, "take_scalar", "zszi", i, p->name, abi_slot(draft, p->var), rt_pack_dtype(dtype));
        abi_say(draft, &draft->contract->arguments, "%s: %s %s", p->name,
                tirx_dtype_is_float(dtype) ? "a number, which is rounded to" : "an integer that fits",
                tirx_dtype_name(dtype).text);
    } else {
        abi_refuse(draft, p->var,
                   "no caller can pass `%s`: a parameter is a tensor, a pointer, a scalar (a float of at least 16 "
                   "bits) or None",
                   p->name);
    }
}

static void check_memory(abi_draft *draft)
{
    lower_contract *contract = draft->contract;
    size_t buffers = 0, on_device = 0;
    unsigned takes = 0;
    TIRX_EACH (i, draft->function->params) {
        const abi_parameter *p = &draft->parameters[i];
        buffers += p->tensor || tirx_as_ptr_type(p->var->type);
        on_device += (p->takes & RT_ON_DEVICE) != 0;
        takes |= p->takes;
    }
    if (buffers)
        abi_add_check(draft, "check_memory", "");
    if (on_device > 1)
        abi_say(draft, &contract->checked, "the CUDA tensors are on one device");
    if (buffers > 1 && takes & RT_IS_WRITTEN)
        abi_say(draft, &contract->checked, "a tensor that may be written overlaps no other");
}

static void list_raw_pointers(abi_draft *draft)
{
    tirx_text names = {0};
    TIRX_EACH (i, draft->function->params) {
        const abi_parameter *p = &draft->parameters[i];
        if (p->takes & RT_IS_RAW && !p->has_extent && p->uses & (ABI_ON_HOST | ABI_ON_DEVICE | ABI_WRITTEN))
            abi_say(draft, &draft->contract->unchecked, "`%s` is large enough: no precondition states its extent",
                    p->name);
        if (p->takes & RT_TAKES_ADDRESS && !abi_is_tensor_map(p->var) && !(p->uses & ABI_AS_STREAM))
            tirx_text_printf(&names, "%s`%s`", names.length ? ", " : "", p->name);
    }
    if (names.length)
        abi_say(draft, &draft->contract->unchecked,
                "the type, extent, contents, device and overlap of what is given as an address and not as a tensor: %s",
                names.data);
    free(names.data);
}

static void write_signature(abi_draft *draft, const char *symbol)
{
    const tirx_node *result = draft->function->ret_type;
    const tirx_prim_type *prim = tirx_as_prim_type(result);
    tirx_text text = {0};
    if (strcmp(symbol, "_library_ctx") == 0 || strcmp(symbol, "_library_bin") == 0)
        abi_refuse(draft, &draft->function->base,
                   "TVM-FFI's loader takes `%s` for data: give the function another name", symbol);
    tirx_text_printf(&text, "%s(", symbol);
    TIRX_EACH (i, draft->function->params)
        tirx_text_printf(&text, "%s%s", i ? ", " : "", draft->parameters[i].name);
    tirx_text_printf(&text, ")");
    if (is_plain_scalar(result) || tirx_as_ptr_type(result))
        tirx_text_printf(&text, " -> %s", prim ? tirx_dtype_name(prim->dtype).text : "address");
    else if (!(prim && prim->dtype.code == TIRX_VOID) && !tirx_as_none_type(result) &&
             !(tirx_as_tuple_type(result) && !tirx_as_tuple_type(result)->fields.count))
        abi_refuse(draft, &draft->function->base, "`%s` can give its caller a scalar or a pointer, and nothing else",
                   symbol);
    draft->contract->signature = tirx_text_finish(&text, draft->arena);
}

tirx_status lower_make_contract(tirx_builder *builder, const tirx_function *function, const tirx_node *module,
                                const tirx_pass_context *context, lower_contract *contract)
{
    *contract = (lower_contract){0};
    const tirx_string_imm *symbol = tirx_as_string_imm(tirx_find_attr(function->attrs, LOWER_SYMBOL));
    const tirx_tuple *survey = tirx_as_tuple(abi_survey(builder, function, module));
    if (!survey)
        return builder->ctx->status;
    size_t count = function->params.count;
    abi_draft draft = {builder,
                       &contract->arena,
                       function,
                       contract,
                       TIRX_ARENA_NEW(&contract->arena, abi_parameter, count + 1),
                       tirx_pass_config_int(context, LOWER_MAX_ELEMENTS, LOWER_DEFAULT_MAX_ELEMENTS)};
    contract->launches = tirx_as_int_imm(survey->fields.items[count])->value != 0;
    tirx_pool symbols = {0};
    tirx_scalar_inputs(function, &symbols);
    TIRX_EACH (i, symbols)
        TIRX_ARENA_PUSH(draft.arena, contract->symbols, symbols.items[i]);
    free((void *)symbols.items);
    TIRX_EACH (i, function->params) {
        const tirx_node *var = function->params.items[i];
        draft.parameters[i] = (abi_parameter){var, tirx_as_var(var)->name, tirx_as_tensor_type(var->type),
                                              .uses = (unsigned)tirx_as_int_imm(survey->fields.items[i])->value};
        take_argument(&draft, i);
    }
    write_signature(&draft, symbol ? symbol->value : function->name);
    if (builder->ctx->status)
        return builder->ctx->status;
    abi_check_shapes(&draft);
    check_memory(&draft);
    abi_check_preconditions(&draft);
    list_raw_pointers(&draft);
    return builder->ctx->status;
}

const tirx_node *lower_prepare_contracts(tirx_builder *builder, const tirx_node *module,
                                         const tirx_pass_context *context)
{
    for (const tirx_pass *const *pass = lower_pipeline.sequence; module && *pass; pass++)
        if (strcmp((*pass)->name, "survey-parameters") == 0 || strcmp((*pass)->name, "specialize") == 0)
            module = tirx_run_pass(builder, *pass, module, context);
    return module;
}
