"""What mbarriers, asynchronous copies, fences and spins are restated in."""

import pytest
from commands import as_json, verify
from restating import kernel, meaning

BAR = "require_aligned(B.data, 8)"
LOAD = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
TO, FROM = "require_aligned(S.data, 16)", "require_aligned(X.data, 16)"

MEANINGS = {
    "mbarrier.init.shared.b64(B.data, 3)": [BAR, "mbarrier_init(B.data, 3)"],
    "mbarrier.inval.shared::cta.b64(B.data)": [BAR, "mbarrier_invalidate(B.data)"],
    "mbarrier.expect_tx.relaxed.cta.shared.b64(B.data, 48)": [BAR, "mbarrier_expect(B.data, 48)"],
    "mbarrier.arrive.shared.b64(B.data)": [BAR, "mbarrier_arrive(B.data, 1, 0, True)"],
    "mbarrier.arrive.relaxed.cluster.shared::cluster.b64(B.data, 5)": [BAR, "mbarrier_arrive(B.data, 5, 0, False)"],
    "mbarrier.arrive.expect_tx.shared.b64(B.data, 48)": [BAR, "mbarrier_arrive(B.data, 1, 48, True)"],
    "mbarrier.arrive.shared.b64(token, B.data)": [
        BAR,
        "operand: let[uint64] = mbarrier_arrive(B.data, 1, 0, True, ty=uint64)",
        "token[0] = operand",
    ],
    "mbarrier.test_wait.relaxed.cta.shared.b64(done, B.data, token)": [
        BAR,
        "operand: let[bool] = mbarrier_test(B.data, token[0], False, False)",
        'done[0] = Cast("uint32", operand)',
    ],
    "mbarrier.try_wait.parity.shared.b64(done, B.data, 3, 1000)": [
        BAR,
        "operand: let[bool] = mbarrier_test(B.data, 1, True, True)",
        'done[0] = Cast("uint32", operand)',
    ],
    "cp.async.mbarrier.arrive.shared.b64(B.data)": [BAR, "copies_arrive(B.data, False)"],
    "cp.async.mbarrier.arrive.noinc.shared.b64(B.data)": [BAR, "copies_arrive(B.data, True)"],
    "cp.async.cg.shared.global.L2::cache_hint(S.data, X.data, 16, token)": [
        TO,
        FROM,
        "copy_async(S.data, X.data, 16, 16)",
    ],
    "cp.async.cg.shared.global(S.data, X.data, 16, 0)": [TO, "copy_async(S.data, X.data, 16, 0)"],
    "cp.async.cg.shared.global(S.data, X.data, 16, done)": [
        TO,
        "operand: let[uint32] = done[0]",
        "trap_when_assert_failed(operand <= 16)",
        "if operand != 0:",
        f"    {FROM}",
        "copy_async(S.data, X.data, 16, operand)",
    ],
    "cp.async.ca.shared.global(S.data, X.data, 4, T.ptx.pred(done))": [
        "require_aligned(S.data, 4)",
        "operand: let[uint32] = Select(done[0] != 0, 0, 4)",
        "if operand != 0:",
        "    require_aligned(X.data, 4)",
        "copy_async(S.data, X.data, 4, operand)",
    ],
    "cp.async.cg.shared.global(S.data, X.data, 16, True)": [TO, "copy_async(S.data, X.data, 16, 0)"],
    "cp.async.commit_group()": ["commit_copies(False)"],
    "cp.async.bulk.commit_group()": ["commit_copies(True)"],
    "cp.async.wait_group(2)": ["wait_copies(0, 2)"],
    "cp.async.wait_all()": ["commit_copies(False)", "wait_copies(0, 0)"],
    "cp.async.bulk.wait_group(1)": ["wait_copies(1, 1)"],
    "cp.async.bulk.wait_group.read(0)": ["wait_copies(2, 0)"],
    f"{LOAD}(S.data, X.data, 256, B.data)": [TO, FROM, BAR, "copy_bulk(S.data, X.data, 256, B.data)"],
    "cp.async.bulk.global.shared::cta.bulk_group(X.data, S.data, 32)": [FROM, TO, "copy_bulk(X.data, S.data, 32)"],
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.bf16(X.data, S.data, 32)": [
        FROM,
        TO,
        'Call("tirx.copy_bulk", [X.data, S.data, 32], attrs={"reduce": "add", "dtype": "bfloat16"}, ty=void)',
    ],
    "cp.async.bulk.prefetch.L2.global(X.data, 64)": ["require_aligned(X.data, 16)"],
    "fence.proxy.async()": ["proxy_fence(3)"],
    "fence.proxy.async.global()": ["proxy_fence(2)"],
    "fence.proxy.async.shared::cta()": ["proxy_fence(1)"],
    "fence.mbarrier_init.release.cluster()": ["init_fence()"],
    "fence.acquire.cta()": ['Call("tirx.order_fence", [True, False], attrs={"within_cluster": True}, ty=void)'],
    "fence.acquire.gpu()": ["order_fence(True, False)"],
    "fence.release.gpu()": ["order_fence(False, True)"],
    "fence.sc.gpu()": ["thread_fence()"],
}


