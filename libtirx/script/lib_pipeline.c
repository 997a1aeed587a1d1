/* The library's classes for pipelines: `PipelineState`, `MBarrier`, `TMABar`, `TCGen05Bar` and `Pipeline`. An instance
 * holds its methods itself, and each of those adds the statements that the reference's does. */
#include "reader.h"

enum { MBARRIER_ALIGNMENT = 8 };

static value or_else(value v, value otherwise)
{
    return is_given(v) ? v : otherwise;
}

static value make_instance(reader *r, const char *name, const native *methods)
{
    value type = rd_new(r, V_CLASS), self = rd_new(r, V_INSTANCE);
    type.object->class_info = tirx_arena_copy(&r->arena, &(class_info){name, .is_meta = true}, sizeof(class_info));
    type.object->members = rd_scope(r, SCOPE_PLAIN, NULL);
    self.object->class_of = type.object;
    self.object->members = rd_scope(r, SCOPE_PLAIN, NULL);
    for (const native *method = methods; method->name; method++)
        rd_bind(r, self.object->members, method->name, rd_method(r, V_NATIVE, method, self, method->name));
    return self;
}

static void set(reader *r, value self, const char *name, value v)
{
    rd_bind(r, self.object->members, name, v);
}

/* `keywords` ends with a zeroed one. */
static value call_method(reader *r, value owner, const char *name, values positional, keyword *keywords)
{
    arguments args = {.positional = positional, .keywords.items = keywords};
    while (keywords && keywords[args.keywords.count].name)
        args.keywords.capacity = ++args.keywords.count;
    value callee = rd_attribute(r, owner, name);
    return failed(callee) ? FAILED : rd_call(r, callee, &args);
}

#define VALUES(...) \
    ((values){(value[]){__VA_ARGS__}, sizeof((value[]){__VA_ARGS__}) / sizeof(value), \
              sizeof((value[]){__VA_ARGS__}) / sizeof(value)})
#define NAMESPACE(name) ((value){.kind = V_NAMESPACE, .text = (name)})

static value done(const reader *r)
{
    return r->ctx.status == TIRX_OK ? NONE : FAILED;
}

/* Starts a block whose statements `end_block` gives. */
static bool start_block(reader *r)
{
    if (r->ctx.status != TIRX_OK || !rd_building(r))
        return false;
    rd_open(r, (block){.kind = BLOCK_BODY, .loc = rd_builder(r)->loc});
    return true;
}

static const tirx_node *end_block(reader *r)
{
    return rd_close_body(r, r->kernel->blocks.count - 1);
}

static value end_branch(reader *r, value condition, const tirx_node *body)
{
    if (r->ctx.status == TIRX_OK)
        rd_emit(r, tirx_make_if(rd_builder(r), rd_operand(r, condition), body, NULL));
    return done(r);
}

/* PipelineState. */

static value reset_state(reader *r, const native_call *call)
{
    value self = call->args[0];
    if (rd_store_cell(r, rd_attribute(r, self, "stage"), int_value(0)))
        rd_store_cell(r, rd_attribute(r, self, "phase"), call->args[1]);
    return done(r);
}

static value advance_state(reader *r, const native_call *call)
{
    value self = call->args[0];
    value stage = rd_attribute(r, self, "stage"), phase = rd_attribute(r, self, "phase"),
          depth = rd_attribute(r, self, "depth");
    int64_t stages = 0;
    if (!rd_int64(r, "the depth of a pipeline", depth, &stages))
        return FAILED;
    if (stages > 1 && !(rd_store_cell(r, stage, rd_binary(r, TIRX_PY_ADD, stage, int_value(1))) && start_block(r)))
        return FAILED;
    if (stages > 1)
        rd_store_cell(r, stage, int_value(0));
    rd_store_cell(r, phase, rd_binary(r, TIRX_PY_BIT_XOR, phase, int_value(1)));
    return stages > 1 ? end_branch(r, rd_compare(r, TIRX_PY_EQ, stage, depth), end_block(r)) : done(r);
}

