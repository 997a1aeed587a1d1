/* What the files on iterator maps share.
 *
 * Rewriting keeps two things true at every point of the domain: a sum has the value of the expression that it came
 * from, and a mark lies within its extent. Checks then look only at the structure of the result. */
#ifndef SYM_ITER_INTERNAL_H
#define SYM_ITER_INTERNAL_H

#include "sym/iter_map.h"
#include "tirx/amount.h"
#include "tirx/private/query.h"

#include <stdlib.h>

enum { ITER_MAX_TERMS = 32, ITER_MAX_MARKS = 128 };

/* An IterSumExpr that is being worked on. */
typedef struct {
    tirx_iter_split terms[ITER_MAX_TERMS];
    size_t count;
    const tirx_node *offset;
} iter_sum;

typedef struct {
    sym_analyzer *analyzer;
    tirx_builder *builder;
    tirx_ctx ctx, *callers_ctx;
    const tirx_node *callers_constraints;
    sym_iter_domain domain;
    tirx_dtype dtype; /* Of every amount, unless a constant outgrows it. */
    const tirx_node *zero, *one;
    tirx_node_map starts; /* The sum that each iterator is. */
    tirx_node_map parsed; /* The sum that each expression is, under the limits so far. */
    tirx_pool marks;      /* The fused ones, so that each is made once. */
    tirx_pool limits;     /* Those among them that come from the predicate. */
    bool keeps_whole;     /* Divide a sum by fusing all of it, in place of taking out what the divisor divides. */
    bool is_lenient;      /* What is not understood joins the offset. */
    const char *subject;  /* What an error is about. */
    sym_errors errors;
} iter_session;

/* session.c. Until it is closed, the analyzer takes the domain to be inhabited. `scanned` decide the type. */
void iter_open(iter_session *s, sym_analyzer *analyzer, sym_iter_domain domain, tirx_nodes scanned);
/* Returns whether all went well. `errors`, which may be NULL, gains what did not. */
bool iter_close(iter_session *s, sym_errors *errors);
/* Returns false. */
bool iter_fail(iter_session *s, const char *format, ...) TIRX_PRINTF(2, 3);
bool iter_failed(const iter_session *s);
void iter_assume_positive(iter_session *s, const tirx_node *amount);
/* The first iterator that occurs under `node`, or NULL. */
const tirx_node *iter_find_iterator(const iter_session *s, const tirx_node *node);
bool iter_is_index_type(tirx_dtype dtype);

/* amounts.c. Past 64 bits they give 1 and the session fails, so none is ever NULL unless it says so. */
const tirx_node *iter_number(iter_session *s, tirx_wide value);
const tirx_node *iter_arith(iter_session *s, tirx_kind kind, const tirx_node *a, const tirx_node *b);
/* Both are proofs. */
bool iter_at_most(iter_session *s, const tirx_node *a, const tirx_node *b);
bool iter_same(iter_session *s, const tirx_node *a, const tirx_node *b);
/* 1 if it is never negative, -1 if it is never positive, and otherwise 0. */
int iter_sign(iter_session *s, const tirx_node *a);
/* NULL if the sign is not known. */
const tirx_node *iter_magnitude(iter_session *s, const tirx_node *a);
/* NULL unless `b` is seen to divide `a`. */
const tirx_node *iter_quotient(iter_session *s, const tirx_node *a, const tirx_node *b);
/* A common divisor of two amounts that are not negative, which iter_quotient sees. */
const tirx_node *iter_common(iter_session *s, const tirx_node *a, const tirx_node *b);
/* Floor division by a positive `b`. */
const tirx_node *iter_divide_amount(iter_session *s, const tirx_node *a, const tirx_node *b, const tirx_node **rest);
const tirx_node *iter_ceildiv(iter_session *s, const tirx_node *positive, const tirx_node *b);
/* An order for sorting, which is a guess where both are symbolic. */
bool iter_looks_larger(iter_session *s, const tirx_node *a, const tirx_node *b);

#define iter_add(s, a, b) iter_arith(s, TIRX_ADD, a, b)
#define iter_sub(s, a, b) iter_arith(s, TIRX_SUB, a, b)
#define iter_mul(s, a, b) iter_arith(s, TIRX_MUL, a, b)

