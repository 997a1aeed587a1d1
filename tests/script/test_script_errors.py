"""Faults are reported with their kind, their line and their cause."""

import textwrap

import pytest
import reader
import reference

SIGNATURE = "def kernel(A: T.Tensor((n, 4), T.float32), i: T.int32, u: T.uint32, x: T.float32, p: T.handle):"
LAUNCH = "T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))"
POOL = "from tvm_tirx.backend.cuda.lang import SMEMPool\n"

# The body of a kernel, whose last line is at fault unless another is marked, and a part of the message.
BOTH_REJECT = [
    ("A[0, 0] = undefined", "`undefined` is not defined"),
    ("T.alloc_shard((4,))", "has no `alloc_shard`"),
    ("T.cuda.sync_threads()", "has no `sync_threads`"),
    ("T.cta_sync()", "under `T.cuda`"),
    ("T.all(i > 0, i < 4)", "has no `all`"),
    ("A[0, 0] = i / 2", "ambiguous"),
    ("A[0, 0] = x // 2", "takes integers"),
    ("A[0, 0] = x ** 2", "T.pow"),
    ("A[0, 0] = i // 0", "zero"),
    ("A[0, 0] = i << 32", "from 0 to 31"),
    ("A[0, 0] = -u", "cannot be negated"),
    ("A[0, 0] = u & 0xFFFFFFFF", "does not fit in uint32"),
    ("big = 2**40", "does not fit in int32"),
    ("A[0, 0] = i + 2**63", "does not fit"),
    ("A[0, 0] = T.int8(300)", "does not fit in int8"),
    ("A[0, 0] = min(i, 1)", "T.min"),
    ("A[0, 0] = abs(x)", "T.abs"),
    ("A[0, 0] = int(x)", "T.int32"),
    ("A[0, 0] = i and x > 0", "booleans"),
    ("A[0, 0] = not i", "boolean"),
    ("A[0, 0] = 1 if i else 2", "boolean"),
    ("A[0, 0] = 0 <= i + 1 < n", "only names and numbers"),
    ("A[0, 0] = 'a' == 'b'", "T.constexpr"),
    ("A[0, 0] = T.Select(i > 0, i, x)", "one type"),
    ("A[0, 0] = T.float8_e4m3fn(x) + T.float8_e5m2(x)", "cannot combine"),
    ("A[0, 0] = T.sin(i)", "takes a float"),
    ("A[0, 0] = T.min_value('float32')", "by keyword"),
    ("A[0, 0] = T.cast(x, 'flaot32')", "no dtype"),
    ("A[0, 0] = A[0]", "tensor region"),
    ("A[0, 0] = A[0] + 1", "tensor region"),
    ("A[0] = 1", "rank"),
    ("A[0, 0] = A[0, 0, 0]", "rank"),
    ("A[0, 0:4] = x", "float32x4"),
    ("A[0, 0:4] = A[1, 0:4]", "tensor region"),
    ("A[T.Ramp(0, 1, 4), 0] = T.float32x4(0)", "last index"),
    ("A[0, 0] = A[0, 0:4:2][0, 0]", "step"),
    ("A[0, 0] = [1, 2][i]", "Python int"),
    ("A = 1", "one element"),
    ("y: T.let[T.int64] = i", "one type"),
    ("v: T.float32[4] = 0", "no initial value"),
    ("y: 'T.int32' = 0", "annotation"),
    ("y = 0\nif i > 0:\n    y += 1", "before it is assigned"),
    ("if i > 0:\n    y = 1\nA[0, 0] = y", "`y` is not defined"),
    ("for j in range(4):\n    y = j + 1\nA[0, 0] = y", "`y` is used after"),
    ("A[m, 0] = 0", "shape symbol"),
    ("break", "loop"),
    ("return", "return 0"),
    ("for j in [1, 2]:  # here\n    pass", "range"),
    ("for j in range(0, 4, 0):  # here\n    pass", "zero"),
    ("for j in range(x):  # here\n    pass", "integers"),
    ("for j in range(4):  # here\n    pass\nelse:\n    pass", "else"),
    ("for j, k in T.grid(2, 2, 2):  # here\n    pass", "3 values"),
    ("try:  # here\n    pass\nfinally:\n    pass", "`try`"),
    ("if T.constexpr(False):\n    raise ValueError", "`raise`"),
    ("A[0, 0] = (y := 1)", ":="),
    ("range = 4", "reserved"),
    ("assert i", "boolean"),
    ("T.static_assert(False, 'too wide')", "too wide"),
    ("if T.constexpr(i > 0):  # here\n    pass", "run-time value"),
    ("T.cuda.thread_idx('w')", '"x", "y" or "z"'),
    ("T.cuda.__shfl_sync(1, x, 0)", "width"),
    ("T.Ramp(i, 1, 1)", "2 lanes"),
    ("T.func_attr({'a': 1})\nT.func_attr({'a': 2})", "twice"),
    ("T.device_entry(launch=T.cuda.LaunchConfig(grid=1))", "block"),
    ("T.device_entry(launch=T.cuda.LaunchConfig(grid=1.5, block=1))", "integer"),
    ("T.device_entry(launch=T.cuda.LaunchConfig(grid=(1, 1, 1, 1), block=1))", "three"),
    ("A.permute(0, 0)", "once"),
    ("A.sub[0, 4]", "outside"),
    ("T.alloc_local((8,)).value.view(3, 3)", "as many elements"),
    ("T.alloc_local((3,)).value.view('float64')", "whole"),
    ("A.ptr_to([0])", "each axis"),
    ("T.ComposeLayout(1, 3, 2, T.TileLayout(T.S[8]))", "atom_len"),
    (f"{LAUNCH}\npool = SMEMPool()\npool.alloc((8,))\npool.commit(4)", "32 bytes"),
    ("pool = SMEMPool()\npool.commit()", "device_entry"),
]

