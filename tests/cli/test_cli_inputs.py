"""Paths, bad inputs, and ways of writing a file that must change no result."""

import functools
import os

import pytest
from commands import as_json, source, verdicts, verify
from processes import started

SAFE = source("safe.py")
MIXED = source("mixed.py")
MIXED_VERDICTS = [("reverse", "proved"), ("shift", "bug"), ("mirror", "bug"), ("gather", "bug")]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def test_a_name_selects_one_kernel():
    status, document = as_json(verify, "mixed.py::reverse")
    assert (status, verdicts(document)) == (0, [("reverse", "proved")])


def test_an_unknown_name_lists_the_known_ones():
    done = verify("mixed.py::revers")
    assert done.returncode == 2
    assert "no kernel is called `revers`; this file has `reverse`, `shift`, `mirror`, `gather`" in done.stdout


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("module.py", [("Halves.main", "proved")]),
        ("module.py::Halves", [("Halves.main", "proved")]),
        ("module.py::Halves.divide", [("Halves.divide", "bug")]),
    ],
)
def test_a_helper_is_checked_alone_only_when_named(path, expected):
    assert verdicts(as_json(verify, path)[1]) == expected


def test_standard_input():
    assert verdicts(as_json(verify, "-", input=MIXED)[1]) == MIXED_VERDICTS
    text = verify("-::shift", input=MIXED).stdout
    assert "--> <stdin>:15:16" in text
    assert "15 |         Y[i] = X[i + 1]" in text
    assert "= replay: tirx-run -::shift " in text


@pytest.mark.parametrize("name", ["a::b.py", "-j.py", "no_extension"])
def test_odd_file_names(tmp_path, name):
    write(tmp_path / name, SAFE)
    assert verify("--", name, cwd=tmp_path).returncode == 0
    assert verify("--", f"{name}::double", cwd=tmp_path).returncode == 0


def test_a_folder_is_walked_in_order_past_what_is_not_source(tmp_path):
    for name in ["z.py", "b/deep/k.py", "a.py", ".hidden/k.py", "env/k.py", "conda/k.py", "notes.txt"]:
        write(tmp_path / "top" / name, SAFE)
    write(tmp_path / "top/host.py", "print('no kernel')\n")
    write(tmp_path / "top/env/pyvenv.cfg", "")
    write(tmp_path / "top/conda/conda-meta/history", "")
    write(tmp_path / "elsewhere/k.py", SAFE)
    (tmp_path / "top/b/loop").symlink_to("..")
    (tmp_path / "top/itself").symlink_to("itself")
    (tmp_path / "top/linked").symlink_to("../elsewhere")
    os.mkfifo(tmp_path / "top/pipe.py")
    status, document = as_json(verify, "top/", cwd=tmp_path)
    assert (status, document["errors"]) == (0, [])
    files = [kernel["file"] for kernel in document["kernels"]]
    assert files == ["top/a.py", "top/b/deep/k.py", "top/linked/k.py", "top/z.py"]


@pytest.mark.parametrize("path", ["host.py", "empty.py", "."])
def test_a_named_path_without_kernels_says_so(tmp_path, path):
    write(tmp_path / "host.py", "def main():\n    pass\n")
    write(tmp_path / "empty.py", "")
    done = verify(path, cwd=tmp_path)
    assert done.returncode == 2
    assert "holds no kernel" in done.stdout


OLDER_DIALECT = """from tvm.script import tirx as T


@T.prim_func
def double(a: T.handle):
    A = T.match_buffer(a, (4,), "float32")
    A[0] = A[1]
"""
ENDLESS = "def size():\n    n = 0\n    while True:\n        n += 1\n    return n\n"

# The script, a word of the cause, and the lines that may be named.
BAD_INPUTS = {
    "syntax": (lambda: SAFE.replace("if i < n:", "if i < n"), ":", [10]),
    "indentation": (lambda: SAFE.replace("        Y[i]", "    Y[i]"), "indent", [10, 11]),
    "encoding": (lambda: SAFE.encode().replace(b"* 2", b"* 2  # \xff"), "utf-8", [11]),
    "nul": (lambda: SAFE.replace("* 2", "* 2\0"), "nul", [11]),
    "type": (lambda: SAFE.replace("X[i] * 2", "X[i] << 2"), "float", [11]),
    "rank": (lambda: SAFE.replace("X[i] * 2", "X[i, i]"), "2", [11]),
    "undefined": (lambda: SAFE.replace("X[i] * 2", "Z[i]"), "z", [11]),
    "older dialect": (lambda: OLDER_DIALECT, "prim_func", [1, 4, 5]),
    "size": (lambda: SAFE + "#" * (16 << 20), "16 mib", [None, 1]),
    "nesting": (lambda: SAFE.replace("X[i] * 2", "(" * 300 + "X[i]" + ")" * 300), "200", [11]),
    "steps": (lambda: ENDLESS + SAFE.replace("* 2", "* size()"), "steps", [3, 4, 16]),
}


