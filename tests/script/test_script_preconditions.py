"""`# tirx: assume` comments, and assumptions from the command line."""

import pytest
import reader

PARAMETERS = (
    "At: T.Tensor((m + 1,), T.int32), X: T.Tensor((rows,), T.float32), k: T.int32, u: T.uint32, p: T.Ptr(T.float32)"
)
START = 'TILE = 8\nrows = T.dynamic("r")\n'
OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "FloorMod": "%", "BitwiseAnd": "&", "And": "and", "Or": "or"}
OPERATORS |= {"EQ": "==", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}


def show(node):
    kind, dtype, *fields = node
    if kind in ("Var", "StringImm", "Op"):
        return fields[0]
    if kind == "IntImm":
        return str(fields[0]) if dtype == "int32" else f"{dtype}:{fields[0]}"
    if kind in OPERATORS:
        return f"({show(fields[0])} {OPERATORS[kind]} {show(fields[1])})"
    if kind == "Attr":
        return f"{fields[0]}={show(fields[1])}"
    if kind in ("Call", "TensorLoad"):
        return f"{show(fields[0])}({', '.join(show(part) for parts in fields[1:] for part in parts)})"
    return f"{dtype if kind == 'Cast' else kind}({', '.join(map(show, fields[0] if kind == 'Tuple' else fields))})"


def texts(entry):
    return [node[3] for node in reader.find(entry["function"], "Precondition")]


def read_one(tmp_path, condition):
    path = reader.write(
        tmp_path, f"{START}# tirx: assume {condition}\n@T.function\ndef kernel({PARAMETERS}):\n    pass"
    )
    return reader.read(path)["by_name"]["kernel"], reader.line_of(path, "# tirx")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("rows % TILE == 0", "((r % 8) == 0)"),
        ("r > 2 * TILE", "(r > 16)"),
        ("0 <= k + 1 < X.shape[0]", "((0 <= (k + 1)) and ((k + 1) < r))"),
        ("not k > 0 or min(k, m, 4) > max(1, 2)", "(Not((k > 0)) or (Min(Min(k, m), 4) > 2))"),
        ("At[m] <= rows", "(At(m) <= r)"),
        ("k < u", "(int64(k) < int64(u))"),
        ("u - 1 > -1", "(int64((u - uint32:1)) > int64:-1)"),
        ("u & 0xFFFFFFFF == 0", "((u & uint32:4294967295) == uint32:0)"),
        ("TILE > 9", "bool:0"),
        ("extent(p) >= k * TILE", "tirx.pre.extent(p, (k * 8))"),
        ("in_range(At, 0, rows + 1)", "tirx.pre.in_range(At, 0, (r + 1))"),
        ("distinct(At)", "tirx.pre.distinct(At)"),
        ("sorted(At)", "tirx.pre.sorted(At)"),
        (
            "tensor_map(p, dtype='float16', shape=(m, 64), strides=(64, 1), box=(8, 64), swizzle=128)",
            "tirx.pre.tensor_map(p, dtype=float16, shape=Tuple(m, 64), strides=Tuple(64, 1), box=Tuple(8, 64), "
            "swizzle=128)",
        ),
    ],
)
def test_forms(tmp_path, condition, expected):
    entry, _ = read_one(tmp_path, condition)
    assert entry["status"] == "ok", entry["message"]
    assert [(show(node[2]), node[3]) for node in reader.find(entry["function"], "Precondition")] == [
        (expected, condition)
    ]


def test_and_is_split(tmp_path):
    entry, _ = read_one(tmp_path, "len('é') < k and (sorted(At) and k < m)  # a remark")
    assert texts(entry) == ["len('é') < k", "sorted(At)", "k < m"]


def test_all_gives_a_precondition_for_each_element(tmp_path):
    every = "all(0 <= At[2 * k + j] and At[k] != TILE for k in range(3) if k != 1 for j in (1,))"
    entry, _ = read_one(tmp_path, f"{every} and k > 0")
    assert [show(node[2]) for node in reader.find(entry["function"], "Precondition")] == [
        *("(0 <= At(1))", "NE(At(0), 8)", "(0 <= At(5))", "NE(At(2), 8)"),
        "(k > 0)",
    ]
    assert texts(entry) == [every] * 4 + ["k > 0"]


