/* The Python values that the reader computes with. All of them live in the reader's arena. */
#ifndef TIRX_SCRIPT_VALUE_H
#define TIRX_SCRIPT_VALUE_H

#include "tirx/build.h"
#include "tirx/python.h"

typedef struct reader reader;
typedef struct object object;
typedef struct scope scope;
typedef struct unit unit;
typedef struct native native;

/* X(KIND, what a message calls it). The comment names the member of `value` that is set. */
// clang-format off
#define VALUE_KINDS(X) \
    X(ABSENT, "nothing")                   /* An unbound name, or an argument that was left out. */ \
    X(FAILED, "an error")                  /* The reason is in the reader's `ctx`. */ \
    X(UNKNOWN, "an unknown value")         /* doubt */ \
    X(NONE, "None") X(ELLIPSIS, "`...`") \
    X(BOOL, "a bool") X(INT, "an int")     /* integer */ \
    X(FLOAT, "a float")                    /* real */ \
    X(STR, "a string") X(AXIS, "an axis")  /* text */ \
    X(ENUM, "a member of an enum")         /* text: a memory scope or a swizzle mode, which equals no string */ \
    X(NAMESPACE, "a module")               /* text: the dotted name of a module that the reader has built in */ \
    X(REGISTERED, "an operator or a kind") /* text: its full name, or the start of one */ \
    X(INSTRUCTION, "a PTX instruction")    /* text: what follows `T.ptx.`, or "" */ \
    X(BUILTIN, "a built-in function")      /* native: part of Python */ \
    X(NATIVE, "a script function")         /* native: part of TIRx */ \
    X(EXPR, "an IR value")                 /* node, like the next five */ \
    X(EMITTED, "the result of a statement") /* What a call that has already added its statement gives back. */ \
    X(TYPE, "a type") X(LAYOUT, "a layout") X(GLOBAL, "a function of a module") \
    X(NODE, "a node that is no value")     /* Such as a statement that was made by its constructor. */ \
    X(TUPLE, "a tuple")                    /* object, like all that follow */ \
    X(LIST, "a list") X(SET, "a set") X(DICT, "a dict") X(ITERATOR, "an iterator") \
    X(RANGE, "a range") X(SLICE, "a slice") /* Three items each. */ \
    X(FUNCTION, "a function") \
    X(BOUND, "a method")                   /* A callee, then its first arguments. `members` holds any keywords. */ \
    X(CLASS, "a class") X(INSTANCE, "an object") X(MODULE, "a module") \
    X(KERNEL, "a built function or module") /* Its first record, the one after its last, and any IRModule. */ \
    X(LET, "a `T.let` annotation")         /* The type as an item, if it has one. */ \
    X(ARRAY, "an array annotation")        /* A type and a shape. */ \
    X(PTX_OPERAND, "a wrapped operand")    /* The argument of `T.ptx.pred`, or the two of `T.ptx.addr`. */ \
    X(OPTIONAL, "a `T.Optional` annotation") \
    X(BLOCKS, "a loop or a region") X(LAUNCH, "a launch configuration") X(KERNEL_ATTRS, "kernel attributes") \
    X(POOL, "a shared-memory pool") X(SPEC, "a part of a layout") X(SUB, "a `sub` indexer")
// clang-format on

#define VALUE_ENUM(KIND, text) V_##KIND,
typedef enum { VALUE_KINDS(VALUE_ENUM) } value_kind;
#undef VALUE_ENUM

/* Why something is unknown: the failure that host code ran into. */
typedef struct {
    tirx_status status;
    tirx_span span;
    const char *message;
    bool ran; /* The code did run to its end, so it hides no kernel. */
} doubt;

typedef enum {
    MARK_NONE,
    MARK_CELL,        /* A mutable scalar. Each use of its name is a load of its own, with that location. */
    MARK_PYTHON_TRUE, /* `==` on IR values outside script code, which Python's `if` reads as identity. */
    MARK_PYTHON_FALSE,
    MARK_SHAPE, /* A tuple that stands for an array of the reference, which compares and prints differently. */
} value_mark;

typedef struct {
    value_kind kind;
    value_mark mark;
    union {
        tirx_wide integer;
        double real;
        const char *text;
        const doubt *doubt;
        const native *native;
        const tirx_node *node;
        object *object;
    };
} value;

typedef TIRX_VEC(value) values;

/* The names that a body binds. Each is a scope that is used as a set. */
typedef struct {
    scope *locals, *globals, *nonlocals;
    scope *cells; /* In script code, those that an assignment stores to. */
    bool yields;
} body_names;

typedef enum { RUN_PYTHON, RUN_INLINE, RUN_MACRO, RUN_JIT } function_style;

