/* Parameters of symbolic size, and local arrays. Every value that is read goes into `acc`, and that into an output. */
#include "writer.h"

/* A number, and in `*guard` the condition under which it is below `size`. */
static number guarded_position(writer *w, spread most, char size, const char **guard)
{
    number at = any_number(w, most, 1);
    const char *upper = spell(w, "%s %s %c", at.text, slips(w, 2) ? "<=" : "<", size);
    *guard = at.low >= 0 || slips(w, 2) ? upper : spell(w, "0 <= %s and %s", at.text, upper);
    return at;
}

static const char *matrix_element(writer *w, const char *row, const char *column)
{
    switch (roll(w, 4)) {
    case 0:
        return spell(w, "Mat.view(m * n)[%s * %c + %s]", row, slips(w, 2) ? 'm' : 'n', column);
    case 1:
        return spell(w, "Mat.permute(1, 0)[%s, %s]", column, row);
    default:
        return slips(w, 1) ? spell(w, "Mat[%s, %s]", column, row) : spell(w, "Mat[%s, %s]", row, column);
    }
}

bool write_input_load(writer *w)
{
    spread most = PICK(w, BY_BLOCK, BY_THREAD, BY_THREAD);
    const char *guard = NULL;
    number column = any_position(w, most, 'n'), row = {0};
    if (!column.text || one_in(w, 4))
        column = guarded_position(w, most, 'n', &guard);
    if (one_in(w, 2))
        row = any_position(w, most, 'm');
    const char *load = row.text ? matrix_element(w, row.text, column.text) : spell(w, "In[%s]", column.text);
    if (guard)
        load = slips(w, 1) ? spell(w, "T.Select(%s, %s, 0)", guard, load) : spell(w, "(%s if %s else 0)", load, guard);
    if (one_in(w, 2))
        load = bind_name(w, (number){load, INT32_MIN, INT32_MAX, .spread = most}).text;
    say(w, "acc += %s", load);
    return true;
}

/* The extent behind the pointer is stated, or else left for the proof to find. */
bool write_pointer_load(writer *w)
{
    const char *pointer = new_name(w, "p"), *view = new_name(w, "V");
    number at = any_position(w, BY_THREAD, 'n');
    int start = PICK(w, 0, 1, 4), count = at.text ? 0 : PICK(w, 4, w->threads);
    const char *extent = at.text ? "n" : spell(w, "%d", count);
    tirx_text_printf(&w->parameters, "    %s: T.Ptr(T.int32),\n", pointer);
    if (one_in(w, 2))
        add_precondition(w, spell(w, "extent(%s) >= %s + %d", pointer, extent, start - slips(w, 2)));
    say(w,
        "%s = T.decl_tensor(T.ptr_byte_offset(%s, %d, ty=T.Ptr(T.int32)), ty_args=[T.Tensor((%s,), T.int32, align=4)])",
        view, pointer, 4 * start + (slips(w, 2) ? PICK(w, -4, 2) : 0), extent);
    say(w, "acc += %s[%s]", view, at.text ? at.text : any_index(w, BY_THREAD, count).text);
    return true;
}

static const char *new_output(writer *w, const char *shape)
{
    const char *name = new_name(w, "Y");
    add_parameter(w, name, shape);
    return name;
}

static number position(writer *w, const char *name, char size, spread agreement)
{
    number at = {name, 0, MAX_SIZE - 1, agreement, .below = size};
    remember(w, at);
    return at;
}

/* Stores to a vector of size `n`, given a position that no other thread has. */
static void store_element(writer *w, const char *i)
{
    position(w, i, 'n', BY_THREAD);
    if (one_in(w, 2))
        write_statements(w, 2);
    const char *output = w->last_output && slips(w, 2) ? w->last_output : new_output(w, "n,");
    const char *at = one_in(w, 4) ? spell(w, "n - 1 - %s", i) : i;
    if (one_in(w, 6)) {
        add_parameter(w, "Order", "n,");
        add_precondition(w, "in_range(Order, 0, n)");
        if (!slips(w, 2))
            add_precondition(w, "distinct(Order)");
        at = spell(w, "Order[%s]", i);
    }
    if (slips(w, 2))
        say(w, "acc += %s[%s]", output, any_position(w, BY_THREAD, 'n').text);
    say(w, "%s[%s] %s acc + t", output, at, PICK_TEXT(w, "=", "=", "+="));
    w->last_output = output;
}

