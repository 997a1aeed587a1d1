"""Racecheck's verdict on a function of the library, on the input that the kernel's test passes."""

import collections
import json
from pathlib import Path

from harness_verdicts import PARTIAL_LAUNCH, Harness, Row, kinds_in
from library_saved import Saved

REFUSAL_LENGTH = 100


class Racecheck:
    """Its answers are kept in `folder`, and taken from there the next time. Without `python` there are only those."""

    def __init__(self, python: str | None, folder: Path, timeout: float) -> None:
        self._harness = Harness(python, timeout) if python else None
        self._file = folder / "racecheck.jsonl"
        kept = self._file.read_text(encoding="utf-8") if self._file.exists() else ""
        self._answers: dict[str, Row] = dict(map(json.loads, kept.splitlines()))
        self._namesakes = collections.Counter[tuple[str, str, str]]()
        self.columns = ["Racecheck", "Its seconds"] if python or kept else []

    def __enter__(self) -> "Racecheck":
        return self

    def __exit__(self, *_: object) -> None:
        if self._harness:
            self._harness.close()

    def _answer(self, name: str, label: str, function: str) -> Row:
        position = self._namesakes[name, label, function]
        self._namesakes[name, label, function] += 1
        kernel = f"{name}[{position}]:{label}"
        if (key := f"{kernel} {function}") not in self._answers and self._harness:
            twice = ["racecheck"] * 2  # The first compiles the kernel, unless a cache has it.
            self._answers[key] = self._harness.ask({"checkers": twice, "library": kernel, "function": function})
            with self._file.open("a", encoding="utf-8") as kept:
                print(json.dumps([key, self._answers[key]]), file=kept)
        return self._answers.get(key, {"refused": "not run"})

    def cells(self, name: str, label: str, saved: Saved | None) -> list[str]:
        """What it found, and the processor seconds of a run, once the kernel has been compiled."""
        if not self.columns:
            return []
        answer: Row = self._answer(name, label, saved.launch.name) if saved else {"refused": "-"}
        if "refused" in answer:
            return [answer["refused"][:REFUSAL_LENGTH], "-"]
        found = ", ".join(sorted(kinds_in(answer) - {PARTIAL_LAUNCH})) or "nothing"
        found += f" ({answer['input']})" if "input" in answer else ""
        return [found, f"{answer['racecheck']['processor_seconds']:.1f}"]
