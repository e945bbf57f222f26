"""Work that autograd's threads launch belongs to the ranges around backward()."""

import json

import pytest

from exports import Export
from harness import accelkit, kernel_counts, table
from vendors import Kineto

MAIN, AUTOGRAD, OTHER = 100, 101, 102
ENGINE = "autograd::engine::evaluate_function: "


def events(node):
    """Each range's thread, name, start and end, and the duration of the kernel that it launches."""
    return [
        (MAIN, "ProfilerStep#1", 0, 1000, None),
        (MAIN, "aten::mm", 10, 90, 100),
        (MAIN, "loss.backward", 100, 900, None),
        (MAIN, ENGINE + "CpuBackward0", 190, 300, None),
        (AUTOGRAD, node, 200, 290, 200),
        (AUTOGRAD, node, 400, 490, 400),
        (OTHER, "prefetch", 500, 590, 8),
    ]


def write_kineto(node):
    trace = Kineto()
    for number, (thread, name, start, end, kernel) in enumerate(events(node)):
        trace.span("cpu_op", name, start, end - start, tid=thread)
        if kernel:
            call = {"tid": thread, "args": {"correlation": number}}
            trace.span("cuda_runtime", "cudaLaunchKernel", start + 1, 5, **call)
            trace.kernel("k", start + 10, kernel, number)
    return trace.write("t.json")


def work_in_diff(trace):
    found = json.loads(accelkit("diff", "-f", "json:noconv", trace, trace).stdout)
    return {row["Name"]: row["Before (ns)"] for row in found if row["Kind"] == "range work"}


@pytest.mark.parametrize("node", [ENGINE + "MmBackward0", "MmBackward", "MmBackward0, seq = 4"])
def test_the_ranges_around_backward_own_its_work(node):
    trace = write_kineto(node)
    launches = {"ProfilerStep#1": 3, "loss.backward": 2, "aten::mm": 1, "prefetch": 1}
    found = dict(table("range_work", ["Range", "Total GPU Ops"], trace))
    assert {name: found.pop(f"PyTorch:{name}") for name in launches} == launches
    assert list(found.values()) == [2]
    in_ranges = dict(table("range_kernels", ["NVTX Range", "Total Time (ns)"], trace))
    assert in_ranges["PyTorch:loss.backward"] == 600 and None not in in_ranges
    work = work_in_diff(trace)
    assert (work["ProfilerStep"], work["loss.backward"]) == (700, 600)


def test_a_kernel_is_named_after_its_innermost_range_only():
    found = table("kernels:nvtx-name", ["Name", "Instances"], write_kineto("MmBackward0"))
    assert dict(found) == {"MmBackward0/k": 2, "aten::mm/k": 1, "prefetch/k": 1}


def test_another_threads_work_stays_its_own():
    found = dict(table("range_work", ["Range", "Total GPU Ops"], write_kineto("encode")))
    assert found["PyTorch:ProfilerStep#1"] == 1 and "PyTorch:loss.backward" not in found


def test_nsyss_report_keeps_its_definition_and_diff_does_better():
    export = Export("t.sqlite")
    for thread, name, start, end, kernel in events("MmBackward0"):
        export.range(name, start, end, tid=thread)
        if kernel:
            call = export.call(start + 1, start + 6, tid=thread)
            export.kernel("k", start + 10, start + 10 + kernel, correlation=call)
    assert kernel_counts(export) == {"k": 4}
    assert (":loss.backward",) not in table("nvtx_gpu_proj_sum", ["Range"], export)
    assert work_in_diff(export)["loss.backward"] == 600
