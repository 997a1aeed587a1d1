"""The twin of dump.c: the reference compiler's IR in the same form."""

import importlib.util
import math
import re
import sys

import tvm_ffi
from tvm_tirx import ir, tirx
from tvm_tirx.backend.cuda.ptx import table

# The fields of each kind, in the order of libtirx/include/tirx/node_table.h.
FIELDS = {
    "PtrType": "element_type scope",
    "TupleType": "fields",
    "StringType": "",
    "NoneType": "",
    "TensorMapType": "",
    "TensorRegionType": "",
    "TensorType": "dtype shape scope data_alignment layout",
    "Range": "begin extent",
    "Iter": "extent stride axis",
    "TileLayout": "shard replica offset",
    "ComposeLayout": "per_element swizzle_len atom_len swizzle_inner tile_layout",
    "StringImm": "value",
    "Tuple": "fields",
    "Call": "op args attrs ty_args",
    "TensorLoad": "source indices",
    "TensorRegion": "source region",
    "Cast": "value",
    "Not": "a",
    "BitwiseNot": "a",
    "Select": "condition true_value false_value",
    "Let": "var value body",
    "Ramp": "base stride",
    "Broadcast": "value",
    "Shuffle": "vectors indices",
    "SeqStmt": "seq",
    "Bind": "var value",
    "TensorStore": "dest indices value",
    "Evaluate": "value",
    "Return": "value",
    "AssertStmt": "condition error_kind message_parts",
    "If": "condition then_case else_case",
    "For": "var begin end step kind body annotations",
    "While": "condition body",
    "Break": "",
    "Continue": "",
    "RegionStmt": "op attrs args body_params body result_vars",
}


class Dumper:
    def __init__(self):
        self.numbers = {}

    def function(self, function):
        params, result = self.dump(function.params), self.dump(function.ret_type)
        return ["Function", None, "", params, result, [], self.dump(function.body), self.attrs(function.attrs)]

    def attrs(self, attrs):
        if type(attrs).__name__ == "TensorMapEncodeTiledAttr":
            modes = ("rank", "interleave", "swizzle", "l2_promotion", "oob_fill", "force_cu_dtype")
            attrs = {"descriptor_dtype": str(attrs.descriptor_dtype)} | {name: getattr(attrs, name) for name in modes}
        if type(attrs).__name__.startswith("TCGen05InstrDescriptor"):
            names = "d_dtype a_dtype b_dtype sfa_dtype sfb_dtype M N K trans_a trans_b "
            names += "n_cta_groups neg_a neg_b sat_d is_sparse"
            attrs = {name: getattr(attrs, name) for name in names.split() if hasattr(attrs, name)}
        if type(attrs).__name__ == "ScopeAttrs":
            attrs = {"scope": str(attrs.scope.name)}
        pairs = attrs.items() if attrs is not None else []
        return [["Attr", None, str(getattr(name, "name", name)), self.attr_value(value)] for name, value in pairs]

    def attr_value(self, value):
        if isinstance(value, tvm_ffi.Map):
            value = [[name, item] for name, item in value.items()]
        if isinstance(value, list | tvm_ffi.Array):
            return ["Tuple", None, [self.attr_value(item) for item in value]]
        if isinstance(value, str):
            return self.dump(ir.StringImm(value))
        if isinstance(value, int | float):
            return self.dump(ir.const(value, "float64" if isinstance(value, float) else None))
        return self.dump(value)

    def field(self, node, name):
        value = getattr(node, name)
        if name in ("attrs", "annotations", "offset"):
            return self.attrs(value)
        if name == "error_kind":
            return value.value
        if name == "scope":
            return str(value)
        return value.name if name == "axis" else self.dump(value)

    def var(self, var):
        if var in self.numbers:
            return ["Var", self.numbers[var], var.name]
        self.numbers[var] = len(self.numbers)
        return ["Var", self.numbers[var], var.name, self.dump(var.ty)]

    def ptx(self, node):
        """Gives a PTX call the form of ours."""
        entry = table.TABLE[node.op.name.removeprefix("tirx.ptx.")]
        count = len(node.args) - len(entry.slots) - 1
        *words, flags = [arg.value for arg in node.args[count:]]
        flags = flags.split(",")
        attrs = {"opcode": ".".join([entry.ptx_name, *filter(None, words)])}
        attrs |= {flag: True for flag in ("pred", "keep") if flag in flags}
        for key, letter in (("predicates", "p"), ("sunk", "s")):
            if positions := [int(flag[1:]) for flag in flags if flag[:1] == letter and flag != "pred"]:
                attrs[key] = positions
        operator = ["Op", ["MissingType", None], "tirx.ptx"]
        return ["Call", "void", operator, self.dump(list(node.args[:count])), self.attrs(attrs), []]

    def dump(self, node):
        kind = type(node).__name__
        if node is None or isinstance(node, str):
            return node
        if isinstance(node, int):
            return int(node)
        if isinstance(node, list | tvm_ffi.Array):
            return [self.dump(item) for item in node]
        if kind == "PrimType":
            return str(node.dtype).replace("uint128", "uint32x4") or "void"
        if kind == "Var":
            return self.var(node)
        if kind == "Call" and re.match(r"tirx\.ptx\.(?!addr$)", getattr(node.op, "name", "")):
            return self.ptx(node)
        if kind == "Op":
            return [kind, [type(node.ty).__name__, None], node.name]
        if kind == "GlobalVar":
            return [kind, None, node.name_hint]
        head = [kind, self.dump(node.ty) if isinstance(node, ir.Expr) else None]
        if kind == "IntImm":
            return [*head, (int(node.value) + 2**63) % 2**64 - 2**63]
        if kind == "FloatImm":
            return [*head, "nan" if math.isnan(node.value) else f"{node.value:.17g}"]
        return head + [self.field(node, name) for name in FIELDS.get(kind, "a b").split()]


