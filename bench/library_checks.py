"""Runs `tirx-verify` on a saved function of the library, and measures it."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from library_saved import Saved

# A process inherits the peak memory of the one that starts it, so a small one does.
MEASURE = """
import os, sys
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ | {"TIRX_NO_CACHE": "1"}), 0)[2]
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss * 1024 / 1e6}", file=sys.stderr)
"""


@dataclass(frozen=True)
class Checked:
    kernel: dict[str, Any]  # As in the JSON format.
    seconds: float  # Of the processor, in all its processes.
    megabytes: float  # Of its largest process.


class NoVerdictError(Exception):
    pass


def write_conditions(saved: Saved, conditions: list[str], folder: Path) -> Path:
    """Under a name that `--import` would not take unasked."""
    path = folder / f"{saved.path.stem}.stated"
    path.write_text("\n".join(["version 1", f"[{saved.launch.name}]", *conditions, ""]), encoding="utf-8")
    return path


def check(verifier: Path, saved: Saved, stated: Path | None, arguments: list[str]) -> Checked:
    command = [str(verifier), "--import", str(saved.path), "--format=json", *arguments]
    command += [f"--max-elements={saved.launch.max_elements()}", *([f"--preconditions={stated}"] if stated else [])]
    done = subprocess.run([sys.executable, "-IS", "-c", MEASURE, *command], capture_output=True, text=True, check=True)
    complaint, _, cost = done.stderr.strip().rpartition("\n")
    results = json.loads(done.stdout) if done.stdout else {"errors": [{"message": complaint}]}
    if results["errors"]:
        raise NoVerdictError("; ".join(each["message"] for each in results["errors"]))
    [kernel] = results["kernels"]
    seconds, megabytes = map(float, cost.split())
    return Checked(kernel, seconds, megabytes)
