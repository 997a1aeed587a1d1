/* Compiling allocations, views and accesses. */
#include "../alignment.h"
#include "compiler.h"

#include <string.h>

static bool are_all(tirx_nodes numbers, int64_t value)
{
    TIRX_EACH (i, numbers)
        if (!tirx_as_int_imm(numbers.items[i]) || tirx_as_int_imm(numbers.items[i])->value != value)
            return false;
    return true;
}

typedef struct {
    tirx_map *in_memory;
    tirx_map defined;
} concurrent_body;

static bool note_outer_store(const tirx_node *node, void *data)
{
    concurrent_body *body = data;
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (tirx_as_bind(node))
        tirx_map_put(&body->defined, tirx_as_bind(node)->var, node);
    if (store && !tirx_map_get(&body->defined, store->dest))
        tirx_map_put(body->in_memory, store->dest, node);
    return tirx_kind_info_of(node->kind)->category == TIRX_IS_STMT;
}

static bool note_tensor(const tirx_node *child, void *in_memory)
{
    if (tirx_as_tensor_type(child->type))
        tirx_map_put(in_memory, child, child);
    return true;
}

static bool note_memory_uses(const tirx_node *node, void *in_memory)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    const tirx_for *counted = tirx_as_for(node);
    if (tirx_as_bind(node))
        note_tensor(tirx_as_bind(node)->value, in_memory);
    else if (!(load && are_all(load->indices, 0)) && !(store && are_all(store->indices, 0)))
        tirx_each_child(node, note_tensor, in_memory);
    if (tirx_as_call(node) && tirx_is_op(node, TIRX_OP_ADDRESS_OF) && tirx_as_call(node)->args.count)
        tirx_each_child(tirx_as_call(node)->args.items[0], note_tensor, in_memory);
    if (tirx_as_region(node) ||
        (counted && (counted->kind == TIRX_FOR_PARALLEL || counted->kind == TIRX_FOR_VECTORIZED))) {
        concurrent_body body = {.in_memory = in_memory};
        tirx_walk(node, note_outer_store, &body);
        tirx_map_free(&body.defined);
    }
    return true;
}

typedef struct {
    frame *function;
    bool is_loaded;
} fragment_search;

static bool find_fragment(const tirx_node *node, void *data)
{
    fragment_search *search = data;
    search->is_loaded |= tirx_map_get(&search->function->fragments, node) != NULL;
    return !search->is_loaded && node->kind != TIRX_TENSOR_LOAD;
}

static bool note_fragments(const tirx_node *node, void *function)
{
    fragment_search search = {function, false};
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (bind && tirx_is_op(bind->value, TIRX_OP_TMEM_LOAD))
        search.is_loaded = !tirx_find_attr(tirx_as_call(bind->value)->attrs, "is_used");
    else if ((bind || store) && search.function->fragments.count)
        tirx_walk(bind ? bind->value : store->value, find_fragment, &search);
    if (search.is_loaded)
        tirx_map_put(&search.function->fragments, bind ? bind->var : node, node);
    if (search.is_loaded && store)
        tirx_map_put(&search.function->in_memory, store->dest, node);
    return tirx_kind_info_of(node->kind)->category == TIRX_IS_STMT;
}

void interp_find_memory_tensors(frame *function)
{
    tirx_walk(function->function->body, note_memory_uses, &function->in_memory);
    tirx_walk(function->function->body, note_fragments, function);
}

static bool has_constant_span(const view *tensor)
{
    bool is_constant = !tensor->has_layout || tensor->offset < 0;
    TIRX_EACH (i, tensor->shape)
        is_constant &= tensor->shape.items[i] < 0;
    TIRX_EACH (i, tensor->digits)
        is_constant &= tensor->digits.items[i].extent < 0 && tensor->digits.items[i].stride < 0;
    TIRX_EACH (i, tensor->replicas)
        is_constant &= tensor->replicas.items[i].extent < 0 && tensor->replicas.items[i].stride < 0;
    return is_constant;
}

