"""Tensors, operators and several devices, in a capture that is written here byte by byte. That
also holds the reader to the documented layout."""

import struct
from pathlib import Path

import pytest

from exports import global_id
from harness import accelkit, rows, table

POOL, WEIGHTS, OTHER = 1 << 32, 2 << 32, 3 << 32
POOL_SIZE, SHARED, TID = 1 << 20, 2, 7


class Capture:
    def __init__(self, device_size=1 << 30, backend="nvc"):
        self.records, self.names, self.time, self.launches = b"", {}, 0, 0
        self.add(3, "i", TID)
        self.add(25, "QQII", 1, 1000, self.name(backend), 1)
        self.add(2, "I", self.name("device memory"), text=str(device_size).encode())
        for device in [1, 2]:
            self.add(7, "6I", device, device, self.name("GPU"), self.name("CUDA"), 0, 0)

    def add(self, kind, layout, *fields, text=b""):
        body = struct.pack(f"<{layout}", *fields)
        record = struct.pack("<HHI", kind, len(body), len(text)) + body + text
        self.records += record + bytes(-len(record) % 8)

    def name(self, text):
        if text not in self.names:
            self.names[text] = len(self.names) + 1
            self.add(1, "I", self.names[text], text=text.encode())
        return self.names[text]

    def now(self):
        self.time += 10
        return self.time

    def allocate(self, address, size, kind=0, device=1):
        self.add(12, "qQQQII", self.now(), 0, address, size, device, kind)

    def tensor(self, address, size):
        self.add(32, "qQQiI", self.now(), address, size, 0, 0)

    def drop_tensor(self, address):
        self.add(33, "qQ", self.now(), address)

    def push(self, text):
        self.add(14, "qQ", self.now(), self.name("PyTorch"), text=text.encode())

    def pop(self):
        self.add(15, "qQ", self.now(), self.name("PyTorch"))

    def launch(self, kernel, *stores):
        """Each store is (allocation, tensor, count), and to the first word."""
        self.launches += 1
        for allocation, tensor, count in stores:
            self.add(27, "9Q", self.launches, allocation, tensor, 0, count, 0, 4 * count, 1, 1)
            access = struct.pack("<QII", tensor or allocation, 0, 2 << 30 | 4)
            self.add(30, "QQ", self.launches, 0, text=access * count)
        self.add(26, "QqQIIiI", self.launches, self.now(), 0, self.name(kernel), 1, TID, 0)

    def save(self):
        self.add(5, "qii", self.now(), 0, 0)
        header = struct.pack("<8sII", b"ACCLREC\n", 1, 4096) + bytes(48)
        header += struct.pack("<iiQQii16s", 4, TID, 0, 0, 0, 0, b"sanitizer")
        chunk = struct.pack("<4sIqq", b"CHNK", 24 + len(self.records), 0, 0) + self.records
        Path("cap/rank-0").mkdir(parents=True)
        Path("cap/capture.txt").write_text("accelkit capture\nformat 1\n")
        Path("cap/rank-0/sanitizer-7-0.rec").write_bytes(header.ljust(4096, b"\0") + chunk)
        return "cap"


def training_step(**options):
    """Tensor 0 is the input, 1 is made by the first operator, and 2 takes the input's place."""
    capture = Capture(**options)
    capture.allocate(POOL, POOL_SIZE, SHARED)
    capture.allocate(WEIGHTS, 5000, SHARED)
    capture.allocate(OTHER, 70000, device=2)
    capture.tensor(POOL, 1000)
    capture.push("step")
    capture.push("aten::linear")
    capture.tensor(POOL + 1024, 2000)
    capture.push("aten::addmm")
    capture.launch("gemm", (POOL, POOL, 3), (POOL, POOL + 1024, 5), (WEIGHTS, 0, 7))
    capture.pop()
    capture.launch("bias", (POOL, POOL + 1024, 11))
    capture.pop()
    capture.drop_tensor(POOL)
    capture.tensor(POOL, 512)
    capture.push("aten::relu")
    capture.launch("clamp", (POOL, POOL, 13))
    capture.pop()
    capture.pop()
    return capture.save()


def test_accesses_go_to_the_outermost_operator_and_the_tensor_of_their_time():
    capture = training_step()
    assert table("mem_operator_sum", ["Operator", "Launches", "Stores"], capture) == [
        ("aten::linear", 2, 26),
        ("aten::relu", 1, 13),
    ]
    assert table("mem_tensor_sum", ["Operator", "Tensor", "Size (B)", "Stores"], capture) == [
        ("aten::linear", 1, 2000, 16),
        ("aten::relu", 2, 512, 13),
        ("aten::linear", 0, 1000, 3),
    ]
    assert ("gemm", 0, 1, 8) in table(
        "mem_access_sum", ["Kernel", "Allocation", "Launches", "Stores"], capture
    )


