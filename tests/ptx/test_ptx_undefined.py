"""Uses of instructions that look harmless, but that PTX or the compiler's helpers give another meaning."""

import textwrap

import pytest
from commands import as_json, verify

HEAD = """from tvm_tirx.script import tirx as T
@T.function
def k(X: T.Tensor((512,), T.uint32), Y: T.Tensor((16,), T.uint32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
    t = T.cuda.thread_idx("x")
    r: T.uint32 = 0
"""
GENERIC = "T.reinterpret({}.ptr_to([t * 8]), ty=T.uint64)"
KEPT = "T.ptx.ld.global_.b32({}, T.address_of(X[t]), pred={}, preserve_dst=True)"


def report(body, launch=""):
    head = HEAD.replace("block=64", f"block=64, {launch}")
    [kernel] = as_json(verify, "-", input=head + textwrap.indent(body, "    "))[1]["kernels"]
    return kernel


@pytest.mark.parametrize(
    ("body", "rule"), [(KEPT.format("Y[t]", "t < 16"), "out-of-bounds"), (KEPT.format("Y[0]", "t == 0"), "data-race")]
)
def test_a_preserved_destination_is_accessed_even_when_skipped(body, rule):
    found = report(body)
    assert (found["verdict"], found["findings"][0]["rule"]) == ("bug", rule)


@pytest.mark.parametrize(
    "body",
    [
        "if t >= 32:\n    return 0\nT.ptx.bar.sync(1, 64)",
        "L = T.alloc_local((1,), T.uint32)\nL[0] = r\nT.ptx['atom.add.u32'](r, L.data, T.uint32(1))",
        "T.ptx['ldmatrix.sync.aligned.m8n8.x1.b16'](r, T.address_of(X[t * 4]))",
        "T.ptx['ldu.global.u32'](r, T.address_of(X[t]))",
    ],
)
def test_what_ptx_leaves_undefined_is_not_proved(body):
    assert report(body)["verdict"] == "unknown"


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(t // 32):\n    T.ptx.bar.sync(1, 64)\nfor i in range(1 - t // 32):\n    T.ptx.bar.sync(1, 64)",
        "if t < 48:\n    if t < 32:\n        T.ptx.bar.sync(1)\n        return 0\nT.ptx.bar.sync(1)",
    ],
)
def test_warps_may_meet_from_different_sites(body):
    assert report(body)["verdict"] != "bug"


@pytest.mark.parametrize(("opcode", "is_assumed"), [("ld.global.nc.b32", True), ("ld.global.b32", False)])
def test_a_noncoherent_load_is_an_assumption(opcode, is_assumed):
    found = report(f"T.ptx['{opcode}'](r, T.address_of(X[t]))")
    assert found["verdict"] == "proved"
    assert any("ld.global.nc" in text for text in found["assumptions"]) == is_assumed


@pytest.mark.parametrize(
    ("body", "forbidden", "allowed"),
    [
        ("T.ptx.fns.b32(r, X[t], X[t] % {}, 1)", 33, 32),
        (
            "count = T.uint32({})\nif t < 32:\n    T.ptx.bar.arrive(1, count)\nelse:\n    T.ptx.bar.sync(1, count)",
            0,
            64,
        ),
    ],
)
def test_an_operand_that_ptx_forbids_is_an_assertion(body, forbidden, allowed):
    found = report(body.format(forbidden))
    assert (found["verdict"], found["findings"][0]["rule"]) == ("bug", "assertion")
    assert report(body.format(allowed))["verdict"] == "proved"


@pytest.mark.parametrize(
    "use",
    [
        "T.ptx['red.add.v2.f32']({}, T.float32(1), T.float32(1))",
        "T.ptx['ld.v8.b32'](*[R[i] for i in range(8)], {})",
        "T.ptx['ld.L2::128B.b32'](r, {})",
        "T.ptx['st.L2::cache_hint.b32']({}, r, T.uint64(0))",
    ],
)
def test_some_forms_take_a_generic_address_only_of_global_memory(use):
    setup = "R = T.alloc_local((8,), T.uint32)\nS = T.alloc_shared((512,), T.uint32)\n"
    assert report(setup + use.format(GENERIC.format("X")))["verdict"] == "proved"
    [finding] = report(setup + use.format(GENERIC.format("S")))["findings"]
    assert "another state space" in finding["message"]


@pytest.mark.parametrize("starts_early", [True, False])
def test_a_launch_that_may_start_early_is_an_assumption(starts_early):
    found = report("X[t] = r", f"programmatic_stream_serialization={starts_early}")
    assert found["verdict"] == "proved"
    assert any("still running" in text for text in found["assumptions"]) == starts_early
