/* Which element of each operand a thread hands to each kind of instruction. */
#include "tile.h"

#include <stdlib.h>

static ptx_value number(const tile *t, int64_t value)
{
    return tirx_make_index(t->s->builder, value);
}

static ptx_value lane(const tile *t)
{
    return ptx_call(t->s, TIRX_OP_LANE_ID, (tirx_nodes){0});
}

static ptx_value source(const tile *t, ptx_value operand, const axes *repeats, axes issue)
{
    return ptx_tile_element(t, operand, repeats, issue, (tirx_tile_element){.use = TIRX_TILE_SOURCE});
}

static ptx_value destination(const tile *t, ptx_value operand, const axes *repeats, axes issue)
{
    return ptx_tile_element(t, operand, repeats, issue, (tirx_tile_element){.use = TIRX_TILE_DESTINATION});
}

static ptx_value address(const tile *t, ptx_value operand, axes issue, int bits)
{
    return ptx_tile_element(t, operand, &t->repeats, issue, (tirx_tile_element){TIRX_TILE_RUN, .bits = bits});
}

static int64_t words_in(const tirx_ptx_match *match, size_t position)
{
    int64_t count = 0;
    for (size_t i = 0; i < match->count; i++)
        count += match->operands[i].group == match->operands[position].group;
    return match->operands[position].use == TIRX_PTX_ADDRESS ? match->vector : count;
}

/* Whether there is an argument for each vector of the row, which ends in an axis as long as that. */
static bool takes_vectors(const tirx_ptx_match *match, tirx_nodes args)
{
    if (!match->count || (size_t)match->operands[match->count - 1].group + 1 != args.count)
        return false;
    for (size_t i = 0; i < match->count; i++) {
        ptx_value arg = args.items[match->operands[i].group];
        if (words_in(match, i) !=
            (tirx_as_tensor_region(arg) ? ptx_tile_extent(arg, ptx_tile_ranges(arg).count - 1) : 1))
            return false;
    }
    return true;
}

static void apply_to_vectors(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    tirx_ptx_match *match = &t->s->match;
    while (!takes_vectors(match, args))
        if (!tirx_ptx_next_match(instruction.opcode, match)) {
            t->s->refusal = MISSHAPEN;
            return;
        }
    if (!ptx_tile_start(t, args.items[match->writes && args.count > 1], 1, false))
        return;
    ptx_value operands[TIRX_PTX_MAX_LISTED];
    for (size_t i = 0, word = 0; i < match->count; i++, word++) {
        const tirx_ptx_operand *operand = &match->operands[i];
        word = i && operand->group == match->operands[i - 1].group ? word : 0;
        ptx_value arg = args.items[operand->group];
        axes words = AXES({number(t, (int64_t)word), words_in(match, i)});
        operands[i] = operand->use == TIRX_PTX_ADDRESS       ? address(t, arg, words, match->bytes * 8 / match->vector)
                      : operand->use == TIRX_PTX_DESTINATION ? destination(t, arg, &t->repeats, words)
                                                             : source(t, arg, &t->repeats, words);
    }
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, t->s->match.count});
}

/* One issue is (matrix, row, word). The lanes that give no address repeat those of the others. */
static void apply_to_matrices(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    bool stores = t->s->match.writes;
    int count = t->s->match.vector;
    if (args.count != 2)
        t->s->refusal = MISSHAPEN;
    if (args.count != 2 || !ptx_tile_start(t, args.items[stores], 3, true))
        return;
    ptx_value operands[TIRX_PTX_MAX_LISTED];
    for (int i = 0; i < count; i++)
        operands[stores + i] =
            (stores ? source : destination)(t, args.items[stores], &t->repeats,
                                            AXES({number(t, i), count}, {ptx_tile_by(t, TIRX_FLOOR_DIV, lane(t), 4), 8},
                                                 {ptx_tile_by(t, TIRX_FLOOR_MOD, lane(t), 4), 4}));
    axes row = AXES({ptx_tile_by(t, TIRX_FLOOR_MOD, ptx_tile_by(t, TIRX_FLOOR_DIV, lane(t), 8), count), count},
                    {ptx_tile_by(t, TIRX_FLOOR_MOD, lane(t), 8), 8}, {number(t, 0), 4});
    operands[stores ? 0 : count] = address(t, args.items[!stores], row, 32);
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, t->s->match.count});
}

