"""Loops whose end depends on an atomic. Those that wait for another thread may not be assumed to end."""

from tvm_tirx.script import tirx as T

FULL = 0xFFFFFFFF


@T.function
def result_is_broadcast(Count: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    ticket: T.int32 = 0
    is_first: T.int32 = 1
    while ticket < 100:
        drawn = T.cuda.atomic_add(Count.ptr_to([0]), 1)  # miss a: 1) => 0)  # error a: [deadlock]
        ticket = T.cuda.__shfl_sync(T.uint32(FULL), drawn, 0, 32)
        if is_first == 0:
            T.cuda.nano_sleep(20)
        is_first = 0


@T.function
def inner_loop_sweeps_the_flags(Flags: T.Tensor((128,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    seen: T.int32 = 0
    is_first: T.int32 = 1
    while seen < 100:
        for j in range(128):
            seen = T.max(seen, T.cuda.atomic_add(Flags.ptr_to([j]), 1))  # miss a: 1)) => 0))  # error a: [deadlock]
        if is_first == 0:
            T.cuda.nano_sleep(20)
        is_first = 0


@T.function
def ticket_is_given_back(Lock: T.Tensor((2,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    while T.cuda.atomic_add(Lock.ptr_to([0]), 1) < 100:  # unknown a: [deadlock]
        T.cuda.atomic_add(Lock.ptr_to([1]), -1)  # miss a: [1] => [0]


@T.function
def swap_succeeds_in_vain(Most: T.Tensor((1,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    old: T.int32 = 0
    while old < 5:
        old = T.cuda.atomic_cas(Most.ptr_to([0]), old, 5)  # miss a: old, 5 => old, old  # error a: [deadlock]


@T.function
def unused_result_is_no_poll(Count: T.Tensor((2,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=32))
    ticket: T.int32 = 0
    while ticket < 100:
        ticket = T.cuda.__shfl_sync(T.uint32(FULL), T.cuda.atomic_add(Count.ptr_to([0]), 1), 0, 32)
        T.ptx.red.global_.max.s32(Count.ptr_to([1]), ticket)


@T.function
def flags_are_polled_in_turn(Flags: T.Tensor((4,), T.int32)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=1))
    at: T.int32 = 0
    while at < 3 and T.cuda.atomic_add(Flags.ptr_to([at]), 0) == 0:  # error a: [deadlock]
        at = at + 1  # miss a: at + 1 => (at + 1) % 3
