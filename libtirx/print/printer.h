/* The state of the script printer, and what its files offer each other.
 *
 * A node gets its usual spelling only if reading that gives the node back. Any other gets the generic one. */
#ifndef TIRX_PRINT_PRINTER_H
#define TIRX_PRINT_PRINTER_H

#include "../script/vocabulary.h"
#include "tirx/build.h"
#include "tirx/print.h"
#include "tirx/private/name_map.h"

#include <string.h>

/* How the text will be evaluated. Plain Python has no `and`, `or` or `not` for IR, and may mirror a comparison. */
typedef enum { AS_SCRIPT, AS_PRECONDITION, AS_PYTHON } dialect;

typedef enum {
    BINDS_OR = 1,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_UNARY,
    BINDS_ATOM,
} precedence;

/* Where a name is bound: in a function, above one function or module, or as a definition in a module or the script. */
typedef enum { IN_FUNCTION, IN_ITEM, IN_MODULE, IN_SCRIPT, EXTENTS } extent;

typedef struct {
    tirx_name_map entries;
    unsigned era[EXTENTS]; /* A name is taken only in the era in which it was given. */
} name_table;

/* Where finished lines go. */
typedef struct {
    tirx_text *text;
    int level;
} sink;

typedef struct {
    tirx_print_options options;
    tirx_arena arena;
    tirx_stack stack;
    tirx_ctx trial_ctx;
    tirx_builder trial; /* Builds what the reader would, to see whether a spelling is faithful. */

    tirx_text line;     /* The lines being written. One that must come before another is written after it here. */
    tirx_text body;     /* The finished lines. */
    tirx_text top;      /* Those that go above the current function or module. */
    tirx_text prologue; /* Those that go first in the current function. */
    sink sink, prologue_sink;

    dialect dialect;
    int depth;         /* Of brackets, roughly. */
    bool stays_inline; /* No line can be put before this one. */
    bool has_quads;    /* Local vectors of four uint32 are the item's integers of 128 bits. */
    bool is_excerpt;   /* It is only for people, so free variables are not declared. */

    name_table names;
    tirx_map variables[EXTENTS]; /* The name of each, by extent. */
    tirx_map shared, aliases, marks;
    tirx_pool alias_order;
    const char *module_name;
    tirx_map members; /* From each function of the module to the name of its `def`. */
    tirx_node_map member_by_name;
} printer;

static inline void pr_text(printer *p, const char *text)
{
    tirx_text_append(&p->line, text, strlen(text));
}

/* Before item `index` of a list. */
static inline void pr_comma(printer *p, size_t index)
{
    if (index)
        tirx_text_append(&p->line, ", ", 2);
}

static inline bool has_dtype(const tirx_node *expr, tirx_dtype dtype)
{
    return tirx_dtype_equal(tirx_dtype_of(expr), dtype);
}

static inline bool is_int32_constant(const tirx_node *expr)
{
    return expr->kind == TIRX_INT_IMM && has_dtype(expr, TIRX_DTYPE(INT, 32));
}

static inline bool is_true(const tirx_node *node)
{
    return tirx_as_int_imm(node) && tirx_as_int_imm(node)->value && has_dtype(node, TIRX_DTYPE(BOOL, 8));
}

/* lines.c */

/* Moves `line`, from `start` on, to the sink. */
void pr_end_line(printer *p, size_t start);
/* Takes `line`, from `start` on, for later use. */
const char *pr_cut(printer *p, size_t start);
/* Moves `lines` into `body`. */
void pr_insert(printer *p, size_t offset, tirx_text *lines);
/* Bracket the text of `node`, in case it is marked. */
void pr_open_mark(printer *p, const tirx_node *node);
void pr_close_mark(printer *p, const tirx_node *node);
/* Appends `body` to `out`, with its marks and line numbers. */
void pr_finish(printer *p, tirx_text *out);

/* names.c */

