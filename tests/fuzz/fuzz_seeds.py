"""Seeds and dictionaries for the fuzz targets, from the project's own kernels, tests and sources."""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = Path(__file__).resolve().parent / "cases"
PART = "\n#----\n"
HEAD = 'from tvm_tirx.script import tirx as T\nn = T.dynamic("n")\n'
KERNELS = ("corpus/*.py", "examples/*.py", "tests/*/kernels/*.py")
# The edges of the integer and float types.
NUMBERS = [str(sign * 2**bits + step) for bits in (0, 5, 8, 16, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0)]
NUMBERS += ["0.0", "-0.0", "0.5", "1e308", "1e999", "5e-324", "1000000"]
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "!="]
GROUPS = ["()", "[]", "{}", "(0,)", "[0]", "[[]]", "[:]", "[::-1]", "(None)", "{1: 2}", "[1:0]"]


def texts(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            yield path.read_text(encoding="utf-8")


def strings_in(*patterns: str) -> Iterator[str]:
    """Tests keep their small inputs as string constants."""
    for text in texts(*patterns):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def names_in(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """Those that a top-level statement binds, and those that it mentions."""
    mentioned = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}, mentioned
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}, set()
    stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return {node.id for node in stored}, mentioned


def slices(text: str, needs_kernel: bool = True) -> Iterator[str]:
    """A script for each kernel of a file, with only the statements that it needs. Small inputs run fast."""
    try:
        body = ast.parse(text).body
    except SyntaxError:
        return
    lines, names = text.split("\n"), [names_in(statement) for statement in body]
    starts = [min(node.lineno for node in [s, *getattr(s, "decorator_list", [])]) - 1 for s in body]
    for last, statement in enumerate(body):
        if needs_kernel and not getattr(statement, "decorator_list", None) and not isinstance(statement, ast.Assign):
            continue
        kept, needed = [last], {"annotations", *names[last][1]}
        for index in reversed(range(last)):
            if names[index][0] & needed:
                kept.insert(0, index)
                needed |= names[index][1]
        script = "".join(f"{line}\n" for index in kept for line in lines[starts[index] : body[index].end_lineno])
        if "@" in script or not needs_kernel:
            yield script


def kernels(*patterns: str) -> Iterator[str]:
    for text in texts(*patterns):
        yield from slices(text)


def python_seeds(_: Path) -> Iterator[str]:
    for listing in strings_in("tests/python/samples.py"):
        yield from (line.translate(str.maketrans("¶→¤", "\n\t\f")) for line in listing.split("\n"))
    yield from (f"# coding: {name}\nx = 'é'\n" for name in ("latin-1", "utf-8", "cp1252", "shift_jis", "utf-7"))


def host_code() -> Iterator[str]:
    """Plain Python, which the reader evaluates before it comes to any kernel."""
    for text in texts("tests/script/kernels/constants.py"):
        yield from slices(text, needs_kernel=False)
        imports = "".join(re.findall(r"^(?:from|import) (?!tvm).*\n", text, re.MULTILINE))
        yield from (f"{imports}x = {row}\n" for row in re.findall(r"^    (\[.*\]),$", text, re.MULTILINE))
    for text in strings_in("tests/script/test_script_host.py"):
        yield f"import torch\nK = 1\nL = [1]\nD = {{'k': 1}}\n{text}\n@T.function\ndef f():\n    T.evaluate(K + L[0])\n"


def script_seeds(_: Path) -> Iterator[str]:
    yield from kernels(*KERNELS)
    yield from (HEAD + text for text in host_code())
    for text in strings_in("tests/script/test_*.py", "tests/print/test_*.py", "tests/ptx/test_*.py"):
        if "T." in text or " = " in text:
            body = "".join(f"    {line}\n" for line in text.split("\n"))
            yield HEAD + (text if "def " in text else f'@T.function\ndef f(X: T.Tensor((n,), "float32")):\n{body}')
    for kernel in kernels("tests/cli/kernels/*.py"):
        yield f"from sibling import *\nimport sibling as s\n{kernel}{PART}import script\nN = 4{PART}n % 4 == 0"


def without_locations(document: str) -> str:
    """They are most of a document in our form."""
    loaded = json.loads(document)
    nodes = loaded["nodes"]
    for index, node in enumerate(nodes):
        node.pop("@loc", None)
        if node["@kind"].endswith("Loc"):
            nodes[index] = {"@kind": "ir.StringType"}
    return json.dumps(loaded, separators=(",", ":")).replace("},{", "},\n{")


