/* Kernels, the functions that they call, and the file around them. */
#include "emitter.h"

#include "lower/passes.h"
#include "tirx/private/query.h"
#include "tirx/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *declaration; /* The latter is NULL for a pointer, whose own depends on the body. */
    cuda_term pointer;
} parameter;

static bool is_kernel(const tirx_function *function)
{
    return tirx_find_attr(function->attrs, LOWER_KERNEL);
}

typedef struct {
    cuda_emitter *emitter;
    tirx_pool functions;
} callees;

static bool note_callee(const tirx_node *node, void *data)
{
    callees *found = data;
    cuda_emitter *e = found->emitter;
    const tirx_global_var *name = tirx_as_global_var(node);
    const tirx_function *callee = name ? tirx_find_function(e->module, name->name) : NULL;
    if (callee && callee->body && !is_kernel(callee) && !tirx_map_get(&e->device_names, callee)) {
        /* A header may have a macro of the bare name, such as `isalpha`. */
        tirx_map_put(&e->device_names, callee, cuda_take_name(e, cuda_format(e, "%s_device", callee->name)));
        TIRX_ARENA_PUSH(&e->arena, found->functions, &callee->base);
    }
    /* No variable may hide a function that the script calls by name. */
    const tirx_call *foreign = tirx_is_op(node, TIRX_OP_OPAQUE) ? tirx_as_call(node) : NULL;
    const tirx_string_imm *symbol =
        foreign && foreign->args.count > 1 ? tirx_as_string_imm(foreign->args.items[1]) : NULL;
    if (symbol)
        cuda_find_name(e, symbol->value, cuda_identifier_length(symbol->value), true)->is_taken = true;
    return name || node->effect == TIRX_CHANGES_STATE;
}

/* The pointers of a device function, or of a kernel whose arguments may overlap, lead into no known storage. */
static parameter bind_parameter(cuda_emitter *e, const tirx_node *var, bool is_separate)
{
    const tirx_ptr_type *pointer = tirx_as_ptr_type(var->type);
    const tirx_tensor_type *tensor = tirx_as_tensor_type(var->type);
    parameter made = {.name = cuda_take_name(e, tirx_as_var(var)->name)};
    if (!pointer && !tensor) {
        tirx_dtype dtype = tirx_dtype_of(var);
        if (dtype.code == TIRX_VOID)
            cuda_refuse(e, "the parameter `%s` has a type that device code cannot take", tirx_as_var(var)->name);
        made.declaration = cuda_format(e, "%s %s", cuda_type(e, dtype), made.name);
        cuda_set_binding(e, var, cuda_unpack(e, made.name, dtype));
        return made;
    }
    made.pointer = (cuda_term){.text = made.name, .precedence = CUDA_PRIMARY, .stability = CUDA_FIXED};
    if (e->frame.entry && pointer && tirx_as_tensor_map_type(pointer->element_type)) {
        made.declaration = cuda_format(e, "const __grid_constant__ tensor_map %s", made.name);
        made.pointer.text = cuda_format(e, "&%s", made.name);
        made.pointer.precedence = CUDA_PREFIX;
        made.pointer.pointee = "const tensor_map";
    } else {
        const tirx_prim_type *element = pointer ? tirx_as_prim_type(pointer->element_type) : NULL;
        cuda_storage storage = {.lane = cuda_lane_of(tensor ? tensor->dtype : element ? element->dtype : CUDA_VOID)};
        made.pointer.storage = is_separate ? tirx_arena_copy(&e->arena, &storage, sizeof storage) : NULL;
        made.pointer.pointee = cuda_pointee_of(e, made.pointer.storage, var->type);
    }
    cuda_set_binding(e, var, cuda_scalar(e, made.pointer));
    return made;
}

/* `__restrict__` lets a compiler take one thread for the only one that changes the memory, even across a barrier. */
static bool is_restricted(const cuda_frame *frame, const cuda_storage *storage)
{
    return storage && !frame->hides_writes && !(storage->may_be_written && frame->orders_memory);
}

