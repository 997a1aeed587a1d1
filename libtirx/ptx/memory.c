/* Loads, stores, atomics and fences. */
#include "internal.h"

#include <string.h>

/* The verifier checks an access for this much by itself. */
enum { NATURAL_ALIGNMENT = 16 };

ptx_value ptx_aligned(ptx_step *s, ptx_value pointer, int bytes)
{
    pointer = ptx_name_pointer(s, pointer);
    ptx_run(s, TIRX_OP_REQUIRE_ALIGNED, TIRX_LIST(pointer, tirx_make_index(s->builder, bytes)));
    return pointer;
}

static void require_alignment(ptx_step *s)
{
    if (s->match.bytes > NATURAL_ALIGNMENT)
        s->in[0] = ptx_aligned(s, s->in[0], s->match.bytes);
}

/* The type in which one element moves. What is known of a tensor's contents is known in its own type, and a float
 * that is turned into bits and back may be another NaN to the prover, so both are kept where the widths allow. */
static tirx_dtype element_dtype(const ptx_step *s, tirx_dtype held)
{
    const tirx_ptx_type *type = s->match.types[0];
    const tirx_prim_type *pointee = tirx_as_prim_type(tirx_as_ptr_type(s->in[0]->type)->element_type);
    if (held.bits != type->bits || ptx_is_quad(type))
        return tirx_ptx_register(type);
    bool is_like = pointee && pointee->dtype.bits == held.bits && tirx_dtype_is_integer(pointee->dtype);
    return is_like && tirx_dtype_is_integer(held) ? tirx_dtype_with_lanes(pointee->dtype, 1) : held;
}

/* Of the whole access, whose elements are `element`. */
static tirx_dtype moved_dtype(const ptx_step *s, tirx_dtype element)
{
    return tirx_dtype_with_lanes(element, element.lanes * s->match.vector);
}

/* The verifier's atomics are atomic for the whole device. So is any scope that holds all who update shared memory. */
static bool is_atomic_for_all(ptx_step *s)
{
    bool is_narrow = PTX_CHOICE(s, "cta", "cluster") >= 0 && strcmp(ptx_space_of(s->survey, s->in[0]), "shared") != 0;
    if (is_narrow)
        s->refusal = "on global memory, where its scope leaves out other blocks";
    else if (ptx_has(s, "cta") && (s->survey->has_remote_atomics || ptx_may_be_remote(s->survey, s->in[0])))
        s->refusal = "on shared memory that other blocks may update, which its scope leaves out";
    return !s->refusal;
}

/* A fence with this attribute only marks the order of the access beside it. */
static void fence_if(ptx_step *s, const char *order)
{
    if (ptx_has(s, order) || ptx_has(s, "acq_rel"))
        ptx_run_with(s, TIRX_OP_THREAD_FENCE, (tirx_nodes){0},
                     TIRX_LIST(tirx_make_attr(s->builder, "of_access", tirx_make_string(s->builder, order))));
}

static ptx_value typed_pointer(ptx_step *s, tirx_dtype dtype)
{
    return tirx_make_call(s->builder, TIRX_OP_REINTERPRET, TIRX_LIST(s->in[0]),
                          tirx_make_ptr_type(s->builder, dtype, tirx_as_ptr_type(s->in[0]->type)->scope));
}

static ptx_value update(ptx_step *s, const char *operation, ptx_value value)
{
    return ptx_call(s, TIRX_OP_ATOMIC_UPDATE,
                    TIRX_LIST(typed_pointer(s, tirx_dtype_of(value)), tirx_make_string(s->builder, operation), value));
}

static bool is_strong(ptx_step *s)
{
    if (ptx_has(s, "volatile") && s->survey->spins)
        s->refusal = "in a kernel that spins on a volatile load";
    return s->match.form->sync == TIRX_PTX_ATOMIC && is_atomic_for_all(s);
}

