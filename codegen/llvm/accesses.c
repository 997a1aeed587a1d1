/* Loads, stores and addresses of elements. */
#include "emitter.h"

/* Where the lanes of one access are. */
typedef struct {
    tirx_dtype dtype;     /* Of all its lanes. */
    tirx_dtype stored;    /* The same as memory has them. */
    LLVMValueRef address; /* Of the first lane, or if they are scattered a vector with that of each. */
    bool is_scattered;
    unsigned alignment;
} place;

static bool has_one_element(const tirx_tensor_type *type)
{
    TIRX_EACH (i, type->shape)
        if (!tirx_as_int_imm(type->shape.items[i]) || tirx_as_int_imm(type->shape.items[i])->value != 1)
            return false;
    return true;
}

static bool can_access(host_emitter *e, const tirx_node *node, const tirx_node *tensor, const tirx_node *mask)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    bool fills_bytes = type->dtype.bits * type->dtype.lanes % 8 == 0;
    if (type->layout || type->shape.count > 1)
        host_refuse(e, node, "`%s` must be flattened before it can be compiled", tirx_as_var(tensor)->name);
    else if (type->dtype.bits % 8 && (mask || (!fills_bytes && !has_one_element(type))))
        host_refuse(e, node,
                    "elements of type %s have no address of their own; keep them in bytes, and use `T.reinterpret`",
                    tirx_dtype_name(type->dtype).text);
    return !e->ctx->status;
}

/* For each of the `parts` of each element that `index` names, its position in units of a part. */
static LLVMValueRef positions_of_parts(host_emitter *e, LLVMValueRef index, int lanes, int parts)
{
    tirx_dtype all = tirx_dtype_with_lanes(HOST_INDEX, lanes * parts);
    LLVMValueRef *elements = TIRX_ARENA_NEW(&e->arena, LLVMValueRef, all.lanes);
    LLVMValueRef *offsets = TIRX_ARENA_NEW(&e->arena, LLVMValueRef, all.lanes);
    for (int i = 0; i < all.lanes; i++) {
        elements[i] = host_integer(e, TIRX_DTYPE(INT, 32), i / parts);
        offsets[i] = host_integer(e, HOST_INDEX, i % parts);
    }
    index = LLVMBuildShuffleVector(e->builder, index, index, LLVMConstVector(elements, all.lanes), "");
    index = LLVMBuildMul(e->builder, index, host_integer(e, all, parts), "");
    return LLVMBuildAdd(e->builder, index, LLVMConstVector(offsets, all.lanes), "");
}

/* `is_inside` promises that the elements exist. */
static place find_place(host_emitter *e, const tirx_node *tensor, tirx_nodes indices, bool is_inside)
{
    tirx_dtype element = tirx_as_tensor_type(tensor->type)->dtype, parts = element;
    if (element.bits % 8)
        parts = (tirx_dtype){TIRX_UINT, 8, (uint16_t)tirx_dtype_bytes(element)};
    else if (element.code == TIRX_BOOL)
        parts.code = TIRX_UINT;
    const tirx_node *index = indices.count ? indices.items[0] : NULL;
    int lanes = index ? tirx_dtype_of(index).lanes : 1;
    place at = {.dtype = tirx_dtype_with_lanes(element, element.lanes * lanes),
                .stored = tirx_dtype_with_lanes(parts, parts.lanes * lanes),
                .address = host_expression(e, tensor),
                .alignment = parts.bits / 8};
    if (!index)
        return at;
    LLVMTypeRef unit = host_dtype(e, tirx_dtype_with_lanes(parts, 1));
    tirx_dtype dtype = tirx_dtype_of(index);
    LLVMValueRef position = host_expression(e, index);
    /* An unsigned index may wrap between two lanes. */
    if (dtype.code == TIRX_INT && tirx_map_get(&e->starts, position)) {
        position = tirx_map_get(&e->starts, position);
        dtype.lanes = 1;
    }
    at.is_scattered = dtype.lanes > 1;
    position = host_cast(e, index, position, dtype, tirx_dtype_with_lanes(HOST_INDEX, dtype.lanes));
    if (parts.lanes > 1 && at.is_scattered)
        position = positions_of_parts(e, position, lanes, parts.lanes);
    else if (parts.lanes > 1)
        unit = LLVMArrayType2(unit, parts.lanes);
    /* A view may start outside its storage. */
    is_inside &= tirx_map_get(&e->roots, at.address) != NULL;
    at.address = (is_inside ? LLVMBuildInBoundsGEP2 : LLVMBuildGEP2)(e->builder, unit, at.address, &position, 1, "");
    return at;
}

LLVMValueRef host_address(host_emitter *e, const tirx_tensor_load *element)
{
    if (!can_access(e, &element->base, element->source, NULL))
        return LLVMGetPoison(e->pointer);
    return host_lane(e, find_place(e, element->source, element->indices, false).address, 0);
}

