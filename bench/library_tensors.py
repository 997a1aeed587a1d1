"""Tensors that pass for those of a GPU. Small ones and tables of indices hold data, and the rest only have a shape."""

import contextlib
import functools
import importlib
import math
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

MAX_INDICES = 1 << 24
MAX_OTHERS = 1 << 21
PRODUCTS = ("aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm")  # Slow, and never a source of indices.
MAX_WHOLE_BYTES = 128 << 20
ADDRESS_BITS = 40  # Each storage gets a range of addresses of its own.
UNWRITTEN = 0x5A5A5A5A  # What a new table of indices holds.


@functools.cache
def _torch() -> Any:
    return importlib.import_module("torch")


def _pytree() -> Any:
    return importlib.import_module("torch.utils._pytree")


def _tensors_in(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | dict):
        return [each for part in (value.values() if isinstance(value, dict) else value) for each in _tensors_in(part)]
    return [value] if isinstance(value, _torch().Tensor) else []


def _is_table(tensor: Any) -> bool:
    return tensor.dtype in (_torch().int32, _torch().int64)


def _is_small(tensor: Any) -> bool:
    if tensor.is_floating_point() and tensor.element_size() < 4:
        return False
    return bool(tensor.numel() <= (MAX_INDICES if _is_table(tensor) else MAX_OTHERS))


def _is_quick(operation: Any, inputs: list[Any]) -> bool:
    """Finding the shape of a result first takes far longer than such an operation."""
    is_tiny = bool(inputs) and math.prod(each.numel() for each in inputs) <= MAX_OTHERS
    return (is_tiny and "new_" not in operation.name()) or "randperm" in operation.name()


def _without_data(tensor: Any) -> Any:
    return tensor.to("meta")


def _compute_whole(operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if "device" in kwargs and not _tensors_in(args):
        size = operation(*args, **kwargs | {"device": _torch().device("meta")}).nbytes
        if size > MAX_WHOLE_BYTES:
            raise MemoryError(f"one of its tensors has {size >> 20} MiB; choose a smaller configuration")
    return operation(*args, **kwargs)


def span_bytes(tensor: Any) -> int:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size()) if tensor.numel() else 0


class Memory:
    """With `is_whole`, every tensor holds data and has its real address."""

    def __init__(self, is_whole: bool = False) -> None:
        self.is_whole = is_whole
        self._storages: dict[int, tuple[int, Any]] = {}  # A storage is kept, so that no other takes its identity.
        self._forgotten: set[int] = set()

    def _base(self, tensor: Any) -> int:
        storage = tensor.untyped_storage()
        return self._storages.setdefault(storage._cdata, ((len(self._storages) + 1) << ADDRESS_BITS, storage))[0]

    def address(self, tensor: Any) -> int:
        if self.is_whole:
            return int(tensor.data_ptr())
        return self._base(tensor) + int(tensor.storage_offset() * tensor.element_size())

    def forget(self, tensor: Any) -> None:
        """For one that a kernel may have written, or an operation on tensors without data."""
        self._forgotten.add(self._base(tensor))

    def indices(self, tensor: Any) -> Any:
        """All that lies behind the pointer to a table of indices, as an array, or None if that is not known."""
        if not _is_table(tensor) or tensor.is_meta or self._base(tensor) in self._forgotten:
            return None
        array = tensor.as_strided((span_bytes(tensor) // tensor.element_size(),), (1,)).numpy().copy()
        holds_addresses = array.size and array.max() >> ADDRESS_BITS > 0
        return None if not array.size or holds_addresses or (array == UNWRITTEN).any() else array

    def _compute(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        torch, inputs = _torch(), _tensors_in((args, kwargs))
        if self.is_whole:
            return _compute_whole(operation, args, kwargs)
        has_data = not any(each.is_meta for each in inputs) and kwargs.get("device") != torch.device("meta")
        if operation is torch.ops.aten._local_scalar_dense.default and not has_data:
            return 1.0 if args[0].is_floating_point() else 1  # Some tests scale their data by its largest element.
        if has_data and (operation.is_view or operation._schema.is_mutable):
            return operation(*args, **kwargs)
        if has_data and _is_quick(operation, inputs):
            return self._with_data(operation, args, kwargs)
        bare_args, bare_kwargs = _pytree().tree_map_only(torch.Tensor, _without_data, (args, kwargs))
        bare_kwargs.update({"device": torch.device("meta")} if "device" in kwargs else {})
        if operation._schema.is_mutable:
            for each in _tensors_in((args[0], kwargs.get("out"))):
                self.forget(each)
            return kwargs.get("out", args[0])
        try:
            shaped = operation(*bare_args, **bare_kwargs)
        except (NotImplementedError, RuntimeError):  # The result's shape depends on the data.
            if not has_data:
                raise
            shaped = None
        if not has_data or operation.name() in PRODUCTS or not all(map(_is_small, _tensors_in(shaped))):
            return shaped
        return self._with_data(operation, args, kwargs)

    def _with_data(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = operation(*args, **kwargs)
        if "empty" in operation.name():
            result.fill_(UNWRITTEN) if _is_table(result) else result.zero_()
        if any(self._is_forgotten(each) for each in _tensors_in((args, kwargs))):
            for each in _tensors_in(result):
                self.forget(each)
        return result

    def _is_forgotten(self, tensor: Any) -> bool:
        return self._storages.get(tensor.untyped_storage()._cdata, (0,))[0] in self._forgotten

    def _call(self, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        torch = _torch()
        answers: dict[Any, Callable[[], Any]] = {
            torch.Tensor.is_cuda.__get__: lambda: True,
            torch.Tensor.device.__get__: lambda: torch.device("cuda", 0),
            torch.Tensor.get_device: lambda: 0,
            torch.Tensor.data_ptr: lambda: self.address(args[0]),
            torch.Tensor.cuda: lambda: args[0],
            torch.Tensor.cpu: lambda: args[0],
            torch.Tensor.pin_memory: lambda: args[0],
        }
        if call in answers:
            return answers[call]()
        if call is torch.tensor and _tensors_in(args):  # It would read them behind the back of `_compute`.
            args = _pytree().tree_map_only(torch.Tensor, torch.Tensor.item, args)
        if call is torch.Tensor.to:
            args = tuple(each for each in args if not isinstance(each, str | int | torch.device))
            return call(*args, **{key: value for key, value in kwargs.items() if key != "device"})
        return call(*args, **{key: "cpu" if key == "device" else value for key, value in kwargs.items()})

    @contextlib.contextmanager
    def standing_in(self) -> Iterator[None]:
        torch = _torch()
        generator = torch.Generator
        importlib.import_module("torch._dynamo")  # A mode imports it when first used, which fails among stand-ins.

        def on_call(_mode: Any, call: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return self._call(call, args, kwargs or {})

        def on_operation(_mode: Any, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return self._compute(operation, args, kwargs or {})

        calls = type("Calls", (torch.overrides.TorchFunctionMode,), {"__torch_function__": on_call})
        base = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode
        operations = type("Operations", (base,), {"__torch_dispatch__": on_operation})
        torch.manual_seed(0)
        with (
            calls(),
            operations(),
            mock.patch("torch.Generator", type("Generator", (), {"__new__": lambda _, device=None: generator()})),
        ):
            yield
