"""How a fault that unfolding suspects, or would take long to reach, becomes a `bug`."""

from commands import as_json, verify

HEADER = """\
from tvm_tirx.script import tirx as T
n = T.dynamic("n")
@T.function
def f(At: T.Tensor((80,), T.int32), X: T.Tensor((n,), T.float32), Y: T.Tensor((n, 64), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=2 * n, block=32, cluster=2))
    row = T.cuda.block_idx("x") // 2
    rank = T.cuda.cluster_cta_id("x")
    t = T.cuda.thread_idx("x")
    S = T.alloc_shared((32,), T.float32)
    v: T.float32 = X[row]
    T.cuda.cluster_sync()
"""
EXCHANGE = ["S[t] = v", "T.cuda.cta_sync()", "Y[row, 32 * rank + t] = S[31 - t]"]
RACE = EXCHANGE[::2]
BULK = [f"v = v * v + T.float32({step})" for step in range(1500)]


def report(lines, *options):
    source = HEADER + "".join(f"    {line}\n" for line in lines)
    _, output = as_json(verify, "-", "--unfold", *options, input=source)
    assert output["errors"] == []
    [kernel] = output["kernels"]
    return kernel


def errors_of(kernel):
    return [each["rule"] for each in kernel["findings"] if each["severity"] == "error"]


def test_a_replay_meets_a_precondition_on_many_elements():
    kernel = report(RACE, "--search=0", "--assume=all(At[i] == i + 1 for i in range(80))")
    assert errors_of(kernel) == ["data-race"]
    assert "At[79]=80" in kernel["findings"][0]["replay"]["arguments"]


def test_a_replay_ends_at_its_first_error():
    """If it went on, it would run out of steps, and its replay would have to say so."""
    endless = ["for j in range(At[0]):", "    Y[row, 32 * rank + t] = v"]
    kernel = report([*RACE, *endless], "--search=0", "--assume=At[0] == 2000000000")
    assert errors_of(kernel) == ["data-race"]
    assert "--max-steps" not in kernel["findings"][0]["replay"]["arguments"]


def test_a_large_function_is_run_before_it_is_unfolded():
    """Unfolding stops at the first store, which is at fault only for one size."""
    rare = ["if n == 77:", "    S[t] = v", "    v = S[31 - t]", "T.cuda.cta_sync()"]
    for options, size in (([], 1), (["--search=0"], 77)):
        [finding] = report([*rare, *BULK, *RACE], *options)["findings"]
        assert finding["rule"] == "data-race" and f"n={size}" in finding["replay"]["arguments"]


def test_that_run_hides_no_proof_and_no_suggestion():
    assert report([*BULK, *EXCHANGE])["verdict"] == "proved"
    kernel = report(["v = v / T.Cast('float32', 7 // At[t])", *BULK, *EXCHANGE])
    assert errors_of(kernel) == ["division-by-zero"]
    assert kernel["suggested_preconditions"] == ["in_range(At, 1, 2**31)"]
