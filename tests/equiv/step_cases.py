"""Functions, each with edits that the proof in step must accept and edits that it must not.

An edit is pairs of an old text and a new one. `wrong` ones have a difference that a run shows. `unsafe` ones must not
be proved either, but a run need not show why.
"""

from dataclasses import dataclass, field

HEADER = """from tvm_tirx.script import tirx as T
n = T.dynamic("n")
m = T.dynamic("m")
Ints = T.Tensor((n,), T.int32)
Floats = T.Tensor((n,), T.float32)
Block = T.Tensor((64,), T.int32)
ONE_BLOCK = T.cuda.LaunchConfig(grid=1, block=64)
"""


@dataclass
class Case:
    parameters: str
    body: str
    right: dict = field(default_factory=dict)
    wrong: dict = field(default_factory=dict)
    unsafe: dict = field(default_factory=dict)

    def script(self, edit):
        before = after = f"({self.parameters}):{self.body}"
        for old, new in zip(edit[::2], edit[1::2], strict=True):
            assert old in after, old
            after = after.replace(old, new)
        sides = (("before", before), ("after", after))
        return HEADER + "".join(f"@T.function\ndef {name}{text}\n" for name, text in sides)


DEAD_LOOP = "\n    while X[0] < X[0]:\n        Y[0] += 1"

