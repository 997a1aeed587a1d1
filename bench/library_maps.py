"""Tensor maps as the library's launchers encode them, and as preconditions."""

import ctypes
import importlib
import itertools
import operator
from dataclasses import dataclass
from typing import Any

# By the driver's number for the type. 4-bit elements are packed in shared memory, or else padded to a byte each.
DRIVER_DTYPES = {0: "uint8", 11: "float32", 13: "float4_e2m1fn", 14: "float4_e2m1fn"}
PADDED = 14


@dataclass(frozen=True)
class TensorMap:
    """Outermost axis first, and strides in elements."""

    dtype: str
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    box: tuple[int, ...]
    swizzle: int
    is_padded: bool = False

    def span_bytes(self) -> int:
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return (last + 1) * bits_of(self.dtype) // 8

    def precondition(self, name: str, tensor: str | None) -> str:
        parts = [name, f'dtype="{self.dtype}"', f"shape={self.shape}"]
        parts += [f"strides={self.strides}"] if self.strides != dense_strides(self.shape) else []
        parts += [f"box={self.box}"] + ([f"swizzle={self.swizzle}"] if self.swizzle else [])
        parts += ["padded=True"] if self.is_padded else []
        return f"tensor_map({', '.join(parts + ([f'tensor={tensor}'] if tensor else []))})"


def bits_of(dtype: str) -> int:
    return int(importlib.import_module("tvm").DataType(dtype).bits)


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(itertools.accumulate(shape[:0:-1], operator.mul, initial=1))[::-1]


def _value(argument: Any) -> int:
    return int(getattr(argument, "value", argument) or 0)


class Encoder:
    """Stands in for the compiler's encoder when it is called, and for the driver's library otherwise."""

    def __init__(self) -> None:
        self.maps: dict[int, TensorMap] = {}  # By the address of the map.
        self.cuInit = lambda _: 0
        self.cuTensorMapEncodeTiled = lambda *arguments: self._encode_as_driver(*arguments)  # It takes attributes.

    def __call__(self, place: ctypes.c_void_p, dtype: str, rank: int, data: ctypes.c_void_p, *fields: int) -> None:
        shape, strides, box = fields[:rank], fields[rank : 2 * rank - 1], fields[2 * rank - 1 : 3 * rank - 1]
        interleave, swizzle, _, _, *forced = fields[4 * rank - 1 :]
        if interleave or set(fields[3 * rank - 1 : 4 * rank - 1]) != {1} or swizzle > 3:
            raise NotImplementedError(f"no precondition describes a tensor map with the fields {fields}")
        number = forced[0] if forced and forced[0] >= 0 else PADDED if dtype.startswith("float4") else None
        dtype = dtype if number is None else DRIVER_DTYPES[number]
        elements = (*(int(each) * 8 // bits_of(dtype) for each in strides[::-1]), 1)
        extents = [tuple(map(int, each[::-1])) for each in (shape, box)]
        self.maps[_value(place)] = TensorMap(
            dtype, _value(data), extents[0], elements, extents[1], 16 << swizzle if swizzle else 0, number == PADDED
        )

    def _encode_as_driver(self, place: Any, number: Any, rank: Any, data: Any, *fields: Any) -> int:
        self(place, "", _value(rank), data, *itertools.chain(*fields[:4]), *map(_value, (*fields[4:], number)))
        return 0
