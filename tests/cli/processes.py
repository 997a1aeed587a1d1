"""Starts commands, and watches the processes that they start."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from commands import BIN, KERNELS, SECONDS

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)


def heed_signals() -> None:
    """A shell starts background jobs with SIGINT ignored, and `nohup` with SIGHUP."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def started(command: str, *arguments: str | Path, **options: Any) -> Iterator[subprocess.Popen]:
    usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": KERNELS, "preexec_fn": heed_signals}
    with subprocess.Popen([BIN / command, *arguments], **{**usual, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


def status_of(pid: int) -> tuple[str, int]:
    """The state and the parent of a process. One that is gone counts as a zombie."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (OSError, ValueError):
        return "Z", 0
    return state, int(parent)


def is_gone(pid: int) -> bool:
    return status_of(pid)[0] == "Z"


def descendants(root: int) -> list[int]:
    parents = {int(name): status_of(int(name))[1] for name in os.listdir("/proc") if name.isdigit()}
    found = [root]
    for ancestor in found:
        found += [pid for pid, parent in parents.items() if parent == ancestor]
    return found[1:]


def wait_for[T](condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return result
