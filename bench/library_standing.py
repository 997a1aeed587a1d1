"""Whether a verdict on the production library counts as deciding its kernel. library_readings.txt says why not."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

READINGS = Path(__file__).with_name("library_readings.txt")
UNREAD = "bug, not read"
NARROW = "proved for less than its callers pass"
WORDS = {"real": "bug", "input": "bug on an input that no caller passes"}


def standing_of(name: str, report: dict[str, Any], readings: Path = READINGS) -> str:
    """The verdict on one function, in other words than `proved` or `bug` unless it counts."""
    lines = readings.read_text(encoding="utf-8").splitlines()
    own = [fields[1:] for fields in map(str.split, lines) if fields[:1] == [name]]
    if report["verdict"] != "bug":
        return NARROW if report["verdict"] == "proved" and ["narrow"] in own else str(report["verdict"])
    errors = [each for each in report["findings"] if each["severity"] == "error"]
    places = {(each["rule"], str(each["location"].get("line"))) for each in errors}
    kinds = {kind for kind, *rest in own if any((rest[0], line) in places for line in rest[1:])}
    return next((words for kind, words in WORDS.items() if kind in kinds), UNREAD)


def standing_of_all(standings: Iterable[str]) -> str:
    """Of a kernel, from those of its functions. One real bug decides it, and a proof takes them all."""
    present = set(standings)
    order = ["bug", "crash", "error", UNREAD, WORDS["input"], "unknown", NARROW, "proved"]
    return next(each for each in order if each in present)


def is_decided(standing: str) -> bool:
    return standing in ("proved", "bug")
