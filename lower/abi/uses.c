/* Each access marks the expression that it goes through, and marks flow back to whatever that is computed from. An
 * address that is stored, or given to an unknown operator, counts as written through. */
#include "uses.h"

#include "tirx/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { SIDES = ABI_ON_HOST | ABI_ON_DEVICE, OF_POINTERS = ABI_TESTED_FOR_NULL | ABI_AS_STREAM };

typedef struct {
    unsigned uses;
    unsigned scanned;           /* Of a function: on which sides. */
    tirx_pool sources;          /* Of a variable, or of a function's result. */
    const tirx_node *host_site; /* Where the host touches it. */
} record;

typedef struct {
    const tirx_node *node, *site;
    unsigned uses;
} demand;

typedef struct {
    const tirx_function *function;
    const tirx_node *code;
    unsigned side;
} piece;

typedef struct {
    abi_uses *uses;
    const tirx_node *module;
    piece at;
    demand passing;
    TIRX_VEC(piece) pieces;
    TIRX_VEC(demand) demands;
    tirx_pool encodings;
} survey;

bool abi_is_tensor_map(const tirx_node *expr)
{
    return tirx_as_ptr_type(expr->type) && tirx_as_tensor_map_type(tirx_as_ptr_type(expr->type)->element_type);
}

static bool names_memory(const tirx_node *node)
{
    return tirx_as_tensor_type(node->type) || tirx_as_ptr_type(node->type);
}

static record *record_of(survey *s, const tirx_node *node)
{
    record *found = tirx_map_get(&s->uses->nodes, node);
    if (!found)
        tirx_map_put(&s->uses->nodes, node, found = TIRX_ARENA_NEW(&s->uses->arena, record, 1));
    return found;
}

static void flow(survey *s, const tirx_node *to, const tirx_node *from)
{
    record *target = record_of(s, to);
    TIRX_ARENA_PUSH(&s->uses->arena, target->sources, from);
}

static void mark(survey *s, const tirx_node *node, unsigned uses, const tirx_node *site)
{
    if (node && !tirx_is_a(node, TIRX_ANY_CONSTANT))
        TIRX_PUSH(s->demands, (demand){node, site, uses});
}

static void touch(survey *s, const tirx_node *node, bool writes, const tirx_node *site)
{
    if (tirx_as_tensor_region(node))
        node = tirx_as_tensor_region(node)->source;
    if (tirx_is_a(node, TIRX_TENSOR_VAR))
        record_of(s, node)->uses |= ABI_INDEXED;
    mark(s, node, s->at.side | (writes ? ABI_WRITTEN : 0), site);
}

static bool is_family(const char *opcode, const char *mnemonic)
{
    size_t length = strlen(mnemonic);
    return strncmp(opcode, mnemonic, length) == 0 && opcode[length] == '.';
}

static bool writes_through(const char *opcode, size_t position)
{
    if (is_family(opcode, "ld") || is_family(opcode, "ldu") || is_family(opcode, "fence") || strstr(opcode, "prefetch"))
        return false;
    return position == 0 || !is_family(opcode, "cp");
}

static void scan_instruction(survey *s, const tirx_node *node)
{
    tirx_ptx instruction;
    if (!tirx_ptx_of(node, &instruction))
        return;
    TIRX_EACH (i, instruction.operands) {
        const tirx_node *operand = instruction.operands.items[i];
        const tirx_tensor_load *load = tirx_as_tensor_load(operand);
        tirx_ptx_match match = {0};
        if (!load)
            touch(s, operand, writes_through(instruction.opcode, i), node);
        else if (strcmp(tirx_as_tensor_type(load->source->type)->scope, "local") != 0 &&
                 (!tirx_ptx_find(&instruction, &match) || tirx_ptx_positions(&match) != instruction.operands.count ||
                  tirx_ptx_operand_at(&match, i)->use == TIRX_PTX_DESTINATION))
            touch(s, load->source, true, node);
    }
}

static void scan_tile(survey *s, const tirx_node *node, tirx_nodes args)
{
    const tirx_string_imm *opcode = tirx_as_string_imm(args.items[0]);
    tirx_nodes operands = tirx_as_tuple(args.items[opcode ? 1 : 2])->fields;
    TIRX_EACH (i, operands)
        touch(s, operands.items[i], opcode && (i == 0 || writes_through(opcode->value, i)), node);
    touch(s, args.items[opcode ? 2 : 1], true, node);
}

