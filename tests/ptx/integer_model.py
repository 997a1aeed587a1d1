"""What PTX's integer instructions compute, written bit by bit from the ISA's descriptions and sharing nothing with the
table. A case is an opcode, the types of its destinations and sources, and a function from sources to results."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass

INTEGERS = ["u16", "u32", "u64", "s16", "s32", "s64"]
BITS = ["b16", "b32", "b64"]


@dataclass(frozen=True)
class Case:
    opcode: str
    results: list[str]
    sources: list[str]  # "#" and a number is an immediate.
    model: Callable


def width(kind):
    return 1 if kind == "pred" else int(kind[1:])


def value_of(kind, number):
    """The number that the low bits of `number` are as `kind`."""
    number %= 1 << width(kind)
    return number - (1 << width(kind)) if kind[0] == "s" and number >> (width(kind) - 1) else number


def clamp(kind, number):
    low = -(1 << (width(kind) - 1)) if kind[0] == "s" else 0
    return max(low, min(number, low + (1 << width(kind)) - 1))


def bit(number, position):
    return number >> position & 1


def from_bits(bits):
    return sum(b << i for i, b in enumerate(bits))


def same(opcode, kind, count, model):
    return Case(f"{opcode}.{kind}", [kind], [kind] * count, model)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic_on(kind):
    n = width(kind)
    models = {"add": operator.add, "sub": operator.sub, "mul.lo": operator.mul, "min": min, "max": max}
    models |= {"mul.hi": lambda a, b: a * b >> n, "div": quotient, "rem": lambda a, b: a - quotient(a, b) * b}
    yield from (same(name, kind, 2, model) for name, model in models.items())
    yield same("mad.lo", kind, 3, lambda a, b, c: a * b + c)
    yield same("mad.hi", kind, 3, lambda a, b, c: (a * b >> n) + c)
    yield same("sad", kind, 3, lambda a, b, c: abs(a - b) + c)
    if n < 64:
        wide = f"{kind[0]}{2 * n}"
        yield Case(f"mul.wide.{kind}", [wide], [kind, kind], operator.mul)
        yield Case(f"mad.wide.{kind}", [wide], [kind, kind, wide], lambda a, b, c: a * b + c)
    if kind[0] == "s":
        yield same("abs", kind, 1, abs)
        yield same("neg", kind, 1, operator.neg)


def dot_product(x, y):
    def model(a, b, c):
        return c + sum(value_of(x[0] + "8", a >> i) * value_of(y[0] + "8", b >> i) for i in range(0, 32, 8))

    return Case(f"dp4a.{x}.{y}", [min(x, y)], [x, y, min(x, y)], model)


def arithmetic():
    for kind in INTEGERS:
        yield from arithmetic_on(kind)
    yield same("add.sat", "s32", 2, lambda a, b: clamp("s32", a + b))
    yield same("sub.sat", "s32", 2, lambda a, b: clamp("s32", a - b))
    yield same("mad.hi.sat", "s32", 3, lambda a, b, c: clamp("s32", (a * b >> 32) + c))
    yield same("min.relu", "s32", 2, lambda a, b: max(min(a, b), 0))
    yield same("max.relu", "s32", 2, lambda a, b: max(a, b, 0))
    yield from itertools.starmap(dot_product, itertools.product(["u32", "s32"], repeat=2))


def lookup(table):
    def model(a, b, c):
        return from_bits(bit(table, 4 * bit(a, i) + 2 * bit(b, i) + bit(c, i)) for i in range(32))

    return Case("lop3.b32", ["b32"], ["b32", "b32", "b32", f"#{table}"], model)


def funnel(side, mode):
    def model(a, b, c):
        n = min(c, 32) if mode == "clamp" else c % 32
        return b << n | a >> (32 - n) if side == "l" else b << (32 - n) | a >> n

    return Case(f"shf.{side}.{mode}.b32", ["b32"], ["b32", "b32", "u32"], model)


def logic():
    for kind in ["pred", *BITS]:
        for name in ("and", "or", "xor"):
            yield same(name, kind, 2, getattr(operator, f"__{name}__"))
        yield same("not", kind, 1, operator.invert)
    for kind in BITS:
        yield same("cnot", kind, 1, operator.not_)
        yield Case(f"shl.{kind}", [kind], [kind, "u32"], lambda a, b: a << min(b, 64))
    for kind in BITS + INTEGERS:
        yield Case(f"shr.{kind}", [kind], [kind, "u32"], operator.rshift)
    yield from map(lookup, [0x00, 0xFF, 0x80, 0xFE, 0x96, 0xEA, 0x1A, 0x40, 0xCA])
    yield from itertools.starmap(funnel, itertools.product("lr", ["clamp", "wrap"]))


def find_nth(mask, base, offset):
    way = [base] if offset == 0 else range(base, 32) if offset > 0 else range(base, -1, -1)
    ones = [position for position in way if bit(mask, position)]
    return ones[max(abs(offset) - 1, 0)] if len(ones) > max(abs(offset) - 1, 0) else -1


def fields_of(n):
    def extract(a, position, length, is_signed):
        position, length = position % 256, length % 256
        sign = bit(a, min(position + length - 1, n - 1)) if is_signed and length else 0
        return from_bits(bit(a, position + i) if i < length and position + i < n else sign for i in range(n))

    def insert(a, b, position, length):
        position, length = position % 256, length % 256
        return from_bits(bit(a, i - position) if position <= i < position + length else bit(b, i) for i in range(n))

    for kind in (f"u{n}", f"s{n}"):
        is_signed = kind[0] == "s"
        yield Case(f"bfe.{kind}", [kind], [kind, "u32", "u32"], lambda a, b, c, s=is_signed: extract(a, b, c, s))
        yield Case(f"bfind.{kind}", ["u32"], [kind], lambda a: max(a, ~a).bit_length() - 1)
        yield Case(
            f"bfind.shiftamt.{kind}", ["u32"], [kind], lambda a: n - max(a, ~a).bit_length() if max(a, ~a) else -1
        )
    kind = f"b{n}"
    yield Case(f"bfi.{kind}", [kind], [kind, kind, "u32", "u32"], insert)
    yield Case(f"popc.{kind}", ["u32"], [kind], int.bit_count)
    yield Case(f"clz.{kind}", ["u32"], [kind], lambda a: n - a.bit_length())
    yield same("brev", kind, 1, lambda a: from_bits(bit(a, n - 1 - i) for i in range(n)))


def counted(mode):
    def count(b):
        return min(b, 32) if mode == "clamp" else b % 32

    yield Case(f"bmsk.{mode}.b32", ["b32"], ["u32", "u32"], lambda a, b: (2 ** count(b) - 1) << count(a))
    for kind in ("u32", "s32"):
        yield Case(
            f"szext.{mode}.{kind}",
            [kind],
            [kind, "u32"],
            lambda a, b, k=kind: count(b) and value_of(f"{k[0]}{count(b)}", a),
        )


# The source byte for byte `i` of the result, given the selector's lowest two bits.
MODES = {
    "f4e": lambda s, i: s + i,
    "b4e": lambda s, i: (s - i) % 8,
    "rc8": lambda s, i: s,
    "ecl": max,
    "ecr": min,
    "rc16": lambda s, i: s % 2 * 2 + i % 2,
}


def permutation(mode):
    def model(a, b, c):
        source = (b << 32 | a).to_bytes(8, "little")
        digits = [MODES[mode](c % 4, i) if mode else c >> 4 * i & 15 for i in range(4)]
        return int.from_bytes(bytes(source[d] if d < 8 else 255 * bit(source[d - 8], 7) for d in digits), "little")

    return Case("prmt.b32" + (f".{mode}" if mode else ""), ["b32"], ["b32"] * 3, model)


def fields():
    yield from itertools.chain(fields_of(32), fields_of(64), counted("clamp"), counted("wrap"))
    yield from map(permutation, ["", *MODES])
    yield Case("fns.b32", ["b32"], ["b32", "b32", "s32"], find_nth)


def packing(n, count):
    whole, parts = f"b{n * count}", [f"b{n}"] * count
    yield Case(f"mov.{whole}", [whole], parts, lambda *given: sum(part << n * i for i, part in enumerate(given)))
    yield Case(f"mov.{whole}", parts, [whole], lambda a: tuple(a >> n * i for i in range(count)))


def moves():
    yield from itertools.chain(packing(16, 2), packing(32, 2), packing(16, 4))
    for kind in ["pred", *BITS, *INTEGERS]:
        yield same("mov", kind, 1, int)
    for to, source in itertools.product(["u8", "s8", *INTEGERS], repeat=2):
        yield Case(f"cvt.{to}.{source}", [to], [source], int)
        if any(clamp(to, clamp(source, end)) != clamp(source, end) for end in (-(2**64), 2**64)):
            yield Case(f"cvt.sat.{to}.{source}", [to], [source], lambda a, to=to: clamp(to, a))
    # A register that is wider than the instruction's type is cut, or extended by that type's sign.
    yield Case("cvt.s8.u16", ["u64"], ["u32"], lambda a: value_of("s8", a))
    yield Case("cvt.u16.s8", ["s32"], ["s32"], lambda a: value_of("u16", value_of("s8", a)))


def comparing(name, kind, holds):
    yield Case(f"setp.{name}.{kind}", ["pred"], [kind, kind], holds)
    if kind[1:] != "32":
        return
    yield Case(f"setp.{name}.{kind}", ["pred", "pred"], [kind, kind], lambda a, b: (holds(a, b), not holds(a, b)))
    for word in ("and", "or", "xor"):
        combine = getattr(operator, f"__{word}__")
        yield Case(
            f"setp.{name}.{word}.{kind}",
            ["pred", "pred"],
            [kind, kind, "pred"],
            lambda a, b, c, combine=combine: (combine(holds(a, b), c), combine(not holds(a, b), c)),
        )


def comparisons():
    for kind, name in itertools.product(INTEGERS, ["eq", "ne", "lt", "le", "gt", "ge"]):
        yield from comparing(name, kind, getattr(operator, name))
    for name, meaning in {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}.items():
        yield from comparing(name, "u32", getattr(operator, meaning))
    for kind in BITS + INTEGERS:
        yield Case(f"selp.{kind}", [kind], [kind, kind, "pred"], lambda a, b, c: a if c else b)


FAMILIES = {family.__name__: list(family()) for family in (arithmetic, logic, fields, moves, comparisons)}
