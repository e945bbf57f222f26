"""Profiles of JAX and TensorFlow."""

from pathlib import Path

import pytest

from harness import accelkit, kernel_counts, overview, range_counts, rows, table
from vendors import EPOCH
from xla import Profile, field

DETAILS = "regs:64 static_shared:512 dynamic_shared:0 grid:32,2,1 block:128,1,1 occ_pct:50"
RUN = "plugins/profile/2025_01_31_23_59_00"


@pytest.fixture(params=[Profile.write_xspace, Profile.write_json], ids=["xspace", "json"])
def write(request):
    return request.param


def launch(profile, name, operation, start, duration, line="python", call=None):
    """On CUDA, the call has the name of its kernel."""
    stats = {"correlation_id": start, "hlo_op": operation}
    profile.cpu(call or name, start, 5, line=line, **stats)
    return profile.gpu(name, start + 20, duration, kernel_details=DETAILS, **stats)


def training(**options):
    profile = Profile(**options)
    for step in range(3):
        start = 1000 * (step + 1)
        profile.cpu("train", start, 1000, step_num=step).cpu("$train.py:1 step", start, 900)
        launch(profile, "gemm_fusion_dot", "gemm_fusion_dot.1", start + 10, 600)
        launch(profile, "unknown", "all-reduce-start.2", start + 700, 100)
        profile.gpu("jit_update(1)", start + 30, 800, line="XLA Modules")
    return profile


def test_kernels_launches_operators_and_steps(write):
    path = write(training())
    assert kernel_counts(path) == {"gemm_fusion_dot": 3, "unknown": 3}
    first = rows("work_list", path)[0]
    titles = ["Start (ns)", "Duration (ns)", "GrdX", "GrdY", "BlkX", "Reg/Trd", "Strm"]
    assert [first[title] for title in titles] == [30, 600, 32, 2, 128, 64, 13]
    assert table("launches", ["API Name", "QAvg (ns)"], path) == [("LaunchKernel", 15)] * 2
    work = dict(table("range_work", ["Range", "Total Proj Time (ns)"], path))
    assert (work["XLA:gemm_fusion_dot.1"], work["XLA:train"]) == (1800, 3 * 790)
    assert table("breakdown", ["Compute (ns)", "Comm (ns)"], path) == [(1800, 300)]
    assert len(rows("steps", path)) == 3
    assert accelkit("report", path).stderr == ""


def test_copies_fills_and_graphs(write):
    line = "Stream #14(MemcpyH2D,Memset)"
    upload = "kind_src:pageable kind_dst:device size:4096 dest:0 async:1"
    profile = Profile().gpu("MemcpyH2D", 10, 5, line=line, memcpy_details=upload)
    profile.gpu("CopyDeviceToHost", 20, 5, line=line, memcpy_details="kind:Unknown size:8 dest:2")
    profile.gpu("Memset", 30, 5, line=line, memset_details="kind:device num_bytes:64 async:1")
    profile.gpu("CudaGraph", 40, 100, line=line, cuda_graph_exec_id=1)
    path = write(profile.gpu("UnifiedMemory", 200, 9, line=line))
    assert table("work_list", ["Name", "Bytes (B)", "SrcMemKd"], path)[:3] == [
        ("[memcpy Host-to-Device]", 4096, "Pageable"),
        ("[memcpy Device-to-Host]", 8, "Device"),
        ("[memset]", 64, "Device"),
    ]
    assert table("breakdown", ["Busy (ns)"], path) == [(115,)]
    assert "1 device event that took 9 ns ('UnifiedMemory')" in accelkit("report", path).stderr


def test_on_rocm_a_threads_calls_and_annotations_are_on_two_lines(write):
    profile = Profile().cpu("forward", 10, 900).cpu("fusion.1", 20, 30)
    launch(profile, "fusion_1.kd", "fusion.1", 25, 100, "Host Threads/7", "hipModuleLaunchKernel")
    path = write(profile)
    assert range_counts(path) == {"XLA:forward": 1, "XLA:fusion.1": 1}
    assert sorted(table("range_kernels", ["NVTX Range", "Kernel Name"], path)) == [
        ("XLA:forward", "fusion_1"),
        ("XLA:fusion.1", "fusion_1"),
    ]


def test_a_kernel_on_a_line_of_an_unknown_name(write):
    profile = Profile().gpu("k", 10, 5, line="Queue 1", kernel_details=DETAILS)
    path = write(profile.event("/device:NPU:0", "Queue 1", "task", 10, 8))
    assert kernel_counts(path) == {"k": 1}
    assert "1 device event that took 8 ns ('task')" in accelkit("report", path).stderr


def test_a_jitted_call_is_one_range(write):
    profile = Profile().cpu("PjitFunction(f)", 10, 90).cpu("PjitFunction(f)", 11, 88)
    assert range_counts(write(profile.cpu("PjitFunction(f)", 200, 9))) == {"XLA:PjitFunction(f)": 2}


def test_a_tpu_runs_operations(write):
    profile = Profile()
    for operation in [("while.1", 10, 90), ("fusion.2", 10, 60), ("all-gather.3", 70, 30)]:
        profile.event("/device:TPU:0", "XLA Ops", *operation)
    assert table("breakdown", ["Compute (ns)", "Comm (ns)"], write(profile)) == [(60, 30)]


def test_peak_memory():
    profile = training()
    for name, start, total in [
        ("MemoryAllocation", 1100, 1700),
        ("MemoryDeallocation", 1200, 1000),
    ]:
        stats = {"addr": 64, "allocation_bytes": 700, "bytes_allocated": total}
        profile.cpu(name, start, 0, allocator_name="GPU_0_bfc", **stats)
    assert [row["Peak memory (B)"] for row in overview("devices", profile.write_xspace())] == [1700]


@pytest.mark.parametrize("has_xspace", [True, False])
def test_a_log_folder_has_a_rank_for_each_host_and_counts_it_once(has_xspace):
    for number, host in enumerate(["node0", "node1"]):
        profile = training(host=host, start=EPOCH + 100 * number).cpu("setup", 10 + number, 5)
        profile.write_json(f"logs/{RUN}")
        if has_xspace:
            profile.write_xspace(f"logs/{RUN}")
    profile.write_json(f"logs/{RUN}", "perfetto_trace.json.gz")
    assert table("breakdown", ["Rank", "Busy (ns)"], "logs") == [(0, 2100), (1, 2100)]
    assert accelkit("report", "logs").stderr == ""


def test_what_the_profiler_dropped_is_told():
    profile = training()
    profile.warnings.append("Detected GPU events dropped on node: 17 events dropped")
    assert "17 events dropped" in accelkit("report", profile.write_xspace()).stderr


def test_a_cut_file_keeps_its_whole_planes():
    profile = Profile().gpu("a", 10, 5).gpu("b", 10, 5, device=1)
    data = profile.xspace()
    Path("t.pb").write_bytes(data[: data.index(b"GPU:1") + 20])
    assert kernel_counts("t.pb") == {"a": 1}
    assert "t.pb: the file is cut short" in accelkit("report", "t.pb").stderr


def test_a_length_past_the_file_or_its_plane_is_refused():
    plane = field(2, "/device:GPU:0") + b"\x1a\xff\xff\xff\x7f"
    Path("t.pb").write_bytes(field(1, plane) + b"\x0a" + b"\xff" * 9 + b"\x01")
    assert "t.pb: the file is damaged" in accelkit("report", "t.pb").stderr