/* Lanes narrower than a byte are packed, the first lowest. */
static LLVMValueRef repack(host_emitter *e, LLVMValueRef value, tirx_dtype from, tirx_dtype to)
{
    if (from.bits == to.bits)
        return host_reinterpret(e, value, from, to);
    value = LLVMBuildBitCast(e->builder, value, LLVMIntTypeInContext(e->context, from.bits * from.lanes), "");
    value = LLVMBuildIntCast2(e->builder, value, LLVMIntTypeInContext(e->context, to.bits * to.lanes), false, "");
    return LLVMBuildBitCast(e->builder, value, host_dtype(e, to), "");
}

/* LLVM masks only vectors, so a scalar is taken as a vector of one lane. */
static LLVMValueRef as_vector(host_emitter *e, LLVMValueRef value, const place *at)
{
    return at->stored.lanes > 1 ? value : LLVMBuildBitCast(e->builder, value, LLVMVectorType(LLVMTypeOf(value), 1), "");
}

static LLVMValueRef emit_mask(host_emitter *e, const tirx_node *mask, const place *at)
{
    tirx_dtype dtype = tirx_dtype_with_lanes(HOST_BOOL, at->stored.lanes);
    return as_vector(e, mask ? host_expression(e, mask) : host_integer(e, dtype, 1), at);
}

/* `args` leaves out the alignment. Up to LLVM 21 that follows the address, and since then it is an attribute of it. */
static LLVMValueRef call_masked(host_emitter *e, const char *name, LLVMValueRef data, const place *at, host_values args)
{
    LLVMValueRef function = host_declare_intrinsic(e, name, HOST_VALUES(data, at->address)), all[4];
    bool takes_alignment = LLVMCountParams(function) > args.count;
    unsigned count = 0, address_number = 0;
    TIRX_EACH (i, args) {
        all[count++] = args.items[i];
        address_number = args.items[i] == at->address ? count : address_number;
        if (args.items[i] == at->address && takes_alignment)
            all[count++] = host_integer(e, TIRX_DTYPE(INT, 32), at->alignment);
    }
    LLVMValueRef call = host_call(e, function, (host_values){all, count});
    if (!takes_alignment)
        LLVMAddCallSiteAttribute(call, address_number, host_attribute(e, "align", at->alignment));
    return call;
}

LLVMValueRef host_load(host_emitter *e, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                       const tirx_node *mask)
{
    if (!can_access(e, node, tensor, mask))
        return LLVMGetPoison(host_type(e, node->type));
    place at = find_place(e, tensor, indices, !mask);
    LLVMTypeRef type = host_dtype(e, at.stored);
    LLVMValueRef value = NULL;
    if (mask || at.is_scattered) {
        LLVMValueRef zeros = as_vector(e, LLVMConstNull(type), &at);
        value = call_masked(e, at.is_scattered ? "llvm.masked.gather" : "llvm.masked.load", zeros, &at,
                            HOST_VALUES(at.address, emit_mask(e, mask, &at), zeros));
        value = LLVMBuildBitCast(e->builder, value, type, "");
    } else {
        value = LLVMBuildLoad2(e->builder, type, at.address, "");
        LLVMSetAlignment(value, at.alignment);
    }
    return repack(e, value, at.stored, at.dtype);
}

static void store_whole(host_emitter *e, const place *at, LLVMValueRef data)
{
    LLVMSetAlignment(LLVMBuildStore(e->builder, data, at->address), at->alignment);
}

static void store_lanes(host_emitter *e, const place *at, LLVMValueRef data, LLVMValueRef mask)
{
    call_masked(e, at->is_scattered ? "llvm.masked.scatter" : "llvm.masked.store", data, at,
                HOST_VALUES(data, at->address, mask));
}

/* Most masks only guard a tail, and on some processors a masked store takes many times as long as a plain one. */
static void store_masked(host_emitter *e, const place *at, LLVMValueRef data, LLVMValueRef mask)
{
    LLVMBasicBlockRef partial = host_new_block(e, "partial"), done = host_new_block(e, "stored");
    host_jump_unless(e, host_intrinsic(e, "llvm.vector.reduce.and", HOST_VALUES(mask), HOST_VALUES(mask)), partial);
    store_whole(e, at, data);
    host_jump(e, done, partial);
    store_lanes(e, at, data, mask);
    host_jump(e, done, done);
}

void host_store(host_emitter *e, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                const tirx_node *mask, const tirx_node *value)
{
    if (!can_access(e, node, tensor, mask))
        return;
    LLVMValueRef data = host_expression(e, value);
    place at = find_place(e, tensor, indices, !mask);
    data = repack(e, data, at.dtype, at.stored);
    if (at.is_scattered)
        store_lanes(e, &at, data, emit_mask(e, mask, &at));
    else if (mask)
        store_masked(e, &at, as_vector(e, data, &at), emit_mask(e, mask, &at));
    else
        store_whole(e, &at, data);
}