@pytest.mark.parametrize("case", BAD_INPUTS)
def test_bad_input_is_located_and_the_rest_is_still_checked(tmp_path, case):
    script, cause, lines = BAD_INPUTS[case]
    write(tmp_path / "bad.py", script())
    write(tmp_path / "good.py", SAFE)
    status, document = as_json(verify, "bad.py", "good.py", cwd=tmp_path)
    assert (status, verdicts(document)) == (2, [("double", "proved")])
    [error] = document["errors"]
    assert cause in error["message"].lower()
    assert error["location"]["file"] == "bad.py"
    assert error["location"].get("line") in lines


def test_an_endless_loop_of_imports_stays_small(tmp_path):
    write(tmp_path / "k.py", f"while True:\n    from tvm_tirx.script import tirx as T\n{SAFE}")
    with started("tirx-lint", "k.py", cwd=tmp_path) as process:
        assert b"8000000 steps" in process.stdout.read()
        assert os.wait4(process.pid, 0)[2].ru_maxrss < 500 << 10


@pytest.mark.parametrize(("path", "cause"), [("absent.py", "No such file"), ("/dev/zero", "16 MiB")])
def test_a_file_that_cannot_be_read(path, cause):
    done = verify(path, "--format", "concise")
    assert done.returncode == 2
    assert done.stdout.startswith(f"{path}:")
    assert cause in done.stdout


def test_a_type_error_spares_the_other_kernels_of_its_file():
    status, document = as_json(verify, "-", input=MIXED.replace("X[i + 1]", "X[i] << 1"))
    assert (status, verdicts(document)) == (1, [pair for pair in MIXED_VERDICTS if pair[0] != "shift"])
    assert [error["location"]["line"] for error in document["errors"]] == [15]


def test_what_the_reader_cannot_evaluate_is_unknown():
    status, document = as_json(verify, "unreadable.py")
    assert (status, verdicts(document), document["errors"]) == (3, [("clear", "unknown")], [])
    [finding] = document["kernels"][0]["findings"]
    assert (finding["rule"], finding["severity"]) == ("unsupported", "unknown")


def test_a_long_flat_chain_is_not_nesting():
    chain = " + ".join(["X[i]"] * 3000)
    assert verify("-", input=SAFE.replace("X[i] * 2", chain)).returncode == 0


def test_the_input_is_never_executed(tmp_path):
    write(tmp_path / "sibling.py", "open('sibling_ran', 'w')\nFACTOR = 2\n")
    prelude = "import os\nfrom sibling import FACTOR\nopen('ran', 'w')\nos.system('touch ran_too')\n"
    write(tmp_path / "k.py", prelude + SAFE.replace("* 2", "* FACTOR"))
    assert verify("k.py", cwd=tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.py", "sibling.py"]


HOST_CODE = """

import argparse
import torch


class Timer:
    async def __aenter__(self):
        return [x async for x in self.ticks() if (y := x)]


def main[Number: (int, float)](*args, scale: Number = 1, **options):
    match args:
        case [first, *rest] if first:
            print(f"{first!r:>{scale}} {", ".join(rest)}")
    try:
        assert torch.allclose(torch.ones(3), torch.ones(3))
    except* ValueError as error:
        raise SystemExit(1) from error


if __name__ == "__main__":
    main(argparse.ArgumentParser().parse_args())
"""


def with_coding_line(text):
    """Takes the place of a blank line, so that the others keep their numbers."""
    return ("# -*- coding: latin-1 -*-\n" + text.replace("\n\n", "  # caf\xe9\n", 1)).encode("latin-1")


VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("    ", "\t"),
    "coding line": with_coding_line,
    "non-ascii names": lambda text: text.replace("tile", "größe").replace("X", "输入"),
    "host code": lambda text: text + HOST_CODE,
    "no final newline": lambda text: text.rstrip(),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


def essence(document):
    def lines(finding):
        return [end["location"]["line"] for end in (finding, *finding["related"])]

    return document["errors"], [
        (k["name"], k["line"], k["verdict"], [(f["rule"], lines(f), f["witness"]) for f in k["findings"]])
        for k in document["kernels"]
    ]


@functools.cache
def plain_result():
    document = as_json(verify, "mixed.py")[1]
    assert verdicts(document) == MIXED_VERDICTS
    return essence(document)


@pytest.mark.parametrize("variant", VARIANTS)
def test_how_a_file_is_written_changes_no_result(tmp_path, variant):
    write(tmp_path / "k.py", VARIANTS[variant](MIXED))
    assert essence(as_json(verify, "k.py", cwd=tmp_path)[1]) == plain_result()
