/* The words that the reader knows, for the printer to write only those. */
#ifndef TIRX_SCRIPT_VOCABULARY_H
#define TIRX_SCRIPT_VOCABULARY_H

#include "tirx/ptx.h"

/* Whether `name` is a dtype that `T` has. */
bool rd_script_dtype(const char *name, tirx_dtype *dtype);
/* Whether `T.name` has a meaning of its own, so that it cannot start the name of an extension's operator or kind. */
bool rd_is_script_name(const char *name);
/* `w` if the type of that kind is written `T.w()`, and otherwise NULL. */
const char *rd_bare_type_word(uint32_t kind);
/* The field that takes the block of `with T.space.Kind(...)`: its last scope that can hold one. NULL if it has none. */
const tirx_field *rd_block_field(const tirx_kind_info *info);
/* "T" or "T.cuda" if that has a function, named as `op` ends, which only calls `op`. Otherwise NULL. */
const char *rd_namespace_of(const tirx_op_info *op);

/* An integer of 128 bits is read as a vector of four words, which moves alike but would compute otherwise. */
#define RD_QUAD tirx_dtype_with_lanes(TIRX_DTYPE(UINT, 32), 4)

static inline bool rd_is_quad(tirx_dtype dtype)
{
    return tirx_dtype_equal(dtype, RD_QUAD);
}

static inline bool rd_computes_quad(const tirx_node *node)
{
    return rd_is_quad(tirx_dtype_of(node)) && node->kind != TIRX_VAR && node->kind != TIRX_TENSOR_LOAD;
}

/* lib_tensor_map.c */

/* The attributes of TIRX_OP_ENCODE_MAP that follow "descriptor_dtype". */
enum { RD_ENCODING_OPTIONS = 6 };
typedef struct {
    const char *name;
    int usual;
} rd_encoding_option;
extern const rd_encoding_option rd_encoding_options[RD_ENCODING_OPTIONS];

const tirx_node *rd_make_encoding(tirx_builder *builder, tirx_nodes operands, const char *dtype,
                                  const int64_t *options);
/* The same from the arguments of a `call_packed`. NULL, with no failure, if they are not the encoder's. */
const tirx_node *rd_unpack_encoding(tirx_builder *builder, tirx_nodes args);

/* lib_descriptors.c */

/* An attribute of TIRX_OP_ENCODE_PRODUCT, TIRX_OP_ENCODE_SCALED_PRODUCT or both. */
enum { RD_DESCRIPTOR_FIELDS = 14 };
typedef struct {
    const char *name;
    enum { RD_NAME, RD_COUNT, RD_FLAG } holds;
    bool is_of_plain, is_of_scaled;
} rd_descriptor_field;

/* The operator's attribute after `field`, or its first if that is NULL. NULL past the last. */
const rd_descriptor_field *rd_next_descriptor_field(tirx_op_id id, const rd_descriptor_field *field);
/* `settings` are the values of the attributes, in order. NULL, with no failure, if one is of the wrong kind. */
const tirx_node *rd_make_descriptor(tirx_builder *builder, tirx_op_id id, const tirx_node *pointer,
                                    const tirx_node *const *settings);

/* lib_memory.c: `T.cuda.decl_tmem`, as a `decl_tensor` over the address. NULL, with no failure, if the two do not fit.
 */
const tirx_node *rd_make_columns(tirx_builder *builder, const tirx_node *address, const tirx_node *type);

/* lib_flags.c: the sequence for the arguments of a `tirx.cuda.wait_until`. NULL, with no failure, if they do not fit.
 */
const tirx_node *rd_make_wait(tirx_builder *builder, tirx_nodes args);

/* ptx_syntax.c */

/* The mnemonic that `text` starts with, or NULL. `dot` stands for the dots within it: a script writes `shfl_sync`. */
const char *rd_ptx_mnemonic(const char *text, char dot);
/* The opcode with its modifiers in the order of the table. */
const char *rd_ptx_opcode(tirx_arena *arena, const tirx_ptx_match *match);
bool rd_is_ptx_predicate(const tirx_node *node);
/* Why a script cannot give that row these operands, of which there are as many as it has; or NULL. */
const char *rd_ptx_objection(tirx_arena *arena, const tirx_ptx_match *match, const tirx_ptx *instruction);

#endif
