"""Plays the driver and a GPU, for the scripts that the tests profile."""

import ctypes
import itertools
import os

# CUPTI's numbers
TO_DEVICE, TO_HOST, ON_DEVICE, TO_PEER = 1, 2, 8, 10
PINNED, DEVICE, MANAGED = 2, 3, 5
EVENT, STREAM, CONTEXT = 1, 3, 4
MIGRATED_TO_DEVICE, MIGRATED_TO_HOST, HOST_FAULT, DEVICE_FAULT = 1, 2, 3, 4

cupti = None
correlations = itertools.count(1)


def load_cupti(path=None):
    global cupti
    cupti = ctypes.CDLL(path or os.environ["CUPTI_DOUBLE"])
    cupti.double_now.restype = ctypes.c_uint64
    return cupti


def collector():
    return ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])


def inject():
    ctypes.CDLL(os.environ["DRIVER_DOUBLE"])
    assert collector().InitializeInjection() == 1


def init(devices=(0,)):
    """As cuInit() and the making of contexts, in a program that has its own libcupti."""
    if cupti is None:
        load_cupti()
    inject()
    cupti.double_finish_init()
    for device in devices:
        cupti.double_create_context(ctypes.c_void_p(device + 1))
    return cupti


def work(start=None, duration=1000, correlation=0, device=0, stream=7):
    """By default it starts now, and is over when this returns."""
    if start is None:
        start = cupti.double_now()
        while cupti.double_now() <= start + duration:
            pass
    return (ctypes.c_uint64 * 5)(start, start + duration, correlation, device, stream)


def call(name, result=0, correlation=None, **when):
    correlation = correlation or next(correlations)
    cupti.double_call(work(correlation=correlation, **when), name.encode(), result)
    return correlation


def kernel(name, finished=True, **when):
    cupti.double_kernel(work(**when), name.encode(), finished)


def launch(name, times=1, **when):
    for _ in range(times):
        kernel(name, correlation=call("cudaLaunchKernel_v7000"), **when)


def copy(direction, size, **when):
    cupti.double_copy(work(**when), direction, ctypes.c_uint64(size))


def fill(size, **when):
    cupti.double_fill(work(**when), ctypes.c_uint64(size))


def wait(kind, **when):
    cupti.double_wait(work(**when), kind)


def allocate(kind, address, size, **when):
    cupti.double_memory(work(**when), 1, kind, ctypes.c_uint64(address), ctypes.c_uint64(size))


def release(kind, address, **when):
    cupti.double_memory(work(**when), 2, kind, ctypes.c_uint64(address), ctypes.c_uint64(0))


def unified(kind, address, value, **when):
    cupti.double_unified(work(**when), kind, ctypes.c_uint64(address), ctypes.c_uint64(value))