static value make_state(reader *r, const native_call *call)
{
    static const native methods[] = {
        {"init", reset_state, "self phase", 0}, {"advance", advance_state, "self", 0}, {0}};
    static const char *const cells[] = {"stage", "phase"};
    value self = make_instance(r, call->native->name, methods);
    const char *owner = r->hint;
    for (size_t i = 0; i < TIRX_COUNT(cells); i++) {
        r->hint = owner ? tirx_arena_printf(&r->arena, "%s_%s", owner, cells[i]) : cells[i];
        value cell = call_method(r, NAMESPACE("T"), "local_scalar", VALUES(str_value("int32")), NULL);
        r->hint = owner;
        if (failed(cell))
            return FAILED;
        set(r, self, cells[i], expr_value(cell.node));
    }
    set(r, self, "depth", call->args[0]);
    return is_given(call->args[1]) && failed(call_method(r, self, "init", VALUES(call->args[1]), NULL)) ? FAILED : self;
}

/* The barriers. */

static value pointer_to(reader *r, const native_call *call)
{
    return call_method(r, rd_attribute(r, call->args[0], "buf"), "ptr_to", VALUES(call->args[1]), NULL);
}

static value slot(reader *r, value self, value stage)
{
    return call_method(r, rd_attribute(r, self, "buf"), "ptr_to", VALUES(RD_NEW(r, V_LIST, stage)), NULL);
}

static bool is_view(reader *r, value self)
{
    return is_given(rd_attribute(r, self, "_remote_cta_id"));
}

static value issue(reader *r, const char *opcode, value mbarrier, value count, value predicate)
{
    bool has_count = is_given(count);
    count = failed(mbarrier) || !has_count ? mbarrier : call_method(r, NAMESPACE("T"), "uint32", VALUES(count), NULL);
    if (failed(count))
        return FAILED;
    arguments args = {VALUES(mbarrier, count), {&(keyword){"pred", predicate}, is_given(predicate), 1}};
    args.positional.count -= !has_count;
    rd_call(r, (value){.kind = V_INSTRUCTION, .text = opcode}, &args);
    return done(r);
}

static value initialize(reader *r, const native_call *call)
{
    value self = call->args[0];
    if (is_view(r, self))
        return rd_reject(r, "a `remote_view` cannot be initialized");
    value loop = call_method(r, NAMESPACE("T"), "unroll", VALUES(rd_attribute(r, self, "depth")), NULL);
    if (!start_block(r))
        return FAILED;
    size_t depth = r->kernel->blocks.count - 1;
    value stage = rd_open_blocks(r, loop, NULL, r->at);
    if (!failed(stage))
        issue(r, "mbarrier.init.shared.b64", slot(r, self, stage), call->args[1], NONE);
    return end_branch(r, rd_attribute(r, self, "leader"), rd_close_body(r, depth));
}

static value wait_for_phase(reader *r, const native_call *call)
{
    value self = call->args[0], mbarrier = slot(r, self, call->args[1]);
    if (is_view(r, self))
        return rd_reject(r, "a `remote_view` cannot be waited on");
    value parity = rd_binary(r, TIRX_PY_BIT_XOR, call->args[2], rd_attribute(r, self, "phase_offset"));
    if (r->ctx.status == TIRX_OK)
        call_method(r, NAMESPACE("T.cuda"), "mbarrier_wait", VALUES(mbarrier, parity), NULL);
    return done(r);
}

/* A new variable of that name, which holds `node`. */
static const tirx_node *bound(reader *r, const char *name, const tirx_node *node)
{
    const tirx_node *var = node ? tirx_make_var(rd_builder(r), name, node->type) : NULL;
    return var && rd_emit(r, tirx_make_bind(rd_builder(r), var, node)) ? var : NULL;
}

/* An allocation, or with a pointer a view. */
static const tirx_node *bound_tensor(reader *r, const char *name, const tirx_node *type, const tirx_node *pointer)
{
    tirx_builder *b = rd_builder(r);
    const tirx_node *op = tirx_make_op(b, pointer ? TIRX_OP_DECL_TENSOR : TIRX_OP_ALLOC_TENSOR);
    return bound(r, name,
                 type ? TIRX_MAKE(b, CALL, call, .base.type = type, .op = op, .args = {&pointer, pointer != NULL},
                                  .ty_args = TIRX_LIST(type))
                      : NULL);
}

