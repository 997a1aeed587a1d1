/* Facts about tables of indices that would rule one suspect out. They are guesses, tried on the elements that the
 * solver meets. */
#include "assist.h"

#include <stdlib.h>

enum { MAX_TABLES = 4, MAX_REFINEMENTS = 3, MAX_CHOSEN = 3, LARGEST_OFFSET = 1 };
enum { MAX_ELEMENTS = 72 }; /* A question of unfolding names one for each lane of up to two warps. */

typedef struct {
    pv_fact_kind kind;
    const pv_root *root;
    sym_ref bound;
} guess;

typedef struct {
    guess items[MAX_CHOSEN];
    size_t count;
} guesses;

typedef struct {
    const pv_model *model;
    sym_ctx *ctx;
    const pv_suspect *suspect;
    const pv_access *access; /* The suspect's, of a parameter. May be NULL. */
    sym_ref fault;
    uint64_t work_end;
    sym_refs elements; /* Applications of the tables' contents. */
    TIRX_VEC(const pv_root *) tables;
} inquiry;

bool pv_is_table(const pv_root *root)
{
    return root->is_param && root->initial && root->feeds && tirx_dtype_is_integer(root->view->dtype) &&
           tirx_as_tensor_type(root->var->type);
}

/* Returns whether it is a new element. */
static bool meet(inquiry *q, sym_ref application)
{
    const pv_contents *contents = pv_contents_of(application);
    if (!contents || !pv_is_table(contents->root) || !tirx_dtype_equal(contents->dtype, contents->root->view->dtype) ||
        q->elements.count == MAX_ELEMENTS)
        return false;
    TIRX_EACH (i, q->elements)
        if (q->elements.items[i] == application)
            return false;
    TIRX_ARENA_PUSH(q->model->arena, q->elements, application);
    bool is_known = q->tables.count == MAX_TABLES;
    TIRX_EACH (i, q->tables)
        is_known |= q->tables.items[i] == contents->root;
    if (!is_known)
        TIRX_ARENA_PUSH(q->model->arena, q->tables, contents->root);
    return true;
}

static bool meet_all(inquiry *q, const sym_model *model)
{
    bool is_new = false;
    sym_list applications = sym_model_applications(model);
    TIRX_EACH (i, applications)
        is_new |= meet(q, applications.items[i]);
    return is_new;
}

static sym_ref relation_of(sym_ctx *ctx, pv_fact_kind kind, sym_ref a, sym_ref b)
{
    sym_ref places = sym_bool(ctx, true);
    for (size_t axis = 0; axis < a->count; axis++)
        places =
            sym_and(ctx, places,
                    (kind == PV_SORTED && axis + 1 == a->count ? sym_le : sym_eq)(ctx, a->args[axis], b->args[axis]));
    return kind == PV_SORTED ? sym_implies(ctx, places, sym_le(ctx, a, b))
                             : sym_implies(ctx, sym_eq(ctx, a, b), places);
}

static sym_ref formula_of(const inquiry *q, guess fact)
{
    sym_ctx *ctx = q->ctx;
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (i, q->elements) {
        sym_ref a = q->elements.items[i];
        if (pv_contents_of(a)->root != fact.root)
            continue;
        if (fact.bound)
            all = sym_and(ctx, all, fact.kind == PV_BELOW ? sym_lt(ctx, a, fact.bound) : sym_le(ctx, fact.bound, a));
        for (size_t j = 0; !fact.bound && j < q->elements.count; j++)
            if (j != i && q->elements.items[j]->func == a->func)
                all = sym_and(ctx, all, relation_of(ctx, fact.kind, a, q->elements.items[j]));
    }
    return all;
}

static sym_ref given(const inquiry *q, sym_ref formula, guesses facts)
{
    for (size_t i = 0; i < facts.count; i++)
        formula = sym_and(q->ctx, formula, formula_of(q, facts.items[i]));
    return formula;
}

