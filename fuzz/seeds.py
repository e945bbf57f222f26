"""Writes small traces of every text format into FOLDER/json and FOLDER/csv."""

import sys
from pathlib import Path

from vendors import (
    BOOT,
    EPOCH,
    AscendTimeline,
    Block,
    Call,
    Chrome,
    Copy,
    Kernel,
    Kineto,
    Range,
    Unitrace,
    ascend_rows,
    write_csv,
    write_rocprof_csv,
    write_rocprof_json,
)


def write_kineto(folder: Path) -> None:
    shape = {"grid": [512, 1, 1], "block": [256, 1, 1], "registers per thread": 8}
    collective = {"Collective name": "allreduce", "dtype": "Float", "In msg nelems": 4, "Seq": 1}
    memory = {"Device Type": 1, "Device Id": 0, "Addr": 64, "Total Allocated": 900}
    work = Kineto(0).call("hipExtModuleLaunchKernel", 1, 2, 1).kernel("_Z1fv", 5, 9, 1, args=shape)
    work.work("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 20, 5, args={"bytes": 8})
    work.work("gpu_memset", "Memset (Device)", 30, 5).work("cuda_sync", "Stream Sync", 40, 1)
    work.members["baseTimeNanoseconds"] = EPOCH
    work.write(folder / "work", indent=1)
    host = Kineto().operator('a"\\\u00e9', 0, 50).operator("comms", 1, 2, collective)
    host.kernel("nccl", 5, 9, args=collective).span("Trace", "all", 0, 99, "Spans", "PyTorch")
    for time, change in enumerate([100, -100, -50]):
        host.event("i", "[memory]", time, args=memory | {"Bytes": change})
    host.write(folder / "host")


def write_other_timelines(folder: Path, kernels: list[Kernel]) -> None:
    pairs = Chrome().event("B", "outer", 1, cat="app").event("E", "", 9)
    pairs.event("M", "thread_name", 0, args={"name": "main"}).write(folder / "pairs")
    intel = Unitrace(1).host("zeCommandListAppendLaunchKernel", 1, 2, [7])
    intel.command("k[SIMD32 {8; 1; 1} {64; 1; 1}]", 5, 9, 7)
    intel.command("zeCommandListAppendMemoryCopy(M2D)[64]", 20, 3, 8)
    intel.host("MPI_Send", 30, 2, args={"ssize": 8, "src": 1}).write(folder / "unitrace")
    npu = AscendTimeline(kernels, [Call("launch", EPOCH + 2, 1, 1)])
    for end in ("enqueue", "dequeue"):
        npu.span(end, end, EPOCH + 1, 4, 28, 28, {"correlation_id": 5})
    npu.write(folder / "ascend")


def main() -> None:
    json, csv = (Path(sys.argv[1]) / name for name in ("json", "csv"))
    npu = [Kernel("a_Add", EPOCH + 9, 1234567, 1), Kernel("hcom_allReduce__5_0_1", EPOCH, 5, 2)]
    write_kineto(json)
    write_other_timelines(json, npu)
    rocm = (
        [Kernel("k(int, int)", BOOT + 5, 9, 1)],
        [Call("hipLaunchKernel", BOOT, 2, 1)],
        [Copy("HOST_TO_DEVICE", BOOT + 20, 3, 64)],
        [Range("step", BOOT, 30)],
        [Block(4096, BOOT, 25, 64)],
    )
    write_rocprof_json(json / "rocprof", *rocm)
    write_rocprof_json(json / "sorted", *rocm, sort_keys=True)
    write_rocprof_csv(csv / "1", *rocm)
    rows = ascend_rows(npu)
    write_csv(csv / "ascend", rows)
    write_csv(
        csv / "saved",
        [["title"], *[[str(c).replace(".", ",") for c in r] for r in rows]],
        delimiter=";",
    )
    tasks = ["Step Id", "kernel_name", "kernel_type", "task_start(us)", "task_time(us)"]
    write_csv(
        csv / "tasks",
        [tasks, [1, "k", "AI_CORE", "1,000.5", "2e-1"], [2, "N/A", "MEMCPY_ASYNC", 9, 1]],
    )


if __name__ == "__main__":
    main()
