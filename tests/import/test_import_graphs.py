"""Serialized IR that is odd, malformed or huge, and preconditions files."""

import copy
import json
import random
import subprocess
import sys

import pytest
from commands import as_json, opt, verify
from graphs import Graph
from importing import ENVIRONMENT, KERNELS, OLDER_PYTHON, needs_older, write


def check(text, *arguments, **options):
    return as_json(verify, "--import", "-", *arguments, input=text, **options)


def error_of(text, *arguments, **options):
    code, document = check(text, *arguments, **options)
    assert (code, document["kernels"]) == (2, [])
    [error] = document["errors"]
    return error


def test_bare_infinity_and_nan_are_read():
    g = Graph()
    values = [g.add("ir.FloatImm", ty=g.type("float32"), value=float(text)) for text in ("inf", "-inf", "nan")]
    text = g.function(*map(g.evaluate, values))
    assert "-Infinity" in text and "NaN" in text
    printed = opt("--import", "-", input=text).stdout
    assert all(f'T.float32("{word}")' in printed for word in ("inf", "-inf", "nan"))


def test_an_unknown_statement_keeps_its_variable_operand_and_body():
    g = Graph()
    i = g.var("i")
    body = g.evaluate(g.call("tirx.cuda.nano_sleep", i))
    text = g.function(g.add("tirx.Repeat", loc=g.at(7), var=i, extent=g.integer(41), body=body))
    printed = opt("--import", "-", input=text).stdout
    assert '"tirx.Repeat"' in printed and "41" in printed and "nano_sleep(i)" in printed
    code, document = check(text)
    [finding] = document["kernels"][0]["findings"]
    assert (code, finding["message"], finding["location"]["line"]) == (3, "`tirx.Repeat` is not modelled", 7)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda g: g.evaluate(g.integer(0), predicate=g.integer(1)), "its field `predicate` is not known"),
        (lambda g: g.evaluate(g.add("prim.Pow", ty=g.int32, a=g.integer(1), b=g.integer(2))), "`prim.Pow`"),
        (lambda g: g.evaluate(g.call("tirx.cuda.cta_sync", g.integer(1))), "takes 0 arguments"),
        (lambda g: g.evaluate(g.call("tirx.cuda.cta_sync", attrs=g.add("Odd", x=1))), "attributes are a `Odd`"),
        (lambda g: g.evaluate(g.call("tirx.ptx.bar_sync", g.string("sync"), g.string("odd"))), "flag `odd`"),
    ],
)
def test_nothing_is_dropped(build, words):
    g = Graph()
    code, document = check(g.function(build(g)))
    assert code == 3 and words in document["kernels"][0]["findings"][0]["message"]


def test_a_statement_without_a_location_borrows_a_childs():
    g = Graph()
    _, document = check(g.function(g.add("tirx.Odd", value=g.call("tirx.cuda.cta_sync", loc=g.at(12)))))
    assert document["kernels"][0]["findings"][0]["location"]["line"] == 12


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "it ends early"),
        (
            '{"nodes": [{"type": "None"}], "root_index": 1, "metadata": {"tvm_version": "0.1"}}',
            "lacks the `root_index`",
        ),
        ('{"nodes": [{"type": "None"}], "root_index": 0, "metadata": {"tvm_version": "0.1"}}', "no TIRx function"),
        ('{"nodes": [7]}', "node 0 has no type"),
        ('{"nodes": [' + "[" * 10000, "nesting too deep"),
        (Graph().function() + "}", "text follows the graph"),
        (Graph().function(version="0.20.0"), "built by version 0.20.0"),
        (Graph().function(version="0.10"), "built by version 0.10"),
        (Graph().function(5), "is no earlier node"),
        ('{"tirx_bridge": 2}\n', "another version of `tirx_verify`"),
        ('{"tirx_bridge": 1}\n[]\n', "no JSON object"),
    ],
    ids=lambda value: value[:24],
)
def test_malformed_input_is_an_error(text, words):
    assert words in error_of(text)["message"]


