/* Statements. */
#include "emitter.h"
#include "tirx/private/query.h"

#include <inttypes.h>
#include <stdlib.h>

/* A statement with no place of its own, as imported branches and loops are, takes that of `part`. */
static void begin(cuda_emitter *e, const tirx_node *statement, const tirx_node *part)
{
    tirx_span place = tirx_span_of(statement);
    place = place.line || !part || part->kind == TIRX_VAR ? place : tirx_span_of(part);
    e->place = place.line ? place : e->place;
    e->epoch++;
    e->steps = 0;
}

static void block(cuda_emitter *e, const tirx_node *body)
{
    cuda_enter(e);
    cuda_statements(e, body);
    cuda_leave(e);
}

static const tirx_if *only_branch(const tirx_node *body)
{
    const tirx_seq *seq = tirx_as_seq(body);
    return seq && seq->seq.count == 1 ? tirx_as_if(seq->seq.items[0]) : NULL;
}

static void branch(cuda_emitter *e, const tirx_if *node)
{
    int nested = 0; /* The `else` blocks that the statements of a condition have opened. */
    cuda_write(e, "if (%s) {", cuda_evaluate_as(e, node->condition, CUDA_BOOL).text);
    block(e, node->then_case);
    while (only_branch(node->else_case) && !e->ctx->status) {
        node = only_branch(node->else_case);
        begin(e, &node->base, node->condition);
        cuda_write_plain(e, "} else {");
        size_t lines = e->lines.count;
        cuda_enter(e);
        const char *condition = cuda_evaluate_as(e, node->condition, CUDA_BOOL).text;
        bool is_simple = e->lines.count == lines;
        if (is_simple) {
            cuda_leave(e);
            e->lines.count--;
        }
        nested += !is_simple;
        cuda_write(e, "%sif (%s) {", is_simple ? "} else " : "", condition);
        block(e, node->then_case);
    }
    if (node->else_case && tirx_as_seq(node->else_case)->seq.count) {
        cuda_write_plain(e, "} else {");
        block(e, node->else_case);
    }
    cuda_write_plain(e, "}");
    while (nested--) {
        cuda_leave(e);
        cuda_write_plain(e, "}");
    }
}

/* Evaluates the condition of a loop that has been entered. If that takes statements, the loop's body must test it. */
static const char *loop_condition(cuda_emitter *e, size_t first_line, cuda_term condition)
{
    if (e->lines.count == first_line)
        return condition.text;
    cuda_write(e, "if (%s) break;", cuda_not(e, condition).text);
    return "true";
}

static void finish_loop(cuda_emitter *e, const tirx_node *body)
{
    cuda_statements(e, body);
    cuda_leave(e);
    cuda_write_plain(e, "}");
}

/* As under the reference compiler it is not unrolled, which authors rely on to keep a loop small. */
static void while_loop(cuda_emitter *e, const tirx_while *node)
{
    cuda_write_plain(e, "#pragma unroll 1");
    size_t head = cuda_reserve_line(e);
    cuda_enter(e);
    const char *condition = loop_condition(e, head + 1, cuda_evaluate_as(e, node->condition, CUDA_BOOL));
    e->lines.items[head].text = cuda_format(e, "while (%s) {", condition);
    finish_loop(e, node->body);
}

/* As in the interpreter, a bound that loads is read on each iteration, unless it also calls. */
static bool is_read_again(const tirx_node *bound)
{
    return bound->effect == TIRX_READS_STATE && !tirx_calls_beyond_indices(bound);
}

/* NULL leaves it to the compiler. Nothing can overlap across a barrier, so copies of a body with one only cost room. */
static const char *unrolling(cuda_emitter *e, const tirx_for *node, bool is_open_ended, bool has_barrier)
{
    const tirx_node *hint = tirx_find_attr(node->annotations, "tirx.pragma_unroll");
    const tirx_int_imm *count = tirx_dtype_of(hint).code == TIRX_BOOL ? NULL : tirx_as_int_imm(hint);
    const tirx_int_imm *forbids = tirx_as_int_imm(tirx_find_attr(node->annotations, "tirx.disable_unroll"));
    if (forbids && forbids->value)
        return "#pragma unroll 1";
    if (count && count->value > 0 && count->value <= INT32_MAX)
        return cuda_format(e, "#pragma unroll %" PRId64, count->value);
    if (hint || node->kind == TIRX_FOR_UNROLLED || node->kind == TIRX_FOR_VECTORIZED)
        return "#pragma unroll";
    return is_open_ended && has_barrier ? "#pragma unroll 1" : NULL;
}

/* A step that is read again may take statements, which only a lambda can bring into the loop's head. */
static cuda_term step_read_again(cuda_emitter *e, const tirx_node *node)
{
    const char *name = cuda_take_name(e, "read_step");
    size_t head = cuda_reserve_line(e);
    e->epoch++;
    cuda_enter(e);
    cuda_term step = cuda_evaluate(e, node).lanes[0];
    bool has_statements = e->lines.count > head + 1;
    if (has_statements)
        cuda_write(e, "return %s;", step.text);
    cuda_leave(e);
    if (!has_statements)
        return step;
    e->lines.items[head].text = cuda_format(e, "const auto %s = [&] {", name);
    cuda_write_plain(e, "};");
    return cuda_term_of(e, step.dtype, CUDA_PRIMARY, "%s()", name);
}

