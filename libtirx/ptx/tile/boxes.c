/* A tile operation with a tensor copy. One issue is a box. Its other operand is a tensor map, or a region of global
 * memory, for which the host encodes one before the launch. */
#include "tile.h"
#include "tirx/traverse.h"

#include <string.h>

enum {
    LAST_SWIZZLE = 3,
    LAST_PROMOTION = 3,
    MAX_BOX = 256,
    MAX_ELEMENT_STRIDE = 8,
    TF32_FORMAT = 11,
    GATHERED_ROWS = 4
};

/* Outermost axis first. */
typedef struct {
    size_t rank;
    int64_t box[PTX_MAX_RANK], element_strides[PTX_MAX_RANK];
    int64_t swizzle, l2_promotion, oob_fill, force_cu_dtype;
    tirx_dtype dtype;
} encoding;

static bool refuse(tile *t, const char *format, ...) TIRX_PRINTF(2, 3);
static bool refuse(tile *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    t->s->refusal = t->s->refusal ? t->s->refusal : tirx_arena_vprintf(&t->s->survey->arena, format, args);
    va_end(args);
    return false;
}

static bool read_constant(ptx_value given, int64_t least, int64_t most, int64_t *value)
{
    tirx_wide wide = 0;
    bool fits = tirx_int_value(given, &wide) && wide >= least && wide <= most;
    *value = (int64_t)wide;
    return fits;
}

static bool read_mode(tile *t, const char *name, int64_t most, int64_t *value)
{
    ptx_value given = ptx_tile_keyword(t, name);
    return !given || read_constant(given, 0, most, value) || refuse(t, "with this value of `%s`", name);
}

static bool are_integers(ptx_value given, size_t count)
{
    const tirx_tuple *tuple = tirx_as_tuple(given);
    bool fits = tuple && tuple->fields.count == count;
    for (size_t i = 0; fits && i < count; i++)
        fits = tirx_is_a(tuple->fields.items[i], TIRX_INT_EXPR);
    return fits;
}

/* A list that is left out has `usual` throughout. */
static bool read_list(tile *t, const char *name, size_t rank, int64_t usual, int64_t most, int64_t *values)
{
    ptx_value given = ptx_tile_keyword(t, name);
    bool fits = given ? are_integers(given, rank) : usual > 0;
    for (size_t i = 0; fits && i < rank; i++) {
        values[i] = usual;
        fits = !given || read_constant(tirx_as_tuple(given)->fields.items[i], 1, most, &values[i]);
    }
    return fits ||
           refuse(t, "unless `%s` has a constant within the driver's limits for each axis of the instruction", name);
}

static bool read_format(tile *t, encoding *e)
{
    ptx_value given = ptx_tile_keyword(t, "format");
    const tirx_string_imm *name = tirx_as_string_imm(given);
    bool is_tf32 = name && strcmp(name->value, "tf32") == 0;
    tirx_dtype stored = e->dtype;
    e->force_cu_dtype = is_tf32 ? TF32_FORMAT : -1;
    if (given && (!name || !tirx_dtype_parse(is_tf32 ? "float32" : name->value, &e->dtype)))
        return refuse(t, "with this value of `format`");
    return (e->dtype.bits == stored.bits && e->dtype.bits % 8 == 0 && e->dtype.lanes == 1 && stored.lanes == 1) ||
           refuse(t, "unless its elements are scalars of whole bytes, as wide as its `format`");
}

static bool read_encoding(tile *t, encoding *e)
{
    int64_t interleave = 0;
    if (!read_list(t, "box", e->rank, 0, MAX_BOX, e->box) ||
        !read_list(t, "element_strides", e->rank, 1, MAX_ELEMENT_STRIDE, e->element_strides) ||
        !read_mode(t, "swizzle", LAST_SWIZZLE, &e->swizzle) || !read_mode(t, "interleave", 0, &interleave) ||
        !read_mode(t, "l2_promotion", LAST_PROMOTION, &e->l2_promotion) || !read_mode(t, "oob_fill", 1, &e->oob_fill) ||
        !read_format(t, e))
        return false;
    int64_t row = e->box[e->rank - 1] * e->dtype.bits / 8;
    /* With a narrower row, the hardware pads each to the width of the swizzle. */
    if (row % PTX_BULK_ALIGNMENT || (e->swizzle && row != PTX_BULK_ALIGNMENT << e->swizzle))
        return refuse(t, "unless the last axis of its `box` has a multiple of 16 bytes, and as many as any swizzle");
    return e->element_strides[e->rank - 1] == 1 || refuse(t, "unless the last of its `element_strides` is 1");
}

