"""What is said of a function that is not proved: preconditions that would do, rules that hold, and clean runs."""

import re
import textwrap

import pytest
from commands import as_json, run, verify

HEADER = 'from tvm_tirx.script import tirx as T\nm = T.dynamic("m")\nn = T.dynamic("n")\n@T.function\n'
TABLE, DATA, OUT = "At: T.Tensor((m,), T.int32)", "X: T.Tensor((n,), T.float32)", "Y: T.Tensor((m,), T.float32)"
# It equals `i`, but the prover knows nothing of float arithmetic.
OPAQUE = 'T.Cast("int32", T.Cast("float32", i) + T.float32(0.25))'


def script(parameters, body, grid="m", block=1):
    start = f"""\
        def f({parameters}):
            T.device_entry(launch=T.cuda.LaunchConfig(grid={grid}, block={block}))
            i = T.cuda.block_idx("x") * {block} + T.cuda.thread_idx("x")
        """
    return HEADER + textwrap.dedent(start) + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"


def report(source, *options):
    _, output = as_json(verify, "-", *options, input=source)
    assert output["errors"] == []
    [kernel] = output["kernels"]
    return kernel


SEGMENTS = f"At: T.Tensor((m + 1,), T.int32), {DATA}"
SUGGESTIONS = {
    "gather": (script(f"{TABLE}, {DATA}, {OUT}", "Y[i] = X[At[i]]"), "bug", ["in_range(At, 0, n)"]),
    "padding": (
        script(f"{TABLE}, {DATA}, {OUT}", "if At[i] >= 0:\n    Y[i] = X[At[i]]"),
        "bug",
        ["in_range(At, -1, n)"],
    ),
    "scatter": (script(f"{TABLE}, {DATA}, {OUT}", "X[At[i]] = Y[i]"), "bug", ["in_range(At, 0, n)", "distinct(At)"]),
    "pages": (
        script(f"{TABLE}, X: T.Tensor((n, 16), T.float32), {OUT}", "Y[i] = X[At[i] // 16, At[i] % 16]"),
        "bug",
        ["in_range(At, 0, 16 * n)"],
    ),
    "segments": (
        script(SEGMENTS, 'for j in range(At[i], At[i + 1]):\n    X[j] = T.Cast("float32", i)'),
        "bug",
        ["in_range(At, 0, n + 1)", "sorted(At)"],
    ),
    "two tables": (
        script(f"{TABLE}, Next: T.Tensor((n,), T.int32), {OUT}, Z: T.Tensor((7,), T.float32)", "Y[i] = Z[Next[At[i]]]"),
        "bug",
        ["in_range(At, 0, n)", "in_range(Next, 0, 7)"],
    ),
    "divisor": (script(f"{TABLE}, Q: T.Tensor((m,), T.int32)", "Q[i] = 7 // At[i]"), "bug", ["in_range(At, 1, 2**31)"]),
    "raw pointer": (
        script(
            f"At: T.Tensor((m,), T.uint32), X: T.Tensor((n, 4), T.float32), {OUT}",
            'v: T.float32 = 0.0\nT.ptx.ld.global_.f32(v, X.ptr_to([T.Cast("int64", At[i]), 3]))\nY[i] = v',
        ),
        "unknown",
        ["in_range(At, 0, n)"],
    ),
}


@pytest.mark.parametrize("name", SUGGESTIONS)
def test_a_suggestion_proves_the_function_when_it_is_pasted(name):
    source, verdict, expected = SUGGESTIONS[name]
    kernel = report(source)
    assert (kernel["verdict"], kernel["suggested_preconditions"]) == (verdict, expected)
    [comment] = re.findall("`(# tirx: assume .*)`", kernel["findings"][0]["help"])
    proved = report(source.replace("@T.function", f"{comment}\n@T.function"))
    assert proved["verdict"] == "proved"
    assert not {"suggested_preconditions", "proved_rules", "search"} & set(proved)


NO_SUGGESTIONS = {
    "another fault remains": script(f"{TABLE}, {DATA}, {OUT}", "Y[i + 1] = X[At[i]]"),
    "64 distinct indices do not fit 8 places": script(
        "At: T.Tensor((64,), T.int32), X: T.Tensor((8,), T.int32)", "X[At[i]] = i", grid=64
    ),
    "a short loop would only hide the missing barrier": script(
        "At: T.Tensor((1,), T.int32), Y: T.Tensor((64,), T.int32)",
        """
        s = T.alloc_shared((64,), T.int32)
        for j in range(At[0] // 4):
            s[i] = j
            T.cuda.cta_sync()
            Y[i] = s[63 - i]
        """,
        grid=1,
        block=64,
    ),
}


@pytest.mark.parametrize("name", NO_SUGGESTIONS)
def test_nothing_is_suggested_that_does_not_help(name):
    kernel = report(NO_SUGGESTIONS[name])
    assert kernel["verdict"] == "bug"
    assert "suggested_preconditions" not in kernel


