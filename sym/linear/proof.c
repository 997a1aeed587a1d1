#include "proof.h"

#include <string.h>

static const uint32_t for_ever = UINT32_MAX;

lin_literal lin_propose(lin_proof *proof, lin_sum sum, sym_int least)
{
    TIRX_EACH (i, sum)
        while (proof->totals.count <= sum.items[i].variable)
            TIRX_ARENA_PUSH(proof->arena, proof->totals, 0);
    TIRX_ARENA_PUSH(proof->arena, proof->propositions, (lin_proposition){.sum = sum, .least = least});
    return 2 * (lin_literal)(proof->propositions.count - 1);
}

static uint32_t *true_until(lin_proof *proof, lin_literal literal)
{
    return &proof->propositions.items[literal / 2].true_until[lin_is_negative(literal)];
}

static lin_clause *conclude(lin_proof *proof, const lin_literal *literals, size_t count, bool follows)
{
    lin_clause *clause = tirx_arena_alloc(proof->arena, sizeof *clause + count * sizeof *literals);
    clause->count = count;
    if (count)
        memcpy(clause->items, literals, count * sizeof *literals);
    proof->is_broken |= !follows;
    proof->is_refuted |= count == 0 && !proof->is_broken;
    if (count == 1)
        *true_until(proof, literals[0]) = for_ever;
    return clause;
}

lin_clause *lin_premise(lin_proof *proof, const lin_literal *literals, size_t count)
{
    return conclude(proof, literals, count, true);
}

/* False if the total leaves its type. */
static bool add_product(sym_int *total, sym_int a, sym_int b)
{
    sym_int product = 0;
    return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(*total, product, total);
}

lin_clause *lin_combine(lin_proof *proof, const lin_literal *literals, const int64_t *weights, size_t count)
{
    bool follows = true;
    sym_int least = 0;
    for (size_t i = 0; i < count; i++) {
        const lin_proposition *said = &proof->propositions.items[literals[i] / 2];
        /* The opposite is `sum >= least` or, since the sum is an integer, `-sum >= 1 - least`. */
        bool is_lower = lin_is_negative(literals[i]);
        sym_int factor = is_lower ? weights[i] : -(sym_int)weights[i];
        follows &= said->sum.count > 0 && weights[i] > 0;
        follows &= add_product(&least, weights[i], is_lower ? said->least : 1 - said->least);
        TIRX_EACH (j, said->sum)
            follows &= add_product(&proof->totals.items[said->sum.items[j].variable], factor, said->sum.items[j].times);
    }
    for (size_t i = 0; i < count; i++) {
        lin_sum sum = proof->propositions.items[literals[i] / 2].sum;
        TIRX_EACH (j, sum) {
            follows &= proof->totals.items[sum.items[j].variable] == 0;
            proof->totals.items[sum.items[j].variable] = 0;
        }
    }
    return conclude(proof, literals, count, follows && least > 0);
}

static void suppose(lin_proof *proof, lin_literal literal)
{
    if (*true_until(proof, literal) != for_ever)
        *true_until(proof, literal) = proof->step;
}

lin_clause *lin_resolve(lin_proof *proof, const lin_literal *literals, size_t count, lin_clause *const *reasons,
                        size_t reason_count)
{
    proof->is_broken |= ++proof->step == for_ever;
    for (size_t i = 0; i < count; i++)
        suppose(proof, lin_not(literals[i]));
    size_t open = 1;
    for (size_t i = 0; i < reason_count && open == 1; i++) {
        lin_literal left = 0;
        open = 0;
        TIRX_EACH (j, *reasons[i]) {
            if (*true_until(proof, lin_not(reasons[i]->items[j])) < proof->step) {
                left = reasons[i]->items[j];
                open++;
            }
        }
        if (open == 1)
            suppose(proof, left);
    }
    return conclude(proof, literals, count, open == 0);
}
