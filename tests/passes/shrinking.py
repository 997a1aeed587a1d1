"""Takes statements out of a random kernel while it keeps its fault."""

import ast
import copy
import tempfile
from pathlib import Path

from judges import Batch, Outcome, ask
from random_kernels import Kernel


def removable(text: str) -> list[ast.stmt]:
    """The last first, since it may use the earlier ones. The bounds of the values hold without any of them."""
    found = []
    for node in ast.walk(ast.parse(text)):
        counts_down = isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Sub)
        if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef | ast.ClassDef) and not counts_down:
            found.append(node)
    return sorted(found, key=lambda node: (-node.end_lineno, node.lineno))


def has_fault(judge: str, kernel: Kernel, outcome: Outcome) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch([kernel], Path(folder))
        if ask("source", batch)[kernel].is_fault:
            return False
        return any(found.status == outcome.status for found in ask(judge, batch).values())


def shrink(judge: str, kernel: Kernel, outcome: Outcome) -> Kernel:
    lines = kernel.text.splitlines(keepends=True)
    for node in removable(kernel.text):
        first, end = node.lineno - 1, node.end_lineno
        if not lines[first]:
            continue
        trial = [*lines[:first], " " * node.col_offset + "pass\n", *[""] * (end - first - 1), *lines[end:]]
        candidate = copy.copy(kernel)
        candidate.text = "".join(trial)
        if has_fault(judge, candidate, outcome):
            kernel, lines = candidate, trial
    return kernel