/* The word of a matrix of `rows` by `columns` words at this offset from the lane's first. */
static axes fragment(const tile *t, int rows, int columns, int stride, int down, int across)
{
    ptx_value column = ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_MOD, lane(t), 4), stride);
    return AXES({ptx_tile_by(t, TIRX_ADD, ptx_tile_by(t, TIRX_FLOOR_DIV, lane(t), 4), down), rows},
                {ptx_tile_by(t, TIRX_ADD, column, across), columns});
}

/* The repeats of D and C end in (M, N), those of A in (M, K) and those of B in (N, K). D accumulates along K. */
static void apply_to_product(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    const tirx_ptx_match *match = &t->s->match;
    if (args.count != 4 || !ptx_tile_start(t, args.items[0], 2, true) || t->repeats.count < 2 ||
        match->types[0]->format != PTX_F32) {
        t->s->refusal = MISSHAPEN;
        return;
    }
    axes of_d = t->repeats, of_a = of_d, of_b = of_d;
    size_t last = of_d.count - 1;
    axis k = ptx_tile_add_repeat(t, ptx_tile_extent(args.items[1], t->group.count + last));
    of_b.items[last - 1] = of_d.items[last];
    of_a.items[last] = of_b.items[last] = k;
    int depth = ((int)match->count - 8) / 3;
    ptx_value operands[TIRX_PTX_MAX_LISTED];
    for (int i = 0; i < 2 * depth; i++)
        operands[4 + i] = source(t, args.items[1], &of_a, fragment(t, 16, 4 * depth, 1, i % 2 * 8, i / 2 * 4));
    for (int i = 0; i < depth; i++)
        operands[4 + 2 * depth + i] = source(t, args.items[2], &of_b, fragment(t, 8, 4 * depth, 1, 0, 4 * i));
    for (int i = 0; i < 4; i++) {
        axes place = fragment(t, 16, 8, 2, i / 2 * 8, i % 2);
        operands[i] = destination(t, args.items[0], &of_d, place);
        operands[4 + 3 * depth + i] = tirx_choose(t->s->builder, ptx_tile_by(t, TIRX_EQ, k.index, 0),
                                                  source(t, args.items[3], &of_d, place), operands[i]);
    }
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, t->s->match.count});
}

static ptx_value chunk_of(const tile *t, ptx_value region, int64_t bytes)
{
    tirx_dtype dtype = tirx_as_tensor_type(tirx_as_tensor_region(region)->source->type)->dtype;
    return address(t, region, AXES({number(t, 0), bytes * 8 / dtype.bits / dtype.lanes}), 0);
}

/* One issue is a chunk of each operand. `args` ends with the cache policy, if there is one. */
static void apply_to_chunks(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    ptx_value chunk_bytes = ptx_tile_keyword(t, "chunk_bytes"), source_size = ptx_tile_keyword(t, "src_size");
    ptx_value ignores_source = ptx_tile_keyword(t, "ignore_src");
    tirx_wide bytes = 0;
    if (args.count != 2U + ptx_has(t->s, "L2::cache_hint") || !tirx_as_tensor_region(args.items[1]) ||
        !tirx_int_value(chunk_bytes, &bytes) || bytes < 1 || bytes > INT16_MAX || (source_size && ignores_source)) {
        t->s->refusal = MISSHAPEN;
        return;
    }
    if (!ptx_tile_start_copy(t, args.items[0], 1))
        return;
    ptx_value operands[5];
    size_t count = 0;
    for (; count < 2; count++)
        operands[count] = chunk_of(t, args.items[count], (int64_t)bytes);
    operands[count++] = chunk_bytes;
    if (ignores_source)
        tirx_ptx_mark(&instruction.predicates, count);
    if (source_size || ignores_source)
        operands[count++] = source_size ? source_size : ignores_source;
    if (args.count == 3)
        operands[count++] = tirx_convert(t->s->builder, PTX_UINT(64), args.items[2]);
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, count});
}

/* The shared address of the same place in the block of that rank. */
static ptx_value in_block(tile *t, ptx_value pointer, ptx_value rank)
{
    ptx_value own = tirx_is_a(pointer, TIRX_POINTER_EXPR) ? ptx_address_of(t->s, pointer, true) : pointer;
    ptx_value blocks = ptx_op_const(t->s, TIRX_MUL, ptx_as(t->s, PTX_UINT(32), rank), PTX_BLOCK_WINDOW);
    ptx_value place = ptx_op_const(t->s, TIRX_FLOOR_MOD, ptx_as(t->s, PTX_UINT(32), own), PTX_BLOCK_WINDOW);
    return ptx_op(t->s, TIRX_ADD, place, blocks);
}

