#include "mutation.h"

#include "mutator.h"

enum { MAX_ATTEMPTS = 200, PLACES_PER_KIND = 6 };

static const mutation *choose_any(uint64_t *dice)
{
    const mutation *table = dice_below(dice, 2) ? expression_mutations : statement_mutations;
    size_t count = 0;
    while (table[count].name)
        count++;
    return &table[dice_below(dice, count)];
}

static const tirx_node *visit(tirx_site *site, const tirx_node *node)
{
    mutator *m = site->data;
    if (site->def_kind == TIRX_USE && m->chosen->suits(node) && m->met++ == m->target) {
        const tirx_node *changed = m->chosen->apply(m, node);
        bool fits = changed && (!node->type ||
                                (changed->type && (is_declaration(node) || tirx_same_tree(changed->type, node->type))));
        return fits ? changed : node;
    }
    if (!is_var(node))
        return tirx_mutate_children(site, node);
    TIRX_PUSH(m->vars, node);
    return node;
}

/* Counts the nodes that suit, and changes the one that is the target. */
static const tirx_node *traverse(mutator *m, const tirx_node *module, size_t target)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_ANY_NODE, visit}, {0}};
    tirx_module changed = *tirx_as_module(module);
    tirx_pool functions = copy_of(changed.functions);
    m->met = 0;
    m->target = target;
    for (size_t i = 0; i < functions.count && !m->b->ctx->status; i++) {
        tirx_function function = *tirx_as_function(functions.items[i]);
        const tirx_node *body = function.body;
        m->vars.count = 0;
        if (body)
            function.body = tirx_structural_mutate(m->b, body, &(tirx_mutator){callbacks, .options.data = m});
        if (function.body && function.body != body)
            functions.items[i] = tirx_remake(m->b, functions.items[i], &function);
    }
    changed.functions.items = functions.items;
    const tirx_node *made = m->b->ctx->status ? NULL : tirx_remake(m->b, module, &changed);
    free((void *)functions.items);
    return made;
}

static bool is_well_formed(tirx_ctx *ctx, const tirx_node *module)
{
    tirx_nodes functions = tirx_as_module(module)->functions;
    TIRX_EACH (i, functions)
        if (tirx_as_function(functions.items[i])->body && tirx_check_function(ctx, functions.items[i], module))
            return false;
    return true;
}

static const tirx_node *change_place(mutator *m, const tirx_node *module, size_t place)
{
    const tirx_node *mutant = traverse(m, module, place);
    if (mutant && (tirx_structural_equal(mutant, module, false) || !is_well_formed(m->b->ctx, mutant)))
        mutant = NULL;
    tirx_ctx_clear(m->b->ctx);
    return mutant;
}

const tirx_node *mutate_module_by(tirx_builder *builder, const tirx_node *module, uint64_t seed,
                                  const mutation *(*choose)(uint64_t *dice), const char **what)
{
    mutator m = {.b = builder, .dice = seed};
    const tirx_node *mutant = NULL;
    size_t places = 0;
    for (int attempt = 0; !mutant && attempt < MAX_ATTEMPTS; attempt++) {
        if (!places || attempt % PLACES_PER_KIND == 0) {
            m.chosen = choose(&m.dice);
            traverse(&m, module, SIZE_MAX);
            places = m.met;
        }
        mutant = places ? change_place(&m, module, below(&m, places)) : NULL;
    }
    *what = m.chosen->name;
    free((void *)m.vars.items);
    return mutant;
}

const tirx_node *mutate_module(tirx_builder *builder, const tirx_node *module, uint64_t seed, const char **what)
{
    return mutate_module_by(builder, module, seed, choose_any, what);
}

const tirx_node *mutate_place(tirx_builder *builder, const tirx_node *module, const mutation *kind, size_t place,
                              bool *exists)
{
    mutator m = {.b = builder, .chosen = kind};
    const tirx_node *mutant = change_place(&m, module, place);
    *exists = m.met > place;
    free((void *)m.vars.items);
    return mutant;
}