def test_the_size_is_limited(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate((256 << 20) + 1)
    code, document = as_json(verify, "--import", "huge.json", cwd=tmp_path)
    assert code == 2 and "256 MiB" in document["errors"][0]["message"]


def test_depth_is_no_limit_and_shared_statements_cannot_unfold_for_ever():
    g = Graph()
    total = k = g.var("k")
    for _ in range(30000):
        total = g.add("prim.BitwiseXor", ty=g.int32, a=total, b=k)
    assert opt("--import", "-", input=g.function(g.evaluate(total), params=[k])).returncode == 0
    g = Graph()
    doubled = g.seq()
    for _ in range(60):
        doubled = g.seq(doubled, doubled)
    assert "unfold past the limit" in error_of(g.function(doubled))["message"]


SAVE = """
import runpy, sys, {compiler}
sys.path.insert(0, {folder!r})
functions = [each for each in runpy.run_path({file!r}).values() if isinstance(each, {compiler}.ir.BaseFunc)]
for each in functions:
    print({compiler}.ir.save_json(each))
"""


def damage(graph, rng):
    nodes = graph["nodes"]
    for _ in range(rng.randint(1, 3)):
        index = rng.randrange(1, len(nodes))
        node, choice = nodes[index], rng.random()
        data = node.get("data")
        if choice < 0.25 or not data or not isinstance(data, dict | list):
            key = rng.choice(["type", "type", "data"])
            node[key] = copy.deepcopy(rng.choice(nodes).get(key))
            continue
        key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
        if choice < 0.35:
            del data[key]
        else:
            data[key] = rng.randrange(index) if choice < 0.9 else rng.choice([-1, 2**62, "x", None, [], 0.5])


@pytest.mark.parametrize(
    ("python", "compiler", "file"),
    [
        (sys.executable, "tvm_tirx", KERNELS.parents[1] / "script/kernels/views.py"),
        pytest.param(OLDER_PYTHON, "tvm", KERNELS / "older/scripted.py", marks=needs_older),
    ],
    ids=["current", "older"],
)
def test_damaged_graphs_never_crash(tmp_path, python, compiler, file):
    program = SAVE.format(compiler=compiler, folder=str(file.parent), file=str(file))
    graphs = subprocess.check_output([python, "-c", program], env=ENVIRONMENT).splitlines()
    rng = random.Random(compiler)
    paths = []
    for number in range(400):
        graph = json.loads(rng.choice(graphs))
        damage(graph, rng)
        paths.append(write(tmp_path, f"{number}.json", json.dumps(graph)) + "::no such kernel")
    code, document = as_json(verify, "--import", *paths, cwd=tmp_path)
    messages = [error["message"] for error in document["errors"]]
    assert (code, len(messages)) == (2, len(paths))
    assert any("malformed" in text for text in messages) and any("no kernel is called" in text for text in messages)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[main]\nk > 0\n", 1, "starts with `version 1`"),
        ("\nversion 2\n", 2, "the only version that is known"),
        ("version 1\nk > 0\n", 2, "belongs to no kernel"),
        ("version 1\n[other]\nk >\n", 3, "expected"),
        ("version 1\n[main]\n\nj > 0\n", 4, "`j`"),
    ],
)
def test_a_bad_preconditions_file_is_an_error_at_its_line(tmp_path, text, line, words):
    g = Graph()
    error = error_of(g.function(params=[g.var("k")]), "--preconditions", write(tmp_path, "p", text), cwd=tmp_path)
    assert (error["location"]["file"], error["location"]["line"]) == ("p", line)
    assert words in error["message"]


def test_a_preconditions_file_that_is_named_must_exist():
    assert "cannot read the preconditions file" in error_of(Graph().function(), "--preconditions", "absent")["message"]


def test_kernels_of_one_name_are_numbered_apart():
    graph = Graph()
    function = graph.function(graph.evaluate(graph.integer(0)))
    records = "".join(f'{{"name": "{name}"}}\n{function}\n' for name in ("f#2", "f", "f", "f#2", "f"))
    _, document = check(f'{{"tirx_bridge":1}}\n{records}')
    assert [kernel["name"] for kernel in document["kernels"]] == ["f#2", "f", "f#3", "f#2#2", "f#4"]
