"""Seeded random expressions of every type, whose meaning is defined.

Each integer carries its bounds, so that no signed one overflows and no divisor is zero.
"""

import math
import random
from dataclasses import dataclass, replace

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
STORED = ["bool", *INTEGERS, *FLOATS]
NARROW = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float6_e3m2fn", "float4_e2m1fn"]
EXACT = ["ceil", "fabs", "floor", "nearbyint", "sqrt", "trunc"]
UNARY = [*EXACT, "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "erf", "exp", "exp10", "exp2"]
UNARY += ["log", "log10", "log1p", "log2", "round", "rsqrt", "sigmoid", "sin", "sinh", "tan", "tanh"]
BINARY = ["atan2", "fmod", "hypot", "nextafter", "pow", "min", "max"]
NODES = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "//": "FloorDiv", "%": "FloorMod"}
NODES |= {"<": "LT", "<=": "LE", ">": "GT", ">=": "GE", "==": "EQ", "!=": "NE"}


@dataclass(frozen=True)
class Value:
    text: str
    dtype: str
    low: int = 0  # Only of an integer or a bool.
    high: int = 0

    def __str__(self) -> str:
        return self.text

    @property
    def size(self) -> int:
        return max(-self.low, self.high)


def bits_of(dtype: str) -> int:
    return 8 if dtype == "bool" else int("".join(filter(str.isdigit, dtype.partition("_")[0])))


def unbounded(text: str, dtype: str) -> Value:
    if dtype not in INTEGERS:
        return Value(text, dtype, 0, int(dtype == "bool"))
    count = 1 << bits_of(dtype)
    low = 0 if dtype.startswith("u") else -count // 2
    return Value(text, dtype, low, low + count - 1)


def fits(dtype: str, *numbers: int) -> bool:
    whole = unbounded("", dtype)
    return whole.low <= min(numbers) and max(numbers) <= whole.high


def bounded(text: str, dtype: str, *ends: int) -> Value:
    """Between the ends, unless one of them wraps."""
    return Value(text, dtype, min(ends), max(ends)) if fits(dtype, *ends) else unbounded(text, dtype)


def corners(operator: str, a: Value, b: Value) -> list[int]:
    return [{"+": x + y, "-": x - y, "*": x * y}[operator] for x in (a.low, a.high) for y in (b.low, b.high)]


