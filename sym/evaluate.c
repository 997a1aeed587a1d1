/* The values of terms: under a model, and compiled for many points. */
#include "internal.h"

#include <stdlib.h>

sym_int sym_compute(sym_ref term, const sym_int *args)
{
    sym_int result = term->kind == SYM_SUM ? term->constant : term->kind != SYM_OR;
    switch (term->kind) {
    case SYM_SUM:
        for (size_t i = 0; i < term->count; i++)
            result = sym_bound_add(result, sym_bound_mul(term->coefficients[i], args[i]));
        return result;
    case SYM_MUL:
    case SYM_AND:
        for (size_t i = 0; i < term->count; i++)
            result = sym_bound_mul(result, args[i]);
        return result;
    case SYM_OR:
        for (size_t i = 0; i < term->count; i++)
            result |= args[i];
        return result;
    case SYM_DIV:
        return sym_floor_div(args[0], args[1]);
    case SYM_MOD:
        return sym_floor_mod(args[0], args[1]);
    case SYM_ITE:
        return args[0] ? args[1] : args[2];
    case SYM_BITAND:
        return args[0] & args[1];
    case SYM_GE:
        return args[0] >= 0;
    case SYM_EQ:
        return args[0] == 0;
    case SYM_NE:
        return args[0] != 0;
    case SYM_VAR:
    case SYM_APP:
        break;
    }
    return sym_default_value(term);
}

static const sym_int *model_value(const sym_model *model, sym_ref variable)
{
    const sym_ref *found = NULL;
    if (variable && model->terms.count)
        found = bsearch(&variable, model->terms.items, model->terms.count, sizeof(sym_ref), sym_compare_ids);
    return found ? &model->values[found - model->terms.items] : NULL;
}

static sym_int evaluate(const sym_model *model, sym_ref term, tirx_map *known, tirx_arena *scratch);

/* An application that the solver never saw has the value of one with the same keys. */
static sym_int apply(const sym_model *model, sym_ref term, tirx_map *known, tirx_arena *scratch)
{
    TIRX_EACH (i, model->applications) {
        sym_ref other = model->applications.items[i];
        bool agrees = other->func == term->func;
        /* Keys are evaluated in their pure form, which holds no application to come back to. */
        for (size_t key = 0; agrees && key < term->func->key_count; key++) {
            sym_ref pure = sym_node_of(other->args[key])->pure;
            agrees = evaluate(model, term->args[key], known, scratch) ==
                     evaluate(model, pure ? pure : other->args[key], known, scratch);
        }
        const sym_int *value = agrees ? model_value(model, sym_node_of(other)->pure) : NULL;
        if (value)
            return *value;
    }
    return sym_default_value(term);
}

static sym_int evaluate(const sym_model *model, sym_ref term, tirx_map *known, tirx_arena *scratch)
{
    const sym_int *found = tirx_map_get(known, term);
    if (!found && (term->kind == SYM_VAR || term->kind == SYM_APP))
        found = model_value(model, term->kind == SYM_VAR ? term : sym_node_of(term)->pure);
    if (found)
        return *found;
    sym_int *args = TIRX_ARENA_NEW(scratch, sym_int, term->count + 1);
    for (size_t i = 0; term->kind != SYM_APP && i < term->count; i++)
        args[i] = evaluate(model, term->args[i], known, scratch);
    args[term->count] = term->kind == SYM_APP ? apply(model, term, known, scratch) : sym_compute(term, args);
    tirx_map_put(known, term, &args[term->count]);
    return args[term->count];
}

sym_int sym_value_in(sym_evaluator *evaluator, sym_ref term)
{
    return evaluate(evaluator->model, term, &evaluator->known, &evaluator->scratch);
}

void sym_evaluator_free(sym_evaluator *evaluator)
{
    tirx_map_free(&evaluator->known);
    tirx_arena_free(&evaluator->scratch);
}

sym_int sym_evaluate(const sym_model *model, sym_ref term)
{
    sym_evaluator evaluator = {.model = model};
    sym_int value = sym_value_in(&evaluator, term);
    sym_evaluator_free(&evaluator);
    return value;
}

sym_list sym_model_applications(const sym_model *model)
{
    return (sym_list){model->applications.items, model->applications.count};
}

typedef struct {
    sym_ref term;
    const sym_int **sources;
    sym_int *args;
    sym_int value;
} step;

struct sym_program {
    TIRX_VEC(step *) steps; /* The inputs come first, and each other step follows its arguments. */
    size_t input_count;
    TIRX_VEC(const step *) outputs;
};

static step *add_step(tirx_arena *arena, sym_program *program, tirx_map *steps, sym_ref term)
{
    step *added = TIRX_ARENA_NEW(arena, step, 1);
    added->term = term;
    TIRX_ARENA_PUSH(arena, program->steps, added);
    tirx_map_put(steps, term, added);
    return added;
}

static const step *compile(tirx_arena *arena, sym_program *program, tirx_map *steps, sym_ref term)
{
    const step *known = tirx_map_get(steps, term);
    if (known || term->kind == SYM_VAR || term->kind == SYM_APP)
        return known;
    const sym_int **sources = TIRX_ARENA_NEW(arena, const sym_int *, term->count);
    for (size_t i = 0; i < term->count; i++) {
        const step *source = compile(arena, program, steps, term->args[i]);
        if (!source)
            return NULL;
        sources[i] = &source->value;
    }
    step *added = add_step(arena, program, steps, term);
    added->sources = sources;
    added->args = TIRX_ARENA_NEW(arena, sym_int, term->count);
    return added;
}

sym_program *sym_compile(sym_ctx *ctx, const sym_ref *inputs, size_t input_count, const sym_ref *outputs,
                         size_t output_count)
{
    sym_program *program = TIRX_ARENA_NEW(&ctx->arena, sym_program, 1);
    tirx_map steps = {0};
    program->input_count = input_count;
    for (size_t i = 0; i < input_count; i++)
        add_step(&ctx->arena, program, &steps, inputs[i]);
    for (size_t i = 0; program && i < output_count; i++) {
        const step *output = compile(&ctx->arena, program, &steps, outputs[i]);
        TIRX_ARENA_PUSH(&ctx->arena, program->outputs, output);
        if (!output)
            program = NULL;
    }
    tirx_map_free(&steps);
    return program;
}

void sym_run(sym_program *program, const sym_int *inputs, sym_int *outputs)
{
    TIRX_EACH (i, program->steps) {
        step *next = program->steps.items[i];
        if (i < program->input_count) {
            next->value = inputs[i];
            continue;
        }
        for (size_t j = 0; j < next->term->count; j++)
            next->args[j] = *next->sources[j];
        next->value = sym_compute(next->term, next->args);
    }
    TIRX_EACH (i, program->outputs)
        outputs[i] = program->outputs.items[i]->value;
}
