from exports import Export, global_id
from harness import accelkit, kernel_counts, overview, rows, table


def test_breakdown_counts_overlap_once(export):
    export.kernel("gemm", 100, 200)
    export.kernel("gemm", 150, 250, stream=8)
    export.kernel("ncclDevKernel_AllReduce", 230, 300)
    export.copy(290, 320, 8)
    export.fill(400, 410, 8)
    export.kernel("gemm", 0, 7, device=1)
    first, second = rows("gpu_breakdown", export)
    assert first == {
        "Rank": 0,
        "Device": 0,
        "Span (ns)": 310,
        "Busy (ns)": 230,
        "Compute (ns)": 150,
        "Comm (ns)": 70,
        "Exposed Comm (ns)": 50,
        "Memory (ns)": 30,
        "Idle (ns)": 80,
    }
    assert (second["Device"], second["Busy (ns)"]) == (1, 7)


def test_work_of_no_known_device_does_not_halve_a_ranks_average(export):
    export.kernel("k", 0, 100)
    export.copy(10, 20, 8, kind=9, device=None)
    assert table("ranks", ["Compute (ns)", "Idle (ns)"], export) == [(100, 0)]


def test_processes_that_each_see_one_gpu_are_not_merged(export):
    for pid, gpu in [(1, 2), (2, 3)]:
        export.add("TARGET_INFO_CUDA_DEVICE", gpuId=gpu, cudaId=0, pid=pid)
        export.kernel("k", 0, 10 * pid, pid=pid)
    assert table("gpu_breakdown", ["Device", "Busy (ns)"], export) == [(2, 10), (3, 20)]


def test_whole_graphs_are_busy_and_kernel_tables_say_that_they_lack_them(export):
    export.kernel("k", 0, 10)
    export.graph(10, 1000, graph=5)
    assert table("gpu_breakdown", ["Busy (ns)", "Idle (ns)"], export) == [(1000, 0)]
    assert [row["Top kernels"] for row in overview("kernels", export)] == ["[CUDA graph 5]", "k"]
    assert kernel_counts(export) == {"k": 1}
    for name in ["kernels", "kernel_shapes", "launches", "range_kernels", "transfers"]:
        assert "1 graph launch (990 ns" in accelkit("report", "-q", "-r", name, export).stderr
    assert accelkit("report", "-r", "gpu_breakdown", export).stderr == ""


def test_where_the_time_went_adds_up_to_the_run(export):
    export.add("ANALYSIS_DETAILS", duration=1000)
    export.kernel("k", 100, 400)
    export.copy(300, 500, 8)
    export.kernel("k", 700, 750)
    assert [row["Time (ns)"] for row in overview("time", export)] == [100, 350, 100, 200, 250]
    assert accelkit("report", export).stdout.startswith(
        "The recording lasted 1.00 us. The device was busy for 450 ns of that (45.0%)."
    )


def test_no_device_events_is_not_an_idle_device(export):
    export.call(0, 100, "cudaMalloc")
    text = accelkit("report", export).stdout
    assert "No kernel, copy or fill was recorded" in text and "Idle" not in text
    assert rows("gpu_breakdown", export) == []


def test_peak_memory_leaves_out_host_memory_and_is_empty_when_not_recorded(export):
    export.kernel("k", 0, 10)
    assert overview("devices", export)[0]["Peak memory (B)"] is None
    for time, operation, address, size, kind in [
        (1, 0, 1, 100, 2),
        (2, 0, 2, 50, 2),
        (3, 1, 1, 100, 2),
        (4, 0, 1, 70, 2),
        (5, 0, 3, 999, 1),
    ]:
        export.add(
            "CUDA_GPU_MEMORY_USAGE_EVENTS",
            start=time,
            globalPid=global_id(1),
            deviceId=0,
            address=address,
            bytes=size,
            memKind=kind,
            memoryOperationType=operation,
        )
    assert overview("devices", export)[0]["Peak memory (B)"] == 150


def test_overview_fits_one_screen_whatever_the_trace(export):
    for i in range(100):
        export.kernel(f"{'long' * 100}{i}", i, i + 1, device=i)
        export.copy(200 + i, 202 + i, 8, kind=i)
        export.call(i, i + 1, f"call{i}")
        export.range(f"range{i}", i, i + 1)
    lines = accelkit("report", export).stdout.splitlines()
    assert len(lines) <= 45 and max(map(len, lines)) <= 100
    assert sum(row["Launches"] for row in overview("kernels", export)) == 100


def test_separate_traces_get_a_source_column(export):
    export.kernel("k", 0, 10)
    Export("u.sqlite").kernel("k", 0, 30)
    for name, time in [("kernels", "Total Time (ns)"), ("work_list", "Duration (ns)")]:
        assert table(name, ["Source", time], export, "u.sqlite") == [
            ("t.sqlite", 10),
            ("u.sqlite", 30),
        ]


def test_no_time_exceeds_the_run():
    ranks = [Export(f"rank{rank}.sqlite") for rank in range(2)]
    for rank, export in enumerate(ranks):
        export.session(10**18, rank)
        export.add("ANALYSIS_DETAILS", duration=1000)
        export.kernel("k", 0, 600 + 200 * rank)
        for thread in range(1, 4):
            export.call(100 * thread, 900, "cudaStreamSynchronize", tid=thread)
            export.range("wait", 100 * thread, 900, tid=thread)
    assert overview("kernels", *ranks)[0]["Time (ns)"] == 700
    (call,) = overview("calls", *ranks)
    assert (call["Calls"], call["Average (ns)"], call["Time (ns)"]) == (6, 700, 800)
    assert overview("ranges", *ranks)[0]["Share (%)"] == 80


def test_json_has_the_headline_figures(export):
    export.add("ANALYSIS_DETAILS", duration=1000)
    export.kernel("k", 100, 400)
    (headline,) = overview("headline", export)
    assert [headline[key] for key in ("Ranks", "Run (ns)", "Busy (ns)", "Busy (%)")] == [
        1,
        1000,
        300,
        30,
    ]
    assert "Steady State" not in accelkit("report", "-f", "csv", export).stdout