CASES = {
    "while_that_never_starts": Case(
        "X: Block, Y: Block",
        DEAD_LOOP + "\n    for i in range(X[1] % 64):\n        Y[i] = i",
        right={"dropped": (DEAD_LOOP, "")},
        wrong={
            "that_starts": ("X[0] < X[0]", "Y[0] < 1 and Y[0] > -2"),
            "reads_outside": ("X[0] < X[0]", "X[X[0]] < X[X[0]]"),
        },
    ),
    "lifetimes": Case(
        "Y: Block",
        """
    address: T.uint64 = 0
    cell = T.alloc_local((1,), T.int32)
    cell[0] = 7
    address = T.reinterpret(cell.data, ty="uint64")
    seen = T.decl_tensor(T.reinterpret(address, ty=T.Ptr(T.int32)), ty_args=[T.Tensor((1,), T.int32)])
    Y[0] = seen[0]""",
        right={"in_a_block": ("\n    ", "\n        ", "    address: T", "for i in range(1):\n        address: T")},
        unsafe={
            "after_its_block": (
                *("    cell", "        cell", "    address =", "        address ="),
                *("= 0\n", "= 0\n    for i in range(1):\n"),
            )
        },
    ),
    "division": Case(
        "X: Ints, Y: Ints, d: T.int32",
        """
    for i in range(n):
        Y[i] = X[i] // d + i % 8""",
        right={
            "mask": ("i % 8", "(i & 7)"),
            "truncating_counter": ("i % 8", "T.truncmod(i, 8)"),
            "corrected": (
                "X[i] // d",
                "(T.truncdiv(X[i], d) - T.Select(T.truncmod(X[i], d) != 0 and (X[i] < 0) != (d < 0), 1, 0))",
            ),
        },
        wrong={
            "truncating_data": ("X[i] // d", "T.truncdiv(X[i], d)"),
            "hoisted_over_empty_loop": ("    for i", "    q = 100 // d\n    for i"),
        },
    ),
    "product_of_quotients": Case(
        "X: Ints, Y: Ints, d: T.int32",
        """
    for i in range(n):
        Y[i] = X[i] // (d * X[0]) * (i * -7 // 3)""",
        right={
            "lowered": (
                "X[i] // (d * X[0])",
                "(T.truncdiv(X[i], d * X[0]) - T.int32(T.truncmod(X[i], d * X[0]) != 0 and (X[i] ^ d * X[0]) < 0))",
                "i * -7 // 3",
                "T.truncdiv(i * -7, 3) - T.int32(T.truncmod(i * -7, 3) < 0)",
            ),
        },
        wrong={
            "signs_agree": (
                "X[i] // (d * X[0])",
                "(T.truncdiv(X[i], d * X[0]) - T.int32(T.truncmod(X[i], d * X[0]) != 0 and (X[i] ^ d * X[0]) >= 0))",
            ),
        },
    ),
    "overflow": Case(
        "X: Ints, Y: Ints",
        """
    for i in range(n):
        Y[i] = X[T.cast(T.int64(i) * 3 // 4, "int32")]""",
        right={"split": ('T.cast(T.int64(i) * 3 // 4, "int32")', "i - (i + 3) // 4")},
        wrong={"narrowed": ('T.cast(T.int64(i) * 3 // 4, "int32")', "i * 3 // 4")},
    ),
    "wrapping": Case(
        "X: T.Tensor((n,), T.uint32), Y: T.Tensor((n,), T.uint32)",
        """
    for i in range(n):
        Y[i] = X[i] * T.uint32(4) // T.uint32(2)""",
        right={"masked": ("X[i] * T.uint32(4) // T.uint32(2)", "(X[i] & T.uint32(0x3FFFFFFF)) << T.uint32(1)")},
        wrong={"cancelled": ("T.uint32(4) // T.uint32(2)", "T.uint32(2)")},
    ),
    "floats": Case(
        "X: Floats, Y: Floats",
        """
    for i in range(n):
        Y[i] = X[i] * T.float32(3) + Y[i]""",
        right={
            "commuted": ("X[i] * T.float32(3) + Y[i]", "Y[i] + T.float32(3) * X[i]"),
            "minus_zero": ("+ Y[i]", "+ T.Add(Y[i], T.float32(-0.0))"),
            "folded": ("T.float32(3)", "T.Div(T.float32(9), T.float32(3))"),
            "widened_and_back": ("+ Y[i]", '+ T.cast(T.cast(Y[i], "float64"), "float32")'),
        },
        wrong={
            "plus_zero": ("+ Y[i]", "+ T.Add(Y[i], T.float32(0.0))"),
            "narrowed_and_back": ("+ Y[i]", '+ T.cast(T.cast(Y[i], "float16"), "float32")'),
            "fused": ("X[i] * T.float32(3) + Y[i]", "T.fma(X[i], T.float32(3), Y[i])"),
        },
    ),
    "aliasing": Case(
        "X: Block, Y: Block, k: T.int32",
        """
    old = X[k & 63]
    X[3] = 7
    Y[0] = old
    Y[1] = X[3]""",
        right={"forwarded": ("Y[1] = X[3]", "Y[1] = 7"), "dead_store": ("    X[3] = 7", "    X[3] = 1\n    X[3] = 7")},
        wrong={"sunk_load": ("Y[0] = old", "Y[0] = X[k & 63]"), "lost_store": ("    X[3] = 7\n", "", "= X[3]", "= 7")},
    ),
    "bytes": Case(
        "X: T.Tensor((4,), T.uint8), Y: T.Tensor((1,), T.uint32)",
        """
    word = T.decl_tensor(X.data, ty_args=[T.Tensor((1,), T.uint32)])
    word[0] = Y[0]
    X[1] = T.uint8(9)
    Y[0] = word[0]""",
        right={"merged": ("Y[0] = word[0]", "Y[0] = Y[0] - (Y[0] & T.uint32(0xFF00)) + T.uint32(0x900)")},
        wrong={"forwarded": ("Y[0] = word[0]", "Y[0] = Y[0]"), "other_byte": ("X[1] =", "X[2] =")},
    ),
    "search": Case(
        "X: Ints, Y: Block",
        """
    at: T.int32 = 0
    while at < n:
        if X[at] == 5:
            break
        at += 1
    Y[0] = at""",
        right={
            "test_in_body": ("while at < n:", "while True:\n        if at >= n:\n            break"),
            "renamed": ("at", "place", "+= 1", "-= -1"),
            "dead_loop": ("    Y[0]", "    spare: T.int32 = 0\n    for j in range(n):\n        spare = j\n    Y[0]"),
        },
        wrong={"other_start": ("int32 = 0", "int32 = 1"), "other_step": ("at += 1", "at += 2")},
        unsafe={
            "endless": ("            break", "            continue"),
            "endless_and_idle": ("    Y[0]", "    while X[0] > n:\n        Y[1] = Y[1]\n    Y[0]"),
            "endless_and_empty": ("    Y[0]", "    while n > 7:\n        pass\n    Y[0]"),
        },
    ),
    "stepped": Case(
        "Y: Ints, s: T.int32",
        """
    for i in T.serial(2, n, step=3):
        Y[i] = i""",
        right={
            "normalized": ("i in T.serial(2, n, step=3):", "j in range(n // 3):\n        i = 3 * j + 2"),
        },
        wrong={
            "one_short": ("i in T.serial(2, n, step=3):", "j in range((n - 1) // 3):\n        i = 3 * j + 2"),
            "step_lost": (", step=3", ""),
        },
        unsafe={"idle_with_any_step": ("    for i", "    for j in T.serial(0, n, step=s):\n        pass\n    for i")},
    ),
    "recurrence": Case(
        "X: Ints",
        """
    for i in range(1, n):
        X[i] = X[i - 1]""",
        right={"shifted": ("range(1, n)", "range(n - 1)", "X[i] = X[i - 1]", "X[i + 1] = X[i]")},
        wrong={"parallel": ("range(1, n)", "T.parallel(1, n)")},
    ),
    "independent": Case(
        "X: Ints, Y: Ints",
        """
    for i in T.parallel(n):
        Y[i] = X[i]""",
        right={"serial": ("T.parallel(n)", "range(n)")},
        wrong={
            "shared_temporary": (
                "    for i",
                "    held: T.int32 = 0\n    for i",
                "Y[i] = X[i]",
                "held = X[i]\n        Y[i] = held",
            ),
            "unused_read": ("Y[i] = X[i]", "first = Y[0]\n        Y[i] = X[i]"),
        },
    ),
    "lanes": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=8))
    t = T.cuda.thread_idx("x")
    for j in T.vectorized(4):
        Y[t * 4 + j + 4] = X[t * 4 + j]
    for j in T.vectorized(2):
        Y[t * 2 + j + 41] = 1""",
        right={
            "widened": (
                "for j in T.vectorized(4):\n        Y[t * 4 + j + 4] = X[t * 4 + j]",
                "Y[T.Ramp(t * 4 + 4, 1, 4)] = X[T.Ramp(t * 4, 1, 4)]",
            )
        },
        wrong={
            "misaligned": (
                "for j in T.vectorized(2):\n        Y[t * 2 + j + 41] = 1",
                "Y[T.Ramp(t * 2 + 41, 1, 2)] = T.Broadcast(1, 2)",
            )
        },
    ),
    "exchange": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((64,), T.int32)
    tile[t] = X[t]
    T.cuda.cta_sync()
    Y[t] = tile[63 - t]""",
        right={
            "other_barrier": ("T.cuda.cta_sync()", 'T.gpu_storage_sync("shared")'),
            "renamed": ("tile", "staged", "63 - t", "t ^ 63"),
            "larger": ("(64,)", "(96,)"),
            "dead_barrier": ("    Y[t]", "    if t > 63 + t % 2:\n        T.cuda.cta_sync()\n    Y[t]"),
        },
        wrong={
            "lost_barrier": ("    T.cuda.cta_sync()\n", ""),
            "warp_barrier": ("cta_sync", "warp_sync"),
            "early_read": ("    T.cuda.cta", "    early = tile[63 - t]\n    T.cuda.cta"),
            "smaller": ("(64,)", "(63,)"),
            "too_large": ("(64,)", "(65536,)"),
            "rewritten": ("    Y[t]", "    tile[t] = X[t]\n    Y[t]"),
            "fewer_threads": ("ONE_BLOCK", "T.cuda.LaunchConfig(grid=1, block=32)"),
            "guarded_barrier": ("    T.cuda.cta_sync()", "    if t < 40:\n        T.cuda.cta_sync()"),
        },
    ),
    "same_value": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    Y[0] = 1""",
        right={"one_thread_twice": ("Y[0] = 1", "Y[0] = 1\n    Y[0] = 1")},
        wrong={
            "passing_value": ("Y[0] = 1", "Y[0] = t\n    Y[0] = 1"),
            "read_back": ("Y[0] = 1", "Y[0] = 1\n    Y[0] = Y[0]"),
        },
    ),
    "early_exit": Case(
        "Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    if t >= 32:
        return 0
    T.cuda.cta_sync()
    Y[t] = t""",
        right={"respelled": ("t >= 32", "t // 32 == 1")},
        wrong={
            "branch_around": (
                "t >= 32:\n        return 0\n    T.cuda.cta_sync()\n",
                "t < 32:\n        T.cuda.cta_sync()\n    ",
            )
        },
    ),
    "broadcast": Case(
        "Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    Y[t] = t // 32 + t // 16""",
        right={"uniform": ("t // 32", "T.cuda.__shfl_sync(T.uint32(0xFFFFFFFF), t // 32, 0, 32)")},
        wrong={"not_uniform": ("t // 16", "T.cuda.__shfl_sync(T.uint32(0xFFFFFFFF), t // 16, 0, 32)")},
    ),
    "atomics": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    ticket = T.cuda.atomic_add(X.ptr_to([0]), 1)
    Y[t] = ticket + ticket""",
        right={"doubled": ("ticket + ticket", "ticket * 2")},
        unsafe={
            "repeated": ("+ ticket", "+ T.cuda.atomic_add(X.ptr_to([0]), 1)"),
            "other_place": ("[0]", "[1]"),
            "other_amount": ("), 1)", "), 2)"),
        },
    ),
    "carried_in_shared": Case(
        "Y: Ints",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    last = T.alloc_shared((1,), T.int32)
    for i in range(n):
        if i > 0:
            Y[i] = last[0]
        last[0] = i""",
        right={"respelled": ("i > 0", "i != 0")},
        wrong={
            "declared_in_loop": (
                "    last = T.alloc_shared((1,), T.int32)\n    for i in range(n):",
                "    for i in range(n):\n        last = T.alloc_shared((1,), T.int32)",
            )
        },
    ),
    "pool": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    a = T.alloc_shared((64,), T.int32)
    b = T.alloc_shared((64,), T.int32)
    c = T.alloc_shared((64,), T.int32)
    a[t] = X[t]
    T.cuda.cta_sync()
    b[t] = a[63 - t]
    T.cuda.cta_sync()
    c[t] = b[63 - t]
    Y[t] = c[t]""",
        right={
            "apart": (
                "    a = T.alloc_shared((64,), T.int32)",
                "    pool = T.alloc_shared((64,), T.int32)\n    a = VIEW",
                "c = T.alloc_shared((64,), T.int32)",
                "c = VIEW",
                "VIEW",
                'T.decl_tensor(pool.data, ty_args=[T.Tensor((64,), T.int32, scope="shared")])',
            )
        },
        wrong={
            "together": (
                "    a = T.alloc_shared((64,), T.int32)",
                "    pool = T.alloc_shared((64,), T.int32)\n    a = VIEW",
                "b = T.alloc_shared((64,), T.int32)",
                "b = VIEW",
                "VIEW",
                'T.decl_tensor(pool.data, ty_args=[T.Tensor((64,), T.int32, scope="shared")])',
            )
        },
    ),
    "uninitialized": Case(
        "X: Block, Y: Block",
        """
    a = T.alloc_local((2,), T.int32)
    a[0] = X[0]
    Y[0] = a[0]""",
        right={"other_cell": ("a[0]", "a[1]")},
        wrong={"cancelled": ("Y[0] = a[0]", "Y[0] = a[0] + (a[1] - a[1])"), "unwritten": ("a[0] = X", "a[1] = X")},
    ),
    "late_assert": Case(
        "X: Ints, Y: Block",
        """
    Y[1] = 1
    assert n > 2, "short"
    Y[0] = X[2]""",
        right={"respelled": ("n > 2", "n >= 3")},
        wrong={"stricter": ("n > 2", "n > 3")},
        unsafe={"load_before_it": ("    assert", "    x = X[2]\n    assert", "Y[0] = X[2]", "Y[0] = x")},
    ),
    "raw_pointer": Case(
        "p: T.Ptr(T.int32), Y: Block, k: T.int32",
        """
    X = T.decl_tensor(p, ty_args=[T.Tensor((1024,), T.int32)])
    Y[0] = X[7]""",
        right={"read_below": ("    Y[0]", "    spare = X[6]\n    Y[0]")},
        wrong={"read_beyond": ("    Y[0]", "    spare = X[8]\n    Y[0]")},
    ),
    "flattening": Case(
        "X: T.Tensor((m, n), T.float32), Y: T.Tensor((m, n), T.float32)",
        """
    flat = T.decl_tensor(X.data, ty_args=[T.Tensor((m * n,), T.float32)])
    for i, j in T.grid(m, n):
        Y[i, j] = X[i, j]""",
        right={"by_rows": ("X[i, j]", "flat[i * n + j]")},
        wrong={"by_columns": ("X[i, j]", "flat[j * m + i]"), "wrong_stride": ("X[i, j]", "flat[i * m + j]")},
    ),
    "private_row": Case(
        "X: Ints, Y: Ints",
        """
    for i in T.parallel(n):
        row = T.alloc_local((8,), T.int32)
        for j in range(8):
            row[j] = X[i]
        Y[i] = row[i % 8]""",
        right={
            "hoisted_and_serial": (
                "for i in T.parallel(n):\n        row = T.alloc_local((8,), T.int32)",
                "row = T.alloc_local((8,), T.int32)\n    for i in range(n):",
            )
        },
        wrong={
            "hoisted": (
                "for i in T.parallel(n):\n        row = T.alloc_local((8,), T.int32)",
                "row = T.alloc_local((8,), T.int32)\n    for i in T.parallel(n):",
            )
        },
    ),
    "known_step": Case(
        "Y: Ints, s: T.int32",
        """
    if s == 2:
        for i in T.serial(0, n, step=s):
            if 2 * i >= n:
                break
            Y[2 * i] = 1""",
        right={"literal": ("step=s", "step=2")},
        wrong={
            "halved": ("step=s", "step=2", "            if 2 * i >= n:\n                break\n", "", "2 * i", "i"),
        },
    ),
    "empty_grid": Case(
        "X: Ints, Y: Block",
        """
    Y[0] = n
    T.device_entry(launch=T.cuda.LaunchConfig(grid=(n + 31) // 32, block=T.min(n, 32)))
    i = T.cuda.block_idx("x") * 32 + T.cuda.thread_idx("x")
    if i < n:
        X[i] = n""",
        right={"threads_have_elements": ("X[i] = n", "X[i] = T.max(n, 1)")},
        wrong={"host_has_none": ("Y[0] = n", "Y[0] = T.max(n, 1)")},
    ),
    "dynamic_shared": Case(
        "X: Ints, Y: Block",
        """
    Y[0] = n
    T.device_entry(launch=ONE_BLOCK)
    if n < 100:
        spare = T.alloc_shared((n,), T.int32, scope="shared.dyn")""",
        right={"respelled": ("n < 100", "n <= 99")},
        wrong={
            "always_small": ("Y[0] = n", "Y[0] = T.min(n, 100000)"),
            "always_declared": ("n < 100", "n != 100"),
            "static_and_unreached": (
                "    if n",
                '    if T.cuda.thread_idx("x") > 63:\n        huge = T.alloc_shared((65536,), T.int32)\n    if n',
            ),
        },
    ),
    "bool_view": Case(
        "X: T.Tensor((4,), T.uint8), Y: T.Tensor((4,), T.uint8)",
        """
    flags = T.decl_tensor(X.data, ty_args=[T.Tensor((4,), T.bool)])
    Y[1] = T.cast(flags[0], "uint8")
    Y[0] = X[0]""",
        right={"compared": ("flags[0]", "X[0] != T.uint8(0)")},
        wrong={"clamped": ("Y[0] = X[0]", "Y[0] = T.min(X[0], T.uint8(1))")},
    ),
    "strided_lanes": Case(
        "Y: T.Tensor((8,), T.int32, layout=T.TileLayout(T.S[8:3]))",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    Y[T.Ramp(1, 1, 2)] = T.Broadcast(1, 2)""",
        right={"split": ("Y[T.Ramp(1, 1, 2)] = T.Broadcast(1, 2)", "Y[1] = 1\n    Y[2] = 1")},
        wrong={"other_value": ("    Y[T", "    Y[0] = 5\n    Y[T")},
    ),
    "gathered_lanes": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    at = T.Ramp(0, 1, 2) + T.Broadcast(X[0], 2)
    Y[at] = T.Broadcast(X[0], 2)""",
        right={"commuted": ("T.Ramp(0, 1, 2) + T.Broadcast(X[0], 2)", "T.Broadcast(X[0], 2) + T.Ramp(0, 1, 2)")},
        unsafe={
            "even": ("] = T.Broadcast(X[0], 2)", "] = T.Broadcast(X[0] // 2 * 2, 2)"),
            "wide": ("Y[at]", "Y[T.Ramp(X[0], 1, 2)]"),
        },
    ),
    "long_ramp": Case(
        "Y: Block",
        """
    Y[T.Ramp(0, 1, 3)] = T.Broadcast(1, 3)""",
        wrong={
            "distance_overflows": (
                "T.Ramp(0, 1, 3)",
                "T.Ramp(-(1 << 30), 1 << 30, 3) // T.Broadcast(1 << 30, 3) + T.Broadcast(1, 3)",
            )
        },
    ),
    "reversed_storage": Case(
        "X: Block, Y: Block",
        """
    a = T.alloc_local((8,), T.int32, layout=T.TileLayout(T.S[8:-1] + 7))
    a[0] = X[0]
    Y[0] = a[0]""",
        wrong={"other_value": ("= a[0]", "= a[0] + X[1]")},
    ),
    "changing_end": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    end: T.int32 = 4
    for i in range(end):
        end = 2
        Y[i] = 1""",
        right={"respelled": ("range(end)", "range(T.Select(X[0] > 0, end, end))")},
        wrong={"read_once": ("range(end)", "range(T.if_then_else(end > 0, end, end))")},
    ),
    "spaced_rows": Case(
        "X: T.Tensor((4,), T.int32, layout=T.TileLayout(T.S[4 : 2 * n])), "
        "Z: T.Tensor((4,), T.int32, layout=T.TileLayout(T.S[4 : 2 * m])), Y: Block",
        """
    Y[0] = n""",
        unsafe={"swapped": ("2 * n", "2 * M", "2 * m", "2 * n", "2 * M", "2 * m")},
    ),
    "half_written": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    tile = T.alloc_shared((64,), T.int32)
    if t < 32:
        tile[t] = X[t]
    T.cuda.cta_sync()
    held: T.int32 = tile[t]
    sign = T.Select(held > 0, 1, 2)
    if t < 32 and held > 5:
        Y[t] = sign""",
        right={
            "nested": (" and held > 5:\n", ":\n        if held > 5:\n    "),
            "unused_read": ("    sign =", "    spare = tile[t] // 2\n    sign ="),
            "branch_where_used": ("= sign", "= T.if_then_else(held > 0, 1, 2)"),
        },
        wrong={
            "swapped": ("t < 32 and held > 5", "held > 5 and t < 32"),
            "branch": ("T.Select", "T.if_then_else"),
            "address": ("    if t < 32 and", "    near = X[held & 1]\n    if t < 32 and"),
            "divisor": ("    if t < 32 and", "    q = 6 // sign\n    if t < 32 and"),
            "bound": ("    if t < 32 and", "    for j in range(sign):\n        pass\n    if t < 32 and"),
        },
    ),
    "carried_garbage": Case(
        "X: Ints, Y: Block",
        """
    junk = T.alloc_local((1,), T.int32)
    last: T.int32 = 0
    for i in range(n):
        spare = junk[0]
        last = X[i]
    Y[0] = last""",
        right={"unread": ("        spare = junk[0]\n", ""), "read_twice": ("    Y[0]", "    more = junk[0]\n    Y[0]")},
        wrong={"cancelled": ("last = X[i]", "last = X[i] + (spare - junk[0])")},
    ),
    "missing_lane": Case(
        "X: Block, Y: Block",
        """
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=16))
    t = T.cuda.thread_idx("x")
    next = T.cuda.__shfl_down_sync(T.uint32(0xFFFF), X[t], 1, 32)
    least = T.Select(next < X[t], next, X[t])
    if t < 15:
        Y[t] = least""",
        right={"builtin": ("T.Select(next < X[t], next, X[t])", "T.min(next, X[t])")},
        wrong={"branch": ("T.Select", "T.if_then_else")},
    ),
    "rows_in_turn": Case(
        "X: Ints, Y: Ints",
        """
    for k in range(2):
        for i in range(n):
            held = T.alloc_local((2,), T.int32)
            held[0] = X[i]
            Y[i] = Y[i] ^ held[0]""",
        right={
            "unrolled": (
                "for k in range(2):",
                "for j in range(n):\n        first = X[j]\n        Y[j] = Y[j] ^ first\n    for once in range(1):",
            )
        },
        wrong={"once": ("for k in range(2):", "for once in range(1):")},
    ),
    "late_exit": Case(
        "Y: Block",
        """
    T.device_entry(launch=ONE_BLOCK)
    t = T.cuda.thread_idx("x")
    if t >= 32:
        return 0
    T.cuda.cta_sync()
    Y[t] = t""",
        right={
            "after_the_barrier": (
                "    if t >= 32:\n        return 0\n    T.cuda.cta_sync()",
                "    if t < 32:\n        T.cuda.cta_sync()\n    if t >= 32:\n        return 0",
            )
        },
    ),
    "long_shift": Case(
        "X: T.Tensor((4,), T.uint32), Y: Block",
        """
    bit = T.uint32(1) << X[0]
    Y[0] = T.Select(bit > T.uint32(5), 1, 2)
    Y[1] = T.Select(X[1] < T.uint32(32) and (X[2] >> X[1]) > T.uint32(5), 1, 2)""",
        right={
            "branch_within_range": (
                "T.Select(X[1] < T.uint32(32) and (X[2] >> X[1]) > T.uint32(5), 1, 2)",
                "T.if_then_else(X[1] < T.uint32(32), T.if_then_else((X[2] >> X[1]) > T.uint32(5), 1, 2), 2)",
            )
        },
        wrong={"new_address": ("Y[0] =", "Y[T.Select((X[0] << X[3]) > T.uint32(5), 0, 0)] =")},
        unsafe={
            "branch": ("T.Select(bit", "T.if_then_else(bit"),
            "branch_on_both": ("T.Select(X[1]", "T.if_then_else(X[1]"),
        },
    ),
    "generator": Case(
        "X: T.Tensor((4,), T.uint32), Y: T.Tensor((4,), T.uint64)",
        """
    narrow: T.uint32 = X[0]
    wide: T.uint64 = Y[0]
    for i in range(16):
        narrow = narrow * T.uint32(2891336453) + T.uint32(12345)
        wide = wide * T.uint64(6364136223846793005) + T.uint64(1442695040888963407)
    X[0] = narrow
    Y[0] = wide""",
        right={"unrolled": ("for i in range(16):", "for j, k in T.grid(4, 4):")},
        wrong={"one_short": ("range(16)", "range(15)")},
    ),
    "undeclared_result": Case(
        "Y: Block",
        """
    Y[0] = 1
    if Y[1] > 0:
        return 1
    return 0""",
        right={"runs_off_the_end": ("\n    return 0", "")},
        unsafe={"other_value": ("return 1", "return 2")},
    ),
    "two_addresses": Case(
        "X: Block, Y: Block, k: T.int32",
        """
    start = T.reinterpret(X.data, ty="uint64")
    apart = T.Select(k > 5, T.reinterpret(Y.data, ty="uint64") - start, T.uint64(0))
    cell = T.decl_tensor(T.reinterpret(start + apart, ty="handle"), ty_args=[T.Tensor((1,), T.int32)])
    cell[0] = 1""",
        unsafe={
            "within_the_first": (
                'T.reinterpret(start + apart, ty="handle")',
                'T.handle_add_byte_offset(X.data, T.cast(apart, "int64"))',
            )
        },
    ),
}