class Expressions:
    """A subclass supplies the leaves.

    `is_portable` leaves out what other compilers define otherwise or not at all: narrow floats, functions that are not
    exact, the extremes of floats, `!=` on floats, casts of floats that do not fit, and wrapping at 32 bits or more.
    """

    def __init__(self, rng: random.Random, dtypes: list[str], lanes: int = 1, is_portable: bool = False) -> None:
        self.rng, self.dtypes, self.lanes, self.is_portable = rng, dtypes, lanes, is_portable
        self.pick = rng.choice

    def leaf(self, dtype: str) -> Value:
        raise NotImplementedError

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def splat(self, scalar: Value) -> Value:
        return scalar if self.lanes == 1 else replace(scalar, text=f"T.Broadcast({scalar}, {self.lanes})")

    def number(self, dtype: str, number: int) -> Value:
        return self.splat(Value(f"T.{dtype}({number})", dtype, number, number))

    def constant(self, dtype: str) -> Value:
        whole = unbounded("", dtype)
        if dtype == "bool":
            return self.splat(replace(whole, text=f"T.bool({self.chance(0.5)})"))
        if dtype not in INTEGERS:
            numbers = [0.0, -0.0, 1.0, -1.0, 2.0, 0.1, 3.3, -0.5] + [257.0] * (bits_of(dtype) >= 16)
            return self.splat(Value(f"T.{dtype}({self.pick(numbers)})", dtype))
        integers = [0, 1, 1, 2, 2, 3, 4, 4, 7, 8, 16, 100, -1, -2, -3, -4, whole.high // 2 + 1, whole.high, whole.low]
        return self.number(dtype, self.pick([number for number in integers if fits(dtype, number)]))

    def spell(self, operator: str, a: Value, b: Value) -> str:
        """The front end folds what is written with an operator, and leaves a node as it is."""
        return f"({a} {operator} {b})" if self.chance(0.6) else f"T.{NODES[operator]}({a}, {b})"

    def any(self, dtype: str, depth: int) -> Value:
        if depth <= 0:
            return self.leaf(dtype)
        if dtype == "bool" and self.chance(0.7):
            return self.comparison(depth)
        if self.chance(0.15):
            return self.cast(dtype, self.any(self.pick(self.dtypes), depth - 1))
        a = self.any(dtype, depth - 1)
        b = self.constant(dtype) if self.chance(0.3) else self.any(dtype, self.rng.randrange(depth))
        if self.chance(0.1):
            choice = "if_then_else" if self.lanes == 1 and self.chance(0.6) else "Select"
            text = f"T.{choice}({self.any('bool', max(1, depth - 1))}, {a}, {b})"
            return Value(text, dtype, min(a.low, b.low), max(a.high, b.high))
        if dtype == "bool":
            return unbounded(self.pick([f"T.And({a}, {b})", f"T.Or({a}, {b})", f"T.Not({a})", f"({a} ^ {b})"]), dtype)
        if dtype not in INTEGERS:
            return Value(self.real(a, b), dtype)
        kinds = [self.arithmetic] * 6 + [self.division] * 4 + [self.extreme, self.bitwise, self.shift, self.detour]
        return self.pick(kinds)(a, b)

    def comparison(self, depth: int) -> Value:
        dtype = self.pick([dtype for dtype in self.dtypes if dtype != "bool"])
        relation = self.pick(["<", "<", "<=", ">", ">=", "==", "!="])
        relation = "==" if relation == "!=" and self.is_portable and dtype not in INTEGERS else relation
        return unbounded(self.spell(relation, self.any(dtype, depth - 1), self.leaf(dtype)), "bool")

    def cast(self, dtype: str, value: Value) -> Value:
        if value.dtype == dtype:
            return value
        is_whole = value.dtype in ("bool", *INTEGERS)
        if self.is_portable and dtype in INTEGERS and not is_whole:
            zero, most = (self.splat(Value(f"T.{value.dtype}({end})", value.dtype)) for end in (0, 127))
            value = replace(
                value, text=f"T.Select(T.And(T.GT({value}, {zero}), T.LT({value}, {most})), {value}, {zero})"
            )
        text = f'T.Cast("{dtype}{f"x{self.lanes}" * (self.lanes > 1)}", {value})'
        return bounded(text, dtype, value.low, value.high) if is_whole and dtype in INTEGERS else unbounded(text, dtype)

    def real(self, a: Value, b: Value) -> str:
        kind = self.rng.random()
        if kind < 0.55:
            # The front end refuses a constant divisor of zero.
            return f"T.Div({a}, {b})" if kind < 0.12 else self.spell(self.pick("+-*"), a, b)
        if self.is_portable:
            return f"T.{self.pick(EXACT)}({a})"
        if kind < 0.9:
            return (
                f"T.{self.pick(UNARY)}({a})" if kind < 0.7 else f"T.{self.pick(BINARY + ['Min', 'Max'] * 2)}({a}, {b})"
            )
        # The sign of a NaN is not fixed.
        sign = self.cast(a.dtype, self.leaf("int8"))
        return self.pick([f"T.fma({a}, {b}, {self.leaf(a.dtype)})", f"T.copysign({a}, {sign})"])

    def within(self, value: Value, size: int) -> Value:
        """`value`, made no larger than `size` if it could be."""
        if value.size <= size:
            return value
        dtype, amount = value.dtype, value.size.bit_length() - size.bit_length() + 1
        if self.chance(0.4) and amount < bits_of(dtype):
            return Value(f"({value} >> {self.number(dtype, amount)})", dtype, value.low >> amount, value.high >> amount)
        if self.chance(0.6):
            modulus = min(size + 1, self.pick([size, size, 16, 100]))
            return Value(self.spell("%", value, self.number(dtype, max(modulus, 1))), dtype, 0, max(modulus - 1, 0))
        low = 0 if dtype.startswith("u") else -size
        return Value(f"T.max(T.min({value}, {self.number(dtype, size)}), {self.number(dtype, low)})", dtype, low, size)

    def combine(self, operator: str, a: Value, b: Value) -> Value:
        may_wrap = a.dtype.startswith("u") and not (self.is_portable and bits_of(a.dtype) >= 32)
        if not may_wrap and not fits(a.dtype, *corners(operator, a, b)):
            operator = "+" if operator == "-" and a.dtype.startswith("u") else operator
            top = unbounded("", a.dtype).high
            a = self.within(a, math.isqrt(top) if operator == "*" else top // 2)
            b = self.within(b, top // max(a.size, 1) if operator == "*" else top - a.size)
        return bounded(self.spell(operator, a, b), a.dtype, *corners(operator, a, b))

    def arithmetic(self, a: Value, b: Value) -> Value:
        return self.combine(self.pick("++-*"), a, b)

    def quotient(self, a: Value, b: Value) -> Value:
        """Or a remainder. `b` is not 0, nor -1 where `a` is the lowest."""
        operator = self.pick(["//", "//", "%", "%", "Div", "Mod"])
        text = self.spell(operator, a, b) if operator in NODES else f"T.{operator}({a}, {b})"
        size = b.size - 1 if operator in ("%", "Mod") else a.size
        is_natural = b.low >= 0 and (a.low >= 0 or operator == "%")
        return bounded(text, a.dtype, 0 if is_natural else -size, size)

    def division(self, a: Value, b: Value) -> Value:
        dtype, zero = a.dtype, self.number(a.dtype, 0)
        if b.low > 0 or b.high < -1:
            return self.quotient(a, b)
        if self.chance(0.3) and self.lanes == 1 and b.low < b.high:
            guarded = self.quotient(self.within(a, unbounded("", dtype).high), b)
            return replace(guarded, text=f"T.if_then_else({b} != {zero}, {guarded}, {zero})")
        if self.chance(0.3):
            return self.quotient(a, unbounded(f"(({b} | {self.number(dtype, 2)}) & ~{self.number(dtype, 1)})", dtype))
        divisors = [1, 2, 3, 4, 7, 8, 10, 32, -2, -3, -4]
        return self.quotient(a, self.number(dtype, self.pick([number for number in divisors if fits(dtype, number)])))

    def extreme(self, a: Value, b: Value) -> Value:
        choose = self.pick([min, max])
        return Value(f"T.{choose.__name__}({a}, {b})", a.dtype, choose(a.low, b.low), choose(a.high, b.high))

    def bitwise(self, a: Value, b: Value) -> Value:
        operator = self.pick("&&|^~p")
        if operator == "&" and b.low >= 0:
            return Value(f"({a} & {b})", a.dtype, 0, b.high)
        return unbounded({"~": f"(~{a})", "p": f"T.popcount({a})"}.get(operator, f"({a} {operator} {b})"), a.dtype)

    def shift(self, a: Value, b: Value) -> Value:
        dtype, most = a.dtype, bits_of(a.dtype) - 1
        mask = self.pick([3, most])
        amount = Value(f"({b} & {self.number(dtype, mask)})", dtype, 0, mask)
        amount = amount if self.chance(0.5) else self.number(dtype, self.pick([1, 2, 3, most]))
        if self.chance(0.5):
            return bounded(f"({a} >> {amount})", dtype, a.low, a.high, 0)
        if dtype.startswith("int") and amount.high == most:
            return unbounded(f"(({a} >> {amount}) << {amount})", dtype)
        a = self.within(a, unbounded("", dtype).high >> amount.high) if dtype.startswith("int") else a
        return bounded(f"({a} << {amount})", dtype, a.low << amount.high, a.high << amount.high, 0)

    def detour(self, a: Value, b: Value) -> Value:
        """A question about a multiple's range or remainder, after casts that may have lost both."""
        factor = self.number(a.dtype, self.pick([3, 4, 6, 50, 100]))
        multiple = self.cast(a.dtype, self.cast(self.pick(self.dtypes), self.combine("*", a, factor)))
        return self.pick([self.quotient, self.extreme])(multiple, self.pick([factor, factor, self.number(a.dtype, 2)]))
