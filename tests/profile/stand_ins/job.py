"""usage: job.py STEPS [PAUSE]. Stands for a program on a vendor's runtime. Each step is a real NVTX
range around a made-up launch, and at the end they are written as that vendor's library would."""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "support"))
from vendors import (
    Block,
    Call,
    Copy,
    Kernel,
    Range,
    write_ascend_csv,
    write_ascend_db,
    write_rocpd,
    write_rocprof_json,
)

ascend = os.environ.get("PROFILER_SAMPLECONFIG")
nvtx = ctypes.CDLL(os.environ["STAND_IN_NVTX"])
rank = int(os.environ.get("PMI_RANK", "0"))


def now():
    return time.clock_gettime_ns(time.CLOCK_REALTIME if ascend else time.CLOCK_BOOTTIME)


def if_traced(domain, events):
    return events if f"ROCPROF_{domain}_TRACE" in os.environ else []


kernels, calls, first = [], [], now()
for step in range(1, int(sys.argv[1]) + 1):
    nvtx.push(b"step")
    time.sleep(1e-4)
    calls.append(Call("launch", now(), 1000, step))
    kernels.append(Kernel("scale", calls[-1].start + 5000, 7001 + rank, step))
    time.sleep(1e-4)
    nvtx.pop()
    time.sleep(float(sys.argv[2]) if sys.argv[2:] else 0)
copies = [Copy("HOST_TO_DEVICE", first + 10, 50, 4096)] if kernels else []
ranges = [Range("whole", first, now() - first)] if kernels else []
blocks = [Block(0x1000, first + 1, 4, 1000), Block(0x9000, first + 2, 6, 24)] if kernels else []

pid = os.getpid()
if ascend:
    folder = Path(json.loads(ascend)["result_dir"], f"PROF_000001_{pid}", "host/data")
    folder.mkdir(parents=True)
    (folder.parent / "info.json").write_text(f'{{"version":"1.0","pid":"{pid}"}}')
    if "STAND_IN_ONLY_CSV" in os.environ:
        write_ascend_csv(folder / "op_summary_20250101000000.csv", kernels)
    else:
        write_ascend_db(
            folder / "msprof_20250101000000.db", kernels, calls, copies, ranges, pid=pid
        )
elif "ROCPROF_OUTPUT_PATH" in os.environ:
    formats = {"rocpd": (write_rocpd, "db"), "json": (write_rocprof_json, "json")}
    write, suffix = formats[os.environ["ROCPROF_OUTPUT_FORMAT"]]
    name = os.environ["ROCPROF_OUTPUT_FILE_NAME"].replace("%pid%", str(pid))
    write(
        Path(os.environ["ROCPROF_OUTPUT_PATH"], f"{name}_results.{suffix}"),
        if_traced("KERNEL", kernels),
        if_traced("HIP_RUNTIME", calls),
        if_traced("MEMORY_COPY", copies),
        if_traced("MARKER", ranges),
        if_traced("MEMORY_ALLOCATION", blocks),
        pid=pid,
    )
