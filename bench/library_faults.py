"""Faults to put into the IR of a production kernel. Each function gives the statements that may stand for one."""

import importlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Changes = Iterator[tuple[str, Any]]  # What is changed, in words, and the new statement.

BYTES_STEP = 16  # The least that a bulk copy moves.


def _tvm() -> Any:
    return importlib.import_module("tvm")


def statements_in(body: Any) -> list[Any]:
    tirx = _tvm().tirx
    found: list[Any] = []
    kinds = [(kind, found.append) for kind in (tirx.Evaluate, tirx.IfThenElse, tirx.While, tirx.BufferStore)]
    importlib.import_module("tvm_ffi").structural_walk(body, kinds)
    return found


def place_of(statement: Any) -> str:
    """Its lines in the file of the innermost, outermost call first."""
    if isinstance(statement, _tvm().tirx.While):
        statement = next(filter(_operation, statements_in(statement.body)), statement)
    spans = [span for span in getattr(statement.span, "spans", [statement.span]) if span and span.source_name]
    if not spans:
        return "-"
    file = spans[-1].source_name.name
    return f"{Path(file).name}:" + ">".join(str(span.line) for span in spans if span.source_name.name == file)


def _operation(statement: Any) -> str:
    if not isinstance(statement, _tvm().tirx.Evaluate):
        return ""
    name: str = getattr(getattr(getattr(statement, "value", None), "op", None), "name", "")
    return name.removeprefix("tirx.")


def _is(statement: Any, pattern: str) -> bool:
    return bool(re.match(pattern, _operation(statement)))


def _is_spin(statement: Any) -> bool:
    if not isinstance(statement, _tvm().tirx.While):
        return False
    calls = list(filter(_operation, statements_in(statement.body)))
    tests = [each for each in calls if _is(each, r"ptx\.mbarrier_(try|test)_wait")]
    return bool(tests) and not any(_is(each, r"ptx\.") for each in calls if each not in tests)


def _operands(statement: Any) -> list[Any]:
    """Without the modifiers, which follow them."""
    return [each for each in statement.value.args if type(each).__name__ != "StringImm"]


def _calling(statement: Any, operation: Any, arguments: list[Any]) -> Any:
    old = statement.value
    return _tvm().tirx.Evaluate(_tvm().ir.Call(operation, arguments, span=old.span, ret_ty=old.ty), statement.span)


def _with_operand(statement: Any, position: int, value: Any) -> Any:
    arguments = list(statement.value.args)
    arguments[position] = value
    return _calling(statement, statement.value.op, arguments)


def _removed(pattern: str) -> Callable[[Any], Changes]:
    def changes(statement: Any) -> Changes:
        if _is(statement, pattern):
            yield "removed", _tvm().tirx.Evaluate(0)

    return changes


def _is_predicate(operand: Any) -> bool:
    return str(getattr(operand.ty, "dtype", "")) == "bool"


def _shifted(pattern: str, steps: tuple[int, ...]) -> Callable[[Any], Changes]:
    """Adds each of `steps` to the last operand, if that is a literal number and stays positive."""

    def changes(statement: Any) -> Changes:
        operands = _operands(statement) if _is(statement, pattern) else []
        operands = operands[:-1] if operands and _is_predicate(operands[-1]) else operands
        if operands and isinstance(old := operands[-1], _tvm().tirx.IntImm):
            for value in (old.value + step for step in steps if old.value + step > 0):
                new = _tvm().tirx.IntImm(old.ty, value)
                yield f"{old.value} to {value}", _with_operand(statement, len(operands) - 1, new)

    return changes


def _guard(statement: Any) -> Changes:
    if isinstance(statement, _tvm().tirx.IfThenElse) and statement.else_case is None:
        yield "removed", statement.then_case


def _wait(statement: Any) -> Changes:
    if _is_spin(statement) or _is(statement, r"cuda\.mbarrier_wait|ptx\.cp_async\w*_wait_(group|all)"):
        yield "removed", _tvm().tirx.Evaluate(0)


