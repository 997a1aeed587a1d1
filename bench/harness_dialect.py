"""Restates a kernel, as tirx-opt prints it, in the older dialect of tirx-harness, for one choice of its sizes."""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

WARP = 32
WARPGROUP = 128
RENAMED = {"T.gpu_warp_shuffle_xor": "T.tvm_warp_shuffle_xor", "T.stack_alloca": "T.tvm_stack_alloca"}
RENAMED["T.cuda.tensormap_encode_tiled"] = "T.tensormap_encode_tiled"

Sizes = dict[str, int | float]


class Untranslatable(Exception):
    """The older dialect, or the harness, has no counterpart of the kernel."""


@dataclass(frozen=True)
class Parameter:
    """What the caller of the translation passes. A scalar has no shape, and only a tensor map has a box."""

    name: str
    dtype: str
    shape: tuple[int, ...] | None = None
    box: tuple[int, ...] | None = None
    swizzle: int = 0


@dataclass(frozen=True)
class Translation:
    source: str  # It defines `kernel`.
    parameters: list[Parameter]


def callee(node: ast.AST) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""


def keywords(call: ast.expr) -> dict[str | None, ast.expr]:
    return {keyword.arg: keyword.value for keyword in call.keywords} if isinstance(call, ast.Call) else {}


def operands(call: ast.expr) -> list[ast.expr]:
    return call.args if isinstance(call, ast.Call) else []


def dtype_of(node: ast.expr) -> str:
    return ast.unparse(node).removeprefix("T.")


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def value_of(node: ast.expr | str, sizes: Sizes) -> Any:
    """Of an expression over the sizes alone."""
    functions = type("T", (), {"min": min, "max": max, "int32": int, "int64": int, "Cast": lambda _, value: value})
    text = node if isinstance(node, str) else ast.unparse(node)
    try:
        return eval(text, {"T": functions, "tensor_map": dict}, dict(sizes))
    except (NameError, AttributeError) as error:
        raise Untranslatable(f"`{text}` is not given by its sizes") from error


def function_in(script: str) -> ast.FunctionDef:
    """It ends with its only launch."""
    functions = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.FunctionDef)]
    if len(functions) != 1:
        raise Untranslatable("it calls other functions")
    launches = [node for node in ast.walk(functions[0]) if isinstance(node, ast.With)]
    if launches != functions[0].body[-1:]:
        raise Untranslatable("it has several launches" if launches else "it runs on the CPU")
    return functions[0]


def scalars_of(script: str) -> dict[str, str]:
    """The types of its shape symbols and scalar parameters."""
    function = function_in(script)
    symbols = {ast.unparse(symbol).partition(":")[0]: "int32" for symbol in function.type_params}
    typed = {each.arg: each.annotation for each in function.args.args if isinstance(each.annotation, ast.Attribute)}
    return symbols | {name: dtype_of(annotation) for name, annotation in typed.items()}


def buffer_arguments(tensor: ast.expr) -> str:
    shape, dtype = operands(tensor)
    named = {"align" if key == "data_alignment" else key: value for key, value in keywords(tensor).items()}
    return ", ".join([ast.unparse(shape), repr(dtype_of(dtype)), *(f"{k}={ast.unparse(v)}" for k, v in named.items())])


def start_of(pointer: ast.expr) -> str:
    """The harness follows a view into a pool only if the offset is the view's own."""
    if callee(pointer) != "T.ptr_byte_offset":
        return f"data={ast.unparse(pointer)}"
    base, offset, _ = map(ast.unparse, operands(pointer))
    return f"data={base}, byte_offset={offset}"


class Body(ast.NodeTransformer):
    """Changes the spellings. A block becomes one axis of threads, from which every other number of a thread follows."""

    def __init__(self, grid: list[int], block: list[int], maps: set[str]) -> None:
        self.maps = maps
        self.by_axis: dict[str, Callable[[int], str]] = {
            "T.cuda.block_idx": lambda axis: f"block_{axis}_",
            "T.cuda.thread_idx": lambda axis: f"thread_ // {math.prod(block[:axis])} % {block[axis]}",
            "T.cuda.grid_dim": lambda axis: f"T.int32({grid[axis]})",
            "T.cuda.block_dim": lambda axis: f"T.int32({block[axis]})",
        }
        self.of_thread = {
            "T.cuda.linear_thread_id": "thread_",
            "T.cuda.thread_rank": "thread_",
            "T.cuda.lane_id": f"thread_ % {WARP}",
            "T.cuda.warp_id": f"thread_ // {WARP}",
            "T.cuda.warpgroup_id": f"thread_ // {WARPGROUP}",
            "T.cuda.thread_in_warpgroup": f"thread_ % {WARPGROUP}",
            "T.cuda.warp_in_warpgroup": f"thread_ % {WARPGROUP} // {WARP}",
        }

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return expression(f"T.address_of({node.id})") if node.id in self.maps else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        is_map = "TensorMap" in ast.unparse(node.annotation)
        self.generic_visit(node)
        node.annotation = expression('T.let[T.handle("tensormap")]' if is_map else "T.let")
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name, named, given = callee(node), keywords(node), [ast.unparse(each) for each in node.args]
        if name in self.by_axis:
            return expression(self.by_axis[name]("xyz".index(ast.literal_eval(node.args[0]))))
        if name in self.of_thread:
            return expression(self.of_thread[name])
        match name, named:
            case "T.alloc_tensor", {"ty_args": ast.List(elts=[tensor])}:
                return expression(f"T.alloc_buffer({buffer_arguments(tensor)})")
            case "T.decl_tensor", {"ty_args": ast.List(elts=[tensor])}:
                return expression(f"T.decl_buffer({buffer_arguments(tensor)}, {start_of(node.args[0])})")
            case "T.reinterpret", {"ty": result}:
                return expression(f"T.reinterpret({dtype_of(result)!r}, {given[0]})")
            case "T.ptr_byte_offset", {"ty": result}:
                return expression(f"T.ptr_byte_offset({', '.join(given)}, {dtype_of(operands(result)[0])!r})")
        node.func = expression(RENAMED.get(name, name))
        return node


