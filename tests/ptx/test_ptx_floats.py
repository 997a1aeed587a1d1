"""Float instructions round as exact arithmetic says, in every mode and format."""

import itertools
import math
import operator
import random
from fractions import Fraction

import pytest
from block_runner import execute
from float_model import FORMATS, ROUNDINGS, result_of

THREADS = 96
MODES = ["rn", "rz", "rm", "rp"]


def draw_bits(draw, name):
    """Mostly near 1, where sums cancel and ties are common, and otherwise at the ends of the range."""
    form = FORMATS[name]
    top, one = 2**form.exponent - 1, 2 ** (form.exponent - 1) - 1
    exponent = draw.choice(
        [0, 0, 1, top, top - 1, draw.randint(0, top), *(one + draw.randint(-k, k) for k in (1, 1, 2, 9, 15, 26))]
    )
    digits = draw.getrandbits(form.mantissa)
    digits = draw.choice([0, 1, 2**form.mantissa - 1, digits, digits, digits & -(2 ** draw.randrange(form.mantissa))])
    return (draw.getrandbits(1) << form.exponent | exponent % (top + 1)) << form.mantissa | digits


def register(kind):
    """The format, the bits of each lane, the lanes and the dtype."""
    name = kind.removesuffix("x2")
    bits, lanes = 8 if name in ("e3m2", "e2m3") else FORMATS[name].bits, 1 + kind.endswith("x2")
    return name, bits, lanes, f"{'float' if kind in ('f32', 'f64') else 'uint'}{bits * lanes}"


def lanes_of(kind, word):
    name, bits, lanes, _ = register(kind)
    return [FORMATS[name].decode(word >> bits * i) for i in range(lanes)]


def draw_rows(kind):
    name, bits, lanes, _ = register(kind)
    draw = random.Random(kind)
    return [[sum(draw_bits(draw, name) << bits * i for i in range(lanes)) for _ in range(3)] for _ in range(THREADS)]


def outputs(uses, source_dtype, rows):
    """Each use is an opcode, the dtype of its destination and its number of sources."""
    unsigned = "uint" + source_dtype.lstrip("floatuin")
    lines = [f"x{i} = T.reinterpret(T.Cast('{unsigned}', In[t, {i}]), ty='{source_dtype}')" for i in range(3)]
    for k, (opcode, dtype, count) in enumerate(uses):
        lines += [f"d{k}: T.{dtype}", f"T.ptx[{opcode!r}](d{k}, {', '.join(f'x{i}' for i in range(count))})"]
        lines += [f"Out[{k}, t] = T.reinterpret(d{k}, ty='uint{dtype.lstrip('floatuin')}')"]
    return execute(lines, rows, len(uses))


def assert_same(found, wanted, context):
    assert list(map(repr, found)) == list(map(repr, wanted)), context


def arithmetic_on(kind):
    modes = MODES if kind.startswith("f32") else ["rn"]
    flags = {"f32": ["", ".ftz", ".sat"], "f32x2": ["", ".ftz"], "f16": ["", ".ftz", ".sat"]}.get(kind, [""])
    counts = {"add": 2, "sub": 2, "mul": 2, "fma": 3} | (
        {"div": 2, "rcp": 1, "sqrt": 1} if kind in ("f32", "f64") else {}
    )
    for (name, count), mode, flag in itertools.product(counts.items(), modes, flags):
        if flag != ".sat" or name in ("add", "sub", "mul", "fma"):
            yield f"{name}.{mode}{flag}.{kind}", count
    if kind != "f32x2":
        yield from ((f"{name}.{kind}", count) for name, count in {"min": 2, "max": 2, "abs": 1, "neg": 1}.items())
    yield from {
        "f32": [("min.ftz.NaN.f32", 2), ("max.NaN.f32", 3), ("min.f32", 3), ("neg.ftz.f32", 1)],
        "f64": [("add.rz.f64", 2), ("sub.rm.f64", 2), ("add.rp.f64", 2)],
        "bf16x2": [("fma.rn.relu.bf16x2", 3), ("max.NaN.bf16x2", 2)],
    }.get(kind, [])


@pytest.mark.parametrize("kind", ["f32", "f32x2", "f64", "f16", "f16x2", "bf16", "bf16x2"])
def test_arithmetic(kind):
    name, _, _, dtype = register(kind)
    uses, rows = list(arithmetic_on(kind)), draw_rows(kind)
    for (opcode, count), words in zip(uses, outputs([(o, dtype, n) for o, n in uses], dtype, rows), strict=True):
        for row, word in zip(rows, words, strict=True):
            given = list(zip(*(lanes_of(kind, bits) for bits in row[:count]), strict=True))
            assert_same(lanes_of(kind, word), [result_of(opcode, name, lane) for lane in given], (opcode, given))


