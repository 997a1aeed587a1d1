"""The source keeps the layers of docs/architecture.md, and each way of breaking them is seen."""

import os
import re
import subprocess
from pathlib import Path

import layers
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TIRX_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="module")
def sources():
    return layers.read_sources(ROOT)


@pytest.fixture(scope="module")
def symbols():
    return layers.read_symbols(layers.find_objects(ROOT, BUILD))


def test_includes_keep_the_layers(sources):
    assert layers.violations(layers.included(sources)) == []


def test_symbols_keep_the_layers(symbols):
    uses = list(layers.called(symbols))
    assert layers.violations(uses) == []
    seen = {(layers.part_of(use.user), layers.part_of(use.used)) for use in uses}
    assert seen >= {("replay", "interpreter"), ("prover", "sym"), ("lower", "simplifier"), ("lint", "libtirx")}


@pytest.mark.parametrize(
    "binary, shunned",
    [
        ("libtirx/libtirx.so", {"tirx-sym", "isl", "z3", "LLVM"}),
        ("cli/tirx-lint", {"tirx-sym", "isl", "z3", "LLVM"}),
        ("cli/tirx-run", {"tirx-sym", "isl", "z3", "LLVM"}),
        ("cli/tirx-verify", {"tirx-analyzer", "LLVM"}),
        ("cli/tirx-equiv", {"tirx-analyzer", "LLVM"}),
        ("cli/tirx-opt", {"LLVM"}),
    ],
)
def test_a_binary_loads_only_its_layers(binary, shunned):
    libraries = layers.linked(BUILD / binary)
    assert "c" in libraries and not libraries & shunned


def test_the_compiler_is_seen_to_load_what_the_others_shun():
    assert layers.linked(BUILD / "cli/tirx-compile") >= {"tirx-sym", "tirx-analyzer", "LLVM"}


@pytest.mark.parametrize(
    "path, header, why",
    [
        ("libtirx/ir/planted.c", '"sym/term.h"', "libtirx may not use sym"),
        ("sym/planted.c", '"analyzer/internal.h"', "sym may not use simplifier"),
        ("sym/analyzer/planted.c", "<isl/set.h>", "simplifier may not use isl"),
        ("verifier/prover/check/planted.c", "<z3.h>", "prover may not use Z3"),
        ("verifier/prover/model/planted.h", '"sym/analyzer.h"', "prover may not use simplifier"),
        ("verifier/equiv/step/planted.c", '"sym/passes.h"', "equiv may not use simplifier"),
        ("verifier/prover/model/planted.c", '"../../interp/number.h"', "prover may not use interpreter"),
        ("verifier/prover/check/witness.c", '"../../interp/order.h"', "that header is private"),
        ("verifier/interp/planted.c", '"../prover/model/operators.h"', "interpreter may not use prover"),
        ("verifier/interp/planted.c", '"sym/term.h"', "interpreter may not use sym"),
        ("lint/rules/planted.c", '"sym/solve.h"', "lint may not use sym"),
        ("lower/planted.c", '"verifier/verify.h"', "lower may not use reports"),
        ("codegen/cuda/planted.c", '"../../lower/rebuild.h"', "that header is private"),
        ("cli/planted.c", "<llvm-c/Core.h>", "cli may not use LLVM"),
    ],
)
def test_a_planted_include_is_seen(sources, path, header, why):
    planted = dict.fromkeys(sources, "") | {path: f"#include {header}\n"}
    assert [found.rpartition(": ")[2] for found in layers.violations(layers.included(planted))] == [why]


def test_a_planted_call_is_seen(symbols, tmp_path):
    cases = [
        ("verifier/prover/model/planted.c", "interp_lowest", "prover may not use interpreter"),
        ("verifier/interp/planted.c", "pv_divide", "interpreter may not use prover"),
        ("verifier/equiv/flow/planted.c", "sym_simplify", "equiv may not use simplifier"),
        ("lint/planted.c", "tirx_verify", "lint may not use prover"),
        ("lower/planted.c", "isl_ctx_alloc", "lower may not use isl"),
        ("codegen/runtime/planted.c", "tirx_alloc", "the runtime is linked alone"),
    ]
    planted = {tmp_path / f"{symbol}.o": path for path, symbol, _ in cases}
    for file in planted:
        text = f"void {file.stem}(void); void planted(void) {{ {file.stem}(); }}"
        subprocess.run([os.environ.get("CC", "cc"), "-xc", "-c", "-", "-o", file], input=text, text=True, check=True)
    assert layers.violations(layers.called(symbols + layers.read_symbols(planted))) == [
        f"{path} takes {symbol}: {why}" for path, symbol, why in cases
    ]


def test_the_map_has_each_folder_once(sources):
    named = re.findall(r"`([\w/]+)/`", (ROOT / "docs/architecture.md").read_text().partition("## Layers")[0])
    # Those further down are parts of one thing, and so are the parts of a pass.
    folders = {"/".join(path.split("/")[:-1][: 1 if path.startswith(("lower", "lint")) else 2]) for path in sources}
    assert {folder for folder in folders if not folder.endswith("include")} <= set(named)
    assert [name for name in named if not (ROOT / name).is_dir() or named.count(name) > 1] == []