void ptx_load(ptx_step *s)
{
    tirx_dtype dtype = moved_dtype(s, element_dtype(s, s->destination));
    require_alignment(s);
    ptx_value loaded = is_strong(s)
                           ? tirx_make_call(s->builder, TIRX_OP_ATOMIC_LOAD, TIRX_LIST(typed_pointer(s, dtype)),
                                            tirx_make_prim_type(s->builder, dtype))
                           : ptx_read(s, ptx_view(s, s->in[0], dtype));
    loaded = ptx_name(s, loaded);
    fence_if(s, "acquire");
    for (int i = 0; i < s->match.vector; i++)
        s->out[i] = s->match.vector == 1 ? loaded : ptx_lane(s, loaded, i);
}

void ptx_store(ptx_step *s)
{
    tirx_dtype dtype = element_dtype(s, tirx_dtype_of(s->in[1]));
    ptx_value lanes[TIRX_PTX_MAX_LISTED];
    for (int i = 0; i < s->match.vector; i++)
        lanes[i] = ptx_as(s, dtype, s->in[i + 1]);
    ptx_value value = ptx_vector(s, lanes, s->match.vector);
    require_alignment(s);
    fence_if(s, "release");
    if (is_strong(s))
        ptx_emit(s, tirx_make_evaluate(s->builder, update(s, "exch", value)));
    else
        ptx_write(s, ptx_view(s, s->in[0], moved_dtype(s, dtype)), value);
}

tirx_dtype ptx_atomic_dtype(const ptx_step *s)
{
    const tirx_ptx_type *type = s->match.types[0];
    if (type->holds != TIRX_PTX_FLOAT)
        return tirx_ptx_register(type);
    return type->format == PTX_BF16 ? TIRX_DTYPE(BFLOAT, 16) : TIRX_DTYPE(FLOAT, (uint8_t)type->bits);
}

static ptx_value perform_atomic(ptx_step *s, ptx_value value)
{
    static const char *const operations[] = {"exch", "min", "max", "and", "or", "xor", "inc", "dec", NULL};
    int choice = ptx_choice(s, operations);
    if (choice >= 0)
        return update(s, operations[choice], value);
    ptx_value pointer = typed_pointer(s, tirx_dtype_of(value));
    if (ptx_has(s, "cas"))
        return ptx_call(s, TIRX_OP_ATOMIC_CAS, TIRX_LIST(pointer, value, ptx_typed(s, 2)));
    return ptx_call(s, TIRX_OP_ATOMIC_ADD, TIRX_LIST(pointer, value));
}

void ptx_atomic(ptx_step *s)
{
    const tirx_ptx_type *type = s->match.types[0];
    int count = s->match.vector * type->lanes;
    if (!is_atomic_for_all(s))
        return;
    ptx_value lanes[TIRX_PTX_MAX_LISTED];
    for (int i = 0; i < count; i++)
        lanes[i] =
            ptx_as(s, ptx_atomic_dtype(s), ptx_field(s, s->in[1 + i / type->lanes], type->bits, i % type->lanes));
    require_alignment(s);
    fence_if(s, "release");
    ptx_value old = perform_atomic(s, ptx_vector(s, lanes, count));
    if (s->outputs)
        old = ptx_name(s, old);
    else
        ptx_emit(s, tirx_make_evaluate(s->builder, old));
    fence_if(s, "acquire");
    for (int i = 0; i < (int)s->outputs; i++) {
        for (int k = 0; k < type->lanes; k++)
            lanes[k] = ptx_lane(s, old, i * type->lanes + k);
        s->out[i] = ptx_join(s, lanes, type->lanes, type->bits);
    }
}

void ptx_fence(ptx_step *s)
{
    bool acquires = ptx_has(s, "acquire"), releases = ptx_has(s, "release");
    /* Only a fence of the whole device orders other blocks, and only `.sc` has a place in the total order. */
    const char *limit = PTX_CHOICE(s, "cta", "cluster") >= 0       ? "within_cluster"
                        : ptx_has(s, "sc") || acquires || releases ? NULL
                                                                   : "acq_rel";
    const tirx_node *flag = limit ? ptx_flag(s, limit) : NULL;
    tirx_nodes attrs = {&flag, limit != NULL};
    if (acquires || releases)
        ptx_run_with(s, TIRX_OP_ORDER_FENCE,
                     TIRX_LIST(ptx_const(s, PTX_BOOL, acquires), ptx_const(s, PTX_BOOL, releases)), attrs);
    else
        ptx_run_with(s, TIRX_OP_THREAD_FENCE, (tirx_nodes){0}, attrs);
}