ALWAYS = {"barrier-divergence", "index-overflow", "division-by-zero", "misaligned-access", "assertion"}
ALWAYS |= {"invalid-launch", "deadlock", "barrier-misuse"}
SMALL = "A: T.Tensor((32,), T.int32), B: T.Tensor((32,), T.int32), C: T.Tensor((32,), T.int32)"
RACE = f"A[{OPAQUE} & 31] = i"
RULES = {
    "a race on data": (RACE, ALWAYS | {"out-of-bounds"}),
    "a stray load of data": (f"A[i] = B[{OPAQUE}]", ALWAYS),
    "a race on an index": (f"{RACE}\nT.cuda.cta_sync()\nB[i] = C[A[i] & 31]", set()),
    "the same race on data and on an index": (
        f"j = {OPAQUE} & 31\nB[j] = i\nA[j] = i\nT.cuda.cta_sync()\nif A[i] > 3:\n    C[i] = 1",
        set(),
    ),
    "a stray load of an index": (f"A[i] = C[B[{OPAQUE}] & 31]", set()),
    "a stray load, and a store at the same index": (f"j = {OPAQUE}\nv = B[j]\nif i == 0:\n    A[j] = v", set()),
    "a divisor": (f"A[i] = 5 // ({OPAQUE} + 1)", set()),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_is_proved_only_if_nothing_open_can_affect_it(name):
    body, expected = RULES[name]
    kernel = report(script(SMALL, body, grid=1, block=32))
    assert (kernel["verdict"], set(kernel.get("proved_rules", []))) == ("unknown", expected)


def unmodelled(last_line, grid="m"):
    """The prover stops at an atomic on local memory."""
    body = f"own = T.alloc_local((1,), T.int32)\nown[0] = 2\nT.cuda.atomic_add(own.ptr_to([0]), 1)\n{last_line}"
    return script(OUT, body, grid=grid)


def test_the_search_finds_a_fault_behind_what_is_not_modelled():
    source = unmodelled("Y[i + m // 30] = T.float32(0)")
    assert report(source, "--search=0")["verdict"] == "unknown"
    kernel = report(source)
    [finding] = kernel["findings"]
    assert (kernel["verdict"], finding["rule"], finding["witness"]) == ("bug", "out-of-bounds", {"sizes": {"m": 33}})
    assert "search" not in kernel
    _, replayed = as_json(run, "-", *finding["replay"]["arguments"], input=source)
    assert replayed["kernels"][0]["findings"][0]["message"] == finding["message"]


def test_the_search_keeps_to_the_preconditions_and_the_fixed_sizes():
    source = unmodelled("Y[i + m // 30] = T.float32(0)")
    kernel = report(source, "--assume", "m % 4 == 3 and m < 30")
    assert (kernel["verdict"], kernel["search"]["limit"]) == ("unknown", None)
    assert "proved_rules" not in kernel
    sizes = [each["sizes"]["m"] for each in kernel["search"]["clean"]]
    assert sizes[:2] == [3, 7] and all(size % 4 == 3 and size < 30 for size in sizes)
    clean = report(source, "--set=m=29")["search"]["clean"]
    assert clean == [{"sizes": {}, "runs": 6, "whole_grid": True, "blocks": []}]


def test_the_search_gives_elements_the_values_that_preconditions_ask_for():
    body = "v: T.int32 = 0\nT.ptx.ld.global_.s32(v, At.ptr_to([i]))\nY[v - 40 - i] = v"
    source = script("At: T.Tensor((n,), T.int32), Y: T.Tensor((1,), T.int32)", body, grid=1, block=1)
    stated = "extent(At) >= 100 and all(At[k] == 40 + k for k in range(100))"
    assert report(source, "--search-only", "--assume", stated)["search"]["clean"][0]["runs"] == 6


def test_more_steps_run_the_whole_grid():
    source = unmodelled("if i == 2000:\n    Y[m] = T.float32(0)", grid=5000)
    [clean] = report(source, "--set=m=1", "--search=30000")["search"]["clean"]
    assert (clean["whole_grid"], clean["blocks"]) == (False, [[0, 0, 0], [4999, 0, 0]])
    assert report(source, "--set=m=1", "--search=10**6")["verdict"] == "bug"
    assert report(source, "--search=3")["search"] == {"clean": [], "limit": "the search has only 3 steps"}


def test_the_search_alone_proves_nothing():
    safe = report(script(OUT, "Y[i] = T.float32(0)"), "--search-only")
    assert (safe["verdict"], [each["message"] for each in safe["findings"]]) == ("unknown", ["no proof was tried"])
    assert safe["search"]["clean"][0] == {"sizes": {"m": 1}, "runs": 6, "whole_grid": True, "blocks": []}
    assert report(script(OUT, "Y[i + 1] = T.float32(0)"), "--search-only")["verdict"] == "bug"


def test_the_text_never_calls_a_clean_run_a_proof():
    source = unmodelled("Y[0] = T.float32(0)", grid=1)
    lines = verify("-", "--assume", "1 <= m <= 2", input=source).stdout.splitlines()
    assert lines[-5:-2] == [
        "note: these runs showed no error, which says nothing of other inputs or schedules:",
        "    m = 1: 6 runs of the whole grid",
        "    m = 2: 6 runs of the whole grid",
    ]
    text = verify("-", input=script(SMALL, RACE, grid=1, block=32)).stdout
    assert "these rules cannot fire: out-of-bounds, barrier-divergence, " in text


@pytest.mark.parametrize("steps", ["-1", "many", "2^63"])
def test_a_bad_number_of_steps(steps):
    done = verify("-", f"--search={steps}", input="")
    assert (done.returncode, "`--search` needs a number" in done.stderr) == (2, True)
