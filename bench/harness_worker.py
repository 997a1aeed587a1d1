"""Runs in the Python that has tirx-harness. It reads one job from each line of JSON, and answers it with one line.

A job names its `checkers`. It has the `source` and `arguments` of a translated kernel, or names one of the `library`.
One of those is first given to the `verifier`, if the job names one, and may be chosen by the name of its `function`.
"""

import importlib
import json
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MESSAGE_LENGTH = 300
LIBRARY_BLOCKS = 8


def tensor_map(base: Any, shape: list[int], strides: list[int], box: list[int], swizzle: int, dtype: str) -> Any:
    """The lists start with the innermost axis, which has no stride. Strides and the swizzle are in bytes."""
    described = importlib.import_module("tirx_harness.numsim").TensorMap(
        base, shape, strides, box, [1] * len(box), dtype=dtype, swizzle=f"{swizzle}B" if swizzle else None
    )
    return described.numpy()


def argument_of(described: dict[str, Any]) -> Any:
    numpy = importlib.import_module("numpy")
    shape, dtype = described["shape"], described["dtype"]
    if shape is None:
        return described["value"]
    array = numpy.resize(numpy.array(described["value"] or [0]), shape).astype(dtype)
    if not described["box"]:
        return array
    return tensor_map(array, shape[::-1], array.strides[-2::-1], described["box"][::-1], described["swizzle"], dtype)


def load_translation(job: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "translation.py")  # The parser reads a function's text from its file.
        path.write_text(job["source"], encoding="utf-8")
        function = runpy.run_path(str(path))["kernel"]
    return function, {each["name"]: argument_of(each) for each in job["arguments"]}


def kind_of(finding: Any) -> str:
    details = (finding.details.get(key) for key in ("access_pair", "ordering_failure", "reason"))
    return " ".join([finding.status, finding.kind, *map(str, filter(None, details))])


def count_blocks(function: Any, inputs: dict[str, Any]) -> int:
    scalars = {each: inputs[each.name] for each in function.params if isinstance(inputs[each.name], int)}
    frontend = importlib.import_module("tirx_harness.numsim.transpiler.frontend")
    return int(frontend._extract_topology(function, scalars).clusters)


def run_checker(checker: str, function: Any, inputs: dict[str, Any], blocks: int | None) -> Any:
    """On the first `blocks` or on all. Only its private entry points take a part of a launch."""
    if blocks is None:
        return getattr(importlib.import_module("tirx_harness"), checker)(function, inputs)
    subset = importlib.import_module("tirx_harness.numsim.api").ExecutionSubset(cluster_ids=list(range(blocks)))
    run = getattr(importlib.import_module("tirx_harness.numsim.checkers"), f"_run_{checker}")
    return run(function, inputs, subset=subset)


def outcome_of(report: Any) -> dict[str, Any]:
    """The verdict, the first message of each kind of finding, and the key of the compiled kernel."""
    findings = {kind_of(each): each.message[:MESSAGE_LENGTH] for each in reversed(report.findings)}
    return {
        "verdict": report.verdict,
        "findings": findings,
        "artifact": report.native_payload["engine"]["artifact_key"],
    }


def processor_seconds() -> float:
    """Of this process and of those that it has waited for, such as compilers."""
    return sum(os.times()[:4])


def answer(job: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    try:
        if "library" in job:
            library = importlib.import_module("harness_library")
            if "verifier" in job:
                result.update(library.our_verdict(job["library"], Path(job["verifier"])))
                if result["ours"] not in ("proved", "bug"):
                    return result
            function, inputs = library.load(job["library"], tensor_map, job.get("function"))
            if (blocks := count_blocks(function, inputs)) > LIBRARY_BLOCKS:
                parts = filter(None, [result.get("input"), f"{LIBRARY_BLOCKS} of {blocks} blocks"])
                result.update(blocks=LIBRARY_BLOCKS, input=", ".join(parts))
        else:
            function, inputs = load_translation(job)
        for checker in job["checkers"]:
            start, used = time.perf_counter(), processor_seconds()
            result[checker] = outcome_of(run_checker(checker, function, inputs, result.get("blocks")))
            result[checker].update(seconds=time.perf_counter() - start, processor_seconds=processor_seconds() - used)
    except Exception as error:
        result["refused"] = f"{type(error).__name__}: {error}"[:MESSAGE_LENGTH]
    return result


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Whatever the libraries print is no answer.
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
