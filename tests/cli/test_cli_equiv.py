"""tirx-equiv as a command: its paths, chains, signatures and formats."""

import json
import shutil

import pytest
from commands import opt
from comparing import KERNELS, compare, equiv, share_symbols

SCALE = (KERNELS / "scale.py").read_text(encoding="utf-8")


def versions(*names):
    return [f"scale.py::{name}" for name in names]


def outline(document):
    return [(report["before"]["name"], report["name"], report["verdict"]) for report in document["kernels"]]


def script(*functions, module=None):
    """A script of functions that each multiply by a factor."""
    head = 'from tvm_tirx.script import tirx as T\n\nn = T.dynamic("n")\n'
    text = "".join(
        f"\n@T.function\ndef {name}(X: T.Tensor((n,), T.int32)):\n"
        f"    for i in range(n):\n        X[i] = X[i] * {factor}\n"
        for name, factor in functions
    )
    return head + (f"\n@T.ir_module\nclass {module}:" + text.replace("\n", "\n    ").rstrip(" ") if module else text)


@pytest.mark.parametrize(
    ("after", "status", "verdict", "method"),
    [
        ("renamed", 0, "equivalent", "unchanged"),
        ("named", 0, "equivalent", "in step"),
        ("general", 0, "equivalent", "in step"),
        ("in_fours", 1, "different", None),
        ("with_collatz", 3, "unknown", None),
    ],
)
def test_verdicts_and_statuses(after, status, verdict, method):
    found, document = compare(*versions("plain", after))
    [report] = document["kernels"]
    assert (found, report["verdict"], report["method"], report["accepted"]) == (status, verdict, method, status == 0)
    assert report["text"] in equiv(*versions("plain", after)).stdout


def test_a_proof_lists_its_assumptions_and_an_unknown_both_places():
    text = equiv(*versions("plain", "named"), "--assume", "n > 2").stdout
    assert text.startswith("equivalent: scale.py::plain -> scale.py::named (in step), assuming\n    [1] BEFORE is safe")
    assert "precondition: n > 2" in text
    finding = compare(*versions("plain", "with_collatz"))[1]["kernels"][0]["findings"][-1]
    assert (finding["rule"], finding["severity"]) == ("unproved-equivalence", "unknown")
    assert {finding["label"], finding["related"][0]["message"]} == {"before", "after"}
    assert "no difference showed on" in finding["help"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (versions("plain", "of_doubles"), "parameter 1 is `X: "),
        (versions("plain", "in_place"), "2 parameters before and 1 after"),
        (versions("plain", "fixed"), "`--set n=8` compares them at that size"),
        ([*versions("plain", "fixed"), "--set", "n=9"], "cannot be called with the same arguments"),
        (versions("general", "plain"), "cannot be called with the same arguments"),
        ([*versions("plain", "plain"), "--assume", "n < 0"], "no input of `plain` meets"),
        ([*versions("plain", "renamed"), "--assume", "m > 0"], "BEFORE does not have all the names"),
        ([*versions("plain", "named"), "--set", "k=1"], "`--set` names `k`"),
        (versions("plain", "absent"), "no kernel is called `absent`"),
        (["scale.py::plain", "absent.py"], "cannot read the file"),
        (["scale.py::plain"], "names one side only"),
        (["scale.py"], "has no `before` and `after`"),
        ([".", "scale.py"], "this is a folder"),
    ],
)
def test_what_cannot_be_compared(arguments, complaint):
    status, document = compare(*arguments)
    assert (status, document["kernels"]) == (2, [])
    assert [complaint in error["message"] for error in document["errors"]] == [True]


@pytest.mark.parametrize(
    "arguments",
    [
        [*versions("plain", "fixed"), "--set", "n=8"],
        [*versions("plain", "fixed"), "--assume", "n == 8"],
        versions("fixed", "plain"),
        [*versions("plain", "renamed"), "--assume", "n > 3"],
        [*versions("general", "plain"), "--assume", "m == n"],
    ],
)
def test_signatures_fit_under_the_assumptions(arguments):
    assert compare(*arguments)[0] == 0


def with_extents(first, second, *extents):
    """A pair whose last parameters have those extents. AFTER calls its first two extents `first` and `second`."""
    text = SCALE[: SCALE.index("@T.function")]
    for name, (a, b), extent in zip(("before", "after"), ("mn", (first, second)), extents, strict=True):
        tensors = (
            f"{tensor}: T.Tensor(({size},), T.int32)" for tensor, size in zip("ABY", (a, b, extent), strict=True)
        )
        text += (
            f"@T.function\ndef {name}({', '.join(tensors)}):\n    Y[0] = {'1' if name == 'before' else 'T.Add(0, 1)'}\n"
        )
    return text


