"""Times one call, by the events of the device that the program uses if there is one."""

import functools
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from accelkit._arrays import Array

# This is twice the largest last-level cache of today's GPUs, which is the MI300's.
GPU_FILLER_BYTES = 512 << 20
CACHE_LINE_BYTES = 64

# The GPU spins for about 0.3 ms before the first event, while the host launches the kernel.
# Otherwise the launch's delay would count as the kernel's time.
HEAD_START_CYCLES = 500_000


class Reading(NamedTuple):
    kind: str  # "host", "device" or "score", as in the protocol
    value: float
    returned: Any


@functools.cache
def _filler(allocate: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return allocate(*arguments, **options)


class HostClock:
    """Uses the profile of a PyOpenCL event if the call returns one."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.queued = [array for array in arrays if hasattr(array.value, "queue")]

    def clear_cache(self, host_bytes: int) -> None:
        opencl = sys.modules.get("pyopencl")
        queue = self.queued[0].value.queue if self.queued else None
        if opencl and queue and not queue.device.type & opencl.device_type.CPU:
            size = min(GPU_FILLER_BYTES, queue.device.max_mem_alloc_size)
            _filler(opencl.array.empty, queue, size, "uint8").fill(0)
        else:
            # One long memset would bypass the cache.
            lines = host_bytes // CACHE_LINE_BYTES
            _filler(bytearray, lines * CACHE_LINE_BYTES)[::CACHE_LINE_BYTES] = _filler(bytes, lines)

    def finish(self) -> None:
        for array in self.queued:
            array.finish()

    def time(self, call: Callable[[], Any]) -> Reading:
        opencl = sys.modules.get("pyopencl")
        self.finish()
        start = time.perf_counter_ns()
        returned = call()
        is_event = opencl is not None and isinstance(returned, opencl.Event)
        if is_event:
            returned.wait()
        elif hasattr(returned, "block_until_ready"):  # JAX returns before it has computed.
            returned.block_until_ready()
        self.finish()
        nanoseconds = time.perf_counter_ns() - start
        if opencl and is_event:
            profiling = opencl.command_queue_properties.PROFILING_ENABLE
            if returned.command_queue.properties & profiling:
                return Reading(
                    "device", (returned.profile.end - returned.profile.start) / 1e6, None
                )
        return Reading("host", nanoseconds / 1e6, returned)


class TorchClock:
    def __init__(self, torch: Any, device_type: str) -> None:
        self.torch = torch
        self.device_type = device_type
        self.module = getattr(torch, device_type)

    def clear_cache(self, host_bytes: int) -> None:
        device = f"{self.device_type}:{self.module.current_device()}"
        _filler(self.torch.empty, GPU_FILLER_BYTES, dtype=self.torch.uint8, device=device).zero_()

    def time(self, call: Callable[[], Any]) -> Reading:
        start, end = (self.module.Event(enable_timing=True) for _ in range(2))
        if self.device_type == "cuda":
            self.module._sleep(HEAD_START_CYCLES)
        start.record()
        returned = call()
        end.record()
        self.module.synchronize()
        return Reading("device", start.elapsed_time(end), returned)


class CupyClock:
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy

    def clear_cache(self, host_bytes: int) -> None:
        _filler(self.cupy.empty, GPU_FILLER_BYTES, "uint8").fill(0)

    def time(self, call: Callable[[], Any]) -> Reading:
        cuda = self.cupy.cuda
        start, end = cuda.Event(), cuda.Event()
        start.record()
        returned = call()
        end.record()
        cuda.Device().synchronize()
        return Reading("device", cuda.get_elapsed_time(start, end), returned)


def choose_clock(arrays: Sequence[Array]) -> HostClock | TorchClock | CupyClock:
    torch = sys.modules.get("torch")
    for device_type in ("cuda", "xpu", "npu"):
        if hasattr(torch, device_type) and getattr(torch, device_type).is_initialized():
            return TorchClock(torch, device_type)
    cupy = sys.modules.get("cupy")
    if cupy and cupy.get_default_memory_pool().total_bytes() > 0:
        return CupyClock(cupy)
    return HostClock(arrays)
