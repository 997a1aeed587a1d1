/* Choosing the processor, optimizing for it, and writing its code. */
#include "emitter.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Takes over `message`. */
static tirx_status fail_in_llvm(tirx_ctx *ctx, const char *what, char *message)
{
    tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, (tirx_span){0}, "%s: %.*s", what, (int)strcspn(message, "\n"), message);
    LLVMDisposeMessage(message);
    return ctx->status;
}

static LLVMTargetMachineRef create(LLVMTargetRef target, const char *triple, const char *cpu, const char *features)
{
    return LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelAggressive, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

static void end_probe(const char *reason)
{
    (void)reason;
    _exit(write(STDERR_FILENO, "!", 1) < 0);
}

static void probe(LLVMTargetRef target, const char *triple, const char *cpu)
{
    LLVMInstallFatalErrorHandler(end_probe);
    LLVMTargetMachineRef machine = create(target, triple, cpu, "");
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    LLVMValueRef function =
        LLVMAddFunction(module, "f", LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMBuildRetVoid(builder);
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &buffer))
        end_probe(message);
    _exit(0);
}

/* The C API has no list of processors. At a name that it lacks LLVM prints or exits, so a child process tries first. */
static tirx_status check_processor(tirx_ctx *ctx, LLVMTargetRef target, const char *triple, const char *cpu)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child < 0)
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot start a process: %s", strerror(errno));
    if (child == 0) {
        close(ends[0]);
        dup2(ends[1], STDERR_FILENO);
        probe(target, triple, cpu);
    }
    close(ends[1]);
    char complaint = 0;
    while (read(ends[0], &complaint, 1) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (complaint || status || !*cpu)
        tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0},
                  "LLVM has no processor called `%s` for %s; `llc -mcpu=help` lists them", cpu, triple);
    return ctx->status;
}

static LLVMTargetMachineRef create_for_this_machine(LLVMTargetRef target, const char *triple)
{
    char *name = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine = create(target, triple, name, features);
    LLVMDisposeMessage(name);
    LLVMDisposeMessage(features);
    return machine;
}

/* LLVM has these only as options of the process, and passes over those that it does not know. */
static void tune_vectorizer(void)
{
    static const char *const options[] = {
        "tirx", "-force-ordered-reductions",    /* A sum that must keep its order does not keep its loop scalar. */
        "-epilogue-vectorization-minimum-VF=8", /* What an unrolled loop leaves over is done in shorter vectors. */
    };
    LLVMParseCommandLineOptions(TIRX_COUNT(options), options, "");
}

LLVMTargetMachineRef host_new_machine(tirx_ctx *ctx, const char *cpu)
{
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter()) {
        tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, (tirx_span){0}, "this LLVM cannot compile for this machine");
        return NULL;
    }
    static pthread_once_t is_tuned = PTHREAD_ONCE_INIT;
    pthread_once(&is_tuned, tune_vectorizer);
    char *triple = LLVMGetDefaultTargetTriple(), *message = NULL;
    LLVMTargetRef target = NULL;
    LLVMTargetMachineRef machine = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        fail_in_llvm(ctx, "LLVM cannot compile for this machine", message);
    else if (!cpu || strcmp(cpu, "native") == 0)
        machine = create_for_this_machine(target, triple);
    else if (!check_processor(ctx, target, triple, cpu))
        machine = create(target, triple, cpu, "");
    if (!machine)
        tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, (tirx_span){0}, "LLVM cannot compile for %s", triple);
    LLVMDisposeMessage(triple);
    return machine;
}

/* Takes over `value`. */
static void mark_functions(LLVMModuleRef module, const char *key, char *value)
{
    LLVMAttributeRef attribute = LLVMCreateStringAttribute(LLVMGetModuleContext(module), key, (unsigned)strlen(key),
                                                           value, (unsigned)strlen(value));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (*value && !LLVMIsDeclaration(function))
            LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
    LLVMDisposeMessage(value);
}

static tirx_status optimize(tirx_ctx *ctx, LLVMTargetMachineRef machine, LLVMModuleRef module)
{
    mark_functions(module, "target-cpu", LLVMGetTargetMachineCPU(machine));
    mark_functions(module, "target-features", LLVMGetTargetMachineFeatureString(machine));
    /* A frame may be larger than the guard page at the end of a stack. */
    mark_functions(module, "probe-stack", LLVMCreateMessage("inline-asm"));
    /* For rows of usual lengths, a vectorized loop is faster than the call that LLVM would make of it. */
    mark_functions(module, "no-builtin-memcpy", LLVMCreateMessage("true"));
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error = LLVMRunPasses(module, "default<O3>", machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, (tirx_span){0}, "LLVM cannot optimize the host code: %s", message);
        LLVMDisposeErrorMessage(message);
    }
    return ctx->status;
}

tirx_status host_finish(tirx_ctx *ctx, LLVMTargetMachineRef machine, LLVMModuleRef module, codegen_host_form form,
                        tirx_text *out)
{
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return fail_in_llvm(ctx, "LLVM rejects the host code", message);
    LLVMDisposeMessage(message);
    if (optimize(ctx, machine, module))
        return ctx->status;
    host_widen_extremes(module);
    if (form == CODEGEN_LLVM) {
        char *text = LLVMPrintModuleToString(module);
        tirx_text_append(out, text, strlen(text));
        LLVMDisposeMessage(text);
        return TIRX_OK;
    }
    LLVMMemoryBufferRef object = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
        return fail_in_llvm(ctx, "LLVM cannot compile the host code", message);
    if (!ctx->status)
        tirx_text_append(out, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    LLVMDisposeMemoryBuffer(object);
    return ctx->status;
}
