"""The rules of `nsys analyze` as reports, and why devices were idle."""

import pytest

from harness import accelkit, rows, table
from machine import MS, PAGEABLE, US, Machine


def test_each_blocking_call_is_listed_by_its_own_rule(export):
    gpu = Machine(export)
    gpu.upload(10, 64_000, name="cudaMemcpy")
    gpu.upload(20, 64_001, name="cudaMemcpy")
    gpu.upload(30, 10**6, name="cudaMemcpy2D")
    gpu.upload(40, 8, PAGEABLE)
    gpu.upload(50, 8)
    gpu.fill(60, "cudaMemset")
    gpu.fill(70, "cudaMemsetAsync")
    for name in ["cudaDeviceSynchronize", "cudaEventSynchronize", "cuCtxSynchronize", "clFinish"]:
        gpu.call(name, len(name))
    for name, wanted in {
        "cuda_memcpy_sync": [(30, "cudaMemcpy2D"), (20, "cudaMemcpy")],
        "cuda_memcpy_sync:rows=1": [(30, "cudaMemcpy2D")],
        "cuda_memcpy_async": [(40, "cudaMemcpyAsync")],
        "cuda_memset_sync": [(60, "cudaMemset")],
        "cuda_api_sync": [(21, "cudaDeviceSynchronize"), (8, "clFinish")],
        "cuda_api_sync:thread=2": [],
    }.items():
        assert table(name, ["Duration (ns)", "API Name"], export) == wanted, name


def test_gaps_are_the_longest_of_each_process_and_device(export):
    for i in range(60):
        export.kernel("k", i * i * MS, i * i * MS + 10)
    export.kernel("k", 0, 4000 * MS, pid=2)
    assert rows("gpu_gaps", export) == []
    assert len(rows("gpu_gaps:gap=1", export)) == 50
    assert len(rows("gpu_gaps:gap=1:rows=-1", export)) == 58
    assert table("gpu_gaps:gap=1:rows=2", ["Row#", "Duration (ns)"], export) == [
        (1, 117 * MS - 10),
        (2, 115 * MS - 10),
    ]
    assert table(f"gpu_gaps:gap=1:end={5 * MS}", ["Start (ns)"], export) == [(MS + 10,)]


def test_neighbouring_chunks_of_low_use_are_one_row(export):
    for start, end in [(0, 100), (100, 110), (200, 230), (300, 400), (460, 500)]:
        export.kernel("k", start, end)
    assert table(
        "gpu_time_util:chunks=5", ["In-Use (%)", "Start (ns)", "Duration (ns)"], export
    ) == [
        (20.0, 100, 200),
        (40.0, 400, 100),
    ]


@pytest.mark.parametrize("name", ["gpu_time_util:chunks=0", "gpu_gaps:gap=x", "gpu_gaps:gaps=1"])
def test_a_bad_argument_is_refused(export, name):
    message = accelkit("report", "-r", name, export, status=2).stderr
    assert "whole number" in message or ":gap=N" in message


def test_idle_time_is_split_by_cause_and_adds_up(export):
    gpu = Machine(export)
    gpu.kernel(10 * MS)
    gpu.think(13 * MS)
    gpu.kernel(10 * MS)
    gpu.sync()
    gpu.think(2 * MS)
    gpu.kernel(10 * MS)
    export.kernel("unlaunched", gpu.device + MS, gpu.device + 2 * MS)
    (row,) = rows("idle", export)
    assert row["Idle (ns)"] == rows("breakdown", export)[0]["Idle (ns)"]
    assert row["Idle (ns)"] * 2 == sum(row[key] for key in row if key.endswith("(ns)"))
    causes = [row[f"{cause} (ns)"] for cause in ("Host Too Slow", "Sync", "Not Known")]
    assert causes == pytest.approx([3 * MS, 2 * MS, MS], abs=10 * US)


@pytest.mark.parametrize(("start", "cause"), [(9 * MS + US, "Other Stream"), (5 * MS, "Queued")])
def test_a_launched_kernel_that_starts_as_another_ends_waited_for_it(export, start, cause):
    export.kernel("a", 100, MS, stream=1, correlation=export.call(0, 10))
    export.kernel("b", 100, 9 * MS, stream=2, correlation=export.call(10, 20))
    export.kernel("c", start, 10 * MS, stream=1, correlation=export.call(20, 30))
    assert table("stream_idle", ["Stream", f"{cause} (ns)"], export) == [(1, start - MS), (2, 0)]


def test_a_step_lasts_until_its_work_is_done(export):
    gpu = Machine(export)
    for time in (50, 10, 11, 10):
        with gpu.range("turn"), gpu.range("launch"):
            gpu.kernel(time * MS)
    assert rows("steps", export) == []
    assert "--step" in accelkit("report", "-r", "steps", export).stderr
    assert table("steps", ["Compute (ns)", "Phase"], "--step=turn", export) == [
        (50 * MS, "warm-up"),
        (10 * MS, "steady"),
        (11 * MS, "steady"),
        (10 * MS, "steady"),
    ]
    assert "No range is named 'tun'" in accelkit("report", "--step=tun", export).stderr


def test_comm_names_more_kernels_that_communicate(export):
    names = ["gemm", "vllm::cross_device_reduce_1stage", "hcom_allReduce", "my_halo<3>"]
    for i, name in enumerate(names):
        export.kernel(name, 10 * i, 10 * i + 10)
    assert table("breakdown", ["Comm (ns)"], export) == [(20,)]
    assert table("breakdown", ["Comm (ns)"], "--comm=halo|put", export) == [(30,)]
    assert "not a regular expression" in accelkit("report", "--comm=(", export, status=2).stderr
