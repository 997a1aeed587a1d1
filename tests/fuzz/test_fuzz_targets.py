"""The fuzz targets, built without libFuzzer, on the inputs that once failed and on a sample of their seeds."""

import re
import subprocess
from pathlib import Path

import pytest
from commands import BIN, SECONDS
from fuzz import describe
from fuzz_seeds import CASES, TARGETS, dictionary, in_our_form, kernels, seeds, texts


def samples(name: str) -> list[bytes]:
    if name == "json":  # All its seeds would take two compilers.
        made = [text for script in kernels("tests/cli/kernels/*.py") for text in in_our_form(BIN.parent, script)]
        return [text.encode() for text in (*made, *texts("tests/storage/data/*.json"))]
    every = 8 if name == "script" else 1
    return sorted(seeds(name, BIN.parent))[::every]


@pytest.mark.parametrize("name", TARGETS)
def test_stored_inputs_and_seeds_pass(tmp_path: Path, name: str):
    inputs = samples(name)
    assert len(inputs) > 20
    for index, data in enumerate(inputs):
        (tmp_path / str(index)).write_bytes(data)
    paths = [*sorted((CASES / name).glob("*")), *sorted(tmp_path.iterdir())]
    done = subprocess.run([BIN.parent / f"tests/fuzz/fuzz-{name}", *paths], capture_output=True, timeout=SECONDS)
    assert (done.returncode, done.stderr.decode(errors="replace").splitlines()) == (0, list(map(str, paths)))
    words = dictionary(name, set(inputs)).splitlines()
    assert len(words) > 100 and all(re.fullmatch(r'"[ !#-\[\]-~]+"', word) for word in words)


def test_the_figures_count_only_the_code_under_test():
    log = """#512\tpulse  cov: 90
#1200\tDONE   cov: 99
COVERED_FUNC: hits: 7 edges: 3/5 py_open /r/build-fuzz/../libtirx/python/lexer.c:72
UNCOVERED_FUNC: hits: 0 edges: 0/2 py_other /r/build-fuzz/../libtirx/python/lexer.c:90
COVERED_FUNC: hits: 7 edges: 9/9 check_span /r/build-fuzz/../tests/fuzz/fuzz_python.c:20
"""
    assert describe("python", log) == "1,200 executions, 1 of 2 functions, 3 of 7 edges"
