"""A tensor map becomes a view, whether a precondition describes it or the host part encodes it."""

import re
import sys

import pytest
from commands import as_json, opt, verify
from restating import kernel, meaning, restated

LOAD = 'T.ptx["cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"](S.data, {}, 32, k, B.data)'
STORE = 'T.ptx["cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"]({}, 32, k, S.data)'
GATHER = LOAD.replace("global.", "global.tile::gather4.").replace("32, k,", "32, k, 5, 3, 1,")
DESCRIBED = '# tirx: assume tensor_map(p, dtype="float32", shape=(n, 64), box=(8, 32){})'
ALLOCATE = 'm = T.stack_alloca("tensormap", 1)\n'
ENCODE = 'T.cuda.tensormap_encode_tiled(m, X.data, 64, n, 256, 32, 8, 1, 1, descriptor_dtype="float32", rank=2{})\n'
PACKED = 'T.call_packed("runtime.cuTensorMapEncodeTiled", m, "float32", 2, X.data, 64, n, 256, 32, 8, 1, 1, 0, 3, 2, 0)'
ENCODED = ALLOCATE + ENCODE.format("")
DENSE = "Tensor((n, 64), float32, data_alignment=1)"


def view_in(host, name="m"):
    """The pointer and the type of the view, and what the host asserts."""
    text = restated(kernel(LOAD.format(name), host=host))
    [view] = re.findall(r"decl_tensor\((.*), ty=(.*)\)", text)
    return *view, re.findall(r"assert (.*), \(", text)


def test_a_load_reverses_its_coordinates():
    assert meaning(LOAD.format("T.address_of(p)"), host=DESCRIBED.format(", swizzle=128")) == [
        "require_aligned(S.data, 128)",
        "require_aligned(B.data, 8)",
        "load_box(S.data, p_1, 128, B.data, k, 8, 32, 32)",
    ]


def test_a_store_starts_within_its_tensor_and_aligned():
    store = STORE.format("m").replace("32, k", "k, 3").replace("cp.", "cp.reduce.").replace("cta", "cta.add")
    assert meaning(store, host=ENCODED) == [
        "require_aligned(S.data, 128)",
        "trap_when_assert_failed(k >= 0)",
        'require_aligned(ptr_byte_offset(X_1.data, Cast("int64", k) * 4, ty=Ptr(float32)), 16)',
        'Call("tirx.store_box", [S.data, X_1, 0, 3, 8, k, 32], attrs={"reduce": "add"}, ty=void)',
    ]


def boxes(line, host):
    return [line for line in meaning(line, host=host) if "require_aligned" not in line]


def test_a_gather_is_four_rows():
    lines = boxes(GATHER.format("p"), DESCRIBED.format("").replace("8, 32", "1, 32"))
    starts = ["S.data", *(f'ptr_byte_offset(S.data, {128 * i}, ty=Ptr(float32, "shared"))' for i in (1, 2, 3))]
    assert lines == [
        f"load_box({at}, p_1, 0, B.data, {row}, 1, 32, 32)" for at, row in zip(starts, "k531", strict=True)
    ]


def test_elements_of_four_bits_are_counted_in_pairs():
    host = '# tirx: assume tensor_map(p, dtype="float4_e2m1fn", shape=(n, 512), box=(8, 128){})'
    load = LOAD.format("p").replace("32, k", "256, k")
    assert boxes(load, host.format("")) == ["load_box(S.data, p_1, 0, B.data, k, 8, 128, 64)"]
    assert view_in(host.format(""), "p")[1] == "Tensor((n, 256), uint8, data_alignment=1)"
    assert boxes(load, host.format(", padded=True")) == [
        "mbarrier_expect(B.data, 512)",
        "load_box(S.data, p_1, 0, B.data, k, 8, 16, 8, 0, 16)",
    ]
    assert view_in(host.format(", padded=True"), "p")[1] == "Tensor((n, 32, 8), uint8, data_alignment=1)"
    assert "trap_when_assert_failed(False)" in boxes(load.replace("256", "64"), host.format(", padded=True"))


