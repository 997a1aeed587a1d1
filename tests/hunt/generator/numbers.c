/* Integer expressions of known range, and conditions. */
#include "writer.h"

#include <inttypes.h>

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t floor_quotient(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* The least 2^k - 1 that is not below `value`. */
static int64_t all_ones(int64_t value)
{
    int64_t ones = 0;
    while (ones < value)
        ones = 2 * ones + 1;
    return ones;
}

static number ranged(const char *text, int64_t low, int64_t high, spread agreement)
{
    return (number){.text = text, .low = low, .high = high, .spread = agreement};
}

number constant(writer *w, int64_t value)
{
    return ranged(spell(w, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value), value, value, BY_BLOCK);
}

void remember(writer *w, number value)
{
    TIRX_ARENA_PUSH(w->arena, w->numbers, value);
}

number bind_name(writer *w, number value)
{
    const char *name = new_name(w, "v");
    say(w, "%s = %s", name, value.text);
    value.text = name;
    value.is_mutable = false;
    remember(w, value);
    return value;
}

/* The newest are the likeliest, so that what a statement defines gets used. */
static number in_scope(writer *w, spread most, char below)
{
    number chosen = {0};
    for (size_t i = w->numbers.count; i-- > 0;) {
        const number *known = &w->numbers.items[i];
        if (known->spread > most || (below && known->below != below))
            continue;
        chosen = *known;
        if (one_in(w, 3))
            return chosen;
    }
    number any = w->numbers.items[roll(w, (int)w->numbers.count)];
    return !below && any.spread <= most ? any : chosen;
}

static number with_constant(writer *w, number a)
{
    int c = PICK(w, 1, 2, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33), shift = 1 + roll(w, 4);
    switch (roll(w, 9)) {
    case 0:
    case 1:
        return ranged(spell(w, "(%s + %d)", a.text, c), a.low + c, a.high + c, a.spread);
    case 2:
        return ranged(spell(w, "(%s - %d)", a.text, c), a.low - c, a.high - c, a.spread);
    case 3:
        return ranged(spell(w, "(%d - %s)", c, a.text), c - a.high, c - a.low, a.spread);
    case 4:
        return ranged(spell(w, "(%s * %d)", a.text, c), a.low * c, a.high * c, a.spread);
    case 5:
    case 6:
        return ranged(spell(w, "(%s // %d)", a.text, c), floor_quotient(a.low, c), floor_quotient(a.high, c), a.spread);
    case 7:
        return ranged(spell(w, "(%s %% %d)", a.text, c), 0, c - 1, a.spread);
    default:
        return ranged(spell(w, "(%s >> %d)", a.text, shift), floor_quotient(a.low, 1 << shift),
                      floor_quotient(a.high, 1 << shift), a.spread);
    }
}

static number with_bits(writer *w, number a)
{
    int c = PICK(w, 1, 3, 5, 6, 7, 12, 15, 16, 24, 31), shift = 1 + roll(w, 3);
    int64_t ones = all_ones(greatest(greatest(a.high, -a.low), c)), low = a.low < 0 ? -ones - 1 : 0;
    switch (roll(w, 14)) {
    case 0:
    case 1:
        return ranged(spell(w, "(%s & %d)", a.text, c), 0, c, a.spread);
    case 2:
        return ranged(spell(w, "(%s | %d)", a.text, c), low, ones, a.spread);
    case 3:
    case 4:
        return ranged(spell(w, "(%s ^ %d)", a.text, c), low, ones, a.spread);
    case 5:
        return ranged(spell(w, "(%s << %d)", a.text, shift), a.low * (1 << shift), a.high * (1 << shift), a.spread);
    case 6:
        return ranged(spell(w, "(~T.int32(%s))", a.text), -a.high - 1, -a.low - 1, a.spread);
    case 7:
        return ranged(spell(w, "T.truncmod(%s, %d)", a.text, c), a.low < 0 ? 1 - c : 0, c - 1, a.spread);
    case 8:
        return one_in(w, 2) ? ranged(spell(w, "T.int32(T.Cast(\"uint8\", %s))", a.text), 0, UINT8_MAX, a.spread)
                            : ranged(spell(w, "T.int32(T.Cast(\"int8\", %s))", a.text), INT8_MIN, INT8_MAX, a.spread);
    case 9:
        return ranged(spell(w, "T.int32((T.Cast(\"uint32\", %s) - T.uint32(%d)) >> T.uint32(27))", a.text, c), 0, 31,
                      a.spread);
    case 10:
        return ranged(spell(w, "T.int32(T.int64(%s) * T.int64(%d) %% T.int64(37))", a.text, c), 0, 36, a.spread);
    case 11:
        return ranged(spell(w, "T.truncdiv(%s, %d)", a.text, c), a.low / c, a.high / c, a.spread);
    case 12:
        return ranged(spell(w, "T.int32(T.clz(T.Cast(\"uint32\", %s)))", a.text), 0, 32, a.spread);
    default:
        return ranged(spell(w, "T.int32(T.popcount(T.Cast(\"uint32\", %s)))", a.text), 0, 32, a.spread);
    }
}

static number divided(writer *w, number a, number b, spread both)
{
    number rest = fit(w, b, 4);
    const char *divisor = slips(w, 2) ? spell(w, "T.int32(%s)", rest.text) : spell(w, "(%s + 1)", rest.text);
    if (one_in(w, 2))
        return ranged(spell(w, "(%s %% %s)", a.text, divisor), 0, 3, both);
    return ranged(spell(w, "(%s // %s)", a.text, divisor), least(a.low, 0), greatest(a.high, 0), both);
}

static number with_other(writer *w, number a, number b, spread most)
{
    spread both = a.spread > b.spread ? a.spread : b.spread;
    int64_t ones = all_ones(greatest(greatest(a.high, -a.low), greatest(b.high, -b.low)));
    switch (roll(w, 12)) {
    case 0:
    case 1:
    case 2:
        return ranged(spell(w, "(%s + %s)", a.text, b.text), a.low + b.low, a.high + b.high, both);
    case 3:
    case 4:
        return ranged(spell(w, "(%s - %s)", a.text, b.text), a.low - b.high, a.high - b.low, both);
    case 5:
        return ranged(spell(w, "T.min(%s, %s)", a.text, b.text), least(a.low, b.low), least(a.high, b.high), both);
    case 6:
        return ranged(spell(w, "T.max(%s, %s)", a.text, b.text), greatest(a.low, b.low), greatest(a.high, b.high),
                      both);
    case 7:
        return ranged(spell(w, "(%s ^ %s)", a.text, b.text), least(a.low, b.low) < 0 ? -ones - 1 : 0, ones, both);
    case 8:
        b = fit(w, b, 4);
        return ranged(spell(w, "(%s * %s)", a.text, b.text), least(3 * a.low, 0), greatest(3 * a.high, 0), both);
    case 9:
        return divided(w, a, b, both);
    default:
        return ranged(spell(w, "(%s if %s else %s)", a.text, any_condition(w, most), b.text), least(a.low, b.low),
                      greatest(a.high, b.high), most);
    }
}

number any_number(writer *w, spread most, int depth)
{
    if (depth == 0 || one_in(w, 3))
        return in_scope(w, most, 0);
    number a = any_number(w, most, depth - 1);
    int form = roll(w, 5);
    number made = form < 2    ? with_constant(w, a)
                  : form == 2 ? with_bits(w, a)
                              : with_other(w, a, any_number(w, most, depth - 1), most);
    bool fits = made.low >= INT32_MIN && made.high <= INT32_MAX;
    return fits || slips(w, 1) ? made : a;
}

static const char *confined(writer *w, number value, int64_t count)
{
    bool is_wrong = slips(w, 2);
    int64_t last = count - 1;
    switch (roll(w, 5)) {
    case 0:
        if (value.low >= 0 || (is_wrong && one_in(w, 2)))
            return spell(w, "T.min(%s, %" PRId64 ")", value.text, last + (is_wrong && value.low >= 0));
        return spell(w, "T.max(T.min(%s, %" PRId64 "), 0)", value.text, last + is_wrong);
    case 1:
        return spell(w, "(%s & %" PRId64 ")", value.text, last + is_wrong);
    case 2:
        return spell(w, "(%1$s if 0 <= %1$s and %1$s %2$s %3$" PRId64 " else 0)", value.text, is_wrong ? "<=" : "<",
                     count);
    default:
        if (is_wrong && value.low < 0)
            return spell(w, "T.truncmod(%s, %" PRId64 ")", value.text, count);
        return spell(w, "(%s %% %" PRId64 ")", value.text, count + is_wrong);
    }
}

number fit(writer *w, number value, int64_t count)
{
    if (value.high - value.low >= count)
        return ranged(confined(w, value, count), 0, count - 1, value.spread);
    bool is_at_top = value.high >= count || one_in(w, 2);
    int64_t by = is_at_top ? count - 1 - value.high : -value.low;
    const char *error = !slips(w, 2) ? ""
                        : one_in(w, 2)
                            ? (is_at_top ? " + 1" : " - 1")
                            : spell(w, " + (0 if %s else %d)", usual_condition(w, value.spread), is_at_top ? 1 : -1);
    const char *text = by || *error ? spell(w, "(%s + %s%s)", value.text, constant(w, by).text, error) : value.text;
    return ranged(text, value.low + by, value.high + by, value.spread);
}

number any_index(writer *w, spread most, int64_t count)
{
    return fit(w, any_number(w, most, 1 + one_in(w, 3)), count);
}

static number looked_up(writer *w, spread most)
{
    number at = in_scope(w, most, 'n');
    if (!at.text)
        return at;
    add_parameter(w, "Idx", "n,");
    add_precondition(w, slips(w, 2) ? PICK_TEXT(w, "in_range(Idx, 0, m + 1)", "in_range(Idx, -1, m)")
                                    : "in_range(Idx, 0, m)");
    return (number){spell(w, "Idx[%s]", at.text), 0, MAX_SIZE - 1, at.spread, .below = 'm'};
}

number any_position(writer *w, spread most, char size)
{
    number at = in_scope(w, most, size);
    if (size == 'm' && (!at.text || one_in(w, 4)))
        at = looked_up(w, most);
    if (!at.text)
        return at;
    int error = slips(w, 2);
    const char *forms[] = {
        error ? spell(w, "(%s %s 1)", at.text, PICK_TEXT(w, "+", "-", "^", "|")) : at.text,
        spell(w, "(%c - %d - %s)", size, 1 - error, at.text),
        spell(w, "((%s + %d) // 2)", at.text, error),
        spell(w, "((%s + 1) %% (%c + %d))", at.text, size, error),
        spell(w, "T.min(%s + 1, %c - %d)", at.text, size, 1 - error),
        spell(w, "T.max(%s - 1, %d)", at.text, error),
        spell(w, "(%s %s)", at.text, error ? "| 2" : "& -4"),
    };
    return (number){one_in(w, 3) ? forms[0] : DICE_PICK(&w->dice, forms), 0, MAX_SIZE - 1, at.spread, .below = size};
}

/* A small value that `value` can take. */
static const char *value_of(writer *w, number value)
{
    int64_t near = PICK(w, 0, 1, 1, 2, 2, 3, 4, 5, 8, 16, 31, 32, 33);
    return constant(w, near > value.high ? value.high : greatest(near, value.low)).text;
}

static const char *comparison(writer *w, spread most)
{
    number a = any_number(w, most, roll(w, 2));
    const char *relation = PICK_TEXT(w, "<", "<", "<=", ">", ">=", "==", "!=");
    if (one_in(w, 12))
        return spell(w, "T.Cast(\"uint32\", %s) %s T.uint32(%d)", a.text, relation, PICK(w, 1, 4, 32));
    if (one_in(w, 16))
        return spell(w, "T.float32(%s) %s T.float32(%s)", a.text, relation, PICK_TEXT(w, "0.0", "1.5", "4.0"));
    if (one_in(w, 5))
        return spell(w, "%s %% %d == 0", a.text, PICK(w, 2, 2, 3, 4));
    return spell(w, "%s %s %s", a.text, relation, one_in(w, 4) ? in_scope(w, most, 0).text : value_of(w, a));
}

const char *any_condition(writer *w, spread most)
{
    const char *first = comparison(w, most);
    if (!one_in(w, 5))
        return first;
    const char *joint = PICK_TEXT(w, "and", "or", "and not", "or not");
    return spell(w, "(%s %s %s)", first, joint, comparison(w, most));
}

const char *usual_condition(writer *w, spread most)
{
    number a = in_scope(w, most, 0);
    if (one_in(w, 4))
        return spell(w, "%s %% 4 != 3", a.text);
    const char *relation = PICK_TEXT(w, "!=", "!=", "<=", ">=");
    return spell(w, "%s %s %s", a.text, relation, value_of(w, a));
}

const char *any_permutation(writer *w)
{
    int threads = w->threads, error = slips(w, 2);
    switch (roll(w, 7)) {
    case 0:
        return spell(w, "(%d - t)", threads - 1 + error);
    case 1:
        return spell(w, "((t + %d) %% %d)", PICK(w, 1, 3, 17), threads - error);
    case 2:
        return spell(w, "(t %c %d)", error ? '|' : '^', 1 + roll(w, 3));
    case 3:
        return spell(w, "(t * %d %% %d)", PICK(w, 5, 7) + error, threads);
    case 4:
        return spell(w, "(t %% 4 * %d + t // 4)", threads / 4 - error);
    case 5:
        return spell(w, "((t + %s) %% %d)", error ? "t // 2" : PICK_TEXT(w, "n", "m", "b"), threads);
    default:
        return spell(w, "(t ^ (t >> %d & 3))", error ? 0 : 2);
    }
}