/* The host's way to a value that stands within the launch. */

static const tirx_node *variable_on_host(tirx_site *site, const tirx_node *var)
{
    tile *t = site->data;
    const tirx_node *value = tirx_map_get(&t->rewrite->inner, var);
    if (value && value != var && value->effect == TIRX_PURE && !tirx_as_tensor_type(var->type))
        return tirx_mutate(site, value);
    if (value)
        refuse(t, "with a global region that depends on `%s`, which the host does not know", tirx_as_var(var)->name);
    return var;
}

static const tirx_node *expression_on_host(tirx_site *site, const tirx_node *node)
{
    tile *t = site->data;
    const tirx_node *view = tirx_is_op(node, TIRX_OP_TENSOR_DATA_PTR)
                                ? tirx_map_get(&t->rewrite->inner, tirx_as_call(node)->args.items[0])
                                : NULL;
    if (tirx_is_op(view, TIRX_OP_DECL_TENSOR))
        return tirx_mutate(site, tirx_as_call(view)->args.items[0]);
    if ((node->effect != TIRX_PURE && node->kind != TIRX_TENSOR_LOAD) ||
        (tirx_op_of(node) && tirx_op_of(node)->role == TIRX_ROLE_INDEX))
        refuse(t, "with a global region that differs between threads or reads memory; put what varies into `coords`");
    return t->s->refusal ? node : tirx_mutate_children(site, node);
}

static const tirx_node *on_host(tile *t, const tirx_node *value)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_VAR, variable_on_host}, {TIRX_ANY_EXPR, expression_on_host}, {0}};
    return tirx_structural_mutate(t->s->builder, value, &(tirx_mutator){callbacks, .options.data = t});
}

static ptx_value wide(tile *t, ptx_value value)
{
    return tirx_convert(t->s->builder, PTX_INT(64), value);
}

/* In elements. False unless each axis has one. An axis of one element has none, which is NULL. */
static bool find_strides(tile *t, const tirx_tensor_type *type, ptx_value *strides)
{
    size_t rank = type->shape.count, starts[PTX_MAX_RANK + 1];
    tirx_builder *b = t->s->builder;
    if (!type->layout) {
        for (size_t i = rank; i--;)
            strides[i] = i + 1 == rank ? wide(t, tirx_make_index(b, 1))
                                       : tirx_arith(b, TIRX_MUL, wide(t, type->shape.items[i + 1]), strides[i + 1]);
        return true;
    }
    if (!tirx_layout_is_addressable(type->layout) || tirx_layout_swizzle(type->layout).length)
        return false;
    tirx_ctx ignored = {0};
    tirx_builder trial = {.ctx = &ignored};
    const tirx_tile_layout *grouped = tirx_layout_tile_of(
        tirx_layout_group(&trial, tirx_layout_canonicalize(&trial, type->layout), type->shape, starts));
    bool fits = grouped != NULL;
    for (size_t i = 0; fits && i < rank; i++) {
        strides[i] = NULL;
        for (size_t k = starts[i]; k < starts[i + 1]; k++) {
            const tirx_layout_iter *iter = tirx_as_layout_iter(grouped->shard.items[k]);
            fits &= !strides[i] || tirx_amount_is(iter->extent, 1);
            if (!tirx_amount_is(iter->extent, 1))
                strides[i] = wide(t, tirx_keep(&b->pool, tirx_retain(iter->stride)));
        }
    }
    tirx_builder_free(&trial);
    tirx_ctx_clear(&ignored);
    return fits;
}

static ptx_value start_of(tile *t, const tirx_tensor_region *region, const ptx_value *strides)
{
    tirx_builder *b = t->s->builder;
    const tirx_tensor_type *type = tirx_as_tensor_type(region->source->type);
    ptx_value place = type->layout ? tirx_find_attr(tirx_layout_tile_of(type->layout)->offset, "m") : NULL;
    place = wide(t, place ? place : tirx_make_index(b, 0));
    TIRX_EACH (i, region->region)
        if (strides[i])
            place =
                tirx_arith(b, TIRX_ADD, place,
                           tirx_arith(b, TIRX_MUL, wide(t, tirx_as_range(region->region.items[i])->begin), strides[i]));
    ptx_value data = ptx_call(t->s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(region->source));
    ptx_value bytes = tirx_arith(b, TIRX_MUL, place, tirx_make_index(b, type->dtype.bits / 8));
    return tirx_amount_is(bytes, 0) ? data
                                    : tirx_make_call(b, TIRX_OP_PTR_BYTE_OFFSET, TIRX_LIST(data, bytes), data->type);
}

