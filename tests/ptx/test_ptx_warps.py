"""What each lane gets from shuffles, votes, reductions and matrix instructions."""

import functools
import itertools
import math
import operator
import random

import pytest
from block_runner import execute
from float_model import FORMATS, extreme

LANES = range(32)
ALL = "0xFFFFFFFF"
WORDS = [f"x{i} = T.Cast('uint32', In[t, {i}])" for i in range(3)]


def random_rows(seed, columns=3):
    draw = random.Random(seed)
    return [[draw.getrandbits(32) for _ in range(columns)] for _ in LANES]


def source_lane(mode, lane, operand, control):
    operand, segment = operand % 32, control >> 8 & 31
    first = lane & segment
    limit = first | (control & 31 & ~segment)
    source = {"up": lane - operand, "down": lane + operand, "bfly": lane ^ operand, "idx": first | operand & ~segment}
    is_valid = source[mode] >= limit if mode == "up" else source[mode] <= limit
    return source[mode] if is_valid else lane, is_valid


@pytest.mark.parametrize("mode", ["up", "down", "bfly", "idx"])
def test_shuffles(mode):
    rows, lines = random_rows(mode), [*WORDS, "d: T.uint32", "p: T.uint32"]
    cases = list(itertools.product([1, 5, 16, 35, "x1"], [0, 31, 0x181F, 0x1800, 0x1C03, 0x1F00, 13, 0x0A1F, "x2"]))
    for k, (operand, control) in enumerate(cases):
        lines += [f"T.ptx.shfl_sync.{mode}.b32(d, p, x0, {operand}, {control}, {ALL})"]
        lines += [f"Out[{k}, t] = T.Cast('uint64', d) * 2 + p"]
    for (operand, control), words in zip(cases, execute(lines, rows, len(cases)), strict=True):
        given = [(row[1] if operand == "x1" else operand, row[2] if control == "x2" else control) for row in rows]
        sources = [source_lane(mode, lane, *given[lane]) for lane in LANES]
        assert words == [rows[source][0] * 2 + is_valid for source, is_valid in sources], (operand, control)


def test_votes():
    conditions = {"t < 5": 0x1F, "t >= 0": 2**32 - 1, "t < 0": 0}
    cases = list(itertools.product(conditions, ["all.pred", "any.pred", "uni.pred", "ballot.b32"]))
    lines = ["d: T.uint32"]
    for k, (condition, vote) in enumerate(cases):
        lines += [f"T.ptx['vote_sync.{vote}'](d, {condition}, {ALL})", f"Out[{k}, t] = d"]
    wanted = [[mask == 2**32 - 1, mask != 0, mask in (0, 2**32 - 1), mask] for mask in conditions.values()]
    assert execute(lines, random_rows(0), len(cases)) == [[result] * 32 for row in wanted for result in row]


def signed(word):
    return word - (word >> 31 << 32)


def test_reductions_of_integers():
    rows = [[word | 0x80F00001, word & 0x7F00FF0F, word] for word, _, _ in random_rows(1)]
    models = {"add.u32": sum, "min.u32": min, "max.u32": max}
    models |= {f"{pick.__name__}.s32": functools.partial(pick, key=signed) for pick in (min, max)}
    models |= {
        f"{name}.b32": functools.partial(functools.reduce, getattr(operator, f"__{name}__"))
        for name in ("and", "or", "xor")
    }
    cases, lines = list(itertools.product(models, range(3))), []
    for k, (name, column) in enumerate(cases):
        dtype = "int32" if name.endswith("s32") else "uint32"
        lines += [f"d{k}: T.{dtype}", f"T.ptx['redux_sync.{name}'](d{k}, T.Cast('{dtype}', In[t, {column}]), {ALL})"]
        lines += [f"Out[{k}, t] = T.Cast('uint32', d{k})"]
    wanted = [[models[name]([row[column] for row in rows]) % 2**32] * 32 for name, column in cases]
    assert execute(lines, rows, len(cases)) == wanted


def test_reductions_of_floats():
    rows = [
        [word & 0xBFFFFFFF, 0xFFC00001 if t == 7 else word >> 2, 0x7FC00000]
        for t, (word, _, _) in enumerate(random_rows(2))
    ]
    cases = list(itertools.product([min, max], ["", ".abs"], ["", ".NaN"], range(3)))
    lines = [*WORDS, "d: T.float32"]
    for k, (pick, absolute, nan, column) in enumerate(cases):
        lines += [f"T.ptx['redux_sync.{pick.__name__}{absolute}{nan}.f32'](d, T.cuda.uint_as_float(x{column}), {ALL})"]
        lines += [f"Out[{k}, t] = T.cuda.float_as_uint(d)"]
    for (pick, absolute, nan, column), words in zip(cases, execute(lines, rows, len(cases)), strict=True):
        numbers = [FORMATS["f32"].decode(row[column]) for row in rows]
        wanted = extreme(pick, bool(nan), *(map(abs, numbers) if absolute else numbers))
        assert {repr(FORMATS["f32"].decode(word)) for word in words} == {repr(wanted)}