typedef struct {
    function_style style;
    const tirx_py_stmt *def;    /* NULL for a lambda. */
    const tirx_py_expr *lambda; /* NULL for a `def`. */
    tirx_py_params params;
    bool in_script;     /* A lambda in script code is script code. */
    bool caches;        /* A call with equal arguments gives the first result again. */
    values cache;       /* Arguments and result, in turn. */
    size_t cache_limit; /* Past this many results, Python forgets some. */
    value options;      /* Of a `T.jit`, as a dict. */
    scope *scope;
    unit *unit;
} closure;

typedef enum { CLASS_PLAIN, CLASS_DATA, CLASS_NAMED_TUPLE } class_style;

typedef struct {
    const char *name;
    class_style style;
    bool is_meta, frozen, keyword_only;
    object *base;
    values fields;    /* Of a dataclass or a named tuple, with those that it inherits. */
    values annotated; /* The names that its own body annotates. */
} class_info;

struct object {
    const doubt *doubt; /* Code that the reader cannot follow may have changed it. */
    bool escaped;       /* Such code can reach it. */
    size_t changes;     /* Added to the number of its items, this grows with every change of a list or a dict. */
    values items;       /* Of a dict, its values. Of a function, its defaults. */
    values keys;
    scope *members;
    object *class_of; /* Of an instance or a named tuple. */
    union {
        closure *closure;
        class_info *class_info;
        struct block *blocks; /* As many as `items`, which holds their variables. */
        struct layout_spec *spec;
        struct key_index *key_index;
    };
};

typedef struct {
    const char *name;
    value value;
} keyword;

typedef struct {
    values positional;
    TIRX_VEC(keyword) keywords;
} arguments;

enum { MAX_NATIVE_PARAMS = 15 };

typedef struct {
    const native *native;
    value args[MAX_NATIVE_PARAMS]; /* One for each named parameter. */
    arguments rest;
} native_call;

/* A function that the reader has built in. Its signature lists parameters as in `shape dtype? *rest scope? **`: `?`
 * marks one as optional, those after a `*` take keywords only, and `**` takes any other keywords. A name that starts
 * with `#` can only be given by position, since no keyword is spelt so. */
struct native {
    const char *name;
    value (*call)(reader *r, const native_call *call);
    const char *signature;
    int data;
};

#define FAILED ((value){.kind = V_FAILED})
#define ABSENT ((value){.kind = V_ABSENT})
#define NONE ((value){.kind = V_NONE})

static inline bool failed(value v)
{
    return v.kind == V_FAILED;
}

/* False, for a function that has just recorded `failure` and returns a bool. */
static inline bool give_up(value failure)
{
    (void)failure;
    return false;
}

static inline bool is_given(value v)
{
    return v.kind != V_ABSENT && v.kind != V_NONE;
}

static inline bool is_int(value v)
{
    return v.kind == V_INT || v.kind == V_BOOL;
}

static inline bool is_number(value v)
{
    return is_int(v) || v.kind == V_FLOAT;
}

static inline bool is_sequence(value v)
{
    return v.kind == V_TUPLE || v.kind == V_LIST;
}

static inline bool is_object(value v)
{
    return v.kind >= V_TUPLE;
}

static inline bool is_tensor(value v)
{
    return v.kind == V_EXPR && tirx_as_var(v.node) && tirx_as_tensor_type(v.node->type);
}

static inline double real_of(value v)
{
    return v.kind == V_FLOAT ? v.real : (double)v.integer;
}

static inline value bool_value(bool truth)
{
    return (value){.kind = V_BOOL, .integer = truth};
}

static inline value int_value(tirx_wide integer)
{
    return (value){.kind = V_INT, .integer = integer};
}

static inline value float_value(double real)
{
    return (value){.kind = V_FLOAT, .real = real};
}

/* Borrows `text`. NULL is a failure, as it is for the next two. */
static inline value str_value(const char *text)
{
    return text ? (value){.kind = V_STR, .text = text} : FAILED;
}

static inline value node_value(value_kind kind, const tirx_node *node)
{
    return node ? (value){.kind = kind, .node = node} : FAILED;
}

static inline value expr_value(const tirx_node *node)
{
    return node_value(V_EXPR, node);
}

static inline value unknown_value(const doubt *why)
{
    return (value){.kind = V_UNKNOWN, .doubt = why};
}

/* An object that may have been changed is as good as unknown. */
static inline value settled(value v)
{
    return is_object(v) && v.object->doubt ? unknown_value(v.object->doubt) : v;
}

/* Whether two IR values are one Python object. */
static inline bool is_same_node(value a, value b)
{
    if (a.mark == MARK_CELL && b.mark == MARK_CELL)
        return tirx_as_tensor_load(a.node)->source == tirx_as_tensor_load(b.node)->source;
    return a.kind == b.kind && a.node == b.node;
}

static inline tirx_nodes nodes_of(tirx_pool list)
{
    return (tirx_nodes){list.items, list.count};
}

#endif