/* An identifier like `hint` that nothing visible has. */
const char *pr_new_name(printer *p, const char *hint, extent where);
/* Forgets the names and variables of that extent. */
void pr_end_extent(printer *p, extent where);
/* NULL if `var` has no name yet. */
const char *pr_name_of(const printer *p, const tirx_node *var);
/* Names a variable that the line being written defines. */
const char *pr_define(printer *p, const tirx_node *var);
/* The name of a variable that is used. One that has none is first declared on a line of its own. */
const char *pr_declare(printer *p, const tirx_node *var);
/* Whether `T.name` can be written, and leads to the kind of that full name. */
bool pr_is_path(const char *name);
bool pr_is_operator_path(const tirx_op_info *op);

/* sharing.c */

/* Finds the nodes under `root` that are shared. */
void pr_survey(printer *p, const tirx_node *root);
/* A shared statement that is too large to print at each occurrence. */
bool pr_is_heavy(const printer *p, const tirx_node *stmt);
/* Whether `node` is small and shallow even as a tree. */
bool pr_is_small(const tirx_node *node);
/* Any node as a value, in parentheses if it binds less tightly than `least`. */
void pr_operand(printer *p, const tirx_node *node, precedence least);
/* The same for the left operand of a chain, which is no deeper than the chain. */
void pr_chained(printer *p, const tirx_node *node, precedence least);
/* The same between commas. */
void pr_value(printer *p, const tirx_node *node);
void pr_values(printer *p, tirx_nodes nodes);
void pr_list(printer *p, tirx_nodes nodes);
void pr_tuple(printer *p, tirx_nodes nodes);
/* Ends the aliases after the first `count`. */
void pr_forget_aliases(printer *p, size_t count);

/* literals.c */

void pr_string(printer *p, const char *text);
void pr_integer(printer *p, int64_t value);
/* One that is not finite is a string. */
void pr_real(printer *p, double value);
/* These and their kin below give false, having written nothing, if the node has no spelling of their sort. */
bool pr_constant(printer *p, const tirx_node *node);
/* A dict of Attrs, leaving out those for which `omitted`, which may be NULL, has an entry. */
void pr_attributes(printer *p, tirx_nodes attrs, const tirx_map *omitted);
bool pr_is_plain_tuple(const tirx_node *node);

/* expressions.c, calls.c, types.c and generic.c */

bool pr_expression(printer *p, const tirx_node *node, precedence least);
void pr_element(printer *p, const tirx_node *tensor, tirx_nodes indices);
/* A call that gives nothing adds itself as a statement, so it has its usual spelling only if it `is_statement`. */
void pr_call(printer *p, const tirx_call *call, bool is_statement);
/* ptx.c, for a call that is a statement. */
bool pr_instruction(printer *p, const tirx_node *node);
/* Whether `node` is an `alloc_tensor` or a `decl_tensor` as the script functions of those names make it. */
bool pr_makes_tensor(const tirx_node *node);
void pr_tensor_call(printer *p, const tirx_call *call);
/* The function that `node` names, if it is a GlobalVar of the module being printed. Otherwise NULL. */
const tirx_function *pr_member(printer *p, const tirx_node *node);
void pr_member_name(printer *p, const tirx_function *member);
/* The trial builder, with no error held. */
tirx_builder *pr_trial(printer *p);
/* A type, a layout or a target. */
bool pr_description(printer *p, const tirx_node *node);
/* `T.space.Kind(field=...)`, without the field `omitted`, which may be NULL. */
void pr_generic(printer *p, const tirx_node *node, const tirx_field *omitted);

/* statements.c, preconditions.c and functions.c */

void pr_statement(printer *p, const tirx_node *stmt);
/* The statements of a SeqStmt, or `pass`. */
void pr_body(printer *p, const tirx_node *seq);
void pr_precondition(printer *p, const tirx_node *precondition);
void pr_function(printer *p, const tirx_function *function, const char *name);
void pr_module(printer *p, const tirx_module *module, const char *name);

#endif