/* A bulk copy of chunks into the block `remote_cta_id`, which holds the mbarrier too. */
static void apply_across_blocks(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    ptx_value barrier = ptx_tile_keyword(t, "mbar"), rank = ptx_tile_keyword(t, "remote_cta_id");
    tirx_wide bytes = 0;
    if (args.count != 2 || !tirx_as_tensor_region(args.items[1]) ||
        !tirx_int_value(ptx_tile_keyword(t, "chunk_bytes"), &bytes) || bytes < 1 || bytes > PTX_BLOCK_WINDOW)
        t->s->refusal = MISSHAPEN;
    else if (!tirx_is_a(rank, TIRX_INT_EXPR) || !tirx_is_a(barrier, TIRX_POINTER_EXPR))
        t->s->refusal = "without a pointer as `mbar` and an integer as `remote_cta_id`";
    if (t->s->refusal || !ptx_tile_start_copy(t, args.items[0], 1))
        return;
    rank = ptx_name(t->s, rank);
    ptx_value to = chunk_of(t, args.items[0], (int64_t)bytes), from = chunk_of(t, args.items[1], (int64_t)bytes);
    if (to && from)
        ptx_tile_issue(
            t, instruction,
            TIRX_LIST(in_block(t, to, rank), from, ptx_const(t->s, PTX_UINT(32), bytes), in_block(t, barrier, rank)));
}

void ptx_tile_apply(tile *t, tirx_nodes given)
{
    const tirx_tuple *operands = tirx_as_tuple(given.items[1]);
    tirx_ptx instruction = {.opcode = tirx_as_string_imm(given.items[0])->value};
    tirx_pool args = {0};
    if (!tirx_ptx_next_match(instruction.opcode, &t->s->match)) {
        t->s->refusal = "with an instruction that is not modelled";
        return;
    }
    TIRX_EACH (i, operands->fields)
        TIRX_PUSH(args, operands->fields.items[i]);
    t->keywords = tirx_as_tuple(given.items[2])->fields;
    ptx_value keeps = ptx_tile_keyword(t, "preserve_dst"), policy = ptx_tile_keyword(t, "cache_policy");
    instruction.predicate = ptx_tile_keyword(t, "pred");
    instruction.keep = keeps && !tirx_amount_is(keeps, 0);
    if (policy)
        TIRX_PUSH(args, policy);
    if (keeps && !tirx_as_int_imm(keeps))
        t->s->refusal = "with a `preserve_dst` that is no constant";
    else if (t->s->match.form->meaning == ptx_copy_box)
        ptx_tile_copy_boxes(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_copy)
        apply_to_chunks(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_copy_bulk && !ptx_has(t->s, "global"))
        apply_across_blocks(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_load_columns || t->s->match.form->meaning == ptx_store_columns)
        ptx_tile_move_columns(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_copy_to_columns)
        ptx_tile_copy_to_columns(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_multiply_into_columns)
        ptx_tile_multiply(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->meaning == ptx_copy_bulk)
        t->s->refusal = "with a bulk copy of no tensor map; write the instruction itself";
    else if (ptx_is(t->s, "mma"))
        apply_to_product(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->sync == TIRX_PTX_WARP_WIDE && ptx_has(t->s, "m8n8") && t->s->match.bytes)
        apply_to_matrices(t, instruction, (tirx_nodes){args.items, args.count});
    else if (t->s->match.form->sync == TIRX_PTX_ALONE)
        apply_to_vectors(t, instruction, (tirx_nodes){args.items, args.count});
    else
        t->s->refusal = "with an instruction that concerns other threads";
    free((void *)args.items);
}

void ptx_tile_map_elements(tile *t, tirx_nodes given)
{
    tirx_builder *b = t->s->builder;
    const tirx_lambda *function = tirx_as_lambda(given.items[0]);
    tirx_nodes inputs = tirx_as_tuple(given.items[2])->fields;
    if (!ptx_tile_start(t, given.items[1], 0, false))
        return;
    const tirx_tensor_load *target = tirx_as_tensor_load(destination(t, given.items[1], &t->repeats, (axes){0}));
    ptx_value result = function->body;
    for (size_t i = inputs.count; i-- && !t->s->refusal;) {
        ptx_value input = source(t, inputs.items[i], &t->repeats, (axes){0});
        result = input ? tirx_make_let(b, function->vars.items[i], input, result) : NULL;
    }
    if (target && !t->s->refusal)
        ptx_tile_repeat(t, tirx_store(b, target->source, target->indices, result));
}
