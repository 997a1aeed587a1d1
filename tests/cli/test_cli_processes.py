"""Parallel workers, their guards, signals, terminals and pipes."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from commands import KERNELS, SECONDS, as_json, run, verify
from processes import ENDINGS, started, status_of, wait_for

LONG_RUN = ["slow.py", "--set", "n=1000000000", "--max-steps", "0"]


def worker_of(process):
    def find():
        assert process.poll() is None
        # Newest first, since a worker may be gone before all the others are looked at.
        pids = sorted((int(name) for name in os.listdir("/proc") if name.isdigit()), reverse=True)
        return next((pid for pid in pids if status_of(pid)[1] == process.pid), None)

    return wait_for(find)


@pytest.mark.parametrize("format", ["text", "json"])
def test_output_is_the_same_for_any_number_of_workers(format):
    paths = ["mixed.py", "absent.py", "unreadable.py", "safe.py", "module.py", "unguarded.py"]
    one, *others = (verify(*paths, "--format", format, "-j", jobs) for jobs in ("1", "3", "16"))
    assert (one.returncode, one.stderr) == (1, "")
    assert [(other.returncode, other.stdout) for other in others] == [(1, one.stdout)] * 2


def test_reports_depend_neither_on_the_order_of_files_nor_on_addresses():
    """Each worker inherits a heap that the files before its own have shaped."""
    paths = [str(path) for path in sorted((KERNELS.parents[2] / "corpus").glob("*.py"))[::20]] + [
        "mixed.py",
        "pictured.py",
    ]
    forward = as_json(verify, *paths, "-j1")[1]["kernels"]
    scrambling = {"GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"}
    backward = as_json(verify, *paths[::-1], "-j4", env={**os.environ, **scrambling})[1]["kernels"]
    assert {kernel["verdict"] for kernel in forward} >= {"proved", "bug"}
    assert forward == sorted(backward, key=lambda kernel: paths.index(kernel["file"]))


def test_a_large_file_takes_nothing_from_the_memory_of_the_next(tmp_path):
    (tmp_path / "large.py").write_text((KERNELS / "safe.py").read_text() + "x = 1\n" * 300_000)
    status, document = as_json(verify, tmp_path / "large.py", "safe.py", "--max-memory=64M")
    assert (status, len(document["kernels"])) == (0, 2)


def freeze_a_worker(process):
    """A stopped worker cannot end before the test has dealt with it."""
    while True:
        worker = worker_of(process)
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGSTOP)
        if wait_for(lambda pid=worker: {status_of(pid)[0]} & {"T", "Z"}) == {"T"}:
            return worker


def test_a_killed_worker_costs_one_unknown():
    # A worker that is caught between sending its result and exiting loses nothing.
    for _ in range(20):
        with started("tirx-verify", "--format", "json", "-j1", *["safe.py"] * 30) as process:
            os.kill(freeze_a_worker(process), signal.SIGKILL)
            kernels = json.loads(process.communicate(timeout=SECONDS)[0])["kernels"]
        if process.returncode:
            break
    assert process.returncode == 3
    assert sorted(kernel["verdict"] for kernel in kernels) == ["proved"] * 29 + ["unknown"]
    assert [f["message"] for kernel in kernels for f in kernel["findings"]] == ["the check was killed"]


@pytest.mark.parametrize(
    ("guard", "reason"), [(["--timeout", "0.2"], "out of time"), (["--max-memory", "16M"], "16 MiB")]
)
def test_guards(guard, reason):
    status, document = as_json(run, *LONG_RUN, *guard)
    [finding] = document["kernels"][0]["findings"]
    assert (status, finding["severity"], finding["location"]["line"]) == (3, "unknown", 7)
    assert reason in finding["message"]
    assert guard[0] in finding["help"]


@pytest.mark.parametrize("number", ENDINGS, ids=lambda number: number.name)
def test_no_worker_outlives_the_command(number):
    with started("tirx-run", *LONG_RUN) as process:
        worker = worker_of(process)
        process.send_signal(number)
        assert process.wait(SECONDS) == -number
        start = time.monotonic()
        wait_for(lambda: status_of(worker)[0] == "Z")
        assert time.monotonic() - start < 10


def test_a_closed_pipe_stops_the_work_quietly():
    with started("tirx-run", *LONG_RUN) as process:
        worker = worker_of(process)
        process.stdout.close()
        assert process.wait(30) == 2
        assert process.stderr.read() == b""
        assert status_of(worker)[0] == "Z"


def test_a_failed_write_is_not_a_success():
    with open("/dev/full", "wb") as full, started("tirx-verify", "safe.py", stdout=full) as process:
        assert b"cannot write the results" in process.communicate(timeout=SECONDS)[1]
    assert process.returncode == 2


def test_workers_are_awaited_even_if_the_caller_ignores_them():
    assert verify("safe.py", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).returncode == 0


def on_terminal(stream, command, *arguments, **variables):
    """What a terminal gets when it is the `stream` of a command."""
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    screen, terminal = pty.openpty()
    shown = b""
    with started(command, *arguments, env=environment, **{stream: terminal}), open(screen, "rb", 0) as reader:
        os.close(terminal)
        with contextlib.suppress(OSError):  # The end of a terminal's output is an error.
            while chunk := reader.read(4096):
                shown += chunk
    return shown.decode()


def test_a_terminal_gets_color_unless_told_otherwise():
    assert "\x1b[1;32mproved" in on_terminal("stdout", "tirx-verify", "safe.py")
    assert on_terminal("stdout", "tirx-verify", "safe.py", NO_COLOR="1").startswith("proved")
    assert on_terminal("stdout", "tirx-verify", "safe.py", "--color=never").startswith("proved")


def test_progress_is_shown_on_a_terminal_and_then_erased():
    shown = on_terminal("stderr", "tirx-run", *LONG_RUN, "--timeout", "1")
    assert "checking count_up in slow.py" in shown
    assert shown.endswith("\r\x1b[K")


def peak_kibibytes(folder):
    # AddressSanitizer would otherwise hold on to freed memory.
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
    with started("tirx-verify", folder, "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        # The folder's last file is a syntax error. Once it is reported, the command waits for standard input.
        assert process.stdout.readline().startswith(b"error")
        status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status.get("VmHWM", status["VmRSS"]).split()[0])


def test_memory_does_not_grow_with_the_number_of_files(tmp_path):
    (tmp_path / "z.py").write_text("def")
    (tmp_path / "0.py").write_text(f"TEXT = '{'x' * 200_000}'\n")
    peaks = []
    for numbers in (range(1, 20), range(20, 200)):
        for number in numbers:
            (tmp_path / f"{number}.py").symlink_to("0.py")
        peaks.append(peak_kibibytes(tmp_path))
    assert peaks[1] - peaks[0] < 15_000
