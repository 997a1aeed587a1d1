"""Runs tirx-equiv on the kernels beside this file."""

import json
import re
from pathlib import Path

from commands import execute

KERNELS = Path(__file__).parent / "kernels"


def equiv(*arguments, cwd=KERNELS, **options):
    return execute("tirx-equiv", *arguments, cwd=cwd, **options)


def compare(*arguments, **options):
    """The exit status and the JSON document."""
    done = equiv("--format", "json", *arguments, **options)
    assert done.stderr == ""
    return done.returncode, json.loads(done.stdout)


def share_symbols(nodes):
    """Gives the shapes in the JSON form one variable for each of `m` and `n`. Returns the functions."""
    first = {}
    for i, node in enumerate(nodes):
        if node["@kind"] == "ir.Var" and node["name"] in ("m", "n"):
            first.setdefault(node["name"], i)
        if "shape" in node:
            node["shape"] = [first.get(nodes[extent].get("name"), extent) for extent in node["shape"]]
    return [node for node in nodes if node["@kind"] == "tirx.Function"]


def marks(name):
    """The comment above each pair of a file, by the pair's name."""
    source = (KERNELS / name).read_text(encoding="utf-8")
    return {pair: mark for mark, pair in re.findall(r"^# (.*)\n@T.function\ndef (\w+)_before", source, re.MULTILINE)}


def reports(name, *options):
    """The report on each pair of a file, by the pair's name."""
    _, document = compare(name, *options)
    assert document["errors"] == []
    return {report["name"].removesuffix("_after"): report for report in document["kernels"]}
