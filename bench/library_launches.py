"""Finds what the library's own tests pass to a kernel, without a GPU.

A kernel's `run_test` is run on tensors that have a shape and no storage, with a compiler that compiles nothing. It is
stopped at its first launch.
"""

import contextlib
import ctypes
import functools
import importlib
import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import library_kernels

DEFAULT_MAX_ELEMENTS = 1 << 30
REFERENCES = ("flashinfer", "flashinfer.norm", "tirx_kernels.ported.msa.utils._msa_bench")  # What tests compare with.


@dataclass(frozen=True)
class Launch:
    function: Any
    extents: dict[str, int]  # In elements of the parameter's type, to the last byte of the tensor that is passed.
    sizes: dict[str, int]

    def preconditions(self) -> list[str]:
        return [f"extent({name}) >= {count}" for name, count in self.extents.items()]

    def max_elements(self) -> int:
        return max([DEFAULT_MAX_ELEMENTS, *self.extents.values(), *self.sizes.values()])


class _Launched(BaseException):
    """No `Exception`, so that the library does not catch it."""


def span_bytes(tensor: Any) -> int:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size()) if tensor.numel() else 0


def _describe(function: Any, arguments: tuple[Any, ...]) -> Launch:
    data_type = importlib.import_module("tvm").DataType
    launch = Launch(function, {}, {})
    for param, argument in zip(function.params, arguments, strict=True):
        if isinstance(argument, int):
            launch.sizes[param.name] = int(argument)
        elif not isinstance(argument, float | ctypes.c_void_p):  # A preconditions file describes a tensor map.
            launch.extents[param.name] = span_bytes(argument) * 8 // data_type(str(param.ty.dtype)).bits
    return launch


def _compiler(position: int) -> Callable[..., Any]:
    """Its functions do nothing, until the launch at `position` stops the test."""
    launches = itertools.count()

    def launch(module: Any, *arguments: Any) -> None:
        if next(launches) == position:
            raise _Launched(module["main"], arguments)

    return lambda module, **_: functools.partial(launch, module)


@contextlib.contextmanager
def _without_a_gpu(device: str, encode_map: Callable[..., None], position: int) -> Iterator[None]:
    torch = importlib.import_module("torch")
    generator = torch.Generator

    def on_device(
        _mode: Any, call: Any, _types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = {key: device if key == "device" else value for key, value in (kwargs or {}).items()}
        if call is torch.Tensor.item and device == "meta":  # Some tests scale their data by its largest element.
            return 1.0
        return args[0].to(device) if call is torch.Tensor.cuda else call(*args, **kwargs)

    mode = type("OnDevice", (torch.overrides.TorchFunctionMode,), {"__torch_function__": on_device})
    references = {name: mock.MagicMock() for name in REFERENCES}
    sys.modules.update(references)
    try:
        with (
            mode(),
            mock.patch("torch.Generator", type("Generator", (), {"__new__": lambda _, device=None: generator()})),
            mock.patch.multiple(
                "torch.cuda",
                is_available=lambda: True,
                current_device=lambda: 0,
                get_device_capability=lambda device=None: (10, 0),
                synchronize=lambda device=None: None,
            ),
            mock.patch("tvm.compile", _compiler(position)),
            mock.patch("tvm.get_global_func", return_value=encode_map),
            mock.patch("tirx_kernels.runner.cuda_target", lambda arch=None: contextlib.nullcontext()),
        ):
            yield
    finally:
        for name in references:
            del sys.modules[name]


def intercept(
    name: str,
    configuration: int | str,
    device: str = "meta",
    encode_map: Callable[..., None] = lambda *_: None,
    position: int = 0,
) -> tuple[Any, tuple[Any, ...]]:
    """A launch's function and arguments, which hold data on the "cpu". `encode_map` stands in for the driver."""
    module = library_kernels.load(name)
    config = library_kernels.settings(name, configuration)
    try:
        with _without_a_gpu(device, encode_map, position):
            module.run_test(**config)
    except _Launched as launched:
        function, arguments = launched.args
        return function, arguments
    raise RuntimeError(f"the test of `{name}` launches nothing")


def first_launch(name: str, configuration: int | str) -> Launch:
    return _describe(*intercept(name, configuration))