/* The generic or the shared address of the same place in the block of that rank, in a new register. */
static value mapped(reader *r, value pointer, value rank, bool is_generic)
{
    tirx_builder *b = rd_builder(r);
    const tirx_node *type =
        tirx_make_tensor_type(b, TIRX_DTYPE(UINT, is_generic ? 64 : 32), TIRX_LIST(tirx_make_index(b, 1)), "local");
    const tirx_node *cell = failed(pointer) ? NULL : bound_tensor(r, "mapped", type, NULL);
    if (!cell)
        return FAILED;
    value address = expr_value(tirx_make_load(b, cell, TIRX_LIST(tirx_make_index(b, 0))));
    if (!is_generic)
        pointer = call_method(r, NAMESPACE("T.cuda"), "cvta_generic_to_shared", VALUES(pointer), NULL);
    rank = call_method(r, NAMESPACE("T"), "uint32", VALUES(rank), NULL);
    if (r->ctx.status == TIRX_OK)
        rd_call_with(r, (value){.kind = V_INSTRUCTION, .text = is_generic ? "mapa.u64" : "mapa.shared::cluster.u32"},
                     (value[]){address, pointer, rank}, 3);
    return r->ctx.status == TIRX_OK ? address : FAILED;
}

/* Arrives at the barrier of a view, or at that of the block `rank`. */
static value arrive_in_cluster(reader *r, const char *opcode, const value *args, value rank, value count,
                               value predicate)
{
    if (is_given(rank) && is_view(r, args[0]))
        return rd_reject(r, "a `remote_view` takes no `remote`");
    value mbarrier = slot(r, args[0], args[1]);
    return issue(r, opcode, is_given(rank) ? mapped(r, mbarrier, rank, false) : mbarrier, count, predicate);
}

static value arrive(reader *r, const native_call *call)
{
    const value *args = call->args;
    if (is_given(args[2]) || is_view(r, args[0]))
        return arrive_in_cluster(r, "mbarrier.arrive.shared::cluster.b64", args, args[2], args[4], args[3]);
    return issue(r, "mbarrier.arrive.shared.b64", slot(r, args[0], args[1]), or_else(args[4], int_value(1)), args[3]);
}

/* As in the reference, `pred` counts only for another block's barrier. */
static value arrive_expecting(reader *r, const native_call *call)
{
    const value *args = call->args;
    if (is_given(args[3]) || is_view(r, args[0]))
        return arrive_in_cluster(r,
                                 is_given(args[2]) ? "mbarrier.arrive.expect_tx.shared::cluster.b64"
                                                   : "mbarrier.arrive.shared::cluster.b64",
                                 args, args[3], args[2], args[4]);
    return issue(r, is_given(args[2]) ? "mbarrier.arrive.expect_tx.shared.b64" : "mbarrier.arrive.shared.b64",
                 slot(r, args[0], args[1]), or_else(args[2], int_value(1)), NONE);
}

/* As in the reference, a constant mask of one block is ignored. */
static value arrive_after_products(reader *r, const native_call *call)
{
    const value *args = call->args;
    int64_t group = 1;
    tirx_wide mask = 0;
    if (is_given(args[2]) && !rd_int64(r, "`cta_group`", args[2], &group))
        return FAILED;
    bool multicasts = is_given(args[3]) && !(rd_constant(args[3], &mask) && !(mask & (mask - 1)));
    value operands[] = {slot(r, args[0], args[1]),
                        multicasts ? call_method(r, NAMESPACE("T"), "Cast", VALUES(str_value("uint16"), args[3]), NULL)
                                   : NONE};
    const char *opcode =
        tirx_arena_printf(&r->arena, "tcgen05.commit.cta_group::%lld.mbarrier::arrive::one.shared::cluster%s.b64",
                          (long long)group, multicasts ? ".multicast::cluster" : "");
    arguments given = {{operands, 1U + multicasts, 2}, {&(keyword){"pred", args[4]}, is_given(args[4]), 1}};
    if (r->ctx.status == TIRX_OK)
        rd_call(r, (value){.kind = V_INSTRUCTION, .text = opcode}, &given);
    return done(r);
}

static value view_in_block(reader *r, const native_call *call);

static value barrier_instance(reader *r, const char *name)
{
    static const native methods[] = {{"init", initialize, "self count", 0},
                                     {"wait", wait_for_phase, "self stage phase", 0},
                                     {"arrive", arrive, "self stage remote? pred? count?", 0},
                                     {"ptr_to", pointer_to, "self idx", 0},
                                     {"remote_view", view_in_block, "self rank", 0},
                                     {0}};
    static const native expecting[] = {{"arrive", arrive_expecting, "self stage tx_count? remote? pred?", 0}, {0}};
    static const native committing[] = {{"arrive", arrive_after_products, "self stage cta_group? cta_mask? pred?", 0},
                                        {0}};
    value self = make_instance(r, name, methods);
    if (!same_text(name, "MBarrier"))
        set(r, self, "arrive",
            rd_method(r, V_NATIVE, same_text(name, "TMABar") ? expecting : committing, self, "arrive"));
    set(r, self, "_remote_cta_id", NONE);
    return self;
}

