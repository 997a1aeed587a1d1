"""Options, assumptions, witnesses and advice."""

import json
import shlex
import textwrap

import pytest
from commands import as_json, opt, run, verify

HEADER = 'from tvm_tirx.script import tirx as T\nm = T.dynamic("m")\nn = T.dynamic("n")\n@T.function\n'


def script(text):
    """A file whose `def` is on line 5."""
    return HEADER + textwrap.dedent(text).lstrip("\n")


def report(source, *options):
    _, output = as_json(verify, "-", *options, input=source)
    assert output["errors"] == []
    [kernel] = output["kernels"]
    return kernel


def error(source, *options):
    kernel = report(source, *options)
    assert kernel["verdict"] == "bug"
    return kernel["findings"][0]


def assumptions(source, *options):
    kernel = report(source, *options)
    assert (kernel["verdict"], kernel["findings"]) == ("proved", [])
    return kernel["assumptions"]


UNGUARDED = script("""
    def f(Y: T.Tensor((n,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
        Y[T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")] = T.float32(0)
""")
GUARDED = script("""
    def f(Y: T.Tensor((n,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=T.ceildiv(n, 32), block=32))
        i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
        if i < n:
            Y[i] = T.float32(0)
""")
RAW = script("""
    def f(p: T.Ptr(T.float32), rows: T.int32, cols: T.int32):
        for i, j in T.grid(rows, cols):
            cell = T.decl_tensor(T.ptr_byte_offset(p, T.int64(i * cols + j) * 4, ty=T.Ptr(T.float32)),
                                 ty_args=[T.Tensor((1,), T.float32, align=4)])
            cell[0] = T.float32(0)
""")
OPTIONAL = script("""
    def f(Bias: T.Tensor((8,), T.float32), Y: T.Tensor((8,), T.float32)):
        if not T.isnullptr(Bias.data):
            Y[0] = Bias[0]
        Y[1] = Y[0]
""")
REUSED_TILE = script("""
    def f(X: T.Tensor((n, 32), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
        t = T.cuda.thread_idx("x")
        tile = T.alloc_shared((32,), T.float32)
        for i in range(n):
            tile[t] = X[i, t]
            T.cuda.cta_sync()
            X[i, t] = tile[31 - t]
""")


def test_a_fixed_size_is_proved_and_listed():
    assert "`n` is fixed at 64" in assumptions(UNGUARDED, "--set", "n=64")
    assert error(UNGUARDED, "--set", "n=65")["witness"]["sizes"] == {"n": 65}


def test_a_precondition_is_used_and_listed():
    assert "precondition: n % 32 == 0" in assumptions(UNGUARDED, "--assume", "n % 32 == 0")
    assert error(UNGUARDED, "--assume", "n % 16 == 0")["witness"]["sizes"] == {"n": 16}


@pytest.mark.parametrize(
    "options",
    [
        ("--assume", "n > 4", "--assume", "n < 3"),
        ("--assume", "n % 2 == 0", "--set", "n=3"),
        ("--assume", "n > 2000000000"),
        ("--set", "n=-1"),
    ],
)
def test_contradictory_preconditions_are_an_error(options):
    code, output = as_json(verify, "-", *options, input=UNGUARDED)
    assert code == 2
    assert "no input of `f` meets" in output["errors"][0]["message"]


def test_an_assert_that_never_passes_is_an_error():
    source = script('def f(Y: T.Tensor((n,), T.int32)):\n    assert n < 0, "never"\n    Y[n] = 0\n')
    code, output = as_json(verify, "-", input=source)
    assert code == 2
    assert "passes its asserts" in output["errors"][0]["message"]


def test_max_elements_finds_overflow_on_very_large_tensors():
    assert any("at most 1073741824 elements" in text for text in assumptions(GUARDED))
    finding = error(GUARDED, "--max-elements", "2^31")
    assert (finding["rule"], finding["witness"]["sizes"]) == ("index-overflow", {"n": 2**31 - 32})


def test_max_elements_can_narrow_a_proof():
    source = script("def f(Y: T.Tensor((n,), T.int32)):\n    for i in range(n):\n        Y[i * 4 // 4] = 0\n")
    assert error(source)["witness"]["sizes"] == {"n": 2**29 + 1}
    assert any("at most 1000 elements" in text for text in assumptions(source, "--max-elements", "1000"))


