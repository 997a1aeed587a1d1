"""Chooses the one input on which tirx-harness runs a kernel of the corpus, and makes a job for harness_worker.py."""

import dataclasses
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness_dialect import Sizes, Untranslatable, scalars_of, translate

ROOT = Path(__file__).resolve().parents[1]
WORKER = Path(__file__).with_name("harness_worker.py")
SMALL_SIZES = (70, 64, 16, 4, 1)  # For a kernel that has no `# sizes:`. The first that it accepts is taken.
MAX_SIZE = 1 << 20
CLEAN, FAULT = 0, 1  # How tirx-run ends.

Job = dict[str, Any]


def marked_sizes(path: Path, name: str) -> str:
    """What the comment `# sizes:` above the kernel says."""
    sys.path.append(str(ROOT / "tests/corpus"))
    kernels = importlib.import_module("answers").read_kernels(path)
    sys.path.pop()
    return next((kernel.sizes for kernel in kernels if kernel.name == name), None) or ""


def parse_sizes(text: str) -> Sizes:
    pairs = (part.split("=") for part in text.split(",") if part)
    return {name: int(value) if re.fullmatch(r"-?\d+", value) else float(value) for name, value in pairs}


def run(folder: Path, command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([folder / command, *arguments], capture_output=True, text=True, check=False)


def setting(sizes: Sizes) -> list[str]:
    return ["--set", ",".join(f"{name}={value}" for name, value in sizes.items())] if sizes else []


def sizes_in(options: list[str]) -> Sizes:
    return parse_sizes(options[options.index("--set") + 1]) if "--set" in options else {}


def small_input(folder: Path, path: Path, name: str, scalars: dict[str, str], status: int) -> list[str] | None:
    """Options with which tirx-run ends with `status`."""
    marked = {each: size for each, size in parse_sizes(marked_sizes(path, name)).items() if size or status == CLEAN}
    for size in SMALL_SIZES:
        sizes: Sizes = {each: size if "int" in dtype else 1 for each, dtype in scalars.items()}
        options = [*setting(sizes | marked), "--fill", "random"]
        if run(folder, "tirx-run", f"{path}::{name}", *options).returncode == status:
            return options
    return None


def choose_input(folder: Path, path: Path, name: str, script: str, witness: list[str] | None) -> list[str]:
    """The harness takes no empty tensor, so another input that shows the fault replaces a witness that has one."""
    scalars = scalars_of(script)
    if witness is not None:
        sizes = dict.fromkeys(scalars, 0) | sizes_in(witness)
        if any(abs(size) > MAX_SIZE for size in sizes.values()):
            raise Untranslatable("its witness is too large to simulate")
        if not any(0 in (each.shape or ()) for each in translate(script, sizes).parameters):
            return witness
    options = small_input(folder, path, name, scalars, CLEAN if witness is None else FAULT)
    if options is None:
        raise Untranslatable("no small input without an empty tensor suits it")
    return options


def initial_contents(folder: Path, kernel: str, options: list[str], names: list[str]) -> dict[str, list[float]]:
    """The interpreter stops before the first store, so that both sides get the same data."""
    printing = [word for name in names for word in ("--print", name)]
    pairs = zip(options[::2], options[1::2], strict=True)
    data = [word for pair in pairs if pair[0] in ("--set", "--data", "--fill", "--seed") for word in pair]
    done = run(folder, "tirx-run", kernel, *data, "--max-steps", "1", *printing, "--format", "json")
    [report] = json.loads(done.stdout)["kernels"]
    printed = (line.split(" = ") for line in report.get("values", []))
    return {name: [float(number) for number in re.findall(r"[^][, ]+", values)] for name, values in printed}


def job_for(folder: Path, path: Path, name: str, witness: list[str] | None = None, rename: str = "kernel") -> Job:
    """`folder` holds the commands. `witness` is the options of a replay, without which the input is a small one."""
    script = run(folder, "tirx-opt", f"{path}::{name}").stdout
    options = choose_input(folder, path, name, script, witness)
    sizes = dict.fromkeys(scalars_of(script), 0) | sizes_in(options)
    translation = translate(script, sizes, rename)
    tensors = [each.name for each in translation.parameters if each.shape is not None and not each.box]
    contents = initial_contents(folder, f"{path}::{name}", options, [each.removesuffix("_") for each in tensors])
    values = sizes | {each: contents[each.removesuffix("_")] for each in tensors}
    arguments = [{**dataclasses.asdict(each), "value": values.get(each.name)} for each in translation.parameters]
    return {"source": translation.source, "arguments": arguments, "input": " ".join(setting(sizes)[1:])}