def as_script(use):
    return 'T.ptx["{}"]({}'.format(*use.split("(", 1))


@pytest.mark.parametrize("use", MEANINGS)
def test_meaning(use):
    assert meaning(as_script(use)) == MEANINGS[use]


def test_the_fence_beside_an_access_is_marked():
    assert '"of_access": "release"' in meaning("T.ptx.st.release.gpu.global_.u32(X.data, 1)")[0]


def test_the_helpers_wait_for_the_lowest_bit():
    waits = [BAR, "mbarrier_wait(B.data, k % 2, True, True)"]
    assert meaning("T.cuda.mbarrier_wait(T.cuda.cvta_generic_to_shared(B.data), k)") == waits
    assert meaning("T.cuda.mbarrier_wait_acquire_cluster(B.data, k)") == waits


def test_own_memory_in_a_cluster():
    arrival = "T.ptx.mbarrier.arrive.shared__cluster.b64({})"
    assert "mbarrier_arrive" in meaning(arrival.format("B.data"), launch="cluster=2")[-1]
    computed = arrival.format("T.cuda.cvta_generic_to_shared(B.data) + done")
    assert "mbarrier_arrive" in meaning(computed)[-1]
    assert "map_shared" not in meaning(arrival.format("B.data"), launch="cluster=2")[-1] + meaning(computed)[-1]
    assert "map_shared" in meaning(computed, launch="cluster=2")[-1]


UNKNOWN = [
    (as_script("mbarrier.arrive.noComplete.shared.b64(token, B.data, T.uint32(1))"), "`.noComplete`"),
    (as_script("mbarrier.arrive_drop.shared.b64(B.data)"), "`.arrive_drop`"),
    (as_script("setmaxnreg.inc.sync.aligned.u32(100)"), "multiple of 8"),
    (as_script("tcgen05.cp.cta_group::1.128x256b(done, token)"), "exactly one shared tensor"),
    (as_script("mbarrier.init.b64(X.data, 1)"), "another state space"),
    (as_script("cp.async.cg.shared.global(X.data, X.data, 16)"), "another state space"),
    (as_script("cp.async.cg.shared.global(S.data, X.data, 8)"), "other than the constant 16"),
    (as_script("cp.async.wait_group(k)"), "no constant"),
    ("T.cuda.mbarrier_wait(X.data, 0)", "`mbarrier_wait` is not modelled with an address in another state space"),
]


@pytest.mark.parametrize(("line", "words"), UNKNOWN)
def test_what_is_not_modelled_is_named(line, words):
    source = kernel(line)
    status, document = as_json(verify, "-", input=source)
    [finding] = document["kernels"][0]["findings"]
    assert status == 3 and words in finding["message"]
    assert finding["location"]["line"] == source.count("\n")


TEST = "T.ptx.mbarrier.try_wait.parity.shared.b64(done, B.data, 1)"
WAIT = [BAR, "mbarrier_wait(B.data, 1, True, True)", "done[0] = 1"]
GUARDED = ["if done[0] == 0:", *(f"    {line}" for line in WAIT)]