def test_the_bound_on_a_symbol_that_is_no_extent_is_listed():
    source = script("def f(A: T.Tensor((n // 32,), T.int32)):\n    if n > 1500000000:\n        A[-1] = 0\n")
    assert "`n` is at most 1073741824 in magnitude" in assumptions(source)


def test_the_bound_on_a_stride_is_listed():
    source = script("def f(A: T.Tensor((4,), T.int32, layout=T.TileLayout(T.S[(4,):(n,)]))):\n    A[3] = 0\n")
    assert "a tensor with dynamic strides spans at most 1073741824 elements" in assumptions(source)


def test_an_opening_assert_is_listed():
    source = script('def f(Y: T.Tensor((n,), T.int32)):\n    assert n > 4, "short"\n    Y[4] = 0\n')
    assert "the `assert` on line 6 holds" in assumptions(source)


def test_racing_stores_that_agree_in_every_run_are_unknown():
    source = script("""
        def f(X: T.Tensor((32,), T.float32), Y: T.Tensor((32,), T.float32)):
            T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=32))
            t = T.cuda.thread_idx("x")
            Y[t] = T.fabs(X[t] if T.cuda.block_idx("x") == 0 else X[t] * -1)
    """)
    kernel = report(source)
    assert [(finding["severity"], finding["rule"]) for finding in kernel["findings"]] == [
        ("warning", "same-value-race"),
        ("unknown", "data-race"),
    ]
    assert "always write the same value" in kernel["findings"][1]["message"]


def test_an_extent_with_a_choice_can_be_pasted():
    source = RAW.replace("T.grid(rows, cols)", "T.grid(1, T.max(rows, cols))")
    [need] = [text.removeprefix("needs the precondition: ") for text in assumptions(source) if "needs" in text]
    assert not any("needs" in text for text in assumptions(source, "--assume", need))


def test_an_extent_with_a_conditional_expression_can_be_pasted():
    source = RAW.replace("T.grid(rows, cols)", "T.grid(1, cols if rows > 3 else 5)")
    [need] = [text.removeprefix("needs the precondition: ") for text in assumptions(source) if "needs" in text]
    assert " if " in need
    assert not any("needs" in text for text in assumptions(source, "--assume", need))
    assert error(source, "--assume", "extent(p) >= (cols if rows > 3 else 4)")["witness"]["sizes"]["rows"] <= 3


def test_a_raw_pointer_lists_an_extent_that_can_be_pasted():
    listed = assumptions(RAW)
    assert "needs the precondition: extent(p) >= rows * cols" in listed
    assert "the storage behind `p` has at most 1073741824 elements, so rows * cols <= 1073741824" in listed
    assert not any("needs" in text for text in assumptions(RAW, "--assume", "extent(p) >= rows * cols"))
    assert error(RAW, "--assume", "extent(p) >= rows * cols - 1")["rule"] == "out-of-bounds"


def test_an_extent_is_found_through_a_narrowing_cast():
    source = RAW.replace("T.int64(i * cols + j)", "T.int64(T.int32(T.int64(i) * 111 + j))").replace(
        "(rows, cols)", "(rows, 111)"
    )
    assert "needs the precondition: extent(p) >= 111 * rows" in assumptions(source, "--assume", "rows * 111 < 2**31")


def test_a_negative_offset_from_a_raw_pointer_is_out_of_bounds():
    assert error(RAW.replace("cols + j", "cols - j"))["rule"] == "out-of-bounds"


def test_an_extent_that_depends_on_data_is_unknown():
    source = script("""
        def f(p: T.Ptr(T.int32), At: T.Tensor((1,), T.uint32)):
            T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
            T.cuda.atomic_add(T.ptr_byte_offset(p, T.int64(At[0]) * 4, ty=T.Ptr(T.int32)), 1)
    """)
    kernel = report(source)
    assert kernel["verdict"] == "unknown"
    assert "# tirx: assume extent(p)" in kernel["findings"][0]["message"]


def test_a_pointer_may_be_null_once_it_is_tested():
    assert "no parameter is null unless the function tests for that" in assumptions(OPTIONAL)
    finding = error(OPTIONAL.replace("Y[1] = Y[0]", "Y[1] = Bias[1]"))
    assert (finding["location"]["line"], finding["replay"]["arguments"]) == (8, ["--null", "Bias"])


