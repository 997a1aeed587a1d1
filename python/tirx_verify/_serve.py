"""What `--import` runs in the user's Python. For each request it imports one file and answers with its kernels."""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from ._export import Kernel, kernels_in, serialize, top_level_scope
from ._recording import COMPILERS, is_machinery, is_standard_or_installed, recording

_MAX_MESSAGE = 600


class _NoKernelError(Exception):
    pass


def _import_root(path: Path) -> Path:
    """The folder from which the file is imported: the one above its outermost package."""
    root = path.parent
    levels = [len(dots) for dots in re.findall(rb"^\s*from\s+(\.+)", path.read_bytes(), re.MULTILINE)]
    for _ in range(max(levels, default=0)):  # A package needs no `__init__.py`.
        root = root.parent
    for folder in map(Path, sys.path):
        top = path.relative_to(folder).parts[0] if folder in root.parents else None
        if top and (folder / top / "__init__.py").is_file():
            return folder
    while root != root.parent and (root / "__init__.py").is_file():
        root = root.parent
    return root


def _forget_modules_of(root: Path) -> None:
    """Another folder may have modules of the same names."""
    for name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        places = [names["__file__"]] if names.get("__file__") else list(names.get("__path__") or [])
        top = name.partition(".")[0]
        if any(Path(place) == root / f"{top}.py" or Path(place).is_relative_to(root / top) for place in places):
            del sys.modules[name]


def _forget_own_modules(kept: set[str]) -> None:
    """One file may have changed what a module of the user's holds. A package with compiled code cannot load twice."""
    files = {name: str(getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items())}
    compiled = {name for name, file in files.items() if file.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES))}
    lasting = {name.partition(".")[0] for name in (*kept, *compiled, *COMPILERS)}
    own = {name for name, file in files.items() if file.endswith(".py") and not is_standard_or_installed(file)}
    packages = {name.partition(".")[0] for name in own} - lasting
    for name in files:
        if name.partition(".")[0] in packages:
            sys.modules.pop(name, None)


def _load(path: Path, root: Path) -> ModuleType:
    parts = path.relative_to(root).with_suffix("").parts
    if len(parts) > 1:
        module = importlib.import_module(".".join(parts[:-1] if parts[-1] == "__init__" else parts))
        if not module.__file__ or not path.samefile(module.__file__):
            raise ImportError(f"`{module.__name__}` is already the name of {module.__file__}")
        return module
    name = parts[0].replace(".", "_")
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    spec = importlib.machinery.ModuleSpec(name, importlib.machinery.SourceFileLoader(name, str(path)), origin=str(path))
    spec.has_location = True
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _own_kernels(module: ModuleType) -> list[Kernel]:
    """Those that top-level variables hold, less what another file built for itself."""
    found: dict[int, Kernel] = {}
    for name, value in list(vars(module).items()):
        for kernel in kernels_in(name, value) if not name.startswith("__") else ():
            top = top_level_scope(kernel.built)
            if not top or top.code.co_filename == module.__file__:
                found.setdefault(kernel.built.__chandle__(), kernel)
    return list(found.values())


def _entry_kernels(module: ModuleType, entry: str) -> list[Kernel]:
    value = eval(compile(entry.strip(), "<entry>", "eval", dont_inherit=True), vars(module))
    kernels = list(kernels_in(entry, list(value) if isinstance(value, Iterator) else value))
    if not kernels:
        advice = "; call it, as in `--entry 'factory(128)'`" if callable(value) else ""
        raise _NoKernelError(f"it gives a `{type(value).__name__}`, which holds no TIRx function{advice}")
    return kernels


def _line_place(file: str, line: int, column: int = 0) -> dict[str, object]:
    text = linecache.getline(file, line).rstrip()
    column = column or 1 + len(text) - len(text.lstrip())
    return {"file": file, "line": line, "column": column, "end_column": len(text) + 1}


def _describe_failure(error: BaseException, path: Path, doing: str) -> dict[str, object]:
    """The place is the innermost one in the user's file. One deeper in other code of theirs goes into the message."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__) if not is_machinery(f)]
    own = [frame for frame in frames if frame[0] == str(path)] or frames
    place = _line_place(*own[-1]) if own else {}
    text = error.msg if isinstance(error, SyntaxError) and error.msg else str(error)
    if isinstance(error, SyntaxError) and error.lineno and os.path.isfile(error.filename or ""):
        place = _line_place(str(error.filename), error.lineno, error.offset or 0)
    elif quoted := re.search(r"^ *--> (.+):(\d+):(\d+)$", text, re.MULTILINE):  # A parser quotes the source itself.
        place, text = _line_place(quoted[1], int(quoted[2]), int(quoted[3])), text[: quoted.start()]
    elif frames and frames[-1] != own[-1]:
        doing += f", at {frames[-1][0]}:{frames[-1][1]}"
    text = " ".join(text.removeprefix("error: ").split())[:_MAX_MESSAGE]
    cause = text if isinstance(error, _NoKernelError) else f"{type(error).__name__}: {text}".removesuffix(": ")
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    return {"message": f"{doing}: {cause}", "missing": missing, **place}


class _Server:
    def __init__(self) -> None:
        self.folder = Path.cwd()
        self.search_path = list(sys.path)
        self.environment = dict(os.environ)
        self.modules = set(sys.modules)
        self.root: Path | None = None  # The folder that was last added to the path.

    def enter(self, path: Path) -> Path:
        """Undoes what the last file did to the process, as far as imports depend on it."""
        os.chdir(self.folder)
        sys.path[:] = self.search_path
        sys.argv[:] = [str(path)]
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)
        _forget_own_modules(self.modules)
        root = _import_root(path)
        if self.root and self.root != root:
            _forget_modules_of(self.root)
        self.root = None if str(root) in sys.path else root
        if self.root:
            sys.path.insert(0, str(root))
        return root

    def answer(self, request: dict[str, Any]) -> bytes | None:
        """None asks for a new process, since the failure may be the doing of an earlier file."""
        path = Path(os.path.abspath(self.folder / request["path"]))
        doing = "while the file was imported"
        try:
            module = _load(path, self.enter(path))
            kernels = [] if request["entries"] else _own_kernels(module)
            for entry in request["entries"]:
                doing = f"in `--entry {entry}`"
                kernels += _entry_kernels(module, entry)
            doing = "while the IR was serialized"
            return serialize(kernels)
        except BaseException as error:  # Even `sys.exit` is only this file's failure.
            return None if request.get("may_quit") else serialize([], _describe_failure(error, path, doing))


def serve(channel: IO[bytes], replies: IO[bytes]) -> None:
    server, owner = _Server(), os.getpid()
    with recording():
        for line in channel:
            answer = server.answer(json.loads(line.decode("utf-8", "surrogateescape")))
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()
            if answer is None or os.getpid() != owner:  # If the file forked, this may be its child.
                os._exit(0)
            replies.write(b"%d\n" % len(answer))
            replies.write(answer)
            replies.flush()
