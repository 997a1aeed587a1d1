from tvm_tirx.script import tirx as T

n = T.dynamic("n")


@T.function
def leaves_alone(X: T.Tensor((n, 2), T.int32), Y: T.Tensor((1,), T.int32)):
    Y[0] = 1
