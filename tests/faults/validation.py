"""Runs `tirx-opt --validate`, and reads the line that it prints for each pass."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("TIRX_BUILD", Path(__file__).parents[2] / "build")).resolve()
HANG_SECONDS = 1800
EXIT_REFUTED, EXIT_UNKNOWN = 1, 3
LINE = re.compile(r"^(proved|unchanged|trusted|unknown|refuted) +(\S+) +(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    status: str
    name: str  # Of the pass.
    function: str


@dataclass(frozen=True)
class Validation:
    exit_status: int
    steps: list[Step]
    text: str


def validate(subject: str | Path, failures: Path, *options: str | Path) -> Validation:
    command = [BUILD / "cli/tirx-opt", subject, "--validate", "--save-failures", failures, "-o", failures / "out.py"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, timeout=HANG_SECONDS)
    return Validation(done.returncode, [Step(*found) for found in LINE.findall(done.stderr)], done.stderr)