/* Writes the body, and returns the list of parameters. */
static const char *write_body(cuda_emitter *e, tirx_nodes params, const tirx_node *body, bool are_separate)
{
    parameter *parameters = TIRX_ARENA_NEW(&e->arena, parameter, params.count);
    cuda_enter(e);
    e->frame.first_line = cuda_reserve_line(e);
    TIRX_EACH (i, params)
        parameters[i] = bind_parameter(e, params.items[i], are_separate);
    cuda_statements(e, body);
    cuda_leave(e);
    cuda_write_plain(e, "}");
    cuda_write_plain(e, "");
    tirx_map_free(&e->bindings);
    tirx_text list = {0};
    TIRX_EACH (i, params) {
        const parameter *own = &parameters[i];
        if (own->declaration)
            tirx_text_printf(&list, "%s%s", i ? ", " : "", own->declaration);
        else
            tirx_text_printf(&list, "%s%s *%s%s", i ? ", " : "", own->pointer.pointee,
                             is_restricted(&e->frame, own->pointer.storage) ? "__restrict__ " : "", own->name);
    }
    return tirx_text_finish(&list, &e->arena);
}

/* Returns its prototype. */
static const char *write_device_function(cuda_emitter *e, const tirx_function *function)
{
    const tirx_node *type = function->ret_type;
    e->frame = (cuda_frame){.function = function};
    e->place = tirx_span_of(&function->base);
    const char *result = tirx_as_ptr_type(type)    ? cuda_format(e, "%s *", cuda_pointee_of(e, NULL, type))
                         : tirx_as_prim_type(type) ? cuda_format(e, "%s ", cuda_type(e, tirx_as_prim_type(type)->dtype))
                                                   : "void ";
    size_t head = cuda_reserve_line(e);
    const char *list = write_body(e, function->params, function->body, false);
    const char *signature = cuda_format(e, "static __device__ %s%s(%s)", result,
                                        (const char *)tirx_map_get(&e->device_names, function), list);
    e->lines.items[head].text = cuda_format(e, "%s {", signature);
    e->callees.orders_memory |= e->frame.orders_memory;
    e->callees.hides_writes |= e->frame.hides_writes;
    return cuda_format(e, "%s;", signature);
}

static const char *cluster_extent(cuda_emitter *e, const char *field)
{
    const tirx_int_imm *extent = tirx_as_int_imm(tirx_launch_field(e->frame.entry, field));
    return cuda_format(e, "%" PRId64, extent ? extent->value : 1);
}

/* A block whose size is not known may be the largest, which must still get its registers. */
static const char *qualifiers(cuda_emitter *e)
{
    const tirx_region *entry = e->frame.entry;
    int64_t threads = cuda_constant_volume(entry, "block"), blocks = tirx_kernel_attribute(entry, "min_blocks_per_sm");
    int64_t registers = tirx_kernel_attribute(entry, "max_registers_per_thread");
    int64_t in_cluster = tirx_kernel_attribute(entry, "max_blocks_per_cluster");
    bool fixes_cluster = cuda_constant_volume(entry, "cluster") > 1 && !tirx_launch_field(entry, "preferred_cluster.x");
    if (threads > TIRX_CUDA_MAX_BLOCK_THREADS)
        cuda_refuse(e, "a block has at most %d threads, not %" PRId64, TIRX_CUDA_MAX_BLOCK_THREADS, threads);
    /* CUDA takes only one of each two: registers or bounds, and a cluster's size or a limit on it. */
    const char *bounds = cuda_format(e, "%" PRId64, threads ? threads : TIRX_CUDA_MAX_BLOCK_THREADS);
    if (in_cluster > 0 && !fixes_cluster)
        bounds = cuda_format(e, "%s, %" PRId64 ", %" PRId64, bounds, blocks > 0 ? blocks : 1, in_cluster);
    else if (blocks > 0 && threads)
        bounds = cuda_format(e, "%s, %" PRId64, bounds, blocks);
    const char *text = registers > 0 ? cuda_format(e, "__maxnreg__(%" PRId64 ")", registers)
                                     : cuda_format(e, "__launch_bounds__(%s)", bounds);
    if (!fixes_cluster)
        return text;
    return cuda_format(e, "%s __cluster_dims__(%s, %s, %s)", text, cluster_extent(e, "cluster.x"),
                       cluster_extent(e, "cluster.y"), cluster_extent(e, "cluster.z"));
}

