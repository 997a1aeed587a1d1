"""The prover on random protocols, against a search of all their schedules.

`TIRX_PROTOCOLS` makes a longer campaign, and pytest's `-s` shows each verdict.
"""

import random
import re
from collections import Counter

from commands import as_json, verify
from test_interp_protocols import PROTOCOLS, generate, has_fault, script

CRASH = re.compile("the check (crashed|was killed|ended without)")


def checked(source, path):
    """The verdict and the findings. Running out of time is `unknown`, but a crash is a verdict of its own."""
    _, output = as_json(verify, path, "--timeout", "20", input=source)
    if not output["kernels"]:
        return "unreadable", output["errors"]
    [report] = output["kernels"]
    crashed = any(CRASH.search(finding["message"]) for finding in report["findings"])
    return "crash" if crashed else report["verdict"], report["findings"]


def show(title, verdict, findings):
    print(verdict, title, findings[0]["message"] if findings else "", sep="\t", flush=True)


def test_a_protocol_is_never_proved_with_a_fault_nor_blamed_without_one():
    counts, failures = Counter(), []
    for number in range(PROTOCOLS):
        protocol = generate(random.Random(number))
        truth = "faulty" if has_fault(*protocol) else "correct"
        verdict, findings = checked(script(*protocol), "-")
        show(f"{number}: {truth}", verdict, findings)
        counts[truth, verdict] += 1
        if verdict not in ("unknown", "bug" if truth == "faulty" else "proved"):
            failures.append(f"protocol {number} is {truth} and got `{verdict}`:\n{script(*protocol)}")
    print(counts)
    assert failures == []
    assert min(counts["correct", "proved"], counts["faulty", "bug"]) >= PROTOCOLS // 10, counts
