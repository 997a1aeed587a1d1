"""Finds what the library's own tests pass to a kernel, without a GPU.

A kernel's `run_test` is run on tensors that mostly have a shape and no storage, with a compiler that compiles nothing.
It is stopped where it waits, once it has launched all that it compiled.
"""

import contextlib
import ctypes
import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import library_kernels
import library_references
from library_maps import Encoder, TensorMap, bits_of
from library_tensors import Memory, span_bytes

DEFAULT_MAX_ELEMENTS = 1 << 30
MAX_SHARED_BYTES = 227 << 10
MAX_STATED_ELEMENTS = 1024
# Their tests start a process for each GPU, which would meet over the network.
SEVERAL_GPUS = ("allgather_gemm", "deepep_combine", "deepep_dispatch", "gemm_reduce_scatter", "sm100_fp8_fp4_mega_moe")
# Their preconditions files describe a list of one item instead.
LONG_WORK_LISTS = (
    "msa_sparse_atten_fwd_nvfp4_kv_sm100",
    "msa_sparse_atten_fwd_sm100",
    "msa_sparse_prepare_fwd_split_atomic_sm100",
)


def name_of(function: Any) -> str:
    return str(function.attrs["global_symbol"])


@dataclass(frozen=True)
class Table:
    """What an integer tensor holds."""

    least: int
    most: int
    is_sorted: bool
    is_distinct: bool
    elements: list[int]  # Empty unless it is short and has one axis.

    def facts(self, name: str) -> list[str]:
        bounds = f"in_range({name}, {self.least}, {self.most + 1})"
        if self.least < self.most and self.elements:
            return [bounds, f"all({name}[i_] == v_ for i_, v_ in enumerate({self.elements}))"]
        orders = {"sorted": self.is_sorted, "distinct": self.is_distinct}
        return [bounds, *(f"{order}({name})" for order, holds in orders.items() if holds and self.least < self.most)]