static void write_kernel(cuda_emitter *e, const tirx_function *function)
{
    const tirx_int_imm *host_only = tirx_as_int_imm(tirx_find_attr(function->attrs, LOWER_KERNEL));
    const tirx_seq *body = tirx_as_seq(function->body);
    const tirx_region *entry = body && body->seq.count == 1 ? tirx_as_region(body->seq.items[0]) : NULL;
    e->place = tirx_span_of(&function->base);
    if (!entry || !tirx_is_op(&entry->base, TIRX_OP_DEVICE_ENTRY) || !host_only ||
        (uint64_t)host_only->value > function->params.count) {
        cuda_refuse(e, "the kernel `%s` is not one launch", function->name);
        return;
    }
    if (!*function->name || function->name[cuda_identifier_length(function->name)])
        cuda_refuse(e, "CUDA needs an ASCII identifier as the name of a kernel, not `%s`", function->name);
    e->frame = (cuda_frame){.function = function, .entry = entry};
    e->place = tirx_span_of(&entry->base).line ? tirx_span_of(&entry->base) : e->place;
    const char *bounds = qualifiers(e);
    size_t head = cuda_reserve_line(e), first = (size_t)host_only->value;
    const tirx_int_imm *are_separate = tirx_as_int_imm(tirx_find_attr(function->attrs, LOWER_NOALIAS));
    tirx_nodes params = {first ? function->params.items + first : function->params.items,
                         function->params.count - first};
    const char *list = write_body(e, params, e->frame.entry->body, are_separate && are_separate->value);
    e->lines.items[head].text =
        cuda_format(e, "extern \"C\" __global__ void %s %s(%s) {", bounds, function->name, list);
}

static void write_functions(cuda_emitter *e, tirx_nodes kernels)
{
    callees found = {.emitter = e};
    cuda_reserve_names(e);
    cuda_reserve_helpers(e);
    TIRX_EACH (i, kernels) {
        const char *name = tirx_as_function(kernels.items[i])->name;
        cuda_find_name(e, name, strlen(name), true)->is_taken = true;
    }
    TIRX_EACH (i, kernels)
        tirx_walk(kernels.items[i], note_callee, &found);
    TIRX_EACH (i, found.functions)
        tirx_walk(found.functions.items[i], note_callee, &found);
    TIRX_EACH (i, found.functions)
        cuda_write_plain(e, NULL);
    cuda_write_plain(e, found.functions.count ? "" : NULL);
    TIRX_EACH (i, found.functions) {
        const char *prototype = write_device_function(e, tirx_as_function(found.functions.items[i]));
        e->lines.items[i].text = prototype;
    }
    TIRX_EACH (i, kernels)
        write_kernel(e, tirx_as_function(kernels.items[i]));
}

/* The namespace keeps the names apart from those in the headers that nvcc includes. */
static void print_file(cuda_emitter *e, tirx_text *out)
{
    TIRX_EACH (i, e->lines)
        if (e->lines.items[i].text)
            cuda_use_helpers(e, e->lines.items[i].text);
    TIRX_EACH (i, e->sources)
        cuda_use_helpers(e, e->sources.items[i].text);
    tirx_text_printf(out, "// Generated by tirx-compile. It needs no header:\n//   nvcc -cubin -arch=%s %s\n\n",
                     e->options->arch ? e->options->arch : LOWER_DEFAULT_ARCH,
                     e->options->fast_math ? "--use_fast_math" : "--fmad=false");
    tirx_text_printf(out, "namespace tirx {\n\n");
    cuda_print_helpers(e, out);
    TIRX_EACH (i, e->sources)
        tirx_text_printf(out, "%s\n\n", e->sources.items[i].text);
    cuda_print_lines(e, out);
    tirx_text_printf(out, "} // namespace tirx\n");
}

tirx_status codegen_cuda(tirx_ctx *ctx, const tirx_node *module, const codegen_options *options, tirx_text *out)
{
    cuda_emitter e = {.ctx = ctx, .module = module, .options = options};
    tirx_nodes functions = tirx_as_module(module)->functions;
    tirx_pool kernels = {0};
    TIRX_EACH (i, functions)
        if (is_kernel(tirx_as_function(functions.items[i])))
            TIRX_ARENA_PUSH(&e.arena, kernels, functions.items[i]);
    if (kernels.count)
        write_functions(&e, (tirx_nodes){kernels.items, kernels.count});
    if (kernels.count && !ctx->status)
        print_file(&e, out);
    free(e.lines.items);
    free((void *)e.taken.items);
    free(e.sources.items);
    free((void *)e.pending.items);
    tirx_map_free(&e.device_names);
    tirx_map_free(&e.known);
    tirx_arena_free(&e.arena);
    return ctx->status;
}
