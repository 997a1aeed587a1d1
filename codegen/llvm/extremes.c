/* LLVM narrows the minimum or maximum of two widened halves to one of halves, and version 19 then loses a NaN that
 * meets a zero. So after optimization each is widened again. */
#include "emitter.h"

#include <string.h>

static LLVMTypeRef lane_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static bool is_extreme_of_halves(LLVMValueRef function)
{
    static const char *const names[] = {"llvm.minimum", "llvm.maximum", "llvm.vector.reduce.fminimum",
                                        "llvm.vector.reduce.fmaximum"};
    for (size_t i = 0; i < TIRX_COUNT(names); i++)
        if (LLVMGetIntrinsicID(function) == LLVMLookupIntrinsicID(names[i], strlen(names[i])))
            return LLVMGetTypeKind(lane_of(LLVMTypeOf(LLVMGetParam(function, 0)))) == LLVMHalfTypeKind;
    return false;
}

static void widen(LLVMBuilderRef b, LLVMModuleRef module, LLVMValueRef call)
{
    LLVMTypeRef narrow = LLVMTypeOf(LLVMGetOperand(call, 0));
    LLVMTypeRef wide = LLVMFloatTypeInContext(LLVMGetModuleContext(module));
    wide = lane_of(narrow) == narrow ? wide : LLVMVectorType(wide, LLVMGetVectorSize(narrow));
    LLVMValueRef args[2];
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMPositionBuilderBefore(b, call);
    for (unsigned i = 0; i < count; i++)
        args[i] = LLVMBuildFPExt(b, LLVMGetOperand(call, i), wide, "");
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(module, LLVMGetIntrinsicID(LLVMGetCalledValue(call)), &wide, 1);
    LLVMValueRef result = LLVMBuildCall2(b, LLVMGlobalGetValueType(function), function, args, count, "");
    LLVMReplaceAllUsesWith(call, LLVMBuildFPTrunc(b, result, LLVMTypeOf(call), ""));
    LLVMInstructionEraseFromParent(call);
}

void host_widen_extremes(LLVMModuleRef module)
{
    LLVMBuilderRef b = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        while (is_extreme_of_halves(function) && LLVMGetFirstUse(function))
            widen(b, module, LLVMGetUser(LLVMGetFirstUse(function)));
    LLVMDisposeBuilder(b);
}
