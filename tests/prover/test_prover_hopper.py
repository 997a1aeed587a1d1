"""The Hopper GEMMs of the corpus give their product, and a proof lists what it assumes of warpgroups and blocks."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from answers import without_answers
from commands import as_json, run, verdicts, verify
from libraries import parse
from near_misses import all_cases

CORPUS = Path(__file__).parents[2] / "corpus"
CASES = {str(case): case for case in all_cases()}
JOINT = "a warpgroup runs each `wgmma.mma_async` as one"
CASES_OF_FOOTPRINTS = 32
M, N, K = 130, 20, 200


def checked(source, name, *options):
    _, output = as_json(verify, f"-::{name}", *options, input=source)
    assert output["errors"] == []
    return output["kernels"][0]


def case_report(case, *options):
    return checked(without_answers(CASES[case].source), CASES[case].kernel.name, *options)


def assumes(report, words):
    assert report["verdict"] == "proved"
    return any(words in text for text in report["assumptions"])


@pytest.mark.parametrize("name", ["matmul_hopper", "matmul_hopper_persistent"])
def test_the_product_is_right(name):
    source = (CORPUS / f"{name}.py").read_text(encoding="utf-8")
    operands = f"A: T.Tensor(({M}, {K}), T.float16), B: T.Tensor(({N}, {K}), T.float16), k: T.int32"
    source = source.replace("k: T.int32", operands).replace("shape=(m, k)", "shape=(m, k), tensor=A")
    source = source.replace("shape=(n, k)", "shape=(n, k), tensor=B")
    options = ["--set", f"m={M},n={N},k={K}", "--fill", "random", "--print", "A", "--print", "B", "--print", "C"]
    done = run(f"-::{name}", *options, input=source)
    assert done.returncode == 0, done.stdout + done.stderr
    a, b, c = (
        parse(re.search(rf"^{tensor} = \[[^A-Za-z]*\]", done.stdout, re.MULTILINE)[0], "float32", shape)
        for tensor, shape in [("A", (M, K)), ("B", (N, K)), ("C", (M, N))]
    )
    assert np.count_nonzero(c) > c.size // 2
    assert np.array_equal(c, a @ b.T)  # Small multiples of a quarter add up exactly.


def test_one_thread_speaks_for_its_warpgroup_only_by_assumption():
    assert assumes(case_report("warpgroups::one_thread_releases"), JOINT)
    assert case_report("warpgroups::one_thread_releases", "--strict-ptx")["verdict"] == "bug"
    assert not assumes(case_report("warpgroups::ring"), JOINT)


def test_a_warp_overwrites_the_rows_of_another_only_by_assumption():
    source = without_answers(CASES["warpgroups::stores_feed_it-b"].source).replace("warp_sync", "cta_sync")
    assert assumes(checked(source, "stores_feed_it"), JOINT)
    assert checked(source, "stores_feed_it", "--strict-ptx")["verdict"] == "bug"
    assert not assumes(case_report("warpgroups::stores_feed_it"), JOINT)


def test_the_starting_registers_are_listed():
    assert assumes(case_report("budgets::producer_gives"), "starts with 168 registers")


@pytest.mark.parametrize(
    ("name", "is_needed"), [("message_to_the_next", True), ("barrier_of_the_grid", False), ("last_block_sums", False)]
)
def test_a_spin_for_an_earlier_block_needs_it_to_have_started(name, is_needed):
    assert assumes(case_report(f"counters::{name}"), "start in the order") == is_needed


@pytest.mark.parametrize("seed", ["0", "1"])
def test_the_last_block_may_reset_the_count(seed):
    source = without_answers(CASES["counters::last_block_sums"].source)
    done = run("-::last_block_sums", "--set", "n=3", "--seed", seed, input=source)
    assert done.returncode == 0, done.stdout


# One chunk is written late, by one warp, or not at all. Whether that matters depends on who reads it.
FOOTPRINT = """
@T.function
def case_{number}(C: T.Tensor((128, 8), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
    t = T.cuda.thread_idx("x")
    pool = T.alloc_shared((1024, 4), T.uint32, align=1024)
    d = T.alloc_local((8,), T.float32)
    a_desc: T.uint64
    b_desc: T.uint64
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(a_desc), pool.ptr_to([{a}, 0]), {fields})
    T.cuda.wgmma.encode_matrix_descriptor(T.address_of(b_desc), pool.ptr_to([{b}, 0]), {fields})
    for i in range(8):
        if i * 128 + t != {chunk}:
            T.ptx.st.shared.v4.b32(pool.ptr_to([i * 128 + t, 0]), 0, 0, 0, 0)
    T.cuda.cta_sync()
    if t == {writer}:
        T.ptx.st.shared.v4.b32(pool.ptr_to([{chunk}, 0]), 0, 0, 0, 0)
    T.cuda.warp_sync()
    T.ptx.fence.proxy.async_.shared__cta()
    T.ptx.wgmma.fence.sync.aligned()
    T.ptx[WGMMA](*[d[i] for i in range(8)], a_desc, b_desc, False, 1, 1, {transposed}, {transposed})
    T.ptx.wgmma.commit_group.sync.aligned()
    T.ptx.wgmma.wait_group.sync.aligned(0)
    for i in range(8):
        C[t, i] = d[i]
"""


def test_the_prover_and_the_interpreter_read_the_same_chunks():
    draw = random.Random(0)
    source = 'from tvm_tirx.script import tirx as T\nWGMMA = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16"\n'
    for number in range(CASES_OF_FOOTPRINTS):
        swizzle, transposed = number % 4, number // 4 % 2
        width = 8 << swizzle  # The chunks of eight rows.
        leading, stride = (2 * width, width) if swizzle else (width, 2 * width)
        a = 0 if transposed else 2 * draw.randrange(max(width // 16, 1))
        source += FOOTPRINT.format(
            number=number,
            a=a,
            b=512 + a,
            fields=f"{leading}, {stride}, {swizzle}",
            transposed=transposed,
            chunk=draw.choice([0, 0, 0, 512]) + draw.randrange(128 if transposed or not swizzle else 8 * width),
            writer=draw.choice([0, 32, 64, 96, 128]),
        )
    proofs = verdicts(as_json(verify, "-", input=source)[1])
    assert {verdict for _, verdict in proofs} == {"proved", "bug"}, proofs
    for name in (name for name, verdict in proofs if verdict == "proved"):
        assert run(f"-::{name}", input=source).returncode == 0, name