/* sums.c */
void iter_unpack(const tirx_node *node, iter_sum *sum);
const tirx_node *iter_pack(iter_session *s, const iter_sum *sum);
/* Largest scale first. */
void iter_sort(iter_session *s, iter_sum *sum);
/* The split that is all of `mark`. */
tirx_iter_split iter_whole(iter_session *s, const tirx_node *mark, const tirx_node *scale);
/* The mark of `source`, which lies in [0, extent). */
const tirx_node *iter_mark(iter_session *s, const iter_sum *source, const tirx_node *extent);
/* Whether the remainder in `term` does nothing. */
bool iter_is_top(iter_session *s, const tirx_iter_split *term);
/* Writes `term` as `high + low`, where `low` has the positive `extent`. False if that is not exact. */
bool iter_cut(iter_session *s, const tirx_iter_split *term, const tirx_node *extent, tirx_iter_split *high,
              tirx_iter_split *low);
void iter_add_term(iter_session *s, iter_sum *sum, tirx_iter_split term);
void iter_add_scaled(iter_session *s, iter_sum *sum, const iter_sum *added, const tirx_node *factor);
/* Puts each limit in place of the terms that make it up. */
void iter_use_limits(iter_session *s, iter_sum *sum);
/* `sum` lies in [low, low + width). False if the sign of a scale is not known. */
bool iter_bounds(iter_session *s, const iter_sum *sum, const tirx_node **low, const tirx_node **width);
/* `reach` grown by a digit of `extent` steps of `step`. */
const tirx_node *iter_extend(iter_session *s, const tirx_node *reach, const tirx_node *extent, const tirx_node *step);
/* Divides the scales by a positive common divisor of theirs and of `also`, which may be NULL, and returns it. The
 * offset stays. */
const tirx_node *iter_take_unit(iter_session *s, iter_sum *sum, const tirx_node *also);

/* divide.c. `divisor` is positive. False if the sign of a scale is not known. */
bool iter_divide(iter_session *s, const iter_sum *sum, const tirx_node *divisor, iter_sum *quotient, iter_sum *rest);

/* parse.c */
bool iter_parse(iter_session *s, const tirx_node *expr, iter_sum *sum);

/* predicate.c */
void iter_conjuncts(const tirx_node *predicate, tirx_pool *conjuncts);
/* Makes limits of the domain's predicate. With `must_use_all`, a part that is not understood is an error. */
void iter_read_predicate(iter_session *s, bool must_use_all);

/* check.c. `indices` are IterSumExprs. */
/* Appends the marks under `indices` and the session's limits, each after those that it is made of. */
void iter_list_marks(iter_session *s, tirx_nodes indices, tirx_pool *marks);
/* Whether a sum takes every value between its least and its greatest, or takes none twice. */
typedef enum { ITER_GAPLESS, ITER_SEPARABLE } iter_spacing;
bool iter_is_spaced(iter_session *s, const tirx_iter_sum *sum, iter_spacing spacing);
/* A lower bound of `mark` that is not negative. */
const tirx_node *iter_least(iter_session *s, const tirx_iter_mark *mark);
void iter_check_surjective(iter_session *s, tirx_nodes indices);
/* What an error calls a mark. */
const char *iter_name(const iter_session *s, const tirx_node *mark);

/* invert.c. Fills `values`, one for each iterator, or fails. With NULL for both it only checks that it could. */
void iter_invert(iter_session *s, tirx_nodes indices, const tirx_node *const *outputs, const tirx_node **values);

/* express.c */
const tirx_node *iter_express(iter_session *s, const tirx_node *node);

/* detect.c. Leaves `s` open, and in `sums` an IterSumExpr for each index unless it failed. */
void iter_detect(iter_session *s, sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain,
                 sym_iter_level level, tirx_pool *sums);
/* `constraints` with the ranges of the iterators. */
const tirx_node *iter_constrain(tirx_builder *builder, const tirx_node *constraints, sym_iter_domain domain);

static inline const tirx_iter_mark *mark_of(const tirx_iter_split *term)
{
    return (const tirx_iter_mark *)term->source;
}

static inline tirx_nodes listed(tirx_pool pool)
{
    return (tirx_nodes){pool.items, pool.count};
}

#endif
