"""Plays a program on a model of a host and a GPU, and records it as Nsight Systems would."""

from contextlib import contextmanager

from exports import COPIES

US, MS = 1_000, 1_000_000
PAGEABLE, PINNED, DEVICE, MANAGED = 0, 1, 2, 4
CALL_TIME, START_LATENCY = 5 * US, 2 * US


class Machine:
    def __init__(self, export):
        self.export = export
        self.host = self.device = 1 * US

    def call(self, name, time=CALL_TIME):
        self.host += time
        return self.export.call(self.host - time, self.host, name)

    def queue(self, name, time, blocks=False):
        """Returns the work's start and end, and the keyword that ties it to its call."""
        start = max(self.device, self.host + CALL_TIME + START_LATENCY)
        self.device = start + time
        call_time = self.device + US - self.host if blocks else CALL_TIME
        return start, self.device, {"correlation": self.call(name, call_time)}

    def kernel(self, time, name="work"):
        start, end, call = self.queue("cudaLaunchKernel", time)
        self.export.kernel(name, start, end, **call)

    def upload(self, time, size, memory=PINNED, name="cudaMemcpyAsync"):
        start, end, call = self.queue(name, time, memory == PAGEABLE or "Async" not in name)
        self.export.work(
            COPIES, start, end, **call, bytes=size, copyKind=1, srcKind=memory, dstKind=DEVICE
        )

    def prefetch(self, time, size):
        """An upload on a second stream, beside the end of the work that is queued."""
        call = {"correlation": self.call("cudaMemcpyAsync"), "stream": 8}
        copy = {"bytes": size, "copyKind": 1, "srcKind": PINNED, "dstKind": DEVICE}
        self.export.work(COPIES, self.device - time, self.device, **call, **copy)

    def fill(self, time, name):
        start, end, call = self.queue(name, time, "Async" not in name)
        self.export.work(
            "CUPTI_ACTIVITY_KIND_MEMSET", start, end, **call, bytes=8, value=0, memKind=MANAGED
        )

    def sync(self, name="cudaStreamSynchronize"):
        self.call(name, max(self.device - self.host, 0) + US)

    def think(self, time):
        self.host += time

    @contextmanager
    def range(self, name):
        start = self.host
        yield
        self.export.range(name, start, self.host)