static void for_loop(cuda_emitter *e, const tirx_for *node)
{
    bool rereads_end = is_read_again(node->end), rereads_step = is_read_again(node->step);
    tirx_nodes once = TIRX_LIST(node->begin, rereads_step ? NULL : node->step, rereads_end ? NULL : node->end);
    cuda_term bounds[3] = {0};
    TIRX_EACH (i, once) {
        if (!once.items[i])
            continue;
        bounds[i] = cuda_evaluate(e, once.items[i]).lanes[0];
        bool is_next_to_write = node->step->effect == TIRX_CHANGES_STATE || node->end->effect == TIRX_CHANGES_STATE;
        if (once.items[i]->effect != TIRX_PURE && (i || is_next_to_write))
            bounds[i] = cuda_hold(e, bounds[i], CUDA_FIXED);
    }
    cuda_term first = bounds[0], step = rereads_step ? step_read_again(e, node->step) : bounds[1];
    cuda_write_plain(e, NULL);
    size_t head = cuda_reserve_line(e), barriers = e->frame.barriers;
    cuda_enter(e);
    e->epoch++;
    cuda_value counter = cuda_unpack(e, cuda_take_name(e, tirx_as_var(node->var)->name), tirx_dtype_of(node->var));
    cuda_term *own = &counter.lanes[0];
    own->zeros = first.zeros < step.zeros ? first.zeros : step.zeros;
    cuda_set_binding(e, node->var, counter);
    cuda_term end = rereads_end ? cuda_evaluate(e, node->end).lanes[0] : bounds[2];
    const char *condition = loop_condition(e, head + 1, cuda_binary(e, TIRX_LT, *own, end));
    const char *next = step.is_constant && step.constant == 1 ? "++" : cuda_format(e, " += %s", step.text);
    e->lines.items[head].text = cuda_format(e, "for (%s = %s; %s; %s%s) {", cuda_declarator(e, *own, own->text),
                                            first.text, condition, own->text, next);
    finish_loop(e, node->body);
    e->lines.items[head - 1].text = unrolling(e, node, !end.is_constant, e->frame.barriers > barriers);
}

static void assertion(cuda_emitter *e, const tirx_assert *node)
{
    tirx_text message = {0};
    TIRX_EACH (i, node->message_parts)
        tirx_text_printf(&message, "%s", tirx_as_string_imm(node->message_parts.items[i])->value);
    const char *text = message.length ? tirx_text_finish(&message, &e->arena) : node->error_kind;
    cuda_term fails = cuda_not(e, cuda_evaluate_as(e, node->condition, CUDA_BOOL));
    cuda_write(e, "if (%s) __assertfail(%s, __FILE__, __LINE__, %s, 1);", fails.text, cuda_quote(e, text),
               cuda_quote(e, e->frame.function->name));
    free(message.data);
}

static void return_value(cuda_emitter *e, const tirx_node *node)
{
    const tirx_node *type = e->frame.function->ret_type;
    tirx_dtype dtype = tirx_as_prim_type(type) && !e->frame.entry ? tirx_as_prim_type(type)->dtype : CUDA_VOID;
    cuda_value value = cuda_evaluate(e, node);
    if (tirx_as_ptr_type(type) && !e->frame.entry) {
        cuda_write(e, "return %s;", cuda_cast_pointer(e, value.lanes[0], cuda_pointee_of(e, NULL, type)).text);
    } else if (dtype.code != TIRX_VOID) {
        cuda_value result = cuda_new_value(e, dtype.lanes);
        for (int i = 0; i < result.count; i++)
            result.lanes[i] = cuda_convert(e, value.lanes[i % value.count], cuda_lane_of(dtype));
        cuda_write(e, "return %s;", cuda_pack(e, result));
    } else {
        cuda_write(e, "return;");
    }
}

static void statement(cuda_emitter *e, const tirx_node *node)
{
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    const tirx_evaluate *evaluate = tirx_as_evaluate(node);
    begin(e, node,
          evaluate               ? evaluate->value
          : tirx_as_if(node)     ? tirx_as_if(node)->condition
          : tirx_as_while(node)  ? tirx_as_while(node)->condition
          : tirx_as_assert(node) ? tirx_as_assert(node)->condition
                                 : NULL);
    switch (node->kind) {
    case TIRX_BIND:
        if (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR))
            cuda_allocate(e, bind->var);
        else
            cuda_bind(e, bind->var, bind->value);
        break;
    case TIRX_TENSOR_STORE:
        cuda_store(e, store->dest, store->indices, NULL, store->value);
        break;
    case TIRX_EVALUATE:
        e->discarded = evaluate->value;
        cuda_evaluate(e, evaluate->value);
        e->discarded = NULL;
        break;
    case TIRX_RETURN:
        return_value(e, tirx_as_return(node)->value);
        break;
    case TIRX_ASSERT:
        assertion(e, tirx_as_assert(node));
        break;
    case TIRX_IF:
        branch(e, tirx_as_if(node));
        break;
    case TIRX_FOR:
        for_loop(e, tirx_as_for(node));
        break;
    case TIRX_WHILE:
        while_loop(e, tirx_as_while(node));
        break;
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        cuda_write(e, node->kind == TIRX_BREAK ? "break;" : "continue;");
        break;
    default:
        cuda_refuse(e, "%s cannot be compiled as device code",
                    tirx_op_of(node) ? cuda_format(e, "the region `%s`", tirx_op_of(node)->name)
                                     : cuda_format(e, "a %s", tirx_kind_info_of(node->kind)->name));
    }
}

typedef struct {
    cuda_emitter *emitter;
    tirx_nodes statements;
} sequence;

static void write_sequence(void *data)
{
    const sequence *job = data;
    for (size_t i = 0; i < job->statements.count && !job->emitter->ctx->status; i++)
        statement(job->emitter, job->statements.items[i]);
}

void cuda_statements(cuda_emitter *e, const tirx_node *body)
{
    sequence job = {e, tirx_as_seq(body)->seq};
    if (tirx_stack_is_low(&e->stack))
        tirx_stack_extend(&e->stack, write_sequence, &job);
    else
        write_sequence(&job);
}