NARROW = ["e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2", "e2m1x2"]
CONVERSIONS = {
    "f32": [f"{mode}.{to}" for mode in MODES for to in ("f16", "bf16")]
    + [f"rn.satfinite{flag}.{to}" for flag in ("", ".relu") for to in NARROW]
    + ["rn.f16x2", "rz.relu.bf16x2", "rn.satfinite.f16x2", "rna.tf32", "rz.tf32", "sat.f32", "ftz.f64", "rn.ftz.bf16"],
    "f64": [f"{mode}.{to}" for mode in MODES for to in ("f32", "f16")] + ["rp.ftz.f32"],
    "f16": ["f32", "f64", "rn.bf16"],
    "bf16": ["f32", "rz.f16"],
    "f16x2": [f"rn.satfinite.{to}" for to in NARROW],
} | {kind: ["rn.f16x2", "rn.relu.f16x2"] for kind in NARROW}


@pytest.mark.parametrize("source", CONVERSIONS)
def test_conversions(source):
    name, _, lanes, dtype = register(source)
    rows, targets = draw_rows(source), [(f"cvt.{text}.{source}", text.split(".")[-1]) for text in CONVERSIONS[source]]
    uses = [(opcode, register(to)[3], register(to)[2] // lanes) for opcode, to in targets]
    for (opcode, to), (_, _, count), words in zip(targets, uses, outputs(uses, dtype, rows), strict=True):
        for row, word in zip(rows, words, strict=True):
            given = [number for bits in reversed(row[:count]) for number in lanes_of(source, bits)]
            wanted = [result_of(opcode, register(to)[0], [number], name) for number in given]
            if to in NARROW[2:]:
                wanted = [float(FORMATS[to[:-2]].largest) if math.isnan(number) else number for number in wanted]
            assert_same(lanes_of(to, word), wanted, (opcode, given))


@pytest.mark.parametrize("source", ["f32", "f64", "f16"])
def test_to_integers(source):
    rows, targets = draw_rows(source), list(itertools.product(MODES, ["s8", "u16", "s32", "u32", "s64", "u64"]))
    uses = [(f"cvt.{mode}i.{to}.{source}", f"{'int' if to[0] == 's' else 'uint'}{to[1:]}", 1) for mode, to in targets]
    for (mode, to), words in zip(targets, outputs(uses, register(source)[3], rows), strict=True):
        bits = int(to[1:])
        low = -(2 ** (bits - 1)) if to[0] == "s" else 0
        for row, word in zip(rows, words, strict=True):
            [number] = lanes_of(source, row[0])
            wanted = 2 ** (bits - 1) if "64" in source + to else 0
            if not math.isnan(number):
                wanted = max(low, min(ROUNDINGS[mode](max(-1e30, min(number, 1e30))), low + 2**bits - 1))
            assert word == wanted % 2**bits, (mode, to, number)


@pytest.mark.parametrize("source", ["s64", "u64", "s32"])
def test_from_integers(source):
    draw, bits = random.Random(source), int(source[1:])
    numbers = [draw.getrandbits(draw.randint(1, bits - 1)) + (2**63 if source == "u64" else 0) for _ in range(THREADS)]
    numbers = [number * draw.choice([1, -1 if source[0] == "s" else 1]) for number in numbers]
    targets = list(itertools.product(MODES, ["f64", "f32", "f16"]))
    uses = [(f"cvt.{mode}.{to}.{source}", register(to)[3], 1) for mode, to in targets]
    found = outputs(uses, f"{'int' if source[0] == 's' else 'uint'}{bits}", [[number] * 3 for number in numbers])
    for (mode, to), words in zip(targets, found, strict=True):
        wanted = [FORMATS[to].round(Fraction(number) or 0.0, mode) for number in numbers]
        assert_same([lanes_of(to, word)[0] for word in words], wanted, (mode, to))


def test_powers_of_two():
    """Each pair is a float32, then what rounding up and down, without saturation, make of it."""
    table = [(0x3F800000, 127, 127), (0x3F800001, 128, 127), (0x3FFFFFFF, 128, 127), (0, 0, 0), (0x00400000, 0, 0)]
    table += [(0x00400001, 1, 0), (0x7F000000, 254, 254), (0x7F000001, 255, 254), (0x7FC00000, 255, 255)]
    uses = [(f"cvt.{modifiers}.ue8m0x2.f32", "uint16", 2) for modifiers in ("rp", "rz", "rp.satfinite")]
    up, down, saturated = outputs(uses, "float32", [[0x40000000, bits, 0] for bits, _, _ in table])
    assert up == [128 << 8 | result for _, result, _ in table]
    assert down == [128 << 8 | result for _, _, result in table]
    assert [word % 256 for word in saturated[-3:]] == [254, 254, 255]
    assert outputs([("cvt.rn.bf16x2.ue8m0x2", "uint32", 1)], "uint16", [[0x0080] * 3, [0xFFFE] * 3]) == [
        [0x00404000, 0x7FFF7F00]
    ]


@pytest.mark.parametrize("kind", ["f32", "f64", "f16", "bf16"])
def test_comparisons(kind):
    rows = draw_rows(kind)
    rows = [[a, a if t % 4 == 0 else b, c] for t, (a, b, c) in enumerate(rows)]
    names = [name + suffix for name in ("eq", "ne", "lt", "le", "gt", "ge") for suffix in ("", "u")] + ["num", "nan"]
    cases = list(itertools.product(names, ["", ".ftz"] if kind in ("f32", "f16") else [""]))
    uses = [(f"setp.{name}{flag}.{kind}", "uint32", 2) for name, flag in cases]
    for (name, flag), words in zip(cases, outputs(uses, register(kind)[3], rows), strict=True):
        for row, word in zip(rows, words, strict=True):
            a, b = (FORMATS[kind].flush(x) if flag else x for bits in row[:2] for x in lanes_of(kind, bits))
            if math.isnan(a) or math.isnan(b):
                assert word == (name == "nan" or name.endswith("u")), (name, a, b)
            else:
                assert word == (name == "num" or (name != "nan" and getattr(operator, name[:2])(a, b))), (name, a, b)


def test_approximations_are_close():
    functions = {"ex2": math.exp2, "lg2": math.log2, "sin": math.sin, "cos": math.cos, "tanh": math.tanh}
    functions |= {"rcp": lambda x: 1 / x, "sqrt": math.sqrt, "rsqrt": lambda x: x**-0.5}
    rows = [[0x3E000000 + t * 0x123457] * 3 for t in range(32)]
    found = outputs([(f"{name}.approx.f32", "float32", 1) for name in functions], "float32", rows)
    for function, words in zip(functions.values(), found, strict=True):
        wanted = [function(*lanes_of("f32", row[0])) for row in rows]
        assert [lanes_of("f32", word)[0] for word in words] == pytest.approx(wanted, rel=1e-6)


def test_an_approximate_division_by_a_huge_number_gives_zero():
    limit, above, infinity, sign = 0x7E800000, 0x7F000000, 0x7F800000, 0x80000000
    rows = [[limit, limit, 0], [above, above, 0], [above, above | sign, 0], [infinity, above, 0]]
    approximate, full = outputs([(f"div.{mode}.f32", "float32", 2) for mode in ("approx", "full")], "float32", rows)
    assert approximate == [0x3F800000, 0, sign, 0x7FFFFFFF]
    assert full == [0x3F800000, 0x3F800000, 0xBF800000, infinity]


def test_helpers():
    one, two, half = 0x3F800000, 0x40000000, 0x3F000000
    calls = {
        "fadd2_rn(In[t, 0], In[t, 1])": 0x40200000 << 32 | 0x40400000,
        "fmul2_rn(In[t, 0], In[t, 1])": one << 32 | two,
        "float22bfloat162_rn(1.0, 2.0)": 0x40003F80,
        "float22bfloat162_rn_from_float2(In[t, 1])": 0x3F004000,
        "bfloat1622float2(T.uint32(0x3F004000))": half << 32 | two,
        "hmax2(T.uint32(0x7FFF4000), T.uint32(0x3F003F80))": 0x3F004000,
        "hmin2(T.uint32(0xBF804000), T.uint32(0x3F003F80))": 0xBF803F80,
        "fp8x4_e4m3_from_float4(1.0, -2.0, 1000.0, 0.5)": 0x307EC038,
        "get_tmem_addr(T.uint32(0x00050002), 1, -3)": 0x0006FFFF,
        "smem_addr_from_uint64(In[t, 0])": one,
        "mov_sreg(32, 'nctaid.y') + T.cuda.mov_sreg(32, 'ntid.x') + T.cuda.mov_sreg(32, 'laneid')": 2,
    }
    lines = [f"Out[{k}, t] = T.cuda.{call}" for k, call in enumerate(calls)]
    lines += [f"T.cuda.float22half2(T.address_of(Out[{len(calls)}, t]), T.address_of(In[t, 1]))"]
    found = execute(lines, [[two << 32 | one, half << 32 | two]], len(calls) + 1)
    assert [word for [word] in found] == [*calls.values(), 0x38004000]