def _parity(statement: Any) -> Changes:
    """A wait by parity gets the other one, and a wait by token gets each fixed parity."""
    tirx = _tvm().tirx
    if _is(statement, r"cuda\.mbarrier_wait|ptx\.mbarrier_(try|test)_wait_parity"):
        position = 1 if _is(statement, "cuda") else 2
        yield "flipped", _with_operand(statement, position, statement.value.args[position] ^ 1)
    elif _is(statement, r"ptx\.mbarrier_try_wait$"):
        done, barrier, _, verb, *modifiers = statement.value.args
        for parity in (0, 1):
            arguments = [done, barrier, tirx.IntImm("uint32", parity), verb, type(verb)("parity"), *modifiers]
            yield f"token to {parity}", _calling(statement, "tirx.ptx.mbarrier_try_wait_parity_no_hint", arguments)


def substituted(root: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    """With `change` applied to the nodes of that kind, outermost first."""
    return importlib.import_module("tvm_ffi").structural_map(root, (kind, change), order="pre")


def _is_zero(expression: Any) -> bool:
    return isinstance(expression, _tvm().tirx.IntImm) and expression.value == 0


def _wrapping_test(statement: Any) -> Any:
    """The `stage == N` of a statement that sets the stage to 0 if so, or None."""
    tirx = _tvm().tirx
    if isinstance(statement, tirx.IfThenElse):
        test, stores = statement.condition, statements_in(statement.then_case)
        resets = [each for each in stores if isinstance(each, tirx.BufferStore) and _is_zero(each.value)]
    elif isinstance(statement, tirx.BufferStore) and isinstance(statement.value, tirx.Select):
        test, resets = statement.value.condition, [statement] if _is_zero(statement.value.true_value) else []
    else:
        return None
    if not isinstance(test, tirx.EQ) or not isinstance(test.b, tirx.IntImm) or not hasattr(test.a, "source"):
        return None
    return test if any(each.buffer.same_as(test.a.source) for each in resets) else None


def _stages(statement: Any) -> Changes:
    """A ring's cursor wraps around a stage earlier or later."""
    tirx, test = _tvm().tirx, _wrapping_test(statement)
    for value in () if test is None or test.b.value < 1 else (test.b.value - 1, test.b.value + 1):
        new = tirx.EQ(test.a, tirx.IntImm(test.b.ty, value))
        yield f"wraps at {value}, not {test.b.value}", replaced(statement, test, new)


def replaced(root: Any, old: Any, new: Any) -> Any:
    return substituted(root, type(old), lambda node: new if node.same_as(old) else node)


def _slot(statement: Any) -> Changes:
    """A wait, an arrival or a commit goes to the mbarrier of the first stage, whatever the cursor is."""
    load, walk = _tvm().ir.TensorLoad, importlib.import_module("tvm_ffi").structural_walk
    if not _is(statement, r"cuda\.mbarrier_wait|ptx\.(mbarrier_(arrive|try_wait|test_wait)|tcgen05_commit)"):
        return
    loads: list[Any] = []
    walk(statement.value, [(load, loads.append)])
    cursors: list[Any] = []
    for barrier in (each for each in loads if each.source.scope().startswith("shared")):
        walk(barrier.indices, [(load, cursors.append)])
    if cursors:
        yield "stage 0", replaced(statement, cursors[0], _tvm().tirx.IntImm(cursors[0].ty, 0))


FAULTS: dict[str, Callable[[Any], Changes]] = {
    "barrier": _removed(r"ptx\.bar(?!rier_cluster)|cuda\.(cta|warpgroup|warp)_sync"),
    "guard": _guard,
    "wait": _wait,
    "cluster": _removed(r"ptx\.barrier_cluster|cuda\.cluster_sync"),
    "tensor-wait": _removed(r"ptx\.tcgen05_wait"),
    "commit": _removed(r"ptx\.(cp_async\w*_commit_group|tcgen05_commit)"),
    "arrival": _removed(r"ptx\.(cp_async_)?mbarrier_arrive"),
    "fence": _removed(r"ptx\.fence_proxy"),
    "tensor-fence": _removed(r"ptx\.tcgen05_fence"),
    "init-fence": _removed(r"ptx\.fence_mbarrier_init"),
    "release": _removed(r"ptx\.tcgen05_dealloc"),
    "pending": _shifted(r"ptx\.cp_async\w*_wait_group", (1,)),
    "count": _shifted(r"ptx\.mbarrier_(init|arrive(?!\w*expect_tx))", (-1, 1)),
    "bytes": _shifted(r"ptx\.mbarrier_\w*expect_tx", (-BYTES_STEP, BYTES_STEP)),
    "parity": _parity,
    "stages": _stages,
    "slot": _slot,
}