def canonical(tree):
    """A dump without what the two sides need not share: names, preconditions and the order of attributes."""
    if not isinstance(tree, list):
        return "nan" if tree == "-nan" else tree
    if tree[:1] == ["Var"]:
        return ["Var", tree[1], *map(canonical, tree[3:])]
    if tree[:1] == ["Function"]:
        tree = [*tree[:2], "", *tree[3:5], [], *tree[6:]]
    if tree[:1] == ["Tuple"]:
        tree = ["Tuple", None, tree[2]]
    items = [canonical(item) for item in tree]
    is_attrs = all(isinstance(item, list) and item[:1] == ["Attr"] for item in items)
    is_pairs = all(isinstance(item, list) and item[:1] == ["Tuple"] for item in items)
    return sorted(items, key=str) if is_attrs or is_pairs else items


def functions_in(name, value):
    if isinstance(value, tirx.Function):
        yield name, value
    elif isinstance(value, ir.IRModule):
        yield from ((f"{name}.{var.name_hint}", function) for var, function in value.functions.items())
    elif isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from functions_in(f"{name}[{key}]", item)


def run(path):
    """Imports a file, and gives its namespace."""
    spec = importlib.util.spec_from_file_location(f"script_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(module)
    finally:
        sys.dont_write_bytecode = writes_bytecode
        sys.path.remove(str(path.parent))
    return vars(module)


def build(path):
    """The canonical dump of each function that a file builds, under the name that the reader gives it."""
    found = [pair for name, value in run(path).items() for pair in functions_in(name, value)]
    return {name: canonical(Dumper().function(function)) for name, function in found}


def difference(ours, theirs, within=None):
    """Where two dumps first differ, or None."""
    if ours == theirs:
        return None
    are_alike = isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs)
    if are_alike and (not isinstance(ours[0], str) or ours[0] == theirs[0]):
        context = (ours, theirs) if len(str(ours)) > 150 else within
        return next(found for pair in zip(ours, theirs, strict=True) if (found := difference(*pair, context)))
    shown = within if within and len(str(ours)) < 150 else (ours, theirs)
    return f"ours:   {str(shown[0])[:700]}\ntheirs: {str(shown[1])[:700]}"
