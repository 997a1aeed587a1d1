"""A comment gives what the finding on its line must name."""

from tvm.script import tirx as T


@T.prim_func
def operator(A: T.Buffer((4,), "int32")):
    A[0] = T.call_extern("int32", "elsewhere", A[1])  # tirx.call_extern
    A[2] = 22


@T.prim_func
def attribute(A: T.Buffer((4,), "int32")):
    with T.attr(0, "made_up", 7):  # made_up
        A[2] = 22


@T.prim_func
def annotation(A: T.Buffer((4,), "int32")):
    for i in T.serial(4, annotations={"pipelined": 2}):  # pipelined
        if i == 3:
            break
        A[i] = 22


@T.prim_func
def scope(A: T.Buffer((4,), "int32")):
    B = T.alloc_buffer((4,), "int32", scope="texture")  # texture
    B[0] = 1
    A[2] = 22


@T.prim_func
def function_attribute(A: T.Buffer((4,), "int32")):  # made_up
    T.func_attr({"made_up": 1})
    A[2] = 22


@T.prim_func
def launch_tag(A: T.Buffer((4,), "int32")):  # tirx.kernel_launch_params
    T.func_attr({"tirx.kernel_launch_params": ["blockIdx.x", "tirx.made_up"]})
    A[2] = 22


@T.prim_func
def moving_offset(A: T.Buffer((4,), "int32")):
    k = 0
    view = T.decl_buffer((1,), "int32", data=A.data, elem_offset=k)
    k = 9
    view[0] = 1  # elem_offset
    A[0] = 22


@T.prim_func
def no_grid(A: T.Buffer((4,), "int32")):  # grid
    T.device_entry()
    t = T.thread_id([4])
    A[t] = 22
