"""Builds the kernels of the production library, `tirx-kernels`, without a GPU.

It also serves `--import`: tirx-verify --import bench/library_kernels.py --entry 'build("rmsnorm", 0)'
"""

import ast
import importlib
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

SM_COUNT = 148
os.environ.setdefault("TIRX_PREPARE_NUM_SMS", str(SM_COUNT))
os.environ["TIRX_NO_CACHE"] = "1"

Config = dict[str, Any]


def read_tiers() -> dict[str, str]:
    lines = Path(__file__).with_name("library_tiers.txt").read_text(encoding="utf-8").splitlines()
    return {name: tier for tier, name in (line.split() for line in lines if not line.startswith("#"))}


def load(name: str) -> Any:
    return importlib.import_module("tirx_kernels.registry").load_kernel(name, strict=True)


def _mla(module: Any, config: Config) -> Any:
    """Its `get_kernel` passes by position what `make_kernel` takes only by keyword."""
    make = module.make_kernel
    code = getattr(make, "__wrapped__", make).__code__
    module.make_kernel = lambda *values: make(**dict(zip(code.co_varnames, values, strict=False)))
    try:
        return module.get_kernel(**config)
    finally:
        module.make_kernel = make


def _sparse_decode(module: Any, config: Config) -> Any:
    cfg = module._cfg(**config)
    splits = module._kernel_shape_params(cfg, "cpu", prepared_num_sms=SM_COUNT)["max_splits"]
    presence = module._main_presence_mask(cfg)
    return module._specialized_decode_kernels(cfg.normalized_model_type, splits, presence, cfg.b == 2)


def _without(config: Config, key: str) -> Config:
    return {name: value for name, value in config.items() if name != key}


# The kernels whose `get_kernel` is missing, fails, or asks the GPU.
_BUILDERS: dict[str, Callable[[Any, Config], Any]] = {
    "deepep_combine": lambda module, config: module.get_kernel(**config, num_sms=SM_COUNT),
    "deepep_dispatch": lambda module, config: module.get_kernel(**config, num_sms=SM_COUNT),
    "fastcu_nvfp4_gemm_gb300": lambda module, _: module.make_kernel(),
    "grouped_gemm_masked_rubin": lambda module, config: module.get_kernel(**_without(config, "expected_m_per_group")),
    "mla_dsv4_multishape": _mla,
    "sparse_flashmla_decode_head64": _sparse_decode,
    "vsa_multishape": lambda module, _: module.make_attention_kernel_blk128("sm_100a"),
}
_CHOSEN_AT_LAUNCH = ("msa_decode_multishape",)  # Its `get_kernel` gives one of its families whatever the shapes.
_BUILT_ONCE = ("fastcu_nvfp4_gemm_gb300", "vsa_multishape")


def labels(name: str) -> list[str]:
    """Of its configurations."""
    if name in _BUILT_ONCE:
        return ["(any)"]
    return [str(config.get("label", index)) for index, config in enumerate(load(name).CONFIGS)]


def settings(name: str, configuration: int | str) -> Config:
    """`configuration` is a position or a label. Overrides may follow a label, or stand alone for the first
    configuration, as in `has_z=True,dstate=256`."""
    if isinstance(configuration, int):
        return _without(load(name).CONFIGS[configuration], "label")
    parts = configuration.split(",")
    label = labels(name)[0] if "=" in parts[0] else parts.pop(0)
    if label not in labels(name):
        raise ValueError(f"`{name}` has no configuration `{label}`")
    config = settings(name, labels(name).index(label))
    for key, _, text in (part.partition("=") for part in parts):
        if key not in config:
            raise ValueError(f"`{name}` has no setting `{key}`; it has {', '.join(config)}")
        config[key] = text if isinstance(config[key], str) else ast.literal_eval(text)
    return config


def largest(name: str) -> int:
    """The position of the configuration whose integer settings have the largest product. A list counts as its sum."""

    def factor(value: Any) -> int:
        if isinstance(value, list | tuple):
            return max(1, sum(each for each in value if type(each) is int))
        return max(1, value) if type(value) is int else 1

    configs = [{}] if name in _BUILT_ONCE else load(name).CONFIGS
    sizes = [math.prod(factor(value) for key, value in each.items() if "seed" not in key) for each in configs]
    return sizes.index(max(sizes))


def file_name(title: str) -> str:
    return re.sub(r"[^\w.-]", "_", title)


def preconditions_file(folder: Path, name: str, configuration: str) -> Path | None:
    """That of the configuration if it has one, or else the kernel's."""
    paths = (folder / f"{stem}.assume" for stem in (file_name(f"{name}-{configuration}"), name))
    return next(filter(Path.is_file, paths), None)


def build(name: str, configuration: int | str = 0) -> Any:
    if name in _CHOSEN_AT_LAUNCH:
        return [each.function for each in importlib.import_module("library_launches").launches_of(name, configuration)]
    module, config = load(name), settings(name, configuration)
    return _BUILDERS[name](module, config) if name in _BUILDERS else module.get_kernel(**config)
