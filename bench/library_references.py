"""Stand-ins for the other libraries that the tests compare with, and that quantize their inputs.

Their results have the right shape and type, and no data. A test whose tables of indices come from such a library does
not run.
"""

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import re
import sys
import types
from collections.abc import Iterator
from typing import Any
from unittest import mock

from library_kernels import SM_COUNT

PACKAGES = (
    *("flashinfer", "deep_gemm", "flash_attn", "flash_mla", "cudnn", "cutlass", "cuda"),
    "tirx_kernels.ported.msa.utils._msa_bench",
)
# What a kernel's module has for running the reference and comparing with it.
COMPARISONS = re.compile(r"_source_launch|_SourceRunner|_compile_reference|_run_deepgemm_\w*mqa|_ref_\w+|_?assert_\w+")


def _empty(dtype: str, *shape: int) -> Any:
    torch = importlib.import_module("torch")
    return torch.empty(shape, dtype=getattr(torch, dtype), device="cuda")


def _tiles(size: int, tile: int) -> int:
    return -(-size // tile)


def _to_fp8(x: Any, rows: int, columns: int) -> tuple[Any, Any]:
    """With a scale for each tile of that many rows and columns."""
    return _empty("float8_e4m3fn", *x.shape), _empty("float32", _tiles(x.shape[0], rows), _tiles(x.shape[1], columns))


def _to_fp4(x: Any, gran_k: int = 128, use_packed_ue8m0: bool = False, **_: Any) -> tuple[Any, Any]:
    rows, columns = x.shape
    dtype, tile = ("int32", 4 * gran_k) if use_packed_ue8m0 else ("float32", gran_k)
    return _empty("int8", rows, columns // 2), _empty(dtype, rows, _tiles(columns, tile))


def _packed_scales(_sf: Any, mn: int, k: int, recipe: tuple[int, ...], groups: int | None = None, *_: Any) -> Any:
    """Four to a word, in columns of whole vectors."""
    columns = _empty("int32", *([groups] if groups else []), _tiles(k, 4 * recipe[-1]), 4 * _tiles(mn, 4))
    return columns.mT[..., :mn, :]


def _packed_scales_by_k(sf: Any, _layout: Any, ks: list[int], gran_k: int, *_: Any) -> Any:
    return _empty("int32", sum(_tiles(k, 4 * gran_k) for k in ks), sf.shape[1])


def _swizzled(x: Any, dtype: str, packing: int, tile: int) -> tuple[Any, Any]:
    rows, columns = x.shape
    scales = _empty("uint8", 128 * _tiles(rows, 128), 4 * _tiles(columns, 4 * tile))
    return _empty(dtype, rows, columns // packing), scales


def _attention(q: Any, **_: Any) -> tuple[Any, Any]:
    batch, length, heads, _ = q.shape
    return q.clone(), _empty("float32", batch, heads, length)


_FUNCTIONS: dict[str, Any] = {
    "ceil_div": _tiles,
    "align": lambda size, tile: tile * _tiles(size, tile),
    "get_num_sms": lambda: SM_COUNT,
    "per_token_cast_to_fp8": lambda x, gran_k=128, **_: _to_fp8(x, 1, gran_k),
    "per_channel_cast_to_fp8": lambda x, gran_k=128, **_: _to_fp8(x, gran_k, 1),
    "per_block_cast_to_fp8": lambda x, gran_k=128, **_: _to_fp8(x, gran_k, gran_k),
    "per_custom_dims_cast_to_fp8": lambda x, *_: (_empty("float8_e4m3fn", *x.shape), _empty("float32", x.shape[0])),
    "per_token_cast_to_fp4": _to_fp4,
    "cast_back_from_fp4": lambda x, *_, **__: _empty("float32", x.shape[0], 2 * x.shape[1]),
    "transform_sf_into_required_layout": _packed_scales,
    "get_k_grouped_mn_major_tma_aligned_packed_ue8m0_tensor": _packed_scales_by_k,
    "get_paged_mqa_logits_metadata": lambda _lengths, _page, sms, *_: _empty("int32", sms + 1, 2),
    "nvfp4_quantize": lambda x, *_, **__: _swizzled(x, "uint8", 2, 16),
    "mxfp8_quantize": lambda x, *_, **__: _swizzled(x, "float8_e4m3fn", 1, 32),
    "_flash_attn_fwd": _attention,
    "get_mla_metadata": lambda: (mock.MagicMock(), None),
    "flash_mla_with_kvcache": lambda *_, **__: (None, None),
}


class _Module(mock.MagicMock):
    def __getattr__(self, name: str) -> Any:
        return _FUNCTIONS.get(name) or super().__getattr__(name)


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: Any) -> Any:
        is_reference = any(f"{name}.".startswith(f"{each}.") for each in PACKAGES)
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_reference else None

    def create_module(self, spec: Any) -> Any:
        return _Module(__spec__=spec)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


@contextlib.contextmanager
def standing_in(kernel_module: Any) -> Iterator[None]:
    finder = _Finder()
    comparisons = {name: mock.MagicMock() for name in vars(kernel_module) if COMPARISONS.fullmatch(name)}
    try:
        with (
            mock.patch("sys.meta_path", [finder, *sys.meta_path]),
            mock.patch("torch.testing.assert_close"),
            _replacing(kernel_module, comparisons),
        ):
            yield
    finally:
        for name in list(filter(finder.find_spec, sys.modules)):
            del sys.modules[name]


def _replacing(module: Any, members: dict[str, Any]) -> Any:
    return mock.patch.multiple(module, **members) if members else contextlib.nullcontext()
