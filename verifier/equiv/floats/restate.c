/* Turns the calls of functions that are proved to convert into casts, and spells out narrow arithmetic as widening,
 * computing and rounding, so that the two sides can be compared in step. */
#include "../../expand.h"
#include "floats.h"
#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <string.h>

/* The outcome for a chain of functions, by their names. */
typedef struct {
    const char *chain;
    bool converts;
} finding;

typedef struct {
    tirx_op_id id;
    uint8_t narrow; /* A tirx_dtype_code. */
    bool is_exact;
} shortcut;

typedef struct {
    tirx_builder *b;
    const tirx_node *module; /* Of the side at hand. */
    bool fast_math, is_inexact;
    tirx_arena arena;
    TIRX_VEC(finding) findings;   /* In that module. */
    TIRX_VEC(shortcut) shortcuts; /* The math functions that a side computes in float32 and then rounds. */
} restater;

static tirx_dtype float_like(const tirx_node *value, int bits)
{
    return (tirx_dtype){TIRX_FLOAT, (uint8_t)bits, tirx_dtype_of(value).lanes};
}

static bool has_narrow_type(const tirx_node *value)
{
    return nf_is_narrow(tirx_dtype_of(value));
}

/* Calls that convert. */

static const char *unary_callee(const tirx_node *node)
{
    const tirx_call *call = tirx_as_call(node);
    const tirx_global_var *callee = call && call->args.count == 1 ? tirx_as_global_var(call->op) : NULL;
    return callee ? callee->name : NULL;
}

static bool converts(restater *r, const char *chain, const tirx_node *call, const tirx_node *input)
{
    TIRX_EACH (i, r->findings)
        if (strcmp(r->findings.items[i].chain, chain) == 0)
            return r->findings.items[i].converts;
    finding found = {chain, nf_is_conversion(r->module, call, input)};
    TIRX_ARENA_PUSH(&r->arena, r->findings, found);
    return found.converts;
}

static const shortcut *find_shortcut(const restater *r, tirx_op_id id, tirx_dtype narrow)
{
    TIRX_EACH (i, r->shortcuts)
        if (r->shortcuts.items[i].id == id && r->shortcuts.items[i].narrow == narrow.code)
            return &r->shortcuts.items[i];
    return NULL;
}

static const tirx_node *note_shortcut(tirx_site *site, const tirx_node *node)
{
    restater *r = site->data;
    const tirx_node *wide = tirx_as_cast(node) && has_narrow_type(node) ? tirx_as_cast(node)->value : NULL;
    const tirx_op_info *op = wide && tirx_dtype_of(wide).bits == 32 ? tirx_op_of(wide) : NULL;
    tirx_dtype narrow = tirx_dtype_of(node);
    if (op && op->id != TIRX_OP_OTHER && op->role == TIRX_ROLE_MATH && !find_shortcut(r, op->id, narrow))
        TIRX_ARENA_PUSH(&r->arena, r->shortcuts,
                        (shortcut){op->id, narrow.code, nf_can_go_through_float32(op->id, narrow)});
    return node;
}

/* A wide number may be rounded by several functions in turn, of which only the whole is a conversion. */
static const tirx_node *restate_call(tirx_site *site, const tirx_node *node)
{
    enum { LONGEST_CHAIN = 3 };
    restater *r = site->data;
    const tirx_node *input = node, *converted = NULL;
    const char *chain = "";
    for (int length = 0; unary_callee(input) && length < (has_narrow_type(node) ? LONGEST_CHAIN : 1); length++) {
        const char *name = unary_callee(input);
        input = tirx_as_call(input)->args.items[0];
        chain = tirx_arena_printf(&r->arena, "%s%zu:%s %s,", chain, strlen(name), name,
                                  tirx_dtype_name(tirx_dtype_of(input)).text);
        if ((has_narrow_type(node) || has_narrow_type(input)) && converts(r, chain, node, input))
            converted = input;
    }
    return converted ? tirx_make_cast(r->b, tirx_dtype_of(node), converted) : node;
}

/* Arithmetic. */

static const tirx_node *cast(restater *r, tirx_dtype dtype, const tirx_node *value)
{
    return !value || tirx_dtype_equal(tirx_dtype_of(value), dtype) ? value : tirx_make_cast(r->b, dtype, value);
}

