"""Bounds, alignment, views, layouts, pointers and calls."""

from tvm_tirx.backend.cuda.lang import SMEMPool
from tvm_tirx.script import tirx as T

m = T.dynamic("m")
n = T.dynamic("n")


# run --set m=2,n=3,row=1,col=2 -> finished
# prints Y = [[0, 0, 0], [0, 0, 7]]
# run --set m=2,n=3,row=0,col=3 -> out-of-bounds
# says `Y` is written past the end of axis 1 of its shape (2, 3) | writes Y[0, 3] |  | --set m=2,n=3,row=0,col=3
# run --set m=2,n=3,row=-1,col=0 -> out-of-bounds
# says before the start of axis 0
# run --set m=32768,n=32768,row=32767,col=32767 -> finished
# run --set m=2 -> rejected
# says the size `n` has no value
# run --set m=2,n=-1 -> rejected
@T.function
def one_element(Y: T.Tensor((m, n), T.int32), row: T.int32, col: T.int32):
    Y[row, col] = 7  # [out-of-bounds]


# run --set m=4,n=2 --data At[1]=3 --data X[3]=2.5 -> finished
# prints Y = [0, 2.5]
# run --set m=4,n=2 --data At[1]=-1 -> out-of-bounds
# says thread 1 reads X[-1] | in block 0 | --set m=4,n=2 --data At[1]=-1
@T.function
def gather(X: T.Tensor((m,), T.float32), At: T.Tensor((n,), T.int32), Y: T.Tensor((n,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=n))
    t = T.cuda.thread_idx("x")
    Y[t] = X[At[t]]  # [out-of-bounds]


# run --set at=1 -> finished
# prints Y = [0, 0, 258, 0]
# run --set at=2 -> out-of-bounds
# says `words`, a view of `Y`, is written at byte 8, past the end of its 8 bytes of storage
@T.function
def view_past_its_root(Y: T.Tensor((4,), T.int16), at: T.int32):
    words = T.decl_tensor(Y.data, ty_args=[T.Tensor((4,), T.int32)])
    words[at] = 258  # [out-of-bounds]


# An address is no access, and a pointer answers to the root alone.
# run --set col=7 -> finished
# prints Y = [[0, 0, 0, 0], [0, 0, 0, 1]]
# run --set col=8 -> out-of-bounds
# says atomically updates Y[2, 0]
@T.function
def atomic_past_an_axis(Y: T.Tensor((2, 4), T.int32), col: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    unused = Y.ptr_to([9, 9])
    T.cuda.atomic_add(Y.ptr_to([0, col]), 1)  # [out-of-bounds]


# run --set at=4000000000 -> finished
# run --set at=8 --data p[8]=41 -> finished
# prints p = [0, 0, 42]
# run --set at=-4 -> out-of-bounds
# run --set at=2 -> misaligned-access
# run --set at=0 --null p -> out-of-bounds
# says although it is null
@T.function
def raw_pointer(p: T.handle, at: T.int64):
    cell = T.decl_tensor(T.handle_add_byte_offset(p, at), ty_args=[T.Tensor((1,), T.int32)])
    cell[0] += 1  # [out-of-bounds] [misaligned-access]


# run --set count=3,at=2 -> finished
# run --set count=3,at=3 -> out-of-bounds
# run --set count=3,at=3 --null p -> finished
# tirx: assume extent(p) >= count
@T.function
def stated_extent(p: T.Ptr(T.float32), count: T.int32, at: T.int32):
    cells = T.decl_tensor(p, ty_args=[T.Tensor((100,), T.float32)])
    if not T.isnullptr(p):
        cells[at] = T.float32(1)  # [out-of-bounds]


# run --set n=1 -> finished
# run -> finished
@T.function
def only_addressed(Y: T.Tensor((4 * n,), T.int32)):
    cells = T.decl_tensor(Y.data, ty_args=[T.Tensor((100,), T.int32)])
    cells[99] = 1


# run --set n=1 -> out-of-bounds
@T.function
def addressed_and_measured(Y: T.Tensor((n,), T.int32)):
    cells = T.decl_tensor(Y.data, ty_args=[T.Tensor((100,), T.int32)])
    cells[99] = n  # [out-of-bounds]


# run --set source=4,target=4 --fill ascending -> finished
# run --set source=1,target=4 -> finished
# run --set source=4,target=2 -> misaligned-access
# says must be aligned to 16 bytes, but starts at byte 8 of `Y`
# run --set source=5,target=4 -> out-of-bounds
# says reads X[8] in vector lane 3
@T.function
def wide_copy(X: T.Tensor((8,), T.float32), Y: T.Tensor((8,), T.float32), source: T.int32, target: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    Y[T.Ramp(target, 1, 4)] = X[T.Ramp(source, 1, 4)]  # [misaligned-access] [out-of-bounds]


# run -> misaligned-access
# says `X` is aligned to only 8
@T.function
def wide_load_of_a_loose_root(X: T.Tensor((8,), T.float32, align=8), Y: T.Tensor((8,), T.float32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    Y[T.Ramp(0, 1, 4)] = X[T.Ramp(0, 1, 4)]  # [misaligned-access]


# run --set last=2 --fill ones -> finished
# prints Y = [1, 1, 1, 0]
# run --set last=3 -> out-of-bounds
@T.function
def masked_tail(X: T.Tensor((3,), T.int32), Y: T.Tensor((4,), T.int32), last: T.int32):
    lanes = T.Ramp(0, 1, 4)
    Y[T.Ramp(0, 1, 4)] = T.masked_load(X, lanes, lanes <= last, ty="int32x4")  # [out-of-bounds]


# run -> finished
# prints Y = [1, 11, 0, 2, 12, 0, 3, 13]
@T.function
def padded_columns(Y: T.Tensor((8,), T.int32)):
    tile = T.decl_tensor(Y.data, ty_args=[T.Tensor((2, 3), T.int32, layout=T.TileLayout(T.S[(2, 3) : (1, 3)]))])
    for i, j in T.grid(2, 3):
        tile[i, j] = 10 * i + j + 1


# run -> finished
# prints Y = [[0, 1, 2, 3], [5, 4, 7, 6], [10, 11, 8, 9], [15, 14, 13, 12]]
@T.function
def swizzled(Y: T.Tensor((4, 4), T.int32)):
    layout = T.ComposeLayout(0, 2, 2, T.TileLayout(T.S[(4, 4) : (4, 1)]))
    tile = T.decl_tensor(Y.data, ty_args=[T.Tensor((4, 4), T.int32, layout=layout)])
    for i, j in T.grid(4, 4):
        tile[i, j] = 4 * i + j


# run --set at=7 -> finished
# run --set at=8 -> out-of-bounds
@T.function
def pool_size(at: T.int32):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    pool = SMEMPool()
    first = pool.alloc((8,), "float32")
    pool.commit()
    longer = T.decl_tensor(first.data, ty_args=[T.Tensor((16,), T.float32, scope="shared.dyn")])
    longer[at] = T.float32(0)  # [out-of-bounds]


# run -> unsupported
# says float4_e2m1fn
@T.function
def half_bytes(X: T.Tensor((2,), T.float4_e2m1fn)):
    X[0] = X[1]


@T.inline
def put(target, at):
    target[at] = 1  # [out-of-bounds]


@T.ir_module
class Calls:
    @T.function(private=True)
    def twice(x: T.int32) -> T.int32:
        if x < 0:
            return 0
        return 2 * x

    @T.function(private=True)
    def mark(Z: T.Tensor((m,), T.int32), back: T.int32):
        put(Z, m - back)

    # run --set n=3,back=1 -> finished
    # prints Y = [6, 0, 1]
    # run --set n=3,back=0 -> out-of-bounds
    # says writes Z[3] (Y[3]) | expanded from here | `mark` is called here
    @T.function
    def main(Y: T.Tensor((n,), T.int32), back: T.int32):
        Y[0] = Calls.twice(n) + Calls.twice(-n)
        Calls.mark(Y, back)


# The second call declares the shared memory outside any loop.
@T.ir_module
class DeclaredInTwoPlaces:
    @T.function(private=True)
    def mirror(t: T.int32) -> T.int32:
        s = T.alloc_shared((2,), T.int32)
        T.cuda.cta_sync()
        s[t] = t
        T.cuda.cta_sync()
        return s[1 - t]

    # run -> finished
    # prints Y = [2, 2]
    @T.function
    def twice(Y: T.Tensor((2,), T.int32)):
        T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=2))
        t = T.cuda.thread_idx("x")
        for i in range(2):
            Y[t] = DeclaredInTwoPlaces.mirror(t)
        u = t + 1
        Y[t] = DeclaredInTwoPlaces.mirror(t) + u
