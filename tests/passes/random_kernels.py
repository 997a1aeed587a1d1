"""Seeded random kernels that are free of faults by construction, but for dependences in their vectorized loops.

On the device each thread has rows of its own. A kernel takes the tensors that it uses, and always `n`, `k` and `far`.
"""

import contextlib
import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from random_expressions import FLOATS, INTEGERS, NARROW, STORED, Expressions, Value, bits_of, unbounded

ROW = 32  # The elements of each array that a thread may touch.
THREADS = 64
HEADER = 'from tvm_tirx.script import tirx as T\n\nn = T.dynamic("n")\n'
K, N = Value("k", "int32", -9, 9), Value("n", "int32", 0, 20)
FAR = Value("far", "int64", -(2**33), 2**33)


@dataclass(frozen=True)
class Array:
    pattern: str  # Of an access, with {0} for the index.
    dtype: str
    root: str  # Arrays with one root may overlap.
    size: int = ROW
    is_written: bool = True
    is_dense: bool = True
    is_aligned: bool = True  # For any vector.

    @property
    def scope(self) -> str:
        return "local" if self.root.startswith("local") else "global"


class Body(Expressions):
    """The statements of one function."""

    def __init__(self, rng: random.Random, dtypes: list[str], is_portable: bool, on_device: bool) -> None:
        super().__init__(rng, dtypes, is_portable=is_portable)
        self.on_device = on_device
        self.lines: list[str] = []
        self.indent = "    "
        self.name_count = 0
        self.names: list[Value] = []  # They keep their values.
        self.seen: list[Value] = []  # What is written twice is what a simplifier cancels and a compiler shares.
        self.arrays: list[Array] = []
        self.jumps: list[str] = []
        self.in_lanes = False  # Of a vectorized loop.
        self.result = ""  # The dtype that a `return` here must give, if there may be one.
        self.call: Callable[[Body, str, bool], Value] | None = None

    def name(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def add(self, *lines: str) -> None:
        self.lines += [self.indent + line for line in lines]

    @contextlib.contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.add(header)
        outside = self.indent, self.names[:], self.seen[:], self.arrays[:], self.jumps, self.in_lanes, self.result
        self.indent += "    "
        yield
        self.indent, self.names, self.seen, self.arrays, self.jumps, self.in_lanes, self.result = outside

    @contextlib.contextmanager
    def with_lanes(self, lanes: int) -> Iterator[None]:
        outside, self.lanes = self.lanes, lanes
        yield
        self.lanes = outside

    # Values.

    def index(self, size: int) -> str:
        """Mostly a sum of counters, which is what can be vectorized."""
        counters = [value for value in self.names if value.dtype in INTEGERS and value.high - value.low < size]
        dtype = "int64" if counters and counters[-1].dtype == "int64" else "int32"
        total = self.number(dtype, self.pick([0, 0, 0, 1, 2, 4, 8]))
        for value in counters[-1:] + self.rng.sample(counters, self.rng.randint(0, bool(counters))):
            factor = self.number(dtype, self.pick([1, 1, 1, 1, 1, 2, 4, -1]))
            term = self.cast(dtype, value)
            term = term if factor.low == 1 else self.combine("*", term, factor)
            total = self.combine("+", term, total) if total.size else term
        if total.high - total.low < size and self.chance(0.9):
            offset = max(-total.low, min(0, size - 1 - total.high))
            return f"{total} + {offset}" if offset else total.text
        total = total if self.chance(0.6) else self.any(self.pick([d for d in self.dtypes if d in INTEGERS]), 1)
        return f"{total} % {self.number(total.dtype, size)}"

    def place(self, array: Array) -> str:
        """Of all the lanes."""
        lanes = self.lanes
        with self.with_lanes(1):
            if lanes == 1:
                return array.pattern.format(self.index(array.size))
            stride = self.pick([1, 1, 2, -1] if array.is_aligned or not self.on_device else [2, -1])
            unit = lanes if self.on_device and stride == 1 else 1
            start = self.index((array.size - (lanes - 1) * abs(stride) - 1) // unit + 1)
            start = f'T.Cast("int32", {start}) * {unit} + {(lanes - 1) * (stride < 0)}'
            return array.pattern.format(f"T.Ramp({start}, {stride}, {lanes})")

    def usable(self, arrays: Iterable[Array]) -> list[Array]:
        return [a for a in arrays if self.lanes == 1 or (a.is_dense and a.size >= 2 * self.lanes)]

    def leaf(self, dtype: str) -> Value:
        known = [value for value in self.pick([self.names[-3:], self.names, self.seen]) if value.dtype == dtype]
        arrays = self.usable(array for array in self.arrays if array.dtype == dtype)
        if known and self.chance(0.6):
            return self.splat(self.pick(known))
        if arrays and self.chance(0.6):
            return self.remember(unbounded(self.place(self.pick(arrays[-3:])), dtype))
        if self.chance(0.3):
            return self.constant(dtype)
        if dtype == "bool":
            return self.comparison(1)
        return self.cast(dtype, self.splat(self.pick(self.names[-4:])))

    def remember(self, value: Value) -> Value:
        self.seen += [value] * (self.lanes == 1 and len(value.text) < 200)
        return value

    def any(self, dtype: str, depth: int) -> Value:
        if self.call and self.lanes == 1 and depth > 0 and self.chance(0.1):
            return self.call(self, dtype, False)
        return self.remember(super().any(dtype, depth))

    def condition(self) -> Value:
        known = [value for value in self.seen if value.dtype == "bool"]
        return self.pick(known) if known and self.chance(0.25) else self.any("bool", self.pick([1, 1, 2]))

    # Simple statements.

    def store(self) -> None:
        arrays = self.usable(array for array in self.arrays if array.is_written)
        if not arrays:
            self.bind()
            return
        array = self.pick(arrays[-3:] if self.chance(0.5) else arrays)
        value = self.any(array.dtype, self.pick([0, 1, 1, 2, 2, 3]))
        adds = array.dtype.startswith(("uint", "float", "bfloat")) and self.chance(0.3)
        self.add(f"{self.place(array)} {'+=' if adds else '='} {value}")

    def store_vector(self) -> None:
        with self.with_lanes(self.pick([2, 4, 4, 8])):
            if self.usable(array for array in self.arrays if array.is_written):
                self.store()
                return
        self.bind()

    def store_call(self) -> None:
        """Between loads of what the callee may write."""
        arrays = [array for array in self.arrays if array.is_written and array.dtype != "bool"]
        if not arrays or not self.call:
            self.store()
            return
        array = self.pick(arrays)
        call = self.call(self, array.dtype, True)
        self.add(f"{self.place(array)} = T.Max(T.Min({self.place(array)}, {call}), {self.place(array)})")

    def bind(self) -> None:
        value, name = self.any(self.pick(self.dtypes), self.pick([0, 1, 2])), self.name("v")
        self.add(f"{name}: T.let = {value}")
        self.names.append(replace(value, text=name))

    def variable(self) -> None:
        dtype, name = self.pick(self.dtypes), self.name("local")
        if bits_of(dtype) < 8:
            self.bind()
            return
        self.add(f"{name}: T.{dtype} = {self.any(dtype, 1)}")
        self.arrays.append(Array(name, dtype, name, 1, is_dense=False))

    def allocate(self) -> None:
        dtype, name = self.pick([dtype for dtype in self.dtypes if bits_of(dtype) >= 8]), self.name("local")
        if self.chance(0.7):
            self.add(f"{name} = T.alloc_local(({self.pick([16, 16, 16 if self.is_portable else 320])},), T.{dtype})")
            array = Array(f"{name}[{{0}}]", dtype, name, 16)
        else:
            layout = self.pick(["", *(f", layout=T.TileLayout(T.S[(4, 4) : {s}])" for s in ((1, 4), (5, 1), (2, 9)))])
            self.add(f"{name} = T.alloc_local((4, 4), T.{dtype}{layout})")
            array = Array(f"{name}[({{0}}) // 4, ({{0}}) % 4]", dtype, name, 16, is_dense=False)
        counter = self.name("i")
        with self.under(f"for {counter} in range(16):"):
            self.names.append(Value(counter, "int32", 0, 15))
            self.add(f"{array.pattern.format(counter)} = {self.leaf(dtype)}")
        self.arrays.append(array)

    def view(self) -> None:
        """Other bytes of an array. Only integers are seen as another type, since the bits of a NaN are not fixed."""
        arrays = [array for array in self.arrays if array.is_dense and array.size >= 16]
        if not arrays:
            self.bind()
            return
        array, skipped, name = self.pick(arrays), self.pick([0, 1, 2, 4]), self.name("view")
        dtypes = [dtype for dtype in self.dtypes if dtype != "bool" and 8 <= bits_of(dtype) <= bits_of(array.dtype)]
        dtype = self.pick([*dtypes, array.dtype]) if array.dtype in INTEGERS else array.dtype
        size, is_written = array.size - skipped, array.is_written and (dtype in INTEGERS or dtype == array.dtype)
        kind = f'T.Tensor(({size},), T.{dtype}, scope="{array.scope}", align=1)'
        self.add(f"{name} = T.decl_tensor(T.address_of({array.pattern.format(skipped)}), ty_args=[{kind}])")
        self.arrays.append(Array(f"{name}[{{0}}]", dtype, array.root, size, is_written, is_aligned=False))

    def jump(self) -> None:
        with self.under(f"if {self.condition()}:"):
            returns = self.result and (not self.jumps or self.chance(0.5))
            self.add(f"return {self.any(self.result, 1)}" if returns else self.pick(self.jumps))

    # Compound statements.

    def branch(self, depth: int) -> None:
        for header in [f"if {self.condition()}:", *["else:"] * self.chance(0.3)]:
            with self.under(header):
                self.block(depth)

    def guarded_division(self, depth: int) -> None:
        """The same quotient under two guards, out of which it must not be lifted."""
        dtype = self.pick([dtype for dtype in self.dtypes if dtype in INTEGERS])
        divisor = self.leaf(dtype)
        dividend = self.within(self.leaf(dtype), unbounded("", dtype).high)
        if divisor.low == divisor.high:
            self.branch(depth)
            return
        quotient = self.quotient(dividend, divisor)
        for _ in range(self.pick([1, 2])):
            with self.under(f"if {divisor} {self.pick(['!=', '>'])} {self.number(dtype, 0)}:"):
                self.names.append(replace(quotient, text=self.name("v")))
                self.add(f"{self.names[-1]}: T.let = {quotient}")
                self.block(depth - 1)

    def repeat(self, depth: int) -> None:
        name, count = self.name("left"), self.pick([1, 2, 3])
        self.add(f"{name}: T.int32 = {count}")
        with self.under(f"while {name} > 0{f' and {self.condition()}' if self.chance(0.3) else ''}:"):
            self.add(f"{name} -= 1")
            self.names.append(Value(name, "int32", 0, count - 1))
            self.jumps = ["break", "continue"]
            self.block(depth)

    def loop(self, depth: int) -> None:
        kind = self.pick(
            ["serial", "serial", "unroll", "vectorized", "vectorized"] + ["parallel"] * (not self.on_device)
        )
        is_plain = self.is_portable and kind != "serial"
        dtype = self.pick(["int32"] * 6 + ["int64"] * 2 + ["uint32"] * (not is_plain))
        begin = self.number(dtype, 0 if is_plain else self.pick([0, 0, 0, 1, 3 if dtype == "uint32" else -3]))
        count = self.number(dtype, self.pick([2, 4, 4, 8, 11] if kind == "vectorized" else [0, 1, 2, 3, 5]))
        if not is_plain and self.chance(0.3):
            begin, count = self.pick(
                [(self.within(self.leaf(dtype), 9), count), (begin, self.within(self.leaf(dtype), 5))]
            )
        end, step = self.combine("+", begin, count), 1 if is_plain else self.pick([1, 1, 1, 2, 3])
        if end.high > 20:  # A count that wraps.
            end = self.number(dtype, 4)
        counter = Value(self.name("i"), dtype, begin.low, max(begin.low, end.high - 1))
        options = f"step={self.number(dtype, step)}" + ', dtype="uint32"' * (dtype == "uint32")
        with self.under(f"for {counter} in T.{kind}({begin}, {end}, {options}):"):
            self.names.append(counter)
            self.in_lanes = kind == "vectorized"
            self.jumps = {"vectorized": [], "parallel": ["continue"]}.get(kind, ["break", "continue"])
            self.result = "" if kind in ("vectorized", "parallel") else self.result
            if kind == "parallel" or (self.in_lanes and (self.is_portable or self.chance(0.3))):
                self.keep_apart(counter)
            elif self.in_lanes and self.chance(0.5) and self.shifted_copy(counter):
                return
            self.block(depth)

    def keep_apart(self, counter: Value) -> None:
        """Leaves each iteration one element to write, and nothing to read that another writes."""
        arrays = [array for array in self.arrays if array.is_written and array.size > counter.high - counter.low]
        own = []
        if arrays:
            array = self.pick(arrays)
            own = [Array(array.pattern.format(f"{counter} + {-counter.low}"), array.dtype, array.root, 1, True, False)]
        roots = [array.root for array in own]
        self.arrays = [replace(array, is_written=False) for array in self.arrays if array.root not in roots] + own
        self.seen = []

    def shifted_copy(self, counter: Value) -> bool:
        """Lanes that may depend on each other, under guards that may part them."""
        spare = counter.high - counter.low
        arrays = [a for a in self.arrays if a.is_written and a.size > spare + 4 and a.dtype.startswith(("u", "f"))]
        if not arrays or counter.dtype == "uint32":
            return False
        array = self.pick(arrays)
        source = self.pick([other for other in arrays if other.dtype == array.dtype])
        to, start = (f"{counter} + {self.pick([0, 0, 1, 2, 4]) - counter.low}" for _ in range(2))
        side = self.pick([f"{counter}", f"{counter} * 2 + k", f"5 - {counter}", f"k - {counter} * 3"])
        guard = f"{side} {self.pick(['<', '<=', '>', '>='])} {self.pick(['k', '3', counter.text])}"
        copy = f"{array.pattern.format(to)} = {source.pattern.format(start)} + T.{array.dtype}(3)"
        self.add(*self.pick([[copy], [f"{copy} if {guard} else T.{array.dtype}(1)"], [f"if {guard}:", f"    {copy}"]]))
        return True

    def statement(self, depth: int) -> None:
        simple = [self.store, self.store, self.bind, self.bind] + [self.jump] * 2 * bool(self.jumps or self.result)
        compound = [self.branch, self.branch, self.guarded_division]
        if not self.in_lanes:
            simple += [self.store_vector, self.store_call, self.variable, self.view, self.allocate]
            compound += [self.loop] * 5 + [self.repeat]
        if depth > 0 and self.chance(0.55):
            self.pick(compound)(depth - 1)
        else:
            self.pick(simple)()

    def block(self, depth: int) -> None:
        for _ in range(self.pick([0, 1, 1, 2])):
            self.statement(depth)
        self.store()


class Kernel:
    """`text` defines a function called `symbol`, in a module if it has callees. `name` selects it in a script.

    A portable one has only what tvm_tirx compiles for the CPU, and defines as we do.
    """

    def __init__(self, seed: int, symbol: str = "", has_calls: bool = True) -> None:
        self.seed, self.symbol = seed, symbol or f"seed_{seed}"
        rng = self.rng = random.Random(seed)
        self.on_device = rng.random() < 0.2
        self.shape = (THREADS if self.on_device else 2, ROW)
        self.is_portable = not self.on_device and rng.random() < 0.5
        floats = FLOATS + ["float32"] + NARROW * (not self.is_portable)
        self.dtypes = ["int32", "int32", *rng.choices(INTEGERS, k=2), *rng.choices(floats, k=rng.choice([0, 1, 2]))]
        self.dtypes += ["bool"] * (rng.random() < 0.2)
        self.callees: list[list[str]] = []
        body = self.new_body()
        body.call = self.call if has_calls and not self.is_portable and rng.random() < 0.4 else None
        lines = self.write_entry(body)
        is_module = False
        for number, callee in reversed(list(enumerate(self.callees))):
            if any(f".callee{number}(" in line for line in lines):  # Or its call was drawn and then discarded.
                lines, is_module = callee + lines, True
        if is_module:
            lines = ["@T.ir_module", f"class Seed_{seed}:", *(f"    {line}" for line in lines)]
        self.tensors = list(self.tensors_in(lines))
        self.name = f"Seed_{seed}.{self.symbol}" if is_module else self.symbol
        self.text = "\n".join(lines) + "\n"

    def new_body(self) -> Body:
        return Body(self.rng, self.dtypes, self.is_portable, self.on_device)

    def tensors_in(self, lines: list[str]) -> dict[str, str]:
        """The parameters that those lines need, with their types."""
        names = sorted(set(re.findall(r"\b[XY]_\w+", "\n".join(lines))))
        return {name: f"{name}: T.Tensor({self.shape}, T.{name[2:]})" for name in names}

    def call(self, caller: Body, dtype: str, may_write: bool) -> Value:
        """Of a new function. It gets the rows that the caller has."""
        argument = caller.leaf(self.rng.choice(self.dtypes))
        body = self.new_body()
        body.names, body.result = [K, replace(argument, text="a")], dtype
        for array in caller.arrays:
            if array.pattern == f"{array.root}[t, {{0}}]":
                body.arrays.append(replace(array, is_written=array.is_written and may_write))
        body.call = self.call if len(self.callees) < 2 and body.chance(0.2) else None
        body.block(1)
        body.add(f"return {body.any(dtype, 2)}")
        name, tensors = f"callee{len(self.callees)}", self.tensors_in(body.lines)
        params = ", ".join([*tensors.values(), f"t: T.int32, k: T.int32, a: T.{argument.dtype}"])
        self.callees.append(["@T.function(private=True)", f"def {name}({params}) -> T.{dtype}:", *body.lines])
        return unbounded(f"Seed_{self.seed}.{name}({', '.join([*tensors, 't', 'k', argument.text])})", dtype)

    def exchange(self, body: Body) -> None:
        """Through new shared memory, sometimes with a barrier after it so that the next can have the same bytes."""
        name, result = body.name("shared"), body.name("v")
        body.add(f"{name} = T.alloc_shared(({THREADS},), T.float32)")
        a, b, c = (body.any("float32", 1) for _ in range(3))
        if body.chance(0.5):
            body.add(f"{name}[t] = {a}", "T.cuda.cta_sync()", f"{result} = {name}[{THREADS - 1} - t]")
        else:
            how = body.pick(["sum", "max", "min"])
            block = f"T.cuda.cta_{how}({b}, {THREADS // 32}, {name}.data)"
            body.add(f"{result} = {a} + {block} * T.cuda.warp_{how}({c}, 4)")
        body.add(*["T.cuda.cta_sync()"] * body.chance(0.6), f"Y_float32[t, {self.rng.randrange(ROW)}] = {result}")

    def write_entry(self, body: Body) -> list[str]:
        body.names = [FAR, N, K]
        for dtype in sorted(set(self.dtypes) & set(STORED)):
            body.arrays += [Array(f"{x}_{dtype}[t, {{0}}]", dtype, f"{x}_{dtype}", is_written=x == "Y") for x in "XY"]
        self.rng.shuffle(body.arrays)
        body.add(*[f"# tirx: assume {K.low} <= k <= {K.high} and n <= {N.high}"] * body.chance(0.5))
        if self.on_device:
            body.add(f"T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=(8, {THREADS // 8})))")
            body.add("t = T.cuda.linear_thread_id()")
            body.names += [Value("T.cuda.lane_id()", "int32", 0, 31), Value('T.cuda.thread_idx("x")', "int32", 0, 7)]
        else:
            body.add(f"t: T.let = {body.pick(['T.int32(0)', 'T.int32(1)', 'k % 2'])}")
        for _ in range(2):
            body.statement(2 if self.on_device else 3)
            if self.on_device and body.chance(0.7):
                self.exchange(body)
        body.loop(1)
        with body.under(f"for j in range({f't, n, {THREADS}' if self.on_device else 'n'}):"):
            body.names.append(replace(N, text="j"))
            body.arrays = [array for array in body.arrays if not array.is_written]
            body.arrays.append(Array("S[j, {0}]", "int32", "S", 2))
            body.store()
            body.add("S[j, 2] = j")
        params = ", ".join(
            [*self.tensors_in(body.lines).values(), "S: T.Tensor((n, 3), T.int32), k: T.int32, far: T.int64"]
        )
        return ["@T.function", f"def {self.symbol}({params}):", *body.lines]


def script_of(kernels: Iterable[Kernel]) -> str:
    return "\n\n".join([HEADER, *(kernel.text for kernel in kernels)])
