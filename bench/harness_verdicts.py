"""Compare our verdicts with those of Racecheck and Synccheck of tirx-harness, on the production library and the corpus.

Run it as `./dev bench-harness PYTHON`. docs/harness.md describes the method and the results.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import re
import select
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus_times import CORPUS, ROOT
from harness_dialect import Untranslatable
from harness_trials import WORKER, Job, job_for, run

CHECKERS = ["racecheck", "synccheck"]
SYNCHRONIZES = re.compile(r"sync|T\.ptx|_reduce|shuffle")  # Otherwise Synccheck has nothing to add.
# The harness always demands the fence that we demand only under --strict-ptx, and otherwise list as an assumption.
UNFENCED_READ = "error data_race read_write missing_proxy_bridge"
ASSUMED_ORDER = "a plain read precedes an asynchronous overwrite"
# It notes each read of unwritten bytes, where we report only those whose value has an effect.
UNINITIALIZED = "review uninitialized_read"
UNSUPPORTED = "error engine_error"  # Such as a `return` in some lanes of a warp.
PARTIAL_LAUNCH = "incomplete analysis_incomplete subset_execution"

# A row holds `ours`, `rules`, `assumptions` and `input`, and then each checker's outcome or why there is none.
Row = dict[str, Any]


class Harness:
    """One worker for many kernels, since its imports take longer than most checks. It is replaced if it overruns."""

    def __init__(self, python: str, timeout: float) -> None:
        self.python, self.timeout = python, timeout
        self.process: subprocess.Popen[str] | None = None

    def ask(self, job: Job) -> Row:
        self.process = self.process or subprocess.Popen(
            [self.python, WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"NUMSIM_GENERATED_OPT_LEVEL": "0", **os.environ},  # Compiling costs more than these runs.
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"checkers": CHECKERS, **job}), file=self.process.stdin, flush=True)
        is_ready = select.select([self.process.stdout], [], [], self.timeout)[0]
        if line := is_ready and self.process.stdout.readline():
            return dict(json.loads(line))
        self.close()
        return {"refused": "the harness crashed" if is_ready else f"no answer in {self.timeout:g} s"}

    def close(self) -> None:
        if self.process:
            with self.process, contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process = None


def verdicts_of(folder: Path, paths: list[str]) -> list[dict[str, Any]]:
    report = json.loads(run(folder, "tirx-verify", "--format", "json", "--", *paths).stdout)
    if report["errors"]:
        raise SystemExit(report["errors"][0]["message"])
    return list(report["kernels"])


def with_fences(source: str) -> str:
    """With a proxy fence before each bulk load, what else the harness finds is no longer hidden behind its lack."""
    return re.sub(r"^( *)(?=T\.ptx.*complete_tx)", r"\1T.ptx['fence.proxy.async']()\n\1", source, flags=re.MULTILINE)


def corpus_row(harness: Harness, folder: Path, kernel: dict[str, Any]) -> Row:
    errors = [finding for finding in kernel["findings"] if finding["severity"] == "error"]
    rules = sorted({each["rule"] for each in errors[:1] or kernel["findings"]})
    row = {"ours": kernel["verdict"], "rules": rules, "assumptions": kernel["assumptions"]}
    if kernel["verdict"] == "unknown":
        return row
    try:
        job = job_for(
            folder, Path(kernel["file"]), kernel["name"], errors[0]["replay"]["arguments"] if errors else None
        )
    except Untranslatable as error:
        return row | {"untranslated": str(error)}
    if not SYNCHRONIZES.search(job["source"]):
        job["checkers"] = ["racecheck"]
    row |= {"input": job["input"]} | harness.ask(job)
    if UNFENCED_READ in kinds_in(row) and row["rules"] != ["missing-fence"]:
        row |= {"is_fenced": True} | harness.ask(job | {"source": with_fences(job["source"])})
    return row


def kinds_in(row: Row) -> set[str]:
    """The harness gives a failed assertion the kind of its own limits."""
    findings = (each for checker in CHECKERS for each in row.get(checker, {}).get("findings", {}).items())
    return {"error assertion" if "assertion condition failed" in message else kind for kind, message in findings}


def outcome_of(row: Row) -> str:
    if row.get("ours") == "unknown":
        return "not decided by us"
    if "untranslated" in row:
        return "not translated"
    kinds = kinds_in(row) - {PARTIAL_LAUNCH}
    lacks_fence = row.get("is_fenced") or UNFENCED_READ in kinds
    if not row.get("is_fenced"):
        kinds.discard(UNFENCED_READ)
    statuses = {"incomplete" if kind == UNSUPPORTED else kind.split()[0] for kind in kinds}
    if "error" not in statuses and ("refused" in row or "incomplete" in statuses):
        return "refused"
    if row["ours"] == "bug":
        is_noted = "uninitialized-read" in row["rules"] and UNINITIALIZED in kinds
        return "both find a fault" if "error" in statuses or is_noted else "ONLY WE FIND A FAULT"
    if kinds - {UNINITIALIZED}:
        return "we warn, and they find a fault" if row["rules"] else "ONLY THEY FIND A FAULT"
    if lacks_fence:
        is_assumed = any(ASSUMED_ORDER in text for text in row["assumptions"])
        return "they demand a fence that we assume away" if is_assumed else "ONLY THEY FIND A FAULT"
    if kinds:
        return "they note an uninitialized read"
    return "only we warn" if row["rules"] else "neither finds a fault"


def describe(name: str, row: Row) -> str:
    theirs = (
        row.get("untranslated")
        or row.get("refused")
        or ", ".join(sorted(kinds_in(row) - {PARTIAL_LAUNCH}))
        or "nothing"
    )
    ours = " ".join([row.get("ours", "?"), *row.get("rules", [])])
    return f"{outcome_of(row)}: {name} [{row.get('input', '')}]: {ours} | {' '.join(theirs.split())}"


def trials(options: argparse.Namespace, harness: Harness, done: dict[str, Row]) -> Iterator[tuple[str, Row]]:
    """The library first, and then the corpus in a seeded order, so that a run that is cut short is a fair sample."""
    for name in options.library:
        yield name, done.get(name) or harness.ask({"library": name, "verifier": str(options.bin / "tirx-verify")})
    if not options.corpus:
        return
    kernels = verdicts_of(options.bin, options.corpus)
    random.Random(options.seed).shuffle(kernels)
    for kernel in kernels:
        name = f"{os.path.relpath(kernel['file'], ROOT)}::{kernel['name']}"
        yield name, done.get(name) or corpus_row(harness, options.bin, kernel)


def parse_options() -> argparse.Namespace:
    lines = Path(__file__).with_name("harness_kernels.txt").read_text(encoding="utf-8").splitlines()
    library = [line for line in lines if not line.startswith("#")]
    parser = argparse.ArgumentParser(prog="./dev bench-harness", description=__doc__)
    parser.add_argument("python", metavar="PYTHON", help="one that has tirx-harness and tirx-kernels")
    parser.add_argument("--library", nargs="*", default=library, metavar="KERNEL", help="default: harness_kernels.txt")
    parser.add_argument("--corpus", nargs="*", default=CORPUS, metavar="PATH", help="default: all of it")
    parser.add_argument("--results", type=Path, metavar="FILE", help="keep each result there, and skip those it has")
    parser.add_argument("--seed", type=int, default=0, help="of the corpus's order (default: 0)")
    parser.add_argument("--timeout", type=float, default=1200, metavar="SECONDS", help="for one kernel (default: 1200)")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/cli", help="the folder that holds tirx-verify")
    options = parser.parse_args()
    options.bin = options.bin.resolve()
    try:
        subprocess.run([options.python, "-c", "import tirx_harness"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        parser.error(f"{options.python} is no Python that has tirx-harness")
    return options


def main() -> None:
    options = parse_options()
    kept = options.results.read_text(encoding="utf-8") if options.results and options.results.exists() else ""
    done = dict(map(json.loads, kept.splitlines()))
    counts: collections.Counter[tuple[str, str, str]] = collections.Counter()
    with (
        contextlib.closing(Harness(options.python, options.timeout)) as harness,
        open(options.results or os.devnull, "a", encoding="utf-8") as results,
    ):
        for name, row in trials(options, harness, done):
            if name not in done:
                print(json.dumps([name, row]), file=results, flush=True)
            print(describe(name, row), flush=True)
            counts["corpus" if "::" in name else "library", row.get("ours", "?"), outcome_of(row)] += 1
    print("\n| Kernels | Ours | Outcome | Count |\n|---|---|---|---|")
    for key, count in sorted(counts.items()):
        print(f"| {' | '.join(key)} | {count} |")


if __name__ == "__main__":
    main()