static guesses with(guesses facts, guess fact)
{
    facts.items[facts.count++] = fact;
    return facts;
}

static bool has_work(const inquiry *q)
{
    return sym_work(q->ctx) < q->work_end;
}

/* A bound under which the faulty line never runs is no help. */
static bool is_remedy(inquiry *q, guesses facts)
{
    sym_answer answer = SYM_UNKNOWN;
    for (int round = 0; round < MAX_REFINEMENTS && has_work(q); round++) {
        const sym_model *model = NULL;
        answer = sym_solve(q->ctx, given(q, q->fault, facts), SYM_QUICK, &model);
        if (answer != SYM_SAT || !meet_all(q, model))
            break;
    }
    bool has_bound = false;
    for (size_t i = 0; i < facts.count; i++)
        has_bound |= facts.items[i].bound != NULL;
    return answer == SYM_UNSAT &&
           (!has_bound || sym_solve(q->ctx, given(q, q->suspect->place->guard, facts), SYM_GLANCE, NULL) != SYM_UNSAT);
}

/* The least that the table's largest element can be in a fault, on sizes that are told apart by their values. */
static bool find_threshold(inquiry *q, guesses facts, const pv_root *table, const sym_refs *sizes,
                           const sym_model **model, sym_int *threshold)
{
    static const sym_int primes[] = {101, 67, 83, 59, 43, 37, 53, 31};
    sym_ctx *ctx = q->ctx;
    sym_int *wanted = TIRX_ARENA_NEW(q->model->arena, sym_int, sizes->count + 1);
    TIRX_EACH (i, *sizes)
        wanted[i] = primes[i % TIRX_COUNT(primes)];
    sym_ref largest = sym_var(ctx, "largest", 0, table->initial->high);
    sym_ref formula = given(q, q->fault, with(facts, (guess){PV_BELOW, table, sym_offset(ctx, largest, 1)}));
    *model = pv_pin_sizes(ctx, &formula, sizes, wanted);
    if (*model)
        *threshold = sym_evaluate(sym_minimize(ctx, formula, *model, &largest, 1), largest);
    return *model && *threshold > 1;
}

/* Multiples and fractions of `size` that come to the threshold, give or take one. */
static void propose_limits(sym_ctx *ctx, sym_ref size, const sym_model *model, sym_int threshold, sym_refs *limits)
{
    sym_int value = sym_evaluate(model, size);
    for (sym_int offset = -LARGEST_OFFSET; value > 1 && offset <= LARGEST_OFFSET; offset++) {
        sym_int rest = threshold - offset;
        if (rest > 0 && rest % value == 0)
            TIRX_PUSH(*limits, sym_offset(ctx, sym_scale(ctx, size, rest / value), offset));
        else if (rest > 0 && offset >= 0 && value / rest > 1 && value / (value / rest) == rest)
            TIRX_PUSH(*limits, sym_offset(ctx, sym_div_by(ctx, size, value / rest), offset));
    }
}

static sym_refs sizes_in_fault(const inquiry *q)
{
    sym_refs sizes = pv_open_sizes(q->model);
    size_t first = 0;
    /* Those that the formula names come first, so that they get the values that they ask for. */
    TIRX_EACH (i, sizes) {
        sym_ref size = sizes.items[i];
        if (!sym_depends(q->ctx, q->fault, &size, 1))
            continue;
        for (size_t j = i; j > first; j--)
            sizes.items[j] = sizes.items[j - 1];
        sizes.items[first++] = size;
    }
    return sizes;
}