storage *interp_new_storage(compiler *c, storage_kind kind, const tirx_node *var, view *whole)
{
    storage *made = TIRX_ARENA_NEW(&c->program->arena, storage, 1);
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    *made = (storage){.kind = kind,
                      .index = (int)c->program->storages.count,
                      .var = var,
                      .view = whole,
                      .loop = c->loop,
                      .element = whole->dtype,
                      .alignment = type ? type->alignment : 16,
                      .has_fixed_size = kind != STORAGE_DYNAMIC_SHARED && has_constant_span(whole)};
    const frame *entry = c->frame;
    while (entry->caller)
        entry = entry->caller;
    if (kind == STORAGE_DYNAMIC_SHARED)
        made->alignment = verifier_dynamic_alignment(&entry->function->base, c->module, made->alignment);
    /* Shared memory is static, so every call of a function finds the same. */
    for (size_t i = 0; kind == STORAGE_SHARED && i < c->launch->static_shared.count; i++) {
        storage *earlier = c->launch->static_shared.items[i]->storage;
        if (earlier->var == var) {
            made->same_as = earlier;
            made->written = earlier->written = true;
        }
    }
    if (kind == STORAGE_SHARED && made->has_fixed_size && !made->same_as)
        TIRX_ARENA_PUSH(&c->program->arena, c->launch->static_shared, whole);
    if (kind != STORAGE_REGISTER)
        TIRX_PUSH(c->program->storages, made);
    whole->storage = made;
    ((binding *)tirx_map_get(&c->frame->bindings, var))->value.storage = made;
    return made;
}

static layout_digit compile_digit(compiler *c, const tirx_layout_iter *iter, view *tensor)
{
    bool in_memory = strcmp(iter->axis, "m") == 0;
    tensor->has_thread_axes |= !in_memory;
    layout_digit digit = {.extent = interp_compile_as(c, iter->extent, INDEX_DTYPE).reg};
    digit.stride =
        (in_memory ? interp_compile_as(c, iter->stride, INDEX_DTYPE) : interp_constant(c, INDEX_DTYPE, 0)).reg;
    return digit;
}

static bool is_modelled_swizzle(const tirx_compose_layout *swizzle)
{
    const int64_t most = 16;
    return swizzle->per_element >= 0 && swizzle->per_element <= most && swizzle->swizzle_len >= 0 &&
           swizzle->swizzle_len <= swizzle->atom_len && swizzle->atom_len <= most;
}

static void compile_layout(compiler *c, const tirx_node *var, const tirx_node *layout, view *tensor)
{
    tirx_arena *arena = &c->program->arena;
    tensor->swizzle = tirx_as_compose_layout(layout);
    const tirx_tile_layout *tile = tirx_as_tile_layout(tensor->swizzle ? tensor->swizzle->tile_layout : layout);
    if (!tile || (tensor->swizzle && !is_modelled_swizzle(tensor->swizzle))) {
        interp_refuse(c, var, "the layout of `%s` is not modelled", tensor->name);
        return;
    }
    tensor->has_layout = true;
    TIRX_EACH (i, tile->shard)
        TIRX_ARENA_PUSH(arena, tensor->digits, compile_digit(c, tirx_as_layout_iter(tile->shard.items[i]), tensor));
    TIRX_EACH (i, tile->replica)
        TIRX_ARENA_PUSH(arena, tensor->replicas, compile_digit(c, tirx_as_layout_iter(tile->replica.items[i]), tensor));
    const tirx_node *offset = tirx_find_attr(tile->offset, "m");
    tensor->has_thread_axes |= tile->offset.count > (offset ? 1 : 0);
    tensor->offset = (offset ? interp_compile_as(c, offset, INDEX_DTYPE) : interp_constant(c, INDEX_DTYPE, 0)).reg;
}