def test_an_option_may_bind_names_of_its_own(tmp_path):
    options = ("all(k != i for i in (2, 3))", "all(k != q for i in (2, 3))", "all(k > 0 for k in (2, 3))", "k > i")
    result = reader.read(reader.write(tmp_path, KERNEL), *options)
    assert texts(result["by_name"]["kernel"]) == [options[0]] * 2
    assert result["used"] == [True, False, False, False]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("q > 0", "`q` is not defined"),
        ("n > 0", "`n` is no parameter"),
        ("k", "boolean"),
        ("k / 2 > 0", "`//`"),
        ("T.cuda.thread_idx('x') < 4", "only of parameters"),
        ("sorted(At) or k > 0", "whole condition"),
        ("all(At[i] > q for i in range(2))", "`q` is not defined"),
        ("extent(p) > 4", "extent(p) >= count"),
        ("4 <= extent(p)", "extent(p) >= count"),
        ("extent(k) >= 4", "pointer or a tensor"),
        ("sorted(X)", "tensor of integers"),
        ("in_range(At, 0)", "`high`"),
        ("in_range(At, 0, 1.5)", "integer"),
        ("tensor_map(p, dtype='float16', shape=(m, 64), box=(8,))", "`box`"),
        ("tensor_map(p, dtype='float16', shape=(8,), box=(8,), swizzle=48)", "swizzle"),
    ],
)
def test_a_bad_condition_fails_its_function(tmp_path, condition, words):
    entry, line = read_one(tmp_path, condition)
    assert (entry["status"], entry["at"][1]) == ("usage", line)
    assert words in entry["message"]


def test_each_comment_finds_its_function(tmp_path):
    source = """
        # tirx: assume k > 1
        # Another comment.

        @T.function
        # tirx: assume k > 2
        def first(k: T.int32):  # tirx: assume k > 3
            "# tirx: assume k > 99"
            if k > 0:
                #tirx:assume k > 4
                pass
            # tirx: assume k > 5

        def make(low):
            # tirx: assume k > low
            @T.function
            def kernel(k: T.int32):
                pass
            return kernel

        second = make(6)

        @T.ir_module
        class M:
            @T.function
            def f(k: T.int32):
                pass  # tirx: assume k > 7

            # tirx: assume k > 8
            @T.function
            def g(k: T.int32):
                pass
        """
    entries = reader.read(reader.write(tmp_path, source))["by_name"]
    assert {name: texts(entry) for name, entry in entries.items()} == {
        "first": ["k > 1", "k > 2", "k > 3", "k > 4", "k > 5"],
        "second": ["k > low"],
        "M.f": ["k > 7"],
        "M.g": ["k > 8"],
    }


KERNEL = "@T.function\ndef kernel(k: T.int32):\n    pass\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f"# tirx: assume k > 0\nK = 1\n{KERNEL}", "no function"),
        (f"{KERNEL}# tirx: assume k > 0\n", "no function"),
        (f"K = 1  # tirx: assume k > 0\n{KERNEL}", "no function"),
        (f"@T.inline\ndef helper(k):\n    # tirx: assume k > 0\n    pass\n{KERNEL}", "no function"),
        ("import numba\n@numba.jit\ndef f(k):\n    pass  # tirx: assume k > 0", "no TIRx function"),
        (f"# tirx: asume k > 0\n{KERNEL}", "only directive"),
        (f"# tirx: assume\n{KERNEL}", "only directive"),
        (f"# tirx: assume k >\n{KERNEL}", "no Python expression"),
    ],
)
def test_a_stray_directive_fails_the_file(tmp_path, source, words):
    path = reader.write(tmp_path, source)
    result = reader.read(path)
    assert (result["status"], result["at"][1]) == ("usage", reader.line_of(path, "# tirx"))
    assert words in result["message"]


def test_an_option_goes_to_every_function_that_has_its_names(tmp_path):
    source = START + KERNEL + "@T.function\ndef other(A: T.Tensor((n,), T.int32), k: T.int32):\n    pass\n"
    result = reader.read(reader.write(tmp_path, source), "k < TILE", "k < min(n, 4)", "sorted(A)", "m > 0", "q > 0")
    assert texts(result["by_name"]["kernel"]) == ["k < TILE"]
    assert texts(result["by_name"]["other"]) == ["k < TILE", "k < min(n, 4)", "sorted(A)"]
    assert result["used"] == [True, True, True, False, False]


def test_a_bad_option_is_reported(tmp_path):
    path = reader.write(tmp_path, KERNEL)
    assert reader.read(path, "k >")["status"] == "usage"
    entry = reader.read(path, "k + 1")["by_name"]["kernel"]
    assert (entry["status"], entry["at"][1]) == ("usage", reader.line_of(path, "def kernel"))
    assert "`k + 1`" in entry["message"]