static void propose_by_threshold(inquiry *q, guesses facts, const pv_root *table, sym_refs *limits)
{
    sym_ctx *ctx = q->ctx;
    sym_refs sizes = sizes_in_fault(q);
    const sym_model *model = NULL;
    sym_int threshold = 0;
    if (!has_work(q) || !find_threshold(q, facts, table, &sizes, &model, &threshold))
        return;
    TIRX_EACH (i, sizes)
        propose_limits(ctx, sizes.items[i], model, threshold, limits);
    TIRX_EACH (i, sizes)
        for (size_t j = 0; j < i; j++)
            propose_limits(ctx, sym_mul(ctx, sizes.items[j], sizes.items[i]), model, threshold, limits);
    TIRX_PUSH(*limits, sym_const(ctx, threshold));
    /* An overflow comes sooner at other sizes than these. */
    if (q->suspect->rule == TIRX_RULE_INDEX_OVERFLOW)
        TIRX_PUSH(*limits, sym_const(ctx, q->model->max_elements));
}

/* A raw pointer of unstated extent is taken at its shape. */
static sym_ref bytes_of(sym_ctx *ctx, const pv_root *root)
{
    return root->bytes || !root->view->shape[0] ? root->bytes : pv_view_bytes(ctx, root->view);
}

/* By how much the offset grows with an element of the table, or with what is computed from one. */
static sym_int row_bytes(const inquiry *q, const pv_root *table)
{
    sym_linear offset = sym_summands(q->access->offset);
    sym_int most = 0;
    TIRX_EACH (i, q->elements)
        for (size_t j = 0; j < offset.count && pv_contents_of(q->elements.items[i])->root == table; j++)
            if (offset.coefficients[j] > most && sym_depends(q->ctx, offset.atoms[j], &q->elements.items[i], 1))
                most = offset.coefficients[j];
    return most;
}

/* Where an element picks a row of the storage, there are only so many rows. It may also mark the end of one. */
static void propose_by_rows(const inquiry *q, const pv_root *table, sym_refs *limits)
{
    sym_ref bytes = q->access ? bytes_of(q->ctx, q->access->root) : NULL;
    sym_int row = bytes ? row_bytes(q, table) : 0;
    for (int beyond = 1; row && beyond >= 0; beyond--)
        TIRX_PUSH(*limits, sym_offset(q->ctx, sym_div_by(q->ctx, bytes, row), beyond));
}

static bool add_limit(inquiry *q, guesses *facts, const pv_root *table)
{
    sym_refs limits = {0};
    propose_by_threshold(q, *facts, table, &limits);
    propose_by_rows(q, table, &limits);
    bool is_found = false;
    for (size_t i = 0; i < limits.count && !is_found; i++) {
        guesses more = with(*facts, (guess){PV_BELOW, table, limits.items[i]});
        is_found = is_remedy(q, more);
        *facts = is_found ? more : *facts;
    }
    free(limits.items);
    return is_found;
}

/* On shared memory, a limit that makes a loop too short for a missing barrier to matter would only hide the race. */
static bool may_need_limit(const inquiry *q)
{
    tirx_rule rule = q->suspect->rule;
    if (rule == TIRX_RULE_DATA_RACE || rule == TIRX_RULE_UNSUPPORTED)
        return q->access != NULL;
    return rule == TIRX_RULE_OUT_OF_BOUNDS || rule == TIRX_RULE_INDEX_OVERFLOW || rule == TIRX_RULE_ASSERTION;
}

static guess simple_guess(const inquiry *q, size_t number)
{
    static const pv_fact_kind kinds[] = {PV_AT_LEAST, PV_SORTED, PV_DISTINCT};
    pv_fact_kind kind = kinds[number / q->tables.count];
    return (guess){kind, q->tables.items[number % q->tables.count], kind == PV_AT_LEAST ? sym_const(q->ctx, 0) : NULL};
}

static bool add_some_limit(inquiry *q, guesses *facts)
{
    for (size_t i = 0; may_need_limit(q) && i < q->tables.count; i++)
        if (add_limit(q, facts, q->tables.items[i]))
            return true;
    return false;
}