view *interp_declare_view(compiler *c, const tirx_node *var, operand pointer)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    view *tensor = TIRX_ARENA_NEW(&c->program->arena, view, 1);
    *tensor = (view){.name = interp_name_of(var), .pointer = pointer.reg, .storage = pointer.storage};
    binding *bound = interp_bind(c, var, pointer);
    if (!type) {
        const tirx_ptr_type *pointee = tirx_as_ptr_type(var->type);
        if (pointee && tirx_as_prim_type(pointee->element_type))
            tensor->dtype = tirx_as_prim_type(pointee->element_type)->dtype;
        return tensor;
    }
    bound->view = tensor;
    tensor->dtype = type->dtype;
    if (type->dtype.bits == 64 && tirx_dtype_is_integer(type->dtype) && type->dtype.lanes == 1 && !type->layout) {
        tensor->outer_words = c->words;
        c->words = tensor;
    }
    if (pointer.storage && pointer.storage->element.code == TIRX_VOID)
        pointer.storage->element = type->dtype;
    TIRX_EACH (i, type->shape)
        TIRX_ARENA_PUSH(&c->program->arena, tensor->shape, interp_compile_as(c, type->shape.items[i], INDEX_DTYPE).reg);
    if (type->layout)
        compile_layout(c, var, type->layout, tensor);
    return tensor;
}

static bool choose_storage(const compiler *c, const tirx_node *var, storage_kind *kind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    if (strcmp(type->scope, "local") == 0) {
        *kind = c->launch ? STORAGE_PRIVATE : STORAGE_HOST;
        if (are_all(type->shape, 1) && !type->layout && !tirx_map_get(&c->frame->in_memory, var))
            *kind = STORAGE_REGISTER;
        return true;
    }
    if (!c->launch) {
        *kind = STORAGE_HOST;
        return strcmp(type->scope, "global") == 0;
    }
    if (strcmp(type->scope, "shared.dyn") == 0) {
        *kind = STORAGE_DYNAMIC_SHARED;
        return !c->launch->has_dynamic_shared;
    }
    *kind = STORAGE_SHARED;
    return strcmp(type->scope, "shared") == 0;
}

void interp_compile_allocation(compiler *c, const tirx_bind *bind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    storage_kind kind = STORAGE_HOST;
    if (!choose_storage(c, bind->var, &kind))
        interp_refuse(c, &bind->base, "an allocation in scope \"%s\" is not modelled here", type->scope);
    if (c->launch && kind == STORAGE_DYNAMIC_SHARED)
        c->launch->has_dynamic_shared = true;
    operand place = interp_reserve(c, kind == STORAGE_REGISTER ? type->dtype : POINTER_DTYPE);
    const storage *made = interp_new_storage(c, kind, bind->var, interp_declare_view(c, bind->var, place));
    interp_emit(c, &bind->base,
                (instruction){.opcode = DO_ALLOCATE, .dtype = place.dtype, .out = place.reg, .storage = made});
}

view *interp_view_of(compiler *c, const tirx_node *tensor)
{
    const binding *bound = tirx_map_get(&c->frame->bindings, tensor);
    if (!bound)
        return NULL;
    c->thread_uses += bound->varies;
    return bound->view;
}

static void emit_access(compiler *c, const tirx_node *node, access how, tirx_dtype element, instruction fields)
{
    if (element.code == TIRX_VOID || (element.bits % 8 && fields.opcode != DO_ADDRESS)) {
        interp_refuse(c, node, "elements of type %s are not modelled in memory", tirx_dtype_name(element).text);
        return;
    }
    fields.access = tirx_arena_copy(&c->program->arena, &how, sizeof how);
    interp_emit(c, node, fields);
}

void interp_emit_pointer_access(compiler *c, const tirx_node *node, operand pointer, instruction fields)
{
    fields.a = pointer.reg;
    emit_access(c, node, (access){.storage = pointer.storage, .index_lanes = 1}, fields.dtype, fields);
}

static void emit_scalar_access(compiler *c, const tirx_node *node, const view *scalar, instruction fields)
{
    fields.storage = scalar->storage;
    if (fields.opcode == DO_STORE) {
        fields.opcode = DO_WRITE_SCALAR;
        fields.out = scalar->pointer;
        fields.a = fields.b;
    } else {
        fields.opcode = DO_READ_SCALAR;
        fields.a = scalar->pointer;
    }
    interp_emit(c, node, fields);
}

static bool is_unit_ramp(const tirx_node *index)
{
    return tirx_as_ramp(index) && are_all(TIRX_LIST(tirx_as_ramp(index)->stride), 1);
}

