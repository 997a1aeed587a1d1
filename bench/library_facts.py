"""Holds a preconditions file against what a kernel's test passes. Preconditions are Python expressions."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from library_launches import Launch, Table
from library_maps import TensorMap, dense_strides


class _UnseenError(Exception):
    """The launch does not show what the condition is about."""


@dataclass(frozen=True)
class _Pointer:
    name: str
    launch: Launch

    def table(self) -> Table:
        if self.name not in self.launch.tables:
            raise _UnseenError
        return self.launch.tables[self.name]

    def __getitem__(self, index: int) -> int:
        if not (elements := self.table().elements):
            raise _UnseenError
        return elements[index]


def _is_map(pointer: _Pointer, *, tensor: _Pointer | None = None, **stated: Any) -> bool:
    launch = pointer.launch
    stated = {"strides": dense_strides(stated["shape"]), "swizzle": 0, **stated}
    described = TensorMap(address=0, is_padded=stated.pop("padded", False), **stated)
    is_placed = launch.addresses[tensor.name] == launch.maps[pointer.name].address if tensor else True
    return described == replace(launch.maps[pointer.name], address=0) and is_placed


_FACTS: dict[str, Any] = {
    "extent": lambda pointer: pointer.launch.extents[pointer.name],
    "in_range": lambda pointer, low, high: low <= pointer.table().least and pointer.table().most < high,
    "sorted": lambda pointer: pointer.table().is_sorted,
    "distinct": lambda pointer: pointer.table().is_distinct,
    "tensor_map": _is_map,
}


def conditions_in(file: Path, function: str) -> Iterator[str]:
    """Each part of a top-level `and` on its own."""
    section = None
    for line in map(str.strip, file.read_text(encoding="utf-8").splitlines()):
        if line.startswith("["):
            section = line[1:-1]
        elif section == function and line and not line.startswith("#"):
            whole = ast.parse(line, mode="eval").body
            is_joined = isinstance(whole, ast.BoolOp) and isinstance(whole.op, ast.And)
            yield from map(ast.unparse, whole.values if is_joined else [whole])  # type: ignore[attr-defined]


def pinned_sizes(file: Path | None, launch: Launch) -> dict[str, int]:
    """Those of the launch, and those that the file equates with what is pinned already."""
    pinned = dict(launch.sizes)
    equations = [each.partition(" == ") for each in conditions_in(file, launch.name)] if file else []
    for name, _, value in equations * 2:
        with contextlib.suppress(NameError, SyntaxError):
            if name.isidentifier() and type(number := eval(value, dict(pinned))) is int:
                pinned[name] = number
    return pinned


def is_met(condition: str, launch: Launch, constants: dict[str, str]) -> bool | None:
    """None if the launch does not show it."""
    names = dict(_FACTS)
    for name, text in constants.items():
        with contextlib.suppress(ValueError):  # A shape symbol is no literal.
            names[name] = ast.literal_eval(text)
    names |= {name: _Pointer(name, launch) for name in (*launch.extents, *launch.maps)} | launch.sizes
    try:
        return bool(eval(condition, names))
    except (_UnseenError, NameError):
        return None
    except (IndexError, KeyError):
        return False


@dataclass(frozen=True)
class Statement:
    conditions: list[str]
    broken: list[str]  # Those of the file that the launch does not meet.


def statement_for(launch: Launch, file: Path | None, constants: dict[str, str]) -> Statement:
    """The launch's extents and maps, and the file's other conditions. Where there is no file or it is about another
    configuration, those that the launch is seen to meet, and what its tables hold."""
    met = {each: is_met(each, launch, constants) for each in conditions_in(file, launch.name)} if file else {}
    broken = [each for each, holds in met.items() if holds is False]
    kept = [each for each, holds in met.items() if (holds or not broken) and not each.startswith("tensor_map(")]
    return Statement([*launch.preconditions(), *kept, *(launch.contents() if broken or not met else [])], broken)
