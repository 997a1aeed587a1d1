/* The modules that the reader has built in, and what each of their names means. */
#include "reader.h"
#include "tirx/scope.h"

#include <math.h>
#include <pthread.h>

/* Names that exist, but that the reader does not model. Any other name of a `closed` module is a mistake. */
static const char script_others[] =
    "AlreadyEmitted Bind CallEffectKind CallFFIKernelAttr DataTypeImm GenericConst IRBuilder IRModuleFrame "
    "Layout LetAnnotation MISSING Op Prim Range StringImm TensorLoad TensorRegion Type abi_field_get "
    "abi_field_set add_to_parent alloc_workspace and_ arg_ assert_ assume_aligned at_ bind_ break_ "
    "call_cpacked call_cpacked_lowered call_extern call_global_var_ call_intrin call_kernel "
    "call_llvm_intrin call_llvm_pure_intrin call_packed_lowered call_pure_extern call_spirv_pure_glsl450 "
    "check_well_formed_ compute_scope continue_ cpu_parallel_barrier decl_function decl_mutable_cell_ device_context "
    "dtype else_ emit emit_ eq_ expose_script_op expose_script_type external_kernel for_ frame "
    "frame_scope free_workspace func_name_ func_ret func_ret_type_ function_ ge_ get_active_lane_mask "
    "gpu_active_thread_selector gpu_dp4a gpu_fill_fragment gpu_load_matrix_sync gpu_mma_sync gpu_store_matrix_sync "
    "gpu_thread_allreduce gpu_thread_filter gpu_thread_invariant gt_ if_ if_then_else_ "
    "ignore_loop_partition index_map ir ir_builder kernel_replace_point le_ llvm_lookup_intrinsic_id lt_ metal "
    "module_get_attr module_global_infos module_member_ module_set_attr ne_ nki not_ nvshmem op opencl or_ "
    "parallel_launch parser_protocol prefetch ptx_legacy pyfunc range_ region register_namespace "
    "register_script_namespace resolve_global_info_ resolve_global_info_args return_ s_tir set_mutable_cell_ setattr_ "
    "setitem_ stack_make_dltensor stack_make_shape static_handle supports_mutable_declarations "
    "tensor_indices tensor_store then_ throw_last_error tile tmem trn undef unpack_ utils vector_combine vector_high "
    "vector_low vscale webgpu while_ with_at_group_";

static const char cuda_others[] =
    "AccessPolicyWindow BackendConfig LaunchCompletionEvent MemSyncDomainMap ProgrammaticEvent "
    "TCGen05InstrDescriptorAttrs TCGen05InstrDescriptorBlockScaledAttrs TensorMapEncodeTiledAttr ThreadScope "
    "bmma_sync cta_pair_id float8tohalf8 func_call half8tofloat8 iket_official_event mma_fill mma_store "
    "timer_end timer_finalize timer_init timer_start";

static const char python_names[] =
    "ArithmeticError AssertionError AttributeError BaseException DeprecationWarning EOFError Ellipsis Exception "
    "FileNotFoundError ImportError IndexError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError "
    "NameError NotImplemented NotImplementedError OSError OverflowError RuntimeError StopIteration SystemExit "
    "TypeError UserWarning ValueError ZeroDivisionError aiter anext ascii bin breakpoint bytearray bytes callable chr "
    "compile complex delattr dir eval exec exit filter format frozenset globals hash help hex id input issubclass iter "
    "locals memoryview next object oct open ord quit setattr slice super type vars";

static const char math_names[] =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e erf erfc exp exp2 expm1 "
    "fabs factorial floor fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan isqrt lcm ldexp lgamma log "
    "log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin sinh sqrt sumprod tan tanh tau trunc "
    "ulp";

/* A module that is an attribute of another. */
static const struct {
    const char *parent, *name, *child;
} submodules[] = {
    {"tvm_tirx", "script", "tvm_tirx.script"},
    {"tvm_tirx", "tirx", "tvm_tirx.tirx"},
    {"tvm_tirx", "backend", "tvm_tirx.backend"},
    {"tvm_tirx.script", "tirx", "T"},
    {"tvm_tirx.script", "ir", "I"},
    {"tvm_tirx.tirx", "script", "T"},
    {"tvm_tirx.tirx", "layout", "tvm_tirx.tirx.layout"},
    {"tvm_tirx.backend", "cuda", "tvm_tirx.backend.cuda"},
    {"tvm_tirx.backend.cuda", "lang", "tvm_tirx.backend.cuda.lang"},
    {"tvm_tirx.backend.cuda", "launch", "tvm_tirx.backend.cuda.launch"},
    {"tvm_tirx.backend.cuda", "layout", "T.cuda.layout"},
    {"tvm_tirx.backend.cuda", "axis", "T.cuda.Axis"},
    {"tvm_tirx.backend.cuda.lang", "alloc_pool", "tvm_tirx.backend.cuda.lang"},
    {"tvm_tirx.backend.cuda.lang", "pipeline", "tvm_tirx.backend.cuda.lang"},
    {"tvm_tirx.tirx.layout", "Axis", "T.Axis"},
    {"T", "cuda", "T.cuda"},
    {"T.cuda", "tile", "T.cuda.tile"},
    {"T.cuda", "tcgen05", "T.cuda.tcgen05"},
    {"T.cuda", "wgmma", "T.cuda.wgmma"},
    {"T.cuda", "iket", "T.cuda.iket"},
    {"T", "Axis", "T.Axis"},
    {"T.cuda", "Axis", "T.cuda.Axis"},
    {"T.cuda.Axis", "Axis", "T.cuda.Axis"},
    {"T.cuda", "layout", "T.cuda.layout"},
    {"T.cuda.layout", "Axis", "T.Axis"},
    {"T.cuda.layout", "SwizzleMode", "SwizzleMode"},
};

