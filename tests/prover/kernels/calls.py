"""Calls between the functions of a module."""

from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")
k = T.dynamic("k")


@T.ir_module
class Clamped:
    @T.function(private=True)
    def clamp(i: T.int32, size: T.int32) -> T.int32:
        if i < 0:
            return 0
        if i >= size:  # miss a: >= => >
            return size - 1
        return i

    @T.function
    def blur(X: T.Tensor((n,), T.float32), Y: T.Tensor((n,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=1))
        i = T.cuda.block_idx("x")
        Y[i] = X[Clamped.clamp(i - 1, n)] + X[Clamped.clamp(i + 1, n)]  # error a: [out-of-bounds]


@T.ir_module
class Exchange:
    @T.function(private=True)
    def mirror(p: T.Ptr(T.float32, "shared"), t: T.int32, v: T.float32) -> T.float32:
        s = T.decl_tensor(p, ty_args=[T.Tensor((32,), T.float32, scope="shared")])
        s[t] = v  # error a: [data-race]
        T.cuda.cta_sync()
        got = s[31 - t]
        T.cuda.cta_sync()  # miss a: => pass
        return got

    @T.function
    def twice(X: T.Tensor((32,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
        t = T.cuda.thread_idx("x")
        s = T.alloc_shared((32,), T.float32)
        X[t] = Exchange.mirror(s.data, t, Exchange.mirror(s.data, t, X[t]))


@T.ir_module
class Search:
    @T.function(private=True)
    def find(p: T.Ptr(T.int32), size: T.int32, key: T.int32) -> T.int32:
        keys = T.decl_tensor(p, ty_args=[T.Tensor((size,), T.int32)])
        for i in range(size):
            if keys[i] == key:
                return i
        return -1

    @T.function
    def count(Keys: T.Tensor((n,), T.int32), Hits: T.Tensor((n,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
        at = Search.find(Keys.data, n, T.cuda.thread_idx("x"))
        if at != -1:  # miss a: -1 => 0
            Hits[at] += 1  # error a: [out-of-bounds|data-race]


@T.ir_module
class Contract:
    @T.function(private=True)
    def clear(p: T.Ptr(T.float32), size: T.int32):
        # tirx: assume size % 2 == 0 and extent(p) >= size
        cells = T.decl_tensor(p, ty_args=[T.Tensor((size,), T.float32)])
        for i in range(0, size, 2):
            cells[i + 1] = T.float32(0)

    @T.function
    def run(X: T.Tensor((n,), T.float32)):
        Contract.clear(X.data, n - n % 2)  # miss a: n - n % 2 => n  # error a: [assertion]


@T.ir_module
class Recursive:
    @T.function(private=True)
    def total(p: T.Ptr(T.float32), first: T.int32, count: T.int32) -> T.float32:
        cells = T.decl_tensor(p, ty_args=[T.Tensor((8,), T.float32)])
        if count == 1:
            return cells[first]  # error a: [out-of-bounds]
        return Recursive.total(p, first, count // 2) + Recursive.total(p, first + count // 2, count // 2)

    @T.function
    def run(X: T.Tensor((8,), T.float32), Y: T.Tensor((1,), T.float32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        Y[0] = Recursive.total(X.data, 0, 8)  # miss a: 0, 8 => 1, 8


@T.ir_module
class AddressOutlivesItsScope:
    @T.function(private=True)
    def address(p: T.Ptr(T.int32, "shared")) -> T.uint64:
        s = T.alloc_shared((4,), T.int32)
        return T.reinterpret(p, ty="uint64")  # miss a: (p, => (s.data,

    @T.function
    def run(B: T.Tensor((4,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        own = T.alloc_shared((4,), T.int32)
        p = T.reinterpret(AddressOutlivesItsScope.address(own.data), ty=T.Ptr(T.int32, "shared"))  # unknown a: [unsupported]
        w = T.decl_tensor(p, ty_args=[T.Tensor((4,), T.int32, scope="shared")])
        w[0] = 0
        for i in range(100):
            B[w[0]] = 1
            w[0] = 3  # miss a: 3 => 9


@T.ir_module
class RecursionSharesMemory:
    @T.function(private=True)
    def step(p: T.Ptr(T.int32), depth: T.int32):
        s = T.alloc_local((40,), T.int32)  # miss a: local => shared  # unknown a: [unsupported]
        B = T.decl_tensor(p, ty_args=[T.Tensor((4,), T.int32)])
        s[0] = 9 * depth
        if depth == 0:
            for i in range(100):
                B[s[0]] = 1
                RecursionSharesMemory.step(p, 1)

    @T.function
    def run(B: T.Tensor((4,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        RecursionSharesMemory.step(B.data, 0)


@T.ir_module
class OneArgumentIsOptional:
    @T.function(private=True)
    def clear(p: T.Ptr(T.int32)):
        cells = T.decl_tensor(p, ty_args=[T.Tensor((1,), T.int32)])
        cells[0] = 0  # error a: [out-of-bounds]

    @T.function
    def run(A: T.Tensor((4,), T.int32), B: T.Tensor((4,), T.int32)):
        if not T.isnullptr(A.data):  # miss a: not T => T
            OneArgumentIsOptional.clear(A.data)
        OneArgumentIsOptional.clear(B.data)


@T.function
def fallback_is_not_null(A: T.Tensor((4,), T.int32), B: T.Tensor((4,), T.int32)):
    p = T.if_then_else(T.isnullptr(A.data), B.data, A.data)  # miss a: B.data, A.data => A.data, B.data
    cells = T.decl_tensor(p, ty_args=[T.Tensor((1,), T.int32)])
    cells[0] = 0  # error a: [out-of-bounds]


@T.function
def one_choice_is_made_twice(A: T.Tensor((4,), T.int32), B: T.Tensor((1,), T.int32)):
    flag: T.int32 = 1
    choice = T.meta_var([T.if_then_else(flag > 0, A.data, B.data)])
    first = T.decl_tensor(choice[0], ty_args=[T.Tensor((4,), T.int32)])
    flag = 2  # miss a: 2 => 0
    second = T.decl_tensor(choice[0], ty_args=[T.Tensor((4,), T.int32)])
    second[3] = first[3]  # error a: [out-of-bounds]


@T.ir_module
class CalleeSharesAnId:
    @T.function(private=True)
    def pair():
        T.ptx.bar.sync(T.uint32(2), T.uint32(64))  # miss a: (2) => (1)

    @T.function
    def run():
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
        if T.cuda.thread_idx("x") < 64:
            CalleeSharesAnId.pair()
        T.ptx.bar.sync(T.uint32(1))  # error a: [barrier-misuse]


@T.ir_module
class CalleeEndsThreads:
    @T.function(private=True)
    def leave():
        if T.cuda.thread_idx("x") >= 128:  # miss a: 128 => 64
            T.gpu_thread_return()

    @T.function
    def run():
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=128))
        CalleeEndsThreads.leave()
        T.ptx.bar.sync(T.uint32(1), T.uint32(128))  # unknown a: [barrier-misuse]


@T.ir_module
class CallerSpins:
    @T.function(private=True)
    def peek(p: T.Ptr(T.int32, "shared")) -> T.int32:
        seen: T.int32
        T.ptx.ld.volatile.shared.s32(seen, p)  # unknown: [unsupported]
        return seen

    @T.function
    def run():
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=64))
        flag = T.alloc_shared((1,), T.int32)
        if T.cuda.thread_idx("x") == 0:
            flag[0] = 0
        T.cuda.cta_sync()
        if T.cuda.thread_idx("x") == 0:
            T.ptx.st.volatile.shared.s32(flag.data, 1)
        while CallerSpins.peek(flag.data) == 0:
            T.cuda.nano_sleep(20)


@T.ir_module
class CalleeNamesASpace:
    @T.function(private=True)
    def fetch(p: T.handle) -> T.int32:
        found: T.int32
        T.ptx.ld.global_.s32(found, p)  # unknown a: [unsupported]
        return found

    @T.function
    def run(X: T.Tensor((2,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
        S = T.alloc_shared((1,), T.int32)
        S[0] = 1
        X[1] = CalleeNamesASpace.fetch(X.data)  # miss a: X.data => S.data


@T.ir_module
class CalleeTakesSharedMemory:
    @T.function(private=True)
    def count(p: T.Ptr(T.int32, "shared")):
        T.ptx.red.relaxed.cta.shared.add.s32(p, 1)  # unknown a: [unsupported]

    @T.function
    def run(X: T.Tensor((1,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=2, block=1))
        S = T.alloc_shared((1,), T.int32)
        S[0] = 0
        CalleeTakesSharedMemory.count(S.data)  # miss a: S.data => X.data
