/* Short forms of LLVM's builder. */
#include "emitter.h"

#include <string.h>

LLVMValueRef host_refuse(host_emitter *e, const tirx_node *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_vfail(e->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node), format, args);
    va_end(args);
    return LLVMGetPoison(host_type(e, node->type));
}

LLVMBasicBlockRef host_new_block(host_emitter *e, const char *name)
{
    return LLVMAppendBasicBlockInContext(e->context, e->frame->function, name);
}

void host_jump(host_emitter *e, LLVMBasicBlockRef target, LLVMBasicBlockRef next)
{
    LLVMBuildBr(e->builder, target);
    LLVMPositionBuilderAtEnd(e->builder, next ? next : host_new_block(e, "unreached"));
}

LLVMValueRef host_jump_unless(host_emitter *e, LLVMValueRef condition, LLVMBasicBlockRef target)
{
    LLVMBasicBlockRef next = host_new_block(e, "then");
    LLVMValueRef branch = LLVMBuildCondBr(e->builder, condition, next, target);
    LLVMPositionBuilderAtEnd(e->builder, next);
    return branch;
}

LLVMValueRef host_stack_slot(host_emitter *e, LLVMTypeRef type, LLVMValueRef initial, const char *name)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, e->frame->entry);
    LLVMValueRef slot = LLVMBuildAlloca(e->builder, type, name);
    if (initial)
        LLVMBuildStore(e->builder, initial, slot);
    LLVMPositionBuilderAtEnd(e->builder, here);
    return slot;
}

LLVMValueRef host_call(host_emitter *e, LLVMValueRef function, host_values args)
{
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, args.items, args.count, "");
}

static LLVMTypeRef *types_of(host_emitter *e, host_values values)
{
    LLVMTypeRef *types = TIRX_ARENA_NEW(&e->arena, LLVMTypeRef, values.count);
    TIRX_EACH (i, values)
        types[i] = LLVMTypeOf(values.items[i]);
    return types;
}

LLVMValueRef host_call_symbol(host_emitter *e, const char *name, LLVMTypeRef result, host_values args)
{
    LLVMTypeRef type = LLVMFunctionType(result, types_of(e, args), args.count, false);
    LLVMValueRef function = LLVMGetNamedFunction(e->output, name);
    if (!function) {
        function = LLVMAddFunction(e->output, name, type);
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, host_attribute(e, "nounwind", 0));
    }
    return LLVMBuildCall2(e->builder, type, function, args.items, args.count, "");
}

LLVMValueRef host_declare_intrinsic(host_emitter *e, const char *name, host_values overloads)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return LLVMGetIntrinsicDeclaration(e->output, id, types_of(e, overloads), overloads.count);
}

LLVMValueRef host_intrinsic(host_emitter *e, const char *name, host_values overloads, host_values args)
{
    return host_call(e, host_declare_intrinsic(e, name, overloads), args);
}

LLVMAttributeRef host_attribute(host_emitter *e, const char *name, uint64_t value)
{
    return LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), value);
}

LLVMValueRef host_constant_data(host_emitter *e, LLVMValueRef contents)
{
    LLVMValueRef global = LLVMAddGlobal(e->output, LLVMTypeOf(contents), "");
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

LLVMValueRef host_string(host_emitter *e, const char *text)
{
    LLVMValueRef global = host_constant_data(e, LLVMConstStringInContext2(e->context, text, strlen(text), false));
    LLVMSetAlignment(global, 1);
    return global;
}

LLVMValueRef host_splat(host_emitter *e, LLVMValueRef scalar, int lanes)
{
    if (lanes == 1)
        return scalar;
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), (unsigned)lanes));
    LLVMValueRef zeros = LLVMConstNull(LLVMVectorType(LLVMInt32TypeInContext(e->context), (unsigned)lanes));
    return LLVMBuildShuffleVector(e->builder, host_with_lane(e, none, 0, scalar), none, zeros, "");
}

static bool is_vector(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

LLVMValueRef host_lane(host_emitter *e, LLVMValueRef value, int lane)
{
    return is_vector(value) ? LLVMBuildExtractElement(e->builder, value, host_integer(e, HOST_INDEX, lane), "") : value;
}

LLVMValueRef host_with_lane(host_emitter *e, LLVMValueRef value, int lane, LLVMValueRef scalar)
{
    if (!is_vector(value))
        return scalar;
    return LLVMBuildInsertElement(e->builder, value, scalar, host_integer(e, HOST_INDEX, lane), "");
}