/* Every narrow number is a float32. */
static const tirx_node *widen(restater *r, const tirx_node *value, int bits)
{
    const tirx_node *rounded = tirx_as_cast(value) ? tirx_as_cast(value)->value : NULL;
    bool skips_rounding = r->fast_math && rounded && tirx_dtype_is_float(tirx_dtype_of(rounded));
    r->is_inexact |= skips_rounding;
    return cast(r, float_like(value, bits), cast(r, float_like(value, 32), skips_rounding ? rounded : value));
}

/* Through a float that holds the value, or that rounds only what lies beyond the narrow type's range. */
static const tirx_node *round_to(restater *r, tirx_dtype narrow, const tirx_node *value)
{
    tirx_dtype from = tirx_dtype_of(value);
    bool is_short = tirx_float_max(tirx_dtype_with_lanes(narrow, 1)) < 0x1p23;
    if (nf_is_narrow(from))
        value = widen(r, value, 32);
    else if (from.bits <= 16 || (tirx_dtype_is_integer(from) && is_short))
        value = cast(r, float_like(value, 32), value);
    else if (tirx_dtype_is_integer(from) && from.bits == 32)
        value = cast(r, float_like(value, 64), value);
    return cast(r, narrow, value);
}

/* A float32 has more than twice the digits of a narrow float, so rounding `+ - * /` to it first is harmless. Flooring
 * is defined in float64. */
static const tirx_node *spell_out_binary(restater *r, const tirx_node *node)
{
    const tirx_binary *binary = tirx_as_binary(node);
    int bits = node->kind == TIRX_FLOOR_DIV || node->kind == TIRX_FLOOR_MOD ? 64 : 32;
    const tirx_node *a = widen(r, binary->a, bits);
    const tirx_node *wide = tirx_make_binary(r->b, node->kind, a, widen(r, binary->b, bits));
    return has_narrow_type(node) ? cast(r, tirx_dtype_of(node), wide) : wide;
}

/* Such a function is defined in float64, and then rounded once. */
static bool is_defined_on_reals(tirx_op_id id)
{
    if (id == TIRX_OP_CLZ || id == TIRX_OP_POPCOUNT || id == TIRX_OP_NEXTAFTER || id == TIRX_OP_LDEXP)
        return false;
    return id <= TIRX_OP_TRUNC || id == TIRX_OP_FMAX || id == TIRX_OP_FMIN;
}

static const tirx_node *spell_out_function(restater *r, const tirx_node *node, tirx_op_id id)
{
    tirx_nodes args = tirx_as_call(node)->args;
    tirx_dtype narrow = tirx_dtype_of(args.items[0]);
    if (id == TIRX_OP_ISNAN)
        return tirx_make_call(r->b, id, TIRX_LIST(widen(r, args.items[0], 32)), node->type);
    const shortcut *way = find_shortcut(r, id, narrow);
    bool is_exact = way && way->is_exact, is_short = is_exact || r->fast_math;
    const tirx_node *operands[3] = {0};
    TIRX_EACH (i, args) {
        if (!tirx_dtype_equal(tirx_dtype_of(args.items[i]), tirx_dtype_of(node)) || (id == TIRX_OP_FMA && !is_short))
            return node;
        operands[i] = widen(r, args.items[i], is_short ? 32 : 64);
    }
    r->is_inexact |= is_short && !is_exact;
    return r->b->ctx->status ? NULL
                             : cast(r, narrow, tirx_make_call(r->b, id, (tirx_nodes){operands, args.count}, NULL));
}

static const tirx_node *spell_out(tirx_site *site, const tirx_node *node)
{
    restater *r = site->data;
    const tirx_op_info *op = tirx_op_of(node);
    if (tirx_as_binary(node))
        return has_narrow_type(tirx_as_binary(node)->a) ? spell_out_binary(r, node) : node;
    if (tirx_as_cast(node)) {
        const tirx_node *value = tirx_as_cast(node)->value;
        if (tirx_dtype_equal(tirx_dtype_of(node), tirx_dtype_of(value)))
            return node;
        if (has_narrow_type(node))
            return round_to(r, tirx_dtype_of(node), value);
        return has_narrow_type(value) ? cast(r, tirx_dtype_of(node), widen(r, value, 32)) : node;
    }
    if (!op || op->role != TIRX_ROLE_MATH || op->id == TIRX_OP_OTHER ||
        !has_narrow_type(tirx_as_call(node)->args.items[0]))
        return node;
    if (op->id == TIRX_OP_BFLOAT2FLOAT)
        return cast(r, tirx_dtype_of(node), widen(r, tirx_as_call(node)->args.items[0], 32));
    return is_defined_on_reals(op->id) ? spell_out_function(r, node, op->id) : node;
}

