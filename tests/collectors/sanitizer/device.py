"""Plays a CUDA program on the double, for the scripts that the tests profile."""

import ctypes
import os
import re
import subprocess
import time
from ctypes import POINTER, c_char_p, c_size_t, c_uint32, c_uint64
from pathlib import Path

# The Sanitizer API's numbers
ACCESS, ASYNC_COPY, BULK_LOAD, BULK_STORE, BULK_REDUCTION = 3, 14, 30, 35, 37
READ, WRITE, ATOMIC, PREFETCH = 1, 2, 3, 8
ON_DEVICE, PINNED, IN_POOL = 11, 13, 15  # allocations; each release is the next number
MODULE, MANAGED, PEER = 1, 2, 16
TO_DEVICE, TO_HOST, WITHIN_DEVICE = 2, 3, 4

A, B, C = (0x7F00_0000_0000 + (index << 32) for index in range(3))


class Request(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("address", "stride")),
        *((name, c_uint32) for name in ("instruction", "offset", "size", "flags", "lanes", "warp")),
    )


class Kernel(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("requests", POINTER(Request)),
        ("request_count", c_uint64),
        ("module", c_uint32),
        ("device", c_uint32),
    )


class Transfer(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("source", "target", "width", "height", "pitch")),
        *((name, c_uint32) for name in ("direction", "element_bytes")),
    )


class Node(ctypes.Structure):
    _fields_ = (
        ("kernel", POINTER(Kernel)),
        ("transfer", POINTER(Transfer)),
        ("allocation", c_uint64),
    )


double = ctypes.CDLL(os.environ["SANITIZER_DOUBLE"])
double.double_load_module.restype = ctypes.c_bool


def path_of(cubin):
    return Path(os.environ["CUBINS"], f"{cubin}.cubin")


def init(cubin="no_lines"):
    """As cuInit(), and the loading of module 1 on device 0."""
    ctypes.CDLL(os.environ["DRIVER_DOUBLE"])
    if path := os.environ.get("CUDA_INJECTION64_PATH"):
        assert ctypes.CDLL(path).InitializeInjection() == 1
    double.double_finish_init()
    return load_module(1, cubin)


def load_module(number, cubin="no_lines", device=0):
    """Of instructions.cu, unless `cubin` is bytes. Returns whether it was patched."""
    if isinstance(cubin, str):
        cubin = path_of(cubin).read_bytes()
    return double.double_load_module(device, number, cubin, c_size_t(len(cubin)))


def offset_of(operation, cubin, name):
    """Of the first such instruction in a kernel."""
    sections = subprocess.run(["readelf", "-SW", path_of(cubin)], capture_output=True).stdout
    start = int(re.search(rf" \.text\.{name} +\w+ +\w+ (\w+)", sections.decode())[1], 16)
    code = path_of(cubin).read_bytes()[start:]
    operations = [(code[at] | code[at + 1] << 8) & 0x1FF for at in range(0, len(code) - 1, 16)]
    return 16 * operations.index({"LDG": 0x181, "STG": 0x186, "RED": 0x18E}[operation])


def fail(name, failing=True):
    double.double_set_failing(name.encode(), failing)


def allocate(address, size, how=ON_DEVICE, flags=0, device=0):
    double.double_memory(how, device, c_uint64(address), c_uint64(size), flags)


def release(address, how=ON_DEVICE, flags=0, device=0):
    allocate(address, 0, how + 1, flags, device)


def transfer(direction, source, target, width, height=1, pitch=0, element_bytes=1):
    return Transfer(source, target, width, height, pitch, direction, element_bytes)


def copy(*arguments, **options):
    double.double_transfer(ctypes.byref(transfer(*arguments, **options)))


def fill(target, width, **options):
    copy(0, 0, target, width, **options)


def access(flags, address, threads=32, size=4, stride=None, instruction=ACCESS, offset=0):
    """One instruction of `threads` threads, whose addresses are `stride` apart."""
    stride = size if stride is None else stride
    return [
        Request(
            *(address + first * stride, stride, instruction, offset, size, flags),
            *((1 << min(32, threads - first)) - 1, first // 32),
        )
        for first in range(0, threads, 32)
    ]


def bulk(instruction, address, size, mask=0):
    return access(0, address, size=size // 16 | mask << 16, stride=0, instruction=instruction)


def kernel(name, *accesses, module=1, device=0):
    requests = [request for each in accesses for request in each]
    return Kernel(
        name.encode(), (Request * len(requests))(*requests), len(requests), module, device
    )


def launch(*arguments, stream=0, times=1, waits=False, fails=False, **options):
    made = kernel(*arguments, **options)
    for _ in range(times):
        double.double_launch(ctypes.byref(made), stream, waits, fails)


def launch_graph(*parts, stream=1, is_upload=False, grid_shift=0):
    """Its parts are kernels, transfers, and addresses to allocate a page at."""
    nodes = (Node * len(parts))()
    for node, part in zip(nodes, parts, strict=True):
        if isinstance(part, int):
            node.allocation = part
        else:
            setattr(node, type(part).__name__.lower(), ctypes.pointer(part))
    double.double_launch_graph(nodes, c_size_t(len(parts)), stream, is_upload, grid_shift)


def synchronize(device=0, stream=None):
    if stream is None:
        double.double_synchronize(device)
    else:
        double.double_synchronize_stream(device, stream)


def set_profiling(is_on):
    time.sleep(0.002)
    double.double_set_profiling(is_on)
    time.sleep(0.002)