static void scan_operator(survey *s, const tirx_node *node, const tirx_op_info *op, tirx_nodes args)
{
    switch (op->id) {
    case TIRX_OP_ISNULLPTR:
        mark(s, args.items[0], ABI_TESTED_FOR_NULL, node);
        return;
    case TIRX_OP_TENSOR_DATA_PTR:
        record_of(s, args.items[0])->uses |= ABI_ADDRESSED;
        return;
    case TIRX_OP_MASKED_LOAD:
    case TIRX_OP_ATOMIC_LOAD:
        touch(s, args.items[0], false, node);
        return;
    case TIRX_OP_PTX:
        scan_instruction(s, node);
        return;
    case TIRX_OP_TILE_APPLY:
    case TIRX_OP_TILE_EWISE:
        scan_tile(s, node, args);
        return;
    case TIRX_OP_ENCODE_MAP:
        s->uses->launches = true;
        TIRX_PUSH(s->encodings, node);
        return;
    case TIRX_OP_PRINTF:
    case TIRX_OP_REQUIRE_ALIGNED:
        return;
    default:
        break;
    }
    bool copies = op->id == TIRX_OP_COPY_ASYNC || op->id == TIRX_OP_COPY_BULK || op->id == TIRX_OP_LOAD_BOX;
    if (op->role == TIRX_ROLE_POINTER || tirx_op_effect(op) == TIRX_PURE || op->role == TIRX_ROLE_CHECK)
        return;
    TIRX_EACH (i, args)
        touch(s, args.items[i], !op->only_reads && !(copies && i == 1), node);
}

static void enter(survey *s, const tirx_function *function, unsigned side)
{
    record *own = record_of(s, &function->base);
    if (own->scanned & side || !function->body)
        return;
    own->scanned |= side;
    TIRX_PUSH(s->pieces, (piece){function, function->body, side});
    TIRX_EACH (i, function->preconditions) {
        const tirx_node *fact = tirx_as_precondition(function->preconditions.items[i])->condition;
        const tirx_node *tensor =
            tirx_is_op(fact, TIRX_OP_PRE_TENSOR_MAP) ? tirx_find_attr(tirx_as_call(fact)->attrs, "tensor") : NULL;
        if (tensor)
            flow(s, tirx_as_call(fact)->args.items[0], tensor);
    }
}

static void scan_call(survey *s, const tirx_call *call, const tirx_function *callee)
{
    for (size_t i = 0; i < call->args.count && i < callee->params.count; i++) {
        flow(s, callee->params.items[i], call->args.items[i]);
        if (tirx_is_a(call->args.items[i], TIRX_TENSOR_VAR))
            record_of(s, call->args.items[i])->uses |= ABI_INDEXED | ABI_ADDRESSED;
        if (!callee->body)
            touch(s, call->args.items[i], true, &call->base);
    }
    flow(s, &call->base, &callee->base);
    enter(s, callee, s->at.side);
}

static void scan_later(survey *s, const tirx_node *code, unsigned side)
{
    TIRX_PUSH(s->pieces, (piece){s->at.function, code, side});
}

static void scan_launch(survey *s, const tirx_region *region)
{
    const tirx_node *stream =
        tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY) ? tirx_launch_field(region, "stream") : NULL;
    s->uses->launches = true;
    s->uses->names_stream |= stream != NULL;
    mark(s, stream, ABI_AS_STREAM, &region->base);
    TIRX_EACH (i, region->args)
        scan_later(s, region->args.items[i], ABI_ON_HOST);
    scan_later(s, region->body, ABI_ON_DEVICE);
}

/* Comparing an address with a constant is a test for null, as it is for the prover. */
static void scan_equality(survey *s, const tirx_binary *test)
{
    const tirx_node *side = tirx_as_int_imm(test->a) ? test->b : tirx_as_int_imm(test->b) ? test->a : NULL;
    if (side && tirx_is_op(side, TIRX_OP_REINTERPRET))
        mark(s, tirx_as_call(side)->args.items[0], ABI_TESTED_FOR_NULL, &test->base);
}

static bool scan(const tirx_node *node, void *data)
{
    survey *s = data;
    const tirx_function *callee = tirx_callee_of(s->module, node);
    if (tirx_is_op(node, TIRX_OP_ADDRESS_OF)) {
        const tirx_tensor_load *element = tirx_as_tensor_load(tirx_as_call(node)->args.items[0]);
        record_of(s, element->source)->uses |= ABI_ADDRESSED;
        TIRX_EACH (i, element->indices)
            if (element->indices.items[i]->effect != TIRX_PURE)
                scan_later(s, element->indices.items[i], s->at.side);
        return false;
    }
    if (tirx_is_launch(node)) {
        scan_launch(s, tirx_as_region(node));
        return false;
    }
    if (callee) {
        scan_call(s, tirx_as_call(node), callee);
    } else if (tirx_op_of(node)) {
        scan_operator(s, node, tirx_op_of(node),
                      tirx_as_call(node) ? tirx_as_call(node)->args : tirx_as_region(node)->args);
    } else if (node->kind == TIRX_TENSOR_LOAD) {
        touch(s, tirx_as_tensor_load(node)->source, false, node);
    } else if (node->kind == TIRX_TENSOR_STORE) {
        touch(s, tirx_as_tensor_store(node)->dest, true, node);
        mark(s, tirx_as_tensor_store(node)->value, ABI_WRITTEN, node);
    } else if (node->kind == TIRX_BIND) {
        flow(s, tirx_as_bind(node)->var, tirx_as_bind(node)->value);
    } else if (node->kind == TIRX_LET) {
        flow(s, tirx_as_let(node)->var, tirx_as_let(node)->value);
    } else if (node->kind == TIRX_RETURN) {
        flow(s, &s->at.function->base, tirx_as_return(node)->value);
    } else if (node->kind == TIRX_EQ || node->kind == TIRX_NE) {
        scan_equality(s, tirx_as_binary(node));
    }
    return true;
}