static void store_if_inside(writer *w, const char *candidate)
{
    const char *i = new_name(w, "e");
    say(w, "%s = %s", i, candidate);
    scope outer = enter(w, BY_THREAD, "if %s %s n:", i, slips(w, 2) ? "<=" : "<");
    store_element(w, i);
    leave(w, outer);
}

/* The first element of a thread, or of a block, in a loop that the whole grid shares. */
static const char *first_element(writer *w, const char *thread)
{
    return spell(w, "b * %d%s", w->threads - slips(w, 1), thread);
}

static const char *grid_stride(writer *w)
{
    const char *blocks = one_in(w, 2) ? w->grid : "T.cuda.grid_dim(\"x\")";
    if (slips(w, 2))
        return one_in(w, 2) ? spell(w, "%d", w->threads) : spell(w, "%s * %d - 1", blocks, w->threads);
    return spell(w, "%s * %d", blocks, w->threads);
}

static loop_entry enter_grid_loop(writer *w, const char *name, const char *end, spread control)
{
    const char *first = first_element(w, control == BY_BLOCK ? "" : " + t");
    return enter_loop(w, control, spell(w, "for %s in T.serial(%s, %s, step=%s):", name, first, end, grid_stride(w)));
}

static void over_elements(writer *w)
{
    const char *i = new_name(w, "e");
    bool is_while = one_in(w, 3);
    if (is_while)
        say(w, "%s: T.int32 = %s", i, first_element(w, " + t"));
    loop_entry entry =
        is_while ? enter_loop(w, BY_THREAD, spell(w, "while %s < n:", i)) : enter_grid_loop(w, i, "n", BY_THREAD);
    store_element(w, i);
    if (is_while)
        say(w, "%s += %s", i, grid_stride(w));
    leave_loop(w, entry);
}

static void over_tiles(writer *w)
{
    const char *base = new_name(w, "base");
    loop_entry entry = enter_grid_loop(w, base, "n", BY_BLOCK);
    position(w, base, 'n', BY_BLOCK);
    write_statements(w, 3);
    store_if_inside(w, spell(w, "%s + %s", base, one_in(w, 2) ? "t" : any_permutation(w)));
    leave_loop(w, entry);
}

static void over_vectors(writer *w)
{
    const char *v = new_name(w, "e"), *output = new_output(w, "n,");
    int lanes = PICK(w, 2, 4);
    bool is_whole = one_in(w, 3);
    if (is_whole)
        add_precondition(w, spell(w, "n %% %d == 0", lanes >> slips(w, 2)));
    const char *end = is_whole || slips(w, 2) ? spell(w, "T.ceildiv(n, %d)", lanes) : spell(w, "n // %d", lanes);
    loop_entry entry = enter_grid_loop(w, v, end, BY_THREAD);
    const char *start = one_in(w, 3) && (is_whole || slips(w, 4)) ? spell(w, "n - (%s + 1) * %d", v, lanes)
                                                                  : spell(w, "%s * %d", v, lanes - slips(w, 2));
    say(w, "%s[T.Ramp(%s, 1, %d)] = In[T.Ramp(%s * %d, 1, %d)]", output, start, lanes, v, lanes, lanes);
    leave_loop(w, entry);
}

static void store_in_matrix(writer *w, const char *row, const char *column)
{
    int form = roll(w, 3);
    const char *output = new_output(w, form == 0 ? "n, m" : "m, n");
    if (one_in(w, 2))
        write_statements(w, 2);
    if (form == 1)
        say(w, "%s.view(m * n)[%s * %s + %s] = acc + t", output, row, slips(w, 3) ? "(n - 1)" : "n", column);
    else
        say(w, "%s[%s, %s] = acc + t", output, form ? row : column, form ? column : row);
}