/* The operands of the encoding after the map itself, as a Tuple. Their lists start with the innermost axis. */
static const tirx_node *describe(tile *t, const tirx_tensor_region *region, const encoding *e)
{
    tirx_builder *b = t->s->builder;
    const tirx_tensor_type *type = tirx_as_tensor_type(region->source->type);
    size_t rank = e->rank;
    ptx_value strides[PTX_MAX_RANK] = {0}, operands[4 * PTX_MAX_RANK];
    if (region->region.count != rank || type->shape.count != rank || strcmp(type->scope, "global") != 0 ||
        !find_strides(t, type, strides) || (strides[rank - 1] && !tirx_amount_is(strides[rank - 1], 1))) {
        refuse(t, "unless its global region has the rank of the instruction and one stride for each axis, of which the "
                  "last is 1");
        return NULL;
    }
    operands[0] = start_of(t, region, strides);
    for (size_t i = 0; i < rank; i++) {
        size_t at = rank - 1 - i;
        operands[1 + i] = tirx_as_range(region->region.items[at])->extent;
        if (i)
            operands[rank + i] = strides[at] && !tirx_amount_is(operands[1 + i], 1)
                                     ? tirx_arith(b, TIRX_MUL, strides[at], tirx_make_index(b, e->dtype.bits / 8))
                                     : tirx_make_index(b, PTX_BULK_ALIGNMENT);
        operands[2 * rank + i] = tirx_make_index(b, e->box[at]);
        operands[3 * rank + i] = tirx_make_index(b, e->element_strides[at]);
    }
    return on_host(t, tirx_make_tuple(b, (tirx_nodes){operands, 4 * rank}));
}

static const tirx_node *encode(tirx_builder *b, ptx_value map, tirx_nodes described, const encoding *e)
{
    ptx_value operands[4 * PTX_MAX_RANK + 1] = {map};
    memcpy((void *)(operands + 1), (const void *)described.items, described.count * sizeof *operands);
    const tirx_node *attrs[] = {
        tirx_make_attr(b, "descriptor_dtype", tirx_make_string(b, tirx_dtype_name(e->dtype).text)),
        tirx_make_attr(b, "rank", tirx_make_index(b, e->rank)),
        tirx_make_attr(b, "interleave", tirx_make_index(b, 0)),
        tirx_make_attr(b, "swizzle", tirx_make_index(b, e->swizzle)),
        tirx_make_attr(b, "l2_promotion", tirx_make_index(b, e->l2_promotion)),
        tirx_make_attr(b, "oob_fill", tirx_make_index(b, e->oob_fill)),
        tirx_make_attr(b, "force_cu_dtype", tirx_make_index(b, e->force_cu_dtype))};
    return TIRX_MAKE(b, CALL, call, .base.type = tirx_make_prim_type(b, PTX_INT(32)),
                     .op = tirx_make_op(b, TIRX_OP_ENCODE_MAP), .args = {operands, described.count + 1},
                     .attrs = {attrs, TIRX_COUNT(attrs)});
}

/* The operations of one launch share the maps that are alike. */
static ptx_value map_for(tile *t, const tirx_tensor_region *region, const encoding *e)
{
    tirx_builder *b = t->s->builder;
    tile_rewrite *r = t->rewrite;
    if (!r->launch)
        refuse(t, "with a global region in a function that is called from the launch; give it a tensor map");
    const tirx_tuple *described = r->launch ? tirx_as_tuple(describe(t, region, e)) : NULL;
    ptx_value room =
        ptx_call(t->s, TIRX_OP_ALLOCATE_MAP, TIRX_LIST(tirx_make_string(b, "tensormap"), tirx_make_index(b, 1)));
    const tirx_node *key = described && !t->s->refusal ? encode(b, room, described->fields, e) : NULL;
    if (!key || tirx_node_map_find(&r->maps, key))
        return key ? tirx_node_map_find(&r->maps, key)->value : NULL;
    const char *name = tirx_arena_printf(&r->survey.arena, "%s_map", tirx_as_var(region->source)->name);
    ptx_value map = tirx_make_var(b, name, room->type);
    TIRX_PUSH(r->encodings, tirx_make_bind(b, map, room));
    TIRX_PUSH(r->encodings, tirx_make_evaluate(b, encode(b, map, described->fields, e)));
    tirx_node_map_put(&r->maps, key, map);
    return map;
}