def test_election():
    lines = ["d: T.uint32", "p: T.uint32", f"T.ptx.elect_sync(d, p, {ALL})", "Out[0, t] = d", "Out[1, t] = p"]
    leaders, flags = execute(lines, random_rows(0), 2)
    assert sum(flags) == 1 and leaders == [flags.index(1)] * 32


def fragment(matrix, lane):
    return matrix[lane // 4][lane % 4 * 2] | matrix[lane // 4][lane % 4 * 2 + 1] << 16


def transposed(matrix):
    return list(zip(*matrix, strict=True))


@pytest.mark.parametrize(("count", "trans"), list(itertools.product([1, 2, 4], ["", ".trans"])))
def test_loads_and_stores_of_matrices(count, trans):
    """Lane `l` writes the row `31 - l` of the storage, and gives that address."""
    rows, registers = random_rows(count, 4), ", ".join(f"r[{i}]" for i in range(count))
    lines = [
        "S = T.alloc_shared((2, 32, 4), 'uint32')",
        "r = T.alloc_local((4,), 'uint32')",
        "for i in range(4):",
        "    S[0, 31 - t, i] = T.Cast('uint32', In[t, i])",
        "    S[1, t, i] = 0",
        "T.cuda.warp_sync()",
        f"T.ptx['ldmatrix.sync.aligned.m8n8.x{count}{trans}.shared.b16']({registers}, T.address_of(S[0, 31 - t, 0]))",
        f"T.ptx['stmatrix.sync.aligned.m8n8.x{count}{trans}.shared.b16'](T.address_of(S[1, t, 0]), {registers})",
        "T.ptx.movmatrix.sync.aligned.m8n8.trans.b16(Out.view('uint32')[4, 2 * t], r[0])",
        *(f"Out[{i}, t] = S[1, t, {i}]" for i in range(4)),
        *(f"Out[{5 + i}, t] = r[{i}]" for i in range(count)),
    ]
    found = execute(lines, rows, 5 + count)
    halves = [[word >> shift & 0xFFFF for word in row for shift in (0, 16)] for row in rows]
    matrices = [(transposed if trans else list)(halves[8 * i : 8 * i + 8]) for i in range(count)]
    assert found[5:] == [[fragment(matrix, lane) for lane in LANES] for matrix in matrices]
    assert found[4] == [fragment(transposed(matrices[0]), lane) for lane in LANES]
    assert transposed(found[:4]) == [tuple(rows[lane]) if lane < 8 * count else (0,) * 4 for lane in LANES]


def encode(kind, number):
    """The bits of a small whole number."""
    if kind not in FORMATS:
        return number % 2 ** int(kind[1:])
    form = FORMATS[kind]
    fraction, exponent = math.frexp(abs(number))
    size = int((exponent + 2 ** (form.exponent - 1) - 3 + 2 * fraction) * 2**form.mantissa) if number else 0
    return (number < 0) << form.bits - 1 | size << form.padding


def words_of(kind, numbers):
    bits = FORMATS[kind].bits if kind in FORMATS else int(kind[1:])
    return [
        sum(encode(kind, x) << bits * i for i, x in enumerate(group))
        for group in itertools.batched(numbers, 32 // bits)
    ]


PRODUCTS = ["8 f32.f16.f16", "16 f32.bf16.bf16", "4 f32.tf32.tf32", "8 f32.tf32.tf32", "16 f32.e4m3.e5m2"]
PRODUCTS += ["32 f32.e5m2.e4m3", "8 f16.f16.f16", "16 f16.f16.f16", "16 s32.s8.s8", "32 s32.u8.s8"]


@pytest.mark.parametrize("product", PRODUCTS)
def test_products_of_matrices(product):
    depth, (result, left, right) = int(product.split()[0]), product.split()[1].split(".")
    draw = random.Random(product)
    a = [[draw.randint(0 if left == "u8" else -4, 4) for _ in range(depth)] for _ in range(16)]
    b = [[draw.randint(-4, 4) for _ in range(depth)] for _ in range(8)]
    c = [[draw.randint(-9, 9) for _ in range(8)] for _ in range(16)]
    d = [[c[i][j] + sum(map(operator.mul, a[i], b[j])) for j in range(8)] for i in range(16)]

    def sums(matrix, lane):
        return words_of(result, [matrix[lane // 4 + i][lane % 4 * 2 + j] for i in (0, 8) for j in (0, 1)])

    def operands(lane):
        upper, lower = (words_of(left, a[lane // 4 + i])[lane % 4 :: 4] for i in (0, 8))
        return [*itertools.chain(*zip(upper, lower, strict=True)), *words_of(right, b[lane // 4])[lane % 4 :: 4]]

    rows, count = [operands(lane) + sums(c, lane) for lane in LANES], len(sums(c, 0))
    first, dtype = len(rows[0]) - count, "float32" if result == "f32" else "uint32"
    accumulators = [f"r[{i}]" for i in range(count)]
    sources = [f"T.Cast('uint32', In[t, {i}])" for i in range(first)]
    lines = [f"r = T.alloc_local((4,), '{dtype}')"]
    lines += [f"r[{i}] = T.reinterpret(T.Cast('uint32', In[t, {first + i}]), ty='{dtype}')" for i in range(count)]
    opcode = f"mma.sync.aligned.m16n8k{depth}.row.col.{result}.{left}.{right}.{result}"
    lines += [f"T.ptx[{opcode!r}]({', '.join(accumulators + sources + accumulators)})"]
    lines += [f"Out[{i}, t] = T.reinterpret(r[{i}], ty='uint32')" for i in range(count)]
    assert transposed(execute(lines, rows, count)) == [tuple(sums(d, lane)) for lane in LANES]


def test_atomics():
    """Each lane updates a word of its own twice, so the second old value is the result of the first update."""
    models = {"add.u32": operator.add, "min.u32": min, "max.s32": lambda a, b: max(a, b, key=signed)}
    models |= {"and.b32": operator.and_, "or.b32": operator.or_, "xor.b32": operator.xor, "exch.b32": lambda _, b: b}
    models |= {"inc.u32": lambda a, b: 0 if a >= b else a + 1, "dec.u32": lambda a, b: b if a == 0 or a > b else a - 1}
    rows = [[0, 5, 0], [5, 5, 0], *random_rows(3)[2:]]
    lines = [*WORDS, "S = T.alloc_shared((32,), 'uint32')"]
    for k, name in enumerate(models):
        dtype = "int32" if name.endswith("s32") else "uint32"
        update = f"T.ptx['atom.shared.{name}'](d{k}, T.address_of(S[t]), T.Cast('{dtype}', x1))"
        lines += [f"d{k}: T.{dtype}", "S[t] = x0", update, update, f"Out[{k}, t] = T.Cast('uint32', d{k})"]
    assert execute(lines, rows, len(models)) == [[model(a, b) % 2**32 for a, b, _ in rows] for model in models.values()]


def test_active_lanes_follow_the_branches():
    lines = ["d: T.uint32 = 0", "Out[0, t] = T.cuda.__activemask()", "if t == 31:", "    return 0", "if t % 3 == 0:"]
    lines += ["    for _ in range(2):", "        if t < 10:", "            d = T.gpu_warp_activemask()"]
    lines += ["else:", "    T.ptx.activemask.b32(d)", "Out[1, t] = d"]
    before, inside = execute(lines, random_rows(0), 2)
    others = sum(1 << lane for lane in range(31) if lane % 3)
    assert before == [2**32 - 1] * 32
    assert inside[:31] == [others if lane % 3 else 0b1001001001 * (lane < 10) for lane in range(31)]


def test_matches():
    rows = [[lane % 5 << 40 | lane % 2, 7, 0] for lane in LANES]
    lines = [*WORDS, "d: T.uint32", "p: T.uint32"]
    uses = ["any.sync.b64(d, In[t, 0]", "any.sync.b32(d, x0", "all.sync.b32(d, x0", "all.sync.b32(d, p, x1"]
    for k, use in enumerate(uses):
        lines += [f"T.ptx.match.{use}, {ALL})", f"Out[{k}, t] = d"]
    alike = [[sum(1 << other for other in LANES if other % step == lane % step) for lane in LANES] for step in (10, 2)]
    assert execute([*lines, "Out[4, t] = p"], rows, 5) == [*alike, [0] * 32, [2**32 - 1] * 32, [1] * 32]


def test_a_barrier_counts_votes():
    rows = [[int(t < 32 or t % 7 == 0)] for t in range(96)]
    lines = ["d: T.uint32", "T.ptx.bar.red.popc.u32(d, 0, In[t, 0] != 0)", "Out[0, t] = d"]
    assert execute(lines, rows, 1) == [[sum(row[0] for row in rows)] * 96]


def test_lane_masks():
    names = {"eq": operator.eq, "lt": operator.lt, "le": operator.le, "ge": operator.ge, "gt": operator.gt}
    lines = [f"Out[{k}, t] = T.Cast('uint32', T.cuda.mov_sreg(32, 'lanemask_{name}'))" for k, name in enumerate(names)]
    expected = [[sum(holds(other, lane) << other for other in LANES) for lane in LANES] for holds in names.values()]
    assert execute(lines, random_rows(0), 5) == expected


def test_a_matrix_of_bytes_is_stored_transposed():
    rows = random_rows(8, 3)
    lines = [*WORDS, "S = T.alloc_shared((16, 16), T.uint8, align=16)"]
    lines += [
        "T.ptx.stmatrix.sync.aligned.m16n8.x2.trans.shared.b8(S.ptr_to([t % 16, 0]), x0, x1)",
        "T.cuda.warp_sync()",
    ]
    lines += [f"Out[{k}, t] = S[{k // 4 * 8 + k % 2} + t % 4 * 2, {k % 4 // 2 * 8} + t // 4]" for k in range(8)]
    assert execute(lines, rows, 8) == [[row[k // 4] >> k % 4 * 8 & 255 for row in rows] for k in range(8)]