@pytest.mark.parametrize(("symbols", "is_taken"), [("mn", True), ("nm", False)])
def test_a_shared_parameter_fits_only_if_its_symbols_keep_their_values(symbols, is_taken, tmp_path):
    (tmp_path / "pair.py").write_text(with_extents(*symbols, *["T.Select(m < n, 2, 1)"] * 2))
    document = json.loads(opt(tmp_path / "pair.py", "--emit", "json").stdout)
    before, after = share_symbols(document["nodes"])
    after["params"][2] = before["params"][2]
    for node in document["nodes"]:
        if "dest" in node:
            node["dest"] = before["params"][2]
    (tmp_path / "pair.json").write_text(json.dumps(document))
    done = equiv("pair.json::before", "pair.json::after", cwd=tmp_path)
    assert (done.returncode == 0) == is_taken
    assert ("could not prove that the two take the same arguments" in done.stdout + done.stderr) != is_taken


def test_an_unsigned_extent_wraps(tmp_path):
    narrow, wide = 'T.Cast("int32", T.Cast("uint8", n) + T.uint8(1))', 'T.Cast("int32", T.Cast("uint8", n)) + 1'
    (tmp_path / "pair.py").write_text(with_extents("m", "n", narrow, wide))
    assert "cannot be called with the same arguments" in compare(tmp_path / "pair.py")[1]["errors"][0]["message"]
    assert compare(tmp_path / "pair.py", "--assume", "n < 255")[0] == 0


def test_an_assumption_speaks_of_the_names_of_before():
    pair = ["different.py::renamed_symbols_before", "different.py::renamed_symbols_after"]
    assert compare(*pair, "--assume", "n <= m")[0] in (0, 3)
    assert compare(*pair, "--assume", "n > m")[1]["kernels"][0]["findings"][0]["rule"] == "different-result"


def test_a_chain_keeps_the_inputs_of_its_first():
    status, document = compare(*versions("plain", "named", "in_fours", "in_fours"))
    assert (status, [(report["step"], report["verdict"]) for report in document["kernels"]]) == (
        1,
        [(1, "equivalent"), (2, "different"), (3, "equivalent")],
    )
    assert compare(*versions("assuming_fours", "plain", "in_fours"))[0] == 0
    status, document = compare("--source", *versions("assuming_fours", "plain", "in_fours"))
    assert (status, outline(document)) == (0, [("plain", "in_fours", "equivalent")])


def test_a_chain_goes_on_past_another_signature():
    status, document = compare(*versions("in_place", "plain", "in_fours"))
    assert (status, outline(document), len(document["errors"])) == (1, [("plain", "in_fours", "different")], 1)


def test_functions_are_matched_by_name_in_any_form(tmp_path):
    (tmp_path / "old.py").write_text(script(("f", 2), ("g", 3), module="Old"))
    (tmp_path / "new.py").write_text(script(("extra", 5), ("g", 4), ("f", 2), module="New"))
    assert opt("new.py", "-o", "new.json", cwd=tmp_path).returncode == 0
    expected = [("Old.f", "New.f", "equivalent"), ("Old.g", "New.g", "different")]
    for after in ("new.py", "new.json", "-"):
        status, document = compare("old.py", after, cwd=tmp_path, input=(tmp_path / "new.py").read_text())
        assert (status, outline(document)) == (1, expected)
    status, document = compare("new.py", "old.py", cwd=tmp_path)
    assert (status, len(document["kernels"])) == (1, 2)
    assert "nothing here answers to `New.extra`" in document["errors"][0]["message"]


def test_standard_input_is_read_once_and_quoted_for_either_side():
    assert "X[i] * 3\n" in equiv("-::plain", "-::in_fours", input=SCALE).stdout
    assert (
        "before: writes it last"
        in equiv("-::plain", "scale.py::in_fours", input=SCALE).stdout.split("Y[i] = X[i] * 3")[1]
    )


def test_pairs_in_files_and_folders(tmp_path):
    (tmp_path / "a.py").write_text(script(("before", 2), ("after", 2), ("before_x", 2), ("after_x", 3)))
    (tmp_path / "b.py").write_text(script(("y_after", 2), ("beforehand", 7), ("y_before", 2)))
    (tmp_path / "c.py").write_text(script(("f", 2), module="Before") + script(("f", 2), module="After"))
    shutil.copy(KERNELS / "scale.py", tmp_path)
    expected = [
        ("before", "after", "equivalent"),
        ("before_x", "after_x", "different"),
        ("y_before", "y_after", "equivalent"),
        ("Before.f", "After.f", "equivalent"),
    ]
    for paths in (["."], ["--pairs", "a.py", "b.py", "c.py"]):
        status, document = compare(*paths, cwd=tmp_path)
        assert (status, outline(document), document["errors"]) == (1, expected, [])
    assert (
        equiv(".", "--format", "concise", cwd=tmp_path)
        .stdout.splitlines()[-1]
        .startswith("4 pairs: 3 proved, 1 different")
    )


def test_color_only_when_asked():
    assert "\x1b[" not in equiv(*versions("plain", "in_fours")).stdout
    assert "\x1b[1;31mdifferent" in equiv(*versions("plain", "in_fours"), "--color", "always").stdout