/* The functions of a module: all of a table, or only those that are listed. */
static const struct {
    const char *space;
    const native *table;
    const char *only;
} contents[] = {
    {"T", rd_math_natives, NULL},
    {"T", rd_type_natives, NULL},
    {"T", rd_memory_natives, NULL},
    {"T", rd_control_natives, NULL},
    {"T", rd_generic_natives, NULL},
    {"T", rd_target_natives, NULL},
    {"T", rd_layout_natives, "TileLayout ComposeLayout Iter"},
    {"T", rd_class_natives, "meta_class"},
    {"I", rd_type_natives, "dynamic Var Ptr PrimType"},
    {"I", rd_control_natives, "ir_module module_attrs meta_var constexpr"},
    {"T.cuda", rd_cuda_natives, NULL},
    {"T.cuda", rd_launch_natives, NULL},
    {"T", rd_tensor_map_natives, "stack_alloca call_packed"},
    {"T.cuda", rd_tensor_map_natives, "tensormap_encode_tiled"},
    {"T.cuda", rd_descriptor_natives, NULL},
    {"T.cuda", rd_flag_natives, NULL},
    {"T.cuda", rd_column_natives, NULL},
    {"T.cuda.tile", rd_tile_natives, NULL},
    {"T", rd_tile_argument_natives, NULL},
    {"T.cuda.layout", rd_layout_natives, "TileLayout ComposeLayout Iter mma_shared_layout"},
    {"tvm_tirx.tirx", rd_layout_natives, "TileLayout ComposeLayout"},
    {"tvm_tirx.tirx.layout", rd_layout_natives, "TileLayout ComposeLayout Iter"},
    {"tvm_tirx.backend.cuda.lang", rd_pool_natives, "SMEMPool"},
    {"tvm_tirx.backend.cuda.lang", rd_pipeline_natives, NULL},
    {"tvm_tirx.backend.cuda.launch", rd_launch_natives, NULL},
    {"builtins", rd_builtins, NULL},
    {"builtins", rd_class_natives, "staticmethod classmethod property"},
    {"math", rd_python_math, NULL},
    {"dataclasses", rd_class_natives, "dataclass replace"},
    {"typing", rd_class_natives, "NamedTuple"},
    {"functools", rd_class_natives, "partial reduce cache lru_cache"},
};

static const struct {
    const char *space, *name;
    value constant;
} constants[] = {
    {"math", "pi", {V_FLOAT, .real = M_PI}},
    {"math", "tau", {V_FLOAT, .real = 2 * M_PI}},
    {"math", "e", {V_FLOAT, .real = M_E}},
    {"math", "inf", {V_FLOAT, .real = INFINITY}},
    {"math", "nan", {V_FLOAT, .real = NAN}},
    {"typing", "TYPE_CHECKING", {V_BOOL, .integer = 0}},
    {"__future__", "annotations", {.kind = V_NONE}},
    {"T", "ptx", {V_INSTRUCTION, .text = ""}},
    {"T.Axis", "m", {V_AXIS, .text = "m"}},
    {"tvm_tirx.tirx.layout", "m", {V_AXIS, .text = "m"}},
    {"SwizzleMode", "SWIZZLE_NONE", {V_ENUM, .text = "SWIZZLE_NONE"}},
    {"SwizzleMode", "SWIZZLE_32B_ATOM", {V_ENUM, .text = "SWIZZLE_32B_ATOM"}},
    {"SwizzleMode", "SWIZZLE_64B_ATOM", {V_ENUM, .text = "SWIZZLE_64B_ATOM"}},
    {"SwizzleMode", "SWIZZLE_128B_ATOM", {V_ENUM, .text = "SWIZZLE_128B_ATOM"}},
};

bool rd_is_builtin_module(const char *name)
{
    return rd_is_listed("tvm_tirx math dataclasses typing functools builtins __future__", name);
}

const char *rd_namespace_exports(const char *space)
{
    return same_text(space, "math") ? math_names : NULL;
}