static value view_in_block(reader *r, const native_call *call)
{
    value own = call->args[0], depth = rd_attribute(r, own, "depth");
    if (is_view(r, own))
        return rd_reject(r, "a `remote_view` has no `remote_view`");
    const tirx_dtype dtype = TIRX_DTYPE(UINT, 64);
    value address = mapped(r, slot(r, own, int_value(0)), call->args[1], true);
    const tirx_node *extent = failed(address) ? NULL : rd_operand(r, depth);
    if (!extent)
        return FAILED;
    tirx_builder *b = rd_builder(r);
    const tirx_node *type = tirx_make_tensor_type(b, dtype, TIRX_LIST(extent), "shared");
    const tirx_node *pointer =
        bound(r, "remote_mbar_ptr",
              tirx_make_call(b, TIRX_OP_REINTERPRET, TIRX_LIST(address.node), tirx_make_ptr_type(b, dtype, "shared")));
    value buffer = expr_value(pointer ? bound_tensor(r, "remote_mbar", type, pointer) : NULL);
    value self = barrier_instance(r, own.object->class_of->class_info->name);
    set(r, self, "buf", buffer);
    set(r, self, "depth", depth);
    set(r, self, "phase_offset", rd_attribute(r, own, "phase_offset"));
    set(r, self, "_remote_cta_id", call->args[1]);
    return failed(buffer) ? FAILED : self;
}

static value make_barrier(reader *r, const native_call *call)
{
    const value *args = call->args;
    value self = barrier_instance(r, call->native->name);
    value buffer = call_method(r, args[0], "alloc", VALUES(RD_NEW(r, V_TUPLE, args[1]), str_value("uint64")),
                               (keyword[]){{"align", int_value(MBARRIER_ALIGNMENT)}, {0}});
    if (failed(buffer))
        return FAILED;
    value rank = call_method(r, NAMESPACE("T.cuda"), "thread_rank", (values){0}, NULL);
    set(r, self, "buf", buffer);
    set(r, self, "depth", args[1]);
    set(r, self, "phase_offset", args[2].kind == V_ABSENT ? int_value(0) : args[2]);
    set(r, self, "leader", or_else(args[3], rd_compare(r, TIRX_PY_EQ, rank, int_value(0))));
    return failed(done(r)) ? FAILED : self;
}

/* Pipeline. */

/* One of its barriers, initialized. */
static bool add_side(reader *r, value self, const char *side, const value *args, values options)
{
    const char *kind = rd_text(r, "the kind of a barrier", options.items[0], NULL), *owner = r->hint;
    if (!kind)
        return false;
    if (!rd_is_listed("tma tcgen05 mbar", kind))
        return give_up(rd_reject(r, "a barrier is \"tma\", \"tcgen05\" or \"mbar\""));
    r->hint = owner ? tirx_arena_printf(&r->arena, "%s_%s", owner, side) : side;
    value barrier =
        call_method(r, NAMESPACE("tvm_tirx.backend.cuda.lang"),
                    same_text(kind, "tma")    ? "TMABar"
                    : same_text(kind, "mbar") ? "MBarrier"
                                              : "TCGen05Bar",
                    VALUES(args[0], args[1], or_else(options.items[2], int_value(0)), or_else(args[7], NONE)), NULL);
    r->hint = owner;
    set(r, self, side, barrier);
    return !failed(call_method(r, barrier, "init", VALUES(or_else(options.items[1], int_value(1))), NULL));
}

static value make_pipeline(reader *r, const native_call *call)
{
    const value *args = call->args;
    value self = make_instance(r, call->native->name, (const native[]){{0}});
    set(r, self, "stages", args[1]);
    return add_side(r, self, "full", args, VALUES(args[2], args[4], NONE)) &&
                   add_side(r, self, "empty", args, VALUES(args[3], args[5], args[6]))
               ? self
               : FAILED;
}

const native rd_pipeline_natives[] = {
    {"PipelineState", make_state, "depth phase?", 0},
    {"MBarrier", make_barrier, "pool depth phase_offset? leader?", 0},
    {"TMABar", make_barrier, "pool depth phase_offset? leader?", 0},
    {"TCGen05Bar", make_barrier, "pool depth phase_offset? leader?", 0},
    {"Pipeline", make_pipeline, "pool stages * full empty init_full? init_empty? empty_phase_offset? leader?", 0},
    {0},
};