def test_working_sets_are_of_tensors_too_and_of_the_launchs_own_device():
    capture = training_step()
    columns = ["Working Set (B)", "Footprint (B)", "Tensor Set (B)", "Tensor Footprint (B)"]
    assert table("app_analysis", columns, capture) == [
        (POOL_SIZE + 5000, POOL_SIZE + 5000, 3000, 3000),
        (POOL_SIZE, POOL_SIZE + 5000, 2000, 3000),
        (POOL_SIZE, POOL_SIZE + 5000, 512, 2512),
    ]
    assert rows("app_analysis_cpu", capture) == rows("app_analysis", capture)


def test_the_trace_is_read_and_not_the_counts():
    capture = Capture()
    capture.allocate(POOL, 100)
    capture.allocate(WEIGHTS, 5000)
    capture.launch("miscounted", (POOL, WEIGHTS, 1))
    path = capture.save()
    assert table("app_analysis", ["Working Set (B)"], path) == [(100,)]
    assert table("app_analysis_cpu", ["Working Set (B)"], path) == [(5000,)]


@pytest.mark.parametrize(
    ("device_size", "plan"),
    [
        (POOL_SIZE + 5000, [(0, "allocation", 0), (0, "allocation", 1), (2, "allocation", 0)]),
        (POOL_SIZE, [(0, "allocation", 1), (0, "tensor", 0), (2, "tensor", 2)]),
    ],
)
def test_the_prefetch_plan_is_by_tensor_if_the_footprint_does_not_fit(device_size, plan):
    capture = training_step(device_size=device_size)
    assert table("uvm_advisor", ["Launch", "Prefetch", "Number"], capture) == plan


def test_tensors_and_devices_have_live_bytes_of_their_own():
    capture = training_step()
    tensors = [("tensor allocation", 0, 1000), ("tensor allocation", 0, 3000)]
    tensors += [("tensor release", 0, 2000), ("tensor allocation", 0, 2512)]
    first = [("allocation", 0, POOL_SIZE), ("allocation", 0, POOL_SIZE + 5000)]
    columns = ["Event", "Device", "Live (B)"]
    total = ("allocation", 1, POOL_SIZE + 75000)
    assert table("event_trace", columns, capture) == [*first, total, *tensors]
    assert table("event_trace_mgpu", columns, capture) == [
        *first,
        *tensors,
        ("allocation", 1, 70000),
    ]
    assert ("operator", 3) in table("code_check", ["Event", "Count"], capture)


def test_an_allocators_pool_is_no_leak():
    leaks = [
        where
        for rule, where in table("findings", ["Rule", "Where"], training_step())
        if rule == "leak"
    ]
    assert leaks == ["allocation #2", "allocation #1"]


@pytest.mark.parametrize(
    ("backend", "sent", "is_unused"), [("nvc", 0, True), ("nvc", 8, False), ("oclgrind", 8, True)]
)
def test_mpi_may_reach_a_gpus_memory_unseen(backend, sent, is_unused):
    capture = Capture(backend=backend)
    capture.allocate(POOL, POOL_SIZE)
    call = capture.name("MPI_Send")
    capture.add(24, "qqQQQQIIii", capture.now(), capture.now(), sent, 0, 0, 0, call, 1, 1, 0)
    assert (("unused-allocation",) in table("findings", ["Rule"], capture.save())) == is_unused


def test_blocks_beyond_their_allocation_are_damage():
    capture = Capture()
    capture.allocate(POOL, 256)
    capture.add(29, "3Q", 1, POOL, 128, text=struct.pack("<II3Q", 1, 2, 1, 0, 0))
    capture.launch("kernel", (POOL, 0, 1))
    assert "damaged" in accelkit("report", "-r", "hot_analysis", capture.save(), status=1).stderr


def test_a_vendors_trace_has_a_history_of_live_bytes(export):
    export.kernel("kernel", 0, 100)
    assert "No allocation was observed" in accelkit("report", "-r", "event_trace", export).stderr
    for time, device, address, size, releases in [
        (1, 0, 8, 10, 0),
        (2, 1, 24, 5, 0),
        (3, 0, 8, 10, 1),
    ]:
        export.add(
            "CUDA_GPU_MEMORY_USAGE_EVENTS",
            start=time,
            globalPid=global_id(1),
            deviceId=device,
            address=address,
            bytes=size,
            memoryOperationType=releases,
        )
    assert table("event_trace", ["Time (ns)", "Live (B)"], export) == [(1, 10), (2, 15), (3, 5)]
    assert table("event_trace_mgpu", ["Device", "Live (B)"], export) == [(0, 10), (0, 0), (1, 5)]
    assert table("code_check", ["Event", "Count"], export) == [
        ("kernel", 1),
        ("allocation", 2),
        ("release", 1),
    ]