def map_parameter(name: str, script: str, sizes: Sizes) -> Parameter:
    stated = re.search(rf"# tirx: assume tensor_map\({name}, (.*)\)$", script, re.MULTILINE)
    fields = value_of(f"tensor_map({stated[1]})", sizes) if stated else {}
    if set(fields) != {"dtype", "shape", "box", "swizzle"}:
        raise Untranslatable(f"`{name}` is not described as the map of a dense tensor of its own")
    return Parameter(name, **fields)


def stored_elements(layout: ast.expr, sizes: Sizes) -> int:
    axes = [[value_of(each, sizes) for each in operands(n)[:2]] for n in iterators_in(layout)]
    return int(1 + sum((extent - 1) * stride for extent, stride in axes)) if all(n for n, _ in axes) else 0


def iterators_in(layout: ast.expr) -> list[ast.Call]:
    return [node for node in ast.walk(layout) if isinstance(node, ast.Call) and callee(node) == "T.Iter"]


def parameter_of(name: str, annotation: ast.expr, script: str, sizes: Sizes) -> tuple[Parameter, str]:
    """Also the statement that makes a strided tensor or a pointer of the flat tensor that is passed in its place."""
    if not isinstance(annotation, ast.Call):
        return Parameter(name, dtype_of(annotation)), ""
    if "TensorMap" in ast.unparse(annotation):
        return map_parameter(name, script, sizes), ""
    if callee(annotation) == "T.Ptr":
        stated = re.search(rf"# tirx: assume extent\({name}\) >= (.*)$", script, re.MULTILINE)
        if not stated:
            raise Untranslatable(f"the extent behind `{name}` is not stated")
        flat = Parameter(f"{name}_", dtype_of(annotation.args[0]), (value_of(stated[1], sizes),))
        return flat, f"{name} = T.meta_var({name}_.data)"
    shape, dtype = annotation.args
    if layout := keywords(annotation).get("layout"):
        flat = Parameter(f"{name}_", dtype_of(dtype), (stored_elements(layout, sizes),))
        return flat, f"{name} = T.decl_buffer({buffer_arguments(annotation)}, data={name}_.data)"
    return Parameter(name, dtype_of(dtype), value_of(shape, sizes)), ""


def declaration(parameter: Parameter) -> str:
    if parameter.shape is None:
        return f"{parameter.name}: T.{parameter.dtype}"
    kind = "T.TensorMap()" if parameter.box else f"T.Buffer({parameter.shape}, {parameter.dtype!r})"
    return f"{parameter.name}: {kind}"


def split_at_launch(function: ast.FunctionDef) -> tuple[list[ast.stmt], ast.With]:
    """The host's assertions are left out. They only say which sizes may be chosen."""
    *host, launch = function.body
    assert isinstance(launch, ast.With)
    return [each for each in host if not ast.unparse(each).startswith(("assert ", "T.func_attr"))], launch


def translate(script: str, sizes: Sizes, name: str = "kernel") -> Translation:
    """`sizes` has a value for each of `scalars_of(script)`. `name` is that of the function."""
    function = function_in(script)
    host, launch = split_at_launch(function)
    known = dict(sizes)
    for statement in host:
        if isinstance(statement, ast.AnnAssign) and statement.value and "T.int" in ast.unparse(statement.annotation):
            known[ast.unparse(statement.target)] = value_of(statement.value, known)
    entry = launch.items[0].context_expr
    extents = [value_of(extent, known) for extent in operands(entry)]
    if len(extents) != 6:
        raise Untranslatable("its launch has more than a grid and a block")
    grid, block = extents[:3], extents[3:]
    made = [parameter_of(a.arg, a.annotation, script, sizes) for a in function.args.args if a.annotation]
    parameters = [parameter for parameter, _ in made]
    body = Body(grid, block, {parameter.name for parameter in parameters if parameter.box})

    def restated(statements: list[ast.stmt]) -> list[str]:
        return [line for each in statements for line in ast.unparse(body.visit(each)).splitlines()]

    dynamic = ast.literal_eval(keywords(entry)["attrs"]).get("cuda.smem_required")
    lines = [
        *restated(host),
        "T.device_entry()",
        *([f'T.attr({{"tirx.dyn_smem_bytes": {dynamic}}})'] if dynamic else []),
        f"block_0_, block_1_, block_2_ = T.cta_id({grid})",
        f"thread_ = T.thread_id([{math.prod(block)}])",
        *(view for _, view in made if view),
        *restated(launch.body),
    ]
    symbols = scalars_of(script).keys() - {parameter.name for parameter in parameters}
    head = [
        "from tvm.script import tirx as T",
        *(f"{symbol} = T.int32({sizes[symbol]})" for symbol in sorted(symbols)),
        "@T.prim_func",
        f"def {name}({', '.join(map(declaration, parameters))}):",
    ]
    return Translation("\n".join([*head, *(f"    {line}" for line in lines), f"kernel = {name}", ""]), parameters)
