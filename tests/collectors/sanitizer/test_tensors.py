"""Real PyTorch, whose host allocator and operators are at work. Its CUDA allocator needs a GPU, so
the script makes that one's call to libc10."""

import importlib
import time
from pathlib import Path

from harness import ACCELKIT, ROOT, table
from observed import accesses_by_launch

PRELUDE = """
    import ctypes, torch
    # As libc10_cuda.so finds it.
    report = ctypes.CDLL(None)._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
    def block(address, size):
        report(ctypes.c_void_p(address), ctypes.c_int64(size), None, None, ctypes.c_uint16(1))
    init()
    allocate(A, 2 << 20)
"""


def test_accesses_are_by_operator_and_by_tensor(record, torch_python, monkeypatch):
    record(
        PRELUDE
        + """
    for index in range(3): block(A + 16384 * index, 16384)
    with torch.profiler.record_function("aten::add"):
        launch("plain", *(access(kind, A + 16384 * index, 1024, size=16)
                          for index, kind in enumerate([READ, READ, WRITE])))
    block(A, -16384)
    block(A, 512)
    with torch.profiler.record_function("aten::neg"):
        launch("plain", access(READ, A, 129))
    """,
        python=torch_python,
    )
    columns = ["Operator", "Size (B)", "Loads", "Stores"]
    assert ("aten::neg", 512, 128, 0) in table("mem_tensor_sum", columns, "cap")
    assert accesses_by_launch() == [3072, 129]

    monkeypatch.syspath_prepend(ROOT / "gpu-check")
    rig = importlib.import_module("rig")
    capture = rig.Capture(rig.Rig(ACCELKIT, Path(), time.monotonic() + 60), Path("cap"), "")
    assert importlib.import_module("training_checks").expect_tensors_of_addition(capture)


def test_a_forked_worker_keeps_its_last_launches(record, torch_python):
    Path("work.py").write_text(
        "from device import *\ndef work(): init(); launch('plain', access(READ, A, 5))"
    )
    record(
        """
        import multiprocessing, torch, work
        worker = multiprocessing.get_context("fork").Process(target=work.work)
        worker.start()
        worker.join()
        """,
        python=torch_python,
    )
    assert accesses_by_launch() == [5]