/* Each axis of the group and of the repeats moves the box by its own list of steps. Innermost axis first. */
static bool find_coordinates(tile *t, size_t rank, ptx_value *coordinates)
{
    tirx_builder *b = t->s->builder;
    ptx_value first = ptx_tile_keyword(t, "coords"), given = ptx_tile_keyword(t, "coord_steps");
    tirx_nodes steps = tirx_as_tuple(given) ? tirx_as_tuple(given)->fields : (tirx_nodes){0};
    bool fits = steps.count == t->group.count + t->repeats.count;
    TIRX_EACH (k, steps)
        fits &= are_integers(steps.items[k], rank);
    if (!are_integers(first, rank))
        return refuse(t, "unless `coords` has an integer for each axis of the instruction");
    if (!fits)
        return refuse(t, "unless `coord_steps` has a list like `coords` for each axis of its group and repeats");
    for (size_t i = 0; i < rank; i++) {
        ptx_value sum = tirx_as_tuple(first)->fields.items[i];
        TIRX_EACH (k, steps) {
            axis along = k < t->group.count ? t->group.items[k] : t->repeats.items[k - t->group.count];
            sum = tirx_arith(b, TIRX_ADD, sum,
                             tirx_arith(b, TIRX_MUL, along.index, tirx_as_tuple(steps.items[k])->fields.items[i]));
        }
        coordinates[rank - 1 - i] = tirx_convert(b, PTX_INT(32), sum);
    }
    return true;
}

static bool find_rows(tile *t, ptx_value *rows)
{
    ptx_value given = ptx_tile_keyword(t, "gather4");
    if (!are_integers(given, GATHERED_ROWS))
        return refuse(t, "unless `gather4` has four rows");
    for (size_t i = 0; i < GATHERED_ROWS; i++)
        rows[i] = tirx_convert(t->s->builder, PTX_INT(32), tirx_as_tuple(given)->fields.items[i]);
    return true;
}

static ptx_value mask_of_blocks(tile *t)
{
    ptx_value mask = ptx_tile_keyword(t, "cta_mask");
    if (tirx_is_a(mask, TIRX_INT_EXPR))
        return ptx_as(t->s, PTX_UINT(ptx_has(t->s, "multicast::cluster::32b") ? 32 : 16), mask);
    refuse(t, "without `cta_mask`");
    return NULL;
}

static tirx_dtype dtype_of(const tirx_tensor_region *region)
{
    return tirx_as_tensor_type(region->source->type)->dtype;
}

void ptx_tile_copy_boxes(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    bool loads = !ptx_has(t->s, "bulk_group");
    ptx_value barrier = loads ? ptx_tile_keyword(t, "mbar") : NULL;
    if (args.count != 2U + ptx_has(t->s, "L2::cache_hint") || !tirx_as_tensor_region(args.items[!loads]) ||
        (loads && !barrier)) {
        t->s->refusal = loads && !barrier ? "without `mbar`" : MISSHAPEN;
        return;
    }
    const tirx_tensor_region *shared = tirx_as_tensor_region(args.items[!loads]);
    const tirx_tensor_region *global = tirx_as_tensor_region(args.items[loads]);
    encoding e = {(size_t)t->s->match.vector, .dtype = dtype_of(global ? global : shared)};
    ptx_value operands[PTX_MAX_RANK + 5];
    bool takes_rows = PTX_CHOICE(t->s, "tile::gather4", "tile::scatter4") >= 0;
    size_t count = loads + 1 + (takes_rows ? 1 + GATHERED_ROWS : e.rank);
    if (!read_encoding(t, &e) || !ptx_tile_start_copy(t, &shared->base, e.rank) ||
        !find_coordinates(t, e.rank, operands + loads + 1))
        return;
    axes box = {.count = e.rank};
    for (size_t i = 0; i < e.rank; i++)
        box.items[i] = (axis){tirx_make_index(t->s->builder, 0), (e.box[i] - 1) / e.element_strides[i] + 1};
    if (takes_rows && !find_rows(t, operands + loads + 2))
        return;
    box.items[0].extent *= takes_rows ? GATHERED_ROWS : 1;
    operands[loads ? 0 : count] =
        ptx_tile_element(t, &shared->base, &t->repeats, box,
                         (tirx_tile_element){TIRX_TILE_BOX, e.dtype.bits, .swizzle = (int)e.swizzle});
    operands[loads] = global ? map_for(t, global, &e) : args.items[loads];
    if (loads)
        operands[count] = barrier;
    count++;
    if (PTX_CHOICE(t->s, "multicast::cluster", "multicast::cluster::16b", "multicast::cluster::32b") >= 0)
        operands[count++] = mask_of_blocks(t);
    if (args.count == 3)
        operands[count++] = tirx_convert(t->s->builder, PTX_UINT(64), args.items[2]);
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, count});
}