@dataclass(frozen=True)
class Launch:
    function: Any
    extents: dict[str, int]  # In elements of the parameter's type, to the last byte of the tensor that is passed.
    sizes: dict[str, int]
    maps: dict[str, TensorMap] = field(default_factory=dict)
    addresses: dict[str, int] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # Those whose elements are known.

    @property
    def name(self) -> str:
        return name_of(self.function)

    def tensor_of(self, name: str) -> str | None:
        """The parameter at whose start the tensor of a map lies."""
        return next((each for each, address in self.addresses.items() if address == self.maps[name].address), None)

    def preconditions(self) -> list[str]:
        extents = [f"extent({name}) >= {count}" for name, count in self.extents.items()]
        return extents + [each.precondition(name, self.tensor_of(name)) for name, each in self.maps.items()]

    def contents(self) -> list[str]:
        return [fact for name, table in self.tables.items() for fact in table.facts(name)]

    def max_elements(self) -> int:
        mapped = (each.span_bytes() * 8 // bits_of(each.dtype) for each in self.maps.values())
        return max([DEFAULT_MAX_ELEMENTS, *self.extents.values(), *self.sizes.values(), *mapped])


class _Stop(BaseException):
    """No `Exception`, so that the library does not catch it."""


class _Compiled:
    """Stands in for an executable, its module and its function."""

    def __init__(self, function: Any, device: "_Device") -> None:
        self.function, self._device, self.mod, self.main = function, device, self, self

    def __call__(self, *arguments: Any) -> None:
        self._device.launch(self.function, arguments)

    def __getitem__(self, _name: str) -> "_Compiled":
        return self

    def jit(self) -> "_Compiled":
        return self


class _Device:
    """Calls `take` with the function and the arguments of each launch, until that says that it has enough."""

    def __init__(self, take: Callable[[Any, tuple[Any, ...]], bool]) -> None:
        self._take = take
        self._unlaunched: list[Any] = []
        self.has_launched = False

    def compile(self, built: Any, *_: Any, **__: Any) -> _Compiled:
        [function] = built.functions.values() if hasattr(built, "functions") else [built]
        self._unlaunched.append(function)
        return _Compiled(function, self)

    def launch(self, function: Any, arguments: tuple[Any, ...]) -> None:
        with importlib.import_module("torch")._C.DisableTorchFunction():
            if self._take(function, arguments):
                raise _Stop
        self._unlaunched = [each for each in self._unlaunched if not each.same_as(function)]
        self.has_launched = True

    def wait(self, *_: Any, **__: Any) -> None:
        if self.has_launched and not self._unlaunched:
            raise _Stop


def _capability(module: Any) -> tuple[int, int]:
    """That of the first architecture that the kernel is for."""
    [architecture, *_] = getattr(module, "KERNEL_META", {}).get("runtime_cuda_archs") or ["sm_100a"]
    return divmod(int(architecture.removeprefix("sm_").rstrip("af")), 10)


@contextlib.contextmanager
def _without_a_gpu(module: Any, encoder: Callable[..., None], device: _Device) -> Iterator[None]:
    major, minor = _capability(module)
    properties = mock.MagicMock(multi_processor_count=library_kernels.SM_COUNT, major=major, minor=minor)
    properties.shared_memory_per_block_optin = MAX_SHARED_BYTES
    load_library, global_function = ctypes.CDLL, importlib.import_module("tvm").get_global_func

    def find_function(name: str, *rest: Any, **options: Any) -> Any:
        return encoder if name == "runtime.cuTensorMapEncodeTiled" else global_function(name, *rest, **options)

    def find_library(name: str, *rest: Any, **options: Any) -> Any:
        return encoder if str(name).startswith("libcuda.") else load_library(name, *rest, **options)

    with (
        library_references.standing_in(module),
        mock.patch.multiple(
            "torch.cuda",
            is_available=lambda: True,
            current_device=lambda: 0,
            device_count=lambda: 1,
            get_device_capability=lambda device=None: (major, minor),
            get_device_properties=lambda device=None: properties,
            synchronize=device.wait,
            **dict.fromkeys(("set_device", "current_stream", "empty_cache", "device"), mock.MagicMock()),
        ),
        mock.patch("subprocess.Popen", side_effect=RuntimeError("its test builds a reference with another program")),
        mock.patch("tvm.compile", device.compile),
        mock.patch("tvm.get_global_func", find_function),
        mock.patch("ctypes.util.find_library", return_value=None),
        mock.patch("ctypes.CDLL", find_library),
        mock.patch("tirx_kernels.runner.cuda_target", lambda arch=None: contextlib.nullcontext()),
    ):
        yield


def _run_test(
    name: str, configuration: int | str, memory: Memory, encoder: Callable[..., None], take: Callable[..., bool]
) -> None:
    if name in SEVERAL_GPUS:
        raise RuntimeError("its test needs several processes")
    module, config, device = library_kernels.load(name), library_kernels.settings(name, configuration), _Device(take)
    with contextlib.suppress(_Stop):
        try:
            with memory.standing_in(), _without_a_gpu(module, encoder, device):
                module.run_test(**config)
        except Exception:
            if not device.has_launched:  # Afterwards, the test is bound to fail.
                raise


def intercept(
    name: str, configuration: int | str, encode_map: Callable[..., None], position: int, wanted: str | None = None
) -> tuple[Any, tuple[Any, ...]]:
    """A launch's function and arguments, which all hold data. `encode_map` stands in for the driver. With
    `wanted`, only the launches of functions of that name count."""
    seen = []

    def take(function: Any, arguments: tuple[Any, ...]) -> bool:
        if wanted in (None, name_of(function)):
            seen.append((function, arguments))
        return len(seen) > position

    _run_test(name, configuration, Memory(is_whole=True), encode_map, take)
    if len(seen) <= position:
        raise RuntimeError(f"the test of `{name}` makes only {len(seen)} launches")
    return seen[position]


def _table_of(array: Any, rank: int) -> Table:
    is_distinct = array.size <= int(array.max()) - int(array.min()) + 1 and len(set(array.tolist())) == array.size
    elements = array.tolist() if rank == 1 and array.size <= MAX_STATED_ELEMENTS else []
    return Table(int(array.min()), int(array.max()), bool((array[:-1] <= array[1:]).all()), is_distinct, elements)


def _describe(function: Any, arguments: tuple[Any, ...], memory: Memory, encoder: Encoder) -> Launch:
    launch = Launch(function, {}, {})
    for param, argument in zip(function.params, arguments, strict=True):
        if isinstance(argument, int):
            launch.sizes[param.name] = int(argument)
        elif isinstance(argument, ctypes.c_void_p):
            launch.maps[param.name] = encoder.maps[argument.value or 0]
        elif not isinstance(argument, float):
            launch.extents[param.name] = span_bytes(argument) * 8 // bits_of(str(param.ty.dtype))
            launch.addresses[param.name] = memory.address(argument)
            if str(argument.dtype) == f"torch.{param.ty.dtype}" and (array := memory.indices(argument)) is not None:
                launch.tables[param.name] = _table_of(array, len(param.ty.shape))
    return launch


_ENCODER = Encoder()  # The library keeps the driver that it first finds.


def launches_of(name: str, configuration: int | str) -> list[Launch]:
    """The first of each function."""
    if name in LONG_WORK_LISTS:
        raise RuntimeError("its work list is too long to state")
    memory, found = Memory(), list[Launch]()

    def take(function: Any, arguments: tuple[Any, ...]) -> bool:
        if not any(each.function.same_as(function) for each in found):
            found.append(_describe(function, arguments, memory, _ENCODER))
        for each in arguments:
            if hasattr(each, "untyped_storage"):
                memory.forget(each)
        return False

    _run_test(name, configuration, memory, _ENCODER, take)
    if not found:
        raise RuntimeError(f"the test of `{name}` launches nothing")
    return found