/* What is done through a map is done to its tensor. That can be followed from the name of the map's allocation. */
static void scan_encoding(survey *s, const tirx_node *call)
{
    const tirx_node *map = tirx_as_call(call)->args.items[0], *data = tirx_as_call(call)->args.items[1];
    tirx_pool sources = record_of(s, map)->sources;
    bool is_followed = tirx_as_var(map) && sources.count && tirx_is_op(sources.items[0], TIRX_OP_ALLOCATE_MAP);
    if (is_followed)
        flow(s, map, data);
    else
        mark(s, map, ABI_ON_HOST, call);
    mark(s, data, ABI_ON_DEVICE | (is_followed ? 0 : ABI_WRITTEN), call);
}

static bool pass_on(const tirx_node *child, void *data)
{
    survey *s = data;
    if (child->type)
        mark(s, child, s->passing.uses, s->passing.site);
    return true;
}

/* No address is made from a loaded value that was not marked when it was stored, nor from a boolean or a float. */
static bool may_carry_address(const tirx_node *node)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    bool is_loaded = node->kind == TIRX_TENSOR_LOAD || tirx_is_op(node, TIRX_OP_MASKED_LOAD) ||
                     tirx_is_op(node, TIRX_OP_ATOMIC_LOAD);
    return !is_loaded && dtype.code != TIRX_BOOL && (!tirx_dtype_is_float(dtype) || dtype.bits * dtype.lanes >= 64);
}

static void propagate(survey *s)
{
    while (s->demands.count) {
        demand next = s->demands.items[--s->demands.count];
        if (!names_memory(next.node))
            next.uses &= ~(unsigned)OF_POINTERS;
        record *own = may_carry_address(next.node) ? record_of(s, next.node) : NULL;
        if (!own || !(next.uses &= ~own->uses))
            continue;
        own->uses |= next.uses;
        own->host_site = next.uses & ABI_ON_HOST ? next.site : own->host_site;
        s->passing = next;
        TIRX_EACH (i, own->sources)
            pass_on(own->sources.items[i], s);
        if (tirx_is_op(next.node, TIRX_OP_ADDRESS_OF))
            pass_on(tirx_as_tensor_load(tirx_as_call(next.node)->args.items[0])->source, s);
        else if (next.node->kind != TIRX_FUNCTION && !tirx_callee_of(s->module, next.node))
            tirx_each_child(next.node, pass_on, s);
    }
}

void abi_find_uses(abi_uses *uses, tirx_nodes roots, const tirx_node *module)
{
    *uses = (abi_uses){0};
    survey s = {.uses = uses, .module = module};
    TIRX_EACH (i, roots)
        enter(&s, tirx_as_function(roots.items[i]), ABI_ON_HOST);
    while (s.pieces.count) {
        s.at = s.pieces.items[--s.pieces.count];
        tirx_walk(s.at.code, scan, &s);
    }
    TIRX_EACH (i, s.encodings)
        scan_encoding(&s, s.encodings.items[i]);
    propagate(&s);
    free((void *)s.encodings.items);
    free(s.pieces.items);
    free(s.demands.items);
}

void abi_free_uses(abi_uses *uses)
{
    tirx_map_free(&uses->nodes);
    tirx_arena_free(&uses->arena);
}

unsigned abi_uses_of(const abi_uses *uses, const tirx_node *var)
{
    const record *own = tirx_map_get(&uses->nodes, var);
    return own ? own->uses : 0;
}

tirx_status abi_check_one_side(tirx_ctx *ctx, const abi_uses *uses, const tirx_node *var)
{
    const record *own = tirx_map_get(&uses->nodes, var);
    if (!own || (own->uses & SIDES) != SIDES || !names_memory(var) || abi_is_tensor_map(var))
        return TIRX_OK;
    return tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(own->host_site->loc ? own->host_site : var),
                     "the host cannot touch `%s` here, because a kernel uses it and so it lies in device memory: move "
                     "this into a launch, or pass the value as a scalar",
                     tirx_as_var(var)->name);
}

bool abi_runs_on_device(const abi_uses *uses, const tirx_function *function)
{
    const record *own = tirx_map_get(&uses->nodes, &function->base);
    return own && own->scanned & ABI_ON_DEVICE;
}
