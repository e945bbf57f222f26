"""Does on the double what gpu-check/memory_answers.cu does on a GPU, to exercise the checks."""

import ctypes
import sys
import time

from device import (
    ASYNC_COPY,
    ATOMIC,
    BULK_LOAD,
    BULK_REDUCTION,
    BULK_STORE,
    IN_POOL,
    MANAGED,
    ON_DEVICE,
    PINNED,
    READ,
    TO_DEVICE,
    WRITE,
    A,
    B,
    C,
    access,
    allocate,
    bulk,
    copy,
    double,
    fill,
    init,
    kernel,
    launch,
    launch_graph,
    offset_of,
    release,
    synchronize,
)

THREADS = 1024


def count_up(address, threads=THREADS):
    return ("count_up", access(ATOMIC, address, threads))


def counts():
    allocate(A, 32 * THREADS)
    allocate(B, 4 * THREADS)
    offset = offset_of("LDG", "memory_answers", "copy_values")
    for stride in (4, 32):
        load = access(READ, A, THREADS, stride=stride, offset=offset)
        launch("copy_values", load, access(WRITE, B, THREADS))
    launch(*count_up(B), times=40)


def copies():
    print(9)
    allocate(A, 16 * THREADS)
    allocate(B, 4 * THREADS)
    launch("copy_async", access(0, A, THREADS, size=16, instruction=ASYNC_COPY))
    stores = bulk(BULK_STORE, B, 2048), bulk(BULK_REDUCTION, B + 2048, 1024)
    launch("copy_in_bulk", bulk(BULK_LOAD, A, 4096), *stores)


def textures():
    allocate(A, 4 * THREADS)
    allocate(B, 4 * THREADS)
    launch("fetch_texture", access(WRITE, B, THREADS))


def graph():
    allocate(A, 4 * THREADS)
    allocate(B, 8 * THREADS)
    for _ in range(20):
        launch_graph(kernel(*count_up(A)), kernel(*count_up(B, 2 * THREADS)))


def allocations():
    for index in range(20480):
        allocate(A + 512 * index, 4)
    launch("store_through", access(WRITE, A, 20480, stride=512))


def kinds():
    allocate(A, 4 * THREADS, flags=MANAGED)
    allocate(B, 8 * THREADS, PINNED)
    allocate(C, 12 * THREADS, IN_POOL)
    fill(C, 512, height=4, pitch=1024)
    host = ctypes.create_string_buffer(4 * THREADS)
    for _ in range(2):
        copy(TO_DEVICE, ctypes.addressof(host), C, 4 * THREADS)
    for address, how in [(C, IN_POOL), (A, ON_DEVICE), (B, PINNED)]:
        launch(*count_up(address))
        release(address, how)


def concurrency():
    allocate(A, 8)
    launch("await_flag", access(READ, A, 1), stream=2)
    launch(*count_up(A, 1), stream=1)
    assert double.double_waits() == 0


def no_wait():
    allocate(A, 4 * THREADS)
    launch(*count_up(A))


def timed():
    allocate(A, 4 * THREADS)
    start = time.perf_counter()
    launch("load_often", access(READ, A, THREADS))
    synchronize()
    print(time.perf_counter() - start)


init("memory_answers")
globals()[sys.argv[1]]()