SPINS = {
    f"while done == 0:\n    {TEST}": GUARDED,
    f"while True:\n    {TEST}\n    if done != 0:\n        break": WAIT,
    f"while True:\n    T.cuda.nano_sleep(9)\n    {TEST}\n    if done == 1:\n        break": ["nano_sleep(9)", *WAIT],
    f"while True:\n    {TEST}\n    if done == 0:\n        T.cuda.nano_sleep(9)\n        continue\n    break": WAIT,
    f"while done == 0:\n    {TEST}\n    if done == 0:\n        T.cuda.nano_sleep(9)": GUARDED,
    f"{TEST}\nwhile done == 0:\n    {TEST}": ["done[0] = 0", *GUARDED],
}


@pytest.mark.parametrize("loop", SPINS)
def test_a_spin_is_a_wait(loop):
    assert meaning(loop) == SPINS[loop]


def test_a_spin_may_prepare_its_operands():
    loop = """
        while True:
            ready: T.uint32 = 0
            address = T.cuda.cvta_generic_to_shared(B.data) + T.uint32(8 * k)
            T.ptx.mbarrier.test_wait.relaxed.cta.shared.b64(ready, address, token)
            if ready > 0:
                break
    """
    *_, wait, result = meaning(loop)
    assert wait.startswith("mbarrier_wait(") and wait.endswith("token[0], False, False)") and result == "ready[0] = 1"


NO_SPINS = {
    "it ends on a failure": f"while done != 0:\n    {TEST}",
    "it leaves on a failure": f"while True:\n    {TEST}\n    if done == 0:\n        break",
    "it never ends": f"while done != 2:\n    {TEST}",
    "it may give up": f"while done == 0 and token < 9:\n    {TEST}",
    "it counts": f"while done == 0:\n    {TEST}\n    token += 1",
    "it counts first": f"while done == 0:\n    token += 1\n    {TEST}",
    "it works while it fails": f"while done == 0:\n    {TEST}\n    if done == 0:\n        S[0, 0] = 1",
    "it tests twice": f"while done == 0:\n    {TEST}\n    {TEST}",
    "it may skip the test": f"while done == 0:\n    {TEST[:-1]}, pred=k > 0, preserve_dst=True)",
    "its parity is its flag": f"while done != 1:\n    {TEST.replace('1)', 'done)')}",
    "its barrier moves": f"while done != 1:\n    {TEST.replace('B.data', 'B.ptr_to([done])')}",
    "its parity is the time": f"while done == 0:\n    {TEST.replace('1)', 'T.uint32(T.cuda.clock64()))')}",
}


@pytest.mark.parametrize("name", NO_SPINS)
def test_any_other_loop_stays(name):
    text = "\n".join(meaning(NO_SPINS[name]))
    assert text.startswith("while") and "mbarrier_test" in text and "mbarrier_wait" not in text


def test_an_earlier_test_of_something_else_stays():
    text = "\n".join(meaning(f"{TEST.replace('1)', '0)')}\nwhile done == 0:\n    {TEST}"))
    assert "mbarrier_test(B.data, 0" in text and "mbarrier_wait(B.data, 1" in text


TILES = """
    source = T.decl_tensor(X.data, ty_args=[T.Tensor((2, 32, 2, 4), T.float32)])
    target = T.decl_tensor(S.data, ty_args=[T.Tensor((2, 32, 2, 4), T.float32, scope="shared")])
    T.cuda.tile.apply("cp.async.cg.shared.global", target[{0}], source[{0}], chunk_bytes=16, scope="cta", {1})
"""


def test_a_tile_is_copied_in_chunks():
    lines = meaning(TILES.format(":, :, :, :", "ignore_src=k > 0"))
    place = "[operand, operand_1, repeat, 0]"
    assert lines[2:5] == [
        "operand: let[int32] = warp_id()",
        "operand_1: let[int32] = lane_id()",
        "for repeat in range(2):",
    ]
    assert lines[-1] == f"    copy_async(address_of(target{place}), address_of(source{place}), 16, operand_3)"
    assert "only some of the warps or lanes" in meaning(TILES.format(":, 0:16, :, :", ""))[-1]
    assert "shapes" in meaning(TILES.format(":, :, :, 0:2", ""))[-1]