# The reference front end builds these, but they are no program.
WE_REJECT = [
    ("A[x, 0] = 0", "integer"),
    ("T.cuda.cta_sync(1)", "too many"),
    ("T.cuda.atomic_add(A[0, 0], x)", "pointer"),
    ("T.cuda.warp_reduce(x, 'product')", '"sum"'),
    ("T.reinterpret(x, ty='int64')", "one width"),
    ("T.reinterpret(x)", "ty="),
    ("T.masked_load(A, 0, T.Ramp(0, 1, 4), i > 0)", "4 lanes"),
    ("T.Shuffle([T.float32x4(0)], [7])", "lane 7"),
    (f"{LAUNCH}\n{LAUNCH}", "inside another launch"),
]

NOT_MODELLED = [
    ("T.ptx.exit()", "T.ptx.exit"),
    ("T.call_packed('f', 0)", "call_packed"),
    ("T.call_extern('f', ty='int32')", "call_extern"),
    ("T.alloc_local((4,), scope='warp')", "warp"),
    ("T.address_of(i)", "address of a variable"),
    ("A[i > 0, 0] = 0", "boolean index"),
    ("T.cuda.syncthreads_or(x)", "a boolean or an integer"),
    ("A[0, 0] = hash(3)", "hash"),
    ("A[0, 0] = T.constexpr(A.shape == (n, 4))", "shape"),
    ("A[0, 0] = {'float32': 1}.get(T.float32, 2)", "keys"),
]


def check(tmp_path, body, words, statuses):
    path = reader.write(tmp_path, f"{POOL}@T.function\n{SIGNATURE}\n{textwrap.indent(body, '    ')}")
    result = reader.read(path)
    fault = result if result["status"] != "ok" else result["by_name"]["kernel"]
    line = reader.line_of(path, "# here") if "# here" in body else path.read_text().count("\n") + 1
    assert (fault["status"] in statuses, fault["at"][1]) == (True, line), fault["message"]
    assert words in fault["message"]
    return path


@pytest.mark.parametrize(("body", "words"), BOTH_REJECT)
def test_both_reject(tmp_path, body, words):
    path = check(tmp_path, body, words, ("type", "ill-formed", "syntax"))
    with pytest.raises(Exception):  # noqa: B017 (the reference raises many kinds)
        reference.run(path)


@pytest.mark.parametrize(("body", "words"), WE_REJECT)
def test_nonsense_is_rejected(tmp_path, body, words):
    check(tmp_path, body, words, ("type", "ill-formed"))


