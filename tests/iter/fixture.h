/* An analyzer for each test, and random indices over small domains. */
#ifndef TESTS_ITER_FIXTURE_H
#define TESTS_ITER_FIXTURE_H

#include "../tensor/support.h"
#include "sym/index_map.h"
#include "sym/iter_map.h"

#define ANALYZER_TEST(test) cmocka_unit_test_setup_teardown(test, start_analyzer, end_analyzer)

static inline int start_analyzer(void **state)
{
    start_builder(state);
    *state = sym_analyzer_new(*state);
    return 0;
}

static inline int end_analyzer(void **state)
{
    void *builder = sym_analyzer_builder(*state);
    sym_analyzer_free(*state);
    return end_builder(&builder);
}

enum { MAX_ITERATORS = 3, MAX_INDICES = 6, MAX_POINTS = 2048 };

/* Its extents may use `size`, a variable of which the analyzer knows only that it is positive. */
typedef struct {
    sym_iterator iterators[MAX_ITERATORS];
    sym_iter_domain domain;
    const tirx_node *size, *indices[MAX_INDICES];
    size_t count;
} problem;

typedef struct {
    bool symbolic, predicates;
    bool mischief; /* Steps that may lose or repeat information. */
} liberties;

/* An index that is being made, with the extent that it has if nothing mischievous was done to it. */
typedef struct {
    const tirx_node *value, *extent;
} piece;

typedef struct {
    tirx_builder *builder;
    uint64_t *seed;
    problem *made;
    piece pieces[MAX_INDICES];
    size_t count;
} workshop;

static inline void split_piece(workshop *w, piece *one, bool may_pad)
{
    tirx_builder *b = w->builder;
    tirx_wide extent = 0;
    int factor = pick(w->seed, 2, 6);
    while (!may_pad && tirx_int_value(one->extent, &extent) && extent % factor)
        factor--;
    if (w->count == MAX_INDICES || factor == 1)
        return;
    w->pieces[w->count++] = (piece){MOD(one->value, N(factor)), N(factor)};
    *one = (piece){DIV(one->value, N(factor)), tirx_ceildiv(b, one->extent, N(factor))};
}

static inline void limit_piece(workshop *w, piece *one)
{
    tirx_builder *b = w->builder;
    const tirx_node *end = SUB(one->extent, N(pick(w->seed, 0, 2))), *bound = OP(LT, one->value, end);
    if (pick(w->seed, 0, 2)) {
        one->extent = end;
    } else {
        bound = OP(GE, one->value, N(1));
        *one = (piece){SUB(one->value, N(1)), SUB(one->extent, N(1))};
    }
    w->made->domain.predicate = w->made->domain.predicate ? OP(AND, w->made->domain.predicate, bound) : bound;
}

static inline void do_mischief(workshop *w, piece *one)
{
    tirx_builder *b = w->builder;
    const tirx_node *other = w->pieces[pick(w->seed, 0, (int)w->count - 1)].value, *x = one->value;
    const tirx_node *small = N(pick(w->seed, 1, 6)), *any = N(pick(w->seed, -7, 7)), *size = w->made->size;
    const tirx_node *choices[] = {ADD(x, any),
                                  MUL(x, any),
                                  ADD(x, other),
                                  SUB(x, MUL(other, small)),
                                  DIV(x, small),
                                  MOD(x, small),
                                  DIV(x, N(-3)),
                                  MOD(x, N(-4)),
                                  OP(DIV, x, small),
                                  OP(MOD, x, small),
                                  OP(RSHIFT, x, N(1)),
                                  OP(LSHIFT, x, N(2)),
                                  OP(BITWISE_AND, x, N(3)),
                                  SUB(x, MUL(DIV(x, small), small)),
                                  other,
                                  ADD(x, size),
                                  DIV(x, size),
                                  MOD(x, size)};
    one->value = choices[pick(w->seed, 0, (int)TIRX_COUNT(choices) - 1)];
}

static inline void random_step(workshop *w, liberties may)
{
    tirx_builder *b = w->builder;
    piece *one = &w->pieces[pick(w->seed, 0, (int)w->count - 1)], *last = &w->pieces[w->count - 1];
    int choice = pick(w->seed, 0, 9);
    if (choice < 3 && one != last) {
        *one = (piece){ADD(MUL(one->value, last->extent), last->value), MUL(one->extent, last->extent)};
        w->count--;
    } else if (choice < 6) {
        split_piece(w, one, may.mischief && choice == 5);
    } else if (choice == 6) {
        one->value = SUB(SUB(one->extent, N(1)), one->value);
    } else if (choice == 7 && may.predicates) {
        limit_piece(w, one);
    } else if (may.mischief) {
        do_mischief(w, one);
    }
}

/* Splits, fuses and reverses iterators at random. The analyzer's context becomes that of the problem. */
static inline void random_problem(sym_analyzer *analyzer, uint64_t *seed, liberties may, problem *made)
{
    tirx_builder *b = sym_analyzer_builder(analyzer);
    workshop w = {b, seed, made, .count = (size_t)pick(seed, 1, MAX_ITERATORS)};
    *made =
        (problem){.domain = {made->iterators, w.count, NULL}, .size = may.symbolic ? scalar(b, "n", "int32") : N(3)};
    sym_analyzer_sync(analyzer, may.symbolic ? tirx_constrain_range(b, NULL, made->size, N(1), NULL) : NULL);
    for (size_t i = 0; i < w.count; i++) {
        const tirx_node *var = scalar(b, (const char *[]){"i", "j", "k"}[i], "int32");
        const tirx_node *extent = N(((const int[]){1, 2, 3, 4, 5, 6, 8, 12}[pick(seed, 0, 7)]));
        const tirx_node *begin = N(pick(seed, 0, 2) ? 0 : pick(seed, -5, 5));
        if (may.symbolic && pick(seed, 0, 1))
            extent = MUL(made->size, N(pick(seed, 1, 2)));
        made->iterators[i] = (sym_iterator){var, begin, extent};
        w.pieces[i] = (piece){SUB(var, begin), extent};
    }
    for (int steps = pick(seed, 1, 6); steps > 0; steps--)
        random_step(&w, may);
    made->count = w.count - (may.mischief && w.count > 1 && !pick(seed, 0, 5));
    for (size_t i = 0; i < made->count; i++)
        made->indices[i] = w.pieces[i].value;
}

static inline tirx_nodes indices_of(const problem *p)
{
    return (tirx_nodes){p->indices, p->count};
}

#endif