def test_the_suggested_barrier_removes_the_race():
    finding = error(REUSED_TILE)
    assert finding["help"] == "a `T.cuda.cta_sync()` at the end of the loop on line 9 removes this race"
    assert {finding["location"]["line"], finding["related"][0]["location"]["line"]} == {10, 12}
    assert assumptions(REUSED_TILE + "        T.cuda.cta_sync()\n")


def test_no_barrier_is_suggested_for_a_race_between_blocks():
    finding = error(REUSED_TILE.replace("grid=1", "grid=2") + "        T.cuda.cta_sync()\n")
    assert (finding["rule"], finding["help"]) == ("data-race", None)


def test_safe_only_when_means_that_every_other_size_fails():
    finding = error(
        script("def f(Y: T.Tensor((8,), T.int32), size: T.int32):\n    for i in range(size):\n        Y[i] = 0\n")
    )
    assert (finding["safe_when"], finding["safe_only_then"]) == ("size <= 8", True)


def test_safe_when_is_a_precondition_that_proves_the_kernel():
    finding = error(UNGUARDED)
    assert (finding["safe_when"], finding["safe_only_then"]) == ("n % 32 == 0", False)
    assert assumptions(UNGUARDED, "--assume", finding["safe_when"])


@pytest.mark.parametrize(
    ("condition", "sizes"),
    [("n > 1000", {"m": 0, "n": 1001}), ("m > n + 6", {"m": 7, "n": 0}), ("m * n == 35", {"m": 5, "n": 7})],
)
def test_the_witness_is_the_smallest(condition, sizes):
    source = script(f"def f(X: T.Tensor((m, n), T.int32)):\n    if {condition}:\n        X[m, 0] = 0\n")
    assert error(source)["witness"]["sizes"] == sizes


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_a_nan_in_a_witness_is_spelled_out(dtype):
    source = script(f"def f(X: T.Tensor((4,), T.{dtype})):\n    if not (X[3] <= X[3]):\n        X[4] = X[0]\n")
    assert error(source)["replay"]["arguments"] == ["--data", "X[3]=nan"]


@pytest.mark.parametrize(
    "source",
    [
        GUARDED.replace("if i < n", "if i < n or i == 1000000001"),
        script("""
            def f(Y: T.Tensor((n,), T.float32)):
                T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=32))
                i: T.int32 = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
                while i < n:
                    Y[i + i // 999999999] = T.float32(0)
                    i += 128
        """),
    ],
    ids=["distant block", "distant iteration"],
)
def test_a_witness_of_a_billion_elements_replays_in_few_steps(source):
    finding = error(source)
    assert 10**9 - 32 < finding["witness"]["sizes"]["n"] <= 10**9 + 1
    arguments = shlex.split(finding["replay"]["command"])[1:]
    code, output = as_json(run, *arguments, "--max-steps", "10000", input=source)
    assert (code, output["kernels"][0]["findings"][0]["rule"]) == (1, finding["rule"])


ADDRESSED = script("""
    def f(Slots: T.Tensor((m,), T.int32), Pool: T.Tensor((n,), T.int32), count: T.int32):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=count, block=1))
        slot: T.int32 = 0
        T.ptx.ld.global_.s32(slot, T.address_of(Slots[T.cuda.block_idx("x")]))
        T.ptx.st.global_.s32(T.address_of(Pool[slot]), T.cuda.block_idx("x"))
""")
SLOTS = "extent(Slots) >= count and extent(Pool) >= count and in_range(Slots, 0, count) and distinct(Slots)"


def test_facts_about_a_tensor_that_counts_as_a_pointer_cover_its_stated_extent():
    assert assumptions(ADDRESSED, "--assume", SLOTS)
    assert error(ADDRESSED, "--assume", SLOTS.replace("0, count", "0, count + 1"))["rule"] == "out-of-bounds"
    assert error(ADDRESSED, "--assume", SLOTS.replace(" and distinct(Slots)", ""))["rule"] == "data-race"
    assert error(ADDRESSED, "--assume", SLOTS.replace("(Slots) >= count", "(Slots) >= 1"))["rule"] == "out-of-bounds"


def test_a_witness_leaves_out_the_shape_of_a_tensor_that_counts_as_a_pointer():
    finding = error(ADDRESSED, "--assume", SLOTS.replace(" and distinct(Slots)", ""))
    assert finding["witness"]["sizes"] == {"count": 2}
    assert finding["replay"]["arguments"][:2] == ["--set", "count=2"]