def test_modes_that_change_only_the_data():
    for mode, name in (("oob_fill=1", "fills_with_nan"), ("force_cu_dtype=11", "rounds_to_tf32")):
        assert f'attrs={{"{name}": True}}' in meaning(LOAD.format("m"), host=ALLOCATE + ENCODE.format(f", {mode}"))[-1]


def test_a_register_chooses_a_map():
    host = DESCRIBED.format("") + "\n" + ENCODED.replace("32, 8, 1", "32, 4, 1")
    choice = "token = T.if_then_else(k > 0, T.reinterpret(p, ty=T.uint64), T.reinterpret(m, ty=T.uint64))\n"
    source = kernel("at: T.uint64\n" + (choice + LOAD.format("token")).replace("token", "at"), host=host)
    assert re.findall(r"at\[0\] =+ .*|load_box.*", restated(source)) == [
        'at[0] = Cast("uint64", if_then_else(k > 0, 0, 1))',
        "at[0] == 0:",
        "load_box(S.data, p_1, 0, B.data, k, 8, 32, 32)",
        "at[0] == 1:",
        "load_box(S.data, X_1, 0, B.data, k, 4, 32, 32)",
    ]
    assert "can only be handed" in restated(source + "    token = at\n")


def test_a_description_gives_the_view():
    assert view_in(DESCRIBED.format(""), "p") == ("p", DENSE, ["n >= 1"])
    assert view_in(DESCRIBED.format(", strides=(64, 1), tensor=X"), "p") == ("X.data", DENSE, ["n >= 1"])
    _, strided, facts = view_in(DESCRIBED.format(", strides=(k, 1)"), "p")
    assert 'Iter(n, k, "m"), Iter(64, 1, "m")' in strided and 'Cast("int64", k) * 4 % 16 == 0' in facts


def test_an_encoding_gives_the_view():
    assert view_in(ENCODED) == view_in(ALLOCATE + PACKED) == ("X.data", DENSE, ["n >= 1"])
    assert "load_box(S.data, X_1, 128," in meaning(LOAD.format("m"), host=ALLOCATE + PACKED)[-1]
    _, dense, facts = view_in(ENCODED.replace("64, n, 256", "k, n, 4 * k"))
    assert dense == DENSE.replace("64", "k") and facts == ["n >= 1", "4 * k >= 0", "4 * k % 16 == 0", "k >= 1"]
    assert 'Iter(n, 128, "m")' in view_in(ENCODED.replace("256", "512"))[1]
    assert "% 16 == 0" in view_in(ENCODED.replace("X.data", "X.ptr_to([0, k])"))[2][-1]


def test_hints_and_other_names_leave_nothing():
    device = f"""
        address = T.address_of(m)
        T.ptx.prefetch.tensormap(address)
        T.ptx["fence.proxy.tensormap::generic.acquire.gpu"](address)
        T.ptx["cp.async.bulk.prefetch.tensor.2d.L2.global"](m, 0, k)
        {LOAD.format("address")}
    """
    assert meaning(device, host=ENCODED) == meaning(LOAD.format("m"), host=ENCODED)