/* Tries `facts` with `count` more simple guesses from number `first` on, and with a limit if one is wanted. */
static bool extend(inquiry *q, guesses *facts, size_t first, int count, bool with_limit)
{
    if (!count)
        return with_limit ? add_some_limit(q, facts) : is_remedy(q, *facts);
    for (size_t i = first; i < 3 * q->tables.count && has_work(q); i++) {
        guesses more = with(*facts, simple_guess(q, i));
        if (extend(q, &more, i + 1, count - 1, with_limit)) {
            *facts = more;
            return true;
        }
    }
    return false;
}

/* Bounds come before order, and few facts before many. A divisor may need to be positive. */
static bool choose(inquiry *q, guesses *facts)
{
    TIRX_EACH (i, q->tables) {
        const pv_root *table = q->tables.items[i];
        *facts =
            (guesses){{{PV_AT_LEAST, table, sym_const(q->ctx, q->suspect->rule == TIRX_RULE_DIVISION_BY_ZERO)}}, 1};
        if (is_remedy(q, *facts) ||
            (q->suspect->rule != TIRX_RULE_DATA_RACE && may_need_limit(q) && add_limit(q, facts, table)))
            return true;
    }
    facts->count = 0;
    return extend(q, facts, q->tables.count, 1, false) || extend(q, facts, 0, 2, false) ||
           extend(q, facts, 0, 1, true) || extend(q, facts, 0, 2, true);
}

/* A kernel that passes over negative entries allows them, and the commonest is -1. */
static void weaken(inquiry *q, guesses *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        guesses weaker = *facts;
        weaker.items[i].bound = sym_const(q->ctx, -1);
        if (facts->items[i].kind == PV_AT_LEAST && weaker.items[i].root->initial->low < 0 && is_remedy(q, weaker))
            *facts = weaker;
    }
}

static const pv_access *access_of(const pv_model *model, const pv_suspect *suspect)
{
    TIRX_EACH (i, model->roots) {
        const pv_root *root = model->roots.items[i];
        for (size_t j = 0; root->is_param && j < root->accesses.count; j++) {
            const pv_access *access = root->accesses.items[j];
            if (access->place.node == suspect->place->node && access->place.guard == suspect->place->guard &&
                !pv_is_table(root))
                return access;
        }
    }
    return NULL;
}

/* Where no extent could be inferred, the fault is to leave the tensor's shape. */
static sym_ref fault_of(const inquiry *q)
{
    sym_ctx *ctx = q->ctx;
    const pv_access *access = q->access;
    if (q->suspect->rule != TIRX_RULE_UNSUPPORTED || !access || !bytes_of(ctx, access->root))
        return q->suspect->formula;
    sym_ref end = sym_offset(ctx, access->offset, tirx_dtype_bytes(access->dtype));
    return sym_and(ctx, q->suspect->formula, sym_lt(ctx, bytes_of(ctx, access->root), end));
}

bool pv_find_remedy(const pv_model *model, const pv_suspect *suspect, uint64_t work_end, pv_table_facts *facts,
                    tirx_arena *arena)
{
    inquiry q = {.model = model, .ctx = model->ctx, .suspect = suspect, .work_end = work_end};
    q.access = access_of(model, suspect);
    q.fault = fault_of(&q);
    sym_refs named = {0};
    sym_collect(q.ctx, q.fault, SYM_APP, &named);
    TIRX_EACH (i, named)
        meet(&q, named.items[i]);
    free(named.items);
    if (suspect->model)
        meet_all(&q, suspect->model);
    guesses chosen = {0};
    if (!q.tables.count || !choose(&q, &chosen))
        return false;
    weaken(&q, &chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        guess fact = chosen.items[i];
        tirx_text bound = {0};
        if (fact.bound)
            sym_print(&bound, fact.bound);
        TIRX_ARENA_PUSH(arena, *facts, (pv_table_fact){fact.kind, fact.root->var, tirx_text_finish(&bound, arena)});
    }
    return true;
}
