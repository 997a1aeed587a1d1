"""The library's functions as files that `--import` reads, so that a configuration is traced only once.

Beside the IR of a function that was taken as launched, a file ending in `.launch` has its arguments.
"""

import contextlib
import dataclasses
import importlib
import itertools
import json
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

import library_kernels
import library_launches
import tirx_verify
from library_launches import Launch, Table
from library_maps import TensorMap
from tirx_verify._export import Kernel, kernels_in, serialize
from tirx_verify._recording import functions_of


@dataclasses.dataclass(frozen=True)
class Saved:
    path: Path
    launch: Launch
    is_launched: bool
    constants: dict[str, str]  # What its preconditions may name.

    def with_function(self, function: Any, path: Path) -> "Saved":
        path.write_bytes(serialize([Kernel(None, function, self.constants)]))
        return dataclasses.replace(self, path=path, launch=dataclasses.replace(self.launch, function=function))


def build(name: str, configuration: int | str, as_launched: bool) -> list[Launch]:
    with tirx_verify.recording(), contextlib.redirect_stdout(sys.stderr):
        if as_launched:
            return library_launches.launches_of(name, configuration)
        built = library_kernels.build(name, configuration)
    functions = [function for kernel in kernels_in(None, built) for function in functions_of(kernel.built)]
    if not functions:
        raise TypeError(f"a `{type(built).__name__}` holds no function")
    return [Launch(function, {}, {}) for function in functions]


def shown_name(name: str, position: int, count: int) -> str:
    return f"{name}[{position}]" if count > 1 else name


def _path_of(folder: Path, shown: str, label: str) -> Path:
    return folder / f"{library_kernels.file_name(f'{shown}-{label}')}.json"


def _launch_in(path: Path, function: Any) -> Launch:
    fields = json.loads(path.read_text(encoding="utf-8"))
    for name, described in fields["maps"].items():
        tuples = {key: tuple(value) for key, value in described.items() if isinstance(value, list)}
        fields["maps"][name] = TensorMap(**(described | tuples))
    fields["tables"] = {name: Table(**described) for name, described in fields["tables"].items()}
    return Launch(function, **fields)


def _read(path: Path, function: Any = None) -> Saved:
    _, description, graph = path.read_text(encoding="utf-8").split("\n")[:3]
    function = function or importlib.import_module("tvm").ir.load_json(graph)
    arguments = path.with_suffix(".launch")
    launch = _launch_in(arguments, function) if arguments.exists() else Launch(function, {}, {})
    return Saved(path, launch, arguments.exists(), json.loads(description).get("constants", {}))


def save(folder: Path, name: str, label: str, launches: list[Launch], as_launched: bool) -> list[Saved]:
    """The first file comes last, so that `find` takes no configuration that was saved in part."""
    paths = [_path_of(folder, shown_name(name, position, len(launches)), label) for position in range(len(launches))]
    for stale in _paths_in(folder, name, label):
        stale.unlink()
    for path, launch in reversed(list(zip(paths, launches, strict=True))):
        path.with_suffix(".launch").unlink(missing_ok=True)
        if as_launched:
            fields = dataclasses.asdict(dataclasses.replace(launch, function=None))
            del fields["function"]
            path.with_suffix(".launch").write_text(json.dumps(fields), encoding="utf-8")
        path.with_suffix(".part").write_bytes(serialize(kernels_in(None, launch.function)))
        path.with_suffix(".part").replace(path)
    return [_read(path, launch.function) for path, launch in zip(paths, launches, strict=True)]


def _paths_in(folder: Path, name: str, label: str) -> list[Path]:
    if (only := _path_of(folder, name, label)).exists():
        return [only]
    several = (_path_of(folder, f"{name}[{position}]", label) for position in itertools.count())
    return list(itertools.takewhile(Path.exists, several))


def find(folder: Path, name: str, label: str, as_launched: bool) -> list[Saved]:
    """Nothing if it is not there, or was saved the other way."""
    paths = _paths_in(folder, name, label)
    return list(map(_read, paths)) if all(p.with_suffix(".launch").exists() == as_launched for p in paths) else []


def obtain(
    folder: Path, name: str, configuration: int | str, label: str, as_launched: bool, reuse: bool
) -> list[Saved]:
    found = find(folder, name, label, as_launched) if reuse else []
    return found or save(folder, name, label, build(name, configuration, as_launched), as_launched)