static void over_rows(writer *w)
{
    const char *row = new_name(w, "row"), *column = new_name(w, "col");
    loop_entry rows = enter_loop(
        w, BY_BLOCK, spell(w, "for %s in T.serial(b, m, step=%s):", row, slips(w, 1) ? "1" : "T.cuda.grid_dim(\"x\")"));
    position(w, row, 'm', BY_BLOCK);
    if (one_in(w, 2))
        write_statements(w, 3);
    loop_entry columns =
        enter_loop(w, BY_THREAD, spell(w, "for %s in T.serial(t, n, step=%d):", column, w->threads - slips(w, 2)));
    position(w, column, 'n', BY_THREAD);
    store_in_matrix(w, row, column);
    leave_loop(w, columns);
    leave_loop(w, rows);
}

static void over_flattened(writer *w)
{
    const char *i = new_name(w, "e");
    loop_entry entry = enter_grid_loop(w, i, "m * n", BY_THREAD);
    number row = bind_name(
        w, (number){spell(w, "%s // %c", i, slips(w, 2) ? 'm' : 'n'), 0, MAX_SIZE - 1, BY_THREAD, .below = 'm'});
    number column = bind_name(w, (number){spell(w, "%s %% n", i), 0, MAX_SIZE - 1, BY_THREAD, .below = 'n'});
    store_in_matrix(w, row.text, column.text);
    leave_loop(w, entry);
}

bool write_output_loop(writer *w)
{
    static void (*const forms[])(writer *) = {over_elements, over_elements, over_tiles,    over_tiles,
                                              over_vectors,  over_rows,     over_flattened};
    if (one_in(w, 4))
        store_if_inside(w, first_element(w, " + t"));
    else
        DICE_PICK(&w->dice, forms)(w);
    return true;
}

/* Tickets from a counter that nothing else changes are distinct. */
static void store_by_ticket(writer *w)
{
    const char *counter = new_output(w, "1,"), *output = new_output(w, "n,"), *ticket = new_name(w, "ticket");
    say(w, "%s = T.cuda.atomic_add(%s.ptr_to([0]), %s)", ticket, counter, slips(w, 2) ? "t % 2" : "1");
    say(w, "if %2$s%1$s < n: %3$s[%1$s] = acc + t", ticket, slips(w, 2) ? "" : spell(w, "0 <= %s and ", ticket),
        output);
}

bool write_global_atomic(writer *w)
{
    if (one_in(w, 5) && !w->scope.loops) {
        store_by_ticket(w);
        return true;
    }
    number at = any_position(w, BY_THREAD, 'm');
    const char *name = at.text ? "Sums" : "Bins";
    add_parameter(w, name, at.text ? "m," : "8,");
    const char *index = at.text ? at.text : any_index(w, BY_THREAD, 8).text;
    if (slips(w, 2))
        say(w, one_in(w, 2) ? "acc += %s[%s]" : "%s[%s] += 1", name, index);
    const char *call = one_in(w, 4) ? spell(w, "T.cuda.atomic_cas(%s.ptr_to([%s]), 0, t)", name, index)
                                    : spell(w, "T.cuda.atomic_add(%s.ptr_to([%s]), 1)", name, index);
    if (one_in(w, 3))
        bind_name(w, (number){call, INT32_MIN, INT32_MAX, .spread = BY_THREAD});
    else
        say(w, "%s", call);
    return true;
}

/* Filled up to a count that may depend on anything, and read below it. */
bool write_local_array(writer *w)
{
    const char *array = new_name(w, "L"), *i = new_name(w, "i");
    int size = PICK(w, 2, 3, 4, 8, 40);
    number count = one_in(w, 2) ? constant(w, size) : bind_name(w, any_index(w, BY_THREAD, size + 1));
    say(w, "%s = T.alloc_local((%d,), T.int32)", array, size);
    say(w, "for %2$s in range(%3$d, %4$s): %1$s[%2$s] = acc + %2$s", array, i, slips(w, 2), count.text);
    if (one_in(w, 2))
        write_statements(w, 1);
    const char *at = any_index(w, BY_THREAD, size).text;
    say(w, "if %2$s %3$s %4$s: acc += %1$s[%2$s]", array, at, slips(w, 2) ? "<=" : "<", count.text);
    return true;
}