def test_an_inferred_extent_does_not_assume_a_wrapped_index_away():
    source = script("""
        def f(p: T.Ptr(T.int32), At: T.Tensor((1,), T.uint32), count: T.uint32):
            T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
            at: T.int32 = T.int32(T.min(At[0], count - T.uint32(1)))
            T.cuda.atomic_add(T.ptr_byte_offset(p, T.int64(at) * 4, ty=T.Ptr(T.int32)), 1)
    """)
    assert error(source)["witness"]["sizes"] == {"count": 0}


RELOAD = script("""
    def reload(X: T.Tensor((n, 32), T.float32), Y: T.Tensor((n, 32), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
        lane = T.cuda.lane_id()
        s = T.alloc_shared((32,), T.float32)
        bars = T.alloc_shared((2,), T.uint64)
        full = bars.ptr_to([0])
        empty = bars.ptr_to([1])
        if T.cuda.thread_idx("x") == 0:
            T.ptx.mbarrier.init.shared.b64(full, T.uint32(1))
            T.ptx.mbarrier.init.shared.b64(empty, T.uint32(32))
            T.ptx.fence.mbarrier_init.release.cluster()
        T.cuda.cta_sync()
        for i in range(n):
            if T.cuda.thread_idx("x") == 0:
                T.cuda.mbarrier_wait(empty, i + 1)
                T.ptx.mbarrier.arrive.expect_tx.shared.b64(full, T.uint32(128))
                T.ptx["cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"](
                    s.data, X.ptr_to([i, 0]), T.uint32(128), full
                )
            if T.cuda.warp_id() == 1:
                T.cuda.mbarrier_wait(full, i)
                Y[i, lane] = s[lane]
                T.ptx.fence.proxy.async_.shared__cta()
                T.ptx.mbarrier.arrive.shared.b64(empty)
""")


@pytest.mark.parametrize(
    ("fence", "assumption"),
    [
        ("T.ptx.fence.mbarrier_init.release.cluster()", "a block barrier publishes an mbarrier's initialization"),
        ("T.ptx.fence.proxy.async_.shared__cta()", "a plain read precedes an asynchronous overwrite"),
    ],
)
def test_an_ordering_is_assumed_only_where_its_fence_is_missing(fence, assumption):
    assert report(RELOAD, "--strict-ptx")["verdict"] == "proved"
    assert not any(assumption in text for text in report(RELOAD)["assumptions"])
    unfenced = RELOAD.replace(fence, "pass")
    assert report(unfenced)["verdict"] == "proved"
    assert any(assumption in text for text in report(unfenced)["assumptions"])
    assert error(unfenced, "--strict-ptx")["rule"] == "missing-fence"


@pytest.mark.parametrize(("modifier", "is_assumed"), [("", True), (".noinc", False)])
def test_a_proof_says_that_pending_counts_are_assumed_to_fit(modifier, is_assumed):
    source = script(f"""
        def f():
            T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
            bar = T.alloc_shared((1,), T.uint64)
            T.ptx.mbarrier.init.shared.b64(bar.ptr_to([0]), T.uint32({1 if is_assumed else 2}))
            T.ptx["cp.async.mbarrier.arrive{modifier}.shared.b64"](bar.ptr_to([0]))
            T.ptx.mbarrier.arrive.shared.b64(bar.ptr_to([0]))
            T.cuda.mbarrier_wait(bar.ptr_to([0]), 0)
    """)
    [report] = as_json(verify, "-", input=source)[1]["kernels"]
    assert report["verdict"] == "proved"
    assert any("no pending count above 1048575" in text for text in report["assumptions"]) == is_assumed


def test_an_early_return_may_be_the_same_node_as_the_final_one():
    source = script("""
        def f(Y: T.Tensor((32,), T.int32)):
            T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
            t = T.cuda.thread_idx("x")
            s = T.alloc_shared((32,), T.int32)
            if t == 0:
                T.gpu_thread_return()
            s[t] = 0
            T.cuda.warp_sync()
            Y[t] = s[0]
            T.gpu_thread_return()
    """)
    stored = json.loads(opt("-", "--emit", "json", input=source).stdout)
    early, _, final = (node for node in stored["nodes"] if node["@kind"] == "ir.Evaluate")
    final["value"] = early["value"]
    assert error(json.dumps(stored))["rule"] == "uninitialized-read"
