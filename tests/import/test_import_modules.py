"""Each reader takes the same functions of a module for helpers, and a kernel answers only for what it calls."""

import json

import pytest
from commands import as_json, opt, verdicts, verify
from importing import report

HEAD = "from tvm_tirx.script import tirx as T\n\n@T.ir_module\nclass M:\n"
DIVIDE = """
    @T.function(private=True)
    def divide{i}(a: T.int32, b: T.int32) -> T.int32:
        return a // b
"""
CALLER = """
    @T.function(private={private})
    def fill{i}(Y: T.Tensor((8,), T.int32)):
        Y[0] = M.divide{i}(4, {divisor})
"""
NONCOHERENT = """
    @T.function
    def load(X: T.Tensor((8,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        v = T.alloc_local((1,), T.int32)
        T.ptx.ld.global_.nc.s32(v[0], X.ptr_to([0]))
"""


def verdicts_by(reader, path):
    if reader == "import":
        return verdicts(report(path)[1])
    if reader == "script":
        return verdicts(as_json(verify, path)[1])
    document = json.loads(opt(path, "--emit=json").stdout)
    if reader == "root":
        document["root"] = document.pop("entries")[0]["module"]
    return verdicts(as_json(verify, "-", input=json.dumps(document))[1])


@pytest.mark.parametrize("reader", ["script", "import", "entries", "root"])
def test_a_helper_is_checked_through_any_caller(tmp_path, reader):
    """There are enough functions for the module to have a table of their names."""
    callers = [{"i": i, "private": i % 2 == 0, "divisor": i % 3} for i in range(12)]
    (tmp_path / "m.py").write_text(HEAD + "".join((DIVIDE + CALLER).format(**caller) for caller in callers))
    found = [(name.removeprefix("M."), verdict) for name, verdict in verdicts_by(reader, tmp_path / "m.py")]
    assert sorted(found) == sorted((f"fill{i}", "proved" if i % 3 else "bug") for i in range(12))


def test_a_proof_assumes_nothing_of_another_kernel():
    text = HEAD + (DIVIDE + CALLER).format(i=0, private=False, divisor=1) + NONCOHERENT
    kernels = as_json(verify, "-", input=text)[1]["kernels"]
    assumes = [(kernel["name"], "ld.global.nc" in str(kernel["assumptions"])) for kernel in kernels]
    assert assumes == [("M.fill0", False), ("M.load", True)]
