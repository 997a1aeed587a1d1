#include "shrink.h"

#include "../faults/mutation.h"

static bool is_statement(const tirx_node *node)
{
    return tirx_is_a(node, TIRX_ANY_STMT) && node->kind != TIRX_SEQ;
}

static const tirx_node *nothing(mutator *m, const tirx_node *node)
{
    (void)node;
    return tirx_make_seq(m->b, (tirx_nodes){0});
}

static bool is_compound(const tirx_node *node)
{
    return node->kind == TIRX_IF || node->kind == TIRX_FOR || node->kind == TIRX_WHILE;
}

static const tirx_node *body_once(mutator *m, const tirx_node *node)
{
    const tirx_for *loop = tirx_as_for(node);
    if (loop)
        return tirx_make_seq(m->b, TIRX_LIST(tirx_make_bind(m->b, loop->var, loop->begin), loop->body));
    return tirx_as_if(node) ? tirx_as_if(node)->then_case : tirx_as_while(node)->body;
}

static bool has_else(const tirx_node *node)
{
    return tirx_as_if(node) && tirx_as_if(node)->else_case;
}

static const tirx_node *else_arm(mutator *m, const tirx_node *node)
{
    (void)m;
    return tirx_as_if(node)->else_case;
}

static bool is_computed_integer(const tirx_node *node)
{
    return is_integer(node) && node->kind != TIRX_INT_IMM;
}

static const tirx_node *zero(mutator *m, const tirx_node *node)
{
    return tirx_make_int(m->b, tirx_dtype_of(node), 0);
}

static bool has_two_parts(const tirx_node *node)
{
    return tirx_as_binary(node) || tirx_is_op(node, TIRX_OP_IF_THEN_ELSE);
}

static const tirx_node *first_part(mutator *m, const tirx_node *node)
{
    (void)m;
    return tirx_as_binary(node) ? tirx_as_binary(node)->a : tirx_as_call(node)->args.items[1];
}

static const tirx_node *second_part(mutator *m, const tirx_node *node)
{
    (void)m;
    return tirx_as_binary(node) ? tirx_as_binary(node)->b : tirx_as_call(node)->args.items[2];
}

static const mutation reductions[] = {
    {"statement", is_statement, nothing}, {"body", is_compound, body_once},     {"else", has_else, else_arm},
    {"zero", is_computed_integer, zero},  {"first", has_two_parts, first_part}, {"second", has_two_parts, second_part},
};

named_script shrink_script(tirx_arena *arena, named_script source, int trials,
                           bool (*still_holds)(named_script candidate, void *data), void *data)
{
    tirx_ctx ctx = {0};
    tirx_builder builder = {.ctx = &ctx};
    subject read;
    bool has_shrunk = subject_read(&ctx, source, NULL, 0, &read);
    const tirx_node *module = has_shrunk ? module_around(&builder, read.function, read.module) : NULL;
    while (has_shrunk) {
        has_shrunk = false;
        for (size_t kind = 0; kind < TIRX_COUNT(reductions); kind++) {
            bool exists = true;
            for (size_t place = 0; exists && trials > 0;) {
                const tirx_node *smaller = mutate_place(&builder, module, &reductions[kind], place, &exists);
                named_script candidate = smaller ? print_script(arena, smaller, read.function) : (named_script){0};
                trials -= smaller != NULL;
                if (smaller && still_holds(candidate, data)) {
                    module = smaller;
                    source = candidate;
                    has_shrunk = true;
                } else {
                    place++;
                }
            }
        }
    }
    tirx_builder_free(&builder);
    subject_free(&read);
    tirx_ctx_clear(&ctx);
    return source;
}