static void compile_indices(compiler *c, tirx_nodes indices, access *how)
{
    reg *registers = TIRX_ARENA_NEW(&c->program->arena, reg, indices.count);
    how->narrow = indices.count > 1;
    TIRX_EACH (i, indices) {
        const tirx_node *index = indices.items[i];
        how->narrow &= tirx_dtype_of(index).bits <= 32;
        if (tirx_dtype_is_float(tirx_dtype_of(index)))
            interp_refuse(c, index, "an index that is a float is not modelled");
        if (i + 1 == indices.count) {
            how->index_lanes = interp_dtype_of(c, index).lanes;
            how->wide = c->launch && !how->masked && is_unit_ramp(index);
        }
        registers[i] = interp_compile_as(c, index, tirx_dtype_with_lanes(INDEX_DTYPE, how->index_lanes)).reg;
    }
    how->indices = registers;
}

void interp_compile_access(compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                           const tirx_node *mask, instruction fields)
{
    const view *through = interp_view_of(c, tensor);
    if (!through || through->shape.count != indices.count) {
        interp_refuse(c, node, "this access does not match a tensor");
        return;
    }
    if (through->has_thread_axes) {
        interp_refuse(c, node, "`%s` is laid out over threads, so it cannot be indexed directly", through->name);
        return;
    }
    access how = {.view = through, .storage = through->storage, .index_lanes = 1, .masked = mask != NULL};
    compile_indices(c, indices, &how);
    if (fields.opcode != DO_ADDRESS && fields.dtype.lanes != how.index_lanes * through->dtype.lanes) {
        interp_refuse(c, node, "the lanes of this access do not match its indices");
        return;
    }
    if (fields.opcode == DO_LOAD) /* A precondition asks for a wider type than the one in memory. */
        fields.dtype = tirx_dtype_with_lanes(through->dtype, fields.dtype.lanes);
    if (through->storage) {
        how.takes_fragment = through->storage->kind == STORAGE_PRIVATE && tirx_map_get(&c->frame->fragments, node);
        through->storage->feeds_cores |= how.takes_fragment;
        through->storage->indexed |= fields.opcode != DO_ADDRESS && !c->widens && through == through->storage->view;
        c->thread_uses += fields.opcode == DO_LOAD && through->storage->varies;
    }
    if (through->storage && through->storage->kind == STORAGE_REGISTER) {
        emit_scalar_access(c, node, through, fields);
        return;
    }
    if (through->is_pointee && !mask && fields.opcode != DO_ADDRESS && are_all(indices, 0)) {
        interp_emit_pointer_access(c, node, (operand){.reg = through->pointer, .storage = through->storage}, fields);
        return;
    }
    if (mask)
        how.mask = interp_compile_as(c, mask, tirx_dtype_with_lanes(TIRX_DTYPE(BOOL, 8), how.index_lanes)).reg;
    how.is_simple = through->storage && through->storage->kind == STORAGE_PRIVATE &&
                    through == through->storage->view && indices.count == 1 && !mask && fields.dtype.lanes == 1 &&
                    fields.dtype.code != TIRX_BOOL && !through->has_layout &&
                    through->storage->alignment >= tirx_dtype_bytes(fields.dtype) && !(c->loop && c->loop->unordered);
    emit_access(c, node, how, through->dtype, fields);
}

void interp_compile_store(compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                          const tirx_node *mask, const tirx_node *value)
{
    int thread_uses = c->thread_uses;
    const view *through = interp_view_of(c, tensor);
    tirx_dtype dtype = through ? through->dtype : interp_dtype_of(c, value);
    if (through && indices.count)
        dtype.lanes = (uint16_t)(dtype.lanes * interp_dtype_of(c, indices.items[indices.count - 1]).lanes);
    reg data = interp_compile_as(c, value, dtype).reg;
    if (through && through->storage && through->storage->kind != STORAGE_PARAMETER)
        through->storage->varies |= c->thread_uses != thread_uses;
    interp_compile_access(c, node, tensor, indices, mask, (instruction){.opcode = DO_STORE, .dtype = dtype, .b = data});
}