static const tirx_node *root_of(tirx_program program)
{
    return program.module ? program.module : program.function;
}

static bool uses_narrow_floats(tirx_program program)
{
    return tirx_any_node(root_of(program), has_narrow_type);
}

static void rewrite(restater *r, tirx_program *program, tirx_mutate_hook hook)
{
    const tirx_mutate_callback callbacks[] = {{TIRX_PRIM_EXPR, hook}, {0}};
    const tirx_node *root = root_of(*program);
    root = r->b->ctx->status
               ? NULL
               : tirx_structural_map(r->b, root, TIRX_POST_ORDER, &(tirx_mutator){callbacks, .options.data = r});
    if (root && program->module)
        *program = (tirx_program){&tirx_find_function(root, tirx_as_function(program->function)->name)->base, root};
    else if (root)
        program->function = root;
}

/* With `needs_change`, the programs as they were have been tried. */
static bool prove_spelled_out(restater *r, eq_stepper *stepper, eq_problem *problem, const tirx_program *with_casts,
                              bool needs_change, eq_gap *gap)
{
    tirx_program kept[EQ_SIDES];
    bool has_changed = false;
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES; side++) {
        tirx_program *program = &problem->restated[side];
        kept[side] = *program;
        *program = with_casts[side];
        rewrite(r, program, spell_out);
        has_changed |= !tirx_structural_equal(root_of(*program), root_of(problem->written[side]), false);
        if (!r->b->ctx->status)
            verifier_expand(r->b, &program->function, &program->module);
    }
    bool is_worth_trying = r->fast_math ? r->is_inexact : has_changed || !needs_change;
    bool is_proved = !r->b->ctx->status && is_worth_trying && eq_prove_in_step(stepper, problem, gap);
    memcpy(problem->restated, kept, sizeof kept);
    return is_proved;
}

static bool adds_narrow_functions(const tirx_program *sides)
{
    tirx_nodes functions = sides[EQ_AFTER].module ? tirx_as_module(sides[EQ_AFTER].module)->functions : (tirx_nodes){0};
    TIRX_EACH (i, functions) {
        const tirx_function *function = tirx_as_function(functions.items[i]);
        const tirx_prim_type *result = tirx_as_prim_type(function->ret_type);
        if (result && function->params.count == 1 && !tirx_find_function(sides[EQ_BEFORE].module, function->name) &&
            (nf_is_narrow(result->dtype) || has_narrow_type(function->params.items[0])))
            return true;
    }
    return false;
}

tirx_relation eq_prove_in_step_through_floats(eq_stepper *stepper, eq_problem *problem, eq_gap *gap)
{
    tirx_program sides[EQ_SIDES] = {problem->written[EQ_BEFORE], problem->written[EQ_AFTER]};
    bool is_tried_as_it_is = !adds_narrow_functions(sides);
    if (is_tried_as_it_is && eq_prove_in_step(stepper, problem, gap))
        return TIRX_EQUIVALENT;
    if (is_tried_as_it_is && !uses_narrow_floats(sides[EQ_BEFORE]) && !uses_narrow_floats(sides[EQ_AFTER]))
        return TIRX_UNDECIDED;
    restater r = {.b = problem->builder};
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES; side++) {
        r.module = sides[side].module;
        r.findings.count = 0;
        rewrite(&r, &sides[side], restate_call);
        rewrite(&r, &sides[side], note_shortcut);
    }
    tirx_relation relation =
        prove_spelled_out(&r, stepper, problem, sides, is_tried_as_it_is, gap) ? TIRX_EQUIVALENT : TIRX_UNDECIDED;
    r.fast_math = problem->options->fast_math;
    if (!relation && r.fast_math && prove_spelled_out(&r, stepper, problem, sides, true, gap))
        relation = TIRX_EQUIVALENT_OVER_REALS;
    if (r.b->ctx->status) {
        *gap = (eq_gap){
            .reason = tirx_arena_printf(&problem->arena, "could not restate the narrow floats: %s", r.b->ctx->message)};
        tirx_ctx_clear(r.b->ctx);
    }
    tirx_arena_free(&r.arena);
    return relation;
}