HERE = "  # here"
UNKNOWN = [
    ("", LOAD.format("p") + HERE, "state `tensor_map(p, dtype=..., shape=(D0, D1), box=(B0, B1))`"),
    ("", LOAD.format("X.data") + HERE, "neither a pointer parameter nor encoded"),
    (
        DESCRIBED.format("").replace("n, ", "").replace("64", "64,").replace("8, 32", "32,"),
        LOAD.format("p") + HERE,
        "rank 1",
    ),
    (DESCRIBED.format(""), "T.ptx.st.global_.u32(p, 1)" + HERE, "can only be handed to an instruction"),
    (DESCRIBED.format(""), "token = T.address_of(p)" + HERE, "can only be handed to an instruction"),
    (DESCRIBED.format(""), LOAD.format("T.handle_add_byte_offset(p, 128)") + HERE, "can only be handed"),
    (DESCRIBED.format("") + "\n" + DESCRIBED.format(", swizzle=128") + HERE, LOAD.format("p"), "differently"),
    (DESCRIBED.format("").replace("8, 32", "k, 32") + HERE, LOAD.format("p"), "its box is no constant"),
    (DESCRIBED.format(", swizzle=128").replace("32)", "16)") + HERE, LOAD.format("p"), "fewer bytes than its swizzle"),
    (DESCRIBED.format("").replace("float32", "float6_e2m3fn") + HERE, LOAD.format("p"), "whole bytes"),
    (ALLOCATE, LOAD.format("m") + HERE, "used before it is encoded"),
    (ENCODED + ENCODE.format("").strip() + HERE, LOAD.format("m"), "encoded once"),
    (f"{ALLOCATE}if k > 0:\n    {ENCODE.format('').strip()}{HERE}", LOAD.format("m"), "encoded once"),
    (ENCODED.replace("1, 1,", "1, 2,").strip() + HERE, LOAD.format("m"), "element stride"),
    (ALLOCATE + ENCODE.format(", interleave=1").strip() + HERE, LOAD.format("m"), "interleaved"),
    (ALLOCATE + ENCODE.format(", force_cu_dtype=15").strip() + HERE, LOAD.format("m"), "force_cu_dtype"),
    (ENCODED, GATHER.format("m") + HERE, "several rows"),
    ('m = T.stack_alloca("shape", 1)' + HERE, "", "stack_alloca"),
]


def marked_line(source):
    return source[: source.index(HERE)].count("\n") + 1


@pytest.mark.parametrize(("host", "device", "words"), UNKNOWN, ids=[f"{i} {case[2]}" for i, case in enumerate(UNKNOWN)])
def test_what_is_not_modelled_is_named(host, device, words):
    source = kernel(device, host=host)
    status, document = as_json(verify, "-", input=source.replace(HERE, ""))
    finding = document["kernels"][0]["findings"][0]
    assert status == 3 and words in finding["message"]
    assert finding["location"]["line"] == marked_line(source)


REFUSED = [
    (DESCRIBED.format("").replace("8, 32", "257, 32"), "from 1 to 256"),
    (DESCRIBED.format("").replace("8, 32", "8, 6"), "last axis of its box has a multiple of 16 bytes"),
    (DESCRIBED.format(", swizzle=64"), "no more bytes than its swizzle"),
    (DESCRIBED.format(", strides=(66, 1)"), "strides but the last is a multiple of 16 bytes"),
    (DESCRIBED.format("").replace("64", "66"), "strides but the last is a multiple of 16 bytes"),
    (DESCRIBED.format(", strides=(128, 2)"), "its last stride is 1"),
    (DESCRIBED.format(", tensor=p"), "another parameter"),
    (DESCRIBED.format(", tensor=k"), "another parameter"),
    (ENCODED.replace("64, n", "0, n").strip(), "extents is from 1 to 2^32"),
    (ENCODED.replace("rank=2", "rank=3").strip(), "4 * rank + 1 operands"),
]


@pytest.mark.parametrize(("host", "words"), REFUSED)
def test_what_the_driver_refuses_is_an_error(host, words):
    source = kernel("", host=host + HERE)
    status, document = as_json(verify, "-", input=source.replace(HERE, ""))
    [error] = document["errors"]
    assert status == 2 and words in error["message"]
    assert error["location"]["line"] == marked_line(source)


@pytest.mark.parametrize("encoding", [ENCODE.format(", swizzle=3, l2_promotion=2"), PACKED])
def test_every_way_in_gives_the_same(encoding, tmp_path):
    device = f"{LOAD.format('T.address_of(m)')}\n{STORE.format('p')}"
    (tmp_path / "k.py").write_text(kernel(device, host=f"{DESCRIBED.format(', tensor=X')}\n{ALLOCATE}{encoding}"))
    printed = opt("k.py", cwd=tmp_path).stdout
    assert ENCODE.format(", swizzle=3, l2_promotion=2") in printed and "tensor=X" in printed and "T.Call" not in printed
    (tmp_path / "printed.py").write_text(printed)
    assert opt("k.py", "-o", "k.json", cwd=tmp_path).returncode == 0
    imports = ["--import", "--python", sys.executable]
    for arguments in (["k.json"], ["printed.py"], [*imports, "k.py"], [*imports, "printed.py"]):
        assert opt(*arguments, cwd=tmp_path).stdout == printed, arguments
