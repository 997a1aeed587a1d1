"""Who may use whom, and who does: by `#include` lines, by the symbols of object files, and by linked libraries."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

FOLDERS = ("libtirx", "sym", "verifier", "lint", "lower", "codegen", "cli")

# A path belongs to the first part that has a start of it.
PARTS = {
    "libtirx": ("libtirx/",),
    "simplifier": (
        "sym/analyzer/",
        "sym/iter/",
        *(f"sym/include/sym/{name}.h" for name in ("analyzer", "index_map", "iter_map", "passes", "sets")),
    ),
    "sym": ("sym/",),
    "interpreter": ("verifier/interp/",),
    "replay": ("verifier/prover/check/witness.c", "verifier/prover/check/input.c"),
    "samples": ("verifier/prover/assist/search.c", "verifier/prover/unfold/replay.c"),
    "prover": ("verifier/prover/",),
    "search": ("verifier/equiv/search/",),
    "equiv": ("verifier/equiv/",),
    "reports": ("verifier/",),
    "lint": ("lint/",),
    "lower": ("lower/",),
    "runtime": ("codegen/runtime/",),
    "llvm": ("codegen/llvm/",),
    "codegen": ("codegen/",),
    "cli": ("cli/",),
}

# Other people's libraries, by the start of a header and of a symbol.
OUTSIDE = {"isl": ("isl/", "isl_"), "Z3": ("z3", "Z3_"), "LLVM": ("llvm-c/", "LLVM")}

# Only `replay`, `samples` and `search`, which look for bugs and prove nothing, lead from a proof to the interpreter.
MAY_USE = {
    "libtirx": set(),
    "sym": {"libtirx", "isl", "Z3"},
    "simplifier": {"libtirx", "sym"},
    "reports": {"libtirx"},
    "interpreter": {"libtirx", "reports"},
    "prover": {"libtirx", "sym", "reports", "replay", "samples"},
    "samples": {"libtirx", "sym", "reports", "prover", "replay", "interpreter"},
    "replay": {"libtirx", "sym", "reports", "prover", "interpreter"},
    "equiv": {"libtirx", "sym", "reports", "prover", "search"},
    "search": {"libtirx", "sym", "reports", "prover", "equiv", "interpreter"},
    "lint": {"libtirx", "reports"},
    "lower": {"libtirx", "sym", "simplifier"},
    "runtime": {"libtirx", "lower"},
    "llvm": {"libtirx", "lower", "codegen", "LLVM"},
    "codegen": {"libtirx", "lower", "llvm"},
    "cli": set(PARTS) - {"runtime"},
}


class Use(NamedTuple):
    user: str
    used: str  # A path, or a key of OUTSIDE.
    symbol: str | None = None  # None for an `#include`.


class Symbol(NamedTuple):
    source: str
    name: str
    is_defined: bool


def part_of(path: str) -> str:
    return path if path in OUTSIDE else next(part for part, starts in PARTS.items() if path.startswith(starts))


def read_sources(root: Path) -> dict[str, str]:
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("*.[ch]"))
    return {str(path.relative_to(root)): path.read_text() for path in paths}


def included(sources: dict[str, str]) -> Iterator[Use]:
    public = {path.partition("/include/")[2]: path for path in sources if "/include/" in path}
    for path, text in sources.items():
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.MULTILINE):
            folders = (os.path.dirname(path), path.partition("/")[0])
            nearby = (os.path.normpath(f"{folder}/{name}") for folder in folders)
            outside = (library for library, starts in OUTSIDE.items() if name.startswith(starts))
            used = next((near for near in nearby if near in sources), None) or public.get(name) or next(outside, None)
            if used:
                yield Use(path, used)


def find_objects(root: Path, build: Path) -> dict[Path, str]:
    """The source of each object file of the product that has been built."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = os.path.relpath((build / entry["file"]).resolve(), root)
        if source.partition("/")[0] in FOLDERS and (build / entry["output"]).exists():
            objects[build / entry["output"]] = source
    return objects


def read_symbols(objects: dict[Path, str]) -> list[Symbol]:
    listing = subprocess.run(["nm", "-APg", *objects], capture_output=True, text=True, check=True).stdout
    sources = {str(file): source for file, source in objects.items()}
    rows = re.findall(r"^(.+): ([^_\s]\S*) (\w)", listing, re.MULTILINE)
    return [Symbol(sources[file], name, kind != "U") for file, name, kind in rows]


def called(symbols: list[Symbol]) -> Iterator[Use]:
    """This also sees what a file declares for itself, and what a public header of another part declares."""
    homes = {symbol.name: symbol.source for symbol in symbols if symbol.is_defined}
    for source, symbol, is_defined in symbols:
        outside = (library for library, starts in OUTSIDE.items() if symbol.startswith(starts))
        if not is_defined and (used := homes.get(symbol) or next(outside, None)):
            yield Use(source, used, symbol)


def objection(use: Use) -> str | None:
    user, used = part_of(use.user), part_of(use.used)
    if user != used and used not in MAY_USE[user]:
        return f"{user} may not use {used}"
    if use.symbol:
        return "the runtime is linked alone" if user == "runtime" != used else None
    is_foreign = use.used not in OUTSIDE and use.user.partition("/")[0] != use.used.partition("/")[0]
    if (is_foreign or (user, used) == ("replay", "interpreter")) and "/include/" not in use.used:
        return "that header is private"
    return None


def violations(uses: Iterable[Use]) -> list[str]:
    return [f"{use.user} takes {use.symbol or use.used}: {why}" for use in uses if (why := objection(use))]


def linked(binary: Path) -> set[str]:
    """The libraries that are loaded with it, such as `isl`."""
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"^\s*lib([\w+-]+?)(?:-\d+)?\.so", listing, re.MULTILINE))
