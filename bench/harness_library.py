"""For harness_worker.py: our verdict on a kernel of the production library, and the input that its own test passes."""

import ctypes
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import library_kernels
import library_launches
import library_saved
from library_tensors import span_bytes

PRECONDITIONS = Path(__file__).with_name("library_preconditions")
MAX_BYTES = 32 << 20  # Racecheck can need 50 times as much, even for a few blocks.


def parts_of(kernel: str) -> tuple[str, int, str]:
    """It is NAME, then `[2]` for the third of its functions, then `:CONFIGURATION` for another than the first."""
    function, _, configuration = kernel.partition(":")
    name, _, position = function.removesuffix("]").partition("[")
    return name, int(position or 0), configuration


def our_verdict(kernel: str, verifier: Path) -> dict[str, Any]:
    """For all sizes, as library_verdicts.py gives it."""
    name, position, configuration = parts_of(kernel)
    launch = library_saved.build(name, configuration or 0, as_launched=False)[position]
    label = configuration or library_kernels.labels(name)[0]
    stated = library_kernels.preconditions_file(PRECONDITIONS, name, label)
    verify = importlib.import_module("tirx_verify").verify
    [report] = verify(launch.function, preconditions=stated, command=verifier).kernels
    rules = sorted({each.rule for each in report.findings})
    return {"ours": report.verdict, "rules": rules, "assumptions": report.assumptions, "input": label}


def bytes_at(address: int, count: int) -> Any:
    return importlib.import_module("numpy").ctypeslib.as_array((ctypes.c_uint8 * count).from_address(address))


def array_of(tensor: Any, parameter: Any) -> Any:
    """A copy would hide that two arguments share memory. Only the width of the array's type counts."""
    bits = max(8, importlib.import_module("tvm").DataType(str(parameter.ty.dtype)).bits)
    flat = bytes_at(tensor.data_ptr(), span_bytes(tensor)).view(f"uint{bits}")
    return flat if len(parameter.ty.shape) == 1 else flat.reshape(*tensor.shape[: len(parameter.ty.shape) - 1], -1)


def load(kernel: str, tensor_map: Callable[..., Any], wanted: str | None = None) -> tuple[Any, dict[str, Any]]:
    """With `wanted`, the position counts only the functions of that name."""
    name, position, configuration = parts_of(kernel)
    maps = {}

    def encode(place: ctypes.c_void_p, dtype: str, rank: int, data: ctypes.c_void_p, *fields: int) -> None:
        shape, strides, box = fields[:rank], fields[rank : 2 * rank - 1], fields[2 * rank - 1 : 3 * rank - 1]
        bits = importlib.import_module("tvm").DataType(dtype).bits
        span = shape[0] * bits // 8 + sum((n - 1) * stride for n, stride in zip(shape[1:], strides, strict=True))
        base = bytes_at(data.value or 0, span).view(f"uint{bits}")
        swizzle = fields[4 * rank]
        maps[place.value] = tensor_map(base, shape, strides, box, 16 << swizzle if swizzle else 0, dtype)

    function, arguments = library_launches.intercept(name, configuration or 0, encode, position, wanted)
    size = sum(span_bytes(each) for each in arguments if hasattr(each, "data_ptr"))
    if size > MAX_BYTES:
        raise MemoryError(f"its input has {size >> 20} MiB; choose a smaller configuration")
    inputs = Inputs(arguments)
    for parameter, argument in zip(function.params, arguments, strict=True):
        if isinstance(argument, ctypes.c_void_p):
            inputs[parameter.name] = maps[argument.value]
        else:
            inputs[parameter.name] = argument if isinstance(argument, int | float) else array_of(argument, parameter)
    return function, inputs


class Inputs(dict[str, Any]):
    """The arrays by name. It keeps the tensors alive whose memory they view."""

    def __init__(self, tensors: tuple[Any, ...]) -> None:
        super().__init__()
        self.tensors = tensors