def in_our_form(build: Path, script: str) -> Iterator[str]:
    command = [str(build / "cli/tirx-opt"), "--emit", "json", "-"]
    document = subprocess.run(command, input=script, capture_output=True, text=True, check=False).stdout
    if document:
        yield document
        yield without_locations(document)
        yield re.sub(r',"entries":.*?"function":(\d+).*', r',"root":\1}', without_locations(document), flags=re.DOTALL)


def through_the_bridge(python: Path, scripts: list[str], beside: str = "") -> Iterator[str]:
    """What `--import` is given for each script, and the bare graph of its last kernel."""
    serve = "import sys; from tirx_verify._serve import serve; serve(sys.stdin.buffer, open(sys.argv[1], 'wb'))"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for index, script in enumerate(scripts):
            (folder / f"k{index}.py").write_text(script, encoding="utf-8")
        requests = "".join(json.dumps({"path": f"k{index}.py", "entries": []}) + "\n" for index in range(len(scripts)))
        environment = {**os.environ, "PYTHONPATH": f"{ROOT / 'python'}:{ROOT / beside}", "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run([python, "-c", serve, "replies"], input=requests, text=True, cwd=folder, env=environment,
                       capture_output=True, check=True)  # fmt: skip
        with (folder / "replies").open("rb") as replies:
            for index, script in enumerate(scripts):
                lines = replies.read(int(replies.readline())).decode().replace(f"{folder}/k{index}.py", "source.py")
                compact = [json.dumps(json.loads(line), separators=(",", ":")) for line in lines.splitlines()]
                yield "\n".join(compact) + PART + script + PART + "version 1\n[f]\nn > 0\n" * (index % 8 == 0)
                yield compact[-1].replace("},{", "},\n{")


def json_seeds(build: Path) -> Iterator[str]:
    small = [script for script in kernels(*KERNELS) if len(script) < 700]
    for script in small[::2]:
        yield from in_our_form(build, script)
    yield from through_the_bridge(Path(sys.executable), small[1::4])
    older = Path(os.environ.get("TIRX_OLDER_PYTHON", ROOT / ".deps/older/bin/python"))
    if older.exists():
        folder = "tests/import/kernels/older"
        yield from through_the_bridge(older, [*kernels(f"{folder}/*.py"), *texts(f"{folder}/*.py")], folder)


def config_seeds(_: Path) -> Iterator[str]:
    yield from texts("pyproject.toml", "tests/project/data/*/*.toml")
    yield from (PART + text for text in texts(".gitignore"))
    yield from (PART * 2 + text for text in texts("tests/project/data/*/*.json"))
    for text in strings_in("tests/project/test_*.py"):
        if " = " in text:
            yield f"[tool.tirx]\n{text}"
        elif "*" in text or "/" in text:
            yield f"exclude = [{json.dumps(text)}]{PART}{text}{PART}{PART}a/b/c.py"


@dataclass(frozen=True)
class Target:
    seeds: Callable[[Path], Iterator[str]]  # Of the optimized build.
    sources: tuple[str, ...]  # How the paths of the code under test start. Its strings are the dictionary.
    most_bytes: int


CONFIG_FILES = ("toml", "config", "settings", "suggest", "patterns", "baseline")
TARGETS = {
    "python": Target(python_seeds, ("libtirx/python/",), 1024),
    "script": Target(script_seeds, ("libtirx/script/",), 2048),
    "json": Target(json_seeds, ("libtirx/json/", "libtirx/import/"), 16384),
    "config": Target(config_seeds, tuple(f"cli/project/{stem}" for stem in CONFIG_FILES), 2048),
}


def seeds(name: str, build: Path) -> set[bytes]:
    made = {seed.encode("utf-8", "replace") for seed in TARGETS[name].seeds(build)}
    return {seed for seed in made if 0 < len(seed) <= TARGETS[name].most_bytes}


def dictionary(name: str, samples: set[bytes]) -> str:
    """In libFuzzer's format. It also has the words of the seeds that several of them share."""
    sources = "".join(texts(*(f"{start}*.[ch]" for start in TARGETS[name].sources)))
    words = set(re.findall(r'"([A-Za-z_@][\w.:-]{0,40})"', sources))
    words |= {
        word
        for listed in re.findall(r'"(\w+(?: \w+)+) ?"', sources, re.ASCII)
        for word in listed.split()
        if len(word) < 40
    }
    counts = Counter(word.decode() for seed in samples for word in set(re.findall(rb"[A-Za-z_]\w{0,40}", seed)))
    words |= {word for word, count in counts.items() if count > 2}
    words |= {word.rpartition(".")[2] for word in words}
    return "".join(f'"{word}"\n' for word in sorted({*words, *NUMBERS, *SIGNS, *GROUPS} - {""}))
