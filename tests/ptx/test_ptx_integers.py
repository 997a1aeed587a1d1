"""Integer instructions give what the model says, on edge and seeded operands, in registers and as literals."""

import random

import pytest
from block_runner import execute
from integer_model import FAMILIES, value_of, width

THREADS = 64
CASES_PER_RUN = 60
SMALL = [0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 260]
EDGES = [sign * 2**n + step for n in (7, 15, 16, 31, 32, 63) for sign in (1, -1) for step in (-1, 0)] + [-1, -2, -5]
CHUNKS = [
    pytest.param(cases[first : first + CASES_PER_RUN], id=f"{name}-{first}")
    for name, cases in FAMILIES.items()
    for first in range(0, len(cases), CASES_PER_RUN)
]


def draw_word(draw):
    return draw.choice([draw.choice(SMALL), draw.choice(EDGES), draw.getrandbits(64), draw.randrange(-40, 40)])


def dtype_of(kind):
    return "uint32" if kind == "pred" else f"{'int' if kind[0] == 's' else 'uint'}{width(kind)}"


def divides(case):
    return case.opcode.startswith(("div", "rem"))


def searches(case):
    return case.opcode.startswith("fns")


def operand(case, index, word=None):
    """Source `index`, from the thread's row or as the literal `word`. What PTX forbids is replaced."""
    kind = case.sources[index]
    if kind[0] == "#":
        return kind[1:]
    if word is not None:
        return str(bool(word)) if kind == "pred" else str(word)
    text = f"In[t, {index}] & 1 != 0" if kind == "pred" else f"T.Cast('{dtype_of(kind)}', In[t, {index}])"
    if searches(case) and index == 1:
        return f"{text} % 32"
    return f"T.Select({text} == 0, T.{dtype_of(kind)}(1), {text})" if divides(case) and index else text


def values_in(case, row):
    values = [value_of(kind, word) for kind, word in zip(case.sources, row, strict=False) if kind[0] != "#"]
    if searches(case):
        values[1] %= 32
    return [values[0], values[1] or 1] if divides(case) else values


def expected(case, row):
    results = case.model(*values_in(case, row))
    results = results if isinstance(results, tuple) else (results,)
    return [value_of(kind, int(result)) % 2**64 for kind, result in zip(case.results, results, strict=True)]


def use(case, operands, first):
    """Lines that store the results from row `first` of the output on."""
    names = [f"d{first + i}" for i in range(len(case.results))]
    yield from (f"{name}: T.{dtype_of(kind)}" for name, kind in zip(names, case.results, strict=True))
    yield f"T.ptx[{case.opcode!r}]({', '.join(names + operands)})"
    yield from (f"Out[{first + i}, t] = T.Cast('uint64', {name})" for i, name in enumerate(names))


def check(uses, rows):
    """Each use is a case, its operands, and the row of inputs that it stands for in each thread."""
    lines, count = [], 0
    for case, operands, _ in uses:
        lines += use(case, operands, count)
        count += len(case.results)
    found = iter(execute(lines, rows, count))
    for case, _, given in uses:
        results = zip(*(next(found) for _ in case.results), strict=True)
        for row, result in zip(given, results, strict=True):
            assert list(result) == expected(case, row), (case.opcode, values_in(case, row))


@pytest.mark.parametrize("cases", CHUNKS)
def test_registers(cases):
    draw = random.Random(cases[0].opcode)
    rows = [[-(2**n), -1, 1, 1] for n in (15, 31, 63)] + [[-1] * 4, [0] * 4]
    rows += [[draw_word(draw) for _ in range(4)] for _ in range(THREADS - len(rows))]
    check([(case, [operand(case, i) for i in range(len(case.sources))], rows) for case in cases], rows)


@pytest.mark.parametrize("cases", CHUNKS)
def test_literals(cases):
    """Constants are folded while an instruction is restated, so any of the operands may be one."""
    draw = random.Random(cases[0].opcode)
    row, uses = [draw_word(draw) for _ in range(4)], []
    for case in cases * 6:
        is_literal = [draw.random() < 0.7 and not case.opcode.startswith("cvt") for _ in row]
        given = [draw_word(draw) if literal else word for literal, word in zip(is_literal, row, strict=True)]
        values = [*values_in(case, given), None]
        operands = [operand(case, i, values[i] if is_literal[i] else None) for i in range(len(case.sources))]
        uses.append((case, operands, [given]))
    check(uses, [row])