void ptx_proxy_fence(ptx_step *s)
{
    int spaces = TIRX_FENCE_SHARED | TIRX_FENCE_GLOBAL;
    if (PTX_CHOICE(s, "global", "shared::cta", "shared::cluster") >= 0)
        spaces = ptx_has(s, "global") ? TIRX_FENCE_GLOBAL : TIRX_FENCE_SHARED;
    ptx_run(s, TIRX_OP_PROXY_FENCE, TIRX_LIST(tirx_make_index(s->builder, spaces)));
}

void ptx_init_fence(ptx_step *s)
{
    ptx_run(s, TIRX_OP_INIT_FENCE, (tirx_nodes){0});
}

void ptx_zero(ptx_step *s)
{
    enum { CHUNK = 8, MOST_BYTES = 1 << 24 };
    tirx_builder *b = s->builder;
    ptx_value start = ptx_aligned(s, s->in[0], CHUNK), bytes = ptx_name(s, ptx_as(s, PTX_UINT(64), s->in[1]));
    ptx_trap_unless(s, ptx_op(s, TIRX_AND, ptx_op_const(s, TIRX_EQ, ptx_op_const(s, TIRX_FLOOR_MOD, bytes, CHUNK), 0),
                              ptx_op_const(s, TIRX_LE, bytes, MOST_BYTES)));
    ptx_value chunk = tirx_make_var(b, "chunk", tirx_make_prim_type(b, PTX_INT(32)));
    size_t first = s->stmts.count;
    ptx_value place = ptx_displace(s, start, ptx_op_const(s, TIRX_MUL, chunk, CHUNK));
    if (place)
        ptx_write(s, ptx_view(s, place, PTX_UINT(64)), ptx_const(s, PTX_UINT(64), 0));
    ptx_value count = ptx_as(s, PTX_INT(32), ptx_op_const(s, TIRX_FLOOR_DIV, bytes, CHUNK));
    ptx_emit(s, tirx_make_for(b, chunk, tirx_make_index(b, 0), count, ptx_take_statements(s, first)));
}

/* Writes some values over all the bytes at the address. A tensor map is read too. */
void ptx_scramble(ptx_step *s)
{
    enum { CHUNK = 16, MAP_ALIGNMENT = 64 };
    const tirx_dtype dtype = tirx_dtype_with_lanes(PTX_UINT(32), CHUNK / 4);
    ptx_value start = ptx_aligned(s, s->in[0], s->match.reads ? MAP_ALIGNMENT : s->match.bytes);
    for (int offset = 0; start && offset < s->match.bytes; offset += CHUNK) {
        ptx_value view = ptx_view(s, ptx_displace(s, start, tirx_make_index(s->builder, offset)), dtype),
                  words[CHUNK / 4];
        ptx_value old = s->match.reads ? ptx_name(s, ptx_read(s, view)) : NULL;
        for (int i = 0; i < dtype.lanes; i++) {
            ptx_value parts[] = {tirx_make_index(s->builder, offset + i), old ? ptx_lane(s, old, i) : NULL,
                                 s->in[s->inputs - 1], s->in[1]};
            words[i] = tirx_make_arbitrary(
                s->builder, tirx_as_string_imm(tirx_find_attr(tirx_as_call(s->call)->attrs, "opcode"))->value,
                (tirx_nodes){parts, old ? 4 : 1}, tirx_make_prim_type(s->builder, PTX_UINT(32)));
        }
        ptx_write(s, view, ptx_vector(s, words, dtype.lanes));
    }
}

void ptx_await_launches(ptx_step *s)
{
    if (s->survey->overlaps_launches || s->survey->is_callee)
        ptx_run(s, TIRX_OP_AWAIT_LAUNCHES, (tirx_nodes){0});
}

void ptx_nothing(ptx_step *s)
{
    (void)s;
}

void ptx_anything(ptx_step *s)
{
    s->out[0] = tirx_make_arbitrary(s->builder, s->match.form->mnemonic, (tirx_nodes){s->in, s->inputs},
                                    tirx_make_prim_type(s->builder, s->destination));
}