bool rd_script_dtype(const char *name, tirx_dtype *dtype)
{
    static const char *const aliases[][2] = {
        {"f16", "float16"}, {"f32", "float32"}, {"f64", "float64"},  {"bf16", "bfloat16"}, {"i8", "int8"},
        {"i16", "int16"},   {"i32", "int32"},   {"i64", "int64"},    {"u8", "uint8"},      {"u16", "uint16"},
        {"u32", "uint32"},  {"u64", "uint64"},  {"boolean", "bool"},
    };
    if (!name[0] || !strchr("bfiuv", name[0]))
        return false;
    bool may_be_alias = name[0] == 'b' || (name[1] >= '0' && name[1] <= '9');
    for (size_t i = 0; may_be_alias && i < TIRX_COUNT(aliases); i++)
        if (same_text(name, aliases[i][0]))
            name = aliases[i][1];
    if (!tirx_dtype_parse(name, dtype) || (tirx_dtype_is_integer(*dtype) && dtype->bits < 8))
        return false;
    bool has_vectors = dtype->code != TIRX_BOOL && dtype->code != TIRX_BFLOAT;
    return dtype->lanes <= 1 || (has_vectors && dtype->lanes <= 64 && !(dtype->lanes & (dtype->lanes - 1)));
}

/* The three tables above by name, made once and then only read. */
typedef struct {
    const char *space, *name;
    value member;
} indexed;
static indexed members[2048];

static indexed *slot_of(const char *space, const char *name)
{
    for (size_t at = tirx_key_of(name).hash;; at++) {
        indexed *slot = &members[at % TIRX_COUNT(members)];
        if (!slot->name || (same_text(slot->name, name) && same_text(slot->space, space)))
            return slot;
    }
}

static void add_member(const char *space, const char *name, value member)
{
    indexed *slot = slot_of(space, name);
    if (!slot->name)
        *slot = (indexed){space, name, member};
}

static void index_members(void)
{
    for (size_t i = 0; i < TIRX_COUNT(contents); i++) {
        value_kind kind = rd_is_builtin_module(contents[i].space) ? V_BUILTIN : V_NATIVE;
        for (const native *row = contents[i].table; row->name; row++)
            if (!contents[i].only || rd_is_listed(contents[i].only, row->name))
                add_member(contents[i].space, row->name, (value){.kind = kind, .native = row});
    }
    for (size_t i = 0; i < TIRX_COUNT(submodules); i++)
        add_member(submodules[i].parent, submodules[i].name, (value){.kind = V_NAMESPACE, .text = submodules[i].child});
    for (size_t i = 0; i < TIRX_COUNT(constants); i++)
        add_member(constants[i].space, constants[i].name, constants[i].constant);
}

static value find_in_tables(const char *space, const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_members);
    return slot_of(space, name)->member;
}

bool rd_is_script_name(const char *name)
{
    tirx_dtype dtype;
    return rd_script_dtype(name, &dtype) || rd_is_listed("let S R", name) ||
           find_in_tables("T", name).kind != V_ABSENT || (rd_is_listed(script_others, name) && !same_text(name, "ir"));
}

static value missing_member(reader *r, const char *space, const char *name)
{
    if (same_text(space, "builtins")) {
        if (rd_is_listed(python_names, name) || strncmp(name, "__", 2) == 0 || strstr(name, "Error") ||
            strstr(name, "Warning"))
            return rd_unsupported(r, "`%s` is not evaluated", name);
        return rd_reject(r, "the name `%s` is not defined", name);
    }
    bool is_cuda = same_text(space, "T.cuda");
    if (is_cuda || same_text(space, "T") || (same_text(space, "I") && !rd_is_script_name(name))) {
        if (!rd_is_listed(is_cuda ? cuda_others : script_others, name) && strncmp(name, "__", 2) != 0)
            return rd_reject(r, "`%s` has no `%s`%s", space, name,
                             !is_cuda && rd_find_native(rd_cuda_natives, name) ? "; it is under `T.cuda`" : "");
    }
    return rd_unsupported(r, "`%s.%s` is not modelled", space, name);
}

value rd_namespace_member(reader *r, const char *space, const char *name)
{
    tirx_dtype dtype;
    bool is_script = same_text(space, "T");
    if (is_script && rd_script_dtype(name, &dtype))
        return node_value(V_TYPE, tirx_make_prim_type(&r->builder, dtype));
    if (is_script && same_text(name, "let"))
        return rd_new(r, V_LET);
    if ((same_text(name, "S") || same_text(name, "R")) && rd_is_listed("T T.cuda.layout tvm_tirx.tirx.layout", space))
        return rd_layout_indexer(r, name[0] == 'R');
    if (same_text(space, "T.cuda.Axis") && tirx_find_axis(name) && !same_text(name, "m"))
        return (value){.kind = V_AXIS, .text = name};
    /* `T.cuda.iket.mark` is another name of `T.cuda.iket_mark`. */
    value found = rd_is_listed("T.cuda.tcgen05 T.cuda.wgmma T.cuda.iket", space)
                      ? find_in_tables("T.cuda", rd_join(&r->arena, space + strlen("T.cuda."), "_", name))
                      : find_in_tables(space, name);
    if (found.kind == V_ABSENT && is_script && !rd_is_script_name(name))
        found = rd_registered(r, NULL, name);
    return found.kind == V_ABSENT ? missing_member(r, space, name) : found;
}