@pytest.mark.parametrize(("body", "words"), NOT_MODELLED)
def test_not_modelled(tmp_path, body, words):
    check(tmp_path, body, words, ("unsupported",))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("@T.function\ndef kernel(A):  # here\n    pass", "needs a plain name and a type"),
        ("@T.function\ndef kernel(A: 'T.int32'):  # here\n    pass", "without quotes"),
        ("@T.function\ndef kernel(A: T.Tensor((k,), 'int8'), k: T.int32):  # here\n    pass", "__future__"),
        ("@T.function\ndef kernel[k](A: T.Tensor((k,), 'int8')):  # here\n    pass", "__future__"),
        ("@T.function\ndef kernel(N: T.constexpr):  # here\n    pass", "T.jit"),
        ("@T.function\ndef kernel(A: T.alloc_local((4,))):  # here\n    pass", "cannot add a statement"),
        ("@T.function(fast=True)\ndef kernel():  # here\n    pass", "no option `fast`"),
        ("function = T.function\n@function  # here\ndef kernel(A: T.Tensor((4,), 'int8')):\n    pass", "@T.function"),
        ("@T.jit\ndef kernel(N: T.constexpr):\n    pass\nk = kernel.specialize(M=1)  # here", "`N`"),
        ("K = 1 // 0  # here\n@T.function\ndef kernel():\n    T.evaluate(K)", "division by zero"),
        ("def make(k):\n    assert k > 4  # here\n    @T.function\n    def kernel():\n        pass\nmake(1)", "assert"),
    ],
)
def test_both_reject_a_definition(tmp_path, source, words):
    path = reader.write(tmp_path, source)
    entry = reader.read(path)["by_name"]["kernel"]
    assert (entry["status"], entry["at"][1]) == ("type", reader.line_of(path, "# here")), entry["message"]
    assert words in entry["message"]
    with pytest.raises(Exception):  # noqa: B017 (the reference raises many kinds)
        reference.run(path)


def test_no_name_of_the_reference_is_called_a_mistake(tmp_path):
    script = reference.run(reader.write(tmp_path, "", "names.py"))["T"]
    names = [f"T.{name}" for name in dir(script) if not name.startswith("_")]
    internal = ("Namespace", "annotations")
    names += [f"T.cuda.{name}" for name in dir(script.cuda) if name[0] != "_" and not name.endswith(internal)]
    source = "".join(f"@T.function\ndef f{i}():\n    held = ({name},)\n" for i, name in enumerate(names))
    entries = reader.read(reader.write(tmp_path, source))["entries"]
    assert [name for name, entry in zip(names, entries, strict=True) if entry["status"] == "type"] == []


def test_a_scratch_tensor_stands_for_its_pointer(tmp_path):
    source = "@T.function\ndef kernel(S: T.Tensor((4,), 'float32')):\n    T.cuda.cta_sum(1.0, 4, {})\n"
    whole, pointer = (reader.read(reader.write(tmp_path, source.format(text)))["entries"] for text in ("S", "S.data"))
    assert whole[0]["status"] == "ok"
    assert whole == pointer


@pytest.mark.parametrize("launch", ["grid=0, block=32", "grid=1, block=2048", "grid=3, block=32, cluster=2"])
def test_an_impossible_launch_is_left_to_the_verifier(tmp_path, launch):
    source = f"@T.function\ndef kernel():\n    T.device_entry(launch=T.cuda.LaunchConfig({launch}))\n"
    assert reader.read(reader.write(tmp_path, source))["by_name"]["kernel"]["status"] == "ok"


@pytest.mark.parametrize(
    "source",
    [
        "import os\nfrom tvm.script import tir as T  # here\n",
        "from tvm import script  # here\n",
        "import tvm.script.tirx as Tx  # here\n",
        "from common import T\ndef make():\n    @T.prim_func(private=True)  # here\n    def f():\n        pass\n",
    ],
)
def test_the_older_dialect_is_refused(tmp_path, source):
    path = reader.write(tmp_path, source, header="")
    result = reader.read(path)
    assert (result["status"], result["at"][1]) == ("dialect", reader.line_of(path, "# here"))


def test_a_fault_in_a_module_reaches_its_callers_only(tmp_path):
    source = """
        @T.ir_module
        class M:
            @T.function
            def caller():
                M.broken(1)

            @T.function(private=True)
            def broken(k: T.int32):
                for j in range(k):
                    pass
                T.evaluate(j)  # here

            @T.function
            def miscounts():
                M.helper(1, 2)

            @T.function
            def sound():
                M.helper(1)

            @T.function(private=True)
            def helper(k: T.int32):
                pass

            @T.function(private=True)
            def only_calls_itself():
                M.only_calls_itself()
        """
    path = reader.write(tmp_path, source)
    entries = reader.read(path)["by_name"]
    for name in ("M.caller", "M.broken"):
        assert (entries[name]["status"], entries[name]["at"][1]) == ("ill-formed", reader.line_of(path, "# here"))
    assert "takes 1 argument, not 2" in entries["M.miscounts"]["message"]
    built = {name: entry["is_helper"] for name, entry in entries.items() if entry["status"] == "ok"}
    assert built == {"M.sound": False, "M.helper": True, "M.only_calls_itself": False}
